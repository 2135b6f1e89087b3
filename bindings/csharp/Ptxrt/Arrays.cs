using System.Runtime.CompilerServices;

namespace Ptxrt;

/// <summary>Lets arrays go to kernels.</summary>
public static partial class Arrays
{
    /// <summary>A host array as an argument. It is copied in, and back unless the parameter points to const.</summary>
    public static DevicePointer<T> InOut<T>(T[] array) where T : unmanaged => Pass<T>(ArgKind.Array, array);

    /// <inheritdoc cref="InOut{T}(T[])"/>
    public static DevicePointer<T> InOut<T>(T[,] array) where T : unmanaged => Pass<T>(ArgKind.Array, array);

    /// <inheritdoc cref="InOut{T}(T[])"/>
    public static DevicePointer<T> InOut<T>(T[,,] array) where T : unmanaged => Pass<T>(ArgKind.Array, array);

    /// <summary>The same for part of an array.</summary>
    public static DevicePointer<T> InOut<T>(ArraySegment<T> part) where T : unmanaged => PassPart<T>(ArgKind.Array, part);

    /// <summary>A host array that is only copied back. What the kernel does not write is undefined.</summary>
    public static DevicePointer<T> Out<T>(T[] array) where T : unmanaged => Pass<T>(ArgKind.Output, array);

    /// <inheritdoc cref="Out{T}(T[])"/>
    public static DevicePointer<T> Out<T>(T[,] array) where T : unmanaged => Pass<T>(ArgKind.Output, array);

    /// <inheritdoc cref="Out{T}(T[])"/>
    public static DevicePointer<T> Out<T>(T[,,] array) where T : unmanaged => Pass<T>(ArgKind.Output, array);

    /// <summary>The same for part of an array.</summary>
    public static DevicePointer<T> Out<T>(ArraySegment<T> part) where T : unmanaged => PassPart<T>(ArgKind.Output, part);

    private static DevicePointer<T> Pass<T>(ArgKind kind, Array array) where T : unmanaged
    {
        ArgumentNullException.ThrowIfNull(array);
        return new(new Pointee(array, array.LongLength * Unsafe.SizeOf<T>(), kind, Element<T>.Type));
    }
}
