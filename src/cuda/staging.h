/* Large copies of ordinary host memory, spread over threads that each stage through two pinned
 * chunks. The driver stages on one thread, and so reaches a fraction of the bus. */
#ifndef PRT_STAGING_H
#define PRT_STAGING_H

#include "cuda/gpu.h"

enum {
    /* Below this, waking the threads costs about as much as they save. */
    PRT_SMALLEST_STAGED = 16 << 20,
    /* Larger pieces are up to a sixth slower on a host whose memory is busy. */
    PRT_STAGING_CHUNK = 1 << 20,
    /* Pinning the chunks costs about what the driver takes to copy this much, so a program that
     * copies less in all is better off without them. */
    PRT_STAGING_BREAK_EVEN = 64 << 20
};

typedef struct prt_transfer {
    CUdeviceptr device;
    char *host;
    uint64_t size;
    bool is_upload;
} prt_transfer;

bool prt_staging_open(prt_gpu *gpu);
/* Ends the threads and frees the chunks; the next large copy makes them again. */
void prt_staging_trim(prt_gpu *gpu);
void prt_staging_close(prt_gpu *gpu);

/* Within a relaxed scope: waits for the stream, then does the whole copy. False if staging would
 * not pay or cannot be had, and then nothing was done. */
bool prt_staging_copy(prt_gpu *gpu, CUstream stream, const prt_transfer *transfer,
                      CUresult *out_result);

#endif
