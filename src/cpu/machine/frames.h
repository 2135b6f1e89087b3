/* A warp's frames of registers, and its threads' stacks. A call that fails has stopped the launch.
 */
#ifndef PRT_CPU_FRAMES_H
#define PRT_CPU_FRAMES_H

#include "cpu/interpret/warp.h"

bool prt_cpu_enter_kernel(prt_cpu_warp *warp);
/* A frame for lanes that call `routine`, with `extra` bytes of local memory beyond its own. */
prt_cpu_frame *prt_cpu_push_frame(prt_cpu_warp *warp, const prt_cpu_op *op,
                                  const prt_cpu_routine *routine, uint32_t lanes, uint32_t extra);
/* Takes lanes out of a frame, and recycles it once it is empty. */
static inline void prt_cpu_leave(prt_cpu_block *block, prt_cpu_frame *frame, uint32_t lanes) {
    frame->lanes &= ~lanes;
    if (!frame->lanes && !frame->is_kept) {
        frame->parent = block->spare_frames;
        block->spare_frames = frame;
    }
}

/* Makes each stack reach `top`. Local addresses are offsets, so a stack can move as it grows. */
bool prt_cpu_grow_stacks(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane, uint64_t top);

#endif
