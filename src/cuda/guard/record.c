/* Turning what a kernel left in the mailbox into a report. Unchecked accesses may have overwritten
 * any of it, so each number is tested before it is used. */
#include "cuda/guard/watch.h"

typedef struct reader {
    const prt_variant_kernel *kernel;
    const prt_guard_plan *plan;
    const prt_guard_mailbox *mailbox;
    const prt_guard_query *query;
    const prt_argument_note *arguments;
} reader;

static prt_site site_numbered(const reader *r, uint32_t number) {
    const prt_guard_site *site = &r->plan->sites[number < r->plan->site_count ? number : 0];
    return (prt_site){.source = &r->kernel->variant->sources[site->unit],
                      .name = site->name,
                      .line = site->line,
                      .position = site->position};
}

static void find_argument(const reader *r, prt_target_object *buffer) {
    for (uint32_t i = 0; r->arguments && i < r->arguments->count && !buffer->is_argument; i++) {
        const struct prt_noted_word *word = &r->arguments->words[i];
        buffer->is_argument = word->value - (uint64_t)r->query->low < PRT_MAX(buffer->size, 1);
        buffer->is_in_struct = word->is_in_struct;
        buffer->argument = word->argument;
    }
}

static prt_target_object object_of(const reader *r) {
    uint32_t kind = r->query->key / PRT_KEY_STEP * PRT_KEY_STEP;
    size_t number = (kind - PRT_KEY_FIRST_OBJECT) / PRT_KEY_STEP;
    prt_target_object found = {.size = (uint64_t)r->query->high - (uint64_t)r->query->low};
    if (kind < PRT_KEY_BUFFER)
        return (prt_target_object){.kind = PRT_IN_NOTHING};
    found.kind = kind == PRT_KEY_SHARED ? PRT_IN_ALL_SHARED : PRT_IN_BUFFER;
    if (kind == PRT_KEY_BUFFER)
        find_argument(r, &found);
    if (kind < PRT_KEY_FIRST_OBJECT || number >= r->plan->object_count)
        return found;

    const prt_guard_object *object = &r->plan->objects[number];
    found.symbol = object->name;
    found.is_argument = object->space == PRT_PTX_GENERIC;
    found.is_in_struct = object->is_in_struct;
    found.argument = object->param;
    switch (object->space) {
    case PRT_PTX_GENERIC: break;
    case PRT_PTX_SHARED:
        found.kind = object->is_dynamic ? PRT_IN_DYNAMIC_SHARED : PRT_IN_SHARED_VARIABLE;
        break;
    case PRT_PTX_LOCAL: found.kind = PRT_IN_LOCAL_MEMORY; break;
    case PRT_PTX_PARAM: found.kind = PRT_IN_PARAMETERS; break;
    default: found.kind = PRT_IN_VARIABLE; break;
    }
    return found;
}

/* Gives the site of the group's first access that is bad. */
static uint32_t explain_access(const reader *r, prt_text *what, prt_text *remedy) {
    const prt_guard_query *query = r->query;
    prt_bad_access access = {.object = object_of(r),
                             .why_wrong = ", which is in no buffer: a wild pointer, or one freed "
                                          "long ago"};
    bool is_located = query->address >= query->low && query->address < query->high;
    uint32_t number = query->site;
    for (;; number++) {
        const prt_guard_site *site = &r->plan->sites[number];
        access.address = (uint64_t)query->address + site->offset;
        access.offset = access.address - (uint64_t)query->low;
        access.size = site->size ? site->size : query->span;
        access.alignment = PRT_MAX(site->alignment, 1);
        access.effect = site->effect;
        bool is_inside = access.object.kind
                             ? prt_is_inside(access.offset, access.size, access.object.size)
                             : is_located;
        if (!is_inside || access.address % access.alignment != 0 || !site->has_next)
            break;
    }
    access.is_in_unknown_memory = !access.object.kind && is_located;
    if (access.is_in_unknown_memory)
        access.why_wrong = "";
    if (query->key / PRT_KEY_STEP == PRT_KEY_NULL / PRT_KEY_STEP)
        access.why_wrong = ", through a null pointer";
    prt_explain_access(&access, what, remedy);
    return number;
}

static void explain_assertion(const reader *r, prt_text *what) {
    char texts[3][PRT_ASSERT_TEXT];
    memcpy(texts, r->mailbox->texts, sizeof texts);
    for (size_t i = 0; i < PRT_COUNT(texts); i++)
        texts[i][PRT_ASSERT_TEXT - 1] = '\0';
    prt_explain_assertion(what, texts[0], texts[1], r->query->span,
                          r->query->high ? texts[2] : NULL);
}

static void list_callers(const reader *r, prt_fault *fault) {
    const uint32_t *calls = r->mailbox->frame.calls;
    uint32_t depth = r->mailbox->depth;
    fault->skips_callers = depth > PRT_CALLERS_SHOWN;
    if (depth > PRT_LISTED_CALLS + 1) { /* those between have been overwritten */
        fault->callers[fault->caller_count++] = site_numbered(r, calls[PRT_LISTED_CALLS]);
        depth = 1;
    }
    while (depth > 1 && fault->caller_count + 1 < PRT_CALLERS_SHOWN)
        fault->callers[fault->caller_count++] = site_numbered(r, calls[--depth]);
    if (depth > 0)
        fault->callers[fault->caller_count++] = site_numbered(r, calls[0]);
}

ptxrt_error *prt_read_record(const prt_variant_kernel *kernel, const prt_guard_mailbox *mailbox,
                             const prt_argument_note *arguments) {
    const prt_guard_launch *launch = &mailbox->frame.launch;
    prt_guard_query query = mailbox->frame.query;
    ptxrt_error *report = NULL;
    if (!kernel || query.site >= kernel->variant->plan.site_count) {
        prt_error_set(&report, PTXRT_ERROR_FAULT,
                      "a guarded kernel failed, and its record was lost. To find the line, run it "
                      "on the device \"cpu\".");
        return report;
    }

    reader r = {kernel, &kernel->variant->plan, mailbox, &query, arguments};
    prt_fault fault = {.kernel = kernel->declaration};
    prt_text what = {0}, remedy = {0};
    uint32_t site = query.site;
    if (query.fault == PRT_FAULT_ACCESS)
        site = explain_access(&r, &what, &remedy);
    else if (query.fault == PRT_FAULT_ASSERT)
        explain_assertion(&r, &what);
    else if (query.fault == PRT_FAULT_STACK)
        prt_text_printf(&what,
                        "stack overflow: %u nested calls need more than a thread's stack. If "
                        "the recursion is not endless, raise the device's stack size",
                        mailbox->depth + 1);
    else
        prt_text_printf(&what, "%s", prt_trap_words);

    bool lacks_barrier = kernel->routine->uses & PRT_USES_GRID_BARRIER &&
                         !(launch->manner & PRT_IS_COOPERATIVE) && query.fault == PRT_FAULT_TRAP;
    fault.what = prt_text_string(&what);
    fault.remedy = lacks_barrier ? prt_grid_sync_remedy : remedy.data;
    fault.site = site_numbered(&r, site);
    fault.block[0] = launch->origin.x + mailbox->block[0];
    fault.block[1] = launch->origin.y + mailbox->block[1];
    fault.block[2] = launch->origin.z + mailbox->block[2];
    memcpy(fault.thread, mailbox->thread, sizeof fault.thread);
    list_callers(&r, &fault);
    report = prt_fault_report(&fault);
    prt_text_free(&what);
    prt_text_free(&remedy);
    return report;
}
