/* Comparisons and selections. */
#include "cpu/interpret/values/fast_float.h"
#include "cpu/interpret/values/soft_float.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define PLAIN_TYPES (PRT_BIT_TYPES | PRT_INTEGER_TYPES | PRT_FULL_FLOAT_TYPES)

/* ---- Comparing ------------------------------------------------------------------------------- */

/* A bit for each lane, whose truth is 0 or all ones. */
PRT_INLINE uint32_t bits_baseline(const uint32_t *truths) {
    uint32_t bits = 0;
    PRT_EACH_LANE(lane) bits |= truths[lane] & prt_cpu_lane_bit[lane];
    return bits;
}

PRT_AVX2 PRT_INLINE uint32_t bits_avx2(const uint32_t *truths) {
#ifdef __x86_64__
    const __m256i *words = (const __m256i *)truths;
    __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(words[0], words[1]),
                                       _mm256_packs_epi32(words[2], words[3]));
    __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    return (uint32_t)_mm256_movemask_epi8(_mm256_permutevar8x32_epi32(bytes, order));
#else
    return bits_baseline(truths);
#endif
}

/* words[0] inverts the result. */
#define COMPARE_ON(target, name, bits, T, condition)                                               \
    target PRT_INLINE void name##_body(PRT_CPU_PARAMETERS) {                                       \
        _Alignas(32) uint32_t truths[PRT_LANES];                                                   \
        PRT_EACH_LANE(lane) {                                                                      \
            T x = ((const T *)a)[lane], y = ((const T *)b)[lane];                                  \
            truths[lane] = -(uint32_t)(condition);                                                 \
        }                                                                                          \
        *(uint32_t *)d = bits(truths) ^ op->with.words[0];                                         \
    }                                                                                              \
    target PRT_CPU_FOR_GANG(name, name##_body)

#define COMPARISON(name, T, condition)                                                             \
    COMPARE_ON(, name##_baseline, bits_baseline, T, condition)                                     \
    COMPARE_ON(PRT_AVX2, name##_avx2, bits_avx2, T, condition)                                     \
    static const prt_cpu_handler name = {name##_baseline, name##_avx2};
COMPARISON(equal_32, uint32_t, x == y)
COMPARISON(equal_64, uint64_t, x == y)
COMPARISON(less_u32, uint32_t, x < y)
COMPARISON(less_s32, int32_t, x < y)
COMPARISON(less_u64, uint64_t, x < y)
COMPARISON(less_s64, int64_t, x < y)
COMPARISON(equal_f32, float, x == y)
COMPARISON(less_f32, float, x < y)
COMPARISON(at_most_f32, float, x <= y)
COMPARISON(apart_f32, float, (x < y) | (x > y))
COMPARISON(unordered_f32, float, isunordered(x, y) != 0)
COMPARISON(equal_f64, double, x == y)
COMPARISON(less_f64, double, x < y)
COMPARISON(at_most_f64, double, x <= y)
COMPARISON(apart_f64, double, (x < y) | (x > y))
COMPARISON(unordered_f64, double, isunordered(x, y) != 0)

/* Every test is one of five relations, perhaps with its operands swapped or its result inverted. */
enum { EQUAL, LESS, AT_MOST, APART, UNORDERED };

typedef struct test {
    uint8_t relation;
    bool swap, invert;
} test;

static test take_test(prt_cpu_decoder *decoder, prt_ptx_type type) {
    static const test of_floats[] = {
        {EQUAL, 0, 0},   {APART, 0, 0}, {LESS, 0, 0},      {AT_MOST, 0, 0},   {LESS, 1, 0},
        {AT_MOST, 1, 0}, {APART, 0, 1}, {EQUAL, 0, 1},     {AT_MOST, 1, 1},   {LESS, 1, 1},
        {AT_MOST, 0, 1}, {LESS, 0, 1},  {UNORDERED, 0, 1}, {UNORDERED, 0, 0},
    };
    static const test of_integers[] = {
        {EQUAL, 0, 0}, {EQUAL, 0, 1}, {LESS, 0, 0}, {LESS, 1, 1}, {LESS, 1, 0},
        {LESS, 0, 1},  {LESS, 0, 0},  {LESS, 1, 1}, {LESS, 1, 0}, {LESS, 0, 1},
    };
    if (prt_cpu_among(type, PRT_FLOAT_TYPES))
        return of_floats[prt_cpu_take_required(
            decoder, "eq ne lt le gt ge equ neu ltu leu gtu geu num nan")];
    return of_integers[prt_cpu_take_required(
        decoder, prt_cpu_signed(type) ? "eq ne lt le gt ge" : "eq ne lt le gt ge lo ls hi hs")];
}

static const prt_cpu_handler *relation_handler(prt_ptx_type type, unsigned relation) {
    static const prt_cpu_handler *const floats[2][5] = {
        {&equal_f32, &less_f32, &at_most_f32, &apart_f32, &unordered_f32},
        {&equal_f64, &less_f64, &at_most_f64, &apart_f64, &unordered_f64},
    };
    static const prt_cpu_handler *const integers[2][3] = {{&equal_32, &less_u32, &less_s32},
                                                          {&equal_64, &less_u64, &less_s64}};
    bool wide = prt_cpu_width(type) == 64;
    if (prt_cpu_among(type, PRT_FLOAT_TYPES))
        return floats[wide][relation];
    return integers[wide][relation == EQUAL ? 0 : 1 + prt_cpu_signed(type)];
}

/* What setp and set have in common: a test of operands 1 and 2, joined with operand 3. */
typedef struct comparison {
    prt_ptx_type type;
    test test;
    bool ftz;
    int join; /* and, or, xor; or -1 */
} comparison;

static comparison take_comparison(prt_cpu_decoder *decoder) {
    comparison result = {.type = prt_cpu_take_type_of(decoder, PLAIN_TYPES | PRT_HALF_TYPES)};
    result.test = take_test(decoder, result.type);
    result.ftz = prt_cpu_take_ftz(decoder, result.type);
    result.join = prt_cpu_take_one(decoder, "and or xor");
    return result;
}

static prt_cpu_row compared(prt_cpu_decoder *decoder, const comparison *how, uint32_t index,
                            unsigned half) {
    if (how->type == PRT_F64 || !prt_cpu_among(how->type, PRT_FLOAT_TYPES))
        return prt_cpu_in_extended(decoder, index, how->type);
    return prt_cpu_as_f32(decoder, prt_cpu_in(decoder, index, how->type), how->type, half,
                          how->ftz);
}

/* Into `target`, or into a temporary if that is NULL. */
static prt_cpu_row emit_test(prt_cpu_decoder *decoder, const comparison *how, unsigned half,
                             const prt_ptx_operand *target) {
    prt_cpu_row a = compared(decoder, how, 1 + how->test.swap, half);
    prt_cpu_row b = compared(decoder, how, 2 - how->test.swap, half);
    prt_cpu_row d = target ? prt_cpu_target(decoder, target, PRT_PRED) : prt_cpu_temporary(decoder);
    prt_cpu_emit(decoder, relation_handler(how->type, how->test.relation), PRT_PRED, d, a, b, 0)
        ->with.words[0] = how->test.invert ? PRT_ALL_LANES : 0;
    return d;
}

static uint32_t joined(uint32_t join, uint32_t x, uint32_t y) {
    return join == 0 ? x & y : join == 1 ? x | y : x ^ y;
}

/* Joins a with c into d, and b with c into the row words[0]. words[1] inverts b. */
PRT_CPU_HANDLER(join_both) {
    const uint32_t *with = op->with.words, other = *(const uint32_t *)c;
    uint32_t first = joined(with[2], *(const uint32_t *)a, other);
    prt_cpu_put_predicate(warp, with[0], joined(with[2], *(const uint32_t *)b ^ with[1], other));
    *(uint32_t *)d = first;
}

/* The second result is the upper half's for a packed type, and otherwise the first's opposite. */
static void emit_both(prt_cpu_decoder *decoder, const comparison *how, prt_cpu_row p,
                      prt_cpu_row q) {
    bool packed = prt_cpu_element(how->type) != how->type;
    prt_cpu_row first = emit_test(decoder, how, 0, NULL);
    prt_cpu_row second = packed ? emit_test(decoder, how, 1, NULL) : first;
    prt_cpu_row other =
        how->join < 0 ? prt_cpu_constant(decoder, 1, PRT_PRED) : prt_cpu_in(decoder, 3, PRT_PRED);
    prt_cpu_op *op = prt_cpu_emit(decoder, &join_both, PRT_PRED, p, first, second, other);
    op->with.words[0] = q;
    op->with.words[1] = packed ? 0 : PRT_ALL_LANES;
    op->with.words[2] = how->join < 0 ? 0 : (uint32_t)how->join;
}

PRT_DECODER(setp) {
    comparison how = take_comparison(decoder);
    const prt_ptx_operand *target = prt_cpu_operand_at(decoder, 0);
    bool pair = target->kind == PRT_OPERAND_PAIR;
    if (!pair && how.join < 0) {
        emit_test(decoder, &how, 0, target);
        return;
    }
    prt_cpu_row p = prt_cpu_target(decoder, prt_cpu_item(decoder, target, 0), PRT_PRED);
    prt_cpu_row q = pair ? prt_cpu_target(decoder, prt_cpu_item(decoder, target, 1), PRT_PRED)
                         : prt_cpu_temporary(decoder);
    emit_both(decoder, &how, p, q);
}

/* words[0] where the predicate a holds, with words[1] where b does. */
PRT_CPU_VECTOR_HANDLER(spread) {
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    uint32_t low = op->with.words[0], high = op->with.words[1];
    PRT_EACH_LANE(lane) {
        uint32_t bit = prt_cpu_lane_bit[lane];
        ((uint32_t *)d)[lane] = (first & bit ? low : 0) | (second & bit ? high : 0);
    }
}

PRT_DECODER(set) {
    prt_ptx_type type = prt_cpu_take_type_of(decoder, (PRT_INTEGER_TYPES | PRT_FLOAT_TYPES) &
                                                          ~(PRT_LONG_TYPES | PRT_SET(F64)));
    comparison how = take_comparison(decoder);
    /* With an f16 result, the modifier is allowed whatever is compared. */
    if (type == PRT_F16)
        prt_cpu_take(decoder, "ftz");
    prt_cpu_row p = prt_cpu_temporary(decoder), q = prt_cpu_temporary(decoder);
    emit_both(decoder, &how, p, q);
    bool packed = prt_cpu_element(how.type) != how.type;
    uint32_t truth = prt_cpu_among(type, PRT_FLOAT_TYPES)
                         ? prt_float_formats[prt_cpu_element(type)].one
                     : packed || type == PRT_U16 ? 0xffff
                                                 : UINT32_MAX;
    prt_cpu_op *op = prt_cpu_emit(decoder, &spread, type, prt_cpu_out(decoder, 0, type), p, q, 0);
    op->with.words[0] = truth;
    op->with.words[1] = packed ? truth << 16 : 0;
}

static uint64_t classify(const prt_form *form, const uint64_t *sources) {
    const prt_float_format *format = &prt_float_formats[form->type];
    uint64_t magnitude = sources[0] & ~format->sign;
    bool finite = magnitude<format->infinity, nan = magnitude> format->infinity;
    bool subnormal = magnitude && !(magnitude & format->infinity);
    const bool answers[] = {finite, !finite && !nan, !nan, nan, finite && !subnormal, subnormal};
    return answers[form->mode];
}

PRT_DECODER(testp) {
    prt_form form = {.type = prt_cpu_take_type_of(decoder, PRT_FULL_FLOAT_TYPES)};
    form.mode =
        prt_cpu_take_required(decoder, "finite infinite number notanumber normal subnormal");
    prt_cpu_emit_scalar(decoder, classify, form, PRT_TYPES(PRT_PRED, form.type));
}

/* ---- Selecting ------------------------------------------------------------------------------- */

#define SELECTION(name, T)                                                                         \
    PRT_CPU_VECTOR_HANDLER(name) {                                                                 \
        uint32_t chosen = *(const uint32_t *)c;                                                    \
        PRT_EACH_LANE(lane) {                                                                      \
            T x = ((const T *)a)[lane], y = ((const T *)b)[lane];                                  \
            ((T *)d)[lane] = chosen & prt_cpu_lane_bit[lane] ? x : y;                              \
        }                                                                                          \
    }
SELECTION(select_32, uint32_t)
SELECTION(select_64, uint64_t)

static void emit_selection(prt_cpu_decoder *decoder, prt_ptx_type type, prt_cpu_row predicate) {
    prt_cpu_row a = prt_cpu_in(decoder, 1, type), b = prt_cpu_in(decoder, 2, type);
    prt_cpu_emit(decoder, prt_cpu_width(type) == 64 ? &select_64 : &select_32, type,
                 prt_cpu_out(decoder, 0, type), a, b, predicate);
}

PRT_DECODER(selp) {
    prt_ptx_type type = prt_cpu_take_type_of(decoder, PLAIN_TYPES);
    emit_selection(decoder, type, prt_cpu_in(decoder, 3, PRT_PRED));
}

PRT_DECODER(slct) {
    prt_ptx_type type = prt_cpu_take_type_of(decoder, PLAIN_TYPES);
    comparison how = {.type = prt_cpu_take_type_of(decoder, PRT_SET(S32) | PRT_SET(F32))};
    how.ftz = prt_cpu_take_ftz(decoder, how.type);
    prt_cpu_row value = compared(decoder, &how, 3, 0),
                zero = prt_cpu_constant(decoder, 0, how.type);
    prt_cpu_op *op = how.type == PRT_F32
                         ? prt_cpu_emit_step(decoder, &at_most_f32, PRT_PRED, zero, value)
                         : prt_cpu_emit_step(decoder, &less_s32, PRT_PRED, value, zero);
    op->with.words[0] = how.type == PRT_F32 ? 0 : PRT_ALL_LANES;
    emit_selection(decoder, type, op->d);
}
