using System.Diagnostics.CodeAnalysis;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using System.Text.Json;

[assembly: System.Reflection.Metadata.MetadataUpdateHandler(typeof(Ptxrt.CompiledAssembly))]

namespace Ptxrt;

/// <summary>The kernels that the build stored in an assembly: a module, and the description that Ptxrt.Compiler wrote.</summary>
internal sealed class CompiledAssembly
{
    private const int Version = 1;
    private const string Resource = "Ptxrt.Kernels.json";

    private static readonly ConditionalWeakTable<Assembly, CompiledAssembly> Known = [];

    private readonly Dictionary<string, CompiledKernel> kernels = [];
    private readonly JsonElement description;

    private CompiledAssembly(Assembly assembly)
    {
        Assembly = assembly;
        if (!RuntimeFeature.IsDynamicCodeSupported)
            throw new PtxrtException(Status.Unsupported, "Kernels in C# do not work in a Native AOT program. Write them in CUDA C++, as CudaKernels items.");
        using Stream stream = assembly.GetManifestResourceStream(Resource)!;
        using var document = JsonDocument.Parse(stream);
        description = document.RootElement.Clone();
        if (description.GetProperty("version").GetInt32() is var version and > Version)
            throw new PtxrtException(Status.Unsupported, $"A later Ptxrt compiled the kernels of {Name}: their description has version {version}, "
                + $"and this Ptxrt reads up to {Version}. Update the Ptxrt package.");
    }

    public Assembly Assembly { get; }

    /// <summary>The types that were edited while the program ran.</summary>
    public static string[] Edited { get; private set; } = [];

    public string? Name => Assembly.GetName().Name;

    /// <summary>A generic kernel may be in the assembly that gave it its arguments, and a method may be made a body in any.</summary>
    /// <param name="key">What the description knows it by.</param>
    /// <param name="types">Those that the key names, its method's own first.</param>
    public static CompiledKernel Find(string key, params Type[] types)
    {
        Assembly home = types[0].Assembly;
        return AppDomain.CurrentDomain.GetAssemblies().Prepend(home).Where(each => !each.IsDynamic && each.GetManifestResourceInfo(Resource) is not null)
                .Select(each => Known.GetValue(each, _ => new CompiledAssembly(each)).Seek(key, types)).FirstOrDefault(each => each is not null)
            ?? throw new PtxrtException(Status.NotFound, $"The build compiled no kernel for {key}, of {home.GetName().Name}. " + (key.Contains('`') || key.Contains('[')
                ? "The project that names its generic arguments must have the Ptxrt package's build assets, and they must reach it by plain calls, "
                    + "not by reflection or a generic virtual method."
                : "The project must refer to the Ptxrt package, with the package's build assets."));
    }

    /// <summary>The kernel that a report of the native library is about, if it was written in C#.</summary>
    public static CompiledKernel? SubjectOf(string report) => Known.Select(each => each.Value.Reported(report)).FirstOrDefault(each => each is not null);

    /// <summary>Hot reload calls this. It changes the host's code, and not the kernels.</summary>
    internal static void ClearCache(Type[]? types) => Edited = [.. Edited, .. (types ?? []).Select(type => type.FullName?.Split('+')[0] ?? "")];

    private CompiledKernel? Seek(string key, Type[] types)
    {
        lock (kernels)
        {
            foreach (JsonElement kernel in description.GetProperty("kernels").EnumerateArray())
                if (kernel.GetProperty("key").ValueEquals(key) && kernel.GetProperty("types").EnumerateArray().Select(Type).SequenceEqual(types))
                    return kernels.GetValueOrDefault(key) ?? (kernels[key] = new CompiledKernel(this, kernel));
            return null;
        }
    }

    private CompiledKernel? Reported(string report)
    {
        lock (kernels)
            return kernels.Values.FirstOrDefault(each => report.Contains(each.Symbol, StringComparison.Ordinal));
    }

    public KernelModule Load(Device device) =>
        device.LoadModuleResource(Assembly, "Ptxrt.Kernels.code", new LoadOptions { Name = Name });

    public string Line(int number) =>
        number == 0 ? $"{Name} (built with no PDB)" : description.GetProperty("lines")[number - 1].GetString()!;

    public (Type Type, string? Message) Exception(int number)
    {
        JsonElement exception = description.GetProperty("exceptions")[number];
        return (Type(exception.GetProperty("type")), exception.GetProperty("message").GetString());
    }

    [UnconditionalSuppressMessage("Trimming", "IL2026", Justification = "The kernel's own IL uses the type, and its delegate keeps that IL.")]
    public Type Type(JsonElement name) =>
        System.Type.GetType(name.GetString()!, AssemblyLoadContext.GetLoadContext(Assembly)!.LoadFromAssemblyName, null, throwOnError: true)!;
}
