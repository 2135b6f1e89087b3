#include "cpu/texture/handles.h"

#include "base/memory.h"

/* As many as a GPU has. Numbers start above the small integers that get passed by mistake. */
enum { SLOTS = 1 << 20, FIRST_NUMBER = 0x7e000000, NUMBERS = 1 << 30 };

typedef struct prt_cpu_handle_slot {
    _Atomic(const prt_cpu_handle *) handle;
} slot;

/* The system gives the table pages only as they are used. */
static slot *make_slots(prt_cpu_handles *handles) {
    slot *slots = atomic_load(&handles->slots);
    if (slots)
        return slots;
    slot *made = prt_alloc(SLOTS, sizeof *made);
    if (!made || atomic_compare_exchange_strong(&handles->slots, &slots, made))
        return made;
    prt_free(made);
    return slots;
}

ptxrt_status prt_cpu_handle_add(prt_cpu_handles *handles, prt_cpu_handle *handle,
                                ptxrt_error **error) {
    slot *slots = make_slots(handles);
    if (!slots)
        return prt_no_memory(error);
    for (uint32_t tries = 0; tries < SLOTS; tries++) {
        const prt_cpu_handle *none = NULL;
        handle->number = FIRST_NUMBER + (uint32_t)(atomic_fetch_add(&handles->issued, 1) % NUMBERS);
        if (atomic_compare_exchange_strong(&slots[handle->number % SLOTS].handle, &none, handle))
            return PTXRT_OK;
    }
    handle->number = 0;
    return prt_fail(error, PTXRT_ERROR_NO_MEMORY,
                    "the CPU device holds at most %d textures, surfaces and references", SLOTS);
}

void prt_cpu_handle_remove(prt_cpu_handles *handles, const prt_cpu_handle *handle) {
    slot *slots = atomic_load(&handles->slots);
    if (handle->number)
        atomic_store(&slots[handle->number % SLOTS].handle, NULL);
}

const prt_cpu_handle *prt_cpu_handle_find(prt_cpu_handles *handles, uint64_t number) {
    slot *slots = atomic_load(&handles->slots);
    const prt_cpu_handle *handle = slots ? atomic_load(&slots[number % SLOTS].handle) : NULL;
    return handle && handle->number == number ? handle : NULL;
}

bool prt_cpu_handle_was_issued(prt_cpu_handles *handles, uint64_t number) {
    return number - FIRST_NUMBER < PRT_MIN(atomic_load(&handles->issued), NUMBERS);
}

void prt_cpu_handles_free(prt_cpu_handles *handles) { prt_free(atomic_load(&handles->slots)); }
