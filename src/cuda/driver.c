#include "cuda/driver.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/thread.h"

typedef struct {
    const char *symbol;
    size_t offset;
    bool required;
} driver_symbol;

#define DRIVER_ROW(member, symbol, version, required)                                              \
    {symbol, offsetof(prt_driver, member), required},
static const driver_symbol symbols[] = {PRT_DRIVER_SYMBOLS(DRIVER_ROW)};

static const char without_gpu[] =
    "To run without a GPU, choose the device \"cpu\" or set PTXRT_DEVICE=cpu.";

static prt_symbol (*stand_in)(const char *symbol);
static prt_driver driver;
static char driver_path[1024];
static bool is_loaded;
/* One more than the fork generation that started the driver; 0 before then. */
static atomic_uint started_in;

static _Atomic(ptxrt_error *) faults[64];

void prt_driver_remember_fault(uint32_t index, ptxrt_error *fault) {
    ptxrt_error *none = NULL;
    ptxrt_retain(fault);
    if (index >= PRT_COUNT(faults) || !atomic_compare_exchange_strong(&faults[index], &none, fault))
        ptxrt_release(fault);
}

ptxrt_error *prt_driver_recall_fault(uint32_t index) {
    return index < PRT_COUNT(faults) ? ptxrt_retain(faults[index]) : NULL;
}

void prt_driver_replace(prt_symbol (*resolve)(const char *symbol)) {
    for (uint32_t i = 0; i < PRT_COUNT(faults); i++)
        ptxrt_release(atomic_exchange(&faults[i], NULL));
    prt_lock_global(PRT_LOCK_DRIVER);
    stand_in = resolve;
    is_loaded = false;
    started_in = 0;
    prt_unlock_global(PRT_LOCK_DRIVER);
}

void prt_driver_describe(const prt_driver *cu, CUresult result, prt_text *out) {
    const char *name = NULL, *meaning = NULL;
    if (cu->GetErrorName(result, &name) || cu->GetErrorString(result, &meaning))
        prt_text_printf(out, "driver error %d", (int)result);
    else
        prt_text_printf(out, "%s (%s)", meaning, name);
}

static ptxrt_status open_library(prt_library **out, ptxrt_error **error) {
    prt_text text = {0};
    *out = prt_library_open_driver(&text);
    if (*out) {
        prt_text_free(&text);
        prt_library_path(*out, &text);
        memcpy(driver_path, prt_text_string(&text), PRT_MIN(text.length, sizeof driver_path - 1));
    } else {
        prt_error_set(error, PTXRT_ERROR_UNAVAILABLE,
                      "the NVIDIA driver is not installed, or not visible here (%s).\n"
                      "  Install a driver for CUDA 12.0 or later; a container must be given the "
                      "GPU.\n  %s",
                      prt_text_string(&text), without_gpu);
    }
    prt_text_free(&text);
    return *out ? PTXRT_OK : PTXRT_ERROR_UNAVAILABLE;
}

static ptxrt_status load(ptxrt_error **error) {
    prt_library *library = NULL;
    if (!stand_in)
        PRT_TRY(open_library(&library, error));
    driver.path = stand_in ? "the stand-in driver" : driver_path;

    const char *missing = NULL;
    for (size_t i = 0; i < PRT_COUNT(symbols); i++) {
        const char *name = symbols[i].symbol;
        prt_symbol found = stand_in ? stand_in(name) : prt_library_symbol(library, name);
        memcpy((char *)&driver + symbols[i].offset, &found, sizeof found);
        if (!found && symbols[i].required)
            missing = name;
    }
    if (!driver.DriverGetVersion || driver.DriverGetVersion(&driver.version))
        return prt_fail(error, PTXRT_ERROR_UNAVAILABLE,
                        "%s is not a working driver; it may be the toolkit's stub.\n"
                        "  Take the toolkit's \"stubs\" folder off the library path.",
                        driver.path);
    if (driver.version < PRT_OLDEST_DRIVER)
        return prt_fail(error, PTXRT_ERROR_UNAVAILABLE,
                        "the NVIDIA driver (%s) supports CUDA %d.%d, and ptxrt needs 12.0 or "
                        "later.\n  Update the driver. %s",
                        driver.path, driver.version / 1000, driver.version % 1000 / 10,
                        without_gpu);
    if (missing)
        return prt_fail(error, PTXRT_ERROR_UNAVAILABLE,
                        "the NVIDIA driver (%s) lacks %s; reinstall it.", driver.path, missing);
    is_loaded = true;
    return PTXRT_OK;
}

ptxrt_status prt_driver_load(const prt_driver **out, ptxrt_error **error) {
    prt_lock_global(PRT_LOCK_DRIVER);
    ptxrt_status status = is_loaded ? PTXRT_OK : load(error);
    prt_unlock_global(PRT_LOCK_DRIVER);
    *out = status ? NULL : &driver;
    return status;
}

static const char *start_remedy(CUresult result) {
    switch (result) {
    case CUDA_ERROR_NO_DEVICE:
        return "Check CUDA_VISIBLE_DEVICES, and that nvidia-smi lists a GPU.";
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH: return "The driver was updated; restart the machine.";
    case CUDA_ERROR_NOT_INITIALIZED:
        return "CUDA cannot be used after a fork if the parent used it.";
    default: return "Check that nvidia-smi works.";
    }
}

ptxrt_status prt_driver_start(const prt_driver **out, ptxrt_error **error) {
    prt_watch_forks();
    unsigned generation = prt_fork_generation + 1, started = started_in;
    if (started && started != generation)
        return prt_fail(error, PTXRT_ERROR_UNAVAILABLE,
                        "this process was forked from one that had used the GPU, and the CUDA "
                        "driver does not survive a fork.\n  Start workers with spawn or exec, or "
                        "fork before the first use of the GPU.");
    PRT_TRY(prt_driver_load(out, error));
    CUresult result = started ? CUDA_SUCCESS : driver.Init(0);
    if (result == CUDA_SUCCESS) {
        started_in = generation;
        return PTXRT_OK;
    }
    prt_text why = {0};
    prt_driver_describe(&driver, result, &why);
    prt_error_set(error, PTXRT_ERROR_UNAVAILABLE, "the NVIDIA driver cannot start: %s.\n  %s\n  %s",
                  prt_text_string(&why), start_remedy(result), without_gpu);
    prt_error_set_driver_code(error, (int32_t)result);
    prt_text_free(&why);
    return PTXRT_ERROR_UNAVAILABLE;
}
