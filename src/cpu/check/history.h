/* The latest accesses to each byte, for the search for races.
 *
 * A cell stands for a line of 128 bytes, until an access covers only some of it. It then splits
 * into cells of 16 bytes, of 4 and of 1. So a warp's regular access takes one cell. */
#ifndef PRT_CPU_HISTORY_H
#define PRT_CPU_HISTORY_H

#include "cpu/interpret/warp.h"

enum { PRT_LINE = 128, PRT_HISTORY_PAGE = 4096, PRT_ONE_THREAD = 63 };

/* An access by one thread, or by consecutive threads to consecutive elements. */
typedef struct prt_cpu_record {
    const prt_site *site; /* NULL if there is none */
    uint32_t cluster;     /* the number of its first block */
    uint32_t time;        /* by that cluster's clock */
    uint16_t base;        /* see prt_cpu_thread_at */
    uint8_t shift;        /* log2 of an element's size, or PRT_ONE_THREAD */
    uint8_t scope;        /* PRT_ACCESS_FOR_ bits, shifted down */
    bool is_strong;
    bool is_data : 1;    /* volatile, but with no sign of being a signal */
    bool compares : 1;   /* a compare-and-swap */
    bool is_agreed : 1;  /* a write whose value other threads wrote too */
    bool is_polled : 1;  /* a strong write that a thread has tested */
    bool is_pending : 1; /* an asynchronous write that has not been waited for */
} prt_cpu_record;

static inline uint32_t prt_cpu_thread_at(const prt_cpu_record *record, uint64_t address) {
    return (uint16_t)(record->base + (address >> record->shift));
}

typedef struct prt_cpu_cell {
    struct prt_cpu_cell *parts; /* if set, the rest is out of date */
    prt_cpu_record write, reads[2];
    prt_cpu_record plain; /* the latest plain write, if strong ones have followed it */
} prt_cpu_cell;

static inline uint32_t prt_cpu_part_size(uint32_t size) { return size == PRT_LINE ? 16 : size / 4; }

typedef struct prt_cpu_page {
    struct prt_cpu_page *next;
    uint64_t number;
    atomic_bool is_locked;
    prt_cpu_cell lines[PRT_HISTORY_PAGE / PRT_LINE];
} prt_cpu_page;

/* Of global memory, for one launch. Thread-safe. */
typedef struct prt_cpu_history {
    _Atomic(prt_cpu_page *) *buckets;
    size_t bucket_mask;
    _Atomic(void *) chunks;
} prt_cpu_history;

/* A cluster's way into the history, with memory that lasts as long as that does. */
typedef struct prt_cpu_recorder {
    prt_cpu_history *history;
    char *spare;
    size_t spare_size, chunk_size;
} prt_cpu_recorder;

/* `bytes` is a guess at how much the launch may touch. */
bool prt_cpu_history_init(prt_cpu_history *history, uint64_t bytes);
void prt_cpu_history_free(prt_cpu_history *history);

/* These give NULL or false if there is no memory. */
prt_cpu_page *prt_cpu_lock_page(prt_cpu_recorder *recorder, uint64_t address);
bool prt_cpu_split_cell(prt_cpu_recorder *recorder, prt_cpu_cell *cell, uint32_t size);

static inline void prt_cpu_unlock_page(prt_cpu_page *page) {
    atomic_store_explicit(&page->is_locked, false, memory_order_release);
}

#endif
