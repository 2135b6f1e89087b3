/* `ptxrt msbuild PLAN` runs `ptxrt bind` for each item of a project that is out of date.
 *
 * A line of the plan is a name, a unit separator and a value. The settings come first. Every later
 * line is an argument of bind under its item's name, and the first of an item is its file. In the
 * settings' folder, `wrappers` and `inputs` then list the files that were written and read. */
#include "bind/model.h"
#include "inputs.h"
#include "msbuild/msbuild.h"
#include "platform.h"

#include <inttypes.h>

#define SEPARATOR '\x1f'
#define BACKSLASH '\x1e' /* which MSBuild would have turned into a slash */

enum { EXIT_REPORTED = EXIT_USAGE }; /* any other failure is the command's own */

typedef struct item {
    const char *name, *path, *class_name, *namespace;
    text_list words;
    const char *full_class, *wrapper; /* NULL if the item cannot be built */
} item;

typedef struct plan {
    const char *settings[SETTING_COUNT];
    item *items;
    size_t count;
    bind_storage storage;
} plan;

static item *item_named(plan *work, const char *name) {
    for (item *one = work->items; one && one < work->items + work->count; one++)
        if (strcmp(one->name, name) == 0)
            return one;
    return NULL;
}

static const char *after(const char *prefix, const char *word, const char *otherwise) {
    return strncmp(word, prefix, strlen(prefix)) == 0 ? word + strlen(prefix) : otherwise;
}

static void add_word(plan *work, const char *name, const char *word) {
    item *one = item_named(work, name);
    if (!one) {
        work->items = reallocate(work->items, work->count + 1, sizeof *work->items);
        one = &work->items[work->count++];
        *one = (item){.name = name, .path = word, .namespace = ""};
        text_list_add(&one->words, "bind");
    } else if (strcmp(word, one->path) == 0) {
        diagnostics_about(word, NULL);
        fail("two CudaKernels items name this file. Use Update instead of Include to add metadata "
             "to a wildcard's item, or give each a ClassName.");
        return;
    } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
        /* It would end the command with success, and leave the wrappers as they are. */
        diagnostics_about(one->path, NULL);
        fail("%s is not for a build; run ptxrt bind --help", word);
        return;
    }
    one->class_name = after("--name=", word, one->class_name);
    one->namespace = after("--namespace=", word, one->namespace);
    text_list_add(&one->words, word);
}

static int read_plan(char *text, plan *work) {
    for (char *at = text; (at = strchr(at, BACKSLASH));)
        *at = '\\';
    size_t count = 0;
    char *rest, *line = strtok_r(text, "\r\n", &rest);
    for (; line; line = strtok_r(NULL, "\r\n", &rest), count++) {
        char *value = strchr(line, SEPARATOR);
        if (!value)
            return fail("a line break comes before '%s' in the metadata of a CudaKernels item. Put "
                        "semicolons between values.",
                        line + strspn(line, " \t"));
        *value++ = '\0';
        if (count >= SETTING_COUNT)
            add_word(work, line, value);
        else
            work->settings[count] = value;
        if (count + 1 == SETTING_COUNT)
            diagnostics_start(work->settings);
    }
    return count < SETTING_COUNT ? fail("the plan lacks its settings") : 0;
}

/* The digest keeps classes that differ only in case apart on Windows. */
static void name_wrapper(plan *work, item *one) {
    const char *name = one->class_name
                           ? bind_identifier(&work->storage, &bind_csharp, one->class_name)
                           : bind_module_name(&work->storage, bind_csharp, one->path);
    const char *full = bind_keep(
        &work->storage, format_text("%s%s%s", one->namespace, *one->namespace ? "." : "", name));
    for (const item *other = work->items; other < one; other++) {
        if (other->full_class && strcmp(other->full_class, full) == 0) {
            diagnostics_about(one->path, NULL);
            fail("this and %s would both be the class %s. Give one a ClassName or a Namespace.",
                 other->path, full);
            return;
        }
    }
    one->full_class = full;
    one->wrapper = bind_keep(&work->storage,
                             format_text("%s%s.%08" PRIx32 ".g.cs", work->settings[SETTING_FOLDER],
                                         name, (uint32_t)digest_of_text(full)));
    text_list_add(&one->words, "--lang=csharp");
    text_list_add(&one->words, "--embed");
    text_list_add(&one->words, "-o");
    text_list_add(&one->words, one->wrapper);
}

static void add_program(growing_text *text, const char *path) {
    text_append(text, "%s %" PRIx64 "\n", path, platform_stamp(path));
}

static void add_component(growing_text *text, int32_t component) {
    const char *path;
    int32_t version;
    if (ptxrt_probe(component, &path, &version, NULL) == PTXRT_OK)
        add_program(text, path);
}

/* The first line of an item's record; to be freed. */
static char *heading_for(const plan *work, const item *one) {
    growing_text text = {0};
    for (uint32_t i = 0; i < one->words.count; i++)
        text_append(&text, "%s\n", one->words.items[i]);
    if (strstr(text.data, "\n--arch"))
        add_component(&text, PTXRT_COMPONENT_NVJITLINK);
    add_component(&text, PTXRT_COMPONENT_NVRTC);
    add_component(&text, PRT_COMPONENT_NVCC);
    add_program(&text, work->settings[SETTING_COMMAND]);
    char *heading = format_text("%016" PRIx64 "\n", digest_of_text(text.data));
    free(text.data);
    return heading;
}

/* Files are read before they are compiled, so that an edit made meanwhile is not missed. A record
 * that lacks its empty line is of a failure. */
static void make_wrapper(const item *one, growing_text *record) {
    growing_text warnings = {0}, headers = {0};
    diagnostics_about(one->path, &warnings);
    int argc = (int)one->words.count;
    char **argv = allocate(one->words.count + 1, sizeof *argv);
    memcpy(argv, one->words.items, one->words.count * sizeof *argv);
    optind = 0;
    int status = bind_visit_inputs(argc, argv, record_file, record);
    optind = 0;
    if (status == 0 && bind_run(argc, argv, &headers) == 0) {
        for (char *rest, *path = strtok_r(headers.data, "\n", &rest); path;
             path = strtok_r(NULL, "\n", &rest))
            record_file(record, path);
        record_file(record, one->wrapper);
        text_append(record, "\n%s", warnings.data ? warnings.data : "");
    }
    diagnostics_about(one->path, NULL);
    free(argv);
    free(headers.data);
    free(warnings.data);
}

static void update(const plan *work, const item *one, growing_text *read) {
    char *path = format_text("%s.record", one->wrapper), *heading = heading_for(work, one);
    char *record = read_if_there(path);
    const char *warnings = record_check(record, heading);
    if (warnings) {
        diagnostics_repeat(warnings);
    } else {
        growing_text fresh = {0};
        text_append(&fresh, "%s", heading);
        make_wrapper(one, &fresh);
        write_if_different(path, fresh.data);
        free(record);
        record = fresh.data;
    }
    record_list_files(record, one->wrapper, read);
    free(record);
    free(heading);
    free(path);
}

static void write_list(const plan *work, const char *name, growing_text *list) {
    char *path = format_text("%s%s", work->settings[SETTING_FOLDER], name);
    write_if_different(path, list->data ? list->data : "");
    free(path);
    free(list->data);
}

/* An item that fails keeps its last wrapper and holds up no other, for the editor's sake. */
static void carry_out(plan *work) {
    growing_text wrappers = {0}, read = {0};
    for (size_t i = 0; i < work->count; i++) {
        name_wrapper(work, &work->items[i]);
        if (work->items[i].wrapper)
            text_append(&wrappers, "%s\n", work->items[i].wrapper);
    }
    write_list(work, "wrappers", &wrappers);
    for (size_t i = 0; i < work->count; i++)
        if (work->items[i].wrapper)
            update(work, &work->items[i], &read);
    write_list(work, "inputs", &read);
}

int msbuild_run(const char *plan_path) {
    plan work = {0};
    char *text;
    size_t size;
    if (read_file(plan_path, SIZE_MAX, &text, &size))
        return EXIT_FAILURE;
    diagnostics_about("ptxrt", NULL);
    int status = read_plan(text, &work);
    if (status == 0)
        carry_out(&work);
    for (size_t i = 0; i < work.count; i++)
        free(work.items[i].words.items);
    free(work.items);
    bind_storage_free(&work.storage);
    free(text);
    return diagnostics_finish() ? EXIT_REPORTED : status;
}
