/* Making machine code, by nvJitLink or by the driver, with the cache and the errors in common. */
#ifndef PRT_LINK_H
#define PRT_LINK_H

#include "compile/assembler.h"
#include "compile/cache.h"
#include "ptx/rewrite/rewrite.h"

typedef struct prt_link_input {
    int32_t kind;    /* PTXRT_IMAGE_PTX, _CUBIN or _LTOIR */
    bool is_fatbin;  /* LTO-IR inside a fatbin */
    prt_bytes bytes; /* a NUL follows PTX */
    const char *name;
    const prt_ptx_index *index; /* of PTX: the whole module's, even for a slice */
    uint32_t version;           /* of PTX, as `bytes` has it */
    const prt_ptx_slice *slice; /* set if only this is to be compiled */
    const ptxrt_image *image;   /* that it came from; NULL for what a linker made */
    prt_assembly assembly;
} prt_link_input;

typedef struct prt_link_job {
    const char *name; /* of the whole, for messages */
    const prt_link_input *inputs;
    size_t count;
    prt_arch arch;
    const ptxrt_load_options *options;
    enum {
        PRT_LINK_FULLY,
        PRT_LINK_PARTLY, /* the output is to be linked again; nvJitLink only */
        PRT_LINK_NOT     /* its one input is a whole program, as ptxas takes it by default */
    } mode;
} prt_link_job;

/* How one attempt went. Zero-initialise it. */
typedef struct prt_link_result {
    prt_product product;
    int32_t driver_code;
    bool is_ptx_too_new;
    const prt_link_input *culprit; /* the input that was refused; NULL if it was the link itself */
} prt_link_result;

typedef struct prt_linker {
    const char *title; /* "the driver" */
    const char *path;  /* with `version`, tells one compiler from another */
    int32_t version;
    /* Code that is refused gives PTXRT_ERROR_COMPILE and a log, and stores no error. */
    ptxrt_status (*run)(void *context, const prt_link_job *job, prt_link_result *result,
                        ptxrt_error **error);
    void *context;
} prt_linker;

/* The newest PTX that a CUDA version reads. Both are 1000 * major + 10 * minor. */
int32_t prt_newest_ptx(int32_t cuda_version);

ptxrt_status prt_link_input_of(const ptxrt_image *image, const ptxrt_load_options *options,
                               prt_link_input *out, ptxrt_error **error);

/* The major version of the toolkit that made a cubin; 0 if it does not tell. */
uint32_t prt_cubin_toolkit(prt_bytes cubin);

/* The PTX that is the same code as an image, or NULL. PTX for another chip may take other paths. */
const ptxrt_image *prt_same_as_ptx(const ptxrt_image *image);

/* The version of an image's format, as its fatbin or its LTO-IR gives it: 1000 * major + minor. */
uint32_t prt_format_version(const ptxrt_image *image);

/* Code for one chip or family alone, as sm_90a, links only into code that is as narrow. */
prt_arch prt_link_arch(prt_arch chip, const ptxrt_image *const *images, size_t count);

/* The job of linking whole images. Free it whether or not this succeeds. */
ptxrt_status prt_link_job_of(const ptxrt_image *const *images, size_t count, const char *name,
                             prt_arch arch, const ptxrt_load_options *options, prt_link_job *out,
                             ptxrt_error **error);
void prt_link_job_free(prt_link_job *job);

/* Gives the cached result, or else runs the linker for each attempt: see attempts.h. */
ptxrt_status prt_link(const prt_linker *linker, const prt_link_job *job, prt_product *out,
                      ptxrt_error **error);

/* Links whole images. */
ptxrt_status prt_link_images(const prt_linker *linker, const ptxrt_image *const *images,
                             size_t count, const char *name, prt_arch arch,
                             const ptxrt_load_options *options, prt_product *out,
                             ptxrt_error **error);

/* Compiles PTX that needs no linking to the code that ptxas would make. For nvJitLink only. */
ptxrt_status prt_assemble(const prt_linker *linker, const ptxrt_image *ptx, prt_arch arch,
                          const ptxrt_load_options *options, prt_product *out, ptxrt_error **error);

ptxrt_status prt_nvjitlink_open(prt_linker *out, ptxrt_error **error);

/* False if nvJitLink is too old for this LTO-IR or chip, or absent. It reads the image to find out.
 */
bool prt_nvjitlink_reads(const ptxrt_image *image, prt_arch arch);

/* Whether a log of nvJitLink's says that it is too old. */
static inline bool prt_is_lto_too_new(const char *log) {
    return strstr(log, "may need newer version of nvJitLink") || strstr(log, "in nvvmGetArch");
}

#endif
