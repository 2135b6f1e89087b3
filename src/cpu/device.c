/* The CPU device's side of the back-end table. What is destroyed goes after the queued work. */
#include "base/error.h"
#include "base/file.h"
#include "cpu/workers.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_WORKERS = 1024,
    GRID_WORKSPACE = 64,
    MAX_QUEUED_UPLOAD =
        1 << 20 /* a larger one waits for its stream instead of being copied twice */
};

typedef struct cpu_device {
    prt_device base;
    prt_cpu_addresses addresses;
    prt_cpu_queue queue;
    prt_cpu_workers workers;
    prt_cpu_memory *grid_workspace;
    uint64_t launches;
    bool uses_avx2;
} cpu_device;

#define OWNER_OF(task, type, member) ((type *)((char *)(task)-offsetof(type, member)))

static cpu_device *cpu(prt_device *device) { return (cpu_device *)device; }
static prt_cpu_queue *queue_of(prt_device *device) { return &cpu(device)->queue; }
static char *bytes_of(prt_memory *memory) { return ((prt_cpu_memory *)memory)->data; }
static void free_task(prt_cpu_task *task) { prt_free(task); }

static void close_device(prt_device *base) {
    cpu_device *device = cpu(base);
    prt_cpu_queue_free(&device->queue);
    prt_cpu_workers_free(&device->workers);
    if (device->grid_workspace)
        prt_cpu_memory_free(&device->addresses, device->grid_workspace);
    prt_cpu_addresses_free(&device->addresses);
    prt_free(device);
}

static ptxrt_status get(prt_device *device, int32_t key, int64_t *out, ptxrt_error **error) {
    (void)error;
    uint64_t used = PRT_MIN(prt_cpu_addresses_used(&cpu(device)->addresses), device->total_memory);
    *out = key == PTXRT_DEVICE_FREE_MEMORY ? (int64_t)(device->total_memory - used) : 0;
    return PTXRT_OK;
}

static ptxrt_status cancel(prt_device *device, ptxrt_error **error) {
    (void)error;
    prt_cpu_queue_cancel(queue_of(device));
    return PTXRT_OK;
}

/* ---- Programs -------------------------------------------------------------------------------- */

static ptxrt_status program_create(prt_device *device, const ptxrt_image *const *images,
                                   size_t count, const char *name,
                                   const ptxrt_load_options *options, prt_program **out,
                                   ptxrt_error **error) {
    prt_cpu_program *program = NULL;
    ptxrt_status status =
        prt_cpu_program_link(device, &cpu(device)->addresses, images, count, name, &program, error);
    if (status != PTXRT_OK) {
        if (program)
            prt_cpu_program_free(program);
        return status;
    }
    program->checks = options && (options->flags & PTXRT_LOAD_CHECK);
    program->uses_avx2 = cpu(device)->uses_avx2;
    *out = &program->base;
    return PTXRT_OK;
}

static ptxrt_error *free_program(prt_cpu_task *task) {
    prt_cpu_program_free(OWNER_OF(task, prt_cpu_program, freeing));
    return NULL;
}

static void program_destroy(prt_program *base) {
    prt_cpu_program *program = (prt_cpu_program *)base;
    program->freeing.run = free_program;
    prt_cpu_queue_defer(queue_of(base->device), &program->freeing);
}

static ptxrt_status program_function(prt_program *program, const ptxrt_signature *signature,
                                     prt_function **out, ptxrt_error **error) {
    prt_cpu_kernel *kernel = NULL;
    PRT_TRY(prt_cpu_kernel_get((prt_cpu_program *)program, signature, &kernel, error));
    *out = &kernel->base;
    return PTXRT_OK;
}

static ptxrt_status program_variable(prt_program *program, const ptxrt_variable *variable,
                                     prt_memory **out, ptxrt_error **error) {
    const prt_cpu_entity *entity = prt_cpu_find_variable((prt_cpu_program *)program, variable);
    if (!entity)
        return prt_fail(error, PTXRT_ERROR_NOT_FOUND, "the module does not define the variable %s",
                        variable->name);
    *out = &entity->memory->base;
    return PTXRT_OK;
}

/* ---- Launches -------------------------------------------------------------------------------- */

typedef struct launch_task {
    prt_cpu_task task;
    prt_cpu_run_state run;
    _Alignas(16) char params[];
} launch_task;

static ptxrt_error *run_launch(prt_cpu_task *task) {
    prt_cpu_run_state *run = &((launch_task *)task)->run;
    cpu_device *device = cpu(run->kernel->program->base.device);
    run->serial = ++device->launches;
    memset(device->grid_workspace->data, 0, GRID_WORKSPACE);
    pthread_mutex_init(&run->lock, NULL);
    prt_cpu_workers_run(&device->workers, run);
    pthread_mutex_destroy(&run->lock);
    prt_cpu_heap_trim(&device->addresses);
    if (atomic_load(&run->has_printed))
        fflush(stdout);
    return run->fault;
}

static ptxrt_status launch(prt_device *device, prt_queue *queue, const prt_launch *given,
                           ptxrt_error **error) {
    const prt_cpu_kernel *kernel = (const prt_cpu_kernel *)given->function;
    const prt_cpu_places *params = &kernel->routine->params;
    launch_task *made = prt_alloc(1, sizeof *made + kernel->routine->param_size);
    if (!made)
        return prt_no_memory(error);
    for (uint32_t i = 0; i < params->count; i++)
        memcpy(made->params + params->items[i].at, given->params[i],
               PRT_MIN(params->items[i].size, kernel->base.signature->params[i].size));
    prt_cpu_run_state *run = &made->run;
    run->kernel = kernel;
    memcpy(run->grid, given->grid, sizeof run->grid);
    memcpy(run->block, given->block, sizeof run->block);
    run->threads = given->block[0] * given->block[1] * given->block[2];
    run->block_count = (uint64_t)given->grid[0] * given->grid[1] * given->grid[2];
    run->dynamic_shared = given->shared;
    run->params = made->params;
    if (given->flags & PTXRT_LAUNCH_COOPERATIVE)
        run->grid_workspace = cpu(device)->grid_workspace->base.address;
    made->task = (prt_cpu_task){.run = run_launch,
                                .destroy = free_task,
                                .stops = &run->stops,
                                .size = kernel->routine->param_size};
    return prt_cpu_queue_submit(queue_of(device), queue, &made->task, error);
}

static ptxrt_status occupancy(prt_device *device, prt_function *function, uint32_t block_threads,
                              uint32_t shared, uint32_t *out_blocks, ptxrt_error **error) {
    (void)error;
    *out_blocks = prt_cpu_occupancy(device->processors, block_threads,
                                    (uint64_t)function->static_shared + shared);
    return PTXRT_OK;
}

/* ---- Memory ---------------------------------------------------------------------------------- */

static ptxrt_status memory_create(prt_device *device, int32_t kind, uint64_t size, prt_memory **out,
                                  ptxrt_error **error) {
    prt_cpu_memory *memory = NULL;
    PRT_TRY(prt_cpu_memory_create(&cpu(device)->addresses,
                                  kind == PTXRT_MEMORY_DEVICE ? PRT_REGION_BUFFER : PRT_REGION_HOST,
                                  size, NULL, &memory, error));
    memory->base.device = device;
    *out = &memory->base;
    return PTXRT_OK;
}

static ptxrt_status memory_wrap(prt_device *device, int32_t kind, uint64_t address, uint64_t size,
                                prt_memory **out, ptxrt_error **error) {
    prt_cpu_memory *memory = NULL;
    PRT_TRY(prt_cpu_memory_wrap(&cpu(device)->addresses, address, size, &memory, error));
    memory->base.device = device;
    memory->base.host = kind == PTXRT_MEMORY_DEVICE ? NULL : memory->data;
    memory->is_pinned_for_caller = kind == PTXRT_MEMORY_PINNED;
    *out = &memory->base;
    return PTXRT_OK;
}

static ptxrt_error *free_memory(prt_cpu_task *task) {
    prt_cpu_memory *memory = OWNER_OF(task, prt_cpu_memory, freeing);
    prt_cpu_memory_free(&cpu(memory->base.device)->addresses, memory);
    return NULL;
}

static void memory_destroy(prt_memory *base) {
    prt_cpu_memory *memory = (prt_cpu_memory *)base;
    prt_cpu_queue *queue = queue_of(base->device);
    if (memory->is_pinned_for_caller)
        prt_cpu_queue_reach(queue, prt_cpu_queue_ticket(queue, NULL), INT64_MAX);
    memory->freeing.run = free_memory;
    prt_cpu_queue_defer(queue, &memory->freeing);
}

/* Writes `size` bytes by repeating `period` bytes, which for a copy is all of them. */
typedef struct write_task {
    prt_cpu_task task;
    char *to;
    const char *from;
    size_t size, period;
    char kept[];
} write_task;

static ptxrt_error *run_write(prt_cpu_task *task) {
    const write_task *write = (const write_task *)task;
    const size_t cached = 1 << 16;
    memmove(write->to, write->from, write->period);
    for (size_t done = write->period, step; done < write->size; done += step) {
        step = PRT_MIN(PRT_MIN(done, cached), write->size - done);
        memcpy(write->to + done, write->to, step);
    }
    return NULL;
}

/* With `keeps`, the source is the caller's and is copied now. */
static ptxrt_status queue_write(prt_queue *queue, prt_memory *to, uint64_t offset, uint64_t size,
                                const void *from, uint64_t period, bool keeps,
                                ptxrt_error **error) {
    if (!size)
        return PTXRT_OK;
    write_task *write = prt_alloc(1, sizeof *write + (keeps ? period : 0));
    if (!write)
        return prt_no_memory(error);
    write->task =
        (prt_cpu_task){.run = run_write, .destroy = free_task, .size = keeps ? period : 0};
    write->to = bytes_of(to) + offset;
    write->from = keeps ? memcpy(write->kept, from, period) : from;
    write->size = size;
    write->period = period;
    return prt_cpu_queue_submit(queue_of(to->device), queue, &write->task, error);
}

static ptxrt_status upload(prt_queue *stream, prt_memory *to, uint64_t offset, const void *data,
                           uint64_t size, ptxrt_error **error) {
    prt_cpu_queue *queue = queue_of(to->device);
    uint64_t ticket = prt_cpu_queue_ticket(queue, stream);
    if (!prt_cpu_queue_reach(queue, ticket, size > MAX_QUEUED_UPLOAD ? INT64_MAX : 0))
        return queue_write(stream, to, offset, size, data, size, true, error);
    if (size)
        memmove(bytes_of(to) + offset, data, size);
    return PTXRT_OK;
}

static ptxrt_status queue_wait(prt_device *device, prt_queue *stream, int64_t deadline,
                               ptxrt_error **error) {
    prt_cpu_queue *queue = queue_of(device);
    return prt_cpu_queue_wait(queue, prt_cpu_queue_ticket(queue, stream), deadline, error);
}

static ptxrt_status download(prt_queue *stream, prt_memory *from, uint64_t offset, void *data,
                             uint64_t size, ptxrt_error **error) {
    PRT_TRY(queue_wait(from->device, stream, INT64_MAX, error));
    if (size)
        memmove(data, bytes_of(from) + offset, size);
    return PTXRT_OK;
}

static ptxrt_status copy(prt_queue *queue, const prt_copy *given, ptxrt_error **error) {
    return queue_write(queue, given->to, given->to_offset, given->size,
                       bytes_of(given->from) + given->from_offset, given->size, false, error);
}

static ptxrt_status fill(prt_queue *queue, const prt_fill *given, ptxrt_error **error) {
    return queue_write(queue, given->memory, given->offset, given->size, given->pattern,
                       given->pattern_size, true, error);
}

/* ---- Streams and events ---------------------------------------------------------------------- */

typedef struct cpu_event {
    prt_event base;
    atomic_uint_fast64_t ticket;
    atomic_int_fast64_t time;
    prt_cpu_task freeing;
} cpu_event;

typedef struct mark_task {
    prt_cpu_task task;
    cpu_event *event;
} mark_task;

static ptxrt_status queue_create(prt_device *device, int32_t priority, prt_queue **out,
                                 ptxrt_error **error) {
    (void)device, (void)priority;
    *out = prt_alloc(1, sizeof(prt_cpu_stream));
    return *out ? PTXRT_OK : prt_no_memory(error);
}

static void queue_destroy(prt_device *device, prt_queue *queue) {
    (void)device;
    prt_free(queue);
}

static ptxrt_status queue_wait_event(prt_device *device, prt_queue *queue, prt_event *event,
                                     ptxrt_error **error) {
    (void)error;
    prt_cpu_queue_follow(queue_of(device), queue, atomic_load(&((cpu_event *)event)->ticket));
    return PTXRT_OK;
}

static ptxrt_status event_create(prt_device *device, prt_event **out, ptxrt_error **error) {
    (void)device;
    *out = prt_alloc(1, sizeof(cpu_event));
    return *out ? PTXRT_OK : prt_no_memory(error);
}

static ptxrt_error *free_event(prt_cpu_task *task) {
    prt_free(OWNER_OF(task, cpu_event, freeing));
    return NULL;
}

static void event_destroy(prt_device *device, prt_event *base) {
    cpu_event *event = (cpu_event *)base;
    event->freeing.run = free_event;
    prt_cpu_queue_defer(queue_of(device), &event->freeing);
}

static ptxrt_error *run_mark(prt_cpu_task *task) {
    atomic_store(&((mark_task *)task)->event->time, prt_now_ns());
    return NULL;
}

static ptxrt_status event_record(prt_device *device, prt_queue *queue, prt_event *event,
                                 ptxrt_error **error) {
    mark_task *mark = prt_alloc(1, sizeof *mark);
    if (!mark)
        return prt_no_memory(error);
    *mark = (mark_task){{.run = run_mark, .destroy = free_task}, (cpu_event *)event};
    PRT_TRY(prt_cpu_queue_submit(queue_of(device), queue, &mark->task, error));
    atomic_store(&((cpu_event *)event)->ticket, prt_cpu_queue_ticket(queue_of(device), queue));
    return PTXRT_OK;
}

static ptxrt_status event_wait(prt_device *device, prt_event *event, int64_t deadline,
                               ptxrt_error **error) {
    return prt_cpu_queue_wait(queue_of(device), atomic_load(&((cpu_event *)event)->ticket),
                              deadline, error);
}

static ptxrt_status event_elapsed(prt_device *device, prt_event *start, prt_event *end,
                                  double *out_ms, ptxrt_error **error) {
    (void)device, (void)error;
    int64_t elapsed =
        atomic_load(&((cpu_event *)end)->time) - atomic_load(&((cpu_event *)start)->time);
    *out_ms = (double)elapsed / 1e6;
    return PTXRT_OK;
}

/* ---- Opening --------------------------------------------------------------------------------- */

static const prt_backend backend = {
    .close = close_device,
    .get = get,
    .cancel = cancel,
    .program_create = program_create,
    .program_destroy = program_destroy,
    .program_function = program_function,
    .program_variable = program_variable,
    .launch = launch,
    .occupancy = occupancy,
    .memory_create = memory_create,
    .memory_wrap = memory_wrap,
    .memory_destroy = memory_destroy,
    .upload = upload,
    .download = download,
    .copy = copy,
    .fill = fill,
    .queue_create = queue_create,
    .queue_destroy = queue_destroy,
    .queue_wait = queue_wait,
    .queue_wait_event = queue_wait_event,
    .event_create = event_create,
    .event_destroy = event_destroy,
    .event_record = event_record,
    .event_wait = event_wait,
    .event_elapsed = event_elapsed,
};

/* Every processor with these also has F16C and LZCNT, which not all compilers can ask about. */
static bool has_avx2(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi2");
#else
    return false;
#endif
}

/* Leaves *value alone if the variable is not set. */
static ptxrt_status read_setting(const char *name, unsigned long least, unsigned long most,
                                 uint32_t *value, ptxrt_error **error) {
    prt_text text = {0};
    ptxrt_status status = PTXRT_OK;
    if (prt_environment(name, &text) && !text.failed) {
        char *end = NULL;
        unsigned long number = strtoul(prt_text_string(&text), &end, 10);
        *value = (uint32_t)number;
        if (*end || number < least || number > most)
            status = prt_fail(error, PTXRT_ERROR_INVALID,
                              "%s is \"%s\", but must be a number from %lu to %lu", name,
                              prt_text_string(&text), least, most);
    }
    if (text.failed)
        status = prt_no_memory(error);
    prt_text_free(&text);
    return status;
}

ptxrt_status prt_cpu_open(prt_device **out, ptxrt_error **error) {
    uint32_t threads = PRT_MIN(prt_processor_count(), MAX_WORKERS), is_baseline = 0;
    PRT_TRY(read_setting("PTXRT_CPU_THREADS", 1, MAX_WORKERS, &threads, error));
    PRT_TRY(read_setting("PTXRT_CPU_BASELINE", 0, 1, &is_baseline, error));
    cpu_device *device = prt_alloc(1, sizeof *device);
    if (!device)
        return prt_no_memory(error);
    device->uses_avx2 = !is_baseline && has_avx2();
    device->base = (prt_device){.backend = &backend,
                                .index = -1,
                                .arch = 89,
                                .processors = threads,
                                .max_threads = PRT_MAX_THREADS,
                                .max_block = {PRT_MAX_THREADS, PRT_MAX_THREADS, 64},
                                .max_grid = {INT32_MAX, UINT16_MAX, UINT16_MAX},
                                .max_shared = PRT_MAX_SHARED,
                                .total_memory = prt_physical_memory(),
                                .has_cooperative_launch = true};
    snprintf(device->base.name, sizeof device->base.name, "CPU%s",
             device->uses_avx2 ? " (AVX2)" : "");
    prt_cpu_addresses_init(&device->addresses, device->base.total_memory);
    prt_cpu_queue_init(&device->queue);
    prt_cpu_workers_init(&device->workers, threads);
    ptxrt_status status =
        prt_cpu_memory_create(&device->addresses, PRT_REGION_BUFFER, GRID_WORKSPACE, NULL,
                              &device->grid_workspace, error);
    if (status == PTXRT_OK)
        *out = &device->base;
    else
        close_device(&device->base);
    return status;
}
