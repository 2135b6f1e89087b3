/* Opening the CPU device, and its back-end table. */
#include "cpu/device.h"

#include "base/error.h"
#include "base/file.h"
#include "cpu/interpret/tensor_map.h"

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
    prt_cpu_handles_free(&device->handles);
    prt_free(device);
}

static ptxrt_status get(prt_device *device, int32_t key, int64_t *out, ptxrt_error **error) {
    (void)error;
    uint64_t used =
        PRT_MIN(prt_cpu_addresses_used(&prt_cpu_of(device)->addresses), device->total_memory);
    *out = key == PTXRT_DEVICE_FREE_MEMORY  ? (int64_t)(device->total_memory - used)
           : key == PTXRT_DEVICE_STACK_SIZE ? PRT_MAX_LOCAL
                                            : 0;
    return PTXRT_OK;
}

static ptxrt_status cancel(prt_device *device, ptxrt_error **error) {
    (void)error;
    prt_cpu_queue_cancel(prt_cpu_queue_of(device));
    return PTXRT_OK;
}

static ptxrt_status occupancy(prt_device *device, prt_function *function, uint32_t block_threads,
                              uint32_t shared, uint32_t *out_blocks, ptxrt_error **error) {
    (void)error;
    *out_blocks = prt_cpu_occupancy(device->processors, block_threads,
                                    (uint64_t)function->static_shared + shared);
    return PTXRT_OK;
}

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

static ptxrt_status open_device(uint32_t index, prt_device **out, ptxrt_error **error) {
    (void)index;
    uint32_t threads = PRT_MIN(prt_processor_count(), MAX_WORKERS), is_baseline = 0;
    PRT_TRY(read_setting("PTXRT_CPU_THREADS", 1, MAX_WORKERS, &threads, error));
    PRT_TRY(read_setting("PTXRT_CPU_BASELINE", 0, 1, &is_baseline, error));
    prt_cpu_device *device = prt_alloc(1, sizeof *device);
    if (!device || !prt_cpu_queue_init(&device->queue)) {
        prt_free(device);
        return prt_no_memory(error);
    }
    device->uses_avx2 = !is_baseline && has_avx2();
    device->base = (prt_device){.backend = &prt_cpu_backend,
                                .index = -1,
                                .arch = 90,
                                .processors = threads,
                                .max_threads = PRT_MAX_THREADS,
                                .max_block = {PRT_MAX_THREADS, PRT_MAX_THREADS, 64},
                                .max_grid = {INT32_MAX, UINT16_MAX, UINT16_MAX},
                                .max_shared = PRT_MAX_SHARED,
                                .total_memory = prt_physical_memory(),
                                .has_clusters = true,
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

const prt_backend prt_cpu_backend = {
    .open = open_device,
    .close = close_device,
    .get = get,
    .cancel = cancel,
    .program_create = prt_cpu_program_create,
    .program_destroy = prt_cpu_program_destroy,
    .program_function = prt_cpu_program_function,
    .program_variable = prt_cpu_program_variable,
    .launch = prt_cpu_launch,
    .occupancy = occupancy,
    .memory_create = prt_cpu_buffer_create,
    .memory_wrap = prt_cpu_buffer_wrap,
    .memory_destroy = prt_cpu_buffer_destroy,
    .upload = prt_cpu_upload,
    .download = prt_cpu_download,
    .read = prt_cpu_read_memory,
    .copy = prt_cpu_copy,
    .fill = prt_cpu_fill,
    .texture_create = prt_cpu_texture_create,
    .texture_destroy = prt_cpu_texture_destroy,
    .texture_bind = prt_cpu_texture_bind,
    .tensor_map = prt_cpu_make_tensor_map,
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
