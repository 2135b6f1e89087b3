/* wgmma. Each warp of the four has 16 rows of the result, and computes them at once, 8 columns at a
 * time, as tile loads and a product like mma's. */
#include "cpu/interpret/instructions.h"
#include "cpu/interpret/values/product.h"
#include "cpu/interpret/warp.h"

#include <stdlib.h>

enum { D, A, B, FURTHER };
enum { MAX_N = 256, FP8_KEPT_BITS = 13 };

/* ---- Matrices in shared memory --------------------------------------------------------------- */

static uint32_t bytes_at(uint64_t descriptor, unsigned position) {
    return (uint32_t)(descriptor >> position & 0x3fff) << 4;
}

/* The slot of the variable that has these low bits in its address. */
static uint32_t slot_with(const prt_cpu_block *block, uint32_t start) {
    for (uint32_t i = PRT_FIRST_OWN_SLOT; i < block->run->kernel->slot_count; i++)
        if (block->slots[i].start && start - block->slots[i].start < block->slots[i].size)
            return i;
    return PRT_DYNAMIC_SLOT;
}

/* The addresses of the rows of a fragment's tiles. `a` is the descriptor; with.words are the
 * matrix, whether it is transposed, and for B which 8 columns. */
PRT_CPU_VECTOR_HANDLER(locate_tiles) {
    const prt_cpu_warp *self = prt_cpu_warp_of(warp);
    uint64_t descriptor = PRT_U64S(a)[__builtin_ctz(warp->mask)];
    uint32_t start = bytes_at(descriptor, 0), phase = descriptor >> 49 & 7;
    uint32_t leading = bytes_at(descriptor, 16), stride = bytes_at(descriptor, 32);
    /* A swizzle interleaves 2, 4 or 8 neighbouring tiles row by row, and permutes each such line.
     */
    unsigned shift = -(unsigned)(descriptor >> 62) & 3, last = (1U << shift) - 1;
    bool is_a = op->with.words[0] == A, is_turned = op->with.words[1] && shift;
    uint64_t slot = (uint64_t)slot_with(self->block, start) << PRT_SLOT_SHIFT;
    for (unsigned tile = 0; tile < 4; tile++) {
        uint32_t mn = is_a ? self->index % 4 * 2 + tile % 2 : op->with.words[2];
        uint32_t k = is_a ? tile / 2 : tile;
        uint32_t along = is_turned ? mn : k, across = is_turned ? k : mn;
        uint32_t first = start + (along & last) * 16 + (along >> shift) * leading + across * stride;
        for (unsigned row = 0; row < 8; row++) {
            uint32_t address = first + (row * 16 << shift);
            address ^= (((address >> 7) - phase) & last) << 4;
            /* What lies beyond a descriptor's reach must not land in the next slot. */
            PRT_U64S(d)[8 * tile + row] = slot + PRT_MIN(address, 1U << (PRT_SLOT_SHIFT - 1));
        }
    }
}

typedef struct shared_matrix {
    uint32_t operand;
    bool transposed;
    prt_cpu_row descriptor, addresses;
} shared_matrix;

static shared_matrix bind_shared(prt_cpu_decoder *decoder, prt_fragment *fragment,
                                 uint32_t operand) {
    for (unsigned i = 0; i < fragment->register_count; i++)
        fragment->registers[i] = prt_cpu_temporary(decoder);
    prt_cpu_row descriptor = prt_cpu_in(decoder, operand, PRT_B64);
    return (shared_matrix){
        .operand = operand, .descriptor = descriptor, .addresses = prt_cpu_temporary(decoder)};
}

static void emit_load(prt_cpu_decoder *decoder, const prt_fragment *fragment,
                      const shared_matrix *matrix, unsigned part) {
    prt_cpu_op *op =
        prt_cpu_emit(decoder, &locate_tiles, PRT_U64, matrix->addresses, matrix->descriptor, 0, 0);
    op->with.words[0] = matrix->operand;
    op->with.words[1] = matrix->transposed;
    op->with.words[2] = part;
    prt_cpu_emit_tile_load(decoder, fragment, matrix->addresses, matrix->transposed);
}

/* ---- Decoding -------------------------------------------------------------------------------- */

/* Of m64nNkK; all 0 if there is none. */
static prt_shape take_shape(prt_cpu_decoder *decoder, const prt_ptx_form *form) {
    for (uint32_t i = 0; i < form->modifier_count; i++) {
        const char *name = form->modifiers[i].name;
        if (strncmp(name, "m64n", 4) != 0)
            continue;
        char *end = NULL;
        unsigned long n = strtoul(name + 4, &end, 10);
        unsigned long k = *end == 'k' ? strtoul(end + 1, &end, 10) : 0;
        if (!*end && n && n % 8 == 0 && n <= MAX_N && k <= MAX_N && prt_cpu_take(decoder, name))
            return (prt_shape){64, (unsigned)n, (unsigned)k};
    }
    return (prt_shape){0};
}

static bool is_negative(prt_cpu_decoder *decoder, uint32_t index) {
    const prt_ptx_operand *sign = prt_cpu_operand_at(decoder, index);
    if (sign->kind != PRT_OPERAND_INTEGER || (sign->value != 1 && sign->value != UINT64_MAX))
        prt_cpu_refuse(decoder, "a matrix is scaled by 1 or -1");
    return sign->value != 1;
}

static bool is_transposed(prt_cpu_decoder *decoder, uint32_t index) {
    return prt_cpu_number_below(decoder, index, 2, "a matrix is transposed by 0 or 1");
}

static bool take_product(prt_cpu_decoder *decoder, prt_product *how, prt_shape shape, bool sparse) {
    prt_type_set factors = PRT_SET(F16) | PRT_SET(BF16) | PRT_SET(TF32) | PRT_FP8_TYPES |
                           PRT_SET(S8) | PRT_SET(U8) | PRT_SET(B1);
    prt_ptx_type types[4] = {prt_cpu_take_type(decoder)};
    types[A] = prt_cpu_take_type_of(decoder, factors);
    types[B] = prt_cpu_take_type_of(decoder, factors);
    types[3] = types[D];
    if (!prt_product_init(decoder, how, (prt_shape){16, 8, shape.k}, types,
                          sparse ? PRT_SPARSE : PRT_DENSE))
        return false;
    if (how->left.register_count != 4)
        prt_cpu_refuse(decoder, "this shape is not supported with these types");
    if (prt_cpu_among(types[A], PRT_FP8_TYPES))
        how->kept_bits = FP8_KEPT_BITS;
    return true;
}

/* Each 8 columns of the result have the next few registers. */
static void emit_parts(prt_cpu_decoder *decoder, prt_product *how, const shared_matrix *b,
                       unsigned count) {
    const prt_ptx_operand *sums = prt_cpu_operand_at(decoder, D);
    prt_ptx_type type = how->d.type == PRT_F32 ? PRT_F32 : PRT_B32;
    if (sums->count != count * how->d.register_count)
        prt_cpu_refuse(decoder, "an operand has the wrong number of registers");
    for (unsigned part = 0, next = 0; part < count; part++) {
        for (unsigned i = 0; i < how->d.register_count; i++) {
            const prt_ptx_operand *sum = prt_cpu_item(decoder, sums, next++);
            how->c.registers[i] = prt_cpu_source(decoder, sum, type);
            how->d.registers[i] = prt_cpu_target(decoder, sum, type);
        }
        emit_load(decoder, &how->right, b, part);
        prt_cpu_emit_product(decoder, how);
    }
}

static void decode_product(prt_cpu_decoder *decoder, const prt_ptx_statement *statement) {
    prt_shape shape = take_shape(decoder, statement->form);
    bool sparse = prt_cpu_take(decoder, "sp");
    prt_product how = {0};
    if (!take_product(decoder, &how, shape, sparse))
        return;

    bool a_is_shared = prt_cpu_operand_at(decoder, A)->kind != PRT_OPERAND_VECTOR;
    shared_matrix a = {0}, b = bind_shared(decoder, &how.right, B);
    if (a_is_shared)
        a = bind_shared(decoder, &how.left, A);
    else
        prt_fragment_bind(decoder, &how.left, A, false);
    if (sparse)
        prt_product_bind_metadata(decoder, &how, FURTHER);
    uint32_t next = FURTHER + 2 * sparse;
    how.adds = prt_cpu_in(decoder, next++, PRT_PRED);
    for (unsigned i = 0; how.d.type != PRT_S32 && i < 2; i++)
        how.negates ^= is_negative(decoder, next++);
    if (how.left.width == 16) {
        a.transposed = a_is_shared && is_transposed(decoder, next++);
        b.transposed = is_transposed(decoder, next);
    }

    if (a_is_shared)
        emit_load(decoder, &how.left, &a, 0);
    emit_parts(decoder, &how, &b, shape.n / 8);
}

PRT_DECODER(wgmma) {
    enum { MMA_ASYNC, WAIT_GROUP };
    prt_cpu_take_sync(decoder);
    if (!decoder->program->has_descriptors)
        prt_cpu_refuse(decoder, "it needs .target sm_90a, which -arch=sm_90a gives");
    unsigned action = prt_cpu_take_required(decoder, "mma_async wait_group fence commit_group");
    if (action == MMA_ASYNC) {
        decode_product(decoder, statement);
    } else if (action == WAIT_GROUP) {
        /* A product is the whole warpgroup's: once it is done, one thread may release its tiles. */
        prt_cpu_number_below(decoder, 0, UINT32_MAX, "the count of groups must be a number");
        prt_cpu_converge_warpgroup(decoder);
    }
}
