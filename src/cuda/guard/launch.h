/* Launching rewritten kernels, which take one more parameter. */
#ifndef PRT_GUARD_LAUNCH_H
#define PRT_GUARD_LAUNCH_H

#include "cuda/guard/watch.h"

enum { PRT_PARAMS_AT_HAND = 32 };

/* A launch as the driver must get it. It points into itself. */
typedef struct prt_full_launch {
    prt_launch launch;
    struct {
        prt_guard_launch header; /* the caller sets `state`, `epoch` and `table` */
        prt_guard_bounds slots[PRT_MOST_SLOTS];
    } added;
    bool needs_table;
    void *params[PRT_PARAMS_AT_HAND];
} prt_full_launch;

/* Of a function that is rewritten. Free the result if it succeeds. */
ptxrt_status prt_complete_launch(prt_gpu *gpu, const prt_launch *launch, prt_full_launch *out,
                                 ptxrt_error **error);
void prt_full_launch_free(prt_full_launch *full);

/* Of one that is, or a piece of any. */
ptxrt_status prt_launch_rewritten(prt_gpu *gpu, prt_queue *queue, const prt_launch *launch,
                                  ptxrt_error **error);

#endif
