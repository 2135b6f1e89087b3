/* Asynchronous copies. Each is done at once, and here counts as under way until its wait. */
#include "cpu/check/race_state.h"

enum { MAX_PENDING = 1 << 16 }; /* of a warp; at that, its earlier ones count as done */

/* ---- Writes in groups: of cp.async to shared memory, and of bulk copies to global ------------ */

static void end_writes(prt_cpu_warp *warp, uint32_t lanes, bool is_global, int64_t groups_left) {
    prt_cpu_races *races = warp->block->races;
    prt_cpu_async_writes *pending = &prt_cpu_state_of(warp)->pending[is_global];
    size_t kept = 0;
    for (size_t i = 0; i < pending->count; i++) {
        const prt_cpu_async_write *write = &pending->items[i];
        uint32_t groups = races->of_thread[prt_cpu_racer(warp, write->lane)].groups[is_global];
        if ((lanes >> write->lane & 1) && groups - write->group > groups_left)
            prt_cpu_end_write(warp, is_global, write);
        else
            pending->items[kept++] = *write;
    }
    races->pending_count[is_global] -= pending->count - kept;
    pending->count = kept;
}

void prt_cpu_begin_write(prt_cpu_warp *warp, unsigned lane, bool is_global, uint64_t address,
                         uint32_t size) {
    prt_cpu_races *races = warp->block->races;
    prt_cpu_async_writes *pending = &prt_cpu_state_of(warp)->pending[is_global];
    if (pending->count == MAX_PENDING)
        end_writes(warp, PRT_ALL_LANES, is_global, -1);
    if (!prt_reserve(&pending->items, &pending->capacity, pending->count + 1,
                     sizeof *pending->items)) {
        prt_cpu_fail_for_memory(warp->block);
        return;
    }
    races->pending_count[is_global]++;
    pending->items[pending->count++] = (prt_cpu_async_write){
        .address = address,
        .size = size,
        .group = races->of_thread[prt_cpu_racer(warp, lane)].groups[is_global],
        .lane = lane};
}

static void commit(const prt_cpu_warp *warp, uint32_t lanes, bool is_global) {
    prt_cpu_races *races = warp->block->races;
    PRT_EACH_OF(lane, lanes) races->of_thread[prt_cpu_racer(warp, lane)].groups[is_global]++;
}

void prt_cpu_races_commit_loads(prt_cpu_warp *warp) { commit(warp, warp->lanes.mask, false); }

void prt_cpu_races_end_loads(prt_cpu_warp *warp, int64_t groups_left) {
    end_writes(warp, warp->lanes.mask, false, groups_left);
}

/* ---- Bulk copies ----------------------------------------------------------------------------- */

void prt_cpu_races_begin_copy(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane,
                              const char *data, uint32_t size, const void *barrier) {
    prt_cpu_races *races = warp->block->races;
    if (races->copy_count == PRT_MAX_BULK_COPIES)
        return;
    races->copies[races->copy_count++] =
        (prt_cpu_bulk_copy){.by = prt_cpu_record_of(warp, op, lane),
                            .offset = prt_cpu_shared_offset(races, data),
                            .size = size,
                            .barrier = barrier};
}

void prt_cpu_races_pass_object(prt_cpu_warp *warp, unsigned lane, const void *barrier) {
    prt_cpu_races *races = warp->block->races;
    prt_cpu_signal(warp, lane, (uintptr_t)barrier, 1, false, PRT_ACCESS_READ);
    for (uint32_t i = races->copy_count; i-- > 0;)
        if (races->copies[i].barrier == barrier)
            races->copies[i] = races->copies[--races->copy_count];
}

static bool is_store_by(const prt_cpu_bulk_copy *busy, const prt_cpu_warp *warp) {
    return !busy->barrier && busy->by.base - prt_cpu_racer(warp, 0) < PRT_LANES;
}

void prt_cpu_races_commit_stores(prt_cpu_warp *warp) {
    prt_cpu_races *races = warp->block->races;
    commit(warp, PRT_ALL_LANES, true);
    for (uint32_t i = 0; i < races->copy_count; i++)
        races->copies[i].commits += is_store_by(&races->copies[i], warp);
}

/* The copy may have read its bytes as late as now. */
void prt_cpu_races_end_stores(prt_cpu_warp *warp, uint64_t groups_left, bool ends_writes) {
    prt_cpu_races *races = warp->block->races;
    if (ends_writes)
        end_writes(warp, PRT_ALL_LANES, true, (int64_t)groups_left);
    for (uint32_t i = races->copy_count; i-- > 0;) {
        prt_cpu_bulk_copy *busy = &races->copies[i];
        if (!is_store_by(busy, warp) || busy->commits <= groups_left)
            continue;
        busy->by.time = races->now;
        prt_cpu_end_read(warp, &busy->by, busy->offset, busy->size);
        *busy = races->copies[--races->copy_count];
    }
}

bool prt_cpu_meets_copy(prt_cpu_warp *warp, const prt_cpu_record *access, bool writes,
                        uint32_t offset, uint32_t size) {
    const prt_cpu_races *races = warp->block->races;
    for (uint32_t i = 0; i < races->copy_count; i++) {
        const prt_cpu_bulk_copy *busy = &races->copies[i];
        bool overlaps = offset < busy->offset + busy->size && busy->offset < offset + size;
        if (!overlaps || !(writes || busy->barrier))
            continue;
        const prt_cpu_race race = {
            .earlier = &busy->by,
            .later = access,
            .address = PRT_MAX(offset, busy->offset),
            .writes = writes,
            .how = busy->barrier ? "comes before any wait on the mbarrier of a bulk copy"
                                 : "comes before the wait for the group of a bulk copy"};
        prt_cpu_report_race(warp, &race);
        return true;
    }
    return false;
}
