/* `ptxrt run --watch`. It polls by path, so it follows editors that save by renaming. */
#include "platform.h"
#include "run.h"

#include <errno.h>
#include <time.h>

enum { POLL_MS = 50 };

typedef struct watched {
    char **paths;
    uint64_t *stamps;
    size_t count;
} watched;

/* A file that does not exist yet is watched too. */
static void add(void *context, const char *path) {
    watched *files = context;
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

/* Each stamp is taken before the run reads the file, so that no save is missed. */
static void collect(watched *files, request *asked) {
    inputs *in = &asked->inputs;
    in->codes = allocate(in->paths.count, sizeof(ptxrt_code *));
    for (uint32_t i = 0; i < in->paths.count; i++) {
        add(files, in->paths.items[i]);
        /* The run reports a file that cannot be opened. */
        ptxrt_code_open(in->paths.items[i], &in->codes[i], NULL);
    }
    inputs_visit_headers(in, add, files);
    inputs_close(in);
    for (uint32_t i = 0; i < asked->argument_count; i++)
        if (array_source_is_file(&asked->arguments[i].source))
            add_data(files, asked, asked->arguments[i].source.values);
    for (uint32_t i = 0; i < asked->setting_count; i++)
        if (array_source_is_file(&asked->settings[i].source))
            add_data(files, asked, asked->settings[i].source.values);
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
    return changed;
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
    }
    return status;
}
