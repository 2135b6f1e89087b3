/* A statement's own decoder refuses what is malformed, so this need only be safe on it. What has no
 * rule here gives results that count as set. */
#include "cpu/lower/follow.h"

#include "cpu/check/unset.h"
#include "cpu/lower/rows.h"

/* ---- Operands -------------------------------------------------------------------------------- */

static const prt_ptx_operand *operand_at(const prt_ptx_statement *statement, uint32_t index) {
    static const prt_ptx_operand none = {.kind = PRT_OPERAND_INTEGER};
    return index < statement->operand_count ? &statement->operands[index] : &none;
}

static uint32_t item_count(const prt_ptx_operand *operand) { return PRT_MAX(operand->count, 1); }

static const prt_ptx_operand *item_at(const prt_ptx_operand *operand, uint32_t index) {
    return index < operand->count ? &operand->items[index] : operand;
}

/* Registers that share a row share a shadow. */
static uint32_t shadow_of_row(prt_cpu_decoder *decoder, prt_cpu_row row) {
    prt_cpu_numbers *shadows = &decoder->shadows;
    while (shadows->count <= row / PRT_ROW_GRAIN)
        if (!prt_cpu_push(decoder, shadows, 0))
            return PRT_ALWAYS_SET;
    uint32_t *shadow = &shadows->items[row / PRT_ROW_GRAIN];
    if (!*shadow)
        *shadow = decoder->routine->shadow_count++;
    return *shadow;
}

static prt_cpu_followed source(prt_cpu_decoder *decoder, const prt_ptx_operand *operand) {
    operand = operand->count == 1 ? operand->items : operand;
    if (operand->kind != PRT_OPERAND_REGISTER)
        return (prt_cpu_followed){.constant = operand->symbol ? UINT64_MAX : operand->value};
    const prt_ptx_symbol *symbol = operand->symbol;
    prt_cpu_followed followed = {.row = prt_cpu_register_row(decoder, symbol),
                                 .bits = symbol->bits,
                                 .is_inverted = operand->inverted};
    if (prt_cpu_is_private(symbol) && !prt_cpu_home_of(decoder, symbol)->is_from_prologue)
        followed.shadow = shadow_of_row(decoder, followed.row);
    return followed;
}

static prt_cpu_followed target(prt_cpu_decoder *decoder, const prt_ptx_operand *operand) {
    prt_cpu_followed followed = source(decoder, operand);
    followed.shadow = followed.shadow == PRT_ALWAYS_SET ? PRT_DISCARDED : followed.shadow;
    return followed;
}

static void require_set(prt_cpu_decoder *decoder, const prt_ptx_operand *operand,
                        prt_cpu_use_kind use) {
    uint32_t shadow = source(decoder, operand).shadow;
    if (shadow == PRT_ALWAYS_SET)
        return;
    prt_cpu_op *op = prt_cpu_emit(decoder, prt_cpu_require_set, PRT_NO_TYPE, 0, 0, 0, 0);
    op->with.words[0] = shadow;
    op->with.words[1] = use;
}

/* ---- Values ---------------------------------------------------------------------------------- */

static void emit_rule(prt_cpu_decoder *decoder, const prt_cpu_handler *handler, prt_cpu_rule rule,
                      const prt_ptx_operand *result) {
    rule.result = target(decoder, result);
    const void *kept = prt_cpu_keep(decoder, &rule, sizeof rule);
    prt_cpu_emit(decoder, handler, PRT_NO_TYPE, 0, 0, 0, 0)->with.pointer = kept;
}

static void emit_for_each(prt_cpu_decoder *decoder, prt_cpu_rule rule,
                          const prt_ptx_operand *results) {
    if (results->kind == PRT_OPERAND_REGISTER && (results->role & PRT_WRITTEN))
        emit_rule(decoder, prt_cpu_follow_rule, rule, results);
    for (uint32_t i = 0; i < results->count; i++)
        emit_for_each(decoder, rule, &results->items[i]);
}

static bool has(const prt_ptx_statement *statement, const char *modifier) {
    return prt_ptx_form_has(statement->form, modifier);
}

static bool is_integer(prt_ptx_type type) {
    char kind = prt_ptx_types[type].kind;
    return type != PRT_NO_TYPE && (kind == 'b' || kind == 'u' || kind == 's');
}

static bool has_halves(const prt_ptx_statement *statement) {
    return has(statement, "f16x2") || has(statement, "bf16x2") || has(statement, "u16x2") ||
           has(statement, "s16x2");
}

/* Also for mma, whose accumulators go each to its own result. */
static void follow_move(prt_cpu_decoder *decoder, const prt_ptx_operand *to,
                        const prt_ptx_operand *from, unsigned bits) {
    uint32_t results = item_count(to), sources = item_count(from);
    uint32_t packed = PRT_MAX(sources / results, 1), parts = PRT_MAX(results / sources, 1);
    unsigned width = packed == parts ? 64 : PRT_MIN(bits / PRT_MAX(results, sources), 64);
    for (uint32_t i = 0; i < results; i++) {
        prt_cpu_rule rule = {.spread = packed > 1 ? PRT_SPREAD_PACK : PRT_SPREAD_FIELD,
                             .width = (uint8_t)width,
                             .shift = (uint8_t)(i % parts * width)};
        for (uint32_t k = 0; k < PRT_MIN(packed, PRT_RULE_SOURCES); k++)
            rule.sources[k] = source(decoder, item_at(from, i / parts * packed + k));
        emit_rule(decoder, prt_cpu_follow_rule, rule, item_at(to, i));
    }
}

static prt_cpu_spreading spread_of_comparison(const prt_ptx_statement *statement) {
    if (has(statement, "eq") || has(statement, "ne"))
        return PRT_SPREAD_EQUAL;
    bool is_less = has(statement, "lt") || has(statement, "ge") || has(statement, "lo") ||
                   has(statement, "hs");
    return is_less ? PRT_SPREAD_LESS : PRT_SPREAD_GREATER;
}

static prt_cpu_spreading spread_of(const prt_ptx_statement *statement) {
    const prt_ptx_form *form = statement->form;
    switch (form->opcode) {
    case PRT_OPCODE_SELP: return PRT_SPREAD_SELECT;
    case PRT_OPCODE_AND:
    case PRT_OPCODE_OR:
    case PRT_OPCODE_XOR:
    case PRT_OPCODE_NOT:
    case PRT_OPCODE_LOP3: return PRT_SPREAD_TABLE;
    default: break;
    }
    if (has_halves(statement) && form->opcode != PRT_OPCODE_CVT)
        return PRT_SPREAD_HALVES;
    if (!is_integer(form->type) || !is_integer(form->source_type) || has(statement, "sat"))
        return PRT_SPREAD_ALL;
    switch (form->opcode) {
    case PRT_OPCODE_CVT: return PRT_SPREAD_FIELD;
    case PRT_OPCODE_ADD: return PRT_SPREAD_ADD;
    case PRT_OPCODE_SUB: return PRT_SPREAD_SUBTRACT;
    case PRT_OPCODE_MUL:
    case PRT_OPCODE_MAD: return has(statement, "hi") ? PRT_SPREAD_ALL : PRT_SPREAD_MULTIPLY;
    case PRT_OPCODE_SHL: return PRT_SPREAD_LEFT;
    case PRT_OPCODE_SHR: return PRT_SPREAD_RIGHT;
    case PRT_OPCODE_SHF:
        return has(statement, "l") ? PRT_SPREAD_FUNNEL_LEFT : PRT_SPREAD_FUNNEL_RIGHT;
    case PRT_OPCODE_PRMT: return form->modifier_count == 1 ? PRT_SPREAD_PERMUTE : PRT_SPREAD_ALL;
    case PRT_OPCODE_BFE: return PRT_SPREAD_EXTRACT;
    case PRT_OPCODE_BFI: return PRT_SPREAD_INSERT;
    case PRT_OPCODE_SETP:
        return statement->operand_count == 3 ? spread_of_comparison(statement) : PRT_SPREAD_ALL;
    default: return PRT_SPREAD_ALL;
    }
}

static uint8_t table_of(const prt_ptx_statement *statement) {
    enum { A = 0xF0, B = 0xCC };
    switch (statement->form->opcode) {
    case PRT_OPCODE_AND: return A & B;
    case PRT_OPCODE_OR: return A | B;
    case PRT_OPCODE_LOP3: return (uint8_t)operand_at(statement, 4)->value;
    default: return A ^ B;
    }
}

static void follow_computation(prt_cpu_decoder *decoder, const prt_ptx_statement *statement) {
    const prt_ptx_form *form = statement->form;
    const prt_ptx_type_info *to = &prt_ptx_types[form->type],
                            *from = &prt_ptx_types[form->source_type];
    const prt_ptx_type_info *narrower = to->bits < from->bits ? to : from;
    prt_cpu_rule rule = {.spread = spread_of(statement),
                         .width = (uint8_t)PRT_MAX(PRT_MIN(narrower->bits, 64), 1),
                         .table = table_of(statement),
                         .is_signed = narrower->kind == 's',
                         .clamps = has(statement, "clamp")};
    for (uint32_t i = 0; i < PRT_RULE_SOURCES; i++)
        rule.sources[i] = source(decoder, operand_at(statement, 1 + i));
    if (form->opcode == PRT_OPCODE_CVT && from->bits > 1)
        rule.sources[0].bits = (uint8_t)PRT_MIN(rule.sources[0].bits, from->bits);
    emit_for_each(decoder, rule, operand_at(statement, 0));
}

/* ---- Memory ---------------------------------------------------------------------------------- */

typedef struct based_address {
    const prt_ptx_symbol *base;
    uint64_t offset;
} based_address;

/* A store's address, seen through the constants that were added to it from statement `first` on. */
static based_address address_of_store(const prt_ptx_statement *store,
                                      const prt_ptx_statement *first) {
    based_address found = {item_at(store->operands, 0)->symbol, store->operands->value};
    for (const prt_ptx_statement *at = store; at > first;) {
        at--;
        if (prt_ptx_runs(at) && at->form->opcode == PRT_OPCODE_ADD && at->operand_count == 3 &&
            at->operands[0].symbol == found.base && at->operands[2].kind == PRT_OPERAND_INTEGER)
            found = (based_address){at->operands[1].symbol, found.offset + at->operands[2].value};
    }
    return found;
}

/* Whether a store nearby in its block goes a little before it. */
static bool stores_later_field(const prt_cpu_decoder *decoder, const prt_ptx_statement *statement) {
    enum { REACH = 16, NEARBY = 64 };
    const prt_ptx_statement *all = decoder->body.statements;
    const prt_ptx_block *block = &decoder->body.blocks[statement->block];
    uint32_t at = (uint32_t)(statement - all), first = at - PRT_MIN(at - block->first, NEARBY);
    based_address own = address_of_store(statement, all + first);
    for (uint32_t i = first; i < PRT_MIN(block->end, at + NEARBY); i++) {
        if (!prt_ptx_runs(&all[i]) || all[i].form->opcode != PRT_OPCODE_ST || !all[i].operand_count)
            continue;
        based_address other = address_of_store(&all[i], all + first);
        if (other.base == own.base && own.offset - other.offset - 1 < REACH - 1)
            return true;
    }
    return false;
}

/* False if it is not of a form that is followed. */
static bool follow_access(prt_cpu_decoder *decoder, const prt_cpu_handler *handler, uint32_t at,
                          const prt_ptx_operand *data) {
    const prt_ptx_statement *statement = decoder->line->statement;
    const prt_ptx_operand *address = operand_at(statement, at);
    prt_ptx_access accesses[PRT_MAX_ADDRESSES];
    if (address->kind != PRT_OPERAND_ADDRESS || prt_ptx_accesses(statement, accesses) != 1 ||
        has(statement, "bulk"))
        return false;
    uint32_t size = accesses->size, count = item_count(data);
    if (!size || count > PRT_MAX_ELEMENTS || size % count || size / count > sizeof(uint64_t))
        return false;
    prt_cpu_followed_access access = {
        .transfer = {.space = accesses->space,
                     .size = size / count,
                     .count = count,
                     .is_signed = prt_ptx_types[statement->form->type].kind == 's'},
        .address = source(decoder, item_at(address, address->count - 1))};
    bool stores = handler == prt_cpu_follow_store;
    if (handler == prt_cpu_follow_load)
        access.transfer.unused = size - prt_ptx_used_size(statement, size);
    if (handler == prt_cpu_follow_update)
        access.operand = source(decoder, item_at(operand_at(statement, at + 1), 0));
    /* memcpy goes a byte at a time. */
    access.may_store_padding = stores && (size == 1 || stores_later_field(decoder, statement));
    for (uint32_t i = 0; i < count; i++)
        access.data[i] = (stores ? source : target)(decoder, item_at(data, i));
    prt_cpu_row row = prt_cpu_transfer_address(decoder, at, &access.transfer);
    const void *kept = prt_cpu_keep(decoder, &access, sizeof access);
    prt_cpu_emit_access(decoder, handler, PRT_NO_TYPE, 0, row, 0, 0)->with.pointer = kept;
    return true;
}

/* The atomics that can replace bits whatever they were count as stores. */
static bool follow_atomic(prt_cpu_decoder *decoder, const prt_ptx_statement *statement) {
    static const prt_ptx_operand sink = {.kind = PRT_OPERAND_SINK};
    uint32_t at = statement->form->opcode == PRT_OPCODE_ATOM;
    if (!has(statement, "exch") && !has(statement, "and") && !has(statement, "or"))
        return follow_access(decoder, prt_cpu_follow_update, at,
                             at ? operand_at(statement, 0) : &sink);
    follow_access(decoder, prt_cpu_follow_store, at, operand_at(statement, at + 1));
    return false;
}

/* ---- Statements ------------------------------------------------------------------------------ */

static bool follow_by_opcode(prt_cpu_decoder *decoder, const prt_ptx_statement *statement) {
    const prt_ptx_form *form = statement->form;
    const prt_ptx_operand *first = operand_at(statement, 0), *second = operand_at(statement, 1);
    switch (form->opcode) {
    case PRT_OPCODE_LD:
    case PRT_OPCODE_LDU: return follow_access(decoder, prt_cpu_follow_load, 1, first);
    case PRT_OPCODE_ST: return follow_access(decoder, prt_cpu_follow_store, 0, second);
    case PRT_OPCODE_ATOM:
    case PRT_OPCODE_RED: return follow_atomic(decoder, statement);
    case PRT_OPCODE_BRX: require_set(decoder, first, PRT_DECIDES_BRANCH); return true;
    case PRT_OPCODE_CALL:
        if (prt_ptx_callee(statement))
            require_set(decoder, prt_ptx_callee(statement), PRT_DECIDES_BRANCH);
        return false;
    case PRT_OPCODE_MOV:
        follow_move(decoder, first, second, form->type ? prt_ptx_types[form->type].bits : 128);
        return true;
    case PRT_OPCODE_MMA:
    case PRT_OPCODE_WMMA:
        if (first->role != PRT_WRITTEN || first->count != operand_at(statement, 3)->count)
            return false;
        follow_move(decoder, first, operand_at(statement, 3), 64);
        return true;
    case PRT_OPCODE_SHFL: {
        prt_cpu_rule rule = {.sources = {source(decoder, second), {.constant = PRT_ALL_LANES}}};
        if (has(statement, "sync"))
            rule.sources[1] = source(decoder, operand_at(statement, 4));
        emit_rule(decoder, prt_cpu_offer_unset, rule, item_at(first, 0));
        return true;
    }
    default:
        if (form->opcode != PRT_OPCODE_REDUX && (form->memory || form->synchronises))
            return false;
        follow_computation(decoder, statement);
        return true;
    }
}

void prt_cpu_follow_guard(prt_cpu_decoder *decoder) {
    require_set(decoder, decoder->line->statement->guard, PRT_DECIDES_BRANCH);
}

void prt_cpu_follow_before(prt_cpu_decoder *decoder) {
    const prt_ptx_statement *statement = decoder->line->statement;
    if (!follow_by_opcode(decoder, statement))
        emit_for_each(decoder, (prt_cpu_rule){0}, operand_at(statement, 0));
}

void prt_cpu_follow_after(prt_cpu_decoder *decoder) {
    const prt_ptx_statement *statement = decoder->line->statement;
    if (statement->form->opcode != PRT_OPCODE_SHFL)
        return;
    emit_for_each(decoder, (prt_cpu_rule){0}, operand_at(statement, 0));
    emit_rule(decoder, prt_cpu_collect_unset, (prt_cpu_rule){0},
              item_at(operand_at(statement, 0), 0));
}
