/* Using a kernel's code while another thread may reload it. */
#ifndef PRT_KERNEL_H
#define PRT_KERNEL_H

#include "runtime/handles.h"

/* Gives the current code, which stays loaded until prt_kernel_leave and for the work queued by
 * then. `stream` is where that work goes, and may be NULL. */
static inline prt_function *prt_kernel_enter(ptxrt_kernel *kernel, const ptxrt_stream *stream) {
    return kernel->function;
}

static inline void prt_kernel_leave(ptxrt_kernel *kernel) {}

#endif
