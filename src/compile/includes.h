/* Finding the files that CUDA source includes, which NVRTC does not report.
 *
 * Conditions are not evaluated, and a name is followed into every folder that has it. So the files
 * found are a superset of those that the compiler reads, and a header that newly shadows another
 * changes the result. */
#ifndef PRT_INCLUDES_H
#define PRT_INCLUDES_H

#include "compile/cache.h"

typedef struct prt_include_search {
    const char *const *folders;
    size_t folder_count;
    size_t user_folder_count;  /* the first ones; the rest are the toolkit's */
    const char *const *forced; /* --pre-include */
    size_t forced_count;
} prt_include_search;

/* Zero-initialise it. */
typedef struct prt_includes {
    prt_key key;      /* of each file's path and content */
    prt_text paths;   /* of those outside the toolkit, one to a line; `failed` if memory ran out */
    bool is_complete; /* false if a macro names a header, or memory ran out */
} prt_includes;

void prt_includes_scan(const char *path, prt_bytes source, const prt_include_search *search,
                       prt_includes *out);

#endif
