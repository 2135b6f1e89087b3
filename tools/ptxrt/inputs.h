/* The code files of a command, and the options that say how to compile them. */
#ifndef INPUTS_H
#define INPUTS_H

#include "command.h"

typedef struct text_list {
    const char **items;
    uint32_t count;
} text_list;

void text_list_add(text_list *list, const char *item);

/* What nvcc made of an input, or of a source of types. */
typedef struct nvcc_file {
    bool is_done;
    ptxrt_code *source; /* the input, whose place among the codes it has taken */
    output types;       /* a temporary file that stands in for the source of types */
} nvcc_file;

typedef struct inputs {
    text_list paths;
    text_list sources;  /* of --types-from */
    ptxrt_code **codes; /* one for each path, while open */
    uint64_t stamp;     /* of the first, from before it was opened */
    ptxrt_load_options options;
    char *compiler_options, *instances, *types_from; /* what `options` points to */
    enum { COMPILER_EITHER, COMPILER_NVRTC, COMPILER_NVCC } compiler;
    nvcc_file *by_nvcc;        /* for each path and then each source, while open */
    growing_text nvcc_headers; /* that nvcc has read, one to a line */
    bool lists_absent;         /* its headers include the places where one was sought in vain */
} inputs;

enum {
    OPTION_INSTANCE = 256,
    OPTION_NVRTC,
    OPTION_COMPILER,
    OPTION_TYPES_FROM,
    OPTION_MAX_REGISTERS,
    OPTION_LINE_INFO,
    OPTION_STRICT,
    OPTION_WHOLE,
    OPTION_NO_CACHE,
    FIRST_OWN_OPTION /* a command numbers its own long options from here */
};

#define SOURCE_LETTERS "D:I:"
#define COMPILER_LETTERS SOURCE_LETTERS "O:"
/* clang-format off */
#define SOURCE_OPTIONS                                                                             \
    {"instance", required_argument, NULL, OPTION_INSTANCE},                                        \
    {"types-from", required_argument, NULL, OPTION_TYPES_FROM},                                    \
    {"compiler", required_argument, NULL, OPTION_COMPILER},                                        \
    {"nvrtc", required_argument, NULL, OPTION_NVRTC}
#define COMPILER_OPTIONS                                                                           \
    {"max-registers", required_argument, NULL, OPTION_MAX_REGISTERS},                              \
    {"line-info", no_argument, NULL, OPTION_LINE_INFO},                                            \
    {"strict", no_argument, NULL, OPTION_STRICT},                                                  \
    {"whole", no_argument, NULL, OPTION_WHOLE},                                                    \
    {"no-cache", no_argument, NULL, OPTION_NO_CACHE},                                              \
    SOURCE_OPTIONS
/* clang-format on */

#define SOURCE_HELP                                                                                \
    "For CUDA source:\n"                                                                           \
    "  -D NAME[=VALUE]       define a macro\n"                                                     \
    "  -I FOLDER             look for headers there too\n"                                         \
    "  --instance NAME       instantiate a template, as 'scale<float>'\n"                          \
    "  --nvrtc OPTION        pass any other option to NVRTC, as --nvrtc=--use_fast_math\n"         \
    "  --compiler NAME       only nvrtc, or only nvcc; by default nvcc takes what NVRTC cannot\n"  \
    "  --types-from FILE.cu  take names and types from the source of code that nvcc built\n"

#define COMPILER_HELP                                                                              \
    "Compiling:\n"                                                                                 \
    "  -O LEVEL              optimisation level, 0 to 4\n"                                         \
    "  --max-registers N     the most registers that a thread may use\n"                           \
    "  --line-info           keep source lines, for profilers and fault reports\n"                 \
    "  --strict              refuse PTX that is newer than the driver\n"                           \
    "  --whole               compile PTX as one piece, not kernel by kernel\n"                     \
    "  --no-cache            neither read nor write the cache\n"

/* Takes one of the options above. */
int inputs_option(inputs *in, int option, const char *value);

/* The inputs, and then the sources of their types, numbered as one list. */
uint32_t inputs_file_count(const inputs *in);
const char *inputs_file_path(const inputs *in, uint32_t index);

int inputs_open(inputs *in);
bool code_is_source(const ptxrt_code *code);
/* Also once nvcc's code has taken its place. */
bool inputs_hold_source(const inputs *in);
const ptxrt_load_options *inputs_load_options(inputs *in);
/* Calls `visit` with the path of each source of types, and of each header that those or the open
 * code may include. */
int inputs_visit_headers(inputs *in, void (*visit)(void *context, const char *path), void *context);
/* Fails if two of the outputs are one file, if one is an open input or its header, or if one cannot
 * be written. An output may be NULL. */
int inputs_check_outputs(inputs *in, const char *const *outputs, size_t count);
/* Gives the one open input the types of --types-from. */
int inputs_take_types(inputs *in);
/* The bytes of the one open input, with the types of --types-from stored in them; to be freed. */
int inputs_read_bytes(inputs *in, char **out_data, size_t *out_size);
/* Shows the library's log, but for notes that options were idle where nvcc has had them. */
void inputs_show_log(const inputs *in, const char *log);
/* Releases the code; the inputs can be opened again. */
void inputs_close(inputs *in);
void inputs_free(inputs *in);

/* Says so if the image stores types that are ignored, unless that is `*last`, which starts NULL. */
void note_ignored_types(const char *path, const ptxrt_image *image, const char **last);

/* Gives "sm_90" for that, "compute_90" or "90", to be freed; or reports wrong usage. */
int parse_arch(const char *text, size_t length, char **out_arch);

#endif
