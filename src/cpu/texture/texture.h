/* A texture of the CPU device, and reading it with an H100's arithmetic. */
#ifndef PRT_CPU_TEXTURE_H
#define PRT_CPU_TEXTURE_H

#include "cpu/queue/queue.h"
#include "cpu/texture/handles.h"

typedef struct prt_cpu_format {
    ptxrt_type type;
    uint32_t channels, channel_size;
    bool is_signed, is_normalized;
    bool gives_floats; /* and so can be filtered */
} prt_cpu_format;

typedef struct prt_cpu_texture {
    prt_texture base;
    prt_device *device;
    prt_cpu_handle as_texture, as_surface;
    prt_cpu_format format;
    prt_cpu_sampler sampler;
    uint32_t rank;       /* 1 to 3 */
    uint32_t size[3];    /* in texels; 1 for a dimension that it lacks */
    uint64_t strides[3]; /* in bytes, of a texel, a row and a slice */
    char *data;
    prt_cpu_task freeing;
} prt_cpu_texture;

/* Whether it is a 1D texture over a buffer, which is read by index. */
static inline bool prt_cpu_is_indexed(const prt_cpu_texture *texture) {
    return texture->rank == 1 && !texture->base.array;
}

/* ---- sample.c -------------------------------------------------------------------------------- */

typedef struct prt_cpu_lookup {
    const prt_cpu_texture *texture;
    prt_cpu_sampler sampler;
    uint32_t coordinates[3]; /* the bits of floats, or for prt_cpu_fetch of integers */
    int32_t offsets[3];      /* in texels */
} prt_cpu_lookup;

/* Each gives four registers. A channel that the texture lacks is 0. */
void prt_cpu_sample(const prt_cpu_lookup *lookup, uint32_t out[4]);
/* One channel of the four texels that a filter would blend. */
void prt_cpu_gather(const prt_cpu_lookup *lookup, uint32_t channel, uint32_t out[4]);
/* The texel at whole coordinates, with no sampler. */
void prt_cpu_fetch(const prt_cpu_lookup *lookup, bool clamps, uint32_t out[4]);

/* ---- filter.c -------------------------------------------------------------------------------- */

/* The 1, 2, 4 or 8 texels around a point. x counts fastest. */
typedef struct prt_cpu_footprint {
    uint32_t count;
    const char *texels[8];
    int32_t weights[8]; /* in 256ths */
    uint32_t touched;   /* a bit for each whose weight was not 0 before it was rounded */
} prt_cpu_footprint;

/* Sets the weights from how far the point lies along each axis, in 256ths. */
void prt_cpu_weigh(prt_cpu_footprint *footprint, const int32_t fractions[3]);
uint32_t prt_cpu_filter(const prt_cpu_format *format, const prt_cpu_footprint *footprint,
                        uint32_t channel);
/* What a register gets from one channel of a texel, with no filter. */
uint32_t prt_cpu_texel_value(const prt_cpu_format *format, const char *texel, uint32_t channel);

#endif
