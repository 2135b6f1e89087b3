using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static Ptxrt.Native;

namespace Ptxrt;

/// <summary>Where a buffer lives.</summary>
public enum MemoryKind
{
    /// <summary>On the device.</summary>
    Device,
    /// <summary>In host memory that copies and kernels reach directly.</summary>
    Pinned,
    /// <summary>It moves between the host and the device as it is touched.</summary>
    Managed,
}

/// <summary>Memory that kernels can use, of any element type.</summary>
public abstract class DeviceBuffer : DeviceObject
{
    private long allocated;

    private protected DeviceBuffer(Device device, nint pointer, ElementType elements) : base(device, pointer) =>
        (SizeInBytes, Elements) = (ptxrt_buffer_size(pointer), elements);

    // Launches pass it on, since the library's buffer over a variable has no type.
    internal ElementType Elements { get; }

    /// <summary>The size in bytes.</summary>
    public long SizeInBytes { get; }

    /// <summary>
    /// The address that kernels and other libraries use. The garbage collector cannot see who holds
    /// an address, so from now on only disposing frees the buffer.
    /// </summary>
    public ulong GetAddress()
    {
        KeepUntilDisposed();
        return ptxrt_buffer_address(this);
    }

    /// <inheritdoc/>
    protected override void Dispose(bool disposing)
    {
        base.Dispose(disposing);
        Garbage.Freed(Interlocked.Exchange(ref allocated, 0), wasGarbage: !disposing);
    }

    // Not for wrapped memory or a variable, which collecting the buffer would not free.
    internal void CountAsAllocated() => Garbage.Allocated(allocated = SizeInBytes);
}

/// <summary>
/// An array of <typeparamref name="T"/> that kernels can use. Elements keep the layout that they
/// have in managed memory: a bool is one byte and a char is two. A null stream is the default one.
/// </summary>
public sealed unsafe partial class DeviceBuffer<T> : DeviceBuffer where T : unmanaged
{
    internal DeviceBuffer(Device device, nint pointer) : base(device, pointer, Element<T>.Type) { }

    /// <summary>The number of elements.</summary>
    /// <exception cref="OverflowException">It needs <see cref="LongLength"/>.</exception>
    public int Length => checked((int)LongLength);

    /// <summary>The number of elements, however many.</summary>
    public long LongLength => SizeInBytes / sizeof(T);

    /// <summary>A kernel argument that points to one of the elements.</summary>
    public DevicePointer<T> At(long index) => new(this, ToBytes(index));

    /// <summary>
    /// Where the host finds pinned or managed memory. The garbage collector cannot see who holds the address,
    /// so from now on only disposing frees the buffer. Do not use the address after that. On Windows and WSL,
    /// managed memory may be touched only while no kernel runs, so for it this waits for the device.
    /// </summary>
    public nint GetHostAddress()
    {
        Check(ptxrt_buffer_view(this, out void* host, out nint error), error);
        if (host == null && SizeInBytes != 0)
            throw new InvalidOperationException(
                "The host cannot reach device memory. Download it, or allocate MemoryKind.Pinned.");
        KeepUntilDisposed();
        return (nint)host;
    }

    /// <summary>Replaces every element. <paramref name="data"/> must be of the buffer's length.</summary>
    public void Upload(T[] data, DeviceStream? stream = null) => CopyIn(data, start: null, stream);

    /// <inheritdoc cref="Upload(T[], DeviceStream?)"/>
    public void Upload(T[,] data, DeviceStream? stream = null) => CopyIn(data, start: null, stream);

    /// <inheritdoc cref="Upload(T[], DeviceStream?)"/>
    public void Upload(T[,,] data, DeviceStream? stream = null) => CopyIn(data, start: null, stream);

    /// <summary>Copies all of <paramref name="data"/> to element <paramref name="start"/> and on.</summary>
    public void Upload(T[] data, long start, DeviceStream? stream = null) => CopyIn(data, start, stream);

    /// <summary>
    /// Waits for the stream, and copies every element. <paramref name="data"/> must be of the buffer's length.
    /// </summary>
    public void Download(T[] data, DeviceStream? stream = null) => CopyOut(data, start: null, stream);

    /// <inheritdoc cref="Download(T[], DeviceStream?)"/>
    public void Download(T[,] data, DeviceStream? stream = null) => CopyOut(data, start: null, stream);

    /// <inheritdoc cref="Download(T[], DeviceStream?)"/>
    public void Download(T[,,] data, DeviceStream? stream = null) => CopyOut(data, start: null, stream);

    /// <summary>
    /// Waits for the stream, and fills <paramref name="data"/> from element <paramref name="start"/> on.
    /// </summary>
    public void Download(T[] data, long start, DeviceStream? stream = null) => CopyOut(data, start, stream);

    /// <summary>Waits for the stream, and downloads every element.</summary>
    public T[] ToArray(DeviceStream? stream = null)
    {
        T[] data = Platform.UninitializedArray<T>(Length);
        Download(data, 0, stream);
        return data;
    }

    /// <summary>
    /// Queues a copy to a buffer of the same length. With a pinned buffer on one side, this is the
    /// asynchronous upload or download.
    /// </summary>
    public void CopyTo(DeviceBuffer<T> to, DeviceStream? stream = null)
    {
        ArgumentNullException.ThrowIfNull(to);
        RequireLength(to.LongLength, nameof(to));
        CopyTo(0, to, 0, LongLength, stream);
    }

    /// <summary>Queues a copy of <paramref name="length"/> elements. The ranges may not overlap.</summary>
    public void CopyTo(long start, DeviceBuffer<T> to, long toStart, long length, DeviceStream? stream = null)
    {
        ArgumentNullException.ThrowIfNull(to);
        RequireInside(start, length);
        to.RequireInside(toStart, length);
        using var queue = new Held(stream);
        using var from = new Held(this);
        Check(ptxrt_buffer_copy(to, ToBytes(toStart), from, ToBytes(start), ToBytes(length),
            queue, out nint error), error);
    }

    /// <summary>Queues a fill with zeros.</summary>
    public void Clear(DeviceStream? stream = null)
    {
        byte zero = 0;
        using var queue = new Held(stream);
        Check(ptxrt_buffer_fill(this, 0, SizeInBytes, &zero, 1, queue, out nint error), error);
    }

    /// <summary>Queues a fill of every element, which must be 1, 2, 4, 8 or 16 bytes long.</summary>
    public void Fill(T value, DeviceStream? stream = null) => Fill(value, 0, LongLength, stream);

    /// <summary>Queues a fill of <paramref name="length"/> such elements.</summary>
    public void Fill(T value, long start, long length, DeviceStream? stream = null)
    {
        RequireInside(start, length);
        using var queue = new Held(stream);
        Check(ptxrt_buffer_fill(this, ToBytes(start), ToBytes(length), &value, sizeof(T),
            queue, out nint error), error);
    }

    internal TensorMap MapTensor(long[] shape, int[] box, long[] strideBytes, int swizzle, long start)
    {
        ArgumentOutOfRangeException.ThrowIfGreaterThan(shape.Length, TensorRecord.MaxRank);
        ArgumentOutOfRangeException.ThrowIfNotEqual(box.Length, shape.Length);
        if (strideBytes.Length != 0)
            ArgumentOutOfRangeException.ThrowIfNotEqual(strideBytes.Length, shape.Length - 1);
        var record = new TensorRecord
        {
            StructSize = sizeof(TensorRecord), Rank = shape.Length, Offset = ToBytes(start), Swizzle = swizzle,
        };
        Marshal.Copy(shape, 0, (nint)record.Shape, shape.Length);
        Marshal.Copy(strideBytes, 0, (nint)record.Strides, strideBytes.Length);
        Marshal.Copy(box, 0, (nint)record.Box, box.Length);
        Check(ptxrt_tensor_map(this, record, out TensorMap map, out nint error), error);
        KeepUntilDisposed();
        return map;
    }

    // Every upload and download ends in these. With no start, it is of the whole buffer.
    internal void CopyIn(T* data, int length, long? start, DeviceStream? stream)
    {
        using var queue = new Held(stream);
        Check(ptxrt_buffer_upload(this, OffsetOfCopy(start, length), data, ToBytes(length),
            queue, out nint error), error);
    }

    internal void CopyOut(T* data, int length, long? start, DeviceStream? stream)
    {
        using var queue = new Held(stream);
        Check(ptxrt_buffer_download(this, OffsetOfCopy(start, length), data, ToBytes(length),
            queue, out nint error), error);
        new Waiter(Device, stream?.Number ?? 0).HearExceptions();
    }

    private void CopyIn(Array data, long? start, DeviceStream? stream)
    {
        ArgumentNullException.ThrowIfNull(data);
        fixed (byte* pin = &Raw.FirstByte(data))
            CopyIn((T*)Raw.ElementsOfPinned(data), data.Length, start, stream);
    }

    private void CopyOut(Array data, long? start, DeviceStream? stream)
    {
        ArgumentNullException.ThrowIfNull(data);
        fixed (byte* pin = &Raw.FirstByte(data))
            CopyOut((T*)Raw.ElementsOfPinned(data), data.Length, start, stream);
    }

    private long OffsetOfCopy(long? start, int length)
    {
        if (start is null)
            RequireLength(length, "data");
        else
            RequireInside(start.Value, length, nameof(start));
        return ToBytes(start ?? 0);
    }

    private void RequireLength(long length, string name)
    {
        if (length != LongLength)
            throw new ArgumentException(
                $"It has {length} elements, but the buffer has {LongLength}. To copy a part, give its start.", name);
    }

    // The library checks this too, but its message counts bytes.
    private void RequireInside(long start, long length, [CallerArgumentExpression(nameof(start))] string? name = null)
    {
        if (start < 0 || length < 0 || length > LongLength - start)
            throw new System.ArgumentOutOfRangeException(name,
                $"{length} elements from element {start} on are not inside a buffer of {LongLength}.");
    }

    internal static long ToBytes(long count, [CallerArgumentExpression(nameof(count))] string? name = null)
    {
        ArgumentOutOfRangeException.ThrowIfNegative(count, name);
        ArgumentOutOfRangeException.ThrowIfGreaterThan(count, long.MaxValue / sizeof(T), name);
        return count * sizeof(T);
    }
}

/// <summary>A CUtensorMap. Pass it to a kernel with <see cref="Arg.Of"/>.</summary>
#if NET
[InlineArray(16)]
#else
[StructLayout(LayoutKind.Sequential, Size = 128), UnsafeValueType]
#endif
public struct TensorMap
{
    private ulong word;
}
