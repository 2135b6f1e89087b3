#include "cuda/guard/variant.h"

#include "cuda/collector.h"
#include "cuda/guard/watch.h"

#include <inttypes.h>

enum { REGISTER_STEP = 8, FEWEST_REGISTERS = 32 };

/* ---- Its life -------------------------------------------------------------------------------- */

static void destroy(const prt_driver *cu, prt_gpu_remains *remains) {
    prt_variant *variant = PRT_OWNER_OF(remains, prt_variant);
    prt_watch_forget(variant);
    if (cu)
        prt_gpu_module_unload(cu, &variant->module);
    prt_free(variant->module.options);
    for (size_t i = 0; i < variant->plan.unit_count; i++)
        ptxrt_release(variant->sources[i].image->code);
    prt_guard_plan_free(&variant->plan);
    prt_free(variant);
}

void prt_variant_retire(prt_variant *variant) {
    if (!variant)
        return;
    variant->remains = (prt_gpu_remains){.destroy = destroy, .size = PRT_ASSUMED_MODULE_SIZE};
    if (variant->module.handle)
        prt_gpu_retire(variant->gpu, &variant->remains);
    else
        destroy(NULL, &variant->remains);
}

/* NULL when out of memory. */
static prt_variant *create(const prt_variant_job *wanted) {
    const prt_link_job *job = wanted->job;
    prt_variant *variant = prt_alloc(1, sizeof *variant);
    if (!variant)
        return NULL;
    *variant = (prt_variant){.gpu = wanted->gpu,
                             .kind = wanted->kind,
                             .plan = {.splits = wanted->kind != PRT_PLAIN_TWIN,
                                      .checks = wanted->kind == PRT_GUARDED,
                                      .borrows = wanted->kind != PRT_GUARDED}};
    prt_guard_plan *plan = &variant->plan;
    const prt_ptx_index **units =
        (const prt_ptx_index **)prt_arena_alloc(&plan->arena, job->count, sizeof(void *));
    variant->sources = prt_arena_alloc(&plan->arena, job->count, sizeof *variant->sources);
    if (!units || !variant->sources) {
        prt_variant_retire(variant);
        return NULL;
    }
    plan->units = units;
    for (; plan->unit_count < job->count; plan->unit_count++) {
        const prt_link_input *input = &job->inputs[plan->unit_count];
        units[plan->unit_count] = input->index;
        variant->sources[plan->unit_count] =
            (prt_source){.image = input->image, .index = input->index, .name = input->name};
        ptxrt_retain(input->image->code);
    }
    return variant;
}

/* ---- Compiling ------------------------------------------------------------------------------- */

typedef struct rewritten {
    prt_spliced text;
    prt_ptx_index index;
} rewritten;

static ptxrt_status rewrite(prt_guard_plan *plan, prt_link_input *input, rewritten *out,
                            ptxrt_error **error) {
    prt_rewrite changes = {.slice = input->slice, .guard = plan};
    if (!prt_ptx_rewrite(input->index, &changes, &out->text))
        return prt_no_memory(error);
    if (plan->obstacle)
        return prt_fail(error, PTXRT_ERROR_UNSUPPORTED, "%s", plan->obstacle);
    prt_span text = out->text.text;
    input->bytes = (prt_bytes){(const uint8_t *)text.text, text.length};
    input->index = &out->index;
    input->slice = NULL;
    return prt_ptx_index_build(text.text, text.length, &out->index, error);
}

static ptxrt_status compile(const prt_variant_job *wanted, prt_variant *variant, prt_text *log,
                            ptxrt_error **error) {
    prt_link_job job = *wanted->job;
    prt_link_input *inputs = prt_alloc(job.count, sizeof *inputs);
    rewritten *texts = prt_alloc(job.count, sizeof *texts);
    ptxrt_status status = inputs && texts ? PTXRT_OK : prt_no_memory(error);
    for (size_t i = 0; status == PTXRT_OK && i < job.count; i++) {
        inputs[i] = job.inputs[i];
        status = rewrite(&variant->plan, &inputs[i], &texts[i], error);
    }
    if (status == PTXRT_OK) {
        prt_guard_plan_finish(&variant->plan);
        job.inputs = inputs;
        status = prt_gpu_module_make(wanted->gpu, &job, wanted->is_parallel, &variant->module, log,
                                     error);
    }
    for (size_t i = 0; texts && i < job.count; i++) {
        prt_ptx_index_free(&texts[i].index);
        prt_spliced_free(&texts[i].text);
    }
    prt_free(texts);
    prt_free(inputs);
    return status;
}

static ptxrt_status build(const prt_variant_job *wanted, prt_variant **out, prt_text *log,
                          ptxrt_error **error) {
    prt_variant *variant = create(wanted);
    if (!variant)
        return prt_no_memory(error);
    ptxrt_status status = compile(wanted, variant, log, error);
    if (status == PTXRT_OK)
        *out = variant;
    else
        prt_variant_retire(variant);
    return status;
}

/* ---- Keeping the launch limits --------------------------------------------------------------- */

typedef struct needs {
    int registers, max_threads;
} needs;

/* Zeros if the driver does not tell. */
static needs needs_of(prt_gpu *gpu, CUmodule module, const prt_ptx_item *kernel) {
    const prt_driver *cu = gpu->cu;
    char *name = prt_copy_string(kernel->name.text, kernel->name.length);
    needs found = {0};
    CUfunction function = NULL;
    prt_gpu_scope scope;
    if (name && prt_gpu_enter_relaxed(gpu, &scope, NULL) == PTXRT_OK) {
        if (cu->ModuleGetFunction(&function, module, name) ||
            cu->FuncGetAttribute(&found.registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function) ||
            cu->FuncGetAttribute(&found.max_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                                 function))
            found = (needs){0};
        prt_gpu_leave(&scope);
    }
    prt_free(name);
    return found;
}

typedef struct comparison {
    const prt_variant_job *wanted;
    prt_variant *plain; /* only its module is used; compiled when it is first needed */
    uint32_t cap;       /* the lowest that a kernel needs, or 0 */
} comparison;

static ptxrt_status module_as_it_is(comparison *c, CUmodule *out, ptxrt_error **error) {
    const prt_variant_job *wanted = c->wanted;
    *out = wanted->original;
    if (!*out && !c->plain) {
        c->plain = create(wanted);
        if (!c->plain)
            return prt_no_memory(error);
        prt_text log = {0};
        ptxrt_status status = prt_gpu_module_make(wanted->gpu, wanted->job, wanted->is_parallel,
                                                  &c->plain->module, &log, error);
        prt_text_free(&log);
        PRT_TRY(status);
    }
    *out = *out ? *out : c->plain->module.handle;
    return PTXRT_OK;
}

/* Registers limit a block's threads, and how many blocks a cooperative launch may have. */
static ptxrt_status compare(comparison *c, const prt_variant *variant,
                            const prt_guard_routine *kernel, ptxrt_error **error) {
    const prt_ptx_bounds *bounds = &kernel->item->bounds;
    bool is_cooperative = kernel->uses & PRT_USES_GRID_BARRIER;
    bool bounds_block = bounds->max_block[0] || bounds->required_block[0];
    if (bounds->max_registers || bounds_block)
        return PTXRT_OK;
    needs ours = needs_of(variant->gpu, variant->module.handle, kernel->item);
    bool has_every_block = (uint32_t)ours.max_threads >= variant->gpu->base.max_threads;
    if (!ours.max_threads || (has_every_block && !is_cooperative))
        return PTXRT_OK;

    CUmodule plain = NULL;
    PRT_TRY(module_as_it_is(c, &plain, error));
    needs theirs = needs_of(variant->gpu, plain, kernel->item);
    int cap = PRT_MAX(theirs.registers + REGISTER_STEP - 1, FEWEST_REGISTERS) / REGISTER_STEP *
              REGISTER_STEP;
    bool has_lost =
        ours.max_threads < theirs.max_threads || (is_cooperative && ours.registers > cap);
    if (has_lost && (!c->cap || (uint32_t)cap < c->cap))
        c->cap = (uint32_t)cap;
    return PTXRT_OK;
}

/* The cap is for the whole module, since a kernel's own would not hold for the functions it calls.
 */
static ptxrt_status keep_limits(const prt_variant_job *wanted, prt_variant **variant,
                                ptxrt_error **error) {
    comparison c = {.wanted = wanted};
    ptxrt_status status = PTXRT_OK;
    for (const prt_guard_routine *routine = (*variant)->plan.routines;
         routine && status == PTXRT_OK; routine = routine->next)
        if (routine->item && routine->item->kind == PRT_PTX_KERNEL)
            status = compare(&c, *variant, routine, error);
    prt_variant_retire(c.plain);
    if (status != PTXRT_OK || !c.cap)
        return status;

    ptxrt_load_options options = *wanted->job->options;
    prt_link_job job = *wanted->job;
    prt_variant_job capped = *wanted;
    options.max_registers = c.cap;
    job.options = &options;
    capped.job = &job;
    prt_variant_retire(*variant);
    *variant = NULL;
    prt_text log = {0};
    status = build(&capped, variant, &log, error);
    prt_text_free(&log);
    return status;
}

/* ---- A twin's variables ---------------------------------------------------------------------- */

/* The compiler may have dropped one that nothing uses. */
static ptxrt_status borrow(prt_variant *twin, CUmodule original, const prt_ptx_item *variable,
                           ptxrt_error **error) {
    const prt_driver *cu = twin->gpu->cu;
    const char *name =
        prt_arena_string(&twin->plan.arena, variable->name.text, variable->name.length);
    struct prt_constant *copy = prt_arena_alloc(&twin->plan.arena, 1, sizeof *copy);
    if (!name || !copy)
        return prt_no_memory(error);
    CUresult result = cu->ModuleGetGlobal(&copy->to, &copy->size, twin->module.handle, name);
    if (result == CUDA_SUCCESS)
        result = cu->ModuleGetGlobal(&copy->from, &copy->size, original, name);
    if (result == CUDA_SUCCESS && variable->variable->space == PRT_PTX_GLOBAL) {
        result = prt_watch_write(twin->gpu, copy->to, &copy->from, sizeof copy->from);
    } else if (result == CUDA_SUCCESS) {
        copy->next = twin->constants;
        twin->constants = copy;
    }
    return prt_gpu_check(twin->gpu, result == CUDA_ERROR_NOT_FOUND ? CUDA_SUCCESS : result,
                         "cannot share a variable", error);
}

static ptxrt_status borrow_variables(const prt_variant_job *wanted, prt_variant *twin,
                                     ptxrt_error **error) {
    const prt_link_job *job = wanted->job;
    prt_gpu_scope scope;
    PRT_TRY(prt_gpu_enter_relaxed(wanted->gpu, &scope, error));
    ptxrt_status status = PTXRT_OK;
    for (const prt_link_input *input = job->inputs; input < job->inputs + job->count; input++) {
        size_t count = input->slice ? input->slice->item_count : input->index->item_count;
        for (size_t i = 0; i < count && status == PTXRT_OK; i++) {
            const prt_ptx_item *item =
                &input->index->items[input->slice ? input->slice->items[i] : i];
            if (prt_guard_is_shared_state(item) && item->is_definition)
                status = borrow(twin, wanted->original, item, error);
        }
    }
    prt_gpu_leave(&scope);
    return status;
}

ptxrt_status prt_variant_load(const prt_variant_job *wanted, prt_variant **out, prt_text *log,
                              ptxrt_error **error) {
    if (wanted->kind == PRT_GUARDED)
        PRT_TRY(prt_watch_open(wanted->gpu, error));
    prt_variant *variant = NULL;
    PRT_TRY(build(wanted, &variant, log, error));
    ptxrt_status status = keep_limits(wanted, &variant, error);
    if (status == PTXRT_OK && wanted->kind != PRT_GUARDED)
        status = borrow_variables(wanted, variant, error);
    if (status == PTXRT_OK)
        *out = variant;
    else
        prt_variant_retire(variant);
    return status;
}

/* ---- Its kernels ----------------------------------------------------------------------------- */

static void write_notes(const prt_variant *variant, const prt_variant_kernel *kernel,
                        prt_text *log) {
    uint32_t accesses = kernel->routine->accesses, unchecked = kernel->routine->unchecked;
    for (const prt_guard_routine *routine = variant->plan.routines; routine;
         routine = routine->next)
        if (routine->item && routine->item->kind == PRT_PTX_FUNCTION &&
            kernel->routine->uses & PRT_USES_CALLS) {
            accesses += routine->accesses;
            unchecked += routine->unchecked;
        }
    if (unchecked > 0)
        prt_text_printf(log, "note: %s: %u of %u accesses cannot be judged, and run unchecked\n",
                        kernel->declaration, unchecked, accesses);
    if (kernel->routine->uses & PRT_USES_HEAP)
        prt_text_printf(log, "note: %s calls malloc, whose blocks run unchecked\n",
                        kernel->declaration);
    if (kernel->routine->uses & PRT_USES_WARPGROUPS)
        prt_text_printf(log,
                        "note: %s has warpgroups, which cannot wind down: it cannot be cancelled, "
                        "and a fault names its line but costs the GPU\n",
                        kernel->declaration);
}

ptxrt_status prt_variant_adopt(prt_variant *variant, prt_gpu_function *function, prt_text *log,
                               ptxrt_error **error) {
    const ptxrt_signature *signature = function->base.signature;
    const prt_guard_routine *routine = prt_guard_find(&variant->plan, signature->symbol);
    assert(routine && routine->item);
    if (variant->kind != PRT_GUARDED &&
        routine->uses & (PRT_USES_FUNCTION_POINTERS | PRT_USES_OWN_STATE))
        return prt_fail(error, PTXRT_ERROR_UNSUPPORTED, "it uses %s",
                        routine->uses & PRT_USES_FUNCTION_POINTERS
                            ? "pointers to functions"
                            : "a texture reference, or a variable that a body declares");
    if (variant->kind == PRT_PLAIN_TWIN)
        return PTXRT_OK;
    prt_arena *arena = &variant->plan.arena;
    prt_variant_kernel *kernel = prt_arena_alloc(arena, 1, sizeof *kernel);
    const char *name =
        prt_arena_string(arena, signature->declaration, strlen(signature->declaration));
    if (!kernel || !name)
        return prt_no_memory(error);
    kernel->variant = variant;
    kernel->routine = routine;
    kernel->declaration = name;
    function->rewritten = kernel;
    function->base.is_guarded = variant->kind == PRT_GUARDED;
    if (!function->base.is_guarded)
        return PTXRT_OK;

    write_notes(variant, kernel, log);
    prt_watch_add(variant, kernel);
    bool has_unknown_depth = kernel->routine->uses & (PRT_USES_RECURSION | PRT_USES_ALLOCA);
    return has_unknown_depth ? prt_gpu_deepen_stack(variant->gpu, error) : PTXRT_OK;
}

void prt_variant_log(const prt_variant *variant, prt_text *out) {
    for (const prt_variant_kernel *kernel = variant->kernels; kernel; kernel = kernel->next) {
        uint64_t count = kernel->unjudged_launches;
        if (count > 0)
            prt_text_printf(out,
                            "note: %s: in %" PRIu64 " launch%s, an address outside ptxrt's buffers "
                            "cannot be judged, and its accesses run unchecked\n",
                            kernel->declaration, count, count == 1 ? "" : "es");
    }
}
