/* A GPU does not recover from a kernel's fault, so each case runs in a child process, and the
 * parent never starts the driver. With --stand-in the same cases run on a scripted fault. */
#include "helpers.h"
#include "stand_in.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define PTX "tests/gpu/kernels.ptx"

enum { NO_GPU = 77 };

static ptxrt_module *module;
static ptxrt_kernel *harmless;
static ptxrt_buffer *buffer, *pinned;
static ptxrt_stream *stream;
static ptxrt_event *event;
static ptxrt_graph *graph;
static bool is_scripted;

static ptxrt_kernel *kernel(const char *name) {
    ptxrt_kernel *found;
    assert_ok(ptxrt_module_get_kernel(module, name, &found, &test_error));
    return keep(found);
}

static ptxrt_status launch_harmless(void) {
    return launch(harmless, on_stream(ptxrt_threads(1), stream), ptxrt_arg_u32(1));
}

static void make_one_of_each(void) {
    ptxrt_texture_options options = {sizeof options, .type = PTXRT_F32, .width = 4};
    ptxrt_texture *texture;
    assert_ok(ptxrt_module_load(test_device, PTX, NULL, &module, &test_error));
    keep(module);
    harmless = kernel("add_to_counter");
    buffer = zeros(0, 64);
    stream = new_stream();
    event = new_event();
    assert_ok(ptxrt_buffer_create(test_device, PTXRT_MEMORY_PINNED, 0, 64, &pinned, &test_error));
    assert_ok(ptxrt_texture_create(test_device, &options, &texture, &test_error));
    assert_ok(ptxrt_graph_begin(stream, &test_error));
    assert_ok(launch_harmless());
    assert_ok(ptxrt_graph_end(stream, &graph, &test_error));
    keep(pinned), keep(texture), keep(graph);
    assert_ok(ptxrt_event_record(event, stream, &test_error));
}

/* ---- The ways to find a fault ---------------------------------------------------------------- */

static ptxrt_status wait_for_device(void) {
    return ptxrt_device_wait(test_device, PTXRT_FOREVER, &test_error);
}

static ptxrt_status poll_device(void) { return ptxrt_device_wait(test_device, 60000, &test_error); }

static ptxrt_status wait_for_event(void) {
    ptxrt_status status = ptxrt_event_record(event, stream, &test_error);
    return status ? status : ptxrt_event_wait(event, PTXRT_FOREVER, &test_error);
}

static ptxrt_status download(void) {
    return ptxrt_buffer_download(buffer, 0, (char[4]){0}, 4, NULL, &test_error);
}

/* A release cannot report what it finds, so the next call must. */
static ptxrt_status release_then_wait(void) {
    ptxrt_buffer *other;
    ptxrt_status status =
        ptxrt_buffer_create(test_device, PTXRT_MEMORY_PINNED, 0, 64, &other, &test_error);
    ptxrt_release(other);
    return status ? status : poll_device();
}

/* ---- After a fault --------------------------------------------------------------------------- */

static char first_message[2000];

#define assert_repeats(function, ...)                                                              \
    assert_fails(function(__VA_ARGS__, &test_error), PTXRT_ERROR_FAULT, first_message)

static void every_call_that_uses_the_gpu_repeats_the_fault(void) {
    void *made;
    char bytes[PTXRT_TENSOR_MAP_SIZE] = {0};
    ptxrt_region host = {sizeof host, .host = bytes}, device = {sizeof device, .buffer = buffer};
    ptxrt_texture_options texture = {sizeof texture, .type = PTXRT_F32, .width = 4};
    assert_fails(launch_harmless(), PTXRT_ERROR_FAULT, first_message);
    assert_repeats(ptxrt_device_wait, test_device, PTXRT_FOREVER);
    assert_repeats(ptxrt_device_wait, test_device, 0);
    assert_repeats(ptxrt_device_get, test_device, PTXRT_DEVICE_FREE_MEMORY, &(int64_t){0});
    assert_repeats(ptxrt_device_trim, test_device);
    assert_repeats(ptxrt_module_load, test_device, PTX, NULL, (ptxrt_module **)&made);
    assert_repeats(ptxrt_module_get_kernel, module, "add_to_counter", (ptxrt_kernel **)&made);
    assert_repeats(ptxrt_module_get_variable, module, "counter", (ptxrt_buffer **)&made);
    assert_repeats(ptxrt_kernel_occupancy, harmless, 32, 0, &(uint32_t){0});
    assert_repeats(ptxrt_kernel_set, harmless, PTXRT_KERNEL_CARVEOUT, 50);
    for (int32_t memory = 0; memory <= PTXRT_MEMORY_MANAGED; memory++)
        assert_repeats(ptxrt_buffer_create, test_device, memory, 0, 64, (ptxrt_buffer **)&made);
    assert_repeats(ptxrt_buffer_wrap, test_device, PTXRT_MEMORY_PINNED, 0, (uintptr_t)bytes, 64,
                   (ptxrt_buffer **)&made);
    assert_repeats(ptxrt_buffer_upload, buffer, 0, bytes, 4, NULL);
    assert_repeats(ptxrt_buffer_download, buffer, 0, bytes, 4, stream);
    assert_repeats(ptxrt_buffer_copy, pinned, 0, buffer, 0, 4, stream);
    assert_repeats(ptxrt_buffer_fill, buffer, 0, 4, "", 1, NULL);
    assert_repeats(ptxrt_copy_box, &device, &host, 4, 2, 1, NULL);
    assert_repeats(ptxrt_texture_create, test_device, &texture, (ptxrt_texture **)&made);
    assert_repeats(ptxrt_stream_create, test_device, 0, (ptxrt_stream **)&made);
    assert_repeats(ptxrt_stream_wrap, test_device, 0, (ptxrt_stream **)&made);
    assert_repeats(ptxrt_stream_wait, stream, 0);
    assert_repeats(ptxrt_stream_wait_event, stream, event);
    assert_repeats(ptxrt_event_create, test_device, (ptxrt_event **)&made);
    assert_repeats(ptxrt_event_record, event, NULL);
    assert_repeats(ptxrt_event_wait, event, PTXRT_FOREVER);
    assert_repeats(ptxrt_event_elapsed, event, event, &(double){0});
    assert_repeats(ptxrt_graph_launch, graph, NULL);
    assert_repeats(ptxrt_graph_set_args, graph, 0, (ptxrt_arg[]){ptxrt_arg_u32(2)}, 1);
}

static void release_everything(void) {
    release_kept(NULL);
    test_release_device(NULL);
}

static void the_fault_outlives_every_handle(void) {
    release_everything();
    ptxrt_status status = ptxrt_device_open(NULL, &test_device, &test_error);
    assert_fails(status ? status : wait_for_device(), PTXRT_ERROR_FAULT, first_message);
    test_release_device(NULL);
}

/* ---- The cases ------------------------------------------------------------------------------- */

typedef struct {
    const char *kernel;
    enum { NULL_POINTER, UNMAPPED, MISALIGNED } address;
    ptxrt_status (*find)(void);
    CUresult code;
    const char *advice;
    bool exits_with_live_handles, launches_block;
} fault;

static ptxrt_status provoke(const fault *f) {
    make_one_of_each();
    ptxrt_kernel *culprit = kernel(f->kernel);
    assert_ok(launch(kernel("mix"), ptxrt_threads(1), ptxrt_arg_buffer(buffer),
                     ptxrt_arg_buffer(buffer), ptxrt_arg_u32(1), ptxrt_arg_u32(1)));
    assert_ok(wait_for_device());
    uint64_t address = f->address == UNMAPPED     ? 64
                       : f->address == MISALIGNED ? ptxrt_buffer_address(buffer) + 1
                                                  : 0;
    assert_ok(launch_harmless());
    if (is_scripted && f->launches_block)
        stand_in.failing = "LaunchKernelEx", stand_in.failure = f->code;
    ptxrt_status status =
        launch(culprit, on_stream(ptxrt_threads(1), stream), ptxrt_arg_address(address));
    if (is_scripted)
        stand_in.fault = f->code;
    return status ? status : f->find();
}

static void run_child(const fault *f) {
    /* A failed assertion must end the child, not go on to the next test. */
    test_set_environment("CMOCKA_TEST_ABORT", "1");
    test_set_environment("CUDA_LAUNCH_BLOCKING", f->launches_block ? "1" : NULL);
    if (is_scripted) {
        test_set_environment("PTXRT_DEVICE", "gpu");
        stand_in_install();
    }
    /* Registered before the driver starts, this runs after the driver has shut down. */
    assert_int_equal(atexit(release_everything), 0);
    assert_int_equal(test_open_device(NULL), 0);
    if (!test_on_gpu())
        _exit(NO_GPU);
    ptxrt_status status = provoke(f);
    char suspects[100];
    (void)snprintf(suspects, sizeof suspects, "the latest first: %s, add_to_counter.", f->kernel);
    (void)snprintf(first_message, sizeof first_message, "%s", ptxrt_error_message(test_error));
    assert_int_equal(ptxrt_error_driver_code(test_error), f->code);
    assert_fails(status, PTXRT_ERROR_FAULT, "a kernel failed on GPU", suspects, f->advice,
                 "until this process restarts");
    every_call_that_uses_the_gpu_repeats_the_fault();
    if (!f->exits_with_live_handles)
        the_fault_outlives_every_handle();
    exit(0);
}

static void run_case(const fault *f) {
    (void)fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        run_child(f);
    int status = -1;
    waitpid(child, &status, 0);
    if (WIFEXITED(status) && WEXITSTATUS(status) == NO_GPU)
        skip();
    assert_int_equal(status, 0);
}

static void a_wild_pointer_is_found_by_a_wait(void **state) {
    run_case(&(fault){"store", UNMAPPED, wait_for_device, CUDA_ERROR_ILLEGAL_ADDRESS,
                      "a host pointer", false, false});
}

static void a_misaligned_store_is_found_by_a_timed_wait(void **state) {
    run_case(&(fault){"store", MISALIGNED, poll_device, CUDA_ERROR_MISALIGNED_ADDRESS,
                      "To find the line", true, false});
}

static void a_trap_is_found_by_a_download(void **state) {
    run_case(&(fault){"trap_if_null", NULL_POINTER, download, CUDA_ERROR_LAUNCH_FAILED,
                      "To find the line", false, false});
}

static void a_failed_assertion_is_found_by_an_event(void **state) {
    run_case(&(fault){"assert_not_null", NULL_POINTER, wait_for_event, CUDA_ERROR_ASSERT,
                      "failed assertion", true, false});
}

static void a_fault_that_a_release_finds_is_not_lost(void **state) {
    run_case(&(fault){"store", NULL_POINTER, release_then_wait, CUDA_ERROR_ILLEGAL_ADDRESS,
                      "a host pointer", false, false});
}

static void a_blocking_launch_names_its_own_kernel(void **state) {
    run_case(&(fault){"store", UNMAPPED, wait_for_device, CUDA_ERROR_ILLEGAL_ADDRESS,
                      "a host pointer", false, true});
}

int main(int count, char **words) {
    is_scripted = count > 1 && strcmp(words[1], "--stand-in") == 0;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wild_pointer_is_found_by_a_wait),
        cmocka_unit_test(a_misaligned_store_is_found_by_a_timed_wait),
        cmocka_unit_test(a_trap_is_found_by_a_download),
        cmocka_unit_test(a_failed_assertion_is_found_by_an_event),
        cmocka_unit_test(a_fault_that_a_release_finds_is_not_lost),
        cmocka_unit_test(a_blocking_launch_names_its_own_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
