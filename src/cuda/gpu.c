/* Opening and closing a GPU, and the back end's table. */
#include "base/memory.h"
#include "cuda/allocate.h"
#include "cuda/collector.h"
#include "cuda/guard/table.h"
#include "cuda/guard/watch.h"
#include "cuda/pool.h"
#include "cuda/program.h"
#include "cuda/program_jit.h"
#include "cuda/queue.h"
#include "cuda/staging.h"
#include "cuda/texture.h"
#include "cuda/work.h"

static void relax(prt_gpu_scope *scope) {
    scope->mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    scope->relaxed = scope->cu->ThreadExchangeStreamCaptureMode(&scope->mode) == CUDA_SUCCESS;
}

ptxrt_status prt_gpu_enter_relaxed(prt_gpu *gpu, prt_gpu_scope *scope, ptxrt_error **error) {
    PRT_TRY(prt_gpu_enter(gpu, scope, error));
    relax(scope);
    return PTXRT_OK;
}

bool prt_gpu_enter_to_release(prt_gpu *gpu, prt_gpu_scope *scope) {
    if (prt_gpu_enter_unchecked(gpu, scope, NULL) != PTXRT_OK)
        return false;
    relax(scope);
    return true;
}

static void close_gpu(prt_device *device) {
    prt_gpu *gpu = prt_gpu_of(device);
    prt_table_drop(&gpu->default_queue);
    prt_staging_close(gpu);
    prt_collector_close(gpu);
    prt_watch_close(gpu);
    prt_pool_close(gpu);
    prt_gpu_progress_close(gpu);
    if (gpu->context)
        gpu->cu->DevicePrimaryCtxRelease(gpu->device);
    prt_map_free(&gpu->names);
    prt_arena_free(&gpu->name_arena);
    ptxrt_release(gpu->fault);
    prt_free(gpu->live.table);
    pthread_mutex_destroy(&gpu->live.lock);
    pthread_mutex_destroy(&gpu->sizing_stack);
    pthread_mutex_destroy(&gpu->lock);
    prt_free(gpu);
}

static ptxrt_status get(prt_device *device, int32_t key, int64_t *out, ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(device);
    if (key == PTXRT_DEVICE_POOL_SIZE || key == PTXRT_DEVICE_POOL_LIMIT) {
        *out = (int64_t)(key == PTXRT_DEVICE_POOL_SIZE ? prt_pool_size(gpu) : prt_pool_limit(gpu));
        return PTXRT_OK;
    }
    prt_gpu_scope scope;
    PRT_TRY(prt_gpu_enter_relaxed(gpu, &scope, error));
    bool is_stack = key == PTXRT_DEVICE_STACK_SIZE;
    size_t size = 0, total = 0;
    CUresult result = is_stack ? gpu->cu->CtxGetLimit(&size, CU_LIMIT_STACK_SIZE)
                               : gpu->cu->MemGetInfo(&size, &total);
    *out = (int64_t)size;
    return prt_gpu_finish(gpu, &scope, result,
                          is_stack ? "cannot read the stack's size" : "cannot read the free memory",
                          error);
}

static ptxrt_status trim(prt_device *device, ptxrt_error **error) {
    prt_gpu_collect_all(prt_gpu_of(device));
    prt_staging_trim(prt_gpu_of(device));
    return prt_gpu_check_health(prt_gpu_of(device), error);
}

static ptxrt_status set(prt_device *device, int32_t key, uint64_t value, ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(device);
    if (key == PTXRT_DEVICE_POOL_LIMIT) {
        prt_pool_set_limit(gpu, value);
        prt_gpu_retire(gpu, NULL);
        return PTXRT_OK;
    }
    prt_gpu_scope scope;
    PRT_TRY(prt_gpu_enter_relaxed(gpu, &scope, error));
    CUresult result = prt_gpu_set_stack(gpu, value);
    return prt_gpu_finish(gpu, &scope, result, "cannot give every thread a stack of that size",
                          error);
}

static CUresult read_attributes(prt_gpu *gpu) {
    prt_device *base = &gpu->base;
    uint32_t major, minor, watchdog, clusters, cooperative, concurrent_managed, shares_page_tables;
    const struct {
        CUdevice_attribute key;
        uint32_t *value;
    } rows[] = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &base->processors},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &base->max_threads},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, &base->max_block[0]},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, &base->max_block[1]},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, &base->max_block[2]},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &base->max_grid[0]},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, &base->max_grid[1]},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, &base->max_grid[2]},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &base->max_shared},
        {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, &gpu->reserved_shared},
        {CU_DEVICE_ATTRIBUTE_MAX_PITCH, &gpu->max_pitch},
        {CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, &watchdog},
        {CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, &clusters},
        {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, &cooperative},
        {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, &concurrent_managed},
        {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES, &shares_page_tables},
    };
    for (size_t i = 0; i < PRT_COUNT(rows); i++) {
        int value = 0;
        CUresult result = gpu->cu->DeviceGetAttribute(&value, rows[i].key, gpu->device);
        if (result != CUDA_SUCCESS)
            return result;
        *rows[i].value = (uint32_t)value;
    }
    base->arch = major * 10 + minor;
    base->watchdog = watchdog;
    base->has_clusters = clusters;
    base->has_cooperative_launch = cooperative;
    base->has_exclusive_managed = !concurrent_managed;
    gpu->copies_pageable_memory = !shares_page_tables;
    base->driver_version = gpu->cu->version;
    return CUDA_SUCCESS;
}

static CUresult connect_gpu(prt_gpu *gpu) {
    const prt_driver *cu = gpu->cu;
    size_t total = 0;
    CUresult result = cu->DeviceGet(&gpu->device, gpu->base.index);
    if (result == CUDA_SUCCESS)
        result = cu->DeviceGetName(gpu->base.name, sizeof gpu->base.name - 1, gpu->device);
    if (result == CUDA_SUCCESS)
        result = cu->DeviceTotalMem(&total, gpu->device);
    if (result == CUDA_SUCCESS)
        result = read_attributes(gpu);
    if (result == CUDA_SUCCESS)
        result = cu->DevicePrimaryCtxRetain(&gpu->context, gpu->device);
    gpu->base.total_memory = total;
    gpu->base.native = (uintptr_t)gpu->context;
    return result;
}

static ptxrt_status probe(const char **out_path, int32_t *out_version, ptxrt_error **error) {
    const prt_driver *cu;
    PRT_TRY(prt_driver_load(&cu, error));
    *out_path = cu->path;
    *out_version = cu->version;
    return PTXRT_OK;
}

static ptxrt_status count_gpus(uint32_t *out, ptxrt_error **error) {
    const prt_driver *cu;
    *out = 0;
    PRT_TRY(prt_driver_start(&cu, error));
    int count = 0;
    if (cu->DeviceGetCount(&count) != CUDA_SUCCESS || count <= 0)
        return prt_fail(error, PTXRT_ERROR_UNAVAILABLE,
                        "the NVIDIA driver reports no GPU; check CUDA_VISIBLE_DEVICES");
    *out = (uint32_t)count;
    return PTXRT_OK;
}

static ptxrt_status open_gpu(uint32_t index, prt_device **out, ptxrt_error **error) {
    uint32_t count;
    const prt_driver *cu;
    PRT_TRY(count_gpus(&count, error));
    PRT_TRY(prt_driver_start(&cu, error));
    if (index >= count)
        return prt_fail(error, PTXRT_ERROR_UNAVAILABLE,
                        "there is no GPU %u: this process sees %u, numbered from 0", index, count);
    prt_gpu *gpu = prt_alloc(1, sizeof *gpu);
    if (!gpu)
        return prt_no_memory(error);
    gpu->base.backend = &prt_cuda_backend;
    gpu->base.index = (int32_t)index;
    gpu->cu = cu;
    gpu->default_queue.references = 1;
    gpu->base.default_queue = &gpu->default_queue.base;
    gpu->fault = prt_driver_recall_fault(index);
    pthread_mutex_init(&gpu->lock, NULL);
    pthread_mutex_init(&gpu->live.lock, NULL);
    pthread_mutex_init(&gpu->sizing_stack, NULL);
    ptxrt_status status = prt_gpu_check(gpu, connect_gpu(gpu), "cannot open the GPU", error);
    if (status == PTXRT_OK &&
        !(prt_pool_open(gpu) && prt_collector_open(gpu) && prt_staging_open(gpu)))
        status = prt_no_memory(error);
    if (status)
        close_gpu(&gpu->base);
    else
        *out = &gpu->base;
    return status;
}

const prt_backend prt_cuda_backend = {
    .probe = probe,
    .count = count_gpus,
    .open = open_gpu,
    .close = close_gpu,
    .get = get,
    .set = set,
    .trim = trim,
    .cancel = prt_gpu_cancel,
    .linker = prt_gpu_linker,
    .program_create = prt_gpu_program_create,
    .program_destroy = prt_gpu_program_destroy,
    .program_function = prt_gpu_program_function,
    .program_variable = prt_gpu_program_variable,
    .program_log = prt_gpu_program_log,
    .native_function = prt_gpu_native_function,
    .launch = prt_gpu_launch,
    .prepare_split = prt_gpu_prepare_split,
    .occupancy = prt_gpu_occupancy,
    .set_carveout = prt_gpu_set_carveout,
    .memory_create = prt_gpu_memory_create,
    .memory_wrap = prt_gpu_memory_wrap,
    .memory_destroy = prt_gpu_memory_destroy,
    .memory_use = prt_pool_use,
    .upload = prt_gpu_upload,
    .download = prt_gpu_download,
    .is_ordinary = prt_gpu_is_ordinary,
    .read = prt_gpu_read,
    .copy = prt_gpu_copy,
    .fill = prt_gpu_fill,
    .copy_box = prt_gpu_copy_box,
    .texture_create = prt_gpu_texture_create,
    .texture_destroy = prt_gpu_texture_destroy,
    .texture_bind = prt_gpu_texture_bind,
    .tensor_map = prt_gpu_tensor_map,
    .queue_create = prt_gpu_queue_create,
    .queue_wrap = prt_gpu_queue_wrap,
    .queue_destroy = prt_gpu_queue_destroy,
    .queue_is_captured = prt_gpu_queue_is_captured,
    .queue_wait = prt_gpu_queue_wait,
    .queue_wait_event = prt_gpu_queue_wait_event,
    .event_create = prt_gpu_event_create,
    .event_destroy = prt_gpu_event_destroy,
    .event_record = prt_gpu_event_record,
    .event_wait = prt_gpu_event_wait,
    .event_elapsed = prt_gpu_event_elapsed,
    .graph_create = prt_gpu_graph_create,
    .graph_destroy = prt_gpu_graph_destroy,
    .graph_launch = prt_gpu_graph_launch,
    .graph_update = prt_gpu_graph_update,
};
