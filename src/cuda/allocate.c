/* The pool holds whole cuMemAlloc blocks, not the driver's stream-ordered memory: these work with
 * IPC and CUDA-aware MPI, and keeping one takes no driver call. A
 * block is reused only after all the work that was queued at its release has ended. */
#include "cuda/allocate.h"

#include "base/memory.h"
#include "cuda/queue.h"

#include <inttypes.h>

typedef struct block {
    prt_memory base;
    enum { FROM_DEVICE, FROM_PINNED, FROM_MANAGED, REGISTERED, FOREIGN_PINNED, FOREIGN } source;
    int size_class;     /* -1 if it is not for the pool */
    uint64_t release;   /* how many blocks had been released before it */
    struct block *next; /* in the pool */
    prt_gpu_remains remains;
} block;

/* Eight classes for each power of two, so rounding wastes an eighth at most. */
enum { SMALLEST_LOG2 = 9, STEPS_LOG2 = 3, STEPS = 1 << STEPS_LOG2, CLASS_COUNT = 40 * STEPS };

#define DEFAULT_LIMIT (UINT64_C(256) << 20)

struct prt_pool {
    pthread_mutex_t lock;
    struct {
        block *oldest, *newest;
    } classes[CLASS_COUNT];
    uint64_t size;
    _Atomic uint64_t limit;
    uint64_t releases; /* so far */
    uint64_t settled;  /* blocks whose `release` is below this are free of queued work */
};

static uint64_t class_size(int size_class) {
    return (uint64_t)(STEPS + size_class % STEPS)
           << (size_class / STEPS + SMALLEST_LOG2 - STEPS_LOG2);
}

static int class_for(uint64_t size) {
    if (size <= class_size(0))
        return 0;
    int log2 = 63 - __builtin_clzll(size - 1);
    int step = (int)((size - 1) >> (log2 - STEPS_LOG2)) - STEPS;
    int size_class = (log2 - SMALLEST_LOG2) * STEPS + step + 1;
    return size_class < CLASS_COUNT ? size_class : -1;
}

bool prt_pool_open(prt_gpu *gpu) {
    gpu->pool = prt_alloc(1, sizeof *gpu->pool);
    if (!gpu->pool)
        return false;
    pthread_mutex_init(&gpu->pool->lock, NULL);
    gpu->pool->limit = PRT_MIN(DEFAULT_LIMIT, gpu->base.total_memory / 32);
    return true;
}

static void free_block(const prt_driver *cu, prt_gpu_remains *remains) {
    block *released = PRT_OWNER_OF(remains, block);
    if (cu && released->source == FROM_PINNED)
        cu->MemFreeHost(released->base.host);
    else if (cu)
        cu->MemFree(released->base.address);
    prt_free(released);
}

/* The driver's frees wait for all of the GPU's work, which covers other libraries. It does not
 * promise to, so ptxrt waits for its own first. */
static void give_back(prt_gpu *gpu, block *list) {
    for (block *each = list; each; each = each->next)
        each->remains = (prt_gpu_remains){free_block, each->next ? &each->next->remains : NULL};
    prt_gpu_retire(gpu, list ? &list->remains : NULL);
}

/* This cannot be put off, even during a capture: the memory's owner may free it next. */
static void hand_back_host(prt_gpu *gpu, block *released) {
    prt_gpu_scope scope;
    if (prt_gpu_enter_to_release(gpu, &scope)) {
        prt_gpu_catch_up(gpu, INT64_MAX);
        if (released->source == REGISTERED)
            gpu->cu->MemHostUnregister(released->base.host);
        prt_gpu_leave(&scope);
    }
    prt_free(released);
}

static block *take_all(struct prt_pool *pool) {
    block *all = NULL;
    for (int i = 0; i < CLASS_COUNT; i++) {
        if (pool->classes[i].oldest) {
            pool->classes[i].newest->next = all;
            all = pool->classes[i].oldest;
            pool->classes[i].oldest = NULL;
        }
    }
    pool->size = 0;
    return all;
}

void prt_pool_trim(prt_gpu *gpu) {
    pthread_mutex_lock(&gpu->pool->lock);
    block *all = take_all(gpu->pool);
    pthread_mutex_unlock(&gpu->pool->lock);
    give_back(gpu, all);
}

void prt_pool_close(prt_gpu *gpu) {
    if (!gpu->pool)
        return;
    prt_pool_trim(gpu);
    pthread_mutex_destroy(&gpu->pool->lock);
    prt_free(gpu->pool);
}

uint64_t prt_pool_size(prt_gpu *gpu) {
    pthread_mutex_lock(&gpu->pool->lock);
    uint64_t size = gpu->pool->size;
    pthread_mutex_unlock(&gpu->pool->lock);
    return size;
}

uint64_t prt_pool_limit(prt_gpu *gpu) { return gpu->pool->limit; }

void prt_pool_set_limit(prt_device *device, uint64_t limit) {
    prt_gpu *gpu = (prt_gpu *)device;
    gpu->pool->limit = limit;
    if (prt_pool_size(gpu) > limit)
        prt_pool_trim(gpu);
}

/* A full pool is emptied, not closed to newcomers, so that it follows the sizes now in use. */
static void keep(prt_gpu *gpu, block *released) {
    struct prt_pool *pool = gpu->pool;
    uint64_t size = class_size(released->size_class);
    pthread_mutex_lock(&pool->lock);
    block *evicted = pool->size + size > pool->limit ? take_all(pool) : NULL;
    released->release = pool->releases++;
    if (pool->classes[released->size_class].oldest)
        pool->classes[released->size_class].newest->next = released;
    else
        pool->classes[released->size_class].oldest = released;
    pool->classes[released->size_class].newest = released;
    pool->size += size;
    if (prt_gpu_is_idle(gpu))
        pool->settled = pool->releases;
    pthread_mutex_unlock(&pool->lock);
    if (evicted)
        give_back(gpu, evicted);
}

static bool has_become_idle(prt_gpu *gpu) {
    prt_gpu_scope scope;
    if (prt_gpu_is_idle(gpu))
        return true;
    if (prt_gpu_enter_relaxed(gpu, &scope, NULL))
        return false;
    prt_gpu_poll(gpu);
    prt_gpu_leave(&scope);
    return prt_gpu_is_idle(gpu);
}

static block *reuse(prt_gpu *gpu, int size_class) {
    struct prt_pool *pool = gpu->pool;
    pthread_mutex_lock(&pool->lock);
    block *found = pool->classes[size_class].oldest;
    if (found && found->release >= pool->settled) {
        if (has_become_idle(gpu))
            pool->settled = pool->releases;
        else
            found = NULL;
    }
    if (found) {
        pool->classes[size_class].oldest = found->next;
        found->next = NULL;
        pool->size -= class_size(size_class);
    }
    pthread_mutex_unlock(&pool->lock);
    return found;
}

static CUresult allocate(prt_gpu *gpu, block *made) {
    uint64_t size =
        made->size_class >= 0 ? class_size(made->size_class) : PRT_MAX(made->base.size, 1);
    CUdeviceptr address = 0;
    CUresult result;
    if (made->source == FROM_PINNED) {
        result = gpu->cu->MemHostAlloc(&made->base.host, size,
                                       CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
        address = (uintptr_t)made->base.host;
    } else if (made->source == FROM_MANAGED) {
        result = gpu->cu->MemAllocManaged(&address, size, CU_MEM_ATTACH_GLOBAL);
        made->base.host = (void *)(uintptr_t)address;
        made->base.is_managed = true;
    } else {
        result = gpu->cu->MemAlloc(&address, size);
    }
    made->base.address = address;
    return result;
}

static ptxrt_status allocate_or_explain(prt_gpu *gpu, block *made, ptxrt_error **error) {
    prt_gpu_scope scope;
    PRT_TRY(prt_gpu_enter_relaxed(gpu, &scope, error));
    CUresult result = allocate(gpu, made);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        prt_pool_trim(gpu);
        made->size_class = -1;
        result = allocate(gpu, made);
    }
    ptxrt_status status = PTXRT_OK;
    if (result != CUDA_SUCCESS)
        prt_gpu_explain(gpu, result, &status, error, "cannot %s %" PRIu64 " bytes for GPU %d",
                        made->source == FROM_PINNED ? "pin" : "allocate", made->base.size,
                        gpu->base.index);
    size_t unused, total;
    if (status == PTXRT_ERROR_NO_MEMORY && made->source != FROM_PINNED &&
        gpu->cu->MemGetInfo(&unused, &total) == CUDA_SUCCESS)
        prt_error_append(error, "; %zu MiB of its %zu MiB are free", unused >> 20, total >> 20);
    prt_gpu_leave(&scope);
    return status;
}

static block *new_block(prt_device *device, uint64_t size) {
    block *made = prt_alloc(1, sizeof *made);
    if (made) {
        made->base.device = device;
        made->base.size = size;
        made->size_class = -1;
    }
    return made;
}

ptxrt_status prt_gpu_memory_create(prt_device *device, int32_t kind, uint64_t size,
                                   prt_memory **out, ptxrt_error **error) {
    prt_gpu *gpu = (prt_gpu *)device;
    PRT_TRY(prt_gpu_check_health(gpu, error));
    int size_class = kind == PTXRT_MEMORY_DEVICE ? class_for(size) : -1;
    if (size_class >= 0 && class_size(size_class) > gpu->pool->limit)
        size_class = -1;
    block *made = size_class >= 0 ? reuse(gpu, size_class) : NULL;
    if (made) {
        made->base.size = size;
        *out = &made->base;
        return PTXRT_OK;
    }
    if (!(made = new_block(device, size)))
        return prt_no_memory(error);
    made->size_class = size_class;
    made->source = kind == PTXRT_MEMORY_PINNED    ? FROM_PINNED
                   : kind == PTXRT_MEMORY_MANAGED ? FROM_MANAGED
                                                  : FROM_DEVICE;
    ptxrt_status status = allocate_or_explain(gpu, made, error);
    if (status)
        prt_free(made);
    else
        *out = &made->base;
    return status;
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

static bool is_pinned(const prt_driver *cu, const void *host) {
    CUpointer_attribute key = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    unsigned type = 0;
    void *value = &type;
    return !cu->PointerGetAttributes(1, &key, &value, (uintptr_t)host) &&
           type == CU_MEMORYTYPE_HOST;
}

/* The driver refuses memory that was allocated pinned, which can be used as it is. Memory that is
 * merely registered gives another error, and cannot: whoever registered it may undo that. */
static ptxrt_status register_host(prt_gpu *gpu, block *made, ptxrt_error **error) {
    CUdeviceptr address = 0;
    CUresult result =
        gpu->cu->MemHostRegister(made->base.host, made->base.size,
                                 CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
    if (result == CUDA_ERROR_INVALID_VALUE && is_pinned(gpu->cu, made->base.host)) {
        made->source = FOREIGN_PINNED;
        return check_foreign(gpu, made, error);
    }
    if (result == CUDA_SUCCESS &&
        (result = gpu->cu->MemHostGetDevicePointer(&address, made->base.host, 0)) != CUDA_SUCCESS)
        gpu->cu->MemHostUnregister(made->base.host);
    made->source = REGISTERED;
    made->base.address = address;
    return prt_gpu_check(gpu, result, "cannot pin the host memory", error);
}

ptxrt_status prt_gpu_memory_wrap(prt_device *device, int32_t kind, uint64_t address, uint64_t size,
                                 prt_memory **out, ptxrt_error **error) {
    prt_gpu *gpu = (prt_gpu *)device;
    block *made = new_block(device, size);
    if (!made)
        return prt_no_memory(error);
    made->source = FOREIGN;
    made->base.address = address;
    made->base.host = kind == PTXRT_MEMORY_PINNED ? (void *)(uintptr_t)address : NULL;
    prt_gpu_scope scope;
    ptxrt_status status = PTXRT_OK;
    if (size && (status = prt_gpu_enter_relaxed(gpu, &scope, error)) == PTXRT_OK) {
        status =
            made->base.host ? register_host(gpu, made, error) : check_foreign(gpu, made, error);
        prt_gpu_leave(&scope);
    }
    if (status)
        prt_free(made);
    else
        *out = &made->base;
    return status;
}

void prt_gpu_memory_destroy(prt_memory *memory) {
    prt_gpu *gpu = (prt_gpu *)memory->device;
    block *released = (block *)memory;
    if (released->source == FOREIGN)
        prt_free(released);
    else if (released->source == REGISTERED || released->source == FOREIGN_PINNED)
        hand_back_host(gpu, released);
    else if (released->size_class >= 0 && !memory->exported &&
             class_size(released->size_class) <= gpu->pool->limit)
        keep(gpu, released);
    else
        give_back(gpu, released);
}
