/* Small launches with host arrays, on the stand-in driver. Its memory is the host's, so a function
 * here can take the kernel's place. */
#include "fixture.h"

#include "base/thread.h"
#include "runtime/mapped.h"

enum { MS = 1000000 };

static prt_backend backend;
static const prt_backend *real;
static ptxrt_kernel *kernel;
static int32_t *seen[2]; /* by the last launch */

static ptxrt_status run_on_host(prt_device *device, prt_queue *queue, const prt_launch *launch,
                                ptxrt_error **error) {
    PRT_TRY((real->launch)(device, queue, launch, error));
    for (int i = 0; i < 2; i++)
        memcpy((void *)&seen[i], launch->params[i], sizeof seen[i]);
    *seen[0] += *seen[1];
    return PTXRT_OK;
}

static void prepare(void) {
    ptxrt_module *module;
    assert_ok(load_text(".version 8.0\n.target sm_75\n.address_size 64\n"
                        ".entry add(.param .u64 to, .param .u64 from) { ret; }\n",
                        0, &module));
    assert_ok(ptxrt_module_get_kernel(keep(module), "add", &kernel, &test_error));
    keep(kernel);
    real = test_device->base->backend;
    backend = *real;
    backend.launch = run_on_host;
    test_device->base->backend = &backend;
}

/* How many launches the kernel was banned for. The next one then takes that long. */
static int sit_out_ban(int64_t duration) {
    int refused = 0;
    prt_mapped *block;
    while (!(block = prt_mapped_borrow(kernel, 4, 1)))
        refused++;
    prt_mapped_finish(kernel, block, duration);
    return refused;
}

static ptxrt_pending *start(int32_t *to, uint64_t size, uint64_t threads) {
    static int32_t from[] = {5};
    ptxrt_launch_options options = ptxrt_threads(threads);
    ptxrt_arg args[] = {ptxrt_arg_array(PTXRT_I32, to, size), ptxrt_arg_array(PTXRT_I32, from, 4)};
    ptxrt_pending *pending;
    assert_ok(ptxrt_launch_start(kernel, &options, args, 2, &pending, &test_error));
    return keep(pending);
}

static bool was_mapped(void) { return strstr(stand_in_find(seen[0])->kind, "pinned") != NULL; }

static void small_launches_share_one_block_and_wait_for_nothing_else(void **state) {
    prepare();
    int32_t total[3] = {0}, step[] = {2};
    ptxrt_stream *streams[] = {NULL, new_stream()};
    size_t allocations = stand_in_calls("MemHostAlloc");
    for (int i = 1; i <= 4; i++) {
        sit_out_ban(0);
        assert_ok(launch(kernel, on_stream(ptxrt_threads(3), streams[i % 2]),
                         ptxrt_arg_array(PTXRT_I32, total, sizeof total),
                         ptxrt_arg_read_only(PTXRT_I32, step, sizeof step)));
        assert_int_equal(total[0], 2 * i);
        assert_true(was_mapped());
        assert_int_equal((char *)seen[1] - (char *)seen[0], 256);
    }
    assert_int_equal(stand_in_calls("MemHostAlloc"), allocations + 1);
    static const char *const absent[] = {"MemAlloc",      "MemFreeHost",     "MemcpyHtoD",
                                         "MemcpyDtoH",    "MemcpyHtoDAsync", "MemcpyDtoHAsync",
                                         "CtxSynchronize"};
    for (size_t i = 0; i < COUNT(absent); i++)
        assert_int_equal(stand_in_calls(absent[i]), 0);
    assert_ok(ptxrt_device_trim(test_device, &test_error));
    assert_int_equal(stand_in.pinned_in_use, 0);
}

static void large_arrays_and_large_grids_use_device_memory(void **state) {
    prepare();
    static int32_t large[1 << 14];
    assert_ok(ptxrt_pending_wait(start(large, sizeof large, 1), PTXRT_FOREVER, &test_error));
    assert_false(was_mapped());
    assert_ok(ptxrt_pending_wait(start(large, 4, 1 << 16), PTXRT_FOREVER, &test_error));
    assert_false(was_mapped());
    assert_int_equal(large[0], 10);
}

static void results_come_back_past_later_work_on_their_stream(void **state) {
    prepare();
    static int32_t large[1 << 18];
    int32_t step = 3;
    ptxrt_stream *stream = new_stream();
    ptxrt_buffer *other = zeros(PTXRT_I32, 4);
    ptxrt_launch_options options = on_stream(ptxrt_threads(1), stream);
    ptxrt_arg args[] = {ptxrt_arg_array(PTXRT_I32, large, sizeof large),
                        ptxrt_arg_read_only(PTXRT_I32, &step, 4)};
    ptxrt_pending *pending;
    assert_ok(ptxrt_launch_start(kernel, &options, args, 2, &pending, &test_error));
    assert_ok(ptxrt_stream_wait(stream, PTXRT_FOREVER, &test_error));
    assert_ok(ptxrt_buffer_fill(other, 0, 4, &step, 4, stream, &test_error));
    stand_in.stuck = (CUstream)(uintptr_t)ptxrt_native(stream);
    size_t blocking = stand_in_calls("MemcpyDtoH");
    assert_ok(ptxrt_pending_wait(keep(pending), 0, &test_error));
    stand_in.stuck = NULL;
    assert_int_equal(stand_in_calls("MemcpyDtoH"), blocking);
    assert_int_equal(large[0], 3);
}

static void slow_launches_in_a_row_ban_their_kernel_for_ever_longer(void **state) {
    prepare();
    int32_t total = 0;
    ptxrt_pending *pending = start(&total, 4, 1);
    prt_sleep_ns(MS);
    assert_ok(ptxrt_pending_wait(pending, PTXRT_FOREVER, &test_error));
    assert_ok(ptxrt_pending_wait(start(&total, 4, 1), PTXRT_FOREVER, &test_error));
    assert_false(was_mapped());
    assert_int_equal(total, 10);
    assert_int_equal(sit_out_ban(MS), 15);
    assert_int_equal(sit_out_ban(0), 256);
    assert_int_equal(sit_out_ban(MS), 0);
    assert_int_equal(sit_out_ban(0), 16);
}

static void an_abandoned_block_is_reused_only_once_its_kernel_has_ended(void **state) {
    prepare();
    int32_t total = 0;
    ptxrt_launch_options options = ptxrt_threads(1);
    ptxrt_arg arg = ptxrt_arg_array(PTXRT_I32, &total, 4), args[] = {arg, arg};
    ptxrt_pending *pending;
    stand_in.is_busy = true;
    assert_ok(ptxrt_launch_start(kernel, &options, args, 2, &pending, &test_error));
    int32_t *abandoned = seen[0];
    assert_fails(ptxrt_pending_wait(pending, 0, &test_error), PTXRT_ERROR_TIMEOUT, "not finished");
    ptxrt_release(pending);
    start(&total, 4, 1);
    assert_ptr_not_equal(seen[0], abandoned);
    stand_in.is_busy = false;
    start(&total, 4, 1);
    assert_ptr_equal(seen[0], abandoned);
    assert_int_equal(total, 0);
    assert_int_equal(stand_in_calls("MemFreeHost"), 0);
}

static void a_fault_leaves_the_arrays_untouched(void **state) {
    prepare();
    int32_t total = 1;
    ptxrt_pending *pending = start(&total, 4, 1);
    stand_in.fault = CUDA_ERROR_ILLEGAL_ADDRESS;
    assert_fails(ptxrt_pending_wait(pending, PTXRT_FOREVER, &test_error), PTXRT_ERROR_FAULT, "add");
    assert_int_equal(total, 1);
}

static void device_memory_serves_when_none_can_be_pinned(void **state) {
    prepare();
    int32_t total = 1;
    stand_in.failing = "MemHostAlloc";
    stand_in.failure = CUDA_ERROR_OUT_OF_MEMORY;
    assert_ok(ptxrt_pending_wait(start(&total, 4, 1), PTXRT_FOREVER, &test_error));
    assert_int_equal(total, 6);
}

/* Queued work may be writing it, so only a copy in the stream's order reads the right values. */
static void an_array_in_pinned_memory_is_not_read_at_the_call(void **state) {
    prepare();
    ptxrt_buffer *pinned;
    assert_ok(
        ptxrt_buffer_create(test_device, PTXRT_MEMORY_PINNED, PTXRT_I32, 4, &pinned, &test_error));
    int32_t *total = ptxrt_buffer_host(keep(pinned));
    *total = 1;
    assert_ok(ptxrt_pending_wait(start(total, 4, 1), PTXRT_FOREVER, &test_error));
    assert_false(was_mapped());
    assert_int_equal(*total, 6);
}

/* Each replay of their graph would write to memory that other launches have taken since. */
static void another_librarys_capture_takes_no_arrays(void **state) {
    prepare();
    int32_t total = 1;
    ptxrt_stream *stream = new_stream();
    ptxrt_arg arg = ptxrt_arg_array(PTXRT_I32, &total, 4);
    stand_in.captured = (CUstream)(uintptr_t)ptxrt_native(stream);
    assert_fails(launch(kernel, on_stream(ptxrt_threads(1), stream), arg, arg), PTXRT_ERROR_INVALID,
                 "a graph cannot hold host arrays");
    stand_in.captured = NULL;
    assert_int_equal(stand_in_calls("LaunchKernelEx"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRIPTED(small_launches_share_one_block_and_wait_for_nothing_else),
        SCRIPTED(large_arrays_and_large_grids_use_device_memory),
        SCRIPTED(results_come_back_past_later_work_on_their_stream),
        SCRIPTED(slow_launches_in_a_row_ban_their_kernel_for_ever_longer),
        SCRIPTED(an_abandoned_block_is_reused_only_once_its_kernel_has_ended),
        SCRIPTED(a_fault_leaves_the_arrays_untouched),
        SCRIPTED(device_memory_serves_when_none_can_be_pinned),
        SCRIPTED(an_array_in_pinned_memory_is_not_read_at_the_call),
        SCRIPTED(another_librarys_capture_takes_no_arrays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
