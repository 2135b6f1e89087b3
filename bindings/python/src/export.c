/* Lending a Buffer to other libraries: the buffer protocol, __array__, __cuda_array_interface__. */
#include "core.h"

typedef struct exported_layout {
    Py_ssize_t strides[MAX_RANK];
    char format[];
} exported_layout;

static exported_layout *describe_layout(Buffer *self) {
    static const char *const formats[PTXRT_BOOL + 1] = {"B", "b", "B", "h", "H", "i",  "I",  "q",
                                                        "Q", "e", "H", "f", "d", "Zf", "Zd", "?"};
    PyObject *format =
        self->element.type == PTXRT_BYTES && self->element.size > 1
            ? PyObject_CallMethod(py_arrays, "record_format", "On", self->dtype, self->element.size)
            : PyBytes_FromString(formats[self->element.type]);
    if (!format)
        return NULL;
    size_t size = (size_t)PyBytes_Size(format) + 1;
    exported_layout *layout = PyMem_Malloc(sizeof *layout + size);
    if (layout) {
        packed_strides(&self->shape, self->element.size, layout->strides);
        memcpy(layout->format, PyBytes_AsString(format), size);
    } else {
        PyErr_NoMemory();
    }
    Py_DECREF(format);
    return layout;
}

/* NumPy discards whatever the buffer protocol raises, and tries __array__. That would lose Ctrl-C
 * or a kernel's fault, so __array__ raises it again. A copy has no traceback to hold the buffer. */
static bool wait_to_export(Buffer *self, void **out_host) {
    Py_CLEAR(self->export_error);
    bool ok = buffer_wait_foreign(self, NULL) && wait_for((Handle *)self->device, NULL);
    if (ok)
        CALL(ok, ptxrt_buffer_view(self->handle, out_host, &error));
    if (ok)
        return true;
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    PyObject *copy = PyObject_CallMethod(py_errors, "duplicate", "(O)", value);
    PyObject *previous = self->export_error;
    self->export_error = copy;
    Py_XDECREF(previous);
    PyErr_Restore(type, value, traceback);
    return false;
}

int buffer_export(PyObject *object, Py_buffer *view, int flags) {
    Buffer *self = (Buffer *)object;
    view->obj = NULL;
    bool wants_fortran = (flags & PyBUF_F_CONTIGUOUS) == PyBUF_F_CONTIGUOUS && self->shape.rank > 1;
    if (self->memory == PTXRT_MEMORY_DEVICE || wants_fortran) {
        PyErr_SetString(PyExc_BufferError,
                        wants_fortran ? "a buffer is in C order"
                                      : "the host cannot reach device memory: download it, or "
                                        "allocate it with memory='pinned' or 'managed'");
        return -1;
    }
    void *host = NULL;
    exported_layout *layout = wait_to_export(self, &host) ? describe_layout(self) : NULL;
    if (!layout)
        return -1;
    PyBuffer_FillInfo(view, object, host ? (char *)host + self->offset : "", (Py_ssize_t)self->size,
                      0, flags);
    view->internal = layout;
    if (!(flags & PyBUF_ND))
        return 0;
    view->format = flags & PyBUF_FORMAT ? layout->format : NULL;
    view->itemsize = self->element.size;
    view->ndim = self->shape.rank;
    view->shape = self->shape.extents;
    view->strides = (flags & PyBUF_STRIDES) == PyBUF_STRIDES ? layout->strides : NULL;
    return 0;
}

void buffer_release_export(PyObject *object, Py_buffer *view) { PyMem_Free(view->internal); }

/* NumPy comes here for device memory, after the buffer protocol has refused. It casts by itself. */
PyObject *buffer_array(Buffer *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"dtype", "copy", NULL};
    PyObject *dtype = NULL, *copy = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|OO:__array__", names, &dtype, &copy))
        return NULL;
    PyObject *lost = self->export_error;
    if (lost) {
        self->export_error = NULL;
        PyErr_SetObject((PyObject *)Py_TYPE(lost), lost);
        Py_DECREF(lost);
        return NULL;
    }
    if (copy == Py_False)
        return none_if(refuse("NumPy cannot reach device memory without a copy"));
    return PyObject_CallMethod((PyObject *)self, "download", NULL);
}

/* The default stream already follows every stream that ptxrt made. */
bool buffer_hand_over(Buffer *self, uint64_t consumer) {
    Stream *foreign = self->root->foreign_stream;
    return (!foreign || order_streams(self->device, consumer, stream_number(foreign))) &&
           order_streams(self->device, consumer, stream_number(NULL));
}

PyObject *buffer_cuda_array_interface(PyObject *object, void *closure) {
    Buffer *self = (Buffer *)object;
    if (self->device->index < 0)
        return PyErr_Format(PyExc_AttributeError,
                            "a buffer on the CPU device has no __cuda_array_interface__");
    uint64_t stream = stream_number(NULL);
    if (!buffer_hand_over(self, stream))
        return NULL;
    uint64_t address = self->size ? ptxrt_buffer_address(self->handle) + self->offset : 0;
    return PyObject_CallMethod(py_arrays, "interface", "KiNOnK", (unsigned long long)address,
                               (int)self->read_only, shape_object(&self->shape), self->dtype,
                               self->element.size, (unsigned long long)stream);
}
