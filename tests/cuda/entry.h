/* For writing a simulated driver's entry points. Each is named for its member of the table. */
#ifndef TESTS_CUDA_ENTRY_H
#define TESTS_CUDA_ENTRY_H

#include "cuda/driver.h"

#define TRY(call)                                                                                  \
    do {                                                                                           \
        CUresult tried = (call);                                                                   \
        if (tried != CUDA_SUCCESS)                                                                 \
            return tried;                                                                          \
    } while (0)
#define ENTRY(member) .member = (member)

static inline void *host(CUdeviceptr address) { return (void *)(uintptr_t)address; }

#endif
