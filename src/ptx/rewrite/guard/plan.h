/* What to add to a module's kernels, and all that the host must then know about them. */
#ifndef PRT_GUARD_PLAN_H
#define PRT_GUARD_PLAN_H

#include "ptx/rewrite/guard/protocol.h"
#include "ptx/statement.h"

/* An access, a trap or a call. */
typedef struct prt_guard_site {
    uint32_t unit, line;
    prt_span name; /* the opcode and its modifiers */
    const prt_ptx_position *position;
    /* Accesses through one register are checked together, and their sites are adjacent. */
    bool has_next;
    uint32_t offset, size; /* from the query's address; a size of 0 stands for its span */
    uint8_t alignment, effect;
} prt_guard_site;

/* What a key numbers: a variable, or what a kernel's parameter points to. */
typedef struct prt_guard_object {
    prt_ptx_space space; /* PRT_PTX_GENERIC for the latter */
    bool is_dynamic, is_in_struct;
    prt_span name;
    uint32_t param, offset;
} prt_guard_object;

enum {
    PRT_USES_TABLE = 1,
    PRT_USES_BARRIER_COUNTS = 2,
    PRT_USES_WARPGROUPS = 4,
    PRT_USES_CLUSTER_MEMORY = 8,
    PRT_USES_GRID_BARRIER = 16,
    PRT_USES_RECURSION = 32,
    PRT_USES_WORK_STEALING = 64,
    PRT_USES_CALLS = 128,
    PRT_USES_HEAP = 256,
    PRT_USES_ALLOCA = 512,
    /* With either of these, it cannot run beside its original. */
    PRT_USES_FUNCTION_POINTERS = 1024,
    PRT_USES_OWN_STATE = 2048 /* a texture reference, or a variable that its body declares */
};

/* A kernel or a function, by its name in all of the units. */
typedef struct prt_guard_routine {
    const prt_ptx_item *item; /* NULL until its definition is rewritten */
    uint32_t uses;            /* PRT_USES_ bits; in the end, with those of all that it may call */
    uint32_t accesses, unchecked; /* its own */
    uint32_t locals;              /* bytes; in the end, the most of any function that it may call */
    uint16_t plain_barriers;      /* those that some instruction gives no count */
    uint32_t first_slot, slot_count; /* of a kernel: the objects whose bounds a launch passes */

    /* The rest is private. */
    struct prt_guard_call *callers;
    uint32_t open_calls;
    struct prt_guard_routine *next, *next_changed;
    bool is_changed;
} prt_guard_routine;

/* Set the first part and zero the rest. Rewrite each unit in turn, and then finish it. The units'
 * text must outlive it. */
typedef struct prt_guard_plan {
    const prt_ptx_index *const *units; /* all that are linked together */
    size_t unit_count;
    bool splits;  /* kernels take a prt_guard_launch, and see the grid that it gives */
    bool checks;  /* with `splits` */
    bool borrows; /* each global variable becomes a pointer, to be set to another module's */

    const char *obstacle; /* if set, the rewritten code is of no use. It reads "it has no ...". */
    prt_guard_site *sites;
    prt_guard_object *objects;
    size_t site_count, site_capacity, object_count, object_capacity;
    prt_guard_routine *routines; /* a chain */
    prt_guard_routine indirect;  /* stands for whatever a pointer may call */
    prt_map names;
    prt_map linked; /* what several units say of each name */
    uint32_t units_begun;
    prt_arena arena;
} prt_guard_plan;

/* NULL if no unit has defined or called it. */
const prt_guard_routine *prt_guard_find(const prt_guard_plan *plan, const char *symbol);
void prt_guard_plan_finish(prt_guard_plan *plan);
void prt_guard_plan_free(prt_guard_plan *plan);

/* Whether `borrows` applies to an item, or for a constant, whether its bytes are to be copied. */
bool prt_guard_is_shared_state(const prt_ptx_item *item);

/* ---- For the passes. They give NULL or false when out of memory. ------------------------------
 */

prt_guard_routine *prt_guard_routine_named(prt_guard_plan *plan, prt_span name);
bool prt_guard_add_call(prt_guard_plan *plan, prt_guard_routine *from, prt_guard_routine *to);
/* Comes before these two. */
bool prt_guard_link_names(prt_guard_plan *plan);
/* Whether some unit defines the function, which the driver's own are not. */
bool prt_guard_is_ours(const prt_guard_plan *plan, prt_span name);
bool prt_guard_is_in_several_units(const prt_guard_plan *plan, prt_span name);

#endif
