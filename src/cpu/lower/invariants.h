/* Finding what a thread computes alike in every block of a launch. */
#ifndef PRT_CPU_INVARIANTS_H
#define PRT_CPU_INVARIANTS_H

#include "cpu/lower/decoder.h"

/* Counts each register's reads and writes, marks the lines of a kernel's prologue, and says how far
 * the registers that those set are invariant. */
void prt_cpu_find_invariants(prt_cpu_decoder *decoder);

#endif
