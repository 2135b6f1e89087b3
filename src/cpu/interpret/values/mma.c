/* Decoding mma and wmma. */
#include "cpu/interpret/values/product.h"

enum { D, A, B, C, FURTHER };

/* The .kind of sm_120's narrow floats. */
typedef enum kind { NO_KIND = -1, F8F6F4, MXF8F6F4, MXF4, MXF4NVF4 } kind;

static void bind_and_emit(prt_cpu_decoder *decoder, prt_product *how, bool transposed) {
    prt_fragment_bind(decoder, &how->left, transposed ? B : A, false);
    prt_fragment_bind(decoder, &how->right, transposed ? A : B, false);
    prt_fragment_bind(decoder, &how->c, C, false);
    prt_fragment_bind(decoder, &how->d, D, true);
    prt_cpu_emit_product(decoder, how);
}

static prt_fragment quad_fragment(prt_ptx_type type, unsigned elements) {
    unsigned per_register = type == PRT_F16 ? 2 : 1;
    return (prt_fragment){
        .type = type, .per_register = per_register, .register_count = elements / per_register};
}

static void decode_quads(prt_cpu_decoder *decoder, prt_product *how, const prt_ptx_type types[4]) {
    prt_type_set sums = PRT_SET(F16) | PRT_SET(F32);
    if (types[B] != PRT_F16 || !prt_cpu_among(types[D], sums) ||
        !prt_cpu_among(types[C], types[D] == PRT_F16 ? PRT_SET(F16) : sums))
        prt_cpu_refuse(decoder, "its types do not go together");
    how->quads = true;
    how->left = how->right = quad_fragment(PRT_F16, 4);
    how->c = quad_fragment(types[C], 8);
    how->d = quad_fragment(types[D], 8);
    bind_and_emit(decoder, how, false);
}

static void take_scales(prt_cpu_decoder *decoder, prt_product *how, kind which, uint32_t operand) {
    prt_cpu_take_required(decoder, "block_scale");
    int size = prt_cpu_take_one(decoder, "scale_vec::1X scale_vec::2X scale_vec::4X");
    how->scale_count = size >= 0 ? 1U << size : which == MXF8F6F4 ? 1 : 2;
    how->scale_type =
        prt_cpu_take_type_of(decoder, PRT_SET(UE8M0) | (which == MXF4NVF4 ? PRT_SET(UE4M3) : 0));
    for (unsigned i = 0; i < 2; i++) {
        const prt_ptx_operand *selectors = prt_cpu_operand_at(decoder, operand + 2 * i + 1);
        how->scales[i].factors = prt_cpu_in(decoder, operand + 2 * i, PRT_B32);
        how->scales[i].byte = prt_cpu_source(decoder, prt_cpu_item(decoder, selectors, 0), PRT_U16);
        how->scales[i].lane = prt_cpu_source(decoder, prt_cpu_item(decoder, selectors, 1), PRT_U16);
    }
}

/* An H100 has no mma for fp8, and widens it. The kinds are summed as its f16 are, 16 at a time. */
static void take_kind(prt_cpu_decoder *decoder, prt_product *how, bool sparse) {
    kind which = prt_cpu_take_one(decoder, "kind::f8f6f4 kind::mxf8f6f4 kind::mxf4 kind::mxf4nvf4");
    bool is_tiny = prt_cpu_among(how->left.type, PRT_TINY_FLOAT_TYPES) ||
                   prt_cpu_among(how->right.type, PRT_TINY_FLOAT_TYPES);
    unsigned width = which >= MXF4 ? 4 : 8;
    if (which == NO_KIND ? is_tiny : how->left.width != width || how->right.width != width)
        prt_cpu_refuse(decoder, "its .kind does not fit its shape and types");
    how->widens = which == NO_KIND;
    how->step = how->widens ? how->step / 2 : 16U << sparse;
    if (which != NO_KIND && how->left.register_count != 4)
        prt_cpu_refuse(decoder, "this shape takes no .kind");
    if (which > F8F6F4)
        take_scales(decoder, how, which, FURTHER + 2 * sparse);
}

static void decode_product(prt_cpu_decoder *decoder, prt_family family) {
    prt_shape shape = prt_cpu_take_shape(decoder);
    prt_product how = {.a_by_columns = prt_cpu_take_required(decoder, "row col")};
    how.b_by_columns = prt_cpu_take_required(decoder, "row col");
    prt_ptx_type types[4];
    for (unsigned i = 0; i < 4; i++)
        types[i] = prt_cpu_take_type(decoder);
    /* wmma leaves out the factors' types if they are f16. */
    if (family == PRT_WMMA && !types[B]) {
        types[C] = types[A];
        types[A] = types[B] = PRT_F16;
    }
    if (family == PRT_DENSE && shape.m == 8 && shape.k == 4 && types[A] == PRT_F16) {
        decode_quads(decoder, &how, types);
        return;
    }
    if (family != PRT_WMMA && (how.a_by_columns || !how.b_by_columns))
        prt_cpu_refuse(decoder, "this shape takes only .row.col");
    if (!prt_product_init(decoder, &how, shape, types, family))
        return;

    if (family == PRT_WMMA && types[A] == PRT_TF32)
        how.step /= 2;
    if (family == PRT_SPARSE)
        prt_product_bind_metadata(decoder, &how, FURTHER);
    if (prt_cpu_among(types[A], PRT_FP8_TYPES | PRT_TINY_FLOAT_TYPES))
        take_kind(decoder, &how, family == PRT_SPARSE);
    bind_and_emit(decoder, &how, prt_shape_is_transposed(shape));
}

PRT_DECODER(mma) {
    prt_cpu_take_sync(decoder);
    bool sparse = prt_cpu_take_one(decoder, "sp sp::ordered_metadata") >= 0;
    decode_product(decoder, sparse ? PRT_SPARSE : PRT_DENSE);
}

PRT_DECODER(wmma) {
    prt_cpu_take_sync(decoder);
    unsigned action = prt_cpu_take_required(decoder, "mma load store");
    if (action == 0)
        decode_product(decoder, PRT_WMMA);
    else
        prt_cpu_decode_fragment_access(decoder, statement, action == 2);
}
