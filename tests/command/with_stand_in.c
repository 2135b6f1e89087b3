/* Linked into a copy of the command, this gives it two GPUs with a watchdog. STAND_IN names what
 * goes wrong with them. */
#include "stand_in.h"

#include <stdlib.h>

static const struct {
    const char *script, *call;
    CUresult result;
} failures[] = {
    {"no GPU", "Init", CUDA_ERROR_NO_DEVICE},
    {"taken", "DevicePrimaryCtxRetain", CUDA_ERROR_DEVICE_UNAVAILABLE},
};

__attribute__((constructor)) static void install(void) {
    const char *script = getenv("STAND_IN") ? getenv("STAND_IN") : "";
    stand_in_install();
    stand_in.version = 12000;
    stand_in.device_count = 2;
    stand_in.has_watchdog = true;
    stand_in.is_busy = strcmp(script, "busy") == 0;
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
}
