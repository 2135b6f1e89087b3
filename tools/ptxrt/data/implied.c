/* Data that has no type of its own, and takes the layout that the kernel has for it. */
#include "data/initializer.h"
#include "data/source.h"

/* Gives `values` the description of `one`, for each cell of a shape. */
static int lay_out_like(const array_source *source, array *one, shape cells, array *values) {
    values->type = one->type;
    values->record = one->record;
    values->dtype = one->dtype;
    one->dtype = NULL;
    values->item_size = one->item_size;
    values->shape = cells;
    if (cells.rank + one->shape.rank > MAX_RANK)
        return usage("%.100s has more than %d dimensions", source->text, MAX_RANK);
    for (unsigned d = 0; d < one->shape.rank; d++)
        values->shape.sizes[values->shape.rank++] = one->shape.sizes[d];
    return array_measure(values) ? 0 : usage("%.100s is too large", source->text);
}

static int load_text(const array_source *source, const ptxrt_layout *layout, array *one,
                     array *values) {
    array_source text = *source;
    const char *name = ptxrt_layout_name(layout) ? ptxrt_layout_name(layout) : "the struct";
    if (array_as_numbers(one).record)
        return fail("%s: text holds one type of number, but %s has padding or several types; save "
                    "NumPy records in a .npy file",
                    source->values, name);
    if (text.implied_type == PTXRT_BYTES)
        text.implied_type = layout_type(layout);
    text.record = one->record ? ptxrt_type_layout(one->record) : NULL;
    int status = array_load(&text, 0, values);
    if (status || !one->record || values->type != layout_type(layout))
        return status;
    size_t each = one->size / values->item_size;
    size_t row = values->shape.rank == 2 && values->shape.sizes[1] > 1 ? values->shape.sizes[1]
                                                                       : values->count;
    if (row % each)
        return fail("%s has %s%zu value%s, but %s has %zu", source->values,
                    row == values->count ? "" : "rows of ", row, plural(row), name, each);
    return lay_out_like(source, one, (shape){.rank = 1, .sizes = {values->count / each}}, values);
}

static int fill_list(const array_source *source, const ptxrt_layout *layout, initializer *list,
                     array *values, size_t *out_count) {
    size_t each = layout_size(layout);
    filling target = {.layout = layout};
    bool is_filled = true;
    for (size_t next = 0; is_filled && next < list->count; ++*out_count) {
        values->data = reallocate(values->data, *out_count + 1, each);
        target.bytes = memset(values->data + *out_count * each, 0, each);
        is_filled = fill_next(&target, list, &next);
    }
    if (!is_filled)
        usage("%.100s: %s", source->text, target.problem);
    else if (target.left_out)
        note("%.100s: %s is not given, so it is zero, as is any other left out", source->text,
             target.left_out);
    free(target.problem);
    free(target.left_out);
    return is_filled ? 0 : EXIT_USAGE;
}

static int load_list(const array_source *source, const ptxrt_layout *layout, array *one,
                     array *values) {
    initializer list;
    size_t count = 0, each = layout_size(layout);
    int status = initializer_parse(source->text, source->values, &list);
    if (!status)
        status = fill_list(source, layout, &list, values, &count);
    initializer_free(&list);
    shape cells = source->shape.rank ? source->shape : (shape){.rank = 1, .sizes = {count}};
    if (!status)
        status = lay_out_like(source, one, cells, values);
    if (status || values->size == count * each)
        return status;
    if (count != 1)
        return usage("%.100s: the shape needs %zu element%s, but the list has %zu", source->text,
                     values->size / each, plural(values->size / each), count);
    values->data = reallocate(values->data, values->size, 1);
    for (size_t at = each; at < values->size; at += each)
        memcpy(values->data + at, values->data, each);
    return 0;
}

static int load_shaped(const array_source *source, uint64_t seed, array *one, array *values) {
    array described = {0};
    int status = lay_out_like(source, one, source->shape, &described);
    array_source typed = *source;
    typed.type = array_element(&described);
    typed.shape = described.shape;
    if (!status)
        status = array_load(&typed, seed, values);
    described.data = values->data;
    *values = described;
    return status;
}

int array_load_implied(const array_source *source, const ptxrt_layout *layout, uint64_t seed,
                       array *out_array) {
    *out_array = (array){0};
    if (source->may_be_file && !layout_is(layout_without_arrays(layout), PTXRT_LAYOUT_ENUM)) {
        array_source file = *source;
        file.origin = NUMPY_FILE;
        return array_load(&file, seed, out_array);
    }
    bool is_known = layout_size(layout) && !layout_is(layout, PTXRT_LAYOUT_UNKNOWN);
    if (!is_known && source->origin == TEXT_FILE)
        return array_load(source, seed, out_array);
    if (!is_known) {
        int role = (int)strcspn(source->text, ":=");
        return usage(
            "%.100s: the code does not tell the values' type; give it, as in %.*s:f32%.80s, "
            "or name its source with --types-from",
            source->text, role, source->text, source->text + role);
    }
    array one;
    int status = array_of_layout(layout, source->text, &one);
    if (!status)
        status = source->origin == TEXT_FILE ? load_text(source, layout, &one, out_array)
                 : source->origin == LIST    ? load_list(source, layout, &one, out_array)
                                             : load_shaped(source, seed, &one, out_array);
    array_free(&one);
    return status;
}
