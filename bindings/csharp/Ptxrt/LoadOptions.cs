using System.Runtime.CompilerServices;

namespace Ptxrt;

/// <summary>Switches for loading a module.</summary>
[Flags]
public enum LoadFlags
{
    /// <summary>Compile each kernel on first use, through the cache.</summary>
    None = 0,
    /// <summary>Refuse PTX newer than the driver, instead of trying it.</summary>
    Strict = 1,
    /// <summary>Give PTX to the driver whole, not just the kernels used.</summary>
    Whole = 2,
    /// <summary>Compile everything at load time, on all cores.</summary>
    Eager = 4,
    /// <summary>Neither read nor write the cache.</summary>
    NoCache = 8,
    /// <summary>Keep line information for profilers.</summary>
    LineInfo = 16,
    /// <summary>On the CPU device, find races, unset values and other bugs.</summary>
    Check = 32,
    /// <summary>Log each kernel's registers and spills, not only warnings.</summary>
    Verbose = 64,
    /// <summary>On a GPU, report bad accesses and survive them, whatever <see cref="Device.GuardsModules"/> says.</summary>
    Guard = 128,
}

/// <summary>How to load or compile a module.</summary>
public sealed record LoadOptions
{
    /// <summary>Switches.</summary>
    public LoadFlags Flags { get; init; }

    /// <summary>The optimization level from 0 to 4, or null for the compiler's default.</summary>
    public int? Optimization { get; init; }

    /// <summary>The most registers for each thread, or 0 for no limit.</summary>
    public int MaxRegisters { get; init; }

    /// <summary>What messages call code that is loaded from memory.</summary>
    public string? Name { get; init; }

    /// <summary>For CUDA source, NVRTC's options, such as "-DN=4".</summary>
    public IReadOnlyList<string> CompilerOptions { get; init; } = [];

    /// <summary>For CUDA source, templates to instantiate, such as "scale&lt;float&gt;".</summary>
    public IReadOnlyList<string> Instances { get; init; } = [];

    /// <summary>
    /// For code that nvcc built, the paths of its CUDA source. They are compiled, with
    /// <see cref="CompilerOptions"/>, only for the names and types that launches are checked against.
    /// </summary>
    public IReadOnlyList<string> TypesFrom { get; init; } = [];

    /// <summary>A copy with those of these that are not null: <c>with</c>, for C# before version 9.</summary>
    public LoadOptions With(
        LoadFlags? flags = null, int? optimization = null, int? maxRegisters = null, string? name = null,
        IReadOnlyList<string>? compilerOptions = null, IReadOnlyList<string>? instances = null,
        IReadOnlyList<string>? typesFrom = null) => this with
        {
            Flags = flags ?? Flags,
            Optimization = optimization ?? Optimization,
            MaxRegisters = maxRegisters ?? MaxRegisters,
            Name = name ?? Name,
            CompilerOptions = compilerOptions ?? CompilerOptions,
            Instances = instances ?? Instances,
            TypesFrom = typesFrom ?? TypesFrom,
        };

    internal static LoadRecord ToRecord(LoadOptions? options, LoadFlags added = LoadFlags.None)
    {
        options ??= new LoadOptions();
        string? compilerOptions = Lines(options.CompilerOptions);
        string? instances = Lines(options.Instances);
        string? typesFrom = Lines(options.TypesFrom);
        return new LoadRecord
        {
            StructSize = Unsafe.SizeOf<LoadRecord>(),
            Flags = (int)(options.Flags | added),
            Optimization = options.Optimization == 0 ? Native.OptimizeNone : options.Optimization ?? 0,
            MaxRegisters = options.MaxRegisters,
            Name = Native.CopyText(options.Name),
            CompilerOptions = Native.CopyText(compilerOptions),
            Instances = Native.CopyText(instances),
            TypesFrom = Native.CopyText(typesFrom),
        };
    }

    private static string? Lines(IReadOnlyList<string> items)
    {
        if (items.Any(item => item?.IndexOfAny(['\n', '\0']) >= 0))
            throw new ArgumentException("A compiler option, instance or path holds a line break or a NUL.");
        return items.Count == 0 ? null : string.Join("\n", items);
    }
}
