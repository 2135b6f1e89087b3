/* Checking a launch's arguments against the kernel's parameters. */
#ifndef PRT_ARGUMENTS_H
#define PRT_ARGUMENTS_H

#include "runtime/handles.h"

/* Checks them against the launch's function, and points its `params` at each one's bytes, using
 * `slots` for those that are not structs. It fills `memories` too. All have room for the kernel's
 * parameters. Errors do not name the kernel. */
ptxrt_status prt_arguments_resolve(const ptxrt_kernel *kernel, const prt_launch *launch,
                                   const void *user, const ptxrt_arg *args, uint32_t count,
                                   uint64_t *slots, ptxrt_error **error);

/* Comparing layouts takes as long as a launch, so a function remembers the kind and type of
 * argument that last fitted each parameter. */
static inline uint64_t prt_fitting(uint32_t index, int32_t kind, ptxrt_type type) {
    return (uint64_t)(uint32_t)type << 32 | index << 8 | (uint32_t)kind;
}

static inline bool prt_has_fitted(const prt_function *function, uint32_t index, int32_t kind,
                                  ptxrt_type type) {
    return atomic_load_explicit(&function->fitted[index % PRT_COUNT(function->fitted)],
                                memory_order_relaxed) == prt_fitting(index, kind, type);
}

/* Puts "file: kernel(types): " before a failed call's message. */
PRT_COLD void prt_name_kernel(const ptxrt_kernel *kernel, ptxrt_error **error);

#endif
