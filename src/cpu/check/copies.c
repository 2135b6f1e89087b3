/* Asynchronous copies. Each is done at once, and here counts as under way until its wait. */
#include "cpu/check/race_state.h"

enum { MAX_LOADS = 1 << 16 }; /* of a warp; at that, its earlier ones count as done */

/* ---- cp.async -------------------------------------------------------------------------------- */

static void end_loads(prt_cpu_warp *warp, uint32_t lanes, int64_t groups_left) {
    prt_cpu_races *races = warp->block->races;
    prt_cpu_warp_state *state = prt_cpu_state_of(warp);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < state->load_count; i++) {
        prt_cpu_async_load load = state->loads[i];
        uint32_t thread = prt_cpu_racer(warp, load.lane);
        if (!(lanes >> load.lane & 1) ||
            races->of_thread[thread].groups - load.group <= groups_left) {
            state->loads[kept++] = load;
            continue;
        }
        const prt_cpu_record by = {.time = races->now, .base = (uint16_t)thread};
        prt_cpu_note_copied(warp, &by, load.offset, load.size, true);
    }
    races->load_count -= state->load_count - kept;
    state->load_count = kept;
}

void prt_cpu_begin_load(prt_cpu_warp *warp, unsigned lane, uint32_t offset, uint32_t size) {
    prt_cpu_races *races = warp->block->races;
    prt_cpu_warp_state *state = prt_cpu_state_of(warp);
    if (state->load_count == MAX_LOADS)
        end_loads(warp, PRT_ALL_LANES, -1);
    if (state->load_count == state->load_capacity) {
        uint32_t capacity = PRT_MAX(2 * state->load_capacity, PRT_LANES);
        prt_cpu_async_load *loads = prt_realloc(state->loads, capacity * sizeof *loads);
        if (!loads) {
            prt_cpu_fail_for_memory(warp->block);
            return;
        }
        state->loads = loads;
        state->load_capacity = capacity;
    }
    races->load_count++;
    state->loads[state->load_count++] =
        (prt_cpu_async_load){.offset = offset,
                             .group = races->of_thread[prt_cpu_racer(warp, lane)].groups,
                             .lane = (uint8_t)lane,
                             .size = (uint8_t)size};
}

void prt_cpu_races_commit_loads(prt_cpu_warp *warp) {
    prt_cpu_races *races = warp->block->races;
    PRT_EACH_OF(lane, warp->lanes.mask) races->of_thread[prt_cpu_racer(warp, lane)].groups++;
}

void prt_cpu_races_end_loads(prt_cpu_warp *warp, int64_t groups_left) {
    end_loads(warp, warp->lanes.mask, groups_left);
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
    prt_cpu_signal(warp, lane, (uintptr_t)barrier, false, PRT_ACCESS_READ);
    for (uint32_t i = races->copy_count; i-- > 0;)
        if (races->copies[i].barrier == barrier)
            races->copies[i] = races->copies[--races->copy_count];
}

static bool is_store_by(const prt_cpu_bulk_copy *busy, const prt_cpu_warp *warp) {
    return !busy->barrier && busy->by.base - prt_cpu_racer(warp, 0) < PRT_LANES;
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
        prt_cpu_bulk_copy *busy = &races->copies[i];
        if (!is_store_by(busy, warp) || busy->commits <= groups_left)
            continue;
        busy->by.time = races->now;
        prt_cpu_note_copied(warp, &busy->by, busy->offset, busy->size, false);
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
