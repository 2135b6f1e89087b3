/* The CPU device's queue, workers and use of host memory. */
#include "base/memory.h"
#include "base/thread.h"
#include "cpu/device.h"
#include "helpers.h"
#include "runtime/handles.h"

#include <fenv.h>
#include <stdatomic.h>

static void launch_text(const char *top, const char *body, ptxrt_launch_options shape,
                        ptxrt_buffer *buffer) {
    ptxrt_kernel *kernel = test_kernel_from_text(ptx_around(top, body), "k");
    ptxrt_arg arg = ptxrt_arg_buffer(buffer);
    assert_ok(ptxrt_launch(kernel, &shape, &arg, 1, &test_error));
    ptxrt_release(kernel);
}

static void endless_kernels_can_be_cancelled(void **state) {
    static const char *const bodies[] = {
        "again: bra again;",
        "again: bar.sync 0; bra again;",
        "again: shfl.sync.bfly.b32 %t, %t, 1, 31, -1; bra again;",
        "t: .branchtargets again; again: mov.u32 %r0, 0; brx.idx %r0, t;",
        "call tree, (60);",
    };
    const char *tree = ".func tree(.reg .u32 n) { .reg .pred p; setp.eq.u32 p, n, 0; @p ret;"
                       "sub.u32 n, n, 1; call tree, (n); call tree, (n); }";
    ptxrt_buffer *buffer = test_buffer(PTXRT_U32, NULL, 4);
    for (size_t i = 0; i < PRT_COUNT(bodies); i++) {
        launch_text(tree, bodies[i], ptxrt_blocks(1000, 64), buffer);
        launch_text("", "st.u32 [%out], 1;", ptxrt_blocks(1, 1), buffer);
        assert_fails(ptxrt_device_wait(test_device, 5, &test_error), PTXRT_ERROR_TIMEOUT, "");
        assert_ok(ptxrt_device_cancel(test_device, &test_error));
        assert_ok(ptxrt_buffer_download(buffer, 0, words, 4, NULL, &test_error));
        assert_words(0);
    }
    ptxrt_release(buffer);
    assert_ok(run_ptx("", "st.u32 [%out], 2;", 1));
    assert_words(2);
}

static void kernel_runs_beside_the_host(void **state) {
    ptxrt_buffer *flags = NULL, *other = test_buffer(PTXRT_U32, NULL, 4);
    ptxrt_stream *busy = NULL, *idle = NULL;
    ptxrt_event *event = NULL;
    assert_ok(
        ptxrt_buffer_create(test_device, PTXRT_MEMORY_PINNED, PTXRT_U32, 8, &flags, &test_error));
    uint32_t *host = memset(ptxrt_buffer_host(flags), 0, 8), value = 7;
    assert_ok(ptxrt_stream_create(test_device, 0, &busy, &test_error));
    assert_ok(ptxrt_stream_create(test_device, 0, &idle, &test_error));
    assert_ok(ptxrt_event_create(test_device, &event, &test_error));
    ptxrt_launch_options shape = ptxrt_blocks(1, 1);
    shape.stream = busy;
    launch_text("",
                "wait: ld.acquire.sys.u32 %r0, [%out]; setp.eq.u32 %p0, %r0, 0; @%p0 bra wait;"
                "st.u32 [%out+4], %r0;",
                shape, flags);
    assert_ok(ptxrt_event_record(event, busy, &test_error));
    assert_ok(ptxrt_buffer_upload(other, 0, &value, 4, busy, &test_error));
    value = 0;
    assert_fails(ptxrt_event_wait(event, 0, &test_error), PTXRT_ERROR_TIMEOUT, "");
    assert_ok(ptxrt_stream_wait(idle, PTXRT_FOREVER, &test_error));
    assert_ok(ptxrt_stream_wait_event(idle, event, &test_error));
    assert_fails(ptxrt_stream_wait(idle, 0, &test_error), PTXRT_ERROR_TIMEOUT, "");
    __atomic_store_n(host, 5, __ATOMIC_RELEASE);
    assert_ok(ptxrt_buffer_download(other, 0, &value, 4, busy, &test_error));
    assert_int_equal(host[1], 5);
    assert_int_equal(value, 7);
    void *handles[] = {flags, other, busy, idle, event};
    for (size_t i = 0; i < PRT_COUNT(handles); i++)
        ptxrt_release(handles[i]);
}

static void callers_rounding_does_not_reach_kernels(void **state) {
    fesetround(FE_UPWARD);
    ptxrt_status status = run_ptx(
        "", "mov.f32 %f0, 0f3F800000; add.f32 %f0, %f0, 0f30000000; st.f32 [%out], %f0;", 1);
    fesetround(FE_TONEAREST);
    assert_ok(status);
    assert_words(0x3F800000);
}

static atomic_long allocations, allowed;

static bool count_allocation(void) { return ++allocations != allowed; }

static long allocations_for(uint32_t blocks) {
    ptxrt_kernel *kernel = NULL;
    assert_ok(kernel_from_text(ptx_around("", "bar.sync 0; red.add.u32 [%out], 1;"), &kernel));
    allocations = allowed = 0;
    prt_allocation_gate = count_allocation;
    ptxrt_status status = run(kernel, blocks, 64);
    prt_allocation_gate = NULL;
    assert_ok(status);
    assert_words(blocks * 64);
    return allocations;
}

static void memory_does_not_grow_with_the_grid(void **state) {
    assert_in_range(allocations_for(20000), 1, 4 * allocations_for(1));
}

static void any_allocation_may_fail(void **state) {
    const char *ptx = ptx_around(
        ".global .u32 g = 3; .shared .u32 s;"
        ".func (.param .u32 r) f() { .reg .u32 x; ld.global.u32 x, [g]; st.param.u32 [r], x; }",
        "{ .param .u32 r; call (r), f; ld.param.u32 %r0, [r]; } st.shared.u32 [s], %r0;"
        "bra on; on: bar.sync 0; st.u32 [%out], %r0;");
    ptxrt_buffer *buffer = test_buffer(PTXRT_U32, NULL, 4);
    ptxrt_launch_options shape = ptxrt_blocks(1, 64);
    ptxrt_arg arg = ptxrt_arg_buffer(buffer);
    allocations = 0;
    for (allowed = 1; allocations >= allowed - 1; allowed++) {
        ptxrt_kernel *kernel = NULL;
        allocations = 0;
        prt_allocation_gate = count_allocation;
        ptxrt_status status = kernel_from_text(ptx, &kernel);
        if (status == PTXRT_OK)
            status = ptxrt_launch(kernel, &shape, &arg, 1, &test_error);
        if (status == PTXRT_OK)
            status = ptxrt_buffer_download(buffer, 0, words, 4, NULL, &test_error);
        prt_allocation_gate = NULL;
        ptxrt_release(kernel);
        if (status == PTXRT_OK)
            assert_words(3);
        else
            assert_fails(status, PTXRT_ERROR_NO_MEMORY, "");
    }
    ptxrt_release(buffer);
}

static void thread_count_comes_from_the_environment(void **state) {
    int64_t processors = 0;
    assert_ok(ptxrt_device_get(test_device, PTXRT_DEVICE_PROCESSORS, &processors, &test_error));
    assert_int_equal(processors, 3);
    test_release_device(state);
    test_set_environment("PTXRT_CPU_THREADS", "many");
    assert_fails(ptxrt_device_open("cpu", &test_device, &test_error), PTXRT_ERROR_INVALID,
                 "PTXRT_CPU_THREADS is \"many\"");
}

typedef struct uploader {
    ptxrt_buffer *buffer;
    size_t size;
    unsigned count;
    atomic_uint done;
} uploader;

static void *keep_uploading(void *argument) {
    static const char data[1 << 20];
    uploader *job = argument;
    while (job->done < job->count &&
           !ptxrt_buffer_upload(job->buffer, 0, data, job->size, NULL, NULL))
        job->done++;
    return NULL;
}

/* Behind a kernel that waits for the host, about `most` uploads are queued, and then none. */
static void check_queue_holds(size_t size, unsigned most) {
    ptxrt_buffer *flag = NULL;
    assert_ok(
        ptxrt_buffer_create(test_device, PTXRT_MEMORY_PINNED, PTXRT_U32, 4, &flag, &test_error));
    atomic_uint *host = memset(ptxrt_buffer_host(flag), 0, 4);
    launch_text("", "wait: ld.acquire.sys.u32 %r0, [%out]; setp.eq.u32 %p0, %r0, 0; @%p0 bra wait;",
                ptxrt_blocks(1, 1), flag);
    uploader job = {test_buffer(PTXRT_U8, NULL, size), size, most + 100, 0};
    pthread_t thread;
    assert_true(prt_thread_start(&thread, keep_uploading, &job));
    while (job.done < most - 4)
        prt_sleep_ns(1000000);
    prt_sleep_ns(50000000);
    unsigned queued = job.done;
    *host = 1;
    pthread_join(thread, NULL);
    assert_in_range(queued, most - 4, most);
    assert_int_equal(job.done, job.count);
    ptxrt_release(job.buffer);
    ptxrt_release(flag);
}

static void full_queue_makes_the_caller_wait(void **state) {
    check_queue_holds(4, 65536);
    check_queue_holds(1 << 20, 256);
}

static int64_t free_memory(void) {
    int64_t bytes = 0;
    assert_ok(ptxrt_device_get(test_device, PTXRT_DEVICE_FREE_MEMORY, &bytes, &test_error));
    return bytes;
}

static const char pause_20_ms[] = "mov.u64 %d0, %globaltimer; on: mov.u64 %d1, %globaltimer;"
                                  "sub.u64 %d1, %d1, %d0; setp.lt.u64 %p0, %d1, 20000000;"
                                  "@%p0 bra on;";

static ptxrt_buffer *untouched(uint64_t size) {
    ptxrt_buffer *buffer = NULL;
    assert_ok(ptxrt_buffer_create(test_device, 0, PTXRT_BYTES, size, &buffer, &test_error));
    return buffer;
}

static void released_memory_does_not_pile_up(void **state) {
    const int64_t size = 64 << 20, before = free_memory();
    for (int step = 0; step < 24; step++) {
        bool is_buffer = step < 12;
        ptxrt_buffer *scratch = untouched(is_buffer ? size : 4);
        launch_text(is_buffer ? "" : ".global .b8 large[67108864];", pause_20_ms,
                    ptxrt_blocks(1, 1), scratch);
        ptxrt_release(scratch);
        assert_in_range(before - free_memory(), 0, 6 * size);
    }
}

static void allocation_waits_for_the_memory_that_it_needs(void **state) {
    prt_device *base = test_device->base;
    prt_cpu_of(base)->addresses.limit = 3 << 20;
    for (int step = 0; step < 4; step++) {
        ptxrt_buffer *scratch = untouched(step % 2 ? 4 : 2 << 20);
        launch_text(step % 2 ? ".global .b8 large[2097152];" : "", pause_20_ms, ptxrt_blocks(1, 1),
                    scratch);
        ptxrt_release(scratch);
    }
    ptxrt_buffer *buffer = NULL;
    assert_fails(ptxrt_buffer_create(test_device, 0, PTXRT_BYTES, 4 << 20, &buffer, &test_error),
                 PTXRT_ERROR_NO_MEMORY, "cannot allocate");
}

static void one_large_release_holds_nobody_up(void **state) {
    ptxrt_buffer *large = untouched(300 << 20);
    launch_text("", "again: bra again;", ptxrt_blocks(1, 1), large);
    ptxrt_release(large);
    ptxrt_release(untouched(4));
    assert_fails(ptxrt_device_wait(test_device, 0, &test_error), PTXRT_ERROR_TIMEOUT, "");
    assert_ok(ptxrt_device_cancel(test_device, &test_error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(endless_kernels_can_be_cancelled, test_open_cpu,
                                        test_release_device),
        cmocka_unit_test_setup_teardown(kernel_runs_beside_the_host, test_open_cpu,
                                        test_release_device),
        cmocka_unit_test_setup_teardown(full_queue_makes_the_caller_wait, test_open_cpu,
                                        test_release_device),
        cmocka_unit_test_setup_teardown(released_memory_does_not_pile_up, test_open_cpu,
                                        test_release_device),
        cmocka_unit_test_setup_teardown(allocation_waits_for_the_memory_that_it_needs,
                                        test_open_cpu, test_release_device),
        cmocka_unit_test_setup_teardown(one_large_release_holds_nobody_up, test_open_cpu,
                                        test_release_device),
        cmocka_unit_test_setup_teardown(callers_rounding_does_not_reach_kernels, test_open_cpu,
                                        test_release_device),
        cmocka_unit_test_setup_teardown(memory_does_not_grow_with_the_grid, test_open_cpu,
                                        test_release_device),
        cmocka_unit_test_setup_teardown(any_allocation_may_fail, test_open_cpu,
                                        test_release_device),
        cmocka_unit_test_setup_teardown(thread_count_comes_from_the_environment, test_open_cpu,
                                        test_release_device),
    };
    test_set_environment("PTXRT_CPU_THREADS", "3");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
