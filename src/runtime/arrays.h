/* Host arrays as arguments. */
#ifndef PRT_ARRAYS_H
#define PRT_ARRAYS_H

#include "runtime/handles.h"

static inline bool prt_is_array(const ptxrt_arg *arg) {
    return arg->kind >= PTXRT_ARG_ARRAY && arg->kind <= PTXRT_ARG_READ_ONLY;
}

static inline bool prt_has_arrays(const ptxrt_arg *args, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (prt_is_array(&args[i]))
            return true;
    return false;
}

/* The handle and the stream have been checked, and `options` has the current size. */
ptxrt_status prt_launch_with_arrays(ptxrt_kernel *kernel, const ptxrt_launch_options *options,
                                    const ptxrt_arg *args, uint32_t count, ptxrt_error **error);

#endif
