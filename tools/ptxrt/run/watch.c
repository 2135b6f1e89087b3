/* `ptxrt run --watch`. It polls by path, so it follows editors that save by renaming. */
#include "platform.h"
#include "run/run.h"

#include <errno.h>
#include <time.h>

enum { POLL_MS = 50, FEWEST_POLLS_TO_SEARCH = 10, IDLE_PER_SEARCH = 20 };

typedef struct watched {
    char **paths;
    uint64_t *stamps;
    size_t count;
    inputs *in;
    bool *is_source; /* for each input, as far as is known */
    size_t polls_to_search;
} watched;

/* A file that does not exist yet is watched too. */
static void add(watched *files, const char *path) {
    files->paths = reallocate(files->paths, files->count + 1, sizeof *files->paths);
    files->stamps = reallocate(files->stamps, files->count + 1, sizeof *files->stamps);
    files->paths[files->count] = format_text("%s", path);
    files->stamps[files->count++] = platform_stamp(path);
}

/* A file that the run itself writes would set off the next run, for ever. */
static void add_data(watched *files, const request *asked, const char *path) {
    for (uint32_t i = 0; i < asked->saves.count; i++)
        if (same_destination(path, asked->saves.items[i].path))
            return;
    add(files, path);
}

static void add_if_new(watched *files, const char *path) {
    for (size_t i = 0; i < files->count; i++)
        if (strcmp(files->paths[i], path) == 0)
            return;
    add(files, path);
}

/* Searching again shows a header that was missing, or that now hides another. It may run the
 * compiler, so the longer it takes the less often it is done. */
static void search_headers(watched *files) {
    inputs *in = files->in;
    clock_t start = clock();
    for (uint32_t i = 0; i < inputs_file_count(in); i++) {
        /* The run reports what fails here. */
        ptxrt_code *code = NULL;
        ptxrt_blob *lines = NULL;
        if (files->is_source[i] &&
            ptxrt_code_open(inputs_file_path(in, i), &code, NULL) == PTXRT_OK)
            ptxrt_code_headers(code, inputs_load_options(in), &lines, NULL);
        files->is_source[i] = code && code_is_source(code);
        char *list = format_text("%s", lines ? (const char *)ptxrt_blob_data(lines) : "");
        for (char *rest, *path = strtok_r(list, "\n", &rest); path;
             path = strtok_r(NULL, "\n", &rest))
            add_if_new(files, path);
        free(list);
        ptxrt_release(lines);
        ptxrt_release(code);
    }
    double spent_ms = 1000.0 * (double)(clock() - start) / CLOCKS_PER_SEC;
    files->polls_to_search =
        FEWEST_POLLS_TO_SEARCH + (size_t)(spent_ms * IDLE_PER_SEARCH / POLL_MS);
}

/* Only nvcc may know of a header that a macro names. */
static void add_nvcc_headers(watched *files) {
    const char *list = files->in->nvcc_headers.data;
    for (const char *line = list ? list : ""; *line; line = strchr(line, '\n') + 1) {
        char *path = format_text("%.*s", (int)strcspn(line, "\n"), line);
        add_if_new(files, path);
        free(path);
    }
}

/* Each stamp is taken before the run reads the file, so that no save is missed. */
static void collect(watched *files, request *asked) {
    inputs *in = files->in = &asked->inputs;
    files->is_source = allocate(inputs_file_count(in), sizeof *files->is_source);
    for (uint32_t i = 0; i < inputs_file_count(in); i++) {
        add(files, inputs_file_path(in, i));
        files->is_source[i] = true;
    }
    search_headers(files);
    for (uint32_t i = 0; i < asked->argument_count; i++)
        if (array_source_is_file(&asked->arguments[i].source))
            add_data(files, asked, asked->arguments[i].source.values);
    for (uint32_t i = 0; i < asked->setting_count; i++)
        if (array_source_is_file(&asked->settings[i].source))
            add_data(files, asked, asked->settings[i].source.values);
    for (uint32_t i = 0; i < asked->held_count; i++)
        if (array_source_is_file(&asked->held[i].buffer.source))
            add_data(files, asked, asked->held[i].buffer.source.values);
    for (uint32_t i = 0; i < asked->expectations.count; i++)
        add_data(files, asked, asked->expectations.items[i].path);
}

/* Sleeps, then gives the path of a file that changed since the last look, or NULL. */
static const char *poll_files(watched *files) {
    nanosleep(&(struct timespec){.tv_nsec = POLL_MS * 1000000L}, NULL);
    const char *changed = NULL;
    for (size_t i = 0; i < files->count; i++) {
        uint64_t stamp = platform_stamp(files->paths[i]);
        if (stamp != files->stamps[i])
            changed = files->paths[i];
        files->stamps[i] = stamp;
    }
    size_t known = files->count;
    if (!changed && --files->polls_to_search == 0)
        search_headers(files);
    return files->count > known ? files->paths[known] : changed;
}

static void wait_for_save(watched *files) {
    const char *changed = NULL;
    while (!changed)
        changed = poll_files(files);
    /* One save may be several writes. */
    while (poll_files(files))
        continue;
    note("%s changed", changed);
}

int run_watching(request *asked, session *state) {
    int status = 0;
    while (!status) {
        watched files = {0};
        collect(&files, asked);
        if (run_once(asked, state) == EXIT_USAGE) {
            status = EXIT_USAGE;
        } else {
            add_nvcc_headers(&files);
            note("watching %s; press Ctrl+C to stop", asked->inputs.paths.items[0]);
            wait_for_save(&files);
        }
        if (state->broken) {
            platform_restart();
            status = fail("cannot restart after the GPU's fault: %s", strerror(errno));
        }
        while (files.count)
            free(files.paths[--files.count]);
        free(files.paths);
        free(files.stamps);
        free(files.is_source);
    }
    return status;
}
