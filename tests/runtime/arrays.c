/* Host arrays as arguments, on any device. */
#include "helpers.h"

#define INTS(name) ptxrt_arg_array(PTXRT_I32, name, sizeof(name))
#define OUTPUT(name) ptxrt_arg_output(PTXRT_I32, name, sizeof(name))
#define READ_ONLY(name) ptxrt_arg_read_only(PTXRT_I32, name, sizeof(name))
#define assert_ints(name, ...) assert_memory_equal(name, ((int32_t[]){__VA_ARGS__}), sizeof(name))

static ptxrt_status add(ptxrt_arg c, ptxrt_arg a, ptxrt_arg b, int32_t count) {
    return launch(kernel_named("add"), ptxrt_threads(8), c, a, b, ptxrt_arg_i32(count));
}

static void arrays_are_copied_in_and_back(void **state) {
    static const int32_t a[] = {1, 2, 3};
    int32_t b[] = {10, 20, 30}, c[] = {7, 7, 7};
    /* Constant data would crash a copy back. */
    assert_ok(add(INTS(c), ptxrt_arg_array(PTXRT_I32, (void *)a, sizeof a), INTS(b), 2));
    assert_ints(c, 11, 22, 7);
    assert_ok(add(OUTPUT(c), READ_ONLY(a), READ_ONLY(a), 3));
    assert_ints(c, 2, 4, 6);
}

static void every_size_gives_the_same_on_any_stream(void **state) {
    ptxrt_kernel *kernel = kernel_named("add");
    ptxrt_stream *streams[] = {NULL, new_stream()};
    for (int32_t count = 1, round = 0; count < 2000000; count = count * 4 + 1, round++) {
        uint64_t size = (uint64_t)count * sizeof(int32_t);
        int32_t *a = malloc(size), *c = malloc(size);
        for (int32_t i = 0; i < count; i++)
            a[i] = i + round;
        ptxrt_arg in = ptxrt_arg_array(PTXRT_I32, a, size);
        assert_ok(launch(kernel, on_stream(ptxrt_threads((uint64_t)count), streams[round % 2]),
                         ptxrt_arg_output(PTXRT_I32, c, size), in, in, ptxrt_arg_i32(count)));
        for (int32_t i = 0; i < count; i++)
            assert_int_equal(c[i], 2 * (i + round));
        free(a);
        free(c);
    }
}

static void an_array_that_is_passed_twice_has_one_copy(void **state) {
    int32_t x[] = {1, 2, 3};
    assert_ok(add(INTS(x), INTS(x), INTS(x), 3));
    assert_ints(x, 2, 4, 6);
    assert_ok(add(OUTPUT(x), READ_ONLY(x), ptxrt_arg_array(PTXRT_BYTES, x, sizeof x), 2));
    assert_ints(x, 4, 8, 6);
}

static void only_overlaps_that_could_lose_a_result_are_refused(void **state) {
    int32_t x[] = {1, 2, 3, 4}, c[2];
    ptxrt_arg low = ptxrt_arg_array(PTXRT_I32, x, 8), middle = ptxrt_arg_array(PTXRT_I32, x + 1, 8);
    ptxrt_arg high = ptxrt_arg_array(PTXRT_I32, x + 2, 8);
    assert_fails(add(low, high, middle, 2), PTXRT_ERROR_INVALID, "add(",
                 "argument 2: it overlaps argument 0", "mark both arrays read-only");
    assert_fails(add(low, INTS(x), high, 2), PTXRT_ERROR_INVALID,
                 "argument 1: it overlaps argument 0");
    assert_ok(add(OUTPUT(c), low, middle, 2));
    assert_ints(c, 3, 5);
    assert_ok(add(low, high, high, 2));
    assert_ints(x, 6, 8, 3, 4);
}

static void an_array_in_a_buffer_that_the_kernel_may_write_is_refused(void **state) {
    ptxrt_buffer *pinned;
    assert_ok(
        ptxrt_buffer_create(test_device, PTXRT_MEMORY_PINNED, PTXRT_I32, 16, &pinned, &test_error));
    int32_t *host = ptxrt_buffer_host(keep(pinned));
    memset(host, 0, 16);
    ptxrt_arg array = ptxrt_arg_array(PTXRT_I32, host, 4), none = ptxrt_arg_null();
    ptxrt_kernel *kernel = kernel_named("pointers");
    assert_fails(
        launch(kernel, ptxrt_threads(1), array, ptxrt_arg_buffer(pinned), none, none, none),
        PTXRT_ERROR_INVALID, "argument 0: it overlaps argument 1", "Pass the buffer for both");
    assert_ok(
        launch(kernel, ptxrt_threads(1), array, ptxrt_arg_buffer_at(pinned, 4), none, none, none));
    assert_int_equal(host[0], 3);
    assert_ok(add(array, ptxrt_arg_buffer(pinned), ptxrt_arg_buffer(pinned), 1));
    assert_int_equal(host[0], 6);
}

static void a_change_to_a_read_only_array_fails_and_nothing_comes_back(void **state) {
    int32_t fixed[] = {5}, other[] = {9};
    assert_fails(add(READ_ONLY(fixed), INTS(other), INTS(other), 1), PTXRT_ERROR_INVALID,
                 "argument 0: the kernel changed", "read-only");
    assert_ints(fixed, 5);
    assert_ok(add(READ_ONLY(fixed), INTS(other), INTS(other), 0));
    ptxrt_launch_options options = ptxrt_blocks(1, 1);
    options.flags = PTXRT_LAUNCH_COOPERATIVE;
    assert_fails(launch(kernel_named("grid_sum"), options, INTS(other), READ_ONLY(fixed)),
                 PTXRT_ERROR_INVALID, "argument 1: the kernel changed");
    assert_ints(other, 9);
}

static void bad_arrays_are_refused(void **state) {
    int32_t x[] = {1, 2};
    static const struct {
        ptxrt_type type;
        uint64_t size;
        const char *message;
    } cases[] = {{PTXRT_F32, 8, "argument 0 is an array of f32"},
                 {PTXRT_I32, 2, "sizes are in bytes"},
                 {99, 8, "type (99)"},
                 {PTXRT_I32, (uint64_t)-4, "cannot be -4 bytes"}};
    ptxrt_arg none = ptxrt_arg_null();
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_fails(add(ptxrt_arg_array(cases[i].type, x, cases[i].size), none, none, 0),
                     PTXRT_ERROR_INVALID, cases[i].message);
    assert_fails(add(ptxrt_arg_array(PTXRT_I32, NULL, 4), none, none, 0), PTXRT_ERROR_INVALID,
                 "4 bytes at address 0x0");
    assert_fails(add(none, OUTPUT(x), none, 0), PTXRT_ERROR_INVALID, "argument 1 is an output",
                 "const");
    ptxrt_kernel *kernel = kernel_named("add");
    assert_fails(launch(kernel, ptxrt_threads(1), none, none, none, INTS(x)), PTXRT_ERROR_INVALID,
                 "argument 3 is an array");
    assert_fails(add(ptxrt_arg_i32(1), none, none, 0), PTXRT_ERROR_INVALID, "a host array");
    assert_fails(launch(kernel, ptxrt_threads(1), INTS(x)), PTXRT_ERROR_INVALID, "takes 4");
    assert_fails(launch(kernel, ptxrt_threads(0), OUTPUT(x), none, none, ptxrt_arg_i32(0)),
                 PTXRT_ERROR_INVALID, "empty");
    assert_ints(x, 1, 2);
    assert_ok(add(ptxrt_arg_array(PTXRT_I32, NULL, 0), INTS(x), none, 0));
}

static void a_graph_takes_no_arrays(void **state) {
    int32_t x[] = {1};
    ptxrt_stream *stream = new_stream();
    ptxrt_kernel *kernel = kernel_named("add");
    ptxrt_launch_options options = on_stream(ptxrt_threads(1), stream);
    ptxrt_arg none = ptxrt_arg_null(), args[] = {INTS(x), none, none, ptxrt_arg_i32(0)};
    assert_ok(ptxrt_graph_begin(stream, &test_error));
    assert_fails(ptxrt_launch(kernel, &options, args, 4, &test_error), PTXRT_ERROR_INVALID,
                 "a graph cannot hold host arrays");
    assert_ok(launch(kernel, options, none, none, none, ptxrt_arg_i32(0)));
    ptxrt_graph *graph;
    assert_ok(ptxrt_graph_end(stream, &graph, &test_error));
    assert_fails(ptxrt_graph_set_args(keep(graph), 0, args, 4, &test_error), PTXRT_ERROR_INVALID,
                 "argument 0: a graph cannot hold host arrays");
}

static ptxrt_pending *start_add(ptxrt_arg c, ptxrt_arg a, int32_t count) {
    ptxrt_launch_options options = ptxrt_threads(8);
    ptxrt_arg args[] = {c, a, a, ptxrt_arg_i32(count)};
    ptxrt_pending *pending;
    assert_ok(ptxrt_launch_start(kernel_named("add"), &options, args, 4, &pending, &test_error));
    return pending;
}

static void results_come_back_only_in_the_first_wait_that_succeeds(void **state) {
    int32_t a[] = {1, 2}, c[] = {0, 0}, abandoned[] = {0, 0};
    ptxrt_release(start_add(INTS(abandoned), INTS(a), 2));
    ptxrt_pending *pending = keep(start_add(INTS(c), INTS(a), 2));
    assert_ok(ptxrt_device_wait(test_device, PTXRT_FOREVER, &test_error));
    assert_ints(c, 0, 0);
    assert_ok(ptxrt_pending_wait(pending, 0, &test_error));
    assert_ints(c, 2, 4);
    c[0] = 9;
    assert_ok(ptxrt_pending_wait(pending, 0, &test_error));
    assert_ints(c, 9, 4);
    assert_ints(abandoned, 0, 0);
}

static void results_come_back_while_the_stream_records(void **state) {
    static int32_t large[1 << 15];
    int32_t a[] = {1};
    ptxrt_stream *stream = new_stream();
    ptxrt_launch_options options = on_stream(ptxrt_threads(1), stream);
    ptxrt_arg args[] = {INTS(large), INTS(a), INTS(a), ptxrt_arg_i32(1)};
    ptxrt_pending *pending;
    assert_ok(ptxrt_launch_start(kernel_named("add"), &options, args, 4, &pending, &test_error));
    assert_ok(ptxrt_graph_begin(stream, &test_error));
    assert_ok(ptxrt_pending_wait(keep(pending), PTXRT_FOREVER, &test_error));
    assert_int_equal(large[0], 2);
}

static void later_work_on_the_cpu_device_neither_delays_nor_loses_results(void **state) {
    if (device_value(PTXRT_DEVICE_INDEX) >= 0)
        skip();
    int32_t a[] = {1, 2}, c[] = {0, 0}, d[] = {0, 0};
    ptxrt_kernel *kernel = kernel_named("add");
    ptxrt_stream *stream = new_stream();
    ptxrt_pending *first = keep(start_add(INTS(c), INTS(a), 2));
    ptxrt_pending *second = keep(start_add(INTS(d), INTS(a), 2));
    ptxrt_arg none = ptxrt_arg_null();
    assert_ok(
        launch(kernel, on_stream(ptxrt_threads(1), stream), none, none, none, ptxrt_arg_i32(1)));
    assert_ok(ptxrt_pending_wait(first, PTXRT_FOREVER, &test_error));
    assert_ints(c, 2, 4);
    assert_fails(ptxrt_stream_wait(stream, PTXRT_FOREVER, &test_error), PTXRT_ERROR_FAULT, "add");

    static const char ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                              ".entry endless() { again: bra again; }\n";
    ptxrt_module *module;
    ptxrt_kernel *endless;
    assert_ok(ptxrt_module_load_memory(test_device, ptx, strlen(ptx), NULL, &module, &test_error));
    assert_ok(ptxrt_module_get_kernel(keep(module), "endless", &endless, &test_error));
    ptxrt_launch_options options = ptxrt_threads(1);
    assert_ok(ptxrt_launch(keep(endless), &options, NULL, 0, &test_error));
    ptxrt_status status = ptxrt_pending_wait(second, 0, NULL);
    assert_ok(ptxrt_device_cancel(test_device, &test_error));
    assert_int_equal(status, PTXRT_OK);
    assert_ints(d, 2, 4);
}

static void inputs_alone_leave_nothing_to_wait_for(void **state) {
    int32_t a[] = {1, 2};
    ptxrt_buffer *c = zeros(PTXRT_I32, sizeof a);
    assert_null(start_add(ptxrt_arg_buffer(c), INTS(a), 2));
    assert_ok(ptxrt_pending_wait(NULL, 0, &test_error));
    a[0] = 100;
    assert_elements(c, int32_t, 2, 4);
}

static void an_overrun_on_the_cpu_device_leaves_the_arrays_untouched(void **state) {
    if (device_value(PTXRT_DEVICE_INDEX) >= 0)
        skip();
    int32_t a[] = {1, 2, 3}, c[] = {7, 7};
    assert_fails(add(INTS(c), INTS(a), INTS(a), 3), PTXRT_ERROR_FAULT, "add");
    assert_ints(c, 7, 7);

    ptxrt_pending *pending = keep(start_add(OUTPUT(c), INTS(a), 3));
    assert_fails(ptxrt_device_wait(test_device, PTXRT_FOREVER, &test_error), PTXRT_ERROR_FAULT,
                 "add");
    assert_fails(ptxrt_pending_wait(pending, 0, &test_error), PTXRT_ERROR_FAULT, "no results");
    assert_fails(ptxrt_pending_wait(pending, 0, &test_error), PTXRT_ERROR_FAULT, "already failed");
    assert_ints(c, 7, 7);
    assert_ok(add(INTS(c), INTS(a), INTS(a), 2));
    assert_ints(c, 2, 4);
}

/* A GPU reaches small arrays across the bus. Each launch has a new handle, which no slow one has
 * banned. */
static void atomics_on_small_arrays_lose_nothing(void **state) {
    static const char ptx[] =
        ".version 7.0\n.target sm_75\n.address_size 64\n"
        ".entry count(.param .u64 p) { .reg .u64 at, w; .reg .u32 v; .reg .f32 f; .reg .f64 d;"
        "ld.param.u64 at, [p]; atom.global.add.f64 d, [at], 1.0; atom.global.add.u64 w, [at + 8], "
        "1;"
        "add.u64 w, w, 1; red.global.max.u64 [at + 16], w; atom.global.inc.u32 v, [at + 24], 9999;"
        "atom.global.add.f32 f, [at + 28], 1.0; ret; }\n";
    ptxrt_module *module;
    assert_ok(ptxrt_module_load_memory(test_device, ptx, strlen(ptx), NULL, &module, &test_error));
    keep(module);
    for (uint32_t blocks = 1; blocks <= 64; blocks *= 4) {
        struct {
            double wide;
            uint64_t sum, most;
            uint32_t count;
            float narrow;
        } got = {0};
        ptxrt_kernel *count;
        assert_ok(ptxrt_module_get_kernel(module, "count", &count, &test_error));
        assert_ok(launch(keep(count), ptxrt_blocks(blocks, 64),
                         ptxrt_arg_array(PTXRT_BYTES, &got, sizeof got)));
        uint64_t all[] = {(uint64_t)got.wide, got.sum, got.most, got.count, (uint64_t)got.narrow};
        for (size_t i = 0; i < COUNT(all); i++)
            assert_int_equal(all[i], 64 * blocks);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(arrays_are_copied_in_and_back),
        TEST(every_size_gives_the_same_on_any_stream),
        TEST(an_array_that_is_passed_twice_has_one_copy),
        TEST(only_overlaps_that_could_lose_a_result_are_refused),
        TEST(an_array_in_a_buffer_that_the_kernel_may_write_is_refused),
        TEST(a_change_to_a_read_only_array_fails_and_nothing_comes_back),
        TEST(bad_arrays_are_refused),
        TEST(a_graph_takes_no_arrays),
        TEST(results_come_back_only_in_the_first_wait_that_succeeds),
        TEST(results_come_back_while_the_stream_records),
        TEST(later_work_on_the_cpu_device_neither_delays_nor_loses_results),
        TEST(inputs_alone_leave_nothing_to_wait_for),
        TEST(an_overrun_on_the_cpu_device_leaves_the_arrays_untouched),
        TEST(atomics_on_small_arrays_lose_nothing),
    };
    return RUN(tests);
}
