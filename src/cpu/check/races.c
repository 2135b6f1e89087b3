/* Comparing each access with the history of its bytes, and adding it to that. */
#include "cpu/check/race_state.h"

enum { MAX_DEFERRED = 1 << 12 };

typedef prt_cpu_record record;
typedef prt_cpu_cell cell;

typedef enum effect { READS, WRITES, ENDS_WRITE } effect;

/* An access to consecutive bytes. */
typedef struct visit {
    prt_cpu_warp *warp;
    prt_cpu_races *races;
    record by;
    effect effect;
    bool is_global, polls;
    bool is_known_safe; /* a read that is only to be noted */
    bool stores;        /* `written`, so that the next thread to write can compare with it */
    uint64_t start, end;
    char *data;
    const char *written;
} visit;

/* ---- One cell -------------------------------------------------------------------------------- */

/* The quick test, which nearly always passes. Time runs on in shared memory, where the records of
 * earlier clusters are therefore below the floor. */
PRT_INLINE bool is_plainly_before(const visit *v, const record *earlier) {
    if (earlier->cluster != v->by.cluster)
        return !earlier->site || !v->is_global;
    return earlier->time <= v->races->floor ||
           (earlier->base == v->by.base && earlier->shift == v->by.shift);
}

PRT_INLINE bool is_before(const visit *v, const record *read, uint64_t at, uint32_t size) {
    return is_plainly_before(v, read) ||
           prt_cpu_find_unordered(v->races, read, false, &v->by, at, size) == size;
}

static bool is_in_flight(const visit *v, const record *write) {
    return write->is_pending && write->cluster == v->by.cluster;
}

static bool scopes_hold_both(const visit *v, const record *earlier, uint64_t at) {
    unsigned scopes = (unsigned)(earlier->scope | v->by.scope) << PRT_SCOPE_SHIFT;
    if (earlier->cluster != v->by.cluster)
        return !scopes;
    uint32_t each = v->races->block_threads;
    return !(scopes & PRT_ACCESS_FOR_BLOCK) ||
           prt_cpu_thread_at(earlier, at) / each == prt_cpu_thread_at(&v->by, at) / each;
}

/* Whether two accesses, one of them a write, need nothing to order them. */
static bool may_meet(const visit *v, const record *earlier, bool wrote, uint64_t at) {
    bool both_write = wrote && v->effect == WRITES;
    if (earlier->is_strong && v->by.is_strong)
        return scopes_hold_both(v, earlier, at) &&
               (both_write || earlier->is_polled || !(earlier->is_data && v->by.is_data));
    /* A loop around atomicCAS starts from a plain read, which the comparison then verifies. */
    if (!both_write && (earlier->compares || v->by.compares || earlier->is_agreed))
        return true;
    return earlier->is_polled; /* whoever saw a flag may read it again, or reset it */
}

static const char *how_it_races(const visit *v, const record *earlier, bool wrote, uint64_t at) {
    if (earlier->is_strong && v->by.is_strong && !scopes_hold_both(v, earlier, at))
        return "is atomic in too narrow a scope for an access";
    if (earlier->cluster != v->by.cluster)
        return wrote ? "has no fence and signal between it and a write"
                     : "has no fence and signal between it and a read";
    return wrote ? "has no barrier between it and a write" : "has no barrier between it and a read";
}

PRT_INLINE bool races_with(const visit *v, const record *earlier, bool wrote, uint64_t at,
                           uint32_t size, prt_cpu_race *out) {
    if (is_plainly_before(v, earlier) || may_meet(v, earlier, wrote, at))
        return false;
    uint32_t offset = prt_cpu_find_unordered(v->races, earlier, wrote, &v->by, at, size);
    if (offset == size)
        return false;
    *out = (prt_cpu_race){
        .earlier = earlier, .address = at + offset, .how = how_it_races(v, earlier, wrote, at)};
    return true;
}

PRT_INLINE bool find_race(const visit *v, const cell *c, uint64_t at, uint32_t size,
                          prt_cpu_race *out) {
    if (is_in_flight(v, &c->write) && !v->by.is_pending && !c->write.is_agreed) {
        *out = (prt_cpu_race){.earlier = &c->write,
                              .address = at,
                              .how = v->is_global ? "comes before the wait for a bulk copy"
                                                  : "comes before the wait for a cp.async"};
        return true;
    }
    return races_with(v, &c->write, true, at, size, out) ||
           (!c->plain.is_agreed && races_with(v, &c->plain, true, at, size, out)) ||
           (v->effect == WRITES && (races_with(v, &c->reads[0], false, at, size, out) ||
                                    races_with(v, &c->reads[1], false, at, size, out)));
}

/* A write of the value that was already written changes nothing that any thread can see. */
static bool repeats_value(const visit *v, const cell *c, uint64_t at, uint32_t size) {
    bool is_written = c->write.site && (v->is_global || c->write.time >= v->races->start);
    return v->written && is_written &&
           !memcmp(v->written + (at - v->start), v->data + (at - v->start), size);
}

/* Keeps the latest reader, and one that is not before it, from as far away as there is one. */
PRT_INLINE void note_read(const visit *v, cell *c, uint64_t at, uint32_t size) {
    const record *latest = &c->reads[0], *other = &c->reads[1];
    if (is_plainly_before(v, latest)) {
        /* It is of no more use. */
    } else if (latest->cluster != v->by.cluster || is_plainly_before(v, other)) {
        c->reads[1] = *latest;
    } else if (other->cluster == v->by.cluster && !is_before(v, latest, at, size)) {
        uint32_t apart = prt_cpu_thread_at(latest, at) ^ prt_cpu_thread_at(&v->by, at);
        if (apart >= PRT_LANES || is_before(v, other, at, size))
            c->reads[1] = *latest;
    }
    c->reads[0] = v->by;
    c->write.is_polled |= v->polls && c->write.is_strong;
}

PRT_INLINE void note_write(const visit *v, cell *c, uint64_t at, uint32_t size) {
    bool is_agreed = c->write.is_agreed && repeats_value(v, c, at, size);
    if (!v->by.is_strong)
        c->plain = (record){0};
    else if (!c->write.is_strong)
        c->plain = c->write;
    c->write = v->by;
    c->write.is_agreed = is_agreed;
}

/* False if the cell must be split, to tell which of its bytes race. */
PRT_INLINE bool visit_whole(const visit *v, cell *c, uint64_t at, uint32_t size) {
    prt_cpu_race race;
    if (v->effect == ENDS_WRITE) {
        if (is_in_flight(v, &c->write) && c->write.base == v->by.base) {
            c->write.is_pending = false;
            c->write.time = v->by.time;
        }
        return true;
    }
    if (!v->is_known_safe && find_race(v, c, at, size, &race)) {
        if (repeats_value(v, c, at, size)) {
            c->write.is_agreed |= race.earlier == &c->write;
            return true;
        }
        if (v->written && size > PRT_WORD)
            return false;
        race.later = &v->by;
        race.is_global = v->is_global;
        race.writes = v->effect == WRITES;
        prt_cpu_report_race(v->warp, &race);
    }
    if (v->effect == WRITES)
        note_write(v, c, at, size);
    else
        note_read(v, c, at, size);
    return true;
}

/* ---- Consecutive bytes ----------------------------------------------------------------------- */

static void visit_cell(const visit *v, cell *c, uint64_t at, uint32_t size) {
    if (!c->parts) {
        if (v->start <= at && at + size <= v->end && visit_whole(v, c, at, size))
            return;
        if (!prt_cpu_split_cell(&v->races->recorder, c, size)) {
            prt_cpu_fail_for_memory(v->warp->block);
            return;
        }
    }
    uint32_t each = prt_cpu_part_size(size), shift = (uint32_t)__builtin_ctz(each);
    uint64_t end = PRT_MIN(v->end, at + size) - at;
    for (uint64_t i = (PRT_MAX(v->start, at) - at) >> shift; i << shift < end; i++)
        visit_cell(v, &c->parts[i], at + (i << shift), each);
}

static void visit_bytes(const visit *v) {
    for (uint64_t at = v->start / PRT_LINE * PRT_LINE; at < v->end; at += PRT_LINE) {
        prt_cpu_page *page = v->is_global ? prt_cpu_lock_page(&v->races->recorder, at) : NULL;
        if (v->is_global && !page) {
            prt_cpu_fail_for_memory(v->warp->block);
            return;
        }
        cell *line =
            page ? &page->lines[at % PRT_HISTORY_PAGE / PRT_LINE] : &v->races->lines[at / PRT_LINE];
        visit_cell(v, line, at, PRT_LINE);
        if (v->stores) {
            uint64_t first = PRT_MAX(at, v->start), size = PRT_MIN(at + PRT_LINE, v->end) - first;
            memcpy(v->data + (first - v->start), v->written + (first - v->start), size);
        }
        if (page)
            prt_cpu_unlock_page(page);
    }
}

/* ---- A warp's lanes -------------------------------------------------------------------------- */

/* v->by is lane 0's. Lanes whose elements follow one another make one visit. */
static void visit_lanes(visit *v, const prt_cpu_spread *spread, uint32_t mask) {
    const uint32_t size = spread->size, *offsets = spread->offsets, lane_zero = v->by.base;
    while (mask) {
        uint32_t lane = (uint32_t)__builtin_ctz(mask), end = offsets ? lane + 1 : PRT_LANES;
        uint32_t offset = offsets ? offsets[lane] : 0;
        bool is_aligned = !((spread->address + offset) & (size - 1));
        while (is_aligned && end < PRT_LANES && (mask >> end & 1) &&
               offsets[end] == offsets[end - 1] + size)
            end++;
        v->start = spread->address + offset;
        v->end = v->start + (uint64_t)(end - lane) * size;
        v->by.shift = end - lane > 1 ? (uint8_t)__builtin_ctz(size) : PRT_ONE_THREAD;
        v->by.base = (uint16_t)(lane_zero + lane - (v->start >> v->by.shift));
        if (spread->written) {
            v->data = spread->data + offset;
            v->written = spread->written + (size_t)lane * size;
        }
        visit_bytes(v);

        /* Of lanes that read the same bytes, the first and the last are enough. */
        while (!spread->written && end + 1 < PRT_LANES && (mask >> end & 3) == 3 &&
               offsets[end] == offset && offsets[end + 1] == offset)
            end++;
        mask = end < PRT_LANES ? mask >> end << end : 0;
    }
}

/* Between two barriers, shared memory is often only read. Such reads wait in a list, which the next
 * barrier drops and a write must first add to the history. */
typedef struct prt_cpu_deferred_read {
    record by;
    uint32_t mask, size, address;
    bool is_packed;
    uint32_t offsets[PRT_LANES];
} deferred_read;

static void drop_stale_reads(prt_cpu_races *races) {
    if (races->deferred_floor != races->floor)
        races->deferred_count = 0;
    races->deferred_floor = races->floor;
}

static bool defer_read(const visit *v, const prt_cpu_spread *spread) {
    prt_cpu_races *races = v->races;
    if (races->written > races->floor || races->pending_count[0] > 0 || races->copy_count > 0)
        return false;
    drop_stale_reads(races);
    if (races->deferred_count == races->deferred_capacity) {
        uint32_t capacity = PRT_MAX(2 * races->deferred_capacity, PRT_LANES);
        deferred_read *more =
            capacity > MAX_DEFERRED ? NULL : prt_realloc(races->deferred, capacity * sizeof *more);
        if (!more)
            return false;
        races->deferred = more;
        races->deferred_capacity = capacity;
    }
    deferred_read *read = &races->deferred[races->deferred_count++];
    read->by = v->by;
    read->mask = v->warp->lanes.mask;
    read->size = spread->size;
    read->address = (uint32_t)spread->address;
    read->is_packed = !spread->offsets;
    if (spread->offsets)
        memcpy(read->offsets, spread->offsets, sizeof read->offsets);
    return true;
}

static void prepare_shared_write(prt_cpu_warp *warp) {
    prt_cpu_races *races = warp->block->races;
    drop_stale_reads(races);
    for (uint32_t i = 0; i < races->deferred_count; i++) {
        const deferred_read *read = &races->deferred[i];
        visit v = {.warp = warp, .races = races, .by = read->by, .is_known_safe = true};
        const prt_cpu_spread spread = {.size = read->size,
                                       .address = read->address,
                                       .offsets = read->is_packed ? NULL : read->offsets};
        visit_lanes(&v, &spread, read->mask);
    }
    races->deferred_count = 0;
    races->written = races->now;
}

static bool is_reserved(const prt_cpu_block *block, uint64_t offset) {
    const prt_cpu_slot *reserved = &block->slots[PRT_RESERVED_SLOT];
    return reserved->size && offset % block->races->block_size - reserved->offset < reserved->size;
}

void prt_cpu_races_access_lanes(prt_cpu_warp *warp, const prt_cpu_op *op,
                                const prt_cpu_spread *spread) {
    prt_cpu_races *races = warp->block->races;
    prt_cpu_spread lanes = *spread;
    visit v = {.warp = warp,
               .races = races,
               .by = prt_cpu_record_of(warp, op, 0),
               .effect = lanes.written ? WRITES : READS,
               .is_global = lanes.space == PRT_PTX_GLOBAL,
               .stores = lanes.written};
    if (v.is_global) {
        prt_cpu_listen(races);
        visit_lanes(&v, &lanes, warp->lanes.mask);
        return;
    }

    lanes.address = prt_cpu_shared_offset(races, lanes.data);
    if (is_reserved(warp->block, lanes.address) || (!lanes.written && defer_read(&v, &lanes)))
        return;
    if (lanes.written)
        prepare_shared_write(warp);
    PRT_EACH_OF(lane, races->copy_count > 0 ? warp->lanes.mask : 0) {
        const record by = prt_cpu_record_of(warp, op, lane);
        uint32_t offset = lanes.offsets ? lanes.offsets[lane] : lane * lanes.size;
        if (prt_cpu_meets_copy(warp, &by, lanes.written, (uint32_t)lanes.address + offset,
                               lanes.size))
            return;
    }
    visit_lanes(&v, &lanes, warp->lanes.mask);
}

/* ---- One lane -------------------------------------------------------------------------------- */

static bool is_tested(const prt_cpu_warp *warp, const prt_cpu_op *op) {
    prt_cpu_races *races = warp->block->races;
    if (races->scanned != op)
        races->is_tested = prt_cpu_is_tested(warp->frame, op);
    races->scanned = op;
    return races->is_tested;
}

/* PTX lets volatile accesses meet, but one that is neither fenced nor tested is data that lacks a
 * barrier. In shared memory the write alone tells that, as in a reduction by a warp in step. */
static void classify(visit *v, const prt_cpu_op *op, unsigned mode) {
    prt_cpu_races *races = v->races;
    bool reduces = (mode & PRT_ACCESS_READ) && (mode & PRT_ACCESS_WRITE);
    v->by.is_strong = (mode & PRT_ACCESS_STRONG) || reduces;
    v->by.compares = mode & PRT_ACCESS_COMPARES;
    v->by.is_pending = mode & PRT_ACCESS_ASYNC;
    v->by.scope = v->is_global ? (uint8_t)((mode & PRT_ACCESS_NARROW) >> PRT_SCOPE_SHIFT) : 0;
    if (v->effect == WRITES) {
        v->by.is_data =
            (mode & PRT_ACCESS_VOLATILE) && prt_cpu_state_of(v->warp)->fenced.any <= races->floor;
        v->by.is_strong &= v->is_global || !v->by.is_data;
    } else if (v->by.is_strong && !(mode & PRT_ACCESS_BARRIER)) {
        v->polls = is_tested(v->warp, op);
        v->by.is_data = (mode & PRT_ACCESS_VOLATILE) && !v->polls;
    }
}

void prt_cpu_races_access(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane,
                          prt_ptx_space space, uint64_t address, char *data,
                          const prt_cpu_request *request) {
    prt_cpu_races *races = warp->block->races;
    unsigned mode = request->mode;
    if ((mode & PRT_ACCESS_MAY_SPIN) && !is_tested(warp, op))
        mode &= ~(unsigned)PRT_ACCESS_STRONG;
    visit v = {.warp = warp,
               .races = races,
               .by = prt_cpu_record_of(warp, op, lane),
               .effect = mode & PRT_ACCESS_WRITE ? WRITES : READS,
               .is_global = space == PRT_PTX_GLOBAL,
               .data = data,
               .written = request->written};
    v.stores = v.is_global && v.written && !(mode & PRT_ACCESS_STRONG);
    v.start = v.is_global ? address : prt_cpu_shared_offset(races, data);
    v.end = v.start + request->size;
    classify(&v, op, mode);
    prt_cpu_listen(races);

    if (v.is_global) {
        visit_bytes(&v);
    } else if (!is_reserved(warp->block, v.start) &&
               !prt_cpu_meets_copy(warp, &v.by, v.effect == WRITES, (uint32_t)v.start,
                                   request->size)) {
        if (v.effect == WRITES)
            prepare_shared_write(warp);
        visit_bytes(&v);
    }
    if (v.by.is_pending)
        prt_cpu_begin_write(warp, lane, v.is_global, v.start, request->size);
    if (mode & PRT_ACCESS_STRONG)
        prt_cpu_signal(warp, lane, v.is_global ? address : (uintptr_t)data, request->size,
                       v.is_global, mode);
}

void prt_cpu_end_read(prt_cpu_warp *warp, const prt_cpu_record *by, uint32_t offset,
                      uint32_t size) {
    visit_bytes(&(visit){.warp = warp,
                         .races = warp->block->races,
                         .by = *by,
                         .is_known_safe = true,
                         .start = offset,
                         .end = (uint64_t)offset + size});
}

void prt_cpu_end_write(prt_cpu_warp *warp, bool is_global, const prt_cpu_async_write *write) {
    prt_cpu_races *races = warp->block->races;
    const record by = {.cluster = races->number,
                       .time = races->now,
                       .base = (uint16_t)prt_cpu_racer(warp, write->lane)};
    if (!is_global)
        prepare_shared_write(warp);
    visit_bytes(&(visit){.warp = warp,
                         .races = races,
                         .by = by,
                         .effect = ENDS_WRITE,
                         .is_global = is_global,
                         .start = write->address,
                         .end = write->address + write->size});
}
