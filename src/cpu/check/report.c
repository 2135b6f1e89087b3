/* The reports of a kernel's faults. */
#include "base/error.h"
#include "cpu/machine/cluster.h"

void prt_cpu_append_thread(prt_text *text, const prt_cpu_run_state *run, uint32_t thread) {
    prt_text_printf(text, "thread (%u,%u,%u)", thread % run->block[0],
                    thread / run->block[0] % run->block[1], thread / run->block[0] / run->block[1]);
}

prt_target_object prt_cpu_slot_object(const prt_cpu_block *block, uint32_t slot) {
    return (prt_target_object){.kind = slot == PRT_DYNAMIC_SLOT ? PRT_IN_DYNAMIC_SHARED
                                                                : PRT_IN_SHARED_VARIABLE,
                               .size = block->slots[slot].size,
                               .symbol = block->slots[slot].name};
}

/* Of blocks that fail together, the first in the grid is reported. */
static void stop(prt_cpu_block *block, ptxrt_error *fault) {
    prt_cpu_run_state *run = block->run;
    pthread_mutex_lock(&run->lock);
    if (!run->fault || block->number < run->fault_block) {
        ptxrt_error *later = run->fault;
        run->fault = fault;
        run->fault_block = block->number;
        fault = later;
    }
    pthread_mutex_unlock(&run->lock);
    ptxrt_release(fault);
    block->has_failed = true;
    atomic_store(&run->stops, true);
}

void prt_cpu_fail_for_memory(prt_cpu_block *block) {
    ptxrt_error *fault = NULL;
    prt_error_set_no_memory(&fault);
    stop(block, fault);
}

ptxrt_error *prt_cpu_word_report(const prt_cpu_block *block, const prt_cpu_culprit *culprit,
                                 const char *what) {
    const uint32_t *size = block->run->block;
    prt_fault fault = {.kernel = block->run->kernel->name,
                       .what = what,
                       .remedy = culprit->remedy,
                       .block = {block->id[0], block->id[1], block->id[2]},
                       .thread = {culprit->thread % size[0], culprit->thread / size[0] % size[1],
                                  culprit->thread / size[0] / size[1]},
                       .site = *culprit->site};
    for (const prt_cpu_frame *frame = culprit->frame; frame && frame->parent;
         frame = frame->parent) {
        fault.skips_callers = fault.caller_count == PRT_CALLERS_SHOWN;
        fault.caller_count += !fault.skips_callers;
        fault.callers[fault.caller_count - 1] = *prt_cpu_site_of(frame->parent, frame->call);
    }
    return prt_fault_report(&fault);
}

void prt_cpu_report(prt_cpu_block *block, const prt_cpu_culprit *culprit, const char *what) {
    stop(block, prt_cpu_word_report(block, culprit, what));
}

prt_cpu_culprit prt_cpu_culprit_at(const prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane) {
    return (prt_cpu_culprit){.thread = prt_cpu_thread_of(warp, lane),
                             .site = prt_cpu_site_of(warp->frame, op),
                             .frame = warp->frame};
}

void prt_cpu_fault(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane, const char *format,
                   ...) {
    prt_text what = {0};
    va_list arguments;
    va_start(arguments, format);
    prt_text_vprintf(&what, format, arguments);
    va_end(arguments);
    prt_cpu_culprit culprit = prt_cpu_culprit_at(warp, op, lane);
    prt_cpu_report(warp->block, &culprit, prt_text_string(&what));
    prt_text_free(&what);
}

/* The first blocked thread that is not at `other`; its site is NULL if there is none. */
static prt_cpu_culprit find_blocked(const prt_cpu_block *block, const prt_site *other) {
    prt_cpu_culprit first = {.thread = UINT32_MAX};
    for (const prt_cpu_warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        for (uint32_t i = 0; i < warp->group_count; i++) {
            const prt_cpu_group *group = &warp->groups[i];
            uint32_t thread = prt_cpu_thread_of(warp, (unsigned)__builtin_ctz(group->mask));
            const prt_site *site = prt_cpu_site_of(group->frame, group->pc - 1);
            if (site != other && thread < first.thread)
                first = (prt_cpu_culprit){.thread = thread, .site = site, .frame = group->frame};
        }
    }
    return first;
}

/* One that holds up the cluster's barrier says more than one that waits there. */
static prt_cpu_block *find_stuck(const prt_cpu_cluster *cluster) {
    prt_cpu_block *stuck = NULL;
    PRT_EACH_WARP(warp, cluster) {
        if (warp->live & ~warp->in_cluster.arrived)
            return warp->block;
        stuck = !stuck && warp->live ? warp->block : stuck;
    }
    return stuck;
}

void prt_cpu_report_deadlock(const prt_cpu_cluster *cluster) {
    prt_cpu_block *block = find_stuck(cluster);
    prt_cpu_culprit first = find_blocked(block, NULL), other = find_blocked(block, first.site);
    const prt_cpu_warp *warp = &block->warps[first.thread / PRT_LANES];
    unsigned lane = first.thread % PRT_LANES;
    prt_text what = {0};
    prt_text_printf(&what, "deadlock: ");
    if (warp->exchange.waiting >> lane & 1) {
        prt_text_printf(&what, "a warp's barrier for the lanes 0x%08x can never complete",
                        warp->exchange.members[lane]);
    } else if (warp->in_cluster.waiting >> lane & 1) {
        prt_text_printf(&what, "the cluster's barrier can never complete");
    } else {
        const prt_cpu_arrival *arrival = &warp->arrival;
        prt_text_printf(&what, "a barrier can never complete");
        if (arrival->barrier >= PRT_NAMED_BARRIERS)
            prt_text_printf(&what, ": wgmma needs all four warps of a warpgroup");
        else if (arrival->expected && !arrival->is_mixed)
            prt_text_printf(&what, ": barrier %u expects %llu threads, and %u have arrived",
                            arrival->barrier, (unsigned long long)arrival->expected * PRT_LANES,
                            block->barriers[arrival->barrier].thread_count);
    }
    if (other.site) {
        prt_text_printf(&what, "; ");
        prt_cpu_append_thread(&what, block->run, other.thread);
        prt_text_printf(&what, " waits elsewhere, at ");
        prt_append_site(&what, other.site);
    }
    prt_cpu_report(block, &first, prt_text_string(&what));
    prt_text_free(&what);
}
