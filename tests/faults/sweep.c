#include "sweep.h"

#include "base/memory.h"
#include "compile/cache.h"
#include "stand_in.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>

typedef enum { ALLOCATION, THREAD, DRIVER_CALL } resource;

typedef struct {
    const char *title;
    resource failing;
    bool is_lasting; /* those after it fail too */
    bool gives_up;
    CUresult result;
} mode;

static const mode modes[] = {
    {"allocation", ALLOCATION, false, false, 0},
    {"all from allocation", ALLOCATION, true, true, 0},
    {"all from thread", THREAD, true, false, 0},
    {"driver call", DRIVER_CALL, false, false, CUDA_ERROR_UNKNOWN},
    {"out of memory in driver call", DRIVER_CALL, false, true, CUDA_ERROR_OUT_OF_MEMORY},
};

static const mode *_Atomic current;
static long position, paused_calls;
static atomic_long countdown;
static atomic_bool is_armed, has_failed;
static bool has_repeated, gives_up;
static prt_key observed;
static jmp_buf giving_up;

static bool grant(resource wanted) {
    if (!is_armed || current->failing != wanted)
        return true;
    long left = --countdown;
    bool is_granted = left > 0 || (left < 0 && !current->is_lasting);
    has_failed |= !is_granted;
    return is_granted;
}

static bool grant_allocation(void) { return grant(ALLOCATION); }

/* The linker's --wrap sends the library's calls here. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
__typeof__(pthread_create) __real_pthread_create, __wrap_pthread_create;
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument) {
    return grant(THREAD) ? __real_pthread_create(thread, attributes, run, argument) : EAGAIN;
}
/* NOLINTEND(bugprone-reserved-identifier) */

void do_not_repeat(void) { gives_up = true; }

void pause_failures(void) {
    is_armed = false;
    paused_calls = stand_in.calls_to_failure;
    stand_in.calls_to_failure = 0;
}

void resume_failures(void) {
    is_armed = !has_repeated;
    stand_in.calls_to_failure = paused_calls;
}

static bool was_injected(void) { return has_failed || stand_in.injected; }

static void complain(const char *what, const char *detail) {
    is_armed = false;
    test_device = NULL; /* it is among the kept */
    fail_msg("with %s %ld failing (%s), %s: %s", current->title, position,
             stand_in.injected ? stand_in.injected : "host", what, detail);
}

bool must_repeat(ptxrt_status got, ptxrt_status expected, const char *call) {
    const char *message = ptxrt_error_message(test_error);
    /* With no memory for the error itself, it says only that. */
    ptxrt_status told = ptxrt_error_status(test_error);
    if ((told != got && !(got && has_failed && told == PTXRT_ERROR_NO_MEMORY)) ||
        (got && !*message))
        complain(call, "its error does not match its status");
    bool is_excused = got != PTXRT_OK && was_injected() && !has_repeated &&
                      (current->failing == DRIVER_CALL || got == PTXRT_ERROR_NO_MEMORY);
    if (got != expected && !is_excused)
        complain(call, got ? message : "it was not refused");
    ptxrt_release(test_error);
    test_error = NULL;
    if (got == expected)
        return false;
    if (gives_up)
        longjmp(giving_up, 1);
    is_armed = false;
    has_repeated = true;
    return true;
}

ptxrt_status take(ptxrt_status status, void *out_handle) {
    void *handle;
    memcpy(&handle, out_handle, sizeof handle);
    if (handle == out_handle || (status == PTXRT_OK) != (handle != NULL))
        complain("a call", "its handle does not match its status");
    if (handle)
        keep(handle);
    return status;
}

void observe(const void *data, size_t size) { prt_key_add(&observed, data, size); }

void observe_text(const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    prt_key_add_string(&observed, text);
}

static void check_for_leaks(long allocations_before) {
    const char *verdict = test_subject == STAND_IN ? stand_in_verdict() : NULL;
    /* Without its context a release can free nothing; the context's own end does that. */
    const char *call = stand_in.injected ? stand_in.injected : "";
    bool has_lost_context = strstr(call, "CtxGet") || strstr(call, "CtxPush");
    if (verdict && !(has_lost_context && strstr(verdict, "leaked")))
        complain("the driver was misused", verdict);
    if (prt_live_allocations != allocations_before)
        complain("host memory", "it leaked");
}

/* False if it gave up. */
static bool play(void (*scenario)(void)) {
    if (setjmp(giving_up))
        return false;
    scenario();
    return true;
}

static bool run_once(void (*scenario)(void)) {
    long allocations_before = prt_live_allocations;
    stand_in_install();
    if (current->failing == DRIVER_CALL) {
        stand_in.calls_to_failure = position;
        stand_in.failure = current->result;
    }
    observed = (prt_key){0};
    countdown = position;
    gives_up = current->gives_up;
    has_failed = has_repeated = false;
    is_armed = true;
    bool is_complete = play(scenario);
    release_kept(NULL);
    pause_failures();
    test_device = NULL;
    check_for_leaks(allocations_before);
    return is_complete;
}

void sweep(void **state, void (*scenario)(void)) {
    open_subject(state);
    test_release_device(NULL);
    prt_allocation_gate = grant_allocation;
    prt_key first = {0};
    bool has_first = false;
    long failures = 0;
    for (current = modes; current < modes + COUNT(modes); current++) {
        if (current->failing == DRIVER_CALL && test_subject != STAND_IN)
            continue;
        /* The last run is the one in which nothing fails. */
        position = 0;
        do {
            position++;
            if (!run_once(scenario))
                continue;
            if (has_first && !prt_key_equal(observed, first))
                complain("every step worked", "but the results are not those of the runs before");
            first = observed;
            has_first = true;
        } while (was_injected());
        failures += position - 1;
        if (!current->gives_up)
            print_message("%s: %ld\n", current->title, position - 1);
    }
    assert_true(failures > 0);
}
