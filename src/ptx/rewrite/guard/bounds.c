#include "ptx/rewrite/guard/bounds.h"

#include <assert.h>
#include <inttypes.h>

typedef struct prt_root_names {
    prt_bounds_names generic;
    prt_small_bounds small;
    const char *key;
} prt_root_names;

static const prt_bounds_names no_bounds = {"0", "0", "0"};

static prt_bounds_names or_none(prt_bounds_names bounds) { return bounds.low ? bounds : no_bounds; }

bool prt_bounds_start(prt_writer *w) {
    size_t most_roots = w->provenance.root_count + (size_t)w->body.symbol_count;
    w->root_names = prt_writer_alloc(w, most_roots, sizeof *w->root_names);
    w->web_bounds = prt_writer_alloc(w, w->webs.count, sizeof *w->web_bounds);
    w->is_followed = prt_writer_alloc(w, w->webs.count, sizeof *w->is_followed);
    return !w->splice->failed;
}

prt_bounds_names prt_new_bounds(prt_writer *w) {
    prt_text *before = w->out;
    w->out = &w->prologue;
    prt_bounds_names made = {0};
    made.low = prt_let(w, 64, "mov.b64", "0");
    made.high = prt_let(w, 64, "mov.b64", "0");
    made.key = prt_let(w, 32, "mov.b32", "0");
    w->out = before;
    return made;
}

void prt_load_bounds(prt_writer *w, size_t offset, prt_bounds_names to) {
    static_assert(offsetof(prt_guard_query, key) - offsetof(prt_guard_query, low) ==
                      offsetof(prt_guard_bounds, key),
                  "a query holds bounds");
    prt_emit(w, "ld.local.b64 %s, [%%$frame+%zu];", to.low, offset);
    prt_emit(w, "ld.local.b64 %s, [%%$frame+%zu];", to.high,
             offset + offsetof(prt_guard_bounds, high));
    prt_emit(w, "ld.local.b32 %s, [%%$frame+%zu];", to.key,
             offset + offsetof(prt_guard_bounds, key));
}

void prt_store_bounds(prt_writer *w, size_t offset, prt_bounds_names from, bool is_loose) {
    from = or_none(from);
    if (is_loose) {
        from.key = prt_let(w, 32, "or.b32", "%s, %d", from.key, PRT_KEY_LOOSE);
        w->routine->uses |= PRT_USES_TABLE;
    }
    prt_store(w, 64, offset, from.low);
    prt_store(w, 64, offset + offsetof(prt_guard_bounds, high), from.high);
    prt_store(w, 32, offset + offsetof(prt_guard_bounds, key), from.key);
}

void prt_copy_bounds(prt_writer *w, const char *guard, prt_bounds_names to, prt_bounds_names from) {
    from = or_none(from);
    if (to.low != from.low)
        prt_emit(w, "%smov.b64 %s, %s; %smov.b64 %s, %s; %smov.b32 %s, %s;", guard, to.low,
                 from.low, guard, to.high, from.high, guard, to.key, from.key);
}

/* Asks the support code for the bounds of a value, if the predicate holds. */
static void look_up(prt_writer *w, const char *predicate, const char *value, prt_bounds_names to) {
    w->routine->uses |= PRT_USES_TABLE;
    prt_detour detour = prt_begin_detour(w, predicate);
    prt_open_frame(w);
    prt_store(w, 64, PRT_FRAME(query.address), value);
    prt_store_bounds(w, PRT_FRAME(query.low), no_bounds, false);
    prt_store(w, 32, PRT_FRAME(query.span), "0");
    prt_store_site(w, 0, PRT_FAULT_ACCESS, 1, 0);
    prt_call_support(w, "check");
    prt_load_bounds(w, PRT_FRAME(query.low), to);
    prt_end_detour(w, detour);
}

static void receive(prt_writer *w, size_t position, const char *value, prt_bounds_names to) {
    prt_load_bounds(w, PRT_FRAME(passed) + position * sizeof(prt_guard_bounds), to);
    look_up(w, prt_let(w, 1, "setp.lt.u32", "%s, %d", to.key, PRT_KEY_NULL), value, to);
}

/* ---- Roots. Their registers are set in the prologue, where the assembler sees constants. ------
 */

static const char *add_object(prt_writer *w, prt_guard_object object) {
    prt_guard_plan *plan = w->plan;
    if (prt_reserve(&plan->objects, &plan->object_capacity, plan->object_count + 1, sizeof object))
        plan->objects[plan->object_count++] = object;
    else
        w->splice->failed = true;
    return prt_spell(w, "%zu", PRT_KEY_FIRST_OBJECT + (plan->object_count - 1) * PRT_KEY_STEP);
}

static uint32_t position_of(const prt_writer *w, const prt_ptx_symbol *formal) {
    return formal->id - w->body.formals[0]->id - w->function->result_count;
}

/* A kernel's slots are adjacent among the objects, since all are made before any variable's. */
static prt_bounds_names load_slot(prt_writer *w, const prt_ptx_root *root) {
    prt_guard_routine *kernel = w->routine;
    if (kernel->slot_count == 0)
        kernel->first_slot = (uint32_t)w->plan->object_count;
    assert(w->splice->failed || kernel->first_slot + kernel->slot_count == w->plan->object_count);
    add_object(w, (prt_guard_object){.param = position_of(w, root->symbol),
                                     .offset = root->offset,
                                     .is_in_struct = root->symbol->declaration->size > 8});
    size_t at = sizeof(prt_guard_launch) + kernel->slot_count++ * sizeof(prt_guard_bounds);
    prt_bounds_names names = {0};
    names.low = prt_load_launch(w, 64, at);
    names.high = prt_load_launch(w, 64, at + offsetof(prt_guard_bounds, high));
    names.key = prt_load_launch(w, 32, at + offsetof(prt_guard_bounds, key));
    return names;
}

static prt_bounds_names load_passed(prt_writer *w, const prt_ptx_root *root) {
    prt_bounds_names names = prt_new_bounds(w);
    prt_span name = root->symbol->name;
    uint32_t position = position_of(w, root->symbol);
    if (position < PRT_PASSED_POINTERS) /* a result is read only by code that has written it */
        receive(w, position, prt_let(w, 64, "ld.param.b64", "[%.*s]", (int)name.length, name.text),
                names);
    return names;
}

static const char *key_of_variable(prt_writer *w, uint32_t root) {
    const prt_ptx_declaration *variable = w->provenance.roots[root].symbol->declaration;
    if (!w->root_names[root].key)
        w->root_names[root].key =
            add_object(w, (prt_guard_object){.space = variable->space,
                                             .name = variable->name,
                                             .is_dynamic = prt_ptx_is_dynamic_shared(variable)});
    return w->root_names[root].key;
}

static const char *size_of_variable(prt_writer *w, const prt_ptx_declaration *variable) {
    return prt_ptx_is_dynamic_shared(variable) ? prt_load_launch(w, 32, PRT_LAUNCH(dynamic_shared))
                                               : prt_spell(w, "%" PRIu64, variable->size);
}

static prt_bounds_names locate_variable(prt_writer *w, uint32_t root) {
    static const char *const conversions[] = {[PRT_PTX_GLOBAL] = "cvta.global.u64",
                                              [PRT_PTX_SHARED] = "cvta.shared.u64",
                                              [PRT_PTX_LOCAL] = "cvta.local.u64",
                                              [PRT_PTX_CONST] = "cvta.const.u64"};
    const prt_ptx_symbol *symbol = w->provenance.roots[root].symbol;
    const prt_ptx_declaration *variable = symbol->declaration;
    if (variable->space >= PRT_COUNT(conversions) || !conversions[variable->space])
        return (prt_bounds_names){0};
    const char *start =
        prt_let(w, 64, "mov.u64", "%.*s", (int)symbol->name.length, symbol->name.text);
    const char *size = size_of_variable(w, variable);
    if (prt_ptx_is_dynamic_shared(variable))
        size = prt_let(w, 64, "cvt.u64.u32", "%s", size);
    prt_bounds_names names = {.key = key_of_variable(w, root)};
    names.low = prt_let(w, 64, conversions[variable->space], "%s", start);
    names.high = prt_let(w, 64, "add.s64", "%s, %s", names.low, size);
    return names;
}

static prt_bounds_names bounds_of_root(prt_writer *w, uint32_t index) {
    prt_bounds_names *names = &w->root_names[index].generic;
    const prt_ptx_root *root = &w->provenance.roots[index];
    if (names->low)
        return *names;
    prt_text *before = w->out;
    w->out = &w->prologue;
    *names = !root->is_held ? locate_variable(w, index)
             : w->is_kernel ? load_slot(w, root)
                            : load_passed(w, root);
    w->out = before;
    return *names;
}

prt_small_bounds prt_small_bounds_of(prt_writer *w, uint32_t root) {
    prt_small_bounds *names = &w->root_names[root].small;
    const prt_ptx_symbol *symbol = w->provenance.roots[root].symbol;
    if (names->start)
        return *names;
    prt_text *before = w->out;
    w->out = &w->prologue;
    const char *start =
        prt_let(w, 64, "mov.u64", "%.*s", (int)symbol->name.length, symbol->name.text);
    names->start = prt_let(w, 32, "cvt.u32.u64", "%s", start);
    names->size = size_of_variable(w, symbol->declaration);
    names->key = key_of_variable(w, root);
    w->out = before;
    return *names;
}

prt_bounds_names prt_bounds_at(prt_writer *w, uint32_t statement, uint32_t operand) {
    uint32_t root = prt_ptx_root_of(prt_ptx_pointer_at(&w->provenance, statement, operand));
    if (root == PRT_VARYING_ROOT)
        return w->web_bounds[prt_ptx_web_at(&w->webs, statement, operand)];
    return root == PRT_NO_ROOT ? (prt_bounds_names){0} : bounds_of_root(w, root);
}

/* ---- Following ------------------------------------------------------------------------------- */

typedef struct pending {
    uint32_t web;
    struct pending *next;
} pending;

static void want_root(prt_writer *w, uint32_t root) {
    if (root >= PRT_FIRST_ROOT && w->provenance.roots[root].is_held)
        bounds_of_root(w, root);
}

static void want(prt_writer *w, pending **list, uint32_t statement, uint32_t operand) {
    uint32_t root = prt_ptx_root_of(prt_ptx_pointer_at(&w->provenance, statement, operand));
    want_root(w, root);
    uint32_t web = prt_ptx_web_at(&w->webs, statement, operand);
    if (root != PRT_VARYING_ROOT || w->is_followed[web])
        return;
    w->is_followed[web] = true;
    w->web_bounds[web] = prt_new_bounds(w);
    pending *added = prt_writer_alloc(w, 1, sizeof *added);
    if (added) {
        *added = (pending){.web = web, .next = *list};
        *list = added;
    }
}

void prt_follow(prt_writer *w, uint32_t statement, uint32_t operand) {
    pending *list = NULL;
    want(w, &list, statement, operand);
    while (list) {
        uint32_t at = w->webs.firsts[list->web];
        for (list = list->next; at != PRT_NO_OCCURRENCE; at = w->webs.occurrences[at].next) {
            const prt_ptx_occurrence *each = &w->webs.occurrences[at];
            if (!(each->role & PRT_WRITTEN))
                continue;
            prt_ptx_derivation how = prt_ptx_derive(&w->provenance, each);
            if (how.kind == PRT_FROM_ROOT)
                want_root(w, how.pointer.root);
            if (how.first)
                want(w, &list, each->statement, how.first);
            if (how.second)
                want(w, &list, each->statement, how.second);
        }
    }
}

bool prt_changes_bounds(prt_writer *w, uint32_t statement, uint32_t *out_source) {
    PRT_EACH_OCCURRENCE (at, &w->webs, statement) {
        if (at->role & PRT_WRITTEN && w->is_followed[at->web]) {
            prt_ptx_derivation how = prt_ptx_derive(&w->provenance, at);
            *out_source = how.first;
            return how.kind != PRT_FROM_OPERAND;
        }
    }
    return false;
}

static void select_bounds(prt_writer *w, const char *guard, prt_bounds_names to, prt_bounds_names a,
                          prt_bounds_names b, const char *takes_a) {
    prt_emit(w, "%sselp.b64 %s, %s, %s, %s;", guard, to.low, a.low, b.low, takes_a);
    prt_emit(w, "%sselp.b64 %s, %s, %s, %s;", guard, to.high, a.high, b.high, takes_a);
    prt_emit(w, "%sselp.b32 %s, %s, %s, %s;", guard, to.key, a.key, b.key, takes_a);
}

/* The next node of a list is likely to be in the same buffer. */
static void guess(prt_writer *w, const char *value, prt_bounds_names to) {
    prt_emit(w, "or.b32 %s, %s, %d;", to.key, to.key,
             PRT_KEY_LOOSE | PRT_KEY_GUESSED | PRT_KEY_INTERIOR);
    const char *misses = prt_let(w, 1, "setp.lt.s64", "%s, %s", value, to.low);
    look_up(w, prt_let(w, 1, "setp.ge.or.s64", "%s, %s, %s", value, to.high, misses), value, to);
}

static void update(prt_writer *w, const prt_ptx_occurrence *written) {
    const prt_ptx_statement *statement = &w->body.statements[written->statement];
    prt_ptx_derivation how = prt_ptx_derive(&w->provenance, written);
    prt_bounds_names to = w->web_bounds[written->web], a = no_bounds, b = no_bounds;
    const char *guard = prt_guard_of(w, statement);
    if (how.first)
        a = or_none(prt_bounds_at(w, written->statement, how.first));
    if (how.second)
        b = or_none(prt_bounds_at(w, written->statement, how.second));

    switch (how.kind) {
    case PRT_FROM_ROOT: prt_copy_bounds(w, guard, to, bounds_of_root(w, how.pointer.root)); break;
    case PRT_FROM_CHOICE:
        select_bounds(w, guard, to, a, b,
                      prt_spell(w, "%.*s", (int)statement->operands[3].text.length,
                                statement->operands[3].text.text));
        break;
    case PRT_FROM_EITHER:
        select_bounds(w, guard, to, a, b, prt_let(w, 1, "setp.ge.u32", "%s, %s", a.key, b.key));
        break;
    case PRT_FROM_LOOKUP: guess(w, prt_name_of(w, how.target), to); break;
    case PRT_FROM_CALL:
        if (prt_calls_ours(w, w->last_call))
            receive(w, PRT_PASSED_POINTERS, prt_name_of(w, how.target), to);
        else
            guess(w, prt_name_of(w, how.target), to);
        break;
    default: prt_copy_bounds(w, guard, to, a); break;
    }
}

void prt_update_bounds(prt_writer *w, uint32_t statement) {
    PRT_EACH_OCCURRENCE (at, &w->webs, statement)
        if (at->role & PRT_WRITTEN && w->is_followed[at->web])
            update(w, at);
}
