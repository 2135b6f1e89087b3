/* A warp keeps its frame from block to block, and can read the frame of its block's first warp. So
 * statements that depend on little more than the parameters move to a prologue, and run seldom. */
#include "cpu/lower/invariants.h"

/* Each takes a row for good, and runs even if its branch is never taken. */
enum { MOST_STATEMENTS = 96 };

static void count_mentions(prt_cpu_decoder *decoder, const prt_ptx_operand *operand) {
    if (operand->kind == PRT_OPERAND_REGISTER) {
        prt_cpu_home *home = prt_cpu_home_of(decoder, operand->symbol);
        home->reads += operand->role != PRT_WRITTEN;
        home->writes += (operand->role & PRT_WRITTEN) != 0;
    }
    for (uint32_t i = 0; i < operand->count; i++)
        count_mentions(decoder, &operand->items[i]);
}

static bool is_named(const prt_ptx_operand *operand, const char *name) {
    prt_span text = operand->symbol->name;
    return text.length == strlen(name) && !memcmp(text.text, name, text.length);
}

static unsigned variation_of_special(const prt_ptx_operand *special) {
    if (is_named(special, "%tid"))
        return special->selector && !strcmp(special->selector, "x") ? PRT_BY_COLUMN : PRT_BY_ROW;
    if (is_named(special, "%laneid"))
        return PRT_BY_COLUMN;
    if (is_named(special, "%ctaid"))
        return PRT_BY_BLOCK;
    return is_named(special, "%ntid") || is_named(special, "%nctaid") ? 0 : PRT_BY_ANYTHING;
}

/* A destination adds nothing, unless something else may write it too. */
static unsigned variation_of(const prt_cpu_decoder *decoder, const prt_ptx_operand *operand) {
    if (operand->kind == PRT_OPERAND_REGISTER) {
        const prt_cpu_home *home = prt_cpu_home_of(decoder, operand->symbol);
        if (!(operand->role & PRT_WRITTEN))
            return prt_cpu_variation(home);
        return home->writes == 1 && prt_cpu_is_private(operand->symbol) ? 0 : PRT_BY_ANYTHING;
    }
    if (operand->kind == PRT_OPERAND_NAME && operand->symbol->kind == PRT_SYMBOL_UNDECLARED)
        return variation_of_special(operand);
    unsigned varies = 0;
    for (uint32_t i = 0; i < operand->count; i++)
        varies |= variation_of(decoder, &operand->items[i]);
    return varies;
}

static bool surely_reads_parameter(const prt_cpu_decoder *decoder,
                                   const prt_ptx_statement *statement) {
    prt_ptx_access accesses[PRT_MAX_ADDRESSES];
    if (prt_ptx_accesses(statement, accesses) != 1 || accesses->space != PRT_PTX_PARAM)
        return false;
    const prt_ptx_operand *address = accesses->address;
    if (address->count != 1 || address->items->kind != PRT_OPERAND_NAME || address->items->value)
        return false;
    const prt_cpu_home *home = prt_cpu_home_of(decoder, address->items->symbol);
    uint64_t offset = home->at + address->value;
    return home->storage == PRT_STORED_IN_PARAMS && accesses->size &&
           prt_is_inside(offset, accesses->size, decoder->routine->param_size) &&
           offset % accesses->size == 0;
}

/* Whether it cannot fault, and has no input or effect beyond its operands. */
static bool is_pure(const prt_cpu_decoder *decoder, const prt_ptx_statement *statement) {
    static const bool computes[PRT_OPCODE_COUNT] = {
        [PRT_OPCODE_ABS] = true,  [PRT_OPCODE_ADD] = true,   [PRT_OPCODE_AND] = true,
        [PRT_OPCODE_BFE] = true,  [PRT_OPCODE_BFI] = true,   [PRT_OPCODE_CVT] = true,
        [PRT_OPCODE_DIV] = true,  [PRT_OPCODE_FMA] = true,   [PRT_OPCODE_MAD] = true,
        [PRT_OPCODE_MAX] = true,  [PRT_OPCODE_MIN] = true,   [PRT_OPCODE_MOV] = true,
        [PRT_OPCODE_MUL] = true,  [PRT_OPCODE_NEG] = true,   [PRT_OPCODE_NOT] = true,
        [PRT_OPCODE_OR] = true,   [PRT_OPCODE_RCP] = true,   [PRT_OPCODE_REM] = true,
        [PRT_OPCODE_SELP] = true, [PRT_OPCODE_SETP] = true,  [PRT_OPCODE_SHL] = true,
        [PRT_OPCODE_SHR] = true,  [PRT_OPCODE_RSQRT] = true, [PRT_OPCODE_SQRT] = true,
        [PRT_OPCODE_SUB] = true,  [PRT_OPCODE_XOR] = true};
    const prt_ptx_form *form = statement->form;
    if (form->opcode == PRT_OPCODE_LD)
        return surely_reads_parameter(decoder, statement);
    if (form->opcode == PRT_OPCODE_CVTA)
        return prt_ptx_form_has(form, "global");
    return computes[form->opcode] && !prt_ptx_form_has(form, "cc");
}

static void mark_results(prt_cpu_decoder *decoder, const prt_ptx_operand *target, unsigned varies) {
    if (target->kind == PRT_OPERAND_REGISTER) {
        prt_cpu_home *home = prt_cpu_home_of(decoder, target->symbol);
        home->is_from_prologue = home->is_lasting = true;
        home->varies = (uint8_t)varies;
    }
    for (uint32_t i = 0; i < target->count; i++)
        mark_results(decoder, &target->items[i], varies);
}

/* PRT_STAGES for none. What must be done for each block moves only if it is sure to run, and
 * addresses stay where they can be folded into their accesses. */
static prt_cpu_stage stage_for(const prt_ptx_statement *statement, unsigned varies) {
    if (!(varies & PRT_BY_BLOCK))
        return PRT_ONCE_A_FRAME;
    if (statement->block || (varies & PRT_BY_ROW))
        return PRT_STAGES;
    if (varies == PRT_BY_BLOCK)
        return PRT_ONCE_A_BLOCK;
    const prt_ptx_operand *target = statement->operands;
    bool is_narrow = target->kind == PRT_OPERAND_REGISTER && target->symbol->bits <= 32;
    return is_narrow ? PRT_ONCE_A_COLUMN : PRT_STAGES;
}

static bool move_to_prologue(prt_cpu_decoder *decoder, prt_cpu_line *line) {
    const prt_ptx_statement *statement = line->statement;
    if (!line->instruction || statement->guard || !statement->operand_count)
        return false;
    unsigned varies = 0;
    for (uint32_t i = 0; i < statement->operand_count; i++)
        varies |= variation_of(decoder, &statement->operands[i]);
    line->stage = stage_for(statement, varies);
    line->is_in_prologue = line->stage != PRT_STAGES && is_pure(decoder, statement);
    if (line->is_in_prologue)
        mark_results(decoder, statement->operands, varies);
    return line->is_in_prologue;
}

void prt_cpu_find_invariants(prt_cpu_decoder *decoder) {
    prt_cpu_line *end = decoder->lines + decoder->body.statement_count;
    for (const prt_cpu_line *line = decoder->lines; line < end; line++) {
        const prt_ptx_statement *statement = line->statement;
        if (line->instruction && statement->guard)
            count_mentions(decoder, statement->guard);
        for (uint32_t i = 0; line->instruction && i < statement->operand_count; i++)
            count_mentions(decoder, &statement->operands[i]);
    }
    uint32_t moved = 0;
    for (prt_cpu_line *line = decoder->lines; line < end && moved < MOST_STATEMENTS; line++)
        moved += move_to_prologue(decoder, line);
}
