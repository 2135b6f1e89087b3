/* Making errors. Every function accepts a NULL `error`, and escapes control characters other than
 * newline and tab, so that text from a file is inert on a terminal. */
#ifndef PRT_ERROR_H
#define PRT_ERROR_H

#include "base/text.h"

#include <ptxrt_private.h>

/* Keeps error paths out of the instruction cache that a launch runs from. */
#define PRT_COLD __attribute__((cold))

PRT_COLD void prt_error_set(ptxrt_error **error, ptxrt_status status, const char *format, ...)
    PRT_PRINTF(3, 4);

/* Stores a new error and yields `status`. A macro, so that analysers see the value. */
#define prt_fail(error, status, ...) (prt_error_set(error, status, __VA_ARGS__), (status))

/* Stores an error that needs no allocation. */
PRT_COLD void prt_error_set_no_memory(ptxrt_error **error);

static inline ptxrt_status prt_no_memory(ptxrt_error **error) {
    prt_error_set_no_memory(error);
    return PTXRT_ERROR_NO_MEMORY;
}

/* These change the error that a failed call has just stored. */
void prt_error_prefix(ptxrt_error **error, const char *format, ...) PRT_PRINTF(2, 3);
void prt_error_append(ptxrt_error **error, const char *format, ...) PRT_PRINTF(2, 3);
void prt_error_set_log(ptxrt_error **error, const char *log);
void prt_error_set_driver_code(ptxrt_error **error, int32_t code);

/* Reports a kept error again, as a copy that may be changed. Returns its status. */
ptxrt_status prt_error_repeat(ptxrt_error **error, const ptxrt_error *kept);

/* Returns from the calling function on failure. For use where there is nothing to clean up. */
#define PRT_TRY(call)                                                                              \
    do {                                                                                           \
        ptxrt_status tried = (call);                                                               \
        if (tried != PTXRT_OK)                                                                     \
            return tried;                                                                          \
    } while (0)

#endif
