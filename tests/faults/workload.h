/* A small program's use of ptxrt, through the public header, for the tests of a process's life. */
#ifndef TESTS_FAULTS_WORKLOAD_H
#define TESTS_FAULTS_WORKLOAD_H

#include <ptxrt.h>
#include <stdbool.h>

/* These tests run in processes of their own, which a failed check ends. */
#define require(condition) ((condition) ? (void)0 : give_up(#condition, __FILE__, __LINE__))
#define require_ok(call) require((call) == PTXRT_OK)
_Noreturn void give_up(const char *condition, const char *file, int line);

typedef struct workload {
    ptxrt_device *device;
    ptxrt_code *code;
    ptxrt_module *module;
    ptxrt_kernel *add, *slow_store;
    ptxrt_buffer *numbers, *scratch, *large;
    ptxrt_stream *stream;
    ptxrt_event *event;
    ptxrt_graph *graph;
} workload;

/* Makes the handles. On the CPU device it leaves the workers alive. */
void workload_open(workload *w, const char *device);
/* Copies enough that a GPU's staging threads start. */
void workload_stage(workload *w);
/* Queues work that takes some milliseconds. */
void workload_queue(workload *w);
/* Waits for that work, and checks its result. */
void workload_finish(workload *w);
void workload_release(workload *w);
void workload_run(const char *device);

#endif
