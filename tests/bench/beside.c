#include "beside.h"

const prt_driver *cu;
_Thread_local ptxrt_error *error;
ptxrt_device *device;
CUmemoryPool driver_pool;

static ptxrt_module *module;
static const char *filter = "";

void must(int failed) {
    if (failed) {
        (void)fprintf(stderr, "failed (%d): %s\n", failed, ptxrt_error_message(error));
        exit(1);
    }
}

void make_context_current(void) {
    must(cu->CtxPushCurrent((CUcontext)(uintptr_t)ptxrt_native(device)));
}

void wait_for_gpu(void) { must(cu->CtxSynchronize()); }

void start(int argc, char **argv) {
    if (ptxrt_device_open("gpu", &device, &error)) {
        printf("skipped: %s\n", ptxrt_error_message(error));
        exit(SKIP);
    }
    must(argc < 2 || prt_driver_start(&cu, &error));
    filter = argc > 2 ? argv[2] : filter;
    make_context_current();
    ptxrt_load_options eager = {.struct_size = sizeof eager, .flags = PTXRT_LOAD_EAGER};
    must(ptxrt_module_load(device, argv[1], &eager, &module, &error));
    cuuint64_t everything = UINT64_MAX;
    must(cu->DeviceGetDefaultMemPool(&driver_pool, 0));
    must(cu->MemPoolSetAttribute(driver_pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &everything));
    printf("%s\n%-46s %11s %11s %8s %7s\n", ptxrt_device_name(device), "microseconds", "driver",
           "ptxrt", "gain", "target");
}

bool is_wanted(const char *name) { return strstr(name, filter); }

ptxrt_kernel *kernel_named(const char *name) {
    ptxrt_kernel *kernel;
    must(ptxrt_module_get_kernel(module, name, &kernel, &error));
    return kernel;
}

ptxrt_buffer *new_buffer(uint64_t size) {
    ptxrt_buffer *made;
    must(ptxrt_buffer_create(device, PTXRT_MEMORY_DEVICE, PTXRT_I32, size, &made, &error));
    return made;
}

int *random_ints(size_t size, uint32_t seed) {
    int *values = malloc(size);
    must(!values);
    for (size_t i = 0; i < size / sizeof *values; i++)
        values[i] = (int)((seed = seed * 1664525 + 1013904223) >> 2);
    return values;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double percentile(double *values, size_t count, double fraction) {
    qsort(values, count, sizeof *values, by_value);
    return values[(size_t)((double)(count - 1) * fraction)];
}

void report(const char *name, double theirs, double ours, double target) {
    printf("%-46s %11.3f %11.3f %8.3f", name, theirs, ours, theirs / ours);
    if (target > 0)
        printf(" %7.3f %s", target, theirs / ours >= target ? "met" : "MISSED");
    printf("\n");
    (void)fflush(stdout);
}

void compare(comparison row) {
    static double times[2][MOST_ROUNDS];
    for (int round = -3; round < row.rounds; round++) {
        for (int turn = 0; turn < 2; turn++) {
            int side = (round + turn) & 1;
            must(ptxrt_device_wait(device, PTXRT_FOREVER, &error));
            if (row.prepare)
                row.prepare(side);
            int64_t started = prt_now_ns();
            (side ? row.ours : row.bare)();
            times[side][PRT_MAX(round, 0)] =
                (double)(prt_now_ns() - started) / 1e3 / PRT_MAX(row.calls, 1);
        }
    }
    report(row.name, percentile(times[0], (size_t)row.rounds, 0.5),
           percentile(times[1], (size_t)row.rounds, 0.5), row.target);
}
