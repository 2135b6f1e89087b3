#include "cuda/copiers.h"

#include "base/memory.h"

#include <emmintrin.h>
#include <sched.h>
#include <string.h>

/* Copies often come in runs, and waking a thread takes as long as copying a piece. */
enum { LINGER_NS = 200000, SPINS_BEFORE_YIELD = 256 };

static uint64_t piece_count(const prt_copy_job *job) { return (job->size - 1) / job->piece + 1; }

/* Past the processor's cache, from which the GPU would read it at half the speed. */
static void stream_to(char *to, const char *from, size_t size) {
    size_t at = 0;
    for (; at + 64 <= size; at += 64)
        for (size_t i = 0; i < 64; i += 16)
            _mm_stream_si128((__m128i *)(to + at + i),
                             _mm_loadu_si128((const __m128i *)(from + at + i)));
    memcpy(to + at, from + at, size - at);
    _mm_sfence();
}

/* The job stays as it is while a claimed piece is unfinished. */
static bool copy_piece(prt_copiers *c) {
    uint64_t claimed = c->claimed;
    do {
        if (claimed >= c->allowed)
            return false;
    } while (!atomic_compare_exchange_weak(&c->claimed, &claimed, claimed + 1));
    const prt_copy_job *job = &c->job;
    uint64_t index = claimed - c->first, size = PRT_MIN(job->piece, job->size - index * job->piece);
    char *host = job->host + index * job->piece;
    char *staged = job->ring + index % (job->batch * job->slots) * job->piece;
    if (job->is_upload)
        stream_to(staged, host, size);
    else
        memcpy(host, staged, size);
    c->copied[index / job->batch % job->slots]++;
    return true;
}

/* A thread that holds a piece may be waiting for this processor. */
static void rest(unsigned *spins) {
    if (++*spins % SPINS_BEFORE_YIELD)
        _mm_pause();
    else
        sched_yield();
}

static void work_while_wanted(prt_copiers *c) {
    unsigned spins = 0;
    for (int64_t until = 0; !c->is_stopping;) {
        if (copy_piece(c) || c->has_job)
            until = 0;
        else if (!until)
            until = prt_now_ns() + LINGER_NS;
        else if (prt_now_ns() > until)
            return;
        rest(&spins);
    }
}

/* Each thread wakes two more, so that the caller pays for one. */
static void *run(void *argument) {
    prt_copiers *c = argument;
    pthread_mutex_lock(&c->lock);
    while (!c->is_stopping) {
        if (!c->has_job || c->awake >= c->wanted) {
            pthread_cond_wait(&c->wake, &c->lock);
            continue;
        }
        c->awake++;
        pthread_mutex_unlock(&c->lock);
        for (int i = 0; i < 2 && c->awake < c->wanted; i++)
            pthread_cond_signal(&c->wake);
        work_while_wanted(c);
        pthread_mutex_lock(&c->lock);
        c->awake--;
    }
    pthread_mutex_unlock(&c->lock);
    return NULL;
}

void prt_copiers_start(prt_copiers *c, uint32_t threads) {
    pthread_mutex_init(&c->lock, NULL);
    pthread_cond_init(&c->wake, NULL);
    while (c->thread_count < threads && prt_thread_start(&c->threads[c->thread_count], run, c))
        c->thread_count++;
}

void prt_copiers_stop(prt_copiers *c) {
    pthread_mutex_lock(&c->lock);
    c->is_stopping = true;
    pthread_cond_broadcast(&c->wake);
    pthread_mutex_unlock(&c->lock);
    while (c->thread_count > 0)
        pthread_join(c->threads[--c->thread_count], NULL);
    c->is_stopping = false;
    pthread_cond_destroy(&c->wake);
    pthread_mutex_destroy(&c->lock);
}

void prt_copiers_begin(prt_copiers *c, const prt_copy_job *job, uint32_t helpers) {
    c->job = *job;
    c->first = c->allowed;
    c->wanted = PRT_MIN(helpers, c->thread_count);
    c->has_job = true;
    if (c->awake >= c->wanted)
        return;
    pthread_mutex_lock(&c->lock);
    pthread_mutex_unlock(&c->lock); /* so no thread is between its test and its sleep */
    pthread_cond_signal(&c->wake);
}

void prt_copiers_allow(prt_copiers *c, uint64_t batch) {
    c->allowed = c->first + PRT_MIN(batch * c->job.batch, piece_count(&c->job));
}

void prt_copiers_help(prt_copiers *c) {
    static _Thread_local unsigned spins;
    if (!copy_piece(c))
        rest(&spins);
}

bool prt_copiers_take_batch(prt_copiers *c, uint64_t batch) {
    const prt_copy_job *job = &c->job;
    _Atomic uint64_t *copied = &c->copied[batch % job->slots];
    if (*copied < PRT_MIN(job->batch, piece_count(job) - batch * job->batch))
        return false;
    *copied = 0;
    return true;
}

void prt_copiers_end(prt_copiers *c) { c->has_job = false; }
