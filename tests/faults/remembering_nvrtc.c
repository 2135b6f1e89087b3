/* A sweep asks NVRTC the same thing hundreds of times. Here it compiles each distinct program once,
 * and later ones read that one's results. So files that it reads itself must not change. */
#include "base/library.h"
#include "compile/cache.h"
#include "support.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct compiled {
    prt_key key;
    void *real;
    int result;
    struct compiled *next;
} compiled;

typedef struct {
    prt_key key; /* of all that NVRTC has been told */
    void *real;
    bool is_remembered;
} program;

static prt_library *_Atomic nvrtc;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static compiled *remembered;

/* The linker's --wrap sends the library's calls here. */
__typeof__(prt_library_symbol) __real_prt_library_symbol, __wrap_prt_library_symbol;

/* Each function has the name and the parameters of NVRTC's own. */
#define REAL(name) ((__typeof__(name) *)__real_prt_library_symbol(nvrtc, #name))

static int nvrtcCreateProgram(void **out, const char *source, const char *name, int count,
                              const char *const *headers, const char *const *header_names) {
    program *made = calloc(1, sizeof *made);
    assert_non_null(made);
    prt_key_add_string(&made->key, source);
    prt_key_add_string(&made->key, name);
    for (int i = 0; i < count; i++) {
        prt_key_add_string(&made->key, header_names[i]);
        prt_key_add_string(&made->key, headers[i]);
    }
    *out = made;
    return REAL(nvrtcCreateProgram)(&made->real, source, name, count, headers, header_names);
}

static int nvrtcDestroyProgram(void **handle) {
    program *self = *handle;
    int result = self->is_remembered ? 0 : REAL(nvrtcDestroyProgram)(&self->real);
    free(self);
    *handle = NULL;
    return result;
}

static int nvrtcAddNameExpression(program *self, const char *expression) {
    prt_key_add_string(&self->key, expression);
    return REAL(nvrtcAddNameExpression)(self->real, expression);
}

static int nvrtcCompileProgram(program *self, int count, const char *const *options) {
    for (int i = 0; i < count; i++)
        prt_key_add_string(&self->key, options[i]);
    pthread_mutex_lock(&lock);
    compiled *found = remembered;
    while (found && !prt_key_equal(found->key, self->key))
        found = found->next;
    if (found) {
        REAL(nvrtcDestroyProgram)(&self->real);
    } else {
        found = malloc(sizeof *found);
        assert_non_null(found);
        *found = (compiled){.key = self->key, .real = self->real, .next = remembered};
        found->result = REAL(nvrtcCompileProgram)(self->real, count, options);
        remembered = found;
    }
    pthread_mutex_unlock(&lock);
    self->real = found->real;
    self->is_remembered = true;
    return found->result;
}

static int nvrtcGetLoweredName(program *self, const char *expression, const char **symbol) {
    return REAL(nvrtcGetLoweredName)(self->real, expression, symbol);
}

static int nvrtcGetProgramLogSize(program *self, size_t *size) {
    return REAL(nvrtcGetProgramLogSize)(self->real, size);
}

static int nvrtcGetProgramLog(program *self, char *log) {
    return REAL(nvrtcGetProgramLog)(self->real, log);
}

static int nvrtcGetPTXSize(program *self, size_t *size) {
    return REAL(nvrtcGetPTXSize)(self->real, size);
}

static int nvrtcGetPTX(program *self, char *ptx) { return REAL(nvrtcGetPTX)(self->real, ptx); }

/* Every function that ptxrt hands a program to. */
static const struct {
    const char *name;
    prt_symbol function;
} replacements[] = {
    {"nvrtcCreateProgram", (prt_symbol)nvrtcCreateProgram},
    {"nvrtcDestroyProgram", (prt_symbol)nvrtcDestroyProgram},
    {"nvrtcAddNameExpression", (prt_symbol)nvrtcAddNameExpression},
    {"nvrtcCompileProgram", (prt_symbol)nvrtcCompileProgram},
    {"nvrtcGetLoweredName", (prt_symbol)nvrtcGetLoweredName},
    {"nvrtcGetProgramLogSize", (prt_symbol)nvrtcGetProgramLogSize},
    {"nvrtcGetProgramLog", (prt_symbol)nvrtcGetProgramLog},
    {"nvrtcGetPTXSize", (prt_symbol)nvrtcGetPTXSize},
    {"nvrtcGetPTX", (prt_symbol)nvrtcGetPTX},
};

/* The first copy of NVRTC to be opened does the work of any other. */
prt_symbol __wrap_prt_library_symbol(prt_library *library, const char *name) {
    prt_symbol real = __real_prt_library_symbol(library, name);
    for (size_t i = 0; real && i < PRT_COUNT(replacements); i++)
        if (strcmp(name, replacements[i].name) == 0) {
            if (!nvrtc)
                nvrtc = library;
            return replacements[i].function;
        }
    return real;
}
