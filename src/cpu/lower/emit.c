#include "cpu/lower/emit.h"

#include "cpu/interpret/warp.h"
#include "cpu/lower/rows.h"

prt_cpu_op *prt_cpu_emit(prt_cpu_decoder *decoder, const prt_cpu_handler *handler,
                         prt_ptx_type result, prt_cpu_row d, prt_cpu_row a, prt_cpu_row b,
                         prt_cpu_row c) {
    prt_cpu_routine *routine = decoder->routine;
    size_t needed = routine->op_count + 1;
    if (!handler)
        prt_cpu_refuse(decoder, NULL);
    if (!handler || decoder->status != PTXRT_OK ||
        !prt_cpu_allocated(
            decoder,
            prt_reserve(&routine->ops, &decoder->op_capacity, needed, sizeof *routine->ops) &&
                prt_reserve((void *)&routine->sites, &decoder->site_capacity, needed,
                            sizeof(void *))))
        return &decoder->spare_op;
    routine->sites[routine->op_count] = decoder->line->site;
    prt_cpu_op *op = &routine->ops[routine->op_count++];
    *op = (prt_cpu_op){.run = decoder->program->uses_avx2 ? handler->avx2 : handler->baseline,
                       .d = d,
                       .a = a,
                       .b = b,
                       .c = c,
                       .guard = decoder->guard,
                       .flags = decoder->guard_flags};
    op->result = prt_ptx_types[result].bits > 32 ? 8 : result != PRT_PRED ? 4 : 0;
    if (result != PRT_NO_TYPE && (decoder->guard_flags || !prt_cpu_is_transient(decoder, d)))
        op->flags |= PRT_OP_BLENDS;
    return op;
}

prt_cpu_op *prt_cpu_emit_access(prt_cpu_decoder *decoder, const prt_cpu_handler *handler,
                                prt_ptx_type result, prt_cpu_row d, prt_cpu_row a, prt_cpu_row b,
                                prt_cpu_row c) {
    prt_cpu_op *op = prt_cpu_emit(decoder, handler, result, d, a, b, c);
    op->flags |= PRT_OP_MAY_FAULT;
    op->region_hint = decoder->access_count++ % PRT_CACHED_REGIONS;
    return op;
}

prt_cpu_op *prt_cpu_emit_control(prt_cpu_decoder *decoder, const prt_cpu_handler *handler,
                                 prt_cpu_row a, prt_cpu_row b, prt_cpu_row c) {
    prt_cpu_op *op = prt_cpu_emit(decoder, handler, PRT_NO_TYPE, 0, a, b, c);
    op->flags |= PRT_OP_CONTROLS;
    if (decoder->line->statement->form->opcode == PRT_OPCODE_CALL)
        op->flags |= PRT_OP_CALLS;
    return op;
}

void prt_cpu_add_jump(prt_cpu_decoder *decoder, uint32_t *table, uint32_t count) {
    prt_cpu_jump *jump = prt_cpu_scratch(decoder, 1, sizeof *jump);
    if (!jump)
        return;
    *jump = (prt_cpu_jump){
        .next = decoder->jumps, .op = (uint32_t)decoder->routine->op_count - 1, .count = count};
    jump->table = table;
    decoder->jumps = jump;
}

prt_cpu_op *prt_cpu_emit_jump(prt_cpu_decoder *decoder) {
    static const prt_cpu_handler in_executor = {0};
    prt_cpu_op *op = prt_cpu_emit(decoder, &in_executor, PRT_NO_TYPE, 0, 0, 0, 0);
    op->flags |= PRT_OP_BRANCHES;
    return op;
}

void prt_cpu_emit_branch(prt_cpu_decoder *decoder, uint32_t statement) {
    prt_cpu_emit_jump(decoder)->with.words[0] = statement;
    prt_cpu_add_jump(decoder, NULL, 1);
}
