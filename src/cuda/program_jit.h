/* The driver's ways from code to a loaded module. */
#ifndef PRT_PROGRAM_JIT_H
#define PRT_PROGRAM_JIT_H

#include "compile/link.h"
#include "cuda/gpu.h"

/* The driver does not tell how much memory a module holds. */
enum { PRT_ASSUMED_MODULE_SIZE = 16 << 20 };

typedef struct prt_gpu_module {
    CUmodule handle;
    CUlibrary library;           /* owns the handle, if set */
    struct jit_options *options; /* which a library may use for as long as it lives */
} prt_gpu_module;

/* The back end's `linker` entry. */
void prt_gpu_linker(prt_device *device, prt_linker *out);

/* Loads the job's code, which it links first unless its mode says not to, and appends the
 * compiler's warnings to `log`. Threads take turns to compile unless `is_parallel`, which gives the
 * same machine code. */
ptxrt_status prt_gpu_module_make(prt_gpu *gpu, const prt_link_job *job, bool is_parallel,
                                 prt_gpu_module *out, prt_text *log, ptxrt_error **error);

/* Within a relaxed scope. Does nothing to a module that is not loaded. */
void prt_gpu_module_unload(const prt_driver *cu, prt_gpu_module *module);

#endif
