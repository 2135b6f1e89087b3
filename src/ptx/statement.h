/* The statements of a function's body. */
#ifndef PRT_PTX_STATEMENT_H
#define PRT_PTX_STATEMENT_H

#include "ptx/form.h"
#include "ptx/index.h"

typedef struct prt_ptx_symbol prt_ptx_symbol;

typedef enum prt_ptx_operand_kind {
    PRT_OPERAND_REGISTER,
    PRT_OPERAND_INTEGER,    /* value: two's complement */
    PRT_OPERAND_F32,        /* value: the bits of 0f3F800000 */
    PRT_OPERAND_F64,        /* value: the bits of 0d3FF0000000000000 or 1.0 */
    PRT_OPERAND_NAME,       /* a variable, function, label or special register */
    PRT_OPERAND_SINK,       /* _ */
    PRT_OPERAND_VECTOR,     /* {a, b}, or a vector register: items */
    PRT_OPERAND_PAIR,       /* p|q: items */
    PRT_OPERAND_LIST,       /* (a, b): items */
    PRT_OPERAND_ADDRESS,    /* [a+8]: items[0]. In `a[r+2]`, the register is a second item. */
    PRT_OPERAND_COORDINATES /* [texture, {x, y}]: items */
} prt_ptx_operand_kind;

typedef struct prt_ptx_operand {
    uint8_t kind;           /* a prt_ptx_operand_kind */
    uint8_t role;           /* PRT_READ and PRT_WRITTEN. What makes up an address is only read. */
    bool inverted, negated; /* !p and -r */
    uint32_t count;
    struct prt_ptx_operand *items;
    prt_ptx_symbol *symbol; /* of a register or a name */
    const char *selector;   /* "b0" of r.b0, and "x" of %tid.x; else NULL */
    uint64_t value;         /* of a number; else the offset in bytes that is added */
    prt_span text;          /* empty for a member that a vector register stands for */
} prt_ptx_operand;

typedef enum prt_ptx_symbol_kind {
    PRT_SYMBOL_REGISTER,
    PRT_SYMBOL_VECTOR,     /* a register whose `members` are registers */
    PRT_SYMBOL_RANGE,      /* %r<8>; each member becomes a symbol when it is first named */
    PRT_SYMBOL_VARIABLE,   /* in memory, and declared by the function or as its parameter */
    PRT_SYMBOL_ITEM,       /* a function, kernel or variable of the module */
    PRT_SYMBOL_UNDECLARED, /* which a special register is */
    PRT_SYMBOL_LABEL,
    PRT_SYMBOL_TARGETS,  /* .branchtargets; the labels are its statement's operands */
    PRT_SYMBOL_PROTOTYPE /* .callprototype or .calltargets */
} prt_ptx_symbol_kind;

struct prt_ptx_symbol {
    prt_ptx_symbol_kind kind;
    uint32_t id;        /* a body's symbols count from 0, so an array can hold facts about them */
    uint32_t statement; /* the position of the one that declares it, or else first names it */
    uint32_t line;
    uint32_t depth;       /* of the block that declares it; 0 outside the body */
    uint8_t bits;         /* of a register; 1 for a predicate */
    uint8_t member_count; /* of a vector */
    bool is_formal;       /* a parameter or a result */
    prt_span name;
    const prt_ptx_declaration *declaration; /* NULL unless it holds data */
    const prt_ptx_item *item;
    prt_ptx_symbol **members;
    prt_ptx_symbol *next; /* by id */
};

/* A place in the source, from a .loc. */
typedef struct prt_ptx_position {
    uint32_t file, line, column;
    const struct prt_ptx_position *inlined_at;
} prt_ptx_position;

/* Why a statement was not understood. */
typedef struct prt_ptx_flaw {
    ptxrt_status status;
    uint32_t line;
    const char *message;
} prt_ptx_flaw;

typedef enum prt_ptx_statement_kind {
    PRT_STATEMENT_INSTRUCTION, /* its opcode may be PRT_OPCODE_UNKNOWN */
    PRT_STATEMENT_OPAQUE,      /* has a flaw, and for operands every name that is in it */
    PRT_STATEMENT_DECLARATION,
    PRT_STATEMENT_LABEL,
    PRT_STATEMENT_DIRECTIVE, /* .loc, .file, .pragma, or a lone `;` */
    PRT_STATEMENT_OPEN,      /* { */
    PRT_STATEMENT_CLOSE      /* } */
} prt_ptx_statement_kind;

enum { PRT_MAX_OPERANDS = 63 };

typedef struct prt_ptx_statement {
    prt_ptx_statement_kind kind;
    uint32_t line;  /* of its opcode, or else of its start */
    uint32_t block; /* the position of its block in the body's graph */
    uint32_t operand_count;
    prt_span text;                    /* from its guard through its `;` */
    const prt_ptx_position *position; /* NULL if unknown */
    const prt_ptx_form *form;         /* an opaque one has it too, if it starts as an instruction */
    prt_ptx_operand *guard;           /* NULL, or the `p` of `@p` */
    prt_ptx_operand *operands;
    union {
        const prt_ptx_flaw *flaw;
        prt_ptx_symbol *label;
        prt_ptx_declared *declared;
    };
} prt_ptx_statement;

/* Whether a thread executes it. */
static inline bool prt_ptx_runs(const prt_ptx_statement *statement) {
    return statement->kind == PRT_STATEMENT_INSTRUCTION || statement->kind == PRT_STATEMENT_OPAQUE;
}

static inline prt_ptx_control prt_ptx_control_of(const prt_ptx_statement *statement) {
    if (statement->kind == PRT_STATEMENT_INSTRUCTION)
        return statement->form->control;
    return statement->kind == PRT_STATEMENT_OPAQUE ? PRT_MAY_BRANCH : PRT_GOES_ON;
}

/* The function or register that a call names; NULL for any other statement. */
const prt_ptx_operand *prt_ptx_callee(const prt_ptx_statement *statement);

/* What an instruction does to the memory at one of its operands. */
typedef struct prt_ptx_access {
    const prt_ptx_operand *address; /* an address, or coordinates */
    prt_ptx_space space;
    uint8_t effect; /* PRT_READ and PRT_WRITTEN */
    uint32_t size;  /* in bytes, for each thread; 0 if the instruction's text does not tell */
} prt_ptx_access;

/* Lists a statement's accesses, and gives their count. The form's `memory` covers those that have
 * no address, as a call's. Of ldmatrix and stmatrix, only the first 8 lanes for each matrix of 8
 * rows give an address; the others' may hold anything. */
uint32_t prt_ptx_accesses(const prt_ptx_statement *statement,
                          prt_ptx_access out[PRT_MAX_ADDRESSES]);

/* nvcc may widen a load past the end of its object, and a pragma before the load then marks the
 * bytes that count. Gives that pragma, or NULL. The statement must lie in its body. */
const prt_ptx_statement *prt_ptx_mask_pragma(const prt_ptx_statement *statement);
/* The access's `size`, less the bytes at its end that such a pragma leaves out. */
uint32_t prt_ptx_used_size(const prt_ptx_statement *statement, uint32_t size);

/* Reads an integer or a float, which may be an expression, into `kind` and `value`. */
bool prt_ptx_read_number(prt_lexer *lexer, prt_ptx_operand *out);
/* Reads `+8`, `-8` or nothing. */
bool prt_ptx_read_offset(prt_lexer *lexer, int64_t *out);
/* The bits of a number as a type of that kind and size. False if it cannot be one. */
bool prt_ptx_number_bits(const prt_ptx_operand *number, char kind, unsigned bits, uint64_t *out);

#endif
