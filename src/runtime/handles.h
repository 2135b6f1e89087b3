/* The public handles, and the checks that every public function starts with. */
#ifndef PRT_HANDLES_H
#define PRT_HANDLES_H

#include "backend.h"
#include "base/error.h"
#include "base/object.h"
#include "base/thread.h"
#include "runtime/descriptions.h"

extern const prt_class prt_device_class, prt_kernel_class, prt_buffer_class, prt_texture_class,
    prt_stream_class, prt_event_class;

/* One version of a module's code. */
typedef struct prt_build prt_build;

/* The builds that a handle keeps, because another library may be using them through it. */
typedef struct prt_kept_build {
    prt_build *build;
    struct prt_kept_build *next;
} prt_kept_build;
typedef _Atomic(prt_kept_build *) prt_kept;

enum { PRT_VISIT_LANES = 8 };

/* See visit.h. Zero-initialise it. */
typedef struct prt_visits {
    atomic_uint phase; /* which of a lane's counts takes new visits */
    atomic_size_t retired_count, requests;
    _Atomic(prt_build *) arriving; /* retired since the last sweep */
    prt_build *waiting;            /* the sweeping thread's */
    /* Streams are spread over cache lines, so that their threads seldom contend. */
    struct {
        char gap[48];
        _Alignas(16) atomic_size_t counts[2];
    } lanes[PRT_VISIT_LANES];
} prt_visits;

/* See launch_split.h. */
typedef struct prt_splits {
    pthread_mutex_t lock; /* held to queue a piece, and to count a cancel */
    _Atomic uint64_t cancels;
    atomic_uint running;
} prt_splits;

struct ptxrt_device {
    prt_object object;
    prt_device *base;
    unsigned generation; /* prt_fork_generation when it was opened */
    ptxrt_device *next;  /* in the list of open devices */
    struct prt_shelf *shelf;
    prt_visits visits;
    prt_splits splits;
};

struct ptxrt_kernel {
    prt_object object;
    ptxrt_device *device;
    ptxrt_module *module;
    const char *module_name;
    _Atomic(prt_function *) function; /* a reload replaces it, so read it once, in a visit */
    /* A copy of the current code's. A reload may change the parameters' types, but not their count.
     */
    _Atomic(const ptxrt_signature *) signature;
    prt_descriptions
        description; /* holds each that it has had; a reload adds with the module's lock */
    const ptxrt_signature *lent; /* NULL, or what a wrapper says, for code that has no types */
    prt_kept kept;
    atomic_int carveout;
    atomic_uint progress;       /* PTXRT_KERNEL_PROGRESS */
    ptxrt_kernel *next, **link; /* in the module's list; `link` is NULL while it is not */
};

/* A variable or texture reference that has been asked for. Its buffers hold it, and so does its
 * module until a reload loses it. */
typedef struct prt_variable_state {
    prt_object object;
    const ptxrt_variable *variable; /* as first found */
    _Atomic(prt_memory *) memory;   /* in the current code; NULL for a reference */
    atomic_bool is_written;         /* by the host, so a reload keeps its contents */
    atomic_bool is_exposed; /* its address was taken, so other variables may point into it */
    atomic_bool is_lost;    /* a reload found it gone or changed, and may have freed `memory` */

    /* The rest is private to the module. */
    prt_descriptions description;    /* holds `variable` */
    ptxrt_texture *texture;          /* bound to a reference */
    const ptxrt_variable *successor; /* during a reload, as is `next_memory` */
    prt_memory *next_memory;
    uint64_t copied_start, copied_end; /* span what was copied in from the module's variables */
    struct prt_variable_state *next;
} prt_variable_state;

struct ptxrt_buffer {
    prt_object object;
    ptxrt_device *device;
    prt_memory *memory;
    ptxrt_type type;
    bool is_array;             /* it stands in for a host array, as messages then say */
    prt_variable_state *state; /* set for a variable, with `owner`, in place of `memory` */
    ptxrt_module *owner;
    prt_kept kept;
    uint64_t size;
};

/* A reload may replace a variable's, so read it once, in a visit that began before the buffer was
 * checked. */
static inline prt_memory *prt_memory_of(const ptxrt_buffer *buffer) {
    return buffer->state ? buffer->state->memory : buffer->memory;
}

struct ptxrt_texture {
    prt_object object;
    ptxrt_device *device;
    prt_texture *base;
    prt_memory *linear;            /* its buffer's memory when it was made, or NULL */
    prt_build *build;              /* held while `linear` is a variable of it */
    ptxrt_texture_options options; /* holds a reference to its buffer */
};

struct ptxrt_stream {
    prt_object object;
    ptxrt_device *device;
    prt_queue *queue;
    ptxrt_graph *recording;
    atomic_bool may_be_captured; /* another library knows it, or it has waited for an event */
};

struct ptxrt_event {
    prt_object object;
    ptxrt_device *device;
    prt_event *base;
    atomic_bool recorded;
};

/* In the child of a fork, the parent's devices must not be touched, not even to release things. */
static inline bool prt_device_is_inherited(const ptxrt_device *device) {
    return device->generation != atomic_load_explicit(&prt_fork_generation, memory_order_relaxed);
}

PRT_COLD void prt_explain_handle(const void *handle, const prt_class *class, const char *function,
                                 ptxrt_error **error);
PRT_COLD void prt_explain_fork(ptxrt_error **error);

/* Refuses NULL, and a handle of another kind. `function` is the public caller's name. */
static inline ptxrt_status prt_check_handle(const void *handle, const prt_class *class,
                                            const char *function, ptxrt_error **error) {
    if (prt_object_is(handle, class))
        return PTXRT_OK;
    prt_explain_handle(handle, class, function, error);
    return PTXRT_ERROR_INVALID;
}

static inline ptxrt_status prt_check_usable(const ptxrt_device *device, ptxrt_error **error) {
    if (!prt_device_is_inherited(device))
        return PTXRT_OK;
    prt_explain_fork(error);
    return PTXRT_ERROR_UNAVAILABLE;
}

static inline ptxrt_status prt_check_device(const ptxrt_device *device, const char *function,
                                            ptxrt_error **error) {
    PRT_TRY(prt_check_handle(device, &prt_device_class, function, error));
    return prt_check_usable(device, error);
}

/* Refuses a NULL out_ parameter, and otherwise zeroes what it points to. */
#define PRT_CLEAR_OUT(out, error)                                                                  \
    do {                                                                                           \
        if (!(out))                                                                                \
            return prt_fail(error, PTXRT_ERROR_INVALID, "%s: " #out " is NULL", __func__);         \
        *(out) = 0;                                                                                \
    } while (0)

/* Handles over what a module's program owns. Both keep the module alive. */
ptxrt_status prt_kernel_new(ptxrt_device *device, ptxrt_module *module, const char *module_name,
                            prt_function *function, ptxrt_kernel **out, ptxrt_error **error);
/* A kernel calls this as it is destroyed, before it releases its module. */
void prt_module_forget_kernel(ptxrt_kernel *kernel);
const char *prt_module_name(const ptxrt_module *module);
/* Checks the handle and finds a kernel, on behalf of the public `function`. Compiles nothing.
 * The signature lasts for the visit that this may begin. */
struct prt_visit;
ptxrt_status prt_module_signature(ptxrt_module *module, const char *name, const char *function,
                                  struct prt_visit *visit, const ptxrt_signature **out,
                                  ptxrt_error **error);
/* The same for a variable. */
ptxrt_status prt_module_variable(ptxrt_module *module, const char *name, const char *function,
                                 struct prt_visit *visit, const ptxrt_variable **out,
                                 ptxrt_error **error);
/* Has launches check a kernel that has no layout against a wrapper's list, if that suits it. */
ptxrt_status prt_module_lend_types(ptxrt_module *module, const ptxrt_signature *kernel,
                                   const ptxrt_layout *list, ptxrt_error **error);
ptxrt_status prt_buffer_over_variable(ptxrt_device *device, ptxrt_module *module,
                                      prt_variable_state *state, ptxrt_buffer **out,
                                      ptxrt_error **error);

/* Checks the handle, and refuses a variable that a reload has lost. */
ptxrt_status prt_check_buffer(const ptxrt_buffer *buffer, const char *function,
                              ptxrt_error **error);
/* What the buffer or its variable is known to hold, or PTXRT_BYTES. */
static inline ptxrt_type prt_held_type(const ptxrt_buffer *buffer) {
    return buffer->state ? buffer->state->variable->type : buffer->type;
}

/* Put these around queueing a write, so that no reload moves a variable from under it. */
prt_memory *prt_buffer_begin_write(const ptxrt_buffer *buffer);
void prt_buffer_end_write(const ptxrt_buffer *buffer);
void prt_module_begin_write(ptxrt_module *module);
void prt_module_end_write(ptxrt_module *module);
/* Call for a copy between two variables of one module, which may be of a function's address. */
void prt_module_note_copy(const ptxrt_buffer *to, uint64_t offset, uint64_t size);

/* Refuses a kernel that uses a texture reference with nothing bound to it. */
ptxrt_status prt_module_check_references(ptxrt_module *module, const ptxrt_signature *signature,
                                         ptxrt_error **error);

/* Where a build of its module has the variable. *out is NULL if it has no such one, and for a
 * reference. */
ptxrt_status prt_find_variable_in(prt_build *build, const ptxrt_variable *before, prt_memory **out,
                                  ptxrt_error **error);
ptxrt_module *prt_module_of(const prt_build *build);

#endif
