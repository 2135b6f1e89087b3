#include "backend.h"
#include "base/error.h"
#include "compile/link.h"
#include "compile/source/nvrtc.h"
#include "compile/toolkit.h"

static ptxrt_status probe(int32_t component, const char **path, int32_t *version,
                          ptxrt_error **error) {
    prt_linker linker;
    switch (component) {
    case PTXRT_COMPONENT_DRIVER: return prt_cuda_backend.probe(path, version, error);
    case PTXRT_COMPONENT_PTX:
        PRT_TRY(prt_cuda_backend.probe(path, version, error));
        *version = prt_newest_ptx(*version);
        return PTXRT_OK;
    case PTXRT_COMPONENT_NVRTC: return prt_nvrtc_probe(path, version, error);
    case PRT_COMPONENT_NVCC: return prt_nvcc_probe(path, error);
    case PTXRT_COMPONENT_NVJITLINK:
        PRT_TRY(prt_nvjitlink_open(&linker, error));
        *path = linker.path;
        *version = linker.version;
        return PTXRT_OK;
    default:
        return prt_fail(error, PTXRT_ERROR_INVALID, "ptxrt_probe: there is no component %d",
                        component);
    }
}

ptxrt_status ptxrt_probe(int32_t component, const char **out_path, int32_t *out_version,
                         ptxrt_error **error) {
    const char *path = NULL;
    int32_t version = 0;
    ptxrt_status status = probe(component, &path, &version, error);
    if (out_path)
        *out_path = path;
    if (out_version)
        *out_version = version;
    return status;
}
