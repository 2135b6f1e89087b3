/* Each array is replaced by a buffer over a copy of it, and the launch is then an ordinary one. */
#include "runtime/arrays.h"

#include "base/memory.h"
#include "base/options.h"
#include "runtime/arguments.h"
#include "runtime/launch.h"
#include "runtime/mapped.h"
#include "runtime/queueing.h"
#include "runtime/visit.h"

#include <inttypes.h>

enum { ALIGNMENT = 256 }; /* as the driver aligns an allocation */

typedef struct host_array {
    char *host;
    uint64_t size;
    uint32_t index;           /* among the arguments */
    struct host_array *first; /* the first argument with this very memory, which has the copy */
    bool goes_in, comes_back;
    bool is_watched;     /* the kernel may change it, but the host cannot take the result */
    ptxrt_buffer *copy;  /* NULL with a mapped block */
    prt_memory part;     /* of the mapped block */
    ptxrt_buffer passed; /* what the launch sees; not a counted handle */
} host_array;

struct ptxrt_pending {
    prt_object object;
    ptxrt_kernel *kernel;
    ptxrt_stream *stream;
    prt_mapped *block;
    prt_mapped_state block_state;
    int64_t launched_at;
    ptxrt_event *event; /* after the kernel, if there is no block */
    bool has_results;   /* something comes back or is watched */
    bool is_guarded;
    ptxrt_status outcome; /* PTXRT_ERROR_TIMEOUT until it is known */
    uint32_t count;
    host_array arrays[]; /* followed by the arguments, as they are launched */
};

static void drop_copies(ptxrt_pending *pending) {
    if (pending->block && !prt_device_is_inherited(pending->kernel->device))
        prt_mapped_abandon(pending->kernel, pending->block, pending->block_state);
    pending->block = NULL;
    for (uint32_t i = 0; i < pending->count; i++) {
        ptxrt_release(pending->arrays[i].copy);
        pending->arrays[i].copy = NULL;
    }
}

static void destroy_pending(void *handle) {
    ptxrt_pending *pending = handle;
    drop_copies(pending);
    ptxrt_release(pending->event);
    ptxrt_release(pending->stream);
    ptxrt_release(pending->kernel);
    prt_free(pending);
}

static const prt_class pending_class = {"pending launch", destroy_pending};

/* ---- Checking -------------------------------------------------------------------------------- */

static ptxrt_status check_array(const ptxrt_arg *arg, const ptxrt_signature *signature,
                                uint32_t index, ptxrt_error **error) {
    if (!ptxrt_type_name(arg->type))
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s is an array whose type (%d) is not a ptxrt_type",
                        prt_argument_label(signature, index).text, arg->type);
    bool is_possible = arg->value <= INT64_MAX && (arg->pointer || !arg->value) &&
                       (uintptr_t)arg->pointer <= UINTPTR_MAX - arg->value;
    if (!is_possible)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s is an array, but there cannot be %" PRId64
                        " bytes at address 0x%" PRIxPTR,
                        prt_argument_label(signature, index).text, (int64_t)arg->value,
                        (uintptr_t)arg->pointer);
    if (arg->value % ptxrt_type_size(arg->type))
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s is an array of %" PRIu64
                        " bytes, which is not a whole number of %s; sizes are in bytes",
                        prt_argument_label(signature, index).text, arg->value,
                        ptxrt_type_name(arg->type));
    if (arg->kind == PTXRT_ARG_OUTPUT && signature->params[index].is_const)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s is an output, but the parameter points to const",
                        prt_argument_label(signature, index).text);
    return PTXRT_OK;
}

static prt_argument_name label_of(const ptxrt_pending *pending, uint32_t index) {
    return prt_argument_label(pending->kernel->signature, index);
}

static bool overlaps(const host_array *array, const char *start, uint64_t size) {
    uintptr_t ours = (uintptr_t)array->host, theirs = (uintptr_t)start;
    return array->size && size && ours < theirs + size && theirs < ours + array->size;
}

/* An array that is passed twice has one copy, so that the kernel works as if in place. */
static ptxrt_status find_first(ptxrt_pending *pending, host_array *array, ptxrt_error **error) {
    array->first = array;
    for (host_array *other = pending->arrays; other < array; other++) {
        if (other->host == array->host && other->size == array->size)
            array->first = other->first;
        else if ((array->comes_back || other->comes_back) &&
                 overlaps(array, other->host, other->size))
            return prt_fail(error, PTXRT_ERROR_INVALID,
                            "%s: it overlaps %s, so copying back could undo the "
                            "kernel's work. Pass slices of one buffer instead, or mark both arrays "
                            "read-only if the kernel only reads them.",
                            label_of(pending, array->index).text,
                            label_of(pending, other->index).text);
    }
    array->first->goes_in |= array->goes_in;
    array->first->comes_back |= array->comes_back;
    array->first->is_watched |= array->is_watched;
    return PTXRT_OK;
}

/* Copying an array back would undo what the kernel wrote there through a pinned or managed buffer.
 */
static ptxrt_status check_apart(const ptxrt_pending *pending, const ptxrt_arg *arg, uint32_t index,
                                ptxrt_error **error) {
    const ptxrt_buffer *buffer = arg->pointer;
    bool is_shared = arg->kind == PTXRT_ARG_BUFFER && prt_object_is(buffer, &prt_buffer_class) &&
                     buffer->memory && buffer->memory->host && arg->value <= buffer->size;
    if (!is_shared || pending->kernel->signature->params[index].is_const)
        return PTXRT_OK;
    const char *start = (char *)buffer->memory->host + arg->value;
    for (const host_array *array = pending->arrays; array < pending->arrays + pending->count;
         array++)
        if ((array->comes_back || array->is_watched) &&
            overlaps(array, start, buffer->size - arg->value))
            return prt_fail(error, PTXRT_ERROR_INVALID,
                            "%s: it overlaps %s, so copying it back could undo the "
                            "kernel's work. Pass the buffer for both.",
                            label_of(pending, array->index).text, label_of(pending, index).text);
    return PTXRT_OK;
}

/* Fills in the arrays, and `passed` with buffers that have no memory yet in their place. */
static ptxrt_status read_arrays(ptxrt_pending *pending, const ptxrt_arg *args, uint32_t count,
                                ptxrt_arg *passed, ptxrt_error **error) {
    if (pending->stream && (pending->stream->recording || prt_is_captured(pending->stream)))
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "a graph cannot hold host arrays; upload them to buffers first");
    const ptxrt_signature *signature = pending->kernel->signature;
    for (uint32_t i = 0; i < count; i++) {
        const ptxrt_arg *arg = &args[i];
        const prt_param *param = &signature->params[i];
        passed[i] = *arg;
        if (!prt_is_array(arg))
            continue;
        PRT_TRY(check_array(arg, signature, i, error));
        host_array *array = &pending->arrays[pending->count++];
        bool may_change = !param->is_const && arg->value;
        array->host = (char *)arg->pointer;
        array->size = arg->value;
        array->index = i;
        array->goes_in = arg->kind != PTXRT_ARG_OUTPUT && arg->value;
        array->comes_back = may_change && arg->kind != PTXRT_ARG_READ_ONLY;
        array->is_watched = may_change && arg->kind == PTXRT_ARG_READ_ONLY;
        array->passed = (ptxrt_buffer){.object.class = &prt_buffer_class,
                                       .device = pending->kernel->device,
                                       .memory = &array->part,
                                       .type = arg->type,
                                       .is_array = true,
                                       .size = arg->value};
        passed[i] = ptxrt_arg_buffer(&array->passed);
        pending->has_results |= may_change;
        PRT_TRY(find_first(pending, array, error));
    }
    for (uint32_t i = 0; i < count; i++)
        PRT_TRY(check_apart(pending, &args[i], i, error));
    return PTXRT_OK;
}

/* ---- Launching ------------------------------------------------------------------------------- */

static uint64_t room_for(const host_array *array) {
    return array->first == array ? (array->size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT : 0;
}

static uint64_t room_for_all(const ptxrt_pending *pending) {
    uint64_t total = 0;
    for (uint32_t i = 0; i < pending->count; i++)
        if (__builtin_add_overflow(total, room_for(&pending->arrays[i]), &total))
            return UINT64_MAX;
    return total;
}

/* Queued work may be writing pinned or managed memory, which only an upload reads in the stream's
 * order. */
static prt_mapped *borrow_block(const ptxrt_pending *pending, uint64_t threads) {
    const ptxrt_kernel *kernel = pending->kernel;
    prt_device *base = kernel->device->base;
    prt_mapped *block = prt_mapped_borrow(kernel, room_for_all(pending), threads);
    for (uint32_t i = 0; block && i < pending->count; i++) {
        const host_array *array = &pending->arrays[i];
        if (array->first == array && array->goes_in &&
            !base->backend->is_ordinary(base, array->host)) {
            prt_mapped_abandon(kernel, block, PRT_MAPPED_IDLE);
            block = NULL;
        }
    }
    return block;
}

static ptxrt_status copy_in(ptxrt_pending *pending, ptxrt_error **error) {
    uint64_t offset = 0;
    for (host_array *array = pending->arrays; array < pending->arrays + pending->count; array++) {
        if (array->first != array) {
            array->passed.memory = array->first->passed.memory;
        } else if (pending->block) {
            array->part.address = pending->block->memory->address + offset;
            array->part.size = array->size;
            array->part.host = (char *)pending->block->memory->host + offset;
            offset += room_for(array);
            /* An output is cleared, or it would show what an unrelated launch left there. */
            if (array->goes_in)
                memcpy(array->part.host, array->host, array->size);
            else
                memset(array->part.host, 0, array->size);
        } else {
            PRT_TRY(ptxrt_buffer_create(pending->kernel->device, PTXRT_MEMORY_DEVICE,
                                        array->passed.type, array->size, &array->copy, error));
            array->passed.memory = array->copy->memory;
            if (array->goes_in)
                PRT_TRY(ptxrt_buffer_upload(array->copy, 0, array->host, array->size,
                                            pending->stream, error));
        }
    }
    return PTXRT_OK;
}

/* An event leaves out what is queued later, but costs 2 us, so a block whose wait follows at once
 * has none. */
static ptxrt_status mark_end(ptxrt_pending *pending, bool is_timed, ptxrt_error **error) {
    ptxrt_device *device = pending->kernel->device;
    pending->launched_at = prt_now_ns();
    pending->block_state = PRT_MAPPED_UNKNOWN;
    if (pending->block && !is_timed)
        return PTXRT_OK;
    if (pending->block) {
        PRT_TRY(device->base->backend->event_record(device->base, prt_queue_of(pending->stream),
                                                    pending->block->event, error));
        pending->block_state = PRT_MAPPED_RUNNING;
        return PTXRT_OK;
    }
    PRT_TRY(ptxrt_event_create(device, &pending->event, error));
    return ptxrt_event_record(pending->event, pending->stream, error);
}

static ptxrt_status queue(ptxrt_pending *pending, const ptxrt_launch_options *options,
                          const ptxrt_arg *args, uint32_t count, ptxrt_arg *passed,
                          ptxrt_error **error) {
    ptxrt_kernel *kernel = pending->kernel;
    ptxrt_status status = read_arrays(pending, args, count, passed, error);
    if (status) {
        prt_name_kernel(kernel, error);
        return status;
    }
    uint64_t threads;
    PRT_TRY(prt_check_launch(kernel, options, passed, count, &threads, error));

    /* With no wait, nothing would tell that the bus slows the kernel down. */
    if (pending->has_results && options->split_ms == 0)
        pending->block = borrow_block(pending, threads);
    PRT_TRY(copy_in(pending, error));
    return ptxrt_launch(kernel, options, passed, count, error);
}

/* Gives NULL if there is nothing to wait for. */
static ptxrt_status start(ptxrt_kernel *kernel, const ptxrt_launch_options *options,
                          const ptxrt_arg *args, uint32_t count, bool is_timed, ptxrt_pending **out,
                          ptxrt_error **error) {
    size_t arrays = 0;
    for (uint32_t i = 0; i < count; i++)
        arrays += prt_is_array(&args[i]);
    ptxrt_pending *pending = prt_object_new(
        &pending_class, sizeof *pending + arrays * sizeof(host_array) + count * sizeof *args);
    if (!pending)
        return prt_no_memory(error);
    pending->kernel = ptxrt_retain(kernel);
    pending->stream = ptxrt_retain(options->stream);
    pending->outcome = PTXRT_ERROR_TIMEOUT;
    pending->is_guarded = ptxrt_kernel_get(kernel, PTXRT_KERNEL_GUARDED);

    ptxrt_arg *passed = (ptxrt_arg *)(pending->arrays + arrays);
    ptxrt_status status = queue(pending, options, args, count, passed, error);
    if (!status && pending->has_results)
        status = mark_end(pending, is_timed, error);
    if (!status && pending->has_results)
        *out = pending;
    else
        ptxrt_release(pending);
    return status;
}

/* ---- Copying back ---------------------------------------------------------------------------- */

static ptxrt_status wait_for_kernel(ptxrt_pending *pending, int64_t timeout_ms,
                                    ptxrt_error **error) {
    ptxrt_device *device = pending->kernel->device;
    prt_device *base = device->base;
    if (pending->block && pending->block_state == PRT_MAPPED_UNKNOWN) {
        prt_queue *queue = pending->stream ? prt_queue_of(pending->stream) : base->default_queue;
        return base->backend->queue_wait(base, queue, INT64_MAX, error);
    }
    prt_event *event = pending->block ? pending->block->event : pending->event->base;
    ptxrt_status status = base->backend->event_wait(base, event, prt_deadline(timeout_ms), error);
    PRT_TRY(prt_explain_wait(device, status, timeout_ms, error));
    /* A thread is told of such a kernel's fault once, and another wait may have done so. */
    double unused;
    if (pending->is_guarded && base->backend->event_elapsed(base, event, event, &unused, NULL))
        return prt_fail(error, PTXRT_ERROR_FAULT,
                        "%s has no results: it was lost to a fault, or cancelled",
                        pending->kernel->signature->name);
    return PTXRT_OK;
}

/* Not on the launch's stream, where later work could delay the copy, or fail and take it along. */
static ptxrt_status read_copy(const host_array *array, void *to, ptxrt_error **error) {
    prt_memory *memory = array->copy->memory;
    return memory->device->backend->read(memory, to, array->size, error);
}

static ptxrt_status check_unchanged(const ptxrt_pending *pending, const host_array *array,
                                    ptxrt_error **error) {
    void *after = array->copy ? prt_realloc(NULL, array->size) : array->part.host;
    if (!after)
        return prt_no_memory(error);
    ptxrt_status status = array->copy ? read_copy(array, after, error) : PTXRT_OK;
    if (!status && memcmp(after, array->host, array->size) != 0) {
        status = prt_fail(error, PTXRT_ERROR_INVALID,
                          "%s: the kernel changed the array, but it counts as read-only, so "
                          "the result cannot be copied back. Pass a writable copy.",
                          label_of(pending, array->index).text);
        prt_name_kernel(pending->kernel, error);
    }
    if (array->copy)
        prt_free(after);
    return status;
}

static ptxrt_status copy_back(const ptxrt_pending *pending, ptxrt_error **error) {
    const host_array *end = pending->arrays + pending->count;
    for (const host_array *array = pending->arrays; array < end; array++)
        if (array->first == array && array->is_watched && !array->comes_back)
            PRT_TRY(check_unchanged(pending, array, error));
    for (const host_array *array = pending->arrays; array < end; array++) {
        if (array->first != array || !array->comes_back)
            continue;
        if (array->copy)
            PRT_TRY(read_copy(array, array->host, error));
        else
            memcpy(array->host, array->part.host, array->size);
    }
    return PTXRT_OK;
}

static ptxrt_status finish(ptxrt_pending *pending, int64_t timeout_ms, ptxrt_error **error) {
    PRT_TRY(wait_for_kernel(pending, timeout_ms, error));
    int64_t duration = prt_now_ns() - pending->launched_at;
    ptxrt_status status = copy_back(pending, error);
    if (pending->block)
        prt_mapped_finish(pending->kernel, pending->block, duration);
    pending->block = NULL;
    drop_copies(pending);
    return status;
}

ptxrt_status prt_launch_with_arrays(ptxrt_kernel *kernel, const ptxrt_launch_options *options,
                                    const ptxrt_arg *args, uint32_t count, ptxrt_error **error) {
    ptxrt_pending *pending = NULL;
    ptxrt_status status = start(kernel, options, args, count, false, &pending, error);
    if (pending)
        status = finish(pending, PTXRT_FOREVER, error);
    ptxrt_release(pending);
    return status;
}

ptxrt_status ptxrt_launch_start(ptxrt_kernel *kernel, const ptxrt_launch_options *options,
                                const ptxrt_arg *args, uint32_t count, ptxrt_pending **out_pending,
                                ptxrt_error **error) {
    PRT_CLEAR_OUT(out_pending, error);
    PRT_TRY(prt_check_handle(kernel, &prt_kernel_class, __func__, error));
    if (!args || count != kernel->signature->param_count || !prt_has_arrays(args, count))
        return ptxrt_launch(kernel, options, args, count, error);
    ptxrt_launch_options read;
    PRT_TRY(prt_options_read(options, &read, sizeof read, "ptxrt_launch_options", error));
    read.struct_size = sizeof read;
    PRT_TRY(prt_check_stream(kernel->device, read.stream, true, __func__, error));
    return start(kernel, &read, args, count, true, out_pending, error);
}

ptxrt_status ptxrt_pending_wait(ptxrt_pending *pending, int64_t timeout_ms, ptxrt_error **error) {
    if (!pending)
        return PTXRT_OK;
    PRT_TRY(prt_check_handle(pending, &pending_class, __func__, error));
    PRT_TRY(prt_check_usable(pending->kernel->device, error));
    if (pending->outcome == PTXRT_ERROR_TIMEOUT)
        return pending->outcome = finish(pending, timeout_ms, error);
    return pending->outcome
               ? prt_fail(error, pending->outcome, "%s: the launch has already failed", __func__)
               : PTXRT_OK;
}
