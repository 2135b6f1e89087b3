/* Options that act in the assembler, those that cannot apply, and code that no device can load. */
#include "helpers.h"

static const uint32_t ways[] = {0, PTXRT_LOAD_WHOLE, PTXRT_LOAD_EAGER};

static const char unfused_source[] =
    "extern \"C\" __global__ void halves(int *v) { unsigned short a = 0x3c10 + *v, p, s;\n"
    "asm(\"mul.f16 %0, %1, %1;\" : \"=h\"(p) : \"h\"(a));\n"
    "asm(\"add.f16 %0, %1, %2;\" : \"=h\"(s) : \"h\"(p), \"h\"((short)(0xbc20 + *v))); *v = s; }\n"
    "extern \"C\" __global__ void hungry(volatile int *p) { int v[64];\n"
    "_Pragma(\"unroll\") for (int i = 0; i < 64; i++) v[i] = *p;\n"
    "_Pragma(\"unroll\") for (int i = 64; i--;) *p = v[i]; }";

static ptxrt_load_options with_options(const char *compiler_options) {
    return (ptxrt_load_options){sizeof(ptxrt_load_options), .compiler_options = compiler_options};
}

static int64_t registers_of(ptxrt_module *module, const char *name) {
    ptxrt_kernel *kernel = NULL;
    assert_ok(ptxrt_module_get_kernel(module, name, &kernel, &test_error));
    int64_t registers = ptxrt_kernel_get(kernel, PTXRT_KERNEL_REGISTERS);
    ptxrt_release(kernel);
    return registers;
}

static void assert_unfused(ptxrt_module *module) {
    assert_int_equal(run(module, "halves", 0), 0);
    assert_int_equal(run(module, "floats", 0), 0);
    ptxrt_release(module);
}

static void stored_options_hold_however_ptx_is_loaded(void **state) {
    for (size_t i = 0; i < PRT_COUNT(ways); i++) {
        ptxrt_module *module = load(FIXTURE("unfused.fatbin"), ways[i]);
        if (test_on_gpu())
            assert_in_range(registers_of(module, "hungry"), 1, 32);
        assert_false(log_holds(module, "no effect"));
        assert_unfused(module);
    }
    ptxrt_module *module = NULL;
    const char *const linked[] = {FIXTURE("unfused.o"), FIXTURE("callee.ptx"), NULL};
    assert_ok(link_files(linked, &module));
    assert_unfused(module);
}

static void stored_options_hold_through_lto(void **state) {
    needs(PTXRT_COMPONENT_NVJITLINK);
    if (!test_on_gpu())
        skip();
    assert_unfused(load(FIXTURE("unfused_lto.fatbin"), 0));
    ptxrt_module *module = NULL;
    const char *const beside_lto[] = {FIXTURE("first_lto.o"), FIXTURE("unfused.o"), NULL};
    assert_ok(link_files(beside_lto, &module));
    assert_unfused(module);
}

/* The plain load comes first, so that a cache that ignored the options would show. */
static void options_for_source_reach_the_assembler(void **state) {
    needs(PTXRT_COMPONENT_NVRTC);
    static const char *const spellings[] = {NULL, "--fmad=false\n--maxrregcount=32",
                                            "-Xptxas\n-fmad=false,-maxrregcount=32"};
    for (size_t i = 0; i < PRT_COUNT(spellings) * PRT_COUNT(ways); i++) {
        ptxrt_load_options options = with_options(spellings[i / PRT_COUNT(ways)]);
        options.flags = ways[i % PRT_COUNT(ways)];
        bool is_plain = !options.compiler_options;
        ptxrt_module *module = NULL;
        assert_ok(load_text(unfused_source, &options, &module));
        assert_int_equal(run(module, "halves", 0) != 0, is_plain && test_on_gpu());
        if (test_on_gpu())
            assert_int_equal(registers_of(module, "hungry") > 32, is_plain);
        assert_false(log_holds(module, "no effect"));
        ptxrt_release(module);
    }
}

static void options_that_ptx_cannot_take_are_noted(void **state) {
    ptxrt_load_options options = with_options("-DN=4\n--fmad=false\n--ftz=true\n-Xptxas=-o=x,-O1");
    options.instances = "scale<float>";
    ptxrt_module *module = NULL;
    assert_ok(load_text(PTX_HEADER PTX_KERNEL("k", "add.u32 v, v, 1;"), &options, &module));
    assert_true(log_holds(module, "already compiled to PTX, so this has no effect: -DN=4 "
                                  "--ftz=true -o=x the instance scale<float>\n"));
    assert_int_equal(run(module, "k", 1), 2);
    ptxrt_release(module);
}

static ptxrt_blob *compiled(ptxrt_code *code, const char *arch, int32_t output,
                            const ptxrt_load_options *options) {
    ptxrt_blob *blob = NULL;
    assert_ok(ptxrt_compile(&code, 1, arch, output, options, NULL, &blob, &test_error));
    ptxrt_release(code);
    return blob;
}

static void options_that_machine_code_cannot_take_are_noted(void **state) {
    ptxrt_load_options options = with_options("--fmad=false\n-D\033[2J");
    options.max_registers = 32;
    ptxrt_blob *cubin =
        compiled(open_code(FIXTURE("first_75.cubin")), "sm_75", PTXRT_OUTPUT_CUBIN, &options);
    assert_non_null(strstr(ptxrt_blob_log(cubin), "no effect: --fmad=false -D\\x1b[2J"));
    assert_non_null(strstr(ptxrt_blob_log(cubin), "no effect: the cap of 32 registers"));
    ptxrt_release(cubin);
}

static void warnings_come_once_and_from_the_cache_too(void **state) {
    needs(PTXRT_COMPONENT_NVRTC);
    needs(PTXRT_COMPONENT_NVJITLINK);
    ptxrt_load_options options = with_options("--maxrregcount=1");
    for (int i = 0; i < 2; i++) {
        ptxrt_blob *fatbin = compiled(code_of_text("__global__ void k() { int idle; }", "k.cu"),
                                      "sm_80,sm_90", PTXRT_OUTPUT_FATBIN, &options);
        const char *warning = strstr(ptxrt_blob_log(fatbin), "never referenced");
        assert_non_null(warning);
        assert_null(strstr(warning + 1, "never referenced"));
        assert_non_null(strstr(ptxrt_blob_log(fatbin), "lower bound"));
        ptxrt_release(fatbin);
    }
}

static void an_extern_variable_that_nothing_uses_needs_no_definition(void **state) {
    const char *const paths[] = {save("unused.ptx", PTX_HEADER
                                      ".extern .global .u32 a, b;\n.extern .const .b8 c[];\n" //
                                      PTX_KERNEL("k", "add.u32 v, v, 9;")),
                                 FIXTURE("callee.ptx"), NULL};
    ptxrt_module *module = load(paths[0], 0);
    assert_int_equal(run(module, "k", 0), 9);
    ptxrt_release(module);
    assert_ok(link_files(paths, &module));
    assert_int_equal(run(module, "k", 0), 9);
    ptxrt_release(module);
}

static void assert_not_compiled(const char *text, const char *phrase) {
    if (ptxrt_probe(PTXRT_COMPONENT_NVJITLINK, NULL, NULL, NULL) != PTXRT_OK)
        return;
    ptxrt_code *code = code_of_text(text, "k.ptx");
    ptxrt_blob *cubin = NULL;
    ptxrt_error *error = NULL;
    assert_int_equal(
        ptxrt_compile(&code, 1, "sm_90", PTXRT_OUTPUT_CUBIN, NULL, NULL, &cubin, &error),
        PTXRT_ERROR_COMPILE);
    assert_non_null(strstr(ptxrt_error_message(error), phrase));
    assert_null(strstr(ptxrt_error_message(error), "Update"));
    ptxrt_release(error);
    ptxrt_release(code);
}

#define CALLS_LIBDEVICE                                                                            \
    PTX_HEADER ".extern .func (.param .b32 r) __nv_abs(.param .b32 x);\n" PTX_KERNEL(              \
        "k", "{ .param .b32 x, r; st.param.b32 [x], v; call (r), __nv_abs, (x); ld.param.b32 v, "  \
             "[r]; }")

static void libdevice_is_named_unless_it_was_linked(void **state) {
    ptxrt_module *module = NULL;
    assert_fails(load_text(CALLS_LIBDEVICE, NULL, &module), PTXRT_ERROR_COMPILE, "__nv_abs",
                 "libdevice", "llvm-link");
    assert_not_compiled(CALLS_LIBDEVICE, "libdevice");
    const char *const paths[] = {save("calls.ptx", CALLS_LIBDEVICE),
                                 save("abs.ptx", PTX_HEADER
                                      ".visible .func (.param .b32 r) __nv_abs(.param .b32 x) {\n"
                                      ".reg .s32 v; ld.param.b32 v, [x]; abs.s32 v, v;\n"
                                      "st.param.b32 [r], v; ret; }"),
                                 NULL};
    assert_ok(link_files(paths, &module));
    assert_int_equal(run(module, "k", -3), 3);
    ptxrt_release(module);
}

static void an_optix_program_is_named_and_its_plain_kernels_run(void **state) {
    static const char text[] = ".version 99.9\n.target sm_75\n.address_size 64\n" //
        PTX_KERNEL("__raygen__first", "call (v), _optix_get_launch_index_x, ();")
            PTX_KERNEL("plain", "add.u32 v, v, 1;") PTX_KERNEL("broken", "add.u32 v, v, w;");
    ptxrt_module *module = NULL;
    ptxrt_kernel *kernel = NULL;
    assert_ok(load_text(text, NULL, &module));
    assert_fails(ptxrt_module_get_kernel(module, "__raygen__first", &kernel, &test_error),
                 PTXRT_ERROR_COMPILE, "OptiX program", "optixModuleCreate");
    assert_fails(ptxrt_module_get_kernel(module, "broken", &kernel, &test_error),
                 PTXRT_ERROR_COMPILE, "line 19");
    assert_int_equal(run(module, "plain", 1), 2);
    ptxrt_release(module);
    assert_not_compiled(text, "OptiX program");
}

static int set_up(void **state) { return set_up_in("options"); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stored_options_hold_however_ptx_is_loaded),
        cmocka_unit_test(stored_options_hold_through_lto),
        cmocka_unit_test(options_for_source_reach_the_assembler),
        cmocka_unit_test(options_that_ptx_cannot_take_are_noted),
        cmocka_unit_test(options_that_machine_code_cannot_take_are_noted),
        cmocka_unit_test(warnings_come_once_and_from_the_cache_too),
        cmocka_unit_test(an_extern_variable_that_nothing_uses_needs_no_definition),
        cmocka_unit_test(libdevice_is_named_unless_it_was_linked),
        cmocka_unit_test(an_optix_program_is_named_and_its_plain_kernels_run),
    };
    return cmocka_run_group_tests(tests, set_up, test_release_device);
}
