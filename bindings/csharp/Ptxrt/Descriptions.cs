using System.Runtime.InteropServices;
using static Ptxrt.Native;

namespace Ptxrt;

/// <summary>What a parameter may be. Several are set where the file cannot tell them apart.</summary>
[Flags]
public enum ParameterKinds
{
    /// <summary>An integer, an enum or a bool.</summary>
    Integer = 1,
    /// <summary>A floating-point number.</summary>
    Float = 2,
    /// <summary>A pointer.</summary>
    Pointer = 4,
    /// <summary>A struct, by value.</summary>
    Struct = 8,
}

/// <summary>A kernel's parameter. What the file does not tell is null.</summary>
/// <param name="Size">Its size in bytes.</param>
/// <param name="Alignment">Its alignment in bytes.</param>
/// <param name="Kinds">What it may be.</param>
/// <param name="Element">The type of the number, or of what the pointer points to.</param>
/// <param name="IsConst">Whether it is a pointer to const.</param>
/// <param name="TypeName">Its C++ type, as "float const*".</param>
public sealed record Parameter(
    int Size, int? Alignment, ParameterKinds Kinds, ElementType? Element, bool? IsConst,
    string? TypeName)
{
    internal static Parameter Read(nint signature, int index)
    {
        int? Get(ParamKey key) =>
            ptxrt_signature_param_get(signature, index, key) is var value and >= 0 ? (int)value : null;

        return new Parameter(Get(ParamKey.Size) ?? 0, Get(ParamKey.Alignment),
            (ParameterKinds)(Get(ParamKey.Kinds) ?? 0), (ElementType?)Get(ParamKey.Type),
            Get(ParamKey.Const) is int isConst ? isConst == 1 : null,
            Marshal.PtrToStringUTF8(ptxrt_signature_param_type_name(signature, index)));
    }
}

/// <summary>A kernel, as its file describes it.</summary>
public sealed class Signature
{
    private readonly Dictionary<KernelProperty, long> properties;

    internal Signature(nint pointer)
    {
        Symbol = Text(ptxrt_signature_symbol(pointer));
        Name = Text(ptxrt_signature_name(pointer));
        Declaration = Text(ptxrt_signature_declaration(pointer));
        properties = Enum.GetValues<KernelProperty>()
            .ToDictionary(key => key, key => ptxrt_signature_get(pointer, key));
        Parameters = Enumerable.Range(0, (int)(this[KernelProperty.ParameterCount] ?? 0))
            .Select(index => Parameter.Read(pointer, index)).ToArray();
    }

    /// <summary>The symbol, as "_Z2waPiS_i".</summary>
    public string Symbol { get; }

    /// <summary>The source name, as "wa".</summary>
    public string Name { get; }

    /// <summary>The name and parameter types, as "wa(int*, int*, int)".</summary>
    public string Declaration { get; }

    /// <summary>The parameters, in order.</summary>
    public IReadOnlyList<Parameter> Parameters { get; }

    /// <summary>A property, or null where the file does not tell.</summary>
    public long? this[KernelProperty key] => properties[key] is var value and >= 0 ? value : null;

    /// <summary>The declaration.</summary>
    public override string ToString() => Declaration;
}

/// <summary>Where a module's variable lives.</summary>
public enum VariableSpace
{
    /// <summary><c>__device__</c>.</summary>
    Global = 1,
    /// <summary><c>__constant__</c>.</summary>
    Constant,
}

/// <summary>A <c>__device__</c> or <c>__constant__</c> variable.</summary>
/// <param name="Symbol">Its symbol.</param>
/// <param name="Name">Its source name.</param>
/// <param name="Space">Where it lives.</param>
/// <param name="Size">Its size in bytes.</param>
public sealed record Variable(string Symbol, string Name, VariableSpace Space, long Size)
{
    internal static Variable Read(nint pointer) => new(
        Text(ptxrt_variable_symbol(pointer)), Text(ptxrt_variable_name(pointer)),
        ptxrt_variable_space(pointer), ptxrt_variable_size(pointer));
}
