#include "compile/source/refusal.h"

#include "base/error.h"
#include "compile/source/diagnostics.h"
#include "compile/source/nvrtc.h"

enum { MESSAGE_LOG_LINES = 20 };

const char *prt_first_error(const char *log) {
    const char *start = strstr(log, "error: ");
    while (start && start > log && start[-1] != '\n')
        start--;
    return start ? start : log;
}

static bool first_error_says(const char *log, const char *words) {
    const char *start = prt_first_error(log), *found = strstr(start, words);
    return found && found < start + strcspn(start, "\n");
}

/* Names such as uint_fast8_t, M_PIl and __builtin_clz, against a misspelt one of the user's. */
static bool may_be_the_systems(const prt_diagnostic *error) {
    static const char *const signs[] = {"\"_",    "_t\"",   "\"cuda",   "\"CU",   "\"M_",
                                        "\"u_",   "\"FP_",  "\"FLT_",   "\"DBL_", "\"LDBL_",
                                        "_MAX\"", "_MIN\"", "\"FILE\"", "\"std",  "\"alloca\""};
    for (size_t i = 0; i < PRT_COUNT(signs); i++)
        if (prt_says(error, signs[i]))
            return true;
    return false;
}

bool prt_may_need_nvcc(const prt_command *c, const char *log) {
    if (strstr(log, PRT_UNCLEAR_TEXT) || strstr(log, PRT_DAMAGED_TEXT))
        return false;
    if (c->may_fail_for_host || strstr(log, "Broken module"))
        return true;
    for (prt_diagnostic error; prt_next_diagnostic(&log, &error);) {
        bool is_users = prt_map_find(&c->includes.users, error.file.text, error.file.length) ||
                        strncmp(error.file.text, PRT_INSTANCES_FILE, error.file.length) == 0;
        bool is_unknown = prt_says(&error, "is undefined") &&
                          (c->includes.omits_header || may_be_the_systems(&error));
        bool is_beyond_nvrtc = prt_says(&error, "cannot open") || prt_says(&error, "#error") ||
                               prt_says(&error, "JIT mode") || prt_says(&error, "lambda");
        if (error.is_error &&
            (!is_users || is_unknown || is_beyond_nvrtc || prt_lacks_library(&error)))
            return true;
    }
    return false;
}

/* CUDA's headers declare an intrinsic, such as __ffma2_rn, only for the chips that have it. */
static bool may_lack_an_intrinsic(const char *log) {
    return first_error_says(log, "identifier \"__") && first_error_says(log, "is undefined") &&
           !first_error_says(log, "\"__builtin") && !first_error_says(log, "_t\"");
}

static const char *advice_for(const prt_command *c, const char *log) {
    static const char *const toolkit_headers[] = {
        "file \"cuda/", "file \"cub/",  "file \"thrust/", "file \"nv/",
        "file \"crt/",  "file \"cuda_", "file \"mma.h",   "file \"cooperative_groups"};
    if (strstr(log, "file \"curand_"))
        return c->nvrtc_version < 13000
                   ? "\ncuRAND's headers may be missing: `pip install nvidia-curand-cu12` has them."
                   : "\ncuRAND's headers may be missing: `pip install nvidia-curand` has them.";
    for (size_t i = 0; i < PRT_COUNT(toolkit_headers); i++)
        if (strstr(log, toolkit_headers[i]))
            return c->nvrtc_version < 13000
                       ? "\nThe toolkit's headers may be missing: `" PRT_PIP_INSTALL_12
                         "` has them."
                       : "\nThe toolkit's headers may be missing: `" PRT_PIP_INSTALL "` has them.";
    if (first_error_says(log, PRT_INSTANCES_FILE) && strstr(log, "which instance"))
        return "\nPick one of its overloads by the parameters, as in \"scale<float>(float*, "
               "int)\".";
    if (!prt_may_need_nvcc(c, log))
        return "";
    if (first_error_says(log, "\"alloca\" is undefined"))
        return "\nNVRTC has no alloca. Use an array of a fixed size, or load the output of nvcc "
               "-ptx.";
    if (may_lack_an_intrinsic(log))
        return "\nIf that is an intrinsic of a later chip, compile for one that has it, with a "
               "compiler option such as -arch=sm_100. If only nvcc has it, load the output of nvcc "
               "-ptx.";
    if (strstr(log, "open source file"))
        return "\nFor a header of your own, add its folder with -I. If only host code needs it, "
               "put it inside "
               "#ifndef __CUDACC_RTC__, or load the output of nvcc -ptx.";
    return "\nNVRTC has no host compiler's headers. Move the kernels, and what they use, to a file "
           "that needs none; or install the CUDA toolkit, and load the output of nvcc -ptx.";
}

/* False unless the first error is a name in an instance that the source lacks. */
static bool explain_unknown_instance(const prt_command *c, const char *log, ptxrt_error **error) {
    prt_diagnostic first;
    const char *rest = prt_first_error(log);
    if (!first_error_says(log, PRT_INSTANCES_FILE) || !prt_next_diagnostic(&rest, &first) ||
        !prt_says(&first, "\" is undefined") || may_be_the_systems(&first) || c->may_fail_for_host)
        return false;
    const char *name = strchr(first.message.text, '"') + 1;
    int length = (int)strcspn(name, "\"\n");
    prt_error_set(
        error, PTXRT_ERROR_COMPILE,
        "%s: an instance names \"%.*s\", which is undefined at global scope. If it is in a "
        "namespace, give its full name, as in NAMESPACE::%.*s.",
        c->name, length, name, length, name);
    return true;
}

/* The message starts at the first error, which warnings would otherwise push out of it. */
void prt_explain_refusal(const prt_command *c, const char *log, ptxrt_error **error) {
    const char *start = prt_first_error(log), *end = start;
    for (int lines = 0; *end && lines < MESSAGE_LOG_LINES; end++)
        lines += *end == '\n';
    bool is_cut = *end != '\0';
    while (end > start && end[-1] == '\n')
        end--;
    if (!explain_unknown_instance(c, log, error))
        prt_error_set(error, PTXRT_ERROR_COMPILE, "%s does not compile:\n%.*s%s%s", c->name,
                      (int)(end - start), start, is_cut ? "\n(the rest is in the log)" : "",
                      advice_for(c, log));
    prt_error_set_log(error, log);
}
