/* The pool holds whole cuMemAlloc blocks, not the driver's stream-ordered memory: these work with
 * IPC and CUDA-aware MPI, and keeping or taking one needs no driver call. */
#include "cuda/pool.h"

#include "cuda/allocate.h"
#include "cuda/queue.h"

/* Eight classes for each power of two. */
enum {
    SMALLEST_LOG2 = 9,
    SMALLEST = 1 << SMALLEST_LOG2,
    STEPS_LOG2 = 3,
    STEPS = 1 << STEPS_LOG2,
    CLASS_COUNT = (64 - SMALLEST_LOG2) * STEPS
};

enum {
    /* The driver packs blocks of up to half a page, and gives larger ones whole pages. */
    PAGE = 2 << 20,
    /* How many blocks of a class a search looks at, so that its cost is bounded. */
    MOST_TRIED = 8,
    /* The same for the blocks of one queue, which are of all classes. */
    MOST_TRIED_OF_QUEUE = 64
};

#define DEFAULT_LIMIT (UINT64_C(256) << 20)

typedef struct size_class {
    prt_block *oldest, *newest;
} size_class;

/* The GPU's lock guards it. */
struct prt_pool {
    size_class classes[CLASS_COUNT];
    _Atomic uint64_t size, limit;
    uint64_t arrivals;
};

/* ---- Sizes ----------------------------------------------------------------------------------- */

static int floor_log2(uint64_t size) { return 63 - __builtin_clzll(size); }

/* The class of the largest step that is not above the capacity. */
static int class_of(uint64_t capacity) {
    assert(capacity >= SMALLEST);
    int log2 = floor_log2(capacity);
    int step = (int)(capacity >> (log2 - STEPS_LOG2)) - STEPS;
    return (log2 - SMALLEST_LOG2) * STEPS + step;
}

/* Rounds up to a step, or to the page that the driver would round to. */
static uint64_t capacity_for(const prt_gpu *gpu, uint64_t size) {
    size += gpu->gap;
    if (size <= SMALLEST)
        return SMALLEST;
    uint64_t step = size > PAGE / 2 ? PAGE : UINT64_C(1) << (floor_log2(size) - STEPS_LOG2);
    return (size + step - 1) / step * step;
}

/* Reusing a larger block keeps the pool small where sizes vary: 41 MiB in place of 73, simulated
 * for eight buffers of up to 4 MiB. A large one wastes an eighth at most. */
static uint64_t largest_for(uint64_t capacity) {
    enum { MOST_SLACK = 32 << 20 };
    return capacity + PRT_MAX(PRT_MIN(capacity, MOST_SLACK), capacity / STEPS);
}

/* ---- The lists ------------------------------------------------------------------------------- */

static void put_in(struct prt_pool *pool, prt_block *block) {
    size_class *list = &pool->classes[class_of(block->capacity)];
    block->arrival = pool->arrivals++;
    block->older = list->newest;
    block->newer = NULL;
    *(list->newest ? &list->newest->newer : &list->oldest) = block;
    list->newest = block;
    pool->size += block->capacity;

    prt_gpu_queue *queue = block->point_count > 0 ? block->points[0].queue : NULL;
    block->link = queue ? &queue->pooled : NULL;
    block->next = queue ? queue->pooled : NULL;
    if (block->next)
        block->next->link = &block->next;
    if (queue)
        queue->pooled = block;
}

static prt_block *take_out(struct prt_pool *pool, prt_block *block) {
    assert(pool->size >= block->capacity);
    size_class *list = &pool->classes[class_of(block->capacity)];
    *(block->older ? &block->older->newer : &list->oldest) = block->newer;
    *(block->newer ? &block->newer->older : &list->newest) = block->older;
    pool->size -= block->capacity;
    if (block->link)
        *block->link = block->next;
    if (block->next)
        block->next->link = block->link;
    return block;
}

bool prt_pool_open(prt_gpu *gpu) {
    gpu->pool = prt_alloc(1, sizeof *gpu->pool);
    if (gpu->pool)
        gpu->pool->limit = PRT_MIN(DEFAULT_LIMIT, gpu->base.total_memory / 32);
    return gpu->pool;
}

void prt_pool_close(prt_gpu *gpu) {
    assert(!gpu->pool || gpu->pool->size == 0);
    prt_free(gpu->pool);
}

uint64_t prt_pool_size(prt_gpu *gpu) { return gpu->pool->size; }

uint64_t prt_pool_limit(prt_gpu *gpu) { return gpu->pool->limit; }

void prt_pool_set_limit(prt_gpu *gpu, uint64_t limit) { gpu->pool->limit = limit; }

/* ---- Searching ------------------------------------------------------------------------------- */

typedef struct search {
    uint64_t least, most;
    const prt_gpu_queue *queue;
    enum { KNOWN_FREE, FREE_IF_ASKED, BUSY_OR_NOT } accepts;
} search;

static bool has_room(const prt_block *block, const search *wanted) {
    return block->capacity >= wanted->least && block->capacity <= wanted->most;
}

/* The newest is the likeliest to be of the caller's own stream, and still in the GPU's cache. */
static prt_block *look_in(const prt_gpu *gpu, const size_class *list, const search *wanted) {
    prt_block *block = list->newest;
    for (int tried = 0; block && tried < MOST_TRIED; block = block->older, tried++)
        if (has_room(block, wanted) &&
            (wanted->accepts == BUSY_OR_NOT || prt_block_is_free_for(gpu, block, wanted->queue)))
            return block;
    return NULL;
}

/* Those that will not do go to the back, so that a long kernel's blocks hide no others. */
static prt_block *ask_in(prt_gpu *gpu, size_class *list, const search *wanted) {
    const prt_block *last = list->newest;
    for (int tried = 0; list->oldest && tried < MOST_TRIED; tried++) {
        prt_block *block = list->oldest;
        if (has_room(block, wanted) &&
            prt_block_ask_if_free_for(gpu, block, wanted->queue) == CUDA_SUCCESS)
            return block;
        put_in(gpu->pool, take_out(gpu->pool, block));
        if (block == last)
            break;
    }
    return NULL;
}

static prt_block *find(prt_gpu *gpu, const search *wanted) {
    int last = PRT_MIN(class_of(wanted->most), CLASS_COUNT - 1);
    for (int i = class_of(wanted->least); i <= last; i++) {
        size_class *list = &gpu->pool->classes[i];
        prt_block *found = wanted->accepts == FREE_IF_ASKED ? ask_in(gpu, list, wanted)
                                                            : look_in(gpu, list, wanted);
        if (found)
            return take_out(gpu->pool, found);
    }
    return NULL;
}

/* Many other busy queues' blocks may hide these from a search by class. */
static prt_block *find_own(prt_gpu *gpu, const search *wanted) {
    prt_block *block = wanted->queue ? wanted->queue->pooled : NULL;
    for (int tried = 0; block && tried < MOST_TRIED_OF_QUEUE; block = block->next, tried++)
        if (has_room(block, wanted) && prt_block_is_free_for(gpu, block, wanted->queue))
            return take_out(gpu->pool, block);
    return NULL;
}

static search search_for(const prt_gpu *gpu, uint64_t size, const prt_gpu_queue *queue) {
    uint64_t capacity = capacity_for(gpu, size);
    return (search){.least = capacity, .most = largest_for(capacity), .queue = queue};
}

/* ---- Taking, using and keeping --------------------------------------------------------------- */

void prt_pool_adopt(prt_block *block) {
    block->capacity = capacity_for(prt_gpu_of(block->base.device), block->base.size);
    prt_block_track(block);
}

prt_block *prt_pool_take(prt_gpu *gpu, uint64_t size) {
    search wanted = search_for(gpu, size, NULL);
    pthread_mutex_lock(&gpu->lock);
    prt_block *found = find(gpu, &wanted);
    wanted.accepts = BUSY_OR_NOT;
    found = found ? found : find(gpu, &wanted);
    pthread_mutex_unlock(&gpu->lock);
    if (found) {
        found->base.size = size;
        atomic_store_explicit(&found->base.user, found, memory_order_relaxed);
    }
    return found;
}

static void copy_memory(prt_block *to, const prt_block *from) {
    to->base.address = from->base.address;
    to->capacity = from->capacity;
    to->point_count = from->point_count;
    memcpy(to->points, from->points, sizeof to->points);
}

/* Puts the block's memory back in the pool, in exchange for that of `other`. */
static void exchange(prt_gpu *gpu, prt_block *block, prt_block *other) {
    prt_block busy;
    copy_memory(&busy, block);
    copy_memory(block, other);
    copy_memory(other, &busy);
    put_in(gpu->pool, other);
}

/* Lets go of the lock meanwhile. NULL if there is no memory. */
static prt_block *allocate(prt_gpu *gpu, uint64_t capacity) {
    pthread_mutex_unlock(&gpu->lock);
    CUdeviceptr address = 0;
    prt_block *made = prt_alloc(1, sizeof *made);
    prt_gpu_begin_allocating(gpu);
    if (made && gpu->cu->MemAlloc(&address, capacity) == CUDA_SUCCESS) {
        made->base.device = &gpu->base;
        made->base.address = address;
        made->capacity = capacity;
    } else {
        prt_free(made);
        made = NULL;
    }
    prt_gpu_end_allocating(gpu);
    pthread_mutex_lock(&gpu->lock);
    return made;
}

/* Within a relaxed scope, and with the lock, which it may let go of: gives an unused block memory
 * that `queue` can use. Another thread's first use may come first, and then it does nothing. */
static CUresult make_free_for(prt_gpu *gpu, prt_block *block, const prt_gpu_queue *queue) {
    search wanted = search_for(gpu, block->base.size, queue);
    int64_t started = prt_now_ns();
    for (bool is_out_of_memory = false; prt_block_is_unused(block); is_out_of_memory = true) {
        CUresult result = prt_block_ask_if_free_for(gpu, block, queue);
        if (result == CUDA_SUCCESS)
            break;
        wanted.accepts = KNOWN_FREE;
        prt_block *other = find(gpu, &wanted);
        other = other ? other : find_own(gpu, &wanted);
        wanted.accepts = FREE_IF_ASKED;
        other = other ? other : find(gpu, &wanted);
        if (!other && !is_out_of_memory)
            other = allocate(gpu, wanted.least);
        if (other && prt_block_is_unused(block)) {
            exchange(gpu, block, other);
        } else if (other) {
            put_in(gpu->pool, other);
        } else if (result == CUDA_ERROR_NOT_READY) {
            prt_gpu_pause_unlocked(gpu, started);
        } else {
            return result;
        }
    }
    return CUDA_SUCCESS;
}

/* Work that another library captures runs later, on any stream, so it follows nothing. */
static ptxrt_status use_busy_block(prt_gpu *gpu, prt_block *block, const void *user,
                                   prt_gpu_queue *queue, ptxrt_error **error) {
    prt_gpu_scope scope;
    PRT_TRY(prt_gpu_enter_relaxed(gpu, &scope, error));
    bool is_captured = queue && queue->stream && prt_gpu_is_captured(gpu, queue->stream);
    pthread_mutex_lock(&gpu->lock);
    prt_gpu_queue *follower = is_captured ? NULL : queue;
    CUresult result = make_free_for(gpu, block, follower);
    if (result == CUDA_SUCCESS)
        result = prt_block_follow_last_owner(gpu, block, follower);
    if (result == CUDA_SUCCESS)
        prt_block_add_user(gpu, block, user, queue);
    pthread_mutex_unlock(&gpu->lock);
    bool is_hidden = result == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    return prt_gpu_finish(gpu, &scope, is_hidden ? CUDA_ERROR_OUT_OF_MEMORY : result,
                          "cannot find memory for the buffer", error);
}

/* Undoes prt_user_of. NULL for PRT_ANY_USER. */
static prt_gpu_queue *queue_of_user(prt_gpu *gpu, const void *user) {
    if (user == PRT_ANY_USER)
        return NULL;
    return prt_gpu_queue_of(gpu, user == &gpu->base ? NULL : (prt_queue *)user);
}

ptxrt_status prt_pool_use(prt_memory *memory, const void *user, ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(memory->device);
    prt_block *block = prt_block_of(memory);
    prt_gpu_queue *queue = queue_of_user(gpu, user);
    pthread_mutex_lock(&gpu->lock);
    bool is_free = prt_block_is_free_for(gpu, block, prt_block_is_unused(block) ? NULL : queue);
    if (is_free)
        prt_block_add_user(gpu, block, user, queue);
    pthread_mutex_unlock(&gpu->lock);
    return is_free ? PTXRT_OK : use_busy_block(gpu, block, user, queue, error);
}

bool prt_pool_keep(prt_gpu *gpu, prt_block *block) {
    assert(block->source == PRT_FROM_DEVICE);
    pthread_mutex_lock(&gpu->lock);
    prt_block_unlist(gpu, block);
    prt_block_end_use(gpu, block);
    put_in(gpu->pool, block);
    bool is_within_limit = gpu->pool->size <= gpu->pool->limit;
    pthread_mutex_unlock(&gpu->lock);
    return is_within_limit;
}

/* ---- Giving back ----------------------------------------------------------------------------- */

static void free_block(const prt_driver *cu, prt_gpu_remains *remains) {
    prt_block *block = PRT_OWNER_OF(remains, prt_block);
    if (cu && block->source == PRT_FROM_PINNED)
        cu->MemFreeHost(block->base.host);
    else if (cu)
        cu->MemFree(block->base.address);
    prt_free(block);
}

static prt_gpu_remains *as_remains(prt_block *block, prt_gpu_remains *next) {
    prt_block_drop_points(block);
    block->remains =
        (prt_gpu_remains){.destroy = free_block, .next = next, .size = block->capacity};
    return &block->remains;
}

prt_gpu_remains *prt_block_remains(prt_gpu *gpu, prt_block *block) {
    pthread_mutex_lock(&gpu->lock);
    prt_gpu_remains *remains = as_remains(block, NULL);
    pthread_mutex_unlock(&gpu->lock);
    return remains;
}

/* The oldest first, so that the pool follows the sizes now in use; but one that could never be
 * within the limit goes before all. */
static prt_block *next_to_evict(const struct prt_pool *pool) {
    prt_block *chosen = NULL;
    for (int i = CLASS_COUNT; i-- > 0;) {
        prt_block *oldest = pool->classes[i].oldest;
        if (oldest && oldest->capacity > pool->limit)
            return oldest;
        if (oldest && (!chosen || oldest->arrival < chosen->arrival))
            chosen = oldest;
    }
    return chosen;
}

prt_gpu_remains *prt_pool_evict(prt_gpu *gpu, bool everything) {
    struct prt_pool *pool = gpu->pool;
    prt_gpu_remains *list = NULL;
    pthread_mutex_lock(&gpu->lock);
    while (pool->size > (everything ? 0 : pool->limit))
        list = as_remains(take_out(pool, next_to_evict(pool)), list);
    pthread_mutex_unlock(&gpu->lock);
    return list;
}
