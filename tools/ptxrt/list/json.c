/* `ptxrt list --json`. It is printed as it is read, a kernel to a line: for a large library, making
 * a JSON value of every kernel takes longer than reading the file. */
#include "json.h"
#include "layout_index.h"
#include "list/list.h"

#include <inttypes.h>

/* `before` is JSON text, as are the other literals in this file. */
static void print_number(const char *before, int64_t value) {
    fputs(before, stdout);
    if (value < 0)
        fputs("null", stdout);
    else
        printf("%" PRId64, value);
}

static void print_text(const char *before, const char *text) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                                "_$ *&<>()[]{},.:-";
    fputs(before, stdout);
    if (text && !text[strspn(text, plain)])
        printf("\"%s\"", text);
    else
        json_print(json_text(text), 0);
}

static void print_param(const ptxrt_signature *kernel, uint32_t index, layout_index *layouts) {
    static const char *const kinds[] = {"integer", "float", "pointer", "struct"};
    print_number(index ? ", {\"size\": " : "{\"size\": ",
                 ptxrt_signature_param_get(kernel, index, PTXRT_PARAM_SIZE));
    print_text(", \"type\": ", ptxrt_signature_param_type_name(kernel, index));
    print_number(", \"alignment\": ",
                 ptxrt_signature_param_get(kernel, index, PTXRT_PARAM_ALIGNMENT));
    fputs(", \"kinds\": [", stdout);
    int64_t bits = ptxrt_signature_param_get(kernel, index, PTXRT_PARAM_KINDS);
    for (size_t i = 0, printed = 0; i < COUNT_OF(kinds); i++)
        if (bits & 1 << i)
            print_text(printed++ ? ", " : "", kinds[i]);
    print_text("], \"name\": ", ptxrt_signature_param_name(kernel, index));
    print_number(
        ", \"layout\": ",
        layout_index_add(layouts, ptxrt_layout_member(ptxrt_signature_layout(kernel), index)));
    putchar('}');
}

static void print_required_shape(const char *before, const ptxrt_signature *kernel, int32_t x) {
    if (ptxrt_signature_get(kernel, x) <= 0) {
        print_number(before, -1);
        return;
    }
    fputs(before, stdout);
    for (int32_t i = 0; i < 3; i++)
        print_number(i ? ", " : "[", ptxrt_signature_get(kernel, x + i));
    putchar(']');
}

static void print_kernel(const ptxrt_signature *kernel, layout_index *layouts) {
    print_text("\n    {\"symbol\": ", ptxrt_signature_symbol(kernel));
    print_text(", \"name\": ", ptxrt_signature_name(kernel));
    print_number(", \"unit\": ", ptxrt_signature_get(kernel, PTXRT_KERNEL_UNIT));
    print_number(", \"registers\": ", ptxrt_signature_get(kernel, PTXRT_KERNEL_REGISTERS));
    print_number(", \"shared\": ", ptxrt_signature_get(kernel, PTXRT_KERNEL_STATIC_SHARED));
    print_number(", \"local\": ", ptxrt_signature_get(kernel, PTXRT_KERNEL_LOCAL));
    print_number(", \"max_threads\": ", ptxrt_signature_get(kernel, PTXRT_KERNEL_MAX_THREADS));
    print_required_shape(", \"block\": ", kernel, PTXRT_KERNEL_BLOCK_X);
    print_required_shape(", \"cluster\": ", kernel, PTXRT_KERNEL_CLUSTER_X);
    fputs(", \"params\": [", stdout);
    for (uint32_t i = 0; i < ptxrt_signature_get(kernel, PTXRT_KERNEL_PARAM_COUNT); i++)
        print_param(kernel, i, layouts);
    fputs("]}", stdout);
}

static void print_variable(const ptxrt_variable *variable, layout_index *layouts) {
    print_text("\n    {\"symbol\": ", ptxrt_variable_symbol(variable));
    print_text(", \"name\": ", ptxrt_variable_name(variable));
    int32_t space = ptxrt_variable_space(variable);
    print_text(", \"space\": ", space == PTXRT_SPACE_CONST     ? "const"
                                : space == PTXRT_SPACE_TEXTURE ? "texture"
                                                               : "global");
    print_number(", \"size\": ", (int64_t)ptxrt_variable_size(variable));
    if (ptxrt_variable_type(variable) != PTXRT_BYTES)
        print_text(", \"dtype\": ", ptxrt_type_name(ptxrt_variable_type(variable)));
    if (ptxrt_variable_layout(variable)) {
        print_text(", \"type\": ", ptxrt_variable_type_name(variable));
        print_number(", \"layout\": ", layout_index_add(layouts, ptxrt_variable_layout(variable)));
    }
    putchar('}');
}

static void print_members(const ptxrt_layout *layout, layout_index *layouts) {
    bool is_enum = layout_is(layout, PTXRT_LAYOUT_ENUM);
    fputs(is_enum ? ", \"enumerators\": [" : ", \"fields\": [", stdout);
    for (uint32_t i = 0; i < layout_count(layout); i++) {
        layout_member member = layout_member_at(layout, i);
        print_text(i ? ", {\"name\": " : "{\"name\": ", member.name);
        if (is_enum) {
            printf(layout_is_signed(layout) ? ", \"value\": %" PRId64 "}"
                                            : ", \"value\": %" PRIu64 "}",
                   member.value);
            continue;
        }
        print_text(", \"type\": ", ptxrt_layout_member_type_name(layout, i));
        print_number(", \"offset\": ", (int64_t)member.offset);
        print_number(", \"layout\": ", layout_index_add(layouts, member.layout));
        if (member.bits)
            printf(", \"first_bit\": %u, \"bits\": %u", member.first_bit, member.bits);
        putchar('}');
    }
    putchar(']');
}

static void print_layout(const ptxrt_layout *layout, layout_index *layouts) {
    static const char *const kinds[] = {
        [PTXRT_LAYOUT_UNKNOWN] = "unknown", [PTXRT_LAYOUT_NUMBER] = "number",
        [PTXRT_LAYOUT_POINTER] = "pointer", [PTXRT_LAYOUT_ARRAY] = "array",
        [PTXRT_LAYOUT_STRUCT] = "struct",   [PTXRT_LAYOUT_UNION] = "union",
        [PTXRT_LAYOUT_ENUM] = "enum",       [PTXRT_LAYOUT_LIST] = "unknown"};
    int64_t kind = ptxrt_layout_get(layout, PTXRT_LAYOUT_KIND);
    print_text("\n    {\"kind\": ", kinds[kind]);
    print_number(", \"size\": ", layout_size(layout) ? (int64_t)layout_size(layout) : -1);
    if (kind == PTXRT_LAYOUT_NUMBER || kind == PTXRT_LAYOUT_ENUM)
        print_text(", \"dtype\": ", ptxrt_type_name(layout_type(layout)));
    if (kind == PTXRT_LAYOUT_POINTER)
        printf(", \"const\": %s", ptxrt_layout_get(layout, PTXRT_LAYOUT_CONST) ? "true" : "false");
    if (kind == PTXRT_LAYOUT_ARRAY)
        print_number(", \"count\": ", (int64_t)layout_count(layout));
    if (ptxrt_layout_element(layout))
        print_number(", \"element\": ", layout_index_add(layouts, ptxrt_layout_element(layout)));
    else if (kind != PTXRT_LAYOUT_NUMBER)
        print_text(", \"name\": ", ptxrt_layout_name(layout));
    if (layout_has_fields(layout) || kind == PTXRT_LAYOUT_ENUM)
        print_members(layout, layouts);
    putchar('}');
}

static void print_image(const listing *list, const listed_image *image) {
    print_text("\n  {\"kind\": ", image_kind_name(image->kind));
    print_text(", \"arch\": ", image->arch);
    if (image->problem)
        print_text(", \"problem\": ", ptxrt_error_message(image->problem));
    if (image->problem || image->kind == PTXRT_IMAGE_LTOIR || image->kind == PTXRT_IMAGE_TILEIR) {
        fputs(", \"kernels\": null, \"globals\": null, \"layouts\": null}", stdout);
        return;
    }
    layout_index layouts = {0};
    fputs(",\n   \"kernels\": [", stdout);
    for (uint32_t i = 0, printed = 0; i < image->kernel_count; i++)
        if (listing_shows_kernel(list, image->kernels[i])) {
            fputs(printed++ ? "," : "", stdout);
            print_kernel(image->kernels[i], &layouts);
        }
    fputs("],\n   \"globals\": [", stdout);
    for (uint32_t i = 0, printed = 0; i < image->variable_count; i++)
        if (listing_shows_variable(list, image->variables[i])) {
            fputs(printed++ ? "," : "", stdout);
            print_variable(image->variables[i], &layouts);
        }
    fputs("],\n   \"layouts\": [", stdout);
    /* Printing one adds those that it refers to. */
    for (size_t i = 0; i < layouts.count; i++) {
        fputs(i ? "," : "", stdout);
        print_layout(layouts.items[i], &layouts);
    }
    fputs("]}", stdout);
    layout_index_free(&layouts);
}

void listing_print_json(const listing *list) {
    json_start();
    fputs("{\"images\": [", stdout);
    for (uint32_t i = 0; i < list->count; i++) {
        fputs(i ? "," : "", stdout);
        print_image(list, &list->images[i]);
    }
    puts("]}");
}
