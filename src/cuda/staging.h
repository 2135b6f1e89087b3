/* Copies of ordinary host memory through one pinned ring. Several threads move pieces into or out
 * of it, and the caller alone talks to the driver, in batches. The driver stages on one thread, and
 * so reaches a fraction of the bus. */
#ifndef PRT_STAGING_H
#define PRT_STAGING_H

#include "cuda/gpu.h"

enum {
    /* Below this, waking the threads costs about as much as they save. */
    PRT_SMALLEST_STAGED_DOWNLOAD = 512 << 10,
    /* The driver takes an upload of up to this size without waiting for the stream. */
    PRT_LARGEST_QUEUED_UPLOAD = 2 << 20,
    /* From this size it is worth waiting for another thread's copy to end. */
    PRT_LARGE_COPY = 16 << 20,
    PRT_STAGING_RING = 32 << 20,
    /* Pinning the ring costs about what the driver takes to copy this much, so a program that
     * copies less in all is better off without it. */
    PRT_STAGING_BREAK_EVEN = 64 << 20
};

typedef struct prt_transfer {
    CUdeviceptr device;
    char *host;
    uint64_t size;
    bool is_upload;
} prt_transfer;

static inline bool prt_is_worth_staging(const prt_transfer *transfer) {
    return transfer->is_upload ? transfer->size > PRT_LARGEST_QUEUED_UPLOAD
                               : transfer->size >= PRT_SMALLEST_STAGED_DOWNLOAD;
}

bool prt_staging_open(prt_gpu *gpu);
/* Ends the threads and frees the ring; later copies make them again. */
void prt_staging_trim(prt_gpu *gpu);
void prt_staging_close(prt_gpu *gpu);

/* Within a relaxed scope: a stream for copies that is ordered with no other. The GPU keeps it. */
CUresult prt_staging_side_stream(prt_gpu *gpu, CUstream *out);

typedef CUresult prt_plain_copy(const prt_driver *cu, CUstream stream, prt_transfer transfer);

/* Within a relaxed scope: waits for the stream, then does the whole copy, through `plain` if
 * staging would not pay or cannot be had. */
CUresult prt_staging_copy(prt_gpu *gpu, CUstream stream, const prt_transfer *transfer,
                          prt_plain_copy *plain);

#endif
