/* Who hears of a guarded kernel's fault, what it spares, and which buffers the guard knows. */
#include "rig.h"

#include "base/thread.h"
#include "running_driver.h"

#define OVERRUN "store: out-of-bounds write", "a buffer of 8 bytes"

static void queue_overrun(ptxrt_stream *stream) {
    queue_store(guarded("store"), stream, ptxrt_arg_buffer(zeros(PTXRT_I32, 8)), 2, 7);
}

/* Holds the stream up for long enough that the test can queue the rest behind it. */
static void queue_delay(ptxrt_kernel *loop, ptxrt_buffer *flags, ptxrt_stream *stream) {
    assert_ok(launch(loop, on_stream(ptxrt_blocks(1, 1), stream), ptxrt_arg_buffer(flags),
                     ptxrt_arg_i32(200)));
}

/* ---- What a fault spares --------------------------------------------------------------------- */

static void a_bad_write_does_not_happen(void **state) {
    ptxrt_buffer *whole = zeros(PTXRT_I32, 16), *middle;
    assert_ok(ptxrt_buffer_wrap(test_device, PTXRT_MEMORY_DEVICE, PTXRT_I32,
                                ptxrt_buffer_address(whole) + 4, 8, &middle, &test_error));
    keep(middle);
    for (int at = -1; at <= 2; at += 3) {
        queue_store(guarded("store"), NULL, ptxrt_arg_buffer(middle), at, 7);
        assert_fails(finish(test_device), PTXRT_ERROR_FAULT, OVERRUN);
    }
    assert_elements(whole, int, 0, 0, 0, 0);
}

static void a_fault_leaves_host_arrays_untouched(void **state) {
    int values[] = {1, 2};
    assert_fails(launch(guarded("store"), ptxrt_blocks(1, 1),
                        ptxrt_arg_output(PTXRT_I32, values, sizeof values), ptxrt_arg_i32(2),
                        ptxrt_arg_i32(7)),
                 PTXRT_ERROR_FAULT, OVERRUN);
    assert_true(values[0] == 1 && values[1] == 2);
    assert_gpu_works();
}

static void work_before_a_fault_is_kept_and_work_after_it_is_dropped(void **state) {
    ptxrt_kernel *store = guarded("store");
    ptxrt_buffer *out = zeros(PTXRT_I32, 8);
    queue_store(store, NULL, ptxrt_arg_buffer(out), 0, 7);
    queue_store(store, NULL, ptxrt_arg_buffer(out), 2, 8);
    queue_store(store, NULL, ptxrt_arg_buffer(out), 1, 9);
    queue_store(store, NULL, ptxrt_arg_buffer(out), 3, 10);
    assert_fails(finish(test_device), PTXRT_ERROR_FAULT, OVERRUN, "at offset 8,");
    assert_elements(out, int, 7, 0);
}

static void unguarded_kernels_run_after_a_fault(void **state) {
    queue_overrun(NULL);
    assert_fails(finish(test_device), PTXRT_ERROR_FAULT, OVERRUN);
    ptxrt_buffer *out = zeros(PTXRT_I32, 8);
    queue_store(kernel_on(test_device, BEHAVIOUR, "store", 0), NULL, ptxrt_arg_buffer(out), 1, 7);
    assert_elements(out, int, 0, 7);
}

static void a_report_outlasts_its_kernel_and_buffer(void **state) {
    queue_overrun(NULL);
    release_kept(state);
    assert_fails(finish(test_device), PTXRT_ERROR_FAULT, OVERRUN, "behaviour.cu:");
}

static void each_of_many_faults_has_its_own_report(void **state) {
    ptxrt_kernel *store = guarded("store");
    ptxrt_buffer *out = zeros(PTXRT_I32, 8);
    for (int i = 0; i < 100; i++) {
        queue_store(store, NULL, ptxrt_arg_buffer(out), 1, i);
        queue_store(store, NULL, ptxrt_arg_buffer(out), i % 2 ? 2 : -1, i);
        assert_fails(finish(test_device), PTXRT_ERROR_FAULT, i % 2 ? "past" : "before");
        assert_elements(out, int, 0, i);
    }
}

/* ---- Who is told ----------------------------------------------------------------------------- */

static void a_download_reports_the_fault_once(void **state) {
    ptxrt_buffer *other = zeros(PTXRT_I32, 4);
    queue_overrun(NULL);
    assert_fails(ptxrt_buffer_download(other, 0, &(int){0}, 4, NULL, &test_error),
                 PTXRT_ERROR_FAULT, OVERRUN);
    assert_elements(other, int, 0);
    assert_ok(finish(test_device));
}

static void an_event_reports_the_fault_before_it(void **state) {
    ptxrt_stream *stream = new_stream();
    ptxrt_event *event = new_event();
    queue_overrun(stream);
    assert_ok(ptxrt_event_record(event, stream, &test_error));
    assert_fails(ptxrt_event_wait(event, PTXRT_FOREVER, &test_error), PTXRT_ERROR_FAULT, OVERRUN);
    assert_gpu_works();
}

static void a_later_fault_spares_work_that_a_wait_saw_end(void **state) {
    ptxrt_kernel *store = guarded("store");
    ptxrt_event *before = new_event(), *after = new_event();
    ptxrt_launch_options options = ptxrt_blocks(1, 1);
    int value = 0;
    ptxrt_arg args[] = {ptxrt_arg_output(PTXRT_I32, &value, sizeof value), ptxrt_arg_i32(0),
                        ptxrt_arg_i32(7)};
    ptxrt_pending *pending;
    assert_ok(ptxrt_launch_start(store, &options, args, COUNT(args), &pending, &test_error));
    keep(pending);
    assert_ok(ptxrt_event_record(before, NULL, &test_error));
    assert_ok(finish(test_device));

    queue_overrun(NULL);
    assert_ok(ptxrt_event_record(after, NULL, &test_error));
    queue_store(store, NULL, ptxrt_arg_buffer(zeros(PTXRT_I32, 4)), 0, 7);
    assert_fails(finish(test_device), PTXRT_ERROR_FAULT, OVERRUN);
    assert_ok(ptxrt_pending_wait(pending, PTXRT_FOREVER, &test_error));
    assert_int_equal(value, 7);
    double ms;
    assert_ok(ptxrt_event_elapsed(before, before, &ms, &test_error));
    assert_fails(ptxrt_event_elapsed(before, after, &ms, &test_error), PTXRT_ERROR_FAULT, "lost");
}

static void a_poll_reports_the_fault(void **state) {
    queue_overrun(NULL);
    ptxrt_status status;
    while ((status = ptxrt_device_wait(test_device, 0, &test_error)) == PTXRT_ERROR_TIMEOUT)
        assert_fails(status, PTXRT_ERROR_TIMEOUT, "");
    assert_fails(status, PTXRT_ERROR_FAULT, OVERRUN);
}

static void each_stream_that_lost_work_is_told_once(void **state) {
    ptxrt_kernel *store = guarded("store"), *loop = guarded("loop");
    ptxrt_stream *streams[] = {new_stream(), new_stream()}, *idle = new_stream();
    ptxrt_buffer *out = zeros(PTXRT_I32, 8), *flags = zeros(PTXRT_I32, 12);
    ptxrt_event *event = new_event();
    queue_delay(loop, flags, streams[0]);
    queue_store(store, streams[0], ptxrt_arg_buffer(out), 2, 7);
    assert_ok(ptxrt_event_record(event, streams[0], &test_error));
    assert_ok(ptxrt_stream_wait_event(streams[1], event, &test_error));
    queue_store(store, streams[1], ptxrt_arg_buffer(out), 0, 7);

    for (size_t i = 0; i < COUNT(streams); i++) {
        assert_fails(ptxrt_stream_wait(streams[i], PTXRT_FOREVER, &test_error), PTXRT_ERROR_FAULT,
                     OVERRUN);
        assert_ok(ptxrt_stream_wait(streams[i], PTXRT_FOREVER, &test_error));
    }
    assert_ok(ptxrt_stream_wait(idle, PTXRT_FOREVER, &test_error));
    queue_store(store, streams[1], ptxrt_arg_buffer(out), 1, 8);
    assert_ok(ptxrt_stream_wait(streams[1], PTXRT_FOREVER, &test_error));
    assert_elements(out, int, 0, 8);
}

static void wait_as_another_library(ptxrt_stream *stream) {
    const prt_driver *cu = enter_driver();
    assert_int_equal(cu->StreamSynchronize((CUstream)(uintptr_t)ptxrt_native(stream)), 0);
    cu->CtxPopCurrent(&(CUcontext){NULL});
}

static void a_launch_on_a_wrapped_stream_reports_a_fault_that_no_wait_has(void **state) {
    ptxrt_kernel *store = guarded("store");
    ptxrt_buffer *out = zeros(PTXRT_I32, 8);
    ptxrt_stream *theirs = new_stream(), *wrapped;
    ptxrt_graph *graph;
    assert_ok(ptxrt_graph_begin(theirs, &test_error));
    queue_store(store, theirs, ptxrt_arg_buffer(out), 1, 8);
    assert_ok(ptxrt_graph_end(theirs, &graph, &test_error));
    keep(graph);
    assert_ok(ptxrt_stream_wrap(test_device, ptxrt_native(theirs), &wrapped, &test_error));

    queue_overrun(keep(wrapped));
    wait_as_another_library(theirs);
    assert_fails(launch(store, on_stream(ptxrt_blocks(1, 1), wrapped), ptxrt_arg_buffer(out),
                        ptxrt_arg_i32(0), ptxrt_arg_i32(6)),
                 PTXRT_ERROR_FAULT, OVERRUN);
    queue_overrun(wrapped);
    wait_as_another_library(theirs);
    assert_fails(ptxrt_graph_launch(graph, wrapped, &test_error), PTXRT_ERROR_FAULT, OVERRUN);
    queue_overrun(wrapped);
    assert_fails(finish(test_device), PTXRT_ERROR_FAULT, OVERRUN);

    queue_store(store, wrapped, ptxrt_arg_buffer(out), 0, 7);
    assert_ok(ptxrt_stream_wait(wrapped, PTXRT_FOREVER, &test_error));
    assert_elements(out, int, 7, 0);
}

typedef struct {
    ptxrt_kernel *store;
    ptxrt_buffer *out;
    ptxrt_stream *stream;
    int at;
    ptxrt_status first_wait, second_wait;
    int wrong;
} errand;

static ptxrt_status store_from_thread(const errand *e, int at, int value) {
    ptxrt_launch_options options = on_stream(ptxrt_blocks(1, 1), e->stream);
    ptxrt_arg args[] = {ptxrt_arg_buffer(e->out), ptxrt_arg_i32(at), ptxrt_arg_i32(value)};
    return ptxrt_launch(e->store, &options, args, COUNT(args), NULL);
}

static void *store_and_wait_twice(void *argument) {
    errand *e = argument;
    e->wrong = store_from_thread(e, e->at, 7) != PTXRT_OK;
    e->first_wait = ptxrt_device_wait(test_device, PTXRT_FOREVER, NULL);
    e->second_wait = ptxrt_device_wait(test_device, PTXRT_FOREVER, NULL);
    return NULL;
}

static void each_thread_that_lost_work_is_told_once(void **state) {
    errand e = {.store = guarded("store"), .out = zeros(PTXRT_I32, 8), .at = 1};
    queue_store(e.store, NULL, ptxrt_arg_buffer(e.out), 2, 7);
    pthread_t thread;
    assert_true(prt_thread_start(&thread, store_and_wait_twice, &e));
    pthread_join(thread, NULL);
    assert_true(!e.wrong && e.first_wait == PTXRT_ERROR_FAULT && e.second_wait == PTXRT_OK);
    assert_fails(finish(test_device), PTXRT_ERROR_FAULT, OVERRUN);
    assert_elements(e.out, int, 0, 0);
}

/* A store may be lost to another thread's fault, but never in silence. */
static void *store_repeatedly(void *argument) {
    errand *e = argument;
    for (int round = 1; round <= 200; round++) {
        bool is_bad = e->at != 0 && round % 10 == 0;
        int got = 0;
        e->wrong += store_from_thread(e, is_bad ? e->at : 0, round) != PTXRT_OK;
        ptxrt_status status = ptxrt_buffer_download(e->out, 0, &got, sizeof got, e->stream, NULL);
        e->wrong += status == PTXRT_OK ? is_bad || got != round : status != PTXRT_ERROR_FAULT;
    }
    return NULL;
}

static void no_thread_loses_work_without_being_told(void **state) {
    errand errands[4];
    pthread_t threads[COUNT(errands)];
    ptxrt_kernel *store = guarded("store");
    for (size_t i = 0; i < COUNT(errands); i++)
        errands[i] = (errand){.store = store,
                              .out = zeros(PTXRT_I32, 8),
                              .stream = new_stream(),
                              .at = i % 2 ? 2 : 0};
    assert_ok(finish(test_device));
    for (size_t i = 0; i < COUNT(errands); i++)
        assert_true(prt_thread_start(&threads[i], store_repeatedly, &errands[i]));
    int wrong = 0;
    for (size_t i = 0; i < COUNT(errands); i++) {
        pthread_join(threads[i], NULL);
        wrong += errands[i].wrong;
    }
    assert_int_equal(wrong, 0);
    assert_gpu_works();
}

/* ---- Looking buffers up ---------------------------------------------------------------------- */

static void point_at(ptxrt_buffer *pointer, ptxrt_buffer *target) {
    uint64_t address = ptxrt_buffer_address(target);
    assert_ok(ptxrt_buffer_upload(pointer, 0, &address, sizeof address, NULL, &test_error));
}

static void a_released_buffers_bounds_do_not_bind_its_successor(void **state) {
    ptxrt_kernel *store = guarded("store_through");
    ptxrt_buffer *pointer = zeros(PTXRT_BYTES, 8);
    for (int count = 1; count <= 16; count++) {
        ptxrt_buffer *target = test_buffer(PTXRT_I32, NULL, count * sizeof(int));
        point_at(pointer, target);
        queue_store(store, NULL, ptxrt_arg_buffer(pointer), count - 1, 7);
        ptxrt_release(target);
        assert_ok(count % 2 ? finish(test_device) : ptxrt_device_trim(test_device, &test_error));
    }
}

static void a_buffer_is_found_among_thousands(void **state) {
    enum { BUFFERS = 3000 };
    static ptxrt_buffer *buffers[BUFFERS];
    ptxrt_kernel *store = guarded("store_through");
    ptxrt_buffer *pointer = zeros(PTXRT_BYTES, 8);
    for (size_t i = 0; i < BUFFERS; i++) {
        buffers[i] = test_buffer(PTXRT_I32, NULL, 8);
        assert_int_not_equal(ptxrt_buffer_address(buffers[i]), 0);
    }
    for (size_t i = 0; i < BUFFERS; i += BUFFERS / 2 - 1) {
        point_at(pointer, buffers[i]);
        queue_store(store, NULL, ptxrt_arg_buffer(pointer), 1, 7);
        assert_elements(buffers[i], int, 0, 7);
        queue_store(store, NULL, ptxrt_arg_buffer(pointer), 2, 7);
        assert_fails(finish(test_device), PTXRT_ERROR_FAULT, "past the end of a buffer of 8 bytes");
    }
    for (size_t i = BUFFERS; i-- > 0;)
        ptxrt_release(buffers[i]);
}

static void a_graph_finds_buffers_that_were_made_after_it(void **state) {
    ptxrt_kernel *store = guarded("store_through");
    ptxrt_buffer *pointer = zeros(PTXRT_BYTES, 8);
    ptxrt_stream *stream = new_stream();
    ptxrt_graph *graph;
    assert_ok(ptxrt_graph_begin(stream, &test_error));
    queue_store(store, stream, ptxrt_arg_buffer(pointer), 2, 7);
    assert_ok(ptxrt_graph_end(stream, &graph, &test_error));
    keep(graph);

    ptxrt_buffer *large = zeros(PTXRT_I32, 12);
    point_at(pointer, large);
    assert_ok(ptxrt_graph_launch(graph, NULL, &test_error));
    assert_elements(large, int, 0, 0, 7);
    point_at(pointer, zeros(PTXRT_I32, 8));
    assert_ok(ptxrt_graph_launch(graph, NULL, &test_error));
    assert_fails(finish(test_device), PTXRT_ERROR_FAULT, "past the end of a buffer of 8 bytes");
}

static void a_captured_launch_is_checked_but_may_cross_to_another_buffer(void **state) {
    needs_running_driver();
    ptxrt_kernel *store = guarded("store"), *store_far = guarded("store_far");
    ptxrt_buffer *from = zeros(PTXRT_I32, 8), *to = zeros(PTXRT_I32, 8);
    int64_t distance = (int64_t)(ptxrt_buffer_address(to) - ptxrt_buffer_address(from));
    ptxrt_stream *stream;
    assert_ok(ptxrt_stream_wrap(test_device, ptxrt_native(new_stream()), &stream, &test_error));
    assert_ok(finish(test_device));

    running_driver.claims_capture = true;
    assert_ok(launch(store_far, on_stream(ptxrt_blocks(1, 1), keep(stream)), ptxrt_arg_buffer(from),
                     ptxrt_arg_i64(distance / 4), ptxrt_arg_i32(7)));
    queue_store(store, stream, ptxrt_arg_buffer(to), 2, 8);
    running_driver.claims_capture = false;
    assert_fails(finish(test_device), PTXRT_ERROR_FAULT, OVERRUN);
    assert_elements(to, int, 7, 0);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        GUARD_TEST(a_bad_write_does_not_happen),
        GUARD_TEST(a_fault_leaves_host_arrays_untouched),
        GUARD_TEST(work_before_a_fault_is_kept_and_work_after_it_is_dropped),
        GUARD_TEST(unguarded_kernels_run_after_a_fault),
        GUARD_TEST(a_report_outlasts_its_kernel_and_buffer),
        GUARD_TEST(each_of_many_faults_has_its_own_report),
        GUARD_TEST(a_download_reports_the_fault_once),
        GUARD_TEST(an_event_reports_the_fault_before_it),
        GUARD_TEST(a_later_fault_spares_work_that_a_wait_saw_end),
        GUARD_TEST(a_poll_reports_the_fault),
        GUARD_TEST(each_stream_that_lost_work_is_told_once),
        GUARD_TEST(a_launch_on_a_wrapped_stream_reports_a_fault_that_no_wait_has),
        GUARD_TEST(each_thread_that_lost_work_is_told_once),
        GUARD_TEST(no_thread_loses_work_without_being_told),
        GUARD_TEST(a_released_buffers_bounds_do_not_bind_its_successor),
        GUARD_TEST(a_buffer_is_found_among_thousands),
        GUARD_TEST(a_graph_finds_buffers_that_were_made_after_it),
        GUARD_TEST(a_captured_launch_is_checked_but_may_cross_to_another_buffer),
    };
    return run_guard_tests(tests, COUNT(tests), argc, argv);
}
