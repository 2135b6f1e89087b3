/* A block: its memory, and turns for its warps. A worker reuses one for block after block. */
#include "cpu/machine/frames.h"

static uint32_t shared_size(const prt_cpu_run_state *run) {
    return run->kernel->dynamic_offset + run->dynamic_shared;
}

static size_t bytes_of_planes(const prt_cpu_block *block) {
    return block->shared_plane ? PRT_PLANES * block->shared_plane : shared_size(block->run);
}

static void number_threads(prt_cpu_block *block) {
    const uint32_t *shape = block->run->block;
    uint32_t id[3] = {0};
    for (uint32_t thread = 0; thread < block->warp_count * PRT_LANES; thread++) {
        prt_cpu_warp *warp = &block->warps[thread / PRT_LANES];
        warp->block = block;
        warp->index = thread / PRT_LANES;
        for (unsigned axis = 0; axis < 3; axis++)
            warp->tid[axis][thread % PRT_LANES] = id[axis];
        for (unsigned axis = 0; axis < 3 && ++id[axis] == shape[axis]; axis++)
            id[axis] = 0;
    }
}

prt_cpu_block *prt_cpu_block_create(prt_cpu_run_state *run, uint32_t worker) {
    const prt_cpu_kernel *kernel = run->kernel;
    uint32_t warp_count = (run->threads + PRT_LANES - 1) / PRT_LANES;
    prt_cpu_block *block = prt_alloc(1, sizeof *block + warp_count * sizeof *block->warps);
    if (!block)
        return NULL;
    block->run = run;
    block->worker = worker;
    block->warp_count = warp_count;
    if (kernel->program->checks)
        block->shared_plane = prt_cpu_align(shared_size(run), PRT_ROW_ALIGNMENT);
    block->shared = prt_alloc(bytes_of_planes(block), 1);
    block->slots = prt_alloc(kernel->slot_count, sizeof *block->slots);
    if (!block->shared || !block->slots) {
        prt_cpu_block_free(block);
        return NULL;
    }
    memcpy(block->slots, kernel->slots, kernel->slot_count * sizeof *block->slots);
    block->slots[PRT_DYNAMIC_SLOT].offset = kernel->dynamic_offset;
    block->slots[PRT_DYNAMIC_SLOT].size = run->dynamic_shared;
    number_threads(block);
    return block;
}

void prt_cpu_block_start(prt_cpu_block *block, uint64_t number) {
    const prt_cpu_run_state *run = block->run;
    block->number = number;
    block->id[0] = run->piece.origin[0] + (uint32_t)(number % run->grid[0]);
    block->id[1] = run->piece.origin[1] + (uint32_t)(number / run->grid[0] % run->grid[1]);
    block->id[2] = run->piece.origin[2] + (uint32_t)(number / run->grid[0] / run->grid[1]);
    block->live_warps = block->warp_count;
    /* So that what a kernel reads by mistake does not depend on which worker ran which block. */
    memset(block->shared, 0, bytes_of_planes(block));
    for (uint32_t i = 0; block->shared_plane && i < run->kernel->slot_count; i++)
        block->slots[i].known_set = 0;
    memset(block->barriers, 0, sizeof block->barriers);
    for (uint32_t i = 0; i < block->warp_count; i++) {
        prt_cpu_warp *warp = &block->warps[i];
        uint32_t threads = run->threads - i * PRT_LANES;
        warp->live = threads < PRT_LANES ? (1U << threads) - 1 : PRT_ALL_LANES;
        warp->group_count = warp->deferred = warp->stalls = warp->polls = warp->testing = 0;
        warp->last_seen = warp->repeats = 0;
        warp->budget = PRT_TURN;
        warp->has_started = false;
    }
}

static void forget_freed_regions(prt_cpu_block *block) {
    unsigned frees = atomic_load(&block->run->kernel->program->addresses->frees);
    if (frees != block->frees)
        memset(block->regions, 0, sizeof block->regions);
    block->frees = frees;
}

bool prt_cpu_block_run(prt_cpu_block *block) {
    bool yields = false;
    block->has_polled = false;
    while (!yields && block->live_warps) {
        bool has_run = false;
        forget_freed_regions(block);
        for (prt_cpu_warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
            if (!(warp->live & ~prt_cpu_blocked(warp)))
                continue;
            /* Starting late lets a warp reuse the registers of one that has finished. */
            if (!warp->has_started && !prt_cpu_enter_kernel(warp))
                return false;
            has_run = true;
            yields |= prt_cpu_warp_run(warp);
            if (atomic_load_explicit(&block->run->stops, memory_order_relaxed))
                return false;
        }
        if (!has_run)
            break;
    }
    return block->live_warps;
}

void prt_cpu_block_free(prt_cpu_block *block) {
    for (prt_cpu_warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        for (const prt_cpu_group *group = warp->groups; group < warp->groups + warp->group_count;
             group++) {
            for (prt_cpu_frame *frame = group->mask ? group->frame : NULL, *parent; frame;
                 frame = parent) {
                parent = frame->parent;
                prt_cpu_leave(block, frame, group->mask);
            }
        }
        prt_free(warp->kept_frame);
        prt_free(warp->local);
    }
    for (prt_cpu_frame *frame = block->spare_frames, *next; frame; frame = next) {
        next = frame->parent;
        prt_free(frame);
    }
    prt_free(block->shared);
    prt_free(block->slots);
    prt_free(block);
}
