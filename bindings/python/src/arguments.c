/* Python objects as a kernel's arguments. The library checks the records that result. */
#include "core.h"

/* What an argument needs until the launch is over. */
typedef struct held_argument {
    array view;
    ptxrt_buffer *buffer; /* over a device array, or the copy of a host array */
    bool staged;          /* a host array, passed through that copy */
    bool written;         /* the kernel may change it */
    bool watched;         /* the kernel may change it, but the host array cannot take the result */
    union {
        float narrow[2];
        double wide[2];
    } parts; /* of a complex number */
} held_argument;

static int64_t param_value(const arguments *list, uint32_t index, int32_t key) {
    return ptxrt_signature_param_get(ptxrt_kernel_signature(list->kernel->handle), index, key);
}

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
    if (!(param_value(list, index, PTXRT_PARAM_KINDS) & PTXRT_KIND_STRUCT) ||
        (size != 8 && size != 16) ||
        (type && !strstr(type, "omplex") && !strstr(type, "float2") && !strstr(type, "double2")))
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
    list->records[index] = ptxrt_arg_struct(&held->parts, (uint64_t)size);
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

/* The addresses of the first byte of an array, and of the one past its last. */
static void find_span(const array *view, uintptr_t span[2]) {
    span[0] = (uintptr_t)view->data;
    span[1] = span[0] + (uintptr_t)view->element.size;
    for (int i = 0; i < view->shape.rank; i++)
        span[view->strides[i] > 0] += (uintptr_t)(view->strides[i] * (view->shape.extents[i] - 1));
}

static bool is_same_view(const array *a, const array *b) {
    size_t bytes = (size_t)a->shape.rank * sizeof(Py_ssize_t);
    return a->data == b->data && a->size == b->size && a->element.type == b->element.type &&
           a->shape.rank == b->shape.rank &&
           memcmp(a->shape.extents, b->shape.extents, bytes) == 0 &&
           memcmp(a->strides, b->strides, bytes) == 0;
}

/* Whether two host arrays have an element in common; -1 on failure. */
static int overlap(const array *a, const array *b) {
    uintptr_t first[2], second[2];
    find_span(a, first);
    find_span(b, second);
    if (!a->size || !b->size || first[1] <= second[0] || second[1] <= first[0])
        return 0;
    if (array_is_packed(a) && array_is_packed(b))
        return 1;
    PyObject *answer = PyObject_CallMethod(py_arrays, "share_memory", "OO", a->owner, b->owner);
    int shared = answer ? answer == Py_True : -1;
    Py_XDECREF(answer);
    return shared;
}

/* Copies a host array to the device. One that is passed twice is copied once, as if in place. */
static bool stage(arguments *list, uint32_t index) {
    held_argument *held = &list->held[index];
    for (uint32_t i = 0; i < index; i++) {
        held_argument *other = &list->held[i];
        if (!other->staged)
            continue;
        if (is_same_view(&held->view, &other->view)) {
            if (!held->buffer)
                held->buffer = ptxrt_retain(other->buffer);
            if (held->written || other->written)
                held->watched = other->watched = false;
            continue;
        }
        int shared = held->written || other->written ? overlap(&held->view, &other->view) : 0;
        if (shared)
            return shared > 0 && refuse("it overlaps argument %u, so copying both back could undo "
                                        "the kernel's work. Pass slices of one Buffer instead.",
                                        i);
    }
    if (held->buffer) {
        held->staged = true;
        return true;
    }
    Device *device = list->kernel->device;
    CALL(held->staged,
         ptxrt_buffer_create(device->handle, PTXRT_MEMORY_DEVICE, held->view.element.type,
                             held->view.size, &held->buffer, &error));
    return held->staged && array_upload(&held->view, device, held->buffer, 0, list->stream);
}

/* Only a mangled name tells that a pointer is not to const. */
COLD static bool certainly_writes(const arguments *list, uint32_t index) {
    return param_value(list, index, PTXRT_PARAM_CONST) == 0 &&
           ptxrt_signature_param_type_name(ptxrt_kernel_signature(list->kernel->handle), index);
}

COLD static bool check_strings(const arguments *list, uint32_t index, element item) {
    return strings_fit(item,
                       (ptxrt_type)Py_MAX(param_value(list, index, PTXRT_PARAM_ELEMENT), 0)) ||
           refuse("it holds strings, but the kernel takes numbers. Convert them, with astype.");
}

static bool convert_pointer(arguments *list, uint32_t index) {
    held_argument *held = &list->held[index];
    if (list->stream && list->stream->recorded)
        return refuse("a graph takes only Buffers: use Device.upload or Device.wrap first");
    bool may_write = param_value(list, index, PTXRT_PARAM_CONST) != 1;
    held->written = may_write && !held->view.read_only;
    held->watched = may_write && held->view.read_only;
    if (!held->view.on_device) {
        if (!stage(list, index))
            return false;
    } else if (held->view.read_only && certainly_writes(list, index)) {
        return refuse("the array is read-only, but the parameter does not point to const");
    } else if (!(held->buffer = array_wrap(&held->view, list->kernel->device, list->stream))) {
        return false;
    }
    list->records[index] = ptxrt_arg_buffer(held->buffer);
    return true;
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
        return convert_pointer(list, index);
    bool is_number = view->shape.rank == 0 && view->element.type != PTXRT_BYTES;
    bool is_complex = view->element.type == PTXRT_C64 || view->element.type == PTXRT_C128;
    if (is_number && (!is_complex || kinds != PTXRT_KIND_STRUCT ||
                      (int64_t)view->size != param_value(list, index, PTXRT_PARAM_SIZE)))
        return convert_scalar(list, index, view);
    if (!array_is_packed(view))
        return refuse("an array that is passed by value must be contiguous, in C order");
    list->records[index] =
        ptxrt_arg_make(PTXRT_ARG_STRUCT, view->element.type, view->size, view->data);
    return true;
}

static bool convert(arguments *list, uint32_t index, PyObject *object) {
    ptxrt_arg *record = &list->records[index];
    if (Py_IS_TYPE(object, buffer_type)) {
        Buffer *buffer = (Buffer *)object;
        *record = ptxrt_arg_buffer_at(buffer->handle, buffer->offset);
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
    return convert_memory(list, index, object);
}

/* Puts the kernel and the argument's number in front of the exception's message. */
COLD static void blame(const arguments *list, uint32_t index) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    const ptxrt_signature *signature = ptxrt_kernel_signature(list->kernel->handle);
    Py_XDECREF(PyObject_CallMethod(py_errors, "blame", "ONI", value,
                                   text_object(ptxrt_signature_declaration(signature)), index));
    PyErr_Restore(type, value, traceback);
}

/* Copying a host array back would undo what the kernel wrote there through a pinned Buffer. */
COLD static bool check_apart_from_buffers(const arguments *list, PyObject *const *objects) {
    for (uint32_t b = 0; b < list->count; b++) {
        const Buffer *buffer = (Buffer *)objects[b];
        char *host = Py_IS_TYPE(objects[b], buffer_type) ? ptxrt_buffer_host(buffer->handle) : NULL;
        if (!host || !buffer->size || param_value(list, b, PTXRT_PARAM_CONST) == 1)
            continue;
        uintptr_t start = (uintptr_t)host + buffer->offset, span[2];
        for (uint32_t i = 0; i < list->count; i++) {
            const held_argument *held = &list->held[i];
            if (!held->staged || !held->view.size || !(held->written || held->watched))
                continue;
            find_span(&held->view, span);
            if (span[0] < start + buffer->size && start < span[1]) {
                refuse("it overlaps argument %u, so copying it back could undo the kernel's work. "
                       "Pass the Buffer for both.",
                       b);
                blame(list, i);
                return false;
            }
        }
    }
    return true;
}

bool arguments_open(arguments *list, Kernel *kernel, Stream *stream, PyObject *const *objects,
                    Py_ssize_t count) {
    list->kernel = kernel;
    list->stream = stream;
    list->count = (uint32_t)Py_MIN(count, INT32_MAX);
    list->held = NULL;
    list->records = list->count <= sizeof list->few / sizeof *list->few
                        ? list->few
                        : PyMem_Calloc(list->count, sizeof *list->records);
    if (!list->records)
        return PyErr_NoMemory();
    for (uint32_t i = 0; i < list->count; i++) {
        if (!convert(list, i, objects[i])) {
            blame(list, i);
            return false;
        }
    }
    return !list->held || check_apart_from_buffers(list, objects);
}

/* Gives an array back to its library. Making the producer's stream wait also keeps its allocator
 * from reusing the memory too soon. If that stream is unknown, only waiting here is safe. */
static bool give_back(arguments *list, uint32_t index) {
    const held_argument *held = &list->held[index];
    Device *device = list->kernel->device;
    if (held->staged && held->watched) {
        if (array_check_unchanged(&held->view, device, held->buffer, list->stream))
            return true;
        blame(list, index);
        return false;
    }
    if (held->staged)
        return held->written ? array_download(&held->view, device, held->buffer, 0, list->stream)
                             : true;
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
        ptxrt_release(held->buffer);
        Py_XDECREF(held->view.owner);
    }
    PyMem_Free(list->held);
    return ok;
}

bool arguments_close(arguments *list, bool launched) {
    if (list->records != list->few)
        PyMem_Free(list->records);
    return list->held ? release_held(list, launched) : launched;
}
