using System.Buffers;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Ptxrt;

public static partial class Arrays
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

    /// <summary>Part of a host array, to copy in and back, as <c>array.AsMemory(2..)</c>. A range such as <c>array[2..]</c> is a copy.</summary>
    public static DevicePointer<T> InOut<T>(Memory<T> part) where T : unmanaged => PassPart(ArgKind.Array, part);

    /// <summary>Part of a host array, only to copy back, as <c>array.AsMemory(2..)</c>. A range such as <c>array[2..]</c> is a copy.</summary>
    public static DevicePointer<T> Out<T>(Memory<T> part) where T : unmanaged => PassPart(ArgKind.Output, part);

    private static DevicePointer<T> PassPart<T>(ArgKind kind, Memory<T> part) where T : unmanaged =>
        new(new Pointee(new Func<MemoryHandle>(part.Pin), (long)part.Length * Unsafe.SizeOf<T>(), kind, Element<T>.Type));
}
