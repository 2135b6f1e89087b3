/* The decoders of the instructions that move data, steer lanes and synchronise. */
#ifndef PRT_CPU_INSTRUCTIONS_H
#define PRT_CPU_INSTRUCTIONS_H

#include "cpu/lower/emit.h"
#include "cpu/lower/operands.h"

/* The instruction of the decoder's statement. NULL, and a refusal, if the device has none. */
const prt_cpu_instruction *prt_cpu_identify(prt_cpu_decoder *decoder);

#define PRT_CPU_DECODER(name)                                                                      \
    void name(prt_cpu_decoder *decoder,                                                            \
              __attribute__((unused)) const prt_ptx_statement *statement,                          \
              __attribute__((unused)) int variant)
typedef PRT_CPU_DECODER(prt_cpu_decode_function);
prt_cpu_decode_function prt_cpu_decode_mov, prt_cpu_decode_cvta, prt_cpu_decode_isspacep,
    prt_cpu_decode_hint, prt_cpu_decode_ld, prt_cpu_decode_st, prt_cpu_decode_cp,
    prt_cpu_decode_atom, prt_cpu_decode_fence, prt_cpu_decode_bra, prt_cpu_decode_brx,
    prt_cpu_decode_call, prt_cpu_decode_ret, prt_cpu_decode_trap, prt_cpu_decode_nanosleep,
    prt_cpu_decode_alloca, prt_cpu_decode_stack, prt_cpu_decode_barrier, prt_cpu_decode_mbarrier,
    prt_cpu_decode_shfl, prt_cpu_decode_vote, prt_cpu_decode_match, prt_cpu_decode_redux,
    prt_cpu_decode_elect, prt_cpu_decode_mapa, prt_cpu_decode_isspacep_in_cluster,
    prt_cpu_decode_launch_control, prt_cpu_decode_bulk_copy, prt_cpu_decode_bulk_store,
    prt_cpu_decode_async_store, prt_cpu_decode_tensormap, prt_cpu_decode_activemask;
void prt_cpu_decode_warp_sync(prt_cpu_decoder *decoder);
/* What follows runs once the four warps of the warpgroup have arrived. */
void prt_cpu_converge_warpgroup(prt_cpu_decoder *decoder);
void prt_cpu_decode_cluster_barrier(prt_cpu_decoder *decoder);
void prt_cpu_decode_async_arrive(prt_cpu_decoder *decoder);

/* Writes a special register to `to`; false if the operand names none. */
bool prt_cpu_emit_special(prt_cpu_decoder *decoder, const prt_ptx_operand *operand,
                          prt_ptx_type type, prt_cpu_row to);

#endif
