/* Blocks of pinned memory through which a small launch reaches its host arrays, with no transfers.
 * Pinning takes milliseconds, and unpinning stalls every thread until the GPU is idle, so a device
 * keeps its blocks on a shelf. */
#ifndef PRT_MAPPED_H
#define PRT_MAPPED_H

#include "runtime/handles.h"

typedef struct prt_shelf prt_shelf;

typedef struct prt_mapped {
    prt_memory *memory;
    prt_event *event; /* the borrower records it after the kernel */
    struct prt_mapped *next;
} prt_mapped;

/* NULL if there is no memory. */
prt_shelf *prt_shelf_new(prt_device *device);
/* Frees the blocks that are not lent, for which it may wait for the GPU. */
void prt_shelf_clear(prt_shelf *shelf);
/* In the child of a fork, where the device must not be touched, the blocks are left alone. */
void prt_shelf_free(prt_shelf *shelf, bool is_inherited);

/* Lends a block, or gives NULL where device memory serves the launch better. Never waits. */
prt_mapped *prt_mapped_borrow(const ptxrt_kernel *kernel, uint64_t size, uint64_t threads);

/* Returns a block whose kernel was seen to end, that long after its launch. */
void prt_mapped_finish(const ptxrt_kernel *kernel, prt_mapped *block, int64_t duration_ns);

typedef enum prt_mapped_state {
    PRT_MAPPED_IDLE,
    PRT_MAPPED_RUNNING, /* in use until its event is reached */
    PRT_MAPPED_UNKNOWN, /* in use, and its event was not recorded */
    PRT_MAPPED_STATES
} prt_mapped_state;

/* Returns any other block. */
void prt_mapped_abandon(const ptxrt_kernel *kernel, prt_mapped *block, prt_mapped_state state);

#endif
