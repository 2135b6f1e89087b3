#include "ptx/rewrite/guard/loops.h"

#include <inttypes.h>

/* ---- Finding them ---------------------------------------------------------------------------- */

/* Whether only its first block is entered from outside, and only its last branches back. */
static bool is_plain(const prt_ptx_body *body, uint32_t first, uint32_t last) {
    for (uint32_t block = last; block > first; block--)
        for (const prt_ptx_edge *edge = body->blocks[block].in; edge; edge = edge->next_in)
            if (edge->from < first || edge->from >= block)
                return false;
    for (const prt_ptx_edge *edge = body->blocks[first].in; edge; edge = edge->next_in)
        if (edge->from >= first && edge->from < last)
            return false;
    return true;
}

static bool waits_for_others(const prt_ptx_form *form) {
    return form->synchronises || form->opcode == PRT_OPCODE_ATOM ||
           form->opcode == PRT_OPCODE_ACTIVEMASK || prt_ptx_form_has(form, "volatile") ||
           prt_ptx_form_has(form, "relaxed") || prt_ptx_form_has(form, "acquire");
}

/* NULL if its label is inside braces. */
static prt_loop *describe(prt_writer *w, prt_turn turn, const uint16_t *depths) {
    const prt_ptx_block *first = &w->body.blocks[turn.first];
    prt_loop loop = {.turn = turn,
                     .latch = w->body.blocks[turn.last].end - 1,
                     .is_simple = turn.first == turn.last};
    bool has_run = false;
    for (uint32_t at = first->first; at < first->end; at++) {
        const prt_ptx_statement *statement = &w->body.statements[at];
        has_run |= prt_ptx_runs(statement);
        if (!has_run && statement->kind == PRT_STATEMENT_LABEL)
            loop.label = at;
        loop.is_simple &= !statement->form || !waits_for_others(statement->form);
    }
    bool is_outermost = depths[loop.label] == 1 && depths[loop.latch] == 1 && loop.label > 0;
    prt_loop *kept = is_outermost ? prt_writer_alloc(w, 1, sizeof *kept) : NULL;
    if (kept)
        *kept = loop;
    return kept;
}

void prt_find_loops(prt_writer *w) {
    const prt_ptx_body *body = &w->body;
    struct prt_write *writes = prt_writer_alloc(w, body->symbol_count, sizeof *writes);
    uint16_t *depths = prt_writer_alloc(w, body->statement_count, sizeof *depths);
    if (w->splice->failed)
        return;
    for (uint32_t at = 0, depth = 0; at < body->statement_count; at++) {
        depth += body->statements[at].kind == PRT_STATEMENT_OPEN;
        depth -= body->statements[at].kind == PRT_STATEMENT_CLOSE;
        depths[at] = (uint16_t)depth;
    }
    /* Only the innermost are wanted, so no block is looked at twice. */
    for (uint32_t last = 0, free_from = 0; last < body->block_count; last++) {
        const prt_ptx_statement *branch = &body->statements[body->blocks[last].end - 1];
        for (const prt_ptx_edge *edge = body->blocks[last].out; edge; edge = edge->next_out) {
            if (edge->to > last)
                continue;
            if (edge->to >= free_from && branch->form->opcode == PRT_OPCODE_BRA &&
                is_plain(body, edge->to, last))
                w->loops[edge->to] = describe(w, (prt_turn){edge->to, last, writes}, depths);
            free_from = last + 1;
        }
    }
}

/* ---- Polling --------------------------------------------------------------------------------- */

static uint32_t cost_of(const prt_writer *w, uint32_t position) {
    enum { NEAR = 4, SLOW = 32, REGULAR = 32, SCATTERED = 192, CONTENDED = 1024 };
    const prt_ptx_form *form = w->body.statements[position].form;
    switch (form->opcode) {
    case PRT_OPCODE_NANOSLEEP: return PRT_WORK;
    case PRT_OPCODE_MBARRIER:
    case PRT_OPCODE_MEMBAR:
    case PRT_OPCODE_FENCE: return CONTENDED;
    case PRT_OPCODE_DIV:
    case PRT_OPCODE_REM:
    case PRT_OPCODE_SQRT:
    case PRT_OPCODE_RCP: return SLOW;
    default: break;
    }
    prt_ptx_space space = prt_ptx_address_space(form, form->opcode == PRT_OPCODE_CP);
    if (!form->memory)
        return form->synchronises || form->type == PRT_F64 ? SLOW / 2 : 1;
    if (space != PRT_PTX_GENERIC && space != PRT_PTX_GLOBAL)
        return NEAR;
    if (form->opcode == PRT_OPCODE_ATOM || form->opcode == PRT_OPCODE_RED)
        return CONTENDED;
    return w->is_hoisted[position] && !waits_for_others(form) ? REGULAR : SCATTERED;
}

void prt_weigh_statements(prt_writer *w) {
    for (uint32_t at = 0; at < w->body.statement_count; at++)
        w->costs[at + 1] = w->costs[at] + (w->body.statements[at].form ? cost_of(w, at) : 0);
}

static uint64_t cost_between(const prt_writer *w, uint32_t first, uint32_t last) {
    return PRT_MIN(w->costs[last + 1] - w->costs[first], PRT_WORK);
}

void prt_poll(prt_writer *w) {
    const char *state = prt_load_launch(w, 64, PRT_LAUNCH(state));
    const char *epoch = prt_load_launch(w, 32, PRT_LAUNCH(epoch));
    const char *manner = prt_load_launch(w, 16, PRT_LAUNCH(manner));
    prt_call_with(w, "poll", prt_spell(w, "%s, %s, %s", state, epoch, manner));
    prt_emit(w, "mov.s32 %%$work, %d;", PRT_WORK);
}

void prt_spend(prt_writer *w, uint64_t cost) {
    prt_emit(w, "sub.s32 %%$work, %%$work, %" PRIu64 ";", PRT_MIN(cost, PRT_WORK));
    prt_detour detour = prt_begin_detour(w, prt_let(w, 1, "setp.le.s32", "%%$work, 0"));
    prt_poll(w);
    prt_end_detour(w, detour);
}

/* ---- How long a strip may be ----------------------------------------------------------------- */

typedef struct strip {
    prt_writer *w;
    uint32_t start;
    const char *more; /* a float: the turns that may follow the first */
} strip;

static const char *typed(prt_writer *w, const char *opcode, char kind, unsigned bits) {
    return prt_spell(w, "%s.%c%u", opcode, kind, bits);
}

static const char *step_of(strip *s, prt_value *value) {
    const char *now = prt_evaluate(s->w, value, s->start, 0);
    const char *next = prt_evaluate(s->w, value, s->start, 1);
    unsigned bits = value->symbol->bits;
    return prt_let(s->w, bits, typed(s->w, "sub", 's', bits), "%s, %s", next, now);
}

static void limit_to(strip *s, const char *turns) {
    s->more = prt_let(s->w, 32, "min.f32", "%s, %s", s->more, turns);
}

/* The quotient is made a little too small, for its rounding. A step of 0 sets no limit. */
static void limit_by_room(strip *s, unsigned bits, const char *below, const char *above,
                          unsigned step_bits, const char *step) {
    prt_writer *w = s->w;
    const char *falls = prt_let(w, 1, typed(w, "setp.lt", 's', step_bits), "%s, 0", step);
    const char *room =
        prt_let(w, bits, typed(w, "selp", 'b', bits), "%s, %s, %s", below, above, falls);
    room = prt_let(w, 32, typed(w, "cvt.rz.f32", 'u', bits), "%s", room);
    step = prt_let(w, 32, typed(w, "cvt.rz.f32", 's', step_bits), "%s", step);
    step = prt_let(w, 32, "mul.rn.f32", "%s, 0f3F800020", prt_let(w, 32, "abs.f32", "%s", step));
    limit_to(s, prt_let(w, 32, "mul.rz.f32", "%s, %s", room,
                        prt_let(w, 32, "rcp.approx.ftz.f32", "%s", step)));
}

/* A value is steady only until a 32-bit part of it wraps before it is widened. */
static void limit_by_wrapping(strip *s, prt_value *value) {
    prt_writer *w = s->w;
    if (!value || !value->made || value->motion != PRT_STEADY || value->is_limited)
        return;
    value->is_limited = true;
    const prt_ptx_statement *statement = &w->body.statements[value->made];
    for (uint32_t i = 1; i < statement->operand_count; i++) {
        prt_value *input = prt_value_at(w, value->made, i);
        bool is_signed = false;
        limit_by_wrapping(s, input);
        if (!input || input->motion != PRT_STEADY || !prt_widens(statement, i, &is_signed))
            continue;
        const char *below = prt_let(w, 32, "xor.b32", "%s, %s", prt_evaluate(w, input, s->start, 0),
                                    is_signed ? "0x80000000" : "0");
        const char *above = prt_let(w, 32, "not.b32", "%s", below);
        limit_by_room(s, 32, below, above, 32, step_of(s, input));
    }
}

static void limit_by_group(strip *s, const prt_group *group) {
    prt_writer *w = s->w;
    if (group->base->motion != PRT_STEADY)
        return;
    const char *below = NULL, *above = NULL, *step = step_of(s, group->base);
    unsigned bits = group->base->symbol->bits;
    prt_find_room(w, group, &below, &above);
    limit_by_room(s, group->small.start ? 32 : 64, below, above, bits, step);
    limit_by_wrapping(s, group->base);

    const char *odd =
        prt_let(w, bits, typed(w, "and", 'b', bits), "%s, %u", step, group->alignment - 1);
    s->more = prt_let(w, 32, "selp.f32", "%s, 0f00000000, %s", s->more,
                      prt_let(w, 1, typed(w, "setp.eq", 'b', bits), "%s, 0", odd));
}

/* A loop's test, where it compares a counter with something still. */
typedef struct counting {
    prt_value *test, *counter;
    uint32_t bound; /* the other operand */
    int direction;  /* in which the counter must go for the test to fail; 0 for either */
    bool is_inverted;
} counting;

static bool find_count(prt_writer *w, const prt_loop *loop, counting *out) {
    static const struct {
        const char *name;
        int direction;
    } tests[] = {{"lt", 1},  {"le", 1},  {"lo", 1},  {"ls", 1}, {"gt", -1},
                 {"ge", -1}, {"hi", -1}, {"hs", -1}, {"ne", 0}, {"eq", 0}};
    prt_value *test = prt_guard_value(w, loop->latch);
    if (!loop->is_simple || !test || !test->is_pure || test->ready > 0)
        return false;
    const prt_ptx_statement *setp = &w->body.statements[test->made];
    if (setp->form->opcode != PRT_OPCODE_SETP || setp->operand_count != 3)
        return false;
    prt_motion left = prt_motion_of(w, &loop->turn, prt_value_at(w, test->made, 1));
    prt_motion right = prt_motion_of(w, &loop->turn, prt_value_at(w, test->made, 2));
    if (PRT_MIN(left, right) != PRT_STILL || PRT_MAX(left, right) != PRT_STEADY)
        return false;

    size_t row = 0;
    while (row < PRT_COUNT(tests) && !prt_ptx_form_has(setp->form, tests[row].name))
        row++;
    bool is_inverted = w->body.statements[loop->latch].guard->inverted;
    if (row == PRT_COUNT(tests) ||
        (!tests[row].direction && is_inverted != prt_ptx_form_has(setp->form, "eq")))
        return false;
    bool is_left = left == PRT_STEADY;
    *out = (counting){.test = test,
                      .counter = prt_value_at(w, test->made, is_left ? 1 : 2),
                      .bound = is_left ? 2 : 1,
                      .direction =
                          is_left == is_inverted ? -tests[row].direction : tests[row].direction,
                      .is_inverted = is_inverted};
    return true;
}

/* The test holds for as many turns as leave the counter short of its bound. */
static void limit_by_count(strip *s, const counting *c) {
    prt_writer *w = s->w;
    unsigned bits = c->counter->symbol->bits;
    const char *bound = prt_evaluate_operand(w, c->test->made, c->bound, s->start, 0);
    const char *gap = prt_let(w, bits, typed(w, "sub", 's', bits), "%s, %s", bound,
                              prt_evaluate(w, c->counter, s->start, 0));
    const char *step = step_of(s, c->counter);
    if (c->direction <= 0) {
        const char *opcode = typed(w, c->direction ? "neg" : "abs", 's', bits);
        gap = prt_let(w, bits, opcode, "%s", gap);
        step = prt_let(w, bits, opcode, "%s", step);
    }
    const char *holds = prt_let(w, 1, typed(w, "setp.gt.and", 's', bits), "%s, 0, %s%s", step,
                                c->is_inverted ? "!" : "", prt_evaluate(w, c->test, s->start, 0));
    if (bits == 64) {
        gap = prt_let(w, 32, "cvt.sat.u32.u64", "%s", gap);
        step = prt_let(w, 32, "cvt.sat.u32.u64", "%s", step);
        holds = prt_let(w, 1, "setp.ne.and.u32", "%s, 0xffffffff, %s", step, holds);
    }
    const char *turns = prt_let(w, 32, "div.u32", "%s, %s", gap, step);
    turns = prt_let(w, 32, "selp.b32", "%s, 0, %s", turns, holds);
    limit_to(s, prt_let(w, 32, "cvt.rz.f32.u32", "%s", turns));
    limit_by_wrapping(s, c->counter);
}

/* ---- Writing strips -------------------------------------------------------------------------- */

/* Whether its body can be written several times as it stands. Across two copies, the assembler
 * might fuse a product that it otherwise would not. */
static bool can_unroll(prt_writer *w, const prt_loop *loop) {
    enum { LONGEST_BODY = 48 };
    uint32_t length = 0;
    for (uint32_t at = loop->label + 1; at < loop->latch; at++) {
        const prt_ptx_statement *statement = &w->body.statements[at];
        if (statement->kind == PRT_STATEMENT_DIRECTIVE &&
            strncmp(statement->text.text, ".loc", 4) == 0)
            continue;
        if (statement->kind != PRT_STATEMENT_INSTRUCTION || w->groups[at] ||
            ++length > LONGEST_BODY || statement->form->opcode == PRT_OPCODE_TRAP ||
            statement->form->opcode == PRT_OPCODE_BRKPT ||
            (statement->form->opcode == PRT_OPCODE_MUL && prt_ptx_may_be_fused(statement->form)))
            return false;
        for (uint32_t i = 0; i < statement->operand_count; i++)
            if (statement->operands[i].kind == PRT_OPERAND_NAME)
                return false;
        PRT_EACH_OCCURRENCE (each, &w->webs, at)
            if (each->role & PRT_WRITTEN && w->is_followed[each->web])
                return false;
    }
    return true;
}

/* The assembler unrolls such a loop as it is, but often not as a strip. */
static void unroll(prt_writer *w, const prt_loop *loop) {
    enum { COPIES = 4 };
    const char *again = prt_new_label(w), *rest = prt_new_label(w);
    prt_emit(w, "@%s bra %s;", prt_let(w, 1, "setp.le.s32", "%s, %d", loop->turns, COPIES), rest);
    prt_emit(w, "%s: .pragma \"nounroll\";", again);
    for (int copy = 0; copy < COPIES; copy++)
        for (uint32_t at = loop->label + 1; at < loop->latch; at++)
            if (prt_ptx_runs(&w->body.statements[at]))
                prt_emit(w, "%.*s", (int)w->body.statements[at].text.length,
                         w->body.statements[at].text.text);
    prt_emit(w, "sub.s32 %s, %s, %d;", loop->turns, loop->turns, COPIES);
    prt_emit(w, "@%s bra %s;", prt_let(w, 1, "setp.gt.s32", "%s, %d", loop->turns, COPIES), again);
    prt_emit(w, "%s: %s: .pragma \"nounroll\";", rest, loop->body);
}

/* Many loops end after a turn or two, so the first strip is one turn, with nothing to work out.
 * Where the number of turns is unknown they then grow, since each is paid for in advance. */
void prt_start_loop(prt_writer *w, prt_loop *loop) {
    counting c = {0};
    uint64_t cost = cost_between(w, loop->label, loop->latch);
    loop->is_counted = find_count(w, loop, &c);
    loop->again = prt_new_label(w);
    loop->body = prt_new_label(w);
    loop->turns = prt_let(w, 32, "mov.s32", "0");
    const char *longest = prt_let(w, 32, "mov.s32", "0");
    prt_emit(w, "%s:", loop->again);
    if (!loop->is_counted) {
        prt_emit(w, "sub.s32 %s, %s, 1;", loop->turns, loop->turns);
        prt_emit(w, "@%s bra %s;", prt_let(w, 1, "setp.gt.s32", "%s, 0", loop->turns), loop->body);
    }

    strip s = {.w = w, .start = loop->label};
    const char *missed = prt_check_groups(w, loop->groups, s.start);
    prt_spend(w, cost);
    const char *is_short = prt_let(w, 1, "setp.eq.or.s32", "%s, 0, %s", longest, missed);
    const char *grown =
        prt_let(w, 32, "mad.lo.s32", "%s, 8, %d", longest, loop->is_counted ? PRT_WORK : 16);
    prt_emit(w, "min.s32 %s, %s, %d;", longest, grown, PRT_WORK);
    const char *ready = prt_new_label(w);
    prt_emit(w, "mov.s32 %s, 1; @%s bra %s;", loop->turns, is_short, ready);

    const char *affordable = prt_let(w, 32, "mul.hi.u32", "%%$work, %" PRIu64, UINT32_MAX / cost);
    affordable = prt_let(w, 32, "min.s32", "%s, %s", affordable, longest);
    s.more = prt_let(w, 32, "cvt.rz.f32.s32", "%s", affordable);
    for (const prt_group *group = loop->groups; group; group = group->next)
        limit_by_group(&s, group);
    if (loop->is_counted)
        limit_by_count(&s, &c);
    const char *more = prt_let(w, 32, "cvt.rzi.s32.f32", "%s", s.more);
    prt_emit(w, "mad.lo.s32 %%$work, %s, -%" PRIu64 ", %%$work;", more, cost);
    prt_emit(w, "add.s32 %s, %s, 1; %s:", loop->turns, more, ready);
    if (loop->is_counted)
        loop->turns = prt_let(w, 32, "mov.s32", "%s", loop->turns);
    if (loop->is_counted && can_unroll(w, loop))
        unroll(w, loop);
    else
        prt_emit(w, "%s:", loop->body);
}

/* The assembler can unroll a strip that only counts down. */
static void end_strip(prt_writer *w, const prt_loop *loop) {
    if (loop->is_counted) {
        prt_emit(w, "sub.s32 %s, %s, 1;", loop->turns, loop->turns);
        prt_emit(w, "@%s bra %s;", prt_let(w, 1, "setp.ne.s32", "%s, 0", loop->turns), loop->body);
    }
    prt_emit(w, "%sbra %s;", prt_guard_of(w, &w->body.statements[loop->latch]), loop->again);
}

/* The loop's own branch tests the work too. */
static void end_simple_loop(prt_writer *w, const prt_loop *loop) {
    const prt_ptx_statement *branch = &w->body.statements[loop->latch];
    const char *label = prt_name_of(w, branch->operands);
    const char *test = prt_guard_of(w, branch) + 1;
    prt_emit(w, "sub.s32 %%$work, %%$work, %" PRIu64 ";",
             cost_between(w, loop->label, loop->latch));
    prt_emit(w, "@%s bra %s;", prt_let(w, 1, "setp.gt.and.s32", "%%$work, 0, %s", test), label);
    const char *goes_on = prt_let(w, 1, branch->guard->inverted ? "not.pred" : "mov.pred", "%s",
                                  prt_name_of(w, branch->guard));
    prt_detour detour = prt_begin_detour(w, goes_on);
    prt_poll(w);
    prt_emit(w, "bra %s;", label);
    prt_end_detour(w, detour);
}

/* Every cycle has a branch to an earlier statement. */
void prt_rewrite_branch(prt_writer *w, uint32_t position) {
    const prt_ptx_statement *branch = &w->body.statements[position];
    uint32_t count = 0, earliest = UINT32_MAX;
    const prt_ptx_operand *targets = prt_ptx_targets(&w->body, branch, &count);
    for (uint32_t i = 0; i < count; i++)
        if (targets[i].symbol && targets[i].symbol->kind == PRT_SYMBOL_LABEL)
            earliest = PRT_MIN(earliest, targets[i].symbol->statement);
    if (earliest > position)
        return;

    const prt_loop *loop = w->loops[w->body.statements[earliest].block];
    bool is_latch = loop && loop->latch == position;
    if (is_latch && loop->groups) {
        end_strip(w, loop);
    } else if (is_latch && loop->is_simple && prt_guard_value(w, position)) {
        end_simple_loop(w, loop);
    } else {
        prt_spend(w, cost_between(w, earliest, position));
        return;
    }
    prt_splice_replace(w->splice, branch->text, "");
}
