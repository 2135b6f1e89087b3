#include "cpu/texture/references.h"

static const struct {
    const char *name;
    int32_t mode;
} address_modes[] = {{"wrap", PTXRT_ADDRESS_WRAP},
                     {"mirror", PTXRT_ADDRESS_MIRROR},
                     {"clamp_ogl", PTXRT_ADDRESS_CLAMP},
                     {"clamp_to_edge", PTXRT_ADDRESS_CLAMP},
                     {"clamp_to_border", PTXRT_ADDRESS_BORDER}};

static bool read_address_mode(prt_lexer *lexer, int32_t *out) {
    for (size_t i = 0; i < PRT_COUNT(address_modes); i++) {
        *out = address_modes[i].mode;
        if (prt_lexer_accept(lexer, address_modes[i].name))
            return true;
    }
    return false;
}

static bool accept_field(prt_lexer *lexer, const char *name) {
    return prt_lexer_accept(lexer, name) && prt_lexer_accept(lexer, "=");
}

static bool read_field(prt_lexer *lexer, prt_cpu_sampler *sampler) {
    static const char *const axes[] = {"addr_mode_0", "addr_mode_1", "addr_mode_2"};
    for (int axis = 0; axis < 3; axis++)
        if (accept_field(lexer, axes[axis]))
            return read_address_mode(lexer, &sampler->address[axis]);
    if (accept_field(lexer, "filter_mode")) {
        sampler->is_linear = prt_lexer_accept(lexer, "linear");
        return sampler->is_linear || prt_lexer_accept(lexer, "nearest");
    }
    int64_t forces = 0;
    if (!accept_field(lexer, "force_unnormalized_coords") || !prt_lexer_constant(lexer, &forces))
        return false;
    sampler->is_normalized = !forces;
    return true;
}

/* `{filter_mode = linear, addr_mode_0 = wrap}` */
static ptxrt_status read_sampler(const prt_cpu_entity *entity, prt_cpu_sampler *sampler,
                                 ptxrt_error **error) {
    const prt_ptx_declaration *variable = entity->item->variable;
    prt_lexer lexer;
    prt_lexer_start(&lexer, variable->initializer.text, variable->initializer.length,
                    entity->item->line);
    while (lexer.token.kind != PRT_TOKEN_END) {
        if (prt_lexer_accept(&lexer, "{") || prt_lexer_accept(&lexer, "}") ||
            prt_lexer_accept(&lexer, ",") || read_field(&lexer, sampler))
            continue;
        prt_error_set(error, PTXRT_ERROR_COMPILE,
                      "the initialiser of the sampler %.*s is not valid",
                      (int)variable->name.length, variable->name.text);
        prt_locate_error(error, &entity->unit->source, lexer.token.line, NULL);
        return PTXRT_ERROR_COMPILE;
    }
    return PTXRT_OK;
}

/* A texture's initialiser is not read, since binding sets all that it could. */
ptxrt_status prt_cpu_add_reference(prt_cpu_program *program, prt_cpu_entity *entity,
                                   ptxrt_error **error) {
    const prt_ptx_declaration *variable = entity->item->variable;
    if (!variable || !entity->item->is_definition ||
        !(prt_ptx_is_handle(variable) || prt_ptx_is_reference(variable)))
        return PTXRT_OK;
    prt_cpu_handle *handle = entity->handle = prt_arena_alloc(&program->arena, 1, sizeof *handle);
    if (!handle)
        return prt_no_memory(error);
    handle->is_reference = true;
    handle->kind = variable->type == PRT_SURFREF      ? PRT_HANDLE_SURFACE
                   : variable->type == PRT_SAMPLERREF ? PRT_HANDLE_SAMPLER
                                                      : PRT_HANDLE_TEXTURE;
    handle->sampler.is_normalized = true;
    if (handle->kind == PRT_HANDLE_SAMPLER && variable->initializer.length)
        PRT_TRY(read_sampler(entity, &handle->sampler, error));
    return prt_cpu_handle_add(program->handles, handle, error);
}
