/* ptxrt: load CUDA kernels, as source or compiled, find them by name and launch them.
 *
 * These rules hold for every function.
 *
 * Handles are reference-counted. An out_ parameter gives the caller one reference, to be dropped
 * with ptxrt_release; on failure it is set to NULL. Children keep their parents alive. Pointers to
 * const are borrowed from the handle that they came from, and live as long as it does.
 *
 * A function that can fail returns a status and takes a last `error`, which may be NULL. On failure
 * *error receives a new error, to be released, in place of whatever it held; on success it is left
 * alone.
 *
 * Option structs start with struct_size, their own sizeof. Zero in any other field means the
 * default, and a NULL struct means all defaults. Strings are UTF-8. Sizes and offsets are in bytes.
 *
 * Later releases only add: functions, statuses, types, kinds, keys, flags, and fields at the end of
 * option structs. So take any status but PTXRT_OK as a failure, and expect values not listed here.
 *
 * Everything is thread-safe unless it says otherwise. Work is queued on a stream and runs in order
 * there. A NULL stream is the device's default stream: its work waits for all earlier work on
 * streams from ptxrt_stream_create, and their later work waits for it. */
#ifndef PTXRT_H
#define PTXRT_H

#include <stdint.h>
#include <string.h>

/* Of this header. ptxrt_version gives the library's. */
#define PTXRT_VERSION_MAJOR 1
#define PTXRT_VERSION_MINOR 1

#if defined(__GNUC__) && !defined(_WIN32)
#define PTXRT_API __attribute__((visibility("default")))
#else
#define PTXRT_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ptxrt_error ptxrt_error;
typedef struct ptxrt_blob ptxrt_blob;
typedef struct ptxrt_code ptxrt_code;
typedef struct ptxrt_device ptxrt_device;
typedef struct ptxrt_module ptxrt_module;
typedef struct ptxrt_kernel ptxrt_kernel;
typedef struct ptxrt_buffer ptxrt_buffer;
typedef struct ptxrt_texture ptxrt_texture;
typedef struct ptxrt_stream ptxrt_stream;
typedef struct ptxrt_event ptxrt_event;
typedef struct ptxrt_graph ptxrt_graph;
typedef struct ptxrt_pending ptxrt_pending;

/* Descriptions. These are borrowed, never released. */
typedef struct ptxrt_image ptxrt_image;
typedef struct ptxrt_signature ptxrt_signature;
typedef struct ptxrt_variable ptxrt_variable;
typedef struct ptxrt_layout ptxrt_layout;

/* ---- Handles and errors ---------------------------------------------------------------------- */

/* Adds a reference to any handle, and returns it. NULL is ignored. */
PTXRT_API void *ptxrt_retain(void *handle);

/* Drops a reference to any handle. Safe in any order, on any thread, on NULL, at process exit,
 * during a stream capture, and while work that uses the handle is queued, which it may wait for. */
PTXRT_API void ptxrt_release(void *handle);

typedef int32_t ptxrt_status;
enum {
    PTXRT_OK = 0,
    PTXRT_ERROR_INVALID = 1,     /* misuse: a bad argument, range, option or launch shape */
    PTXRT_ERROR_NO_MEMORY = 2,   /* on the host or the device */
    PTXRT_ERROR_IO = 3,          /* a file cannot be read or written */
    PTXRT_ERROR_BAD_CODE = 4,    /* damaged, past a limit, or not device code */
    PTXRT_ERROR_NOT_FOUND = 5,   /* no such kernel or variable */
    PTXRT_ERROR_AMBIGUOUS = 6,   /* the name fits several */
    PTXRT_ERROR_UNAVAILABLE = 7, /* no driver, no such device, no NVRTC, or a forked child */
    PTXRT_ERROR_UNSUPPORTED = 8, /* this device cannot run that code or do that */
    PTXRT_ERROR_COMPILE = 9,     /* compiling or linking failed; see the log */
    PTXRT_ERROR_FAULT = 10,      /* a kernel failed while it ran, or was cancelled */
    PTXRT_ERROR_TIMEOUT = 11,    /* the work had not finished in time; it goes on */
    PTXRT_ERROR_DRIVER = 12      /* any other failure of the driver; see its code */
};

PTXRT_API ptxrt_status ptxrt_error_status(const ptxrt_error *error);
/* What was asked, why it failed and what to do. Never NULL, and safe to print on a terminal. */
PTXRT_API const char *ptxrt_error_message(const ptxrt_error *error);
/* The compiler's log, or "". */
PTXRT_API const char *ptxrt_error_log(const ptxrt_error *error);
/* The driver's CUresult, or 0. */
PTXRT_API int32_t ptxrt_error_driver_code(const ptxrt_error *error);

/* A blob is bytes that the library made. A NUL follows them, so text can be used as it is. */
PTXRT_API const void *ptxrt_blob_data(const ptxrt_blob *blob);
PTXRT_API uint64_t ptxrt_blob_size(const ptxrt_blob *blob);
/* The compilers' warnings and ptxrt's own notes on code from ptxrt_compile; else "". */
PTXRT_API const char *ptxrt_blob_log(const ptxrt_blob *blob);

/* ---- The installation ------------------------------------------------------------------------ */

/* The library's version, as "1.2.3". */
PTXRT_API const char *ptxrt_version(void);

enum {
    PTXRT_COMPONENT_DRIVER = 1,
    PTXRT_COMPONENT_PTX = 2, /* the driver again, with the newest PTX version that it takes */
    PTXRT_COMPONENT_NVRTC = 3,
    PTXRT_COMPONENT_NVJITLINK = 4
};

/* Looks for an optional part of CUDA. Gives the library's path, which is never freed, and its
 * version as 1000 * major + 10 * minor. The error of a missing part says what to install. */
PTXRT_API ptxrt_status ptxrt_probe(int32_t component, const char **out_path, int32_t *out_version,
                                   ptxrt_error **error);

/* Describes the cache of compiled code. Any out_ parameter may be NULL. */
PTXRT_API ptxrt_status ptxrt_cache_info(ptxrt_blob **out_path, uint64_t *out_entries,
                                        uint64_t *out_size, uint64_t *out_limit,
                                        ptxrt_error **error);
PTXRT_API ptxrt_status ptxrt_cache_clear(ptxrt_error **error);

/* ---- Element types --------------------------------------------------------------------------- */

typedef int32_t ptxrt_type;
enum {
    PTXRT_BYTES = 0, /* untyped: structs, or anything else */
    PTXRT_I8 = 1,
    PTXRT_U8 = 2,
    PTXRT_I16 = 3,
    PTXRT_U16 = 4,
    PTXRT_I32 = 5,
    PTXRT_U32 = 6,
    PTXRT_I64 = 7,
    PTXRT_U64 = 8,
    PTXRT_F16 = 9,
    PTXRT_BF16 = 10,
    PTXRT_F32 = 11,
    PTXRT_F64 = 12,
    PTXRT_C64 = 13,  /* complex: two f32 */
    PTXRT_C128 = 14, /* complex: two f64 */
    PTXRT_BOOL = 15
};

/* A type's short name ("f32") and size; NULL and 0 for a number that is not a type. */
PTXRT_API const char *ptxrt_type_name(ptxrt_type type);
PTXRT_API uint32_t ptxrt_type_size(ptxrt_type type);

/* Makes a type of a struct of yours, for buffers, host arrays and struct arguments. Launches check
 * its size, offsets and fields against the kernel's. `layout` lists the fields, as in
 * "{position: [3]f32, mass: f32, id: i64}", which lie as in C; "{a: u8, b: f32 @1} 5" gives an
 * offset and a size. One text always gives one type, which lasts as long as the process. */
PTXRT_API ptxrt_status ptxrt_type_define(const char *layout, ptxrt_type *out_type,
                                         ptxrt_error **error);

/* ---- Reading code, with no device ------------------------------------------------------------ */

/* Reads PTX, a cubin, a fatbin, CUDA source, or a host object, archive, library or program that
 * holds device code. The kind is recognised by content, and nothing in the file is executed. */
PTXRT_API ptxrt_status ptxrt_code_open(const char *path, ptxrt_code **out_code,
                                       ptxrt_error **error);
/* The same from memory, which is copied. `name` appears in messages, and may be NULL. */
PTXRT_API ptxrt_status ptxrt_code_open_memory(const void *data, uint64_t size, const char *name,
                                              ptxrt_code **out_code, ptxrt_error **error);

/* An image is one compilation of one source file for one chip. */
enum {
    PTXRT_IMAGE_PTX = 1,
    PTXRT_IMAGE_CUBIN = 2,
    PTXRT_IMAGE_LTOIR = 3,  /* lists no kernels until it is linked */
    PTXRT_IMAGE_SOURCE = 4, /* lists no kernels until it is compiled */
    PTXRT_IMAGE_TILEIR = 5  /* lists no kernels, and is never loaded */
};

PTXRT_API uint32_t ptxrt_code_image_count(const ptxrt_code *code);
PTXRT_API const ptxrt_image *ptxrt_code_image(const ptxrt_code *code, uint32_t index);
PTXRT_API int32_t ptxrt_image_kind(const ptxrt_image *image);
/* The target, as "sm_90" or "sm_90a"; NULL for source, and for IR outside a fatbin. */
PTXRT_API const char *ptxrt_image_arch(const ptxrt_image *image);

/* List an image's kernels, and its __device__ and __constant__ variables. The first call
 * decompresses and checks the image, and fails if it is damaged or stored in an unknown way. */
PTXRT_API ptxrt_status ptxrt_image_kernels(const ptxrt_image *image,
                                           const ptxrt_signature *const **out_kernels,
                                           uint32_t *out_count, ptxrt_error **error);
PTXRT_API ptxrt_status ptxrt_image_variables(const ptxrt_image *image,
                                             const ptxrt_variable *const **out_variables,
                                             uint32_t *out_count, ptxrt_error **error);

/* "_Z2waPiS_i", "wa" and "wa(int*, int*, int)". All three are equal for an extern "C" kernel. */
PTXRT_API const char *ptxrt_signature_symbol(const ptxrt_signature *signature);
PTXRT_API const char *ptxrt_signature_name(const ptxrt_signature *signature);
PTXRT_API const char *ptxrt_signature_declaration(const ptxrt_signature *signature);

enum {
    PTXRT_KERNEL_PARAM_COUNT = 1,
    PTXRT_KERNEL_REGISTERS = 2,     /* for each thread */
    PTXRT_KERNEL_STATIC_SHARED = 3, /* bytes for each block */
    PTXRT_KERNEL_LOCAL = 4,         /* bytes for each thread */
    PTXRT_KERNEL_MAX_THREADS = 5,   /* in a block */
    PTXRT_KERNEL_BLOCK_X = 6,       /* the block that the kernel requires; 0 if it has none */
    PTXRT_KERNEL_BLOCK_Y = 7,
    PTXRT_KERNEL_BLOCK_Z = 8,
    PTXRT_KERNEL_CLUSTER_X = 9, /* the cluster that the kernel requires; 0 if it has none */
    PTXRT_KERNEL_CLUSTER_Y = 10,
    PTXRT_KERNEL_CLUSTER_Z = 11,
    PTXRT_KERNEL_MAX_DYNAMIC_SHARED = 12, /* known only on a device */
    PTXRT_KERNEL_CARVEOUT = 13, /* settable: percent of L1 preferred as shared memory, or -1 */
    PTXRT_KERNEL_UNIT = 14,    /* which of the file's source files has it, from 1, as in "init#2" */
    PTXRT_KERNEL_GUARDED = 15, /* on a device: 1 if it checks its accesses, and can be cancelled */
    PTXRT_KERNEL_PROGRESS = 16 /* on a device: thousandths done of the handle's split launch */
};

/* A PTXRT_KERNEL_ value as the file gives it, or -1 where the file does not tell. */
PTXRT_API int64_t ptxrt_signature_get(const ptxrt_signature *signature, int32_t key);

/* What a parameter may be. Several bits are set where the file cannot tell them apart. */
enum {
    PTXRT_KIND_INTEGER = 1,
    PTXRT_KIND_FLOAT = 2,
    PTXRT_KIND_POINTER = 4,
    PTXRT_KIND_STRUCT = 8
};

enum {
    PTXRT_PARAM_SIZE = 1,
    PTXRT_PARAM_ALIGNMENT = 2,
    PTXRT_PARAM_KINDS = 3,  /* PTXRT_KIND_ bits */
    PTXRT_PARAM_TYPE = 4,   /* the ptxrt_type of a number or of a pointee; else PTXRT_BYTES */
    PTXRT_PARAM_CONST = 5,  /* 1 for a pointer to const */
    PTXRT_PARAM_ELEMENT = 6 /* what a buffer must hold: also in a vector, array or complex */
};

/* A PTXRT_PARAM_ value, or -1 where the file does not tell or there is no such parameter. */
PTXRT_API int64_t ptxrt_signature_param_get(const ptxrt_signature *signature, uint32_t index,
                                            int32_t key);
/* A parameter's C++ type ("float const*"), or NULL where the file does not tell. */
PTXRT_API const char *ptxrt_signature_param_type_name(const ptxrt_signature *signature,
                                                      uint32_t index);
/* A parameter's name, or NULL where the file does not tell. */
PTXRT_API const char *ptxrt_signature_param_name(const ptxrt_signature *signature, uint32_t index);

enum {
    PTXRT_SPACE_GLOBAL = 1,
    PTXRT_SPACE_CONST = 2,
    PTXRT_SPACE_TEXTURE = 3 /* a texture or surface reference, which has no size */
};

PTXRT_API const char *ptxrt_variable_symbol(const ptxrt_variable *variable);
PTXRT_API const char *ptxrt_variable_name(const ptxrt_variable *variable);
PTXRT_API int32_t ptxrt_variable_space(const ptxrt_variable *variable);
PTXRT_API uint64_t ptxrt_variable_size(const ptxrt_variable *variable);
/* The type of its numbers, or PTXRT_BYTES where the file does not tell. Compilers declare signed
 * integers as unsigned too. */
PTXRT_API ptxrt_type ptxrt_variable_type(const ptxrt_variable *variable);
/* Its C++ type ("float4 [16]"), or NULL where the file does not tell. */
PTXRT_API const char *ptxrt_variable_type_name(const ptxrt_variable *variable);

/* ---- Layouts --------------------------------------------------------------------------------- */

/* A layout is a whole type as the source declares it. These give NULL where that is not known. A
 * kernel's is the list of its parameters. */
PTXRT_API const ptxrt_layout *ptxrt_signature_layout(const ptxrt_signature *signature);
PTXRT_API const ptxrt_layout *ptxrt_variable_layout(const ptxrt_variable *variable);
/* That of a number or a defined type, which lasts as long as the process. */
PTXRT_API const ptxrt_layout *ptxrt_type_layout(ptxrt_type type);

enum {
    PTXRT_LAYOUT_UNKNOWN = 1, /* void, a function, or a type of which at most the size is known */
    PTXRT_LAYOUT_NUMBER = 2,
    PTXRT_LAYOUT_POINTER = 3, /* has an element. Through a struct, it may lead back to itself. */
    PTXRT_LAYOUT_ARRAY = 4,   /* has an element */
    PTXRT_LAYOUT_STRUCT = 5,  /* its members are fields, in the order of their offsets */
    PTXRT_LAYOUT_UNION = 6,   /* its members are fields, which overlap */
    PTXRT_LAYOUT_ENUM = 7,    /* its members are enumerators */
    PTXRT_LAYOUT_LIST = 8     /* its members are parameters */
};

enum {
    PTXRT_LAYOUT_KIND = 1,
    PTXRT_LAYOUT_SIZE = 2,  /* 0 where it is not known */
    PTXRT_LAYOUT_COUNT = 3, /* of an array's elements, or of members */
    PTXRT_LAYOUT_TYPE = 4,  /* the ptxrt_type of all of its numbers; else PTXRT_BYTES */
    PTXRT_LAYOUT_CONST = 5, /* 1 for a pointer to const */
    PTXRT_LAYOUT_VECTOR = 6 /* 1 for a struct that is one of CUDA's vectors, as float4 is */
};

/* A value by one of those keys, or -1. */
PTXRT_API int64_t ptxrt_layout_get(const ptxrt_layout *layout, int32_t key);
/* The C++ name of a struct, union or enum ("sim::Body"); NULL if it has none. */
PTXRT_API const char *ptxrt_layout_name(const ptxrt_layout *layout);
PTXRT_API const ptxrt_layout *ptxrt_layout_element(const ptxrt_layout *layout);
/* Its text, as ptxrt_type_define and ptxrt_module_expect_kernel take it: one line of ASCII. */
PTXRT_API ptxrt_status ptxrt_layout_text(const ptxrt_layout *layout, ptxrt_blob **out_text,
                                         ptxrt_error **error);

enum {
    PTXRT_MEMBER_OFFSET = 1,
    PTXRT_MEMBER_FIRST_BIT = 2, /* of a bit-field, from 0 to 7 in the byte at its offset */
    PTXRT_MEMBER_BITS = 3,      /* the width of a bit-field; else 0 */
    PTXRT_MEMBER_VALUE = 4      /* of an enumerator */
};

/* A member's type; its name, which is "" for a base class or an anonymous union; its type as C++
 * spells it; and a PTXRT_MEMBER_ value. They give NULL or -1 where there is no such thing. */
PTXRT_API const ptxrt_layout *ptxrt_layout_member(const ptxrt_layout *layout, uint32_t index);
PTXRT_API const char *ptxrt_layout_member_name(const ptxrt_layout *layout, uint32_t index);
PTXRT_API const char *ptxrt_layout_member_type_name(const ptxrt_layout *layout, uint32_t index);
PTXRT_API int64_t ptxrt_layout_member_get(const ptxrt_layout *layout, uint32_t index, int32_t key);

/* ---- Devices --------------------------------------------------------------------------------- */

/* Counts the GPUs. With no usable driver it gives 0 and an error that says what is missing. */
PTXRT_API ptxrt_status ptxrt_gpu_count(uint32_t *out_count, ptxrt_error **error);

/* Opens "gpu" (the first), a GPU's number, "cpu", "auto" (a GPU, else the CPU) or "local-rank"
 * (this MPI or Slurm rank's GPU). NULL or "" means the environment variable PTXRT_DEVICE, else
 * "gpu". Opening a device that is already open gives the same handle. A GPU is used through its
 * primary context. */
PTXRT_API ptxrt_status ptxrt_device_open(const char *which, ptxrt_device **out_device,
                                         ptxrt_error **error);

PTXRT_API const char *ptxrt_device_name(const ptxrt_device *device);

enum {
    PTXRT_DEVICE_INDEX = 1, /* the GPU's number; -1 for the CPU device */
    PTXRT_DEVICE_ARCH = 2,  /* 90 for sm_90 */
    PTXRT_DEVICE_PROCESSORS = 3,
    PTXRT_DEVICE_TOTAL_MEMORY = 4,
    PTXRT_DEVICE_FREE_MEMORY = 5,
    PTXRT_DEVICE_MAX_THREADS = 6, /* in a block */
    PTXRT_DEVICE_MAX_BLOCK_X = 7,
    PTXRT_DEVICE_MAX_BLOCK_Y = 8,
    PTXRT_DEVICE_MAX_BLOCK_Z = 9,
    PTXRT_DEVICE_MAX_GRID_X = 10,
    PTXRT_DEVICE_MAX_GRID_Y = 11,
    PTXRT_DEVICE_MAX_GRID_Z = 12,
    PTXRT_DEVICE_MAX_SHARED = 13, /* static plus dynamic, for each block */
    PTXRT_DEVICE_WATCHDOG = 14,   /* 1 if the system kills kernels that run for seconds */
    PTXRT_DEVICE_POOL_SIZE = 15,  /* released memory that is being kept for reuse */
    PTXRT_DEVICE_POOL_LIMIT = 16, /* settable: the most to keep while no work is queued */
    /* 0 on Windows and WSL: the host must touch no managed memory while any kernel runs. */
    PTXRT_DEVICE_CONCURRENT_MANAGED = 17,
    /* Each thread's stack, for recursion and alloca. A GPU's is settable: that waits for its work,
     * and sets so much aside for every thread that can be resident. */
    PTXRT_DEVICE_STACK_SIZE = 18
};

PTXRT_API ptxrt_status ptxrt_device_get(ptxrt_device *device, int32_t key, int64_t *out_value,
                                        ptxrt_error **error);
PTXRT_API ptxrt_status ptxrt_device_set(ptxrt_device *device, int32_t key, int64_t value,
                                        ptxrt_error **error);

/* Waits for queued work, then gives back the memory that is kept for reuse or awaits freeing. */
PTXRT_API ptxrt_status ptxrt_device_trim(ptxrt_device *device, ptxrt_error **error);

/* Every wait takes a limit in milliseconds: 0 polls, and a negative one never expires. */
enum { PTXRT_FOREVER = -1 };

/* Waits for the work queued on all of the device's streams. A kernel's fault is reported by the
 * next wait or download that follows the kernel. On a GPU, a guarded kernel's fault stops all
 * guarded work, and each stream and thread that had any is told once. Any other is reported from
 * every later call that uses the GPU, until the process restarts.
 *
 * The CPU device drops the work ordered behind the fault, until it is reported, and goes on with
 * the rest. It reports it once on each stream that lost work, and once to each other thread that
 * lost work there. This call reports any stream's fault, and leaves that stream its own report.
 * A thread that has been told can carry on: its new work runs, and takes that report's place. */
PTXRT_API ptxrt_status ptxrt_device_wait(ptxrt_device *device, int64_t timeout_ms,
                                         ptxrt_error **error);

/* Stops the running kernel and drops the queued ones, with all that is ordered behind them. Their
 * streams report this as a fault, and the caller counts as told, as by ptxrt_device_wait. A GPU
 * can stop only guarded kernels and split launches, and gives PTXRT_ERROR_UNSUPPORTED where other
 * work goes on. */
PTXRT_API ptxrt_status ptxrt_device_cancel(ptxrt_device *device, ptxrt_error **error);

/* The driver's own object behind a handle: a device's CUcontext, a kernel's CUfunction, a CUstream,
 * a CUevent or a CUtexObject. It stays ours, and lasts as long as the handle, even through a
 * reload. 0 on the CPU device, and for other handles. */
PTXRT_API uint64_t ptxrt_native(void *handle);

/* ---- Modules and kernels --------------------------------------------------------------------- */

enum {
    PTXRT_LOAD_STRICT = 1,     /* refuse PTX newer than the driver, instead of trying it */
    PTXRT_LOAD_WHOLE = 2,      /* give PTX to the driver whole, not just the kernels used */
    PTXRT_LOAD_EAGER = 4,      /* compile everything now, on all cores, not on first use */
    PTXRT_LOAD_NO_CACHE = 8,   /* neither read nor write the cache */
    PTXRT_LOAD_LINE_INFO = 16, /* keep source lines, for profilers and fault reports */
    PTXRT_LOAD_CHECK = 32,     /* CPU device: find races, unset values and other bugs */
    PTXRT_LOAD_VERBOSE = 64,   /* log each kernel's registers and spills, not only warnings */
    PTXRT_LOAD_GUARD = 128     /* GPU: report bad accesses as the CPU device does, and survive */
};

enum { PTXRT_OPTIMIZE_NONE = -1 };

typedef struct ptxrt_load_options {
    uint32_t struct_size;
    uint32_t flags;         /* PTXRT_LOAD_ bits */
    int32_t optimization;   /* 1 to 4, or PTXRT_OPTIMIZE_NONE */
    uint32_t max_registers; /* for each thread */
    const char *name;       /* what messages call code that is loaded from memory */
    /* For CUDA source, one item to a line. Options that act in the assembler, as --fmad=false does,
     * also apply to PTX and LTO-IR. */
    const char *compiler_options; /* NVRTC's options, as "-DN=4\n-Imy headers" */
    const char *instances;        /* templates to instantiate, as "scale<float>\nscale<int>" */
    /* For code that nvcc built: the paths of its CUDA source, one to a line. They are compiled,
     * with compiler_options, only for the names and types that launches are checked against. */
    const char *types_from;
} ptxrt_load_options;

/* Load anything that ptxrt_code_open reads, and pick the images that suit the device best. A file
 * that holds many fatbins is one module. Memory is copied. */
PTXRT_API ptxrt_status ptxrt_module_load(ptxrt_device *device, const char *path,
                                         const ptxrt_load_options *options,
                                         ptxrt_module **out_module, ptxrt_error **error);
PTXRT_API ptxrt_status ptxrt_module_load_memory(ptxrt_device *device, const void *data,
                                                uint64_t size, const ptxrt_load_options *options,
                                                ptxrt_module **out_module, ptxrt_error **error);
/* Makes one module of one or more inputs, and resolves the references between them. */
PTXRT_API ptxrt_status ptxrt_module_link(ptxrt_device *device, ptxrt_code *const *inputs,
                                         uint32_t count, const ptxrt_load_options *options,
                                         ptxrt_module **out_module, ptxrt_error **error);

/* Reads the module's files again. If the code has changed, the handles of kernels and variables
 * move to the new code. A variable that the host wrote keeps its contents, for which the call waits
 * for the device; the others start afresh. The buffer of a variable that is gone, or has another
 * size or a type known to differ, fails from then on. Queued work and recorded graphs keep running
 * the old code, which is freed once nothing can run it. On failure nothing changes: the new code
 * must compile, and every kernel that has a handle must still be there with the same parameters. */
PTXRT_API ptxrt_status ptxrt_module_reload(ptxrt_module *module, ptxrt_error **error);

/* The paths of the headers that CUDA source may include, one to a line, apart from the toolkit's:
 * the files to watch. Empty for other code. The source need not compile. Where a macro names a
 * header, it runs the compiler's front end. */
PTXRT_API ptxrt_status ptxrt_code_headers(const ptxrt_code *code, const ptxrt_load_options *options,
                                          ptxrt_blob **out_paths, ptxrt_error **error);

PTXRT_API ptxrt_status ptxrt_module_kernels(ptxrt_module *module,
                                            const ptxrt_signature *const **out_kernels,
                                            uint32_t *out_count, ptxrt_error **error);
PTXRT_API ptxrt_status ptxrt_module_variables(ptxrt_module *module,
                                              const ptxrt_variable *const **out_variables,
                                              uint32_t *out_count, ptxrt_error **error);
/* The compilers' warnings and ptxrt's own notes so far, as text. */
PTXRT_API ptxrt_status ptxrt_module_log(ptxrt_module *module, ptxrt_blob **out_log,
                                        ptxrt_error **error);

/* Finds a kernel by its symbol or its source name ("ns::scale<float>", or "f(int*)" to pick an
 * overload), and compiles it if need be. A name that fits several fails, and the error lists them.
 */
PTXRT_API ptxrt_status ptxrt_module_get_kernel(ptxrt_module *module, const char *name,
                                               ptxrt_kernel **out_kernel, ptxrt_error **error);
/* Finds a __device__ or __constant__ variable likewise, as a buffer of PTXRT_BYTES over it. */
PTXRT_API ptxrt_status ptxrt_module_get_variable(ptxrt_module *module, const char *name,
                                                 ptxrt_buffer **out_buffer, ptxrt_error **error);
/* Binds a texture or surface reference, as CUDA had them before version 12, for later launches;
 * NULL unbinds it. The module keeps the texture alive, which must not be over a variable. A kernel
 * that uses an unbound one is refused. */
PTXRT_API ptxrt_status ptxrt_module_set_texture(ptxrt_module *module, const char *name,
                                                ptxrt_texture *texture, ptxrt_error **error);

enum {
    PTXRT_OUTPUT_CUBIN = 1,
    PTXRT_OUTPUT_FATBIN = 2,
    PTXRT_OUTPUT_PTX = 3,
    PTXRT_OUTPUT_AS_GIVEN = 4 /* the one input, which is any of those: only its types are added */
};

/* Compiles and links ahead of time. `archs` is "sm_90", or for a fatbin a list with commas, in
 * which "compute_75" adds PTX. PTX can be made only of one input. For PTXRT_OUTPUT_PTX, `archs` may
 * be NULL. Machine code needs nvJitLink, or else a GPU. The output stores all types that are known.
 * `progress` is NULL, or two counters that another thread may watch: steps done, steps in all. */
PTXRT_API ptxrt_status ptxrt_compile(ptxrt_code *const *inputs, uint32_t count, const char *archs,
                                     int32_t output, const ptxrt_load_options *options,
                                     uint32_t *progress, ptxrt_blob **out_code,
                                     ptxrt_error **error);

PTXRT_API const ptxrt_signature *ptxrt_kernel_signature(const ptxrt_kernel *kernel);
/* A PTXRT_KERNEL_ value as compiled for the device, or -1 where the device has no such thing. */
PTXRT_API int64_t ptxrt_kernel_get(const ptxrt_kernel *kernel, int32_t key);
PTXRT_API ptxrt_status ptxrt_kernel_set(ptxrt_kernel *kernel, int32_t key, int64_t value,
                                        ptxrt_error **error);
/* How many blocks of that size can be resident on each of the device's processors. */
PTXRT_API ptxrt_status ptxrt_kernel_occupancy(ptxrt_kernel *kernel, uint32_t block_threads,
                                              uint32_t dynamic_shared, uint32_t *out_blocks,
                                              ptxrt_error **error);
/* For generated wrappers: finds a kernel, and says that the wrapper is stale if it is gone or its
 * parameters do not fit `layout`. Each parameter is its possible kinds (i, f, p, s) and its size,
 * as "p8,ip8,f4,s24". A `;` and the text of the signature's layout may follow; if the code has no
 * layout, handles made afterwards are checked against that. With a NULL out_kernel it compiles
 * nothing. Then `v` and a size, as "v16;[4]f32", check a variable instead, if it is there. */
PTXRT_API ptxrt_status ptxrt_module_expect_kernel(ptxrt_module *module, const char *symbol,
                                                  const char *layout, ptxrt_kernel **out_kernel,
                                                  ptxrt_error **error);

/* ---- Memory ---------------------------------------------------------------------------------- */

enum {
    PTXRT_MEMORY_DEVICE = 0,
    PTXRT_MEMORY_PINNED = 1, /* host memory that copies and kernels reach directly */
    PTXRT_MEMORY_MANAGED = 2 /* moves between the host and the device as it is touched */
};

/* Allocates a buffer, whose contents are undefined. Launches check `type` against the kernel. */
PTXRT_API ptxrt_status ptxrt_buffer_create(ptxrt_device *device, int32_t memory, ptxrt_type type,
                                           uint64_t size, ptxrt_buffer **out_buffer,
                                           ptxrt_error **error);
/* Makes a buffer over memory that stays the caller's, and must outlive the buffer and the work
 * queued on it. PTXRT_MEMORY_DEVICE and _MANAGED take another library's pointer. _PINNED takes
 * host memory that was allocated pinned, or ordinary memory, which it pins. Releasing the former
 * waits for the streams that used it, and the latter for the device, before it is unpinned. */
PTXRT_API ptxrt_status ptxrt_buffer_wrap(ptxrt_device *device, int32_t memory, ptxrt_type type,
                                         uint64_t address, uint64_t size, ptxrt_buffer **out_buffer,
                                         ptxrt_error **error);

PTXRT_API uint64_t ptxrt_buffer_size(const ptxrt_buffer *buffer);
PTXRT_API ptxrt_type ptxrt_buffer_type(const ptxrt_buffer *buffer);
/* Fails if elements of `type` are certainly not what the buffer, or the variable under it, holds.
 * Copies move bytes and check no types, so call this where you know your data's. */
PTXRT_API ptxrt_status ptxrt_buffer_expect(const ptxrt_buffer *buffer, ptxrt_type type,
                                           ptxrt_error **error);
/* The address that kernels and other libraries use. Since ptxrt cannot see their work, such memory
 * is never pooled, and is freed only after all of the GPU's work. A variable's address lasts as
 * long as the buffer, but stays with the old code after a reload. 0 if memory has run out. */
PTXRT_API uint64_t ptxrt_buffer_address(ptxrt_buffer *buffer);
/* Where the host reaches pinned or managed memory; NULL for device memory. */
PTXRT_API void *ptxrt_buffer_host(const ptxrt_buffer *buffer);
/* The same, once it is safe to touch: for managed memory without PTXRT_DEVICE_CONCURRENT_MANAGED,
 * it first waits for the whole device. */
PTXRT_API ptxrt_status ptxrt_buffer_view(const ptxrt_buffer *buffer, void **out_host,
                                         ptxrt_error **error);

/* Copy from and to any host memory, in the stream's order. Both are done with that memory on
 * return; a download therefore waits for the stream. */
PTXRT_API ptxrt_status ptxrt_buffer_upload(ptxrt_buffer *buffer, uint64_t offset, const void *data,
                                           uint64_t size, ptxrt_stream *stream,
                                           ptxrt_error **error);
PTXRT_API ptxrt_status ptxrt_buffer_download(ptxrt_buffer *buffer, uint64_t offset, void *data,
                                             uint64_t size, ptxrt_stream *stream,
                                             ptxrt_error **error);
/* Queues a copy between ranges that do not overlap. With a pinned buffer on one side this is the
 * asynchronous upload or download. Between devices, the stream is the destination's, and the call
 * waits for the source's device and then for the copy. */
PTXRT_API ptxrt_status ptxrt_buffer_copy(ptxrt_buffer *to, uint64_t to_offset, ptxrt_buffer *from,
                                         uint64_t from_offset, uint64_t size, ptxrt_stream *stream,
                                         ptxrt_error **error);
/* Queues a fill with a pattern of 1, 2, 4, 8 or 16 bytes, which divides both offset and size. */
PTXRT_API ptxrt_status ptxrt_buffer_fill(ptxrt_buffer *buffer, uint64_t offset, uint64_t size,
                                         const void *pattern, uint32_t pattern_size,
                                         ptxrt_stream *stream, ptxrt_error **error);

/* One end of a 2D or 3D copy. Set exactly one of buffer, texture and host. */
typedef struct ptxrt_region {
    uint32_t struct_size;
    uint32_t flags; /* none yet: 0 */
    ptxrt_buffer *buffer;
    ptxrt_texture *texture; /* one that owns its array */
    void *host;
    uint64_t x, y, z; /* where the box starts: x in bytes, y in rows, z in slices */
    uint64_t pitch;   /* bytes from row to row; the default is the box's width */
    uint64_t rows;    /* rows from slice to slice; the default is the box's height */
} ptxrt_region;

/* Copies a box of `width` bytes by `height` rows by `depth` slices on one device. The two ends may
 * overlap. The copy is queued, but host memory is done with on return. */
PTXRT_API ptxrt_status ptxrt_copy_box(const ptxrt_region *to, const ptxrt_region *from,
                                      uint64_t width, uint64_t height, uint64_t depth,
                                      ptxrt_stream *stream, ptxrt_error **error);

enum {
    PTXRT_TEXTURE_LINEAR_FILTER = 1,
    PTXRT_TEXTURE_NORMALIZED_COORDINATES = 2, /* from 0 to 1 */
    PTXRT_TEXTURE_NORMALIZED_VALUES = 4,      /* 8- and 16-bit integers read as floats */
    PTXRT_TEXTURE_SURFACE = 8                 /* also usable as a surface; needs an array */
};

enum {
    PTXRT_ADDRESS_CLAMP = 0,
    PTXRT_ADDRESS_BORDER = 1, /* zero outside */
    PTXRT_ADDRESS_WRAP = 2,   /* this and mirror need normalized coordinates */
    PTXRT_ADDRESS_MIRROR = 3
};

typedef struct ptxrt_texture_options {
    uint32_t struct_size;
    uint32_t flags;                /* PTXRT_TEXTURE_ bits */
    ptxrt_type type;               /* an integer of up to 32 bits, f16 or f32 */
    uint32_t channels;             /* 1, 2 or 4 */
    uint32_t width, height, depth; /* in texels; 0 for a dimension that it lacks */
    int32_t address[3];            /* PTXRT_ADDRESS_ for each dimension */
    ptxrt_buffer *buffer;          /* 1D or 2D linear memory to read; NULL makes an array instead */
    uint64_t pitch;                /* of a 2D buffer */
} ptxrt_texture_options;

/* Makes a texture object. Fill its array, if it has one, with ptxrt_copy_box. */
PTXRT_API ptxrt_status ptxrt_texture_create(ptxrt_device *device,
                                            const ptxrt_texture_options *options,
                                            ptxrt_texture **out_texture, ptxrt_error **error);

enum { PTXRT_TENSOR_MAP_SIZE = 128 };

/* Dimensions are in elements, the fastest-varying first. */
typedef struct ptxrt_tensor_options {
    uint32_t struct_size;
    uint32_t rank;       /* 1 to 5 */
    uint64_t offset;     /* into the buffer */
    uint64_t shape[5];   /* of the whole tensor */
    uint64_t strides[4]; /* bytes, for dimensions 1 and up; the default is packed */
    uint32_t box[5];     /* the tile that one copy moves */
    uint32_t swizzle;    /* 0, 32, 64 or 128 bytes */
} ptxrt_tensor_options;

/* Writes a TMA tensor map over a typed buffer, to be passed as a struct argument. The map does not
 * keep the buffer alive. Needs sm_90 or later. */
PTXRT_API ptxrt_status ptxrt_tensor_map(ptxrt_buffer *buffer, const ptxrt_tensor_options *options,
                                        void *out_map, ptxrt_error **error);

/* ---- Streams and events ---------------------------------------------------------------------- */

/* A higher priority runs sooner; 0 is normal, and values past the device's range are clamped. */
PTXRT_API ptxrt_status ptxrt_stream_create(ptxrt_device *device, int32_t priority,
                                           ptxrt_stream **out_stream, ptxrt_error **error);
/* Wraps another library's CUstream, which must outlive the handle. */
PTXRT_API ptxrt_status ptxrt_stream_wrap(ptxrt_device *device, uint64_t native,
                                         ptxrt_stream **out_stream, ptxrt_error **error);
/* Waits for the stream's work. For the default stream, use ptxrt_device_wait. */
PTXRT_API ptxrt_status ptxrt_stream_wait(ptxrt_stream *stream, int64_t timeout_ms,
                                         ptxrt_error **error);
/* Makes the stream's later work wait for the event, without blocking the caller. */
PTXRT_API ptxrt_status ptxrt_stream_wait_event(ptxrt_stream *stream, ptxrt_event *event,
                                               ptxrt_error **error);

PTXRT_API ptxrt_status ptxrt_event_create(ptxrt_device *device, ptxrt_event **out_event,
                                          ptxrt_error **error);
/* Marks the point that the stream's queue has reached, replacing any earlier mark. */
PTXRT_API ptxrt_status ptxrt_event_record(ptxrt_event *event, ptxrt_stream *stream,
                                          ptxrt_error **error);
/* Waits for the work before the mark. With no mark it returns at once. */
PTXRT_API ptxrt_status ptxrt_event_wait(ptxrt_event *event, int64_t timeout_ms,
                                        ptxrt_error **error);
/* Waits for two recorded events, and gives the device's time from one to the other. Fails if work
 * before either was lost. */
PTXRT_API ptxrt_status ptxrt_event_elapsed(ptxrt_event *start, ptxrt_event *end, double *out_ms,
                                           ptxrt_error **error);

/* ---- Launching ------------------------------------------------------------------------------- */

enum {
    PTXRT_ARG_SCALAR = 1,  /* value: the bits of a number of `type`, which must match */
    PTXRT_ARG_INT = 2,     /* value: an int64_t, converted to the parameter's type if it fits */
    PTXRT_ARG_UINT = 3,    /* value: a uint64_t, likewise */
    PTXRT_ARG_REAL = 4,    /* value: the bits of a double, likewise */
    PTXRT_ARG_BUFFER = 5,  /* pointer: a buffer; value: an offset; type: used if it has none */
    PTXRT_ARG_ADDRESS = 6, /* value: a device address, unchecked; 0 is the null pointer */
    PTXRT_ARG_STRUCT = 7,  /* pointer: bytes to pass by value; value: their size; type: theirs */
    PTXRT_ARG_TEXTURE = 8, /* pointer: a texture, as a cudaTextureObject_t */
    PTXRT_ARG_SURFACE = 9, /* pointer: a texture, as a cudaSurfaceObject_t */

    /* Host arrays. pointer: the memory; value: its size; type: its elements'. The kernel gets a
     * pointer to a copy, which lasts for this launch. */
    PTXRT_ARG_ARRAY = 10,    /* copied in, and back unless the parameter points to const */
    PTXRT_ARG_OUTPUT = 11,   /* only copied back: what the kernel does not write is undefined */
    PTXRT_ARG_READ_ONLY = 12 /* only copied in; a change fails the launch, but is not seen if the
                                parameter points to const */
};

/* Arguments come in arrays, so this struct never grows. */
typedef struct ptxrt_arg {
    int32_t kind; /* PTXRT_ARG_ */
    ptxrt_type type;
    uint64_t value;
    const void *pointer;
} ptxrt_arg;

enum {
    PTXRT_LAUNCH_COOPERATIVE = 1, /* all blocks resident at once, so that the grid can sync */
    PTXRT_LAUNCH_DEPENDENT = 2    /* may start once the previous kernel signals that it can */
};

/* Give either `grid` or `threads`: an empty launch is refused. In each triple, trailing zeros
 * mean 1. */
typedef struct ptxrt_launch_options {
    uint32_t struct_size;
    uint32_t flags;      /* PTXRT_LAUNCH_ bits */
    uint32_t grid[3];    /* in blocks; in clusters for a kernel with __block_size__ */
    uint32_t block[3];   /* the default: what the kernel requires or, with `threads`, suits it */
    uint32_t cluster[3]; /* in blocks */
    uint32_t shared;     /* dynamic shared memory; large sizes are opted into for you */
    uint64_t threads;    /* at least this many along x; the kernel must check its index */
    ptxrt_stream *stream;
    uint32_t threads_y, threads_z; /* likewise, for an image or a volume */
    /* Runs the grid as several launches of up to about this many milliseconds each, so that a
     * display's watchdog kills none. The call then waits for the stream and the kernel, and reports
     * their faults. Neither a cooperative launch nor one in a graph can be split. */
    double split_ms;
} ptxrt_launch_options;

/* Checks the shape and every argument against the kernel, then queues it. The arguments are copied.
 * On a GPU it allocates nothing, for up to 256 arguments and no host arrays; but it may
 * once read a kernel's body, for an argument that seems not to have the type that is used.
 *
 * Host arrays are read during the call. Unless all of them go to pointers to const, the call waits
 * for the kernel and copies the results back; after a refusal or a fault they are untouched. An
 * array that is passed twice has one copy. Arrays that overlap in any other way, or overlap a
 * pinned or managed buffer among the arguments, are refused where copying back could lose a result.
 * A graph takes no arrays. */
PTXRT_API ptxrt_status ptxrt_launch(ptxrt_kernel *kernel, const ptxrt_launch_options *options,
                                    const ptxrt_arg *args, uint32_t count, ptxrt_error **error);

/* The same in two steps, for a wait with a limit. Gives NULL if there is nothing to wait for. Else
 * keep the arrays as they are until ptxrt_pending_wait has copied the results back, or until you
 * release the handle, which abandons the results and does not wait. */
PTXRT_API ptxrt_status ptxrt_launch_start(ptxrt_kernel *kernel, const ptxrt_launch_options *options,
                                          const ptxrt_arg *args, uint32_t count,
                                          ptxrt_pending **out_pending, ptxrt_error **error);
/* Waits for that launch alone. After a timeout, call it again. NULL succeeds. Calls on one handle
 * must not overlap. */
PTXRT_API ptxrt_status ptxrt_pending_wait(ptxrt_pending *pending, int64_t timeout_ms,
                                          ptxrt_error **error);

/* ---- Graphs ---------------------------------------------------------------------------------- */

/* From begin to end, the launches, buffer copies and fills given to the stream are checked and
 * recorded instead of run, and other work on it is refused. Other libraries' calls are not
 * recorded. The graph keeps alive all that it uses. Use the stream from one thread meanwhile. */
PTXRT_API ptxrt_status ptxrt_graph_begin(ptxrt_stream *stream, ptxrt_error **error);
PTXRT_API ptxrt_status ptxrt_graph_end(ptxrt_stream *stream, ptxrt_graph **out_graph,
                                       ptxrt_error **error);
/* Queues the recorded work, in order, on any stream of its device. */
PTXRT_API ptxrt_status ptxrt_graph_launch(ptxrt_graph *graph, ptxrt_stream *stream,
                                          ptxrt_error **error);
/* Replaces the arguments of a recorded launch, for later replays. Launches count from 0. */
PTXRT_API ptxrt_status ptxrt_graph_set_args(ptxrt_graph *graph, uint32_t launch,
                                            const ptxrt_arg *args, uint32_t count,
                                            ptxrt_error **error);

/* ---- Conveniences for C and C++ -------------------------------------------------------------- */

static inline ptxrt_arg ptxrt_arg_make(int32_t kind, ptxrt_type type, uint64_t value,
                                       const void *pointer) {
    ptxrt_arg arg = {kind, type, value, pointer};
    return arg;
}
static inline ptxrt_arg ptxrt_arg_buffer_at(ptxrt_buffer *buffer, uint64_t offset) {
    return ptxrt_arg_make(PTXRT_ARG_BUFFER, PTXRT_BYTES, offset, buffer);
}
static inline ptxrt_arg ptxrt_arg_buffer(ptxrt_buffer *buffer) {
    return ptxrt_arg_buffer_at(buffer, 0);
}
static inline ptxrt_arg ptxrt_arg_array(ptxrt_type type, void *data, uint64_t size) {
    return ptxrt_arg_make(PTXRT_ARG_ARRAY, type, size, data);
}
static inline ptxrt_arg ptxrt_arg_output(ptxrt_type type, void *data, uint64_t size) {
    return ptxrt_arg_make(PTXRT_ARG_OUTPUT, type, size, data);
}
static inline ptxrt_arg ptxrt_arg_read_only(ptxrt_type type, const void *data, uint64_t size) {
    return ptxrt_arg_make(PTXRT_ARG_READ_ONLY, type, size, data);
}
static inline ptxrt_arg ptxrt_arg_address(uint64_t address) {
    return ptxrt_arg_make(PTXRT_ARG_ADDRESS, PTXRT_BYTES, address, NULL);
}
static inline ptxrt_arg ptxrt_arg_null(void) { return ptxrt_arg_address(0); }
static inline ptxrt_arg ptxrt_arg_struct(const void *data, uint64_t size) {
    return ptxrt_arg_make(PTXRT_ARG_STRUCT, PTXRT_BYTES, size, data);
}
static inline ptxrt_arg ptxrt_arg_texture(ptxrt_texture *texture) {
    return ptxrt_arg_make(PTXRT_ARG_TEXTURE, PTXRT_BYTES, 0, texture);
}
static inline ptxrt_arg ptxrt_arg_surface(ptxrt_texture *texture) {
    return ptxrt_arg_make(PTXRT_ARG_SURFACE, PTXRT_BYTES, 0, texture);
}
static inline ptxrt_arg ptxrt_arg_scalar(ptxrt_type type, uint64_t bits) {
    return ptxrt_arg_make(PTXRT_ARG_SCALAR, type, bits, NULL);
}
static inline ptxrt_arg ptxrt_arg_i32(int32_t value) {
    return ptxrt_arg_scalar(PTXRT_I32, (uint32_t)value);
}
static inline ptxrt_arg ptxrt_arg_u32(uint32_t value) { return ptxrt_arg_scalar(PTXRT_U32, value); }
static inline ptxrt_arg ptxrt_arg_i64(int64_t value) {
    return ptxrt_arg_scalar(PTXRT_I64, (uint64_t)value);
}
static inline ptxrt_arg ptxrt_arg_u64(uint64_t value) { return ptxrt_arg_scalar(PTXRT_U64, value); }
static inline ptxrt_arg ptxrt_arg_f32(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return ptxrt_arg_scalar(PTXRT_F32, bits);
}
static inline ptxrt_arg ptxrt_arg_f64(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return ptxrt_arg_scalar(PTXRT_F64, bits);
}

/* Numbers that take the parameter's own type, such as bool, short, size_t or half, if they fit. */
static inline ptxrt_arg ptxrt_arg_int(int64_t value) {
    return ptxrt_arg_make(PTXRT_ARG_INT, PTXRT_BYTES, (uint64_t)value, NULL);
}
static inline ptxrt_arg ptxrt_arg_uint(uint64_t value) {
    return ptxrt_arg_make(PTXRT_ARG_UINT, PTXRT_BYTES, value, NULL);
}
static inline ptxrt_arg ptxrt_arg_real(double value) {
    return ptxrt_arg_make(PTXRT_ARG_REAL, PTXRT_BYTES, ptxrt_arg_f64(value).value, NULL);
}

/* Options for a launch of at least `threads` threads on the default stream. */
static inline ptxrt_launch_options ptxrt_threads(uint64_t threads) {
    ptxrt_launch_options options;
    memset(&options, 0, sizeof options);
    options.struct_size = (uint32_t)sizeof options;
    options.threads = threads;
    return options;
}
/* Options for a launch of at least a thread for each cell of an image, whose depth is 1, or a
 * volume. */
static inline ptxrt_launch_options ptxrt_threads_3d(uint32_t width, uint32_t height,
                                                    uint32_t depth) {
    ptxrt_launch_options options = ptxrt_threads(height && depth ? width : 0);
    options.threads_y = height;
    options.threads_z = depth;
    return options;
}
/* Options for a one-dimensional launch on the default stream. */
static inline ptxrt_launch_options ptxrt_blocks(uint32_t blocks, uint32_t threads_each) {
    ptxrt_launch_options options = ptxrt_threads(0);
    options.grid[0] = blocks;
    options.block[0] = threads_each;
    return options;
}

#ifdef __cplusplus
}
#endif

#endif
