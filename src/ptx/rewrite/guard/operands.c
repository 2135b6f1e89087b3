/* Operands that mean something else in a piece of a grid, or in a module that borrows variables. */
#include "ptx/rewrite/guard/writer.h"

#include <inttypes.h>

static bool is_named(const prt_ptx_symbol *symbol, const char *name) {
    return symbol->name.length == strlen(name) && !memcmp(symbol->name.text, name, strlen(name));
}

static const char *special(prt_writer *w, const char *name, char axis) {
    return prt_let(w, 32, "mov.u32", "%s.%c", name, axis);
}

/* NULL if it is no register of the grid's. */
static const char *read_grid(prt_writer *w, const prt_ptx_operand *operand) {
    const prt_ptx_symbol *symbol = operand->symbol;
    bool is_index = is_named(symbol, "%ctaid") || is_named(symbol, "%clusterid");
    bool counts_clusters = is_named(symbol, "%clusterid") || is_named(symbol, "%nclusterid");
    if (!is_index && !counts_clusters && !is_named(symbol, "%nctaid"))
        return NULL;
    const char *axes = "xyz", *selector = operand->selector ? operand->selector : "";
    const char *axis = *selector ? strchr(axes, *selector) : NULL;
    if (!axis) {
        w->plan->obstacle = "it reads a register of the grid as a whole";
        return NULL;
    }
    static const size_t offsets[] = {offsetof(prt_guard_grid, x), offsetof(prt_guard_grid, y),
                                     offsetof(prt_guard_grid, z)};
    size_t offset = (is_index ? PRT_LAUNCH(origin) : PRT_LAUNCH(whole)) + offsets[axis - axes];
    const char *value = prt_load_launch(w, axis == axes ? 32 : 16, offset);
    if (counts_clusters)
        value = prt_let(w, 32, "div.u32", "%s, %s", value, special(w, "%cluster_nctaid", *axis));
    if (is_index)
        value =
            prt_let(w, 32, "add.u32", "%s, %s", value, special(w, prt_name_of(w, operand), *axis));
    return value;
}

static void rewrite_special(prt_writer *w, const prt_ptx_statement *statement,
                            const prt_ptx_operand *operand) {
    if (is_named(operand->symbol,
                 "%envreg2")) /* where cooperative groups find the grid's barrier */
        w->routine->uses |= PRT_USES_GRID_BARRIER;
    if (!w->plan->splits)
        return;
    const char *value = is_named(operand->symbol, "%dynamic_smem_size")
                            ? prt_load_launch(w, 32, PRT_LAUNCH(dynamic_shared))
                            : read_grid(w, operand);
    if (value && prt_ptx_types[statement->form->source_type].bits == 16)
        value = prt_let(w, 16, "cvt.u16.u32", "%s", value);
    if (value)
        prt_splice_replace(w->splice, operand->text, value);
}

static bool is_borrowed(const prt_writer *w, const prt_ptx_operand *operand) {
    const prt_ptx_item *item = operand->symbol ? operand->symbol->item : NULL;
    return w->plan->borrows && prt_guard_is_shared_state(item) &&
           item->variable->space == PRT_PTX_GLOBAL;
}

static void borrow(prt_writer *w, const prt_ptx_operand *whole, const prt_ptx_operand *name) {
    const char *address = prt_let(w, 64, "ld.global.u64", "[%s]", prt_name_of(w, name));
    address = prt_let(w, 64, "add.s64", "%s, %" PRId64, address, (int64_t)whole->value);
    if (whole == name)
        prt_splice_replace(w->splice, whole->text, address);
    else if (whole->text.length > 0 && whole->text.text[0] == '[')
        prt_splice_replace(w->splice, whole->text, prt_spell(w, "[%s]", address));
    else
        w->plan->obstacle = "it indexes a variable by name";
}

static void rewrite(prt_writer *w, const prt_ptx_statement *statement,
                    const prt_ptx_operand *operand) {
    if (operand->kind == PRT_OPERAND_ADDRESS && is_borrowed(w, operand->items)) {
        borrow(w, operand, operand->items);
        return;
    }
    for (uint32_t i = 0; i < operand->count; i++)
        rewrite(w, statement, &operand->items[i]);
    if (operand->kind != PRT_OPERAND_NAME)
        return;

    const prt_ptx_symbol *symbol = operand->symbol;
    const prt_ptx_declaration *variable = symbol->declaration;
    bool is_own_state = variable && (prt_ptx_is_handle(variable) ||
                                     (!symbol->item && prt_ptx_is_device_variable(variable)));
    if (symbol->kind == PRT_SYMBOL_UNDECLARED)
        rewrite_special(w, statement, operand);
    else if (symbol->item && symbol->item->kind == PRT_PTX_KERNEL)
        w->plan->obstacle = "it launches kernels itself";
    else if (is_borrowed(w, operand))
        borrow(w, operand, operand);
    else if (symbol->item && !variable && !prt_ptx_callee(statement))
        w->routine->uses |= PRT_USES_FUNCTION_POINTERS;
    else if (is_own_state)
        w->routine->uses |= PRT_USES_OWN_STATE;
}

void prt_rewrite_operands(prt_writer *w, const prt_ptx_statement *statement) {
    for (uint32_t i = 0; i < statement->operand_count; i++)
        rewrite(w, statement, &statement->operands[i]);
}
