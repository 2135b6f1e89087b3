using System.Runtime.CompilerServices;

namespace Ptxrt;

/// <summary>The body of a <see cref="Device.For(int, ForBody, DeviceStream?, TimeSpan)"/>. The build compiles it for the device.</summary>
public delegate void ForBody(int index);

/// <inheritdoc cref="ForBody"/>
public delegate void ForBody2D(int x, int y);

/// <inheritdoc cref="ForBody"/>
public delegate void ForBody3D(int x, int y, int z);

public sealed partial class Device
{
    // A grid has at most this many blocks along y and z. A kernel's threads take turns at what is left.
    private const int MostRows = 65535;

    private DeviceKernels? kernels;

    internal DeviceKernels Kernels => kernels ?? Interlocked.CompareExchange(ref kernels, new(this), null) ?? kernels;

    /// <summary>
    /// Runs <paramref name="body"/> on the device for each index below <paramref name="count"/>, in parallel. Captured
    /// arrays are copied in, and back if it writes to them. If it uses buffers and writes to no array, the work is only
    /// queued, and an exception comes from the next wait or download. For <paramref name="split"/>, see
    /// <see cref="LaunchOptions.Split"/>.
    /// </summary>
    public void For(int count, ForBody body, DeviceStream? stream = null, TimeSpan split = default)
    {
        ArgumentOutOfRangeException.ThrowIfNegative(count);
        CompiledKernel kernel = CompiledKernel.Of(body);
        if (count > 0)
            kernel.Launch(this, new LaunchOptions { Threads = count, Stream = stream, Split = split }, [count], body.Target, []);
    }

    /// <summary>The same for each cell of an image. Neighbouring threads differ in x, so index an array as [y, x].</summary>
    public void For(int width, int height, ForBody2D body, DeviceStream? stream = null, TimeSpan split = default) =>
        For([width, height], body, stream, split);

    /// <summary>The same for each cell of a volume, which is indexed as [z, y, x].</summary>
    public void For(int width, int height, int depth, ForBody3D body, DeviceStream? stream = null, TimeSpan split = default) =>
        For([width, height, depth], body, stream, split);

    /// <inheritdoc/>
    protected override void Dispose(bool disposing)
    {
        if (disposing)
            kernels?.Dispose();
        base.Dispose(disposing);
    }

    private void For(ReadOnlySpan<int> counts, Delegate body, DeviceStream? stream, TimeSpan split)
    {
        int width = counts[0], height = counts[1], depth = counts.Length > 2 ? counts[2] : 1;
        ArgumentOutOfRangeException.ThrowIfNegative(width);
        ArgumentOutOfRangeException.ThrowIfNegative(height);
        ArgumentOutOfRangeException.ThrowIfNegative(depth);
        CompiledKernel kernel = CompiledKernel.Of(body);
        if (counts.Contains(0))
            return;
        var shape = LaunchOptions.ForThreads(width, Math.Min(height, MostRows), Math.Min(depth, MostRows));
        kernel.Launch(this, shape with { Stream = stream, Split = split }, counts, body.Target, []);
    }

    partial void ThrowKernelException(Waiter waiter) => kernels?.Faults?.Throw(waiter);
}

public sealed partial class DeviceBuffer<T>
{
    /// <summary>An element, in a kernel. The host copies with Upload and Download.</summary>
    /// <exception cref="InvalidOperationException">It is used on the host.</exception>
    public ref T this[int index] => ref this[(long)index];

    /// <inheritdoc cref="this[int]"/>
    public ref T this[long index]
    {
        [MethodImpl(MethodImplOptions.NoInlining)]
        get => throw new InvalidOperationException("Only a kernel can index a buffer. On the host, use ToArray, Download or Upload.");
    }
}
