#include "cuda/program_jit.h"

#include "compile/attempts.h"
#include "compile/fatbin_writer.h"
#include "cuda/collector.h"

#include <assert.h>

enum {
    LOG_SIZE = 64 << 10,
    MAX_JIT_OPTIONS = 10,
    JIT_SPLIT_COMPILE = 34, /* CU_JIT_SPLIT_COMPILE, which older headers lack */
    SPLIT_COMPILE_SINCE = 13000,
    TARGET_ONE_CHIP = 0x10000,
    TARGET_FAMILY = 0x20000
};

/* The driver writes into this for as long as a link or a library lasts. */
typedef struct jit_options {
    CUjit_option keys[MAX_JIT_OPTIONS];
    void *values[MAX_JIT_OPTIONS];
    unsigned count;
    char errors[LOG_SIZE + 1], warnings[LOG_SIZE + 1];
} jit_options;

static void set_option(jit_options *jit, CUjit_option key, uintptr_t value) {
    jit->keys[jit->count] = key;
    memcpy(&jit->values[jit->count++], &value, sizeof value);
}

static jit_options *make_options(const ptxrt_load_options *options) {
    jit_options *jit = prt_alloc(1, sizeof *jit);
    if (!jit)
        return NULL;
    set_option(jit, CU_JIT_ERROR_LOG_BUFFER, (uintptr_t)jit->errors);
    set_option(jit, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, LOG_SIZE);
    set_option(jit, CU_JIT_INFO_LOG_BUFFER, (uintptr_t)jit->warnings);
    set_option(jit, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, LOG_SIZE);
    if (prt_optimization_level(options) >= 0)
        set_option(jit, CU_JIT_OPTIMIZATION_LEVEL, (uintptr_t)prt_optimization_level(options));
    if (options->max_registers)
        set_option(jit, CU_JIT_MAX_REGISTERS, options->max_registers);
    if (options->flags & PTXRT_LOAD_LINE_INFO)
        set_option(jit, CU_JIT_GENERATE_LINE_INFO, 1);
    if (options->flags & PTXRT_LOAD_VERBOSE)
        set_option(jit, CU_JIT_LOG_VERBOSE, 1);
    return jit;
}

/* The driver has no key for most of the assembler's options, but obeys those that a fatbin stores.
 * Leaves `out` empty if the keys say it all. */
static void wrap_with_options(const prt_link_input *input, const ptxrt_load_options *options,
                              prt_text *out) {
    prt_link_input rest = *input;
    if (options->max_registers)
        prt_assembly_clear(&rest.assembly, PRT_OPTION_REGISTERS);
    if (options->optimization)
        prt_assembly_clear(&rest.assembly, PRT_OPTION_LEVEL);
    if (options->flags & PTXRT_LOAD_LINE_INFO)
        prt_assembly_clear(&rest.assembly, PRT_OPTION_LINE_INFO);
    if (memcmp(&rest.assembly, &(prt_assembly){0}, sizeof rest.assembly) != 0)
        prt_fatbin_add_ptx(out, &rest);
}

static void append_log(const char *text, prt_text *log) {
    size_t length = strlen(text);
    if (length > 0)
        prt_text_printf(log, "%s%s", text, text[length - 1] == '\n' ? "" : "\n");
}

static bool blames_the_code(CUresult code, const char *errors) {
    switch (code) {
    case CUDA_ERROR_INVALID_PTX:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    case CUDA_ERROR_INVALID_IMAGE:
    case CUDA_ERROR_INVALID_SOURCE:
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND:
    case CUDA_ERROR_NOT_FOUND: return true;
    case CUDA_ERROR_UNKNOWN: return errors[0] != '\0'; /* how a failed link is reported */
    default: return false;
    }
}

static ptxrt_status conclude(prt_gpu *gpu, const char *name, CUresult code, const jit_options *jit,
                             prt_link_result *result, ptxrt_error **error) {
    prt_text *log = &result->product.log;
    append_log(jit->errors, log);
    append_log(jit->warnings, log);
    if (code == CUDA_SUCCESS)
        return PTXRT_OK;
    if (!blames_the_code(code, jit->errors)) {
        ptxrt_status status = prt_gpu_check(gpu, code, "cannot load the code", error);
        prt_error_prefix(error, "%s: ", name);
        prt_error_set_log(error, prt_text_string(log));
        return status;
    }
    if (log->length == 0)
        prt_driver_describe(gpu->cu, code, log);
    result->driver_code = (int32_t)code;
    result->is_ptx_too_new = code == CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    return PTXRT_ERROR_COMPILE;
}

/* ---- Linking --------------------------------------------------------------------------------- */

static CUresult add_input(const prt_driver *cu, CUlinkState state, const prt_link_input *input,
                          const prt_text *fatbin) {
    if (fatbin->length > 0)
        return cu->LinkAddData(state, CU_JIT_INPUT_FATBINARY, fatbin->data, fatbin->length,
                               input->name, 0, NULL, NULL);
    bool is_ptx = input->kind == PTXRT_IMAGE_PTX;
    return cu->LinkAddData(state, is_ptx ? CU_JIT_INPUT_PTX : CU_JIT_INPUT_CUBIN,
                           (void *)input->bytes.data, input->bytes.size + is_ptx, input->name, 0,
                           NULL, NULL);
}

static CUresult add_inputs(const prt_driver *cu, CUlinkState state, const prt_link_job *job,
                           bool *out_lacks_memory, prt_link_result *result) {
    CUresult code = CUDA_SUCCESS;
    for (size_t i = 0; code == CUDA_SUCCESS && i < job->count; i++) {
        prt_text fatbin = {0};
        wrap_with_options(&job->inputs[i], job->options, &fatbin);
        *out_lacks_memory = fatbin.failed;
        code = fatbin.failed ? CUDA_ERROR_OUT_OF_MEMORY
                             : add_input(cu, state, &job->inputs[i], &fatbin);
        prt_text_free(&fatbin);
        if (code != CUDA_SUCCESS)
            result->culprit = &job->inputs[i];
    }
    return code;
}

static ptxrt_status link_with(prt_gpu *gpu, const prt_link_job *job, jit_options *jit,
                              prt_link_result *result, ptxrt_error **error) {
    CUlinkState state = NULL;
    void *cubin = NULL;
    size_t size = 0;
    CUresult code = gpu->cu->LinkCreate(jit->count, jit->keys, jit->values, &state);
    bool is_open = code == CUDA_SUCCESS, lacks_memory = false;
    if (code == CUDA_SUCCESS)
        code = add_inputs(gpu->cu, state, job, &lacks_memory, result);
    if (code == CUDA_SUCCESS)
        code = gpu->cu->LinkComplete(state, &cubin, &size);
    ptxrt_status status =
        lacks_memory ? prt_no_memory(error) : conclude(gpu, job->name, code, jit, result, error);
    if (status == PTXRT_OK)
        status = prt_blob_copy(cubin, size, &result->product.code, error);
    if (is_open)
        gpu->cu->LinkDestroy(state);
    return status;
}

static ptxrt_status run_link(void *context, const prt_link_job *job, prt_link_result *result,
                             ptxrt_error **error) {
    prt_gpu *gpu = context;
    jit_options *jit = make_options(job->options);
    if (!jit)
        return prt_no_memory(error);
    prt_arch arch = job->arch;
    if (arch.suffix || arch.number != gpu->base.arch)
        set_option(jit, CU_JIT_TARGET,
                   arch.number + (arch.suffix == 'a' ? TARGET_ONE_CHIP : 0) +
                       (arch.suffix == 'f' ? TARGET_FAMILY : 0));
    bool has_debug = false;
    for (size_t i = 0; i < job->count; i++)
        has_debug |= job->inputs[i].index && job->inputs[i].index->is_debug;
    if (has_debug)
        set_option(jit, CU_JIT_GENERATE_DEBUG_INFO, 1);
    prt_gpu_scope scope;
    ptxrt_status status = prt_gpu_enter_relaxed(gpu, &scope, error);
    if (status == PTXRT_OK) {
        status = link_with(gpu, job, jit, result, error);
        prt_gpu_leave(&scope);
    }
    prt_free(jit);
    return status;
}

void prt_gpu_linker(prt_device *device, prt_linker *out) {
    prt_gpu *gpu = prt_gpu_of(device);
    *out = (prt_linker){.title = "the driver",
                        .path = gpu->cu->path,
                        .version = gpu->cu->version,
                        .run = run_link,
                        .context = gpu};
}

/* Gives a cubin, perhaps from the cache. */
static ptxrt_status link_job(prt_gpu *gpu, const prt_link_job *job, prt_product *out,
                             ptxrt_error **error) {
    prt_linker driver;
    prt_gpu_linker(&gpu->base, &driver);
    prt_attempts attempts = prt_attempts_start(&driver, job, PRT_WITH_CACHE);
    while (prt_attempts_next(&attempts, error))
        attempts.status = run_link(gpu, &attempts.job, &attempts.result, error);
    return prt_attempts_finish(&attempts, out, error);
}

/* ---- Loading --------------------------------------------------------------------------------- */

typedef struct loader {
    prt_gpu *gpu;
    bool is_parallel;
    prt_gpu_module module;
} loader;

/* cuLink runs in parallel too, but it makes relocatable code, with up to twice the registers. */
static CUresult load_as_library(const prt_driver *cu, const void *code, jit_options *jit,
                                prt_gpu_module *out) {
    CUlibrary library = NULL;
    CUmodule handle = NULL;
    CUresult result =
        cu->LibraryLoadData(&library, code, jit->keys, jit->values, jit->count, NULL, NULL, 0);
    if (result != CUDA_SUCCESS)
        return result;
    result = cu->LibraryGetModule(&handle, library);
    if (result == CUDA_SUCCESS)
        *out = (prt_gpu_module){.handle = handle, .library = library, .options = jit};
    else
        cu->LibraryUnload(library);
    return result;
}

static CUresult load_code(loader *load, const void *code, jit_options *jit) {
    const prt_driver *cu = load->gpu->cu;
    if (load->is_parallel)
        return load_as_library(cu, code, jit, &load->module);
    return cu->ModuleLoadDataEx(&load->module.handle, code, jit->count, jit->keys, jit->values);
}

static ptxrt_status run_load(loader *load, const prt_link_job *job, prt_link_result *result,
                             ptxrt_error **error) {
    const prt_driver *cu = load->gpu->cu;
    prt_text fatbin = {0};
    wrap_with_options(&job->inputs[0], job->options, &fatbin);
    const void *code = fatbin.length > 0 ? (const void *)fatbin.data : job->inputs[0].bytes.data;
    jit_options *jit = fatbin.failed ? NULL : make_options(job->options);
    if (!jit) {
        prt_text_free(&fatbin);
        return prt_no_memory(error);
    }
    /* Code that cannot be sliced can still have its functions optimised side by side. */
    if ((job->options->flags & PTXRT_LOAD_EAGER) && !load->is_parallel &&
        cu->version >= SPLIT_COMPILE_SINCE)
        set_option(jit, (CUjit_option)JIT_SPLIT_COMPILE, 0);
    prt_gpu_scope scope;
    ptxrt_status status = prt_gpu_enter_relaxed(load->gpu, &scope, error);
    if (status == PTXRT_OK) {
        /* The driver overwrites the logs' sizes with their lengths. */
        void *values[MAX_JIT_OPTIONS];
        memcpy(values, jit->values, sizeof values);
        CUresult outcome = load_code(load, code, jit);
        if (outcome == CUDA_ERROR_OUT_OF_MEMORY) {
            prt_gpu_collect_all(load->gpu);
            memcpy(jit->values, values, sizeof values);
            outcome = load_code(load, code, jit);
        }
        prt_gpu_leave(&scope);
        result->culprit = &job->inputs[0];
        status = conclude(load->gpu, job->name, outcome, jit, result, error);
    }
    if (!load->module.options)
        prt_free(jit);
    prt_text_free(&fatbin);
    return status;
}

static ptxrt_status load_job(prt_gpu *gpu, const prt_link_job *job, bool is_parallel,
                             prt_gpu_module *out, prt_text *log, ptxrt_error **error) {
    assert(job->count == 1 && job->mode == PRT_LINK_NOT);
    loader load = {.gpu = gpu, .is_parallel = is_parallel};
    prt_linker driver;
    prt_gpu_linker(&gpu->base, &driver);
    prt_attempts attempts = prt_attempts_start(&driver, job, PRT_WITHOUT_CACHE);
    while (prt_attempts_next(&attempts, error))
        attempts.status = run_load(&load, &attempts.job, &attempts.result, error);

    prt_product product = {0};
    PRT_TRY(prt_attempts_finish(&attempts, &product, error));
    prt_text_append(log, prt_text_string(&product.log), product.log.length);
    prt_product_free(&product);
    *out = load.module;
    return PTXRT_OK;
}

static ptxrt_status load_linked(prt_gpu *gpu, const prt_link_job *job, prt_gpu_module *out,
                                prt_text *log, ptxrt_error **error) {
    prt_product product = {0};
    PRT_TRY(link_job(gpu, job, &product, error));
    prt_link_input cubin = {
        .kind = PTXRT_IMAGE_CUBIN,
        .bytes = {ptxrt_blob_data(product.code), ptxrt_blob_size(product.code)},
        .name = job->name,
    };
    prt_link_job linked = {.name = job->name,
                           .inputs = &cubin,
                           .count = 1,
                           .arch = {.number = gpu->base.arch},
                           .options = job->options,
                           .mode = PRT_LINK_NOT};
    prt_text_append(log, prt_text_string(&product.log), product.log.length);
    ptxrt_status status = load_job(gpu, &linked, false, out, log, error);
    prt_product_free(&product);
    return status;
}

ptxrt_status prt_gpu_module_make(prt_gpu *gpu, const prt_link_job *job, bool is_parallel,
                                 prt_gpu_module *out, prt_text *log, ptxrt_error **error) {
    if (job->mode != PRT_LINK_NOT)
        return load_linked(gpu, job, out, log, error);
    /* What fails in parallel is tried again, since only a plain load gives a dependable log. */
    if (is_parallel && load_job(gpu, job, true, out, log, NULL) == PTXRT_OK)
        return PTXRT_OK;
    return load_job(gpu, job, false, out, log, error);
}

void prt_gpu_module_unload(const prt_driver *cu, prt_gpu_module *module) {
    if (module->library)
        cu->LibraryUnload(module->library);
    else if (module->handle)
        cu->ModuleUnload(module->handle);
}
