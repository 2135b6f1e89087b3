/* Mutates an image inside its compression, since changed bytes seldom decompress. */
#include "reading.h"

#include <lz4.h>
#include <zstd.h>

enum { LARGEST = 1 << 15, FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000 };

/* A fatbin's header, and that of its one entry. */
typedef struct headers {
    uint32_t magic;
    uint16_t version, size;
    uint64_t entries_size;
    uint16_t kind, entry_version;
    uint32_t entry_size;
    uint64_t payload_size;
    uint32_t packed_size, unread[2], arch;
    uint64_t name, flags, reserved, unpacked_size;
} headers;

static size_t unpack_one(const uint8_t *data, size_t size, unsigned choice, headers *out_headers,
                         uint8_t out[LARGEST]) {
    ptxrt_code *code = NULL;
    if (ptxrt_code_open_memory(data, size, NULL, &code, NULL) != PTXRT_OK)
        return 0;
    const ptxrt_image *image = &code->images[choice % code->image_count];
    prt_bytes bytes = {0};
    if (prt_image_bytes(image, &bytes, NULL) != PTXRT_OK || bytes.size > LARGEST)
        bytes.size = 0;
    else
        memcpy(out, bytes.data, bytes.size);
    out_headers->kind = prt_u16(image->entry, 0);
    out_headers->arch = image->arch.number;
    ptxrt_release(code);
    return bytes.size;
}

/* 0 if it does not fit. */
static size_t pack(uint64_t flags, const uint8_t *image, size_t size, uint8_t out[LARGEST]) {
    if (flags & FLAG_LZ4)
        return (size_t)LZ4_compress_default((const char *)image, (char *)out, (int)size, LARGEST);
    size_t packed = ZSTD_compress(out, LARGEST, image, size, 1);
    return ZSTD_isError(packed) ? 0 : packed;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    static uint8_t image[LARGEST], packed[LARGEST];
    headers head = {.magic = 0xba55ed50, .version = 1, .size = 16, .entry_size = 64};
    size_t length = seed % 4 ? 0 : unpack_one(data, size, seed >> 3, &head, image);
    if (length > 0) {
        head.flags = seed & 4 ? FLAG_LZ4 : FLAG_ZSTD;
        head.unpacked_size = LLVMFuzzerMutate(image, length, LARGEST);
        length = pack(head.flags, image, head.unpacked_size, packed);
    }
    if (length == 0 || sizeof head + length > capacity)
        return LLVMFuzzerMutate(data, size, capacity);
    head.payload_size = head.packed_size = (uint32_t)length;
    head.entries_size = head.entry_size + length;
    memcpy(data, &head, sizeof head);
    memcpy(data + sizeof head, packed, length);
    return sizeof head + length;
}
