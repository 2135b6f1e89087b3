/* What a reload does with variables, and with the graphs and pointers that reach them. */
#include "reload.h"

static void a_variables_buffer_follows_the_code(void **state) {
    start("k.ptx", ADDS("7"));
    ptxrt_buffer *x = variable("x");
    for (int32_t i = 0; i < 3; i++) {
        assert_ok(reload("k.ptx", i % 2 ? ADDS("7") : ADDS("15")));
        assert_int_equal(run(module, "other", 0), i ? 10 + i - 1 : 3);
        assert_ok(upload(x, 10 + i));
        assert_int_equal(run(module, "other", 0), 10 + i);
        assert_int_equal(run_on(module, "other", x), 10 + i);
    }
    ptxrt_release(x);
    finish(20);
}

static void only_what_the_host_wrote_is_kept(void **state) {
    start("k.ptx", DECLARES(".const .u32 read = 1, filled = 1, copied = 1, boxed = 1;", "7"));
    ptxrt_buffer *read = variable("read"), *filled = variable("filled"),
                 *copied = variable("copied"), *boxed = variable("boxed");
    ptxrt_region to = {.struct_size = sizeof to, .buffer = boxed}, from = to;
    from.buffer = filled;
    assert_int_equal(download(read), 1);
    assert_ok(ptxrt_buffer_fill(filled, 0, 4, &(int32_t){5}, 4, NULL, &test_error));
    assert_ok(ptxrt_buffer_copy(copied, 0, filled, 0, 4, NULL, &test_error));
    assert_ok(ptxrt_copy_box(&to, &from, 4, 1, 1, NULL, &test_error));
    assert_ok(
        reload("k.ptx", DECLARES(".const .u32 read = 2, filled = 2, copied = 2, boxed = 2;", "7")));
    ptxrt_buffer *all[] = {read, filled, copied, boxed};
    for (size_t i = 0; i < PRT_COUNT(all); i++) {
        assert_int_equal(download(all[i]), i ? 5 : 2);
        ptxrt_release(all[i]);
    }
    finish(12);
}

static void a_changed_variable_starts_afresh_and_its_old_buffer_fails(void **state) {
    static const char *const changes[] = {DECLARES(".global .u32 x[2];", "15"),
                                          DECLARES(".global .f32 x;", "15"),
                                          DECLARES(".global .u32 _ZN2ns1xE;", "15")};
    for (size_t i = 0; i < PRT_COUNT(changes); i++) {
        start("k.ptx", ADDS("7"));
        ptxrt_buffer *x = variable("x");
        assert_ok(upload(x, 4));
        assert_ok(reload("k.ptx", changes[i]));
        assert_fails(upload(x, 5), PTXRT_ERROR_INVALID, "variable x",
                     "get it from the module again");
        assert_int_equal(read_variable(module, "x"), 0);
        assert_true(log_holds(module, "x is gone, or has another size or type"));
        ptxrt_release(x);
        finish(20);
    }
}

static void a_failed_reload_leaves_the_variables_in_place(void **state) {
    start("k.ptx", ADDS("7"));
    ptxrt_buffer *x = variable("x");
    assert_fails(reload("k.ptx", PTX_HEADER PTX_KERNEL("j", "")), PTXRT_ERROR_NOT_FOUND,
                 "no kernel");
    assert_ok(upload(x, 4));
    assert_int_equal(run(module, "other", 0), 4);
    ptxrt_release(x);
    finish(12);
}

#define COUNTS(amount) ADDS("7") PTX_KERNEL("count", "atom.global.add.u32 v, [x], " amount ";")

static void a_graph_of_old_code_shares_the_variables(void **state) {
    start("k.ptx", COUNTS("1"));
    ptxrt_buffer *x = variable("x"), *out = buffer_of(0);
    ptxrt_kernel *count;
    ptxrt_graph *graph;
    ptxrt_launch_options one = ptxrt_threads(1);
    ptxrt_arg argument = ptxrt_arg_buffer(out);
    assert_ok(ptxrt_module_get_kernel(module, "count", &count, &test_error));
    assert_ok(ptxrt_stream_create(test_device, 0, &one.stream, &test_error));
    assert_ok(ptxrt_graph_begin(one.stream, &test_error));
    assert_ok(ptxrt_launch(count, &one, &argument, 1, &test_error));
    assert_ok(ptxrt_graph_end(one.stream, &graph, &test_error));
    for (int32_t i = 0; i < 2; i++) {
        assert_ok(reload("k.ptx", i ? COUNTS("100") : COUNTS("200")));
        assert_ok(upload(x, 10 + i));
        assert_ok(ptxrt_graph_launch(graph, one.stream, &test_error));
        assert_int_equal(download(out), 10 + i);
        assert_int_equal(download(x), 11 + i);
    }
    void *handles[] = {x, out, count, graph, one.stream};
    for (size_t i = 0; i < PRT_COUNT(handles); i++)
        ptxrt_release(handles[i]);
    finish(12);
}

static void a_graph_shares_a_variable_that_was_found_later(void **state) {
    start("k.ptx", ADDS("7"));
    ptxrt_stream *stream = new_stream();
    ptxrt_buffer *out = buffer_of(0);
    ptxrt_graph *graph = record(stream, "other", out);
    assert_ok(reload("k.ptx", ADDS("15")));
    assert_ok(ptxrt_graph_launch(graph, stream, &test_error));
    assert_int_equal(download(out), 3);
    write_variable(module, "x", 9);
    assert_ok(ptxrt_graph_launch(graph, stream, &test_error));
    assert_int_equal(download(out), 9);
    release_all((void *[]){stream, out, graph, NULL});
    finish(20);
}

static void a_graph_of_old_code_may_write_a_constant(void **state) {
    start("k.ptx", DECLARES(".const .u32 c = 1;", "7"));
    ptxrt_stream *stream = new_stream();
    ptxrt_buffer *c = variable("c");
    ptxrt_graph *graph;
    assert_ok(ptxrt_graph_begin(stream, &test_error));
    assert_ok(ptxrt_buffer_fill(c, 0, 4, &(int32_t){9}, 4, stream, &test_error));
    assert_ok(ptxrt_graph_end(stream, &graph, &test_error));
    assert_ok(reload("k.ptx", DECLARES(".const .u32 c = 1;", "15")));
    assert_ok(ptxrt_graph_launch(graph, stream, &test_error));
    assert_int_equal(download(c), 9);
    release_all((void *[]){stream, c, graph, NULL});
    finish(20);
}

static void a_graph_of_old_code_may_be_given_a_variable(void **state) {
    start("k.ptx", ADDS("7"));
    ptxrt_stream *stream = new_stream();
    ptxrt_buffer *out = buffer_of(0), *x = variable("x");
    ptxrt_graph *graph = record(stream, "k", out);
    ptxrt_arg argument = ptxrt_arg_buffer(x);
    assert_ok(reload("k.ptx", ADDS("15")));
    assert_ok(ptxrt_graph_launch(graph, stream, &test_error));
    assert_ok(ptxrt_graph_set_args(graph, 0, &argument, 1, &test_error));
    assert_ok(ptxrt_graph_launch(graph, stream, &test_error));
    assert_int_equal(download(out), 7);
    assert_int_equal(download(x), 3 + 7);
    release_all((void *[]){stream, out, x, graph, NULL});
    finish(20);
}

/* `hold` stores 1 in its second int, and runs until the first is set. `poll` runs until x is 0. */
#define WAITS(amount)                                                                              \
    ADDS(amount)                                                                                   \
    PTX_KERNEL("hold", ".reg .pred q; st.volatile.u32 [at + 4], 1;"                                \
                       "L: ld.volatile.u32 v, [at]; setp.eq.u32 q, v, 0; @q bra L;")               \
    PTX_KERNEL("poll", ".reg .pred q;"                                                             \
                       "L: ld.volatile.global.u32 v, [x]; setp.ne.u32 q, v, 0; @q bra L;")

enum { A_WHILE_NS = 100 * 1000 * 1000 };

static void *open_later(void *gate) {
    prt_sleep_ns(A_WHILE_NS);
    *(atomic_int *)gate = 1;
    return NULL;
}

static void a_graph_of_old_code_undoes_no_other_streams_upload(void **state) {
    start("k.ptx", WAITS("7"));
    ptxrt_stream *stream = new_stream(), *other = new_stream();
    ptxrt_buffer *x = variable("x"), *gate;
    assert_ok(
        ptxrt_buffer_create(test_device, PTXRT_MEMORY_PINNED, PTXRT_I32, 8, &gate, &test_error));
    atomic_int *flags = ptxrt_buffer_host(gate);
    flags[0] = flags[1] = 0;
    ptxrt_graph *graph = record(stream, "hold", gate);
    assert_ok(reload("k.ptx", WAITS("15")));
    assert_ok(ptxrt_graph_launch(graph, stream, &test_error));
    while (!flags[1])
        ptxrt_stream_wait(stream, 1, NULL);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, open_later, flags), 0);
    assert_ok(ptxrt_buffer_upload(x, 0, &(int32_t){8}, 4, other, &test_error));
    assert_ok(ptxrt_stream_wait(stream, PTXRT_FOREVER, &test_error));
    assert_int_equal(flags[0], 1);
    assert_int_equal(download(x), 8);
    pthread_join(thread, NULL);
    release_all((void *[]){stream, other, x, gate, graph, NULL});
    finish(20);
}

static void *clear_x_later(void *stream) {
    ptxrt_buffer *x = NULL;
    prt_sleep_ns(A_WHILE_NS);
    bool ok = !ptxrt_module_get_variable(module, "x", &x, NULL) &&
              !ptxrt_buffer_upload(x, 0, &(int32_t){0}, 4, stream, NULL);
    ptxrt_release(x);
    return ok ? stream : NULL;
}

/* On a GPU, the driver itself may wait for running kernels when it loads code. */
static void a_waiting_reload_lets_a_variable_stop_the_kernel(void **state) {
    test_needs_cpu();
    start("k.ptx", WAITS("7"));
    ptxrt_stream *stream = new_stream(), *other = new_stream();
    ptxrt_buffer *out = buffer_of(1);
    write_variable(module, "x", 1);
    launch_on(stream, "poll", out);
    pthread_t thread;
    void *result = NULL;
    assert_int_equal(pthread_create(&thread, NULL, clear_x_later, other), 0);
    assert_ok(reload("k.ptx", WAITS("15")));
    pthread_join(thread, &result);
    assert_ptr_equal(result, other);
    assert_int_equal(read_variable(module, "x"), 0);
    release_all((void *[]){stream, other, out, NULL});
    finish(20);
}

static void write_word(const char *name, uint64_t offset, uint64_t word) {
    ptxrt_buffer *buffer = variable(name);
    assert_ok(ptxrt_buffer_upload(buffer, offset, &word, sizeof word, NULL, &test_error));
    ptxrt_release(buffer);
}

static uint64_t read_word(const char *name, uint64_t offset) {
    ptxrt_buffer *buffer = variable(name);
    uint64_t word;
    assert_ok(ptxrt_buffer_download(buffer, offset, &word, sizeof word, NULL, &test_error));
    ptxrt_release(buffer);
    return word;
}

#define POINTS(length, amount)                                                                     \
    DECLARES(".global .u32 t[" length "]; .global .u64 s[3];", amount)                             \
    PTX_KERNEL("through", ".reg .u64 q; ld.global.u64 q, [s + 8]; ld.u32 v, [q];")

static void pointers_into_variables_follow_them(void **state) {
    start("k.ptx", POINTS("2", "7"));
    ptxrt_buffer *t = variable("t");
    write_word("s", 0, 160);
    write_word("s", 8, ptxrt_buffer_address(t) + 4);
    write_word("s", 16, ptxrt_buffer_address(t) + 8);
    ptxrt_release(t);
    for (uint64_t i = 11; i < 14; i++) {
        assert_ok(reload("k.ptx", i % 2 ? POINTS("2", "8") : POINTS("2", "7")));
        write_word("t", 0, i << 32);
        assert_int_equal(run(module, "through", 0), i);
        assert_int_equal(read_word("s", 16) - read_word("s", 8), 4);
    }
    assert_ok(reload("k.ptx", POINTS("3", "15")));
    assert_int_equal(read_word("s", 0), 160);
    assert_int_equal(read_word("s", 8), 0);
    assert_true(log_holds(module, "s held a pointer into t"));
    finish(20);
}

#define RETURNS(name, value)                                                                       \
    ".func (.param .u32 r) " name "() { st.param.u32 [r], " value "; ret; }\n"                     \
    ".global .u64 to_" name " = " name ";\n"
#define CALLS(functions)                                                                           \
    DECLARES(functions ".global .u64 op, uploaded;", "7")                                          \
    PTX_KERNEL("calls", ".reg .u64 f; ld.global.u64 f, [op]; { .param .u32 r;"                     \
                        "type: .callprototype (.param .u32 _) _ ();"                               \
                        "call (r), f, (), type; ld.param.u32 v, [r]; }")
#define ONE RETURNS("one", "1")
#define TWO RETURNS("two", "2")

static void a_copied_function_pointer_follows_its_function(void **state) {
    start("k.ptx", CALLS(ONE TWO));
    ptxrt_buffer *op = variable("op"), *to_two = variable("to_two");
    assert_ok(ptxrt_buffer_copy(op, 0, to_two, 0, 8, NULL, &test_error));
    uint64_t first = read_word("to_two", 0);
    write_word("uploaded", 0, first);
    for (int i = 0; i < 3; i++) {
        assert_ok(reload("k.ptx", i % 2 ? CALLS(ONE TWO) : CALLS(TWO ONE)));
        assert_int_equal(run(module, "calls", 0), 2);
        assert_int_equal(read_word("uploaded", 0), first);
        if (i == 0 && read_word("to_two", 0) != first)
            assert_true(log_holds(module, "uploaded keeps a value"));
    }
    release_all((void *[]){op, to_two, NULL});
    finish(12);
}

static void a_copy_of_a_kernels_result_is_kept(void **state) {
    start("k.ptx", DECLARES(".global .u64 result, saved;", "7"));
    ptxrt_buffer *result = variable("result"), *saved = variable("saved");
    assert_int_equal(run_kernel_on(kernel, result), 7);
    assert_ok(ptxrt_buffer_copy(saved, 0, result, 0, 8, NULL, &test_error));
    assert_ok(reload("k.ptx", DECLARES(".global .u64 result, saved;", "15")));
    assert_int_equal(download(result), 0);
    assert_int_equal(download(saved), 7);
    release_all((void *[]){result, saved, NULL});
    finish(20);
}

static void so_is_one_of_a_result_that_has_an_initial_value(void **state) {
    start("k.ptx", DECLARES(".global .u64 result = 1000, saved;", "7"));
    ptxrt_buffer *result = variable("result"), *saved = variable("saved");
    assert_int_equal(run_kernel_on(kernel, result), 1007);
    assert_ok(ptxrt_buffer_copy(saved, 0, result, 0, 8, NULL, &test_error));
    assert_ok(reload("k.ptx", DECLARES(".global .u64 result = 1000, saved;", "15")));
    assert_int_equal(download(result), 1000);
    assert_int_equal(download(saved), 1007);
    release_all((void *[]){result, saved, NULL});
    finish(20);
}

#define STARTS_POINTING(second)                                                                    \
    DECLARES(".global .u32 t[2] = {1, " second "}; .global .u64 s[2] = {0, generic(t) + 4};", "7") \
    PTX_KERNEL("through", ".reg .u64 q; ld.global.u64 q, [s + 8]; ld.u32 v, [q];")

/* As when the host sets one field of a struct. */
static void a_pointer_from_an_initialiser_follows_its_variable(void **state) {
    start("k.ptx", STARTS_POINTING("2"));
    write_word("s", 0, 160);
    for (int i = 0; i < 3; i++) {
        assert_ok(reload("k.ptx", i % 2 ? STARTS_POINTING("2") : STARTS_POINTING("3")));
        assert_int_equal(run(module, "through", 0), i % 2 ? 2 : 3);
        assert_int_equal(read_word("s", 0), 160);
    }
    assert_ok(reload("k.ptx", DECLARES(".global .u64 s[2];", "15")));
    assert_int_equal(read_word("s", 8), 0);
    assert_true(log_holds(module, "s held a pointer into t"));
    finish(20);
}

/* Linked code, like a cubin, is not searched for initialisers. */
static void so_does_one_in_linked_code(void **state) {
    const char *texts[] = {STARTS_POINTING("2"), PTX_HEADER ".visible .global .u32 apart;"};
    ptxrt_code *codes[2];
    for (int i = 0; i < 2; i++)
        assert_ok(ptxrt_code_open(save(i ? "j.ptx" : "k.ptx", texts[i]), &codes[i], &test_error));
    assert_ok(ptxrt_module_link(test_device, codes, 2, NULL, &module, &test_error));
    write_word("s", 0, 160);
    assert_ok(reload("k.ptx", STARTS_POINTING("3")));
    assert_int_equal(run(module, "through", 0), 3);
    release_all((void *[]){codes[0], codes[1], module, NULL});
}

static int set_up(void **state) { return set_up_in("reload_variables"); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_variables_buffer_follows_the_code),
        cmocka_unit_test(only_what_the_host_wrote_is_kept),
        cmocka_unit_test(a_changed_variable_starts_afresh_and_its_old_buffer_fails),
        cmocka_unit_test(a_failed_reload_leaves_the_variables_in_place),
        cmocka_unit_test(a_graph_of_old_code_shares_the_variables),
        cmocka_unit_test(a_graph_shares_a_variable_that_was_found_later),
        cmocka_unit_test(a_graph_of_old_code_may_write_a_constant),
        cmocka_unit_test(a_graph_of_old_code_may_be_given_a_variable),
        cmocka_unit_test(a_graph_of_old_code_undoes_no_other_streams_upload),
        cmocka_unit_test(a_waiting_reload_lets_a_variable_stop_the_kernel),
        cmocka_unit_test(pointers_into_variables_follow_them),
        cmocka_unit_test(a_copied_function_pointer_follows_its_function),
        cmocka_unit_test(a_copy_of_a_kernels_result_is_kept),
        cmocka_unit_test(so_is_one_of_a_result_that_has_an_initial_value),
        cmocka_unit_test(a_pointer_from_an_initialiser_follows_its_variable),
        cmocka_unit_test(so_does_one_in_linked_code),
    };
    return cmocka_run_group_tests(tests, set_up, test_release_device);
}
