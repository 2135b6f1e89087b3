/* The CPU device, and the parts of its back-end table that device.c does not hold. */
#ifndef PRT_CPU_DEVICE_H
#define PRT_CPU_DEVICE_H

#include "cpu/machine/workers.h"

enum { PRT_GRID_WORKSPACE = 64 };

typedef struct prt_cpu_device {
    prt_device base;
    prt_cpu_addresses addresses;
    prt_cpu_handles handles;
    prt_cpu_queue queue;
    prt_cpu_workers workers;
    prt_cpu_memory *grid_workspace;
    uint64_t launches;
    bool uses_avx2;
} prt_cpu_device;

static inline prt_cpu_device *prt_cpu_of(prt_device *device) { return (prt_cpu_device *)device; }
static inline prt_cpu_queue *prt_cpu_queue_of(prt_device *device) {
    return &prt_cpu_of(device)->queue;
}

/* ---- programs.c ------------------------------------------------------------------------------ */

ptxrt_status prt_cpu_program_create(prt_device *device, const ptxrt_image *const *images,
                                    size_t count, const char *name,
                                    const ptxrt_load_options *options, prt_program **out,
                                    ptxrt_error **error);
void prt_cpu_program_destroy(prt_program *base);
ptxrt_status prt_cpu_program_function(prt_program *program, const ptxrt_signature *signature,
                                      prt_function **out, ptxrt_error **error);
ptxrt_status prt_cpu_program_variable(prt_program *program, const ptxrt_variable *variable,
                                      prt_memory **out, ptxrt_error **error);

/* ---- buffers.c ------------------------------------------------------------------------------- */

ptxrt_status prt_cpu_buffer_create(prt_device *device, int32_t kind, uint64_t size,
                                   prt_memory **out, ptxrt_error **error);
ptxrt_status prt_cpu_buffer_wrap(prt_device *device, int32_t kind, uint64_t address, uint64_t size,
                                 prt_memory **out, ptxrt_error **error);
void prt_cpu_buffer_destroy(prt_memory *base);

/* After an allocation has failed, forgets its error and waits for released memory to be free. */
bool prt_cpu_has_reclaimed(prt_cpu_queue *queue, ptxrt_status status, ptxrt_error **error);

/* ---- texture/objects.c ----------------------------------------------------------------------- */

ptxrt_status prt_cpu_texture_create(prt_device *device, const ptxrt_texture_options *options,
                                    prt_memory *linear, prt_texture **out, ptxrt_error **error);
void prt_cpu_texture_destroy(prt_device *device, prt_texture *base);
ptxrt_status prt_cpu_texture_bind(prt_program *program, const ptxrt_variable *reference,
                                  prt_texture *texture, ptxrt_error **error);

/* ---- streams.c ------------------------------------------------------------------------------- */

/* Takes over a chain of tasks, even on failure. Nothing comes between them, so none runs if an
 * earlier one is lost. */
ptxrt_status prt_cpu_submit(prt_device *device, prt_queue *stream, prt_cpu_task *tasks,
                            ptxrt_error **error);
void prt_cpu_tasks_free(prt_cpu_task *tasks);

/* What becomes of work that the caller would rather do itself than queue. */
typedef enum prt_cpu_turn { PRT_TURN_NOW, PRT_TURN_LATER, PRT_TURN_LOST } prt_cpu_turn;
ptxrt_status prt_cpu_take_turn(prt_device *device, prt_queue *stream, int64_t deadline,
                               prt_cpu_turn *out, ptxrt_error **error);
/* Unlike a wait for the stream, it also reports what the default stream lost. */
ptxrt_status prt_cpu_wait_to_download(prt_device *device, prt_queue *stream, ptxrt_error **error);

ptxrt_status prt_cpu_stream_create(prt_device *device, int32_t priority, prt_queue **out,
                                   ptxrt_error **error);
void prt_cpu_stream_destroy(prt_device *device, prt_queue *stream);
ptxrt_status prt_cpu_stream_wait(prt_device *device, prt_queue *stream, int64_t deadline,
                                 ptxrt_error **error);
ptxrt_status prt_cpu_stream_wait_event(prt_device *device, prt_queue *stream, prt_event *event,
                                       ptxrt_error **error);

ptxrt_status prt_cpu_event_create(prt_device *device, prt_event **out, ptxrt_error **error);
void prt_cpu_event_destroy(prt_device *device, prt_event *event);
ptxrt_status prt_cpu_event_record(prt_device *device, prt_queue *stream, prt_event *event,
                                  ptxrt_error **error);
ptxrt_status prt_cpu_event_wait(prt_device *device, prt_event *event, int64_t deadline,
                                ptxrt_error **error);
ptxrt_status prt_cpu_event_elapsed(prt_device *device, prt_event *start, prt_event *end,
                                   double *out_ms, ptxrt_error **error);

/* ---- work.c ---------------------------------------------------------------------------------- */

ptxrt_status prt_cpu_launch(prt_device *device, prt_queue *stream, const prt_launch *launch,
                            ptxrt_error **error);
ptxrt_status prt_cpu_upload(prt_queue *stream, prt_memory *to, uint64_t offset, const void *data,
                            uint64_t size, ptxrt_error **error);
ptxrt_status prt_cpu_download(prt_queue *stream, prt_memory *from, uint64_t offset, void *data,
                              uint64_t size, ptxrt_error **error);
ptxrt_status prt_cpu_read_memory(prt_memory *from, void *data, uint64_t size, ptxrt_error **error);
ptxrt_status prt_cpu_copy(prt_queue *stream, const prt_copy *copy, ptxrt_error **error);
ptxrt_status prt_cpu_fill(prt_queue *stream, const prt_fill *fill, ptxrt_error **error);

ptxrt_status prt_cpu_graph_create(prt_device *device, const prt_command *commands, size_t count,
                                  prt_graph **out, ptxrt_error **error);
void prt_cpu_graph_destroy(prt_device *device, prt_graph *graph);
ptxrt_status prt_cpu_graph_launch(prt_device *device, prt_queue *stream, prt_graph *graph,
                                  ptxrt_error **error);

#endif
