/* `ptxrt list`: reads and selects. Nothing is printed until every selected image is known good. */
#include "list.h"
#include "inputs.h"

#include <ctype.h>
#include <strings.h>

enum { OPTION_JSON = FIRST_OWN_OPTION, OPTION_NAMES, OPTION_ARCH, OPTION_FILTER };

const char *image_kind_name(int32_t kind) {
    return kind == PTXRT_IMAGE_PTX ? "ptx" : kind == PTXRT_IMAGE_CUBIN ? "cubin" : "ltoir";
}

static bool contains(const char *text, const char *part) {
    size_t length = strlen(part);
    for (; *text; text++)
        if (tolower((unsigned char)*text) == tolower((unsigned char)*part) &&
            strncasecmp(text, part, length) == 0)
            return true;
    return length == 0;
}

bool listing_shows_kernel(const listing *list, const ptxrt_signature *kernel) {
    return !list->filter || contains(ptxrt_signature_symbol(kernel), list->filter) ||
           contains(ptxrt_signature_declaration(kernel), list->filter);
}

bool listing_shows_variable(const listing *list, const ptxrt_variable *variable) {
    return !list->filter || contains(ptxrt_variable_symbol(variable), list->filter) ||
           contains(ptxrt_variable_name(variable), list->filter);
}

/* sm_90 also selects sm_90a. */
static bool arch_matches(const char *arch, const char *wanted) {
    return !wanted || (arch && strncmp(arch, wanted, strlen(wanted)) == 0 &&
                       !isdigit((unsigned char)arch[strlen(wanted)]));
}

static int fail_for_arch(const char *path, const ptxrt_code *code, const char *wanted) {
    char held[512] = "";
    for (uint32_t i = 0; i < ptxrt_code_image_count(code); i++) {
        char word[32];
        snprintf(word, sizeof word, " %s,", ptxrt_image_arch(ptxrt_code_image(code, i)));
        if (!strstr(held, word))
            snprintf(held + strlen(held), sizeof held - strlen(held), "%s", word);
    }
    return fail("%s has%s but no image whose target is %s", path, held, wanted);
}

static int select_images(const ptxrt_code *code, const char *arch, listing *list) {
    uint32_t count = ptxrt_code_image_count(code);
    list->images = allocate(count, sizeof *list->images);
    for (uint32_t i = 0; i < count; i++) {
        const ptxrt_image *image = ptxrt_code_image(code, i);
        if (!arch_matches(ptxrt_image_arch(image), arch))
            continue;
        listed_image *entry = &list->images[list->count++];
        entry->kind = ptxrt_image_kind(image);
        entry->arch = ptxrt_image_arch(image);
        ptxrt_error *error = NULL;
        if (ptxrt_image_kernels(image, &entry->kernels, &entry->kernel_count, &error) ||
            ptxrt_image_variables(image, &entry->variables, &entry->variable_count, &error))
            return fail_in(list->path, error);
    }
    return arch && !list->count ? fail_for_arch(list->path, code, arch) : 0;
}

static int list_file(inputs *in, const char *arch, listing *list, void (*print)(const listing *)) {
    text_list_add(&in->paths, list->path);
    int status = inputs_open(in);
    bool is_source = !status && inputs_hold_source(in);
    ptxrt_blob *ptx = NULL;
    if (is_source)
        status = inputs_compile_source(in, arch, &ptx);
    ptxrt_release(ptx);
    if (!status)
        status = select_images(in->codes[0], arch, list);
    if (!status && is_source && !list->images[0].kernel_count)
        note("%s: a template is listed only if it has an instance; name one with --instance",
             list->path);
    if (!status)
        print(list);
    free(list->images);
    return status;
}

static int list(int argc, char **argv) {
    static const struct option options[] = {{"json", no_argument, NULL, OPTION_JSON},
                                            {"names", no_argument, NULL, OPTION_NAMES},
                                            {"arch", required_argument, NULL, OPTION_ARCH},
                                            {"filter", required_argument, NULL, OPTION_FILTER},
                                            {"verbose", no_argument, NULL, 'v'},
                                            SOURCE_OPTIONS,
                                            {0}};
    bool as_json = false, as_names = false;
    listing selected = {0};
    inputs in = {0};
    const char *wanted = NULL;
    int status = 0;
    for (int option;
         !status && (option = next_option(argc, argv, "v" SOURCE_LETTERS, options)) != -1;)
        switch (option) {
        case OPTION_JSON: as_json = true; break;
        case OPTION_NAMES: as_names = true; break;
        case OPTION_ARCH: wanted = optarg; break;
        case OPTION_FILTER: selected.filter = optarg; break;
        case 'v': selected.verbose = true; break;
        default: status = inputs_option(&in, option, optarg);
        }
    if (!status && argc - optind != 1)
        status = usage("list takes one file");
    if (!status && as_json && as_names)
        status = usage("give --json or --names, not both");
    char *arch = NULL;
    if (!status && wanted)
        status = parse_arch(wanted, strlen(wanted), &arch);
    selected.path = argv[optind];
    if (!status)
        status = list_file(&in, arch, &selected,
                           as_json    ? listing_print_json
                           : as_names ? listing_print_names
                                      : listing_print_text);
    free(arch);
    inputs_free(&in);
    return status;
}

const command list_command = {
    "list",
    "FILE [--json] [--arch sm_90] [options]",
    "Show a file's kernels and variables. Needs no GPU, and executes nothing.",
    "FILE is PTX, a cubin, a fatbin, CUDA source, or a host object, library or program.\n"
    "A kernel that was built for several chips has one line.\n"
    "\n"
    "  --arch TARGET         only images with this target; sm_90 includes sm_90a\n"
    "  --filter TEXT         only names or symbols that contain TEXT, in any case\n"
    "  -v, --verbose         add symbols, whole names, and each image's resources\n"
    "  --names               only the kernels' names, one to a line\n"
    "  --json                everything, image by image\n"
    "\n" SOURCE_HELP,
    list,
};
