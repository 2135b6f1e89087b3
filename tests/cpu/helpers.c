#include "helpers.h"

#include <stdio.h>

uint32_t words[WORDS];

static const ptxrt_load_options checked = {
    .struct_size = sizeof checked, .flags = PTXRT_LOAD_CHECK, .name = "k.ptx"};

int test_open_cpu(void **state) {
    test_set_environment("PTXRT_DEVICE", "cpu");
    return test_open_device(state);
}

ptxrt_kernel *checked_kernel(const char *path, const char *name) {
    ptxrt_module *module = NULL;
    ptxrt_kernel *kernel = NULL;
    assert_ok(ptxrt_module_load(test_device, path, &checked, &module, &test_error));
    assert_ok(ptxrt_module_get_kernel(module, name, &kernel, &test_error));
    ptxrt_release(module);
    return kernel;
}

ptxrt_status kernel_from_text(const char *ptx, ptxrt_kernel **out) {
    ptxrt_module *module = NULL;
    ptxrt_status status =
        ptxrt_module_load_memory(test_device, ptx, strlen(ptx), &checked, &module, &test_error);
    if (status == PTXRT_OK)
        status = ptxrt_module_get_kernel(module, "k", out, &test_error);
    ptxrt_release(module);
    return status;
}

const char *ptx_around(const char *top, const char *body) {
    static char text[8192];
    int length = snprintf(text, sizeof text,
                          ".version 8.3\n.target sm_80\n.address_size 64\n%s\n"
                          ".visible .entry k(.param .u64 buffer) {\n"
                          ".reg .b32 %%t, %%r<10>; .reg .b64 %%out, %%own, %%d<10>;\n"
                          ".reg .f32 %%f<10>; .reg .b16 %%h<10>; .reg .pred %%p<10>;\n"
                          "ld.param.u64 %%out, [buffer]; mov.u32 %%t, %%tid.x;\n"
                          "mad.wide.u32 %%own, %%t, 4, %%out;\n%s\n}\n",
                          top, body);
    assert_in_range(length, 1, sizeof text - 1);
    return text;
}

ptxrt_status run_shaped(ptxrt_kernel *kernel, ptxrt_launch_options shape) {
    ptxrt_buffer *buffer = test_buffer(PTXRT_BYTES, NULL, sizeof words);
    ptxrt_arg arg = ptxrt_arg_buffer(buffer);
    ptxrt_status status = ptxrt_launch(kernel, &shape, &arg, 1, &test_error);
    if (status == PTXRT_OK)
        status = ptxrt_buffer_download(buffer, 0, words, sizeof words, NULL, &test_error);
    ptxrt_release(buffer);
    ptxrt_release(kernel);
    return status;
}

ptxrt_status run(ptxrt_kernel *kernel, uint32_t blocks, uint32_t threads) {
    return run_shaped(kernel, ptxrt_blocks(blocks, threads));
}

ptxrt_status run_ptx(const char *top, const char *body, uint32_t threads) {
    ptxrt_kernel *kernel = NULL;
    ptxrt_status status = kernel_from_text(ptx_around(top, body), &kernel);
    return status == PTXRT_OK ? run(kernel, 1, threads) : status;
}
