/* Programs, as the back-end table has them. One that is destroyed goes after the queued work. */
#include "base/error.h"
#include "cpu/device.h"

/* Nearly all of a program's memory is its variables, or in proportion to its text. */
static uint64_t size_of_program(const prt_cpu_program *program) {
    uint64_t size = sizeof *program;
    for (size_t i = 0; i < program->entity_count; i++)
        size += sizeof(prt_cpu_entity) + program->entities[i].item->body.length;
    for (const prt_cpu_entity *entity = program->variables; entity; entity = entity->next_variable)
        size += entity->memory->base.size;
    return size;
}

static ptxrt_status link_program(prt_device *device, const ptxrt_image *const *images, size_t count,
                                 const char *name, prt_cpu_program **out, ptxrt_error **error) {
    prt_cpu_device *cpu = prt_cpu_of(device);
    *out = NULL;
    ptxrt_status status = prt_cpu_program_link(device, &cpu->addresses, &cpu->handles, images,
                                               count, name, out, error);
    if (status != PTXRT_OK && *out)
        prt_cpu_program_free(*out);
    return status;
}

ptxrt_status prt_cpu_program_create(prt_device *device, const ptxrt_image *const *images,
                                    size_t count, const char *name,
                                    const ptxrt_load_options *options, prt_program **out,
                                    ptxrt_error **error) {
    prt_cpu_queue *queue = prt_cpu_queue_of(device);
    prt_cpu_program *program = NULL;
    bool held_released = prt_cpu_queue_holds_released(queue);
    ptxrt_status status = link_program(device, images, count, name, &program, error);
    if (held_released && prt_cpu_has_reclaimed(queue, status, error))
        status = link_program(device, images, count, name, &program, error);
    PRT_TRY(status);
    prt_cpu_queue_pace(queue, size_of_program(program));
    program->checks = options && (options->flags & PTXRT_LOAD_CHECK);
    program->uses_avx2 = prt_cpu_of(device)->uses_avx2;
    *out = &program->base;
    return PTXRT_OK;
}

static ptxrt_error *free_program(prt_cpu_task *task) {
    prt_cpu_program_free(PRT_OWNER_OF(task, prt_cpu_program, freeing));
    return NULL;
}

void prt_cpu_program_destroy(prt_program *base) {
    prt_cpu_program *program = (prt_cpu_program *)base;
    prt_cpu_queue_defer(prt_cpu_queue_of(base->device), &program->freeing, free_program,
                        size_of_program(program));
}

ptxrt_status prt_cpu_program_function(prt_program *program, const ptxrt_signature *signature,
                                      prt_function **out, ptxrt_error **error) {
    prt_cpu_kernel *kernel = NULL;
    PRT_TRY(prt_cpu_kernel_get((prt_cpu_program *)program, signature, &kernel, error));
    *out = &kernel->base;
    return PTXRT_OK;
}

ptxrt_status prt_cpu_program_variable(prt_program *program, const ptxrt_variable *variable,
                                      prt_memory **out, ptxrt_error **error) {
    const prt_cpu_entity *entity = prt_cpu_find_variable((prt_cpu_program *)program, variable);
    if (!entity || !entity->memory)
        return prt_fail(error, PTXRT_ERROR_NOT_FOUND, "the module does not define the variable %s",
                        variable->name);
    *out = &entity->memory->base;
    return PTXRT_OK;
}
