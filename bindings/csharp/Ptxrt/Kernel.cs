using System.Runtime.CompilerServices;
using static Ptxrt.Native;

namespace Ptxrt;

/// <summary>What a kernel can be asked. Sizes are in bytes.</summary>
public enum KernelProperty
{
    /// <summary>How many parameters it has.</summary>
    ParameterCount = 1,
    /// <summary>Registers for each thread.</summary>
    Registers,
    /// <summary>Static shared memory for each block.</summary>
    StaticShared,
    /// <summary>Local memory for each thread.</summary>
    Local,
    /// <summary>The most threads in a block.</summary>
    MaxThreads,
    /// <summary>The block that it requires along x; 0 if it has none.</summary>
    BlockX,
    /// <summary>The same along y.</summary>
    BlockY,
    /// <summary>The same along z.</summary>
    BlockZ,
    /// <summary>The cluster that it requires along x; 0 if it has none.</summary>
    ClusterX,
    /// <summary>The same along y.</summary>
    ClusterY,
    /// <summary>The same along z.</summary>
    ClusterZ,
    /// <summary>The most dynamic shared memory for a block.</summary>
    MaxDynamicShared,
    /// <summary>The percentage of L1 that it prefers as shared memory, or -1. Settable.</summary>
    Carveout,
    /// <summary>Which of the file's source files has it, from 1, as in the name "init#2".</summary>
    Unit,
    /// <summary>1 if it checks its accesses, and can be cancelled. Only a <see cref="Kernel"/> tells.</summary>
    Guarded,
    /// <summary>Thousandths done of a <see cref="Kernel"/>'s latest split launch. Read it from another thread.</summary>
    Progress,
}

/// <summary>A kernel, ready to launch from any thread.</summary>
public sealed unsafe class Kernel : DeviceObject
{
    internal Kernel(Device device, nint pointer) : base(device, pointer) { }

    /// <summary>Its names and parameters.</summary>
    public Signature Signature
    {
        get
        {
            using var borrowed = new Borrowed();
            borrowed.Add(this);
            return new Signature(ptxrt_kernel_signature(this));
        }
    }

    /// <summary>A property as compiled, or -1 where the device has no such thing.</summary>
    public long this[KernelProperty key]
    {
        get => ptxrt_kernel_get(this, key);
        set => Check(ptxrt_kernel_set(this, key, value, out nint error), error);
    }

    /// <summary>How many such blocks can be resident on each of the device's processors.</summary>
    public int Occupancy(int blockThreads, int sharedBytes = 0)
    {
        Check(ptxrt_kernel_occupancy(this, blockThreads, sharedBytes, out int blocks, out nint error), error);
        return blocks;
    }

    /// <inheritdoc cref="Launch(in LaunchOptions)"/>
    [SkipLocalsInit]
#if NET
    public
#endif
    void Launch(in LaunchOptions options, ArgList args)
    {
        LaunchRecord record;
        Describe(options, &record);
        Arguments.Pass(args, new LaunchCall(this, options.Stream, &record));
    }

    /// <summary>A launch with any number of arguments, in an array that the call allocates.</summary>
    public void Launch(in LaunchOptions options, params Arg[] args) => Launch(options, new ArgList(args));

    /// <summary>
    /// Checks the shape and every argument against the kernel, then queues it. Nothing is allocated,
    /// unless there are host arrays. If results come back to those, or it is split, it waits for the kernel.
    /// </summary>
    public void Launch(in LaunchOptions options) => Launch(options, ArgList.Empty);

    /// <inheritdoc cref="Launch(in LaunchOptions)"/>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Launch(in LaunchOptions options, Arg a)
    {
        ArgList args = [a];
        Launch(options, args);
    }

    /// <inheritdoc cref="Launch(in LaunchOptions)"/>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Launch(in LaunchOptions options, Arg a, Arg b)
    {
        ArgList args = [a, b];
        Launch(options, args);
    }

    /// <inheritdoc cref="Launch(in LaunchOptions)"/>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Launch(in LaunchOptions options, Arg a, Arg b, Arg c)
    {
        ArgList args = [a, b, c];
        Launch(options, args);
    }

    /// <inheritdoc cref="Launch(in LaunchOptions)"/>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Launch(in LaunchOptions options, Arg a, Arg b, Arg c, Arg d)
    {
        ArgList args = [a, b, c, d];
        Launch(options, args);
    }

    /// <inheritdoc cref="Launch(in LaunchOptions)"/>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Launch(in LaunchOptions options, Arg a, Arg b, Arg c, Arg d, Arg e)
    {
        ArgList args = [a, b, c, d, e];
        Launch(options, args);
    }

    /// <inheritdoc cref="Launch(in LaunchOptions)"/>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Launch(in LaunchOptions options, Arg a, Arg b, Arg c, Arg d, Arg e, Arg f)
    {
        ArgList args = [a, b, c, d, e, f];
        Launch(options, args);
    }

    /// <inheritdoc cref="Launch(in LaunchOptions)"/>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Launch(in LaunchOptions options, Arg a, Arg b, Arg c, Arg d, Arg e, Arg f, Arg g)
    {
        ArgList args = [a, b, c, d, e, f, g];
        Launch(options, args);
    }

    /// <inheritdoc cref="Launch(in LaunchOptions)"/>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Launch(in LaunchOptions options, Arg a, Arg b, Arg c, Arg d, Arg e, Arg f, Arg g, Arg h)
    {
        ArgList args = [a, b, c, d, e, f, g, h];
        Launch(options, args);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    internal static void Describe(in LaunchOptions options, LaunchRecord* record)
    {
        ArgumentOutOfRangeException.ThrowIfNegative(options.Threads);
        ArgumentOutOfRangeException.ThrowIfNegative(options.SharedBytes);
        // Field by field: an initializer would build a second record and copy it.
        record->StructSize = sizeof(LaunchRecord);
        record->Flags = (int)options.Flags;
        record->Grid = options.Grid;
        record->Block = options.Block;
        record->Cluster = options.Cluster;
        record->Shared = options.SharedBytes;
        record->Threads = options.Threads;
        record->ThreadsY = options.ThreadsY;
        record->ThreadsZ = options.ThreadsZ;
        record->SplitMs = options.Split.Ticks * (1.0 / TimeSpan.TicksPerMillisecond);
    }

    internal readonly struct LaunchCall(Kernel kernel, DeviceStream? stream, LaunchRecord* options) : IArgumentCall
    {
        public bool Blocks => options->SplitMs > 0;

        // Inlined, its switch to native code would be set up before the AVX state is cleared.
        [MethodImpl(MethodImplOptions.NoInlining)]
        public Status Invoke(ArgRecord* records, int count, nint* error)
        {
            options->Stream = stream?.GuardedPointer() ?? 0;
            return ptxrt_launch(kernel.GuardedPointer(), options, records, count, error);
        }

        public void Waited() => new Waiter(kernel.Device, stream?.Number ?? 0).HearExceptions();

        public void Hold(Borrowed borrowed)
        {
            borrowed.Add(kernel);
            borrowed.Add(stream);
        }
    }
}
