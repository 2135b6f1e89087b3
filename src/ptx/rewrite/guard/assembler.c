/* Keeping the assembler's choices as they are without checks. */
#include "ptx/rewrite/guard/writer.h"

enum { LONGEST_CHAIN = 4 };

/* ---- Fused products --------------------------------------------------------------------------
 *
 * It fuses a product with the sums that use it, if those are all its uses and no branch lies
 * between. A check would be such a branch, and so change the result's last bit. So a product that
 * would have been fused is made again, just before each sum that a check has cut off. */

typedef struct prt_product_of {
    uint32_t statement;
    uint32_t labels; /* as many as had been written by then */
    const char *factors[2];
    const struct prt_product_of *source; /* if it is a copy or the negative of one */
} product;

static bool passes_on(const prt_ptx_statement *statement) {
    prt_ptx_opcode opcode = statement->form->opcode;
    return (opcode == PRT_OPCODE_MOV || opcode == PRT_OPCODE_NEG || opcode == PRT_OPCODE_ABS) &&
           statement->operand_count == 2 && prt_ptx_is_plain_register(&statement->operands[1]);
}

static bool is_sum(const prt_ptx_statement *statement) {
    return statement->form->opcode != PRT_OPCODE_MUL && prt_ptx_may_be_fused(statement->form);
}

static uint32_t web_written(const prt_writer *w, uint32_t position) {
    const prt_ptx_statement *statement = &w->body.statements[position];
    bool is_plain = !statement->guard && statement->operand_count > 1 &&
                    prt_ptx_is_plain_register(statement->operands);
    return is_plain ? prt_ptx_web_at(&w->webs, position, 0) : UINT32_MAX;
}

static bool only_feeds_sums(const prt_writer *w, uint32_t position, unsigned chain) {
    uint32_t web = web_written(w, position);
    if (web == UINT32_MAX || chain == LONGEST_CHAIN)
        return false;
    for (uint32_t at = w->webs.firsts[web]; at != PRT_NO_OCCURRENCE;
         at = w->webs.occurrences[at].next) {
        const prt_ptx_occurrence *use = &w->webs.occurrences[at];
        const prt_ptx_statement *user = &w->body.statements[use->statement];
        if (use->statement == position && use->role == PRT_WRITTEN)
            continue;
        if (use->role != PRT_READ || use->statement <= position ||
            user->block != w->body.statements[position].block ||
            !(is_sum(user) || (passes_on(user) && only_feeds_sums(w, use->statement, chain + 1))))
            return false;
    }
    return true;
}

static const product *product_at(const prt_writer *w, uint32_t position, uint32_t operand) {
    uint32_t web = prt_ptx_web_at(&w->webs, position, operand);
    return web == UINT32_MAX ? NULL : w->products[web];
}

static const char *text_of(prt_writer *w, prt_span span) {
    return prt_spell(w, "%.*s", (int)span.length, span.text);
}

static void note_product(prt_writer *w, uint32_t position, const product *source) {
    const prt_ptx_statement *statement = &w->body.statements[position];
    product *made = prt_writer_alloc(w, 1, sizeof *made);
    if (!made)
        return;
    *made = (product){position, source ? source->labels : w->label_count, .source = source};
    for (uint32_t i = 0; !source && i < 2; i++) {
        const prt_ptx_operand *factor = &statement->operands[1 + i];
        made->factors[i] = text_of(w, factor->text);
        if (factor->kind == PRT_OPERAND_REGISTER)
            made->factors[i] =
                prt_let(w, factor->symbol->bits, prt_spell(w, "mov.b%u", factor->symbol->bits),
                        "%s", made->factors[i]);
    }
    w->products[web_written(w, position)] = made;
}

static const char *make_again(prt_writer *w, const product *p) {
    const prt_ptx_statement *statement = &w->body.statements[p->statement];
    const char *operands =
        p->source ? make_again(w, p->source) : prt_spell(w, "%s, %s", p->factors[0], p->factors[1]);
    return prt_let(w, statement->operands[0].symbol->bits, text_of(w, statement->form->text), "%s",
                   operands);
}

/* Of two products it fuses one, so they keep their order. */
static void renew_products(prt_writer *w, uint32_t position) {
    const product *terms[] = {product_at(w, position, 1), product_at(w, position, 2)};
    bool is_cut_off = false;
    for (size_t i = 0; i < 2; i++)
        is_cut_off |= terms[i] && terms[i]->labels != w->label_count;
    size_t first = terms[0] && terms[1] && terms[1]->statement < terms[0]->statement;
    for (size_t i = first; is_cut_off && i < first + 2; i++)
        if (terms[i % 2])
            prt_splice_replace(w->splice, w->body.statements[position].operands[1 + i % 2].text,
                               make_again(w, terms[i % 2]));
}

void prt_keep_products(prt_writer *w, uint32_t position) {
    const prt_ptx_statement *statement = &w->body.statements[position];
    const product *source = passes_on(statement) ? product_at(w, position, 1) : NULL;
    bool is_arithmetic = statement->operand_count == 3 && prt_ptx_may_be_fused(statement->form);
    if (is_arithmetic && is_sum(statement))
        renew_products(w, position);
    else if (source || (is_arithmetic && only_feeds_sums(w, position, 0)))
        note_product(w, position, source);
}

/* ---- Atomics ----------------------------------------------------------------------------------
 *
 * It spares an atomic whose result is unused the reply, but not in a kernel with a fence, as the
 * support code has. */

void prt_keep_reduction(prt_writer *w, uint32_t position) {
    static const char *const needs_reply[] = {"cas", "exch", "acquire", "acq_rel"};
    const prt_ptx_statement *atom = &w->body.statements[position];
    uint32_t web = atom->form->opcode == PRT_OPCODE_ATOM && atom->operand_count > 2
                       ? prt_ptx_web_at(&w->webs, position, 0)
                       : UINT32_MAX;
    if (web == UINT32_MAX || w->webs.occurrences[w->webs.firsts[web]].next != PRT_NO_OCCURRENCE ||
        !prt_ptx_is_plain_register(atom->operands) || atom->operands->symbol->is_formal)
        return;
    for (size_t i = 0; i < PRT_COUNT(needs_reply); i++)
        if (prt_ptx_form_has(atom->form, needs_reply[i]))
            return;
    prt_span form = atom->form->text;
    prt_span start = {atom->text.text, (size_t)(atom->operands[1].text.text - atom->text.text)};
    prt_splice_replace(w->splice, start,
                       prt_spell(w, "%sred%.*s ", prt_guard_of(w, atom),
                                 (int)(form.length - strlen("atom")), form.text + strlen("atom")));
}
