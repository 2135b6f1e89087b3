/* ptxrt._core: what its files share. Functions that return a bool or a pointer set a Python
 * exception when they return false or NULL. */
#ifndef CORE_H
#define CORE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <ptxrt.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_RANK = 32 };

/* The driver's launch evicts ours from the caches, so ours is one short stretch of code. */
#define HOT __attribute__((flatten))
#define COLD __attribute__((cold, noinline))

/* ---- Objects --------------------------------------------------------------------------------- */

typedef struct Device Device;

/* How every object starts. */
#define HANDLE_HEAD(type)                                                                          \
    PyObject ob_base;                                                                              \
    type *handle;                                                                                  \
    Device *device /* NULL for a Code and a Device */

typedef struct Handle {
    HANDLE_HEAD(void);
} Handle;

struct Device {
    HANDLE_HEAD(ptxrt_device);
    int index; /* -1 for the CPU device */
    /* Owners of wrapped memory whose buffers are gone, but which queued work may still use. They
     * are dropped after the next wait: waiting in a finalizer would break a stream capture. */
    PyObject *retired;
    uint64_t retired_count, retired_size, dropped_size; /* running totals */
    uint64_t queued, finished; /* calls that queued work, and how many of them a wait has seen */
    const void *given_up;      /* what a wait left unfinished, until one sees it finish */
    bool has_foreign_streams;  /* it has wrapped one, which the default stream need not follow */
    bool has_guard;            /* the program asked for one, so Ctrl-C cancels */
    struct Buffer *shared;     /* the pinned and managed ones, not counted */
    Device *next;
};

typedef struct Stream {
    HANDLE_HEAD(ptxrt_stream);
    PyObject *owner; /* set for another library's stream */
    /* During a capture, the graph's lists of buffers and textures, and of kernels. Not counted. */
    PyObject *recorded, *recorded_kernels;
} Stream;

typedef struct element {
    ptxrt_type type; /* PTXRT_BYTES for records and strings */
    Py_ssize_t size;
    int character_size; /* for strings; else 0 */
    ptxrt_type record;  /* the defined type of records whose fields are known; else 0 */
} element;

/* What the library is told. */
static inline ptxrt_type full_type(element item) { return item.record ? item.record : item.type; }

typedef struct shape {
    int rank;
    Py_ssize_t extents[MAX_RANK];
} shape;

typedef struct Buffer {
    HANDLE_HEAD(ptxrt_buffer);
    uint64_t offset, size; /* in the handle's memory */
    struct Buffer *root;   /* what this is a view of, or itself; counted only for a view */
    PyObject *dtype;
    element element;
    int32_t memory;
    bool read_only;
    PyObject *export_error; /* why the buffer protocol last failed to wait; see export.c */
    /* In the root: */
    bool is_variable;
    PyObject *owner;        /* of wrapped memory */
    Stream *foreign_stream; /* the last that used it; the default stream does not wait for those */
    char *host;             /* if it is in the device's list of shared ones */
    struct Buffer *next_shared, **shared_link;
    shape shape;
} Buffer;

typedef struct Texture {
    HANDLE_HEAD(ptxrt_texture);
    int32_t kind; /* PTXRT_ARG_TEXTURE or PTXRT_ARG_SURFACE */
    ptxrt_texture_options options;
    Buffer *buffer;
} Texture;

typedef struct Kernel {
    HANDLE_HEAD(ptxrt_kernel);
    PyObject *(*vectorcall)(PyObject *, PyObject *const *, size_t, PyObject *);
} Kernel;

extern PyTypeObject *code_type, *device_type, *module_type, *kernel_type, *buffer_type,
    *texture_type, *stream_type, *event_type, *graph_type, *output_type;
extern PyType_Spec code_spec, device_spec, module_spec, kernel_spec, buffer_spec, texture_spec,
    stream_spec, event_spec, graph_spec;

static inline Device *device_of(Handle *self) {
    return Py_IS_TYPE((PyObject *)self, device_type) ? (Device *)self : self->device;
}

#define SEALED (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE)
#define MADE_BY_METHODS (SEALED | Py_TPFLAGS_DISALLOW_INSTANTIATION)

/* Rows of method and property tables. docstrings.c fills in the documentation. */
#define DOC_SLOT                                                                                   \
    { Py_tp_doc, NULL }
#define AS_METHOD(function) ((PyCFunction)(void (*)(void))(function))
#define METHOD(name, function, flags)                                                              \
    { name, AS_METHOD(function), flags, NULL }
#define KEYWORD_METHOD(name, function) METHOD(name, function, METH_VARARGS | METH_KEYWORDS)
#define REDUCE_METHOD METHOD("__reduce__", handle_reduce, METH_NOARGS)
#define PROPERTY(name, get, set, key)                                                              \
    { name, get, set, NULL, (void *)(intptr_t)(key) }
#define PROPERTY_KEY(closure) ((int32_t)(intptr_t)(closure))
#define DEVICE_PROPERTY PROPERTY("device", handle_get_device, NULL, 0)
#define NATIVE_PROPERTY PROPERTY("native", handle_get_native, NULL, 0)

/* ---- core.c ---------------------------------------------------------------------------------- */

/* The package's Python modules of these names. */
extern PyObject *py_arrays, *py_declared, *py_errors, *py_layouts, *py_records;

/* Raises the error, and releases it. Returns NULL. */
COLD PyObject *raise_error(ptxrt_error *error);
/* Raises InvalidError, formatted as by PyErr_Format. Returns false. */
COLD bool refuse(const char *format, ...);

/* Runs a library call, whose last argument is `&error`, without the GIL. Sets the bool `ok`. */
#define CALL(ok, call)                                                                             \
    do {                                                                                           \
        ptxrt_error *error = NULL;                                                                 \
        PyThreadState *thread = PyEval_SaveThread();                                               \
        (ok) = (call) == PTXRT_OK;                                                                 \
        PyEval_RestoreThread(thread);                                                              \
        if (!(ok))                                                                                 \
            raise_error(error);                                                                    \
    } while (0)

static inline PyObject *none_if(bool ok) { return ok ? Py_NewRef(Py_None) : NULL; }

/* A zeroed object that takes over `handle`, and releases it on failure. */
void *handle_new(PyTypeObject *type, void *handle, Device *device);
void handle_dealloc(PyObject *object);
PyObject *handle_reduce(PyObject *self, PyObject *unused);
PyObject *handle_get_device(PyObject *self, void *closure);
PyObject *handle_get_native(PyObject *self, void *closure);

/* Text from a file, which need not be UTF-8; None for NULL. */
PyObject *text_object(const char *text);
/* The other way, as an "O&" converter that makes bytes. */
int convert_text(PyObject *object, void *out_bytes);
/* None for -1. */
PyObject *known_number(int64_t value);

/* "O&" converters that refuse what does not fit. */
int convert_u32(PyObject *object, void *out);
int convert_u64(PyObject *object, void *out);
int convert_shape(PyObject *object, void *out);
/* The place of `name` in a NULL-terminated list of what `what` may be, or -1. */
int find_choice(const char *what, const char *name, const char *const *choices);

/* ---- docstrings.c ---------------------------------------------------------------------------- */

void document_functions(const char *owner, PyMethodDef *function);
void document_type(PyType_Spec *spec);

/* ---- code.c and module.c --------------------------------------------------------------------- */

PyObject *signature_object(const ptxrt_signature *signature);
PyObject *signature_list(const ptxrt_signature *const *signatures, uint32_t count);
PyObject *variable_list(const ptxrt_variable *const *variables, uint32_t count);
/* A Code for a path, bytes or a Code. */
Handle *as_code(PyObject *source);

PyObject *code_headers(Handle *self, PyObject *args, PyObject *keywords);
PyObject *device_load(Device *self, PyObject *sources, PyObject *keywords);
PyObject *core_compile(PyObject *module, PyObject *args, PyObject *keywords);

/* ---- layouts.c ------------------------------------------------------------------------------- */

bool prepare_layouts(void);
PyObject *core_define_type(PyObject *module, PyObject *args);
/* The type of `count` of the object's elements, which have `size` bytes; PTXRT_BYTES unless they
 * are records. */
bool record_type_of(PyObject *object, Py_ssize_t size, Py_ssize_t count, ptxrt_type *out);
/* The short way to pass one record, or bytes, by value. If false, nothing is raised: the long way
 * takes the object, or says why not. */
bool read_plain_record(PyObject *object, ptxrt_arg *out);

PyObject *kernel_dtype(Kernel *self, PyObject *which);
/* The dtype and the shape that a variable is declared with, as a tuple. The name must be one that
 * the module has resolved. */
PyObject *variable_form(ptxrt_module *module, const char *name);

/* ---- wait.c, device.c, stream.c and graph.c -------------------------------------------------- */

/* How long a wait may be deaf to Ctrl-C, where that stops a kernel. */
enum { SHORT_SLICE_MS = 2 };

/* These waits end on Ctrl-C. `timeout` is seconds, or NULL or None for no limit. */
bool wait_for(Handle *waitable, PyObject *timeout);
/* Waits for a launch, whose results then are in its host arrays. */
bool wait_for_results(Device *device, ptxrt_pending *pending);
/* Waits for a stream; for the default stream, and all that it follows, if it is NULL. */
bool wait_for_stream(Device *device, Stream *stream);
/* The methods `wait` and `done` of a Device, a Stream and an Event. */
PyObject *handle_wait(Handle *self, PyObject *args, PyObject *keywords);
PyObject *handle_done(Handle *self, PyObject *unused);

/* Keeps the owner of wrapped memory until queued work is done with it. */
void device_retire(Device *device, PyObject *owner, uint64_t size);
/* Drops what had been retired when retired_count and retired_size had these values. */
void device_drop_retired(Device *device, uint64_t count, uint64_t size);
/* Drops what has been retired if the device is idle. Never waits. */
bool device_poll_retired(Device *device);
/* Waits if much has been retired. Called before wrapping more memory. */
bool device_bound_retired(Device *device);

/* Takes None, a Stream or another library's stream. Gives a reference, or NULL for the default. */
bool as_stream(Device *device, PyObject *object, Stream **out);
static inline ptxrt_stream *stream_handle(Stream *stream) { return stream ? stream->handle : NULL; }
/* The CUstream as the array protocols spell it: 1 is the default stream. */
uint64_t stream_number(Stream *stream);
/* Makes later work on one such stream wait for what is queued on the other. */
bool order_streams(Device *device, uint64_t later, uint64_t earlier);

/* Call for each Buffer and Texture that work on the stream uses. */
COLD bool note_unusual_use(Stream *stream, PyObject *object);
static inline bool note_use(Stream *stream, void *object) {
    return !stream || !(stream->owner || stream->recorded) || note_unusual_use(stream, object);
}

PyObject *device_stream(Device *self, PyObject *args, PyObject *keywords);
COLD PyObject *device_wrap_stream(Device *self, PyObject *foreign);
PyObject *device_event(Device *self, PyObject *unused);
PyObject *stream_capture(Stream *self, PyObject *unused);

/* ---- array.c: other libraries' arrays -------------------------------------------------------- */

typedef struct array {
    PyObject *owner; /* keeps the memory alive and in place */
    char *data;
    uint64_t size; /* of the elements, were they packed */
    element element;
    bool read_only, on_device;
    bool is_address;   /* ctypes.c_void_p */
    uint64_t producer; /* on the device: the stream that its library is using, or 0 if unknown */
    shape shape;
    Py_ssize_t strides[MAX_RANK];
} array;

/* Describes anything with the buffer protocol, DLPack or __cuda_array_interface__, for use on
 * `stream`. Drop `owner` afterwards, on failure too. */
bool array_open(PyObject *object, Device *device, Stream *stream, array *out);
/* The same, but it must be host memory. */
bool array_open_host(PyObject *object, Device *device, bool writable, array *out);
bool array_is_packed(const array *view);
/* Sets `strides` for C order. */
void packed_strides(const shape *dimensions, Py_ssize_t item_size, Py_ssize_t *strides);

/* Copy a host array of any layout, in C order. Both can be interrupted. */
bool array_upload(const array *view, Device *device, ptxrt_buffer *buffer, uint64_t offset,
                  Stream *stream);
bool array_download(const array *view, Device *device, ptxrt_buffer *buffer, uint64_t offset,
                    Stream *stream);
/* Whether an upload must first wait for its stream: it is large, or the array lies in a pinned or
 * managed Buffer, which queued work may be writing. */
bool array_upload_waits(const array *view, const Device *device);
/* The addresses of the first byte of an array, and of the one past its last. */
void array_span(const array *view, uintptr_t span[2]);
bool array_reaches(const array *view, uintptr_t start, uintptr_t end);
/* Copies to or from packed memory. Needs no GIL. */
void array_copy_packed(const array *view, char *packed, bool gather);
/* A buffer over the array's own memory, ordered after its producer's work. */
ptxrt_buffer *array_wrap(const array *view, Device *device, Stream *stream);

/* False if the elements are strings, and their characters are not numbers of that type. */
bool strings_fit(element item, ptxrt_type numbers);
/* Reads any spelling of an element type. `out_dtype` gets the form that Buffer.dtype shows. */
bool parse_dtype(PyObject *dtype, element *out, PyObject **out_dtype);

/* ---- buffer.c, allocate.c, export.c and dlpack.c --------------------------------------------- */

/* Takes over `handle`. */
Buffer *buffer_new(Device *device, ptxrt_buffer *handle, int32_t memory, element item,
                   PyObject *dtype, const shape *dimensions);
/* The bytes in an array of that shape, or -1 with an exception. */
Py_ssize_t shape_size(const shape *dimensions, Py_ssize_t item_size);
PyObject *shape_object(const shape *dimensions);
/* Fails if the buffer or its variable certainly holds something else. */
bool buffer_expect(ptxrt_buffer *handle, element item);
/* Queues a copy between buffers of the same type and size. */
bool buffer_copy(Buffer *to, Buffer *from, Stream *stream);
/* Waits for the foreign stream that last used the buffer, unless it is `stream`. */
bool buffer_wait_foreign(Buffer *self, Stream *stream);

PyObject *device_empty(Device *self, PyObject *args, PyObject *keywords);
PyObject *device_zeros(Device *self, PyObject *args, PyObject *keywords);
PyObject *device_upload(Device *self, PyObject *args, PyObject *keywords);
PyObject *device_wrap(Device *self, PyObject *args, PyObject *keywords);
PyObject *device_wrap_address(Device *self, PyObject *args, PyObject *keywords);

int buffer_export(PyObject *object, Py_buffer *view, int flags);
void buffer_release_export(PyObject *object, Py_buffer *view);
PyObject *buffer_array(Buffer *self, PyObject *args, PyObject *keywords);
PyObject *buffer_cuda_array_interface(PyObject *object, void *closure);
PyObject *buffer_dlpack(Buffer *self, PyObject *args, PyObject *keywords);
PyObject *buffer_dlpack_device(Buffer *self, PyObject *unused);
/* Makes later work on a stream_number wait for ptxrt's work on the buffer. */
bool buffer_hand_over(Buffer *self, uint64_t consumer);
/* Describes the tensor in a capsule, without consuming it. */
bool dlpack_read(PyObject *capsule, array *out);

/* ---- texture.c ------------------------------------------------------------------------------- */

PyObject *device_texture(Device *self, PyObject *args, PyObject *keywords);
PyObject *device_copy_box(Device *self, PyObject *args, PyObject *keywords);
PyObject *buffer_tensor_map(Buffer *self, PyObject *args, PyObject *keywords);

/* ---- arguments.c, kernel.c and split.c ------------------------------------------------------- */

/* The arguments of one launch. Only numbers, structs, buffers and textures cost no allocation. */
typedef struct arguments {
    Kernel *kernel;
    Stream *stream;
    uint32_t count;
    ptxrt_arg *records;
    struct held_argument *held; /* NULL, or one for each record */
    ptxrt_pending *pending;     /* set by a launch whose host arrays await its results */
    ptxrt_arg few[32];
} arguments;

/* Converts by the kernel's signature. Always follow it with arguments_close. */
bool arguments_open(arguments *list, Kernel *kernel, Stream *stream, PyObject *const *objects,
                    Py_ssize_t count);
/* After a launch, copies host arrays back and makes other libraries wait. Returns `launched`,
 * unless that fails. */
bool arguments_close(arguments *list, bool launched);

/* Like ptxrt_launch_start, but Ctrl-C stops it. */
COLD bool launch_split(const ptxrt_launch_options *options, arguments *list);

/* Takes over `handle`. */
PyObject *kernel_new(Device *device, ptxrt_kernel *handle);
bool intern_launch_keywords(void);

#endif
