/* Split launches on a GPU, whose kernels are rewritten to see the whole grid. */
#include "rig.h"

#include "running_driver.h"

#include <stdio.h>

/* The grid is several times what the GPU runs at once. */
enum { HEIGHT = 6, DEPTH = 9, REAL_WIDTH = 350, MOST_BLOCKS = REAL_WIDTH * HEIGHT * DEPTH };
static int width, blocks;

static const uint32_t both_ways[] = {0, PTXRT_LOAD_GUARD};

static ptxrt_launch_options in_pieces(void) {
    return (ptxrt_launch_options){.struct_size = sizeof(ptxrt_launch_options),
                                  .grid = {width, HEIGHT, DEPTH},
                                  .block = {2},
                                  .split_ms = 0.05};
}

static void assert_blocks_get_numbered(ptxrt_kernel *kernel, int scale) {
    static int expected[MOST_BLOCKS];
    for (int i = 0; i < blocks; i++)
        expected[i] = i * scale + DEPTH;
    ptxrt_buffer *out = zeros(PTXRT_I32, blocks * sizeof *expected);
    unsigned launches = running_driver.launches;
    assert_ok(launch(kernel, in_pieces(), ptxrt_arg_buffer(out)));
    assert_holds(out, expected, blocks * sizeof *expected);
    assert_true(is_gpu_real() || running_driver.launches - launches > DEPTH);
}

static void pieces_see_the_whole_grid_and_the_modules_variables(void **state) {
    for (size_t i = 0; i < COUNT(both_ways); i++) {
        ptxrt_module *module = module_on(test_device, BEHAVIOUR, both_ways[i]);
        assert_blocks_get_numbered(kernel_in(module, "number_blocks"), 2);
        assert_elements(variable_in(module, "total"), int, 5 + blocks);
        assert_elements(variable_in(module, "history"), int, 0, 0, 0, blocks);
    }
}

static void each_split_launch_sees_the_latest_constants(void **state) {
    for (size_t i = 0; i < COUNT(both_ways); i++) {
        ptxrt_module *module = module_on(test_device, BEHAVIOUR, both_ways[i]);
        for (int scale = 3; scale <= 4; scale++) {
            assert_ok(ptxrt_buffer_upload(variable_in(module, "scale"), 0, &scale, sizeof scale,
                                          NULL, &test_error));
            assert_blocks_get_numbered(kernel_in(module, "number_blocks"), scale);
        }
    }
}

static void a_kernel_that_was_split_still_launches_whole(void **state) {
    for (size_t i = 0; i < COUNT(both_ways); i++) {
        ptxrt_kernel *kernel = kernel_on(test_device, BEHAVIOUR, "number_blocks", both_ways[i]);
        assert_blocks_get_numbered(kernel, 2);
        ptxrt_buffer *out = zeros(PTXRT_I32, 3 * sizeof(int));
        assert_ok(launch(kernel, ptxrt_blocks(3, 2), ptxrt_arg_buffer(out)));
        assert_elements(out, int, 1, 3, 5);
    }
}

static void a_linked_kernel_is_split(void **state) {
    static int expected[MOST_BLOCKS];
    for (int i = 0; i < blocks; i++)
        expected[i] = 107;
    ptxrt_launch_options options = ptxrt_blocks(blocks, 1);
    options.split_ms = in_pieces().split_ms;
    for (size_t i = 0; i < COUNT(both_ways); i++) {
        ptxrt_buffer *out = zeros(PTXRT_I32, blocks * sizeof *expected);
        assert_ok(launch(kernel_in(linked_module(both_ways[i]), "store"), options,
                         ptxrt_arg_buffer(out), ptxrt_arg_i32(0), ptxrt_arg_i32(7)));
        assert_holds(out, expected, blocks * sizeof *expected);
    }
}

static void indirect_calls_are_split_only_when_guarded(void **state) {
    assert_blocks_get_numbered(guarded("number_blocks_indirectly"), 2);
    assert_fails(launch(kernel_on(test_device, BEHAVIOUR, "number_blocks_indirectly", 0),
                        in_pieces(), ptxrt_arg_buffer(zeros(PTXRT_I32, blocks * sizeof(int)))),
                 PTXRT_ERROR_UNSUPPORTED, "guard");
}

static void a_fault_names_the_block_of_the_whole_grid(void **state) {
    ptxrt_buffer *out = zeros(PTXRT_I32, (blocks - 1) * sizeof(int));
    char last[64];
    (void)snprintf(last, sizeof last, "in block (%d,5,8), thread (0,0,0)", width - 1);
    assert_fails(launch(guarded("number_blocks"), in_pieces(), ptxrt_arg_buffer(out)),
                 PTXRT_ERROR_FAULT, "0 bytes past the end", last);
    assert_gpu_works();
}

static void clusters_stay_whole_and_keep_their_numbers(void **state) {
    needs_real_gpu();
    if (device_value(PTXRT_DEVICE_ARCH) < 90)
        skip();
    static int expected[MOST_BLOCKS][4];
    for (int i = 0; i < blocks; i++) {
        int x = i % width, y = i / width % HEIGHT, z = i / width / HEIGHT;
        expected[i][0] = (z * HEIGHT + (y | 1)) * width + (x | 1);
        expected[i][1] = (z * (HEIGHT / 2) + y / 2) * (width / 2) + x / 2;
        expected[i][2] = blocks / 4;
        expected[i][3] = y % 2 * 2 + x % 2;
    }
    ptxrt_launch_options options = in_pieces();
    options.cluster[0] = options.cluster[1] = 2;
    for (size_t i = 0; i < COUNT(both_ways); i++) {
        ptxrt_buffer *out = zeros(PTXRT_I32, blocks * sizeof *expected);
        assert_ok(
            launch(kernel_on(test_device, CORPUS("clusters.ptx"), "ask_neighbour", both_ways[i]),
                   options, ptxrt_arg_buffer(out)));
        assert_holds(out, expected, blocks * sizeof *expected);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        GUARD_TEST(pieces_see_the_whole_grid_and_the_modules_variables),
        GUARD_TEST(each_split_launch_sees_the_latest_constants),
        GUARD_TEST(a_kernel_that_was_split_still_launches_whole),
        GUARD_TEST(a_linked_kernel_is_split),
        GUARD_TEST(indirect_calls_are_split_only_when_guarded),
        GUARD_TEST(a_fault_names_the_block_of_the_whole_grid),
        GUARD_TEST(clusters_stay_whole_and_keep_their_numbers),
    };
    width = is_gpu_real() ? REAL_WIDTH : 14;
    blocks = width * HEIGHT * DEPTH;
    return run_guard_tests(tests, COUNT(tests), argc, argv);
}
