/* Cancelling guarded kernels. Each would end by itself, within seconds on a real GPU. */
#include "rig.h"

#include "base/thread.h"

enum { HAS_STARTED, HAS_ENDED };
enum { LONG_MS = 5000, PROMPT_MS = 1000 };

typedef struct {
    ptxrt_buffer *buffer;
    volatile int *is;
} flags;

static flags new_flags(void) {
    ptxrt_buffer *buffer = counting_buffer(test_device, PTXRT_MEMORY_PINNED, 0, 3);
    assert_ok(finish(test_device));
    return (flags){.buffer = buffer, .is = memset(ptxrt_buffer_host(buffer), 0, 3 * sizeof(int))};
}

static void queue_long(ptxrt_kernel *kernel, ptxrt_stream *stream, uint32_t blocks, flags f,
                       int ms) {
    assert_ok(launch(kernel, on_stream(ptxrt_blocks(blocks, 64), stream),
                     ptxrt_arg_buffer(f.buffer), ptxrt_arg_i32(ms)));
}

static void wait_for_start(flags f) {
    int64_t deadline = prt_deadline(LONG_MS);
    while (!f.is[HAS_STARTED] && prt_now_ns() < deadline)
        prt_sleep_ns(1000000);
}

static void assert_cancel_is_prompt(ptxrt_stream *stream, flags f) {
    wait_for_start(f);
    assert_true(f.is[HAS_STARTED]);
    int64_t deadline = prt_deadline(PROMPT_MS);
    assert_ok(ptxrt_device_cancel(test_device, &test_error));
    assert_fails(ptxrt_stream_wait(stream, PROMPT_MS, &test_error), PTXRT_ERROR_FAULT, "cancelled");
    assert_true(prt_now_ns() < deadline);
    assert_gpu_works();
}

/* Gives whether any thread went on to the end, as those that wait for the rest may. */
static bool cancel_kernel(const char *name, uint32_t blocks) {
    ptxrt_stream *stream = new_stream();
    flags f = new_flags();
    queue_long(guarded(name), stream, blocks, f, LONG_MS);
    assert_cancel_is_prompt(stream, f);
    return f.is[HAS_ENDED];
}

/* ---- Kinds of kernel ------------------------------------------------------------------------- */

static void a_loop_is_cancelled(void **state) { assert_false(cancel_kernel("loop", 2)); }

static void a_loop_in_a_call_is_cancelled(void **state) {
    assert_false(cancel_kernel("loop_in_call", 2));
}

static void a_counted_loop_is_cancelled(void **state) {
    assert_false(cancel_kernel("counted_loop", 2));
}

static void a_loop_of_barriers_is_cancelled(void **state) { cancel_kernel("loop_of_barriers", 2); }
static void a_loop_of_shuffles_is_cancelled(void **state) { cancel_kernel("loop_of_shuffles", 2); }

static void threads_at_a_barrier_are_released(void **state) {
    cancel_kernel("loop_before_barrier", 2);
}

static void threads_at_a_named_barrier_are_released(void **state) {
    needs_running_driver();
    cancel_kernel("loop_before_named_barrier", 2);
}

/* It would overflow a real GPU's usual stack. */
static void a_recursion_without_a_loop_is_cancelled(void **state) {
    needs_running_driver();
    assert_false(cancel_kernel("recursion_without_loop", 2));
}

static void blocks_that_have_not_started_do_no_work(void **state) {
    ptxrt_stream *stream = new_stream();
    flags f = new_flags();
    /* At a millisecond a block, either device would take some seconds. */
    queue_long(guarded("loop"), stream, is_gpu_real() ? 1 << 24 : 1 << 13, f, 1);
    assert_cancel_is_prompt(stream, f);
}

/* ---- What surrounds it ----------------------------------------------------------------------- */

static void queued_kernels_are_dropped(void **state) {
    ptxrt_kernel *loop = guarded("loop"), *store = guarded("store");
    ptxrt_stream *stream = new_stream();
    ptxrt_buffer *out = zeros(PTXRT_I32, 4);
    flags running = new_flags(), queued = new_flags();
    queue_long(loop, stream, 1, running, LONG_MS);
    queue_long(loop, stream, 1, queued, LONG_MS);
    queue_store(store, stream, ptxrt_arg_buffer(out), 0, 7);
    assert_cancel_is_prompt(stream, running);
    assert_false(queued.is[HAS_STARTED]);
    assert_elements(out, int, 0);
}

static void a_cancelled_graph_replays(void **state) {
    ptxrt_kernel *loop = guarded("loop");
    ptxrt_stream *stream = new_stream();
    flags f = new_flags();
    ptxrt_graph *graph;
    assert_ok(ptxrt_graph_begin(stream, &test_error));
    queue_long(loop, stream, 1, f, LONG_MS);
    assert_ok(ptxrt_graph_end(stream, &graph, &test_error));
    assert_ok(ptxrt_graph_launch(keep(graph), stream, &test_error));
    assert_cancel_is_prompt(stream, f);

    ptxrt_arg args[] = {ptxrt_arg_buffer(f.buffer), ptxrt_arg_i32(1)};
    assert_ok(ptxrt_graph_set_args(graph, 0, args, COUNT(args), &test_error));
    assert_ok(ptxrt_graph_launch(graph, stream, &test_error));
    assert_ok(ptxrt_stream_wait(stream, PTXRT_FOREVER, &test_error));
    assert_true(f.is[HAS_ENDED]);
}

static void *cancel_once_started(void *f) {
    wait_for_start(*(flags *)f);
    ptxrt_device_cancel(test_device, NULL);
    return NULL;
}

static void another_threads_cancel_ends_a_wait(void **state) {
    flags f = new_flags();
    queue_long(guarded("loop"), NULL, 1, f, LONG_MS);
    pthread_t thread;
    assert_true(prt_thread_start(&thread, cancel_once_started, &f));
    ptxrt_status status = ptxrt_device_wait(test_device, PTXRT_FOREVER, &test_error);
    pthread_join(thread, NULL);
    assert_fails(status, PTXRT_ERROR_FAULT, "cancelled");
    assert_false(f.is[HAS_ENDED]);
    assert_gpu_works();
}

static void the_thread_that_cancelled_carries_on_without_a_wait(void **state) {
    ptxrt_kernel *store = guarded("store");
    ptxrt_buffer *out = zeros(PTXRT_I32, 4);
    flags f = new_flags();
    queue_long(guarded("loop"), NULL, 1, f, LONG_MS);
    wait_for_start(f);
    assert_ok(ptxrt_device_cancel(test_device, &test_error));
    queue_store(store, NULL, ptxrt_arg_buffer(out), 0, 7);
    assert_elements(out, int, 7);
    assert_false(f.is[HAS_ENDED]);
}

static void cancelling_an_idle_gpu_harms_no_later_work(void **state) {
    assert_gpu_works();
    assert_ok(ptxrt_device_cancel(test_device, &test_error));
    assert_gpu_works();
}

static void an_unguarded_kernel_is_not_cancelled(void **state) {
    flags f = new_flags();
    queue_long(kernel_on(test_device, BEHAVIOUR, "loop", 0), NULL, 1, f, 300);
    assert_fails(ptxrt_device_cancel(test_device, &test_error), PTXRT_ERROR_UNSUPPORTED, "guard");
    assert_ok(finish(test_device));
    assert_true(f.is[HAS_ENDED]);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        GUARD_TEST(a_loop_is_cancelled),
        GUARD_TEST(a_loop_in_a_call_is_cancelled),
        GUARD_TEST(a_counted_loop_is_cancelled),
        GUARD_TEST(a_loop_of_barriers_is_cancelled),
        GUARD_TEST(a_loop_of_shuffles_is_cancelled),
        GUARD_TEST(threads_at_a_barrier_are_released),
        GUARD_TEST(threads_at_a_named_barrier_are_released),
        GUARD_TEST(a_recursion_without_a_loop_is_cancelled),
        GUARD_TEST(blocks_that_have_not_started_do_no_work),
        GUARD_TEST(queued_kernels_are_dropped),
        GUARD_TEST(a_cancelled_graph_replays),
        GUARD_TEST(another_threads_cancel_ends_a_wait),
        GUARD_TEST(the_thread_that_cancelled_carries_on_without_a_wait),
        GUARD_TEST(cancelling_an_idle_gpu_harms_no_later_work),
        GUARD_TEST(an_unguarded_kernel_is_not_cancelled),
    };
    return run_guard_tests(tests, COUNT(tests), argc, argv);
}
