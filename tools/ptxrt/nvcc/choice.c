#include "nvcc/choice.h"
#include "nvcc/nvcc.h"
#include "nvcc/process.h"
#include "platform.h"

static bool is_open_source(const inputs *in, uint32_t index) {
    if (in->by_nvcc[index].is_done)
        return false;
    if (index < in->paths.count)
        return code_is_source(in->codes[index]);
    ptxrt_code *code = NULL;
    bool is_source =
        !ptxrt_code_open(inputs_file_path(in, index), &code, NULL) && code_is_source(code);
    ptxrt_release(code);
    return is_source;
}

/* ---- What the library says ------------------------------------------------------------------- */

/* What follows a path and then `words`, where a message has them; else NULL. */
static const char *after(const char *message, const char *path, const char *words) {
    char *inert = inert_text(path, ""), *wanted = format_text("%s%s", inert, words);
    const char *found = strstr(message, wanted);
    while (found && found > message && !strchr(" \n", found[-1]))
        found = strstr(found + 1, wanted);
    found = found ? found + strlen(wanted) : NULL;
    free(wanted);
    free(inert);
    return found;
}

/* It is not in the form of an error, which a build would count as one. */
static char *describe_error(const char *log) {
    const char *end = log + strcspn(log, "\n"), *text = strstr(log, "error: ");
    const char *line = text && text < end ? text : log;
    while (line > log && *line != '(')
        line--;
    if (line == log)
        return format_text("NVRTC cannot compile it");
    text += strlen("error: ");
    return format_text("NVRTC stops at line %ld of %.*s (%.*s)", strtol(line + 1, NULL, 10),
                       (int)(line - log), log, (int)(end - text), text);
}

/* Why nvcc should take the file, to be freed; or NULL. */
static char *reason_in_error(const ptxrt_error *error, const char *path) {
    const char *message = ptxrt_error_message(error);
    const char *log = after(message, path, " does not compile:\n");
    if (after(message, path, " is CUDA source, and NVRTC"))
        return format_text("there is no NVRTC to use");
    bool may_help =
        log && (strstr(log, "output of nvcc -ptx") || strstr(log, "may be missing: `pip"));
    return may_help ? describe_error(log) : NULL;
}

static char *reason_in_log(const char *log, const char *path, const char *kernel) {
    while ((log = after(log, path, ": the template "))) {
        char *name = format_text("%.*s", (int)strcspn(log, " "), log), *reason = NULL;
        if (!kernel || strstr(kernel, name))
            reason = format_text("NVRTC cannot tell which instances of %s are launched", name);
        free(name);
        if (reason)
            return reason;
    }
    return NULL;
}

/* ---- nvcc's turn ----------------------------------------------------------------------------- */

/* The library reads types from a file, so one is kept for as long as the inputs are open. */
static int keep_for_types(ptxrt_code *code, output *file) {
    ptxrt_blob *bytes;
    ptxrt_error *error = NULL;
    if (ptxrt_compile(&code, 1, NULL, PTXRT_OUTPUT_AS_GIVEN, NULL, NULL, &bytes, &error))
        return fail_with(error);
    char *folder = temporary_folder(), *path = format_text("%s/ptxrt-types", folder);
    int status = output_open(file, path);
    if (!status) {
        fwrite(ptxrt_blob_data(bytes), 1, ptxrt_blob_size(bytes), file->stream);
        status = fflush(file->stream) ? fail("%s: cannot write it", file->temporary) : 0;
    }
    file->path = NULL;
    ptxrt_release(bytes);
    free(path);
    free(folder);
    return status;
}

static bool lacks_host_compiler(const char *log) {
    return strstr(log, "Cannot find compiler") || strstr(log, "host compiler properties") ||
           strstr(log, "Host compiler targets unsupported OS");
}

static bool is_utf16(const char *path) {
    char *start = NULL;
    size_t size = 0;
    bool is = !read_file(path, 2, &start, &size) && size == 2 &&
              (!strcmp(start, "\xff\xfe") || !strcmp(start, "\xfe\xff") || strlen(start) < 2);
    free(start);
    return is;
}

/* Whether nvcc misses the very header that NVRTC has missed. `reason` may be NULL. */
static bool misses_too(const char *reason, const char *log) {
    const char *name = reason ? strstr(reason, "open source file \"") : NULL;
    if (!name)
        return false;
    name = strchr(name, '"') + 1;
    char *copy = format_text("%.*s", (int)strcspn(name, "\""), name);
    bool misses = strstr(log, copy) && strstr(log, "No such file");
    free(copy);
    return misses;
}

/* Why NVRTC's result is to stand although nvcc has failed, to be freed; or NULL. */
static char *obstacle(const nvcc_job *job, const char *reason, const nvcc_result *result) {
    const char *log = result->log.data;
    if (!result->has_run)
        return format_text("nvcc cannot be tried: %s", log);
    if (misses_too(reason, log))
        return format_text("nvcc does not find it either.");
    if (lacks_host_compiler(log))
        return format_text(
            "%s has no host compiler. %s, or set NVCC_CCBIN to its path.", job->program,
            process_is_on_windows
                ? "It needs cl.exe: install Visual Studio's \"Desktop development with C++\" and "
                  "work in its x64 Native Tools Command Prompt"
                : "Install g++");
    if (!process_is_on_windows && is_utf16(job->path))
        return format_text("nvcc cannot read UTF-16: save %s as UTF-8.", job->path);
    return NULL;
}

static int take_from_nvcc(inputs *in, uint32_t index, nvcc_result *result) {
    nvcc_file *file = &in->by_nvcc[index];
    file->is_done = true;
    text_append(&in->nvcc_headers, "%s", result->headers.data ? result->headers.data : "");
    if (index >= in->paths.count)
        return keep_for_types(result->code, &file->types);
    file->source = in->codes[index];
    in->codes[index] = ptxrt_retain(result->code);
    return 0;
}

/* Sets `out_obstacle` instead of failing, if NVRTC's result is to stand. `reason` may be NULL. */
static int use_nvcc(inputs *in, uint32_t index, const compile_step *step, const char *reason,
                    char **out_obstacle) {
    uint32_t first_source = 0;
    while (first_source < index && !in->by_nvcc[first_source].is_done &&
           !is_open_source(in, first_source))
        first_source++;
    nvcc_job job = {.path = inputs_file_path(in, index),
                    .archs = step->archs,
                    .compiler_options = in->compiler_options,
                    .instances = index == first_source ? in->instances : NULL,
                    .max_registers = in->options.max_registers,
                    .has_line_info = in->options.flags & PTXRT_LOAD_LINE_INFO || step->wants_lines,
                    .is_separate = in->paths.count > 1,
                    .is_for_device = step->is_for_device,
                    .is_for_types = index >= in->paths.count};
    ptxrt_error *error = NULL;
    if (ptxrt_probe(PRT_COMPONENT_NVCC, &job.program, NULL, &error)) {
        *out_obstacle = format_text("%s", ptxrt_error_message(error));
        ptxrt_release(error);
        return 0;
    }
    nvcc_result result = {0};
    nvcc_compile(&job, &result);
    int status = 0;
    if (result.code && reason)
        note("%s: compiled with %s, since %s", job.path, job.program, reason);
    if (result.code) {
        show_log(job.path, result.log.data);
        status = take_from_nvcc(in, index, &result);
    } else if (!(*out_obstacle = obstacle(&job, reason, &result))) {
        status = fail("%s does not compile with %s:\n%s", job.path, job.program, result.log.data);
    }
    ptxrt_release(result.code);
    free(result.log.data);
    free(result.headers.data);
    return status;
}

static int use_only_nvcc(inputs *in, const compile_step *step) {
    char *hindrance = NULL;
    int status = 0;
    for (uint32_t i = 0; !status && i < inputs_file_count(in); i++) {
        status = is_open_source(in, i) ? use_nvcc(in, i, step, NULL, &hindrance) : 0;
        status = hindrance ? fail("%s: %s", inputs_file_path(in, i), hindrance) : status;
    }
    free(hindrance);
    return status;
}

/* Sets `out_again` if nvcc has taken a file. */
static int consider_nvcc(inputs *in, const compile_step *step, const char *log, ptxrt_error **error,
                         bool *out_again) {
    char *reason = NULL, *hindrance = NULL;
    uint32_t index = 0;
    for (; !reason && index < inputs_file_count(in); index++) {
        const char *path = inputs_file_path(in, index);
        if (!in->by_nvcc[index].is_done)
            reason =
                *error ? reason_in_error(*error, path) : reason_in_log(log, path, step->kernel);
    }
    int status = reason ? use_nvcc(in, --index, step, reason, &hindrance) : 0;
    *out_again = reason && !status && !hindrance;
    if (*error && hindrance) {
        status = fail_with_addition(inputs_file_path(in, index), *error, hindrance);
        *error = NULL;
    } else if (status || *out_again) {
        ptxrt_release(*error);
        *error = NULL;
    }
    free(hindrance);
    free(reason);
    return status;
}

/* Reports an error that names the stand-in for a source of types, under the source's name. */
static int report_under_own_name(const inputs *in, ptxrt_error **error) {
    for (uint32_t i = in->paths.count; *error && i < inputs_file_count(in); i++) {
        const char *message = ptxrt_error_message(*error),
                   *stand_in = in->by_nvcc[i].types.temporary;
        const char *found = stand_in ? strstr(message, stand_in) : NULL;
        if (!found)
            continue;
        fail("%.*s%s%s", (int)(found - message), message, inputs_file_path(in, i),
             found + strlen(stand_in));
        ptxrt_release(*error);
        *error = NULL;
        return EXIT_FAILURE;
    }
    return 0;
}

int compile_with_either(inputs *in, const compile_step *step, ptxrt_error **error) {
    int status = in->compiler == COMPILER_NVCC ? use_only_nvcc(in, step) : 0;
    for (bool again = !status; again;) {
        char *log = NULL;
        step->call(in, step->context, &log, error);
        again = false;
        if (in->compiler == COMPILER_EITHER)
            status = consider_nvcc(in, step, log ? log : "", error, &again);
        free(log);
    }
    return status ? status : report_under_own_name(in, error);
}
