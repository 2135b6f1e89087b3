/* What the tests of modules share. Every kernel that they run takes one pointer to ints. */
#ifndef TESTS_MODULES_HELPERS_H
#define TESTS_MODULES_HELPERS_H

#include "base/memory.h"
#include "base/text.h"
#include "support.h"

#define FIXTURE(name) "tests/modules/" name
#define PTX_HEADER ".version 7.0\n.target sm_75\n.address_size 64\n"
/* A kernel that sets `v` to its first int, runs the instructions, and stores `v`. Six lines. */
#define PTX_KERNEL(name, instructions)                                                             \
    ".visible .entry " name "(.param .u64 p) {\n.reg .u64 at; .reg .u32 v;\n"                      \
    "ld.param.u64 at, [p]; ld.u32 v, [at];\n" instructions "\nst.u32 [at], v; ret;\n}\n"

enum { CURRENT_DRIVER = 99000 };

static inline ptxrt_load_options with_flags(uint32_t flags) {
    return (ptxrt_load_options){.struct_size = sizeof(ptxrt_load_options), .flags = flags};
}

ptxrt_module *load(const char *path, uint32_t flags);
ptxrt_status load_text(const char *text, const ptxrt_load_options *options, ptxrt_module **out);
ptxrt_code *open_code(const char *path);
ptxrt_code *code_of_text(const char *text, const char *name);
/* `paths` ends with NULL. */
ptxrt_status link_files(const char *const *paths, ptxrt_module **out);

/* Launch one thread on the buffer, and return its first int. */
int32_t run_kernel_on(ptxrt_kernel *kernel, ptxrt_buffer *buffer);
int32_t run_on(ptxrt_module *module, const char *name, ptxrt_buffer *buffer);
/* The same on a new buffer that starts with `value`. */
int32_t run_kernel(ptxrt_kernel *kernel, int32_t value);
int32_t run(ptxrt_module *module, const char *name, int32_t value);
ptxrt_buffer *buffer_of(int32_t value);

int32_t read_variable(ptxrt_module *module, const char *name);
void write_variable(ptxrt_module *module, const char *name, int32_t value);
bool log_holds(ptxrt_module *module, const char *phrase);
uint32_t count_kernels(const ptxrt_code *code, uint32_t image);

/* Skips the test unless the PTXRT_COMPONENT_ is installed. */
void needs(int32_t component);

/* Group set-up: opens the device, and gives the program a folder of its own with a cache in it. */
int set_up_in(const char *folder);
/* The path of a file in that folder. It lasts until the program ends. */
const char *scratch(const char *name);
/* Writes that file, and returns its path. Its modification time is always the same. */
const char *save(const char *name, const char *text);
uint64_t cache_entries(void);

#endif
