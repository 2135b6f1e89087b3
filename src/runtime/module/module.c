/* The module handle: loading it, and finding its kernels. */
#include "runtime/module/module.h"
#include "base/file.h"
#include "runtime/module/programs.h"
#include "runtime/visit.h"

static void destroy_module(void *handle) {
    ptxrt_module *module = handle;
    if (prt_device_is_inherited(module->device))
        return; /* another of the parent's threads may have been half way through changing it */
    ptxrt_release(module->build);
    prt_release_kept(&module->kept);
    prt_variables_release(module->variables);
    prt_map_free(&module->variable_symbols);
    prt_descriptions_free(&module->listed);
    prt_map_free(&module->lent_by_symbol);
    prt_descriptions_free(&module->lent);
    for (uint32_t i = 0; i < module->input_count; i++)
        ptxrt_release(module->inputs[i]);
    pthread_mutex_destroy(&module->listing);
    pthread_mutex_destroy(&module->lock);
    pthread_rwlock_destroy(&module->moving);
    pthread_mutex_destroy(&module->turnstile);
    pthread_mutex_destroy(&module->reloading);
    ptxrt_release(module->device);
    prt_arena_free(&module->arena);
    prt_free(module);
}

static const prt_class module_class = {"module", destroy_module};

ptxrt_status prt_check_module(const ptxrt_module *module, const char *function,
                              ptxrt_error **error) {
    PRT_TRY(prt_check_handle(module, &module_class, function, error));
    return prt_check_usable(module->device, error);
}

/* ---- Loading --------------------------------------------------------------------------------- */

static bool keep_string(ptxrt_module *module, const char **string) {
    if (!*string)
        return true;
    *string = prt_arena_string(&module->arena, *string, strlen(*string));
    return *string != NULL;
}

/* These let a test run check a program that does not ask for it. With `obeys_zero`, a value of 0
 * overrules one that does. False when out of memory. */
static bool take_flag(const char *variable, uint32_t flag, bool obeys_zero, uint32_t *flags) {
    prt_text value = {0};
    if (prt_environment(variable, &value) && strcmp(prt_text_string(&value), "0") != 0)
        *flags |= flag;
    else if (value.length > 0 && obeys_zero)
        *flags &= ~flag;
    bool is_read = !value.failed;
    prt_text_free(&value);
    return is_read;
}

static ptxrt_status keep_options(ptxrt_module *module, ptxrt_error **error) {
    ptxrt_load_options *options = &module->options;
    bool is_read = take_flag("PTXRT_CHECK", PTXRT_LOAD_CHECK, false, &options->flags) &&
                   take_flag("PTXRT_GUARD", PTXRT_LOAD_GUARD, true, &options->flags);
    return is_read && keep_string(module, &options->name) &&
                   keep_string(module, &options->instances) &&
                   keep_string(module, &options->types_from) &&
                   keep_string(module, &options->compiler_options)
               ? PTXRT_OK
               : prt_no_memory(error);
}

static ptxrt_status fill_module(ptxrt_module *module, ptxrt_code *const *inputs, uint32_t count,
                                ptxrt_error **error) {
    PRT_TRY(keep_options(module, error));
    module->inputs = prt_arena_alloc(&module->arena, count, sizeof(void *));
    if (!module->inputs)
        return prt_no_memory(error);
    for (; module->input_count < count; module->input_count++)
        module->inputs[module->input_count] = ptxrt_retain(inputs[module->input_count]);
    module->name = inputs[0]->name;
    prt_build *build = NULL;
    PRT_TRY(prt_build_create(module, inputs, &build, error));
    module->build = build;
    return prt_build_start(build, error);
}

static ptxrt_status create_module(ptxrt_device *device, ptxrt_code *const *inputs, uint32_t count,
                                  const ptxrt_load_options *options, ptxrt_module **out,
                                  ptxrt_error **error) {
    ptxrt_module *module = prt_object_new(&module_class, sizeof *module);
    if (!module)
        return prt_no_memory(error);
    module->device = ptxrt_retain(device);
    module->options = *options;
    pthread_mutex_init(&module->listing, NULL);
    pthread_mutex_init(&module->lock, NULL);
    pthread_rwlock_init(&module->moving, NULL);
    pthread_mutex_init(&module->turnstile, NULL);
    pthread_mutex_init(&module->reloading, NULL);
    ptxrt_status status = fill_module(module, inputs, count, error);
    if (status == PTXRT_OK)
        *out = module;
    else
        ptxrt_release(module);
    return status;
}

ptxrt_status ptxrt_module_link(ptxrt_device *device, ptxrt_code *const *inputs, uint32_t count,
                               const ptxrt_load_options *options, ptxrt_module **out_module,
                               ptxrt_error **error) {
    ptxrt_load_options read;
    PRT_CLEAR_OUT(out_module, error);
    PRT_TRY(prt_check_device(device, __func__, error));
    PRT_TRY(prt_load_options_read(options, &read, error));
    PRT_TRY(prt_check_inputs(inputs, count, __func__, error));
    return create_module(device, inputs, count, &read, out_module, error);
}

ptxrt_status ptxrt_module_load(ptxrt_device *device, const char *path,
                               const ptxrt_load_options *options, ptxrt_module **out_module,
                               ptxrt_error **error) {
    ptxrt_load_options read;
    ptxrt_code *code = NULL;
    PRT_CLEAR_OUT(out_module, error);
    PRT_TRY(prt_check_device(device, __func__, error));
    PRT_TRY(prt_load_options_read(options, &read, error));
    PRT_TRY(ptxrt_code_open(path, &code, error));
    ptxrt_status status = create_module(device, &code, 1, &read, out_module, error);
    ptxrt_release(code);
    return status;
}

ptxrt_status ptxrt_module_load_memory(ptxrt_device *device, const void *data, uint64_t size,
                                      const ptxrt_load_options *options, ptxrt_module **out_module,
                                      ptxrt_error **error) {
    ptxrt_load_options read;
    ptxrt_code *code = NULL;
    PRT_CLEAR_OUT(out_module, error);
    PRT_TRY(prt_check_device(device, __func__, error));
    PRT_TRY(prt_load_options_read(options, &read, error));
    PRT_TRY(ptxrt_code_open_memory(data, size, read.name, &code, error));
    ptxrt_status status = create_module(device, &code, 1, &read, out_module, error);
    ptxrt_release(code);
    return status;
}

/* ---- What a module holds --------------------------------------------------------------------- */

/* A look-up may compile for seconds, and a visit that long would keep every module's old code. */
static prt_build *hold_build(ptxrt_module *module) {
    PRT_VISIT(visit, prt_visit_begin(module->device, NULL));
    return ptxrt_retain(module->build);
}

/* A list lives as long as the module, so it is a copy that does not keep the build. */
static ptxrt_status list_kernels(prt_build *build, const ptxrt_signature *const **out,
                                 uint32_t *out_count, ptxrt_error **error) {
    const ptxrt_signature *const *kernels = NULL;
    uint32_t count = 0;
    PRT_TRY(prt_build_kernels(build, &kernels, &count, error));
    pthread_mutex_lock(&build->module->listing);
    if (!build->listed_kernels)
        build->listed_kernels = prt_copy_signatures(&build->module->listed, kernels, count);
    *out = build->listed_kernels;
    pthread_mutex_unlock(&build->module->listing);
    *out_count = *out ? count : 0;
    return *out ? PTXRT_OK : prt_no_memory(error);
}

static ptxrt_status list_variables(prt_build *build, const ptxrt_variable *const **out,
                                   uint32_t *out_count, ptxrt_error **error) {
    const ptxrt_variable *const *variables = NULL;
    uint32_t count = 0;
    PRT_TRY(prt_build_variables(build, &variables, &count, error));
    pthread_mutex_lock(&build->module->listing);
    if (!build->listed_variables)
        build->listed_variables = prt_copy_variables(&build->module->listed, variables, count);
    *out = build->listed_variables;
    pthread_mutex_unlock(&build->module->listing);
    *out_count = *out ? count : 0;
    return *out ? PTXRT_OK : prt_no_memory(error);
}

ptxrt_status ptxrt_module_kernels(ptxrt_module *module, const ptxrt_signature *const **out_kernels,
                                  uint32_t *out_count, ptxrt_error **error) {
    PRT_CLEAR_OUT(out_kernels, error);
    PRT_CLEAR_OUT(out_count, error);
    PRT_TRY(prt_check_module(module, __func__, error));
    prt_build *build = hold_build(module);
    ptxrt_status status = list_kernels(build, out_kernels, out_count, error);
    ptxrt_release(build);
    return status;
}

ptxrt_status ptxrt_module_variables(ptxrt_module *module,
                                    const ptxrt_variable *const **out_variables,
                                    uint32_t *out_count, ptxrt_error **error) {
    PRT_CLEAR_OUT(out_variables, error);
    PRT_CLEAR_OUT(out_count, error);
    PRT_TRY(prt_check_module(module, __func__, error));
    prt_build *build = hold_build(module);
    ptxrt_status status = list_variables(build, out_variables, out_count, error);
    ptxrt_release(build);
    return status;
}

ptxrt_status ptxrt_module_log(ptxrt_module *module, ptxrt_blob **out_log, ptxrt_error **error) {
    PRT_CLEAR_OUT(out_log, error);
    PRT_TRY(prt_check_module(module, __func__, error));
    prt_text log = {0}, inert = {0};
    prt_build *build = hold_build(module);
    prt_build_log(build, &log);
    ptxrt_release(build);
    prt_text_append_inert(&inert, prt_text_string(&log));
    ptxrt_status status = log.failed || inert.failed ? prt_no_memory(error)
                                                     : prt_blob_copy(prt_text_string(&inert),
                                                                     inert.length, out_log, error);
    prt_text_free(&inert);
    prt_text_free(&log);
    return status;
}

/* False if a reload has meanwhile replaced the build that the kernel came from. */
static bool remember_kernel(ptxrt_module *module, const prt_build *build, ptxrt_kernel *kernel) {
    pthread_mutex_lock(&module->lock);
    bool is_current = module->build == build;
    if (is_current) {
        kernel->lent = prt_module_lent_types(module, kernel->signature);
        kernel->next = module->kernels;
        kernel->link = &module->kernels;
        if (kernel->next)
            kernel->next->link = &kernel->next;
        module->kernels = kernel;
    }
    pthread_mutex_unlock(&module->lock);
    return is_current;
}

void prt_module_forget_kernel(ptxrt_kernel *kernel) {
    if (prt_device_is_inherited(kernel->device))
        return;
    pthread_mutex_lock(&kernel->module->lock);
    if (kernel->link) {
        *kernel->link = kernel->next;
        if (kernel->next)
            kernel->next->link = kernel->link;
    }
    pthread_mutex_unlock(&kernel->module->lock);
}

const char *prt_module_name(const ptxrt_module *module) { return module->name; }

static ptxrt_status begin_look_up(ptxrt_module *module, const char *name, const char *function,
                                  prt_visit *visit, ptxrt_error **error) {
    PRT_TRY(prt_check_module(module, function, error));
    if (!name)
        return prt_fail(error, PTXRT_ERROR_INVALID, "%s: the name is NULL", function);
    *visit = prt_visit_begin(module->device, NULL);
    return PTXRT_OK;
}

ptxrt_status prt_module_signature(ptxrt_module *module, const char *name, const char *function,
                                  prt_visit *visit, const ptxrt_signature **out,
                                  ptxrt_error **error) {
    PRT_TRY(begin_look_up(module, name, function, visit, error));
    return prt_build_signature(module->build, name, out, error);
}

ptxrt_status prt_module_variable(ptxrt_module *module, const char *name, const char *function,
                                 prt_visit *visit, const ptxrt_variable **out,
                                 ptxrt_error **error) {
    PRT_TRY(begin_look_up(module, name, function, visit, error));
    return prt_build_variable(module->build, name, out, NULL, error);
}

ptxrt_status ptxrt_module_get_kernel(ptxrt_module *module, const char *name,
                                     ptxrt_kernel **out_kernel, ptxrt_error **error) {
    PRT_CLEAR_OUT(out_kernel, error);
    PRT_TRY(prt_check_module(module, __func__, error));
    if (!name)
        return prt_fail(error, PTXRT_ERROR_INVALID, "%s: name is NULL", __func__);
    ptxrt_status status = PTXRT_OK;
    while (status == PTXRT_OK && !*out_kernel) {
        prt_build *build = hold_build(module);
        prt_function *function = NULL;
        ptxrt_kernel *kernel = NULL;
        status = prt_build_function(build, name, &function, error);
        if (status == PTXRT_OK)
            status = prt_kernel_new(module->device, module, module->name, function, &kernel, error);
        if (status == PTXRT_OK && remember_kernel(module, build, kernel))
            *out_kernel = kernel;
        else
            ptxrt_release(kernel);
        ptxrt_release(build);
    }
    return status;
}
