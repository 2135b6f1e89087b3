#include "cpu/interpret/values/soft_float.h"

#include <math.h>

typedef unsigned __int128 wide;

const prt_float_format prt_float_formats[PRT_E3M2 + 1] = {
    [PRT_F16] = {5, 10, 0x8000, 0x3c00, 0x7bff, 0x7c00, 0x7fff},
    [PRT_BF16] = {8, 7, 0x8000, 0x3f80, 0x7f7f, 0x7f80, 0x7fff},
    [PRT_TF32] = {8, 10, 0x40000, 0x1fc00, 0x3fbff, 0x3fc00, 0x3ffff},
    [PRT_F32] = {8, 23, 0x80000000, 0x3f800000, 0x7f7fffff, 0x7f800000, 0x7fffffff},
    [PRT_F64] = {11, 52, 0x8000000000000000, 0x3ff0000000000000, 0x7fefffffffffffff,
                 0x7ff0000000000000, 0xfff8000000000000},
    [PRT_E4M3] = {4, 3, 0x80, 0x38, 0x7e, 0x7e, 0x7f},
    [PRT_E5M2] = {5, 2, 0x80, 0x3c, 0x7b, 0x7c, 0x7f},
    [PRT_E2M1] = {2, 1, 0x8, 0x2, 0x7, 0x7, 0x7},
    [PRT_E2M3] = {2, 3, 0x20, 0x8, 0x1f, 0x1f, 0x1f},
    [PRT_E3M2] = {3, 2, 0x20, 0xc, 0x1f, 0x1f, 0x1f},
};

static const prt_real not_a_number = {.nan = true};

/* The exponent of the smallest subnormal. */
static int least_exponent(const prt_float_format *format) {
    return 2 - (1 << (format->exponent_bits - 1)) - format->fraction_bits;
}

static int bit_length(wide value) {
    uint64_t high = value >> 64, low = (uint64_t)value;
    return high ? 128 - __builtin_clzll(high) : low ? 64 - __builtin_clzll(low) : 0;
}

static bool is_zero(prt_real value) { return !value.significand && !value.infinite; }

static prt_real with_length(prt_real value, int length) {
    int shift = length - bit_length(value.significand);
    value.significand <<= shift;
    value.exponent -= shift;
    return value;
}

/* The lowest bit records whether any were lost. */
static wide shift_sticky(wide value, int shift) {
    return shift < 128 ? value >> shift | (value >> shift << shift != value) : value != 0;
}

/* The magnitude as a whole number of units of 2^exponent. */
static wide round_at(prt_real value, int exponent, prt_rounding rounding) {
    int shift = exponent - value.exponent;
    if (shift <= 0)
        return value.significand << -shift;
    wide quarters =
        shift == 1 ? value.significand << 1 : shift_sticky(value.significand, shift - 2);
    unsigned bias = rounding == PRT_NEAREST                            ? 1 + (quarters >> 2 & 1)
                    : rounding == PRT_NEAREST_AWAY                     ? 2
                    : rounding == (value.negative ? PRT_DOWN : PRT_UP) ? 3
                                                                       : 0;
    return (quarters + bias) >> 2;
}

prt_real prt_real_from_float(prt_ptx_type type, uint64_t bits) {
    const prt_float_format *format = &prt_float_formats[type];
    uint64_t magnitude = bits & (format->sign - 1), field = magnitude >> format->fraction_bits;
    uint64_t scale = field ? field - 1 : 0;
    return (prt_real){
        .significand = magnitude - (scale << format->fraction_bits),
        .exponent = least_exponent(format) + (int)scale,
        .negative = bits & format->sign,
        .infinite = magnitude > format->largest && magnitude == format->infinity,
        .nan = magnitude > format->infinity,
    };
}

prt_real prt_real_from_integer(uint64_t value, bool is_signed) {
    bool negative = is_signed && value >> 63;
    return (prt_real){.significand = negative ? 0 - value : value, .negative = negative};
}

static int last_place(prt_real value, const prt_float_format *format) {
    int unit = value.exponent + bit_length(value.significand) - 1 - format->fraction_bits;
    return unit < least_exponent(format) ? least_exponent(format) : unit;
}

uint64_t prt_real_to_float(prt_real value, prt_ptx_type type, prt_rounding rounding) {
    const prt_float_format *format = &prt_float_formats[type];
    uint64_t sign = value.negative ? format->sign : 0;
    if (value.nan)
        return format->nan;
    if (value.infinite || !value.significand)
        return sign | (value.infinite ? format->infinity : 0);
    int least = least_exponent(format), unit = last_place(value, format);
    /* The leading bit, and a carry out of the fraction, add themselves to the exponent. */
    wide bits = ((wide)(unit - least) << format->fraction_bits) + round_at(value, unit, rounding);
    if (bits <= format->largest)
        return sign | (uint64_t)bits;
    bool inwards = rounding == PRT_TO_ZERO || rounding == (value.negative ? PRT_UP : PRT_DOWN);
    return sign | (inwards ? format->largest : format->infinity);
}

prt_real prt_real_to_whole(prt_real value, prt_rounding rounding) {
    if (value.exponent < 0) {
        value.significand = round_at(value, 0, rounding);
        value.exponent = 0;
    }
    return value;
}

prt_real prt_real_round_randomly(prt_real value, prt_ptx_type type, uint16_t random) {
    int unit = last_place(value, &prt_float_formats[type]);
    value.significand = (round_at(value, unit - 16, PRT_TO_ZERO) + random) >> 16;
    value.exponent = unit;
    return value;
}

static prt_real add_finite(prt_real a, prt_real b, prt_rounding rounding) {
    if (a.significand && b.significand) {
        a = with_length(a, 125);
        b = with_length(b, 125);
        if (a.exponent < b.exponent ||
            (a.exponent == b.exponent && a.significand < b.significand)) {
            prt_real larger = b;
            b = a;
            a = larger;
        }
        wide aligned = shift_sticky(b.significand, a.exponent - b.exponent);
        a.significand += a.negative == b.negative ? aligned : -aligned;
    } else if (b.significand) {
        return b;
    }
    if (!a.significand && a.negative != b.negative)
        a.negative = rounding == PRT_DOWN;
    return a;
}

prt_real prt_real_fma(prt_real a, prt_real b, prt_real c, prt_rounding rounding) {
    prt_real product = {
        .significand = a.significand * b.significand,
        .exponent = a.exponent + b.exponent,
        .negative = a.negative != b.negative,
        .infinite = a.infinite || b.infinite,
    };
    if (a.nan || b.nan || c.nan || (product.infinite && (is_zero(a) || is_zero(b))))
        return not_a_number;
    if (product.infinite)
        return c.infinite && c.negative != product.negative ? not_a_number : product;
    return c.infinite ? c : add_finite(product, c, rounding);
}

prt_real prt_real_divide(prt_real a, prt_real b) {
    prt_real result = {.negative = a.negative != b.negative, .infinite = a.infinite || is_zero(b)};
    if (a.nan || b.nan || (a.infinite && b.infinite) || (is_zero(a) && is_zero(b)))
        return not_a_number;
    if (result.infinite || b.infinite || !b.significand)
        return result;
    a = with_length(a, 120);
    result.significand = a.significand / b.significand | (a.significand % b.significand != 0);
    result.exponent = a.exponent - b.exponent;
    return result;
}

prt_real prt_real_sqrt(prt_real a) {
    if (a.nan || (a.negative && !is_zero(a)))
        return not_a_number;
    if (a.infinite || !a.significand)
        return a;
    a = with_length(a, 120);
    a = with_length(a, 120 + (a.exponent & 1));
    /* One Newton step from the host's root lands on the true one, or just above. */
    wide root = (uint64_t)sqrt((double)a.significand);
    root = (root + a.significand / root) / 2;
    root -= root * root > a.significand;
    return (prt_real){.significand = root | (root * root != a.significand),
                      .exponent = a.exponent / 2};
}

uint64_t prt_float_flush(prt_ptx_type type, uint64_t bits) {
    const prt_float_format *format = &prt_float_formats[type];
    return bits & format->infinity ? bits : bits & format->sign;
}

prt_real prt_float_source(const prt_form *form, uint64_t bits) {
    return prt_real_from_float(form->type, form->ftz ? prt_float_flush(form->type, bits) : bits);
}

/* .ftz flushes what is below the normal range once rounded to full precision, which a doubled value
 * at the edge of that range has. */
static bool is_tiny(prt_real value, const prt_form *form) {
    const prt_float_format *format = &prt_float_formats[form->type];
    value.exponent++;
    uint64_t doubled = prt_real_to_float(value, form->type, form->rounding) & ~format->sign;
    return doubled >> format->fraction_bits < 2;
}

uint64_t prt_float_result(const prt_form *form, prt_real value) {
    const prt_float_format *format = &prt_float_formats[form->type];
    if (value.nan)
        return form->sat ? 0 : format->nan;
    if (value.negative && (form->sat || form->relu))
        return 0;
    uint64_t bits = prt_real_to_float(value, form->type, form->rounding);
    if (form->ftz && is_tiny(value, form))
        bits &= format->sign;
    if (form->finite && (bits & ~format->sign) > format->largest)
        bits--;
    return form->sat && bits > format->one ? format->one : bits;
}
