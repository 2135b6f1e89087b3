/* Files that change under a running program. */
#include "helpers.h"

#include "base/file.h"
#include "base/thread.h"

#define ADDS(amount)                                                                               \
    PTX_HEADER ".global .u32 x = 3;\n" PTX_KERNEL("k", "add.u32 v, v, " amount ";")                \
        PTX_KERNEL("other", "ld.global.u32 v, [x];")

static ptxrt_module *module;
static ptxrt_kernel *kernel;

static void start(const char *name, const char *text) {
    module = load(save(name, text), 0);
    assert_ok(ptxrt_module_get_kernel(module, "k", &kernel, &test_error));
    assert_int_equal(run_kernel(kernel, 5), 12);
}

static void finish(int32_t expected) {
    assert_int_equal(run_kernel(kernel, 5), expected);
    assert_int_equal(run(module, "k", 5), expected);
    ptxrt_release(module);
    ptxrt_release(kernel);
}

static ptxrt_status reload(const char *name, const char *text) {
    save(name, text);
    return ptxrt_module_reload(module, &test_error);
}

static void the_next_load_sees_an_edit(void **state) {
    start("k.ptx", ADDS(" 7"));
    ptxrt_module *next = load(save("k.ptx", ADDS("15")), 0);
    assert_int_equal(run(next, "k", 5), 20);
    ptxrt_release(next);
    finish(12);
}

static void handles_move_to_the_new_code(void **state) {
    start("k.ptx", ADDS(" 7"));
    write_variable(module, "x", 4);
    assert_ok(reload("k.ptx", ADDS("15")));
    assert_int_equal(run(module, "other", 0), 4);
    finish(20);
}

#define DECLARES(variables, amount)                                                                \
    PTX_HEADER variables "\n" PTX_KERNEL("k", "add.u32 v, v, " amount ";")

static ptxrt_buffer *variable(const char *name) {
    ptxrt_buffer *buffer;
    assert_ok(ptxrt_module_get_variable(module, name, &buffer, &test_error));
    return buffer;
}

static ptxrt_status upload(ptxrt_buffer *buffer, int32_t value) {
    return ptxrt_buffer_upload(buffer, 0, &value, sizeof value, NULL, &test_error);
}

static int32_t download(ptxrt_buffer *buffer) {
    int32_t value;
    assert_ok(ptxrt_buffer_download(buffer, 0, &value, sizeof value, NULL, &test_error));
    return value;
}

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

static void unchanged_code_keeps_its_variables(void **state) {
    start("k.ptx", ADDS("7"));
    write_variable(module, "x", 4);
    assert_ok(reload("k.ptx", ADDS("7")));
    assert_int_equal(run(module, "other", 0), 4);
    finish(12);
}

static void bad_code_leaves_the_old_in_place(void **state) {
    start("k.ptx", ADDS("7"));
    ptxrt_status status = reload("k.ptx", PTX_HEADER PTX_KERNEL("k", "frobnicate v;"));
    assert_int_not_equal(status, PTXRT_OK);
    assert_fails(status, status, "old code stays", "frobnicate");
    assert_fails(reload("k.ptx", PTX_HEADER ".visible .entry k(.param"), PTXRT_ERROR_BAD_CODE,
                 "k.ptx");
    prt_file_remove(scratch("k.ptx"));
    assert_fails(ptxrt_module_reload(module, &test_error), PTXRT_ERROR_IO, "k.ptx");
    finish(12);
}

static void a_changed_signature_leaves_the_old_in_place(void **state) {
    start("k.ptx", ADDS("7"));
    assert_fails(reload("k.ptx", PTX_HEADER ".visible .entry k() { ret; }"), PTXRT_ERROR_INVALID,
                 "signature of k", "now takes 0");
    assert_fails(reload("k.ptx", PTX_HEADER ".visible .entry k(.param .u32 p) { ret; }"),
                 PTXRT_ERROR_INVALID, "argument 0 was 8 bytes and is now 4");
    assert_fails(reload("k.ptx", PTX_HEADER ".visible .entry k(.param .f64 p) { ret; }"),
                 PTXRT_ERROR_INVALID, "argument 0 has another type");
    assert_fails(reload("k.ptx", PTX_HEADER PTX_KERNEL("j", "")), PTXRT_ERROR_NOT_FOUND,
                 "no kernel k");
    finish(12);
}

static void a_kernel_without_a_handle_may_go(void **state) {
    start("k.ptx", ADDS("7"));
    run(module, "other", 0);
    assert_ok(reload("k.ptx", PTX_HEADER PTX_KERNEL("k", "add.u32 v, v, 15;")));
    finish(20);
}

static void source_reloads_with_its_headers(void **state) {
    needs(PTXRT_COMPONENT_NVRTC);
    save("b.h", "#define B 7\n");
    start("k.cu", "#include \"b.h\"\n__global__ void k(int *a) { *a += B; }");
    assert_ok(reload("b.h", "#define B 7 + 8\n"));
    assert_fails(reload("b.h", "#define B 7 +\n"), PTXRT_ERROR_COMPILE, "k.cu(2)");
    assert_fails(reload("k.cu", "__global__ void k(float *a) {}"), PTXRT_ERROR_INVALID, "k(int*)",
                 "k(float*)");
    finish(20);
}

static atomic_bool stop;

/* Returns its argument if every launch gave one version's answer or the other's. */
static void *launch_until_stopped(void *buffer) {
    ptxrt_launch_options shape = ptxrt_blocks(1, 1);
    ptxrt_arg argument = ptxrt_arg_buffer(buffer);
    bool ok = true;
    while (ok && !stop) {
        ptxrt_kernel *fresh = NULL;
        int32_t value = 0;
        ok = !ptxrt_buffer_upload(buffer, 0, &value, sizeof value, NULL, NULL) &&
             !ptxrt_module_get_kernel(module, "k", &fresh, NULL) &&
             !ptxrt_launch(fresh, &shape, &argument, 1, NULL) &&
             !ptxrt_buffer_download(buffer, 0, &value, sizeof value, NULL, NULL) &&
             (value == 7 || value == 15);
        ptxrt_release(fresh);
    }
    return ok ? buffer : NULL;
}

static void other_threads_may_launch_meanwhile(void **state) {
    start("k.ptx", ADDS("7"));
    ptxrt_buffer *buffer = buffer_of(0);
    pthread_t thread;
    void *result = NULL;
    assert_int_equal(pthread_create(&thread, NULL, launch_until_stopped, buffer), 0);
    for (int i = 0; i < 21; i++) {
        assert_ok(reload("k.ptx", i % 2 ? ADDS("7") : ADDS("15")));
        assert_int_equal(run_kernel(kernel, 0), i % 2 ? 7 : 15);
    }
    stop = true;
    pthread_join(thread, &result);
    assert_ptr_equal(result, buffer);
    ptxrt_release(buffer);
    finish(20);
}

/* Returns its argument if no upload was lost. */
static void *upload_until_stopped(void *x) {
    bool ok = true;
    for (int32_t value = 0, seen = 0; ok && !stop; value++)
        ok = !ptxrt_buffer_upload(x, 0, &value, sizeof value, NULL, NULL) &&
             !ptxrt_buffer_download(x, 0, &seen, sizeof seen, NULL, NULL) && seen == value;
    return ok ? x : NULL;
}

static void no_upload_is_lost_to_a_reload(void **state) {
    start("k.ptx", ADDS("7"));
    ptxrt_buffer *x = variable("x");
    pthread_t thread;
    void *result = NULL;
    stop = false;
    assert_int_equal(pthread_create(&thread, NULL, upload_until_stopped, x), 0);
    for (int i = 0; i < 41; i++)
        assert_ok(reload("k.ptx", i % 2 ? ADDS("7") : ADDS("15")));
    stop = true;
    pthread_join(thread, &result);
    assert_ptr_equal(result, x);
    ptxrt_release(x);
    finish(20);
}

static int set_up(void **state) { return set_up_in("reload"); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_next_load_sees_an_edit),
        cmocka_unit_test(handles_move_to_the_new_code),
        cmocka_unit_test(a_variables_buffer_follows_the_code),
        cmocka_unit_test(only_what_the_host_wrote_is_kept),
        cmocka_unit_test(a_changed_variable_starts_afresh_and_its_old_buffer_fails),
        cmocka_unit_test(a_failed_reload_leaves_the_variables_in_place),
        cmocka_unit_test(a_graph_of_old_code_shares_the_variables),
        cmocka_unit_test(unchanged_code_keeps_its_variables),
        cmocka_unit_test(bad_code_leaves_the_old_in_place),
        cmocka_unit_test(a_changed_signature_leaves_the_old_in_place),
        cmocka_unit_test(a_kernel_without_a_handle_may_go),
        cmocka_unit_test(source_reloads_with_its_headers),
        cmocka_unit_test(other_threads_may_launch_meanwhile),
        cmocka_unit_test(no_upload_is_lost_to_a_reload),
    };
    return cmocka_run_group_tests(tests, set_up, test_release_device);
}
