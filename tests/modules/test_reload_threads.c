/* Reloads while other threads use the module. */
#include "reload.h"

static atomic_bool stop;

/* Returns its argument if every launch gave one version's answer or the other's. */
static void *launch_until_stopped(void *buffer) {
    ptxrt_launch_options shape = ptxrt_blocks(1, 1);
    ptxrt_arg argument = ptxrt_arg_buffer(buffer);
    bool ok = true;
    while (ok && !stop) {
        ptxrt_kernel *fresh = NULL;
        int32_t value = 0;
        ok = !ptxrt_buffer_upload(buffer, 0, &value, sizeof value, NULL, NULL) &&
             !ptxrt_module_get_kernel(module, "k", &fresh, NULL) &&
             !ptxrt_launch(fresh, &shape, &argument, 1, NULL) &&
             !ptxrt_buffer_download(buffer, 0, &value, sizeof value, NULL, NULL) &&
             (value == 7 || value == 15);
        ptxrt_release(fresh);
    }
    return ok ? buffer : NULL;
}

static void other_threads_may_launch_meanwhile(void **state) {
    start("k.ptx", ADDS("7"));
    ptxrt_buffer *buffer = buffer_of(0);
    pthread_t thread;
    void *result = NULL;
    assert_int_equal(pthread_create(&thread, NULL, launch_until_stopped, buffer), 0);
    for (int i = 0; i < 21; i++) {
        assert_ok(reload("k.ptx", i % 2 ? ADDS("7") : ADDS("15")));
        assert_int_equal(run_kernel(kernel, 0), i % 2 ? 7 : 15);
    }
    stop = true;
    pthread_join(thread, &result);
    assert_ptr_equal(result, buffer);
    ptxrt_release(buffer);
    finish(20);
}

/* Returns its argument if no upload was lost. */
static void *upload_until_stopped(void *x) {
    bool ok = true;
    for (int32_t value = 0, seen = 0; ok && !stop; value++)
        ok = !ptxrt_buffer_upload(x, 0, &value, sizeof value, NULL, NULL) &&
             !ptxrt_buffer_download(x, 0, &seen, sizeof seen, NULL, NULL) && seen == value;
    return ok ? x : NULL;
}

#define TALLIES(amount) ADDS(amount) PTX_KERNEL("count", "atom.global.add.u32 v, [x], 1;")

typedef struct {
    ptxrt_kernel *kernel;
    ptxrt_graph *graph; /* replayed in place of the kernel, if there is one */
    ptxrt_buffer *out;
    int32_t done;
} counter;

static void *count_until_stopped(void *argument) {
    counter *c = argument;
    ptxrt_launch_options shape = ptxrt_blocks(1, 1);
    ptxrt_arg out = ptxrt_arg_buffer(c->out);
    while (!stop) {
        c->done += !(c->graph ? ptxrt_graph_launch(c->graph, NULL, NULL)
                              : ptxrt_launch(c->kernel, &shape, &out, 1, NULL));
        ptxrt_device_wait(test_device, PTXRT_FOREVER, NULL);
    }
    return NULL;
}

static void no_kernels_write_is_lost_to_a_reload(void **state) {
    start("k.ptx", TALLIES("7"));
    ptxrt_stream *stream = new_stream();
    counter launches = {.out = buffer_of(0)};
    counter replays = {.graph = record(stream, "count", launches.out)};
    assert_ok(ptxrt_module_get_kernel(module, "count", &launches.kernel, &test_error));
    write_variable(module, "x", 0);
    pthread_t threads[2];
    stop = false;
    assert_int_equal(pthread_create(&threads[0], NULL, count_until_stopped, &launches), 0);
    assert_int_equal(pthread_create(&threads[1], NULL, count_until_stopped, &replays), 0);
    for (int i = 0; i < 201; i++)
        assert_ok(reload("k.ptx", i % 2 ? TALLIES("7") : TALLIES("15")));
    stop = true;
    for (size_t i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(read_variable(module, "x"), launches.done + replays.done);
    release_all((void *[]){stream, launches.out, launches.kernel, replays.graph, NULL});
    finish(20);
}

static void no_upload_is_lost_to_a_reload(void **state) {
    start("k.ptx", ADDS("7"));
    ptxrt_buffer *x = variable("x");
    pthread_t thread;
    void *result = NULL;
    stop = false;
    assert_int_equal(pthread_create(&thread, NULL, upload_until_stopped, x), 0);
    for (int i = 0; i < 41; i++)
        assert_ok(reload("k.ptx", i % 2 ? ADDS("7") : ADDS("15")));
    stop = true;
    pthread_join(thread, &result);
    assert_ptr_equal(result, x);
    ptxrt_release(x);
    finish(20);
}

/* Returns its argument if every call succeeded. */
static void *use_until_stopped(void *x) {
    ptxrt_launch_options one = ptxrt_threads(1);
    ptxrt_arg argument = ptxrt_arg_buffer(x);
    ptxrt_buffer *own = NULL;
    bool ok = !ptxrt_stream_create(test_device, 0, &one.stream, NULL) &&
              !ptxrt_buffer_create(test_device, 0, PTXRT_I32, 4, &own, NULL);
    while (ok && !stop) {
        const ptxrt_signature *const *kernels;
        ptxrt_graph *graph = NULL;
        uint32_t count;
        int32_t value;
        ok = !ptxrt_launch(kernel, &one, &argument, 1, NULL) &&
             !ptxrt_module_kernels(module, &kernels, &count, NULL) &&
             !ptxrt_kernel_occupancy(kernel, 32, 0, &count, NULL) &&
             ptxrt_kernel_get(kernel, PTXRT_KERNEL_PARAM_COUNT) == 1 &&
             !ptxrt_graph_begin(one.stream, NULL) &&
             !ptxrt_launch(kernel, &one, &argument, 1, NULL) &&
             !ptxrt_graph_end(one.stream, &graph, NULL) &&
             !ptxrt_buffer_copy(own, 0, x, 0, sizeof value, one.stream, NULL) &&
             !ptxrt_buffer_download(own, 0, &value, sizeof value, one.stream, NULL) &&
             !ptxrt_graph_launch(graph, one.stream, NULL) && strcmp(kernels[0]->name, "k") == 0;
        ptxrt_release(graph);
    }
    ptxrt_release(own);
    ptxrt_release(one.stream);
    return ok ? x : NULL;
}

static void no_code_is_freed_under_other_threads(void **state) {
    start("k.ptx", ADDS("7"));
    ptxrt_buffer *x = variable("x");
    pthread_t threads[3];
    stop = false;
    for (size_t i = 0; i < PRT_COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, use_until_stopped, x), 0);
    for (int i = 0; i < 301; i++)
        assert_ok(reload("k.ptx", i % 2 ? ADDS("7") : ADDS("15")));
    stop = true;
    for (size_t i = 0; i < PRT_COUNT(threads); i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        assert_ptr_equal(result, x);
    }
    assert_int_equal(test_device->visits.retired_count, 0);
    ptxrt_release(x);
    finish(20);
}

static int set_up(void **state) { return set_up_in("reload_threads"); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(other_threads_may_launch_meanwhile),
        cmocka_unit_test(no_kernels_write_is_lost_to_a_reload),
        cmocka_unit_test(no_upload_is_lost_to_a_reload),
        cmocka_unit_test(no_code_is_freed_under_other_threads),
    };
    return cmocka_run_group_tests(tests, set_up, test_release_device);
}
