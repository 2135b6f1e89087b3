/* Which one object each of a body's values points into.
 *
 * origins.h lists all the parameters that a value may come from, which suits a warning about types.
 * A bounds check needs the one that it does come from, and must give up where that is in doubt. */
#ifndef PRT_PTX_PROVENANCE_H
#define PRT_PTX_PROVENANCE_H

#include "ptx/webs.h"

/* A variable's address, or a pointer that a parameter holds at `offset`. */
typedef struct prt_ptx_root {
    const prt_ptx_symbol *symbol;
    bool is_held;
    uint32_t offset;
} prt_ptx_root;

enum {
    PRT_NO_ROOT,      /* a number, or an address that was rebuilt from numbers */
    PRT_VARYING_ROOT, /* which object it is shows only as the kernel runs */
    PRT_FIRST_ROOT
};

typedef enum prt_ptx_blur {
    PRT_SHARP,
    PRT_DIFFERENCE, /* a pointer may have been subtracted, so adding it may lead to another object
                     */
    PRT_BLURRED     /* the same, perhaps in elements; or not understood */
} prt_ptx_blur;

typedef struct prt_ptx_pointer {
    uint32_t root; /* it counts only while the value is sharp */
    prt_ptx_blur blur;
    bool is_set;
    bool is_sure;   /* to be a pointer, which a 64-bit parameter or load is not */
    bool is_small;  /* in a space with 32-bit addresses */
    bool is_passed; /* to or from a function, so it may be small too */
    bool is_loose;  /* a 64-bit number from outside went into it, and could span two buffers */
    bool is_fixed;  /* at `offset` from its root */
    int64_t offset;
} prt_ptx_pointer;

static inline uint32_t prt_ptx_root_of(prt_ptx_pointer pointer) {
    return pointer.blur == PRT_SHARP ? pointer.root : PRT_NO_ROOT;
}

typedef struct prt_ptx_provenance {
    prt_ptx_webs *webs;
    bool is_kernel;
    prt_ptx_pointer *of;  /* by web */
    prt_ptx_root *roots;  /* from PRT_FIRST_ROOT on */
    uint32_t root_count;  /* with the two that are none */
    uint32_t held_limit;  /* a kernel's further roots in parameters, or a function's positions */
    uint32_t early_end;   /* the statements before this one only declare */
    bool is_patient;      /* a step waits for operands that are not set */
    uint32_t *first_root; /* by symbol */
    uint32_t *next_root;  /* of the same symbol */
} prt_ptx_provenance;

/* How a statement's result gets its object. */
typedef struct prt_ptx_derivation {
    enum {
        PRT_FROM_NOTHING,
        PRT_FROM_ROOT,    /* that of `pointer` */
        PRT_FROM_OPERAND, /* `first` */
        PRT_FROM_CHOICE,  /* `first` or `second`, as the selp picks */
        PRT_FROM_EITHER,  /* whichever of those two turns out to be the pointer */
        PRT_FROM_LOOKUP,  /* its value is all there is to go by */
        PRT_FROM_CALL     /* the function that has just returned it */
    } kind;
    uint32_t first, second;
    const prt_ptx_operand *target; /* the register; set for the last two kinds */
    prt_ptx_pointer pointer;
} prt_ptx_derivation;

/* Set `webs`, `is_kernel` and `held_limit`. The result lies in the webs' arena, and spends their
 * budget. False when out of memory. */
bool prt_ptx_provenance_find(prt_ptx_provenance *provenance);

/* The web that an operand reads, if it is one register or an address with one; else UINT32_MAX. */
uint32_t prt_ptx_web_at(const prt_ptx_webs *webs, uint32_t statement, uint32_t operand);
prt_ptx_pointer prt_ptx_pointer_at(prt_ptx_provenance *provenance, uint32_t statement,
                                   uint32_t operand);
prt_ptx_derivation prt_ptx_derive(prt_ptx_provenance *provenance,
                                  const prt_ptx_occurrence *written);

/* Whether the operand is a register whose symbol's name spells it. */
static inline bool prt_ptx_is_plain_register(const prt_ptx_operand *operand) {
    return operand->kind == PRT_OPERAND_REGISTER && !operand->selector && !operand->negated &&
           operand->symbol->declaration->vector == 1;
}

static inline bool prt_ptx_is_dynamic_shared(const prt_ptx_declaration *variable) {
    return variable->space == PRT_PTX_SHARED && variable->is_unsized;
}

#endif
