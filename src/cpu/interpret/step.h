/* Running one op, for the executors of a warp and of a gang. */
#ifndef PRT_CPU_STEP_H
#define PRT_CPU_STEP_H

#include "cpu/interpret/warp.h"

PRT_INLINE void prt_cpu_blend32(uint32_t *to, const uint32_t *from, uint32_t mask) {
    PRT_EACH_LANE(i) {
        uint32_t kept = -(uint32_t)((mask & prt_cpu_lane_bit[i]) == 0);
        to[i] = (to[i] & kept) | (from[i] & ~kept);
    }
}

PRT_INLINE void prt_cpu_blend64(uint64_t *to, const uint64_t *from, uint32_t mask) {
    PRT_EACH_LANE(i) {
        uint64_t kept = (uint64_t) - (int32_t)((mask & prt_cpu_lane_bit[i]) == 0);
        to[i] = (to[i] & kept) | (from[i] & ~kept);
    }
}

/* Shows handlers the rows and lanes of a group. */
PRT_INLINE void prt_cpu_select(prt_cpu_warp *warp, const prt_cpu_group *group) {
    warp->frame = group->frame;
    warp->lanes.base[PRT_OWN_ROWS] = group->frame->rows;
    warp->lanes.base[PRT_CONSTANT_ROWS] = group->frame->routine->constants - PRT_CONSTANT_ROWS;
    warp->lanes.results = (uintptr_t)group->frame->rows;
    warp->lanes.mask = group->mask;
}

/* The selected lanes that pass an op's guard. */
PRT_INLINE uint32_t prt_cpu_passing(const prt_cpu_lanes *lanes, const prt_cpu_op *op) {
    if (!(op->flags & PRT_OP_GUARDED))
        return lanes->mask;
    uint32_t flip = op->flags & PRT_OP_INVERTED ? PRT_ALL_LANES : 0;
    return lanes->mask & (*PRT_U32S(prt_cpu_at(lanes, op->guard)) ^ flip);
}

/* Runs an op that steers nothing, for the `active` lanes of a frame that has `everyone`. */
PRT_INLINE void prt_cpu_step(prt_cpu_lanes *lanes, const prt_cpu_op *op, uint32_t active,
                             uint32_t everyone) {
    uint32_t mask = lanes->mask;
    lanes->mask = active;
    if ((op->flags & PRT_OP_BLENDS) && active != everyone) {
        _Alignas(32) uint64_t results[PRT_LANES];
        lanes->results = (uintptr_t)results - op->d;
        op->run(lanes, lanes, op);
        lanes->results = (uintptr_t)lanes->base[PRT_OWN_ROWS];
        if (op->result == 4)
            prt_cpu_blend32(prt_cpu_result(lanes, op->d), PRT_U32S(results), active);
        else if (op->result == 8)
            prt_cpu_blend64(prt_cpu_result(lanes, op->d), results, active);
        else
            prt_cpu_put_predicate(lanes, op->d, *PRT_U32S(results));
    } else {
        op->run(lanes, lanes, op);
    }
    lanes->mask = mask;
}

/* A turn counts loops, not their cost, so a cancelled kernel must not wait for its end. */
PRT_INLINE bool prt_cpu_must_stop(const prt_cpu_warp *warp) {
    return warp->budget % 16 == 0 &&
           atomic_load_explicit(&warp->block->run->stops, memory_order_relaxed);
}

#endif
