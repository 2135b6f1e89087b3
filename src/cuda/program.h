/* The back end's program_ entries. A function is a prt_gpu_function. */
#ifndef PRT_PROGRAM_H
#define PRT_PROGRAM_H

#include "cuda/gpu.h"

ptxrt_status prt_gpu_program_create(prt_device *device, const ptxrt_image *const *images,
                                    size_t count, const char *name,
                                    const ptxrt_load_options *options, prt_program **out,
                                    ptxrt_error **error);
void prt_gpu_program_destroy(prt_program *base);
ptxrt_status prt_gpu_program_function(prt_program *base, const ptxrt_signature *signature,
                                      prt_function **out, ptxrt_error **error);
ptxrt_status prt_gpu_program_variable(prt_program *base, const ptxrt_variable *variable,
                                      prt_memory **out, ptxrt_error **error);
void prt_gpu_program_log(prt_program *base, prt_text *out);
uint64_t prt_gpu_native_function(prt_function *base);
ptxrt_status prt_gpu_prepare_split(prt_device *device, prt_queue *queue, prt_function *base,
                                   ptxrt_error **error);

/* The driver's module that holds a symbol, which it loads if need be. */
ptxrt_status prt_gpu_program_module(prt_program *base, const char *symbol, CUmodule *out,
                                    ptxrt_error **error);

#endif
