/* The executor.
 *
 * A warp's lanes are in groups, each at one op of one frame. The group in the deepest frame and at
 * the lowest op runs, until it reaches another group and joins it. */
#include "cpu/interpret/step.h"

/* A group that has held up the rest of its warp for this many turns lets them go first. Polling
 * counts for more, since it may be waiting for them. */
enum { PATIENCE = 256 };

const uint32_t prt_cpu_lane_bit[PRT_LANES] = {
    1U << 0,  1U << 1,  1U << 2,  1U << 3,  1U << 4,  1U << 5,  1U << 6,  1U << 7,
    1U << 8,  1U << 9,  1U << 10, 1U << 11, 1U << 12, 1U << 13, 1U << 14, 1U << 15,
    1U << 16, 1U << 17, 1U << 18, 1U << 19, 1U << 20, 1U << 21, 1U << 22, 1U << 23,
    1U << 24, 1U << 25, 1U << 26, 1U << 27, 1U << 28, 1U << 29, 1U << 30, 1U << 31};

void prt_cpu_put32(prt_cpu_lanes *warp, prt_cpu_row row, const uint32_t values[PRT_LANES]) {
    if (warp->mask == PRT_ALL_LANES)
        memmove(prt_cpu_at(warp, row), values, PRT_LANES * sizeof *values);
    else
        prt_cpu_blend32(prt_cpu_at(warp, row), values, warp->mask);
}

void prt_cpu_put64(prt_cpu_lanes *warp, prt_cpu_row row, const uint64_t values[PRT_LANES]) {
    if (warp->mask == PRT_ALL_LANES)
        memmove(prt_cpu_at(warp, row), values, PRT_LANES * sizeof *values);
    else
        prt_cpu_blend64(prt_cpu_at(warp, row), values, warp->mask);
}

/* ---- Choosing a group ------------------------------------------------------------------------ */

static const prt_cpu_group *best_group(const prt_cpu_warp *warp, uint32_t candidates) {
    const prt_cpu_group *best = NULL;
    for (const prt_cpu_group *group = warp->groups; group < warp->groups + warp->group_count;
         group++) {
        if (!(group->mask & candidates))
            continue;
        if (!best || group->frame->depth > best->frame->depth ||
            (group->frame == best->frame && group->pc < best->pc))
            best = group;
    }
    return best;
}

/* Gathers the lanes that go next into the last group, and gives the op at which they meet others.
 */
static const prt_cpu_op *regroup(prt_cpu_warp *warp, uint32_t runnable) {
    if (!(runnable & ~warp->deferred))
        warp->deferred = 0;
    prt_cpu_group next = *best_group(warp, runnable & ~warp->deferred);
    const prt_cpu_op *meeting = next.frame->routine->ops + next.frame->routine->op_count;
    uint32_t kept = 0;
    next.mask = 0;
    for (uint32_t i = 0; i < warp->group_count; i++) {
        prt_cpu_group group = warp->groups[i];
        if (group.frame == next.frame && group.pc == next.pc) {
            next.mask |= group.mask & runnable;
            group.mask &= ~runnable;
        } else if (group.frame == next.frame && (group.mask & runnable) && group.pc > next.pc) {
            meeting = PRT_MIN(meeting, group.pc);
        }
        if (group.mask)
            warp->groups[kept++] = group;
    }
    warp->groups[kept] = next;
    warp->group_count = kept + 1;
    if (next.mask == runnable)
        warp->deferred = warp->stalls = 0;
    return meeting;
}

/* Renews the budget. True if the warp should go on, with other lanes, before its turn ends. */
static bool end_turn(prt_cpu_warp *warp, uint32_t runnable, uint32_t ran) {
    warp->block->has_polled |= warp->polls != 0;
    warp->stalls += runnable & ~ran ? warp->polls + 1 : 0;
    warp->polls = 0;
    warp->budget = PRT_TURN;
    if (warp->stalls < PATIENCE)
        return false;
    warp->stalls = 0;
    warp->deferred |= ran;
    return runnable & ~warp->deferred;
}

/* ---- Running one ----------------------------------------------------------------------------- */

/* Runs the last group until it splits, meets another, uses up its turn, or runs a control op. */
PRT_INLINE void run_group(prt_cpu_warp *warp, const prt_cpu_op *meeting) {
    prt_cpu_lanes *lanes = &warp->lanes;
    prt_cpu_group *group = prt_cpu_running(warp);
    const uint32_t mask = group->mask, everyone = group->frame->lanes;
    const uint8_t unusual = mask == everyone ? (uint8_t)~PRT_OP_BLENDS : UINT8_MAX;
    const prt_cpu_op *op = group->pc;
    prt_cpu_select(warp, group);
    while (op < meeting) {
        if (__builtin_expect(!(op->flags & unusual), 1)) {
            op->run(lanes, lanes, op);
            op++;
            continue;
        }
        uint32_t active = prt_cpu_passing(lanes, op), flags = op->flags;
        if (!active) {
            op++;
        } else if (flags & PRT_OP_BRANCHES) {
            int32_t distance = (int32_t)op->with.words[0];
            bool yields =
                distance <= 0 && (--warp->budget < 0 || warp->deferred || prt_cpu_must_stop(warp));
            if (active != mask) {
                group->mask = mask & ~active;
                warp->groups[warp->group_count++] =
                    (prt_cpu_group){op + distance, group->frame, active};
                op++;
                break;
            }
            op += distance;
            if (yields)
                break;
        } else if (flags & PRT_OP_CONTROLS) {
            bool goes_on = (flags & PRT_OP_EXCHANGES) && mask == warp->live;
            group->pc = op + 1;
            op->run(lanes, lanes, op);
            op++;
            if (!goes_on)
                return;
        } else {
            prt_cpu_step(lanes, op, active, everyone);
            op++;
            if (warp->block->has_failed)
                break;
        }
    }
    group->pc = op;
}

static void run_group_baseline(prt_cpu_warp *warp, const prt_cpu_op *meeting) {
    run_group(warp, meeting);
}

PRT_AVX2 static void run_group_avx2(prt_cpu_warp *warp, const prt_cpu_op *meeting) {
    run_group(warp, meeting);
}

bool prt_cpu_warp_run(prt_cpu_warp *warp) {
    bool uses_avx2 = warp->block->run->kernel->program->uses_avx2;
    uint32_t ran = 0, extra_turns = 0;
    for (;;) {
        uint32_t runnable = warp->live & ~prt_cpu_blocked(warp);
        if (warp->block->has_failed || prt_cpu_must_stop(warp) ||
            (warp->budget < 0 && (!end_turn(warp, runnable, ran) || ++extra_turns > PRT_LANES)))
            return true;
        if (!runnable)
            return false;
        bool is_whole = warp->group_count == 1 && runnable == warp->live && !warp->deferred;
        ran = runnable;
        if (is_whole && prt_cpu_run_gang(warp))
            continue;
        const prt_cpu_routine *routine = warp->groups->frame->routine;
        const prt_cpu_op *meeting =
            is_whole ? routine->ops + routine->op_count : regroup(warp, runnable);
        ran = prt_cpu_running(warp)->mask;
        (uses_avx2 ? run_group_avx2 : run_group_baseline)(warp, meeting);
    }
}
