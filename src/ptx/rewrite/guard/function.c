/* Rewriting one function: the analyses in their order, and then a walk over its statements. */
#include "ptx/rewrite/guard/loops.h"

enum { PARAMETER_ROOM = 4096, FRAME_ALIGNMENT = 16 };

/* ---- Looking it over ------------------------------------------------------------------------- */

static uint32_t uses_of(const prt_ptx_form *form) {
    switch (form->opcode) {
    case PRT_OPCODE_WGMMA:
    case PRT_OPCODE_SETMAXNREG:
    case PRT_OPCODE_TCGEN05: return PRT_USES_WARPGROUPS;
    case PRT_OPCODE_CLUSTERLAUNCHCONTROL: return PRT_USES_WORK_STEALING;
    case PRT_OPCODE_ALLOCA: return PRT_USES_ALLOCA;
    case PRT_OPCODE_MAPA: return PRT_USES_CLUSTER_MEMORY;
    default: return prt_ptx_form_has(form, "multicast::cluster") ? PRT_USES_CLUSTER_MEMORY : 0;
    }
}

static void survey(prt_writer *w) {
    for (uint32_t at = 0; at < w->body.statement_count; at++) {
        const prt_ptx_statement *statement = &w->body.statements[at];
        if (statement->kind == PRT_STATEMENT_OPAQUE)
            w->plan->obstacle = "it has a statement that ptxrt cannot read";
        else if (statement->kind == PRT_STATEMENT_INSTRUCTION)
            w->routine->uses |= uses_of(statement->form);
        w->uses_carry |= statement->form && prt_ptx_form_has(statement->form, "cc");
        w->has_calls |= prt_calls_ours(w, statement);
    }
    /* ptxas 13.0 then spills registers through its frame pointer before it has set that. */
    if (w->plan->checks && w->routine->uses & PRT_USES_ALLOCA && w->splice->index->is_debug)
        w->plan->obstacle = "it is a debug build that uses alloca";
    uint64_t locals = 0;
    for (const prt_ptx_symbol *symbol = w->body.symbols; symbol; symbol = symbol->next)
        if (symbol->kind == PRT_SYMBOL_VARIABLE && symbol->declaration->space == PRT_PTX_LOCAL)
            locals += PRT_MIN(symbol->declaration->size, UINT32_MAX);
    w->routine->locals = (uint32_t)PRT_MIN(locals, INT32_MAX);
}

static uint32_t room_for_slots(const prt_ptx_item *kernel) {
    uint64_t used = sizeof(prt_guard_launch) + FRAME_ALIGNMENT;
    for (uint32_t i = 0; i < kernel->param_count; i++)
        used += kernel->params[i].size + kernel->params[i].alignment - 1;
    uint64_t room = used < PARAMETER_ROOM ? (PARAMETER_ROOM - used) / sizeof(prt_guard_bounds) : 0;
    return (uint32_t)PRT_MIN(room, PRT_MOST_SLOTS);
}

static bool find_pointers(prt_writer *w) {
    w->provenance = (prt_ptx_provenance){.webs = &w->webs,
                                         .is_kernel = w->is_kernel,
                                         .held_limit = w->is_kernel ? room_for_slots(w->function)
                                                                    : w->function->result_count +
                                                                          PRT_PASSED_POINTERS};
    if (!prt_ptx_webs_find(&w->body, &w->webs) || !prt_ptx_provenance_find(&w->provenance)) {
        w->splice->failed = true;
        return false;
    }
    if (w->webs.budget < 0)
        w->plan->obstacle = "it has a function whose pointers are too tangled to follow";
    return !w->plan->obstacle && prt_bounds_start(w);
}

static void follow_pointers(prt_writer *w) {
    for (uint32_t at = 0; at < w->body.statement_count; at++) {
        const prt_ptx_statement *statement = &w->body.statements[at];
        prt_ptx_access accesses[PRT_MAX_ADDRESSES];
        for (uint32_t i = prt_ptx_accesses(statement, accesses); i-- > 0;)
            if (accesses[i].address->kind == PRT_OPERAND_ADDRESS)
                prt_follow(w, at, (uint32_t)(accesses[i].address - statement->operands));
        prt_follow_passed(w, at);
    }
}

static bool analyse(prt_writer *w) {
    size_t count = w->body.statement_count;
    w->groups = (prt_group **)prt_writer_alloc(w, count, sizeof(void *));
    w->loops = (prt_loop **)prt_writer_alloc(w, w->body.block_count, sizeof(void *));
    w->is_hoisted = prt_writer_alloc(w, count, sizeof *w->is_hoisted);
    w->costs = prt_writer_alloc(w, count + 1, sizeof *w->costs);
    if (w->splice->failed || !find_pointers(w))
        return false;

    w->products =
        (const struct prt_product_of **)prt_writer_alloc(w, w->webs.count, sizeof(void *));
    if (w->is_kernel)
        prt_enter_kernel(w);
    else
        prt_enter_function(w);
    follow_pointers(w);
    if (w->splice->failed || !prt_find_expressions(w))
        return false;
    prt_find_loops(w);
    prt_group_accesses(w);
    prt_weigh_statements(w);
    return !w->splice->failed;
}

/* ---- The walk -------------------------------------------------------------------------------- */

static void add_checks(prt_writer *w, uint32_t position) {
    const prt_ptx_statement *statement = &w->body.statements[position];
    if (w->groups[position])
        prt_check_groups(w, w->groups[position], position);
    if (prt_ptx_control_of(statement) == PRT_BRANCHES ||
        statement->form->opcode == PRT_OPCODE_UNKNOWN)
        prt_rewrite_branch(w, position);
    if (statement->form->opcode == PRT_OPCODE_RET && !w->is_kernel)
        prt_leave_function(w);
    prt_note_result(w, position);
    prt_keep_products(w, position);
    prt_keep_reduction(w, position);
}

static bool loads_parameter(const prt_ptx_form *form) {
    return form->opcode == PRT_OPCODE_LD && prt_ptx_address_space(form, 0) == PRT_PTX_PARAM;
}

/* What must follow it is left in the writer. That waits for all of a call's results to be loaded,
 * since no branch may come between those. */
static void rewrite_instruction(prt_writer *w, uint32_t position) {
    const prt_ptx_statement *statement = &w->body.statements[position];
    bool is_call = prt_ptx_callee(statement) != NULL;
    size_t waiting = w->code.length;
    if (w->plan->checks)
        add_checks(w, position);
    prt_rewrite_operands(w, statement);
    if (is_call)
        prt_rewrite_call(w, position);
    if (w->plan->checks)
        prt_rewrite_stop(w, statement);
    const prt_ptx_statement *pragma = prt_ptx_mask_pragma(statement); /* stays with its load */
    if (w->code.length != waiting || !loads_parameter(statement->form))
        prt_flush(w, (pragma ? pragma : statement)->text.text);
    if (!w->plan->checks)
        return;

    if (is_call)
        prt_after_call(w, statement);
    prt_update_bounds(w, position);
}

static void rewrite_label(prt_writer *w, uint32_t position) {
    const prt_ptx_statement *statement = &w->body.statements[position];
    prt_lexer lexer;
    prt_lexer_start(&lexer, statement->text.text, statement->text.length, statement->line);
    prt_lexer_next(&lexer);
    if (w->plan->splits && prt_lexer_accept(&lexer, ":") &&
        prt_token_is(&lexer.token, ".callprototype"))
        prt_add_frame_parameter(w->splice,
                                (prt_span){lexer.passed, (size_t)(lexer.end - lexer.passed)},
                                ".param .b64 _");
    prt_loop *loop = w->loops ? w->loops[statement->block] : NULL;
    if (loop && loop->groups && loop->label == position) {
        prt_start_loop(w, loop);
        prt_flush(w, statement->text.text + statement->text.length);
    }
}

static void walk(prt_writer *w) {
    uint32_t last = w->body.statement_count - 1;
    w->out = &w->code;
    for (uint32_t at = 1; at < last && !w->splice->failed; at++) {
        const prt_ptx_statement *statement = &w->body.statements[at];
        if (at == w->first_effect) {
            prt_heed_hint(w);
            prt_flush(w, statement->text.text);
        }
        if (statement->kind == PRT_STATEMENT_INSTRUCTION)
            rewrite_instruction(w, at);
        else if (statement->kind != PRT_STATEMENT_DIRECTIVE)
            prt_flush(w, statement->text.text);
        if (statement->kind == PRT_STATEMENT_LABEL)
            rewrite_label(w, at);
        w->depth += statement->kind == PRT_STATEMENT_OPEN;
        w->depth -= statement->kind == PRT_STATEMENT_CLOSE;
    }
    if (w->plan->checks && !w->is_kernel)
        prt_leave_function(w);
    if (w->cold.length > 0)
        prt_emit(w, "bra $$end; %s$$end:", w->cold.data);
    prt_flush(w, w->body.statements[last].text.text);
}

/* ---- Its start ------------------------------------------------------------------------------- */

static void declare(prt_writer *w) {
    static const char *const kinds[] = {"pred %$p", "b16 %$h", "b32 %$r", "b64 %$d"};
    prt_emit(w, ".reg .b64 %%$frame, %%$given; .reg .b32 %%$work;");
    for (size_t i = 0; i < PRT_COUNT(kinds); i++)
        if (w->register_counts[i] > 0)
            prt_emit(w, ".reg .%s<%u>;", kinds[i], w->register_counts[i]);
    if (w->has_mark)
        prt_emit(w, ".local .align 4 .b8 $$mark[4];");
    if (w->is_kernel && w->has_frame)
        prt_emit(w,
                 ".local .align %d .b8 $$frame[%zu]; mov.u64 %%$frame, $$frame; "
                 "mov.u64 %%$given, %%$frame;",
                 FRAME_ALIGNMENT, w->has_calls ? sizeof(prt_guard_frame) : PRT_FRAME(passed));
    else if (!w->is_kernel && w->plan->splits)
        prt_emit(w, "ld.param.b64 %%$given, [$$frame]; and.b64 %%$frame, %%$given, 0xffffffff;");
}

/* It replaces the last character before the code, so as to precede all that is inserted there. */
static void write_prologue(prt_writer *w) {
    prt_span before = w->body.statements[PRT_MAX(w->provenance.early_end, 1) - 1].text;
    prt_span last = {before.text + before.length - 1, 1};
    prt_emit(w, "%c", *last.text);
    declare(w);
    prt_emit(w, "%s", prt_text_string(&w->prologue));
    prt_splice_replace(w->splice, last, prt_text_string(&w->code));
    if (w->is_kernel && w->plan->splits) {
        size_t size = sizeof(prt_guard_launch) + w->routine->slot_count * sizeof(prt_guard_bounds);
        prt_add_frame_parameter(w->splice, w->function->text,
                                prt_spell(w, ".param .align 16 .b8 $$launch[%zu]", size));
    }
}

void prt_rewrite_function(prt_writer *w) {
    if (!prt_ptx_body_parse(w->splice->index, w->function, &w->plan->arena, &w->body))
        w->splice->failed = true;
    else if (w->body.refusal)
        w->plan->obstacle = "it has a function that ptxrt cannot read";
    else
        survey(w);
    w->depth = 1;
    w->out = &w->prologue;
    if (w->has_calls && w->plan->splits)
        prt_fill_frame(w);
    if (!w->splice->failed && !w->plan->obstacle && (!w->plan->checks || analyse(w))) {
        walk(w);
        write_prologue(w);
    }
    w->splice->failed |= w->prologue.failed || w->code.failed || w->cold.failed;
    prt_text_free(&w->prologue);
    prt_text_free(&w->code);
    prt_text_free(&w->cold);
    prt_ptx_webs_free(&w->webs);
    prt_ptx_body_free(&w->body);
    prt_arena_free(&w->arena);
}
