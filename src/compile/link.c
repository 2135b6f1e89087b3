#include "compile/link.h"

#include "base/error.h"
#include "compile/attempts.h"
#include "image/cubin.h"

int32_t prt_newest_ptx(int32_t cuda_version) {
    /* PTX 8.0 came with CUDA 12.0 and 9.0 with 13.0. CUDA 12.6 brought no new one. */
    bool lags = cuda_version >= 12060 && cuda_version < 13000;
    return cuda_version - 4000 - (lags ? 10 : 0);
}

ptxrt_status prt_link_input_of(const ptxrt_image *image, const ptxrt_load_options *options,
                               prt_link_input *out, ptxrt_error **error) {
    *out = (prt_link_input){
        .kind = image->kind,
        .is_fatbin = image->kind == PTXRT_IMAGE_LTOIR && image->fatbin.size > 0,
        .bytes = image->fatbin,
        .name = image->member ? image->member : image->code->name,
        .image = image,
    };
    if (!out->is_fatbin)
        PRT_TRY(prt_image_bytes(image, &out->bytes, error));
    if (image->kind == PTXRT_IMAGE_PTX)
        PRT_TRY(prt_image_index(image, &out->index, error));
    out->version = out->index ? out->index->version : 0;
    prt_assembly_of(image, out->index && out->index->is_debug, options, &out->assembly);
    return PTXRT_OK;
}

uint32_t prt_cubin_toolkit(prt_bytes cubin) {
    prt_cubin opened;
    return prt_cubin_open(cubin, &opened, NULL) == PTXRT_OK ? opened.toolkit_major : 0;
}

static bool is_made_from(const ptxrt_image *image, const ptxrt_image *ptx) {
    prt_bytes bytes;
    prt_cubin opened;
    if (ptx->arch.number >= image->arch.number)
        return ptx->arch.number == image->arch.number && ptx->arch.suffix == image->arch.suffix;
    return image->kind == PTXRT_IMAGE_CUBIN && prt_image_bytes(image, &bytes, NULL) == PTXRT_OK &&
           prt_cubin_open(bytes, &opened, NULL) == PTXRT_OK && opened.ptx_chip == ptx->arch.number;
}

const ptxrt_image *prt_same_as_ptx(const ptxrt_image *image) {
    if (image->kind == PTXRT_IMAGE_PTX)
        return image;
    const ptxrt_image *first = prt_unit_first(image);
    for (const ptxrt_image *at = first, *end = first + prt_unit_length(first); at < end; at++)
        if (at->kind == PTXRT_IMAGE_PTX && !at->unreadable_form && is_made_from(image, at))
            return at;
    return NULL;
}

uint32_t prt_format_version(const ptxrt_image *image) {
    enum { ENTRY_MINOR = 24, ENTRY_MAJOR = 26, LTO_MAJOR = 4, LTO_MINOR = 5 };
    prt_bytes bytes;
    if (image->fatbin.size > 0)
        return 1000U * prt_u16(image->entry, ENTRY_MAJOR) + prt_u16(image->entry, ENTRY_MINOR);
    if (image->kind != PTXRT_IMAGE_LTOIR || prt_image_bytes(image, &bytes, NULL) != PTXRT_OK)
        return 0;
    return 1000U * prt_u8(bytes, LTO_MAJOR) + prt_u8(bytes, LTO_MINOR);
}

prt_arch prt_link_arch(prt_arch chip, const ptxrt_image *const *images, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (images[i]->arch.suffix && chip.suffix != 'a')
            chip.suffix = images[i]->arch.suffix;
    }
    return chip;
}

ptxrt_status prt_link_job_of(const ptxrt_image *const *images, size_t count, const char *name,
                             prt_arch arch, const ptxrt_load_options *options, prt_link_job *out,
                             ptxrt_error **error) {
    prt_link_input *inputs = prt_alloc(count, sizeof *inputs);
    *out = (prt_link_job){.name = name,
                          .inputs = inputs,
                          .count = count,
                          .arch = prt_link_arch(arch, images, count),
                          .options = options};
    if (!inputs)
        return prt_no_memory(error);
    for (size_t i = 0; i < count; i++)
        PRT_TRY(prt_link_input_of(images[i], options, &inputs[i], error));
    return PTXRT_OK;
}

void prt_link_job_free(prt_link_job *job) { prt_free((void *)job->inputs); }

ptxrt_status prt_link(const prt_linker *linker, const prt_link_job *job, prt_product *out,
                      ptxrt_error **error) {
    prt_attempts attempts = prt_attempts_start(linker, job, PRT_WITH_CACHE);
    while (prt_attempts_next(&attempts, error))
        attempts.status = linker->run(linker->context, &attempts.job, &attempts.result, error);
    return prt_attempts_finish(&attempts, out, error);
}

ptxrt_status prt_link_images(const prt_linker *linker, const ptxrt_image *const *images,
                             size_t count, const char *name, prt_arch arch,
                             const ptxrt_load_options *options, prt_product *out,
                             ptxrt_error **error) {
    prt_link_job job;
    ptxrt_status status = prt_link_job_of(images, count, name, arch, options, &job, error);
    if (status == PTXRT_OK)
        status = prt_link(linker, &job, out, error);
    prt_link_job_free(&job);
    return status;
}

ptxrt_status prt_assemble(const prt_linker *linker, const ptxrt_image *ptx, prt_arch arch,
                          const ptxrt_load_options *options, prt_product *out,
                          ptxrt_error **error) {
    prt_link_input input;
    const prt_contents *contents = NULL;
    PRT_TRY(prt_link_input_of(ptx, options, &input, error));
    PRT_TRY(prt_image_contents(ptx, &contents, error));
    prt_link_job job = {.name = input.name,
                        .inputs = &input,
                        .count = 1,
                        .arch = prt_link_arch(arch, &ptx, 1),
                        .options = options,
                        .mode = PRT_LINK_NOT};
    PRT_TRY(prt_link(linker, &job, out, error));
    /* The PTX goes in as an option, and a version that passed over it would report success. */
    prt_bytes cubin = {ptxrt_blob_data(out->code), ptxrt_blob_size(out->code)};
    if (contents->kernel_count == 0 || prt_search(cubin, contents->kernels[0]->symbol) < cubin.size)
        return PTXRT_OK;
    prt_product_free(out);
    return prt_fail(error, PTXRT_ERROR_UNSUPPORTED, "%s: %s left out its kernels", input.name,
                    linker->title);
}
