/* What the parts of the search for races share. The numbers of a cluster's threads, like the
 * offsets of its shared bytes, run on from block to block. */
#ifndef PRT_CPU_RACE_STATE_H
#define PRT_CPU_RACE_STATE_H

#include "cpu/check/history.h"
#include "cpu/check/races.h"
#include "cpu/check/releases.h"

/* Signals share clocks by a hash of their address. A collision can hide a race, never invent one.
 */
enum { PRT_SIGNAL_CLOCKS = 61 };
enum { PRT_MAX_BULK_COPIES = 128 }; /* further ones count as done at once */
enum { PRT_SCOPE_SHIFT = 8, PRT_WORD = 4 };

typedef struct prt_cpu_launch_races {
    prt_cpu_history history;
    prt_cpu_releases releases;
} prt_cpu_launch_races;

/* When the latest fence was, and the latest whose scope is the whole device. */
typedef struct prt_cpu_fences {
    uint32_t any, wide;
} prt_cpu_fences;

typedef struct prt_cpu_thread_state {
    prt_cpu_fences fenced;
    uint32_t heard_warp, heard_all; /* when it last synchronised with its warp, and with others */
    uint32_t groups[2]; /* that it has committed, of writes to shared and to global memory */
} prt_cpu_thread_state;

typedef struct prt_cpu_async_write {
    uint64_t address;
    uint32_t size, group, lane;
} prt_cpu_async_write;

typedef struct prt_cpu_async_writes {
    prt_cpu_async_write *items;
    size_t count, capacity;
} prt_cpu_async_writes;

typedef struct prt_cpu_warp_state {
    prt_cpu_fences fenced;
    prt_cpu_news news;
    uint32_t latest_release;
    prt_cpu_async_writes pending[2]; /* to shared and to global memory */
} prt_cpu_warp_state;

typedef struct prt_cpu_bulk_copy {
    prt_cpu_record by;
    uint32_t offset, size;
    const void *barrier;
    uint64_t commits; /* by its warp, since it began */
} prt_cpu_bulk_copy;

struct prt_cpu_races {
    const prt_cpu_cluster *cluster;
    prt_cpu_launch_races *launch;
    uint32_t number; /* of the cluster's first block */
    uint32_t threads, block_threads, block_size;

    /* Time rises at each synchronisation and runs on from cluster to cluster, so that little needs
     * clearing between them. */
    uint32_t now, start; /* when this cluster started */
    uint32_t floor;      /* all accesses up to this time are before all later ones */
    uint32_t crossed;    /* when a thread last learnt of another warp */
    uint32_t *known;     /* [t][u]: the time up to which u's accesses are before t's next */
    size_t times;        /* in `known` and what follows it */
    uint32_t *clocks, released[PRT_SIGNAL_CLOCKS];
    uint32_t wide_fence;
    prt_cpu_thread_state *of_thread;
    prt_cpu_warp_state *of_warp;
    prt_cpu_news common_news, any_news; /* that all threads have, and that some thread has */
    prt_cpu_warp_state *listener;       /* which read `listened`, and has yet to take its news */
    uint64_t listened;
    uint32_t listened_size;

    prt_cpu_recorder recorder;
    prt_cpu_cell *lines; /* of shared memory */
    uint32_t written;    /* when that was last written */
    struct prt_cpu_deferred_read *deferred;
    uint32_t deferred_count, deferred_capacity, deferred_floor;
    const prt_cpu_op *scanned; /* the latest strong read, and whether its value is tested */
    bool is_tested;

    size_t pending_count[2];
    uint32_t copy_count;
    prt_cpu_bulk_copy copies[PRT_MAX_BULK_COPIES];
};

static inline uint32_t prt_cpu_racer(const prt_cpu_warp *warp, unsigned lane) {
    return warp->block->rank * warp->block->races->block_threads + prt_cpu_thread_of(warp, lane);
}

static inline prt_cpu_warp_state *prt_cpu_state_of(const prt_cpu_warp *warp) {
    return &warp->block->races->of_warp[prt_cpu_racer(warp, 0) / PRT_LANES];
}

static inline uint32_t prt_cpu_shared_offset(const prt_cpu_races *races, const char *data) {
    for (uint32_t rank = 0;; rank++) {
        uintptr_t offset = (uintptr_t)data - (uintptr_t)races->cluster->blocks[rank]->shared;
        if (offset < races->block_size || rank + 1 == races->cluster->size)
            return rank * races->block_size + (uint32_t)offset;
    }
}

/* One lane's access, now. */
static inline prt_cpu_record prt_cpu_record_of(const prt_cpu_warp *warp, const prt_cpu_op *op,
                                               unsigned lane) {
    return (prt_cpu_record){.site = prt_cpu_site_of(warp->frame, op),
                            .cluster = warp->block->races->number,
                            .time = warp->block->races->now,
                            .base = (uint16_t)prt_cpu_racer(warp, lane),
                            .shift = PRT_ONE_THREAD};
}

/* ordering.c */

/* A strong access, through which threads may order their work. `key` is its global address, or
 * where the host reaches it in shared memory. */
void prt_cpu_signal(prt_cpu_warp *warp, unsigned lane, uint64_t key, uint32_t size, bool is_global,
                    unsigned mode);
/* Takes the news of the latest strong read. That must wait until the read has been made, since
 * another worker may release just before it. */
void prt_cpu_listen(prt_cpu_races *races);
/* The first of those bytes at which `earlier` is not before `later`, or `size` if there is none. */
uint32_t prt_cpu_find_unordered(prt_cpu_races *races, const prt_cpu_record *earlier, bool wrote,
                                const prt_cpu_record *later, uint64_t address, uint32_t size);

/* races.c: a copy has ended, having read those shared bytes, or made that write. */
void prt_cpu_end_read(prt_cpu_warp *warp, const prt_cpu_record *by, uint32_t offset, uint32_t size);
void prt_cpu_end_write(prt_cpu_warp *warp, bool is_global, const prt_cpu_async_write *write);

/* race_report.c */
typedef struct prt_cpu_race {
    const prt_cpu_record *earlier, *later;
    uint64_t address; /* or an offset in shared memory */
    bool is_global, writes;
    const char *how; /* as "has no barrier between it and a read" */
} prt_cpu_race;
void prt_cpu_report_race(prt_cpu_warp *warp, const prt_cpu_race *race);

/* copies.c */
void prt_cpu_begin_write(prt_cpu_warp *warp, unsigned lane, bool is_global, uint64_t address,
                         uint32_t size);
/* Reports an access to shared bytes that a bulk copy is using. */
bool prt_cpu_meets_copy(prt_cpu_warp *warp, const prt_cpu_record *access, bool writes,
                        uint32_t offset, uint32_t size);

/* polls.c: false if what a load gives is plainly data, which is stored and decides no branch. */
bool prt_cpu_is_tested(const prt_cpu_frame *frame, const prt_cpu_op *load);

#endif
