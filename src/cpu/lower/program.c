/* Linking: what each name means, and the memory of variables. */
#include "cpu/lower/program.h"

#include "base/bytes.h"
#include "base/error.h"
#include "base/input_limits.h"
#include "cpu/texture/references.h"

enum { MAX_ALIASES = 16, MAX_CONSTANT = 64 * 1024 };

static prt_span span_of(const char *string) { return (prt_span){string, strlen(string)}; }

bool prt_cpu_is_device_runtime(prt_span name) {
    return (name.length > 4 && !memcmp(name.text, "cuda", 4) && name.text[4] >= 'A' &&
            name.text[4] <= 'Z') ||
           (name.length > 6 && !memcmp(name.text, "__cuda", 6));
}

static prt_cpu_entity *lookup(const prt_cpu_program *program, const prt_cpu_unit *unit,
                              prt_span name) {
    const prt_ptx_item *item = prt_ptx_index_find(unit->source.index, name.text, name.length);
    if (!item)
        return NULL;
    if (!item->is_definition || item->linkage != PRT_PTX_INTERNAL) {
        const size_t *position = prt_map_find(&program->exported, name.text, name.length);
        if (position)
            return &program->entities[*position];
    }
    return &unit->entities[item - unit->source.index->items];
}

prt_cpu_entity *prt_cpu_resolve(const prt_cpu_program *program, const prt_cpu_unit *unit,
                                prt_span name) {
    prt_cpu_entity *entity = lookup(program, unit, name);
    for (unsigned steps = 0; entity && entity->item->kind == PRT_PTX_ALIAS; steps++)
        entity = steps < MAX_ALIASES ? lookup(program, entity->unit, entity->item->body) : NULL;
    return entity;
}

static bool lists(const prt_cpu_unit *unit, const void *description) {
    const prt_contents *contents = NULL;
    if (prt_image_contents(unit->source.image, &contents, NULL) != PTXRT_OK)
        return false;
    for (uint32_t i = 0; i < contents->kernel_count; i++)
        if (contents->kernels[i] == description)
            return true;
    for (uint32_t i = 0; i < contents->variable_count; i++)
        if (contents->variables[i] == description)
            return true;
    return false;
}

/* Units may each have a static symbol of one name; the description tells which is meant. */
static prt_cpu_entity *find(const prt_cpu_program *program, const char *symbol,
                            const void *description) {
    prt_cpu_entity *found = NULL;
    for (size_t i = 0; i < program->unit_count; i++) {
        prt_cpu_entity *entity = prt_cpu_resolve(program, &program->units[i], span_of(symbol));
        if (entity && entity != found && entity->item->is_definition &&
            (!found || lists(&program->units[i], description)))
            found = entity;
    }
    return found;
}

prt_cpu_entity *prt_cpu_find_variable(const prt_cpu_program *program,
                                      const ptxrt_variable *variable) {
    prt_cpu_entity *entity = find(program, variable->symbol, variable);
    return entity && (entity->memory || entity->handle) ? entity : NULL;
}

prt_cpu_entity *prt_cpu_find_kernel(const prt_cpu_program *program,
                                    const ptxrt_signature *signature) {
    prt_cpu_entity *entity = find(program, signature->symbol, signature);
    return entity && entity->item->kind == PRT_PTX_KERNEL ? entity : NULL;
}

/* Plain sm_90 counts too, since source is compiled for that. */
static bool may_use_wgmma(const prt_ptx_index *index) {
    prt_bytes text = {(const uint8_t *)index->text.text, index->text.length};
    return index->arch.number == 90 && prt_search(text, "wgmma") < text.size;
}

static ptxrt_status open_unit(prt_cpu_program *program, const ptxrt_image *image, const char *name,
                              ptxrt_error **error) {
    if (image->kind != PTXRT_IMAGE_PTX)
        return prt_fail(
            error, PTXRT_ERROR_UNSUPPORTED,
            "%s holds no PTX, which the CPU device needs.\n"
            "  Rebuild with nvcc -ptx, or add -gencode arch=compute_75,code=compute_75.",
            name);
    prt_cpu_unit *unit = &program->units[program->unit_count++];
    unit->source.image = image;
    ptxrt_retain(image->code);
    unit->source.name = prt_arena_string(&program->arena, name, strlen(name));
    if (!unit->source.name)
        return prt_no_memory(error);
    PRT_TRY(prt_image_index(image, &unit->source.index, error));
    program->has_descriptors |= may_use_wgmma(unit->source.index);
    if (unit->source.index->address_size == 32)
        return prt_fail(error, PTXRT_ERROR_UNSUPPORTED,
                        "%s has 32-bit addresses. Rebuild it for a 64-bit host.", name);
    return PTXRT_OK;
}

static bool is_weak(const prt_ptx_item *item) {
    return item->linkage == PRT_PTX_WEAK || item->linkage == PRT_PTX_COMMON;
}

static ptxrt_status refuse_duplicate(const prt_cpu_entity *first, const prt_cpu_entity *second,
                                     ptxrt_error **error) {
    prt_text name = {0};
    prt_append_source_name(&name, first->item->name);
    prt_error_set(error, PTXRT_ERROR_COMPILE, "%s is defined twice: in %s and in %s",
                  prt_text_string(&name), first->unit->source.name, second->unit->source.name);
    prt_text_free(&name);
    return PTXRT_ERROR_COMPILE;
}

static ptxrt_status export(prt_cpu_program *program, size_t position, ptxrt_error **error) {
    const prt_cpu_entity *entity = &program->entities[position];
    const prt_ptx_item *item = entity->item;
    if (!item->is_definition || item->linkage == PRT_PTX_INTERNAL)
        return PTXRT_OK;
    size_t *chosen =
        prt_map_insert(&program->exported, item->name.text, item->name.length, position);
    if (!chosen)
        return prt_no_memory(error);
    const prt_ptx_item *other = program->entities[*chosen].item;
    if (*chosen != position && !is_weak(item) && !is_weak(other))
        return refuse_duplicate(&program->entities[*chosen], entity, error);
    bool is_larger_common = item->linkage == PRT_PTX_COMMON && other->linkage == PRT_PTX_COMMON &&
                            item->variable && other->variable &&
                            item->variable->size > other->variable->size;
    if (!is_weak(item) || is_larger_common)
        *chosen = position;
    return PTXRT_OK;
}

static ptxrt_status list_entities(prt_cpu_program *program, ptxrt_error **error) {
    size_t count = 0;
    for (size_t i = 0; i < program->unit_count; i++)
        count += program->units[i].source.index->item_count;
    program->entities = prt_arena_alloc(&program->arena, count, sizeof *program->entities);
    if (!program->entities)
        return prt_no_memory(error);
    for (size_t i = 0; i < program->unit_count; i++) {
        prt_cpu_unit *unit = &program->units[i];
        unit->entities = program->entities + program->entity_count;
        for (size_t k = 0; k < unit->source.index->item_count; k++) {
            unit->entities[k] =
                (prt_cpu_entity){.unit = unit, .item = &unit->source.index->items[k]};
            PRT_TRY(export(program, program->entity_count++, error));
        }
    }
    return PTXRT_OK;
}

/* Calls into the device runtime are left for the decoder, which refuses only their own kernels. */
static ptxrt_status check_resolved(const prt_cpu_program *program, const prt_cpu_unit *unit,
                                   ptxrt_error **error) {
    const prt_contents *contents = NULL;
    PRT_TRY(prt_image_contents(unit->source.image, &contents, error));
    prt_text missing = {0};
    size_t count = 0;
    for (uint32_t i = 0; i < contents->undefined_count; i++) {
        prt_span name = span_of(contents->undefined[i].name);
        if (contents->undefined[i].is_weak || prt_cpu_is_device_runtime(name) ||
            prt_map_find(&program->exported, name.text, name.length) || ++count > 10)
            continue;
        prt_text_printf(&missing, "%s", count > 1 ? ", " : "");
        prt_append_source_name(&missing, name);
    }
    if (count)
        prt_error_set(error, PTXRT_ERROR_COMPILE,
                      "%s: unresolved symbol%s %s%s.\n  Link the file that defines %s.",
                      unit->source.name, count > 1 ? "s" : "", prt_text_string(&missing),
                      count > 10 ? " and more" : "", count > 1 ? "them" : "it");
    prt_text_free(&missing);
    return count ? PTXRT_ERROR_COMPILE : PTXRT_OK;
}

static bool needs_memory(const prt_cpu_program *program, const prt_cpu_entity *entity) {
    const prt_ptx_item *item = entity->item;
    return item->is_definition && prt_ptx_is_device_variable(item->variable) &&
           lookup(program, entity->unit, item->name) == entity;
}

static ptxrt_status at_item(const prt_cpu_entity *entity, ptxrt_status status,
                            ptxrt_error **error) {
    prt_locate_error(error, &entity->unit->source, entity->item->line, NULL);
    return status;
}

static ptxrt_status allocate_variable(prt_cpu_program *program, prt_cpu_entity *entity,
                                      ptxrt_error **error) {
    const prt_ptx_item *item = entity->item;
    const prt_ptx_declaration *variable = item->variable;
    const char *symbol = prt_arena_string(&program->arena, item->name.text, item->name.length);
    if (!symbol)
        return prt_no_memory(error);
    prt_cpu_region_kind kind =
        variable->space == PRT_PTX_CONST ? PRT_REGION_CONSTANT : PRT_REGION_VARIABLE;
    if (kind == PRT_REGION_CONSTANT && variable->size > MAX_CONSTANT)
        return at_item(entity,
                       prt_fail(error, PTXRT_ERROR_COMPILE,
                                "%s is larger than the %d bytes of constant memory", symbol,
                                MAX_CONSTANT),
                       error);
    ptxrt_status status = prt_cpu_memory_create(program->addresses, kind, variable->size, symbol,
                                                &entity->memory, error);
    if (status != PTXRT_OK) {
        prt_error_prefix(error, "%s: %s: ", entity->unit->source.name, symbol);
        return status;
    }
    entity->memory->base.device = program->base.device;
    entity->next_variable = program->variables;
    program->variables = entity;
    return PTXRT_OK;
}

/* Before version 3.0, PTX allows a thread's own variables outside functions. */
static ptxrt_status place_if_per_thread(prt_cpu_program *program, prt_cpu_entity *entity,
                                        ptxrt_error **error) {
    const prt_ptx_declaration *variable = entity->item->variable;
    if (variable && variable->space == PRT_PTX_REG &&
        entity->unit->source.index->register_count > PRT_MAX_OUTER_REGISTERS)
        return at_item(entity,
                       prt_fail(error, PTXRT_ERROR_UNSUPPORTED,
                                "at most %d registers may be declared outside functions",
                                PRT_MAX_OUTER_REGISTERS),
                       error);
    if (!variable || variable->space != PRT_PTX_LOCAL)
        return PTXRT_OK;
    uint64_t at = prt_cpu_align(program->local_size, prt_cpu_local_alignment(variable));
    if (at > PRT_MAX_LOCAL || variable->size > PRT_MAX_LOCAL - at)
        return at_item(entity,
                       prt_fail(error, PTXRT_ERROR_UNSUPPORTED,
                                "a thread has at most %d KiB of local memory",
                                PRT_MAX_LOCAL / 1024),
                       error);
    entity->slot = (uint32_t)at;
    program->local_size = (uint32_t)(at + variable->size);
    return PTXRT_OK;
}

ptxrt_status prt_cpu_add_static(prt_cpu_program *program, prt_cpu_unit *unit,
                                const prt_ptx_declaration *declaration, uint32_t line,
                                prt_cpu_entity **out, ptxrt_error **error) {
    struct {
        prt_cpu_entity entity;
        prt_ptx_item item;
        prt_ptx_declaration variable;
    } *made = prt_arena_alloc(&program->arena, 1, sizeof *made);
    if (!made)
        return prt_no_memory(error);
    made->variable = *declaration;
    made->item = (prt_ptx_item){.kind = PRT_PTX_VARIABLE,
                                .is_definition = true,
                                .line = line,
                                .name = declaration->name,
                                .variable = &made->variable};
    made->entity = (prt_cpu_entity){.unit = unit, .item = &made->item};
    *out = &made->entity;
    PRT_TRY(allocate_variable(program, *out, error));
    return prt_cpu_initialize(program, *out, error);
}

ptxrt_status prt_cpu_program_link(prt_device *device, prt_cpu_addresses *addresses,
                                  prt_cpu_handles *handles, const ptxrt_image *const *images,
                                  size_t count, const char *name, prt_cpu_program **out,
                                  ptxrt_error **error) {
    prt_cpu_program *program = *out = prt_alloc(1, sizeof *program);
    if (!program)
        return prt_no_memory(error);
    pthread_mutex_init(&program->lock, NULL);
    program->base.device = device;
    program->addresses = addresses;
    program->handles = handles;

    program->units = prt_arena_alloc(&program->arena, count, sizeof *program->units);
    if (!program->units)
        return prt_no_memory(error);
    for (size_t i = 0; i < count; i++)
        PRT_TRY(open_unit(program, images[i], count > 1 ? images[i]->code->name : name, error));
    PRT_TRY(list_entities(program, error));
    for (size_t i = 0; i < count; i++)
        PRT_TRY(check_resolved(program, &program->units[i], error));
    for (size_t i = 0; i < program->entity_count; i++) {
        PRT_TRY(place_if_per_thread(program, &program->entities[i], error));
        PRT_TRY(prt_cpu_add_reference(program, &program->entities[i], error));
    }
    for (size_t i = 0; i < program->entity_count; i++)
        if (needs_memory(program, &program->entities[i]))
            PRT_TRY(allocate_variable(program, &program->entities[i], error));
    for (size_t i = 0; i < program->entity_count; i++)
        if (program->entities[i].memory)
            PRT_TRY(prt_cpu_initialize(program, &program->entities[i], error));
    return PTXRT_OK;
}

void prt_cpu_program_free(prt_cpu_program *program) {
    for (prt_cpu_entity *entity = program->variables; entity; entity = entity->next_variable)
        prt_cpu_memory_free(program->addresses, entity->memory);
    for (size_t i = 0; i < program->entity_count; i++) {
        prt_cpu_routine_free(program->entities[i].routine);
        if (program->entities[i].handle)
            prt_cpu_handle_remove(program->handles, program->entities[i].handle);
    }
    for (size_t i = 0; i < program->unit_count; i++) {
        prt_dwarf_close(program->units[i].dwarf);
        ptxrt_release(program->units[i].source.image->code);
    }
    prt_map_free(&program->exported);
    prt_arena_free(&program->arena);
    pthread_mutex_destroy(&program->lock);
    prt_free(program);
}
