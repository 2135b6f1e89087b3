/* The passes, for prt_ptx_rewrite. Each reads the splice's index and adds edits. */
#ifndef PRT_PTX_PASSES_H
#define PRT_PTX_PASSES_H

#include "ptx/rewrite/rewrite.h"

void prt_pass_extract(prt_splice *splice, const prt_ptx_slice *slice);
void prt_pass_drop_externs(prt_splice *splice, prt_unused_externs which);
void prt_pass_relabel(prt_splice *splice, uint32_t version);
void prt_pass_cap_registers(prt_splice *splice, uint64_t cap);
void prt_pass_name_roundings(prt_splice *splice);
void prt_pass_guard(prt_splice *splice, const prt_ptx_slice *slice, struct prt_guard_plan *plan);

#endif
