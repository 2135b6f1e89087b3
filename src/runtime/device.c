#include "base/file.h"
#include "base/memory.h"
#include "runtime/launch_split.h"
#include "runtime/mapped.h"
#include "runtime/queueing.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { CPU_INDEX = -1 };

/* Does not own its entries: a device leaves it when its last reference goes. */
static ptxrt_device *open_devices;

static void destroy_device(void *handle) {
    ptxrt_device *device = handle;
    prt_lock_global(PRT_LOCK_DEVICES);
    ptxrt_device **link = &open_devices;
    while (*link != device)
        link = &(*link)->next;
    *link = device->next;
    prt_unlock_global(PRT_LOCK_DEVICES);
    prt_shelf_free(device->shelf, prt_device_is_inherited(device));
    if (!prt_device_is_inherited(device)) {
        device->base->backend->close(device->base);
        pthread_mutex_destroy(&device->splits.lock);
    }
    prt_free(device);
}

const prt_class prt_device_class = {"device", destroy_device};

static ptxrt_status open_new(int32_t index, ptxrt_device **out, ptxrt_error **error) {
    prt_device *base = NULL;
    bool is_cpu = index == CPU_INDEX;
    const prt_backend *backend = is_cpu ? &prt_cpu_backend : &prt_cuda_backend;
    PRT_TRY(backend->open(is_cpu ? 0 : (uint32_t)index, &base, error));
    prt_shelf *shelf = prt_shelf_new(base);
    ptxrt_device *device = shelf ? prt_object_new(&prt_device_class, sizeof *device) : NULL;
    if (!device) {
        prt_shelf_free(shelf, false);
        base->backend->close(base);
        return prt_no_memory(error);
    }
    pthread_mutex_init(&device->splits.lock, NULL);
    device->shelf = shelf;
    device->base = base;
    device->generation = prt_fork_generation;
    device->next = open_devices;
    *out = open_devices = device;
    return PTXRT_OK;
}

static ptxrt_status open_index(int32_t index, ptxrt_device **out, ptxrt_error **error) {
    prt_lock_global(PRT_LOCK_DEVICES);
    ptxrt_device *device = open_devices;
    while (device && (prt_device_is_inherited(device) || device->base->index != index ||
                      !prt_object_try_retain(device)))
        device = device->next;
    *out = device;
    ptxrt_status status = device ? PTXRT_OK : open_new(index, out, error);
    prt_unlock_global(PRT_LOCK_DEVICES);
    return status;
}

static bool parse_index(const char *text, int32_t *out) {
    size_t digits = strspn(text, "0123456789");
    if (digits == 0 || digits > 9 || text[digits])
        return false;
    *out = (int32_t)strtol(text, NULL, 10);
    return true;
}

/* Ranks share GPUs in turn, which is also right when the launcher shows each rank only one. */
static ptxrt_status local_rank_index(int32_t *out, ptxrt_error **error) {
    static const char *const variables[] = {
        "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",   "MVP_COMM_WORLD_LOCAL_RANK",
        "MV2_COMM_WORLD_LOCAL_RANK",  "PALS_LOCAL_RANKID", "SLURM_LOCALID"};
    uint32_t count;
    PRT_TRY(prt_cuda_backend.count(&count, error));
    prt_text value = {0};
    size_t i = 0;
    while (i < PRT_COUNT(variables) && !prt_environment(variables[i], &value))
        i++;
    int32_t rank = 0;
    ptxrt_status status = value.failed ? prt_no_memory(error) : PTXRT_OK;
    if (value.data && !status && !parse_index(value.data, &rank))
        status = prt_fail(error, PTXRT_ERROR_INVALID, "%s is \"%s\", which is not a rank",
                          variables[i], value.data);
    prt_text_free(&value);
    *out = rank % (int32_t)count;
    return status;
}

static ptxrt_status open_named(const char *which, ptxrt_device **out, ptxrt_error **error) {
    int32_t index = 0;
    uint32_t count;
    if (strcmp(which, "cpu") == 0)
        index = CPU_INDEX;
    else if (strcmp(which, "auto") == 0)
        index = prt_cuda_backend.count(&count, NULL) == PTXRT_OK ? 0 : CPU_INDEX;
    else if (strcmp(which, "local-rank") == 0)
        PRT_TRY(local_rank_index(&index, error));
    else if (strcmp(which, "gpu") != 0 && !parse_index(which, &index))
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "\"%s\" is not a device; use gpu, a GPU's number, cpu, auto or local-rank",
                        which);
    return open_index(index, out, error);
}

ptxrt_status ptxrt_device_open(const char *which, ptxrt_device **out_device, ptxrt_error **error) {
    PRT_CLEAR_OUT(out_device, error);
    if (which && *which)
        return open_named(which, out_device, error);
    prt_text chosen = {0};
    if (!prt_environment("PTXRT_DEVICE", &chosen))
        return open_named("gpu", out_device, error);
    ptxrt_status status =
        chosen.failed ? prt_no_memory(error) : open_named(chosen.data, out_device, error);
    if (status)
        prt_error_prefix(error, "PTXRT_DEVICE: ");
    prt_text_free(&chosen);
    return status;
}

ptxrt_status ptxrt_gpu_count(uint32_t *out_count, ptxrt_error **error) {
    PRT_CLEAR_OUT(out_count, error);
    return prt_cuda_backend.count(out_count, error);
}

const char *ptxrt_device_name(const ptxrt_device *device) {
    return prt_object_is(device, &prt_device_class) ? device->base->name : NULL;
}

prt_label prt_device_label(const ptxrt_device *device) {
    prt_label label = {"the CPU device"};
    if (device->base->index != CPU_INDEX)
        (void)snprintf(label.text, sizeof label.text, "GPU %d", device->base->index);
    return label;
}

ptxrt_status ptxrt_device_get(ptxrt_device *device, int32_t key, int64_t *out_value,
                              ptxrt_error **error) {
    PRT_CLEAR_OUT(out_value, error);
    PRT_TRY(prt_check_device(device, __func__, error));
    prt_device *base = device->base;
    if (key == PTXRT_DEVICE_FREE_MEMORY || key == PTXRT_DEVICE_POOL_SIZE ||
        key == PTXRT_DEVICE_POOL_LIMIT || key == PTXRT_DEVICE_STACK_SIZE)
        return base->backend->get(base, key, out_value, error);
    const int64_t fixed[] = {
        [PTXRT_DEVICE_INDEX] = base->index,
        [PTXRT_DEVICE_ARCH] = base->arch,
        [PTXRT_DEVICE_PROCESSORS] = base->processors,
        [PTXRT_DEVICE_TOTAL_MEMORY] = (int64_t)base->total_memory,
        [PTXRT_DEVICE_MAX_THREADS] = base->max_threads,
        [PTXRT_DEVICE_MAX_BLOCK_X] = base->max_block[0],
        [PTXRT_DEVICE_MAX_BLOCK_Y] = base->max_block[1],
        [PTXRT_DEVICE_MAX_BLOCK_Z] = base->max_block[2],
        [PTXRT_DEVICE_MAX_GRID_X] = base->max_grid[0],
        [PTXRT_DEVICE_MAX_GRID_Y] = base->max_grid[1],
        [PTXRT_DEVICE_MAX_GRID_Z] = base->max_grid[2],
        [PTXRT_DEVICE_MAX_SHARED] = base->max_shared,
        [PTXRT_DEVICE_WATCHDOG] = base->watchdog,
        [PTXRT_DEVICE_CONCURRENT_MANAGED] = !base->has_exclusive_managed,
    };
    if (key <= 0 || (size_t)key >= PRT_COUNT(fixed))
        return prt_fail(error, PTXRT_ERROR_INVALID, "%s: %d is not a PTXRT_DEVICE_ key", __func__,
                        key);
    *out_value = fixed[key];
    return PTXRT_OK;
}

ptxrt_status ptxrt_device_set(ptxrt_device *device, int32_t key, int64_t value,
                              ptxrt_error **error) {
    PRT_TRY(prt_check_device(device, __func__, error));
    if (key != PTXRT_DEVICE_POOL_LIMIT && key != PTXRT_DEVICE_STACK_SIZE)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s: key %d cannot be set; only PTXRT_DEVICE_POOL_LIMIT and "
                        "PTXRT_DEVICE_STACK_SIZE can",
                        __func__, key);
    if (value < 0)
        return prt_fail(error, PTXRT_ERROR_INVALID, "%s is %" PRId64 "; it must be 0 or more bytes",
                        key == PTXRT_DEVICE_POOL_LIMIT ? "the pool's limit" : "the stack's size",
                        value);
    prt_device *base = device->base;
    return base->backend->set ? base->backend->set(base, key, (uint64_t)value, error) : PTXRT_OK;
}

ptxrt_status ptxrt_device_trim(ptxrt_device *device, ptxrt_error **error) {
    PRT_TRY(prt_check_device(device, __func__, error));
    prt_device *base = device->base;
    prt_shelf_clear(device->shelf);
    return base->backend->trim ? base->backend->trim(base, error) : PTXRT_OK;
}

ptxrt_status ptxrt_device_wait(ptxrt_device *device, int64_t timeout_ms, ptxrt_error **error) {
    PRT_TRY(prt_check_device(device, __func__, error));
    prt_device *base = device->base;
    ptxrt_status status = base->backend->queue_wait(base, NULL, prt_deadline(timeout_ms), error);
    return prt_explain_wait(device, status, timeout_ms, error);
}

ptxrt_status ptxrt_device_cancel(ptxrt_device *device, ptxrt_error **error) {
    PRT_TRY(prt_check_device(device, __func__, error));
    if (!prt_cancel_splits(device))
        return device->base->backend->cancel(device->base, error);

    /* The work that the back end cannot stop is then pieces, which end by themselves. */
    ptxrt_error *failure = NULL;
    ptxrt_status status = device->base->backend->cancel(device->base, &failure);
    bool has_failed = status != PTXRT_OK && status != PTXRT_ERROR_UNSUPPORTED;
    status = has_failed ? prt_error_repeat(error, failure) : PTXRT_OK;
    ptxrt_release(failure);
    return status;
}
