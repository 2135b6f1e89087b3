/* What guarding and splitting cost, and how soon a cancel takes effect.
 *
 *     guard PTX [launch|kernels|cancel|split] [--no-sanitizer] */
#include "beside.h"

#include <math.h>

enum { UNGUARDED, GUARDED };
enum { BATCH = 100, ROUNDS = 11, ELEMENTS = 1 << 26, BYTES = 4 * ELEMENTS };

static ptxrt_module *modules[2];
static ptxrt_buffer *output, *floats, *more_floats, *indices;
static ptxrt_event *started, *ended;

static ptxrt_kernel *kernel_of(int side, const char *name) {
    ptxrt_kernel *kernel;
    must(ptxrt_module_get_kernel(modules[side], name, &kernel, &error));
    must(ptxrt_kernel_get(kernel, PTXRT_KERNEL_GUARDED) != side);
    return kernel;
}

static double ms_since(int64_t then) { return (double)(prt_now_ns() - then) / 1e6; }

static void clear_output(void) { must(ptxrt_buffer_fill(output, 0, BYTES, "", 1, NULL, &error)); }

static uint64_t digest_of_output(void) {
    static uint64_t words[BYTES / sizeof(uint64_t)];
    must(ptxrt_buffer_download(output, 0, words, BYTES, NULL, &error));
    uint64_t digest = 0;
    for (size_t i = 0; i < PRT_COUNT(words); i++)
        digest = digest * 1000003 + words[i];
    return digest;
}

static void end_row(double value, double most) {
    printf(" %7.2f %s\n", most, value <= most ? "met" : "MISSED");
    (void)fflush(stdout);
}

/* ---- Launches -------------------------------------------------------------------------------- */

static ptxrt_kernel *empty[2];
static CUfunction bare_empty;
static CUdeviceptr memory;
static ptxrt_buffer *small[3];

static void bare_launches(void) {
    for (int i = 0; i < BATCH; i++)
        must(cu->LaunchKernel(bare_empty, 1, 1, 1, 256, 1, 1, 0, NULL,
                              (void *[]){&memory, &memory, &memory, &i}, NULL));
}

static void our_launches(int side) {
    ptxrt_launch_options options = ptxrt_blocks(1, 256);
    for (int i = 0; i < BATCH; i++) {
        ptxrt_arg args[] = {ptxrt_arg_buffer(small[0]), ptxrt_arg_buffer(small[1]),
                            ptxrt_arg_buffer(small[2]), ptxrt_arg_i32(i)};
        must(ptxrt_launch(empty[side], &options, args, 4, &error));
    }
}

static void unguarded_launches(void) { our_launches(UNGUARDED); }
static void guarded_launches(void) { our_launches(GUARDED); }

static void compare_launches(void) {
    empty[UNGUARDED] = kernel_of(UNGUARDED, "empty");
    empty[GUARDED] = kernel_of(GUARDED, "empty");
    bare_empty = bare(empty[UNGUARDED]);
    must(cu->MemAlloc(&memory, 4));
    for (size_t i = 0; i < PRT_COUNT(small); i++)
        small[i] = new_buffer(4);
    compare((comparison){"launch, unguarded", bare_launches, unguarded_launches, .rounds = 1001,
                         .calls = BATCH, .target = 1 / 1.02});
    compare((comparison){"launch, guarded", bare_launches, guarded_launches, .rounds = 1001,
                         .calls = BATCH, .target = 1 / 1.10});
}

/* ---- Ordinary kernels ------------------------------------------------------------------------ */

typedef struct {
    const char *name;
    int n;
    bool is_square;
    ptxrt_buffer **inputs[2]; /* between the output and n */
} workload;

static const workload workloads[] = {
    {.name = "saxpy", .n = ELEMENTS, .inputs = {&floats}},
    {.name = "gather", .n = ELEMENTS, .inputs = {&floats, &indices}},
    {.name = "histogram", .n = ELEMENTS, .inputs = {&indices}},
    {.name = "stencil", .n = 8192, .is_square = true, .inputs = {&floats}},
    {.name = "naive", .n = 2048, .is_square = true, .inputs = {&floats, &more_floats}},
    {.name = "tiled", .n = 2048, .is_square = true, .inputs = {&floats, &more_floats}},
    {.name = "mandelbrot", .n = 4096, .is_square = true},
    {.name = "nbody", .n = 65536, .inputs = {&floats}},
};
enum { WORKLOADS = PRT_COUNT(workloads) };

static ptxrt_buffer *random_buffer(ptxrt_type type, uint32_t seed) {
    int *values = random_ints(BYTES, seed);
    for (size_t i = 0; i < ELEMENTS; i++) {
        values[i] >>= 4; /* from 30 bits to an index's 26 */
        if (type == PTXRT_F32)
            memcpy(&values[i], &(float){(float)values[i] / ELEMENTS}, sizeof(float));
    }
    ptxrt_buffer *buffer;
    must(ptxrt_buffer_create(device, PTXRT_MEMORY_DEVICE, type, BYTES, &buffer, &error));
    must(ptxrt_buffer_upload(buffer, 0, values, BYTES, NULL, &error));
    free(values);
    return buffer;
}

static void make_inputs(void) {
    floats = random_buffer(PTXRT_F32, 1);
    more_floats = random_buffer(PTXRT_F32, 2);
    indices = random_buffer(PTXRT_I32, 3);
}

static void queue_workload(ptxrt_kernel *kernel, const workload *work) {
    uint32_t n = (uint32_t)work->n, count = 0;
    ptxrt_launch_options square = {
        .struct_size = sizeof square, .grid = {n / 16, n / 16}, .block = {16, 16}};
    ptxrt_launch_options options = work->is_square ? square : ptxrt_blocks(n / 256, 256);
    ptxrt_arg args[4];
    args[count++] = ptxrt_arg_buffer(output);
    for (size_t i = 0; i < PRT_COUNT(work->inputs) && work->inputs[i]; i++)
        args[count++] = ptxrt_arg_buffer(*work->inputs[i]);
    args[count++] = ptxrt_arg_i32(work->n);
    must(ptxrt_launch(kernel, &options, args, count, &error));
}

/* The first launch keeps the GPU busy, so that the host's time to queue the second is left out. */
static double time_workload(ptxrt_kernel *kernel, const workload *work) {
    double ms;
    queue_workload(kernel, work);
    must(ptxrt_event_record(started, NULL, &error));
    queue_workload(kernel, work);
    must(ptxrt_event_record(ended, NULL, &error));
    must(ptxrt_event_elapsed(started, ended, &ms, &error));
    return ms;
}

/* What this program does as compute-sanitizer's child. */
static void print_unguarded_times(void) {
    make_inputs();
    for (const workload *work = workloads; work < workloads + WORKLOADS; work++)
        printf("ms %f\n", time_workload(kernel_of(UNGUARDED, work->name), work));
}

/* False if the tool is not installed. */
static bool time_under_sanitizer(char **argv, double ms[WORKLOADS]) {
    char line[4096];
    (void)snprintf(line, sizeof line,
                   "PATH=\"$PATH:" TOOLKIT_BIN "\" compute-sanitizer '%s' '%s' child 2>&1", argv[0],
                   argv[1]);
    FILE *child = popen(line, "r"); // NOLINT(cert-env33-c)
    must(!child);
    size_t count = 0;
    while (fgets(line, sizeof line, child))
        if (strncmp(line, "ms ", 3) == 0 && count < WORKLOADS)
            ms[count++] = strtod(line + 3, NULL);
    if (pclose(child) == 0 && count == WORKLOADS)
        return true;
    printf("compute-sanitizer did not run: %s", line);
    return false;
}

static void compare_workload(const workload *work, double ms[2], int registers[2]) {
    ptxrt_kernel *kernels[] = {kernel_of(UNGUARDED, work->name), kernel_of(GUARDED, work->name)};
    uint64_t digests[2];
    for (int side = 0; side < 2; side++) {
        clear_output();
        queue_workload(kernels[side], work);
        digests[side] = digest_of_output();
        registers[side] = (int)ptxrt_kernel_get(kernels[side], PTXRT_KERNEL_REGISTERS);
    }
    if (digests[GUARDED] != digests[UNGUARDED]) {
        printf("%s GIVES OTHER BITS WHEN GUARDED\n", work->name);
        exit(1);
    }

    double times[2][ROUNDS];
    for (int turn = 0; turn < 2 * ROUNDS; turn++) {
        int round = turn / 2, side = (round + turn) & 1;
        times[side][round] = time_workload(kernels[side], work);
    }
    for (int side = 0; side < 2; side++)
        ms[side] = percentile(times[side], ROUNDS, 0.5);
}

/* `sanitized` is NULL, or each kernel's time under compute-sanitizer. */
static void compare_kernels(const double *sanitized) {
    make_inputs();
    printf("\n%-16s %10s %10s %7s %10s%s\n", "milliseconds", "unguarded", "guarded", "ratio",
           "registers", sanitized ? "  sanitizer   ratio" : "");
    double product = 1, sanitized_product = 1, worst = 0;
    for (size_t i = 0; i < WORKLOADS; i++) {
        double ms[2];
        int registers[2];
        compare_workload(&workloads[i], ms, registers);
        double ratio = ms[GUARDED] / ms[UNGUARDED];
        product *= ratio;
        worst = PRT_MAX(worst, ratio);
        printf("%-16s %10.3f %10.3f %7.3f %3d to %3d", workloads[i].name, ms[UNGUARDED],
               ms[GUARDED], ratio, registers[UNGUARDED], registers[GUARDED]);
        if (sanitized) {
            printf(" %10.1f %7.1f", sanitized[i], sanitized[i] / ms[UNGUARDED]);
            sanitized_product *= sanitized[i] / ms[UNGUARDED];
        }
        printf("\n");
    }

    double mean = pow(product, 1.0 / WORKLOADS);
    printf("%-38s %7.3f", "geometric mean, and its target", mean);
    end_row(mean, 1.20);
    printf("%-38s %7.3f", "worst, and its target", worst);
    end_row(worst, 1.60);
    if (sanitized)
        printf("%-38s %7.1f\n", "compute-sanitizer's geometric mean",
               pow(sanitized_product, 1.0 / WORKLOADS));
}

/* ---- Cancelling ------------------------------------------------------------------------------ */

static void queue_long(ptxrt_kernel *kernel, uint32_t blocks, int n, double split_ms) {
    ptxrt_launch_options options = ptxrt_blocks(blocks, 256);
    options.split_ms = split_ms;
    ptxrt_arg args[] = {ptxrt_arg_buffer(output), ptxrt_arg_i32(n)};
    must(ptxrt_launch(kernel, &options, args, 2, &error));
}

static double time_long(ptxrt_kernel *kernel, uint32_t blocks, int n, double split_ms) {
    must(ptxrt_device_wait(device, PTXRT_FOREVER, &error));
    int64_t before = prt_now_ns();
    queue_long(kernel, blocks, n, split_ms);
    must(ptxrt_device_wait(device, PTXRT_FOREVER, &error));
    return ms_since(before);
}

/* From the call until the GPU is idle. Each round cancels at another moment. */
static void time_cancel(const char *title, const char *name, uint32_t blocks, int n) {
    ptxrt_kernel *kernel = kernel_of(GUARDED, name);
    double whole = time_long(kernel, blocks, n, 0), times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        queue_long(kernel, blocks, n, 0);
        prt_sleep_ns(10000000 + round * 1370000);
        must(ptxrt_device_wait(device, 0, NULL) != PTXRT_ERROR_TIMEOUT);
        int64_t before = prt_now_ns();
        must(ptxrt_device_cancel(device, &error));
        ptxrt_status status = ptxrt_device_wait(device, PTXRT_FOREVER, NULL);
        times[round] = ms_since(before);
        must(status != PTXRT_OK && status != PTXRT_ERROR_FAULT);
    }
    double median = percentile(times, ROUNDS, 0.5), worst = percentile(times, ROUNDS, 1);
    printf("%-30s %10.1f %10.3f %10.3f", title, whole, median, worst);
    end_row(worst, 5);
}

static void time_cancels(void) {
    printf("\n%-30s %10s %10s %10s %7s\n", "cancelling, in milliseconds", "left alone", "median",
           "worst", "target");
    time_cancel("a loop of arithmetic", "slow", 256, 1 << 27);
    time_cancel("a loop over memory", "sweep", 512, 1000);
    time_cancel("2^24 short blocks", "brief", 1 << 24, 0);
}

/* ---- Splitting ------------------------------------------------------------------------------- */

static PFN_cuLaunchKernelEx_v11060 real_launch;
static int launch_count;

static CUresult count_launch(const CUlaunchConfig *config, CUfunction function, void **params,
                             void **extra) {
    launch_count++;
    return real_launch(config, function, params, extra);
}

static void compare_split(const char *title, int side) {
    enum { BLOCKS = ELEMENTS / 256, TRIAL = 4096, WHOLE_MS = 200, PIECES = 64, SPLIT_ROUNDS = 7 };
    ptxrt_kernel *kernel = kernel_of(side, "slow");
    time_long(kernel, BLOCKS, TRIAL, 0);
    int n = (int)(TRIAL * WHOLE_MS / time_long(kernel, BLOCKS, TRIAL, 0));
    const double budgets[] = {0, (double)WHOLE_MS / PIECES};

    uint64_t digests[2];
    for (int way = 0; way < 2; way++) {
        clear_output();
        time_long(kernel, BLOCKS, n, budgets[way]);
        digests[way] = digest_of_output();
    }
    must(digests[0] != digests[1]);

    double times[2][SPLIT_ROUNDS];
    launch_count = 0;
    for (int round = 0; round < SPLIT_ROUNDS; round++)
        for (int way = 0; way < 2; way++)
            times[way][round] = time_long(kernel, BLOCKS, n, budgets[way]);
    double whole = percentile(times[0], SPLIT_ROUNDS, 0.5);
    double split = percentile(times[1], SPLIT_ROUNDS, 0.5);
    printf("%-30s %10.1f %10.1f %7d %7.3f", title, whole, split, launch_count / SPLIT_ROUNDS - 1,
           split / whole);
    end_row(split / whole, 1.03);
}

static void compare_splits(void) {
    real_launch = cu->LaunchKernelEx;
    ((prt_driver *)cu)->LaunchKernelEx = count_launch;
    printf("\n%-30s %10s %10s %7s %7s %7s\n", "splitting, in milliseconds", "whole", "split",
           "pieces", "ratio", "target");
    compare_split("unguarded", UNGUARDED);
    compare_split("guarded", GUARDED);
}

int main(int argc, char **argv) {
    bool skips_sanitizer = strcmp(argv[argc - 1], "--no-sanitizer") == 0;
    argc -= skips_sanitizer;
    start(argc, argv);
    for (int side = 0; side < 2; side++) {
        ptxrt_load_options options = {.struct_size = sizeof options,
                                      .flags = side == GUARDED ? PTXRT_LOAD_GUARD : 0};
        must(ptxrt_module_load(device, argv[1], &options, &modules[side], &error));
    }
    must(ptxrt_buffer_create(device, PTXRT_MEMORY_DEVICE, PTXRT_BYTES, BYTES, &output, &error));
    must(ptxrt_event_create(device, &started, &error));
    must(ptxrt_event_create(device, &ended, &error));

    if (argc > 2 && strcmp(argv[2], "child") == 0)
        print_unguarded_times();
    if (is_wanted("launch"))
        compare_launches();
    if (is_wanted("kernels")) {
        double sanitized[WORKLOADS];
        bool has_sanitized = !skips_sanitizer && time_under_sanitizer(argv, sanitized);
        compare_kernels(has_sanitized ? sanitized : NULL);
    }
    if (is_wanted("cancel"))
        time_cancels();
    if (is_wanted("split"))
        compare_splits();
    return 0;
}
