using System.Buffers;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Ptxrt;

/// <summary>Lets arrays go to kernels, and those of any rank go wherever a span does.</summary>
public static class Arrays
{
    /// <summary>All of an array's elements, with no copy. The last index varies fastest.</summary>
    /// <exception cref="ArgumentException">Its elements are not of type <typeparamref name="T"/>.</exception>
    public static Span<T> Flatten<T>(Array array) where T : unmanaged
    {
        ArgumentNullException.ThrowIfNull(array);
        Type? element = array.GetType().GetElementType();
        if (element != typeof(T))
            throw new ArgumentException($"The array holds {element}, not {typeof(T)}.", nameof(array));
        ref T first = ref Unsafe.As<byte, T>(ref MemoryMarshal.GetArrayDataReference(array));
        return MemoryMarshal.CreateSpan(ref first, array.Length);
    }

    /// <summary>A host array as an argument. It is copied in, and back unless the parameter points to const.</summary>
    public static DevicePointer<T> InOut<T>(T[] array) where T : unmanaged => Pass<T>(ArgKind.Array, array);

    /// <inheritdoc cref="InOut{T}(T[])"/>
    public static DevicePointer<T> InOut<T>(T[,] array) where T : unmanaged => Pass<T>(ArgKind.Array, array);

    /// <inheritdoc cref="InOut{T}(T[])"/>
    public static DevicePointer<T> InOut<T>(T[,,] array) where T : unmanaged => Pass<T>(ArgKind.Array, array);

    /// <summary>The same for part of an array, as <c>array.AsMemory(2..)</c>. A range such as <c>array[2..]</c> is a copy.</summary>
    public static DevicePointer<T> InOut<T>(Memory<T> part) where T : unmanaged => PassPart(ArgKind.Array, part);

    /// <inheritdoc cref="InOut{T}(Memory{T})"/>
    public static DevicePointer<T> InOut<T>(ArraySegment<T> part) where T : unmanaged => PassPart<T>(ArgKind.Array, part.AsMemory());

    /// <summary>A host array that is only copied back. What the kernel does not write is undefined.</summary>
    public static DevicePointer<T> Out<T>(T[] array) where T : unmanaged => Pass<T>(ArgKind.Output, array);

    /// <inheritdoc cref="Out{T}(T[])"/>
    public static DevicePointer<T> Out<T>(T[,] array) where T : unmanaged => Pass<T>(ArgKind.Output, array);

    /// <inheritdoc cref="Out{T}(T[])"/>
    public static DevicePointer<T> Out<T>(T[,,] array) where T : unmanaged => Pass<T>(ArgKind.Output, array);

    /// <summary>The same for part of an array, as <c>array.AsMemory(2..)</c>. A range such as <c>array[2..]</c> is a copy.</summary>
    public static DevicePointer<T> Out<T>(Memory<T> part) where T : unmanaged => PassPart(ArgKind.Output, part);

    /// <inheritdoc cref="Out{T}(Memory{T})"/>
    public static DevicePointer<T> Out<T>(ArraySegment<T> part) where T : unmanaged => PassPart<T>(ArgKind.Output, part.AsMemory());

    private static DevicePointer<T> PassPart<T>(ArgKind kind, Memory<T> part) where T : unmanaged =>
        new(new Pointee(new Func<MemoryHandle>(part.Pin), (long)part.Length * Unsafe.SizeOf<T>(), kind, Element<T>.Type));

    private static DevicePointer<T> Pass<T>(ArgKind kind, Array array) where T : unmanaged
    {
        ArgumentNullException.ThrowIfNull(array);
        return new(new Pointee(array, array.LongLength * Unsafe.SizeOf<T>(), kind, Element<T>.Type));
    }

    // MemoryMarshal.AsBytes stops at 2 GiB.
    internal static ref byte FirstByte<T>(ReadOnlySpan<T> span) where T : unmanaged =>
        ref Unsafe.As<T, byte>(ref MemoryMarshal.GetReference(span));
}
