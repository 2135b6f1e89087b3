/* Streams and events. */
#include "base/memory.h"
#include "runtime/queueing.h"

#include <inttypes.h>

ptxrt_status prt_check_given_stream(const ptxrt_device *device, const ptxrt_stream *stream,
                                    bool can_record, const char *function, ptxrt_error **error) {
    PRT_TRY(prt_check_handle(stream, &prt_stream_class, function, error));
    if (stream->device != device)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s: the stream is on %s, but the work is on %s", function,
                        prt_device_label(stream->device).text, prt_device_label(device).text);
    if (stream->recording && !can_record)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s: the stream is recording a graph, which holds only launches, fills and "
                        "copies between one device's buffers",
                        function);
    return PTXRT_OK;
}

ptxrt_status prt_explain_wait(const ptxrt_device *device, ptxrt_status status, int64_t timeout_ms,
                              ptxrt_error **error) {
    if (status != PTXRT_ERROR_TIMEOUT)
        return status;
    return prt_fail(error, PTXRT_ERROR_TIMEOUT,
                    "the work on %s had not finished after %" PRId64 " ms%s",
                    prt_device_label(device).text, timeout_ms,
                    device->base->watchdog
                        ? ".\n  This GPU drives a display, so its watchdog will kill a kernel that "
                          "runs for a few seconds. The launch option split_ms runs a grid as "
                          "several shorter launches."
                        : "");
}

static void destroy_stream(void *handle) {
    ptxrt_stream *stream = handle;
    prt_device *base = stream->device->base;
    ptxrt_release(stream->recording);
    if (stream->queue && !prt_device_is_inherited(stream->device))
        base->backend->queue_destroy(base, stream->queue);
    ptxrt_release(stream->device);
    prt_free(stream);
}

const prt_class prt_stream_class = {"stream", destroy_stream};

/* Wraps `*native`, or creates a stream if that is NULL. */
static ptxrt_status new_stream(ptxrt_device *device, int32_t priority, const uint64_t *native,
                               ptxrt_stream **out, ptxrt_error **error) {
    ptxrt_stream *stream = prt_object_new(&prt_stream_class, sizeof *stream);
    if (!stream)
        return prt_no_memory(error);
    stream->device = ptxrt_retain(device);
    stream->may_be_captured = native != NULL;
    prt_device *base = device->base;
    ptxrt_status status = native
                              ? base->backend->queue_wrap(base, *native, &stream->queue, error)
                              : base->backend->queue_create(base, priority, &stream->queue, error);
    if (status)
        ptxrt_release(stream);
    else
        *out = stream;
    return status;
}

ptxrt_status ptxrt_stream_create(ptxrt_device *device, int32_t priority, ptxrt_stream **out_stream,
                                 ptxrt_error **error) {
    PRT_CLEAR_OUT(out_stream, error);
    PRT_TRY(prt_check_device(device, __func__, error));
    return new_stream(device, priority, NULL, out_stream, error);
}

ptxrt_status ptxrt_stream_wrap(ptxrt_device *device, uint64_t native, ptxrt_stream **out_stream,
                               ptxrt_error **error) {
    PRT_CLEAR_OUT(out_stream, error);
    PRT_TRY(prt_check_device(device, __func__, error));
    if (!device->base->backend->queue_wrap)
        return prt_fail(error, PTXRT_ERROR_UNSUPPORTED,
                        "the CPU device cannot use a CUDA stream; create one instead");
    return new_stream(device, 0, &native, out_stream, error);
}

ptxrt_status ptxrt_stream_wait(ptxrt_stream *stream, int64_t timeout_ms, ptxrt_error **error) {
    if (!stream)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s: the stream is NULL; to wait for the default stream, call "
                        "ptxrt_device_wait",
                        __func__);
    PRT_TRY(prt_check_handle(stream, &prt_stream_class, __func__, error));
    PRT_TRY(prt_check_stream(stream->device, stream, false, __func__, error));
    prt_device *base = stream->device->base;
    ptxrt_status status =
        base->backend->queue_wait(base, stream->queue, prt_deadline(timeout_ms), error);
    return prt_explain_wait(stream->device, status, timeout_ms, error);
}

static ptxrt_status check_event(const ptxrt_event *event, const char *function,
                                ptxrt_error **error) {
    PRT_TRY(prt_check_handle(event, &prt_event_class, function, error));
    return prt_check_usable(event->device, error);
}

ptxrt_status ptxrt_stream_wait_event(ptxrt_stream *stream, ptxrt_event *event,
                                     ptxrt_error **error) {
    PRT_TRY(check_event(event, __func__, error));
    ptxrt_device *device =
        prt_object_is(stream, &prt_stream_class) ? stream->device : event->device;
    PRT_TRY(prt_check_stream(device, stream, false, __func__, error));
    prt_device *base = device->base;
    if (base->backend != event->device->base->backend)
        return prt_fail(error, PTXRT_ERROR_UNSUPPORTED,
                        "a stream on %s cannot wait for an event on %s; use ptxrt_event_wait",
                        prt_device_label(device).text, prt_device_label(event->device).text);
    /* An event that was recorded in a capture draws the stream into it. */
    if (stream)
        stream->may_be_captured = true;
    return base->backend->queue_wait_event(base, prt_queue_of(stream), event->base, error);
}

static void destroy_event(void *handle) {
    ptxrt_event *event = handle;
    prt_device *base = event->device->base;
    if (event->base && !prt_device_is_inherited(event->device))
        base->backend->event_destroy(base, event->base);
    ptxrt_release(event->device);
    prt_free(event);
}

const prt_class prt_event_class = {"event", destroy_event};

ptxrt_status ptxrt_event_create(ptxrt_device *device, ptxrt_event **out_event,
                                ptxrt_error **error) {
    PRT_CLEAR_OUT(out_event, error);
    PRT_TRY(prt_check_device(device, __func__, error));
    ptxrt_event *event = prt_object_new(&prt_event_class, sizeof *event);
    if (!event)
        return prt_no_memory(error);
    event->device = ptxrt_retain(device);
    ptxrt_status status = device->base->backend->event_create(device->base, &event->base, error);
    if (status)
        ptxrt_release(event);
    else
        *out_event = event;
    return status;
}

ptxrt_status ptxrt_event_record(ptxrt_event *event, ptxrt_stream *stream, ptxrt_error **error) {
    PRT_TRY(check_event(event, __func__, error));
    PRT_TRY(prt_check_stream(event->device, stream, false, __func__, error));
    prt_device *base = event->device->base;
    PRT_TRY(base->backend->event_record(base, prt_queue_of(stream), event->base, error));
    event->recorded = true;
    return PTXRT_OK;
}

ptxrt_status ptxrt_event_wait(ptxrt_event *event, int64_t timeout_ms, ptxrt_error **error) {
    PRT_TRY(check_event(event, __func__, error));
    prt_device *base = event->device->base;
    ptxrt_status status =
        base->backend->event_wait(base, event->base, prt_deadline(timeout_ms), error);
    return prt_explain_wait(event->device, status, timeout_ms, error);
}

ptxrt_status ptxrt_event_elapsed(ptxrt_event *start, ptxrt_event *end, double *out_ms,
                                 ptxrt_error **error) {
    PRT_CLEAR_OUT(out_ms, error);
    PRT_TRY(check_event(start, __func__, error));
    PRT_TRY(check_event(end, __func__, error));
    if (start->device != end->device)
        return prt_fail(error, PTXRT_ERROR_INVALID, "%s: one event is on %s, and the other on %s",
                        __func__, prt_device_label(start->device).text,
                        prt_device_label(end->device).text);
    if (!start->recorded || !end->recorded)
        return prt_fail(error, PTXRT_ERROR_INVALID, "%s: the %s event was never recorded", __func__,
                        start->recorded ? "end" : "start");
    PRT_TRY(ptxrt_event_wait(end, PTXRT_FOREVER, error));
    PRT_TRY(ptxrt_event_wait(start, PTXRT_FOREVER, error));
    prt_device *base = start->device->base;
    return base->backend->event_elapsed(base, start->base, end->base, out_ms, error);
}
