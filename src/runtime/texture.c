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

static ptxrt_status fit_buffer(const ptxrt_device *device, ptxrt_texture_options *options,
                               ptxrt_error **error) {
    const ptxrt_buffer *buffer = options->buffer;
    PRT_TRY(prt_check_buffer(buffer, "ptxrt_texture_create", error));
    if (buffer->device != device)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "cannot make the texture: its buffer is on another device");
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

/* Fills in packed strides. */
static const char *tensor_problem(const ptxrt_buffer *buffer, ptxrt_tensor_options *options) {
    if (!prt_is_type(buffer->type))
        return "its elements must be numbers, not structs";
    uint64_t element = prt_types[buffer->type].size;
    if (options->rank < 1 || options->rank > 5)
        return "its rank must be 1 to 5";
    if (element > 8)
        return "its elements must have at most 8 bytes";
    if (options->offset > buffer->size || (prt_memory_of(buffer)->address + options->offset) % 16)
        return "it must start within the buffer, at a multiple of 16 bytes";
    uint64_t room = buffer->size - options->offset, stride = element, reach = element;
    for (uint32_t i = 0; i < options->rank; i++) {
        if (!options->shape[i] || options->shape[i] > UINT32_MAX || !options->box[i] ||
            options->box[i] > 256)
            return "each dimension needs a shape below 2^32, and a box of 1 to 256";
        if (i && !options->strides[i - 1])
            options->strides[i - 1] = stride * options->shape[i - 1];
        stride = i ? options->strides[i - 1] : element;
        if (i && (stride % 16 || stride >> 40))
            return "each stride must be a multiple of 16 bytes, and below 2^40";
        if (reach > room || options->shape[i] - 1 > (room - reach) / stride)
            return "it does not fit in the buffer";
        reach += (options->shape[i] - 1) * stride;
    }
    uint64_t box_row = options->box[0] * element;
    if (box_row % 16)
        return "the box's first dimension must be a multiple of 16 bytes";
    if (options->swizzle && options->swizzle != 32 && options->swizzle != 64 &&
        options->swizzle != 128)
        return "its swizzle must be 0, 32, 64 or 128";
    if (options->swizzle && box_row > options->swizzle)
        return "the box's first dimension must not be wider than the swizzle";
    return NULL;
}

ptxrt_status ptxrt_tensor_map(ptxrt_buffer *buffer, const ptxrt_tensor_options *options,
                              void *out_map, ptxrt_error **error) {
    PRT_VISIT(visit, prt_visit_variable(buffer));
    PRT_TRY(prt_check_buffer(buffer, __func__, error));
    PRT_TRY(prt_check_usable(buffer->device, error));
    ptxrt_tensor_options read;
    PRT_TRY(prt_options_read(options, &read, sizeof read, "ptxrt_tensor_options", error));
    const char *problem = out_map ? tensor_problem(buffer, &read) : "out_map is NULL";
    if (problem)
        return prt_fail(error, PTXRT_ERROR_INVALID, "cannot make the tensor map: %s", problem);
    const prt_backend *backend = buffer->device->base->backend;
    prt_memory *memory = prt_memory_of(buffer);
    prt_keep_memory(buffer, memory); /* the map holds its address */
    return backend->tensor_map(memory, buffer->type, &read, out_map, error);
}
