/* Device, pinned, managed and wrapped memory. */
#ifndef PRT_GPU_ALLOCATE_H
#define PRT_GPU_ALLOCATE_H

#include "cuda/gpu.h"

ptxrt_status prt_gpu_memory_create(prt_device *device, int32_t kind, uint64_t size,
                                   prt_memory **out, ptxrt_error **error);
ptxrt_status prt_gpu_memory_wrap(prt_device *device, int32_t kind, uint64_t address, uint64_t size,
                                 prt_memory **out, ptxrt_error **error);
void prt_gpu_memory_destroy(prt_memory *memory);

#endif
