/* What comes before the launch: reading the arrays, loading the kernel and binding its arguments.
 */
#include "nvcc/choice.h"
#include "platform.h"
#include "run/job.h"

#include <inttypes.h>

static int check_saves(const request *asked) {
    const inputs *in = &asked->inputs;
    for (uint32_t i = 0; i < asked->saves.count; i++) {
        const char *path = asked->saves.items[i].path;
        for (uint32_t j = 0; j < inputs_file_count(in); j++)
            if (platform_same_file(path, inputs_file_path(in, j)))
                return fail("%s: --save would overwrite the code in %s; choose another name", path,
                            inputs_file_path(in, j));
        if (output_check(path))
            return EXIT_FAILURE;
    }
    return 0;
}

static int open_device(job *work) {
    if (work->state->device)
        return 0;
    const char *which = work->asked->device ? work->asked->device : getenv("PTXRT_DEVICE");
    bool automatic = !which || !*which || strcmp(which, "auto") == 0;
    bool check = work->asked->inputs.options.flags & PTXRT_LOAD_CHECK;
    if (automatic)
        which = check ? "cpu" : "auto";
    ptxrt_device *device;
    ptxrt_status status = ptxrt_device_open(which, &device, &work->error);
    if (status == PTXRT_ERROR_INVALID && work->asked->device) {
        usage("--device: %s", ptxrt_error_message(work->error));
        ptxrt_release(work->error);
        return EXIT_USAGE;
    }
    if (status)
        return job_failed(work);
    if (check && is_gpu(device)) {
        ptxrt_release(device);
        return usage("--check works only on the CPU device; add --device cpu");
    }
    if (automatic && !is_gpu(device))
        note("running on the CPU device, %s",
             check ? "which --check needs"
                   : "as there is no usable GPU ('ptxrt devices' says why)");
    work->state->device = device;
    return 0;
}

/* As "scale<float>" and "scale<float>(float*)" do. */
static bool names_instance(const char *name) {
    bool ends_in_arguments = false;
    int depth = 0;
    for (const char *c = name; *c && !(*c == '(' && !depth); c++) {
        depth += (*c == '<') - (*c == '>');
        if (*c != ' ')
            ends_in_arguments = *c == '>' && !depth;
    }
    return ends_in_arguments && !strpbrk(name, "\r\n");
}

static ptxrt_status link_inputs(inputs *in, void *context, char **out_log, ptxrt_error **error) {
    job *work = context;
    ptxrt_blob *log = NULL;
    ptxrt_release(work->module);
    ptxrt_status status = ptxrt_module_link(work->state->device, in->codes, in->paths.count,
                                            inputs_load_options(in), &work->module, error);
    if (!status && !ptxrt_module_log(work->module, &log, NULL))
        *out_log = format_text("%s", (const char *)ptxrt_blob_data(log));
    ptxrt_release(log);
    return status;
}

/* A template in source has no code until an instance is asked for, so KERNEL asks for its own. */
static int link_module(job *work) {
    inputs *in = &work->asked->inputs;
    const char *name = work->asked->kernel;
    char *given = in->instances, *instances = NULL;
    if (inputs_hold_source(in) && names_instance(name))
        in->instances = instances =
            format_text("%s%s%s", name, given ? "\n" : "", given ? given : "");
    int64_t chip = 0;
    ptxrt_device_get(work->state->device, PTXRT_DEVICE_ARCH, &chip, NULL);
    char *arch = format_text("sm_%d", (int)chip);
    compile_step step = {.call = link_inputs,
                         .context = work,
                         .archs = arch,
                         .is_for_device = true,
                         .wants_lines =
                             in->options.flags & PTXRT_LOAD_GUARD || !is_gpu(work->state->device),
                         .kernel = name};
    int status = compile_with_either(in, &step, &work->error);
    in->instances = given;
    free(instances);
    free(arch);
    return work->error ? job_failed(work) : status;
}

static bool has_shape(const ptxrt_launch_options *launch, const ptxrt_signature *kernel) {
    bool has_block = launch->block[0] || ptxrt_signature_get(kernel, PTXRT_KERNEL_BLOCK_X) > 0;
    return launch->threads || (launch->grid[0] && has_block);
}

/* Many runs would say these, as when the driver is older than the toolkit. */
static bool is_routine(const char *line) {
    return strstr(line, "it was compiled as that version") || strstr(line, "cannot be judged");
}

static int show_module_log(job *work) {
    const inputs *in = &work->asked->inputs;
    ptxrt_blob *log;
    if (ptxrt_module_log(work->module, &log, &work->error))
        return job_failed(work);
    growing_text kept = {0};
    for (const char *rest = ptxrt_blob_data(log); *rest;) {
        int length = (int)strcspn(rest, "\n");
        char *line = format_text("%.*s", length, rest);
        rest += length + (rest[length] == '\n');
        if (strncmp(line, "note: ", strlen("note: ")) == 0 && strstr(line, "runs unguarded"))
            note("%s", line + strlen("note: "));
        else if (in->options.flags & PTXRT_LOAD_VERBOSE || !is_routine(line))
            text_append(&kept, "%s\n", line);
        free(line);
    }
    inputs_show_log(in, kept.data ? kept.data : "");
    free(kept.data);
    ptxrt_release(log);
    return 0;
}

static int find_kernel(job *work) {
    const request *asked = work->asked;
    if (link_module(work))
        return EXIT_FAILURE;
    if (ptxrt_module_get_kernel(work->module, asked->kernel, &work->kernel, &work->error))
        return job_failed(work);
    if (asked->carveout >= 0 &&
        ptxrt_kernel_set(work->kernel, PTXRT_KERNEL_CARVEOUT, asked->carveout, &work->error))
        return job_failed(work);
    return 0;
}

static int load_kernel(job *work) {
    const request *asked = work->asked;
    if (find_kernel(work))
        return EXIT_FAILURE;
    const ptxrt_signature *signature = ptxrt_kernel_signature(work->kernel);
    if (!has_shape(&asked->launch, signature))
        return usage("%s: %s needs a launch shape: --threads N, or --grid and --block", work->path,
                     ptxrt_signature_declaration(signature));
    bool has_one_too_many =
        asked->argument_count == ptxrt_signature_get(signature, PTXRT_KERNEL_PARAM_COUNT) + 1;
    if (has_one_too_many && asked->after_split)
        return usage("there is one argument too many; if %s is for --split, write --split=%s",
                     asked->after_split, asked->after_split);
    return show_module_log(work);
}

int job_drop_guard(job *work) {
    request *asked = work->asked;
    work->replaced = work->module;
    work->module = NULL;
    ptxrt_release(work->kernel);
    work->kernel = NULL;
    asked->inputs.options.flags &= ~(uint32_t)PTXRT_LOAD_GUARD;
    int status = find_kernel(work);
    asked->inputs.options.flags |= PTXRT_LOAD_GUARD;

    for (uint32_t i = 0; !status && i < asked->setting_count; i++) {
        slot *variable = &work->slots[asked->argument_count + i];
        ptxrt_release(variable->buffer);
        if (ptxrt_module_get_variable(work->module, asked->settings[i].symbol, &variable->buffer,
                                      &work->error))
            status = job_failed(work);
    }
    return status;
}

/* A count for each axis that the kernel indexes is needed, or all but the first row is left out. */
static void note_missing_counts(const job *work) {
    const ptxrt_launch_options *launch = &work->asked->launch;
    int64_t given = launch->threads_z ? 3 : launch->threads_y ? 2 : 1;
    int64_t wanted = launch->threads ? ptxrt_kernel_get(work->kernel, PRT_KERNEL_DIMENSIONS) : 0;
    if (wanted > given)
        note("%s: %s indexes %" PRId64 " dimensions, but --threads gives %" PRId64
             ", so only the first %s may run. Write --threads %s, with 1 where that is meant",
             work->path, ptxrt_signature_name(ptxrt_kernel_signature(work->kernel)), wanted, given,
             given == 1 ? "row" : "plane", wanted == 2 ? "WIDTH,HEIGHT" : "WIDTH,HEIGHT,DEPTH");
}

/* Everything that can fail without a device comes first, so that it fails at once. */
int job_prepare(job *work) {
    int status = slots_read(work);
    if (!status)
        status = check_saves(work->asked);
    if (!status)
        status = inputs_open(&work->asked->inputs);
    if (!status)
        status = open_device(work);
    if (!status)
        status = load_kernel(work);
    if (!status)
        status = slots_bind(work);
    if (!status)
        note_missing_counts(work);
    return status;
}
