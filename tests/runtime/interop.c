#include "helpers.h"

#include "cuda/driver.h"

static const prt_driver *driver(void) {
    const prt_driver *cu;
    test_needs_gpu();
    assert_ok(prt_driver_start(&cu, &test_error));
    return cu;
}

static void enter_as_another_library(const prt_driver *cu) {
    assert_int_equal(cu->CtxPushCurrent((CUcontext)(uintptr_t)ptxrt_native(test_device)), 0);
}

static CUcontext current(const prt_driver *cu) {
    CUcontext context;
    assert_int_equal(cu->CtxGetCurrent(&context), 0);
    return context;
}

static void the_primary_context_is_used_and_the_callers_restored(void **state) {
    const prt_driver *cu = driver();
    CUcontext primary;
    assert_int_equal(cu->DevicePrimaryCtxRetain(&primary, 0), 0);
    assert_int_equal(ptxrt_native(test_device), (uintptr_t)primary);
    assert_ok(launch(kernel_named("bounded"), ptxrt_threads(1), ptxrt_arg_buffer(zeros(0, 4))));
    assert_null(current(cu));
    cu->DevicePrimaryCtxRelease(0);
}

static void foreign_memory_and_streams_mix_with_our_function(void **state) {
    const prt_driver *cu = driver();
    enter_as_another_library(cu);
    CUdeviceptr memory;
    CUstream foreign;
    assert_int_equal(cu->MemAlloc(&memory, 512) |
                         cu->StreamCreateWithPriority(&foreign, CU_STREAM_NON_BLOCKING, 0),
                     0);
    ptxrt_buffer *buffer;
    ptxrt_stream *stream;
    assert_fails(ptxrt_buffer_wrap(test_device, 0, 0, (uintptr_t)&buffer, 4, &buffer, &test_error),
                 PTXRT_ERROR_INVALID, "not GPU memory");
    assert_fails(ptxrt_buffer_wrap(test_device, 0, 0, memory, 1024, &buffer, &test_error),
                 PTXRT_ERROR_INVALID, "ends after 512");
    assert_ok(ptxrt_buffer_wrap(test_device, 0, PTXRT_F32, memory, 4, &buffer, &test_error));
    assert_ok(ptxrt_stream_wrap(test_device, (uintptr_t)foreign, &stream, &test_error));
    ptxrt_kernel *scale = kernel_named("scale");
    float value = 2, factor = 5;
    assert_ok(ptxrt_buffer_upload(buffer, 0, &value, 4, stream, &test_error));
    assert_ok(launch(scale, on_stream(ptxrt_threads(1), stream), ptxrt_arg_buffer(buffer),
                     ptxrt_arg_f32(3)));
    ptxrt_release(buffer);
    ptxrt_release(stream);
    assert_int_equal(cu->LaunchKernel((CUfunction)(uintptr_t)ptxrt_native(scale), 1, 1, 1, 1, 1, 1,
                                      0, foreign, (void *[]){&memory, &factor}, NULL),
                     0);
    assert_int_equal(
        cu->MemcpyDtoHAsync(&value, memory, 4, foreign) | cu->StreamSynchronize(foreign), 0);
    assert_true(value == 30);
    CUcontext popped;
    assert_int_equal(cu->MemFree(memory) | cu->StreamDestroy(foreign) | cu->CtxPopCurrent(&popped),
                     0);
}

/* Keeps one handle of each kind, with work queued. */
static void make_garbage(void) {
    static char mine[8192];
    ptxrt_buffer *buffer;
    ptxrt_texture *texture;
    ptxrt_graph *graph;
    for (int32_t memory = 0; memory <= PTXRT_MEMORY_MANAGED; memory++) {
        assert_ok(ptxrt_buffer_create(test_device, memory, 0, 64, &buffer, &test_error));
        ptxrt_buffer_address(keep(buffer));
    }
    assert_ok(ptxrt_buffer_wrap(test_device, PTXRT_MEMORY_PINNED, 0, (uintptr_t)mine, sizeof mine,
                                &buffer, &test_error));
    keep(buffer);
    ptxrt_texture_options options = {sizeof options, .type = PTXRT_F32, .width = 4};
    assert_ok(ptxrt_texture_create(test_device, &options, &texture, &test_error));
    keep(texture);
    ptxrt_stream *stream = new_stream();
    assert_ok(ptxrt_graph_begin(stream, &test_error));
    store_slowly(kernel_named("slow_store"), zeros(PTXRT_U32, 8), 1, stream);
    assert_ok(ptxrt_graph_end(stream, &graph, &test_error));
    assert_ok(ptxrt_graph_launch(keep(graph), stream, &test_error));
    assert_ok(ptxrt_event_record(new_event(), stream, &test_error));
}

static void releasing_during_another_librarys_capture_does_not_break_it(void **state) {
    /* That tool breaks the capture, by waiting when code is unloaded. */
    if (getenv("TEST_COMPUTE_SANITIZER"))
        skip();
    const prt_driver *cu = driver();
    enter_as_another_library(cu);
    for (unsigned flags = 0; flags <= CU_STREAM_NON_BLOCKING; flags++) {
        ptxrt_kernel *scale = test_kernel(KERNELS, "scale");
        ptxrt_buffer *x = test_buffer(PTXRT_F32, (float[]){2}, 4);
        make_garbage();
        CUstream foreign;
        CUgraph graph;
        CUgraphExec executable;
        ptxrt_stream *stream;
        assert_int_equal(cu->StreamCreateWithPriority(&foreign, flags, 0), 0);
        assert_int_equal(cu->StreamBeginCapture(foreign, CU_STREAM_CAPTURE_MODE_GLOBAL), 0);
        assert_ok(ptxrt_stream_wrap(test_device, (uintptr_t)foreign, &stream, &test_error));
        assert_ok(launch(scale, on_stream(ptxrt_threads(1), keep(stream)), ptxrt_arg_buffer(x),
                         ptxrt_arg_f32(3)));
        release_kept(state);
        assert_int_equal(cu->StreamEndCapture(foreign, &graph), 0);
        assert_int_equal(cu->GraphInstantiateWithFlags(&executable, graph, 0), 0);
        assert_int_equal(cu->GraphLaunch(executable, NULL), 0);
        assert_elements(keep(x), float, 6);
        keep(scale);
        assert_int_equal(cu->GraphExecDestroy(executable) | cu->GraphDestroy(graph) |
                             cu->StreamDestroy(foreign),
                         0);
    }
    CUcontext popped;
    cu->CtxPopCurrent(&popped);
}

static void priorities_reach_the_driver(void **state) {
    driver();
    CUresult (*get)(CUstream, int *) = (CUresult(*)(CUstream, int *))prt_library_symbol(
        prt_library_open_driver(NULL), "cuStreamGetPriority");
    ptxrt_stream *urgent;
    int priority = 0;
    assert_ok(ptxrt_stream_create(test_device, 2, &urgent, &test_error));
    assert_int_equal(get((CUstream)(uintptr_t)ptxrt_native(keep(urgent)), &priority), 0);
    assert_int_equal(priority, -2);
}

static void buffers_copy_between_the_gpu_and_the_cpu_device_but_do_not_mix(void **state) {
    test_needs_gpu();
    ptxrt_device *cpu;
    ptxrt_buffer *there, *here = holding(PTXRT_F32, (float[]){1, 2}, 8);
    assert_ok(ptxrt_device_open("cpu", &cpu, &test_error));
    assert_ok(ptxrt_buffer_create(keep(cpu), 0, PTXRT_F32, 4, &there, &test_error));
    assert_ok(ptxrt_buffer_copy(keep(there), 0, here, 4, 4, NULL, &test_error));
    assert_ok(ptxrt_buffer_copy(here, 0, there, 0, 4, NULL, &test_error));
    assert_elements(here, float, 2, 2);
    assert_fails(
        launch(kernel_named("scale"), ptxrt_threads(1), ptxrt_arg_buffer(there), ptxrt_arg_f32(1)),
        PTXRT_ERROR_INVALID, "a buffer on the CPU device, but the kernel is on GPU 0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_primary_context_is_used_and_the_callers_restored),
        TEST(foreign_memory_and_streams_mix_with_our_function),
        TEST(releasing_during_another_librarys_capture_does_not_break_it),
        TEST(priorities_reach_the_driver),
        TEST(buffers_copy_between_the_gpu_and_the_cpu_device_but_do_not_mix),
    };
    return RUN(tests);
}
