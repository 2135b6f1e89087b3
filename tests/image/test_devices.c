/* What the readers accept and report holds on a device. */
#include "reading.h"

static const char saved[] = "// Gr\xc3\xbc\xc3\x9f"
                            "e\r\n" PTX_HEADER ".file 1 \"/home/j\xf6rg/k.cu\"\r\n"
                            ".visible .entry k(.param .u64 out) {\r\n"
                            "  .reg .u64 p; /* \xe2\x86\x92 */\r\n"
                            "  ld.param.u64 p, [out];\r\n"
                            "  st.global.u32 [p], 42;\r\n"
                            "  ret;\r\n"
                            "}";

static void assert_stores_42(const void *data, size_t size) {
    ptxrt_module *module;
    ptxrt_kernel *kernel;
    int32_t result;
    ptxrt_buffer *out = test_buffer(PTXRT_I32, NULL, sizeof result);
    ptxrt_launch_options shape = {.struct_size = sizeof shape, .grid = {1}, .block = {1}};
    ptxrt_arg argument = {.kind = PTXRT_ARG_BUFFER, .pointer = out};
    assert_ok(ptxrt_module_load_memory(test_device, data, size, NULL, &module, &test_error));
    assert_ok(ptxrt_module_get_kernel(module, "k", &kernel, &test_error));
    assert_ok(ptxrt_launch(kernel, &shape, &argument, 1, &test_error));
    assert_ok(ptxrt_buffer_download(out, 0, &result, sizeof result, NULL, &test_error));
    assert_int_equal(result, 42);
    ptxrt_release(out);
    ptxrt_release(kernel);
    ptxrt_release(module);
}

static void ptx_runs_however_it_was_saved(void **state) {
    prt_text marked = {0};
    prt_text_printf(&marked, "\xef\xbb\xbf%s", saved);
    assert_stores_42(marked.data, marked.length);
    prt_text_free(&marked);

    uint16_t wide[sizeof saved + 1] = {0xfeff};
    for (size_t i = 0; saved[i]; i++)
        wide[i + 1] = (uint8_t)saved[i];
    assert_stores_42(wide, sizeof wide);
}

static void assert_driver_agrees(const char *path) {
    const char *names[] = {"wa", "mixed", "plain", "large", "ns::scale<int>"};
    const int32_t keys[] = {PTXRT_KERNEL_REGISTERS, PTXRT_KERNEL_STATIC_SHARED, PTXRT_KERNEL_LOCAL};
    for (size_t i = 0; i < PRT_COUNT(names); i++) {
        ptxrt_kernel *kernel = test_kernel(path, names[i]);
        for (size_t k = 0; k < PRT_COUNT(keys); k++)
            assert_int_equal(ptxrt_signature_get(ptxrt_kernel_signature(kernel), keys[k]),
                             ptxrt_kernel_get(kernel, keys[k]));
        ptxrt_release(kernel);
    }
}

static void the_driver_agrees_with_cubin_descriptions(void **state) {
    test_needs_gpu();
    int64_t arch;
    assert_ok(ptxrt_device_get(test_device, PTXRT_DEVICE_ARCH, &arch, &test_error));
    if (arch != 90) /* the fixtures' */
        skip();
    assert_driver_agrees("tests/image/shapes.cubin");
    assert_driver_agrees("tests/image/shapes.so");
    assert_driver_agrees("tests/image/packed.fatbin");
    assert_driver_agrees("tests/image/cuda12_shapes.cubin");
    assert_driver_agrees("tests/image/cuda12_shapes.fatbin");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ptx_runs_however_it_was_saved),
        cmocka_unit_test(the_driver_agrees_with_cubin_descriptions),
    };
    return cmocka_run_group_tests(tests, test_open_device, test_release_device);
}
