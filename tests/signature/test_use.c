/* What a body shows of its parameters, and the launches that this refuses. The arguments are
 * the folder of Triton's attention kernels, used.cu as a fatbin, and then as PTX for several chips.
 */
#include "support.h"

#include "base/memory.h"
#include "base/text.h"
#include "image/kernel_use.h"

#include <stdio.h>
#include <string.h>

static char **paths;
static const char *triton_folder, *fatbin;

/* A word for each parameter: "*f32" for its pointee, "f32" or "int" for itself, else "-". */
static void assert_uses(const ptxrt_signature *kernel, const char *expected) {
    prt_text found = {0}, wanted = {0};
    prt_text_printf(&wanted, "%s: %s", ptxrt_signature_name(kernel), expected);
    prt_text_printf(&found, "%s:", ptxrt_signature_name(kernel));
    for (uint32_t i = 0; i < ptxrt_signature_get(kernel, PTXRT_KERNEL_PARAM_COUNT); i++) {
        int64_t pointee = ptxrt_signature_param_get(kernel, i, PRT_PARAM_POINTEE_USED_AS);
        int64_t value = ptxrt_signature_param_get(kernel, i, PRT_PARAM_USED_AS);
        bool is_wide = ptxrt_signature_param_get(kernel, i, PTXRT_PARAM_SIZE) == 8;
        prt_text_printf(&found, " %s%s", pointee ? "*" : "",
                        pointee              ? ptxrt_type_name((ptxrt_type)pointee)
                        : value == PTXRT_I64 ? (is_wide ? "-" : "int")
                        : value              ? ptxrt_type_name((ptxrt_type)value)
                                             : "-");
    }
    assert_string_equal(found.data, wanted.data);
    prt_text_free(&found);
    prt_text_free(&wanted);
}

static const ptxrt_signature *find(const ptxrt_image *image, const char *name) {
    const ptxrt_signature *const *kernels;
    uint32_t count;
    assert_ok(ptxrt_image_kernels(image, &kernels, &count, &test_error));
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(ptxrt_signature_name(kernels[i]), name) == 0)
            return kernels[i];
    fail_msg("no kernel %s", name);
    return NULL;
}

static void check_compiled(const char *path) {
    static const char *const cases[][2] = {
        {"twice", "*f32"},
        {"widen", "*f64 *f32"},
        {"halves", "*f16 *f16"},
        {"bfloats", "*bf16 *f32"},
        {"vectors", "*f32 *f32"},
        {"strides", "*f64 *f64 -"},
        {"selects", "*f32 *f32 *f32 int"},
        {"tiles", "*f16 *f16 *f32"},
        {"exponentials", "*f64 *f64"},
        {"copies", "- - *f32"},
        {"masks", "-"},
        {"mixes", "-"},
        {"first_fields", "-"},
        {"last_field", "- -"},
        {"pitched", "- -"},
        {"stores_pointer", "- -"},
        {"calls", "-"},
        {"measures", "*f64 - -"},
        {"copies_later", "-"},
        {"anything", "-"},
    };
    ptxrt_code *code;
    assert_ok(ptxrt_code_open(path, &code, &test_error));
    for (uint32_t i = 0; i < ptxrt_code_image_count(code); i++) {
        const ptxrt_image *image = ptxrt_code_image(code, i);
        for (size_t j = 0; j < PRT_COUNT(cases); j++)
            assert_uses(find(image, cases[j][0]), cases[j][1]);
        int64_t pairs =
            ptxrt_signature_param_get(find(image, "bfloat_pairs"), 1, PRT_PARAM_POINTEE_USED_AS);
        assert_true(pairs == PTXRT_BYTES || pairs == PTXRT_BF16);

        assert_int_equal(ptxrt_signature_get(find(image, "twice"), PRT_KERNEL_DIMENSIONS), 1);
        assert_int_equal(ptxrt_signature_get(find(image, "batches"), PRT_KERNEL_DIMENSIONS), 1);
        assert_int_equal(ptxrt_signature_get(find(image, "image"), PRT_KERNEL_DIMENSIONS), 2);
        assert_int_equal(ptxrt_signature_get(find(image, "volume"), PRT_KERNEL_DIMENSIONS), 3);
    }
    ptxrt_release(code);
}

static void compiled_kernels_show_their_floats(void **state) {
    for (char **path = paths; *path; path++)
        check_compiled(*path);
}

static void a_cubin_learns_from_the_ptx_beside_it(void **state) { check_compiled(fatbin); }

static void tritons_kernels_show_their_floats(void **state) {
    ptxrt_code *code;
    assert_ok(ptxrt_code_open("ptx/softmax_triton.ptx", &code, &test_error));
    assert_uses(find(ptxrt_code_image(code, 0), "softmax"), "*f32 *f32 int - -");
    ptxrt_release(code);

    /* Its halves go through shared memory and a tensor map. */
    for (int chip = 90; chip <= 100; chip += 10) {
        char path[1024];
        snprintf(path, sizeof path, "%s/sm_%d.ptx", triton_folder, chip);
        assert_ok(ptxrt_code_open(path, &code, &test_error));
        assert_uses(find(ptxrt_code_image(code, 0), "attention"), "- - - *f32 int - -");
        ptxrt_release(code);
    }
}

/* ---- PTX as people write it ------------------------------------------------------------------ */

/* The parameters a, b, x, y and h start out in registers of those names. */
static const char *module_with(const char *body, prt_text *out) {
    prt_text_printf(out,
                    ".version 8.0\n.target sm_90\n.address_size 64\n"
                    ".entry k(.param .u64 pa, .param .u64 pb, .param .b32 px, .param .b64 py,\n"
                    "         .param .b16 ph) {\n"
                    ".reg .b64 a, b, y, d; .reg .b32 x, r, s; .reg .b16 h, lo, hi; .reg .pred p;\n"
                    "ld.param.u64 a, [pa]; ld.param.u64 b, [pb]; ld.param.b32 x, [px];\n"
                    "ld.param.b64 y, [py]; ld.param.b16 h, [ph];\n%s\nret; }",
                    body);
    return out->data;
}

static void assert_body_uses(const char *body, const char *expected) {
    prt_text text = {0};
    ptxrt_code *code;
    module_with(body, &text);
    assert_ok(ptxrt_code_open_memory(text.data, text.length, NULL, &code, &test_error));
    assert_uses(find(ptxrt_code_image(code, 0), "k"), expected);
    ptxrt_release(code);
    prt_text_free(&text);
}

#define DOUBLE_A "ld.b32 r, [a]; add.f32 r, r, r; st.b32 [a], r;"

static void a_register_that_is_used_again_starts_afresh(void **state) {
    assert_body_uses("ld.b32 r, [a]; @p bra L; L: st.b32 [a+4], r;"
                     "ld.b32 r, [b]; @p bra M; M: add.f32 s, r, r;",
                     "- *f32 - - -");
    assert_body_uses(DOUBLE_A "mov.b64 a, b; ld.b64 d, [a]; add.f64 d, d, d;", "*f32 *f64 - - -");
    assert_body_uses("@p mov.b64 a, b;" DOUBLE_A, "*f32 *f32 - - -");
}

static void a_shared_constant_joins_nothing(void **state) {
    assert_body_uses("mov.b32 x, 0; mov.b32 r, x; mov.b32 s, x; @p ld.b32 r, [a];"
                     "@p ld.b32 s, [b]; add.f32 r, r, r; st.b32 [b], s;",
                     "*f32 - - - -");
}

static void a_loops_step_is_a_stride(void **state) {
    assert_body_uses("L:" DOUBLE_A "add.s64 a, a, 4; @p bra L;", "*f32 - - - -");
    assert_body_uses("L:" DOUBLE_A "add.s64 a, a, 16; @p bra L;", "- - - - -");
}

static void half_of_an_f32_is_no_f32(void **state) {
    assert_body_uses("ld.b32 r, [a]; mov.b32 {lo, hi}, r; mov.b32 s, {0, lo}; add.f32 s, s, s;"
                     "mov.b32 {lo, hi}, s; mov.b32 r, {hi, hi}; st.b32 [b], r;",
                     "- - - - -");
    assert_body_uses("ld.b32 r, [a]; mov.b32 {lo, hi}, r; neg.bf16 hi, hi; mov.b16 lo, 0;"
                     "mov.b32 s, {lo, hi}; st.b32 [b], s;",
                     "- - - - -");
    assert_body_uses("neg.bf16 hi, hi; st.v2.b16 [a], {0, hi}; st.v2.b16 [b], {hi, hi};",
                     "- *bf16 - - -");
    assert_body_uses("ld.b32 r, [a]; mov.b32 {lo, hi}, r; add.bf16 hi, lo, hi;", "*bf16 - - - -");
    assert_body_uses("ld.b64 d, [a]; add.f32x2 d, d, d;", "*f32 - - - -");
}

static void what_is_not_understood_shows_nothing(void **state) {
    assert_body_uses(DOUBLE_A "novel.b64 d, a;", "- - - - -");
    assert_body_uses(DOUBLE_A "ld.b32 s, [a + + ];", "- - - - -");
    assert_body_uses(DOUBLE_A "mov.u64 d, pa;", "- - - - -");
    assert_body_uses(DOUBLE_A "ld.param.b32 s, [pa+4];", "- - - - -");
}

static void scalars_show_their_kind(void **state) {
    assert_body_uses("add.f32 r, x, x; mul.f64 d, y, y; cvt.f32.f16 s, h;", "- - f32 f64 f16");
    assert_body_uses("setp.lt.s32 p, x, 4; cvt.f32.bf16 s, h;", "- - int - bf16");
    assert_body_uses("add.f32 r, x, x; add.s32 s, x, 1; st.b16 [a], h;", "- - - - -");
    assert_body_uses("add.f16x2 r, x, x; add.f32x2 d, y, y;", "- - - - -");
    assert_body_uses("sub.s32 r, 0x7ef311c7, x; mul.f32 r, r, r;", "- - - - -");
}

/* Each register is live through every block, which would take quadratic time to follow. */
static void a_tangled_body_is_given_up(void **state) {
    enum { COUNT = 10000 };
    prt_text body = {0};
    prt_text_printf(&body, DOUBLE_A ".reg .b32 t<%d>;", COUNT);
    for (int i = 0; i < COUNT; i++)
        prt_text_printf(&body, "L%d: @p mov.b32 t%d, 0; @p mov.b32 t%d, 1; @p bra L0;", i, i, i);
    assert_body_uses(body.data, "- - - - -");
    prt_text_free(&body);
}

static long allocations_left;

static bool allow_some(void) { return allocations_left-- > 0; }

static int64_t pointee_within(long allocations, const ptxrt_signature *kernel) {
    long before = prt_live_allocations;
    allocations_left = allocations;
    prt_allocation_gate = allow_some;
    int64_t type = ptxrt_signature_param_get(kernel, 0, PRT_PARAM_POINTEE_USED_AS);
    prt_allocation_gate = NULL;
    assert_int_equal(prt_live_allocations, before);
    return type;
}

static void a_lack_of_memory_is_not_remembered(void **state) {
    ptxrt_code *code;
    assert_ok(ptxrt_code_open(paths[0], &code, &test_error));
    const ptxrt_signature *kernel = find(ptxrt_code_image(code, 0), "strides");
    long needed = 0;
    while (pointee_within(needed, kernel) == -1)
        needed++;
    assert_true(needed > 0);
    assert_int_equal(pointee_within(0, kernel), PTXRT_F64);
    ptxrt_release(code);
}

/* Only a parse allocates. */
static void the_right_types_need_no_parse(void **state) {
    for (char **path = paths; *path; path++) {
        ptxrt_code *code;
        assert_ok(ptxrt_code_open(*path, &code, &test_error));
        const ptxrt_signature *widen = find(ptxrt_code_image(code, 0), "widen");
        ptxrt_type used;
        allocations_left = 0;
        prt_allocation_gate = allow_some;
        bool is_answered =
            prt_foresee_uses(widen) &&
            prt_used_as(widen, 0, PRT_OF_POINTEE, PRT_AS_FLOAT & ~(1 << PTXRT_F64), &used) &&
            prt_used_as(widen, 1, PRT_OF_POINTEE, PRT_AS_FLOAT & ~(1 << PTXRT_F32), &used);
        prt_allocation_gate = NULL;
        assert_true(is_answered);
        ptxrt_release(code);
    }
}

/* ---- Launches -------------------------------------------------------------------------------- */

static ptxrt_status launch(ptxrt_kernel *kernel, const ptxrt_arg *args, uint32_t count) {
    ptxrt_launch_options shape = ptxrt_blocks(1, 1);
    return ptxrt_launch(kernel, &shape, args, count, &test_error);
}

static ptxrt_status launch_on(ptxrt_kernel *kernel, ptxrt_type type) {
    ptxrt_buffer *buffer = test_buffer(type, NULL, 48);
    ptxrt_arg arg = ptxrt_arg_buffer(buffer);
    ptxrt_status status = launch(kernel, &arg, 1);
    ptxrt_release(buffer);
    return status;
}

static ptxrt_type defined(const char *text) {
    ptxrt_type type;
    assert_ok(ptxrt_type_define(text, &type, &test_error));
    return type;
}

static void other_floats_are_refused(void **state) {
    ptxrt_kernel *twice = test_kernel(paths[0], "twice");
    const ptxrt_type fitting[] = {
        PTXRT_F32, PTXRT_C64, PTXRT_BYTES,           PTXRT_U8,
        PTXRT_I64, PTXRT_I16, defined("{f64, f32}"), defined("{i64, i32}")};
    for (size_t i = 0; i < PRT_COUNT(fitting); i++)
        assert_ok(launch_on(twice, fitting[i]));
    for (int again = 0; again < 2; again++)
        assert_fails(launch_on(twice, PTXRT_F64), PTXRT_ERROR_INVALID,
                     "twice: argument 0 is a buffer of f64, but the kernel uses it only as f32; "
                     "convert the data");
    assert_fails(launch_on(twice, PTXRT_BF16), PTXRT_ERROR_INVALID, "only as f32");
    assert_fails(launch_on(twice, PTXRT_C128), PTXRT_ERROR_INVALID, "only as f32");
    assert_fails(launch_on(twice, defined("\"P\" {f64, i32}")), PTXRT_ERROR_INVALID,
                 "a buffer of P, but");

    double values[] = {1, 2};
    ptxrt_arg array = ptxrt_arg_make(PTXRT_ARG_ARRAY, PTXRT_F64, sizeof values, values);
    assert_fails(launch(twice, &array, 1), PTXRT_ERROR_INVALID, "an array of f64", "only as f32");
    assert_int_equal(prt_kernel_param_get(twice, 0, PRT_PARAM_POINTEE_USED_AS), PTXRT_F32);
    assert_int_equal(prt_kernel_param_get(twice, 1, PRT_PARAM_POINTEE_USED_AS), -1);
    assert_int_equal(ptxrt_kernel_get(twice, PRT_KERNEL_DIMENSIONS), 1);
    ptxrt_release(twice);
}

static void a_void_pointer_takes_anything(void **state) {
    ptxrt_kernel *kernel = test_kernel(paths[0], "anything");
    assert_ok(launch_on(kernel, PTXRT_F64));
    ptxrt_release(kernel);
}

static void an_untyped_number_becomes_the_float_that_is_used(void **state) {
    prt_text text = {0};
    ptxrt_kernel *kernel = test_kernel_from_text(
        module_with("cvt.f32.f16 r, h; cvt.rn.f32.s64 s, y; add.f32 r, r, x; add.f32 r, r, s;"
                    "st.f32 [a], r;",
                    &text),
        "k");
    ptxrt_buffer *buffer = test_buffer(PTXRT_F32, NULL, sizeof(float));
    ptxrt_arg args[] = {ptxrt_arg_buffer(buffer), ptxrt_arg_buffer(buffer), ptxrt_arg_int(2),
                        ptxrt_arg_int(40), ptxrt_arg_real(0.5)};
    for (int again = 0; again < 2; again++) {
        float sum = 0;
        assert_ok(launch(kernel, args, 5));
        assert_ok(ptxrt_buffer_download(buffer, 0, &sum, sizeof sum, NULL, &test_error));
        assert_true(sum == 42.5F);
    }

    args[4] = ptxrt_arg_scalar(PTXRT_BF16, 0);
    assert_fails(launch(kernel, args, 5), PTXRT_ERROR_INVALID, "4 is a bfloat16", "only as f16");
    args[3] = ptxrt_arg_real(1);
    assert_fails(launch(kernel, args, 5), PTXRT_ERROR_INVALID, "3 is a float", "as an integer");
    args[3] = ptxrt_arg_f64(1);
    assert_fails(launch(kernel, args, 5), PTXRT_ERROR_INVALID, "64-bit float", "as an integer");
    args[2] = ptxrt_arg_i32(2);
    assert_fails(launch(kernel, args, 5), PTXRT_ERROR_INVALID,
                 "argument 2 is a 32-bit integer, but the kernel uses it only as f32");
    ptxrt_release(buffer);
    ptxrt_release(kernel);
    prt_text_free(&text);
}

int main(int argc, char **argv) {
    triton_folder = argv[1];
    fatbin = argv[2];
    paths = argv + 3;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compiled_kernels_show_their_floats),
        cmocka_unit_test(a_cubin_learns_from_the_ptx_beside_it),
        cmocka_unit_test(tritons_kernels_show_their_floats),
        cmocka_unit_test(a_register_that_is_used_again_starts_afresh),
        cmocka_unit_test(a_shared_constant_joins_nothing),
        cmocka_unit_test(a_loops_step_is_a_stride),
        cmocka_unit_test(half_of_an_f32_is_no_f32),
        cmocka_unit_test(what_is_not_understood_shows_nothing),
        cmocka_unit_test(scalars_show_their_kind),
        cmocka_unit_test(a_tangled_body_is_given_up),
        cmocka_unit_test(a_lack_of_memory_is_not_remembered),
        cmocka_unit_test(the_right_types_need_no_parse),
        cmocka_unit_test(other_floats_are_refused),
        cmocka_unit_test(a_void_pointer_takes_anything),
        cmocka_unit_test(an_untyped_number_becomes_the_float_that_is_used),
    };
    return cmocka_run_group_tests(tests, test_open_device, test_release_device);
}
