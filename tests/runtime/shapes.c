#include "helpers.h"

#define SHAPE(...)                                                                                 \
    ((ptxrt_launch_options){.struct_size = sizeof(ptxrt_launch_options), __VA_ARGS__})

static ptxrt_status run(const char *name, ptxrt_launch_options options) {
    return launch(kernel_named(name), options, ptxrt_arg_buffer(zeros(PTXRT_U32, 24)));
}

static void a_thread_count_gives_a_shape_that_covers_it(void **state) {
    static const uint32_t rows[][3] = {
        {5, 1, 5}, {256, 1, 256}, {257, 2, 256}, {320, 5, 64}, {1000, 4, 256}};
    ptxrt_kernel *shape = kernel_named("shape");
    ptxrt_buffer *out = zeros(PTXRT_U32, 24);
    for (size_t i = 0; i < COUNT(rows); i++) {
        assert_ok(launch(shape, ptxrt_threads(rows[i][0]), ptxrt_arg_buffer(out)));
        assert_elements(out, uint32_t, rows[i][1], 1, 1, rows[i][2], 1, 1);
    }
    assert_ok(launch(shape, SHAPE(.threads = 100, .block = {32}), ptxrt_arg_buffer(out)));
    assert_elements(out, uint32_t, 4, 1, 1, 32, 1, 1);
    assert_ok(launch(shape, SHAPE(.grid = {2, 3}, .block = {4, 5, 6}), ptxrt_arg_buffer(out)));
    assert_elements(out, uint32_t, 2, 3, 1, 4, 5, 6);
    assert_ok(launch(kernel_named("bounded"), ptxrt_threads(1000), ptxrt_arg_buffer(out)));
    assert_elements(out, uint32_t, 64);
}

static void counts_in_two_and_three_dimensions_get_a_block_that_suits_them(void **state) {
    /* The counts, the grid and the block. */
    static const uint32_t rows[][9] = {
        {1920, 1080, 1, 60, 135, 1, 32, 8, 1}, {5, 3, 1, 1, 1, 1, 5, 3, 1},
        {1000, 2, 1, 8, 1, 1, 128, 2, 1},      {3, 1000, 1, 1, 12, 1, 3, 85, 1},
        {33, 9, 5, 2, 2, 5, 32, 8, 1},         {1, 1, 100, 1, 1, 2, 1, 1, 64},
        {320, 1, 1, 5, 1, 1, 64, 1, 1}};
    ptxrt_kernel *shape = kernel_named("shape");
    ptxrt_buffer *out = zeros(PTXRT_U32, 24);
    for (size_t i = 0; i < COUNT(rows); i++) {
        const uint32_t *row = rows[i];
        assert_ok(launch(shape, ptxrt_threads_3d(row[0], row[1], row[2]), ptxrt_arg_buffer(out)));
        assert_elements(out, uint32_t, row[3], row[4], row[5], row[6], row[7], row[8]);
    }
    assert_ok(launch(shape, SHAPE(.threads = 100, .threads_y = 17, .block = {16, 16}),
                     ptxrt_arg_buffer(out)));
    assert_elements(out, uint32_t, 7, 2, 1, 16, 16, 1);
}

static void a_bad_shape_names_the_value_and_the_limit(void **state) {
    const struct {
        ptxrt_launch_options options;
        const char *message;
    } rows[] = {
        {ptxrt_blocks(0, 32), "the grid is empty"},
        {ptxrt_threads(0), "the grid is empty"},
        {SHAPE(.grid = {1, 0, 1}, .block = {1}), "the grid is empty (1 x 0 x 1)"},
        {ptxrt_blocks(1, 0), "the block is empty"},
        {ptxrt_blocks(1, 1025), "x size is 1025, and the device's limit is 1024"},
        {SHAPE(.grid = {1}, .block = {64, 32}), "2048 threads, and the device's limit is 1024"},
        {SHAPE(.grid = {1}, .block = {1, 1, 65}), "z size is 65, and the device's limit is 64"},
        {SHAPE(.grid = {1, 65536}, .block = {1}),
         "y size is 65536, and the device's limit is 65535"},
        {ptxrt_threads(UINT64_MAX), "more blocks of 256"},
        {SHAPE(.grid = {1}, .block = {1}, .threads = 1), "give one"},
        {SHAPE(.threads = 1, .shared = 1 << 20), "1048576 bytes of dynamic shared memory"},
        {SHAPE(.threads = 1, .flags = 64), "unknown bits"},
        {SHAPE(.threads = 1, .cluster = {8, 8}), "64 blocks, and the limit is 16"},
        {SHAPE(.threads = 512, .block = {16, 16}),
         "the block is 16 x 16 x 1, which would multiply"},
        {ptxrt_threads_3d(8, 0, 1), "the thread count is empty"},
        {ptxrt_threads_3d(8, 8, 0), "the thread count is empty"},
        {ptxrt_threads_3d(32, 1 << 20, 1), "the device's limit of 65535 along y"},
        {SHAPE(.threads = 8, .threads_y = 8, .block = {4, 4, 4}), "no thread count runs along z"},
        {{.threads = 1}, "ptxrt_launch_options.struct_size is 0"},
    };
    for (size_t i = 0; i < COUNT(rows); i++)
        assert_fails(run("shape", rows[i].options), PTXRT_ERROR_INVALID, rows[i].message);
    assert_fails(run("bounded", ptxrt_blocks(1, 65)), PTXRT_ERROR_INVALID, "bounded(unsigned int*)",
                 "65 threads, and the kernel's launch bounds allow 64");
}

static void a_newer_options_struct_works_unless_it_uses_new_fields(void **state) {
    struct {
        ptxrt_launch_options known;
        uint64_t later;
    } newer = {ptxrt_threads(1), 0};
    newer.known.struct_size = sizeof newer;
    ptxrt_kernel *shape = kernel_named("shape");
    ptxrt_arg out = ptxrt_arg_buffer(zeros(PTXRT_U32, 24));
    assert_ok(ptxrt_launch(shape, &newer.known, &out, 1, &test_error));
    newer.later = 1;
    assert_fails(ptxrt_launch(shape, &newer.known, &out, 1, &test_error), PTXRT_ERROR_UNSUPPORTED,
                 "upgrade");
}

static void a_triton_kernel_gets_its_block_and_a_hint_on_scratch_pointers(void **state) {
    ptxrt_kernel *kernel = keep(test_kernel_from_text(
        ".version 7.0\n.target sm_75\n.address_size 64\n"
        ".entry k(.param .u64 out, .param .u64 scratch) .reqntid 128 { .reg .u64 a; .reg .u32 n;"
        "ld.param.u64 a, [out]; mov.u32 n, %ntid.x; st.u32 [a], n; ret; }",
        "k"));
    ptxrt_buffer *out = zeros(PTXRT_U32, 4);
    assert_fails(launch(kernel, SHAPE(.grid = {1}), ptxrt_arg_buffer(out)), PTXRT_ERROR_INVALID,
                 "Triton", "pass null");
    assert_fails(launch(kernel, ptxrt_blocks(1, 64), ptxrt_arg_buffer(out), ptxrt_arg_null()),
                 PTXRT_ERROR_INVALID, "64 x 1 x 1, but the kernel requires 128 x 1 x 1");
    assert_ok(launch(kernel, SHAPE(.grid = {1}), ptxrt_arg_buffer(out), ptxrt_arg_null()));
    assert_elements(out, uint32_t, 128);
}

static ptxrt_status use_shared(ptxrt_kernel *kernel, ptxrt_buffer *out, int64_t bytes) {
    return launch(kernel, SHAPE(.threads = 1, .shared = (uint32_t)bytes), ptxrt_arg_buffer(out),
                  ptxrt_arg_i32((int32_t)bytes / 4));
}

static void large_shared_memory_is_opted_into_up_to_the_kernels_own_limit(void **state) {
    ptxrt_kernel *kernel = kernel_named("last_shared");
    int64_t most = ptxrt_kernel_get(kernel, PTXRT_KERNEL_MAX_DYNAMIC_SHARED);
    assert_int_equal(ptxrt_kernel_get(kernel, PTXRT_KERNEL_STATIC_SHARED), 4096);
    assert_int_equal(most + 4096, device_value(PTXRT_DEVICE_MAX_SHARED));
    const int64_t sizes[] = {46 << 10, most, 4, most};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        ptxrt_buffer *out = zeros(PTXRT_I32, 4);
        assert_ok(use_shared(kernel, out, sizes[i]));
        assert_elements(out, int, 42);
    }
    assert_fails(use_shared(kernel, zeros(PTXRT_I32, 4), most + 4), PTXRT_ERROR_INVALID,
                 "the kernel's own 4096");
}

static void a_cooperative_grid_syncs_and_is_checked_against_what_fits(void **state) {
    ptxrt_kernel *kernel = kernel_named("grid_sum");
    uint32_t each;
    assert_ok(ptxrt_kernel_occupancy(kernel, 1, 0, &each, &test_error));
    uint32_t most = each * (uint32_t)device_value(PTXRT_DEVICE_PROCESSORS);
    ptxrt_arg partial = ptxrt_arg_buffer(zeros(PTXRT_I32, UINT64_C(4) * most));
    ptxrt_buffer *sum = zeros(PTXRT_I32, 4);
    ptxrt_launch_options options =
        SHAPE(.flags = PTXRT_LAUNCH_COOPERATIVE, .grid = {most}, .block = {1});
    assert_ok(launch(kernel, options, partial, ptxrt_arg_buffer(sum)));
    assert_elements(sum, uint32_t, most * (most + 1) / 2);
    options.grid[0]++;
    assert_fails(launch(kernel, options, partial, ptxrt_arg_buffer(sum)), PTXRT_ERROR_INVALID,
                 "resident all at once");
}

static void the_carveout_is_kept_and_changes_occupancy_on_a_gpu(void **state) {
    ptxrt_kernel *kernel = kernel_named("last_shared");
    uint32_t scant, ample;
    assert_int_equal(ptxrt_kernel_get(kernel, PTXRT_KERNEL_CARVEOUT), -1);
    assert_ok(ptxrt_kernel_set(kernel, PTXRT_KERNEL_CARVEOUT, 0, &test_error));
    assert_ok(ptxrt_kernel_occupancy(kernel, 32, 8192, &scant, &test_error));
    assert_ok(ptxrt_kernel_set(kernel, PTXRT_KERNEL_CARVEOUT, 100, &test_error));
    assert_ok(ptxrt_kernel_occupancy(kernel, 32, 8192, &ample, &test_error));
    assert_int_equal(ptxrt_kernel_get(kernel, PTXRT_KERNEL_CARVEOUT), 100);
    assert_true(test_on_gpu() ? scant < ample : scant == ample);
    assert_fails(ptxrt_kernel_set(kernel, PTXRT_KERNEL_CARVEOUT, 101, &test_error),
                 PTXRT_ERROR_INVALID, "0 to 100");
    assert_ok(ptxrt_kernel_occupancy(kernel, 2048, 0, &ample, &test_error));
    assert_int_equal(ample, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_thread_count_gives_a_shape_that_covers_it),
        TEST(counts_in_two_and_three_dimensions_get_a_block_that_suits_them),
        TEST(a_bad_shape_names_the_value_and_the_limit),
        TEST(a_newer_options_struct_works_unless_it_uses_new_fields),
        TEST(a_triton_kernel_gets_its_block_and_a_hint_on_scratch_pointers),
        TEST(large_shared_memory_is_opted_into_up_to_the_kernels_own_limit),
        TEST(a_cooperative_grid_syncs_and_is_checked_against_what_fits),
        TEST(the_carveout_is_kept_and_changes_occupancy_on_a_gpu),
    };
    return RUN(tests);
}
