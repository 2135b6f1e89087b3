/* The pass that guards a module, or lets its grids be split: see plan.h. */
#include "ptx/rewrite/guard/writer.h"
#include "ptx/rewrite/passes.h"

#include <assert.h>

enum { OLDEST_VERSION = 3010, OLDEST_CHIP = 30 };

typedef struct unit {
    prt_splice *splice;
    prt_guard_plan *plan;
    const prt_ptx_slice *slice;
    uint32_t number;
} unit;

static size_t item_count(const unit *u) {
    return u->slice ? u->slice->item_count : u->splice->index->item_count;
}

static const prt_ptx_item *item_at(const unit *u, size_t position) {
    return &u->splice->index->items[u->slice ? u->slice->items[position] : position];
}

static void rewrite_callable(const unit *u, const prt_ptx_item *item) {
    prt_guard_plan *plan = u->plan;
    bool is_kernel = item->kind == PRT_PTX_KERNEL;
    if (!is_kernel && !prt_guard_is_ours(plan, item->name))
        return;
    if (is_kernel && !item->is_definition)
        plan->obstacle = "it launches kernels itself";
    if (item->param_count > 0 && item->params[item->param_count - 1].is_unsized)
        plan->obstacle = "it has a function with a varying number of arguments";
    if (!is_kernel && plan->splits)
        prt_add_frame_parameter(u->splice, item->text, ".param .b64 $$frame");
    if (!item->is_definition)
        return;

    prt_writer w = {.plan = plan,
                    .splice = u->splice,
                    .unit = u->number,
                    .function = item,
                    .routine = prt_guard_routine_named(plan, item->name),
                    .is_kernel = is_kernel};
    if (!w.routine || (!is_kernel && !prt_guard_add_call(plan, &plan->indirect, w.routine))) {
        u->splice->failed = true;
        return;
    }
    /* Of a kernel that several units define, the linker keeps one. They have the same slots. */
    w.routine->item = item;
    w.routine->slot_count = w.routine->accesses = w.routine->unchecked = 0;
    prt_rewrite_function(&w);
}

/* The host finds a variable by its name alone. */
static bool is_ambiguous(const unit *u, const prt_ptx_item *item) {
    return item->linkage == PRT_PTX_INTERNAL && prt_guard_is_in_several_units(u->plan, item->name);
}

static void borrow_variable(const unit *u, const prt_ptx_item *item) {
    static const char *const linkages[] = {[PRT_PTX_INTERNAL] = "",
                                           [PRT_PTX_VISIBLE] = ".visible",
                                           [PRT_PTX_EXTERN] = ".extern",
                                           [PRT_PTX_WEAK] = ".weak",
                                           [PRT_PTX_COMMON] = ".common"};
    const prt_ptx_index *index = u->splice->index;
    if (!prt_guard_is_shared_state(item))
        return;
    if (is_ambiguous(u, item))
        u->plan->obstacle = "two of its files have a variable of the same name";
    if (item->variable->space != PRT_PTX_GLOBAL)
        return;
    prt_text pointer = {0};
    prt_text_printf(&pointer, "%s .global .align 8 .u64 %.*s; ", linkages[item->linkage],
                    (int)item->name.length, item->name.text);
    if (item == prt_ptx_index_find(index, item->name.text, item->name.length))
        prt_splice_insert(u->splice, index->header.text + index->header.length,
                          prt_text_string(&pointer));
    prt_splice_replace(u->splice, item->text, "");
    u->splice->failed |= pointer.failed;
    prt_text_free(&pointer);
}

static void add_support(const unit *u) {
    const prt_ptx_index *index = u->splice->index;
    bool has_barriers = u->plan->unit_count > 1;
    for (const prt_guard_routine *routine = u->plan->routines; routine && !has_barriers;
         routine = routine->next)
        has_barriers = (routine->uses & PRT_USES_BARRIER_COUNTS) != 0;
    prt_text support = {0};
    prt_guard_write_support(&support, index->version, has_barriers);
    prt_splice_insert(u->splice, index->header.text + index->header.length,
                      prt_text_string(&support));
    u->splice->failed |= support.failed;
    prt_text_free(&support);
    for (size_t i = 0; has_barriers && i < item_count(u); i++)
        if (item_at(u, i)->kind == PRT_PTX_KERNEL)
            prt_write_barrier_setup(u->splice, item_at(u, i));
}

void prt_pass_guard(prt_splice *splice, const prt_ptx_slice *slice, prt_guard_plan *plan) {
    const prt_ptx_index *index = splice->index;
    unit u = {.splice = splice, .plan = plan, .slice = slice, .number = plan->units_begun++};
    assert(plan->units[u.number] == index);
    splice->failed |= u.number == 0 && !prt_guard_link_names(plan);
    if (!index->understood)
        plan->obstacle = "it has a statement that ptxrt cannot read";
    if (index->address_size != 64 || index->register_count > 0 ||
        (plan->checks && (index->version < OLDEST_VERSION || index->arch.number < OLDEST_CHIP)))
        plan->obstacle = "its PTX is older than version 3.1, sm_30 or 64-bit addresses";

    prt_splice_insert(splice, index->header.text + index->header.length, " ");
    for (size_t i = 0; i < item_count(&u) && !plan->obstacle && !splice->failed; i++) {
        const prt_ptx_item *item = item_at(&u, i);
        if (item->kind == PRT_PTX_KERNEL || item->kind == PRT_PTX_FUNCTION)
            rewrite_callable(&u, item);
        else if (item->kind == PRT_PTX_ALIAS)
            splice->failed |= !prt_guard_add_call(plan, prt_guard_routine_named(plan, item->name),
                                                  prt_guard_routine_named(plan, item->body));
        else if (plan->borrows)
            borrow_variable(&u, item);
    }
    if (plan->checks && !plan->obstacle)
        add_support(&u);
}
