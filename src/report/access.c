/* Saying what is wrong with an access. */
#include "report/report.h"

#include <inttypes.h>

enum { NULL_PAGE = 1 << 16, MOST_SHARED = 227 * 1024 };

static void append_position(prt_text *text, uint64_t offset, uint64_t size, uint64_t total) {
    if (prt_is_inside(offset, size, total))
        prt_text_printf(text, "at offset %" PRIu64 " of ", offset);
    else if ((int64_t)offset < 0)
        prt_text_printf(text, "%" PRIu64 " bytes before the start of ", -offset);
    else if (offset >= total)
        prt_text_printf(text, "at offset %" PRIu64 ", %" PRIu64 " bytes past the end of ", offset,
                        offset - total);
    else
        prt_text_printf(text, "at offset %" PRIu64 ", reaching %" PRIu64 " bytes past the end of ",
                        offset, offset + size - total);
}

void prt_append_object(prt_text *text, const prt_target_object *object) {
    static const char *const nouns[] = {[PRT_IN_BUFFER] = "a buffer",
                                        [PRT_IN_HEAP_BLOCK] = "a block from malloc",
                                        [PRT_IN_VARIABLE] = "the variable ",
                                        [PRT_IN_SHARED_VARIABLE] = "the shared variable ",
                                        [PRT_IN_DYNAMIC_SHARED] = "dynamic shared memory",
                                        [PRT_IN_ALL_SHARED] = "the block's shared memory",
                                        [PRT_IN_LOCAL_MEMORY] = "the thread's local memory",
                                        [PRT_IN_PARAMETERS] = "the kernel's parameters"};
    if (object->is_argument)
        prt_text_printf(text, "%sargument %u, ", object->is_in_struct ? "a pointer in " : "",
                        object->argument);
    prt_text_printf(text, "%s", nouns[object->kind]);
    if (object->kind == PRT_IN_VARIABLE || object->kind == PRT_IN_SHARED_VARIABLE)
        prt_append_source_name(text, object->symbol);
    if (object->kind == PRT_IN_BUFFER || object->kind == PRT_IN_HEAP_BLOCK)
        prt_text_printf(text, " of %" PRIu64 " bytes%s", object->size,
                        object->is_freed ? " that has been freed" : "");
    else
        prt_text_printf(text, " (%" PRIu64 " bytes)", object->size);
}

static void append_address(prt_text *text, const prt_bad_access *access) {
    if (access->space == PRT_PTX_SHARED)
        prt_text_printf(text, "at shared address 0x%x, far from every shared variable",
                        (uint32_t)access->address);
    else
        prt_text_printf(text, "at 0x%" PRIx64 "%s", access->address,
                        access->address < NULL_PAGE ? ", through a null pointer"
                                                    : access->why_wrong);
}

static void suggest_shared_size(prt_text *text, const prt_bad_access *access) {
    if (!access->object.size)
        prt_text_printf(
            text,
            "The launch gave no dynamic shared memory, which an extern __shared__ array needs.");
    else if ((int64_t)access->offset >= 0 && access->offset + access->size <= MOST_SHARED)
        prt_text_printf(text,
                        "If the index is right, the launch needs at least %" PRIu64
                        " bytes of dynamic shared memory.",
                        access->offset + access->size);
    else
        return;
    prt_text_printf(text, "\n  Set `shared` in the launch options to its size in bytes.");
}

void prt_explain_access(const prt_bad_access *access, prt_text *what, prt_text *remedy) {
    static const char *const verbs[] = {"access", "read", "write", "atomic update"};
    const prt_target_object *object = &access->object;
    bool is_inside =
        access->is_in_unknown_memory ||
        (!object->is_freed && prt_is_inside(access->offset, access->size, object->size));
    bool is_misaligned = is_inside && access->address & (access->alignment - 1);
    bool is_nowhere = object->kind == PRT_IN_NOTHING && access->space != PRT_PTX_SHARED;
    const char *kind = is_misaligned             ? "misaligned"
                       : is_inside || is_nowhere ? "invalid"
                       : object->is_freed        ? "use-after-free"
                                                 : "out-of-bounds";
    prt_text_printf(what, "%s %s of %u byte%s ", kind,
                    verbs[access->effect & (PRT_READ | PRT_WRITTEN)], access->size,
                    access->size == 1 ? "" : "s");
    if (object->kind == PRT_IN_NOTHING) {
        append_address(what, access);
    } else {
        append_position(what, access->offset, access->size, object->size);
        prt_append_object(what, object);
    }

    if (is_misaligned)
        prt_text_printf(what, ": the address must be a multiple of %u", access->alignment);
    else if (is_inside)
        prt_text_printf(what, ", which cannot be changed");
    else if (object->kind == PRT_IN_DYNAMIC_SHARED)
        suggest_shared_size(remedy, access);
}
