/* A decoded ld or st. */
#ifndef PRT_CPU_TRANSFER_H
#define PRT_CPU_TRANSFER_H

#include "cpu/machine/access.h"

enum { PRT_MAX_ELEMENTS = 8 };

/* The op's `a` holds addresses, or 32-bit indices that stand for 64-bit addresses. */
typedef struct prt_cpu_transfer {
    uint64_t displacement;
    prt_ptx_space space;
    unsigned mode;
    uint32_t size, count; /* of elements */
    uint32_t unused;      /* bytes at the end of a widened load, which may lie outside its object */
    bool is_wide, is_signed; /* the row `a`; the elements */
    uint8_t sinks;           /* a bit for each element that a store leaves as it is */
    bool is_indexed;
    uint8_t shift;        /* of an index */
    uint32_t sign;        /* an index's sign bit, if it has one */
    prt_cpu_row bases[2]; /* the same throughout a block */
    prt_cpu_row rows[PRT_MAX_ELEMENTS];
    prt_cpu_run *general; /* the handler for any addresses */
} prt_cpu_transfer;

/* One lane's address, from the op's row `a`. */
PRT_INLINE uint64_t prt_cpu_address_of(const prt_cpu_lanes *lanes, const prt_cpu_transfer *t,
                                       const void *row, unsigned lane) {
    if (!t->is_indexed)
        return (t->is_wide ? PRT_U64S(row)[lane] : PRT_U32S(row)[lane]) + t->displacement;
    uint64_t index = (uint64_t)(PRT_U32S(row)[lane] ^ t->sign) - t->sign;
    return *PRT_U64S(prt_cpu_at(lanes, t->bases[0])) + *PRT_U64S(prt_cpu_at(lanes, t->bases[1])) +
           t->displacement + (index << t->shift);
}

/* load_store.c: decodes the operand at `index` as an address in t->space, and gives the row `a`. */
prt_cpu_row prt_cpu_transfer_address(prt_cpu_decoder *decoder, uint32_t index, prt_cpu_transfer *t);

/* runs.c: for a scalar of 32 or 64 bits, an AVX2 handler that is quick for regular addresses, and
 * gives the rest to t->general. NULL if there is none. */
prt_cpu_run *prt_cpu_handler_for_runs(const prt_cpu_transfer *t);

#endif
