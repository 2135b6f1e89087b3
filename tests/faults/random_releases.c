/* Handles of every kind are released in random order, from random threads, with work queued. The
 * work must still end with the right result, and nothing may be left. */
#include "subjects.h"

#include <pthread.h>
#include <stdatomic.h>

enum { FAMILIES = 3, LENGTH = 256, SIZE = LENGTH * sizeof(int), MOST_THREADS = 6 };

/* Handles that depend on each other, and the host memory where their work leaves its result. */
typedef struct {
    _Alignas(4096) int result[2][LENGTH];
    int value;
    ptxrt_kernel *add, *slow_store;
    ptxrt_buffer *input, *sum, *scratch, *counter, *wrapped;
    ptxrt_stream *first, *second;
    ptxrt_event *event;
    ptxrt_graph *graph;
} family;

static family families[FAMILIES];

/* Every reference that the round holds. */
static void *bin[512];
static size_t bin_count;
static atomic_size_t taken;

static void put_in_bin(void *handle) {
    assert_true(bin_count + 2 <= COUNT(bin));
    bin[bin_count++] = handle;
    if (one_in(4))
        bin[bin_count++] = ptxrt_retain(handle);
}

#define MAKE(handle, call) (assert_ok(call), put_in_bin(handle))

static void make_code(family *f, ptxrt_device *device) {
    ptxrt_error **error = &test_error, *failure = NULL;
    ptxrt_code *code;
    ptxrt_module *module;
    ptxrt_blob *log;
    MAKE(code, ptxrt_code_open(KERNELS, &code, error));
    MAKE(module, ptxrt_module_link(device, &code, 1, NULL, &module, error));
    MAKE(f->add, ptxrt_module_get_kernel(module, "add", &f->add, error));
    MAKE(f->slow_store, ptxrt_module_get_kernel(module, "slow_store", &f->slow_store, error));
    MAKE(f->counter, ptxrt_module_get_variable(module, "counter", &f->counter, error));
    MAKE(log, ptxrt_module_log(module, &log, error));
    assert_int_equal(ptxrt_module_get_kernel(module, "absent", &(ptxrt_kernel *){0}, &failure),
                     PTXRT_ERROR_NOT_FOUND);
    put_in_bin(failure);
}

static void make_memory(family *f, ptxrt_device *device) {
    ptxrt_error **error = &test_error;
    ptxrt_buffer **buffers[] = {&f->input, &f->sum, &f->scratch};
    for (size_t i = 0; i < COUNT(buffers); i++) {
        int32_t kind = one_in(3) ? (int32_t)below(3) : PTXRT_MEMORY_DEVICE;
        MAKE(*buffers[i], ptxrt_buffer_create(device, kind, 0, SIZE, buffers[i], error));
        if (one_in(8))
            ptxrt_buffer_address(*buffers[i]);
    }
    memset(f->result, 0, sizeof f->result);
    MAKE(f->wrapped, ptxrt_buffer_wrap(device, PTXRT_MEMORY_PINNED, 0, (uintptr_t)f->result,
                                       sizeof f->result, &f->wrapped, error));
    ptxrt_texture *texture;
    ptxrt_texture_options options = {sizeof options, .type = PTXRT_I32, .width = LENGTH,
                                     .address = {PTXRT_ADDRESS_BORDER}};
    options.buffer = one_in(2) && !ptxrt_buffer_host(f->input) ? f->input : NULL;
    MAKE(texture, ptxrt_texture_create(device, &options, &texture, error));
}

static ptxrt_status add(family *f, ptxrt_stream *stream, ptxrt_buffer *addend) {
    return launch(f->add, on_stream(ptxrt_blocks(4, LENGTH / 4), stream), ptxrt_arg_buffer(f->sum),
                  ptxrt_arg_buffer(f->input), ptxrt_arg_buffer(addend), ptxrt_arg_i32(LENGTH));
}

static void make_family(family *f) {
    ptxrt_error **error = &test_error;
    ptxrt_device *device;
    ptxrt_stream *unfinished;
    MAKE(device, ptxrt_device_open(subject_name(), &device, error));
    make_code(f, device);
    make_memory(f, device);
    MAKE(f->first, ptxrt_stream_create(device, (int32_t)below(3), &f->first, error));
    MAKE(f->second, ptxrt_stream_create(device, 0, &f->second, error));
    MAKE(f->event, ptxrt_event_create(device, &f->event, error));
    assert_ok(ptxrt_graph_begin(f->first, error));
    assert_ok(add(f, f->first, f->sum));
    MAKE(f->graph, ptxrt_graph_end(f->first, &f->graph, error));
    MAKE(unfinished, ptxrt_stream_create(device, 0, &unfinished, error));
    assert_ok(ptxrt_graph_begin(unfinished, error));
    assert_ok(add(f, unfinished, f->scratch));
}

/* Leaves the input in result[0], but for the variable's 7, and three times that in result[1]. */
static void queue_work(family *f) {
    ptxrt_error **error = &test_error;
    ptxrt_stream *first = one_in(4) ? NULL : f->first, *second = f->second;
    f->value = 1 + (int)below(1000000);
    assert_ok(ptxrt_buffer_fill(f->counter, 0, 4, (int[]){7}, 4, first, error));
    assert_ok(launch(f->slow_store, on_stream(ptxrt_threads(1), first),
                     ptxrt_arg_buffer(f->scratch), ptxrt_arg_u32(1),
                     ptxrt_arg_u32(test_subject == GPU ? 1000000 : 10000)));
    assert_ok(ptxrt_buffer_fill(f->input, 0, SIZE, &f->value, 4, first, error));
    assert_ok(ptxrt_buffer_copy(f->input, 0, f->counter, 0, 4, first, error));
    assert_ok(add(f, first, f->input));
    assert_ok(ptxrt_event_record(f->event, first, error));
    assert_ok(ptxrt_stream_wait_event(second, f->event, error));
    assert_ok(ptxrt_graph_launch(f->graph, second, error));
    assert_ok(ptxrt_buffer_copy(f->wrapped, 0, f->input, 0, SIZE, second, error));
    assert_ok(ptxrt_buffer_copy(f->wrapped, SIZE, f->sum, 0, SIZE, second, error));
}

/* Overwrites any memory that was handed back while queued work still needs it. */
static void trample(void) {
    ptxrt_device *device = NULL;
    ptxrt_stream *stream = NULL;
    ptxrt_buffer *buffer = NULL;
    expect_ok(ptxrt_device_open(subject_name(), &device, NULL));
    expect_ok(ptxrt_stream_create(device, 0, &stream, NULL));
    expect_ok(ptxrt_buffer_create(device, PTXRT_MEMORY_DEVICE, 0, SIZE, &buffer, NULL));
    ptxrt_release(device);
    expect_ok(ptxrt_buffer_fill(buffer, 0, SIZE, "?", 1, stream, NULL));
    ptxrt_release(stream);
    ptxrt_release(buffer);
}

static void *empty_the_bin(void *unused) {
    for (size_t i; (i = taken++) < bin_count;) {
        ptxrt_release(bin[i]);
        if (i % 4 == 0)
            trample();
    }
    return NULL;
}

static void check_result(const family *f) {
    for (int i = 0; i < LENGTH; i++) {
        int input = i ? f->value : 7;
        assert_int_equal(f->result[0][i], input);
        if (test_subject != STAND_IN) /* whose kernels do nothing */
            assert_int_equal(f->result[1][i], 3 * input);
    }
}

static void run_round(void) {
    taken = bin_count = 0;
    /* A GPU waits for its kernels before it loads code, so the work is queued last. */
    for (size_t i = 0; i < FAMILIES; i++)
        make_family(&families[i]);
    shuffle(bin, bin_count);
    for (size_t i = 0; i < FAMILIES; i++)
        queue_work(&families[i]);
    pthread_t threads[MOST_THREADS];
    size_t count = 1 + below(MOST_THREADS);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, empty_the_bin, NULL), 0);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    assert_all_as_expected();
    for (size_t i = 0; i < FAMILIES; i++)
        check_result(&families[i]);
}

static void any_order_of_release_lets_queued_work_finish(void **state) {
    enum { ROUNDS = 40 };
    open_subject(state);
    for (int round = 0; round < ROUNDS; round++) {
        /* From then on the device closes in each round too, which takes a real GPU a second. */
        if (round == (test_subject == GPU ? ROUNDS - 1 : ROUNDS / 2))
            test_release_device(state);
        run_round();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_EACH(any_order_of_release_lets_queued_work_finish)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
