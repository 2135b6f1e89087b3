/* The operand `[handle, {x, y}]` that texture and surface instructions share. */
#ifndef PRT_CPU_TARGET_H
#define PRT_CPU_TARGET_H

#include "cpu/lower/operands.h"
#include "cpu/texture/decoders.h"
#include "cpu/texture/texture.h"

/* No texture that the library makes has a geometry after the third. */
typedef enum prt_cpu_geometry {
    PRT_1D,
    PRT_2D,
    PRT_3D,
    PRT_LAYERED_1D,
    PRT_LAYERED_2D,
    PRT_CUBE,
    PRT_LAYERED_CUBE,
    PRT_MULTISAMPLED,
    PRT_LAYERED_MULTISAMPLED
} prt_cpu_geometry;

typedef struct prt_cpu_texel_rows {
    prt_cpu_geometry geometry;
    uint32_t rank; /* how many coordinates, apart from a layer's or a sample's */
    prt_cpu_row handle, sampler, coordinates[3];
    bool has_sampler;
} prt_cpu_texel_rows;

/* Takes the statement's geometry, and binds its operand at `index`. */
prt_cpu_texel_rows prt_cpu_take_texel(prt_cpu_decoder *decoder, uint32_t index, prt_ptx_type type);

static inline uint32_t prt_cpu_word(const prt_cpu_lanes *warp, prt_cpu_row row, unsigned lane) {
    return ((const uint32_t *)prt_cpu_at(warp, row))[lane];
}

static inline uint64_t prt_cpu_number(const prt_cpu_lanes *warp, prt_cpu_row row, unsigned lane) {
    return ((const uint64_t *)prt_cpu_at(warp, row))[lane];
}

/* NULL if the number names nothing. */
const prt_cpu_handle *prt_cpu_peek(prt_cpu_lanes *warp, uint64_t number);
/* The object that a number stands for, or the sampler. On NULL the fault has been recorded. */
const prt_cpu_handle *prt_cpu_open(prt_cpu_lanes *warp, const prt_cpu_op *op, unsigned lane,
                                   uint64_t number, prt_cpu_handle_kind kind);
/* Records the fault of an access whose geometry is not the texture's, where a GPU reads zeros. */
void prt_cpu_misfit(prt_cpu_lanes *warp, const prt_cpu_op *op, unsigned lane,
                    const prt_cpu_handle *object, const char *access);
/* "2D" */
const char *prt_cpu_geometry_name(prt_cpu_geometry geometry);

#endif
