/* What kernels' bodies show of parameters that have no other type. Each body is read when a
 * question first needs it, which most never do. All of it is thread-safe. */
#ifndef PRT_KERNEL_USE_H
#define PRT_KERNEL_USE_H

#include "image/contents.h"
#include "signature/use/use.h"

/* For a kernel of an image that is being described. */
struct prt_kernel_use *prt_kernel_use_create(prt_builder *builder, const ptxrt_image *image,
                                             const ptxrt_signature *kernel);

/* Sets *out to the type that a parameter or its pointee is used as, if that is among the set
 * `feared`; else to PTXRT_BYTES. Any integer is PTXRT_I64. False when out of memory. */
bool prt_used_as(const ptxrt_signature *kernel, uint32_t index, prt_use_level level,
                 unsigned feared, ptxrt_type *out);

/* Reads the body now if arguments of the right types would need that, so that their launch
 * allocates nothing. False when out of memory. */
bool prt_foresee_uses(const ptxrt_signature *kernel);

/* As PRT_KERNEL_DIMENSIONS. */
int prt_kernel_dimensions(const ptxrt_signature *kernel);

#endif
