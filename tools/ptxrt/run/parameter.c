/* The kernel's parameters, and the numbers that take their types. */
#include "run/run.h"

#include <inttypes.h>

parameter parameter_at(ptxrt_kernel *kernel, uint32_t index, const char *path) {
    const ptxrt_signature *signature = ptxrt_kernel_signature(kernel);
    const char *declared = ptxrt_signature_param_name(signature, index);
    char *name = declared ? inert_text(declared, "") : NULL;
    char *label = name ? format_text("argument %" PRIu32 " (%.80s)", index, name)
                       : format_text("argument %" PRIu32, index);
    free(name);
    return (parameter){.kernel = kernel,
                       .index = index,
                       .layout = ptxrt_layout_member(ptxrt_signature_layout(signature), index),
                       .label = label,
                       .context =
                           format_text("%s: %s: %s", path, ptxrt_signature_name(signature), label)};
}

void parameter_free(parameter *param) {
    free(param->label);
    free(param->context);
}

ptxrt_type parameter_type(const parameter *param, int32_t key) {
    int64_t type = prt_kernel_param_get(param->kernel, param->index, key);
    return type > 0 ? (ptxrt_type)type : PTXRT_BYTES;
}

/* Reads a number as widely as it can be held; the launch checks it against the parameter. */
static bool parse_untyped(const char *text, ptxrt_arg *arg) {
    static const struct {
        ptxrt_type type;
        int32_t kind;
    } forms[] = {{PTXRT_I64, PTXRT_ARG_INT},
                 {PTXRT_U64, PTXRT_ARG_UINT},
                 {PTXRT_BOOL, PTXRT_ARG_INT},
                 {PTXRT_F64, PTXRT_ARG_REAL}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        *arg = ptxrt_arg_make(forms[i].kind, PTXRT_BYTES, 0, NULL);
        if (parse_element(forms[i].type, text, &arg->value) == PARSED)
            return true;
    }
    return false;
}

static int refuse_word(const parameter *param, const char *text) {
    if (!layout_is(param->layout, PTXRT_LAYOUT_ENUM))
        return argument_refuse(text);
    char *names = list_members(param->layout);
    fail("%s has no enumerator '%s'; it has %s", param->context, text, names);
    free(names);
    return EXIT_FAILURE;
}

static int warn_of_doubt(const parameter *param, const char *text, const char *path,
                         const ptxrt_arg *arg) {
    const char *name = ptxrt_signature_name(ptxrt_kernel_signature(param->kernel)),
               *label = param->label;
    int64_t size = prt_kernel_param_get(param->kernel, param->index, PTXRT_PARAM_SIZE);
    if (size == 2 && arg->kind == PTXRT_ARG_REAL)
        return fail("%s does not tell the type of %s's %s, which has 16 bits, so %s may be either "
                    "kind of float. Write f16:%s or bf16:%s",
                    path, name, label, text, text, text);
    if (size == 2 && arg->value)
        note("%s does not tell the type of %s's %s, so %s is passed as an integer. Write i16:%s to "
             "say so, or f16:%s or bf16:%s for a float",
             path, name, label, text, text, text, text);
    if (size >= 4 && arg->kind != PTXRT_ARG_REAL && arg->value)
        note("%s does not tell the type of %s's %s, so %s is passed as an integer. Write i%d:%s to "
             "say so, or f%d:%s for a float",
             path, name, label, text, (int)size * 8, text, (int)size * 8, text);
    return 0;
}

int parameter_take_number(const parameter *param, const char *text, const char *path,
                          ptxrt_arg *out_arg) {
    uint64_t value;
    if (find_enumerator(param->layout, text, &value)) {
        bool is_signed = layout_is_signed(param->layout);
        *out_arg =
            ptxrt_arg_make(is_signed ? PTXRT_ARG_INT : PTXRT_ARG_UINT, PTXRT_BYTES, value, NULL);
        return 0;
    }
    if (!spells_number(text))
        return refuse_word(param, text);
    int64_t kinds = prt_kernel_param_get(param->kernel, param->index, PTXRT_PARAM_KINDS);
    bool may_be_float = kinds > 0 && kinds & PTXRT_KIND_FLOAT;
    ptxrt_type type = parameter_type(param, PTXRT_PARAM_TYPE);
    bool is_open = may_be_float && kinds & PTXRT_KIND_INTEGER;
    if (is_open)
        type = parameter_type(param, PRT_PARAM_USED_AS);
    /* A float is read at its own width: that rounds once, and keeps the sign of -0. */
    if (may_be_float && type_is_float(type)) {
        *out_arg = ptxrt_arg_scalar(type, 0);
        if (parse_scalar(type, text, &out_arg->value) == PARSED)
            return 0;
        return fail("%s is %s, which does not fit in %s", param->context, text,
                    ptxrt_type_name(type));
    }
    bool parsed = parse_untyped(text, out_arg);
    bool whole = !text[strspn(text, "+-0123456789")];
    if (!parsed || (whole && out_arg->kind == PTXRT_ARG_REAL))
        return fail("%s is %s, which does not fit in 64 bits", param->context, text);
    return is_open && type == PTXRT_BYTES ? warn_of_doubt(param, text, path, out_arg) : 0;
}
