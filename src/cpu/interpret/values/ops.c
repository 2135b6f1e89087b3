/* The table of value instructions, and what their decoders share. */
#include "cpu/interpret/values/ops.h"

#include <string.h>

prt_ptx_type prt_cpu_element(prt_ptx_type type) {
    static const uint8_t elements[PRT_PTX_TYPE_COUNT] = {
        [PRT_F16X2] = PRT_F16,   [PRT_BF16X2] = PRT_BF16, [PRT_F32X2] = PRT_F32,
        [PRT_U16X2] = PRT_U16,   [PRT_S16X2] = PRT_S16,   [PRT_UE8M0X2] = PRT_UE8M0,
        [PRT_E4M3X2] = PRT_E4M3, [PRT_E4M3X4] = PRT_E4M3, [PRT_E5M2X2] = PRT_E5M2,
        [PRT_E5M2X4] = PRT_E5M2, [PRT_E2M1X2] = PRT_E2M1, [PRT_E2M1X4] = PRT_E2M1,
        [PRT_E2M3X2] = PRT_E2M3, [PRT_E2M3X4] = PRT_E2M3, [PRT_E3M2X2] = PRT_E3M2,
        [PRT_E3M2X4] = PRT_E3M2,
    };
    return elements[type] ? elements[type] : type;
}

prt_ptx_type prt_cpu_require(prt_cpu_decoder *decoder, prt_ptx_type type, prt_type_set allowed) {
    if (prt_cpu_among(type, allowed))
        return type;
    prt_cpu_refuse(decoder, type ? "it does not take this type" : "it lacks a type");
    return (prt_ptx_type)__builtin_ctzll(allowed);
}

prt_ptx_type prt_cpu_take_type_of(prt_cpu_decoder *decoder, prt_type_set allowed) {
    return prt_cpu_require(decoder, prt_cpu_take_type(decoder), allowed);
}

unsigned prt_cpu_take_required(prt_cpu_decoder *decoder, const char *choices) {
    int choice = prt_cpu_take_one(decoder, choices);
    if (choice >= 0)
        return (unsigned)choice;
    prt_cpu_refuse(decoder, NULL);
    return 0;
}

prt_rounding prt_cpu_take_rounding(prt_cpu_decoder *decoder) {
    int mode = prt_cpu_take_one(decoder, "rn rz rm rp");
    return mode < 0 ? PRT_NEAREST : (prt_rounding)mode;
}

void prt_cpu_take_sync(prt_cpu_decoder *decoder) {
    prt_cpu_converge(decoder);
    prt_cpu_take_required(decoder, "sync");
    prt_cpu_take(decoder, "aligned");
}

uint32_t prt_cpu_number_below(prt_cpu_decoder *decoder, uint32_t index, uint32_t limit,
                              const char *reason) {
    const prt_ptx_operand *operand = prt_cpu_operand_at(decoder, index);
    if (operand->kind == PRT_OPERAND_INTEGER && operand->value < limit)
        return (uint32_t)operand->value;
    prt_cpu_refuse(decoder, reason);
    return 0;
}

bool prt_cpu_take_ftz(prt_cpu_decoder *decoder, prt_ptx_type type) {
    if (prt_cpu_element(type) == PRT_F32)
        return prt_cpu_take(decoder, "ftz") || prt_cpu_target_arch(decoder) < 20;
    return prt_cpu_element(type) == PRT_F16 && prt_cpu_take(decoder, "ftz");
}

prt_cpu_op *prt_cpu_emit_plain(prt_cpu_decoder *decoder, const prt_cpu_handler *handler,
                               prt_ptx_type type, unsigned count) {
    prt_cpu_row rows[3] = {0};
    for (unsigned i = 0; i < count; i++)
        rows[i] = prt_cpu_in(decoder, i + 1, type);
    return prt_cpu_emit(decoder, handler, type, prt_cpu_out(decoder, 0, type), rows[0], rows[1],
                        rows[2]);
}

prt_cpu_op *prt_cpu_emit_step(prt_cpu_decoder *decoder, const prt_cpu_handler *handler,
                              prt_ptx_type type, prt_cpu_row a, prt_cpu_row b) {
    return prt_cpu_emit(decoder, handler, type, prt_cpu_temporary(decoder), a, b, 0);
}

/* ---- A lane at a time ------------------------------------------------------------------------ */

typedef struct scalar_call {
    prt_scalar *function;
    prt_form form;
    bool packed;
    unsigned count;
    struct scalar_operand {
        prt_cpu_row row;
        uint8_t width;
        bool is_signed;
    } result, sources[PRT_SCALAR_OPERANDS - 1];
} scalar_call;

static uint64_t call_on_lane(const prt_cpu_lanes *warp, const scalar_call *call, unsigned lane,
                             unsigned shift) {
    uint64_t values[PRT_SCALAR_OPERANDS - 1] = {0};
    for (unsigned i = 0; i < call->count; i++) {
        const struct scalar_operand *source = &call->sources[i];
        const void *row = prt_cpu_at(warp, source->row);
        values[i] = source->width == 64 ? ((const uint64_t *)row)[lane]
                                        : prt_extend(((const uint32_t *)row)[lane] >> shift,
                                                     source->width, source->is_signed);
    }
    return call->function(&call->form, values);
}

PRT_CPU_HANDLER(each_lane) {
    const scalar_call *call = op->with.pointer;
    unsigned width = call->result.width;
    uint32_t bits = 0;
    PRT_EACH_OF(lane, warp->mask) {
        uint64_t value = call_on_lane(warp, call, lane, 0);
        if (call->packed)
            ((uint32_t *)d)[lane] = (value & 0xffff) | call_on_lane(warp, call, lane, 16) << 16;
        else if (width == 64)
            ((uint64_t *)d)[lane] = value;
        else if (width > 1)
            ((uint32_t *)d)[lane] = prt_extend(value, width, call->result.is_signed);
        else
            bits |= (uint32_t)value << lane;
    }
    if (width == 1)
        *(uint32_t *)d = bits;
}

static struct scalar_operand describe(prt_cpu_row row, prt_ptx_type type, bool packed) {
    type = packed ? prt_cpu_element(type) : type;
    return (struct scalar_operand){row, type == PRT_PRED ? 1 : prt_cpu_width(type),
                                   prt_cpu_signed(type)};
}

void prt_cpu_emit_scalar(prt_cpu_decoder *decoder, prt_scalar *function, prt_form form,
                         const prt_ptx_type types[PRT_SCALAR_OPERANDS]) {
    scalar_call call = {.function = function, .form = form};
    call.packed = types[0] == types[1] && prt_cpu_element(types[0]) != types[0];
    if (call.packed)
        call.form.type = prt_cpu_element(types[0]);
    for (unsigned i = 1; i < PRT_SCALAR_OPERANDS && types[i]; i++)
        call.sources[call.count++] =
            describe(prt_cpu_in(decoder, i, types[i]), types[i], call.packed);
    call.result = describe(prt_cpu_out(decoder, 0, types[0]), types[0], call.packed);
    const void *kept = prt_cpu_keep(decoder, &call, sizeof call);
    prt_cpu_emit(decoder, &each_lane, types[0], call.result.row, 0, 0, 0)->with.pointer = kept;
}

void prt_cpu_emit_uniform(prt_cpu_decoder *decoder, prt_scalar *function, prt_form form,
                          unsigned count) {
    prt_ptx_type types[PRT_SCALAR_OPERANDS] = {0};
    for (unsigned i = 0; i <= count; i++)
        types[i] = form.type;
    prt_cpu_emit_scalar(decoder, function, form, types);
}

/* ---- The table ------------------------------------------------------------------------------- */

static void decode_arithmetic(prt_cpu_decoder *decoder, const prt_ptx_statement *statement,
                              int variant) {
    prt_ptx_type type = prt_cpu_take_type(decoder);
    prt_type_set pairs = variant <= PRT_OP_MUL ? PRT_SET(F32X2) : 0;
    if (prt_cpu_among(type, PRT_FLOAT_TYPES | pairs) && variant != PRT_OP_REM)
        prt_cpu_decode_float(decoder, statement, type, variant);
    else
        prt_cpu_decode_integer(decoder, type, variant);
}

const prt_cpu_instruction prt_cpu_value_instructions[PRT_OPCODE_COUNT] = {
    [PRT_OPCODE_ABS] = {.decode = decode_arithmetic, .variant = PRT_OP_ABS},
    [PRT_OPCODE_ADD] = {.decode = decode_arithmetic, .variant = PRT_OP_ADD},
    [PRT_OPCODE_ADDC] = {.decode = prt_cpu_decode_with_carry, .variant = PRT_OP_ADD},
    [PRT_OPCODE_AND] = {.decode = prt_cpu_decode_logic, .variant = PRT_OP_AND},
    [PRT_OPCODE_BFE] = {.decode = prt_cpu_decode_bfe},
    [PRT_OPCODE_BFI] = {.decode = prt_cpu_decode_bfi},
    [PRT_OPCODE_BFIND] = {.decode = prt_cpu_decode_bfind},
    [PRT_OPCODE_BMSK] = {.decode = prt_cpu_decode_bmsk},
    [PRT_OPCODE_BREV] = {.decode = prt_cpu_decode_brev},
    [PRT_OPCODE_CLZ] = {.decode = prt_cpu_decode_count, .variant = PRT_OP_CLZ},
    [PRT_OPCODE_CNOT] = {.decode = prt_cpu_decode_logic, .variant = PRT_OP_CNOT},
    [PRT_OPCODE_COPYSIGN] = {.decode = prt_cpu_decode_copysign},
    [PRT_OPCODE_COS] = {.decode = prt_cpu_decode_elementary, .variant = PRT_OP_COS},
    [PRT_OPCODE_CVT] = {.decode = prt_cpu_decode_cvt},
    [PRT_OPCODE_DIV] = {.decode = decode_arithmetic, .variant = PRT_OP_DIV},
    [PRT_OPCODE_DP2A] = {.decode = prt_cpu_decode_dot, .variant = 2},
    [PRT_OPCODE_DP4A] = {.decode = prt_cpu_decode_dot, .variant = 4},
    [PRT_OPCODE_EX2] = {.decode = prt_cpu_decode_elementary, .variant = PRT_OP_EX2},
    [PRT_OPCODE_FMA] = {.decode = prt_cpu_decode_fma},
    [PRT_OPCODE_FNS] = {.decode = prt_cpu_decode_fns},
    [PRT_OPCODE_LDMATRIX] = {.decode = prt_cpu_decode_ldmatrix, .pauses = true},
    [PRT_OPCODE_LG2] = {.decode = prt_cpu_decode_elementary, .variant = PRT_OP_LG2},
    [PRT_OPCODE_LOP3] = {.decode = prt_cpu_decode_lop3},
    [PRT_OPCODE_MAD] = {.decode = decode_arithmetic, .variant = PRT_OP_MAD},
    [PRT_OPCODE_MAD24] = {.decode = prt_cpu_decode_mul24, .variant = PRT_OP_MAD},
    [PRT_OPCODE_MADC] = {.decode = prt_cpu_decode_with_carry, .variant = PRT_OP_MAD},
    [PRT_OPCODE_MAX] = {.decode = decode_arithmetic, .variant = PRT_OP_MAX},
    [PRT_OPCODE_MIN] = {.decode = decode_arithmetic, .variant = PRT_OP_MIN},
    [PRT_OPCODE_MMA] = {.decode = prt_cpu_decode_mma, .pauses = true},
    [PRT_OPCODE_MOVMATRIX] = {.decode = prt_cpu_decode_movmatrix, .pauses = true},
    [PRT_OPCODE_MUL] = {.decode = decode_arithmetic, .variant = PRT_OP_MUL},
    [PRT_OPCODE_MUL24] = {.decode = prt_cpu_decode_mul24, .variant = PRT_OP_MUL},
    [PRT_OPCODE_NEG] = {.decode = decode_arithmetic, .variant = PRT_OP_NEG},
    [PRT_OPCODE_NOT] = {.decode = prt_cpu_decode_logic, .variant = PRT_OP_NOT},
    [PRT_OPCODE_OR] = {.decode = prt_cpu_decode_logic, .variant = PRT_OP_OR},
    [PRT_OPCODE_POPC] = {.decode = prt_cpu_decode_count, .variant = PRT_OP_POPC},
    [PRT_OPCODE_PRMT] = {.decode = prt_cpu_decode_prmt},
    [PRT_OPCODE_RCP] = {.decode = prt_cpu_decode_elementary, .variant = PRT_OP_RCP},
    [PRT_OPCODE_REM] = {.decode = decode_arithmetic, .variant = PRT_OP_REM},
    [PRT_OPCODE_RSQRT] = {.decode = prt_cpu_decode_elementary, .variant = PRT_OP_RSQRT},
    [PRT_OPCODE_SAD] = {.decode = prt_cpu_decode_sad},
    [PRT_OPCODE_SELP] = {.decode = prt_cpu_decode_selp},
    [PRT_OPCODE_SET] = {.decode = prt_cpu_decode_set},
    [PRT_OPCODE_SETP] = {.decode = prt_cpu_decode_setp},
    [PRT_OPCODE_SHF] = {.decode = prt_cpu_decode_shf},
    [PRT_OPCODE_SHL] = {.decode = prt_cpu_decode_shift, .variant = PRT_OP_SHL},
    [PRT_OPCODE_SHR] = {.decode = prt_cpu_decode_shift, .variant = PRT_OP_SHR},
    [PRT_OPCODE_SIN] = {.decode = prt_cpu_decode_elementary, .variant = PRT_OP_SIN},
    [PRT_OPCODE_SLCT] = {.decode = prt_cpu_decode_slct},
    [PRT_OPCODE_SQRT] = {.decode = prt_cpu_decode_elementary, .variant = PRT_OP_SQRT},
    [PRT_OPCODE_STMATRIX] = {.decode = prt_cpu_decode_stmatrix, .pauses = true},
    [PRT_OPCODE_SUB] = {.decode = decode_arithmetic, .variant = PRT_OP_SUB},
    [PRT_OPCODE_SUBC] = {.decode = prt_cpu_decode_with_carry, .variant = PRT_OP_SUB},
    [PRT_OPCODE_SZEXT] = {.decode = prt_cpu_decode_szext},
    [PRT_OPCODE_TANH] = {.decode = prt_cpu_decode_elementary, .variant = PRT_OP_TANH},
    [PRT_OPCODE_TESTP] = {.decode = prt_cpu_decode_testp},
    [PRT_OPCODE_VABSDIFF] = {.decode = prt_cpu_decode_video, .variant = PRT_OP_ABSDIFF},
    [PRT_OPCODE_VABSDIFF2] = {.decode = prt_cpu_decode_video2, .variant = PRT_OP_ABSDIFF},
    [PRT_OPCODE_VABSDIFF4] = {.decode = prt_cpu_decode_video4, .variant = PRT_OP_ABSDIFF},
    [PRT_OPCODE_VADD] = {.decode = prt_cpu_decode_video, .variant = PRT_OP_ADD},
    [PRT_OPCODE_VADD2] = {.decode = prt_cpu_decode_video2, .variant = PRT_OP_ADD},
    [PRT_OPCODE_VADD4] = {.decode = prt_cpu_decode_video4, .variant = PRT_OP_ADD},
    [PRT_OPCODE_VAVRG2] = {.decode = prt_cpu_decode_video2, .variant = PRT_OP_AVERAGE},
    [PRT_OPCODE_VAVRG4] = {.decode = prt_cpu_decode_video4, .variant = PRT_OP_AVERAGE},
    [PRT_OPCODE_VMAD] = {.decode = prt_cpu_decode_vmad},
    [PRT_OPCODE_VMAX] = {.decode = prt_cpu_decode_video, .variant = PRT_OP_MAX},
    [PRT_OPCODE_VMAX2] = {.decode = prt_cpu_decode_video2, .variant = PRT_OP_MAX},
    [PRT_OPCODE_VMAX4] = {.decode = prt_cpu_decode_video4, .variant = PRT_OP_MAX},
    [PRT_OPCODE_VMIN] = {.decode = prt_cpu_decode_video, .variant = PRT_OP_MIN},
    [PRT_OPCODE_VMIN2] = {.decode = prt_cpu_decode_video2, .variant = PRT_OP_MIN},
    [PRT_OPCODE_VMIN4] = {.decode = prt_cpu_decode_video4, .variant = PRT_OP_MIN},
    [PRT_OPCODE_VSET] = {.decode = prt_cpu_decode_video, .variant = PRT_OP_SET},
    [PRT_OPCODE_VSET2] = {.decode = prt_cpu_decode_video2, .variant = PRT_OP_SET},
    [PRT_OPCODE_VSET4] = {.decode = prt_cpu_decode_video4, .variant = PRT_OP_SET},
    [PRT_OPCODE_VSHL] = {.decode = prt_cpu_decode_video, .variant = PRT_OP_SHL},
    [PRT_OPCODE_VSHR] = {.decode = prt_cpu_decode_video, .variant = PRT_OP_SHR},
    [PRT_OPCODE_VSUB] = {.decode = prt_cpu_decode_video, .variant = PRT_OP_SUB},
    [PRT_OPCODE_VSUB2] = {.decode = prt_cpu_decode_video2, .variant = PRT_OP_SUB},
    [PRT_OPCODE_VSUB4] = {.decode = prt_cpu_decode_video4, .variant = PRT_OP_SUB},
    [PRT_OPCODE_WGMMA] = {.decode = prt_cpu_decode_wgmma, .pauses = true},
    [PRT_OPCODE_WMMA] = {.decode = prt_cpu_decode_wmma, .pauses = true},
    [PRT_OPCODE_XOR] = {.decode = prt_cpu_decode_logic, .variant = PRT_OP_XOR},
};
