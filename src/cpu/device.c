/* The CPU device's side of the back-end table. What is destroyed goes after the queued work. */
#include "cpu/device.h"

#include "base/error.h"
#include "base/file.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_WORKERS = 1024 };

static void close_device(prt_device *base) {
    prt_cpu_device *device = prt_cpu_of(base);
    prt_cpu_queue_free(&device->queue);
    prt_cpu_workers_free(&device->workers);
    if (device->grid_workspace)
        prt_cpu_memory_free(&device->addresses, device->grid_workspace);
    prt_cpu_addresses_free(&device->addresses);
    prt_free(device);
}

static ptxrt_status get(prt_device *device, int32_t key, int64_t *out, ptxrt_error **error) {
    (void)error;
    uint64_t used =
        PRT_MIN(prt_cpu_addresses_used(&prt_cpu_of(device)->addresses), device->total_memory);
    *out = key == PTXRT_DEVICE_FREE_MEMORY ? (int64_t)(device->total_memory - used) : 0;
    return PTXRT_OK;
}

static ptxrt_status cancel(prt_device *device, ptxrt_error **error) {
    (void)error;
    prt_cpu_queue_cancel(prt_cpu_queue_of(device));
    return PTXRT_OK;
}

/* After an allocation has failed, forgets its error and waits for released memory to be free. */
static bool has_reclaimed(prt_cpu_queue *queue, ptxrt_status status, ptxrt_error **error) {
    if (status != PTXRT_ERROR_NO_MEMORY)
        return false;
    if (error) {
        ptxrt_release(*error);
        *error = NULL;
    }
    prt_cpu_queue_reclaim(queue);
    return true;
}

/* ---- Programs -------------------------------------------------------------------------------- */

/* Nearly all of a program's memory is its variables, or in proportion to its text. */
static uint64_t size_of_program(const prt_cpu_program *program) {
    uint64_t size = sizeof *program;
    for (size_t i = 0; i < program->entity_count; i++)
        size += sizeof(prt_cpu_entity) + program->entities[i].item->body.length;
    for (const prt_cpu_entity *entity = program->variables; entity; entity = entity->next_variable)
        size += entity->memory->base.size;
    return size;
}

static ptxrt_status link_program(prt_device *device, const ptxrt_image *const *images, size_t count,
                                 const char *name, prt_cpu_program **out, ptxrt_error **error) {
    *out = NULL;
    ptxrt_status status = prt_cpu_program_link(device, &prt_cpu_of(device)->addresses, images,
                                               count, name, out, error);
    if (status != PTXRT_OK && *out)
        prt_cpu_program_free(*out);
    return status;
}

static ptxrt_status program_create(prt_device *device, const ptxrt_image *const *images,
                                   size_t count, const char *name,
                                   const ptxrt_load_options *options, prt_program **out,
                                   ptxrt_error **error) {
    prt_cpu_queue *queue = prt_cpu_queue_of(device);
    prt_cpu_program *program = NULL;
    bool held_released = prt_cpu_queue_holds_released(queue);
    ptxrt_status status = link_program(device, images, count, name, &program, error);
    if (held_released && has_reclaimed(queue, status, error))
        status = link_program(device, images, count, name, &program, error);
    PRT_TRY(status);
    prt_cpu_queue_pace(queue, size_of_program(program));
    program->checks = options && (options->flags & PTXRT_LOAD_CHECK);
    program->uses_avx2 = prt_cpu_of(device)->uses_avx2;
    *out = &program->base;
    return PTXRT_OK;
}

static ptxrt_error *free_program(prt_cpu_task *task) {
    prt_cpu_program_free(PRT_OWNER_OF(task, prt_cpu_program, freeing));
    return NULL;
}

static void program_destroy(prt_program *base) {
    prt_cpu_program *program = (prt_cpu_program *)base;
    prt_cpu_queue_defer(prt_cpu_queue_of(base->device), &program->freeing, free_program,
                        size_of_program(program));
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

static ptxrt_status occupancy(prt_device *device, prt_function *function, uint32_t block_threads,
                              uint32_t shared, uint32_t *out_blocks, ptxrt_error **error) {
    (void)error;
    *out_blocks = prt_cpu_occupancy(device->processors, block_threads,
                                    (uint64_t)function->static_shared + shared);
    return PTXRT_OK;
}

/* ---- Memory ---------------------------------------------------------------------------------- */

static uint64_t size_of_memory(const prt_cpu_memory *memory) {
    return sizeof *memory + (memory->allocation ? memory->base.size : 0);
}

static ptxrt_status memory_create(prt_device *device, int32_t kind, uint64_t size, prt_memory **out,
                                  ptxrt_error **error) {
    prt_cpu_queue *queue = prt_cpu_queue_of(device);
    prt_cpu_addresses *addresses = &prt_cpu_of(device)->addresses;
    prt_cpu_region_kind region = kind == PTXRT_MEMORY_DEVICE ? PRT_REGION_BUFFER : PRT_REGION_HOST;
    prt_cpu_memory *memory = NULL;
    bool may_fit_later = size <= device->total_memory && prt_cpu_queue_holds_released(queue);
    ptxrt_status status = prt_cpu_memory_create(addresses, region, size, NULL, &memory, error);
    if (may_fit_later && has_reclaimed(queue, status, error))
        status = prt_cpu_memory_create(addresses, region, size, NULL, &memory, error);
    PRT_TRY(status);
    prt_cpu_queue_pace(queue, size_of_memory(memory));
    memory->base.device = device;
    *out = &memory->base;
    return PTXRT_OK;
}

static ptxrt_status memory_wrap(prt_device *device, int32_t kind, uint64_t address, uint64_t size,
                                prt_memory **out, ptxrt_error **error) {
    prt_cpu_memory *memory = NULL;
    PRT_TRY(prt_cpu_memory_wrap(&prt_cpu_of(device)->addresses, address, size, &memory, error));
    prt_cpu_queue_pace(prt_cpu_queue_of(device), size_of_memory(memory));
    memory->base.device = device;
    memory->base.host = kind == PTXRT_MEMORY_DEVICE ? NULL : memory->data;
    memory->is_pinned_for_caller = kind == PTXRT_MEMORY_PINNED;
    *out = &memory->base;
    return PTXRT_OK;
}

static ptxrt_error *free_memory(prt_cpu_task *task) {
    prt_cpu_memory *memory = PRT_OWNER_OF(task, prt_cpu_memory, freeing);
    prt_cpu_memory_free(&prt_cpu_of(memory->base.device)->addresses, memory);
    return NULL;
}

static void memory_destroy(prt_memory *base) {
    prt_cpu_memory *memory = (prt_cpu_memory *)base;
    prt_cpu_queue *queue = prt_cpu_queue_of(base->device);
    if (memory->is_pinned_for_caller)
        prt_cpu_queue_drain(queue);
    prt_cpu_queue_defer(queue, &memory->freeing, free_memory, size_of_memory(memory));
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
    .launch = prt_cpu_launch,
    .occupancy = occupancy,
    .memory_create = memory_create,
    .memory_wrap = memory_wrap,
    .memory_destroy = memory_destroy,
    .upload = prt_cpu_upload,
    .download = prt_cpu_download,
    .read = prt_cpu_read_memory,
    .copy = prt_cpu_copy,
    .fill = prt_cpu_fill,
    .queue_create = prt_cpu_stream_create,
    .queue_destroy = prt_cpu_stream_destroy,
    .queue_wait = prt_cpu_stream_wait,
    .queue_wait_event = prt_cpu_stream_wait_event,
    .event_create = prt_cpu_event_create,
    .event_destroy = prt_cpu_event_destroy,
    .event_record = prt_cpu_event_record,
    .event_wait = prt_cpu_event_wait,
    .event_elapsed = prt_cpu_event_elapsed,
    .graph_create = prt_cpu_graph_create,
    .graph_destroy = prt_cpu_graph_destroy,
    .graph_launch = prt_cpu_graph_launch,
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
    prt_cpu_device *device = prt_alloc(1, sizeof *device);
    if (!device || !prt_cpu_queue_init(&device->queue)) {
        prt_free(device);
        return prt_no_memory(error);
    }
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
    prt_cpu_workers_init(&device->workers, threads);
    ptxrt_status status =
        prt_cpu_memory_create(&device->addresses, PRT_REGION_BUFFER, PRT_GRID_WORKSPACE, NULL,
                              &device->grid_workspace, error);
    if (status == PTXRT_OK)
        *out = &device->base;
    else
        close_device(&device->base);
    return status;
}
