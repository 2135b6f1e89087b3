/* What ptxrt may do while another library captures a stream, in each mode and on any thread. */
#include "other_library.h"

#include "cuda/staging.h"

#include <pthread.h>
#include <stdatomic.h>

static char mine[1 << 16];
static bool default_stream_is_free;

static void allocate(void) {
    ptxrt_buffer *buffer;
    for (int32_t memory = 0; memory <= PTXRT_MEMORY_MANAGED; memory++)
        ptxrt_buffer_address(keep(new_buffer(memory, 64)));
    assert_ok(ptxrt_buffer_wrap(test_device, PTXRT_MEMORY_PINNED, 0, (uintptr_t)mine, sizeof mine,
                                &buffer, &test_error));
    keep(buffer);
    ptxrt_texture_options options = {sizeof options, PTXRT_TEXTURE_SURFACE, PTXRT_F32, .width = 4};
    ptxrt_texture *texture;
    assert_ok(ptxrt_texture_create(test_device, &options, &texture, &test_error));
    keep(texture);
    assert_true(device_value(PTXRT_DEVICE_FREE_MEMORY) > 0);
}

static void load_launch_and_wait(void) {
    ptxrt_kernel *store = keep(test_kernel(PTX, "store"));
    ptxrt_buffer *out = keep(new_buffer(PTXRT_MEMORY_DEVICE, 4));
    ptxrt_stream *stream = new_stream();
    ptxrt_event *event = new_event();
    ptxrt_graph *graph;
    uint32_t got = 0;
    assert_ok(ptxrt_kernel_set(store, PTXRT_KERNEL_CARVEOUT, 50, &test_error));
    assert_ok(ptxrt_kernel_occupancy(store, 32, 0, &got, &test_error));
    assert_ok(ptxrt_graph_begin(stream, &test_error));
    assert_ok(launch(store, on_stream(ptxrt_threads(1), stream), ptxrt_arg_buffer(out)));
    assert_ok(ptxrt_graph_end(stream, &graph, &test_error));
    assert_ok(
        ptxrt_graph_set_args(keep(graph), 0, (ptxrt_arg[]){ptxrt_arg_buffer(out)}, 1, &test_error));
    assert_ok(ptxrt_graph_launch(graph, stream, &test_error));
    assert_ok(ptxrt_event_record(event, stream, &test_error));
    assert_ok(ptxrt_event_wait(event, 60000, &test_error));
    assert_ok(ptxrt_event_elapsed(event, event, &(double){0}, &test_error));
    assert_ok(ptxrt_stream_wait(stream, PTXRT_FOREVER, &test_error));
    assert_ok(ptxrt_buffer_download(out, 0, &got, 4, stream, &test_error));
    assert_int_equal(got, 1);
    assert_ok(launch(store, on_stream(ptxrt_threads(1), stream), ptxrt_arg_buffer(out)));
}

static void copy(void) {
    static char large[PRT_STAGING_BREAK_EVEN];
    ptxrt_buffer *buffer = keep(new_buffer(PTXRT_MEMORY_DEVICE, sizeof large));
    ptxrt_stream *streams[] = {new_stream(), NULL};
    for (int i = 0; i < 1 + default_stream_is_free; i++) {
        assert_ok(ptxrt_buffer_upload(buffer, 0, large, sizeof large, streams[i], &test_error));
        assert_ok(ptxrt_buffer_upload(buffer, 1, "abc", 4, streams[i], &test_error));
        assert_ok(ptxrt_buffer_download(buffer, 1, large, 4, streams[i], &test_error));
        assert_string_equal(large, "abc");
    }
}

static void release(void) {
    release_kept(NULL);
    assert_ok(ptxrt_device_trim(test_device, &test_error));
}

typedef struct {
    CUstream stream;
    CUstreamCaptureMode mode;
    pthread_barrier_t barrier;
    CUresult result;
} capture;

static void begin(capture *c) { c->result = cu->StreamBeginCapture(c->stream, c->mode); }

static void end(capture *c) {
    CUgraph graph;
    if (!c->result && !(c->result = cu->StreamEndCapture(c->stream, &graph)))
        c->result = cu->GraphDestroy(graph);
}

static void *capture_on_a_thread(void *argument) {
    capture *c = argument;
    cu->CtxPushCurrent((CUcontext)(uintptr_t)ptxrt_native(test_device));
    begin(c);
    pthread_barrier_wait(&c->barrier);
    pthread_barrier_wait(&c->barrier);
    end(c);
    cu->CtxPopCurrent(&(CUcontext){0});
    return NULL;
}

static void during_a_capture(capture *c, bool on_this_thread, void (*work)(void)) {
    pthread_t thread;
    pthread_barrier_init(&c->barrier, NULL, 2);
    if (on_this_thread) {
        begin(c);
    } else {
        assert_int_equal(pthread_create(&thread, NULL, capture_on_a_thread, c), 0);
        pthread_barrier_wait(&c->barrier);
    }
    work();
    release();
    if (on_this_thread) {
        end(c);
    } else {
        pthread_barrier_wait(&c->barrier);
        pthread_join(thread, NULL);
    }
    pthread_barrier_destroy(&c->barrier);
    assert_driver(c->result);
}

static void in_every_kind_of_capture(void (*work)(void)) {
    static capture c;
    test_needs_gpu();
    for (unsigned flags = 0; flags <= CU_STREAM_NON_BLOCKING; flags++) {
        default_stream_is_free = flags;
        assert_driver(cu->StreamCreateWithPriority(&c.stream, flags, 0));
        for (c.mode = 0; c.mode <= CU_STREAM_CAPTURE_MODE_RELAXED; c.mode++) {
            for (int on_this_thread = 0; on_this_thread < 2; on_this_thread++) {
                zeros(0, 4); /* work on the default stream, which may not be polled */
                during_a_capture(&c, on_this_thread, work);
            }
        }
        assert_driver(cu->StreamDestroy(c.stream));
    }
}

static void memory_is_allocated_and_released(void **state) { in_every_kind_of_capture(allocate); }

static void code_is_loaded_and_run_on_other_streams(void **state) {
    skip_under_compute_sanitizer();
    in_every_kind_of_capture(load_launch_and_wait);
}

static void copies_run_on_other_streams(void **state) { in_every_kind_of_capture(copy); }

static atomic_bool is_stopping;

static void *keep_waiting(void *failures) {
    while (!is_stopping)
        *(int *)failures += ptxrt_device_wait(test_device, PTXRT_FOREVER, NULL) != PTXRT_OK;
    return NULL;
}

static void a_graph_is_built_while_another_thread_waits_for_the_device(void **state) {
    test_needs_gpu();
    ptxrt_buffer *buffer = zeros(0, 4);
    ptxrt_stream *stream = new_stream();
    int failed_waits = 0, failed_graphs = 0;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, keep_waiting, &failed_waits), 0);
    for (int i = 0; i < 100; i++) {
        ptxrt_graph *graph;
        failed_graphs += ptxrt_graph_begin(stream, NULL) != PTXRT_OK;
        for (int j = 0; j < 20; j++)
            failed_graphs += ptxrt_buffer_fill(buffer, 0, 4, "", 1, stream, NULL) != PTXRT_OK;
        failed_graphs += ptxrt_graph_end(stream, &graph, NULL) != PTXRT_OK;
        ptxrt_release(graph);
    }
    is_stopping = true;
    pthread_join(thread, NULL);
    assert_int_equal(failed_waits + failed_graphs, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BESIDE(a_graph_is_built_while_another_thread_waits_for_the_device),
        BESIDE(memory_is_allocated_and_released),
        BESIDE(code_is_loaded_and_run_on_other_streams),
        BESIDE(copies_run_on_other_streams),
    };
    return RUN(tests);
}
