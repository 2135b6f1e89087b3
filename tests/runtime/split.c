#include "helpers.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>

#define SPLIT "tests/runtime/split.ptx"

static ptxrt_launch_options split(uint32_t x, uint32_t y, uint32_t z, double ms) {
    return (ptxrt_launch_options){.struct_size = sizeof(ptxrt_launch_options),
                                  .grid = {x, y, z},
                                  .block = {1},
                                  .split_ms = ms};
}

static void every_block_runs_once_and_sees_the_whole_grid(void **state) {
    static const uint32_t grids[][3] = {{1, 1, 1},    {20011, 1, 1}, {7, 3001, 1}, {5003, 2, 2},
                                        {3, 2, 3001}, {61, 53, 7},   {1, 1, 9001}};
    static const double budgets[] = {1e-9, 100, INFINITY};
    ptxrt_kernel *kernel = keep(test_kernel(SPLIT, "count_blocks"));
    for (size_t i = 0; i < COUNT(grids) * COUNT(budgets); i++) {
        const uint32_t *grid = grids[i / COUNT(budgets)];
        size_t blocks = (size_t)grid[0] * grid[1] * grid[2];
        uint32_t *out = calloc(blocks, sizeof *out), sizes[3] = {0};
        assert_ok(launch(kernel, split(grid[0], grid[1], grid[2], budgets[i % COUNT(budgets)]),
                         ptxrt_arg_array(PTXRT_U32, out, blocks * sizeof *out),
                         ptxrt_arg_array(PTXRT_U32, sizes, sizeof sizes)));
        assert_memory_equal(sizes, grid, sizeof sizes);
        for (size_t block = 0; block < blocks; block++)
            assert_int_equal(out[block], block + 1);
        assert_int_equal(ptxrt_kernel_get(kernel, PTXRT_KERNEL_PROGRESS), 1000);
        free(out);
    }
}

static void the_pieces_follow_the_streams_work(void **state) {
    ptxrt_kernel *kernel = keep(test_kernel(SPLIT, "count_blocks"));
    ptxrt_stream *streams[] = {NULL, new_stream()};
    for (size_t i = 0; i < COUNT(streams); i++) {
        ptxrt_buffer *out = zeros(PTXRT_U32, 8), *sizes = zeros(PTXRT_U32, 12);
        store_slowly(kernel_named("slow_store"), out, 40, streams[i]);
        ptxrt_launch_options options = on_stream(split(1, 1, 1, 10), streams[i]);
        options.flags = PTXRT_LAUNCH_DEPENDENT;
        assert_ok(launch(kernel, options, ptxrt_arg_buffer(out), ptxrt_arg_buffer(sizes)));
        assert_elements(out, uint32_t, 41);
    }
}

static void a_fault_names_the_original_block_and_is_reported_once(void **state) {
    test_needs_cpu();
    ptxrt_kernel *kernel = keep(test_kernel(SPLIT, "store_from"));
    assert_int_equal(ptxrt_kernel_get(kernel, PTXRT_KERNEL_GUARDED), 1);
    ptxrt_arg out = ptxrt_arg_buffer(zeros(PTXRT_U32, 4));
    assert_fails(launch(kernel, split(20000, 1, 1, 1), out, ptxrt_arg_u32(9000)), PTXRT_ERROR_FAULT,
                 "in block (9000,0,0)");
    assert_in_range(ptxrt_kernel_get(kernel, PTXRT_KERNEL_PROGRESS), 1, 450);
    assert_ok(ptxrt_device_wait(test_device, PTXRT_FOREVER, &test_error));
    assert_ok(launch(kernel, split(1, 1, 1, 1), out, ptxrt_arg_u32(0)));
}

static void *cancel_under_way(void *kernel) {
    while (ptxrt_kernel_get(kernel, PTXRT_KERNEL_PROGRESS) == 0)
        sched_yield();
    return (void *)(intptr_t)ptxrt_device_cancel(test_device, NULL);
}

static void another_thread_sees_progress_and_cancels(void **state) {
    ptxrt_kernel *kernel = keep(test_kernel(SPLIT, "dawdle"));
    uint32_t blocks = (uint32_t)device_value(PTXRT_DEVICE_PROCESSORS) * 32 * 1000;
    pthread_t thread;
    void *cancelled = NULL;
    assert_int_equal(pthread_create(&thread, NULL, cancel_under_way, kernel), 0);
    ptxrt_status status = launch(kernel, split(blocks, 1, 1, 1), ptxrt_arg_u32(1000000));
    pthread_join(thread, &cancelled);
    assert_fails(status, PTXRT_ERROR_FAULT, "cancelled");
    assert_int_equal((intptr_t)cancelled, PTXRT_OK);
    assert_in_range(ptxrt_kernel_get(kernel, PTXRT_KERNEL_PROGRESS), 1, 999);
    assert_ok(ptxrt_device_wait(test_device, PTXRT_FOREVER, &test_error));
    assert_ok(launch(kernel, split(1, 1, 1, 1), ptxrt_arg_u32(0)));
}

static void what_cannot_be_split_is_refused(void **state) {
    ptxrt_kernel *kernel = keep(test_kernel(SPLIT, "dawdle"));
    ptxrt_arg none = ptxrt_arg_u32(0);
    assert_fails(launch(kernel, split(1, 1, 1, -1), none), PTXRT_ERROR_INVALID, "split_ms is -1");
    assert_fails(launch(kernel, split(1, 1, 1, NAN), none), PTXRT_ERROR_INVALID, "split_ms is");

    ptxrt_launch_options options = split(1, 1, 1, 1);
    options.flags = PTXRT_LAUNCH_COOPERATIVE;
    assert_fails(launch(kernel, options, none), PTXRT_ERROR_INVALID, "dawdle",
                 "a cooperative launch cannot be split");

    ptxrt_stream *stream = new_stream();
    assert_ok(ptxrt_graph_begin(stream, &test_error));
    assert_fails(launch(kernel, on_stream(split(1, 1, 1, 1), stream), none), PTXRT_ERROR_INVALID,
                 "a graph cannot hold a split launch");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_block_runs_once_and_sees_the_whole_grid),
        TEST(the_pieces_follow_the_streams_work),
        TEST(a_fault_names_the_original_block_and_is_reported_once),
        TEST(another_thread_sees_progress_and_cancels),
        TEST(what_cannot_be_split_is_refused),
    };
    return RUN(tests);
}
