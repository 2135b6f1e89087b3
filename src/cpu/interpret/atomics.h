/* The operations of atom and red, which bulk reductions share. */
#ifndef PRT_CPU_ATOMICS_H
#define PRT_CPU_ATOMICS_H

#include "cpu/op.h"

typedef enum prt_cpu_operation {
    PRT_ATOMIC_ADD,
    PRT_ATOMIC_AND,
    PRT_ATOMIC_OR,
    PRT_ATOMIC_XOR,
    PRT_ATOMIC_INC,
    PRT_ATOMIC_DEC,
    PRT_ATOMIC_MIN,
    PRT_ATOMIC_MAX,
    PRT_ATOMIC_EXCH,
    PRT_ATOMIC_CAS
} prt_cpu_operation;
#define PRT_REDUCTIONS "add and or xor inc dec min max"

typedef struct prt_cpu_reduction {
    prt_cpu_operation operation;
    prt_ptx_type type;
    bool flushes;   /* subnormal f32 */
    bool keeps_nan; /* a signalling f64 is not made quiet */
} prt_cpu_reduction;

/* Whether the operation applies to the type, in vectors and bulk reductions. */
bool prt_cpu_can_reduce(const prt_cpu_reduction *reduction);
/* Combines each element of `from` into `to`, atomically. `size` is in bytes. */
void prt_cpu_reduce(const prt_cpu_reduction *reduction, char *to, const char *from, size_t size);

#endif
