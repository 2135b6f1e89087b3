/* The loads of servers and array code, beside the driver's stream-ordered pool. */
#include "beside.h"

enum { US = 1000, MS = 1000 * US };

static ptxrt_kernel *bump, *stamp;

/* ---- One interface to both sides ------------------------------------------------------------- */

typedef struct lane {
    int side;
    ptxrt_stream *stream;
    CUstream native;
} lane;

typedef struct block {
    ptxrt_buffer *buffer;
    CUdeviceptr address;
} block;

static lane open_lane(int side) {
    lane made = {.side = side};
    must(side ? ptxrt_stream_create(device, 0, &made.stream, &error)
              : (int)cu->StreamCreateWithPriority(&made.native, CU_STREAM_DEFAULT, 0));
    return made;
}

static void wait_for(lane on) {
    must(on.side ? ptxrt_stream_wait(on.stream, PTXRT_FOREVER, &error)
                 : (int)cu->StreamSynchronize(on.native));
}

static void close_lane(lane on) {
    wait_for(on);
    ptxrt_release(on.stream);
    must(!on.side && cu->StreamDestroy(on.native));
}

static block allocate(lane on, size_t size) {
    block made = {.buffer = on.side ? new_buffer(size) : NULL};
    must(!on.side && cu->MemAllocAsync(&made.address, size, on.native));
    return made;
}

static void release(lane on, block gone) {
    ptxrt_release(gone.buffer);
    must(!on.side && cu->MemFreeAsync(gone.address, on.native));
}

static void upload(lane on, block to, const void *data, size_t size) {
    must(on.side ? ptxrt_buffer_upload(to.buffer, 0, data, size, on.stream, &error)
                 : (int)cu->MemcpyHtoDAsync(to.address, data, size, on.native));
}

static void download(lane on, block from, void *data, size_t size) {
    must(on.side ? ptxrt_buffer_download(from.buffer, 0, data, size, on.stream, &error)
                 : cu->MemcpyDtoHAsync(data, from.address, size, on.native) ||
                       cu->StreamSynchronize(on.native));
}

/* Both kernels take a pointer and two ints, and `stamp` another pointer. */
static void launch(lane on, ptxrt_kernel *kernel, block x, size_t size, int value, block total) {
    int n = (int)(size / sizeof n);
    uint32_t blocks = PRT_MIN((uint32_t)n / 1024 + 1, 1024);
    ptxrt_launch_options options = ptxrt_blocks(blocks, 256);
    options.stream = on.stream;
    ptxrt_arg args[] = {x.buffer ? ptxrt_arg_buffer(x.buffer) : ptxrt_arg_null(), ptxrt_arg_i32(n),
                        ptxrt_arg_i32(value), ptxrt_arg_buffer(total.buffer)};
    must(on.side ? ptxrt_launch(kernel, &options, args, kernel == stamp ? 4 : 3, &error)
                 : (int)cu->LaunchKernel(bare(kernel), blocks, 1, 1, 256, 1, 1, 0, on.native,
                                         (void *[]){&x.address, &n, &value, &total.address}, NULL));
}

static void occupy(lane on, int nanoseconds) {
    launch(on, bump, (block){0}, 0, nanoseconds, (block){0});
}

static double microseconds_since(int64_t started) { return (double)(prt_now_ns() - started) / US; }

/* Allocates, uploads, runs for that long, downloads and releases. Gives its time. */
static double request(lane on, const int *data, int *result, size_t size, int nanoseconds) {
    int64_t started = prt_now_ns();
    block x = allocate(on, size);
    upload(on, x, data, size);
    launch(on, bump, x, size, nanoseconds, (block){0});
    download(on, x, result, size);
    release(on, x);
    double taken = microseconds_since(started);
    bool is_wrong = false;
    for (size_t i = 0; i < size / sizeof *data; i++)
        is_wrong |= result[i] != data[i] + 1;
    must(is_wrong);
    return taken;
}

static double mib_in_use(void) {
    size_t unused, total;
    must(cu->MemGetInfo(&unused, &total));
    return (double)(total - unused) / MIB;
}

static void empty_both_pools(void) {
    must(ptxrt_device_trim(device, &error));
    wait_for_gpu();
    must(cu->MemPoolTrimTo(driver_pool, 0));
}

/* ---- A server -------------------------------------------------------------------------------- */

enum { CLIENTS = 8, MOST_REQUESTS = 1 << 16, LARGEST_REQUEST = 4 * MIB, SERVE_NS = 1000 * MS };

typedef struct client {
    pthread_t thread;
    lane on;
    uint32_t seed;
    size_t count;
    double *times;
} client;

static atomic_bool is_stopping;

static void *make_requests(void *argument) {
    client *c = argument;
    make_context_current();
    int *data = random_ints(LARGEST_REQUEST + 4096, c->seed),
        *result = random_ints(LARGEST_REQUEST, 0);
    while (!is_stopping && c->count < MOST_REQUESTS) {
        c->seed = c->seed * 1664525 + 1013904223;
        size_t size = (size_t)4096 << (c->seed >> 16) % 11;
        c->times[c->count] = request(c->on, data + c->count % 1024, result, size, 100 * US);
        c->count++;
    }
    free(data);
    free(result);
    return NULL;
}

/* Keeps two kernels of 50 ms queued, so that its stream is never empty. */
static void *keep_busy(void *argument) {
    client *c = argument;
    make_context_current();
    CUevent ends[2];
    CUstream native = c->on.side ? (CUstream)(uintptr_t)ptxrt_native(c->on.stream) : c->on.native;
    must(cu->EventCreate(&ends[0], 0) || cu->EventCreate(&ends[1], 0));
    for (unsigned turn = 0; !is_stopping; turn++) {
        must(cu->EventSynchronize(ends[turn % 2]));
        occupy(c->on, 50 * MS);
        must(cu->EventRecord(ends[turn % 2], native));
    }
    must(cu->EventDestroy(ends[0]) || cu->EventDestroy(ends[1]));
    return NULL;
}

enum { INTERVAL, P99, WORST, PEAK, FIGURES };

static void serve(int side, bool is_busy, double out[FIGURES]) {
    static double times[CLIENTS * MOST_REQUESTS];
    client clients[CLIENTS + 1];
    size_t threads = CLIENTS + is_busy, count = 0;
    empty_both_pools();
    for (size_t i = 0; i < threads; i++)
        clients[i] = (client){
            .on = open_lane(side), .seed = (uint32_t)i + 1, .times = times + i * MOST_REQUESTS};
    double before = mib_in_use();
    is_stopping = false;
    for (size_t i = 0; i < threads; i++)
        must(pthread_create(&clients[i].thread, NULL, i < CLIENTS ? make_requests : keep_busy,
                            &clients[i]));
    int64_t started = prt_now_ns();
    for (out[PEAK] = 0; prt_now_ns() - started < SERVE_NS; prt_sleep_ns(20 * MS))
        out[PEAK] = PRT_MAX(out[PEAK], mib_in_use() - before);
    is_stopping = true;
    double taken = microseconds_since(started);
    for (size_t i = 0; i < threads; i++) {
        pthread_join(clients[i].thread, NULL);
        close_lane(clients[i].on);
        memmove(times + count, clients[i].times, clients[i].count * sizeof *times);
        count += clients[i].count;
    }
    out[INTERVAL] = taken / (double)count;
    out[P99] = percentile(times, count, 0.99);
    out[WORST] = percentile(times, count, 1);
}

static void compare_servers(bool is_busy) {
    enum { RUNS = 3 };
    static const char *const names[] = {"time for each request", "p99", "worst", "peak MiB"};
    const double targets[] = {is_busy ? 0.95 : 0, is_busy ? 0.5 : 1 / 1.2, 0, is_busy ? 0.5 : 0};
    double figures[2][FIGURES][RUNS], run[FIGURES];
    for (int i = 0; i < 2 * RUNS; i++) {
        serve(i % 2, is_busy, run);
        for (int figure = 0; figure < FIGURES; figure++)
            figures[i % 2][figure][i / 2] = run[figure];
    }
    for (int figure = 0; figure < FIGURES; figure++) {
        char name[64];
        (void)snprintf(name, sizeof name, "8 threads%s: %s", is_busy ? ", GPU busy" : "",
                       names[figure]);
        report(name, percentile(figures[0][figure], RUNS, 0.5),
               percentile(figures[1][figure], RUNS, 0.5), targets[figure]);
    }
}

/* ---- One thread ------------------------------------------------------------------------------ */

static lane lanes[2];
static block totals[2], scratches[2];
static int expected[2], *data, *result;
static size_t size;
static int steps;

/* Each load is written once, for both sides. */
#define BOTH(load)                                                                                 \
    static void bare_##load(void) { load(lanes[0]); }                                              \
    static void our_##load(void) { load(lanes[1]); }

static void check_totals(void) {
    for (int side = 0; side < 2; side++) {
        int total;
        download(lanes[side], totals[side], &total, sizeof total);
        must(total != expected[side]);
    }
}

static void stamp_once(lane on, int value) {
    block x = allocate(on, size);
    launch(on, stamp, x, size, value, totals[on.side]);
    expected[on.side] += value;
    release(on, x);
}

static void with_no_waits(lane on) {
    for (int i = 0; i < steps; i++)
        stamp_once(on, i);
    wait_for(on);
}
BOTH(with_no_waits)

static void one_at_a_time(lane on) {
    for (int i = 0; i < steps; i++) {
        stamp_once(on, i);
        wait_for(on);
    }
}

static void compare_beside_a_long_kernel(void) {
    double times[2][3];
    size = 4 * MIB;
    steps = 200;
    empty_both_pools();
    for (int i = 0; i < 6; i++) {
        lane other = open_lane(i % 2);
        occupy(other, i < 2 ? 2000 * MS : 100 * MS);
        int64_t started = prt_now_ns();
        one_at_a_time(lanes[i % 2]);
        times[i % 2][i / 2] = microseconds_since(started);
        close_lane(other);
    }
    report("200 rounds of 4 MiB beside a 2 s kernel, cold", times[0][0], times[1][0], 1 / 1.05);
    report("the same, warm", PRT_MIN(times[0][1], times[0][2]), PRT_MIN(times[1][1], times[1][2]),
           1 / 1.05);
}

static void compare_with_no_waits(void) {
    static const int mibs[] = {4, 32, 512};
    for (size_t i = 0; i < PRT_COUNT(mibs); i++) {
        char name[64];
        (void)snprintf(name, sizeof name, "allocate, launch, release, no waits: %d MiB", mibs[i]);
        size = (size_t)mibs[i] * MIB;
        steps = 200;
        compare((comparison){name, bare_with_no_waits, our_with_no_waits, .rounds = 9,
                             .calls = steps, .target = 1 / 1.02});
    }
}

enum { SMALL = 256 };

static void small_upload(lane on) { upload(on, scratches[on.side], data, SMALL); }
BOTH(small_upload)

static void occupy_first(int side) { occupy(lanes[side], 200 * MS); }

static void upload_and_launch(lane on) {
    for (int i = 0; i < steps; i++) {
        upload(on, scratches[on.side], data + i, SMALL);
        launch(on, bump, scratches[on.side], SMALL, 5 * US, (block){0});
    }
    download(on, scratches[on.side], result, SMALL);
    must(result[1] != data[steps] + 1);
}
BOTH(upload_and_launch)

static void compare_small_uploads(void) {
    steps = 500;
    compare((comparison){"upload 256 bytes behind a 200 ms kernel", bare_small_upload,
                         our_small_upload, occupy_first, .rounds = 5, .target = 0.5});
    compare((comparison){"that upload and a 5 us kernel, each step", bare_upload_and_launch,
                         our_upload_and_launch, .rounds = 21, .calls = steps, .target = 1 / 1.02});
}

static double small_request_beside(size_t count) {
    static double times[MOST_ROUNDS];
    lane *idle = calloc(count, sizeof *idle);
    must(!idle);
    for (size_t i = 0; i < count; i++)
        occupy(idle[i] = open_lane(1), 0);
    must(ptxrt_device_wait(device, PTXRT_FOREVER, &error));
    for (size_t i = 0; i < MOST_ROUNDS; i++)
        times[i] = request(lanes[1], data, result, 4096, 0);
    for (size_t i = 0; i < count; i++)
        close_lane(idle[i]);
    free(idle);
    return percentile(times, MOST_ROUNDS, 0.5);
}

int main(int argc, char **argv) {
    start(argc, argv);
    bump = kernel_named("bump");
    stamp = kernel_named("stamp");
    for (int is_busy = 1; is_wanted("server") && is_busy >= 0; is_busy--)
        compare_servers(is_busy);
    if (!is_wanted("one thread"))
        return 0;
    data = random_ints(MIB, 1);
    result = random_ints(MIB, 2);
    for (int side = 0; side < 2; side++) {
        lanes[side] = open_lane(side);
        scratches[side] = allocate(lanes[side], SMALL);
        upload(lanes[side], totals[side] = allocate(lanes[side], 4), &expected[side], 4);
    }
    compare_beside_a_long_kernel();
    compare_with_no_waits();
    check_totals();
    compare_small_uploads();
    double few = small_request_beside(10);
    report("ptxrt alone: beside 10; 10,000 idle streams", few, small_request_beside(10000),
           1 / 1.5);
    return 0;
}
