/* Compiling ahead of time. One self-contained module is assembled whole. Otherwise its images
 * and slices are compiled side by side, and the results are linked. */
#include "compile/as_given.h"
#include "compile/fatbin_writer.h"
#include "compile/foreign.h"
#include "compile/source/notes.h"
#include "compile/source/source.h"
#include "compile/types_from.h"
#include "image/stored_types.h"
#include "runtime/handles.h"
#include "runtime/module/plan.h"

enum { MAX_ARCHS = 64 };

/* Relocatable machine code for a chip's last link, made of an image or of a slice of one. */
typedef struct object {
    prt_link_input input;
    prt_ptx_slice slice;
    prt_arch arch;
    prt_product product; /* what its PTX became; empty if that failed */
} object;

typedef struct chip {
    prt_arch arch;
    prt_plan plan;  /* with all of its images in `linked` */
    bool wants_ptx; /* it was named as compute_90, for a fatbin */
    prt_link_input ptx;
    bool is_finished_code;
    size_t first_object, object_count; /* none if it is linked in one go */
    ptxrt_code *cubin;
    prt_text log;
    ptxrt_status status;
    ptxrt_error *error;
} chip;

typedef struct compilation {
    const char *name;
    const ptxrt_load_options *options;
    _Atomic uint32_t *progress;
    ptxrt_device *device; /* open if its driver is the linker */
    prt_linker linker;
    chip chips[MAX_ARCHS];
    size_t chip_count;
    object *objects;
    size_t object_count, object_capacity;
    prt_text log;
} compilation;

/* Each chip and each slice repeats what is said of the module as a whole. */
static void add_to_log(prt_text *log, const prt_text *more) {
    if (more->length > 0 && !strstr(prt_text_string(log), more->data))
        prt_text_printf(log, "%s%s", more->data, more->data[more->length - 1] == '\n' ? "" : "\n");
    log->failed |= more->failed;
}

static ptxrt_status parse_arch(const char *text, size_t length, prt_arch *out,
                               ptxrt_error **error) {
    if (prt_arch_parse(text, length, out))
        return PTXRT_OK;
    return prt_fail(error, PTXRT_ERROR_INVALID, "\"%.*s\" is not an architecture such as sm_90",
                    (int)length, text);
}

static ptxrt_status parse_archs(compilation *c, const char *list, int32_t output,
                                ptxrt_error **error) {
    for (bool more = true; more; list++) {
        list += strspn(list, " ");
        size_t length = strcspn(list, ","), same = 0;
        prt_arch arch;
        PRT_TRY(parse_arch(list, length, &arch, error));
        bool wants_ptx = output == PTXRT_OUTPUT_FATBIN && strncmp(list, "sm_", 3) != 0;
        while (same < c->chip_count &&
               (c->chips[same].arch.number != arch.number ||
                c->chips[same].wants_ptx != wants_ptx || c->chips[same].arch.suffix != arch.suffix))
            same++;
        if (same == MAX_ARCHS)
            return prt_fail(error, PTXRT_ERROR_INVALID, "more than %d architectures", MAX_ARCHS);
        if (same == c->chip_count)
            c->chips[c->chip_count++] = (chip){.arch = arch, .wants_ptx = wants_ptx};
        list += length;
        more = *list == ',';
    }
    return PTXRT_OK;
}

static ptxrt_status open_linker(compilation *c, ptxrt_error **error) {
    ptxrt_error *missing = NULL;
    ptxrt_status status = prt_nvjitlink_open(&c->linker, &missing);
    bool has_lto = false;
    for (size_t i = 0; i < c->chip_count; i++)
        has_lto |= prt_image_list_has(&c->chips[i].plan.linked, PTXRT_IMAGE_LTOIR);
    if (status != PTXRT_OK && !has_lto && ptxrt_device_open("gpu", &c->device, NULL) == PTXRT_OK) {
        c->device->base->backend->linker(c->device->base, &c->linker);
        status = PTXRT_OK;
    } else if (status != PTXRT_OK) {
        prt_error_repeat(error, missing);
        prt_error_prefix(error, "%s: compiling it needs nvJitLink%s, and ", c->name,
                         has_lto ? "" : " or a GPU");
    }
    ptxrt_release(missing);
    return status;
}

static prt_target target_of(const chip *target) {
    return (prt_target){.arch = target->arch, .use = PRT_FOR_FILE};
}

static ptxrt_status plan_chip(const compilation *c, chip *target, ptxrt_code *const *inputs,
                              uint32_t count, ptxrt_error **error) {
    prt_plan *plan = &target->plan;
    PRT_TRY(prt_plan_make(inputs, count, target_of(target), c->options, plan, error));
    bool has_extra = false;
    for (size_t i = 0; i < plan->unused.count; i++) {
        const ptxrt_image *unit = plan->unused.items[i];
        if (unit->is_extra && !has_extra)
            prt_text_printf(&plan->log,
                            "note: %s: only nvcc's own sections were compiled, and not the device "
                            "code among its data\n",
                            unit->code->name);
        has_extra |= unit->is_extra;
        if (unit->is_superseded || unit->has_stand_ins || unit->is_extra)
            continue;
        prt_explain_unfit(unit->code->name, unit, prt_unit_length(unit), target_of(target), error);
        prt_error_prefix(error, "part of ");
        return PTXRT_ERROR_UNSUPPORTED;
    }
    bool is_only_image = plan->alone.count + plan->linked.count == 1;
    for (size_t i = 0; i < plan->alone.count; i++) {
        const ptxrt_image *image = plan->alone.items[i];
        target->is_finished_code = image->kind == PTXRT_IMAGE_CUBIN;
        if (target->is_finished_code && !is_only_image)
            return prt_fail(error, PTXRT_ERROR_UNSUPPORTED,
                            "%s holds finished machine code, which cannot be linked with more.\n"
                            "  Rebuild it with nvcc -rdc=true, or with PTX.",
                            image->code->name);
        PRT_TRY(prt_image_list_add(&plan->linked, image, error));
    }
    return PTXRT_OK;
}

/* No linker writes PTX, so it is the input's own, or what NVRTC made of it. */
static ptxrt_status take_ptx(const compilation *c, chip *target, ptxrt_error **error) {
    const prt_image_list *images = &target->plan.linked;
    const ptxrt_image *ptx =
        images->count == 1 ? prt_best_ptx_beside(images->items[0], target_of(target)) : NULL;
    if (ptx)
        return prt_link_input_of(ptx, c->options, &target->ptx, error);
    return prt_fail(error, PTXRT_ERROR_UNSUPPORTED,
                    "%s: compute_%u asks for PTX, which can be made only of one file of CUDA "
                    "source or PTX.\n  For machine code, name sm_%u.",
                    c->name, target->arch.number, target->arch.number);
}

/* ---- Objects --------------------------------------------------------------------------------- */

static object *add_object(compilation *c, const prt_link_input *input, prt_arch arch) {
    if (!prt_reserve(&c->objects, &c->object_capacity, c->object_count + 1, sizeof *c->objects))
        return NULL;
    c->objects[c->object_count] = (object){.input = *input, .arch = arch};
    return &c->objects[c->object_count++];
}

/* Slices repeat the functions that they share and drop those that no kernel calls. That is safe
 * only for functions that no other image can see. */
static bool slices_can_be_linked(const prt_ptx_index *index) {
    for (size_t i = 0; i < index->item_count; i++) {
        const prt_ptx_item *item = &index->items[i];
        bool is_function = item->kind == PRT_PTX_FUNCTION && item->is_definition;
        if (is_function && item->linkage != PRT_PTX_INTERNAL)
            return false;
    }
    return prt_can_slice(index);
}

static bool add_slices(compilation *c, const prt_link_input *input, prt_arch arch) {
    prt_slicer *slicer = prt_slicer_create(input->index);
    const prt_group_list *lists = NULL;
    size_t count = 0;
    bool ok = slicer && prt_slicer_deal(slicer, &lists, &count);
    for (size_t i = 0; ok && i < count; i++) {
        object *added = add_object(c, input, arch);
        ok = added && prt_slicer_cut(slicer, lists[i], &added->slice);
    }
    prt_slicer_destroy(slicer);
    return ok;
}

static ptxrt_status add_objects(compilation *c, chip *target, ptxrt_error **error) {
    const prt_image_list *images = &target->plan.linked;
    if (images->count == 1 || c->device || (c->options->flags & PTXRT_LOAD_WHOLE) ||
        prt_image_list_has(images, PTXRT_IMAGE_LTOIR))
        return PTXRT_OK;
    prt_arch arch = prt_link_arch(target->arch, images->items, images->count);
    target->first_object = c->object_count;
    for (size_t i = 0; i < images->count; i++) {
        prt_link_input input;
        PRT_TRY(prt_link_input_of(images->items[i], c->options, &input, error));
        bool is_sliced = input.index && slices_can_be_linked(input.index);
        if (is_sliced ? !add_slices(c, &input, arch) : !add_object(c, &input, arch))
            return prt_no_memory(error);
    }
    target->object_count = c->object_count - target->first_object;
    return PTXRT_OK;
}

static void compile_object(void *context, size_t index) {
    compilation *c = context;
    object *made = &c->objects[index];
    prt_link_input input = made->input;
    input.slice = made->slice.items ? &made->slice : NULL;
    prt_link_job job = {.name = c->name,
                        .inputs = &input,
                        .count = 1,
                        .arch = made->arch,
                        .options = c->options,
                        .mode = PRT_LINK_PARTLY};
    if (input.kind == PTXRT_IMAGE_PTX)
        prt_link(&c->linker, &job, &made->product, NULL);
    c->progress[0]++;
}

static bool link_objects(const compilation *c, const chip *target, prt_product *out) {
    const object *objects = c->objects + target->first_object;
    prt_link_input *inputs = prt_alloc(target->object_count, sizeof *inputs);
    bool ok = inputs != NULL;
    for (size_t i = 0; ok && i < target->object_count; i++) {
        const ptxrt_blob *code = objects[i].product.code;
        inputs[i] = objects[i].input;
        if (code) {
            inputs[i].kind = PTXRT_IMAGE_CUBIN;
            inputs[i].bytes = (prt_bytes){ptxrt_blob_data(code), ptxrt_blob_size(code)};
        }
        ok = inputs[i].kind == PTXRT_IMAGE_CUBIN;
    }
    prt_link_job job = {.name = c->name,
                        .inputs = inputs,
                        .count = target->object_count,
                        .arch = objects[0].arch,
                        .options = c->options};
    ok = ok && prt_link(&c->linker, &job, out, NULL) == PTXRT_OK;
    for (size_t i = 0; ok && i < target->object_count; i++)
        add_to_log(&out->log, &objects[i].product.log);
    prt_free(inputs);
    return ok;
}

/* ---- One chip -------------------------------------------------------------------------------- */

/* The PTX of a chip's only image, if it may need no linking. An object of nvcc -dc has that PTX
 * beside its relocatable machine code. */
static const ptxrt_image *find_whole_program(const chip *target) {
    const prt_image_list *images = &target->plan.linked;
    const ptxrt_image *image = images->items[0];
    if (images->count > 1 || image->kind == PTXRT_IMAGE_LTOIR)
        return NULL;
    const ptxrt_image *ptx = prt_best_ptx_beside(image, target_of(target));
    const prt_contents *contents = NULL;
    const prt_ptx_index *index = NULL;
    if (!ptx || strcmp(ptx->arch_name, image->arch_name) != 0 ||
        prt_image_contents(ptx, &contents, NULL) != PTXRT_OK ||
        prt_image_index(ptx, &index, NULL) != PTXRT_OK)
        return NULL;
    /* ptxas refuses a missing function if it is called, but would make up a missing variable. */
    for (uint32_t i = 0; i < contents->undefined_count; i++) {
        const char *name = contents->undefined[i].name;
        if (prt_ptx_index_find(index, name, strlen(name))->variable)
            return NULL;
    }
    return ptx;
}

/* Whether the assembler refused the code itself, so that a linker could only repeat it. A linker
 * tells more of a missing function, and serves where nvJitLink cannot assemble a whole program. */
static bool is_final(ptxrt_status status, const ptxrt_error *failure) {
    const char *log = ptxrt_error_log(failure);
    return status == PTXRT_ERROR_NO_MEMORY ||
           (strstr(log, ", line ") && !strstr(log, "Unresolved extern"));
}

/* If anything else goes wrong, the plain link of the whole images decides. */
static ptxrt_status make_cubin(const compilation *c, chip *target, prt_product *out,
                               ptxrt_error **error) {
    const prt_image_list *images = &target->plan.linked;
    if (target->is_finished_code) {
        prt_bytes bytes;
        PRT_TRY(prt_image_bytes(images->items[0], &bytes, error));
        return prt_blob_copy(bytes.data, bytes.size, &out->code, error);
    }
    const ptxrt_image *ptx = find_whole_program(target);
    if (ptx && !c->device) {
        ptxrt_status status = prt_assemble(&c->linker, ptx, target->arch, c->options, out, error);
        if (status == PTXRT_OK || (ptx == images->items[0] && is_final(status, *error)))
            return status;
        ptxrt_release(*error);
        *error = NULL;
    }
    if (ptx)
        prt_text_printf(&target->log,
                        "note: %s: %s compiled it as relocatable code, which may take more "
                        "registers%s\n",
                        c->name, c->linker.title, c->device ? "; nvJitLink would not" : "");
    if (target->object_count > 0 && link_objects(c, target, out))
        return PTXRT_OK;
    return prt_link_images(&c->linker, images->items, images->count, c->name, target->arch,
                           c->options, out, error);
}

static ptxrt_status finish_cubin(const compilation *c, chip *target, ptxrt_error **error) {
    const prt_image_list *images = &target->plan.linked;
    prt_product product = {0};
    ptxrt_status status = make_cubin(c, target, &product, error);
    status = prt_explain_foreign_calls(images->items, images->count, false, status, error);
    add_to_log(&target->log, &product.log);
    if (status == PTXRT_OK)
        status = prt_code_create(product.code, c->name, false, &target->cubin, error);
    if (status == PTXRT_OK)
        status = prt_plan_type_output(&target->plan, c->options, target->cubin, error);
    prt_product_free(&product);
    return status;
}

static void finish_chip(void *context, size_t index) {
    compilation *c = context;
    chip *target = &c->chips[index];
    if (!target->wants_ptx)
        target->status = finish_cubin(c, target, &target->error);
    c->progress[0]++;
}

/* ---- The whole ------------------------------------------------------------------------------- */

static ptxrt_status add_to_fatbin(const chip *target, prt_text *fatbin, ptxrt_error **error) {
    const ptxrt_image *image = target->wants_ptx ? target->ptx.image : &target->cubin->images[0];
    prt_text code = {0};
    ptxrt_status status = prt_image_with_types(image, &code, error);
    prt_link_input ptx = target->ptx;
    ptx.bytes = (prt_bytes){(const uint8_t *)code.data, code.length};
    /* A cubin's own header does not tell that it is for a family. */
    prt_arch asked = target->arch, made = image->arch;
    bool is_family = asked.suffix == 'f' && asked.number == made.number && !made.suffix;
    if (status == PTXRT_OK && target->wants_ptx)
        prt_fatbin_add_ptx(fatbin, &ptx);
    else if (status == PTXRT_OK)
        prt_fatbin_add_cubin(fatbin, is_family ? asked : made, ptx.bytes);
    prt_text_free(&code);
    return status == PTXRT_OK && fatbin->failed ? prt_no_memory(error) : status;
}

static ptxrt_status write_fatbin(const compilation *c, ptxrt_blob **out, ptxrt_error **error) {
    prt_text fatbin = {0};
    ptxrt_status status = PTXRT_OK;
    for (size_t i = 0; status == PTXRT_OK && i < c->chip_count; i++)
        status = add_to_fatbin(&c->chips[i], &fatbin, error);
    if (status == PTXRT_OK)
        return prt_blob_adopt(fatbin.data, fatbin.length, out, error);
    prt_text_free(&fatbin);
    return status;
}

static ptxrt_status compile_chips(compilation *c, ptxrt_code *const *inputs, uint32_t count,
                                  ptxrt_error **error) {
    bool needs_linker = false;
    for (size_t i = 0; i < c->chip_count; i++) {
        PRT_TRY(plan_chip(c, &c->chips[i], inputs, count, error));
        if (c->chips[i].wants_ptx)
            PRT_TRY(take_ptx(c, &c->chips[i], error));
        else
            needs_linker |= !c->chips[i].is_finished_code;
    }
    if (needs_linker)
        PRT_TRY(open_linker(c, error));
    for (size_t i = 0; i < c->chip_count; i++)
        PRT_TRY(add_objects(c, &c->chips[i], error));
    c->progress[1] = (uint32_t)(c->object_count + c->chip_count);
    prt_parallel_for(c->object_count, compile_object, c);
    prt_parallel_for(c->chip_count, finish_chip, c);
    for (size_t i = 0; i < c->chip_count; i++) {
        if (c->chips[i].status != PTXRT_OK)
            return prt_error_repeat(error, c->chips[i].error);
        add_to_log(&c->log, &c->chips[i].plan.log);
        add_to_log(&c->log, &c->chips[i].log);
        for (size_t j = 0; j < c->chips[i].plan.linked.count; j++)
            prt_note_ignored_types(c->chips[i].plan.linked.items[j], &c->log);
    }
    return PTXRT_OK;
}

/* A PTX file has no place for the assembler's options, but its code can say the commonest. */
static ptxrt_status write_ptx(compilation *c, const ptxrt_code *made, ptxrt_blob **out,
                              ptxrt_error **error) {
    prt_link_input input;
    PRT_TRY(prt_link_input_of(&made->images[0], c->options, &input, error));
    prt_rewrite wanted = prt_assembly_move_into_ptx(&input.assembly);

    prt_text lost = {0};
    prt_assembly_write(&input.assembly, &lost);
    if (lost.length > 0)
        prt_text_printf(&c->log,
                        "note: %s: PTX cannot hold this, but a fatbin for compute_%u can: %s\n",
                        c->name, input.index->arch.number, lost.data);

    prt_spliced ptx;
    prt_text types = {0}, file = {0};
    bool has_memory = prt_ptx_rewrite(input.index, &wanted, &ptx) && !lost.failed &&
                      prt_describe_types(&made->images[0], &types, NULL) == PTXRT_OK;
    if (has_memory)
        prt_store_ptx_types(ptx.text, prt_text_string(&types), &file);
    ptxrt_status status = has_memory && !file.failed
                              ? prt_blob_copy(file.data, file.length, out, error)
                              : prt_no_memory(error);
    prt_spliced_free(&ptx);
    prt_text_free(&types);
    prt_text_free(&file);
    prt_text_free(&lost);
    return status;
}

static ptxrt_status compile_to_ptx(compilation *c, ptxrt_code *const *inputs, uint32_t count,
                                   ptxrt_blob **out, ptxrt_error **error) {
    if (count != 1 || inputs[0]->images[0].kind != PTXRT_IMAGE_SOURCE)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s: PTX can be made only of one file of CUDA source, or of PTX that is "
                        "given its types",
                        c->name);
    prt_source_job job = {
        .image = &inputs[0]->images[0], .arch = c->chips[0].arch, .options = c->options};
    prt_product product = {0};
    ptxrt_code *made = NULL;
    c->progress[1] = 1;
    PRT_TRY(prt_source_compile(&job, &product, error));
    c->progress[0] = 1;
    add_to_log(&c->log, &product.log);
    prt_note_idle_options(&job.image, 1, true, c->options, &c->log);
    ptxrt_status status = prt_code_create_compiled(product.code, c->name, &made, error);
    if (status == PTXRT_OK)
        status = write_ptx(c, made, out, error);
    ptxrt_release(made);
    prt_product_free(&product);
    return status;
}

static ptxrt_status store_types(compilation *c, ptxrt_code *const *inputs, uint32_t count,
                                ptxrt_blob **out, ptxrt_error **error) {
    if (count != 1)
        return prt_fail(error, PTXRT_ERROR_INVALID, "%s: only one file can be kept as given",
                        c->name);
    ptxrt_code *typed;
    PRT_TRY(prt_code_with_types(inputs[0], c->options, &typed, error));
    ptxrt_status status = prt_write_as_given(typed, out, error);
    ptxrt_release(typed);
    return status;
}

static ptxrt_status compile(compilation *c, ptxrt_code *const *inputs, uint32_t count,
                            const char *archs, int32_t output, ptxrt_blob **out,
                            ptxrt_error **error) {
    if (output < PTXRT_OUTPUT_CUBIN || output > PTXRT_OUTPUT_AS_GIVEN)
        return prt_fail(error, PTXRT_ERROR_INVALID, "ptxrt_compile: there is no output kind %d",
                        output);
    bool is_ptx = !inputs[0]->container && inputs[0]->images[0].kind == PTXRT_IMAGE_PTX;
    if (output == PTXRT_OUTPUT_AS_GIVEN ||
        (output == PTXRT_OUTPUT_PTX && is_ptx && count == 1 && prt_has_types_from(c->options)))
        return store_types(c, inputs, count, out, error);
    if (archs && *archs)
        PRT_TRY(parse_archs(c, archs, output, error));
    else if (output != PTXRT_OUTPUT_PTX)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s: name the architecture to compile for, such as sm_90", c->name);
    if (c->chip_count > 1 && output != PTXRT_OUTPUT_FATBIN)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "%s: only a fatbin can hold several architectures (%s)", c->name, archs);
    if (output == PTXRT_OUTPUT_PTX)
        return compile_to_ptx(c, inputs, count, out, error);
    PRT_TRY(compile_chips(c, inputs, count, error));
    if (output == PTXRT_OUTPUT_FATBIN)
        return write_fatbin(c, out, error);
    return prt_write_as_given(c->chips[0].cubin, out, error);
}

/* Releases the code on failure. */
static ptxrt_status attach_log(const prt_text *log, ptxrt_blob **code, ptxrt_error **error) {
    prt_text inert = {0};
    prt_text_append_inert(&inert, prt_text_string(log));
    ptxrt_status status = log->failed || inert.failed
                              ? prt_no_memory(error)
                              : prt_blob_set_log(*code, prt_text_string(&inert), error);
    prt_text_free(&inert);
    if (status != PTXRT_OK) {
        ptxrt_release(*code);
        *code = NULL;
    }
    return status;
}

static void free_compilation(compilation *c) {
    for (size_t i = 0; i < c->object_count; i++) {
        prt_ptx_slice_free(&c->objects[i].slice);
        prt_product_free(&c->objects[i].product);
    }
    for (size_t i = 0; i < c->chip_count; i++) {
        prt_plan_free(&c->chips[i].plan);
        ptxrt_release(c->chips[i].cubin);
        ptxrt_release(c->chips[i].error);
        prt_text_free(&c->chips[i].log);
    }
    prt_text_free(&c->log);
    ptxrt_release(c->device);
    prt_free(c->objects);
    prt_free(c);
}

ptxrt_status ptxrt_compile(ptxrt_code *const *inputs, uint32_t count, const char *archs,
                           int32_t output, const ptxrt_load_options *options, uint32_t *progress,
                           ptxrt_blob **out_code, ptxrt_error **error) {
    ptxrt_load_options read;
    _Atomic uint32_t unwatched[2];
    PRT_CLEAR_OUT(out_code, error);
    PRT_TRY(prt_load_options_read(options, &read, error));
    PRT_TRY(prt_check_inputs(inputs, count, __func__, error));
    compilation *c = prt_alloc(1, sizeof *c);
    if (!c)
        return prt_no_memory(error);
    c->name = inputs[0]->name;
    c->options = &read;
    c->progress = progress ? (_Atomic uint32_t *)progress : unwatched;
    c->progress[0] = 0;
    c->progress[1] = 0;
    ptxrt_status status = compile(c, inputs, count, archs, output, out_code, error);
    if (status == PTXRT_OK)
        status = attach_log(&c->log, out_code, error);
    free_compilation(c);
    return status;
}

ptxrt_status prt_code_headers(const ptxrt_code *code, const ptxrt_load_options *options,
                              bool with_absent, ptxrt_blob **out_paths, ptxrt_error **error) {
    ptxrt_load_options read;
    PRT_CLEAR_OUT(out_paths, error);
    PRT_TRY(prt_check_handle(code, &prt_code_class, "ptxrt_code_headers", error));
    PRT_TRY(prt_load_options_read(options, &read, error));
    prt_source_job job = {.image = &code->images[0], .options = &read};
    prt_text paths = {0};
    ptxrt_status status = job.image->kind == PTXRT_IMAGE_SOURCE
                              ? prt_source_headers(&job, with_absent, &paths, error)
                              : PTXRT_OK;
    if (status == PTXRT_OK)
        status = paths.failed
                     ? prt_no_memory(error)
                     : prt_blob_copy(prt_text_string(&paths), paths.length, out_paths, error);
    prt_text_free(&paths);
    return status;
}

ptxrt_status ptxrt_code_headers(const ptxrt_code *code, const ptxrt_load_options *options,
                                ptxrt_blob **out_paths, ptxrt_error **error) {
    return prt_code_headers(code, options, false, out_paths, error);
}
