/* Loops: polling in all of them, and taking checks out of the plain ones.
 *
 * Such a loop runs in strips. Before each, its regular accesses are checked, and the strip is made
 * as many turns long as leave all of them in bounds. So a fault is still found in the turn that has
 * it, and nothing need be known of when the loop ends. */
#ifndef PRT_GUARD_LOOPS_H
#define PRT_GUARD_LOOPS_H

#include "ptx/rewrite/guard/accesses.h"

/* Work between two polls, in instructions: well under a millisecond on a busy GPU. */
enum { PRT_WORK = 1 << 16 };

typedef struct prt_loop {
    prt_turn turn;
    uint32_t label, latch; /* statements: the last of its labels, and its branch back */
    bool is_simple;        /* one block, whose lanes need not keep together */
    prt_group *groups;
    const char *again, *body, *turns; /* where a strip starts, where a turn does, and how many */
    bool is_counted;                  /* its own test holds until the strip's last turn */
} prt_loop;

/* Fills in the writer's `loops`. */
void prt_find_loops(prt_writer *w);
/* Fills in its `costs`, once accesses have their groups. */
void prt_weigh_statements(prt_writer *w);

/* Emits what follows the loop's label. */
void prt_start_loop(prt_writer *w, prt_loop *loop);
/* Emits what comes before any branch, or replaces it. */
void prt_rewrite_branch(prt_writer *w, uint32_t position);
/* Takes the cost off the thread's work, and polls if that has run out. */
void prt_spend(prt_writer *w, uint64_t cost);
void prt_poll(prt_writer *w);

#endif
