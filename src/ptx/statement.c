#include "ptx/statement.h"

const prt_ptx_operand *prt_ptx_callee(const prt_ptx_statement *statement) {
    if (statement->kind != PRT_STATEMENT_INSTRUCTION || statement->form->opcode != PRT_OPCODE_CALL)
        return NULL;
    for (uint32_t i = 0; i < statement->operand_count; i++)
        if (statement->operands[i].kind != PRT_OPERAND_LIST)
            return &statement->operands[i];
    return NULL;
}

enum { BARRIER_SIZE = 8, MATRIX_ROW_SIZE = 16 };

/* The size that the operand at that position gives, or 0. */
static uint32_t constant_size(const prt_ptx_statement *statement, uint32_t position) {
    const prt_ptx_operand *size =
        position < statement->operand_count ? &statement->operands[position] : NULL;
    bool is_constant = size && size->kind == PRT_OPERAND_INTEGER && size->value <= UINT32_MAX;
    return is_constant ? (uint32_t)size->value : 0;
}

static uint32_t size_of_copy(const prt_ptx_statement *statement, uint32_t address) {
    enum { SOURCE = 1, BARRIER = 2, SIZE_OPERAND = 2, SOURCE_SIZE_OPERAND = 3 };
    const prt_ptx_form *form = statement->form;
    if (address == BARRIER || prt_ptx_form_has(form, "mbarrier"))
        return BARRIER_SIZE;
    if (prt_ptx_form_has(form, "tensor") || prt_ptx_form_has(form, "cp_mask"))
        return 0;

    /* It may read less than it writes, or nothing, so that its source may lie out of bounds. */
    uint32_t policies = prt_ptx_form_has(form, "L2::cache_hint");
    bool limits_source = !prt_ptx_form_has(form, "bulk") &&
                         statement->operand_count > SOURCE_SIZE_OPERAND + policies;
    return constant_size(statement,
                         address == SOURCE && limits_source ? SOURCE_SIZE_OPERAND : SIZE_OPERAND);
}

static uint32_t size_at(const prt_ptx_statement *statement, uint32_t address) {
    const prt_ptx_form *form = statement->form;
    uint32_t typed = prt_ptx_types[form->source_type].bits / 8U * form->vector;
    switch (form->opcode) {
    case PRT_OPCODE_LD:
    case PRT_OPCODE_LDU:
    case PRT_OPCODE_ST:
    case PRT_OPCODE_ATOM:
    case PRT_OPCODE_RED: return address == 0 ? typed : BARRIER_SIZE;
    case PRT_OPCODE_MULTIMEM: return prt_ptx_form_has(form, "bulk") ? 0 : typed;
    case PRT_OPCODE_MBARRIER: return BARRIER_SIZE;
    case PRT_OPCODE_LDMATRIX:
    case PRT_OPCODE_STMATRIX: return MATRIX_ROW_SIZE;
    case PRT_OPCODE_CP: return size_of_copy(statement, address);
    default: return 0;
    }
}

uint32_t prt_ptx_accesses(const prt_ptx_statement *statement,
                          prt_ptx_access out[PRT_MAX_ADDRESSES]) {
    if (statement->kind != PRT_STATEMENT_INSTRUCTION)
        return 0;
    const prt_ptx_form *form = statement->form;
    uint32_t count = 0;
    for (uint32_t i = 0; i < statement->operand_count && count < PRT_MAX_ADDRESSES; i++) {
        const prt_ptx_operand *operand = &statement->operands[i];
        if (operand->kind != PRT_OPERAND_ADDRESS && operand->kind != PRT_OPERAND_COORDINATES)
            continue;
        if (!form->addresses[count])
            break;
        out[count] = (prt_ptx_access){.address = operand,
                                      .space = prt_ptx_address_space(form, count),
                                      .effect = form->addresses[count],
                                      .size = size_at(statement, count)};
        count++;
    }
    return count;
}

/* ---- Widened loads --------------------------------------------------------------------------- */

/* 0 if the directive gives none. */
static uint64_t mask_in(const prt_ptx_statement *directive) {
    static const char start[] = "\"used_bytes_mask ";
    const size_t length = sizeof start - 1;
    prt_lexer lexer;
    prt_lexer_start(&lexer, directive->text.text, directive->text.length, directive->line);
    const prt_token *token = &lexer.token;
    if (!prt_lexer_accept(&lexer, ".pragma") || token->length <= length ||
        memcmp(token->text, start, length) != 0)
        return 0;
    prt_lexer_start(&lexer, token->text + length, token->length - length, directive->line);
    return token->kind == PRT_TOKEN_INTEGER ? token->value : 0;
}

const prt_ptx_statement *prt_ptx_mask_pragma(const prt_ptx_statement *statement) {
    if (statement->kind != PRT_STATEMENT_INSTRUCTION || statement->form->opcode != PRT_OPCODE_LD)
        return NULL;
    while ((--statement)->kind == PRT_STATEMENT_DIRECTIVE)
        if (mask_in(statement))
            return statement;
    return NULL;
}

uint32_t prt_ptx_used_size(const prt_ptx_statement *statement, uint32_t size) {
    const prt_ptx_statement *pragma = prt_ptx_mask_pragma(statement);
    return pragma ? PRT_MIN(size, 64U - (uint32_t)__builtin_clzll(mask_in(pragma))) : size;
}
