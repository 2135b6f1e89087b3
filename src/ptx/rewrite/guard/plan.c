#include "ptx/rewrite/guard/plan.h"

#include "ptx/rewrite/slicer.h"

typedef struct prt_guard_call {
    prt_guard_routine *caller;
    struct prt_guard_call *next;
} prt_guard_call;

const prt_guard_routine *prt_guard_find(const prt_guard_plan *plan, const char *symbol) {
    return prt_map_find_pointer(&plan->names, symbol, strlen(symbol));
}

prt_guard_routine *prt_guard_routine_named(prt_guard_plan *plan, prt_span name) {
    prt_guard_routine *routine = prt_map_find_pointer(&plan->names, name.text, name.length);
    if (routine)
        return routine;
    routine = prt_arena_alloc(&plan->arena, 1, sizeof *routine);
    if (!routine || !prt_map_insert_pointer(&plan->names, name.text, name.length, routine))
        return NULL;
    routine->next = plan->routines;
    return plan->routines = routine;
}

bool prt_guard_add_call(prt_guard_plan *plan, prt_guard_routine *from, prt_guard_routine *to) {
    prt_guard_call *call = from && to ? prt_arena_alloc(&plan->arena, 1, sizeof *call) : NULL;
    if (!call)
        return false;
    *call = (prt_guard_call){.caller = from, .next = to->callers};
    to->callers = call;
    from->open_calls++;
    from->uses |= PRT_USES_CALLS;
    return true;
}

typedef struct linked_name {
    const prt_ptx_index *unit; /* the first that has it */
    bool is_defined, is_in_several;
} linked_name;

/* A lone unit's index serves, and a slice need not pay for the rest of it. */
bool prt_guard_link_names(prt_guard_plan *plan) {
    for (size_t i = 0; plan->unit_count > 1 && i < plan->unit_count; i++) {
        const prt_ptx_index *unit = plan->units[i];
        for (const prt_ptx_item *item = unit->items; item < unit->items + unit->item_count;
             item++) {
            prt_span name = item->name;
            if (name.length == 0)
                continue;
            linked_name *known = prt_map_find_pointer(&plan->linked, name.text, name.length);
            if (!known) {
                known = prt_arena_alloc(&plan->arena, 1, sizeof *known);
                if (!known || !prt_map_insert_pointer(&plan->linked, name.text, name.length, known))
                    return false;
                known->unit = unit;
            }
            known->is_defined |= item->is_definition;
            known->is_in_several |= known->unit != unit;
        }
    }
    return true;
}

bool prt_guard_is_ours(const prt_guard_plan *plan, prt_span name) {
    const linked_name *known = prt_map_find_pointer(&plan->linked, name.text, name.length);
    const prt_ptx_item *item = prt_ptx_index_find(plan->units[0], name.text, name.length);
    return known ? known->is_defined : item && item->is_definition;
}

bool prt_guard_is_in_several_units(const prt_guard_plan *plan, prt_span name) {
    const linked_name *known = prt_map_find_pointer(&plan->linked, name.text, name.length);
    return known && known->is_in_several;
}

bool prt_guard_is_shared_state(const prt_ptx_item *item) {
    return item && item->kind == PRT_PTX_VARIABLE && prt_ptx_is_device_variable(item->variable) &&
           !prt_ptx_is_compiler_table(item);
}

/* ---- What a kernel may reach ----------------------------------------------------------------- */

static void push(prt_guard_routine **stack, prt_guard_routine *routine) {
    if (routine->is_changed)
        return;
    routine->is_changed = true;
    routine->next_changed = *stack;
    *stack = routine;
}

static prt_guard_routine *pop(prt_guard_routine **stack) {
    prt_guard_routine *routine = *stack;
    if (routine) {
        *stack = routine->next_changed;
        routine->is_changed = false;
    }
    return routine;
}

/* Takes away those that call nothing more. What is left leads to a cycle. */
static void find_recursion(prt_guard_plan *plan) {
    prt_guard_routine *stack = NULL;
    for (prt_guard_routine *routine = plan->routines; routine; routine = routine->next)
        if (routine->open_calls == 0)
            push(&stack, routine);
    for (const prt_guard_routine *leaf; (leaf = pop(&stack));)
        for (const prt_guard_call *call = leaf->callers; call; call = call->next)
            if (--call->caller->open_calls == 0)
                push(&stack, call->caller);
    for (prt_guard_routine *routine = plan->routines; routine; routine = routine->next)
        routine->uses |= routine->open_calls > 0 ? PRT_USES_RECURSION : 0;
}

static void spread_to_callers(prt_guard_plan *plan) {
    prt_guard_routine *stack = NULL;
    for (prt_guard_routine *routine = plan->routines; routine; routine = routine->next)
        push(&stack, routine);
    for (const prt_guard_routine *callee; (callee = pop(&stack));)
        for (const prt_guard_call *call = callee->callers; call; call = call->next) {
            prt_guard_routine *caller = call->caller;
            bool is_news = (callee->uses & ~caller->uses) || callee->locals > caller->locals ||
                           (callee->plain_barriers & ~caller->plain_barriers);
            caller->uses |= callee->uses;
            caller->plain_barriers |= callee->plain_barriers;
            caller->locals = PRT_MAX(caller->locals, callee->locals);
            if (is_news)
                push(&stack, caller);
        }
}

void prt_guard_plan_finish(prt_guard_plan *plan) {
    plan->indirect.next = plan->routines;
    plan->routines = &plan->indirect;
    find_recursion(plan);
    spread_to_callers(plan);
    plan->routines = plan->indirect.next;
}

void prt_guard_plan_free(prt_guard_plan *plan) {
    prt_free(plan->sites);
    prt_free(plan->objects);
    prt_map_free(&plan->names);
    prt_map_free(&plan->linked);
    prt_arena_free(&plan->arena);
}
