#include "ptx/rewrite/guard/writer.h"

#include <inttypes.h>

void *prt_writer_alloc(prt_writer *w, size_t count, size_t size) {
    void *memory = prt_arena_alloc(&w->arena, count, size);
    w->splice->failed |= !memory;
    return memory;
}

const char *prt_spell(prt_writer *w, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *kept = prt_arena_vprintf(&w->arena, format, arguments);
    va_end(arguments);
    w->splice->failed |= !kept;
    return kept ? kept : "";
}

void prt_emit(prt_writer *w, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    prt_text_vprintf(w->out, format, arguments);
    va_end(arguments);
    prt_text_append(w->out, " ", 1);
}

const char *prt_new_register(prt_writer *w, unsigned bits) {
    unsigned kind = bits == 64 ? 3 : bits / 16;
    return prt_spell(w, "%%$%c%u", "phrd"[kind], w -> register_counts[kind]++);
}

const char *prt_new_label(prt_writer *w) { return prt_spell(w, "$$%u", w->label_count++); }

const char *prt_let(prt_writer *w, unsigned bits, const char *opcode, const char *operands, ...) {
    const char *result = prt_new_register(w, bits);
    prt_text_printf(w->out, "%s %s, ", opcode, result);
    va_list arguments;
    va_start(arguments, operands);
    prt_text_vprintf(w->out, operands, arguments);
    va_end(arguments);
    prt_text_append(w->out, "; ", 2);
    return result;
}

const char *prt_name_of(prt_writer *w, const prt_ptx_operand *operand) {
    if (!operand->symbol)
        return prt_spell(w, "%" PRId64, (int64_t)operand->value);
    return prt_spell(w, "%.*s", (int)operand->symbol->name.length, operand->symbol->name.text);
}

const char *prt_guard_of(prt_writer *w, const prt_ptx_statement *statement) {
    const prt_ptx_operand *guard = statement->guard;
    return guard ? prt_spell(w, "@%s%s ", guard->inverted ? "!" : "", prt_name_of(w, guard)) : "";
}

void prt_flush(prt_writer *w, const char *at) {
    if (w->code.length == 0)
        return;
    prt_splice_insert(w->splice, at, w->code.data);
    w->code.length = 0;
}

/* No branch can lead back into braces, so there the detour stays in line. */
prt_detour prt_begin_detour(prt_writer *w, const char *predicate) {
    prt_detour detour = {.from = w->out, .back = prt_new_label(w)};
    if (w->depth > 1) {
        prt_emit(w, "@!%s bra %s;", predicate, detour.back);
        return detour;
    }
    const char *start = prt_new_label(w);
    prt_emit(w, "@%s bra %s;", predicate, start);
    w->out = &w->cold;
    prt_emit(w, "%s:", start);
    return detour;
}

void prt_end_detour(prt_writer *w, prt_detour detour) {
    if (w->out != detour.from)
        prt_emit(w, "bra %s;", detour.back);
    w->out = detour.from;
    prt_emit(w, "%s:", detour.back);
}

/* ---- The frame ------------------------------------------------------------------------------- */

const char *prt_load_launch(prt_writer *w, unsigned bits, size_t offset) {
    const char *opcode = prt_spell(w, "ld.%s.u%u", w->is_kernel ? "param" : "local", bits);
    return prt_let(w, PRT_MAX(bits, 32), opcode, "[%s+%zu]", w->is_kernel ? "$$launch" : "%$frame",
                   offset);
}

void prt_fill_frame(prt_writer *w) {
    w->has_frame = true;
    if (!w->is_kernel)
        return;
    /* As a loop it takes few registers. */
    const char *at = prt_let(w, 64, "mov.u64", "0"), *again = prt_new_label(w);
    prt_emit(w, "%s: .pragma \"nounroll\";", again);
    const char *from =
        prt_let(w, 64, "add.u64", "%s, %s", prt_let(w, 64, "mov.u64", "$$launch"), at);
    const char *word = prt_let(w, 64, "ld.param.b64", "[%s]", from);
    prt_emit(w, "st.local.b64 [%s], %s;", prt_let(w, 64, "add.u64", "%%$frame, %s", at), word);
    prt_emit(w, "add.u64 %s, %s, 8;", at, at);
    prt_emit(w, "@%s bra %s;",
             prt_let(w, 1, "setp.lt.u64", "%s, %zu", at, sizeof(prt_guard_launch)), again);
}

void prt_open_frame(prt_writer *w) {
    if (!w->has_calls)
        prt_fill_frame(w);
}

void prt_store(prt_writer *w, unsigned bits, size_t offset, const char *value) {
    prt_emit(w, "st.local.b%u [%%$frame+%zu], %s;", bits, offset, value);
}

/* No call keeps the carry flag. */
void prt_call_with(prt_writer *w, const char *name, const char *arguments) {
    const char *carry = w->uses_carry ? prt_let(w, 32, "addc.u32", "0, 0") : NULL;
    prt_emit(w, "call __ptxrt_%s, (%s);", name, arguments);
    if (carry)
        prt_let(w, 32, "add.cc.u32", "%s, 0xffffffff", carry);
}

void prt_call_support(prt_writer *w, const char *name) { prt_call_with(w, name, "%$given"); }

uint32_t prt_add_site(prt_writer *w, const prt_ptx_statement *statement) {
    prt_guard_plan *plan = w->plan;
    if (!prt_reserve(&plan->sites, &plan->site_capacity, plan->site_count + 1,
                     sizeof *plan->sites)) {
        w->splice->failed = true;
        return 0;
    }
    plan->sites[plan->site_count] = (prt_guard_site){.unit = w->unit,
                                                     .line = statement->line,
                                                     .name = statement->form->text,
                                                     .position = statement->position};
    return (uint32_t)plan->site_count++;
}

void prt_store_site(prt_writer *w, uint32_t site, unsigned fault, unsigned alignment,
                    unsigned skew) {
    uint64_t rest = fault | (alignment - 1) << 8 | skew << 16;
    prt_store(w, 64, PRT_FRAME(query.site), prt_spell(w, "0x%" PRIx64, rest << 32 | site));
}
