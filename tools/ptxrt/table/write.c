/* Writes numbers as text that reads back as the same numbers. */
#include "../array.h"

/* A first row of 0, 1, 2 above fractions is how pandas names columns, and would be refused. */
static bool may_pass_for_names(const array *values, size_t columns) {
    if (!type_is_float(values->type) || values->count <= columns)
        return false;
    char text[NUMBER_TEXT_SIZE];
    for (size_t i = 0; i < columns; i++)
        if (load_element(values->type, values->data + i * values->item_size).real != (long double)i)
            return false;
    format_element(values->type, values->data + columns * values->item_size, text);
    return text[strspn(text, "-0123456789")];
}

void table_write(const array *values, char separator, FILE *stream) {
    ptxrt_type type = values->type == PTXRT_BYTES ? PTXRT_U8 : values->type;
    size_t columns = values->shape.rank < 2 ? 1 : values->shape.sizes[values->shape.rank - 1];
    for (size_t i = 0; i < values->count; i++) {
        const char *element = values->data + i * values->item_size;
        char text[NUMBER_TEXT_SIZE];
        format_exactly(type, element, text);
        fputs(text, stream);
        if (i == 0 && may_pass_for_names(values, columns))
            fputs(".0", stream);
        fputc((i + 1) % columns ? separator : '\n', stream);
    }
}
