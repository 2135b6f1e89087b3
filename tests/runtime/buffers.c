#include "helpers.h"

#define REFUSED(call, ...) assert_fails(call, PTXRT_ERROR_INVALID, __VA_ARGS__)
#define REGION(...) (&(ptxrt_region){.struct_size = sizeof(ptxrt_region), __VA_ARGS__})

static ptxrt_buffer *create(int32_t memory, ptxrt_type type, uint64_t size) {
    ptxrt_buffer *buffer;
    assert_ok(ptxrt_buffer_create(test_device, memory, type, size, &buffer, &test_error));
    return keep(buffer);
}

static void double_first_two(ptxrt_buffer *floats) {
    assert_ok(launch(kernel_named("scale"), ptxrt_threads(2), ptxrt_arg_buffer(floats),
                     ptxrt_arg_f32(2)));
    assert_ok(ptxrt_device_wait(test_device, PTXRT_FOREVER, &test_error));
}

static void ranges_are_checked_without_overflow(void **state) {
    ptxrt_buffer *buffer = zeros(PTXRT_BYTES, 16);
    char bytes[32] = {0};
    REFUSED(ptxrt_buffer_upload(buffer, 8, bytes, 9, NULL, &test_error),
            "9 bytes at offset 8 do not fit in a buffer of 16");
    REFUSED(ptxrt_buffer_download(buffer, UINT64_MAX, bytes, 2, NULL, &test_error), "do not fit");
    REFUSED(ptxrt_buffer_download(buffer, 2, bytes, UINT64_MAX, NULL, &test_error), "do not fit");
    REFUSED(ptxrt_buffer_upload(buffer, 0, NULL, 1, NULL, &test_error), "host pointer is NULL");
    REFUSED(ptxrt_buffer_copy(buffer, 0, buffer, 12, 8, NULL, &test_error), "(source)");
    REFUSED(ptxrt_buffer_copy(buffer, 0, buffer, 4, 8, NULL, &test_error), "overlap");
    REFUSED(ptxrt_buffer_fill(buffer, 2, 4, bytes, 4, NULL, &test_error), "line up");
    REFUSED(ptxrt_buffer_fill(buffer, 0, 12, bytes, 3, NULL, &test_error), "1, 2, 4, 8 or 16");
    REFUSED(ptxrt_buffer_create(test_device, 0, PTXRT_F32, 5, &buffer, &test_error), "in bytes");
    assert_null(buffer);
    REFUSED(ptxrt_buffer_create(test_device, 9, PTXRT_F32, 4, &buffer, &test_error), "MEMORY");
    REFUSED(ptxrt_buffer_create(test_device, 0, 0, UINT64_MAX, &buffer, &test_error), "negative");
}

static void an_empty_buffer_works(void **state) {
    ptxrt_arg empty = ptxrt_arg_buffer(zeros(PTXRT_I32, 0));
    assert_ok(launch(kernel_named("add"), ptxrt_threads(1), empty, empty, empty, ptxrt_arg_i32(0)));
    assert_ok(ptxrt_buffer_download(zeros(PTXRT_I32, 0), 0, NULL, 0, NULL, &test_error));
}

static void a_failed_allocation_leaves_the_device_working(void **state) {
    ptxrt_buffer *buffer;
    assert_fails(ptxrt_buffer_create(test_device, 0, 0, UINT64_C(1) << 46, &buffer, &test_error),
                 PTXRT_ERROR_NO_MEMORY, "");
    assert_elements(holding(PTXRT_I32, (int[]){5}, 4), int, 5);
}

static void fills_and_copies_touch_only_their_range(void **state) {
    enum { SIZE = (2 << 20) + 48 };
    static char expected[SIZE];
    for (uint32_t width = 1; width <= 16; width *= 2) {
        ptxrt_buffer *buffer = zeros(PTXRT_BYTES, SIZE);
        for (uint32_t i = 16; i < SIZE - 16; i++)
            expected[i] = (char)('a' + i % width);
        assert_ok(
            ptxrt_buffer_fill(buffer, 16, SIZE - 32, "abcdefghijklmnop", width, NULL, &test_error));
        assert_holds(buffer, expected, SIZE);
    }
    ptxrt_buffer *text = holding(PTXRT_BYTES, "abcdefgh", 8);
    assert_ok(ptxrt_buffer_copy(text, 5, text, 1, 2, NULL, &test_error));
    assert_holds(text, "abcdebch", 8);
}

/* The first copies also take the device past the volume at which staging starts. */
static void copies_of_any_size_offset_and_alignment_are_exact(void **state) {
    enum { SIZE = 40 << 20 };
    uint8_t *pattern = test_malloc(SIZE), *back = test_malloc(SIZE);
    uint64_t seed = 1;
    for (size_t i = 0; i < SIZE; i++)
        pattern[i] = (uint8_t)next_random(&seed);
    ptxrt_buffer *buffer = zeros(PTXRT_BYTES, SIZE);
    ptxrt_stream *streams[] = {NULL, new_stream()};
    for (uint32_t i = 0; i < 104; i++) {
        size_t size = ((size_t)1 << (25 - i / 4)) - 1 + next_random(&seed) % 3;
        size_t offset = next_random(&seed) % 5000, skew = next_random(&seed) % 70;
        ptxrt_stream *stream = streams[i % 2];
        assert_ok(ptxrt_buffer_fill(buffer, 0, offset + size + 2, "\x55", 1, stream, &test_error));
        assert_ok(
            ptxrt_buffer_upload(buffer, offset + 1, pattern + skew, size, stream, &test_error));
        back[size + 2] = 0x77;
        assert_ok(ptxrt_buffer_download(buffer, offset, back, size + 2, stream, &test_error));
        assert_true(memcmp(back + 1, pattern + skew, size) == 0);
        assert_true(back[0] == 0x55 && back[size + 1] == 0x55 && back[size + 2] == 0x77);
    }
    ptxrt_kernel *slow = kernel_named("slow_store");
    store_slowly(slow, buffer, 9, streams[1]);
    assert_ok(ptxrt_buffer_download(buffer, 0, back, SIZE, NULL, &test_error));
    assert_memory_equal(back, (uint32_t[]){9}, 4);
    store_slowly(slow, buffer, 8, streams[1]);
    assert_ok(ptxrt_buffer_upload(buffer, 0, pattern, SIZE, NULL, &test_error));
    assert_ok(ptxrt_device_trim(test_device, &test_error));
    assert_holds(buffer, pattern, SIZE);
    test_free(pattern);
    test_free(back);
}

static void an_upload_is_done_with_its_source_even_if_that_is_pinned(void **state) {
    ptxrt_buffer *buffer = zeros(PTXRT_U32, 8);
    uint32_t *source = ptxrt_buffer_host(create(PTXRT_MEMORY_PINNED, PTXRT_U32, 4));
    ptxrt_kernel *slow = kernel_named("slow_store");
    ptxrt_stream *streams[] = {NULL, new_stream()};
    for (uint32_t i = 0; i < 2; i++) {
        store_slowly(slow, buffer, 9, streams[i]);
        *source = i;
        assert_ok(ptxrt_buffer_upload(buffer, 0, source, 4, streams[i], &test_error));
        *source = 99;
        assert_elements(buffer, uint32_t, i);
    }
}

static void copies_with_managed_host_memory_are_done_on_return(void **state) {
    ptxrt_buffer *buffer = zeros(PTXRT_U32, 8);
    uint32_t *managed = ptxrt_buffer_host(create(PTXRT_MEMORY_MANAGED, PTXRT_U32, 4));
    ptxrt_kernel *slow = kernel_named("slow_store");
    store_slowly(slow, buffer, 9, NULL);
    assert_ok(ptxrt_buffer_download(buffer, 0, managed, 4, NULL, &test_error));
    assert_int_equal(*managed, 9);
    store_slowly(slow, buffer, 8, NULL);
    assert_ok(ptxrt_buffer_upload(buffer, 0, managed, 4, NULL, &test_error));
    *managed = 99;
    assert_elements(buffer, uint32_t, 9);
}

static void pinned_and_managed_memory_serve_the_host_kernels_and_copies(void **state) {
    for (int32_t memory = PTXRT_MEMORY_PINNED; memory <= PTXRT_MEMORY_MANAGED; memory++) {
        ptxrt_buffer *buffer = create(memory, PTXRT_F32, 8), *device = zeros(PTXRT_F32, 8);
        float *host = ptxrt_buffer_host(buffer);
        host[0] = 1;
        host[1] = 2;
        double_first_two(buffer);
        assert_true(host[0] == 2 && host[1] == 4);
        assert_ok(ptxrt_buffer_copy(device, 0, buffer, 4, 4, new_stream(), &test_error));
        assert_elements(device, float, 4, 0);
        assert_null(ptxrt_buffer_host(device));
        assert_ok(ptxrt_buffer_upload(buffer, 0, (float[]){7}, 4, NULL, &test_error));
        assert_elements(buffer, float, 7, 4);
    }
}

static void the_callers_memory_can_be_pinned_and_is_free_after_release(void **state) {
    uint32_t *mine = test_calloc(2048, sizeof *mine);
    ptxrt_kernel *slow = kernel_named("slow_store");
    ptxrt_buffer *buffer;
    assert_ok(ptxrt_buffer_wrap(test_device, PTXRT_MEMORY_PINNED, PTXRT_U32, (uintptr_t)mine, 8192,
                                &buffer, &test_error));
    store_slowly(slow, buffer, 6, NULL);
    ptxrt_release(buffer);
    assert_int_equal(mine[0], 6);
    test_free(mine);
}

static void a_wrapped_pointer_is_used_but_not_owned(void **state) {
    ptxrt_buffer *owner = holding(PTXRT_F32, (float[]){1, 2, 3}, 12), *view;
    assert_ok(ptxrt_buffer_wrap(test_device, PTXRT_MEMORY_DEVICE, PTXRT_F32,
                                ptxrt_buffer_address(owner) + 4, 8, &view, &test_error));
    double_first_two(view);
    ptxrt_release(view);
    assert_elements(owner, float, 1, 4, 6);
    REFUSED(ptxrt_buffer_wrap(test_device, 0, 0, 0, 4, &view, &test_error), "address 0x0");
}

static void a_box_may_overlap_its_source(void **state) {
    enum { PITCH = 1024, ROWS = 1024, W = 500, H = 1000 };
    static uint8_t before[PITCH * ROWS], after[PITCH * ROWS];
    static const struct {
        uint64_t to_x, to_y, to_pitch, from_x, from_y;
    } moves[] = {{0, 1, PITCH, 0, 0},
                 {0, 0, PITCH, 0, 1},
                 {3, 0, PITCH, 0, 0},
                 {W, 0, PITCH, 0, 0},
                 {7, 9, PITCH / 2, 0, 0}};
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof before; i++)
        before[i] = (uint8_t)next_random(&seed);
    for (size_t i = 0; i < COUNT(moves); i++) {
        ptxrt_buffer *image = holding(PTXRT_U8, before, sizeof before);
        assert_ok(ptxrt_copy_box(
            REGION(.buffer = image, .x = moves[i].to_x, .y = moves[i].to_y,
                   .pitch = moves[i].to_pitch),
            REGION(.buffer = image, .x = moves[i].from_x, .y = moves[i].from_y, .pitch = PITCH), W,
            H, 1, NULL, &test_error));
        memcpy(after, before, sizeof after);
        for (uint64_t y = 0; y < H; y++)
            memcpy(&after[(moves[i].to_y + y) * moves[i].to_pitch + moves[i].to_x],
                   &before[(moves[i].from_y + y) * PITCH + moves[i].from_x], W);
        assert_holds(image, after, sizeof after);
    }
}

static void boxes_copy_with_pitches_in_three_dimensions(void **state) {
    char from[3][4][5], back[2][2][3];
    for (int i = 0; i < 60; i++)
        ((char *)from)[i] = (char)(i + 1);
    ptxrt_buffer *pitched = zeros(PTXRT_BYTES, 96), *packed = zeros(PTXRT_BYTES, 12);
    const ptxrt_region *inside = REGION(.buffer = pitched, .x = 3, .y = 1, .pitch = 16, .rows = 3);
    assert_ok(ptxrt_copy_box(inside,
                             REGION(.host = from, .x = 2, .y = 1, .z = 1, .pitch = 5, .rows = 4), 3,
                             2, 2, NULL, &test_error));
    assert_ok(ptxrt_copy_box(REGION(.buffer = packed), inside, 3, 2, 2, NULL, &test_error));
    assert_elements(packed, char, 28, 29, 30, 33, 34, 35, 48, 49, 50, 53, 54, 55);
    assert_ok(ptxrt_copy_box(REGION(.host = back), inside, 3, 2, 2, new_stream(), &test_error));
    assert_holds(packed, back, 12);
    REFUSED(ptxrt_copy_box(REGION(.host = from), inside, 3, 2, 3, NULL, &test_error),
            "but the source has 96");
    REFUSED(ptxrt_copy_box(REGION(.host = from), inside, 14, 2, 1, NULL, &test_error),
            "pitch of 16");
    REFUSED(ptxrt_copy_box(REGION(.host = from), REGION(.buffer = packed, .y = UINT64_MAX), 1, 2, 1,
                           NULL, &test_error),
            "the box reaches");
    REFUSED(ptxrt_copy_box(NULL, inside, 1, 1, 1, NULL, &test_error), "exactly one");
}

static void variables_are_read_and_written_as_buffers(void **state) {
    ptxrt_module *module;
    ptxrt_buffer *weights, *counter, *out = zeros(PTXRT_F32, 4);
    ptxrt_kernel *kernel;
    assert_ok(ptxrt_module_load(test_device, KERNELS, NULL, &module, &test_error));
    assert_ok(ptxrt_module_get_variable(module, "tables::weights", &weights, &test_error));
    assert_ok(ptxrt_module_get_variable(module, "counter", &counter, &test_error));
    assert_ok(ptxrt_module_get_kernel(module, "use_variables", &kernel, &test_error));
    ptxrt_release(module);
    assert_elements(keep(weights), float, 1, 2, 3, 4);
    assert_ok(ptxrt_buffer_upload(weights, 8, (float[]){10}, 4, NULL, &test_error));
    assert_ok(launch(keep(kernel), ptxrt_threads(1), ptxrt_arg_buffer(out)));
    assert_elements(out, float, 80);
    assert_elements(keep(counter), int, 8);
    REFUSED(ptxrt_buffer_upload(counter, 0, "12345678", 8, NULL, &test_error), "variable of 4");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(ranges_are_checked_without_overflow),
        TEST(an_empty_buffer_works),
        TEST(a_failed_allocation_leaves_the_device_working),
        TEST(fills_and_copies_touch_only_their_range),
        TEST(copies_of_any_size_offset_and_alignment_are_exact),
        TEST(an_upload_is_done_with_its_source_even_if_that_is_pinned),
        TEST(copies_with_managed_host_memory_are_done_on_return),
        TEST(pinned_and_managed_memory_serve_the_host_kernels_and_copies),
        TEST(the_callers_memory_can_be_pinned_and_is_free_after_release),
        TEST(a_wrapped_pointer_is_used_but_not_owned),
        TEST(boxes_copy_with_pitches_in_three_dimensions),
        TEST(a_box_may_overlap_its_source),
        TEST(variables_are_read_and_written_as_buffers),
    };
    return RUN(tests);
}
