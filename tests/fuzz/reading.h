/* What the targets for files of device code share. */
#ifndef FUZZ_READING_H
#define FUZZ_READING_H

#include "fuzz.h"
#include "image/image.h"

/* NULL if the bytes are refused. */
ptxrt_code *open_code(const uint8_t *data, size_t size);

/* Reads every image, and checks what the layers above rely on. */
void read_images(const ptxrt_code *code);

#endif
