#include "runtime/launch.h"

#include "base/options.h"
#include "runtime/arguments.h"
#include "runtime/arrays.h"
#include "runtime/kernel.h"
#include "runtime/launch_shape.h"
#include "runtime/launch_split.h"
#include "runtime/queueing.h"

enum { ARGS_ON_STACK = 256 };

/* Only checks if `out_threads` is set. */
static ptxrt_status check_and_queue(ptxrt_kernel *kernel, const ptxrt_launch_options *options,
                                    const ptxrt_arg *args, uint32_t count, uint64_t *slots,
                                    prt_launch *launch, const prt_visit *visit,
                                    uint64_t *out_threads, ptxrt_error **error) {
    prt_device *base = kernel->device->base;
    prt_queue *queue = prt_queue_of(options->stream);
    ptxrt_graph *recording = options->stream ? options->stream->recording : NULL;
    const void *user = recording ? PRT_ANY_USER : prt_user_of(base, queue);
    ptxrt_status status = prt_arguments_resolve(kernel, launch, user, args, count, slots, error);
    bool is_split = options->split_ms != 0;
    if (status == PTXRT_OK && is_split)
        status = prt_check_split(options, visit->is_captured, error);
    if (status == PTXRT_OK)
        status = prt_shape_launch(kernel, options, launch, error);
    if (status != PTXRT_OK) {
        prt_name_kernel(kernel, error);
        return status;
    }

    if (out_threads) {
        if (__builtin_mul_overflow(prt_volume(launch->grid), prt_volume(launch->block),
                                   out_threads))
            *out_threads = UINT64_MAX;
        return PTXRT_OK;
    }
    if (is_split)
        return prt_launch_split(kernel, options, launch, error);
    if (recording)
        return prt_record_launch(recording, kernel, launch, args, error);
    if (visit->is_captured)
        prt_keep_variables(args, count, slots, launch->memories);
    return base->backend->launch(base, queue, launch, error);
}

static ptxrt_status launch_or_check(ptxrt_kernel *kernel, const ptxrt_launch_options *options,
                                    const ptxrt_arg *args, uint32_t count, uint64_t *out_threads,
                                    ptxrt_error **error) {
    uint64_t local_slots[ARGS_ON_STACK], *slots = local_slots;
    void *local_params[ARGS_ON_STACK], **params = local_params;
    prt_memory *local_memories[ARGS_ON_STACK], **memories = local_memories;
    uint32_t wanted = kernel->signature->param_count;
    bool needs_heap = wanted > ARGS_ON_STACK;
    if (needs_heap) {
        slots = prt_alloc(wanted, sizeof *slots);
        params = prt_alloc(wanted, sizeof *params);
        memories = prt_alloc(wanted, sizeof(prt_memory *));
    }

    prt_visit visit;
    prt_launch launch = {.function = prt_kernel_enter(kernel, options->stream, &visit),
                         .shared = options->shared,
                         .flags = options->flags,
                         .params = params,
                         .memories = memories};
    bool has_room = slots && params && memories;
    ptxrt_status status = has_room ? check_and_queue(kernel, options, args, count, slots, &launch,
                                                     &visit, out_threads, error)
                                   : prt_no_memory(error);
    prt_kernel_leave(kernel, &visit);

    if (needs_heap) {
        prt_free(slots);
        prt_free(params);
        prt_free(memories);
    }
    return status;
}

ptxrt_status prt_check_launch(ptxrt_kernel *kernel, const ptxrt_launch_options *options,
                              const ptxrt_arg *args, uint32_t count, uint64_t *out_threads,
                              ptxrt_error **error) {
    assert(out_threads);
    return launch_or_check(kernel, options, args, count, out_threads, error);
}

ptxrt_status prt_launch_any(ptxrt_kernel *kernel, const ptxrt_launch_options *options,
                            const ptxrt_arg *args, uint32_t count, ptxrt_error **error) {
    PRT_TRY(prt_check_handle(kernel, &prt_kernel_class, "ptxrt_launch", error));
    ptxrt_launch_options read;
    if (!options || options->struct_size != sizeof read) {
        PRT_TRY(prt_options_read(options, &read, sizeof read, "ptxrt_launch_options", error));
        return ptxrt_launch(kernel, &read, args, count, error);
    }
    PRT_TRY(prt_check_stream(kernel->device, options->stream, true, "ptxrt_launch", error));
    if (args && count == kernel->signature->param_count && prt_has_arrays(args, count))
        return prt_launch_with_arrays(kernel, options, args, count, error);
    return launch_or_check(kernel, options, args, count, NULL, error);
}
