using System.Runtime.CompilerServices;
using static Ptxrt.Native;

namespace Ptxrt;

/// <summary>What a device can be asked. Sizes are in bytes.</summary>
public enum DeviceProperty
{
    /// <summary>The GPU's number; -1 for the CPU device.</summary>
    Index = 1,
    /// <summary>90 for sm_90.</summary>
    Arch,
    /// <summary>How many multiprocessors it has.</summary>
    Processors,
    /// <summary>The size of its memory.</summary>
    TotalMemory,
    /// <summary>How much of that is free.</summary>
    FreeMemory,
    /// <summary>The most threads in a block.</summary>
    MaxThreads,
    /// <summary>The largest block along x.</summary>
    MaxBlockX,
    /// <summary>The largest block along y.</summary>
    MaxBlockY,
    /// <summary>The largest block along z.</summary>
    MaxBlockZ,
    /// <summary>The largest grid along x.</summary>
    MaxGridX,
    /// <summary>The largest grid along y.</summary>
    MaxGridY,
    /// <summary>The largest grid along z.</summary>
    MaxGridZ,
    /// <summary>The most shared memory for a block, static plus dynamic.</summary>
    MaxShared,
    /// <summary>1 if the system kills kernels that run for seconds.</summary>
    Watchdog,
    /// <summary>Released memory that is being kept for reuse.</summary>
    PoolSize,
    /// <summary>The most memory to keep for reuse. Settable.</summary>
    PoolLimit,
    /// <summary>0 on Windows and WSL: the host must touch no managed memory while any kernel runs.</summary>
    ConcurrentManaged,
    /// <summary>The stack of each thread, for recursion. Settable on a GPU, which sets it aside for every resident thread.</summary>
    StackSize,
}

/// <summary>A GPU, or the CPU device. Everything else is made from one.</summary>
public sealed partial class Device : NativeObject
{
    internal Device(nint pointer) : base(pointer) { }

    // Weak, so that an object that the program drops is still collected.
    internal ConditionalWeakTable<DeviceObject, object?> Children { get; } = [];

    /// <summary>Opens a device.</summary>
    /// <param name="which">
    /// "gpu" (the first), a GPU's number, "cpu", "auto" (a GPU, else the CPU) or "local-rank".
    /// The default is the variable PTXRT_DEVICE, else "gpu".
    /// </param>
    public static Device Open(string? which = null)
    {
        Library.Require();
        Check(ptxrt_device_open(Whole(which ?? ""), out nint device, out nint error), error);
        return new Device(device);
    }

    /// <summary>The device's name.</summary>
    public string Name
    {
        get
        {
            using var borrowed = new Borrowed();
            borrowed.Add(this);
            return Text(ptxrt_device_name(this));
        }
    }

    /// <summary>False for the CPU device.</summary>
    public bool IsGpu => this[DeviceProperty.Index] >= 0;

    /// <summary>Reads a property, or sets one that is settable.</summary>
    public long this[DeviceProperty key]
    {
        get
        {
            Check(ptxrt_device_get(this, key, out long value, out nint error), error);
            return value;
        }
        set => Check(ptxrt_device_set(this, key, value, out nint error), error);
    }

    /// <summary>Makes a stream. One of a higher priority runs sooner.</summary>
    public DeviceStream CreateStream(int priority = 0)
    {
        Check(ptxrt_stream_create(this, priority, out nint stream, out nint error), error);
        return new DeviceStream(this, stream);
    }

    /// <summary>Wraps another library's CUstream, which must outlive the result.</summary>
    public DeviceStream WrapStream(ulong driverHandle)
    {
        Check(ptxrt_stream_wrap(this, driverHandle, out nint stream, out nint error), error);
        return new DeviceStream(this, stream);
    }

    /// <summary>Makes an event.</summary>
    public DeviceEvent CreateEvent() => DeviceEvent.Create(this, holder: this);

    /// <summary>Waits for the work on all streams, and throws if a kernel failed.</summary>
    public void Wait() => Wait(Timeout.InfiniteTimeSpan);

    /// <summary>Waits for a limited time, and tells whether the work has finished.</summary>
    public bool Wait(TimeSpan timeout) => Waiting.Block(ptxrt_device_wait, this, timeout, new Waiter(this, 0));

    /// <summary>Waits without blocking. Cancelling ends the wait, not the work.</summary>
    public Task WaitAsync(CancellationToken cancellationToken = default)
    {
        if (IsGpu)
            return Waiting.PollAsync(ptxrt_device_wait, this, new Waiter(this, 0), cancellationToken);
        // The CPU device owes a fault to the thread that lost work, and an event carries that debt to the pool's.
        using DeviceEvent mark = CreateEvent();
        mark.Record();
        return mark.WaitAsync(cancellationToken);
    }

    /// <summary>Stops the running kernel and drops the queued ones. A GPU can stop those that are guarded or split.</summary>
    public void Cancel() => Check(ptxrt_device_cancel(this, out nint error), error);

    /// <summary>Gives back the memory that is kept for reuse.</summary>
    public void Trim() => Check(ptxrt_device_trim(this, out nint error), error);

    /// <summary>Disposes of every buffer and texture made through this object.</summary>
    public void FreeAll() => DisposeChildren(child => child is DeviceBuffer or Texture);

    /// <summary>Disposes of everything made through this object, and then of the object itself.</summary>
    public void DisposeAll()
    {
        DisposeChildren(_ => true);
        Dispose();
    }

    internal void HearExceptions(Waiter waiter) => ThrowKernelException(waiter);

    // Only where there are kernels in C#.
    partial void ThrowKernelException(Waiter waiter);

    private void DisposeChildren(Func<DeviceObject, bool> wanted)
    {
        foreach (DeviceObject child in Children.Select(pair => pair.Key).Where(wanted).ToArray())
            child.Dispose();
    }
}
