#include "compile/source/source_command.h"

#include "base/error.h"
#include "base/file.h"
#include "base/library.h"
#include "compile/source/debug_build.h"
#include "compile/source/std_headers.h"
#include "compile/toolkit.h"

#define FORCED_HEADERS "(forced headers)"

const char *prt_command_add(prt_command *c, prt_strings *list, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *copy = prt_arena_vprintf(&c->arena, format, arguments);
    va_end(arguments);
    c->failed |=
        !copy || !prt_reserve(&list->items, &list->capacity, list->count + 1, sizeof(char *));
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

/* ---- Options --------------------------------------------------------------------------------- */

static bool is_named(prt_span option, const char *name) {
    size_t length = strlen(name);
    return option.length >= length && memcmp(option.text, name, length) == 0 &&
           (option.length == length || strchr("= ", option.text[length]) ||
            strcmp(name, "-I") == 0);
}

static bool is_either(prt_span option, const char *brief, const char *full) {
    return is_named(option, brief) || is_named(option, full);
}

/* Takes the value of an option that has either spelling: the rest of its line, or else the next. */
static bool take_value(prt_span option, const char *brief, const char *full, const char **rest,
                       prt_span *out) {
    if (!is_either(option, brief, full))
        return false;
    size_t skipped = strlen(is_named(option, brief) ? brief : full);
    while (skipped < option.length && strchr("= ", option.text[skipped]))
        skipped++;
    *out = (prt_span){option.text + skipped, option.length - skipped};
    return out->length > 0 || prt_next_line(rest, out);
}

static void add_forced_header(prt_command *c, prt_span name) {
    bool has_quote = memchr(name.text, '"', name.length) != NULL;
    prt_text_printf(&c->forced, "#include %c%.*s%c\n", has_quote ? '<' : '"', (int)name.length,
                    name.text, has_quote ? '>' : '"');
}

/* NVRTC takes no space between an option and its value. */
static const char *add_other_option(prt_command *c, prt_span option) {
    size_t length = strcspn(option.text, "= \n");
    bool is_macro = option.text[0] == '-' && strchr("DU", option.text[1]) && length > 2;
    if (length >= option.length || option.text[length] != ' ' || is_macro)
        return prt_command_add(c, &c->options, "%.*s", (int)option.length, option.text);
    size_t value = length + strspn(option.text + length, " ");
    return prt_command_add(c, &c->options, "%.*s=%.*s", (int)length, option.text,
                           (int)(option.length - value), option.text + value);
}

static void add_user_option(prt_command *c, prt_span option, const char **rest) {
    prt_span value;
    if (take_value(option, "-I", "--include-path", rest, &value)) {
        prt_command_add(c, &c->folders, "%.*s", (int)value.length, value.text);
    } else if (take_value(option, "-include", "--pre-include", rest, &value)) {
        add_forced_header(c, value);
    } else if (take_value(option, "-arch", "--gpu-architecture", rest, &value)) {
        prt_arch arch;
        if (prt_arch_parse(value.text, value.length, &arch))
            c->own_arch = arch;
        else
            prt_command_add(c, &c->options, "-arch=%.*s", (int)value.length, value.text);
    } else {
        const char *text = add_other_option(c, option);
        c->has_linkage |= is_either(option, "-rdc", "--relocatable-device-code") ||
                          is_either(option, "-dc", "--device-c");
        c->reads_unseen_files |= is_either(option, "-use-pch", "--use-pch") ||
                                 is_either(option, "-pch", "--pch") ||
                                 is_named(option, "-Xcudafe") || strstr(text, "__has_include");
    }
}

/* ---- Instances ------------------------------------------------------------------------------- */

/* The offset of the parameter list in "f<float>(float*, int)"; else the length. */
static size_t start_of_parameters(prt_span instance) {
    size_t at = instance.length, depth = 0;
    while (at > 0 && (depth > 0 || at == instance.length)) {
        at--;
        depth += instance.text[at] == ')';
        depth -= instance.text[at] == '(' && depth > 0;
    }
    size_t name_end = at;
    while (name_end > 0 && instance.text[name_end - 1] == ' ')
        name_end--;
    bool is_list = instance.text[at] == '(' && name_end > 0 && instance.text[name_end - 1] == '>';
    return is_list ? at : instance.length;
}

/* A cast picks one of several overloads. */
static void add_instance(prt_command *c, prt_span instance) {
    size_t skipped = strncmp(instance.text, "void ", strlen("void ")) == 0 ? strlen("void ") : 0;
    instance =
        (prt_span){instance.text + skipped, instance.length - PRT_MIN(skipped, instance.length)};
    size_t length = start_of_parameters(instance);
    const char *name = prt_command_add(c, &c->bare_instances, "%.*s", (int)length, instance.text);
    if (length == instance.length)
        prt_command_add(c, &c->instances, "%s", name);
    else
        prt_command_add(c, &c->instances, "(void (*)%.*s)%s", (int)(instance.length - length),
                        instance.text + length, name);
}

/* ---- The search path ------------------------------------------------------------------------- */

static bool add_folder_with(prt_command *c, int root_length, const char *root, const char *folder,
                            const char *sign) {
    prt_text path = {0};
    prt_text_printf(&path, "%.*s%s/%s", root_length, root, folder, sign);
    bool is_there = !path.failed && prt_file_exists(path.data);
    if (is_there)
        prt_command_add(c, &c->folders, "%.*s%s", root_length, root, folder);
    c->failed |= path.failed;
    prt_text_free(&path);
    return is_there;
}

/* A header of each part of the toolkit, and where the part lies from the folder above the
 * library's. CUDA 12's wheels each have a folder of their own. */
static const struct {
    const char *folder, *sign;
} toolkit_parts[] = {
    {"include", "cuda_fp16.h"},
    {"include/cccl", "cuda"},
    {"../cuda_runtime/include", "cuda_fp16.h"},
    {"../cuda_cccl/include", "cub"},
    {"../cuda_nvcc/include", "crt"},
    {"../curand/include", "curand_kernel.h"},
};

static bool add_toolkit_at(prt_command *c, const char *root, size_t length) {
    bool has_runtime = false;
    for (size_t i = 0; i < PRT_COUNT(toolkit_parts); i++) {
        bool is_sibling = toolkit_parts[i].folder[0] == '.';
        size_t name_length = strlen("cuda_nvrtc/");
        if (is_sibling && (length < name_length || strncmp(root + length - name_length,
                                                           "cuda_nvrtc", name_length - 1) != 0))
            break;
        has_runtime |=
            add_folder_with(c, (int)length, root, toolkit_parts[i].folder, toolkit_parts[i].sign);
    }
    return has_runtime;
}

/* The length of the path of a folder's parent. Both paths end with their separator. */
static size_t parent_length(const char *path, size_t length) {
    length -= length > 0;
    while (length > 0 && !strchr("/\\", path[length - 1]))
        length--;
    return length;
}

/* NVRTC's own headers come first. It lies in lib, lib64, bin or bin/x64. */
static void add_toolkit_folders(prt_command *c) {
    static const char *const wanted[] = {"include/cuda_fp16.h", NULL};
    size_t length = c->nvrtc_path ? prt_folder_length(c->nvrtc_path) : 0;
    for (int levels = 0; levels < 2; levels++) {
        length = parent_length(c->nvrtc_path, length);
        if (length > 0 && add_toolkit_at(c, c->nvrtc_path, length))
            return;
    }
    prt_text path = {0};
    if (prt_toolkit_find(wanted, &path) && !path.failed)
        add_toolkit_at(c, path.data, path.length - strlen(wanted[0]));
    c->failed |= path.failed;
    prt_text_free(&path);
}

/* The folders go to NVRTC too, for what ptxrt cannot look up. */
static void add_search_path(prt_command *c) {
    size_t length = prt_folder_length(c->name), source_folder = c->folders.count;
    prt_command_add(c, &c->folders, "%.*s", (int)length, c->name);
    add_toolkit_folders(c);
    for (size_t i = 0; i < c->folders.count; i++)
        prt_command_add(c, &c->options, "-I%s", *c->folders.items[i] ? c->folders.items[i] : ".");
    c->includes.search = (prt_include_search){.folders = c->folders.items,
                                              .folder_count = c->folders.count,
                                              .source_folder = source_folder};
}

/* ---- The whole ------------------------------------------------------------------------------- */

static void add_own_options(prt_command *c, const prt_source_job *job) {
    if (job->is_separate && !c->has_linkage)
        prt_command_add(c, &c->options, "-rdc=true");
    c->has_linkage |= job->is_separate;
    c->has_line_info = job->options->flags & PTXRT_LOAD_LINE_INFO;
    if (c->has_line_info)
        prt_command_add(c, &c->options, "-lineinfo");
    /* Its own cache would start the driver, which a process that forks later cannot afford. */
    if (c->nvrtc_version >= 12090)
        prt_command_add(c, &c->options, "--no-cache");
    prt_command_add(c, &c->options, PRT_QUESTION_OPTION);
}

ptxrt_status prt_command_build(const prt_source_job *job, prt_command *c, ptxrt_error **error) {
    prt_bytes source;
    c->name = job->image->code->name;
    PRT_TRY(prt_image_bytes(job->image, &source, error));
    /* Headers are listed with no NVRTC too, for whoever compiles with nvcc. */
    bool needs_nvrtc = !c->includes.is_only_listing;
    ptxrt_status status =
        prt_nvrtc_probe(&c->nvrtc_path, &c->nvrtc_version, needs_nvrtc ? error : NULL);
    if (status == PTXRT_ERROR_NO_MEMORY && !needs_nvrtc)
        return prt_no_memory(error);
    if (status != PTXRT_OK && needs_nvrtc) {
        prt_error_prefix(error, "%s is CUDA source, and ", c->name);
        return status;
    }
    prt_span line;
    for (const char *list = job->options->compiler_options; prt_next_line(&list, &line);)
        add_user_option(c, line, &list);
    for (const char *list = job->options->instances; prt_next_line(&list, &line);)
        add_instance(c, line);
    add_search_path(c);
    prt_arch chip = c->own_arch.number ? c->own_arch : job->arch;
    if (c->nvrtc_path)
        PRT_TRY(prt_nvrtc_target(c->name, chip, &c->arch, error));
    if (c->own_arch.number) /* NVRTC refuses it if need be */
        c->arch = c->own_arch;
    add_own_options(c, job);
    if (c->failed || c->forced.failed)
        return prt_no_memory(error);
    c->source = prt_includes_add_source(&c->includes, c->name, (const char *)source.data);
    if (c->forced.length > 0)
        prt_includes_add_header(&c->includes, FORCED_HEADERS, c->forced.data);
    return c->includes.failed ? prt_no_memory(error) : PTXRT_OK;
}

static void add_list_to_key(prt_key *key, const prt_strings *list) {
    prt_key_add(key, &list->count, sizeof list->count);
    for (size_t i = 0; i < list->count; i++)
        prt_key_add_string(key, list->items[i]);
}

/* Line information holds whole paths, so a copy of the files elsewhere has other code. */
static void add_places_to_key(prt_key *key, prt_command *c) {
    prt_text places = {0};
    for (size_t i = 0; i <= c->includes.search.source_folder; i++)
        prt_real_path(*c->folders.items[i] ? c->folders.items[i] : ".", &places);
    prt_key_add_string(key, prt_text_string(&places));
    c->failed |= places.failed;
    prt_text_free(&places);
}

prt_key prt_command_key(prt_command *c) {
    prt_key key = {0};
    char arch[PRT_ARCH_NAME_SIZE];
    prt_arch_name(c->arch, arch);
    prt_key_add_string(&key, PRT_VERSION); /* its remedies decide the code too */
    prt_key_add_string(&key, "with whole types, and launches from the host");
    for (const prt_std_header *entry = prt_std_headers; entry->name; entry++)
        if (strncmp(entry->name, "ptxrt-", strlen("ptxrt-")) == 0) /* these may be read unasked */
            prt_key_add_string(&key, entry->text);
    prt_key_add_string(&key, c->nvrtc_path);
    prt_key_add(&key, &c->nvrtc_version, sizeof c->nvrtc_version);
    prt_key_add_string(&key, c->name);
    prt_key_add_string(&key, arch);
    add_list_to_key(&key, &c->options);
    add_list_to_key(&key, &c->instances);
    if (c->has_line_info)
        add_places_to_key(&key, c);
    return key;
}

ptxrt_status prt_command_run(prt_command *c, prt_product *out, ptxrt_error **error) {
    size_t lasting = c->options.count;
    char arch[PRT_ARCH_NAME_SIZE];
    prt_arch_name(c->arch, arch);
    prt_command_add(c, &c->options, "-arch=compute_%s", arch + strlen("sm_"));
    if (prt_command_has_platform(c))
        prt_command_add(c, &c->options, PRT_LATE_INCLUDE("ptxrt-platform.h"));
    if (c->forced.length > 0)
        prt_command_add(c, &c->options, "--pre-include=" FORCED_HEADERS);
    if (c->includes.needs_quiet_includes && c->nvrtc_version >= 12010)
        prt_command_add(c, &c->options, "--diag-suppress=14");
    const prt_strings *instances = c->ignores_parameters ? &c->bare_instances : &c->instances;
    prt_nvrtc_job job = {.name = c->name,
                         .source = c->source,
                         .options = c->options.items,
                         .option_count = c->options.count,
                         .header_names = c->includes.names,
                         .header_texts = c->includes.texts,
                         .header_count = c->includes.count,
                         .expressions = instances->items,
                         .expression_count = instances->count};
    c->options.count = lasting;
    prt_product_free(out);
    prt_product_free(&c->debug);
    if (c->failed || c->includes.failed)
        return prt_no_memory(error);
    return c->wants_types ? prt_run_with_debug_build(&job, out, &c->debug, error)
                          : prt_nvrtc_run(&job, out, error);
}

void prt_command_free(prt_command *c) {
    prt_strings *lists[] = {&c->options, &c->instances, &c->bare_instances, &c->folders};
    for (size_t i = 0; i < PRT_COUNT(lists); i++)
        prt_free(lists[i]->items);
    prt_text_free(&c->forced);
    prt_product_free(&c->debug);
    prt_includes_free(&c->includes);
    prt_arena_free(&c->arena);
}
