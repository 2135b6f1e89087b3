/* Small changes to PTX, which keep its lines. Each appends the changed text to `out`. */
#ifndef PRT_PTX_EDIT_H
#define PRT_PTX_EDIT_H

#include "compile/assembler.h"

/* `text` is the module's, or any that starts with its header. */
void prt_ptx_relabel(const prt_ptx_index *index, prt_bytes text, int32_t version, prt_text *out);

/* Blanks the extern variables that nothing uses: all for a linker, and otherwise those with no
 * size, which ptxas refuses too. Appends nothing if there are none. */
void prt_ptx_drop_unused_externs(const prt_ptx_index *index, const prt_contents *contents,
                                 bool is_linked, prt_text *out);

/* Writes into the code those options that PTX has words for, and clears them in `assembly`. */
void prt_ptx_write_options(const prt_ptx_index *index, prt_assembly *assembly, prt_text *out);

#endif
