#include "cuda/allocate.h"

#include "cuda/collector.h"
#include "cuda/pool.h"
#include "cuda/progress.h"

#include <inttypes.h>

typedef prt_block block;

void prt_gpu_begin_allocating(prt_gpu *gpu) {
    enum { GIVE_WAY_NS = 5000000 };
    gpu->give_way_until = prt_now_ns() + GIVE_WAY_NS;
    gpu->allocating++;
}

void prt_gpu_end_allocating(prt_gpu *gpu) { gpu->allocating--; }

void prt_gpu_give_way(prt_gpu *gpu) {
    if (!gpu->allocating)
        return;
    int64_t started = prt_now_ns(), deadline = gpu->give_way_until;
    while (gpu->allocating && prt_gpu_pause(started, deadline)) {
    }
}

/* This cannot be put off, even during a capture: the memory's owner may free it next. Unpinning
 * waits for the whole GPU in any case. */
static void hand_back_host(prt_gpu *gpu, block *released) {
    prt_gpu_scope scope;
    if (prt_gpu_enter_to_release(gpu, &scope)) {
        if (released->source == PRT_REGISTERED) {
            prt_gpu_catch_up(gpu, INT64_MAX);
            gpu->cu->MemHostUnregister(released->base.host);
        } else {
            prt_block_wait(gpu, released);
        }
        prt_gpu_leave(&scope);
    }
    prt_block_free(gpu, released);
}

static CUresult allocate(prt_gpu *gpu, block *made) {
    uint64_t size = PRT_MAX(made->capacity, 1);
    CUdeviceptr address = 0;
    CUresult result;
    prt_gpu_begin_allocating(gpu);
    if (made->source == PRT_FROM_PINNED) {
        result = gpu->cu->MemHostAlloc(&made->base.host, size,
                                       CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
        address = (uintptr_t)made->base.host;
    } else if (made->source == PRT_FROM_MANAGED) {
        result = gpu->cu->MemAllocManaged(&address, size, CU_MEM_ATTACH_GLOBAL);
        made->base.host = (void *)(uintptr_t)address;
        made->base.is_managed = true;
    } else {
        result = gpu->cu->MemAlloc(&address, size);
    }
    prt_gpu_end_allocating(gpu);
    made->base.address = address;
    return result;
}

static ptxrt_status allocate_or_explain(prt_gpu *gpu, block *made, ptxrt_error **error) {
    prt_gpu_scope scope;
    PRT_TRY(prt_gpu_enter_relaxed(gpu, &scope, error));
    CUresult result = allocate(gpu, made);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        prt_gpu_collect_all(gpu);
        result = allocate(gpu, made);
    }
    ptxrt_status status = PTXRT_OK;
    if (result != CUDA_SUCCESS)
        prt_gpu_explain(gpu, result, &status, error, "cannot %s %" PRIu64 " bytes for GPU %d",
                        made->source == PRT_FROM_PINNED ? "pin" : "allocate", made->base.size,
                        gpu->base.index);
    size_t unused, total;
    if (status == PTXRT_ERROR_NO_MEMORY && made->source != PRT_FROM_PINNED &&
        gpu->cu->MemGetInfo(&unused, &total) == CUDA_SUCCESS)
        prt_error_append(error, "; %zu MiB of its %zu MiB are free", unused >> 20, total >> 20);
    prt_gpu_leave(&scope);
    return status;
}

static block *new_block(prt_device *device, uint64_t size, enum prt_block_source source) {
    block *made = prt_alloc(1, sizeof *made);
    if (made) {
        made->base.device = device;
        made->base.size = made->capacity = size;
        made->source = source;
    }
    return made;
}

/* Pooled memory is listed at its first use instead, and taken out as the pool takes it. */
static void set_listed(prt_gpu *gpu, block *made, bool is_listed) {
    pthread_mutex_lock(&gpu->lock);
    (is_listed ? prt_block_list : prt_block_unlist)(gpu, made);
    pthread_mutex_unlock(&gpu->lock);
}

static ptxrt_status hand_over(prt_gpu *gpu, block *made, ptxrt_status status, prt_memory **out) {
    if (status) {
        prt_free(made);
        return status;
    }
    if (made->source != PRT_FROM_DEVICE)
        set_listed(gpu, made, true);
    *out = &made->base;
    return PTXRT_OK;
}

ptxrt_status prt_gpu_memory_create(prt_device *device, int32_t kind, uint64_t size,
                                   prt_memory **out, ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(device);
    PRT_TRY(prt_gpu_check_health(gpu, error));
    block *made = kind == PTXRT_MEMORY_DEVICE ? prt_pool_take(gpu, size) : NULL;
    if (made) {
        *out = &made->base;
        return PTXRT_OK;
    }
    made = new_block(device, size,
                     kind == PTXRT_MEMORY_PINNED    ? PRT_FROM_PINNED
                     : kind == PTXRT_MEMORY_MANAGED ? PRT_FROM_MANAGED
                                                    : PRT_FROM_DEVICE);
    if (!made)
        return prt_no_memory(error);
    if (kind == PTXRT_MEMORY_DEVICE)
        prt_pool_adopt(made);
    else
        made->capacity += gpu->gap;
    prt_gpu_bound_remains(gpu);
    return hand_over(gpu, made, allocate_or_explain(gpu, made, error), out);
}

static ptxrt_status check_foreign(prt_gpu *gpu, block *made, ptxrt_error **error) {
    CUpointer_attribute keys[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,    CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
        CU_POINTER_ATTRIBUTE_RANGE_SIZE,     CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
        CU_POINTER_ATTRIBUTE_HOST_POINTER};
    unsigned type = 0, managed = 0;
    int ordinal = 0;
    CUdeviceptr start = 0, on_device = 0, address = made->base.address;
    size_t length = 0;
    void *on_host = NULL;
    void *values[] = {&type, &managed, &ordinal, &start, &length, &on_device, (void *)&on_host};
    CUresult result = gpu->cu->PointerGetAttributes(PRT_COUNT(keys), keys, values, address);
    PRT_TRY(prt_gpu_check(gpu, result, "cannot wrap the pointer", error));
    if (!type)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "cannot wrap 0x%llx: it is not GPU memory. If it is a host pointer, upload "
                        "it to a buffer, or wrap it as pinned memory",
                        address);
    if (type == CU_MEMORYTYPE_DEVICE && !managed && ordinal != gpu->base.index)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "cannot wrap 0x%llx for GPU %d: it is on GPU %d", address, gpu->base.index,
                        ordinal);
    if (address - start < length && made->base.size > start + length - address)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "cannot wrap %" PRIu64 " bytes at 0x%llx: its allocation ends after %llu",
                        made->base.size, address, start + length - address);
    made->base.is_managed = managed;
    if (managed || type == CU_MEMORYTYPE_HOST)
        made->base.host = on_host ? on_host : (void *)(uintptr_t)address;
    /* On some systems, registered host memory has another address on the device. */
    if (type == CU_MEMORYTYPE_HOST && on_device)
        made->base.address = on_device;
    return PTXRT_OK;
}

int prt_gpu_memory_type(const prt_driver *cu, const void *address) {
    CUpointer_attribute key = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    unsigned type = 0;
    void *value = &type;
    return cu->PointerGetAttributes(1, &key, &value, (uintptr_t)address) ? -1 : (int)type;
}

/* The driver refuses memory that was allocated pinned, which can be used as it is. Memory that is
 * merely registered gives another error, and cannot: whoever registered it may undo that. */
static ptxrt_status register_host(prt_gpu *gpu, block *made, ptxrt_error **error) {
    CUdeviceptr address = 0;
    CUresult result =
        gpu->cu->MemHostRegister(made->base.host, made->base.size,
                                 CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
    if (result == CUDA_ERROR_INVALID_VALUE &&
        prt_gpu_memory_type(gpu->cu, made->base.host) == CU_MEMORYTYPE_HOST) {
        made->source = PRT_FOREIGN_PINNED;
        prt_block_track(made);
        return check_foreign(gpu, made, error);
    }
    if (result == CUDA_SUCCESS &&
        (result = gpu->cu->MemHostGetDevicePointer(&address, made->base.host, 0)) != CUDA_SUCCESS)
        gpu->cu->MemHostUnregister(made->base.host);
    made->source = PRT_REGISTERED;
    made->base.address = address;
    return prt_gpu_check(gpu, result, "cannot pin the host memory", error);
}

ptxrt_status prt_gpu_memory_wrap(prt_device *device, int32_t kind, uint64_t address, uint64_t size,
                                 prt_memory **out, ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(device);
    block *made = new_block(device, size, PRT_FOREIGN);
    if (!made)
        return prt_no_memory(error);
    made->base.address = address;
    made->base.host = kind == PTXRT_MEMORY_PINNED ? (void *)(uintptr_t)address : NULL;
    prt_gpu_scope scope;
    ptxrt_status status = PTXRT_OK;
    if (size && (status = prt_gpu_enter_relaxed(gpu, &scope, error)) == PTXRT_OK) {
        status =
            made->base.host ? register_host(gpu, made, error) : check_foreign(gpu, made, error);
        prt_gpu_leave(&scope);
    }
    return hand_over(gpu, made, status, out);
}

void prt_gpu_memory_destroy(prt_memory *memory) {
    prt_gpu *gpu = prt_gpu_of(memory->device);
    block *released = prt_block_of(memory);
    if (released->source != PRT_FROM_DEVICE || memory->exported)
        set_listed(gpu, released, false);
    if (released->source == PRT_FOREIGN)
        prt_free(released);
    else if (released->source == PRT_REGISTERED || released->source == PRT_FOREIGN_PINNED)
        hand_back_host(gpu, released);
    else if (released->source != PRT_FROM_DEVICE || memory->exported)
        prt_gpu_retire(gpu, prt_block_remains(gpu, released));
    else if (!prt_pool_keep(gpu, released))
        prt_gpu_retire(gpu, NULL);
}
