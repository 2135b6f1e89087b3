/* The initialisers of global and constant variables. */
#include "base/error.h"
#include "cpu/lower/program.h"

typedef struct reader {
    prt_cpu_program *program;
    const prt_cpu_entity *entity;
    const prt_ptx_declaration *variable;
    prt_lexer lexer;
    uint64_t position;
} reader;

/* `name`, `generic(name)`, and either with an offset. */
static bool read_address(reader *in, uint64_t *out) {
    prt_lexer *lexer = &in->lexer, ahead = *lexer;
    bool is_generic = prt_lexer_accept(&ahead, "generic") && prt_lexer_accept(&ahead, "(");
    if (is_generic)
        *lexer = ahead;
    prt_cpu_entity *entity = prt_cpu_resolve(in->program, in->entity->unit,
                                             (prt_span){lexer->token.text, lexer->token.length});
    if (!entity || (entity->item->kind == PRT_PTX_VARIABLE && !entity->memory))
        return false;
    /* Once a kernel that reads this flag can be running, it is already set. */
    if (entity->item->kind == PRT_PTX_FUNCTION && !entity->is_address_taken)
        entity->is_address_taken = true;
    prt_lexer_next(lexer);
    int64_t offset = 0;
    if ((is_generic && !prt_lexer_accept(lexer, ")")) || !prt_ptx_read_offset(lexer, &offset))
        return false;
    *out = (uint64_t)offset + (is_generic && entity->memory
                                   ? entity->memory->base.address
                                   : prt_cpu_entity_address(in->program, entity));
    return true;
}

static bool read_value(reader *in, uint64_t *out) {
    prt_lexer *lexer = &in->lexer, ahead = *lexer;
    if (lexer->token.kind == PRT_TOKEN_NAME && !prt_token_is(&lexer->token, "WARP_SZ"))
        return read_address(in, out);
    prt_lexer_next(&ahead);
    uint64_t mask = lexer->token.value;
    if (lexer->token.kind == PRT_TOKEN_INTEGER && mask && prt_lexer_accept(&ahead, "(")) {
        /* 0xFF00(x) is one byte of x, for pointers in packed structs. */
        *lexer = ahead;
        bool valid = lexer->token.kind == PRT_TOKEN_NAME
                         ? read_address(in, out)
                         : prt_lexer_constant(lexer, (int64_t *)out);
        *out = (*out & mask) >> __builtin_ctzll(mask);
        return valid && prt_lexer_accept(lexer, ")");
    }
    prt_ptx_operand number = {0};
    return prt_ptx_read_number(lexer, &number) &&
           prt_ptx_number_bits(&number, prt_ptx_stored_kind(in->variable->type),
                               in->variable->type_size * 8U, out);
}

static bool read_scalar(reader *in) {
    uint64_t bits = 0, size = in->variable->type_size;
    if (in->position >= in->variable->count * in->variable->vector || !read_value(in, &bits))
        return false;
    memcpy(in->entity->memory->data + in->position++ * size, &bits, PRT_MIN(size, sizeof bits));
    return true;
}

/* Braces only group. The manual pads a short inner list with zeros, but NVIDIA's assembler does
 * not. */
static bool read_values(reader *in) {
    prt_lexer *lexer = &in->lexer;
    while (lexer->token.kind != PRT_TOKEN_END)
        if (!prt_lexer_accept(lexer, "{") && !prt_lexer_accept(lexer, "}") &&
            !prt_lexer_accept(lexer, ",") && !read_scalar(in))
            return false;
    return true;
}

ptxrt_status prt_cpu_initialize(prt_cpu_program *program, const prt_cpu_entity *entity,
                                ptxrt_error **error) {
    const prt_ptx_declaration *variable = entity->item->variable;
    if (!variable->initializer.length)
        return PTXRT_OK;
    reader in = {.program = program, .entity = entity, .variable = variable};

    prt_lexer_start(&in.lexer, variable->initializer.text, variable->initializer.length,
                    entity->item->line);
    if (read_values(&in))
        return PTXRT_OK;
    const prt_token *token = &in.lexer.token;
    ptxrt_status status =
        in.lexer.limit
            ? prt_fail(error, PTXRT_ERROR_BAD_CODE, "%s", in.lexer.limit)
            : prt_fail(error, PTXRT_ERROR_COMPILE, "the initialiser of %.*s is not valid at '%.*s'",
                       (int)variable->name.length, variable->name.text,
                       (int)PRT_MIN(token->length, 80), token->text);
    prt_locate_error(error, &entity->unit->source, token->line, NULL);
    return status;
}
