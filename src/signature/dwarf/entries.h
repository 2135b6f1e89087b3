/* The entries of .debug_info that tell of types, functions and variables, as a tree. */
#ifndef PRT_DWARF_ENTRIES_H
#define PRT_DWARF_ENTRIES_H

#include "signature/dwarf/dwarf.h"
#include "signature/layout/layout.h"

enum {
    PRT_TAG_ARRAY = 0x01,
    PRT_TAG_CLASS = 0x02,
    PRT_TAG_ENUM = 0x04,
    PRT_TAG_PARAMETER = 0x05,
    PRT_TAG_MEMBER = 0x0d,
    PRT_TAG_POINTER = 0x0f,
    PRT_TAG_REFERENCE = 0x10,
    PRT_TAG_UNIT = 0x11,
    PRT_TAG_STRUCT = 0x13,
    PRT_TAG_FUNCTION_TYPE = 0x15,
    PRT_TAG_TYPEDEF = 0x16,
    PRT_TAG_UNION = 0x17,
    PRT_TAG_BASE_CLASS = 0x1c,
    PRT_TAG_MEMBER_POINTER = 0x1f,
    PRT_TAG_DIMENSION = 0x21,
    PRT_TAG_NUMBER = 0x24,
    PRT_TAG_CONST = 0x26,
    PRT_TAG_ENUMERATOR = 0x28,
    PRT_TAG_FUNCTION = 0x2e,
    PRT_TAG_VARIABLE = 0x34,
    PRT_TAG_VOLATILE = 0x35,
    PRT_TAG_RESTRICT = 0x37,
    PRT_TAG_NAMESPACE = 0x39,
    PRT_TAG_UNSPECIFIED = 0x3b,
    PRT_TAG_RVALUE_REFERENCE = 0x42
};

typedef struct prt_entry {
    const char *name, *symbol; /* or NULL */
    uint64_t size;
    uint64_t value; /* a field's offset in bits, a dimension's extent, or an enumerator's value */
    uint32_t offset;
    /* Other entries, by position. 0 is none, or void. */
    uint32_t parent, child, next, type, origin, owner;
    uint32_t child_count;
    uint16_t tag; /* 0 for void, and for what is not known */
    uint8_t encoding, bits;
    bool is_declaration, is_external;
    bool is_in_frame;  /* a variable that lies `value` bytes into its function's local memory */
    bool has_no_place; /* a field whose offset is worked out at run time, or is damaged */

    /* What has been made of it. */
    bool is_in_progress;
    const char *full_name; /* "" if it has none */
    const ptxrt_layout *layout, *as_base;
} prt_entry;

typedef struct prt_pointee {
    ptxrt_layout *pointer;
    uint32_t type;
} prt_pointee;

struct prt_dwarf {
    prt_entry *entries; /* in the order of their offsets, after one for void */
    size_t entry_count, entry_capacity;
    prt_map symbols; /* to positions; to 0 where two units mean different things */

    prt_entry
        *locals; /* functions' variables, which are not in the tree; `parent` is the function */
    size_t local_count, local_capacity;

    prt_pointee *pointees; /* those still to be made */
    size_t pointee_count, pointee_capacity;
    prt_member *described;
    size_t described_count, described_capacity;

    int64_t budget; /* bytes of text that may still be made. Below 0, nothing more is. */
    prt_arena arena;
    char *own_sections[3];
    bool failed;
};

/* Whether any abbreviation can give something a type. */
bool prt_dwarf_has_types(prt_bytes abbreviations);
/* Leaves out the units that are damaged, not C++, or not for 64-bit addresses. */
void prt_dwarf_read_entries(prt_dwarf *d, prt_dwarf_sections sections);

static inline bool prt_is_record(const prt_entry *e) {
    return e->tag == PRT_TAG_STRUCT || e->tag == PRT_TAG_CLASS || e->tag == PRT_TAG_UNION;
}

static inline bool prt_is_address(const prt_entry *e) {
    return e->tag == PRT_TAG_POINTER || e->tag == PRT_TAG_REFERENCE ||
           e->tag == PRT_TAG_RVALUE_REFERENCE;
}

/* Whether it is another name for its `type`, or that with a qualifier. */
static inline bool prt_is_alias(const prt_entry *e) {
    return e->tag == PRT_TAG_TYPEDEF || e->tag == PRT_TAG_CONST || e->tag == PRT_TAG_VOLATILE ||
           e->tag == PRT_TAG_RESTRICT;
}

#endif
