/* Checks that were moved out of a loop judge it as the CPU device's do, for ranges that end around
 * a buffer's edges and counters that start around their type's. */
#include "rig.h"

#include <inttypes.h>
#include <stdio.h>

enum { TRIALS = 100, OUTCOME_SIZE = 1024 };

static uint64_t seed;

static int64_t between(int64_t least, int64_t most) {
    return least + next_random(&seed) % (most - least + 1);
}

static int64_t small_but_not_zero(void) { return between(1, 5) * (between(0, 1) ? 1 : -1); }

/* Unsigned, so that they may wrap. */
typedef struct {
    uint64_t first, bound, step, scale, offset;
} loop;

static loop random_loop(const char *name) {
    static const uint64_t edges[] = {0, 0, 0, INT16_MAX, INT32_MAX, UINT32_MAX, INT64_MAX};
    int64_t step = strstr(name, "_g") ? -1 : 1, scale = 1;
    if (strstr(name, "scaled")) {
        step = between(0, 7) ? step * between(1, 5) : small_but_not_zero();
        scale = small_but_not_zero();
    }

    int64_t rounds = between(0, 3) ? between(0, 9) : between(10, 40), stride = step * scale;
    int64_t near_an_end = (between(0, 1) ? 0 : A_COUNT - 1) + between(-2, 2) * llabs(stride);
    int64_t first_index = near_an_end - (between(0, 3) ? rounds * stride : 0);
    uint64_t first = edges[between(0, COUNT(edges) - 1)] - between(-1, rounds + 1) * step;
    return (loop){.first = first,
                  .bound = first + rounds * step + (between(0, 3) ? 0 : between(-2, 2)),
                  .step = step,
                  .scale = scale,
                  .offset = first_index - first * scale};
}

typedef struct {
    ptxrt_kernel *kernel;
    ptxrt_buffer *a, *out;
    char outcome[OUTCOME_SIZE]; /* the report, or the sum */
} side;

static bool faults(side *s, const loop *l) {
    assert_ok(launch(s->kernel, ptxrt_blocks(1, 1), ptxrt_arg_buffer(s->a),
                     ptxrt_arg_buffer(s->out), ptxrt_arg_u64(l->first), ptxrt_arg_u64(l->bound),
                     ptxrt_arg_u64(l->step), ptxrt_arg_u64(l->scale), ptxrt_arg_u64(l->offset)));
    int sum = 0;
    ptxrt_status status = ptxrt_buffer_download(s->out, 0, &sum, sizeof sum, NULL, &test_error);
    if (status == PTXRT_OK) {
        (void)snprintf(s->outcome, OUTCOME_SIZE, "%d", sum);
        return false;
    }
    (void)snprintf(s->outcome, OUTCOME_SIZE, "%s", ptxrt_error_message(test_error));
    assert_fails(status, PTXRT_ERROR_FAULT, "read of 4 bytes");
    return true;
}

/* Gigabytes away, the CPU device names whatever lies nearest. */
static bool agree(const char *got, const char *expected) {
    const char *place = strstr(expected, "\n  in block");
    bool is_far = place && !strstr(expected, "argument 0");
    return is_far ? strstr(got, place) != NULL : strcmp(got, expected) == 0;
}

/* Gives how many trials fault. */
static int compare_loop(const char *name, side *cpu, side *gpu) {
    int count = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        loop l = random_loop(name);
        count += faults(cpu, &l);
        faults(gpu, &l);
        if (!agree(gpu->outcome, cpu->outcome))
            fail_msg("%s with %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64
                     " gives\n%s\nbut on the CPU device\n%s",
                     name, (int64_t)l.first, (int64_t)l.bound, (int64_t)l.step, (int64_t)l.scale,
                     (int64_t)l.offset, gpu->outcome, cpu->outcome);
    }
    return count;
}

static side side_on(ptxrt_device *device) {
    return (side){.a = counting_buffer(device, PTXRT_MEMORY_DEVICE, 0, A_COUNT),
                  .out = counting_buffer(device, PTXRT_MEMORY_DEVICE, 0, 1)};
}

static void guarded_loops_fault_just_where_the_cpu_devices_do(void **state) {
    const char *given = getenv("PTXRT_TEST_SEED");
    seed = given ? strtoull(given, NULL, 10) : 1;
    print_message("PTXRT_TEST_SEED=%" PRIu64 "\n", seed);
    ptxrt_module *reference = module_on(cpu_device, CORPUS("loops.ptx"), 0);
    ptxrt_module *module = module_on(test_device, CORPUS("loops.ptx"), PTXRT_LOAD_GUARD);
    side cpu = side_on(cpu_device), gpu = side_on(test_device);

    const ptxrt_signature *const *kernels;
    uint32_t count;
    assert_ok(ptxrt_module_kernels(module, &kernels, &count, &test_error));
    for (uint32_t i = 0; i < count; i++) {
        const char *name = ptxrt_signature_name(kernels[i]);
        cpu.kernel = kernel_in(reference, name);
        gpu.kernel = kernel_in(module, name);
        assert_int_equal(ptxrt_kernel_get(gpu.kernel, PTXRT_KERNEL_GUARDED), 1);
        assert_in_range(compare_loop(name, &cpu, &gpu), 1, TRIALS - 1);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        GUARD_TEST(guarded_loops_fault_just_where_the_cpu_devices_do),
    };
    return run_guard_tests(tests, COUNT(tests), argc, argv);
}
