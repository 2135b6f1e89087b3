/* The work that streams are given: launches, copies, fills and graphs. */
#include "base/error.h"
#include "cpu/check/findings.h"
#include "cpu/device.h"
#include "cpu/machine/cluster.h"

#include <stdio.h>

/* A larger upload waits for its stream instead of being copied twice. */
enum { MAX_QUEUED_UPLOAD = 1 << 20 };

static ptxrt_status submit(prt_device *device, prt_queue *stream, prt_cpu_task *task,
                           ptxrt_error **error) {
    return task ? prt_cpu_submit(device, stream, task, error) : prt_no_memory(error);
}

/* ---- Launches -------------------------------------------------------------------------------- */

typedef struct launch_task {
    prt_cpu_task task;
    prt_cpu_kernel_control control;
    prt_cpu_run_state run;
    _Alignas(16) char params[];
} launch_task;

static ptxrt_error *run_launch(prt_cpu_task *task) {
    prt_cpu_run_state *run = &((launch_task *)task)->run;
    prt_cpu_device *device = prt_cpu_of(run->kernel->program->base.device);
    run->serial = ++device->launches;
    memset(device->grid_workspace->data, 0, PRT_GRID_WORKSPACE);
    prt_cpu_written_add(device->grid_workspace->written, device->grid_workspace->data,
                        PRT_GRID_WORKSPACE);
    device->addresses.is_checking = run->kernel->program->checks;
    if (!run->kernel->program->checks)
        device->addresses.unchecked_launches++;
    pthread_mutex_init(&run->lock, NULL);
    prt_cpu_workers_run(&device->workers, run);
    pthread_mutex_destroy(&run->lock);
    prt_cpu_heap_trim(&device->addresses);
    if (atomic_load(&run->has_printed))
        fflush(stdout);
    return prt_cpu_take_report(run);
}

static prt_cpu_task *new_launch(prt_device *device, const prt_launch *given) {
    const prt_cpu_kernel *kernel = (const prt_cpu_kernel *)given->function;
    const prt_cpu_places *params = &kernel->routine->params;
    launch_task *made = prt_alloc(1, sizeof *made + kernel->routine->param_size);
    if (!made)
        return NULL;
    for (uint32_t i = 0; i < params->count; i++)
        memcpy(made->params + params->items[i].at, given->params[i],
               PRT_MIN(params->items[i].size, kernel->base.signature->params[i].size));
    prt_cpu_run_state *run = &made->run;
    run->kernel = kernel;
    prt_cpu_divide_grid(run, given);
    memcpy(run->block, given->block, sizeof run->block);
    run->threads = given->block[0] * given->block[1] * given->block[2];
    run->dynamic_shared = given->shared;
    run->params = made->params;
    if (given->flags & PTXRT_LAUNCH_COOPERATIVE)
        run->grid_workspace = prt_cpu_of(device)->grid_workspace->base.address;
    made->control.stops = &run->stops;
    made->control.name = kernel->name;
    made->task.run = run_launch;
    made->task.kernel = &made->control;
    made->task.size = kernel->routine->param_size;
    return &made->task;
}

ptxrt_status prt_cpu_launch(prt_device *device, prt_queue *stream, const prt_launch *launch,
                            ptxrt_error **error) {
    PRT_TRY(prt_cpu_check_cluster(launch, error));
    return submit(device, stream, new_launch(device, launch), error);
}

/* ---- Copies and fills ------------------------------------------------------------------------ */

static char *bytes_of(prt_memory *memory) { return ((prt_cpu_memory *)memory)->data; }
static prt_cpu_written *record_of(prt_memory *memory) {
    return ((prt_cpu_memory *)memory)->written;
}

/* Writes `size` bytes by repeating `period` bytes, which for a copy is all of them. */
typedef struct write_task {
    prt_cpu_task task;
    char *to;
    prt_cpu_written *written;
    const char *from;
    size_t size, period;
    char kept[];
} write_task;

static ptxrt_error *run_write(prt_cpu_task *task) {
    const write_task *write = (const write_task *)task;
    const size_t cached = 1 << 16;
    prt_cpu_written_add(write->written, write->to, write->size);
    memmove(write->to, write->from, write->period);
    for (size_t done = write->period, step; done < write->size; done += step) {
        step = PRT_MIN(PRT_MIN(done, cached), write->size - done);
        memcpy(write->to + done, write->to, step);
    }
    return NULL;
}

/* With `keeps`, the source is the caller's and is copied now. */
static prt_cpu_task *new_write(prt_memory *to, uint64_t offset, uint64_t size, const void *from,
                               uint64_t period, bool keeps) {
    write_task *write = prt_alloc(1, sizeof *write + (keeps ? period : 0));
    if (!write)
        return NULL;
    write->task.run = run_write;
    write->task.size = keeps ? period : 0;
    write->to = bytes_of(to) + offset;
    write->written = record_of(to);
    write->from = keeps ? memcpy(write->kept, from, period) : from;
    write->size = size;
    write->period = period;
    return &write->task;
}

static prt_cpu_task *new_copy(const prt_copy *copy) {
    return new_write(copy->to, copy->to_offset, copy->size,
                     bytes_of(copy->from) + copy->from_offset, copy->size, false);
}

static prt_cpu_task *new_fill(const prt_fill *fill) {
    return new_write(fill->memory, fill->offset, fill->size, fill->pattern, fill->pattern_size,
                     true);
}

ptxrt_status prt_cpu_upload(prt_queue *stream, prt_memory *to, uint64_t offset, const void *data,
                            uint64_t size, ptxrt_error **error) {
    prt_cpu_turn turn = PRT_TURN_LOST;
    int64_t deadline = size > MAX_QUEUED_UPLOAD ? INT64_MAX : 0;
    PRT_TRY(prt_cpu_take_turn(to->device, stream, deadline, &turn, error));
    if (turn == PRT_TURN_LATER)
        return submit(to->device, stream, new_write(to, offset, size, data, size, true), error);
    if (turn == PRT_TURN_NOW) {
        prt_cpu_written_add(record_of(to), bytes_of(to) + offset, size);
        memmove(bytes_of(to) + offset, data, size);
    }
    return PTXRT_OK;
}

ptxrt_status prt_cpu_download(prt_queue *stream, prt_memory *from, uint64_t offset, void *data,
                              uint64_t size, ptxrt_error **error) {
    PRT_TRY(prt_cpu_wait_to_download(from->device, stream, error));
    memmove(data, bytes_of(from) + offset, size);
    return PTXRT_OK;
}

ptxrt_status prt_cpu_read_memory(prt_memory *from, void *data, uint64_t size, ptxrt_error **error) {
    (void)error;
    memmove(data, bytes_of(from), size);
    return PTXRT_OK;
}

ptxrt_status prt_cpu_copy(prt_queue *stream, const prt_copy *copy, ptxrt_error **error) {
    return submit(copy->to->device, stream, new_copy(copy), error);
}

ptxrt_status prt_cpu_fill(prt_queue *stream, const prt_fill *fill, ptxrt_error **error) {
    return submit(fill->memory->device, stream, new_fill(fill), error);
}

/* ---- Graphs ---------------------------------------------------------------------------------- */

/* The runtime's own list, which it keeps up to date. */
typedef struct cpu_graph {
    const prt_command *commands;
    size_t count;
} cpu_graph;

ptxrt_status prt_cpu_graph_create(prt_device *device, const prt_command *commands, size_t count,
                                  prt_graph **out, ptxrt_error **error) {
    (void)device;
    for (size_t i = 0; i < count; i++)
        if (commands[i].kind == PRT_COMMAND_LAUNCH)
            PRT_TRY(prt_cpu_check_cluster(&commands[i].launch, error));
    cpu_graph *graph = prt_alloc(1, sizeof *graph);
    if (!graph)
        return prt_no_memory(error);
    *graph = (cpu_graph){.commands = commands, .count = count};
    *out = (prt_graph *)graph;
    return PTXRT_OK;
}

void prt_cpu_graph_destroy(prt_device *device, prt_graph *graph) {
    (void)device;
    prt_free(graph);
}

static prt_cpu_task *new_task(prt_device *device, const prt_command *command) {
    if (command->kind == PRT_COMMAND_LAUNCH)
        return new_launch(device, &command->launch);
    return command->kind == PRT_COMMAND_COPY ? new_copy(&command->copy) : new_fill(&command->fill);
}

ptxrt_status prt_cpu_graph_launch(prt_device *device, prt_queue *stream, prt_graph *graph,
                                  ptxrt_error **error) {
    const cpu_graph *list = (const cpu_graph *)graph;
    prt_cpu_task *first = NULL, **link = &first;
    for (size_t i = 0; i < list->count; i++, link = &(*link)->next) {
        *link = new_task(device, &list->commands[i]);
        if (!*link) {
            prt_cpu_tasks_free(first);
            return prt_no_memory(error);
        }
    }
    return prt_cpu_submit(device, stream, first, error);
}
