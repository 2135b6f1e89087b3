#include "target.h"
#include "nvcc/choice.h"
#include "platform.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

enum { REDRAW_MS = 100 };

typedef struct progress {
    uint32_t steps[2]; /* done, and in all; the library writes them */
    atomic_bool finished;
} progress;

static const char *const formats[] = {[PTXRT_OUTPUT_CUBIN] = ".cubin",
                                      [PTXRT_OUTPUT_FATBIN] = ".fatbin",
                                      [PTXRT_OUTPUT_PTX] = ".ptx"};

static int add_archs(target *out, const char *text) {
    for (;; text++) {
        size_t length = strcspn(text, ",");
        char *arch, *old = out->archs;
        if (parse_arch(text, length, &arch))
            return EXIT_USAGE;
        /* As for nvcc, compute_75 is PTX and sm_75 is machine code. */
        const char *prefix = strncmp(text, "compute_", 8) ? "sm" : "compute";
        out->archs =
            format_text("%s%s%s%s", old ? old : "", old ? "," : "", prefix, strchr(arch, '_'));
        free(arch);
        free(old);
        text += length;
        if (!*text)
            return 0;
    }
}

static int set_format(target *out, const char *name) {
    for (out->format = PTXRT_OUTPUT_CUBIN; out->format <= PTXRT_OUTPUT_PTX; out->format++)
        if (strcmp(formats[out->format] + 1, name) == 0)
            return 0;
    return usage("--format takes cubin, fatbin or ptx, not '%s'", name);
}

int target_option(target *out, inputs *in, int option, const char *value) {
    switch (option) {
    case OPTION_ARCH: return add_archs(out, value);
    case OPTION_FORMAT: return set_format(out, value);
    case OPTION_DEPFILE: out->depfile = value; return 0;
    case 'o': out->path = value; return 0;
    default: return inputs_option(in, option, value);
    }
}

int target_choose_format(target *out) {
    bool several = out->archs && strchr(out->archs, ',');
    bool has_ptx = out->archs && strstr(out->archs, "compute_");
    for (int32_t format = PTXRT_OUTPUT_CUBIN; !out->format && format <= PTXRT_OUTPUT_PTX; format++)
        if (has_suffix(out->path, formats[format]))
            out->format = format;
    if (!out->format)
        out->format = several || has_ptx ? PTXRT_OUTPUT_FATBIN : PTXRT_OUTPUT_CUBIN;
    if (!out->archs && out->format != PTXRT_OUTPUT_PTX)
        return usage(
            "machine code needs a target, as in --arch sm_90; 'ptxrt devices' shows yours");
    if (several && out->format != PTXRT_OUTPUT_FATBIN)
        return usage("only a fatbin can have several targets");
    if (has_ptx && out->format == PTXRT_OUTPUT_CUBIN)
        return usage("%s means PTX, which a cubin cannot hold; write sm%s, or make a fatbin",
                     out->archs, strchr(out->archs, '_'));
    return 0;
}

static void *show_progress(void *data) {
    progress *state = data;
    int width = 0;
    while (!atomic_load(&state->finished)) {
        uint32_t done = __atomic_load_n(&state->steps[0], __ATOMIC_RELAXED);
        uint32_t total = __atomic_load_n(&state->steps[1], __ATOMIC_RELAXED);
        width = total ? fprintf(stderr, "\rcompiling: %" PRIu32 " of %" PRIu32, done, total)
                      : fprintf(stderr, "\rcompiling");
        fflush(stderr);
        nanosleep(&(struct timespec){.tv_nsec = REDRAW_MS * 1000000L}, NULL);
    }
    fprintf(stderr, "\r%*s\r", width, "");
    return NULL;
}

typedef struct compilation {
    const target *out;
    ptxrt_blob *code;
} compilation;

static ptxrt_status compile(inputs *in, void *context, char **out_log, ptxrt_error **error) {
    compilation *c = context;
    bool is_nvccs_ptx =
        c->out->format == PTXRT_OUTPUT_PTX && in->paths.count == 1 && in->by_nvcc[0].is_done;
    if (is_nvccs_ptx && in->options.max_registers)
        note("%s: nvcc's PTX cannot hold a cap on registers, but a fatbin can", in->paths.items[0]);
    progress state = {{0, 0}, false};
    pthread_t painter;
    bool shown = isatty(fileno(stderr)) && !pthread_create(&painter, NULL, show_progress, &state);
    ptxrt_release(c->code);
    ptxrt_status status = ptxrt_compile(in->codes, in->paths.count, c->out->archs,
                                        is_nvccs_ptx ? PTXRT_OUTPUT_AS_GIVEN : c->out->format,
                                        inputs_load_options(in), state.steps, &c->code, error);
    atomic_store(&state.finished, true);
    if (shown)
        pthread_join(painter, NULL);
    if (!status)
        *out_log = format_text("%s", ptxrt_blob_log(c->code));
    return status;
}

int target_compile(const target *out, inputs *in, ptxrt_blob **out_code) {
    compilation c = {.out = out};
    ptxrt_error *error = NULL;
    int status = compile_with_either(
        in, &(compile_step){.call = compile, .context = &c, .archs = out->archs}, &error);
    if (error)
        status = in->paths.count == 1 ? fail_in(in->paths.items[0], error) : fail_with(error);
    if (status)
        ptxrt_release(c.code);
    else
        inputs_show_log(in, ptxrt_blob_log(*out_code = c.code));
    return status;
}

static int compiled_bytes(target *out, inputs *in, char **out_data, size_t *out_size) {
    if (!out->format && !out->archs)
        out->format = PTXRT_OUTPUT_PTX;
    if (target_choose_format(out))
        return EXIT_USAGE;
    ptxrt_blob *code;
    if (target_compile(out, in, &code))
        return EXIT_FAILURE;
    *out_size = ptxrt_blob_size(code);
    *out_data = memcpy(allocate(*out_size + 1, 1), ptxrt_blob_data(code), *out_size);
    ptxrt_release(code);
    return 0;
}

bool target_compiles(const target *out, const inputs *in) {
    return inputs_hold_source(in) || out->archs || out->format;
}

int target_bytes(target *out, inputs *in, char **out_data, size_t *out_size) {
    if (target_compiles(out, in))
        return compiled_bytes(out, in, out_data, out_size);
    const char *path = in->paths.items[0];
    /* A debug build asks every file for its lines, and gets those that it has. */
    bool has_flags = in->options.flags & ~(uint32_t)PTXRT_LOAD_LINE_INFO;
    if ((in->compiler_options && !in->sources.count) || in->instances || in->options.optimization ||
        in->options.max_registers || has_flags)
        note("%s is embedded as it is, so the compiler options have no effect; --arch compiles it",
             path);
    return inputs_read_bytes(in, out_data, out_size);
}

static void write_make_word(FILE *stream, const char *path) {
    for (const char *c = path; *c; c++) {
        if (strchr(" \t#$", *c))
            fputc(*c == '$' ? '$' : '\\', stream);
        /* Make cannot spell a line break. A name that does not exist only forces a rebuild. */
        fputc(strchr("\r\n", *c) ? '?' : platform_is_separator(*c) ? '/' : *c, stream);
    }
}

/* A place where a header was looked for in vain would make the rule out of date for ever. */
static void write_prerequisite(void *stream, const char *path) {
    if (platform_stamp(path)) {
        fputs(" \\\n  ", stream);
        write_make_word(stream, path);
    }
}

int target_write_depfile(const target *out, inputs *in, output *file) {
    if (!out->depfile)
        return 0;
    if (output_open(file, out->depfile))
        return EXIT_FAILURE;
    write_make_word(file->stream, out->path);
    fputc(':', file->stream);
    for (uint32_t i = 0; i < in->paths.count; i++)
        write_prerequisite(file->stream, in->paths.items[i]);
    int status = inputs_visit_headers(in, write_prerequisite, file->stream);
    fputc('\n', file->stream);
    return status;
}
