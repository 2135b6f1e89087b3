/* The running driver's modules, links and functions. */
#include "parts.h"

#include "base/file.h"
#include "base/thread.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_INPUTS = 16 };

/* A link gives this, then each input after its 64-bit size, then a size of 0. */
static const char linked_mark[] = "\177ELF of the running driver";

struct CUmod_st {
    ptxrt_code *codes[MOST_INPUTS];
    const ptxrt_image *images[MOST_INPUTS];
    size_t count;
    prt_program *program;
    CUfunction functions;
};

struct CUlinkState_st {
    prt_text output;
};

static pthread_mutex_t functions_lock = PTHREAD_MUTEX_INITIALIZER;

static bool is_fatbin(const char *code) { return strncmp(code, "\x50\xed\x55\xba", 4) == 0; }

/* ---- Modules --------------------------------------------------------------------------------- */

static void save(const char *ptx, const char *suffix) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (const char *next = ptx; *next; next++)
        hash = (hash ^ (uint8_t)*next) * UINT64_C(0x100000001b3);
    char path[1024];
    (void)snprintf(path, sizeof path, "%s/%016" PRIx64 "%s", running_driver.ptx_folder, hash,
                   suffix);
    if (!prt_file_replace(path, ptx, strlen(ptx)))
        running_complain(CUDA_SUCCESS, path, "it cannot be written");
}

/* `code` is PTX, or a fatbin that holds only that. */
static ptxrt_status add_input(CUmodule module, const char *code, const char *suffix,
                              ptxrt_error **error) {
    enum { FATBIN_HEADER = 16 };
    uint64_t size = 0;
    if (is_fatbin(code)) {
        memcpy(&size, code + FATBIN_HEADER - sizeof size, sizeof size);
        size += FATBIN_HEADER;
    } else {
        size = strlen(code);
        if (running_driver.ptx_folder)
            save(code, suffix);
    }

    if (module->count == MOST_INPUTS)
        abort();
    ptxrt_code **opened = &module->codes[module->count];
    ptxrt_status status = ptxrt_code_open_memory(code, size, "the driver's input", opened, error);
    if (status == PTXRT_OK)
        module->images[module->count++] = ptxrt_code_image(*opened, 0);
    return status;
}

static ptxrt_status add_inputs(CUmodule module, const char *code, ptxrt_error **error) {
    if (strcmp(code, linked_mark) != 0)
        return add_input(module, code, ".ptx", error);
    ptxrt_status status = PTXRT_OK;
    uint64_t size = 0;
    for (code += sizeof linked_mark; status == PTXRT_OK; code += sizeof size + size) {
        memcpy(&size, code, sizeof size);
        if (size == 0)
            break;
        status = add_input(module, code + sizeof size, ".part.ptx", error);
    }
    return status;
}

static CUresult ModuleUnload(CUmodule module) {
    running_wait_for_all();
    while (module->functions) {
        CUfunction function = module->functions;
        module->functions = function->next;
        running_delete(function);
    }
    if (module->program)
        prt_cpu_backend.program_destroy(module->program);
    while (module->count)
        ptxrt_release(module->codes[--module->count]);
    running_delete(module);
    return CUDA_SUCCESS;
}

static CUresult ModuleLoadDataEx(CUmodule *out, const void *code, unsigned count,
                                 CUjit_option *keys, void **values) {
    TRY(ENTER());
    if (*(const char *)code == linked_mark[0] && strcmp(code, linked_mark) != 0)
        return CUDA_ERROR_NO_BINARY_FOR_GPU;

    CUmodule module = running_new(sizeof *module);
    ptxrt_error *error = NULL;
    ptxrt_status status = add_inputs(module, code, &error);
    if (status == PTXRT_OK)
        status = prt_cpu_backend.program_create(running_cpu, module->images, module->count,
                                                "the driver's input", &(ptxrt_load_options){0},
                                                &module->program, &error);
    if (status != PTXRT_OK) {
        ModuleUnload(module);
        return running_complain_of(CUDA_ERROR_INVALID_PTX, __func__, error);
    }
    running_driver.loads++;
    *out = module;
    return CUDA_SUCCESS;
}

/* A library stands for its own module. */
static CUresult LibraryLoadData(CUlibrary *out, const void *code, CUjit_option *keys, void **values,
                                unsigned count, CUlibraryOption *library_keys,
                                void **library_values, unsigned library_count) {
    CUmodule module = NULL;
    TRY(ModuleLoadDataEx(&module, code, count, keys, values));
    *out = (CUlibrary)module;
    return CUDA_SUCCESS;
}

static CUresult LibraryGetModule(CUmodule *out, CUlibrary library) {
    *out = (CUmodule)library;
    return CUDA_SUCCESS;
}

static CUresult LibraryUnload(CUlibrary library) { return ModuleUnload((CUmodule)library); }

static CUresult ModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule module,
                                const char *name) {
    TRY(ENTER());
    for (size_t i = 0; i < module->count; i++) {
        const ptxrt_variable *const *variables = NULL;
        uint32_t count = 0;
        ptxrt_image_variables(module->images[i], &variables, &count, NULL);
        for (uint32_t j = 0; j < count; j++) {
            prt_memory *memory = NULL;
            if (strcmp(variables[j]->symbol, name) != 0 ||
                prt_cpu_backend.program_variable(module->program, variables[j], &memory, NULL))
                continue;
            if (address)
                *address = memory->address;
            if (size)
                *size = memory->size;
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_NOT_FOUND;
}

/* ---- Links ----------------------------------------------------------------------------------- */

static CUresult LinkCreate(unsigned count, CUjit_option *keys, void **values, CUlinkState *out) {
    TRY(ENTER());
    *out = running_new(sizeof **out);
    prt_text_append(&(*out)->output, linked_mark, sizeof linked_mark);
    return CUDA_SUCCESS;
}

static CUresult LinkAddData(CUlinkState state, CUjitInputType type, void *code, size_t size,
                            const char *name, unsigned count, CUjit_option *keys, void **values) {
    if (type != CU_JIT_INPUT_PTX && type != CU_JIT_INPUT_FATBINARY)
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    prt_text_append(&state->output, &(uint64_t){size}, sizeof(uint64_t));
    prt_text_append(&state->output, code, size);
    return CUDA_SUCCESS;
}

static CUresult LinkComplete(CUlinkState state, void **code, size_t *size) {
    prt_text_append(&state->output, &(uint64_t){0}, sizeof(uint64_t));
    *code = state->output.data;
    *size = state->output.length;
    return CUDA_SUCCESS;
}

static CUresult LinkDestroy(CUlinkState state) {
    prt_text_free(&state->output);
    running_delete(state);
    return CUDA_SUCCESS;
}

/* ---- Functions ------------------------------------------------------------------------------- */

static const ptxrt_signature *signature_of(CUmodule module, const char *name) {
    for (size_t i = 0; i < module->count; i++) {
        const ptxrt_signature *const *kernels = NULL;
        uint32_t count = 0;
        ptxrt_image_kernels(module->images[i], &kernels, &count, NULL);
        for (uint32_t j = 0; j < count; j++)
            if (strcmp(kernels[j]->symbol, name) == 0)
                return kernels[j];
    }
    return NULL;
}

static CUresult ModuleGetFunction(CUfunction *out, CUmodule module, const char *name) {
    TRY(ENTER());
    const ptxrt_signature *signature = signature_of(module, name);
    if (!signature)
        return CUDA_ERROR_NOT_FOUND;
    ptxrt_error *error = NULL;
    prt_function *code = NULL;
    ptxrt_status status =
        prt_cpu_backend.program_function(module->program, signature, &code, &error);
    if (status == PTXRT_ERROR_UNSUPPORTED) { /* it is valid, and can be assembled if not run */
        ptxrt_release(error);
        return CUDA_ERROR_NOT_SUPPORTED;
    }
    if (status != PTXRT_OK)
        return running_complain_of(CUDA_ERROR_INVALID_PTX, __func__, error);

    pthread_mutex_lock(&functions_lock);
    CUfunction function = module->functions;
    while (function && function->code != code)
        function = function->next;
    if (!function) {
        function = running_new(sizeof *function);
        function->code = code;
        function->dynamic_shared = RUNNING_USUAL_SHARED - (int)code->static_shared;
        function->next = module->functions;
        module->functions = function;
    }
    pthread_mutex_unlock(&functions_lock);
    *out = function;
    return CUDA_SUCCESS;
}

static CUresult FuncGetAttribute(int *value, CUfunction_attribute key, CUfunction function) {
    switch (key) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *value = (int)function->code->max_threads; break;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: *value = (int)function->code->static_shared; break;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: *value = function->dynamic_shared; break;
    case CU_FUNC_ATTRIBUTE_NUM_REGS: *value = 32; break;
    default: *value = 0;
    }
    return ENTER();
}

static CUresult FuncSetAttribute(CUfunction function, CUfunction_attribute key, int value) {
    TRY(ENTER());
    if (key != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        return CUDA_SUCCESS;
    if (value > RUNNING_MOST_SHARED - (int)function->code->static_shared)
        return CUDA_ERROR_INVALID_VALUE;
    function->dynamic_shared = value;
    return CUDA_SUCCESS;
}

static CUresult OccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function,
                                                          int threads, size_t shared) {
    *blocks = running_driver.resident_blocks;
    return ENTER();
}

const prt_driver running_code_table = {
    ENTRY(ModuleLoadDataEx),  ENTRY(ModuleUnload),
    ENTRY(LibraryLoadData),   ENTRY(LibraryGetModule),
    ENTRY(LibraryUnload),     ENTRY(ModuleGetGlobal),
    ENTRY(LinkCreate),        ENTRY(LinkAddData),
    ENTRY(LinkComplete),      ENTRY(LinkDestroy),
    ENTRY(ModuleGetFunction), ENTRY(FuncGetAttribute),
    ENTRY(FuncSetAttribute),  ENTRY(OccupancyMaxActiveBlocksPerMultiprocessor)};
