/* The CPU device beside PoCL, which compiles the same kernels from OpenCL, on the same cores.
 *
 *     pocl PTX SOURCE [KERNEL] */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <math.h>
#include <ptxrt.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SKIP = 77, RUNS = 7, ELEMENTS = 1 << 23, BYTES = 4 * ELEMENTS, BLOCK = 256, TILE = 16 };
enum { OUTPUT, FLOATS, MORE_FLOATS, INDICES, ARRAYS };
enum { POCL, PTXRT, SIDES };

typedef struct workload {
    const char *name;
    int n;
    bool is_square, gives_integers;
    float tolerance;
    int inputs[2]; /* between the output and n */
} workload;

static const workload workloads[] = {
    {.name = "saxpy", .n = ELEMENTS, .inputs = {FLOATS}},
    {.name = "gather", .n = ELEMENTS, .inputs = {FLOATS, INDICES}},
    {.name = "stencil", .n = 2048, .is_square = true, .inputs = {FLOATS}},
    {.name = "naive",
     .n = 512,
     .is_square = true,
     .inputs = {FLOATS, MORE_FLOATS},
     .tolerance = 1e-3F},
    {.name = "tiled",
     .n = 512,
     .is_square = true,
     .inputs = {FLOATS, MORE_FLOATS},
     .tolerance = 1e-3F},
    {.name = "mandelbrot", .n = 512, .is_square = true, .gives_integers = true},
    {.name = "nbody", .n = 8192, .inputs = {FLOATS}, .tolerance = 1e-2F},
};

static ptxrt_error *error;
static ptxrt_device *device;
static ptxrt_module *module;
static ptxrt_buffer *buffers[ARRAYS];
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_mem memories[ARRAYS];
static union {
    float real;
    int32_t whole;
} host[SIDES][ELEMENTS];

static void must(int status) {
    if (!status)
        return;
    fprintf(stderr, "failed with %d: %s\n", status, error ? ptxrt_error_message(error) : "OpenCL");
    exit(1);
}

/* ---- Setting up ------------------------------------------------------------------------------ */

static cl_device_id find_pocl(void) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    clGetPlatformIDs(16, platforms, &count);
    for (cl_uint i = 0; i < count && i < 16; i++) {
        char name[256] = "";
        cl_device_id found = NULL;
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        if (!strcmp(name, "Portable Computing Language") &&
            !clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &found, NULL))
            return found;
    }
    puts("Skipped: PoCL is not installed");
    exit(SKIP);
}

static void open_both(const char *ptx, const char *source) {
    static char text[1 << 16];
    FILE *file = fopen(source, "r");
    must(!file || !fread(text, 1, sizeof text - 1, file) || fclose(file));

    cl_device_id pocl = find_pocl();
    cl_int status = 0;
    context = clCreateContext(NULL, 1, &pocl, NULL, NULL, &status);
    must(status);
    queue = clCreateCommandQueue(context, pocl, 0, &status);
    must(status);
    program = clCreateProgramWithSource(context, 1, (const char *[]){text}, NULL, &status);
    must(status);
    must(clBuildProgram(program, 1, &pocl, "", NULL, NULL));

    must(ptxrt_device_open("cpu", &device, &error));
    must(ptxrt_module_load(device, ptx, NULL, &module, &error));
}

static void upload(int array) {
    must(clEnqueueWriteBuffer(queue, memories[array], CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
    must(ptxrt_buffer_upload(buffers[array], 0, host, BYTES, NULL, &error));
    must(ptxrt_device_wait(device, PTXRT_FOREVER, &error));
}

static void make_arrays(void) {
    uint64_t state = 1;
    for (int array = 0; array < ARRAYS; array++) {
        cl_int status = 0;
        memories[array] = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, &status);
        must(status);
        must(ptxrt_buffer_create(device, PTXRT_MEMORY_DEVICE, PTXRT_BYTES, BYTES, &buffers[array],
                                 &error));
        for (size_t i = 0; i < ELEMENTS; i++) {
            state = state * 6364136223846793005U + 1442695040888963407U;
            host[0][i].whole = (int32_t)((state >> 33) % ELEMENTS);
            if (array != INDICES)
                host[0][i].real = (float)host[0][i].whole / ELEMENTS;
        }
        upload(array);
    }
}

/* ---- Timing ---------------------------------------------------------------------------------- */

static void run_pocl(const workload *work) {
    cl_int status = 0;
    cl_uint count = 0;
    cl_kernel kernel = clCreateKernel(program, work->name, &status);
    must(status);
    must(clSetKernelArg(kernel, count++, sizeof(cl_mem), (void *)&memories[OUTPUT]));
    for (size_t i = 0; i < 2 && work->inputs[i]; i++)
        must(clSetKernelArg(kernel, count++, sizeof(cl_mem), (void *)&memories[work->inputs[i]]));
    must(clSetKernelArg(kernel, count, sizeof work->n, &work->n));

    size_t all[] = {(size_t)work->n, (size_t)work->n};
    size_t group[] = {work->is_square ? TILE : BLOCK, TILE};
    must(clEnqueueNDRangeKernel(queue, kernel, 1 + work->is_square, NULL, all, group, 0, NULL,
                                NULL));
    must(clFinish(queue));
    must(clReleaseKernel(kernel));
}

static void run_ptxrt(const workload *work) {
    ptxrt_kernel *kernel = NULL;
    ptxrt_arg args[4];
    uint32_t n = (uint32_t)work->n, count = 0;
    must(ptxrt_module_get_kernel(module, work->name, &kernel, &error));
    args[count++] = ptxrt_arg_buffer(buffers[OUTPUT]);
    for (size_t i = 0; i < 2 && work->inputs[i]; i++)
        args[count++] = ptxrt_arg_buffer(buffers[work->inputs[i]]);
    args[count++] = ptxrt_arg_i32(work->n);

    ptxrt_launch_options square = {
        .struct_size = sizeof square, .grid = {n / TILE, n / TILE}, .block = {TILE, TILE}};
    ptxrt_launch_options options = work->is_square ? square : ptxrt_blocks(n / BLOCK, BLOCK);
    must(ptxrt_launch(kernel, &options, args, count, &error));
    must(ptxrt_device_wait(device, PTXRT_FOREVER, &error));
    ptxrt_release(kernel);
}

static double ms_of(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* The two compilers fuse different products, which moves a few points at the edge of the Mandelbrot
 * set, and the last bits of sums. */
static void check_agreement(const workload *work) {
    must(clEnqueueReadBuffer(queue, memories[OUTPUT], CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
    must(ptxrt_buffer_download(buffers[OUTPUT], 0, host[PTXRT], BYTES, NULL, &error));
    size_t count = (size_t)work->n * (work->is_square ? (size_t)work->n : 1), different = 0;
    for (size_t i = 0; i < count; i++) {
        float theirs = host[POCL][i].real, ours = host[PTXRT][i].real;
        different += work->gives_integers ? host[POCL][i].whole != host[PTXRT][i].whole
                                          : !(fabsf(theirs - ours) <= work->tolerance);
    }
    if (different > (work->gives_integers ? count / 100 : 0)) {
        fprintf(stderr, "%s: %zu results differ from PoCL's\n", work->name, different);
        exit(1);
    }
}

/* Prints a row, and gives the ratio of the least times. The processors' time is there too, since it
 * says more on a busy machine. */
static double compare(const workload *work) {
    double wall[SIDES] = {INFINITY, INFINITY}, busy[SIDES] = {INFINITY, INFINITY};
    memset(host, 0, BYTES);
    upload(OUTPUT);
    for (int run = 0; run < RUNS * SIDES; run++) {
        int side = run / RUNS;
        double start = ms_of(CLOCK_MONOTONIC), used = ms_of(CLOCK_PROCESS_CPUTIME_ID);
        (side == POCL ? run_pocl : run_ptxrt)(work);
        wall[side] = fmin(wall[side], ms_of(CLOCK_MONOTONIC) - start);
        busy[side] = fmin(busy[side], ms_of(CLOCK_PROCESS_CPUTIME_ID) - used);
    }
    check_agreement(work);
    printf("%-12s %7.1f ms %7.1f ms %7.2f   %7.1f ms %7.1f ms %7.2f\n", work->name, wall[POCL],
           wall[PTXRT], wall[PTXRT] / wall[POCL], busy[POCL], busy[PTXRT],
           busy[PTXRT] / busy[POCL]);
    return wall[PTXRT] / wall[POCL];
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    open_both(argv[1], argv[2]);
    make_arrays();
    printf("%-12s %29s   %29s\n", "", "elapsed", "processors' time");
    printf("%-12s %10s %10s %7s   %10s %10s %7s\n", "kernel", "PoCL", "ptxrt", "ratio", "PoCL",
           "ptxrt", "ratio");
    double logs = 0, worst = 0, count = 0;
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++) {
        if (argc > 3 && strcmp(argv[3], workloads[i].name) != 0)
            continue;
        double ratio = compare(&workloads[i]);
        logs += log(ratio);
        worst = fmax(worst, ratio);
        count++;
    }
    double mean = exp(logs / count);
    printf("Geometric mean of the ratios: %.2f (target: at most 1.3, %s)\n", mean,
           mean <= 1.3 ? "met" : "MISSED");
    printf("Greatest ratio: %.2f (target: at most 5, %s)\n", worst, worst <= 5 ? "met" : "MISSED");
    return 0;
}
