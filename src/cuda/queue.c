#include "cuda/queue.h"

#include "base/memory.h"
#include "cuda/collector.h"
#include "cuda/guard/table.h"
#include "cuda/guard/watch.h"

static ptxrt_status add_queue(CUstream stream, bool is_ours, prt_queue **out, ptxrt_error **error) {
    prt_gpu_queue *queue = prt_alloc(1, sizeof *queue);
    if (!queue)
        return prt_no_memory(error);
    queue->base.native = (uintptr_t)stream;
    queue->stream = stream;
    queue->is_ours = is_ours;
    queue->references = 1;
    *out = &queue->base;
    return PTXRT_OK;
}

ptxrt_status prt_gpu_queue_create(prt_device *device, int32_t priority, prt_queue **out,
                                  ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(device);
    prt_gpu_scope scope;
    PRT_TRY(prt_gpu_enter_relaxed(gpu, &scope, error));
    CUstream stream = NULL;
    /* The driver counts priorities downwards, and clamps them. */
    CUresult result =
        gpu->cu->StreamCreateWithPriority(&stream, CU_STREAM_DEFAULT, priority > 0 ? -priority : 0);
    ptxrt_status status = prt_gpu_check(gpu, result, "cannot create a stream", error);
    if (status == PTXRT_OK && (status = add_queue(stream, true, out, error)) != PTXRT_OK)
        gpu->cu->StreamDestroy(stream);
    prt_gpu_leave(&scope);
    return status;
}

ptxrt_status prt_gpu_queue_wrap(prt_device *device, uint64_t native, prt_queue **out,
                                ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(device);
    CUstream stream = (CUstream)(uintptr_t)native;
    if (stream == CU_STREAM_PER_THREAD)
        return prt_fail(error, PTXRT_ERROR_UNSUPPORTED,
                        "cannot wrap the per-thread default stream, since a handle may move "
                        "between threads; use the default stream, which is ordered with it");
    prt_gpu_scope scope;
    PRT_TRY(prt_gpu_enter_relaxed(gpu, &scope, error));
    CUcontext context = gpu->context;
    CUresult result = CUDA_SUCCESS;
    if (!prt_gpu_is_captured(gpu, stream))
        result = gpu->cu->StreamGetCtx(stream, &context);
    PRT_TRY(prt_gpu_finish(gpu, &scope, result, "cannot wrap the stream", error));
    if (context != gpu->context)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "cannot wrap the stream: it is not of GPU %d's primary context",
                        device->index);
    return add_queue(stream, false, out, error);
}

/* The driver lets a destroyed stream's work finish. */
void prt_gpu_queue_destroy(prt_device *device, prt_queue *base) {
    prt_gpu *gpu = prt_gpu_of(device);
    prt_gpu_queue *queue = prt_gpu_queue_of(gpu, base);
    prt_table_drop(queue);
    CUstream ours = queue->is_ours ? queue->stream : NULL;
    prt_gpu_scope scope;
    bool entered = prt_gpu_enter_to_release(gpu, &scope);
    prt_gpu_abandon_queue(gpu, queue, entered);
    if (!entered)
        return;
    if (ours)
        gpu->cu->StreamDestroy(ours);
    prt_gpu_poll(gpu); /* or released queues would pile up in a program that never waits */
    prt_gpu_leave(&scope);
}

bool prt_gpu_queue_is_captured(prt_device *device, prt_queue *queue) {
    prt_gpu *gpu = prt_gpu_of(device);
    prt_gpu_scope scope;
    if (!queue || prt_gpu_enter_unchecked(gpu, &scope, NULL) != PTXRT_OK)
        return false;
    bool is_captured = prt_gpu_is_captured(gpu, prt_gpu_queue_of(gpu, queue)->stream);
    prt_gpu_leave(&scope);
    return is_captured;
}

/* Work that a capture hides counts as unfinished. */
static CUresult wait_for_ours(prt_gpu *gpu, int64_t deadline) {
    int64_t started = prt_now_ns();
    CUresult result;
    while ((result = prt_gpu_catch_up(gpu, deadline)) == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
        if (!prt_gpu_pause(started, deadline))
            return CUDA_ERROR_NOT_READY;
    return result;
}

static CUresult wait_for_all(prt_gpu *gpu) {
    pthread_mutex_lock(&gpu->lock);
    uint64_t submitted = prt_gpu_awaited(&gpu->default_queue), losses = gpu->losses;
    pthread_mutex_unlock(&gpu->lock);
    CUresult result = gpu->cu->CtxSynchronize();
    if (result != CUDA_SUCCESS)
        return result;
    pthread_mutex_lock(&gpu->lock);
    gpu->losses_settled = PRT_MAX(gpu->losses_settled, losses);
    pthread_mutex_unlock(&gpu->lock);
    prt_gpu_completed(gpu, &gpu->default_queue, submitted);
    prt_gpu_poll(gpu);
    return result;
}

static CUresult wait_for_one(prt_gpu *gpu, prt_gpu_queue *queue, int64_t deadline) {
    uint64_t submitted = prt_gpu_awaited(queue);
    CUresult result;
    if (deadline == INT64_MAX) {
        result = gpu->cu->StreamSynchronize(queue->stream);
    } else {
        int64_t started = prt_now_ns();
        do
            result = gpu->cu->StreamQuery(queue->stream);
        while (result == CUDA_ERROR_NOT_READY && prt_gpu_pause(started, deadline));
    }
    if (result == CUDA_SUCCESS)
        prt_gpu_completed(gpu, queue, submitted);
    return result;
}

ptxrt_status prt_gpu_queue_wait(prt_device *device, prt_queue *queue, int64_t deadline,
                                ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(device);
    prt_gpu_scope scope;
    PRT_TRY(prt_gpu_enter_relaxed(gpu, &scope, error));
    prt_watch_mark mark = prt_watch_mark_of(gpu, queue ? prt_gpu_queue_of(gpu, queue) : NULL);
    CUresult result = queue ? wait_for_one(gpu, prt_gpu_queue_of(gpu, queue), deadline)
                      : deadline == INT64_MAX ? wait_for_all(gpu)
                                              : wait_for_ours(gpu, deadline);
    prt_gpu_leave(&scope);
    if (!queue && result == CUDA_SUCCESS)
        prt_gpu_collect_if_idle(gpu);
    if (result == CUDA_ERROR_NOT_READY)
        return PTXRT_ERROR_TIMEOUT;
    PRT_TRY(prt_gpu_check(gpu, result, "cannot wait", error));
    return prt_watch_report(gpu, &mark, error);
}
