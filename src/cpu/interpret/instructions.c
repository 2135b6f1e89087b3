/* The table of the instructions that move data, steer lanes and synchronise. */
#include "cpu/interpret/instructions.h"

#include "cpu/texture/decoders.h"

static const prt_cpu_instruction instructions[PRT_OPCODE_COUNT] = {
    [PRT_OPCODE_MOV] = {.decode = prt_cpu_decode_mov},
    [PRT_OPCODE_LD] = {.decode = prt_cpu_decode_ld},
    [PRT_OPCODE_LDU] = {.decode = prt_cpu_decode_ld},
    [PRT_OPCODE_ST] = {.decode = prt_cpu_decode_st},
    [PRT_OPCODE_CP] = {.decode = prt_cpu_decode_cp},
    [PRT_OPCODE_CVTA] = {.decode = prt_cpu_decode_cvta},
    [PRT_OPCODE_ISSPACEP] = {.decode = prt_cpu_decode_isspacep_in_cluster},
    [PRT_OPCODE_MAPA] = {.decode = prt_cpu_decode_mapa, .variant = true},
    [PRT_OPCODE_GETCTARANK] = {.decode = prt_cpu_decode_mapa},
    [PRT_OPCODE_CLUSTERLAUNCHCONTROL] = {.decode = prt_cpu_decode_launch_control},
    [PRT_OPCODE_TENSORMAP] = {.decode = prt_cpu_decode_tensormap, .pauses = true},
    [PRT_OPCODE_ATOM] = {.decode = prt_cpu_decode_atom, .variant = true},
    [PRT_OPCODE_RED] = {.decode = prt_cpu_decode_atom},
    [PRT_OPCODE_MEMBAR] = {.decode = prt_cpu_decode_fence},
    [PRT_OPCODE_FENCE] = {.decode = prt_cpu_decode_fence},
    [PRT_OPCODE_MBARRIER] = {.decode = prt_cpu_decode_mbarrier},
    [PRT_OPCODE_ACTIVEMASK] = {.decode = prt_cpu_decode_activemask},
    [PRT_OPCODE_TEX] = {.decode = prt_cpu_decode_tex},
    [PRT_OPCODE_TLD4] = {.decode = prt_cpu_decode_tex, .variant = true},
    [PRT_OPCODE_SULD] = {.decode = prt_cpu_decode_surface},
    [PRT_OPCODE_SUST] = {.decode = prt_cpu_decode_surface},
    [PRT_OPCODE_SURED] = {.decode = prt_cpu_decode_surface},
    [PRT_OPCODE_TXQ] = {.decode = prt_cpu_decode_query},
    [PRT_OPCODE_SUQ] = {.decode = prt_cpu_decode_query, .variant = true},
    [PRT_OPCODE_ISTYPEP] = {.decode = prt_cpu_decode_istypep},
    [PRT_OPCODE_ALLOCA] = {.decode = prt_cpu_decode_alloca},
    [PRT_OPCODE_STACKSAVE] = {.decode = prt_cpu_decode_stack, .variant = true},
    [PRT_OPCODE_STACKRESTORE] = {.decode = prt_cpu_decode_stack},
    [PRT_OPCODE_NANOSLEEP] = {.decode = prt_cpu_decode_nanosleep},
    [PRT_OPCODE_TRAP] = {.decode = prt_cpu_decode_trap},
    [PRT_OPCODE_BRKPT] = {.decode = prt_cpu_decode_trap},
    [PRT_OPCODE_CREATEPOLICY] = {.decode = prt_cpu_decode_hint, .variant = true},
    [PRT_OPCODE_PREFETCH] = {.decode = prt_cpu_decode_hint},
    [PRT_OPCODE_PREFETCHU] = {.decode = prt_cpu_decode_hint},
    [PRT_OPCODE_APPLYPRIORITY] = {.decode = prt_cpu_decode_hint},
    [PRT_OPCODE_DISCARD] = {.decode = prt_cpu_decode_hint},
    [PRT_OPCODE_SETMAXNREG] = {.decode = prt_cpu_decode_hint},
    [PRT_OPCODE_PMEVENT] = {.decode = prt_cpu_decode_hint},
    /* Kernels never overlap here, so a dependent launch has nothing to wait for. */
    [PRT_OPCODE_GRIDDEPCONTROL] = {.decode = prt_cpu_decode_hint},
    [PRT_OPCODE_BAR] = {.decode = prt_cpu_decode_barrier, .pauses = true},
    [PRT_OPCODE_BARRIER] = {.decode = prt_cpu_decode_barrier, .pauses = true},
    [PRT_OPCODE_SHFL] = {.decode = prt_cpu_decode_shfl, .pauses = true},
    [PRT_OPCODE_VOTE] = {.decode = prt_cpu_decode_vote, .pauses = true},
    [PRT_OPCODE_MATCH] = {.decode = prt_cpu_decode_match, .pauses = true},
    [PRT_OPCODE_REDUX] = {.decode = prt_cpu_decode_redux, .pauses = true},
    [PRT_OPCODE_ELECT] = {.decode = prt_cpu_decode_elect, .pauses = true},
    [PRT_OPCODE_CALL] = {.decode = prt_cpu_decode_call, .pauses = true},
    [PRT_OPCODE_BRA] = {.decode = prt_cpu_decode_bra},
    [PRT_OPCODE_BRX] = {.decode = prt_cpu_decode_brx},
    [PRT_OPCODE_RET] = {.decode = prt_cpu_decode_ret},
    [PRT_OPCODE_EXIT] = {.decode = prt_cpu_decode_ret, .variant = true},
};

/* Those that share an opcode with another instruction, and are told from it by a modifier. */
static const struct {
    prt_ptx_opcode opcode;
    const char *modifier;
    prt_cpu_instruction instruction;
} namesakes[] = {
    {PRT_OPCODE_CP, "bulk", {.decode = prt_cpu_decode_bulk_copy}},
    {PRT_OPCODE_ST, "bulk", {.decode = prt_cpu_decode_bulk_store}},
    {PRT_OPCODE_ST, "async", {.decode = prt_cpu_decode_async_store, .variant = true}},
    {PRT_OPCODE_RED, "async", {.decode = prt_cpu_decode_async_store}},
};

static const char *why_absent(prt_ptx_opcode opcode) {
    switch (opcode) {
    case PRT_OPCODE_TCGEN05: return "it has no tensor memory";
    case PRT_OPCODE_MULTIMEM: return "it has no memory that spans several GPUs";
    case PRT_OPCODE_UNKNOWN: return "there is no such instruction in PTX";
    default: return NULL;
    }
}

const prt_cpu_instruction *prt_cpu_identify(prt_cpu_decoder *decoder) {
    const prt_ptx_form *form = decoder->line->statement->form;
    for (size_t i = 0; i < PRT_COUNT(namesakes); i++)
        if (namesakes[i].opcode == form->opcode && prt_ptx_form_has(form, namesakes[i].modifier))
            return &namesakes[i].instruction;
    if (instructions[form->opcode].decode)
        return &instructions[form->opcode];
    if (prt_cpu_value_instructions[form->opcode].decode)
        return &prt_cpu_value_instructions[form->opcode];
    prt_cpu_refuse(decoder, why_absent(form->opcode));
    return NULL;
}
