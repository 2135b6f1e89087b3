/* The inside of a program, shared by its loading and its twins. */
#ifndef PRT_PROGRAM_INTERNAL_H
#define PRT_PROGRAM_INTERNAL_H

#include "cuda/guard/variant.h"

/* The place for one module of the driver's: the whole program, or a slice of it. */
typedef struct prt_gpu_slot {
    prt_gpu_module module; /* zero until it is loaded, and if it is guarded */
    prt_variant *guarded;
    bool is_loading;
} prt_gpu_slot;

typedef struct prt_gpu_program {
    prt_program base;
    prt_gpu *gpu;
    char *name;
    ptxrt_load_options options;
    const ptxrt_image *const *images;
    size_t image_count;
    prt_link_input input; /* of the first */
    bool is_linked, is_parallel;

    pthread_mutex_t lock; /* guards what follows; not held while compiling */
    pthread_cond_t loaded;
    prt_slicer *slicer;  /* NULL if the program is loaded whole */
    prt_gpu_slot *slots; /* one for each group; a slice lies in that of its first group */
    size_t slot_count;
    size_t *leaders; /* for each group, the first of its slice; NULL unless loaded eagerly */
    prt_map members; /* from symbol to member */
    prt_arena arena;
    prt_text log;
    prt_gpu_remains remains;

    pthread_mutex_t twinning; /* held while a twin is made, before `lock` */
    struct prt_gpu_twin *twins;
} prt_gpu_program;

/* Of the program's code as it is. Free it whether or not this succeeds. With `as_ptx`, machine code
 * gives way to the PTX beside it, and where there is none it fails as prt_variant_load does. */
ptxrt_status prt_gpu_program_job(const prt_gpu_program *p, const prt_ptx_slice *slice, bool as_ptx,
                                 prt_link_job *out, ptxrt_error **error);

void prt_gpu_retire_twins(prt_gpu_program *p);

#endif
