/* Giving registers and constants their rows. */
#ifndef PRT_CPU_ROWS_H
#define PRT_CPU_ROWS_H

#include "cpu/lower/decoder.h"

enum { PRT_ROW_GRAIN = 32 }; /* the bytes of the smallest row */

void prt_cpu_find_transients(prt_cpu_decoder *decoder);
/* To read it. A write goes to the same offset among PRT_OWN_ROWS. */
prt_cpu_row prt_cpu_register_row(prt_cpu_decoder *decoder, const prt_ptx_symbol *symbol);
bool prt_cpu_is_transient(const prt_cpu_decoder *decoder, prt_cpu_row row);
/* Frees the rows that nothing after the current statement needs. */
void prt_cpu_release_rows(prt_cpu_decoder *decoder);

#endif
