#include "cuda/collector.h"

#include "cuda/pool.h"

enum {
    /* Each thing counts as at least this much, which bounds their number too. */
    LEAST_SIZE = 64 << 10,
    WATCH_NS = 100000000
};

struct prt_collector {
    uint64_t limit;
    _Atomic uint64_t size;

    pthread_mutex_t destroying; /* held by the thread that has taken the list */

    pthread_mutex_t lock; /* guards what follows */
    prt_gpu_remains *remains;
    pthread_cond_t wake;
    pthread_t watcher;
    bool has_watcher, is_closing;
};

static bool has_work(prt_gpu *gpu) {
    return gpu->collector->size > 0 || prt_pool_size(gpu) > prt_pool_limit(gpu);
}

static void add(struct prt_collector *collector, prt_gpu_remains *list) {
    pthread_mutex_lock(&collector->lock);
    for (prt_gpu_remains *next; list; list = next) {
        next = list->next;
        list->next = collector->remains;
        collector->remains = list;
        collector->size += PRT_MAX(list->size, LEAST_SIZE);
    }
    pthread_mutex_unlock(&collector->lock);
}

static prt_gpu_remains *take_all(struct prt_collector *collector) {
    pthread_mutex_lock(&collector->lock);
    prt_gpu_remains *list = collector->remains;
    collector->remains = NULL;
    collector->size = 0;
    pthread_mutex_unlock(&collector->lock);
    return list;
}

static void destroy(const prt_driver *cu, prt_gpu_remains *list) {
    for (prt_gpu_remains *next; list; list = next) {
        next = list->next;
        list->destroy(cu, list);
    }
}

/* ---- When the GPU is idle -------------------------------------------------------------------- */

static bool is_idle(prt_gpu *gpu) { return prt_gpu_poll(gpu) || gpu->fault; }

/* Work that was queued before a thing was taken from the list must be seen to end after that. Other
 * threads may queue more at any time, and then the rest goes back. */
static void destroy_while_idle(prt_gpu *gpu) {
    if (!is_idle(gpu))
        return;
    add(gpu->collector, prt_pool_evict(gpu, false));
    prt_gpu_remains *list = take_all(gpu->collector);
    for (prt_gpu_remains *next; list && is_idle(gpu); list = next) {
        next = list->next;
        list->destroy(gpu->cu, list);
    }
    add(gpu->collector, list);
}

static void collect(prt_gpu *gpu) {
    prt_gpu_scope scope;
    if (!has_work(gpu) || pthread_mutex_trylock(&gpu->collector->destroying))
        return;
    if (prt_gpu_enter_to_release(gpu, &scope)) {
        destroy_while_idle(gpu);
        prt_gpu_leave(&scope);
    }
    pthread_mutex_unlock(&gpu->collector->destroying);
}

/* A program may make no further call, and another library may need the memory. */
static void *watch(void *argument) {
    prt_gpu *gpu = argument;
    struct prt_collector *collector = gpu->collector;
    pthread_mutex_lock(&collector->lock);
    while (!collector->is_closing) {
        if (!has_work(gpu)) {
            pthread_cond_wait(&collector->wake, &collector->lock);
            continue;
        }
        int64_t deadline = prt_now_ns() + WATCH_NS;
        while (!collector->is_closing &&
               prt_cond_wait_until(&collector->wake, &collector->lock, deadline)) {
        }
        if (collector->is_closing)
            break;
        pthread_mutex_unlock(&collector->lock);
        collect(gpu);
        pthread_mutex_lock(&collector->lock);
    }
    pthread_mutex_unlock(&collector->lock);
    return NULL;
}

/* Without a thread, the next release or wait tries again. */
static void leave_to_watcher(prt_gpu *gpu) {
    struct prt_collector *collector = gpu->collector;
    if (!has_work(gpu))
        return;
    prt_stay_loaded();
    pthread_mutex_lock(&collector->lock);
    if (!collector->has_watcher)
        collector->has_watcher = prt_thread_start(&collector->watcher, watch, gpu);
    pthread_cond_signal(&collector->wake);
    pthread_mutex_unlock(&collector->lock);
}

void prt_gpu_collect_if_idle(prt_gpu *gpu) {
    collect(gpu);
    leave_to_watcher(gpu);
}

void prt_gpu_retire(prt_gpu *gpu, prt_gpu_remains *remains) {
    add(gpu->collector, remains);
    prt_gpu_collect_if_idle(gpu);
}

/* ---- Now, whatever the wait ------------------------------------------------------------------ */

static void wait_and_destroy(prt_gpu *gpu) {
    pthread_mutex_lock(&gpu->collector->destroying);
    prt_gpu_remains *list = take_all(gpu->collector);
    prt_gpu_scope scope;
    if (list && prt_gpu_enter_to_release(gpu, &scope)) {
        if (prt_gpu_catch_up(gpu, INT64_MAX) != CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED) {
            destroy(gpu->cu, list);
            list = NULL;
        }
        prt_gpu_leave(&scope);
    }
    add(gpu->collector, list);
    pthread_mutex_unlock(&gpu->collector->destroying);
}

void prt_gpu_collect_all(prt_gpu *gpu) {
    add(gpu->collector, prt_pool_evict(gpu, true));
    wait_and_destroy(gpu);
    leave_to_watcher(gpu);
}

void prt_gpu_bound_remains(prt_gpu *gpu) {
    uint64_t pooled = prt_pool_size(gpu);
    bool is_hoarding = pooled > gpu->base.total_memory / 2 && pooled > prt_pool_limit(gpu);
    if (is_hoarding)
        add(gpu->collector, prt_pool_evict(gpu, false));
    if (is_hoarding || gpu->collector->size > gpu->collector->limit)
        wait_and_destroy(gpu);
}

bool prt_collector_open(prt_gpu *gpu) {
    struct prt_collector *collector = gpu->collector = prt_alloc(1, sizeof *collector);
    if (!collector)
        return false;
    collector->limit = PRT_MIN(gpu->base.total_memory, prt_physical_memory()) / 8;
    pthread_mutex_init(&collector->destroying, NULL);
    pthread_mutex_init(&collector->lock, NULL);
    pthread_cond_init(&collector->wake, NULL);
    return true;
}

void prt_collector_close(prt_gpu *gpu) {
    struct prt_collector *collector = gpu->collector;
    if (!collector)
        return;
    pthread_mutex_lock(&collector->lock);
    collector->is_closing = true;
    pthread_cond_signal(&collector->wake);
    pthread_mutex_unlock(&collector->lock);
    if (collector->has_watcher)
        pthread_join(collector->watcher, NULL);

    add(collector, prt_pool_evict(gpu, true));
    prt_gpu_remains *list = take_all(collector);
    prt_gpu_scope scope;
    bool entered = list && prt_gpu_enter_to_release(gpu, &scope);
    if (entered)
        prt_gpu_catch_up(gpu, INT64_MAX);
    destroy(entered ? gpu->cu : NULL, list);
    if (entered)
        prt_gpu_leave(&scope);
    pthread_cond_destroy(&collector->wake);
    pthread_mutex_destroy(&collector->lock);
    pthread_mutex_destroy(&collector->destroying);
    prt_free(collector);
}
