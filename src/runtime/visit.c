/* Releasing the builds that reloads have replaced, once nothing can reach them. */
#include "runtime/visit.h"

#include "runtime/module/module.h"
#include "runtime/module/programs.h"

/* ---- Visits under way ------------------------------------------------------------------------ */

/* A set of counts has a bit for each, those of phase 0 first. */
enum { ONE_PHASE = (1 << PRT_VISIT_LANES) - 1, ALL_COUNTS = (1 << 2 * PRT_VISIT_LANES) - 1 };

static unsigned busy_counts(prt_visits *visits) {
    unsigned busy = 0;
    for (unsigned i = 0; i < 2 * PRT_VISIT_LANES; i++)
        if (visits->lanes[i % PRT_VISIT_LANES].counts[i / PRT_VISIT_LANES] > 0)
            busy |= 1U << i;
    return busy;
}

/* A build may go once each count has been seen at zero since it was retired. Visits that overlap
 * could keep a count up for ever, so new ones are sent to the other phase while it drains. */
static void sweep(prt_visits *visits) {
    prt_build **link = &visits->waiting;
    while (*link)
        link = &(*link)->next_retired;
    *link = atomic_exchange(&visits->arriving, NULL);

    unsigned busy = busy_counts(visits);
    for (link = &visits->waiting; *link;) {
        prt_build *build = *link;
        build->awaited_counts &= busy;
        if (build->awaited_counts) {
            link = &build->next_retired;
            continue;
        }
        *link = build->next_retired;
        visits->retired_count--;
        ptxrt_release(build);
    }

    unsigned other = !visits->phase;
    const prt_build *first = visits->waiting;
    if (first && !(first->awaited_counts >> other * PRT_VISIT_LANES & ONE_PHASE))
        visits->phase = other;
}

/* One thread sweeps at a time. Another leaves it a request, so that no launch waits for it. */
void prt_release_retired(ptxrt_device *device) {
    prt_visits *visits = &device->visits;
    if (prt_device_is_inherited(device) || atomic_fetch_add(&visits->requests, 1) > 0)
        return;
    for (size_t served = 1; served > 0;) {
        sweep(visits);
        served = atomic_fetch_sub(&visits->requests, served) - served;
    }
}

void prt_retire(prt_build *build) {
    ptxrt_device *device = build->device;
    prt_visits *visits = &device->visits;
    build->awaited_counts = ALL_COUNTS;
    visits->retired_count++;
    build->next_retired = visits->arriving;
    while (!atomic_compare_exchange_weak(&visits->arriving, &build->next_retired, build)) {
    }
    prt_release_retired(device);
}

/* ---- What was handed out --------------------------------------------------------------------- */

void prt_keep(prt_kept *kept, prt_build *build) {
    for (const prt_kept_build *known = *kept; known; known = known->next)
        if (known->build == build)
            return;
    prt_kept_build *entry = prt_alloc(1, sizeof *entry);
    if (!entry) {
        /* The module outlives the handle, and each build has one entry of its own to give it. */
        if (atomic_exchange(&build->is_kept_by_module, true))
            return;
        entry = &build->own_entry;
        kept = &build->module->kept;
    }
    entry->build = ptxrt_retain(build);
    entry->next = *kept;
    while (!atomic_compare_exchange_weak(kept, &entry->next, entry)) {
    }
}

void prt_release_kept(prt_kept *kept) {
    for (prt_kept_build *entry = *kept, *next; entry; entry = next) {
        prt_build *build = entry->build;
        next = entry->next;
        if (entry != &build->own_entry)
            prt_free(entry);
        ptxrt_release(build);
    }
}

void prt_keep_variables(const ptxrt_arg *args, uint32_t count, uint64_t *slots,
                        prt_memory **memories) {
    for (uint32_t i = 0; i < count; i++) {
        ptxrt_buffer *buffer = (ptxrt_buffer *)args[i].pointer;
        if (args[i].kind != PTXRT_ARG_BUFFER || !buffer->state)
            continue;
        memories[i] = prt_memory_of(buffer);
        prt_keep_memory(buffer, memories[i]);
        slots[i] = memories[i]->address + args[i].value;
    }
}
