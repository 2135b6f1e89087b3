#include "cpu/lower/operands.h"

#include "cpu/interpret/instructions.h"
#include "cpu/interpret/warp.h"
#include "cpu/lower/rows.h"

PRT_CPU_HANDLER(copy_predicate) { *(uint32_t *)d = *(const uint32_t *)a; }
PRT_CPU_HANDLER(invert) { *(uint32_t *)d = ~*(const uint32_t *)a; }
PRT_CPU_VECTOR_HANDLER(copy32) {
    PRT_EACH_LANE(i) PRT_U32S(d)[i] = PRT_U32S(a)[i] + op->with.words[0];
}
PRT_CPU_VECTOR_HANDLER(copy64) { PRT_EACH_LANE(i) PRT_U64S(d)[i] = PRT_U64S(a)[i] + op->with.bits; }
PRT_CPU_VECTOR_HANDLER(narrow) { PRT_EACH_LANE(i) PRT_U32S(d)[i] = (uint32_t)PRT_U64S(a)[i]; }
PRT_CPU_VECTOR_HANDLER(widen_unsigned) { PRT_EACH_LANE(i) PRT_U64S(d)[i] = PRT_U32S(a)[i]; }
PRT_CPU_VECTOR_HANDLER(widen_signed) {
    PRT_EACH_LANE(i) PRT_U64S(d)[i] = (uint64_t)(int32_t)PRT_U32S(a)[i];
}

PRT_CPU_HANDLER(index_array) {
    PRT_EACH_LANE(i)
    PRT_U64S(d)[i] = PRT_U64S(a)[i] + (uint64_t)(int32_t)PRT_U32S(b)[i] * op->with.bits;
}

PRT_CPU_VECTOR_HANDLER(frame_address) {
    uint64_t address = prt_cpu_warp_of(warp)->frame->local_base + op->with.bits;
    PRT_EACH_LANE(i) PRT_U64S(d)[i] = address;
}

/* a: the address if the variable began at 0; with.bits: its slot. */
PRT_CPU_VECTOR_HANDLER(variable_address) {
    const prt_cpu_slot *slot = &prt_cpu_warp_of(warp)->block->slots[op->with.bits];
    PRT_EACH_LANE(i) PRT_U64S(d)[i] = PRT_U64S(a)[i] + slot->start;
}

void prt_cpu_emit_copy(prt_cpu_decoder *decoder, prt_ptx_type type, prt_cpu_row to,
                       prt_cpu_row from) {
    const prt_cpu_handler *handler = prt_ptx_types[type].bits > 32 ? &copy64 : &copy32;
    prt_cpu_emit(decoder, type == PRT_PRED ? &copy_predicate : handler, type, to, from, 0, 0);
}

void prt_cpu_emit_widenings(prt_cpu_decoder *decoder) {
    for (uint32_t i = 0; i < decoder->widening_count; i++)
        prt_cpu_emit(decoder, decoder->widenings[i].is_signed ? &widen_signed : &widen_unsigned,
                     PRT_U64, decoder->widenings[i].to, decoder->widenings[i].from, 0, 0);
    decoder->widening_count = 0;
}

/* Runs a one-operand handler into a new temporary. */
static prt_cpu_row through(prt_cpu_decoder *decoder, const prt_cpu_handler *handler,
                           prt_ptx_type type, prt_cpu_row from, uint64_t with) {
    prt_cpu_row to = prt_cpu_temporary(decoder);
    prt_cpu_emit(decoder, handler, type, to, from, 0, 0)->with.bits = with;
    return to;
}

/* ---- Immediates ------------------------------------------------------------------------------ */

static prt_cpu_row immediate(prt_cpu_decoder *decoder, const prt_ptx_operand *operand,
                             prt_ptx_type type) {
    const prt_ptx_type_info *info = &prt_ptx_types[type];
    bool is_packed = type == PRT_F16X2 || type == PRT_BF16X2;
    /* The compiler takes a 0f literal in a 64-bit instruction as bits, and does not convert it. */
    if (operand->kind == PRT_OPERAND_F32 && info->bits == 64)
        return prt_cpu_constant(decoder, operand->value, type);
    uint64_t bits = 0;
    if (!prt_ptx_number_bits(operand, (char)(is_packed ? 'b' : info->kind), info->bits, &bits))
        prt_cpu_invalid(decoder, "a float cannot be an operand of type .%s", info->name);
    return prt_cpu_constant(decoder, bits, type);
}

/* ---- Variables and functions ----------------------------------------------------------------- */

static prt_cpu_use *add_use(prt_cpu_decoder *decoder) {
    prt_cpu_use *use = prt_cpu_lasting(decoder, 1, sizeof *use);
    if (use) {
        use->next = decoder->routine->uses;
        decoder->routine->uses = use;
    }
    return use;
}

void prt_cpu_use_shared(prt_cpu_decoder *decoder, const prt_ptx_declaration *variable,
                        uint32_t slot) {
    prt_cpu_use *use = add_use(decoder);
    if (use) {
        use->shared = variable;
        use->slot = slot;
    }
}

void prt_cpu_use_function(prt_cpu_decoder *decoder, prt_cpu_entity *function) {
    prt_cpu_use *use = add_use(decoder);
    if (use)
        use->function = function;
}

void prt_cpu_refuse_undefined(prt_cpu_decoder *decoder, const prt_cpu_entity *entity) {
    prt_text name = {0};
    prt_append_source_name(&name, entity->item->name);
    uint32_t line = decoder->line->site->line;
    if (prt_cpu_is_device_runtime(entity->item->name))
        prt_cpu_fail(decoder, PTXRT_ERROR_UNSUPPORTED, line,
                     "the CPU device cannot call %s: it has no device-side launches",
                     prt_text_string(&name));
    else
        prt_cpu_fail(decoder, PTXRT_ERROR_COMPILE, line,
                     "unresolved symbol %s.\n  Link the file that defines it.",
                     prt_text_string(&name));
    prt_text_free(&name);
}

static prt_ptx_space space_of(const prt_ptx_symbol *symbol) {
    prt_ptx_space space = symbol->declaration ? symbol->declaration->space : PRT_PTX_GLOBAL;
    return space <= PRT_PTX_PARAM ? space : PRT_PTX_GLOBAL;
}

uint64_t prt_cpu_window(prt_ptx_space space) {
    static const uint64_t windows[] = {[PRT_PTX_SHARED] = PRT_SHARED_WINDOW,
                                       [PRT_PTX_LOCAL] = PRT_LOCAL_WINDOW,
                                       [PRT_PTX_CONST] = PRT_CONST_WINDOW,
                                       [PRT_PTX_PARAM] = PRT_LOCAL_WINDOW};
    return windows[space];
}

static uint32_t new_slot(prt_cpu_decoder *decoder, bool is_in_body) {
    if (is_in_body && decoder->entity->item->kind == PRT_PTX_KERNEL &&
        decoder->own_slot_count < PRT_OWN_SLOTS)
        return PRT_FIRST_OWN_SLOT + decoder->own_slot_count++;
    if (decoder->program->common_slot_count < PRT_COMMON_SLOTS)
        return PRT_FIRST_COMMON_SLOT + decoder->program->common_slot_count++;
    prt_cpu_fail(
        decoder, PTXRT_ERROR_UNSUPPORTED, decoder->line->site->line,
        "this module's kernels use more than %d shared variables, which is the CPU device's limit",
        PRT_COMMON_SLOTS);
    return 0;
}

static uint64_t shared_address(prt_cpu_decoder *decoder, const prt_ptx_declaration *variable,
                               uint32_t *slot, bool is_in_body) {
    if (variable->is_unsized)
        return (uint64_t)PRT_DYNAMIC_SLOT << PRT_SLOT_SHIFT;
    if (!*slot)
        *slot = new_slot(decoder, is_in_body);
    prt_cpu_use_shared(decoder, variable, *slot);
    return (uint64_t)*slot << PRT_SLOT_SHIFT;
}

static uint64_t entity_address(prt_cpu_decoder *decoder, prt_cpu_entity *entity) {
    const prt_ptx_item *item = entity->item;
    const prt_ptx_declaration *variable = item->variable;
    if (variable && variable->space == PRT_PTX_SHARED)
        return item->is_definition ? shared_address(decoder, variable, &entity->slot, false) : 0;
    if (variable && variable->space == PRT_PTX_LOCAL)
        return entity->slot;
    if (!item->is_definition && !prt_cpu_find_system_call(item->name))
        prt_cpu_refuse_undefined(decoder, entity);
    else if (variable && !entity->memory && !entity->handle)
        prt_cpu_refuse(decoder, "a variable outside a function must be in memory");
    return prt_cpu_entity_address(decoder->program, entity);
}

static void refuse_name(prt_cpu_decoder *decoder, const prt_ptx_symbol *symbol) {
    if (symbol->kind == PRT_SYMBOL_UNDECLARED)
        prt_cpu_invalid(decoder, "%.*s is not declared", (int)symbol->name.length,
                        symbol->name.text);
    else
        prt_cpu_invalid(decoder, "%.*s cannot be used here", (int)symbol->name.length,
                        symbol->name.text);
}

/* 0 for all but a shared variable of fixed size. */
static uint32_t static_slot(const prt_cpu_home *home) {
    if (home->storage == PRT_STORED_IN_SHARED)
        return home->at;
    const prt_ptx_declaration *variable =
        home->storage == PRT_STORED_IN_ENTITY ? home->entity->item->variable : NULL;
    return variable && variable->space == PRT_PTX_SHARED ? home->entity->slot : 0;
}

prt_cpu_row prt_cpu_symbol_address(prt_cpu_decoder *decoder, const prt_ptx_operand *operand,
                                   uint64_t addend, prt_ptx_type type) {
    prt_cpu_home *home = prt_cpu_home_of(decoder, operand->symbol);
    uint64_t address = operand->value + addend;
    switch (home->storage) {
    case PRT_STORED_IN_FRAME:
        address += home->at;
        if (decoder->entity->item->kind != PRT_PTX_KERNEL) {
            prt_cpu_row row = through(decoder, &frame_address, PRT_U64, 0, address);
            return prt_ptx_types[type].bits == 64 ? row
                                                  : through(decoder, &narrow, PRT_U32, row, 0);
        }
        break;
    case PRT_STORED_IN_PARAMS: address += PRT_PARAM_BASE + home->at; break;
    case PRT_STORED_IN_SHARED:
        address += shared_address(decoder, home->shared, &home->at, true);
        break;
    case PRT_STORED_IN_ENTITY: address += entity_address(decoder, home->entity); break;
    case PRT_STORED_NOWHERE: refuse_name(decoder, operand->symbol);
    }
    uint32_t slot = static_slot(home);
    if (slot && decoder->program->has_descriptors) {
        prt_cpu_row row = through(decoder, &variable_address, PRT_U64,
                                  prt_cpu_constant(decoder, address, PRT_U64), slot);
        return prt_ptx_types[type].bits == 64 ? row : through(decoder, &narrow, PRT_U32, row, 0);
    }
    return prt_cpu_constant(decoder, address, type);
}

/* ---- Sources and targets --------------------------------------------------------------------- */

static prt_cpu_row register_row(prt_cpu_decoder *decoder, const prt_ptx_symbol *symbol,
                                prt_ptx_type type) {
    const prt_ptx_type_info *info = &prt_ptx_types[type];
    if ((symbol->bits == 1) != (type == PRT_PRED) || (info->bits > 32 && symbol->bits <= 32))
        prt_cpu_invalid(decoder, "the register %.*s cannot be an operand of type .%s",
                        (int)symbol->name.length, symbol->name.text, info->name);
    return prt_cpu_register_row(decoder, symbol);
}

/* The address in `[variable]` or `variable[r]`, plus `addend`. */
static prt_cpu_row element_address(prt_cpu_decoder *decoder, const prt_ptx_operand *operand,
                                   uint64_t addend, prt_ptx_type type) {
    if (operand->count == 1)
        return prt_cpu_symbol_address(decoder, operand->items, addend, type);
    const prt_ptx_declaration *array = operand->items->symbol->declaration;
    const prt_ptx_symbol *index = operand->items[1].symbol;
    prt_cpu_row position = register_row(decoder, index, PRT_U32), row = prt_cpu_temporary(decoder);
    if (index->bits > 32)
        position = through(decoder, &narrow, PRT_U32, position, 0);
    prt_cpu_row start = prt_cpu_symbol_address(decoder, operand->items, addend, PRT_U64);
    prt_cpu_emit(decoder, &index_array, PRT_U64, row, start, position, 0)->with.bits =
        (uint64_t)array->type_size * array->vector;
    return prt_ptx_types[type].bits == 64 ? row : through(decoder, &narrow, PRT_U32, row, 0);
}

static prt_cpu_row register_source(prt_cpu_decoder *decoder, const prt_ptx_operand *operand,
                                   prt_ptx_type type) {
    prt_cpu_row row = register_row(decoder, operand->symbol, type);
    bool is_wide = prt_ptx_types[type].bits > 32;
    if (type == PRT_PRED)
        return operand->inverted ? through(decoder, &invert, type, row, 0) : row;
    if (operand->symbol->bits > 32 && !is_wide)
        row = through(decoder, &narrow, type, row, 0);
    if (operand->value)
        row = through(decoder, is_wide ? &copy64 : &copy32, type, row, operand->value);
    return row;
}

/* Braces around one operand are allowed, and Triton writes them. */
static const prt_ptx_operand *unwrap(prt_cpu_decoder *decoder, const prt_ptx_operand *operand,
                                     prt_ptx_type type) {
    if (type == PRT_NO_TYPE)
        prt_cpu_refuse(decoder, NULL);
    return operand->kind == PRT_OPERAND_VECTOR && operand->count == 1 ? operand->items : operand;
}

prt_cpu_row prt_cpu_source(prt_cpu_decoder *decoder, const prt_ptx_operand *operand,
                           prt_ptx_type type) {
    operand = unwrap(decoder, operand, type);
    if (decoder->status != PTXRT_OK)
        return 0;
    switch (operand->kind) {
    case PRT_OPERAND_REGISTER: return register_source(decoder, operand, type);
    case PRT_OPERAND_INTEGER:
    case PRT_OPERAND_F32:
    case PRT_OPERAND_F64: return immediate(decoder, operand, type);
    case PRT_OPERAND_NAME:
        if (operand->symbol->kind == PRT_SYMBOL_UNDECLARED) {
            prt_cpu_row row = prt_cpu_temporary(decoder);
            if (prt_cpu_emit_special(decoder, operand, type, row))
                return row;
        }
        return prt_cpu_symbol_address(decoder, operand, 0, type);
    case PRT_OPERAND_ADDRESS:
        if (operand->items->kind == PRT_OPERAND_NAME)
            return element_address(decoder, operand, operand->value, type);
        break;
    default: break;
    }
    prt_cpu_invalid(decoder, "an operand is not a value");
    return 0;
}

prt_cpu_row prt_cpu_unsigned_source(prt_cpu_decoder *decoder, const prt_ptx_operand *operand) {
    if (operand->kind != PRT_OPERAND_REGISTER || operand->symbol->bits > 32)
        return prt_cpu_source(decoder, operand, PRT_U64);
    return through(decoder, &widen_unsigned, PRT_U64, prt_cpu_source(decoder, operand, PRT_U32), 0);
}

prt_cpu_row prt_cpu_target(prt_cpu_decoder *decoder, const prt_ptx_operand *operand,
                           prt_ptx_type type) {
    operand = unwrap(decoder, operand, type);
    if (operand->kind == PRT_OPERAND_NAME)
        refuse_name(decoder, operand->symbol);
    else if ((operand->kind != PRT_OPERAND_REGISTER && operand->kind != PRT_OPERAND_SINK) ||
             operand->value)
        prt_cpu_invalid(decoder, "the destination is not a register");
    if (decoder->status != PTXRT_OK || operand->kind == PRT_OPERAND_SINK)
        return prt_cpu_temporary(decoder);
    prt_cpu_row row = register_row(decoder, operand->symbol, type) / PRT_BASES * PRT_BASES;
    if (operand->symbol->bits <= 32 || prt_ptx_types[type].bits > 32)
        return row;
    if (decoder->widening_count == PRT_MAX_WIDENINGS) {
        prt_cpu_refuse(decoder, NULL);
        return 0;
    }
    uint32_t i = decoder->widening_count++;
    decoder->widenings[i].to = row;
    decoder->widenings[i].is_signed = prt_ptx_types[type].kind == 's';
    return decoder->widenings[i].from = prt_cpu_temporary(decoder);
}

prt_cpu_row prt_cpu_address_base(prt_cpu_decoder *decoder, const prt_ptx_operand *operand,
                                 prt_ptx_space space, bool *out_wide) {
    *out_wide = true;
    if (operand->kind != PRT_OPERAND_ADDRESS)
        prt_cpu_invalid(decoder, "an address in brackets is expected");
    if (decoder->status != PTXRT_OK)
        return 0;
    const prt_ptx_operand *base = operand->items;
    if (base->kind == PRT_OPERAND_NAME && base->symbol->kind != PRT_SYMBOL_UNDECLARED) {
        uint64_t window = prt_cpu_window(space_of(base->symbol));
        return element_address(decoder, operand, space == PRT_PTX_GENERIC ? window : 0, PRT_U64);
    }
    *out_wide = base->kind != PRT_OPERAND_REGISTER || base->symbol->bits > 32;
    return prt_cpu_source(decoder, base, *out_wide ? PRT_U64 : PRT_U32);
}

prt_cpu_row prt_cpu_address(prt_cpu_decoder *decoder, const prt_ptx_operand *operand,
                            prt_ptx_space space) {
    bool is_wide = false;
    prt_cpu_row row = prt_cpu_address_base(decoder, operand, space, &is_wide);
    if (!is_wide)
        row = through(decoder, &widen_unsigned, PRT_U64, row, 0);
    return operand->value ? through(decoder, &copy64, PRT_U64, row, operand->value) : row;
}
