/* Checking a kernel's accesses to memory. */
#ifndef PRT_CPU_ACCESS_H
#define PRT_CPU_ACCESS_H

#include "cpu/interpret/warp.h"

/* The object that an address falls in or near, as the host reaches it. */
typedef struct prt_cpu_extent {
    char *data;
    uint64_t size;
    uint64_t offset;     /* of the address: anything, until it has been checked */
    uint32_t lane_pitch; /* 0 unless each lane has its own */
    prt_ptx_space space; /* never generic */
} prt_cpu_extent;

/* Fills block->regions[hint] with the region that holds `address`, or leaves it as it is. */
void prt_cpu_look_up_region(prt_cpu_block *block, uint64_t address, unsigned hint);

static inline prt_ptx_space prt_cpu_space_of(uint64_t generic) {
    uint64_t window = generic & ~(uint64_t)UINT32_MAX;
    return window == PRT_SHARED_WINDOW  ? PRT_PTX_SHARED
           : window == PRT_LOCAL_WINDOW ? PRT_PTX_LOCAL
                                        : PRT_PTX_GLOBAL;
}

/* An address a little before a shared variable belongs to that variable's slot. */
static inline uint32_t prt_cpu_slot_of(uint32_t address) {
    return (address + (1U << (PRT_SLOT_SHIFT - 2))) >> PRT_SLOT_SHIFT;
}

/* A constant variable's address has 32 bits. A wider one is a buffer's, from a kernel parameter
 * marked .ptr .const, as OpenCL's __constant arguments are. */
static inline uint64_t prt_cpu_constant_address(uint64_t address) {
    return address > UINT32_MAX ? address : PRT_CONST_WINDOW | address;
}

/* Of local memory it gives only the part that every lane of the frame has. */
PRT_INLINE prt_cpu_extent prt_cpu_extent_at(prt_cpu_warp *warp, prt_ptx_space space,
                                            uint64_t address, unsigned hint) {
    prt_cpu_block *block = warp->block;
    uint32_t low = (uint32_t)address;
    if (space == PRT_PTX_GENERIC)
        space = prt_cpu_space_of(address);
    if (space == PRT_PTX_SHARED) {
        uint32_t slot = prt_cpu_slot_of(low);
        if (slot >= block->run->kernel->slot_count)
            return (prt_cpu_extent){.space = space};
        uint32_t first = (slot << PRT_SLOT_SHIFT) + block->slots[slot].start;
        return (prt_cpu_extent){block->shared + block->slots[slot].offset, block->slots[slot].size,
                                (uint64_t)(int32_t)(low - first), 0, space};
    }
    if (space == PRT_PTX_LOCAL || space == PRT_PTX_PARAM) {
        const prt_cpu_frame *frame = warp->frame;
        if (low - PRT_PARAM_BASE < PRT_PARAM_BASE)
            return (prt_cpu_extent){block->run->params, block->run->kernel->routine->param_size,
                                    low - PRT_PARAM_BASE, 0, PRT_PTX_PARAM};
        return (prt_cpu_extent){warp->local, frame->local_base + frame->routine->local_size,
                                (uint64_t)(int32_t)low, warp->local_pitch, PRT_PTX_LOCAL};
    }
    if (space == PRT_PTX_CONST)
        address = prt_cpu_constant_address(address);
    const prt_cpu_region *region = &block->regions[hint];
    if (address - region->address >= region->size)
        prt_cpu_look_up_region(block, address, hint);
    return (prt_cpu_extent){region->data, region->size, address - region->address, 0, space};
}

typedef struct prt_cpu_request {
    prt_ptx_space space;
    uint32_t size, alignment;
    unsigned mode;       /* PRT_ACCESS_ bits */
    const void *written; /* the new bytes of a plain store; else NULL */
} prt_cpu_request;

/* "offset 8 of argument 0, a buffer of 64 bytes," */
void prt_cpu_append_global_place(prt_text *text, const prt_cpu_run_state *run, uint64_t address);

/* Where the host reaches one lane's access, or NULL once the fault has been reported. */
char *prt_cpu_reach(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane, uint64_t address,
                    const prt_cpu_request *request);

#endif
