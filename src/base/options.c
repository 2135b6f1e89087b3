#include "base/options.h"

#include "base/error.h"
#include "base/memory.h"

/* Far more than any struct will grow to, so a larger size was never set. */
enum { LARGEST_OPTIONS = 4096 };

ptxrt_status prt_options_read(const void *given, void *out, size_t size, const char *name,
                              ptxrt_error **error) {
    memset(out, 0, size);
    uint32_t given_size = (uint32_t)size;
    if (given) {
        memcpy(&given_size, given, sizeof given_size);
        if (given_size < 8 || given_size > LARGEST_OPTIONS || given_size % 8)
            return prt_fail(error, PTXRT_ERROR_INVALID,
                            "%s.struct_size is %u; set it to the size of the struct (%zu)", name,
                            given_size, size);
        for (size_t i = size; i < given_size; i++)
            if (((const unsigned char *)given)[i])
                return prt_fail(error, PTXRT_ERROR_UNSUPPORTED,
                                "%s uses an option that this version of ptxrt lacks; upgrade it",
                                name);
        memcpy(out, given, PRT_MIN(size, given_size));
    }
    given_size = (uint32_t)size;
    memcpy(out, &given_size, sizeof given_size);
    return PTXRT_OK;
}
