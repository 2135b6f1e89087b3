/* Rewriting a PTX module. Each pass is one file, and prt_ptx_rewrite lists their order. */
#ifndef PRT_PTX_REWRITE_H
#define PRT_PTX_REWRITE_H

#include "ptx/rewrite/slicer.h"
#include "ptx/rewrite/splice.h"

/* Which of the extern variables that nothing uses are to go. */
typedef enum prt_unused_externs {
    PRT_KEEP_EXTERNS,
    PRT_DROP_UNSIZED_EXTERNS, /* ptxas refuses those */
    PRT_DROP_ALL_EXTERNS      /* a linker refuses any */
} prt_unused_externs;

/* What to change. Each zero leaves the module as it is. */
typedef struct prt_rewrite {
    const prt_ptx_slice *slice; /* all else is left out */
    prt_unused_externs unused_externs;
    uint32_t version;             /* 1000 * major + 10 * minor */
    uint64_t max_registers;       /* for the kernels that have no bound of their own */
    bool names_roundings;         /* so that no multiplication is fused with an addition */
    struct prt_guard_plan *guard; /* see guard/plan.h */
} prt_rewrite;

/* Thread-safe. False when out of memory. Free the result either way. */
bool prt_ptx_rewrite(const prt_ptx_index *index, const prt_rewrite *wanted, prt_spliced *out);

#endif
