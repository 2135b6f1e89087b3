#include "fixture.h"

#include "base/thread.h"

enum { MIB = 1 << 20 };

static ptxrt_buffer *create(uint64_t size) {
    ptxrt_buffer *buffer;
    assert_ok(ptxrt_buffer_create(test_device, 0, 0, size, &buffer, &test_error));
    return buffer;
}

static void released_memory_is_reused_and_wastes_little(void **state) {
    for (uint64_t size = 512; size < 8 * MIB; size += size / 5 + 1) {
        size_t calls = stand_in_calls("MemAlloc");
        ptxrt_release(create(size));
        ptxrt_release(create(size));
        assert_int_equal(stand_in_calls("MemAlloc"), calls + 1);
        /* Past half a page, the driver itself gives whole pages. */
        uint64_t pages = (size + 2 * MIB - 1) / (2 * MIB);
        assert_in_range(stand_in.memory_in_use, size, size > MIB ? pages * 2 * MIB : size * 9 / 8);
        assert_ok(ptxrt_device_trim(test_device, &test_error));
        assert_int_equal(stand_in.memory_in_use, 0);
    }
}

static void the_pool_stays_within_its_limit(void **state) {
    assert_int_equal(device_value(PTXRT_DEVICE_POOL_LIMIT), 256 * MIB);
    assert_ok(ptxrt_device_set(test_device, PTXRT_DEVICE_POOL_LIMIT, 3 * MIB, &test_error));
    for (uint64_t size = 1000; size < 8 * MIB; size += size / 3) {
        ptxrt_release(create(size));
        assert_in_range(stand_in.memory_in_use, 1, 3 * MIB);
        assert_int_equal(device_value(PTXRT_DEVICE_POOL_SIZE), stand_in.memory_in_use);
    }
    assert_ok(ptxrt_device_set(test_device, PTXRT_DEVICE_POOL_LIMIT, 0, &test_error));
    assert_int_equal(stand_in.memory_in_use, 0);
}

static void the_pool_gives_memory_back_when_an_allocation_fails(void **state) {
    stand_in.memory_limit = 4 * MIB;
    ptxrt_release(create(3 * MIB));
    keep(create(MIB));
    ptxrt_buffer *buffer;
    assert_fails(ptxrt_buffer_create(test_device, 0, 0, 3 * MIB, &buffer, &test_error),
                 PTXRT_ERROR_NO_MEMORY, "cannot allocate 3145728 bytes",
                 "3 MiB of its 4 MiB are free");
}

static void the_pool_makes_way_for_a_texture_too(void **state) {
    ptxrt_release(create(MIB));
    stand_in.failing = "Array3DCreate";
    stand_in.failure = CUDA_ERROR_OUT_OF_MEMORY;
    stand_in.fails_once = true;
    ptxrt_texture_options options = {sizeof options, .type = PTXRT_F32, .width = 4};
    ptxrt_texture *texture;
    assert_ok(ptxrt_texture_create(test_device, &options, &texture, &test_error));
    keep(texture);
    assert_int_equal(stand_in.memory_in_use, 0);
}

static void memory_whose_address_was_taken_is_never_reused(void **state) {
    ptxrt_buffer *buffer = create(4);
    ptxrt_buffer_address(buffer);
    ptxrt_release(buffer);
    assert_int_equal(stand_in.memory_in_use, 0);
}

static void every_size_of_pattern_fills_exactly(void **state) {
    static const char *const patterns[] = {
        "a", "ab", "abcd", "abcdefgh", "ababcdcd", "abababab", "0123456789abcdef"};
    for (size_t i = 0; i < COUNT(patterns); i++) {
        uint32_t period = (uint32_t)strlen(patterns[i]);
        char expected[64] = {0};
        for (size_t j = 0; j < 32; j++)
            expected[16 + j] = patterns[i][j % period];
        ptxrt_buffer *buffer = zeros(0, sizeof expected);
        assert_ok(ptxrt_buffer_fill(buffer, 16, 32, patterns[i], period, NULL, &test_error));
        assert_holds(buffer, expected, sizeof expected);
    }
}

static void staging_is_made_on_need_bounded_and_exact(void **state) {
    enum { SIZE = 40 * MIB + 3 };
    uint32_t *data = test_malloc(SIZE);
    uint64_t seed = 1;
    memset(data, 1, SIZE);
    for (size_t i = 0; i < SIZE / 4; i++)
        data[i] = next_random(&seed);
    ptxrt_buffer *buffer = holding(0, data, SIZE);
    assert_int_equal(stand_in.pinned_in_use, 0);
    assert_holds(buffer, data, SIZE);
    if (prt_processor_count() > 1)
        assert_int_equal(stand_in.pinned_in_use, 32 * MIB);
    assert_ok(ptxrt_buffer_upload(buffer, 0, data + 1, SIZE - 4, new_stream(), &test_error));
    assert_holds(buffer, data + 1, SIZE - 4);

    stand_in.failing = "MemcpyHtoDAsync";
    stand_in.fails_once = true;
    assert_fails(ptxrt_buffer_upload(buffer, 0, data, SIZE, new_stream(), &test_error),
                 PTXRT_ERROR_DRIVER, "cannot upload");
    assert_ok(ptxrt_device_trim(test_device, &test_error));
    assert_int_equal(stand_in.pinned_in_use, 0);
    stand_in.failing = "MemHostAlloc";
    assert_ok(ptxrt_buffer_upload(buffer, 0, data, SIZE, NULL, &test_error));
    assert_holds(buffer, data, SIZE);
    assert_string_equal(stand_in.injected,
                        prt_processor_count() > 1 ? "MemHostAlloc" : "MemcpyHtoDAsync");
    test_free(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRIPTED(released_memory_is_reused_and_wastes_little),
        SCRIPTED(the_pool_stays_within_its_limit),
        SCRIPTED(the_pool_gives_memory_back_when_an_allocation_fails),
        SCRIPTED(the_pool_makes_way_for_a_texture_too),
        SCRIPTED(memory_whose_address_was_taken_is_never_reused),
        SCRIPTED(every_size_of_pattern_fills_exactly),
        SCRIPTED(staging_is_made_on_need_bounded_and_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
