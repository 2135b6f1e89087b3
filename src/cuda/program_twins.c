/* A kernel's twin is the same code with or without the added parameter. It lies in a module of its
 * own, so that the kernel itself pays nothing for it. */
#include "cuda/program.h"
#include "cuda/program_internal.h"
#include "cuda/queue.h"

typedef struct prt_gpu_twin {
    size_t group;
    prt_variant *variant;
    struct prt_gpu_twin *next;
} twin_module;

void prt_gpu_retire_twins(prt_gpu_program *p) {
    for (twin_module *twin = p->twins, *next; twin; twin = next) {
        next = twin->next;
        prt_variant_retire(twin->variant);
        prt_free(twin);
    }
}

static ptxrt_status load_twin(prt_gpu_program *p, const prt_function *function, twin_module *twin,
                              ptxrt_error **error) {
    prt_variant_job wanted = {.gpu = p->gpu,
                              .kind = function->is_guarded ? PRT_PLAIN_TWIN : PRT_SPLIT_TWIN};
    PRT_TRY(prt_gpu_program_module(&p->base, function->signature->symbol, &wanted.original, error));
    prt_ptx_slice slice = {0};
    pthread_mutex_lock(&p->lock);
    bool has_memory =
        !p->slicer || prt_slicer_cut(p->slicer, (prt_group_list){&twin->group, 1}, &slice);
    pthread_mutex_unlock(&p->lock);
    if (!has_memory)
        return prt_no_memory(error);

    prt_link_job job;
    prt_text log = {0};
    wanted.job = &job;
    ptxrt_status status = prt_gpu_program_job(p, p->slicer ? &slice : NULL, true, &job, error);
    if (status == PTXRT_OK)
        status = prt_variant_load(&wanted, &twin->variant, &log, error);
    prt_link_job_free(&job);
    prt_text_free(&log);
    prt_ptx_slice_free(&slice);
    return status;
}

static ptxrt_status find_twin(prt_gpu_program *p, const prt_function *function, prt_variant **out,
                              ptxrt_error **error) {
    const char *symbol = function->signature->symbol;
    size_t group = 0;
    pthread_mutex_lock(&p->lock);
    bool has_memory =
        !p->slicer ||
        prt_slicer_group(p->slicer, prt_ptx_index_find(p->input.index, symbol, strlen(symbol)),
                         &group);
    pthread_mutex_unlock(&p->lock);
    twin_module *twin = p->twins;
    while (twin && twin->group != group)
        twin = twin->next;
    if (!has_memory || (!twin && !(twin = prt_alloc(1, sizeof *twin))))
        return prt_no_memory(error);

    if (!twin->variant) {
        *twin = (twin_module){.group = group, .next = p->twins};
        ptxrt_status status = load_twin(p, function, twin, error);
        if (status != PTXRT_OK) {
            prt_free(twin);
            return status;
        }
        p->twins = twin;
    }
    *out = twin->variant;
    return PTXRT_OK;
}

static ptxrt_status make_twin(prt_gpu_function *function, ptxrt_error **error) {
    prt_gpu_program *p = function->program;
    prt_variant *variant = NULL;
    PRT_TRY(find_twin(p, &function->base, &variant, error));
    prt_gpu_function *twin = prt_arena_alloc(&variant->plan.arena, 1, sizeof *twin);
    if (!twin)
        return prt_no_memory(error);
    prt_gpu_scope scope;
    PRT_TRY(prt_gpu_enter_relaxed(p->gpu, &scope, error));
    ptxrt_status status = prt_gpu_function_init(p->gpu, twin, variant->module.handle,
                                                function->base.signature, error);
    if (status == PTXRT_OK)
        status = prt_variant_adopt(variant, twin, NULL, error);
    prt_gpu_leave(&scope);
    twin->constants = variant->constants;
    if (status == PTXRT_OK)
        function->twin = twin;
    return status;
}

static ptxrt_status get_twin(prt_gpu_function *function, ptxrt_error **error) {
    pthread_mutex_lock(&function->program->twinning);
    ptxrt_status status = function->twin ? PTXRT_OK : make_twin(function, error);
    pthread_mutex_unlock(&function->program->twinning);
    return status;
}

static ptxrt_status copy_constants(prt_gpu *gpu, prt_gpu_queue *queue, const prt_gpu_function *twin,
                                   ptxrt_error **error) {
    prt_gpu_scope scope;
    PRT_TRY(prt_gpu_enter(gpu, &scope, error));
    CUresult result = CUDA_SUCCESS;
    for (const struct prt_constant *copy = twin->constants; copy && !result; copy = copy->next)
        result = gpu->cu->MemcpyAsync(copy->to, copy->from, copy->size, queue->stream);
    prt_gpu_submitted(gpu, queue);
    return prt_gpu_finish(gpu, &scope, result, "cannot copy the constants", error);
}

ptxrt_status prt_gpu_prepare_split(prt_device *device, prt_queue *queue, prt_function *base,
                                   ptxrt_error **error) {
    prt_gpu *gpu = prt_gpu_of(device);
    prt_gpu_function *function = prt_gpu_function_of(base);
    ptxrt_status status = base->is_guarded ? PTXRT_OK : get_twin(function, error);
    if (status == PTXRT_ERROR_UNSUPPORTED) {
        prt_error_prefix(error, "it cannot be split as it is loaded, since ");
        prt_error_append(error, ".\n  A guarded module of PTX or source can be split whatever its "
                                "variables and calls.");
    }
    PRT_TRY(status);
    const prt_gpu_function *rewritten = base->is_guarded ? function : function->twin;
    if (rewritten->rewritten->routine->uses & PRT_USES_WORK_STEALING)
        return prt_fail(error, PTXRT_ERROR_UNSUPPORTED,
                        "it cannot be split, since it takes over other blocks' work");
    return copy_constants(gpu, prt_gpu_queue_of(gpu, queue), rewritten, error);
}

/* Nothing would bring a twin's constants up to date before another library's launch. */
uint64_t prt_gpu_native_function(prt_function *base) {
    prt_gpu_function *function = prt_gpu_function_of(base);
    if (!base->is_guarded)
        return base->native;
    if (get_twin(function, NULL) != PTXRT_OK)
        return 0;
    const prt_gpu_function *twin = function->twin;
    return twin->constants ? 0 : twin->base.native;
}
