/* Structs and enums for Python. They are ctypes', so they need no NumPy, and NumPy takes them as
 * dtypes. */
#include "bind/emitters.h"

#include <inttypes.h>

void bind_python_ctype(FILE *out, const bind_value *value) {
    static const char *const numbers[] = {
        [PTXRT_I8] = "int8",    [PTXRT_U8] = "uint8",    [PTXRT_I16] = "int16",
        [PTXRT_U16] = "uint16", [PTXRT_I32] = "int32",   [PTXRT_U32] = "uint32",
        [PTXRT_I64] = "int64",  [PTXRT_U64] = "uint64",  [PTXRT_F16] = "uint16",
        [PTXRT_F32] = "float",  [PTXRT_BF16] = "uint16", [PTXRT_F64] = "double",
        [PTXRT_BOOL] = "bool"};
    if (bind_is_struct(value->type))
        fputs(value->type->identifier, out);
    else
        fprintf(out, "_c.c_%s", numbers[value->number]);
    for (uint32_t i = value->rank; i > 0; i--)
        fprintf(out, " * %" PRIu64, value->extents[i - 1]);
}

void bind_python_annotation(FILE *out, const bind_value *value) {
    bool is_float = value->number == PTXRT_F32 || value->number == PTXRT_F64;
    fputs(value->rank > 0               ? "_Any"
          : bind_is_struct(value->type) ? value->type->identifier
          : value->number == PTXRT_BOOL ? "_b.bool"
          : is_float                    ? "_b.float"
                                        : "_b.int",
          out);
}

static void emit_enum(FILE *out, const bind_type *type) {
    for (size_t i = 0; i < type->enumerator_count; i++) {
        const bind_enumerator *one = &type->enumerators[i];
        if (bind_is_signed(type->number))
            fprintf(out, "    %s = %" PRId64 "\n", one->identifier, one->value);
        else
            fprintf(out, "    %s = %" PRIu64 "\n", one->identifier, (uint64_t)one->value);
    }
}

static void emit_attribute(FILE *out, const bind_field *field) {
    fprintf(out, "    %s: ", field->identifier);
    bind_python_annotation(out, &field->value);
    if (field->role == BIND_BITS) {
        ptxrt_type number = field->value.number;
        fprintf(out, " = _bits(%" PRIu64 ", %" PRIu32 ", %s, _b.%s)", bind_bit_offset(field),
                field->bits, field->is_signed ? "True" : "False",
                number == PTXRT_BOOL ? "bool" : "int");
    } else if (field->layer > 0) {
        fprintf(out, " = _overlay(%" PRIu64 ", ", field->offset);
        bind_python_ctype(out, &field->value);
        fputc(')', out);
    }
    fprintf(out, "%s%s\n", *field->description ? "  # C++: " : "", field->description);
}

/* The fields that values fill by position. Bit-fields come last, and take their storage's place. */
static void emit_order(FILE *out, const bind_field *fields, const bind_field *end) {
    const bind_field *bits = fields;
    while (bits < end && bits->role != BIND_BITS)
        bits++;
    fputs("    _in_order_ = \"", out);
    for (const bind_field *field = fields, *last = bits; field < last && !field->layer; field++) {
        if (field->identifier)
            fprintf(out, " %s", field->identifier);
        for (; bits < end && bits->offset < field->offset + field->value.size; bits++)
            if (field->role == BIND_STORAGE && bits->identifier)
                fprintf(out, " %s", bits->identifier);
    }
    fputs("\"\n", out);
}

static void emit_struct(FILE *out, const bind_type *type) {
    const bind_field *end = type->fields + type->field_count;
    for (const bind_field *field = type->fields; field < end; field++)
        if (field->identifier)
            emit_attribute(out, field);
    emit_order(out, type->fields, end);
    fprintf(out, "%s    _fields_ = [\n",
            type->is_packed ? "    _pack_ = 1\n    _layout_ = \"ms\"\n" : "");
    for (const bind_field *field = type->fields; field < end; field++) {
        if (field->role == BIND_BITS || field->layer > 0)
            continue;
        if (field->identifier)
            fprintf(out, "        (\"%s\", ", field->identifier);
        else
            fprintf(out, "        (\"_%s%" PRIu64 "\", ",
                    field->role == BIND_PADDING ? "pad" : "bits", field->offset);
        bind_python_ctype(out, &field->value);
        fputs("),\n", out);
    }
    fprintf(out, "    ]\n\n\nassert _c.sizeof(%s) == %" PRIu64 "\n", type->identifier, type->size);
}

static const char BASE[] =
    "\n\nclass _Struct(_c.Structure):\n"
    "    _in_order_: _b.str\n"
    "\n"
    "    def __init__(self, /, *values: _Any, **named: _Any) -> None:\n"
    "        names = self._in_order_.split()\n"
    "        if _b.len(values) > _b.len(names):\n"
    "            raise _b.TypeError(f\"the fields are {names}, but there are more values\")\n"
    "        for name, value in [*_b.zip(names, values), *named.items()]:\n"
    "            _b.setattr(self, name, value)\n"
    "\n"
    "    def __setattr__(self, name: _b.str, value: _Any) -> None:\n"
    "        _b.getattr(self, name)  # a wrong name fails\n"
    "        _c.Structure.__setattr__(self, name, value)\n";

static const char OVERLAY[] =
    "\n\ndef _overlay(offset: _b.int, ctype: _Any) -> _Any:\n"
    "    view: _Any = _b.type(\"view\", (_c.Structure,), {\"_fields_\": [(\"value\", ctype)]})\n"
    "    return _b.property(\n"
    "        lambda self: view.from_buffer(self, offset).value,\n"
    "        lambda self, value: _b.setattr(view.from_buffer(self, offset), \"value\", value),\n"
    "    )\n";

/* Not ctypes' own bit-fields, whose places vary by platform and version. */
static const char BITS[] =
    "\n\ndef _bits(first: _b.int, count: _b.int, is_signed: _b.bool, kind: _Any) -> _Any:\n"
    "    mask, sign = (1 << count) - 1, is_signed << count - 1\n\n"
    "    def read(self: _Any) -> _Any:\n"
    "        return kind((_b.int.from_bytes(self, \"little\") >> first & mask ^ sign) - sign)\n\n"
    "    def write(self: _Any, value: _Any) -> None:\n"
    "        bits = _b.int.from_bytes(self, \"little\") & ~(mask << first)\n"
    "        bits |= (_b.int(value) & mask) << first\n"
    "        size = _c.sizeof(self)\n"
    "        _c.memmove(_c.addressof(self), bits.to_bytes(size, \"little\"), size)\n\n"
    "    return _b.property(read, write)\n";

void bind_python_types(FILE *out, const bind_module *module) {
    bool has_struct = false, has_union = false;
    for (size_t i = 0; i < module->type_count; i++) {
        has_struct |= bind_is_struct(module->types[i]);
        has_union |= module->types[i]->layer_count > 1;
    }
    fprintf(out, "%s%s%s", has_struct ? BASE : "", has_union ? OVERLAY : "",
            module->has_bit_fields ? BITS : "");

    for (size_t i = 0; i < module->type_count; i++) {
        const bind_type *type = module->types[i];
        fprintf(out, "\n\nclass %s(%s):\n    \"\"\"%s\"\"\"\n\n", type->identifier,
                bind_is_struct(type) ? "_Struct" : "_enum.IntEnum", type->description);
        (bind_is_struct(type) ? emit_struct : emit_enum)(out, type);
    }
}
