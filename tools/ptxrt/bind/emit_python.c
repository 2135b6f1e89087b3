/* The wrapper for Python: a class with an annotated method for each kernel. */
#include "bind/emitters.h"

#include <inttypes.h>

/* What a pointer's elements may be. Launches never refuse signedness, and bytes fit anything. */
static const char *const ELEMENTS[PTXRT_BOOL + 1] = {
    [PTXRT_I16] = "Int16",     [PTXRT_U16] = "Int16",       [PTXRT_I32] = "Int32",
    [PTXRT_U32] = "Int32",     [PTXRT_I64] = "Int64",       [PTXRT_U64] = "Int64",
    [PTXRT_F16] = "Float16",   [PTXRT_F32] = "Float32",     [PTXRT_F64] = "Float64",
    [PTXRT_C64] = "Complex64", [PTXRT_C128] = "Complex128", [PTXRT_BOOL] = "Bool",
};

static void annotate(FILE *out, const bind_param *param) {
    const char *separator = "";
    if (param->declared && param->form != BIND_POINTER)
        fprintf(out, "%s | ", param->declared->identifier);
    if (param->kinds & PTXRT_KIND_POINTER) {
        const char *element = ELEMENTS[param->type];
        fprintf(out, "_t.%sPointer", element ? element : "");
        separator = " | ";
    }
    if (param->kinds & PTXRT_KIND_STRUCT) {
        fprintf(out, "%s_t.Struct", separator);
        separator = " | ";
    }
    if (param->kinds & PTXRT_KIND_FLOAT)
        fprintf(out, "%s_t.Real", separator);
    else if (param->kinds & PTXRT_KIND_INTEGER)
        fprintf(out, "%s_t.%s", separator, param->type == PTXRT_BOOL ? "Boolean" : "Integer");
    /* cudaTextureObject_t is an unsigned long long. */
    if (param->kinds & PTXRT_KIND_INTEGER && param->size == 8 &&
        (param->sign_unknown || param->type != PTXRT_I64))
        fputs(" | ptxrt.Texture", out);
}

static void emit_kernel(FILE *out, const bind_kernel *kernel, size_t index) {
    fprintf(out, "\n    def %s(\n        self,\n", kernel->identifier);
    for (uint32_t i = 0; i < kernel->param_count; i++) {
        fprintf(out, "        %s: ", kernel->params[i].identifier);
        annotate(out, &kernel->params[i]);
        fputs(",\n", out);
    }
    fprintf(out,
            "        **launch: _Unpack[_t.LaunchOptions],\n"
            "    ) -> None:\n"
            "        \"\"\"Launch %s.\n",
            kernel->declaration);
    for (uint32_t i = 0; i < kernel->param_count; i++)
        fprintf(out, "%s        %s: %s\n", i ? "" : "\n", kernel->params[i].identifier,
                kernel->params[i].description);
    fprintf(out, "        \"\"\"\n        (self._kernels[%" PRIu64 "] or self._find(%" PRIu64 "))(",
            (uint64_t)index, (uint64_t)index);
    for (uint32_t i = 0; i < kernel->param_count; i++)
        fprintf(out, "%s, ", kernel->params[i].identifier);
    fputs("**launch)\n", out);
}

/* NULL for what is no 16-bit float. */
static const char *half_of(const bind_value *value) {
    if (bind_is_struct(value->type))
        return NULL;
    return value->number == PTXRT_F16 ? "float16" : value->number == PTXRT_BF16 ? "bfloat16" : NULL;
}

static void emit_array(FILE *out, const bind_variable *variable, uint64_t place) {
    bind_value element = variable->value;
    element.rank = 0;
    fprintf(out,
            "\n    @_b.property\n    def %s(self) -> ptxrt.Buffer[_Any]:\n"
            "        \"\"\"The variable %s\"\"\"\n        return self._variable(%" PRIu64 ", ",
            variable->identifier, variable->description, place);
    if (half_of(&element))
        fprintf(out, "\"%s\"", half_of(&element));
    else
        bind_python_ctype(out, &element);
    fputs(")", out);
    for (uint32_t i = 0; variable->value.rank > 1 && i < variable->value.rank; i++)
        fprintf(out, "%s%" PRIu64 "%s", i ? ", " : ".reshape((", variable->value.extents[i],
                i + 1 == variable->value.rank ? "))" : "");
    fputc('\n', out);
}

static void emit_half(FILE *out, const bind_variable *variable, uint64_t place) {
    const char *name = variable->identifier;
    const char *unpacked = variable->value.number == PTXRT_F16
                               ? "\"<e\", bits.to_bytes(2, \"little\")"
                               : "\"<f\", (bits << 16).to_bytes(4, \"little\")";
    fprintf(out,
            "\n    @_b.property\n    def %s(self) -> _b.float:\n"
            "        \"\"\"The variable %s\"\"\"\n"
            "        bits = self._read(%" PRIu64 ", _c.c_uint16)\n"
            "        return _b.float(_struct.unpack(%s)[0])\n"
            "\n    @%s.setter\n    def %s(self, value: _b.float) -> None:\n"
            "        self._variable(%" PRIu64 ", \"%s\").fill(_b.float(value))\n",
            name, variable->description, place, unpacked, name, name, place,
            half_of(&variable->value));
}

/* A struct has methods, since `kernels.params.n = 1` would change only a copy. */
static void emit_variable(FILE *out, const bind_variable *variable, uint64_t place) {
    const char *name = variable->identifier;
    const bind_value *value = &variable->value;
    if (variable->getter)
        fprintf(out, "\n    %s = _Copied(\"%s\", \"%s\")\n\n    def %s(self) -> ", name,
                variable->getter, variable->setter, variable->getter);
    else
        fprintf(out, "\n    @_b.property\n    def %s(self) -> ", name);
    bind_python_annotation(out, value);
    fprintf(out, ":\n        \"\"\"The variable %s\"\"\"\n        value: ", variable->description);
    bind_python_annotation(out, value);
    fprintf(out, " = self._read(%" PRIu64 ", ", place);
    bind_python_ctype(out, value);
    fputs(")\n        return value\n\n", out);
    if (!variable->setter)
        fprintf(out, "    @%s.setter\n", name);
    fprintf(out, "    def %s(self, value: ", variable->setter ? variable->setter : name);
    bind_python_annotation(out, value);
    fprintf(out, ") -> None:\n        self._write(%" PRIu64 ", ", place);
    bind_python_ctype(out, value);
    fputs(", value)\n", out);
}

static const char COPIED[] =
    "\n\nclass _Copied:\n"
    "    def __init__(self, getter: _b.str, setter: _b.str) -> None:\n"
    "        self.advice = f\"a struct is copied whole: call {getter}() and {setter}(value)\"\n"
    "\n"
    "    def __get__(self, *_: _Any) -> None:\n"
    "        raise _b.AttributeError(self.advice)\n"
    "\n"
    "    def __set__(self, owner: _Any, value: None) -> None:\n"
    "        raise _b.AttributeError(self.advice)\n";

static const char VARIABLES[] =
    "\n    def _variable(self, index: _b.int, dtype: _Any) -> ptxrt.Buffer[_Any]:\n"
    "        symbol, layout = _EXPECTED[index]\n"
    "        self.module.expect(_os.fsdecode(symbol), layout)\n"
    "        return self.module.variable(_os.fsdecode(symbol), dtype)\n"
    "\n"
    "    def _read(self, index: _b.int, ctype: _Any) -> _Any:\n"
    "        return self._variable(index, ctype).download((ctype * 1)())[0]\n"
    "\n"
    "    def _write(self, index: _b.int, ctype: _Any, value: _Any) -> None:\n"
    "        held = (ctype * 1)(value)\n"
    "        if _b.isinstance(held[0], _b.int) and held[0] != value:\n"
    "            raise ptxrt.InvalidError(f\"{value!r} does not fit in a {ctype.__name__}\")\n"
    "        self._variable(index, ctype).upload(held)\n";

static void emit_code(FILE *out, const bind_module *module) {
    enum { LINE = 64 };
    fputs("_CODE = (\n", out);
    for (size_t at = 0; at < module->code_size; at += LINE) {
        fputs("    b\"", out);
        bind_write_escaped(out, module->code + at,
                           module->code_size - at < LINE ? module->code_size - at : LINE);
        fputs("\"\n", out);
    }
    fputs(")\n", out);
}

/* Names are written as bytes, since a str literal would read their UTF-8 as Latin-1. */
static void emit_constants(FILE *out, const bind_module *module) {
    fputs("_FILE = _os.fsdecode(b\"", out);
    bind_write_escaped(out, module->path, strlen(module->path));
    fputs("\")\n_EXPECTED = [\n", out);
    for (size_t i = 0; i < module->kernel_count + module->variable_count; i++) {
        bind_expected expected = bind_expected_at(module, i);
        fputs("    (b\"", out);
        bind_write_escaped(out, expected.symbol, strlen(expected.symbol));
        fputs("\", \"", out);
        bind_write_escaped(out, expected.layout, strlen(expected.layout));
        fputs("\"),\n", out);
    }
    fputs("]\n", out);
    if (module->code)
        emit_code(out, module);
}

static void emit_class(FILE *out, const bind_module *module) {
    fprintf(
        out,
        "\n\nclass %s:\n"
        "    \"\"\"Loads the module, and fails if it no longer matches this file.\n"
        "\n"
        "    The default `source` is %s.\n"
        "    Each kernel is compiled at its first call, unless `eager` is set.\n"
        "    \"\"\"\n"
        "\n"
        "    __slots__ = (\"module\", \"_kernels\", \"__weakref__\")  # a wrong name fails\n"
        "\n"
        "    def __init__(\n"
        "        self,\n"
        "        device: ptxrt.Device,\n"
        "        source: _t.Source | ptxrt.Module | None = None,\n"
        "        **options: _Unpack[_t.LoadOptions],\n"
        "    ) -> None:\n"
        "        if source is None:\n"
        "            source = %s\n"
        "        if not _b.isinstance(source, ptxrt.Module):\n"
        "            source = device.load(source, **options)\n"
        "        elif options or source.device is not device:\n"
        "            raise ptxrt.InvalidError(\"a Module must be on this device, and takes no "
        "options\")\n"
        "        for symbol, layout in _EXPECTED:\n"
        "            source.expect(_os.fsdecode(symbol), layout)\n"
        "        self.module = source\n"
        "        self._kernels: _b.list[ptxrt.Kernel | None] = [None] * _b.len(_EXPECTED)\n"
        "\n"
        "    def _find(self, index: _b.int) -> ptxrt.Kernel:\n"
        "        kernel = self._kernels[index] = self.module[_os.fsdecode(_EXPECTED[index][0])]\n"
        "        return kernel\n",
        module->identifier,
        module->code ? "the embedded module" : "the module's file, beside this one",
        module->code ? "ptxrt.Code(_CODE, name=_FILE)"
                     : "_os.path.join(_os.path.dirname(__file__), _FILE)");
    for (size_t i = 0; i < module->kernel_count; i++)
        emit_kernel(out, &module->kernels[i], i);
    for (size_t i = 0; i < module->variable_count; i++) {
        const bind_variable *one = &module->variables[i];
        if (one->value.rank > 0)
            emit_array(out, one, module->kernel_count + i);
        else if (half_of(&one->value))
            emit_half(out, one, module->kernel_count + i);
        else
            emit_variable(out, one, module->kernel_count + i);
    }
    fputs(module->variable_count > 0 ? VARIABLES : "", out);
}

static void emit(FILE *out, const bind_module *module) {
    /* The file's name stays off the first two lines, where it could pass for an encoding. Any
     * name without an underscore may be hidden by a kernel or a type, so even builtins get one. */
    fprintf(out,
            "\"\"\"Generated by ptxrt bind: do not edit.\n\nThe kernels of %s.\n\"\"\"\n\n"
            "import builtins as _b\n"
            "import ctypes as _c\n"
            "import enum as _enum\n"
            "import os as _os\n"
            "import struct as _struct\n"
            "from typing import Any as _Any\n"
            "from typing import Unpack as _Unpack\n\n"
            "import ptxrt\n"
            "import ptxrt.typing as _t\n\n",
            module->file_name);
    emit_constants(out, module);
    bind_python_types(out, module);
    fputs(module->variable_count > 0 ? COPIED : "", out);
    emit_class(out, module);
}

#define KEYWORDS                                                                                   \
    "False None True and as assert async await break class continue def del elif else except "     \
    "finally for from global if import in is lambda nonlocal not or pass raise return try while "  \
    "with yield"

const bind_language bind_python = {
    .name = "python",
    .max_identifier = 120,
    .pascal_class = true,
    .struct_accessors = true,
    .reserved = KEYWORDS " module",
    .keywords = KEYWORDS,
    .param_words =
        "self launch threads grid block cluster shared stream cooperative dependent split_ms",
    .enumerator_words = "name value mro real imag numerator denominator conjugate bit_length "
                        "bit_count to_bytes from_bytes as_integer_ratio is_integer",
    .emit = emit,
};
