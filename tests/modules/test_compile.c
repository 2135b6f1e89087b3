/* Compiling ahead of time. */
#include "helpers.h"

#include "base/file.h"

static uint32_t progress[2];

/* Takes the inputs. The result is also saved as `compiled`. */
static ptxrt_status compile(ptxrt_code *first, ptxrt_code *second, const char *archs,
                            int32_t output, const ptxrt_load_options *options, ptxrt_code **out) {
    ptxrt_code *inputs[] = {first, second};
    ptxrt_blob *blob = NULL;
    ptxrt_status status =
        ptxrt_compile(inputs, second ? 2 : 1, archs, output, options, progress, &blob, &test_error);
    if (status == PTXRT_OK) {
        assert_int_equal(progress[0], progress[1]);
        assert_true(
            prt_file_replace(scratch("compiled"), ptxrt_blob_data(blob), ptxrt_blob_size(blob)));
        *out = open_code(scratch("compiled"));
    }
    ptxrt_release(blob);
    ptxrt_release(first);
    ptxrt_release(second);
    return status;
}

/* What was just compiled for sm_90, loaded if the device is one. */
static ptxrt_module *load_if_it_fits(void) {
    int64_t arch = 0;
    assert_ok(ptxrt_device_get(test_device, PTXRT_DEVICE_ARCH, &arch, &test_error));
    return test_on_gpu() && arch == 90 ? load(scratch("compiled"), 0) : NULL;
}

static void a_fatbin_holds_a_cubin_for_each_chip(void **state) {
    needs(PTXRT_COMPONENT_NVJITLINK);
    static const char *const archs[] = {"sm_80", "sm_90a", "sm_100f"};
    ptxrt_code *code = NULL;
    assert_ok(compile(open_code(FIXTURE("caller.ptx")), open_code(FIXTURE("maths.a")),
                      "sm_80,sm_90a, sm_100f,sm_80", PTXRT_OUTPUT_FATBIN, NULL, &code));
    assert_int_equal(ptxrt_code_image_count(code), 3);
    for (uint32_t i = 0; i < 3; i++) {
        assert_string_equal(ptxrt_image_arch(ptxrt_code_image(code, i)), archs[i]);
        assert_int_equal(count_kernels(code, i), 2);
    }
    ptxrt_module *module = load_if_it_fits();
    if (module)
        assert_int_equal(run(module, "apply", 4), 108);
    ptxrt_release(module);
    ptxrt_release(code);
}

static void a_compute_target_adds_ptx_to_a_fatbin(void **state) {
    ptxrt_code *code = NULL;
    ptxrt_code *ptx = code_of_text(PTX_HEADER PTX_KERNEL("k", "add.u32 v, v, 7;"), "k.ptx");
    assert_ok(compile(ptx, NULL, "compute_80", PTXRT_OUTPUT_FATBIN, NULL, &code));
    assert_int_equal(ptxrt_code_image_count(code), 1);
    assert_int_equal(ptxrt_image_kind(ptxrt_code_image(code, 0)), PTXRT_IMAGE_PTX);
    ptxrt_module *module = load(scratch("compiled"), 0);
    assert_int_equal(run(module, "k", 4), 11);
    ptxrt_release(module);
    ptxrt_release(code);

    assert_fails(compile(open_code(FIXTURE("caller.ptx")), open_code(FIXTURE("maths.a")),
                         "compute_80", PTXRT_OUTPUT_FATBIN, NULL, &code),
                 PTXRT_ERROR_UNSUPPORTED, "compute_80 asks for PTX");
}

/* Large enough for several steps. Every kernel adds its number to a table's entry, by a call. */
static ptxrt_code *large_module(int kernels) {
    prt_text text = {0};
    prt_text_printf(&text, PTX_HEADER ".global .u32 $str = 100;\n.global .u32 total = 5;\n"
                                      ".func (.reg .u32 r) base() { ld.global.u32 r, [$str]; }\n");
    for (int i = 0; i < kernels; i++)
        prt_text_printf(&text, PTX_KERNEL("k%d", "call (v), base; add.u32 v, v, %d; %s %40000s"), i,
                        i, i % 3 ? "" : "atom.global.add.u32 v, [total], v;", "");
    ptxrt_code *code = code_of_text(text.data, "large.ptx");
    prt_text_free(&text);
    return code;
}

static void a_large_module_is_linked_in_steps(void **state) {
    needs(PTXRT_COMPONENT_NVJITLINK);
    ptxrt_code *code = NULL;
    assert_ok(ptxrt_cache_clear(&test_error));
    assert_ok(compile(large_module(6), open_code(FIXTURE("callee.ptx")), "sm_90",
                      PTXRT_OUTPUT_CUBIN, NULL, &code));
    assert_int_equal(progress[1], 5 + 1 + 1);
    assert_int_equal(cache_entries(), 5 + 1 + 1);
    assert_int_equal(count_kernels(code, 0), 6 + 1);
    ptxrt_module *module = load_if_it_fits();
    if (module) {
        assert_int_equal(run(module, "k4", 0), 104);
        assert_int_equal(run(module, "k0", 0), 5);
        assert_int_equal(run(module, "k3", 0), 105);
        assert_int_equal(read_variable(module, "total"), 208);
    }
    ptxrt_release(module);
    ptxrt_release(code);
}

static int64_t registers_with(const ptxrt_load_options *options) {
    ptxrt_code *code = NULL;
    const ptxrt_signature *const *kernels = NULL;
    uint32_t count = 0;
    ptxrt_code *source =
        code_of_text("__global__ void k(volatile int *p) { int v[64];\n"
                     "_Pragma(\"unroll\") for (int i = 0; i < 64; i++) v[i] = *p;\n"
                     "_Pragma(\"unroll\") for (int i = 64; i--;) *p = v[i]; }",
                     "k.cu");
    assert_ok(compile(source, NULL, "sm_90", PTXRT_OUTPUT_CUBIN, options, &code));
    assert_ok(ptxrt_image_kernels(ptxrt_code_image(code, 0), &kernels, &count, &test_error));
    int64_t registers = ptxrt_signature_get(kernels[0], PTXRT_KERNEL_REGISTERS);
    ptxrt_release(code);
    return registers;
}

static void the_register_cap_is_obeyed_and_keys_the_cache(void **state) {
    needs(PTXRT_COMPONENT_NVJITLINK);
    needs(PTXRT_COMPONENT_NVRTC);
    ptxrt_load_options options = with_flags(0);
    assert_in_range(registers_with(&options), 64, 255);
    options.max_registers = 32;
    assert_in_range(registers_with(&options), 1, 32);
}

static void lto_ir_and_the_device_runtime_link_with_no_gpu(void **state) {
    needs(PTXRT_COMPONENT_NVJITLINK);
    ptxrt_code *code = NULL;
    assert_ok(compile(open_code(FIXTURE("caller_lto.fatbin")), open_code(FIXTURE("callee.ltoir")),
                      "sm_90", PTXRT_OUTPUT_CUBIN, NULL, &code));
    assert_int_equal(count_kernels(code, 0), 2);
    ptxrt_release(code);
    assert_ok(
        compile(open_code(FIXTURE("nested.ptx")), NULL, "sm_90", PTXRT_OUTPUT_CUBIN, NULL, &code));
    assert_true(count_kernels(code, 0) >= 2);
    ptxrt_module *module = load_if_it_fits();
    if (module)
        assert_int_equal(run(module, "parent", 10), 42);
    ptxrt_release(module);
    ptxrt_release(code);
}

static void source_that_launches_kernels_is_linked(void **state) {
    needs(PTXRT_COMPONENT_NVJITLINK);
    needs(PTXRT_COMPONENT_NVRTC);
    ptxrt_code *code = NULL;
    ptxrt_code *source =
        code_of_text("__global__ void a() {}\n__global__ void b() { a<<<1, 1>>>(); }", NULL);
    assert_ok(compile(source, NULL, "sm_90", PTXRT_OUTPUT_CUBIN, NULL, &code));
    assert_true(count_kernels(code, 0) >= 2);
    ptxrt_release(code);
}

static void source_becomes_ptx(void **state) {
    needs(PTXRT_COMPONENT_NVRTC);
    ptxrt_code *code = NULL;
    assert_ok(compile(code_of_text("__global__ void k(int *a) { *a += 2; }", NULL), NULL, NULL,
                      PTXRT_OUTPUT_PTX, NULL, &code));
    assert_int_equal(ptxrt_image_kind(ptxrt_code_image(code, 0)), PTXRT_IMAGE_PTX);
    ptxrt_module *module = load(scratch("compiled"), 0);
    assert_int_equal(run(module, "k", 1), 3);
    ptxrt_release(module);
    ptxrt_release(code);
}

static void newer_ptx_is_tried_unless_strict(void **state) {
    needs(PTXRT_COMPONENT_NVJITLINK);
    static const char text[] =
        ".version 99.9\n.target sm_75\n.address_size 64\n" PTX_KERNEL("k", "");
    ptxrt_code *code = NULL;
    assert_ok(compile(code_of_text(text, NULL), NULL, "sm_90", PTXRT_OUTPUT_CUBIN, NULL, &code));
    assert_int_equal(count_kernels(code, 0), 1);
    ptxrt_release(code);
    ptxrt_load_options strict = with_flags(PTXRT_LOAD_STRICT);
    assert_fails(
        compile(code_of_text(text, NULL), NULL, "sm_90", PTXRT_OUTPUT_CUBIN, &strict, &code),
        PTXRT_ERROR_UNSUPPORTED, "PTX 99.9", "reads only up to PTX");
}

static void link_errors_use_source_names(void **state) {
    needs(PTXRT_COMPONENT_NVJITLINK);
    ptxrt_code *code = NULL;
    assert_fails(
        compile(open_code(FIXTURE("caller.ptx")), NULL, "sm_90", PTXRT_OUTPUT_CUBIN, NULL, &code),
        PTXRT_ERROR_COMPILE, "maths::twice(int)", "maths::offset");
    assert_fails(compile(code_of_text(PTX_HEADER PTX_KERNEL("k", "frobnicate v;"), "bad.ptx"), NULL,
                         "sm_90", PTXRT_OUTPUT_CUBIN, NULL, &code),
                 PTXRT_ERROR_COMPILE, "bad.ptx", "line 7", "frobnicate");
    /* After that failure, nvJitLink's status no longer tells. */
    assert_fails(
        compile(open_code(FIXTURE("caller.ptx")), NULL, "sm_90", PTXRT_OUTPUT_CUBIN, NULL, &code),
        PTXRT_ERROR_COMPILE, "maths::twice(int)");
    assert_fails(
        compile(open_code(FIXTURE("callee.ptx")), NULL, "sm_91", PTXRT_OUTPUT_CUBIN, NULL, &code),
        PTXRT_ERROR_COMPILE, "sm_91");
}

static void finished_code_is_copied_but_never_dropped(void **state) {
    ptxrt_code *code = NULL;
    assert_ok(compile(open_code(FIXTURE("first_75.cubin")), NULL, "sm_75", PTXRT_OUTPUT_FATBIN,
                      NULL, &code));
    assert_int_equal(count_kernels(code, 0), 1);
    ptxrt_release(code);
    assert_fails(compile(open_code(FIXTURE("callee.ptx")), open_code(FIXTURE("first_75.cubin")),
                         "sm_75", PTXRT_OUTPUT_CUBIN, NULL, &code),
                 PTXRT_ERROR_UNSUPPORTED, "first_75.cubin", "-rdc=true");
}

static void bad_requests_are_refused(void **state) {
    static const struct {
        const char *archs;
        int32_t output;
        const char *phrase;
    } cases[] = {
        {NULL, PTXRT_OUTPUT_CUBIN, "name the architecture"},
        {"hopper", PTXRT_OUTPUT_CUBIN, "\"hopper\""},
        {"sm_90,", PTXRT_OUTPUT_FATBIN, "\"\""},
        {"sm_80,sm_90", PTXRT_OUTPUT_CUBIN, "only a fatbin"},
        {NULL, PTXRT_OUTPUT_PTX, "CUDA source"},
        {"sm_90", 7, "output kind 7"},
    };
    for (size_t i = 0; i < PRT_COUNT(cases); i++) {
        ptxrt_code *code = NULL;
        assert_fails(compile(open_code(FIXTURE("callee.ptx")), NULL, cases[i].archs,
                             cases[i].output, NULL, &code),
                     PTXRT_ERROR_INVALID, cases[i].phrase);
    }
}

static int set_up(void **state) { return set_up_in("compile"); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fatbin_holds_a_cubin_for_each_chip),
        cmocka_unit_test(a_compute_target_adds_ptx_to_a_fatbin),
        cmocka_unit_test(a_large_module_is_linked_in_steps),
        cmocka_unit_test(the_register_cap_is_obeyed_and_keys_the_cache),
        cmocka_unit_test(lto_ir_and_the_device_runtime_link_with_no_gpu),
        cmocka_unit_test(source_that_launches_kernels_is_linked),
        cmocka_unit_test(source_becomes_ptx),
        cmocka_unit_test(newer_ptx_is_tried_unless_strict),
        cmocka_unit_test(link_errors_use_source_names),
        cmocka_unit_test(finished_code_is_copied_but_never_dropped),
        cmocka_unit_test(bad_requests_are_refused),
    };
    return cmocka_run_group_tests(tests, set_up, test_release_device);
}
