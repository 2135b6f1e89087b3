/* A module's variables and texture references, which keep their identity through reloads. */
#include "runtime/module.h"

/* Where a variable lies in one version of the code. */
typedef struct prt_variable_home {
    size_t generation;
    prt_memory *memory;
    struct prt_variable_home *earlier;
} home;

static bool is_reference(const ptxrt_variable *variable) {
    return variable->space == PTXRT_SPACE_TEXTURE;
}

void prt_module_begin_write(ptxrt_module *module) {
    pthread_mutex_lock(&module->turnstile);
    pthread_rwlock_rdlock(&module->moving);
    pthread_mutex_unlock(&module->turnstile);
}

void prt_module_end_write(ptxrt_module *module) { pthread_rwlock_unlock(&module->moving); }

/* ---- States ---------------------------------------------------------------------------------- */

/* With the lock. NULL if it has not been asked for since it last changed. */
static prt_variable_state *find_state(const ptxrt_module *module, const char *symbol) {
    const size_t *found = prt_map_find(&module->variable_symbols, symbol, strlen(symbol));
    prt_variable_state *state = NULL;
    if (found)
        memcpy(&state, found, sizeof(size_t));
    return state && !state->is_lost ? state : NULL;
}

static bool name_state(ptxrt_module *module, const char *symbol, prt_variable_state *state) {
    size_t *entry = prt_map_insert(&module->variable_symbols, symbol, strlen(symbol), 0);
    if (entry)
        *entry = (uintptr_t)state;
    return entry;
}

static prt_variable_state *get_state(ptxrt_module *module, const ptxrt_variable *variable,
                                     prt_memory *memory) {
    pthread_mutex_lock(&module->lock);
    prt_variable_state *state = find_state(module, variable->symbol);
    if (!state) {
        state = prt_arena_alloc(&module->arena, 1, sizeof *state);
        if (state && name_state(module, variable->symbol, state)) {
            state->variable = variable;
            state->memory = memory;
            state->next = module->variables;
            module->variables = state;
        } else {
            state = NULL;
        }
    }
    pthread_mutex_unlock(&module->lock);
    return state;
}

void prt_variables_destroy(ptxrt_module *module) {
    for (prt_variable_state *state = module->variables; state; state = state->next)
        ptxrt_release(state->texture);
    prt_map_free(&module->variable_symbols);
}

/* ---- Finding and binding --------------------------------------------------------------------- */

static ptxrt_status get_variable(ptxrt_module *module, const char *name, ptxrt_buffer **out,
                                 ptxrt_error **error) {
    prt_memory *memory = NULL;
    prt_program *program = NULL;
    const ptxrt_variable *variable = NULL;
    PRT_TRY(prt_build_variable(module->build, name, &variable, &program, error));
    if (is_reference(variable))
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s: %s is a %s reference, which has no memory; set a texture for it",
                        module->name, variable->name, variable->is_surface ? "surface" : "texture");
    PRT_TRY(program->device->backend->program_variable(program, variable, &memory, error));
    prt_variable_state *state = get_state(module, variable, memory);
    return state ? prt_buffer_over_variable(module->device, module, state, out, error)
                 : prt_no_memory(error);
}

ptxrt_status ptxrt_module_get_variable(ptxrt_module *module, const char *name,
                                       ptxrt_buffer **out_buffer, ptxrt_error **error) {
    PRT_CLEAR_OUT(out_buffer, error);
    PRT_TRY(prt_check_module(module, __func__, error));
    if (!name)
        return prt_fail(error, PTXRT_ERROR_INVALID, "%s: name is NULL", __func__);
    prt_module_begin_write(module);
    ptxrt_status status = get_variable(module, name, out_buffer, error);
    prt_module_end_write(module);
    return status;
}

/* The caller releases *out_replaced, with no lock held, since that may wait. */
static ptxrt_status set_texture(ptxrt_module *module, const char *name, ptxrt_texture *given,
                                ptxrt_texture **out_replaced, ptxrt_error **error) {
    prt_program *program = NULL;
    const ptxrt_variable *variable = NULL;
    PRT_TRY(prt_build_variable(module->build, name, &variable, &program, error));
    if (!is_reference(variable))
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s: %s is a variable, not a texture or surface reference", module->name,
                        variable->name);
    if (given && variable->is_surface && !(given->options.flags & PTXRT_TEXTURE_SURFACE))
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s: %s is a surface, but the texture was made without "
                        "PTXRT_TEXTURE_SURFACE",
                        module->name, variable->name);
    prt_variable_state *state = get_state(module, variable, NULL);
    if (!state)
        return prt_no_memory(error);

    pthread_mutex_lock(&module->lock);
    ptxrt_status status =
        given ? program->device->backend->texture_bind(program, variable, given->base, error)
              : PTXRT_OK;
    /* A failure may have left the reference half set, so it counts as unbound. */
    *out_replaced = state->texture;
    state->texture = status == PTXRT_OK ? ptxrt_retain(given) : NULL;
    pthread_mutex_unlock(&module->lock);
    return status;
}

ptxrt_status ptxrt_module_set_texture(ptxrt_module *module, const char *name,
                                      ptxrt_texture *texture, ptxrt_error **error) {
    PRT_TRY(prt_check_module(module, __func__, error));
    if (!name)
        return prt_fail(error, PTXRT_ERROR_INVALID, "%s: name is NULL", __func__);
    if (texture)
        PRT_TRY(prt_check_handle(texture, &prt_texture_class, __func__, error));
    if (texture && texture->device != module->device)
        return prt_fail(error, PTXRT_ERROR_INVALID, "%s: the texture is on another device",
                        __func__);
    ptxrt_texture *replaced = NULL;
    prt_module_begin_write(module);
    ptxrt_status status = set_texture(module, name, texture, &replaced, error);
    prt_module_end_write(module);
    ptxrt_release(replaced);
    return status;
}

ptxrt_status prt_module_check_references(ptxrt_module *module, const ptxrt_signature *signature,
                                         ptxrt_error **error) {
    const char *unbound = NULL;
    pthread_mutex_lock(&module->lock);
    for (uint32_t i = 0; !unbound && i < signature->reference_count; i++) {
        const prt_variable_state *state = find_state(module, signature->references[i]);
        if (!state || !state->texture)
            unbound = signature->references[i];
    }
    pthread_mutex_unlock(&module->lock);
    if (!unbound)
        return PTXRT_OK;
    return prt_fail(error, PTXRT_ERROR_INVALID,
                    "it uses the reference %s, to which no texture is bound, so it would read "
                    "zeros; set one with ptxrt_module_set_texture",
                    unbound);
}

/* ---- Reloading ------------------------------------------------------------------------------- */

static bool is_unchanged(const ptxrt_variable *before, const ptxrt_variable *after) {
    return strcmp(before->name, after->name) == 0 && before->size == after->size &&
           is_reference(before) == is_reference(after) && before->is_surface == after->is_surface &&
           prt_elements_fit((prt_elements){.type = after->type}, before->type);
}

/* *out is NULL if the variable is gone or has changed. The symbol of a static one may hold a hash
 * of its file, so its name is tried too. */
static ptxrt_status find_successor(prt_build *build, const ptxrt_variable *before,
                                   const ptxrt_variable **out, prt_program **out_program,
                                   ptxrt_error **error) {
    const char *names[] = {before->symbol, before->name};
    for (size_t i = 0; i < PRT_COUNT(names); i++) {
        ptxrt_error *failure = NULL;
        ptxrt_status status = prt_build_variable(build, names[i], out, out_program, &failure);
        bool is_missing = status == PTXRT_ERROR_NOT_FOUND || status == PTXRT_ERROR_AMBIGUOUS;
        if (status != PTXRT_OK && !is_missing)
            prt_error_repeat(error, failure);
        ptxrt_release(failure);
        if (!is_missing && (status != PTXRT_OK || is_unchanged(before, *out)))
            return status;
    }
    *out = NULL;
    return PTXRT_OK;
}

static ptxrt_status prepare(ptxrt_module *module, prt_build *build, prt_variable_state *state,
                            ptxrt_error **error) {
    const prt_backend *backend = module->device->base->backend;
    prt_program *program = NULL;
    PRT_TRY(find_successor(build, state->variable, &state->successor, &program, error));
    const ptxrt_variable *after = state->successor;
    if (!after)
        return PTXRT_OK;
    /* The key must outlive the new build, which may yet be dropped. */
    const char *symbol = after->symbol;
    if (!prt_map_find(&module->variable_symbols, symbol, strlen(symbol)) &&
        !((symbol = prt_arena_string(&module->arena, symbol, strlen(symbol))) &&
          name_state(module, symbol, NULL)))
        return prt_no_memory(error);
    if (is_reference(after))
        return state->texture ? backend->texture_bind(program, after, state->texture->base, error)
                              : PTXRT_OK;
    if (!state->spare && !(state->spare = prt_arena_alloc(&module->arena, 1, sizeof(home))))
        return prt_no_memory(error);
    return backend->program_variable(program, after, &state->spare->memory, error);
}

static bool is_carried(const prt_variable_state *state) {
    return !state->is_lost && state->successor && state->is_written && state->variable->size > 0;
}

ptxrt_status prt_variables_prepare(ptxrt_module *module, prt_build *build, ptxrt_error **error) {
    prt_device *device = module->device->base;
    bool carries = false;
    for (prt_variable_state *state = module->variables; state; state = state->next) {
        if (!state->is_lost)
            PRT_TRY(prepare(module, build, state, error));
        carries |= is_carried(state);
    }
    if (!carries)
        return PTXRT_OK;

    /* The default stream alone would not be ordered with other libraries' streams. */
    PRT_TRY(device->backend->queue_wait(device, NULL, INT64_MAX, error));
    for (prt_variable_state *state = module->variables; state; state = state->next) {
        if (!is_carried(state))
            continue;
        prt_copy copy = {
            .to = state->spare->memory, .from = state->memory, .size = state->variable->size};
        PRT_TRY(device->backend->copy(NULL, &copy, error));
    }
    return device->backend->queue_wait(device, NULL, INT64_MAX, error);
}

void prt_variables_move(ptxrt_module *module) {
    for (prt_variable_state *state = module->variables; state; state = state->next) {
        state->is_lost = state->is_lost || !state->successor;
        if (state->is_lost)
            continue;
        name_state(module, state->successor->symbol, state); /* it has an entry already */
        if (is_reference(state->variable))
            continue;
        home *left = state->spare;
        prt_memory *memory = left->memory;
        *left = (home){.generation = module->retired_count,
                       .memory = state->memory,
                       .earlier = state->earlier};
        state->earlier = left;
        state->spare = NULL;
        state->memory = memory;
    }
}

/* ---- Old code -------------------------------------------------------------------------------- */

size_t prt_module_generation(const ptxrt_module *module) { return module->retired_count; }

static ptxrt_status exchange(const prt_variable_state *state, size_t generation, bool is_back,
                             prt_queue *queue, ptxrt_error **error) {
    const home *old = state->earlier;
    while (old && old->generation != generation)
        old = old->earlier;
    bool may_have_changed = !is_back || state->variable->space == PTXRT_SPACE_GLOBAL;
    if (!old || state->is_lost || !may_have_changed || !state->variable->size)
        return PTXRT_OK;
    prt_copy copy = {.to = is_back ? state->memory : old->memory,
                     .from = is_back ? old->memory : state->memory,
                     .size = state->variable->size};
    return copy.to->device->backend->copy(queue, &copy, error);
}

ptxrt_status prt_module_lend_variables(ptxrt_module *module, size_t generation, bool is_back,
                                       prt_queue *queue, ptxrt_error **error) {
    if (generation == module->retired_count)
        return PTXRT_OK;
    prt_module_begin_write(module);
    pthread_mutex_lock(&module->lock);
    const prt_variable_state *state = module->variables;
    pthread_mutex_unlock(&module->lock);
    ptxrt_status status = PTXRT_OK;
    for (; state && status == PTXRT_OK; state = state->next)
        status = exchange(state, generation, is_back, queue, error);
    prt_module_end_write(module);
    return status;
}
