using System.Runtime.CompilerServices;
using static Ptxrt.Native;

namespace Ptxrt;

public sealed partial class Device
{
    /// <summary>Allocates <paramref name="length"/> elements, whose contents are undefined.</summary>
    public DeviceBuffer<T> Allocate<T>(long length, MemoryKind memory = MemoryKind.Device)
        where T : unmanaged
    {
        long size = DeviceBuffer<T>.ToBytes(length);
        ElementType type = Element<T>.Type;
        if (!CheckUnless(Status.NoMemory,
                ptxrt_buffer_create(this, memory, type, size, out nint buffer, out nint error), error))
        {
            // The collector does not see the device fill up with buffers that nothing refers to.
            GC.Collect();
            GC.WaitForPendingFinalizers();
            Check(ptxrt_buffer_create(this, memory, type, size, out buffer, out error), error);
        }
        var made = new DeviceBuffer<T>(this, buffer);
        made.CountAsAllocated();
        return made;
    }

    /// <summary>Makes a buffer that holds a copy of <paramref name="data"/>.</summary>
    public unsafe DeviceBuffer<T> Upload<T>(T[] data) where T : unmanaged
    {
        ArgumentNullException.ThrowIfNull(data);
        fixed (T* host = data)
            return Upload(host, data.Length);
    }

    /// <summary>Makes a buffer that holds a copy of the array, its last index varying fastest.</summary>
    public unsafe DeviceBuffer<T> Upload<T>(T[,] data) where T : unmanaged
    {
        ArgumentNullException.ThrowIfNull(data);
        fixed (T* host = data)
            return Upload(host, data.Length);
    }

    /// <inheritdoc cref="Upload{T}(T[,])"/>
    public unsafe DeviceBuffer<T> Upload<T>(T[,,] data) where T : unmanaged
    {
        ArgumentNullException.ThrowIfNull(data);
        fixed (T* host = data)
            return Upload(host, data.Length);
    }

    private unsafe DeviceBuffer<T> Upload<T>(T* data, int length) where T : unmanaged
    {
        DeviceBuffer<T> buffer = Allocate<T>(length);
        try
        {
            buffer.CopyIn(data, length, start: null, stream: null);
            return buffer;
        }
        catch
        {
            buffer.Dispose();
            throw;
        }
    }

    /// <summary>
    /// Makes a buffer over memory that stays the caller's, and must outlive the buffer and its work.
    /// </summary>
    /// <param name="address">
    /// Another library's device pointer or, for <see cref="MemoryKind.Pinned"/>, host memory to pin.
    /// </param>
    /// <param name="length">How many elements lie there.</param>
    /// <param name="memory">What kind of memory it is.</param>
    public DeviceBuffer<T> Wrap<T>(ulong address, long length, MemoryKind memory = MemoryKind.Device)
        where T : unmanaged
    {
        Check(ptxrt_buffer_wrap(this, memory, Element<T>.Type, address, DeviceBuffer<T>.ToBytes(length),
            out nint buffer, out nint error), error);
        return new DeviceBuffer<T>(this, buffer);
    }

    /// <summary>Makes a texture whose channels are of type <typeparamref name="T"/>.</summary>
    public Texture CreateTexture<T>(TextureOptions options) where T : unmanaged
    {
        ArgumentNullException.ThrowIfNull(options);
        using var borrowed = new Borrowed();
        var record = new TextureRecord
        {
            StructSize = Unsafe.SizeOf<TextureRecord>(),
            Flags = options.Flags,
            Type = Element<T>.Number,
            Channels = options.Channels,
            Width = options.Width,
            Height = options.Height,
            Depth = options.Depth,
            AddressX = options.AddressX,
            AddressY = options.AddressY,
            AddressZ = options.AddressZ,
            Buffer = borrowed.Add(options.Buffer),
            Pitch = options.PitchBytes,
        };
        Check(ptxrt_texture_create(this, record, out nint texture, out nint error), error);
        return new Texture(this, texture);
    }
}
