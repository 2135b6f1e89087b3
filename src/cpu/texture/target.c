#include "cpu/texture/target.h"

#include "cpu/interpret/warp.h"

#include <inttypes.h>

/* In the order of prt_cpu_geometry. */
static const char modifiers[] = "1d 2d 3d a1d a2d cube acube 2dms a2dms";
static const struct {
    const char *name;
    uint32_t first, rank; /* of its coordinates in the vector */
} geometries[] = {{"1D", 0, 1},
                  {"2D", 0, 2},
                  {"3D", 0, 3},
                  {"layered 1D", 1, 1},
                  {"layered 2D", 1, 2},
                  {"cube map", 0, 3},
                  {"layered cube map", 1, 3},
                  {"multisampled", 1, 2},
                  {"layered multisampled", 2, 2}};

static const char *const kinds[] = {[PRT_HANDLE_TEXTURE] = "texture",
                                    [PRT_HANDLE_SURFACE] = "surface",
                                    [PRT_HANDLE_SAMPLER] = "sampler"};

const char *prt_cpu_geometry_name(prt_cpu_geometry geometry) { return geometries[geometry].name; }

prt_cpu_texel_rows prt_cpu_take_texel(prt_cpu_decoder *decoder, uint32_t index, prt_ptx_type type) {
    int geometry = prt_cpu_take_one(decoder, modifiers);
    const prt_ptx_operand *operand = prt_cpu_operand_at(decoder, index);
    if (geometry < 0 || operand->kind != PRT_OPERAND_COORDINATES) {
        prt_cpu_invalid(decoder, "it needs a geometry, and an operand such as [handle, {x, y}]");
        return (prt_cpu_texel_rows){0};
    }
    prt_cpu_texel_rows rows = {.geometry = (prt_cpu_geometry)geometry,
                               .rank = geometries[geometry].rank,
                               .handle = prt_cpu_unsigned_source(decoder, operand->items),
                               .has_sampler = operand->count == 3};
    if (rows.has_sampler)
        rows.sampler = prt_cpu_unsigned_source(decoder, &operand->items[1]);
    const prt_ptx_operand *vector = &operand->items[operand->count - 1];
    for (uint32_t axis = 0; axis < rows.rank; axis++)
        rows.coordinates[axis] = prt_cpu_source(
            decoder, prt_cpu_item(decoder, vector, geometries[geometry].first + axis), type);
    return rows;
}

static prt_cpu_handles *handles_of(prt_cpu_lanes *warp) {
    return prt_cpu_warp_of(warp)->block->run->kernel->program->handles;
}

const prt_cpu_handle *prt_cpu_peek(prt_cpu_lanes *warp, uint64_t number) {
    return prt_cpu_handle_find(handles_of(warp), number);
}

const prt_cpu_handle *prt_cpu_open(prt_cpu_lanes *warp, const prt_cpu_op *op, unsigned lane,
                                   uint64_t number, prt_cpu_handle_kind kind) {
    prt_cpu_warp *whole = prt_cpu_warp_of(warp);
    const prt_cpu_handle *handle = prt_cpu_peek(warp, number);
    if (!handle && prt_cpu_handle_was_issued(handles_of(warp), number)) {
        prt_cpu_fault(whole, op, lane, "use of a %s that has been released", kinds[kind]);
    } else if (!handle) {
        prt_cpu_fault(whole, op, lane, "0x%" PRIx64 " is not the handle of a %s", number,
                      kinds[kind]);
    } else if (handle->kind != kind) {
        prt_cpu_fault(whole, op, lane, "the handle of a %s is used as a %s's", kinds[handle->kind],
                      kinds[kind]);
        return NULL;
    } else if (handle->is_reference && kind != PRT_HANDLE_SAMPLER) {
        handle = prt_cpu_peek(warp, handle->bound);
        if (!handle)
            prt_cpu_fault(whole, op, lane, "use of a %s reference to which no texture is bound",
                          kinds[kind]);
    }
    return handle;
}

void prt_cpu_misfit(prt_cpu_lanes *warp, const prt_cpu_op *op, unsigned lane,
                    const prt_cpu_handle *object, const char *access) {
    const prt_cpu_texture *texture = object->texture;
    uint32_t width = texture->size[0], channels = texture->format.channels;
    bool may_be_channels = texture->rank > 1 && channels == 1 && (width == 2 || width == 4);
    prt_cpu_fault(
        prt_cpu_warp_of(warp), op, lane,
        "%s access to a %uD %s over %s, %u wide, %u high and %u deep%s", access, texture->rank,
        kinds[object->kind], texture->base.array ? "an array" : "a buffer", width, texture->size[1],
        texture->size[2],
        may_be_channels ? "; if that width counts channels, give them apart from the shape" : "");
}
