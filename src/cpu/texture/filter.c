/* Converting and blending texels. NVIDIA documents only that weights have 8 bits; the rest is what
 * an H100 was seen to do. */
#include "cpu/interpret/values/fast_float.h"
#include "cpu/texture/texture.h"

/* Rounds half up. */
static int32_t part_of(int32_t weight, int32_t fraction) { return (weight * fraction + 128) >> 8; }

/* The whole weight is split along z, then x, then y, so that the parts always add up to it. */
void prt_cpu_weigh(prt_cpu_footprint *footprint, const int32_t fractions[3]) {
    for (uint32_t first = 0; first < footprint->count; first += 4) {
        int32_t slice = first ? fractions[2] : 256 - fractions[2];
        int32_t right = part_of(slice, fractions[0]), left = slice - right;
        int32_t *weights = &footprint->weights[first];
        weights[0] = part_of(left, 256 - fractions[1]);
        weights[2] = left - weights[0];
        weights[3] = part_of(right, fractions[1]);
        weights[1] = right - weights[3];
    }
    footprint->touched =
        (fractions[0] ? 0xff : 0x55) & (fractions[1] ? 0xff : 0x33) & (fractions[2] ? 0xff : 0x0f);
}

/* Signed integers are extended. */
PRT_INLINE uint32_t read_channel(const prt_cpu_format *format, const char *texel, size_t channel) {
    if (format->channel_size == 1)
        return format->is_signed ? (uint32_t)(int8_t)texel[channel] : (uint8_t)texel[channel];
    if (format->channel_size == 2) {
        uint16_t half;
        memcpy(&half, texel + channel * sizeof half, sizeof half);
        return format->is_signed ? (uint32_t)(int16_t)half : half;
    }
    uint32_t word;
    memcpy(&word, texel + channel * sizeof word, sizeof word);
    return word;
}

/* ---- Normalized integers --------------------------------------------------------------------- */

static uint32_t normalize(int32_t value, uint32_t size, bool is_signed) {
    int32_t one = (1 << (8 * size - is_signed)) - 1;
    return prt_f32_bits((float)PRT_MAX(value, -one) / (float)one);
}

/* The result has 16 bits, whatever the texels have. */
static uint32_t blend_integers(const prt_cpu_format *format, const prt_cpu_footprint *footprint,
                               const uint32_t *values) {
    int32_t sum = 0;
    for (uint32_t i = 0; i < footprint->count; i++)
        sum += footprint->weights[i] * (int32_t)values[i];
    if (format->channel_size == 2)
        sum = (sum + 128) >> 8;
    else if (format->is_signed)
        sum += ((sum >> 4) + (sum >> 12) + 4) >> 3; /* nearly 32767 / (127 * 256) */
    else
        sum += (sum + 128) >> 8;
    return normalize(sum, 2, format->is_signed);
}

/* ---- Floats ---------------------------------------------------------------------------------- */

typedef struct float_layout {
    int fraction_bits;
    uint32_t sign, infinity;
    bool has_subnormals;
} float_layout;

static const float_layout f16 = {10, 0x8000, 0x7c00, true};
static const float_layout f32 = {23, 0x80000000, 0x7f800000, false};

/* The bits that are kept below a texel's last: as it is aligned, and in a slice's and the whole
 * sum. */
enum { ALIGNED_BITS = 4, SLICE_BITS = ALIGNED_BITS + 8, TOTAL_BITS = 15 };

PRT_INLINE int exponent_of(float_layout layout, uint32_t bits) {
    return PRT_MAX((int)((bits & layout.infinity) >> layout.fraction_bits), 1);
}

/* Texels are cut off below the largest that has any weight, and then added as integers. */
PRT_INLINE int64_t add_slice(float_layout layout, const int32_t *weights, const uint32_t *values,
                             uint32_t count, int *out_exponent) {
    int largest = 1;
    for (uint32_t i = 0; i < count; i++)
        largest = PRT_MAX(largest, weights[i] ? exponent_of(layout, values[i]) : 1);

    int64_t sum = 0;
    uint32_t hidden = 1U << layout.fraction_bits;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t significand = values[i] & (hidden - 1);
        if (values[i] & layout.infinity)
            significand |= hidden;
        else if (!layout.has_subnormals)
            significand = 0;
        uint32_t shift = (uint32_t)(largest - exponent_of(layout, values[i]));
        int64_t term = (int64_t)(significand << ALIGNED_BITS >> PRT_MIN(shift, 31)) * weights[i];
        sum += values[i] & layout.sign ? -term : term;
    }
    *out_exponent = largest;
    return sum;
}

/* Rounds half up a sum that has TOTAL_BITS more than a texel with that exponent. */
PRT_INLINE uint32_t round_sum(float_layout layout, uint64_t sum, int exponent) {
    int dropped = 63 - __builtin_clzll(sum) - layout.fraction_bits;
    dropped = PRT_MAX(dropped, TOTAL_BITS + 1 - exponent);
    int64_t significand =
        (int64_t)(dropped > 0 ? ((sum >> (dropped - 1)) + 1) >> 1 : sum << -dropped);
    int64_t hidden = INT64_C(1) << layout.fraction_bits;
    int64_t bits = (exponent + dropped - TOTAL_BITS - 1) * hidden + significand;
    return layout.has_subnormals || bits >= hidden ? (uint32_t)bits : 0;
}

PRT_INLINE uint32_t blend_floats(float_layout layout, const prt_cpu_footprint *footprint,
                                 const uint32_t *values) {
    uint32_t zero = layout.sign, special = 0, nan = layout.sign - 1;
    for (uint32_t i = 0; i < footprint->count; i++) {
        if (!(footprint->touched >> i & 1))
            continue;
        uint32_t magnitude = values[i] & ~layout.sign;
        bool is_zero = !(layout.has_subnormals ? magnitude : magnitude & layout.infinity);
        zero &= is_zero ? values[i] : 0;
        if (magnitude >= layout.infinity)
            special =
                magnitude > layout.infinity || (special && special != values[i]) ? nan : values[i];
    }
    if (special)
        return special;

    int near = 1, far = 1;
    int64_t near_sum =
        add_slice(layout, footprint->weights, values, PRT_MIN(footprint->count, 4), &near);
    int64_t far_sum =
        footprint->count > 4 ? add_slice(layout, footprint->weights + 4, values + 4, 4, &far) : 0;
    /* The whole sum's exponent is a multiple of 4, once the bias is taken off. */
    int exponent = PRT_MAX(near, far) | 3, scale = 1 << (TOTAL_BITS - SLICE_BITS);
    int64_t sum = (near_sum * scale >> PRT_MIN(exponent - near, 63)) +
                  (far_sum * scale >> PRT_MIN(exponent - far, 63));
    if (sum == 0)
        return zero;
    return (sum < 0 ? layout.sign : 0) |
           round_sum(layout, (uint64_t)(sum < 0 ? -sum : sum), exponent);
}

/* ---- Either ---------------------------------------------------------------------------------- */

uint32_t prt_cpu_filter(const prt_cpu_format *format, const prt_cpu_footprint *footprint,
                        uint32_t channel) {
    uint32_t values[8] = {0};
    for (uint32_t i = 0; i < footprint->count; i++)
        values[i] = read_channel(format, footprint->texels[i], channel);
    if (format->type == PTXRT_F32)
        return blend_floats(f32, footprint, values);
    if (format->type == PTXRT_F16)
        return prt_f32_bits(prt_from_f16(blend_floats(f16, footprint, values)));
    return blend_integers(format, footprint, values);
}

uint32_t prt_cpu_texel_value(const prt_cpu_format *format, const char *texel, uint32_t channel) {
    uint32_t value = read_channel(format, texel, channel);
    if (format->is_normalized)
        return normalize((int32_t)value, format->channel_size, format->is_signed);
    return format->type == PTXRT_F16 ? prt_f32_bits(prt_from_f16(value)) : value;
}
