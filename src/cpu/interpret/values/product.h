/* One warp's matrix product, d = left * right + c, on fragments. */
#ifndef PRT_CPU_PRODUCT_H
#define PRT_CPU_PRODUCT_H

#include "cpu/interpret/values/fragment.h"

/* A word of scale factors in each lane, and which of its bytes and of a quad's lanes count. */
typedef struct prt_scales {
    prt_cpu_row factors, byte, lane;
} prt_scales;

typedef struct prt_product {
    prt_fragment left, right, c, d;
    prt_cpu_row adds; /* a predicate; where it is false, c counts as zero */

    /* `left` is sparse if it has fewer columns than `right`. */
    prt_cpu_row metadata;
    unsigned selector;

    /* Floats below f64 */
    unsigned step;      /* the columns that are summed with one rounding */
    unsigned kept_bits; /* below the largest term of such a sum */
    bool widens;        /* fp8 runs as two products of f16, and c is added at the end */
    bool negates;
    unsigned scale_count; /* for each row of a factor; may be 0 */
    prt_ptx_type scale_type;
    prt_scales scales[2];

    prt_rounding rounding;                  /* f64 */
    bool saturate, use_xor;                 /* integers and bits */
    bool quads, a_by_columns, b_by_columns; /* m8n8k4 of f16 */
} prt_product;

enum { PRT_KEPT_BITS = 25 };

/* Lays out the fragments, whose types are those of d, a, b and c, and takes the modifiers of the
 * arithmetic. False after a refusal. */
bool prt_product_init(prt_cpu_decoder *decoder, prt_product *product, prt_shape shape,
                      const prt_ptx_type types[4], prt_family family);
/* Binds the metadata at that operand, and its selector at the next. */
void prt_product_bind_metadata(prt_cpu_decoder *decoder, prt_product *product, uint32_t operand);
void prt_cpu_emit_product(prt_cpu_decoder *decoder, const prt_product *product);

#endif
