/* cvt. */
#include "cpu/interpret/values/fast_float.h"
#include "cpu/interpret/values/soft_float.h"

#define ANY_INTEGER (PRT_INTEGER_TYPES | PRT_SET(U8) | PRT_SET(S8))
#define NARROW_PAIRS                                                                               \
    (PRT_SET(E4M3X2) | PRT_SET(E5M2X2) | PRT_SET(E2M1X2) | PRT_SET(E2M3X2) | PRT_SET(E3M2X2))

static bool is_integer(prt_ptx_type type) { return prt_cpu_among(type, ANY_INTEGER); }

/* ---- Any form, a lane at a time. `mode` is set for rounding to a whole number. --------------- */

static uint64_t to_integer(prt_ptx_type type, prt_real value) {
    bool is_signed = prt_cpu_signed(type);
    uint64_t high = UINT64_MAX >> (64 - prt_cpu_width(type) + is_signed);
    uint64_t limit = !value.negative ? high : is_signed ? high + 1 : 0;
    bool beyond =
        value.infinite || value.exponent > 63 || value.significand << value.exponent > limit;
    uint64_t magnitude = beyond ? limit : (uint64_t)value.significand << value.exponent;
    return value.negative ? 0 - magnitude : magnitude;
}

/* A NaN keeps its sign and the top of its payload only to and from f64. */
static uint64_t convert_nan(const prt_form *form, uint64_t bits) {
    if (is_integer(form->type)) {
        unsigned width = prt_cpu_width(form->type);
        return form->from == PRT_F64 || width == 64 ? (uint64_t)1 << (width - 1) : 0;
    }
    const prt_float_format *from = &prt_float_formats[form->from];
    const prt_float_format *to = &prt_float_formats[form->type];
    if (form->sat)
        return 0;
    /* .rna is done with integers: it cuts a NaN short, and .satfinite then steps it down. */
    if (form->type == PRT_TF32 && form->rounding == PRT_NEAREST_AWAY)
        return (bits & 0xffffe000) - (form->finite ? 0x2000 : 0);
    if (form->type == PRT_TF32)
        return to->nan << 13;
    if (form->type != PRT_F64 && form->from != PRT_F64)
        return to->nan;
    if (form->ftz && form->from == PRT_F32)
        bits = from->nan;
    uint64_t payload = bits << (64 - from->fraction_bits) | (uint64_t)1 << 63;
    return (bits & from->sign ? to->sign : 0) | to->infinity | payload >> (64 - to->fraction_bits);
}

/* A ue8m0 is an f32's exponent field, but 0 stands for 2^-127 and 255 for a NaN. */
static uint64_t to_power(const prt_form *form, uint64_t bits) {
    uint32_t magnitude = (uint32_t)bits << (32 - prt_cpu_width(form->from)) & 0x7fffffff;
    if (magnitude > 0x7f800000)
        return 0xff;
    bool rounds_up = form->rounding == PRT_UP && magnitude > 0x400000;
    uint32_t field = (magnitude + (rounds_up ? 0x7fffff : 0)) >> 23;
    return field - (form->finite && field == 0xff);
}

static uint64_t power_to_bf16(uint64_t field) {
    return field == 0xff ? prt_float_formats[PRT_BF16].nan : field ? field << 7 : 0x40;
}

static uint64_t convert(const prt_form *form, const uint64_t *sources) {
    uint64_t bits = sources[0];
    if (form->type == PRT_UE8M0)
        return to_power(form, bits);
    if (form->from == PRT_UE8M0)
        return power_to_bf16(bits);
    if (form->ftz && form->from == PRT_F32)
        bits = prt_float_flush(PRT_F32, bits);
    prt_real value = is_integer(form->from)
                         ? prt_real_from_integer(bits, prt_cpu_signed(form->from))
                         : prt_real_from_float(form->from, bits);
    if (value.nan)
        return convert_nan(form, bits);
    if (form->mode)
        value = prt_real_to_whole(value, form->rounding);
    if (is_integer(form->type))
        return to_integer(form->type, value);
    prt_form result = *form;
    result.ftz = form->ftz && form->type == PRT_F32;
    return prt_float_result(&result, value) << (form->type == PRT_TF32 ? 13 : 0);
}

/* To a packed type, from another or from two values, of which the first goes in the upper half. */
static uint64_t convert_pair(const prt_form *form, const uint64_t *sources) {
    prt_form half = *form;
    half.type = prt_cpu_element(form->type);
    half.from = prt_cpu_element(form->from);
    bool packed = half.from != form->from;
    uint64_t high = packed ? sources[0] >> prt_cpu_width(half.from) : sources[0];
    uint64_t low = packed ? prt_extend(sources[0], prt_cpu_width(half.from), false) : sources[1];
    return convert(&half, &high) << prt_cpu_width(half.type) | convert(&half, &low);
}

static uint64_t pack(const prt_form *form, const uint64_t *sources) {
    unsigned width = prt_cpu_width(form->type);
    uint64_t result = sources[2];
    for (unsigned i = 0; i < 2; i++) {
        int64_t value = prt_saturate((int64_t)sources[i], width, prt_cpu_signed(form->type));
        result = result << width | prt_extend((uint64_t)value, width, false);
    }
    return result;
}

/* ---- Common forms ---------------------------------------------------------------------------- */

/* `with` is the number of high bits to replace. */
PRT_UNARY(extend_unsigned, uint32_t, uint32_t, x << with >> with)
PRT_UNARY(extend_signed, int32_t, uint32_t, (int32_t)(x << with) >> with)
PRT_UNARY(u32_to_64, uint64_t, uint32_t, x)
PRT_UNARY(s32_to_64, int64_t, int32_t, x)
PRT_UNARY(low_word, uint32_t, uint64_t, x)
PRT_UNARY(copy_64, uint64_t, uint64_t, x)

PRT_UNARY(u32_to_f32, float, uint32_t, x)
PRT_UNARY(s32_to_f32, float, int32_t, x)
PRT_UNARY(u64_to_f32, float, uint64_t, x)
PRT_UNARY(s64_to_f32, float, int64_t, x)
PRT_UNARY(u32_to_f64, double, uint32_t, x)
PRT_UNARY(s32_to_f64, double, int32_t, x)
PRT_UNARY(u64_to_f64, double, uint64_t, x)
PRT_UNARY(s64_to_f64, double, int64_t, x)

PRT_INLINE int32_t truncate_s32(float x) {
    int32_t inside = (int32_t)(fabsf(x) < 0x1p31f ? x : 0);
    return x >= 0x1p31f ? INT32_MAX : x <= -0x1p31f ? INT32_MIN : inside;
}

/* Only signed conversions vectorise, so the upper half of the range is moved down. */
PRT_INLINE uint32_t truncate_u32(float x) {
    float positive = x > 0 ? x : 0;
    return (uint32_t)truncate_s32(x >= 0x1p31f ? x - 0x1p31f : positive) +
           (x >= 0x1p31f ? 0x80000000 : 0);
}

PRT_INLINE int32_t truncate_f64(double x) {
    double low = x > INT32_MIN ? x : INT32_MIN;
    return (int32_t)(low < INT32_MAX ? low : INT32_MAX);
}

PRT_INLINE uint64_t truncate_s64(double x) {
    return fabs(x) < 0x1p63 ? (uint64_t)(int64_t)x : (uint64_t)INT64_MAX + !(x > 0);
}

PRT_INLINE uint64_t truncate_u64(double x) {
    return isnan(x) ? (uint64_t)1 << 63 : x >= 0x1p64 ? UINT64_MAX : x > 0 ? (uint64_t)x : 0;
}

/* `with` is the largest value of the type. */
PRT_INLINE int32_t truncate_small(float x, bool is_signed, int32_t high) {
    int32_t value = truncate_s32(x), low = is_signed ? -high - 1 : 0;
    return value < low ? low : value > high ? high : value;
}

PRT_UNARY(f32_to_small_signed, int32_t, float, truncate_small(x, true, with))
PRT_UNARY(f32_to_small_unsigned, int32_t, float, truncate_small(x, false, with))
PRT_UNARY(f32_to_s64, uint64_t, float, truncate_s64(x))
PRT_UNARY(f32_to_u64, uint64_t, float, truncate_u64(x))
PRT_UNARY(f64_to_s64, uint64_t, double, truncate_s64(x))
PRT_UNARY(f64_to_u64, uint64_t, double, truncate_u64(x))
PRT_UNARY(f64_to_u32, uint32_t, double,
          isnan(x)     ? 0x80000000
          : x < 0x1p32 ? truncate_u64(x)
                       : UINT32_MAX)
PRT_UNARY(f32_to_s32, int32_t, float, truncate_s32(x))
PRT_UNARY(f32_to_u32, uint32_t, float, truncate_u32(x))
PRT_UNARY(f64_to_s32, int32_t, double, truncate_f64(x))

PRT_INLINE double quiet(double x, double result) {
    return isnan(x) ? prt_f64(prt_f64_bits(x) | PRT_F64_QUIET_BIT) : result;
}

PRT_UNARY(nearest_f32, float, float, prt_canonical(rintf(x)))
PRT_UNARY(trunc_f32, float, float, prt_canonical(truncf(x)))
PRT_UNARY(floor_f32, float, float, prt_canonical(floorf(x)))
PRT_UNARY(ceil_f32, float, float, prt_canonical(ceilf(x)))
PRT_UNARY(nearest_f64, double, double, quiet(x, rint(x)))
PRT_UNARY(trunc_f64, double, double, quiet(x, trunc(x)))
PRT_UNARY(floor_f64, double, double, quiet(x, floor(x)))
PRT_UNARY(ceil_f64, double, double, quiet(x, ceil(x)))

PRT_UNARY(flush_f32, float, float, prt_flush(x))
PRT_UNARY(clamp_f32, float, float, prt_clamp_to_unit(x))
PRT_UNARY(f32_to_f64, double, float, x)
PRT_UNARY(flushed_to_f64, double, float, prt_canonical(x))
PRT_UNARY(f64_to_f32, float, double, x)
PRT_UNARY(f32_to_tf32, uint32_t, uint32_t, (x + (isfinite(prt_f32(x)) ? 0x1000 : 0)) & 0xffffe000)
PRT_UNARY(f32_to_f16, uint32_t, float, prt_to_f16(x))
PRT_UNARY(f32_to_bf16, uint32_t, float, prt_to_bf16(x))
/* A float holds every integer that is finite as an f16, so nothing is rounded twice. */
PRT_UNARY(s32_to_f16, uint32_t, int32_t, prt_to_f16((float)x))
PRT_BINARY(f32_to_f16x2, uint32_t, float, float, prt_to_f16(x) << 16 | prt_to_f16(y))
PRT_BINARY(f32_to_bf16x2, uint32_t, float, float, prt_to_bf16(x) << 16 | prt_to_bf16(y))
/* `with` is the position of the half. */
PRT_UNARY(f16_to_f32, float, uint32_t, prt_canonical(prt_from_f16(x >> with)))
PRT_UNARY(bf16_to_f32, float, uint32_t, prt_from_bf16(x >> with))
PRT_UNARY(f16_to_f32_ftz, float, uint32_t, prt_from_f16(x >> with & 0x7c00 ? x >> with : 0))

static prt_cpu_row extended(prt_cpu_decoder *decoder, prt_cpu_row row, prt_ptx_type type) {
    if (prt_cpu_width(type) >= 32)
        return row;
    prt_cpu_op *op = prt_cpu_emit_step(
        decoder, prt_cpu_signed(type) ? &extend_signed : &extend_unsigned, PRT_B32, row, 0);
    op->with.words[0] = 32 - prt_cpu_width(type);
    return op->d;
}

prt_cpu_row prt_cpu_in_extended(prt_cpu_decoder *decoder, uint32_t index, prt_ptx_type type) {
    const prt_ptx_operand *operand = prt_cpu_operand_at(decoder, index);
    unsigned width = prt_cpu_width(type);
    if (operand->kind == PRT_OPERAND_INTEGER && width < 32)
        return prt_cpu_constant(decoder, prt_extend(operand->value, width, prt_cpu_signed(type)),
                                PRT_B32);
    return extended(decoder, prt_cpu_source(decoder, operand, type), type);
}

prt_cpu_row prt_cpu_as_f32(prt_cpu_decoder *decoder, prt_cpu_row row, prt_ptx_type type,
                           unsigned half, bool ftz) {
    if (type == PRT_F32 && !ftz)
        return row;
    const prt_cpu_handler *handler = type == PRT_F32                     ? &flush_f32
                                     : prt_cpu_element(type) == PRT_BF16 ? &bf16_to_f32
                                     : ftz                               ? &f16_to_f32_ftz
                                                                         : &f16_to_f32;
    prt_cpu_op *op = prt_cpu_emit_step(decoder, handler, PRT_F32, row, 0);
    op->with.words[0] = 16 * half;
    return op->d;
}

static void emit_between_integers(prt_cpu_decoder *decoder, prt_ptx_type to, prt_ptx_type from) {
    unsigned to_width = prt_cpu_width(to), from_width = prt_cpu_width(from);
    /* Within 32 bits, the narrower type's extension is all that there is to do. */
    bool widens_once = from_width < to_width && to_width == 32;
    prt_ptx_type narrower = widens_once ? from : to;
    prt_cpu_row a = from_width < to_width && !widens_once ? prt_cpu_in_extended(decoder, 1, from)
                                                          : prt_cpu_in(decoder, 1, from);
    const prt_cpu_handler *handler = prt_cpu_signed(narrower) ? &extend_signed : &extend_unsigned;
    if (to_width == 64)
        handler = from_width == 64 ? &copy_64 : prt_cpu_signed(from) ? &s32_to_64 : &u32_to_64;
    else if (from_width == 64 && to_width == 32)
        handler = &low_word;
    else if (from_width == 64)
        a = prt_cpu_emit_step(decoder, &low_word, PRT_B32, a, 0)->d;
    prt_cpu_emit(decoder, handler, to, prt_cpu_out(decoder, 0, to), a, 0, 0)->with.words[0] =
        (32 - prt_cpu_width(narrower)) & 31;
}

static const prt_cpu_handler *whole_handler(prt_form form) {
    static const prt_cpu_handler *const handlers[2][4] = {
        {&nearest_f32, &trunc_f32, &floor_f32, &ceil_f32},
        {&nearest_f64, &trunc_f64, &floor_f64, &ceil_f64},
    };
    return handlers[form.from == PRT_F64][form.rounding];
}

/* The handler for a form's last step, or NULL. */
static const prt_cpu_handler *common_handler(prt_form form) {
    static const prt_cpu_handler *const to_float[2][4] = {
        {&u32_to_f32, &s32_to_f32, &u64_to_f32, &s64_to_f32},
        {&u32_to_f64, &s32_to_f64, &u64_to_f64, &s64_to_f64},
    };
    static const struct {
        uint8_t to, from;
        const prt_cpu_handler *handler;
    } pairs[] = {
        {PRT_S32, PRT_F32, &f32_to_s32},           {PRT_U32, PRT_F32, &f32_to_u32},
        {PRT_S32, PRT_F64, &f64_to_s32},           {PRT_F64, PRT_F32, &f32_to_f64},
        {PRT_F32, PRT_F64, &f64_to_f32},           {PRT_F16, PRT_F32, &f32_to_f16},
        {PRT_BF16, PRT_F32, &f32_to_bf16},         {PRT_F16X2, PRT_F32, &f32_to_f16x2},
        {PRT_BF16X2, PRT_F32, &f32_to_bf16x2},     {PRT_F32, PRT_F16, &f16_to_f32},
        {PRT_F32, PRT_BF16, &bf16_to_f32},         {PRT_U32, PRT_F64, &f64_to_u32},
        {PRT_F16, PRT_S32, &s32_to_f16},           {PRT_F16, PRT_S16, &s32_to_f16},
        {PRT_S64, PRT_F32, &f32_to_s64},           {PRT_U64, PRT_F32, &f32_to_u64},
        {PRT_S64, PRT_F64, &f64_to_s64},           {PRT_U64, PRT_F64, &f64_to_u64},
        {PRT_S8, PRT_F32, &f32_to_small_signed},   {PRT_S16, PRT_F32, &f32_to_small_signed},
        {PRT_U8, PRT_F32, &f32_to_small_unsigned}, {PRT_U16, PRT_F32, &f32_to_small_unsigned},
    };
    bool full = prt_cpu_among(form.type, PRT_FULL_FLOAT_TYPES);
    if (form.type == PRT_F32 && form.from == PRT_F32 && form.sat && !form.mode)
        return &clamp_f32;
    if (form.sat || form.relu || form.finite)
        return NULL;
    if (form.ftz && !form.mode)
        return form.type == PRT_F64 ? &flushed_to_f64 : NULL;
    if (full && form.type == form.from && !form.mode)
        return form.type == PRT_F64 ? &copy_64 : &extend_unsigned;
    if (form.mode && !is_integer(form.type))
        return full && form.type == form.from ? whole_handler(form) : NULL;
    if (!form.mode && form.rounding != PRT_NEAREST)
        return form.rounding == PRT_NEAREST_AWAY ? &f32_to_tf32 : NULL;
    if (full && is_integer(form.from))
        return to_float[form.type == PRT_F64]
                       [(prt_cpu_width(form.from) == 64) * 2 + prt_cpu_signed(form.from)];
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        if (pairs[i].to == form.type && pairs[i].from == form.from)
            return pairs[i].handler;
    return NULL;
}

static void emit_common(prt_cpu_decoder *decoder, const prt_cpu_handler *handler, prt_form form) {
    prt_cpu_row a =
        (is_integer(form.from) ? prt_cpu_in_extended : prt_cpu_in)(decoder, 1, form.from);
    prt_cpu_row b = prt_cpu_element(form.type) == form.type ? 0 : prt_cpu_in(decoder, 2, form.from);
    if (form.from == PRT_F32)
        a = prt_cpu_as_f32(decoder, a, PRT_F32, 0, form.ftz);
    if (is_integer(form.type) && form.rounding != PRT_TO_ZERO)
        a = prt_cpu_emit_step(decoder, whole_handler(form), form.from, a, 0)->d;
    unsigned value_bits = prt_cpu_width(form.type) - prt_cpu_signed(form.type);
    prt_cpu_emit(decoder, handler, form.type, prt_cpu_out(decoder, 0, form.type), a, b, 0)
        ->with.words[0] = is_integer(form.type) && value_bits <= 16 ? (1u << value_bits) - 1 : 0;
}

/* ---- Decoding -------------------------------------------------------------------------------- */

static void decode_pack(prt_cpu_decoder *decoder) {
    prt_type_set halves = PRT_SET(U16) | PRT_SET(S16);
    prt_type_set parts =
        PRT_SET(U8) | PRT_SET(S8) | PRT_SET(U4) | PRT_SET(S4) | PRT_SET(U2) | PRT_SET(S2);
    prt_form form = {.type = prt_cpu_take_type_of(decoder, halves | parts)};
    prt_cpu_take_required(decoder, "sat");
    prt_cpu_take_type_of(decoder, PRT_SET(S32));
    prt_ptx_type rest =
        prt_cpu_among(form.type, parts) ? prt_cpu_take_type_of(decoder, PRT_SET(B32)) : PRT_NO_TYPE;
    prt_cpu_emit_scalar(decoder, pack, form, PRT_TYPES(PRT_U32, PRT_S32, PRT_S32, rest));
}

static prt_type_set sources_for(prt_ptx_type type) {
    if (prt_cpu_among(type, NARROW_PAIRS))
        return PRT_SET(F32) | PRT_SET(F16X2) | PRT_SET(BF16X2);
    switch (type) {
    case PRT_TF32: return PRT_SET(F32);
    case PRT_F16X2: return PRT_SET(F32) | NARROW_PAIRS;
    case PRT_BF16X2: return PRT_SET(F32) | NARROW_PAIRS | PRT_SET(UE8M0X2);
    case PRT_UE8M0X2: return PRT_SET(F32) | PRT_SET(BF16X2);
    default: return ANY_INTEGER | PRT_SET(F16) | PRT_SET(BF16) | PRT_FULL_FLOAT_TYPES;
    }
}

static prt_form take_conversion(prt_cpu_decoder *decoder) {
    prt_type_set others = NARROW_PAIRS | PRT_SET(UE8M0X2) | PRT_SET(TF32);
    prt_form form = {.type = prt_cpu_take_type_of(decoder, ANY_INTEGER | PRT_FLOAT_TYPES | others)};
    form.from = prt_cpu_take_type_of(decoder, sources_for(form.type));
    form.sat = prt_cpu_take(decoder, "sat");
    /* Old targets flush unasked only within 32 bits, and a conversion to f16 never flushes. */
    if (form.type == PRT_F32 || form.from == PRT_F32) {
        bool wide = prt_cpu_width(form.type) == 64 || form.from == PRT_F64;
        form.ftz = wide ? prt_cpu_take(decoder, "ftz") : prt_cpu_take_ftz(decoder, PRT_F32);
        form.ftz &= form.type != PRT_F16;
    }
    if (is_integer(form.type)) {
        form.mode = !is_integer(form.from);
        form.rounding = form.mode ? prt_cpu_take_required(decoder, "rni rzi rmi rpi") : 0;
        /* A float saturates whether or not it is asked to. */
        form.sat &= !form.mode;
        return form;
    }
    int whole = is_integer(form.from) ? -1 : prt_cpu_take_one(decoder, "rni rzi rmi rpi");
    form.mode = whole >= 0;
    if (form.type == PRT_TF32 && prt_cpu_take(decoder, "rna"))
        form.rounding = PRT_NEAREST_AWAY;
    else if (form.type == PRT_UE8M0X2)
        form.rounding = prt_cpu_take_required(decoder, "rz rp") ? PRT_UP : PRT_TO_ZERO;
    else
        form.rounding = form.mode ? (prt_rounding)whole : prt_cpu_take_rounding(decoder);
    form.relu = prt_cpu_take(decoder, "relu");
    form.finite = prt_cpu_take(decoder, "satfinite");
    return form;
}

PRT_DECODER(cvt) {
    if (prt_cpu_take(decoder, "pack")) {
        decode_pack(decoder);
        return;
    }
    if (prt_cpu_take(decoder, "rs")) {
        prt_cpu_decode_stochastic(decoder);
        return;
    }
    prt_form form = take_conversion(decoder);
    const prt_cpu_handler *handler = common_handler(form);
    if (is_integer(form.type) && is_integer(form.from) && !form.sat)
        emit_between_integers(decoder, form.type, form.from);
    else if (handler)
        emit_common(decoder, handler, form);
    else if (prt_cpu_element(form.type) == form.type)
        prt_cpu_emit_scalar(decoder, convert, form, PRT_TYPES(form.type, form.from));
    else
        prt_cpu_emit_scalar(
            decoder, convert_pair, form,
            PRT_TYPES(form.type, form.from, form.from == PRT_F32 ? PRT_F32 : PRT_NO_TYPE));
}
