/* `ptxrt run`: the parsed command line, and the parts that act on it. */
#ifndef RUN_H
#define RUN_H

#include "data/compare.h"
#include "data/initializer.h"
#include "data/source.h"
#include "inputs.h"

typedef enum argument_role {
    NUMBER,      /* or an enumerator, which takes its type from the kernel */
    VALUE,       /* which has its own */
    FIELDS,      /* struct:... */
    RECORD_FILE, /* struct=FILE */
    IN,
    OUT,
    INOUT
} argument_role;

typedef struct argument {
    const char *text;
    argument_role role;
    ptxrt_arg value;     /* of a VALUE */
    void *bytes;         /* what a struct VALUE points to */
    initializer fields;  /* of FIELDS */
    array_source source; /* of a buffer or a RECORD_FILE */
    shape tile;          /* of a buffer that is passed as a tensor map */
    uint32_t swizzle;
} argument;

/* --set and --get */
typedef struct setting {
    char *symbol;
    array_source source; /* for --get, only a type, if that */
    initializer fields;  /* of a list with no type; else it has no items */
    bool is_result;
} setting;

/* A buffer whose address is a field of an argument or a variable. */
typedef struct held_buffer {
    argument buffer;
    uint32_t owner; /* the slot of that */
    const initializer *field;
} held_buffer;

enum { NO_SLOT = INT32_MAX };

/* --save and --expect */
typedef struct indexed_file {
    uint32_t index; /* of its slot */
    char *field;    /* as "1.data" or "view.data", for a held buffer; then each run finds `index` */
    const char *path;
} indexed_file;

typedef struct file_list {
    indexed_file *items;
    uint32_t count;
} file_list;

typedef struct request {
    inputs inputs; /* FILE, then those of --link */
    const char *kernel, *device;
    ptxrt_launch_options launch;
    int64_t carveout; /* or -1 */
    argument *arguments;
    uint32_t argument_count;
    setting *settings;
    uint32_t setting_count;
    held_buffer *held;
    uint32_t held_count;
    file_list saves, expectations;
    tolerance tolerance;
    uint64_t seed, repeat;
    double timeout;          /* in seconds, or 0 */
    const char *after_split; /* the next word, if --split has no value */
    bool watch, show_info;
} request;

/* ---- argument.c ------------------------------------------------------------------------------ */

int argument_parse(const char *text, argument *out_argument);
bool argument_is_buffer(const argument *given);
/* Says that a word has none of the forms. */
int argument_refuse(const char *text);
/* Adds the buffers among some fields to those that the request holds. */
int argument_collect_held(const initializer *fields, uint32_t owner, request *asked);

/* ---- parameter.c ----------------------------------------------------------------------------- */

/* A parameter of the kernel, or a place past the last. */
typedef struct parameter {
    ptxrt_kernel *kernel;
    uint32_t index;
    const ptxrt_layout *layout; /* or NULL */
    char *label;                /* "argument 2 (count)" */
    char *context;              /* "k.cu: drift: argument 2 (count)" */
} parameter;

parameter parameter_at(ptxrt_kernel *kernel, uint32_t index, const char *path);
void parameter_free(parameter *param);
/* By a PTXRT_PARAM_ key that gives a type; PTXRT_BYTES if that is not certain. */
ptxrt_type parameter_type(const parameter *param, int32_t key);
/* The launch record for a NUMBER. */
int parameter_take_number(const parameter *param, const char *text, const char *path,
                          ptxrt_arg *out_arg);

/* ---- struct.c -------------------------------------------------------------------------------- */

/* Makes the bytes of FIELDS, and the type that the launch is to check. */
int struct_fill(initializer *fields, const char *word, const parameter *param, array *out_bytes,
                ptxrt_type *out_type);
/* The same with no layout to go by; fails unless each field has a type. */
int struct_lay_out(initializer *fields, const char *word, array *out_bytes);

/* ---- variable.c ------------------------------------------------------------------------------ */

/* Check a variable's type and size against --set or --get. The first reads `input` if it awaited
 * its type. `path` is the module's. */
int variable_prepare_input(setting *given, ptxrt_module *module, ptxrt_buffer *buffer,
                           const char *path, array *input);
int variable_prepare_result(const setting *given, ptxrt_module *module, const ptxrt_buffer *buffer,
                            const char *path, array *result);
/* Fails if the value depends on a sign that nothing tells. */
int variable_print(const setting *given, ptxrt_module *module, const char *path,
                   const array *result);

/* ---- job.c ----------------------------------------------------------------------------------- */

typedef struct session {
    ptxrt_device *device; /* opened by the first run */
    bool broken;          /* by a fault that no guard caught, so only a new process has a GPU */
} session;

int run_once(request *asked, session *state);

/* ---- watch.c --------------------------------------------------------------------------------- */

/* Runs now and after each save, until interrupted. */
int run_watching(request *asked, session *state);

#endif
