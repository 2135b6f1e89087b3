/* Device, pinned, managed and wrapped memory. */
#ifndef PRT_GPU_ALLOCATE_H
#define PRT_GPU_ALLOCATE_H

#include "cuda/gpu.h"

ptxrt_status prt_gpu_memory_create(prt_device *device, int32_t kind, uint64_t size,
                                   prt_memory **out, ptxrt_error **error);
ptxrt_status prt_gpu_memory_wrap(prt_device *device, int32_t kind, uint64_t address, uint64_t size,
                                 prt_memory **out, ptxrt_error **error);
void prt_gpu_memory_destroy(prt_memory *memory);

/* Within a scope: a CUmemorytype, 0 for memory that the driver does not know, or -1 on failure. */
int prt_gpu_memory_type(const prt_driver *cu, const void *address);

/* The driver allocates only between copies of ordinary memory, and lets new copies go first, so on
 * a server an allocation could wait for half a second. Copies therefore give way for a while. */
void prt_gpu_begin_allocating(prt_gpu *gpu);
void prt_gpu_end_allocating(prt_gpu *gpu);
void prt_gpu_give_way(prt_gpu *gpu);

#endif
