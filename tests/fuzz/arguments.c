/* A libFuzzer target for the words of `ptxrt run`. The input is a word, a newline, and the layout
 * that the kernel has for it. No file is read. */
#include "fuzz.h"
#include "run/run.h"
#include "signature/layout/layout.h"

#include <string.h>

/* Larger arrays only take longer, and the command exits when memory runs out. */
enum { LARGEST_LAYOUT = 1024, MOST_ELEMENTS = 256 };

static bool is_small(const shape *of) {
    uint64_t count = 1;
    for (unsigned d = 0; d < of->rank; d++)
        if (__builtin_mul_overflow(count, of->sizes[d], &count))
            return true; /* it is refused */
    return count <= MOST_ELEMENTS;
}

static void load(const array_source *source, const ptxrt_layout *pointee) {
    if (array_source_is_file(source) || !is_small(&source->shape) ||
        layout_size(pointee) > LARGEST_LAYOUT)
        return;
    array values = {0};
    int status = array_source_awaits_type(source) ? array_load_implied(source, pointee, 1, &values)
                                                  : array_load(source, 1, &values);
    if (status == 0 && values.data)
        array_print(&values);
    array_free(&values);
}

static void argument_free(argument *given) {
    free(given->bytes);
    initializer_free(&given->fields);
}

static void fill(argument *given, const ptxrt_layout *layout) {
    char context[] = "argument 0";
    parameter param = {.layout = layout, .label = context, .context = context};
    request asked = {0};
    array bytes = {0};
    ptxrt_type type;
    bool is_filled = argument_collect_held(&given->fields, 0, &asked) == 0 &&
                     struct_fill(&given->fields, given->text, &param, &bytes, &type) == 0;
    if (is_filled && layout && bytes.size == layout_size(layout))
        record_print(layout, bytes.data);
    for (held_buffer *held = asked.held; held && held < asked.held + asked.held_count; held++) {
        if (is_filled) {
            require(held->field->offset + sizeof(uint64_t) <= bytes.size);
            load(&held->buffer.source, held->field->pointee);
        }
        argument_free(&held->buffer);
    }
    free(asked.held);
    array_free(&bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *word = allocate(size + 1, 1);
    memcpy(word, data, size);
    char *newline = strchr(word, '\n');
    prt_layout_set *set = NULL;
    if (newline) {
        *newline = '\0';
        prt_layout_read(newline + 1, strlen(newline + 1), &set, NULL);
    }
    const ptxrt_layout *layout = set ? set->root : NULL;
    if (layout_size(layout) > LARGEST_LAYOUT || layout_is(layout, PTXRT_LAYOUT_LIST))
        layout = NULL;

    argument given;
    uint64_t value;
    if (argument_parse(word, &given) == 0) {
        if (given.role == FIELDS)
            fill(&given, layout);
        else if (argument_is_buffer(&given))
            load(&given.source, layout);
        else if (given.role == NUMBER)
            find_enumerator(layout, word, &value);
    }
    argument_free(&given);
    ptxrt_release(set);
    free(word);
    return 0;
}
