/* Who hears of a fault or a cancel, and what runs after one. Each test runs twice: with the work
 * queued before the kernel fails, and with it given afterwards. */
#include "base/memory.h"
#include "base/thread.h"
#include "helpers.h"

#include <stdatomic.h>

/* A stream, with a word that starts as 5 and that the host can read without waiting. */
typedef struct lane {
    ptxrt_stream *stream;
    ptxrt_buffer *word;
    ptxrt_event *event;
} lane;

typedef ptxrt_status action(lane *on);

static lane a, b, idle, plain, gate; /* `plain` is the default stream */
static lane *const lanes[] = {&a, &b, &idle, &plain, &gate};
static ptxrt_kernel *trap_kernel, *add_kernel, *hold_kernel, *endless_kernel;
static bool is_held;

static atomic_uint *word_of(lane *on) { return ptxrt_buffer_host(on->word); }

static ptxrt_status launch(ptxrt_kernel *kernel, lane *on) {
    ptxrt_launch_options shape = ptxrt_blocks(1, 1);
    shape.stream = on->stream;
    return ptxrt_launch(kernel, &shape, (ptxrt_arg[]){ptxrt_arg_buffer(on->word)}, 1, &test_error);
}

static ptxrt_status add(lane *on) { return launch(add_kernel, on); }
static ptxrt_status spin(lane *on) { return launch(endless_kernel, on); }
static ptxrt_status record(lane *on) {
    return ptxrt_event_record(on->event, on->stream, &test_error);
}

static ptxrt_status wait_for(lane *on, int64_t limit) {
    return on->stream ? ptxrt_stream_wait(on->stream, limit, &test_error)
                      : ptxrt_device_wait(test_device, limit, &test_error);
}

static void open_gate(void) { *word_of(&gate) = 0; }

/* Lets all that is queued run, and takes no report: the device has one queue. */
static void settle(void) {
    open_gate();
    assert_ok(launch(hold_kernel, &gate));
    assert_ok(wait_for(&gate, PTXRT_FOREVER));
}

static ptxrt_status trap(lane *on) {
    ptxrt_status status = launch(trap_kernel, on);
    /* A wait on an idle stream covers the default stream's work, and reports none of it. */
    if (!is_held && status == PTXRT_OK && on->stream)
        status = launch(hold_kernel, &gate);
    return is_held || status ? status : wait_for(&gate, PTXRT_FOREVER);
}

static ptxrt_status finish(lane *on) {
    open_gate();
    return wait_for(on, PTXRT_FOREVER);
}

static ptxrt_status reach(lane *on) {
    open_gate();
    return ptxrt_event_wait(on->event, PTXRT_FOREVER, &test_error);
}

static ptxrt_status download(lane *on) {
    uint32_t value = 0;
    open_gate();
    return ptxrt_buffer_download(on->word, 0, &value, 4, on->stream, &test_error);
}

static ptxrt_status cancel(lane *unused) {
    (void)unused;
    open_gate();
    return ptxrt_device_cancel(test_device, &test_error);
}

#define assert_word(on, value) assert_int_equal(*word_of(on), value)

static void assert_works(lane *on) {
    uint32_t before = *word_of(on);
    assert_ok(add(on));
    assert_ok(download(on));
    assert_word(on, before + 1);
}

/* ---- A second thread, which acts when asked -------------------------------------------------- */

static struct {
    pthread_t thread;
    _Atomic(action *) act;
    lane *on;
    ptxrt_status status;
    ptxrt_error *error;
    atomic_bool quits;
} second;

static void *serve(void *unused) {
    while (!second.quits) {
        if (!second.act) {
            prt_sleep_ns(100000);
            continue;
        }
        second.status = second.act(second.on);
        second.error = test_error;
        test_error = NULL;
        second.act = NULL;
    }
    return unused;
}

static ptxrt_status other(action *act, lane *on) {
    second.on = on;
    second.act = act;
    while (second.act)
        prt_sleep_ns(100000);
    test_error = second.error;
    return second.status;
}

static int set_up(void **state) {
    test_open_cpu(state);
    trap_kernel = test_kernel_from_text(ptx_around("", "trap;"), "k");
    add_kernel = test_kernel_from_text(ptx_around("", "red.add.u32 [%out], 1;"), "k");
    endless_kernel = test_kernel_from_text(ptx_around("", "again: bra again;"), "k");
    hold_kernel = test_kernel_from_text(
        ptx_around("", "on: ld.acquire.sys.u32 %r0, [%out]; setp.ne.u32 %p0, %r0, 0; @%p0 bra on;"),
        "k");
    for (size_t i = 0; i < PRT_COUNT(lanes); i++) {
        lane *on = lanes[i];
        if (on != &plain)
            assert_ok(ptxrt_stream_create(test_device, 0, &on->stream, &test_error));
        assert_ok(ptxrt_event_create(test_device, &on->event, &test_error));
        assert_ok(ptxrt_buffer_create(test_device, PTXRT_MEMORY_PINNED, PTXRT_U32, 4, &on->word,
                                      &test_error));
        *word_of(on) = 5;
    }
    if (is_held)
        assert_ok(launch(hold_kernel, &gate));
    else
        open_gate();
    second.quits = false;
    return !prt_thread_start(&second.thread, serve, NULL);
}

static int tear_down(void **state) {
    second.quits = true;
    pthread_join(second.thread, NULL);
    assert_ok(cancel(NULL));
    for (size_t i = 0; i < PRT_COUNT(lanes); i++) {
        ptxrt_release(lanes[i]->stream);
        ptxrt_release(lanes[i]->event);
        ptxrt_release(lanes[i]->word);
    }
    ptxrt_kernel *kernels[] = {trap_kernel, add_kernel, hold_kernel, endless_kernel};
    for (size_t i = 0; i < PRT_COUNT(kernels); i++)
        ptxrt_release(kernels[i]);
    return test_release_device(state);
}

/* ---- Streams --------------------------------------------------------------------------------- */

static void fault_reaches_its_stream_and_no_other(void **state) {
    assert_ok(trap(&a));
    assert_ok(add(&a));
    assert_ok(add(&b));
    assert_ok(finish(&idle));
    assert_ok(download(&b));
    assert_word(&b, 6);
    assert_faults(download(&a), "trap");
    assert_ok(download(&a));
    assert_word(&a, 5);
    assert_works(&a);
    assert_ok(finish(&plain));
}

static void each_stream_gets_its_own_fault(void **state) {
    ptxrt_kernel *stray = test_kernel_from_text(ptx_around("", "st.u32 [%out+4], 1;"), "k");
    assert_ok(trap(&a));
    assert_ok(launch(stray, &b));
    ptxrt_release(stray);
    assert_faults(finish(&plain), "trap", "Also, ", "out-of-bounds");
    assert_ok(finish(&plain));
    assert_faults(finish(&b), "out-of-bounds");
    assert_faults(finish(&a), "trap");
}

static void no_kind_of_work_runs_behind_a_fault(void **state) {
    static const uint32_t nines[1 << 19] = {9};
    ptxrt_buffer *large = NULL;
    assert_ok(ptxrt_buffer_create(test_device, PTXRT_MEMORY_PINNED, PTXRT_U32, sizeof nines, &large,
                                  &test_error));
    ptxrt_region word = {.struct_size = sizeof word, .buffer = a.word, .pitch = 2};
    ptxrt_region host = {.struct_size = sizeof host, .host = (void *)nines, .pitch = 2};
    ptxrt_region zeros = {.struct_size = sizeof zeros, .buffer = large, .pitch = 2};
    assert_ok(trap(&a));
    assert_ok(ptxrt_buffer_upload(a.word, 0, nines, 4, a.stream, &test_error));
    assert_ok(ptxrt_buffer_fill(a.word, 0, 4, nines, 4, a.stream, &test_error));
    assert_ok(ptxrt_buffer_copy(a.word, 0, large, 0, 4, a.stream, &test_error));
    assert_ok(ptxrt_copy_box(&word, &host, 2, 2, 1, a.stream, &test_error));
    assert_ok(ptxrt_copy_box(&word, &zeros, 2, 2, 1, a.stream, &test_error));
    open_gate();
    assert_ok(ptxrt_buffer_upload(large, 0, nines, sizeof nines, a.stream, &test_error));
    host.host = words;
    assert_faults(ptxrt_copy_box(&host, &word, 2, 2, 1, a.stream, &test_error), "trap");
    assert_ok(finish(&plain));
    assert_word(&a, 5);
    assert_int_equal(*(uint32_t *)ptxrt_buffer_host(large), 0);
    ptxrt_release(large);
}

static void graph_stops_at_its_fault(void **state) {
    enum { LONG = 2000 };
    ptxrt_graph *graph = NULL;
    assert_ok(ptxrt_graph_begin(a.stream, &test_error));
    assert_ok(add(&a));
    assert_ok(launch(trap_kernel, &a));
    for (int i = 0; i < LONG; i++)
        assert_ok(add(&a));
    assert_ok(ptxrt_buffer_fill(a.word, 0, 4, "", 1, a.stream, &test_error));
    assert_ok(ptxrt_graph_end(a.stream, &graph, &test_error));
    for (int i = 0; i < 2; i++)
        assert_ok(ptxrt_graph_launch(graph, a.stream, &test_error));
    ptxrt_release(graph);
    assert_faults(finish(&a), "trap");
    assert_ok(finish(&plain));
    assert_word(&a, 6);
}

static void default_stream_passes_a_fault_on(void **state) {
    assert_ok(trap(&a));
    assert_ok(add(&plain));
    assert_ok(add(&b));
    assert_ok(finish(&idle));
    assert_faults(download(&b), "trap", "another stream");
    assert_faults(download(&plain), "trap");
    assert_faults(download(&a), "trap");
    assert_word(&plain, 5);
    assert_word(&b, 5);
    assert_works(&idle);
    assert_works(&plain);
}

static void download_follows_the_default_stream(void **state) {
    assert_ok(trap(&plain));
    assert_ok(finish(&a));
    assert_faults(download(&a), "trap");
    assert_works(&a);
    assert_faults(finish(&plain), "trap");
    assert_works(&b);
}

static void thread_that_was_told_carries_on(void **state) {
    assert_ok(trap(&a));
    assert_faults(finish(&plain), "trap");
    assert_works(&plain);
    assert_works(&b);
    assert_works(&a);
    assert_ok(finish(&plain));
}

static void poll_that_times_out_leaves_the_fault(void **state) {
    assert_ok(trap(&a));
    if (is_held)
        assert_fails(wait_for(&a, 0), PTXRT_ERROR_TIMEOUT, "");
    settle();
    assert_ok(wait_for(&b, 0));
    assert_faults(wait_for(&a, 0), "trap");
    assert_ok(wait_for(&a, 0));
}

static void released_stream_leaves_its_fault_to_the_device(void **state) {
    assert_ok(trap(&a));
    ptxrt_release(a.stream);
    assert_ok(ptxrt_stream_create(test_device, 0, &a.stream, &test_error));
    assert_works(&a);
    assert_faults(finish(&plain), "trap");
    assert_works(&plain);
}

static void many_streams_each_keep_their_fault(void **state) {
    static lane many[1100];
    for (size_t i = 0; i < PRT_COUNT(many); i++) {
        many[i].word = a.word;
        assert_ok(ptxrt_stream_create(test_device, 0, &many[i].stream, &test_error));
        assert_ok(launch(trap_kernel, &many[i]));
    }
    assert_faults(finish(&plain), "1096 more kernels failed");
    for (size_t i = 0; i < PRT_COUNT(many); i++) {
        assert_faults(finish(&many[i]), "trap");
        ptxrt_release(many[i].stream);
    }
}

/* ---- Events ---------------------------------------------------------------------------------- */

static void event_passes_a_fault_on(void **state) {
    assert_ok(trap(&a));
    assert_ok(record(&a));
    assert_ok(ptxrt_stream_wait_event(b.stream, a.event, &test_error));
    assert_ok(add(&b));
    assert_ok(record(&b));
    assert_ok(ptxrt_stream_wait_event(idle.stream, b.event, &test_error));
    assert_faults(finish(&a), "trap");
    assert_faults(finish(&idle), "trap", "another stream");
    assert_faults(download(&b), "trap");
    assert_word(&b, 5);
    assert_works(&b);
}

static void check_report_is_kept(lane *on, action *hear) {
    assert_ok(trap(&a));
    assert_ok(record(&a));
    assert_ok(ptxrt_stream_wait_event(on->stream, a.event, &test_error));
    assert_ok(add(on));
    assert_faults(hear(&a), "trap");
    assert_ok(add(on));
    assert_faults(download(on), "trap");
    assert_word(on, 5);
    assert_works(on);
}

static void wait_takes_no_report_from_another_stream(void **state) {
    check_report_is_kept(&b, finish);
}

static void wait_takes_no_report_from_the_default_stream(void **state) {
    check_report_is_kept(&plain, finish);
}

static void event_takes_no_report_from_another_stream(void **state) {
    check_report_is_kept(&b, reach);
}

static void event_before_a_fault_is_sound(void **state) {
    assert_ok(add(&a));
    assert_ok(record(&a));
    assert_ok(trap(&a));
    assert_ok(ptxrt_stream_wait_event(b.stream, a.event, &test_error));
    assert_works(&b);
    assert_ok(reach(&a));
    assert_faults(finish(&a), "trap");
}

static void lost_work_has_no_time(void **state) {
    double ms = 0;
    assert_ok(ptxrt_event_record(b.event, a.stream, &test_error));
    assert_ok(trap(&a));
    assert_ok(record(&a));
    assert_faults(reach(&a), "trap");
    assert_ok(reach(&a));
    assert_faults(ptxrt_event_elapsed(b.event, a.event, &ms, &test_error), "no time", "trap");
    assert_ok(record(&a));
    assert_ok(ptxrt_event_elapsed(b.event, a.event, &ms, &test_error));
    assert_true(ms > 0);
}

static void event_tells_a_thread_that_comes_late(void **state) {
    assert_ok(trap(&a));
    assert_ok(record(&a));
    assert_faults(finish(&a), "trap");
    assert_works(&a);
    assert_faults(other(reach, &a), "trap");
}

static void recorder_carries_on_once_its_event_is_awaited(void **state) {
    assert_ok(trap(&a));
    assert_ok(record(&a));
    assert_faults(other(reach, &a), "trap");
    assert_works(&a);
}

/* ---- Threads --------------------------------------------------------------------------------- */

static void device_wait_takes_no_fault_from_another_thread(void **state) {
    assert_ok(trap(&a));
    assert_faults(other(finish, &plain), "trap");
    assert_ok(other(add, &plain));
    assert_ok(other(download, &plain));
    assert_word(&plain, 6);
    assert_ok(add(&a));
    assert_faults(download(&a), "trap");
    assert_word(&a, 5);
}

static void check_sharing(lane *on) {
    assert_ok(trap(on));
    assert_ok(other(add, on));
    assert_faults(finish(on), "trap");
    assert_word(on, 5);
    assert_works(on);
    assert_faults(other(download, on), "trap");
    assert_ok(other(download, on));
}

static void each_thread_on_a_stream_is_told(void **state) { check_sharing(&a); }
static void each_thread_on_the_default_stream_is_told(void **state) { check_sharing(&plain); }

static void thread_that_never_waits_is_not_shut_out(void **state) {
    assert_ok(other(trap, &a));
    assert_faults(finish(&a), "trap");
    assert_ok(other(add, &a));
    assert_ok(download(&a));
    assert_word(&a, 6);
    assert_ok(other(record, &a));
    assert_faults(other(reach, &a), "trap");
}

static void *fault_in_turn(void *argument) {
    lane *on = argument;
    bool is_wrong = false;
    for (unsigned round = 0; round < 300 && !is_wrong; round++) {
        uint32_t before = *word_of(on);
        bool faults = on != &idle && round % 3 == 0;
        is_wrong = (faults && launch(trap_kernel, on)) || add(on) ||
                   download(on) != (faults ? PTXRT_ERROR_FAULT : PTXRT_OK) ||
                   *word_of(on) != before + !faults;
        ptxrt_release(test_error);
        test_error = NULL;
    }
    return is_wrong ? on : NULL;
}

static void racing_threads_see_only_their_own_faults(void **state) {
    pthread_t threads[3];
    for (size_t i = 0; i < PRT_COUNT(threads); i++)
        assert_true(prt_thread_start(&threads[i], fault_in_turn, lanes[i]));
    for (int i = 0; i < 300; i++)
        ptxrt_device_wait(test_device, 0, NULL);
    bool is_wrong = false;
    for (size_t i = 0; i < PRT_COUNT(threads); i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        is_wrong |= result != NULL;
    }
    assert_false(is_wrong);
}

/* ---- Cancelling ------------------------------------------------------------------------------ */

static void cancel_reaches_each_stream_that_lost_a_kernel(void **state) {
    assert_ok(spin(&a));
    assert_ok(ptxrt_buffer_fill(a.word, 0, 4, "", 1, a.stream, &test_error));
    assert_ok(add(&b));
    assert_ok(ptxrt_buffer_fill(idle.word, 0, 4, "", 1, idle.stream, &test_error));
    assert_ok(cancel(NULL));
    assert_ok(download(&idle));
    assert_word(&idle, 0);
    assert_faults(download(&b), "cancelled");
    assert_faults(download(&a), "cancelled");
    assert_word(&a, 5);
    assert_word(&b, 5);
    assert_works(&b);
}

static void each_cancelled_stream_stays_closed_until_its_own_report(void **state) {
    assert_ok(spin(&a));
    assert_ok(add(&b));
    assert_ok(other(cancel, NULL));
    assert_faults(finish(&a), "cancelled");
    assert_ok(add(&b));
    assert_faults(download(&b), "cancelled");
    assert_word(&b, 5);
}

static void cancel_closes_another_threads_streams(void **state) {
    assert_ok(spin(&a));
    assert_ok(add(&plain));
    assert_ok(other(cancel, NULL));
    assert_ok(add(&a));
    assert_ok(add(&plain));
    assert_faults(download(&plain), "cancelled");
    assert_faults(download(&a), "cancelled");
    assert_word(&a, 5);
    assert_word(&plain, 5);
}

static void thread_that_cancels_carries_on(void **state) {
    assert_ok(spin(&a));
    assert_ok(add(&plain));
    assert_ok(cancel(NULL));
    assert_ok(finish(&plain));
    assert_works(&plain);
    assert_works(&a);
}

static void cancel_hides_no_fault(void **state) {
    assert_ok(trap(&a));
    settle();
    assert_ok(spin(&b));
    assert_ok(cancel(NULL));
    assert_faults(finish(&plain), "trap");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(fault_reaches_its_stream_and_no_other),
        TEST(each_stream_gets_its_own_fault),
        TEST(no_kind_of_work_runs_behind_a_fault),
        TEST(graph_stops_at_its_fault),
        TEST(default_stream_passes_a_fault_on),
        TEST(download_follows_the_default_stream),
        TEST(thread_that_was_told_carries_on),
        TEST(poll_that_times_out_leaves_the_fault),
        TEST(released_stream_leaves_its_fault_to_the_device),
        TEST(many_streams_each_keep_their_fault),
        TEST(event_passes_a_fault_on),
        TEST(wait_takes_no_report_from_another_stream),
        TEST(wait_takes_no_report_from_the_default_stream),
        TEST(event_takes_no_report_from_another_stream),
        TEST(event_before_a_fault_is_sound),
        TEST(lost_work_has_no_time),
        TEST(event_tells_a_thread_that_comes_late),
        TEST(recorder_carries_on_once_its_event_is_awaited),
        TEST(device_wait_takes_no_fault_from_another_thread),
        TEST(each_thread_on_a_stream_is_told),
        TEST(each_thread_on_the_default_stream_is_told),
        TEST(thread_that_never_waits_is_not_shut_out),
        TEST(racing_threads_see_only_their_own_faults),
        TEST(cancel_reaches_each_stream_that_lost_a_kernel),
        TEST(each_cancelled_stream_stays_closed_until_its_own_report),
        TEST(cancel_closes_another_threads_streams),
        TEST(thread_that_cancels_carries_on),
        TEST(cancel_hides_no_fault),
    };
    int failures = cmocka_run_group_tests_name("given after", tests, NULL, NULL);
    is_held = true;
    return failures + cmocka_run_group_tests_name("queued before", tests, NULL, NULL);
}
