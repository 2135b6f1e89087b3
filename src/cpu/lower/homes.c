#include "cpu/lower/homes.h"

/* ---- 128-bit registers ----------------------------------------------------------------------- */

/* Only mov, ld and st take a .b128, and they treat it as two halves. */
static bool has_halves(const prt_ptx_symbol *symbol) {
    return symbol->kind == PRT_SYMBOL_REGISTER && symbol->bits == 128;
}

static void halve_symbol(prt_cpu_decoder *decoder, prt_ptx_symbol *whole) {
    prt_ptx_symbol *halves = prt_cpu_scratch(decoder, 2, sizeof *halves);
    prt_ptx_symbol **members = prt_cpu_scratch(decoder, 2, sizeof(void *));
    if (!halves || !members)
        return;
    for (int i = 0; i < 2; i++) {
        halves[i] = *whole;
        halves[i].id = decoder->body.symbol_count++;
        halves[i].bits = 64;
        members[i] = &halves[i];
    }
    whole->kind = PRT_SYMBOL_VECTOR;
    whole->members = members;
    whole->member_count = 2;
}

static void halve_operands(prt_cpu_decoder *decoder, prt_ptx_operand *operands, uint32_t count) {
    for (prt_ptx_operand *operand = operands; count > 0; operand++, count--) {
        if (operand->kind != PRT_OPERAND_REGISTER || operand->symbol->kind != PRT_SYMBOL_VECTOR) {
            halve_operands(decoder, operand->items, operand->count);
            continue;
        }
        prt_ptx_operand *halves = prt_cpu_scratch(decoder, 2, sizeof *halves);
        if (!halves)
            return;
        for (int i = 0; i < 2; i++)
            halves[i] = (prt_ptx_operand){.kind = PRT_OPERAND_REGISTER,
                                          .role = operand->role,
                                          .symbol = operand->symbol->members[i]};
        *operand = (prt_ptx_operand){
            .kind = PRT_OPERAND_VECTOR, .role = operand->role, .count = 2, .items = halves};
    }
}

void prt_cpu_make_homes(prt_cpu_decoder *decoder) {
    prt_ptx_body *body = &decoder->body;
    uint32_t declared = body->symbol_count;
    for (prt_ptx_symbol *symbol = body->symbols; symbol; symbol = symbol->next)
        if (has_halves(symbol))
            halve_symbol(decoder, symbol);
    for (uint32_t i = 0; body->symbol_count > declared && i < body->statement_count; i++)
        halve_operands(decoder, body->statements[i].operands, body->statements[i].operand_count);
    decoder->homes = prt_cpu_scratch(decoder, body->symbol_count, sizeof *decoder->homes);
}

/* ---- Variables ------------------------------------------------------------------------------- */

static void refuse(prt_cpu_decoder *decoder, const prt_ptx_symbol *symbol, const char *reason) {
    prt_cpu_fail(decoder, PTXRT_ERROR_UNSUPPORTED, symbol->line,
                 "the CPU device cannot declare %.*s: %s", (int)symbol->name.length,
                 symbol->name.text, reason);
}

static bool is_kernel_param(const prt_cpu_decoder *decoder, const prt_ptx_symbol *symbol) {
    return symbol->is_formal && decoder->entity->item->kind == PRT_PTX_KERNEL;
}

static void place_in_thread(prt_cpu_decoder *decoder, const prt_ptx_symbol *symbol) {
    prt_cpu_routine *routine = decoder->routine;
    const prt_ptx_declaration *declaration = symbol->declaration;
    bool is_param = is_kernel_param(decoder, symbol);
    uint32_t *size = is_param ? &routine->param_size : &routine->local_size;
    uint64_t limit = is_param ? PRT_MAX_PARAM_BLOCK : PRT_MAX_LOCAL;
    uint32_t alignment = is_param ? declaration->alignment : prt_cpu_local_alignment(declaration);
    uint64_t at = prt_cpu_align(*size, alignment);
    if (at > limit || declaration->size > limit - at || declaration->alignment > limit) {
        refuse(decoder, symbol,
               is_param ? "a kernel's parameters take at most 32764 bytes"
                        : "a thread has at most 512 KiB of local memory");
        return;
    }

    *size = (uint32_t)(at + declaration->size);
    routine->local_alignment = PRT_MAX(routine->local_alignment, alignment);
    *prt_cpu_home_of(decoder, symbol) = (prt_cpu_home){
        .storage = is_param ? PRT_STORED_IN_PARAMS : PRT_STORED_IN_FRAME, .at = (uint32_t)at};
}

static void place_variable(prt_cpu_decoder *decoder, const prt_ptx_symbol *symbol) {
    prt_cpu_home *home = prt_cpu_home_of(decoder, symbol);
    prt_ptx_declaration own = *symbol->declaration; /* which may be that of a whole range */
    own.name = symbol->name;
    own.range = 0;
    if (own.space == PRT_PTX_SHARED) {
        home->storage = PRT_STORED_IN_SHARED;
        home->shared = prt_cpu_keep(decoder, &own, sizeof own);
    } else if (prt_ptx_is_device_variable(&own)) {
        home->storage = PRT_STORED_IN_ENTITY;
        decoder->status = prt_cpu_add_static(decoder->program, decoder->entity->unit, &own,
                                             symbol->line, &home->entity, decoder->error);
    } else {
        place_in_thread(decoder, symbol);
    }
}

static void link_item(prt_cpu_decoder *decoder, prt_ptx_symbol *symbol) {
    prt_cpu_home *home = prt_cpu_home_of(decoder, symbol);
    home->entity = prt_cpu_resolve(decoder->program, decoder->entity->unit, symbol->name);
    if (home->entity) {
        home->storage = PRT_STORED_IN_ENTITY;
        symbol->declaration = home->entity->item->variable;
    } else {
        symbol->kind = PRT_SYMBOL_UNDECLARED; /* an alias of nothing */
    }
}

static bool fits_rows(const prt_cpu_decoder *decoder, const prt_ptx_symbol *symbol) {
    const prt_ptx_declaration *declaration = symbol->declaration;
    bool is_too_wide = declaration->type == PRT_B128 && declaration->vector > 1;
    return !declaration->is_array && !is_too_wide && !is_kernel_param(decoder, symbol);
}

void prt_cpu_place_symbol(prt_cpu_decoder *decoder, prt_ptx_symbol *symbol) {
    bool is_register = symbol->kind == PRT_SYMBOL_REGISTER || symbol->kind == PRT_SYMBOL_VECTOR;
    if (symbol->kind == PRT_SYMBOL_ITEM)
        link_item(decoder, symbol);
    else if (symbol->declaration && prt_ptx_is_handle(symbol->declaration))
        refuse(decoder, symbol,
               "a reference is declared outside functions; pass an object as .u64");
    else if (symbol->kind == PRT_SYMBOL_VARIABLE)
        place_variable(decoder, symbol);
    else if (is_register && !fits_rows(decoder, symbol))
        refuse(decoder, symbol, "a register holds a scalar or a vector");
}
