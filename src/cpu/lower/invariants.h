/* Finding what a kernel need not compute in every warp of every block. */
#ifndef PRT_CPU_INVARIANTS_H
#define PRT_CPU_INVARIANTS_H

#include "cpu/lower/decoder.h"

/* Counts each register's reads and writes, marks the lines of a kernel's prologue, and says what
 * the registers that those set depend on. */
void prt_cpu_find_invariants(prt_cpu_decoder *decoder);

#endif
