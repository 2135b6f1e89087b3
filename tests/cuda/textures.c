/* How textures and tensor maps are described to the driver. */
#include "fixture.h"

#define TEXTURE(...) (&(ptxrt_texture_options){sizeof(ptxrt_texture_options), __VA_ARGS__})

static ptxrt_status create(const ptxrt_texture_options *options) {
    ptxrt_texture *texture;
    ptxrt_status status = ptxrt_texture_create(test_device, options, &texture, &test_error);
    keep(texture);
    return status;
}

static void a_buffer_is_read_by_index_or_by_rows(void **state) {
    ptxrt_buffer *buffer = zeros(0, 96);
    assert_ok(create(TEXTURE(.type = PTXRT_I16, .channels = 2, .width = 5, .buffer = buffer,
                             .address = {PTXRT_ADDRESS_BORDER})));
    assert_int_equal(stand_in.resource.resType, CU_RESOURCE_TYPE_LINEAR);
    assert_int_equal(stand_in.resource.res.linear.sizeInBytes, 20);
    assert_int_equal(stand_in.sampling.flags, CU_TRSF_READ_AS_INTEGER);
    assert_ok(create(TEXTURE(PTXRT_TEXTURE_LINEAR_FILTER | PTXRT_TEXTURE_NORMALIZED_COORDINATES,
                             PTXRT_F32, .width = 5, .height = 3, .address = {0, PTXRT_ADDRESS_WRAP},
                             .buffer = buffer, .pitch = 32)));
    assert_int_equal(stand_in.resource.resType, CU_RESOURCE_TYPE_PITCH2D);
    assert_int_equal(stand_in.resource.res.pitch2D.devPtr, ptxrt_buffer_address(buffer));
    assert_int_equal(stand_in.resource.res.pitch2D.pitchInBytes, 32);
    assert_int_equal(stand_in.sampling.flags, CU_TRSF_NORMALIZED_COORDINATES);
    assert_int_equal(stand_in.sampling.filterMode, CU_TR_FILTER_MODE_LINEAR);
    assert_int_equal(stand_in.sampling.addressMode[1], CU_TR_ADDRESS_MODE_WRAP);
}

static void the_gpus_alignments_and_limits_are_explained(void **state) {
    ptxrt_buffer *buffer = zeros(0, 96), *shifted;
    assert_ok(ptxrt_buffer_wrap(test_device, 0, 0, ptxrt_buffer_address(buffer) + 4, 16, &shifted,
                                &test_error));
    assert_fails(create(TEXTURE(.type = PTXRT_F32, .width = 4, .buffer = keep(shifted),
                                .address = {PTXRT_ADDRESS_BORDER})),
                 PTXRT_ERROR_INVALID, "start at a multiple of 16");
    assert_fails(create(TEXTURE(.type = PTXRT_F32, .width = 5, .height = 2, .buffer = buffer)),
                 PTXRT_ERROR_INVALID, "pitch is 20", "multiple of 16");
    assert_fails(create(TEXTURE(.type = PTXRT_F32, .width = 2000)), PTXRT_ERROR_DRIVER,
                 "2000 x 0 x 0", "larger than this GPU allows");
}

static ptxrt_status map(ptxrt_type type) {
    ptxrt_tensor_options options = {sizeof options, .rank = 1, .shape = {16}, .box = {16}};
    char out[PTXRT_TENSOR_MAP_SIZE + 1];
    return ptxrt_tensor_map(zeros(type, 128), &options, out + 1, &test_error);
}

static void a_tensor_map_has_its_buffers_type_and_needs_sm_90(void **state) {
    static const int rows[][2] = {{PTXRT_I8, CU_TENSOR_MAP_DATA_TYPE_UINT8},
                                  {PTXRT_I16, CU_TENSOR_MAP_DATA_TYPE_UINT16},
                                  {PTXRT_I32, CU_TENSOR_MAP_DATA_TYPE_INT32},
                                  {PTXRT_U32, CU_TENSOR_MAP_DATA_TYPE_UINT32},
                                  {PTXRT_I64, CU_TENSOR_MAP_DATA_TYPE_INT64},
                                  {PTXRT_C64, CU_TENSOR_MAP_DATA_TYPE_UINT64},
                                  {PTXRT_F16, CU_TENSOR_MAP_DATA_TYPE_FLOAT16},
                                  {PTXRT_BF16, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16},
                                  {PTXRT_F32, CU_TENSOR_MAP_DATA_TYPE_FLOAT32},
                                  {PTXRT_F64, CU_TENSOR_MAP_DATA_TYPE_FLOAT64}};
    for (size_t i = 0; i < COUNT(rows); i++) {
        assert_ok(map(rows[i][0]));
        assert_int_equal(stand_in.tensor_type, rows[i][1]);
    }
    restart();
    stand_in.arch = 86;
    assert_ok(ptxrt_device_open("gpu", &test_device, &test_error));
    assert_fails(map(PTXRT_F32), PTXRT_ERROR_UNSUPPORTED, "this GPU is sm_86");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRIPTED(a_buffer_is_read_by_index_or_by_rows),
        SCRIPTED(the_gpus_alignments_and_limits_are_explained),
        SCRIPTED(a_tensor_map_has_its_buffers_type_and_needs_sm_90),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
