using System.Collections.Concurrent;
using System.ComponentModel;
using static Ptxrt.Native;

namespace Ptxrt;

/// <summary>Kernels and variables, loaded on a device.</summary>
public sealed unsafe class KernelModule : DeviceObject
{
    private readonly ConcurrentDictionary<string, Kernel> found = new(); // written under its lock
    private bool disposed;

    internal KernelModule(Device device, nint pointer) : base(device, pointer) { }

    /// <summary>The kernels that it holds.</summary>
    public IReadOnlyList<Signature> Kernels
    {
        get
        {
            using var borrowed = new Borrowed();
            borrowed.Add(this);
            Check(ptxrt_module_kernels(this, out nint* kernels, out int count, out nint error), error);
            return ReadList(kernels, count, pointer => new Signature(pointer));
        }
    }

    /// <summary>The variables that it holds.</summary>
    public IReadOnlyList<Variable> Variables
    {
        get
        {
            using var borrowed = new Borrowed();
            borrowed.Add(this);
            Check(ptxrt_module_variables(this, out nint* variables, out int count, out nint error), error);
            return ReadList(variables, count, pointer => new Variable(pointer));
        }
    }

    /// <summary>The compilers' warnings and the library's own notes so far.</summary>
    public string Log
    {
        get
        {
            Check(ptxrt_module_log(this, out nint log, out nint error), error);
            return TakeText(log);
        }
    }

    /// <summary>
    /// Finds a kernel as <see cref="GetKernel"/> does, but only once. The module owns the result,
    /// and disposes of it.
    /// </summary>
    public Kernel this[string name]
    {
        get
        {
            ArgumentNullException.ThrowIfNull(name);
            if (found.TryGetValue(name, out Kernel? kernel) && !kernel.IsClosed)
                return kernel;
            Kernel mine = GetKernel(name);
            kernel = Remember(name, mine);
            if (kernel != mine)
                mine.Dispose();
            ObjectDisposedException.ThrowIf(kernel is null, this);
            return kernel;
        }
    }

    /// <summary>Finds a kernel, and compiles it if need be. It may outlive this object.</summary>
    /// <param name="name">
    /// Its symbol or source name: "ns::scale&lt;float&gt;", or "f(int*)" to pick an overload.
    /// </param>
    public Kernel GetKernel(string name)
    {
        Check(ptxrt_module_get_kernel(this, Whole(name), out nint kernel, out nint error), error);
        return new Kernel(Device, kernel);
    }

    /// <summary>
    /// Reads the module's files again. Its kernels and variables move to the new code, and a variable
    /// that the host wrote keeps its contents. On failure nothing changes.
    /// </summary>
    public void Reload() => Check(ptxrt_module_reload(this, out nint error), error);

    /// <summary>
    /// What a generated wrapper calls: throws if a kernel is gone or has changed. It compiles nothing.
    /// </summary>
    /// <param name="symbol">Its symbol.</param>
    /// <param name="layout">Each parameter's possible kinds and its size, as "p8,ip8,f4,s24".</param>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public void ExpectKernel(string symbol, string layout) =>
        Check(ptxrt_module_expect_kernel(this, Whole(symbol), Whole(layout), kernel: null, out nint error), error);

    /// <summary>Finds a <c>__device__</c> or <c>__constant__</c> variable, as a buffer over it.</summary>
    public DeviceBuffer<T> GetVariable<T>(string name) where T : unmanaged
    {
        ElementType type = Element<T>.Type;
        Check(ptxrt_module_get_variable(this, Whole(name), out nint pointer, out nint error), error);
        var buffer = new DeviceBuffer<T>(Device, pointer);
        try
        {
            Check(ptxrt_buffer_expect(buffer, type, out error), error);
            if (buffer.SizeInBytes % sizeof(T) == 0)
                return buffer;
            throw new PtxrtException(Status.Invalid,
                $"{name} has {buffer.SizeInBytes} bytes, which is not a whole number of {typeof(T)} ({sizeof(T)} bytes each).");
        }
        catch
        {
            buffer.Dispose();
            throw;
        }
    }

    /// <summary>Binds a texture or surface reference, for later launches. Null unbinds it.</summary>
    public void SetTexture(string name, Texture? texture)
    {
        using var borrowed = new Borrowed();
        Check(ptxrt_module_set_texture(this, Whole(name), borrowed.Add(texture), out nint error), error);
    }

    /// <inheritdoc/>
    protected override void Dispose(bool disposing)
    {
        base.Dispose(disposing);
        if (!disposing)
            return;
        lock (found)
            disposed = true;
        foreach (Kernel kernel in found.Values)
            kernel.Dispose();
    }

    // Threads that look at once must all get the one kernel that Dispose will see, or none.
    private Kernel? Remember(string name, Kernel mine)
    {
        lock (found)
        {
            if (disposed)
                return null;
            return found.TryGetValue(name, out Kernel? other) && !other.IsClosed ? other : found[name] = mine;
        }
    }
}
