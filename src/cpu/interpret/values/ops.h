/* What the value instructions share.
 *
 * A common form has a handler that vectorises. Any other is either a few such ops joined by
 * temporaries, or a function of one lane's values that prt_cpu_emit_scalar runs for each lane.
 * Only a statement's last op writes its destination, which may also be a source or the guard. */
#ifndef PRT_CPU_OPS_H
#define PRT_CPU_OPS_H

#include "cpu/op.h"

/* ---- Types ----------------------------------------------------------------------------------- */

typedef uint64_t prt_type_set;
#define PRT_SET(type) ((prt_type_set)1 << PRT_##type)
#define PRT_BIT_TYPES (PRT_SET(B16) | PRT_SET(B32) | PRT_SET(B64))
#define PRT_SIGNED_TYPES (PRT_SET(S16) | PRT_SET(S32) | PRT_SET(S64))
#define PRT_INTEGER_TYPES (PRT_SIGNED_TYPES | PRT_SET(U16) | PRT_SET(U32) | PRT_SET(U64))
#define PRT_WORD_TYPES (PRT_SET(U32) | PRT_SET(S32))
#define PRT_LONG_TYPES (PRT_SET(U64) | PRT_SET(S64))
#define PRT_HALF_TYPES (PRT_SET(F16) | PRT_SET(F16X2) | PRT_SET(BF16) | PRT_SET(BF16X2))
#define PRT_FULL_FLOAT_TYPES (PRT_SET(F32) | PRT_SET(F64))
#define PRT_FLOAT_TYPES (PRT_HALF_TYPES | PRT_FULL_FLOAT_TYPES)
#define PRT_FP8_TYPES (PRT_SET(E4M3) | PRT_SET(E5M2))
#define PRT_TINY_FLOAT_TYPES (PRT_SET(E2M1) | PRT_SET(E2M3) | PRT_SET(E3M2))

static inline bool prt_cpu_among(prt_ptx_type type, prt_type_set set) { return set >> type & 1; }
static inline unsigned prt_cpu_width(prt_ptx_type type) { return prt_ptx_types[type].bits; }
static inline bool prt_cpu_signed(prt_ptx_type type) { return prt_ptx_types[type].kind == 's'; }

/* The type of each part of a packed type; any other type is its own. */
prt_ptx_type prt_cpu_element(prt_ptx_type type);

/* The low `width` bits, 1 to 64, extended to 64. */
PRT_INLINE uint64_t prt_extend(uint64_t value, unsigned width, bool is_signed) {
    value <<= 64 - width;
    return is_signed ? (uint64_t)((int64_t)value >> (64 - width)) : value >> (64 - width);
}

/* The nearest value that an integer of `width` bits, at most 32, holds. */
PRT_INLINE int64_t prt_saturate(int64_t value, unsigned width, bool is_signed) {
    int64_t high = ((int64_t)1 << (width - is_signed)) - 1, low = is_signed ? -high - 1 : 0;
    return value < low ? low : value > high ? high : value;
}

/* ---- Decoding -------------------------------------------------------------------------------- */

typedef enum prt_rounding {
    PRT_NEAREST,
    PRT_TO_ZERO,
    PRT_DOWN,
    PRT_UP,
    PRT_NEAREST_AWAY,
    PRT_TO_ODD /* keeps enough for a later, narrower rounding to be exact */
} prt_rounding;

/* An instruction's modifiers. */
typedef struct prt_form {
    uint8_t type, from; /* prt_ptx_type: the instruction's, and a conversion's source */
    uint8_t variant, mode;
    uint8_t rounding;
    bool ftz, sat, relu, finite, nan, xorsign;
} prt_form;

/* Refuses a type outside the set, and then gives one from it. */
prt_ptx_type prt_cpu_require(prt_cpu_decoder *decoder, prt_ptx_type type, prt_type_set allowed);
prt_ptx_type prt_cpu_take_type_of(prt_cpu_decoder *decoder, prt_type_set allowed);
/* Like prt_cpu_take_one, for a modifier that must be there. */
unsigned prt_cpu_take_required(prt_cpu_decoder *decoder, const char *choices);
/* PRT_NEAREST unless the statement names another mode. */
prt_rounding prt_cpu_take_rounding(prt_cpu_decoder *decoder);
/* Takes .sync.aligned, and waits for the warp. Call it first. */
void prt_cpu_take_sync(prt_cpu_decoder *decoder);
/* An operand that must be a number below `limit`; any other is refused, and gives 0. */
uint32_t prt_cpu_number_below(prt_cpu_decoder *decoder, uint32_t index, uint32_t limit,
                              const char *reason);
/* Takes .ftz if the type allows it. Before sm_20, f32 has it unasked. */
bool prt_cpu_take_ftz(prt_cpu_decoder *decoder, prt_ptx_type type);

/* Emits an op whose destination and `count` sources are the statement's operands, all of `type`. */
prt_cpu_op *prt_cpu_emit_plain(prt_cpu_decoder *decoder, const prt_cpu_handler *handler,
                               prt_ptx_type type, unsigned count);
/* Emits a step towards the result into a temporary, which is the op's `d`. */
prt_cpu_op *prt_cpu_emit_step(prt_cpu_decoder *decoder, const prt_cpu_handler *handler,
                              prt_ptx_type type, prt_cpu_row a, prt_cpu_row b);

/* One lane's result. Sources come extended to 64 bits by the signs of their types. */
typedef uint64_t prt_scalar(const prt_form *form, const uint64_t *sources);

/* Runs `function` on the statement's operands, whose types are listed, the destination's first, up
 * to a PRT_NO_TYPE. If all have one packed type it runs on each half, with that as form->type. */
enum { PRT_SCALAR_OPERANDS = 5 };
void prt_cpu_emit_scalar(prt_cpu_decoder *decoder, prt_scalar *function, prt_form form,
                         const prt_ptx_type types[PRT_SCALAR_OPERANDS]);
#define PRT_TYPES(...) ((const prt_ptx_type[PRT_SCALAR_OPERANDS]){__VA_ARGS__})
/* The same, where the destination and `count` sources all have form.type. */
void prt_cpu_emit_uniform(prt_cpu_decoder *decoder, prt_scalar *function, prt_form form,
                          unsigned count);

/* An integer operand, extended to 32 bits if it is narrower. */
prt_cpu_row prt_cpu_in_extended(prt_cpu_decoder *decoder, uint32_t index, prt_ptx_type type);
/* One half (0 or 1) of a row of f16 or bf16, or a row of f32, as f32; flushed if `ftz`. */
prt_cpu_row prt_cpu_as_f32(prt_cpu_decoder *decoder, prt_cpu_row row, prt_ptx_type type,
                           unsigned half, bool ftz);

/* ---- Handlers that are one expression of a lane's x, y and z --------------------------------- */

#define PRT_UNARY(name, D, A, expression)                                                          \
    PRT_CPU_VECTOR_HANDLER(name) {                                                                 \
        __attribute__((unused)) const uint32_t with = op->with.words[0];                           \
        PRT_EACH_LANE(lane) {                                                                      \
            A x = ((const A *)a)[lane];                                                            \
            ((D *)d)[lane] = (D)(expression);                                                      \
        }                                                                                          \
    }

#define PRT_BINARY(name, D, A, B, expression)                                                      \
    PRT_CPU_VECTOR_HANDLER(name) {                                                                 \
        __attribute__((unused)) const uint32_t with = op->with.words[0];                           \
        PRT_EACH_LANE(lane) {                                                                      \
            A x = ((const A *)a)[lane];                                                            \
            B y = ((const B *)b)[lane];                                                            \
            ((D *)d)[lane] = (D)(expression);                                                      \
        }                                                                                          \
    }

#define PRT_TERNARY(name, D, A, C, expression)                                                     \
    PRT_CPU_VECTOR_HANDLER(name) {                                                                 \
        __attribute__((unused)) const uint32_t with = op->with.words[0];                           \
        PRT_EACH_LANE(lane) {                                                                      \
            A x = ((const A *)a)[lane], y = ((const A *)b)[lane];                                  \
            C z = ((const C *)c)[lane];                                                            \
            ((D *)d)[lane] = (D)(expression);                                                      \
        }                                                                                          \
    }

/* ---- Decoders, for the table ----------------------------------------------------------------- */

enum {
    PRT_OP_ADD,
    PRT_OP_SUB,
    PRT_OP_MUL,
    PRT_OP_MAD,
    PRT_OP_DIV,
    PRT_OP_MIN,
    PRT_OP_MAX,
    PRT_OP_ABS,
    PRT_OP_NEG,
    PRT_OP_REM,
    PRT_OP_RCP,
    PRT_OP_SQRT,
    PRT_OP_RSQRT,
    PRT_OP_EX2,
    PRT_OP_LG2,
    PRT_OP_SIN,
    PRT_OP_COS,
    PRT_OP_TANH,
    PRT_OP_AND,
    PRT_OP_OR,
    PRT_OP_XOR,
    PRT_OP_NOT,
    PRT_OP_CNOT,
    PRT_OP_SHL,
    PRT_OP_SHR,
    PRT_OP_POPC,
    PRT_OP_CLZ,
    PRT_OP_ABSDIFF,
    PRT_OP_AVERAGE,
    PRT_OP_SET
};

#define PRT_DECODER(name)                                                                          \
    void prt_cpu_decode_##name(prt_cpu_decoder *decoder,                                           \
                               __attribute__((unused)) const prt_ptx_statement *statement,         \
                               __attribute__((unused)) int variant)

/* integer.c and float.c: the two sides of the opcodes that have both. */
void prt_cpu_decode_integer(prt_cpu_decoder *decoder, prt_ptx_type type, int variant);
void prt_cpu_decode_float(prt_cpu_decoder *decoder, const prt_ptx_statement *statement,
                          prt_ptx_type type, int variant);

/* integer.c */
PRT_DECODER(with_carry);
PRT_DECODER(mul24);
PRT_DECODER(sad);
PRT_DECODER(dot);
/* bits.c */
PRT_DECODER(logic);
PRT_DECODER(lop3);
PRT_DECODER(shift);
PRT_DECODER(shf);
PRT_DECODER(count);
PRT_DECODER(bfind);
PRT_DECODER(brev);
PRT_DECODER(bfe);
PRT_DECODER(bfi);
PRT_DECODER(prmt);
PRT_DECODER(szext);
PRT_DECODER(bmsk);
PRT_DECODER(fns);
/* float.c */
PRT_DECODER(fma);
PRT_DECODER(copysign);
/* functions.c */
PRT_DECODER(elementary);
void prt_cpu_decode_division(prt_cpu_decoder *decoder, prt_ptx_type type);
/* compare.c */
PRT_DECODER(setp);
PRT_DECODER(set);
PRT_DECODER(selp);
PRT_DECODER(slct);
PRT_DECODER(testp);
/* convert.c */
PRT_DECODER(cvt);
/* stochastic.c */
void prt_cpu_decode_stochastic(prt_cpu_decoder *decoder);
/* video.c */
PRT_DECODER(video);
PRT_DECODER(video2);
PRT_DECODER(video4);
PRT_DECODER(vmad);
/* mma.c */
PRT_DECODER(mma);
PRT_DECODER(wmma);
/* wgmma.c */
PRT_DECODER(wgmma);
/* tiles.c */
PRT_DECODER(ldmatrix);
PRT_DECODER(stmatrix);
PRT_DECODER(movmatrix);

#endif
