/* Writing a layout's text. Structs, unions and enums become numbered definitions, so a shared or
 * circular one is written once. */
#include "signature/layout/layout.h"

#include "base/map.h"
#include "ptx/lexer.h"

#include <inttypes.h>

typedef struct definition {
    const ptxrt_layout *layout; /* its bytes are the key in the map */
    size_t number;
    bool is_written;
    struct definition *next;
} definition;

typedef struct writer {
    prt_text *out;
    const char *line_end;
    prt_map known;
    definition *first, **last; /* in the order in which they were met */
    prt_arena arena;
    bool is_in_root; /* which will follow every definition */
} writer;

static void write_quoted(const char *name, prt_text *out) {
    prt_text_append(out, "\"", 1);
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        if (*at < ' ' || *at > '~' || strchr("\"%\\", *at))
            prt_text_printf(out, "%%%02X", *at);
        else
            prt_text_append(out, at, 1);
    }
    prt_text_append(out, "\"", 1);
}

static void write_name(const char *name, prt_text *out) {
    size_t plain = 0;
    while (prt_is_name_character(name[plain]))
        plain++;
    if (plain > 0 && !name[plain])
        prt_text_append(out, name, plain);
    else
        write_quoted(name, out);
}

static bool has_definition(const ptxrt_layout *layout) {
    return prt_has_fields(layout) || layout->kind == PTXRT_LAYOUT_ENUM;
}

static definition *find_definition(const writer *w, const ptxrt_layout *layout) {
    return prt_map_find_pointer(&w->known, (const char *)&layout, sizeof(void *));
}

/* Adds it if it is new. NULL when out of memory. */
static definition *definition_of(writer *w, const ptxrt_layout *layout) {
    definition *found = find_definition(w, layout);
    if (found)
        return found;
    found = prt_arena_alloc(&w->arena, 1, sizeof *found);
    if (found)
        *found = (definition){.layout = layout, .number = w->known.count};
    if (!found ||
        !prt_map_insert_pointer(&w->known, (const char *)&found->layout, sizeof(void *), found)) {
        w->out->failed = true;
        return NULL;
    }
    *w->last = found;
    w->last = &found->next;
    return found;
}

static const ptxrt_layout *without_arrays(const ptxrt_layout *layout) {
    while (layout->kind == PTXRT_LAYOUT_ARRAY)
        layout = layout->element;
    return layout;
}

/* An array needs its element's size, so one that a field points to may have to stay unknown. */
static bool can_point_to(const writer *w, const ptxrt_layout *pointee) {
    const ptxrt_layout *element = without_arrays(pointee);
    if (w->is_in_root || element == pointee || !has_definition(element))
        return true;
    const definition *found = find_definition(w, element);
    return found && found->is_written;
}

static void write_type(writer *w, const ptxrt_layout *layout, const char *line_end, prt_text *out);

static void write_members(writer *w, const ptxrt_layout *owner, const char *line_end,
                          prt_text *out) {
    for (uint64_t i = 0; i < owner->count; i++) {
        const prt_member *member = &owner->members[i];
        if (i > 0)
            prt_text_printf(out, ",%s", line_end);
        if (*member->name || !member->layout)
            write_name(member->name, out);
        if (!member->layout) {
            bool is_negative = prt_types[owner->type].is_signed && (int64_t)member->offset < 0;
            prt_text_printf(out, "=%s%" PRIu64, is_negative ? "-" : "",
                            is_negative ? 0 - member->offset : member->offset);
            continue;
        }

        prt_text_printf(out, "%s", *member->name ? ":" : "");
        write_type(w, member->layout, "", out);
        if (member->spelling) {
            prt_text_printf(out, " as ");
            write_name(member->spelling, out);
        }
        if (owner->kind != PTXRT_LAYOUT_LIST)
            prt_text_printf(out, "@%" PRIu64, member->offset);
        if (member->bits)
            prt_text_printf(out, ".%u+%u", member->first_bit, member->bits);
    }
}

static void write_type(writer *w, const ptxrt_layout *layout, const char *line_end, prt_text *out) {
    switch (layout->kind) {
    case PTXRT_LAYOUT_NUMBER: prt_text_printf(out, "%s", prt_types[layout->type].name); break;
    case PTXRT_LAYOUT_UNKNOWN:
        if (layout->name)
            write_quoted(layout->name, out);
        prt_text_printf(out, "?");
        if (layout->size > 0)
            prt_text_printf(out, "%" PRIu64, layout->size);
        break;
    case PTXRT_LAYOUT_POINTER:
        prt_text_printf(out, "*%s", layout->points_to_const ? "const " : "");
        if (can_point_to(w, layout->element))
            write_type(w, layout->element, "", out);
        else
            prt_text_printf(out, "?");
        break;
    case PTXRT_LAYOUT_ARRAY:
        prt_text_printf(out, "[%" PRIu64 "]", layout->count);
        write_type(w, layout->element, "", out);
        break;
    case PTXRT_LAYOUT_LIST:
        prt_text_printf(out, "(");
        write_members(w, layout, line_end, out);
        prt_text_printf(out, ")");
        break;
    default: {
        const definition *found = definition_of(w, layout);
        prt_text_printf(out, "#%zu", found ? found->number : 0);
    }
    }
}

/* What it holds by value comes first. */
static void define(writer *w, definition *entry) {
    if (!entry || entry->is_written)
        return;
    const ptxrt_layout *layout = entry->layout;
    for (uint64_t i = 0; prt_has_fields(layout) && i < layout->count; i++) {
        const ptxrt_layout *part = without_arrays(layout->members[i].layout);
        if (has_definition(part))
            define(w, definition_of(w, part));
    }

    prt_text_printf(w->out, "#%zu=", entry->number);
    if (layout->name)
        write_quoted(layout->name, w->out);
    if (layout->kind == PTXRT_LAYOUT_ENUM)
        prt_text_printf(w->out, "enum %s", prt_types[layout->type].name);
    prt_text_printf(w->out, "%s{", layout->kind == PTXRT_LAYOUT_UNION ? "union" : "");
    write_members(w, layout, "", w->out);
    prt_text_printf(w->out, "}");
    if (prt_has_fields(layout))
        prt_text_printf(w->out, "%" PRIu64, layout->size);
    prt_text_printf(w->out, ";%s", w->line_end);
    entry->is_written = true;
}

void prt_layout_write(const ptxrt_layout *layout, const char *line_end, prt_text *out) {
    writer w = {.out = out, .line_end = line_end, .is_in_root = true};
    w.last = &w.first;
    prt_text root = {0};
    write_type(&w, layout, line_end, &root);

    w.is_in_root = false;
    for (definition *entry = w.first; entry; entry = entry->next)
        define(&w, entry);
    prt_text_append(out, prt_text_string(&root), root.length);
    out->failed |= root.failed;
    prt_text_free(&root);
    prt_map_free(&w.known);
    prt_arena_free(&w.arena);
}
