/* Sizes, counts and pitches that do not fit in 32 bits. */
#include "other_library.h"

#define GIB (UINT64_C(1) << 30)
#define SIZE (4 * GIB + 4096)
#define REGION(...) (&(ptxrt_region){sizeof(ptxrt_region), __VA_ARGS__})

static const char pattern[] = "0123456789abcdef";

static ptxrt_buffer *large_buffer(void) {
    if (!test_on_gpu() || (uint64_t)device_value(PTXRT_DEVICE_FREE_MEMORY) < 2 * SIZE)
        skip();
    return keep(new_buffer(PTXRT_MEMORY_DEVICE, SIZE));
}

static void assert_filled(ptxrt_buffer *buffer, const char *bytes, uint32_t period) {
    const uint64_t offsets[] = {0, 2 * GIB - 16, 4 * GIB - 16, SIZE - 32};
    for (size_t i = 0; i < COUNT(offsets); i++) {
        char got[32];
        assert_ok(ptxrt_buffer_download(buffer, offsets[i], got, sizeof got, NULL, &test_error));
        for (uint32_t j = 0; j < sizeof got; j++)
            assert_int_equal(got[j], bytes[j % period]);
    }
}

static void fills_and_copies_reach_the_end(void **state) {
    ptxrt_buffer *from = large_buffer(), *to = large_buffer();
    ptxrt_stream *stream = new_stream();
    for (uint32_t i = 0; i < 10; i++) {
        uint32_t period = 1U << i % 5;
        const char *bytes = i ? pattern : "x";
        ptxrt_graph *graph;
        if (i >= 5)
            assert_ok(ptxrt_graph_begin(stream, &test_error));
        assert_ok(ptxrt_buffer_fill(from, 0, SIZE, bytes, period, stream, &test_error));
        assert_ok(ptxrt_buffer_copy(to, 0, from, 0, SIZE, stream, &test_error));
        if (i >= 5) {
            assert_ok(ptxrt_graph_end(stream, &graph, &test_error));
            assert_ok(ptxrt_graph_launch(keep(graph), stream, &test_error));
        }
        assert_filled(to, bytes, period);
    }
}

static void a_box_may_be_one_long_row(void **state) {
    ptxrt_buffer *from = large_buffer(), *to = large_buffer();
    assert_ok(ptxrt_buffer_fill(from, 0, SIZE, "wxyz", 4, NULL, &test_error));
    assert_ok(ptxrt_copy_box(REGION(.buffer = to), REGION(.buffer = from), SIZE, 1, 1, NULL,
                             &test_error));
    assert_filled(to, "wxyz", 4);
}

static void a_boxs_rows_and_slices_may_lie_far_apart(void **state) {
    ptxrt_buffer *buffer = large_buffer();
    ptxrt_texture_options options = {sizeof options, .type = PTXRT_U8, .width = 4, .height = 2,
                                     .depth = 2};
    ptxrt_texture *texture;
    assert_ok(ptxrt_texture_create(test_device, &options, &texture, &test_error));
    const ptxrt_region *array = REGION(.texture = keep(texture));
    const struct {
        uint64_t pitch, rows, height, depth;
    } boxes[] = {{4 * GIB, 2, 2, 1}, {2 * GIB, 2, 1, 2}, {GIB, 4, 1, 2}, {16, GIB / 4, 1, 2}};
    for (size_t i = 0; i < COUNT(boxes); i++) {
        const ptxrt_region *far =
            REGION(.buffer = buffer, .x = 1, .pitch = boxes[i].pitch, .rows = boxes[i].rows);
        uint64_t height = boxes[i].height, depth = boxes[i].depth;
        char got[8];
        assert_ok(ptxrt_copy_box(far, REGION(.host = (char *)pattern + i), 4, height, depth, NULL,
                                 &test_error));
        assert_ok(ptxrt_buffer_download(buffer, 4 * GIB + 1, got, 4, NULL, &test_error));
        assert_memory_equal(got, pattern + i + 4, 4);
        assert_ok(ptxrt_copy_box(array, far, 4, height, depth, NULL, &test_error));
        assert_ok(ptxrt_copy_box(REGION(.host = got), array, 4, height, depth, NULL, &test_error));
        assert_memory_equal(got, pattern + i, 8);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BESIDE(fills_and_copies_reach_the_end),
        BESIDE(a_box_may_be_one_long_row),
        BESIDE(a_boxs_rows_and_slices_may_lie_far_apart),
    };
    return RUN(tests);
}
