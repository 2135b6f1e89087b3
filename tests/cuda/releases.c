/* Releasing every kind of handle at an awkward time. */
#include "fixture.h"

#include "base/error.h"

#define MAKE(handle, call)                                                                         \
    do {                                                                                           \
        PRT_TRY(call);                                                                             \
        keep(handle);                                                                              \
    } while (0)

static ptxrt_status use_memory(ptxrt_buffer *buffer, ptxrt_stream *stream) {
    static char mine[64];
    ptxrt_buffer *other;
    ptxrt_texture *texture;
    ptxrt_error **error = &test_error;
    for (int32_t kind = 0; kind <= PTXRT_MEMORY_MANAGED; kind++)
        MAKE(other, ptxrt_buffer_create(test_device, kind, 0, 64, &other, error));
    PRT_TRY(ptxrt_buffer_upload(buffer, 0, mine, 64, NULL, error));
    PRT_TRY(ptxrt_buffer_fill(buffer, 0, 64, "abcdefgh", 8, stream, error));
    PRT_TRY(ptxrt_buffer_copy(other, 0, buffer, 0, 64, stream, error));
    PRT_TRY(ptxrt_buffer_download(other, 0, mine, 64, stream, error));
    assert_memory_equal(mine + 56, "abcdefgh", 8);
    MAKE(other, ptxrt_buffer_wrap(test_device, PTXRT_MEMORY_PINNED, 0, (uintptr_t)mine, 64, &other,
                                  error));
    ptxrt_texture_options options = {sizeof options, PTXRT_TEXTURE_SURFACE, PTXRT_F32, .width = 4};
    MAKE(texture, ptxrt_texture_create(test_device, &options, &texture, error));
    ptxrt_region to = {sizeof to, .texture = texture}, from = {sizeof from, .host = mine};
    PRT_TRY(ptxrt_copy_box(&to, &from, 16, 1, 1, stream, error));
    ptxrt_tensor_options tensor = {sizeof tensor, .rank = 1, .shape = {64}, .box = {16}};
    return ptxrt_tensor_map(buffer, &tensor, (char[PTXRT_TENSOR_MAP_SIZE]){0}, error);
}

/* Makes every kind of handle, and leaves them kept, with work queued. */
static ptxrt_status use_everything(void) {
    ptxrt_module *module;
    ptxrt_kernel *kernel;
    ptxrt_buffer *buffer;
    ptxrt_stream *stream;
    ptxrt_event *event;
    ptxrt_graph *graph;
    ptxrt_error **error = &test_error;
    double ms;
    PRT_TRY(ptxrt_device_open("gpu", &test_device, error));
    MAKE(module, load_text(TWO_KERNELS("7.0"), 0, &module));
    MAKE(kernel, ptxrt_module_get_kernel(module, "second", &kernel, error));
    MAKE(buffer, ptxrt_module_get_variable(module, "flag", &buffer, error));
    MAKE(buffer, ptxrt_buffer_create(test_device, 0, 0, 64, &buffer, error));
    MAKE(stream, ptxrt_stream_create(test_device, 0, &stream, error));
    MAKE(event, ptxrt_event_create(test_device, &event, error));
    PRT_TRY(use_memory(buffer, stream));
    PRT_TRY(ptxrt_event_record(event, stream, error));
    PRT_TRY(ptxrt_stream_wait_event(NULL, event, error));
    PRT_TRY(ptxrt_event_elapsed(event, event, &ms, error));
    ptxrt_launch_options options = on_stream(ptxrt_threads(1), stream);
    options.shared = 60000;
    options.flags = PTXRT_LAUNCH_COOPERATIVE;
    PRT_TRY(ptxrt_graph_begin(stream, error));
    PRT_TRY(launch(kernel, options, ptxrt_arg_buffer(buffer)));
    PRT_TRY(ptxrt_buffer_fill(buffer, 0, 64, "ab", 2, stream, error));
    MAKE(graph, ptxrt_graph_end(stream, &graph, error));
    PRT_TRY(ptxrt_graph_set_args(graph, 0, (ptxrt_arg[]){ptxrt_arg_null()}, 1, error));
    PRT_TRY(ptxrt_graph_launch(graph, NULL, error));
    PRT_TRY(ptxrt_device_wait(test_device, PTXRT_FOREVER, error));
    return launch(kernel, options, ptxrt_arg_buffer(buffer));
}

static void releasing_everything_during_a_capture_does_not_break_it(void **state) {
    restart();
    assert_ok(use_everything());
    stand_in.is_capturing = true;
    assert_int_equal(close_stand_in(state), 0);
}

static void releasing_after_the_driver_has_shut_down_is_safe(void **state) {
    restart();
    assert_ok(use_everything());
    stand_in.failing = "CtxGetCurrent";
    stand_in.failure = CUDA_ERROR_DEINITIALIZED;
    release_kept(state);
    test_release_device(state);
    assert_non_null(strstr(stand_in_verdict(), "leaked"));
    stand_in_install();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRIPTED(releasing_everything_during_a_capture_does_not_break_it),
        SCRIPTED(releasing_after_the_driver_has_shut_down_is_safe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
