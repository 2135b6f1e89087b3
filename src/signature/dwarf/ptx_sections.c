/* Assembling the debug sections of PTX, which are lines such as `.b8 1, 17` and `.b32 label+4`. */
#include "signature/dwarf/entries.h"

enum { ABBREVIATIONS, STRINGS, INFO, SECTIONS };
static const char *const section_names[SECTIONS] = {".debug_abbrev", ".debug_str", ".debug_info"};

typedef struct assembler {
    const prt_ptx_index *index;
    prt_map labels; /* to offsets in their sections */
    prt_text sections[SECTIONS];
} assembler;

/* A section's name, and the address of code or data, count as 0. */
static uint64_t read_sum(const assembler *a, prt_lexer *lexer) {
    uint64_t sum = 0;
    bool is_negative = prt_lexer_accept(lexer, "-");
    do {
        const prt_token *token = &lexer->token;
        const size_t *label = token->kind == PRT_TOKEN_NAME
                                  ? prt_map_find(&a->labels, token->text, token->length)
                                  : NULL;
        uint64_t term = token->kind == PRT_TOKEN_INTEGER ? token->value : label ? *label : 0;
        sum += is_negative ? 0 - term : term;
        prt_lexer_next(lexer);
        is_negative = prt_lexer_accept(lexer, "-");
    } while (is_negative || prt_lexer_accept(lexer, "+"));
    return sum;
}

static size_t width_of(const prt_token *token) {
    return prt_token_is(token, ".b8")    ? 1
           : prt_token_is(token, ".b16") ? 2
           : prt_token_is(token, ".b32") ? 4
           : prt_token_is(token, ".b64") ? 8
                                         : 0;
}

/* From its opening brace, up to the first thing that is neither data nor a label. */
static void assemble_block(assembler *a, prt_lexer *lexer, prt_text *out) {
    prt_lexer_next(lexer);
    while (!out->failed) {
        prt_token first = lexer->token;
        size_t width = width_of(&first);
        prt_lexer_next(lexer);
        if (first.kind == PRT_TOKEN_NAME && prt_lexer_accept(lexer, ":")) {
            out->failed = !prt_map_insert(&a->labels, first.text, first.length, out->length);
            continue;
        }
        if (width == 0)
            return;
        do {
            uint64_t value = read_sum(a, lexer);
            prt_text_append(out, &value, width);
        } while (prt_lexer_accept(lexer, ","));
    }
}

static prt_bytes assemble(assembler *a, int section) {
    prt_text *out = &a->sections[section];
    out->length = 0;
    for (size_t i = 0; i < a->index->item_count; i++) {
        const prt_ptx_item *item = &a->index->items[i];
        if (item->kind != PRT_PTX_SECTION || item->body.length == 0)
            continue;
        prt_lexer lexer;
        prt_lexer_start(&lexer, item->text.text, item->text.length, item->line);
        if (!prt_lexer_accept(&lexer, ".section") ||
            !prt_token_is(&lexer.token, section_names[section]))
            continue;
        prt_lexer_start(&lexer, item->body.text, item->body.length, item->body_line);
        assemble_block(a, &lexer, out);
    }
    return (prt_bytes){(const uint8_t *)prt_text_string(out), out->length};
}

bool prt_dwarf_open_ptx(const prt_ptx_index *index, prt_dwarf **out) {
    assembler a = {.index = index};
    prt_dwarf_sections sections = {.abbreviations = assemble(&a, ABBREVIATIONS)};
    bool has_memory = true;
    *out = NULL;
    if (prt_dwarf_has_types(sections.abbreviations)) {
        sections.strings = assemble(&a, STRINGS);
        size_t label_count = a.labels.count;
        sections.info = assemble(&a, INFO);
        if (a.labels.count > label_count) /* they may be used before they are set */
            sections.info = assemble(&a, INFO);
        has_memory = prt_dwarf_open(sections, out);
    }

    for (int i = 0; i < SECTIONS; i++) {
        has_memory &= !a.sections[i].failed;
        if (*out)
            (*out)->own_sections[i] = a.sections[i].data;
        else
            prt_text_free(&a.sections[i]);
    }
    prt_map_free(&a.labels);
    if (*out && !has_memory) {
        prt_dwarf_close(*out);
        *out = NULL;
    }
    return has_memory;
}
