/* `ptxrt cache`. */
#include "json.h"

#include <inttypes.h>

static void print_text(const char *folder, uint64_t entries, uint64_t size, uint64_t limit) {
    const double mebibyte = 1 << 20;
    fputs("folder: ", stdout);
    print_inert(stdout, folder);
    printf("\nentries: %" PRIu64 "\nsize: %" PRIu64 " bytes (%.1f MiB)\n"
           "limit: %" PRIu64 " bytes (%.1f MiB)\n",
           entries, size, (double)size / mebibyte, limit, (double)limit / mebibyte);
}

static void print_json(const char *folder, uint64_t entries, uint64_t size, uint64_t limit) {
    json_start();
    json_print(json_pack("{so sI sI sI}", "folder", json_text(folder), "entries",
                         (json_int_t)entries, "size", (json_int_t)size, "limit",
                         (json_int_t)(limit < INT64_MAX ? limit : INT64_MAX)),
               JSON_INDENT(2));
    putchar('\n');
}

static int show_cache(bool as_json) {
    ptxrt_blob *path;
    uint64_t entries, size, limit;
    ptxrt_error *error = NULL;
    if (ptxrt_cache_info(&path, &entries, &size, &limit, &error))
        return fail_with(error);
    (as_json ? print_json : print_text)(ptxrt_blob_data(path), entries, size, limit);
    ptxrt_release(path);
    return 0;
}

static int cache(int argc, char **argv) {
    static const struct option options[] = {{"json", no_argument, NULL, 'j'}, {0}};
    bool as_json = false;
    while (next_option(argc, argv, "", options) != -1)
        as_json = true;
    const char *action = argc - optind == 1 ? argv[optind] : "";
    if (strcmp(action, "info") == 0)
        return show_cache(as_json);
    if (strcmp(action, "clear") != 0)
        return usage("cache takes either info or clear");
    if (as_json)
        return usage("--json goes with cache info");
    ptxrt_error *error = NULL;
    return ptxrt_cache_clear(&error) ? fail_with(error) : 0;
}

const command cache_command = {
    "cache",
    "info|clear",
    "Show or empty the cache of compiled code.",
    "The cache is in PTXRT_CACHE_DIR, else in the user's cache folder. It is keyed by content, so\n"
    "it never serves stale code; clearing it only gives back the space.\n"
    "\n"
    "  info                  show the folder, the number of entries, their size and the limit\n"
    "  clear                 remove every entry\n"
    "  --json                with info, print the same as JSON\n",
    cache,
};
