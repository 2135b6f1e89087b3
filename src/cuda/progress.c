/* Waiting for the whole context would break another library's capture, so this file polls, queue by
 * queue. A sweep notes how much work each queue holds, and ends when that much is done. A stream
 * that another thread keeps feeding is never empty, so a sweep marks its place with an event. */
#include "cuda/progress.h"

#include "base/memory.h"

enum { SPIN_NS = 200000, LONGEST_PAUSE_NS = 2000000 };

#define HIDDEN CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED

bool prt_gpu_pause(int64_t started, int64_t deadline) {
    int64_t now = prt_now_ns();
    if (now >= deadline)
        return false;
    if (now - started > SPIN_NS)
        prt_sleep_ns(PRT_MIN(PRT_MIN((now - started) / 16, LONGEST_PAUSE_NS), deadline - now));
    return true;
}

/* ---- Counting -------------------------------------------------------------------------------- */

static bool is_busy(const prt_gpu_queue *queue) { return queue->completed != queue->submitted; }

uint64_t prt_gpu_awaited(prt_gpu_queue *queue) {
    uint64_t count = queue->submitted;
    while (count & 1 && !atomic_compare_exchange_weak(&queue->submitted, &count, count + 1)) {
    }
    return count + (count & 1);
}

static void advance(prt_gpu_queue *queue, uint64_t submitted) {
    if (queue->completed < submitted)
        queue->completed = submitted;
}

static bool all_idle(const prt_gpu *gpu) {
    for (const prt_gpu_queue *queue = &gpu->queues; queue; queue = queue->next)
        if (is_busy(queue))
            return false;
    return !is_busy(&gpu->unseen);
}

static void acquit_if_idle(prt_gpu *gpu) {
    if (gpu->suspects[0] && all_idle(gpu)) {
        gpu->suspects[0] = '\0';
        gpu->era++;
    }
}

bool prt_gpu_is_idle(prt_gpu *gpu) {
    pthread_mutex_lock(&gpu->lock);
    bool idle = all_idle(gpu);
    pthread_mutex_unlock(&gpu->lock);
    return idle;
}

void prt_gpu_completed(prt_gpu *gpu, prt_gpu_queue *queue, uint64_t submitted) {
    if (queue->completed >= submitted)
        return;
    pthread_mutex_lock(&gpu->lock);
    advance(queue, submitted);
    acquit_if_idle(gpu);
    pthread_mutex_unlock(&gpu->lock);
}

/* ---- Asking the driver ----------------------------------------------------------------------- */

/* Of the default stream the driver answers with an error, while any stream that it orders is. */
bool prt_gpu_is_captured(const prt_gpu *gpu, CUstream stream) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    CUresult result = gpu->cu->StreamIsCapturing(stream, &status);
    return result == CUDA_SUCCESS ? status != CU_STREAM_CAPTURE_STATUS_NONE
                                  : result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
}

static bool is_default(const prt_gpu_queue *queue) {
    return !queue->stream || queue->stream == CU_STREAM_LEGACY;
}

/* An event in the default stream itself would hold up every stream's later work, and no capture
 * allows it. One in a new stream follows the default stream's work just as well. */
static CUresult record_after_default(const prt_driver *cu, CUevent event) {
    CUstream follower = NULL;
    CUresult result = cu->StreamCreateWithPriority(&follower, CU_STREAM_DEFAULT, 0);
    if (result != CUDA_SUCCESS)
        return result;
    result = cu->EventRecord(event, follower);
    cu->StreamDestroy(follower);
    return result;
}

static bool mark(prt_gpu *gpu, prt_gpu_queue *queue) {
    const prt_driver *cu = gpu->cu;
    if (!is_default(queue) && prt_gpu_is_captured(gpu, queue->stream))
        return false;
    uint64_t submitted = prt_gpu_awaited(queue);
    CUevent made = NULL;
    if (!queue->mark && cu->EventCreate(&made, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS)
        queue->mark = made;
    if (!queue->mark || (is_default(queue) ? record_after_default(cu, queue->mark)
                                           : cu->EventRecord(queue->mark, queue->stream)))
        return false;
    queue->marked = submitted;
    return true;
}

/* CUDA_SUCCESS if the queue has emptied. */
static CUresult ask(prt_gpu *gpu, prt_gpu_queue *queue) {
    if (queue->marked > queue->completed) {
        CUresult result = gpu->cu->EventQuery(queue->mark);
        if (result == CUDA_SUCCESS)
            advance(queue, queue->marked);
        if (result != CUDA_SUCCESS || !is_busy(queue))
            return result;
    }
    if (prt_gpu_is_captured(gpu, queue->stream))
        return HIDDEN;
    uint64_t submitted = prt_gpu_awaited(queue);
    CUresult result = gpu->cu->StreamQuery(queue->stream);
    if (result == CUDA_SUCCESS)
        advance(queue, submitted);
    return result;
}

static void free_abandoned_queues(prt_gpu *gpu) {
    for (prt_gpu_queue **link = &gpu->queues.next; *link;) {
        prt_gpu_queue *queue = *link;
        if (!queue->is_abandoned || is_busy(queue)) {
            link = &queue->next;
            continue;
        }
        *link = queue->next;
        if (queue->mark)
            gpu->cu->EventDestroy(queue->mark);
        prt_free(queue);
    }
}

void prt_gpu_poll(prt_gpu *gpu) {
    pthread_mutex_lock(&gpu->lock);
    for (prt_gpu_queue *queue = &gpu->queues; queue; queue = queue->next)
        if (is_busy(queue))
            ask(gpu, queue);
    free_abandoned_queues(gpu);
    acquit_if_idle(gpu);
    pthread_mutex_unlock(&gpu->lock);
}

void prt_gpu_abandon_queue(prt_gpu *gpu, prt_gpu_queue *queue, bool in_scope) {
    pthread_mutex_lock(&gpu->lock);
    if (is_busy(queue) && queue->marked != queue->submitted && !(in_scope && mark(gpu, queue))) {
        prt_gpu_submitted(&gpu->unseen);
        advance(queue, prt_gpu_awaited(queue));
    }
    queue->is_abandoned = true;
    pthread_mutex_unlock(&gpu->lock);
}

/* ---- Sweeps ---------------------------------------------------------------------------------- */

/* CUDA_SUCCESS once the queue has done the work that it owes. */
static CUresult collect(prt_gpu *gpu, prt_gpu_queue *queue) {
    CUresult result = queue->completed < queue->owed ? ask(gpu, queue) : CUDA_SUCCESS;
    if (queue->completed >= queue->owed)
        return CUDA_SUCCESS;
    bool lacks_mark = queue->marked <= queue->completed;
    if ((result == CUDA_ERROR_NOT_READY || result == HIDDEN) && lacks_mark && mark(gpu, queue))
        return CUDA_ERROR_NOT_READY;
    return result;
}

/* Takes the sweep that is under way a step further, or begins one. True if it has ended. */
static bool sweep(prt_gpu *gpu) {
    if (gpu->sweeps.ended == gpu->sweeps.begun) {
        gpu->sweeps.begun++;
        for (prt_gpu_queue *queue = &gpu->queues; queue; queue = queue->next)
            queue->owed = prt_gpu_awaited(queue);
    }
    CUresult worst = CUDA_SUCCESS;
    bool has_ended = true;
    for (prt_gpu_queue *queue = &gpu->queues; queue; queue = queue->next) {
        CUresult result = collect(gpu, queue);
        if (result == CUDA_ERROR_NOT_READY)
            has_ended = false;
        else if (result != CUDA_SUCCESS && (worst == CUDA_SUCCESS || worst == HIDDEN))
            worst = result;
    }
    if (has_ended) {
        gpu->sweeps.ended = gpu->sweeps.begun;
        gpu->sweeps.result = worst;
    }
    return has_ended;
}

/* A sweep that began earlier may lack the caller's work, so the caller needs the next. */
CUresult prt_gpu_catch_up(prt_gpu *gpu, int64_t deadline) {
    int64_t started = prt_now_ns();
    uint64_t needed = 0;
    CUresult result;
    do {
        pthread_mutex_lock(&gpu->lock);
        needed = needed ? needed : gpu->sweeps.begun + 1;
        while (gpu->sweeps.ended < needed && sweep(gpu)) {
        }
        result = gpu->sweeps.ended < needed ? CUDA_ERROR_NOT_READY : gpu->sweeps.result;
        free_abandoned_queues(gpu);
        acquit_if_idle(gpu);
        pthread_mutex_unlock(&gpu->lock);
    } while (result == CUDA_ERROR_NOT_READY && prt_gpu_pause(started, deadline));
    return result;
}

/* ---- Remains --------------------------------------------------------------------------------- */

static prt_gpu_remains *join(prt_gpu_remains *first, prt_gpu_remains *second) {
    prt_gpu_remains **end = &first;
    while (*end)
        end = &(*end)->next;
    *end = second;
    return first;
}

static void destroy_remains(prt_gpu *gpu, prt_gpu_remains *list, bool in_scope) {
    for (prt_gpu_remains *next; list; list = next) {
        next = list->next;
        list->destroy(in_scope ? gpu->cu : NULL, list);
    }
}

void prt_gpu_retire(prt_gpu *gpu, prt_gpu_remains *list) {
    pthread_mutex_lock(&gpu->lock);
    list = join(list, gpu->remains);
    gpu->remains = NULL;
    pthread_mutex_unlock(&gpu->lock);
    prt_gpu_scope scope;
    if (list && prt_gpu_enter_to_release(gpu, &scope)) {
        if (prt_gpu_catch_up(gpu, INT64_MAX) != HIDDEN) {
            destroy_remains(gpu, list, true);
            list = NULL;
        }
        prt_gpu_leave(&scope);
    }
    if (!list)
        return;
    pthread_mutex_lock(&gpu->lock);
    gpu->remains = join(gpu->remains, list);
    pthread_mutex_unlock(&gpu->lock);
}

void prt_gpu_progress_close(prt_gpu *gpu) {
    prt_gpu_scope scope;
    bool entered = gpu->context && prt_gpu_enter_to_release(gpu, &scope);
    if (entered && gpu->remains)
        prt_gpu_catch_up(gpu, INT64_MAX);
    destroy_remains(gpu, gpu->remains, entered);
    for (prt_gpu_queue *queue = &gpu->queues, *next; queue; queue = next) {
        next = queue->next;
        if (entered && queue->mark)
            gpu->cu->EventDestroy(queue->mark);
        if (queue != &gpu->queues)
            prt_free(queue);
    }
    if (entered)
        prt_gpu_leave(&scope);
}
