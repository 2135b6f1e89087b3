/* A libFuzzer target for the CPU device: it decodes and runs the kernels of a PTX module. */
#include "fuzz.h"

#include <ptxrt.h>
#include <stdbool.h>

enum { KERNELS = 3, PARAMS = 32, BUFFER_SIZE = 1 << 16, STRUCT_SIZE = 1024, PATIENCE_MS = 20 };
enum { RANKS = 3 };

static const ptxrt_texture_options formats[] = {
    {.type = PTXRT_F32, .channels = 1, .flags = PTXRT_TEXTURE_LINEAR_FILTER},
    {.type = PTXRT_I32, .channels = 2, .address = {PTXRT_ADDRESS_BORDER}},
    {.type = PTXRT_F16,
     .channels = 4,
     .flags = PTXRT_TEXTURE_LINEAR_FILTER | PTXRT_TEXTURE_NORMALIZED_COORDINATES,
     .address = {PTXRT_ADDRESS_WRAP, PTXRT_ADDRESS_MIRROR, PTXRT_ADDRESS_BORDER}},
    {.type = PTXRT_U8,
     .channels = 1,
     .flags = PTXRT_TEXTURE_LINEAR_FILTER | PTXRT_TEXTURE_NORMALIZED_VALUES},
};

static ptxrt_device *device;
static ptxrt_buffer *buffer, *tensor;
static uint32_t contents[BUFFER_SIZE / sizeof(uint32_t)];
static ptxrt_texture *textures[sizeof formats / sizeof *formats][RANKS];
static _Alignas(64) char tensor_map[PTXRT_TENSOR_MAP_SIZE];

static void make_tensor(void) {
    ptxrt_tensor_options options = {
        .struct_size = sizeof options, .rank = 2, .shape = {32, 20}, .box = {16, 8}};
    require(ptxrt_buffer_create(device, PTXRT_MEMORY_DEVICE, PTXRT_U32, 4096, &tensor, NULL) ==
            PTXRT_OK);
    require(ptxrt_tensor_map(tensor, &options, tensor_map, NULL) == PTXRT_OK);
}

static void make_textures(void) {
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        for (int rank = 1; rank <= RANKS; rank++) {
            ptxrt_texture_options options = formats[i];
            options.struct_size = sizeof options;
            options.flags |= PTXRT_TEXTURE_SURFACE;
            options.width = 19;
            options.height = rank > 1 ? 6 : 0;
            options.depth = rank > 2 ? 3 : 0;
            require(ptxrt_texture_create(device, &options, &textures[i][rank - 1], NULL) ==
                    PTXRT_OK);
        }
    }
}

/* The first words are small, to serve as counts and indices, and the rest are anything. */
static void open_device(void) {
    require(ptxrt_device_open("cpu", &device, NULL) == PTXRT_OK);
    require(ptxrt_buffer_create(device, PTXRT_MEMORY_DEVICE, PTXRT_BYTES, BUFFER_SIZE, &buffer,
                                NULL) == PTXRT_OK);
    make_tensor();
    make_textures();
    for (uint32_t i = 0; i < sizeof contents / sizeof *contents; i++)
        contents[i] = i < 32 ? i : i % 5 ? i * 2654435761U : (i % 3 - 1) ^ (i << 31);
}

static ptxrt_arg argument(const ptxrt_signature *signature, uint32_t index) {
    int64_t size = ptxrt_signature_param_get(signature, index, PTXRT_PARAM_SIZE);
    int64_t kinds = ptxrt_signature_param_get(signature, index, PTXRT_PARAM_KINDS);
    if (kinds & PTXRT_KIND_POINTER)
        return ptxrt_arg_buffer(buffer);
    if (kinds & (PTXRT_KIND_INTEGER | PTXRT_KIND_FLOAT))
        return ptxrt_arg_make(PTXRT_ARG_INT, PTXRT_BYTES, 40, NULL);
    if (size == PTXRT_TENSOR_MAP_SIZE)
        return ptxrt_arg_struct(tensor_map, PTXRT_TENSOR_MAP_SIZE);
    return ptxrt_arg_struct(contents, size <= STRUCT_SIZE ? (uint64_t)size : 0);
}

static void run(ptxrt_kernel *kernel, size_t variant) {
    static const uint32_t blocks[] = {32, 37, 64};
    const ptxrt_signature *signature = ptxrt_kernel_signature(kernel);
    int64_t count = ptxrt_signature_get(signature, PTXRT_KERNEL_PARAM_COUNT);
    if (count > PARAMS)
        return;
    ptxrt_arg args[PARAMS];
    for (uint32_t i = 0; i < count; i++)
        args[i] = argument(signature, i);
    bool has_block = ptxrt_signature_get(signature, PTXRT_KERNEL_BLOCK_X) > 0;
    ptxrt_launch_options shape =
        ptxrt_blocks(variant % 5 > 1 ? 1 : 2, has_block ? 0 : blocks[variant % 3]);
    shape.cluster[0] = variant % 5 == 1 ? 2 : 0;
    shape.shared = 4096;
    shape.flags = variant % 7 ? 0 : PTXRT_LAUNCH_COOPERATIVE;
    /* This also shows that the device works after the last kernel, however that ended. */
    require(ptxrt_buffer_upload(buffer, 0, contents, BUFFER_SIZE, NULL, NULL) == PTXRT_OK);
    if (ptxrt_launch(kernel, &shape, args, (uint32_t)count, NULL) == PTXRT_OK &&
        ptxrt_device_wait(device, PATIENCE_MS, NULL) == PTXRT_ERROR_TIMEOUT) {
        require(ptxrt_device_cancel(device, NULL) == PTXRT_OK);
        ptxrt_device_wait(device, PTXRT_FOREVER, NULL);
    }
}

static void bind_textures(ptxrt_module *module, size_t variant) {
    const ptxrt_variable *const *variables = NULL;
    uint32_t count = 0;
    ptxrt_texture **ranks = textures[variant / 2 % (sizeof formats / sizeof *formats)];
    ptxrt_module_variables(module, &variables, &count, NULL);
    for (uint32_t i = 0; i < count; i++)
        if (ptxrt_variable_space(variables[i]) == PTXRT_SPACE_TEXTURE)
            ptxrt_module_set_texture(module, ptxrt_variable_symbol(variables[i]), ranks[i % RANKS],
                                     NULL);
}

static void run_kernels(ptxrt_module *module, size_t variant) {
    bind_textures(module, variant);
    const ptxrt_signature *const *kernels = NULL;
    uint32_t count = 0;
    ptxrt_module_kernels(module, &kernels, &count, NULL);
    for (uint32_t i = 0; i < count && i < KERNELS; i++) {
        const char *symbol = ptxrt_signature_symbol(kernels[(i + variant) % count]);
        ptxrt_kernel *kernel = NULL;
        ptxrt_error *error = NULL;
        if (ptxrt_module_get_kernel(module, symbol, &kernel, &error) == PTXRT_OK)
            run(kernel, variant);
        ptxrt_release(kernel);
        ptxrt_release(error);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!device)
        open_device();
    ptxrt_load_options options = {.struct_size = sizeof options,
                                  .flags = size % 2 ? PTXRT_LOAD_CHECK : 0};
    ptxrt_code *code = NULL;
    ptxrt_module *module = NULL;
    ptxrt_error *error = NULL;
    /* Source would go to NVRTC, which is not ours to test. */
    if (ptxrt_code_open_memory(data, size, NULL, &code, NULL) == PTXRT_OK &&
        ptxrt_code_image_count(code) &&
        ptxrt_image_kind(ptxrt_code_image(code, 0)) == PTXRT_IMAGE_PTX &&
        ptxrt_module_link(device, &code, 1, &options, &module, &error) == PTXRT_OK)
        run_kernels(module, size);
    ptxrt_release(module);
    ptxrt_release(code);
    ptxrt_release(error);
    require(ptxrt_device_wait(device, PTXRT_FOREVER, NULL) == PTXRT_OK);
    return 0;
}
