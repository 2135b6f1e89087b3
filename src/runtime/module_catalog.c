/* A build's kernels and variables: listing them, and finding one by name. */
#include "runtime/module_parts.h"

#include "compile/source.h"
#include "image/names.h"

#define SEVERAL_PARTS SIZE_MAX
#define SEVERAL_ITEMS SIZE_MAX

/* ---- The catalogs ---------------------------------------------------------------------------- */

/* Returns the symbol's position, or NULL when out of memory. */
static const size_t *enter(catalog *list, const char *symbol, const void *item, size_t part_index) {
    if (!prt_reserve(&list->items, &list->item_capacity, list->count + 1, sizeof(void *)) ||
        !prt_reserve(&list->parts, &list->part_capacity, list->count + 1, sizeof(size_t)))
        return NULL;
    const size_t *position = prt_map_insert(&list->symbols, symbol, strlen(symbol), list->count);
    if (position && *position == list->count) {
        list->items[list->count] = item;
        list->parts[list->count++] = part_index;
    }
    return position;
}

static bool enter_name(catalog *list, const char *name, size_t position) {
    size_t *known = prt_map_insert(&list->names, name, strlen(name), position);
    if (known && *known != position)
        *known = SEVERAL_ITEMS;
    return known;
}

static ptxrt_status read_image(prt_build *build, const ptxrt_image *image, size_t part_index,
                               ptxrt_error **error) {
    const prt_contents *contents = NULL;
    PRT_TRY(prt_image_contents(image, &contents, error));
    for (uint32_t i = 0; i < contents->kernel_count; i++) {
        const ptxrt_signature *kernel = contents->kernels[i];
        const size_t *position = enter(&build->kernels, kernel->symbol, kernel, part_index);
        if (!position || !enter_name(&build->kernels, kernel->name, *position) ||
            !enter_name(&build->kernels, kernel->declaration, *position))
            return prt_no_memory(error);
    }
    for (uint32_t i = 0; i < contents->variable_count; i++) {
        const ptxrt_variable *variable = contents->variables[i];
        const size_t *position = enter(&build->variables, variable->symbol, variable, part_index);
        if (!position || !enter_name(&build->variables, variable->name, *position))
            return prt_no_memory(error);
        if (build->variables.parts[*position] != part_index)
            build->variables.parts[*position] = SEVERAL_PARTS;
    }
    return PTXRT_OK;
}

static void describe_task(void *context, size_t index) {
    const part *parts = context;
    const prt_contents *contents = NULL;
    prt_image_contents(parts[index].images[0], &contents, NULL);
}

/* With the lock: reads parts until a kernel has `symbol`, or all of them if that is NULL. They are
 * decompressed in parallel, in rounds that double, so that an early find costs little. */
static ptxrt_status read_parts(prt_build *build, const char *symbol, ptxrt_error **error) {
    while (build->parts_read < build->part_count &&
           !(symbol && prt_map_find(&build->kernels.symbols, symbol, strlen(symbol)))) {
        size_t left = build->part_count - build->parts_read;
        size_t round = symbol ? PRT_MIN(left, build->parts_read + 1) : left;
        if (round > 1)
            prt_parallel_for(round, describe_task, &build->parts[build->parts_read]);
        for (; round > 0; round--, build->parts_read++) {
            const part *next = &build->parts[build->parts_read];
            for (size_t i = 0; i < next->count; i++) {
                if (next->images[i]->code != build->plan.device_runtime)
                    PRT_TRY(read_image(build, next->images[i], build->parts_read, error));
            }
        }
    }
    return PTXRT_OK;
}

static ptxrt_status read_all(prt_build *build, ptxrt_error **error) {
    pthread_mutex_lock(&build->lock);
    ptxrt_status status = read_parts(build, NULL, error);
    pthread_mutex_unlock(&build->lock);
    return status;
}

ptxrt_status prt_build_kernels(prt_build *build, const ptxrt_signature *const **out,
                               uint32_t *out_count, ptxrt_error **error) {
    PRT_TRY(read_all(build, error));
    *out = (const ptxrt_signature *const *)build->kernels.items;
    *out_count = (uint32_t)build->kernels.count;
    return PTXRT_OK;
}

ptxrt_status prt_build_variables(prt_build *build, const ptxrt_variable *const **out,
                                 uint32_t *out_count, ptxrt_error **error) {
    PRT_TRY(read_all(build, error));
    *out = (const ptxrt_variable *const *)build->variables.items;
    *out_count = (uint32_t)build->variables.count;
    return PTXRT_OK;
}

/* ---- Finding by name ------------------------------------------------------------------------- */

/* An instance is found as it was asked for, even as "fill<size_t, 2 * 8>". */
static const size_t *find_symbol(const prt_build *build, const catalog *list, const char *name) {
    const char *instances = build->options->instances;
    const char *symbols = build->plan.instance_symbols.data;
    prt_span instance, symbol;
    size_t length = strlen(name);
    while (prt_next_line(&instances, &instance) && prt_next_line(&symbols, &symbol)) {
        if (instance.length == length && memcmp(instance.text, name, length) == 0)
            return prt_map_find(&list->symbols, symbol.text, symbol.length);
    }
    const size_t *found = prt_map_find(&list->symbols, name, length);
    /* Any other spelling costs a search through all the names. */
    if (!found)
        found = prt_map_find(&list->names, name, length);
    return found && *found != SEVERAL_ITEMS ? found : NULL;
}

static bool has_kernel(const ptxrt_image *image, const char *name) {
    const prt_contents *contents = NULL;
    size_t position = 0;
    return prt_image_contents(image, &contents, NULL) == PTXRT_OK &&
           prt_find_kernel(contents->kernels, contents->kernel_count, name, "", &position, NULL) ==
               PTXRT_OK;
}

/* A listing of the file shows the kernel, but not in any image that was chosen. */
static ptxrt_status explain_unused(const prt_build *build, const char *name, ptxrt_error **error) {
    for (size_t i = 0; i < build->plan.unused.count; i++) {
        const ptxrt_image *image = build->plan.unused.items[i];
        if (!has_kernel(image, name))
            continue;
        if (prt_unit_fits(image, build->target))
            return prt_fail(error, PTXRT_ERROR_UNSUPPORTED,
                            "%s: the device linker left out %s, which its host code never uses.\n"
                            "  Load the object files, or link with -Xnvlink --ignore-host-info.",
                            image->code->name, name);
        prt_explain_unfit(name, image, prt_unit_length(image), build->target, error);
        prt_error_prefix(error, "%s: ", image->code->name);
        return PTXRT_ERROR_UNSUPPORTED;
    }
    return PTXRT_OK;
}

static bool has_variable(const prt_build *build, const char *name) {
    size_t position = 0;
    return prt_find_variable((const ptxrt_variable *const *)build->variables.items,
                             build->variables.count, name, "", &position, NULL) == PTXRT_OK;
}

/* All parts have been read. */
static ptxrt_status find_kernel_by_name(const prt_build *build, const char *name, size_t *out,
                                        ptxrt_error **error) {
    ptxrt_error *failure = NULL;
    ptxrt_status status = prt_find_kernel((const ptxrt_signature *const *)build->kernels.items,
                                          build->kernels.count, name, build->name, out, &failure);
    if (status == PTXRT_OK)
        return PTXRT_OK;
    if (status == PTXRT_ERROR_NOT_FOUND && explain_unused(build, name, error) != PTXRT_OK) {
        status = PTXRT_ERROR_UNSUPPORTED;
    } else {
        prt_error_repeat(error, failure);
        if (status == PTXRT_ERROR_NOT_FOUND && build->is_from_source && strchr(name, '<'))
            prt_error_append(error, "\n  To instantiate a template, list it among the load "
                                    "options' instances.");
        else if (status == PTXRT_ERROR_NOT_FOUND && has_variable(build, name))
            prt_error_append(error, "\n  %s is a variable, not a kernel.", name);
    }
    ptxrt_release(failure);
    return status;
}

static ptxrt_status find_kernel(prt_build *build, const char *name, const ptxrt_signature **out,
                                size_t *out_part, ptxrt_error **error) {
    size_t position = 0;
    pthread_mutex_lock(&build->lock);
    ptxrt_status status = read_parts(build, name, error);
    const size_t *found = status == PTXRT_OK ? find_symbol(build, &build->kernels, name) : NULL;
    if (found)
        position = *found;
    else if (status == PTXRT_OK)
        status = find_kernel_by_name(build, name, &position, error);
    if (status == PTXRT_OK) {
        *out = build->kernels.items[position];
        *out_part = build->kernels.parts[position];
    }
    pthread_mutex_unlock(&build->lock);
    return status;
}

ptxrt_status prt_build_signature(prt_build *build, const char *name, const ptxrt_signature **out,
                                 ptxrt_error **error) {
    size_t part_index = 0;
    return find_kernel(build, name, out, &part_index, error);
}

ptxrt_status prt_build_function(prt_build *build, const char *name, prt_function **out,
                                ptxrt_error **error) {
    const ptxrt_signature *signature = NULL;
    size_t part_index = 0;
    PRT_TRY(find_kernel(build, name, &signature, &part_index, error));
    prt_program *program = NULL;
    PRT_TRY(prt_build_load_part(build, &build->parts[part_index], &program, error));
    return program->device->backend->program_function(program, signature, out, error);
}

ptxrt_status prt_build_variable(prt_build *build, const char *name, const ptxrt_variable **out,
                                prt_program **out_program, ptxrt_error **error) {
    const ptxrt_variable *const *variables = NULL;
    uint32_t count = 0;
    PRT_TRY(prt_build_variables(build, &variables, &count, error));
    const size_t *found = find_symbol(build, &build->variables, name);
    size_t position = found ? *found : 0;
    if (!found)
        PRT_TRY(prt_find_variable(variables, count, name, build->name, &position, error));
    size_t part_index = build->variables.parts[position];
    if (part_index == SEVERAL_PARTS)
        return prt_fail(error, PTXRT_ERROR_AMBIGUOUS,
                        "%s: several of its source files each have their own variable %s.\n  Give "
                        "them different names, or share one with extern and nvcc -rdc=true.",
                        build->name, variables[position]->name);
    *out = variables[position];
    return prt_build_load_part(build, &build->parts[part_index], out_program, error);
}
