/* The running driver's device and context. */
#include "parts.h"

#include "base/thread.h"

#include <stdio.h>

running_driver_state running_driver;
prt_device *running_cpu;
_Atomic CUresult running_fault;

static pthread_mutex_t context_lock = PTHREAD_MUTEX_INITIALIZER;
static int retains;
static atomic_long live_objects;
static _Thread_local int context_depth;
static _Thread_local CUstreamCaptureMode capture_mode;

CUresult running_complain(CUresult result, const char *call, const char *what) {
    running_driver.complaints++;
    (void)fprintf(stderr, "THE RUNNING DRIVER COMPLAINS of %s: %s\n", call, what);
    return result;
}

CUresult running_complain_of(CUresult result, const char *call, ptxrt_error *error) {
    running_complain(result, call, ptxrt_error_message(error));
    ptxrt_release(error);
    return result;
}

CUresult running_enter(const char *call) {
    if (!context_depth)
        return running_complain(CUDA_ERROR_INVALID_CONTEXT, call, "no context is current");
    return running_fault;
}

void *running_new(size_t size) {
    void *object = calloc(1, size);
    if (!object)
        abort();
    live_objects++;
    return object;
}

void running_delete(void *object) {
    live_objects--;
    free(object);
}

/* ---- The device ------------------------------------------------------------------------------ */

static CUresult Init(unsigned flags) { return CUDA_SUCCESS; }

/* No version that the stand-in plays, since the cache tells linkers apart by it. */
static CUresult DriverGetVersion(int *version) {
    *version = 13010;
    return CUDA_SUCCESS;
}

static CUresult GetErrorName(CUresult result, const char **name) {
    *name = "CUDA_ERROR_OF_THE_RUNNING_DRIVER";
    return CUDA_SUCCESS;
}

static CUresult GetErrorString(CUresult result, const char **text) {
    *text = "see its complaint";
    return CUDA_SUCCESS;
}

static CUresult DeviceGetCount(int *count) {
    *count = 1;
    return CUDA_SUCCESS;
}

static CUresult DeviceGet(CUdevice *device, int index) {
    *device = index;
    return CUDA_SUCCESS;
}

static CUresult DeviceGetName(char *name, int size, CUdevice device) {
    (void)snprintf(name, (size_t)size, "Running driver");
    return CUDA_SUCCESS;
}

static CUresult DeviceTotalMem(size_t *size, CUdevice device) {
    *size = prt_physical_memory();
    return CUDA_SUCCESS;
}

static CUresult DeviceGetAttribute(int *value, CUdevice_attribute key, CUdevice device) {
    const int attributes[CU_DEVICE_ATTRIBUTE_MAX] = {
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = running_driver.arch / 10,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR] = running_driver.arch % 10,
        [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = 1,
        [CU_DEVICE_ATTRIBUTE_WARP_SIZE] = 32,
        [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = 1024,
        [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] = 1536,
        [CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK] = 65536,
        [CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR] = 65536,
        [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X] = 1024,
        [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y] = 1024,
        [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z] = 64,
        [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X] = INT32_MAX,
        [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y] = UINT16_MAX,
        [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z] = UINT16_MAX,
        [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK] = RUNNING_USUAL_SHARED,
        [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = RUNNING_MOST_SHARED,
        /* The CPU device's shared arrays lie far apart. */
        [CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK] = 1 << 30,
        [CU_DEVICE_ATTRIBUTE_MAX_PITCH] = INT32_MAX,
        [CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH] = 1,
        [CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS] = 1,
        [CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY] = 1,
        [CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING] = 1,
    };
    *value = attributes[key];
    return CUDA_SUCCESS;
}

/* ---- The context ----------------------------------------------------------------------------- */

static CUresult DevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    pthread_mutex_lock(&context_lock);
    if (retains++ == 0) {
        if (prt_cpu_backend.open(0, &running_cpu, NULL) != PTXRT_OK)
            abort();
        running_start_work();
    }
    pthread_mutex_unlock(&context_lock);
    *context = (CUcontext)&retains;
    return CUDA_SUCCESS;
}

static CUresult DevicePrimaryCtxRelease(CUdevice device) {
    pthread_mutex_lock(&context_lock);
    if (--retains == 0) {
        running_stop_work();
        prt_cpu_backend.close(running_cpu);
        if (atomic_exchange(&live_objects, 0) != 0 && !running_fault)
            running_complain(CUDA_SUCCESS, __func__, "memory, code or a handle has leaked");
    }
    pthread_mutex_unlock(&context_lock);
    return CUDA_SUCCESS;
}

static CUresult CtxGetCurrent(CUcontext *context) {
    *context = context_depth ? (CUcontext)&retains : NULL;
    return CUDA_SUCCESS;
}

static CUresult CtxPushCurrent(CUcontext context) {
    context_depth++;
    return CUDA_SUCCESS;
}

static CUresult CtxPopCurrent(CUcontext *context) {
    CtxGetCurrent(context);
    context_depth--;
    return CUDA_SUCCESS;
}

static CUresult StreamGetCtx(CUstream stream, CUcontext *context) { return CtxGetCurrent(context); }

static CUresult CtxGetLimit(size_t *size, CUlimit limit) {
    *size = 1024;
    return ENTER();
}

static CUresult CtxSetLimit(CUlimit limit, size_t size) { return ENTER(); }

static CUresult ThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    CUstreamCaptureMode before = capture_mode;
    capture_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}

static const prt_driver device_table = {ENTRY(Init),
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
                                        ENTRY(StreamGetCtx),
                                        ENTRY(CtxGetLimit),
                                        ENTRY(CtxSetLimit),
                                        ENTRY(ThreadExchangeStreamCaptureMode)};

/* ---- Finding entry points -------------------------------------------------------------------- */

static CUresult refuse(void) { return CUDA_ERROR_NOT_SUPPORTED; }

static prt_symbol find(size_t offset) {
    const prt_driver *tables[] = {&device_table, &running_code_table, &running_memory_table,
                                  &running_queue_table, &running_launch_table};
    prt_symbol found = NULL;
    for (size_t i = 0; i < PRT_COUNT(tables) && !found; i++)
        memcpy((void *)&found, (const char *)tables[i] + offset, sizeof found);
    return found;
}

static prt_symbol resolve(const char *wanted) {
#define ROW(member, symbol, version, required) {symbol, offsetof(prt_driver, member), required},
    static const struct {
        const char *name;
        size_t offset;
        bool is_required;
    } symbols[] = {PRT_DRIVER_SYMBOLS(ROW)};
    size_t i = 0;
    while (strcmp(wanted, symbols[i].name) != 0)
        i++;
    prt_symbol found = find(symbols[i].offset);
    return found || !symbols[i].is_required ? found : (prt_symbol)refuse;
}

void running_driver_install(void) {
    const char *blocks = getenv("RUNNING_DRIVER_BLOCKS");
    running_driver = (running_driver_state){
        .ptx_folder = getenv("RUNNING_DRIVER_PTX"),
        .arch = 89,
        .resident_blocks = blocks ? (int)strtol(blocks, NULL, 10) : 32,
    };
    running_fault = CUDA_SUCCESS;
    prt_driver_replace(resolve);
}
