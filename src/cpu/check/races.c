/* Vector clocks over a cluster's threads, whose numbers, like its bytes', run on from block to
 * block. Time is one counter that rises at each synchronisation and runs on from cluster to
 * cluster, so nothing needs clearing between them. */
#include "cpu/check/races.h"

/* Signals share clocks by a hash of their address. A collision can hide a race, never invent one.
 */
enum { SIGNAL_CLOCKS = 61 };
/* The other clocks. Each block's barriers follow. */
enum { CLUSTER_REACHED = SIGNAL_CLOCKS, CLUSTER_PASSED, SCRATCH, FIRST_BARRIER };
enum { MAX_COPIES = 128 }; /* further ones count as done at once */

typedef struct record {
    const prt_site *site;
    uint32_t time;
    uint16_t thread;
    bool is_strong : 1;
    bool compares : 1;
    bool is_agreed : 1; /* a write whose value other threads wrote too */
} record;

typedef struct cell {
    record write, reads[2];
    record plain; /* the latest plain write, if atomic ones have followed it */
} cell;

typedef struct copy {
    record by;
    uint32_t offset, size;
    const void *barrier;
    uint64_t commits; /* by its warp, since it began */
} copy;

struct prt_cpu_races {
    const prt_cpu_cluster *cluster;
    uint32_t threads, block_threads, block_size;
    size_t times;        /* in `known` and what follows it */
    uint32_t now, start; /* when this cluster started */
    uint32_t floor;      /* all accesses up to this time are before all later ones */
    uint32_t crossed;    /* when a thread last learnt of another warp */
    uint32_t *known;     /* [t][u]: the time up to which u's accesses are before t's next */
    uint32_t *clocks, released[SIGNAL_CLOCKS], *fenced;
    cell *cells;
    record unset; /* the first read of bytes that were not yet written */
    uint32_t unset_offset, unset_size;
    uint32_t copy_count;
    copy copies[MAX_COPIES];
};

bool prt_cpu_races_create(prt_cpu_cluster *cluster) {
    prt_cpu_races *races = prt_alloc(1, sizeof *races);
    if (!races)
        return false;
    const prt_cpu_block *first = cluster->blocks[0];
    races->cluster = cluster;
    races->block_threads = first->warp_count * PRT_LANES;
    races->block_size = first->run->kernel->dynamic_offset + first->run->dynamic_shared;
    races->threads = races->block_threads * cluster->size;

    size_t threads = races->threads, clocks = FIRST_BARRIER + (size_t)PRT_BARRIERS * cluster->size;
    races->times = (threads + clocks + 1) * threads;
    races->known = prt_alloc(races->times, sizeof *races->known);
    races->cells = prt_alloc((size_t)races->block_size * cluster->size, sizeof *races->cells);
    if (!races->known || !races->cells) {
        prt_cpu_races_free(races);
        return false;
    }
    races->clocks = races->known + threads * threads;
    races->fenced = races->clocks + clocks * threads;
    for (uint32_t rank = 0; rank < cluster->size; rank++)
        cluster->blocks[rank]->races = races;
    return true;
}

void prt_cpu_races_free(prt_cpu_races *races) {
    if (!races)
        return;
    prt_free(races->known);
    prt_free(races->cells);
    prt_free(races);
}

void prt_cpu_races_start(prt_cpu_races *races) {
    if (races->now > INT32_MAX) {
        size_t cells = (size_t)races->block_size * races->cluster->size;
        memset(races->known, 0, races->times * sizeof *races->known);
        memset(races->cells, 0, cells * sizeof *races->cells);
        memset(races->released, 0, sizeof races->released);
        races->now = races->crossed = 0;
    }
    races->floor = races->now++;
    races->start = races->now;
    races->unset.site = NULL;
    races->copy_count = 0;
}

static uint32_t thread_of(const prt_cpu_warp *warp, unsigned lane) {
    return warp->block->rank * warp->block->races->block_threads + prt_cpu_thread_of(warp, lane);
}

static uint32_t offset_of(const prt_cpu_races *races, const char *data) {
    for (uint32_t rank = 0;; rank++) {
        uintptr_t offset = (uintptr_t)data - (uintptr_t)races->cluster->blocks[rank]->shared;
        if (offset < races->block_size || rank + 1 == races->cluster->size)
            return rank * races->block_size + (uint32_t)offset;
    }
}

/* ---- Ordering -------------------------------------------------------------------------------- */

static uint32_t *row(const prt_cpu_races *races, uint32_t *table, size_t index) {
    return table + index * races->threads;
}

static void join(uint32_t *to, const uint32_t *from, uint32_t count) {
    PRT_INDEPENDENT for (uint32_t i = 0; i < count; i++) to[i] = PRT_MAX(to[i], from[i]);
}

/* The threads that `thread` may have heard of since the last full barrier. */
static uint32_t horizon(const prt_cpu_races *races, uint32_t thread, uint32_t *out_first) {
    bool is_wide = races->crossed > races->floor;
    *out_first = is_wide ? 0 : thread / PRT_LANES * PRT_LANES;
    return is_wide ? races->threads : PRT_LANES;
}

static void release(prt_cpu_races *races, uint32_t thread, uint32_t *clock) {
    uint32_t first = 0, count = horizon(races, thread, &first);
    join(clock + first, row(races, races->known, thread) + first, count);
    clock[thread] = races->now;
}

static void acquire(prt_cpu_races *races, uint32_t thread, const uint32_t *clock) {
    join(row(races, races->known, thread), clock, races->threads);
    races->crossed = races->now;
}

static void release_lanes(const prt_cpu_warp *warp, uint32_t lanes, size_t clock) {
    prt_cpu_races *races = warp->block->races;
    PRT_EACH_OF(lane, lanes) {
        release(races, thread_of(warp, lane), row(races, races->clocks, clock));
    }
}

static void acquire_lanes(const prt_cpu_warp *warp, uint32_t lanes, size_t clock) {
    prt_cpu_races *races = warp->block->races;
    PRT_EACH_OF(lane, lanes) {
        acquire(races, thread_of(warp, lane), row(races, races->clocks, clock));
    }
}

void prt_cpu_races_fence(prt_cpu_warp *warp) {
    prt_cpu_races *races = warp->block->races;
    PRT_EACH_OF(lane, warp->lanes.mask) races->fenced[thread_of(warp, lane)] = races->now;
}

void prt_cpu_races_signal(prt_cpu_warp *warp, unsigned lane, const void *data, unsigned mode) {
    prt_cpu_races *races = warp->block->races;
    size_t clock = (uintptr_t)data / 4 % SIGNAL_CLOCKS;
    bool learns = (mode & PRT_ACCESS_READ) && !(mode & PRT_ACCESS_BARRIER);
    if (learns && races->released[clock] > races->floor)
        acquire_lanes(warp, 1U << lane, clock);
    if ((mode & PRT_ACCESS_WRITE) &&
        ((mode & PRT_ACCESS_RELEASE) || races->fenced[thread_of(warp, lane)] > races->floor)) {
        release_lanes(warp, 1U << lane, clock);
        races->released[clock] = races->now++;
    }
}

void prt_cpu_races_sync_lanes(prt_cpu_warp *warp, uint32_t lanes) {
    prt_cpu_races *races = warp->block->races;
    uint32_t *clock = row(races, races->clocks, SCRATCH), first = 0;
    uint32_t count = horizon(races, thread_of(warp, 0), &first);
    memset(clock + first, 0, count * sizeof *clock);
    release_lanes(warp, lanes, SCRATCH);
    PRT_EACH_OF(lane, lanes) {
        memcpy(row(races, races->known, thread_of(warp, lane)) + first, clock + first,
               count * sizeof *clock);
    }
    races->now++;
}

static size_t barrier_clock(const prt_cpu_block *block, uint32_t number) {
    return FIRST_BARRIER + (size_t)block->rank * PRT_BARRIERS + number;
}

void prt_cpu_races_reach_barrier(prt_cpu_warp *warp, uint32_t number) {
    if (!warp->arrival.expected && warp->arrival.waiting)
        return;
    release_lanes(warp, warp->live, barrier_clock(warp->block, number));
    warp->block->races->now++;
}

void prt_cpu_races_pass_barrier(prt_cpu_block *block, uint32_t number) {
    prt_cpu_races *races = block->races;
    uint32_t warps = block->barriers[number].warps;
    bool is_for_all = (uint32_t)__builtin_popcount(warps) == block->live_warps;
    if (is_for_all && block->cluster->size == 1) {
        races->floor = races->now++;
        return;
    }
    size_t clock = barrier_clock(block, number);
    for (uint32_t index = 0; is_for_all && index < block->warp_count; index++)
        release_lanes(&block->warps[index], PRT_ALL_LANES, clock);
    races->now++;
    PRT_EACH_OF(index, warps) acquire_lanes(&block->warps[index], block->warps[index].live, clock);
}

void prt_cpu_races_reach_cluster(prt_cpu_warp *warp, uint32_t lanes) {
    release_lanes(warp, lanes, CLUSTER_REACHED);
    warp->block->races->now++;
}

void prt_cpu_races_pass_cluster(const prt_cpu_cluster *cluster) {
    prt_cpu_races *races = cluster->blocks[0]->races;
    PRT_EACH_WARP(warp, cluster) release_lanes(warp, ~warp->live, CLUSTER_REACHED);
    memcpy(row(races, races->clocks, CLUSTER_PASSED), row(races, races->clocks, CLUSTER_REACHED),
           races->threads * sizeof *races->clocks);
}

void prt_cpu_races_leave_cluster(prt_cpu_warp *warp, uint32_t lanes) {
    acquire_lanes(warp, lanes, CLUSTER_PASSED);
}

/* ---- Accesses -------------------------------------------------------------------------------- */

static bool is_before(const prt_cpu_races *races, const record *earlier, uint32_t thread) {
    return earlier->time <= races->floor || earlier->thread == thread ||
           earlier->time <= row(races, races->known, thread)[earlier->thread];
}

static bool conflicts(const prt_cpu_races *races, const record *earlier, const record *later) {
    return !is_before(races, earlier, later->thread) && !(earlier->is_strong && later->is_strong);
}

/* A loop around atomicCAS starts from a plain read, which the comparison then verifies. */
static bool conflicts_with_read(const prt_cpu_races *races, const record *earlier,
                                const record *later) {
    return !earlier->compares && !later->compares && conflicts(races, earlier, later);
}

static uint32_t slot_at(const prt_cpu_block *block, uint32_t offset) {
    uint32_t slot = block->run->kernel->slot_count - 1;
    while (slot && offset - block->slots[slot].offset >= block->slots[slot].size)
        slot--;
    return slot;
}

/* Names the block of that rank, unless the report is about it. */
static void append_block(prt_text *text, const prt_cpu_block *reported, uint32_t rank) {
    const uint32_t *id = reported->cluster->blocks[rank]->id;
    if (rank != reported->rank)
        prt_text_printf(text, " of block (%u,%u,%u)", id[0], id[1], id[2]);
}

static void append_place(prt_text *text, const prt_cpu_block *block, uint32_t offset) {
    uint32_t within = offset % block->races->block_size, slot = slot_at(block, within);
    prt_text_printf(text, "offset %u of ", within - block->slots[slot].offset);
    prt_target_object object = prt_cpu_slot_object(block, slot);
    prt_append_object(text, &object);
    append_block(text, block, offset / block->races->block_size);
}

/* `how` is as "has no barrier between it and a read". */
static void report_race(prt_cpu_warp *warp, const record *later, bool writes, const record *earlier,
                        const char *how, uint32_t offset) {
    uint32_t each = warp->block->races->block_threads;
    prt_text text = {0};
    prt_text_printf(&text, "race on shared memory: a %s at ", writes ? "write" : "read");
    append_place(&text, warp->block, offset);
    prt_text_printf(&text, " %s by ", how);
    prt_cpu_append_thread(&text, warp->block->run, earlier->thread % each);
    append_block(&text, warp->block, earlier->thread / each);
    prt_text_printf(&text, " at ");
    prt_append_site(&text, earlier->site);
    const prt_cpu_culprit culprit = {
        .thread = later->thread % each, .site = later->site, .frame = warp->frame};
    prt_cpu_report(warp->block, &culprit, prt_text_string(&text));
    prt_text_free(&text);
}

/* Keeps the latest reader, and one that is not before it, from another warp if there is one. */
static void note_read(const prt_cpu_races *races, cell *at, const record *read) {
    const record *latest = &at->reads[0];
    if (!is_before(races, latest, read->thread) &&
        (latest->thread / PRT_LANES != read->thread / PRT_LANES ||
         is_before(races, &at->reads[1], read->thread)))
        at->reads[1] = *latest;
    at->reads[0] = *read;
}

/* The earlier access to a byte that a new one races with, or NULL. A write of the value that is
 * already there changes nothing that any thread can see. */
static const record *note_access(prt_cpu_races *races, cell *at, const record *access, bool writes,
                                 bool keeps_value) {
    if (keeps_value && at->write.time >= races->start) {
        if (!is_before(races, &at->write, access->thread)) {
            at->write.is_agreed = true;
            return NULL;
        }
        for (size_t i = 0; i < PRT_COUNT(at->reads); i++)
            if (!is_before(races, &at->reads[i], access->thread))
                return NULL;
    }
    if (writes ? conflicts(races, &at->write, access)
               : !at->write.is_agreed && conflicts_with_read(races, &at->write, access))
        return &at->write;
    if (!at->plain.is_agreed && conflicts(races, &at->plain, access))
        return &at->plain;
    if (!writes) {
        note_read(races, at, access);
        return NULL;
    }
    for (size_t i = 0; i < PRT_COUNT(at->reads); i++)
        if (conflicts_with_read(races, &at->reads[i], access))
            return &at->reads[i];
    if (!access->is_strong)
        at->plain = (record){0};
    else if (!at->write.is_strong)
        at->plain = at->write;
    at->write = *access;
    return NULL;
}

static bool meets_copy(prt_cpu_warp *warp, const record *access, bool writes, uint32_t offset,
                       uint32_t size) {
    const prt_cpu_races *races = warp->block->races;
    for (const copy *busy = races->copies; busy < races->copies + races->copy_count; busy++) {
        bool overlaps = offset < busy->offset + busy->size && busy->offset < offset + size;
        if (!overlaps || !(writes || busy->barrier))
            continue;
        report_race(warp, access, writes, &busy->by,
                    busy->barrier ? "comes before any wait on the mbarrier of a bulk copy"
                                  : "comes before the wait for the group of a bulk copy",
                    PRT_MAX(offset, busy->offset));
        return true;
    }
    return false;
}

void prt_cpu_races_access(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane, const char *data,
                          const prt_cpu_request *request) {
    prt_cpu_races *races = warp->block->races;
    const prt_cpu_slot *reserved = &warp->block->slots[PRT_RESERVED_SLOT];
    uint32_t offset = offset_of(races, data), thread = thread_of(warp, lane);
    if (reserved->size && offset % races->block_size - reserved->offset < reserved->size)
        return;
    bool writes = request->mode & PRT_ACCESS_WRITE, is_set = false;
    /* With no fence before it, a volatile write is no signal, but data that lacks a barrier. */
    bool is_data =
        writes && (request->mode & PRT_ACCESS_VOLATILE) && races->fenced[thread] <= races->floor;
    const record access = {prt_cpu_site_of(warp->frame, op),
                           races->now,
                           (uint16_t)thread,
                           (request->mode & PRT_ACCESS_STRONG) && !is_data,
                           request->mode & PRT_ACCESS_COMPARES,
                           false};
    if (meets_copy(warp, &access, writes, offset, request->size))
        return;
    bool keeps_value = request->written && !memcmp(request->written, data, request->size);
    for (uint32_t i = offset; i < offset + request->size; i++) {
        cell *at = &races->cells[i];
        is_set |= at->write.time >= races->start;
        const record *earlier = note_access(races, at, &access, writes, keeps_value);
        if (earlier) {
            bool wrote = earlier == &at->write || earlier == &at->plain;
            report_race(warp, &access, writes, earlier,
                        wrote ? "has no barrier between it and a write"
                              : "has no barrier between it and a read",
                        i);
            return;
        }
    }
    /* A load that is partly set is a struct with padding, or a vector at the edge of the data. */
    if (!is_set && (request->mode & PRT_ACCESS_READ) && !races->unset.site) {
        races->unset = access;
        races->unset_offset = offset;
        races->unset_size = request->size;
    }
}

void prt_cpu_races_finish(const prt_cpu_cluster *cluster) {
    const prt_cpu_races *races = cluster->blocks[0]->races;
    if (!races->unset.site)
        return;
    prt_cpu_block *block = cluster->blocks[races->unset.thread / races->block_threads];
    prt_text text = {0};
    prt_text_printf(&text, "read of uninitialised shared memory: nothing wrote the %u bytes at ",
                    races->unset_size);
    append_place(&text, block, races->unset_offset);
    const prt_cpu_culprit culprit = {.thread = races->unset.thread % races->block_threads,
                                     .site = races->unset.site};
    prt_cpu_report(block, &culprit, prt_text_string(&text));
    prt_text_free(&text);
}

/* ---- Bulk copies ----------------------------------------------------------------------------- */

void prt_cpu_races_begin_copy(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane,
                              const char *data, uint32_t size, const void *barrier) {
    prt_cpu_races *races = warp->block->races;
    if (races->copy_count == MAX_COPIES)
        return;
    races->copies[races->copy_count++] = (copy){
        .by = {.site = prt_cpu_site_of(warp->frame, op), .thread = (uint16_t)thread_of(warp, lane)},
        .offset = offset_of(races, data),
        .size = size,
        .barrier = barrier};
}

void prt_cpu_races_pass_object(prt_cpu_warp *warp, unsigned lane, const void *barrier) {
    prt_cpu_races *races = warp->block->races;
    prt_cpu_races_signal(warp, lane, barrier, PRT_ACCESS_READ);
    for (uint32_t i = races->copy_count; i-- > 0;)
        if (races->copies[i].barrier == barrier)
            races->copies[i] = races->copies[--races->copy_count];
}

static bool is_store_by(const copy *busy, const prt_cpu_warp *warp) {
    return !busy->barrier && busy->by.thread - thread_of(warp, 0) < PRT_LANES;
}

void prt_cpu_races_commit_stores(prt_cpu_warp *warp) {
    prt_cpu_races *races = warp->block->races;
    for (uint32_t i = 0; i < races->copy_count; i++)
        races->copies[i].commits += is_store_by(&races->copies[i], warp);
}

/* The copy may have read its bytes as late as now. */
void prt_cpu_races_end_stores(prt_cpu_warp *warp, uint64_t groups_left) {
    prt_cpu_races *races = warp->block->races;
    for (uint32_t i = races->copy_count; i-- > 0;) {
        copy *busy = &races->copies[i];
        if (!is_store_by(busy, warp) || busy->commits <= groups_left)
            continue;
        busy->by.time = races->now;
        for (uint32_t k = 0; k < busy->size; k++)
            note_read(races, &races->cells[busy->offset + k], &busy->by);
        *busy = races->copies[--races->copy_count];
    }
}
