/* `ptxrt devices`: gathers the facts as JSON, and prints them either way. */
#include "json.h"

static const struct {
    int32_t component;
    const char *key, *label, *purpose;
} parts[] = {
    {PTXRT_COMPONENT_DRIVER, "driver", "Driver", "running on a GPU"},
    {PTXRT_COMPONENT_NVRTC, "nvrtc", "NVRTC", "loading CUDA source"},
    {PTXRT_COMPONENT_NVJITLINK, "nvjitlink", "nvJitLink", "LTO-IR, and compiling with no GPU"},
};

static const struct {
    int32_t key;
    const char *field;
} numbers[] = {
    {PTXRT_DEVICE_PROCESSORS, "processors"},   {PTXRT_DEVICE_TOTAL_MEMORY, "total_memory"},
    {PTXRT_DEVICE_FREE_MEMORY, "free_memory"}, {PTXRT_DEVICE_MAX_THREADS, "max_threads"},
    {PTXRT_DEVICE_MAX_SHARED, "max_shared"},
};

static int64_t property(ptxrt_device *device, int32_t key) {
    int64_t value;
    return ptxrt_device_get(device, key, &value, NULL) ? -1 : value;
}

static json_t *triple(ptxrt_device *device, int32_t first) {
    if (!device)
        return json_null();
    return json_pack("[ooo]", json_known(property(device, first)),
                     json_known(property(device, first + 1)),
                     json_known(property(device, first + 2)));
}

static json_t *take_problem(ptxrt_error *error) {
    json_t *problem = json_text(error ? ptxrt_error_message(error) : NULL);
    ptxrt_release(error);
    return problem;
}

/* One that cannot be opened has the same fields, with null in them. */
static json_t *describe_device(const char *which, const char *kind) {
    ptxrt_device *device;
    ptxrt_error *error = NULL;
    ptxrt_device_open(which, &device, &error);
    int64_t arch = property(device, PTXRT_DEVICE_ARCH);
    int64_t watchdog = property(device, PTXRT_DEVICE_WATCHDOG);
    json_t *about = json_pack("{ssss}", "device", which, "kind", kind);
    json_object_set_new(about, "name", json_text(device ? ptxrt_device_name(device) : NULL));
    json_object_set_new(about, "arch", arch < 0 ? json_null() : json_sprintf("sm_%d", (int)arch));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        json_object_set_new(about, numbers[i].field, json_known(property(device, numbers[i].key)));
    json_object_set_new(about, "max_block", triple(device, PTXRT_DEVICE_MAX_BLOCK_X));
    json_object_set_new(about, "max_grid", triple(device, PTXRT_DEVICE_MAX_GRID_X));
    json_object_set_new(about, "watchdog", watchdog < 0 ? json_null() : json_boolean(watchdog));
    json_object_set_new(about, "problem", take_problem(error));
    ptxrt_release(device);
    return about;
}

static json_t *version_text(int32_t version) {
    return json_sprintf("%d.%d", version / 1000, version % 1000 / 10);
}

static json_t *describe_part(int32_t component) {
    const char *path = NULL;
    int32_t version = 0;
    ptxrt_error *error = NULL;
    bool found = ptxrt_probe(component, &path, &version, &error) == PTXRT_OK;
    json_t *about =
        json_pack("{sb so so so}", "found", found, "path", json_text(path), "version",
                  found ? version_text(version) : json_null(), "problem", take_problem(error));
    if (component == PTXRT_COMPONENT_DRIVER) {
        found = found && ptxrt_probe(PTXRT_COMPONENT_PTX, &path, &version, NULL) == PTXRT_OK;
        json_object_set_new(about, "newest_ptx", found ? version_text(version) : json_null());
    }
    return about;
}

static json_t *gather(void) {
    json_t *devices = json_array();
    uint32_t count = 0;
    ptxrt_error *error = NULL;
    ptxrt_gpu_count(&count, &error);
    for (uint32_t i = 0; i < count; i++) {
        char which[16];
        snprintf(which, sizeof which, "%u", (unsigned)i);
        json_array_append_new(devices, describe_device(which, "gpu"));
    }
    json_array_append_new(devices, describe_device("cpu", "cpu"));
    json_t *facts = json_pack("{ss so so}", "version", ptxrt_version(), "devices", devices,
                              "gpu_problem", take_problem(error));
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        json_object_set_new(facts, parts[i].key, describe_part(parts[i].component));
    return facts;
}

static const char *text_of(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static double number_of(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

/* Prints each line of the text in the second column. */
static void print_below(const char *text) {
    char *inert = inert_text(text, "\n");
    for (const char *line = inert; *line; line += strspn(line, "\n ")) {
        int length = (int)strcspn(line, "\n");
        printf("%12s%.*s\n", "", length, line);
        line += length;
    }
    free(inert);
}

static void print_device(const json_t *device) {
    const double gibibyte = 1 << 30;
    printf("  %-10s", text_of(device, "device"));
    if (text_of(device, "problem")) {
        puts("cannot be opened");
        print_below(text_of(device, "problem"));
        return;
    }
    print_inert(stdout, text_of(device, "name"));
    printf("\n%12s%s, %.0f processors, %.1f of %.1f GiB free\n", "", text_of(device, "arch"),
           number_of(device, "processors"), number_of(device, "free_memory") / gibibyte,
           number_of(device, "total_memory") / gibibyte);
    printf("%12sa block has up to %.0f threads and %.0f KiB of shared memory\n", "",
           number_of(device, "max_threads"), number_of(device, "max_shared") / 1024);
    print_below(json_is_true(json_object_get(device, "watchdog"))
                    ? "watchdog: on. The system kills kernels that run for more than a few "
                      "seconds.\nSplit long work into short launches, or use a GPU that drives "
                      "no display."
                    : "watchdog: off, so kernels may run for any time");
}

static void print_part(const json_t *part, const char *label, const char *purpose) {
    printf("  %-10s", label);
    if (text_of(part, "problem")) {
        printf("missing; needed only for %s\n", purpose);
        print_below(text_of(part, "problem"));
        return;
    }
    printf("CUDA %s", text_of(part, "version"));
    if (text_of(part, "newest_ptx"))
        printf(", takes PTX up to %s", text_of(part, "newest_ptx"));
    putchar('\n');
    if (text_of(part, "path"))
        print_below(text_of(part, "path"));
}

static void print_facts(const json_t *facts) {
    puts("Devices, as --device and PTXRT_DEVICE name them:");
    const json_t *devices = json_object_get(facts, "devices");
    for (size_t i = 0; i < json_array_size(devices); i++)
        print_device(json_array_get(devices, i));
    if (json_array_size(devices) == 1) {
        bool has_driver = !text_of(json_object_get(facts, "driver"), "problem");
        printf("  %-10s%s\n", "gpu", has_driver ? "none" : "none; see Driver below");
        if (has_driver && text_of(facts, "gpu_problem"))
            print_below(text_of(facts, "gpu_problem"));
    }
    printf("\nWhat ptxrt %s found of CUDA:\n", text_of(facts, "version"));
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        print_part(json_object_get(facts, parts[i].key), parts[i].label, parts[i].purpose);
}

static int devices(int argc, char **argv) {
    static const struct option options[] = {{"json", no_argument, NULL, 'j'}, {0}};
    bool as_json = false;
    while (next_option(argc, argv, "", options) != -1)
        as_json = true;
    if (optind < argc)
        return usage("devices takes no operand, but was given '%s'", argv[optind]);
    json_start();
    json_t *facts = gather();
    if (as_json) {
        json_print(facts, JSON_INDENT(2));
        putchar('\n');
    } else {
        print_facts(facts);
        json_decref(facts);
    }
    return 0;
}

const command devices_command = {
    "devices",
    "[--json]",
    "Show the devices, the driver and the compilers. Run this first when something is wrong.",
    "For each part of CUDA it shows the library that was found and its version, or what to\n"
    "install. A missing part is not a failure: the CPU device needs none of them.\n"
    "\n"
    "  --json                print the same as JSON\n",
    devices,
};
