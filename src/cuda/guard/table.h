/* The live buffers, for pointers whose origin is lost. A kernel reads a copy that was made before
 * its launch, so a buffer that is released meanwhile still counts. */
#ifndef PRT_GPU_TABLE_H
#define PRT_GPU_TABLE_H

#include "cuda/gpu.h"
#include "ptx/rewrite/guard/protocol.h"

/* The bounds to give a value that may be a pointer, but was not passed as a buffer. Their key is
 * PRT_KEY_BUFFER and its flags if it points into one. */
ptxrt_status prt_table_look_up(prt_gpu *gpu, uint64_t value, prt_guard_bounds *out,
                               ptxrt_error **error);

/* A copy on the device, which is good for one queue. Zero-initialise it. */
typedef struct prt_table_copy {
    prt_memory *memory;
    const prt_gpu_queue *queue;
    uint64_t version;
} prt_table_copy;

/* Replaces it if it is out of date. Work that was queued keeps the old one. */
ptxrt_status prt_table_update(prt_gpu *gpu, prt_gpu_queue *queue, prt_table_copy *copy,
                              ptxrt_error **error);
void prt_table_free(prt_table_copy *copy);

/* A queue's own copy. Hold it until the work that reads it is queued. */
ptxrt_status prt_table_hold(prt_gpu *gpu, prt_gpu_queue *queue, uint64_t *out_address,
                            ptxrt_error **error);
void prt_table_let_go(prt_gpu_queue *queue);
/* As the queue goes. */
void prt_table_drop(prt_gpu_queue *queue);

#endif
