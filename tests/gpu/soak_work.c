#include "soak.h"

#include "cuda/staging.h"
#include "helpers.h"

#include <stdio.h>

#define PTX "tests/gpu/kernels.ptx"

enum {
    MOST_WORDS = 4096,
    MOST_BYTES = 4 * MOST_WORDS,
    NOISE_SIZE = PRT_LARGE_COPY + (4 << 20),
    MOST_STAGED_AT_ONCE = 3
};

static ptxrt_device *device;
static ptxrt_kernel *shared_mix, *shared_late;
static ptxrt_blob *cubin;
/* Every input is a stretch of this, so that memory left over from other work cannot pass for it. */
static uint32_t *noise;

void soak_check(soak_worker *w, ptxrt_status status, const char *call) {
    if (status == PTXRT_OK)
        return;
    (void)fprintf(stderr, "%s: %s\n", call, ptxrt_error_message(w->error));
    _Exit(1);
}

static void expect_equal(const void *got, const void *expected, size_t size, const char *work) {
    if (memcmp(got, expected, size) == 0)
        return;
    (void)fprintf(stderr, "%s: wrong result in %zu bytes\n", work, size);
    _Exit(1);
}

uint32_t soak_random(soak_worker *w, uint32_t bound) { return next_random(&w->seed) % bound; }

static const uint32_t *some_words(soak_worker *w) { return noise + soak_random(w, 1 << 18); }

static const char *some_bytes(soak_worker *w) { return (char *)noise + soak_random(w, 1 << 20); }

static ptxrt_buffer *create(soak_worker *w, int32_t memory, uint64_t size) {
    ptxrt_buffer *buffer;
    CHECK(w, ptxrt_buffer_create, device, memory, PTXRT_BYTES, size, &buffer);
    return buffer;
}

static ptxrt_buffer *create_holding(soak_worker *w, const void *data, uint64_t size) {
    ptxrt_buffer *buffer = create(w, PTXRT_MEMORY_DEVICE, size);
    CHECK(w, ptxrt_buffer_upload, buffer, 0, data, size, w->stream);
    return buffer;
}

static void release_shuffled(soak_worker *w, void **handles, uint32_t count) {
    for (; count; count--) {
        uint32_t chosen = soak_random(w, count);
        ptxrt_release(handles[chosen]);
        handles[chosen] = handles[count - 1];
    }
}
#define RELEASE(w, ...)                                                                            \
    release_shuffled(w, (void *[]){__VA_ARGS__}, COUNT(((void *[]){__VA_ARGS__})))

/* ---- Launches -------------------------------------------------------------------------------- */

typedef struct {
    const uint32_t *input;
    uint32_t factor, count;
    ptxrt_buffer *in, *out;
} mixture;

static mixture new_mixture(soak_worker *w) {
    mixture m = {.input = some_words(w), .count = 1 + soak_random(w, MOST_WORDS)};
    m.factor = next_random(&w->seed);
    m.in = create_holding(w, m.input, 4 * m.count);
    m.out = create(w, PTXRT_MEMORY_DEVICE, 4 * m.count);
    return m;
}

#define MIX_ARGS(m)                                                                                \
    (ptxrt_arg[]){ptxrt_arg_buffer((m)->out), ptxrt_arg_buffer((m)->in),                           \
                  ptxrt_arg_u32((m)->factor), ptxrt_arg_u32((m)->count)},                          \
        4

static void launch_mix(soak_worker *w, ptxrt_kernel *mix, const mixture *m, ptxrt_stream *stream) {
    ptxrt_launch_options options = on_stream(ptxrt_threads(m->count), stream);
    CHECK(w, ptxrt_launch, mix, &options, MIX_ARGS(m));
}

static void expect_mixed(soak_worker *w, const mixture *m, ptxrt_buffer *result, const char *work) {
    uint32_t got[MOST_WORDS], expected[MOST_WORDS];
    for (uint32_t i = 0; i < m->count; i++)
        expected[i] = m->input[i] * m->factor + i;
    CHECK(w, ptxrt_buffer_download, result, 0, got, 4 * m->count, w->stream);
    expect_equal(got, expected, 4 * m->count, work);
}

/* The last launch is abandoned: it spoils other work if its memory is reused too soon. */
static void launches(soak_worker *w) {
    mixture m = new_mixture(w);
    launch_mix(w, shared_mix, &m, w->stream);
    expect_mixed(w, &m, m.out, __func__);
    launch_mix(w, shared_mix, &m, w->stream);
    RELEASE(w, m.in, m.out);
}

/* Nothing waits, so each block is reused while its last work may still be queued. */
static void unawaited_launches(soak_worker *w) {
    mixture m = new_mixture(w);
    for (int i = 0; i < 8; i++) {
        launch_mix(w, shared_mix, &m, w->stream);
        ptxrt_buffer *temporary = create(w, PTXRT_MEMORY_DEVICE, 4 * m.count);
        CHECK(w, ptxrt_buffer_copy, temporary, 0, m.out, 0, 4 * m.count, w->stream);
        CHECK(w, ptxrt_buffer_fill, m.out, 0, 4 * m.count, "x", 1, w->stream);
        CHECK(w, ptxrt_buffer_copy, m.out, 0, temporary, 0, 4 * m.count, w->stream);
        ptxrt_release(temporary);
    }
    expect_mixed(w, &m, m.out, __func__);
    RELEASE(w, m.in, m.out);
}

/* Its store comes long after the release, and spoils the work of whoever has the block too soon. */
static void long_kernels(soak_worker *w) {
    enum { NANOSECONDS = 5 * 1000 * 1000 };
    ptxrt_buffer *buffer = create(w, PTXRT_MEMORY_DEVICE, 4 + soak_random(w, MOST_BYTES));
    ptxrt_launch_options one = on_stream(ptxrt_blocks(1, 1), w->stream);
    ptxrt_arg args[] = {ptxrt_arg_buffer(buffer), ptxrt_arg_u32(0), ptxrt_arg_u32(NANOSECONDS)};
    CHECK(w, ptxrt_launch, shared_late, &one, args, 3);
    ptxrt_release(buffer);
}

static void host_arrays(soak_worker *w) {
    uint32_t got[MOST_WORDS], expected[MOST_WORDS];
    uint32_t count = 1 + soak_random(w, MOST_WORDS), factor = next_random(&w->seed);
    const uint32_t *input = some_words(w);
    ptxrt_launch_options options = on_stream(ptxrt_threads(count), w->stream);
    ptxrt_arg args[] = {ptxrt_arg_output(PTXRT_U32, got, 4 * count),
                        ptxrt_arg_read_only(PTXRT_U32, input, 4 * count), ptxrt_arg_u32(factor),
                        ptxrt_arg_u32(count)};
    CHECK(w, ptxrt_launch, shared_mix, &options, args, 4);
    for (uint32_t i = 0; i < count; i++)
        expected[i] = input[i] * factor + i;
    expect_equal(got, expected, 4 * count, __func__);
}

static void graphs(soak_worker *w) {
    mixture m = new_mixture(w);
    ptxrt_buffer *copy = create(w, PTXRT_MEMORY_DEVICE, 4 * m.count);
    ptxrt_stream *recorder;
    ptxrt_graph *graph;
    CHECK(w, ptxrt_stream_create, device, 0, &recorder);
    CHECK(w, ptxrt_graph_begin, recorder);
    launch_mix(w, shared_mix, &m, recorder);
    CHECK(w, ptxrt_buffer_copy, copy, 0, m.out, 0, 4 * m.count, recorder);
    CHECK(w, ptxrt_buffer_fill, m.out, 0, 4 * m.count, "ab", 2, recorder);
    CHECK(w, ptxrt_graph_end, recorder, &graph);
    CHECK(w, ptxrt_graph_launch, graph, w->stream);
    mixture before = m;
    m.factor++;
    CHECK(w, ptxrt_graph_set_args, graph, 0, MIX_ARGS(&m));
    expect_mixed(w, &before, copy, __func__);
    CHECK(w, ptxrt_graph_launch, graph, w->stream);
    RELEASE(w, graph, recorder, m.in, m.out);
    expect_mixed(w, &m, copy, __func__);
    ptxrt_release(copy);
}

/* ---- Loads ----------------------------------------------------------------------------------- */

static void use_module(soak_worker *w, ptxrt_module *module) {
    ptxrt_kernel *mix, *add;
    ptxrt_buffer *counter;
    CHECK(w, ptxrt_module_get_kernel, module, "add_to_counter", &add);
    CHECK(w, ptxrt_module_get_variable, module, "counter", &counter);
    CHECK(w, ptxrt_module_get_kernel, module, "mix", &mix);
    mixture m = new_mixture(w);
    ptxrt_launch_options one = on_stream(ptxrt_blocks(1, 1), w->stream);
    uint32_t got, expected = 7 + m.factor;
    CHECK(w, ptxrt_launch, add, &one, (ptxrt_arg[]){ptxrt_arg_u32(m.factor)}, 1);
    CHECK(w, ptxrt_buffer_download, counter, 0, &got, 4, w->stream);
    expect_equal(&got, &expected, 4, "a module's variable");
    launch_mix(w, mix, &m, w->stream);
    RELEASE(w, module, mix, add, counter, m.in);
    expect_mixed(w, &m, m.out, "a released kernel");
    ptxrt_release(m.out);
}

static void load_ptx(soak_worker *w, uint32_t flags) {
    ptxrt_load_options options = {sizeof options, .flags = flags};
    ptxrt_module *module;
    CHECK(w, ptxrt_module_load, device, PTX, &options, &module);
    use_module(w, module);
}

static void sliced_loads(soak_worker *w) { load_ptx(w, 0); }

static void whole_loads(soak_worker *w) { load_ptx(w, PTXRT_LOAD_WHOLE); }

static void eager_loads(soak_worker *w) { load_ptx(w, PTXRT_LOAD_EAGER); }

static void reloads(soak_worker *w) {
    ptxrt_module *module;
    ptxrt_kernel *mix;
    CHECK(w, ptxrt_module_load, device, PTX, NULL, &module);
    CHECK(w, ptxrt_module_get_kernel, module, "mix", &mix);
    mixture m = new_mixture(w);
    launch_mix(w, mix, &m, w->stream);
    CHECK(w, ptxrt_module_reload, module);
    expect_mixed(w, &m, m.out, __func__);
    RELEASE(w, mix, m.in, m.out);
    use_module(w, module);
}

static void cubin_loads(soak_worker *w) {
    ptxrt_module *module;
    CHECK(w, ptxrt_module_load_memory, device, ptxrt_blob_data(cubin), ptxrt_blob_size(cubin), NULL,
          &module);
    use_module(w, module);
}

/* ---- Copies ---------------------------------------------------------------------------------- */

static void round_trip(soak_worker *w, uint64_t size, char *got, const char *work) {
    const char *data = some_bytes(w);
    uint64_t offset = soak_random(w, 300);
    ptxrt_buffer *buffer = create(w, PTXRT_MEMORY_DEVICE, offset + size);
    CHECK(w, ptxrt_buffer_upload, buffer, offset, data, size, w->stream);
    CHECK(w, ptxrt_buffer_download, buffer, offset, got, size, w->stream);
    ptxrt_release(buffer);
    expect_equal(got, data, size, work);
}

static void small_copies(soak_worker *w) {
    char got[MOST_BYTES];
    round_trip(w, 1 + soak_random(w, sizeof got), got, __func__);
}

static void requests(soak_worker *w) {
    uint64_t size = UINT64_C(4096) << soak_random(w, 11);
    char *got = malloc(size);
    round_trip(w, size, got, __func__);
    free(got);
}

/* Threads take turns at a few host arrays, which bounds the memory that the soak needs. */
static struct {
    pthread_mutex_t lock;
    char *bytes;
} landings[MOST_STAGED_AT_ONCE];

static void staged_copies(soak_worker *w) {
    uint32_t chosen = soak_random(w, COUNT(landings));
    pthread_mutex_lock(&landings[chosen].lock);
    round_trip(w, PRT_LARGE_COPY + soak_random(w, 2 << 20), landings[chosen].bytes, __func__);
    pthread_mutex_unlock(&landings[chosen].lock);
}

static void pinned_copies(soak_worker *w) {
    const char *data = some_bytes(w);
    uint64_t size = 1 + soak_random(w, MOST_BYTES);
    ptxrt_buffer *from = create(w, PTXRT_MEMORY_PINNED, size), *to;
    ptxrt_buffer *between = create(w, PTXRT_MEMORY_DEVICE, size);
    /* Whole pages, since two pinned ranges may not share one. */
    char *mine = aligned_alloc(1 << 16, 1 << 16);
    CHECK(w, ptxrt_buffer_wrap, device, PTXRT_MEMORY_PINNED, 0, (uintptr_t)mine, size, &to);
    memcpy(ptxrt_buffer_host(from), data, size);
    CHECK(w, ptxrt_buffer_copy, between, 0, from, 0, size, w->stream);
    CHECK(w, ptxrt_buffer_copy, to, 0, between, 0, size, w->stream);
    RELEASE(w, from, between, to);
    expect_equal(mine, data, size, __func__);
    free(mine);
}

static void box_round_trip(soak_worker *w, ptxrt_region *there, const uint32_t box[3]) {
    char got[MOST_BYTES];
    ptxrt_region from = {sizeof from, .host = (void *)some_bytes(w)}, to = {sizeof to, .host = got};
    CHECK(w, ptxrt_copy_box, there, &from, box[0], box[1], box[2], w->stream);
    CHECK(w, ptxrt_copy_box, &to, there, box[0], box[1], box[2], w->stream);
    expect_equal(got, from.host, (size_t)box[0] * box[1] * box[2], __func__);
}

static void box_copies(soak_worker *w) {
    uint32_t box[] = {1 + soak_random(w, 200), 1 + soak_random(w, 6), 1 + soak_random(w, 3)};
    ptxrt_region there = {sizeof there, .x = 3, .y = 2, .z = 1, .pitch = box[0] + 5, .rows = 9};
    there.buffer = create(w, PTXRT_MEMORY_DEVICE, there.pitch * there.rows * (box[2] + 1));
    box_round_trip(w, &there, box);
    ptxrt_release(there.buffer);
}

static void textures(soak_worker *w) {
    uint32_t box[] = {1 + soak_random(w, 200), 1 + soak_random(w, 6), 1 + soak_random(w, 3)};
    ptxrt_texture_options options = {sizeof options, .type = PTXRT_U8, .width = box[0],
                                     .height = box[1], .depth = box[2]};
    ptxrt_region there = {.struct_size = sizeof there};
    CHECK(w, ptxrt_texture_create, device, &options, &there.texture);
    box_round_trip(w, &there, box);
    ptxrt_release(there.texture);
}

static void fills(soak_worker *w) {
    char got[MOST_BYTES];
    const char *pattern = some_bytes(w);
    uint32_t period = 1U << soak_random(w, 5), size = 16 + 16 * soak_random(w, sizeof got / 16);
    ptxrt_buffer *buffer = create(w, PTXRT_MEMORY_DEVICE, size);
    CHECK(w, ptxrt_buffer_fill, buffer, 0, size, pattern, period, w->stream);
    CHECK(w, ptxrt_buffer_download, buffer, 0, got, size, w->stream);
    ptxrt_release(buffer);
    expect_equal(got, pattern, period, __func__);
    expect_equal(got + period, got, size - period, __func__);
}

/* ---- Between threads ------------------------------------------------------------------------- */

/* Work that one thread queued, for another to check and release. */
typedef struct {
    mixture mixture;
    ptxrt_stream *stream;
    ptxrt_event *done;
} parcel;

static _Atomic(parcel *) mailboxes[8];

static void open_parcel(soak_worker *w, parcel *p) {
    if (!p)
        return;
    CHECK(w, ptxrt_stream_wait_event, w->stream, p->done);
    RELEASE(w, p->stream, p->done, p->mixture.in);
    expect_mixed(w, &p->mixture, p->mixture.out, __func__);
    ptxrt_release(p->mixture.out);
    free(p);
}

static void hand_overs(soak_worker *w) {
    parcel *p = malloc(sizeof *p);
    p->mixture = new_mixture(w);
    CHECK(w, ptxrt_stream_create, device, (int32_t)soak_random(w, 3), &p->stream);
    CHECK(w, ptxrt_event_create, device, &p->done);
    CHECK(w, ptxrt_event_record, p->done, w->stream);
    CHECK(w, ptxrt_stream_wait_event, p->stream, p->done);
    launch_mix(w, shared_mix, &p->mixture, p->stream);
    CHECK(w, ptxrt_event_record, p->done, p->stream);
    open_parcel(w, atomic_exchange(&mailboxes[soak_random(w, COUNT(mailboxes))], p));
}

/* The wait alone stands between the copy and the check. */
static void wait_for_device(soak_worker *w, int64_t timeout_ms) {
    const char *data = some_bytes(w);
    ptxrt_buffer *from = create_holding(w, data, 256), *to = create(w, PTXRT_MEMORY_PINNED, 256);
    CHECK(w, ptxrt_buffer_copy, to, 0, from, 0, 256, w->stream);
    CHECK(w, ptxrt_device_wait, device, timeout_ms);
    expect_equal(ptxrt_buffer_host(to), data, 256, __func__);
    RELEASE(w, from, to);
}

static void device_waits(soak_worker *w) { wait_for_device(w, PTXRT_FOREVER); }

static void timed_waits(soak_worker *w) { wait_for_device(w, 200000); }

static void trims(soak_worker *w) { CHECK(w, ptxrt_device_trim, device); }

const soak_work soak_works[] = {
    {"launches", launches, 200, false},
    {"unawaited launches", unawaited_launches, 60, false},
    {"long kernels", long_kernels, 10, true},
    {"host arrays", host_arrays, 100, false},
    {"graphs", graphs, 60, false},
    {"sliced loads", sliced_loads, 20, false},
    {"whole loads", whole_loads, 10, false},
    {"eager loads", eager_loads, 10, false},
    {"reloads", reloads, 5, false},
    {"cubin loads", cubin_loads, 20, true},
    {"small copies", small_copies, 150, false},
    {"requests", requests, 60, false},
    {"staged copies", staged_copies, 10, false},
    {"pinned copies", pinned_copies, 20, false},
    {"box copies", box_copies, 60, false},
    {"textures", textures, 20, true},
    {"fills", fills, 60, false},
    {"hand-overs", hand_overs, 150, false},
    {"device waits", device_waits, 10, false},
    {"timed waits", timed_waits, 10, false},
    {"trims", trims, 1, false},
};

static void compile_cubin(soak_worker *w) {
    ptxrt_code *code;
    int64_t arch;
    char name[32];
    CHECK(w, ptxrt_device_get, device, PTXRT_DEVICE_ARCH, &arch);
    (void)snprintf(name, sizeof name, "sm_%d", (int)arch);
    CHECK(w, ptxrt_code_open, PTX, &code);
    CHECK(w, ptxrt_compile, &code, 1, name, PTXRT_OUTPUT_CUBIN, NULL, NULL, &cubin);
    ptxrt_release(code);
}

void soak_prepare(ptxrt_device *chosen) {
    soak_worker w = {.seed = 1};
    device = chosen;
    noise = malloc(NOISE_SIZE);
    for (size_t i = 0; i < NOISE_SIZE / 4; i++)
        noise[i] = next_random(&w.seed);
    for (size_t i = 0; i < COUNT(landings); i++) {
        pthread_mutex_init(&landings[i].lock, NULL);
        landings[i].bytes = memcpy(malloc(NOISE_SIZE), noise, NOISE_SIZE);
    }
    shared_mix = test_kernel(PTX, "mix");
    if (test_on_gpu()) {
        shared_late = test_kernel(PTX, "store_late");
        compile_cubin(&w);
    }
}

void soak_settle(void) {
    soak_worker w = {.seed = 1};
    for (size_t i = 0; i < COUNT(mailboxes); i++)
        open_parcel(&w, atomic_exchange(&mailboxes[i], NULL));
}

void soak_finish(void) {
    ptxrt_release(shared_mix);
    ptxrt_release(shared_late);
    ptxrt_release(cubin);
    for (size_t i = 0; i < COUNT(landings); i++) {
        pthread_mutex_destroy(&landings[i].lock);
        free(landings[i].bytes);
    }
    free(noise);
}
