/* Every call refuses NULL and handles of other kinds, and reads option structs of any age. */
#include "helpers.h"

static struct {
    ptxrt_device *device;
    ptxrt_code *code;
    ptxrt_module *module;
    ptxrt_kernel *kernel;
    ptxrt_buffer *buffer;
    ptxrt_stream *stream;
    ptxrt_event *event;
    ptxrt_graph *graph;
    ptxrt_blob *blob;
    ptxrt_error *error;
    void *null;
} a;

static void make_one_of_each(void) {
    a.device = test_device;
    assert_ok(ptxrt_code_open(KERNELS, &a.code, &test_error));
    assert_ok(ptxrt_module_link(a.device, &a.code, 1, NULL, &a.module, &test_error));
    assert_ok(ptxrt_module_log(a.module, &a.blob, &test_error));
    a.kernel = kernel_named("shape");
    a.buffer = zeros(PTXRT_U32, 256);
    a.stream = new_stream();
    a.event = new_event();
    assert_ok(ptxrt_event_record(a.event, NULL, &test_error));
    assert_ok(ptxrt_graph_begin(a.stream, &test_error));
    assert_ok(ptxrt_graph_end(a.stream, &a.graph, &test_error));
    ptxrt_device_wait(NULL, 0, &a.error);
    void *made[] = {a.code, a.module, a.blob, a.graph, a.error};
    for (size_t i = 0; i < COUNT(made); i++)
        keep(made[i]);
}

static void *other_than(const void *right, size_t index) {
    void *all[sizeof a / sizeof(void *)];
    memcpy(all, &a, sizeof a);
    return all[index] != right ? all[index] : all[!index];
}

/* The statement runs with `h` as each wrong handle in turn; the last of `count` is NULL. */
#define WITH_WRONG(kind, count)                                                                    \
    for (size_t i = 0; i < (count) && (h = other_than(a.kind, i), true); i++)
enum { KINDS = sizeof a / sizeof(void *) - 1 };
#define REFUSES(kind, call)                                                                        \
    WITH_WRONG(kind, KINDS + 1)                                                                    \
    assert_fails(call, PTXRT_ERROR_INVALID, #kind, h ? "another" : "NULL")
#define REFUSES_BUT_NULL(kind, call)                                                               \
    WITH_WRONG(kind, KINDS) assert_fails(call, PTXRT_ERROR_INVALID, #kind, "another kind")
#define GIVES(kind, value, call) WITH_WRONG(kind, KINDS + 1) assert_true((call) == (value))
#define OUT(type) (&(type){0})

static void *h;

static void calls_on_devices_refuse_other_handles(void **state) {
    make_one_of_each();
    REFUSES(device, ptxrt_device_get(h, PTXRT_DEVICE_ARCH, OUT(int64_t), &test_error));
    REFUSES(device, ptxrt_device_set(h, PTXRT_DEVICE_POOL_LIMIT, 0, &test_error));
    REFUSES(device, ptxrt_device_trim(h, &test_error));
    REFUSES(device, ptxrt_device_wait(h, 0, &test_error));
    REFUSES(device, ptxrt_device_cancel(h, &test_error));
    REFUSES(device, ptxrt_module_load(h, KERNELS, NULL, OUT(ptxrt_module *), &test_error));
    REFUSES(device, ptxrt_module_load_memory(h, "", 0, NULL, OUT(ptxrt_module *), &test_error));
    REFUSES(device, ptxrt_module_link(h, &a.code, 1, NULL, OUT(ptxrt_module *), &test_error));
    REFUSES(device, ptxrt_buffer_create(h, 0, 0, 4, OUT(ptxrt_buffer *), &test_error));
    REFUSES(device, ptxrt_buffer_wrap(h, 0, 0, 0, 0, OUT(ptxrt_buffer *), &test_error));
    REFUSES(device, ptxrt_texture_create(h, NULL, OUT(ptxrt_texture *), &test_error));
    REFUSES(device, ptxrt_stream_create(h, 0, OUT(ptxrt_stream *), &test_error));
    REFUSES(device, ptxrt_stream_wrap(h, 0, OUT(ptxrt_stream *), &test_error));
    REFUSES(device, ptxrt_event_create(h, OUT(ptxrt_event *), &test_error));
}

static void calls_on_code_refuse_other_handles(void **state) {
    make_one_of_each();
    ptxrt_launch_options one = ptxrt_threads(1);
    REFUSES(code, ptxrt_module_link(a.device, (ptxrt_code *[]){a.code, h}, 2, NULL,
                                    OUT(ptxrt_module *), &test_error));
    REFUSES(code, ptxrt_compile((ptxrt_code *[]){h}, 1, "sm_90", PTXRT_OUTPUT_CUBIN, NULL, NULL,
                                OUT(ptxrt_blob *), &test_error));
    REFUSES(code, ptxrt_code_headers(h, NULL, OUT(ptxrt_blob *), &test_error));
    REFUSES(module, ptxrt_module_reload(h, &test_error));
    REFUSES(module, ptxrt_module_kernels(h, OUT(const ptxrt_signature *const *), OUT(uint32_t),
                                         &test_error));
    REFUSES(module, ptxrt_module_variables(h, OUT(const ptxrt_variable *const *), OUT(uint32_t),
                                           &test_error));
    REFUSES(module, ptxrt_module_log(h, OUT(ptxrt_blob *), &test_error));
    REFUSES(module, ptxrt_module_get_kernel(h, "add", OUT(ptxrt_kernel *), &test_error));
    REFUSES(module, ptxrt_module_get_variable(h, "counter", OUT(ptxrt_buffer *), &test_error));
    REFUSES(module, ptxrt_module_expect_kernel(h, "plain", "p8,i4", NULL, &test_error));
    REFUSES(kernel, ptxrt_kernel_set(h, PTXRT_KERNEL_CARVEOUT, 0, &test_error));
    REFUSES(kernel, ptxrt_kernel_occupancy(h, 32, 0, OUT(uint32_t), &test_error));
    REFUSES(kernel, launch(h, one, ptxrt_arg_buffer(a.buffer)));
    REFUSES(kernel, ptxrt_launch_start(h, &one, NULL, 0, OUT(ptxrt_pending *), &test_error));
    ptxrt_arg array = ptxrt_arg_array(PTXRT_BYTES, (char[4]){0}, 4);
    REFUSES_BUT_NULL(stream,
                     ptxrt_launch_start(a.kernel, (ptxrt_launch_options[]){on_stream(one, h)},
                                        &array, 1, OUT(ptxrt_pending *), &test_error));
    WITH_WRONG(buffer, KINDS)
    assert_fails(ptxrt_pending_wait(h, 0, &test_error), PTXRT_ERROR_INVALID, "pending launch");
    REFUSES_BUT_NULL(stream, launch(a.kernel, on_stream(one, h), ptxrt_arg_buffer(a.buffer)));
    WITH_WRONG(buffer, KINDS + 1)
    assert_fails(launch(a.kernel, one, ptxrt_arg_buffer(h)), PTXRT_ERROR_INVALID, "of a buffer");
}

static void calls_on_memory_refuse_other_handles(void **state) {
    make_one_of_each();
    char bytes[PTXRT_TENSOR_MAP_SIZE] = {0};
    ptxrt_region host = {sizeof host, .host = bytes}, box = {sizeof box, .buffer = a.buffer};
    REFUSES(buffer, ptxrt_buffer_upload(h, 0, bytes, 4, NULL, &test_error));
    REFUSES(buffer, ptxrt_buffer_download(h, 0, bytes, 4, NULL, &test_error));
    REFUSES(buffer, ptxrt_buffer_copy(h, 0, a.buffer, 4, 4, NULL, &test_error));
    REFUSES(buffer, ptxrt_buffer_copy(a.buffer, 0, h, 4, 4, NULL, &test_error));
    REFUSES(buffer, ptxrt_buffer_fill(h, 0, 4, bytes, 1, NULL, &test_error));
    REFUSES(buffer, ptxrt_tensor_map(h, NULL, bytes, &test_error));
    REFUSES_BUT_NULL(buffer, ptxrt_copy_box(&(ptxrt_region){sizeof box, .buffer = h}, &host, 1, 1,
                                            1, 0, &test_error));
    REFUSES_BUT_NULL(stream, ptxrt_buffer_upload(a.buffer, 0, bytes, 4, h, &test_error));
    REFUSES_BUT_NULL(stream, ptxrt_buffer_download(a.buffer, 0, bytes, 4, h, &test_error));
    REFUSES_BUT_NULL(stream, ptxrt_buffer_copy(a.buffer, 0, a.buffer, 4, 4, h, &test_error));
    REFUSES_BUT_NULL(stream, ptxrt_buffer_fill(a.buffer, 0, 4, bytes, 1, h, &test_error));
    REFUSES_BUT_NULL(stream, ptxrt_copy_box(&box, &host, 1, 1, 1, h, &test_error));
}

static void calls_on_queues_refuse_other_handles(void **state) {
    make_one_of_each();
    REFUSES(stream, ptxrt_stream_wait(h, 0, &test_error));
    REFUSES(stream, ptxrt_graph_begin(h, &test_error));
    REFUSES(stream, ptxrt_graph_end(h, OUT(ptxrt_graph *), &test_error));
    REFUSES_BUT_NULL(stream, ptxrt_stream_wait_event(h, a.event, &test_error));
    REFUSES_BUT_NULL(stream, ptxrt_event_record(a.event, h, &test_error));
    REFUSES_BUT_NULL(stream, ptxrt_graph_launch(a.graph, h, &test_error));
    REFUSES(event, ptxrt_stream_wait_event(a.stream, h, &test_error));
    REFUSES(event, ptxrt_event_record(h, NULL, &test_error));
    REFUSES(event, ptxrt_event_wait(h, 0, &test_error));
    REFUSES(event, ptxrt_event_elapsed(h, a.event, OUT(double), &test_error));
    REFUSES(event, ptxrt_event_elapsed(a.event, h, OUT(double), &test_error));
    REFUSES(graph, ptxrt_graph_launch(h, NULL, &test_error));
    REFUSES(graph, ptxrt_graph_set_args(h, 0, NULL, 0, &test_error));
}

static void accessors_give_nothing_for_other_handles(void **state) {
    make_one_of_each();
    GIVES(error, PTXRT_OK, ptxrt_error_status(h));
    GIVES(error, 0, *ptxrt_error_message(h) | *ptxrt_error_log(h) | ptxrt_error_driver_code(h));
    GIVES(blob, 0, (uintptr_t)ptxrt_blob_data(h) | ptxrt_blob_size(h));
    GIVES(code, 0, ptxrt_code_image_count(h) | (uintptr_t)ptxrt_code_image(h, 0));
    GIVES(device, NULL, ptxrt_device_name(h));
    GIVES(kernel, NULL, ptxrt_kernel_signature(h));
    GIVES(kernel, -1, ptxrt_kernel_get(h, PTXRT_KERNEL_PARAM_COUNT));
    GIVES(buffer, 0, ptxrt_buffer_size(h) | ptxrt_buffer_address(h));
    GIVES(buffer, 0, (uintptr_t)ptxrt_buffer_host(h) | (uintptr_t)ptxrt_buffer_type(h));
    assert_true(!ptxrt_native(NULL) && !ptxrt_native(a.blob) && !ptxrt_retain(NULL));
    assert_true(!ptxrt_image_kind(NULL) && !ptxrt_image_arch(NULL));
    assert_true(!ptxrt_signature_symbol(NULL) && !ptxrt_signature_name(NULL));
    assert_true(!ptxrt_signature_declaration(NULL) && !ptxrt_signature_param_type_name(NULL, 0));
    assert_int_equal(ptxrt_signature_get(NULL, PTXRT_KERNEL_PARAM_COUNT), -1);
    assert_int_equal(ptxrt_signature_param_get(NULL, 0, PTXRT_PARAM_SIZE), -1);
    assert_true(!ptxrt_variable_symbol(NULL) && !ptxrt_variable_name(NULL));
    assert_true(!ptxrt_variable_space(NULL) && !ptxrt_variable_size(NULL));
}

static void null_strings_and_arrays_are_refused(void **state) {
    make_one_of_each();
    const ptxrt_status statuses[] = {
        ptxrt_code_open(NULL, OUT(ptxrt_code *), NULL),
        ptxrt_code_open_memory(NULL, 1, NULL, OUT(ptxrt_code *), NULL),
        ptxrt_image_kernels(NULL, OUT(const ptxrt_signature *const *), OUT(uint32_t), NULL),
        ptxrt_image_variables(NULL, OUT(const ptxrt_variable *const *), OUT(uint32_t), NULL),
        ptxrt_module_link(a.device, NULL, 1, NULL, OUT(ptxrt_module *), NULL),
        ptxrt_module_get_kernel(a.module, NULL, OUT(ptxrt_kernel *), NULL),
        ptxrt_module_get_variable(a.module, NULL, OUT(ptxrt_buffer *), NULL),
        ptxrt_module_expect_kernel(a.module, NULL, "", NULL, NULL),
        ptxrt_buffer_upload(a.buffer, 0, NULL, 4, NULL, NULL),
        ptxrt_buffer_download(a.buffer, 0, NULL, 4, NULL, NULL),
        ptxrt_buffer_fill(a.buffer, 0, 4, NULL, 4, NULL, NULL),
        ptxrt_copy_box(NULL, NULL, 1, 1, 1, NULL, NULL),
        ptxrt_launch(a.kernel, (ptxrt_launch_options[]){ptxrt_threads(1)}, NULL, 1, NULL),
        ptxrt_launch(a.kernel, NULL, (ptxrt_arg[]){ptxrt_arg_buffer(a.buffer)}, 1, NULL),
    };
    for (size_t i = 0; i < COUNT(statuses); i++)
        if (statuses[i] != PTXRT_ERROR_INVALID)
            fail_msg("call %d gives status %d", (int)i, statuses[i]);
}

/* ---- Option structs -------------------------------------------------------------------------- */

static ptxrt_status use_load_options(const void *options) {
    ptxrt_module *module;
    ptxrt_status status = ptxrt_module_link(a.device, &a.code, 1, options, &module, &test_error);
    ptxrt_release(module);
    return status;
}

static ptxrt_status use_launch_options(const void *options) {
    return ptxrt_launch(a.kernel, options, (ptxrt_arg[]){ptxrt_arg_buffer(a.buffer)}, 1,
                        &test_error);
}

static ptxrt_status use_region(const void *options) {
    return ptxrt_copy_box(options, &(ptxrt_region){sizeof(ptxrt_region), .host = "abc"}, 4, 1, 1,
                          NULL, &test_error);
}

static ptxrt_status use_texture_options(const void *options) {
    ptxrt_texture *texture;
    ptxrt_status status = ptxrt_texture_create(a.device, options, &texture, &test_error);
    ptxrt_release(texture);
    return status;
}

static ptxrt_status use_tensor_options(const void *options) {
    return ptxrt_tensor_map(a.buffer, options, (char[PTXRT_TENSOR_MAP_SIZE]){0}, &test_error);
}

typedef struct {
    ptxrt_status (*use)(const void *options);
    const void *sample;
    uint32_t size, known_flags;
} option_struct;

/* Uses the sample's first `kept` bytes, in a block of exactly `size` that ends with `last`. */
static ptxrt_status use_with_size(const option_struct *s, uint32_t size, uint32_t kept, char last) {
    char *copy = calloc(1, size);
    memcpy(copy, s->sample, kept);
    memcpy(copy, &size, sizeof size);
    if (last)
        copy[size - 1] = last;
    ptxrt_status status = s->use(copy);
    free(copy);
    return status;
}

static ptxrt_status without_error(ptxrt_status status) {
    ptxrt_release(test_error);
    test_error = NULL;
    return status;
}

static void check_option_struct(const option_struct *s) {
    ptxrt_status usual = without_error(s->use(s->sample));
    assert_true(usual == PTXRT_OK || usual == PTXRT_ERROR_UNSUPPORTED);
    for (uint32_t older = 8; older < s->size; older += 8) {
        ptxrt_status padded = without_error(use_with_size(s, s->size, older, 0));
        assert_int_equal(without_error(use_with_size(s, older, older, 0)), padded);
    }
    for (uint32_t newer = s->size + 8; newer < s->size + 32; newer += 8) {
        assert_int_equal(without_error(use_with_size(s, newer, s->size, 0)), usual);
        assert_fails(use_with_size(s, newer, s->size, 1), PTXRT_ERROR_UNSUPPORTED, "upgrade");
    }
    assert_fails(use_with_size(s, 4, 4, 0), PTXRT_ERROR_INVALID, "struct_size is 4");
    for (uint32_t flag = 1; flag; flag <<= 1) {
        uint64_t copy[16];
        memcpy(copy, s->sample, s->size);
        memcpy((char *)copy + 4, &flag, sizeof flag);
        if (!(flag & s->known_flags))
            assert_fails(s->use(copy), PTXRT_ERROR_INVALID, "unknown");
    }
}

#define OPTIONS(type, ...) &(type){sizeof(type), __VA_ARGS__}, sizeof(type)

static void option_structs_may_be_older_or_newer_but_not_ask_for_the_unknown(void **state) {
    make_one_of_each();
    const option_struct structs[] = {
        {use_load_options, OPTIONS(ptxrt_load_options, .name = "x"), 2 * PTXRT_LOAD_GUARD - 1},
        {use_launch_options, OPTIONS(ptxrt_launch_options, .grid = {1}, .block = {1}),
         2 * PTXRT_LAUNCH_DEPENDENT - 1},
        {use_region, OPTIONS(ptxrt_region, .buffer = a.buffer), 0},
        {use_texture_options, OPTIONS(ptxrt_texture_options, .type = PTXRT_F32, .width = 4),
         2 * PTXRT_TEXTURE_SURFACE - 1},
        {use_tensor_options, OPTIONS(ptxrt_tensor_options, .rank = 1, .shape = {64}, .box = {16}),
         UINT32_MAX /* it has no flags */},
    };
    for (size_t i = 0; i < COUNT(structs); i++)
        check_option_struct(&structs[i]);
}

static void impossible_textures_and_tensor_maps_are_explained(void **state) {
    make_one_of_each();
    const struct {
        ptxrt_texture_options options;
        const char *reason;
    } textures[] = {
        {{.type = PTXRT_F32, .width = 4, .flags = PTXRT_TEXTURE_NORMALIZED_VALUES}, "16-bit"},
        {{.type = PTXRT_F32, .width = 4, .address = {0, 0, 4}}, "an address mode"},
        {{.type = PTXRT_F32, .width = 4, .flags = PTXRT_TEXTURE_SURFACE, .buffer = a.buffer},
         "need an array"},
        {{.type = PTXRT_F32, .width = 4, .flags = PTXRT_TEXTURE_LINEAR_FILTER, .buffer = a.buffer},
         "read by index"},
    };
    const struct {
        ptxrt_tensor_options options;
        const char *reason;
    } tensors[] = {
        {{.rank = 6}, "its rank"},
        {{.rank = 1, .offset = UINT64_MAX - 15}, "start within the buffer"},
        {{.rank = 2, .shape = {4, 2}, .strides = {UINT64_C(1) << 40}, .box = {4, 1}}, "stride"},
        {{.rank = 1, .shape = {16}, .box = {3}}, "multiple of 16"},
        {{.rank = 1, .shape = {16}, .box = {4}, .swizzle = 16}, "its swizzle"},
        {{.rank = 1, .shape = {16}, .box = {16}, .swizzle = 32}, "wider than the swizzle"},
    };
    for (size_t i = 0; i < COUNT(textures); i++) {
        ptxrt_texture_options options = textures[i].options;
        options.struct_size = sizeof options;
        assert_fails(use_texture_options(&options), PTXRT_ERROR_INVALID, textures[i].reason);
    }
    for (size_t i = 0; i < COUNT(tensors); i++) {
        ptxrt_tensor_options options = tensors[i].options;
        options.struct_size = sizeof options;
        assert_fails(use_tensor_options(&options), PTXRT_ERROR_INVALID, tensors[i].reason);
    }
}

static void unknown_keys_and_kinds_are_refused(void **state) {
    make_one_of_each();
    assert_fails(ptxrt_device_get(a.device, 1000, OUT(int64_t), &test_error), PTXRT_ERROR_INVALID,
                 "1000 is not a PTXRT_DEVICE_ key");
    assert_fails(ptxrt_device_set(a.device, PTXRT_DEVICE_ARCH, 1, &test_error), PTXRT_ERROR_INVALID,
                 "cannot be set");
    assert_fails(ptxrt_device_set(a.device, PTXRT_DEVICE_POOL_LIMIT, -1, &test_error),
                 PTXRT_ERROR_INVALID, "0 or more");
    assert_fails(ptxrt_kernel_set(a.kernel, 1000, 0, &test_error), PTXRT_ERROR_INVALID,
                 "cannot be set");
    assert_fails(ptxrt_buffer_create(a.device, 0, 1000, 4, OUT(ptxrt_buffer *), &test_error),
                 PTXRT_ERROR_INVALID, "1000 is not a ptxrt_type");
    assert_int_equal(ptxrt_kernel_get(a.kernel, 1000), -1);
    assert_int_equal(ptxrt_signature_param_get(ptxrt_kernel_signature(a.kernel), 0, 1000), -1);
}

/* ---- Names ----------------------------------------------------------------------------------- */

static void a_wrapper_is_checked_against_the_kernel_without_compiling_it(void **state) {
    static const char ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                              ".entry good(.param .u64 p, .param .f32 x) { ret; }\n"
                              ".entry broken(.param .u32 n) { frobnicate; }";
    static const char *const stale[] = {"p8", "p8,f4,i4", "p8,i4", "p8,f8", "", "nonsense"};
    ptxrt_module *module;
    ptxrt_kernel *kernel;
    assert_ok(ptxrt_module_load_memory(test_device, ptx, strlen(ptx), NULL, &module, &test_error));
    assert_ok(ptxrt_module_expect_kernel(keep(module), "broken", "i4", NULL, &test_error));
    assert_ok(ptxrt_module_expect_kernel(module, "good", "ip8,f4", &kernel, &test_error));
    assert_string_equal(ptxrt_signature_name(ptxrt_kernel_signature(keep(kernel))), "good");
    for (size_t i = 0; i < COUNT(stale); i++) {
        assert_fails(ptxrt_module_expect_kernel(module, "good", stale[i], &kernel, &test_error),
                     PTXRT_ERROR_INVALID, "the wrapper is stale", "good");
        assert_null(kernel);
    }
    assert_fails(ptxrt_module_expect_kernel(module, "gone", "", NULL, &test_error),
                 PTXRT_ERROR_NOT_FOUND, "the wrapper is stale", "gone");
}

static void a_variable_is_not_taken_for_a_kernel(void **state) {
    make_one_of_each();
    assert_fails(ptxrt_module_get_kernel(a.module, "weights", OUT(ptxrt_kernel *), &test_error),
                 PTXRT_ERROR_NOT_FOUND, "weights is a variable");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(calls_on_devices_refuse_other_handles),
        TEST(calls_on_code_refuse_other_handles),
        TEST(calls_on_memory_refuse_other_handles),
        TEST(calls_on_queues_refuse_other_handles),
        TEST(accessors_give_nothing_for_other_handles),
        TEST(null_strings_and_arrays_are_refused),
        TEST(option_structs_may_be_older_or_newer_but_not_ask_for_the_unknown),
        TEST(impossible_textures_and_tensor_maps_are_explained),
        TEST(unknown_keys_and_kinds_are_refused),
        TEST(a_wrapper_is_checked_against_the_kernel_without_compiling_it),
        TEST(a_variable_is_not_taken_for_a_kernel),
    };
    return RUN(tests);
}
