/* Vector clocks over a block's threads. Time is one counter that rises at each synchronisation and
 * runs on from block to block, so nothing needs clearing between them. */
#include "cpu/check/races.h"

/* Signals share clocks by a hash of their address. A collision can hide a race, never invent one.
 */
enum { SIGNAL_CLOCKS = 61, CLOCKS = PRT_BARRIERS + SIGNAL_CLOCKS };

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

struct prt_cpu_races {
    uint32_t threads, size;
    uint32_t now, start; /* when this block started */
    uint32_t floor;      /* all accesses up to this time are before all later ones */
    uint32_t crossed;    /* when a thread last learnt of another warp */
    uint32_t *known;     /* [t][u]: the time up to which u's accesses are before t's next */
    uint32_t *clocks, released[CLOCKS], *fenced;
    cell *cells;
    record unset; /* the first read of bytes that were not yet written */
    uint32_t unset_offset, unset_size;
};

prt_cpu_races *prt_cpu_races_create(uint32_t threads, uint32_t shared_size) {
    prt_cpu_races *races = prt_alloc(1, sizeof *races);
    if (!races)
        return NULL;
    races->threads = threads;
    races->size = shared_size;
    races->known = prt_alloc((size_t)(threads + CLOCKS + 1) * threads, sizeof *races->known);
    races->cells = prt_alloc(shared_size, sizeof *races->cells);
    if (!races->known || !races->cells) {
        prt_cpu_races_free(races);
        return NULL;
    }
    races->clocks = races->known + (size_t)threads * threads;
    races->fenced = races->clocks + (size_t)CLOCKS * threads;
    return races;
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
        size_t times = (size_t)(races->threads + CLOCKS + 1) * races->threads;
        memset(races->known, 0, times * sizeof *races->known);
        memset(races->cells, 0, races->size * sizeof *races->cells);
        memset(races->released, 0, sizeof races->released);
        races->now = races->crossed = 0;
    }
    races->floor = races->now++;
    races->start = races->now;
    races->unset.site = NULL;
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

void prt_cpu_races_fence(prt_cpu_races *races, uint32_t thread) {
    races->fenced[thread] = races->now;
}

void prt_cpu_races_signal(prt_cpu_races *races, uint32_t thread, const void *data, unsigned mode) {
    size_t index = PRT_BARRIERS + (uintptr_t)data / 4 % SIGNAL_CLOCKS;
    uint32_t *clock = row(races, races->clocks, index);
    if ((mode & PRT_ACCESS_READ) && races->released[index] > races->floor)
        acquire(races, thread, clock);
    if ((mode & PRT_ACCESS_WRITE) &&
        ((mode & PRT_ACCESS_RELEASE) || races->fenced[thread] > races->floor)) {
        release(races, thread, clock);
        races->released[index] = races->now++;
    }
}

void prt_cpu_races_sync_lanes(prt_cpu_warp *warp, uint32_t lanes) {
    prt_cpu_races *races = warp->block->races;
    uint32_t clock[PRT_MAX_THREADS], first = 0;
    uint32_t count = horizon(races, prt_cpu_thread_of(warp, 0), &first);
    memset(clock + first, 0, count * sizeof *clock);
    PRT_EACH_OF(lane, lanes) release(races, prt_cpu_thread_of(warp, lane), clock);
    PRT_EACH_OF(lane, lanes) {
        memcpy(row(races, races->known, prt_cpu_thread_of(warp, lane)) + first, clock + first,
               count * sizeof *clock);
    }
    races->now++;
}

void prt_cpu_races_reach_barrier(prt_cpu_warp *warp, uint32_t number) {
    prt_cpu_races *races = warp->block->races;
    if (!warp->arrival.expected && warp->arrival.waiting)
        return;
    PRT_EACH_OF(lane, warp->live)
    release(races, prt_cpu_thread_of(warp, lane), row(races, races->clocks, number));
    races->now++;
}

void prt_cpu_races_pass_barrier(prt_cpu_block *block, uint32_t number) {
    prt_cpu_races *races = block->races;
    uint32_t warps = block->barriers[number].warps;
    if ((uint32_t)__builtin_popcount(warps) == block->live_warps) {
        races->floor = races->now++;
        return;
    }
    PRT_EACH_OF(index, warps) {
        PRT_EACH_OF(lane, block->warps[index].live)
        acquire(races, index * PRT_LANES + lane, row(races, races->clocks, number));
    }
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

static void append_place(prt_text *text, const prt_cpu_block *block, uint32_t offset) {
    uint32_t slot = slot_at(block, offset);
    prt_text_printf(text, "offset %u of ", offset - block->slots[slot].offset);
    prt_target_object object = prt_cpu_slot_object(block, slot);
    prt_append_object(text, &object);
}

static void report_race(prt_cpu_warp *warp, const record *later, bool writes, const record *earlier,
                        bool wrote, uint32_t offset) {
    prt_text text = {0};
    prt_text_printf(&text, "race on shared memory: a %s at ", writes ? "write" : "read");
    append_place(&text, warp->block, offset);
    prt_text_printf(&text, " has no barrier between it and a %s by ", wrote ? "write" : "read");
    prt_cpu_append_thread(&text, warp->block->run, earlier->thread);
    prt_text_printf(&text, " at ");
    prt_append_site(&text, earlier->site);
    prt_cpu_report(
        warp->block,
        &(prt_cpu_culprit){.thread = later->thread, .site = later->site, .frame = warp->frame},
        prt_text_string(&text));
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

void prt_cpu_races_access(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane, uint32_t offset,
                          const prt_cpu_request *request) {
    prt_cpu_block *block = warp->block;
    prt_cpu_races *races = block->races;
    const prt_cpu_slot *reserved = &block->slots[PRT_RESERVED_SLOT];
    if (offset - reserved->offset < reserved->size)
        return;
    uint32_t thread = prt_cpu_thread_of(warp, lane);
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
    bool keeps_value =
        request->written && !memcmp(request->written, block->shared + offset, request->size);
    for (uint32_t i = offset; i < offset + request->size; i++) {
        cell *at = &races->cells[i];
        is_set |= at->write.time >= races->start;
        const record *earlier = note_access(races, at, &access, writes, keeps_value);
        if (earlier) {
            report_race(warp, &access, writes, earlier,
                        earlier == &at->write || earlier == &at->plain, i);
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

void prt_cpu_races_finish(prt_cpu_block *block) {
    const prt_cpu_races *races = block->races;
    if (!races->unset.site)
        return;
    prt_text text = {0};
    prt_text_printf(&text, "read of uninitialised shared memory: nothing wrote the %u bytes at ",
                    races->unset_size);
    append_place(&text, block, races->unset_offset);
    prt_cpu_report(block,
                   &(prt_cpu_culprit){.thread = races->unset.thread, .site = races->unset.site},
                   prt_text_string(&text));
    prt_text_free(&text);
}
