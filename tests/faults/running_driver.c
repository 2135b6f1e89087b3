#include "running_driver.h"

#include "base/memory.h"
#include "stand_in.h"

#include <stdio.h>
#include <stdlib.h>

atomic_uint running_driver_loads;
static ptxrt_device *cpu;

/* A CUfunction is a kernel's handle, and a variable's address is its buffer's handle. */
struct CUmod_st {
    ptxrt_module *module;
    void *members[64];
    size_t member_count;
};

static CUresult conclude(ptxrt_status status, ptxrt_error **error) {
    if (status == PTXRT_OK)
        return CUDA_SUCCESS;
    (void)fprintf(stderr, "the CPU device says: %s\n", ptxrt_error_message(*error));
    ptxrt_release(*error);
    return CUDA_ERROR_UNKNOWN;
}

static CUresult ModuleLoadDataEx(CUmodule *out, const void *code, unsigned count,
                                 CUjit_option *keys, void **values) {
    ptxrt_load_options options = {sizeof options, .flags = PTXRT_LOAD_EAGER};
    ptxrt_error *error = NULL;
    ptxrt_module *module;
    ptxrt_status status =
        ptxrt_module_load_memory(cpu, code, strlen(code), &options, &module, &error);
    if (status == PTXRT_OK) {
        *out = calloc(1, sizeof **out);
        (*out)->module = module;
        running_driver_loads++;
    }
    return conclude(status, &error);
}

static CUresult ModuleUnload(CUmodule module) {
    while (module->member_count)
        ptxrt_release(module->members[--module->member_count]);
    ptxrt_release(module->module);
    free(module);
    return CUDA_SUCCESS;
}

static CUresult LibraryLoadData(CUlibrary *out, const void *code, CUjit_option *keys, void **values,
                                unsigned count, CUlibraryOption *library_keys,
                                void **library_values, unsigned library_count) {
    CUmodule module = NULL;
    CUresult result = ModuleLoadDataEx(&module, code, count, keys, values);
    *out = (CUlibrary)module;
    return result;
}

static CUresult LibraryGetModule(CUmodule *out, CUlibrary library) {
    *out = (CUmodule)library;
    return CUDA_SUCCESS;
}

static CUresult LibraryUnload(CUlibrary library) { return ModuleUnload((CUmodule)library); }

static CUresult ModuleGetFunction(CUfunction *out, CUmodule module, const char *name) {
    ptxrt_error *error = NULL;
    ptxrt_kernel *kernel;
    ptxrt_status status = ptxrt_module_get_kernel(module->module, name, &kernel, &error);
    *out = module->members[module->member_count++] = kernel;
    return conclude(status, &error);
}

static CUresult ModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule module,
                                const char *name) {
    ptxrt_error *error = NULL;
    ptxrt_buffer *buffer;
    ptxrt_status status = ptxrt_module_get_variable(module->module, name, &buffer, &error);
    module->members[module->member_count++] = buffer;
    *address = (uintptr_t)buffer;
    *size = ptxrt_buffer_size(buffer);
    return conclude(status, &error);
}

static CUresult FuncGetAttribute(int *value, CUfunction_attribute key, CUfunction function) {
    *value = 1024;
    return CUDA_SUCCESS;
}

static CUresult LaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **params,
                               void **extra) {
    ptxrt_error *error = NULL;
    ptxrt_launch_options options = ptxrt_blocks(config->gridDimX, config->blockDimX);
    options.shared = config->sharedMemBytes;
    ptxrt_arg arg = ptxrt_arg_address(*(uint64_t *)params[0]);
    return conclude(ptxrt_launch((ptxrt_kernel *)function, &options, &arg, 1, &error), &error);
}

static CUresult MemcpyHtoD(CUdeviceptr to, const void *from, size_t size) {
    ptxrt_error *error = NULL;
    return conclude(ptxrt_buffer_upload((void *)(uintptr_t)to, 0, from, size, NULL, &error),
                    &error);
}

static CUresult MemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
    return MemcpyHtoD(to, from, size);
}

static CUresult MemcpyDtoH(void *to, CUdeviceptr from, size_t size) {
    ptxrt_error *error = NULL;
    return conclude(ptxrt_buffer_download((void *)(uintptr_t)from, 0, to, size, NULL, &error),
                    &error);
}

static const prt_driver own_table = {
    .ModuleLoadDataEx = ModuleLoadDataEx,
    .ModuleUnload = ModuleUnload,
    .LibraryLoadData = LibraryLoadData,
    .LibraryGetModule = LibraryGetModule,
    .LibraryUnload = LibraryUnload,
    .ModuleGetFunction = ModuleGetFunction,
    .ModuleGetGlobal = ModuleGetGlobal,
    .FuncGetAttribute = FuncGetAttribute,
    .LaunchKernelEx = LaunchKernelEx,
    .MemcpyHtoD = MemcpyHtoD,
    .MemcpyHtoDAsync = MemcpyHtoDAsync,
    .MemcpyDtoH = MemcpyDtoH,
};

static prt_symbol find(const prt_driver *table, const char *wanted) {
#define MATCH(member, symbol, ...) {symbol, (prt_symbol)table->member},
    const struct {
        const char *name;
        prt_symbol function;
    } symbols[] = {PRT_DRIVER_SYMBOLS(MATCH)};
    for (size_t i = 0; i < PRT_COUNT(symbols); i++)
        if (strcmp(wanted, symbols[i].name) == 0)
            return symbols[i].function;
    return NULL;
}

static prt_symbol resolve(const char *wanted) {
    const prt_driver *tables[] = {&own_table, &stand_in_calls_table, &stand_in_memory_table,
                                  &stand_in_work_table};
    prt_symbol found = NULL;
    for (size_t i = 0; i < PRT_COUNT(tables) && !found; i++)
        found = find(tables[i], wanted);
    return found;
}

void running_driver_install(ptxrt_device *device) {
    cpu = device;
    prt_driver_replace(resolve);
}
