/* Tensor maps, and moving the tiles that they describe. */
#ifndef PRT_CPU_TENSOR_MAP_H
#define PRT_CPU_TENSOR_MAP_H

#include "cpu/interpret/atomics.h"
#include "cpu/interpret/mbarrier.h"

enum { PRT_MAX_RANK = 5, PRT_MAP_ALIGNMENT = 64, PRT_TILE_ALIGNMENT = 128 };
enum { PRT_NAN_FILL = 0x7FF7 }; /* in every 16 bits, whatever the type */

/* The 128 bytes, which kernels treat as opaque. Each field is as tensormap.replace gives it. */
typedef struct prt_cpu_tensor_map {
    uint64_t address, strides[PRT_MAX_RANK]; /* the last stride can be set, and is unused */
    uint32_t shape[PRT_MAX_RANK], box[PRT_MAX_RANK], steps[PRT_MAX_RANK];
    uint32_t last_axis;
    uint8_t type, interleave, swizzle, atomicity, fills_nan;
    uint8_t unused[11];
} prt_cpu_tensor_map;
_Static_assert(sizeof(prt_cpu_tensor_map) == PTXRT_TENSOR_MAP_SIZE, "it stands for a CUtensorMap");

/* The back end's tensor_map. */
ptxrt_status prt_cpu_make_tensor_map(prt_memory *memory, ptxrt_type type,
                                     const ptxrt_tensor_options *options, void *out,
                                     ptxrt_error **error);

typedef struct prt_cpu_tile {
    uint32_t rank;
    bool picks_rows; /* .tile::gather4 and scatter4, whose corner is a column and four rows */
    int32_t corner[PRT_MAX_RANK];
    /* From prt_cpu_open_tile: */
    prt_cpu_tensor_map map;
    prt_cpu_reduction reduction; /* the type of its elements, and how they are summed */
    uint32_t counts[PRT_MAX_RANK];
    uint32_t element, pitch; /* in bytes; the latter of its rows in shared memory */
    uint32_t size, gaps;     /* in shared memory, and of those the bytes between its rows */
} prt_cpu_tile;

/* Each of these is false after a fault. `shared` is where the host reaches the shared `address`. */
bool prt_cpu_open_tile(const prt_cpu_actor *actor, uint64_t map_address, prt_cpu_tile *tile);
bool prt_cpu_load_tile(const prt_cpu_actor *actor, const prt_cpu_tile *tile, char *shared,
                       uint32_t address);
bool prt_cpu_store_tile(const prt_cpu_actor *actor, const prt_cpu_tile *tile, const char *shared,
                        uint32_t address, bool reduces);

#endif
