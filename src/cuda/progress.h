/* How far each queue's work has got, and destroying things only once it has passed them. */
#ifndef PRT_GPU_PROGRESS_H
#define PRT_GPU_PROGRESS_H

#include "cuda/gpu.h"

/* Call after the driver has taken the work, so that a wait that sees the count covers it. The count
 * stays odd until a wait reads it, so that a run of launches pays for one atomic write in all. */
static inline void prt_gpu_submitted(prt_gpu_queue *queue) {
    if (!(queue->submitted & 1))
        atomic_fetch_or(&queue->submitted, 1);
}

/* Call before a wait: gives the count that the wait will cover. */
uint64_t prt_gpu_awaited(prt_gpu_queue *queue);

/* Call after a good wait, with that count. */
void prt_gpu_completed(prt_gpu *gpu, prt_gpu_queue *queue, uint64_t submitted);

/* Whether all of our work is known to have ended. Never calls the driver. */
bool prt_gpu_is_idle(prt_gpu *gpu);

/* Within a scope: whether touching the stream would break another library's capture. */
bool prt_gpu_is_captured(const prt_gpu *gpu, CUstream stream);

/* Within a relaxed scope: asks the driver about each busy queue. */
void prt_gpu_poll(prt_gpu *gpu);

/* Within a relaxed scope: waits for the work that our queues hold now, however much other threads
 * add. CUDA_ERROR_NOT_READY at the deadline; CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED if the rest has
 * ended, but a capture hides a queue. */
CUresult prt_gpu_catch_up(prt_gpu *gpu, int64_t deadline);

/* Takes over a queue whose stream is about to go, and frees it when its work has ended. */
void prt_gpu_abandon_queue(prt_gpu *gpu, prt_gpu_queue *queue, bool in_scope);

/* Waits for our queued work, then destroys a list of remains, which may be empty. While a capture
 * hides some of that work they are kept instead, for a later call. */
void prt_gpu_retire(prt_gpu *gpu, prt_gpu_remains *list);

/* Destroys all remains and abandoned queues, as the GPU is closed. */
void prt_gpu_progress_close(prt_gpu *gpu);

/* The driver has no timed wait. This rests between two polls, for longer as the wait gets older,
 * and is false once the deadline has passed. */
bool prt_gpu_pause(int64_t started, int64_t deadline);

#endif
