/* What the command asks of the library beyond ptxrt.h, for its advice and for the build targets.
 * The command has the library linked in. This file is not installed, the shared library exports
 * none of it, and any release may change it. Its keys lie far above the public ones. */
#ifndef PTXRT_PRIVATE_H
#define PTXRT_PRIVATE_H

#include <ptxrt.h>
#include <stdbool.h>

enum { PRT_COMPONENT_NVCC = 0x4000 }; /* the program, whose version is given as 0 */

enum {
    PRT_KERNEL_PRIVATE = 0x4000, /* 1 if another unit may have a different kernel of its symbol */
    /* 1, 2 or 3: the highest axis on which its PTX reads both the thread's and the block's index.
     * Asking reads the body, which only a kernel and an image's signature have. */
    PRT_KERNEL_DIMENSIONS
};

enum {
    /* Where it has no C++ type: the one float type that the kernel's PTX uses it as, PTXRT_I64 for
     * an integer or address of any size, or else PTXRT_BYTES. Asking may read the body. */
    PRT_PARAM_USED_AS = 0x4000,
    PRT_PARAM_POINTEE_USED_AS /* the same of what it points to, for floats alone */
};

/* As ptxrt_signature_param_get, but with the kernel's body at hand. */
int64_t prt_kernel_param_get(const ptxrt_kernel *kernel, uint32_t index, int32_t key);

/* As ptxrt_code_headers. `with_absent` adds the places where a header was sought in vain. */
ptxrt_status prt_code_headers(const ptxrt_code *code, const ptxrt_load_options *options,
                              bool with_absent, ptxrt_blob **out_paths, ptxrt_error **error);

/* Says why types that the image stores are ignored; NULL if none are. */
const char *prt_image_note(const ptxrt_image *image);

/* Gives the same code with the types of the options' types_from, for listing it. A module that is
 * to be reloaded needs the option itself, since the result counts as code from memory. */
ptxrt_status prt_code_with_types(ptxrt_code *code, const ptxrt_load_options *options,
                                 ptxrt_code **out_code, ptxrt_error **error);

#endif
