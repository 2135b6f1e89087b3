/* Cutting a PTX module into slices that can be compiled and loaded apart, with the same results.
 *
 * Kernels and variables fall into groups: those that can affect each other, through a variable or
 * through a function's address, are in one. A slice is some groups with all that they reach. */
#ifndef PRT_PTX_SLICER_H
#define PRT_PTX_SLICER_H

#include "ptx/index.h"

/* Reads a function's body only when a question needs it. Not thread-safe. */
typedef struct prt_slicer prt_slicer;

/* The groups that one slice is made for. */
typedef struct prt_group_list {
    const size_t *groups;
    size_t count;
} prt_group_list;

/* prt_ptx_rewrite gives its text. */
typedef struct prt_ptx_slice {
    size_t *items; /* positions in the index, ascending */
    size_t item_count;
} prt_ptx_slice;

/* The compiler's strings and tables are plain .global, but nothing writes to them. */
bool prt_ptx_is_compiler_table(const prt_ptx_item *variable);

/* False for a module with one kernel, and for one that holds anything not fully understood. */
bool prt_can_slice(const prt_ptx_index *index);

/* Calls that return a pointer or a bool fail only for lack of memory, and may then be repeated. */
prt_slicer *prt_slicer_create(const prt_ptx_index *index);
void prt_slicer_destroy(prt_slicer *slicer);

/* The group of a kernel or variable, which is the position of one of the index's items. */
bool prt_slicer_group(prt_slicer *slicer, const prt_ptx_item *item, size_t *out_group);

/* Deals every group into lists whose slices are each worth one run of a compiler. The slicer owns
 * them. On one machine, the same module always gives the same lists. */
bool prt_slicer_deal(prt_slicer *slicer, const prt_group_list **out_lists, size_t *out_count);

/* Leaves `out` alone on failure. */
bool prt_slicer_cut(prt_slicer *slicer, prt_group_list wanted, prt_ptx_slice *out);
void prt_ptx_slice_free(prt_ptx_slice *slice);

#endif
