/* What the functions that queue work share: choosing the stream, and recording instead of running.
 */
#ifndef PRT_QUEUEING_H
#define PRT_QUEUEING_H

#include "runtime/handles.h"

static inline prt_queue *prt_queue_of(const ptxrt_stream *stream) {
    return stream ? stream->queue : NULL;
}

/* "GPU 0" or "the CPU device". */
typedef struct prt_label {
    char text[24];
} prt_label;
prt_label prt_device_label(const ptxrt_device *device);

ptxrt_status prt_check_given_stream(const ptxrt_device *device, const ptxrt_stream *stream,
                                    bool can_record, const char *function, ptxrt_error **error);

/* Checks that work for `device` can go to `stream`, which may be NULL. */
static inline ptxrt_status prt_check_stream(const ptxrt_device *device, const ptxrt_stream *stream,
                                            bool can_record, const char *function,
                                            ptxrt_error **error) {
    PRT_TRY(prt_check_usable(device, error));
    return stream ? prt_check_given_stream(device, stream, can_record, function, error) : PTXRT_OK;
}

/* Gives a back end's timeout its message, and passes any other status through. */
ptxrt_status prt_explain_wait(const ptxrt_device *device, ptxrt_status status, int64_t timeout_ms,
                              ptxrt_error **error);

/* Add checked work to a graph, which keeps the handles alive. `second` may be NULL. */
ptxrt_status prt_record_transfer(ptxrt_graph *graph, const prt_command *command,
                                 ptxrt_buffer *first, ptxrt_buffer *second, ptxrt_error **error);
ptxrt_status prt_record_launch(ptxrt_graph *graph, ptxrt_kernel *kernel, const prt_launch *launch,
                               const ptxrt_arg *args, ptxrt_error **error);

#endif
