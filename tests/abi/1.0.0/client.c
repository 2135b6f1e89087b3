/* A program written against ptxrt 1.0.0. Never edit it: every later library must run it. */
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

static void expect_four(ptxrt_buffer *buffer, int32_t a, int32_t b, int32_t c, int32_t d) {
    int32_t found[4];
    OK(ptxrt_buffer_download(buffer, 0, found, sizeof found, NULL, &error));
    CHECK(found[0] == a && found[1] == b && found[2] == c && found[3] == d);
}

static ptxrt_buffer *one_to_four(ptxrt_device *device) {
    const int32_t values[4] = {1, 2, 3, 4};
    ptxrt_buffer *buffer;
    OK(ptxrt_buffer_create(device, PTXRT_MEMORY_DEVICE, PTXRT_I32, sizeof values, &buffer, &error));
    OK(ptxrt_buffer_upload(buffer, 0, values, sizeof values, NULL, &error));
    return buffer;
}

static void describe(ptxrt_code *code) {
    const ptxrt_image *ptx = NULL;
    for (uint32_t i = 0; i < ptxrt_code_image_count(code); i++) {
        if (ptxrt_image_kind(ptxrt_code_image(code, i)) == PTXRT_IMAGE_PTX)
            ptx = ptxrt_code_image(code, i);
    }
    CHECK(ptx && ptxrt_code_image_count(code) == 2);
    SAME(ptxrt_image_arch(ptx), "sm_75");

    const ptxrt_signature *const *kernels, *scale = NULL;
    uint32_t count;
    OK(ptxrt_image_kernels(ptx, &kernels, &count, &error));
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(ptxrt_signature_name(kernels[i]), "ns::scale<float>") == 0)
            scale = kernels[i];
    }
    CHECK(count == 4 && scale);
    SAME(ptxrt_signature_symbol(scale), "_ZN2ns5scaleIfEEvPT_S1_j");
    SAME(ptxrt_signature_declaration(scale), "ns::scale<float>(float*, float, unsigned int)");
    SAME(ptxrt_signature_param_type_name(scale, 0), "float*");
    CHECK(ptxrt_signature_get(scale, PTXRT_KERNEL_PARAM_COUNT) == 3);
    CHECK(ptxrt_signature_param_get(scale, 0, PTXRT_PARAM_KINDS) == PTXRT_KIND_POINTER);
    CHECK(ptxrt_signature_param_get(scale, 0, PTXRT_PARAM_TYPE) == PTXRT_F32);
    CHECK(ptxrt_signature_param_get(scale, 1, PTXRT_PARAM_SIZE) == 4);

    const ptxrt_variable *const *variables;
    OK(ptxrt_image_variables(ptx, &variables, &count, &error));
    CHECK(count == 1 && ptxrt_variable_size(variables[0]) == 16);
    CHECK(ptxrt_variable_space(variables[0]) == PTXRT_SPACE_CONST);
    SAME(ptxrt_variable_name(variables[0]), "table");
    SAME(ptxrt_variable_symbol(variables[0]), "table");
}

static void find_by_name(ptxrt_module *module) {
    ptxrt_kernel *kernel;
    REFUSED(ptxrt_module_get_kernel(module, "absent", &kernel, &error), PTXRT_ERROR_NOT_FOUND);
    REFUSED(ptxrt_module_get_kernel(module, "ns::scale", &kernel, &error), PTXRT_ERROR_AMBIGUOUS);
    REFUSED(ptxrt_module_expect_kernel(module, "reverse", "p8,i4", NULL, &error),
            PTXRT_ERROR_INVALID);
    OK(ptxrt_module_expect_kernel(module, "reverse", "ip8", &kernel, &error));
    SAME(ptxrt_signature_name(ptxrt_kernel_signature(kernel)), "reverse");
    CHECK(ptxrt_kernel_get(kernel, PTXRT_KERNEL_MAX_THREADS) == 1024);
    uint32_t blocks;
    OK(ptxrt_kernel_occupancy(kernel, 64, 0, &blocks, &error));
    CHECK(blocks > 0);
    OK(ptxrt_kernel_set(kernel, PTXRT_KERNEL_CARVEOUT, 50, &error));
    OK(ptxrt_module_reload(module, &error));
    ptxrt_release(kernel);
}

static void pass_each_kind_of_argument(ptxrt_device *device, ptxrt_module *module) {
    const struct {
        float slope;
        double intercept;
    } line = {0.5F, 10};
    const int32_t seven = 7;
    ptxrt_kernel *mix;
    ptxrt_buffer *table, *out, *ints = one_to_four(device);
    OK(ptxrt_module_get_kernel(module, "mix", &mix, &error));
    OK(ptxrt_module_get_variable(module, "table", &table, &error));
    OK(ptxrt_buffer_fill(table, 0, ptxrt_buffer_size(table), &seven, sizeof seven, NULL, &error));
    OK(ptxrt_buffer_create(device, PTXRT_MEMORY_PINNED, PTXRT_F64, 16, &out, &error));
    CHECK(ptxrt_buffer_type(out) == PTXRT_F64);

    ptxrt_launch_options one = ptxrt_blocks(1, 1);
    ptxrt_arg args[] = {ptxrt_arg_buffer(out), ptxrt_arg_struct(&line, sizeof line),
                        ptxrt_arg_i64(-4),     ptxrt_arg_u64(100),
                        ptxrt_arg_f64(0.25),   ptxrt_arg_null()};
    OK(ptxrt_launch(mix, &one, args, 6, &error));
    args[0] = ptxrt_arg_buffer_at(out, 8);
    args[2] = ptxrt_arg_int(6);
    args[3] = ptxrt_arg_uint(100);
    args[4] = ptxrt_arg_real(0.25);
    args[5] = ptxrt_arg_address(ptxrt_buffer_address(ints));
    OK(ptxrt_launch(mix, &one, args, 6, &error));
    OK(ptxrt_device_wait(device, PTXRT_FOREVER, &error));
    const double *results = ptxrt_buffer_host(out);
    CHECK(results[0] == 115.25 && results[1] == 114.25);

    REFUSED(ptxrt_launch(mix, &one, args, 5, &error), PTXRT_ERROR_INVALID);
    args[4] = ptxrt_arg_f32(1);
    REFUSED(ptxrt_launch(mix, &one, args, 6, &error), PTXRT_ERROR_INVALID);
    ptxrt_release(mix);
    ptxrt_release(table);
    ptxrt_release(out);
    ptxrt_release(ints);
}

static void replay_a_graph(ptxrt_device *device, ptxrt_module *module) {
    ptxrt_kernel *scale, *reverse;
    ptxrt_stream *stream;
    ptxrt_event *start, *end;
    ptxrt_graph *graph;
    ptxrt_buffer *values = one_to_four(device);
    OK(ptxrt_module_get_kernel(module, "ns::scale<int>", &scale, &error));
    OK(ptxrt_module_get_kernel(module, "reverse", &reverse, &error));
    OK(ptxrt_stream_create(device, 0, &stream, &error));
    OK(ptxrt_event_create(device, &start, &error));
    OK(ptxrt_event_create(device, &end, &error));

    ptxrt_arg args[] = {ptxrt_arg_buffer(values), ptxrt_arg_i32(-2), ptxrt_arg_u32(4)};
    ptxrt_launch_options flat = ptxrt_threads(4);
    ptxrt_launch_options block = {
        .struct_size = sizeof block, .grid = {1}, .block = {4}, .shared = 16, .stream = stream};
    flat.stream = stream;
    OK(ptxrt_graph_begin(stream, &error));
    OK(ptxrt_launch(scale, &flat, args, 3, &error));
    OK(ptxrt_launch(reverse, &block, args, 1, &error));
    OK(ptxrt_graph_end(stream, &graph, &error));

    OK(ptxrt_event_record(start, NULL, &error));
    OK(ptxrt_stream_wait_event(stream, start, &error));
    OK(ptxrt_graph_launch(graph, stream, &error));
    OK(ptxrt_stream_wait(stream, PTXRT_FOREVER, &error));
    expect_four(values, -8, -6, -4, -2);
    args[1] = ptxrt_arg_i32(10);
    OK(ptxrt_graph_set_args(graph, 0, args, 3, &error));
    OK(ptxrt_graph_launch(graph, stream, &error));
    OK(ptxrt_event_record(end, stream, &error));
    OK(ptxrt_event_wait(end, PTXRT_FOREVER, &error));
    expect_four(values, -20, -40, -60, -80);
    double elapsed = -1;
    OK(ptxrt_event_elapsed(start, end, &elapsed, &error));
    CHECK(elapsed >= 0);

    void *handles[] = {stream, values, scale, reverse, start, end, graph};
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++)
        ptxrt_release(handles[i]);
}

static void copy(ptxrt_device *device) {
    ptxrt_buffer *values = one_to_four(device), *half;
    OK(ptxrt_buffer_wrap(device, PTXRT_MEMORY_DEVICE, PTXRT_I32, ptxrt_buffer_address(values), 8,
                         &half, &error));
    OK(ptxrt_buffer_copy(values, 8, half, 0, 8, NULL, &error));
    expect_four(values, 1, 2, 1, 2);

    int32_t column[2] = {8, 9};
    ptxrt_region from = {.struct_size = sizeof from, .host = column};
    ptxrt_region to = {.struct_size = sizeof to, .buffer = values, .x = 4, .pitch = 8};
    OK(ptxrt_copy_box(&to, &from, 4, 2, 1, NULL, &error));
    expect_four(values, 1, 8, 1, 9);
    REFUSED(ptxrt_buffer_upload(values, 12, column, 8, NULL, &error), PTXRT_ERROR_INVALID);
    ptxrt_release(half);
    ptxrt_release(values);
}

int main(int argc, char **argv) {
    CHECK(argc == 2 && strncmp(ptxrt_version(), "1.", 2) == 0);
    CHECK(ptxrt_type_size(PTXRT_C128) == 16);
    SAME(ptxrt_type_name(PTXRT_BF16), "bf16");

    ptxrt_code *code;
    REFUSED(ptxrt_code_open("absent.ptx", &code, &error), PTXRT_ERROR_IO);
    REFUSED(ptxrt_code_open_memory("\1\2\3\4", 4, NULL, &code, &error), PTXRT_ERROR_BAD_CODE);
    OK(ptxrt_code_open(argv[1], &code, &error));
    describe(code);

    ptxrt_device *device;
    int64_t threads;
    OK(ptxrt_device_open(getenv("PTXRT_DEVICE") ? NULL : "cpu", &device, &error));
    OK(ptxrt_device_get(device, PTXRT_DEVICE_MAX_THREADS, &threads, &error));
    CHECK(threads == 1024 && *ptxrt_device_name(device));

    ptxrt_module *loaded, *linked;
    ptxrt_load_options options = {.struct_size = sizeof options, .flags = PTXRT_LOAD_EAGER};
    OK(ptxrt_module_load(device, argv[1], NULL, &loaded, &error));
    OK(ptxrt_module_link(device, &code, 1, &options, &linked, &error));
    ptxrt_release(code);
    find_by_name(loaded);
    pass_each_kind_of_argument(device, loaded);
    replay_a_graph(device, linked);
    copy(device);

    OK(ptxrt_device_trim(device, &error));
    ptxrt_release(ptxrt_retain(device));
    ptxrt_release(device);
    ptxrt_release(loaded);
    ptxrt_release(linked);
    return 0;
}
