#include "subjects.h"

#include "base/memory.h"
#include "stand_in.h"

#include <inttypes.h>

subject test_subject;
static uint64_t random_state;
static long allocations_before;
static atomic_int unexpected;

static bool allow(void) { return true; }

const char *subject_name(void) { return test_subject == CPU ? "cpu" : "gpu"; }

void open_subject(void **state) {
    uint32_t gpus = 0;
    test_subject = *(subject *)*state;
    seed_random();
    prt_allocation_gate = allow;
    if (test_subject == STAND_IN)
        stand_in_install();
    else
        prt_driver_replace(NULL);
    allocations_before = prt_live_allocations;
    if (test_subject == GPU && ptxrt_gpu_count(&gpus, NULL) != PTXRT_OK)
        skip();
    assert_ok(ptxrt_device_open(subject_name(), &test_device, &test_error));
}

int close_subject(void **state) {
    release_kept(state);
    test_release_device(state);
    const char *verdict = test_subject == STAND_IN ? stand_in_verdict() : NULL;
    long leaked = prt_live_allocations - allocations_before;
    if (verdict)
        print_error("%s\n", verdict);
    if (leaked)
        print_error("%ld allocations leaked\n", leaked);
    return verdict || leaked;
}

void seed_random(void) {
    const char *given = getenv("PTXRT_TEST_SEED");
    random_state = given ? strtoull(given, NULL, 10) : 1;
    print_message("PTXRT_TEST_SEED=%" PRIu64 "\n", random_state);
}

uint64_t random_bits(void) {
    uint64_t high = next_random(&random_state);
    return high << 32 | next_random(&random_state);
}

uint64_t below(uint64_t limit) { return random_bits() % limit; }

bool one_in(uint64_t chances) { return below(chances) == 0; }

void shuffle(void **items, size_t count) {
    for (; count > 1; count--) {
        size_t other = below(count);
        void *item = items[other];
        items[other] = items[count - 1];
        items[count - 1] = item;
    }
}

void note_unexpected(const char *condition, int line) {
    if (unexpected++ == 0)
        print_error("line %d expected %s\n", line, condition);
}

void assert_all_as_expected(void) { assert_int_equal(atomic_exchange(&unexpected, 0), 0); }
