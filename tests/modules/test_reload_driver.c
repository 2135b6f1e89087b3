/* Which versions of a module's code a reload leaves in the driver. */
#include "fixture.h"

#include "base/file.h"

#include <stdio.h>

#define PATH "tests/modules/reloaded.ptx"

static ptxrt_module *module;
static ptxrt_kernel *kernel;
static ptxrt_buffer *x;

static void edit(const char *variables) {
    static unsigned edits;
    char text[400];
    int length = snprintf(text, sizeof text,
                          ".version 7.0\n.target sm_75\n.address_size 64\n%s\n"
                          ".entry k(.param .u64 p) { .reg .u32 v; mov.u32 v, %u; ret; }\n",
                          variables, edits++);
    assert_true(prt_file_replace(PATH, text, (size_t)length));
}

#define USUAL ".global .u32 x;\n.global .texref image;"

static void start(void) {
    ptxrt_load_options options = {sizeof options, .flags = PTXRT_LOAD_WHOLE | PTXRT_LOAD_NO_CACHE};
    edit(USUAL);
    assert_ok(ptxrt_module_load(test_device, PATH, &options, &module, &test_error));
    keep(module);
    assert_ok(ptxrt_module_get_kernel(module, "k", &kernel, &test_error));
    assert_ok(ptxrt_module_get_variable(module, "x", &x, &test_error));
}

static void finish(void) {
    ptxrt_release(kernel);
    ptxrt_release(x);
}

static void reload(int times) {
    for (int i = 0; i < times; i++) {
        edit(USUAL);
        assert_ok(ptxrt_module_reload(module, &test_error));
    }
}

static size_t loaded(void) {
    assert_ok(ptxrt_device_wait(test_device, PTXRT_FOREVER, &test_error));
    return stand_in_calls("ModuleLoadDataEx") - stand_in_calls("ModuleUnload");
}

static void only_the_current_code_stays_loaded(void **state) {
    start();
    ptxrt_launch_options one = on_stream(ptxrt_threads(1), new_stream());
    assert_int_not_equal(ptxrt_native(one.stream), 0);
    for (int32_t i = 0; i < 1000; i++) {
        const ptxrt_signature *const *kernels;
        uint32_t count;
        assert_ok(ptxrt_module_kernels(module, &kernels, &count, &test_error));
        assert_ok(ptxrt_buffer_upload(x, 0, &i, sizeof i, NULL, &test_error));
        assert_ok(launch(kernel, one, ptxrt_arg_buffer(x)));
        reload(1);
        assert_elements(x, int32_t, i);
        assert_int_equal(loaded(), 1);
    }
    finish();
}

/* The stand-in's verdict fails the test if code is unloaded under queued work. */
static void queued_work_keeps_its_code(void **state) {
    start();
    assert_ok(launch(kernel, on_stream(ptxrt_threads(1), new_stream()), ptxrt_arg_buffer(x)));
    reload(3);
    assert_int_equal(loaded(), 1);
    finish();
}

static void a_native_function_lasts_as_long_as_its_handle(void **state) {
    start();
    ptxrt_kernel *lent;
    assert_ok(ptxrt_module_get_kernel(module, "k", &lent, &test_error));
    uint64_t native = ptxrt_native(lent);
    reload(3);
    assert_int_equal(loaded(), 2);
    assert_non_null(stand_in_find((void *)(uintptr_t)native));
    ptxrt_release(lent);
    assert_int_equal(loaded(), 1);
    finish();
}

static void an_address_lasts_as_long_as_its_buffer(void **state) {
    start();
    ptxrt_buffer *lent;
    assert_ok(ptxrt_module_get_variable(module, "x", &lent, &test_error));
    uint64_t address = ptxrt_buffer_address(lent);
    reload(3);
    assert_int_equal(loaded(), 2);
    assert_non_null(stand_in_find((void *)(uintptr_t)address));
    ptxrt_release(lent);
    assert_int_equal(loaded(), 1);
    finish();
}

static void a_lost_variables_buffer_keeps_no_code(void **state) {
    start();
    edit("");
    assert_ok(ptxrt_module_reload(module, &test_error));
    assert_int_equal(loaded(), 1);
    assert_int_equal(ptxrt_buffer_address(x), 0);
    assert_null(ptxrt_buffer_host(x));
    finish();
}

static ptxrt_texture *texture_over_x(void) {
    ptxrt_texture *texture;
    ptxrt_texture_options options = {sizeof options, .type = PTXRT_U32, .width = 1, .buffer = x,
                                     .address = {PTXRT_ADDRESS_BORDER}};
    assert_ok(ptxrt_texture_create(test_device, &options, &texture, &test_error));
    return texture;
}

static void a_texture_keeps_the_variable_under_it(void **state) {
    start();
    ptxrt_texture *texture = texture_over_x();
    reload(3);
    assert_int_equal(loaded(), 2);
    ptxrt_release(texture);
    assert_int_equal(loaded(), 1);
    finish();
}

static void a_reference_takes_no_texture_over_a_variable(void **state) {
    start();
    assert_fails(ptxrt_module_set_texture(module, "image", keep(texture_over_x()), &test_error),
                 PTXRT_ERROR_INVALID, "over a module's variable", "copy the data to a buffer");
    finish();
}

static void a_graph_keeps_only_its_own_code(void **state) {
    start();
    ptxrt_stream *stream = new_stream();
    ptxrt_graph *graph;
    ptxrt_arg argument = ptxrt_arg_buffer(x);
    assert_ok(ptxrt_graph_begin(stream, &test_error));
    assert_ok(launch(kernel, on_stream(ptxrt_threads(1), stream), argument));
    assert_ok(ptxrt_graph_end(stream, &graph, &test_error));
    for (int i = 0; i < 5; i++) {
        reload(1);
        assert_ok(ptxrt_graph_set_args(graph, 0, &argument, 1, &test_error));
        assert_ok(ptxrt_graph_launch(graph, stream, &test_error));
        size_t made = stand_in_calls("GraphCreate");
        assert_ok(ptxrt_graph_launch(graph, stream, &test_error));
        assert_int_equal(stand_in_calls("GraphCreate"), made);
        assert_int_equal(loaded(), 2);
    }
    ptxrt_release(graph);
    assert_int_equal(loaded(), 1);
    finish();
}

static void captured_work_keeps_its_code_as_long_as_its_handles(void **state) {
    enum { LAUNCH, ARGUMENT, FILL, COPY, WAYS };
    start();
    ptxrt_buffer *other = zeros(PTXRT_U32, 4);
    ptxrt_launch_options one = on_stream(ptxrt_threads(1), new_stream());
    for (int way = 0; way < WAYS; way++) {
        ptxrt_kernel *k;
        ptxrt_buffer *variable;
        assert_ok(ptxrt_module_get_kernel(module, "k", &k, &test_error));
        assert_ok(ptxrt_module_get_variable(module, "x", &variable, &test_error));
        stand_in.captured = (CUstream)(uintptr_t)ptxrt_native(one.stream);
        if (way == FILL)
            assert_ok(ptxrt_buffer_fill(variable, 0, 4, "a", 1, one.stream, &test_error));
        else if (way == COPY)
            assert_ok(ptxrt_buffer_copy(other, 0, variable, 0, 4, one.stream, &test_error));
        else
            assert_ok(launch(k, one, ptxrt_arg_buffer(way == LAUNCH ? other : variable)));
        stand_in.captured = NULL;
        ptxrt_release(way == LAUNCH ? (void *)variable : k);
        reload(3);
        assert_int_equal(loaded(), 2);
        ptxrt_release(way == LAUNCH ? (void *)k : variable);
        assert_int_equal(loaded(), 1);
    }
    finish();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRIPTED(only_the_current_code_stays_loaded),
        SCRIPTED(queued_work_keeps_its_code),
        SCRIPTED(a_native_function_lasts_as_long_as_its_handle),
        SCRIPTED(an_address_lasts_as_long_as_its_buffer),
        SCRIPTED(a_lost_variables_buffer_keeps_no_code),
        SCRIPTED(a_texture_keeps_the_variable_under_it),
        SCRIPTED(a_reference_takes_no_texture_over_a_variable),
        SCRIPTED(a_graph_keeps_only_its_own_code),
        SCRIPTED(captured_work_keeps_its_code_as_long_as_its_handles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
