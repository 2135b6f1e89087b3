#include "cpu/lower/modifiers.h"

#include "cpu/interpret/warp.h"

uint32_t prt_cpu_target_arch(const prt_cpu_decoder *decoder) {
    return decoder->entity->unit->source.index->arch.number;
}

static int position_among(const char *word, const char *choices) {
    size_t length = strlen(word);
    for (int position = 0; *choices; position++) {
        size_t choice = strcspn(choices, " ");
        if (choice == length && !memcmp(word, choices, length))
            return position;
        choices += choice + (choices[choice] == ' ');
    }
    return -1;
}

static bool is_taken(const prt_cpu_decoder *decoder, uint32_t modifier) {
    return decoder->modifiers_taken >> modifier & 1;
}

static void mark_taken(prt_cpu_decoder *decoder, uint32_t modifier) {
    decoder->modifiers_taken |= UINT64_C(1) << modifier;
}

int prt_cpu_take_one(prt_cpu_decoder *decoder, const char *choices) {
    const prt_ptx_form *form = decoder->line->statement->form;
    for (uint32_t i = 0; i < form->modifier_count; i++) {
        int position = is_taken(decoder, i) ? -1 : position_among(form->modifiers[i].name, choices);
        if (position >= 0) {
            mark_taken(decoder, i);
            return position;
        }
    }
    return -1;
}

bool prt_cpu_take(prt_cpu_decoder *decoder, const char *modifier) {
    return prt_cpu_take_one(decoder, modifier) >= 0;
}

prt_ptx_type prt_cpu_take_type(prt_cpu_decoder *decoder) {
    const prt_ptx_form *form = decoder->line->statement->form;
    for (uint32_t i = 0; i < form->modifier_count; i++) {
        prt_ptx_type type = form->modifiers[i].type;
        bool has_rows = type != PRT_NO_TYPE && type < PRT_B128;
        if (has_rows && !is_taken(decoder, i)) {
            mark_taken(decoder, i);
            return type;
        }
    }
    return PRT_NO_TYPE;
}

prt_ptx_space prt_cpu_take_space(prt_cpu_decoder *decoder) {
    const prt_ptx_form *form = decoder->line->statement->form;
    for (uint32_t i = 0; i < form->modifier_count; i++) {
        prt_ptx_space space = form->modifiers[i].space;
        space = space == PRT_PTX_CLUSTER ? PRT_PTX_SHARED : space;
        bool has_window = space != PRT_PTX_GENERIC && space <= PRT_PTX_PARAM;
        if (has_window && !is_taken(decoder, i)) {
            mark_taken(decoder, i);
            return space;
        }
    }
    return PRT_PTX_GENERIC;
}

unsigned prt_cpu_take_ordering(prt_cpu_decoder *decoder) {
    int order = prt_cpu_take_one(decoder, "weak volatile relaxed acquire release acq_rel");
    int scope = prt_cpu_take_one(decoder, "cta cluster gpu sys");
    prt_cpu_take(decoder, "mmio");
    bool is_in_cluster = prt_ptx_form_has(decoder->line->statement->form, "shared::cluster");
    return (is_in_cluster ? PRT_ACCESS_CLUSTER : 0) | (order > 0 ? PRT_ACCESS_STRONG : 0) |
           (order == 1 ? PRT_ACCESS_VOLATILE : 0) | (order > 3 ? PRT_ACCESS_RELEASE : 0) |
           (scope == 0 ? PRT_ACCESS_FOR_BLOCK : 0) | (scope == 1 ? PRT_ACCESS_FOR_CLUSTER : 0);
}

void prt_cpu_take_cache_hints(prt_cpu_decoder *decoder, uint32_t policy) {
    while (prt_cpu_take_one(decoder, "ca cg cs lu cv wb wt nc L1::evict_normal L1::evict_unchanged "
                                     "L1::evict_first L1::evict_last L1::no_allocate "
                                     "L2::evict_normal L2::evict_first L2::evict_last "
                                     "L2::64B L2::128B L2::256B") >= 0) {
    }
    if (prt_cpu_take(decoder, "L2::cache_hint") && policy < decoder->line->statement->operand_count)
        prt_cpu_operand_at(decoder, policy);
}

static const prt_ptx_operand missing = {.kind = PRT_OPERAND_SINK};

const prt_ptx_operand *prt_cpu_operand_at(prt_cpu_decoder *decoder, uint32_t index) {
    const prt_ptx_statement *statement = decoder->line->statement;
    if (index >= statement->operand_count) {
        prt_cpu_invalid(decoder, "it has too few operands");
        return &missing;
    }
    decoder->operands_taken |= UINT64_C(1) << index;
    return &statement->operands[index];
}

const prt_ptx_operand *prt_cpu_item(prt_cpu_decoder *decoder, const prt_ptx_operand *operand,
                                    uint32_t index) {
    bool has_items = operand->kind == PRT_OPERAND_VECTOR || operand->kind == PRT_OPERAND_PAIR;
    if (index < (has_items ? operand->count : 1))
        return has_items ? &operand->items[index] : operand;
    prt_cpu_invalid(decoder, "a vector has too few elements");
    return &missing;
}

/* The parser allows a sign, a selector or an offset on any name, and few instructions read them. */
static void check_marks(prt_cpu_decoder *decoder, const prt_ptx_operand *operand) {
    const prt_ptx_form *form = decoder->line->statement->form;
    bool is_video = form->text.text[0] == 'v' && form->opcode != PRT_OPCODE_VOTE;
    bool is_register = operand->kind == PRT_OPERAND_REGISTER;
    if (operand->negated && form->opcode != PRT_OPCODE_VMAD)
        prt_cpu_invalid(decoder, "its operands cannot be negated");
    else if (operand->inverted && (!is_register || operand->symbol->bits != 1))
        prt_cpu_invalid(decoder, "only a predicate can be inverted");
    else if (is_register && operand->selector && !is_video)
        prt_cpu_invalid(decoder, "it cannot select .%s of a register", operand->selector);
    else if (operand->kind == PRT_OPERAND_NAME && operand->value &&
             operand->symbol->kind == PRT_SYMBOL_UNDECLARED)
        prt_cpu_invalid(decoder, "a special register takes no offset");
    for (uint32_t i = 0; i < operand->count; i++)
        check_marks(decoder, &operand->items[i]);
}

void prt_cpu_check_all_taken(prt_cpu_decoder *decoder) {
    const prt_ptx_statement *statement = decoder->line->statement;
    for (uint32_t i = 0; i < statement->form->modifier_count; i++) {
        if (is_taken(decoder, i))
            continue;
        prt_text reason = {0};
        prt_text_printf(&reason, ".%s is not supported here", statement->form->modifiers[i].name);
        prt_cpu_refuse(decoder, reason.data);
        prt_text_free(&reason);
    }
    if (decoder->operands_taken != (UINT64_C(1) << statement->operand_count) - 1)
        prt_cpu_invalid(decoder, "it has too many operands");
    for (uint32_t i = 0; i < statement->operand_count; i++)
        check_marks(decoder, &statement->operands[i]);
}
