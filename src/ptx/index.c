#include "ptx/index.h"

#include "base/error.h"
#include "base/input_limits.h"
#include "ptx/skim.h"

typedef struct parser {
    prt_lexer lexer;
    prt_ptx_index *index;
    size_t item_capacity, file_capacity;
    prt_ptx_declaration *list; /* the parameter list being read */
    size_t list_capacity;
    ptxrt_error **error;
} parser;

static ptxrt_status expected(const parser *p, const char *what) {
    const prt_token *token = &p->lexer.token;
    unsigned line = token->line;
    if (p->lexer.limit)
        return prt_fail(p->error, PTXRT_ERROR_BAD_CODE, "line %u: %s", line, p->lexer.limit);
    if (token->kind == PRT_TOKEN_END)
        return prt_fail(p->error, PTXRT_ERROR_BAD_CODE,
                        "line %u: the PTX is cut short: it ends where %s should be", line, what);
    if (token->kind == PRT_TOKEN_NAME && token->length > PRT_MAX_NAME_LENGTH)
        return prt_fail(p->error, PTXRT_ERROR_BAD_CODE,
                        "line %u: a name is longer than the limit of %d bytes", line,
                        PRT_MAX_NAME_LENGTH);
    if (prt_token_is_punct(token, '#'))
        return prt_fail(p->error, PTXRT_ERROR_BAD_CODE,
                        "line %u: the PTX has preprocessor directives. Run it through cpp first.",
                        line);
    if (token->kind == PRT_TOKEN_INVALID && token->text[0] == '/')
        return prt_fail(p->error, PTXRT_ERROR_BAD_CODE, "line %u: a comment never ends", line);
    return prt_fail(p->error, PTXRT_ERROR_BAD_CODE, "line %u: expected %s, but found '%.*s'", line,
                    what, (int)PRT_MIN(token->length, 40), token->text);
}

static bool accept(parser *p, const char *text) { return prt_lexer_accept(&p->lexer, text); }
static bool at_punct(const parser *p, char c) { return prt_token_is_punct(&p->lexer.token, c); }
static bool at_kind(const parser *p, prt_token_kind kind) { return p->lexer.token.kind == kind; }

static void extend(prt_span *span, const char *end) { span->length = (size_t)(end - span->text); }

/* Steps over the current token, as part of `span`. */
static void take(parser *p, prt_span *span) {
    extend(span, p->lexer.at);
    prt_lexer_next(&p->lexer);
}

static ptxrt_status take_semicolon(parser *p, prt_ptx_item *item) {
    if (!at_punct(p, ';'))
        return expected(p, "';'");
    take(p, &item->text);
    return PTXRT_OK;
}

static ptxrt_status read_name(parser *p, prt_span *out) {
    if (!at_kind(p, PRT_TOKEN_NAME) || p->lexer.token.length > PRT_MAX_NAME_LENGTH)
        return expected(p, "a name");
    out->text = p->lexer.token.text;
    take(p, out);
    return PTXRT_OK;
}

static ptxrt_status read_version(parser *p) {
    prt_ptx_index *index = p->index;
    if (!accept(p, ".version"))
        return expected(p, "the .version directive that starts PTX");
    const prt_token *token = &p->lexer.token;
    uint32_t parts[2] = {0, 0};
    size_t part = 0;
    bool valid = token->kind == PRT_TOKEN_F64 && token->length <= 5;
    for (size_t i = 0; valid && i < token->length; i++) {
        char c = token->text[i];
        if (c == '.')
            part = 1;
        else if (c >= '0' && c <= '9')
            parts[part] = parts[part] * 10 + (uint32_t)(c - '0');
        else
            valid = false;
    }
    if (!valid)
        return expected(p, "a version such as 8.0");
    index->version = parts[0] * 1000 + parts[1] * 10;
    if (index->version < 1040)
        return expected(p, "PTX version 1.4 or later");
    index->version_text.text = token->text;
    take(p, &index->version_text);
    return PTXRT_OK;
}

static ptxrt_status read_targets(parser *p, prt_span *span) {
    do {
        const prt_token *token = &p->lexer.token;
        if (token->kind != PRT_TOKEN_NAME)
            return expected(p, "a target such as sm_75");
        prt_arch arch;
        if (prt_arch_parse(token->text, token->length, &arch) &&
            arch.number >= p->index->arch.number)
            p->index->arch = arch;
        p->index->is_debug |= prt_token_is(token, "debug");
        take(p, span);
    } while (accept(p, ","));
    return PTXRT_OK;
}

static ptxrt_status read_address_size(parser *p, prt_span *span) {
    if (!prt_token_is(&p->lexer.token, "32") && !prt_token_is(&p->lexer.token, "64"))
        return expected(p, "an address size of 32 or 64");
    p->index->address_size = (uint32_t)p->lexer.token.value;
    take(p, span);
    return PTXRT_OK;
}

static ptxrt_status read_header(parser *p) {
    PRT_TRY(read_version(p));
    unsigned line = p->lexer.token.line;
    if (!prt_token_is(&p->lexer.token, ".target"))
        return expected(p, "the .target directive");
    while (accept(p, ".target"))
        PRT_TRY(read_targets(p, &p->index->header));
    if (!p->index->arch.number)
        return prt_fail(p->error, PTXRT_ERROR_BAD_CODE,
                        "line %u: .target names no architecture such as sm_75", line);
    return accept(p, ".address_size") ? read_address_size(p, &p->index->header) : PTXRT_OK;
}

static ptxrt_status add_item(parser *p, const prt_ptx_item *item) {
    prt_ptx_index *index = p->index;
    if (index->item_count == PRT_MAX_PTX_ITEMS)
        return prt_fail(p->error, PTXRT_ERROR_BAD_CODE,
                        "line %u: the PTX has more than the limit of %d top-level statements",
                        (unsigned)item->line, PRT_MAX_PTX_ITEMS);
    if (!prt_reserve(&index->items, &p->item_capacity, index->item_count + 1, sizeof *item))
        return prt_no_memory(p->error);
    size_t position = index->item_count++;
    index->items[position] = *item;
    if (!item->name.length)
        return PTXRT_OK;
    size_t *known = prt_map_insert(&index->names, item->name.text, item->name.length, position);
    if (!known)
        return prt_no_memory(p->error);
    const prt_ptx_item *earlier = &index->items[*known];
    if (*known == position || !item->is_definition)
        return PTXRT_OK;
    if (!earlier->is_definition)
        *known = position;
    else if (item->kind == PRT_PTX_KERNEL || earlier->kind == PRT_PTX_KERNEL)
        return prt_fail(p->error, PTXRT_ERROR_BAD_CODE,
                        "line %u: %.*s is already defined, on line %u", (unsigned)item->line,
                        (int)item->name.length, item->name.text, (unsigned)earlier->line);
    else
        index->understood = false;
    return PTXRT_OK;
}

static ptxrt_status read_block(parser *p, prt_ptx_item *item) {
    const char *end;
    item->body.text = p->lexer.token.text;
    item->body_line = p->lexer.token.line;
    if (!prt_lexer_skip_block(&p->lexer, &end, &item->may_declare_shared))
        return prt_fail(p->error, PTXRT_ERROR_BAD_CODE,
                        "line %u: the PTX is cut short or damaged: this '{' is never closed",
                        (unsigned)item->body_line);
    extend(&item->body, end);
    extend(&item->text, end);
    return PTXRT_OK;
}

static ptxrt_status read_list(parser *p, const prt_ptx_declaration **out, uint32_t *out_count) {
    if (!accept(p, "("))
        return PTXRT_OK;
    size_t count = 0;
    for (; !accept(p, ")"); count++) {
        unsigned line = p->lexer.token.line;
        if (count > 0 && !accept(p, ","))
            return expected(p, "',' or ')'");
        if (!prt_reserve(&p->list, &p->list_capacity, count + 1, sizeof *p->list))
            return prt_no_memory(p->error);
        if (!prt_ptx_parse_declaration(&p->lexer, &p->list[count]))
            return expected(p, "a parameter");
        if (count == PRT_MAX_PARAMS || p->list[count].size > PRT_MAX_PARAM_SIZE)
            return prt_fail(p->error, PTXRT_ERROR_BAD_CODE,
                            "line %u: the limit is %d parameters, of %d bytes each", line,
                            PRT_MAX_PARAMS, PRT_MAX_PARAM_SIZE);
    }
    if (count == 0)
        return PTXRT_OK;
    prt_ptx_declaration *kept = prt_arena_alloc(&p->index->arena, count, sizeof *kept);
    if (!kept)
        return prt_no_memory(p->error);
    *out = memcpy(kept, p->list, count * sizeof *kept);
    *out_count = (uint32_t)count;
    return PTXRT_OK;
}

static ptxrt_status read_numbers(parser *p, uint32_t *out, size_t count) {
    for (size_t i = 0; i < count; i++) {
        int64_t value = 1;
        if ((i == 0 || accept(p, ",")) &&
            (!prt_lexer_constant(&p->lexer, &value) || value < 0 || value > INT32_MAX))
            return expected(p, "a number");
        out[i] = (uint32_t)value;
    }
    return PTXRT_OK;
}

static void skip_parentheses(parser *p) {
    for (size_t depth = 0; at_punct(p, '(') || (depth > 0 && !at_kind(p, PRT_TOKEN_END));) {
        depth += at_punct(p, '(');
        depth -= at_punct(p, ')');
        prt_lexer_next(&p->lexer);
    }
}

static ptxrt_status read_pragma(parser *p, prt_ptx_item *item) {
    while (at_kind(p, PRT_TOKEN_STRING) || at_punct(p, ','))
        prt_lexer_next(&p->lexer);
    return take_semicolon(p, item);
}

static ptxrt_status read_function_directive(parser *p, prt_ptx_item *item) {
    static const char *const harmless[] = {".minnctapersm", ".maxnctapersm", ".noreturn",
                                           ".abi_preserve", ".abi_preserve_control"};
    if (accept(p, ".maxntid"))
        return read_numbers(p, item->bounds.max_block, 3);
    if (accept(p, ".reqntid"))
        return read_numbers(p, item->bounds.required_block, 3);
    if (accept(p, ".reqnctapercluster"))
        return read_numbers(p, item->bounds.required_cluster, 3);
    if (accept(p, ".maxnreg"))
        return read_numbers(p, &item->bounds.max_registers, 1);
    if (accept(p, ".maxclusterrank"))
        return read_numbers(p, &item->bounds.max_cluster, 1);
    if (accept(p, ".explicitcluster")) {
        item->bounds.needs_cluster = true;
        return PTXRT_OK;
    }
    if (accept(p, ".blocksareclusters")) {
        item->bounds.counts_clusters = true;
        return PTXRT_OK;
    }
    if (accept(p, ".pragma"))
        return read_pragma(p, item);
    bool known = false;
    for (size_t i = 0; i < PRT_COUNT(harmless); i++)
        known |= prt_token_is(&p->lexer.token, harmless[i]);
    p->index->understood &= known;
    do
        prt_lexer_next(&p->lexer);
    while (at_kind(p, PRT_TOKEN_INTEGER) || at_kind(p, PRT_TOKEN_STRING) || at_punct(p, ','));
    skip_parentheses(p);
    return PTXRT_OK;
}

static prt_ptx_linkage linkage_of(const prt_token *token) {
    return prt_token_is(token, ".visible")  ? PRT_PTX_VISIBLE
           : prt_token_is(token, ".extern") ? PRT_PTX_EXTERN
           : prt_token_is(token, ".weak")   ? PRT_PTX_WEAK
           : prt_token_is(token, ".common") ? PRT_PTX_COMMON
                                            : PRT_PTX_INTERNAL;
}

/* Early compilers ended a prototype with nothing but the next statement. */
static bool starts_statement(const prt_token *token) {
    return linkage_of(token) || prt_ptx_space_of(token) || prt_token_is(token, ".func") ||
           prt_token_is(token, ".entry") || prt_token_is(token, ".file");
}

static ptxrt_status read_function(parser *p, prt_ptx_item *item) {
    if (accept(p, ".attribute"))
        skip_parentheses(p);
    if (item->kind == PRT_PTX_FUNCTION)
        PRT_TRY(read_list(p, &item->results, &item->result_count));
    PRT_TRY(read_name(p, &item->name));
    PRT_TRY(read_list(p, &item->params, &item->param_count));
    while (at_kind(p, PRT_TOKEN_DOTTED) && !starts_statement(&p->lexer.token))
        PRT_TRY(read_function_directive(p, item));
    item->is_definition = at_punct(p, '{');
    if (item->is_definition)
        return read_block(p, item);
    if (at_punct(p, ';'))
        return take_semicolon(p, item);
    if (item->kind == PRT_PTX_KERNEL || !starts_statement(&p->lexer.token))
        return expected(p, "a body in braces");
    p->index->understood = false; /* a slice might leave out the statement that ends it */
    extend(&item->text, p->lexer.token.text);
    return PTXRT_OK;
}

/* A statement of a later PTX version is left to the driver, provided that it ends. */
static ptxrt_status read_unknown(parser *p, prt_ptx_item *item) {
    item->kind = PRT_PTX_UNKNOWN;
    p->index->understood = false;
    do {
        if (at_kind(p, PRT_TOKEN_END) || at_kind(p, PRT_TOKEN_INVALID) || at_punct(p, '}'))
            return expected(p, "the end of the statement");
        if (at_punct(p, '{'))
            return read_block(p, item);
        take(p, &item->text);
    } while (!at_punct(p, ';') &&
             !(p->lexer.token.line > item->line && starts_statement(&p->lexer.token)));
    return at_punct(p, ';') ? take_semicolon(p, item) : PTXRT_OK;
}

/* NULL when out of memory. */
static const prt_ptx_declaration *keep_variable(prt_ptx_index *index,
                                                const prt_ptx_declaration *declaration) {
    prt_ptx_declared *kept = prt_arena_alloc(&index->arena, 1, sizeof *kept);
    if (!kept)
        return NULL;
    kept->declaration = *declaration;
    if (declaration->space == PRT_PTX_REG) {
        kept->next = index->registers;
        index->registers = kept;
        index->register_count += PRT_MAX(declaration->range, 1);
    }
    return &kept->declaration;
}

static ptxrt_status read_variables(parser *p, prt_ptx_item *item) {
    prt_lexer start = p->lexer;
    prt_ptx_declaration declaration;
    if (!prt_ptx_parse_declaration(&p->lexer, &declaration)) {
        if (p->lexer.limit || !at_kind(p, PRT_TOKEN_DOTTED))
            return expected(p, "a variable's type, name and size");
        p->lexer = start;
        PRT_TRY(read_unknown(p, item));
        return add_item(p, item);
    }
    size_t first = p->index->item_count;
    item->kind = PRT_PTX_VARIABLE;
    item->is_definition = item->linkage != PRT_PTX_EXTERN;
    for (;;) {
        item->variable = keep_variable(p->index, &declaration);
        if (!item->variable)
            return prt_no_memory(p->error);
        item->name = declaration.name;
        PRT_TRY(add_item(p, item));
        if (!accept(p, ","))
            break;
        if (!prt_ptx_parse_declarator(&p->lexer, &declaration))
            return expected(p, "a variable's name and size");
    }
    PRT_TRY(take_semicolon(p, item));
    for (size_t i = first; i < p->index->item_count; i++)
        p->index->items[i].text = item->text;
    return PTXRT_OK;
}

static ptxrt_status read_alias(parser *p, prt_ptx_item *item) {
    item->is_definition = true;
    PRT_TRY(read_name(p, &item->name));
    if (!accept(p, ","))
        return expected(p, "','");
    PRT_TRY(read_name(p, &item->body));
    return take_semicolon(p, item);
}

static ptxrt_status read_file(parser *p, prt_ptx_item *item) {
    prt_ptx_index *index = p->index;
    if (!at_kind(p, PRT_TOKEN_INTEGER))
        return expected(p, "a file's number");
    prt_ptx_file file = {.number = (uint32_t)p->lexer.token.value};
    prt_lexer_next(&p->lexer);
    if (!at_kind(p, PRT_TOKEN_STRING))
        return expected(p, "a path in quotes");
    /* LLVM may write the folder and the name apart. */
    while (at_kind(p, PRT_TOKEN_STRING)) {
        file.path = (prt_span){p->lexer.token.text + 1, p->lexer.token.length - 2};
        take(p, &item->text);
    }
    while (at_punct(p, ',') || at_kind(p, PRT_TOKEN_INTEGER))
        take(p, &item->text);
    if (!prt_reserve(&index->files, &p->file_capacity, index->file_count + 1, sizeof file))
        return prt_no_memory(p->error);
    index->files[index->file_count++] = file;
    return PTXRT_OK;
}

static ptxrt_status read_line(parser *p, prt_ptx_item *item) {
    while (!at_kind(p, PRT_TOKEN_END) && p->lexer.token.line == item->line)
        take(p, &item->text);
    return PTXRT_OK;
}

static ptxrt_status read_section(parser *p, prt_ptx_item *item) {
    while (!at_kind(p, PRT_TOKEN_END) && !at_punct(p, '{') && p->lexer.token.line == item->line)
        take(p, &item->text);
    return at_punct(p, '{') ? read_block(p, item) : expected(p, "a section in braces");
}

static ptxrt_status read_later_target(parser *p, prt_ptx_item *item) {
    p->index->understood = false;
    return read_targets(p, &item->text);
}

static ptxrt_status read_later_address_size(parser *p, prt_ptx_item *item) {
    p->index->understood = false;
    return read_address_size(p, &item->text);
}

static ptxrt_status refuse_second_module(parser *p, prt_ptx_item *item) {
    return prt_fail(p->error, PTXRT_ERROR_BAD_CODE,
                    "line %u: a second .version starts another module. Keep each in its own file, "
                    "and link them.",
                    (unsigned)item->line);
}

static const struct {
    const char *word;
    prt_ptx_item_kind kind;
    ptxrt_status (*read)(parser *p, prt_ptx_item *item);
} statements[] = {
    {".entry", PRT_PTX_KERNEL, read_function},
    {".func", PRT_PTX_FUNCTION, read_function},
    {".alias", PRT_PTX_ALIAS, read_alias},
    {".file", PRT_PTX_FILE, read_file},
    {".section", PRT_PTX_SECTION, read_section},
    {"@", PRT_PTX_SECTION, read_line},
    {".loc", PRT_PTX_DIRECTIVE, read_line},
    {".pragma", PRT_PTX_DIRECTIVE, read_pragma},
    {".target", PRT_PTX_DIRECTIVE, read_later_target},
    {".address_size", PRT_PTX_DIRECTIVE, read_later_address_size},
    {".version", PRT_PTX_DIRECTIVE, refuse_second_module},
};

static ptxrt_status read_statement(parser *p) {
    if (accept(p, ";"))
        return PTXRT_OK;
    const prt_token *token = &p->lexer.token;
    prt_ptx_item item = {.line = token->line, .text = {token->text, 0}};
    item.linkage = linkage_of(token);
    if (item.linkage)
        prt_lexer_next(&p->lexer);
    if (prt_ptx_space_of(token) || prt_token_is(token, ".align"))
        return read_variables(p, &item);
    if (token->kind != PRT_TOKEN_DOTTED && strncmp(token->text, "@@DWARF", 7) != 0)
        return expected(p, "a directive such as .entry");
    for (size_t i = 0; i < PRT_COUNT(statements); i++) {
        if (prt_token_is(token, statements[i].word)) {
            item.kind = statements[i].kind;
            take(p, &item.text);
            PRT_TRY(statements[i].read(p, &item));
            return add_item(p, &item);
        }
    }
    PRT_TRY(read_unknown(p, &item));
    return add_item(p, &item);
}

ptxrt_status prt_ptx_index_build(const char *text, size_t length, prt_ptx_index *out,
                                 ptxrt_error **error) {
    *out = (prt_ptx_index){.text = {text, length}, .header = {text, 0}, .understood = true};
    parser p = {.index = out, .error = error};
    prt_lexer_start(&p.lexer, text, length, 1);
    ptxrt_status status = read_header(&p);
    while (status == PTXRT_OK && !at_kind(&p, PRT_TOKEN_END))
        status = read_statement(&p);
    prt_free(p.list);
    return status;
}

void prt_ptx_index_free(prt_ptx_index *index) {
    prt_free(index->items);
    prt_free(index->files);
    prt_map_free(&index->names);
    prt_arena_free(&index->arena);
    *index = (prt_ptx_index){0};
}

const prt_ptx_item *prt_ptx_index_find(const prt_ptx_index *index, const char *name,
                                       size_t length) {
    const size_t *position = prt_map_find(&index->names, name, length);
    return position ? &index->items[*position] : NULL;
}
