/* Structs and enums for C#. They are nested in the wrapper's class. */
#include "bind/emitters.h"

#include <inttypes.h>

#define INTEROP BIND_CSHARP_INTEROP
#define PARTS "global::Ptxrt.StructParts."

const char *bind_csharp_number(ptxrt_type type) {
    static const char *const numbers[PTXRT_BOOL + 1] = {
        [PTXRT_I8] = "sbyte",
        [PTXRT_U8] = "byte",
        [PTXRT_I16] = "short",
        [PTXRT_U16] = "ushort",
        [PTXRT_I32] = "int",
        [PTXRT_U32] = "uint",
        [PTXRT_I64] = "long",
        [PTXRT_U64] = "ulong",
        [PTXRT_F16] = "PtxrtHalf",
        [PTXRT_BF16] = "global::Ptxrt.BFloat16Bits",
        [PTXRT_F32] = "float",
        [PTXRT_F64] = "double",
        [PTXRT_C128] = "global::System.Numerics.Complex",
        [PTXRT_BOOL] = "bool",
    };
    return numbers[type];
}

const char *bind_csharp_element(const bind_value *value) {
    return value->type ? value->type->identifier : bind_csharp_number(value->number);
}

void bind_csharp_xml(FILE *out, const char *text) {
    for (; *text; text++) {
        switch (*text) {
        case '<': fputs("&lt;", out); break;
        case '>': fputs("&gt;", out); break;
        case '&': fputs("&amp;", out); break;
        default: fputc(*text, out); break;
        }
    }
}

static void emit_summary(FILE *out, int indent, const char *text) {
    fprintf(out, "%*s/// <summary><c>", indent, "");
    bind_csharp_xml(out, text);
    fputs("</c></summary>\n", out);
}

static void emit_enum(FILE *out, const bind_type *type) {
    fprintf(out, "    public enum %s : %s\n    {\n", type->identifier,
            bind_csharp_number(type->number));
    for (size_t i = 0; i < type->enumerator_count; i++) {
        const bind_enumerator *one = &type->enumerators[i];
        emit_summary(out, 8, one->identifier);
        if (bind_is_signed(type->number))
            fprintf(out, "        %s = %" PRId64 ",\n", one->identifier, one->value);
        else
            fprintf(out, "        %s = %" PRIu64 ",\n", one->identifier, (uint64_t)one->value);
    }
    fputs("    }\n", out);
}

/* The type of a value without its first `level` dimensions: PtxrtArray2x3_i32, and in the end int.
 */
static void write_type(FILE *out, const bind_value *value, uint32_t level) {
    for (uint32_t i = level; i < value->rank; i++)
        fprintf(out, "%s%" PRIu64, i == level ? "PtxrtArray" : "x", value->extents[i]);
    if (level == value->rank)
        fputs(bind_csharp_element(value), out);
    else if (value->type)
        fprintf(out, "Of%s", value->type->identifier);
    else
        fprintf(out, "_%s", ptxrt_type_name(value->number));
}

static void emit_field(FILE *out, const bind_field *field) {
    fprintf(out, "        [" INTEROP "FieldOffset(%" PRIu64 ")] public ", field->offset);
    write_type(out, &field->value, 0);
    fprintf(out, " %s;\n", field->identifier);
}

static void emit_bit_field(FILE *out, const bind_field *field) {
    const char *element = bind_csharp_element(&field->value);
    bool is_bool = field->value.number == PTXRT_BOOL;
    fprintf(out, "        public %s %s\n        {\n            get => unchecked(", element,
            field->identifier);
    if (is_bool)
        fputs("0 != ", out);
    else
        fprintf(out, "(%s)", element);
    fprintf(out,
            PARTS "GetBits(ref this, %" PRIu64 ", %" PRIu32 ", %s));\n"
                  "            set => " PARTS "SetBits(ref this, %" PRIu64 ", %" PRIu32 ", %s);\n"
                  "        }\n",
            bind_bit_offset(field), field->bits, field->is_signed ? "true" : "false",
            bind_bit_offset(field), field->bits,
            is_bool ? "value ? 1UL : 0" : "unchecked((ulong)value)");
}

/* Only one way is implicit, or a call with a Vector4 would fit two overloads equally well.
 * netstandard2.0 has no such vectors. */
static void emit_conversions(FILE *out, const bind_type *type) {
    int lanes = (int)type->field_count;
    const char *name = type->identifier;
    fprintf(out,
            "#if NETCOREAPP || NETFRAMEWORK || NETSTANDARD2_1\n"
            "        /// <summary>The same numbers.</summary>\n"
            "        public static implicit operator global::System.Numerics.Vector%d(%s v) =>\n"
            "            new global::System.Numerics.Vector%d(",
            lanes, name, lanes);
    for (int i = 0; i < lanes; i++)
        fprintf(out, "%sv.%s", i ? ", " : "", type->fields[i].identifier);
    fprintf(out,
            ");\n        /// <summary>The same numbers.</summary>\n"
            "        public static explicit operator %s(global::System.Numerics.Vector%d v) => "
            "new %s(%.*s);\n#endif\n",
            name, lanes, name, 5 * lanes - 2, "v.X, v.Y, v.Z, v.W");
}

static void emit_vector_members(FILE *out, const bind_type *type) {
    bool holds_floats = type->field_count >= 2 && type->field_count <= 4;
    for (size_t i = 0; i < type->field_count; i++) {
        const bind_field *field = &type->fields[i];
        if (field->role != BIND_DATA || field->value.rank > 0 || field->layer > 0)
            return;
        holds_floats &= field->value.number == PTXRT_F32;
    }
    fprintf(out, "        /// <summary>Makes one of its numbers.</summary>\n        public %s(",
            type->identifier);
    for (size_t i = 0; i < type->field_count; i++)
        fprintf(out, "%s%s %s", i ? ", " : "", bind_csharp_element(&type->fields[i].value),
                type->fields[i].identifier);
    fputs(") : this() {", out);
    for (size_t i = 0; i < type->field_count; i++)
        fprintf(out, " this.%s = %s;", type->fields[i].identifier, type->fields[i].identifier);
    fputs(" }\n        /// <summary>Its numbers, as a tuple shows them.</summary>\n"
          "        public override string ToString() => $\"(",
          out);
    for (size_t i = 0; i < type->field_count; i++)
        fprintf(out, "%s{this.%s}", i ? ", " : "", type->fields[i].identifier);
    fputs(")\";\n", out);
    if (holds_floats)
        emit_conversions(out, type);
}

static void emit_struct(FILE *out, const bind_type *type) {
    fprintf(out,
            "    [" INTEROP "StructLayout(\n        " INTEROP "LayoutKind.Explicit, Size = %" PRIu64
            "%s)]\n    public partial struct %s\n    {\n",
            type->size, type->is_packed ? ", Pack = 1" : "", type->identifier);
    for (size_t i = 0; i < type->field_count; i++) {
        const bind_field *field = &type->fields[i];
        if (!field->identifier)
            continue;
        emit_summary(out, 8, field->description);
        (field->role == BIND_BITS ? emit_bit_field : emit_field)(out, field);
    }
    if (type->is_vector)
        emit_vector_members(out, type);
    fputs("    }\n", out);
}

/* Writes Get or Set, up to the end of its index, for an indexer of `count` dimensions. */
static void write_access(FILE *out, const char *method, const bind_value *array, uint32_t count) {
    fprintf(out, PARTS "%s<", method);
    write_type(out, array, 0);
    fputs(", ", out);
    write_type(out, array, count);
    fprintf(out, ">(ref this, %.*s", (int)count - 1, "(((((((");
    for (uint32_t i = 0; i < count; i++) {
        if (i > 0)
            fprintf(out, " * %" PRIu64 " + ", array->extents[i]);
        fprintf(out, PARTS "Index(%c, %" PRIu64 ")%s", (int)('i' + i), array->extents[i],
                i ? ")" : "");
    }
}

static void emit_indexer(FILE *out, const bind_value *array, uint32_t count) {
    fputs("        /// <summary>An element.</summary>\n        public ", out);
    write_type(out, array, count);
    for (uint32_t i = 0; i < count; i++)
        fprintf(out, "%sint %c", i ? ", " : " this[", (int)('i' + i));
    fputs("]\n        {\n            get => ", out);
    write_access(out, "Get", array, count);
    fputs(");\n            set => ", out);
    write_access(out, "Set", array, count);
    fputs(", value);\n        }\n", out);
}

/* Not a fixed buffer, which needs unsafe code and holds only numbers. Before .NET 8 it is what the
 * compiler makes of one: its first element, a size, and a mark that keeps the JIT from dropping the
 * rest. Nor is it generic, since no generic struct is unmanaged in C# 7.3. */
static void emit_array(FILE *out, const bind_value *array) {
    fprintf(out,
            "\n    /// <summary>An array in a struct.</summary>\n" BIND_CSHARP_IF_MODERN
            "    [" BIND_CSHARP_COMPILER "InlineArray(%" PRIu64 ")]\n#else\n"
            "    [" BIND_CSHARP_COMPILER "UnsafeValueType]\n"
            "    [" INTEROP "StructLayout(\n        " INTEROP "LayoutKind.Explicit, Size = %" PRIu64
            ")]\n#endif\n    public struct ",
            array->extents[0], array->size);
    write_type(out, array, 0);
    fputs("\n    {\n#if !NET8_0_OR_GREATER\n", out);
    emit_indexer(out, array, 1);
    fputs("        [" INTEROP "FieldOffset(0)]\n#endif\n        private ", out);
    write_type(out, array, 1);
    fputs(" first;\n", out);
    /* Without inline arrays, a[i][j] can only be read. */
    if (array->rank > 1)
        emit_indexer(out, array, array->rank);
    fputs("    }\n", out);
}

static int by_shape(const void *left, const void *right) {
    const bind_value *a = left, *b = right;
    int order = strcmp(bind_csharp_element(a), bind_csharp_element(b));
    if (order == 0)
        order = (int)a->rank - (int)b->rank;
    for (uint32_t i = 0; order == 0 && i < a->rank; i++)
        order = (a->extents[i] > b->extents[i]) - (a->extents[i] < b->extents[i]);
    return order;
}

static bind_value row_of(bind_value array) {
    array.size /= array.extents[0];
    array.rank--;
    memmove(array.extents, array.extents + 1, array.rank * sizeof *array.extents);
    return array;
}

/* Counts every field that is an array, and its rows; and stores them, if there is room. */
static size_t list_arrays(const bind_module *module, bind_value *room) {
    size_t count = 0;
    for (size_t i = 0; i < module->type_count; i++) {
        const bind_type *type = module->types[i];
        for (size_t k = 0; k < type->field_count; k++) {
            bind_value array = type->fields[k].value;
            for (; type->fields[k].identifier && array.rank > 0; array = row_of(array), count++)
                if (room)
                    room[count] = array;
        }
    }
    return count;
}

static void emit_arrays(FILE *out, const bind_module *module) {
    bind_value *arrays = allocate(list_arrays(module, NULL), sizeof *arrays);
    size_t count = list_arrays(module, arrays);
    qsort(arrays, count, sizeof *arrays, by_shape);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || by_shape(&arrays[i], &arrays[i - 1]) != 0)
            emit_array(out, &arrays[i]);
    free(arrays);
}

void bind_csharp_types(FILE *out, const bind_module *module) {
    for (size_t i = 0; i < module->type_count; i++) {
        const bind_type *type = module->types[i];
        fputc('\n', out);
        emit_summary(out, 4, type->description);
        (bind_is_struct(type) ? emit_struct : emit_enum)(out, type);
    }
    emit_arrays(out, module);
}
