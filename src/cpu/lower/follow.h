/* Emitting the ops that follow unset values; see check/unset.h. Each is for the current line. */
#ifndef PRT_CPU_FOLLOW_H
#define PRT_CPU_FOLLOW_H

#include "cpu/lower/decoder.h"

/* Before its guard applies. */
void prt_cpu_follow_guard(prt_cpu_decoder *decoder);
/* Before and after its own ops. */
void prt_cpu_follow_before(prt_cpu_decoder *decoder);
void prt_cpu_follow_after(prt_cpu_decoder *decoder);

#endif
