/* Fatbins: a 16-byte header, then entries that each have a header of their own and a payload. */
#include "image/containers.h"

#include "base/error.h"
#include "image/elf_file.h"
#include "image/input_limits.h"

#include <lz4.h>
#include <zstd.h>

enum { HEADER_SIZE = 16, MIN_ENTRY_HEADER_SIZE = 48 };
enum { ENTRY_PTX = 1, ENTRY_CUBIN = 2, ENTRY_LTOIR = 8 };
enum { FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000, FLAG_EXACT = 0x100000, FLAG_FAMILY = 0x200000 };

/* Offsets in an entry's header. */
enum {
    AT_KIND = 0,
    AT_HEADER_SIZE = 4,
    AT_PAYLOAD_SIZE = 8,
    AT_PACKED_SIZE = 16,
    AT_OPTIONS = 20,
    AT_ARCH = 28,
    AT_FLAGS = 40,
    AT_UNPACKED_SIZE = 56
};

static ptxrt_status damaged(ptxrt_error **error, const char *what) {
    return prt_fail(error, PTXRT_ERROR_BAD_CODE, "the fatbin is damaged: %s", what);
}

/* Takes an entry from the front of `entries`. */
static bool next_entry(prt_bytes *entries, prt_bytes *out_header, prt_bytes *out_payload) {
    uint32_t size = prt_u32(*entries, AT_HEADER_SIZE);
    if (size < MIN_ENTRY_HEADER_SIZE || !prt_slice(*entries, 0, size, out_header) ||
        !prt_slice(*entries, size, prt_u64(*entries, AT_PAYLOAD_SIZE), out_payload))
        return false;
    *entries = prt_rest(*entries, size + out_payload->size);
    return true;
}

static ptxrt_status read_compression(prt_finder *finder, prt_bytes header, ptxrt_image *image) {
    uint64_t flags = prt_u64(header, AT_FLAGS);
    /* Only nvJitLink can unpack LTO-IR. */
    if (!(flags & (FLAG_LZ4 | FLAG_ZSTD)) || image->kind == PTXRT_IMAGE_LTOIR)
        return PTXRT_OK;
    image->compression = flags & FLAG_ZSTD ? PRT_ZSTD : PRT_LZ4;
    image->unpacked_size = prt_u64(header, AT_UNPACKED_SIZE);
    if (!prt_slice(image->stored, 0, prt_u32(header, AT_PACKED_SIZE), &image->stored))
        return damaged(finder->error, "compressed data is longer than its entry");
    if (image->unpacked_size > PRT_MAX_UNPACKED_SIZE)
        return prt_fail(finder->error, PTXRT_ERROR_BAD_CODE,
                        "an image would decompress to %llu bytes, past the limit of 1 GiB",
                        (unsigned long long)image->unpacked_size);
    finder->unpacked_size += image->unpacked_size;
    if (finder->unpacked_size >
        PRT_MAX_UNPACKED_SIZE + PRT_MAX_COMPRESSION_RATIO * ptxrt_blob_size(finder->code->file))
        return prt_fail(finder->error, PTXRT_ERROR_BAD_CODE,
                        "its images would decompress past the limit of %d times the file's size",
                        PRT_MAX_COMPRESSION_RATIO);
    return PTXRT_OK;
}

/* The header points to a record of the options' offset and length. */
static prt_span stored_options(prt_bytes header) {
    uint32_t record = prt_u32(header, AT_OPTIONS);
    prt_bytes text;
    if (record < MIN_ENTRY_HEADER_SIZE ||
        !prt_slice(header, prt_u32(header, record), prt_u32(header, record + UINT64_C(4)), &text))
        return (prt_span){"", 0};
    return (prt_span){(const char *)text.data, strnlen((const char *)text.data, text.size)};
}

static ptxrt_status read_entry(prt_finder *finder, prt_bytes fatbin, prt_bytes header,
                               prt_bytes payload) {
    ptxrt_image image = {
        .fatbin = fatbin, .entry = {header.data, header.size + payload.size}, .stored = payload};
    switch (prt_u16(header, AT_KIND)) {
    case ENTRY_PTX: image.kind = PTXRT_IMAGE_PTX; break;
    case ENTRY_CUBIN: image.kind = PTXRT_IMAGE_CUBIN; break;
    case ENTRY_LTOIR: image.kind = PTXRT_IMAGE_LTOIR; break;
    default: return PTXRT_OK; /* a later toolkit's addition must not hide the rest */
    }
    uint64_t flags = prt_u64(header, AT_FLAGS);
    image.assembler_options = stored_options(header);
    image.arch.number = prt_u32(header, AT_ARCH);
    if (flags & (FLAG_EXACT | FLAG_FAMILY))
        image.arch.suffix = flags & FLAG_EXACT ? 'a' : 'f';
    if (image.arch.number < 10 || image.arch.number > 9999)
        return damaged(finder->error, "an entry names no architecture");
    PRT_TRY(read_compression(finder, header, &image));
    return prt_add_image(finder, &image);
}

static ptxrt_status read_fatbin(prt_finder *finder, prt_bytes fatbin) {
    uint32_t before = finder->code->image_count;
    for (prt_bytes entries = prt_rest(fatbin, HEADER_SIZE); entries.size > 0;) {
        prt_bytes header, payload;
        if (!next_entry(&entries, &header, &payload))
            return damaged(finder->error, "an entry's size is out of range");
        PRT_TRY(read_entry(finder, fatbin, header, payload));
    }
    finder->code->unit_count += finder->code->image_count > before;
    return PTXRT_OK;
}

static bool has_known_header(prt_bytes bytes) {
    return prt_u16(bytes, 4) == 1 && prt_u16(bytes, 6) == HEADER_SIZE;
}

static bool slice_fatbin(prt_bytes bytes, prt_bytes *out) {
    prt_bytes entries;
    return prt_slice(bytes, HEADER_SIZE, prt_u64(bytes, 8), &entries) &&
           prt_slice(bytes, 0, HEADER_SIZE + entries.size, out);
}

ptxrt_status prt_find_in_fatbins(prt_finder *finder, prt_bytes bytes) {
    for (;;) {
        while (bytes.size > 0 && bytes.data[0] <= ' ')
            bytes = prt_rest(bytes, 1);
        if (bytes.size == 0)
            return PTXRT_OK;
        prt_bytes fatbin;
        if (!prt_starts_with(bytes, PRT_FATBIN_MAGIC))
            return damaged(finder->error, "other data stands where a header should be");
        if (!slice_fatbin(bytes, &fatbin))
            return prt_truncated(finder->error, "fatbin", "its list of images", bytes.size);
        if (!has_known_header(bytes))
            return damaged(finder->error, "its header has an unknown version");
        PRT_TRY(read_fatbin(finder, fatbin));
        bytes = prt_rest(bytes, fatbin.size);
    }
}

ptxrt_status prt_scan_for_fatbins(prt_finder *finder, prt_bytes bytes) {
    while (bytes.size > 0) {
        bytes = prt_rest(bytes, prt_search(bytes, PRT_FATBIN_MAGIC));
        prt_bytes fatbin, header, payload;
        if (!has_known_header(bytes) || !slice_fatbin(bytes, &fatbin)) {
            bytes = prt_rest(bytes, 1);
            continue;
        }
        prt_bytes entries = prt_rest(fatbin, HEADER_SIZE);
        while (next_entry(&entries, &header, &payload))
            continue;
        if (entries.size == 0)
            PRT_TRY(read_fatbin(finder, fatbin));
        bytes = prt_rest(bytes, fatbin.size - entries.size);
    }
    return PTXRT_OK;
}

/* Checked before allocating, so that a damaged size costs nothing. */
static bool size_is_plausible(const ptxrt_image *image) {
    if (image->compression == PRT_LZ4)
        return image->stored.size <= LZ4_MAX_INPUT_SIZE &&
               image->unpacked_size / 255 <= image->stored.size;
    unsigned long long size = ZSTD_getFrameContentSize(image->stored.data, image->stored.size);
    return size == ZSTD_CONTENTSIZE_UNKNOWN || size == image->unpacked_size;
}

static bool decompress(const ptxrt_image *image, uint8_t *to) {
    prt_bytes from = image->stored;
    size_t size = (size_t)image->unpacked_size;
    if (image->compression == PRT_ZSTD)
        return ZSTD_decompress(to, size, from.data, from.size) == size;
    return LZ4_decompress_safe((const char *)from.data, (char *)to, (int)from.size, (int)size) ==
           (int)size;
}

ptxrt_status prt_unpack(const ptxrt_image *image, uint8_t **out, ptxrt_error **error) {
    *out = NULL;
    if (size_is_plausible(image)) {
        uint8_t *bytes = prt_realloc(NULL, (size_t)image->unpacked_size + 1);
        if (!bytes)
            return prt_no_memory(error);
        if (decompress(image, bytes)) {
            bytes[image->unpacked_size] = 0;
            *out = bytes;
            return PTXRT_OK;
        }
        prt_free(bytes);
    }
    return prt_fail(error, PTXRT_ERROR_BAD_CODE, "its %s data is damaged, and does not decompress",
                    image->compression == PRT_ZSTD ? "zstd" : "LZ4");
}
