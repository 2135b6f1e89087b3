/* Float sums, products, extremes and signs. */
#include "cpu/interpret/tensor_map.h"
#include "cpu/interpret/values/fast_float.h"
#include "cpu/interpret/values/soft_float.h"

/* ---- Any form, a lane at a time -------------------------------------------------------------- */

/* An f64 result keeps the payload of a NaN that went in. */
PRT_INLINE double nan_of(double x, double y, double z) {
    double first = isnan(y) ? y : isnan(z) ? z : isnan(x) ? x : prt_f64(0xfff8000000000000);
    return prt_f64(prt_f64_bits(first) | PRT_F64_QUIET_BIT);
}

uint64_t prt_float_arithmetic(const prt_form *form, const uint64_t *sources) {
    prt_real a = prt_float_source(form, sources[0]), b = prt_float_source(form, sources[1]), c;
    if (form->variant == PRT_OP_MAD) {
        c = prt_float_source(form, sources[2]);
    } else if (form->variant == PRT_OP_MUL) {
        c = (prt_real){.negative = a.negative != b.negative};
    } else {
        c = b;
        c.negative ^= form->variant == PRT_OP_SUB;
        b = (prt_real){.significand = 1};
    }
    prt_real result = prt_real_fma(a, b, c, form->rounding);
    if (result.nan && form->type == PRT_F64)
        return prt_f64_bits(nan_of(prt_f64(sources[0]), prt_f64(sources[1]), prt_f64(sources[2])));
    return prt_float_result(form, result);
}

/* fma.oob, which gives 0 if a factor is a tile's fill from outside its tensor. */
static uint64_t fma_unless_fill(const prt_form *form, const uint64_t *sources) {
    bool has_fill = (uint16_t)sources[0] == PRT_NAN_FILL || (uint16_t)sources[1] == PRT_NAN_FILL;
    return has_fill ? 0 : prt_float_arithmetic(form, sources);
}

static uint64_t pair_arithmetic(const prt_form *form, const uint64_t *sources) {
    prt_form single = *form;
    single.type = PRT_F32;
    const uint64_t highs[] = {sources[0] >> 32, sources[1] >> 32, sources[2] >> 32};
    return prt_float_arithmetic(&single, highs) << 32 | prt_float_arithmetic(&single, sources);
}

static uint64_t extreme(const prt_form *form, const uint64_t *sources) {
    const prt_float_format *format = &prt_float_formats[form->type];
    uint64_t x = form->ftz ? prt_float_flush(form->type, sources[0]) : sources[0];
    uint64_t y = form->ftz ? prt_float_flush(form->type, sources[1]) : sources[1];
    bool x_nan = prt_float_is_nan(form->type, x), y_nan = prt_float_is_nan(form->type, y);
    if (form->nan ? x_nan || y_nan : x_nan && y_nan)
        return format->nan;
    uint64_t sign = form->xorsign ? (x ^ y) & format->sign : 0;
    if (form->xorsign) {
        x &= ~format->sign;
        y &= ~format->sign;
    }
    bool less = (x | y) & format->sign ? x > y : x < y;
    return sign | (y_nan || (!x_nan && less == (form->variant == PRT_OP_MIN)) ? x : y);
}

/* `mode` is set for .abs. */
static uint64_t extreme_of_three(const prt_form *form, const uint64_t *sources) {
    uint64_t kept = form->mode ? 0x7fffffff : 0xffffffff;
    uint64_t first = extreme(form, (uint64_t[]){sources[0] & kept, sources[1] & kept});
    return extreme(form, (uint64_t[]){first, sources[2] & kept});
}

static uint64_t change_sign(const prt_form *form, const uint64_t *sources) {
    const prt_float_format *format = &prt_float_formats[form->type];
    uint64_t x = form->ftz ? prt_float_flush(form->type, sources[0]) : sources[0];
    if (prt_float_is_nan(form->type, x))
        return format->nan;
    return form->variant == PRT_OP_ABS ? x & ~format->sign : x ^ format->sign;
}

/* ---- f32 ------------------------------------------------------------------------------------- */

PRT_INLINE float flushed(float x) { return prt_flush(prt_canonical(x)); }

PRT_INLINE float flushed_product(float x, float y) { return prt_flush_result(x * y, 2 * x * y); }

PRT_INLINE float flushed_fma(float x, float y, float z) {
    return prt_flush_result(fmaf(x, y, z), fmaf(2 * x, y, 2 * z));
}

PRT_BINARY(add_f32, float, float, float, prt_canonical(x + y))
PRT_BINARY(sub_f32, float, float, float, prt_canonical(x - y))
PRT_BINARY(mul_f32, float, float, float, prt_canonical(x *y))
PRT_TERNARY(fma_f32, float, float, float, prt_canonical(fmaf(x, y, z)))
PRT_BINARY(add_ftz, float, float, float, flushed(prt_flush(x) + prt_flush(y)))
PRT_BINARY(sub_ftz, float, float, float, flushed(prt_flush(x) - prt_flush(y)))
PRT_BINARY(mul_ftz, float, float, float, flushed_product(prt_flush(x), prt_flush(y)))
PRT_TERNARY(fma_ftz, float, float, float, flushed_fma(prt_flush(x), prt_flush(y), prt_flush(z)))
PRT_TERNARY(fma_directed, float, float, float, prt_canonical(prt_directed_fma(x, y, z, with)))
PRT_UNARY(clamp_f32, float, float, prt_clamp_to_unit(x))

/* A row of f32x2 is as long as two of f32. */
#define PAIR_HANDLER(name)                                                                         \
    PRT_CPU_VECTOR_HANDLER(name##_pairs) {                                                         \
        for (size_t i = 0; i <= PRT_LANES; i += PRT_LANES)                                         \
            name##_body(warp, op, (float *)d + i, (const float *)a + i, (const float *)b + i,      \
                        (const float *)c + i);                                                     \
    }
PAIR_HANDLER(fma_f32)
PAIR_HANDLER(fma_ftz)
PAIR_HANDLER(fma_directed)

/* Equal values differ at most in the sign of zero, and -0 is the lesser. */
PRT_INLINE float lesser(float x, float y) {
    float tie = prt_f32(prt_f32_bits(x) | prt_f32_bits(y));
    return prt_canonical(x == y ? tie : ((x < y) | (isnan(y) != 0)) ? x : y);
}

PRT_BINARY(min_f32, float, float, float, lesser(x, y))
PRT_BINARY(max_f32, float, float, float, prt_canonical(-lesser(-x, -y)))
PRT_UNARY(abs_f32, float, float, prt_canonical(fabsf(x)))
PRT_UNARY(neg_f32, float, float, prt_canonical(-x))
PRT_BINARY(copysign_32, float, float, float, copysignf(y, x))

/* ---- f64 ------------------------------------------------------------------------------------- */

/* Hosts differ in which NaN they keep, so the rare warp that has one is put right afterwards. */
#define F64_HANDLER(name, third, expression)                                                       \
    PRT_CPU_VECTOR_HANDLER(name) {                                                                 \
        const double *x = a, *y = b, *z = third;                                                   \
        _Alignas(32) double results[PRT_LANES];                                                    \
        uint64_t any_nan = 0;                                                                      \
        PRT_EACH_LANE(i) {                                                                         \
            results[i] = expression;                                                               \
            any_nan |= isnan(results[i]) ? UINT64_MAX : 0;                                         \
        }                                                                                          \
        if (any_nan)                                                                               \
            PRT_EACH_LANE(i)                                                                       \
        results[i] = isnan(results[i]) ? nan_of(x[i], y[i], z[i]) : results[i];                    \
        PRT_EACH_LANE(i)((double *)d)[i] = results[i];                                             \
    }
F64_HANDLER(add_f64, b, x[i] + y[i])
F64_HANDLER(sub_f64, b, x[i] - y[i])
F64_HANDLER(mul_f64, b, x[i] * y[i])
F64_HANDLER(fma_f64, c, fma(x[i], y[i], z[i]))

PRT_INLINE double unless_nan(double x, double result) {
    return isnan(x) ? prt_f64(prt_f64_bits(x) | PRT_F64_QUIET_BIT) : result;
}

PRT_INLINE double extreme_f64(double x, double y, bool least) {
    uint64_t x_bits = prt_f64_bits(x), y_bits = prt_f64_bits(y);
    double tie = prt_f64(least ? x_bits | y_bits : x_bits & y_bits);
    double chosen = x == y ? tie : (least ? y < x : y > x) ? y : x;
    return isnan(x) ? unless_nan(y, y) : chosen;
}

PRT_BINARY(min_f64, double, double, double, extreme_f64(x, y, true))
PRT_BINARY(max_f64, double, double, double, extreme_f64(x, y, false))
PRT_UNARY(abs_f64, double, double, unless_nan(x, fabs(x)))
PRT_UNARY(neg_f64, double, double, unless_nan(x, -x))
PRT_BINARY(copysign_64, double, double, double, copysign(y, x))

/* ---- f16 and bf16 ---------------------------------------------------------------------------- */

/* A float holds the product exactly, and the sum's error, by which the sum is rounded to odd. */
PRT_INLINE uint32_t f16_fma(uint32_t x, uint32_t y, uint32_t z) {
    float product = prt_from_f16(x) * prt_from_f16(y), addend = prt_from_f16(z);
    float sum = product + addend, part = sum - product;
    float outwards = ((product - (sum - part)) + (addend - part)) * copysignf(1, sum);
    return prt_to_f16(prt_f32((prt_f32_bits(sum) - (outwards < 0)) | (fabsf(outwards) > 0)));
}

PRT_INLINE uint32_t bf16_fma(uint32_t x, uint32_t y, uint32_t z) {
    return prt_to_bf16(
        prt_directed_fma(prt_from_bf16(x), prt_from_bf16(y), prt_from_bf16(z), PRT_TO_ODD));
}

PRT_TERNARY(fma_f16, uint32_t, uint32_t, uint32_t, f16_fma(x, y, z))
PRT_TERNARY(fma_bf16, uint32_t, uint32_t, uint32_t, bf16_fma(x, y, z))
PRT_TERNARY(fma_f16x2, uint32_t, uint32_t, uint32_t,
            f16_fma(x, y, z) | f16_fma(x >> 16, y >> 16, z >> 16) << 16)
PRT_TERNARY(fma_bf16x2, uint32_t, uint32_t, uint32_t,
            bf16_fma(x, y, z) | bf16_fma(x >> 16, y >> 16, z >> 16) << 16)

/* ---- Decoding -------------------------------------------------------------------------------- */

/* A source of `type`, which is f32 if the operand is a half. */
static prt_cpu_row widened_source(prt_cpu_decoder *decoder, uint32_t index, prt_ptx_type type,
                                  prt_ptx_type half) {
    prt_cpu_row row = prt_cpu_in(decoder, index, half ? half : type);
    return half ? prt_cpu_as_f32(decoder, row, half, 0, false) : row;
}

/* Runs a sum or product on a multiply-add's handler: b * 1 + a, b * -1 + a, or a * b + 0, with the
 * zero that leaves the sign of the other alone. */
static void emit_as_fma(prt_cpu_decoder *decoder, const prt_cpu_handler *handler, prt_form form) {
    const prt_float_format *format = &prt_float_formats[prt_cpu_element(form.type)];
    prt_ptx_type element = prt_cpu_element(form.type);
    prt_ptx_type type = form.type == PRT_F32X2 ? PRT_B64 : form.type;
    uint64_t halves = element == form.type ? 1 : ((uint64_t)1 << prt_cpu_width(element)) + 1;
    prt_cpu_row a = widened_source(decoder, 1, type, form.from);
    prt_cpu_row b = widened_source(decoder, 2, type,
                                   form.variant == PRT_OP_MAD ? form.from : PRT_NO_TYPE),
                c;
    if (form.variant == PRT_OP_MAD) {
        c = prt_cpu_in(decoder, 3, type);
    } else if (form.variant == PRT_OP_MUL) {
        c = prt_cpu_constant(decoder, form.rounding == PRT_DOWN ? 0 : format->sign * halves, type);
    } else {
        uint64_t factor = format->one | (form.variant == PRT_OP_SUB ? format->sign : 0);
        c = a;
        a = prt_cpu_constant(decoder, factor * halves, type);
    }
    prt_cpu_row to = prt_cpu_out(decoder, 0, type),
                sum = form.sat ? prt_cpu_temporary(decoder) : to;
    prt_cpu_emit(decoder, handler, type, sum, a, b, c)->with.words[0] = form.rounding;
    if (form.sat)
        prt_cpu_emit(decoder, &clamp_f32, type, to, sum, 0, 0);
}

static void decode_pairs(prt_cpu_decoder *decoder, prt_form form) {
    form.rounding = prt_cpu_take_rounding(decoder);
    prt_ptx_type third = form.variant == PRT_OP_MAD ? PRT_B64 : PRT_NO_TYPE;
    if (form.rounding == PRT_NEAREST)
        emit_as_fma(decoder, form.ftz ? &fma_ftz_pairs : &fma_f32_pairs, form);
    else if (!form.ftz)
        emit_as_fma(decoder, &fma_directed_pairs, form);
    else
        prt_cpu_emit_scalar(decoder, pair_arithmetic, form,
                            PRT_TYPES(PRT_B64, PRT_B64, PRT_B64, third));
}

/* An f32 sum or multiply-add whose sources are halves, but for the last. */
static void decode_mixed(prt_cpu_decoder *decoder, prt_form form) {
    form.from = prt_cpu_require(decoder, form.from, PRT_SET(F16) | PRT_SET(BF16));
    if (form.variant == PRT_OP_MUL || form.ftz)
        prt_cpu_refuse(decoder, NULL);
    form.rounding = prt_cpu_take_rounding(decoder);
    form.sat = prt_cpu_take(decoder, "sat");
    emit_as_fma(decoder, form.rounding == PRT_NEAREST ? &fma_f32 : &fma_directed, form);
}

static void decode_rounded(prt_cpu_decoder *decoder, prt_form form) {
    static const prt_cpu_handler *const nearest[][4] = {
        {&add_f32, &sub_f32, &mul_f32, &fma_f32},
        {&add_ftz, &sub_ftz, &mul_ftz, &fma_ftz},
        {&add_f64, &sub_f64, &mul_f64, &fma_f64},
    };
    static const prt_cpu_handler *const as_fma[] = {
        [PRT_F16] = &fma_f16,       [PRT_F16X2] = &fma_f16x2,  [PRT_BF16] = &fma_bf16,
        [PRT_BF16X2] = &fma_bf16x2, [PRT_F32] = &fma_directed,
    };
    form.from = form.type == PRT_F32 ? prt_cpu_take_type(decoder) : PRT_NO_TYPE;
    if (form.from) {
        decode_mixed(decoder, form);
        return;
    }
    bool half = prt_cpu_among(form.type, PRT_HALF_TYPES);
    unsigned count = form.variant == PRT_OP_MAD ? 3 : 2;
    if (half)
        prt_cpu_take(decoder, "rn");
    else
        form.rounding = prt_cpu_take_rounding(decoder);
    form.sat = prt_cpu_among(form.type, PRT_SET(F16) | PRT_SET(F16X2) | PRT_SET(F32)) &&
               prt_cpu_take(decoder, "sat");
    form.relu = half && count == 3 && !form.sat && prt_cpu_take(decoder, "relu");

    bool clamps = form.sat || form.relu;
    if (half && count == 3 && prt_cpu_take(decoder, "oob"))
        prt_cpu_emit_uniform(decoder, fma_unless_fill, form, count);
    else if (!clamps && !half && form.rounding == PRT_NEAREST)
        prt_cpu_emit_plain(decoder, nearest[form.type == PRT_F64 ? 2 : form.ftz][form.variant],
                           form.type, count);
    else if (!clamps && !form.ftz && form.type != PRT_F64)
        emit_as_fma(decoder, as_fma[form.type], form);
    else
        prt_cpu_emit_uniform(decoder, prt_float_arithmetic, form, count);
}

/* For handlers whose result is subnormal only if a source is. */
static void emit_on_flushed(prt_cpu_decoder *decoder, const prt_cpu_handler *handler, bool ftz,
                            unsigned count) {
    prt_cpu_row rows[3] = {0};
    for (unsigned i = 0; i < count; i++)
        rows[i] = prt_cpu_as_f32(decoder, prt_cpu_in(decoder, i + 1, PRT_F32), PRT_F32, 0, ftz);
    if (count == 3)
        rows[1] = prt_cpu_emit_step(decoder, handler, PRT_F32, rows[1], rows[2])->d;
    prt_cpu_emit(decoder, handler, PRT_F32, prt_cpu_out(decoder, 0, PRT_F32), rows[0], rows[1], 0);
}

static void decode_extreme(prt_cpu_decoder *decoder, const prt_ptx_statement *statement,
                           prt_form form) {
    if (form.type == PRT_F64) {
        prt_cpu_emit_plain(decoder, form.variant == PRT_OP_MIN ? &min_f64 : &max_f64, PRT_F64, 2);
        return;
    }
    form.nan = prt_cpu_take(decoder, "NaN");
    bool three = form.type == PRT_F32 && statement->operand_count > 3;
    form.mode = three && prt_cpu_take(decoder, "abs");
    form.xorsign = !three && prt_cpu_take(decoder, "xorsign");
    if (form.xorsign)
        prt_cpu_take_required(decoder, "abs");
    if (form.type == PRT_F32 && !form.nan && !form.xorsign && !form.mode)
        emit_on_flushed(decoder, form.variant == PRT_OP_MIN ? &min_f32 : &max_f32, form.ftz,
                        2 + three);
    else
        prt_cpu_emit_uniform(decoder, three ? extreme_of_three : extreme, form, 2 + three);
}

static void decode_sign(prt_cpu_decoder *decoder, prt_form form) {
    bool absolute = form.variant == PRT_OP_ABS;
    if (form.type == PRT_F32)
        emit_on_flushed(decoder, absolute ? &abs_f32 : &neg_f32, form.ftz, 1);
    else if (form.type == PRT_F64)
        prt_cpu_emit_plain(decoder, absolute ? &abs_f64 : &neg_f64, PRT_F64, 1);
    else
        prt_cpu_emit_uniform(decoder, change_sign, form, 1);
}

void prt_cpu_decode_float(prt_cpu_decoder *decoder, const prt_ptx_statement *statement,
                          prt_ptx_type type, int variant) {
    if (variant == PRT_OP_DIV) {
        prt_cpu_decode_division(decoder, type);
        return;
    }
    prt_form form = {.type = type, .variant = variant, .ftz = prt_cpu_take_ftz(decoder, type)};
    if (variant == PRT_OP_MIN || variant == PRT_OP_MAX)
        decode_extreme(decoder, statement, form);
    else if (variant == PRT_OP_ABS || variant == PRT_OP_NEG)
        decode_sign(decoder, form);
    else if (type == PRT_F32X2)
        decode_pairs(decoder, form);
    else
        decode_rounded(decoder, form);
}

PRT_DECODER(fma) {
    prt_cpu_decode_float(decoder, statement,
                         prt_cpu_take_type_of(decoder, PRT_FLOAT_TYPES | PRT_SET(F32X2)),
                         PRT_OP_MAD);
}

PRT_DECODER(copysign) {
    prt_ptx_type type = prt_cpu_take_type_of(decoder, PRT_FULL_FLOAT_TYPES);
    prt_cpu_emit_plain(decoder, type == PRT_F64 ? &copysign_64 : &copysign_32, type, 2);
}
