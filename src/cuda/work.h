/* The back end's entries that queue work: copies, launches and graphs. */
#ifndef PRT_GPU_WORK_H
#define PRT_GPU_WORK_H

#include "cuda/gpu.h"

enum { PRT_MOST_MEMSETS = 4, PRT_MOST_MODES = 3 };

/* Splits a fill into what the driver can do, and gives the number of parts. */
size_t prt_gpu_plan_fill(const prt_fill *fill, CUDA_MEMSET_NODE_PARAMS out[PRT_MOST_MEMSETS]);

/* Within a scope: opts the function into what the launch needs, and adds its modes to `config`. */
CUresult prt_gpu_prepare_launch(prt_gpu *gpu, const prt_launch *launch, CUlaunchConfig *config);

/* An older GPU waits for the previous kernel to end, which is always correct. */
static inline bool prt_gpu_may_overlap(const prt_gpu *gpu, const prt_launch *launch) {
    return launch->flags & PTXRT_LAUNCH_DEPENDENT && gpu->base.arch >= 90;
}

ptxrt_status prt_gpu_upload(prt_queue *queue, prt_memory *to, uint64_t offset, const void *data,
                            uint64_t size, ptxrt_error **error);
ptxrt_status prt_gpu_download(prt_queue *queue, prt_memory *from, uint64_t offset, void *data,
                              uint64_t size, ptxrt_error **error);
bool prt_gpu_is_ordinary(prt_device *device, const void *host);
ptxrt_status prt_gpu_read(prt_memory *from, void *data, uint64_t size, ptxrt_error **error);
ptxrt_status prt_gpu_copy(prt_queue *queue, const prt_copy *copy, ptxrt_error **error);
ptxrt_status prt_gpu_fill(prt_queue *queue, const prt_fill *fill, ptxrt_error **error);
ptxrt_status prt_gpu_copy_box(prt_device *device, prt_queue *queue, const prt_box *box,
                              ptxrt_error **error);

ptxrt_status prt_gpu_launch(prt_device *device, prt_queue *queue, const prt_launch *launch,
                            ptxrt_error **error);
/* With the very parameters that it has. */
ptxrt_status prt_gpu_launch_as_given(prt_gpu *gpu, prt_queue *queue, const prt_launch *launch,
                                     ptxrt_error **error);
ptxrt_status prt_gpu_occupancy(prt_device *device, prt_function *base, uint32_t block_threads,
                               uint32_t shared, uint32_t *out_blocks, ptxrt_error **error);
ptxrt_status prt_gpu_set_carveout(prt_device *device, prt_function *function, int32_t percent,
                                  ptxrt_error **error);

ptxrt_status prt_gpu_graph_create(prt_device *device, const prt_command *commands, size_t count,
                                  prt_graph **out, ptxrt_error **error);
void prt_gpu_graph_destroy(prt_device *device, prt_graph *graph);
ptxrt_status prt_gpu_graph_launch(prt_device *device, prt_queue *queue, prt_graph *graph,
                                  ptxrt_error **error);
ptxrt_status prt_gpu_graph_update(prt_device *device, prt_graph *graph, size_t command,
                                  const prt_launch *launch, ptxrt_error **error);

#endif
