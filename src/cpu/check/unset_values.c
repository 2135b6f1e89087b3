/* Following unset values through registers, and reporting their use. */
#include "cpu/check/unset.h"

#include "cpu/check/findings.h"

/* ---- Uses ------------------------------------------------------------------------------------ */

void prt_cpu_report_unset(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane,
                          prt_cpu_origin origin, prt_cpu_use_kind use) {
    static const char *const uses[] = {[PRT_DECIDES_BRANCH] = "decides a branch",
                                       [PRT_DECIDES_ADDRESS] = "decides an address",
                                       [PRT_IS_STORED] = "is stored to global memory"};
    static const char *const sources[] = {
        [PRT_FROM_REGISTER] = "a register that nothing has written, read",
        [PRT_FROM_LOCAL] = "local memory that nothing has written, read",
        [PRT_FROM_SHARED] = "shared memory that nothing has written, read",
        [PRT_FROM_GLOBAL] = "global memory that nothing has written, read",
        [PRT_FROM_EXITED_LANE] = "a lane that has exited or was never launched, by the shuffle",
        [PRT_FROM_OTHER_LANE] = "a lane outside the mask of the shuffle"};
    uintptr_t address = origin & ~(PRT_COMPUTED | PRT_MAY_PAD | PRT_ORIGIN_KIND);
    const prt_site *source = (const prt_site *)address; // NOLINT(performance-no-int-to-ptr)
    prt_cpu_culprit culprit = prt_cpu_culprit_at(warp, op, lane);
    if (prt_cpu_is_found(warp->block, culprit.site, source))
        return;
    prt_text what = {0};
    prt_text_printf(&what, "an unset value %s: it comes from %s at ", uses[use],
                    sources[origin & PRT_ORIGIN_KIND]);
    prt_append_site(&what, source);
    prt_cpu_add_effect(warp->block, &culprit, source, prt_text_string(&what));
    prt_text_free(&what);
}

void prt_cpu_use_shadow(prt_cpu_warp *warp, const prt_cpu_op *op, uint32_t shadow,
                        prt_cpu_use_kind use) {
    prt_cpu_marks *marks = &warp->frame->marks[shadow];
    PRT_EACH_OF(lane, marks->unset & warp->lanes.mask) {
        prt_cpu_report_unset(warp, op, lane, prt_cpu_unset_of(warp, op, shadow, lane).origin, use);
    }
    marks->unset &= ~warp->lanes.mask;
}

PRT_CPU_HANDLER(require_set) {
    prt_cpu_use_shadow(prt_cpu_warp_of(warp), op, op->with.words[0],
                       (prt_cpu_use_kind)op->with.words[1]);
}

/* ---- Rules ----------------------------------------------------------------------------------- */

/* One lane's sources: their values, and their unset bits. */
typedef struct inputs {
    uint64_t value[PRT_RULE_SOURCES], unset[PRT_RULE_SOURCES];
} inputs;

static uint64_t value_of(const prt_cpu_lanes *lanes, const prt_cpu_followed *from, unsigned lane) {
    if (!from->bits)
        return from->constant;
    const void *row = prt_cpu_at(lanes, from->row);
    if (from->bits == 1)
        return (*PRT_U32S(row) >> lane & 1) ^ from->is_inverted;
    return from->bits > 32 ? PRT_U64S(row)[lane] : PRT_U32S(row)[lane];
}

static uint64_t all_if(uint64_t bits) { return bits ? UINT64_MAX : 0; }
static uint64_t least(const inputs *in, unsigned i) { return in->value[i] & ~in->unset[i]; }
static uint64_t most(const inputs *in, unsigned i) { return in->value[i] | in->unset[i]; }

static uint64_t field(uint64_t bits, uint64_t shift, uint64_t width, bool is_signed) {
    bits = shift < 64 ? bits >> shift & prt_cpu_low_bits(width) : 0;
    return is_signed && width && width < 64 ? prt_cpu_extend_sign(bits, (unsigned)width) : bits;
}

/* The bits that could be either 0 or 1. */
static uint64_t through_table(uint8_t table, const inputs *in) {
    uint64_t may_be[2] = {0};
    for (unsigned row = 0; row < 8; row++) {
        uint64_t fits = UINT64_MAX;
        for (unsigned i = 0; i < 3; i++)
            fits &= row >> (2 - i) & 1 ? most(in, i) : ~least(in, i);
        may_be[table >> row & 1] |= fits;
    }
    return may_be[0] & may_be[1];
}

static uint64_t through_product(const inputs *in) {
    uint64_t bits = in->unset[2];
    for (unsigned i = 0; i < 2; i++)
        if (most(in, 1 - i))
            bits |= in->unset[i] << __builtin_ctzll(most(in, 1 - i));
    return bits | -bits;
}

static uint64_t through_permutation(const inputs *in) {
    uint64_t bytes = in->unset[1] << 32 | (uint32_t)in->unset[0], bits = 0;
    for (unsigned i = 0; i < 4; i++) {
        uint64_t choice = in->value[2] >> 4 * i, byte = bytes >> 8 * (choice & 7) & 0xFF;
        bits |= (choice & 8 ? all_if(byte & 0x80) & 0xFF : byte) << 8 * i;
    }
    return bits | all_if(in->unset[2] & 0xFFFF);
}

/* Whether unset bits could change the answer to `low < high`. */
static bool is_order_open(const prt_cpu_rule *rule, inputs in, unsigned low, unsigned high) {
    for (unsigned i = 0; i < 2; i++) {
        in.value[i] ^= (uint64_t)rule->is_signed << (rule->width - 1);
        in.value[i] &= prt_cpu_low_bits(rule->width);
    }
    return (least(&in, low) < most(&in, high)) != (most(&in, low) < least(&in, high));
}

static uint64_t spread(const prt_cpu_rule *rule, const inputs *in) {
    const uint64_t *unset = in->unset, *value = in->value, whole = prt_cpu_low_bits(rule->width);
    const uint64_t any = unset[0] | unset[1] | unset[2] | unset[3];
    const uint64_t pair = unset[1] << 32 | (uint32_t)unset[0];
    const uint32_t count = (uint32_t)value[1];
    const uint32_t turn = rule->clamps ? PRT_MIN((uint32_t)value[2], 32) : value[2] & 31;
    switch (rule->spread) {
    case PRT_SPREAD_ALL: return all_if(any);
    case PRT_SPREAD_HALVES: return (all_if(any & 0xFFFF) & 0xFFFF) | all_if(any >> 16) << 16;
    case PRT_SPREAD_PACK: {
        uint64_t bits = 0;
        for (unsigned i = 0; i < PRT_RULE_SOURCES && i * rule->width < 64; i++)
            bits |= (unset[i] & whole) << i * rule->width;
        return bits;
    }
    case PRT_SPREAD_FIELD: return field(unset[0], rule->shift, rule->width, rule->is_signed);
    case PRT_SPREAD_TABLE: return through_table(rule->table, in);
    case PRT_SPREAD_ADD: return any | ((least(in, 0) + least(in, 1)) ^ (most(in, 0) + most(in, 1)));
    case PRT_SPREAD_SUBTRACT:
        return any | ((least(in, 0) - most(in, 1)) ^ (most(in, 0) - least(in, 1)));
    case PRT_SPREAD_MULTIPLY: return through_product(in);
    case PRT_SPREAD_LEFT: return (count < 64 ? unset[0] << count : 0) | all_if(unset[1]);
    case PRT_SPREAD_RIGHT: {
        uint32_t shift = PRT_MIN(count, (uint32_t)rule->width - rule->is_signed);
        return field(unset[0], shift, rule->width - shift, rule->is_signed) | all_if(unset[1]);
    }
    case PRT_SPREAD_FUNNEL_LEFT: return pair << turn >> 32 | all_if(unset[2]);
    case PRT_SPREAD_FUNNEL_RIGHT: return pair >> turn | all_if(unset[2]);
    case PRT_SPREAD_PERMUTE: return through_permutation(in);
    case PRT_SPREAD_EXTRACT:
        return field(unset[0], count & 0xFF, value[2] & 0xFF, rule->is_signed) |
               all_if(unset[1] | unset[2]);
    case PRT_SPREAD_INSERT: {
        uint64_t at = value[2] & 0xFF,
                 taken = at < 64 ? prt_cpu_low_bits(value[3] & 0xFF) << at : 0;
        return (unset[0] << at % 64 & taken) | (unset[1] & ~taken) | all_if(unset[2] | unset[3]);
    }
    case PRT_SPREAD_SELECT:
        return unset[2] ? unset[0] | unset[1] | all_if((value[0] ^ value[1]) & whole)
                        : unset[!value[2]];
    case PRT_SPREAD_EQUAL: return !((value[0] ^ value[1]) & whole & ~any);
    case PRT_SPREAD_LESS: return is_order_open(rule, *in, 0, 1);
    case PRT_SPREAD_GREATER: return is_order_open(rule, *in, 1, 0);
    }
    return 0;
}

static bool only_moves_bits(prt_cpu_spreading how) {
    return how > PRT_SPREAD_HALVES && how < PRT_SPREAD_EQUAL &&
           (how < PRT_SPREAD_ADD || how > PRT_SPREAD_MULTIPLY);
}

__attribute__((noinline)) static void apply_rule(prt_cpu_warp *warp, const prt_cpu_op *op,
                                                 uint32_t lanes) {
    const prt_cpu_rule *rule = op->with.pointer;
    PRT_EACH_OF(lane, lanes) {
        inputs in;
        prt_cpu_origin origins[PRT_RULE_SOURCES], origin = 0;
        for (unsigned i = PRT_RULE_SOURCES; i-- > 0;) {
            const prt_cpu_followed *source = &rule->sources[i];
            prt_cpu_unset unset = prt_cpu_unset_of(warp, op, source->shadow, lane);
            in.value[i] = value_of(&warp->lanes, source, lane);
            in.unset[i] = unset.bits & prt_cpu_low_bits(source->bits);
            origins[i] = unset.origin;
            origin = unset.bits ? unset.origin : origin;
        }
        if (rule->spread == PRT_SPREAD_SELECT)
            origin = in.unset[2] ? origins[2] | PRT_COMPUTED : origins[!in.value[2]];
        /* An exclusive scan takes a lane's own value back out of its sum, as CUB's does. */
        if (rule->spread == PRT_SPREAD_SUBTRACT && !((origins[0] ^ origins[1]) & ~PRT_COMPUTED))
            in.unset[0] = in.unset[1] = 0;
        origin |= only_moves_bits(rule->spread) ? 0 : PRT_COMPUTED;
        prt_cpu_put_unset(warp, &rule->result, lane, (prt_cpu_unset){spread(rule, &in), origin});
    }
}

PRT_CPU_HANDLER(follow_rule) {
    const prt_cpu_rule *rule = op->with.pointer;
    prt_cpu_marks *marks = prt_cpu_warp_of(warp)->frame->marks;
    uint32_t unset = 0;
    for (unsigned i = 0; i < PRT_RULE_SOURCES; i++)
        unset |= marks[rule->sources[i].shadow].unset;
    marks[rule->result.shadow].unset &= ~warp->mask | unset;
    if (unset & warp->mask)
        apply_rule(prt_cpu_warp_of(warp), op, unset & warp->mask);
}

/* ---- Shuffles -------------------------------------------------------------------------------- */

PRT_CPU_HANDLER(offer_unset) {
    const prt_cpu_rule *rule = op->with.pointer;
    prt_cpu_warp *self = prt_cpu_warp_of(warp);
    prt_cpu_shuffled *shuffled = &self->shuffled;
    uint32_t shadow = rule->sources[0].shadow,
             unset = self->frame->marks[shadow].unset & warp->mask;
    shuffled->offering = (shuffled->offering & ~warp->mask) | unset;
    PRT_EACH_OF(lane, unset) shuffled->offered[lane] = prt_cpu_unset_of(self, op, shadow, lane);
    PRT_EACH_OF(lane, warp->mask) {
        shuffled->members[lane] = (uint32_t)value_of(warp, &rule->sources[1], lane) | 1U << lane;
    }
}

/* An origin with no site gets that of the op that collects it. */
void prt_cpu_note_shuffle(prt_cpu_warp *warp, const int32_t sources[PRT_LANES], uint32_t team) {
    prt_cpu_shuffled *shuffled = &warp->shuffled;
    shuffled->getting &= ~team;
    PRT_EACH_OF(lane, team) {
        uint32_t source = 1U << sources[lane];
        if (!(source & team & shuffled->members[lane]))
            shuffled->got[lane] = (prt_cpu_unset){
                UINT32_MAX, source & warp->live ? PRT_FROM_OTHER_LANE : PRT_FROM_EXITED_LANE};
        else if (source & shuffled->offering)
            shuffled->got[lane] = shuffled->offered[sources[lane]];
        else
            continue;
        shuffled->getting |= 1U << lane;
    }
}

PRT_CPU_HANDLER(collect_unset) {
    const prt_cpu_rule *rule = op->with.pointer;
    prt_cpu_warp *self = prt_cpu_warp_of(warp);
    self->frame->marks[rule->result.shadow].unset &= ~warp->mask;
    PRT_EACH_OF(lane, self->shuffled.getting & warp->mask) {
        prt_cpu_unset got = self->shuffled.got[lane];
        if (got.origin <= PRT_ORIGIN_KIND)
            got.origin = prt_cpu_origin_at(self, op, (unsigned)got.origin) | PRT_COMPUTED;
        prt_cpu_put_unset(self, &rule->result, lane, got);
    }
}

const prt_cpu_handler *const prt_cpu_follow_rule = &follow_rule;
const prt_cpu_handler *const prt_cpu_offer_unset = &offer_unset;
const prt_cpu_handler *const prt_cpu_collect_unset = &collect_unset;
const prt_cpu_handler *const prt_cpu_require_set = &require_set;
