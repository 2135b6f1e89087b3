#include "cpu/check/history.h"

#include <sched.h>

enum { LEAST_BUCKETS = 1 << 10, MOST_BUCKETS = 1 << 20, PAGES_PER_BUCKET = 4 };
enum { LEAST_CHUNK = 1 << 13, MOST_CHUNK = 1 << 20 };

bool prt_cpu_history_init(prt_cpu_history *history, uint64_t bytes) {
    size_t count = LEAST_BUCKETS;
    while (count < MOST_BUCKETS && count < bytes / PRT_HISTORY_PAGE / PAGES_PER_BUCKET)
        count *= 2;
    history->buckets = prt_alloc(count, sizeof *history->buckets);
    history->bucket_mask = count - 1;
    return history->buckets;
}

/* Each chunk starts with a pointer to the one before. */
void prt_cpu_history_free(prt_cpu_history *history) {
    for (void *chunk = history->chunks, *next; chunk; chunk = next) {
        next = *(void **)chunk;
        prt_free(chunk);
    }
    prt_free((void *)history->buckets);
}

static void *take(prt_cpu_recorder *recorder, size_t size) {
    if (recorder->spare_size < size) {
        recorder->chunk_size = PRT_MIN(PRT_MAX(2 * recorder->chunk_size, LEAST_CHUNK), MOST_CHUNK);
        void **chunk = prt_alloc(recorder->chunk_size, 1);
        if (!chunk)
            return NULL;
        *chunk = atomic_exchange(&recorder->history->chunks, (void *)chunk);
        recorder->spare = (char *)(chunk + 1);
        recorder->spare_size = recorder->chunk_size - sizeof *chunk;
    }
    recorder->spare += size;
    recorder->spare_size -= size;
    return recorder->spare - size;
}

static prt_cpu_page *find_page(prt_cpu_recorder *recorder, uint64_t number) {
    const prt_cpu_history *history = recorder->history;
    size_t hash = (size_t)(number * UINT64_C(0x9E3779B97F4A7C15) >> 40);
    _Atomic(prt_cpu_page *) *bucket = &history->buckets[hash & history->bucket_mask];
    prt_cpu_page *first = atomic_load(bucket), *made = NULL;
    do {
        for (prt_cpu_page *page = first; page; page = page->next)
            if (page->number == number)
                return page;
        made = made ? made : take(recorder, sizeof *made);
        if (!made)
            return NULL;
        made->number = number;
        made->next = first;
    } while (!atomic_compare_exchange_strong(bucket, &first, made));
    return made;
}

prt_cpu_page *prt_cpu_lock_page(prt_cpu_recorder *recorder, uint64_t address) {
    prt_cpu_page *page = find_page(recorder, address / PRT_HISTORY_PAGE);
    while (page && atomic_exchange_explicit(&page->is_locked, true, memory_order_acquire))
        sched_yield();
    return page;
}

bool prt_cpu_split_cell(prt_cpu_recorder *recorder, prt_cpu_cell *cell, uint32_t size) {
    uint32_t count = size / prt_cpu_part_size(size);
    prt_cpu_cell *parts = take(recorder, count * sizeof *parts);
    for (uint32_t i = 0; parts && i < count; i++)
        parts[i] = *cell;
    cell->parts = parts;
    return parts;
}
