/* Division, roots, and the approximate functions, which give the nearest result or one next to it.
 */
#include "cpu/interpret/values/fast_float.h"
#include "cpu/interpret/values/soft_float.h"

/* `with` is 1 for .ftz. */
PRT_INLINE float flush_if(uint32_t ftz, float x) {
    uint32_t bits = prt_f32_bits(x);
    return prt_f32(bits & 0x7f800000 ? bits : bits & ((ftz - 1) | 0x80000000));
}

PRT_INLINE float finish(uint32_t ftz, float x) { return flush_if(ftz, prt_canonical(x)); }

/* div.approx multiplies by a reciprocal, which is zero where it would be subnormal. */
PRT_INLINE float rough_quotient(float x, float y) {
    return x / (fabsf(y) > 0x1p126f ? copysignf(INFINITY, y) : y);
}

PRT_INLINE float power_of_two(float x) {
    float low = x > -160 ? x : -160, bounded = low < 130 ? low : 130;
    /* Adding this leaves the nearest integer in the low bits. */
    double shifted = bounded + 0x1.8p52, t = (bounded - (shifted - 0x1.8p52)) * 0.6931471805599453;
    double tail =
        1 / 120. + t * (1 / 720. + t * (1 / 5040. + t * (1 / 40320. + t * (1 / 362880.))));
    double series = 1 + t * (1 + t * (1 / 2. + t * (1 / 6. + t * (1 / 24. + t * tail))));
    float result = (float)(series * prt_f64((prt_f64_bits(shifted) + 1023) << 52));
    return isnan(x) ? x : result;
}

PRT_INLINE float flushed_quotient(float x, float y) { return prt_flush_result(x / y, 2 * x / y); }

PRT_BINARY(div_f32, float, float, float, prt_canonical(x / y))
PRT_BINARY(div_ftz, float, float, float, flushed_quotient(prt_flush(x), prt_flush(y)))
PRT_BINARY(div_approx, float, float, float,
           finish(with, rough_quotient(flush_if(with, x), flush_if(with, y))))
PRT_UNARY(rcp_f32, float, float, finish(with, 1 / flush_if(with, x)))
PRT_UNARY(sqrt_f32, float, float, prt_canonical(sqrtf(flush_if(with, x))))
PRT_UNARY(rsqrt_f32, float, float, prt_canonical((float)(1 / sqrt((double)flush_if(with, x)))))
PRT_UNARY(ex2_f32, float, float, finish(with, power_of_two(x)))

PRT_CPU_HANDLER(library_f32) {
    static float (*const functions[])(float) = {log2f, sinf, cosf, tanhf};
    float (*function)(float) = functions[op->with.words[1] - PRT_OP_LG2];
    PRT_EACH_OF(lane, warp->mask)
    ((float *)d)[lane] =
        prt_canonical(function(flush_if(op->with.words[0], ((const float *)a)[lane])));
}

/* An f64 result keeps the payload of a NaN that went in. */
PRT_INLINE double with_payload(double result, double x, double y) {
    double first = isnan(x) ? x : isnan(y) ? y : prt_f64(0xfff8000000000000);
    return isnan(result) ? prt_f64(prt_f64_bits(first) | PRT_F64_QUIET_BIT) : result;
}

PRT_BINARY(div_f64, double, double, double, with_payload(x / y, x, y))
PRT_UNARY(rcp_f64, double, double, with_payload(1 / x, x, x))
PRT_UNARY(sqrt_f64, double, double, with_payload(sqrt(x), x, x))
PRT_UNARY(rsqrt_f64, double, double, with_payload(1 / sqrt(x), x, x))

/* The .approx.ftz.f64 forms read and write only the high word. */
PRT_INLINE double high_word(double x) {
    uint64_t bits = prt_f64_bits(x);
    return prt_f64(bits & (fabs(x) < 0x1p-1022 ? 0x8000000000000000 : 0xffffffff00000000));
}

PRT_INLINE double rough(double x) { return isnan(x) ? prt_f64(0x7fffffff00000000) : high_word(x); }

PRT_UNARY(rough_rcp_f64, double, double, rough(1 / high_word(x)))
PRT_UNARY(rough_rsqrt_f64, double, double, rough(1 / sqrt(high_word(x))))

static uint64_t directed(const prt_form *form, const uint64_t *sources) {
    prt_real a = prt_float_source(form, sources[0]), result;
    if (form->variant == PRT_OP_DIV)
        result = prt_real_divide(a, prt_float_source(form, sources[1]));
    else if (form->variant == PRT_OP_RCP)
        result = prt_real_divide((prt_real){.significand = 1}, a);
    else
        result = prt_real_sqrt(a);
    if (result.nan && form->type == PRT_F64)
        return prt_f64_bits(with_payload(NAN, prt_f64(sources[0]), prt_f64(sources[1])));
    return prt_float_result(form, result);
}

static uint64_t half_function(const prt_form *form, const uint64_t *sources) {
    float x = form->type == PRT_F16 ? prt_from_f16(sources[0]) : prt_from_bf16(sources[0]);
    float result = form->variant == PRT_OP_EX2 ? prt_flush(power_of_two(x)) : tanhf(x);
    return form->type == PRT_F16 ? prt_to_f16(result) : prt_to_bf16(result);
}

void prt_cpu_decode_division(prt_cpu_decoder *decoder, prt_ptx_type type) {
    enum { APPROX };
    prt_form form = {.type = prt_cpu_require(decoder, type, PRT_FULL_FLOAT_TYPES)};
    form.variant = PRT_OP_DIV;
    form.ftz = prt_cpu_take_ftz(decoder, form.type);
    int inexact = form.type == PRT_F32 ? prt_cpu_take_one(decoder, "approx full") : -1;
    form.rounding = inexact < 0 ? prt_cpu_take_rounding(decoder) : PRT_NEAREST;
    const prt_cpu_handler *handler = form.type == PRT_F64 ? &div_f64
                                     : inexact == APPROX  ? &div_approx
                                     : form.ftz           ? &div_ftz
                                                          : &div_f32;
    if (form.rounding == PRT_NEAREST)
        prt_cpu_emit_plain(decoder, handler, form.type, 2)->with.words[0] = form.ftz;
    else
        prt_cpu_emit_uniform(decoder, directed, form, 2);
}

static const prt_cpu_handler *nearest_handler(prt_form form) {
    bool single = form.type == PRT_F32;
    switch (form.variant) {
    case PRT_OP_RCP: return single ? &rcp_f32 : form.ftz ? &rough_rcp_f64 : &rcp_f64;
    case PRT_OP_SQRT: return single ? &sqrt_f32 : &sqrt_f64;
    case PRT_OP_RSQRT: return single ? &rsqrt_f32 : form.ftz ? &rough_rsqrt_f64 : &rsqrt_f64;
    case PRT_OP_EX2: return &ex2_f32;
    default: return &library_f32;
    }
}

PRT_DECODER(elementary) {
    prt_type_set types = PRT_SET(F32) | (variant <= PRT_OP_RSQRT ? PRT_SET(F64) : 0) |
                         (variant == PRT_OP_EX2 || variant == PRT_OP_TANH ? PRT_HALF_TYPES : 0);
    prt_form form = {.type = prt_cpu_take_type_of(decoder, types), .variant = variant};
    bool approx = prt_cpu_take(decoder, "approx");
    if (!approx && variant <= PRT_OP_SQRT)
        form.rounding = prt_cpu_take_rounding(decoder);
    if (form.type == PRT_F32)
        form.ftz = prt_cpu_take_ftz(decoder, PRT_F32);
    else /* An exact rcp.f64 takes the modifier too, but ignores it. */
        form.ftz = (approx || variant == PRT_OP_RCP) && prt_cpu_take(decoder, "ftz") && approx;

    if (prt_cpu_among(form.type, PRT_HALF_TYPES)) {
        prt_cpu_emit_uniform(decoder, half_function, form, 1);
    } else if (form.rounding != PRT_NEAREST) {
        prt_cpu_emit_uniform(decoder, directed, form, 1);
    } else {
        prt_cpu_op *op = prt_cpu_emit_plain(decoder, nearest_handler(form), form.type, 1);
        op->with.words[0] = form.ftz;
        op->with.words[1] = (uint32_t)variant;
    }
}
