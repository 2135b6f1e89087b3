/* Where a thread stops without a bad access, and what must not hang once some have. */
#include "ptx/rewrite/guard/loops.h"
enum { SAMPLE_MASK = 31 };

/* Whether the code from a statement on does nothing but return. */
static bool only_returns(const prt_ptx_body *body, uint32_t at) {
    while (at + 1 < body->statement_count && !prt_ptx_runs(&body->statements[at]))
        at++;
    const prt_ptx_statement *next = &body->statements[at];
    return !prt_ptx_runs(next) || (!next->guard && next->form->control == PRT_LEAVES);
}

/* Up to here, a thread only loads, computes a little, or returns. Every block of a cancelled grid
 * gets this far. */
static uint32_t first_effect(const prt_writer *w) {
    enum { MOST_INSTRUCTIONS = 96, MOST_WITHOUT_A_LOAD = 24 };
    uint32_t at = w->provenance.early_end, most = MOST_WITHOUT_A_LOAD;
    for (uint32_t count = 0; at + 1 < w->body.statement_count && count < most; at++) {
        const prt_ptx_statement *statement = &w->body.statements[at];
        const prt_ptx_block *block = &w->body.blocks[statement->block];
        if (at == block->first && block->in && (block->in->next_in || statement->block == 0))
            break;
        const prt_ptx_form *form = statement->form;
        if (!form)
            continue;
        const prt_ptx_symbol *target =
            form->opcode == PRT_OPCODE_BRA && statement->operand_count == 1
                ? statement->operands[0].symbol
                : NULL;
        bool may_leave = statement->guard && target && target->kind == PRT_SYMBOL_LABEL &&
                         only_returns(&w->body, target->statement);
        if (form->memory & PRT_WRITTEN || form->synchronises || form->opcode == PRT_OPCODE_TRAP ||
            (form->control != PRT_GOES_ON && !may_leave))
            break;
        count++;
        if (form->memory)
            most = PRT_MIN(count + MOST_WITHOUT_A_LOAD, MOST_INSTRUCTIONS);
    }
    return at;
}

/* All warps reading one word would swamp its part of the cache. So they read a copy, which may be
 * stale, and one thread of every few blocks polls, which renews that copy for its processor. The
 * answer is not needed before the first effect, so the kernel's own loads hide the wait for it. */
void prt_enter_kernel(prt_writer *w) {
    prt_emit(w, "mov.s32 %%$work, %d;", PRT_WORK);
    w->hint = prt_let(w, 32, "ld.global.u32", "[%s+%zu]", prt_load_launch(w, 64, PRT_LAUNCH(state)),
                      offsetof(prt_guard_state, hint));
    w->first_effect = first_effect(w);
}

void prt_heed_hint(prt_writer *w) {
    const char *x = prt_let(w, 32, "mov.u32", "%%ctaid.x");
    const char *mixed =
        prt_let(w, 32, "xor.b32", "%s, %s", x, prt_let(w, 32, "mov.u32", "%%ctaid.y"));
    const char *rest =
        prt_let(w, 32, "and.b32", "%s, %d", prt_let(w, 32, "not.b32", "%s", mixed), SAMPLE_MASK);
    rest = prt_let(w, 32, "or.b32", "%s, %s", rest, prt_let(w, 32, "mov.u32", "%%tid.x"));
    rest = prt_let(w, 32, "or.b32", "%s, %s", rest, prt_let(w, 32, "mov.u32", "%%tid.y"));
    const char *is_due = prt_let(w, 1, "setp.eq.u32", "%s, 0", rest);
    const char *epoch = prt_load_launch(w, 32, PRT_LAUNCH(epoch));
    prt_detour detour =
        prt_begin_detour(w, prt_let(w, 1, "setp.ge.or.u32", "%s, %s, %s", w->hint, epoch, is_due));
    prt_poll(w);
    prt_end_detour(w, detour);
}

/* The trap stays, and is never reached. */
static void report_trap(prt_writer *w, const prt_ptx_statement *trap) {
    const char *skip = prt_new_label(w);
    if (trap->guard)
        prt_emit(w, "@%s%s bra %s;", trap->guard->inverted ? "" : "!", prt_name_of(w, trap->guard),
                 skip);
    prt_open_frame(w);
    prt_store_site(w, prt_add_site(w, trap), PRT_FAULT_TRAP, 1, 0);
    prt_call_support(w, "report");
    prt_emit(w, "%s:", skip);
}

/* ---- Barriers -------------------------------------------------------------------------------- */

static void count_in_software(prt_writer *w, const prt_ptx_statement *barrier) {
    const char *number = prt_name_of(w, &barrier->operands[0]);
    const char *soft = prt_load_launch(w, 16, PRT_LAUNCH(soft_barriers));
    soft = prt_let(w, 32, "and.b32", "%s, 1", prt_let(w, 32, "shr.u32", "%s, %s", soft, number));
    soft = barrier->guard
               ? prt_let(w, 1, "setp.ne.and.u32", "%s, 0, %s", soft, prt_guard_of(w, barrier) + 1)
               : prt_let(w, 1, "setp.ne.u32", "%s, 0", soft);
    const char *hard = prt_new_label(w), *done = prt_new_label(w);
    prt_emit(w, "@!%s bra %s;", soft, hard);
    prt_open_frame(w);
    prt_store(w, 32, PRT_FRAME(query.site), number);
    prt_store(w, 32, PRT_FRAME(query.span), prt_name_of(w, &barrier->operands[1]));
    prt_store(w, 32, PRT_FRAME(query.key), prt_ptx_form_has(barrier->form, "sync") ? "1" : "0");
    prt_call_support(w, "barrier");
    prt_emit(w, "bra %s; %s:", done, hard);
    prt_flush(w, barrier->text.text);
    prt_emit(w, "%s:", done);
    prt_flush(w, barrier->text.text + barrier->text.length);
    w->routine->uses |= PRT_USES_BARRIER_COUNTS;
}

static void rewrite_barrier(prt_writer *w, const prt_ptx_statement *barrier) {
    const prt_ptx_form *form = barrier->form;
    bool reduces = prt_ptx_form_has(form, "red");
    if (prt_ptx_form_has(form, "warp") || prt_ptx_form_has(form, "cluster") ||
        barrier->operand_count <= reduces)
        return;
    const prt_ptx_operand *number = &barrier->operands[reduces];
    if (!reduces && barrier->operand_count == 2)
        count_in_software(w, barrier);
    else if (number->kind == PRT_OPERAND_INTEGER)
        w->routine->plain_barriers |= (uint16_t)(1U << number->value % PRT_BARRIERS);
    else
        w->routine->plain_barriers = UINT16_MAX;
}

void prt_write_barrier_setup(prt_splice *splice, const prt_ptx_item *kernel) {
    prt_text code = {0};
    prt_text_printf(&code,
                    "{ .reg .pred p; .reg .b32 r; .reg .b64 d<2>; ld.param.u16 r, [$$launch+%zu]; "
                    "setp.eq.u32 p, r, 0; @p bra $$ready; ld.param.u32 r, [$$launch+%zu]; "
                    "add.u32 r, r, 3; and.b32 r, r, -4; cvt.u64.u32 d0, r; "
                    "mov.u64 d1, __ptxrt_barriers; add.u64 d0, d0, d1; ",
                    PRT_LAUNCH(soft_barriers), PRT_LAUNCH(dynamic_shared));
    for (size_t i = 0; i < PRT_BARRIERS; i++)
        prt_text_printf(&code, "st.shared.u32 [d0+%zu], 0; ", i * sizeof(uint32_t));
    prt_text_printf(&code, "bar.sync 0; $$ready: } ");
    prt_splice_insert(splice, kernel->body.text + 1, prt_text_string(&code));
    splice->failed |= code.failed;
    prt_text_free(&code);
}

void prt_rewrite_stop(prt_writer *w, const prt_ptx_statement *statement) {
    prt_ptx_opcode opcode = statement->form->opcode;
    if (opcode == PRT_OPCODE_TRAP || opcode == PRT_OPCODE_BRKPT)
        report_trap(w, statement);
    if (opcode != PRT_OPCODE_BAR && opcode != PRT_OPCODE_BARRIER)
        return;
    rewrite_barrier(w, statement);
    /* A barrier lets a thread through because another has stopped, whose block may be gone. */
    if (w->routine->uses & PRT_USES_CLUSTER_MEMORY &&
        !prt_ptx_form_has(statement->form, "arrive")) {
        prt_flush(w, statement->text.text);
        prt_poll(w);
        prt_flush(w, statement->text.text + statement->text.length);
    }
}
