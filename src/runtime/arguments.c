/* A file often tells only part of a parameter's type, so only what is certainly wrong is refused.
 */
#include "runtime/arguments.h"

#include "base/memory.h"
#include "base/types.h"
#include "image/kernel_use.h"
#include "runtime/queueing.h"
#include "signature/layout/compare.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    const ptxrt_kernel *kernel;
    prt_function *function;
    const ptxrt_signature *signature; /* the function's, or a wrapper's */
    const prt_param *param;
    const ptxrt_arg *arg;
    uint32_t index;
    const void *user;
    prt_memory **memory;
    ptxrt_error **error;
} argument;

#define LABEL(a) prt_argument_label((a)->signature, (a)->index).text

static void describe_param(const prt_param *param, prt_text *out) {
    static const char *const kinds[] = {"integer", "float", "pointer"};
    if (param->type_name) {
        prt_text_printf(out, "%s", param->type_name);
        if (param->kinds == PTXRT_KIND_STRUCT)
            prt_text_printf(out, " (%u bytes)", param->size);
    } else if (param->kinds & PTXRT_KIND_STRUCT) {
        prt_text_printf(out, "a %s of %u bytes",
                        param->kinds == PTXRT_KIND_STRUCT ? "struct" : "value", param->size);
    } else {
        prt_text_printf(out, "%s %u-bit", param->size == 1 ? "an" : "a", param->size * 8);
        for (unsigned i = 0; i < PRT_COUNT(kinds); i++)
            if (param->kinds >> i & 1)
                prt_text_printf(out, "%s %s", param->kinds & ((1U << i) - 1) ? " or" : "",
                                kinds[i]);
    }
}

/* "argument 1 is <given>, but the kernel takes <its type><remedy>" */
PRT_COLD static void explain(const argument *a, const char *remedy, const char *given, ...)
    PRT_PRINTF(3, 4);
static void explain(const argument *a, const char *remedy, const char *given, ...) {
    prt_text text = {0};
    va_list arguments;
    va_start(arguments, given);
    prt_text_vprintf(&text, given, arguments);
    va_end(arguments);
    prt_text_printf(&text, ", but the kernel takes ");
    describe_param(a->param, &text);
    prt_error_set(a->error, PTXRT_ERROR_INVALID, "%s is %s%s", LABEL(a), prt_text_string(&text),
                  remedy);
    prt_text_free(&text);
}

#define refuse(...) (explain(__VA_ARGS__), PTXRT_ERROR_INVALID)

static const char *pointer_remedy(const prt_param *param) {
    return param->kinds == PTXRT_KIND_POINTER
               ? "; pass a buffer, a host array, null or an explicit address"
               : "";
}

static const char *buffer_remedy(const prt_param *param) {
    if (param->size == PTXRT_TENSOR_MAP_SIZE)
        return "; if that is a CUtensorMap, pass a tensor map made from a buffer";
    return param->kinds & PTXRT_KIND_POINTER
               ? "; if that is a pointer, it has 32 bits: rebuild the kernel for a 64-bit host"
               : "";
}

static void remember_fit(const argument *a, ptxrt_type type) {
    _Atomic uint64_t *fitted = &a->function->fitted[a->index % PRT_COUNT(a->function->fitted)];
    uint64_t fitting = prt_fitting(a->index, a->arg->kind, type);
    if (atomic_load_explicit(fitted, memory_order_relaxed) != fitting)
        atomic_store_explicit(fitted, fitting, memory_order_relaxed);
}

/* ---- Where only the kernel's body tells ------------------------------------------------------ */

static ptxrt_status find_use(const argument *a, prt_use_level level, unsigned feared,
                             ptxrt_type *out) {
    return prt_used_as(a->function->signature, a->index, level, feared, out)
               ? PTXRT_OK
               : prt_no_memory(a->error);
}

/* Integers may store anything, and a record need only have a float of the type. */
static ptxrt_status check_pointee_use(const argument *a, const ptxrt_layout *given,
                                      const char *noun) {
    if (prt_holds_only_integers(given) || given->holds_anything)
        return PTXRT_OK;
    ptxrt_type used = PTXRT_BYTES;
    PRT_TRY(find_use(a, PRT_OF_POINTEE, PRT_AS_FLOAT & ~given->numbers, &used));
    if (used == PTXRT_BYTES || prt_layout_fits(NULL, (prt_elements){.type = used}, given, NULL))
        return PTXRT_OK;
    prt_text name = {0};
    prt_layout_show_name(given, &name);
    prt_error_set(a->error, PTXRT_ERROR_INVALID,
                  "%s is %s%s, but the kernel uses it only as %s; convert the data, or pass it as "
                  "bytes if its bits are meant",
                  LABEL(a), noun, prt_text_string(&name), prt_types[used].name);
    prt_text_free(&name);
    return PTXRT_ERROR_INVALID;
}

/* Which of the set `feared` a number would be taken for, or PTXRT_BYTES. */
static ptxrt_status find_misreading(const argument *a, unsigned feared, ptxrt_type *out) {
    bool is_open = a->param->kinds & PTXRT_KIND_INTEGER && a->param->kinds & PTXRT_KIND_FLOAT;
    return find_use(a, PRT_OF_VALUE, is_open ? feared : 0, out);
}

static ptxrt_status refuse_use(const argument *a, const char *given, ptxrt_type used) {
    bool is_float = prt_types[used].kind == PTXRT_KIND_FLOAT;
    return prt_fail(a->error, PTXRT_ERROR_INVALID,
                    "%s is %s, but the kernel uses it only as %s; pass %s, or a struct of its "
                    "bytes if the bits are meant",
                    LABEL(a), given, is_float ? prt_types[used].name : "an integer",
                    is_float ? prt_types[used].description : "one");
}

static ptxrt_status check_scalar_use(const argument *a, ptxrt_type given) {
    uint8_t kind = prt_types[given].kind;
    unsigned feared = kind == PTXRT_KIND_FLOAT     ? PRT_AS_FLOAT | PRT_AS_INTEGER
                      : kind == PTXRT_KIND_INTEGER ? PRT_AS_FLOAT
                                                   : 0;
    ptxrt_type used = PTXRT_BYTES;
    PRT_TRY(find_misreading(a, feared & ~(1U << given), &used));
    return used == PTXRT_BYTES ? PTXRT_OK : refuse_use(a, prt_types[given].description, used);
}

/* ---- Each kind of argument ------------------------------------------------------------------- */

/* `noun` is what holds elements of the layout `given`. */
static ptxrt_status check_elements(const argument *a, const ptxrt_layout *wanted,
                                   const ptxrt_layout *given, const char *noun) {
    if (prt_layout_fits(wanted, a->param->elements, given, NULL))
        return a->arg->kind == PTXRT_ARG_BUFFER ? check_pointee_use(a, given, noun) : PTXRT_OK;
    prt_text name = {0}, why = {0};
    prt_layout_show_name(given, &name);
    prt_layout_fits(wanted, a->param->elements, given, &why);
    explain(a, prt_text_string(&why), "%s%s", noun, prt_text_string(&name));
    prt_text_free(&name);
    prt_text_free(&why);
    return PTXRT_ERROR_INVALID;
}

static ptxrt_status check_type(const argument *a, const ptxrt_layout *wanted, ptxrt_type type,
                               const char *noun) {
    if (prt_has_fitted(a->function, a->index, a->arg->kind, type))
        return PTXRT_OK;
    const ptxrt_layout *given = prt_layout_of_type(type);
    if (given)
        PRT_TRY(check_elements(a, wanted, given, noun));
    remember_fit(a, type);
    return PTXRT_OK;
}

/* A struct of several fields is no one number, unless that may be their bits. */
static bool may_be_struct(const prt_param *param, const prt_type_info *given) {
    const ptxrt_layout *layout = param->layout;
    if (!layout || !prt_has_fields(layout) || layout->holds_anything || param->elements.type)
        return true;
    return given->kind == PTXRT_KIND_INTEGER && prt_holds_only_integers(layout);
}

static ptxrt_status take_scalar(const argument *a) {
    ptxrt_type given = a->arg->type;
    if (!prt_is_type(given) || given == PTXRT_BYTES || given == PTXRT_C128)
        return refuse(a, "", "a scalar whose type (%d) is not a number of up to 64 bits", given);
    /* A struct of the same size may be a number in a wrapper, as __half is. */
    const prt_type_info *type = &prt_types[given];
    if (type->size != a->param->size || !(a->param->kinds & (type->kind | PTXRT_KIND_STRUCT)))
        return refuse(a, pointer_remedy(a->param), "%s", type->description);
    if (!prt_elements_fit(a->param->elements, given) || !may_be_struct(a->param, type))
        return refuse(a, "", "%s", type->description);
    PRT_TRY(check_scalar_use(a, given));
    remember_fit(a, given);
    return PTXRT_OK;
}

/* The float type that an untyped number becomes for this parameter, or PTXRT_BYTES. */
static ptxrt_type float_type(const prt_param *param) {
    if (!(param->kinds & PTXRT_KIND_FLOAT))
        return PTXRT_BYTES;
    return param->size == 8   ? PTXRT_F64
           : param->size == 4 ? PTXRT_F32
           : param->size == 2 ? param->type
                              : PTXRT_BYTES;
}

/* Rounds to a 16-bit float with `digits` stored bits. False if it becomes 0 or infinite. */
static bool narrow_to_16_bits(double value, int digits, uint64_t *out) {
    int bias = (1 << (14 - digits)) - 1;
    uint64_t infinity = (uint64_t)(2 * bias + 1) << digits, magnitude = 0;
    if (!isfinite(value)) {
        magnitude = isnan(value) ? 0x7fff : infinity;
    } else if (value != 0) {
        int exponent = PRT_MAX(ilogb(value), 1 - bias);
        magnitude = ((uint64_t)(exponent + bias - 1) << digits) +
                    (uint64_t)nearbyint(ldexp(fabs(value), digits - exponent));
        if (magnitude == 0 || magnitude >= infinity)
            return false;
    }
    *out = magnitude | (signbit(value) ? 0x8000 : 0);
    return true;
}

static ptxrt_status store_float(const argument *a, ptxrt_type type, double value, uint64_t *slot) {
    bool fits = true;
    if (type == PTXRT_F64) {
        memcpy(slot, &value, sizeof value);
    } else if (type == PTXRT_F32) {
        float narrow = (float)value;
        fits = !isinf(narrow) == !isinf(value) && (narrow == 0) == (value == 0);
        memcpy(slot, &narrow, sizeof narrow);
    } else {
        fits = narrow_to_16_bits(value, type == PTXRT_F16 ? 10 : 7, slot);
    }
    return fits ? PTXRT_OK : refuse(a, ", where it does not fit", "%g", value);
}

static ptxrt_status take_real(const argument *a, uint64_t *slot) {
    double value;
    memcpy(&value, &a->arg->value, sizeof value);
    ptxrt_type used = PTXRT_BYTES;
    PRT_TRY(find_misreading(a, PRT_AS_HALF | PRT_AS_INTEGER, &used));
    if (prt_types[used].kind == PTXRT_KIND_INTEGER)
        return refuse_use(a, "a float", used);
    ptxrt_type type = used != PTXRT_BYTES ? used : float_type(a->param);
    if (type == PTXRT_BYTES && a->param->size == 2 && a->param->kinds & PTXRT_KIND_FLOAT)
        return refuse(a, ", which may be f16 or bf16; give the number one of those types",
                      "a float of no type (%g)", value);
    if (type == PTXRT_BYTES)
        return refuse(a, pointer_remedy(a->param), "a float (%g)", value);
    return store_float(a, type, value, slot);
}

/* Where the file does not tell the signedness, both ranges are allowed. */
static bool integer_fits(const prt_param *param, bool is_negative, uint64_t magnitude) {
    bool is_known = param->type != PTXRT_BYTES, is_signed = prt_types[param->type].is_signed;
    uint64_t half = UINT64_C(1) << (param->size * 8 - 1);
    if (is_negative)
        return (!is_known || is_signed) && magnitude <= half;
    if (param->type == PTXRT_BOOL)
        return magnitude <= 1;
    return magnitude <= (is_known && is_signed ? half - 1 : half - 1 + half);
}

static ptxrt_status take_integer(const argument *a, uint64_t *slot) {
    const prt_param *param = a->param;
    bool is_negative = a->arg->kind == PTXRT_ARG_INT && (int64_t)a->arg->value < 0;
    uint64_t magnitude = is_negative ? 0 - a->arg->value : a->arg->value;
    const char *sign = is_negative ? "-" : "";
    ptxrt_type used = PTXRT_BYTES;
    PRT_TRY(find_misreading(a, PRT_AS_FLOAT, &used));
    bool takes_integer = param->kinds & PTXRT_KIND_INTEGER && used == PTXRT_BYTES;
    if (takes_integer && param->size >= 1 && param->size <= 8) {
        remember_fit(a, PTXRT_BYTES);
        return integer_fits(param, is_negative, magnitude)
                   ? PTXRT_OK
                   : refuse(a, ", where it does not fit", "%s%" PRIu64, sign, magnitude);
    }
    ptxrt_type type = used != PTXRT_BYTES ? used : float_type(param);
    if (type == PTXRT_BYTES)
        return refuse(a, pointer_remedy(param), "an integer (%s%" PRIu64 ")", sign, magnitude);
    return store_float(a, type, is_negative ? -(double)magnitude : (double)magnitude, slot);
}

static bool takes_pointer(const prt_param *param) {
    return param->kinds & PTXRT_KIND_POINTER && param->size == sizeof(uint64_t);
}

static ptxrt_status refuse_device(const argument *a, const char *what, const ptxrt_device *device) {
    return prt_fail(a->error, PTXRT_ERROR_INVALID, "%s is a %s on %s, but the kernel is on %s",
                    LABEL(a), what, prt_device_label(device).text,
                    prt_device_label(a->kernel->device).text);
}

static const char *noun_of(const ptxrt_buffer *buffer) {
    return buffer->state ? "a variable" : buffer->is_array ? "an array" : "a buffer";
}

static ptxrt_status check_contents(const argument *a, const ptxrt_buffer *buffer) {
    const ptxrt_layout *pointee = a->param->layout ? a->param->layout->element : NULL;
    const char *noun = buffer->state      ? "a variable of "
                       : buffer->is_array ? "an array of "
                                          : "a buffer of ";
    /* The argument's own type counts for what has none. An offset may pick a variable's field. */
    const ptxrt_layout *declared = buffer->state ? buffer->state->variable->layout : NULL;
    ptxrt_type held = prt_held_type(buffer);
    while (declared && declared->kind == PTXRT_LAYOUT_ARRAY)
        declared = declared->element;
    if (declared && prt_has_fields(declared) && a->arg->value % declared->size == 0)
        return check_elements(a, pointee, declared, noun);
    return check_type(a, pointee, held != PTXRT_BYTES ? held : a->arg->type, noun);
}

static ptxrt_status take_buffer(const argument *a, uint64_t *slot) {
    const ptxrt_buffer *buffer = a->arg->pointer;
    uint64_t offset = a->arg->value;
    if (!prt_object_is(buffer, &prt_buffer_class))
        return refuse(a, "", "%s instead of a buffer", buffer ? "some other pointer" : "NULL");
    if (!takes_pointer(a->param))
        return refuse(a, buffer_remedy(a->param), "%s", noun_of(buffer));
    if (a->param->is_offset)
        return prt_fail(a->error, PTXRT_ERROR_INVALID,
                        "%s is a buffer, but the parameter points into shared memory; pass "
                        "an offset in bytes, and launch with enough dynamic shared memory",
                        LABEL(a));
    if (buffer->device != a->kernel->device)
        return refuse_device(a, "buffer", buffer->device);
    if (buffer->state)
        PRT_TRY(prt_check_buffer(buffer, "an argument is stale", a->error));
    PRT_TRY(check_contents(a, buffer));
    if (offset > buffer->size)
        return prt_fail(a->error, PTXRT_ERROR_INVALID,
                        "%s has an offset of %" PRIu64 ", but its buffer has %" PRIu64 " bytes",
                        LABEL(a), offset, buffer->size);
    prt_memory *memory = *a->memory = prt_memory_of(buffer);
    PRT_TRY(prt_memory_use(memory, a->user, a->error));
    *slot = memory->address + offset;
    if (*slot & (prt_types[a->param->type].size - 1U))
        return refuse(a, "; offsets are in bytes", "a buffer at the misaligned offset %" PRIu64,
                      offset);
    return PTXRT_OK;
}

static ptxrt_status take_texture(const argument *a, uint64_t *slot) {
    const ptxrt_texture *texture = a->arg->pointer;
    bool is_surface = a->arg->kind == PTXRT_ARG_SURFACE;
    const char *what = is_surface ? "surface" : "texture";
    if (!prt_object_is(texture, &prt_texture_class))
        return refuse(a, "", "%s instead of a %s", texture ? "some other pointer" : "NULL", what);
    if (!(a->param->kinds & PTXRT_KIND_INTEGER) || a->param->size != sizeof *slot)
        return refuse(a, "", "a %s", what);
    if (texture->device != a->kernel->device)
        return refuse_device(a, what, texture->device);
    if (is_surface && !(texture->options.flags & PTXRT_TEXTURE_SURFACE))
        return prt_fail(a->error, PTXRT_ERROR_INVALID,
                        "%s is a surface, but its texture was made without the surface "
                        "option (in C, PTXRT_TEXTURE_SURFACE)",
                        LABEL(a));
    if (texture->linear && texture->linear != prt_memory_of(texture->options.buffer))
        return prt_fail(a->error, PTXRT_ERROR_INVALID,
                        "%s is a texture over a variable that a reload has moved; make "
                        "the texture again",
                        LABEL(a));
    *slot = is_surface ? texture->base->surface : texture->base->texture;
    return PTXRT_OK;
}

static ptxrt_status take_struct(const argument *a, void **bytes) {
    const ptxrt_arg *arg = a->arg;
    *bytes = (void *)arg->pointer;
    if (!arg->pointer)
        return refuse(a, "", "a struct whose pointer is NULL");
    /* A struct that has a type is refused with both layouts. */
    bool is_checked = !(a->param->kinds & PTXRT_KIND_POINTER);
    const char *noun = prt_is_type(arg->type) ? "made of " : "a value of ";
    if (is_checked && (arg->value == a->param->size || !prt_is_type(arg->type)))
        PRT_TRY(check_type(a, a->param->layout, arg->type, noun));
    if (arg->value != a->param->size)
        return refuse(a, "", "a struct of %" PRIu64 " byte%s", arg->value,
                      arg->value == 1 ? "" : "s");
    return PTXRT_OK;
}

/* Every supported host is little-endian, so a narrow value is the start of its slot. */
static ptxrt_status take(const argument *a, uint64_t *slot, void **bytes) {
    const ptxrt_arg *arg = a->arg;
    *slot = arg->value;
    switch (arg->kind) {
    case PTXRT_ARG_BUFFER: return take_buffer(a, slot);
    case PTXRT_ARG_SCALAR: return take_scalar(a);
    case PTXRT_ARG_INT:
    case PTXRT_ARG_UINT: return take_integer(a, slot);
    case PTXRT_ARG_REAL: return take_real(a, slot);
    case PTXRT_ARG_TEXTURE:
    case PTXRT_ARG_SURFACE: return take_texture(a, slot);
    case PTXRT_ARG_ADDRESS:
        return takes_pointer(a->param)
                   ? PTXRT_OK
                   : refuse(a, "", arg->value ? "an address" : "a null pointer");
    case PTXRT_ARG_STRUCT: return take_struct(a, bytes);
    case PTXRT_ARG_ARRAY:
    case PTXRT_ARG_OUTPUT:
    case PTXRT_ARG_READ_ONLY: /* a launch has replaced these with buffers */
        return prt_fail(a->error, PTXRT_ERROR_INVALID,
                        "%s: a graph cannot hold host arrays; upload them to buffers first",
                        LABEL(a));
    default: return refuse(a, "", "of no known kind (%d)", arg->kind);
    }
}

static ptxrt_status refuse_count(const ptxrt_signature *signature, uint32_t count,
                                 ptxrt_error **error) {
    uint32_t wanted = signature->param_count;
    prt_error_set(error, PTXRT_ERROR_INVALID, "%u argument%s given, but the kernel takes %u", count,
                  count == 1 ? " was" : "s were", wanted);
    if (signature->required_block[0] && count < wanted && wanted - count <= 2 &&
        takes_pointer(&signature->params[count]) && takes_pointer(&signature->params[wanted - 1]))
        prt_error_append(error, ".\n  If it is Triton's, it ends with scratch pointers that its "
                                "source does not show: pass null for each.");
    return PTXRT_ERROR_INVALID;
}

ptxrt_status prt_arguments_resolve(const ptxrt_kernel *kernel, const prt_launch *launch,
                                   const void *user, const ptxrt_arg *args, uint32_t count,
                                   uint64_t *slots, ptxrt_error **error) {
    const ptxrt_signature *signature = launch->function->signature;
    if (!signature->layout && kernel->lent)
        signature = kernel->lent;
    void **params = launch->params;
    if (count != signature->param_count || (count && !args))
        return refuse_count(signature, args ? count : 0, error);
    for (uint32_t i = 0; i < count; i++) {
        params[i] = &slots[i];
        launch->memories[i] = NULL;
        argument a = {.kernel = kernel,
                      .function = launch->function,
                      .signature = signature,
                      .param = &signature->params[i],
                      .arg = &args[i],
                      .index = i,
                      .user = user,
                      .memory = &launch->memories[i],
                      .error = error};
        PRT_TRY(take(&a, &slots[i], &params[i]));
    }
    return PTXRT_OK;
}
