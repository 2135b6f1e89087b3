/* The decoders of the texture and surface instructions. */
#ifndef PRT_CPU_TEXTURE_DECODERS_H
#define PRT_CPU_TEXTURE_DECODERS_H

#include "cpu/op.h"

void prt_cpu_decode_tex(prt_cpu_decoder *decoder, const prt_ptx_statement *statement, int gathers);
/* suld, sust and sured. */
void prt_cpu_decode_surface(prt_cpu_decoder *decoder, const prt_ptx_statement *statement,
                            int unused);
void prt_cpu_decode_query(prt_cpu_decoder *decoder, const prt_ptx_statement *statement,
                          int is_surface);
void prt_cpu_decode_istypep(prt_cpu_decoder *decoder, const prt_ptx_statement *statement,
                            int unused);

#endif
