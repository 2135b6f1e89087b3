/* Pitched 2D and 3D copies. */
#include "base/memory.h"
#include "base/options.h"
#include "base/types.h"
#include "runtime/queueing.h"
#include "runtime/visit.h"

#include <inttypes.h>

static const char function[] = "ptxrt_copy_box";

static uint64_t add_or_most(uint64_t a, uint64_t b) {
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static uint64_t multiply_or_most(uint64_t a, uint64_t b) {
    return b && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

/* Where a row of the box starts; saturates, so that any overflow fails the range check. */
static uint64_t row_offset(const prt_box_end *end, uint64_t y, uint64_t z) {
    uint64_t row =
        add_or_most(multiply_or_most(add_or_most(end->z, z), end->rows), add_or_most(end->y, y));
    return add_or_most(multiply_or_most(row, end->pitch), end->x);
}

static ptxrt_status check_array(const ptxrt_texture *texture, const prt_box *box,
                                const prt_box_end *end, const char *side, ptxrt_error **error) {
    const ptxrt_texture_options *shape = &texture->options;
    if (shape->buffer)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s: the %s texture has no array; copy to or from its buffer", function,
                        side);
    uint64_t texel = (uint64_t)prt_types[shape->type].size * shape->channels;
    if (end->x % texel || box->width % texel)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s: x and width are in bytes, and must be whole texels of %" PRIu64,
                        function, texel);
    uint32_t height = PRT_MAX(shape->height, 1), depth = PRT_MAX(shape->depth, 1);
    if (add_or_most(end->x, box->width) > shape->width * texel ||
        add_or_most(end->y, box->height) > height || add_or_most(end->z, box->depth) > depth)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s: the box does not fit in the %s texture, which is %" PRIu64
                        " bytes by %u by %u",
                        function, side, shape->width * texel, height, depth);
    return PTXRT_OK;
}

static void place_in_array(const ptxrt_texture *texture, prt_box_end *end) {
    const ptxrt_texture_options *shape = &texture->options;
    end->memory = texture->base->array;
    end->texture = end->memory ? NULL : texture->base;
    if (end->memory) {
        end->pitch = (uint64_t)prt_types[shape->type].size * shape->channels * shape->width;
        end->rows = PRT_MAX(shape->height, 1);
    }
}

static ptxrt_status check_linear(const ptxrt_buffer *buffer, const prt_box *box, prt_box_end *end,
                                 const char *side, ptxrt_error **error) {
    uint64_t across = add_or_most(end->x, box->width), down = add_or_most(end->y, box->height);
    if (box->depth == 1 && end->z == 0)
        end->rows = down;
    if (box->height == 1 && box->depth == 1 && end->y == 0 && end->z == 0)
        end->pitch = across;
    if (across > end->pitch || down > end->rows)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s: the box reaches byte %" PRIu64 " and row %" PRIu64
                        ", but the %s has a pitch of %" PRIu64 " and %" PRIu64 " rows",
                        function, across, down, side, end->pitch, end->rows);
    uint64_t reach = add_or_most(row_offset(end, box->height - 1, box->depth - 1), box->width);
    uint64_t size = buffer ? buffer->size : INT64_MAX;
    if (reach > size)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s: the box reaches byte %" PRIu64 ", but the %s has %" PRIu64, function,
                        reach, side, size);
    return PTXRT_OK;
}

static ptxrt_status read_end(const ptxrt_region *given, const prt_box *box, const char *side,
                             prt_box_end *end, ptxrt_device **device, ptxrt_buffer **buffer,
                             prt_visit *visit, ptxrt_error **error) {
    ptxrt_region region;
    PRT_TRY(prt_options_read(given, &region, sizeof region, "ptxrt_region", error));
    if (region.flags)
        return prt_fail(error, PTXRT_ERROR_INVALID, "%s: the %s has unknown flags 0x%x", function,
                        side, region.flags);
    if (!!region.buffer + !!region.texture + !!region.host != 1)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s: the %s must set exactly one of buffer, texture and host", function,
                        side);
    *end = (prt_box_end){.host = region.host,
                         .x = region.x,
                         .y = region.y,
                         .z = region.z,
                         .pitch = region.pitch ? region.pitch : box->width,
                         .rows = region.rows ? region.rows : box->height};
    bool is_empty = !box->width || !box->height || !box->depth;
    if (region.texture) {
        PRT_TRY(prt_check_handle(region.texture, &prt_texture_class, function, error));
        place_in_array(region.texture, end);
        *device = region.texture->device;
        return check_array(region.texture, box, end, side, error);
    }
    if (region.buffer) {
        *visit = prt_visit_variable(region.buffer);
        PRT_TRY(prt_check_buffer(region.buffer, function, error));
        end->memory = prt_memory_of(region.buffer);
        *buffer = region.buffer;
        *device = region.buffer->device;
    }
    return is_empty ? PTXRT_OK : check_linear(region.buffer, box, end, side, error);
}

static ptxrt_status copy_rows(prt_device *device, prt_queue *queue, const prt_box *box,
                              ptxrt_error **error) {
    const prt_backend *backend = device->backend;
    bool is_packed = box->to.pitch == box->width && box->from.pitch == box->width;
    uint64_t together = is_packed ? box->height : 1;
    for (uint64_t row = 0; row < box->height * box->depth; row += together) {
        uint64_t to = row_offset(&box->to, row % box->height, row / box->height);
        uint64_t from = row_offset(&box->from, row % box->height, row / box->height);
        prt_copy copy = {box->to.memory, box->from.memory, to, from, box->width * together};
        if (box->from.host)
            PRT_TRY(backend->upload(queue, copy.to, to, (char *)box->from.host + from, copy.size,
                                    error));
        else if (box->to.host)
            PRT_TRY(backend->download(queue, copy.from, from, (char *)box->to.host + to, copy.size,
                                      error));
        else
            PRT_TRY(backend->copy(queue, &copy, error));
    }
    return PTXRT_OK;
}

static ptxrt_status issue(prt_device *device, prt_queue *queue, const prt_box *box,
                          ptxrt_error **error) {
    return (device->backend->copy_box ? device->backend->copy_box : copy_rows)(device, queue, box,
                                                                               error);
}

static bool ranges_meet(uint64_t a, uint64_t b, uint64_t length) {
    return a < b + length && b < a + length;
}

/* Two buffers may wrap one memory, and a host pointer may lie in a pinned buffer. */
static uint64_t base_of(const prt_box_end *end) {
    const void *host = end->memory ? end->memory->host : end->host;
    return end->texture ? (uintptr_t)end->texture : host ? (uintptr_t)host : end->memory->address;
}

/* Exact for two parts of one image, the usual case; otherwise it errs towards true. */
static bool may_overlap(const prt_box *box) {
    const prt_box_end *to = &box->to, *from = &box->from;
    bool is_flat = box->depth == 1 && to->z == 0 && from->z == 0;
    bool is_laid_alike = to->pitch == from->pitch && (is_flat || to->rows == from->rows);
    if (base_of(to) == base_of(from) && (to->texture || is_laid_alike))
        return ranges_meet(to->x, from->x, box->width) &&
               ranges_meet(to->y, from->y, box->height) && ranges_meet(to->z, from->z, box->depth);
    if (to->texture || from->texture)
        return false;
    uint64_t y = box->height - 1, z = box->depth - 1;
    return base_of(to) + row_offset(to, 0, 0) <
               base_of(from) + row_offset(from, y, z) + box->width &&
           base_of(from) + row_offset(from, 0, 0) < base_of(to) + row_offset(to, y, z) + box->width;
}

static ptxrt_status copy_through_spare(prt_device *device, prt_queue *queue, const prt_box *box,
                                       ptxrt_error **error) {
    prt_box_end spare = {.pitch = box->width, .rows = box->height};
    PRT_TRY(device->backend->memory_create(
        device, PTXRT_MEMORY_DEVICE, box->width * box->height * box->depth, &spare.memory, error));
    prt_box there = *box, back = *box;
    there.to = back.from = spare;
    ptxrt_status status = issue(device, queue, &there, error);
    if (status == PTXRT_OK)
        status = issue(device, queue, &back, error);
    device->backend->memory_destroy(spare.memory);
    return status;
}

ptxrt_status ptxrt_copy_box(const ptxrt_region *to, const ptxrt_region *from, uint64_t width,
                            uint64_t height, uint64_t depth, ptxrt_stream *stream,
                            ptxrt_error **error) {
    prt_box box = {.width = width, .height = height, .depth = depth};
    ptxrt_device *target = NULL, *source = NULL;
    ptxrt_buffer *written = NULL, *read = NULL;
    PRT_VISIT(to_visit, (prt_visit){0});
    PRT_VISIT(from_visit, (prt_visit){0});
    PRT_TRY(read_end(to, &box, "destination", &box.to, &target, &written, &to_visit, error));
    PRT_TRY(read_end(from, &box, "source", &box.from, &source, &read, &from_visit, error));
    ptxrt_device *device = target ? target : source;
    if (!device)
        return prt_fail(error, PTXRT_ERROR_INVALID, "%s: both ends are host memory", function);
    if (source && source != device)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s: the source is on %s and the destination on %s; use ptxrt_buffer_copy",
                        function, prt_device_label(source).text, prt_device_label(device).text);
    PRT_TRY(prt_check_stream(device, stream, false, function, error));
    if (!width || !height || !depth)
        return PTXRT_OK;
    bool is_captured = prt_is_captured(stream);
    if (written)
        box.to.memory = prt_buffer_begin_write(written);
    if (is_captured) {
        if (written)
            prt_keep_memory(written, box.to.memory);
        if (read)
            prt_keep_memory(read, box.from.memory);
    }
    ptxrt_status status;
    if (!may_overlap(&box))
        status = issue(device->base, prt_queue_of(stream), &box, error);
    else if (!is_captured)
        status = copy_through_spare(device->base, prt_queue_of(stream), &box, error);
    else
        status = prt_fail(error, PTXRT_ERROR_INVALID,
                          "a box that overlaps its source cannot be copied in another library's "
                          "capture; copy it through a second buffer");
    if (written)
        prt_buffer_end_write(written);
    return status;
}
