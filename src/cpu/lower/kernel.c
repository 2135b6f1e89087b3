/* Making a kernel ready: decoding all that it reaches, and laying out its shared memory. */
#include "base/error.h"
#include "cpu/lower/program.h"
#include "ptx/body.h"
#include "ptx/references.h"

#include <inttypes.h>

static bool mark_addresses_taken(prt_cpu_program *program, const prt_cpu_unit *unit,
                                 const prt_ptx_mentions *mentions) {
    for (uint32_t i = 0; mentions && i < mentions->count; i++) {
        prt_cpu_entity *named =
            prt_cpu_resolve(program, unit, unit->source.index->items[mentions->list[i].item].name);
        bool is_function = named && named->item->kind == PRT_PTX_FUNCTION;
        /* Once a kernel that reads this flag can be running, it is already set. */
        if (is_function && mentions->list[i].takes_address && !named->is_address_taken)
            named->is_address_taken = true;
    }
    return mentions;
}

/* Addresses travel in memory, so an indirect call may reach a function that any kernel named. */
static ptxrt_status find_addresses_taken(prt_cpu_program *program, ptxrt_error **error) {
    for (size_t i = 0; !program->knows_addresses_taken && i < program->unit_count; i++) {
        const prt_cpu_unit *unit = &program->units[i];
        prt_ptx_references *references = prt_ptx_references_create(unit->source.index);
        bool has_memory = references != NULL;
        for (size_t k = 0; has_memory && k < unit->source.index->item_count; k++)
            if (prt_ptx_has_body(&unit->source.index->items[k]))
                has_memory =
                    mark_addresses_taken(program, unit, prt_ptx_mentions_of(references, k));
        prt_ptx_references_destroy(references);
        if (!has_memory)
            return prt_no_memory(error);
    }
    program->knows_addresses_taken = true;
    return PTXRT_OK;
}

static void visit(prt_cpu_program *program, prt_cpu_entity *entity, prt_cpu_entity **last) {
    if (entity->visit == program->visits || !entity->item->is_definition)
        return;
    entity->visit = program->visits;
    entity->next_to_visit = NULL;
    if (*last)
        (*last)->next_to_visit = entity;
    *last = entity;
}

/* Decodes what `kernel` reaches, and chains it through next_to_visit. */
static ptxrt_status decode_reachable(prt_cpu_program *program, prt_cpu_entity *kernel,
                                     ptxrt_error **error) {
    prt_cpu_entity *last = NULL;
    bool has_indirect_targets = false;
    program->visits++;
    visit(program, kernel, &last);
    for (prt_cpu_entity *entity = kernel; entity; entity = entity->next_to_visit) {
        if (!entity->routine)
            PRT_TRY(prt_cpu_decode(program, entity, error));
        for (const prt_cpu_use *use = entity->routine->uses; use; use = use->next)
            if (use->function)
                visit(program, use->function, &last);
        if (!entity->routine->calls_indirectly || has_indirect_targets)
            continue;
        has_indirect_targets = true;
        PRT_TRY(find_addresses_taken(program, error));
        for (size_t i = 0; i < program->entity_count; i++)
            if (program->entities[i].is_address_taken)
                visit(program, &program->entities[i], &last);
    }
    return PTXRT_OK;
}

static uint32_t count_slots(const prt_cpu_entity *first) {
    uint32_t count = PRT_FIRST_OWN_SLOT;
    for (const prt_cpu_entity *entity = first; entity; entity = entity->next_to_visit)
        for (const prt_cpu_use *use = entity->routine->uses; use; use = use->next)
            count = PRT_MAX(count, use->slot + 1);
    return count;
}

/* Variables that could hold a matrix go down from the top of what a descriptor reaches, since
 * dynamic shared memory goes up from 0. */
static void set_apart_for_descriptors(prt_cpu_kernel *kernel) {
    enum { REACH = 1 << 18, LEAST_MATRIX = 128, SWIZZLE_PERIOD = 1024 };
    uint32_t top = REACH;
    for (uint32_t i = PRT_FIRST_OWN_SLOT; i < kernel->slot_count; i++) {
        prt_cpu_slot *slot = &kernel->slots[i];
        if (slot->size >= LEAST_MATRIX && slot->size <= top)
            slot->start = top = (top - slot->size) / SWIZZLE_PERIOD * SWIZZLE_PERIOD;
    }
}

static ptxrt_status lay_out_shared(prt_cpu_kernel *kernel, const prt_cpu_entity *first,
                                   ptxrt_error **error) {
    uint64_t offset = 0, packed = 0;
    for (const prt_cpu_entity *entity = first; entity; entity = entity->next_to_visit) {
        for (const prt_cpu_use *use = entity->routine->uses; use; use = use->next) {
            prt_cpu_slot *slot = &kernel->slots[use->slot];
            if (!use->shared || slot->size)
                continue;
            packed = prt_cpu_align(packed, use->shared->alignment) + use->shared->size;
            if (packed > PRT_MAX_SHARED)
                return prt_fail(error, PTXRT_ERROR_COMPILE,
                                "%s: %s declares more than the %d bytes of shared memory that a "
                                "block has",
                                first->unit->source.name, kernel->name, PRT_MAX_SHARED);
            *slot = (prt_cpu_slot){.offset = (uint32_t)offset,
                                   .size = (uint32_t)use->shared->size,
                                   .name = use->shared->name};
            offset = prt_cpu_align(offset + slot->size, 16);
        }
    }
    if (kernel->program->has_descriptors)
        set_apart_for_descriptors(kernel);
    kernel->dynamic_offset = (uint32_t)offset;
    kernel->base.static_shared =
        (uint32_t)(packed - (kernel->slots[PRT_RESERVED_SLOT].size ? PRT_RESERVED_SHARED : 0));
    return PTXRT_OK;
}

static ptxrt_status make_kernel(prt_cpu_program *program, prt_cpu_entity *entity,
                                const ptxrt_signature *signature, ptxrt_error **error) {
    PRT_TRY(decode_reachable(program, entity, error));
    prt_cpu_kernel *kernel = prt_arena_alloc(&program->arena, 1, sizeof *kernel);
    if (!kernel)
        return prt_no_memory(error);
    kernel->program = program;
    kernel->routine = entity->routine;
    kernel->bounds = &entity->item->bounds;
    kernel->name =
        prt_arena_string(&program->arena, signature->declaration, strlen(signature->declaration));
    kernel->slot_count = count_slots(entity);
    kernel->slots = prt_arena_alloc(&program->arena, kernel->slot_count, sizeof *kernel->slots);
    if (!kernel->name || !kernel->slots)
        return prt_no_memory(error);
    kernel->base = (prt_function){.signature = signature,
                                  .max_threads = PRT_MAX_THREADS,
                                  .is_guarded = true,
                                  .registers = -1,
                                  .local = (int32_t)entity->routine->local_size};
    if (signature->max_threads > 0 && signature->max_threads < PRT_MAX_THREADS)
        kernel->base.max_threads = (uint32_t)signature->max_threads;
    for (const prt_cpu_entity *reached = entity; reached; reached = reached->next_to_visit)
        kernel->reads_grid_workspace |= reached->routine->reads_grid_workspace;
    PRT_TRY(lay_out_shared(kernel, entity, error));
    entity->kernel = kernel;
    return PTXRT_OK;
}

ptxrt_status prt_cpu_kernel_get(prt_cpu_program *program, const ptxrt_signature *signature,
                                prt_cpu_kernel **out, ptxrt_error **error) {
    prt_cpu_entity *entity = prt_cpu_find_kernel(program, signature);
    if (!entity || entity->item->param_count != signature->param_count)
        return prt_fail(error, PTXRT_ERROR_NOT_FOUND, "the module has no PTX for the kernel %s",
                        signature->declaration);
    pthread_mutex_lock(&program->lock);
    ptxrt_status status =
        entity->kernel ? PTXRT_OK : make_kernel(program, entity, signature, error);
    *out = entity->kernel;
    pthread_mutex_unlock(&program->lock);
    return status;
}
