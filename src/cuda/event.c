#include "base/memory.h"
#include "cuda/guard/watch.h"
#include "cuda/queue.h"

typedef struct gpu_event {
    prt_event base;
    prt_watch_mark mark; /* the GPU's lock guards it */
} gpu_event;

static prt_watch_mark mark_of(prt_gpu *gpu, const prt_event *event) {
    if (!gpu->watch)
        return (prt_watch_mark){0};
    pthread_mutex_lock(&gpu->lock);
    prt_watch_mark mark = ((const gpu_event *)event)->mark;
    pthread_mutex_unlock(&gpu->lock);
    return mark;
}

static void set_mark(prt_gpu *gpu, prt_event *event, prt_watch_mark mark, bool is_new) {
    prt_watch_mark *kept = &((gpu_event *)event)->mark;
    if (!gpu->watch)
        return;
    pthread_mutex_lock(&gpu->lock);
    if (is_new || (kept->queue == mark.queue && kept->serial == mark.serial))
        *kept = mark;
    pthread_mutex_unlock(&gpu->lock);
}

static CUevent handle_of(const prt_event *event) { return (CUevent)(uintptr_t)event->native; }

ptxrt_status prt_gpu_event_create(prt_device *device, prt_event **out, ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(device);
    prt_gpu_scope scope;
    PRT_TRY(prt_gpu_enter_relaxed(gpu, &scope, error));
    CUevent handle = NULL;
    prt_event *event = prt_alloc(1, sizeof(gpu_event));
    CUresult result = event ? gpu->cu->EventCreate(&handle, CU_EVENT_DEFAULT) : CUDA_SUCCESS;
    ptxrt_status status = prt_gpu_finish(gpu, &scope, result, "cannot create an event", error);
    if (status || !event) {
        prt_free(event);
        return status ? status : prt_no_memory(error);
    }
    event->native = (uintptr_t)handle;
    *out = event;
    return PTXRT_OK;
}

void prt_gpu_event_destroy(prt_device *device, prt_event *event) {
    prt_gpu *gpu = prt_gpu_of(device);
    prt_gpu_scope scope;
    if (prt_gpu_enter_to_release(gpu, &scope)) {
        gpu->cu->EventDestroy(handle_of(event));
        prt_gpu_leave(&scope);
    }
    prt_free(event);
}

ptxrt_status prt_gpu_event_record(prt_device *device, prt_queue *queue, prt_event *event,
                                  ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(device);
    prt_gpu_scope scope;
    PRT_TRY(prt_gpu_enter(gpu, &scope, error));
    prt_gpu_queue *own = prt_gpu_queue_of(gpu, queue);
    set_mark(gpu, event, prt_watch_mark_of(gpu, own), true);
    CUresult result = gpu->cu->EventRecord(handle_of(event), own->stream);
    return prt_gpu_finish(gpu, &scope, result, "cannot record the event", error);
}

ptxrt_status prt_gpu_queue_wait_event(prt_device *device, prt_queue *queue, prt_event *event,
                                      ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(device);
    prt_gpu_queue *waiter = prt_gpu_queue_of(gpu, queue);
    prt_gpu_scope scope;
    PRT_TRY(prt_gpu_enter(gpu, &scope, error));
    CUresult result = gpu->cu->StreamWaitEvent(waiter->stream, handle_of(event), 0);
    prt_gpu_submitted(gpu, waiter);
    return prt_gpu_finish(gpu, &scope, result, "cannot make the stream wait", error);
}

ptxrt_status prt_gpu_event_wait(prt_device *device, prt_event *event, int64_t deadline,
                                ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(device);
    prt_gpu_scope scope;
    PRT_TRY(prt_gpu_enter_relaxed(gpu, &scope, error));
    prt_watch_mark mark = mark_of(gpu, event);
    int64_t started = prt_now_ns();
    CUresult result;
    do
        result = deadline == INT64_MAX ? gpu->cu->EventSynchronize(handle_of(event))
                                       : gpu->cu->EventQuery(handle_of(event));
    while (result == CUDA_ERROR_NOT_READY && prt_gpu_pause(started, deadline));
    if (result == CUDA_SUCCESS)
        prt_gpu_poll(gpu);
    prt_gpu_leave(&scope);
    if (result == CUDA_ERROR_NOT_READY)
        return PTXRT_ERROR_TIMEOUT;
    PRT_TRY(prt_gpu_check(gpu, result, "cannot wait for the event", error));
    if (deadline == PRT_ONLY_ASK)
        return PTXRT_OK;
    ptxrt_status status = prt_watch_report(gpu, &mark, error);
    set_mark(gpu, event, mark, false);
    return status;
}

ptxrt_status prt_gpu_event_elapsed(prt_device *device, prt_event *start, prt_event *end,
                                   double *out_ms, ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(device);
    if (mark_of(gpu, start).epoch || mark_of(gpu, end).epoch)
        return prt_fail(
            error, PTXRT_ERROR_FAULT,
            "cannot time the events: work before them was lost to a fault, or cancelled");
    prt_gpu_scope scope;
    PRT_TRY(prt_gpu_enter_relaxed(gpu, &scope, error));
    float ms = 0;
    CUresult result = gpu->cu->EventElapsedTime(&ms, handle_of(start), handle_of(end));
    *out_ms = ms;
    return prt_gpu_finish(gpu, &scope, result, "cannot time the events", error);
}
