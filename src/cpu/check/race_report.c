/* The report of a race. */
#include "cpu/check/findings.h"
#include "cpu/check/race_state.h"

static uint32_t slot_at(const prt_cpu_block *block, uint32_t offset) {
    uint32_t slot = block->run->kernel->slot_count - 1;
    while (slot && offset - block->slots[slot].offset >= block->slots[slot].size)
        slot--;
    return slot;
}

/* Names the block of that rank in that cluster, unless the report is about it. */
static void append_block(prt_text *text, const prt_cpu_block *reported, uint32_t cluster,
                         uint32_t rank) {
    if (cluster == reported->races->number && rank == reported->rank)
        return;
    const prt_cpu_run_state *run = reported->run;
    uint32_t id[3];
    for (unsigned axis = 0; axis < 3; axis++) {
        id[axis] = run->piece.origin[axis] + cluster % run->grid[axis] + rank % run->cluster[axis];
        cluster /= run->grid[axis];
        rank /= run->cluster[axis];
    }
    prt_text_printf(text, " of block (%u,%u,%u)", id[0], id[1], id[2]);
}

static void append_shared_place(prt_text *text, const prt_cpu_block *block, uint32_t offset) {
    uint32_t within = offset % block->races->block_size, slot = slot_at(block, within);
    prt_text_printf(text, "offset %u of ", within - block->slots[slot].offset);
    prt_target_object object = prt_cpu_slot_object(block, slot);
    prt_append_object(text, &object);
    append_block(text, block, block->races->number, offset / block->races->block_size);
}

#define UPDATE_OR "Update it with an atomic, give each thread its own element, or "
#define IF_HARMLESS                                                                                \
    "\n  If the race is harmless, make both accesses atomic, or in global memory volatile."

static const char *remedy_for(const prt_cpu_race *race) {
    if (race->earlier->cluster != race->later->cluster)
        return UPDATE_OR "hand it over with __threadfence() and an atomic flag." IF_HARMLESS;
    return race->earlier->is_pending && !race->later->is_pending
               ? "Commit the copy, and wait for its group first."
               : UPDATE_OR "put __syncthreads() or __syncwarp() between them." IF_HARMLESS;
}

void prt_cpu_report_race(prt_cpu_warp *warp, const prt_cpu_race *race) {
    prt_cpu_block *block = warp->block;
    if (prt_cpu_is_found(block, race->later->site, race->earlier->site))
        return;
    uint32_t each = block->races->block_threads;
    uint32_t other = prt_cpu_thread_at(race->earlier, race->address);
    prt_text text = {0};
    prt_text_printf(&text, "race on %s memory: a %s at ", race->is_global ? "global" : "shared",
                    race->writes ? "write" : "read");
    if (race->is_global)
        prt_cpu_append_global_place(&text, block->run, race->address);
    else
        append_shared_place(&text, block, (uint32_t)race->address);
    prt_text_printf(&text, " %s by ", race->how);
    prt_cpu_append_thread(&text, block->run, other % each);
    append_block(&text, block, race->earlier->cluster, other / each);
    prt_text_printf(&text, " at ");
    prt_append_site(&text, race->earlier->site);

    const prt_cpu_culprit culprit = {.thread = prt_cpu_thread_at(race->later, race->address) % each,
                                     .site = race->later->site,
                                     .frame = warp->frame,
                                     .remedy = remedy_for(race)};
    prt_cpu_add_finding(block, &culprit, race->earlier->site, prt_text_string(&text));
    prt_text_free(&text);
}
