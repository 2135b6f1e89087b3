/* Which numbers fit which parameters and variables. */
#include "helpers.h"

#include <stdio.h>

#define TYPES "tests/runtime/types.ptx"
#define HEADER ".version 7.0\n.target sm_75\n.address_size 64\n"
#define ONE ptxrt_threads(1)

typedef struct row {
    const char *name;
    const char *fitting; /* the names of the types that pass, beside bytes, i8 and u8 */
} row;

#define EVERY_TYPE "i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64 c64 c128 bool"

/* `try` gives PTXRT_OK or PTXRT_ERROR_INVALID. */
static void assert_fitting(const row *expected, void *subject,
                           ptxrt_status (*try)(void *subject, ptxrt_type type)) {
    char passed[128] = "";
    for (ptxrt_type type = PTXRT_I16; type <= PTXRT_BOOL; type++) {
        ptxrt_status status = try(subject, type);
        size_t used = strlen(passed);
        if (status == PTXRT_OK)
            (void)snprintf(passed + used, sizeof passed - used, "%s%s", used ? " " : "",
                           ptxrt_type_name(type));
        else
            assert_int_equal(status, PTXRT_ERROR_INVALID);
    }
    if (strcmp(passed, expected->fitting) != 0)
        fail_msg("%s takes \"%s\", not \"%s\"", expected->name, passed, expected->fitting);
}

static ptxrt_status launch_with(ptxrt_kernel *kernel, ptxrt_arg arg) {
    ptxrt_launch_options one = ONE;
    return ptxrt_launch(kernel, &one, &arg, 1, NULL);
}

static ptxrt_status pass_buffer(void *kernel, ptxrt_type type) {
    ptxrt_buffer *buffer = test_buffer(type, NULL, 64);
    ptxrt_status status = launch_with(kernel, ptxrt_arg_buffer(buffer));
    ptxrt_release(buffer);
    return status;
}

static ptxrt_status pass_value(void *kernel, ptxrt_type type) {
    static const char bytes[16];
    bool is_complex = type == PTXRT_C64 || type == PTXRT_C128;
    return launch_with(
        kernel, is_complex ? ptxrt_arg_make(PTXRT_ARG_STRUCT, type, ptxrt_type_size(type), bytes)
                           : ptxrt_arg_scalar(type, 0));
}

static ptxrt_status expect(void *buffer, ptxrt_type type) {
    return ptxrt_buffer_expect(buffer, type, NULL);
}

static void a_buffer_must_hold_what_the_pointee_is_made_of(void **state) {
    static const row rows[] = {
        {"half_pointer", "i16 u16 f16"},
        {"bfloat_pointer", "i16 u16 bf16"},
        {"half2_pointer", "i16 u16 i32 u32 f16"},
        {"bfloat2_pointer", "i16 u16 i32 u32 bf16"},
        {"fp8_pointer", "bool"},
        {"float4_pointer", "f32 c64"},
        {"double2_pointer", "f64 c128"},
        {"int3_pointer", "i32 u32"},
        {"uint4_pointer", "i32 u32 f16 bf16"},
        {"short2_pointer", "i16 u16"},
        {"uchar4_pointer", "i32 u32 bool"},
        {"rows_pointer", "f32 c64"},
        {"planes_pointer", "i16 u16"},
        {"words_pointer", EVERY_TYPE},
        {"pointer_pointer", "i64 u64"},
        {"complex_pointer", "f32 c64"},
        {"array_pointer", "f32 c64"},
        {"matrix_pointer", "f32 c64"},
        {"qualified_pointer", "f32 c64"},
        {"struct_pointer", EVERY_TYPE},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        ptxrt_kernel *kernel = keep(test_kernel(TYPES, rows[i].name));
        assert_fitting(&rows[i], kernel, pass_buffer);
        assert_ok(pass_buffer(kernel, PTXRT_BYTES));
        assert_ok(pass_buffer(kernel, PTXRT_U8));
    }
}

static void a_value_must_be_what_the_vector_is_made_of(void **state) {
    static const row rows[] = {
        {"half_value", "i16 u16 f16"},
        {"half2_value", "i32 u32"},
        {"float1_value", "f32"},
        {"float2_value", "c64"},
        {"float4_value", ""},
        {"double2_value", "c128"},
        {"int2_value", ""},
        {"uchar4_value", "i32 u32"},
        {"struct_value", "i64 u64 f64 c64"},
    };
    for (size_t i = 0; i < COUNT(rows); i++)
        assert_fitting(&rows[i], keep(test_kernel(TYPES, rows[i].name)), pass_value);
}

static ptxrt_buffer *variable(const char *name) {
    ptxrt_module *module;
    ptxrt_buffer *buffer;
    assert_ok(ptxrt_module_load(test_device, TYPES, NULL, &module, &test_error));
    assert_ok(ptxrt_module_get_variable(keep(module), name, &buffer, &test_error));
    return keep(buffer);
}

static void a_variable_holds_what_its_declaration_allows(void **state) {
    static const row rows[] = {
        {"gain", "f32 c64"},   {"counter", "i32 u32"},
        {"total", "f64 c128"}, {"taps", "i16 u16 i32 u32 f16 bf16 f32 c64 bool"},
        {"raw", EVERY_TYPE},
    };
    for (size_t i = 0; i < COUNT(rows); i++)
        assert_fitting(&rows[i], variable(rows[i].name), expect);
    assert_fails(ptxrt_buffer_expect(variable("gain"), PTXRT_I32, &test_error), PTXRT_ERROR_INVALID,
                 "gain is declared as a 32-bit float", "cannot hold i32");
    assert_fails(
        launch(keep(test_kernel(TYPES, "int3_pointer")), ONE, ptxrt_arg_buffer(variable("gain"))),
        PTXRT_ERROR_INVALID, "a variable of f32");
}

#define LONG_POINTER ".entry _Z1kPl(.param .u64 p) { ret; }\n"

static void long_has_the_size_that_the_module_shows(void **state) {
    static const row rows[] = {
        {HEADER LONG_POINTER ".entry _Z1jl(.param .u32 n) { ret; }", "i32 u32"},
        {HEADER LONG_POINTER ".entry _Z1jm(.param .u64 n) { ret; }", "i64 u64"},
        {HEADER LONG_POINTER ".entry _Z1j5long2(.param .align 8 .b8 n[8]) { ret; }", "i32 u32"},
        {HEADER LONG_POINTER ".file 1 \"C:\\\\work\\\\k.cu\"", "i32 u32"},
        {HEADER LONG_POINTER, sizeof(long) == 8 ? "i64 u64" : "i32 u32 i64 u64"},
    };
    for (size_t i = 0; i < COUNT(rows); i++)
        assert_fitting(&rows[i], keep(test_kernel_from_text(rows[i].name, "k")), pass_buffer);
}

static void a_float_of_no_type_is_refused_where_it_may_be_either_half(void **state) {
    ptxrt_kernel *bits =
        keep(test_kernel_from_text(HEADER ".entry k(.param .b16 v) { ret; }", "k"));
    assert_fails(launch(bits, ONE, ptxrt_arg_real(42)), PTXRT_ERROR_INVALID, "f16 or bf16");
    assert_ok(launch(bits, ONE, ptxrt_arg_scalar(PTXRT_BF16, 0)));
    assert_ok(launch(bits, ONE, ptxrt_arg_int(42)));
}

static void a_pointer_into_shared_memory_takes_an_offset(void **state) {
    test_needs_cpu(); /* CUDA's driver does not load such a kernel */
    ptxrt_kernel *local = keep(test_kernel_from_text(
        HEADER ".entry k(.param .u64 .ptr .shared .align 4 p) { ret; }", "k"));
    assert_fails(launch(local, ONE, ptxrt_arg_buffer(zeros(PTXRT_BYTES, 8))), PTXRT_ERROR_INVALID,
                 "pass an offset");
    assert_ok(launch(local, ONE, ptxrt_arg_int(16)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_buffer_must_hold_what_the_pointee_is_made_of),
        TEST(a_value_must_be_what_the_vector_is_made_of),
        TEST(a_variable_holds_what_its_declaration_allows),
        TEST(long_has_the_size_that_the_module_shows),
        TEST(a_float_of_no_type_is_refused_where_it_may_be_either_half),
        TEST(a_pointer_into_shared_memory_takes_an_offset),
    };
    return RUN(tests);
}
