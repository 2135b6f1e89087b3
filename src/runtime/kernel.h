/* Using a kernel's code while another thread may reload it. */
#ifndef PRT_KERNEL_H
#define PRT_KERNEL_H

#include "runtime/visit.h"

/* Begins a visit and gives the current code, which stays loaded until prt_visit_end and for the
 * work queued by then. `stream` is where that work goes, and may be NULL. */
static inline prt_function *prt_kernel_enter(ptxrt_kernel *kernel, const ptxrt_stream *stream,
                                             prt_visit *visit) {
    *visit = prt_visit_begin(kernel->device, stream);
    visit->is_captured = prt_is_captured(stream);
    prt_function *function = kernel->function;
    if (visit->is_captured)
        prt_keep(&kernel->kept, function->build);
    return function;
}

#endif
