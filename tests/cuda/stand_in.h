/* A scripted stand-in for the CUDA driver. Its memory is the host's, and its kernels do nothing. It
 * injects errors, and notes each leak and each call that breaks a rule of the driver's manual. It
 * promises no more than that manual: work counts as running until a wait or a poll has seen it end,
 * and no free or unload waits for it. Any number of threads may call it. */
#ifndef TESTS_STAND_IN_H
#define TESTS_STAND_IN_H

#include "cuda/driver.h"

#include <stdatomic.h>

enum { STAND_IN_MOST_DEVICES = 4 };

typedef struct {
    /* The script. */
    int version, device_count, arch, max_pitch;
    bool has_watchdog;
    size_t total_memory; /* what the GPU claims to have */
    size_t memory_limit;
    const char *missing;   /* a symbol that the driver lacks */
    const char *failing;   /* a call, as "MemAlloc", that returns `failure` */
    long calls_to_failure; /* or: the call that returns it, counting from 1 */
    CUresult failure;
    bool fails_once;
    size_t stack_size;
    bool is_like_windows; /* it has no concurrent access to managed memory */
    atomic_bool is_busy;  /* polls say that work is not done */
    bool is_fed;          /* work ends, but more keeps coming, so no stream is ever empty */
    _Atomic(CUstream)
        stuck;         /* its work does not end, and a call that would wait for it is misuse */
    bool is_capturing; /* another library has a capture open, on a blocking stream */
    CUstream captured; /* that stream, if ptxrt knows of it */
    CUresult fault;    /* what waits and polls find, and all work after that */
    bool fault_awaits_launch; /* until one, they find none */
    const char *jit_log;

    /* What happened. */
    const char *injected; /* the last call that was made to fail */
    _Atomic size_t memory_in_use, pinned_in_use;
    const void *last_used;              /* the start of what the latest work used */
    int retains[STAND_IN_MOST_DEVICES]; /* of each primary context */
    int barriers; /* events in a default stream, which all blocking streams wait for */
    int stuck_polls;
    CUstream held; /* the last stream that was made to wait for the stuck one */
    int dynamic_shared;
    bool allows_large_clusters;
    CUlaunchConfig launch;
    CUDA_RESOURCE_DESC resource; /* of the last texture */
    CUDA_TEXTURE_DESC sampling;
    CUtensorMapDataType tensor_type;
    uintptr_t jit_options[64]; /* of the last compilation, by key */
    char ptx_version[8];       /* of the last PTX to be compiled */
} stand_in_state;

extern stand_in_state stand_in;

/* Resets the script, and puts the stand-in in the driver's place. */
void stand_in_install(void);
size_t stand_in_calls(const char *call);
/* The first misuse, else a leak; NULL if there was neither. Then forgets everything that lives. */
const char *stand_in_verdict(void);

/* ---- For the stand-in's own files ------------------------------------------------------------ */

/* A place in a stream's work. Line 0 is nowhere, and counts as reached. */
typedef struct {
    size_t line;
    uint64_t count;
} stand_in_point;

typedef struct stand_in_object {
    const char *kind;
    int device;
    char *start; /* its handle or address: `bytes`, except for registered memory */
    size_t size;
    bool is_managed, is_blocking;
    stand_in_point point;   /* a stream's line; an event's mark; else the last work to use it */
    stand_in_point follows; /* for an event in a blocking stream, the default stream's place */
    struct stand_in_object *next;
    _Alignas(16) char bytes[];
} stand_in_object;

/* The lock is recursive. */
void stand_in_lock(void);
void stand_in_unlock(void);

/* Counts a call, checks the context if it needs one, and gives the scripted result. */
CUresult stand_in_enter(const char *call, bool needs_context);
CUresult stand_in_create(const char *call, const char *kind, size_t size, void *out_handle);
CUresult stand_in_destroy(const char *call, const char *kind, const void *handle);
/* The live object that holds the address, or NULL. */
stand_in_object *stand_in_find(const void *address);
/* Note a misuse unless the range lies in a live object, or unless the current GPU owns it. */
CUresult stand_in_check_range(const char *call, CUdeviceptr address, size_t size);
CUresult stand_in_use(const char *call, const char *kind, const void *handle);
CUresult stand_in_misuse(const char *call, const char *what);

/* Queues work on the stream that uses the object at `address`, if there is one. */
void stand_in_queue(CUstream stream, const void *address);
stand_in_point stand_in_end_of(CUstream stream);
void stand_in_reach(stand_in_point point);
void stand_in_reach_all(void);
/* Whether the point lies in unfinished work of the stuck stream. Endless asking is misuse. */
bool stand_in_is_stuck(stand_in_point point);
/* For a call that the real driver holds until the GPU is idle. */
void stand_in_wait_for_all(const char *call);

/* These do the work of a copy or a fill, for streams and graphs alike. */
CUresult stand_in_copy(const char *call, const CUDA_MEMCPY3D *copy, CUstream stream);
CUresult stand_in_fill(const char *call, const CUDA_MEMSET_NODE_PARAMS *set, CUstream stream);

extern _Thread_local int stand_in_contexts[8], stand_in_depth;
extern _Thread_local CUstreamCaptureMode stand_in_mode;
/* Each file's entry points; the others' members are NULL. */
extern const prt_driver stand_in_calls_table, stand_in_memory_table, stand_in_work_table;

#endif
