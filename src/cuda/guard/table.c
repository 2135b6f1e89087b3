#include "cuda/guard/table.h"

#include "cuda/allocate.h"
#include "cuda/block.h"
#include "cuda/work.h"

#include <stdlib.h>

/* ---- On the host, with the list's lock ------------------------------------------------------- */

static int by_start(const void *left, const void *right) {
    const prt_guard_range *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* Wrapped memory may overlap anything, and nothing is known of what lies after it. */
static void merge(prt_guard_table *table) {
    uint64_t kept = 0;
    for (uint64_t i = 0; i < table->count; i++) {
        prt_guard_range next = table->ranges[i], *last = kept ? &table->ranges[kept - 1] : NULL;
        if (!last || next.start >= PRT_MAX(last->end, last->limit)) {
            table->ranges[kept++] = next;
        } else if (next.end > last->end || !last->limit) {
            last->end = PRT_MAX(last->end, next.end);
            last->limit = 0;
        }
    }
    table->count = kept;
}

static size_t size_of(uint64_t count) {
    return sizeof(prt_guard_table) + (size_t)count * sizeof(prt_guard_range);
}

static ptxrt_status refresh(prt_gpu *gpu, ptxrt_error **error) {
    prt_gpu_live *live = &gpu->live;
    if (live->table && live->table_version == live->version)
        return PTXRT_OK;
    pthread_mutex_lock(&gpu->lock);
    prt_guard_table *table = prt_realloc(live->table, size_of(live->count));
    if (table) {
        live->table = table;
        live->table_version = live->version;
        table->count = 0;
        for (const prt_block *block = live->blocks; block; block = block->next_live) {
            int64_t start = (int64_t)block->base.address;
            bool is_ours = block->source < PRT_REGISTERED;
            table->ranges[table->count++] =
                (prt_guard_range){.start = start,
                                  .end = start + (int64_t)block->base.size,
                                  .limit = is_ours ? start + (int64_t)block->capacity : 0};
        }
    }
    pthread_mutex_unlock(&gpu->lock);
    if (!table)
        return prt_no_memory(error);
    qsort(table->ranges, table->count, sizeof *table->ranges, by_start);
    merge(table);
    return PTXRT_OK;
}

static const prt_guard_range *range_before(const prt_guard_table *table, int64_t address) {
    uint64_t below = 0, above = table->count;
    while (below < above) {
        uint64_t middle = below + (above - below) / 2;
        if (table->ranges[middle].start <= address)
            below = middle + 1;
        else
            above = middle;
    }
    return below > 0 ? &table->ranges[below - 1] : NULL;
}

ptxrt_status prt_table_look_up(prt_gpu *gpu, uint64_t value, prt_guard_bounds *out,
                               ptxrt_error **error) {
    int64_t address = (int64_t)value;
    *out = (prt_guard_bounds){.low = PRT_NULL_PAGE, .high = PRT_NO_END};
    if (address == 0)
        *out = (prt_guard_bounds){.key = PRT_KEY_NULL};
    if (address < PRT_NULL_PAGE)
        return PTXRT_OK;

    out->key = PRT_KEY_UNKNOWN;
    pthread_mutex_lock(&gpu->live.lock);
    ptxrt_status status = refresh(gpu, error);
    const prt_guard_range *range = status ? NULL : range_before(gpu->live.table, address);
    if (range && range->limit && address <= range->end)
        *out = (prt_guard_bounds){.low = range->start,
                                  .high = range->end,
                                  .key = PRT_KEY_BUFFER | PRT_KEY_LOOSE | PRT_KEY_GUESSED |
                                         (address > range->start ? PRT_KEY_INTERIOR : 0)};
    pthread_mutex_unlock(&gpu->live.lock);
    if (status != PTXRT_OK || !range || out->low != address)
        return status;

    /* Where nothing lies just before a buffer, its start is not the end of other memory. */
    prt_gpu_scope scope;
    PRT_TRY(prt_gpu_enter(gpu, &scope, error));
    if (prt_gpu_memory_type(gpu->cu, (void *)(uintptr_t)(value - 1)) == 0)
        out->key &= ~(uint32_t)PRT_KEY_GUESSED;
    prt_gpu_leave(&scope);
    return PTXRT_OK;
}

/* ---- On the device --------------------------------------------------------------------------- */

void prt_table_free(prt_table_copy *copy) {
    if (copy->memory)
        prt_gpu_memory_destroy(copy->memory);
    *copy = (prt_table_copy){0};
}

static ptxrt_status upload(prt_gpu *gpu, prt_gpu_queue *queue, prt_table_copy *out,
                           ptxrt_error **error) {
    PRT_TRY(refresh(gpu, error));
    size_t size = size_of(gpu->live.table->count);
    prt_memory *memory = NULL;
    PRT_TRY(prt_gpu_memory_create(&gpu->base, PTXRT_MEMORY_DEVICE, size, &memory, error));
    *out = (prt_table_copy){.memory = memory, .queue = queue, .version = gpu->live.table_version};
    prt_block_of(memory)->is_unlisted = true;
    return prt_gpu_upload(queue == &gpu->default_queue ? NULL : &queue->base, memory, 0,
                          gpu->live.table, size, error);
}

ptxrt_status prt_table_update(prt_gpu *gpu, prt_gpu_queue *queue, prt_table_copy *copy,
                              ptxrt_error **error) {
    if (copy->memory && copy->queue == queue && copy->version == gpu->live.version)
        return PTXRT_OK;
    prt_table_free(copy);
    pthread_mutex_lock(&gpu->live.lock);
    ptxrt_status status = upload(gpu, queue, copy, error);
    pthread_mutex_unlock(&gpu->live.lock);
    if (status != PTXRT_OK)
        prt_table_free(copy);
    return status;
}

typedef struct prt_queue_table {
    pthread_mutex_t lock;
    prt_table_copy copy;
} queue_table;

static void destroy(queue_table *table) {
    prt_table_free(&table->copy);
    pthread_mutex_destroy(&table->lock);
    prt_free(table);
}

ptxrt_status prt_table_hold(prt_gpu *gpu, prt_gpu_queue *queue, uint64_t *out_address,
                            ptxrt_error **error) {
    if (!queue->table) {
        queue_table *made = prt_alloc(1, sizeof *made), *none = NULL;
        if (!made)
            return prt_no_memory(error);
        pthread_mutex_init(&made->lock, NULL);
        if (!atomic_compare_exchange_strong(&queue->table, &none, made))
            destroy(made);
    }
    queue_table *table = queue->table;
    pthread_mutex_lock(&table->lock);
    ptxrt_status status = prt_table_update(gpu, queue, &table->copy, error);
    if (status == PTXRT_OK)
        *out_address = table->copy.memory->address;
    else
        pthread_mutex_unlock(&table->lock);
    return status;
}

void prt_table_let_go(prt_gpu_queue *queue) {
    queue_table *table = queue->table;
    pthread_mutex_unlock(&table->lock);
}

void prt_table_drop(prt_gpu_queue *queue) {
    if (queue->table)
        destroy(queue->table);
}
