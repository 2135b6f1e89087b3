/* The words of a kernel's fault, which are the same on the CPU device and on a guarded GPU. */
#ifndef PRT_REPORT_H
#define PRT_REPORT_H

#include "base/error.h"
#include "image/image.h"
#include "ptx/statement.h"

/* ---- Places in the code ---------------------------------------------------------------------- */

/* One PTX image of a program. */
typedef struct prt_source {
    const ptxrt_image *image;
    const prt_ptx_index *index;
    const char *name;
} prt_source;

typedef struct prt_site {
    const prt_source *source;
    prt_span name; /* the opcode and its modifiers */
    uint32_t line;
    const prt_ptx_position *position; /* NULL if unknown */
} prt_site;

void prt_append_site(prt_text *text, const prt_site *site);
/* Adds a line of the PTX, and a position that may be NULL, to the error that was just stored. */
void prt_locate_error(ptxrt_error **error, const prt_source *source, uint32_t line,
                      const prt_ptx_position *position);
void prt_append_source_name(prt_text *text, prt_span symbol);

/* ---- Accesses -------------------------------------------------------------------------------- */

/* What an access was meant for. */
typedef struct prt_target_object {
    enum {
        PRT_IN_NOTHING,
        PRT_IN_BUFFER,
        PRT_IN_HEAP_BLOCK,
        PRT_IN_VARIABLE,
        PRT_IN_SHARED_VARIABLE,
        PRT_IN_DYNAMIC_SHARED,
        PRT_IN_ALL_SHARED,
        PRT_IN_LOCAL_MEMORY,
        PRT_IN_PARAMETERS
    } kind;
    uint64_t size;
    prt_span symbol; /* of a variable */
    bool is_freed, is_argument, is_in_struct;
    uint32_t argument;
} prt_target_object;

typedef struct prt_bad_access {
    prt_target_object object;
    uint64_t address, offset; /* the latter in the object, and may be negative */
    uint32_t size, alignment;
    uint8_t effect;            /* PRT_READ and PRT_WRITTEN */
    prt_ptx_space space;       /* of an address in nothing: global, or shared */
    bool is_in_unknown_memory; /* so that only its alignment can be wrong */
    const char *why_wrong;     /* of such a global one: ", which is in no buffer" */
} prt_bad_access;

static inline bool prt_is_inside(uint64_t offset, uint64_t size, uint64_t total) {
    return offset <= total && size <= total - offset;
}

void prt_append_object(prt_text *text, const prt_target_object *object);
/* Appends "out-of-bounds write of ...", and perhaps what to do about it. */
void prt_explain_access(const prt_bad_access *access, prt_text *what, prt_text *remedy);

/* ---- Whole reports --------------------------------------------------------------------------- */

enum { PRT_CALLERS_SHOWN = 6 };

typedef struct prt_fault {
    const char *kernel, *what, *remedy; /* the last may be NULL */
    uint32_t block[3], thread[3];
    prt_site site;
    prt_site callers[PRT_CALLERS_SHOWN]; /* the innermost first, and the kernel's call last */
    uint32_t caller_count;
    bool skips_callers; /* before the last */
} prt_fault;

/* Never NULL. */
ptxrt_error *prt_fault_report(const prt_fault *fault);

extern const char prt_trap_words[], prt_grid_sync_remedy[];
/* `function` may be NULL. */
void prt_explain_assertion(prt_text *what, const char *test, const char *file, uint32_t line,
                           const char *function);

#endif
