#include "helpers.h"

#include "base/file.h"

#include <stdio.h>
#include <utime.h>

ptxrt_module *load(const char *path, uint32_t flags) {
    ptxrt_load_options options = with_flags(flags);
    ptxrt_module *module = NULL;
    assert_ok(ptxrt_module_load(test_device, path, &options, &module, &test_error));
    return module;
}

ptxrt_status load_text(const char *text, const ptxrt_load_options *options, ptxrt_module **out) {
    return ptxrt_module_load_memory(test_device, text, strlen(text), options, out, &test_error);
}

ptxrt_code *open_code(const char *path) {
    ptxrt_code *code = NULL;
    assert_ok(ptxrt_code_open(path, &code, &test_error));
    return code;
}

ptxrt_code *code_of_text(const char *text, const char *name) {
    ptxrt_code *code = NULL;
    assert_ok(ptxrt_code_open_memory(text, strlen(text), name, &code, &test_error));
    return code;
}

ptxrt_status link_files(const char *const *paths, ptxrt_module **out) {
    ptxrt_code *codes[8] = {0};
    uint32_t count = 0;
    for (; paths[count]; count++)
        codes[count] = open_code(paths[count]);
    ptxrt_status status = ptxrt_module_link(test_device, codes, count, NULL, out, &test_error);
    while (count > 0)
        ptxrt_release(codes[--count]);
    return status;
}

static int32_t first_int(ptxrt_buffer *buffer) {
    int32_t value = 0;
    assert_ok(ptxrt_buffer_download(buffer, 0, &value, sizeof value, NULL, &test_error));
    return value;
}

int32_t run_kernel_on(ptxrt_kernel *kernel, ptxrt_buffer *buffer) {
    ptxrt_launch_options shape = ptxrt_blocks(1, 1);
    ptxrt_arg argument = ptxrt_arg_buffer(buffer);
    assert_ok(ptxrt_launch(kernel, &shape, &argument, 1, &test_error));
    return first_int(buffer);
}

int32_t run_on(ptxrt_module *module, const char *name, ptxrt_buffer *buffer) {
    ptxrt_kernel *kernel = NULL;
    assert_ok(ptxrt_module_get_kernel(module, name, &kernel, &test_error));
    int32_t result = run_kernel_on(kernel, buffer);
    ptxrt_release(kernel);
    return result;
}

ptxrt_buffer *buffer_of(int32_t value) {
    int32_t values[4] = {value};
    return test_buffer(PTXRT_BYTES, values, sizeof values);
}

int32_t run_kernel(ptxrt_kernel *kernel, int32_t value) {
    ptxrt_buffer *buffer = buffer_of(value);
    int32_t result = run_kernel_on(kernel, buffer);
    ptxrt_release(buffer);
    return result;
}

int32_t run(ptxrt_module *module, const char *name, int32_t value) {
    ptxrt_buffer *buffer = buffer_of(value);
    int32_t result = run_on(module, name, buffer);
    ptxrt_release(buffer);
    return result;
}

int32_t read_variable(ptxrt_module *module, const char *name) {
    ptxrt_buffer *variable = NULL;
    assert_ok(ptxrt_module_get_variable(module, name, &variable, &test_error));
    int32_t value = first_int(variable);
    ptxrt_release(variable);
    return value;
}

void write_variable(ptxrt_module *module, const char *name, int32_t value) {
    ptxrt_buffer *variable = NULL;
    assert_ok(ptxrt_module_get_variable(module, name, &variable, &test_error));
    assert_ok(ptxrt_buffer_upload(variable, 0, &value, sizeof value, NULL, &test_error));
    ptxrt_release(variable);
}

bool log_holds(ptxrt_module *module, const char *phrase) {
    ptxrt_blob *log = NULL;
    assert_ok(ptxrt_module_log(module, &log, &test_error));
    bool holds = strstr(ptxrt_blob_data(log), phrase) != NULL;
    ptxrt_release(log);
    return holds;
}

uint32_t count_kernels(const ptxrt_code *code, uint32_t image) {
    const ptxrt_signature *const *kernels = NULL;
    uint32_t count = 0;
    assert_ok(ptxrt_image_kernels(ptxrt_code_image(code, image), &kernels, &count, &test_error));
    return count;
}

void needs(int32_t component) {
    if (ptxrt_probe(component, NULL, NULL, NULL) != PTXRT_OK)
        skip();
}

static const char *scratch_folder;
static prt_arena paths;

const char *scratch(const char *name) {
    char path[256];
    int length = snprintf(path, sizeof path, FIXTURE("scratch/%s/%s"), scratch_folder, name);
    return prt_arena_string(&paths, path, (size_t)length);
}

int set_up_in(const char *folder) {
    scratch_folder = folder;
    test_set_environment("PTXRT_CACHE_DIR", scratch("cache"));
    if (!prt_folder_create_private(scratch("include")) || ptxrt_cache_clear(NULL) != PTXRT_OK)
        return -1;
    return test_open_device(NULL);
}

const char *save(const char *name, const char *text) {
    const char *path = scratch(name);
    assert_true(prt_file_replace(path, text, strlen(text)));
    assert_int_equal(utime(path, &(struct utimbuf){1000000000, 1000000000}), 0);
    return path;
}

uint64_t cache_entries(void) {
    uint64_t entries = 0;
    assert_ok(ptxrt_cache_info(NULL, &entries, NULL, NULL, &test_error));
    return entries;
}
