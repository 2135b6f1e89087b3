/* Calls. Each of the module's functions gains a last parameter, the thread's frame, through which
 * the bounds of its pointers, the work until the next poll and the chain of calls pass. */
#include "ptx/rewrite/guard/loops.h"

enum { ASSERT_ARGUMENTS = 5, CALL_COST = 64, SYSTEM_CALL_COST = 4096 };

void prt_add_frame_parameter(prt_splice *splice, prt_span declaration, const char *parameter) {
    prt_lexer lexer;
    prt_lexer_start(&lexer, declaration.text, declaration.length, 1);
    const prt_token *token = &lexer.token;
    for (int depth = 0; token->kind != PRT_TOKEN_END && (depth || token->kind != PRT_TOKEN_NAME);
         prt_lexer_next(&lexer))
        depth += prt_token_is_punct(token, '(') - prt_token_is_punct(token, ')');
    prt_lexer_next(&lexer);

    bool has_list = prt_lexer_accept(&lexer, "(");
    bool is_empty = !has_list || prt_token_is_punct(token, ')');
    for (int depth = has_list; depth > 0 && token->kind != PRT_TOKEN_END;) {
        depth += prt_token_is_punct(token, '(') - prt_token_is_punct(token, ')');
        if (depth > 0)
            prt_lexer_next(&lexer);
    }
    prt_splice_insert(splice, lexer.passed, !has_list ? "(" : is_empty ? "" : ", ");
    prt_splice_insert(splice, lexer.passed, parameter);
    prt_splice_insert(splice, lexer.passed, has_list ? "" : ")");
}

/* ---- Bounds across a call -------------------------------------------------------------------- */

static size_t passed_at(uint32_t position) {
    return PRT_FRAME(passed) + position * sizeof(prt_guard_bounds);
}

static const prt_ptx_operand *arguments_of(const prt_ptx_statement *call) {
    const prt_ptx_operand *next = prt_ptx_callee(call) + 1;
    return next < call->operands + call->operand_count && next->kind == PRT_OPERAND_LIST ? next
                                                                                         : NULL;
}

bool prt_calls_ours(const prt_writer *w, const prt_ptx_statement *statement) {
    const prt_ptx_operand *callee = prt_ptx_callee(statement);
    return callee && callee->symbol &&
           (callee->kind == PRT_OPERAND_REGISTER ||
            prt_guard_is_ours(w->plan, callee->symbol->name));
}

static bool may_be_pointer(const prt_ptx_symbol *symbol) {
    return symbol && symbol->declaration && symbol->declaration->size == sizeof(uint64_t);
}

/* The parameter that a statement stores to, or NULL. */
static const prt_ptx_symbol *stored_parameter(const prt_ptx_statement *statement) {
    bool is_store = statement->kind == PRT_STATEMENT_INSTRUCTION &&
                    statement->form->opcode == PRT_OPCODE_ST && statement->operand_count >= 2 &&
                    statement->operands[0].kind == PRT_OPERAND_ADDRESS;
    const prt_ptx_symbol *symbol = is_store ? statement->operands[0].items[0].symbol : NULL;
    return may_be_pointer(symbol) && symbol->declaration->space == PRT_PTX_PARAM ? symbol : NULL;
}

static bool stores_whole_pointer(const prt_ptx_statement *store) {
    const prt_ptx_type_info *type = &prt_ptx_types[store->form->type];
    return !store->guard && type->bits == 64 && type->kind != 'f' &&
           store->operands[1].kind == PRT_OPERAND_REGISTER;
}

/* The statement that has given an argument a pointer, or 0. */
static uint32_t source_of(const prt_writer *w, uint32_t call, const prt_ptx_symbol *argument) {
    uint32_t first = w->body.blocks[w->body.statements[call].block].first;
    for (uint32_t at = call; at-- > first && !prt_ptx_callee(&w->body.statements[at]);)
        if (stored_parameter(&w->body.statements[at]) == argument)
            return stores_whole_pointer(&w->body.statements[at]) ? at : 0;
    return 0;
}

static bool stores_result(const prt_writer *w, const prt_ptx_statement *statement) {
    return w->function->result_count == 1 && stored_parameter(statement) == w->body.formals[0];
}

void prt_follow_passed(prt_writer *w, uint32_t position) {
    const prt_ptx_statement *statement = &w->body.statements[position];
    if (stores_result(w, statement) && stores_whole_pointer(statement))
        prt_follow(w, position, 1);
    const prt_ptx_operand *list = prt_calls_ours(w, statement) ? arguments_of(statement) : NULL;
    for (uint32_t i = 0; list && i < PRT_MIN(list->count, PRT_PASSED_POINTERS); i++) {
        const prt_ptx_symbol *argument = list->items[i].symbol;
        uint32_t source = may_be_pointer(argument) ? source_of(w, position, argument) : 0;
        if (source)
            prt_follow(w, source, 1);
    }
}

static void pass_bounds(prt_writer *w, uint32_t call) {
    const prt_ptx_operand *list = arguments_of(&w->body.statements[call]);
    for (uint32_t i = 0; list && i < PRT_MIN(list->count, PRT_PASSED_POINTERS); i++) {
        const prt_ptx_symbol *argument = list->items[i].symbol;
        if (argument && !may_be_pointer(argument))
            continue;
        uint32_t source = argument ? source_of(w, call, argument) : 0;
        prt_bounds_names bounds = source ? prt_bounds_at(w, source, 1) : (prt_bounds_names){0};
        prt_store_bounds(w, passed_at(i), bounds,
                         source && prt_ptx_pointer_at(&w->provenance, source, 1).is_loose);
    }
}

void prt_note_result(prt_writer *w, uint32_t position) {
    const prt_ptx_statement *store = &w->body.statements[position];
    if (!stores_result(w, store))
        return;
    bool is_whole = stores_whole_pointer(store);
    prt_bounds_names result = w->result_bounds;
    prt_copy_bounds(w, "", result,
                    is_whole ? prt_bounds_at(w, position, 1) : (prt_bounds_names){0});
    if (is_whole && prt_ptx_pointer_at(&w->provenance, position, 1).is_loose) {
        prt_emit(w, "or.b32 %s, %s, %d;", result.key, result.key, PRT_KEY_LOOSE);
        w->routine->uses |= PRT_USES_TABLE;
    }
}

/* ---- The callee ------------------------------------------------------------------------------ */

void prt_enter_function(prt_writer *w) {
    if (w->function->result_count == 1 && may_be_pointer(w->body.formals[0]))
        w->result_bounds = prt_new_bounds(w);
    prt_emit(w, "ld.local.s32 %%$work, [%%$frame+%zu];", PRT_FRAME(work));
}

void prt_leave_function(prt_writer *w) {
    prt_store(w, 32, PRT_FRAME(work), "%$work");
    if (w->result_bounds.low)
        prt_store_bounds(w, passed_at(PRT_PASSED_POINTERS), w->result_bounds, false);
}

/* ---- The caller ------------------------------------------------------------------------------ */

static void add_argument(prt_writer *w, const prt_ptx_statement *call, const char *value) {
    const prt_ptx_operand *list = arguments_of(call), *callee = prt_ptx_callee(call);
    if (list)
        prt_splice_insert(w->splice, list->text.text + list->text.length - 1,
                          prt_spell(w, "%s%s", list->count ? ", " : "", value));
    else
        prt_splice_insert(w->splice, callee->text.text + callee->text.length,
                          prt_spell(w, ", (%s)", value));
}

/* A GPU's stack grows downward from the kernel's frame. */
static void check_stack(prt_writer *w, uint32_t site) {
    w->has_mark = true;
    const char *used =
        prt_let(w, 64, "sub.s64", "%%$frame, %s", prt_let(w, 64, "mov.u64", "$$mark"));
    used = prt_let(w, 32, "cvt.u32.u64", "%s", used);
    const char *limit = prt_load_launch(w, 32, PRT_LAUNCH(stack_limit));
    prt_detour detour = prt_begin_detour(w, prt_let(w, 1, "setp.gt.s32", "%s, %s", used, limit));
    prt_store_site(w, site, PRT_FAULT_STACK, 1, 0);
    prt_call_support(w, "report");
    prt_end_detour(w, detour);
}

static void list_call(prt_writer *w, uint32_t site) {
    const char *depth = prt_let(w, 64, "shr.u64", "%%$given, 32");
    depth = prt_let(w, 64, "min.u64", "%s, %d", depth, PRT_LISTED_CALLS);
    prt_emit(w, "st.local.u32 [%s+%zu], %u;",
             prt_let(w, 64, "mad.lo.u64", "%s, 4, %%$frame", depth), PRT_FRAME(calls), site);
}

/* No branch may come between a call and the stores of its arguments. */
static void put_before_arguments(prt_writer *w, uint32_t call) {
    uint32_t first = w->body.blocks[w->body.statements[call].block].first, place = call;
    for (uint32_t at = call; at-- > first && !prt_ptx_callee(&w->body.statements[at]);) {
        const prt_ptx_statement *statement = &w->body.statements[at];
        if (statement->form && statement->form->opcode == PRT_OPCODE_ST &&
            prt_ptx_address_space(statement->form, 0) == PRT_PTX_PARAM)
            place = at;
    }
    prt_flush(w, w->body.statements[place].text.text);
}

static void prepare_checked_call(prt_writer *w, uint32_t position) {
    const prt_ptx_statement *call = &w->body.statements[position];
    uint32_t site = prt_add_site(w, call), depth = w->depth;
    prt_flush(w, call->text.text);
    w->depth = UINT32_MAX; /* since the code goes to an earlier place, which may be within braces */
    if (!w->is_kernel)
        check_stack(w, site);
    prt_spend(w, w->is_kernel ? CALL_COST : CALL_COST + w->costs[w->body.statement_count]);
    w->depth = depth;
    put_before_arguments(w, position);

    list_call(w, site);
    pass_bounds(w, position);
    prt_store(w, 32, PRT_FRAME(work), "%$work");
}

static void prepare_system_call(prt_writer *w, uint32_t position) {
    const prt_ptx_statement *call = &w->body.statements[position];
    const prt_ptx_operand *callee = prt_ptx_callee(call), *list = arguments_of(call);
    if (strcmp(prt_name_of(w, callee), "__assertfail") == 0 && list &&
        list->count == ASSERT_ARGUMENTS) {
        prt_flush(w, call->text.text);
        prt_open_frame(w);
        put_before_arguments(w, position);
        prt_store_site(w, prt_add_site(w, call), PRT_FAULT_ASSERT, 1, 0);
        prt_splice_replace(w->splice, callee->text, "__ptxrt_assert");
        add_argument(w, call, "%$given");
        return;
    }
    if (strcmp(prt_name_of(w, callee), "malloc") == 0)
        w->routine->uses |= PRT_USES_HEAP;
    prt_emit(w, "sub.s32 %%$work, %%$work, %d;", SYSTEM_CALL_COST);
}

void prt_rewrite_call(prt_writer *w, uint32_t position) {
    const prt_ptx_statement *call = &w->body.statements[position];
    const prt_ptx_operand *callee = prt_ptx_callee(call);
    prt_guard_plan *plan = w->plan;
    w->last_call = call;
    if (!prt_calls_ours(w, call)) {
        if (plan->checks)
            prepare_system_call(w, position);
        return;
    }
    prt_guard_routine *target = callee->kind == PRT_OPERAND_REGISTER
                                    ? &plan->indirect
                                    : prt_guard_routine_named(plan, callee->symbol->name);
    w->splice->failed |= !prt_guard_add_call(plan, w->routine, target);
    if (target == &plan->indirect)
        w->routine->uses |= PRT_USES_FUNCTION_POINTERS;
    if (!plan->splits)
        return;

    if (plan->checks)
        prepare_checked_call(w, position);
    add_argument(w, call, prt_let(w, 64, "add.u64", "%%$given, 0x100000000"));
}

void prt_after_call(prt_writer *w, const prt_ptx_statement *call) {
    if (prt_calls_ours(w, call))
        prt_emit(w, "ld.local.s32 %%$work, [%%$frame+%zu];", PRT_FRAME(work));
}
