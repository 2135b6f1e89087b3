using System.Numerics;

namespace Ptxrt;

/// <summary>What launches check a buffer's elements or a scalar as.</summary>
public enum ElementType
{
    /// <summary>Untyped: structs, or anything else.</summary>
    Bytes,
    /// <summary><see cref="sbyte"/>.</summary>
    I8,
    /// <summary><see cref="byte"/>.</summary>
    U8,
    /// <summary><see cref="short"/>.</summary>
    I16,
    /// <summary><see cref="ushort"/> and <see cref="char"/>.</summary>
    U16,
    /// <summary><see cref="int"/>.</summary>
    I32,
    /// <summary><see cref="uint"/>.</summary>
    U32,
    /// <summary><see cref="long"/>.</summary>
    I64,
    /// <summary><see cref="ulong"/>.</summary>
    U64,
    /// <summary><see cref="Half"/>.</summary>
    F16,
    /// <summary><see cref="BFloat16Bits"/>.</summary>
    BF16,
    /// <summary><see cref="float"/>.</summary>
    F32,
    /// <summary><see cref="double"/>.</summary>
    F64,
    /// <summary>A complex number of two floats.</summary>
    C64,
    /// <summary><see cref="Complex"/>.</summary>
    C128,
    /// <summary><see cref="bool"/>, one byte as in CUDA.</summary>
    Bool,
}

/// <summary>CUDA's <c>__nv_bfloat16</c>.</summary>
/// <param name="Bits">The upper half of a float's bits.</param>
public readonly record struct BFloat16Bits(ushort Bits);

internal static class Element<T> where T : unmanaged
{
    // The JIT folds plain static fields into constants, but not a nullable one.
    private static readonly bool IsUsable = Element.Classify(typeof(T)) is not null;
    private static readonly ElementType Known = Element.Classify(typeof(T)) ?? ElementType.Bytes;

    public static ElementType Type => IsUsable ? Known : throw Unusable();

    private static NotSupportedException Unusable() => new(
        $"The runtime may reorder the fields of {typeof(T)}, so a kernel cannot read it. "
        + "Use a struct with sequential or explicit layout.");
}

internal static class Element
{
    // An enum has the type code of its underlying type.
    public static ElementType? Classify(Type type) => Type.GetTypeCode(type) switch
    {
        TypeCode.SByte => ElementType.I8,
        TypeCode.Byte => ElementType.U8,
        TypeCode.Int16 => ElementType.I16,
        TypeCode.UInt16 or TypeCode.Char => ElementType.U16,
        TypeCode.Int32 => ElementType.I32,
        TypeCode.UInt32 => ElementType.U32,
        TypeCode.Int64 => ElementType.I64,
        TypeCode.UInt64 => ElementType.U64,
        TypeCode.Single => ElementType.F32,
        TypeCode.Double => ElementType.F64,
        TypeCode.Boolean => ElementType.Bool,
        _ when type == typeof(nint) => ElementType.I64,
        _ when type == typeof(nuint) => ElementType.U64,
        _ when type == typeof(Half) => ElementType.F16,
        _ when type == typeof(BFloat16Bits) => ElementType.BF16,
        _ when type == typeof(Complex) => ElementType.C128,
        _ => type.IsAutoLayout ? null : ElementType.Bytes,
    };
}
