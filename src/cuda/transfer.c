/* Copies and fills. */
#include "base/memory.h"
#include "cuda/allocate.h"
#include "cuda/guard/watch.h"
#include "cuda/queue.h"
#include "cuda/staging.h"
#include "cuda/texture.h"
#include "cuda/work.h"

/* `memory` may be NULL. Another GPU's needs no note, since the runtime waits for such a copy. */
static ptxrt_status use(prt_gpu *gpu, const prt_queue *queue, prt_memory *memory,
                        ptxrt_error **error) {
    bool is_ours = memory && memory->device == &gpu->base;
    return is_ours ? prt_memory_use(memory, prt_user_of(&gpu->base, queue), error) : PTXRT_OK;
}

/* The blocking calls know when the driver is done with host memory, but use the default stream.
 * On another stream only a wait is sure, since the memory may be pinned. */
static CUresult copy_through_driver(const prt_driver *cu, CUstream stream,
                                    const prt_transfer *job) {
    if (!stream)
        return job->is_upload ? cu->MemcpyHtoD(job->device, job->host, job->size)
                              : cu->MemcpyDtoH(job->host, job->device, job->size);
    CUresult result = job->is_upload
                          ? cu->MemcpyHtoDAsync(job->device, job->host, job->size, stream)
                          : cu->MemcpyDtoHAsync(job->host, job->device, job->size, stream);
    return result ? result : cu->StreamSynchronize(stream);
}

/* How many bytes from `host` on belong to one pinned range; 0 if it is in none. */
static uint64_t pinned_from(const prt_driver *cu, const char *host) {
    CUpointer_attribute keys[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                  CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                  CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    unsigned type = 0;
    CUdeviceptr start = 0, address = (uintptr_t)host;
    size_t length = 0;
    void *values[] = {&type, &start, &length};
    if (cu->PointerGetAttributes(PRT_COUNT(keys), keys, values, address) != CUDA_SUCCESS)
        return 0;
    return type == CU_MEMORYTYPE_HOST && address - start < length ? start + length - address : 0;
}

/* The driver refuses host memory that starts in a pinned range and runs past its end. */
static CUresult copy_in_parts(const prt_driver *cu, CUstream stream, prt_transfer rest) {
    CUresult result;
    while ((result = copy_through_driver(cu, stream, &rest)) == CUDA_ERROR_INVALID_VALUE) {
        prt_transfer part = rest;
        part.size = pinned_from(cu, rest.host);
        if (!part.size || part.size >= rest.size ||
            (result = copy_through_driver(cu, stream, &part)) != CUDA_SUCCESS)
            break;
        rest.device += part.size;
        rest.host += part.size;
        rest.size -= part.size;
    }
    return result;
}

/* Neither pinned nor managed, nor anything else that the driver knows. */
static bool is_ordinary(const prt_driver *cu, const void *host) {
    return prt_gpu_memory_type(cu, host) == 0;
}

bool prt_gpu_is_ordinary(prt_device *device, const void *host) {
    prt_gpu *gpu = prt_gpu_of(device);
    prt_gpu_scope scope;
    if (prt_gpu_enter(gpu, &scope, NULL) != PTXRT_OK)
        return false;
    bool answer = is_ordinary(gpu->cu, host);
    prt_gpu_leave(&scope);
    return answer;
}

/* The driver copies ordinary memory before it returns, even when it only queues the transfer. It
 * would not in a capture, and a copy to host memory is another matter. */
static bool can_queue(const prt_gpu *gpu, CUstream stream, const prt_memory *memory,
                      const prt_transfer *job) {
    return job->is_upload && job->size <= PRT_LARGEST_QUEUED_UPLOAD && !memory->host &&
           gpu->copies_pageable_memory && is_ordinary(gpu->cu, job->host) &&
           !(stream && prt_gpu_is_captured(gpu, stream));
}

/* Within a scope. */
static CUresult copy_now(prt_gpu *gpu, CUstream stream, const prt_memory *memory,
                         const prt_transfer *job) {
    bool may_stage = prt_is_worth_staging(job) && !memory->host && is_ordinary(gpu->cu, job->host);
    return may_stage ? prt_staging_copy(gpu, stream, job, copy_in_parts)
                     : copy_in_parts(gpu->cu, stream, *job);
}

static CUresult copy_and_wait(prt_gpu *gpu, prt_gpu_queue *queue, const prt_memory *memory,
                              const prt_transfer *job) {
    uint64_t submitted = prt_gpu_awaited(queue);
    CUresult result = copy_now(gpu, queue->stream, memory, job);
    /* A blocking upload may return while the driver's own staged copy is still on its way. */
    if (job->is_upload && !queue->stream)
        prt_gpu_submitted(gpu, queue);
    else if (result == CUDA_SUCCESS)
        prt_gpu_completed(gpu, queue, submitted);
    return result;
}

static ptxrt_status transfer(prt_queue *queue, prt_memory *memory, uint64_t offset,
                             prt_transfer job, ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(memory->device);
    prt_gpu_queue *own = prt_gpu_queue_of(gpu, queue);
    prt_gpu_scope scope;
    PRT_TRY(use(gpu, queue, memory, error));
    PRT_TRY(prt_gpu_enter_relaxed(gpu, &scope, error));
    job.device = memory->address + offset;
    prt_gpu_give_way(gpu);
    CUresult result;
    if (can_queue(gpu, own->stream, memory, &job)) {
        result = gpu->cu->MemcpyHtoDAsync(job.device, job.host, job.size, own->stream);
        prt_gpu_submitted(gpu, own);
    } else {
        result = copy_and_wait(gpu, own, memory, &job);
    }
    return prt_gpu_finish(gpu, &scope, result, job.is_upload ? "cannot upload" : "cannot download",
                          error);
}

ptxrt_status prt_gpu_upload(prt_queue *queue, prt_memory *to, uint64_t offset, const void *data,
                            uint64_t size, ptxrt_error **error) {
    return transfer(queue, to, offset,
                    (prt_transfer){.host = (char *)data, .size = size, .is_upload = true}, error);
}

ptxrt_status prt_gpu_download(prt_queue *queue, prt_memory *from, uint64_t offset, void *data,
                              uint64_t size, ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(from->device);
    prt_watch_mark mark = prt_watch_mark_of(gpu, prt_gpu_queue_of(gpu, queue));
    PRT_TRY(transfer(queue, from, offset, (prt_transfer){.host = data, .size = size}, error));
    return prt_watch_report(gpu, &mark, error);
}

ptxrt_status prt_gpu_read(prt_memory *from, void *data, uint64_t size, ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(from->device);
    prt_gpu_scope scope;
    PRT_TRY(prt_gpu_enter_relaxed(gpu, &scope, error));
    prt_gpu_give_way(gpu);
    prt_transfer job = {.device = from->address, .host = data, .size = size};
    CUstream stream;
    CUresult result = prt_staging_side_stream(gpu, &stream);
    if (result == CUDA_SUCCESS)
        result = copy_now(gpu, stream, from, &job);
    return prt_gpu_finish(gpu, &scope, result, "cannot download", error);
}

ptxrt_status prt_gpu_copy(prt_queue *queue, const prt_copy *copy, ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(copy->to->device);
    prt_gpu_queue *own = prt_gpu_queue_of(gpu, queue);
    prt_gpu_scope scope;
    PRT_TRY(use(gpu, queue, copy->from, error));
    PRT_TRY(use(gpu, queue, copy->to, error));
    PRT_TRY(prt_gpu_enter(gpu, &scope, error));
    CUresult result =
        gpu->cu->MemcpyAsync(copy->to->address + copy->to_offset,
                             copy->from->address + copy->from_offset, copy->size, own->stream);
    prt_gpu_submitted(gpu, own);
    return prt_gpu_finish(gpu, &scope, result, "cannot copy", error);
}

size_t prt_gpu_plan_fill(const prt_fill *fill, CUDA_MEMSET_NODE_PARAMS out[PRT_MOST_MEMSETS]) {
    CUdeviceptr address = fill->memory->address + fill->offset;
    uint32_t period = fill->pattern_size, words[PRT_MOST_MEMSETS] = {0};
    static_assert(sizeof words == sizeof fill->pattern, "one memset for each word of a pattern");
    assert(period > 0 && period <= sizeof words);
    while (period > 1 && memcmp(fill->pattern, fill->pattern + period / 2, period / 2) == 0)
        period /= 2;
    memcpy(words, fill->pattern, period);
    uint64_t count = fill->size / period;
    if (period <= 4) {
        out[0] = (CUDA_MEMSET_NODE_PARAMS){
            .dst = address, .value = words[0], .elementSize = period, .width = count, .height = 1};
        return 1;
    }
    /* The driver has no wider fill: each word is a column of a matrix with the pattern as rows. */
    for (uint64_t i = 0; i < period / 4; i++)
        out[i] = (CUDA_MEMSET_NODE_PARAMS){.dst = address + 4 * i,
                                           .pitch = period,
                                           .value = words[i],
                                           .elementSize = 4,
                                           .width = 1,
                                           .height = count};
    return period / 4;
}

static CUresult issue_memset(const prt_driver *cu, const CUDA_MEMSET_NODE_PARAMS *set,
                             CUstream stream) {
    if (set->pitch)
        return cu->MemsetD2D32Async(set->dst, set->pitch, set->value, 1, set->height, stream);
    if (set->elementSize == 1)
        return cu->MemsetD8Async(set->dst, (uint8_t)set->value, set->width, stream);
    if (set->elementSize == 2)
        return cu->MemsetD16Async(set->dst, (uint16_t)set->value, set->width, stream);
    return cu->MemsetD32Async(set->dst, set->value, set->width, stream);
}

ptxrt_status prt_gpu_fill(prt_queue *queue, const prt_fill *fill, ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(fill->memory->device);
    prt_gpu_queue *own = prt_gpu_queue_of(gpu, queue);
    prt_gpu_scope scope;
    PRT_TRY(use(gpu, queue, fill->memory, error));
    PRT_TRY(prt_gpu_enter(gpu, &scope, error));
    CUDA_MEMSET_NODE_PARAMS sets[PRT_MOST_MEMSETS];
    size_t count = prt_gpu_plan_fill(fill, sets);
    CUresult result = CUDA_SUCCESS;
    for (size_t i = 0; i < count && result == CUDA_SUCCESS; i++)
        result = issue_memset(gpu->cu, &sets[i], own->stream);
    prt_gpu_submitted(gpu, own);
    return prt_gpu_finish(gpu, &scope, result, "cannot fill", error);
}

static CUmemorytype type_of(const prt_box_end *end) {
    return end->texture ? CU_MEMORYTYPE_ARRAY
           : end->host  ? CU_MEMORYTYPE_HOST
                        : CU_MEMORYTYPE_UNIFIED;
}

static CUarray array_of(const prt_box_end *end) {
    return end->texture ? prt_gpu_texture_of(end->texture)->array : NULL;
}

static CUresult issue_box(const prt_driver *cu, const prt_box *box, CUstream stream) {
    const prt_box_end *to = &box->to, *from = &box->from;
    CUDA_MEMCPY3D copy = {
        .srcXInBytes = from->x,
        .srcY = from->y,
        .srcZ = from->z,
        .srcMemoryType = type_of(from),
        .srcHost = from->host,
        .srcDevice = from->memory ? from->memory->address : 0,
        .srcArray = array_of(from),
        .srcPitch = from->pitch,
        .srcHeight = from->rows,
        .dstXInBytes = to->x,
        .dstY = to->y,
        .dstZ = to->z,
        .dstMemoryType = type_of(to),
        .dstHost = to->host,
        .dstDevice = to->memory ? to->memory->address : 0,
        .dstArray = array_of(to),
        .dstPitch = to->pitch,
        .dstHeight = to->rows,
        .WidthInBytes = box->width,
        .Height = box->height,
        .Depth = box->depth,
    };
    return cu->Memcpy3DAsync(&copy, stream);
}

/* One row of a box, as a box of its own. Moves the start of linear memory, held in `memory`. */
static prt_box_end row_of(prt_box_end end, uint64_t width, uint64_t y, uint64_t z,
                          prt_memory *memory) {
    if (end.texture)
        return (prt_box_end){.texture = end.texture, .x = end.x, .y = end.y + y, .z = end.z + z};
    uint64_t offset = ((end.z + z) * end.rows + end.y + y) * end.pitch + end.x;
    memory->address = (end.host ? (uintptr_t)end.host : end.memory->address) + offset;
    return (prt_box_end){.memory = end.host ? NULL : memory,
                         .host = end.host ? (char *)end.host + offset : NULL,
                         .pitch = width,
                         .rows = 1};
}

/* For pitches past the driver's limit of 2 GiB, which leave room for few rows. */
static CUresult issue_rows(const prt_driver *cu, const prt_box *box, CUstream stream) {
    CUresult result = CUDA_SUCCESS;
    for (uint64_t i = 0; i < box->height * box->depth && result == CUDA_SUCCESS; i++) {
        uint64_t y = i % box->height, z = i / box->height;
        prt_memory to = {0}, from = {0};
        prt_box row = {.to = row_of(box->to, box->width, y, z, &to),
                       .from = row_of(box->from, box->width, y, z, &from),
                       .width = box->width,
                       .height = 1,
                       .depth = 1};
        result = row.to.texture || row.from.texture
                     ? issue_box(cu, &row, stream)
                     : cu->MemcpyAsync(to.address, from.address, box->width, stream);
    }
    return result;
}

ptxrt_status prt_gpu_copy_box(prt_device *device, prt_queue *queue, const prt_box *box,
                              ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(device);
    prt_gpu_queue *own = prt_gpu_queue_of(gpu, queue);
    const prt_box_end *to = &box->to, *from = &box->from;
    prt_gpu_scope scope;
    PRT_TRY(use(gpu, queue, from->memory, error));
    PRT_TRY(use(gpu, queue, to->memory, error));
    PRT_TRY(prt_gpu_enter_relaxed(gpu, &scope, error));
    prt_watch_mark mark = prt_watch_mark_of(gpu, own);
    bool is_too_wide = PRT_MAX(to->pitch, from->pitch) > gpu->max_pitch;
    CUresult result = (is_too_wide ? issue_rows : issue_box)(gpu->cu, box, own->stream);
    prt_gpu_submitted(gpu, own);
    /* Even after a failure, since earlier rows may be on their way. */
    if (to->host || from->host) {
        CUresult waited = gpu->cu->StreamSynchronize(own->stream);
        result = result ? result : waited;
    }
    PRT_TRY(prt_gpu_finish(gpu, &scope, result, "cannot copy the box", error));
    return to->host ? prt_watch_report(gpu, &mark, error) : PTXRT_OK;
}
