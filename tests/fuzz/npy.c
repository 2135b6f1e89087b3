/* A libFuzzer target for the command's .npy reader. What it reads must survive being saved. */
#include "data/npy.h"
#include "data/record.h"
#include "fuzz.h"

#include <string.h>

static const char path[] = "fuzz.npy";

static void save_and_read(const array *values) {
    require(remove(path) == 0);
    FILE *file = fopen(path, "wb");
    require(file);
    npy_write(values, file);
    require(fclose(file) == 0);
    array again = {0};
    require(npy_read(path, &again) == 0);
    require(again.type == values->type && again.size == values->size);
    require(memcmp(again.data, values->data, values->size) == 0);
    array_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    array values = {0};
    write_input(path, data, size);
    if (npy_read(path, &values) == 0) {
        char *layout = npy_layout_text(&values);
        if (layout && record_define(layout, path, &values.record) == 0)
            free(npy_dtype_of(ptxrt_type_layout(values.record)));
        free(layout);
        array_print(&values);
        save_and_read(&values);
    }
    array_free(&values);
    return 0;
}
