/* The CPU device on one core beside plain C loops, and on many cores beside one. With
 * `--check`, its checks beside an unchecked run. */
#include "base/memory.h"
#include "base/thread.h"

#include <math.h>
#include <ptxrt.h>
#include <stdio.h>
#include <stdlib.h>

enum { RUNS = 5, BLOCK = 256, TILE = 16, MANY = 16, WIDE_BLOCK = 1024 };

static ptxrt_error *error;

static void check(ptxrt_status status) {
    if (status != PTXRT_OK) {
        fprintf(stderr, "%s\n", ptxrt_error_message(error));
        exit(1);
    }
}

static void saxpy(const void *in, void *out, int n) {
    const float *x = in;
    float *y = out;
    for (int i = 0; i < n; i++)
        y[i] = 2.0f * x[i] + y[i];
}

/* In the order that suits the cache, which is the fastest plain loop. */
static void matrix_product(const void *in, void *out, int n) {
    const float *a = in;
    float *c = out;
    for (int row = 0; row < n; row++) {
        for (int k = 0; k < n; k++) {
            float left = a[row * n + k];
            for (int column = 0; column < n; column++)
                c[row * n + column] += left * a[k * n + column];
        }
    }
}

static void mandelbrot(const void *in, void *out, int n) {
    (void)in;
    float step = 3.0f / (float)n;
    for (int row = 0; row < n; row++) {
        for (int column = 0; column < n; column++) {
            float cx = (float)column * step - 2, cy = (float)row * step - 1.5f, x = 0, y = 0;
            uint32_t count = 0;
            for (; count < 256 && x * x + y * y <= 4; count++) {
                float next = x * x - y * y + cx;
                y = (x + x) * y + cy;
                x = next;
            }
            ((uint32_t *)out)[row * n + column] = count;
        }
    }
}

static void shuffle_reduction(const void *in, void *out, int n) {
    for (int start = 0; start < n; start += BLOCK) {
        float sum = 0;
        for (int i = start; i < start + BLOCK; i++)
            sum += ((const float *)in)[i];
        ((float *)out)[start / BLOCK] = sum;
    }
}

static void hash(const void *in, void *out, int n) {
    for (int i = 0; i < n; i++) {
        uint32_t h;
        memcpy(&h, (const float *)in + i, sizeof h);
        h += (uint32_t)i;
        for (uint32_t round = 0; round < 64; round++) {
            h = (h ^ h >> 16) * 0x85EBCA6BU;
            h = (h ^ h >> 13) * 0xC2B2AE35U + round;
        }
        ((uint32_t *)out)[i] = h;
    }
}

static void tile(const void *in, void *out, int n) {
    (void)in;
    for (int i = 0; i < n; i++) {
        int t = i % WIDE_BLOCK;
        float sum = 0;
        for (int round = 0; round < 32; round++)
            for (int k = 0; k < 32; k++)
                sum += (float)(((t & ~31) + k + round) * (k * 32 + (t & 31) + round));
        ((float *)out)[i] = sum;
    }
}

typedef struct workload {
    const char *name;
    void (*loop)(const void *in, void *out, int n);
    int n;
    bool is_square, is_compute_bound;
} workload;

static const workload workloads[] = {
    {"saxpy", saxpy, 1 << 23, false, false},
    {"matrix_product", matrix_product, 640, true, true},
    {"mandelbrot", mandelbrot, 1536, true, true},
    {"shuffle_reduction", shuffle_reduction, 1 << 23, false, false},
    {"hash", hash, 1 << 21, false, true},
};

static const workload barriers = {"tile", tile, 1 << 16, false, true};
static const workload control = {"control", matrix_product, 480, true, true};

typedef struct data {
    size_t size;
    float *in;
    void *expected, *got;
} data;

static double since(int64_t start) { return (double)(prt_now_ns() - start) / 1e6; }

/* Small whole numbers, so that sums are exact in any order. */
static data make_data(const workload *work) {
    size_t count = (size_t)work->n * (work->is_square ? (size_t)work->n : 1);
    data made = {count * 4, prt_alloc(count, 4), prt_alloc(count, 4), prt_alloc(count, 4)};
    if (!made.in || !made.expected || !made.got)
        exit(1);
    for (size_t i = 0; i < count; i++)
        made.in[i] = (float)((uint32_t)i * 2654435761U >> 29);
    return made;
}

static void free_data(const data *arrays) {
    prt_free(arrays->in);
    prt_free(arrays->expected);
    prt_free(arrays->got);
}

static double time_loop(const workload *work, const data *arrays) {
    memset(arrays->expected, 0, arrays->size);
    int64_t start = prt_now_ns();
    work->loop(arrays->in, arrays->expected, work->n);
    return since(start);
}

/* The least time of a launch and a wait. With `loop_ms`, the C loop runs before each. */
static double time_device(const char *ptx, const workload *work, const data *arrays,
                          uint32_t threads, uint32_t flags, double *loop_ms) {
    static char setting[64];
    snprintf(setting, sizeof setting, "PTXRT_CPU_THREADS=%u", threads);
    putenv(setting);
    ptxrt_device *device = NULL;
    ptxrt_module *module = NULL;
    ptxrt_kernel *kernel = NULL;
    ptxrt_buffer *in = NULL, *out = NULL;
    check(ptxrt_device_open("cpu", &device, &error));
    const ptxrt_load_options options = {.struct_size = sizeof options, .flags = flags};
    check(ptxrt_module_load(device, ptx, &options, &module, &error));
    check(ptxrt_module_get_kernel(module, work->name, &kernel, &error));
    check(ptxrt_buffer_create(device, PTXRT_MEMORY_DEVICE, PTXRT_BYTES, arrays->size, &in, &error));
    check(
        ptxrt_buffer_create(device, PTXRT_MEMORY_DEVICE, PTXRT_BYTES, arrays->size, &out, &error));
    check(ptxrt_buffer_upload(in, 0, arrays->in, arrays->size, NULL, &error));
    uint32_t block = work == &barriers ? WIDE_BLOCK : BLOCK;
    ptxrt_launch_options shape = ptxrt_blocks((uint32_t)work->n / block, block);
    if (work->is_square) {
        shape.grid[0] = shape.grid[1] = (uint32_t)work->n / TILE;
        shape.block[0] = shape.block[1] = TILE;
    }
    ptxrt_arg args[] = {ptxrt_arg_buffer(in), ptxrt_arg_buffer(out), ptxrt_arg_i32(work->n)};
    double best = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        if (loop_ms)
            *loop_ms = fmin(*loop_ms, time_loop(work, arrays));
        check(ptxrt_buffer_fill(out, 0, arrays->size, "", 1, NULL, &error));
        check(ptxrt_device_wait(device, PTXRT_FOREVER, &error));
        int64_t start = prt_now_ns();
        check(ptxrt_launch(kernel, &shape, args, 3, &error));
        check(ptxrt_device_wait(device, PTXRT_FOREVER, &error));
        best = fmin(best, since(start));
    }
    check(ptxrt_buffer_download(out, 0, arrays->got, arrays->size, NULL, &error));
    if (memcmp(arrays->got, arrays->expected, arrays->size) != 0) {
        fprintf(stderr, "%s: the device's result differs from the loop's\n", work->name);
        exit(1);
    }
    void *handles[] = {in, out, kernel, module, device};
    for (size_t i = 0; i < PRT_COUNT(handles); i++)
        ptxrt_release(handles[i]);
    return best;
}

static void run_own_product(void *context, size_t index) {
    const data *all = context;
    matrix_product(all[index].in, all[index].expected, control.n);
}

/* What the host itself gains from its cores, which may be hardware threads or shared with others.
 */
static double host_gain(uint32_t cores) {
    data all[MANY];
    double one = INFINITY, many = INFINITY;
    for (uint32_t i = 0; i < cores; i++)
        all[i] = make_data(&control);
    for (int run = 0; run < RUNS; run++) {
        one = fmin(one, time_loop(&control, all));
        int64_t start = prt_now_ns();
        prt_parallel_for(cores, run_own_product, all);
        many = fmin(many, since(start));
    }
    for (uint32_t i = 0; i < cores; i++)
        free_data(&all[i]);
    return cores * one / many;
}

static double cost_of_checks(const char *ptx, const workload *work) {
    data arrays = make_data(work);
    time_loop(work, &arrays);
    double plain = time_device(ptx, work, &arrays, 1, 0, NULL);
    double checked = time_device(ptx, work, &arrays, 1, PTXRT_LOAD_CHECK, NULL);
    printf("%-18s %7.1f ms %7.1f ms %7.2f\n", work->name, plain, checked, checked / plain);
    free_data(&arrays);
    return checked / plain;
}

static void time_checks(const char *ptx) {
    printf("%-18s %10s %10s %7s\n", "kernel", "unchecked", "checked", "ratio");
    double logs = 0;
    size_t count = PRT_COUNT(workloads);
    for (size_t i = 0; i < count; i++)
        logs += log(cost_of_checks(ptx, &workloads[i]));
    double mean = exp(logs / (double)count), heavy = cost_of_checks(ptx, &barriers);
    printf("Geometric mean, tile apart: %.2f (target: at most 10, %s)\n", mean,
           mean <= 10 ? "met" : "MISSED");
    printf("tile: %.2f (target: at most 20, %s)\n", heavy, heavy <= 20 ? "met" : "MISSED");
}

int main(int argc, char **argv) {
    if (argc == 3 && strcmp(argv[1], "--check") == 0) {
        time_checks(argv[2]);
        return 0;
    }
    if (argc != 2)
        return 2;
    uint32_t cores = PRT_MIN(prt_processor_count(), MANY);
    double logs = 0, least_gain = INFINITY;
    printf("%-18s %10s %10s %7s %7u cores %7s\n", "kernel", "C loop", "1 core", "ratio", cores,
           "gain");
    for (const workload *work = workloads; work < workloads + PRT_COUNT(workloads); work++) {
        data arrays = make_data(work);
        double loop = INFINITY, one = time_device(argv[1], work, &arrays, 1, 0, &loop);
        double many = time_device(argv[1], work, &arrays, cores, 0, NULL);
        printf("%-18s %7.1f ms %7.1f ms %7.2f %10.1f ms %7.1f\n", work->name, loop, one, one / loop,
               many, one / many);
        logs += log(one / loop);
        if (work->is_compute_bound)
            least_gain = fmin(least_gain, one / many);
        free_data(&arrays);
    }
    size_t count = PRT_COUNT(workloads);
    double mean = exp(logs / (double)count);
    printf("Geometric mean of the ratios: %.2f (target: at most 5, %s)\n", mean,
           mean <= 5 ? "met" : "MISSED");
    printf("Least gain of the compute-bound: %.1f (target: 12 on 16 cores, %s)\n", least_gain,
           cores < MANY       ? "skipped: too few cores"
           : least_gain >= 12 ? "met"
                              : "MISSED");
    printf("Gain of %u independent C loops: %.1f\n", cores, host_gain(cores));
    return 0;
}
