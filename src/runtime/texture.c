/* Textures and tensor maps: views of memory that the GPU's own units read. */
#include "base/memory.h"
#include "base/options.h"
#include "base/types.h"
#include "runtime/visit.h"

#include <inttypes.h>

static void destroy_texture(void *handle) {
    ptxrt_texture *texture = handle;
    prt_device *base = texture->device->base;
    if (texture->base && !prt_device_is_inherited(texture->device))
        base->backend->texture_destroy(base, texture->base);
    ptxrt_release(texture->build);
    ptxrt_release(texture->options.buffer);
    ptxrt_release(texture->device);
    prt_free(texture);
}

const prt_class prt_texture_class = {"texture", destroy_texture};

static const char *format_problem(const ptxrt_texture_options *options) {
    if (options->flags >= 2 * PTXRT_TEXTURE_SURFACE)
        return "its flags hold unknown bits";
    if (!prt_is_type(options->type) || prt_types[options->type].kind == PTXRT_KIND_STRUCT ||
        prt_types[options->type].size > 4 || options->type == PTXRT_BF16 ||
        options->type == PTXRT_BOOL)
        return "its type must be an integer of up to 32 bits, f16 or f32";
    if (options->channels != 1 && options->channels != 2 && options->channels != 4)
        return "it must have 1, 2 or 4 channels";
    if (!options->width || (options->depth && !options->height))
        return "it needs a width, and a height if it has a depth";
    return NULL;
}

/* The driver accepts most of these, and then quietly samples some other way. */
static const char *sampling_problem(const ptxrt_texture_options *options) {
    const prt_type_info *type = &prt_types[options->type];
    bool as_floats = options->flags & PTXRT_TEXTURE_NORMALIZED_VALUES;
    if (as_floats && (type->kind != PTXRT_KIND_INTEGER || type->size > 2))
        return "only 8- and 16-bit integers have normalized values";
    if (options->flags & PTXRT_TEXTURE_LINEAR_FILTER && type->kind != PTXRT_KIND_FLOAT &&
        !as_floats)
        return "linear filtering needs floats, or normalized values";
    for (int i = 0; i < 3; i++) {
        if (options->address[i] < 0 || options->address[i] > PTXRT_ADDRESS_MIRROR)
            return "an address mode is not a PTXRT_ADDRESS_ value";
        if (options->address[i] >= PTXRT_ADDRESS_WRAP &&
            !(options->flags & PTXRT_TEXTURE_NORMALIZED_COORDINATES))
            return "wrapping and mirroring need normalized coordinates";
    }
    if (options->buffer && (options->depth || options->flags & PTXRT_TEXTURE_SURFACE))
        return "3D textures and surfaces need an array, so leave the buffer unset";
    if (options->buffer && !options->height &&
        options->flags & (PTXRT_TEXTURE_LINEAR_FILTER | PTXRT_TEXTURE_NORMALIZED_COORDINATES))
        return "a 1D texture over a buffer is read by index, with no filter or coordinates";
    if (options->buffer && !options->height && options->address[0] != PTXRT_ADDRESS_BORDER)
        return "a 1D texture over a buffer reads zero outside it, and cannot clamp. Set its "
               "address mode to border, or to clamp, leave the buffer unset and fill its array";
    return NULL;
}

/* Integers may stand for anything: kernels fetch a double as an int2, and keep pixels in words. */
static bool misreads_floats(ptxrt_type read, ptxrt_type held) {
    ptxrt_type part = prt_part_type(held);
    return prt_is_type(part) && prt_types[part].kind == PTXRT_KIND_FLOAT &&
           prt_types[read].kind == PTXRT_KIND_FLOAT && part != read;
}

static ptxrt_status fit_buffer(const ptxrt_device *device, ptxrt_texture_options *options,
                               ptxrt_error **error) {
    const ptxrt_buffer *buffer = options->buffer;
    PRT_TRY(prt_check_buffer(buffer, "ptxrt_texture_create", error));
    if (buffer->device != device)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "cannot make the texture: its buffer is on another device");
    ptxrt_type held = prt_held_type(buffer);
    if (misreads_floats(options->type, held))
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "cannot make the texture: it reads %s, but its buffer holds %s; convert "
                        "the data, or use a buffer of bytes if its bits are meant",
                        prt_types[options->type].name, prt_types[held].name);
    uint64_t row = (uint64_t)options->width * options->channels * prt_types[options->type].size;
    if (!options->pitch || !options->height)
        options->pitch = row;
    uint32_t height = PRT_MAX(options->height, 1);
    if (options->pitch < row || row > buffer->size ||
        (buffer->size - row) / options->pitch < height - 1)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "cannot make the texture: %u rows of %" PRIu64 " bytes, %" PRIu64
                        " apart, do not fit in a buffer of %" PRIu64 " bytes",
                        height, row, options->pitch, buffer->size);
    return PTXRT_OK;
}

ptxrt_status ptxrt_texture_create(ptxrt_device *device, const ptxrt_texture_options *options,
                                  ptxrt_texture **out_texture, ptxrt_error **error) {
    PRT_CLEAR_OUT(out_texture, error);
    PRT_TRY(prt_check_device(device, __func__, error));
    ptxrt_texture_options read;
    PRT_TRY(prt_options_read(options, &read, sizeof read, "ptxrt_texture_options", error));
    read.channels = PRT_MAX(read.channels, 1);
    const char *problem = format_problem(&read);
    if (problem || (problem = sampling_problem(&read)))
        return prt_fail(error, PTXRT_ERROR_INVALID, "cannot make the texture: %s", problem);
    PRT_VISIT(visit, prt_visit_variable(read.buffer));
    if (read.buffer)
        PRT_TRY(fit_buffer(device, &read, error));
    prt_device *base = device->base;

    ptxrt_texture *texture = prt_object_new(&prt_texture_class, sizeof *texture);
    if (!texture)
        return prt_no_memory(error);
    texture->device = ptxrt_retain(device);
    texture->options = read;
    ptxrt_retain(read.buffer);
    texture->linear = read.buffer ? prt_memory_of(read.buffer) : NULL;
    texture->build = texture->linear ? ptxrt_retain(texture->linear->build) : NULL;
    ptxrt_status status =
        base->backend->texture_create(base, &read, texture->linear, &texture->base, error);
    if (status)
        ptxrt_release(texture);
    else
        *out_texture = texture;
    return status;
}

#define refuse_map(error, ...)                                                                     \
    prt_fail(error, PTXRT_ERROR_INVALID, "cannot make the tensor map: " __VA_ARGS__)

/* Fills in packed strides. */
static ptxrt_status fit_tensor(const ptxrt_buffer *buffer, ptxrt_tensor_options *options,
                               ptxrt_error **error) {
    if (options->offset > buffer->size || (prt_memory_of(buffer)->address + options->offset) % 16)
        return refuse_map(error,
                          "it must start within the buffer, at a multiple of 16 bytes, but its "
                          "offset is %" PRIu64,
                          options->offset);
    uint64_t stride = prt_types[buffer->type].size, reach = stride;
    uint64_t room = buffer->size - options->offset;
    for (uint32_t i = 0; i < options->rank; i++) {
        if (!options->shape[i] || options->shape[i] > UINT32_MAX)
            return refuse_map(error, "each dimension must be 1 to 2^32 - 1, not %" PRIu64,
                              options->shape[i]);
        if (i && !options->strides[i - 1])
            options->strides[i - 1] = stride * options->shape[i - 1];
        stride = i ? options->strides[i - 1] : stride;
        if (i && stride % 16)
            return refuse_map(error,
                              "each stride must be a multiple of 16 bytes, not %" PRIu64
                              "; pad the innermost dimension",
                              stride);
        if (stride >> 40)
            return refuse_map(error, "each stride must be below 2^40 bytes, not %" PRIu64, stride);
        if (reach > room || options->shape[i] - 1 > (room - reach) / stride)
            return refuse_map(error, "it does not fit in the buffer's %" PRIu64 " bytes",
                              buffer->size);
        reach += (options->shape[i] - 1) * stride;
    }
    return PTXRT_OK;
}

static ptxrt_status check_box(const ptxrt_tensor_options *options, uint32_t element,
                              ptxrt_error **error) {
    for (uint32_t i = 0; i < options->rank; i++)
        if (!options->box[i] || options->box[i] > 256)
            return refuse_map(error, "each dimension of the box must be 1 to 256, not %u",
                              options->box[i]);
    uint32_t row = options->box[0] * element, swizzle = options->swizzle;
    if (row % 16)
        return refuse_map(
            error,
            "the box's innermost dimension must be a multiple of 16 bytes, not %u (%u elements)",
            row, options->box[0]);
    if (swizzle && swizzle != 32 && swizzle != 64 && swizzle != 128)
        return refuse_map(error, "its swizzle must be 0, 32, 64 or 128, not %u", swizzle);
    if (swizzle && row > swizzle)
        return refuse_map(
            error, "the box's innermost dimension, of %u bytes, is wider than the swizzle of %u",
            row, swizzle);
    return PTXRT_OK;
}

static ptxrt_status check_tensor(const ptxrt_buffer *buffer, ptxrt_tensor_options *options,
                                 ptxrt_error **error) {
    if (!prt_is_type(buffer->type))
        return refuse_map(error, "its elements must be numbers, not structs");
    uint32_t element = prt_types[buffer->type].size;
    if (options->rank < 1 || options->rank > 5)
        return refuse_map(error, "its rank must be 1 to 5, not %u", options->rank);
    if (element > 8)
        return refuse_map(error, "its elements must have at most 8 bytes, not %u", element);
    PRT_TRY(fit_tensor(buffer, options, error));
    return check_box(options, element, error);
}

ptxrt_status ptxrt_tensor_map(ptxrt_buffer *buffer, const ptxrt_tensor_options *options,
                              void *out_map, ptxrt_error **error) {
    PRT_VISIT(visit, prt_visit_variable(buffer));
    PRT_TRY(prt_check_buffer(buffer, __func__, error));
    PRT_TRY(prt_check_usable(buffer->device, error));
    ptxrt_tensor_options read;
    PRT_TRY(prt_options_read(options, &read, sizeof read, "ptxrt_tensor_options", error));
    if (!out_map)
        return refuse_map(error, "out_map is NULL");
    PRT_TRY(check_tensor(buffer, &read, error));
    const prt_backend *backend = buffer->device->base->backend;
    prt_memory *memory = prt_memory_of(buffer);
    prt_keep_memory(buffer, memory); /* the map holds its address */
    return backend->tensor_map(memory, buffer->type, &read, out_map, error);
}
