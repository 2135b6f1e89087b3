/* Waiting, without the GIL and in slices, so that signal handlers run and Ctrl-C ends it. */
#include "core.h"

#include <math.h>

enum { SLICE_MS = 50 };

static int64_t slice_of(const Device *device) {
    return device->has_guard ? SHORT_SLICE_MS : SLICE_MS;
}

/* Runs signal handlers, after a wait for `awaited` has left it unfinished. */
static bool may_go_on(Device *device, const void *awaited) {
    device->given_up = awaited;
    if (PyErr_CheckSignals() == 0)
        return true;
    if (device->has_guard && PyErr_ExceptionMatches(PyExc_KeyboardInterrupt)) {
        PyThreadState *thread = PyEval_SaveThread();
        ptxrt_status status = ptxrt_device_cancel(device->handle, NULL);
        PyEval_RestoreThread(thread);
        if (status == PTXRT_OK)
            device->given_up = NULL;
    }
    return false;
}

static ptxrt_status wait_once(Handle *waitable, int64_t milliseconds, ptxrt_error **error) {
    PyTypeObject *type = Py_TYPE((PyObject *)waitable);
    Device *device = type == device_type ? (Device *)waitable : NULL;
    /* Other threads go on queuing work, which this wait need not cover. */
    const Device before = device ? *device : (Device){0};

    PyThreadState *thread = PyEval_SaveThread();
    ptxrt_status status = device ? ptxrt_device_wait(waitable->handle, milliseconds, error)
                          : type == stream_type
                              ? ptxrt_stream_wait(waitable->handle, milliseconds, error)
                              : ptxrt_event_wait(waitable->handle, milliseconds, error);
    PyEval_RestoreThread(thread);

    if (status != PTXRT_ERROR_TIMEOUT && (device || waitable->device->given_up == waitable))
        device_of(waitable)->given_up = NULL;
    if (device && status == PTXRT_OK) {
        device->finished = Py_MAX(device->finished, before.queued);
        device_drop_retired(device, before.retired_count, before.retired_size);
    }
    return status;
}

/* Seconds as whole milliseconds; INT64_MAX for no limit. */
static bool read_timeout(PyObject *timeout, int64_t *out) {
    double seconds = timeout && timeout != Py_None ? PyFloat_AsDouble(timeout) : INFINITY;
    if (seconds == -1 && PyErr_Occurred())
        return false;
    if (!(seconds >= 0))
        return refuse("a timeout is None or a number of seconds from 0 up, not %R", timeout);
    *out = seconds < 1e15 ? (int64_t)ceil(seconds * 1000) : INT64_MAX;
    return true;
}

/* A slice may take far longer than was asked, since other threads hold the GIL after it. So the
 * clock counts all but the first. `deadline` starts as NaN. */
static bool count_slice(int64_t slice, double *deadline, int64_t *left) {
    if (*left == INT64_MAX)
        return true;
    PyObject *module = PyImport_ImportModule("time");
    PyObject *seconds = module ? PyObject_CallMethod(module, "monotonic", NULL) : NULL;
    double now = seconds ? PyFloat_AsDouble(seconds) * 1000 : 0;
    Py_XDECREF(seconds);
    Py_XDECREF(module);
    if (isnan(*deadline))
        *deadline = now + (double)(*left - slice);
    *left = (int64_t)ceil(*deadline - now);
    return !PyErr_Occurred();
}

bool wait_for(Handle *waitable, PyObject *timeout) {
    int64_t left = 0;
    if (!read_timeout(timeout, &left))
        return false;
    for (double deadline = NAN;;) {
        ptxrt_error *error = NULL;
        int64_t slice = Py_MIN(Py_MAX(left, 0), slice_of(device_of(waitable)));
        ptxrt_status status = wait_once(waitable, slice, &error);
        if (status == PTXRT_OK)
            return true;
        if (status != PTXRT_ERROR_TIMEOUT)
            return raise_error(error);
        ptxrt_release(error);
        if (!may_go_on(device_of(waitable), waitable))
            return false;
        if (left <= slice)
            break;
        if (!count_slice(slice, &deadline, &left))
            return false;
    }
    /* The library's message would give the last slice as the limit. */
    PyObject *type = PyObject_GetAttrString(py_errors, "WaitTimeoutError");
    if (type)
        PyErr_Format(type, "the work had not finished after %S seconds; it goes on", timeout);
    Py_XDECREF(type);
    return false;
}

bool wait_for_results(Device *device, ptxrt_pending *pending) {
    for (;;) {
        ptxrt_error *error = NULL;
        int64_t slice = slice_of(device);
        PyThreadState *thread = PyEval_SaveThread();
        ptxrt_status status = ptxrt_pending_wait(pending, slice, &error);
        PyEval_RestoreThread(thread);
        if (status != PTXRT_ERROR_TIMEOUT) {
            if (device->given_up == pending)
                device->given_up = NULL;
            return status == PTXRT_OK || raise_error(error);
        }
        ptxrt_release(error);
        if (!may_go_on(device, pending))
            return false;
    }
}

/* The default stream follows all of ptxrt's own, but a wait for the device would also cover other
 * libraries' streams. The poll saves the event when nothing runs, and drops what is retired. */
static bool wait_for_default_stream(Device *device) {
    PyObject *is_done = handle_done((Handle *)device, NULL);
    Handle *event = is_done == Py_False ? (Handle *)device_event(device, NULL) : NULL;
    bool ok = is_done == Py_True;
    if (event)
        CALL(ok, ptxrt_event_record(event->handle, NULL, &error));
    ok = ok && (!event || wait_for(event, NULL));
    Py_XDECREF((PyObject *)event);
    Py_XDECREF(is_done);
    return ok;
}

bool wait_for_stream(Device *device, Stream *stream) {
    if (!stream && device->has_foreign_streams)
        return wait_for_default_stream(device);
    return wait_for(stream ? (Handle *)stream : (Handle *)device, NULL);
}

PyObject *handle_wait(Handle *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"timeout", NULL};
    PyObject *timeout = NULL;
    return none_if(PyArg_ParseTupleAndKeywords(args, keywords, "|O:wait", names, &timeout) &&
                   wait_for(self, timeout));
}

PyObject *handle_done(Handle *self, PyObject *unused) {
    ptxrt_error *error = NULL;
    ptxrt_status status = wait_once(self, 0, &error);
    if (status != PTXRT_OK && status != PTXRT_ERROR_TIMEOUT)
        return raise_error(error);
    ptxrt_release(error);
    return PyBool_FromLong(status == PTXRT_OK);
}
