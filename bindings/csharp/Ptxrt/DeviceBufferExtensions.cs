namespace Ptxrt;

/// <summary>What a buffer does with spans on .NET 8, with arrays for the frameworks that have none.</summary>
// As overloads of the buffer's own methods, these would make some calls ambiguous on .NET 8.
public static unsafe class DeviceBufferExtensions
{
    /// <summary>Replaces every element with part of an array, which must be of the buffer's length.</summary>
    public static void Upload<T>(this DeviceBuffer<T> buffer, ArraySegment<T> data, DeviceStream? stream = null)
        where T : unmanaged => CopyIn(buffer, data, start: null, stream);

    /// <summary>Copies part of an array to element <paramref name="start"/> and on.</summary>
    public static void Upload<T>(this DeviceBuffer<T> buffer, ArraySegment<T> data, long start, DeviceStream? stream = null)
        where T : unmanaged => CopyIn(buffer, data, start, stream);

    /// <summary>Waits for the stream, and copies every element to part of an array, of the buffer's length.</summary>
    public static void Download<T>(this DeviceBuffer<T> buffer, ArraySegment<T> data, DeviceStream? stream = null)
        where T : unmanaged => CopyOut(buffer, data, start: null, stream);

    /// <summary>Waits for the stream, and fills part of an array from element <paramref name="start"/> on.</summary>
    public static void Download<T>(this DeviceBuffer<T> buffer, ArraySegment<T> data, long start, DeviceStream? stream = null)
        where T : unmanaged => CopyOut(buffer, data, start, stream);

    /// <summary>Makes a TMA tensor map. From now on only disposing frees the buffer. Needs sm_90.</summary>
    /// <param name="buffer">What holds the tensor.</param>
    /// <param name="shape">The tensor's extents in elements, the fastest-varying first.</param>
    /// <param name="box">The tile that one copy moves.</param>
    /// <param name="strideBytes">For dimensions 1 and up. The default is packed.</param>
    /// <param name="swizzle">0, 32, 64 or 128 bytes.</param>
    /// <param name="start">The element at which the tensor starts.</param>
    public static TensorMap CreateTensorMap<T>(
        this DeviceBuffer<T> buffer, long[] shape, int[] box, long[]? strideBytes = null, int swizzle = 0, long start = 0)
        where T : unmanaged
    {
        ArgumentNullException.ThrowIfNull(shape);
        ArgumentNullException.ThrowIfNull(box);
        return buffer.MapTensor(shape, box, strideBytes ?? [], swizzle, start);
    }

    private static void CopyIn<T>(DeviceBuffer<T> buffer, ArraySegment<T> data, long? start, DeviceStream? stream)
        where T : unmanaged
    {
        fixed (T* host = data.Array)
            buffer.CopyIn(host + data.Offset, data.Count, start, stream);
    }

    private static void CopyOut<T>(DeviceBuffer<T> buffer, ArraySegment<T> data, long? start, DeviceStream? stream)
        where T : unmanaged
    {
        fixed (T* host = data.Array)
            buffer.CopyOut(host + data.Offset, data.Count, start, stream);
    }
}
