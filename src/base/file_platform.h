/* Between file.c and each platform's half of file.h. */
#ifndef PRT_FILE_PLATFORM_H
#define PRT_FILE_PLATFORM_H

#include "base/file.h"

/* Reads a whole file into empty text, which the caller frees whatever happens. Past `limit` it
 * gives PTXRT_ERROR_BAD_CODE, and stores no error. */
ptxrt_status prt_file_read_text(const char *path, uint64_t limit, prt_text *bytes,
                                ptxrt_error **error);

#endif
