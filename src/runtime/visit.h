/* Using a module's code or variables while another thread may reload it.
 *
 * A call reads module->build, kernel->function and a variable's memory only during a visit to the
 * device. A build that a reload replaces stays until the visits under way have ended. Whatever
 * needs it for longer retains it during a visit. Nothing here blocks, and nothing fails. */
#ifndef PRT_VISIT_H
#define PRT_VISIT_H

#include "runtime/handles.h"

typedef struct prt_visit {
    ptxrt_device *device; /* NULL if there was nothing to protect */
    atomic_size_t *count;
    bool is_captured; /* the work goes into another library's graph */
    bool is_writing;  /* to the variables of a kernel's module */
} prt_visit;

PRT_COLD void prt_release_retired(ptxrt_device *device);

/* `stream` is where the work goes, and may be NULL. Visits may nest. */
static inline prt_visit prt_visit_begin(ptxrt_device *device, const ptxrt_stream *stream) {
    prt_visits *visits = &device->visits;
    uint64_t hash = (uint64_t)(uintptr_t)stream * UINT64_C(0x9e3779b97f4a7c15) >> 56;
    atomic_size_t *count = &visits->lanes[hash % PRT_VISIT_LANES].counts[visits->phase];
    atomic_fetch_add(count, 1);
    return (prt_visit){.device = device, .count = count};
}

/* May unload code, so hold none of a module's locks. */
static inline void prt_visit_end(const prt_visit *visit) {
    if (visit->device && atomic_fetch_sub(visit->count, 1) == 1 &&
        visit->device->visits.retired_count > 0)
        prt_release_retired(visit->device);
}

/* Visits until the block ends. */
#define PRT_VISIT(name, begun)                                                                     \
    __attribute__((cleanup(prt_visit_end), unused)) prt_visit name = begun

/* Begins a visit only if the handle, which need not have been checked, is a variable's buffer. */
static inline prt_visit prt_visit_variable(const ptxrt_buffer *buffer) {
    bool is_variable = prt_object_is(buffer, &prt_buffer_class) && buffer->state;
    return is_variable ? prt_visit_begin(buffer->device, NULL) : (prt_visit){0};
}

/* Takes over the module's reference to a build that no new visit can reach. */
void prt_retire(prt_build *build);

/* Whether work on the stream would become part of another library's graph. */
static inline bool prt_is_captured(const ptxrt_stream *stream) {
    if (!stream || !stream->may_be_captured || stream->recording)
        return false;
    prt_device *base = stream->device->base;
    return base->backend->queue_is_captured &&
           base->backend->queue_is_captured(base, stream->queue);
}

/* During a visit: keeps the build for as long as the handle whose list this is. */
void prt_keep(prt_kept *kept, prt_build *build);
void prt_release_kept(prt_kept *kept);

/* During a visit: keeps the memory for as long as the buffer, if that is a variable's. */
static inline void prt_keep_memory(ptxrt_buffer *buffer, const prt_memory *memory) {
    if (buffer->state)
        prt_keep(&buffer->kept, memory->build);
}

/* The same for the variables among a launch's checked arguments, whose slots and memories it sets
 * again. */
void prt_keep_variables(const ptxrt_arg *args, uint32_t count, uint64_t *slots,
                        prt_memory **memories);

#endif
