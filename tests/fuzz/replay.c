/* Stands in for libFuzzer: gives a target each file that is named, once. */
#include "base/file.h"
#include "fuzz.h"

#include <string.h>

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        ptxrt_blob *file = NULL;
        require(fprintf(stderr, "Running %s\n", argv[i]) > 0);
        require(prt_file_read(argv[i], UINT32_MAX, &file, NULL) == PTXRT_OK);
        /* A blob ends in a spare NUL, which would hide a read past the end. */
        size_t size = (size_t)ptxrt_blob_size(file);
        uint8_t *data = malloc(size ? size : 1);
        require(data);
        memcpy(data, ptxrt_blob_data(file), size);
        LLVMFuzzerTestOneInput(data, size);
        free(data);
        ptxrt_release(file);
    }
    return 0;
}
