/* What a checked launch knows of values that nothing has set. */
#ifndef PRT_CPU_SHADOW_H
#define PRT_CPU_SHADOW_H

#include "cpu/op.h"

/* Where an unset value came from: the address of a prt_site, with these in its spare bits. */
typedef uint64_t prt_cpu_origin;
enum {
    PRT_FROM_REGISTER,
    PRT_FROM_LOCAL,
    PRT_FROM_SHARED,
    PRT_FROM_GLOBAL,
    PRT_FROM_EXITED_LANE,
    PRT_FROM_OTHER_LANE,
    PRT_ORIGIN_KIND = 7
};
#define PRT_COMPUTED (UINT64_C(1) << 63) /* more was done to it than moving its bits */
#define PRT_MAY_PAD (UINT64_C(1) << 62)  /* it came from where a struct's padding could */

typedef struct prt_cpu_unset {
    uint64_t bits; /* 1 for each that is unset */
    prt_cpu_origin origin;
} prt_cpu_unset;

/* A frame has, for each row that is followed, its marks and a prt_cpu_unset for each lane. The
 * latter count only for lanes that are `unset` and not `fresh`, so most ops touch only marks. */
typedef struct prt_cpu_marks {
    uint32_t unset, fresh; /* lanes with any unset bit; of those, the ones never written */
} prt_cpu_marks;
enum { PRT_ALWAYS_SET, PRT_DISCARDED, PRT_FIRST_SHADOW };

/* Checked local and shared memory is three planes of one size: the data; a 1 for each bit that is
 * set; and for each 8 bytes, the origin of the last unset value stored there, or 0. */
enum { PRT_PLANES = 3 };

/* What the lanes of a warp offer to a shuffle, and what they get. */
typedef struct prt_cpu_shuffled {
    uint32_t offering, getting; /* the lanes whose entries count */
    uint32_t members[PRT_LANES];
    prt_cpu_unset offered[PRT_LANES], got[PRT_LANES];
} prt_cpu_shuffled;

#endif
