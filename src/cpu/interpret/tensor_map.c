/* Making and changing tensor maps. */
#include "cpu/interpret/tensor_map.h"

#include "cpu/interpret/instructions.h"

static uint8_t type_number(ptxrt_type type) {
    static const ptxrt_type types[] = {PTXRT_U8,  PTXRT_U16, PTXRT_U32, PTXRT_I32,
                                       PTXRT_U64, PTXRT_I64, PTXRT_F16, PTXRT_F32,
                                       PTXRT_F32, PTXRT_F64, PTXRT_BF16};
    type = type == PTXRT_I16 ? PTXRT_U16 : type == PTXRT_C64 ? PTXRT_U64 : type;
    for (size_t i = 0; i < PRT_COUNT(types); i++)
        if (types[i] == type)
            return (uint8_t)i;
    return 0;
}

ptxrt_status prt_cpu_make_tensor_map(prt_memory *memory, ptxrt_type type,
                                     const ptxrt_tensor_options *options, void *out,
                                     ptxrt_error **error) {
    (void)error;
    prt_cpu_tensor_map map = {
        .address = memory->address + options->offset,
        .last_axis = options->rank - 1,
        .type = type_number(type),
        .swizzle = (uint8_t)(options->swizzle ? __builtin_ctz(options->swizzle / 16) : 0)};
    for (uint32_t axis = 0; axis < PRT_MAX_RANK; axis++) {
        bool is_used = axis < options->rank;
        map.shape[axis] = is_used ? (uint32_t)options->shape[axis] : 1;
        map.box[axis] = is_used ? options->box[axis] : 1;
        map.steps[axis] = 1;
        if (is_used && axis > 0)
            map.strides[axis - 1] = options->strides[axis - 1];
    }
    memcpy(out, &map, sizeof map);
    return PTXRT_OK;
}

/* ---- tensormap.replace ----------------------------------------------------------------------- */

#define FIELD_NAMES                                                                                \
    "global_address global_stride global_dim box_dim element_stride rank elemtype "                \
    "interleave_layout swizzle_mode swizzle_atomicity fill_mode"

static const struct field {
    uint8_t offset, size;
    bool has_axes;
} fields[] = {
    {offsetof(prt_cpu_tensor_map, address), 8, false},
    {offsetof(prt_cpu_tensor_map, strides), 8, true},
    {offsetof(prt_cpu_tensor_map, shape), 4, true},
    {offsetof(prt_cpu_tensor_map, box), 4, true},
    {offsetof(prt_cpu_tensor_map, steps), 4, true},
    {offsetof(prt_cpu_tensor_map, last_axis), 4, false},
    {offsetof(prt_cpu_tensor_map, type), 1, false},
    {offsetof(prt_cpu_tensor_map, interleave), 1, false},
    {offsetof(prt_cpu_tensor_map, swizzle), 1, false},
    {offsetof(prt_cpu_tensor_map, atomicity), 1, false},
    {offsetof(prt_cpu_tensor_map, fills_nan), 1, false},
};

/* with.words: the state space, and the field's offset and size. */
PRT_CPU_HANDLER(replace_field) {
    uint32_t size = op->with.words[2];
    PRT_EACH_OF(lane, warp->mask) {
        uint64_t value = size == 8 ? PRT_U64S(b)[lane] : PRT_U32S(b)[lane];
        if (!prt_cpu_write(warp, op, lane, (prt_ptx_space)op->with.words[0],
                           PRT_U64S(a)[lane] + op->with.words[1], &value, size, size))
            return;
    }
}

static void decode_replace(prt_cpu_decoder *decoder) {
    int which = prt_cpu_take_one(decoder, FIELD_NAMES);
    const struct field *field = &fields[PRT_MAX(which, 0)];
    prt_ptx_space space = prt_cpu_take_space(decoder);
    prt_ptx_type type = prt_cpu_take_type(decoder);
    if (which < 0 || !prt_cpu_take(decoder, "tile") || !prt_cpu_take(decoder, "b1024") ||
        space > PRT_PTX_SHARED || type != (field->size == 8 ? PRT_B64 : PRT_B32))
        prt_cpu_refuse(decoder, NULL);

    const prt_ptx_operand *axis = field->has_axes ? prt_cpu_operand_at(decoder, 1) : NULL;
    if (axis && (axis->kind != PRT_OPERAND_INTEGER || axis->value >= PRT_MAX_RANK))
        prt_cpu_invalid(decoder, "the dimension must be a number from 0 to %d", PRT_MAX_RANK - 1);
    prt_cpu_row map = prt_cpu_address(decoder, prt_cpu_operand_at(decoder, 0), space);
    prt_cpu_row value = prt_cpu_in(decoder, axis ? 2 : 1, type);
    prt_cpu_op *op = prt_cpu_emit_access(decoder, &replace_field, PRT_NO_TYPE, 0, map, value, 0);
    op->with.words[0] = space;
    op->with.words[1] = field->offset + (axis ? (uint32_t)axis->value * field->size : 0);
    op->with.words[2] = field->size;
}

/* ---- tensormap.cp_fenceproxy ----------------------------------------------------------------- */

PRT_CPU_HANDLER(publish_map) {
    unsigned lane = (unsigned)__builtin_ctz(warp->mask);
    prt_cpu_tensor_map map;
    if (prt_cpu_read(warp, op, lane, PRT_PTX_SHARED, PRT_U64S(b)[lane], &map, sizeof map, 4))
        prt_cpu_write(warp, op, lane, PRT_PTX_GLOBAL, PRT_U64S(a)[lane], &map, sizeof map,
                      PRT_MAP_ALIGNMENT);
}

static void decode_publish(prt_cpu_decoder *decoder) {
    static const char *const needed[] = {"cp_fenceproxy",      "global", "shared::cta",
                                         "tensormap::generic", "sync",   "aligned"};
    for (size_t i = 0; i < PRT_COUNT(needed); i++)
        if (!prt_cpu_take(decoder, needed[i]))
            prt_cpu_refuse(decoder, NULL);
    prt_cpu_take_ordering(decoder);
    if (prt_cpu_operand_at(decoder, 2)->value != sizeof(prt_cpu_tensor_map))
        prt_cpu_invalid(decoder, "the size must be 128");

    prt_cpu_converge(decoder);
    prt_cpu_row to = prt_cpu_address(decoder, prt_cpu_operand_at(decoder, 0), PRT_PTX_GLOBAL);
    prt_cpu_row from = prt_cpu_address(decoder, prt_cpu_operand_at(decoder, 1), PRT_PTX_SHARED);
    prt_cpu_emit_access(decoder, &publish_map, PRT_NO_TYPE, 0, to, from, 0);
    prt_cpu_converge(decoder); /* the read is the whole warp's */
}

PRT_CPU_DECODER(prt_cpu_decode_tensormap) {
    if (prt_cpu_take(decoder, "replace"))
        decode_replace(decoder);
    else
        decode_publish(decoder);
}
