/* The outline of a PTX module: its header and top-level statements, with bodies left unread. */
#ifndef PRT_PTX_INDEX_H
#define PRT_PTX_INDEX_H

#include "base/map.h"
#include "base/memory.h"
#include "ptx/arch.h"
#include "ptx/types.h"

#include <ptxrt.h>

typedef enum prt_ptx_linkage {
    PRT_PTX_INTERNAL,
    PRT_PTX_VISIBLE,
    PRT_PTX_EXTERN,
    PRT_PTX_WEAK,
    PRT_PTX_COMMON
} prt_ptx_linkage;

/* A variable, register or parameter. */
typedef struct prt_ptx_declaration {
    prt_span name;
    prt_ptx_space space, pointee_space;
    prt_ptx_type type;
    uint8_t type_size;    /* of one scalar; 1 for .pred */
    uint8_t vector;       /* 1, 2, 4 or 8 */
    bool is_array;        /* with any number of dimensions */
    bool is_unsized;      /* `[]` with no initialiser to count, so `count` and `size` are 0 */
    bool is_pointer;      /* a kernel parameter marked .ptr */
    bool is_managed;      /* .attribute(.managed) */
    uint32_t alignment;   /* as declared, else the natural one */
    uint32_t range;       /* 8 for `%r<8>`, else 0 */
    uint64_t count;       /* array elements in all dimensions; 1 if it is no array */
    uint64_t size;        /* type_size * vector * count */
    prt_span dimensions;  /* "[2][3]", or empty */
    prt_span initializer; /* what follows `=`, braces included, or empty */
} prt_ptx_declaration;

/* Whether the host binds a texture or a surface to it. Early PTX has a space for textures. */
static inline bool prt_ptx_is_reference(const prt_ptx_declaration *variable) {
    return variable->type == PRT_TEXREF || variable->type == PRT_SURFREF ||
           variable->space == PRT_PTX_TEX;
}

/* Whether it is a texture, a surface or a sampler, which has no bytes to address. */
static inline bool prt_ptx_is_handle(const prt_ptx_declaration *variable) {
    return prt_ptx_types[variable->type].kind == 'o';
}

/* Whether it has global or constant memory. `variable` may be NULL. */
static inline bool prt_ptx_is_device_variable(const prt_ptx_declaration *variable) {
    return variable && !prt_ptx_is_handle(variable) &&
           (variable->space == PRT_PTX_GLOBAL || variable->space == PRT_PTX_CONST);
}

/* One of a chain of declarations. */
typedef struct prt_ptx_declared {
    prt_ptx_declaration declaration;
    struct prt_ptx_declared *next;
} prt_ptx_declared;

/* Reads from the state space, or an `.align` before it, through the first name and its initialiser,
 * and stops on the `,`, `;` or `)` after it. On false the lexer is at the offending token. */
bool prt_ptx_parse_declaration(prt_lexer *lexer, prt_ptx_declaration *out);
/* Reads the next name of `.reg .u32 a, b;`, once past the comma, keeping the type. */
bool prt_ptx_parse_declarator(prt_lexer *lexer, prt_ptx_declaration *declaration);

typedef enum prt_ptx_item_kind {
    PRT_PTX_KERNEL,
    PRT_PTX_FUNCTION,
    PRT_PTX_VARIABLE,
    PRT_PTX_ALIAS,     /* .alias name, aliasee; */
    PRT_PTX_FILE,      /* .file */
    PRT_PTX_SECTION,   /* debug data: .section name { ... }, or a line of @@DWARF */
    PRT_PTX_DIRECTIVE, /* .pragma, .loc, or a later .target */
    PRT_PTX_UNKNOWN
} prt_ptx_item_kind;

/* What stands between a kernel's parameters and its body. Each is 0 where it is not given. */
typedef struct prt_ptx_bounds {
    uint32_t max_block[3], required_block[3], required_cluster[3];
    uint32_t max_registers, max_cluster;
    bool needs_cluster;   /* .explicitcluster */
    bool counts_clusters; /* .blocksareclusters */
} prt_ptx_bounds;

/* A statement that declares several variables gives an item for each, all with the same `text`. */
typedef struct prt_ptx_item {
    prt_ptx_item_kind kind;
    prt_ptx_linkage linkage;
    bool is_definition; /* a function with a body, an alias, or a variable that is not .extern */
    bool may_declare_shared; /* in its body */
    uint32_t line, body_line;
    prt_span name;
    prt_span text; /* the whole statement, from its linkage through its `;` or `}` */
    prt_span body; /* from `{` through `}`, or empty; for an alias, the aliasee's name */
    const prt_ptx_declaration *variable;
    const prt_ptx_declaration *params, *results;
    uint32_t param_count, result_count;
    prt_ptx_bounds bounds;
} prt_ptx_item;

typedef struct prt_ptx_file {
    uint32_t number;
    prt_span path; /* between the quotes, with escapes as written */
} prt_ptx_file;

typedef struct prt_ptx_index {
    prt_span text;         /* all of it */
    prt_span header;       /* from the start through .version, .target and .address_size */
    prt_span version_text; /* the "8.5" of `.version 8.5` */
    uint32_t version;      /* 1000 * major + 10 * minor */
    prt_arch arch;
    uint32_t address_size; /* 32 or 64; 0 where the module does not say */
    bool is_debug;         /* `.target sm_90, debug` */
    bool understood;       /* no item is PRT_PTX_UNKNOWN, and no directive was passed over */
    prt_ptx_item *items;   /* in the order of the text */
    size_t item_count;
    prt_ptx_file *files;
    size_t file_count;
    /* Before version 3.0, registers may be declared outside functions. The count is with each
     * member of a range. */
    prt_ptx_declared *registers;
    uint64_t register_count;
    prt_map names;
    prt_arena arena;
} prt_ptx_index;

/* Indexes NUL-terminated ASCII text, which must outlive the index. Errors start with "line N: ".
 * Free the index whether or not this succeeds. */
ptxrt_status prt_ptx_index_build(const char *text, size_t length, prt_ptx_index *out,
                                 ptxrt_error **error);
void prt_ptx_index_free(prt_ptx_index *index);

/* The definition of a kernel, function, variable or alias; else its first declaration; or NULL. */
const prt_ptx_item *prt_ptx_index_find(const prt_ptx_index *index, const char *name, size_t length);

#endif
