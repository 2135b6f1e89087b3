/* Reading .debug_abbrev and .debug_info, of DWARF 2 to 4. GPU compilers write version 2. */
#include "signature/dwarf/entries.h"

#include "base/input_limits.h"

#include <stdlib.h>

enum { MOST_ATTRIBUTES = 64, DEEPEST = 256 };

enum {
    AT_LOCATION = 0x02,
    AT_NAME = 0x03,
    AT_SIZE = 0x0b,
    AT_BIT_OFFSET = 0x0c,
    AT_BITS = 0x0d,
    AT_LANGUAGE = 0x13,
    AT_VALUE = 0x1c,
    AT_OWNER = 0x1d,
    AT_UPPER_BOUND = 0x2f,
    AT_ORIGIN = 0x31,
    AT_COUNT = 0x37,
    AT_PLACE = 0x38,
    AT_DECLARATION = 0x3c,
    AT_ENCODING = 0x3e,
    AT_EXTERNAL = 0x3f,
    AT_SPECIFICATION = 0x47,
    AT_TYPE = 0x49,
    AT_BIT_PLACE = 0x6b,
    AT_SYMBOL = 0x6e,
    AT_MIPS_SYMBOL = 0x2007
};

/* ---- Bytes ----------------------------------------------------------------------------------- */

/* After the first fault it is empty. */
typedef struct cursor {
    prt_bytes rest;
    bool is_damaged;
} cursor;

static prt_bytes take(cursor *c, uint64_t size) {
    prt_bytes taken;
    c->is_damaged |= !prt_slice(c->rest, 0, size, &taken);
    c->rest = prt_rest(c->rest, size);
    return taken;
}

static uint64_t take_fixed(cursor *c, size_t size) { return prt_field(take(c, size), 0, size); }

static uint64_t take_leb(cursor *c, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = take_fixed(c, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return is_signed && byte & 0x40 && shift < 57 ? value | UINT64_MAX << (shift + 7)
                                                          : value;
    }
    take(c, UINT64_MAX);
    return 0;
}

/* ---- Abbreviations --------------------------------------------------------------------------- */

typedef struct abbreviation {
    prt_bytes attributes; /* pairs of a name and a form */
    uint32_t offset;
    uint32_t code; /* 0 at the end of a table */
    uint16_t tag;
    bool has_children, has_type;
} abbreviation;

static bool take_abbreviation(cursor *c, abbreviation *out) {
    *out = (abbreviation){.code = (uint32_t)take_leb(c, false)};
    if (out->code == 0)
        return !c->is_damaged;
    out->tag = (uint16_t)take_leb(c, false);
    out->has_children = take_fixed(c, 1);
    out->attributes = c->rest;
    for (int i = 0; i <= MOST_ATTRIBUTES; i++) {
        uint64_t name = take_leb(c, false);
        take_leb(c, false);
        if (name == 0)
            return !c->is_damaged;
        out->has_type |= name == AT_TYPE;
    }
    return false;
}

bool prt_dwarf_has_types(prt_bytes abbreviations) {
    cursor c = {.rest = abbreviations};
    for (abbreviation found; take_abbreviation(&c, &found);)
        if (found.has_type)
            return true;
    return false;
}

typedef struct reader {
    prt_dwarf *d;
    prt_dwarf_sections sections;
    abbreviation *abbreviations; /* of all tables */
    size_t abbreviation_count, abbreviation_capacity;
    /* Of the unit: */
    size_t table;
    uint32_t start, version;
} reader;

static void read_abbreviations(reader *r) {
    prt_bytes all = r->sections.abbreviations;
    cursor c = {.rest = all};
    while (r->abbreviation_count < PRT_MAX_DEBUG_ENTRIES) {
        uint32_t offset = (uint32_t)(all.size - c.rest.size);
        abbreviation found;
        if (!take_abbreviation(&c, &found))
            return;
        if (!prt_reserve(&r->abbreviations, &r->abbreviation_capacity, r->abbreviation_count + 1,
                         sizeof found)) {
            r->d->failed = true;
            return;
        }
        found.offset = offset;
        r->abbreviations[r->abbreviation_count++] = found;
    }
}

static int compare_abbreviation(const void *offset, const void *item) {
    uint32_t a = *(const uint32_t *)offset, b = ((const abbreviation *)item)->offset;
    return (a > b) - (a < b);
}

/* Compilers number them from 1, in order. */
static const abbreviation *abbreviation_of(const reader *r, uint64_t code) {
    if (code > r->abbreviation_count - r->table)
        return NULL;
    const abbreviation *found = &r->abbreviations[r->table + code - 1];
    return found->code == code ? found : NULL;
}

/* ---- Attributes ------------------------------------------------------------------------------ */

typedef enum { UNKNOWN, NUMBER, UNSIGNED, SIGNED, BLOCK, STRING, SHARED_STRING, LINK, FLAG } kind;

/* The size is that of the value, or of a block's length. With 0, that is in LEB128. */
static const struct form {
    uint8_t kind, size;
} forms[] = {
    [0x01] = {NUMBER, 8},        [0x03] = {BLOCK, 2},    [0x04] = {BLOCK, 4},  [0x05] = {NUMBER, 2},
    [0x06] = {NUMBER, 4},        [0x07] = {NUMBER, 8},   [0x08] = {STRING, 0}, [0x09] = {BLOCK, 0},
    [0x0a] = {BLOCK, 1},         [0x0b] = {NUMBER, 1},   [0x0c] = {NUMBER, 1}, [0x0d] = {SIGNED, 0},
    [0x0e] = {SHARED_STRING, 4}, [0x0f] = {UNSIGNED, 0}, [0x10] = {LINK, 4},   [0x11] = {LINK, 1},
    [0x12] = {LINK, 2},          [0x13] = {LINK, 4},     [0x14] = {LINK, 8},   [0x15] = {LINK, 0},
    [0x17] = {NUMBER, 4},        [0x18] = {BLOCK, 0},    [0x19] = {FLAG, 0},   [0x20] = {NUMBER, 8},
};

enum { FORM_LINK_IN_SECTION = 0x10 };

typedef struct value {
    kind kind;
    uint64_t number;
    uint32_t link; /* an offset in the section, or NOWHERE */
    prt_bytes block;
    const char *string; /* or NULL */
} value;

#define NOWHERE UINT32_MAX

static value take_value(const reader *r, cursor *c, uint64_t code) {
    struct form form = code < PRT_COUNT(forms) ? forms[code] : (struct form){UNKNOWN, 0};
    value found = {.kind = form.kind, .link = NOWHERE, .block = {c->rest.data, 0}};
    if (code == FORM_LINK_IN_SECTION && r->version == 2)
        form.size = 8;
    if (form.kind == UNKNOWN) {
        take(c, UINT64_MAX);
    } else if (form.kind == STRING) {
        const char *text = (const char *)c->rest.data;
        found.string = take(c, strnlen(text, c->rest.size) + 1).size ? text : NULL;
    } else if (form.kind == FLAG) {
        found.number = 1;
    } else {
        found.number = form.size ? take_fixed(c, form.size) : take_leb(c, form.kind == SIGNED);
    }

    if (form.kind == BLOCK)
        found.block = take(c, found.number);
    if (form.kind == SHARED_STRING && found.number < r->sections.strings.size)
        found.string = (const char *)r->sections.strings.data + found.number;
    if (form.kind == LINK && found.number < r->sections.info.size - r->start)
        found.link = (uint32_t)found.number + (code == FORM_LINK_IN_SECTION ? 0 : r->start);
    else if (code == FORM_LINK_IN_SECTION && found.number < r->sections.info.size)
        found.link = (uint32_t)found.number;
    return found;
}

/* A number, or the expression that adds one. Past any struct's end if it is neither. */
static uint64_t bytes_of_place(value place) {
    enum { ADD_CONSTANT = 0x23 };
    if (place.kind != BLOCK)
        return place.number;
    cursor c = {.rest = place.block};
    bool adds = take_fixed(&c, 1) == ADD_CONSTANT;
    uint64_t bytes = take_leb(&c, false);
    return adds && !c.is_damaged && c.rest.size == 0 ? bytes : UINT64_MAX;
}

/* That of a local variable is an address, to which a constant is added. */
static void set_location(prt_entry *e, value location) {
    enum { ADDRESS = 0x03, ADDRESS_END = 9 };
    if (location.kind != BLOCK || prt_u8(location.block, 0) != ADDRESS)
        return;
    location.block = prt_rest(location.block, ADDRESS_END);
    e->value = bytes_of_place(location);
    e->is_in_frame = e->value <= PRT_MAX_VARIABLE_SIZE;
}

static bool is_cpp(uint64_t language) {
    return language == 0x04 || language == 0x19 || language == 0x1a || language == 0x21 ||
           language == 0x2a || language == 0x2b;
}

static void set_attribute(prt_entry *e, uint64_t name, value found) {
    switch (name) {
    case AT_LOCATION: set_location(e, found); break;
    case AT_NAME: e->name = found.string; break;
    case AT_SYMBOL:
    case AT_MIPS_SYMBOL: e->symbol = found.string; break;
    case AT_SIZE: e->size = found.number <= PRT_MAX_VARIABLE_SIZE ? found.number : 0; break;
    case AT_BITS: e->bits = (uint8_t)PRT_MIN(found.number, UINT8_MAX); break;
    case AT_ENCODING: e->encoding = (uint8_t)found.number; break;
    case AT_DECLARATION: e->is_declaration = found.number; break;
    case AT_EXTERNAL: e->is_external = found.number; break;
    case AT_TYPE: e->type = found.link; break;
    case AT_OWNER: e->owner = found.link; break;
    case AT_ORIGIN:
    case AT_SPECIFICATION: e->origin = found.link; break;
    case AT_LANGUAGE:
    case AT_VALUE:
    case AT_BIT_PLACE: e->value = found.number; break;
    case AT_COUNT:
    case AT_UPPER_BOUND:
        if (found.kind != LINK && found.kind != BLOCK)
            e->value = found.number + (name == AT_UPPER_BOUND);
        break;
    case AT_PLACE:
        e->has_no_place = bytes_of_place(found) > PRT_MAX_VARIABLE_SIZE;
        e->value = bytes_of_place(found) * 8;
        break;
    default: break;
    }
}

static prt_entry take_entry(const reader *r, cursor *c, const abbreviation *shape) {
    prt_entry e = {.tag = shape->tag};
    value bit_offset = {.kind = UNKNOWN};
    cursor attributes = {.rest = shape->attributes};
    for (uint64_t name; (name = take_leb(&attributes, false));) {
        value found = take_value(r, c, take_leb(&attributes, false));
        set_attribute(&e, name, found);
        if (name == AT_BIT_OFFSET)
            bit_offset = found;
    }
    /* This counts from the top of the number that holds the field, and wraps in a packed struct. */
    if (bit_offset.kind != UNKNOWN)
        e.value += e.size * 8 - bit_offset.number - e.bits;
    return e;
}

/* ---- The tree -------------------------------------------------------------------------------- */

/* Most entries are of functions' blocks and local variables. */
static bool is_needed(const prt_entry *e, const prt_entry *parent) {
    enum { BLOCK_OF_CODE = 0x0b, INLINED_CALL = 0x1d, LABEL = 0x0a, USING = 0x08 };
    if (e->tag == PRT_TAG_VARIABLE)
        return e->symbol || (parent->tag && parent->tag != PRT_TAG_FUNCTION);
    if (e->tag == PRT_TAG_PARAMETER)
        return parent->tag != 0;
    return e->tag != BLOCK_OF_CODE && e->tag != INLINED_CALL && e->tag != LABEL && e->tag != USING;
}

typedef struct level {
    uint32_t parent, last_child, function;
} level;

static void add_local(prt_dwarf *d, prt_entry e, uint32_t function) {
    e.parent = function;
    if (prt_reserve(&d->locals, &d->local_capacity, d->local_count + 1, sizeof e))
        d->locals[d->local_count++] = e;
    else
        d->failed = true;
}

/* Gives its position, or 0. */
static uint32_t add_entry(prt_dwarf *d, const prt_entry *e, level *in) {
    if (!prt_reserve(&d->entries, &d->entry_capacity, d->entry_count + 1, sizeof *e)) {
        d->failed = true;
        return 0;
    }
    uint32_t position = (uint32_t)d->entry_count++;
    d->entries[position] = *e;
    d->entries[position].parent = in->parent;
    if (in->parent) {
        prt_entry *parent = &d->entries[in->parent];
        *(in->last_child ? &d->entries[in->last_child].next : &parent->child) = position;
        parent->child_count++;
    }
    in->last_child = position;
    return position;
}

/* From after its length. */
static bool read_unit(reader *r, cursor c) {
    prt_dwarf *d = r->d;
    r->version = (uint32_t)take_fixed(&c, 2);
    uint32_t table = (uint32_t)take_fixed(&c, 4);
    const abbreviation *first = bsearch(&table, r->abbreviations, r->abbreviation_count,
                                        sizeof *first, compare_abbreviation);
    if (r->version < 2 || r->version > 4 || take_fixed(&c, 1) != 8 || !first)
        return false;
    r->table = (size_t)(first - r->abbreviations);

    level levels[DEEPEST] = {{0}};
    size_t depth = 0;
    do {
        uint32_t offset = (uint32_t)(c.rest.data - r->sections.info.data);
        uint64_t code = take_leb(&c, false);
        if (code == 0 && depth > 0) {
            depth--;
            continue;
        }
        const abbreviation *shape = code ? abbreviation_of(r, code) : NULL;
        if (!shape || depth + 1 == DEEPEST || d->entry_count == PRT_MAX_DEBUG_ENTRIES)
            return false;
        prt_entry e = take_entry(r, &c, shape);
        if (depth == 0 && (e.tag != PRT_TAG_UNIT || !is_cpp(e.value)))
            return false;

        e.offset = offset;
        level *in = &levels[depth];
        uint32_t position = is_needed(&e, &d->entries[in->parent]) ? add_entry(d, &e, in) : 0;
        if (e.tag == PRT_TAG_VARIABLE && in->function && d->local_count < PRT_MAX_DEBUG_ENTRIES)
            add_local(d, e, in->function);
        if (shape->has_children)
            levels[++depth] =
                (level){.parent = position,
                        .function = e.tag == PRT_TAG_FUNCTION ? position : in->function};
        /* Older compilers leave out the end of the unit's own list. */
    } while (depth > 0 && !(depth == 1 && c.rest.size == 0) && !c.is_damaged && !d->failed);
    return !c.is_damaged;
}

static int compare_entry(const void *offset, const void *item) {
    uint32_t a = *(const uint32_t *)offset, b = ((const prt_entry *)item)->offset;
    return (a > b) - (a < b);
}

static uint32_t position_of(const prt_dwarf *d, uint32_t offset) {
    const prt_entry *found =
        offset ? bsearch(&offset, d->entries, d->entry_count, sizeof *found, compare_entry) : NULL;
    return found ? (uint32_t)(found - d->entries) : 0;
}

/* An inlined function's variable takes its name and type from the original. */
static void link_locals(prt_dwarf *d) {
    for (size_t i = 0; i < d->local_count; i++)
        d->locals[i].type = position_of(d, d->locals[i].type);
    for (size_t i = 0; i < d->local_count; i++) {
        prt_entry *e = &d->locals[i];
        const prt_entry *from =
            bsearch(&e->origin, d->locals, d->local_count, sizeof *e, compare_entry);
        if (from) {
            e->name = from->name;
            e->type = from->type;
        }
    }
}

/* A definition takes from its declaration, and an inlined function's copy from the original. */
static void link_entries(prt_dwarf *d) {
    for (prt_entry *e = d->entries; e < d->entries + d->entry_count; e++) {
        e->type = position_of(d, e->type);
        e->origin = position_of(d, e->origin);
        e->owner = position_of(d, e->owner);
    }
    for (prt_entry *e = d->entries; e < d->entries + d->entry_count; e++) {
        const prt_entry *from = e;
        for (int steps = 0; steps < 2; steps++) {
            from = &d->entries[from->origin];
            e->name = e->name ? e->name : from->name;
            e->symbol = e->symbol ? e->symbol : from->symbol;
            e->type = e->type ? e->type : from->type;
            e->is_external |= from->is_external;
        }
    }
}

void prt_dwarf_read_entries(prt_dwarf *d, prt_dwarf_sections sections) {
    reader r = {.d = d, .sections = sections};
    if (prt_u8(sections.strings, sections.strings.size - 1) != 0)
        r.sections.strings.size = 0;
    add_entry(d, &(prt_entry){.name = NULL}, &(level){0});
    read_abbreviations(&r);

    cursor all = {.rest = sections.info};
    while (all.rest.size > 0 && sections.info.size < NOWHERE && r.abbreviations && !d->failed) {
        r.start = (uint32_t)(sections.info.size - all.rest.size);
        cursor unit = {.rest = take(&all, take_fixed(&all, 4))};
        size_t count = d->entry_count, local_count = d->local_count;
        if (!read_unit(&r, unit)) {
            d->entry_count = count;
            d->local_count = local_count;
        }
    }
    prt_free(r.abbreviations);
    if (!d->failed) {
        link_entries(d);
        link_locals(d);
    }
}
