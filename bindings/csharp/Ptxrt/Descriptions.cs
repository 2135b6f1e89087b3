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
public sealed class Parameter
{
    internal Parameter(nint signature, int index)
    {
        int? Get(ParamKey key) =>
            ptxrt_signature_param_get(signature, index, key) is var value and >= 0 ? (int)value : null;

        Size = Get(ParamKey.Size) ?? 0;
        Alignment = Get(ParamKey.Alignment);
        Kinds = (ParameterKinds)(Get(ParamKey.Kinds) ?? 0);
        Element = (ElementType?)Get(ParamKey.Type);
        IsConst = Get(ParamKey.Const) is int isConst ? isConst == 1 : null;
        TypeName = TextOrNull(ptxrt_signature_param_type_name(signature, index));
        Name = TextOrNull(ptxrt_signature_param_name(signature, index));
    }

    /// <summary>Its name in the source.</summary>
    public string? Name { get; }

    /// <summary>Its size in bytes.</summary>
    public int Size { get; }

    /// <summary>Its alignment in bytes.</summary>
    public int? Alignment { get; }

    /// <summary>What it may be.</summary>
    public ParameterKinds Kinds { get; }

    /// <summary>The type of the number, or of what the pointer points to.</summary>
    public ElementType? Element { get; }

    /// <summary>Whether it is a pointer to const.</summary>
    public bool? IsConst { get; }

    /// <summary>Its C++ type, as "float const*".</summary>
    public string? TypeName { get; }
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
        properties = Platform.ValuesOf<KernelProperty>().ToDictionary(key => key, key => ptxrt_signature_get(pointer, key));
        Parameters = Enumerable.Range(0, (int)(this[KernelProperty.ParameterCount] ?? 0))
            .Select(index => new Parameter(pointer, index)).ToArray();
        Layout = LayoutText(ptxrt_signature_layout(pointer));
    }

    /// <summary>The symbol, as "_Z2waPiS_i".</summary>
    public string Symbol { get; }

    /// <summary>The source name, as "wa".</summary>
    public string Name { get; }

    /// <summary>The name and parameter types, as "wa(int*, int*, int)".</summary>
    public string Declaration { get; }

    /// <summary>The parameters, in order.</summary>
    public IReadOnlyList<Parameter> Parameters { get; }

    /// <summary>Their whole types as a layout's text, or null where those are not known.</summary>
    public string? Layout { get; }

    /// <summary>A property, or null where the file does not tell.</summary>
    public long? this[KernelProperty key] => properties.TryGetValue(key, out long value) && value >= 0 ? value : null;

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
    /// <summary>A texture or surface reference, for <see cref="KernelModule.SetTexture"/>.</summary>
    Texture,
}

/// <summary>A <c>__device__</c> or <c>__constant__</c> variable.</summary>
public sealed class Variable
{
    internal Variable(nint pointer)
    {
        Symbol = Text(ptxrt_variable_symbol(pointer));
        Name = Text(ptxrt_variable_name(pointer));
        Space = ptxrt_variable_space(pointer);
        Size = ptxrt_variable_size(pointer);
        Element = ptxrt_variable_type(pointer);
        TypeName = TextOrNull(ptxrt_variable_type_name(pointer));
        Layout = LayoutText(ptxrt_variable_layout(pointer));
    }

    /// <summary>Its symbol.</summary>
    public string Symbol { get; }

    /// <summary>Its source name.</summary>
    public string Name { get; }

    /// <summary>Where it lives.</summary>
    public VariableSpace Space { get; }

    /// <summary>Its size in bytes.</summary>
    public long Size { get; }

    /// <summary>The type of its numbers, where the file tells. Signed integers may show as unsigned.</summary>
    public ElementType Element { get; }

    /// <summary>Its C++ type, as "float4 [16]", or null where that is not known.</summary>
    public string? TypeName { get; }

    /// <summary>Its whole type as a layout's text, or null likewise.</summary>
    public string? Layout { get; }

    /// <summary>The source name.</summary>
    public override string ToString() => Name;
}
