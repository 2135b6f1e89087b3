/* The parts of thread.h that are the same on every platform. */
#include "base/thread.h"

#include "base/memory.h"

#include <time.h>

enum { MOST_THREADS = 128 };
#define NS_PER_SECOND INT64_C(1000000000)

atomic_uint prt_fork_generation;

static pthread_mutex_t global_locks[PRT_LOCK_COUNT] = {
    PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};

void prt_lock_global(prt_global_lock which) {
    prt_watch_forks();
    pthread_mutex_lock(&global_locks[which]);
}

void prt_unlock_global(prt_global_lock which) { pthread_mutex_unlock(&global_locks[which]); }

void prt_after_fork(void) {
    atomic_fetch_add(&prt_fork_generation, 1);
    for (size_t i = 0; i < PRT_LOCK_COUNT; i++)
        pthread_mutex_init(&global_locks[i], NULL);
}

typedef struct {
    void (*task)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
} parallel_job;

static void *run_tasks(void *argument) {
    parallel_job *job = argument;
    for (size_t i; (i = atomic_fetch_add(&job->next, 1)) < job->count;)
        job->task(job->context, i);
    return NULL;
}

void prt_parallel_for(size_t count, void (*task)(void *context, size_t index), void *context) {
    parallel_job job = {task, context, count, 0};
    pthread_t threads[MOST_THREADS];
    size_t processors = prt_processor_count();
    size_t wanted = PRT_MIN(PRT_MIN(count, processors), MOST_THREADS), started = 0;
    while (started + 1 < wanted && prt_thread_start(&threads[started], run_tasks, &job))
        started++;
    run_tasks(&job);
    while (started)
        pthread_join(threads[--started], NULL);
}

int64_t prt_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static struct timespec to_timespec(int64_t ns) {
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

void prt_sleep_ns(int64_t duration) {
    struct timespec span = to_timespec(duration);
    nanosleep(&span, NULL);
}

int64_t prt_deadline(int64_t timeout_ms) {
    if (timeout_ms < 0 || timeout_ms > INT64_MAX / 2000000)
        return INT64_MAX;
    return prt_now_ns() + timeout_ms * 1000000;
}

bool prt_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, int64_t deadline) {
    if (deadline == INT64_MAX) {
        pthread_cond_wait(cond, mutex);
        return true;
    }
    int64_t left = deadline - prt_now_ns();
    if (left <= 0)
        return false;
    /* The wait itself follows the wall clock, but only the monotonic one decides the result. */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct timespec until = to_timespec(now.tv_sec * NS_PER_SECOND + now.tv_nsec + left);
    pthread_cond_timedwait(cond, mutex, &until);
    return true;
}

uint64_t prt_thread_number(void) {
    static _Atomic uint64_t count;
    static _Thread_local uint64_t number;
    if (!number)
        number = ++count;
    return number;
}
