/* For writing the stand-in's entry points. Each is named for its member of the driver's table. */
#ifndef TESTS_STAND_IN_ENTRY_H
#define TESTS_STAND_IN_ENTRY_H

#include "stand_in.h"

#define TRY(call)                                                                                  \
    do {                                                                                           \
        CUresult tried = (call);                                                                   \
        if (tried != CUDA_SUCCESS)                                                                 \
            return tried;                                                                          \
    } while (0)
#define LOCKED(statement) (stand_in_lock(), (statement), stand_in_unlock())
#define GLOBAL() stand_in_enter(__func__, false)
#define ENTER() stand_in_enter(__func__, true)
#define USE(kind, handle) stand_in_use(__func__, kind, handle)
#define CREATE(kind, size, out) stand_in_create(__func__, kind, size, out)
#define DESTROY(kind, handle) stand_in_destroy(__func__, kind, (void *)(uintptr_t)(handle))
#define ENTRY(member) .member = (member)

static inline void *host(CUdeviceptr address) { return (void *)(uintptr_t)address; }

#endif
