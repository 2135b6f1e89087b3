/* The stand-in's devices, contexts, modules and functions. */
#include "stand_in_entry.h"

#include <stdio.h>

enum { MODULE_SIZE = 4096 };

static CUresult Init(unsigned flags) { return GLOBAL(); }
static CUresult DriverGetVersion(int *version) {
    *version = stand_in.version;
    return GLOBAL();
}
static CUresult GetErrorName(CUresult result, const char **name) {
    *name = "CUDA_ERROR_SCRIPTED";
    return CUDA_SUCCESS;
}
static CUresult GetErrorString(CUresult result, const char **text) {
    *text = "a scripted failure";
    return CUDA_SUCCESS;
}
static CUresult DeviceGetCount(int *count) {
    *count = stand_in.device_count;
    return GLOBAL();
}
static CUresult DeviceGet(CUdevice *device, int index) {
    *device = index;
    return GLOBAL();
}
static CUresult DeviceGetName(char *name, int size, CUdevice device) {
    (void)snprintf(name, (size_t)size, "Stand-in %d", device);
    return GLOBAL();
}
static CUresult DeviceTotalMem(size_t *size, CUdevice device) {
    *size = stand_in.total_memory;
    return GLOBAL();
}
static CUresult DeviceGetAttribute(int *value, CUdevice_attribute key, CUdevice device) {
    switch (key) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = stand_in.arch / 10; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = stand_in.arch % 10; break;
    case CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT: *value = stand_in.has_watchdog; break;
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS: *value = !stand_in.is_like_windows; break;
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES: *value = 0; break;
    case CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH: *value = stand_in.arch >= 90; break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: *value = 100 << 10; break;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT:
    case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT: *value = 16; break;
    case CU_DEVICE_ATTRIBUTE_MAX_PITCH: *value = stand_in.max_pitch; break;
    default: *value = 1024;
    }
    return GLOBAL();
}

/* A context's handle is its device's number plus one. */
static CUresult DevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    TRY(GLOBAL());
    LOCKED(stand_in.retains[device]++);
    *context = (CUcontext)(uintptr_t)(device + 1);
    return CUDA_SUCCESS;
}
static CUresult DevicePrimaryCtxRelease(CUdevice device) {
    int left;
    LOCKED(left = --stand_in.retains[device]);
    return left < 0 ? stand_in_misuse(__func__, "the context was not retained") : GLOBAL();
}
static CUresult CtxGetCurrent(CUcontext *context) {
    *context = (CUcontext)(uintptr_t)stand_in_contexts[stand_in_depth];
    return GLOBAL();
}
static CUresult CtxPushCurrent(CUcontext context) {
    TRY(GLOBAL());
    stand_in_contexts[++stand_in_depth] = (int)(uintptr_t)context;
    return CUDA_SUCCESS;
}
static CUresult CtxPopCurrent(CUcontext *context) {
    *context = (CUcontext)(uintptr_t)stand_in_contexts[stand_in_depth--];
    return GLOBAL();
}
static CUresult ThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    CUstreamCaptureMode before = stand_in_mode;
    stand_in_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}

/* Takes PTX up to the version that this driver would, and writes the scripted log. */
static CUresult compile(const char *code, CUresult result, char *log) {
    const char *version = code[0] == 0x7f ? NULL : strstr(code, ".version ");
    if (log && stand_in.jit_log)
        memcpy(log, stand_in.jit_log, strlen(stand_in.jit_log) + 1);
    if (!version || result != CUDA_SUCCESS)
        return result;
    version += strlen(".version ");
    LOCKED(memcpy(stand_in.ptx_version, version, 3));
    return strncmp(version, stand_in.version < 13000 ? "8.0" : "9.0", 3) > 0
               ? CUDA_ERROR_UNSUPPORTED_PTX_VERSION
               : CUDA_SUCCESS;
}
/* Notes the options, and gives the error log among them. */
static char *error_log(unsigned count, const CUjit_option *keys, void **values) {
    char *log = NULL;
    stand_in_lock();
    memset(stand_in.jit_options, 0, sizeof stand_in.jit_options);
    for (unsigned i = 0; i < count; i++) {
        stand_in.jit_options[keys[i]] = (uintptr_t)values[i];
        if (keys[i] == CU_JIT_ERROR_LOG_BUFFER)
            log = values[i];
    }
    stand_in_unlock();
    return log;
}
static CUresult ModuleLoadDataEx(CUmodule *module, const void *code, unsigned count,
                                 CUjit_option *keys, void **values) {
    TRY(compile(code, stand_in_enter("Compile", true), error_log(count, keys, values)));
    return CREATE("module", MODULE_SIZE, module);
}
static CUresult ModuleUnload(CUmodule module) { return DESTROY("module", module); }
/* A library stands for its own module. */
static CUresult LibraryLoadData(CUlibrary *library, const void *code, CUjit_option *keys,
                                void **values, unsigned count, CUlibraryOption *library_keys,
                                void **library_values, unsigned library_count) {
    TRY(compile(code, stand_in_enter("Compile", true), error_log(count, keys, values)));
    return CREATE("module", MODULE_SIZE, library);
}
static CUresult LibraryGetModule(CUmodule *module, CUlibrary library) {
    *module = (CUmodule)library;
    return USE("module", library);
}
static CUresult LibraryUnload(CUlibrary library) { return DESTROY("module", library); }
static CUresult ModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    *function = (CUfunction)module;
    return USE("module", module);
}
static CUresult ModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule module,
                                const char *name) {
    *address = (uintptr_t)module;
    *size = 4;
    return USE("module", module);
}
static CUresult LinkCreate(unsigned count, CUjit_option *keys, void **values, CUlinkState *state) {
    TRY(CREATE("link", sizeof(char *), state));
    *(char **)*state = error_log(count, keys, values);
    return CUDA_SUCCESS;
}
static CUresult LinkAddData(CUlinkState state, CUjitInputType type, void *code, size_t size,
                            const char *name, unsigned count, CUjit_option *keys, void **values) {
    TRY(USE("link", state));
    return compile(code, stand_in_enter("Compile", true), *(char **)state);
}
static CUresult LinkComplete(CUlinkState state, void **code, size_t *size) {
    static char cubin[] = "\177ELF from the stand-in";
    *code = cubin;
    *size = sizeof cubin;
    return USE("link", state);
}
static CUresult LinkDestroy(CUlinkState state) { return DESTROY("link", state); }

static CUresult FuncGetAttribute(int *value, CUfunction_attribute key, CUfunction function) {
    *value = key == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ? 47 << 10 : 1024;
    return USE("module", function);
}
static CUresult FuncSetAttribute(CUfunction function, CUfunction_attribute key, int value) {
    if (key == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        LOCKED(stand_in.dynamic_shared = value);
    if (key == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED)
        LOCKED(stand_in.allows_large_clusters = value);
    return USE("module", function);
}
static CUresult OccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function,
                                                          int threads, size_t shared) {
    *blocks = 2;
    return USE("module", function);
}

const prt_driver stand_in_calls_table = {ENTRY(Init),
                                         ENTRY(DriverGetVersion),
                                         ENTRY(GetErrorName),
                                         ENTRY(GetErrorString),
                                         ENTRY(DeviceGetCount),
                                         ENTRY(DeviceGet),
                                         ENTRY(DeviceGetName),
                                         ENTRY(DeviceTotalMem),
                                         ENTRY(DeviceGetAttribute),
                                         ENTRY(DevicePrimaryCtxRetain),
                                         ENTRY(DevicePrimaryCtxRelease),
                                         ENTRY(CtxGetCurrent),
                                         ENTRY(CtxPushCurrent),
                                         ENTRY(CtxPopCurrent),
                                         ENTRY(ThreadExchangeStreamCaptureMode),
                                         ENTRY(ModuleLoadDataEx),
                                         ENTRY(ModuleUnload),
                                         ENTRY(LibraryLoadData),
                                         ENTRY(LibraryGetModule),
                                         ENTRY(LibraryUnload),
                                         ENTRY(ModuleGetFunction),
                                         ENTRY(ModuleGetGlobal),
                                         ENTRY(LinkCreate),
                                         ENTRY(LinkAddData),
                                         ENTRY(LinkComplete),
                                         ENTRY(LinkDestroy),
                                         ENTRY(FuncGetAttribute),
                                         ENTRY(FuncSetAttribute),
                                         ENTRY(OccupancyMaxActiveBlocksPerMultiprocessor)};
