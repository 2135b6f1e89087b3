/* How much memory one instruction touches, and in which lanes. */
#ifndef PRT_GUARD_MEMBERS_H
#define PRT_GUARD_MEMBERS_H

#include "ptx/rewrite/guard/writer.h"

typedef struct prt_member {
    const prt_ptx_statement *statement;
    int64_t offset;
    uint32_t size; /* 0 if it shows only as the kernel runs */
    uint8_t alignment, effect;
    struct prt_member *next;
} prt_member;

/* False if its size cannot be told. An odd access needs prt_measure_access. */
bool prt_describe_access(const prt_ptx_statement *statement, const prt_ptx_access *access,
                         prt_member *out, bool *out_is_odd);

/* Just before its statement: gives the predicate that this lane makes the access, and sets `*span`
 * to a 32-bit register if its size is not constant. */
const char *prt_measure_access(prt_writer *w, const prt_member *member, const char **span);
/* A 32-bit register: the bytes between a matrix's lines if that misaligns them, and else 0. NULL
 * if the access has no stride that could. */
const char *prt_odd_stride(prt_writer *w, const prt_member *member);

#endif
