/* Finding the use of unset values.
 *
 * Before each statement of a checked routine, an op works out which bits of its results are unset.
 * Copying and computing are silent. A value is reported once it decides a branch or an address, or
 * is stored to global memory. */
#ifndef PRT_CPU_UNSET_H
#define PRT_CPU_UNSET_H

#include "cpu/interpret/transfer.h"

/* An operand. One that is not a register has no `bits`. */
typedef struct prt_cpu_followed {
    uint64_t constant;
    prt_cpu_row row;
    uint32_t shadow;
    uint8_t bits;
    bool is_inverted;
} prt_cpu_followed;

/* How the unset bits of sources reach a result. */
typedef enum prt_cpu_spreading {
    PRT_SPREAD_ALL,    /* any unset bit spoils all */
    PRT_SPREAD_HALVES, /* the same, for each of two 16-bit halves */
    PRT_SPREAD_PACK,
    PRT_SPREAD_FIELD, /* `width` bits from `shift`, extended */
    PRT_SPREAD_TABLE, /* a bitwise function, with a truth table as lop3 has */
    PRT_SPREAD_ADD,
    PRT_SPREAD_SUBTRACT,
    PRT_SPREAD_MULTIPLY,
    PRT_SPREAD_LEFT,
    PRT_SPREAD_RIGHT,
    PRT_SPREAD_FUNNEL_LEFT,
    PRT_SPREAD_FUNNEL_RIGHT,
    PRT_SPREAD_PERMUTE,
    PRT_SPREAD_EXTRACT,
    PRT_SPREAD_INSERT,
    PRT_SPREAD_SELECT,
    PRT_SPREAD_EQUAL,
    PRT_SPREAD_LESS,   /* or its opposite */
    PRT_SPREAD_GREATER /* or its opposite */
} prt_cpu_spreading;

enum { PRT_RULE_SOURCES = 4 };

typedef struct prt_cpu_rule {
    prt_cpu_followed result, sources[PRT_RULE_SOURCES];
    prt_cpu_spreading spread;
    uint8_t width, shift, table;
    bool is_signed, clamps;
} prt_cpu_rule;

/* A load, store or atomic. The op's `a` is as a prt_cpu_transfer's. */
typedef struct prt_cpu_followed_access {
    prt_cpu_transfer transfer;
    prt_cpu_followed address, data[PRT_MAX_ELEMENTS];
    prt_cpu_followed operand; /* of an atomic */
    bool may_store_padding;
} prt_cpu_followed_access;

typedef enum prt_cpu_use_kind {
    PRT_DECIDES_BRANCH,
    PRT_DECIDES_ADDRESS,
    PRT_IS_STORED
} prt_cpu_use_kind;

/* with.pointer: a prt_cpu_rule. Of a shuffle's, the sources are its value and its member mask. */
extern const prt_cpu_handler *const prt_cpu_follow_rule, *const prt_cpu_offer_unset,
                                                             *const prt_cpu_collect_unset;
/* with.words: a shadow, and a prt_cpu_use_kind. */
extern const prt_cpu_handler *const prt_cpu_require_set;
/* with.pointer: a prt_cpu_followed_access. An update follows what memory held, into `data`. */
extern const prt_cpu_handler *const prt_cpu_follow_load, *const prt_cpu_follow_store,
                                                             *const prt_cpu_follow_update;

/* Called for a write of any kind. `data` is the host's address of the bytes, in `extent`. */
void prt_cpu_note_write(prt_cpu_warp *warp, const prt_cpu_op *op, const prt_cpu_extent *extent,
                        char *data, uint64_t size);
/* Called as a shuffle gives each lane of `team` the value of its source. */
void prt_cpu_note_shuffle(prt_cpu_warp *warp, const int32_t sources[PRT_LANES], uint32_t team);

void prt_cpu_report_unset(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane,
                          prt_cpu_origin origin, prt_cpu_use_kind use);
/* Reports the active lanes' unset values, which then count as set. */
void prt_cpu_use_shadow(prt_cpu_warp *warp, const prt_cpu_op *op, uint32_t shadow,
                        prt_cpu_use_kind use);

static inline uint64_t prt_cpu_low_bits(uint64_t count) {
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

/* Copies the highest of `width` bits into all above it. */
static inline uint64_t prt_cpu_extend_sign(uint64_t value, unsigned width) {
    uint64_t sign = UINT64_C(1) << (width - 1);
    return ((value & prt_cpu_low_bits(width)) ^ sign) - sign;
}

static inline prt_cpu_origin prt_cpu_origin_at(const prt_cpu_warp *warp, const prt_cpu_op *op,
                                               unsigned kind) {
    return (uintptr_t)prt_cpu_site_of(warp->frame, op) | kind;
}

static inline prt_cpu_unset prt_cpu_unset_of(const prt_cpu_warp *warp, const prt_cpu_op *op,
                                             uint32_t shadow, unsigned lane) {
    const prt_cpu_marks *marks = &warp->frame->marks[shadow];
    if (!(marks->unset >> lane & 1))
        return (prt_cpu_unset){0};
    if (marks->fresh >> lane & 1)
        return (prt_cpu_unset){UINT64_MAX,
                               prt_cpu_origin_at(warp, op, PRT_FROM_REGISTER) | PRT_MAY_PAD};
    return warp->frame->unset[shadow][lane];
}

static inline void prt_cpu_put_unset(const prt_cpu_warp *warp, const prt_cpu_followed *to,
                                     unsigned lane, prt_cpu_unset value) {
    prt_cpu_marks *marks = &warp->frame->marks[to->shadow];
    value.bits &= prt_cpu_low_bits(to->bits);
    marks->unset = (marks->unset & ~(1U << lane)) | (uint32_t)(value.bits != 0) << lane;
    marks->fresh &= ~(1U << lane);
    warp->frame->unset[to->shadow][lane] = value;
}

#endif
