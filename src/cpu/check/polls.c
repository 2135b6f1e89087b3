/* Telling a volatile flag from volatile data, by following the loaded value through the next ops.
 */
#include "cpu/check/race_state.h"
#include "cpu/interpret/transfer.h"

enum { MAX_STEPS = 256, MAX_ROWS = 32 };

typedef struct rows {
    prt_cpu_row items[MAX_ROWS];
    uint32_t count;
} rows;

static uint32_t find(const rows *in, prt_cpu_row row) {
    uint32_t i = 0;
    while (i < in->count && in->items[i] != row)
        i++;
    return i;
}

static bool has(const rows *in, prt_cpu_row row) { return find(in, row) < in->count; }

static bool is_named(const prt_cpu_frame *frame, const prt_cpu_op *op, const char *start) {
    const prt_site *site = prt_cpu_site_of(frame, op);
    return site && prt_cpu_is_named(site, start);
}

/* What goes to a parameter or to the stack may be tested later. */
static bool stores_output(const prt_cpu_frame *frame, const prt_cpu_op *op) {
    if (!(op->flags & PRT_OP_MAY_FAULT) || op->d || !is_named(frame, op, "st."))
        return false;
    prt_ptx_space space = ((const prt_cpu_transfer *)op->with.pointer)->space;
    return space == PRT_PTX_GLOBAL || (space == PRT_PTX_GENERIC && !frame->routine->local_size);
}

bool prt_cpu_is_tested(const prt_cpu_frame *frame, const prt_cpu_op *load) {
    if (!is_named(frame, load, "ld."))
        return true;
    const prt_cpu_transfer *t = load->with.pointer;
    rows loaded = {.count = t->count};
    memcpy(loaded.items, t->rows, t->count * sizeof *t->rows);

    bool is_stored = false;
    const prt_cpu_op *op = load + 1, *end = frame->routine->ops + frame->routine->op_count;
    for (uint32_t step = 0; step < MAX_STEPS && op < end && loaded.count > 0; step++) {
        bool uses = has(&loaded, op->a) || has(&loaded, op->b) || has(&loaded, op->c);
        bool is_certain = !(op->flags & PRT_OP_GUARDED);
        bool is_output = uses && stores_output(frame, op);
        bool has_value = op->d && op->result; /* not a predicate */
        bool computes = has_value && !is_named(frame, op, "st.") && loaded.count < MAX_ROWS;
        if (uses && !is_output && !computes)
            return true;
        is_stored |= is_output;
        if (has_value && uses && !has(&loaded, op->d))
            loaded.items[loaded.count++] = op->d;
        if (has_value && !uses && is_certain && has(&loaded, op->d)) {
            uint32_t overwritten = find(&loaded, op->d);
            loaded.items[overwritten] = loaded.items[--loaded.count];
        }
        op += is_certain && (op->flags & PRT_OP_BRANCHES) ? (int32_t)op->with.words[0] : 1;
    }
    return !is_stored;
}
