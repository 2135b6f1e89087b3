/* The state of one run of a kernel. */
#ifndef JOB_H
#define JOB_H

#include "run/run.h"

/* An argument, a variable or a held buffer, on the host and on the device. */
typedef struct slot {
    char *label; /* "arg0", "gain" or "arg1.data" */
    array input;
    array result;         /* borrows input's dtype, if any; has data only if the result is wanted */
    ptxrt_buffer *buffer; /* NULL for a struct, whose bytes are `input` */
    bool claimed;         /* by --save or --expect, and so not printed */
    uint64_t tensor_map[PTXRT_TENSOR_MAP_SIZE / sizeof(uint64_t)];
} slot;

enum { UPLOAD, KERNEL, DOWNLOAD, PHASES };

typedef struct job {
    request *asked;
    session *state;
    const char *path;
    ptxrt_module *module;
    ptxrt_module *replaced; /* by job_drop_guard; the inputs may point into it */
    ptxrt_kernel *kernel;
    slot *slots; /* the arguments, then the variables, then the held buffers */
    uint32_t slot_count;
    array *expected;
    ptxrt_arg *args;
    ptxrt_event *starts[PHASES], *ends[PHASES]; /* only while timing */
    double *times[PHASES];
    ptxrt_error *error;
} job;

bool is_gpu(ptxrt_device *device);
/* Reports `error`, and releases it. */
int job_failed(job *work);
/* Records the event, unless it is NULL. */
ptxrt_status job_mark(job *work, ptxrt_event *event);
/* What a slot starts with, or NULL. */
const array_source *slot_source(const request *asked, uint32_t index);
/* Reads the data that needs no kernel; and the rest, making the buffers and the arguments. */
int slots_read(job *work);
int slots_bind(job *work);

/* The steps of a run, in order: prepare.c, launch.c and results.c. */
int job_prepare(job *work);
int job_launch(job *work);
int job_report(job *work);

/* Launches the kernel once, and waits until it ends or is stopped: supervise.c. */
int job_supervise(job *work);
/* Loads the kernel again with no guard, to measure it, and turns to that module's variables. */
int job_drop_guard(job *work);

#endif
