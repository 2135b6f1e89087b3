/* tex and tld4. A texture has one level, is always resident, and holds no depths to compare. */
#include "cpu/interpret/values/fast_float.h"
#include "cpu/texture/target.h"

typedef enum method { SAMPLE, GATHER, FETCH } method;
enum { BASE, LEVEL, GRADIENTS };

typedef struct tex_form {
    prt_cpu_texel_rows texel;
    method method;
    uint32_t channel; /* that is gathered */
    bool has_level, has_offsets, has_residency;
    prt_cpu_row level, offsets[3], residency, results[4];
    prt_ptx_type type;
} tex_form;

/* To the GPU, a 1D array is a 2D one of a single row, and any 2D one is its own only layer. */
static bool fits(const tex_form *form, const prt_cpu_texture *texture) {
    prt_cpu_geometry geometry = form->texel.geometry;
    bool is_by_index = geometry == PRT_1D && form->method == FETCH;
    if (is_by_index || prt_cpu_is_indexed(texture))
        return is_by_index && prt_cpu_is_indexed(texture);
    if (texture->rank == 3)
        return geometry == PRT_3D;
    return geometry == PRT_1D || geometry == PRT_2D || geometry == PRT_LAYERED_2D;
}

static const char *name_access(const tex_form *form) {
    if (form->texel.geometry != PRT_1D)
        return prt_cpu_geometry_name(form->texel.geometry);
    return form->method == FETCH ? "indexed (tex1Dfetch)" : "1D (tex1D)";
}

/* Sets the texture and the sampler, or records a fault. */
static bool open_lookup(prt_cpu_lanes *warp, const prt_cpu_op *op, unsigned lane,
                        prt_cpu_lookup *lookup) {
    const tex_form *form = op->with.pointer;
    const prt_cpu_handle *object = prt_cpu_open(
        warp, op, lane, prt_cpu_number(warp, form->texel.handle, lane), PRT_HANDLE_TEXTURE);
    if (!object)
        return false;
    const prt_cpu_texture *texture = lookup->texture = object->texture;
    if (!fits(form, texture)) {
        prt_cpu_misfit(warp, op, lane, object, name_access(form));
        return false;
    }
    lookup->sampler = texture->sampler;
    if (!form->texel.has_sampler)
        return true;

    const prt_cpu_handle *own = prt_cpu_open(
        warp, op, lane, prt_cpu_number(warp, form->texel.sampler, lane), PRT_HANDLE_SAMPLER);
    if (!own)
        return false;
    lookup->sampler = own->sampler;
    lookup->sampler.is_normalized &= texture->sampler.is_normalized;
    lookup->sampler.is_linear &= texture->format.gives_floats;
    return true;
}

static void look_up(prt_cpu_lanes *warp, const tex_form *form, unsigned lane,
                    prt_cpu_lookup *lookup, uint32_t out[4]) {
    /* Offsets wrap around, in a field of 4 or 6 bits. */
    uint32_t sign = form->method == GATHER ? 32 : 8;
    /* Linear memory has neither offsets nor levels. */
    bool is_indexed = prt_cpu_is_indexed(lookup->texture);
    for (uint32_t axis = 0; axis < form->texel.rank; axis++) {
        lookup->coordinates[axis] = prt_cpu_word(warp, form->texel.coordinates[axis], lane);
        if (form->has_offsets) {
            uint32_t offset = is_indexed ? 0 : prt_cpu_word(warp, form->offsets[axis], lane);
            lookup->offsets[axis] = (int32_t)((offset + sign) % (2 * sign)) - (int32_t)sign;
        }
    }
    if (form->method == SAMPLE)
        prt_cpu_sample(lookup, out);
    else if (form->method == GATHER)
        prt_cpu_gather(lookup, form->channel, out);
    else if (form->has_level && !is_indexed && prt_cpu_word(warp, form->level, lane))
        memset(out, 0, 4 * sizeof *out);
    else
        prt_cpu_fetch(lookup, form->has_level, out);
}

static uint32_t result_count(const tex_form *form) { return form->type == PRT_F16X2 ? 2 : 4; }

static void narrow(prt_ptx_type type, uint32_t values[4]) {
    for (int i = 0; i < 4; i++)
        values[i] = prt_to_f16(prt_f32(values[i]));
    if (type == PRT_F16X2) {
        values[0] |= values[1] << 16;
        values[1] = values[2] | values[3] << 16;
    }
}

PRT_CPU_HANDLER(tex) {
    const tex_form *form = op->with.pointer;
    uint32_t results[4][PRT_LANES] = {{0}};
    prt_cpu_lookup lookup = {0};
    uint64_t opened = 0;
    PRT_EACH_OF(lane, warp->mask) {
        uint64_t number = prt_cpu_number(warp, form->texel.handle, lane);
        bool is_open = lookup.texture && number == opened && !form->texel.has_sampler;
        if (!is_open && !open_lookup(warp, op, lane, &lookup))
            return;
        opened = number;

        uint32_t values[4];
        look_up(warp, form, lane, &lookup, values);
        if (form->type == PRT_F16 || form->type == PRT_F16X2)
            narrow(form->type, values);
        for (int i = 0; i < 4; i++)
            results[i][lane] = values[i];
    }
    for (uint32_t i = 0; i < result_count(form); i++)
        prt_cpu_put32(warp, form->results[i], results[i]);
    if (form->has_residency)
        prt_cpu_put_predicate(warp, form->residency, PRT_ALL_LANES);
}

/* The operands after the coordinates: a level or two gradients, offsets, and a depth. */
static void take_options(prt_cpu_decoder *decoder, const prt_ptx_statement *statement, int mipmap,
                         tex_form *form) {
    uint32_t next = 2;
    form->has_level = mipmap == LEVEL;
    if (form->has_level)
        form->level = prt_cpu_in(decoder, next++, form->method == FETCH ? PRT_S32 : PRT_F32);
    for (; mipmap == GRADIENTS && next < 4; next++)
        prt_cpu_operand_at(decoder, next);

    form->has_offsets =
        next < statement->operand_count && statement->operands[next].kind == PRT_OPERAND_VECTOR;
    if (form->has_offsets) {
        const prt_ptx_operand *vector = prt_cpu_operand_at(decoder, next++);
        for (uint32_t axis = 0; axis < form->texel.rank; axis++)
            form->offsets[axis] =
                prt_cpu_source(decoder, prt_cpu_item(decoder, vector, axis), PRT_S32);
    }
    if (next < statement->operand_count)
        prt_cpu_in(decoder, next, PRT_F32);
}

static void take_results(prt_cpu_decoder *decoder, tex_form *form) {
    const prt_ptx_operand *results = prt_cpu_operand_at(decoder, 0);
    form->has_residency = results->kind == PRT_OPERAND_PAIR;
    if (form->has_residency) {
        form->residency = prt_cpu_target(decoder, prt_cpu_item(decoder, results, 1), PRT_PRED);
        results = prt_cpu_item(decoder, results, 0);
    }
    for (uint32_t i = 0; i < result_count(form); i++)
        form->results[i] = prt_cpu_target(decoder, prt_cpu_item(decoder, results, i), form->type);
}

void prt_cpu_decode_tex(prt_cpu_decoder *decoder, const prt_ptx_statement *statement, int gathers) {
    int mipmap = gathers ? BASE : prt_cpu_take_one(decoder, "base level grad");
    int channel = gathers ? prt_cpu_take_one(decoder, "r g b a") : 0;
    tex_form form = {.type = prt_cpu_take_type(decoder), .channel = (uint32_t)channel};
    prt_ptx_type coordinate = prt_cpu_take_type(decoder);
    bool is_word = form.type == PRT_F32 || form.type == PRT_S32 || form.type == PRT_U32;
    bool is_half = form.type == PRT_F16 || form.type == PRT_F16X2;
    bool is_whole = coordinate == PRT_S32 && !gathers;
    if (channel < 0 || !(is_word || is_half) || !(is_whole || coordinate == PRT_F32) ||
        !prt_cpu_take(decoder, form.type == PRT_F16X2 ? "v2" : "v4"))
        prt_cpu_refuse(decoder, NULL);

    form.method = gathers ? GATHER : is_whole ? FETCH : SAMPLE;
    form.texel = prt_cpu_take_texel(decoder, 1, coordinate);
    take_options(decoder, statement, mipmap, &form);
    take_results(decoder, &form);
    const void *kept = prt_cpu_keep(decoder, &form, sizeof form);
    prt_cpu_emit_access(decoder, &tex, PRT_NO_TYPE, 0, 0, 0, 0)->with.pointer = kept;
}
