#include "base/error.h"
#include "compile/link.h"
#include "compile/toolkit.h"

#include <stdio.h>

/* nvJitLink's header is not in every CUDA package, and it hides the unversioned names. */
typedef struct jit_link *jit_link;
typedef int (*size_getter)(jit_link link, size_t *size);
typedef int (*data_getter)(jit_link link, void *data);

enum { INPUT_CUBIN = 1, INPUT_PTX = 2, INPUT_LTOIR = 3, INPUT_FATBIN = 4 };

static struct api {
    int (*create)(jit_link *link, uint32_t count, const char *const *options);
    int (*destroy)(jit_link *link);
    int (*add)(jit_link link, int type, const void *data, size_t size, const char *name);
    int (*complete)(jit_link link);
    int (*version)(unsigned *major, unsigned *minor);
    size_getter cubin_size, error_size, info_size;
    data_getter cubin, error, info;
} api;

static const prt_tool_symbol symbols[] = {
    {"nvJitLinkCreate", offsetof(struct api, create)},
    {"nvJitLinkDestroy", offsetof(struct api, destroy)},
    {"nvJitLinkAddData", offsetof(struct api, add)},
    {"nvJitLinkComplete", offsetof(struct api, complete)},
    {"nvJitLinkVersion", offsetof(struct api, version)},
    {"nvJitLinkGetLinkedCubinSize", offsetof(struct api, cubin_size)},
    {"nvJitLinkGetLinkedCubin", offsetof(struct api, cubin)},
    {"nvJitLinkGetErrorLogSize", offsetof(struct api, error_size)},
    {"nvJitLinkGetErrorLog", offsetof(struct api, error)},
    {"nvJitLinkGetInfoLogSize", offsetof(struct api, info_size)},
    {"nvJitLinkGetInfoLog", offsetof(struct api, info)},
};

static int32_t read_version(void) {
    unsigned major = 0, minor = 0;
    api.version(&major, &minor);
    return (int32_t)(1000 * major + 10 * minor);
}

static prt_tool tool = {
    .stem = "nvJitLink",
    .title = "nvJitLink",
    .remedy = "Install the CUDA toolkit, 12.3 or later, or `pip install nvidia-nvjitlink`, and set "
              "CUDA_HOME to its folder.",
    .symbols = symbols,
    .symbol_count = PRT_COUNT(symbols),
    .table = &api,
    .read_version = read_version,
};

typedef struct option_list {
    char arch[32], level[32], registers[32];
    const char *items[12];
    uint32_t count;
} option_list;

static void list_options(const prt_link_job *job, option_list *list) {
    const ptxrt_load_options *options = job->options;
    char arch[PRT_ARCH_NAME_SIZE];
    prt_arch_name(job->arch, arch);
    (void)snprintf(list->arch, sizeof list->arch, "-arch=%s", arch);
    list->items[list->count++] = list->arch;
    int level = prt_optimization_level(options);
    if (level >= 0) {
        (void)snprintf(list->level, sizeof list->level, "-Xptxas=-O%d", PRT_MIN(level, 3));
        list->items[list->count++] = list->level;
    }
    if (options->max_registers) {
        (void)snprintf(list->registers, sizeof list->registers, "-maxrregcount=%u",
                       options->max_registers);
        list->items[list->count++] = list->registers;
    }
    if (options->flags & PTXRT_LOAD_LINE_INFO)
        list->items[list->count++] = "-lineinfo";
    if (options->flags & PTXRT_LOAD_VERBOSE)
        list->items[list->count++] = "-Xptxas=-v";
    if (job->is_partial)
        list->items[list->count++] = "-r";
    else if (tool.version >= 13000)
        list->items[list->count++] = "-Xptxas=--split-compile=0";
    /* Its own cache would start the driver, which a process that forks later cannot afford. */
    if (tool.version >= 12080)
        list->items[list->count++] = "-no-cache";
    bool has_lto = false, has_debug = false;
    for (size_t i = 0; i < job->count; i++) {
        has_lto |= job->inputs[i].kind == PTXRT_IMAGE_LTOIR;
        has_debug |= job->inputs[i].index && job->inputs[i].index->is_debug;
    }
    if (has_lto)
        list->items[list->count++] = "-lto";
    if (has_debug)
        list->items[list->count++] = "-g";
}

static int input_type(const prt_link_input *input) {
    if (input->kind == PTXRT_IMAGE_LTOIR)
        return input->is_fatbin ? INPUT_FATBIN : INPUT_LTOIR;
    return input->kind == PTXRT_IMAGE_PTX ? INPUT_PTX : INPUT_CUBIN;
}

/* The result is followed by a NUL. NULL when out of memory. */
static char *fetch(jit_link link, size_getter get_size, data_getter get, size_t *out_size) {
    *out_size = 0;
    get_size(link, out_size);
    char *data = prt_alloc(*out_size + 1, 1);
    if (data && *out_size > 0)
        get(link, data);
    return data;
}

static void append_log(jit_link link, size_getter get_size, data_getter get, prt_text *log) {
    size_t size = 0;
    char *text = fetch(link, get_size, get, &size);
    if (text)
        prt_text_append(log, text, strlen(text));
    log->failed |= !text;
    prt_free(text);
}

static ptxrt_status run_job(const prt_link_job *job, prt_link_result *result, ptxrt_error **error) {
    option_list options = {0};
    list_options(job, &options);
    jit_link link = NULL;
    int code = api.create(&link, options.count, options.items);
    if (!link)
        return prt_fail(error, PTXRT_ERROR_UNSUPPORTED, "%s: nvJitLink refuses %s (error %d)",
                        job->name, options.arch, code);
    for (size_t i = 0; code == 0 && i < job->count; i++) {
        const prt_link_input *input = &job->inputs[i];
        size_t size = input->bytes.size + (input->kind == PTXRT_IMAGE_PTX);
        code = api.add(link, input_type(input), input->bytes.data, size, input->name);
        if (code != 0)
            result->culprit = input;
    }
    if (code == 0)
        code = api.complete(link);
    prt_text *log = &result->product.log;
    append_log(link, api.error_size, api.error, log);
    /* Once any PTX has failed in a process, nvJitLink 13.0 returns success for failed links. */
    bool has_errors = code != 0 || strstr(prt_text_string(log), "error   :") ||
                      strstr(prt_text_string(log), "fatal   :");
    append_log(link, api.info_size, api.info, log);
    result->is_ptx_too_new = strstr(prt_text_string(log), "Unsupported .version") != NULL;
    ptxrt_status status = PTXRT_ERROR_COMPILE;
    if (log->failed) {
        status = prt_no_memory(error);
    } else if (!has_errors) {
        size_t size = 0;
        char *cubin = fetch(link, api.cubin_size, api.cubin, &size);
        status = cubin ? prt_blob_adopt(cubin, size, &result->product.code, error)
                       : prt_no_memory(error);
    }
    api.destroy(&link);
    return status;
}

static ptxrt_status run(void *context, const prt_link_job *job, prt_link_result *result,
                        ptxrt_error **error) {
    (void)context;
    tool.users++;
    ptxrt_status status = run_job(job, result, error);
    tool.users--;
    return status;
}

ptxrt_status prt_nvjitlink_open(prt_linker *out, ptxrt_error **error) {
    PRT_TRY(prt_tool_open(&tool, error));
    *out = (prt_linker){tool.title, tool.path, tool.version, run, NULL, false};
    return PTXRT_OK;
}
