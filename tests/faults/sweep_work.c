/* Opening, copying, launching and replaying, with each allocation and driver call failing. */
#include "sweep.h"

#include "base/error.h"
#include "base/thread.h"
#include "cuda/staging.h"
#include "stand_in.h"

enum { LENGTH = 256, SIZE = LENGTH * sizeof(int) };

static void open_device(void) {
    MAKE(test_device, ptxrt_device_open(subject_name(), &test_device, &test_error));
}

static ptxrt_buffer *make_buffer(int32_t memory, uint64_t size) {
    ptxrt_buffer *buffer;
    MAKE(buffer, ptxrt_buffer_create(test_device, memory, PTXRT_BYTES, size, &buffer, &test_error));
    return buffer;
}

static ptxrt_stream *make_stream(void) {
    ptxrt_stream *stream;
    MAKE(stream, ptxrt_stream_create(test_device, 1, &stream, &test_error));
    return stream;
}

static void expect_bytes(ptxrt_buffer *buffer, const char *expected, ptxrt_stream *stream) {
    char got[17] = {0};
    STEP(ptxrt_buffer_download(buffer, 0, got, 16, stream, &test_error));
    assert_string_equal(got, expected);
}

SCENARIO(opening) {
    int64_t value;
    test_set_environment("PTXRT_DEVICE", test_subject == CPU ? "cpu" : "local-rank");
    test_set_environment("SLURM_LOCALID", "3");
    MAKE(test_device, ptxrt_device_open(NULL, &test_device, &test_error));
    for (int32_t key = PTXRT_DEVICE_INDEX; key <= PTXRT_DEVICE_POOL_LIMIT; key++) {
        STEP(ptxrt_device_get(test_device, key, &value, &test_error));
        observe(&value, sizeof value);
    }
    STEP(ptxrt_device_set(test_device, PTXRT_DEVICE_POOL_LIMIT, 0, &test_error));
    STEP(ptxrt_device_trim(test_device, &test_error));
    STEP(ptxrt_device_wait(test_device, 60000, &test_error));
}

SCENARIO(copying) {
    static char mine[64];
    open_device();
    ptxrt_stream *stream = make_stream();
    ptxrt_buffer *buffer = make_buffer(PTXRT_MEMORY_DEVICE, 64), *other;
    for (int32_t memory = 0; memory <= PTXRT_MEMORY_MANAGED; memory++) {
        other = make_buffer(memory, 64);
        STEP(ptxrt_buffer_fill(buffer, 0, 64, "abcdefgh", 8, stream, &test_error));
        STEP(ptxrt_buffer_upload(buffer, 2, "XY", 2, memory ? stream : NULL, &test_error));
        STEP(ptxrt_buffer_copy(other, 0, buffer, 1, 16, stream, &test_error));
        expect_bytes(other, "bXYefghabcdefgha", memory ? NULL : stream);
    }
    MAKE(other, ptxrt_buffer_wrap(test_device, PTXRT_MEMORY_PINNED, 0, (uintptr_t)mine, 64, &other,
                                  &test_error));
    uint64_t address = ptxrt_buffer_address(buffer);
    MAKE(other, ptxrt_buffer_wrap(test_device, 0, 0, address + 8, 16, &other, &test_error));
    expect_bytes(other, "abcdefghabcdefgh", stream);
    ptxrt_region to = {sizeof to, .buffer = buffer, .pitch = 8}, from = {sizeof from, .host = mine};
    STEP(ptxrt_copy_box(&to, &from, 4, 2, 1, stream, &test_error));
    STEP(ptxrt_stream_wait(stream, 60000, &test_error));
}

SCENARIO(copying_between_devices) {
    open_device();
    ptxrt_buffer *here = make_buffer(PTXRT_MEMORY_DEVICE, 16);
    STEP(ptxrt_buffer_upload(here, 0, "0123456789abcdef", 16, NULL, &test_error));
    for (int i = 0; i < 2; i++) {
        MAKE(test_device, ptxrt_device_open(i ? "cpu" : "1", &test_device, &test_error));
        ptxrt_buffer *there = make_buffer(PTXRT_MEMORY_DEVICE, 16);
        STEP(ptxrt_buffer_copy(there, 0, here, 0, 16, NULL, &test_error));
        expect_bytes(there, "0123456789abcdef", NULL);
    }
}

SCENARIO(copying_in_stages) {
    enum { LARGE = PRT_LARGE_COPY + 1, STRIDE = 1 << 16 };
    static uint8_t host[LARGE], turn;
    if (HAS_SANITIZER("thread")) /* it would take minutes */
        skip();
    pause_failures();
    open_device();
    ptxrt_buffer *buffer = make_buffer(PTXRT_MEMORY_DEVICE, LARGE);
    for (int done = LARGE; done < PRT_STAGING_BREAK_EVEN; done += LARGE)
        STEP(ptxrt_buffer_upload(buffer, 0, host, LARGE, NULL, &test_error));
    resume_failures();
    turn++;
    for (size_t i = 0; i < LARGE; i += STRIDE)
        host[i] = (uint8_t)(turn + i / STRIDE);
    STEP(ptxrt_buffer_upload(buffer, 0, host, LARGE, NULL, &test_error));
    for (size_t i = 0; i < LARGE; i += STRIDE)
        host[i]++;
    STEP(ptxrt_buffer_download(buffer, 0, host, LARGE, NULL, &test_error));
    for (size_t i = 0; i < LARGE; i += STRIDE)
        assert_int_equal(host[i], (uint8_t)(turn + i / STRIDE));
}

static void launch_with(ptxrt_texture *texture, ptxrt_status as_surface) {
    static const char ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                              ".entry sample(.param .u64 texture, .param .u32 n) { ret; }";
    pause_failures();
    ptxrt_kernel *kernel = keep(test_kernel_from_text(ptx, "sample"));
    resume_failures();
    ptxrt_launch_options one = ptxrt_threads(1);
    ptxrt_arg arg = ptxrt_arg_texture(texture);
    assert_true(ptxrt_native(texture));
    assert_true(test_subject == CPU || (ptxrt_native(kernel) && ptxrt_native(test_device)));
    STEP(launch(kernel, one, arg, ptxrt_arg_u32(1)));
    REFUSED(PTXRT_ERROR_INVALID, launch(kernel, one, arg, arg));
    REFUSED(as_surface, launch(kernel, one, ptxrt_arg_surface(texture), ptxrt_arg_u32(1)));
}

SCENARIO(using_textures) {
    static char texels[16], map[PTXRT_TENSOR_MAP_SIZE];
    open_device();
    ptxrt_buffer *buffer = make_buffer(PTXRT_MEMORY_DEVICE, 64);
    ptxrt_texture *texture;
    ptxrt_texture_options options = {sizeof options, PTXRT_TEXTURE_SURFACE, PTXRT_F32, .width = 4};
    MAKE(texture, ptxrt_texture_create(test_device, &options, &texture, &test_error));
    ptxrt_region to = {sizeof to, .texture = texture}, from = {sizeof from, .host = texels};
    STEP(ptxrt_copy_box(&to, &from, 16, 1, 1, NULL, &test_error));
    launch_with(texture, PTXRT_OK);
    options.flags = 0;
    options.buffer = buffer;
    options.address[0] = PTXRT_ADDRESS_BORDER;
    MAKE(texture, ptxrt_texture_create(test_device, &options, &texture, &test_error));
    launch_with(texture, PTXRT_ERROR_INVALID);
    ptxrt_tensor_options tensor = {sizeof tensor, .rank = 1, .shape = {64}, .box = {16}};
    STEP(ptxrt_tensor_map(buffer, &tensor, map, &test_error));
}

/* ---- Launches and graphs --------------------------------------------------------------------- */

static struct {
    ptxrt_kernel *add;
    ptxrt_buffer *buffer;
    ptxrt_stream *stream;
    ptxrt_graph *graph;
} job;

/* The other sweep fails the loading. */
static void prepare_job(void) {
    static ptxrt_module *module;
    pause_failures();
    open_device();
    MAKE(module, ptxrt_module_load(test_device, KERNELS, NULL, &module, &test_error));
    MAKE(job.add, ptxrt_module_get_kernel(module, "add", &job.add, &test_error));
    resume_failures();
    job.buffer = make_buffer(PTXRT_MEMORY_DEVICE, SIZE);
    job.stream = make_stream();
}

static ptxrt_status queue_doubling(uint32_t flags) {
    ptxrt_launch_options options = on_stream(ptxrt_blocks(4, LENGTH / 4), job.stream);
    options.flags = flags;
    options.shared = flags ? 60000 : 0;
    ptxrt_arg arg = ptxrt_arg_buffer(job.buffer);
    return launch(job.add, options, arg, arg, arg, ptxrt_arg_i32(LENGTH));
}

/* The CPU device may run short of memory in the kernel, and then it is the download that says so.
 */
static ptxrt_status read_result(int first, int last) {
    int got[LENGTH];
    PRT_TRY(ptxrt_buffer_download(job.buffer, 0, got, SIZE, job.stream, &test_error));
    assert_true(test_subject != CPU || (got[0] == first && got[LENGTH - 1] == last));
    return PTXRT_OK;
}

static ptxrt_status double_three(uint32_t flags) {
    PRT_TRY(ptxrt_buffer_fill(job.buffer, 0, SIZE, (int[]){3}, 4, job.stream, &test_error));
    PRT_TRY(queue_doubling(flags));
    return read_result(6, 6);
}

SCENARIO(launching) {
    ptxrt_event *event;
    uint32_t blocks;
    double ms;
    prepare_job();
    MAKE(event, ptxrt_event_create(test_device, &event, &test_error));
    STEP(ptxrt_kernel_occupancy(job.add, 64, 0, &blocks, &test_error));
    STEP(double_three(0));
    STEP(double_three(PTXRT_LAUNCH_COOPERATIVE));
    STEP(ptxrt_event_record(event, job.stream, &test_error));
    STEP(ptxrt_stream_wait_event(NULL, event, &test_error));
    STEP(ptxrt_event_wait(event, 60000, &test_error));
    STEP(ptxrt_event_elapsed(event, event, &ms, &test_error));
    STEP(ptxrt_device_wait(test_device, PTXRT_FOREVER, &test_error));
    /* Left queued, for the releases. */
    STEP(queue_doubling(0));
}

/* The first launch only watches its array, which the kernel leaves as it is. */
static ptxrt_status add_arrays(uint64_t threads, bool in_two_steps) {
    int x[2] = {3, 4}, zero[2] = {0};
    ptxrt_launch_options options = on_stream(ptxrt_threads(threads), job.stream);
    ptxrt_arg array = ptxrt_arg_array(PTXRT_I32, x, sizeof x), two = ptxrt_arg_i32(2);
    ptxrt_arg fixed = ptxrt_arg_read_only(PTXRT_I32, zero, sizeof zero);
    PRT_TRY(launch(job.add, options, fixed, fixed, fixed, two));
    ptxrt_arg args[] = {array, array, array, two};
    ptxrt_pending *pending = NULL;
    ptxrt_status status =
        in_two_steps ? ptxrt_launch_start(job.add, &options, args, 4, &pending, &test_error)
                     : ptxrt_launch(job.add, &options, args, 4, &test_error);
    if (pending)
        status = ptxrt_pending_wait(pending, 60000, &test_error);
    ptxrt_release(pending);
    assert_int_equal(x[1], test_subject == CPU && !status ? 8 : 4);
    return status;
}

/* On a GPU, a large grid keeps the arrays out of mapped memory. */
SCENARIO(launching_with_arrays) {
    prepare_job();
    STEP(add_arrays(2, false));
    STEP(add_arrays(test_subject == CPU ? 2 : 1 << 16, true));
}

/* An end that fails discards the recording, so it is made again. */
static ptxrt_status record(void) {
    STEP(ptxrt_graph_begin(job.stream, &test_error));
    STEP(ptxrt_buffer_fill(job.buffer, 0, SIZE, (int[]){3, 3}, 8, job.stream, &test_error));
    STEP(queue_doubling(0));
    STEP(ptxrt_buffer_copy(job.buffer, 4, job.buffer, 0, 4, job.stream, &test_error));
    return ptxrt_graph_end(job.stream, &job.graph, &test_error);
}

static ptxrt_status replay(int first, int last) {
    PRT_TRY(ptxrt_graph_launch(job.graph, job.stream, &test_error));
    return read_result(first, last);
}

SCENARIO(replaying_a_graph) {
    prepare_job();
    MAKE(job.graph, record());
    STEP(replay(6, 6));
    ptxrt_arg arg = ptxrt_arg_buffer(job.buffer), args[] = {arg, arg, arg, ptxrt_arg_i32(1)};
    STEP(ptxrt_graph_set_args(job.graph, 0, args, COUNT(args), &test_error));
    STEP(replay(6, 3));
    STEP(ptxrt_graph_launch(job.graph, NULL, &test_error));
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(opening),
        ON_BOTH(copying),
        ON(STAND_IN, copying_between_devices),
        ON(STAND_IN, copying_in_stages),
        ON_BOTH(using_textures),
        ON_BOTH(launching),
        ON_BOTH(launching_with_arrays),
        ON_BOTH(replaying_a_graph),
    };
    test_set_environment("PTXRT_CPU_THREADS", "3");
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
