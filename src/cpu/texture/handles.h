/* The numbers by which kernels name textures, surfaces and references.
 *
 * A number has 32 bits and is not soon reused. Workers look one up with no lock, while other
 * threads add more. */
#ifndef PRT_CPU_HANDLES_H
#define PRT_CPU_HANDLES_H

#include "base/error.h"

#include <stdatomic.h>

typedef enum prt_cpu_handle_kind {
    PRT_HANDLE_TEXTURE,
    PRT_HANDLE_SURFACE,
    PRT_HANDLE_SAMPLER
} prt_cpu_handle_kind;

typedef struct prt_cpu_sampler {
    int32_t address[3]; /* PTXRT_ADDRESS_ values */
    bool is_linear, is_normalized;
} prt_cpu_sampler;

typedef struct prt_cpu_handle {
    uint32_t number; /* 0 until it is added */
    prt_cpu_handle_kind kind;
    bool is_reference;
    const struct prt_cpu_texture *texture; /* of an object */
    uint32_t bound; /* of a reference: the number of an object, which may since have gone */
    prt_cpu_sampler sampler; /* of a sampler */
} prt_cpu_handle;

/* Starts as zeros. */
typedef struct prt_cpu_handles {
    _Atomic(struct prt_cpu_handle_slot *) slots;
    atomic_uint_fast64_t issued;
} prt_cpu_handles;

/* Gives the handle its number. It must not move until it is removed. */
ptxrt_status prt_cpu_handle_add(prt_cpu_handles *handles, prt_cpu_handle *handle,
                                ptxrt_error **error);
/* No kernel can be running. Does nothing to a handle that was not added. */
void prt_cpu_handle_remove(prt_cpu_handles *handles, const prt_cpu_handle *handle);
/* NULL if no handle has the number. */
const prt_cpu_handle *prt_cpu_handle_find(prt_cpu_handles *handles, uint64_t number);
bool prt_cpu_handle_was_issued(prt_cpu_handles *handles, uint64_t number);
void prt_cpu_handles_free(prt_cpu_handles *handles);

#endif
