/* Sorting a body's accesses into groups, and choosing where each is checked. A branch between two
 * loads makes the second wait for the first, so as many as can be are checked in one place. */
#include "ptx/rewrite/guard/loops.h"
#include "ptx/rewrite/guard/members.h"

enum { MOST_IN_BATCH = 16, WIDEST_GROUP = 1 << 20 };

/* The groups that are checked before one statement. */
typedef struct batch {
    prt_group **first;
    uint32_t start;
    int depth;
} batch;

static bool may_be_judged(prt_writer *w, const prt_ptx_access *access, uint32_t root) {
    const prt_ptx_operand *address = access->address;
    if (address->kind != PRT_OPERAND_ADDRESS || address->count != 1 ||
        (int64_t)address->value != (int32_t)address->value)
        return false;
    bool is_usual_base = prt_ptx_is_plain_register(address->items)
                             ? address->items->symbol->bits >= 32
                             : address->items->kind == PRT_OPERAND_INTEGER || root != PRT_NO_ROOT;
    switch (is_usual_base ? access->space : PRT_PTX_REG) {
    case PRT_PTX_GENERIC:
    case PRT_PTX_GLOBAL:
    case PRT_PTX_SHARED: return true;
    case PRT_PTX_LOCAL:
    case PRT_PTX_CONST: return root != PRT_NO_ROOT;
    case PRT_PTX_PARAM:
        return root >= PRT_FIRST_ROOT && !w->provenance.roots[root].is_held &&
               w->provenance.roots[root].symbol->declaration->space == PRT_PTX_PARAM;
    default: return false;
    }
}

static bool is_surely_inside(const prt_writer *w, prt_ptx_pointer at, const prt_member *member) {
    if (prt_ptx_root_of(at) < PRT_FIRST_ROOT || !at.is_fixed || member->size == 0)
        return false;
    const prt_ptx_declaration *variable = w->provenance.roots[at.root].symbol->declaration;
    return at.offset >= 0 && (uint64_t)at.offset + member->size <= variable->size &&
           at.offset % member->alignment == 0 && variable->alignment % member->alignment == 0;
}

/* Its own parameters, and those of its calls, are no memory of the user's. */
static bool is_named_parameter(const prt_ptx_access *access, uint32_t root) {
    return access->space == PRT_PTX_PARAM && root == PRT_NO_ROOT && access->address->count == 1 &&
           access->address->items->kind == PRT_OPERAND_NAME;
}

static bool joins(const prt_writer *w, const prt_group *group, const prt_group *one) {
    const prt_ptx_operand *ours = w->body.statements[one->statement].guard;
    const prt_ptx_operand *theirs = w->body.statements[group->statement].guard;
    bool is_alike = one->base && one->base == group->base && one->space == group->space &&
                    one->guard == group->guard && (!ours || ours->inverted == theirs->inverted) &&
                    !one->is_odd && !group->is_odd;
    return is_alike &&
           (one->aligned_at - group->aligned_at) % PRT_MIN(one->alignment, group->alignment) == 0 &&
           PRT_MAX(one->high, group->high) - PRT_MIN(one->low, group->low) <= WIDEST_GROUP;
}

/* False if the batch is full. */
static bool add_to(prt_writer *w, prt_group **link, prt_group *one) {
    for (uint32_t count = 0; *link && !joins(w, *link, one); link = &(*link)->next)
        if (++count == MOST_IN_BATCH)
            return false;
    prt_group *group = *link;
    if (!group) {
        *link = one;
        return true;
    }
    group->low = PRT_MIN(group->low, one->low);
    group->high = PRT_MAX(group->high, one->high);
    if (one->alignment > group->alignment) {
        group->alignment = one->alignment;
        group->aligned_at = one->aligned_at;
    }
    group->last_member = group->last_member->next = one->members;
    return true;
}

static bool is_ready(const prt_group *group, uint32_t start) {
    return (!group->base || group->base->ready <= start) &&
           (!group->guard || group->guard->ready <= start);
}

static void place(prt_writer *w, prt_group *one, prt_loop *loop, batch *open) {
    bool is_regular = loop && !one->is_odd && one->base && !one->guard && one->base->ready == 0 &&
                      prt_motion_of(w, &loop->turn, one->base) != PRT_ERRATIC;
    if (is_regular && add_to(w, &loop->groups, one)) {
        w->is_hoisted[one->statement] = true;
        return;
    }
    bool may_join = open->first && is_ready(one, open->start) &&
                    (!one->is_odd || open->start == one->statement);
    if (may_join && add_to(w, open->first, one))
        return;
    *open = (batch){.first = &w->groups[one->statement], .start = one->statement};
    add_to(w, open->first, one);
}

static void add_access(prt_writer *w, uint32_t position, const prt_ptx_access *access,
                       prt_loop *loop, batch *open) {
    const prt_ptx_statement *statement = &w->body.statements[position];
    uint32_t operand = (uint32_t)(access->address - statement->operands);
    prt_ptx_pointer pointer = prt_ptx_pointer_at(&w->provenance, position, operand);
    prt_member member;
    bool is_odd = false;
    bool has_size = prt_describe_access(statement, access, &member, &is_odd);
    if (access->address->kind == PRT_OPERAND_COORDINATES &&
        statement->form->opcode != PRT_OPCODE_CP)
        return; /* the hardware keeps a texture's coordinates in range */
    if (is_named_parameter(access, prt_ptx_root_of(pointer)))
        return;
    w->routine->accesses += access->space != PRT_PTX_PARAM || !pointer.is_fixed;
    if (!has_size || !may_be_judged(w, access, prt_ptx_root_of(pointer)) ||
        (statement->guard && !prt_guard_value(w, position))) {
        w->routine->unchecked++;
        return;
    }
    if (is_surely_inside(w, pointer, &member))
        return;

    prt_group *one = prt_writer_alloc(w, 1, sizeof *one);
    prt_member *kept = prt_writer_alloc(w, 1, sizeof *kept);
    if (!one || !kept)
        return;
    *kept = member;
    *one = (prt_group){.statement = position,
                       .operand = operand,
                       .base = prt_value_at(w, position, operand),
                       .guard = prt_guard_value(w, position),
                       .space = access->space,
                       .low = member.offset,
                       .high = member.offset + member.size,
                       .alignment = member.alignment,
                       .aligned_at = member.offset,
                       .is_odd = is_odd,
                       .members = kept,
                       .last_member = kept};
    place(w, one, loop, open);
}

/* A thread may never come back from these, so what follows them is not sure to happen. */
static bool may_end_thread(const prt_ptx_statement *statement) {
    prt_ptx_opcode opcode = statement->form->opcode;
    return opcode == PRT_OPCODE_CALL || opcode == PRT_OPCODE_TRAP || opcode == PRT_OPCODE_BRKPT ||
           opcode == PRT_OPCODE_UNKNOWN;
}

void prt_group_accesses(prt_writer *w) {
    int depth = 0;
    for (uint32_t number = 0; number < w->body.block_count; number++) {
        const prt_ptx_block *block = &w->body.blocks[number];
        prt_loop *loop = w->loops[number];
        batch open = {0};
        if (loop)
            prt_note_writes(w, &loop->turn);
        for (uint32_t at = block->first; at < block->end; at++) {
            const prt_ptx_statement *statement = &w->body.statements[at];
            prt_ptx_access accesses[PRT_MAX_ADDRESSES];
            uint32_t count = prt_ptx_accesses(statement, accesses);
            for (uint32_t i = count; i-- > 0;) /* a copy reads before it writes */
                add_access(w, at, &accesses[i], loop, &open);
            /* A test within braces could mistake an inner register for one that follows them. */
            depth +=
                (statement->kind == PRT_STATEMENT_OPEN) - (statement->kind == PRT_STATEMENT_CLOSE);
            if (open.start == at)
                open.depth = depth;
            if (depth < open.depth)
                open = (batch){0};
            if (statement->form && may_end_thread(statement))
                loop = NULL;
            if (statement->form && (may_end_thread(statement) || statement->form->synchronises))
                open = (batch){0};
        }
    }
}
