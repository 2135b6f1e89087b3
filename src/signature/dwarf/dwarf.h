/* The types in the debug information of code that was built with -G, as a description
 * (signature/declared.h). What is damaged or past a limit is unknown, and never an error. */
#ifndef PRT_DWARF_H
#define PRT_DWARF_H

#include "base/bytes.h"
#include "base/text.h"
#include "ptx/index.h"

typedef struct prt_dwarf prt_dwarf;

/* .debug_info, .debug_abbrev and .debug_str. Any may be empty. */
typedef struct prt_dwarf_sections {
    prt_bytes info, abbreviations, strings;
} prt_dwarf_sections;

/* Both are false when out of memory. `*out` is NULL where there are no types, which is found out
 * without reading .debug_info. The sections, but not the index, must outlive it. */
bool prt_dwarf_open(prt_dwarf_sections sections, prt_dwarf **out);
bool prt_dwarf_open_ptx(const prt_ptx_index *index, prt_dwarf **out);

/* Whether the symbol is that of a variable which is const and not volatile. */
bool prt_dwarf_is_constant(const prt_dwarf *dwarf, prt_span symbol);

/* A variable in a function's local memory. Its name lasts as long as the prt_dwarf. */
typedef struct prt_dwarf_local {
    const char *name;
    uint64_t offset, size;
} prt_dwarf_local;

/* Counts those of the function whose sizes are known, and lists them unless `out` is NULL. */
size_t prt_dwarf_locals(const prt_dwarf *dwarf, prt_span symbol, prt_dwarf_local *out);

/* Frees `dwarf`, which may be NULL, with no description. */
void prt_dwarf_close(prt_dwarf *dwarf);

/* Adds a kernel or a variable to the description, under `name`, if its symbol is known. */
void prt_dwarf_add(prt_dwarf *dwarf, prt_span symbol, prt_span name);

/* Appends the description, with "\n" for a line end; or nothing, if it is empty or too long. Then
 * frees `dwarf`, which may be NULL. Any lack of memory since it was opened fails `out`. */
void prt_dwarf_finish(prt_dwarf *dwarf, prt_text *out);

#endif
