#include "rig.h"

#include "running_driver.h"

#include <stdio.h>

enum { PATIENCE_MS = 30000, REAL_SPINS = 1 << 21 };

ptxrt_device *cpu_device;

/* A corpus's cases share the GPU and their modules, since loading takes longer than running. */
static bool is_corpus;
static struct {
    ptxrt_device *device;
    char path[64];
    uint32_t flags;
    ptxrt_module *module;
} loaded[12];
static size_t loaded_count;

bool is_gpu_real(void) {
    const char *name = getenv("PTXRT_DEVICE");
    return name && *name && strcmp(name, "cpu") != 0;
}

void needs_real_gpu(void) {
    if (!is_gpu_real())
        skip();
}

void needs_running_driver(void) {
    if (is_gpu_real())
        skip();
}

const prt_driver *enter_driver(void) {
    const prt_driver *cu;
    assert_ok(prt_driver_start(&cu, &test_error));
    assert_int_equal(cu->CtxPushCurrent((CUcontext)(uintptr_t)ptxrt_native(test_device)), 0);
    return cu;
}

/* ---- Running tests --------------------------------------------------------------------------- */

static void release_gpu(void) {
    while (loaded_count)
        ptxrt_release(loaded[--loaded_count].module);
    test_release_device(NULL);
}

int open_gpu(void **state) {
    if (test_device)
        return 0;
    if (is_gpu_real())
        return test_open_device(state);
    running_driver_install();
    return ptxrt_device_open("gpu", &test_device, NULL);
}

int close_gpu(void **state) {
    /* A test that failed may have left work running, or a report. */
    ptxrt_release(test_error);
    test_error = NULL;
    if (ptxrt_device_wait(test_device, 0, NULL) == PTXRT_ERROR_TIMEOUT) {
        ptxrt_device_cancel(test_device, NULL);
        finish(test_device);
        ptxrt_release(test_error);
        test_error = NULL;
    }
    release_kept(state);
    bool stays_open = is_gpu_real() || (is_corpus && !running_driver.complaints);
    if (!stays_open)
        release_gpu();
    return running_driver.complaints != 0;
}

int run_guard_tests(const struct CMUnitTest *tests, size_t count, int argc, char **argv) {
    test_set_environment("PTXRT_GUARD", NULL);
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    if (ptxrt_device_open("cpu", &cpu_device, NULL) != PTXRT_OK)
        return 1;
    int failed = _cmocka_run_group_tests("guard", tests, count, NULL, NULL);
    release_gpu();
    ptxrt_release(cpu_device);
    return failed || running_driver.complaints;
}

typedef struct {
    const corpus_case *c;
    void (*check)(const corpus_case *c, const char *path);
    char title[128], path[64];
} trial;

static void run_trial(void **state) {
    const trial *t = *state;
    if (t->c->is_simulated_only)
        needs_running_driver();
    t->check(t->c, t->path);
}

int run_corpus(const char *stem, const corpus_case *cases, size_t count,
               void (*check)(const corpus_case *c, const char *path), int argc, char **argv) {
    enum { MOST_TRIALS = 256 };
    static trial trials[MOST_TRIALS];
    static struct CMUnitTest tests[MOST_TRIALS];
    size_t made = 0;
    is_corpus = true;
    for (const corpus_case *c = cases; c < cases + count; c++) {
        for (int is_debug = 0; is_debug <= !c->is_by_hand; is_debug++, made++) {
            if (made == MOST_TRIALS)
                abort();
            trial *t = &trials[made];
            *t = (trial){.c = c, .check = check};
            const char *suffix = is_debug ? "_debug" : c->is_by_hand ? "_by_hand" : "";
            (void)snprintf(t->title, sizeof t->title, "%s%s", c->title, is_debug ? " (-G)" : "");
            (void)snprintf(t->path, sizeof t->path, CORPUS("%s%s.ptx"), stem, suffix);
            tests[made] = (struct CMUnitTest){.name = t->title,
                                              .test_func = run_trial,
                                              .setup_func = open_gpu,
                                              .teardown_func = close_gpu,
                                              .initial_state = t};
        }
    }
    return run_guard_tests(tests, made, argc, argv);
}

/* ---- Kernels and buffers --------------------------------------------------------------------- */

ptxrt_module *module_on(ptxrt_device *device, const char *path, uint32_t flags) {
    ptxrt_load_options options = {.struct_size = sizeof options, .flags = flags};
    ptxrt_module *module;
    assert_ok(ptxrt_module_load(device, path, &options, &module, &test_error));
    return keep(module);
}

ptxrt_kernel *kernel_in(ptxrt_module *module, const char *name) {
    ptxrt_kernel *kernel;
    assert_ok(ptxrt_module_get_kernel(module, name, &kernel, &test_error));
    return keep(kernel);
}

static ptxrt_module *shared_module(ptxrt_device *device, const char *path, uint32_t flags) {
    for (size_t i = 0; i < loaded_count; i++)
        if (loaded[i].device == device && loaded[i].flags == flags && !strcmp(loaded[i].path, path))
            return loaded[i].module;

    assert_true(loaded_count < COUNT(loaded));
    ptxrt_module *module = ptxrt_retain(module_on(device, path, flags));
    loaded[loaded_count].device = device;
    (void)snprintf(loaded[loaded_count].path, sizeof loaded->path, "%s", path);
    loaded[loaded_count].flags = flags;
    return loaded[loaded_count++].module = module;
}

ptxrt_kernel *kernel_on(ptxrt_device *device, const char *path, const char *name, uint32_t flags) {
    ptxrt_kernel *kernel =
        kernel_in((is_corpus ? shared_module : module_on)(device, path, flags), name);
    if (device != cpu_device)
        assert_int_equal(ptxrt_kernel_get(kernel, PTXRT_KERNEL_GUARDED),
                         (flags & PTXRT_LOAD_GUARD) != 0);
    return kernel;
}

ptxrt_kernel *guarded(const char *name) {
    return kernel_on(test_device, BEHAVIOUR, name, PTXRT_LOAD_GUARD);
}

ptxrt_buffer *variable_in(ptxrt_module *module, const char *name) {
    ptxrt_buffer *variable;
    assert_ok(ptxrt_module_get_variable(module, name, &variable, &test_error));
    return keep(variable);
}

ptxrt_module *linked_module(uint32_t flags) {
    ptxrt_code *inputs[2];
    assert_ok(ptxrt_code_open(CORPUS("caller.ptx"), &inputs[0], &test_error));
    assert_ok(ptxrt_code_open(CORPUS("callee.ptx"), &inputs[1], &test_error));
    keep(inputs[0]);
    keep(inputs[1]);
    ptxrt_load_options options = {.struct_size = sizeof options, .flags = flags};
    ptxrt_module *module;
    assert_ok(ptxrt_module_link(test_device, inputs, 2, &options, &module, &test_error));
    return keep(module);
}

static ptxrt_buffer *buffer_on(ptxrt_device *device, int32_t memory, const void *data,
                               size_t size) {
    ptxrt_buffer *buffer;
    assert_ok(ptxrt_buffer_create(device, memory, PTXRT_BYTES, size, &buffer, &test_error));
    keep(buffer);
    assert_ok(ptxrt_buffer_upload(buffer, 0, data, size, NULL, &test_error));
    return buffer;
}

static int *count_from(int first, int *values, size_t count) {
    for (size_t k = 0; k < count; k++)
        values[k] = first + (int)k;
    return values;
}

ptxrt_buffer *counting_buffer(ptxrt_device *device, int32_t memory, int first, size_t count) {
    int values[A_COUNT];
    assert_true(count <= A_COUNT);
    return buffer_on(device, memory, count_from(first, values, count), count * sizeof *values);
}

/* ---- Running kernels ------------------------------------------------------------------------- */

void queue_store(ptxrt_kernel *store, ptxrt_stream *stream, ptxrt_arg to, int at, int value) {
    assert_ok(launch(store, on_stream(ptxrt_blocks(1, 1), stream), to, ptxrt_arg_i32(at),
                     ptxrt_arg_i32(value)));
}

ptxrt_status finish(ptxrt_device *device) {
    ptxrt_status status = ptxrt_device_wait(device, PATIENCE_MS, &test_error);
    if (status == PTXRT_ERROR_TIMEOUT) {
        print_error("the kernel hangs\n");
        _Exit(EXIT_FAILURE);
    }
    return status;
}

ptxrt_status run_case(const corpus_case *c, ptxrt_device *device, const char *path, uint32_t flags,
                      setting *out) {
    ptxrt_kernel *kernel = kernel_on(device, path, c->kernel, flags);
    ptxrt_buffer *a = counting_buffer(device, PTXRT_MEMORY_DEVICE, 0, A_COUNT);
    ptxrt_buffer *b = counting_buffer(device, PTXRT_MEMORY_DEVICE, 1000, B_COUNT);
    int n = c->n == ENDLESS && device != cpu_device && is_gpu_real() ? REAL_SPINS : c->n;
    *out = (setting){
        .device = device,
        .a = a,
        .b = b,
        .options = c->is_by_hand
                       ? ptxrt_blocks(1, 1)
                       : ptxrt_blocks(c->blocks ? c->blocks : 4, c->threads ? c->threads : 64),
        .args = {ptxrt_arg_buffer(a), ptxrt_arg_buffer(b), ptxrt_arg_i32(c->i), ptxrt_arg_i32(n)},
        .count = 4,
    };
    out->options.shared = c->shared;
    if (c->arrange)
        c->arrange(out);
    ptxrt_status status = ptxrt_launch(kernel, &out->options, out->args, out->count, &test_error);
    return status == PTXRT_OK ? finish(device) : status;
}

void assert_gpu_works(void) {
    static const corpus_case copy = {.kernel = "reused_register", .is_by_hand = true};
    setting s;
    assert_ok(run_case(&copy, test_device, CORPUS("correct_by_hand.ptx"), PTXRT_LOAD_GUARD, &s));
    int expected[A_COUNT];
    count_from(0, expected, A_COUNT)[A_COUNT - 1] = 1000 + B_COUNT - 1;
    assert_holds(s.a, expected, sizeof expected);
}

/* ---- Arrangements ---------------------------------------------------------------------------- */

void b_as_address(setting *s) { s->args[1] = ptxrt_arg_address(ptxrt_buffer_address(s->b)); }
void b_as_null(setting *s) { s->args[1] = ptxrt_arg_null(); }
void b_at_element_100(setting *s) { s->args[1] = ptxrt_arg_buffer_at(s->b, 100 * sizeof(int)); }

void b_as_host_array(setting *s) {
    static int values[B_COUNT];
    s->args[1] = ptxrt_arg_array(PTXRT_I32, count_from(1000, values, B_COUNT), sizeof values);
}

void b_in_struct(setting *s) {
    static uint64_t span[2] = {B_COUNT};
    span[1] = ptxrt_buffer_address(s->b);
    s->args[1] = ptxrt_arg_struct(span, sizeof span);
}

void b_in_memory(setting *s) {
    uint64_t pointers[] = {0, ptxrt_buffer_address(s->b)};
    s->args[1] =
        ptxrt_arg_buffer(buffer_on(s->device, PTXRT_MEMORY_DEVICE, pointers, sizeof pointers));
}

void b_pinned(setting *s) {
    s->args[1] = ptxrt_arg_buffer(counting_buffer(s->device, PTXRT_MEMORY_PINNED, 1000, B_COUNT));
}

void b_managed(setting *s) {
    s->args[1] = ptxrt_arg_buffer(counting_buffer(s->device, PTXRT_MEMORY_MANAGED, 1000, B_COUNT));
}
