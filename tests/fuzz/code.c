/* A libFuzzer target for every reader behind ptxrt_code_open: PTX, cubin, fatbin and containers. */
#include "fuzz.h"
#include "image/image.h"

static void read_image(const ptxrt_image *image) {
    const prt_contents *contents;
    prt_bytes bytes;
    if (prt_image_contents(image, &contents, NULL) || prt_image_bytes(image, &bytes, NULL))
        return;
    if (image->kind == PTXRT_IMAGE_PTX && strlen((const char *)bytes.data) != bytes.size)
        abort();
    for (uint32_t i = 0; i < contents->kernel_count; i++)
        if (!*contents->kernels[i]->symbol || !*contents->kernels[i]->declaration)
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ptxrt_code *code;
    ptxrt_error *error = NULL;
    ptxrt_code_open_memory(data, size, NULL, &code, &error);
    for (uint32_t i = 0; i < ptxrt_code_image_count(code); i++)
        read_image(ptxrt_code_image(code, i));
    ptxrt_release(code);
    ptxrt_release(error);
    return 0;
}
