/* A module's variables and texture references, which keep their identity through reloads. */
#include "runtime/module/module.h"
#include "signature/layout/compare.h"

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
    return prt_map_find_pointer(&module->variable_symbols, symbol, strlen(symbol));
}

/* The symbol must last as long as the map, as that of the map's build does. */
static bool name_state(prt_map *symbols, const char *symbol, prt_variable_state *state) {
    return prt_map_insert_pointer(symbols, symbol, strlen(symbol), state);
}

static void destroy_state(void *handle) {
    prt_variable_state *state = handle;
    ptxrt_release(state->texture);
    prt_descriptions_free(&state->description);
    prt_free(state);
}

static const prt_class state_class = {"variable", destroy_state};

static prt_variable_state *add_state(ptxrt_module *module, const ptxrt_variable *variable,
                                     prt_memory *memory) {
    prt_variable_state *state = prt_object_new(&state_class, sizeof *state);
    if (!state)
        return NULL;
    state->variable = prt_copy_variable(&state->description, variable);
    if (!state->variable || !name_state(&module->variable_symbols, variable->symbol, state)) {
        ptxrt_release(state);
        return NULL;
    }
    state->memory = memory;
    state->next = module->variables;
    module->variables = state;
    module->changes++;
    return state;
}

static prt_variable_state *get_state(ptxrt_module *module, const ptxrt_variable *variable,
                                     prt_memory *memory) {
    pthread_mutex_lock(&module->lock);
    prt_variable_state *state = find_state(module, variable->symbol);
    if (!state)
        state = add_state(module, variable, memory);
    module->has_variables = true;
    pthread_mutex_unlock(&module->lock);
    return state;
}

prt_variable_state *prt_variables_of(ptxrt_module *module) {
    pthread_mutex_lock(&module->lock);
    prt_variable_state *list = module->variables;
    pthread_mutex_unlock(&module->lock);
    return list;
}

void prt_variables_release(prt_variable_state *list) {
    for (prt_variable_state *next; list; list = next) {
        next = list->next;
        ptxrt_release(list);
    }
}

/* ---- Finding and binding --------------------------------------------------------------------- */

static ptxrt_status locate(prt_build *build, prt_program *program, const ptxrt_variable *variable,
                           prt_memory **out, ptxrt_error **error) {
    PRT_TRY(program->device->backend->program_variable(program, variable, out, error));
    (*out)->build = build;
    return PTXRT_OK;
}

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
    PRT_TRY(locate(module->build, program, variable, &memory, error));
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
                        "%s: %s is a surface, but the texture was made without the surface "
                        "option (in C, PTXRT_TEXTURE_SURFACE)",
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
    if (texture && texture->build)
        return prt_fail(
            error, PTXRT_ERROR_INVALID,
            "%s: the texture is over a module's variable, which a reload would move from "
            "under it; copy the data to a buffer, and make the texture over that",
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
    if (before->layout && after->layout &&
        !prt_layout_fits(after->layout, prt_elements_in(after->layout), before->layout, NULL))
        return false;
    return strcmp(before->name, after->name) == 0 && before->size == after->size &&
           is_reference(before) == is_reference(after) && before->is_surface == after->is_surface &&
           prt_elements_fit((prt_elements){.type = after->type}, before->type);
}

/* The symbol of a static one may hold a hash of its file, so its name is tried too. */
ptxrt_status prt_match_variable(prt_build *build, const ptxrt_variable *before,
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
                            prt_map *symbols, ptxrt_error **error) {
    const prt_backend *backend = module->device->base->backend;
    prt_program *program = NULL;
    PRT_TRY(prt_match_variable(build, state->variable, &state->successor, &program, error));
    const ptxrt_variable *after = state->successor;
    if (!after)
        return PTXRT_OK;
    if (!name_state(symbols, after->symbol, state))
        return prt_no_memory(error);
    if (is_reference(after))
        return state->texture ? backend->texture_bind(program, after, state->texture->base, error)
                              : PTXRT_OK;
    return locate(build, program, after, &state->next_memory, error);
}

ptxrt_status prt_variables_load(ptxrt_module *module, prt_build *build, bool *out_carries,
                                ptxrt_error **error) {
    for (const prt_variable_state *state = prt_variables_of(module); state; state = state->next) {
        prt_memory *memory = NULL;
        PRT_TRY(prt_find_variable_in(build, state->variable, &memory, error));
        *out_carries |= memory && state->is_written;
    }
    return PTXRT_OK;
}

static ptxrt_status carry(ptxrt_module *module, int64_t deadline, ptxrt_error **error) {
    prt_device *device = module->device->base;
    /* The default stream alone would not be ordered with wrapped streams. */
    PRT_TRY(device->backend->queue_wait(device, NULL, deadline, error));
    for (prt_variable_state *state = module->variables; state; state = state->next) {
        if (!prt_is_carried(state))
            continue;
        prt_copy copy = {
            .to = state->next_memory, .from = state->memory, .size = state->variable->size};
        PRT_TRY(device->backend->copy(NULL, &copy, error));
    }
    return device->backend->queue_wait(device, NULL, deadline, error);
}

ptxrt_status prt_variables_prepare(ptxrt_module *module, prt_build *build, prt_map *symbols,
                                   int64_t deadline, ptxrt_error **error) {
    bool carries = false;
    for (prt_variable_state *state = module->variables; state; state = state->next) {
        PRT_TRY(prepare(module, build, state, symbols, error));
        carries |= prt_is_carried(state);
    }
    prt_text *log = prt_build_notes(build);
    if (carries) {
        PRT_TRY(carry(module, deadline, error));
        PRT_TRY(prt_mend_pointers(module, build, error));
    }
    for (const prt_variable_state *state = module->variables; state; state = state->next) {
        if (!state->successor && state->is_written)
            prt_text_printf(log,
                            "%s is gone, or has another size or type, so the reload dropped what "
                            "was written to it.\n",
                            state->variable->name);
    }
    return log->failed ? prt_no_memory(error) : PTXRT_OK;
}

prt_variable_state *prt_variables_move(ptxrt_module *module, prt_map *symbols) {
    prt_variable_state *lost = NULL;
    for (prt_variable_state **link = &module->variables; *link;) {
        prt_variable_state *state = *link;
        if (state->successor) {
            state->memory = state->next_memory;
            link = &state->next;
        } else {
            state->is_lost = true;
            *link = state->next;
            state->next = lost;
            lost = state;
        }
    }
    prt_map before = module->variable_symbols;
    module->variable_symbols = *symbols;
    *symbols = before;
    return lost;
}

ptxrt_status prt_find_variable_in(prt_build *build, const ptxrt_variable *before, prt_memory **out,
                                  ptxrt_error **error) {
    const ptxrt_variable *variable = NULL;
    prt_program *program = NULL;
    *out = NULL;
    PRT_TRY(prt_match_variable(build, before, &variable, &program, error));
    return variable && !is_reference(variable) ? locate(build, program, variable, out, error)
                                               : PTXRT_OK;
}
