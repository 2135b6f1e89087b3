/* A struct argument that is given field by field. */
#include "run/run.h"

int struct_lay_out(initializer *fields, const char *word, array *out_bytes) {
    if (!initializer_is_typed(fields))
        return usage(
            "%.100s: the code does not tell this struct's fields, so give each in order as "
            "TYPE:VALUE, as in struct:f32:0.5,i32:4, or name the source with --types-from",
            word);
    char *layout;
    lay_out_as_c(fields, &out_bytes->data, &out_bytes->size, &layout);
    int status = record_define(layout, word, &out_bytes->record);
    free(layout);
    return status;
}

/* Every number of a vector must be of its type, so the launch is shown one that may not be. Bytes
 * fit anything. */
static ptxrt_type odd_type(const initializer *value, ptxrt_type wanted) {
    ptxrt_type odd = value->type == wanted ? PTXRT_BYTES : value->type;
    for (size_t i = 0; i < value->count; i++) {
        ptxrt_type inner = odd_type(&value->items[i], wanted);
        odd = inner > odd ? inner : odd;
    }
    return odd;
}

/* The kernel's pointer at an offset, or NULL. */
static const ptxrt_layout *pointer_at(const ptxrt_layout *layout, size_t offset) {
    if (layout_is(layout, PTXRT_LAYOUT_ARRAY) && offset < layout_size(layout)) {
        const ptxrt_layout *element = ptxrt_layout_element(layout);
        return pointer_at(element, offset % layout_size(element));
    }
    for (size_t i = 0; layout_is(layout, PTXRT_LAYOUT_STRUCT) && i < layout_count(layout); i++) {
        layout_member field = layout_member_at(layout, i);
        if (offset >= field.offset && offset - field.offset < field.size)
            return pointer_at(field.layout, offset - field.offset);
    }
    return layout_is(layout, PTXRT_LAYOUT_POINTER) && !offset ? layout : NULL;
}

static void find_pointees(initializer *value, const ptxrt_layout *layout) {
    for (size_t i = 0; i < value->count; i++)
        find_pointees(&value->items[i], layout);
    if (value->form == BUFFER_VALUE)
        value->pointee = ptxrt_layout_element(pointer_at(layout, value->offset));
}

/* Typed values that are not the fields one for one may still be right, as when they spell out
 * padding. The launch judges their layout. */
static int pass_as_typed(initializer *fields, const char *word, const parameter *param,
                         array *out_bytes, ptxrt_type *out_type) {
    int status = struct_lay_out(fields, word, out_bytes);
    find_pointees(fields, param->layout);
    bool is_own_struct = layout_has_fields(param->layout) && !layout_is_vector(param->layout);
    *out_type = is_own_struct ? out_bytes->record
                              : odd_type(fields, parameter_type(param, PTXRT_PARAM_ELEMENT));
    return status;
}

int struct_fill(initializer *fields, const char *word, const parameter *param, array *out_bytes,
                ptxrt_type *out_type) {
    const ptxrt_layout *layout = param->layout;
    *out_type = PTXRT_BYTES;
    if (!layout_size(layout) || layout_is(layout, PTXRT_LAYOUT_UNKNOWN))
        return pass_as_typed(fields, word, param, out_bytes, out_type);

    filling target = {
        .layout = layout, .bytes = allocate(layout_size(layout), 1), .takes_buffers = true};
    int status = 0;
    if (fill_whole(&target, fields)) {
        *out_bytes = (array){.data = target.bytes, .size = layout_size(layout)};
        target.bytes = NULL;
        if (target.left_out)
            note("%s: %s is not given, so it is zero, as is any other left out", param->context,
                 target.left_out);
    } else {
        if (initializer_is_typed(fields))
            status = pass_as_typed(fields, word, param, out_bytes, out_type);
        if (!status && out_bytes->size != layout_size(layout))
            status = fail("%s: %s", param->context, target.problem);
    }
    free(target.bytes);
    free(target.problem);
    free(target.left_out);
    return status;
}
