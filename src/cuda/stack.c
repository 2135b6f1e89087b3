/* The size of each thread's stack. Guarded functions have larger frames, so once a guarded kernel
 * may recurse or use alloca, the driver is given more than was asked for. */
#include "cuda/gpu.h"

enum { GUARDED_FACTOR = 2, GUARDED_EXTRA = 4096 };

static CUresult set_deep_stack(prt_gpu *gpu, size_t size) {
    size_t deep = PRT_MIN(size, UINT32_MAX) * GUARDED_FACTOR + GUARDED_EXTRA;
    CUresult result = gpu->cu->CtxSetLimit(CU_LIMIT_STACK_SIZE, deep);
    if (result == CUDA_ERROR_OUT_OF_MEMORY || result == CUDA_ERROR_INVALID_VALUE)
        result = gpu->cu->CtxSetLimit(CU_LIMIT_STACK_SIZE, size);
    if (result == CUDA_SUCCESS)
        result = gpu->cu->CtxGetLimit(&deep, CU_LIMIT_STACK_SIZE);
    if (result == CUDA_SUCCESS)
        gpu->deep_stack = deep;
    return result;
}

CUresult prt_gpu_set_stack(prt_gpu *gpu, size_t size) {
    pthread_mutex_lock(&gpu->sizing_stack);
    bool needs_more = gpu->deep_stack && size != gpu->deep_stack;
    CUresult result =
        needs_more ? set_deep_stack(gpu, size) : gpu->cu->CtxSetLimit(CU_LIMIT_STACK_SIZE, size);
    pthread_mutex_unlock(&gpu->sizing_stack);
    return result;
}

ptxrt_status prt_gpu_deepen_stack(prt_gpu *gpu, ptxrt_error **error) {
    size_t size = 0;
    pthread_mutex_lock(&gpu->sizing_stack);
    CUresult result = gpu->cu->CtxGetLimit(&size, CU_LIMIT_STACK_SIZE);
    if (result == CUDA_SUCCESS && size != gpu->deep_stack)
        result = set_deep_stack(gpu, size);
    pthread_mutex_unlock(&gpu->sizing_stack);
    return prt_gpu_check(gpu, result, "cannot enlarge the stack for guarded code", error);
}
