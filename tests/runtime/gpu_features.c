#include "helpers.h"

#define TEXTURE(...)                                                                               \
    (&(ptxrt_texture_options){.struct_size = sizeof(ptxrt_texture_options), __VA_ARGS__})
#define REGION(...) (&(ptxrt_region){.struct_size = sizeof(ptxrt_region), __VA_ARGS__})
#define ONE ptxrt_threads(1)

static ptxrt_kernel *gpu_kernel(const char *name) {
    if (!test_on_gpu() || device_value(PTXRT_DEVICE_ARCH) < 90)
        skip();
    return keep(test_kernel("tests/runtime/gpu_kernels.ptx", name));
}

static ptxrt_kernel *sm_90_kernel(const char *name) {
    return test_on_gpu() ? gpu_kernel(name)
                         : keep(test_kernel("tests/runtime/gpu_kernels.ptx", name));
}

static ptxrt_texture *new_texture(const ptxrt_texture_options *options, void *texels) {
    ptxrt_texture *texture;
    assert_ok(ptxrt_texture_create(test_device, options, &texture, &test_error));
    if (texels)
        assert_ok(ptxrt_copy_box(REGION(.texture = texture), REGION(.host = texels),
                                 (uint64_t)options->width * ptxrt_type_size(options->type),
                                 options->height + !options->height,
                                 options->depth + !options->depth, NULL, &test_error));
    return keep(texture);
}

static void textures_read_linear_and_pitched_buffers(void **state) {
    ptxrt_kernel *fetch = sm_90_kernel("fetch"), *sample2 = sm_90_kernel("sample2");
    float texels[16] = {1, 2, 3, [8] = 11, 12, 13};
    ptxrt_buffer *buffer = holding(PTXRT_F32, texels, sizeof texels), *out = zeros(PTXRT_F32, 4);
    ptxrt_texture *flat = new_texture(TEXTURE(.type = PTXRT_F32, .width = 16, .buffer = buffer,
                                              .address = {PTXRT_ADDRESS_BORDER}),
                                      NULL);
    assert_ok(launch(fetch, ONE, ptxrt_arg_buffer(out), ptxrt_arg_texture(flat), ptxrt_arg_i32(9)));
    assert_elements(out, float, 12);
    ptxrt_texture *rows =
        new_texture(TEXTURE(.flags = PTXRT_TEXTURE_LINEAR_FILTER, .type = PTXRT_F32, .width = 3,
                            .height = 2, .buffer = buffer, .pitch = 32),
                    NULL);
    assert_ok(launch(sample2, ONE, ptxrt_arg_buffer(out), ptxrt_arg_texture(rows), ptxrt_arg_f32(1),
                     ptxrt_arg_f32(1)));
    assert_elements(out, float, 6.5F);
    assert_fails(
        ptxrt_texture_create(test_device,
                             TEXTURE(.type = PTXRT_F32, .width = 3, .height = 2, .buffer = buffer),
                             &rows, &test_error),
        PTXRT_ERROR_INVALID, "pitch is 12");
}

static void address_modes_decide_what_lies_outside(void **state) {
    ptxrt_kernel *sample1 = sm_90_kernel("sample1");
    ptxrt_buffer *out = zeros(PTXRT_F32, 4);
    const float outside[] = {[PTXRT_ADDRESS_CLAMP] = 4,
                             [PTXRT_ADDRESS_BORDER] = 0,
                             [PTXRT_ADDRESS_WRAP] = 2,
                             [PTXRT_ADDRESS_MIRROR] = 3};
    for (int32_t mode = 0; mode < 4; mode++) {
        ptxrt_texture *texture =
            new_texture(TEXTURE(.flags = PTXRT_TEXTURE_NORMALIZED_COORDINATES, .type = PTXRT_F32,
                                .width = 4, .address = {mode}),
                        (float[]){1, 2, 3, 4});
        assert_ok(launch(sample1, ONE, ptxrt_arg_buffer(out), ptxrt_arg_texture(texture),
                         ptxrt_arg_f32(1.375F)));
        assert_elements(out, float, outside[mode]);
    }
}

static void a_volume_of_bytes_reads_as_normalized_floats(void **state) {
    ptxrt_kernel *sample3 = sm_90_kernel("sample3");
    ptxrt_buffer *out = zeros(PTXRT_F32, 4);
    ptxrt_texture *volume =
        new_texture(TEXTURE(.flags = PTXRT_TEXTURE_NORMALIZED_VALUES, .type = PTXRT_U8, .width = 2,
                            .height = 2, .depth = 2),
                    (uint8_t[8]){[5] = 255});
    assert_ok(launch(sample3, ONE, ptxrt_arg_buffer(out), ptxrt_arg_texture(volume),
                     ptxrt_arg_f32(1.5F), ptxrt_arg_f32(0.5F), ptxrt_arg_f32(1.5F)));
    assert_elements(out, float, 1);
}

static void a_kernel_writes_a_surface(void **state) {
    ptxrt_kernel *paint = sm_90_kernel("paint");
    ptxrt_texture *surface = new_texture(
        TEXTURE(.flags = PTXRT_TEXTURE_SURFACE, .type = PTXRT_F32, .width = 2, .height = 2), NULL);
    ptxrt_buffer *out = zeros(PTXRT_F32, 16);
    ptxrt_launch_options options = ptxrt_blocks(1, 2);
    options.block[1] = 2;
    assert_ok(launch(paint, options, ptxrt_arg_surface(surface)));
    assert_ok(ptxrt_copy_box(REGION(.buffer = out), REGION(.texture = surface), 8, 2, 1, NULL,
                             &test_error));
    assert_elements(out, float, 0, 1, 10, 11);
    assert_fails(
        launch(paint, options,
               ptxrt_arg_surface(new_texture(TEXTURE(.type = PTXRT_F32, .width = 2), NULL))),
        PTXRT_ERROR_INVALID, "PTXRT_TEXTURE_SURFACE");
}

static void textures_that_would_sample_wrongly_are_refused(void **state) {
    const struct {
        const ptxrt_texture_options *options;
        const char *message;
    } rows[] = {
        {TEXTURE(.type = PTXRT_F64, .width = 1), "its type"},
        {TEXTURE(.type = PTXRT_F32, .width = 1, .channels = 3), "channels"},
        {TEXTURE(.type = PTXRT_F32), "needs a width"},
        {TEXTURE(.type = PTXRT_I32, .width = 1, .flags = PTXRT_TEXTURE_LINEAR_FILTER),
         "needs floats"},
        {TEXTURE(.type = PTXRT_F32, .width = 1, .address = {PTXRT_ADDRESS_WRAP}), "normalized"},
        {TEXTURE(.type = PTXRT_F32, .width = 2, .buffer = zeros(PTXRT_F32, 4),
                 .address = {PTXRT_ADDRESS_BORDER}),
         "do not fit"},
        {TEXTURE(.type = PTXRT_F32, .width = 1, .buffer = zeros(PTXRT_F32, 4)), "cannot clamp"},
    };
    ptxrt_texture *texture;
    for (size_t i = 0; i < COUNT(rows); i++)
        assert_fails(ptxrt_texture_create(test_device, rows[i].options, &texture, &test_error),
                     PTXRT_ERROR_INVALID, rows[i].message);
}

static void blocks_of_a_cluster_share_memory(void **state) {
    ptxrt_kernel *neighbours = sm_90_kernel("neighbours"), *pairs = sm_90_kernel("pairs");
    ptxrt_buffer *out = zeros(PTXRT_I32, 64);
    assert_ok(launch(pairs, ptxrt_blocks(4, 1), ptxrt_arg_buffer(out)));
    assert_elements(out, int, 1, 0, 3, 2);
    ptxrt_launch_options options = ptxrt_blocks(16, 1);
    options.cluster[0] = 4;
    assert_ok(launch(neighbours, options, ptxrt_arg_buffer(out)));
    assert_elements(out, int, 1, 2, 3, 0, 5, 6, 7, 4);
    assert_fails(launch(pairs, options, ptxrt_arg_buffer(out)), PTXRT_ERROR_INVALID,
                 "requires 2 x 1 x 1");
    assert_fails(launch(pairs, ptxrt_blocks(3, 1), ptxrt_arg_buffer(out)), PTXRT_ERROR_INVALID,
                 "not a multiple");
    options.cluster[0] = 16;
    assert_ok(launch(neighbours, options, ptxrt_arg_buffer(out)));
    assert_elements(out, int, 1, 2, 3, 4, 5, 6, 7, 8, 9);
}

static void a_dependent_launch_overlaps_the_one_before(void **state) {
    if (getenv("TEST_COMPUTE_SANITIZER")) /* it runs kernels one at a time */
        skip();
    ptxrt_kernel *first = gpu_kernel("first"), *second = gpu_kernel("second");
    ptxrt_buffer *flags = zeros(PTXRT_I32, 12);
    ptxrt_launch_options options = on_stream(ONE, new_stream());
    assert_ok(launch(first, options, ptxrt_arg_buffer(flags)));
    options.flags = PTXRT_LAUNCH_DEPENDENT;
    assert_ok(launch(second, options, ptxrt_arg_buffer(flags)));
    assert_elements(flags, int, 5, 5, 6);
}

static void a_tensor_map_moves_a_tile(void **state) {
    int matrix[64];
    for (int i = 0; i < 64; i++)
        matrix[i] = i;
    ptxrt_buffer *buffer = holding(PTXRT_I32, matrix, sizeof matrix), *out = zeros(PTXRT_I32, 32);
    ptxrt_tensor_options options = {sizeof options, .rank = 2, .shape = {8, 9}, .box = {4, 2}};
    char map[PTXRT_TENSOR_MAP_SIZE + 1];
    assert_fails(ptxrt_tensor_map(buffer, &options, map + 1, &test_error), PTXRT_ERROR_INVALID,
                 "does not fit");
    ptxrt_kernel *tile = sm_90_kernel("tile");
    options.shape[1] = 8;
    assert_ok(ptxrt_tensor_map(buffer, &options, map + 1, &test_error));
    assert_ok(launch(tile, ONE, ptxrt_arg_buffer(out),
                     ptxrt_arg_struct(map + 1, PTXRT_TENSOR_MAP_SIZE), ptxrt_arg_i32(4),
                     ptxrt_arg_i32(2)));
    assert_elements(out, int, 20, 21, 22, 23, 28, 29, 30, 31);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(textures_read_linear_and_pitched_buffers),
        TEST(address_modes_decide_what_lies_outside),
        TEST(a_volume_of_bytes_reads_as_normalized_floats),
        TEST(a_kernel_writes_a_surface),
        TEST(textures_that_would_sample_wrongly_are_refused),
        TEST(blocks_of_a_cluster_share_memory),
        TEST(a_dependent_launch_overlaps_the_one_before),
        TEST(a_tensor_map_moves_a_tile),
    };
    return RUN(tests);
}
