#include "ptx/form.h"

#include <assert.h>
#include <stdlib.h>

#define NAME(id, name) name,
static const char *const names[PRT_OPCODE_COUNT - 1] = {PRT_PTX_OPCODES(NAME)};

enum { LOAD = PRT_READ, STORE = PRT_WRITTEN, UPDATE = PRT_READ | PRT_WRITTEN };

typedef struct behaviour {
    prt_ptx_opcode opcode;
    const char *with; /* a modifier that the form must have, or NULL */
    uint8_t first;    /* the first operand's role; 0 for PRT_WRITTEN */
    uint8_t at[PRT_MAX_ADDRESSES];
    uint8_t elsewhere; /* what is done to memory that no address operand names */
    bool syncs;
    prt_ptx_control control;
} behaviour;

/* The first row that fits counts. An instruction with none only computes its first operand. */
static const behaviour behaviours[] = {
    {PRT_OPCODE_UNKNOWN, .first = UPDATE, .at = {UPDATE, UPDATE, UPDATE}, .elsewhere = UPDATE,
     .syncs = true, .control = PRT_MAY_BRANCH},

    {PRT_OPCODE_LD, .at = {LOAD}},
    {PRT_OPCODE_LDU, .at = {LOAD}},
    {PRT_OPCODE_ST, .at = {STORE, UPDATE}}, /* st.async also names a barrier */
    {PRT_OPCODE_ATOM, .at = {UPDATE}},
    {PRT_OPCODE_RED, .at = {UPDATE, UPDATE}},
    {PRT_OPCODE_DISCARD, .at = {STORE}},
    {PRT_OPCODE_MULTIMEM, "ld_reduce", .at = {LOAD}},
    {PRT_OPCODE_MULTIMEM, "st", .at = {STORE}},
    {PRT_OPCODE_MULTIMEM, .at = {UPDATE, LOAD}},
    {PRT_OPCODE_CP, "commit_group", .syncs = true},
    {PRT_OPCODE_CP, "wait_group", .first = PRT_READ, .syncs = true},
    {PRT_OPCODE_CP, "wait_all", .syncs = true},
    {PRT_OPCODE_CP, "prefetch", .first = PRT_READ},
    {PRT_OPCODE_CP, "mbarrier", .at = {UPDATE}, .syncs = true},
    {PRT_OPCODE_CP, "reduce", .at = {UPDATE, LOAD, UPDATE}},
    {PRT_OPCODE_CP, .at = {STORE, LOAD, UPDATE}},
    {PRT_OPCODE_TENSORMAP, "cp_fenceproxy", .at = {STORE, LOAD}, .syncs = true},
    {PRT_OPCODE_TENSORMAP, .at = {UPDATE}},
    {PRT_OPCODE_CLUSTERLAUNCHCONTROL, "try_cancel", .at = {STORE, UPDATE}},

    {PRT_OPCODE_TEX, .at = {LOAD}},
    {PRT_OPCODE_TLD4, .at = {LOAD}},
    {PRT_OPCODE_SULD, .at = {LOAD}},
    {PRT_OPCODE_SUST, .at = {STORE}},
    {PRT_OPCODE_SURED, .at = {UPDATE}},

    {PRT_OPCODE_LDMATRIX, .at = {LOAD}, .syncs = true},
    {PRT_OPCODE_STMATRIX, .at = {STORE}, .syncs = true},
    {PRT_OPCODE_MOVMATRIX, .syncs = true},
    {PRT_OPCODE_MMA, .syncs = true},
    {PRT_OPCODE_WMMA, "load", .at = {LOAD}, .syncs = true},
    {PRT_OPCODE_WMMA, "store", .at = {STORE}, .syncs = true},
    {PRT_OPCODE_WMMA, .syncs = true},
    {PRT_OPCODE_WGMMA, "mma_async", .first = UPDATE, .elsewhere = LOAD, .syncs = true},
    {PRT_OPCODE_WGMMA, .first = PRT_READ, .syncs = true},
    /* Most of its addresses are in tensor memory, which is no state space. */
    {PRT_OPCODE_TCGEN05, "alloc", .at = {STORE}, .syncs = true},
    {PRT_OPCODE_TCGEN05, "commit", .at = {UPDATE}, .syncs = true},
    {PRT_OPCODE_TCGEN05, "ld", .elsewhere = LOAD, .syncs = true},
    {PRT_OPCODE_TCGEN05, .first = PRT_READ, .elsewhere = UPDATE, .syncs = true},

    {PRT_OPCODE_BAR, "red", .syncs = true},
    {PRT_OPCODE_BAR, .first = PRT_READ, .syncs = true},
    {PRT_OPCODE_BARRIER, "red", .syncs = true},
    {PRT_OPCODE_BARRIER, .first = PRT_READ, .syncs = true},
    {PRT_OPCODE_MBARRIER, "init", .at = {STORE}},
    {PRT_OPCODE_MBARRIER, "test_wait", .at = {LOAD}, .syncs = true},
    {PRT_OPCODE_MBARRIER, "try_wait", .at = {LOAD}, .syncs = true},
    {PRT_OPCODE_MBARRIER, "pending_count", .syncs = false},
    {PRT_OPCODE_MBARRIER, .at = {UPDATE}, .syncs = true},
    {PRT_OPCODE_FENCE, .syncs = true},
    {PRT_OPCODE_MEMBAR, .syncs = true},
    {PRT_OPCODE_GRIDDEPCONTROL, .syncs = true},
    {PRT_OPCODE_SETMAXNREG, .first = PRT_READ, .syncs = true},
    {PRT_OPCODE_SHFL, .syncs = true},
    {PRT_OPCODE_VOTE, .syncs = true},
    {PRT_OPCODE_MATCH, .syncs = true},
    {PRT_OPCODE_REDUX, .syncs = true},
    {PRT_OPCODE_ELECT, .syncs = true},

    {PRT_OPCODE_BRA, .first = PRT_READ, .control = PRT_BRANCHES},
    {PRT_OPCODE_BRX, .first = PRT_READ, .control = PRT_BRANCHES},
    {PRT_OPCODE_RET, .control = PRT_LEAVES},
    {PRT_OPCODE_EXIT, .control = PRT_LEAVES},
    /* Its first operand is written only if that is a list of results. */
    {PRT_OPCODE_CALL, .first = PRT_READ, .elsewhere = UPDATE, .syncs = true},
    {PRT_OPCODE_STACKRESTORE, .first = PRT_READ},
    {PRT_OPCODE_NANOSLEEP, .first = PRT_READ},
    {PRT_OPCODE_PMEVENT, .first = PRT_READ},
};

bool prt_ptx_form_has(const prt_ptx_form *form, const char *modifier) {
    for (uint32_t i = 0; i < form->modifier_count; i++)
        if (strcmp(form->modifiers[i].name, modifier) == 0)
            return true;
    return false;
}

static int compare_with_name(const void *key, const void *row) {
    const prt_token *token = key;
    const char *name = *(const char *const *)row;
    int order = strncmp(token->text, name, token->length);
    return order != 0 || !name[token->length] ? order : -1;
}

static prt_ptx_opcode opcode_of(const prt_token *token) {
    const char *const *found = (const char *const *)bsearch(
        token, (const void *)names, PRT_COUNT(names), sizeof *names, compare_with_name);
    return found ? (prt_ptx_opcode)(1 + (found - names)) : PRT_OPCODE_UNKNOWN;
}

static const behaviour *behaviour_of(const prt_ptx_form *form) {
    static const behaviour only_computes;
    for (const behaviour *row = behaviours; row < behaviours + PRT_COUNT(behaviours); row++)
        if (row->opcode == form->opcode && (!row->with || prt_ptx_form_has(form, row->with)))
            return row;
    return &only_computes;
}

static void add_behaviour(prt_ptx_form *form) {
    const behaviour *row = behaviour_of(form);
    form->first_role = row->first ? row->first : PRT_WRITTEN;
    form->writes_second = form->opcode == PRT_OPCODE_TCGEN05 && prt_ptx_form_has(form, "red");
    form->control = row->control;
    form->synchronises = row->syncs;
    memcpy(form->addresses, row->at, sizeof form->addresses);

    /* A later address is a barrier's, which most forms lack. */
    form->memory = row->elsewhere | row->at[0];
    if (row->at[1] == LOAD || prt_ptx_form_has(form, "async"))
        form->memory |= row->at[1];
}

static void add_modifier(prt_ptx_form *form, const prt_token *token, prt_ptx_modifier *modifier) {
    modifier->type = prt_ptx_type_of(token);
    modifier->space = prt_ptx_space_of(token);
    if (modifier->type) {
        form->type = form->type ? form->type : modifier->type;
        form->source_type = modifier->type;
    }
    if (prt_token_is(token, ".v2") || prt_token_is(token, ".v4") || prt_token_is(token, ".v8"))
        form->vector = (uint8_t)(token->text[2] - '0');
    form->modifier_count++;
}

const prt_ptx_form *prt_ptx_form_create(prt_arena *arena, prt_span text) {
    size_t dots = 0;
    for (size_t i = 0; i < text.length && dots < PRT_MAX_MODIFIERS; i++)
        dots += text.text[i] == '.';
    prt_ptx_form *form = prt_arena_alloc(arena, 1, sizeof *form);
    prt_ptx_modifier *modifiers = prt_arena_alloc(arena, dots, sizeof *modifiers);
    if (!form || !modifiers)
        return NULL;

    prt_lexer lexer;
    prt_lexer_start(&lexer, text.text, text.length, 1);
    const prt_token *token = &lexer.token;
    *form = (prt_ptx_form){
        .text = text, .opcode = opcode_of(token), .modifiers = modifiers, .vector = 1};
    for (prt_lexer_next(&lexer); token->kind == PRT_TOKEN_DOTTED; prt_lexer_next(&lexer)) {
        assert(form->modifier_count < dots);
        prt_ptx_modifier *modifier = &modifiers[form->modifier_count];
        modifier->name = prt_arena_string(arena, token->text + 1, token->length - 1);
        if (!modifier->name)
            return NULL;
        add_modifier(form, token, modifier);
    }
    add_behaviour(form);
    return form;
}

prt_ptx_space prt_ptx_address_space(const prt_ptx_form *form, uint32_t address) {
    prt_ptx_space first = PRT_PTX_GENERIC;
    for (uint32_t i = 0, seen = 0; i < form->modifier_count; i++) {
        prt_ptx_space space = form->modifiers[i].space;
        if (space == PRT_PTX_GENERIC)
            continue;
        if (seen++ == address)
            return space;
        first = first ? first : space;
    }
    return first; /* a barrier lies where the data arrives */
}

static bool has_any_of(const prt_ptx_form *form, const char *const *modifiers) {
    while (*modifiers && !prt_ptx_form_has(form, *modifiers))
        modifiers++;
    return *modifiers != NULL;
}

bool prt_ptx_may_be_fused(const prt_ptx_form *form) {
    static const char *const roundings[] = {"rn", "rz", "rm", "rp", NULL};
    static const char *const floats[] = {"f16", "f16x2", "bf16", "bf16x2",
                                         "f32", "f32x2", "f64",  NULL};
    bool is_arithmetic = form->opcode == PRT_OPCODE_MUL || form->opcode == PRT_OPCODE_ADD ||
                         form->opcode == PRT_OPCODE_SUB;
    return is_arithmetic && has_any_of(form, floats) && !has_any_of(form, roundings);
}

unsigned prt_ptx_matrix_alignment(const prt_ptx_form *form) {
    unsigned size = prt_ptx_types[form->type].bits / 8;
    bool is_b = prt_ptx_form_has(form, "b"), is_sum = !is_b && !prt_ptx_form_has(form, "a");
    bool has_neighbours =
        prt_ptx_form_has(form, "row") != (is_sum ? prt_ptx_form_has(form, "m8n32k16") : is_b);
    if (is_sum)
        return PRT_MAX(has_neighbours ? 2 * size : size, 4);
    if (size == 2 || (size == 1 && has_neighbours))
        return prt_ptx_address_space(form, 0) == PRT_PTX_SHARED ? 16 : 4;
    return PRT_MAX(size, 1);
}
