/* Finding overruns from one local variable into the next.
 *
 * A compiler lays a function's local variables in one array. Debug information says where each
 * lies, and an address is meant for the one that the pointer it was computed from points into. */
#ifndef PRT_CPU_LOCAL_ARRAYS_H
#define PRT_CPU_LOCAL_ARRAYS_H

#include "cpu/lower/decoder.h"

/* Gives the routine its `locals`, and loads and stores their line->pointer. Call it before rows are
 * given out. */
void prt_cpu_find_local_arrays(prt_cpu_decoder *decoder);
/* For the current line, if it has a pointer. */
void prt_cpu_emit_local_check(prt_cpu_decoder *decoder);

#endif
