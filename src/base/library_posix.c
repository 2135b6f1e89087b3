#include "base/library.h"

#include "base/file.h"
#include "base/memory.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const int toolkit_majors[] = {14, 13, 12};

prt_library *prt_library_open(const char *name, prt_text *why) {
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!library && why)
        prt_text_printf(why, "%s", dlerror());
    return library;
}

/* Never plain libcuda.so, which may be the toolkit's stub. */
prt_library *prt_library_open_driver(prt_text *why) {
    prt_library *driver = prt_library_open("libcuda.so.1", why);
    return driver ? driver : prt_library_open("/usr/lib/wsl/lib/libcuda.so.1", NULL);
}

typedef struct {
    const char *stem;
    prt_library *library;
} toolkit_search;

/* The search allocates nothing, so that a lack of memory cannot make it pick another toolkit. */
static bool fits_path(int length) { return length >= 0 && length < PATH_MAX; }

static bool open_newest(toolkit_search *search, const char *root, const char *folder) {
    char path[PATH_MAX];
    for (size_t i = 0; i < PRT_COUNT(toolkit_majors) && !search->library; i++)
        if (fits_path(snprintf(path, sizeof path, "%s%slib%s.so.%d", root, folder, search->stem,
                               toolkit_majors[i])))
            search->library = prt_library_open(path, NULL);
    return search->library != NULL;
}

static bool open_under_root(void *search, const char *root) {
    return open_newest(search, root, "/lib64/") || open_newest(search, root, "/lib/");
}

static void open_if_builtins(void *folder, const prt_folder_entry *entry) {
    static const char prefix[] = "libnvrtc-builtins.so.";
    char path[PATH_MAX];
    if (strncmp(entry->name, prefix, strlen(prefix)) == 0 &&
        fits_path(snprintf(path, sizeof path, "%s/%s", (const char *)folder, entry->name)))
        prt_library_open(path, NULL);
}

/* NVRTC later asks for these by bare name, which finds them here only if they are loaded. */
static void open_builtins_beside(prt_library *nvrtc) {
    char folder[PATH_MAX];
    if (dlinfo(nvrtc, RTLD_DI_ORIGIN, folder) == 0)
        prt_folder_list(folder, open_if_builtins, folder);
}

prt_library *prt_library_open_toolkit(const char *stem, prt_text *why) {
    toolkit_search search = {stem, NULL};
    if (!prt_toolkit_roots(open_under_root, &search) && !open_newest(&search, "", "") && why)
        prt_text_printf(why, "no lib%s.so.12 or later is in CUDA_HOME or on the library path",
                        stem);
    if (search.library && strcmp(stem, "nvrtc") == 0)
        open_builtins_beside(search.library);
    return search.library;
}

prt_symbol prt_library_symbol(prt_library *library, const char *name) {
    void *address = dlsym(library, name);
    prt_symbol symbol;
    memcpy(&symbol, &address, sizeof symbol);
    return symbol;
}

void prt_library_path(prt_library *library, prt_text *out) {
    struct link_map *map = NULL;
    if (dlinfo(library, RTLD_DI_LINKMAP, &map))
        return;
    /* Only the name behind the links tells point releases apart, which the cache relies on. */
    char real[PATH_MAX];
    prt_text_printf(out, "%s", realpath(map->l_name, real) ? real : map->l_name);
}

static bool visit_nvcc_roots(bool (*visit)(void *context, const char *root), void *context) {
    char nvcc[PATH_MAX], root[PATH_MAX];
    for (const char *rest = secure_getenv("PATH"); rest && *rest; rest += *rest == ':') {
        int length = (int)strcspn(rest, ":");
        bool exists = *rest == '/' &&
                      fits_path(snprintf(nvcc, sizeof nvcc, "%.*s/nvcc", length, rest)) &&
                      realpath(nvcc, root);
        char *tail = exists ? strstr(root, "/bin/nvcc") : NULL;
        if (tail)
            *tail = '\0';
        if (tail && visit(context, root))
            return true;
        rest += length;
    }
    return false;
}

bool prt_toolkit_roots(bool (*visit)(void *context, const char *root), void *context) {
    static const char *const variables[] = {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"};
    for (size_t i = 0; i < PRT_COUNT(variables); i++) {
        const char *root = secure_getenv(variables[i]);
        if (root && *root && visit(context, root))
            return true;
    }
    return visit_nvcc_roots(visit, context) || visit(context, "/usr/local/cuda") ||
           visit(context, "/opt/cuda");
}
