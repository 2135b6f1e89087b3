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

static CUstream native(ptxrt_stream *stream) { return (CUstream)(uintptr_t)ptxrt_native(stream); }

static ptxrt_stream *stuck_stream(void) {
    ptxrt_stream *stream = new_stream();
    stand_in.stuck = native(stream);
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

/* As when each stream fills its own part of a new buffer. */
static void every_stream_of_a_reused_block_follows_its_last_owner(void **state) {
    ptxrt_stream *stuck = stuck_stream();
    const void *busy = use_once(MIB, stuck);
    ptxrt_buffer *buffer = keep(create(MIB));
    assert_ptr_equal(use(buffer, stuck), busy);
    for (int i = 0; i < 8; i++) {
        ptxrt_stream *other = new_stream();
        use(buffer, other);
        assert_ptr_equal(stand_in.held, native(other));
    }
    finish_all();
}

static void an_address_is_given_only_when_the_last_owner_is_done(void **state) {
    ptxrt_stream *stream = new_stream();
    stand_in.is_busy = true;
    const void *busy = use_once(MIB, stream);
    stand_in_point last_use = stand_in_end_of(native(stream));
    ptxrt_buffer *buffer = keep(create(MIB));
    assert_ptr_equal(use(buffer, stream), busy);
    stand_in.is_busy = false;
    assert_int_equal(ptxrt_buffer_address(buffer), (uintptr_t)busy);
    stand_in.stuck = native(stream);
    bool is_unfinished = stand_in_is_stuck(last_use);
    finish_all();
    assert_false(is_unfinished);
}

static void a_refused_launch_does_not_free_a_busy_block(void **state) {
    ptxrt_kernel *kernel = keep(test_kernel_from_text(TWO_KERNELS("7.0"), "first"));
    const void *busy = use_once(MIB, stuck_stream());
    ptxrt_buffer *buffer = create(MIB);
    assert_fails(launch(kernel, ptxrt_blocks(1, 4096), ptxrt_arg_buffer(buffer)),
                 PTXRT_ERROR_INVALID, "the block's x size");
    ptxrt_release(buffer);
    const void *next = use(keep(create(MIB)), new_stream());
    finish_all();
    assert_ptr_not_equal(next, busy);
}

/* It could start while the kernel before it still reads the block. */
static void a_dependent_launch_does_not_overlap_a_blocks_last_owner(void **state) {
    ptxrt_kernel *kernel = keep(test_kernel_from_text(TWO_KERNELS("7.0"), "first"));
    ptxrt_launch_options options = on_stream(ptxrt_threads(1), stuck_stream());
    options.flags = PTXRT_LAUNCH_DEPENDENT;
    ptxrt_buffer *buffer = create(MIB);
    assert_ok(launch(kernel, options, ptxrt_arg_buffer(buffer)));
    assert_int_equal(stand_in.launch.numAttrs, 1);
    ptxrt_release(buffer);
    buffer = keep(create(MIB));
    for (unsigned overlaps = 0; overlaps < 2; overlaps++) {
        assert_ok(launch(kernel, options, ptxrt_arg_buffer(buffer)));
        assert_int_equal(stand_in.launch.numAttrs, overlaps);
    }
    finish_all();
}

static void a_gpu_that_is_never_idle_does_not_fill_up_with_the_pool(void **state) {
    restart();
    stand_in.total_memory = 256 * MIB;
    assert_ok(ptxrt_device_open(NULL, &test_device, &test_error));
    ptxrt_stream *stream = new_stream();
    stand_in.is_fed = true;
    for (uint64_t size = 2 * MIB; size <= 48 * MIB; size += 2 * MIB) {
        use_once(size, stream);
        assert_in_range(stand_in.memory_in_use, size, 192 * MIB);
    }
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

static void releasing_a_wrapper_of_pinned_memory_waits_only_for_its_own_work(void **state) {
    ptxrt_buffer *owner, *wrapper;
    assert_ok(ptxrt_buffer_create(test_device, PTXRT_MEMORY_PINNED, 0, 64, &owner, &test_error));
    assert_ok(ptxrt_buffer_wrap(test_device, PTXRT_MEMORY_PINNED, 0,
                                (uintptr_t)ptxrt_buffer_host(keep(owner)), 64, &wrapper,
                                &test_error));
    ptxrt_stream *stream = new_stream();
    stuck_stream();
    use(wrapper, stream);
    ptxrt_release(wrapper);
    stand_in.stuck = native(stream);
    bool is_unfinished = stand_in_is_stuck(stand_in_end_of(native(stream)));
    finish_all();
    assert_false(is_unfinished);
}

static void each_of_many_busy_streams_finds_its_own_block(void **state) {
    ptxrt_stream *streams[64];
    for (size_t i = 0; i < COUNT(streams); i++)
        assert_ok(ptxrt_stream_create(test_device, 0, &streams[i], &test_error));
    stand_in.is_busy = true;
    uint64_t seed = 1;
    for (int i = 0; i < 2000; i++)
        use_once(4096, streams[next_random(&seed) % COUNT(streams)]);
    stand_in.is_busy = false;
    for (size_t i = 0; i < COUNT(streams); i++)
        ptxrt_release(streams[i]);
    assert_in_range(stand_in_calls("MemAlloc"), 1, COUNT(streams));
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

typedef struct {
    ptxrt_buffer *buffer;
    ptxrt_stream *stream;
    uint64_t offset;
} part;

enum { PARTS = 6, PART_SIZE = 16 };

static void *fill_part(void *argument) {
    const part *mine = argument;
    bool has_failed =
        ptxrt_buffer_fill(mine->buffer, mine->offset, PART_SIZE, "abcd", 4, mine->stream, NULL);
    return has_failed ? argument : NULL;
}

static void threads_may_race_for_the_first_use_of_a_busy_block(void **state) {
    part parts[PARTS];
    pthread_t threads[PARTS];
    ptxrt_stream *last_owner = new_stream();
    for (size_t i = 0; i < PARTS; i++)
        parts[i] = (part){.stream = i == 2 ? last_owner : new_stream(), .offset = i * PART_SIZE};
    for (int round = 0; round < 50; round++) {
        stand_in.is_busy = true;
        use_once(PARTS * PART_SIZE, last_owner);
        ptxrt_buffer *buffer = create(PARTS * PART_SIZE);
        for (size_t i = 0; i < PARTS; i++) {
            parts[i].buffer = buffer;
            assert_int_equal(pthread_create(&threads[i], NULL, fill_part, &parts[i]), 0);
        }
        for (size_t i = 0; i < PARTS; i++) {
            void *failure;
            pthread_join(threads[i], &failure);
            assert_null(failure);
        }
        stand_in.is_busy = false;
        char expected[PARTS * PART_SIZE];
        for (size_t i = 0; i < sizeof expected; i++)
            expected[i] = "abcd"[i % 4];
        assert_holds(buffer, expected, sizeof expected);
        ptxrt_release(buffer);
        assert_ok(ptxrt_device_trim(test_device, &test_error));
    }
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
        SCRIPTED(every_stream_of_a_reused_block_follows_its_last_owner),
        SCRIPTED(an_address_is_given_only_when_the_last_owner_is_done),
        SCRIPTED(a_refused_launch_does_not_free_a_busy_block),
        SCRIPTED(a_dependent_launch_does_not_overlap_a_blocks_last_owner),
        SCRIPTED(a_gpu_that_is_never_idle_does_not_fill_up_with_the_pool),
        SCRIPTED(no_release_waits_and_all_is_freed_later),
        SCRIPTED(releasing_a_wrapper_of_pinned_memory_waits_only_for_its_own_work),
        SCRIPTED(each_of_many_busy_streams_finds_its_own_block),
        SCRIPTED(a_small_upload_does_not_wait_for_its_stream),
        SCRIPTED(a_servers_threads_never_wait_and_its_memory_is_bounded),
        SCRIPTED(threads_may_race_for_the_first_use_of_a_busy_block),
        SCRIPTED(idle_streams_cost_a_request_nothing),
        SCRIPTED(a_full_gpu_waits_for_a_busy_block_and_does_not_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
