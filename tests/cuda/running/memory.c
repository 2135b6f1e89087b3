/* The running driver's memory, copies and fills. Addresses are the CPU device's. */
#include "parts.h"

#include "cpu/device.h"

typedef enum { DEVICE, MANAGED, PINNED, REGISTERED } memory_kind;

typedef struct allocation {
    prt_memory *memory;
    memory_kind kind;
    struct allocation *next;
} allocation;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static allocation *allocations;

/* ---- Allocations ----------------------------------------------------------------------------- */

/* Called with the lock. */
static allocation **link_to(CUdeviceptr address) {
    allocation **link = &allocations;
    while (*link && address - (*link)->memory->address >= (*link)->memory->size)
        link = &(*link)->next;
    return link;
}

/* Its `memory` is NULL if no allocation holds the address. */
static allocation find(CUdeviceptr address) {
    pthread_mutex_lock(&lock);
    const allocation *found = *link_to(address);
    allocation copy = found ? *found : (allocation){0};
    pthread_mutex_unlock(&lock);
    return copy;
}

static void add(prt_memory *memory, memory_kind kind) {
    allocation *made = running_new(sizeof *made);
    pthread_mutex_lock(&lock);
    *made = (allocation){.memory = memory, .kind = kind, .next = allocations};
    allocations = made;
    pthread_mutex_unlock(&lock);
}

static CUresult allocate(const char *call, memory_kind kind, size_t size, CUdeviceptr *out) {
    enum { MOST_SOILED = 64 << 10 };
    TRY(running_enter(call));
    if (size == 0)
        return CUDA_ERROR_INVALID_VALUE;
    prt_memory *memory = NULL;
    int32_t place = kind == DEVICE ? PTXRT_MEMORY_DEVICE : PTXRT_MEMORY_PINNED;
    if (prt_cpu_backend.memory_create(running_cpu, place, size, &memory, NULL))
        return CUDA_ERROR_OUT_OF_MEMORY;
    /* The driver promises no zeros. */
    memset(((prt_cpu_memory *)memory)->data, 0xa5, PRT_MIN(size, MOST_SOILED));
    add(memory, kind);
    *out = memory->address;
    return CUDA_SUCCESS;
}

/* Like the real driver's, it waits for the whole GPU. */
static CUresult release(const char *call, CUdeviceptr address) {
    running_wait_for_all();
    pthread_mutex_lock(&lock);
    allocation **link = link_to(address), *found = *link;
    if (found)
        *link = found->next;
    pthread_mutex_unlock(&lock);
    if (!found)
        return running_complain(CUDA_ERROR_INVALID_VALUE, call, "nothing is allocated there");
    prt_cpu_backend.memory_destroy(found->memory);
    running_delete(found);
    return CUDA_SUCCESS;
}

static CUresult MemGetInfo(size_t *unused, size_t *total) {
    int64_t size = 0;
    prt_cpu_backend.get(running_cpu, PTXRT_DEVICE_FREE_MEMORY, &size, NULL);
    *unused = (size_t)size;
    *total = running_cpu->total_memory;
    return ENTER();
}

static CUresult MemAlloc(CUdeviceptr *out, size_t size) {
    return allocate(__func__, DEVICE, size, out);
}

static CUresult MemAllocManaged(CUdeviceptr *out, size_t size, unsigned flags) {
    return allocate(__func__, MANAGED, size, out);
}

static CUresult MemHostAlloc(void **out, size_t size, unsigned flags) {
    CUdeviceptr address = 0;
    TRY(allocate(__func__, PINNED, size, &address));
    *out = host(address);
    return CUDA_SUCCESS;
}

static CUresult MemHostRegister(void *start, size_t size, unsigned flags) {
    TRY(ENTER());
    CUdeviceptr address = (uintptr_t)start;
    allocation found = find(address);
    if (found.memory && found.kind != REGISTERED)
        return CUDA_ERROR_INVALID_VALUE;
    if (found.memory || find(address + size - 1).memory)
        return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    prt_memory *memory = NULL;
    if (prt_cpu_backend.memory_wrap(running_cpu, PTXRT_MEMORY_PINNED, address, size, &memory, NULL))
        return CUDA_ERROR_INVALID_VALUE;
    add(memory, REGISTERED);
    return CUDA_SUCCESS;
}

static CUresult MemFree(CUdeviceptr address) { return release(__func__, address); }
static CUresult MemFreeHost(void *address) { return release(__func__, (uintptr_t)address); }
static CUresult MemHostUnregister(void *address) { return release(__func__, (uintptr_t)address); }

static CUresult MemHostGetDevicePointer(CUdeviceptr *out, void *address, unsigned flags) {
    *out = (uintptr_t)address;
    return ENTER();
}

static CUresult PointerGetAttributes(unsigned count, CUpointer_attribute *keys, void **values,
                                     CUdeviceptr address) {
    allocation found = find(address);
    for (unsigned i = 0; found.memory && i < count; i++) {
        switch (keys[i]) {
        case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
            *(unsigned *)values[i] =
                found.kind <= MANAGED ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
            break;
        case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: *(int *)values[i] = 0; break;
        case CU_POINTER_ATTRIBUTE_IS_MANAGED: *(unsigned *)values[i] = found.kind == MANAGED; break;
        case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
            *(CUdeviceptr *)values[i] = found.memory->address;
            break;
        case CU_POINTER_ATTRIBUTE_RANGE_SIZE: *(size_t *)values[i] = found.memory->size; break;
        case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: *(CUdeviceptr *)values[i] = address; break;
        default: break;
        }
    }
    return ENTER();
}

static bool is_pageable(CUdeviceptr address) {
    return address < PRT_SHARED_WINDOW && !find(address).memory;
}

/* Gives where the host reaches a range of any kind of memory. */
static CUresult reach(const char *call, CUdeviceptr address, size_t size, char **out) {
    prt_cpu_region region = {.address = address, .size = size, .data = host(address)};
    bool is_known = is_pageable(address) ||
                    prt_cpu_region_at(&prt_cpu_of(running_cpu)->addresses, address, &region);
    if (!is_known || size > region.size - (address - region.address))
        return running_complain(CUDA_ERROR_INVALID_VALUE, call, "the range is in no allocation");
    *out = region.data + (address - region.address);
    return CUDA_SUCCESS;
}

/* ---- Copies ---------------------------------------------------------------------------------- */

typedef struct {
    char *start;
    size_t pitch, rows;
} box_end;

typedef struct {
    running_job job;
    box_end to, from; /* with no `from.start`, the source is `staged` */
    size_t width, height, depth;
    char staged[];
} copy_job;

static void run_copy(running_job *job) {
    const copy_job *copy = (copy_job *)job;
    const char *from = copy->from.start ? copy->from.start : copy->staged;
    for (size_t z = 0; z < copy->depth; z++)
        for (size_t y = 0; y < copy->height; y++)
            memmove(copy->to.start + (z * copy->to.rows + y) * copy->to.pitch,
                    from + (z * copy->from.rows + y) * copy->from.pitch, copy->width);
}

#define ADDRESS_OF(copy, side)                                                                     \
    (((copy)->side##MemoryType == CU_MEMORYTYPE_HOST ? (uintptr_t)(copy)->side##Host               \
                                                     : (copy)->side##Device) +                     \
     ((copy)->side##Z * (copy)->side##Height + (copy)->side##Y) * (copy)->side##Pitch +            \
     (copy)->side##XInBytes)

static size_t span_of(const CUDA_MEMCPY3D *copy, box_end end) {
    return ((copy->Depth - 1) * end.rows + copy->Height - 1) * end.pitch + copy->WidthInBytes;
}

CUresult running_copy_job(const char *call, const CUDA_MEMCPY3D *copy, running_job **out) {
    box_end to = {.pitch = copy->dstPitch, .rows = copy->dstHeight};
    box_end from = {.pitch = copy->srcPitch, .rows = copy->srcHeight};
    TRY(reach(call, ADDRESS_OF(copy, dst), span_of(copy, to), &to.start));
    TRY(reach(call, ADDRESS_OF(copy, src), span_of(copy, from), &from.start));

    size_t staged = is_pageable(ADDRESS_OF(copy, src)) ? span_of(copy, from) : 0;
    copy_job *made = running_new_job(sizeof *made + staged, run_copy);
    made->to = to;
    made->from = from;
    made->width = copy->WidthInBytes;
    made->height = copy->Height;
    made->depth = copy->Depth;
    if (staged) {
        memcpy(made->staged, from.start, staged);
        made->from.start = NULL;
    }
    *out = &made->job;
    return CUDA_SUCCESS;
}

static CUresult Memcpy3DAsync(const CUDA_MEMCPY3D *copy, CUstream stream) {
    running_job *job = NULL;
    TRY(ENTER());
    TRY(running_copy_job(__func__, copy, &job));
    running_submit(stream, job);
    return is_pageable(ADDRESS_OF(copy, dst)) ? running_wait(stream) : CUDA_SUCCESS;
}

static CUresult MemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    CUDA_MEMCPY3D copy = {
        .dstDevice = to, .srcDevice = from, .WidthInBytes = size, .Height = 1, .Depth = 1};
    return size ? Memcpy3DAsync(&copy, stream) : ENTER();
}

static CUresult MemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
    return MemcpyAsync(to, (uintptr_t)from, size, stream);
}

static CUresult MemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream) {
    return MemcpyAsync((uintptr_t)to, from, size, stream);
}

static CUresult MemcpyHtoD(CUdeviceptr to, const void *from, size_t size) {
    TRY(MemcpyHtoDAsync(to, from, size, NULL));
    return running_wait(NULL);
}

static CUresult MemcpyDtoH(void *to, CUdeviceptr from, size_t size) {
    TRY(MemcpyDtoHAsync(to, from, size, NULL));
    return running_wait(NULL);
}

/* ---- Fills ----------------------------------------------------------------------------------- */

typedef struct {
    running_job job;
    char *start;
    CUDA_MEMSET_NODE_PARAMS shape;
} fill_job;

static void run_fill(running_job *job) {
    const fill_job *fill = (fill_job *)job;
    const CUDA_MEMSET_NODE_PARAMS *shape = &fill->shape;
    for (size_t y = 0; y < shape->height; y++)
        for (size_t x = 0; x < shape->width; x++)
            memcpy(fill->start + y * shape->pitch + x * shape->elementSize, &shape->value,
                   shape->elementSize);
}

CUresult running_fill_job(const char *call, const CUDA_MEMSET_NODE_PARAMS *fill,
                          running_job **out) {
    char *start = NULL;
    size_t span = (fill->height - 1) * fill->pitch + fill->width * fill->elementSize;
    TRY(reach(call, fill->dst, span, &start));
    fill_job *made = running_new_job(sizeof *made, run_fill);
    made->start = start;
    made->shape = *fill;
    *out = &made->job;
    return CUDA_SUCCESS;
}

static CUresult queue_fill(const char *call, CUDA_MEMSET_NODE_PARAMS fill, CUstream stream) {
    running_job *job = NULL;
    TRY(running_enter(call));
    TRY(running_fill_job(call, &fill, &job));
    running_submit(stream, job);
    return CUDA_SUCCESS;
}

static CUDA_MEMSET_NODE_PARAMS row(CUdeviceptr to, unsigned value, unsigned size, size_t count) {
    return (CUDA_MEMSET_NODE_PARAMS){
        .dst = to, .value = value, .elementSize = size, .width = count, .height = 1};
}

static CUresult MemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
    return queue_fill(__func__, row(to, value, 1, count), stream);
}

static CUresult MemsetD16Async(CUdeviceptr to, unsigned short value, size_t count,
                               CUstream stream) {
    return queue_fill(__func__, row(to, value, 2, count), stream);
}

static CUresult MemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
    return queue_fill(__func__, row(to, value, 4, count), stream);
}

static CUresult MemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned value, size_t width,
                                 size_t height, CUstream stream) {
    CUDA_MEMSET_NODE_PARAMS fill = row(to, value, 4, width);
    fill.pitch = pitch;
    fill.height = height;
    return queue_fill(__func__, fill, stream);
}

const prt_driver running_memory_table = {
    ENTRY(MemGetInfo),           ENTRY(MemAlloc),          ENTRY(MemAllocManaged),
    ENTRY(MemHostAlloc),         ENTRY(MemHostRegister),   ENTRY(MemFree),
    ENTRY(MemFreeHost),          ENTRY(MemHostUnregister), ENTRY(MemHostGetDevicePointer),
    ENTRY(PointerGetAttributes), ENTRY(Memcpy3DAsync),     ENTRY(MemcpyAsync),
    ENTRY(MemcpyHtoDAsync),      ENTRY(MemcpyDtoHAsync),   ENTRY(MemcpyHtoD),
    ENTRY(MemcpyDtoH),           ENTRY(MemsetD8Async),     ENTRY(MemsetD16Async),
    ENTRY(MemsetD32Async),       ENTRY(MemsetD2D32Async)};
