/* Sixteen threads mix every kind of work in rounds, and the process is measured between rounds.
 *
 * Usage: soak [SECONDS] [--alone] [--instrumented] [--only WORK]
 *   --alone         no other process uses the GPU, so its free memory can be judged too
 *   --instrumented  a sanitizer keeps released memory, so none can be judged
 *   --only WORK     does one kind of work, to find which makes a gauge grow */
#include "soak.h"

#include "base/memory.h"
#include "base/thread.h"
#include "helpers.h"

#include <dirent.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

enum { THREADS = 16, ROUNDS = 12, WARM_UP = 4, COMPARED = 3, KIB = 1024 };

static long seconds = 3;
static bool is_alone, is_instrumented;
static const char *only;

static size_t round_number;
static int64_t round_end;
static atomic_ulong done[SOAK_WORK_COUNT];
static bool on_gpu;

static bool is_left_out(const soak_work *work) {
    return (work->needs_gpu && !on_gpu) || (only && strcmp(only, work->name) != 0);
}

static void do_work(soak_worker *worker, size_t index, ptxrt_stream *own) {
    if (is_left_out(&soak_works[index]))
        return;
    worker->stream = soak_random(worker, 8) ? own : NULL;
    soak_works[index].run(worker);
    done[index]++;
}

static size_t choose_work(soak_worker *worker) {
    uint32_t total = 0;
    for (size_t i = 0; i < SOAK_WORK_COUNT; i++)
        total += soak_works[i].weight;
    size_t index = 0;
    for (uint32_t left = soak_random(worker, total); left >= soak_works[index].weight; index++)
        left -= soak_works[index].weight;
    return index;
}

/* Between them the threads start each round with every kind of work, however slow the machine. */
static void *run_worker(void *argument) {
    size_t number = (uintptr_t)argument;
    soak_worker worker = {.seed = 2 + round_number * THREADS + number};
    ptxrt_stream *own;
    CHECK(&worker, ptxrt_stream_create, test_device, 0, &own);
    for (size_t i = (number + round_number) % THREADS; i < SOAK_WORK_COUNT; i += THREADS)
        do_work(&worker, i, own);
    while (prt_now_ns() < round_end)
        do_work(&worker, choose_work(&worker), own);
    ptxrt_release(own);
    return NULL;
}

/* Each round has new threads. That empties malloc's caches, and shows what a thread leaves behind.
 */
static void run_round(void) {
    pthread_t workers[THREADS];
    round_end = prt_deadline(seconds * 1000 / ROUNDS);
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&workers[i], NULL, run_worker, (void *)(uintptr_t)i), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(workers[i], NULL);
}

/* ---- Measuring ------------------------------------------------------------------------------- */

static int64_t count_entries(const char *path) {
    DIR *folder = opendir(path);
    int64_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

static int64_t threads(void) { return count_entries("/proc/self/task"); }

static int64_t descriptors(void) { return count_entries("/proc/self/fd"); }

static int64_t heap(void) {
    struct mallinfo2 info = mallinfo2();
    return (int64_t)(info.uordblks + info.hblkhd) / KIB;
}

static bool allow(void) { return true; }

/* Unlike the heap, this leaves out the driver's and the C library's. */
static int64_t own_blocks(void) { return prt_live_allocations; }

static int64_t resident(void) {
    char line[200];
    malloc_trim(0);
    FILE *file = fopen("/proc/self/statm", "r");
    assert_non_null(fgets(line, sizeof line, file));
    (void)fclose(file);
    return strtoll(strchr(line, ' '), NULL, 10) * sysconf(_SC_PAGESIZE) / KIB;
}

static int64_t device_memory(void) {
    return (device_value(PTXRT_DEVICE_TOTAL_MEMORY) - device_value(PTXRT_DEVICE_FREE_MEMORY)) / KIB;
}

typedef struct {
    const char *name;
    int64_t (*read)(void);
    int64_t slack; /* for caches of the allocator and the driver, which fill slowly */
    int64_t values[ROUNDS];
} gauge;

static gauge gauges[] = {
    {"resident KiB", resident, 16 * KIB, {0}}, {"heap KiB", heap, KIB, {0}},
    {"own blocks", own_blocks, 0, {0}},        {"threads", threads, 0, {0}},
    {"descriptors", descriptors, 0, {0}},      {"device KiB", device_memory, 2 * KIB, {0}},
};

static void measure(size_t round) {
    soak_settle();
    assert_ok(ptxrt_device_wait(test_device, PTXRT_FOREVER, &test_error));
    assert_true(device_value(PTXRT_DEVICE_POOL_SIZE) <= device_value(PTXRT_DEVICE_POOL_LIMIT));
    assert_ok(ptxrt_device_trim(test_device, &test_error));
    printf("%5zu", round + 1);
    for (size_t i = 0; i < COUNT(gauges); i++)
        printf("%14" PRId64, gauges[i].values[round] = gauges[i].read());
    printf("\n");
    (void)fflush(stdout);
}

/* A leak lifts even the lowest of the last rounds above the highest of the first. */
static bool is_flat(const gauge *g) {
    int64_t first = 0, last = INT64_MAX;
    for (size_t i = 0; i < COMPARED; i++) {
        first = PRT_MAX(first, g->values[WARM_UP + i]);
        last = PRT_MIN(last, g->values[ROUNDS - 1 - i]);
    }
    if (last > first + g->slack)
        print_error("%s grew from %" PRId64 " to %" PRId64 "\n", g->name, first, last);
    return last <= first + g->slack;
}

/* ---- The tests ------------------------------------------------------------------------------- */

static void sixteen_threads_get_right_results(void **state) {
    on_gpu = test_on_gpu();
    soak_prepare(test_device);
    printf("round");
    for (size_t i = 0; i < COUNT(gauges); i++)
        printf("%14s", gauges[i].name);
    printf("\n");
    for (round_number = 0; round_number < ROUNDS; round_number++) {
        run_round();
        measure(round_number);
    }
    soak_finish();
    for (size_t i = 0; i < SOAK_WORK_COUNT; i++) {
        printf("%10lu %s\n", (unsigned long)done[i], soak_works[i].name);
        assert_true(done[i] >= ROUNDS || is_left_out(&soak_works[i]));
    }
}

static void host_memory_threads_and_descriptors_stay_flat(void **state) {
    if (is_instrumented)
        skip();
    bool flat = true;
    for (size_t i = 0; i + 1 < COUNT(gauges); i++)
        flat &= is_flat(&gauges[i]);
    assert_true(flat);
}

static void device_memory_stays_flat(void **state) {
    if (is_instrumented || (on_gpu && !is_alone))
        skip();
    assert_true(is_flat(&gauges[COUNT(gauges) - 1]));
}

int main(int count, char **words) {
    for (int i = 1; i < count; i++) {
        if (strcmp(words[i], "--alone") == 0) {
            is_alone = true;
        } else if (strcmp(words[i], "--instrumented") == 0) {
            is_instrumented = true;
        } else if (strcmp(words[i], "--only") == 0 && i + 1 < count) {
            only = words[++i];
        } else if ((seconds = strtol(words[i], NULL, 10)) <= 0) {
            (void)fprintf(stderr,
                          "Usage: soak [SECONDS] [--alone] [--instrumented] [--only WORK]\n");
            return 2;
        }
    }
    prt_allocation_gate = allow;
    /* Left to adapt, malloc keeps large freed blocks resident in each thread's arena. */
    mallopt(M_MMAP_THRESHOLD, 128 * KIB);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sixteen_threads_get_right_results),
        cmocka_unit_test(host_memory_threads_and_descriptors_stay_flat),
        cmocka_unit_test(device_memory_stays_flat),
    };
    return RUN(tests);
}
