#include "ptx/rewrite/guard/accesses.h"

#include "ptx/rewrite/guard/members.h"

#include <inttypes.h>

/* ---- The test -------------------------------------------------------------------------------- */

static const char *plus(prt_writer *w, unsigned bits, const char *value, int64_t offset) {
    if (offset == 0)
        return value;
    return prt_let(w, bits, bits == 64 ? "add.s64" : "add.s32", "%s, %" PRId64, value, offset);
}

/* `*fails` becomes true if the comparison is, too. */
static void fail_if(prt_writer *w, const char **fails, const char *comparison, const char *type,
                    const char *left, const char *right) {
    const char *opcode = prt_spell(w, "setp.%s%s.%s", comparison, *fails ? ".or" : "", type);
    *fails =
        prt_let(w, 1, opcode, "%s, %s%s%s", left, right, *fails ? ", " : "", *fails ? *fails : "");
}

/* Bounds that are copied along after `start` are taken from where they are then. */
static prt_bounds_names bounds_before(prt_writer *w, prt_group *group, uint32_t start) {
    uint32_t statement = group->statement, operand = group->operand, root = PRT_NO_ROOT;
    for (;;) {
        root = prt_ptx_root_of(prt_ptx_pointer_at(&w->provenance, statement, operand));
        const prt_value *value = prt_value_at(w, statement, operand);
        if (root != PRT_VARYING_ROOT || !value->made || value->made < start)
            break;
        statement = value->made;
        prt_changes_bounds(w, statement, &operand);
    }
    prt_bounds_names bounds = prt_bounds_at(w, statement, operand);
    group->keeps_bounds = !bounds.low || root == PRT_VARYING_ROOT ||
                          (w->provenance.roots[root].is_held && !w->is_kernel);
    if (group->keeps_bounds)
        w->routine->uses |= PRT_USES_TABLE;
    return bounds.low ? bounds : prt_new_bounds(w);
}

static const char *highest_address(prt_writer *w, const prt_group *group) {
    if (group->small.start)
        return prt_let(w, 32, "sub.s32", "%s, %s", group->small.size, group->span);
    const char *high = plus(w, 64, group->bounds.high, -group->high);
    if (group->members->size > 0)
        return high;
    return prt_let(w, 64, "sub.s64", "%s, %s", high,
                   prt_let(w, 64, "cvt.u64.u32", "%s", group->span));
}

static void test_small(prt_writer *w, prt_group *group, const char *narrow, const char **fails) {
    group->address =
        plus(w, 32, prt_let(w, 32, "sub.s32", "%s, %s", narrow, group->small.start), group->low);
    fail_if(w, fails, "lt", "s32", group->address, "0");
    fail_if(w, fails, "gt", "s32", group->address, highest_address(w, group));
}

static void test_generic(prt_writer *w, prt_group *group, const char *wide, prt_ptx_space space,
                         const char **fails) {
    const char *conversion = space == PRT_PTX_SHARED  ? "cvta.shared.u64"
                             : space == PRT_PTX_LOCAL ? "cvta.local.u64"
                             : space == PRT_PTX_CONST ? "cvta.const.u64"
                                                      : NULL;
    group->address = conversion ? prt_let(w, 64, conversion, "%s", wide) : wide;
    fail_if(w, fails, "lt", "s64", group->address, plus(w, 64, group->bounds.low, -group->low));
    fail_if(w, fails, "gt", "s64", group->address, highest_address(w, group));
}

/* Where a matrix's first line is aligned but its second is not, the test starts at the second. */
static const char *skip_to_odd_line(prt_writer *w, prt_group *group, const char *base,
                                    bool is_wide) {
    const char *stride = prt_odd_stride(w, group->members);
    if (!stride)
        return base;
    const char *narrow = is_wide ? prt_let(w, 32, "cvt.u32.u64", "%s", base) : base;
    const char *rest =
        prt_let(w, 32, "and.b32", "%s, %u", plus(w, 32, narrow, group->low), group->alignment - 1);
    const char *skipped = prt_let(w, 32, "selp.b32", "%s, 0, %s", stride,
                                  prt_let(w, 1, "setp.eq.u32", "%s, 0", rest));
    group->span = prt_let(w, 32, "sub.u32", "%s, %s", group->span, skipped);
    return is_wide ? prt_let(w, 64, "mad.wide.u32", "%s, 1, %s", skipped, base)
                   : prt_let(w, 32, "add.u32", "%s, %s", base, skipped);
}

/* `*odd` gathers the bits that misalign an address. */
static void test_bounds(prt_writer *w, prt_group *group, uint32_t start, const char **fails,
                        const char **odd) {
    const prt_ptx_operand *named =
        w->body.statements[group->statement].operands[group->operand].items;
    const char *base = group->base ? prt_evaluate(w, group->base, start, 0)
                                   : prt_let(w, 64, "mov.u64", "%s", prt_name_of(w, named));
    bool is_wide = !group->base || group->base->symbol->bits == 64;
    if (group->is_odd)
        base = skip_to_odd_line(w, group, base, is_wide);
    const char *narrow = is_wide ? prt_let(w, 32, "cvt.u32.u64", "%s", base) : base;
    prt_ptx_space space =
        named->kind == PRT_OPERAND_NAME ? named->symbol->declaration->space : group->space;

    uint32_t root =
        prt_ptx_root_of(prt_ptx_pointer_at(&w->provenance, group->statement, group->operand));
    const prt_ptx_root *known = root >= PRT_FIRST_ROOT ? &w->provenance.roots[root] : NULL;
    if (known && !known->is_held && known->symbol->declaration->space == space &&
        space != PRT_PTX_GLOBAL) {
        group->small = prt_small_bounds_of(w, root);
    } else if (space == PRT_PTX_SHARED && root == PRT_NO_ROOT) {
        group->small.start = prt_let(w, 32, "and.b32", "%s, %d", narrow, PRT_CLUSTER_RANK);
        group->small.size = prt_load_launch(w, 32, PRT_LAUNCH(shared_end));
        group->small.key = prt_spell(w, "%d", PRT_KEY_SHARED);
    }
    if (group->small.start) {
        test_small(w, group, narrow, fails);
    } else {
        group->bounds = bounds_before(w, group, start);
        test_generic(w, group, is_wide ? base : prt_let(w, 64, "cvt.u64.u32", "%s", base), space,
                     fails);
    }
    if (group->alignment > 1) {
        const char *at = plus(w, 32, narrow, group->aligned_at % group->alignment);
        const char *rest = prt_let(w, 32, "and.b32", "%s, %u", at, group->alignment - 1);
        *odd = *odd ? prt_let(w, 32, "or.b32", "%s, %s", *odd, rest) : rest;
    }
}

static void test(prt_writer *w, prt_group *group, uint32_t start, const char **fails,
                 const char **odd) {
    group->span = prt_spell(w, "%" PRId64, group->high - group->low);
    if (group->is_odd)
        group->is_made = prt_measure_access(w, group->members, &group->span);
    if (group->guard) {
        const char *guard = prt_evaluate(w, group->guard, start, 0);
        if (w->body.statements[group->statement].guard->inverted)
            guard = prt_let(w, 1, "not.pred", "%s", guard);
        group->is_made =
            group->is_made ? prt_let(w, 1, "and.pred", "%s, %s", guard, group->is_made) : guard;
    }
    if (!group->is_made) {
        test_bounds(w, group, start, fails, odd);
        return;
    }
    const char *own = NULL, *own_odd = NULL;
    test_bounds(w, group, start, &own, &own_odd);
    if (own_odd)
        fail_if(w, &own, "ne", "u32", own_odd, "0");
    own = prt_let(w, 1, "and.pred", "%s, %s", own, group->is_made);
    *fails = *fails ? prt_let(w, 1, "or.pred", "%s, %s", own, *fails) : own;
}

void prt_find_room(prt_writer *w, const prt_group *group, const char **out_below,
                   const char **out_above) {
    unsigned bits = group->small.start ? 32 : 64;
    const char *opcode = bits == 64 ? "sub.s64" : "sub.s32";
    *out_above = prt_let(w, bits, opcode, "%s, %s", highest_address(w, group), group->address);
    *out_below = group->small.start ? group->address
                                    : prt_let(w, bits, opcode, "%s, %s", group->address,
                                              plus(w, bits, group->bounds.low, -group->low));
}

/* ---- The judgement --------------------------------------------------------------------------- */

static uint32_t add_sites(prt_writer *w, const prt_group *group) {
    uint32_t first = (uint32_t)w->plan->site_count;
    for (const prt_member *member = group->members; member; member = member->next) {
        uint32_t number = prt_add_site(w, member->statement);
        if (w->splice->failed)
            break;
        prt_guard_site *site = &w->plan->sites[number];
        site->has_next = member->next != NULL;
        site->offset = (uint32_t)(member->offset - group->low);
        site->size = member->size;
        site->alignment = member->alignment;
        site->effect = member->effect;
    }
    return first;
}

static void store_query(prt_writer *w, const prt_group *group) {
    if (!group->small.start) {
        prt_store(w, 64, PRT_FRAME(query.address), plus(w, 64, group->address, group->low));
        bool is_loose =
            prt_ptx_pointer_at(&w->provenance, group->statement, group->operand).is_loose;
        prt_store_bounds(w, PRT_FRAME(query.low), group->bounds, is_loose);
        return;
    }
    prt_bounds_names bounds = {.key = group->small.key};
    bounds.low = prt_let(w, 64, "cvt.u64.u32", "%s", group->small.start);
    bounds.high = prt_let(w, 64, "mad.wide.u32", "%s, 1, %s", group->small.size, bounds.low);
    prt_store(w, 64, PRT_FRAME(query.address),
              prt_let(w, 64, "mad.wide.s32", "%s, 1, %s", group->address, bounds.low));
    prt_store_bounds(w, PRT_FRAME(query.low), bounds, false);
}

static void judge(prt_writer *w, const prt_group *group) {
    const char *skip = group->is_made ? prt_new_label(w) : NULL;
    if (skip)
        prt_emit(w, "@!%s bra %s;", group->is_made, skip);
    store_query(w, group);
    prt_store(w, 32, PRT_FRAME(query.span), group->span);
    prt_store_site(w, add_sites(w, group), PRT_FAULT_ACCESS, group->alignment,
                   (unsigned)((group->aligned_at - group->low) % group->alignment));
    prt_call_support(w, "check");
    if (group->keeps_bounds)
        prt_load_bounds(w, PRT_FRAME(query.low), group->bounds);
    if (skip)
        prt_emit(w, "%s:", skip);
}

const char *prt_check_groups(prt_writer *w, prt_group *groups, uint32_t start) {
    const char *fails = NULL, *odd = NULL;
    w->evaluation++;
    for (prt_group *group = groups; group; group = group->next)
        test(w, group, start, &fails, &odd);
    if (odd)
        fail_if(w, &fails, "ne", "u32", odd, "0");
    prt_detour detour = prt_begin_detour(w, fails);
    prt_open_frame(w);
    for (const prt_group *group = groups; group; group = group->next)
        judge(w, group);
    prt_end_detour(w, detour);
    return fails;
}
