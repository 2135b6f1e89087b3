/* ptxrt.Stream and ptxrt.Event, and ordering work with other libraries' streams. */
#include "core.h"

enum { DEFAULT_STREAM = 1, PER_THREAD_STREAM = 2 }; /* CU_STREAM_LEGACY and _PER_THREAD */

PyObject *device_stream(Device *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"priority", NULL};
    int priority = 0;
    ptxrt_stream *stream;
    bool ok = PyArg_ParseTupleAndKeywords(args, keywords, "|$i:stream", names, &priority);
    if (ok)
        CALL(ok, ptxrt_stream_create(self->handle, priority, &stream, &error));
    return ok ? handle_new(stream_type, stream, self) : NULL;
}

PyObject *device_wrap_stream(Device *self, PyObject *foreign) {
    PyObject *number = PyObject_CallMethod(py_arrays, "stream_number", "(O)", foreign);
    uint64_t native;
    ptxrt_stream *handle;
    bool ok = number && convert_u64(number, &native);
    Py_XDECREF(number);
    if (ok)
        CALL(ok, ptxrt_stream_wrap(self->handle, native, &handle, &error));
    Stream *stream = ok ? handle_new(stream_type, handle, self) : NULL;
    self->has_foreign_streams |= ok;
    if (stream)
        stream->owner = Py_NewRef(foreign);
    return (PyObject *)stream;
}

bool as_stream(Device *device, PyObject *object, Stream **out) {
    *out = NULL;
    if (!object || object == Py_None)
        return true;
    if (PyIndex_Check(object)) {
        PyErr_SetString(PyExc_TypeError, "a stream's number is not a stream: use wrap_stream");
        return false;
    }
    *out = (Stream *)(Py_IS_TYPE(object, stream_type) ? Py_NewRef(object)
                                                      : device_wrap_stream(device, object));
    return *out != NULL;
}

uint64_t stream_number(Stream *stream) {
    uint64_t native = stream ? ptxrt_native(stream->handle) : 0;
    return native ? native : DEFAULT_STREAM;
}

static ptxrt_status order(ptxrt_device *device, const uint64_t numbers[2], ptxrt_error **error) {
    ptxrt_stream *streams[2] = {NULL, NULL};
    ptxrt_event *event = NULL;
    ptxrt_status status = ptxrt_event_create(device, &event, error);
    for (int i = 0; i < 2 && status == PTXRT_OK; i++)
        if (numbers[i] != DEFAULT_STREAM)
            status = ptxrt_stream_wrap(device, numbers[i], &streams[i], error);
    if (status == PTXRT_OK)
        status = ptxrt_event_record(event, streams[0], error);
    if (status == PTXRT_OK)
        status = ptxrt_stream_wait_event(streams[1], event, error);
    ptxrt_release(event);
    ptxrt_release(streams[0]);
    ptxrt_release(streams[1]);
    return status;
}

bool order_streams(Device *device, uint64_t later, uint64_t earlier) {
    /* The per-thread stream cannot be wrapped, but it is ordered with work on the default one. So
     * the event is recorded there even if that is both ends: without such work, nothing orders the
     * per-thread stream with the streams that the default one follows. */
    const uint64_t numbers[2] = {earlier == PER_THREAD_STREAM ? DEFAULT_STREAM : earlier,
                                 later == PER_THREAD_STREAM ? DEFAULT_STREAM : later};
    bool ok = true;
    if (earlier != later)
        CALL(ok, order(device->handle, numbers, &error));
    return ok;
}

bool note_unusual_use(Stream *stream, PyObject *object) {
    if (stream->recorded)
        return PyList_Append(stream->recorded, object) == 0;
    Buffer *buffer =
        Py_IS_TYPE(object, buffer_type) ? (Buffer *)object : ((Texture *)object)->buffer;
    if (buffer) {
        Stream *previous = buffer->root->foreign_stream;
        buffer->root->foreign_stream = (Stream *)Py_NewRef((PyObject *)stream);
        Py_XDECREF((PyObject *)previous);
    }
    return true;
}

static void stream_dealloc(PyObject *object) {
    PyObject *owner = ((Stream *)object)->owner;
    handle_dealloc(object);
    Py_XDECREF(owner);
}

static PyObject *stream_wait_event(Stream *self, PyObject *args) {
    Handle *event;
    bool ok = PyArg_ParseTuple(args, "O!:wait_event", event_type, &event);
    if (ok)
        CALL(ok, ptxrt_stream_wait_event(self->handle, event->handle, &error));
    return none_if(ok);
}

static PyObject *stream_protocol(Stream *self, PyObject *unused) {
    if (self->device->index < 0)
        return none_if(refuse("a stream of the CPU device is not a CUDA stream"));
    return Py_BuildValue("iK", 0, (unsigned long long)ptxrt_native(self->handle));
}

static PyMethodDef stream_methods[] = {
    KEYWORD_METHOD("wait", handle_wait),
    METHOD("done", handle_done, METH_NOARGS),
    METHOD("wait_event", stream_wait_event, METH_VARARGS),
    METHOD("capture", stream_capture, METH_NOARGS),
    METHOD("__cuda_stream__", stream_protocol, METH_NOARGS),
    REDUCE_METHOD,
    {0},
};

static PyGetSetDef properties[] = {DEVICE_PROPERTY, NATIVE_PROPERTY, {0}};

static PyType_Slot stream_slots[] = {
    DOC_SLOT,
    {Py_tp_dealloc, stream_dealloc},
    {Py_tp_methods, stream_methods},
    {Py_tp_getset, properties},
    {0},
};

PyType_Spec stream_spec = {"ptxrt.Stream", sizeof(Stream), 0, MADE_BY_METHODS, stream_slots};

PyObject *device_event(Device *self, PyObject *unused) {
    ptxrt_event *event;
    bool ok;
    CALL(ok, ptxrt_event_create(self->handle, &event, &error));
    return ok ? handle_new(event_type, event, self) : NULL;
}

static PyObject *event_record(Handle *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"stream", NULL};
    PyObject *given = NULL;
    Stream *stream = NULL;
    bool ok = PyArg_ParseTupleAndKeywords(args, keywords, "|O:record", names, &given) &&
              as_stream(self->device, given, &stream);
    if (ok)
        CALL(ok, ptxrt_event_record(self->handle, stream_handle(stream), &error));
    Py_XDECREF((PyObject *)stream);
    return ok ? Py_NewRef((PyObject *)self) : NULL;
}

static PyObject *event_seconds_since(Handle *self, PyObject *args) {
    Handle *start;
    double milliseconds;
    bool ok = PyArg_ParseTuple(args, "O!:seconds_since", event_type, &start) &&
              wait_for(start, NULL) && wait_for(self, NULL);
    if (ok)
        CALL(ok, ptxrt_event_elapsed(start->handle, self->handle, &milliseconds, &error));
    return ok ? PyFloat_FromDouble(milliseconds / 1000) : NULL;
}

static PyMethodDef event_methods[] = {
    KEYWORD_METHOD("record", event_record),
    KEYWORD_METHOD("wait", handle_wait),
    METHOD("done", handle_done, METH_NOARGS),
    METHOD("seconds_since", event_seconds_since, METH_VARARGS),
    REDUCE_METHOD,
    {0},
};

static PyType_Slot event_slots[] = {
    DOC_SLOT,
    {Py_tp_dealloc, handle_dealloc},
    {Py_tp_methods, event_methods},
    {Py_tp_getset, properties},
    {0},
};

PyType_Spec event_spec = {"ptxrt.Event", sizeof(Handle), 0, MADE_BY_METHODS, event_slots};
