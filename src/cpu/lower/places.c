#include "cpu/lower/places.h"

#include "cpu/lower/rows.h"

static prt_cpu_place place_of(prt_cpu_decoder *decoder, const prt_ptx_symbol *symbol) {
    if (symbol->kind != PRT_SYMBOL_REGISTER)
        return (prt_cpu_place){.kind = PRT_IN_LOCAL,
                               .at = prt_cpu_home_of(decoder, symbol)->at,
                               .size = (uint32_t)symbol->declaration->size};
    prt_cpu_row row = prt_cpu_register_row(decoder, symbol);
    if (symbol->bits == 1)
        return (prt_cpu_place){.kind = PRT_IN_PREDICATE, .at = row};
    return (prt_cpu_place){.kind = PRT_IN_ROW,
                           .at = row,
                           .size = symbol->bits / 8U,
                           .pitch = symbol->bits > 32 ? 8 : 4};
}

/* ---- The callee's side ----------------------------------------------------------------------- */

static uint32_t member_count(const prt_ptx_symbol *symbol) {
    return symbol->kind == PRT_SYMBOL_VECTOR ? symbol->member_count : 1;
}

static bool can_be_formal(const prt_cpu_decoder *decoder, const prt_ptx_symbol *symbol) {
    prt_cpu_storage storage = prt_cpu_home_of(decoder, symbol)->storage;
    return symbol->kind == PRT_SYMBOL_REGISTER || symbol->kind == PRT_SYMBOL_VECTOR ||
           storage == PRT_STORED_IN_FRAME || storage == PRT_STORED_IN_PARAMS;
}

/* A vector register is a place for each member. */
static prt_cpu_places place_formals(prt_cpu_decoder *decoder, prt_ptx_symbol *const *formals,
                                    size_t count) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += member_count(formals[i]);
    prt_cpu_places places = {.items = prt_cpu_lasting(decoder, total, sizeof *places.items)};
    for (size_t i = 0; places.items && i < count; i++) {
        if (!can_be_formal(decoder, formals[i]))
            prt_cpu_fail(decoder, PTXRT_ERROR_COMPILE, decoder->entity->item->line,
                         "a parameter must be one .param variable or one register");
        for (uint32_t k = 0; k < member_count(formals[i]); k++) {
            const prt_ptx_symbol *symbol =
                formals[i]->kind == PRT_SYMBOL_VECTOR ? formals[i]->members[k] : formals[i];
            prt_cpu_home_of(decoder, symbol)->is_lasting = true;
            places.items[places.count++] = place_of(decoder, symbol);
        }
    }
    return places;
}

/* An unsized last parameter goes at the end of the frame, which each call makes long enough. */
static void place_open_param(prt_cpu_decoder *decoder, const prt_ptx_symbol *last) {
    prt_cpu_routine *routine = decoder->routine;
    prt_cpu_home *home = prt_cpu_home_of(decoder, last);
    if (home->storage != PRT_STORED_IN_FRAME || !last->declaration->is_unsized)
        return;
    routine->local_size =
        (uint32_t)prt_cpu_align(routine->local_size, last->declaration->alignment);
    home->at = routine->local_size;
    routine->is_variadic = true;
}

void prt_cpu_place_formals(prt_cpu_decoder *decoder) {
    prt_cpu_routine *routine = decoder->routine;
    const prt_ptx_item *item = decoder->entity->item;
    prt_ptx_symbol *const *results = decoder->body.formals, *const *params =
                                                                results + item->result_count;
    if (item->param_count > 0)
        place_open_param(decoder, params[item->param_count - 1]);
    routine->common = place_formals(decoder, decoder->body.outer_registers,
                                    decoder->entity->unit->source.index->register_count);
    routine->results = place_formals(decoder, results, item->result_count);
    routine->params = place_formals(decoder, params, item->param_count);
}

/* ---- The caller's side ----------------------------------------------------------------------- */

/* An immediate takes the type of the callee's parameter, where that is known. */
static prt_cpu_place place_value(prt_cpu_decoder *decoder, const prt_ptx_operand *operand,
                                 const prt_ptx_declaration *formal) {
    prt_ptx_type type = operand->kind == PRT_OPERAND_F32 ? PRT_F32 : PRT_B64;
    if (formal && formal->type == PRT_PRED)
        return (prt_cpu_place){.kind = PRT_IN_PREDICATE,
                               .at = prt_cpu_source(decoder, operand, PRT_PRED)};
    if (formal && prt_ptx_stored_kind(formal->type) == 'f')
        type = formal->type == PRT_F64 ? PRT_F64 : PRT_F32;
    uint32_t size = prt_ptx_types[type].bits / 8;
    return (prt_cpu_place){.kind = PRT_IN_ROW,
                           .at = prt_cpu_source(decoder, operand, type),
                           .size = size,
                           .pitch = size};
}

static bool has_own_place(const prt_cpu_decoder *decoder, const prt_ptx_operand *operand) {
    if (operand->kind == PRT_OPERAND_NAME)
        return prt_cpu_home_of(decoder, operand->symbol)->storage == PRT_STORED_IN_FRAME;
    return operand->kind == PRT_OPERAND_REGISTER;
}

prt_cpu_places prt_cpu_place_list(prt_cpu_decoder *decoder, const prt_ptx_operand *list,
                                  const prt_ptx_item *callee) {
    size_t total = 0;
    for (uint32_t i = 0; i < list->count; i++)
        total += PRT_MAX(list->items[i].count, 1);
    prt_cpu_places places = {.items = prt_cpu_lasting(decoder, total, sizeof *places.items)};
    for (uint32_t i = 0; places.items && i < list->count; i++) {
        const prt_ptx_operand *operand = &list->items[i];
        const prt_ptx_declaration *formal =
            callee && i < callee->param_count ? &callee->params[i] : NULL;
        if (operand->kind == PRT_OPERAND_VECTOR)
            for (uint32_t k = 0; k < operand->count; k++)
                places.items[places.count++] = place_of(decoder, operand->items[k].symbol);
        else if (has_own_place(decoder, operand))
            places.items[places.count++] = place_of(decoder, operand->symbol);
        else if (list->role == PRT_READ)
            places.items[places.count++] = place_value(decoder, operand, formal);
        else if (operand->kind == PRT_OPERAND_SINK)
            places.count++;
        else
            prt_cpu_invalid(decoder, "a result must be a register or a .param variable");
    }
    return places;
}
