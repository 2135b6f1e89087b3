/* `ptxrt bind`: options, and choosing the kernels to wrap. */
#include "bind/model.h"
#include "list/table.h"
#include "target.h"

#include <inttypes.h>

enum {
    OPTION_LANG = FIRST_FREE_OPTION,
    OPTION_NAME,
    OPTION_EMBED,
    OPTION_KERNEL,
    OPTION_NAMESPACE
};

static const bind_language *const LANGUAGES[] = {
    &bind_c,
    &bind_csharp,
    &bind_fortran,
    &bind_python,
};

typedef struct request {
    const char *path, *name, *namespace;
    inputs in;
    target out;
    const bind_language *language;
    bool embed;
    const char **wanted; /* --kernel */
    size_t wanted_count;
} request;

typedef struct kernel_list {
    bind_choice *items;
    size_t count;
    const ptxrt_variable **variables;
    size_t variable_count;
    bind_storage storage;
} kernel_list;

static int find_language(const char *name, request *asked) {
    for (size_t i = 0; i < COUNT_OF(LANGUAGES); i++) {
        if (strcmp(LANGUAGES[i]->name, name) == 0) {
            asked->language = LANGUAGES[i];
            return 0;
        }
    }
    return usage("--lang takes c, csharp, fortran or python, not '%s'", name);
}

static int check_namespace(const request *asked) {
    if (asked->language != &bind_csharp)
        return usage("--namespace is for C#; in %s, --name keeps wrappers apart",
                     asked->language->name);
    static const char word[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_";
    for (const char *at = asked->namespace;; at++) {
        size_t length = strspn(at, word);
        char *part = format_text("%.*s", (int)length, at);
        bool is_name = length > 0 && strspn(at, "0123456789") == 0 &&
                       !bind_is_listed(&bind_csharp, bind_csharp.keywords, part);
        free(part);
        at += length;
        if (!is_name || (*at && *at != '.'))
            return usage(
                "--namespace takes C# names in ASCII with dots between, as My.Kernels, not '%s'",
                asked->namespace);
        if (!*at)
            return 0;
    }
}

static bool has_source_options(const inputs *in) { return in->compiler_options || in->instances; }

static bool shapes_the_code(const request *asked) {
    const ptxrt_load_options *options = &asked->in.options;
    return asked->out.archs || asked->out.format || options->optimization ||
           options->max_registers || options->flags & ~(uint32_t)PTXRT_LOAD_NO_CACHE;
}

static int refuse_source_options(void) {
    return usage("options for CUDA source need --embed, as a wrapper loads its file without them");
}

static int parse(int argc, char **argv, request *asked) {
    static const struct option options[] = {
        {"lang", required_argument, NULL, OPTION_LANG},
        {"name", required_argument, NULL, OPTION_NAME},
        {"embed", no_argument, NULL, OPTION_EMBED},
        {"kernel", required_argument, NULL, OPTION_KERNEL},
        {"namespace", required_argument, NULL, OPTION_NAMESPACE},
        TARGET_OPTIONS,
        {0}};
    const char *language = NULL;
    for (int option; (option = next_option(argc, argv, TARGET_LETTERS, options)) != -1;) {
        switch (option) {
        case OPTION_LANG: language = optarg; break;
        case OPTION_NAME: asked->name = optarg; break;
        case OPTION_NAMESPACE: asked->namespace = optarg; break;
        case OPTION_EMBED: asked->embed = true; break;
        case OPTION_KERNEL: asked->wanted[asked->wanted_count++] = optarg; break;
        default:
            if (target_option(&asked->out, &asked->in, option, optarg))
                return EXIT_USAGE;
        }
    }
    if (!asked->embed && !asked->in.sources.count && has_source_options(&asked->in))
        return refuse_source_options();
    if (!asked->embed && shapes_the_code(asked))
        return usage("options for compiling need --embed, as a wrapper loads its file as it is");
    if (argc - optind != 1)
        return usage("give one file of kernels");
    asked->path = argv[optind];
    if (!language)
        return usage("give the language with --lang");
    if (!asked->out.path)
        return usage("give the file to write with -o, or -o - for standard output");
    int status = find_language(language, asked);
    return status == 0 && asked->namespace ? check_namespace(asked) : status;
}

/* How much is left open about a kernel's parameters. PTX tells more than a cubin. */
static uint32_t vagueness(const ptxrt_signature *signature) {
    uint32_t total = ptxrt_signature_layout(signature) ? 0 : 1;
    int64_t count = ptxrt_signature_get(signature, PTXRT_KERNEL_PARAM_COUNT);
    for (uint32_t i = 0; i < count; i++)
        for (int64_t kinds = ptxrt_signature_param_get(signature, i, PTXRT_PARAM_KINDS); kinds > 0;
             kinds >>= 1)
            total += kinds & 1;
    return total;
}

static int by_symbol(const void *left, const void *right) {
    const bind_choice *a = left, *b = right;
    return strcmp(a->symbol, b->symbol);
}

/* A damaged image fails the command. One in a form that ptxrt does not read is never loaded. */
static int check_images(const listing *file) {
    for (uint32_t i = 0; i < file->count; i++) {
        ptxrt_error *problem = file->images[i].problem;
        if (problem && ptxrt_error_status(problem) != PTXRT_ERROR_UNSUPPORTED)
            return fail_with(ptxrt_retain(problem));
        if (problem)
            note("%s", ptxrt_error_message(problem));
    }
    return 0;
}

static const ptxrt_signature *most_telling(const group *one) {
    const ptxrt_signature *best = one->entries->kernel;
    for (size_t i = 1; i < one->count; i++)
        if (vagueness(one->entries[i].kernel) < vagueness(best))
            best = one->entries[i].kernel;
    return best;
}

static char *numbered(const char *name, int64_t unit) {
    return unit ? format_text("%s#%" PRId64, name, unit) : format_text("%s", name);
}

static void list_variables(const listing *file, kernel_list *list) {
    table all = make_table(file, false);
    list->variables = bind_keep(&list->storage, allocate(all.group_count, sizeof(void *)));
    for (const group *one = all.groups; one < all.groups + all.group_count; one++) {
        const entry *typed = one->entries;
        while (typed < one->entries + one->count - 1 && !ptxrt_variable_layout(typed->variable))
            typed++;
        list->variables[list->variable_count++] = typed->variable;
    }
    free_table(&all);
}

/* Lists each kernel once, as the image that tells most describes it. */
static int list_kernels(const ptxrt_code *code, const char *path, kernel_list *list) {
    listing file = {.path = path};
    int status = listing_read(code, NULL, &file) || check_images(&file);
    table all = make_table(&file, true);
    list->items = bind_keep(&list->storage, allocate(all.group_count, sizeof *list->items));
    for (const group *one = all.groups; one < all.groups + all.group_count; one++) {
        if (one->entries->copy > 0)
            continue;
        list->items[list->count++] = (bind_choice){
            .signature = most_telling(one),
            .name = bind_keep(&list->storage, numbered(one->name, one->entries->unit)),
            .symbol =
                bind_keep(&list->storage, numbered(one->entries->symbol, one->entries->unit))};
    }
    qsort(list->items, list->count, sizeof *list->items, by_symbol);
    free_table(&all);
    list_variables(&file, list);
    listing_free(&file);
    if (status == 0 && list->count == 0)
        return fail("%s lists no kernels. Name a template's instances with --instance; compile "
                    "LTO-IR first, with ptxrt compile, and Tile IR with nvcc.",
                    path);
    return status;
}

static bool has_name(const bind_choice *choice, const char *name) {
    const ptxrt_signature *kernel = choice->signature;
    return strcmp(name, choice->name) == 0 || strcmp(name, choice->symbol) == 0 ||
           strcmp(name, ptxrt_signature_symbol(kernel)) == 0 ||
           strcmp(name, ptxrt_signature_name(kernel)) == 0 ||
           strcmp(name, ptxrt_signature_declaration(kernel)) == 0;
}

static int keep_wanted(const request *asked, kernel_list *list) {
    for (size_t w = 0; w < asked->wanted_count; w++) {
        size_t i = 0;
        while (i < list->count && !has_name(&list->items[i], asked->wanted[w]))
            i++;
        if (i == list->count)
            return fail("%s has no kernel named '%s'. Spell it as ptxrt list does.", asked->path,
                        asked->wanted[w]);
    }
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        bool wanted = asked->wanted_count == 0;
        for (size_t w = 0; w < asked->wanted_count; w++)
            wanted |= has_name(&list->items[i], asked->wanted[w]);
        if (wanted)
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
    return 0;
}

static const char *mend_name(bind_storage *storage, const bind_language *language,
                             const char *wanted) {
    const char *name = bind_identifier(storage, language, wanted);
    if (language->is_taken && language->is_taken(name))
        name =
            bind_identifier(storage, language, bind_keep(storage, format_text("%s kernels", name)));
    if (strcmp(name, wanted) != 0)
        note("--name '%s' is written as %s in %s", wanted, name, language->name);
    return name;
}

/* The suffix keeps the module's name clear of a kernel that is named after its file. */
const char *bind_module_name(bind_storage *storage, bind_language language, const char *path) {
    const char *file = base_name(path);
    char *name = bind_keep(storage, format_text("%.*s kernels", (int)strcspn(file, "."), file));
    language.pascal_case |= language.pascal_class;
    return bind_identifier(storage, &language, strcmp(name, "kernels kernels") ? name : "kernels");
}

/* The wrapper comes last, as a build takes it for the sign that all is up to date. */
static int write_outputs(request *asked, const bind_module *module) {
    enum { DEPFILE, WRAPPER, FILES };
    output files[FILES] = {0};
    int status = target_write_depfile(&asked->out, &asked->in, &files[DEPFILE]) ||
                 output_open(&files[WRAPPER], asked->out.path);
    if (status == 0)
        asked->language->emit(files[WRAPPER].stream, module);
    return output_commit_all(files, FILES, status);
}

static int write_wrapper(request *asked, const kernel_list *list, bind_module *module) {
    bind_storage storage = {0};
    bind_kernel *kernels = bind_keep(&storage, allocate(list->count, sizeof *kernels));
    bind_catalog catalog = {.storage = &storage};
    for (size_t i = 0; i < list->count; i++)
        bind_describe(&catalog, &list->items[i], &kernels[i]);
    module->variables = bind_keep(&storage, allocate(list->variable_count, sizeof(bind_variable)));
    for (size_t i = 0; i < list->variable_count; i++)
        module->variable_count += bind_describe_variable(
            &catalog, list->variables[i], &module->variables[module->variable_count]);
    bind_finish_types(&catalog, module);
    if (catalog.text_size > BIND_MAX_LAYOUTS) {
        bind_storage_free(&storage);
        return fail("%s: the wrapper would hold over %d MiB of layouts, since each kernel has all "
                    "that it leads to; choose fewer with --kernel",
                    asked->path, BIND_MAX_LAYOUTS >> 20);
    }

    module->namespace = asked->namespace;
    module->path = base_name(asked->path);
    module->file_name = bind_comment(&storage, module->path);
    module->identifier = asked->name ? mend_name(&storage, asked->language, asked->name)
                                     : bind_module_name(&storage, *asked->language, asked->path);
    module->kernels = kernels;
    module->kernel_count = list->count;
    bind_name_kernels(&storage, asked->language, module->identifier, list->items, kernels,
                      list->count);
    bind_name_all(&storage, asked->language, module);

    int status = write_outputs(asked, module);
    bind_storage_free(&storage);
    return status;
}

/* Gives the code that the wrapper describes, and its bytes if they were read or made. */
static int open_code(request *asked, ptxrt_code **out_code, char **data, size_t *size) {
    inputs *in = &asked->in;
    const char *outputs[] = {asked->out.path, asked->out.depfile};
    text_list_add(&in->paths, asked->path);
    int status = inputs_open(in);
    if (status == 0)
        status = inputs_check_outputs(in, outputs, COUNT_OF(outputs));
    if (status)
        return status;
    bool compiles = target_compiles(&asked->out, in);
    if (compiles && !asked->embed && has_source_options(in))
        return refuse_source_options();
    if (compiles || asked->embed)
        status = target_bytes(&asked->out, in, data, size);
    else
        status = inputs_take_types(in);
    if (status)
        return status;

    ptxrt_error *error = NULL;
    if (compiles)
        ptxrt_code_open_memory(*data, *size, asked->path, out_code, &error);
    else
        *out_code = ptxrt_retain(in->codes[0]);
    return error ? fail_in(asked->path, error) : 0;
}

static void free_request(request *asked) {
    inputs_free(&asked->in);
    free(asked->out.archs);
    free(asked->wanted);
}

int bind_visit_inputs(int argc, char **argv, void (*visit)(void *context, const char *path),
                      void *context) {
    request asked = {.wanted = allocate((size_t)argc, sizeof(char *))};
    int status = parse(argc, argv, &asked);
    if (status == 0) {
        visit(context, asked.path);
        text_list_add(&asked.in.paths, asked.path);
        asked.in.lists_absent = true;
        status = inputs_open(&asked.in) || inputs_visit_headers(&asked.in, visit, context);
    }
    free_request(&asked);
    return status;
}

int bind_run(int argc, char **argv, growing_text *out_nvcc_headers) {
    request asked = {.wanted = allocate((size_t)argc, sizeof(char *))};
    bind_module module = {0};
    kernel_list list = {0};
    ptxrt_code *code = NULL;
    char *data = NULL;
    int status = parse(argc, argv, &asked);
    if (status == 0)
        status = open_code(&asked, &code, &data, &module.code_size);
    if (status == 0)
        status = list_kernels(code, asked.path, &list);
    if (status == 0)
        status = keep_wanted(&asked, &list);
    module.code = asked.embed ? (const unsigned char *)data : NULL;
    if (status == 0)
        status = write_wrapper(&asked, &list, &module);
    if (status == 0 && out_nvcc_headers)
        text_append(out_nvcc_headers, "%s", asked.in.nvcc_headers.data);
    ptxrt_release(code);
    free_request(&asked);
    free(data);
    bind_storage_free(&list.storage);
    return status;
}

static int run(int argc, char **argv) { return bind_run(argc, argv, NULL); }

const command bind_command = {
    "bind",
    "FILE --lang c|csharp|fortran|python -o OUT [options]",
    "Generate a typed wrapper for each kernel.",
    "Where FILE is CUDA source or carries its types, the wrapper has the parameters' names, each\n"
    "struct and enum, and accessors for variables. Otherwise comments say what is unknown. A\n"
    "wrapper that no longer matches its module fails to load.\n"
    "\n"
    "  --lang LANGUAGE       c (a header, also for C++), csharp, fortran or python\n"
    "  -o, --output OUT      the file to write; - is standard output\n"
    "  --embed               put the module inside the wrapper; CUDA source goes in as PTX\n"
    "  --name NAME           the wrapper's class, module or prefix; add.ptx gives add_kernels\n"
    "  --namespace NAME      the namespace of a C# wrapper\n"
    "  --kernel NAME         wrap only this kernel; may be repeated\n"
    "  --depfile OUT.d       also write a Make rule that names the file and its headers\n"
    "  --arch TARGET[,...]   embed machine code for these chips; compute_75 adds PTX\n"
    "  --format FORMAT       embed this instead: cubin, fatbin or ptx\n"
    "\n" COMPILER_HELP "\n" SOURCE_HELP,
    run,
};
