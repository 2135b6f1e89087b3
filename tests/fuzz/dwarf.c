/* A libFuzzer target for debug information. The input is the size of .debug_abbrev in two bytes,
 * that section, and .debug_info, which stands for .debug_str too. */
#include "signature/dwarf/entries.h"

#include "fuzz.h"

static void list_locals(const prt_dwarf *dwarf, prt_span symbol) {
    size_t count = prt_dwarf_locals(dwarf, symbol, NULL);
    prt_dwarf_local *locals = count ? calloc(count, sizeof *locals) : NULL;
    require(prt_dwarf_locals(dwarf, symbol, locals) == count);
    free(locals);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    prt_bytes input = {data, size};
    prt_dwarf_sections sections = {.info = prt_rest(input, 2 + prt_u16(input, 0))};
    sections.strings = sections.info;
    prt_slice(input, 2, prt_u16(input, 0), &sections.abbreviations);
    prt_dwarf *dwarf;
    require(prt_dwarf_open(sections, &dwarf));
    for (size_t i = 0; dwarf && i < dwarf->entry_count; i++) {
        const prt_entry *entry = &dwarf->entries[i];
        const char *name = entry->symbol ? entry->symbol : entry->name ? entry->name : "";
        prt_span symbol = {name, strnlen(name, 1024)};
        (void)prt_dwarf_is_constant(dwarf, symbol);
        list_locals(dwarf, symbol);
        prt_dwarf_add(dwarf, symbol, symbol);
    }

    prt_text description = {0};
    prt_layout_set *set = NULL;
    prt_dwarf_finish(dwarf, &description);
    require(!description.failed);
    if (description.length > 0)
        require(prt_layout_read(description.data, description.length, &set, NULL) == PTXRT_OK);
    ptxrt_release(set);
    prt_text_free(&description);
    return 0;
}
