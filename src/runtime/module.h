/* The inside of the module handle, shared by its loading, its variables and its reloading. */
#ifndef PRT_MODULE_H
#define PRT_MODULE_H

#include "runtime/module_build.h"

struct ptxrt_module {
    prt_object object;
    ptxrt_device *device;
    ptxrt_load_options options;
    const char *name;
    ptxrt_code **inputs; /* as first given */
    uint32_t input_count;
    _Atomic(prt_build *) build;

    /* The locks are taken in the order in which they stand here. */
    pthread_mutex_t reloading; /* held throughout a reload */
    /* Earlier builds stay, since launches, graphs and borrowed descriptions may still use them. */
    prt_build **retired;
    atomic_size_t retired_count;
    size_t retired_capacity;

    /* Shared by the calls that write a variable, and a reload's alone while it moves them. Both
     * pass the turnstile first, so that a stream of writes cannot keep a reload waiting. */
    pthread_mutex_t turnstile;
    pthread_rwlock_t moving;

    pthread_mutex_t lock; /* guards what follows, and any change of `build` */
    prt_arena arena;
    ptxrt_kernel *kernels; /* not owned */
    prt_variable_state *variables;
    prt_map variable_symbols; /* to the address of the latest state with that symbol */
};

ptxrt_status prt_check_module(const ptxrt_module *module, const char *function,
                              ptxrt_error **error);

/* With `moving` and `lock`: makes ready the new build's copy of each variable that has been asked
 * for, and then moves to those. Only the first can fail, and it changes nothing that shows. */
ptxrt_status prt_variables_prepare(ptxrt_module *module, prt_build *build, ptxrt_error **error);
void prt_variables_move(ptxrt_module *module);

void prt_variables_destroy(ptxrt_module *module);

#endif
