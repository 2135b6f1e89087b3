#include "cpu/machine/frames.h"

#include "cpu/interpret/step.h"

#include <inttypes.h>

enum { MAX_CALL_DEPTH = 32768, MAX_KEPT_FRAME = 64 * 1024 };

/* Each thread's stack has a limit, but thousands of threads together could still use up the host's
 * memory, and the system would end the process. */
static bool claim_stack(prt_cpu_warp *warp, size_t bytes, const prt_cpu_routine *routine) {
    prt_cpu_run_state *run = warp->block->run;
    uint64_t limit = run->kernel->program->addresses->limit / 4;
    if (atomic_fetch_add(&run->stack_bytes, bytes) + bytes <= limit)
        return true;
    prt_text text = {0};
    prt_text_printf(&text,
                    "stack overflow: the running threads together need more than %" PRIu64
                    " MiB of registers and local memory. If the recursion is not endless, set "
                    "PTXRT_CPU_THREADS lower, or launch smaller blocks",
                    limit >> 20);
    prt_cpu_culprit culprit = {.thread =
                                   prt_cpu_thread_of(warp, (unsigned)__builtin_ctz(warp->live)),
                               .site = routine->sites[0]};
    prt_cpu_report(warp->block, &culprit, prt_text_string(&text));
    prt_text_free(&text);
    return false;
}

bool prt_cpu_grow_stacks(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane, uint64_t top) {
    if (top <= warp->local_pitch)
        return true;
    if (top > PRT_MAX_LOCAL) {
        prt_cpu_fault(warp, op, lane,
                      "stack overflow: it needs more than the %d KiB of local memory that a thread "
                      "has",
                      PRT_MAX_LOCAL / 1024);
        return false;
    }
    /* An odd number of 16 bytes spreads the lanes over the cache. */
    size_t pitch =
        prt_cpu_align(PRT_MAX(top, PRT_MIN(2 * warp->local_pitch, PRT_MAX_LOCAL)), 16) | 16;
    const prt_cpu_routine *routine =
        warp->has_started ? warp->frame->routine : warp->block->run->kernel->routine;
    size_t strips = (size_t)PRT_LANES * (routine->shadow_count ? PRT_PLANES : 1);
    if (!claim_stack(warp, strips * (pitch - warp->local_pitch), routine))
        return false;
    char *local = prt_alloc(strips, pitch);
    if (!local) {
        prt_cpu_fail_for_memory(warp->block);
        return false;
    }
    for (size_t i = 0; warp->local && i < strips; i++)
        memcpy(local + i * pitch, warp->local + i * warp->local_pitch, warp->local_pitch);
    prt_free(warp->local);
    warp->local = local;
    warp->local_pitch = (uint32_t)pitch;
    return true;
}

static prt_cpu_frame *new_frame(prt_cpu_warp *warp, const prt_cpu_routine *routine) {
    prt_cpu_block *block = warp->block;
    prt_cpu_frame *frame = block->spare_frames;
    if (frame)
        block->spare_frames = frame->parent;
    size_t size =
        routine->frame_size + routine->shadow_count * (sizeof *frame->marks + sizeof *frame->unset);
    if (!frame || frame->capacity < size) {
        size_t growth = frame ? size - frame->capacity : sizeof *frame + size;
        prt_free(frame);
        if (!claim_stack(warp, growth, routine))
            return NULL;
        frame = prt_alloc(1, sizeof *frame + PRT_ROW_ALIGNMENT + size);
        if (!frame) {
            prt_cpu_fail_for_memory(block);
            return NULL;
        }
        frame->rows = (char *)(frame + 1) + (-(uintptr_t)(frame + 1) & (PRT_ROW_ALIGNMENT - 1));
        frame->capacity = size;
    }
    frame->routine = routine;
    frame->marks = (prt_cpu_marks *)(frame->rows + routine->frame_size);
    frame->unset = (void *)(frame->marks + routine->shadow_count);
    return frame;
}

/* A checked frame starts with its registers and its local memory unset. */
static void unset_frame(const prt_cpu_warp *warp, const prt_cpu_frame *frame) {
    const prt_cpu_routine *routine = frame->routine;
    memset(frame->marks, UINT8_MAX, routine->shadow_count * sizeof *frame->marks);
    frame->marks[PRT_ALWAYS_SET].unset = 0;
    for (size_t plane = 1; routine->local_size && plane < PRT_PLANES; plane++) {
        PRT_EACH_OF(lane, frame->lanes) {
            char *own = warp->local + (plane * PRT_LANES + lane) * warp->local_pitch;
            memset(own + frame->local_base, 0,
                   prt_cpu_align(routine->local_size, sizeof(prt_cpu_origin)));
        }
    }
}

/* ---- Starting a warp ------------------------------------------------------------------------- */

/* Warps that finish one after another can use the same frame, which matters only if it is large. */
static prt_cpu_frame *new_kernel_frame(prt_cpu_warp *warp, const prt_cpu_routine *routine) {
    prt_cpu_frame *frame = prt_cpu_grow_stacks(warp, routine->ops, 0, routine->local_size)
                               ? new_frame(warp, routine)
                               : NULL;
    if (!frame)
        return NULL;
    frame->parent = NULL;
    frame->total = routine->frame_size;
    frame->depth = frame->local_base = 0;
    frame->is_kept = routine->frame_size <= MAX_KEPT_FRAME;
    warp->kept_frame = frame->is_kept ? frame : NULL;
    return frame;
}

static bool shares_columns(const prt_cpu_warp *warp) {
    uint32_t width = warp->block->run->block[0];
    return warp->kept_frame && width <= PRT_LANES && !(width & (width - 1));
}

/* A block's warps start in order, so the earlier ones have their frames. */
static void link_frame(prt_cpu_warp *warp, const prt_cpu_frame *frame) {
    const prt_cpu_frame *first = frame->is_kept ? warp->block->warps->kept_frame : frame;
    prt_cpu_lanes *lanes = &warp->lanes;
    lanes->base[PRT_BLOCK_ROWS] = first->rows - PRT_BLOCK_ROWS;
    lanes->base[PRT_COLUMN_ROWS] = (shares_columns(warp) ? first : frame)->rows - PRT_COLUMN_ROWS;
    if (!frame->is_kept || !warp->index)
        return;
    prt_cpu_lanes *before = &warp[-1].lanes;
    before->next = lanes;
    before->to_next[PRT_OWN_ROWS] = (uintptr_t)frame->rows - (uintptr_t)warp[-1].kept_frame->rows;
    before->to_next[PRT_COLUMN_ROWS] = shares_columns(warp) ? 0 : before->to_next[PRT_OWN_ROWS];
}

static void run_prologue(prt_cpu_warp *warp, size_t from, size_t to) {
    const prt_cpu_op *ops = warp->groups->frame->routine->ops;
    prt_cpu_select(warp, warp->groups);
    for (const prt_cpu_op *op = ops + from; op < ops + to; op++)
        op->run(&warp->lanes, &warp->lanes, op);
}

bool prt_cpu_enter_kernel(prt_cpu_warp *warp) {
    const prt_cpu_routine *routine = warp->block->run->kernel->routine;
    bool is_new = !warp->kept_frame;
    prt_cpu_frame *frame = is_new ? new_kernel_frame(warp, routine) : warp->kept_frame;
    if (!frame)
        return false;
    frame->lanes = warp->live;
    if (routine->shadow_count)
        unset_frame(warp, frame);
    uint32_t top = routine->local_size;
    PRT_EACH_LANE(i) warp->top[i] = top;
    const size_t *ends = routine->stage_ends;
    size_t start = ends[shares_columns(warp) ? PRT_ONCE_A_COLUMN : PRT_ONCE_A_BLOCK];
    warp->groups[0] = (prt_cpu_group){routine->ops + start, frame, warp->live};
    warp->group_count = 1;
    warp->has_started = true;

    if (is_new) {
        link_frame(warp, frame);
        run_prologue(warp, 0, start);
    } else if (!warp->index) {
        run_prologue(warp, ends[PRT_ONCE_A_FRAME], start);
    }
    return true;
}

/* ---- Calls ----------------------------------------------------------------------------------- */

prt_cpu_frame *prt_cpu_push_frame(prt_cpu_warp *warp, const prt_cpu_op *op,
                                  const prt_cpu_routine *routine, uint32_t lanes, uint32_t extra) {
    prt_cpu_frame *parent = warp->frame;
    unsigned first = (unsigned)__builtin_ctz(lanes);
    if (parent->depth == MAX_CALL_DEPTH) {
        prt_cpu_fault(warp, op, first,
                      "stack overflow: calls are nested deeper than the limit of %d",
                      MAX_CALL_DEPTH);
        return NULL;
    }
    if (parent->total + routine->frame_size > PRT_MAX_FRAMES) {
        prt_cpu_fault(warp, op, first,
                      "stack overflow: %u nested calls need more than the %d MiB of registers that "
                      "a thread has",
                      parent->depth + 1, PRT_MAX_FRAMES / PRT_LANES >> 20);
        return NULL;
    }
    uint64_t base = 0;
    PRT_EACH_OF(lane, lanes) base = PRT_MAX(base, warp->top[lane]);
    base = prt_cpu_align(base, routine->local_alignment);
    prt_cpu_frame *frame = prt_cpu_grow_stacks(warp, op, first, base + routine->local_size + extra)
                               ? new_frame(warp, routine)
                               : NULL;
    if (!frame)
        return NULL;
    frame->parent = parent;
    frame->call = op;
    frame->total = parent->total + routine->frame_size;
    frame->lanes = lanes;
    frame->depth = parent->depth + 1;
    frame->local_base = (uint32_t)base;
    if (routine->shadow_count)
        unset_frame(warp, frame);
    memcpy(frame->saved_top, warp->top, sizeof warp->top);
    PRT_EACH_OF(lane, lanes) warp->top[lane] = frame->local_base + routine->local_size + extra;
    return frame;
}
