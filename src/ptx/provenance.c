#include "ptx/provenance.h"

typedef prt_ptx_pointer pointer;
typedef prt_ptx_derivation derivation;

enum { SMALL_MASK = 1 << 24 }; /* what is left under it is no address */

static const pointer number = {.is_set = true};
static const pointer blurred = {.is_set = true, .blur = PRT_BLURRED};

static bool has_root(pointer p) { return p.root != PRT_NO_ROOT; }

/* ---- Roots ----------------------------------------------------------------------------------- */

static uint32_t root_for(prt_ptx_provenance *p, prt_ptx_root wanted) {
    uint32_t *link = &p->first_root[wanted.symbol->id];
    for (; *link; link = &p->next_root[*link])
        if (p->roots[*link].is_held == wanted.is_held && p->roots[*link].offset == wanted.offset)
            return *link;
    if (wanted.is_held && p->is_kernel) {
        if (p->held_limit == 0)
            return PRT_NO_ROOT;
        p->held_limit--;
    }
    p->roots[p->root_count] = wanted;
    return *link = p->root_count++;
}

/* Its size must be known here, and its name where the body starts to run. */
static bool has_bounds(const prt_ptx_provenance *p, const prt_ptx_symbol *symbol) {
    const prt_ptx_declaration *variable = symbol->declaration;
    if (!variable || prt_ptx_is_handle(variable) || variable->space == PRT_PTX_REG)
        return false;
    if (variable->space == PRT_PTX_PARAM)
        return symbol->is_formal && p->is_kernel;
    bool is_in_sight = symbol->kind == PRT_SYMBOL_ITEM || symbol->statement < p->early_end;
    bool is_sized = variable->size > 0 && (!symbol->item || symbol->item->is_definition);
    return is_in_sight && (is_sized || prt_ptx_is_dynamic_shared(variable));
}

static pointer pointer_to(prt_ptx_provenance *p, const prt_ptx_symbol *symbol) {
    if (symbol->kind == PRT_SYMBOL_UNDECLARED) /* a special register */
        return number;
    if (!has_bounds(p, symbol))
        return blurred;
    return (pointer){.root = root_for(p, (prt_ptx_root){.symbol = symbol}),
                     .is_set = true,
                     .is_sure = true,
                     .is_small = symbol->declaration->space != PRT_PTX_GLOBAL,
                     .is_fixed = true};
}

uint32_t prt_ptx_web_at(const prt_ptx_webs *webs, uint32_t statement, uint32_t operand) {
    const prt_ptx_operand *given = &webs->body->statements[statement].operands[operand];
    if (given->kind == PRT_OPERAND_ADDRESS && given->count == 1)
        given = given->items;
    if (given->kind == PRT_OPERAND_REGISTER)
        PRT_EACH_OCCURRENCE (at, webs, statement)
            if (at->operand == operand)
                return at->web;
    return UINT32_MAX;
}

pointer prt_ptx_pointer_at(prt_ptx_provenance *p, uint32_t statement, uint32_t operand) {
    const prt_ptx_operand *given = &p->webs->body->statements[statement].operands[operand];
    const prt_ptx_operand *base = given->kind == PRT_OPERAND_ADDRESS ? given->items : given;
    uint32_t web = prt_ptx_web_at(p->webs, statement, operand);
    if (given->count > (base != given) || base->negated)
        return blurred;
    pointer result = base->kind == PRT_OPERAND_NAME ? pointer_to(p, base->symbol)
                     : web == UINT32_MAX            ? number
                                                    : p->of[web];
    result.offset = (int64_t)((uint64_t)result.offset + given->value);
    return result.is_set || p->is_patient ? result : number;
}

/* ---- Arithmetic ------------------------------------------------------------------------------ */

typedef struct step {
    prt_ptx_provenance *provenance;
    const prt_ptx_statement *statement;
    unsigned bits; /* of the result */
    pointer inputs[4];
} step;

static derivation nothing(pointer value) { return (derivation){.pointer = value}; }

static derivation copy(const step *s, uint32_t operand) {
    pointer value = s->inputs[operand];
    return has_root(value) ? (derivation){PRT_FROM_OPERAND, .first = operand, .pointer = value}
                           : nothing(value);
}

static derivation lookup(const step *s) {
    if (s->bits < 64)
        return nothing(blurred);
    return (derivation){PRT_FROM_LOOKUP, .pointer = {.root = PRT_VARYING_ROOT, .is_set = true}};
}

static pointer either(pointer a, pointer b) {
    if (!a.is_set)
        return b;
    return (pointer){.root = a.root == b.root ? a.root : PRT_VARYING_ROOT,
                     .blur = PRT_MAX(a.blur, b.blur),
                     .is_set = true,
                     .is_sure = a.is_sure && b.is_sure,
                     .is_small = a.is_small && b.is_small,
                     .is_passed = a.is_passed && b.is_passed,
                     .is_loose = a.is_loose || b.is_loose,
                     .is_fixed = a.is_fixed && b.is_fixed && a.offset == b.offset,
                     .offset = a.offset};
}

static bool is_constant(const step *s, uint32_t operand) {
    return s->statement->operands[operand].kind == PRT_OPERAND_INTEGER;
}

/* Whether a distance in bytes could come out as one in elements. */
static bool may_scale_down(const prt_ptx_form *form) {
    switch (form->opcode) {
    case PRT_OPCODE_MUL:
    case PRT_OPCODE_MAD: return prt_ptx_form_has(form, "hi");
    case PRT_OPCODE_SHL:
    case PRT_OPCODE_NEG:
    case PRT_OPCODE_NOT:
    case PRT_OPCODE_ABS:
    case PRT_OPCODE_MIN:
    case PRT_OPCODE_MAX:
    case PRT_OPCODE_REM:
    case PRT_OPCODE_AND: return false;
    default: return true;
    }
}

/* A number that is made of the operands before `end`. */
static pointer mixture(const step *s, uint32_t end) {
    pointer result = number;
    for (uint32_t i = 1; i < end; i++) {
        pointer input = s->inputs[i];
        result.is_loose |= s->bits == 64 && (input.is_loose || has_root(input));
        result.blur = PRT_MAX(result.blur, input.blur);
        if (input.is_small || (input.blur && may_scale_down(s->statement->form)))
            result.blur = PRT_BLURRED;
    }
    return result;
}

/* A difference that is scaled up by a constant counts elements, so it is no distance in bytes. */
static pointer product(step s) {
    if (s.inputs[1].blur == PRT_DIFFERENCE && is_constant(&s, 2))
        s.inputs[1] = (pointer){.is_set = true, .is_loose = true};
    return mixture(&s, 3);
}

static derivation sum(const step *s, uint32_t left, uint32_t right) {
    pointer a = s->inputs[left], b = s->inputs[right];
    prt_ptx_blur blur = PRT_MAX(a.blur, b.blur);
    if (blur != PRT_SHARP || (a.is_sure && b.is_sure))
        return nothing((pointer){.is_set = true, .blur = blur ? blur : PRT_BLURRED});
    if (has_root(a) && has_root(b) && a.is_sure == b.is_sure) {
        pointer value = {.root = PRT_VARYING_ROOT, .is_set = true, .is_loose = true};
        return (derivation){PRT_FROM_EITHER, .first = left, .second = right, .pointer = value};
    }

    bool is_left = has_root(a) && !b.is_sure;
    uint32_t other = is_left ? right : left;
    derivation result = copy(s, is_left ? left : right);
    result.pointer.is_loose |= s->inputs[other].is_loose || has_root(s->inputs[other]);
    result.pointer.is_fixed &=
        s->statement->form->opcode == PRT_OPCODE_ADD && is_constant(s, other);
    result.pointer.offset =
        (int64_t)((uint64_t)result.pointer.offset + s->statement->operands[other].value);
    return result;
}

static derivation difference(const step *s) {
    pointer a = s->inputs[1], b = s->inputs[2];
    if (!has_root(b))
        return sum(s, 1, 2);
    prt_ptx_blur blur = PRT_MAX(a.blur, b.blur);
    bool is_within_object = blur == PRT_SHARP && a.root == b.root && a.root >= PRT_FIRST_ROOT &&
                            a.is_small == b.is_small;
    if (is_within_object)
        return nothing((pointer){.is_set = true, .is_loose = a.is_loose || b.is_loose});
    return nothing((pointer){.is_set = true, .blur = PRT_MAX(blur, PRT_DIFFERENCE)});
}

/* Aligning, tagging and swizzling keep a pointer's object. */
static derivation combine_bits(const step *s) {
    pointer a = s->inputs[1], b = s->inputs[2];
    uint64_t mask = s->statement->operands[2].value;
    bool is_and = s->statement->form->opcode == PRT_OPCODE_AND;
    if (is_and && is_constant(s, 2) && mask < SMALL_MASK)
        return nothing(number);
    if (!has_root(a) && !has_root(b))
        return nothing(mixture(s, 3));
    uint64_t cleared = ~mask & UINT64_MAX >> (64 - s->bits);
    bool keeps_object = is_and ? is_constant(s, 2) && cleared < SMALL_MASK
                               : has_root(a) != has_root(b) && !(has_root(a) ? b : a).is_loose;
    if (keeps_object)
        return sum(s, 1, 2);
    return a.blur || b.blur ? nothing(blurred) : lookup(s);
}

static derivation change_width(const step *s) {
    const prt_ptx_form *form = s->statement->form;
    bool is_between_integers = strchr("us", prt_ptx_types[form->source_type].kind);
    unsigned kept = PRT_MIN(prt_ptx_types[form->type].bits, prt_ptx_types[form->source_type].bits);
    if (is_between_integers &&
        (kept == 64 || (kept == 32 && (s->inputs[1].is_small || s->inputs[1].is_passed))))
        return copy(s, 1);
    return nothing((pointer){.is_set = true, .blur = s->inputs[1].blur});
}

static derivation change_space(const step *s) {
    prt_ptx_space space = prt_ptx_address_space(s->statement->form, 0);
    if (space == PRT_PTX_PARAM || space == PRT_PTX_CLUSTER)
        return nothing(blurred);
    derivation result = copy(s, 1);
    if (!has_root(result.pointer))
        result = space == PRT_PTX_GLOBAL ? lookup(s) : nothing(blurred);
    result.pointer.is_sure = has_root(result.pointer);
    result.pointer.is_small = space != PRT_PTX_GLOBAL && prt_ptx_form_has(s->statement->form, "to");
    return result;
}

static derivation choose(const step *s) {
    pointer value = either(s->inputs[1], s->inputs[2]);
    return has_root(value) ? (derivation){PRT_FROM_CHOICE, 1, 2, .pointer = value} : nothing(value);
}

static derivation compute(step *s) {
    uint32_t count = s->statement->operand_count;
    bool has_pointer = has_root(s->inputs[1]) || has_root(s->inputs[2]);
    switch (count < 2 ? PRT_OPCODE_UNKNOWN : s->statement->form->opcode) {
    case PRT_OPCODE_MOV:
        if (s->statement->operands[1].kind == PRT_OPERAND_VECTOR)
            return s->bits == 64 ? lookup(s) : nothing(number);
        return copy(s, 1);
    case PRT_OPCODE_CVT: return change_width(s);
    case PRT_OPCODE_CVTA: return change_space(s);
    case PRT_OPCODE_ADD: return count == 3 ? sum(s, 1, 2) : nothing(blurred);
    case PRT_OPCODE_SUB: return count == 3 ? difference(s) : nothing(blurred);
    case PRT_OPCODE_MUL:
    case PRT_OPCODE_SHL: return nothing(count == 3 ? product(*s) : blurred);
    case PRT_OPCODE_MAD:
        if (count != 4)
            return nothing(blurred);
        s->inputs[1] = product(*s);
        return sum(s, 1, 3);
    case PRT_OPCODE_AND:
    case PRT_OPCODE_OR:
    case PRT_OPCODE_XOR: return count == 3 ? combine_bits(s) : nothing(blurred);
    case PRT_OPCODE_SELP: return count == 4 ? choose(s) : nothing(blurred);
    case PRT_OPCODE_NEG:
    case PRT_OPCODE_NOT:
        return nothing(has_pointer ? (pointer){.is_set = true, .blur = PRT_DIFFERENCE}
                                   : mixture(s, 2));
    case PRT_OPCODE_MIN:
    case PRT_OPCODE_MAX:
    case PRT_OPCODE_SLCT: return has_pointer ? lookup(s) : nothing(mixture(s, 3));
    case PRT_OPCODE_ALLOCA:
    case PRT_OPCODE_STACKSAVE:
    case PRT_OPCODE_MAPA:
    case PRT_OPCODE_UNKNOWN: return nothing(blurred);
    default: return nothing(mixture(s, PRT_MIN(count, PRT_COUNT(s->inputs))));
    }
}

/* ---- Loads ----------------------------------------------------------------------------------- */

static bool follows_its_call(const prt_ptx_body *body, uint32_t position) {
    const prt_ptx_statement *load = &body->statements[position], *call = load;
    while (call > body->statements && (--call)->kind == PRT_STATEMENT_DIRECTIVE) {
    }
    bool has_result = prt_ptx_callee(call) && call->operands[0].kind == PRT_OPERAND_LIST &&
                      call->operands[0].count == 1 && !call->guard && !load->guard;
    return has_result && call->operands[0].items[0].symbol == load->operands[1].items[0].symbol;
}

/* `member` is the register's position in a vector. */
static derivation load(const step *s, uint32_t position, uint32_t member) {
    prt_ptx_provenance *p = s->provenance;
    const prt_ptx_operand *address = &s->statement->operands[1];
    bool is_named = s->statement->form->opcode == PRT_OPCODE_LD &&
                    s->statement->operand_count > 1 && address->kind == PRT_OPERAND_ADDRESS &&
                    address->count == 1 && address->items[0].kind == PRT_OPERAND_NAME;
    const prt_ptx_symbol *symbol = is_named ? address->items[0].symbol : NULL;
    if (!symbol || !symbol->declaration || symbol->declaration->space != PRT_PTX_PARAM)
        return lookup(s);

    uint64_t size = symbol->declaration->size, offset = address->value + sizeof(uint64_t) * member;
    bool is_whole = size == sizeof(uint64_t) && offset == 0;
    derivation result = lookup(s);
    if (!symbol->is_formal) {
        result.pointer.is_passed = is_whole && follows_its_call(p->webs->body, position);
        if (result.pointer.is_passed)
            result.kind = PRT_FROM_CALL;
        return result;
    }
    uint32_t formal = symbol->id - p->webs->body->formals[0]->id;
    bool is_held = p->is_kernel ? offset < size && size - offset >= sizeof(uint64_t)
                                : is_whole && formal < p->held_limit;
    prt_ptx_root wanted = {.symbol = symbol, .is_held = true, .offset = (uint32_t)offset};
    uint32_t root = is_held ? root_for(p, wanted) : PRT_NO_ROOT;
    pointer held = {.root = root, .is_set = true, .is_passed = !p->is_kernel};
    return root ? (derivation){PRT_FROM_ROOT, .pointer = held} : result;
}

/* The register of the first operand that is that occurrence, or NULL. */
static const prt_ptx_operand *target_of(const prt_ptx_webs *webs, const prt_ptx_occurrence *written,
                                        uint32_t *out_member) {
    const prt_ptx_operand *first = webs->body->statements[written->statement].operands;
    if (written->operand != 0 || first->count == 0)
        return written->operand == 0 ? first : NULL;
    const prt_ptx_occurrence *end = webs->occurrences + webs->starts[written->statement + 1];
    for (uint32_t i = first->count; i-- > 0 && first->items[i].count == 0;) {
        const prt_ptx_operand *item = &first->items[i];
        if (item->kind == PRT_OPERAND_REGISTER && item->symbol->bits > 1 && --end == written) {
            *out_member = i;
            return item;
        }
    }
    return NULL;
}

derivation prt_ptx_derive(prt_ptx_provenance *p, const prt_ptx_occurrence *written) {
    const prt_ptx_statement *statement = &p->webs->body->statements[written->statement];
    if (statement->kind != PRT_STATEMENT_INSTRUCTION)
        return nothing(blurred);
    const prt_ptx_type_info *type = &prt_ptx_types[statement->form->type];
    step s = {.provenance = p, .statement = statement, .bits = written->bits};
    uint32_t member = 0;
    const prt_ptx_operand *target = target_of(p->webs, written, &member);
    bool is_from_outside = statement->form->memory || statement->form->synchronises;
    if (s.bits < 32 || s.bits > 64 || type->kind == 'f')
        return nothing(number);

    derivation result = nothing(number);
    if (is_from_outside || target != statement->operands) {
        if (s.bits == 64 && (type->bits >= 64 || type->bits == 0))
            result = load(&s, written->statement, member);
    } else {
        for (uint32_t i = 1; i < PRT_MIN(statement->operand_count, PRT_COUNT(s.inputs)); i++) {
            s.inputs[i] = prt_ptx_pointer_at(p, written->statement, i);
            if (!s.inputs[i].is_set)
                return nothing(s.inputs[i]);
        }
        result = compute(&s);
    }
    result.target = target;
    bool needs_name = result.kind == PRT_FROM_LOOKUP || result.kind == PRT_FROM_CALL;
    return needs_name && !(target && prt_ptx_is_plain_register(target)) ? nothing(blurred) : result;
}

/* ---- Solving --------------------------------------------------------------------------------- */

static bool is_same(pointer a, pointer b) {
    return a.root == b.root && a.blur == b.blur && a.is_set == b.is_set && a.is_sure == b.is_sure &&
           a.is_small == b.is_small && a.is_passed == b.is_passed && a.is_loose == b.is_loose &&
           a.is_fixed == b.is_fixed;
}

static void update(void *context, uint32_t position) {
    prt_ptx_provenance *p = context;
    PRT_EACH_OCCURRENCE (at, p->webs, position) {
        pointer made = at->role & PRT_WRITTEN ? prt_ptx_derive(p, at).pointer : (pointer){0};
        pointer now = either(p->of[at->web], made);
        if (made.is_set && !is_same(now, p->of[at->web])) {
            p->of[at->web] = now;
            prt_ptx_web_changed(p->webs, at->web);
        }
    }
}

/* A debug build has a label among them, to which nothing branches. */
static uint32_t end_of_declarations(const prt_ptx_body *body) {
    uint32_t end = 1;
    for (uint32_t i = 1;; i++) {
        prt_ptx_statement_kind kind = body->statements[i].kind;
        if (kind == PRT_STATEMENT_DECLARATION)
            end = i + 1;
        else if (kind != PRT_STATEMENT_DIRECTIVE &&
                 (kind != PRT_STATEMENT_LABEL || body->blocks->in))
            return end;
    }
}

bool prt_ptx_provenance_find(prt_ptx_provenance *p) {
    const prt_ptx_body *body = p->webs->body;
    prt_arena *arena = &p->webs->arena;
    size_t most_roots = PRT_FIRST_ROOT + (size_t)body->symbol_count + p->held_limit;
    p->of = prt_arena_alloc(arena, p->webs->count, sizeof *p->of);
    p->roots = prt_arena_alloc(arena, most_roots, sizeof *p->roots);
    p->next_root = prt_arena_alloc(arena, most_roots, sizeof *p->next_root);
    p->first_root = prt_arena_alloc(arena, body->symbol_count, sizeof *p->first_root);
    if (!p->of || !p->roots || !p->next_root || !p->first_root)
        return false;
    p->root_count = PRT_FIRST_ROOT;
    p->early_end = end_of_declarations(body);

    /* A register that arrives as a parameter may be written later, and has no object before. */
    for (uint32_t i = 0; i < body->statement_count; i++)
        PRT_EACH_OCCURRENCE (at, p->webs, i) {
            const prt_ptx_operand *operand = &body->statements[i].operands[at->operand];
            operand = operand->count == 1 ? operand->items : operand;
            if (operand->symbol && (operand->symbol->is_formal || operand->symbol->depth == 0))
                p->of[at->web] = blurred;
        }
    /* What is still not set after the first round is never written, and counts as a number. */
    p->is_patient = true;
    prt_ptx_solve(p->webs, false, update, p);
    p->is_patient = false;
    prt_ptx_solve(p->webs, false, update, p);
    return true;
}
