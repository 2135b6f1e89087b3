#include "runtime/module/plan.h"

#include "base/options.h"
#include "compile/link.h"
#include "compile/source/notes.h"
#include "compile/source/source.h"
#include "compile/types_from.h"
#include "image/borrowed_types.h"
#include "runtime/handles.h"

enum {
    KNOWN_FLAGS = PTXRT_LOAD_STRICT | PTXRT_LOAD_WHOLE | PTXRT_LOAD_EAGER | PTXRT_LOAD_NO_CACHE |
                  PTXRT_LOAD_LINE_INFO | PTXRT_LOAD_CHECK | PTXRT_LOAD_VERBOSE | PTXRT_LOAD_GUARD,
    MAX_OPTIMIZATION = 4,
    MAX_REGISTERS = 255,
    MAX_REASONS = 24
};

ptxrt_status prt_load_options_read(const ptxrt_load_options *given, ptxrt_load_options *out,
                                   ptxrt_error **error) {
    PRT_TRY(prt_options_read(given, out, sizeof *out, "ptxrt_load_options", error));
    if (out->flags & ~(uint32_t)KNOWN_FLAGS)
        return prt_fail(error, PTXRT_ERROR_INVALID, "unknown load flags 0x%x",
                        out->flags & ~(uint32_t)KNOWN_FLAGS);
    if (out->optimization < PTXRT_OPTIMIZE_NONE || out->optimization > MAX_OPTIMIZATION)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "the optimisation level is %d, but must be 1 to 4 or PTXRT_OPTIMIZE_NONE",
                        out->optimization);
    if (out->max_registers > MAX_REGISTERS)
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "the register cap is %u, but a thread has at most %d registers",
                        out->max_registers, MAX_REGISTERS);
    return PTXRT_OK;
}

ptxrt_status prt_check_inputs(ptxrt_code *const *inputs, uint32_t count, const char *function,
                              ptxrt_error **error) {
    if (!inputs || count == 0)
        return prt_fail(error, PTXRT_ERROR_INVALID, "%s: there are no inputs", function);
    for (uint32_t i = 0; i < count; i++)
        PRT_TRY(prt_check_handle(inputs[i], &prt_code_class, function, error));
    return PTXRT_OK;
}

ptxrt_status prt_image_list_add(prt_image_list *list, const ptxrt_image *image,
                                ptxrt_error **error) {
    if (!prt_reserve(&list->items, &list->capacity, list->count + 1, sizeof(void *)))
        return prt_no_memory(error);
    list->items[list->count++] = image;
    return PTXRT_OK;
}

bool prt_image_list_has(const prt_image_list *list, int32_t kind) {
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i]->kind == kind)
            return true;
    }
    return false;
}

/* ---- Choosing images ------------------------------------------------------------------------- */

/* Machine code needs no compiling, and LTO-IR makes better code than the PTX beside it. */
static uint64_t kind_rank(const ptxrt_image *image, prt_target target) {
    prt_linker linker;
    if (image->kind == PTXRT_IMAGE_CUBIN)
        return target.use == PRT_FOR_FILE && !image->is_separate ? 2 : 5;
    if (image->kind == PTXRT_IMAGE_LTOIR)
        return prt_nvjitlink_open(&linker, NULL) == PTXRT_OK ? 4 : 1;
    return 3;
}

/* Higher is better, and 0 is unusable. */
static uint64_t score(const ptxrt_image *image, prt_target target) {
    bool fits = prt_image_fits(image, target.arch.number, NULL);
    if (target.use == PRT_FOR_CPU && image->kind != PTXRT_IMAGE_PTX)
        return 0;
    /* Reading it fails with the cause. */
    if (target.use == PRT_FOR_CPU && image->unreadable_form)
        return 1;
    /* PTX for a later chip often uses nothing new, and the CPU device names what it lacks. */
    if (!fits)
        return target.use == PRT_FOR_CPU ? UINT32_MAX - image->arch.number : 0;
    uint64_t suffix = image->arch.suffix == 'a' ? 2 : image->arch.suffix == 'f';
    return kind_rank(image, target) << 40 | (uint64_t)image->arch.number << 2 | suffix;
}

/* `kinds` has a bit for each PTXRT_IMAGE_ kind that may be chosen. */
static const ptxrt_image *best_of_kinds(const ptxrt_image *first, unsigned kinds,
                                        prt_target target) {
    const ptxrt_image *best = NULL;
    uint64_t best_score = 0;
    for (size_t i = 0, count = prt_unit_length(first); i < count; i++) {
        uint64_t value = kinds & (1U << first[i].kind) ? score(&first[i], target) : 0;
        if (value > best_score) {
            best = &first[i];
            best_score = value;
        }
    }
    return best;
}

bool prt_unit_fits(const ptxrt_image *first, prt_target target) {
    return best_of_kinds(first, ~0U, target) != NULL;
}

const ptxrt_image *prt_best_ptx_beside(const ptxrt_image *image, prt_target target) {
    return best_of_kinds(prt_unit_first(image), 1U << PTXRT_IMAGE_PTX, target);
}

/* A library has too many cubins to unpack, but nvcc made each with the PTX beside it, and PTX 9
 * came with CUDA 13. */
static bool is_from_cuda_13(const ptxrt_image *cubin) {
    const ptxrt_image *ptx = prt_ptx_beside(cubin);
    if (ptx && cubin->code->container != PRT_CONTAINER_FATBIN)
        return prt_format_version(ptx) >= 9000;
    prt_bytes bytes;
    return prt_image_bytes(cubin, &bytes, NULL) == PTXRT_OK && prt_cubin_toolkit(bytes) >= 13;
}

/* A linker refuses what a later toolkit made, even of its own major version. The PTX beside a cubin
 * tells its toolkit. */
static bool is_too_new_to_link(const ptxrt_image *cubin, int32_t linker_version) {
    const ptxrt_image *ptx = prt_ptx_beside(cubin);
    const prt_contents *contents = NULL;
    if (!ptx || prt_format_version(ptx) <= (uint32_t)prt_newest_ptx(linker_version))
        return false;
    if (cubin->code->container != PRT_CONTAINER_FATBIN)
        return cubin->is_separate;
    return prt_image_contents(cubin, &contents, NULL) == PTXRT_OK && contents->is_relocatable;
}

/* Machine code needs a driver of its toolkit's major version or later. LTO-IR needs an nvJitLink as
 * new as its toolkit, and then becomes machine code of that nvJitLink's. */
static bool is_too_new(const ptxrt_image *image, prt_target target) {
    bool is_for_gpu = target.use == PRT_FOR_GPU;
    if (image->kind == PTXRT_IMAGE_CUBIN && is_for_gpu)
        return (target.driver_version < 13000 && is_from_cuda_13(image)) ||
               is_too_new_to_link(image, target.driver_version);
    prt_linker linker;
    if (prt_nvjitlink_open(&linker, NULL) != PTXRT_OK)
        return false;
    if (image->kind == PTXRT_IMAGE_CUBIN)
        return is_too_new_to_link(image, linker.version);
    return (is_for_gpu && linker.version / 1000 > target.driver_version / 1000) ||
           !prt_nvjitlink_reads(image, target.arch);
}

/* What is too new is still tried if there is nothing else, for the sake of its error. */
static const ptxrt_image *best_of_unit(const ptxrt_image *first, prt_target target) {
    unsigned kinds = ~0U;
    const ptxrt_image *best = best_of_kinds(first, kinds, target);
    while (best && (best->kind == PTXRT_IMAGE_CUBIN || best->kind == PTXRT_IMAGE_LTOIR)) {
        kinds &= ~(1U << best->kind);
        const ptxrt_image *next = best_of_kinds(first, kinds, target);
        if (!next || !is_too_new(best, target))
            break;
        best = next;
    }
    return best;
}

static void list_reasons(const ptxrt_image *images, size_t count, prt_target target,
                         prt_text *out) {
    const ptxrt_image *listed[MAX_REASONS];
    size_t listed_count = 0;
    for (size_t i = 0; i < count && listed_count < MAX_REASONS; i++) {
        const ptxrt_image *image = &images[i];
        size_t same = 0;
        while (same < listed_count && (listed[same]->kind != image->kind ||
                                       strcmp(listed[same]->arch_name, image->arch_name) != 0))
            same++;
        if (same < listed_count)
            continue;
        listed[listed_count++] = image;
        if (target.use == PRT_FOR_CPU) {
            prt_text_printf(out, "%s%s%s%s", same ? ", " : "", image->arch_name,
                            image->arch_name[0] ? " " : "", prt_kind_noun(image->kind));
        } else {
            prt_text_printf(out, "\n  ");
            prt_image_fits(image, target.arch.number, out);
            prt_text_printf(out, ".");
        }
    }
}

ptxrt_status prt_explain_unfit(const char *what, const ptxrt_image *images, size_t count,
                               prt_target target, ptxrt_error **error) {
    prt_text reasons = {0};
    list_reasons(images, count, target, &reasons);
    uint32_t chip = target.arch.number;
    if (target.use == PRT_FOR_CPU)
        prt_error_set(error, PTXRT_ERROR_UNSUPPORTED,
                      "%s has only %s, but the CPU device needs PTX.\n  Rebuild with nvcc -ptx, or "
                      "add -gencode arch=compute_75,code=compute_75; with ptxrt compile, add "
                      "compute_75 to --arch.",
                      what, prt_text_string(&reasons));
    else
        prt_error_set(error, PTXRT_ERROR_UNSUPPORTED,
                      "%s has no code for %ssm_%u%s:%s\n  Rebuild with nvcc -arch=sm_%u, or ship "
                      "PTX for sm_%u or earlier, which runs on every later GPU.",
                      what, target.use == PRT_FOR_GPU ? "this GPU (" : "", chip,
                      target.use == PRT_FOR_GPU ? ")" : "", prt_text_string(&reasons), chip, chip);
    prt_text_free(&reasons);
    return PTXRT_ERROR_UNSUPPORTED;
}

/* A library that was device-linked holds its code twice. Its units serve if the link does not. */
static bool needs_superseded(const ptxrt_code *code, prt_target target) {
    for (size_t i = 0, length = 0; i < code->image_count; i += length) {
        const ptxrt_image *first = &code->images[i];
        length = prt_unit_length(first);
        bool is_only_tiles = true;
        for (size_t j = 0; j < length; j++)
            is_only_tiles &= first[j].kind == PTXRT_IMAGE_TILEIR;
        if (!first->is_superseded && !first->is_extra && !is_only_tiles &&
            !prt_unit_fits(first, target))
            return true;
    }
    return false;
}

ptxrt_status prt_choose_images(const ptxrt_code *code, prt_target target, prt_image_list *chosen,
                               prt_image_list *unused, ptxrt_error **error) {
    size_t before = chosen->count;
    bool uses_superseded = needs_superseded(code, target);
    for (size_t i = 0, length = 0; i < code->image_count; i += length) {
        const ptxrt_image *first = &code->images[i];
        length = prt_unit_length(first);
        bool is_wanted =
            first->is_extra ? target.use != PRT_FOR_FILE : !first->is_superseded || uses_superseded;
        const ptxrt_image *best = is_wanted ? best_of_unit(first, target) : NULL;
        PRT_TRY(prt_image_list_add(best ? chosen : unused, best ? best : first, error));
    }
    if (chosen->count == before)
        return prt_explain_unfit(code->name, code->images, code->image_count, target, error);
    return PTXRT_OK;
}

/* ---- The plan -------------------------------------------------------------------------------- */

static bool guards(prt_target target, const ptxrt_load_options *options) {
    return target.use == PRT_FOR_GPU && options->flags & PTXRT_LOAD_GUARD;
}

/* Only PTX can be guarded. That which is too new for the driver may not load at all. */
static void prefer_ptx(prt_image_list *chosen, prt_target target) {
    for (size_t i = 0; i < chosen->count; i++) {
        const ptxrt_image *ptx = prt_same_as_ptx(chosen->items[i]);
        if (ptx && prt_format_version(ptx) <= (uint32_t)prt_newest_ptx(target.driver_version))
            chosen->items[i] = ptx;
    }
}

static ptxrt_status compile_source(const prt_source_job *job, prt_plan *plan, ptxrt_code **out,
                                   ptxrt_error **error) {
    prt_product product = {0};
    PRT_TRY(prt_source_compile(job, &product, error));
    prt_text_append(&plan->log, prt_text_string(&product.log), product.log.length);
    prt_text_append(&plan->instance_symbols, prt_text_string(&product.symbols),
                    product.symbols.length);
    ptxrt_status status =
        plan->instance_symbols.failed
            ? prt_no_memory(error)
            : prt_code_create_compiled(product.code, job->image->code->name, out, error);
    prt_product_free(&product);
    return status;
}

static ptxrt_status take_inputs(ptxrt_code *const *inputs, size_t count, prt_target target,
                                ptxrt_load_options options, prt_plan *plan, ptxrt_error **error) {
    plan->codes = prt_alloc(count, sizeof(void *));
    if (!plan->codes)
        return prt_no_memory(error);
    plan->code_count = count;
    /* A fault is then reported by its source line. */
    if (target.use == PRT_FOR_CPU || guards(target, &options))
        options.flags |= PTXRT_LOAD_LINE_INFO;
    for (size_t i = 0; i < count; i++) {
        if (inputs[i]->images[0].kind != PTXRT_IMAGE_SOURCE) {
            if (prt_has_types_from(&options))
                PRT_TRY(prt_code_copy(inputs[i], &plan->codes[i], error));
            else
                plan->codes[i] = ptxrt_retain(inputs[i]);
            continue;
        }
        prt_source_job job = {&inputs[i]->images[0], target.arch, count > 1, &options};
        PRT_TRY(compile_source(&job, plan, &plan->codes[i], error));
        options.instances = NULL; /* they are of the first source */
    }
    prt_types_job job = {.codes = plan->codes, .count = count, .options = &options};
    return prt_take_types_from(&job, &plan->types_key, error);
}

/* All LTO-IR is compiled with one set of options, so a unit that rounds otherwise gives its PTX. */
static void keep_arithmetic_apart(prt_image_list *chosen, prt_target target,
                                  const ptxrt_load_options *options) {
    const ptxrt_image *leader = NULL;
    for (size_t i = 0; i < chosen->count; i++) {
        const ptxrt_image *image = chosen->items[i];
        if (image->kind == PTXRT_IMAGE_LTOIR && (!leader || !prt_best_ptx_beside(image, target)))
            leader = image;
    }
    if (!leader)
        return;
    prt_assembly common, own;
    prt_assembly_of(leader, false, options, &common);
    for (size_t i = 0; i < chosen->count; i++) {
        if (chosen->items[i]->kind != PTXRT_IMAGE_LTOIR)
            continue;
        const ptxrt_image *ptx = prt_best_ptx_beside(chosen->items[i], target);
        prt_assembly_of(chosen->items[i], false, options, &own);
        if (ptx && !prt_assembly_same_arithmetic(&common, &own))
            chosen->items[i] = ptx;
    }
}

static bool has_source(ptxrt_code *const *inputs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (inputs[i]->images[0].kind == PTXRT_IMAGE_SOURCE)
            return true;
    }
    return false;
}

ptxrt_status prt_plan_make(ptxrt_code *const *inputs, size_t count, prt_target target,
                           const ptxrt_load_options *options, prt_plan *plan, ptxrt_error **error) {
    prt_image_list chosen = {0};
    ptxrt_status status = take_inputs(inputs, count, target, *options, plan, error);
    for (size_t i = 0; status == PTXRT_OK && i < count; i++)
        status = prt_choose_images(plan->codes[i], target, &chosen, &plan->unused, error);
    if (status == PTXRT_OK) {
        if (guards(target, options))
            prefer_ptx(&chosen, target);
        keep_arithmetic_apart(&chosen, target, options);
        ptxrt_load_options for_code = *options;
        if (prt_has_types_from(options))
            for_code.compiler_options = NULL; /* they are of use to that source */
        prt_note_idle_options(chosen.items, chosen.count, has_source(inputs, count), &for_code,
                              &plan->log);
        status =
            plan->log.failed ? prt_no_memory(error) : prt_plan_links(plan, &chosen, target, error);
    }
    prt_free(chosen.items);
    return status;
}

ptxrt_status prt_plan_type_output(const prt_plan *plan, const ptxrt_load_options *options,
                                  ptxrt_code *linked, ptxrt_error **error) {
    PRT_TRY(prt_inherit_types(linked, plan->linked.items, plan->linked.count, error));
    bool has_unlisted = false;
    for (size_t i = 0; i < plan->linked.count; i++) {
        const ptxrt_image *image = plan->linked.items[i];
        has_unlisted |= image->kind == PTXRT_IMAGE_LTOIR && !prt_ptx_beside(image);
    }
    prt_types_job job = {.codes = &linked,
                         .count = 1,
                         .options = options,
                         .is_linked = true,
                         .is_part = plan->alone.count > 0};
    return has_unlisted ? prt_take_types_from(&job, NULL, error) : PTXRT_OK;
}

void prt_plan_free(prt_plan *plan) {
    for (size_t i = 0; i < plan->code_count; i++)
        ptxrt_release(plan->codes[i]);
    prt_free(plan->codes);
    ptxrt_release(plan->device_runtime);
    prt_free(plan->alone.items);
    prt_free(plan->linked.items);
    prt_free(plan->unused.items);
    prt_text_free(&plan->log);
    prt_text_free(&plan->instance_symbols);
}
