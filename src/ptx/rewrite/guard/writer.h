/* Rewriting one function. Added code has no line breaks, and its names start with `%$` or `$$`. */
#ifndef PRT_GUARD_WRITER_H
#define PRT_GUARD_WRITER_H

#include "ptx/provenance.h"
#include "ptx/rewrite/guard/plan.h"
#include "ptx/rewrite/splice.h"

/* The registers that hold a pointer's bounds, as generic addresses. */
typedef struct prt_bounds_names {
    const char *low, *high, *key;
} prt_bounds_names;

typedef struct prt_writer {
    prt_guard_plan *plan;
    prt_splice *splice;
    uint32_t unit;
    const prt_ptx_item *function;
    prt_guard_routine *routine;
    bool is_kernel;
    prt_ptx_body body;
    prt_ptx_webs webs;
    prt_ptx_provenance provenance;
    prt_arena arena;

    uint32_t depth; /* of braces, at the statement in hand */
    const prt_ptx_statement *last_call;
    prt_text prologue, code, cold, *out; /* `code` goes before that statement, `cold` at the end */
    uint32_t register_counts[4], label_count;
    bool has_calls; /* of functions that take a frame */
    bool has_frame, has_mark, uses_carry;

    /* bounds.c */
    struct prt_root_names *root_names; /* by root */
    prt_bounds_names *web_bounds;      /* by web; set for those that are followed */
    bool *is_followed;
    prt_bounds_names result_bounds;
    /* values.c */
    struct prt_value ***inputs; /* by statement and operand; the guard's comes last */
    struct prt_value **results;
    uint32_t evaluation;
    /* accesses.c */
    struct prt_group **groups; /* by statement: those that are checked before it */
    bool *is_hoisted;
    /* stops.c */
    const char *hint;
    uint32_t first_effect; /* of a kernel: the statement before which it heeds the hint */
    /* assembler.c */
    const struct prt_product_of **products; /* by web */
    /* loops.c */
    struct prt_loop **loops; /* by block: the one that starts there, if it is a candidate */
    uint64_t *costs;         /* by statement: of all before it */
} prt_writer;

#define PRT_LAUNCH(member) offsetof(prt_guard_launch, member)
#define PRT_FRAME(member) offsetof(prt_guard_frame, member)

/* ---- writer.c. Lack of memory shows in the splice. ------------------------------------------- */

void *prt_writer_alloc(prt_writer *w, size_t count, size_t size);
const char *prt_spell(prt_writer *w, const char *format, ...) PRT_PRINTF(2, 3);
void prt_emit(prt_writer *w, const char *format, ...) PRT_PRINTF(2, 3);
/* A register of 1, 16, 32 or 64 bits. */
const char *prt_new_register(prt_writer *w, unsigned bits);
const char *prt_new_label(prt_writer *w);
/* Emits an instruction whose result is a new register, and gives that. */
const char *prt_let(prt_writer *w, unsigned bits, const char *opcode, const char *operands, ...)
    PRT_PRINTF(4, 5);
/* How to write a register, a variable or an integer, less any `!` or offset. */
const char *prt_name_of(prt_writer *w, const prt_ptx_operand *operand);
/* "@p ", "@!p " or "". */
const char *prt_guard_of(prt_writer *w, const prt_ptx_statement *statement);
/* Puts the code so far at that place in the text. */
void prt_flush(prt_writer *w, const char *at);

/* What is emitted between these runs only if the predicate holds. They do not nest. */
typedef struct prt_detour {
    prt_text *from;
    const char *back;
} prt_detour;
prt_detour prt_begin_detour(prt_writer *w, const char *predicate);
void prt_end_detour(prt_writer *w, prt_detour detour);

/* Loads a member of prt_guard_launch. */
const char *prt_load_launch(prt_writer *w, unsigned bits, size_t offset);
/* A kernel with calls fills its frame as it starts. Any other does so only as it opens it for the
 * support code, which is seldom. */
void prt_fill_frame(prt_writer *w);
void prt_open_frame(prt_writer *w);
void prt_store(prt_writer *w, unsigned bits, size_t offset, const char *value);
/* Call the support code, with those arguments or with the frame. */
void prt_call_with(prt_writer *w, const char *name, const char *arguments);
void prt_call_support(prt_writer *w, const char *name);
uint32_t prt_add_site(prt_writer *w, const prt_ptx_statement *statement);
/* Stores the site and the kind of fault in the query. */
void prt_store_site(prt_writer *w, uint32_t site, unsigned fault, unsigned alignment,
                    unsigned skew);

/* ---- The parts of the pass ------------------------------------------------------------------- */

/* Set the writer's members up to `is_kernel`, and zero the rest. */
void prt_rewrite_function(prt_writer *w);

void prt_guard_write_support(prt_text *out, uint32_t version, bool has_barriers);

/* operands.c: the grid's special registers, and borrowed variables. */
void prt_rewrite_operands(prt_writer *w, const prt_ptx_statement *statement);

/* assembler.c. Call them once a statement's checks are written. */
void prt_keep_products(prt_writer *w, uint32_t position);
void prt_keep_reduction(prt_writer *w, uint32_t position);

/* calls.c */
void prt_add_frame_parameter(prt_splice *splice, prt_span declaration, const char *parameter);
bool prt_calls_ours(const prt_writer *w, const prt_ptx_statement *statement);
void prt_follow_passed(prt_writer *w, uint32_t position);
void prt_note_result(prt_writer *w, uint32_t position);
void prt_enter_function(prt_writer *w);
void prt_rewrite_call(prt_writer *w, uint32_t position);
void prt_after_call(prt_writer *w, const prt_ptx_statement *call);
void prt_leave_function(prt_writer *w);

/* stops.c */
void prt_enter_kernel(prt_writer *w);
void prt_heed_hint(prt_writer *w);
void prt_rewrite_stop(prt_writer *w, const prt_ptx_statement *statement);
void prt_write_barrier_setup(prt_splice *splice, const prt_ptx_item *kernel);

#endif
