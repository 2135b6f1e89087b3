/* Two builds side by side, as the library makes with NVRTC: the code, and one for its types. */
#include "nvcc/nvcc.h"
#include "nvcc/process.h"
#include "platform.h"

#include <errno.h>

enum { CODE, TYPES };

static const char *const stems[] = {NVCC_STEM, NVCC_STEM "-types"};

typedef struct session {
    const nvcc_job *job;
    nvcc_input input;
    const char *scratch;
    char *program, *folder;
    const char *cut; /* what to take off the paths in messages */
} session;

static char *scratch_path(const session *s, const char *stem, const char *suffix) {
    return format_text("%s/%s%s", s->scratch, stem, suffix);
}

static bool write_scratch(const session *s, const char *stem, const char *suffix,
                          const char *text) {
    char *path = scratch_path(s, stem, suffix);
    FILE *stream = platform_open(path, true);
    free(path);
    bool is_written = stream && fputs(text, stream) >= 0;
    return stream && fclose(stream) == 0 && is_written;
}

/* Empty if there is no such file. */
static char *read_scratch(const session *s, int build, const char *suffix, size_t *out_size) {
    char *path = scratch_path(s, stems[build], suffix), *data = NULL;
    size_t size = 0;
    if (!platform_stamp(path) || read_file(path, SIZE_MAX, &data, &size))
        data = format_text("%s", "");
    free(path);
    if (out_size)
        *out_size = size;
    return data;
}

static void add_targets(const char *archs, int build, growing_text *words) {
    bool is_fatbin = build == CODE && strchr(archs, ',');
    text_append(words, is_fatbin ? "-fatbin\n" : "-ptx\n");
    for (const char *at = archs; *at; at += strspn(at, ",")) {
        at += strcspn(at, "0123456789");
        int length = (int)strcspn(at, ",");
        if (is_fatbin)
            text_append(words, "-gencode=arch=compute_%.*s,code=compute_%.*s\n", length, at, length,
                        at);
        else if (!at[length])
            text_append(words, "-arch=compute_%s\n", at);
        at += length;
    }
}

/* With --keep, nvcc's own temporary files lie in the scratch folder too. */
static bool start(const session *s, int build) {
    const char *stem = stems[build];
    growing_text words = {0};
    text_append(&words, "%s.cu\n-o\n%s.out\n--keep\n-Xcompiler=@" NVCC_RESPONSE_FILE "\n%s", stem,
                stem, s->input.options.data);
    add_targets(s->input.archs.data, build, &words);
    if (build == TYPES) /* the last keeps the fields of a struct that code only points to */
        text_append(&words, "-G\n-w\n-D__PTXRT_FOR_TYPES\n-Xcicc=--no_remove_unneeded_entities\n");
    if (build == CODE || s->job->is_for_types)
        text_append(&words, "-MMD\n-MF\n%s.d\n", stem);

    char **arguments = allocate(words.length + 2, sizeof *arguments), *rest;
    size_t count = 0;
    arguments[count++] = s->program;
    for (char *word = strtok_r(words.data, "\n", &rest); word; word = strtok_r(NULL, "\n", &rest))
        if (build == CODE || !(strstr(word, "-lineinfo") || strstr(word, "-dopt")))
            arguments[count++] = word;
    char *log = format_text("%s.log", stem);
    bool has_started =
        write_scratch(s, stem, ".cu", s->input.source.data) && process_start(build, arguments, log);
    free(log);
    free(arguments);
    free(words.data);
    return has_started;
}

/* Sets which of the builds succeeded, and gives what the chief one printed. */
static char *run_builds(const session *s, int chief, bool *is_built) {
    if (!write_scratch(s, NVCC_RESPONSE_FILE, "", s->input.response.data) || !start(s, chief))
        return format_text("%s cannot be started: %s\n", s->program, strerror(errno));
    bool has_other = chief == CODE && !s->input.is_debug_build && start(s, TYPES);
    is_built[chief] = process_finish(chief, false);
    if (has_other)
        is_built[TYPES] = process_finish(TYPES, !is_built[CODE]);
    return read_scratch(s, chief, ".log", NULL);
}

/* The same as the library does for NVRTC. Whether it changed anything. */
static bool apply_remedy(session *s, const char *printed) {
    if (strstr(printed, "requires separate compilation") &&
        !strstr(s->input.options.data, "-rdc")) {
        text_append(&s->input.options, "-rdc=true\n");
        return true;
    }
    bool is_too_new = strstr(printed, "Unsupported gpu architecture") && s->job->is_for_device &&
                      s->input.archs.length > 0;
    if (is_too_new)
        s->input.archs.data[s->input.archs.length = 0] = '\0';
    return is_too_new;
}

static void take_result(const session *s, int chief, bool has_types, nvcc_result *out) {
    size_t size;
    char *data = read_scratch(s, chief, ".out", &size), *rule = read_scratch(s, chief, ".d", NULL);
    char *types = scratch_path(s, stems[TYPES], ".out");
    nvcc_read_headers(rule, s->folder, &out->headers);
    ptxrt_error *error = NULL;
    ptxrt_code *typed = NULL;
    if (ptxrt_code_open_memory(data, size, s->job->path, &out->code, &error))
        text_append(&out->log, "%s\n", ptxrt_error_message(error));
    /* This fails for a file with no kernels, which has no use for types. */
    ptxrt_load_options options = {.struct_size = sizeof options, .types_from = types};
    if (out->code && has_types && !prt_code_with_types(out->code, &options, &typed, NULL)) {
        ptxrt_release(out->code);
        out->code = typed;
    }
    if (chief == CODE && !has_types && !s->input.is_debug_build)
        text_append(&out->log,
                    "note: %s: its parameters' names and types are not known, so launches are "
                    "checked less, since it does not compile with -G\n",
                    s->job->path);
    ptxrt_release(error);
    free(types);
    free(rule);
    free(data);
}

static void compile_in_scratch(session *s, nvcc_result *out) {
    int chief = s->job->is_for_types ? TYPES : CODE;
    bool is_built[] = {false, false};
    char *printed = run_builds(s, chief, is_built);
    while (!is_built[chief] && apply_remedy(s, printed)) {
        free(printed);
        printed = run_builds(s, chief, is_built);
    }
    nvcc_tidy_log(printed, s->cut, &out->log);
    free(printed);
    if (is_built[chief])
        take_result(s, chief, chief == CODE && is_built[TYPES], out);
}

void nvcc_compile(const nvcc_job *job, nvcc_result *out) {
    char *working = working_folder();
    session s = {.job = job, .folder = format_text("%s/", working ? working : "")};
    char *path = full_path(s.folder, job->path);
    s.cut = strcmp(path, job->path) == 0 ? "" : s.folder;
    s.program = full_path(s.folder, job->program);
    text_append(&out->log, "%s", "");
    if (nvcc_translate(job, s.folder, &s.input, &out->log)) {
        s.scratch = scratch_begin();
        if (!s.scratch)
            text_append(&out->log, "no temporary folder can be made: %s\n", strerror(errno));
    }
    if (s.scratch) {
        out->has_run = true;
        compile_in_scratch(&s, out);
        scratch_end();
    }
    free(s.input.source.data);
    free(s.input.response.data);
    free(s.input.options.data);
    free(s.input.archs.data);
    free(s.program);
    free(s.folder);
    free(working);
    free(path);
}
