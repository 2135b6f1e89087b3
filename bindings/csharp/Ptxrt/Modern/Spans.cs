// The methods that take spans. Each has a twin that takes arrays, beside the code that both call.
namespace Ptxrt;

public sealed unsafe partial class Device
{
    /// <inheritdoc cref="Upload{T}(T[])"/>
    public DeviceBuffer<T> Upload<T>(ReadOnlySpan<T> data) where T : unmanaged
    {
        fixed (T* host = data)
            return Upload(host, data.Length);
    }

    /// <inheritdoc cref="Upload{T}(T[])"/>
    public DeviceBuffer<T> Upload<T>(Span<T> data) where T : unmanaged => Upload((ReadOnlySpan<T>)data);

    /// <inheritdoc cref="LoadModule(byte[], LoadOptions?)"/>
    public KernelModule LoadModule(ReadOnlySpan<byte> data, LoadOptions? options = null)
    {
        fixed (byte* bytes = data)
            return LoadModule(bytes, data.Length, options);
    }
}

public sealed unsafe partial class DeviceBuffer<T>
{
    /// <summary>Pinned or managed memory, in place. What <see cref="GetHostAddress"/> says holds for the span.</summary>
    public Span<T> AsSpan() => new((void*)GetHostAddress(), Length);

    /// <inheritdoc cref="Upload(T[], DeviceStream?)"/>
    public void Upload(ReadOnlySpan<T> data, DeviceStream? stream = null)
    {
        fixed (T* host = data)
            CopyIn(host, data.Length, start: null, stream);
    }

    /// <inheritdoc cref="Upload(T[], long, DeviceStream?)"/>
    public void Upload(ReadOnlySpan<T> data, long start, DeviceStream? stream = null)
    {
        fixed (T* host = data)
            CopyIn(host, data.Length, start, stream);
    }

    /// <inheritdoc cref="Download(T[], DeviceStream?)"/>
    public void Download(Span<T> data, DeviceStream? stream = null)
    {
        fixed (T* host = data)
            CopyOut(host, data.Length, start: null, stream);
    }

    /// <inheritdoc cref="Download(T[], long, DeviceStream?)"/>
    public void Download(Span<T> data, long start, DeviceStream? stream = null)
    {
        fixed (T* host = data)
            CopyOut(host, data.Length, start, stream);
    }

    /// <inheritdoc cref="DeviceBufferExtensions.CreateTensorMap"/>
    public TensorMap CreateTensorMap(
        ReadOnlySpan<long> shape, ReadOnlySpan<int> box, ReadOnlySpan<long> strideBytes = default,
        int swizzle = 0, long start = 0) =>
        MapTensor(shape.ToArray(), box.ToArray(), strideBytes.ToArray(), swizzle, start);
}

public static unsafe partial class Box
{
    /// <summary>Copies a box of <paramref name="extent"/> elements from the host.</summary>
    public static void Upload<T>(
        ReadOnlySpan<T> from, DeviceObject to, Dim3 extent, Placement fromAt = default,
        Placement toAt = default, DeviceStream? stream = null) where T : unmanaged
    {
        fixed (T* host = from)
            Upload(host, from.Length, to, extent, fromAt, toAt, stream);
    }

    /// <summary>Copies a box of <paramref name="extent"/> elements to the host.</summary>
    public static void Download<T>(
        DeviceObject from, Span<T> to, Dim3 extent, Placement fromAt = default,
        Placement toAt = default, DeviceStream? stream = null) where T : unmanaged
    {
        fixed (T* host = to)
            Download(from, host, to.Length, extent, fromAt, toAt, stream);
    }
}

public sealed unsafe partial class Code
{
    /// <inheritdoc cref="FromBytes(byte[], string?)"/>
    public static Code FromBytes(ReadOnlySpan<byte> data, string? name = null)
    {
        fixed (byte* bytes = data)
            return FromBytes(bytes, data.Length, name);
    }
}

public sealed partial class Graph
{
    /// <inheritdoc cref="SetArguments(int, Arg[])"/>
    public void SetArguments(int launch, ReadOnlySpan<Arg> args) => Arguments.Pass(args, new SetCall(this, launch));
}
