#include "cpu/check/findings.h"

#include "base/error.h"

enum { GRACE_NS = 1000000000 };

/* An unrolled loop has many instructions for one expression. */
static bool is_same_place(const prt_site *a, const prt_site *b) {
    if (a == b)
        return true;
    if (!a || !b || a->source != b->source || !a->position || !a->position->line ||
        a->name.length != b->name.length || memcmp(a->name.text, b->name.text, a->name.length) != 0)
        return false;
    const prt_ptx_position *p = a->position, *q = b->position;
    for (; p && q; p = p->inlined_at, q = q->inlined_at)
        if (p->file != q->file || p->line != q->line || p->column != q->column)
            return false;
    return p == q;
}

static prt_cpu_finding *find(prt_cpu_run_state *run, const prt_site *site, const prt_site *other) {
    for (uint32_t i = 0, count = run->finding_count; i < count; i++) {
        prt_cpu_finding *each = &run->findings[i];
        if ((is_same_place(site, each->site) && is_same_place(other, each->other)) ||
            (is_same_place(site, each->other) && is_same_place(other, each->site)))
            return each;
    }
    return NULL;
}

/* Of blocks with the same fault, the first in the grid is named. */
bool prt_cpu_is_found(const prt_cpu_block *block, const prt_site *site, const prt_site *other) {
    const prt_cpu_finding *known = find(block->run, site, other);
    return known ? known->block <= block->number : block->run->finding_count == PRT_MOST_FINDINGS;
}

static void add(prt_cpu_block *block, const prt_cpu_culprit *culprit, const prt_site *other,
                const char *what, bool may_be_effect) {
    prt_cpu_run_state *run = block->run;
    pthread_mutex_lock(&run->lock);
    if (!prt_cpu_is_found(block, culprit->site, other)) {
        prt_cpu_finding *finding = find(run, culprit->site, other);
        bool is_new = !finding;
        if (is_new) {
            finding = &run->findings[run->finding_count];
            finding->site = culprit->site;
            finding->other = other;
        }
        ptxrt_release(finding->report);
        finding->report = prt_cpu_word_report(block, culprit, what);
        finding->may_be_effect = may_be_effect;
        finding->block = block->number;
        finding->order = run->findings_worded++;
        run->finding_count += is_new;
    }
    if (run->finding_count == PRT_MOST_FINDINGS)
        run->stops = true;
    pthread_mutex_unlock(&run->lock);
}

void prt_cpu_add_finding(prt_cpu_block *block, const prt_cpu_culprit *culprit,
                         const prt_site *other, const char *what) {
    add(block, culprit, other, what, false);
}

void prt_cpu_add_effect(prt_cpu_block *block, const prt_cpu_culprit *culprit, const prt_site *other,
                        const char *what) {
    add(block, culprit, other, what, true);
}

void prt_cpu_limit_run(prt_cpu_run_state *run) {
    if (!run->deadline)
        run->deadline = prt_now_ns() + GRACE_NS;
}

static bool goes_before(const prt_cpu_finding *a, const prt_cpu_finding *b) {
    if (a->may_be_effect != b->may_be_effect)
        return b->may_be_effect;
    return a->block != b->block ? a->block < b->block : a->order < b->order;
}

static prt_cpu_finding *earliest(prt_cpu_run_state *run) {
    prt_cpu_finding *best = NULL;
    for (prt_cpu_finding *each = run->findings; each < run->findings + run->finding_count; each++)
        if (each->report && (!best || goes_before(each, best)))
            best = each;
    return best;
}

static void join(ptxrt_error **all, ptxrt_error *next) {
    if (!*all) {
        *all = next;
    } else if (next) {
        prt_error_append(all, "\n%s", ptxrt_error_message(next));
        ptxrt_release(next);
    }
}

ptxrt_error *prt_cpu_take_report(prt_cpu_run_state *run) {
    ptxrt_error *all = NULL;
    for (prt_cpu_finding *next; (next = earliest(run)); next->report = NULL)
        join(&all, next->report);
    join(&all, run->fault);
    if (run->finding_count == PRT_MOST_FINDINGS)
        prt_error_append(&all, "\nThe check stopped at %d faults.", PRT_MOST_FINDINGS);
    return all;
}
