/* One run of a kernel, from its inputs to its results. */
#include "run/job.h"

bool is_gpu(ptxrt_device *device) {
    int64_t index = -1;
    ptxrt_device_get(device, PTXRT_DEVICE_INDEX, &index, NULL);
    return index >= 0;
}

ptxrt_status job_mark(job *work, ptxrt_event *event) {
    return event ? ptxrt_event_record(event, NULL, &work->error) : PTXRT_OK;
}

/* A GPU that survives a fault reports it once to each thread, and otherwise from every call. */
static bool is_lost(ptxrt_device *device) {
    ptxrt_device_wait(device, PTXRT_FOREVER, NULL);
    return ptxrt_device_wait(device, PTXRT_FOREVER, NULL) != PTXRT_OK;
}

int job_failed(job *work) {
    if (ptxrt_error_status(work->error) == PTXRT_ERROR_FAULT && is_gpu(work->state->device))
        work->state->broken = is_lost(work->state->device);
    return fail_in(work->path, work->error);
}

static void free_job(job *work) {
    for (uint32_t i = 0; i < work->slot_count; i++) {
        ptxrt_release(work->slots[i].buffer);
        free(work->slots[i].result.data);
        free(work->slots[i].label);
        if (!work->slots[i].input.dtype)
            free(work->slots[i].result.dtype);
        array_free(&work->slots[i].input);
    }
    for (uint32_t i = 0; i < work->asked->expectations.count; i++)
        array_free(&work->expected[i]);
    for (int phase = 0; phase < PHASES; phase++) {
        ptxrt_release(work->starts[phase]);
        ptxrt_release(work->ends[phase]);
        free(work->times[phase]);
    }
    ptxrt_release(work->kernel);
    ptxrt_release(work->module);
    ptxrt_release(work->replaced);
    inputs_close(&work->asked->inputs);
    free(work->slots);
    free(work->expected);
    free(work->args);
}

int run_once(request *asked, session *state) {
    uint32_t slot_count = asked->argument_count + asked->setting_count + asked->held_count;
    job work = {.asked = asked,
                .state = state,
                .path = asked->inputs.paths.items[0],
                .slots = allocate(slot_count, sizeof(slot)),
                .slot_count = slot_count,
                .expected = allocate(asked->expectations.count, sizeof(array)),
                .args = allocate(asked->argument_count, sizeof(ptxrt_arg))};
    int status = job_prepare(&work);
    if (!status)
        status = job_launch(&work);
    if (!status)
        status = job_report(&work);
    free_job(&work);
    return status;
}
