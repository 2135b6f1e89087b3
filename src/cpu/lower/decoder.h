/* The state in which one body is lowered to ops, and how that fails. */
#ifndef PRT_CPU_DECODER_H
#define PRT_CPU_DECODER_H

#include "cpu/lower/program.h"
#include "ptx/body.h"

typedef enum prt_cpu_storage {
    PRT_STORED_NOWHERE,   /* as a register, which has a row, or a label */
    PRT_STORED_IN_FRAME,  /* at: an offset into the frame; a function's .param too */
    PRT_STORED_IN_PARAMS, /* at: an offset into the kernel's parameter block */
    PRT_STORED_IN_SHARED, /* declared in the body; at: its slot, once it has one */
    PRT_STORED_IN_ENTITY
} prt_cpu_storage;

/* What a value may depend on, besides the launch. */
enum {
    PRT_BY_BLOCK = 1,
    PRT_BY_COLUMN = 2, /* %tid.x */
    PRT_BY_ROW = 4,    /* %tid.y and %tid.z */
    PRT_BY_ANYTHING = 15
};

/* Where the device keeps one of the body's symbols. */
typedef struct prt_cpu_home {
    prt_cpu_storage storage;
    uint32_t at;
    prt_cpu_entity *entity;
    const prt_ptx_declaration *shared; /* lasts as long as the routine */
    /* A register that is set and used within one run of straight code is transient: it shares its
     * row with others, and its inactive lanes need not be kept. */
    bool is_lasting, has_row;
    uint32_t segment, last_use;
    prt_cpu_row row;
    uint32_t reads, writes; /* how often a kernel's text has each */
    bool is_from_prologue;
    uint8_t varies; /* PRT_BY_ bits, if it is */
} prt_cpu_home;

/* What the device adds to a statement. */
typedef struct prt_cpu_line {
    const prt_ptx_statement *statement;
    const prt_cpu_instruction *instruction; /* NULL unless it runs */
    const prt_site *site;
    const struct prt_cpu_indexing *indexing; /* of a load or store; may be NULL */
    const prt_ptx_statement *pointer; /* sets the one that its address comes from; may be NULL */
    uint32_t first_op;
    bool is_in_prologue;
    prt_cpu_stage stage;
} prt_cpu_line;

typedef struct prt_cpu_numbers {
    uint32_t *items;
    size_t count, capacity;
} prt_cpu_numbers;

/* A branch target that holds a statement's position until all ops are emitted. */
typedef struct prt_cpu_jump {
    struct prt_cpu_jump *next;
    uint32_t *table; /* NULL if the target is in the op itself */
    uint32_t op, count;
} prt_cpu_jump;

enum { PRT_ROW_SIZES = 3, PRT_MAX_WIDENINGS = 16 };

struct prt_cpu_decoder {
    prt_cpu_program *program;
    const prt_cpu_entity *entity;
    prt_cpu_routine *routine;
    ptxrt_status status;
    ptxrt_error **error;
    prt_arena scratch;
    prt_ptx_body body;   /* its last brace has been made a `ret` */
    prt_cpu_line *lines; /* one for each statement */
    prt_cpu_home *homes; /* one for each symbol */

    size_t op_capacity, site_capacity;
    prt_cpu_op spare_op;
    prt_cpu_jump *jumps;
    prt_map constant_rows;
    prt_text constants;
    prt_cpu_numbers free_rows[PRT_ROW_SIZES], temporaries;
    prt_text is_transient;   /* a flag for each 32 bytes of the frame */
    prt_cpu_numbers shadows; /* likewise, its row's shadow or 0 */
    prt_cpu_home carry;
    uint32_t access_count, own_slot_count;

    /* The statement being decoded. */
    const prt_cpu_line *line;
    const prt_ptx_position *position;
    uint64_t modifiers_taken, operands_taken;
    prt_cpu_row guard;
    uint8_t guard_flags;
    struct {
        prt_cpu_row to, from;
        bool is_signed;
    } widenings[PRT_MAX_WIDENINGS];
    uint32_t widening_count;
};

_Static_assert(PRT_MAX_MODIFIERS < 64 && PRT_MAX_OPERANDS < 64, "each has a bit once it is taken");

static inline prt_cpu_home *prt_cpu_home_of(const prt_cpu_decoder *decoder,
                                            const prt_ptx_symbol *symbol) {
    return &decoder->homes[symbol->id];
}

static inline unsigned prt_cpu_variation(const prt_cpu_home *home) {
    return home->is_from_prologue ? home->varies : PRT_BY_ANYTHING;
}

/* Whether only the body's own statements reach a register. */
static inline bool prt_cpu_is_private(const prt_ptx_symbol *symbol) {
    return symbol->depth && !symbol->is_formal;
}

/* Records the first failure, at a line of the PTX. */
void prt_cpu_fail(prt_cpu_decoder *decoder, ptxrt_status status, uint32_t line, const char *format,
                  ...) PRT_PRINTF(4, 5);
/* Fails the current statement as invalid PTX. */
void prt_cpu_invalid(prt_cpu_decoder *decoder, const char *format, ...) PRT_PRINTF(2, 3);
/* Passes `succeeded` through, and records a failure for lack of memory. */
bool prt_cpu_allocated(prt_cpu_decoder *decoder, bool succeeded);
/* Zeroed memory that lasts for the decoding, or as long as the routine. NULL on failure. */
void *prt_cpu_scratch(prt_cpu_decoder *decoder, size_t count, size_t size);
void *prt_cpu_lasting(prt_cpu_decoder *decoder, size_t count, size_t size);
bool prt_cpu_push(prt_cpu_decoder *decoder, prt_cpu_numbers *list, uint32_t number);

#endif
