#include "ptx/rewrite/guard/values.h"

#include "ptx/rewrite/guard/bounds.h"

#include <inttypes.h>

enum { DEEPEST = 24 };

/* ---- Finding them ---------------------------------------------------------------------------- */

typedef struct finder {
    prt_writer *w;
    struct latest {
        uint32_t block; /* plus 1 */
        prt_value *value;
    } * latest; /* by symbol */
} finder;

static prt_value *assign(finder *f, uint32_t position, const prt_ptx_symbol *symbol) {
    prt_value *value = prt_writer_alloc(f->w, 1, sizeof *value);
    if (value)
        *value = (prt_value){.symbol = symbol, .made = position, .ready = position + 1};
    f->latest[symbol->id] = (struct latest){f->w->body.statements[position].block + 1, value};
    return value;
}

static prt_value *read_value(finder *f, uint32_t position, const prt_ptx_operand *operand) {
    if (operand->kind == PRT_OPERAND_ADDRESS && operand->count == 1)
        operand = operand->items;
    if (!prt_ptx_is_plain_register(operand))
        return NULL;
    const prt_ptx_symbol *symbol = operand->symbol;
    if (f->latest[symbol->id].block == f->w->body.statements[position].block + 1)
        return f->latest[symbol->id].value;
    prt_value *value = assign(f, position, symbol);
    bool is_in_sight =
        symbol->depth <= 1 && (symbol->is_formal || symbol->depth == 0 ||
                               symbol->declaration->name.text <
                                   f->w->body.statements[f->w->provenance.early_end].text.text);
    if (value)
        *value = (prt_value){.symbol = symbol, .ready = is_in_sight ? 0 : position};
    return value;
}

static void write_all(finder *f, uint32_t position, const prt_ptx_operand *operand) {
    for (uint32_t i = 0; i < operand->count; i++)
        write_all(f, position, &operand->items[i]);
    if (operand->kind == PRT_OPERAND_REGISTER && operand->role & PRT_WRITTEN)
        f->w->results[position] = assign(f, position, operand->symbol);
}

static bool is_integer_arithmetic(const prt_ptx_form *form) {
    static const prt_ptx_opcode opcodes[] = {
        PRT_OPCODE_MOV, PRT_OPCODE_ADD,  PRT_OPCODE_SUB,  PRT_OPCODE_MUL, PRT_OPCODE_MAD,
        PRT_OPCODE_SHL, PRT_OPCODE_SHR,  PRT_OPCODE_AND,  PRT_OPCODE_OR,  PRT_OPCODE_XOR,
        PRT_OPCODE_NOT, PRT_OPCODE_NEG,  PRT_OPCODE_MIN,  PRT_OPCODE_MAX, PRT_OPCODE_BFE,
        PRT_OPCODE_CVT, PRT_OPCODE_CVTA, PRT_OPCODE_SELP, PRT_OPCODE_SETP};
    bool is_listed = false;
    for (size_t i = 0; i < PRT_COUNT(opcodes); i++)
        is_listed |= form->opcode == opcodes[i];
    return is_listed && prt_ptx_types[form->type].kind != 'f' &&
           prt_ptx_types[form->source_type].kind != 'f' && !prt_ptx_form_has(form, "cc");
}

static bool is_constant(const prt_writer *w, const prt_ptx_operand *operand) {
    const prt_ptx_symbol *symbol = operand->symbol;
    if (operand->kind != PRT_OPERAND_NAME)
        return operand->kind == PRT_OPERAND_INTEGER;
    return symbol->declaration &&
           (symbol->kind == PRT_SYMBOL_ITEM || symbol->statement < w->provenance.early_end);
}

static void find_expression(prt_writer *w, uint32_t position) {
    const prt_ptx_statement *statement = &w->body.statements[position];
    prt_value *result = w->results[position];
    uint32_t ready = 0, depth = 0, source = 0;
    if (!result || statement->guard || statement->operand_count < 2 ||
        !is_integer_arithmetic(statement->form) ||
        !prt_ptx_is_plain_register(statement->operands) || result->symbol->bits == 8 ||
        result->symbol->bits > 64)
        return;
    for (uint32_t i = 1; i < statement->operand_count; i++) {
        const prt_ptx_operand *operand = &statement->operands[i];
        const prt_value *input = prt_value_at(w, position, i);
        if (input ? operand->count || operand->value : !is_constant(w, operand))
            return;
        ready = input ? PRT_MAX(ready, input->ready) : ready;
        depth = input ? PRT_MAX(depth, input->depth) : depth;
    }
    if (depth < DEEPEST && !prt_changes_bounds(w, position, &source)) {
        result->is_pure = true;
        result->ready = ready;
        result->depth = depth + 1;
    }
}

bool prt_find_expressions(prt_writer *w) {
    finder f = {.w = w, .latest = prt_writer_alloc(w, w->body.symbol_count, sizeof *f.latest)};
    w->inputs = (prt_value ***)prt_writer_alloc(w, w->body.statement_count, sizeof *w->inputs);
    w->results = (prt_value **)prt_writer_alloc(w, w->body.statement_count, sizeof(void *));
    for (uint32_t at = 0; at < w->body.statement_count && !w->splice->failed; at++) {
        const prt_ptx_statement *statement = &w->body.statements[at];
        uint32_t count = statement->operand_count;
        if (!prt_ptx_runs(statement))
            continue;
        w->inputs[at] = (prt_value **)prt_writer_alloc(w, count + 1, sizeof(void *));
        if (!w->inputs[at])
            break;
        for (uint32_t i = 0; i < count; i++)
            if (statement->operands[i].role & PRT_READ)
                w->inputs[at][i] = read_value(&f, at, &statement->operands[i]);
        if (statement->guard)
            w->inputs[at][count] = read_value(&f, at, statement->guard);
        for (uint32_t i = 0; i < count; i++)
            write_all(&f, at, &statement->operands[i]);
        find_expression(w, at);
    }
    return !w->splice->failed;
}

/* ---- Working them out ------------------------------------------------------------------------ */

const char *prt_evaluate_operand(prt_writer *w, uint32_t statement, uint32_t operand,
                                 uint32_t start, unsigned turn) {
    const prt_ptx_operand *given = &w->body.statements[statement].operands[operand];
    prt_value *value = prt_value_at(w, statement, operand);
    if (value)
        return prt_spell(w, "%s%s", given->inverted ? "!" : "",
                         prt_evaluate(w, value, start, turn));
    if (given->symbol && given->value)
        return prt_spell(w, "%s+%" PRId64, prt_name_of(w, given), (int64_t)given->value);
    return prt_name_of(w, given);
}

static const char *repeat_statement(prt_writer *w, const prt_value *value, uint32_t start,
                                    unsigned turn) {
    const prt_ptx_statement *statement = &w->body.statements[value->made];
    const char *operands = prt_evaluate_operand(w, value->made, 1, start, turn);
    for (uint32_t i = 2; i < statement->operand_count; i++)
        operands =
            prt_spell(w, "%s, %s", operands, prt_evaluate_operand(w, value->made, i, start, turn));
    prt_span opcode = statement->form->text;
    return prt_let(w, value->symbol->bits, prt_spell(w, "%.*s", (int)opcode.length, opcode.text),
                   "%s", operands);
}

const char *prt_evaluate(prt_writer *w, prt_value *value, uint32_t start, unsigned turn) {
    if (value->motion == PRT_STILL)
        turn = 0;
    if (value->evaluation != w->evaluation) {
        value->evaluation = w->evaluation;
        value->names[0] = value->names[1] = NULL;
    }
    if (value->names[turn])
        return value->names[turn];
    prt_span name = value->symbol->name;
    if (value->made && value->made >= start)
        return value->names[turn] = repeat_statement(w, value, start, turn);
    return value->names[turn] = turn ? prt_evaluate(w, value->next_turn, start, 0)
                                     : prt_spell(w, "%.*s", (int)name.length, name.text);
}

/* ---- In a loop ------------------------------------------------------------------------------- */

static void note_write(const prt_writer *w, const prt_turn *turn, uint32_t position,
                       const prt_ptx_operand *operand) {
    for (uint32_t i = 0; i < operand->count; i++)
        note_write(w, turn, position, &operand->items[i]);
    if (operand->kind != PRT_OPERAND_REGISTER || !(operand->role & PRT_WRITTEN))
        return;
    struct prt_write *write = &turn->writes[operand->symbol->id];
    uint32_t block = w->body.statements[position].block;
    bool is_in_other_block =
        write->loop == turn->last + 1 &&
        (!write->statement || w->body.statements[write->statement].block != block);
    bool runs_once = block == turn->first || block == turn->last;
    *write = (struct prt_write){turn->last + 1, runs_once && !is_in_other_block ? position : 0};
}

void prt_note_writes(const prt_writer *w, const prt_turn *turn) {
    for (uint32_t at = w->body.blocks[turn->first].first; at < w->body.blocks[turn->last].end; at++)
        for (uint32_t i = 0; w->inputs[at] && i < w->body.statements[at].operand_count; i++)
            note_write(w, turn, at, &w->body.statements[at].operands[i]);
}

static bool is_written(const prt_turn *turn, const prt_value *value) {
    return turn->writes[value->symbol->id].loop == turn->last + 1;
}

/* Unlike prt_motion_of, this suits a value of the last block too, and cannot go in circles. */
static bool is_still(prt_writer *w, const prt_turn *turn, prt_value *value) {
    if (!value || value->motion == PRT_STILL)
        return true;
    if (value->is_moving)
        return false;
    bool result = value->made ? value->is_pure : value->ready == 0 && !is_written(turn, value);
    for (uint32_t i = 1; result && value->made && i < w->body.statements[value->made].operand_count;
         i++)
        result = is_still(w, turn, prt_value_at(w, value->made, i));
    if (result)
        value->motion = PRT_STILL;
    else
        value->is_moving = true;
    return result;
}

/* Whether it is what the register entered its block with, plus something still. */
static bool advances(prt_writer *w, const prt_turn *turn, const prt_value *value,
                     const prt_ptx_symbol *symbol) {
    while (value && value->is_pure && value->symbol->bits == symbol->bits) {
        const prt_ptx_statement *statement = &w->body.statements[value->made];
        prt_ptx_opcode opcode = statement->form->opcode;
        bool is_sum = (opcode == PRT_OPCODE_ADD || opcode == PRT_OPCODE_SUB) &&
                      statement->operand_count == 3 && statement->form->modifier_count == 1 &&
                      statement->form->type <= PRT_S64;
        prt_value *left = prt_value_at(w, value->made, 1);
        prt_value *right = is_sum ? prt_value_at(w, value->made, 2) : NULL;
        if (opcode == PRT_OPCODE_MOV || (is_sum && is_still(w, turn, right)))
            value = left;
        else
            value = is_sum && opcode == PRT_OPCODE_ADD && is_still(w, turn, left) ? right : NULL;
    }
    return value && !value->made && value->symbol == symbol;
}

bool prt_widens(const prt_ptx_statement *statement, uint32_t operand, bool *out_is_signed) {
    const prt_ptx_form *form = statement->form;
    *out_is_signed = prt_ptx_types[form->source_type].kind == 's';
    if (form->opcode == PRT_OPCODE_CVT)
        return prt_ptx_types[form->type].bits > prt_ptx_types[form->source_type].bits;
    return operand < 3 && prt_ptx_form_has(form, "wide");
}

/* Whether the result is linear in the operands that move, given a bit for each. */
static bool is_linear(const prt_writer *w, const prt_value *value, unsigned moving) {
    const prt_ptx_statement *statement = &w->body.statements[value->made];
    const prt_ptx_form *form = statement->form;
    unsigned bits = prt_ptx_types[form->source_type].bits;
    bool is_plain = form->type <= PRT_S64 && bits >= 32 && prt_ptx_types[form->type].bits >= 32 &&
                    !prt_ptx_form_has(form, "sat") && !prt_ptx_form_has(form, "hi");
    switch (is_plain ? form->opcode : PRT_OPCODE_UNKNOWN) {
    case PRT_OPCODE_MOV:
    case PRT_OPCODE_ADD:
    case PRT_OPCODE_SUB:
    case PRT_OPCODE_NEG:
    case PRT_OPCODE_NOT:
    case PRT_OPCODE_CVTA: return true;
    case PRT_OPCODE_CVT: /* its registers may be wider than its types */
        return value->symbol->bits == prt_ptx_types[form->type].bits &&
               statement->operands[1].symbol->bits == bits;
    case PRT_OPCODE_MUL:
    case PRT_OPCODE_MAD: return !(moving & 2) || !(moving & 4);
    case PRT_OPCODE_SHL: return !(moving & 4);
    default: return false;
    }
}

static prt_motion find_motion(prt_writer *w, const prt_turn *turn, prt_value *value) {
    if (!value->made) {
        const struct prt_write *write = &turn->writes[value->symbol->id];
        bool has_step = value->ready == 0 && is_written(turn, value) && write->statement;
        value->next_turn = has_step ? w->results[write->statement] : NULL;
        bool is_steady = has_step && advances(w, turn, value->next_turn, value->symbol) &&
                         value->next_turn->ready == 0 && value->symbol->bits >= 32;
        return is_steady ? PRT_STEADY : PRT_ERRATIC;
    }
    unsigned moving = 0;
    for (uint32_t i = 1; value->is_pure && i < w->body.statements[value->made].operand_count; i++) {
        prt_motion motion = prt_motion_of(w, turn, prt_value_at(w, value->made, i));
        if (motion == PRT_ERRATIC)
            return PRT_ERRATIC;
        moving |= motion == PRT_STEADY ? 1U << i % 32 : 0;
    }
    return value->is_pure && is_linear(w, value, moving) ? PRT_STEADY : PRT_ERRATIC;
}

prt_motion prt_motion_of(prt_writer *w, const prt_turn *turn, prt_value *value) {
    if (is_still(w, turn, value))
        return PRT_STILL;
    if (value->motion == PRT_MOTION_UNKNOWN)
        value->motion = find_motion(w, turn, value);
    return value->motion;
}
