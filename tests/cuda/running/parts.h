/* What the running driver's own files share. */
#ifndef TESTS_RUNNING_PARTS_H
#define TESTS_RUNNING_PARTS_H

#include "../entry.h"
#include "running_driver.h"

#include "backend.h"
#include "base/memory.h"
#include "cuda/driver.h"

#include <stdlib.h>

#define ENTER() running_enter(__func__)

enum { RUNNING_USUAL_SHARED = 48 << 10, RUNNING_MOST_SHARED = 99 << 10 };

/* Open while the context is retained. */
extern prt_device *running_cpu;
/* What every call gives once a kernel has faulted. */
extern _Atomic CUresult running_fault;

/* Checks that the context is current, and that no kernel has faulted. */
CUresult running_enter(const char *call);
/* Both give `result`. The second releases the error. */
CUresult running_complain(CUresult result, const char *call, const char *what);
CUresult running_complain_of(CUresult result, const char *call, ptxrt_error *error);

/* Zeroed memory that counts as a leak if it outlives the context. */
void *running_new(size_t size);
void running_delete(void *object);

struct CUfunc_st {
    prt_function *code;
    atomic_int dynamic_shared; /* the most that a launch may ask for */
    struct CUfunc_st *next;
};

/* A launch, copy, fill or mark. It is one block from malloc, with no pointer into itself. */
typedef struct running_job {
    void (*run)(struct running_job *job);
    size_t size;
    bool is_kernel;
    struct running_job *next;
} running_job;

void *running_new_job(size_t size, void (*run)(running_job *job));
CUresult running_copy_job(const char *call, const CUDA_MEMCPY3D *copy, running_job **out);
CUresult running_fill_job(const char *call, const CUDA_MEMSET_NODE_PARAMS *fill, running_job **out);

void running_start_work(void);
void running_stop_work(void);
/* Takes the job. Unless it is a kernel's, it runs at once if the stream is idle. */
void running_submit(CUstream stream, running_job *job);
CUresult running_wait(CUstream stream);
CUresult running_wait_for_all(void);

/* Each file's entry points; the others' members are NULL. */
extern const prt_driver running_code_table, running_memory_table, running_queue_table,
    running_launch_table;

#endif
