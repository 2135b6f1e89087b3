/* The instructions in which a warp's lanes meet: shfl, vote, match, redux, elect and bar.warp.sync.
 *
 * Members need not be at the same op. Each leaves its operands and waits; the last to come works
 * out every result; and a second op collects them. */
#include "cpu/check/findings.h"
#include "cpu/check/races.h"
#include "cpu/check/unset.h"
#include "cpu/interpret/instructions.h"

typedef enum kind {
    SHFL_UP,
    SHFL_DOWN,
    SHFL_BFLY,
    SHFL_IDX,
    VOTE_ALL,
    VOTE_ANY,
    VOTE_UNI,
    VOTE_BALLOT,
    MATCH_ANY,
    MATCH_ALL,
    REDUX_ADD,
    REDUX_AND,
    REDUX_OR,
    REDUX_XOR,
    REDUX_MIN,
    REDUX_MAX,
    REDUX_SIGNED_MIN,
    REDUX_SIGNED_MAX,
    ELECT,
    SYNCHRONIZE
} kind;

/* Votes are 0 or 1 in `a`, and a 64-bit match has its high half in `b`. */
typedef struct operands {
    const uint32_t *a, *b, *c;
} operands;

/* A source that takes no part gives an undefined value, which here is 0. */
PRT_INLINE uint32_t shuffle(prt_cpu_warp *warp, kind how, const operands *in, uint32_t lanes,
                            uint32_t *results) {
    _Alignas(32) int32_t sources[PRT_LANES];
    _Alignas(32) uint32_t values[PRT_LANES];
    const int32_t up = -(how == SHFL_UP), down = -(how == SHFL_DOWN), across = -(how == SHFL_BFLY),
                  indexed = -(how == SHFL_IDX);
    uint32_t valid = 0;
    PRT_EACH_LANE(i) {
        int32_t lane = (int32_t)i, b = (int32_t)in->b[i] & 31,
                segment = (int32_t)(in->c[i] >> 8) & 31;
        int32_t limit = (lane & segment) | ((int32_t)in->c[i] & 31 & ~segment);
        int32_t source = ((lane - b) & up) | ((lane + b) & down) | ((lane ^ b) & across) |
                         (((lane & segment) | (b & ~segment)) & indexed);
        int32_t is_valid = -((source ^ up) <= (limit ^ up));
        sources[i] = (source & is_valid) | (lane & ~is_valid);
        valid |= prt_cpu_lane_bit[i] & (uint32_t)is_valid;
        values[i] = in->a[i] & -(uint32_t) !!(lanes & prt_cpu_lane_bit[i]);
    }
#pragma GCC unroll 8
    for (unsigned i = 0; i < PRT_LANES; i++)
        results[i] = values[sources[i]];
    if (warp->frame->routine->shadow_count)
        prt_cpu_note_shuffle(warp, sources, lanes);
    return valid;
}

static uint32_t combine(kind how, uint32_t x, uint32_t y) {
    switch (how) {
    case REDUX_ADD: return x + y;
    case REDUX_AND: return x & y;
    case REDUX_OR: return x | y;
    case REDUX_XOR: return x ^ y;
    case REDUX_MIN: return PRT_MIN(x, y);
    case REDUX_MAX: return PRT_MAX(x, y);
    case REDUX_SIGNED_MIN: return (int32_t)x < (int32_t)y ? x : y;
    default: return (int32_t)x > (int32_t)y ? x : y;
    }
}

static uint32_t matching(const operands *in, uint32_t team, unsigned lane) {
    uint32_t same = 0;
    PRT_EACH_LANE(i) {
        same |= prt_cpu_lane_bit[i] &
                -(uint32_t)((in->a[i] == in->a[lane]) & (in->b[i] == in->b[lane]));
    }
    return same & team;
}

/* The result that all of a team get. A vote's or a match's predicate is whether it is not 0. */
static uint32_t common_result(kind how, const operands *in, uint32_t team) {
    unsigned first = (unsigned)__builtin_ctz(team);
    uint32_t result = 0;
    if (how == MATCH_ALL)
        return matching(in, team, first) == team ? team : 0;
    if (how >= REDUX_ADD) {
        result = in->a[first];
        PRT_EACH_OF(lane, team & (team - 1)) result = combine(how, result, in->a[lane]);
        return result;
    }
    PRT_EACH_LANE(i) result |= prt_cpu_lane_bit[i] & -in->a[i];
    result &= team;
    return how == VOTE_ALL ? result == team : how == VOTE_UNI ? !result || result == team : result;
}

static void serve_team(prt_cpu_warp *warp, kind how, const operands *in, uint32_t team) {
    prt_cpu_exchange *exchange = &warp->exchange;
    uint32_t predicates = 0, results[PRT_LANES];
    if (how == SYNCHRONIZE) {
        if (warp->block->races)
            prt_cpu_races_sync_lanes(warp, team);
    } else if (how <= SHFL_IDX) {
        predicates = shuffle(warp, how, in, team, results);
        PRT_EACH_OF(lane, team) exchange->results[lane] = results[lane];
    } else if (how == ELECT) {
        predicates = team & -team;
        PRT_EACH_OF(lane, team) exchange->results[lane] = (uint32_t)__builtin_ctz(team);
    } else if (how == MATCH_ANY) {
        PRT_EACH_OF(lane, team) exchange->results[lane] = matching(in, team, lane);
    } else {
        uint32_t result = common_result(how, in, team);
        predicates = result ? team : 0;
        PRT_EACH_OF(lane, team) exchange->results[lane] = result;
    }
    exchange->predicates = (exchange->predicates & ~team) | (predicates & team);
}

void prt_cpu_settle_exchanges(prt_cpu_warp *warp) {
    prt_cpu_exchange *exchange = &warp->exchange;
    const operands in = {exchange->a, exchange->b, exchange->c};
    for (uint32_t left = exchange->waiting; left;) {
        unsigned first = (unsigned)__builtin_ctz(left);
        uint32_t team = exchange->members[first] & warp->live, present = 0;
        PRT_EACH_OF(lane, left) {
            present |= (uint32_t)((exchange->members[lane] & warp->live) == team &&
                                  exchange->kinds[lane] == exchange->kinds[first])
                       << lane;
        }
        left &= ~present;
        if (present == team) {
            serve_team(warp, (kind)exchange->kinds[first], &in, team);
            exchange->waiting &= ~team;
        }
    }
}

/* Lanes that are here together and name only each other need not agree on their masks. */
static bool serve_at_once(prt_cpu_warp *warp, kind how, const operands *in,
                          const uint32_t *members) {
    uint32_t mask = warp->lanes.mask, named = 0;
    if (mask != warp->live)
        PRT_EACH_OF(lane, mask) named |= members[lane];
    if (named & warp->live & ~mask)
        return false;
    if (how <= SHFL_IDX) {
        serve_team(warp, how, in, mask);
        return true;
    }
    for (uint32_t left = mask, team; left; left &= ~team) {
        team = (members[__builtin_ctz(left)] & mask) | (left & -left);
        serve_team(warp, how, in, team);
    }
    return true;
}

/* with.words: the kind, and the row of member masks. */
PRT_CPU_VECTOR_HANDLER(meet) {
    prt_cpu_warp *self = prt_cpu_warp_of(warp);
    prt_cpu_exchange *exchange = &self->exchange;
    const operands in = {a, b, c};
    const uint32_t *members = prt_cpu_at(warp, op->with.words[1]);
    kind how = (kind)op->with.words[0];
    if (how <= SHFL_IDX && warp->mask == self->live) {
        exchange->predicates = shuffle(self, how, &in, warp->mask, exchange->results);
        return;
    }
    if (serve_at_once(self, how, &in, members))
        return;
    PRT_EACH_OF(lane, warp->mask) {
        exchange->kinds[lane] = how;
        exchange->members[lane] = members[lane] | 1U << lane;
        exchange->a[lane] = in.a[lane];
        exchange->b[lane] = in.b[lane];
        exchange->c[lane] = in.c[lane];
    }
    exchange->waiting |= warp->mask;
    prt_cpu_settle_exchanges(self);
}

PRT_CPU_VECTOR_HANDLER(check_members) {
    uint32_t outside = 0;
    PRT_EACH_LANE(i) outside |= prt_cpu_lane_bit[i] & ~PRT_U32S(a)[i];
    outside &= warp->mask;
    if (!outside)
        return;
    prt_cpu_warp *self = prt_cpu_warp_of(warp);
    unsigned lane = (unsigned)__builtin_ctz(outside);
    prt_cpu_culprit culprit = prt_cpu_culprit_at(self, op, lane);
    if (prt_cpu_is_found(self->block, culprit.site, NULL))
        return;
    prt_text what = {0};
    prt_text_printf(&what, "lane %u is not in the mask 0x%08x of the warp operation that it runs",
                    lane, PRT_U32S(a)[lane]);
    culprit.remedy = "Name every lane that makes the call, or keep the others from making it.";
    prt_cpu_add_finding(self->block, &culprit, NULL, prt_text_string(&what));
    prt_text_free(&what);
}

PRT_CPU_VECTOR_HANDLER(collect) {
    const uint32_t *results = prt_cpu_warp_of(warp)->exchange.results;
    PRT_EACH_LANE(i) PRT_U32S(d)[i] = results[i];
}

PRT_CPU_HANDLER(collect_predicate) { *PRT_U32S(d) = prt_cpu_warp_of(warp)->exchange.predicates; }

PRT_CPU_VECTOR_HANDLER(active_lanes) {
    uint32_t mask = warp->mask;
    PRT_EACH_LANE(i) PRT_U32S(d)[i] = mask;
}

PRT_CPU_VECTOR_HANDLER(spread_predicate) {
    uint32_t bits = *PRT_U32S(a);
    PRT_EACH_LANE(i) PRT_U32S(d)[i] = !!(bits & prt_cpu_lane_bit[i]);
}

PRT_CPU_HANDLER(high_half) { PRT_EACH_LANE(i) PRT_U32S(d)[i] = (uint32_t)(PRT_U64S(a)[i] >> 32); }

/* Floats are reduced as signed integers in the same order, with NaN at one end: the end that wins
 * if it is to spread. with.words: the mask that .abs applies, and NaN's integer. */
static uint32_t flip_negative(uint32_t bits) { return bits ^ (uint32_t)((int32_t)bits >> 31) >> 1; }

static bool is_nan(uint32_t bits) { return (bits & INT32_MAX) > 0x7F800000; }

PRT_CPU_HANDLER(float_to_order) {
    for (unsigned i = 0; i < PRT_LANES; i++) {
        uint32_t bits = PRT_U32S(a)[i] & op->with.words[0];
        PRT_U32S(d)[i] = is_nan(bits) ? op->with.words[1] : flip_negative(bits);
    }
}

PRT_CPU_HANDLER(collect_float) {
    for (unsigned i = 0; i < PRT_LANES; i++) {
        uint32_t bits = flip_negative(prt_cpu_warp_of(warp)->exchange.results[i]);
        PRT_U32S(d)[i] = is_nan(bits) ? INT32_MAX : bits;
    }
}

/* ---- Decoding -------------------------------------------------------------------------------- */

static prt_cpu_row through(prt_cpu_decoder *decoder, const prt_cpu_handler *handler,
                           prt_cpu_row from) {
    prt_cpu_row to = prt_cpu_temporary(decoder);
    prt_cpu_emit(decoder, handler, PRT_B32, to, from, 0, 0);
    return to;
}

/* The forms without .sync are for whichever lanes are there. */
static prt_cpu_row take_members(prt_cpu_decoder *decoder, uint32_t index) {
    if (!prt_cpu_take(decoder, "sync"))
        return through(decoder, &active_lanes, 0);
    prt_cpu_row members = prt_cpu_in(decoder, index, PRT_B32);
    if (decoder->program->checks)
        prt_cpu_emit_access(decoder, &check_members, PRT_NO_TYPE, 0, members, 0, 0);
    return members;
}

static void emit_meeting(prt_cpu_decoder *decoder, int how, prt_cpu_row members, prt_cpu_row a,
                         prt_cpu_row b, prt_cpu_row c) {
    prt_cpu_op *op = prt_cpu_emit_control(decoder, &meet, a, b, c);
    op->flags |= PRT_OP_EXCHANGES;
    op->with.words[0] = (uint32_t)how;
    op->with.words[1] = members;
}

static void emit_collect(prt_cpu_decoder *decoder, const prt_ptx_operand *to, prt_ptx_type type) {
    prt_cpu_emit(decoder, type == PRT_PRED ? &collect_predicate : &collect, type,
                 prt_cpu_target(decoder, to, type), 0, 0, 0);
}

/* For `d` or `d|p`. */
static void emit_results(prt_cpu_decoder *decoder) {
    const prt_ptx_operand *to = prt_cpu_operand_at(decoder, 0);
    emit_collect(decoder, prt_cpu_item(decoder, to, 0), PRT_B32);
    if (to->kind == PRT_OPERAND_PAIR)
        emit_collect(decoder, prt_cpu_item(decoder, to, 1), PRT_PRED);
}

static int take_mode(prt_cpu_decoder *decoder, const char *choices) {
    int mode = prt_cpu_take_one(decoder, choices);
    if (mode < 0)
        prt_cpu_refuse(decoder, NULL);
    return mode;
}

PRT_CPU_DECODER(prt_cpu_decode_shfl) {
    int mode = take_mode(decoder, "up down bfly idx");
    take_mode(decoder, "b32");
    prt_cpu_row a = prt_cpu_in(decoder, 1, PRT_B32), b = prt_cpu_in(decoder, 2, PRT_B32);
    prt_cpu_row c = prt_cpu_in(decoder, 3, PRT_B32);
    emit_meeting(decoder, SHFL_UP + mode, take_members(decoder, 4), a, b, c);
    emit_results(decoder);
}

PRT_CPU_DECODER(prt_cpu_decode_vote) {
    int how = VOTE_ALL + take_mode(decoder, "all any uni ballot");
    take_mode(decoder, how == VOTE_BALLOT ? "b32" : "pred");
    prt_cpu_row votes = through(decoder, &spread_predicate, prt_cpu_in(decoder, 1, PRT_PRED));
    emit_meeting(decoder, how, take_members(decoder, 2), votes, votes, votes);
    emit_collect(decoder, prt_cpu_operand_at(decoder, 0), how == VOTE_BALLOT ? PRT_B32 : PRT_PRED);
}

PRT_CPU_DECODER(prt_cpu_decode_match) {
    int how = MATCH_ANY + take_mode(decoder, "any all");
    bool is_wide = take_mode(decoder, "b32 b64") == 1;
    prt_cpu_row low = prt_cpu_in(decoder, 1, PRT_B32);
    prt_cpu_row high =
        is_wide ? through(decoder, &high_half, prt_cpu_in(decoder, 1, PRT_B64)) : low;
    emit_meeting(decoder, how, take_members(decoder, 2), low, high, low);
    emit_results(decoder);
}

static void decode_float_redux(prt_cpu_decoder *decoder) {
    bool wants_max = take_mode(decoder, "min max") == 1;
    uint32_t kept = prt_cpu_take(decoder, "abs") ? INT32_MAX : UINT32_MAX;
    uint32_t nan = prt_cpu_take(decoder, "NaN") == wants_max ? INT32_MAX : (uint32_t)INT32_MIN;
    prt_cpu_row from = prt_cpu_in(decoder, 1, PRT_F32), values = prt_cpu_temporary(decoder);
    prt_cpu_op *op = prt_cpu_emit(decoder, &float_to_order, PRT_B32, values, from, 0, 0);
    op->with.words[0] = kept;
    op->with.words[1] = nan;
    emit_meeting(decoder, REDUX_SIGNED_MIN + wants_max, take_members(decoder, 2), values, values,
                 values);
    prt_cpu_emit(decoder, &collect_float, PRT_F32, prt_cpu_out(decoder, 0, PRT_F32), 0, 0, 0);
}

PRT_CPU_DECODER(prt_cpu_decode_redux) {
    if (prt_cpu_take(decoder, "f32")) {
        decode_float_redux(decoder);
        return;
    }
    int how = REDUX_ADD + take_mode(decoder, "add and or xor min max");
    if (take_mode(decoder, "s32 u32 b32") == 0 && how >= REDUX_MIN)
        how += REDUX_SIGNED_MIN - REDUX_MIN;
    prt_cpu_row values = prt_cpu_in(decoder, 1, PRT_B32);
    emit_meeting(decoder, how, take_members(decoder, 2), values, values, values);
    emit_results(decoder);
}

PRT_CPU_DECODER(prt_cpu_decode_elect) {
    prt_cpu_row members = take_members(decoder, 1);
    emit_meeting(decoder, ELECT, members, members, members, members);
    emit_results(decoder);
}

PRT_CPU_DECODER(prt_cpu_decode_activemask) {
    take_mode(decoder, "b32");
    prt_cpu_emit(decoder, &active_lanes, PRT_B32, prt_cpu_out(decoder, 0, PRT_B32), 0, 0, 0);
}

void prt_cpu_decode_warp_sync(prt_cpu_decoder *decoder) {
    prt_cpu_row members = take_members(decoder, 0);
    emit_meeting(decoder, SYNCHRONIZE, members, members, members, members);
}

void prt_cpu_converge(prt_cpu_decoder *decoder) {
    prt_cpu_row everyone = prt_cpu_constant(decoder, PRT_ALL_LANES, PRT_B32);
    emit_meeting(decoder, SYNCHRONIZE, everyone, everyone, everyone, everyone);
}
