/* Branches, traps and sleeping. */
#include "cpu/interpret/instructions.h"
#include "cpu/interpret/warp.h"

static uint32_t label_of(prt_cpu_decoder *decoder, const prt_ptx_operand *operand) {
    const prt_ptx_symbol *symbol = operand->symbol;
    if (symbol && symbol->kind == PRT_SYMBOL_LABEL)
        return symbol->statement;
    if (symbol)
        prt_cpu_invalid(decoder, "there is no label %.*s", (int)symbol->name.length,
                        symbol->name.text);
    else
        prt_cpu_invalid(decoder, "the target is not a label");
    return 0;
}

PRT_CPU_DECODER(prt_cpu_decode_bra) {
    prt_cpu_take(decoder, "uni");
    prt_cpu_emit_branch(decoder, label_of(decoder, prt_cpu_operand_at(decoder, 0)));
}

/* The table is its length, and then the distance to each target. */
PRT_CPU_HANDLER(branch_by_index) {
    prt_cpu_warp *self = prt_cpu_warp_of(warp);
    const uint32_t *table = op->with.pointer, *indices = a;
    PRT_EACH_OF(lane, warp->mask) {
        if (indices[lane] >= table[0]) {
            prt_cpu_fault(self, op, lane, "branch to entry %u of a jump table that has %u",
                          indices[lane], table[0]);
            return;
        }
    }
    self->group_count--;
    self->budget--;
    for (uint32_t left = warp->mask, same; left; left &= ~same) {
        uint32_t index = indices[__builtin_ctz(left)];
        same = 0;
        PRT_EACH_OF(lane, left) same |= (uint32_t)(indices[lane] == index) << lane;
        self->groups[self->group_count++] =
            (prt_cpu_group){op + (int32_t)table[1 + index], self->frame, same};
    }
}

PRT_CPU_DECODER(prt_cpu_decode_brx) {
    prt_cpu_take(decoder, "idx");
    prt_cpu_take(decoder, "uni");
    prt_cpu_row index = prt_cpu_in(decoder, 0, PRT_U32);
    const prt_ptx_symbol *list = prt_cpu_operand_at(decoder, 1)->symbol;
    if (!list || list->kind != PRT_SYMBOL_TARGETS) {
        prt_cpu_invalid(decoder, "the second operand is not a .branchtargets list");
        return;
    }
    const prt_ptx_statement *labels = &decoder->body.statements[list->statement];
    uint32_t count = labels->operand_count;
    uint32_t *table = prt_cpu_lasting(decoder, (size_t)count + 1, sizeof *table);
    if (!table)
        return;
    table[0] = count;
    for (uint32_t i = 0; i < count; i++)
        table[1 + i] = label_of(decoder, &labels->operands[i]);
    prt_cpu_emit_control(decoder, &branch_by_index, index, 0, 0)->with.pointer = table;
    prt_cpu_add_jump(decoder, table + 1, count);
}

PRT_CPU_HANDLER(trap) {
    prt_cpu_warp *self = prt_cpu_warp_of(warp);
    const prt_cpu_run_state *run = self->block->run;
    prt_cpu_culprit culprit = prt_cpu_culprit_at(self, op, (unsigned)__builtin_ctz(warp->mask));
    if (run->kernel->reads_grid_workspace && !run->grid_workspace)
        culprit.remedy = prt_grid_sync_remedy;
    prt_cpu_report(self->block, &culprit, prt_trap_words);
}

PRT_CPU_DECODER(prt_cpu_decode_trap) {
    prt_cpu_emit_access(decoder, &trap, PRT_NO_TYPE, 0, 0, 0, 0);
}

/* A sleep may last from nothing to twice what is asked, so this only lets others run. */
PRT_CPU_HANDLER(let_others_run) { prt_cpu_poll(prt_cpu_warp_of(warp), true); }

PRT_CPU_DECODER(prt_cpu_decode_nanosleep) {
    prt_cpu_take_type(decoder);
    prt_cpu_emit(decoder, &let_others_run, PRT_NO_TYPE, 0, prt_cpu_in(decoder, 0, PRT_U32), 0, 0);
}
