/* The driver's rules of lifetime, capture and size. The stand-in's verdict fails a test too. */
#include "fixture.h"

#define REGION(...) (&(ptxrt_region){sizeof(ptxrt_region), __VA_ARGS__})

static ptxrt_buffer *create(int32_t memory, uint64_t size) {
    ptxrt_buffer *buffer;
    assert_ok(ptxrt_buffer_create(test_device, memory, 0, size, &buffer, &test_error));
    return buffer;
}

static ptxrt_buffer *pin(void *memory, uint64_t size) {
    ptxrt_buffer *buffer;
    assert_ok(ptxrt_buffer_wrap(test_device, PTXRT_MEMORY_PINNED, 0, (uintptr_t)memory, size,
                                &buffer, &test_error));
    return buffer;
}

static ptxrt_texture *new_array(uint32_t width, uint32_t height, uint32_t depth) {
    ptxrt_texture_options options = {sizeof options, .type = PTXRT_U8, .width = width,
                                     .height = height, .depth = depth};
    ptxrt_texture *texture;
    assert_ok(ptxrt_texture_create(test_device, &options, &texture, &test_error));
    return texture;
}

static void fill(ptxrt_buffer *buffer, ptxrt_stream *stream) {
    assert_ok(ptxrt_buffer_fill(buffer, 0, 4, "", 1, stream, &test_error));
}

enum { VICTIMS = 5 };

/* One of each thing that the driver would pull from under its work, each with work queued. */
static void make_victims(ptxrt_stream *stream, void *out[VICTIMS]) {
    for (int32_t memory = 0; memory <= PTXRT_MEMORY_MANAGED; memory++) {
        fill(out[memory] = create(memory, 4), stream);
        ptxrt_buffer_address(out[memory]);
    }
    out[3] = new_array(4, 0, 0);
    assert_ok(ptxrt_copy_box(REGION(.texture = out[3]), REGION(.buffer = out[0]), 4, 1, 1, stream,
                             &test_error));
    out[4] = test_kernel_from_text(TWO_KERNELS("7.0"), "first");
    assert_ok(launch(out[4], on_stream(ptxrt_threads(1), stream), ptxrt_arg_null()));
}

static size_t destroyed(void) {
    return stand_in_calls("MemFree") + stand_in_calls("MemFreeHost") +
           stand_in_calls("ArrayDestroy") + stand_in_calls("ModuleUnload");
}

static void release_each_first(ptxrt_stream *stream) {
    for (size_t first = 0; first < VICTIMS; first++) {
        void *victims[VICTIMS];
        size_t before = destroyed();
        make_victims(stream, victims);
        for (size_t i = 0; i < VICTIMS; i++)
            ptxrt_release(victims[(first + i) % VICTIMS]);
        if (stand_in.is_fed)
            assert_ok(ptxrt_device_wait(test_device, 10000, &test_error));
        assert_int_equal(destroyed() - before, VICTIMS);
    }
    static char mine[4];
    ptxrt_buffer *pinned = pin(mine, 4);
    fill(pinned, stream);
    ptxrt_release(pinned);
}

static void nothing_is_destroyed_under_queued_work(void **state) {
    release_each_first(NULL);
    release_each_first(new_stream());
}

static void the_pool_is_not_emptied_under_queued_work(void **state) {
    ptxrt_buffer *buffer = create(0, 4);
    fill(buffer, new_stream());
    ptxrt_release(buffer);
    assert_ok(ptxrt_device_trim(test_device, &test_error));
    assert_int_equal(stand_in.memory_in_use, 0);
}

static void a_stream_that_is_never_empty_holds_up_no_wait_or_release(void **state) {
    stand_in.is_fed = true;
    ptxrt_stream *stream = new_stream();
    fill(zeros(0, 4), stream);
    assert_ok(ptxrt_device_wait(test_device, 10000, &test_error));
    release_each_first(stream);
    release_each_first(NULL);
}

static void a_poll_puts_no_barrier_in_the_default_stream(void **state) {
    zeros(0, 4);
    stand_in.is_busy = true;
    for (int i = 0; i < 3; i++)
        assert_fails(ptxrt_device_wait(test_device, 0, &test_error), PTXRT_ERROR_TIMEOUT, "");
    stand_in.is_busy = false;
    assert_int_equal(stand_in.barriers, 0);
    assert_ok(ptxrt_device_wait(test_device, 0, &test_error));
}

static void a_capture_does_not_hide_the_default_stream(void **state) {
    void *victims[VICTIMS];
    make_victims(NULL, victims);
    stand_in.is_capturing = true;
    for (size_t i = 0; i < VICTIMS; i++)
        ptxrt_release(victims[i]);
    assert_ok(ptxrt_device_trim(test_device, &test_error));
    assert_int_equal(destroyed(), VICTIMS);
}

static void what_a_capture_hides_is_destroyed_after_it(void **state) {
    ptxrt_stream *stream = new_stream();
    for (int by_wait = 0; by_wait < 2; by_wait++) {
        void *victims[VICTIMS];
        size_t before = destroyed();
        make_victims(stream, victims);
        stand_in.is_capturing = true;
        stand_in.captured = (CUstream)(uintptr_t)ptxrt_native(stream);
        for (size_t i = 0; i < VICTIMS; i++)
            ptxrt_release(victims[i]);
        assert_fails(ptxrt_device_wait(test_device, 1, &test_error), PTXRT_ERROR_TIMEOUT, "");
        assert_int_equal(destroyed(), before);
        stand_in.is_capturing = false;
        stand_in.captured = NULL;
        assert_ok(by_wait ? ptxrt_device_wait(test_device, PTXRT_FOREVER, &test_error)
                          : ptxrt_device_trim(test_device, &test_error));
        assert_int_equal(destroyed() - before, VICTIMS);
    }
}

static void work_on_a_stream_released_in_a_capture_is_not_forgotten(void **state) {
    ptxrt_stream *wrapped;
    uint64_t native = ptxrt_native(new_stream());
    assert_ok(ptxrt_stream_wrap(test_device, native, &wrapped, &test_error));
    ptxrt_buffer *buffer = create(0, 4);
    fill(buffer, wrapped);
    stand_in.captured = (CUstream)(uintptr_t)native;
    ptxrt_release(wrapped);
    ptxrt_release(buffer);
    stand_in.captured = NULL;
    fill(keep(create(0, 4)), NULL);
    assert_int_equal(stand_in_calls("MemAlloc"), 2);
    assert_ok(ptxrt_device_wait(test_device, PTXRT_FOREVER, &test_error));
    fill(keep(create(0, 4)), NULL);
    assert_int_equal(stand_in_calls("MemAlloc"), 2);
    assert_fails(
        ptxrt_stream_wrap(test_device, (uintptr_t)CU_STREAM_PER_THREAD, &wrapped, &test_error),
        PTXRT_ERROR_UNSUPPORTED, "per-thread");
}

static void a_capture_is_not_given_a_copy_through_spare_memory(void **state) {
    ptxrt_buffer *buffer = keep(create(0, 64));
    ptxrt_stream *stream = new_stream();
    stand_in.captured = (CUstream)(uintptr_t)ptxrt_native(stream);
    assert_fails(ptxrt_copy_box(REGION(.buffer = buffer, .x = 1), REGION(.buffer = buffer), 8, 1, 1,
                                stream, &test_error),
                 PTXRT_ERROR_INVALID, "second buffer");
    stand_in.captured = NULL;
}

static void a_graph_is_a_chain_of_nodes_on_every_driver(void **state) {
    for (size_t is_old = 0; is_old < 2; is_old++) {
        restart();
        stand_in.missing = is_old ? "cuGraphAddDependencies_v2" : NULL;
        assert_ok(ptxrt_device_open("gpu", &test_device, &test_error));
        ptxrt_kernel *kernel = keep(test_kernel_from_text(TWO_KERNELS("7.0"), "first"));
        ptxrt_buffer *from = keep(create(PTXRT_MEMORY_MANAGED, 32)), *to = keep(create(0, 32));
        ptxrt_launch_options options = on_stream(ptxrt_blocks(16, 1), new_stream());
        options.flags = PTXRT_LAUNCH_DEPENDENT;
        options.cluster[0] = 16;
        ptxrt_graph *graph;
        assert_ok(ptxrt_graph_begin(options.stream, &test_error));
        assert_ok(
            ptxrt_buffer_fill(from, 0, 32, "0123456789abcdef", 16, options.stream, &test_error));
        for (int i = 0; i < 2; i++)
            assert_ok(launch(kernel, options, ptxrt_arg_null()));
        assert_ok(ptxrt_buffer_copy(to, 0, from, 12, 8, options.stream, &test_error));
        assert_ok(ptxrt_graph_end(options.stream, &graph, &test_error));
        assert_ok(
            ptxrt_graph_set_args(keep(graph), 1, (ptxrt_arg[]){ptxrt_arg_null()}, 1, &test_error));
        assert_ok(ptxrt_graph_launch(graph, NULL, &test_error));
        assert_holds(to, "cdef0123", 8);
        assert_int_equal(stand_in_calls("GraphAddDependencies"), !is_old);
        assert_int_equal(stand_in_calls("GraphKernelNodeSetAttribute"), 2);
        assert_true(stand_in.allows_large_clusters);
    }
}

static void a_kernel_that_requires_a_large_cluster_is_opted_in(void **state) {
    keep(test_kernel_from_text(".version 7.8\n.target sm_90\n.address_size 64\n"
                               ".entry k() .reqnctapercluster 16 { ret; }",
                               "k"));
    assert_true(stand_in.allows_large_clusters);
}

static void a_box_whose_pitch_is_past_the_limit_goes_by_rows(void **state) {
    restart();
    stand_in.max_pitch = 4;
    assert_ok(ptxrt_device_open("gpu", &test_device, &test_error));
    ptxrt_buffer *buffer = zeros(0, 45);
    const ptxrt_region *far =
        REGION(.buffer = buffer, .x = 1, .y = 1, .z = 1, .pitch = 5, .rows = 3);
    const ptxrt_region *array = REGION(.texture = keep(new_array(3, 3, 3)), .x = 1, .y = 1, .z = 1);
    char got[20] = {0};
    assert_ok(ptxrt_copy_box(far, REGION(.host = "abcdefgh"), 2, 2, 2, NULL, &test_error));
    assert_elements(buffer, char, [21] = 'a', 'b', [26] = 'c', 'd', [36] = 'e', 'f', [41] = 'g',
                    'h');
    assert_ok(ptxrt_copy_box(array, far, 2, 2, 2, NULL, &test_error));
    assert_ok(ptxrt_copy_box(REGION(.host = got, .pitch = 5), array, 2, 2, 2, NULL, &test_error));
    assert_memory_equal(got, "ab\0\0\0cd\0\0\0ef\0\0\0gh\0\0", 20);
}

static void host_memory_may_run_through_pinned_ranges(void **state) {
    static char mine[] = "0123456789";
    keep(pin(mine, 3));
    keep(pin(mine + 3, 4));
    ptxrt_buffer *buffer = holding(0, mine + 1, 9);
    assert_ok(ptxrt_buffer_download(buffer, 0, mine, 9, new_stream(), &test_error));
    assert_string_equal(mine, "1234567899");
}

static void foreign_memory_is_wrapped_as_what_it_is(void **state) {
    for (int32_t memory = 0; memory <= PTXRT_MEMORY_MANAGED; memory++) {
        ptxrt_buffer *owner = keep(create(memory, 512)), *wrapped;
        uint64_t address = ptxrt_buffer_address(owner);
        assert_fails(ptxrt_buffer_wrap(test_device, 0, 0, address + 12, 501, &wrapped, &test_error),
                     PTXRT_ERROR_INVALID, "ends after 500");
        assert_ok(ptxrt_buffer_wrap(test_device, 0, 0, address, 512, &wrapped, &test_error));
        assert_ptr_equal(ptxrt_buffer_host(keep(wrapped)), ptxrt_buffer_host(owner));
        assert_fails(
            ptxrt_buffer_wrap(test_device, 0, 0, (uintptr_t)&address, 4, &wrapped, &test_error),
            PTXRT_ERROR_INVALID, "not GPU memory");
    }
}

static void memory_that_was_allocated_pinned_is_wrapped_as_it_is(void **state) {
    char *theirs = ptxrt_buffer_host(keep(create(PTXRT_MEMORY_PINNED, 8)));
    ptxrt_buffer *wrapped = pin(theirs + 4, 4);
    fill(wrapped, new_stream());
    ptxrt_release(wrapped);
    assert_int_equal(stand_in_calls("StreamQuery"), 1);
    assert_int_equal(stand_in_calls("MemHostUnregister"), 0);
    assert_fails(ptxrt_buffer_wrap(test_device, PTXRT_MEMORY_PINNED, 0, (uintptr_t)theirs, 9,
                                   &wrapped, &test_error),
                 PTXRT_ERROR_INVALID, "ends after 8");
}

static void the_pool_makes_way_for_code(void **state) {
    ptxrt_module *module;
    ptxrt_release(create(0, 4));
    stand_in.failing = "ModuleLoadDataEx";
    stand_in.failure = CUDA_ERROR_OUT_OF_MEMORY;
    stand_in.fails_once = true;
    assert_ok(load_text(TWO_KERNELS("7.0"), PTXRT_LOAD_WHOLE, &module));
    keep(module);
    assert_int_equal(stand_in.memory_in_use, 0);
}

static void every_result_that_ends_a_context_is_kept_as_a_fault(void **state) {
    static const int results[] = {226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911};
    for (size_t i = 0; i < COUNT(results); i++) {
        restart();
        assert_ok(ptxrt_device_open("gpu", &test_device, &test_error));
        stand_in.fault = (CUresult)results[i];
        assert_fails(ptxrt_device_wait(test_device, PTXRT_FOREVER, &test_error), PTXRT_ERROR_FAULT,
                     "another library's", "restarts");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRIPTED(nothing_is_destroyed_under_queued_work),
        SCRIPTED(the_pool_is_not_emptied_under_queued_work),
        SCRIPTED(a_stream_that_is_never_empty_holds_up_no_wait_or_release),
        SCRIPTED(a_poll_puts_no_barrier_in_the_default_stream),
        SCRIPTED(a_capture_does_not_hide_the_default_stream),
        SCRIPTED(what_a_capture_hides_is_destroyed_after_it),
        SCRIPTED(work_on_a_stream_released_in_a_capture_is_not_forgotten),
        SCRIPTED(a_capture_is_not_given_a_copy_through_spare_memory),
        SCRIPTED(a_graph_is_a_chain_of_nodes_on_every_driver),
        SCRIPTED(a_kernel_that_requires_a_large_cluster_is_opted_in),
        SCRIPTED(a_box_whose_pitch_is_past_the_limit_goes_by_rows),
        SCRIPTED(host_memory_may_run_through_pinned_ranges),
        SCRIPTED(foreign_memory_is_wrapped_as_what_it_is),
        SCRIPTED(memory_that_was_allocated_pinned_is_wrapped_as_it_is),
        SCRIPTED(the_pool_makes_way_for_code),
        SCRIPTED(every_result_that_ends_a_context_is_kept_as_a_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
