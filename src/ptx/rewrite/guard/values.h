/* The values within a block, as expressions that can be worked out ahead of their statements. So
 * one test can come before a run of accesses, and one before many turns of a loop. */
#ifndef PRT_GUARD_VALUES_H
#define PRT_GUARD_VALUES_H

#include "ptx/rewrite/guard/writer.h"

typedef enum prt_motion {
    PRT_MOTION_UNKNOWN,
    PRT_STILL,  /* the same in each turn of its loop */
    PRT_STEADY, /* changes by the same amount in each, as long as no narrow part of it wraps */
    PRT_ERRATIC
} prt_motion;

typedef struct prt_value {
    const prt_ptx_symbol *symbol;
    uint32_t made;  /* its statement; 0 if it enters the block */
    uint32_t ready; /* the first statement before which it can be worked out */
    uint32_t depth;
    bool is_pure;

    prt_motion motion;
    struct prt_value *next_turn; /* of a steady one that enters the block */
    bool is_moving, is_limited;  /* marks, so that walks come here once */
    uint32_t evaluation;
    const char *names[2];
} prt_value;

/* False when out of memory. */
bool prt_find_expressions(prt_writer *w);
/* The value of an operand's register, or of its address's; else NULL. */
static inline prt_value *prt_value_at(const prt_writer *w, uint32_t statement, uint32_t operand) {
    return w->inputs[statement][operand];
}

static inline prt_value *prt_guard_value(const prt_writer *w, uint32_t statement) {
    return w->inputs[statement][w->body.statements[statement].operand_count];
}

/* Emits what gives the value before statement `start`, for this turn of its loop (0) or the next
 * (1), and gives its register. Raise the writer's `evaluation` for each place. */
const char *prt_evaluate(prt_writer *w, prt_value *value, uint32_t start, unsigned turn);
/* The same for an operand of any kind that a pure statement has. */
const char *prt_evaluate_operand(prt_writer *w, uint32_t statement, uint32_t operand,
                                 uint32_t start, unsigned turn);

/* Consecutive blocks, of which the first and the last run once in each turn. */
typedef struct prt_turn {
    uint32_t first, last;
    struct prt_write {
        uint32_t loop;      /* its last block plus 1, if the rest is about this loop */
        uint32_t statement; /* the last; 0 if several blocks write it */
    } * writes;             /* by symbol */
} prt_turn;

void prt_note_writes(const prt_writer *w, const prt_turn *turn);
/* Of a value of the first block. NULL is still. */
prt_motion prt_motion_of(prt_writer *w, const prt_turn *turn, prt_value *value);
/* Whether a steady statement makes 64 bits of a 32-bit operand, and if so whether with its sign. */
bool prt_widens(const prt_ptx_statement *statement, uint32_t operand, bool *out_is_signed);

#endif
