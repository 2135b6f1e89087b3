/* A warp keeps its frame from block to block. So statements that depend only on the parameters and
 * on the thread's place in its block move to a prologue, which runs once for each frame. */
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

static prt_cpu_invariance invariance_of_special(prt_span name) {
    static const struct {
        const char *name;
        prt_cpu_invariance invariance;
    } specials[] = {{"%ntid", PRT_SAME_FOR_ALL},
                    {"%nctaid", PRT_SAME_FOR_ALL},
                    {"%tid", PRT_SAME_IN_EACH_BLOCK},
                    {"%laneid", PRT_SAME_IN_EACH_BLOCK}};
    for (size_t i = 0; i < PRT_COUNT(specials); i++)
        if (strlen(specials[i].name) == name.length &&
            !memcmp(specials[i].name, name.text, name.length))
            return specials[i].invariance;
    return PRT_VARIES;
}

/* For a destination, only whether the statement may move. */
static prt_cpu_invariance invariance_of(const prt_cpu_decoder *decoder,
                                        const prt_ptx_operand *operand) {
    prt_cpu_invariance least = PRT_SAME_FOR_ALL;
    if (operand->kind == PRT_OPERAND_REGISTER) {
        const prt_cpu_home *home = prt_cpu_home_of(decoder, operand->symbol);
        if (!(operand->role & PRT_WRITTEN))
            return home->invariance;
        return home->writes == 1 && prt_cpu_is_private(operand->symbol) ? least : PRT_VARIES;
    }
    if (operand->kind == PRT_OPERAND_NAME && operand->symbol->kind == PRT_SYMBOL_UNDECLARED)
        least = invariance_of_special(operand->symbol->name);
    for (uint32_t i = 0; i < operand->count; i++) {
        prt_cpu_invariance item = invariance_of(decoder, &operand->items[i]);
        least = PRT_MIN(least, item);
    }
    return least;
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

static void set_invariance(prt_cpu_decoder *decoder, const prt_ptx_operand *target,
                           prt_cpu_invariance invariance) {
    if (target->kind == PRT_OPERAND_REGISTER) {
        prt_cpu_home_of(decoder, target->symbol)->invariance = invariance;
        prt_cpu_home_of(decoder, target->symbol)->is_lasting = true;
    }
    for (uint32_t i = 0; i < target->count; i++)
        set_invariance(decoder, &target->items[i], invariance);
}

static bool move_to_prologue(prt_cpu_decoder *decoder, prt_cpu_line *line) {
    const prt_ptx_statement *statement = line->statement;
    if (!line->instruction || statement->guard || !statement->operand_count)
        return false;
    prt_cpu_invariance least = PRT_SAME_FOR_ALL;
    for (uint32_t i = statement->operand_count; least && i-- > 0;) {
        prt_cpu_invariance operand = invariance_of(decoder, &statement->operands[i]);
        least = PRT_MIN(least, operand);
    }
    line->is_in_prologue = least && is_pure(decoder, statement);
    if (line->is_in_prologue)
        set_invariance(decoder, statement->operands, least);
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
