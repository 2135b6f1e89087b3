/* Keeping each pointer's bounds in registers beside it. */
#ifndef PRT_GUARD_BOUNDS_H
#define PRT_GUARD_BOUNDS_H

#include "ptx/rewrite/guard/writer.h"

/* A variable of a space with 32-bit addresses, in that space. */
typedef struct prt_small_bounds {
    const char *start, *size, *key;
} prt_small_bounds;

/* False when out of memory. */
bool prt_bounds_start(prt_writer *w);
/* Sees to it that an operand will have its bounds. Call it for all before any code is written. */
void prt_follow(prt_writer *w, uint32_t statement, uint32_t operand);
/* Whether a statement gives its result bounds that are not just those of an operand, `*out_source`.
 */
bool prt_changes_bounds(prt_writer *w, uint32_t statement, uint32_t *out_source);
/* Emits what must follow a statement. */
void prt_update_bounds(prt_writer *w, uint32_t statement);

/* Those of an operand that was followed. `low` is NULL if it has none. */
prt_bounds_names prt_bounds_at(prt_writer *w, uint32_t statement, uint32_t operand);
prt_small_bounds prt_small_bounds_of(prt_writer *w, uint32_t root);
/* Registers that start out as no bounds. */
prt_bounds_names prt_new_bounds(prt_writer *w);

/* Between registers, and a prt_guard_bounds or the query in the frame. */
void prt_load_bounds(prt_writer *w, size_t offset, prt_bounds_names to);
void prt_store_bounds(prt_writer *w, size_t offset, prt_bounds_names from, bool is_loose);
void prt_copy_bounds(prt_writer *w, const char *guard, prt_bounds_names to, prt_bounds_names from);

#endif
