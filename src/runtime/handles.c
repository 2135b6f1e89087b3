#include "runtime/visit.h"

const char *ptxrt_version(void) { return PRT_VERSION; }

void prt_explain_handle(const void *handle, const prt_class *class, const char *function,
                        ptxrt_error **error) {
    if (handle)
        prt_error_set(error, PTXRT_ERROR_INVALID, "%s: the %s is a handle of another kind (%s)",
                      function, class->name, ((const prt_object *)handle)->class->name);
    else
        prt_error_set(error, PTXRT_ERROR_INVALID, "%s: the %s is NULL", function, class->name);
}

void prt_explain_fork(ptxrt_error **error) {
    prt_error_set(error, PTXRT_ERROR_UNAVAILABLE,
                  "this handle was made before the process forked, and a device does not survive a "
                  "fork.\n  Start workers with spawn or exec, or fork before opening the device.");
}

static uint64_t native_function(ptxrt_kernel *kernel) {
    PRT_VISIT(visit, prt_visit_begin(kernel->device, NULL));
    prt_function *function = kernel->function;
    const prt_backend *backend = kernel->device->base->backend;
    if (!backend->native_function || prt_device_is_inherited(kernel->device))
        return function->is_guarded ? 0 : function->native;
    prt_keep(&kernel->kept, function->build);
    return backend->native_function(function);
}

uint64_t ptxrt_native(void *handle) {
    if (prt_object_is(handle, &prt_device_class))
        return ((ptxrt_device *)handle)->base->native;
    if (prt_object_is(handle, &prt_kernel_class))
        return native_function(handle);
    if (prt_object_is(handle, &prt_stream_class)) {
        ((ptxrt_stream *)handle)->may_be_captured = true;
        return ((ptxrt_stream *)handle)->queue->native;
    }
    if (prt_object_is(handle, &prt_event_class)) {
        /* Whoever has the driver's event may record it. */
        ((ptxrt_event *)handle)->recorded |= ((ptxrt_event *)handle)->base->native != 0;
        return ((ptxrt_event *)handle)->base->native;
    }
    if (prt_object_is(handle, &prt_texture_class))
        return ((ptxrt_texture *)handle)->base->texture;
    return 0;
}
