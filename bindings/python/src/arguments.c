/* Python objects as a kernel's arguments. The library checks the records that result. */
#include "held.h"

static held_argument *hold(arguments *list, uint32_t index) {
    if (!list->held && !(list->held = PyMem_Calloc(list->count, sizeof *list->held))) {
        PyErr_NoMemory();
        return NULL;
    }
    return &list->held[index];
}

static ptxrt_arg real_record(double value) {
    ptxrt_arg record = ptxrt_arg_f64(value);
    return ptxrt_arg_make(PTXRT_ARG_REAL, PTXRT_BYTES, record.value, NULL);
}

COLD static bool convert_large_integer(arguments *list, uint32_t index, PyObject *number) {
    ptxrt_arg *record = &list->records[index];
    *record = ptxrt_arg_make(PTXRT_ARG_UINT, PTXRT_BYTES, PyLong_AsUnsignedLongLong(number), NULL);
    if (PyErr_Occurred() && param_value(list, index, PTXRT_PARAM_KINDS) == PTXRT_KIND_FLOAT) {
        PyErr_Clear();
        *record = real_record(PyLong_AsDouble(number));
    }
    if (!PyErr_Occurred())
        return true;
    PyErr_Clear();
    return refuse("the integer does not fit in 64 bits");
}

static bool convert_integer(arguments *list, uint32_t index, PyObject *number) {
    int overflow;
    long long value = PyLong_AsLongLongAndOverflow(number, &overflow);
    list->records[index] = ptxrt_arg_make(PTXRT_ARG_INT, PTXRT_BYTES, (uint64_t)value, NULL);
    return !overflow || convert_large_integer(list, index, number);
}

/* Complex numbers travel as structs. */
COLD static bool convert_complex(arguments *list, uint32_t index, PyObject *number) {
    const char *type =
        ptxrt_signature_param_type_name(ptxrt_kernel_signature(list->kernel->handle), index);
    int64_t size = param_value(list, index, PTXRT_PARAM_SIZE);
    bool has_two_floats =
        param_value(list, index, PTXRT_PARAM_ELEMENT) == (size == 16 ? PTXRT_F64 : PTXRT_F32);
    bool may_be_complex = !type || has_two_floats || strstr(type, "omplex");
    if (!(param_value(list, index, PTXRT_PARAM_KINDS) & PTXRT_KIND_STRUCT) ||
        (size != 8 && size != 16) || !may_be_complex)
        return refuse("it is a complex number, but the parameter is not");
    held_argument *held = hold(list, index);
    if (!held)
        return false;
    double parts[2] = {PyComplex_RealAsDouble(number), PyComplex_ImagAsDouble(number)};
    for (int i = 0; i < 2; i++) {
        if (size == 16)
            held->parts.wide[i] = parts[i];
        else if (isinf(held->parts.narrow[i] = (float)parts[i]) && !isinf(parts[i]))
            return refuse("%R does not fit in two 32-bit floats", number);
    }
    list->records[index] = ptxrt_arg_make(PTXRT_ARG_STRUCT, size == 16 ? PTXRT_C128 : PTXRT_C64,
                                          (uint64_t)size, &held->parts);
    return true;
}

static bool convert(arguments *list, uint32_t index, PyObject *object);

/* A NumPy or ctypes scalar. One of the parameter's size keeps its type, which settles what a
 * parameter of unknown kind receives; any other is converted by its value. */
static bool convert_scalar(arguments *list, uint32_t index, const array *view) {
    ptxrt_type type = view->element.type;
    uint64_t bits = 0;
    if (view->size <= sizeof bits)
        memcpy(&bits, view->data, view->size);
    bool is_float = type == PTXRT_F16 || type == PTXRT_F32 || type == PTXRT_F64;
    if (view->is_address) {
        list->records[index] = ptxrt_arg_address(bits);
        return true;
    }
    if (is_float && param_value(list, index, PTXRT_PARAM_KINDS) != PTXRT_KIND_STRUCT &&
        (int64_t)view->size == param_value(list, index, PTXRT_PARAM_SIZE)) {
        list->records[index] = ptxrt_arg_scalar(type, bits);
        return true;
    }
    PyObject *number = PyObject_CallMethod(py_arrays, "unpack", "iy#", (int)type, view->data,
                                           (Py_ssize_t)view->size);
    bool ok = number && convert(list, index, number);
    Py_XDECREF(number);
    return ok;
}

/* Only a C++ type tells that a pointer is not to const. */
COLD static bool certainly_writes(const arguments *list, uint32_t index) {
    return param_value(list, index, PTXRT_PARAM_CONST) == 0 &&
           ptxrt_signature_param_type_name(ptxrt_kernel_signature(list->kernel->handle), index);
}

COLD static bool check_strings(const arguments *list, uint32_t index, element item) {
    return strings_fit(item,
                       (ptxrt_type)Py_MAX(param_value(list, index, PTXRT_PARAM_ELEMENT), 0)) ||
           refuse("it holds strings, but the kernel takes numbers. Convert them, with astype.");
}

static bool convert_pointer(arguments *list, uint32_t index, int32_t kind) {
    held_argument *held = &list->held[index];
    const array *view = &held->view;
    if (list->stream && list->stream->recorded)
        return refuse("a graph takes only Buffers: use Device.upload or Device.wrap first");
    if (!view->on_device) {
        list->records[index] = ptxrt_arg_make(view->read_only ? PTXRT_ARG_READ_ONLY : kind,
                                              full_type(view->element), view->size, view->data);
        return true;
    }
    if (view->read_only && certainly_writes(list, index))
        return refuse("the array is read-only, but the parameter does not point to const");
    held->buffer = array_wrap(view, list->kernel->device, list->stream);
    list->records[index] = ptxrt_arg_buffer(held->buffer);
    return held->buffer != NULL;
}

COLD static bool convert_output(arguments *list, uint32_t index, PyObject *marker) {
    held_argument *held = hold(list, index);
    PyObject *object = held ? PyObject_GetAttrString(marker, "_array") : NULL;
    bool ok = object &&
              (!Py_IS_TYPE(object, buffer_type) ||
               refuse("Output is for host arrays: pass the Buffer as it is")) &&
              array_open_host(object, list->kernel->device, true, &held->view) &&
              check_strings(list, index, held->view.element) &&
              convert_pointer(list, index, PTXRT_ARG_OUTPUT);
    Py_XDECREF(object);
    return ok;
}

/* Memory goes by value if it is a single value, or if no pointer is wanted. Where a single value
 * could go either way, DLPack tells an array of no dimensions from a scalar. */
static bool is_by_value(const array *view, int64_t kinds, PyObject *object) {
    if (view->on_device)
        return false;
    if (view->shape.rank > 0)
        return !(kinds & PTXRT_KIND_POINTER) && (kinds & PTXRT_KIND_STRUCT);
    if (view->is_address || view->read_only || !(kinds & PTXRT_KIND_POINTER))
        return true;
    return kinds != PTXRT_KIND_POINTER && !PyObject_HasAttrString(object, "__dlpack__");
}

COLD static bool convert_memory(arguments *list, uint32_t index, PyObject *object) {
    held_argument *held = hold(list, index);
    if (!held || !array_open(object, list->kernel->device, list->stream, &held->view))
        return false;
    const array *view = &held->view;
    int64_t kinds = param_value(list, index, PTXRT_PARAM_KINDS);
    if (!check_strings(list, index, view->element))
        return false;
    if (!is_by_value(view, kinds, object))
        return convert_pointer(list, index, PTXRT_ARG_ARRAY);
    bool is_number = view->shape.rank == 0 && view->element.type != PTXRT_BYTES;
    bool is_complex = view->element.type == PTXRT_C64 || view->element.type == PTXRT_C128;
    if (is_number && (!is_complex || kinds != PTXRT_KIND_STRUCT ||
                      (int64_t)view->size != param_value(list, index, PTXRT_PARAM_SIZE)))
        return convert_scalar(list, index, view);
    if (!array_is_packed(view))
        return refuse("an array that is passed by value must be contiguous, in C order");
    /* Several records together are the one struct. */
    ptxrt_type type = full_type(view->element);
    Py_ssize_t count = (Py_ssize_t)view->size / view->element.size;
    bool is_whole = (int64_t)view->size == param_value(list, index, PTXRT_PARAM_SIZE);
    if (view->element.record && count > 1 && is_whole &&
        !record_type_of(object, view->element.size, count, &type))
        return false;
    list->records[index] = ptxrt_arg_make(PTXRT_ARG_STRUCT, type, view->size, view->data);
    return true;
}

static bool convert(arguments *list, uint32_t index, PyObject *object) {
    ptxrt_arg *record = &list->records[index];
    if (Py_IS_TYPE(object, buffer_type)) {
        Buffer *buffer = (Buffer *)object;
        *record = ptxrt_arg_make(PTXRT_ARG_BUFFER, full_type(buffer->element), buffer->offset,
                                 buffer->handle);
        if (buffer->read_only && certainly_writes(list, index))
            return refuse("the buffer is read-only, but the parameter does not point to const");
        if (buffer->element.character_size && !check_strings(list, index, buffer->element))
            return false;
        return note_use(list->stream, object);
    }
    if (PyLong_CheckExact(object) || (!PyFloat_CheckExact(object) && PyLong_Check(object)))
        return convert_integer(list, index, object);
    if (PyFloat_Check(object)) {
        *record = real_record(PyFloat_AsDouble(object));
        return true;
    }
    if (object == Py_None) {
        *record = ptxrt_arg_null();
        return true;
    }
    if (Py_IS_TYPE(object, texture_type)) {
        Texture *texture = (Texture *)object;
        *record = ptxrt_arg_make(texture->kind, PTXRT_BYTES, 0, texture->handle);
        return note_use(list->stream, object);
    }
    if (PyComplex_Check(object))
        return convert_complex(list, index, object);
    if (Py_IS_TYPE(object, output_type))
        return convert_output(list, index, object);
    bool takes_struct = param_value(list, index, PTXRT_PARAM_KINDS) == PTXRT_KIND_STRUCT;
    return (takes_struct && read_plain_record(object, record)) ||
           convert_memory(list, index, object);
}

PyObject *argument_label(const arguments *list, uint32_t index) {
    const ptxrt_signature *signature = ptxrt_kernel_signature(list->kernel->handle);
    return PyObject_CallMethod(py_errors, "argument_label", "IN", index,
                               text_object(ptxrt_signature_param_name(signature, index)));
}

void blame_argument(const arguments *list, uint32_t index) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    const ptxrt_signature *signature = ptxrt_kernel_signature(list->kernel->handle);
    Py_XDECREF(PyObject_CallMethod(py_errors, "blame", "ONN", value,
                                   text_object(ptxrt_signature_declaration(signature)),
                                   argument_label(list, index)));
    PyErr_Restore(type, value, traceback);
}

bool arguments_open(arguments *list, Kernel *kernel, Stream *stream, PyObject *const *objects,
                    Py_ssize_t count) {
    list->kernel = kernel;
    list->stream = stream;
    list->count = (uint32_t)Py_MIN(count, INT32_MAX);
    list->held = NULL;
    list->pending = NULL;
    list->records = list->count <= sizeof list->few / sizeof *list->few
                        ? list->few
                        : PyMem_Calloc(list->count, sizeof *list->records);
    if (!list->records)
        return PyErr_NoMemory();
    for (uint32_t i = 0; i < list->count; i++) {
        if (!convert(list, i, objects[i])) {
            blame_argument(list, i);
            return false;
        }
    }
    return !list->held || host_arrays_prepare(list, objects);
}

/* Gives an array back to its library. Making the producer's stream wait also keeps its allocator
 * from reusing the memory too soon. If that stream is unknown, only waiting here is safe. */
static bool give_back(arguments *list, uint32_t index) {
    const held_argument *held = &list->held[index];
    Device *device = list->kernel->device;
    if (!held->buffer)
        return true;
    if (!held->view.producer) {
        if (wait_for_stream(device, list->stream))
            return true;
        device_retire(device, held->view.owner, held->view.size);
        return false;
    }
    for (uint32_t i = 0; i < index; i++)
        if (list->held[i].view.producer == held->view.producer)
            return true;
    return order_streams(device, held->view.producer, stream_number(list->stream));
}

COLD static bool release_held(arguments *list, bool launched) {
    bool ok = launched;
    for (uint32_t i = 0; i < list->count; i++) {
        held_argument *held = &list->held[i];
        if (ok)
            ok = give_back(list, i);
        else if (launched && held->view.on_device)
            device_retire(list->kernel->device, held->view.owner, held->view.size);
    }
    ok = ok && (!list->pending || host_arrays_finish(list));
    ptxrt_release(list->pending);
    for (uint32_t i = 0; i < list->count; i++) {
        ptxrt_release(list->held[i].buffer);
        PyMem_Free(list->held[i].packed);
        Py_XDECREF(list->held[i].view.owner);
    }
    PyMem_Free(list->held);
    return ok;
}

bool arguments_close(arguments *list, bool launched) {
    bool ok = list->held ? release_held(list, launched) : launched;
    if (list->records != list->few)
        PyMem_Free(list->records);
    return ok;
}
