/* Lowering one body to a routine: identify its statements, order its blocks, and emit their ops. */
#include "base/error.h"
#include "cpu/check/local_arrays.h"
#include "cpu/interpret/instructions.h"
#include "cpu/interpret/warp.h"
#include "cpu/lower/follow.h"
#include "cpu/lower/homes.h"
#include "cpu/lower/indexing.h"
#include "cpu/lower/invariants.h"
#include "cpu/lower/modifiers.h"
#include "cpu/lower/order.h"
#include "cpu/lower/places.h"
#include "cpu/lower/rows.h"

/* ---- Lines ----------------------------------------------------------------------------------- */

static void fail_for(prt_cpu_decoder *decoder, const prt_ptx_flaw *flaw) {
    prt_cpu_fail(decoder, flaw->status, flaw->line, "%s", flaw->message);
}

static void make_last_brace_return(prt_cpu_decoder *decoder) {
    prt_ptx_body *body = &decoder->body;
    prt_ptx_statement *last = &body->statements[body->statement_count - 1];
    last->kind = PRT_STATEMENT_INSTRUCTION;
    last->form = prt_ptx_form_create(&body->arena, (prt_span){"ret", 3});
    prt_cpu_allocated(decoder, last->form);
}

/* That the device lacks an instruction says more than that its operands are strange. */
static void identify(prt_cpu_decoder *decoder, prt_cpu_line *line) {
    const prt_ptx_statement *statement = line->statement;
    prt_site *site = statement->form ? prt_cpu_lasting(decoder, 1, sizeof *site) : NULL;
    if (site) {
        *site = (prt_site){.source = &decoder->entity->unit->source,
                           .name = statement->form->text,
                           .line = statement->line,
                           .position = statement->position};
        line->site = site;
        decoder->line = line;
        line->instruction = prt_cpu_identify(decoder);
    }
    if (statement->kind == PRT_STATEMENT_OPAQUE)
        fail_for(decoder, statement->flaw);
}

/* Goes through statements and symbols together, so that the first fault in the text is told. */
static void make_lines(prt_cpu_decoder *decoder) {
    const prt_ptx_body *body = &decoder->body;
    if (!body->refusal)
        make_last_brace_return(decoder);
    prt_cpu_make_homes(decoder);
    decoder->lines = prt_cpu_scratch(decoder, body->statement_count, sizeof *decoder->lines);

    prt_ptx_symbol *symbol = body->symbols;
    for (uint32_t i = 0; i < body->statement_count && decoder->status == PTXRT_OK; i++) {
        decoder->lines[i].statement = &body->statements[i];
        decoder->position = body->statements[i].position;
        for (; symbol && symbol->statement <= i && decoder->status == PTXRT_OK;
             symbol = symbol->next)
            prt_cpu_place_symbol(decoder, symbol);
        identify(decoder, &decoder->lines[i]);
    }
    if (body->refusal)
        fail_for(decoder, body->refusal);
    decoder->position = NULL;
}

/* ---- Ops ------------------------------------------------------------------------------------- */

static bool mentions(const prt_ptx_operand *operand, const prt_ptx_symbol *symbol) {
    for (uint32_t i = 0; i < operand->count; i++)
        if (operand->items[i].symbol == symbol)
            return true;
    return operand->symbol == symbol;
}

static void set_guard(prt_cpu_decoder *decoder, const prt_ptx_statement *statement) {
    prt_ptx_operand guard = *statement->guard;
    guard.inverted = false;
    decoder->guard = prt_cpu_source(decoder, &guard, PRT_PRED);
    if (statement->operand_count && mentions(statement->operands, guard.symbol)) {
        prt_cpu_row copy = prt_cpu_temporary(decoder);
        prt_cpu_emit_copy(decoder, PRT_PRED, copy, decoder->guard);
        decoder->guard = copy;
    }
    decoder->guard_flags = PRT_OP_GUARDED | (statement->guard->inverted ? PRT_OP_INVERTED : 0);
}

/* Such ops work on whole groups, so the lanes that fail a guard must branch around them. */
static bool moves_groups(const prt_cpu_line *line) {
    const prt_ptx_form *form = line->statement->form;
    return line->instruction->pauses ||
           (form->control != PRT_GOES_ON && form->opcode != PRT_OPCODE_BRA);
}

static void decode_line(prt_cpu_decoder *decoder, const prt_cpu_line *line) {
    prt_cpu_routine *routine = decoder->routine;
    const prt_ptx_statement *statement = line->statement;
    decoder->line = line;
    decoder->position = statement->position;
    decoder->modifiers_taken = decoder->operands_taken = 0;
    bool follows = decoder->program->checks && !line->is_in_prologue;
    if (statement->guard && follows)
        prt_cpu_follow_guard(decoder);
    if (statement->guard)
        set_guard(decoder, statement);

    size_t skip = routine->op_count;
    bool skips = statement->guard && moves_groups(line);
    if (skips) {
        prt_cpu_emit_jump(decoder)->flags ^= PRT_OP_INVERTED;
        decoder->guard_flags = 0;
    }
    prt_cpu_emit_local_check(decoder);
    if (follows)
        prt_cpu_follow_before(decoder);
    line->instruction->decode(decoder, statement, line->instruction->variant);
    prt_cpu_emit_widenings(decoder);
    if (follows)
        prt_cpu_follow_after(decoder);
    prt_cpu_check_all_taken(decoder);
    if (skips && decoder->status == PTXRT_OK)
        routine->ops[skip].with.words[0] = (uint32_t)(routine->op_count - skip);

    decoder->guard_flags = 0;
    prt_cpu_release_rows(decoder);
}

static void emit_prologue(prt_cpu_decoder *decoder) {
    for (prt_cpu_stage stage = 0; stage < PRT_STAGES; stage++) {
        for (uint32_t at = 0; at < decoder->body.statement_count; at++)
            if (decoder->lines[at].is_in_prologue && decoder->lines[at].stage == stage &&
                decoder->status == PTXRT_OK)
                decode_line(decoder, &decoder->lines[at]);
        decoder->routine->stage_ends[stage] = decoder->routine->op_count;
    }
}

static void emit_blocks(prt_cpu_decoder *decoder, const uint32_t *order) {
    const prt_ptx_body *body = &decoder->body;
    for (uint32_t i = 0; i < body->block_count && decoder->status == PTXRT_OK; i++) {
        const prt_ptx_block *block = &body->blocks[order[i]];
        for (uint32_t at = block->first; at < block->end && decoder->status == PTXRT_OK; at++) {
            decoder->lines[at].first_op = (uint32_t)decoder->routine->op_count;
            if (decoder->lines[at].instruction && !decoder->lines[at].is_in_prologue)
                decode_line(decoder, &decoder->lines[at]);
        }
        bool next_follows = i + 1 < body->block_count && order[i + 1] == order[i] + 1;
        if (block->falls_through && !next_follows)
            prt_cpu_emit_branch(decoder, block->end);
    }
}

/* Makes jumps relative to their ops, and moves the constants to aligned memory. */
static void finish(prt_cpu_decoder *decoder) {
    prt_cpu_routine *routine = decoder->routine;
    char *constants = prt_cpu_lasting(decoder, decoder->constants.length + PRT_ROW_ALIGNMENT, 1);
    if (!constants)
        return;
    constants += PRT_ROW_ALIGNMENT - (uintptr_t)constants % PRT_ROW_ALIGNMENT;
    routine->constants =
        memcpy(constants, prt_text_string(&decoder->constants), decoder->constants.length);
    for (const prt_cpu_jump *jump = decoder->jumps; jump; jump = jump->next) {
        uint32_t *targets = jump->table ? jump->table : routine->ops[jump->op].with.words;
        for (uint32_t i = 0; i < jump->count; i++)
            targets[i] = decoder->lines[targets[i]].first_op - jump->op;
    }
}

static void free_decoder(prt_cpu_decoder *decoder) {
    prt_arena_free(&decoder->scratch);
    prt_ptx_body_free(&decoder->body);
    prt_map_free(&decoder->constant_rows);
    prt_text_free(&decoder->constants);
    prt_text_free(&decoder->is_transient);
    prt_free(decoder->temporaries.items);
    prt_free(decoder->shadows.items);
    for (size_t i = 0; i < PRT_ROW_SIZES; i++)
        prt_free(decoder->free_rows[i].items);
}

ptxrt_status prt_cpu_decode(prt_cpu_program *program, prt_cpu_entity *entity, ptxrt_error **error) {
    prt_cpu_routine *routine = prt_alloc(1, sizeof *routine);
    if (!routine)
        return prt_no_memory(error);
    routine->local_alignment = 16;
    routine->shadow_count = program->checks ? PRT_FIRST_SHADOW : 0;
    prt_cpu_decoder decoder = {
        .program = program, .entity = entity, .routine = routine, .error = error};
    if (entity->item->kind == PRT_PTX_KERNEL)
        routine->local_size = program->local_size;
    if (prt_cpu_allocated(&decoder, prt_ptx_body_parse(entity->unit->source.index, entity->item,
                                                       &routine->arena, &decoder.body)))
        make_lines(&decoder);
    const uint32_t *order = decoder.status == PTXRT_OK ? prt_cpu_order(&decoder) : NULL;
    if (order) {
        prt_cpu_place_formals(&decoder);
        if (entity->item->kind == PRT_PTX_KERNEL) {
            prt_cpu_find_invariants(&decoder);
            prt_cpu_fold_indexing(&decoder);
        }
        if (program->checks)
            prt_cpu_find_local_arrays(&decoder);
        prt_cpu_find_transients(&decoder);
        emit_prologue(&decoder);
        emit_blocks(&decoder, order);
        finish(&decoder);
    }
    free_decoder(&decoder);
    if (decoder.status == PTXRT_OK)
        entity->routine = routine;
    else
        prt_cpu_routine_free(routine);
    return decoder.status;
}

void prt_cpu_routine_free(prt_cpu_routine *routine) {
    if (!routine)
        return;
    prt_arena_free(&routine->arena);
    prt_free(routine->ops);
    prt_free((void *)routine->sites);
    prt_free(routine);
}
