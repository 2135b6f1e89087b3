/* Runs a scenario over and over, failing each allocation, thread and driver call in turn.
 *
 * A step that fails must give an error, and work when it is repeated on the same handles. One that
 * gets round the failure must change nothing that the scenario observes. Some runs give up instead,
 * and release everything while memory is still short. Nothing may leak. */
#ifndef TESTS_FAULTS_SWEEP_H
#define TESTS_FAULTS_SWEEP_H

#include "base/text.h"
#include "subjects.h"

/* Defines a test, whose body is the scenario. It starts with no device open, and keeps what it
 * makes. */
#define SCENARIO(name)                                                                             \
    static void name##_scenario(void);                                                             \
    static void name(void **state) { sweep(state, name##_scenario); }                              \
    static void name##_scenario(void)

void sweep(void **state, void (*scenario)(void));

/* Calls pass &test_error. */
#define STEP(call)                                                                                 \
    while (must_repeat((call), PTXRT_OK, #call))                                                   \
    continue
/* For a call that fails by itself. */
#define REFUSED(status, call)                                                                      \
    while (must_repeat((call), status, #call))                                                     \
    continue
/* For a call that makes `handle`, which it must clear when it fails. */
#define MAKE(handle, call) STEP(((handle) = (void *)&(handle), take((call), &(handle))))

bool must_repeat(ptxrt_status got, ptxrt_status expected, const char *call);
ptxrt_status take(ptxrt_status status, void *out_handle);

void observe(const void *data, size_t size);
void observe_text(const char *format, ...) PRT_PRINTF(1, 2);

/* For the rest of this run a failed step is not repeated, where that would take long. */
void do_not_repeat(void);

/* No call between these two is counted or failed. */
void pause_failures(void);
void resume_failures(void);

#endif
