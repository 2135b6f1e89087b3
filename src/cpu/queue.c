#include "cpu/queue.h"

#include "base/error.h"
#include "base/memory.h"

#include <fenv.h>

/* A caller that is this far ahead of the device waits, as it does for a GPU's full queue. */
enum { MAX_QUEUED = 1 << 16, MAX_HELD = 256 << 20 };

void prt_cpu_queue_init(prt_cpu_queue *queue) {
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->has_work, NULL);
    pthread_cond_init(&queue->has_progressed, NULL);
}

/* Called and returns with the lock held. A task may free itself as it runs, if it is deferred. */
static void run_first(prt_cpu_queue *queue) {
    prt_cpu_task *task = queue->first;
    queue->first = task->next;
    queue->held -= task->size;
    queue->running = task->stops;
    bool is_dropped = task->stops && queue->fault;
    void (*destroy)(prt_cpu_task *) = task->destroy;
    pthread_mutex_unlock(&queue->lock);
    ptxrt_error *fault = is_dropped ? NULL : task->run(task);
    pthread_mutex_lock(&queue->lock);
    queue->running = NULL;
    if (destroy) {
        pthread_mutex_unlock(&queue->lock);
        destroy(task);
        pthread_mutex_lock(&queue->lock);
    }
    queue->completed++;
    if (fault)
        queue->fault = fault;
    if (queue->completed >= queue->awaited) {
        queue->awaited = UINT64_MAX;
        pthread_cond_broadcast(&queue->has_progressed);
    }
}

static void *serve(void *argument) {
    prt_cpu_queue *queue = argument;
    /* A new thread inherits its maker's rounding and flushing, which the program may have set. */
    fesetenv(FE_DFL_ENV);
    pthread_mutex_lock(&queue->lock);
    while (queue->first || !queue->quits) {
        if (queue->first)
            run_first(queue);
        else
            pthread_cond_wait(&queue->has_work, &queue->lock);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

void prt_cpu_queue_free(prt_cpu_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->quits = true;
    pthread_cond_signal(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
    if (queue->has_thread)
        pthread_join(queue->thread, NULL);
    ptxrt_release(queue->fault);
    pthread_cond_destroy(&queue->has_work);
    pthread_cond_destroy(&queue->has_progressed);
    pthread_mutex_destroy(&queue->lock);
}

static uint64_t append(prt_cpu_queue *queue, prt_cpu_task *task) {
    task->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = task;
    queue->last = task;
    queue->held += task->size;
    pthread_cond_signal(&queue->has_work);
    return ++queue->issued;
}

static bool reach(prt_cpu_queue *queue, uint64_t ticket, int64_t deadline) {
    while (queue->completed < ticket) {
        queue->awaited = PRT_MIN(queue->awaited, ticket);
        if (!prt_cond_wait_until(&queue->has_progressed, &queue->lock, deadline))
            break;
    }
    return queue->completed >= ticket;
}

static uint64_t *ticket_of(prt_cpu_queue *queue, prt_queue *stream) {
    return stream ? &((prt_cpu_stream *)stream)->ticket : &queue->default_ticket;
}

ptxrt_status prt_cpu_queue_submit(prt_cpu_queue *queue, prt_queue *stream, prt_cpu_task *task,
                                  ptxrt_error **error) {
    prt_stay_loaded();
    pthread_mutex_lock(&queue->lock);
    while (queue->issued - queue->completed >= MAX_QUEUED || queue->held >= MAX_HELD)
        reach(queue, queue->issued - (queue->issued - queue->completed) / 2, INT64_MAX);
    if (!queue->has_thread)
        queue->has_thread = prt_thread_start(&queue->thread, serve, queue);
    bool has_thread = queue->has_thread;
    if (has_thread)
        *ticket_of(queue, stream) = append(queue, task);
    pthread_mutex_unlock(&queue->lock);
    if (has_thread)
        return PTXRT_OK;
    task->destroy(task);
    return prt_fail(error, PTXRT_ERROR_NO_MEMORY, "the CPU device cannot start a thread");
}

void prt_cpu_queue_defer(prt_cpu_queue *queue, prt_cpu_task *task) {
    pthread_mutex_lock(&queue->lock);
    /* Under the lock, so that no kernel can start with the address of what is being freed. */
    if (queue->completed == queue->issued)
        task->run(task);
    else
        append(queue, task);
    pthread_mutex_unlock(&queue->lock);
}

uint64_t prt_cpu_queue_ticket(prt_cpu_queue *queue, prt_queue *stream) {
    pthread_mutex_lock(&queue->lock);
    uint64_t ticket =
        stream ? PRT_MAX(*ticket_of(queue, stream), queue->default_ticket) : queue->issued;
    pthread_mutex_unlock(&queue->lock);
    return ticket;
}

void prt_cpu_queue_follow(prt_cpu_queue *queue, prt_queue *stream, uint64_t ticket) {
    pthread_mutex_lock(&queue->lock);
    *ticket_of(queue, stream) = PRT_MAX(*ticket_of(queue, stream), ticket);
    pthread_mutex_unlock(&queue->lock);
}

bool prt_cpu_queue_reach(prt_cpu_queue *queue, uint64_t ticket, int64_t deadline) {
    pthread_mutex_lock(&queue->lock);
    bool is_reached = reach(queue, ticket, deadline);
    pthread_mutex_unlock(&queue->lock);
    return is_reached;
}

static void stop_queued_kernels(prt_cpu_queue *queue) {
    for (prt_cpu_task *task = queue->first; task; task = task->next)
        if (task->stops)
            atomic_store(task->stops, true);
}

ptxrt_status prt_cpu_queue_wait(prt_cpu_queue *queue, uint64_t ticket, int64_t deadline,
                                ptxrt_error **error) {
    ptxrt_error *fault = NULL;
    pthread_mutex_lock(&queue->lock);
    bool is_reached = reach(queue, ticket, deadline);
    if (is_reached) {
        fault = queue->fault;
        queue->fault = NULL;
    }
    /* The kernels behind a fault would run on what it left half done. */
    if (fault)
        stop_queued_kernels(queue);
    pthread_mutex_unlock(&queue->lock);
    if (!fault)
        return is_reached ? PTXRT_OK : PTXRT_ERROR_TIMEOUT;
    ptxrt_status status = prt_error_repeat(error, fault);
    ptxrt_release(fault);
    return status;
}

void prt_cpu_queue_cancel(prt_cpu_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    if (queue->running)
        atomic_store(queue->running, true);
    stop_queued_kernels(queue);
    reach(queue, queue->issued, INT64_MAX);
    pthread_mutex_unlock(&queue->lock);
}
