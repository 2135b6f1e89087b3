/* Finding kernels and variables among the entries, and describing them. */
#include "signature/dwarf/types.h"

#include "base/input_limits.h"
#include "names/names.h"

/* ---- Symbols --------------------------------------------------------------------------------- */

static const char *symbol_of(const prt_entry *e) {
    bool is_defined =
        (e->tag == PRT_TAG_FUNCTION || e->tag == PRT_TAG_VARIABLE) && !e->is_declaration;
    return !is_defined ? NULL : e->symbol ? e->symbol : e->name;
}

/* A typedef names a struct or an enum that has no name of its own. */
static void name_by_typedef(prt_dwarf *d, const prt_entry *alias) {
    prt_entry *type = &d->entries[alias->type];
    if ((prt_is_record(type) || type->tag == PRT_TAG_ENUM) && !type->name &&
        type->parent == alias->parent)
        type->name = alias->name;
}

/* Names may share bytes, but not to the point of making their total quadratic. */
static void find_symbols(prt_dwarf *d, uint64_t budget) {
    for (size_t i = 1; i < d->entry_count && !d->failed; i++) {
        const prt_entry *e = &d->entries[i];
        if (e->tag == PRT_TAG_TYPEDEF)
            name_by_typedef(d, e);
        const char *symbol = symbol_of(e);
        if (!symbol)
            continue;
        size_t length = strlen(symbol);
        if (length > budget) {
            d->budget = -1;
            return;
        }
        budget -= length;

        size_t *known = prt_map_insert(&d->symbols, symbol, length, i);
        if (!known)
            d->failed = true;
        else if (*known != i && *known != e->origin &&
                 !(e->is_external && d->entries[*known].is_external))
            *known = 0;
    }
}

static const prt_entry *entry_of(const prt_dwarf *d, prt_span symbol) {
    const size_t *position = prt_map_find(&d->symbols, symbol.text, symbol.length);
    return &d->entries[position ? *position : 0];
}

void prt_dwarf_close(prt_dwarf *d) {
    if (!d)
        return;
    for (size_t i = 0; i < PRT_COUNT(d->own_sections); i++)
        prt_free(d->own_sections[i]);
    prt_free(d->entries);
    prt_free(d->locals);
    prt_free(d->pointees);
    prt_free(d->described);
    prt_map_free(&d->symbols);
    prt_arena_free(&d->arena);
    prt_free(d);
}

bool prt_dwarf_open(prt_dwarf_sections sections, prt_dwarf **out) {
    *out = NULL;
    if (!prt_dwarf_has_types(sections.abbreviations))
        return true;
    prt_dwarf *d = prt_alloc(1, sizeof *d);
    if (!d)
        return false;
    d->budget = 2 * (int64_t)PRT_MAX_LAYOUT_TEXT;
    prt_dwarf_read_entries(d, sections);
    find_symbols(d, 4 * ((uint64_t)sections.info.size + sections.strings.size));
    if (d->failed)
        prt_dwarf_close(d);
    else
        *out = d;
    return *out != NULL;
}

bool prt_dwarf_is_constant(const prt_dwarf *d, prt_span symbol) {
    const prt_entry *e = entry_of(d, symbol);
    return e->tag == PRT_TAG_VARIABLE && prt_dwarf_qualifiers(d, e->type) == PRT_IS_CONST;
}

/* ---- Local variables ------------------------------------------------------------------------- */

/* 0 if it is not known. */
static uint64_t size_of(const prt_dwarf *d, uint32_t type) {
    const prt_entry *e = prt_dwarf_plain(d, type);
    uint64_t count = 1;
    for (int steps = 0; steps < 8 && e->tag == PRT_TAG_ARRAY; steps++) {
        for (uint32_t i = e->child; i; i = d->entries[i].next)
            if (__builtin_mul_overflow(count, d->entries[i].value, &count))
                return 0;
        e = prt_dwarf_plain(d, e->type);
    }
    uint64_t size = prt_is_address(e) ? sizeof(uint64_t) : e->size;
    return e->tag == PRT_TAG_ARRAY || __builtin_mul_overflow(size, count, &size) ? 0 : size;
}

size_t prt_dwarf_locals(const prt_dwarf *d, prt_span symbol, prt_dwarf_local *out) {
    const prt_entry *function = entry_of(d, symbol);
    size_t count = 0;
    for (size_t i = 0; i < d->local_count; i++) {
        const prt_entry *local = &d->locals[i];
        bool is_own = local->is_in_frame && local->name && &d->entries[local->parent] == function;
        uint64_t size = is_own ? size_of(d, local->type) : 0;
        if (size && out)
            out[count] =
                (prt_dwarf_local){.name = local->name, .offset = local->value, .size = size};
        count += size != 0;
    }
    return count;
}

/* ---- Kernels --------------------------------------------------------------------------------- */

static const prt_node *innermost_node(const prt_node *type) {
    while (type->kind >= PRT_NODE_POINTER && type->kind <= PRT_NODE_ARRAY &&
           type->kind != PRT_NODE_MEMBER_POINTER)
        type = type->left;
    return type;
}

static prt_entry *innermost_entry(const prt_dwarf *d, uint32_t type) {
    prt_entry *e = prt_dwarf_plain(d, type);
    for (int steps = 0; steps < 8 && (prt_is_address(e) || e->tag == PRT_TAG_ARRAY); steps++)
        e = prt_dwarf_plain(d, e->type);
    return e;
}

/* nvcc leaves a struct's scopes out, but a kernel's symbol has those of its parameters. */
static void name_by_symbol(prt_dwarf *d, const prt_entry *kernel) {
    prt_symbol symbol;
    prt_symbol_read(symbol_of(kernel), &symbol);
    d->failed |= symbol.declaration.failed;
    uint32_t count = 0;
    for (uint32_t i = kernel->child; i && count < symbol.parameter_count; i = d->entries[i].next) {
        if (d->entries[i].tag != PRT_TAG_PARAMETER)
            continue;
        const prt_node *node = innermost_node(symbol.parameters[count++]);
        prt_entry *type = innermost_entry(d, d->entries[i].type);
        bool is_name = node->kind == PRT_NODE_SCOPED || node->kind == PRT_NODE_TEMPLATE;
        if (!is_name || !prt_is_record(type) || type->full_name || prt_dwarf_has_stopped(d))
            continue;
        prt_text name = {0};
        prt_node_print(node, SIZE_MAX, &name);
        type->full_name = prt_dwarf_keep(d, &name);
    }
    prt_symbol_free(&symbol);
}

/* The parameters of a pack all have its name. */
static void number_packs(prt_dwarf *d, ptxrt_layout *list) {
    for (uint64_t first = 0, end; first < list->count; first = end) {
        const char *name = list->members[first].name;
        end = first + 1;
        while (*name && end < list->count && strcmp(list->members[end].name, name) == 0)
            end++;
        for (uint64_t i = first; end - first > 1 && i < end; i++) {
            prt_text numbered = {0};
            prt_text_printf(&numbered, "%s_%u", name, (unsigned)(i - first));
            list->members[i].name = prt_dwarf_keep(d, &numbered);
        }
    }
}

static const ptxrt_layout *parameters_of(prt_dwarf *d, const prt_entry *kernel) {
    ptxrt_layout *list = prt_arena_alloc(&d->arena, 1, sizeof *list);
    prt_member *members = prt_arena_alloc(&d->arena, kernel->child_count, sizeof *members);
    d->failed |= !list || !members;
    d->budget -= kernel->child_count;
    if (!list || !members)
        return NULL;
    *list = (ptxrt_layout){.kind = PTXRT_LAYOUT_LIST, .members = members};
    for (uint32_t i = kernel->child; i; i = d->entries[i].next) {
        const prt_entry *e = &d->entries[i];
        if (e->tag == PRT_TAG_PARAMETER)
            members[list->count++] =
                (prt_member){.name = prt_dwarf_charge(d, e->name),
                             .spelling = prt_dwarf_spelling(d, prt_dwarf_plain(d, e->type)),
                             .layout = prt_dwarf_layout(d, e->type)};
    }
    number_packs(d, list);
    return prt_layout_complete(list) ? NULL : list;
}

/* ---- The description ------------------------------------------------------------------------- */

/* Until the end, a member's offset is its entry's position. */
void prt_dwarf_add(prt_dwarf *d, prt_span symbol, prt_span name) {
    const prt_entry *e = entry_of(d, symbol);
    if (!e->tag || prt_dwarf_has_stopped(d))
        return;
    if (e->tag == PRT_TAG_FUNCTION)
        name_by_symbol(d, e);
    prt_member member = {.name = prt_arena_string(&d->arena, name.text, name.length),
                         .offset = (uint64_t)(e - d->entries)};
    if (member.name &&
        prt_reserve(&d->described, &d->described_capacity, d->described_count + 1, sizeof member))
        d->described[d->described_count++] = member;
    else
        d->failed = true;
}

static void write_description(prt_dwarf *d, prt_text *out) {
    ptxrt_layout all = {.kind = PTXRT_LAYOUT_LIST, .members = d->described};
    for (size_t i = 0; i < d->described_count && !prt_dwarf_has_stopped(d); i++) {
        const prt_entry *e = &d->entries[d->described[i].offset];
        bool is_kernel = e->tag == PRT_TAG_FUNCTION;
        prt_member member = {
            .name = d->described[i].name,
            .spelling = is_kernel ? NULL : prt_dwarf_spelling(d, &d->entries[e->type]),
            .layout = is_kernel ? parameters_of(d, e) : prt_dwarf_layout(d, e->type)};
        if (member.layout)
            all.members[all.count++] = member;
    }
    if (all.count == 0 || prt_dwarf_has_stopped(d))
        return;
    prt_text text = {0};
    prt_layout_write(&all, "\n", &text);
    if (text.length <= PRT_MAX_LAYOUT_TEXT)
        prt_text_append(out, prt_text_string(&text), text.length);
    d->failed |= text.failed;
    prt_text_free(&text);
}

void prt_dwarf_finish(prt_dwarf *d, prt_text *out) {
    if (!d)
        return;
    write_description(d, out);
    out->failed |= d->failed;
    prt_dwarf_close(d);
}
