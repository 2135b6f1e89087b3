/* A program written against what ptxrt 1.1.0 added. Never edit it: every later library must run it.
 */
#include <ptxrt.h>

#include <stdio.h>
#include <stdlib.h>

static ptxrt_error *error;

static void check(int holds, const char *what, int line) {
    if (holds)
        return;
    fprintf(stderr, "line %d: %s\n%s\n", line, what, error ? ptxrt_error_message(error) : "");
    exit(1);
}

static void check_refusal(ptxrt_status status, ptxrt_status expected, int line) {
    check(status == expected && ptxrt_error_status(error) == expected, "another status", line);
    check(*ptxrt_error_message(error) && ptxrt_error_log(error), "no message", line);
    check(ptxrt_error_driver_code(error) == 0, "the driver refused it, not ptxrt", line);
    ptxrt_release(error);
    error = NULL;
}

#define CHECK(condition) check((condition), #condition, __LINE__)
#define OK(call) CHECK((call) == PTXRT_OK)
#define REFUSED(call, status) check_refusal((call), (status), __LINE__)
#define SAME(a, b) CHECK(strcmp((a), (b)) == 0)

#define BODY "\"Body\" {position: [3]f32, kind: i32, mass: f64}"

typedef struct body {
    float position[3];
    int32_t kind;
    double mass;
} body;

static int64_t kind_of(const ptxrt_layout *layout) {
    return ptxrt_layout_get(layout, PTXRT_LAYOUT_KIND);
}

static void describe_drift(const ptxrt_signature *drift) {
    const ptxrt_layout *params = ptxrt_signature_layout(drift);
    CHECK(kind_of(params) == PTXRT_LAYOUT_LIST &&
          ptxrt_layout_get(params, PTXRT_LAYOUT_COUNT) == 4);
    SAME(ptxrt_signature_param_name(drift, 1), "speeds");
    CHECK(ptxrt_signature_param_get(drift, 1, PTXRT_PARAM_ELEMENT) == PTXRT_F32);
    CHECK(ptxrt_layout_get(ptxrt_layout_member(params, 1), PTXRT_LAYOUT_CONST) == 1);
    CHECK(kind_of(ptxrt_layout_member(params, 3)) == PTXRT_LAYOUT_NUMBER);

    const ptxrt_layout *each = ptxrt_layout_element(ptxrt_layout_member(params, 0));
    CHECK(kind_of(each) == PTXRT_LAYOUT_STRUCT && ptxrt_layout_get(each, PTXRT_LAYOUT_SIZE) == 24);
    SAME(ptxrt_layout_name(each), "Body");
    SAME(ptxrt_layout_member_name(each, 2), "mass");
    SAME(ptxrt_layout_member_type_name(each, 2), "double");
    CHECK(ptxrt_layout_member_get(each, 2, PTXRT_MEMBER_OFFSET) == 16);
    CHECK(ptxrt_layout_get(ptxrt_layout_member(each, 0), PTXRT_LAYOUT_VECTOR) == 1);
    CHECK(ptxrt_layout_get(ptxrt_layout_member(each, 0), PTXRT_LAYOUT_TYPE) == PTXRT_F32);

    const ptxrt_layout *kinds = ptxrt_layout_member(each, 1);
    CHECK(kind_of(kinds) == PTXRT_LAYOUT_ENUM);
    SAME(ptxrt_layout_member_name(kinds, 1), "Gas");
    CHECK(ptxrt_layout_member_get(kinds, 1, PTXRT_MEMBER_VALUE) == 2);
}

static void describe_variables(const ptxrt_variable *root, const ptxrt_variable *weights) {
    const ptxrt_layout *node = ptxrt_variable_layout(root), *next = ptxrt_layout_member(node, 0);
    CHECK(kind_of(next) == PTXRT_LAYOUT_POINTER && ptxrt_layout_element(next) == node);
    CHECK(kind_of(ptxrt_layout_member(node, 1)) == PTXRT_LAYOUT_UNION);
    CHECK(ptxrt_layout_member_get(node, 3, PTXRT_MEMBER_FIRST_BIT) == 3);
    CHECK(ptxrt_layout_member_get(node, 3, PTXRT_MEMBER_BITS) == 7);

    CHECK(kind_of(ptxrt_variable_layout(weights)) == PTXRT_LAYOUT_ARRAY);
    CHECK(ptxrt_variable_type(weights) == PTXRT_I16);
    SAME(ptxrt_variable_type_name(weights), "short [2]");
}

/* The cubin and the PTX each store the types in their own way. */
static void describe(const ptxrt_image *image) {
    const ptxrt_signature *const *kernels;
    uint32_t count;
    OK(ptxrt_image_kernels(image, &kernels, &count, &error));
    CHECK(count == 2 && ptxrt_signature_get(kernels[0], PTXRT_KERNEL_UNIT) == 1);
    describe_drift(kernels[strcmp(ptxrt_signature_name(kernels[0]), "drift") != 0]);

    const ptxrt_variable *const *variables;
    OK(ptxrt_image_variables(image, &variables, &count, &error));
    CHECK(count == 2);
    int root = strcmp(ptxrt_variable_name(variables[0]), "root") != 0;
    describe_variables(variables[root], variables[!root]);
}

static void write_as_given(ptxrt_code *code) {
    ptxrt_blob *file;
    ptxrt_code *copy;
    OK(ptxrt_compile(&code, 1, NULL, PTXRT_OUTPUT_AS_GIVEN, NULL, NULL, &file, &error));
    CHECK(ptxrt_blob_log(file) != NULL);
    OK(ptxrt_code_open_memory(ptxrt_blob_data(file), ptxrt_blob_size(file), NULL, &copy, &error));
    describe(ptxrt_code_image(copy, 1));
    ptxrt_release(copy);
    ptxrt_release(file);
}

static void define_a_type(void) {
    ptxrt_type type, again;
    ptxrt_blob *text;
    OK(ptxrt_type_define(BODY, &type, &error));
    OK(ptxrt_layout_text(ptxrt_type_layout(type), &text, &error));
    OK(ptxrt_type_define((const char *)ptxrt_blob_data(text), &again, &error));
    CHECK(ptxrt_type_size(type) == sizeof(body) && ptxrt_type_size(again) == sizeof(body));
    REFUSED(ptxrt_type_define("{a: f32", &type, &error), PTXRT_ERROR_INVALID);
    ptxrt_release(text);
}

static void set_weights(ptxrt_module *module) {
    const int16_t values[2] = {1, -3};
    ptxrt_buffer *weights;
    OK(ptxrt_module_get_variable(module, "weights", &weights, &error));
    REFUSED(ptxrt_buffer_expect(weights, PTXRT_F32, &error), PTXRT_ERROR_INVALID);
    OK(ptxrt_buffer_expect(weights, PTXRT_I16, &error));
    OK(ptxrt_buffer_upload(weights, 0, values, sizeof values, NULL, &error));
    OK(ptxrt_module_expect_kernel(module, "weights", "v4;[2]i16", NULL, &error));
    ptxrt_release(weights);
}

static void pass_arrays_of_structs(ptxrt_module *module) {
    body bodies[2] = {{{1, 0, 0}, -1, 10}, {{2, 0, 0}, 2, 20}}, step = {{0.5f, 0, 0}, 0, 2};
    const float speeds[2] = {4, 8};
    ptxrt_type right, wrong;
    OK(ptxrt_type_define(BODY, &right, &error));
    OK(ptxrt_type_define("{mass: f64, position: [3]f32, kind: i32}", &wrong, &error));

    ptxrt_kernel *drift;
    OK(ptxrt_module_get_kernel(module, "drift", &drift, &error));
    ptxrt_launch_options two = ptxrt_threads(2);
    ptxrt_arg args[] = {ptxrt_arg_array(wrong, bodies, sizeof bodies),
                        ptxrt_arg_read_only(PTXRT_F32, speeds, sizeof speeds),
                        ptxrt_arg_make(PTXRT_ARG_STRUCT, right, sizeof step, &step),
                        ptxrt_arg_int(2)};
    REFUSED(ptxrt_launch(drift, &two, args, 4, &error), PTXRT_ERROR_INVALID);
    args[0].type = right;
    OK(ptxrt_launch(drift, &two, args, 4, &error));
    CHECK(bodies[0].position[0] == 3 && bodies[0].mass == 12 && bodies[1].mass == 14);

    ptxrt_pending *pending;
    OK(ptxrt_launch_start(drift, &two, args, 4, &pending, &error));
    OK(ptxrt_pending_wait(pending, PTXRT_FOREVER, &error));
    CHECK(bodies[1].position[0] == 10 && bodies[1].mass == 8);
    ptxrt_release(pending);
    ptxrt_release(drift);
}

static void guard_and_split(ptxrt_device *device, const char *path) {
    ptxrt_load_options options = {.struct_size = sizeof options, .flags = PTXRT_LOAD_GUARD};
    ptxrt_module *module;
    ptxrt_kernel *number;
    OK(ptxrt_module_load(device, path, &options, &module, &error));
    OK(ptxrt_module_get_kernel(module, "number", &number, &error));
    CHECK(ptxrt_kernel_get(number, PTXRT_KERNEL_GUARDED) == 1);

    int32_t cells[2][3] = {{0}};
    ptxrt_launch_options image = ptxrt_threads_3d(3, 2, 1);
    ptxrt_arg args[] = {ptxrt_arg_output(PTXRT_I32, cells, sizeof cells[0]), ptxrt_arg_i32(3),
                        ptxrt_arg_i32(2)};
    REFUSED(ptxrt_launch(number, &image, args, 3, &error), PTXRT_ERROR_FAULT);
    args[0].value = sizeof cells;
    image.split_ms = 50;
    OK(ptxrt_launch(number, &image, args, 3, &error));
    CHECK(cells[0][1] == 1 && cells[1][2] == 12);
    CHECK(ptxrt_kernel_get(number, PTXRT_KERNEL_PROGRESS) == 1000);
    ptxrt_release(number);
    ptxrt_release(module);
}

static void read_a_texture_reference(ptxrt_device *device) {
    static const char ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                              ".global .texref table;\n"
                              ".visible .entry second(.param .u64 out) {\n"
                              "  .reg .b32 i, v<4>; .reg .b64 p;\n"
                              "  ld.param.u64 p, [out]; mov.b32 i, 1;\n"
                              "  tex.1d.v4.s32.s32 {v0, v1, v2, v3}, [table, {i}];\n"
                              "  st.b32 [p], v0; ret;\n"
                              "}\n";
    const int32_t values[2] = {5, 6};
    ptxrt_texture_options options = {.struct_size = sizeof options,
                                     .type = PTXRT_I32,
                                     .channels = 1,
                                     .width = 2,
                                     .address = {PTXRT_ADDRESS_BORDER}};
    ptxrt_texture *texture;
    OK(ptxrt_buffer_create(device, PTXRT_MEMORY_DEVICE, PTXRT_I32, 8, &options.buffer, &error));
    OK(ptxrt_buffer_upload(options.buffer, 0, values, sizeof values, NULL, &error));
    OK(ptxrt_texture_create(device, &options, &texture, &error));

    ptxrt_module *module;
    ptxrt_kernel *second;
    ptxrt_buffer *out;
    void *host;
    OK(ptxrt_module_load_memory(device, ptx, sizeof ptx - 1, NULL, &module, &error));
    OK(ptxrt_module_set_texture(module, "table", texture, &error));
    OK(ptxrt_module_get_kernel(module, "second", &second, &error));
    OK(ptxrt_buffer_create(device, PTXRT_MEMORY_PINNED, PTXRT_I32, 4, &out, &error));
    ptxrt_launch_options one = ptxrt_blocks(1, 1);
    ptxrt_arg arg = ptxrt_arg_buffer(out);
    OK(ptxrt_launch(second, &one, &arg, 1, &error));
    OK(ptxrt_device_wait(device, PTXRT_FOREVER, &error));
    OK(ptxrt_buffer_view(out, &host, &error));
    CHECK(*(int32_t *)host == 6);

    void *handles[] = {options.buffer, texture, module, second, out};
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++)
        ptxrt_release(handles[i]);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    ptxrt_code *code;
    OK(ptxrt_code_open(argv[1], &code, &error));
    CHECK(ptxrt_code_image_count(code) == 3);
    for (uint32_t i = 0; i < 3; i++)
        describe(ptxrt_code_image(code, i));
    write_as_given(code);
    ptxrt_release(code);
    define_a_type();

    ptxrt_device *device;
    int64_t value;
    OK(ptxrt_device_open(getenv("PTXRT_DEVICE") ? NULL : "cpu", &device, &error));
    OK(ptxrt_device_get(device, PTXRT_DEVICE_STACK_SIZE, &value, &error));
    CHECK(value > 0);
    OK(ptxrt_device_get(device, PTXRT_DEVICE_CONCURRENT_MANAGED, &value, &error));
    CHECK(value == 0 || value == 1);

    ptxrt_module *module;
    OK(ptxrt_module_load(device, argv[1], NULL, &module, &error));
    set_weights(module);
    pass_arrays_of_structs(module);
    ptxrt_release(module);
    guard_and_split(device, argv[1]);
    read_a_texture_reference(device);
    ptxrt_release(device);
    return 0;
}
