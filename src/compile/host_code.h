/* Host code, which nvcc sets aside and NVRTC refuses. */
#ifndef PRT_HOST_CODE_H
#define PRT_HOST_CODE_H

#include "base/text.h"

#define PRT_HOST_CODE_COMPLAINT "not allowed in JIT mode"

/* Appends the source `name` without the functions and variables that NVRTC's `log` calls the
 * host's. Lines and directives stay. Device code cannot use what goes, so it is not changed. */
void prt_leave_out_host_code(const char *name, const char *text, const char *log, prt_text *out);

#endif
