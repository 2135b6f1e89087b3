/* Gives released memory, textures and code back to the driver.
 *
 * The driver's frees wait for all of the GPU's work, and meanwhile hold up every other thread's
 * calls. So things are destroyed only while ptxrt has no work queued: at once if that is so, and
 * else by a later wait for the device, or by a thread that watches for such a moment. */
#ifndef PRT_GPU_COLLECTOR_H
#define PRT_GPU_COLLECTOR_H

#include "cuda/gpu.h"

bool prt_collector_open(prt_gpu *gpu);
/* Waits for queued work, then destroys everything, the pool's blocks too. */
void prt_collector_close(prt_gpu *gpu);

/* Has `remains`, which may be NULL, and the pool's excess destroyed. Never waits for our work. */
void prt_gpu_retire(prt_gpu *gpu, prt_gpu_remains *remains);
void prt_gpu_collect_if_idle(prt_gpu *gpu);

/* Waits for our queued work, then destroys all remains and empties the pool. While a capture hides
 * some of that work they are kept instead. */
void prt_gpu_collect_all(prt_gpu *gpu);

/* Call before taking more from the driver. If a GPU that is never idle has let remains pile up to
 * an eighth of its memory, or of the host's, or the pool outgrow its limit to half of its memory,
 * this waits to destroy them. */
void prt_gpu_bound_remains(prt_gpu *gpu);

#endif
