/* Compilers use each PTX register once, so a row for each would not fit the cache. Most live only
 * within a segment: straight code that a group of lanes runs with no other group in between. */
#include "cpu/lower/rows.h"

#include "cpu/interpret/warp.h"

enum { GRAIN = PRT_ROW_GRAIN };
static const uint32_t row_sizes[PRT_ROW_SIZES] = {GRAIN, 4 * PRT_LANES, 8 * PRT_LANES};

static unsigned size_class(unsigned bits) { return (bits > 1) + (bits > 32); }

typedef struct mention {
    prt_cpu_decoder *decoder;
    uint32_t segment, statement;
    bool sets_all_lanes; /* of what it writes: it has no guard, and does not pause */
} mention;

typedef void visitor(const prt_ptx_operand *named, const mention *at);

static void each_register(const prt_ptx_operand *operand, const mention *at, visitor *visit) {
    if (operand->kind == PRT_OPERAND_REGISTER)
        visit(operand, at);
    for (uint32_t i = 0; i < operand->count; i++)
        each_register(&operand->items[i], at, visit);
}

static void note(const prt_ptx_operand *named, const mention *at) {
    prt_cpu_home *home = prt_cpu_home_of(at->decoder, named->symbol);
    bool is_defined_here = named->role == PRT_WRITTEN && at->sets_all_lanes;
    if (home->segment ? home->segment != at->segment : !is_defined_here)
        home->is_lasting = true;
    home->segment = at->segment;
    home->last_use = at->statement;
}

void prt_cpu_find_transients(prt_cpu_decoder *decoder) {
    const prt_ptx_body *body = &decoder->body;
    mention at = {.decoder = decoder};
    for (; at.statement < body->statement_count; at.statement++) {
        const prt_ptx_statement *statement = &body->statements[at.statement];
        const prt_cpu_instruction *instruction = decoder->lines[at.statement].instruction;
        at.segment += body->blocks[statement->block].first == at.statement;
        if (!instruction)
            continue;

        at.segment += instruction->pauses;
        at.sets_all_lanes = !statement->guard && !instruction->pauses;
        if (statement->guard)
            each_register(statement->guard, &at, note);
        for (uint32_t i = statement->operand_count; i-- > 0;) /* sources first */
            each_register(&statement->operands[i], &at, note);
        at.segment += instruction->pauses;
    }
}

static prt_cpu_row new_row(prt_cpu_decoder *decoder, unsigned size, bool is_transient) {
    prt_cpu_numbers *free_rows = &decoder->free_rows[size];
    if (is_transient && free_rows->count)
        return free_rows->items[--free_rows->count];
    /* Row 0 also stands for no row, and the search for races must tell which rows an op reads. */
    if (decoder->program->checks && decoder->routine->frame_size == 0)
        decoder->routine->frame_size = PRT_ROW_ALIGNMENT;
    if (size && decoder->routine->frame_size % PRT_ROW_ALIGNMENT)
        new_row(decoder, 0, false); /* padding, so that the row fills whole cache lines */
    prt_cpu_row row = decoder->routine->frame_size;
    if (row > PRT_MAX_FRAMES / 2) {
        prt_cpu_fail(decoder, PTXRT_ERROR_UNSUPPORTED, decoder->entity->item->line,
                     "this function keeps more than 1 MiB of registers for each thread, which is "
                     "the CPU device's limit");
        return 0;
    }
    decoder->routine->frame_size += row_sizes[size];
    for (uint32_t i = 0; i < row_sizes[size]; i += GRAIN)
        prt_text_append(&decoder->is_transient, &is_transient, 1);
    return prt_cpu_allocated(decoder, !decoder->is_transient.failed) ? row : 0;
}

bool prt_cpu_is_transient(const prt_cpu_decoder *decoder, prt_cpu_row row) {
    return row / GRAIN < decoder->is_transient.length && decoder->is_transient.data[row / GRAIN];
}

static prt_cpu_row row_of(prt_cpu_decoder *decoder, prt_cpu_home *home, unsigned bits) {
    if (!home->has_row)
        home->row = new_row(decoder, size_class(bits), !home->is_lasting);
    home->has_row = true;
    return home->row;
}

prt_cpu_row prt_cpu_register_row(prt_cpu_decoder *decoder, const prt_ptx_symbol *symbol) {
    prt_cpu_home *home = prt_cpu_home_of(decoder, symbol);
    unsigned varies = prt_cpu_variation(home);
    unsigned base = varies & PRT_BY_ROW      ? PRT_OWN_ROWS
                    : varies & PRT_BY_COLUMN ? PRT_COLUMN_ROWS
                                             : PRT_BLOCK_ROWS;
    return row_of(decoder, home, symbol->bits) | base;
}

prt_cpu_row prt_cpu_carry(prt_cpu_decoder *decoder) {
    decoder->carry.is_lasting = true;
    return row_of(decoder, &decoder->carry, 1);
}

prt_cpu_row prt_cpu_temporary(prt_cpu_decoder *decoder) {
    prt_cpu_row row = new_row(decoder, PRT_ROW_SIZES - 1, true);
    prt_cpu_push(decoder, &decoder->temporaries, row);
    return row;
}

static void release(const prt_ptx_operand *named, const mention *at) {
    prt_cpu_home *home = prt_cpu_home_of(at->decoder, named->symbol);
    if (home->is_lasting || !home->has_row || home->last_use != at->statement)
        return;
    home->has_row = false;
    prt_cpu_push(at->decoder, &at->decoder->free_rows[size_class(named->symbol->bits)], home->row);
}

void prt_cpu_release_rows(prt_cpu_decoder *decoder) {
    const prt_cpu_line *line = decoder->line;
    mention at = {.decoder = decoder, .statement = (uint32_t)(line - decoder->lines)};
    if (line->statement->guard)
        each_register(line->statement->guard, &at, release);
    for (uint32_t i = 0; i < line->statement->operand_count; i++)
        each_register(&line->statement->operands[i], &at, release);
    while (decoder->temporaries.count)
        prt_cpu_push(decoder, &decoder->free_rows[PRT_ROW_SIZES - 1],
                     decoder->temporaries.items[--decoder->temporaries.count]);
}

prt_cpu_row prt_cpu_constant(prt_cpu_decoder *decoder, uint64_t bits, prt_ptx_type type) {
    unsigned size = type == PRT_PRED ? 0 : size_class(PRT_MAX(prt_ptx_types[type].bits, 8));
    if (size < 2) {
        uint32_t lane = size ? (uint32_t)bits : bits ? PRT_ALL_LANES : 0;
        bits = (uint64_t)lane << 32 | lane;
    }
    const uint64_t key[2] = {bits, size};
    const size_t *known = prt_map_find(&decoder->constant_rows, (const char *)key, sizeof key);
    if (known)
        return (prt_cpu_row)*known;
    size_t row = decoder->constants.length | PRT_CONSTANT_ROWS;
    if (row > INT32_MAX)
        prt_cpu_refuse(decoder, "its function has too many different constants");
    char *kept = prt_cpu_scratch(decoder, 1, sizeof key);
    if (!kept)
        return 0;
    memcpy(kept, key, sizeof key);
    for (uint32_t i = 0; i < row_sizes[size]; i += sizeof bits)
        prt_text_append(&decoder->constants, &bits, sizeof bits);
    prt_cpu_allocated(decoder, prt_map_insert(&decoder->constant_rows, kept, sizeof key, row) &&
                                   !decoder->constants.failed);
    return (prt_cpu_row)row;
}
