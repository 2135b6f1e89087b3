#include "bind/model.h"

#include <inttypes.h>

static bool is_printable(unsigned char c) { return c >= ' ' && c <= '~'; }

const char *bind_comment(bind_storage *storage, const char *text) {
    char *safe = bind_keep(storage, allocate(BIND_MAX_TEXT + 1, 1));
    size_t length = 0;
    for (; text[length] && length < BIND_MAX_TEXT; length++) {
        /* Without a slash no C comment starts or ends, and without '?' there is no trigraph. */
        char c = text[length];
        safe[length] = (char)(is_printable((unsigned char)c) && !strchr("\\\"/?", c) ? c : '_');
    }
    if (text[length])
        memset(safe + length - 3, '.', 3);
    return safe;
}

bind_expected bind_expected_at(const bind_module *module, size_t index) {
    if (index < module->kernel_count)
        return (bind_expected){.symbol = module->kernels[index].symbol,
                               .layout = module->kernels[index].layout};
    const bind_variable *variable = &module->variables[index - module->kernel_count];
    return (bind_expected){.symbol = variable->symbol, .layout = variable->layout};
}

void bind_write_words(FILE *out, const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, size - at < 8 ? size - at : 8);
        fprintf(out, "%s0x%016" PRIx64 ",", at % 32 ? " " : "\n        ", word);
    }
}

void bind_write_escaped(FILE *out, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        unsigned char c = ((const unsigned char *)bytes)[i];
        if (c == '\n')
            fputs("\\n", out);
        else if (c == '\t')
            fputs("\\t", out);
        else if (c == '"')
            fputs("\\\"", out);
        else if (is_printable(c) && !strchr("\\?", c))
            fputc(c, out);
        else
            fprintf(out, "\\%03o", c);
    }
}

static const struct {
    uint32_t bit;
    char letter;
    const char *noun;
} KINDS[] = {{PTXRT_KIND_INTEGER, 'i', "an integer"},
             {PTXRT_KIND_FLOAT, 'f', "a float"},
             {PTXRT_KIND_POINTER, 'p', "a pointer"},
             {PTXRT_KIND_STRUCT, 's', "a struct"}};

/* The signed integer or the float of a size, or PTXRT_BYTES. */
static ptxrt_type number_of_size(uint32_t kind, uint32_t size) {
    static const ptxrt_type integers[] = {
        [1] = PTXRT_I8, [2] = PTXRT_I16, [4] = PTXRT_I32, [8] = PTXRT_I64};
    static const ptxrt_type floats[] = {[4] = PTXRT_F32, [8] = PTXRT_F64};
    if (size > 8)
        return PTXRT_BYTES;
    return kind == PTXRT_KIND_INTEGER ? integers[size] : floats[size];
}

static void choose_form(bind_param *param) {
    param->form = BIND_UNKNOWN;
    if (param->kinds == PTXRT_KIND_POINTER) {
        param->form = BIND_POINTER;
        /* Halves are often kept as 16-bit integers, so the launch checks these. */
        if (param->type == PTXRT_F16 || param->type == PTXRT_BF16)
            param->type = PTXRT_BYTES;
    } else if (param->kinds == PTXRT_KIND_STRUCT) {
        param->form = BIND_STRUCT;
    } else if (param->kinds == PTXRT_KIND_INTEGER || param->kinds == PTXRT_KIND_FLOAT) {
        if (param->type == PTXRT_BYTES) {
            param->type = number_of_size(param->kinds, param->size);
            param->sign_unknown = param->kinds == PTXRT_KIND_INTEGER;
        }
        if (param->type != PTXRT_BYTES)
            param->form = BIND_NUMBER;
    }
}

/* What the file tells of a parameter that has no C++ type. */
static char *describe_untyped(const bind_param *param) {
    switch (param->form) {
    case BIND_POINTER: return format_text("a pointer; its element type is unknown");
    case BIND_STRUCT:
        return format_text("a struct of %" PRIu32 " bytes; its fields are unknown", param->size);
    case BIND_NUMBER:
        if (param->sign_unknown)
            return format_text("an integer of %" PRIu32 " bits; its signedness is unknown",
                               param->size * 8);
        return format_text("%s", ptxrt_type_name(param->type));
    case BIND_UNKNOWN: break;
    }
    char choices[64] = "";
    size_t length = 0;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (param->kinds & KINDS[i].bit)
            length += (size_t)snprintf(choices + length, sizeof choices - length, "%s%s",
                                       length ? " or " : "", KINDS[i].noun);
    return format_text("%" PRIu32 " bytes of unknown type: %s", param->size, choices);
}

/* A wrapper outlives changes to a body, so what the body shows goes only into comments. */
static char *describe_use(const ptxrt_signature *signature, uint32_t index,
                          const bind_param *param) {
    if (param->form != BIND_UNKNOWN && param->form != BIND_POINTER)
        return NULL;
    int64_t pointee = ptxrt_signature_param_get(signature, index, PRT_PARAM_POINTEE_USED_AS);
    if (pointee > 0)
        return format_text("a pointer, which the body uses for %s",
                           ptxrt_type_name((ptxrt_type)pointee));
    int64_t value = ptxrt_signature_param_get(signature, index, PRT_PARAM_USED_AS);
    if (value <= 0 || !(param->kinds & PTXRT_KIND_FLOAT))
        return NULL;
    return format_text("%" PRIu32 " bytes, which the body uses as %s", param->size,
                       value != PTXRT_I64                  ? ptxrt_type_name((ptxrt_type)value)
                       : param->kinds & PTXRT_KIND_POINTER ? "an integer or a pointer"
                                                           : "an integer");
}

static const char *text_of(bind_catalog *catalog, const ptxrt_layout *layout) {
    if (catalog->text_size > BIND_MAX_LAYOUTS)
        return "";
    ptxrt_blob *blob = NULL;
    ptxrt_error *error = NULL;
    if (ptxrt_layout_text(layout, &blob, &error) != PTXRT_OK)
        exit(fail_with(error)); /* memory has run out, as in `allocate` */
    char *text = format_text("%s", (const char *)ptxrt_blob_data(blob));
    ptxrt_release(blob);
    catalog->text_size += strlen(text);
    return bind_keep(catalog->storage, text);
}

/* Adds what the source tells. */
static void declare_param(bind_catalog *catalog, const ptxrt_layout *list, uint32_t index,
                          bind_param *param) {
    const ptxrt_layout *layout = ptxrt_layout_member(list, index);
    bool is_pointer = ptxrt_layout_get(layout, PTXRT_LAYOUT_KIND) == PTXRT_LAYOUT_POINTER;
    if (is_pointer)
        layout = ptxrt_layout_element(layout);
    bind_value value = bind_use(catalog, layout, ptxrt_layout_member_name(list, index));
    param->declared = value.type;
    if (bind_is_struct(value.type) && !is_pointer) {
        param->form = BIND_STRUCT;
    } else if (value.type && !is_pointer) {
        param->form = BIND_NUMBER;
        param->type = value.number;
        param->sign_unknown = false;
    } else if (bind_is_struct(value.type) && !value.type->layout) {
        while (ptxrt_layout_element(layout))
            layout = ptxrt_layout_element(layout);
        value.type->layout = text_of(catalog, layout);
    }
}

static void describe_param(bind_catalog *catalog, const ptxrt_signature *signature, uint32_t index,
                           bind_param *param) {
    param->identifier = ptxrt_signature_param_name(signature, index);
    int64_t type = ptxrt_signature_param_get(signature, index, PTXRT_PARAM_TYPE);
    param->type = type > 0 ? (ptxrt_type)type : PTXRT_BYTES;
    param->size = (uint32_t)ptxrt_signature_param_get(signature, index, PTXRT_PARAM_SIZE);
    param->kinds = (uint32_t)ptxrt_signature_param_get(signature, index, PTXRT_PARAM_KINDS);
    param->is_const = ptxrt_signature_param_get(signature, index, PTXRT_PARAM_CONST) == 1;
    choose_form(param);
    if (ptxrt_signature_layout(signature))
        declare_param(catalog, ptxrt_signature_layout(signature), index, param);

    const char *name = ptxrt_signature_param_type_name(signature, index);
    char *text = name ? NULL : describe_use(signature, index, param);
    if (!name && !text)
        text = describe_untyped(param);
    else if (name && (param->form == BIND_STRUCT || param->form == BIND_UNKNOWN))
        text = format_text("%s, %" PRIu32 " bytes by value", name, param->size);
    param->description = bind_comment(catalog->storage, text ? text : name);
    free(text);
}

static char *make_layout(const bind_param *params, uint32_t count) {
    enum { LONGEST = sizeof ",ifps4294967295" };
    char *layout = allocate((size_t)count + 1, LONGEST);
    char *end = layout;
    for (uint32_t i = 0; i < count; i++) {
        if (i > 0)
            *end++ = ',';
        for (size_t k = 0; k < COUNT_OF(KINDS); k++)
            if (params[i].kinds & KINDS[k].bit)
                *end++ = KINDS[k].letter;
        end += snprintf(end, LONGEST, "%" PRIu32, params[i].size);
    }
    return layout;
}

void bind_describe(bind_catalog *catalog, const bind_choice *choice, bind_kernel *out) {
    bind_storage *storage = catalog->storage;
    const ptxrt_signature *signature = choice->signature;
    uint32_t count = (uint32_t)ptxrt_signature_get(signature, PTXRT_KERNEL_PARAM_COUNT);
    bind_param *params = bind_keep(storage, allocate(count, sizeof *params));
    for (uint32_t i = 0; i < count; i++)
        describe_param(catalog, signature, i, &params[i]);
    out->symbol = choice->symbol;
    out->declaration = bind_comment(storage, ptxrt_signature_declaration(signature));
    out->layout = bind_keep(storage, make_layout(params, count));
    out->has_types = ptxrt_signature_layout(signature) != NULL;
    if (out->has_types) {
        const char *types = text_of(catalog, ptxrt_signature_layout(signature));
        out->layout = bind_keep(storage, format_text("%s;%s", out->layout, types));
    }
    out->is_extern_c =
        strcmp(ptxrt_signature_symbol(signature), ptxrt_signature_name(signature)) == 0;
    for (uint32_t i = 0; i < count; i++)
        params[i].may_be_texture =
            out->is_extern_c && strcmp(params[i].description, "unsigned long long") == 0;
    out->params = params;
    out->param_count = count;
}

bool bind_describe_variable(bind_catalog *catalog, const ptxrt_variable *variable,
                            bind_variable *out) {
    const ptxrt_layout *layout = ptxrt_variable_layout(variable);
    const char *name = ptxrt_variable_name(variable), *symbol = ptxrt_variable_symbol(variable);
    /* CUDA's headers declare variables of their own, many of them empty. */
    bool is_empty = ptxrt_layout_get(layout, PTXRT_LAYOUT_KIND) == PTXRT_LAYOUT_STRUCT &&
                    ptxrt_layout_get(layout, PTXRT_LAYOUT_COUNT) == 0;
    if (!layout || is_empty || strncmp(name, "__", 2) == 0 || strstr(name, "::__"))
        return false;

    bind_storage *storage = catalog->storage;
    const char *type = ptxrt_variable_type_name(variable);
    /* The symbol of one that is private to its file changes with every edit. */
    bool is_private = strstr(symbol, "_INTERNAL_") || strstr(symbol, "_GLOBAL__N_");
    *out = (bind_variable){
        .identifier = name,
        .description = bind_comment(
            storage,
            bind_keep(storage, format_text("%s%s%s", name, type ? ": " : "", type ? type : ""))),
        .symbol = is_private ? name : symbol,
        .layout = bind_keep(storage, format_text("v%" PRIu64 ";%s", ptxrt_variable_size(variable),
                                                 text_of(catalog, layout))),
        .value = bind_use(catalog, layout, name)};
    return true;
}
