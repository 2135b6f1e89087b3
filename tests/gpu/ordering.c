/* What has ended, and what is done with, when a call returns. */
#include "other_library.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { LONG = 40000000, SHORT = 1000000 }; /* in nanoseconds */

static ptxrt_kernel *store_late(void) {
    test_needs_gpu();
    return keep(test_kernel(PTX, "store_late"));
}

static ptxrt_status store(ptxrt_kernel *late, ptxrt_buffer *out, uint32_t value, uint32_t duration,
                          ptxrt_stream *stream) {
    return launch(late, on_stream(ptxrt_threads(1), stream), ptxrt_arg_buffer(out),
                  ptxrt_arg_u32(value), ptxrt_arg_u32(duration));
}

/* This rests on what the driver does, not on what it promises. */
static void releasing_a_shared_buffer_waits_for_another_librarys_work(void **state) {
    ptxrt_kernel *late = store_late();
    ptxrt_buffer *flag = keep(new_buffer(PTXRT_MEMORY_PINNED, 4));
    CUdeviceptr address = ptxrt_buffer_address(flag);
    CUstream foreign;
    assert_driver(cu->StreamCreateWithPriority(&foreign, CU_STREAM_NON_BLOCKING, 0));
    for (uint32_t memory = 0, value = 1; memory <= PTXRT_MEMORY_MANAGED; memory++, value++) {
        keep(new_buffer((int32_t)memory, 64)); /* so that the page stays mapped */
        ptxrt_buffer *shared = new_buffer((int32_t)memory, 64);
        ptxrt_buffer_address(shared);
        assert_driver(cu->LaunchKernel((CUfunction)(uintptr_t)ptxrt_native(late), 1, 1, 1, 1, 1, 1,
                                       0, foreign, (void *[]){&address, &value, &(uint32_t){LONG}},
                                       NULL));
        ptxrt_release(shared);
        assert_int_equal(*(volatile uint32_t *)ptxrt_buffer_host(flag), value);
    }
    assert_driver(cu->StreamDestroy(foreign));
}

static void a_pending_launchs_results_do_not_wait_for_later_work(void **state) {
    static uint32_t results[1 << 15]; /* too many for a mapped block */
    skip_under_compute_sanitizer();
    ptxrt_kernel *late = store_late();
    ptxrt_buffer *flag = keep(new_buffer(PTXRT_MEMORY_PINNED, 4));
    volatile uint32_t *stored = ptxrt_buffer_host(flag);
    ptxrt_stream *streams[] = {NULL, new_stream()};
    for (uint32_t i = 0; i < COUNT(streams); i++) {
        ptxrt_launch_options options = on_stream(ptxrt_blocks(1, 1), streams[i]);
        ptxrt_arg args[] = {ptxrt_arg_array(PTXRT_U32, results, sizeof results),
                            ptxrt_arg_u32(7 + i), ptxrt_arg_u32(0)};
        ptxrt_pending *pending;
        *stored = 0;
        assert_ok(ptxrt_launch_start(late, &options, args, 3, &pending, &test_error));
        assert_ok(store(late, flag, 1, 10 * LONG, streams[i]));
        assert_ok(ptxrt_pending_wait(keep(pending), PTXRT_FOREVER, &test_error));
        assert_int_equal(results[0], 7 + i);
        assert_int_equal(*stored, 0);
        assert_ok(ptxrt_device_wait(test_device, PTXRT_FOREVER, &test_error));
    }
}

static void an_upload_is_done_with_every_kind_of_host_memory(void **state) {
    enum { SIZE = 1 << 16 };
    static char ordinary[SIZE], expected[SIZE];
    ptxrt_kernel *late = store_late();
    ptxrt_buffer *unused = zeros(0, 4);
    ptxrt_stream *streams[] = {NULL, new_stream()};
    char *sources[] = {ordinary, ptxrt_buffer_host(keep(new_buffer(PTXRT_MEMORY_PINNED, SIZE))),
                       ptxrt_buffer_host(keep(new_buffer(PTXRT_MEMORY_MANAGED, SIZE)))};
    for (int32_t memory = 0; memory <= PTXRT_MEMORY_MANAGED; memory++) {
        ptxrt_buffer *buffer = keep(new_buffer(memory, SIZE));
        for (size_t i = 0; i < 2 * COUNT(sources); i++) {
            char *source = sources[i / 2];
            memcpy(source, memset(expected, (int)i + 1, SIZE), SIZE);
            assert_ok(store(late, unused, 0, LONG / 4, streams[i % 2]));
            assert_ok(ptxrt_buffer_upload(buffer, 0, source, SIZE, streams[i % 2], &test_error));
            memset(source, 0, SIZE);
            assert_ok(store(late, unused, 0, LONG / 4, streams[i % 2]));
            assert_ok(ptxrt_buffer_download(buffer, 0, source, SIZE, streams[i % 2], &test_error));
            if (memcmp(source, expected, SIZE) != 0)
                fail_msg("buffer kind %d, source %zu, stream %zu", memory, i / 2, i % 2);
        }
    }
}

static void host_memory_that_is_partly_pinned_is_copied(void **state) {
    enum { PART = 1 << 16 };
    static _Alignas(4096) char memory[3 * PART], expected[2 * PART];
    ptxrt_buffer *buffer = zeros(0, sizeof expected), *pinned;
    assert_ok(ptxrt_buffer_wrap(test_device, PTXRT_MEMORY_PINNED, 0, (uintptr_t)memory + PART, PART,
                                &pinned, &test_error));
    keep(pinned);
    ptxrt_stream *streams[] = {NULL, new_stream()};
    for (size_t i = 0; i < 4; i++) {
        char *start = memory + i / 2 * PART;
        memcpy(start, memset(expected, (int)i + 1, sizeof expected), sizeof expected);
        assert_ok(
            ptxrt_buffer_upload(buffer, 0, start, sizeof expected, streams[i % 2], &test_error));
        memset(memory, 0, sizeof memory);
        assert_ok(
            ptxrt_buffer_download(buffer, 0, start, sizeof expected, streams[i % 2], &test_error));
        assert_memory_equal(start, expected, sizeof expected);
    }
}

static void memory_that_was_allocated_pinned_is_wrapped_as_it_is(void **state) {
    ptxrt_kernel *late = store_late();
    volatile uint32_t *theirs = ptxrt_buffer_host(keep(new_buffer(PTXRT_MEMORY_PINNED, 8)));
    ptxrt_buffer *wrapped;
    theirs[1] = 0;
    assert_ok(ptxrt_buffer_wrap(test_device, PTXRT_MEMORY_PINNED, 0, (uintptr_t)&theirs[1], 4,
                                &wrapped, &test_error));
    assert_ok(store(late, wrapped, 5, LONG, new_stream()));
    ptxrt_release(wrapped);
    assert_int_equal(theirs[1], 5);
}

static void a_timed_wait_covers_the_default_stream_even_during_a_capture(void **state) {
    ptxrt_kernel *late = store_late();
    ptxrt_buffer *flag = keep(new_buffer(PTXRT_MEMORY_PINNED, 4));
    CUstream foreign;
    assert_driver(cu->StreamCreateWithPriority(&foreign, CU_STREAM_DEFAULT, 0));
    for (uint32_t value = 1; value <= 6; value++) {
        CUgraph graph;
        assert_ok(store(late, flag, value, LONG, NULL));
        if (value % 2)
            assert_driver(cu->StreamBeginCapture(foreign, CU_STREAM_CAPTURE_MODE_GLOBAL));
        assert_ok(ptxrt_device_wait(test_device, 60000, &test_error));
        assert_int_equal(*(volatile uint32_t *)ptxrt_buffer_host(flag), value);
        if (value % 2) {
            assert_driver(cu->StreamEndCapture(foreign, &graph));
            assert_driver(cu->GraphDestroy(graph));
        }
    }
    assert_driver(cu->StreamDestroy(foreign));
}

typedef struct {
    ptxrt_kernel *late;
    ptxrt_buffer *out;
    ptxrt_stream *stream;
    ptxrt_event *events[4];
    atomic_uint rounds;
    atomic_bool is_stopping;
} feeder;

enum { MOST_ROUNDS = 3000 };

/* Keeps a few kernels queued at all times. */
static void *feed(void *argument) {
    feeder *f = argument;
    while (!f->is_stopping && f->rounds < MOST_ROUNDS) {
        ptxrt_event *event = f->events[f->rounds % COUNT(f->events)];
        ptxrt_event_wait(event, PTXRT_FOREVER, NULL);
        store(f->late, f->out, f->rounds + 1, SHORT, f->stream);
        ptxrt_event_record(event, f->stream, NULL);
        f->rounds++;
    }
    return NULL;
}

static void a_stream_that_is_never_empty_holds_up_no_wait_or_release(void **state) {
    for (int on_default = 0; on_default < 2; on_default++) {
        feeder f = {store_late(), keep(new_buffer(PTXRT_MEMORY_PINNED, 4)),
                    .stream = on_default ? NULL : new_stream()};
        for (size_t i = 0; i < COUNT(f.events); i++)
            f.events[i] = new_event();
        ptxrt_kernel *released = test_kernel(PTX, "store");
        zeros(0, 4);
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, feed, &f), 0);
        uint32_t queued;
        while ((queued = f.rounds) < 10)
            sched_yield();
        ptxrt_status status = ptxrt_device_wait(test_device, 60000, &test_error);
        uint32_t ended = *(volatile uint32_t *)ptxrt_buffer_host(f.out);
        ptxrt_release(released);
        f.is_stopping = true;
        pthread_join(thread, NULL);
        assert_ok(status);
        assert_true(ended >= queued);
        assert_true(f.rounds < MOST_ROUNDS);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BESIDE(releasing_a_shared_buffer_waits_for_another_librarys_work),
        BESIDE(a_pending_launchs_results_do_not_wait_for_later_work),
        BESIDE(an_upload_is_done_with_every_kind_of_host_memory),
        BESIDE(host_memory_that_is_partly_pinned_is_copied),
        BESIDE(memory_that_was_allocated_pinned_is_wrapped_as_it_is),
        BESIDE(a_timed_wait_covers_the_default_stream_even_during_a_capture),
        BESIDE(a_stream_that_is_never_empty_holds_up_no_wait_or_release),
    };
    return RUN(tests);
}
