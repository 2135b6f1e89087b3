/* What the driver is asked to compile, and when. */
#include "fixture.h"

#include "base/text.h"

#define HEADER ".version 8.0\n.target sm_75\n.address_size 64\n"

static const char three_kernels[] = HEADER ".global .u32 flag;\n"
                                           ".entry alone() { ret; }\n"
                                           ".entry sets() { st.global.u32 [flag], 1; }\n"
                                           ".entry clears() { st.global.u32 [flag], 0; }\n";

/* Returns how many modules the driver loaded for it. */
static size_t get_kernel(ptxrt_module *module, const char *name) {
    size_t before = stand_in_calls("ModuleLoadDataEx");
    ptxrt_kernel *kernel = NULL;
    assert_ok(ptxrt_module_get_kernel(module, name, &kernel, &test_error));
    ptxrt_release(kernel);
    return stand_in_calls("ModuleLoadDataEx") - before;
}

static void each_group_is_compiled_once_on_first_use(void **state) {
    ptxrt_module *module = NULL;
    ptxrt_buffer *flag = NULL;
    assert_ok(load_text(three_kernels, 0, &module));
    assert_int_equal(stand_in_calls("Compile"), 0);
    assert_ok(ptxrt_module_get_variable(module, "flag", &flag, &test_error));
    assert_int_equal(stand_in_calls("Compile"), 1);
    assert_int_equal(get_kernel(module, "sets"), 0);
    assert_int_equal(get_kernel(module, "clears"), 0);
    assert_int_equal(get_kernel(module, "alone"), 1);
    assert_int_equal(get_kernel(module, "alone"), 0);
    assert_int_equal(stand_in_calls("LinkCreate"), 0);
    ptxrt_release(flag);
    ptxrt_release(module);
}

static void a_whole_module_is_compiled_by_the_load(void **state) {
    ptxrt_module *module = NULL;
    assert_ok(load_text(three_kernels, PTXRT_LOAD_WHOLE, &module));
    assert_int_equal(stand_in_calls("ModuleLoadDataEx"), 1);
    assert_int_equal(get_kernel(module, "sets") + get_kernel(module, "alone"), 0);
    ptxrt_release(module);
}

static void a_slice_that_failed_is_tried_again(void **state) {
    ptxrt_module *module = NULL;
    ptxrt_kernel *kernel = NULL;
    assert_ok(load_text(three_kernels, 0, &module));
    stand_in.failing = "Compile";
    stand_in.failure = CUDA_ERROR_INVALID_PTX;
    stand_in.jit_log = "ptxas application ptx input, line 4; error   : scripted";
    assert_fails(ptxrt_module_get_kernel(module, "alone", &kernel, &test_error),
                 PTXRT_ERROR_COMPILE, "line 5; error   : scripted");
    stand_in.failing = NULL;
    assert_int_equal(get_kernel(module, "alone"), 1);
    ptxrt_release(module);
}

static void load_three_batches(void) {
    prt_text text = {0};
    prt_text_printf(&text, HEADER);
    for (int i = 0; i < 3; i++)
        prt_text_printf(&text, ".entry k%d() { ret; %1000000s }\n", i, "");
    ptxrt_module *module = NULL;
    assert_ok(load_text(text.data, PTXRT_LOAD_EAGER, &module));
    assert_int_equal(get_kernel(module, "k0") + get_kernel(module, "k2"), 0);
    ptxrt_release(module);
    prt_text_free(&text);
}

static void an_eager_load_makes_a_library_of_each_batch(void **state) {
    load_three_batches();
    assert_int_equal(stand_in_calls("LibraryLoadData"), 3);
    assert_int_equal(stand_in_calls("ModuleLoadDataEx"), 0);
}

static void what_fails_as_a_library_is_loaded_plainly(void **state) {
    stand_in.failing = "LibraryGetModule";
    stand_in.failure = CUDA_ERROR_UNKNOWN;
    load_three_batches();
    assert_int_equal(stand_in_calls("ModuleLoadDataEx"), 3);
}

static void the_load_options_reach_the_compiler(void **state) {
    ptxrt_load_options options = {sizeof options, PTXRT_LOAD_LINE_INFO | PTXRT_LOAD_VERBOSE,
                                  .optimization = 2, .max_registers = 40};
    ptxrt_module *module = NULL;
    ptxrt_blob *log = NULL;
    assert_ok(ptxrt_module_load_memory(test_device, three_kernels, strlen(three_kernels), &options,
                                       &module, &test_error));
    get_kernel(keep(module), "alone");
    assert_int_equal(stand_in.jit_options[CU_JIT_OPTIMIZATION_LEVEL], 2);
    assert_int_equal(stand_in.jit_options[CU_JIT_MAX_REGISTERS], 40);
    assert_int_equal(stand_in.jit_options[CU_JIT_GENERATE_LINE_INFO], 1);
    assert_int_equal(stand_in.jit_options[CU_JIT_LOG_VERBOSE], 1);
    assert_ok(ptxrt_module_log(module, &log, &test_error));
    assert_non_null(strstr(ptxrt_blob_data(keep(log)), "alone: 1024 registers"));
}

static void a_link_is_cached(void **state) {
    static const char *const texts[] = {HEADER ".extern .func f();\n.entry k() { call f; }",
                                        HEADER ".visible .func f() { ret; }"};
    test_set_environment("PTXRT_CACHE_DIR", "tests/cuda/programs-cache");
    assert_ok(ptxrt_cache_clear(&test_error));
    ptxrt_code *inputs[2];
    for (int i = 0; i < 2; i++) {
        assert_ok(
            ptxrt_code_open_memory(texts[i], strlen(texts[i]), NULL, &inputs[i], &test_error));
        keep(inputs[i]);
    }
    for (int i = 0; i < 2; i++) {
        ptxrt_module *module = NULL;
        assert_ok(ptxrt_module_link(test_device, inputs, 2, NULL, &module, &test_error));
        ptxrt_release(module);
    }
    assert_int_equal(stand_in_calls("LinkAddData"), 2);
    assert_int_equal(stand_in_calls("ModuleLoadDataEx"), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRIPTED(each_group_is_compiled_once_on_first_use),
        SCRIPTED(a_whole_module_is_compiled_by_the_load),
        SCRIPTED(a_slice_that_failed_is_tried_again),
        SCRIPTED(an_eager_load_makes_a_library_of_each_batch),
        SCRIPTED(what_fails_as_a_library_is_loaded_plainly),
        SCRIPTED(the_load_options_reach_the_compiler),
        SCRIPTED(a_link_is_cached),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
