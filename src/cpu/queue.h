/* The CPU device's one queue, and the thread that works through it.
 *
 * All streams feed it, which keeps every order that they promise. A task's ticket is its place in
 * line, and a stream or an event is the ticket of its last task. */
#ifndef PRT_CPU_QUEUE_H
#define PRT_CPU_QUEUE_H

#include "backend.h"
#include "base/thread.h"

typedef struct prt_cpu_task {
    struct prt_cpu_task *next;
    /* Returns a fault, or NULL. */
    ptxrt_error *(*run)(struct prt_cpu_task *task);
    void (*destroy)(struct prt_cpu_task *task); /* NULL for a deferred task */
    /* Set for a kernel, which stops when this is true, and is dropped after a fault. */
    atomic_bool *stops;
    size_t size; /* of the caller's data that it holds a copy of */
} prt_cpu_task;

typedef struct prt_cpu_stream {
    prt_queue base;
    uint64_t ticket;
} prt_cpu_stream;

typedef struct prt_cpu_queue {
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_progressed;
    pthread_t thread;
    bool has_thread, quits;
    prt_cpu_task *first, *last;
    atomic_bool *running; /* the `stops` of the kernel that is running */
    uint64_t issued, completed, default_ticket;
    size_t held;        /* the sum of the sizes of the tasks that wait */
    uint64_t awaited;   /* the first ticket at which to wake those who wait */
    ptxrt_error *fault; /* not yet reported */
} prt_cpu_queue;

void prt_cpu_queue_init(prt_cpu_queue *queue);
/* Finishes the queued work first. */
void prt_cpu_queue_free(prt_cpu_queue *queue);

/* Takes the task over, even on failure. */
ptxrt_status prt_cpu_queue_submit(prt_cpu_queue *queue, prt_queue *stream, prt_cpu_task *task,
                                  ptxrt_error **error);
/* Runs a task after all queued work, on no stream; at once if there is none. */
void prt_cpu_queue_defer(prt_cpu_queue *queue, prt_cpu_task *task);

/* The ticket after which the stream is idle. NULL is the default stream, which waits for all. */
uint64_t prt_cpu_queue_ticket(prt_cpu_queue *queue, prt_queue *stream);
/* Makes the stream's later work wait for a ticket. */
void prt_cpu_queue_follow(prt_cpu_queue *queue, prt_queue *stream, uint64_t ticket);

/* False if the deadline passes first. */
bool prt_cpu_queue_reach(prt_cpu_queue *queue, uint64_t ticket, int64_t deadline);
/* The same, but it also hands over a fault that is not yet reported. */
ptxrt_status prt_cpu_queue_wait(prt_cpu_queue *queue, uint64_t ticket, int64_t deadline,
                                ptxrt_error **error);
void prt_cpu_queue_cancel(prt_cpu_queue *queue);

#endif
