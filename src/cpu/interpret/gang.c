/* A gang is a run of neighbouring warps, each with all its lanes at the same op of the kernel. One
 * call runs an op for them all, which spreads the cost of the call, and lets their loads overlap.
 */
#include "cpu/interpret/step.h"
#include "cpu/machine/frames.h"

enum { MOST_WARPS = 8 };

static bool is_whole_at(const prt_cpu_warp *warp, const prt_cpu_op *op) {
    return warp->group_count == 1 && warp->groups->pc == op && !prt_cpu_blocked(warp) &&
           !warp->deferred && warp->budget >= 0;
}

/* Selects the warps that can follow `first`, and gives the last. */
static prt_cpu_warp *gather(prt_cpu_warp *first) {
    const prt_cpu_block *block = first->block;
    uint32_t count = PRT_MIN(MOST_WARPS, block->warp_count - first->index);
    prt_cpu_warp *last = first;
    prt_cpu_select(first, first->groups);
    for (prt_cpu_warp *warp = first + 1; warp < first + count; last = warp++) {
        if ((!warp->has_started && !prt_cpu_enter_kernel(warp)) ||
            !is_whole_at(warp, first->groups->pc))
            break;
        prt_cpu_select(warp, warp->groups);
    }
    return last;
}

static void park(prt_cpu_warp *first, const prt_cpu_warp *last, const prt_cpu_op *op) {
    for (prt_cpu_warp *warp = first; warp <= last; warp++)
        warp->groups->pc = op;
}

/* Leaves at a branch the first warp that does not go the way of `first`, and all after it. */
static prt_cpu_warp *last_to_agree(prt_cpu_warp *first, prt_cpu_warp *last, const prt_cpu_op *op,
                                   bool is_taken) {
    prt_cpu_warp *warp = first;
    while (warp <= last && prt_cpu_passing(&warp->lanes, op) == (is_taken ? warp->lanes.mask : 0))
        warp++;
    park(warp, last, op);
    return warp == first ? first : warp - 1;
}

/* Each pays for a loop, since a warp that polls is seen to wait only when its own turn ends. */
PRT_INLINE bool ends_a_turn(prt_cpu_warp *first, const prt_cpu_warp *last) {
    bool ends = false;
    for (prt_cpu_warp *warp = first; warp <= last; warp++)
        ends |= --warp->budget < 0;
    return ends || prt_cpu_must_stop(first);
}

PRT_INLINE void run_guarded(prt_cpu_warp *first, const prt_cpu_warp *last, const prt_cpu_op *op) {
    for (prt_cpu_warp *warp = first; warp <= last; warp++) {
        uint32_t active = prt_cpu_passing(&warp->lanes, op);
        if (active)
            prt_cpu_step(&warp->lanes, op, active, warp->lanes.mask);
    }
}

PRT_INLINE bool run(prt_cpu_warp *first, prt_cpu_warp *last) {
    const prt_cpu_op *op = first->groups->pc;
    for (;;) {
        unsigned flags = op->flags;
        if (__builtin_expect(!(flags & ~(PRT_OP_BLENDS | PRT_OP_MAY_FAULT)), 1)) {
            op->run(&first->lanes, &last->lanes, op);
        } else if (flags & PRT_OP_BRANCHES) {
            bool is_taken = prt_cpu_passing(&first->lanes, op);
            int32_t distance = is_taken ? (int32_t)op->with.words[0] : 1;
            last = last_to_agree(first, last, op, is_taken);
            if (last == first)
                break;
            op += distance;
            if (distance <= 0 && ends_a_turn(first, last)) {
                park(first, last, op);
                return true;
            }
            continue;
        } else if (flags & PRT_OP_CALLS) {
            break; /* so that endless recursion overflows in one warp before the others follow */
        } else if (flags & PRT_OP_CONTROLS) {
            park(first, last, op + 1);
            op->run(&first->lanes, &last->lanes, op);
            if (!(flags & PRT_OP_EXCHANGES))
                return true;
        } else {
            run_guarded(first, last, op);
        }
        if (first->block->has_failed)
            return true;
        op++;
    }
    park(first, last, op);
    return false;
}

static bool run_baseline(prt_cpu_warp *first, prt_cpu_warp *last) { return run(first, last); }
PRT_AVX2 static bool run_avx2(prt_cpu_warp *first, prt_cpu_warp *last) { return run(first, last); }

bool prt_cpu_run_gang(prt_cpu_warp *first) {
    const prt_cpu_block *block = first->block;
    /* A check reports what it meets first, which is plainest when warps run one after another. */
    if (!first->kept_frame || first->groups->frame != first->kept_frame || block->races)
        return false;
    prt_cpu_warp *last = gather(first);
    if (block->has_failed || last == first)
        return block->has_failed;
    return (block->run->kernel->program->uses_avx2 ? run_avx2 : run_baseline)(first, last);
}
