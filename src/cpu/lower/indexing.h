/* Folding the arithmetic of `array[i]` into loads and stores. */
#ifndef PRT_CPU_INDEXING_H
#define PRT_CPU_INDEXING_H

#include "cpu/lower/decoder.h"

/* The 64-bit sum of the bases, the displacement, and the extended index shifted left. */
typedef struct prt_cpu_indexing {
    const prt_ptx_symbol *bases[2]; /* the same throughout a block; the second may be NULL */
    prt_ptx_symbol *index;          /* of 32 bits */
    uint64_t displacement;
    uint8_t shift;
    bool is_signed;
} prt_cpu_indexing;

/* Gives each ld and st with such an address its line->indexing, and makes the index its address
 * register. Arithmetic that nothing else needs no longer runs. Call it once invariants are known.
 */
void prt_cpu_fold_indexing(prt_cpu_decoder *decoder);

#endif
