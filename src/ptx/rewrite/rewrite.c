#include "ptx/rewrite/passes.h"

bool prt_ptx_rewrite(const prt_ptx_index *index, const prt_rewrite *wanted, prt_spliced *out) {
    prt_splice splice = {.index = index};
    /* A slice holds only what it uses. */
    if (wanted->slice)
        prt_pass_extract(&splice, wanted->slice);
    else if (wanted->unused_externs != PRT_KEEP_EXTERNS)
        prt_pass_drop_externs(&splice, wanted->unused_externs);
    if (wanted->version)
        prt_pass_relabel(&splice, wanted->version);
    if (wanted->max_registers)
        prt_pass_cap_registers(&splice, wanted->max_registers);
    if (wanted->names_roundings)
        prt_pass_name_roundings(&splice);
    if (wanted->guard)
        prt_pass_guard(&splice, wanted->slice, wanted->guard);
    return prt_splice_finish(&splice, out);
}
