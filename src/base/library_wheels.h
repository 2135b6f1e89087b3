/* NVIDIA's wheels, which lie in a folder named nvidia. CUDA 13's share one folder in it, laid out
 * as a toolkit is; CUDA 12's have one each. */
#ifndef PRT_LIBRARY_WHEELS_H
#define PRT_LIBRARY_WHEELS_H

#include "base/file.h"
#include "base/memory.h"

#include <stdio.h>
#include <string.h>

/* Visits each wheel's folder in `root`, or beside it if it is NVRTC's own. Allocates nothing. */
static inline bool prt_visit_wheels(const char *root,
                                    bool (*visit)(void *context, const char *root), void *context) {
    static const char *const folders[] = {"cu14", "cu13", "cuda_nvrtc", "nvjitlink",
                                          "cuda_runtime"};
    const char *own = strstr(root, "cuda_nvrtc");
    int length = (int)(own ? (size_t)(own - root) : strlen(root));
    for (size_t i = own ? 2 : 0; i < PRT_COUNT(folders); i++) {
        char path[4096];
        int needed =
            snprintf(path, sizeof path, "%.*s%s%s", length, root, own ? "" : "/", folders[i]);
        if (needed > 0 && (size_t)needed < sizeof path && prt_file_exists(path) &&
            visit(context, path))
            return true;
    }
    return false;
}

#endif
