/* Fragment layouts, and wmma.load and wmma.store. */
#include "cpu/interpret/values/fragment.h"

#include "base/memory.h"

#define SUMS (PRT_SET(F16) | PRT_SET(F32) | PRT_SET(S32))
#define HALVES (PRT_SET(F16) | PRT_SET(BF16))
#define BYTES (PRT_SET(S8) | PRT_SET(U8))
#define NIBBLES (PRT_SET(S4) | PRT_SET(U4))
#define SMALL (BYTES | PRT_FP8_TYPES | PRT_TINY_FLOAT_TYPES)

#define SHAPE_NAMES                                                                                \
    "m8n8k4 m8n8k16 m8n8k32 m8n8k128 m16n8k4 m16n8k8 m16n8k16 m16n8k32 m16n8k64 m16n8k128 "        \
    "m16n8k256 m16n16k8 m16n16k16 m8n32k16 m32n8k16"

/* In the order of their names, with the types that the factors may have in each family. */
static const struct shape_row {
    prt_shape shape;
    prt_type_set types[3];
} shapes[] = {
    {{8, 8, 4}, {PRT_SET(F64), 0, PRT_SET(F64)}},
    {{8, 8, 16}, {BYTES}},
    {{8, 8, 32}, {NIBBLES, 0, NIBBLES}},
    {{8, 8, 128}, {PRT_SET(B1), 0, PRT_SET(B1)}},
    {{16, 8, 4}, {PRT_SET(TF32) | PRT_SET(F64)}},
    {{16, 8, 8}, {HALVES | PRT_SET(TF32) | PRT_SET(F64), PRT_SET(TF32)}},
    {{16, 8, 16}, {HALVES | BYTES | PRT_FP8_TYPES | PRT_SET(F64), HALVES | PRT_SET(TF32)}},
    {{16, 8, 32}, {SMALL | NIBBLES, HALVES | BYTES}},
    {{16, 8, 64}, {NIBBLES | PRT_SET(E2M1), SMALL | NIBBLES}},
    {{16, 8, 128}, {PRT_SET(B1), NIBBLES | PRT_SET(E2M1)}},
    {{16, 8, 256}, {PRT_SET(B1)}},
    {{16, 16, 8}, {0, 0, PRT_SET(TF32)}},
    {{16, 16, 16}, {0, 0, HALVES | BYTES}},
    {{8, 32, 16}, {0, 0, HALVES | BYTES}},
    {{32, 8, 16}, {0, 0, HALVES | BYTES}},
};

prt_shape prt_cpu_take_shape(prt_cpu_decoder *decoder) {
    return shapes[prt_cpu_take_required(decoder, SHAPE_NAMES)].shape;
}

static prt_type_set types_of(prt_shape shape, prt_matrix matrix, prt_family family) {
    prt_type_set factors = 0;
    for (const struct shape_row *row = shapes; row < shapes + PRT_COUNT(shapes); row++)
        if (row->shape.m == shape.m && row->shape.n == shape.n && row->shape.k == shape.k)
            factors = row->types[family];
    if (matrix != PRT_MATRIX_C)
        return factors;
    return (factors & PRT_SET(F64)) | (factors & ~PRT_SET(F64) ? SUMS : 0);
}

/* Tiles go down a band of 8 or 16 rows, then across it, then on to the next band. */
static void place_elements(prt_fragment *fragment, unsigned band) {
    unsigned down = band / 8, across = fragment->columns / (4 * fragment->run);
    for (unsigned element = 0; element < fragment->element_count; element++) {
        unsigned tile = element / fragment->run;
        fragment->first_lane[element].row = tile / (down * across) * band + tile % down * 8;
        fragment->first_lane[element].column =
            tile / down % across * 4 * fragment->run + element % fragment->run;
    }
}

bool prt_fragment_init(prt_cpu_decoder *decoder, prt_fragment *fragment, prt_shape shape,
                       prt_matrix matrix, prt_ptx_type type, prt_family family) {
    if (!prt_cpu_among(type, types_of(shape, matrix, family))) {
        prt_cpu_refuse(decoder, "this shape is not supported with these types");
        return false;
    }
    bool transposed = prt_shape_is_transposed(shape), sum = matrix == PRT_MATRIX_C;
    bool right = matrix == (transposed ? PRT_MATRIX_A : PRT_MATRIX_B);
    unsigned tall = transposed ? shape.n : shape.m, narrow = transposed ? shape.m : shape.n;
    *fragment = (prt_fragment){.type = type, .rows = right ? narrow : tall};
    unsigned stored = family == PRT_SPARSE ? shape.k / 2 : shape.k;
    fragment->columns = sum ? narrow : type == PRT_B1 ? shape.k / 32 : right ? shape.k : stored;
    bool is_padded = type == PRT_E2M1 && stored == 32;
    fragment->width = type == PRT_B1 ? 32 : is_padded ? 8 : prt_cpu_width(type);
    fragment->per_register = type == PRT_F64 ? 1 : 32 / fragment->width;
    fragment->run = sum ? 2 : fragment->per_register;
    fragment->element_count = fragment->rows * fragment->columns / PRT_LANES;
    fragment->register_count = family == PRT_WMMA && !sum && type == PRT_F16
                                   ? PRT_FRAGMENT_REGISTERS
                                   : fragment->element_count / fragment->per_register;
    place_elements(fragment, right || tall == 8 ? 8 : 16);
    return true;
}

void prt_fragment_bind(prt_cpu_decoder *decoder, prt_fragment *fragment, uint32_t operand,
                       bool written) {
    prt_ptx_type type =
        prt_cpu_among(fragment->type, PRT_FULL_FLOAT_TYPES) ? fragment->type : PRT_B32;
    const prt_ptx_operand *vector = prt_cpu_operand_at(decoder, operand);
    if ((vector->kind == PRT_OPERAND_VECTOR ? vector->count : 1) != fragment->register_count)
        prt_cpu_refuse(decoder, "an operand has the wrong number of registers");
    for (unsigned i = 0; i < fragment->register_count; i++)
        fragment->registers[i] = (written ? prt_cpu_target : prt_cpu_source)(
            decoder, prt_cpu_item(decoder, vector, i), type);
}

/* ---- wmma.load and wmma.store. `a` is the address, and `b` the stride in elements. ----------- */

typedef struct access {
    prt_fragment fragment;
    prt_ptx_space space;
    bool by_rows;       /* the fragment's rows are contiguous in memory */
    unsigned alignment; /* of each contiguous line */
} access;

typedef union register_row {
    uint32_t words[PRT_LANES];
    uint64_t longs[PRT_LANES];
    char bytes[8 * PRT_LANES];
} register_row;

/* Moves one register of every active lane: whole, or else an element at a time. */
static bool move_register(prt_cpu_lanes *warp, const prt_cpu_op *op, unsigned index, char *row,
                          bool store) {
    const access *how = op->with.pointer;
    const prt_fragment *fragment = &how->fragment;
    const uint64_t *bases = prt_cpu_at(warp, op->a);
    const uint32_t *strides = prt_cpu_at(warp, op->b);
    unsigned first = index * fragment->per_register % fragment->element_count;
    unsigned register_size = fragment->per_register * fragment->width / 8;
    unsigned size = how->by_rows ? register_size : fragment->width / 8;
    unsigned per_stride = fragment->type == PRT_B1 ? 1 : fragment->width;
    PRT_EACH_OF(lane, warp->mask) {
        for (unsigned i = 0; i * size < register_size; i++) {
            uint64_t r = prt_fragment_row(fragment, first + i, lane);
            uint64_t c = prt_fragment_column(fragment, first + i, lane);
            uint64_t line = how->by_rows ? r : c, place = how->by_rows ? c : r;
            uint64_t address =
                bases[lane] + (line * strides[lane] * per_stride + place * fragment->width) / 8;
            unsigned aligned = place == 0 ? PRT_MAX(how->alignment, size) : size;
            char *data = row + lane * register_size + i * size;
            if (!(store ? prt_cpu_write(warp, op, lane, how->space, address, data, size, aligned)
                        : prt_cpu_read(warp, op, lane, how->space, address, data, size, aligned)))
                return false;
        }
    }
    return true;
}

PRT_CPU_HANDLER(load_fragment) {
    const prt_fragment *fragment = &((const access *)op->with.pointer)->fragment;
    unsigned distinct = fragment->element_count / fragment->per_register;
    register_row rows[PRT_FRAGMENT_REGISTERS] = {0};
    for (unsigned i = 0; i < distinct; i++)
        if (!move_register(warp, op, i, rows[i].bytes, false))
            return;
    for (unsigned i = 0; i < fragment->register_count; i++) {
        if (fragment->type == PRT_F64)
            prt_cpu_put64(warp, fragment->registers[i], rows[i].longs);
        else
            prt_cpu_put32(warp, fragment->registers[i], rows[i % distinct].words);
    }
}

PRT_CPU_HANDLER(store_fragment) {
    const prt_fragment *fragment = &((const access *)op->with.pointer)->fragment;
    for (unsigned i = 0; i < fragment->register_count; i++)
        if (!move_register(warp, op, i, prt_cpu_at(warp, fragment->registers[i]), true))
            return;
}

void prt_cpu_decode_fragment_access(prt_cpu_decoder *decoder, const prt_ptx_statement *statement,
                                    bool store) {
    prt_matrix matrix = (prt_matrix)prt_cpu_take_required(decoder, store ? "d" : "a b c");
    matrix = store ? PRT_MATRIX_C : matrix;
    prt_shape shape = prt_cpu_take_shape(decoder);
    bool flipped =
        matrix == PRT_MATRIX_B || (matrix == PRT_MATRIX_C && prt_shape_is_transposed(shape));
    access how = {.space = prt_cpu_take_space(decoder),
                  .alignment = prt_ptx_matrix_alignment(statement->form)};
    how.by_rows = prt_cpu_take_required(decoder, "row col") == flipped;
    prt_ptx_type type = prt_cpu_take_type(decoder);
    if (!prt_fragment_init(decoder, &how.fragment, shape, matrix, type, PRT_WMMA))
        return;
    if (!how.by_rows && prt_cpu_width(type) < 8)
        prt_cpu_refuse(decoder, "elements below a byte need A in rows and B in columns");
    if (how.space != PRT_PTX_GENERIC && how.space != PRT_PTX_GLOBAL && how.space != PRT_PTX_SHARED)
        prt_cpu_refuse(decoder, "a matrix is in global or shared memory");

    unsigned packed = !how.by_rows     ? how.fragment.rows
                      : type == PRT_B1 ? shape.k
                                       : how.fragment.columns;
    prt_cpu_row stride = statement->operand_count > 2 ? prt_cpu_in(decoder, 2, PRT_U32)
                                                      : prt_cpu_constant(decoder, packed, PRT_U32);
    prt_cpu_row address = prt_cpu_address(decoder, prt_cpu_operand_at(decoder, !store), how.space);
    prt_fragment_bind(decoder, &how.fragment, store, !store);
    const void *kept = prt_cpu_keep(decoder, &how, sizeof how);
    prt_cpu_emit_access(decoder, store ? &store_fragment : &load_fragment, PRT_NO_TYPE, 0, address,
                        stride, 0)
        ->with.pointer = kept;
}
