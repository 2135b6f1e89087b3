/* Rewritten code on a GPU: a guarded module, or the twin that runs pieces of an unguarded one. */
#ifndef PRT_GPU_VARIANT_H
#define PRT_GPU_VARIANT_H

#include "cuda/program_jit.h"
#include "ptx/rewrite/guard/plan.h"
#include "report/report.h"

typedef enum prt_variant_kind {
    PRT_GUARDED,
    PRT_SPLIT_TWIN, /* of an unguarded module, whose variables it borrows */
    PRT_PLAIN_TWIN  /* of a guarded one, likewise, for other libraries to launch */
} prt_variant_kind;

/* One of a variant's kernels. A fault may name it after its program has gone. */
typedef struct prt_variant_kernel {
    const struct prt_variant *variant;
    const prt_guard_routine *routine;
    const char *declaration;
    uint32_t number;
    _Atomic uint64_t unjudged_launches;
    struct prt_variant_kernel *next;
} prt_variant_kernel;

typedef struct prt_variant {
    prt_gpu *gpu;
    prt_variant_kind kind;
    prt_gpu_module module;
    prt_guard_plan plan;
    prt_source *sources; /* each holds its image's code */
    struct prt_constant {
        CUdeviceptr to, from;
        size_t size;
        struct prt_constant *next;
    } * constants; /* of a twin, which needs copies of these */
    prt_gpu_remains remains;

    /* The watch's. */
    prt_variant_kernel *kernels;
    struct prt_variant *next_watched, **watched_link;
} prt_variant;

typedef struct prt_variant_job {
    prt_gpu *gpu;
    prt_variant_kind kind;
    const prt_link_job *job; /* of the code as it is, which must all be PTX */
    bool is_parallel;
    CUmodule original; /* of a twin */
} prt_variant_job;

/* Fails with PTXRT_ERROR_UNSUPPORTED, and a message that reads "it has ...", where the code cannot
 * be rewritten. Every block size that the code as it is can launch, the variant can too. */
ptxrt_status prt_variant_load(const prt_variant_job *wanted, prt_variant **out, prt_text *log,
                              ptxrt_error **error);
/* It goes once queued work has ended. NULL is ignored. */
void prt_variant_retire(prt_variant *variant);

/* Within a relaxed scope: readies a function of the variant's module for launches. */
ptxrt_status prt_variant_adopt(prt_variant *variant, prt_gpu_function *function, prt_text *log,
                               ptxrt_error **error);
void prt_variant_log(const prt_variant *variant, prt_text *out);

#endif
