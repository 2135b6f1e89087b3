#include "inputs.h"
#include "data/number.h"
#include "nvcc/choice.h"
#include "platform.h"

void text_list_add(text_list *list, const char *item) {
    list->items = reallocate(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count++] = item;
}

/* The library takes one item to a line, so a line break in a value would start another. */
static int check_line(const char *prefix, const char *value) {
    if (!*value || strpbrk(value, "\r\n"))
        return usage("'%s%s': the value must be one line, and not empty", prefix, value);
    return 0;
}

static int add_line(char **lines, const char *prefix, const char *value) {
    if (check_line(prefix, value))
        return EXIT_USAGE;
    char *old = *lines;
    *lines = format_text("%s%s%s%s", old ? old : "", old ? "\n" : "", prefix, value);
    free(old);
    return 0;
}

int inputs_option(inputs *in, int option, const char *value) {
    uint64_t count = 0;
    int status = 0;
    switch (option) {
    case 'D': return add_line(&in->compiler_options, "-D", value);
    case 'I': return add_line(&in->compiler_options, "-I", value);
    case OPTION_NVRTC: return add_line(&in->compiler_options, "", value);
    case OPTION_INSTANCE: return add_line(&in->instances, "", value);
    case OPTION_COMPILER:
        if (strcmp(value, "nvrtc") != 0 && strcmp(value, "nvcc") != 0)
            return usage("--compiler takes nvrtc or nvcc, not '%s'", value);
        in->compiler = strcmp(value, "nvcc") == 0 ? COMPILER_NVCC : COMPILER_NVRTC;
        break;
    case OPTION_TYPES_FROM: text_list_add(&in->sources, value); return check_line("", value);
    case 'O':
        status = parse_count("-O", value, 0, 4, &count);
        in->options.optimization = count ? (int32_t)count : PTXRT_OPTIMIZE_NONE;
        break;
    case OPTION_MAX_REGISTERS:
        status = parse_count("--max-registers", value, 1, 255, &count);
        in->options.max_registers = (uint32_t)count;
        break;
    case OPTION_LINE_INFO: in->options.flags |= PTXRT_LOAD_LINE_INFO; break;
    case OPTION_STRICT: in->options.flags |= PTXRT_LOAD_STRICT; break;
    case OPTION_WHOLE: in->options.flags |= PTXRT_LOAD_WHOLE; break;
    case OPTION_NO_CACHE: in->options.flags |= PTXRT_LOAD_NO_CACHE; break;
    default: break;
    }
    return status;
}

uint32_t inputs_file_count(const inputs *in) { return in->paths.count + in->sources.count; }

const char *inputs_file_path(const inputs *in, uint32_t index) {
    return index < in->paths.count ? in->paths.items[index]
                                   : in->sources.items[index - in->paths.count];
}

int inputs_open(inputs *in) {
    in->codes = allocate(in->paths.count, sizeof(ptxrt_code *));
    in->by_nvcc = allocate(inputs_file_count(in), sizeof *in->by_nvcc);
    in->nvcc_headers.length = 0;
    text_append(&in->nvcc_headers, "%s", "");
    in->stamp = platform_stamp(in->paths.items[0]);
    ptxrt_error *error = NULL;
    for (uint32_t i = 0; i < in->paths.count; i++)
        if (ptxrt_code_open(in->paths.items[i], &in->codes[i], &error))
            return fail_in(in->paths.items[i], error);
    return 0;
}

bool code_is_source(const ptxrt_code *code) {
    return ptxrt_code_image_count(code) == 1 &&
           ptxrt_image_kind(ptxrt_code_image(code, 0)) == PTXRT_IMAGE_SOURCE;
}

static const ptxrt_code *as_opened(const inputs *in, uint32_t index) {
    return in->by_nvcc[index].source ? in->by_nvcc[index].source : in->codes[index];
}

static uint32_t first_source(const inputs *in) {
    uint32_t index = 0;
    while (index < in->paths.count && !(in->codes[index] && code_is_source(as_opened(in, index))))
        index++;
    return index;
}

bool inputs_hold_source(const inputs *in) { return first_source(in) < in->paths.count; }

static void list_sources_of_types(inputs *in) {
    free(in->types_from);
    in->types_from = NULL;
    for (uint32_t i = 0; i < in->sources.count; i++) {
        const char *stand_in =
            in->by_nvcc ? in->by_nvcc[in->paths.count + i].types.temporary : NULL;
        add_line(&in->types_from, "", stand_in ? stand_in : in->sources.items[i]);
    }
}

const ptxrt_load_options *inputs_load_options(inputs *in) {
    in->options.struct_size = sizeof in->options;
    in->options.compiler_options = in->compiler_options;
    /* They are of the first source, and the library would give them to the next. */
    bool has_instances =
        in->codes && inputs_hold_source(in) && in->by_nvcc[first_source(in)].is_done;
    in->options.instances = has_instances ? NULL : in->instances;
    list_sources_of_types(in);
    in->options.types_from = in->types_from;
    return &in->options;
}

static int list_headers_of(inputs *in, const ptxrt_code *code, const char *code_path,
                           growing_text *out) {
    ptxrt_blob *lines;
    ptxrt_error *error = NULL;
    if (prt_code_headers(code, inputs_load_options(in), in->lists_absent, &lines, &error))
        return fail_in(code_path, error);
    text_append(out, "%s", (const char *)ptxrt_blob_data(lines));
    ptxrt_release(lines);
    return 0;
}

int inputs_visit_headers(inputs *in, void (*visit)(void *context, const char *path),
                         void *context) {
    growing_text list = {0};
    text_append(&list, "\n");
    int status = 0;
    for (uint32_t i = 0; !status && i < in->paths.count && in->codes[i]; i++)
        status = list_headers_of(in, as_opened(in, i), in->paths.items[i], &list);
    for (uint32_t i = 0; !status && i < in->sources.count; i++) {
        const char *path = in->sources.items[i];
        ptxrt_code *code = NULL;
        ptxrt_error *error = NULL;
        text_append(&list, "%s\n", path);
        status = ptxrt_code_open(path, &code, &error) ? fail_in(path, error)
                                                      : list_headers_of(in, code, path, &list);
        ptxrt_release(code);
    }
    /* Only nvcc may know of a header that a macro names. */
    for (const char *line = in->nvcc_headers.data; *line; line = strchr(line, '\n') + 1) {
        char *entry = format_text("\n%.*s\n", (int)strcspn(line, "\n"), line);
        if (!strstr(list.data, entry))
            text_append(&list, "%s", entry + 1);
        free(entry);
    }
    for (char *rest, *path = strtok_r(list.data, "\n", &rest); path;
         path = strtok_r(NULL, "\n", &rest))
        visit(context, path);
    free(list.data);
    return status;
}

typedef struct clash {
    const char *const *outputs;
    size_t count;
    int status;
} clash;

static void look_for_clash(void *context, const char *input) {
    clash *search = context;
    for (size_t i = 0; !search->status && i < search->count; i++)
        if (search->outputs[i] && platform_same_file(input, search->outputs[i]))
            search->status =
                fail("%s: the output would overwrite the input %s; choose another name",
                     search->outputs[i], input);
}

int inputs_check_outputs(inputs *in, const char *const *outputs, size_t count) {
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; outputs[i] && j < i; j++)
            if (outputs[j] && same_destination(outputs[i], outputs[j]))
                return usage("two outputs would both be written to %s", outputs[i]);
    clash search = {outputs, count, 0};
    for (uint32_t i = 0; i < in->paths.count; i++)
        look_for_clash(&search, in->paths.items[i]);
    if (inputs_visit_headers(in, look_for_clash, &search))
        return EXIT_FAILURE;
    for (size_t i = 0; !search.status && i < count; i++)
        search.status = outputs[i] ? output_check(outputs[i]) : 0;
    return search.status;
}

static ptxrt_status take_types(inputs *in, void *typed, char **out_log, ptxrt_error **error) {
    (void)out_log;
    return prt_code_with_types(in->codes[0], inputs_load_options(in), typed, error);
}

int inputs_take_types(inputs *in) {
    ptxrt_code *typed = NULL;
    ptxrt_error *error = NULL;
    if (compile_with_either(in, &(compile_step){.call = take_types, .context = &typed}, &error))
        return EXIT_FAILURE;
    if (error)
        return fail_in(in->paths.items[0], error);
    ptxrt_release(in->codes[0]);
    in->codes[0] = typed;
    return 0;
}

void note_ignored_types(const char *path, const ptxrt_image *image, const char **last) {
    const char *text = prt_image_note(image);
    if (text && (!*last || strcmp(text, *last) != 0))
        note("%s: %s", path, text);
    *last = text ? text : *last;
}

static int read_with_types(inputs *in, char **out_data, size_t *out_size) {
    ptxrt_blob *file;
    ptxrt_error *error = NULL;
    if (inputs_take_types(in))
        return EXIT_FAILURE;
    if (ptxrt_compile(in->codes, 1, NULL, PTXRT_OUTPUT_AS_GIVEN, NULL, NULL, &file, &error))
        return fail_in(in->paths.items[0], error);
    *out_size = ptxrt_blob_size(file);
    *out_data = memcpy(allocate(*out_size + 1, 1), ptxrt_blob_data(file), *out_size);
    ptxrt_release(file);
    return 0;
}

int inputs_read_bytes(inputs *in, char **out_data, size_t *out_size) {
    const char *path = in->paths.items[0];
    if (in->sources.count)
        return read_with_types(in, out_data, out_size);
    if (!in->stamp)
        return fail("%s: only a regular file can be embedded", path);
    if (read_file(path, SIZE_MAX, out_data, out_size))
        return EXIT_FAILURE;
    /* These must be the bytes that were checked. */
    return platform_stamp(path) == in->stamp ? 0 : fail("%s changed while it was read", path);
}

void inputs_show_log(const inputs *in, const char *log) {
    bool has_used_nvcc = false;
    for (uint32_t i = 0; i < in->paths.count; i++)
        has_used_nvcc |= in->by_nvcc[i].is_done;
    growing_text kept = {0};
    for (size_t length; *log; log += length) {
        length = strcspn(log, "\n");
        length += log[length] == '\n';
        char *line = format_text("%.*s", (int)length, log);
        char *advice = strstr(line, "among the instances.");
        if (advice)
            text_append(&kept, "%.*swith --instance 'NAME<ARGUMENTS>'.\n", (int)(advice - line),
                        line);
        else if (!has_used_nvcc || !strstr(line, "already compiled to PTX, so this has no effect"))
            text_append(&kept, "%s", line);
        free(line);
    }
    show_log(in->paths.items[0], kept.data ? kept.data : "");
    free(kept.data);
}

void inputs_close(inputs *in) {
    for (uint32_t i = 0; in->codes && i < in->paths.count; i++)
        ptxrt_release(in->codes[i]);
    for (uint32_t i = 0; in->codes && i < inputs_file_count(in); i++) {
        ptxrt_release(in->by_nvcc[i].source);
        output_discard(&in->by_nvcc[i].types);
    }
    free(in->by_nvcc);
    in->by_nvcc = NULL;
    free(in->codes);
    in->codes = NULL;
}

void inputs_free(inputs *in) {
    inputs_close(in);
    free(in->paths.items);
    free(in->compiler_options);
    free(in->instances);
    free(in->nvcc_headers.data);
    free(in->sources.items);
    free(in->types_from);
}

int parse_arch(const char *text, size_t length, char **out_arch) {
    size_t prefix = !strncmp(text, "sm_", 3) ? 3 : !strncmp(text, "compute_", 8) ? 8 : 0;
    size_t digits = strspn(text + prefix, "0123456789"), end = prefix + digits;
    end += text[end] == 'a' || text[end] == 'f';
    if (digits < 2 || digits > 3 || end != length)
        return usage("--arch takes a target such as sm_90, not '%.*s'", (int)length, text);
    *out_arch = format_text("sm_%.*s", (int)(length - prefix), text + prefix);
    return 0;
}
