/* DLPack, both ways: version 1, and the unversioned form that came before it. */
#include "core.h"

enum { DL_CPU = 1, DL_CUDA = 2, DL_CUDA_MANAGED = 13 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BFLOAT = 4, DL_COMPLEX = 5, DL_BOOL = 6 };
enum { DL_READ_ONLY = 1, DL_IS_COPY = 2 };

typedef struct dl_tensor {
    void *data;
    int32_t device_type, device_id, rank;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides; /* in elements */
    uint64_t offset;
} dl_tensor;

typedef struct dl_unversioned {
    dl_tensor tensor;
    void *context;
    void (*deleter)(struct dl_unversioned *self);
} dl_unversioned;

typedef struct dl_versioned {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct dl_versioned *self);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned;

static const char UNVERSIONED[] = "dltensor", VERSIONED[] = "dltensor_versioned";

static const uint8_t CODES[PTXRT_BOOL + 1] = {
    [PTXRT_BYTES] = DL_UINT, [PTXRT_I8] = DL_INT,      [PTXRT_U8] = DL_UINT,
    [PTXRT_I16] = DL_INT,    [PTXRT_U16] = DL_UINT,    [PTXRT_I32] = DL_INT,
    [PTXRT_U32] = DL_UINT,   [PTXRT_I64] = DL_INT,     [PTXRT_U64] = DL_UINT,
    [PTXRT_F16] = DL_FLOAT,  [PTXRT_BF16] = DL_BFLOAT, [PTXRT_F32] = DL_FLOAT,
    [PTXRT_F64] = DL_FLOAT,  [PTXRT_C64] = DL_COMPLEX, [PTXRT_C128] = DL_COMPLEX,
    [PTXRT_BOOL] = DL_BOOL,
};

static bool read_tensor(const dl_tensor *tensor, array *out) {
    if (tensor->rank < 0 || tensor->rank > MAX_RANK)
        return refuse("an array has at most %d dimensions", MAX_RANK);
    int bits = tensor->bits * tensor->lanes;
    if (bits == 0 || bits % 8 != 0)
        return refuse("the array's elements have %d bits: view it as bytes first", bits);
    out->element = (element){.type = PTXRT_BYTES, .size = bits / 8};
    for (ptxrt_type type = PTXRT_I8; type <= PTXRT_BOOL && tensor->lanes == 1; type++)
        if (CODES[type] == tensor->code && ptxrt_type_size(type) * 8 == tensor->bits)
            out->element.type = type;
    out->data = (char *)((uintptr_t)tensor->data + tensor->offset);
    out->on_device = tensor->device_type == DL_CUDA || tensor->device_type == DL_CUDA_MANAGED;
    out->shape.rank = tensor->rank;
    for (int i = 0; i < tensor->rank; i++)
        out->shape.extents[i] = tensor->shape[i];
    packed_strides(&out->shape, out->element.size, out->strides);
    for (int i = 0; tensor->strides && i < tensor->rank; i++)
        out->strides[i] = tensor->strides[i] * out->element.size;
    return true;
}

/* A capsule that nobody consumes calls the deleter when it dies, so it serves as the owner. */
bool dlpack_read(PyObject *capsule, array *out) {
    if (PyCapsule_IsValid(capsule, UNVERSIONED))
        return read_tensor(PyCapsule_GetPointer(capsule, UNVERSIONED), out);
    if (!PyCapsule_IsValid(capsule, VERSIONED))
        return refuse("__dlpack__ gave %R, which is not an unused DLPack capsule", capsule);
    const dl_versioned *managed = PyCapsule_GetPointer(capsule, VERSIONED);
    if (managed->major != 1)
        return refuse("the array speaks DLPack %u, and ptxrt speaks 1", managed->major);
    /* What a kernel wrote to a copy would be lost. */
    out->read_only = managed->flags & (DL_READ_ONLY | DL_IS_COPY);
    return read_tensor(&managed->tensor, out);
}

typedef struct loan {
    union {
        dl_unversioned unversioned;
        dl_versioned versioned;
    };
    PyObject *buffer;
    int64_t shape[MAX_RANK], strides[MAX_RANK];
} loan;

/* Consumers call this on any thread, and may do so after Python has ended. */
static void end_loan(loan *lent) {
    if (Py_IsInitialized()) {
        PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF(lent->buffer);
        PyGILState_Release(state);
    }
    free(lent);
}

static void delete_unversioned(dl_unversioned *self) { end_loan(self->context); }
static void delete_versioned(dl_versioned *self) { end_loan(self->context); }

/* A consumer renames the capsule, and calls the deleter itself. */
static void destroy_capsule(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, UNVERSIONED) || PyCapsule_IsValid(capsule, VERSIONED))
        end_loan(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)));
}

static bool is_host_memory(const Buffer *self) {
    return self->device->index < 0 || self->memory == PTXRT_MEMORY_PINNED;
}

PyObject *buffer_dlpack_device(Buffer *self, PyObject *unused) {
    return is_host_memory(self) ? Py_BuildValue("ii", DL_CPU, 0)
                                : Py_BuildValue("ii", DL_CUDA, self->device->index);
}

static PyObject *make_capsule(Buffer *self, bool versioned, bool is_copy) {
    loan *lent = calloc(1, sizeof *lent);
    if (!lent)
        return PyErr_NoMemory();
    bool host = is_host_memory(self);
    uintptr_t start =
        host ? (uintptr_t)ptxrt_buffer_host(self->handle) : ptxrt_buffer_address(self->handle);
    dl_tensor tensor = {.data = self->size ? (void *)(start + self->offset) : NULL,
                        .device_type = host ? DL_CPU : DL_CUDA,
                        .device_id = host ? 0 : self->device->index,
                        .rank = self->shape.rank,
                        .code = CODES[self->element.type],
                        .bits = (uint8_t)(self->element.size * 8),
                        .lanes = 1,
                        .shape = lent->shape,
                        .strides = lent->strides};
    Py_ssize_t strides[MAX_RANK];
    packed_strides(&self->shape, 1, strides);
    for (int i = 0; i < tensor.rank; i++) {
        lent->shape[i] = self->shape.extents[i];
        lent->strides[i] = strides[i];
    }
    uint64_t flags = (self->read_only ? DL_READ_ONLY : 0) | (is_copy ? DL_IS_COPY : 0);
    if (versioned)
        lent->versioned = (dl_versioned){1, 0, lent, delete_versioned, flags, tensor};
    else
        lent->unversioned = (dl_unversioned){tensor, lent, delete_unversioned};
    lent->buffer = Py_NewRef((PyObject *)self);
    PyObject *capsule = PyCapsule_New(lent, versioned ? VERSIONED : UNVERSIONED, destroy_capsule);
    if (!capsule)
        end_loan(lent);
    return capsule;
}

static bool check_lendable(Buffer *self, bool versioned) {
    const char *reason = NULL;
    if (self->element.type == PTXRT_BYTES && self->element.size != 1)
        reason = "DLPack has no records: download the buffer instead";
    else if (self->read_only && !versioned)
        reason = "the buffer is read-only, which DLPack before 1.0 cannot say";
    if (reason)
        PyErr_SetString(PyExc_BufferError, reason);
    return !reason;
}

/* Orders the consumer's stream: None is the default stream, and -1 asks for no ordering. */
static bool hand_over(Buffer *self, PyObject *stream) {
    if (is_host_memory(self))
        return buffer_wait_foreign(self, NULL) && wait_for((Handle *)self->device, NULL);
    long long number = stream == Py_None ? 0 : PyLong_AsLongLong(stream);
    if (number == -1)
        return !PyErr_Occurred();
    if (number < 0)
        return refuse("%R is not a stream", stream);
    return buffer_hand_over(self, number ? (uint64_t)number : stream_number(NULL));
}

PyObject *buffer_dlpack(Buffer *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"stream", "max_version", "dl_device", "copy", NULL};
    PyObject *stream = Py_None, *version = Py_None, *device = Py_None, *copy = Py_None;
    int major = 0, minor;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|$OOOO:__dlpack__", names, &stream, &version,
                                     &device, &copy) ||
        (version != Py_None && !PyArg_Parse(version, "(ii)", &major, &minor)))
        return NULL;
    /* A copy is made on the default stream. */
    if ((device != Py_None || copy != Py_None) && self->root->foreign_stream &&
        !buffer_hand_over(self, stream_number(NULL)))
        return NULL;
    PyObject *result = PyObject_CallMethod(py_arrays, "to_lend", "OOO", self, device, copy);
    if (!result)
        return NULL;
    Buffer *lent = (Buffer *)result;
    PyObject *capsule = check_lendable(lent, major >= 1) && hand_over(lent, stream)
                            ? make_capsule(lent, major >= 1, lent != self)
                            : NULL;
    Py_DECREF(result);
    return capsule;
}
