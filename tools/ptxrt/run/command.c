/* The command line of `ptxrt run`. */
#include "run/run.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

enum { MAX_REPEAT = 1000000, USUAL_SPLIT_MS = 100 };

enum {
    OPTION_DEVICE = FIRST_OWN_OPTION,
    OPTION_GRID,
    OPTION_BLOCK,
    OPTION_THREADS,
    OPTION_SHARED,
    OPTION_CLUSTER,
    OPTION_COOPERATIVE,
    OPTION_DEPENDENT,
    OPTION_SPLIT,
    OPTION_CARVEOUT,
    OPTION_TENSOR_MAP,
    OPTION_SET,
    OPTION_GET,
    OPTION_SAVE,
    OPTION_EXPECT,
    OPTION_RTOL,
    OPTION_ATOL,
    OPTION_SEED,
    OPTION_LINK,
    OPTION_REPEAT,
    OPTION_TIMEOUT,
    OPTION_NO_GUARD,
    OPTION_CHECK,
    OPTION_EAGER,
    OPTION_WATCH,
    OPTION_LOG,
    OPTION_INFO
};

static const struct option options[] = {
    {"device", required_argument, NULL, OPTION_DEVICE},
    {"grid", required_argument, NULL, OPTION_GRID},
    {"block", required_argument, NULL, OPTION_BLOCK},
    {"threads", required_argument, NULL, OPTION_THREADS},
    {"shared", required_argument, NULL, OPTION_SHARED},
    {"cluster", required_argument, NULL, OPTION_CLUSTER},
    {"cooperative", no_argument, NULL, OPTION_COOPERATIVE},
    {"dependent", no_argument, NULL, OPTION_DEPENDENT},
    {"split", optional_argument, NULL, OPTION_SPLIT},
    {"carveout", required_argument, NULL, OPTION_CARVEOUT},
    {"tensor-map", required_argument, NULL, OPTION_TENSOR_MAP},
    {"set", required_argument, NULL, OPTION_SET},
    {"get", required_argument, NULL, OPTION_GET},
    {"save", required_argument, NULL, OPTION_SAVE},
    {"expect", required_argument, NULL, OPTION_EXPECT},
    {"rtol", required_argument, NULL, OPTION_RTOL},
    {"atol", required_argument, NULL, OPTION_ATOL},
    {"seed", required_argument, NULL, OPTION_SEED},
    {"link", required_argument, NULL, OPTION_LINK},
    {"repeat", required_argument, NULL, OPTION_REPEAT},
    {"timeout", required_argument, NULL, OPTION_TIMEOUT},
    {"no-guard", no_argument, NULL, OPTION_NO_GUARD},
    {"check", no_argument, NULL, OPTION_CHECK},
    {"eager", no_argument, NULL, OPTION_EAGER},
    {"watch", no_argument, NULL, OPTION_WATCH},
    {"log", no_argument, NULL, OPTION_LOG},
    {"info", no_argument, NULL, OPTION_INFO},
    COMPILER_OPTIONS,
    {0},
};

static int parse_triple(const char *option, const char *text, uint32_t sizes[3]) {
    sizes[0] = sizes[1] = sizes[2] = 1;
    const char *item = text;
    for (int i = 0; i < 3; i++) {
        size_t length = strcspn(item, ",");
        char *word = format_text("%.*s", (int)length, item);
        bool good = parse_element(PTXRT_U32, word, &sizes[i]) == PARSED && sizes[i];
        free(word);
        if (!good)
            break;
        if (!item[length])
            return 0;
        item += length + 1;
    }
    return usage("%s takes X[,Y[,Z]], each from 1 to %" PRIu32 ", not '%s'", option, UINT32_MAX,
                 text);
}

static int parse_threads(const char *text, ptxrt_launch_options *launch) {
    launch->threads_y = launch->threads_z = 0;
    bool is_several = strchr(text, ',') || (strchr(text, 'x') && strncmp(text, "0x", 2) != 0);
    if (!is_several)
        return parse_count("--threads", text, 1, INT64_MAX, &launch->threads);
    uint32_t counts[3];
    int status = parse_triple("--threads", text, counts);
    launch->threads = counts[0];
    launch->threads_y = counts[1];
    launch->threads_z = strchr(text, ',') == strrchr(text, ',') ? 0 : counts[2];
    return status;
}

static int refuse_indexed(const char *option, const char *text) {
    return usage("%s takes an argument's index from 0, '=' and a value, not '%s'", option, text);
}

/* Splits "INDEX=REST" or "FIELD=REST". */
static int parse_indexed(const char *option, const char *text, file_list *list) {
    size_t length = strcspn(text, "=");
    if (!length || !text[length] || !text[length + 1])
        return refuse_indexed(option, text);
    indexed_file added = {.index = NO_SLOT, .path = text + length + 1};
    if (length <= 9 && strspn(text, "0123456789") == length)
        added.index = (uint32_t)strtoul(text, NULL, 10);
    else
        added.field = format_text("%.*s", (int)length, text);
    list->items = reallocate(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count++] = added;
    return 0;
}

static void free_files(file_list *list) {
    for (uint32_t i = 0; i < list->count; i++)
        free(list->items[i].field);
    free(list->items);
}

/* A symbol may hold "::", so it ends at a lone colon. */
static const char *after_symbol(const char *text) {
    const char *rest = text + strcspn(text, ":=");
    while (rest[0] == ':' && rest[1] == ':')
        rest += 2 + strcspn(rest + 2, ":=");
    return rest;
}

static int parse_get(const char *text, request *asked) {
    const char *rest = after_symbol(text);
    ptxrt_type type = *rest == ':' ? type_named(rest + 1, strlen(rest + 1)) : PTXRT_BYTES;
    if (rest == text || (*rest && type == PTXRT_BYTES))
        return usage("--get takes SYMBOL or SYMBOL:TYPE, as in total:f32, not '%s'", text);
    asked->settings[asked->setting_count++] =
        (setting){.symbol = format_text("%.*s", (int)(rest - text), text),
                  .source = {.text = text, .type = type},
                  .is_result = true};
    return 0;
}

static int parse_setting(const char *text, request *asked) {
    const char *rest = after_symbol(text);
    if (rest == text || !strchr(rest, '='))
        return usage("--set takes SYMBOL[:TYPE]=FILE or SYMBOL[:TYPE]=1,2,3, not '%s'", text);
    setting *added = &asked->settings[asked->setting_count++];
    added->symbol = format_text("%.*s", (int)(rest - text), text);
    int status = array_source_parse(text, rest, &added->source);
    if (status || rest[0] != '=' || added->source.origin != LIST)
        return status;
    const char *values = rest + 1 + (strncmp(rest + 1, "struct:", 7) ? 0 : 7);
    return initializer_parse(text, values, &added->fields);
}

static int parse_time(const char *option, const char *unit, const char *text, double *out_time) {
    if (parse_element(PTXRT_F64, text, out_time) != PARSED || !isfinite(*out_time) ||
        *out_time <= 0)
        return usage("%s must be more than 0 %s, written with no unit, not '%s'", option, unit,
                     text);
    return 0;
}

static int parse_split(const char *text, double *out_ms) {
    *out_ms = USUAL_SPLIT_MS;
    return text ? parse_time("--split", "milliseconds", text, out_ms) : 0;
}

static int take_launch_option(request *asked, int option, const char *value) {
    ptxrt_launch_options *launch = &asked->launch;
    uint64_t count = 0;
    int status = 0;
    switch (option) {
    case OPTION_GRID: return parse_triple("--grid", value, launch->grid);
    case OPTION_BLOCK: return parse_triple("--block", value, launch->block);
    case OPTION_CLUSTER: return parse_triple("--cluster", value, launch->cluster);
    case OPTION_THREADS: return parse_threads(value, launch);
    case OPTION_COOPERATIVE: launch->flags |= PTXRT_LAUNCH_COOPERATIVE; break;
    case OPTION_DEPENDENT: launch->flags |= PTXRT_LAUNCH_DEPENDENT; break;
    case OPTION_SPLIT: return parse_split(value, &launch->split_ms);
    case OPTION_SHARED:
        status = parse_count("--shared", value, 0, UINT32_MAX, &count);
        launch->shared = (uint32_t)count;
        break;
    case OPTION_CARVEOUT:
        status = parse_count("--carveout", value, 0, 100, &count);
        asked->carveout = (int64_t)count;
        break;
    default: return inputs_option(&asked->inputs, option, value);
    }
    return status;
}

static int take_option(request *asked, file_list *tiles, int option, const char *value) {
    switch (option) {
    case OPTION_SET: return parse_setting(value, asked);
    case OPTION_GET: return parse_get(value, asked);
    case OPTION_SAVE: return parse_indexed("--save", value, &asked->saves);
    case OPTION_EXPECT: return parse_indexed("--expect", value, &asked->expectations);
    case OPTION_TENSOR_MAP: return parse_indexed("--tensor-map", value, tiles);
    case OPTION_RTOL: return parse_amount("--rtol", value, &asked->tolerance.relative);
    case OPTION_ATOL: return parse_amount("--atol", value, &asked->tolerance.absolute);
    case OPTION_SEED: return parse_count("--seed", value, 0, UINT64_MAX, &asked->seed);
    case OPTION_REPEAT: return parse_count("--repeat", value, 1, MAX_REPEAT, &asked->repeat);
    case OPTION_TIMEOUT: return parse_time("--timeout", "seconds", value, &asked->timeout);
    case OPTION_DEVICE: asked->device = *value ? value : NULL; break;
    case OPTION_LINK: text_list_add(&asked->inputs.paths, value); break;
    case OPTION_NO_GUARD: asked->inputs.options.flags &= ~(uint32_t)PTXRT_LOAD_GUARD; break;
    case OPTION_CHECK: asked->inputs.options.flags |= PTXRT_LOAD_CHECK; break;
    case OPTION_EAGER: asked->inputs.options.flags |= PTXRT_LOAD_EAGER; break;
    case OPTION_WATCH: asked->watch = true; break;
    case OPTION_LOG: asked->inputs.options.flags |= PTXRT_LOAD_VERBOSE; break;
    case OPTION_INFO: asked->show_info = true; break;
    default: return take_launch_option(asked, option, value);
    }
    return 0;
}

static int take_operand(request *asked, const char *word) {
    if (!asked->inputs.paths.items[0])
        asked->inputs.paths.items[0] = word;
    else if (!asked->kernel)
        asked->kernel = word;
    else
        return argument_parse(word, &asked->arguments[asked->argument_count++]);
    return 0;
}

/* A negative number is an argument even before "--". */
static bool is_option(const char *word) {
    double value;
    return word[0] == '-' && word[1] && parse_element(PTXRT_F64, word, &value) == NOT_A_NUMBER;
}

static int check_indexes(const request *asked, const char *option, const file_list *list,
                         bool takes_fields) {
    for (uint32_t i = 0; i < list->count; i++) {
        if (list->items[i].field && takes_fields)
            continue;
        if (list->items[i].field)
            return refuse_indexed(option, list->items[i].field);
        uint32_t index = list->items[i].index, count = asked->argument_count;
        if (index >= count)
            return usage("%s %" PRIu32 ": %" PRIu32 " argument%s given, and INDEX counts from 0",
                         option, index, count, count == 1 ? " is" : "s are");
        if (asked->arguments[index].role == FIELDS && takes_fields)
            return usage("%s %" PRIu32 ": that argument is a struct; name the field that holds "
                         "the buffer, as in %" PRIu32 ".data or %" PRIu32 ".0",
                         option, index, index, index);
        if (!argument_is_buffer(&asked->arguments[index]))
            return usage("%s %" PRIu32 ": that argument, %s, is not a buffer; INDEX counts from 0",
                         option, index, asked->arguments[index].text);
    }
    return 0;
}

static int check_saves_differ(const file_list *saves) {
    for (uint32_t i = 0; i < saves->count; i++)
        for (uint32_t j = 0; j < i; j++)
            if (same_destination(saves->items[i].path, saves->items[j].path))
                return usage("--save names %s twice", saves->items[i].path);
    return 0;
}

/* Printed results, or a kernel's printf, would spoil an array that goes to stdout. */
static int protect_stdout(const request *asked) {
    for (uint32_t i = 0; i < asked->saves.count; i++)
        if (output_is_stdout(asked->saves.items[i].path))
            return asked->watch ? usage("--watch cannot --save to stdout")
                                : output_reserve_stdout();
    return 0;
}

static int attach_tiles(request *asked, const file_list *tiles) {
    for (uint32_t i = 0; i < tiles->count; i++) {
        argument *given = &asked->arguments[tiles->items[i].index];
        const char *rest = shape_parse(tiles->items[i].path, &given->tile);
        if (!rest || *rest == '=' || given->tile.rank > 5 ||
            (*rest && parse_element(PTXRT_U32, rest + 1, &given->swizzle) != PARSED))
            return usage("--tensor-map takes INDEX=TILE[:SWIZZLE] with up to 5 dimensions, as in "
                         "0=16x32, not '%s'",
                         tiles->items[i].path);
    }
    return 0;
}

static int collect_held(request *asked) {
    int status = 0;
    for (uint32_t i = 0; !status && i < asked->argument_count; i++)
        status = argument_collect_held(&asked->arguments[i].fields, i, asked);
    for (uint32_t i = 0; !status && i < asked->setting_count; i++)
        status =
            argument_collect_held(&asked->settings[i].fields, asked->argument_count + i, asked);
    return status;
}

static int check_request(request *asked, const file_list *tiles) {
    ptxrt_launch_options *launch = &asked->launch;
    if (!asked->kernel)
        return usage("run needs a file and a kernel; 'ptxrt list FILE' shows the kernels");
    if (launch->threads && launch->grid[0])
        return usage("give --grid or --threads, not both");
    if (launch->split_ms > 0 && launch->flags & PTXRT_LAUNCH_COOPERATIVE)
        return usage("--split cannot go with --cooperative, whose blocks must all run at once");
    if (launch->block[0] && !launch->threads && !launch->grid[0])
        launch->grid[0] = 1;
    if (collect_held(asked) ||
        check_indexes(asked, "--save", &asked->saves, asked->held_count > 0) ||
        check_indexes(asked, "--expect", &asked->expectations, asked->held_count > 0) ||
        check_indexes(asked, "--tensor-map", tiles, false) || check_saves_differ(&asked->saves))
        return EXIT_USAGE;
    return attach_tiles(asked, tiles);
}

static int parse_request(int argc, char **argv, request *asked) {
    file_list tiles = {0};
    bool options_ended = false;
    int status = 0;
    while (!status && optind < argc) {
        if (!options_ended && strcmp(argv[optind], "--") == 0) {
            options_ended = true;
            optind++;
        } else if (options_ended || !is_option(argv[optind])) {
            status = take_operand(asked, argv[optind++]);
        } else {
            int option = next_option(argc, argv, "+" COMPILER_LETTERS, options);
            status = take_option(asked, &tiles, option, optarg);
            if (option == OPTION_SPLIT && !optarg && optind < argc &&
                isdigit((unsigned char)*argv[optind]))
                asked->after_split = argv[optind];
        }
    }
    if (!status)
        status = check_request(asked, &tiles);
    free_files(&tiles);
    return status;
}

static void free_request(request *asked) {
    for (uint32_t i = 0; i < asked->argument_count; i++) {
        free(asked->arguments[i].bytes);
        initializer_free(&asked->arguments[i].fields);
    }
    for (uint32_t i = 0; i < asked->setting_count; i++) {
        free(asked->settings[i].symbol);
        initializer_free(&asked->settings[i].fields);
    }
    free(asked->arguments);
    free(asked->settings);
    free(asked->held);
    free_files(&asked->saves);
    free_files(&asked->expectations);
    inputs_free(&asked->inputs);
}

/* The guard is on already, and PTXRT_GUARD=1 would overrule --no-guard and slow down --repeat. */
static void ignore_forced_guard(void) {
    static char cleared[] = "PTXRT_GUARD=";
    const char *value = getenv("PTXRT_GUARD");
    if (value && strcmp(value, "0") != 0)
        putenv(cleared);
}

static int run(int argc, char **argv) {
    request asked = {.inputs.options.flags = PTXRT_LOAD_GUARD,
                     .launch = ptxrt_threads(0),
                     .carveout = -1,
                     .arguments = allocate((size_t)argc, sizeof(argument)),
                     .settings = allocate((size_t)argc, sizeof(setting))};
    text_list_add(&asked.inputs.paths, NULL);
    ignore_forced_guard();
    session state = {0};
    int status = parse_request(argc, argv, &asked);
    if (!status)
        status = protect_stdout(&asked);
    if (!status)
        status = asked.watch ? run_watching(&asked, &state) : run_once(&asked, &state);
    ptxrt_release(state.device);
    free_request(&asked);
    return status;
}

const command run_command = {
    "run",
    "FILE KERNEL [options] [--] ARG...",
    "Launch a kernel, and print, save or check its results.",
    "FILE is PTX, a cubin, a fatbin, CUDA source, or a host object, library or program.\n"
    "KERNEL is a symbol or a source name: add, 'ns::scale<float>', or 'f(int*)' for an overload.\n"
    "\n"
    "One ARG for each parameter:\n"
    "  5  2.5  -1            a scalar, typed by the kernel's signature\n"
    "  i32:5                 a typed scalar: i8 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64\n"
    "                        c64 c128 bool\n"
    "  Fast                  an enumerator\n"
    "  struct:0.5,4          a struct by value; also struct:n=4,dt=0.5 or struct=a.npy\n"
    "  struct:f32:0.5,i32:4  the same where the kernel's fields are not known, laid out as in C\n"
    "  struct:in=a.npy,4     a field may be any of the buffers below\n"
    "  bytes:HEX  null       a struct by its bytes; a null pointer\n"
    "  in=a.npy              a buffer from a NumPy file\n"
    "  in:f32=a.csv          from text (.csv, .tsv or .txt); the kernel's type by default\n"
    "  in:i32=1,2,3          from a list\n"
    "  in:f32=a.bin          from raw bytes (.bin or .raw)\n"
    "  in:f32:64x64=random   generated: random, iota, or one value\n"
    "  inout...              like in, and a result too\n"
    "  out:f32:64x64         a result, zero-filled at first\n"
    "  out:64  in=1,2,3      with no type, a buffer takes the kernel's, which may be a struct\n"
    "Results that are neither saved nor compared are printed.\n"
    "\n"
    "The launch:\n"
    "  --device D            gpu, a number, cpu, auto or local-rank (default: PTXRT_DEVICE, else\n"
    "                        auto)\n"
    "  --grid X[,Y[,Z]]      blocks in the grid\n"
    "  --block X[,Y[,Z]]     threads in a block\n"
    "  --threads X[,Y[,Z]]   at least that many threads, in blocks that suit them\n"
    "  --shared BYTES        dynamic shared memory\n"
    "  --cooperative         keep all blocks resident, so that the grid can sync\n"
    "  --cluster X[,Y[,Z]]   blocks in a cluster\n"
    "  --dependent           allow a programmatic dependent launch\n"
    "  --split[=MS]          run the grid as launches of up to MS milliseconds (default: 100), so\n"
    "                        that a display's watchdog kills none\n"
    "  --carveout PERCENT    the share of L1 to prefer as shared memory\n"
    "  --tensor-map INDEX=TILE[:SWIZZLE]\n"
    "                        pass that buffer as a TMA tensor map, as 0=16x32\n"
    "\n"
    "Data (INDEX counts arguments from 0; 1.data is the buffer in a field of argument 1):\n"
    "  --set SYMBOL=FILE     fill a __device__ or __constant__ variable; also SYMBOL[:TYPE]=1,2,3\n"
    "                        or a struct's fields, as in SYMBOL=n=4,dt=0.5\n"
    "  --get SYMBOL[:TYPE]   print a variable afterwards\n"
    "  --save INDEX=FILE     write that buffer afterwards: text if .csv, .tsv or .txt, raw if\n"
    "                        .bin or .raw, else as NumPy\n"
    "  --expect INDEX=FILE   compare it; a mismatch is exit 1\n"
    "  --rtol R  --atol A    allow |got - expected| <= A + R * |expected| (default: 0)\n"
    "  --seed N              for random (default: 0)\n"
    "\n"
    "Finding out more:\n"
    "  --repeat N            time the upload, the kernel and the download N times, unguarded\n"
    "  --timeout SECONDS     stop a kernel that does not finish\n"
    "  --no-guard            on a GPU, do not check the kernel's accesses\n"
    "  --check               on the CPU device, also look for races and unset values\n"
    "  --watch               run again whenever an input is saved\n"
    "  --info                show the kernel's registers, memory and occupancy\n"
    "  --log                 show the compilers' whole log, not just its warnings\n"
    "\n" COMPILER_HELP "  --eager               compile every kernel, not just this one\n"
    "  --link FILE           another input to link\n"
    "\n" SOURCE_HELP "\n"
    "Examples:\n"
    "  ptxrt run add.ptx add --threads 3 out:i32:3 in:i32=1,2,3 in:i32=10,20,30 3\n"
    "  ptxrt run blur.cu blur --grid 8,8 --block 16,16 --save 1=b.npy in=a.npy out:f32:128x128\n",
    run,
};
