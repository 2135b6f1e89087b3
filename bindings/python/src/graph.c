/* ptxrt.Graph: the context manager that records it, and its replays. */
#include "core.h"

typedef struct Graph {
    HANDLE_HEAD(ptxrt_graph); /* NULL until a capture has ended well */
    Stream *stream;           /* NULL once the capture has ended */
    bool capturing;
    PyObject *kernels; /* a list, with one for each launch */
    /* The library keeps its own handles alive, but not the owners of wrapped memory. */
    PyObject *uses;         /* a list of the buffers and textures that were recorded */
    PyObject *replacements; /* a dict from a launch's number to such a list, from set_args */
} Graph;

PyObject *stream_capture(Stream *self, PyObject *unused) {
    Graph *graph = handle_new(graph_type, NULL, self->device);
    if (!graph)
        return NULL;
    graph->stream = (Stream *)Py_NewRef((PyObject *)self);
    if (!(graph->kernels = PyList_New(0)) || !(graph->uses = PyList_New(0)) ||
        !(graph->replacements = PyDict_New()))
        Py_CLEAR(graph);
    return (PyObject *)graph;
}

static PyObject *graph_enter(Graph *self, PyObject *unused) {
    bool ok = self->stream || refuse("a graph is recorded once: call capture() again");
    if (ok)
        CALL(ok, ptxrt_graph_begin(self->stream->handle, &error));
    if (!ok)
        return NULL;
    self->capturing = true;
    self->stream->recorded = self->uses;
    self->stream->recorded_kernels = self->kernels;
    return Py_NewRef((PyObject *)self);
}

static ptxrt_status end_capture(Graph *self, bool keep, ptxrt_error **error) {
    ptxrt_graph *graph = NULL;
    ptxrt_status status = ptxrt_graph_end(self->stream->handle, &graph, keep ? error : NULL);
    self->capturing = false;
    self->stream->recorded = self->stream->recorded_kernels = NULL;
    Py_CLEAR(self->stream);
    if (keep)
        self->handle = graph;
    else
        ptxrt_release(graph);
    return keep ? status : PTXRT_OK;
}

/* After an exception, the half that was recorded is dropped. */
static PyObject *graph_exit(Graph *self, PyObject *args) {
    PyObject *type, *value, *traceback;
    ptxrt_error *error = NULL;
    if (!PyArg_ParseTuple(args, "OOO:__exit__", &type, &value, &traceback))
        return NULL;
    if (!self->capturing)
        return Py_NewRef(Py_None);
    if (end_capture(self, type == Py_None, &error) != PTXRT_OK)
        return raise_error(error);
    bool is_empty = self->handle && !PyList_Size(self->kernels) && !PyList_Size(self->uses);
    return none_if(!is_empty ||
                   PyErr_WarnEx(PyExc_RuntimeWarning,
                                "the graph is empty: only calls with stream= that stream are "
                                "recorded, and the others ran at once",
                                1) == 0);
}

static void graph_dealloc(PyObject *object) {
    Graph *self = (Graph *)object;
    if (self->capturing)
        end_capture(self, false, NULL);
    PyObject *uses = self->uses, *replacements = self->replacements;
    Py_XDECREF((PyObject *)self->stream);
    Py_XDECREF(self->kernels);
    handle_dealloc(object);
    Py_XDECREF(uses);
    Py_XDECREF(replacements);
}

static bool is_recorded(Graph *self) {
    return self->handle || refuse("the graph has not been recorded: that happens at the end of "
                                  "`with stream.capture()`, unless it ends with an exception");
}

static bool note_all(Stream *stream, PyObject *list) {
    for (Py_ssize_t i = 0; i < PyList_Size(list); i++)
        if (!note_use(stream, PyList_GetItem(list, i)))
            return false;
    return true;
}

static bool note_replay(Graph *self, Stream *stream) {
    if (!stream || !stream->owner)
        return true;
    /* A copy, since noting a use may run a finalizer or another thread, and so set_args. */
    PyObject *lists = PyDict_Values(self->replacements);
    bool ok = lists && note_all(stream, self->uses);
    for (Py_ssize_t i = 0; ok && i < PyList_Size(lists); i++)
        ok = note_all(stream, PyList_GetItem(lists, i));
    Py_XDECREF(lists);
    return ok;
}

static PyObject *graph_launch(Graph *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"stream", NULL};
    PyObject *given = NULL;
    Stream *stream = NULL;
    bool ok = PyArg_ParseTupleAndKeywords(args, keywords, "|O:launch", names, &given) &&
              is_recorded(self) && as_stream(self->device, given, &stream);
    if (ok)
        CALL(ok, ptxrt_graph_launch(self->handle, stream_handle(stream), &error));
    self->device->queued++;
    ok = ok && note_replay(self, stream);
    Py_XDECREF((PyObject *)stream);
    return none_if(ok);
}

static Kernel *recorded_kernel(Graph *self, uint32_t launch) {
    Py_ssize_t count = PyList_Size(self->kernels);
    if (launch < count)
        return (Kernel *)PyList_GetItem(self->kernels, launch);
    refuse("there is no launch %u: the graph has %zd, counted from 0", launch, count);
    return NULL;
}

static PyObject *graph_set_args(Graph *self, PyObject *const *objects, Py_ssize_t count) {
    uint32_t launch;
    if (count == 0)
        return PyErr_Format(PyExc_TypeError, "set_args takes the launch's number first");
    Kernel *kernel = is_recorded(self) && convert_u32(objects[0], &launch)
                         ? recorded_kernel(self, launch)
                         : NULL;
    PyObject *key = kernel ? PyLong_FromUnsignedLong(launch) : NULL;
    if (!key)
        return NULL;
    /* Arguments are converted as if for a stream that is capturing. */
    Stream capture = {.device = self->device, .recorded = PyList_New(0)};
    bool ok = capture.recorded != NULL;
    if (ok) {
        arguments list;
        ok = arguments_open(&list, kernel, &capture, objects + 1, count - 1);
        if (ok)
            CALL(ok, ptxrt_graph_set_args(self->handle, launch, list.records, list.count, &error));
        ok = arguments_close(&list, ok) &&
             PyDict_SetItem(self->replacements, key, capture.recorded) == 0;
    }
    Py_XDECREF(capture.recorded);
    Py_DECREF(key);
    return none_if(ok);
}

static PyMethodDef methods[] = {
    METHOD("__enter__", graph_enter, METH_NOARGS),
    METHOD("__exit__", graph_exit, METH_VARARGS),
    KEYWORD_METHOD("launch", graph_launch),
    METHOD("set_args", graph_set_args, METH_FASTCALL),
    REDUCE_METHOD,
    {0},
};

static PyGetSetDef properties[] = {DEVICE_PROPERTY, {0}};

static PyType_Slot slots[] = {
    DOC_SLOT, {Py_tp_dealloc, graph_dealloc}, {Py_tp_methods, methods}, {Py_tp_getset, properties},
    {0},
};

PyType_Spec graph_spec = {"ptxrt.Graph", sizeof(Graph), 0, MADE_BY_METHODS, slots};
