/* How a matrix is spread over a warp's registers.
 *
 * A fragment is a series of tiles. A tile has 8 rows, each held by 4 lanes, and a lane holds a run
 * of neighbouring columns. The columns of both factors of a product are its k dimension. */
#ifndef PRT_CPU_FRAGMENT_H
#define PRT_CPU_FRAGMENT_H

#include "cpu/interpret/values/ops.h"

enum { PRT_FRAGMENT_REGISTERS = 8, PRT_FRAGMENT_ELEMENTS = 32 };

typedef struct prt_shape {
    unsigned m, n, k;
} prt_shape;

typedef enum prt_matrix { PRT_MATRIX_A, PRT_MATRIX_B, PRT_MATRIX_C } prt_matrix;

/* A sparse A has only the half of its columns that are stored. */
typedef enum prt_family { PRT_DENSE, PRT_SPARSE, PRT_WMMA } prt_family;

typedef struct prt_fragment {
    prt_ptx_type type;
    unsigned rows, columns;
    unsigned width; /* of an element, in bits; b1 counts a whole register as one */
    unsigned run, per_register, register_count;
    unsigned element_count; /* in a lane; wmma repeats them to fill 8 registers of f16 */
    struct {
        uint8_t row, column;
    } first_lane[PRT_FRAGMENT_ELEMENTS];
    prt_cpu_row registers[PRT_FRAGMENT_REGISTERS];
} prt_fragment;

static inline unsigned prt_fragment_row(const prt_fragment *fragment, unsigned element,
                                        unsigned lane) {
    return fragment->first_lane[element].row + lane / 4;
}

static inline unsigned prt_fragment_column(const prt_fragment *fragment, unsigned element,
                                           unsigned lane) {
    return fragment->first_lane[element].column + lane % 4 * fragment->run;
}

/* The hardware computes m8n32 as its transpose: B is the left factor, and C's rows are n. */
static inline bool prt_shape_is_transposed(prt_shape shape) { return shape.n == 32; }

/* Takes the modifier that gives the shape. */
prt_shape prt_cpu_take_shape(prt_cpu_decoder *decoder);

/* Lays a fragment out. It refuses a type that the shape does not have, and then gives false. */
bool prt_fragment_init(prt_cpu_decoder *decoder, prt_fragment *fragment, prt_shape shape,
                       prt_matrix matrix, prt_ptx_type type, prt_family family);
/* Binds the registers to those of the statement's operand. */
void prt_fragment_bind(prt_cpu_decoder *decoder, prt_fragment *fragment, uint32_t operand,
                       bool written);

/* Loads an 8 by 8 tile of 16 bits into each register, from the shared rows whose addresses eight
 * lanes in turn hold. */
void prt_cpu_emit_tile_load(prt_cpu_decoder *decoder, const prt_fragment *fragment,
                            prt_cpu_row addresses, bool transposed);

/* wmma.load and wmma.store. */
void prt_cpu_decode_fragment_access(prt_cpu_decoder *decoder, const prt_ptx_statement *statement,
                                    bool store);

#endif
