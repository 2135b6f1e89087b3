/* From coordinates to the texels that they select. */
#include "cpu/interpret/values/fast_float.h"
#include "cpu/texture/texture.h"

/* A position has one bit more than a weight, for rounding. */
enum { POSITION_BITS = 9, OUTSIDE = -1 };

static const char border[16];

/* Rounds down. NaN and subnormals are 0. Every float past the limit is even, and outside. */
PRT_INLINE int64_t to_fixed(uint32_t bits, int fraction_bits) {
    const double limit = 1 << 24;
    double value = prt_f32(bits);
    if (isnan(value) || !(bits & 0x7f800000))
        return 0;
    double scaled = PRT_MAX(PRT_MIN(value, limit), -limit) * (1 << fraction_bits);
    int64_t whole = (int64_t)scaled;
    return whole - ((double)whole > scaled);
}

/* The bits that are kept of a normalized coordinate, on every axis. A depth gains its bit
 * somewhere between 2,049 and 2,500. */
static int precision_of(const prt_cpu_texture *texture) {
    uint32_t depth = texture->size[2] * 7 / 2;
    uint32_t longest = PRT_MAX(PRT_MAX(texture->size[0], texture->size[1]), depth);
    return longest <= 8192 ? 21 : longest <= 65536 ? 22 : 23;
}

PRT_INLINE int64_t position_on(const prt_cpu_lookup *lookup, uint32_t axis) {
    int64_t offset = (int64_t)lookup->offsets[axis] * (1 << POSITION_BITS);
    if (!lookup->sampler.is_normalized)
        return to_fixed(lookup->coordinates[axis], POSITION_BITS) + offset;

    int bits = precision_of(lookup->texture);
    int64_t fixed = to_fixed(lookup->coordinates[axis], bits), far = INT64_C(256) << bits;
    if (lookup->sampler.address[axis] >= PTXRT_ADDRESS_WRAP)
        fixed &= (2 << bits) - 1;
    fixed = PRT_MAX(PRT_MIN(fixed, far), -far);
    return (fixed * lookup->texture->size[axis] >> (bits - POSITION_BITS)) + offset;
}

static int64_t bring_inside(int64_t index, int64_t size, int32_t mode) {
    if (mode == PTXRT_ADDRESS_BORDER)
        return OUTSIDE;
    if (mode == PTXRT_ADDRESS_CLAMP)
        return index < 0 ? 0 : size - 1;
    int64_t period = mode == PTXRT_ADDRESS_MIRROR ? 2 * size : size, rest = index % period;
    rest += rest < 0 ? period : 0;
    return rest < size ? rest : period - 1 - rest;
}

/* How many bytes along an axis a texel lies, or OUTSIDE. */
PRT_INLINE int64_t step_to(const prt_cpu_texture *texture, uint32_t axis, int64_t index,
                           int32_t mode) {
    if ((uint64_t)index >= texture->size[axis])
        index = bring_inside(index, texture->size[axis], mode);
    return index == OUTSIDE ? OUTSIDE : index * (int64_t)texture->strides[axis];
}

PRT_INLINE const char *texel_at(const prt_cpu_texture *texture, int64_t x, int64_t y, int64_t z) {
    return (x | y | z) < 0 ? border : texture->data + x + y + z;
}

static void read_texel(const prt_cpu_texture *texture, const int64_t steps[3], uint32_t out[4]) {
    const char *texel = texel_at(texture, steps[0], steps[1], steps[2]);
    memset(out, 0, 4 * sizeof *out);
    for (uint32_t channel = 0; channel < texture->format.channels; channel++)
        out[channel] = prt_cpu_texel_value(&texture->format, texel, channel);
}

static void find_footprint(const prt_cpu_lookup *lookup, uint32_t count, prt_cpu_footprint *out) {
    const prt_cpu_texture *texture = lookup->texture;
    int64_t steps[3][2] = {{0}};
    int32_t fractions[3] = {0};
    for (uint32_t axis = 0; axis < texture->rank; axis++) {
        int32_t mode = lookup->sampler.address[axis];
        int64_t position = ((position_on(lookup, axis) + 1) >> 1) - 128;
        steps[axis][0] = step_to(texture, axis, position >> 8, mode);
        steps[axis][1] = step_to(texture, axis, (position >> 8) + 1, mode);
        bool is_clamped = mode == PTXRT_ADDRESS_CLAMP && steps[axis][0] == steps[axis][1];
        fractions[axis] = is_clamped ? 0 : (int32_t)(position & 255);
    }
    out->count = count;
    for (uint32_t i = 0; i < count; i++)
        out->texels[i] = texel_at(texture, steps[0][i & 1], steps[1][i >> 1 & 1], steps[2][i >> 2]);
    prt_cpu_weigh(out, fractions);
}

void prt_cpu_sample(const prt_cpu_lookup *lookup, uint32_t out[4]) {
    const prt_cpu_texture *texture = lookup->texture;
    if (!lookup->sampler.is_linear) {
        int64_t steps[3] = {0};
        for (uint32_t axis = 0; axis < texture->rank; axis++)
            steps[axis] = step_to(texture, axis, position_on(lookup, axis) >> POSITION_BITS,
                                  lookup->sampler.address[axis]);
        read_texel(texture, steps, out);
        return;
    }
    prt_cpu_footprint footprint;
    find_footprint(lookup, 1U << texture->rank, &footprint);
    memset(out, 0, 4 * sizeof *out);
    for (uint32_t channel = 0; channel < texture->format.channels; channel++)
        out[channel] = prt_cpu_filter(&texture->format, &footprint, channel);
}

void prt_cpu_gather(const prt_cpu_lookup *lookup, uint32_t channel, uint32_t out[4]) {
    static const int order[4] = {2, 3, 1, 0};
    prt_cpu_footprint footprint;
    find_footprint(lookup, 4, &footprint);

    /* Each goes through the filter alone, which changes NaNs, subnormals and signed bytes. */
    const prt_cpu_format *format = &lookup->texture->format;
    prt_cpu_footprint alone = {.count = 1, .weights = {256}, .touched = 1};
    for (int i = 0; i < 4; i++) {
        alone.texels[0] = footprint.texels[order[i]];
        if (channel >= format->channels)
            out[i] = 0;
        else if (format->gives_floats)
            out[i] = prt_cpu_filter(format, &alone, channel);
        else
            out[i] = prt_cpu_texel_value(format, alone.texels[0], channel);
    }
}

void prt_cpu_fetch(const prt_cpu_lookup *lookup, bool clamps, uint32_t out[4]) {
    int64_t steps[3];
    for (uint32_t axis = 0; axis < 3; axis++) {
        int64_t index = (int64_t)(int32_t)lookup->coordinates[axis] + lookup->offsets[axis];
        steps[axis] = step_to(lookup->texture, axis, index,
                              clamps ? PTXRT_ADDRESS_CLAMP : PTXRT_ADDRESS_BORDER);
    }
    read_texel(lookup->texture, steps, out);
}
