/* A block's barriers. */
#include "cpu/check/findings.h"
#include "cpu/check/races.h"
#include "cpu/interpret/instructions.h"

typedef enum barrier_form { SYNC, ARRIVE, POPC, ALL, ANY, WARPGROUP } barrier_form;

static void release_if_complete(prt_cpu_block *block, uint32_t number) {
    prt_cpu_barrier *barrier = &block->barriers[number];
    if (!barrier->arrivals ||
        barrier->arrivals < (barrier->expected ? barrier->expected : block->live_warps))
        return;
    if (block->races)
        prt_cpu_races_pass_barrier(block, number);
    PRT_EACH_OF(index, barrier->warps) {
        block->warps[index].arrival = (prt_cpu_arrival){.true_count = barrier->true_count,
                                                        .thread_count = barrier->thread_count};
    }
    *barrier = (prt_cpu_barrier){0};
}

/* A barrier counts warps, and a warp arrives once all its threads that have not exited have. */
static void arrive_if_gathered(prt_cpu_warp *warp) {
    prt_cpu_arrival *arrival = &warp->arrival;
    if (arrival->lanes != warp->live || arrival->is_mixed)
        return;
    uint32_t number = arrival->barrier;
    prt_cpu_barrier *barrier = &warp->block->barriers[number];
    barrier->arrivals++;
    barrier->expected = arrival->expected;
    barrier->true_count += (uint32_t)__builtin_popcount(arrival->votes);
    barrier->thread_count += (uint32_t)__builtin_popcount(arrival->lanes);
    if (warp->block->races)
        prt_cpu_races_reach_barrier(warp, number);
    if (arrival->waiting)
        barrier->warps |= 1U << warp->index;
    else
        *arrival = (prt_cpu_arrival){0};
    release_if_complete(warp->block, number);
}

void prt_cpu_settle_barriers(prt_cpu_warp *warp) {
    prt_cpu_block *block = warp->block;
    if (block->cluster->has_arrivals)
        prt_cpu_settle_cluster(block->cluster);
    if (warp->live) {
        arrive_if_gathered(warp);
        return;
    }
    for (uint32_t number = 0; number < PRT_BARRIERS; number++)
        if (block->barriers[number].arrivals)
            release_if_complete(block, number);
}

/* A GPU lets such threads through together, but the compiler assumes that it never happens. */
static void check_same_place(prt_cpu_warp *warp, const prt_cpu_op *op, prt_cpu_barrier *barrier) {
    prt_cpu_culprit culprit =
        prt_cpu_culprit_at(warp, op, (unsigned)__builtin_ctz(warp->lanes.mask));
    if (!barrier->site) {
        barrier->site = culprit.site;
        barrier->thread = culprit.thread;
    }
    if (barrier->site == culprit.site || prt_cpu_is_found(warp->block, culprit.site, barrier->site))
        return;
    prt_text what = {0};
    prt_text_printf(&what, "threads of a block reach a barrier at different places: ");
    prt_cpu_append_thread(&what, warp->block->run, barrier->thread);
    prt_text_printf(&what, " is at ");
    prt_append_site(&what, barrier->site);
    culprit.remedy =
        "All threads must reach the same __syncthreads(), so move it out of the branch.";
    prt_cpu_add_finding(warp->block, &culprit, barrier->site, prt_text_string(&what));
    prt_text_free(&what);
}

/* a: the barrier; b: its count of threads, or 0 for all; c: the vote. with.words: the form, and
 * whether to check that the whole block is at this instruction. */
PRT_CPU_HANDLER(reach_barrier) {
    prt_cpu_warp *self = prt_cpu_warp_of(warp);
    prt_cpu_arrival *arrival = &self->arrival;
    unsigned first = (unsigned)__builtin_ctz(warp->mask);
    uint32_t number = PRT_U32S(a)[first], threads = PRT_U32S(b)[first];
    if (op->with.words[0] == WARPGROUP) {
        number = PRT_NAMED_BARRIERS + self->index / 4;
    } else if (number >= PRT_NAMED_BARRIERS) {
        prt_cpu_fault(self, op, first, "there is no barrier %u: a block has 0 to 15", number);
        return;
    }
    if (op->with.words[1])
        check_same_place(self, op, &self->block->barriers[number]);
    arrival->is_mixed |= arrival->lanes && arrival->barrier != number;
    arrival->barrier = number;
    arrival->expected = threads / PRT_LANES + (threads % PRT_LANES != 0);
    arrival->lanes |= warp->mask;
    arrival->waiting |= op->with.words[0] == ARRIVE ? 0 : warp->mask;
    arrival->votes |= *PRT_U32S(c) & warp->mask;
    arrive_if_gathered(self);
}

void prt_cpu_converge_warpgroup(prt_cpu_decoder *decoder) {
    prt_cpu_row threads = prt_cpu_constant(decoder, 4 * (uint64_t)PRT_LANES, PRT_U32);
    prt_cpu_row no_vote = prt_cpu_constant(decoder, 0, PRT_PRED);
    prt_cpu_emit_control(decoder, &reach_barrier, threads, threads, no_vote)->with.words[0] =
        WARPGROUP;
}

PRT_CPU_HANDLER(collect_votes) {
    const prt_cpu_arrival *arrival = &prt_cpu_warp_of(warp)->arrival;
    uint32_t count = arrival->true_count;
    if (op->with.words[0] == POPC)
        PRT_EACH_LANE(i) PRT_U32S(d)[i] = count;
    else
        *PRT_U32S(d) =
            -(uint32_t)(op->with.words[0] == ALL ? count == arrival->thread_count : count > 0);
}

PRT_CPU_DECODER(prt_cpu_decode_barrier) {
    if (prt_cpu_take(decoder, "warp")) {
        prt_cpu_decode_warp_sync(decoder);
        return;
    }
    if (prt_cpu_take(decoder, "cluster")) {
        prt_cpu_decode_cluster_barrier(decoder);
        return;
    }
    prt_cpu_take(decoder, "cta");
    bool is_aligned = prt_cpu_take(decoder, "aligned") || statement->form->opcode == PRT_OPCODE_BAR;
    bool reduces = prt_cpu_take(decoder, "red");
    int form = prt_cpu_take_one(decoder, "sync arrive popc and or");
    prt_ptx_type type = prt_cpu_take_type(decoder);
    if (form < 0 || reduces != (form >= POPC) ||
        type != (!reduces       ? PRT_NO_TYPE
                 : form == POPC ? PRT_U32
                                : PRT_PRED))
        prt_cpu_refuse(decoder, NULL);
    uint32_t next = reduces;
    prt_cpu_row number = prt_cpu_in(decoder, next++, PRT_U32);
    bool has_count = next + reduces < statement->operand_count;
    prt_cpu_row threads =
        has_count ? prt_cpu_in(decoder, next++, PRT_U32) : prt_cpu_constant(decoder, 0, PRT_U32);
    prt_cpu_row vote =
        reduces ? prt_cpu_in(decoder, next, PRT_PRED) : prt_cpu_constant(decoder, 0, PRT_PRED);
    prt_cpu_op *op = prt_cpu_emit_control(decoder, &reach_barrier, number, threads, vote);
    op->with.words[0] = (uint32_t)form;
    op->with.words[1] = decoder->program->checks && is_aligned && !has_count;
    if (reduces)
        prt_cpu_emit(decoder, &collect_votes, type, prt_cpu_out(decoder, 0, type), 0, 0, 0)
            ->with.words[0] = (uint32_t)form;
}
