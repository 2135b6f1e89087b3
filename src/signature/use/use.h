/* What a kernel's PTX does with its parameters. docs/types.md has the rules. */
#ifndef PRT_USE_H
#define PRT_USE_H

#include "base/types.h"
#include "ptx/origins.h"

/* Sets of types have a bit for each ptxrt_type. One stands for integers of any size. */
enum {
    PRT_AS_INTEGER = 1 << PTXRT_I64,
    PRT_AS_HALF = 1 << PTXRT_F16 | 1 << PTXRT_BF16,
    PRT_AS_FLOAT = PRT_AS_HALF | 1 << PTXRT_F32 | 1 << PTXRT_F64
};

typedef enum prt_use_level { PRT_OF_VALUE, PRT_OF_POINTEE, PRT_USE_LEVELS } prt_use_level;

/* A set of types for each of the followed parameters, and for what it points to. */
typedef struct prt_uses {
    uint16_t types[PRT_FOLLOWED_PARAMS][PRT_USE_LEVELS];
} prt_uses;

/* The types that each might turn out to have, by a search of the text. It allocates nothing, and
 * takes a small part of the time that reading the body would. */
void prt_glance_at_uses(const prt_ptx_item *kernel, prt_uses *out);

/* The one type that each is used as, if any: always one of those above. False when out of memory.
 */
bool prt_find_uses(const prt_ptx_index *index, const prt_ptx_item *kernel, prt_uses *out);

/* As PRT_KERNEL_DIMENSIONS. */
int prt_count_dimensions(const prt_ptx_index *index, const prt_ptx_item *kernel);

/* Whether it has bits alone, so that only its use can tell its kind. */
static inline bool prt_is_untyped(const prt_ptx_declaration *param) {
    return prt_ptx_stored_kind(param->type) == 'b' && !param->is_pointer;
}

#endif
