/* Compiling CUDA source to PTX, through NVRTC and the cache. */
#ifndef PRT_SOURCE_H
#define PRT_SOURCE_H

#include "compile/cache.h"

typedef struct prt_source_job {
    const ptxrt_image *image;
    prt_arch arch;    /* the chip to run on; a number of 0 means any */
    bool is_separate; /* it will be linked with other code */
    const ptxrt_load_options *options;
} prt_source_job;

/* `out` must be empty, and stays so on failure. Its `symbols` match the options' `instances`. */
ptxrt_status prt_source_compile(const prt_source_job *job, prt_product *out, ptxrt_error **error);

/* A hash of the job and of every file that it reads. False if the cache is not to be used, or if
 * only compiling tells those files. */
bool prt_source_key(const prt_source_job *job, prt_key *out);

/* Appends the paths of the headers, outside the toolkit, that it may include, one to a line.
 * Where a macro names one, the compiler's front end is run. */
ptxrt_status prt_source_headers(const prt_source_job *job, bool with_absent, prt_text *out,
                                ptxrt_error **error);

/* Takes the next line that is not blank, without the space around it. `*list` may be NULL. */
bool prt_next_line(const char **list, prt_span *out);

#endif
