/* Uploads, launches and downloads: once, and then as often as --repeat asks. */
#include "run/job.h"

static ptxrt_status upload(job *work) {
    static const uint8_t zero = 0;
    ptxrt_status status = PTXRT_OK;
    for (slot *s = work->slots; !status && s < work->slots + work->slot_count; s++)
        if (s->input.size && !s->input.data)
            status = ptxrt_buffer_fill(s->buffer, 0, s->input.size, &zero, 1, NULL, &work->error);
    if (!status)
        status = job_mark(work, work->starts[UPLOAD]);
    for (slot *s = work->slots; !status && s < work->slots + work->slot_count; s++)
        if (s->buffer && s->input.size && s->input.data)
            status =
                ptxrt_buffer_upload(s->buffer, 0, s->input.data, s->input.size, NULL, &work->error);
    return status ? status : job_mark(work, work->ends[UPLOAD]);
}

/* With `scratch`, the results of the first launch are kept and these are thrown away. */
static ptxrt_status download(job *work, void *scratch) {
    ptxrt_status status = job_mark(work, work->starts[DOWNLOAD]);
    for (slot *s = work->slots; !status && s < work->slots + work->slot_count; s++)
        if (s->result.size)
            status = ptxrt_buffer_download(s->buffer, 0, scratch ? scratch : s->result.data,
                                           s->result.size, NULL, &work->error);
    return status ? status : job_mark(work, work->ends[DOWNLOAD]);
}

static int launch(job *work, void *scratch) {
    if (upload(work))
        return job_failed(work);
    if (job_supervise(work))
        return EXIT_FAILURE;
    return download(work, scratch) ? job_failed(work) : 0;
}

static int create_timers(job *work) {
    ptxrt_device *device = work->state->device;
    for (int phase = 0; phase < PHASES; phase++) {
        work->times[phase] = allocate(work->asked->repeat, sizeof(double));
        if (ptxrt_event_create(device, &work->starts[phase], &work->error) ||
            ptxrt_event_create(device, &work->ends[phase], &work->error))
            return job_failed(work);
    }
    return 0;
}

/* Each starts from the same inputs as the first launch, which has warmed up its own code. */
static int time_launches(job *work, bool has_new_code) {
    size_t largest = 0;
    for (uint32_t i = 0; i < work->slot_count; i++)
        if (work->slots[i].result.size > largest)
            largest = work->slots[i].result.size;
    void *scratch = allocate(largest, 1);
    /* Touched now, so that page faults are not timed as part of the first download. */
    memset(scratch, 1, largest);
    int status = has_new_code ? launch(work, scratch) : 0;
    if (!status)
        status = create_timers(work);
    for (uint64_t i = 0; !status && i < work->asked->repeat; i++) {
        status = launch(work, scratch);
        for (int phase = 0; !status && phase < PHASES; phase++)
            if (ptxrt_event_elapsed(work->starts[phase], work->ends[phase], &work->times[phase][i],
                                    &work->error))
                status = job_failed(work);
    }
    free(scratch);
    return status;
}

int job_launch(job *work) {
    const request *asked = work->asked;
    int status = launch(work, NULL);
    bool is_measured = asked->repeat || asked->show_info;
    bool needs_new_code = is_measured && is_gpu(work->state->device) &&
                          ptxrt_kernel_get(work->kernel, PTXRT_KERNEL_GUARDED) == 1;
    if (!status && needs_new_code)
        status = job_drop_guard(work);
    return !status && asked->repeat ? time_launches(work, needs_new_code) : status;
}
