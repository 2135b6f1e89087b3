#include "helpers.h"

#include "base/text.h"

#define ONE ptxrt_threads(1)
#define REFUSED(call, ...) assert_fails(call, PTXRT_ERROR_INVALID, __VA_ARGS__)

static ptxrt_arg integer(int64_t value) {
    return ptxrt_arg_make(PTXRT_ARG_INT, PTXRT_BYTES, (uint64_t)value, NULL);
}

static ptxrt_arg real(double value) {
    return ptxrt_arg_make(PTXRT_ARG_REAL, PTXRT_BYTES, ptxrt_arg_f64(value).value, NULL);
}

static void adds_two_vectors(void **state) {
    ptxrt_buffer *a = holding(PTXRT_I32, (int[]){1, 2, 3, 4, 5}, 20);
    ptxrt_buffer *b = holding(PTXRT_I32, (int[]){110, 220, 330, 440, 550}, 20);
    ptxrt_buffer *c = zeros(PTXRT_I32, 20);
    assert_ok(launch(kernel_named("add"), ptxrt_threads(5), ptxrt_arg_buffer(c),
                     ptxrt_arg_buffer(a), ptxrt_arg_buffer(b), ptxrt_arg_i32(5)));
    assert_elements(c, int, 111, 222, 333, 444, 555);
}

static void a_refusal_names_the_kernel_the_argument_and_both_sides(void **state) {
    ptxrt_kernel *scale = kernel_named("scale");
    ptxrt_arg x = ptxrt_arg_buffer(zeros(PTXRT_F32, 4)), two = ptxrt_arg_f32(2);
    REFUSED(launch(scale, ONE, x, ptxrt_arg_f64(2)),
            "kernels.ptx: scale(float*, float): argument 1 is a 64-bit float, but the kernel takes "
            "float");
    REFUSED(launch(scale, ONE, x), "1 argument was given, but the kernel takes 2");
    REFUSED(launch(scale, ONE, x, two, two), "3 arguments were given");
    REFUSED(launch(scale, ONE, x, ptxrt_arg_i32(2)), "argument 1 is a 32-bit integer");
    REFUSED(launch(scale, ONE, x, x), "argument 1 is a buffer, but the kernel takes float");
    REFUSED(launch(scale, ONE, x, ptxrt_arg_null()), "argument 1 is a null pointer");
    REFUSED(launch(scale, ONE, ptxrt_arg_u64(64), two), "argument 0", "float*", "pass a buffer");
    REFUSED(launch(scale, ONE, integer(64), two), "argument 0 is an integer (64)");
    REFUSED(launch(scale, ONE, ptxrt_arg_buffer(NULL), two), "NULL instead of a buffer");
    REFUSED(launch(scale, ONE, ptxrt_arg_buffer((ptxrt_buffer *)scale), two), "other pointer");
    REFUSED(launch(scale, ONE, x, ptxrt_arg_make(0, 0, 0, NULL)), "no known kind");
    REFUSED(launch(scale, ONE, x, ptxrt_arg_scalar(99, 0)), "type (99)");
}

static void element_types_are_refused_only_when_certainly_wrong(void **state) {
    ptxrt_kernel *scale = kernel_named("scale");
    ptxrt_arg two = ptxrt_arg_f32(2), f64 = ptxrt_arg_buffer(zeros(PTXRT_F64, 16));
    ptxrt_arg u32 = ptxrt_arg_buffer(zeros(PTXRT_U32, 16));
    REFUSED(launch(scale, ONE, f64, two), "a buffer of f64, but the kernel takes float*");
    REFUSED(launch(scale, ONE, u32, two), "a buffer of u32");
    assert_ok(launch(scale, ONE, ptxrt_arg_buffer(zeros(PTXRT_BYTES, 4)), two));
    assert_ok(launch(scale, ONE, ptxrt_arg_buffer(zeros(PTXRT_U8, 4)), two));
    assert_ok(launch(scale, ONE, ptxrt_arg_buffer(zeros(PTXRT_C64, 8)), two));
    REFUSED(launch(scale, ONE, ptxrt_arg_buffer(zeros(PTXRT_C128, 16)), two), "a buffer of c128");
    assert_ok(launch(kernel_named("add"), ONE, u32, u32, u32, ptxrt_arg_u32(1)));
    assert_ok(launch(kernel_named("pointers"), ONE, u32, f64, f64, ptxrt_arg_null(), f64));
}

static void an_unmangled_kernel_is_checked_as_far_as_its_ptx_tells(void **state) {
    ptxrt_kernel *plain = kernel_named("plain");
    ptxrt_buffer *x = zeros(PTXRT_I64, 8);
    REFUSED(launch(plain, ONE, ptxrt_arg_buffer(x), ptxrt_arg_i64(1)), "takes a 32-bit integer");
    REFUSED(launch(plain, ONE, ptxrt_arg_buffer(x), integer(INT64_C(1) << 32)), "does not fit");
    assert_ok(launch(plain, ONE, ptxrt_arg_buffer(x), integer(UINT32_MAX)));
    assert_elements(x, float, -1);
}

static void a_cubin_is_checked_like_ptx(void **state) {
    test_needs_gpu();
    ptxrt_kernel *scale = keep(test_kernel("tests/runtime/kernels.fatbin", "scale"));
    ptxrt_buffer *x = holding(PTXRT_F32, (float[]){3}, 4);
    REFUSED(launch(scale, ONE, ptxrt_arg_buffer(x), ptxrt_arg_i32(2)), "takes float");
    assert_ok(launch(scale, ONE, ptxrt_arg_buffer(x), integer(2)));
    assert_elements(x, float, 6);
}

static void untyped_numbers_take_the_parameters_type_if_they_fit(void **state) {
    ptxrt_kernel *numbers = kernel_named("numbers");
    ptxrt_buffer *out = zeros(PTXRT_F64, 56);
    const ptxrt_arg good[] = {ptxrt_arg_buffer(out),
                              integer(-128),
                              integer(65535),
                              integer(INT32_MIN),
                              ptxrt_arg_make(PTXRT_ARG_UINT, 0, UINT64_C(1) << 63, NULL),
                              integer(-3),
                              real(0.1),
                              integer(1)};
    ptxrt_launch_options one = ONE;
    assert_ok(ptxrt_launch(numbers, &one, good, 8, &test_error));
    assert_elements(out, double, -128, 65535, INT32_MIN, 0x1p63, -3, 0.1, 1);

    const struct {
        int index;
        ptxrt_arg value;
    } bad[] = {
        {1, integer(128)},
        {1, integer(-129)},
        {2, integer(-1)},
        {2, integer(65536)},
        {3, integer(INT64_C(1) << 31)},
        {3, real(2)},
        {4, integer(-1)},
        {5, real(1e39)},
        {5, real(1e-60)},
        {7, integer(2)},
    };
    for (size_t i = 0; i < COUNT(bad); i++) {
        ptxrt_arg args[8];
        memcpy(args, good, sizeof args);
        args[bad[i].index] = bad[i].value;
        REFUSED(ptxrt_launch(numbers, &one, args, 8, &test_error), "but the kernel takes");
    }
}

static void untyped_numbers_round_to_half_and_bfloat(void **state) {
    static const struct {
        double value;
        uint16_t half, bfloat;
    } rows[] = {
        {1, 0x3c00, 0x3f80},        {-0.0, 0x8000, 0x8000},    {0.1, 0x2e66, 0x3dcd},
        {65504, 0x7bff, 0x4780},    {0x1p-24, 0x0001, 0x3380}, {2049, 0x6800, 0x4500},
        {-1.99999, 0xc000, 0xc000},
    };
    ptxrt_kernel *halves = kernel_named("halves");
    ptxrt_buffer *out = zeros(PTXRT_U16, 4);
    for (size_t i = 0; i < COUNT(rows); i++) {
        assert_ok(
            launch(halves, ONE, ptxrt_arg_buffer(out), real(rows[i].value), real(rows[i].value)));
        assert_elements(out, uint16_t, rows[i].half, rows[i].bfloat);
    }
    REFUSED(launch(halves, ONE, ptxrt_arg_buffer(out), real(65520), real(1)), "does not fit");
}

static void structs_pass_by_value_with_padding_and_wide_alignment(void **state) {
    struct {
        double scale;
        char shift;
    } f = {2.5, 3};
    int wide[8] = {[7] = 100};
    ptxrt_kernel *affine = kernel_named("affine");
    ptxrt_buffer *out = zeros(PTXRT_F64, 8);
    ptxrt_arg first = ptxrt_arg_scalar(PTXRT_I8, 4), last = ptxrt_arg_struct(wide, sizeof wide);
    assert_ok(
        launch(affine, ONE, ptxrt_arg_buffer(out), first, ptxrt_arg_struct(&f, sizeof f), last));
    assert_elements(out, double, 113);
    REFUSED(launch(affine, ONE, ptxrt_arg_buffer(out), first, ptxrt_arg_struct(&f, 9), last),
            "a struct of 9 bytes, but the kernel takes Affine (16 bytes)");
}

static void null_offsets_and_addresses_reach_the_kernel(void **state) {
    ptxrt_buffer *count = zeros(PTXRT_I32, 4), *x = holding(PTXRT_F32, (float[]){1, 2, 3}, 12);
    ptxrt_arg null = ptxrt_arg_null(), ten = ptxrt_arg_f32(10);
    assert_ok(launch(kernel_named("pointers"), ONE, ptxrt_arg_buffer(count), null, null, null,
                     ptxrt_arg_buffer(x)));
    assert_elements(count, int, 3);
    ptxrt_kernel *scale = kernel_named("scale");
    assert_ok(launch(scale, ONE, ptxrt_arg_buffer_at(x, 4), ten));
    assert_ok(launch(scale, ONE, ptxrt_arg_address(ptxrt_buffer_address(x) + 8), ten));
    assert_elements(x, float, 1, 20, 30);
    REFUSED(launch(scale, ONE, ptxrt_arg_buffer_at(x, 16), ten), "offset of 16", "has 12 bytes");
    REFUSED(launch(scale, ONE, ptxrt_arg_buffer_at(x, 1), ten), "offsets are in bytes");
}

static void a_kernel_takes_more_arguments_than_fit_on_the_stack(void **state) {
    enum { MANY = 300 };
    prt_text ptx = {0};
    ptxrt_buffer *out = zeros(PTXRT_U32, 4);
    ptxrt_arg args[MANY] = {ptxrt_arg_buffer(out)};
    prt_text_printf(&ptx, ".version 7.0\n.target sm_75\n.address_size 64\n.entry k(.param .u64 p0");
    for (uint32_t i = 1; i < MANY; i++) {
        prt_text_printf(&ptx, ", .param .u32 p%u", i);
        args[i] = ptxrt_arg_u32(i);
    }
    prt_text_printf(&ptx, ") { .reg .u64 a; .reg .u32 v; ld.param.u64 a, [p0]; ld.param.u32 v, "
                          "[p299]; st.u32 [a], v; ret; }");
    ptxrt_launch_options one = ONE;
    assert_ok(
        ptxrt_launch(keep(test_kernel_from_text(ptx.data, "k")), &one, args, MANY, &test_error));
    assert_elements(out, uint32_t, 299);
    prt_text_free(&ptx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(adds_two_vectors),
        TEST(a_refusal_names_the_kernel_the_argument_and_both_sides),
        TEST(element_types_are_refused_only_when_certainly_wrong),
        TEST(an_unmangled_kernel_is_checked_as_far_as_its_ptx_tells),
        TEST(a_cubin_is_checked_like_ptx),
        TEST(untyped_numbers_take_the_parameters_type_if_they_fit),
        TEST(untyped_numbers_round_to_half_and_bfloat),
        TEST(structs_pass_by_value_with_padding_and_wide_alignment),
        TEST(null_offsets_and_addresses_reach_the_kernel),
        TEST(a_kernel_takes_more_arguments_than_fit_on_the_stack),
    };
    return RUN(tests);
}
