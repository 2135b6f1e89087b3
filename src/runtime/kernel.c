/* Kernels: their handles and attributes. */
#include "runtime/kernel.h"

#include "runtime/arguments.h"
#include "runtime/module/module.h"

#include <inttypes.h>

static void destroy_kernel(void *handle) {
    ptxrt_kernel *kernel = handle;
    prt_module_forget_kernel(kernel);
    prt_release_kept(&kernel->kept);
    prt_descriptions_free(&kernel->description);
    ptxrt_release(kernel->module);
    ptxrt_release(kernel->device);
    prt_free(kernel);
}

const prt_class prt_kernel_class = {"kernel", destroy_kernel};

ptxrt_status prt_kernel_new(ptxrt_device *device, ptxrt_module *module, const char *module_name,
                            prt_function *function, ptxrt_kernel **out, ptxrt_error **error) {
    ptxrt_kernel *kernel = *out = prt_object_new(&prt_kernel_class, sizeof *kernel);
    if (!kernel)
        return prt_no_memory(error);
    kernel->device = ptxrt_retain(device);
    kernel->module = ptxrt_retain(module);
    kernel->module_name = module_name;
    kernel->function = function;
    kernel->signature = prt_copy_signature(&kernel->description, function->signature);
    kernel->carveout = -1;
    if (kernel->signature)
        return PTXRT_OK;
    ptxrt_release(kernel);
    *out = NULL;
    return prt_no_memory(error);
}

void prt_name_kernel(const ptxrt_kernel *kernel, ptxrt_error **error) {
    /* A template's whole name can fill a screen, and the cause comes after it. */
    enum { LONGEST_SHOWN = 400 };
    const char *name = kernel->signature->declaration;
    prt_error_prefix(error, "%s: %.*s%s: ", kernel->module_name, LONGEST_SHOWN, name,
                     strlen(name) > LONGEST_SHOWN ? "..." : "");
}

const ptxrt_signature *ptxrt_kernel_signature(const ptxrt_kernel *kernel) {
    return prt_object_is(kernel, &prt_kernel_class) ? kernel->signature : NULL;
}

static int64_t max_dynamic_shared(const ptxrt_kernel *kernel, const prt_function *function) {
    return (int64_t)kernel->device->base->max_shared - function->static_shared;
}

int64_t ptxrt_kernel_get(const ptxrt_kernel *kernel, int32_t key) {
    if (!prt_object_is(kernel, &prt_kernel_class))
        return -1;
    PRT_VISIT(visit, prt_visit_begin(kernel->device, NULL));
    const prt_function *function = kernel->function;
    switch (key) {
    case PTXRT_KERNEL_REGISTERS: return function->registers;
    case PTXRT_KERNEL_STATIC_SHARED: return function->static_shared;
    case PTXRT_KERNEL_LOCAL: return function->local;
    case PTXRT_KERNEL_MAX_THREADS: return function->max_threads;
    case PTXRT_KERNEL_MAX_DYNAMIC_SHARED: return max_dynamic_shared(kernel, function);
    case PTXRT_KERNEL_CARVEOUT: return kernel->carveout;
    case PTXRT_KERNEL_GUARDED: return function->is_guarded;
    case PTXRT_KERNEL_PROGRESS: return kernel->progress;
    default: return ptxrt_signature_get(function->signature, key);
    }
}

int64_t prt_kernel_param_get(const ptxrt_kernel *kernel, uint32_t index, int32_t key) {
    if (!prt_object_is(kernel, &prt_kernel_class))
        return -1;
    PRT_VISIT(visit, prt_visit_begin(kernel->device, NULL));
    const prt_function *function = kernel->function;
    return ptxrt_signature_param_get(function->signature, index, key);
}

ptxrt_status ptxrt_kernel_set(ptxrt_kernel *kernel, int32_t key, int64_t value,
                              ptxrt_error **error) {
    PRT_TRY(prt_check_handle(kernel, &prt_kernel_class, __func__, error));
    PRT_TRY(prt_check_usable(kernel->device, error));
    if (key != PTXRT_KERNEL_CARVEOUT)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s: key %d cannot be set; only PTXRT_KERNEL_CARVEOUT can", __func__, key);
    if (value < -1 || value > 100)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "the carve-out is %" PRId64 "; it must be 0 to 100 percent, or -1", value);
    prt_device *base = kernel->device->base;
    ptxrt_status status = PTXRT_OK;
    pthread_mutex_lock(&kernel->module->lock); /* a reload sets it on the new code */
    if (base->backend->set_carveout)
        status = base->backend->set_carveout(base, kernel->function, (int32_t)value, error);
    if (status == PTXRT_OK)
        kernel->carveout = (int)value;
    pthread_mutex_unlock(&kernel->module->lock);
    return status;
}

ptxrt_status ptxrt_kernel_occupancy(ptxrt_kernel *kernel, uint32_t block_threads,
                                    uint32_t dynamic_shared, uint32_t *out_blocks,
                                    ptxrt_error **error) {
    PRT_CLEAR_OUT(out_blocks, error);
    PRT_TRY(prt_check_handle(kernel, &prt_kernel_class, __func__, error));
    PRT_TRY(prt_check_usable(kernel->device, error));
    if (!block_threads)
        return prt_fail(error, PTXRT_ERROR_INVALID, "%s: the block has no threads", __func__);
    PRT_VISIT(visit, prt_visit_begin(kernel->device, NULL));
    prt_function *function = kernel->function;
    if (block_threads > function->max_threads ||
        dynamic_shared > max_dynamic_shared(kernel, function))
        return PTXRT_OK;
    prt_device *base = kernel->device->base;
    return base->backend->occupancy(base, function, block_threads, dynamic_shared, out_blocks,
                                    error);
}
