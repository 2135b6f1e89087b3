/* The part of file.h that is the same on every platform. */
#include "base/file_platform.h"

#include "base/error.h"
#include "base/object.h"

#include <inttypes.h>

ptxrt_status prt_file_read(const char *path, uint64_t limit, ptxrt_blob **out_bytes,
                           ptxrt_error **error) {
    *out_bytes = NULL;
    prt_text bytes = {0};
    ptxrt_status status = prt_file_read_text(path, limit, &bytes, error);
    if (status == PTXRT_OK)
        return prt_blob_adopt(bytes.data, bytes.length, out_bytes, error);
    if (status == PTXRT_ERROR_BAD_CODE)
        prt_error_set(error, status, "%s is larger than the limit of %" PRIu64 " MiB on a file",
                      path, limit >> 20);
    prt_text_free(&bytes);
    return status;
}
