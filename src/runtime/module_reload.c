/* Moving a module's handles to new code. */
#include "runtime/module.h"

static ptxrt_status check_signature(const ptxrt_signature *before, const ptxrt_signature *after,
                                    ptxrt_error **error) {
    if (before->param_count != after->param_count)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "the signature of %s has changed: it took %u arguments and now takes %u",
                        before->declaration, before->param_count, after->param_count);
    for (uint32_t i = 0; i < before->param_count; i++) {
        const prt_param *a = &before->params[i], *b = &after->params[i];
        if (a->size != b->size)
            return prt_fail(error, PTXRT_ERROR_INVALID,
                            "the signature of %s has changed: argument %u was %u bytes and is "
                            "now %u",
                            before->declaration, i, a->size, b->size);
        if (!(a->kinds & b->kinds))
            return prt_fail(error, PTXRT_ERROR_INVALID,
                            "the signature of %s has changed: argument %u has another type",
                            before->declaration, i);
    }
    return PTXRT_OK;
}

/* A C++ kernel whose parameters change gets another symbol, but keeps its name. */
static ptxrt_status explain_missing(prt_build *build, const ptxrt_signature *before,
                                    ptxrt_error **error) {
    const ptxrt_signature *const *kernels = NULL;
    uint32_t count = 0;
    PRT_TRY(prt_build_kernels(build, &kernels, &count, error));
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(kernels[i]->name, before->name) == 0)
            return prt_fail(error, PTXRT_ERROR_INVALID, "the signature of %s has changed to %s",
                            before->declaration, kernels[i]->declaration);
    }
    return prt_fail(error, PTXRT_ERROR_NOT_FOUND, "the new code has no kernel %s",
                    before->declaration);
}

/* Static kernels of several source files may share a symbol, and are told apart by their unit. */
static ptxrt_status find_again(prt_build *build, const ptxrt_signature *before, prt_function **out,
                               ptxrt_error **error) {
    ptxrt_status status = prt_build_function(build, before->symbol, out, error);
    if (status != PTXRT_ERROR_AMBIGUOUS || !before->is_private)
        return status;
    ptxrt_release(*error);
    *error = NULL;
    prt_text name = {0};
    prt_text_printf(&name, "%s#%u", before->symbol, before->unit);
    status = name.failed ? prt_no_memory(error) : prt_build_function(build, name.data, out, error);
    prt_text_free(&name);
    return status;
}

static ptxrt_status find_successor(const ptxrt_kernel *kernel, prt_build *build, prt_function **out,
                                   ptxrt_error **error) {
    const ptxrt_signature *before = kernel->signature;
    ptxrt_error *failure = NULL;
    ptxrt_status status = find_again(build, before, out, &failure);
    if (status == PTXRT_ERROR_NOT_FOUND || status == PTXRT_ERROR_AMBIGUOUS ||
        (status == PTXRT_OK && strcmp((*out)->signature->symbol, before->symbol) != 0))
        status = explain_missing(build, before, error);
    else if (status != PTXRT_OK)
        prt_error_repeat(error, failure);
    ptxrt_release(failure);
    PRT_TRY(status);
    PRT_TRY(check_signature(before, (*out)->signature, error));
    prt_device *device = kernel->device->base;
    int carveout = kernel->carveout;
    if (carveout < 0 || !device->backend->set_carveout)
        return PTXRT_OK;
    return device->backend->set_carveout(device, *out, carveout, error);
}

/* With the locks: moves every handle to the build, or none. */
static ptxrt_status adopt(ptxrt_module *module, prt_build *build, ptxrt_error **error) {
    size_t count = 0, i = 0;
    for (const ptxrt_kernel *kernel = module->kernels; kernel; kernel = kernel->next)
        count++;
    prt_function **functions = prt_alloc(count, sizeof(void *));
    ptxrt_status status = PTXRT_OK;
    if (!functions || !prt_reserve(&module->retired, &module->retired_capacity,
                                   module->retired_count + 1, sizeof(void *)))
        status = prt_no_memory(error);
    for (const ptxrt_kernel *k = module->kernels; status == PTXRT_OK && k; k = k->next)
        status = find_successor(k, build, &functions[i++], error);
    if (status == PTXRT_OK)
        status = prt_variables_prepare(module, build, error);
    if (status == PTXRT_OK) {
        prt_variables_move(module);
        i = 0;
        for (ptxrt_kernel *kernel = module->kernels; kernel; kernel = kernel->next)
            kernel->function = functions[i++];
        module->retired[module->retired_count++] = module->build;
        module->build = build;
    }
    prt_free(functions);
    return status;
}

static ptxrt_status read_again(ptxrt_module *module, prt_build **out, ptxrt_error **error) {
    ptxrt_code **inputs = prt_alloc(module->input_count, sizeof(void *));
    if (!inputs)
        return prt_no_memory(error);
    ptxrt_status status = PTXRT_OK;
    for (uint32_t i = 0; status == PTXRT_OK && i < module->input_count; i++) {
        if (module->inputs[i]->is_file)
            status = ptxrt_code_open(module->inputs[i]->name, &inputs[i], error);
        else
            inputs[i] = ptxrt_retain(module->inputs[i]);
    }
    if (status == PTXRT_OK)
        status = prt_build_create(module->device, inputs, module->input_count, &module->options,
                                  out, error);
    for (uint32_t i = 0; i < module->input_count; i++)
        ptxrt_release(inputs[i]);
    prt_free(inputs);
    return status;
}

ptxrt_status ptxrt_module_reload(ptxrt_module *module, ptxrt_error **error) {
    PRT_TRY(prt_check_module(module, __func__, error));
    prt_build *build = NULL;
    pthread_mutex_lock(&module->reloading);
    ptxrt_status status = read_again(module, &build, error);
    bool has_changed = status == PTXRT_OK && !prt_build_has_same_code(build, module->build);
    if (has_changed)
        status = prt_build_start(build, error);
    if (has_changed && status == PTXRT_OK) {
        pthread_mutex_lock(&module->turnstile);
        pthread_rwlock_wrlock(&module->moving);
        pthread_mutex_lock(&module->lock);
        status = adopt(module, build, error);
        pthread_mutex_unlock(&module->lock);
        pthread_rwlock_unlock(&module->moving);
        pthread_mutex_unlock(&module->turnstile);
    }
    if (build != module->build)
        prt_build_destroy(build);
    pthread_mutex_unlock(&module->reloading);
    if (status != PTXRT_OK)
        prt_error_prefix(error, "cannot reload %s, so its old code stays: ", module->name);
    return status;
}
