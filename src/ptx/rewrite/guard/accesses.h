/* Checking accesses. A test in line only asks whether they keep to the bounds that are at hand, and
 * the support code judges the rest. */
#ifndef PRT_GUARD_ACCESSES_H
#define PRT_GUARD_ACCESSES_H

#include "ptx/rewrite/guard/bounds.h"
#include "ptx/rewrite/guard/values.h"

/* Accesses at constant offsets from one value, under one predicate. */
typedef struct prt_group {
    uint32_t statement, operand; /* of the first */
    prt_value *base, *guard;
    prt_ptx_space space;
    int64_t low, high; /* the offsets that they span */
    uint32_t alignment;
    int64_t aligned_at;
    bool is_odd; /* its lanes or its size are worked out at the statement itself */
    struct prt_member *members, *last_member;
    struct prt_group *next;

    /* The test's registers. With `small`, `address` counts from its start, in 32 bits. */
    const char *address, *is_made, *span;
    prt_bounds_names bounds;
    prt_small_bounds small;
    bool keeps_bounds; /* that the support code finds */
} prt_group;

/* Fills in the writer's `groups`, and those of its loops. */
void prt_group_accesses(prt_writer *w);

/* Checks a chain of groups before a statement. Gives the predicate that the test failed. */
const char *prt_check_groups(prt_writer *w, prt_group *groups, uint32_t start);
/* After a test that passed: how many bytes the address may still fall and rise. */
void prt_find_room(prt_writer *w, const prt_group *group, const char **out_below,
                   const char **out_above);

#endif
