/* txq, suq and istypep. */
#include "cpu/texture/target.h"

/* In the order of the modifiers. From FORCES_UNNORMALIZED on, a sampler can be asked. */
static const char modifiers[] =
    "width height depth channel_data_type channel_order array_size memory_layout "
    "normalized_coords num_mipmap_levels num_samples force_unnormalized_coords filter_mode "
    "addr_mode_0 addr_mode_1 addr_mode_2";
typedef enum query {
    WIDTH,
    HEIGHT,
    DEPTH,
    DATA_TYPE,
    ORDER,
    LAYERS,
    LAYOUT,
    IS_NORMALIZED,
    LEVELS,
    SAMPLES,
    FORCES_UNNORMALIZED,
    FILTER,
    ADDRESS_MODE
} query;

/* Formats are given by OpenCL's numbers for them. */
static uint32_t number_of_type(const prt_cpu_format *format) {
    enum { SNORM = 0x10d0, UNORM = 0x10d2, SIGNED = 0x10d7, UNSIGNED = 0x10da, HALF = 0x10dd };
    if (format->type == PTXRT_F16 || format->type == PTXRT_F32)
        return HALF + (format->type == PTXRT_F32);
    if (format->is_normalized)
        return (format->is_signed ? SNORM : UNORM) + format->channel_size / 2;
    return (format->is_signed ? SIGNED : UNSIGNED) + format->channel_size / 2;
}

static uint32_t ask_sampler(const prt_cpu_sampler *sampler, query what) {
    static const uint32_t modes[] = {[PTXRT_ADDRESS_WRAP] = 0,
                                     [PTXRT_ADDRESS_MIRROR] = 1,
                                     [PTXRT_ADDRESS_CLAMP] = 3,
                                     [PTXRT_ADDRESS_BORDER] = 4};
    if (what == FORCES_UNNORMALIZED)
        return !sampler->is_normalized;
    return what == FILTER ? sampler->is_linear : modes[sampler->address[what - ADDRESS_MODE]];
}

static uint32_t ask_texture(const prt_cpu_texture *texture, bool is_surface, query what) {
    static const uint32_t orders[] = {[1] = 0x10b0, [2] = 0x10b2, [4] = 0x10b5};
    switch (what) {
    case WIDTH: return texture->size[0];
    case HEIGHT:
        return (is_surface ? texture->rank == 1 : prt_cpu_is_indexed(texture)) ? 0
                                                                               : texture->size[1];
    case DEPTH: return texture->rank == 3 ? texture->size[2] : 0;
    case DATA_TYPE: return number_of_type(&texture->format);
    case ORDER: return orders[texture->format.channels];
    case IS_NORMALIZED: return texture->sampler.is_normalized;
    case LEVELS:
    case SAMPLES: return 1;
    case LAYERS:
    case LAYOUT:
    case FORCES_UNNORMALIZED: return 0;
    default: return ask_sampler(&texture->sampler, what);
    }
}

/* a holds handles, and b levels, of which only 0 has any size. */
PRT_CPU_HANDLER(ask) {
    query what = op->with.words[0];
    PRT_EACH_OF(lane, warp->mask) {
        uint64_t number = ((const uint64_t *)a)[lane];
        const prt_cpu_handle *handle = prt_cpu_peek(warp, number);
        uint32_t answer;
        if (handle && handle->kind == PRT_HANDLE_SAMPLER && what >= FORCES_UNNORMALIZED)
            answer = ask_sampler(&handle->sampler, what);
        else if ((handle = prt_cpu_open(warp, op, lane, number, op->with.words[1])))
            answer = ask_texture(handle->texture, op->with.words[1] == PRT_HANDLE_SURFACE, what);
        else
            return;
        ((uint32_t *)d)[lane] = ((const uint32_t *)b)[lane] ? 0 : answer;
    }
}

void prt_cpu_decode_query(prt_cpu_decoder *decoder, const prt_ptx_statement *statement,
                          int is_surface) {
    (void)statement;
    bool has_level = !is_surface && prt_cpu_take(decoder, "level");
    int what = prt_cpu_take_one(decoder, modifiers);
    const prt_ptx_operand *operand = prt_cpu_operand_at(decoder, 1);
    if (what < 0 || !prt_cpu_take(decoder, "b32") || operand->kind != PRT_OPERAND_ADDRESS) {
        prt_cpu_refuse(decoder, NULL);
        return;
    }
    prt_cpu_row handle = prt_cpu_unsigned_source(decoder, operand->items);
    prt_cpu_row level =
        has_level ? prt_cpu_in(decoder, 2, PRT_S32) : prt_cpu_constant(decoder, 0, PRT_S32);
    prt_cpu_op *op = prt_cpu_emit_access(decoder, &ask, PRT_B32, prt_cpu_out(decoder, 0, PRT_B32),
                                         handle, level, 0);
    op->with.words[0] = (uint32_t)what;
    op->with.words[1] = is_surface ? PRT_HANDLE_SURFACE : PRT_HANDLE_TEXTURE;
}

/* As on the GPU, an object is of no reference's type. */
PRT_CPU_HANDLER(test_type) {
    uint32_t bits = 0;
    PRT_EACH_OF(lane, warp->mask) {
        const prt_cpu_handle *handle = prt_cpu_peek(warp, ((const uint64_t *)a)[lane]);
        if (handle && handle->is_reference && handle->kind == op->with.words[0])
            bits |= 1U << lane;
    }
    *(uint32_t *)d = bits;
}

void prt_cpu_decode_istypep(prt_cpu_decoder *decoder, const prt_ptx_statement *statement,
                            int unused) {
    (void)statement;
    (void)unused;
    int kind = prt_cpu_take_one(decoder, "texref surfref samplerref");
    if (kind < 0)
        prt_cpu_refuse(decoder, NULL);
    prt_cpu_row handle = prt_cpu_unsigned_source(decoder, prt_cpu_operand_at(decoder, 1));
    prt_cpu_emit(decoder, &test_type, PRT_PRED, prt_cpu_out(decoder, 0, PRT_PRED), handle, 0, 0)
        ->with.words[0] = (uint32_t)kind;
}
