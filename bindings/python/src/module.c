/* Loading and compiling, and ptxrt.Module. */
#include "core.h"

/* The inputs and options of one load or compilation. Zero-initialise it. */
typedef struct inputs {
    ptxrt_code **codes;
    uint32_t count;
    ptxrt_load_options options;
    PyObject *strings; /* keeps the options' text alive */
} inputs;

static bool read_options(inputs *given, PyObject *keywords) {
    given->strings =
        PyObject_CallMethod(py_records, "load_options", "(O)", keywords ? keywords : Py_None);
    ptxrt_load_options *options = &given->options;
    options->struct_size = sizeof *options;
    bool ok = given->strings &&
              PyArg_ParseTuple(given->strings, "IiO&zzy", &options->flags, &options->optimization,
                               convert_u32, &options->max_registers, &options->compiler_options,
                               &options->instances, &options->types_from);
    if (ok && !*options->types_from)
        options->types_from = NULL;
    return ok;
}

static bool inputs_open(inputs *given, PyObject *sources, PyObject *keywords) {
    Py_ssize_t count = PyTuple_Size(sources);
    if (count == 0) {
        PyErr_SetString(PyExc_TypeError, "give at least one path, bytes or Code");
        return false;
    }
    if (!read_options(given, keywords))
        return false;
    given->codes = PyMem_Calloc((size_t)count, sizeof *given->codes);
    if (!given->codes)
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++) {
        Handle *code = as_code(PyTuple_GetItem(sources, i));
        if (!code)
            return false;
        given->codes[given->count++] = ptxrt_retain(code->handle);
        Py_DECREF(code);
    }
    return true;
}

static void inputs_close(inputs *given) {
    for (uint32_t i = 0; i < given->count; i++)
        ptxrt_release(given->codes[i]);
    PyMem_Free(given->codes);
    Py_XDECREF(given->strings);
}

PyObject *device_load(Device *self, PyObject *sources, PyObject *keywords) {
    inputs given = {0};
    ptxrt_module *module;
    bool ok = inputs_open(&given, sources, keywords);
    if (ok)
        CALL(ok, ptxrt_module_link(self->handle, given.codes, given.count, &given.options, &module,
                                   &error));
    self->has_guard |= ok && given.options.flags & PTXRT_LOAD_GUARD;
    inputs_close(&given);
    return ok ? handle_new(module_type, module, self) : NULL;
}

PyObject *core_compile(PyObject *module, PyObject *args, PyObject *keywords) {
    static const char *const outputs[] = {"cubin", "fatbin", "ptx", NULL};
    PyObject *sources;
    const char *archs, *output;
    Py_buffer progress;
    if (!PyArg_ParseTuple(args, "O!zsw*:compile", &PyTuple_Type, &sources, &archs, &output,
                          &progress))
        return NULL;
    inputs given = {0};
    ptxrt_blob *code = NULL;
    int index = find_choice("the output", output, outputs);
    bool ok = index >= 0 && inputs_open(&given, sources, keywords);
    if (ok)
        CALL(ok, ptxrt_compile(
                     given.codes, given.count, archs, PTXRT_OUTPUT_CUBIN + index, &given.options,
                     progress.len == 2 * sizeof(uint32_t) ? progress.buf : NULL, &code, &error));
    PyBuffer_Release(&progress);
    inputs_close(&given);
    PyObject *result =
        ok ? Py_BuildValue("y#N", ptxrt_blob_data(code), (Py_ssize_t)ptxrt_blob_size(code),
                           text_object(ptxrt_blob_log(code)))
           : NULL;
    ptxrt_release(code);
    return result;
}

PyObject *code_headers(Handle *self, PyObject *args, PyObject *keywords) {
    inputs given = {0};
    ptxrt_blob *paths = NULL;
    bool ok = PyArg_ParseTuple(args, ":headers") && read_options(&given, keywords);
    if (ok)
        CALL(ok, ptxrt_code_headers(self->handle, &given.options, &paths, &error));
    inputs_close(&given);
    PyObject *text = ok ? text_object(ptxrt_blob_data(paths)) : NULL;
    PyObject *lines = text ? PyUnicode_Splitlines(text, 0) : NULL;
    Py_XDECREF(text);
    ptxrt_release(paths);
    return lines;
}

static PyObject *module_kernel(PyObject *object, PyObject *name) {
    Handle *self = (Handle *)object;
    PyObject *encoded;
    if (!convert_text(name, &encoded))
        return NULL;
    const char *text = PyBytes_AsString(encoded);
    ptxrt_kernel *kernel;
    bool ok;
    CALL(ok, ptxrt_module_get_kernel(self->handle, text, &kernel, &error));
    Py_DECREF(encoded);
    return ok ? kernel_new(self->device, kernel) : NULL;
}

static PyObject *module_expect(Handle *self, PyObject *args) {
    PyObject *encoded;
    const char *layout;
    if (!PyArg_ParseTuple(args, "O&s:expect", convert_text, &encoded, &layout))
        return NULL;
    const char *symbol = PyBytes_AsString(encoded);
    bool ok;
    CALL(ok, ptxrt_module_expect_kernel(self->handle, symbol, layout, NULL, &error));
    Py_DECREF(encoded);
    return none_if(ok);
}

/* Takes a dtype, or "auto". */
static Buffer *variable_buffer(Handle *self, ptxrt_buffer *handle, const char *name,
                               PyObject *asked) {
    bool is_auto = PyUnicode_Check(asked) && PyUnicode_CompareWithASCIIString(asked, "auto") == 0;
    PyObject *form = is_auto ? variable_form(self->handle, name) : NULL, *dtype = NULL;
    shape dimensions = {.rank = 1};
    element item;
    bool ok =
        (!is_auto || (form && PyArg_ParseTuple(form, "OO&", &asked, convert_shape, &dimensions))) &&
        parse_dtype(asked, &item, &dtype) && buffer_expect(handle, item);
    Py_ssize_t size = (Py_ssize_t)ptxrt_buffer_size(handle);
    if (ok && !is_auto)
        dimensions.extents[0] = size / item.size;
    ok = ok && (shape_size(&dimensions, item.size) == size ||
                refuse("%s has %zd bytes, which is not a whole number of %S", name, size, dtype));
    Buffer *buffer = ok ? buffer_new(self->device, ptxrt_retain(handle), PTXRT_MEMORY_DEVICE, item,
                                     dtype, &dimensions)
                        : NULL;
    if (buffer)
        buffer->is_variable = true;
    Py_XDECREF(dtype);
    Py_XDECREF(form);
    return buffer;
}

static PyObject *module_variable(Handle *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"", "dtype", NULL};
    PyObject *name, *asked = (PyObject *)&PyBytes_Type;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O&|O:variable", names, convert_text, &name,
                                     &asked))
        return NULL;
    const char *text = PyBytes_AsString(name);
    ptxrt_buffer *handle = NULL;
    bool ok;
    CALL(ok, ptxrt_module_get_variable(self->handle, text, &handle, &error));
    Buffer *buffer = ok ? variable_buffer(self, handle, text, asked) : NULL;
    ptxrt_release(handle);
    Py_DECREF(name);
    return (PyObject *)buffer;
}

static PyObject *module_set_texture(Handle *self, PyObject *args) {
    PyObject *name, *texture;
    if (!PyArg_ParseTuple(args, "O&O:set_texture", convert_text, &name, &texture))
        return NULL;
    const char *text = PyBytes_AsString(name);
    bool ok = texture == Py_None || Py_IS_TYPE(texture, texture_type);
    const Texture *given = ok && texture != Py_None ? (Texture *)texture : NULL;
    if (!ok)
        PyErr_Format(PyExc_TypeError, "set_texture takes a Texture or None, not %R", texture);
    else if (given && given->buffer && given->buffer->root->owner)
        ok = refuse("a module cannot keep another library's array alive: copy it to a Buffer");
    else
        CALL(ok,
             ptxrt_module_set_texture(self->handle, text, given ? given->handle : NULL, &error));
    Py_DECREF(name);
    return none_if(ok);
}

static PyObject *module_kernels(Handle *self, PyObject *unused) {
    const ptxrt_signature *const *signatures;
    uint32_t count;
    bool ok;
    CALL(ok, ptxrt_module_kernels(self->handle, &signatures, &count, &error));
    return ok ? signature_list(signatures, count) : NULL;
}

static PyObject *module_variables(Handle *self, PyObject *unused) {
    const ptxrt_variable *const *variables;
    uint32_t count;
    bool ok;
    CALL(ok, ptxrt_module_variables(self->handle, &variables, &count, &error));
    return ok ? variable_list(variables, count) : NULL;
}

static PyObject *module_reload(Handle *self, PyObject *unused) {
    bool ok;
    CALL(ok, ptxrt_module_reload(self->handle, &error));
    return none_if(ok);
}

static PyObject *module_get_log(PyObject *self, void *closure) {
    ptxrt_blob *log = NULL;
    bool ok;
    CALL(ok, ptxrt_module_log(((Handle *)self)->handle, &log, &error));
    PyObject *text = ok ? text_object(ptxrt_blob_data(log)) : NULL;
    ptxrt_release(log);
    return text;
}

static PyMethodDef methods[] = {
    METHOD("expect", module_expect, METH_VARARGS),
    KEYWORD_METHOD("variable", module_variable),
    METHOD("set_texture", module_set_texture, METH_VARARGS),
    METHOD("kernels", module_kernels, METH_NOARGS),
    METHOD("variables", module_variables, METH_NOARGS),
    METHOD("reload", module_reload, METH_NOARGS),
    REDUCE_METHOD,
    {0},
};

static PyGetSetDef properties[] = {
    DEVICE_PROPERTY,
    PROPERTY("log", module_get_log, NULL, 0),
    {0},
};

static PyType_Slot slots[] = {
    DOC_SLOT,
    {Py_tp_dealloc, handle_dealloc},
    {Py_tp_methods, methods},
    {Py_tp_getset, properties},
    {Py_mp_subscript, module_kernel},
    {0},
};

PyType_Spec module_spec = {"ptxrt.Module", sizeof(Handle), 0, MADE_BY_METHODS, slots};
