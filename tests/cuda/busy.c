/* Loads beside a kernel that does not end. The stand-in fails any call that would wait for it. */
#include "fixture.h"

#include "base/thread.h"

enum { MIB = 1 << 20 };

static ptxrt_buffer *create(uint64_t size) {
    ptxrt_buffer *buffer;
    assert_ok(ptxrt_buffer_create(test_device, 0, 0, size, &buffer, &test_error));
    return buffer;
}

/* Gives the memory that the work went to, without taking the buffer's address. */
static const void *use(ptxrt_buffer *buffer, ptxrt_stream *stream) {
    assert_ok(ptxrt_buffer_fill(buffer, 0, 4, "", 1, stream, &test_error));
    return stand_in.last_used;
}

static const void *use_once(uint64_t size, ptxrt_stream *stream) {
    ptxrt_buffer *buffer = create(size);
    const void *memory = use(buffer, stream);
    ptxrt_release(buffer);
    return memory;
}

static ptxrt_stream *stuck_stream(void) {
    ptxrt_stream *stream = new_stream();
    stand_in.stuck = (CUstream)(uintptr_t)ptxrt_native(stream);
    use(keep(create(4)), stream);
    return stream;
}

static void finish_all(void) {
    stand_in.stuck = NULL;
    assert_ok(ptxrt_device_wait(test_device, PTXRT_FOREVER, &test_error));
}

static void a_block_is_reused_on_its_own_stream_at_once(void **state) {
    ptxrt_stream *stream = stuck_stream();
    static const uint64_t sizes[] = {4096, 4 * MIB, 512 * MIB};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        const void *first = use_once(sizes[i], stream);
        for (int round = 0; round < 20; round++)
            assert_ptr_equal(use_once(sizes[i], stream), first);
    }
    assert_int_equal(stand_in_calls("MemAlloc"), 1 + COUNT(sizes));
    finish_all();
    assert_in_range(stand_in.memory_in_use, 0, 256 * MIB);
}

static void a_block_goes_to_another_stream_only_when_its_work_is_done(void **state) {
    ptxrt_stream *stuck = stuck_stream(), *other = new_stream();
    const void *busy = use_once(MIB, stuck);
    assert_ptr_not_equal(use(keep(create(MIB)), other), busy);
    stand_in.stuck = NULL;
    assert_ptr_equal(use(keep(create(MIB)), other), busy);
    assert_int_equal(stand_in_calls("MemAlloc"), 3);
}

static void a_block_of_several_streams_waits_for_them_all(void **state) {
    ptxrt_stream *stuck = stuck_stream();
    for (size_t others = 1; others < 8; others++) {
        ptxrt_buffer *shared = create(MIB);
        const void *busy = use(shared, stuck);
        ptxrt_stream *last = NULL;
        for (size_t i = 0; i < others; i++)
            use(shared, last = new_stream());
        ptxrt_release(shared);
        assert_ptr_not_equal(use(keep(create(MIB)), last), busy);
    }
    finish_all();
}

static void a_released_streams_work_still_holds_its_block(void **state) {
    ptxrt_stream *stream;
    assert_ok(ptxrt_stream_create(test_device, 0, &stream, &test_error));
    stand_in.is_busy = true;
    const void *busy = use_once(MIB, stream);
    ptxrt_release(stream);
    assert_ptr_not_equal(use(keep(create(MIB)), new_stream()), busy);
    stand_in.is_busy = false;
    assert_ptr_equal(use(keep(create(MIB)), new_stream()), busy);
}

static void a_busy_block_is_exchanged_before_its_address_is_given(void **state) {
    const void *busy = use_once(MIB, stuck_stream());
    assert_int_not_equal(ptxrt_buffer_address(keep(create(MIB))), (uintptr_t)busy);
    finish_all();
}

static void no_release_waits_and_all_is_freed_later(void **state) {
    ptxrt_stream *stream = new_stream();
    ptxrt_kernel *kernel = test_kernel_from_text(TWO_KERNELS("7.0"), "first");
    assert_ok(ptxrt_device_set(test_device, PTXRT_DEVICE_POOL_LIMIT, 0, &test_error));
    stuck_stream();
    size_t before = stand_in.memory_in_use;
    for (int32_t kind = 0; kind <= PTXRT_MEMORY_MANAGED; kind++) {
        for (int takes_address = 0; takes_address < 2; takes_address++) {
            ptxrt_buffer *buffer;
            assert_ok(ptxrt_buffer_create(test_device, kind, 0, MIB, &buffer, &test_error));
            use(buffer, stream);
            assert_true(!takes_address || ptxrt_buffer_address(buffer));
            ptxrt_release(buffer);
        }
    }
    ptxrt_texture_options options = {sizeof options, .type = PTXRT_F32, .width = 4};
    ptxrt_texture *texture;
    assert_ok(ptxrt_texture_create(test_device, &options, &texture, &test_error));
    ptxrt_release(texture);
    assert_ok(launch(kernel, on_stream(ptxrt_threads(1), stream), ptxrt_arg_null()));
    ptxrt_release(kernel);

    /* The program makes no further call. */
    stand_in.stuck = NULL;
    for (int i = 0; i < 30000 && (stand_in.memory_in_use > before || stand_in.pinned_in_use); i++)
        prt_sleep_ns(1000000);
    assert_int_equal(stand_in.memory_in_use, before);
    assert_int_equal(stand_in.pinned_in_use, 0);
}

static void a_small_upload_does_not_wait_for_its_stream(void **state) {
    ptxrt_stream *stream = stuck_stream();
    ptxrt_buffer *buffer = keep(create(256));
    assert_ok(ptxrt_buffer_upload(buffer, 0, "abcd", 4, stream, &test_error));
    finish_all();
    assert_holds(buffer, "abcd", 4);
}

static ptxrt_status request(ptxrt_stream *stream, char *data, uint64_t size) {
    ptxrt_buffer *buffer = NULL;
    ptxrt_status status = ptxrt_buffer_create(test_device, 0, 0, size, &buffer, NULL);
    status = status ? status : ptxrt_buffer_upload(buffer, 0, data, size, stream, NULL);
    status = status ? status : ptxrt_buffer_download(buffer, 0, data, size, stream, NULL);
    ptxrt_release(buffer);
    return status;
}

enum { CLIENTS = 8, LARGEST_REQUEST = 4 * MIB };

/* Gives NULL if every request came back as it was sent. */
static void *make_requests(void *stream) {
    uint64_t seed = (uintptr_t)stream;
    char *data = malloc(LARGEST_REQUEST);
    bool is_right = data;
    for (int i = 0; is_right && i < 60; i++) {
        size_t size = (size_t)4096 << next_random(&seed) % 11;
        char mark = (char)next_random(&seed);
        memset(data, mark, size);
        is_right = !request(stream, data, size) && data[0] == mark &&
                   memcmp(data, data + 1, size - 1) == 0;
    }
    free(data);
    return is_right ? NULL : stream;
}

static void a_servers_threads_never_wait_and_its_memory_is_bounded(void **state) {
    pthread_t threads[CLIENTS];
    stuck_stream();
    for (size_t i = 0; i < CLIENTS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, make_requests, new_stream()), 0);
    for (size_t i = 0; i < CLIENTS; i++) {
        void *failure;
        pthread_join(threads[i], &failure);
        assert_null(failure);
    }
    assert_in_range(stand_in.memory_in_use, 1, 2 * CLIENTS * LARGEST_REQUEST);
    finish_all();
}

static size_t questions(void) {
    return stand_in_calls("StreamQuery") + stand_in_calls("EventQuery") +
           stand_in_calls("StreamIsCapturing");
}

static size_t questions_for_a_request(ptxrt_stream *stream) {
    assert_ok(ptxrt_device_wait(test_device, PTXRT_FOREVER, &test_error));
    size_t before = questions();
    assert_ok(request(stream, (char[64]){0}, 64));
    use_once(64, stream);
    use_once(64, NULL);
    return questions() - before;
}

static void idle_streams_cost_a_request_nothing(void **state) {
    ptxrt_stream *stream = new_stream(), *idle[200];
    size_t alone = questions_for_a_request(stream);
    ptxrt_buffer *buffer = keep(create(4096));
    for (size_t i = 0; i < COUNT(idle); i++) {
        assert_ok(ptxrt_stream_create(test_device, 0, &idle[i], &test_error));
        use(buffer, idle[i]);
    }
    assert_int_equal(questions_for_a_request(stream), alone);
    for (size_t i = 0; i < COUNT(idle); i++)
        ptxrt_release(idle[i]);
}

static void a_full_gpu_waits_for_a_busy_block_and_does_not_fail(void **state) {
    stand_in.memory_limit = 4 * MIB;
    const void *only = use_once(4 * MIB, new_stream());
    assert_ptr_equal(use_once(4 * MIB, new_stream()), only);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRIPTED(a_block_is_reused_on_its_own_stream_at_once),
        SCRIPTED(a_block_goes_to_another_stream_only_when_its_work_is_done),
        SCRIPTED(a_block_of_several_streams_waits_for_them_all),
        SCRIPTED(a_released_streams_work_still_holds_its_block),
        SCRIPTED(a_busy_block_is_exchanged_before_its_address_is_given),
        SCRIPTED(no_release_waits_and_all_is_freed_later),
        SCRIPTED(a_small_upload_does_not_wait_for_its_stream),
        SCRIPTED(a_servers_threads_never_wait_and_its_memory_is_bounded),
        SCRIPTED(idle_streams_cost_a_request_nothing),
        SCRIPTED(a_full_gpu_waits_for_a_busy_block_and_does_not_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
