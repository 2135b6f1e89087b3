#include "image/cubin.h"

#include "base/error.h"
#include "base/input_limits.h"

enum {
    SECTION_NULL = 0,
    SECTION_SYMBOLS = 2,
    SECTION_NO_BITS = 8,
    SECTION_SYMBOL_SECTIONS = 18,
    SECTION_GLOBAL = 0x70000007,
    SECTION_LOCAL = 0x70000009,
    SECTION_SHARED = 0x7000000a,
    SECTION_RESERVED_SHARED = 0x70000015,
};

enum {
    SYMBOL_SIZE = 24,
    SEGMENT_SIZE = 56,
    FIRST_SPECIAL_INDEX = 0xff00,
    INDEX_IS_ELSEWHERE = 0xffff
};

static ptxrt_status damaged(ptxrt_error **error, const char *what) {
    return prt_fail(error, PTXRT_ERROR_BAD_CODE, "the cubin is damaged: %s", what);
}

bool prt_next_attribute(prt_bytes *records, prt_attribute *out) {
    enum { FORMAT_SIZED = 4 };
    uint8_t format = prt_u8(*records, 0);
    bool sized = format == FORMAT_SIZED;
    size_t size = sized ? prt_u16(*records, 2) : 0;
    if (format == 0 || format > FORMAT_SIZED ||
        !prt_slice(*records, sized ? 4 : 2, sized ? size : 2, &out->value))
        return false;
    out->id = prt_u8(*records, 1);
    *records = prt_rest(*records, 4 + size);
    return true;
}

prt_cubin_symbol prt_cubin_symbol_at(const prt_cubin *cubin, uint32_t index) {
    prt_bytes record = prt_rest(cubin->symbols, (uint64_t)index * SYMBOL_SIZE);
    prt_cubin_symbol symbol = {.name = prt_elf_string(cubin->symbol_names, prt_u32(record, 0)),
                               .type = prt_u8(record, 4) & 15,
                               .binding = prt_u8(record, 4) >> 4,
                               .flags = prt_u8(record, 5),
                               .section = prt_u16(record, 6),
                               .size = prt_u64(record, 16)};
    if (symbol.section == INDEX_IS_ELSEWHERE)
        symbol.section = prt_u32(cubin->symbol_sections, (uint64_t)index * 4);
    else
        symbol.is_absolute = symbol.section >= FIRST_SPECIAL_INDEX;
    return symbol;
}

bool prt_section_takes_no_room(uint32_t type) {
    return type == SECTION_NULL || type == SECTION_NO_BITS || type == SECTION_GLOBAL ||
           type == SECTION_LOCAL || type == SECTION_SHARED || type == SECTION_RESERVED_SHARED;
}

static ptxrt_status check_segments(prt_bytes file, ptxrt_error **error) {
    uint16_t count = prt_u16(file, 56);
    prt_bytes table, segment;
    if (count == 0)
        return PTXRT_OK;
    if (prt_u16(file, 54) != SEGMENT_SIZE)
        return damaged(error, "its program headers have the wrong size");
    if (!prt_slice(file, prt_u64(file, 32), (uint64_t)count * SEGMENT_SIZE, &table))
        return prt_truncated(error, "cubin", "its program header table", file.size);
    for (size_t at = 0; at < table.size; at += SEGMENT_SIZE)
        if (!prt_slice(file, prt_u64(table, at + 8), prt_u64(table, at + 32), &segment))
            return prt_truncated(error, "cubin", "a segment", file.size);
    return PTXRT_OK;
}

static ptxrt_status check_sections(prt_cubin *cubin, ptxrt_error **error) {
    const prt_elf *elf = &cubin->elf;
    uint64_t walked = 0; /* bytes in the sections that are read record by record */
    for (uint32_t i = 1; i < elf->section_count; i++) {
        prt_elf_section section = prt_elf_section_at(elf, i);
        if (!section.name || section.link >= elf->section_count)
            return damaged(error, "a section's name or link is out of range");
        if (!section.is_in_file && !prt_section_takes_no_room(section.type))
            return prt_truncated(error, "cubin", "a section", elf->file.size);
        if (section.type == SECTION_SYMBOLS) {
            if (cubin->symbol_count || section.size % SYMBOL_SIZE)
                return damaged(error, "its symbol table is malformed");
            cubin->symbols = section.bytes;
            cubin->symbol_names = prt_elf_section_at(elf, section.link).bytes;
            cubin->symbol_count = (uint32_t)(section.size / SYMBOL_SIZE);
        } else if (section.type == SECTION_SYMBOL_SECTIONS && !cubin->symbol_sections.size) {
            cubin->symbol_sections = section.bytes;
        } else if (section.type == PRT_SECTION_REL || section.type == PRT_SECTION_RELA ||
                   section.type == PRT_SECTION_INFO) {
            walked += section.size;
        }
    }
    if (walked > elf->file.size)
        return damaged(error, "its sections overlap");
    return cubin->symbol_count ? PTXRT_OK : damaged(error, "it has no symbol table");
}

static ptxrt_status check_symbols(const prt_cubin *cubin, ptxrt_error **error) {
    /* Names may share bytes, but not to the point of making their total quadratic. */
    uint64_t budget = 4 * (uint64_t)cubin->elf.file.size;
    for (uint32_t i = 0; i < cubin->symbol_count; i++) {
        prt_cubin_symbol symbol = prt_cubin_symbol_at(cubin, i);
        if (!symbol.name || (!symbol.is_absolute && symbol.section >= cubin->elf.section_count))
            return damaged(error, "a symbol's name or section is out of range");
        size_t length = strnlen(symbol.name, PRT_MAX_NAME_LENGTH + 1);
        if (length > PRT_MAX_NAME_LENGTH)
            return prt_fail(error, PTXRT_ERROR_BAD_CODE,
                            "a symbol is longer than the limit of %d bytes", PRT_MAX_NAME_LENGTH);
        if (length > budget)
            return damaged(error, "its symbols' names overlap");
        budget -= length;
    }
    return PTXRT_OK;
}

static ptxrt_status check_relocations(const prt_cubin *cubin, const prt_elf_section *section,
                                      ptxrt_error **error) {
    size_t size = prt_relocation_size(section);
    if (section->size % size || section->info >= cubin->elf.section_count)
        return damaged(error, "a relocation section is malformed");
    uint64_t target_size = prt_elf_section_at(&cubin->elf, section->info).size;
    for (size_t at = 0; at < section->bytes.size; at += size)
        if (prt_u64(section->bytes, at) >= target_size ||
            prt_u32(section->bytes, at + 12) >= cubin->symbol_count)
            return damaged(error, "a relocation's place or symbol is out of range");
    return PTXRT_OK;
}

static ptxrt_status check_records(const prt_cubin *cubin, ptxrt_error **error) {
    for (uint32_t i = 1; i < cubin->elf.section_count; i++) {
        prt_elf_section section = prt_elf_section_at(&cubin->elf, i);
        if (section.type == PRT_SECTION_REL || section.type == PRT_SECTION_RELA)
            PRT_TRY(check_relocations(cubin, &section, error));
        if (section.type != PRT_SECTION_INFO)
            continue;
        prt_attribute attribute;
        while (prt_next_attribute(&section.bytes, &attribute))
            continue;
        if (section.bytes.size > 0 || section.info >= cubin->elf.section_count)
            return damaged(error, "a kernel's attributes are malformed");
    }
    return PTXRT_OK;
}

prt_bytes prt_cubin_section(const prt_elf *elf, const char *name) {
    for (uint32_t i = 1; i < elf->section_count; i++) {
        prt_elf_section section = prt_elf_section_at(elf, i);
        if (strcmp(section.name, name) == 0)
            return section.bytes;
    }
    return (prt_bytes){elf->file.data, 0};
}

/* ABI version 8 moved the fields of e_flags. CUDA 13 then moved the `a` to .nv.compat, and an `f`
 * shows only in the assembler's recorded options. */
static prt_arch read_arch(const prt_elf *elf) {
    enum { OLD_EXACT_FLAG = 0x800, EXACT_FLAG = 0x8, EXACT_ATTRIBUTE = 9 };
    uint32_t flags = prt_u32(elf->file, 48);
    if (prt_u8(elf->file, 8) < 8)
        return (prt_arch){flags & 0xff, flags & OLD_EXACT_FLAG ? 'a' : '\0'};
    prt_arch arch = {(flags >> 8) & 0xff, flags & EXACT_FLAG ? 'a' : '\0'};
    prt_bytes records = prt_cubin_section(elf, ".nv.compat");
    for (prt_attribute attribute; prt_next_attribute(&records, &attribute);)
        if (attribute.id == EXACT_ATTRIBUTE && prt_u8(attribute.value, 0))
            arch.suffix = 'a';
    char family[PRT_ARCH_NAME_SIZE];
    prt_arch_name((prt_arch){arch.number, 'f'}, family);
    prt_bytes options = prt_cubin_section(elf, ".note.nv.tkinfo");
    if (!arch.suffix && prt_search(options, family) < options.size)
        arch.suffix = 'f';
    return arch;
}

/* Versions are 10 * major + minor: in e_version before ABI version 8, and then in a note. */
static uint32_t read_toolkit_major(const prt_elf *elf) {
    enum { VERSION_IN_NOTE = 28 };
    if (prt_u8(elf->file, 8) < 8)
        return prt_u32(elf->file, 20) / 10;
    return prt_u32(prt_cubin_section(elf, ".note.nv.cuinfo"), VERSION_IN_NOTE) / 10;
}

static uint32_t read_ptx_chip(const prt_elf *elf) {
    enum { CHIP_IN_FLAGS = 50, CHIP_IN_NOTE = 26 };
    if (prt_u8(elf->file, 8) < 8)
        return prt_u8(elf->file, CHIP_IN_FLAGS);
    return prt_u16(prt_cubin_section(elf, ".note.nv.cuinfo"), CHIP_IN_NOTE);
}

ptxrt_status prt_cubin_open(prt_bytes file, prt_cubin *out, ptxrt_error **error) {
    prt_bytes none = {file.data, 0};
    *out = (prt_cubin){.symbols = none, .symbol_names = none, .symbol_sections = none};
    if (!prt_is_cubin(file))
        return damaged(error, "it does not start with a GPU's ELF header");
    PRT_TRY(prt_elf_open(file, &out->elf, error));
    PRT_TRY(check_segments(file, error));
    PRT_TRY(check_sections(out, error));
    PRT_TRY(check_symbols(out, error));
    PRT_TRY(check_records(out, error));
    out->arch = read_arch(&out->elf);
    out->ptx_chip = read_ptx_chip(&out->elf);
    out->toolkit_major = read_toolkit_major(&out->elf);
    return out->arch.number >= 10 ? PTXRT_OK : damaged(error, "it names no architecture");
}
