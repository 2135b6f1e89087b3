/* Cubins: ELF files of GPU machine code. */
#ifndef PRT_CUBIN_H
#define PRT_CUBIN_H

#include "image/containers/elf_file.h"
#include "image/contents.h"

typedef struct prt_cubin {
    prt_elf elf;
    prt_arch arch;
    uint32_t ptx_chip;      /* the target of the PTX that it was made from; 0 if it does not tell */
    uint32_t toolkit_major; /* of the CUDA release that made it; 0 if it does not tell */
    prt_bytes symbols, symbol_names;
    prt_bytes symbol_sections; /* for section numbers too large for a symbol */
    uint32_t symbol_count;
} prt_cubin;

typedef struct prt_cubin_symbol {
    const char *name;
    uint8_t type, binding, flags;
    uint32_t section; /* 0 if it is undefined */
    bool is_absolute;
    uint64_t size;
} prt_cubin_symbol;

/* Checks every offset and index that the driver follows, since its load calls take no length. */
ptxrt_status prt_cubin_open(prt_bytes file, prt_cubin *out, ptxrt_error **error);
prt_cubin_symbol prt_cubin_symbol_at(const prt_cubin *cubin, uint32_t index);
/* Of a cubin that has been opened. Empty if it has none of that name. */
prt_bytes prt_cubin_section(const prt_elf *elf, const char *name);

/* The records of .nv.info and .nv.compat sections. */
typedef struct prt_attribute {
    uint8_t id;
    prt_bytes value;
} prt_attribute;

/* Takes one from the front of `records`. False at their end, or at a damaged one, which is left. */
bool prt_next_attribute(prt_bytes *records, prt_attribute *out);

enum { PRT_SECTION_RELA = 4, PRT_SECTION_REL = 9, PRT_SECTION_INFO = 0x70000000 };

bool prt_section_takes_no_room(uint32_t type);

/* The size of each record in a section of relocations. */
static inline size_t prt_relocation_size(const prt_elf_section *section) {
    return section->type == PRT_SECTION_RELA ? 24 : 16;
}

ptxrt_status prt_describe_cubin(const prt_cubin *cubin, prt_builder *builder, ptxrt_error **error);

#endif
