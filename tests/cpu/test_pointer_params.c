/* Kernel parameters marked .ptr with a state space, as clang writes them for OpenCL. Those for
 * constant memory run on the device that PTXRT_DEVICE names. */
#include "base/memory.h"
#include "helpers.h"

#include <stdio.h>

static const uint32_t table[] = {10, 20, 30, 40};

/* In `body`, %p is the second parameter, and what is left in %x is stored in words[0]. */
static ptxrt_status run_with(const char *space, const char *body, ptxrt_arg arg) {
    char ptx[1024];
    (void)snprintf(ptx, sizeof ptx,
                   ".version 7.0\n.target sm_75\n.address_size 64\n"
                   ".const .align 4 .u32 own[2] = {1, 2};\n"
                   ".func (.reg .u32 r) read(.reg .u64 a) { ld.const.u32 r, [a+12]; }\n"
                   ".visible .entry k(.param .u64 .ptr .global .align 4 out,\n"
                   ".param .u64 .ptr .%s .align 16 given) {\n"
                   ".reg .u64 %%p, %%q; .reg .u32 %%x, %%y;\n"
                   "ld.param.u64 %%p, [given]; %s\n"
                   "ld.param.u64 %%q, [out]; st.global.u32 [%%q], %%x; }",
                   space, body);
    ptxrt_kernel *kernel = test_kernel_from_text(ptx, "k");
    ptxrt_buffer *out = test_buffer(PTXRT_U32, NULL, 4);
    ptxrt_launch_options shape = ptxrt_blocks(1, 32);
    shape.shared = 64;
    ptxrt_arg args[] = {ptxrt_arg_buffer(out), arg};
    ptxrt_status status = ptxrt_launch(kernel, &shape, args, 2, &test_error);
    if (status == PTXRT_OK)
        status = ptxrt_buffer_download(out, 0, words, 4, NULL, &test_error);
    ptxrt_release(out);
    ptxrt_release(kernel);
    return status;
}

static void constant_pointer_takes_any_buffer(void **state) {
    static const struct {
        const char *body;
        uint32_t result;
    } cases[] = {
        {"ld.const.u32 %x, [%p+4];", 20},
        {"ld.const.v2.u32 {%y, %x}, [%p+8];", 40},
        {"add.u64 %p, %p, 12; ld.const.u8 %x, [%p+-4];", 30},
        {"ld.const.u32 %x, [%p]; ld.const.u32 %y, [own+4]; add.u32 %x, %x, %y;", 12},
    };
    for (int32_t kind = PTXRT_MEMORY_DEVICE; kind <= PTXRT_MEMORY_MANAGED; kind++) {
        ptxrt_buffer *buffer = NULL;
        assert_ok(ptxrt_buffer_create(test_device, kind, PTXRT_U32, 16, &buffer, &test_error));
        assert_ok(ptxrt_buffer_upload(buffer, 0, table, 16, NULL, &test_error));
        for (size_t i = 0; i < PRT_COUNT(cases); i++) {
            assert_ok(run_with("const", cases[i].body, ptxrt_arg_buffer(buffer)));
            assert_words(cases[i].result);
        }
        ptxrt_release(buffer);
    }
}

static void constant_pointer_travels_and_has_bounds(void **state) {
    test_needs_cpu();
    ptxrt_buffer *buffer = test_buffer(PTXRT_U32, table, sizeof table);
    ptxrt_arg arg = ptxrt_arg_buffer(buffer);
    assert_ok(run_with("const", "call (%x), read, (%p);", arg));
    assert_words(40);
    assert_ok(run_with("const",
                       "cvta.const.u64 %p, %p; ld.u32 %y, [%p]; cvta.to.const.u64 %p, %p;"
                       "ld.const.u32 %x, [%p+4]; add.u32 %x, %x, %y;",
                       arg));
    assert_words(30);
    assert_faults(run_with("const", "ld.const.u32 %x, [%p+16];", arg), "out-of-bounds read",
                  "argument 1, a buffer of 16 bytes");
    ptxrt_release(buffer);
}

static void shared_pointer_is_an_offset_into_dynamic_memory(void **state) {
    test_needs_cpu();
    const char *body = "st.shared.u32 [%p], 7; ld.shared.u32 %x, [48];";
    assert_ok(run_with("shared", body, ptxrt_arg_address(48)));
    assert_words(7);
    assert_faults(run_with("shared", body, ptxrt_arg_address(64)), "at least 68 bytes", "`shared`");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constant_pointer_takes_any_buffer),
        cmocka_unit_test(constant_pointer_travels_and_has_bounds),
        cmocka_unit_test(shared_pointer_is_an_offset_into_dynamic_memory),
    };
    return cmocka_run_group_tests(tests, test_open_device, test_release_device);
}
