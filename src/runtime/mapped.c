#include "runtime/mapped.h"

#include "base/memory.h"

/* Each access to a block crosses the bus, and atomics do so one at a time, so launches must be
 * small. One that takes SLOW_NS has gained little by saving the transfers, and may have lost much.
 */
enum {
    BLOCK_SIZE = 64 << 10,
    MOST_BLOCKS = 64,
    MOST_THREADS = 4096,
    SLOW_NS = 100000,
    RECORDS = 61,
    LONGEST_BAN = 1 << 16
};

/* A launch may also have been slow for the work ahead of it, so its kernel is only banned for some
 * launches: 16 times as many after each slow one in a row. */
typedef struct slow_kernel {
    const ptxrt_signature *signature;
    uint32_t ban, left;
} slow_kernel;

struct prt_shelf {
    prt_device *device;
    pthread_mutex_t lock;
    prt_mapped *blocks[PRT_MAPPED_STATES];
    atomic_uint count; /* with those that are lent */
    slow_kernel slow[RECORDS];
};

prt_shelf *prt_shelf_new(prt_device *device) {
    prt_shelf *shelf = prt_alloc(1, sizeof *shelf);
    if (shelf) {
        shelf->device = device;
        pthread_mutex_init(&shelf->lock, NULL);
    }
    return shelf;
}

static void push(prt_mapped **list, prt_mapped *block) {
    block->next = *list;
    *list = block;
}

static prt_mapped *pop(prt_mapped **list) {
    prt_mapped *block = *list;
    if (block)
        *list = block->next;
    return block;
}

static void free_block(prt_shelf *shelf, prt_mapped *block) {
    const prt_backend *backend = shelf->device->backend;
    if (block->memory)
        backend->memory_destroy(block->memory);
    if (block->event)
        backend->event_destroy(shelf->device, block->event);
    prt_free(block);
}

void prt_shelf_clear(prt_shelf *shelf) {
    prt_mapped *all = NULL, *block;
    pthread_mutex_lock(&shelf->lock);
    for (int state = 0; state < PRT_MAPPED_STATES; state++)
        while ((block = pop(&shelf->blocks[state])))
            push(&all, block);
    pthread_mutex_unlock(&shelf->lock);

    while ((block = pop(&all))) {
        free_block(shelf, block);
        shelf->count--;
    }
}

void prt_shelf_free(prt_shelf *shelf, bool is_inherited) {
    if (shelf && !is_inherited) {
        prt_shelf_clear(shelf);
        pthread_mutex_destroy(&shelf->lock);
    }
    prt_free(shelf);
}

/* The memory comes last, so that a failure never has to unpin it. */
static prt_mapped *new_block(prt_shelf *shelf) {
    prt_device *device = shelf->device;
    prt_mapped *block = shelf->count++ < MOST_BLOCKS ? prt_alloc(1, sizeof *block) : NULL;
    if (block && !device->backend->event_create(device, &block->event, NULL) &&
        !device->backend->memory_create(device, PTXRT_MEMORY_PINNED, BLOCK_SIZE, &block->memory,
                                        NULL) &&
        !prt_memory_use(block->memory, PRT_ANY_USER, NULL))
        return block;
    if (block)
        free_block(shelf, block);
    shelf->count--;
    return NULL;
}

static prt_mapped *take_finished(prt_shelf *shelf) {
    prt_device *device = shelf->device;
    prt_mapped **link = &shelf->blocks[PRT_MAPPED_RUNNING];
    while (*link &&
           device->backend->event_wait(device, (*link)->event, PRT_ONLY_ASK, NULL) != PTXRT_OK)
        link = &(*link)->next;
    return pop(link);
}

/* Kernels that share a record displace each other, which only costs a trial. */
static slow_kernel *record_of(prt_shelf *shelf, const ptxrt_kernel *kernel) {
    return &shelf->slow[(uintptr_t)kernel->signature % RECORDS];
}

prt_mapped *prt_mapped_borrow(const ptxrt_kernel *kernel, uint64_t size, uint64_t threads) {
    prt_shelf *shelf = kernel->device->shelf;
    /* The CPU device catches an overrun only if each array has memory of its own. */
    if (shelf->device->index < 0 || size > BLOCK_SIZE || threads > MOST_THREADS)
        return NULL;

    prt_mapped *block = NULL;
    pthread_mutex_lock(&shelf->lock);
    slow_kernel *record = record_of(shelf, kernel);
    bool is_banned = record->signature == kernel->signature && record->left;
    if (is_banned)
        record->left--;
    else if (!(block = pop(&shelf->blocks[PRT_MAPPED_IDLE])))
        block = take_finished(shelf);
    pthread_mutex_unlock(&shelf->lock);
    return block || is_banned ? block : new_block(shelf);
}

void prt_mapped_finish(const ptxrt_kernel *kernel, prt_mapped *block, int64_t duration_ns) {
    prt_shelf *shelf = kernel->device->shelf;
    pthread_mutex_lock(&shelf->lock);
    push(&shelf->blocks[PRT_MAPPED_IDLE], block);
    slow_kernel *record = record_of(shelf, kernel);
    bool is_known = record->signature == kernel->signature;
    if (duration_ns > SLOW_NS) {
        uint32_t ban = PRT_MIN((is_known ? record->ban : 1) * 16, LONGEST_BAN);
        *record = (slow_kernel){.signature = kernel->signature, .ban = ban, .left = ban};
    } else if (is_known) {
        *record = (slow_kernel){0};
    }
    pthread_mutex_unlock(&shelf->lock);
}

void prt_mapped_abandon(const ptxrt_kernel *kernel, prt_mapped *block, prt_mapped_state state) {
    prt_shelf *shelf = kernel->device->shelf;
    pthread_mutex_lock(&shelf->lock);
    push(&shelf->blocks[state], block);
    pthread_mutex_unlock(&shelf->lock);
}
