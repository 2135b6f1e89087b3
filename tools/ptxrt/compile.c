/* `ptxrt compile`. */
#include "target.h"

static bool only_adds_types(const inputs *in, const target *out) {
    if (!in->sources.count || in->paths.count != 1 || out->archs || out->format)
        return false;
    const char *path = in->paths.items[0];
    return (has_suffix(path, ".cubin") && has_suffix(out->path, ".cubin")) ||
           (has_suffix(path, ".fatbin") && has_suffix(out->path, ".fatbin"));
}

static int compile_files(inputs *in, target *out) {
    if (!in->paths.count)
        return usage("compile needs at least one file");
    if (!out->path)
        return usage("compile needs an output, as in -o kernels.cubin");
    if (only_adds_types(in, out))
        out->format = PTXRT_OUTPUT_AS_GIVEN;
    else if (target_choose_format(out))
        return EXIT_USAGE;
    const char *paths[] = {out->depfile, out->path};
    output files[COUNT_OF(paths)] = {0};
    ptxrt_blob *code = NULL;
    int status = inputs_open(in);
    if (!status)
        status = inputs_check_outputs(in, paths, COUNT_OF(paths));
    if (!status)
        status = target_compile(out, in, &code) || target_write_depfile(out, in, &files[0]) ||
                 output_open(&files[1], out->path);
    if (!status)
        fwrite(ptxrt_blob_data(code), 1, ptxrt_blob_size(code), files[1].stream);
    ptxrt_release(code);
    return output_commit_all(files, COUNT_OF(files), status);
}

static int compile(int argc, char **argv) {
    static const struct option options[] = {TARGET_OPTIONS, {0}};
    inputs in = {0};
    target out = {0};
    int option, status = 0;
    while (!status && (option = next_option(argc, argv, TARGET_LETTERS, options)) != -1)
        status = target_option(&out, &in, option, optarg);
    while (optind < argc)
        text_list_add(&in.paths, argv[optind++]);
    if (!status)
        status = compile_files(&in, &out);
    free(out.archs);
    inputs_free(&in);
    return status;
}

const command compile_command = {
    "compile",
    "FILE... [--arch sm_90] -o OUT [options]",
    "Compile and link ahead of time, to a cubin or a fatbin.",
    "The files are linked into one module. No GPU is needed where nvJitLink is installed.\n"
    "The output keeps the types of CUDA source, or those of --types-from.\n"
    "\n"
    "  --arch TARGET[,...]   the chips to compile for; several need a fatbin, where compute_75\n"
    "                        adds PTX for later GPUs and the CPU device\n"
    "  -o, --output OUT      the file to write; its suffix gives the format\n"
    "  --format FORMAT       cubin, fatbin, or ptx (of one source file), whatever the suffix\n"
    "  --depfile OUT.d       also write a Make rule that names the files and their headers\n"
    "\n" COMPILER_HELP "\n" SOURCE_HELP "\n"
    "Example:\n"
    "  ptxrt compile kernels.ptx --arch sm_80,sm_90,compute_75 -o kernels.fatbin\n",
    compile,
};
