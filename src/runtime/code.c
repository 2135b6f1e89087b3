/* The public functions that read code, with no device. */
#include "base/file.h"
#include "base/input_limits.h"
#include "compile/types_from.h"
#include "image/kernel_use.h"
#include "runtime/handles.h"
#include "runtime/module/plan.h"

ptxrt_status ptxrt_code_open(const char *path, ptxrt_code **out_code, ptxrt_error **error) {
    PRT_CLEAR_OUT(out_code, error);
    if (!path || !*path)
        return prt_fail(error, PTXRT_ERROR_INVALID, "the path of the code is %s",
                        path ? "empty" : "NULL");
    if (strchr(path, '\n') && !prt_file_exists(path))
        return prt_fail(error, PTXRT_ERROR_IO,
                        "there is no file '%.*s...', whose path has several lines. If that is the "
                        "code itself, load it from memory.",
                        (int)strcspn(path, "\n"), path);
    ptxrt_blob *file;
    PRT_TRY(prt_file_read(path, PRT_MAX_FILE_SIZE, &file, error));
    ptxrt_status status = prt_code_create(file, path, true, out_code, error);
    ptxrt_release(file);
    return status;
}

ptxrt_status ptxrt_code_open_memory(const void *data, uint64_t size, const char *name,
                                    ptxrt_code **out_code, ptxrt_error **error) {
    PRT_CLEAR_OUT(out_code, error);
    if (!data && size > 0)
        return prt_fail(error, PTXRT_ERROR_INVALID, "%s: data is NULL", __func__);
    name = name && *name ? name : "<memory>";
    if (size > PRT_MAX_FILE_SIZE)
        return prt_fail(error, PTXRT_ERROR_BAD_CODE, "%s: %llu bytes is past the limit of 4 GiB",
                        name, (unsigned long long)size);
    ptxrt_blob *file;
    PRT_TRY(prt_blob_copy(data ? data : "", (size_t)size, &file, error));
    ptxrt_status status = prt_code_create(file, name, false, out_code, error);
    ptxrt_release(file);
    return status;
}

ptxrt_status prt_code_with_types(ptxrt_code *code, const ptxrt_load_options *options,
                                 ptxrt_code **out_code, ptxrt_error **error) {
    ptxrt_load_options read;
    PRT_CLEAR_OUT(out_code, error);
    PRT_TRY(prt_check_handle(code, &prt_code_class, __func__, error));
    PRT_TRY(prt_load_options_read(options, &read, error));
    if (!prt_has_types_from(&read) || code->images[0].kind == PTXRT_IMAGE_SOURCE) {
        *out_code = ptxrt_retain(code);
        return PTXRT_OK;
    }
    ptxrt_code *copy;
    PRT_TRY(prt_code_copy(code, &copy, error));
    prt_types_job job = {.codes = &copy, .count = 1, .options = &read};
    ptxrt_status status = prt_take_types_from(&job, NULL, error);
    if (status == PTXRT_OK)
        *out_code = copy;
    else
        ptxrt_release(copy);
    return status;
}

uint32_t ptxrt_code_image_count(const ptxrt_code *code) {
    return prt_object_is(code, &prt_code_class) ? code->image_count : 0;
}

const ptxrt_image *ptxrt_code_image(const ptxrt_code *code, uint32_t index) {
    return index < ptxrt_code_image_count(code) ? &code->images[index] : NULL;
}

int32_t ptxrt_image_kind(const ptxrt_image *image) { return image ? image->kind : 0; }

const char *ptxrt_image_arch(const ptxrt_image *image) {
    return image && image->arch.number ? image->arch_name : NULL;
}

ptxrt_status ptxrt_image_kernels(const ptxrt_image *image,
                                 const ptxrt_signature *const **out_kernels, uint32_t *out_count,
                                 ptxrt_error **error) {
    PRT_CLEAR_OUT(out_kernels, error);
    PRT_CLEAR_OUT(out_count, error);
    if (!image)
        return prt_fail(error, PTXRT_ERROR_INVALID, "%s: image is NULL", __func__);
    prt_image_read_ahead(image);
    const prt_contents *contents;
    PRT_TRY(prt_image_contents(image, &contents, error));
    *out_kernels = contents->kernels;
    *out_count = contents->kernel_count;
    return PTXRT_OK;
}

ptxrt_status ptxrt_image_variables(const ptxrt_image *image,
                                   const ptxrt_variable *const **out_variables, uint32_t *out_count,
                                   ptxrt_error **error) {
    PRT_CLEAR_OUT(out_variables, error);
    PRT_CLEAR_OUT(out_count, error);
    if (!image)
        return prt_fail(error, PTXRT_ERROR_INVALID, "%s: image is NULL", __func__);
    const prt_contents *contents;
    PRT_TRY(prt_image_contents(image, &contents, error));
    *out_variables = contents->variables;
    *out_count = contents->variable_count;
    return PTXRT_OK;
}

const char *prt_image_note(const ptxrt_image *image) {
    const prt_contents *contents;
    return image && prt_image_contents(image, &contents, NULL) == PTXRT_OK ? contents->ignored_types
                                                                           : NULL;
}

const char *ptxrt_signature_symbol(const ptxrt_signature *signature) {
    return signature ? signature->symbol : NULL;
}

const char *ptxrt_signature_name(const ptxrt_signature *signature) {
    return signature ? signature->name : NULL;
}

const char *ptxrt_signature_declaration(const ptxrt_signature *signature) {
    return signature ? signature->declaration : NULL;
}

int64_t ptxrt_signature_get(const ptxrt_signature *signature, int32_t key) {
    switch (signature ? key : 0) {
    case PTXRT_KERNEL_PARAM_COUNT: return signature->param_count;
    case PTXRT_KERNEL_REGISTERS: return signature->registers;
    case PTXRT_KERNEL_STATIC_SHARED: return signature->static_shared;
    case PTXRT_KERNEL_LOCAL: return signature->local;
    case PTXRT_KERNEL_MAX_THREADS: return signature->max_threads;
    case PTXRT_KERNEL_UNIT: return signature->unit;
    case PRT_KERNEL_PRIVATE: return signature->is_private;
    case PRT_KERNEL_DIMENSIONS: return prt_kernel_dimensions(signature);
    case PTXRT_KERNEL_BLOCK_X:
    case PTXRT_KERNEL_BLOCK_Y:
    case PTXRT_KERNEL_BLOCK_Z: return signature->required_block[key - PTXRT_KERNEL_BLOCK_X];
    case PTXRT_KERNEL_CLUSTER_X:
    case PTXRT_KERNEL_CLUSTER_Y:
    case PTXRT_KERNEL_CLUSTER_Z: return signature->required_cluster[key - PTXRT_KERNEL_CLUSTER_X];
    default: return -1;
    }
}

static int64_t used_as(const ptxrt_signature *signature, uint32_t index, prt_use_level level) {
    ptxrt_type type = PTXRT_BYTES;
    if (!prt_used_as(signature, index, level, PRT_AS_FLOAT | PRT_AS_INTEGER, &type))
        return -1;
    return type;
}

int64_t ptxrt_signature_param_get(const ptxrt_signature *signature, uint32_t index, int32_t key) {
    if (!signature || index >= signature->param_count)
        return -1;
    const prt_param *param = &signature->params[index];
    switch (key) {
    case PTXRT_PARAM_SIZE: return param->size;
    case PTXRT_PARAM_ALIGNMENT: return param->alignment ? (int64_t)param->alignment : -1;
    case PTXRT_PARAM_KINDS: return param->kinds;
    case PTXRT_PARAM_TYPE: return param->type;
    case PTXRT_PARAM_ELEMENT: return param->elements.type;
    case PRT_PARAM_USED_AS: return used_as(signature, index, PRT_OF_VALUE);
    case PRT_PARAM_POINTEE_USED_AS: return used_as(signature, index, PRT_OF_POINTEE);
    case PTXRT_PARAM_CONST: return param->is_const;
    default: return -1;
    }
}

const char *ptxrt_signature_param_type_name(const ptxrt_signature *signature, uint32_t index) {
    return signature && index < signature->param_count ? signature->params[index].type_name : NULL;
}

const char *ptxrt_signature_param_name(const ptxrt_signature *signature, uint32_t index) {
    return signature && index < signature->param_count ? signature->params[index].name : NULL;
}

const char *ptxrt_variable_type_name(const ptxrt_variable *variable) {
    return variable ? variable->type_name : NULL;
}

const char *ptxrt_variable_symbol(const ptxrt_variable *variable) {
    return variable ? variable->symbol : NULL;
}

const char *ptxrt_variable_name(const ptxrt_variable *variable) {
    return variable ? variable->name : NULL;
}

int32_t ptxrt_variable_space(const ptxrt_variable *variable) {
    return variable ? variable->space : 0;
}

uint64_t ptxrt_variable_size(const ptxrt_variable *variable) {
    return variable ? variable->size : 0;
}

ptxrt_type ptxrt_variable_type(const ptxrt_variable *variable) {
    return variable ? variable->type : PTXRT_BYTES;
}
