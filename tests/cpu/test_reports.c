/* Where a report says that a fault is, and the remedies that it names. */
#include "base/memory.h"
#include "base/text.h"
#include "helpers.h"

#include <stdio.h>

static void assert_lacks(const char *phrase) {
    assert_null(strstr(ptxrt_error_message(test_error), phrase));
}

static void paths_are_decoded_and_stay_inert(void **state) {
    static const char *const cases[][2] = {
        {"zo\\303\\253.cu", "zo\xc3\xab.cu"},
        {"zo\\xc3\\xABa.cu", "zo\xc3\xab"
                             "a.cu"},
        {"\\u00eb\\u65e5\\U0001F600.cu", "\xc3\xab\xe6\x97\xa5\xf0\x9f\x98\x80.cu"},
        {"\\\"a\\'\\?\\0401.cu", "\"a'? 1.cu"},
        {"C:\\\\new\\\\303\\\\zo\\303\\253.cu", "C:\\new\\303\\zo\xc3\xab.cu"},
        {"\\\\\\\\server\\\\k.cu", "\\\\server\\k.cu"},
        {"C:\\src\\2024\\x64\\k.cu", "C:\\src\\2024\\x64\\k.cu"},
        {"C:\\new\\test.cu", "C:\\new\\test.cu"},
        {"a\\033[2J\\n\\0b.cu", "a\\033[2J\\n\\0b.cu"},
        {"a\\302\\233\\177\\351.cu", "a\\xc2\\x9b\\x7f\\xe9.cu"},
        {"a\\u202e.cu", "a\\xe2\\x80\\xae.cu"},
        {"a\\777.cu", "a\\777.cu"},
    };
    for (size_t i = 0; i < PRT_COUNT(cases); i++) {
        char top[100], expected[100];
        (void)snprintf(top, sizeof top, ".file 1 \"%s\"", cases[i][0]);
        (void)snprintf(expected, sizeof expected, "at %s:3, PTX line", cases[i][1]);
        assert_faults(run_ptx(top, ".loc 1 3 0\ntrap;", 1), expected);
    }
}

static void long_inlined_function_keeps_its_callers(void **state) {
    prt_text body = {0};
    prt_text_printf(&body, ".loc 1 9 1\n.loc 1 4 1, inlined_at 1 9 1\n"
                           ".loc 2 20 1, inlined_at 1 4 1\n");
    for (int line = 100; line < 400; line++)
        prt_text_printf(&body, ".loc 2 %d 1\n", line);
    prt_text_printf(&body, ".loc 2 30 1, inlined_at 2 20 1\n.loc 2 0 1\ntrap;");
    assert_faults(run_ptx(".file 1 \"k.cu\"\n.file 2 \"lib.h\"", prt_text_string(&body), 1),
                  "at lib.h:30, inlined at k.cu:4, inlined at k.cu:9, PTX line");
    prt_text_free(&body);
}

static void embedded_ptx_does_not_pass_for_lines_of_its_source(void **state) {
    static const char ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n.entry k() { trap; }";
    ptxrt_load_options options = {.struct_size = sizeof options, .name = "k.cu"};
    ptxrt_module *module;
    ptxrt_kernel *kernel;
    assert_ok(
        ptxrt_module_load_memory(test_device, ptx, sizeof ptx - 1, &options, &module, &test_error));
    assert_ok(ptxrt_module_get_kernel(module, "k", &kernel, &test_error));
    ptxrt_release(module);
    ptxrt_launch_options shape = ptxrt_threads(1);
    assert_ok(ptxrt_launch(kernel, &shape, NULL, 0, &test_error));
    ptxrt_release(kernel);
    assert_faults(ptxrt_device_wait(test_device, PTXRT_FOREVER, &test_error),
                  "line 4 of the PTX that was made from k.cu without --line-info");
}

static void a_line_that_is_inlined_in_itself_is_shown_once(void **state) {
    const char *body = ".loc 1 9 1\n.loc 1 9 5, inlined_at 1 9 1\n.loc 1 4 1, inlined_at 1 9 5\n"
                       ".loc 1 4 7, inlined_at 1 4 1\ntrap;";
    assert_faults(run_ptx(".file 1 \"k.cu\"", body, 1), "at k.cu:4, inlined at k.cu:9, PTX line");
}

static void deep_calls_still_show_the_kernels_line(void **state) {
    const char *top = ".file 1 \"k.cu\"\n.func down(.reg .u32 n) { .reg .pred p;"
                      "setp.eq.u32 p, n, 0; @p trap; sub.u32 n, n, 1; call down, (n); }";
    assert_faults(run_ptx(top, ".loc 1 7 0\ncall down, (20);", 1), "...\n  called from k.cu:7");
}

static void refusal_gives_both_lines_of_ptx(void **state) {
    assert_fails(run_ptx(".file 1 \"k.cu\"", ".loc 1 7 0\ntcgen05.fence::before_thread_sync;", 1),
                 PTXRT_ERROR_UNSUPPORTED, "k.ptx: line 11: ", "at k.cu:7");
}

static void dynamic_shared_memory_names_its_option(void **state) {
    const char *top = ".extern .shared .b32 s[]; .shared .b32 fixed[4];";
    const char *store = "mov.u32 %r0, s; mad.lo.u32 %r0, %t, 4, %r0; st.shared.u32 [%r0], 1;";
    assert_faults(run_ptx(top, store, 32), "gave no dynamic shared", "`shared`");
    assert_faults(run_ptx(top, "cvta.shared.u64 %d0, s; red.add.u32 [%d0+8], 1;", 1), "`shared`");
    ptxrt_launch_options shape = ptxrt_blocks(1, 32);
    shape.shared = 32;
    assert_faults(run_shaped(test_kernel_from_text(ptx_around(top, store), "k"), shape),
                  "at least 36 bytes", "`shared`");
    ptxrt_status status = run_ptx(top, "st.shared.u32 [fixed+16], 1;", 1);
    assert_lacks("`shared`");
    assert_faults(status, "the shared variable fixed");
}

/* ---- Source ---------------------------------------------------------------------------------- */

static ptxrt_status run_source(const char *source, const char *options, uint32_t flags) {
    ptxrt_load_options load = {
        .struct_size = sizeof load, .name = "k.cu", .compiler_options = options};
    ptxrt_module *module = NULL;
    ptxrt_kernel *kernel = NULL;
    ptxrt_status status =
        ptxrt_module_load_memory(test_device, source, strlen(source), &load, &module, &test_error);
    if (status == PTXRT_ERROR_UNAVAILABLE) {
        assert_fails(status, PTXRT_ERROR_UNAVAILABLE, "NVRTC");
        skip();
    }
    if (status == PTXRT_OK)
        status = ptxrt_module_get_kernel(module, "k", &kernel, &test_error);
    ptxrt_release(module);
    ptxrt_launch_options shape = ptxrt_blocks(2, 32);
    shape.flags = flags;
    if (status == PTXRT_OK)
        status = run_shaped(kernel, shape);
    assert_lacks("PTX line");
    assert_lacks("k.cu: line");
    return status;
}

static void source_gives_only_its_own_lines(void **state) {
    assert_faults(run_source("__global__ void k(int *out) {\n out[5000] = 1; }", NULL, 0),
                  "k.cu:2 (st.global");
    const char *nested = "#include <cuda_fp16.h>\n"
                         "__device__ void bump(int *p) { atomicAdd((__half *)p, __half(1.f)); }\n"
                         "__global__ void k(int *out) {\n bump(out + 5000); }";
    assert_faults(run_source(nested, NULL, 0), "k.cu:2, inlined at ", "k.cu:4");
    assert_faults(run_source(nested, "-G", 0), "called from ", "k.cu:2", "k.cu:4");
    assert_faults(run_source("__global__ void k(int *out) {\n"
                             "double (*p)[2] = (double (*)[2])(out + 5000);\n"
                             "sincos(out[0] + 1e300, *p, *p + 1); }",
                             "-G", 0),
                  "k.cu:3");
}

static void source_that_cannot_run_is_refused_by_its_line(void **state) {
    assert_fails(run_source("__global__ void k(float *out) {\n"
                            "asm volatile(\"tcgen05.fence::after_thread_sync;\"); }",
                            NULL, 0),
                 PTXRT_ERROR_UNSUPPORTED, "k.cu:2: the CPU device cannot run tcgen05");
    assert_fails(run_source("__global__ void k(int *out) {\n\n"
                            "asm(\"mov.u32 %0, %%nothing;\" : \"=r\"(*out)); }",
                            NULL, 0),
                 PTXRT_ERROR_COMPILE, "k.cu:3: ", "%nothing is not declared");
    assert_fails(run_source("__constant__ char c[70000];\n"
                            "__global__ void k(int *out) { *out = c[*out]; }",
                            NULL, 0),
                 PTXRT_ERROR_COMPILE, "k.cu: c is larger");
}

static void grid_sync_names_the_cooperative_launch(void **state) {
    const char *source = "#include <cooperative_groups.h>\n"
                         "__global__ void k(int *out) { cooperative_groups::this_grid().sync();\n"
                         "if (!*out) __trap(); }";
    assert_faults(run_source(source, NULL, 0), "trap", "a cooperative launch", "k.cu:2");
    assert_faults(run_source(source, "-G", 0), "trap", "a cooperative launch");
    ptxrt_status status = run_source(source, NULL, PTXRT_LAUNCH_COOPERATIVE);
    assert_lacks("a cooperative launch");
    assert_faults(status, "trap", "k.cu:3");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_are_decoded_and_stay_inert),
        cmocka_unit_test(long_inlined_function_keeps_its_callers),
        cmocka_unit_test(a_line_that_is_inlined_in_itself_is_shown_once),
        cmocka_unit_test(embedded_ptx_does_not_pass_for_lines_of_its_source),
        cmocka_unit_test(deep_calls_still_show_the_kernels_line),
        cmocka_unit_test(refusal_gives_both_lines_of_ptx),
        cmocka_unit_test(dynamic_shared_memory_names_its_option),
        cmocka_unit_test(source_gives_only_its_own_lines),
        cmocka_unit_test(source_that_cannot_run_is_refused_by_its_line),
        cmocka_unit_test(grid_sync_names_the_cooperative_launch),
    };
    return cmocka_run_group_tests(tests, test_open_cpu, test_release_device);
}
