#include "cuda/program.h"

#include "cuda/collector.h"
#include "cuda/program_internal.h"

#include <assert.h>

typedef prt_gpu_program program;
typedef prt_gpu_slot slot;

/* A function or variable that has been asked for. */
typedef union member {
    prt_gpu_function function;
    prt_memory memory;
} member;

static program *program_of(prt_program *base) {
    static_assert(offsetof(program, base) == 0, "a program starts with its base");
    program *p = (program *)base;
    assert(base->device == &p->gpu->base);
    return p;
}

/* ---- Loading --------------------------------------------------------------------------------- */

static CUmodule handle_of(const slot *place) {
    return place->guarded ? place->guarded->module.handle : place->module.handle;
}

static ptxrt_status take_ptx(const prt_gpu_program *p, prt_link_input *input, ptxrt_error **error) {
    const ptxrt_image *ptx = prt_same_as_ptx(input->image);
    if (ptx == input->image)
        return PTXRT_OK;
    if (!ptx)
        return prt_fail(error, PTXRT_ERROR_UNSUPPORTED, "%s has no PTX of its %s machine code",
                        p->image_count > 1 ? input->name : "it", input->image->arch_name);
    return prt_link_input_of(ptx, &p->options, input, error);
}

ptxrt_status prt_gpu_program_job(const prt_gpu_program *p, const prt_ptx_slice *slice, bool as_ptx,
                                 prt_link_job *out, ptxrt_error **error) {
    prt_arch chip = {.number = p->gpu->base.arch};
    PRT_TRY(prt_link_job_of(p->images, p->image_count, p->name, chip, &p->options, out, error));
    prt_link_input *inputs = (prt_link_input *)out->inputs;
    if (!p->is_linked) {
        out->mode = PRT_LINK_NOT;
        out->arch = chip;
        inputs->slice = slice;
    }
    for (size_t i = 0; as_ptx && i < out->count; i++)
        PRT_TRY(take_ptx(p, &inputs[i], error));
    return PTXRT_OK;
}

static ptxrt_status load_code(program *p, const prt_ptx_slice *slice, bool guards, slot *out,
                              prt_text *log, ptxrt_error **error) {
    prt_link_job job;
    prt_variant_job wanted = {
        .gpu = p->gpu, .kind = PRT_GUARDED, .job = &job, .is_parallel = p->is_parallel};
    ptxrt_status status = prt_gpu_program_job(p, slice, guards, &job, error);
    if (status == PTXRT_OK)
        status = guards
                     ? prt_variant_load(&wanted, &out->guarded, log, error)
                     : prt_gpu_module_make(p->gpu, &job, p->is_parallel, &out->module, log, error);
    prt_link_job_free(&job);
    return status;
}

/* Code that cannot be guarded is loaded as it is, and so an error is of what the user wrote. */
static ptxrt_status load_slot(program *p, const prt_ptx_slice *slice, slot *out, prt_text *log,
                              ptxrt_error **error) {
    if (!(p->options.flags & PTXRT_LOAD_GUARD))
        return load_code(p, slice, false, out, log, error);
    ptxrt_error *obstacle = NULL;
    ptxrt_status status = load_code(p, slice, true, out, log, &obstacle);
    if (status == PTXRT_ERROR_UNSUPPORTED || status == PTXRT_ERROR_COMPILE) {
        prt_text_free(log);
        prt_text_printf(log, "note: %s%s runs unguarded, since %s\n", slice ? "part of " : "",
                        p->name,
                        status == PTXRT_ERROR_COMPILE ? "it does not compile with its checks"
                                                      : ptxrt_error_message(obstacle));
        status = load_code(p, slice, false, out, log, error);
    } else if (status != PTXRT_OK) {
        prt_error_repeat(error, obstacle);
    }
    ptxrt_release(obstacle);
    return status;
}

/* Called with the lock, which it lets go of meanwhile. Of the threads that want one slice, one
 * compiles and the rest wait; if it fails, the next tries and gets its own error. */
static ptxrt_status load_slice(program *p, prt_group_list wanted, ptxrt_error **error) {
    slot *target = &p->slots[wanted.groups[0]];
    while (target->is_loading)
        pthread_cond_wait(&p->loaded, &p->lock);
    if (handle_of(target))
        return PTXRT_OK;
    prt_ptx_slice slice = {0};
    if (!prt_slicer_cut(p->slicer, wanted, &slice))
        return prt_no_memory(error);

    target->is_loading = true;
    pthread_mutex_unlock(&p->lock);
    slot loaded = {0};
    prt_text log = {0};
    ptxrt_status status = load_slot(p, &slice, &loaded, &log, error);
    prt_ptx_slice_free(&slice);
    pthread_mutex_lock(&p->lock);
    /* Every slice repeats what is said of the module as a whole. */
    if (log.length > 0 && strncmp(prt_text_string(&p->log), log.data, log.length) != 0)
        prt_text_append(&p->log, log.data, log.length);
    prt_text_free(&log);
    *target = loaded;
    pthread_cond_broadcast(&p->loaded);
    return status;
}

typedef struct eager_load {
    program *program;
    const prt_group_list *lists;
    size_t failed_slice; /* the first, so that the error does not depend on timing */
    ptxrt_status status;
    ptxrt_error *error;
} eager_load;

static void load_slice_task(void *context, size_t index) {
    eager_load *load = context;
    ptxrt_error *error = NULL;
    pthread_mutex_lock(&load->program->lock);
    ptxrt_status status = index < load->failed_slice
                              ? load_slice(load->program, load->lists[index], &error)
                              : PTXRT_OK;
    if (status != PTXRT_OK && index < load->failed_slice) {
        ptxrt_release(load->error);
        load->error = ptxrt_retain(error);
        load->status = status;
        load->failed_slice = index;
    }
    pthread_mutex_unlock(&load->program->lock);
    ptxrt_release(error);
}

static ptxrt_status load_all(program *p, ptxrt_error **error) {
    eager_load load = {.program = p, .failed_slice = SIZE_MAX};
    size_t count = 0;
    p->leaders = prt_alloc(p->slot_count, sizeof *p->leaders);
    if (!p->leaders || !prt_slicer_deal(p->slicer, &load.lists, &count))
        return prt_no_memory(error);
    /* A compiler's table is dealt to no slice, and gets its own if the host asks for it. */
    for (size_t i = 0; i < p->slot_count; i++)
        p->leaders[i] = i;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < load.lists[i].count; j++)
            p->leaders[load.lists[i].groups[j]] = load.lists[i].groups[0];
    }
    p->is_parallel = count > 1;
    prt_parallel_for(count, load_slice_task, &load);
    if (error && load.error)
        *error = load.error;
    else
        ptxrt_release(load.error);
    return load.status;
}

static ptxrt_status start(program *p, ptxrt_error **error) {
    const prt_contents *contents = NULL;
    PRT_TRY(prt_image_contents(p->images[0], &contents, error));
    PRT_TRY(prt_link_input_of(p->images[0], &p->options, &p->input, error));
    const prt_ptx_index *index = p->input.index;
    uint32_t flags = p->options.flags;
    p->is_linked = p->image_count > 1 || contents->is_relocatable;
    bool is_sliced = !p->is_linked && index && !(flags & PTXRT_LOAD_WHOLE) && prt_can_slice(index);
    /* Only the driver can refuse a version, and a strict caller should hear of it now. */
    if (is_sliced && (flags & PTXRT_LOAD_STRICT))
        is_sliced = index->version <= (uint32_t)prt_newest_ptx(p->gpu->cu->version);
    size_t slot_count = is_sliced ? index->item_count : 1;
    p->slots = prt_alloc(slot_count, sizeof *p->slots);
    if (!p->slots)
        return prt_no_memory(error);
    p->slot_count = slot_count;
    if (!is_sliced)
        return load_slot(p, NULL, p->slots, &p->log, error);
    p->slicer = prt_slicer_create(index);
    if (!p->slicer)
        return prt_no_memory(error);
    return flags & PTXRT_LOAD_EAGER ? load_all(p, error) : PTXRT_OK;
}

ptxrt_status prt_gpu_program_create(prt_device *device, const ptxrt_image *const *images,
                                    size_t count, const char *name,
                                    const ptxrt_load_options *options, prt_program **out,
                                    ptxrt_error **error) {
    enum { GUARDS_GAP = 512 };
    PRT_TRY(prt_gpu_check_health(prt_gpu_of(device), error));
    prt_gpu_bound_remains(prt_gpu_of(device));
    program *p = prt_alloc(1, sizeof *p);
    if (!p)
        return prt_no_memory(error);
    p->base.device = device;
    p->gpu = prt_gpu_of(device);
    p->options = *options;
    if (options->flags & PTXRT_LOAD_GUARD)
        p->gpu->gap = GUARDS_GAP;
    p->images = images;
    p->image_count = count;
    pthread_mutex_init(&p->twinning, NULL);
    pthread_mutex_init(&p->lock, NULL);
    pthread_cond_init(&p->loaded, NULL);
    p->name = prt_arena_string(&p->arena, name, strlen(name));
    ptxrt_status status = p->name ? start(p, error) : prt_no_memory(error);
    if (status == PTXRT_OK)
        *out = &p->base;
    else
        prt_gpu_program_destroy(&p->base);
    return status;
}

static void unload(const prt_driver *cu, prt_gpu_remains *remains) {
    program *p = PRT_OWNER_OF(remains, program);
    for (size_t i = 0; i < p->slot_count; i++) {
        if (cu)
            prt_gpu_module_unload(cu, &p->slots[i].module);
        prt_free(p->slots[i].module.options);
    }
    prt_free(p->slots);
    prt_free(p);
}

void prt_gpu_program_destroy(prt_program *base) {
    program *p = program_of(base);
    prt_gpu_retire_twins(p);
    pthread_mutex_destroy(&p->twinning);
    prt_slicer_destroy(p->slicer);
    prt_free(p->leaders);
    prt_map_free(&p->members);
    prt_arena_free(&p->arena);
    prt_text_free(&p->log);
    pthread_cond_destroy(&p->loaded);
    pthread_mutex_destroy(&p->lock);
    bool is_loaded = false;
    for (size_t i = 0; i < p->slot_count; i++) {
        is_loaded |= p->slots[i].module.handle != NULL;
        prt_variant_retire(p->slots[i].guarded);
    }
    p->remains = (prt_gpu_remains){.destroy = unload, .size = PRT_ASSUMED_MODULE_SIZE};
    if (is_loaded)
        prt_gpu_retire(p->gpu, &p->remains);
    else
        unload(NULL, &p->remains);
}

/* ---- Functions and variables ----------------------------------------------------------------- */

static ptxrt_status slot_of(program *p, const char *symbol, const slot **out, ptxrt_error **error) {
    size_t group = 0;
    if (p->slicer) {
        const prt_ptx_item *item = prt_ptx_index_find(p->input.index, symbol, strlen(symbol));
        if (!item)
            return prt_fail(error, PTXRT_ERROR_NOT_FOUND, "%s has no %s", p->name, symbol);
        if (!prt_slicer_group(p->slicer, item, &group))
            return prt_no_memory(error);
        if (p->leaders)
            group = p->leaders[group];
        PRT_TRY(load_slice(p, (prt_group_list){.groups = &group, .count = 1}, error));
    }
    *out = &p->slots[group];
    return PTXRT_OK;
}

ptxrt_status prt_gpu_program_module(prt_program *base, const char *symbol, CUmodule *out,
                                    ptxrt_error **error) {
    program *p = program_of(base);
    pthread_mutex_lock(&p->lock);
    const slot *place = NULL;
    ptxrt_status status = slot_of(p, symbol, &place, error);
    *out = place ? handle_of(place) : NULL;
    pthread_mutex_unlock(&p->lock);
    return status;
}

/* Within a scope: fills in a function, given its signature, or else a variable. */
static ptxrt_status look_up(program *p, const slot *place, const char *symbol,
                            const ptxrt_signature *signature, member *out, ptxrt_error **error) {
    const prt_driver *cu = p->gpu->cu;
    CUmodule module = handle_of(place);
    if (signature) {
        out->function.program = p;
        PRT_TRY(prt_gpu_function_init(p->gpu, &out->function, module, signature, error));
        return place->guarded ? prt_variant_adopt(place->guarded, &out->function, &p->log, error)
                              : PTXRT_OK;
    }
    CUdeviceptr address = 0;
    size_t size = 0;
    PRT_TRY(prt_gpu_check(p->gpu, cu->ModuleGetGlobal(&address, &size, module, symbol),
                          "cannot find the variable", error));
    out->memory.device = &p->gpu->base;
    out->memory.address = address;
    out->memory.size = size;
    return PTXRT_OK;
}

static ptxrt_status add_member(program *p, const slot *place, const char *symbol,
                               const ptxrt_signature *signature, ptxrt_error **error) {
    member *made = prt_arena_alloc(&p->arena, 1, sizeof *made);
    if (!made)
        return prt_no_memory(error);
    prt_gpu_scope scope;
    PRT_TRY(prt_gpu_enter_relaxed(p->gpu, &scope, error));
    ptxrt_status status = look_up(p, place, symbol, signature, made, error);
    prt_gpu_leave(&scope);
    if (status != PTXRT_OK) {
        prt_error_prefix(error, "%s: %s: ", p->name, signature ? signature->name : symbol);
        return status;
    }
    /* The compiler says this too, but not when the driver finds the code in its cache. */
    if (signature && (p->options.flags & PTXRT_LOAD_VERBOSE))
        prt_text_printf(&p->log, "%s: %d registers, %d bytes local, %u bytes shared\n",
                        signature->declaration, made->function.base.registers,
                        made->function.base.local, made->function.base.static_shared);
    return prt_map_insert_pointer(&p->members, symbol, strlen(symbol), made) ? PTXRT_OK
                                                                             : prt_no_memory(error);
}

static ptxrt_status get_member(program *p, const char *symbol, const ptxrt_signature *signature,
                               member **out, ptxrt_error **error) {
    PRT_TRY(prt_gpu_check_health(p->gpu, error));
    const slot *place = NULL;
    size_t length = strlen(symbol);
    ptxrt_status status = PTXRT_OK;
    pthread_mutex_lock(&p->lock);
    if (!prt_map_find_pointer(&p->members, symbol, length))
        status = slot_of(p, symbol, &place, error);
    /* Another thread may have added it while the lock was free. */
    if (status == PTXRT_OK && !prt_map_find_pointer(&p->members, symbol, length))
        status = add_member(p, place, symbol, signature, error);
    if (status == PTXRT_OK)
        *out = prt_map_find_pointer(&p->members, symbol, length);
    pthread_mutex_unlock(&p->lock);
    return status;
}

ptxrt_status prt_gpu_program_function(prt_program *base, const ptxrt_signature *signature,
                                      prt_function **out, ptxrt_error **error) {
    member *found = NULL;
    PRT_TRY(get_member(program_of(base), signature->symbol, signature, &found, error));
    *out = &found->function.base;
    return PTXRT_OK;
}

ptxrt_status prt_gpu_program_variable(prt_program *base, const ptxrt_variable *variable,
                                      prt_memory **out, ptxrt_error **error) {
    member *found = NULL;
    PRT_TRY(get_member(program_of(base), variable->symbol, NULL, &found, error));
    *out = &found->memory;
    return PTXRT_OK;
}

void prt_gpu_program_log(prt_program *base, prt_text *out) {
    program *p = program_of(base);
    pthread_mutex_lock(&p->lock);
    prt_text_append(out, prt_text_string(&p->log), p->log.length);
    for (size_t i = 0; i < p->slot_count; i++)
        if (p->slots[i].guarded)
            prt_variant_log(p->slots[i].guarded, out);
    pthread_mutex_unlock(&p->lock);
}
