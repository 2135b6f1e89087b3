/* Linked into a copy of the command, this gives it two GPUs with a watchdog. STAND_IN names what
 * goes wrong with them. */
#include "stand_in.h"

#include "base/library.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#ifndef _WIN32
#include <sys/wait.h>
#endif

static const struct {
    const char *script, *call;
    CUresult result;
} failures[] = {
    {"no GPU", "Init", CUDA_ERROR_NO_DEVICE},
    {"taken", "DevicePrimaryCtxRetain", CUDA_ERROR_DEVICE_UNAVAILABLE},
};

static const char *script;

prt_library *__real_prt_library_open_toolkit(const char *stem, prt_text *why);
prt_library *__wrap_prt_library_open_toolkit(const char *stem, prt_text *why);
prt_library *__wrap_prt_library_open_toolkit(const char *stem, prt_text *why) {
    return __real_prt_library_open_toolkit(strcmp(script, "no toolkit") ? stem : "absent", why);
}

typedef bool visitor(void *context, const char *root);
bool __real_prt_toolkit_roots(visitor *visit, void *context);
bool __wrap_prt_toolkit_roots(visitor *visit, void *context);
bool __wrap_prt_toolkit_roots(visitor *visit, void *context) {
    return strcmp(script, "no toolkit") != 0 && __real_prt_toolkit_roots(visit, context);
}

static void show(ptxrt_error *error) {
    fprintf(stderr, "%s\n", ptxrt_error_message(error));
    ptxrt_release(error);
}

/* Leaves the command to run in the child of a process that has used the GPU. */
static void fork_first(void) {
#ifndef _WIN32
    ptxrt_device *device;
    ptxrt_error *error = NULL;
    ptxrt_device_open("gpu", &device, NULL);
    if (fork() > 0) {
        wait(NULL);
        _Exit(EXIT_FAILURE);
    }
    ptxrt_device_wait(device, 0, &error);
    show(error);
    ptxrt_release(device);
#endif
}

/* What an old wrapper does when it loads. */
static void expect_another_kernel(void) {
    ptxrt_device *device;
    ptxrt_module *module;
    ptxrt_error *error = NULL;
    ptxrt_device_open("cpu", &device, NULL);
    ptxrt_module_load(device, "kernels.ptx", NULL, &module, NULL);
    ptxrt_module_expect_kernel(module, "unpack", "f4", NULL, &error);
    show(error);
    ptxrt_release(module);
    ptxrt_release(device);
}

__attribute__((constructor)) static void install(void) {
    script = getenv("STAND_IN") ? getenv("STAND_IN") : "";
    stand_in_install();
    stand_in.version = 12000;
    stand_in.device_count = 2;
    stand_in.has_watchdog = true;
    stand_in.is_busy = strcmp(script, "busy") == 0;
    stand_in.fault_awaits_launch = true;
    if (strcmp(script, "killed") == 0)
        stand_in.fault = CUDA_ERROR_LAUNCH_TIMEOUT;
    if (strcmp(script, "fault") == 0)
        stand_in.fault = CUDA_ERROR_ILLEGAL_ADDRESS;
    if (strcmp(script, "old") == 0)
        stand_in.version = 11080;
    for (size_t i = 0; i < sizeof failures / sizeof *failures; i++)
        if (strcmp(script, failures[i].script) == 0) {
            stand_in.failing = failures[i].call;
            stand_in.failure = failures[i].result;
        }
    if (strcmp(script, "forked") == 0)
        fork_first();
    if (strcmp(script, "stale") == 0)
        expect_another_kernel();
}
