/* The table through which the runtime reaches a device.
 *
 * The runtime has validated everything: handles, ranges, shapes and arguments. Each struct here is
 * the first member of the back end's own. Every call is thread-safe. A NULL queue is the default
 * stream. Things are destroyed before their device, but possibly while queued work uses them: the
 * back end then keeps what that work needs. Nothing is called in the child of a fork. */
#ifndef PRT_BACKEND_H
#define PRT_BACKEND_H

#include "base/text.h"
#include "signature/description.h"

#include <stdatomic.h>

typedef struct prt_backend prt_backend;

typedef struct prt_device {
    const prt_backend *backend;
    char name[256];
    int32_t index; /* -1 for the CPU device */
    uint32_t arch, processors, max_threads, max_block[3], max_grid[3], max_shared;
    uint64_t total_memory;
    int32_t driver_version; /* 1000 * major + 10 * minor; 0 for the CPU device */
    bool watchdog, has_clusters, has_cooperative_launch;
    bool has_exclusive_managed; /* the host must not touch managed memory while kernels run */
    uint64_t native;
    struct prt_queue *default_queue; /* of a GPU: what NULL stands for, to wait for it alone */
} prt_device;

typedef struct prt_memory {
    prt_device *device;
    _Atomic uint64_t address; /* checks may read it while a first use changes it */
    uint64_t size;            /* 0 is valid */
    void *host;               /* NULL for device memory */
    bool is_managed;          /* set by a GPU, which may have to keep the host off it */
    atomic_bool exported;     /* its address was handed out, so unseen work may use it */
    /* NULL unless the back end wants to hear of its uses, through prt_memory_use. Then it names the
     * latest queue that the back end knows of. Until the first use, `address` may change. */
    _Atomic(const void *) user;
    _Atomic(struct prt_build *) build; /* the runtime's: the code that a variable is part of */
} prt_memory;

typedef struct prt_queue {
    uint64_t native;
} prt_queue;

typedef struct prt_event {
    uint64_t native;
} prt_event;

typedef struct prt_texture {
    uint64_t texture, surface; /* as kernels take them */
    prt_memory *array;         /* its packed texels, if the back end keeps them in plain memory */
} prt_texture;

/* Images that are loaded as one: a single image, or several that are linked. */
typedef struct prt_program {
    prt_device *device;
} prt_program;

/* A kernel that is ready to launch. Its program owns it. */
typedef struct prt_function {
    const ptxrt_signature *signature;
    uint32_t max_threads, static_shared;
    int32_t registers, local; /* -1 where the device has no such thing */
    bool is_guarded;          /* it checks its accesses, and can be cancelled */
    uint64_t native;
    _Atomic(struct prt_build *) build; /* the runtime's: the code that it is part of */
    _Atomic uint64_t fitted[16];       /* the runtime's: see prt_has_fitted */
} prt_function;

/* Where one launch of a split grid lies in the whole. Both count what the launch's `grid` does. */
typedef struct prt_piece {
    uint32_t origin[3], whole[3];
} prt_piece;

typedef struct prt_launch {
    prt_function *function;
    uint32_t grid[3], block[3];
    uint32_t cluster[3]; /* all 0 unless the caller asked for clusters */
    uint32_t shared, flags;
    void **params;          /* the bytes of each parameter, valid only during the call */
    prt_memory **memories;  /* likewise: of each parameter that was given a buffer, else NULL */
    const prt_piece *piece; /* likewise; NULL unless the grid is split */
} prt_launch;

typedef struct prt_copy {
    prt_memory *to, *from; /* `from` may be on another device of the same back end */
    uint64_t to_offset, from_offset, size;
} prt_copy;

typedef struct prt_fill {
    prt_memory *memory;
    uint64_t offset, size;
    uint32_t pattern_size;
    uint8_t pattern[16];
} prt_fill;

typedef struct prt_box_end {
    prt_memory *memory; /* exactly one of these three */
    prt_texture *texture;
    void *host;
    uint64_t x, y, z, pitch, rows;
} prt_box_end;

typedef struct prt_box {
    prt_box_end to, from;
    uint64_t width, height, depth;
} prt_box;

typedef struct prt_command {
    enum { PRT_COMMAND_LAUNCH, PRT_COMMAND_COPY, PRT_COMMAND_FILL } kind;
    union {
        prt_launch launch;
        prt_copy copy;
        prt_fill fill;
    };
} prt_command;

enum { PRT_ONLY_ASK = -1 };

typedef struct prt_graph prt_graph;
struct prt_linker;

/* Entries marked "optional" may be NULL. Deadlines are prt_now_ns times, and a wait that passes its
 * deadline returns PTXRT_ERROR_TIMEOUT without storing an error. */
struct prt_backend {
    /* Optional: finds the driver without starting it. The path is never freed. */
    ptxrt_status (*probe)(const char **out_path, int32_t *out_version, ptxrt_error **error);
    /* Optional: without it there is one device. Fails rather than count none. */
    ptxrt_status (*count)(uint32_t *out, ptxrt_error **error);
    ptxrt_status (*open)(uint32_t index, prt_device **out, ptxrt_error **error);
    void (*close)(prt_device *device);
    /* The keys that change: PTXRT_DEVICE_FREE_MEMORY, _POOL_SIZE, _POOL_LIMIT and _STACK_SIZE. */
    ptxrt_status (*get)(prt_device *device, int32_t key, int64_t *out, ptxrt_error **error);
    /* Optional: the last two of those. */
    ptxrt_status (*set)(prt_device *device, int32_t key, uint64_t value, ptxrt_error **error);
    ptxrt_status (*trim)(prt_device *device, ptxrt_error **error); /* optional */
    ptxrt_status (*cancel)(prt_device *device, ptxrt_error **error);
    /* Optional: the driver's compiler, which can be used while the device is open. */
    void (*linker)(prt_device *device, struct prt_linker *out);

    /* The images outlive the program, except for what queued work needs. `name` is for messages. */
    ptxrt_status (*program_create)(prt_device *device, const ptxrt_image *const *images,
                                   size_t count, const char *name,
                                   const ptxrt_load_options *options, prt_program **out,
                                   ptxrt_error **error);
    void (*program_destroy)(prt_program *program);
    /* Asking twice gives the same function or memory, which the program owns. */
    ptxrt_status (*program_function)(prt_program *program, const ptxrt_signature *signature,
                                     prt_function **out, ptxrt_error **error);
    ptxrt_status (*program_variable)(prt_program *program, const ptxrt_variable *variable,
                                     prt_memory **out, ptxrt_error **error);
    void (*program_log)(prt_program *program, prt_text *out); /* optional */
    /* Optional: what another library can launch in its place, or 0. */
    uint64_t (*native_function)(prt_function *function);

    ptxrt_status (*launch)(prt_device *device, prt_queue *queue, const prt_launch *launch,
                           ptxrt_error **error);
    /* Optional: comes before a launch's pieces are queued, and may compile. They all follow the
     * work that it puts on `queue`. Fails if the function cannot be split. */
    ptxrt_status (*prepare_split)(prt_device *device, prt_queue *queue, prt_function *function,
                                  ptxrt_error **error);
    /* Resident blocks for each processor; times `processors`, it bounds a cooperative grid. */
    ptxrt_status (*occupancy)(prt_device *device, prt_function *function, uint32_t block_threads,
                              uint32_t shared, uint32_t *out_blocks, ptxrt_error **error);
    ptxrt_status (*set_carveout)(prt_device *device, prt_function *function, int32_t percent,
                                 ptxrt_error **error); /* optional */

    /* `kind` is a PTXRT_MEMORY_ value. */
    ptxrt_status (*memory_create)(prt_device *device, int32_t kind, uint64_t size, prt_memory **out,
                                  ptxrt_error **error);
    ptxrt_status (*memory_wrap)(prt_device *device, int32_t kind, uint64_t address, uint64_t size,
                                prt_memory **out, ptxrt_error **error);
    void (*memory_destroy)(prt_memory *memory);
    ptxrt_status (*memory_use)(prt_memory *memory, const void *user,
                               ptxrt_error **error); /* optional */
    ptxrt_status (*upload)(prt_queue *queue, prt_memory *to, uint64_t offset, const void *data,
                           uint64_t size, ptxrt_error **error);
    ptxrt_status (*download)(prt_queue *queue, prt_memory *from, uint64_t offset, void *data,
                             uint64_t size, ptxrt_error **error);
    /* Of a GPU: whether host memory is known to be neither pinned nor managed. */
    bool (*is_ordinary)(prt_device *device, const void *host);
    /* Downloads memory whose work is known to have ended, in order with no queue. */
    ptxrt_status (*read)(prt_memory *from, void *data, uint64_t size, ptxrt_error **error);
    ptxrt_status (*copy)(prt_queue *queue, const prt_copy *copy, ptxrt_error **error);
    ptxrt_status (*fill)(prt_queue *queue, const prt_fill *fill, ptxrt_error **error);
    /* Optional: without it, the runtime copies row by row. */
    ptxrt_status (*copy_box)(prt_device *device, prt_queue *queue, const prt_box *box,
                             ptxrt_error **error);

    /* `linear` is the memory of options->buffer, or NULL. */
    ptxrt_status (*texture_create)(prt_device *device, const ptxrt_texture_options *options,
                                   prt_memory *linear, prt_texture **out, ptxrt_error **error);
    void (*texture_destroy)(prt_device *device, prt_texture *texture);
    /* Points a texture or surface reference at it, for later launches. */
    ptxrt_status (*texture_bind)(prt_program *program, const ptxrt_variable *reference,
                                 prt_texture *texture, ptxrt_error **error);
    ptxrt_status (*tensor_map)(prt_memory *memory, ptxrt_type type,
                               const ptxrt_tensor_options *options, void *out, ptxrt_error **error);

    ptxrt_status (*queue_create)(prt_device *device, int32_t priority, prt_queue **out,
                                 ptxrt_error **error);
    ptxrt_status (*queue_wrap)(prt_device *device, uint64_t native, prt_queue **out,
                               ptxrt_error **error); /* optional */
    void (*queue_destroy)(prt_device *device, prt_queue *queue);
    /* Optional: whether another library is capturing it. */
    bool (*queue_is_captured)(prt_device *device, prt_queue *queue);
    /* Here a NULL queue means all of the device's. */
    ptxrt_status (*queue_wait)(prt_device *device, prt_queue *queue, int64_t deadline,
                               ptxrt_error **error);
    /* The event may be on another device of the same back end. */
    ptxrt_status (*queue_wait_event)(prt_device *device, prt_queue *queue, prt_event *event,
                                     ptxrt_error **error);

    ptxrt_status (*event_create)(prt_device *device, prt_event **out, ptxrt_error **error);
    void (*event_destroy)(prt_device *device, prt_event *event);
    ptxrt_status (*event_record)(prt_device *device, prt_queue *queue, prt_event *event,
                                 ptxrt_error **error);
    /* An event that was never recorded counts as reached. On a GPU, a deadline of PRT_ONLY_ASK
     * leaves a guarded kernel's fault for the next wait. */
    ptxrt_status (*event_wait)(prt_device *device, prt_event *event, int64_t deadline,
                               ptxrt_error **error);
    /* Both events were recorded and have been reached. */
    ptxrt_status (*event_elapsed)(prt_device *device, prt_event *start, prt_event *end,
                                  double *out_ms, ptxrt_error **error);

    /* The list of commands outlives the graph, and the runtime keeps it up to date, so graph_update
     * is optional. Calls on one graph do not overlap. */
    ptxrt_status (*graph_create)(prt_device *device, const prt_command *commands, size_t count,
                                 prt_graph **out, ptxrt_error **error);
    void (*graph_destroy)(prt_device *device, prt_graph *graph);
    ptxrt_status (*graph_launch)(prt_device *device, prt_queue *queue, prt_graph *graph,
                                 ptxrt_error **error);
    ptxrt_status (*graph_update)(prt_device *device, prt_graph *graph, size_t command,
                                 const prt_launch *launch, ptxrt_error **error);
};

/* Who uses a memory: a queue, or the device for its default stream. */
static inline const void *prt_user_of(const prt_device *device, const prt_queue *queue) {
    return queue ? (const void *)queue : (const void *)device;
}

/* For a use that no one queue bounds, as by a graph, a texture or another library. */
#define PRT_ANY_USER NULL

static inline bool prt_memory_knows(const prt_memory *memory, const void *user) {
    const void *known = memory->user;
    return known == user || known == PRT_ANY_USER;
}

/* Call before reading the address for work. The back end does so for the memory that it is given.
 */
static inline ptxrt_status prt_memory_use(prt_memory *memory, const void *user,
                                          ptxrt_error **error) {
    return prt_memory_knows(memory, user)
               ? PTXRT_OK
               : memory->device->backend->memory_use(memory, user, error);
}

extern const prt_backend prt_cpu_backend, prt_cuda_backend;

#endif
