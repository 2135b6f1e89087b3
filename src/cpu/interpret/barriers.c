/* A block's sixteen barriers, and mbarrier objects. */
#include "cpu/check/races.h"
#include "cpu/interpret/instructions.h"
#include "cpu/machine/access.h"

/* ---- bar and barrier ------------------------------------------------------------------------- */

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
    if (warp->live) {
        arrive_if_gathered(warp);
        return;
    }
    for (uint32_t number = 0; number < PRT_BARRIERS; number++)
        if (block->barriers[number].arrivals)
            release_if_complete(block, number);
}

/* a: the barrier; b: its count of threads, or 0 for all; c: the vote. */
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
    if (prt_cpu_take(decoder, "cluster"))
        prt_cpu_refuse(decoder, "it has no clusters");
    prt_cpu_take(decoder, "cta");
    prt_cpu_take(decoder, "aligned");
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
    prt_cpu_row threads = next + reduces < statement->operand_count
                              ? prt_cpu_in(decoder, next++, PRT_U32)
                              : prt_cpu_constant(decoder, 0, PRT_U32);
    prt_cpu_row vote =
        reduces ? prt_cpu_in(decoder, next, PRT_PRED) : prt_cpu_constant(decoder, 0, PRT_PRED);
    prt_cpu_emit_control(decoder, &reach_barrier, number, threads, vote)->with.words[0] =
        (uint32_t)form;
    if (reduces)
        prt_cpu_emit(decoder, &collect_votes, type, prt_cpu_out(decoder, 0, type), 0, 0, 0)
            ->with.words[0] = (uint32_t)form;
}

/* ---- mbarrier -------------------------------------------------------------------------------- */

/* An object, and the state that an arrival gives, is the phase in the top bit, the expected count
 * from bit 32, and the pending count from bit 0. */
enum { MAX_COUNT = (1 << 20) - 1 };
enum { TESTS_PER_LOOK = 4096, HOPELESS_SECONDS = 2 };

typedef enum object_form {
    INIT,
    INVALIDATE,
    ARRIVE_ON,
    ARRIVE_AND_DROP,
    TEST,
    TRY,
    PENDING_COUNT,
    TEST_PARITY
} object_form;

static uint64_t *reach_object(prt_cpu_lanes *warp, const prt_cpu_op *op, unsigned lane,
                              uint64_t address, unsigned mode) {
    prt_cpu_request request = {(prt_ptx_space)op->with.words[1], 8, 8, mode, NULL};
    if (request.space == PRT_PTX_GENERIC && prt_cpu_space_of(address) != PRT_PTX_SHARED) {
        prt_cpu_fault(prt_cpu_warp_of(warp), op, lane, "an mbarrier must be in shared memory");
        return NULL;
    }
    return PRT_U64S(prt_cpu_reach(prt_cpu_warp_of(warp), op, lane, address, &request));
}

/* with.words: the form, and the state space. */
PRT_CPU_HANDLER(set_object) {
    PRT_EACH_OF(lane, warp->mask) {
        uint64_t count = PRT_U32S(b)[lane];
        if (op->with.words[0] == INIT && count - 1 >= MAX_COUNT) {
            prt_cpu_fault(prt_cpu_warp_of(warp), op, lane,
                          "an mbarrier's count must be from 1 to %d, not %u", MAX_COUNT,
                          (uint32_t)count);
            return;
        }
        uint64_t *object =
            reach_object(warp, op, lane, PRT_U64S(a)[lane], PRT_ACCESS_WRITE | PRT_ACCESS_STRONG);
        if (!object)
            return;
        *object = count << 32 | count;
    }
}

PRT_CPU_HANDLER(arrive_on_object) {
    const unsigned mode =
        PRT_ACCESS_READ | PRT_ACCESS_WRITE | PRT_ACCESS_STRONG | PRT_ACCESS_RELEASE;
    PRT_EACH_OF(lane, warp->mask) {
        uint64_t *object = reach_object(warp, op, lane, PRT_U64S(a)[lane], mode);
        if (!object)
            return;
        uint64_t old = *object, count = PRT_U32S(b)[lane];
        uint64_t expected = old >> 32 & MAX_COUNT, pending = old & MAX_COUNT, phase = old >> 63;
        if (count > pending) {
            prt_cpu_fault(prt_cpu_warp_of(warp), op, lane,
                          "%u arrivals at an mbarrier that expects only %u more", (uint32_t)count,
                          (uint32_t)pending);
            return;
        }
        if (op->with.words[0] == ARRIVE_AND_DROP)
            expected -= PRT_MIN(count, expected);
        pending -= count;
        bool completes = count && !pending;
        *object = (phase ^ completes) << 63 | expected << 32 | (completes ? expected : pending);
        PRT_U64S(d)[lane] = old;
        prt_cpu_warp_of(warp)->block->vain_tests = 0;
    }
}

/* Waiting on an mbarrier is a loop, which might give up. Only the block can change the object, so
 * the wait counts as endless once all its threads that can run have kept testing for long. */
static bool is_hopeless(prt_cpu_block *block) {
    if (++block->vain_tests % TESTS_PER_LOOK)
        return false;
    bool is_everyone = true;
    for (prt_cpu_warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        is_everyone &= !(warp->live & ~prt_cpu_blocked(warp) & ~warp->testing);
        warp->testing = 0;
    }
    if (!is_everyone || block->vain_tests == TESTS_PER_LOOK)
        block->vain_since = prt_now_ns();
    return prt_now_ns() - block->vain_since > INT64_C(1000000000) * HOPELESS_SECONDS;
}

PRT_CPU_HANDLER(test_object) {
    uint32_t done = 0;
    PRT_EACH_OF(lane, warp->mask) {
        const uint64_t *object =
            reach_object(warp, op, lane, PRT_U64S(a)[lane], PRT_ACCESS_READ | PRT_ACCESS_STRONG);
        if (!object)
            return;
        uint64_t phase =
            op->with.words[0] == TEST_PARITY ? PRT_U32S(b)[lane] & 1 : PRT_U64S(b)[lane] >> 63;
        done |= (uint32_t)(*object >> 63 != phase) << lane;
    }
    *PRT_U32S(d) = done;
    uint32_t waiting = warp->mask & ~done;
    if (!waiting)
        return;
    prt_cpu_warp *self = prt_cpu_warp_of(warp);
    self->testing |= waiting;
    prt_cpu_poll(self, true);
    if (is_hopeless(self->block))
        prt_cpu_fault(self, op, (unsigned)__builtin_ctz(waiting),
                      "deadlock: an mbarrier's phase can never complete: every thread of the block "
                      "has been waiting for %d seconds",
                      HOPELESS_SECONDS);
}

PRT_CPU_HANDLER(pending_count) { PRT_EACH_LANE(i) PRT_U32S(d)[i] = PRT_U64S(a)[i] & MAX_COUNT; }

static void emit_on_object(prt_cpu_decoder *decoder, const prt_cpu_handler *handler,
                           object_form form, prt_ptx_type result, prt_cpu_row to, uint32_t object,
                           prt_cpu_row operand) {
    prt_ptx_space space = prt_cpu_take_space(decoder);
    if (space != PRT_PTX_GENERIC && space != PRT_PTX_SHARED)
        prt_cpu_refuse(decoder, NULL);
    prt_cpu_row address = prt_cpu_address(decoder, prt_cpu_operand_at(decoder, object), space);
    prt_cpu_op *op = prt_cpu_emit_access(decoder, handler, result, to, address, operand, 0);
    op->with.words[0] = form;
    op->with.words[1] = space;
}

static void decode_test(prt_cpu_decoder *decoder, const prt_ptx_statement *statement) {
    bool by_parity = prt_cpu_take(decoder, "parity");
    if (statement->operand_count > 3)
        prt_cpu_operand_at(decoder, 3); /* a hint of how long to wait */
    prt_cpu_row state = prt_cpu_in(decoder, 2, by_parity ? PRT_U32 : PRT_B64);
    emit_on_object(decoder, &test_object, by_parity ? TEST_PARITY : TEST, PRT_PRED,
                   prt_cpu_out(decoder, 0, PRT_PRED), 1, state);
}

PRT_CPU_DECODER(prt_cpu_decode_mbarrier) {
    int form =
        prt_cpu_take_one(decoder, "init inval arrive arrive_drop test_wait try_wait pending_count");
    prt_cpu_take_ordering(decoder);
    prt_cpu_take(decoder, "b64");
    if (form == INIT || form == INVALIDATE) {
        prt_cpu_row count =
            form == INIT ? prt_cpu_in(decoder, 1, PRT_U32) : prt_cpu_constant(decoder, 0, PRT_U32);
        emit_on_object(decoder, &set_object, (object_form)form, PRT_NO_TYPE, 0, 0, count);
    } else if (form == ARRIVE_ON || form == ARRIVE_AND_DROP) {
        prt_cpu_take(decoder, "noComplete");
        prt_cpu_row count = statement->operand_count > 2 ? prt_cpu_in(decoder, 2, PRT_U32)
                                                         : prt_cpu_constant(decoder, 1, PRT_U32);
        emit_on_object(decoder, &arrive_on_object, (object_form)form, PRT_B64,
                       prt_cpu_out(decoder, 0, PRT_B64), 1, count);
    } else if (form == TEST || form == TRY) {
        decode_test(decoder, statement);
    } else if (form == PENDING_COUNT) {
        prt_cpu_row state = prt_cpu_in(decoder, 1, PRT_B64);
        prt_cpu_emit(decoder, &pending_count, PRT_U32, prt_cpu_out(decoder, 0, PRT_U32), state, 0,
                     0);
    } else {
        prt_cpu_refuse(decoder, NULL);
    }
}

/* Copies are done by now. Without .noinc the arrival makes up for its own rise in the count. */
void prt_cpu_decode_async_arrive(prt_cpu_decoder *decoder) {
    if (!prt_cpu_take(decoder, "arrive") || !prt_cpu_take(decoder, "b64"))
        prt_cpu_refuse(decoder, NULL);
    prt_cpu_row count = prt_cpu_constant(decoder, prt_cpu_take(decoder, "noinc"), PRT_U32);
    emit_on_object(decoder, &arrive_on_object, ARRIVE_ON, PRT_B64, prt_cpu_temporary(decoder), 0,
                   count);
}
