/* Functions: their attributes, and launching them. */
#include "cuda/guard/launch.h"
#include "base/memory.h"
#include "cuda/queue.h"
#include "cuda/work.h"

enum { PORTABLE_CLUSTER_BLOCKS = 8 };

static CUresult allow_cluster(prt_gpu *gpu, CUfunction handle, const uint32_t cluster[3]) {
    if ((uint64_t)cluster[0] * cluster[1] * cluster[2] <= PORTABLE_CLUSTER_BLOCKS)
        return CUDA_SUCCESS;
    return gpu->cu->FuncSetAttribute(handle, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
                                     1);
}

static const char *keep_name(prt_gpu *gpu, const char *name) {
    size_t length = strlen(name);
    pthread_mutex_lock(&gpu->lock);
    char *kept = prt_map_find_pointer(&gpu->names, name, length);
    if (!kept) {
        kept = prt_arena_string(&gpu->name_arena, name, length);
        if (kept && !prt_map_insert_pointer(&gpu->names, kept, length, kept))
            kept = NULL;
    }
    pthread_mutex_unlock(&gpu->lock);
    return kept;
}

ptxrt_status prt_gpu_function_init(prt_gpu *gpu, prt_gpu_function *function, CUmodule module,
                                   const ptxrt_signature *signature, ptxrt_error **error) {
    static const CUfunction_attribute keys[] = {
        CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
        CU_FUNC_ATTRIBUTE_NUM_REGS, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES};
    CUfunction handle = NULL;
    PRT_TRY(prt_gpu_check(gpu, gpu->cu->ModuleGetFunction(&handle, module, signature->symbol),
                          "cannot load the kernel", error));
    int values[PRT_COUNT(keys)];
    for (size_t i = 0; i < PRT_COUNT(keys); i++)
        PRT_TRY(prt_gpu_check(gpu, gpu->cu->FuncGetAttribute(&values[i], keys[i], handle),
                              "cannot read the kernel's attributes", error));
    function->base = (prt_function){.signature = signature,
                                    .max_threads = (uint32_t)values[0],
                                    .static_shared = (uint32_t)values[1],
                                    .registers = values[2],
                                    .local = values[3],
                                    .native = (uintptr_t)handle};
    function->dynamic_shared = (unsigned)values[4];
    if (!(function->name = keep_name(gpu, signature->name)))
        return prt_no_memory(error);
    return prt_gpu_check(gpu, allow_cluster(gpu, handle, signature->required_cluster),
                         "cannot allow the kernel's cluster size", error);
}

/* Only ever raises the limit: lowering it would break another thread's launch. */
PRT_COLD static CUresult raise_shared(prt_gpu *gpu, prt_gpu_function *function, uint32_t shared) {
    CUresult result = CUDA_SUCCESS;
    pthread_mutex_lock(&gpu->lock);
    if (shared > function->dynamic_shared) {
        result =
            gpu->cu->FuncSetAttribute(prt_gpu_handle_of(&function->base),
                                      CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)shared);
        if (result == CUDA_SUCCESS)
            function->dynamic_shared = shared;
    }
    pthread_mutex_unlock(&gpu->lock);
    return result;
}

static CUresult allow_shared(prt_gpu *gpu, prt_gpu_function *function, uint32_t shared) {
    return shared <= function->dynamic_shared ? CUDA_SUCCESS : raise_shared(gpu, function, shared);
}

PRT_COLD static CUresult add_modes(prt_gpu *gpu, const prt_launch *launch, CUlaunchConfig *config) {
    const uint32_t *cluster = launch->cluster;
    if (launch->flags & PTXRT_LAUNCH_COOPERATIVE)
        config->attrs[config->numAttrs++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    if (prt_gpu_may_overlap(gpu, launch))
        config->attrs[config->numAttrs++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                .value.programmaticStreamSerializationAllowed = 1};
    if (cluster[0])
        config->attrs[config->numAttrs++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                .value.clusterDim = {cluster[0], cluster[1], cluster[2]}};
    assert(config->numAttrs <= PRT_MOST_MODES);
    return allow_cluster(gpu, prt_gpu_handle_of(launch->function), cluster);
}

__attribute__((always_inline)) inline CUresult
prt_gpu_prepare_launch(prt_gpu *gpu, const prt_launch *launch, CUlaunchConfig *config) {
    CUresult result = allow_shared(gpu, prt_gpu_function_of(launch->function), launch->shared);
    if (result == CUDA_SUCCESS && (launch->flags || launch->cluster[0]))
        result = add_modes(gpu, launch, config);
    return result;
}

/* With CUDA_LAUNCH_BLOCKING=1, a launch reports its own kernel's fault. */
PRT_COLD static ptxrt_status explain_launch(prt_gpu *gpu, prt_gpu_queue *queue,
                                            prt_gpu_function *function, CUresult result,
                                            ptxrt_error **error) {
    queue->has_busy_block = true; /* a launch that failed has waited for nothing */
    if (prt_gpu_is_fault(result))
        prt_gpu_launched(gpu, queue, function);
    ptxrt_status status;
    prt_gpu_explain(gpu, result, &status, error, "cannot launch %s",
                    function->base.signature->name);
    return status;
}

/* A dependent kernel could write to a block that the one before it still uses under its last owner.
 * So the first after such a block was taken waits for that kernel to end. */
PRT_COLD static CUresult prepare_dependent(prt_gpu *gpu, prt_gpu_queue *queue,
                                           const prt_launch *launch, CUlaunchConfig *config) {
    prt_launch changed = *launch;
    if (atomic_exchange(&queue->has_busy_block, false))
        changed.flags &= ~(uint32_t)PTXRT_LAUNCH_DEPENDENT;
    return prt_gpu_prepare_launch(gpu, &changed, config);
}

/* cuLaunchKernelEx serves plain launches too: it is about 1% quicker than cuLaunchKernel. */
__attribute__((always_inline)) inline ptxrt_status prt_gpu_launch_as_given(prt_gpu *gpu,
                                                                           prt_queue *queue,
                                                                           const prt_launch *launch,
                                                                           ptxrt_error **error) {
    prt_gpu_queue *own = prt_gpu_queue_of(gpu, queue);
    prt_gpu_function *function = prt_gpu_function_of(launch->function);
    prt_gpu_scope scope;
    PRT_TRY(prt_gpu_enter_unchecked(gpu, &scope, error));
    CUlaunchAttribute modes[PRT_MOST_MODES];
    CUlaunchConfig config = {.gridDimX = launch->grid[0],
                             .gridDimY = launch->grid[1],
                             .gridDimZ = launch->grid[2],
                             .blockDimX = launch->block[0],
                             .blockDimY = launch->block[1],
                             .blockDimZ = launch->block[2],
                             .sharedMemBytes = launch->shared,
                             .hStream = own->stream,
                             .attrs = modes,
                             .numAttrs = 0};
    CUresult result = launch->flags & PTXRT_LAUNCH_DEPENDENT
                          ? prepare_dependent(gpu, own, launch, &config)
                          : prt_gpu_prepare_launch(gpu, launch, &config);
    if (result == CUDA_SUCCESS)
        result = gpu->cu->LaunchKernelEx(&config, prt_gpu_handle_of(launch->function),
                                         launch->params, NULL);
    prt_gpu_leave(&scope);
    if (result != CUDA_SUCCESS)
        return explain_launch(gpu, own, function, result, error);
    prt_gpu_launched(gpu, own, function);
    return PTXRT_OK;
}

ptxrt_status prt_gpu_launch(prt_device *device, prt_queue *queue, const prt_launch *launch,
                            ptxrt_error **error) {
    if (launch->function->is_guarded || launch->piece)
        return prt_launch_rewritten(prt_gpu_of(device), queue, launch, error);
    return prt_gpu_launch_as_given(prt_gpu_of(device), queue, launch, error);
}

ptxrt_status prt_gpu_occupancy(prt_device *device, prt_function *base, uint32_t block_threads,
                               uint32_t shared, uint32_t *out_blocks, ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(device);
    prt_gpu_function *function = prt_gpu_function_of(base);
    prt_gpu_scope scope;
    PRT_TRY(prt_gpu_enter(gpu, &scope, error));
    int blocks = 0;
    CUresult result = allow_shared(gpu, function, shared);
    if (result == CUDA_SUCCESS)
        result = gpu->cu->OccupancyMaxActiveBlocksPerMultiprocessor(
            &blocks, prt_gpu_handle_of(base), (int)block_threads, shared);
    *out_blocks = (uint32_t)blocks;
    return prt_gpu_finish(gpu, &scope, result, "cannot compute the occupancy", error);
}

ptxrt_status prt_gpu_set_carveout(prt_device *device, prt_function *function, int32_t percent,
                                  ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(device);
    prt_gpu_scope scope;
    PRT_TRY(prt_gpu_enter(gpu, &scope, error));
    CUresult result = gpu->cu->FuncSetAttribute(
        prt_gpu_handle_of(function), CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, percent);
    return prt_gpu_finish(gpu, &scope, result, "cannot set the carve-out", error);
}
