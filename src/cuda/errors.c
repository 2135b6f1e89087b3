/* Explains the driver's failures, and keeps a kernel's fault. */
#include "base/memory.h"
#include "cuda/guard/watch.h"

typedef struct {
    CUresult result;
    ptxrt_status status;
    const char *advice;
} known_result;

/* Results that older headers lack. */
#define ERROR_CONTAINED ((CUresult)226)
#define ERROR_TENSOR_MEMORY_LEAK ((CUresult)721)

#define FIND_IT                                                                                    \
    "To find the line, load it guarded (PTXRT_GUARD=1). For what a guard leaves unchecked, run "   \
    "it on the device \"cpu\", or use compute-sanitizer."

static const known_result known[] = {
    {CUDA_ERROR_ILLEGAL_ADDRESS, PTXRT_ERROR_FAULT,
     "The usual causes are an index past a buffer's end, a host pointer, and a launch with too "
     "little dynamic shared memory. " FIND_IT},
    {CUDA_ERROR_MISALIGNED_ADDRESS, PTXRT_ERROR_FAULT, FIND_IT},
    {CUDA_ERROR_INVALID_ADDRESS_SPACE, PTXRT_ERROR_FAULT, FIND_IT},
    {CUDA_ERROR_HARDWARE_STACK_ERROR, PTXRT_ERROR_FAULT, FIND_IT},
    {CUDA_ERROR_ILLEGAL_INSTRUCTION, PTXRT_ERROR_FAULT, FIND_IT},
    {CUDA_ERROR_INVALID_PC, PTXRT_ERROR_FAULT, FIND_IT},
    {CUDA_ERROR_LAUNCH_FAILED, PTXRT_ERROR_FAULT,
     "One cause is a trap, as in a kernel that syncs its grid without a cooperative "
     "launch. " FIND_IT},
    {CUDA_ERROR_ASSERT, PTXRT_ERROR_FAULT, "The driver printed the failed assertion on stderr."},
    {CUDA_ERROR_ECC_UNCORRECTABLE, PTXRT_ERROR_FAULT, "The GPU's memory is faulty."},
    {ERROR_CONTAINED, PTXRT_ERROR_FAULT,
     "The usual causes are a bad access to another GPU's memory, and faulty hardware."},
    {ERROR_TENSOR_MEMORY_LEAK, PTXRT_ERROR_FAULT,
     "A kernel must free its tensor memory before it ends."},
    {CUDA_ERROR_MPS_CLIENT_TERMINATED, PTXRT_ERROR_FAULT,
     "The MPS server stopped this process's work."},
    {CUDA_ERROR_EXTERNAL_DEVICE, PTXRT_ERROR_FAULT,
     "A device that shares memory with the GPU failed."},
    {CUDA_ERROR_LAUNCH_TIMEOUT, PTXRT_ERROR_FAULT,
     "This GPU drives a display, so the system's watchdog kills kernels after a few seconds (2 on "
     "Windows). Split the work into shorter launches with the option split_ms, use a GPU with no "
     "display, or raise the "
     "limit: TdrDelay in the Windows registry, or Option \"Interactive\" \"0\" for X11."},
    {CUDA_ERROR_OUT_OF_MEMORY, PTXRT_ERROR_NO_MEMORY, NULL},
    {CUDA_ERROR_NOT_SUPPORTED, PTXRT_ERROR_UNSUPPORTED, NULL},
    {CUDA_ERROR_DEINITIALIZED, PTXRT_ERROR_UNAVAILABLE, "The process is exiting."},
    {CUDA_ERROR_DEVICE_UNAVAILABLE, PTXRT_ERROR_UNAVAILABLE,
     "Another process holds the GPU in exclusive mode."},
    {CUDA_ERROR_CONTEXT_IS_DESTROYED, PTXRT_ERROR_UNAVAILABLE,
     "Another library reset the GPU (cudaDeviceReset), which destroyed all that was on it."},
    {CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, PTXRT_ERROR_INVALID,
     "Part of that memory is pinned already."},
    {CUDA_ERROR_INVALID_CLUSTER_SIZE, PTXRT_ERROR_INVALID,
     "Clusters of up to 8 blocks work on every GPU that has them."},
    {CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, PTXRT_ERROR_INVALID, "Use fewer blocks."},
    {CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, PTXRT_ERROR_INVALID, "Use a smaller block."},
    {CUDA_ERROR_JIT_COMPILER_NOT_FOUND, PTXRT_ERROR_UNAVAILABLE,
     "The driver's libnvidia-ptxjitcompiler is missing. Reinstall the driver, or load a cubin."},
    {CUDA_ERROR_JIT_COMPILATION_DISABLED, PTXRT_ERROR_UNAVAILABLE,
     "Unset CUDA_DISABLE_PTX_JIT, or load a cubin."},
    {CUDA_ERROR_CAPTURED_EVENT, PTXRT_ERROR_INVALID,
     "The event was recorded into another library's capture; record it again after that ends."},
    {CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, PTXRT_ERROR_INVALID,
     "Another library's capture of the stream has failed, and must be ended first."},
    {CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, PTXRT_ERROR_INVALID,
     "Another library is capturing a stream, so the default stream cannot be used."},
    {CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, PTXRT_ERROR_INVALID,
     "Another library is capturing a stream; do this only after its capture ends."},
};

static known_result look_up(CUresult result) {
    for (size_t i = 0; i < PRT_COUNT(known); i++)
        if (known[i].result == result)
            return known[i];
    return (known_result){.result = result, .status = PTXRT_ERROR_DRIVER};
}

bool prt_gpu_is_fault(CUresult result) { return look_up(result).status == PTXRT_ERROR_FAULT; }

/* The latest unfinished kernel that was launched before `order`, or NULL. */
static const prt_gpu_suspect *suspect_before(const prt_gpu *gpu, uint64_t order) {
    const prt_gpu_suspect *latest = NULL;
    for (const prt_gpu_queue *queue = gpu->busy; queue; queue = queue->next) {
        for (size_t i = 0; i < PRT_MOST_SUSPECTS; i++) {
            const prt_gpu_suspect *each = &queue->suspects[i];
            bool is_unfinished = each->count > queue->completed;
            if (is_unfinished && each->order < order && (!latest || each->order > latest->order))
                latest = each;
        }
    }
    return latest;
}

static void list_suspects(const prt_gpu *gpu, prt_text *out) {
    enum { LONGEST_NAME = 160 };
    const char *listed[PRT_MOST_SUSPECTS];
    size_t count = 0;
    bool has_more = false;
    const prt_gpu_suspect *next = suspect_before(gpu, UINT64_MAX);
    for (; next && !has_more; next = suspect_before(gpu, next->order)) {
        size_t i = 0;
        while (i < count && listed[i] != next->name)
            i++;
        has_more = i == PRT_MOST_SUSPECTS;
        if (i == count && !has_more) {
            listed[count++] = next->name;
            prt_text_printf(out, "%s%.*s", i ? ", " : "", LONGEST_NAME, next->name);
        }
    }
    for (const prt_gpu_queue *queue = gpu->busy; queue; queue = queue->next)
        has_more |= queue->forgotten > queue->completed;
    if (count == 0)
        prt_text_printf(out, "none of ptxrt's, so another library's");
    else if (has_more)
        prt_text_printf(out, ", and earlier ones");
}

static void keep_first_fault(prt_gpu *gpu, known_result kind, const char *why) {
    ptxrt_error *report =
        kind.result == CUDA_ERROR_LAUNCH_FAILED ? prt_watch_last_words(gpu) : NULL;
    pthread_mutex_lock(&gpu->lock);
    if (!gpu->fault) {
        ptxrt_error *fault = NULL;
        prt_text suspects = {0};
        list_suspects(gpu, &suspects);
        prt_error_set(
            &fault, PTXRT_ERROR_FAULT,
            "a kernel failed on GPU %d: %s.\n  Not seen to finish, the latest first: %s.\n"
            "  %s\n  The GPU cannot be used again until this process restarts.",
            gpu->base.index, why, prt_text_string(&suspects),
            report ? ptxrt_error_message(report) : kind.advice);
        prt_error_set_driver_code(&fault, (int32_t)kind.result);
        /* With no memory for the message, the next call tries again. */
        if (ptxrt_error_status(fault) == PTXRT_ERROR_FAULT && !suspects.failed) {
            prt_driver_remember_fault((uint32_t)gpu->base.index, fault);
            gpu->fault = ptxrt_retain(fault);
        }
        ptxrt_release(fault);
        prt_text_free(&suspects);
    }
    pthread_mutex_unlock(&gpu->lock);
    ptxrt_release(report);
}

void prt_gpu_explain(prt_gpu *gpu, CUresult result, ptxrt_status *out_status, ptxrt_error **error,
                     const char *what, ...) {
    known_result kind = look_up(result);
    prt_text why = {0}, asked = {0};
    prt_driver_describe(gpu->cu, result, &why);
    if (kind.status == PTXRT_ERROR_FAULT)
        keep_first_fault(gpu, kind, prt_text_string(&why));

    const ptxrt_error *fault = gpu->fault;
    if (fault) {
        *out_status = prt_error_repeat(error, fault);
    } else {
        va_list arguments;
        va_start(arguments, what);
        prt_text_vprintf(&asked, what, arguments);
        va_end(arguments);
        *out_status =
            prt_fail(error, kind.status, "%s: %s", prt_text_string(&asked), prt_text_string(&why));
        if (kind.advice)
            prt_error_append(error, ".\n  %s", kind.advice);
        prt_error_set_driver_code(error, (int32_t)result);
    }
    prt_text_free(&why);
    prt_text_free(&asked);
}
