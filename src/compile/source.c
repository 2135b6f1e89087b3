#include "compile/source.h"

#include "base/error.h"
#include "compile/includes.h"
#include "compile/std_headers.h"
#include "compile/toolkit.h"

#include <stdio.h>

enum { MESSAGE_LOG_LINES = 20, MAX_ARCHS = 128 };

/* ---- NVRTC. Its header is not in every CUDA package. ----------------------------------------- */

typedef struct rtc_program *rtc_program;

static struct api {
    int (*version)(int *major, int *minor);
    const char *(*error_string)(int result);
    int (*arch_count)(int *count);
    int (*archs)(int *archs);
    int (*create)(rtc_program *program, const char *source, const char *name, int header_count,
                  const char *const *headers, const char *const *header_names);
    int (*destroy)(rtc_program *program);
    int (*add_name)(rtc_program program, const char *expression);
    int (*compile)(rtc_program program, int count, const char *const *options);
    int (*lowered_name)(rtc_program program, const char *expression, const char **symbol);
    int (*log_size)(rtc_program program, size_t *size);
    int (*log)(rtc_program program, char *log);
    int (*ptx_size)(rtc_program program, size_t *size);
    int (*ptx)(rtc_program program, char *ptx);
} api;

static const prt_tool_symbol symbols[] = {
    {"nvrtcVersion", offsetof(struct api, version)},
    {"nvrtcGetErrorString", offsetof(struct api, error_string)},
    {"nvrtcGetNumSupportedArchs", offsetof(struct api, arch_count)},
    {"nvrtcGetSupportedArchs", offsetof(struct api, archs)},
    {"nvrtcCreateProgram", offsetof(struct api, create)},
    {"nvrtcDestroyProgram", offsetof(struct api, destroy)},
    {"nvrtcAddNameExpression", offsetof(struct api, add_name)},
    {"nvrtcCompileProgram", offsetof(struct api, compile)},
    {"nvrtcGetLoweredName", offsetof(struct api, lowered_name)},
    {"nvrtcGetProgramLogSize", offsetof(struct api, log_size)},
    {"nvrtcGetProgramLog", offsetof(struct api, log)},
    {"nvrtcGetPTXSize", offsetof(struct api, ptx_size)},
    {"nvrtcGetPTX", offsetof(struct api, ptx)},
};

static int32_t read_version(void) {
    int major = 0, minor = 0;
    api.version(&major, &minor);
    return 1000 * major + 10 * minor;
}

static prt_tool tool = {
    .stem = "nvrtc",
    .title = "NVRTC",
    .remedy = "Install the CUDA toolkit, or `pip install nvidia-cuda-nvrtc nvidia-cuda-runtime`, "
              "and set CUDA_HOME to its folder; or compile ahead of time with nvcc -ptx.",
    .symbols = symbols,
    .symbol_count = PRT_COUNT(symbols),
    .table = &api,
    .read_version = read_version,
};

ptxrt_status prt_nvrtc_probe(const char **out_path, int32_t *out_version, ptxrt_error **error) {
    PRT_TRY(prt_tool_open(&tool, error));
    *out_path = tool.path;
    *out_version = tool.version;
    return PTXRT_OK;
}

/* The newest target that NVRTC knows and the chip runs; else the oldest that it knows. */
static prt_arch nearest_arch(prt_arch chip) {
    int count = 0, archs[MAX_ARCHS];
    if (api.arch_count(&count) != 0 || count < 1 || count > MAX_ARCHS || api.archs(archs) != 0)
        return chip;
    int best = archs[0];
    for (int i = 1; i < count && (uint32_t)archs[i] <= chip.number; i++)
        best = archs[i];
    return (uint32_t)best == chip.number ? chip : (prt_arch){(uint32_t)best, 0};
}

/* ---- The command line ------------------------------------------------------------------------ */

typedef struct string_list {
    const char **items;
    size_t count, capacity;
} string_list;

typedef struct command {
    const char *name;
    prt_bytes source;
    string_list options, instances, folders, forced, header_names, header_texts;
    size_t user_folder_count;
    prt_includes includes;
    bool has_arch, has_linkage, uses_pch;
    prt_arena arena;
    bool failed;
} command;

static void free_command(command *c) {
    string_list *lists[] = {&c->options, &c->instances,    &c->folders,
                            &c->forced,  &c->header_names, &c->header_texts};
    for (size_t i = 0; i < PRT_COUNT(lists); i++)
        prt_free(lists[i]->items);
    prt_text_free(&c->includes.paths);
    prt_arena_free(&c->arena);
}

/* Returns the list's own copy, or "" when out of memory. */
static PRT_PRINTF(3, 4) const char *add(command *c, string_list *list, const char *format, ...) {
    prt_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    prt_text_vprintf(&text, format, arguments);
    va_end(arguments);
    const char *copy = prt_arena_string(&c->arena, prt_text_string(&text), text.length);
    c->failed |= text.failed || !copy ||
                 !prt_reserve(&list->items, &list->capacity, list->count + 1, sizeof(char *));
    prt_text_free(&text);
    if (c->failed)
        return "";
    list->items[list->count++] = copy;
    return copy;
}

bool prt_next_line(const char **list, prt_span *out) {
    if (!*list)
        return false;
    const char *start = *list + strspn(*list, " \t\r\n");
    size_t length = strcspn(start, "\n");
    *list = start + length;
    while (length > 0 && strchr(" \t\r", start[length - 1]))
        length--;
    *out = (prt_span){start, length};
    return length > 0;
}

/* The value of an option that has either spelling, or NULL. */
static const char *value_of(const char *option, const char *brief, const char *full) {
    const char *name = option[0] && option[1] == '-' ? full : brief;
    if (strncmp(option, name, strlen(name)) != 0)
        return NULL;
    option += strlen(name);
    return option + strspn(option, "= ");
}

static void add_user_option(command *c, prt_span line) {
    const char *option = prt_arena_string(&c->arena, line.text, line.length);
    if (!option) {
        c->failed = true;
        return;
    }
    const char *folder = value_of(option, "-I", "--include-path");
    const char *forced = value_of(option, "-include", "--pre-include");
    const char *arch = value_of(option, "-arch", "--gpu-architecture");
    if (folder)
        add(c, &c->folders, "%s", folder);
    else if (arch && strncmp(arch, "sm_", 3) == 0) /* only PTX is wanted */
        add(c, &c->options, "-arch=compute_%s", arch + 3);
    else
        add(c, &c->options, "%s", option);
    if (forced)
        add(c, &c->forced, "%s", forced);
    c->has_arch |= arch != NULL;
    c->has_linkage |= value_of(option, "-rdc", "--relocatable-device-code") ||
                      value_of(option, "-dc", "--device-c");
    c->uses_pch |= value_of(option, "-use-pch", "--use-pch") || value_of(option, "-pch", "--pch");
}

static void add_toolkit_folders(command *c) {
    static const char *const wanted[] = {"include/cuda_fp16.h", NULL};
    prt_text path = {0};
    if (prt_toolkit_find(tool.path, wanted, &path) && !path.failed) {
        int length = (int)prt_folder_length(path.data) - 1;
        add(c, &c->folders, "%.*s", length, path.data);
        add(c, &c->folders, "%.*s/cccl", length, path.data);
    }
    c->failed |= path.failed;
    prt_text_free(&path);
}

static void add_search_path(command *c, const ptxrt_code *code) {
    size_t length = prt_folder_length(code->name);
    if (length > 0)
        add(c, &c->folders, "%.*s", (int)PRT_MAX(length - 1, 1), code->name);
    else
        add(c, &c->folders, ".");
    c->user_folder_count = c->folders.count;
    add_toolkit_folders(c);
    for (size_t i = 0; i < c->folders.count; i++)
        add(c, &c->options, "-I%s", c->folders.items[i]);
}

static void scan_includes(const command *c, prt_includes *out) {
    prt_include_search search = {c->folders.items, c->folders.count, c->user_folder_count,
                                 c->forced.items, c->forced.count};
    prt_includes_scan(c->name, c->source, &search, out);
}

/* NVRTC prefers a header in memory to any file, so a stand-in must give way to the user's own. */
static void add_std_headers(command *c) {
    for (size_t i = 0; i < PRT_STD_HEADER_COUNT; i++) {
        char ending[32];
        (void)snprintf(ending, sizeof ending, "/%s\n", prt_std_headers[i].name);
        if (strstr(prt_text_string(&c->includes.paths), ending))
            continue;
        add(c, &c->header_names, "%s", prt_std_headers[i].name);
        add(c, &c->header_texts, "%s", prt_std_headers[i].text);
    }
}

static ptxrt_status build_command(const prt_source_job *job, command *c, ptxrt_error **error) {
    const ptxrt_load_options *options = job->options;
    c->name = job->image->code->name;
    PRT_TRY(prt_image_bytes(job->image, &c->source, error));
    ptxrt_status status = prt_tool_open(&tool, error);
    if (status != PTXRT_OK) {
        prt_error_prefix(error, "%s is CUDA source, and ", c->name);
        return status;
    }
    prt_span line;
    for (const char *list = options->compiler_options; prt_next_line(&list, &line);)
        add_user_option(c, line);
    for (const char *list = options->instances; prt_next_line(&list, &line);)
        add(c, &c->instances, "%.*s", (int)line.length, line.text);
    add_search_path(c, job->image->code);
    scan_includes(c, &c->includes);
    c->failed |= c->includes.paths.failed;
    add_std_headers(c);
    if (!c->has_arch) {
        char arch[PRT_ARCH_NAME_SIZE];
        prt_arch_name(nearest_arch(job->arch), arch);
        add(c, &c->options, "-arch=compute_%s", arch + strlen("sm_"));
    }
    if (job->is_separate && !c->has_linkage)
        add(c, &c->options, "-rdc=true");
    c->has_linkage |= job->is_separate;
    if (options->flags & PTXRT_LOAD_LINE_INFO)
        add(c, &c->options, "-lineinfo");
    /* Its own cache would start the driver, which a process that forks later cannot afford. */
    if (tool.version >= 12090)
        add(c, &c->options, "--no-cache");
    return c->failed ? prt_no_memory(error) : PTXRT_OK;
}

static prt_key make_key(const command *c) {
    prt_key key = c->includes.key;
    prt_key_add_string(&key, tool.path);
    prt_key_add(&key, &tool.version, sizeof tool.version);
    prt_key_add_string(&key, c->name);
    prt_key_add(&key, c->source.data, c->source.size);
    const string_list *lists[] = {&c->options, &c->instances, &c->header_texts};
    for (size_t i = 0; i < PRT_COUNT(lists); i++) {
        prt_key_add(&key, &lists[i]->count, sizeof lists[i]->count);
        for (size_t j = 0; j < lists[i]->count; j++)
            prt_key_add_string(&key, lists[i]->items[j]);
    }
    return key;
}

/* A header that is saved during the compilation would put new code under the old key. */
static bool headers_are_unchanged(const command *c) {
    prt_includes now = {0};
    scan_includes(c, &now);
    prt_text_free(&now.paths);
    return now.is_complete && prt_key_equal(now.key, c->includes.key);
}

/* ---- Compiling ------------------------------------------------------------------------------- */

static void fetch_log(rtc_program program, prt_text *out) {
    size_t size = 0;
    api.log_size(program, &size);
    char *log = prt_alloc(size + 1, 1);
    if (log && api.log(program, log) == 0)
        prt_text_append(out, log, strlen(log));
    out->failed |= !log;
    prt_free(log);
}

static ptxrt_status fetch_code(const command *c, rtc_program program, prt_product *out,
                               ptxrt_error **error) {
    for (size_t i = 0; i < c->instances.count; i++) {
        const char *symbol = NULL;
        api.lowered_name(program, c->instances.items[i], &symbol);
        prt_text_printf(&out->symbols, "%s\n", symbol && *symbol ? symbol : c->instances.items[i]);
    }
    size_t size = 0;
    if (api.ptx_size(program, &size) != 0 || size <= 1)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s: NVRTC made no PTX. Leave out options such as -dlto and -optix-ir.",
                        c->name);
    char *ptx = out->symbols.failed ? NULL : prt_alloc(size + 1, 1);
    if (!ptx)
        return prt_no_memory(error);
    api.ptx(program, ptx);
    return prt_blob_adopt(ptx, strlen(ptx), &out->code, error);
}

/* Code that is refused gives PTXRT_ERROR_COMPILE and a log, and stores no error. */
static ptxrt_status run(const command *c, prt_product *out, ptxrt_error **error) {
    rtc_program program = NULL;
    int code = api.create(&program, (const char *)c->source.data, c->name,
                          (int)c->header_names.count, c->header_texts.items, c->header_names.items);
    if (code != 0)
        return prt_fail(error, PTXRT_ERROR_UNAVAILABLE, "%s: NVRTC cannot start: %s", c->name,
                        api.error_string(code));
    for (size_t i = 0; code == 0 && i < c->instances.count; i++)
        code = api.add_name(program, c->instances.items[i]);
    if (code == 0)
        code = api.compile(program, (int)c->options.count, c->options.items);
    fetch_log(program, &out->log);
    if (code != 0 && out->log.length == 0)
        prt_text_printf(&out->log, "%s\n", api.error_string(code));
    ptxrt_status status = PTXRT_ERROR_COMPILE;
    if (out->log.failed)
        status = prt_no_memory(error);
    else if (code == 0)
        status = fetch_code(c, program, out, error);
    api.destroy(&program);
    return status;
}

/* The message starts at the first error, which warnings would otherwise push out of it. */
static void explain_refusal(const command *c, const char *log, ptxrt_error **error) {
    const char *start = strstr(log, "error: ");
    while (start && start > log && start[-1] != '\n')
        start--;
    start = start ? start : log;
    const char *end = start;
    for (int lines = 0; *end && lines < MESSAGE_LOG_LINES; end++)
        lines += *end == '\n';
    bool is_cut = *end != '\0';
    while (end > start && end[-1] == '\n')
        end--;
    prt_error_set(error, PTXRT_ERROR_COMPILE, "%s does not compile:\n%.*s%s", c->name,
                  (int)(end - start), start, is_cut ? "\n(the rest is in the log)" : "");
    prt_error_set_log(error, log);
}

/* What nvcc takes as it is, or what only the compiler can tell is needed. */
static const struct remedy {
    const char *complaint, *option;
} remedies[] = {
    {"kernel launch", "-rdc=true"},
    {"--device-int128", "--device-int128"},
    {"/cuda.h(", "-default-device"}, /* the driver's prototypes */
};

static bool apply_remedy(command *c, const char *log, bool *applied) {
    for (size_t i = 0; i < PRT_COUNT(remedies); i++) {
        if (!applied[i] && strstr(log, remedies[i].complaint)) {
            applied[i] = true;
            add(c, &c->options, "%s", remedies[i].option);
            return true;
        }
    }
    return false;
}

static ptxrt_status compile(command *c, prt_product *out, ptxrt_error **error) {
    bool applied[PRT_COUNT(remedies)] = {c->has_linkage};
    tool.users++;
    ptxrt_status status = run(c, out, error);
    while (status == PTXRT_ERROR_COMPILE && apply_remedy(c, prt_text_string(&out->log), applied)) {
        prt_product_free(out);
        status = c->failed ? prt_no_memory(error) : run(c, out, error);
    }
    tool.users--;
    if (status == PTXRT_ERROR_COMPILE)
        explain_refusal(c, prt_text_string(&out->log), error);
    return status;
}

ptxrt_status prt_source_compile(const prt_source_job *job, prt_product *out, ptxrt_error **error) {
    command c = {0};
    ptxrt_status status = build_command(job, &c, error);
    bool cached = status == PTXRT_OK && !(job->options->flags & PTXRT_LOAD_NO_CACHE) &&
                  c.includes.is_complete && !c.uses_pch;
    prt_key key = cached ? make_key(&c) : (prt_key){0};
    if (status == PTXRT_OK && !(cached && prt_cache_get(key, out))) {
        status = compile(&c, out, error);
        if (status == PTXRT_OK && cached && headers_are_unchanged(&c))
            prt_cache_put(key, out);
    }
    if (status != PTXRT_OK)
        prt_product_free(out);
    free_command(&c);
    return status;
}

ptxrt_status prt_source_headers(const prt_source_job *job, prt_text *out, ptxrt_error **error) {
    command c = {0};
    ptxrt_status status = build_command(job, &c, error);
    prt_text_append(out, prt_text_string(&c.includes.paths), c.includes.paths.length);
    free_command(&c);
    return status;
}
