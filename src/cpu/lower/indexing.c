#include "cpu/lower/indexing.h"

enum { MOST_SHIFT = 16 };

/* What is known of a register, at the statement that the pass has reached. */
typedef struct fact {
    prt_cpu_indexing sum; /* has no index if nothing is known */
    uint32_t indexed;     /* the statement that read the index */
    uint32_t written;     /* the last that wrote this register */
} fact;

typedef struct pass {
    prt_cpu_decoder *decoder;
    fact *facts;   /* one for each symbol */
    bool *is_step; /* for each statement: it only computes part of a sum */
    uint32_t at;
} pass;

static bool is_register(const prt_ptx_operand *operand, unsigned bits) {
    return operand->kind == PRT_OPERAND_REGISTER && operand->symbol->bits == bits &&
           prt_cpu_is_private(operand->symbol) && !operand->value && !operand->selector &&
           !operand->negated && !operand->inverted;
}

/* A sum holds to the end of its block, or until its index changes. */
static fact recall(const pass *p, const prt_ptx_operand *operand) {
    const prt_ptx_statement *statements = p->decoder->body.statements;
    fact known = is_register(operand, 64) ? p->facts[operand->symbol->id] : (fact){0};
    bool holds = known.sum.index && statements[known.indexed].block == statements[p->at].block &&
                 p->facts[known.sum.index->id].written < known.indexed;
    return holds ? known : (fact){0};
}

/* ---- Each step gives a fact with no index if it cannot follow ---------------------------------
 */

static fact extended(const pass *p, const prt_ptx_operand *index, bool is_signed) {
    return (fact){
        .sum = {.index = is_register(index, 32) ? index->symbol : NULL, .is_signed = is_signed},
        .indexed = p->at};
}

static fact shifted(fact known, const prt_ptx_operand *by, bool is_factor) {
    uint64_t shift = is_factor && by->value ? (uint64_t)__builtin_ctzll(by->value) : by->value;
    if (by->kind != PRT_OPERAND_INTEGER || known.sum.bases[0] ||
        shift > (uint64_t)MOST_SHIFT - known.sum.shift ||
        (is_factor && by->value != UINT64_C(1) << shift))
        return (fact){0};
    known.sum.shift += shift;
    known.sum.displacement <<= shift;
    return known;
}

static fact added(const pass *p, fact known, const prt_ptx_operand *term) {
    if (term->kind == PRT_OPERAND_INTEGER)
        known.sum.displacement += term->value;
    else if (is_register(term, 64) && !known.sum.bases[1] &&
             !(prt_cpu_variation(prt_cpu_home_of(p->decoder, term->symbol)) & ~PRT_BY_BLOCK))
        known.sum.bases[known.sum.bases[0] != NULL] = term->symbol;
    else
        return (fact){0};
    return known;
}

static bool is(const prt_ptx_statement *statement, uint32_t operand_count, const char *form) {
    prt_span text = statement->form->text;
    return statement->operand_count == operand_count && text.length == strlen(form) &&
           !memcmp(text.text, form, text.length);
}

static fact result_of(const pass *p, const prt_ptx_statement *s) {
    const prt_ptx_operand *in = s->operands + 1;
    bool is_signed = s->form->source_type == PRT_S32;
    if (is(s, 2, "cvt.s64.s32") || is(s, 2, "cvt.u64.u32"))
        return extended(p, in, is_signed);
    if (is(s, 3, "mul.wide.s32") || is(s, 3, "mul.wide.u32"))
        return shifted(extended(p, in, is_signed), in + 1, true);
    if (is(s, 4, "mad.wide.s32") || is(s, 4, "mad.wide.u32"))
        return added(p, shifted(extended(p, in, is_signed), in + 1, true), in + 2);
    if (is(s, 3, "shl.b64"))
        return shifted(recall(p, in), in + 1, false);
    if (is(s, 2, "cvta.to.global.u64"))
        return recall(p, in);
    if (!is(s, 3, "add.s64") && !is(s, 3, "add.u64"))
        return (fact){0};
    fact first = recall(p, in);
    return first.sum.index ? added(p, first, in + 1) : added(p, recall(p, in + 1), in);
}

/* ---- The pass -------------------------------------------------------------------------------- */

static void fold(const pass *p, prt_cpu_line *line) {
    const prt_ptx_statement *statement = line->statement;
    const prt_ptx_form *form = statement->form;
    bool loads = form->opcode == PRT_OPCODE_LD;
    if ((!loads && form->opcode != PRT_OPCODE_ST) || statement->operand_count < 2 ||
        prt_ptx_form_has(form, "async") || prt_ptx_form_has(form, "bulk"))
        return;
    const prt_ptx_operand *address = &statement->operands[loads];
    if (address->kind != PRT_OPERAND_ADDRESS || address->count != 1)
        return;
    prt_cpu_indexing sum = recall(p, address->items).sum;
    prt_cpu_indexing *kept = sum.bases[0] ? prt_cpu_scratch(p->decoder, 1, sizeof sum) : NULL;
    if (!kept)
        return;
    *kept = sum;
    line->indexing = kept;
    prt_cpu_home_of(p->decoder, address->items->symbol)->reads--;
    prt_cpu_home_of(p->decoder, sum.index)->reads++;
    address->items->symbol = sum.index;
}

static void forget_written(const pass *p, const prt_ptx_operand *operand) {
    if (operand->kind == PRT_OPERAND_REGISTER && (operand->role & PRT_WRITTEN))
        p->facts[operand->symbol->id] = (fact){.written = p->at};
    for (uint32_t i = 0; i < operand->count; i++)
        forget_written(p, &operand->items[i]);
}

static void follow(const pass *p, prt_cpu_line *line) {
    const prt_ptx_statement *statement = line->statement;
    fold(p, line);
    bool may_be_step = !statement->guard && statement->operand_count &&
                       is_register(statement->operands, 64) && !line->is_in_prologue;
    fact result = may_be_step ? result_of(p, statement) : (fact){0};
    for (uint32_t i = 0; i < statement->operand_count; i++)
        forget_written(p, &statement->operands[i]);
    p->is_step[p->at] = result.sum.index;
    if (result.sum.index)
        p->facts[statement->operands->symbol->id] = result;
}

static void drop_if_unread(prt_cpu_decoder *decoder, prt_cpu_line *line) {
    const prt_ptx_operand *operands = line->statement->operands;
    if (prt_cpu_home_of(decoder, operands->symbol)->reads)
        return;
    line->instruction = NULL;
    for (uint32_t i = 1; i < line->statement->operand_count; i++)
        if (operands[i].kind == PRT_OPERAND_REGISTER)
            prt_cpu_home_of(decoder, operands[i].symbol)->reads--;
}

void prt_cpu_fold_indexing(prt_cpu_decoder *decoder) {
    const prt_ptx_body *body = &decoder->body;
    pass p = {.decoder = decoder,
              .facts = prt_cpu_scratch(decoder, body->symbol_count, sizeof *p.facts),
              .is_step = prt_cpu_scratch(decoder, body->statement_count, sizeof *p.is_step)};
    if (decoder->status != PTXRT_OK)
        return;
    for (; p.at < body->statement_count; p.at++)
        if (decoder->lines[p.at].instruction)
            follow(&p, &decoder->lines[p.at]);
    while (p.at-- > 0)
        if (p.is_step[p.at])
            drop_if_unread(decoder, &decoder->lines[p.at]);
}
