/* ptxrt.Texture, copies of boxes, and tensor maps. Shapes are in NumPy's order, slowest first. */
#include "core.h"

static bool read_address_modes(PyObject *given, int32_t out[3], int rank) {
    static const char *const modes[] = {"clamp", "border", "wrap", "mirror", NULL};
    bool for_all = PyUnicode_Check(given);
    if (!for_all && (!PyTuple_Check(given) || PyTuple_Size(given) != rank))
        return refuse("address is one mode, or a tuple with one for each dimension");
    for (int i = 0; i < rank; i++) {
        const char *name;
        if (!PyArg_Parse(for_all ? given : PyTuple_GetItem(given, i), "s", &name) ||
            (out[rank - 1 - i] = find_choice("an address mode", name, modes)) < 0)
            return false;
    }
    return true;
}

static bool read_texture_shape(const shape *dimensions, ptxrt_texture_options *options) {
    uint32_t *fields[] = {&options->width, &options->height, &options->depth};
    if (dimensions->rank < 1 || dimensions->rank > 3)
        return refuse("a texture has 1 to 3 dimensions, not %d", dimensions->rank);
    for (int i = 0; i < dimensions->rank; i++) {
        Py_ssize_t extent = dimensions->extents[dimensions->rank - 1 - i];
        if (extent < 1 || extent > UINT32_MAX)
            return refuse("a texture's dimension cannot be %zd", extent);
        *fields[i] = (uint32_t)extent;
    }
    return true;
}

static bool read_linear_memory(PyObject *given, ptxrt_texture_options *options) {
    if (given == Py_None)
        return true;
    if (!Py_IS_TYPE(given, buffer_type) || ((Buffer *)given)->size != ((Buffer *)given)->root->size)
        return refuse("a texture reads a whole Buffer, not a slice or %R", Py_TYPE(given));
    options->buffer = ((Buffer *)given)->handle;
    return true;
}

static PyObject *texture_new(Device *device, ptxrt_texture *handle, int32_t kind,
                             const ptxrt_texture_options *options, Buffer *buffer) {
    Texture *self = handle_new(texture_type, handle, device);
    if (self) {
        self->kind = kind;
        self->options = *options;
        self->buffer = (Buffer *)Py_XNewRef((PyObject *)buffer);
    }
    return (PyObject *)self;
}

PyObject *device_texture(Device *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"shape",
                            "dtype",
                            "channels",
                            "buffer",
                            "pitch",
                            "address",
                            "linear_filter",
                            "normalized_coordinates",
                            "normalized_values",
                            "surface",
                            NULL};
    ptxrt_texture_options options = {.struct_size = sizeof options, .channels = 1};
    shape dimensions;
    element item;
    PyObject *dtype, *buffer = Py_None, *address = Py_None;
    int linear = 0, coordinates = 0, values = 0, surface = 0;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O&O|$O&OO&Opppp:texture", names,
                                     convert_shape, &dimensions, &dtype, convert_u32,
                                     &options.channels, &buffer, convert_u64, &options.pitch,
                                     &address, &linear, &coordinates, &values, &surface) ||
        !parse_dtype(dtype, &item, NULL) || !read_texture_shape(&dimensions, &options) ||
        !read_linear_memory(buffer, &options) ||
        (address != Py_None && !read_address_modes(address, options.address, dimensions.rank)))
        return NULL;
    if (address == Py_None && options.buffer && dimensions.rank == 1)
        options.address[0] = PTXRT_ADDRESS_BORDER;
    options.type = item.type;
    options.channels += !options.channels; /* 0 is the library's default */
    options.flags = (linear ? PTXRT_TEXTURE_LINEAR_FILTER : 0) |
                    (coordinates ? PTXRT_TEXTURE_NORMALIZED_COORDINATES : 0) |
                    (values ? PTXRT_TEXTURE_NORMALIZED_VALUES : 0) |
                    (surface ? PTXRT_TEXTURE_SURFACE : 0);
    ptxrt_texture *handle;
    bool ok;
    CALL(ok, ptxrt_texture_create(self->handle, &options, &handle, &error));
    return ok ? texture_new(self, handle, PTXRT_ARG_TEXTURE, &options,
                            options.buffer ? (Buffer *)buffer : NULL)
              : NULL;
}

/* The bytes that a box reaches in linear memory, or UINT64_MAX if that overflows. */
static uint64_t reach(const ptxrt_region *region, const uint64_t box[3]) {
    if (!box[0] || !box[1] || !box[2])
        return 0;
    uint64_t pitch = region->pitch ? region->pitch : box[0];
    uint64_t rows = region->rows ? region->rows : box[1], end;
    bool overflow =
        __builtin_add_overflow(region->z, box[2] - 1, &end) ||
        __builtin_mul_overflow(end, rows, &end) || __builtin_add_overflow(end, region->y, &end) ||
        __builtin_add_overflow(end, box[1] - 1, &end) || __builtin_mul_overflow(end, pitch, &end) ||
        __builtin_add_overflow(end, region->x, &end) || __builtin_add_overflow(end, box[0], &end);
    return overflow ? UINT64_MAX : end;
}

/* The library cannot know where a host array ends, so that is checked here. */
static bool read_host_region(Device *device, PyObject *memory, bool writable, const uint64_t box[3],
                             ptxrt_region *region, array *view) {
    if (!array_open_host(memory, device, writable, view))
        return false;
    if (!array_is_packed(view))
        return refuse("the array must be contiguous, in C order; a Region gives its rows' spacing");
    region->host = view->data;
    return reach(region, box) <= view->size ||
           refuse("the box reaches past the array's %llu bytes", (unsigned long long)view->size);
}

/* `fields` is from _records.region_fields. */
static bool read_region(Device *device, PyObject *fields, bool writable, const uint64_t box[3],
                        Stream *stream, ptxrt_region *region, array *view) {
    PyObject *memory;
    region->struct_size = sizeof *region;
    if (!PyArg_ParseTuple(fields, "OO&O&O&O&O&", &memory, convert_u64, &region->x, convert_u64,
                          &region->y, convert_u64, &region->z, convert_u64, &region->pitch,
                          convert_u64, &region->rows))
        return false;
    if (Py_IS_TYPE(memory, texture_type)) {
        region->texture = ((Texture *)memory)->handle;
        return true;
    }
    if (!Py_IS_TYPE(memory, buffer_type))
        return read_host_region(device, memory, writable, box, region, view);
    Buffer *buffer = (Buffer *)memory;
    region->buffer = buffer->handle;
    if (buffer->size != buffer->root->size || (writable && buffer->read_only))
        return refuse("a box is copied within a whole, writable Buffer: place it with a Region");
    return note_use(stream, buffer);
}

static bool copy_box(Device *device, PyObject *to, PyObject *from, const uint64_t box[3],
                     PyObject *given_stream) {
    ptxrt_region regions[2] = {{0}, {0}};
    array views[2] = {{0}, {0}};
    PyObject *ends[2] = {to, from}, *fields[2] = {NULL, NULL};
    Stream *stream;
    bool ok = as_stream(device, given_stream, &stream);
    for (int i = 0; ok && i < 2; i++) {
        fields[i] = PyObject_CallMethod(py_records, "region_fields", "(O)", ends[i]);
        ok = fields[i] &&
             read_region(device, fields[i], i == 0, box, stream, &regions[i], &views[i]);
    }
    /* The default stream would not follow another library's, and a texture's uses are not noted. */
    if (ok && (regions[0].host || regions[1].host))
        ok = wait_for(stream ? (Handle *)stream : (Handle *)device, NULL);
    if (ok)
        CALL(ok, ptxrt_copy_box(&regions[0], &regions[1], box[0], box[1], box[2],
                                stream_handle(stream), &error));
    device->queued++;
    for (int i = 0; i < 2; i++) {
        Py_XDECREF(views[i].owner);
        Py_XDECREF(fields[i]);
    }
    Py_XDECREF((PyObject *)stream);
    return ok;
}

PyObject *device_copy_box(Device *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"", "", "width", "height", "depth", "stream", NULL};
    PyObject *to, *from, *stream = NULL;
    uint64_t box[3] = {0, 1, 1};
    return none_if(PyArg_ParseTupleAndKeywords(args, keywords, "OOO&|O&O&$O:copy_box", names, &to,
                                               &from, convert_u64, &box[0], convert_u64, &box[1],
                                               convert_u64, &box[2], &stream) &&
                   copy_box(self, to, from, box, stream));
}

static shape shape_of_texels(const ptxrt_texture_options *options) {
    const uint32_t extents[] = {options->depth, options->height, options->width,
                                options->channels > 1 ? options->channels : 0};
    shape dimensions = {0};
    for (int i = 0; i < 4; i++)
        if (extents[i])
            dimensions.extents[dimensions.rank++] = extents[i];
    return dimensions;
}

/* Whether joining neighbouring dimensions of `fine` gives `coarse`, which has as many elements. */
static bool joins_into(const shape *fine, const shape *coarse) {
    Py_ssize_t wanted = 1, joined = 1;
    for (int i = 0, next = 0; i < coarse->rank; i++) {
        wanted *= coarse->extents[i];
        while (joined < wanted && next < fine->rank)
            joined *= fine->extents[next++];
        if (joined != wanted)
            return false;
    }
    return true;
}

static bool check_rows(const Texture *self, const shape *given) {
    shape own = shape_of_texels(&self->options);
    if (joins_into(&own, given) || joins_into(given, &own))
        return true;
    PyObject *shapes[] = {shape_object(&own), shape_object(given)};
    if (shapes[0] && shapes[1])
        (void)refuse(
            "the texture has the shape %R, but the array has %R; a shape ends with the width, "
            "and then any channels",
            shapes[0], shapes[1]);
    Py_XDECREF(shapes[0]);
    Py_XDECREF(shapes[1]);
    return false;
}

/* A whole texture's other side must have its element type, size and rows, or be mere bytes. */
static bool check_texels(Texture *self, PyObject *other, uint64_t size) {
    array view = {0};
    if (Py_IS_TYPE(other, buffer_type)) {
        view.element = ((Buffer *)other)->element;
        view.size = ((Buffer *)other)->size;
        view.shape = ((Buffer *)other)->shape;
    } else {
        bool ok = array_open_host(other, self->device, false, &view);
        Py_XDECREF(view.owner);
        if (!ok)
            return false;
    }
    ptxrt_type type = view.element.type;
    if ((type != self->options.type && type != PTXRT_BYTES) || view.size != size)
        return refuse("the texture has %llu bytes of %s, but the array has %llu of %s",
                      (unsigned long long)size, ptxrt_type_name(self->options.type),
                      (unsigned long long)view.size, ptxrt_type_name(type));
    return type == PTXRT_BYTES || check_rows(self, &view.shape);
}

static bool copy_whole(Texture *self, PyObject *other, PyObject *stream, bool upload) {
    const ptxrt_texture_options *options = &self->options;
    const uint64_t box[3] = {(uint64_t)options->width * options->channels *
                                 ptxrt_type_size(options->type),
                             Py_MAX(options->height, 1), Py_MAX(options->depth, 1)};
    PyObject *texture = (PyObject *)self;
    return check_texels(self, other, box[0] * box[1] * box[2]) &&
           copy_box(self->device, upload ? texture : other, upload ? other : texture, box, stream);
}

static PyObject *texture_upload(Texture *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"", "stream", NULL};
    PyObject *source, *stream = NULL;
    return none_if(
        PyArg_ParseTupleAndKeywords(args, keywords, "O|$O:upload", names, &source, &stream) &&
        copy_whole(self, source, stream, true));
}

static PyObject *empty_texels(const ptxrt_texture_options *options) {
    shape dimensions = shape_of_texels(options);
    PyObject *dtype =
        PyObject_CallMethod(py_arrays, "dtype_of", "Oii", Py_None, (int)options->type, 1);
    return dtype ? PyObject_CallMethod(py_arrays, "empty", "NN", shape_object(&dimensions), dtype)
                 : NULL;
}

static PyObject *texture_download(Texture *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"out", "stream", NULL};
    PyObject *given = Py_None, *stream = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|O$O:download", names, &given, &stream))
        return NULL;
    PyObject *out = given != Py_None ? Py_NewRef(given) : empty_texels(&self->options);
    if (out && !copy_whole(self, out, stream, false))
        Py_CLEAR(out);
    return out;
}

static PyObject *get_surface(PyObject *object, void *closure) {
    Texture *self = (Texture *)object;
    return texture_new(self->device, ptxrt_retain(self->handle), PTXRT_ARG_SURFACE, &self->options,
                       self->buffer);
}

static void texture_dealloc(PyObject *object) {
    Buffer *buffer = ((Texture *)object)->buffer;
    handle_dealloc(object);
    Py_XDECREF((PyObject *)buffer);
}

static PyMethodDef methods[] = {
    KEYWORD_METHOD("upload", texture_upload),
    KEYWORD_METHOD("download", texture_download),
    REDUCE_METHOD,
    {0},
};

static PyGetSetDef properties[] = {
    DEVICE_PROPERTY,
    NATIVE_PROPERTY,
    PROPERTY("surface", get_surface, NULL, 0),
    {0},
};

static PyType_Slot slots[] = {
    DOC_SLOT,
    {Py_tp_dealloc, texture_dealloc},
    {Py_tp_methods, methods},
    {Py_tp_getset, properties},
    {0},
};

PyType_Spec texture_spec = {"ptxrt.Texture", sizeof(Texture), 0, MADE_BY_METHODS, slots};

PyObject *buffer_tensor_map(Buffer *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"box", "swizzle", NULL};
    ptxrt_tensor_options options = {.struct_size = sizeof options, .offset = self->offset};
    shape box;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O&|$O&:tensor_map", names, convert_shape,
                                     &box, convert_u32, &options.swizzle))
        return NULL;
    int rank = self->shape.rank;
    if (rank > 5 || box.rank != rank)
        return none_if(refuse("a tensor map has 1 to 5 dimensions, and as many in its box; the "
                              "buffer has %d and the box %d",
                              rank, box.rank));
    options.rank = (uint32_t)rank;
    for (int i = 0; i < rank; i++) {
        options.shape[i] = (uint64_t)self->shape.extents[rank - 1 - i];
        options.box[i] = (uint32_t)Py_MIN(box.extents[rank - 1 - i], INT32_MAX);
    }
    char map[PTXRT_TENSOR_MAP_SIZE];
    bool ok;
    CALL(ok, ptxrt_tensor_map(self->handle, &options, map, &error));
    return ok ? PyBytes_FromStringAndSize(map, sizeof map) : NULL;
}
