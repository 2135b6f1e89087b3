#include "cpu/machine/access.h"

#include "cpu/check/findings.h"
#include "cpu/check/races.h"
#include "cpu/check/unset.h"

void prt_cpu_look_up_region(prt_cpu_block *block, uint64_t address, unsigned hint) {
    for (prt_cpu_region *region = block->regions; region < block->regions + PRT_CACHED_REGIONS;
         region++) {
        if (address - region->address < region->size) {
            prt_cpu_region found = *region;
            if (block->regions[hint].size)
                *region = block->regions[hint];
            block->regions[hint] = found;
            return;
        }
    }
    /* The old entry moves aside, for an op whose lanes reach several buffers. */
    if (block->regions[hint].size)
        block->regions[block->evictions++ % PRT_CACHED_REGIONS] = block->regions[hint];
    prt_cpu_region_at(block->run->kernel->program->addresses, address, &block->regions[hint]);
}

/* ---- Saying what is wrong -------------------------------------------------------------------- */

static void find_argument(const prt_cpu_run_state *run, const prt_cpu_region *region,
                          prt_target_object *object) {
    const prt_cpu_places *params = &run->kernel->routine->params;
    for (uint32_t i = 0; i < params->count; i++) {
        const prt_cpu_place *param = &params->items[i];
        for (uint32_t at = 0; at + sizeof(uint64_t) <= param->size; at += sizeof(uint64_t)) {
            uint64_t pointer = 0;
            memcpy(&pointer, run->params + param->at + at, sizeof pointer);
            if (pointer - region->address <= region->size) {
                object->is_argument = true;
                object->is_in_struct = param->size > sizeof pointer;
                object->argument = i;
                return;
            }
        }
    }
}

static void locate_global(const prt_cpu_run_state *run, prt_bad_access *access) {
    prt_cpu_region region;
    if (!prt_cpu_region_near(run->kernel->program->addresses, access->address, &region)) {
        access->why_wrong =
            prt_cpu_space_of(access->address) != PRT_PTX_GLOBAL
                ? ", which is shared or local memory, not global"
            : access->address < PRT_SHARED_WINDOW
                ? ", which is in no buffer. If it is a host pointer, copy the data to a buffer, or "
                  "wrap it as pinned memory"
                : ", which is in no buffer: a wild pointer, or one freed long ago";
        return;
    }
    prt_target_object *object = &access->object;
    access->offset = access->address - region.address;
    object->size = region.size;
    object->is_freed = !region.data;
    if (region.symbol && region.kind != PRT_REGION_BUFFER) {
        object->kind = PRT_IN_VARIABLE;
        object->symbol = (prt_span){region.symbol, strlen(region.symbol)};
    } else {
        object->kind = region.kind == PRT_REGION_HEAP ? PRT_IN_HEAP_BLOCK : PRT_IN_BUFFER;
        find_argument(run, &region, object);
    }
}

void prt_cpu_append_global_place(prt_text *text, const prt_cpu_run_state *run, uint64_t address) {
    prt_bad_access access = {.address = address};
    locate_global(run, &access);
    prt_text_printf(text, "offset %llu of ", (unsigned long long)access.offset);
    prt_append_object(text, &access.object);
    prt_text_printf(text, "%s", access.object.is_argument ? "," : "");
}

static void locate(const prt_cpu_block *block, const prt_cpu_extent *extent,
                   prt_bad_access *access) {
    uint32_t slot = prt_cpu_slot_of((uint32_t)access->address);
    if (extent->space == PRT_PTX_CONST)
        access->address = prt_cpu_constant_address(access->address);
    if (extent->space == PRT_PTX_GLOBAL || extent->space == PRT_PTX_CONST)
        locate_global(block->run, access);
    else if (extent->space != PRT_PTX_SHARED)
        access->object = (prt_target_object){
            .kind = extent->space == PRT_PTX_PARAM ? PRT_IN_PARAMETERS : PRT_IN_LOCAL_MEMORY,
            .size = extent->size};
    else if (slot == PRT_DYNAMIC_SLOT || extent->size)
        access->object = prt_cpu_slot_object(block, slot);
}

static void report(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane, uint64_t address,
                   const prt_cpu_request *request, const prt_cpu_extent *extent) {
    prt_cpu_culprit culprit = prt_cpu_culprit_at(warp, op, lane);
    if (request->mode & PRT_ACCESS_OPTIONAL) {
        prt_cpu_limit_run(warp->block->run);
        if (prt_cpu_is_found(warp->block, culprit.site, NULL))
            return;
    }
    prt_bad_access access = {.address = address,
                             .offset = extent->offset,
                             .size = request->size,
                             .alignment = request->alignment,
                             .effect = (uint8_t)request->mode,
                             .space = extent->space};
    locate(warp->block, extent, &access);
    prt_text what = {0}, remedy = {0};
    prt_explain_access(&access, &what, &remedy);
    culprit.remedy = remedy.data;
    if (request->mode & PRT_ACCESS_OPTIONAL)
        prt_cpu_add_finding(warp->block, &culprit, NULL, prt_text_string(&what));
    else
        prt_cpu_report(warp->block, &culprit, prt_text_string(&what));
    prt_text_free(&what);
    prt_text_free(&remedy);
}

/* ---- One lane's access ----------------------------------------------------------------------- */

char *prt_cpu_reach(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane, uint64_t address,
                    const prt_cpu_request *request) {
    prt_cpu_block *block = warp->block;
    prt_cpu_extent extent = prt_cpu_extent_at(warp, request->space, address, op->region_hint);
    if (extent.space == PRT_PTX_SHARED && !extent.data) {
        const prt_cpu_block *owner = prt_cpu_find_owner(warp, op, lane, request, &address);
        if (!owner)
            return NULL;
        extent = prt_cpu_extent_at(warp, PRT_PTX_SHARED, address, 0);
        extent.data = extent.data ? owner->shared + (extent.data - block->shared) : NULL;
    }
    if (extent.space == PRT_PTX_CONST &&
        !prt_is_inside(extent.offset, request->size, extent.size)) {
        /* Pinned memory may have an address so low that it reads as a constant variable's. */
        prt_cpu_extent pinned = prt_cpu_extent_at(warp, PRT_PTX_GLOBAL, address, op->region_hint);
        if (prt_is_inside(pinned.offset, request->size, pinned.size))
            extent = pinned;
    }
    if (extent.space == PRT_PTX_LOCAL)
        extent.size = warp->top[lane];
    bool is_read_only = extent.space == PRT_PTX_PARAM;
    if (!prt_is_inside(extent.offset, request->size, extent.size) ||
        (address & (request->alignment - 1)) ||
        (is_read_only && (request->mode & PRT_ACCESS_WRITE))) {
        report(warp, op, lane, address, request, &extent);
        return NULL;
    }
    char *data = extent.data + (size_t)lane * extent.lane_pitch + extent.offset;
    if (warp->frame->routine->shadow_count && (request->mode & PRT_ACCESS_WRITE))
        prt_cpu_note_write(warp, op, &extent, data, request->size);
    if (block->races && (extent.space == PRT_PTX_SHARED || extent.space == PRT_PTX_GLOBAL))
        prt_cpu_races_access(warp, op, lane, extent.space, address, data, request);
    return block->has_failed ? NULL : data;
}

bool prt_cpu_read(prt_cpu_lanes *warp, const prt_cpu_op *op, unsigned lane, prt_ptx_space space,
                  uint64_t address, void *out, uint32_t size, uint32_t alignment) {
    prt_cpu_request request = {space, size, alignment, PRT_ACCESS_READ, NULL};
    const char *from = prt_cpu_reach(prt_cpu_warp_of(warp), op, lane, address, &request);
    if (from)
        memcpy(out, from, size);
    return from;
}

bool prt_cpu_write(prt_cpu_lanes *warp, const prt_cpu_op *op, unsigned lane, prt_ptx_space space,
                   uint64_t address, const void *data, uint32_t size, uint32_t alignment) {
    prt_cpu_request request = {space, size, alignment, PRT_ACCESS_WRITE, data};
    char *to = prt_cpu_reach(prt_cpu_warp_of(warp), op, lane, address, &request);
    if (to)
        memcpy(to, data, size);
    return to;
}
