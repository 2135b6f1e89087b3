/* An open GPU, and what all of the back end's files need: its context, errors and queues. */
#ifndef PRT_GPU_H
#define PRT_GPU_H

#include "backend.h"
#include "base/error.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/thread.h"
#include "cuda/driver.h"

#include <assert.h>

enum { PRT_MOST_SUSPECTS = 16 };

/* A kernel that was launched on a queue. */
typedef struct prt_gpu_suspect {
    const char *name;
    uint64_t count; /* it has finished once the queue has completed more than this */
    uint64_t order; /* among all of the GPU's */
} prt_gpu_suspect;

/* Counts work in and out, so that released memory is reused only when nothing can touch it. */
typedef struct prt_gpu_queue {
    prt_queue base;
    CUstream stream;
    _Atomic uint64_t submitted, completed;
    _Atomic(const char *) latest; /* the first of `suspects`, if its count is current; or NULL */
    bool is_ours;
    atomic_bool has_busy_block; /* it took a block that its earlier work may still use */
    uint64_t number;            /* the watch's */
    _Atomic(struct prt_queue_table *) table;

    /* The GPU's lock guards the rest. */
    bool is_abandoned; /* only `mark` remains, to tell when its work has ended */
    size_t references; /* from its handle, the list of busy queues, and the memory that it used */
    struct prt_block *pooled; /* the blocks in the pool that wait for it, the newest first */
    CUevent mark;             /* follows the work up to the count `marked` */
    uint64_t marked;
    uint64_t owed; /* the count that the latest sweep waits for */
    uint64_t loss; /* its number among the queues that were abandoned with no mark; else 0 */
    struct prt_gpu_queue *next, **link; /* among the busy; `link` is NULL while it is idle */
    prt_gpu_suspect suspects[PRT_MOST_SUSPECTS]; /* each name once, the latest first */
    uint64_t forgotten;                          /* the count of the last that found no room */
} prt_gpu_queue;

/* Part of something that has been released, but that queued work may still use. */
typedef struct prt_gpu_remains {
    /* Called within a relaxed scope, or with a NULL driver to free only the host's memory. */
    void (*destroy)(const prt_driver *cu, struct prt_gpu_remains *remains);
    struct prt_gpu_remains *next;
    uint64_t size; /* about how much memory it holds */
} prt_gpu_remains;

/* The struct whose member `remains` this is. */
#define PRT_OWNER_OF(pointer, type) ((type *)((char *)(pointer)-offsetof(type, remains)))

/* The buffers whose addresses are settled. */
typedef struct prt_gpu_live {
    struct prt_block *blocks; /* the GPU's lock guards these two */
    size_t count;
    _Atomic uint64_t version;
    pthread_mutex_t lock; /* guards a sorted copy, and comes before the GPU's */
    struct prt_guard_table *table;
    uint64_t table_version;
} prt_gpu_live;

typedef struct prt_gpu {
    prt_device base;
    const prt_driver *cu;
    CUdevice device;
    CUcontext context;
    uint32_t max_pitch, reserved_shared;
    struct prt_pool *pool;
    struct prt_staging *staging;
    _Atomic(struct prt_watch *) watch; /* NULL until there is guarded code */
    prt_gpu_live live;
    /* Bytes to spare after each new buffer. Without them, a guard could not tell an overrun from an
     * access that is meant for the next buffer. */
    atomic_uint gap;
    atomic_size_t deep_stack;     /* see stack.c */
    pthread_mutex_t sizing_stack; /* or two threads could each double it */

    struct prt_collector *collector;
    bool copies_pageable_memory; /* so that a queued upload is done with it on return */
    atomic_uint allocating;      /* threads that are asking the driver for memory */
    _Atomic int64_t give_way_until;

    pthread_mutex_t lock; /* guards what follows, and the pool */
    prt_gpu_queue default_queue;
    prt_gpu_queue *busy;             /* the queues whose work is not known to have ended */
    uint64_t losses, losses_settled; /* how many of the lost a wait for the whole GPU has covered */
    struct {
        uint64_t begun, ended;
        uint64_t passed; /* the last that saw all of its work end */
        CUresult result; /* of the last to end */
    } sweeps;
    uint64_t launches; /* orders the suspects */
    prt_map names;     /* of kernels, which a fault may name after their code has gone */
    prt_arena name_arena;
    _Atomic(ptxrt_error *) fault; /* the first one, which the context never recovers from */
} prt_gpu;

typedef struct prt_gpu_function {
    prt_function base;
    atomic_uint dynamic_shared; /* the most that has been opted into */
    const char *name;           /* the GPU's own copy, so equal names are one pointer */
    struct prt_gpu_program *program;
    struct prt_variant_kernel *rewritten; /* NULL unless it takes the added parameter */
    _Atomic(struct prt_gpu_function *) twin;
    const struct prt_constant *constants; /* of a twin */
} prt_gpu_function;

static inline bool prt_is_gpu(const prt_device *device) { return device->index >= 0; }

static inline prt_gpu *prt_gpu_of(prt_device *device) {
    static_assert(offsetof(prt_gpu, base) == 0, "a GPU starts with its base");
    assert(prt_is_gpu(device));
    return (prt_gpu *)device;
}

static inline prt_gpu_function *prt_gpu_function_of(prt_function *function) {
    static_assert(offsetof(prt_gpu_function, base) == 0, "a function starts with its base");
    assert(function->native != 0); /* only the driver's have a handle */
    return (prt_gpu_function *)function;
}

static inline CUfunction prt_gpu_handle_of(const prt_function *function) {
    return (CUfunction)(uintptr_t)function->native;
}

/* Every driver call that needs a context lies between an enter and a leave. */
typedef struct prt_gpu_scope {
    const prt_driver *cu;
    bool pushed, relaxed;
    CUstreamCaptureMode mode;
} prt_gpu_scope;

/* Turns a driver's failure into "<what>: <why>". A kernel's fault is explained and kept. */
PRT_COLD void prt_gpu_explain(prt_gpu *gpu, CUresult result, ptxrt_status *out_status,
                              ptxrt_error **error, const char *what, ...) PRT_PRINTF(5, 6);

/* PTXRT_OK for CUDA_SUCCESS; otherwise the above. `what` reads like "cannot upload". */
static inline ptxrt_status prt_gpu_check(prt_gpu *gpu, CUresult result, const char *what,
                                         ptxrt_error **error) {
    if (result == CUDA_SUCCESS)
        return PTXRT_OK;
    ptxrt_status status = PTXRT_ERROR_DRIVER;
    prt_gpu_explain(gpu, result, &status, error, "%s", what);
    return status ? status : PTXRT_ERROR_DRIVER;
}

/* Fails once a kernel has faulted. The driver promises that only of calls that queue work. */
static inline ptxrt_status prt_gpu_check_health(prt_gpu *gpu, ptxrt_error **error) {
    if (!gpu->fault)
        return PTXRT_OK;
    prt_error_repeat(error, gpu->fault);
    return PTXRT_ERROR_FAULT;
}

/* Makes the GPU's context current, unless it is. After a failure, do not leave. */
static inline ptxrt_status prt_gpu_enter_unchecked(prt_gpu *gpu, prt_gpu_scope *scope,
                                                   ptxrt_error **error) {
    *scope = (prt_gpu_scope){.cu = gpu->cu};
    CUcontext current = NULL;
    CUresult result = gpu->cu->CtxGetCurrent(&current);
    if (result == CUDA_SUCCESS && current != gpu->context) {
        result = gpu->cu->CtxPushCurrent(gpu->context);
        scope->pushed = true;
    }
    return prt_gpu_check(gpu, result, "cannot use the GPU", error);
}

static inline ptxrt_status prt_gpu_enter(prt_gpu *gpu, prt_gpu_scope *scope, ptxrt_error **error) {
    PRT_TRY(prt_gpu_check_health(gpu, error));
    return prt_gpu_enter_unchecked(gpu, scope, error);
}

/* The same for allocating, loading and waiting, which would otherwise break a stream capture that
 * any thread has open. */
ptxrt_status prt_gpu_enter_relaxed(prt_gpu *gpu, prt_gpu_scope *scope, ptxrt_error **error);

/* A relaxed scope that is entered even after a fault. False if the driver has shut down. */
bool prt_gpu_enter_to_release(prt_gpu *gpu, prt_gpu_scope *scope);

static inline void prt_gpu_leave(prt_gpu_scope *scope) {
    if (scope->relaxed)
        scope->cu->ThreadExchangeStreamCaptureMode(&scope->mode);
    CUcontext popped;
    if (scope->pushed)
        scope->cu->CtxPopCurrent(&popped);
}

/* Leaves, then checks the result of the work inside. */
static inline ptxrt_status prt_gpu_finish(prt_gpu *gpu, prt_gpu_scope *scope, CUresult result,
                                          const char *what, ptxrt_error **error) {
    prt_gpu_leave(scope);
    return prt_gpu_check(gpu, result, what, error);
}

/* Within a scope: finds a kernel, and fills a zeroed function from the driver's attributes. */
ptxrt_status prt_gpu_function_init(prt_gpu *gpu, prt_gpu_function *function, CUmodule module,
                                   const ptxrt_signature *signature, ptxrt_error **error);

/* Within a relaxed scope. The last makes room for guarded recursion. */
CUresult prt_gpu_set_stack(prt_gpu *gpu, size_t size);
ptxrt_status prt_gpu_deepen_stack(prt_gpu *gpu, ptxrt_error **error);

/* Whether the context never recovers from this result. */
PRT_COLD bool prt_gpu_is_fault(CUresult result);

#endif
