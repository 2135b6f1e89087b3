/* atom, red and fences. They are the host's own, so they hold across workers. */
#include "cpu/interpret/atomics.h"

#include "cpu/check/races.h"
#include "cpu/interpret/instructions.h"
#include "cpu/machine/access.h"

#include <math.h>

enum { MAX_ELEMENTS = 8, MAX_BYTES = 16 };

typedef struct update {
    prt_cpu_reduction is;
    prt_ptx_space space;
    unsigned mode;
    /* Of a vector, or of 128 bits as two halves: */
    uint32_t count;
    bool is_whole;
    prt_cpu_row olds[MAX_ELEMENTS], operands[MAX_ELEMENTS];
} update;

/* ---- Floating point -------------------------------------------------------------------------- */

static uint32_t flushed(uint32_t bits) { return bits & 0x7F800000 ? bits : bits & 0x80000000; }

static uint32_t add_f32(uint32_t a, uint32_t b, bool flushes) {
    float x, y;
    a = flushes ? flushed(a) : a;
    b = flushes ? flushed(b) : b;
    memcpy(&x, &a, sizeof x);
    memcpy(&y, &b, sizeof y);
    x += y;
    memcpy(&a, &x, sizeof a);
    return isnan(x) ? 0x7FFFFFFF : flushes ? flushed(a) : a;
}

static uint64_t add_f64(uint64_t a, uint64_t b, bool keeps_nan) {
    double x, y;
    memcpy(&x, &a, sizeof x);
    memcpy(&y, &b, sizeof y);
    if (keeps_nan && (isnan(x) || isnan(y)))
        return isnan(y) ? b : a;
    x += y;
    memcpy(&a, &x, sizeof a);
    return a;
}

/* For f16 and bf16, which differ in how many of 15 bits are the fraction. */
static double from_short(uint32_t bits, int fraction) {
    int top = 0x7FFF >> fraction, exponent = (int)(bits & 0x7FFF) >> fraction;
    uint32_t digits = bits & ((1U << fraction) - 1);
    double value = digits ? NAN : INFINITY;
    if (exponent < top)
        value = ldexp(digits | (uint32_t)(exponent > 0) << fraction,
                      PRT_MAX(exponent, 1) - top / 2 - fraction);
    return bits & 0x8000 ? -value : value;
}

/* A double has over twice the digits, so rounding the sum twice does no harm. */
static uint32_t add_short(uint32_t a, uint32_t b, int fraction) {
    double sum = from_short(a, fraction) + from_short(b, fraction);
    int top = 0x7FFF >> fraction, bias = top / 2;
    uint32_t infinity = (uint32_t)top << fraction, bits = infinity;
    if (isnan(sum))
        return 0x7FFF;
    if (isfinite(sum)) {
        int exponent = sum == 0 ? 1 - bias : PRT_MAX(ilogb(sum), 1 - bias);
        bits = ((uint32_t)(exponent + bias - 1) << fraction) +
               (uint32_t)nearbyint(ldexp(fabs(sum), fraction - exponent));
    }
    return (signbit(sum) ? 0x8000 : 0) | PRT_MIN(bits, infinity);
}

/* A NaN counts as no value, and -0 is less than +0. */
static uint32_t pick_short(uint32_t a, uint32_t b, int fraction, bool wants_larger) {
    double x = from_short(a, fraction), y = from_short(b, fraction);
    if (isnan(x) || isnan(y))
        return !isnan(x) ? a : !isnan(y) ? b : 0x7FFF;
    bool is_less = x == y ? a > b : x < y;
    return is_less == wants_larger ? b : a;
}

static uint32_t apply_to_short(prt_cpu_operation operation, uint16_t a, uint16_t b, int fraction) {
    return operation == PRT_ATOMIC_ADD ? add_short(a, b, fraction)
                                       : pick_short(a, b, fraction, operation == PRT_ATOMIC_MAX);
}

static uint64_t apply_to_float(const prt_cpu_reduction *u, uint64_t a, uint64_t b) {
    if (u->type == PRT_F32)
        return add_f32((uint32_t)a, (uint32_t)b, u->flushes);
    if (u->type == PRT_F64)
        return add_f64(a, b, u->keeps_nan);
    int fraction = u->type == PRT_F16 || u->type == PRT_F16X2 ? 10 : 7;
    uint32_t result = apply_to_short(u->operation, (uint16_t)a, (uint16_t)b, fraction);
    if (prt_ptx_types[u->type].bits == 32)
        result |= apply_to_short(u->operation, (uint16_t)(a >> 16), (uint16_t)(b >> 16), fraction)
                  << 16;
    return result;
}

/* ---- Updating -------------------------------------------------------------------------------- */

static uint64_t apply(const prt_cpu_reduction *u, uint64_t old, uint64_t b, uint64_t c) {
    const prt_ptx_type_info *info = &prt_ptx_types[u->type];
    if (info->kind == 'f')
        return apply_to_float(u, old, b);
    uint64_t sign = info->kind == 's' ? UINT64_C(1) << (info->bits - 1) : 0;
    switch (u->operation) {
    case PRT_ATOMIC_ADD: return old + b;
    case PRT_ATOMIC_AND: return old & b;
    case PRT_ATOMIC_OR: return old | b;
    case PRT_ATOMIC_XOR: return old ^ b;
    case PRT_ATOMIC_EXCH: return b;
    case PRT_ATOMIC_CAS: return old == b ? c : old;
    case PRT_ATOMIC_INC: return old >= b ? 0 : old + 1;
    case PRT_ATOMIC_DEC: return old == 0 || old > b ? b : old - 1;
    case PRT_ATOMIC_MIN: return (old ^ sign) < (b ^ sign) ? old : b;
    default: return (old ^ sign) > (b ^ sign) ? old : b;
    }
}

static uint64_t load(const void *data, uint32_t size) {
    if (size == 2)
        return __atomic_load_n((const uint16_t *)data, __ATOMIC_SEQ_CST);
    return size == 4 ? __atomic_load_n(PRT_U32S(data), __ATOMIC_SEQ_CST)
                     : __atomic_load_n(PRT_U64S(data), __ATOMIC_SEQ_CST);
}

static bool replace(void *data, uint32_t size, uint64_t old, uint64_t new) {
    if (size == 2)
        return __sync_bool_compare_and_swap((uint16_t *)data, (uint16_t)old, (uint16_t) new);
    return size == 4 ? __sync_bool_compare_and_swap(PRT_U32S(data), (uint32_t)old, (uint32_t) new)
                     : __sync_bool_compare_and_swap(PRT_U64S(data), old, new);
}

/* Gives the old value, and sets *is_same if that is the new one too. */
static uint64_t update_one(const prt_cpu_reduction *u, void *data, uint64_t b, uint64_t c,
                           bool *is_same) {
    uint32_t size = prt_ptx_types[u->type].bits / 8;
    uint64_t old, new;
    do {
        old = load(data, size);
        new = apply(u, old, b, c);
    } while (new != old && !replace(data, size, old, new));
    *is_same |= new == old;
    return old;
}

void prt_cpu_reduce(const prt_cpu_reduction *reduction, char *to, const char *from, size_t size) {
    size_t element = prt_ptx_types[reduction->type].bits / 8;
    bool is_same = false;
    for (size_t at = 0; at < size; at += element) {
        uint64_t operand = 0;
        memcpy(&operand, from + at, element);
        update_one(reduction, to + at, operand, 0, &is_same);
    }
}

static uint64_t lane_of(const void *row, unsigned lane, uint32_t size) {
    return size == 8 ? PRT_U64S(row)[lane] : PRT_U32S(row)[lane] & (UINT32_MAX >> (32 - 8 * size));
}

static void set_lane(void *row, unsigned lane, uint32_t size, uint64_t value) {
    if (size == 8)
        PRT_U64S(row)[lane] = value;
    else
        PRT_U32S(row)[lane] = (uint32_t)value;
}

PRT_CPU_HANDLER(atomic_update) {
    const update *u = op->with.pointer;
    prt_cpu_warp *self = prt_cpu_warp_of(warp);
    prt_cpu_reduction how = u->is;
    uint32_t size = prt_ptx_types[how.type].bits / 8;
    prt_cpu_request request = {u->space, size, size, u->mode, NULL};
    bool changed_nothing = false;
    uint64_t seen = 0;
    PRT_EACH_OF(lane, warp->mask) {
        uint64_t address = PRT_U64S(a)[lane];
        char *data = prt_cpu_reach(self, op, lane, address, &request);
        if (!data)
            return;
        prt_ptx_space space = u->space == PRT_PTX_GENERIC ? prt_cpu_space_of(address) : u->space;
        how.flushes = space == PRT_PTX_GLOBAL;
        uint64_t old = update_one(&how, data, lane_of(b, lane, size), lane_of(c, lane, size),
                                  &changed_nothing);
        seen = seen * 31 + address + old;
        set_lane(d, lane, size, old);
    }
    if (changed_nothing && how.operation >= PRT_ATOMIC_EXCH)
        prt_cpu_poll(self, true);
    else if (changed_nothing)
        prt_cpu_poll_value(self, op, seen);
}

__extension__ typedef unsigned __int128 whole;

/* `values` are halves: of the operand, and of a second one for a comparison. The old value replaces
 * the first two. True if nothing changed. */
static bool update_whole(bool compares, whole *data, uint64_t values[4]) {
    whole b = (whole)values[1] << 64 | values[0], c = (whole)values[3] << 64 | values[2];
    whole guess, old = b, new = compares ? c : b;
    do {
        guess = old;
        old = __sync_val_compare_and_swap(data, guess, new);
    } while (!compares && old != guess);
    values[0] = (uint64_t)old;
    values[1] = (uint64_t)(old >> 64);
    return old != guess || old == new;
}

/* A vector is atomic only in each element. */
PRT_CPU_HANDLER(wide_update) {
    const update *u = op->with.pointer;
    prt_cpu_warp *self = prt_cpu_warp_of(warp);
    uint32_t size = prt_ptx_types[u->is.type].bits / 8;
    prt_cpu_request request = {u->space, size * u->count, size * u->count, u->mode, NULL};
    bool compares = u->is.operation == PRT_ATOMIC_CAS, changed_nothing = false;
    PRT_EACH_OF(lane, warp->mask) {
        char *data = prt_cpu_reach(self, op, lane, PRT_U64S(a)[lane], &request);
        if (!data)
            return;
        uint64_t values[MAX_ELEMENTS] = {0};
        for (uint32_t i = 0; i < u->count << compares; i++)
            values[i] = lane_of(prt_cpu_at(warp, u->operands[i]), lane, size);
        if (u->is_whole)
            changed_nothing |= update_whole(compares, (whole *)data, values);
        for (size_t i = 0; i < u->count; i++) {
            if (!u->is_whole)
                values[i] = update_one(&u->is, data + i * size, values[i], 0, &changed_nothing);
            set_lane(prt_cpu_at(warp, u->olds[i]), lane, size, values[i]);
        }
    }
    if (changed_nothing)
        prt_cpu_poll(self, u->is_whole);
}

/* ---- Decoding -------------------------------------------------------------------------------- */

bool prt_cpu_can_reduce(const prt_cpu_reduction *reduction) {
    prt_ptx_type type = reduction->type;
    prt_cpu_operation operation = reduction->operation;
    if (type >= PRT_F16 && type <= PRT_BF16X2)
        return operation == PRT_ATOMIC_ADD || operation == PRT_ATOMIC_MIN ||
               operation == PRT_ATOMIC_MAX;
    if (type == PRT_F32 || type == PRT_F64)
        return operation == PRT_ATOMIC_ADD;
    if (operation == PRT_ATOMIC_INC || operation == PRT_ATOMIC_DEC)
        return type == PRT_U32;
    return type <= PRT_S64 && prt_ptx_types[type].bits >= 32 &&
           (type != PRT_S64 || operation != PRT_ATOMIC_ADD);
}

static bool is_defined(const update *u) {
    const prt_ptx_type_info *info = &prt_ptx_types[u->is.type];
    if (u->is_whole)
        return u->is.operation >= PRT_ATOMIC_EXCH;
    if (u->count > 1)
        return info->kind == 'f' && info->bits < 64 && info->bits / 8 * u->count <= MAX_BYTES &&
               u->space != PRT_PTX_SHARED && prt_cpu_can_reduce(&u->is);
    if (info->kind == 'f')
        return u->is.operation == PRT_ATOMIC_ADD && prt_cpu_can_reduce(&u->is);
    return u->is.type <= PRT_S64 &&
           (info->bits >= 32 || (info->bits == 16 && u->is.operation == PRT_ATOMIC_CAS));
}

static void take_update(prt_cpu_decoder *decoder, update *u) {
    int which = prt_cpu_take_one(decoder, PRT_REDUCTIONS " exch cas");
    u->is.operation = (prt_cpu_operation)PRT_MAX(which, 0);
    u->is.flushes = true;
    u->is_whole = prt_cpu_take(decoder, "b128");
    u->is.type = u->is_whole ? PRT_B64 : prt_cpu_take_type(decoder);
    u->count = u->is_whole ? 2 : 1U << (1 + prt_cpu_take_one(decoder, "v2 v4 v8"));
    u->space = prt_cpu_take_space(decoder);
    u->mode =
        prt_cpu_take_ordering(decoder) | PRT_ACCESS_STRONG | PRT_ACCESS_WRITE | PRT_ACCESS_READ;
    if (u->is.operation >= PRT_ATOMIC_EXCH)
        u->mode |= PRT_ACCESS_SWAPS;
    if (u->is.operation == PRT_ATOMIC_CAS)
        u->mode |= PRT_ACCESS_COMPARES;
    prt_cpu_take(decoder, "noftz");
    if (which < 0 || !is_defined(u) || u->space > PRT_PTX_SHARED)
        prt_cpu_refuse(decoder, NULL);
}

static const prt_ptx_operand *take_element(prt_cpu_decoder *decoder, uint32_t index, uint32_t i,
                                           uint32_t count) {
    const prt_ptx_operand *vector = prt_cpu_operand_at(decoder, index);
    if (vector->kind == PRT_OPERAND_SINK)
        return vector;
    if (vector->count > count)
        prt_cpu_invalid(decoder, "a vector has too many elements");
    return prt_cpu_item(decoder, vector, i);
}

/* A variant of true is atom, which gives the old value. */
PRT_CPU_DECODER(prt_cpu_decode_atom) {
    update u = {0};
    take_update(decoder, &u);
    uint32_t first = (uint32_t)variant + 1, sources = 1 + (u.is.operation == PRT_ATOMIC_CAS);
    if (decoder->status != PTXRT_OK)
        return;

    prt_cpu_row address = prt_cpu_address(decoder, prt_cpu_operand_at(decoder, first - 1), u.space);
    for (uint32_t i = 0; i < sources * u.count; i++)
        u.operands[i] = prt_cpu_source(
            decoder, take_element(decoder, first + i / u.count, i % u.count, u.count), u.is.type);
    prt_cpu_take_cache_hints(decoder, first + sources);
    for (uint32_t i = 0; i < u.count; i++)
        u.olds[i] = variant
                        ? prt_cpu_target(decoder, take_element(decoder, 0, i, u.count), u.is.type)
                        : prt_cpu_temporary(decoder);
    const void *kept = prt_cpu_keep(decoder, &u, sizeof u);
    prt_cpu_op *op = u.count > 1
                         ? prt_cpu_emit_access(decoder, &wide_update, PRT_NO_TYPE, 0, address, 0, 0)
                         : prt_cpu_emit_access(decoder, &atomic_update, u.is.type, u.olds[0],
                                               address, u.operands[0], u.operands[sources - 1]);
    op->with.pointer = kept;
}

/* ---- Fences ---------------------------------------------------------------------------------- */

/* with.words: its PRT_ACCESS_ bits. */
PRT_CPU_HANDLER(fence) {
    prt_cpu_warp *self = prt_cpu_warp_of(warp);
    atomic_thread_fence(memory_order_seq_cst);
    prt_cpu_poll(self, false); /* a fence lets a loop spin on a plain load */
    if (self->block->races)
        prt_cpu_races_fence(self, op->with.words[0]);
}

/* Only one worker ever reaches a block's shared memory. */
PRT_CPU_HANDLER(note_fence) {
    if (prt_cpu_warp_of(warp)->block->races)
        prt_cpu_races_fence(prt_cpu_warp_of(warp), op->with.words[0]);
}

PRT_CPU_DECODER(prt_cpu_decode_fence) {
    unsigned mode = prt_cpu_take_ordering(decoder);
    prt_cpu_take_one(decoder, "sc gl");
    bool is_restricted =
        prt_cpu_take_one(
            decoder, "mbarrier_init sync_restrict::shared::cta sync_restrict::shared::cluster") >=
        0;
    int proxy = prt_cpu_take(decoder, "proxy")
                    ? prt_cpu_take_one(decoder, "alias async async::generic tensormap::generic")
                    : -1;
    if (proxy == 1)
        prt_cpu_take_space(decoder);
    for (uint32_t i = 0; proxy == 3 && i < PRT_MIN(statement->operand_count, 2); i++)
        prt_cpu_operand_at(decoder, i); /* a tensor map, and its size */

    /* Copies are done by the thread that asks for them, so their proxies need no fence. */
    if (proxy <= 0)
        prt_cpu_emit(decoder, is_restricted ? &note_fence : &fence, PRT_NO_TYPE, 0, 0, 0, 0)
            ->with.words[0] = mode;
}
