/* A libFuzzer target for what the command reads of nvcc's output, and makes of it for MSBuild. */
#include "fuzz.h"
#include "msbuild/msbuild.h"
#include "nvcc/nvcc.h"

#include <string.h>

static void report_for_msbuild(const char *log, bool is_failure, bool has_advice) {
    const char *settings[SETTING_COUNT] = {
        [SETTING_DESIGN_TIME] = "false",      [SETTING_ALL_FATAL] = "false",
        [SETTING_FATAL] = "PTX0177; PTX9001", [SETTING_NOT_FATAL] = "",
        [SETTING_NO_NVRTC] = "Install it.",   [SETTING_PART_MISSING] = has_advice ? "Add it." : ""};
    growing_text kept = {0};
    diagnostics_start(settings);
    diagnostics_about("k.cu", &kept);
    if (is_failure)
        fail("%s", log);
    else
        note("%s", log);
    diagnostics_repeat(kept.data ? kept.data : log);
    require(diagnostics_finish() || !is_failure);
    free(kept.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = allocate(size + 1, 1);
    memcpy(text, data, size);
    growing_text log = {0}, paths = {0};
    nvcc_tidy_log(text, size % 2 ? "/home/" : "", &log);
    nvcc_read_headers(text, "/home/", &paths);
    record_list_files(text, "k.cu", &paths);
    report_for_msbuild(log.data && size % 2 ? log.data : text, size % 3 > 0, size % 5 > 1);
    free(paths.data);
    free(log.data);
    free(text);
    return 0;
}
