/* mbarrier objects, and the stores and reductions that complete on one. */
#include "cpu/interpret/mbarrier.h"

#include "cpu/check/races.h"
#include "cpu/interpret/instructions.h"

enum { MAX_COUNT = (1 << 20) - 1 };
enum { TESTS_PER_LOOK = 4096, HOPELESS_SECONDS = 2 };

/* In shared memory, and as the state that an arrival gives. */
typedef union object {
    uint64_t bits;
    struct {
        uint64_t pending : 20, expected : 20; /* arrivals */
        int64_t bytes : 23;                   /* negative if they came before they were expected */
        uint64_t phase : 1;
    };
} object;
_Static_assert(sizeof(object) == sizeof(uint64_t), "an mbarrier is a .b64");

typedef enum object_form {
    INIT,
    INVALIDATE,
    ARRIVE,
    ARRIVE_AND_DROP,
    EXPECT,
    COMPLETE,
    TEST,
    TRY,
    PENDING_COUNT,
    TEST_PARITY
} object_form;

/* An op's `with.words`. */
enum { FORM, SPACE, MODE };

enum { UPDATES = PRT_ACCESS_READ | PRT_ACCESS_WRITE | PRT_ACCESS_RELEASE };

static object *reach_object(const prt_cpu_actor *actor, prt_ptx_space space, uint64_t address,
                            unsigned mode) {
    if (space == PRT_PTX_GENERIC && prt_cpu_space_of(address) != PRT_PTX_SHARED) {
        PRT_FAULT(actor, "an mbarrier must be in shared memory");
        return NULL;
    }
    mode |= PRT_ACCESS_STRONG | PRT_ACCESS_BARRIER;
    /* Only an update may be of another block's. */
    space = mode & PRT_ACCESS_RELEASE ? space : PRT_PTX_SHARED;
    return (object *)prt_cpu_reach_as(actor, address, (prt_cpu_request){space, 8, 8, mode, NULL});
}

static object *reach_operand(const prt_cpu_actor *actor, const void *addresses, unsigned mode) {
    const uint32_t *with = actor->op->with.words;
    return reach_object(actor, (prt_ptx_space)with[SPACE], PRT_U64S(addresses)[actor->lane],
                        mode | with[MODE]);
}

/* ---- Changing one ---------------------------------------------------------------------------- */

PRT_CPU_HANDLER(set_object) {
    PRT_EACH_OF(lane, warp->mask) {
        const prt_cpu_actor actor = {prt_cpu_warp_of(warp), op, lane};
        uint32_t count = PRT_U32S(b)[lane];
        if (op->with.words[FORM] == INIT && count - 1 >= MAX_COUNT) {
            PRT_FAULT(&actor, "an mbarrier's count must be from 1 to %d, not %u", MAX_COUNT, count);
            return;
        }
        object *barrier = reach_operand(&actor, a, PRT_ACCESS_WRITE);
        if (!barrier)
            return;
        *barrier = (object){.pending = count & MAX_COUNT, .expected = count & MAX_COUNT};
    }
}

/* A phase ends once it lacks neither arrivals nor bytes. */
static bool update(const prt_cpu_actor *actor, object *barrier, uint32_t arrivals, int64_t bytes) {
    int64_t owed = barrier->bytes + bytes;
    if (arrivals > barrier->pending) {
        PRT_FAULT(actor, "%u arrivals at an mbarrier that expects only %u more", arrivals,
                  (uint32_t)barrier->pending);
        return false;
    }
    if (owed < -MAX_COUNT || owed > MAX_COUNT) {
        PRT_FAULT(actor, "an mbarrier can count up to %d bytes, not %lld", MAX_COUNT,
                  (long long)(owed < 0 ? -owed : owed));
        return false;
    }
    barrier->pending -= arrivals;
    barrier->bytes = owed;
    if ((arrivals || bytes) && !barrier->pending && !owed) {
        barrier->pending = barrier->expected;
        barrier->phase = !barrier->phase;
    }
    actor->warp->block->cluster->vain_tests = 0;
    return true;
}

/* b: arrivals; c: bytes. */
PRT_CPU_HANDLER(update_object) {
    object_form form = (object_form)op->with.words[FORM];
    PRT_EACH_OF(lane, warp->mask) {
        const prt_cpu_actor actor = {prt_cpu_warp_of(warp), op, lane};
        object *barrier = reach_operand(&actor, a, UPDATES);
        if (!barrier)
            return;
        uint64_t old = barrier->bits;
        uint32_t arrivals = PRT_U32S(b)[lane];
        int64_t bytes = PRT_U32S(c)[lane];
        if (form == ARRIVE_AND_DROP)
            barrier->expected -= PRT_MIN(arrivals, (uint32_t)barrier->expected);
        if (!update(&actor, barrier, arrivals, form == COMPLETE ? -bytes : bytes))
            return;
        PRT_U64S(d)[lane] = old;
    }
}

/* As on an H100, they are counted in the block that gets them, whichever block `at` names. */
static object *count_bytes(const prt_cpu_actor *actor, prt_ptx_space space, uint64_t to,
                           uint64_t at, uint32_t size) {
    const prt_cpu_block *block = actor->warp->block;
    uint32_t rank = prt_cpu_rank_of(block, (uint32_t)to);
    bool is_elsewhere = block->cluster->has_mapped && rank != prt_cpu_rank_of(block, (uint32_t)at);
    if (is_elsewhere && !prt_cpu_map_address(actor->warp, actor->op, actor->lane, rank, &at))
        return NULL;
    object *barrier = reach_object(actor, space, at, UPDATES | PRT_ACCESS_CLUSTER);
    return barrier && update(actor, barrier, 0, -(int64_t)size) ? barrier : NULL;
}

/* a: the mbarrier; b: where the bytes went; c: how many. */
PRT_CPU_HANDLER(complete_store) {
    PRT_EACH_OF(lane, warp->mask) {
        const prt_cpu_actor actor = {prt_cpu_warp_of(warp), op, lane};
        if (!count_bytes(&actor, (prt_ptx_space)op->with.words[SPACE], PRT_U64S(b)[lane],
                         PRT_U64S(a)[lane], PRT_U32S(c)[lane]))
            return;
    }
}

char *prt_cpu_deliver(const prt_cpu_actor *actor, prt_cpu_delivery *delivery, uint32_t size) {
    uint64_t to = delivery->to;
    unsigned mode = delivery->mode | PRT_ACCESS_WRITE;
    if (delivery->ranks) {
        uint32_t rank = (uint32_t)__builtin_ctz(delivery->ranks);
        delivery->ranks &= delivery->ranks - 1;
        mode |= PRT_ACCESS_CLUSTER;
        if (!prt_cpu_map_address(actor->warp, actor->op, actor->lane, rank, &to))
            return NULL;
    }

    char *data = prt_cpu_reach_as(
        actor, to, (prt_cpu_request){delivery->space, size, delivery->alignment, mode, NULL});
    const object *barrier =
        data ? count_bytes(actor, delivery->space, to, delivery->barrier, size - delivery->gaps)
             : NULL;
    if (!barrier)
        return NULL;
    if (actor->warp->block->races && !(mode & PRT_ACCESS_STRONG))
        prt_cpu_races_begin_copy(actor->warp, actor->op, actor->lane, data, size, barrier);
    return data;
}

/* ---- Waiting --------------------------------------------------------------------------------- */

/* Waiting on an mbarrier is a loop, which might give up. Only the cluster can change the object, so
 * the wait counts as endless once all its threads that can run have kept testing for long. */
static bool is_hopeless(prt_cpu_cluster *cluster) {
    if (++cluster->vain_tests % (TESTS_PER_LOOK * (uint64_t)cluster->size))
        return false;
    bool is_everyone = true;
    PRT_EACH_WARP(warp, cluster) {
        is_everyone &= !(warp->live & ~prt_cpu_blocked(warp) & ~warp->testing);
        warp->testing = 0;
    }
    if (!is_everyone || cluster->vain_tests == TESTS_PER_LOOK * (uint64_t)cluster->size)
        cluster->vain_since = prt_now_ns();
    return prt_now_ns() - cluster->vain_since > INT64_C(1000000000) * HOPELESS_SECONDS;
}

static void report_hopeless(const prt_cpu_actor *actor, const object *barrier) {
    prt_text what = {0};
    prt_text_printf(&what,
                    "deadlock: an mbarrier's phase can never complete: every thread of the %s has "
                    "been waiting for %d seconds. It lacks %u arrivals",
                    actor->warp->block->cluster->size > 1 ? "cluster" : "block", HOPELESS_SECONDS,
                    (uint32_t)barrier->pending);
    int bytes = (int)barrier->bytes;
    if (bytes > 0)
        prt_text_printf(&what, " and %d bytes", bytes);
    else if (bytes < 0)
        prt_text_printf(&what, ", and has had %d bytes more than it expects", -bytes);
    PRT_FAULT(actor, "%s", prt_text_string(&what));
    prt_text_free(&what);
}

/* Unlike other polls, this one is no reason for the worker to start more blocks. */
static void give_way(prt_cpu_warp *warp) {
    uint32_t polls = warp->polls;
    prt_cpu_poll(warp, true);
    warp->stalls += warp->polls;
    warp->polls = polls;
}

PRT_CPU_HANDLER(test_object) {
    prt_cpu_actor actor = {prt_cpu_warp_of(warp), op, 0};
    prt_cpu_block *block = actor.warp->block;
    const object *barrier = NULL, *incomplete = NULL;
    uint32_t done = 0;
    PRT_EACH_OF(lane, warp->mask) {
        bool is_same = barrier && !block->races && PRT_U64S(a)[lane] == PRT_U64S(a)[actor.lane];
        actor.lane = lane;
        barrier = is_same ? barrier : reach_operand(&actor, a, PRT_ACCESS_READ);
        if (!barrier)
            return;
        uint32_t phase = op->with.words[FORM] == TEST_PARITY
                             ? PRT_U32S(b)[lane] & 1
                             : (uint32_t)(object){.bits = PRT_U64S(b)[lane]}.phase;
        if (barrier->phase == phase) {
            incomplete = incomplete ? incomplete : barrier;
            continue;
        }
        done |= 1U << lane;
        if (block->races)
            prt_cpu_races_pass_object(actor.warp, lane, barrier);
    }
    *PRT_U32S(d) = done;
    if (!incomplete)
        return;

    actor.lane = (unsigned)__builtin_ctz(warp->mask & ~done);
    actor.warp->testing |= warp->mask & ~done;
    give_way(actor.warp);
    if (is_hopeless(block->cluster))
        report_hopeless(&actor, incomplete);
}

PRT_CPU_HANDLER(pending_count) {
    for (unsigned i = 0; i < PRT_LANES; i++)
        PRT_U32S(d)[i] = (uint32_t)(object){.bits = PRT_U64S(a)[i]}.pending;
}

/* ---- Decoding -------------------------------------------------------------------------------- */

typedef struct object_op {
    const prt_cpu_handler *handler;
    object_form form;
    uint32_t address; /* which operand it is */
    prt_ptx_type result;
    prt_cpu_row d, b, c;
} object_op;

static void emit_on_object(prt_cpu_decoder *decoder, const object_op *what) {
    unsigned mode = prt_cpu_take_ordering(decoder) & PRT_ACCESS_CLUSTER;
    prt_cpu_take_one(decoder, "shared shared::cta shared::cluster");
    bool is_generic = prt_ptx_address_space(decoder->line->statement->form, 0) == PRT_PTX_GENERIC;
    prt_ptx_space space = is_generic ? PRT_PTX_GENERIC : PRT_PTX_SHARED;
    prt_cpu_row at = prt_cpu_address(decoder, prt_cpu_operand_at(decoder, what->address), space);
    prt_cpu_op *op =
        prt_cpu_emit_access(decoder, what->handler, what->result, what->d, at, what->b, what->c);
    op->with.words[FORM] = what->form;
    op->with.words[SPACE] = space;
    op->with.words[MODE] = mode;
}

/* For an update whose state nobody gets. */
static void emit_update(prt_cpu_decoder *decoder, object_form form, uint32_t arrivals,
                        prt_cpu_row bytes) {
    emit_on_object(decoder, &(object_op){.handler = &update_object,
                                         .form = form,
                                         .result = PRT_B64,
                                         .d = prt_cpu_temporary(decoder),
                                         .b = prt_cpu_constant(decoder, arrivals, PRT_U32),
                                         .c = bytes});
}

static void decode_arrival(prt_cpu_decoder *decoder, const prt_ptx_statement *statement,
                           object_form form) {
    object_op what = {.handler = &update_object, .form = form, .address = 1, .result = PRT_B64};
    bool expects = prt_cpu_take(decoder, "expect_tx");
    prt_cpu_take(decoder, "noComplete");
    what.b = !expects && statement->operand_count > 2 ? prt_cpu_in(decoder, 2, PRT_U32)
                                                      : prt_cpu_constant(decoder, 1, PRT_U32);
    what.c = expects ? prt_cpu_in(decoder, 2, PRT_U32) : prt_cpu_constant(decoder, 0, PRT_U32);
    what.d = prt_cpu_out(decoder, 0, PRT_B64);
    emit_on_object(decoder, &what);
}

static void decode_test(prt_cpu_decoder *decoder, const prt_ptx_statement *statement) {
    object_op what = {.handler = &test_object, .address = 1, .result = PRT_PRED};
    what.form = prt_cpu_take(decoder, "parity") ? TEST_PARITY : TEST;
    if (statement->operand_count > 3)
        prt_cpu_operand_at(decoder, 3); /* a hint of how long to wait */
    what.b = prt_cpu_in(decoder, 2, what.form == TEST_PARITY ? PRT_U32 : PRT_B64);
    what.d = prt_cpu_out(decoder, 0, PRT_PRED);
    emit_on_object(decoder, &what);
}

PRT_CPU_DECODER(prt_cpu_decode_mbarrier) {
    int form = prt_cpu_take_one(decoder, "init inval arrive arrive_drop expect_tx complete_tx "
                                         "test_wait try_wait pending_count");
    prt_cpu_take(decoder, "b64");
    if (form == INIT || form == INVALIDATE) {
        prt_cpu_row count =
            form == INIT ? prt_cpu_in(decoder, 1, PRT_U32) : prt_cpu_constant(decoder, 0, PRT_U32);
        emit_on_object(decoder,
                       &(object_op){.handler = &set_object, .form = (object_form)form, .b = count});
    } else if (form == ARRIVE || form == ARRIVE_AND_DROP) {
        decode_arrival(decoder, statement, (object_form)form);
    } else if (form == EXPECT || form == COMPLETE) {
        emit_update(decoder, (object_form)form, 0, prt_cpu_in(decoder, 1, PRT_U32));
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
    emit_update(decoder, ARRIVE, prt_cpu_take(decoder, "noinc"),
                prt_cpu_constant(decoder, 0, PRT_U32));
}

/* A variant of true is st.async, and false red.async. The forms for global memory have no mbarrier.
 */
PRT_CPU_DECODER(prt_cpu_decode_async_store) {
    const prt_ptx_form *form = statement->form;
    prt_cpu_take(decoder, "async");
    (variant ? prt_cpu_decode_st : prt_cpu_decode_atom)(decoder, statement, 0);
    if (!prt_cpu_take(decoder, PRT_COMPLETES_BYTES))
        return;
    uint32_t size = prt_ptx_types[form->type].bits / 8U * form->vector;
    object_op what = {.handler = &complete_store, .address = 2};
    what.b = prt_cpu_address(decoder, prt_cpu_operand_at(decoder, 0), PRT_PTX_SHARED);
    what.c = prt_cpu_constant(decoder, size, PRT_U32);
    emit_on_object(decoder, &what);
}
