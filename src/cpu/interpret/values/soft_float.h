/* Exact arithmetic on the bits of any float type, in any rounding mode. */
#ifndef PRT_CPU_SOFT_FLOAT_H
#define PRT_CPU_SOFT_FLOAT_H

#include "cpu/interpret/values/ops.h"

typedef struct prt_float_format {
    uint8_t exponent_bits, fraction_bits;
    uint64_t sign, one, largest;
    uint64_t infinity; /* above it is a NaN; a type with none repeats `largest` */
    uint64_t nan;      /* the one that the GPU makes; likewise */
} prt_float_format;

/* For f16, bf16, f32, f64, the signed narrow types, and tf32 without its 13 unused bits. */
extern const prt_float_format prt_float_formats[PRT_E3M2 + 1];

/* significand * 2^exponent, if it is finite. */
typedef struct prt_real {
    unsigned __int128 significand;
    int exponent;
    bool negative, infinite, nan;
} prt_real;

prt_real prt_real_from_float(prt_ptx_type type, uint64_t bits);
prt_real prt_real_from_integer(uint64_t value, bool is_signed);
uint64_t prt_real_to_float(prt_real value, prt_ptx_type type, prt_rounding rounding);
prt_real prt_real_to_whole(prt_real value, prt_rounding rounding);
/* Adds `random` 65536ths of the type's last place to the magnitude, and cuts it off there. */
prt_real prt_real_round_randomly(prt_real value, prt_ptx_type type, uint16_t random);

/* These take values from prt_real_from_float. An inexact result has more bits than a double, and
 * its lowest one set, so rounding it gives what rounding the true result would. */
prt_real prt_real_fma(prt_real a, prt_real b, prt_real c, prt_rounding rounding);
prt_real prt_real_divide(prt_real a, prt_real b);
prt_real prt_real_sqrt(prt_real a);

static inline bool prt_float_is_nan(prt_ptx_type type, uint64_t bits) {
    return (bits & (prt_float_formats[type].sign - 1)) > prt_float_formats[type].infinity;
}

/* A subnormal becomes zero, with its sign. */
uint64_t prt_float_flush(prt_ptx_type type, uint64_t bits);
/* A source of form->type, flushed if form->ftz. */
prt_real prt_float_source(const prt_form *form, uint64_t bits);
/* Rounds to form->type, then applies .ftz, .satfinite, .relu and .sat. */
uint64_t prt_float_result(const prt_form *form, prt_real value);
/* add, sub, mul or fma, by form->variant. */
prt_scalar prt_float_arithmetic;

#endif
