using System.Diagnostics;
using System.Reflection;
using System.Text;
using static Ptxrt.Native;

namespace Ptxrt;

public sealed partial class Device
{
    /// <summary>
    /// Whether modules that are loaded from now on get <see cref="LoadFlags.Guard"/>. An assembly's kernels in C# are
    /// loaded when the first one runs. The default is the project's PtxrtGuard, or else whether the program is a Debug
    /// build.
    /// </summary>
    public bool GuardsModules { get; set; } = AppContext.TryGetSwitch("Ptxrt.Guard", out bool isOn)
        ? isOn
        : Assembly.GetEntryAssembly()?.GetCustomAttribute<DebuggableAttribute>()?.IsJITOptimizerDisabled ?? false;

    /// <summary>Loads a file of PTX, a cubin, a fatbin, CUDA source, or a host binary.</summary>
    public KernelModule LoadModule(string path, LoadOptions? options = null)
    {
        using var record = ToRecord(options);
        Check(ptxrt_module_load(this, Whole(path), record, out nint module, out nint error), error);
        return new KernelModule(this, module);
    }

    /// <summary>Loads the contents of such a file. They are copied.</summary>
    public unsafe KernelModule LoadModule(byte[] data, LoadOptions? options = null)
    {
        ArgumentNullException.ThrowIfNull(data);
        fixed (byte* bytes = data)
            return LoadModule(bytes, data.Length, options);
    }

    private unsafe KernelModule LoadModule(byte* data, int size, LoadOptions? options)
    {
        using var record = ToRecord(options);
        Check(ptxrt_module_load_memory(this, data, size, record, out nint module, out nint error), error);
        return new KernelModule(this, module);
    }

    /// <summary>Loads PTX or CUDA source from a string.</summary>
    public KernelModule LoadModuleText(string text, LoadOptions? options = null)
    {
        ArgumentNullException.ThrowIfNull(text);
        return LoadModule(Encoding.UTF8.GetBytes(text), options);
    }

    /// <summary>Loads an embedded resource.</summary>
    /// <param name="assembly">The assembly that holds it.</param>
    /// <param name="name">Its full name, or just its file name if that is unique.</param>
    /// <param name="options">How to load it.</param>
    public KernelModule LoadModuleResource(Assembly assembly, string name, LoadOptions? options = null)
    {
        ArgumentNullException.ThrowIfNull(assembly);
        using Stream stream = assembly.GetManifestResourceStream(FindResource(assembly, Whole(name)))!;
        byte[] data = new byte[stream.Length];
        stream.CopyTo(new MemoryStream(data));
        return LoadModule(data, (options ?? new LoadOptions()) with { Name = options?.Name ?? name });
    }

    /// <summary>Makes one module of several inputs, and resolves references between them.</summary>
    public KernelModule LinkModule(IEnumerable<Code> inputs, LoadOptions? options = null)
    {
        using var borrowed = new Borrowed();
        using var record = ToRecord(options);
        nint[] pointers = inputs.Select(borrowed.Add).ToArray();
        Check(ptxrt_module_link(this, pointers, pointers.Length, record, out nint module,
            out nint error), error);
        return new KernelModule(this, module);
    }

    private LoadRecord ToRecord(LoadOptions? options) =>
        LoadOptions.ToRecord(options, GuardsModules ? LoadFlags.Guard : LoadFlags.None);

    // MSBuild puts the root namespace and the folders before a resource's file name.
    private static string FindResource(Assembly assembly, string name)
    {
        string[] all = assembly.GetManifestResourceNames();
        if (all.Contains(name))
            return name;
        string[] fitting = Array.FindAll(all, each => each.EndsWith($".{name}", StringComparison.Ordinal));
        string? owner = assembly.GetName().Name;
        return fitting.Length switch
        {
            1 => fitting[0],
            0 => throw new PtxrtException(Status.NotFound,
                $"{owner} has no resource {name}; it has [{string.Join(", ", all)}]. "
                + "Add the file to the project as an EmbeddedResource."),
            _ => throw new PtxrtException(Status.Ambiguous,
                $"{name} fits several resources of {owner}: {string.Join(", ", fitting)}."),
        };
    }
}
