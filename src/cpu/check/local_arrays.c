#include "cpu/check/local_arrays.h"

#include "base/bytes.h"
#include "cpu/check/findings.h"
#include "cpu/lower/rows.h"
#include "cpu/machine/access.h"

#include <inttypes.h>

/* ---- Running --------------------------------------------------------------------------------- */

/* The variable that `pointer` is in and the access leaves, or NULL. Variables may share bytes. */
static const prt_dwarf_local *overrun(const prt_cpu_routine *routine, uint64_t pointer,
                                      uint64_t address, uint32_t size, bool may_be_end) {
    const prt_dwarf_local *left = NULL;
    for (size_t i = 0; i < routine->local_count; i++) {
        const prt_dwarf_local *local = &routine->locals[i];
        if (pointer - local->offset >= local->size)
            continue;
        bool ends_another =
            may_be_end && pointer == local->offset && (int64_t)(address - pointer) < 0;
        if (ends_another || prt_is_inside(address - local->offset, size, local->size))
            return NULL;
        left = local;
    }
    return left;
}

/* a: addresses; b: the pointers that they come from. with.words: the size, whether the pointers are
 * arguments, and whether it writes. */
PRT_CPU_HANDLER(check_local) {
    prt_cpu_warp *self = prt_cpu_warp_of(warp);
    PRT_EACH_OF(lane, warp->mask) {
        uint64_t pointer = PRT_U64S(b)[lane] - PRT_LOCAL_WINDOW;
        uint64_t address = PRT_U64S(a)[lane] - PRT_LOCAL_WINDOW;
        if (pointer >= self->top[lane] || address >= self->top[lane])
            continue; /* it is not local, or the access itself reports it */
        const prt_cpu_frame *frame = self->frame;
        while (frame->local_base > pointer)
            frame = frame->parent;
        address -= frame->local_base;
        const prt_dwarf_local *local = overrun(frame->routine, pointer - frame->local_base, address,
                                               op->with.words[0], op->with.words[1]);
        prt_cpu_culprit culprit = prt_cpu_culprit_at(self, op, lane);
        if (!local || prt_cpu_is_found(self->block, culprit.site, NULL))
            continue;
        prt_text what = {0};
        prt_text_printf(&what,
                        "out-of-bounds %s of %u byte%s at offset %" PRId64
                        " of the local variable %s (%" PRIu64 " bytes)",
                        op->with.words[2] ? "write" : "read", op->with.words[0],
                        op->with.words[0] == 1 ? "" : "s", (int64_t)(address - local->offset),
                        local->name, local->size);
        prt_cpu_add_finding(self->block, &culprit, NULL, prt_text_string(&what));
        prt_text_free(&what);
    }
}

/* ---- Decoding -------------------------------------------------------------------------------- */

static bool is_named(const prt_ptx_symbol *symbol, const char *prefix) {
    return symbol &&
           prt_starts_with((prt_bytes){(const uint8_t *)symbol->name.text, symbol->name.length},
                           prefix);
}

static void read_locals(prt_cpu_decoder *decoder) {
    const prt_ptx_symbol *depot = decoder->body.symbols;
    while (depot && !(depot->kind == PRT_SYMBOL_VARIABLE && is_named(depot, "__local_depot")))
        depot = depot->next;
    prt_cpu_routine *routine = decoder->routine;
    const prt_dwarf *dwarf = decoder->entity->unit->dwarf;
    size_t count = depot ? prt_dwarf_locals(dwarf, decoder->entity->item->name, NULL) : 0;
    routine->locals = count ? prt_cpu_lasting(decoder, count, sizeof *routine->locals) : NULL;
    if (!routine->locals)
        return;
    routine->local_count = prt_dwarf_locals(dwarf, decoder->entity->item->name, routine->locals);
    for (size_t i = 0; i < count; i++)
        routine->locals[i].offset += prt_cpu_home_of(decoder, depot)->at;
}

/* The statement that sets a register to a variable's address or to an argument. */
typedef const prt_ptx_statement *root;

typedef struct ancestry {
    root from;
    uint32_t writes; /* statements */
    bool is_mixed;
} ancestry;

static root root_of(const ancestry *all, const prt_ptx_operand *operand) {
    bool is_known = operand->kind == PRT_OPERAND_REGISTER && !all[operand->symbol->id].is_mixed;
    return is_known ? all[operand->symbol->id].from : NULL;
}

static root root_of_result(const prt_cpu_decoder *decoder, const ancestry *all,
                           const prt_ptx_statement *statement) {
    const prt_ptx_operand *from = &statement->operands[1];
    if (statement->operand_count < 2 || statement->operands->kind != PRT_OPERAND_REGISTER ||
        statement->operands->symbol->bits != 64)
        return NULL;
    switch (statement->form->opcode) {
    case PRT_OPCODE_MOV: return root_of(all, from);
    case PRT_OPCODE_ADD: return is_named(from->symbol, "%SP") ? statement : root_of(all, from);
    case PRT_OPCODE_LD: {
        const prt_ptx_symbol *name = from->count ? from->items->symbol : NULL;
        bool is_argument = name && name->is_formal && name->kind == PRT_SYMBOL_VARIABLE;
        return is_argument && decoder->entity->item->kind != PRT_PTX_KERNEL ? statement : NULL;
    }
    default: return NULL;
    }
}

/* True if it has newly found that a register's writers disagree. */
static bool note_write(ancestry *all, const prt_ptx_operand *operand, root from,
                       bool is_first_pass) {
    bool has_changed = false;
    for (uint32_t i = 0; i < operand->count; i++)
        has_changed |= note_write(all, &operand->items[i], NULL, is_first_pass);
    if (operand->kind != PRT_OPERAND_REGISTER || !(operand->role & PRT_WRITTEN))
        return has_changed;
    ancestry *known = &all[operand->symbol->id];
    if (is_first_pass && !known->writes++)
        known->from = from;
    has_changed = !known->is_mixed && known->from != from;
    known->is_mixed |= has_changed;
    return has_changed;
}

void prt_cpu_find_local_arrays(prt_cpu_decoder *decoder) {
    enum { MOST_PASSES = 16 };
    prt_cpu_unit *unit = decoder->entity->unit;
    if (!unit->has_read_dwarf)
        unit->has_read_dwarf =
            prt_cpu_allocated(decoder, prt_dwarf_open_ptx(unit->source.index, &unit->dwarf));
    ancestry *all =
        unit->dwarf ? prt_cpu_scratch(decoder, decoder->body.symbol_count, sizeof *all) : NULL;
    if (!all)
        return;
    read_locals(decoder);
    prt_cpu_line *end = decoder->lines + decoder->body.statement_count;
    bool has_changed = true;
    for (unsigned pass = 0; has_changed && pass < MOST_PASSES; pass++) {
        has_changed = false;
        for (const prt_cpu_line *line = decoder->lines; line < end; line++)
            if (line->instruction && line->statement->operand_count)
                has_changed |= note_write(all, line->statement->operands,
                                          root_of_result(decoder, all, line->statement), pass == 0);
    }
    for (prt_cpu_line *line = decoder->lines; line < end && !has_changed; line++) {
        prt_ptx_access accesses[PRT_MAX_ADDRESSES];
        if (!line->instruction || line->indexing ||
            prt_ptx_accesses(line->statement, accesses) != 1 ||
            accesses->space != PRT_PTX_GENERIC || accesses->address->kind != PRT_OPERAND_ADDRESS)
            continue;
        root from = root_of(all, accesses->address->items);
        if (!from || all[from->operands->symbol->id].writes != 1)
            continue;
        line->pointer = from;
        prt_cpu_home_of(decoder, from->operands->symbol)->is_lasting = true;
    }
}

void prt_cpu_emit_local_check(prt_cpu_decoder *decoder) {
    const prt_cpu_line *line = decoder->line;
    prt_ptx_access accesses[PRT_MAX_ADDRESSES];
    if (!line->pointer || !prt_ptx_accesses(line->statement, accesses))
        return;
    prt_cpu_row address = prt_cpu_address(decoder, accesses->address, PRT_PTX_GENERIC);
    prt_cpu_row pointer = prt_cpu_register_row(decoder, line->pointer->operands->symbol);
    prt_cpu_op *op = prt_cpu_emit(decoder, &check_local, PRT_NO_TYPE, 0, address, pointer, 0);
    op->with.words[0] = prt_ptx_used_size(line->statement, accesses->size);
    op->with.words[1] = line->pointer->form->opcode == PRT_OPCODE_LD;
    op->with.words[2] = accesses->effect & PRT_WRITTEN;
}
