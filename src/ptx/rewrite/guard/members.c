#include "ptx/rewrite/guard/members.h"

#include <stdlib.h>

enum { SIZE_OPERAND = 2, SOURCE_SIZE_OPERAND = 3, BULK_ALIGNMENT = 16, MATRIX_ROWS = 8 };

/* ---- Copies ---------------------------------------------------------------------------------- */

static bool is_bulk(const prt_ptx_form *form) { return prt_ptx_form_has(form, "bulk"); }

/* The operand that gives a copy's size at that end, or says to ignore its source; else NULL. */
static const prt_ptx_operand *size_of_copy(const prt_ptx_statement *statement, uint8_t effect) {
    const prt_ptx_form *form = statement->form;
    uint32_t count = statement->operand_count - prt_ptx_form_has(form, "L2::cache_hint");
    if (count <= SIZE_OPERAND || prt_ptx_form_has(form, "tensor") ||
        prt_ptx_form_has(form, "cp_mask") || prt_ptx_form_has(form, "ignore_oob"))
        return NULL;
    bool limits_source = effect == PRT_READ && !is_bulk(form) && count > SOURCE_SIZE_OPERAND;
    const prt_ptx_operand *size =
        &statement->operands[limits_source ? SOURCE_SIZE_OPERAND : SIZE_OPERAND];
    bool is_usual =
        prt_ptx_is_plain_register(size) && (size->symbol->bits == 1 || size->symbol->bits == 32);
    return is_usual || size->kind == PRT_OPERAND_INTEGER ? size : NULL;
}

static const char *measure_copy(prt_writer *w, const prt_member *member, const char **span) {
    const prt_ptx_statement *statement = member->statement;
    const prt_ptx_operand *size = size_of_copy(statement, member->effect);
    const char *name = prt_name_of(w, size);
    if (size->symbol && size->symbol->bits == 1) {
        *span = prt_name_of(w, &statement->operands[SIZE_OPERAND]);
        return prt_let(w, 1, size->inverted ? "mov.pred" : "not.pred", "%s", name);
    }
    *span = is_bulk(statement->form) ? name
                                     : prt_let(w, 32, "min.u32", "%s, %s", name,
                                               prt_name_of(w, &statement->operands[SIZE_OPERAND]));
    return prt_let(w, 1, "setp.ne.u32", "%s, 0", *span);
}

/* ---- Matrices -------------------------------------------------------------------------------- */

typedef struct tile {
    unsigned lines, length, bits; /* a line is contiguous */
    unsigned alignment;           /* of each line */
    const prt_ptx_operand *stride;
} tile;

static bool read_tile(const prt_ptx_statement *statement, tile *out) {
    const prt_ptx_form *form = statement->form;
    unsigned long m = 0, n = 0, k = 0;
    for (uint32_t i = 0; i < form->modifier_count; i++) {
        char *at = (char *)form->modifiers[i].name;
        if (*at == 'm' && (m = strtoul(at + 1, &at, 10)) && *at == 'n' &&
            (n = strtoul(at + 1, &at, 10)) && *at == 'k')
            k = strtoul(at + 1, &at, 10);
    }
    unsigned rows = (unsigned)(prt_ptx_form_has(form, "b") ? k : m);
    unsigned columns = (unsigned)(prt_ptx_form_has(form, "a") ? k : n);
    bool is_by_rows = prt_ptx_form_has(form, "row");
    *out = (tile){.lines = is_by_rows ? rows : columns,
                  .length = is_by_rows ? columns : rows,
                  .bits = prt_ptx_types[form->type].bits,
                  .alignment = prt_ptx_matrix_alignment(form),
                  .stride = statement->operand_count > 2 ? &statement->operands[2] : NULL};
    return k > 0 && out->bits >= 8 &&
           (!out->stride || out->stride->kind == PRT_OPERAND_INTEGER ||
            prt_ptx_is_plain_register(out->stride));
}

static const char *measure_tile(prt_writer *w, const prt_member *member, const char **span) {
    tile t;
    read_tile(member->statement, &t);
    const char *stride = t.stride ? prt_name_of(w, t.stride) : prt_spell(w, "%u", t.length);
    const char *bytes = prt_let(w, 64, "mad.wide.u32", "%s, %u, %u", stride,
                                (t.lines - 1) * t.bits / 8, t.length * t.bits / 8);
    *span = prt_let(w, 32, "cvt.sat.u32.u64", "%s", bytes);
    return prt_let(w, 1, "setp.ne.u32", "%s, 0", *span);
}

static const char *measure_rows(prt_writer *w, const prt_ptx_form *form) {
    unsigned matrices = prt_ptx_form_has(form, "x4") ? 4 : prt_ptx_form_has(form, "x2") ? 2 : 1;
    unsigned rows = matrices * MATRIX_ROWS * (prt_ptx_form_has(form, "m16n16") ? 2 : 1);
    return prt_let(w, 1, "setp.lt.u32", "%s, %u", prt_let(w, 32, "mov.u32", "%%laneid"), rows);
}

/* ---- Any ------------------------------------------------------------------------------------- */

bool prt_describe_access(const prt_ptx_statement *statement, const prt_ptx_access *access,
                         prt_member *out, bool *out_is_odd) {
    const prt_ptx_form *form = statement->form;
    *out = (prt_member){.statement = statement,
                        .offset = (int64_t)access->address->value,
                        .size = prt_ptx_used_size(statement, access->size),
                        .alignment = (uint8_t)access->size,
                        .effect = access->effect};
    bool is_copied = form->opcode == PRT_OPCODE_CP && !prt_ptx_form_has(form, "mbarrier") &&
                     access->address < statement->operands + SIZE_OPERAND;
    tile t;
    if (is_copied) {
        uint64_t whole =
            statement->operand_count > SIZE_OPERAND ? statement->operands[SIZE_OPERAND].value : 0;
        out->alignment = is_bulk(form) ? BULK_ALIGNMENT : (uint8_t)whole;
        if (!size_of_copy(statement, access->effect))
            return false;
    } else if (form->opcode == PRT_OPCODE_WMMA && read_tile(statement, &t)) {
        out->alignment = (uint8_t)t.alignment;
    }
    bool has_rows = form->opcode == PRT_OPCODE_LDMATRIX || form->opcode == PRT_OPCODE_STMATRIX;
    *out_is_odd = out->size == 0 || (has_rows && !prt_ptx_form_has(form, "x4"));
    return out->alignment > 0 && (out->alignment & (out->alignment - 1)) == 0;
}

const char *prt_odd_stride(prt_writer *w, const prt_member *member) {
    tile t;
    if (member->statement->form->opcode != PRT_OPCODE_WMMA || !read_tile(member->statement, &t) ||
        !t.stride || t.alignment == t.bits / 8)
        return NULL;
    const char *bytes =
        prt_let(w, 32, "mul.lo.u32", "%s, %u", prt_name_of(w, t.stride), t.bits / 8);
    const char *rest = prt_let(w, 32, "and.b32", "%s, %u", bytes, t.alignment - 1);
    return prt_let(w, 32, "selp.b32", "%s, 0, %s", bytes,
                   prt_let(w, 1, "setp.ne.u32", "%s, 0", rest));
}

const char *prt_measure_access(prt_writer *w, const prt_member *member, const char **span) {
    switch (member->statement->form->opcode) {
    case PRT_OPCODE_CP: return measure_copy(w, member, span);
    case PRT_OPCODE_WMMA: return measure_tile(w, member, span);
    default: return measure_rows(w, member->statement->form);
    }
}
