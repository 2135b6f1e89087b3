#include "cuda/guard/launch.h"

#include "cuda/guard/table.h"
#include "cuda/queue.h"
#include "cuda/work.h"

enum { BARRIER_BYTES = PRT_BARRIERS * sizeof(uint32_t), STACK_MARGIN = 1024 };

static prt_guard_grid in_blocks(const ptxrt_signature *signature, const uint32_t sizes[3]) {
    uint32_t blocks[3];
    for (size_t i = 0; i < 3; i++)
        blocks[i] = sizes[i] *
                    (signature->counts_clusters ? PRT_MAX(signature->required_cluster[i], 1) : 1);
    return (prt_guard_grid){blocks[0], (uint16_t)blocks[1], (uint16_t)blocks[2]};
}

static void describe_grid(const prt_launch *launch, prt_guard_launch *out) {
    const ptxrt_signature *signature = launch->function->signature;
    if (launch->piece)
        out->origin = in_blocks(signature, launch->piece->origin);
    out->whole = in_blocks(signature, launch->piece ? launch->piece->whole : launch->grid);
}

/* Counting barriers in software must not cost a launch the shared memory that it needs. */
static void describe_shared(const prt_gpu *gpu, const prt_guard_routine *kernel, prt_launch *launch,
                            prt_guard_launch *out) {
    uint32_t fixed = launch->function->static_shared;
    uint32_t with_barriers = (launch->shared + 3) / 4 * 4 + BARRIER_BYTES;
    out->dynamic_shared = launch->shared;
    out->shared_end = gpu->reserved_shared + fixed + launch->shared;
    bool has_room = fixed + with_barriers <= gpu->base.max_shared &&
                    !(launch->flags & PTXRT_LAUNCH_COOPERATIVE);
    if ((kernel->uses & (PRT_USES_BARRIER_COUNTS | PRT_USES_WARPGROUPS)) ==
            PRT_USES_BARRIER_COUNTS &&
        has_room) {
        out->soft_barriers = (uint16_t)~kernel->plain_barriers;
        launch->shared = with_barriers;
    }
}

static void describe_stops(const prt_gpu *gpu, const prt_guard_routine *kernel,
                           const prt_launch *launch, prt_guard_launch *out) {
    int64_t room =
        (int64_t)gpu->deep_stack - launch->function->local - kernel->locals - STACK_MARGIN;
    bool is_limited = kernel->uses & PRT_USES_RECURSION && room > 0 && room < INT32_MAX;
    out->stack_limit = is_limited ? (int32_t)room : INT32_MAX;
    out->manner = (kernel->uses & PRT_USES_WARPGROUPS ? PRT_STOP_BY_TRAP : 0) |
                  (kernel->uses & PRT_USES_CLUSTER_MEMORY ? PRT_STOP_SLOWLY : 0) |
                  (launch->flags & PTXRT_LAUNCH_COOPERATIVE ? PRT_IS_COOPERATIVE : 0);
}

static ptxrt_status fill_slots(prt_gpu *gpu, prt_variant_kernel *kernel, prt_full_launch *full,
                               ptxrt_error **error) {
    const prt_launch *launch = &full->launch;
    bool has_unjudged = false;
    for (uint32_t i = 0; i < kernel->routine->slot_count; i++) {
        uint32_t number = kernel->routine->first_slot + i;
        uint32_t key = PRT_KEY_FIRST_OBJECT + number * PRT_KEY_STEP;
        const prt_guard_object *slot = &kernel->variant->plan.objects[number];
        const prt_memory *memory = launch->memories[slot->param];
        prt_guard_bounds *bounds = &full->added.slots[i];
        if (memory) {
            int64_t start = (int64_t)memory->address;
            *bounds = (prt_guard_bounds){start, start + (int64_t)memory->size, .key = key};
            continue;
        }
        uint64_t value = 0;
        memcpy(&value, (const char *)launch->params[slot->param] + slot->offset, sizeof value);
        PRT_TRY(prt_table_look_up(gpu, value, bounds, error));
        has_unjudged |= bounds->key == PRT_KEY_UNKNOWN;
        if (bounds->key >= PRT_KEY_BUFFER) {
            bounds->key += key - PRT_KEY_BUFFER;
            full->needs_table = true;
        }
    }
    if (has_unjudged)
        kernel->unjudged_launches++;
    return PTXRT_OK;
}

ptxrt_status prt_complete_launch(prt_gpu *gpu, const prt_launch *launch, prt_full_launch *out,
                                 ptxrt_error **error) {
    prt_variant_kernel *kernel = prt_gpu_function_of(launch->function)->rewritten;
    prt_guard_launch *header = &out->added.header;
    out->launch = *launch;
    out->needs_table = kernel->routine->uses & PRT_USES_TABLE;
    *header = (prt_guard_launch){.kernel = kernel->number};
    describe_grid(launch, header);
    describe_shared(gpu, kernel->routine, &out->launch, header);
    describe_stops(gpu, kernel->routine, launch, header);
    PRT_TRY(fill_slots(gpu, kernel, out, error));
    if (out->needs_table)
        header->arguments = prt_watch_note_arguments(gpu, launch);

    uint32_t count = launch->function->signature->param_count;
    void **params =
        count < PRT_PARAMS_AT_HAND ? out->params : (void **)prt_alloc(count + 1, sizeof(void *));
    if (!params)
        return prt_no_memory(error);
    for (uint32_t i = 0; i < count; i++)
        params[i] = launch->params[i];
    params[count] = &out->added;
    out->launch.params = params;
    return PTXRT_OK;
}

void prt_full_launch_free(prt_full_launch *full) {
    if (full->launch.params != full->params)
        prt_free((void *)full->launch.params);
}

/* A capture would outlast any table of buffers. */
static ptxrt_status launch_guarded(prt_gpu *gpu, prt_queue *queue, prt_full_launch *full,
                                   ptxrt_error **error) {
    prt_gpu_queue *own = prt_gpu_queue_of(gpu, queue);
    bool is_captured = prt_gpu_queue_is_captured(&gpu->base, queue);
    bool has_table = full->needs_table && !is_captured;
    if (!is_captured)
        PRT_TRY(prt_watch_admit(gpu, own, error));
    if (has_table)
        PRT_TRY(prt_table_hold(gpu, own, &full->added.header.table, error));
    prt_watch_begin(gpu, own, is_captured, &full->added.header);
    ptxrt_status status = prt_gpu_launch_as_given(gpu, queue, &full->launch, error);
    if (!is_captured)
        prt_watch_end(gpu, own);
    if (has_table)
        prt_table_let_go(own);
    return status;
}

ptxrt_status prt_launch_rewritten(prt_gpu *gpu, prt_queue *queue, const prt_launch *launch,
                                  ptxrt_error **error) {
    prt_launch piece;
    if (!launch->function->is_guarded) {
        piece = *launch;
        piece.function = &prt_gpu_function_of(launch->function)->twin->base;
        launch = &piece;
    }
    prt_full_launch full;
    PRT_TRY(prt_complete_launch(gpu, launch, &full, error));
    ptxrt_status status = launch->function->is_guarded
                              ? launch_guarded(gpu, queue, &full, error)
                              : prt_gpu_launch_as_given(gpu, queue, &full.launch, error);
    prt_full_launch_free(&full);
    return status;
}
