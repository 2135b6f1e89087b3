#include "compile/source/host/outline.h"

#include <string.h>

enum { MAX_DEPTH = 64, MAX_ANGLE_TOKENS = 1024 };

static bool is_among(char mark, const char *marks) { return mark && strchr(marks, mark); }

uint32_t prt_outline_add(prt_outline *o, prt_piece piece) {
    o->tokens.failed |= !prt_reserve(&o->pieces, &o->capacity, o->count + 1, sizeof piece);
    if (o->tokens.failed)
        return 0;
    for (uint32_t i = piece.first; i <= piece.last; i++)
        o->tokens.code.items[i].piece = (uint32_t)o->count;
    o->pieces[o->count] = piece;
    return (uint32_t)o->count++;
}

uint32_t prt_end_of_angles(const prt_cu_token *all, uint32_t opening) {
    uint32_t at = opening;
    for (uint32_t depth = 1; depth > 0 && at - opening < MAX_ANGLE_TOKENS;) {
        if (!all[at + 1].mark || is_among(all[at + 1].mark, ";)}"))
            break;
        at = all[at + 1].end;
        depth += all[at].mark == '<' && all[at - 1].mark == PRT_WORD;
        depth -= all[at].mark == '>';
    }
    return at;
}

/* The last token of the brackets or template arguments that start here, or the token itself. */
static uint32_t end_of_group(const prt_cu_token *all, uint32_t at) {
    bool is_angle = all[at].mark == '<' && all[at - 1].mark == PRT_WORD;
    uint32_t end = is_angle ? prt_end_of_angles(all, at) : all[at].end;
    return is_angle && all[end].mark != '>' ? at : end;
}

bool prt_mark_declarators(prt_cu_token *all, uint32_t first, uint32_t last) {
    bool has_any = false, is_in_value = false;
    for (uint32_t at = first + 1; at < last; at = end_of_group(all, at) + 1) {
        is_in_value = all[at].mark == '=' || (is_in_value && all[at].mark != ',');
        bool is_pointer = all[at].mark == '(' && is_among(all[at + 1].mark, "*&");
        prt_cu_token *name = &all[is_pointer ? at + 2 : at];
        if (is_in_value || name > all + last || name->mark != PRT_WORD)
            continue;
        bool is_type = name[1].mark == '(' && is_among(name[2].mark, "*&");
        bool ends_name = is_among(name[1].mark, "=;,([{:") || prt_traits(name + 1) & PRT_ATTRIBUTE;
        if (is_pointer || (ends_name && !is_type && is_among(name[-1].mark, "w*&>,})]")))
            has_any = name->is_declared = true;
    }
    return has_any;
}

/* ---- Where a declaration ends ---------------------------------------------------------------- */

typedef struct shape {
    prt_piece piece;
    uint32_t key;        /* struct, class, union or enum */
    uint32_t parameters; /* their opening parenthesis */
    bool has_value, has_comma, is_scope, is_broken;
} shape;

static uint32_t skip_preamble(const prt_cu_token *all, uint32_t at, prt_piece *piece) {
    for (;;) {
        if (prt_is_word(&all[at], "template") && all[at + 1].mark == '<') {
            piece->is_template = true;
            piece->is_special |= all[at + 2].mark == '>';
            at = prt_end_of_angles(all, at + 1) + 1;
        } else if (prt_is_word(&all[at], "extern") && all[at + 1].mark &&
                   *all[at + 1].text == '"') {
            at += 2;
        } else if (all[at].mark == '[' && all[at + 1].mark == '[') {
            at = all[at].end + 1;
        } else {
            return at;
        }
    }
}

/* Gives the token before the operator's parameters. */
static uint32_t pass_operator(const prt_cu_token *all, uint32_t at, shape *s) {
    s->piece.name = at;
    s->piece.is_special = true;
    at = all[at + 1].mark == '(' ? all[at + 1].end : at;
    while (all[at + 1].mark && !is_among(all[at + 1].mark, "(;{}"))
        at++;
    s->parameters = all[at + 1].mark == '(' ? at + 1 : 0;
    return at;
}

/* A macro's arguments pass for parameters only until others come. */
static void pass_parenthesis(const prt_cu_token *all, uint32_t at, shape *s) {
    if (s->has_value || s->piece.colon ||
        (s->parameters && !(prt_traits(&all[s->piece.name]) & PRT_MACRO)))
        return;
    uint32_t name = at - 1;
    while (all[at - 1].mark == '>' && name > s->piece.specifiers &&
           !(all[name].mark == PRT_WORD && all[name + 1].mark == '<' &&
             prt_end_of_angles(all, name + 1) == at - 1))
        name--;
    bool is_name = name >= s->piece.specifiers && all[name].mark == PRT_WORD &&
                   !(prt_traits(&all[name]) & (PRT_ATTRIBUTE | PRT_QUALIFIER));
    if (is_name && !is_among(all[at + 1].mark, "*&")) {
        s->piece.name = name;
        s->parameters = at;
    }
}

/* As in `struct ALIGN(16) Point {`, against `struct Point origin() {`. */
static bool has_parameters(const prt_cu_token *all, const shape *s) {
    if (!s->parameters || !s->key || s->key > s->parameters)
        return s->parameters && !s->key;
    const prt_cu_token *next = &all[all[s->parameters].end + 1];
    return s->piece.name != s->key + 1 && (!next->word || prt_traits(next) & PRT_QUALIFIER);
}

/* A namespace or extern "C", whose declarations stand as if outside it. */
static bool opens_scope(const prt_cu_token *all, uint32_t first, uint32_t brace) {
    if (brace >= first + 2 && prt_is_word(&all[brace - 2], "extern"))
        return *all[brace - 1].text == '"';
    for (uint32_t at = brace; at > first && is_among(all[at - 1].mark, "wS"); at--)
        if (prt_is_word(&all[at - 1], "namespace"))
            return true;
    return false;
}

/* Whether the declaration ends with this brace's match. */
static bool pass_brace(const prt_cu_token *all, uint32_t at, shape *s) {
    s->is_scope = opens_scope(all, s->piece.first, at);
    bool is_initialiser = s->piece.colon && is_among(all[at - 1].mark, "w>");
    s->piece.is_function = !s->has_value && !is_initialiser && has_parameters(all, s);
    /* A scope opens even after a declaration that lacks its semicolon. */
    if (s->is_scope || (!s->has_value && !s->piece.body && (s->piece.is_function || s->key)))
        s->piece.body = at;
    if (s->piece.is_function && prt_is_word(&all[all[at].end + 1], "catch"))
        return false;
    return s->is_scope || s->piece.is_function || at == s->piece.first;
}

static bool ends_with_macro(const prt_cu_token *all, uint32_t at, uint32_t first) {
    bool has_arguments = all[first + 1].mark == '(';
    return prt_traits(&all[first]) & PRT_WHOLE_MACRO && at == (has_arguments ? first + 1 : first);
}

static shape read_shape(const prt_cu_token *all, uint32_t first, uint32_t end) {
    shape s = {.piece = {.first = first}};
    uint32_t at = s.piece.specifiers = PRT_MIN(skip_preamble(all, first, &s.piece), end - 1);
    for (; at < end; at = end_of_group(all, at) + 1) {
        char mark = all[at].mark;
        s.is_broken |= is_among(mark, "([{)]}") && all[at].end == at;
        if (mark == '(')
            pass_parenthesis(all, at, &s);
        if (mark == ';' || ends_with_macro(all, at, first) ||
            (mark == '{' && pass_brace(all, at, &s)))
            break;
        if (prt_is_word(&all[at], "operator") && !s.has_value && !s.parameters)
            at = pass_operator(all, at, &s);
        else if (prt_traits(&all[at]) & PRT_CLASS_KEY && !s.key && !s.has_value)
            s.key = at;
        if (mark == ':' && !s.piece.colon && has_parameters(all, &s))
            s.piece.colon = at;
        s.has_value |= mark == '=';
        s.has_comma |= mark == ',' && !s.parameters;
    }
    s.is_broken |= at >= end;
    s.piece.last = at < end ? all[at].end : end - 1;
    return s;
}

/* ---- What it declares ------------------------------------------------------------------------ */

static uint32_t traits_between(const prt_cu_token *all, uint32_t first, uint32_t end) {
    uint32_t traits = 0;
    for (uint32_t i = first; i < end; i++)
        traits |= prt_traits(&all[i]);
    return traits;
}

/* A field must never pass for a method, since a method may be left out. */
static bool is_prototype(const prt_cu_token *all, const shape *s, const prt_piece *parent) {
    if (s->piece.body || s->has_comma || !has_parameters(all, s))
        return false;
    const prt_cu_token *name = &all[s->piece.name], *next = &all[all[s->parameters].end + 1];
    bool is_constructor = parent->name && name->word == all[parent->name].word;
    bool has_type =
        s->piece.name > s->piece.specifiers && (!parent->name || name[-1].mark != PRT_SCOPE);
    bool is_constant = traits_between(all, s->piece.first, s->piece.name) & PRT_CONST &&
                       !is_among(name[-1].mark, "*&") && !(prt_traits(next) & PRT_QUALIFIER);
    return (is_constructor || prt_is_word(name, "operator") || (has_type && !is_constant)) &&
           !(prt_traits(name) & PRT_MACRO) &&
           (is_among(next->mark, ";=&A") || prt_traits(next) & (PRT_QUALIFIER | PRT_ATTRIBUTE) ||
            prt_is_word(next, "final"));
}

static prt_piece_kind kind_of_function(prt_cu_token *all, prt_piece *piece,
                                       const prt_piece *parent) {
    prt_word *name = all[piece->name].word;
    uint32_t leading = traits_between(all, piece->first, piece->name);
    all[piece->name].is_declared = true;
    piece->is_special |= parent->name && name == all[parent->name].word;
    if (leading & PRT_KERNEL && piece->is_template)
        name->kernel = name;
    if (piece->traits & PRT_DEVICE && (!piece->body || piece->is_template))
        name->traits |= PRT_PROMISED;
    if (piece->traits & (PRT_DEVICE | PRT_LASTING))
        return PRT_FIXED;
    if (leading & PRT_CONSTEXPR) /* toolkit code may call a method by a name of its own choice */
        return piece->is_special || piece->parent ? PRT_FIXED : PRT_NAMED;
    return PRT_FUNCTION;
}

static prt_piece_kind kind_of_class(prt_cu_token *all, shape *s) {
    prt_piece *piece = &s->piece;
    uint32_t closing = all[piece->body].end;
    piece->name = 0;
    for (uint32_t at = s->key + 1; at < piece->body && all[at].mark != ':';
         at = end_of_group(all, at) + 1) {
        if (all[at].mark == PRT_WORD && all[at + 1].mark != '(' &&
            !prt_is_word(&all[at], "final") && !(prt_traits(&all[at]) & PRT_CLASS_KEY))
            all[piece->name = at].is_declared = true;
    }
    prt_mark_declarators(all, closing, piece->last);
    piece->traits |= traits_between(all, closing, piece->last);
    if (!prt_is_word(&all[s->key], "enum"))
        return PRT_CLASS;
    for (uint32_t at = piece->body + 1; at < closing; at = all[at].end + 1)
        all[at].is_declared = all[at].word && is_among(all[at - 1].mark, "{,");
    return piece->parent || piece->traits & (PRT_DEVICE | PRT_LASTING) ? PRT_FIXED : PRT_NAMED;
}

static prt_piece_kind kind_of_other(prt_cu_token *all, const shape *s) {
    const prt_piece *piece = &s->piece;
    const prt_cu_token *start = &all[piece->specifiers];
    if (!piece->parent && prt_is_word(start, "using") && !s->has_value) {
        all[piece->last - 1].is_declared = all[piece->last - 1].word != NULL;
        return PRT_USING;
    }
    /* With none of these, a macro can declare only the host's variables and functions. */
    uint32_t of_device = PRT_DEVICE | PRT_CONST | PRT_LASTING | PRT_MAKES_TYPES;
    if (!piece->parent && prt_traits(start) & PRT_MACRO && !(piece->traits & of_device)) {
        prt_mark_declarators(all, piece->specifiers, piece->last);
        return PRT_VARIABLE;
    }
    bool is_alias = prt_is_word(start, "namespace");
    bool has_names = prt_mark_declarators(all, piece->specifiers, piece->last);
    /* A member that is defined outside its class has a name that this misses. */
    for (uint32_t at = piece->specifiers; at < piece->last && !has_names;
         at = end_of_group(all, at) + 1)
        if (all[at].mark == PRT_SCOPE && all[at + 1].word && is_among(all[at + 2].mark, "=;([{"))
            has_names = all[at + 1].is_declared = true;
    bool takes_no_room = prt_is_word(start, "static") || prt_is_word(start, "friend") ||
                         (prt_is_word(start, "inline") && prt_is_word(start + 1, "static"));
    if (!has_names || piece->is_template || piece->traits & PRT_DEVICE ||
        (piece->traits & PRT_LASTING && !is_alias) || (piece->parent && !takes_no_room))
        return PRT_FIXED;
    if (is_alias || piece->traits & PRT_TYPE_KEY)
        return PRT_NAMED;
    return piece->traits & PRT_CONST ? PRT_CONSTANT : PRT_VARIABLE;
}

static prt_piece_kind kind_of(prt_cu_token *all, shape *s, const prt_piece *parent) {
    prt_piece *piece = &s->piece;
    uint32_t own_end = piece->body && !s->is_broken ? piece->body : piece->last + 1;
    piece->traits = traits_between(all, piece->first, own_end);
    if (s->is_broken)
        return PRT_FIXED;
    piece->is_function |= !(piece->traits & PRT_TYPE_KEY) && is_prototype(all, s, parent);
    if (piece->is_function)
        return kind_of_function(all, piece, parent);
    return piece->body ? kind_of_class(all, s) : kind_of_other(all, s);
}

static bool is_access_label(const prt_cu_token *token) {
    return token->word && token[1].mark == ':' &&
           (prt_is_word(token, "public") || prt_is_word(token, "private") ||
            prt_is_word(token, "protected"));
}

static void read_scope(prt_outline *o, uint32_t at, uint32_t end, uint32_t parent, int depth) {
    prt_cu_token *all = o->tokens.code.items;
    while (at < end && !o->tokens.failed) {
        if (all[at].mark == ';' || is_access_label(&all[at])) {
            at += all[at].word ? 2 : 1;
            continue;
        }
        shape s = read_shape(all, at, end);
        s.is_broken |= depth == MAX_DEPTH;
        s.piece.parent = parent;
        at = s.piece.last + 1;
        if (s.is_scope && !s.is_broken) {
            read_scope(o, s.piece.body + 1, s.piece.last, parent, depth + 1);
            continue;
        }
        s.piece.kind = kind_of(all, &s, &o->pieces[parent]);
        uint32_t added = prt_outline_add(o, s.piece);
        if (s.piece.kind == PRT_CLASS)
            read_scope(o, s.piece.body + 1, all[s.piece.body].end, added, depth + 1);
    }
}

void prt_outline_file(prt_outline *o, uint32_t first) {
    if (o->count == 0)
        prt_outline_add(o, (prt_piece){.kind = PRT_FIXED, .is_needed = true, .is_wanted = true});
    uint32_t end = first;
    while (!o->tokens.failed && o->tokens.code.items[end].mark)
        end++;
    read_scope(o, first, end, 0, 0);
}

/* ---- Editing --------------------------------------------------------------------------------- */

void prt_replace_tokens(prt_cu_token *all, uint32_t first, uint32_t last, const char *text) {
    for (uint32_t i = first; i <= last; i++) {
        all[i].is_erased = true;
        all[i].insertion = NULL;
    }
    all[first].insertion = text;
}

static prt_word *kernel_of(const prt_cu_token *token) {
    return token->word && !token->is_erased ? token->word->kernel : NULL;
}

prt_word *prt_kernel_among(const prt_cu_token *all, uint32_t first, uint32_t last) {
    for (uint32_t i = first; i <= last; i++)
        if (kernel_of(&all[i]))
            return kernel_of(&all[i]);
    return NULL;
}

void prt_miss_kernels(const prt_cu_token *all, uint32_t first, uint32_t last) {
    for (uint32_t i = first; i <= last; i++)
        if (kernel_of(&all[i]))
            kernel_of(&all[i])->traits |= PRT_MISSED;
}
