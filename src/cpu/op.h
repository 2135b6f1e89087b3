/* What an instruction's implementation sees of the CPU device.
 *
 * A decoder turns one parsed statement into one or more ops. An op runs for a whole warp, on
 * registers that are rows of 32 lanes:
 *
 *   predicate      one uint32_t, a bit for each lane
 *   8 to 32 bits   uint32_t[32]; a reader ignores the bits above its type, and a writer extends its
 *                  result to 32 bits by the type's sign
 *   64 bits        uint64_t[32]
 *
 * Rows other than predicates are 32-byte aligned. The device is built with -ffp-contract=off and
 * -fno-strict-aliasing, and workers run in the default floating-point environment. */
#ifndef PRT_CPU_OP_H
#define PRT_CPU_OP_H

#include "base/text.h"
#include "ptx/statement.h"

#include <stdint.h>

enum { PRT_LANES = 32 };
#define PRT_ALL_LANES UINT32_MAX

/* ---- Running --------------------------------------------------------------------------------- */

/* Where a row is: a byte offset from one of these bases, whose number is its low bits. A row that
 * is written is always in the warp's own frame. */
typedef uint32_t prt_cpu_row;
enum {
    PRT_OWN_ROWS,
    PRT_CONSTANT_ROWS,
    PRT_BLOCK_ROWS,  /* the kernel's frame in the block's first warp */
    PRT_COLUMN_ROWS, /* that frame too if %tid.x is alike in all warps; else the warp's own */
    PRT_BASES
};

/* The part of a warp that every handler may read. */
typedef struct prt_cpu_lanes {
    char *base[PRT_BASES];        /* each less its number */
    uintptr_t results;            /* what an op's `d` is an offset from */
    struct prt_cpu_lanes *next;   /* in a gang of warps that run each op together */
    uintptr_t to_next[PRT_BASES]; /* from each base to the next warp's */
    uint32_t mask;                /* the lanes that execute this op; never 0 */
} prt_cpu_lanes;

typedef struct prt_cpu_op prt_cpu_op;

/* A handler gets its op's rows d, a, b and c as pointers. It may write every lane of `d`, or only
 * those in warp->mask: the executor keeps the other lanes' old values. Those lanes' inputs are
 * arbitrary, so nothing may trap on them. `d` may be the same row as a source. */
#define PRT_CPU_PARAMETERS                                                                         \
    __attribute__((unused)) prt_cpu_lanes *warp, __attribute__((unused)) const prt_cpu_op *op,     \
        __attribute__((unused)) void *d, __attribute__((unused)) const void *a,                    \
        __attribute__((unused)) const void *b, __attribute__((unused)) const void *c

/* Runs an op for each warp of a gang in turn, even if one faults. */
typedef void prt_cpu_run(prt_cpu_lanes *first, const prt_cpu_lanes *last, const prt_cpu_op *op);

struct prt_cpu_op {
    prt_cpu_run *run;
    prt_cpu_row d, a, b, c;
    /* The decoder's own, for its handler: modifiers, further rows, or from prt_cpu_keep. */
    union {
        uint64_t bits;
        uint32_t words[4];
        uint8_t bytes[16];
        const void *pointer;
    } with;
    /* The executor's. */
    prt_cpu_row guard;
    uint8_t result, flags; /* bytes in a lane of `d`, or 0 for a predicate; PRT_OP_ bits */
    uint8_t region_hint;   /* where to look first for the buffer that it reaches */
};

static inline void *prt_cpu_at(const prt_cpu_lanes *warp, prt_cpu_row row) {
    return warp->base[row % PRT_BASES] + row;
}

static inline void *prt_cpu_result(const prt_cpu_lanes *warp, prt_cpu_row d) {
    return (void *)(warp->results + d); // NOLINT(performance-no-int-to-ptr)
}

/* Where the next warp of the gang has the row that this one has at `place`. */
static inline void *prt_cpu_in_next(const prt_cpu_lanes *warp, prt_cpu_row row, const void *place) {
    uintptr_t next = (uintptr_t)place + warp->to_next[row % PRT_BASES];
    return (void *)next; // NOLINT(performance-no-int-to-ptr)
}

/* Write the active lanes of a destination other than `d`. Read every source first. */
void prt_cpu_put32(prt_cpu_lanes *warp, prt_cpu_row row, const uint32_t values[PRT_LANES]);
void prt_cpu_put64(prt_cpu_lanes *warp, prt_cpu_row row, const uint64_t values[PRT_LANES]);
static inline void prt_cpu_put_predicate(prt_cpu_lanes *warp, prt_cpu_row row, uint32_t bits) {
    uint32_t *to = prt_cpu_at(warp, row);
    *to = (*to & ~warp->mask) | (bits & warp->mask);
}

/* One lane's checked access to memory; `alignment` is a power of two. On false the fault has been
 * recorded, and the handler returns. An op that calls these must come from prt_cpu_emit_access. */
bool prt_cpu_read(prt_cpu_lanes *warp, const prt_cpu_op *op, unsigned lane, prt_ptx_space space,
                  uint64_t address, void *out, uint32_t size, uint32_t alignment);
bool prt_cpu_write(prt_cpu_lanes *warp, const prt_cpu_op *op, unsigned lane, prt_ptx_space space,
                   uint64_t address, const void *data, uint32_t size, uint32_t alignment);

/* 1 << lane. Loops that test or gather predicate bits through this table vectorise. */
extern const uint32_t prt_cpu_lane_bit[PRT_LANES];

/* A loop over all lanes, for the vectoriser, in which lane i touches only element i. */
#ifdef __clang__
#define PRT_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define PRT_INDEPENDENT _Pragma("GCC ivdep")
#endif
#define PRT_EACH_LANE(lane) PRT_INDEPENDENT for (unsigned lane = 0; lane < PRT_LANES; lane++)

/* A loop over the lanes of a mask, for work that is slow or has effects. */
#define PRT_EACH_OF(lane, mask)                                                                    \
    for (uint32_t lane##s_left = (mask), lane = 0;                                                 \
         lane##s_left && (lane = (uint32_t)__builtin_ctz(lane##s_left), true);                     \
         lane##s_left &= lane##s_left - 1)

/* A handler's code for any processor, and for one with AVX2, FMA, F16C and BMI2. prt_cpu_emit picks
 * one; PTXRT_CPU_BASELINE=1 in the environment forces the first. */
typedef struct prt_cpu_handler {
    prt_cpu_run *baseline, *avx2;
} prt_cpu_handler;

#define PRT_INLINE static inline __attribute__((always_inline))
#ifdef __x86_64__
#define PRT_AVX2 __attribute__((target("avx2,fma,f16c,bmi,bmi2,lzcnt,popcnt")))
#else
#define PRT_AVX2
#endif

#define PRT_CPU_FOR_GANG(name, body)                                                               \
    static void name(prt_cpu_lanes *warp, const prt_cpu_lanes *last, const prt_cpu_op *op) {       \
        const prt_cpu_op rows = {.a = op->a, .b = op->b, .c = op->c};                              \
        void *d = prt_cpu_result(warp, op->d), *a = prt_cpu_at(warp, rows.a);                      \
        void *b = prt_cpu_at(warp, rows.b), *c = prt_cpu_at(warp, rows.c);                         \
        for (;; warp = warp->next) {                                                               \
            body(warp, op, d, a, b, c);                                                            \
            if (warp == last)                                                                      \
                return;                                                                            \
            d = prt_cpu_in_next(warp, PRT_OWN_ROWS, d);                                            \
            a = prt_cpu_in_next(warp, rows.a, a);                                                  \
            b = prt_cpu_in_next(warp, rows.b, b);                                                  \
            c = prt_cpu_in_next(warp, rows.c, c);                                                  \
        }                                                                                          \
    }

/* Each defines the prt_cpu_handler `name`, and is followed by its body for one warp. The second
 * compiles the body twice, with the PRT_INLINE functions that it calls: keep it for what
 * vectorises. */
#define PRT_CPU_HANDLER(name)                                                                      \
    static void name##_body(PRT_CPU_PARAMETERS);                                                   \
    PRT_CPU_FOR_GANG(name##_baseline, name##_body)                                                 \
    static const prt_cpu_handler name = {name##_baseline, name##_baseline};                        \
    static void name##_body(PRT_CPU_PARAMETERS)

#define PRT_CPU_VECTOR_HANDLER(name)                                                               \
    PRT_INLINE void name##_body(PRT_CPU_PARAMETERS);                                               \
    PRT_CPU_FOR_GANG(name##_baseline, name##_body)                                                 \
    PRT_AVX2 PRT_CPU_FOR_GANG(name##_avx2, name##_body) static const prt_cpu_handler name = {      \
        name##_baseline, name##_avx2};                                                             \
    PRT_INLINE void name##_body(PRT_CPU_PARAMETERS)

/* ---- Decoding -------------------------------------------------------------------------------- */

/* A statement's guard is applied to every op that its decoder emits.
 *
 * Failure is sticky: after one, the calls below do nothing and return harmless values, so decoders
 * check nothing but their own table indices. */
typedef struct prt_cpu_decoder prt_cpu_decoder;

/* A row of the instruction table. `variant` is passed on, so that opcodes can share a decoder. */
typedef struct prt_cpu_instruction {
    void (*decode)(prt_cpu_decoder *decoder, const prt_ptx_statement *statement, int variant);
    int variant;
    bool pauses; /* other lanes may run before it is done */
} prt_cpu_instruction;

/* Those that only compute values, tensor instructions included. The other rows are empty. */
extern const prt_cpu_instruction prt_cpu_value_instructions[PRT_OPCODE_COUNT];

/* Refuses the statement. The message gets the file, the line and the instruction's full name; the
 * reason may be NULL for "this form is not supported". */
void prt_cpu_refuse(prt_cpu_decoder *decoder, const char *reason);

/* The module's target: 13 for sm_13. */
uint32_t prt_cpu_target_arch(const prt_cpu_decoder *decoder);

/* Each takes the first fitting modifier that is not yet taken. A statement with a modifier that
 * nothing took is refused. `choices` is as "rn rz rm rp", and gives the word's index, or -1. */
bool prt_cpu_take(prt_cpu_decoder *decoder, const char *modifier);
int prt_cpu_take_one(prt_cpu_decoder *decoder, const char *choices);
prt_ptx_type prt_cpu_take_type(prt_cpu_decoder *decoder);   /* PRT_NO_TYPE if none is left */
prt_ptx_space prt_cpu_take_space(prt_cpu_decoder *decoder); /* PRT_PTX_GENERIC if none */

/* Takes the modifiers of memory ordering and scope, and gives their PRT_ACCESS_ bits. */
unsigned prt_cpu_take_ordering(prt_cpu_decoder *decoder);
/* Takes cache and prefetch hints, with the operand at `policy` if the statement has one. */
void prt_cpu_take_cache_hints(prt_cpu_decoder *decoder, uint32_t policy);

/* The statement's operand, or a vector's or pair's item; a lone operand is its own item 0. One that
 * is missing refuses the statement, as does an operand that nothing asked for. */
const prt_ptx_operand *prt_cpu_operand_at(prt_cpu_decoder *decoder, uint32_t index);
const prt_ptx_operand *prt_cpu_item(prt_cpu_decoder *decoder, const prt_ptx_operand *operand,
                                    uint32_t index);

/* The row to read or write an operand as `type`. Immediates are converted, and special registers,
 * addresses of variables, sinks and registers wider than the type all work. Call these before the
 * prt_cpu_emit that uses the rows, or in its arguments. */
prt_cpu_row prt_cpu_source(prt_cpu_decoder *decoder, const prt_ptx_operand *operand,
                           prt_ptx_type type);
prt_cpu_row prt_cpu_target(prt_cpu_decoder *decoder, const prt_ptx_operand *operand,
                           prt_ptx_type type);

static inline prt_cpu_row prt_cpu_in(prt_cpu_decoder *decoder, uint32_t index, prt_ptx_type type) {
    return prt_cpu_source(decoder, prt_cpu_operand_at(decoder, index), type);
}
static inline prt_cpu_row prt_cpu_out(prt_cpu_decoder *decoder, uint32_t index, prt_ptx_type type) {
    return prt_cpu_target(decoder, prt_cpu_operand_at(decoder, index), type);
}

/* A row with `bits` in every lane; for PRT_PRED, true if `bits` is not 0. */
prt_cpu_row prt_cpu_constant(prt_cpu_decoder *decoder, uint64_t bits, prt_ptx_type type);
/* A row that fits any type, to pass a value between the ops of this statement. */
prt_cpu_row prt_cpu_temporary(prt_cpu_decoder *decoder);
/* The carry flag, as a predicate. */
prt_cpu_row prt_cpu_carry(prt_cpu_decoder *decoder);
/* A 64-bit row that holds the address `[a+8]`, for prt_cpu_read and prt_cpu_write. */
prt_cpu_row prt_cpu_address(prt_cpu_decoder *decoder, const prt_ptx_operand *operand,
                            prt_ptx_space space);

/* Appends an op. `result` is the type of `d`, or PRT_NO_TYPE if the handler does not write it; pass
 * 0 for a row that is unused. The op is never NULL, and is valid until the next call that takes the
 * decoder, so bind further rows first and then store them in op->with. */
prt_cpu_op *prt_cpu_emit(prt_cpu_decoder *decoder, const prt_cpu_handler *handler,
                         prt_ptx_type result, prt_cpu_row d, prt_cpu_row a, prt_cpu_row b,
                         prt_cpu_row c);
/* The same for an op that may fault. */
prt_cpu_op *prt_cpu_emit_access(prt_cpu_decoder *decoder, const prt_cpu_handler *handler,
                                prt_ptx_type result, prt_cpu_row d, prt_cpu_row a, prt_cpu_row b,
                                prt_cpu_row c);
/* For `.sync.aligned`: what follows runs once the whole warp has arrived. Call it first. */
void prt_cpu_converge(prt_cpu_decoder *decoder);
/* A copy of `data` that lives as long as the ops, for op->with.pointer. */
const void *prt_cpu_keep(prt_cpu_decoder *decoder, const void *data, size_t size);

#endif
