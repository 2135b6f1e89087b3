/* The C side of the bindings' benchmarks. They call it between their own rounds, so that
 * both sides meet the same machine. Each returns 0 on success. */
#include <cuda.h>
#include <cudaTypedefs.h>
#include <dlfcn.h>
#include <ptxrt.h>
#include <stdlib.h>

int baseline_set_context(uint64_t context);
int baseline_add(uint64_t function, uint64_t c, uint64_t a, uint64_t b, int n, int count);
int baseline_shift(uint64_t function, uint64_t x, float step, int count);
int baseline_launch(uint64_t context, uint64_t function, uint64_t address, int count);
int baseline_upload(uint64_t size);
int baseline_upload_to(uint64_t address, const void *data, uint64_t size);

static PFN_cuLaunchKernel_v4000 launch;

int baseline_set_context(uint64_t context) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver)
        return 1;
    launch = (PFN_cuLaunchKernel_v4000)dlsym(driver, "cuLaunchKernel");
    return ((PFN_cuCtxSetCurrent_v4000)dlsym(driver, "cuCtxSetCurrent"))((CUcontext)context);
}

/* Launches add(c, a, b, n) as one block, `count` times. Call baseline_set_context first. */
int baseline_add(uint64_t function, uint64_t c, uint64_t a, uint64_t b, int n, int count) {
    void *params[] = {&c, &a, &b, &n};
    unsigned threads = n ? (unsigned)n : 1;
    for (int i = 0; i < count; i++)
        if (launch((CUfunction)function, 1, 1, 1, threads, 1, 1, 0, NULL, params, NULL))
            return 1;
    return 0;
}

/* Launches a kernel of (float *, float) as 2 x 2 blocks of 4 x 4 threads, `count` times. */
int baseline_shift(uint64_t function, uint64_t x, float step, int count) {
    void *params[] = {&x, &step};
    for (int i = 0; i < count; i++)
        if (launch((CUfunction)function, 2, 2, 1, 4, 4, 1, 0, NULL, params, NULL))
            return 1;
    return 0;
}

/* Launches add(address, address, address, 0) on one thread, `count` times. */
int baseline_launch(uint64_t context, uint64_t function, uint64_t address, int count) {
    return (!launch && baseline_set_context(context)) ||
           baseline_add(function, address, address, address, 0, count);
}

/* Uploads `size` bytes of malloc's memory to the first GPU. The first call sets both ends up. */
int baseline_upload(uint64_t size) {
    static ptxrt_device *device;
    static ptxrt_buffer *buffer;
    static void *data;
    if (!data) {
        data = malloc(size);
        if (!data || ptxrt_device_open("gpu", &device, NULL) ||
            ptxrt_buffer_create(device, PTXRT_MEMORY_DEVICE, PTXRT_BYTES, size, &buffer, NULL))
            return 1;
        memset(data, 1, size);
    }
    return ptxrt_buffer_upload(buffer, 0, data, size, NULL, NULL);
}

/* Uploads the caller's own memory, whose pages may differ from malloc's, and waits. */
int baseline_upload_to(uint64_t address, const void *data, uint64_t size) {
    ptxrt_device *device = NULL;
    ptxrt_buffer *buffer = NULL;
    int failed =
        ptxrt_device_open("gpu", &device, NULL) ||
        ptxrt_buffer_wrap(device, PTXRT_MEMORY_DEVICE, PTXRT_BYTES, address, size, &buffer, NULL) ||
        ptxrt_buffer_upload(buffer, 0, data, size, NULL, NULL) ||
        ptxrt_device_wait(device, PTXRT_FOREVER, NULL);
    ptxrt_release(buffer);
    ptxrt_release(device);
    return failed;
}
