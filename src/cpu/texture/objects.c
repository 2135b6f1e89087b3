/* Textures, as the back-end table has them. Queued work sees each as it was when it was queued. */
#include "base/types.h"
#include "cpu/device.h"
#include "cpu/texture/texture.h"

#include <inttypes.h>

/* A GPU's demands are kept, so that a program that runs here runs there. */
enum { START_ALIGNMENT = 512, PITCH_ALIGNMENT = 32, MAX_INDEXED = 1 << 28 };
static const uint32_t max_sizes[3][3] = {{131072, 1, 1}, {131072, 65536, 1}, {16384, 16384, 16384}};

static ptxrt_status check_size(const prt_cpu_texture *texture, bool has_array,
                               ptxrt_error **error) {
    for (uint32_t axis = 0; axis < texture->rank; axis++) {
        bool is_indexed = texture->rank == 1 && !has_array;
        uint32_t most = is_indexed ? MAX_INDEXED : max_sizes[texture->rank - 1][axis];
        if (texture->size[axis] > most)
            return prt_fail(error, PTXRT_ERROR_INVALID,
                            "cannot make the texture: it has %u texels along %c, and a GPU allows "
                            "%u for this kind",
                            texture->size[axis], "xyz"[axis], most);
    }
    return PTXRT_OK;
}

static ptxrt_status check_alignment(const ptxrt_texture_options *options, const prt_memory *linear,
                                    ptxrt_error **error) {
    bool is_host_address = linear->address < PRT_CONST_WINDOW;
    if (!is_host_address && linear->address % START_ALIGNMENT)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "a texture's buffer must start at a multiple of %d bytes", START_ALIGNMENT);
    if (options->height && options->pitch % PITCH_ALIGNMENT)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "the texture's pitch is %" PRIu64 ", and a GPU needs a multiple of %d",
                        options->pitch, PITCH_ALIGNMENT);
    return PTXRT_OK;
}

static void describe(const ptxrt_texture_options *options, prt_cpu_texture *texture) {
    const prt_type_info *type = &prt_types[options->type];
    texture->format =
        (prt_cpu_format){.type = options->type,
                         .channels = options->channels,
                         .channel_size = type->size,
                         .is_signed = type->kind == PTXRT_KIND_INTEGER && type->is_signed,
                         .is_normalized = options->flags & PTXRT_TEXTURE_NORMALIZED_VALUES};
    texture->format.gives_floats = type->kind == PTXRT_KIND_FLOAT || texture->format.is_normalized;
    texture->sampler = (prt_cpu_sampler){
        .address = {options->address[0], options->address[1], options->address[2]},
        .is_linear = options->flags & PTXRT_TEXTURE_LINEAR_FILTER,
        .is_normalized = options->flags & PTXRT_TEXTURE_NORMALIZED_COORDINATES};
    texture->rank = options->depth ? 3 : options->height ? 2 : 1;
    texture->size[0] = options->width;
    texture->size[1] = PRT_MAX(options->height, 1);
    texture->size[2] = PRT_MAX(options->depth, 1);
    texture->strides[0] = (uint64_t)type->size * options->channels;
    texture->strides[1] = options->buffer ? options->pitch : texture->strides[0] * options->width;
    texture->strides[2] = texture->strides[1] * texture->size[1];
    texture->as_texture = (prt_cpu_handle){.kind = PRT_HANDLE_TEXTURE, .texture = texture};
    texture->as_surface = (prt_cpu_handle){.kind = PRT_HANDLE_SURFACE, .texture = texture};
}

static ptxrt_status build(prt_cpu_texture *texture, const ptxrt_texture_options *options,
                          prt_memory *linear, ptxrt_error **error) {
    PRT_TRY(check_size(texture, !linear, error));
    if (linear)
        PRT_TRY(check_alignment(options, linear, error));
    else
        PRT_TRY(prt_cpu_buffer_create(texture->device, PTXRT_MEMORY_DEVICE,
                                      texture->strides[2] * texture->size[2], &texture->base.array,
                                      error));
    texture->data = ((prt_cpu_memory *)(linear ? linear : texture->base.array))->data;

    prt_cpu_handles *handles = &prt_cpu_of(texture->device)->handles;
    PRT_TRY(prt_cpu_handle_add(handles, &texture->as_texture, error));
    if (options->flags & PTXRT_TEXTURE_SURFACE)
        PRT_TRY(prt_cpu_handle_add(handles, &texture->as_surface, error));
    texture->base.texture = texture->as_texture.number;
    texture->base.surface = texture->as_surface.number;
    return PTXRT_OK;
}

ptxrt_status prt_cpu_texture_create(prt_device *device, const ptxrt_texture_options *options,
                                    prt_memory *linear, prt_texture **out, ptxrt_error **error) {
    prt_cpu_texture *texture = prt_alloc(1, sizeof *texture);
    if (!texture)
        return prt_no_memory(error);
    texture->device = device;
    describe(options, texture);
    ptxrt_status status = build(texture, options, linear, error);
    if (status == PTXRT_OK)
        *out = &texture->base;
    else
        prt_cpu_texture_destroy(device, &texture->base);
    return status;
}

static ptxrt_error *free_texture(prt_cpu_task *task) {
    prt_cpu_texture *texture = PRT_OWNER_OF(task, prt_cpu_texture, freeing);
    prt_cpu_handles *handles = &prt_cpu_of(texture->device)->handles;
    prt_cpu_handle_remove(handles, &texture->as_texture);
    prt_cpu_handle_remove(handles, &texture->as_surface);
    prt_free(texture);
    return NULL;
}

/* The handles go first, so that no kernel that is queued in between finds the array gone. */
void prt_cpu_texture_destroy(prt_device *device, prt_texture *base) {
    prt_cpu_texture *texture = (prt_cpu_texture *)base;
    prt_memory *array = base->array;
    prt_cpu_queue_defer(prt_cpu_queue_of(device), &texture->freeing, free_texture, sizeof *texture);
    if (array)
        prt_cpu_buffer_destroy(array);
}

/* ---- References ------------------------------------------------------------------------------ */

typedef struct binding {
    prt_cpu_task task;
    prt_cpu_handle *reference;
    uint32_t number;
} binding;

static ptxrt_error *run_binding(prt_cpu_task *task) {
    binding *bound = (binding *)task;
    bound->reference->bound = bound->number;
    prt_free(bound);
    return NULL;
}

ptxrt_status prt_cpu_texture_bind(prt_program *program, const ptxrt_variable *reference,
                                  prt_texture *texture, ptxrt_error **error) {
    const prt_cpu_entity *entity = prt_cpu_find_variable((prt_cpu_program *)program, reference);
    if (!entity || !entity->handle)
        return prt_fail(error, PTXRT_ERROR_NOT_FOUND, "the module does not define the reference %s",
                        reference->name);
    binding *bound = prt_alloc(1, sizeof *bound);
    if (!bound)
        return prt_no_memory(error);
    bound->reference = entity->handle;
    bound->number = (uint32_t)(reference->is_surface ? texture->surface : texture->texture);
    prt_cpu_queue_defer(prt_cpu_queue_of(program->device), &bound->task, run_binding,
                        sizeof *bound);
    return PTXRT_OK;
}
