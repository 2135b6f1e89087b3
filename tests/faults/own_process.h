/* Tests that each run in a new process, which has not yet used ptxrt. */
#ifndef TESTS_FAULTS_OWN_PROCESS_H
#define TESTS_FAULTS_OWN_PROCESS_H

#include "subjects.h"
#include "workload.h"

#include <sys/types.h>

/* Defines a test whose body runs in that process, which must then exit with status 0. */
#define IN_OWN_PROCESS(name)                                                                       \
    static void name##_body(void);                                                                 \
    static void name(void **state) { run_in_own_process(state, name##_body); }                     \
    static void name##_body(void)

void run_in_own_process(void **state, void (*body)(void));
_Noreturn void skip_own_process(void);

/* Forks. The child is killed if it hangs. */
pid_t start_child(void);
void require_success(pid_t child);

/* For /proc/self/task and the like. */
size_t count_entries(const char *folder);

#endif
