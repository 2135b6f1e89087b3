#include "cpu/machine/workers.h"

#include "base/error.h"
#include "cpu/check/races.h"

#include <fenv.h>
#include <sched.h>

enum {
    /* The device holds as many blocks as a GPU with this many multiprocessors, on any host. */
    LEAST_MULTIPROCESSORS = 32,
    THREADS_EACH = 2048,
    BLOCKS_EACH = 32,
    MAX_BATCH = 16,
    IDLE_ROUNDS = 64
};

uint32_t prt_cpu_occupancy(uint32_t processors, uint32_t threads, uint64_t shared) {
    uint64_t blocks = THREADS_EACH / prt_cpu_align(PRT_MAX(threads, 1), PRT_LANES);
    blocks = PRT_MIN(blocks, PRT_MIN(BLOCKS_EACH, PRT_MAX_SHARED / PRT_MAX(shared, 1)));
    return (uint32_t)blocks * ((LEAST_MULTIPROCESSORS + processors - 1) / processors);
}

/* ---- One worker's share ---------------------------------------------------------------------- */

typedef struct share {
    prt_cpu_run_state *run;
    uint32_t worker, resident_count;
    prt_cpu_cluster *resident, *spare;
    uint64_t next, end, batch; /* clusters that are claimed and not yet started */
} share;

static void fail_for_memory(prt_cpu_run_state *run) {
    pthread_mutex_lock(&run->lock);
    if (!run->fault)
        prt_error_set_no_memory(&run->fault);
    pthread_mutex_unlock(&run->lock);
    atomic_store(&run->stops, true);
}

static bool admit(share *own) {
    prt_cpu_run_state *run = own->run;
    if (own->next == own->end) {
        if (atomic_load_explicit(&run->next_cluster, memory_order_relaxed) >= run->cluster_count)
            return false;
        uint64_t next = atomic_fetch_add(&run->next_cluster, own->batch);
        if (next >= run->cluster_count)
            return false;
        own->next = next;
        own->end = PRT_MIN(next + own->batch, run->cluster_count);
    }
    prt_cpu_cluster *cluster = own->spare ? own->spare : prt_cpu_cluster_create(run, own->worker);
    if (!cluster) {
        fail_for_memory(run);
        return false;
    }
    own->spare = cluster->next;
    cluster->next = own->resident;
    own->resident = cluster;
    own->resident_count++;
    prt_cpu_cluster_start(cluster, own->next++);
    return true;
}

/* Gives each resident cluster a turn. True if they all seem to be waiting. */
static bool run_round(share *own) {
    bool all_wait = true;
    for (prt_cpu_cluster **link = &own->resident; *link;) {
        prt_cpu_cluster *cluster = *link;
        if (prt_cpu_cluster_run(cluster)) {
            all_wait &= cluster->has_polled || own->run->grid_workspace;
            link = &cluster->next;
            continue;
        }
        all_wait = false;
        *link = cluster->next;
        cluster->next = own->spare;
        own->spare = cluster;
        own->resident_count--;
    }
    return all_wait;
}

static void free_clusters(prt_cpu_cluster *cluster) {
    for (prt_cpu_cluster *next; cluster; cluster = next) {
        next = cluster->next;
        prt_cpu_cluster_free(cluster);
    }
}

/* A worker runs one cluster at a time, and takes on another only when those that it has may be
 * waiting for one that has not started. */
static void work(prt_cpu_run_state *run, uint32_t worker) {
    share own = {.run = run, .worker = worker, .batch = run->batch};
    unsigned idle = 0;
    while (!atomic_load_explicit(&run->stops, memory_order_relaxed) &&
           (own.resident || admit(&own))) {
        if (!run_round(&own))
            idle = 0;
        else if ((own.resident_count >= run->resident || !admit(&own)) && ++idle % IDLE_ROUNDS == 0)
            sched_yield();
        if (run->kernel->program->checks && run->deadline && prt_now_ns() > run->deadline)
            run->stops = true;
    }
    free_clusters(own.resident);
    free_clusters(own.spare);
}

/* ---- The pool -------------------------------------------------------------------------------- */

void prt_cpu_workers_init(prt_cpu_workers *workers, uint32_t limit) {
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->has_work, NULL);
    pthread_cond_init(&workers->is_done, NULL);
    workers->limit = limit;
}

static void *help(void *argument) {
    prt_cpu_workers *workers = argument;
    fesetenv(FE_DFL_ENV);
    pthread_mutex_lock(&workers->lock);
    while (!workers->quits) {
        if (workers->joined == workers->wanted) {
            pthread_cond_wait(&workers->has_work, &workers->lock);
            continue;
        }
        uint32_t worker = ++workers->joined;
        workers->busy++;
        pthread_mutex_unlock(&workers->lock);
        work(workers->run, worker);
        pthread_mutex_lock(&workers->lock);
        if (!--workers->busy)
            pthread_cond_signal(&workers->is_done);
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

/* With fewer threads than it asked for, a launch is only slower. */
static uint32_t start_helpers(prt_cpu_workers *workers, uint32_t wanted) {
    if (wanted && !workers->threads)
        workers->threads = prt_alloc(workers->limit, sizeof *workers->threads);
    while (workers->threads && workers->started < wanted &&
           prt_thread_start(&workers->threads[workers->started], help, workers))
        workers->started++;
    return PRT_MIN(wanted, workers->started);
}

void prt_cpu_workers_run(prt_cpu_workers *workers, prt_cpu_run_state *run) {
    uint32_t helpers =
        start_helpers(workers, (uint32_t)PRT_MIN(workers->limit, run->cluster_count) - 1);
    uint64_t shared = (uint64_t)run->kernel->base.static_shared + run->dynamic_shared;
    run->resident = prt_cpu_occupancy(workers->limit, run->threads, shared) * workers->limit /
                        (helpers + 1) / run->cluster_size +
                    1;
    /* Neighbouring blocks tend to share cache lines and pages, so a large grid is claimed in runs.
     */
    run->batch = run->cluster_count / (helpers + 1) / 256;
    run->batch = run->grid_workspace ? 1 : PRT_MAX(1, PRT_MIN(run->batch, MAX_BATCH));
    pthread_mutex_lock(&workers->lock);
    workers->run = run;
    workers->wanted = helpers;
    workers->joined = 0;
    for (uint32_t i = 0; i < helpers; i++)
        pthread_cond_signal(&workers->has_work);
    pthread_mutex_unlock(&workers->lock);

    work(run, 0);

    pthread_mutex_lock(&workers->lock);
    workers->wanted = workers->joined;
    while (workers->busy)
        pthread_cond_wait(&workers->is_done, &workers->lock);
    pthread_mutex_unlock(&workers->lock);
    prt_cpu_races_end_launch(run);
}

void prt_cpu_workers_free(prt_cpu_workers *workers) {
    pthread_mutex_lock(&workers->lock);
    workers->quits = true;
    pthread_cond_broadcast(&workers->has_work);
    pthread_mutex_unlock(&workers->lock);
    for (uint32_t i = 0; i < workers->started; i++)
        pthread_join(workers->threads[i], NULL);
    prt_free(workers->threads);
    pthread_cond_destroy(&workers->has_work);
    pthread_cond_destroy(&workers->is_done);
    pthread_mutex_destroy(&workers->lock);
}
