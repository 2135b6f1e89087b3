/* Host arrays as arguments. */
#ifndef PRT_ARRAYS_H
#define PRT_ARRAYS_H

#include "runtime/handles.h"

static inline bool prt_has_arrays(const ptxrt_arg *args, uint32_t count) { return false; }

/* The handle and the stream have been checked, and `options` has the current size. */
static inline ptxrt_status prt_launch_with_arrays(ptxrt_kernel *kernel,
                                                  const ptxrt_launch_options *options,
                                                  const ptxrt_arg *args, uint32_t count,
                                                  ptxrt_error **error) {
    return PTXRT_ERROR_UNSUPPORTED;
}

#endif
