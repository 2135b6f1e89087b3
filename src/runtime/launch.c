/* Working out and checking a launch's shape, and queueing it. */
#include "base/memory.h"
#include "base/options.h"
#include "runtime/arguments.h"
#include "runtime/arrays.h"
#include "runtime/kernel.h"
#include "runtime/queueing.h"

#include <inttypes.h>
#include <math.h>

/* 256 threads reach full occupancy on every GPU, wherever a kernel's registers allow it. */
enum {
    USUAL_BLOCK = 256,
    WARP = 32,
    MOST_CLUSTER_BLOCKS = 16,
    ARGS_ON_STACK = 256,
    PLAIN_ARGS = 16
};

static const char axes[] = "xyz";

static bool is_set(const uint32_t triple[3]) { return triple[0] | triple[1] | triple[2]; }

static bool is_one_dimensional(const uint32_t triple[3]) {
    return triple[1] <= 1 && triple[2] <= 1;
}

static uint64_t volume(const uint32_t triple[3]) {
    return (uint64_t)triple[0] * triple[1] * triple[2];
}

static inline ptxrt_status read_triple(const uint32_t given[3], const uint32_t limit[3],
                                       const char *what, uint32_t out[3], ptxrt_error **error) {
    if (!given[0] || (!given[1] && given[2]))
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "the %s is empty (%u x %u x %u); each size must be at least 1", what,
                        given[0], given[1], given[2]);
    for (int i = 0; i < 3; i++) {
        out[i] = PRT_MAX(given[i], 1);
        if (out[i] > limit[i])
            return prt_fail(error, PTXRT_ERROR_INVALID,
                            "the %s's %c size is %u, and the device's limit is %u", what, axes[i],
                            out[i], limit[i]);
    }
    return PTXRT_OK;
}

static ptxrt_status check_required(const uint32_t given[3], const uint32_t required[3],
                                   const char *what, ptxrt_error **error) {
    if (!required[0])
        return PTXRT_OK;
    uint32_t y = PRT_MAX(required[1], 1), z = PRT_MAX(required[2], 1);
    if (given[0] == required[0] && given[1] == y && given[2] == z)
        return PTXRT_OK;
    return prt_fail(error, PTXRT_ERROR_INVALID,
                    "the %s is %u x %u x %u, but the kernel requires %u x %u x %u", what, given[0],
                    given[1], given[2], required[0], y, z);
}

/* Prefers a size that leaves no thread over. */
static uint32_t pick_block(uint64_t threads, uint32_t most) {
    most = PRT_MIN(most, USUAL_BLOCK);
    if (threads <= most)
        return (uint32_t)threads;
    for (uint32_t size = USUAL_BLOCK; size >= 2 * WARP; size /= 2)
        if (size <= most && threads % size == 0)
            return size;
    return most;
}

/* CUDA launches a tile kernel, or one with __block_size__, with a block of 1 in place of its own.
 */
static bool is_placeholder(const ptxrt_signature *signature, const uint32_t block[3]) {
    return (signature->is_tile || signature->counts_clusters) && block[0] == 1 &&
           is_one_dimensional(block);
}

static ptxrt_status shape_block(const prt_device *device, const ptxrt_launch_options *options,
                                prt_launch *launch, ptxrt_error **error) {
    const ptxrt_signature *signature = launch->function->signature;
    uint32_t *block = launch->block;
    const uint32_t *given = options->block, *required = signature->required_block;
    uint32_t most = launch->function->max_threads, picked[3] = {0};
    if (required[0] && (!is_set(given) || is_placeholder(signature, given))) {
        given = required;
    } else if (!is_set(given) && options->threads) {
        picked[0] = pick_block(options->threads, most);
        given = picked;
    }
    PRT_TRY(read_triple(given, device->max_block, "block", block, error));
    PRT_TRY(check_required(block, required, "block", error));
    uint64_t threads = volume(block);
    if (threads <= most)
        return PTXRT_OK;
    const char *whose = most >= device->max_threads      ? "the device's limit is"
                        : signature->max_threads == most ? "the kernel's launch bounds allow"
                                                         : "the kernel's registers allow";
    return prt_fail(error, PTXRT_ERROR_INVALID, "the block has %" PRIu64 " threads, and %s %u",
                    threads, whose, most);
}

/* Gives the cluster in effect, which is one block for most launches. */
static ptxrt_status shape_cluster(const ptxrt_kernel *kernel, const ptxrt_launch_options *options,
                                  const uint32_t required[3], uint32_t cluster[3],
                                  ptxrt_error **error) {
    static const uint32_t limit[3] = {MOST_CLUSTER_BLOCKS, MOST_CLUSTER_BLOCKS,
                                      MOST_CLUSTER_BLOCKS};
    const uint32_t *given = is_set(options->cluster) ? options->cluster : required;
    if (!is_set(given))
        return PTXRT_OK;
    PRT_TRY(read_triple(given, limit, "cluster", cluster, error));
    PRT_TRY(check_required(cluster, required, "cluster", error));
    if (volume(cluster) > MOST_CLUSTER_BLOCKS)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "the cluster has %" PRIu64 " blocks, and the limit is %d", volume(cluster),
                        MOST_CLUSTER_BLOCKS);
    if (volume(cluster) > 1 && !kernel->device->base->has_clusters)
        return prt_fail(error, PTXRT_ERROR_UNSUPPORTED,
                        "%s has no clusters; they need a GPU of sm_90 or later",
                        prt_device_label(kernel->device).text);
    return PTXRT_OK;
}

/* The grid's x size for at least that many threads. A tile kernel has one to a block. */
static ptxrt_status cover_threads(const prt_device *device, uint64_t threads,
                                  const uint32_t cluster[3], const prt_launch *launch,
                                  uint32_t *out, ptxrt_error **error) {
    const ptxrt_signature *signature = launch->function->signature;
    const uint32_t *shape = is_one_dimensional(launch->block) ? cluster : launch->block;
    if (!is_one_dimensional(shape))
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "a thread count runs along x, but the %s is %u x %u x %u, which would "
                        "multiply it; give a grid instead",
                        shape == cluster ? "cluster" : "block", shape[0], shape[1], shape[2]);
    uint32_t each = signature->is_tile ? 1 : launch->block[0];
    uint64_t clusters = (threads - 1) / each / cluster[0] + 1;
    if (clusters > device->max_grid[0] / cluster[0])
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%" PRIu64 " threads need more blocks of %u than the device's limit of %u",
                        threads, each, device->max_grid[0]);
    *out = (uint32_t)clusters * (signature->counts_clusters ? 1 : cluster[0]);
    return PTXRT_OK;
}

static ptxrt_status shape_grid(const prt_device *device, const ptxrt_launch_options *options,
                               const uint32_t cluster[3], prt_launch *launch, ptxrt_error **error) {
    const uint32_t *given = options->grid;
    uint32_t picked[3] = {0};
    if (options->threads) {
        if (is_set(given))
            return prt_fail(error, PTXRT_ERROR_INVALID,
                            "both a grid and a thread count were given; give one");
        PRT_TRY(cover_threads(device, options->threads, cluster, launch, &picked[0], error));
        given = picked;
    }
    PRT_TRY(read_triple(given, device->max_grid, "grid", launch->grid, error));
    bool counts_clusters = launch->function->signature->counts_clusters;
    for (int i = 0; i < 3; i++) {
        if (counts_clusters && launch->grid[i] > device->max_grid[i] / cluster[i])
            return prt_fail(error, PTXRT_ERROR_INVALID,
                            "the grid's %c size is %u clusters of %u blocks, and the device's "
                            "limit is %u blocks",
                            axes[i], launch->grid[i], cluster[i], device->max_grid[i]);
        if (!counts_clusters && cluster[i] > 1 && launch->grid[i] % cluster[i])
            return prt_fail(error, PTXRT_ERROR_INVALID,
                            "the grid's %c size is %u, which is not a multiple of the cluster's %u",
                            axes[i], launch->grid[i], cluster[i]);
    }
    return PTXRT_OK;
}

static ptxrt_status check_references(ptxrt_kernel *kernel, const ptxrt_launch_options *options,
                                     const ptxrt_signature *signature, ptxrt_error **error) {
    if (options->stream && options->stream->recording)
        return prt_fail(error, PTXRT_ERROR_UNSUPPORTED,
                        "it uses a texture or surface reference, which CUDA's graphs do not "
                        "support; launch it directly");
    return prt_module_check_references(kernel->module, signature, error);
}

static ptxrt_status check_modes(ptxrt_kernel *kernel, const prt_launch *launch,
                                ptxrt_error **error) {
    const prt_device *device = kernel->device->base;
    if (launch->flags & ~(uint32_t)(PTXRT_LAUNCH_COOPERATIVE | PTXRT_LAUNCH_DEPENDENT))
        return prt_fail(error, PTXRT_ERROR_INVALID, "the launch flags (0x%x) hold unknown bits",
                        launch->flags);
    if (!(launch->flags & PTXRT_LAUNCH_COOPERATIVE))
        return PTXRT_OK;
    if (!device->has_cooperative_launch)
        return prt_fail(error, PTXRT_ERROR_UNSUPPORTED, "%s has no cooperative launches",
                        prt_device_label(kernel->device).text);
    uint32_t each;
    PRT_TRY(ptxrt_kernel_occupancy(kernel, (uint32_t)volume(launch->block), launch->shared, &each,
                                   error));
    uint64_t resident = (uint64_t)each * device->processors;
    if (volume(launch->grid) > resident)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "a cooperative grid must be resident all at once: it has %" PRIu64
                        " blocks, and %" PRIu64 " fit (%u on each of %u processors)",
                        volume(launch->grid), resident, each, device->processors);
    return PTXRT_OK;
}

static ptxrt_status shape(ptxrt_kernel *kernel, const ptxrt_launch_options *options,
                          prt_launch *launch, ptxrt_error **error) {
    const prt_device *device = kernel->device->base;
    if (!options->threads && !is_set(options->grid))
        return prt_fail(
            error, PTXRT_ERROR_INVALID,
            "the grid is empty (0 blocks); give a grid or a thread count of at least 1");
    uint32_t cluster[3] = {1, 1, 1};
    PRT_TRY(shape_block(device, options, launch, error));
    PRT_TRY(shape_cluster(kernel, options, launch->function->signature->required_cluster, cluster,
                          error));
    PRT_TRY(shape_grid(device, options, cluster, launch, error));
    const ptxrt_signature *signature = launch->function->signature;
    if (signature->reference_count)
        PRT_TRY(check_references(kernel, options, signature, error));
    if (is_set(options->cluster) && device->has_clusters && !signature->counts_clusters)
        memcpy(launch->cluster, cluster, sizeof cluster);
    uint32_t fixed = launch->function->static_shared;
    if ((uint64_t)options->shared + fixed > device->max_shared)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%u bytes of dynamic shared memory and the kernel's own %u exceed the "
                        "device's limit of %u for a block",
                        options->shared, fixed, device->max_shared);
    return launch->flags ? check_modes(kernel, launch, error) : PTXRT_OK;
}

/* Only checks if `out_threads` is set. */
static ptxrt_status check_and_queue(ptxrt_kernel *kernel, const ptxrt_launch_options *options,
                                    const ptxrt_arg *args, uint32_t count, uint64_t *slots,
                                    prt_launch *launch, const prt_visit *visit,
                                    uint64_t *out_threads, ptxrt_error **error) {
    prt_device *base = kernel->device->base;
    prt_queue *queue = prt_queue_of(options->stream);
    ptxrt_graph *recording = options->stream ? options->stream->recording : NULL;
    const void *user = recording ? PRT_ANY_USER : prt_user_of(base, queue);
    ptxrt_status status =
        prt_arguments_resolve(kernel, user, args, count, slots, launch->params, error);
    if (status || (status = shape(kernel, options, launch, error))) {
        prt_name_kernel(kernel, error);
        return status;
    }
    if (out_threads) {
        if (__builtin_mul_overflow(volume(launch->grid), volume(launch->block), out_threads))
            *out_threads = UINT64_MAX;
        return PTXRT_OK;
    }
    if (recording)
        return prt_record_launch(recording, kernel, launch, args, error);
    if (visit->is_captured)
        prt_keep_variables(args, count, slots);
    return base->backend->launch(base, queue, launch, error);
}

static ptxrt_status launch_or_check(ptxrt_kernel *kernel, const ptxrt_launch_options *options,
                                    const ptxrt_arg *args, uint32_t count, uint64_t *out_threads,
                                    ptxrt_error **error) {
    uint64_t local_slots[ARGS_ON_STACK], *slots = local_slots;
    void *local_params[ARGS_ON_STACK], **params = local_params;
    uint32_t wanted = kernel->signature->param_count;
    if (wanted > ARGS_ON_STACK) {
        slots = prt_alloc(wanted, sizeof *slots);
        params = prt_alloc(wanted, sizeof *params);
    }
    prt_visit visit;
    prt_launch launch = {.function = prt_kernel_enter(kernel, options->stream, &visit),
                         .shared = options->shared,
                         .flags = options->flags,
                         .params = params};
    ptxrt_status status = slots && params ? check_and_queue(kernel, options, args, count, slots,
                                                            &launch, &visit, out_threads, error)
                                          : prt_no_memory(error);
    prt_kernel_leave(kernel, &visit);
    if (wanted > ARGS_ON_STACK) {
        prt_free(slots);
        prt_free(params);
    }
    return status;
}

ptxrt_status prt_check_launch(ptxrt_kernel *kernel, const ptxrt_launch_options *options,
                              const ptxrt_arg *args, uint32_t count, uint64_t *out_threads,
                              ptxrt_error **error) {
    return launch_or_check(kernel, options, args, count, out_threads, error);
}

__attribute__((noinline)) static ptxrt_status launch_any(ptxrt_kernel *kernel,
                                                         const ptxrt_launch_options *options,
                                                         const ptxrt_arg *args, uint32_t count,
                                                         ptxrt_error **error) {
    PRT_TRY(prt_check_handle(kernel, &prt_kernel_class, "ptxrt_launch", error));
    ptxrt_launch_options read;
    if (!options || options->struct_size != sizeof read) {
        PRT_TRY(prt_options_read(options, &read, sizeof read, "ptxrt_launch_options", error));
        options = &read;
    }
    PRT_TRY(prt_check_stream(kernel->device, options->stream, true, "ptxrt_launch", error));
    if (args && count == kernel->signature->param_count && prt_has_arrays(args, count))
        return prt_launch_with_arrays(kernel, options, args, count, error);
    return launch_or_check(kernel, options, args, count, NULL, error);
}

/* The rules above add 2% to a launch, so the usual launch is recognised and skips them. What
 * follows may only accept what they accept; everything else goes to them. */

/* Takes a triple that is within its limits. Subtracting 1 makes an empty size too large. */
static inline bool take_triple(const uint32_t given[3], const uint32_t limit[3], uint32_t out[3]) {
    out[0] = given[0];
    out[1] = given[1] + !(given[1] | given[2]);
    out[2] = given[2] + !given[2];
    return out[0] - 1 < limit[0] && out[1] - 1 < limit[1] && out[2] <= limit[2];
}

static bool take_plain_shape(const prt_device *device, const ptxrt_launch_options *options,
                             prt_launch *launch) {
    const prt_function *function = launch->function;
    const ptxrt_signature *signature = function->signature;
    bool has_modes = options->flags || is_set(options->cluster);
    bool has_rules = signature->required_block[0] | signature->required_cluster[0] |
                     signature->reference_count | signature->counts_clusters;
    if (has_modes || has_rules ||
        (uint64_t)options->shared + function->static_shared > device->max_shared)
        return false;
    if (!options->threads)
        return take_triple(options->grid, device->max_grid, launch->grid) &&
               take_triple(options->block, device->max_block, launch->block) &&
               volume(launch->block) <= function->max_threads;
    launch->block[0] = pick_block(options->threads, function->max_threads);
    uint64_t blocks = (options->threads - 1) / launch->block[0] + 1;
    launch->grid[0] = (uint32_t)blocks;
    return !is_set(options->grid) && !is_set(options->block) && blocks <= device->max_grid[0];
}

/* A float of no type, for a parameter that can only be a double or a float that holds it. */
static bool take_plain_real(const prt_param *param, uint64_t *slot) {
    double value;
    memcpy(&value, slot, sizeof value);
    float narrow = (float)value;
    if (param->size == sizeof narrow)
        memcpy(slot, &narrow, sizeof narrow);
    return param->kinds == PTXRT_KIND_FLOAT &&
           (param->size == sizeof value ||
            (param->size == sizeof narrow && (isnormal(narrow) || value == 0)));
}

/* Takes a whole buffer, or a scalar, of the very type that the kernel declares, or a number of no
 * type that plainly fits. */
static bool take_exact(const ptxrt_device *device, const void *user, const prt_param *param,
                       const ptxrt_arg *arg, uint64_t *restrict slot) {
    const ptxrt_buffer *buffer = arg->pointer;
    *slot = arg->value;
    if (arg->kind == PTXRT_ARG_INT)
        return arg->value <= INT32_MAX && param->kinds & PTXRT_KIND_INTEGER &&
               (param->size == 4 || param->size == 8);
    if (arg->kind == PTXRT_ARG_REAL)
        return take_plain_real(param, slot);
    if (arg->kind != PTXRT_ARG_BUFFER)
        return arg->kind == PTXRT_ARG_SCALAR && arg->type == param->type &&
               param->type != PTXRT_BYTES && !(param->kinds & PTXRT_KIND_POINTER);
    if (!prt_object_is(buffer, &prt_buffer_class) || buffer->device != device || !buffer->memory ||
        prt_memory_use(buffer->memory, user, NULL) != PTXRT_OK)
        return false;
    *slot = buffer->memory->address;
    bool takes_buffer =
        param->kinds & PTXRT_KIND_POINTER && param->size == sizeof *slot && !param->is_offset;
    /* The argument's own type counts for a buffer that has none. */
    bool claims_elements = arg->type && !buffer->type && param->elements.type;
    return takes_buffer && buffer->type == param->type && !claims_elements && !arg->value &&
           *slot % sizeof *slot == 0;
}

ptxrt_status ptxrt_launch(ptxrt_kernel *kernel, const ptxrt_launch_options *options,
                          const ptxrt_arg *args, uint32_t count, ptxrt_error **error) {
    if (!prt_object_is(kernel, &prt_kernel_class) || !options ||
        options->struct_size != sizeof *options || !args || count > PLAIN_ARGS ||
        count != kernel->signature->param_count)
        return launch_any(kernel, options, args, count, error);
    const ptxrt_device *device = kernel->device;
    const ptxrt_stream *stream = options->stream;
    if (prt_device_is_inherited(device) ||
        (stream && (!prt_object_is(stream, &prt_stream_class) || stream->device != device ||
                    stream->recording)))
        return launch_any(kernel, options, args, count, error);

    uint64_t slots[PLAIN_ARGS];
    void *params[PLAIN_ARGS];
    prt_device *base = device->base;
    prt_queue *queue = prt_queue_of(stream);
    const prt_param *declared = kernel->signature->params;
    for (uint32_t i = 0; i < count; i++) {
        params[i] = &slots[i];
        if (!take_exact(device, prt_user_of(base, queue), &declared[i], &args[i], &slots[i]))
            return launch_any(kernel, options, args, count, error);
    }
    prt_visit visit;
    prt_launch launch = {.function = prt_kernel_enter(kernel, stream, &visit),
                         .grid = {0, 1, 1},
                         .block = {0, 1, 1},
                         .shared = options->shared,
                         .params = params};
    bool is_plain = take_plain_shape(base, options, &launch);
    ptxrt_status status = is_plain ? base->backend->launch(base, queue, &launch, error) : PTXRT_OK;
    prt_kernel_leave(kernel, &visit);
    return is_plain ? status : launch_any(kernel, options, args, count, error);
}
