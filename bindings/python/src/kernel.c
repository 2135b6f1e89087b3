/* ptxrt.Kernel, and the launch path. */
#include "core.h"

#include <stddef.h>
#include <structmember.h>

/* Calls with no tuple or dict. The stable ABI names these from 3.12 on; 3.11 has the same values.
 */
#define HAVE_VECTORCALL (1UL << 11)
#define VECTORCALL_COUNT(word) ((Py_ssize_t)((word) & (size_t)PY_SSIZE_T_MAX))

typedef enum keyword {
    THREADS,
    GRID,
    BLOCK,
    STREAM,
    SHARED,
    CLUSTER,
    COOPERATIVE,
    DEPENDENT,
    SPLIT_MS,
    KEYWORD_COUNT
} keyword;

static PyObject *keywords[KEYWORD_COUNT];

bool intern_launch_keywords(void) {
    static const char *const names[KEYWORD_COUNT] = {"threads",     "grid",      "block",
                                                     "stream",      "shared",    "cluster",
                                                     "cooperative", "dependent", "split_ms"};
    for (int i = 0; i < KEYWORD_COUNT; i++)
        if (!(keywords[i] = PyUnicode_InternFromString(names[i])))
            return false;
    return true;
}

/* KEYWORD_COUNT for a name that is not a keyword. */
static keyword find_keyword(PyObject *name) {
    keyword i = 0;
    while (i < KEYWORD_COUNT && name != keywords[i])
        i++;
    for (keyword k = 0; i == KEYWORD_COUNT && k < KEYWORD_COUNT; k++)
        if (PyUnicode_Compare(name, keywords[k]) == 0)
            i = k;
    return i;
}

COLD static bool refuse_keyword(PyObject *name) {
    return PyErr_Format(
        PyExc_TypeError,
        "a launch takes threads, grid, block, shared, stream, cluster, cooperative, "
        "dependent and split_ms, not %R; a kernel's arguments go by position",
        name);
}

typedef struct keyword_list {
    uint8_t count, items[KEYWORD_COUNT];
} keyword_list;

/* A call site passes the same tuple of names every time, so the last one is remembered. */
static PyObject *last_names;
static keyword_list last_list;

COLD static bool remember_names(PyObject *names) {
    keyword_list list = {0};
    for (Py_ssize_t i = 0; i < PyTuple_Size(names); i++) {
        keyword which = find_keyword(PyTuple_GetItem(names, i));
        if (which == KEYWORD_COUNT || i == KEYWORD_COUNT)
            return refuse_keyword(PyTuple_GetItem(names, i));
        list.items[list.count++] = (uint8_t)which;
    }
    Py_CLEAR(last_names);
    last_names = Py_NewRef(names);
    last_list = list;
    return true;
}

COLD static bool refuse_extent(PyObject *name, PyObject *value, long long limit) {
    if (PyIndex_Check(value))
        return !PyErr_Occurred() &&
               refuse("%U must be between 1 and %lld, not %R", name, limit, value);
    PyErr_Clear();
    return PyErr_Format(PyExc_TypeError, "%U takes integers, not %R", name, value);
}

/* The library takes 0 as "not given", so a 0 from the caller must stop here. */
static bool read_extent(PyObject *name, PyObject *value, long long limit, uint64_t *out) {
    int overflow;
    long long extent = PyLong_AsLongLongAndOverflow(value, &overflow);
    *out = (uint64_t)extent;
    return (extent > 0 && extent <= limit) || refuse_extent(name, value, limit);
}

static bool read_sequence(PyObject *name, PyObject *value, long long x_limit, uint64_t out[3]) {
    PyObject *items = PySequence_Tuple(value);
    if (!items)
        return false;
    Py_ssize_t count = PyTuple_Size(items);
    bool ok = (count >= 1 && count <= 3) || refuse("%U takes 1 to 3 numbers, not %R", name, value);
    for (Py_ssize_t i = 0; ok && i < count; i++)
        ok = read_extent(name, PyTuple_GetItem(items, i), i ? UINT32_MAX : x_limit, &out[i]);
    Py_DECREF(items);
    return ok;
}

/* An array of no dimensions passes for a sequence, but is a number. */
COLD static bool has_length(PyObject *value) {
    bool has = PySequence_Check(value) && PySequence_Size(value) >= 0;
    PyErr_Clear();
    return has;
}

static bool read_extents(PyObject *name, PyObject *value, long long x_limit, uint64_t out[3]) {
    bool is_sequence =
        !PyLong_CheckExact(value) && (PyTuple_CheckExact(value) || has_length(value));
    return is_sequence ? read_sequence(name, value, x_limit, out)
                       : read_extent(name, value, x_limit, &out[0]);
}

static bool read_triple(PyObject *name, PyObject *value, uint32_t out[3]) {
    uint64_t extents[3] = {0};
    bool ok = read_extents(name, value, UINT32_MAX, extents);
    for (int i = 0; i < 3; i++)
        out[i] = (uint32_t)extents[i];
    return ok;
}

static bool read_threads(PyObject *name, PyObject *value, ptxrt_launch_options *options) {
    uint64_t extents[3] = {0};
    bool ok = read_extents(name, value, INT64_MAX, extents);
    options->threads = extents[0];
    options->threads_y = (uint32_t)extents[1];
    options->threads_z = (uint32_t)extents[2];
    return ok;
}

static bool read_flag(PyObject *value, uint32_t flag, uint32_t *flags) {
    int set = PyObject_IsTrue(value);
    *flags |= set > 0 ? flag : 0;
    return set >= 0;
}

static bool read_real(PyObject *value, double *out) {
    *out = PyFloat_AsDouble(value);
    return *out != -1 || !PyErr_Occurred();
}

typedef struct request {
    ptxrt_launch_options options;
    Stream *stream;
} request;

static bool read_option(Kernel *self, request *asked, keyword which, PyObject *value) {
    ptxrt_launch_options *options = &asked->options;
    PyObject *name = keywords[which];
    if (value == Py_None)
        return true;
    switch (which) {
    case THREADS: return read_threads(name, value, options);
    case GRID: return read_triple(name, value, options->grid);
    case BLOCK: return read_triple(name, value, options->block);
    case CLUSTER: return read_triple(name, value, options->cluster);
    case SHARED: return convert_u32(value, &options->shared);
    case COOPERATIVE: return read_flag(value, PTXRT_LAUNCH_COOPERATIVE, &options->flags);
    case DEPENDENT: return read_flag(value, PTXRT_LAUNCH_DEPENDENT, &options->flags);
    case SPLIT_MS: return read_real(value, &options->split_ms);
    default: return as_stream(self->device, value, &asked->stream);
    }
}

/* The GIL is released because the driver blocks here when its queue is full. */
static bool launch(Kernel *self, request *asked, PyObject *const *objects, Py_ssize_t count) {
    Stream *stream = asked->stream;
    asked->options.stream = stream_handle(stream);
    arguments list;
    bool ok = arguments_open(&list, self, stream, objects, count);
    if (ok && asked->options.split_ms > 0)
        ok = launch_split(&asked->options, &list);
    else if (ok && list.held)
        CALL(ok, ptxrt_launch_start(self->handle, &asked->options, list.records, list.count,
                                    &list.pending, &error));
    else if (ok)
        CALL(ok, ptxrt_launch(self->handle, &asked->options, list.records, list.count, &error));
    self->device->queued++;
    if (ok && stream && stream->recorded_kernels)
        ok = PyList_Append(stream->recorded_kernels, (PyObject *)self) == 0;
    return arguments_close(&list, ok);
}

HOT static PyObject *kernel_vectorcall(PyObject *object, PyObject *const *objects, size_t word,
                                       PyObject *names) {
    Kernel *self = (Kernel *)object;
    Py_ssize_t count = VECTORCALL_COUNT(word);
    if (names && names != last_names && !remember_names(names))
        return NULL;
    const keyword_list given = names ? last_list : (keyword_list){0};
    request asked = {.options.struct_size = sizeof asked.options};
    bool ok = true;
    for (int i = 0; ok && i < given.count; i++)
        ok = read_option(self, &asked, given.items[i], objects[count + i]);
    ok = ok && launch(self, &asked, objects, count);
    Py_XDECREF((PyObject *)asked.stream);
    return none_if(ok);
}

/* Only an explicit __call__ comes here. */
static PyObject *kernel_call(PyObject *object, PyObject *args, PyObject *options) {
    Kernel *self = (Kernel *)object;
    PyObject *name, *value;
    Py_ssize_t count = PyTuple_Size(args);
    PyObject **objects = PyMem_Calloc((size_t)count, sizeof *objects);
    if (!objects)
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++)
        objects[i] = PyTuple_GetItem(args, i);
    request asked = {.options.struct_size = sizeof asked.options};
    bool ok = true;
    for (Py_ssize_t at = 0; ok && options && PyDict_Next(options, &at, &name, &value);) {
        keyword which = find_keyword(name);
        ok =
            which == KEYWORD_COUNT ? refuse_keyword(name) : read_option(self, &asked, which, value);
    }
    ok = ok && launch(self, &asked, objects, count);
    Py_XDECREF((PyObject *)asked.stream);
    PyMem_Free(objects);
    return none_if(ok);
}

PyObject *kernel_new(Device *device, ptxrt_kernel *handle) {
    /* PTXRT_GUARD=1 asks too. The CPU device checks every kernel, asked or not. */
    device->has_guard |= device->index >= 0 && ptxrt_kernel_get(handle, PTXRT_KERNEL_GUARDED) == 1;
    Kernel *self = handle_new(kernel_type, handle, device);
    if (self)
        self->vectorcall = kernel_vectorcall;
    return (PyObject *)self;
}

static PyObject *kernel_occupancy(Kernel *self, PyObject *args, PyObject *options) {
    static char *names[] = {"block", "shared", NULL};
    uint32_t block, shared = 0, blocks;
    bool ok = PyArg_ParseTupleAndKeywords(args, options, "O&|$O&:occupancy", names, convert_u32,
                                          &block, convert_u32, &shared);
    if (ok)
        CALL(ok, ptxrt_kernel_occupancy(self->handle, block, shared, &blocks, &error));
    return ok ? PyLong_FromUnsignedLong(blocks) : NULL;
}

static PyObject *get_number(PyObject *self, void *closure) {
    return known_number(ptxrt_kernel_get(((Kernel *)self)->handle, PROPERTY_KEY(closure)));
}

static PyObject *get_guarded(PyObject *self, void *closure) {
    return PyBool_FromLong(ptxrt_kernel_get(((Kernel *)self)->handle, PTXRT_KERNEL_GUARDED) == 1);
}

static PyObject *get_progress(PyObject *self, void *closure) {
    int64_t thousandths = ptxrt_kernel_get(((Kernel *)self)->handle, PTXRT_KERNEL_PROGRESS);
    return PyFloat_FromDouble((double)thousandths / 1000);
}

static int set_number(PyObject *self, PyObject *value, void *closure) {
    long long number = !value || value == Py_None ? -1 : PyLong_AsLongLong(value);
    bool ok = !PyErr_Occurred();
    if (ok)
        CALL(ok, ptxrt_kernel_set(((Kernel *)self)->handle, PROPERTY_KEY(closure), number, &error));
    return ok ? 0 : -1;
}

static PyObject *get_signature(PyObject *self, void *closure) {
    return signature_object(ptxrt_kernel_signature(((Kernel *)self)->handle));
}

static PyObject *kernel_repr(PyObject *self) {
    PyObject *text =
        text_object(ptxrt_signature_declaration(ptxrt_kernel_signature(((Kernel *)self)->handle)));
    PyObject *result = text ? PyUnicode_FromFormat("<ptxrt.Kernel %R>", text) : NULL;
    Py_XDECREF(text);
    return result;
}

static PyMethodDef methods[] = {
    KEYWORD_METHOD("occupancy", kernel_occupancy),
    METHOD("dtype", kernel_dtype, METH_O),
    REDUCE_METHOD,
    {0},
};

static PyGetSetDef properties[] = {
    DEVICE_PROPERTY,
    NATIVE_PROPERTY,
    PROPERTY("signature", get_signature, NULL, 0),
    PROPERTY("registers", get_number, NULL, PTXRT_KERNEL_REGISTERS),
    PROPERTY("static_shared", get_number, NULL, PTXRT_KERNEL_STATIC_SHARED),
    PROPERTY("local", get_number, NULL, PTXRT_KERNEL_LOCAL),
    PROPERTY("max_threads", get_number, NULL, PTXRT_KERNEL_MAX_THREADS),
    PROPERTY("max_dynamic_shared", get_number, NULL, PTXRT_KERNEL_MAX_DYNAMIC_SHARED),
    PROPERTY("guarded", get_guarded, NULL, 0),
    PROPERTY("progress", get_progress, NULL, 0),
    PROPERTY("carveout", get_number, set_number, PTXRT_KERNEL_CARVEOUT),
    {0},
};

static PyMemberDef members[] = {
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(Kernel, vectorcall), READONLY, NULL},
    {0},
};

static PyType_Slot slots[] = {
    DOC_SLOT,
    {Py_tp_dealloc, handle_dealloc},
    {Py_tp_call, kernel_call},
    {Py_tp_members, members},
    {Py_tp_repr, kernel_repr},
    {Py_tp_methods, methods},
    {Py_tp_getset, properties},
    {0},
};

PyType_Spec kernel_spec = {"ptxrt.Kernel", sizeof(Kernel), 0, MADE_BY_METHODS | HAVE_VECTORCALL,
                           slots};
