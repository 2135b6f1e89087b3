/* ptxrt_launch's short cut. The general rules add 2% to a launch, so the usual one is recognised
 * and skips them. This file may only accept what they accept; everything else goes to them, and so
 * it has no message of its own. */
#include "runtime/arguments.h"
#include "runtime/kernel.h"
#include "runtime/launch.h"
#include "runtime/launch_shape.h"
#include "runtime/queueing.h"

#include <math.h>

enum { MOST_USUAL_ARGS = 16 };

/* ---- The shape ------------------------------------------------------------------------------- */

/* 1 <= size <= limit in one comparison: 0 wraps around, to above every limit. */
static inline bool is_from_one_to(uint32_t size, uint32_t limit) { return size - 1 < limit; }

/* Sizes that are left out at the end count as 1. */
static inline bool take_sizes(const uint32_t given[3], const uint32_t limit[3], uint32_t out[3]) {
    bool omits_z = given[2] == 0;
    bool omits_y_and_z = given[1] == 0 && omits_z;
    out[0] = given[0];
    out[1] = omits_y_and_z ? 1 : given[1];
    out[2] = omits_z ? 1 : given[2];
    return is_from_one_to(out[0], limit[0]) && is_from_one_to(out[1], limit[1]) &&
           out[2] <= limit[2];
}

static bool take_grid_and_block(const prt_device *device, const ptxrt_launch_options *options,
                                prt_launch *launch) {
    return take_sizes(options->grid, device->max_grid, launch->grid) &&
           take_sizes(options->block, device->max_block, launch->block) &&
           prt_volume(launch->block) <= launch->function->max_threads;
}

static bool take_thread_count(const prt_device *device, const ptxrt_launch_options *options,
                              prt_launch *launch) {
    assert(launch->grid[1] == 1 && launch->grid[2] == 1);
    assert(launch->block[1] == 1 && launch->block[2] == 1);
    launch->block[0] = prt_pick_block(options->threads, launch->function->max_threads);
    uint64_t blocks = (options->threads - 1) / launch->block[0] + 1;
    launch->grid[0] = (uint32_t)blocks;

    bool is_count_alone = !prt_is_given(options->grid) && !prt_is_given(options->block);
    return is_count_alone && blocks <= device->max_grid[0];
}

static bool take_thread_counts(const prt_device *device, const ptxrt_launch_options *options,
                               prt_launch *launch) {
    bool is_count_alone = !prt_is_given(options->grid) && !prt_is_given(options->block);
    bool has_rows = options->threads > 0 && options->threads <= INT32_MAX && options->threads_y > 1;
    if (!is_count_alone || !has_rows)
        return false;
    prt_pick_tile(options, launch->function->max_threads, device->max_block[2], launch->block);
    launch->grid[0] = ((uint32_t)options->threads - 1) / launch->block[0] + 1;
    launch->grid[1] = (options->threads_y - 1) / launch->block[1] + 1;
    launch->grid[2] = (PRT_MAX(options->threads_z, 1) - 1) / launch->block[2] + 1;
    return launch->grid[0] <= device->max_grid[0] && launch->grid[1] <= device->max_grid[1] &&
           launch->grid[2] <= device->max_grid[2];
}

/* `|` spares three branches. */
static bool has_rules_of_its_own(const ptxrt_signature *signature) {
    return (signature->required_block[0] | signature->required_cluster[0] |
            signature->reference_count | signature->counts_clusters) != 0;
}

static bool take_shape(const prt_device *device, const ptxrt_launch_options *options,
                       prt_launch *launch) {
    const prt_function *function = launch->function;
    bool has_modes =
        options->flags != 0 || prt_is_given(options->cluster) || options->split_ms != 0;
    if (has_modes || has_rules_of_its_own(function->signature))
        return false;
    uint64_t shared = (uint64_t)options->shared + function->static_shared;
    if (shared > device->max_shared)
        return false;
    if (prt_counts_rows(options))
        return take_thread_counts(device, options, launch);
    return options->threads > 0 ? take_thread_count(device, options, launch)
                                : take_grid_and_block(device, options, launch);
}

/* ---- The arguments --------------------------------------------------------------------------- */

/* An integer of no type, which has the same bytes in every integer of 32 or 64 bits. */
static bool fits_as_integer(const prt_function *function, uint32_t index, const ptxrt_arg *arg) {
    const prt_param *param = &function->signature->params[index];
    bool is_small = arg->value <= INT32_MAX;
    bool takes_integer = param->kinds & PTXRT_KIND_FLOAT
                             ? prt_has_fitted(function, index, PTXRT_ARG_INT, PTXRT_BYTES)
                             : param->kinds & PTXRT_KIND_INTEGER;
    return is_small && takes_integer &&
           (param->size == sizeof(int32_t) || param->size == sizeof(int64_t));
}

/* A float of no type, for a parameter that can only be a double or a float that holds it. */
static bool take_real(const prt_param *param, uint64_t *slot) {
    if (param->kinds != PTXRT_KIND_FLOAT)
        return false;
    if (param->size != sizeof(float))
        return param->size == sizeof(double);

    double value;
    memcpy(&value, slot, sizeof value);
    float narrow = (float)value;
    memcpy(slot, &narrow, sizeof narrow);
    return isnormal(narrow) || value == 0;
}

static bool is_declared_scalar(const prt_param *param, const ptxrt_arg *arg) {
    bool is_declared_type = arg->type == param->type && param->type != PTXRT_BYTES;
    return is_declared_type && !(param->kinds & PTXRT_KIND_POINTER);
}

static bool takes_address(const prt_param *param) {
    bool takes_pointer = param->kinds & PTXRT_KIND_POINTER;
    return takes_pointer && param->size == sizeof(uint64_t) && !param->is_offset;
}

/* A whole buffer, of the very type that the kernel declares or of one that has been found to fit.
 */
static bool take_buffer(const ptxrt_device *device, const void *user, const prt_function *function,
                        uint32_t index, const ptxrt_arg *arg, uint64_t *restrict slot,
                        prt_memory **memory) {
    const ptxrt_buffer *buffer = arg->pointer;
    bool is_on_device =
        prt_object_is(buffer, &prt_buffer_class) && buffer->device == device && buffer->memory;
    if (!is_on_device || prt_memory_use(buffer->memory, user, NULL) != PTXRT_OK)
        return false;
    *slot = buffer->memory->address;
    *memory = buffer->memory;

    const prt_param *param = &function->signature->params[index];
    ptxrt_type held = buffer->type != PTXRT_BYTES ? buffer->type : arg->type;
    bool fits = held == param->type || prt_has_fitted(function, index, PTXRT_ARG_BUFFER, held);
    bool is_whole = arg->value == 0;
    bool is_aligned = *slot % sizeof(uint64_t) == 0;
    return fits && takes_address(param) && is_whole && is_aligned;
}

static bool take_struct(const prt_function *function, uint32_t index, const ptxrt_arg *arg) {
    bool is_whole = arg->pointer && arg->value == function->signature->params[index].size;
    return is_whole && prt_has_fitted(function, index, PTXRT_ARG_STRUCT, arg->type);
}

static bool take_argument(const ptxrt_device *device, const void *user,
                          const prt_function *function, uint32_t index, const ptxrt_arg *arg,
                          uint64_t *restrict slot, void **bytes, prt_memory **memory) {
    const prt_param *param = &function->signature->params[index];
    *slot = arg->value;
    *bytes = slot;
    *memory = NULL;
    if (arg->kind == PTXRT_ARG_BUFFER)
        return take_buffer(device, user, function, index, arg, slot, memory);
    if (arg->kind == PTXRT_ARG_INT)
        return fits_as_integer(function, index, arg);
    if (arg->kind == PTXRT_ARG_REAL)
        return take_real(param, slot);
    if (arg->kind == PTXRT_ARG_SCALAR)
        return is_declared_scalar(param, arg) ||
               prt_has_fitted(function, index, PTXRT_ARG_SCALAR, arg->type);
    *bytes = (void *)arg->pointer;
    return arg->kind == PTXRT_ARG_STRUCT && take_struct(function, index, arg);
}

/* ---- The call -------------------------------------------------------------------------------- */

static bool is_usual_call(const ptxrt_kernel *kernel, const ptxrt_launch_options *options,
                          const ptxrt_arg *args, uint32_t count) {
    if (!prt_object_is(kernel, &prt_kernel_class))
        return false;
    bool has_current_options = options && options->struct_size == sizeof *options;
    bool has_every_argument = args && count == kernel->signature->param_count;
    return has_current_options && has_every_argument && count <= MOST_USUAL_ARGS;
}

/* The default stream, or one of the device's that is not recording a graph. */
static bool is_usual_stream(const ptxrt_device *device, const ptxrt_stream *stream) {
    if (!stream)
        return true;
    return prt_object_is(stream, &prt_stream_class) && stream->device == device &&
           !stream->recording;
}

ptxrt_status ptxrt_launch(ptxrt_kernel *kernel, const ptxrt_launch_options *options,
                          const ptxrt_arg *args, uint32_t count, ptxrt_error **error) {
    if (!is_usual_call(kernel, options, args, count))
        return prt_launch_any(kernel, options, args, count, error);
    const ptxrt_device *device = kernel->device;
    const ptxrt_stream *stream = options->stream;
    if (prt_device_is_inherited(device) || !is_usual_stream(device, stream))
        return prt_launch_any(kernel, options, args, count, error);

    uint64_t slots[MOST_USUAL_ARGS];
    void *params[MOST_USUAL_ARGS];
    prt_memory *memories[MOST_USUAL_ARGS];
    prt_device *base = device->base;
    prt_queue *queue = prt_queue_of(stream);
    prt_visit visit;
    prt_launch launch = {.function = prt_kernel_enter(kernel, stream, &visit),
                         .grid = {1, 1, 1},
                         .block = {1, 1, 1},
                         .shared = options->shared,
                         .params = params,
                         .memories = memories};
    bool is_usual = take_shape(base, options, &launch);
    for (uint32_t i = 0; is_usual && i < count; i++)
        is_usual = take_argument(device, prt_user_of(base, queue), launch.function, i, &args[i],
                                 &slots[i], &params[i], &memories[i]);
    ptxrt_status status = is_usual ? base->backend->launch(base, queue, &launch, error) : PTXRT_OK;
    prt_kernel_leave(kernel, &visit);
    return is_usual ? status : prt_launch_any(kernel, options, args, count, error);
}
