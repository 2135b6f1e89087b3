/* A forked child can release what it inherits, is told why it cannot use it, and never hangs. */
#include "own_process.h"

#include "base/thread.h"

#include <unistd.h>

/* A sanitizer's own allocator may be locked when another thread forks, which hangs the child. */
#define CAN_FORK_WHILE_BUSY (!IS_SANITIZED)

static ptxrt_error *error;

static bool blames_the_fork(ptxrt_status status) {
    bool does = status == PTXRT_ERROR_UNAVAILABLE && strstr(ptxrt_error_message(error), "fork");
    ptxrt_release(error);
    error = NULL;
    return does;
}

static void require_refusals(const workload *w) {
    ptxrt_arg args[] = {ptxrt_arg_buffer(w->numbers), ptxrt_arg_buffer(w->numbers),
                        ptxrt_arg_buffer(w->numbers), ptxrt_arg_i32(1)};
    ptxrt_launch_options options = ptxrt_threads(1);
    int value = 0;
    ptxrt_region host = {sizeof host, .host = &value}, box = {sizeof box, .buffer = w->numbers};
    require(blames_the_fork(ptxrt_launch(w->add, &options, args, 4, &error)));
    require(blames_the_fork(ptxrt_device_wait(w->device, PTXRT_FOREVER, &error)));
    require(blames_the_fork(ptxrt_device_trim(w->device, &error)));
    require(blames_the_fork(ptxrt_device_cancel(w->device, &error)));
    require(blames_the_fork(ptxrt_buffer_create(w->device, 0, 0, 4, &(ptxrt_buffer *){0}, &error)));
    require(blames_the_fork(ptxrt_buffer_download(w->numbers, 0, &value, 4, NULL, &error)));
    require(blames_the_fork(ptxrt_buffer_fill(w->numbers, 0, 4, &value, 4, NULL, &error)));
    require(blames_the_fork(ptxrt_buffer_copy(w->numbers, 0, w->scratch, 0, 4, NULL, &error)));
    require(blames_the_fork(ptxrt_copy_box(&host, &box, 4, 1, 1, NULL, &error)));
    require(blames_the_fork(ptxrt_module_reload(w->module, &error)));
    require(
        blames_the_fork(ptxrt_module_get_kernel(w->module, "add", &(ptxrt_kernel *){0}, &error)));
    require(blames_the_fork(ptxrt_kernel_set(w->add, PTXRT_KERNEL_CARVEOUT, 0, &error)));
    require(blames_the_fork(ptxrt_stream_wait(w->stream, PTXRT_FOREVER, &error)));
    require(blames_the_fork(ptxrt_event_wait(w->event, PTXRT_FOREVER, &error)));
    require(blames_the_fork(ptxrt_graph_launch(w->graph, NULL, &error)));
    require(blames_the_fork(ptxrt_graph_set_args(w->graph, 0, args, 4, &error)));
    if (test_subject != CPU)
        require(blames_the_fork(ptxrt_device_open("gpu", &(ptxrt_device *){0}, &error)));
}

static void list(const ptxrt_code *code) {
    for (uint32_t i = 0; i < ptxrt_code_image_count(code); i++) {
        const ptxrt_signature *const *kernels;
        uint32_t count;
        require_ok(ptxrt_image_kernels(ptxrt_code_image(code, i), &kernels, &count, NULL));
        require(count > 0);
    }
}

static void be_a_child_of(workload *w) {
    require_refusals(w);
    list(w->code);
    workload_run("cpu");
    workload_release(w);
    _exit(0);
}

/* Reading and compiling code starts no driver. */
IN_OWN_PROCESS(before_the_first_use_both_sides_can_use_the_device) {
    static const char source[] = "__global__ void k() {}";
    ptxrt_load_options options = {sizeof options, .flags = PTXRT_LOAD_NO_CACHE};
    ptxrt_code *code;
    ptxrt_blob *cubin;
    require_ok(ptxrt_code_open_memory(source, strlen(source), NULL, &code, NULL));
    if (!ptxrt_probe(PTXRT_COMPONENT_NVRTC, NULL, NULL, NULL) &&
        !ptxrt_probe(PTXRT_COMPONENT_NVJITLINK, NULL, NULL, NULL)) {
        require_ok(ptxrt_compile(&code, 1, "sm_90", PTXRT_OUTPUT_CUBIN, &options, 0, &cubin, NULL));
        ptxrt_release(cubin);
    }
    ptxrt_release(code);
    pid_t child = start_child();
    workload_run(subject_name());
    if (child == 0)
        _exit(0);
    require_success(child);
}

IN_OWN_PROCESS(with_threads_alive_and_work_queued_the_parent_goes_on) {
    workload w = {0};
    size_t threads = count_entries("/proc/self/task");
    workload_open(&w, subject_name());
    workload_stage(&w);
    require(count_entries("/proc/self/task") > threads || prt_processor_count() == 1);
    workload_queue(&w);
    if (!CAN_FORK_WHILE_BUSY)
        workload_finish(&w);
    pid_t child = start_child();
    if (child == 0)
        be_a_child_of(&w);
    require_success(child);
    workload_finish(&w);
    workload_stage(&w);
    workload_release(&w);
}

IN_OWN_PROCESS(after_everything_was_released_only_the_gpu_is_refused) {
    workload_run(subject_name());
    pid_t child = start_child();
    if (child == 0) {
        require(test_subject == CPU ||
                blames_the_fork(ptxrt_device_open("gpu", &(ptxrt_device *){0}, &error)));
        workload_run("cpu");
        _exit(0);
    }
    require_success(child);
}

/* ---- With other threads inside the library --------------------------------------------------- */

static atomic_bool is_stopping;
static workload shared;

static void *keep_working(void *unused) {
    while (!is_stopping) {
        ptxrt_kernel *kernel;
        workload_queue(&shared);
        require_ok(ptxrt_module_reload(shared.module, NULL));
        require_ok(ptxrt_module_get_kernel(shared.module, "scale", &kernel, NULL));
        ptxrt_release(kernel);
        workload_finish(&shared);
        workload_run("cpu");
    }
    return NULL;
}

/* The code that a thread is reading for the first time, which is when it holds the code's lock. */
static ptxrt_code *_Atomic being_read;

static void *keep_reading(void *unused) {
    while (!is_stopping) {
        ptxrt_code *code;
        require_ok(ptxrt_code_open("tests/runtime/kernels.fatbin", &code, NULL));
        ptxrt_release(atomic_exchange(&being_read, code));
        list(code);
    }
    ptxrt_release(atomic_exchange(&being_read, NULL));
    return NULL;
}

static void compile_or_blame_the_fork(void) {
    static const char source[] = "__global__ void k(int *x) { ++*x; }";
    ptxrt_load_options options = {sizeof options, .flags = PTXRT_LOAD_NO_CACHE};
    ptxrt_code *code;
    ptxrt_blob *ptx;
    require_ok(ptxrt_code_open_memory(source, strlen(source), NULL, &code, NULL));
    ptxrt_status status =
        ptxrt_compile(&code, 1, NULL, PTXRT_OUTPUT_PTX, &options, 0, &ptx, &error);
    require(status == PTXRT_OK || blames_the_fork(status));
    ptxrt_release(ptx);
    ptxrt_release(code);
}

static void *keep_compiling(void *unused) {
    while (!is_stopping)
        compile_or_blame_the_fork();
    return NULL;
}

static void fork_beside(void *(*busy)(void *), void (*in_child)(void)) {
    if (!CAN_FORK_WHILE_BUSY)
        skip_own_process();
    pthread_t thread;
    require(pthread_create(&thread, NULL, busy, NULL) == 0);
    for (int i = 0; i < 20; i++) {
        prt_sleep_ns(300000);
        pid_t child = start_child();
        if (child == 0) {
            in_child();
            _exit(0);
        }
        require_success(child);
    }
    is_stopping = true;
    pthread_join(thread, NULL);
}

static void inherit_the_work(void) { be_a_child_of(&shared); }
static void inherit_the_code(void) { list(being_read); }

IN_OWN_PROCESS(while_a_thread_loads_and_launches) {
    workload_open(&shared, subject_name());
    fork_beside(keep_working, inherit_the_work);
    workload_release(&shared);
}

IN_OWN_PROCESS(while_a_thread_reads_code) { fork_beside(keep_reading, inherit_the_code); }

IN_OWN_PROCESS(while_a_thread_compiles_source) {
    if (ptxrt_probe(PTXRT_COMPONENT_NVRTC, NULL, NULL, NULL) != PTXRT_OK)
        skip_own_process();
    fork_beside(keep_compiling, compile_or_blame_the_fork);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH(before_the_first_use_both_sides_can_use_the_device),
        ON_EACH(with_threads_alive_and_work_queued_the_parent_goes_on),
        ON_EACH(after_everything_was_released_only_the_gpu_is_refused),
        ON_EACH(while_a_thread_loads_and_launches),
        ON(CPU, while_a_thread_reads_code),
        ON(CPU, while_a_thread_compiles_source),
    };
    test_set_environment("PTXRT_CPU_THREADS", "3");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
