#include "ptx/reader.h"

#include "base/input_limits.h"

const prt_ptx_flaw *prt_ptx_flaw_create(prt_ptx_scope *scope, ptxrt_status status, uint32_t line,
                                        const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = prt_arena_vprintf(scope->arena, format, arguments);
    va_end(arguments);
    prt_ptx_scope_allocated(scope, message != NULL);

    prt_ptx_flaw *flaw = prt_ptx_scope_alloc(scope, 1, sizeof *flaw);
    if (flaw)
        *flaw = (prt_ptx_flaw){.status = status, .line = line, .message = message};
    return flaw;
}

const prt_ptx_flaw *prt_ptx_too_many_entries(prt_ptx_scope *scope, uint32_t line) {
    return prt_ptx_flaw_create(scope, PTXRT_ERROR_UNSUPPORTED, line,
                               "this function's jump tables have more than %d entries, which is "
                               "the limit",
                               PRT_MAX_TABLE_ENTRIES);
}

/* ---- Instructions ---------------------------------------------------------------------------- */

static const prt_ptx_form *form_spelled(prt_ptx_reader *reader, prt_span text) {
    const prt_ptx_form *form = prt_map_find_pointer(&reader->forms, text.text, text.length);
    if (form)
        return form;
    form = prt_ptx_form_create(reader->scope.arena, text);
    bool is_kept =
        form && prt_map_insert_pointer(&reader->forms, text.text, text.length, (void *)form);
    return prt_ptx_scope_allocated(&reader->scope, is_kept) ? form : NULL;
}

/* From after the opcode. */
static bool read_instruction(prt_ptx_reader *reader, const prt_token *opcode,
                             prt_ptx_statement *out) {
    prt_lexer *lexer = &reader->lexer;
    for (int count = 0; lexer->token.kind == PRT_TOKEN_DOTTED && count < PRT_MAX_MODIFIERS; count++)
        prt_lexer_next(lexer);
    out->kind = PRT_STATEMENT_INSTRUCTION;
    out->line = opcode->line;
    out->form = form_spelled(reader, prt_lexer_span_from(lexer, opcode->text));
    return out->form && prt_ptx_read_operands(reader, out);
}

/* From after the `@`. */
static bool read_guarded(prt_ptx_reader *reader, prt_ptx_statement *out) {
    out->guard = prt_ptx_scope_alloc(&reader->scope, 1, sizeof *out->guard);
    if (!out->guard || !prt_ptx_read_simple(reader, out->guard))
        return false;
    out->guard->role = PRT_READ;
    const prt_token opcode = reader->lexer.token;
    if (opcode.kind != PRT_TOKEN_NAME)
        return false;
    prt_lexer_next(&reader->lexer);
    return read_instruction(reader, &opcode, out);
}

/* ---- Directives and labels ------------------------------------------------------------------- */

static bool can_pass(const prt_token *token) {
    return token->kind != PRT_TOKEN_END && token->kind != PRT_TOKEN_INVALID &&
           !prt_token_is_punct(token, '{') && !prt_token_is_punct(token, '}');
}

static bool skip_through_semicolon(prt_lexer *lexer) {
    while (can_pass(&lexer->token) && !prt_token_is_punct(&lexer->token, ';'))
        prt_lexer_next(lexer);
    return prt_lexer_accept(lexer, ";");
}

/* As in `.extern.shared`, which a search of the text takes for a modifier. */
static bool has_joined_shared(prt_lexer ahead) {
    while (prt_lexer_accept(&ahead, ".align"))
        prt_lexer_next(&ahead);
    return prt_token_is(&ahead.token, ".shared") && prt_is_name_character(ahead.token.text[-1]);
}

static bool read_declarations(prt_ptx_reader *reader, prt_ptx_statement *out) {
    prt_ptx_declaration declaration;
    out->kind = PRT_STATEMENT_DECLARATION;
    prt_lexer_accept(&reader->lexer, ".extern");
    if (has_joined_shared(reader->lexer) ||
        !prt_ptx_parse_declaration(&reader->lexer, &declaration))
        return false;
    for (prt_ptx_declared **last = &out->declared;; last = &(*last)->next) {
        *last = prt_ptx_scope_alloc(&reader->scope, 1, sizeof **last);
        if (!*last)
            return false;
        (*last)->declaration = declaration;
        if (!prt_lexer_accept(&reader->lexer, ","))
            return prt_lexer_accept(&reader->lexer, ";");
        if (!prt_ptx_parse_declarator(&reader->lexer, &declaration))
            return false;
    }
}

static bool read_directive(prt_ptx_reader *reader, prt_ptx_statement *out) {
    prt_lexer *lexer = &reader->lexer;
    out->kind = PRT_STATEMENT_DIRECTIVE;
    if (prt_lexer_accept(lexer, ".loc"))
        return prt_ptx_read_location(reader);
    if (prt_lexer_accept(lexer, ".pragma"))
        return skip_through_semicolon(lexer);
    if (!prt_token_is(&lexer->token, ".file"))
        return read_declarations(reader, out);
    while (can_pass(&lexer->token) && lexer->token.line == out->line)
        prt_lexer_next(lexer);
    return true;
}

/* From after the colon. */
static bool read_label(prt_ptx_reader *reader, const prt_token *name, prt_ptx_statement *out) {
    prt_lexer *lexer = &reader->lexer;
    out->kind = PRT_STATEMENT_LABEL;
    out->label = prt_ptx_symbol_create(&reader->scope, PRT_SYMBOL_LABEL, prt_token_span(name));
    if (!out->label)
        return false;
    if (prt_lexer_accept(lexer, ".callprototype")) {
        out->label->kind = PRT_SYMBOL_PROTOTYPE;
        return skip_through_semicolon(lexer);
    }
    if (prt_lexer_accept(lexer, ".calltargets"))
        out->label->kind = PRT_SYMBOL_PROTOTYPE;
    else if (prt_lexer_accept(lexer, ".branchtargets"))
        out->label->kind = PRT_SYMBOL_TARGETS;
    return out->label->kind == PRT_SYMBOL_LABEL || prt_ptx_read_names(reader, out);
}

/* ---- Statements ------------------------------------------------------------------------------ */

static bool read_known(prt_ptx_reader *reader, prt_ptx_statement *out) {
    prt_lexer *lexer = &reader->lexer;
    const prt_token first = lexer->token;
    if (first.kind == PRT_TOKEN_DOTTED)
        return read_directive(reader, out);
    if (first.kind == PRT_TOKEN_NAME) {
        prt_lexer_next(lexer);
        return prt_lexer_accept(lexer, ":") ? read_label(reader, &first, out)
                                            : read_instruction(reader, &first, out);
    }
    if (prt_lexer_accept(lexer, "@"))
        return read_guarded(reader, out);
    if (prt_lexer_accept(lexer, "{"))
        out->kind = PRT_STATEMENT_OPEN;
    else if (prt_lexer_accept(lexer, "}"))
        out->kind = PRT_STATEMENT_CLOSE;
    else if (prt_lexer_accept(lexer, ";"))
        out->kind = PRT_STATEMENT_DIRECTIVE;
    else
        return false;
    return true;
}

static const prt_ptx_flaw *flaw_here(prt_ptx_reader *reader) {
    const prt_token *token = &reader->lexer.token;
    if (reader->flaw)
        return reader->flaw;
    if (reader->lexer.limit)
        return prt_ptx_flaw_create(&reader->scope, PTXRT_ERROR_BAD_CODE, token->line, "%s",
                                   reader->lexer.limit);
    return prt_ptx_flaw_create(&reader->scope, PTXRT_ERROR_COMPILE, token->line,
                               "syntax error at '%.*s'", (int)PRT_MIN(token->length, 80),
                               token->text);
}

/* It ends with a `;`, or before the brace that closes its block. A directive may also end with its
 * line. It never ends before `reached`, so that no text is read over and over. */
static void skip_opaque(prt_lexer *lexer, const char *reached) {
    const prt_token first = lexer->token, *token = &lexer->token;
    for (size_t depth = 0; token->kind != PRT_TOKEN_END;) {
        bool may_end = depth == 0 && token->text >= reached;
        bool ends_line = first.kind == PRT_TOKEN_DOTTED && token->line > first.line;
        if (may_end && (ends_line || prt_token_is_punct(token, '}')))
            return;
        bool is_last = may_end && prt_token_is_punct(token, ';');
        depth += prt_token_is_punct(token, '{');
        depth -= depth > 0 && prt_token_is_punct(token, '}');
        prt_lexer_next(lexer);
        if (is_last)
            return;
    }
}

bool prt_ptx_read_statement(prt_ptx_reader *reader, prt_ptx_statement *out) {
    const prt_lexer start = reader->lexer;
    if (start.token.kind == PRT_TOKEN_END)
        return false;
    reader->scope.line = start.token.line;
    reader->flaw = NULL;
    *out = (prt_ptx_statement){.line = start.token.line, .position = reader->position};

    bool is_known = read_known(reader, out);
    if (!is_known) {
        const char *reached = reader->lexer.token.text;
        out->kind = PRT_STATEMENT_OPAQUE;
        out->guard = NULL;
        out->flaw = flaw_here(reader);
        reader->lexer = start;
        skip_opaque(&reader->lexer, reached);
    }
    out->text = prt_lexer_span_from(&reader->lexer, start.token.text);
    if (!is_known)
        prt_ptx_list_names(reader, out);
    return !reader->scope.is_out_of_memory;
}

void prt_ptx_reader_free(prt_ptx_reader *reader) {
    prt_ptx_scope_free(&reader->scope);
    prt_map_free(&reader->forms);
    prt_map_free(&reader->positions);
    prt_free(reader->stack);
}
