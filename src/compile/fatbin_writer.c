#include "compile/fatbin_writer.h"

/* The fields are little-endian, like every host that CUDA runs on. */
typedef struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t entries_size;
} fatbin_header;

typedef struct entry_header {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t payload_size;
    uint32_t compressed_size, options_offset;
    uint16_t code_minor, code_major;
    uint32_t arch, name_offset, name_size;
    uint64_t flags, reserved, uncompressed_size;
} entry_header;

enum {
    KIND_PTX = 1,
    KIND_CUBIN = 2,
    FLAG_64_BIT = 0x1,
    FLAG_LINUX_HOST = 0x10,
    FLAG_ONE_CHIP = 0x100000,
    FLAG_FAMILY = 0x200000,
    ELF_ABI_VERSION_OFFSET = 8
};

/* `entry` comes with its kind and its code's version. `size` may count a NUL after `payload`. */
static void add_entry(prt_text *fatbin, entry_header entry, prt_arch arch, prt_bytes payload,
                      uint64_t size) {
    static const char padding[8];
    fatbin_header header = {0xBA55ED50, 1, sizeof header, 0};
    if (fatbin->length == 0)
        prt_text_append(fatbin, &header, sizeof header);
    entry.version = 0x0101;
    entry.header_size = sizeof entry;
    entry.payload_size = (size + 7) & ~(uint64_t)7;
    entry.arch = arch.number;
    entry.flags = FLAG_64_BIT | FLAG_LINUX_HOST | (arch.suffix == 'a' ? FLAG_ONE_CHIP : 0) |
                  (arch.suffix == 'f' ? FLAG_FAMILY : 0);
    prt_text_append(fatbin, &entry, sizeof entry);
    prt_text_append(fatbin, payload.data, payload.size);
    prt_text_append(fatbin, padding, entry.payload_size - payload.size);
    header.entries_size = fatbin->length - sizeof header;
    if (!fatbin->failed)
        memcpy(fatbin->data, &header, sizeof header);
}

void prt_fatbin_add_cubin(prt_text *fatbin, prt_arch arch, prt_bytes cubin) {
    entry_header entry = {
        .kind = KIND_CUBIN, .code_major = 1, .code_minor = cubin.data[ELF_ABI_VERSION_OFFSET]};
    add_entry(fatbin, entry, arch, cubin, cubin.size);
}

void prt_fatbin_add_ptx(prt_text *fatbin, const prt_ptx_index *ptx) {
    entry_header entry = {.kind = KIND_PTX,
                          .code_major = (uint16_t)(ptx->version / 1000),
                          .code_minor = (uint16_t)(ptx->version % 1000 / 10)};
    prt_bytes text = {(const uint8_t *)ptx->text.text, ptx->text.length};
    add_entry(fatbin, entry, ptx->arch, text, text.size + 1);
}
