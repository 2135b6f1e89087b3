/* A libFuzzer target for all that reads CUDA source or NVRTC's log, with a stand-in for NVRTC.
 * The input is a source, the header k.h, and the log of each run, with a form feed between them. */
#include "base/object.h"
#include "compile/source/directives.h"
#include "compile/source/nvrtc.h"
#include "compile/source/refusal.h"
#include "compile/source/remedies.h"
#include "reading.h"

enum { MOST_INVENTED_LOGS = 12 };

static struct {
    prt_bytes logs;
    size_t lines, invented_logs;
    uint64_t random;
} compiler;

static prt_bytes take_part(prt_bytes *input) {
    prt_bytes part = {input->data, prt_search(*input, "\f")};
    *input = prt_rest(*input, PRT_MIN(part.size + 1, input->size));
    return part;
}

static size_t count_lines(const char *text) { return prt_count_lines(text, text + strlen(text)); }

/* A mutated log seldom names a line that matters. */
static void invent_log(prt_text *log) {
    static const char *const complaints[] = {"identifier \"x\" is undefined",
                                             "namespace \"std\" has no member \"x\""};
    for (size_t errors = 1 + random_below(&compiler.random, 4); errors > 0; errors--)
        prt_text_printf(log, "%s(%zu): error: %s\n", errors == 4 ? "k.h" : "k.cu",
                        1 + random_below(&compiler.random, compiler.lines + 1),
                        complaints[errors % 2]);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
bool __wrap_prt_file_exists(const char *path);
ptxrt_status __wrap_prt_nvrtc_run(const prt_nvrtc_job *job, prt_product *out, ptxrt_error **error);

/* An #include must not reach the machine's files. */
bool __wrap_prt_file_exists(const char *path) { return strcmp(path, "k.h") == 0; }

/* The last of the input's logs is that of the run which succeeds. */
ptxrt_status __wrap_prt_nvrtc_run(const prt_nvrtc_job *job, prt_product *out, ptxrt_error **error) {
    static const char ptx[] = "\n.extern .func f\n";
    require(count_lines(job->source) == compiler.lines);
    bool is_last = prt_search(compiler.logs, "\f") == compiler.logs.size;
    if (is_last && compiler.invented_logs > 0) {
        compiler.invented_logs--;
        invent_log(&out->log);
        return PTXRT_ERROR_COMPILE;
    }
    prt_bytes log = is_last ? compiler.logs : take_part(&compiler.logs);
    prt_text_printf(&out->log, "%.*s", (int)log.size, log.size ? (const char *)log.data : "");
    return is_last ? prt_blob_copy(ptx, strlen(ptx), &out->code, error) : PTXRT_ERROR_COMPILE;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void compile(const char *source, bool is_only_listing) {
    static const char *const folders[] = {""};
    prt_command command = {.name = "k.cu",
                           .includes = {.search = {.folders = folders, .folder_count = 1},
                                        .is_only_listing = is_only_listing}};
    command.source = prt_includes_add_source(&command.includes, command.name, source);
    compiler.lines = count_lines(command.source);

    prt_product product = {0};
    ptxrt_error *error = NULL;
    ptxrt_status status = prt_run_like_nvcc(&command, &product, NULL);
    require(status == PTXRT_OK || status == PTXRT_ERROR_COMPILE);
    if (status == PTXRT_ERROR_COMPILE)
        prt_explain_refusal(&command, prt_text_string(&product.log), &error);
    ptxrt_release(error);
    prt_product_free(&product);
    prt_command_free(&command);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    prt_bytes input = {data, size}, text;
    prt_bytes source = take_part(&input), header = take_part(&input);
    compiler.logs = input;
    compiler.invented_logs = size % MOST_INVENTED_LOGS;
    compiler.random = size;
    ptxrt_code *code = open_code(source.data, source.size);
    if (code && code->images[0].kind == PTXRT_IMAGE_SOURCE &&
        prt_image_bytes(&code->images[0], &text, NULL) == PTXRT_OK) {
        write_input("k.h", header.size ? header.data : data, header.size);
        compile((const char *)text.data, size % 5 == 0);
    }
    ptxrt_release(code);
    return 0;
}
