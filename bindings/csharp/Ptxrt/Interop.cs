using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;

namespace Ptxrt;

internal enum ParamKey { Size = 1, Alignment, Kinds, Type, Const }

internal enum ArgKind { Scalar = 1, Buffer = 5, Address, Struct, Texture, Surface, Array, Output }

// The structs of ptxrt.h. Pointers are nint, so that the records need no unsafe context.
[StructLayout(LayoutKind.Sequential)]
internal struct ArgRecord
{
    // Bounds the stack that a call uses. A kernel has 32 KiB for its parameters.
    public const int MaxCount = 8192;

    public ArgKind Kind;
    public ElementType Type;
    public ulong Value;
    public nint Pointer;
}

[StructLayout(LayoutKind.Sequential)]
internal struct LaunchRecord
{
    public int StructSize, Flags;
    public Dim3 Grid, Block, Cluster;
    public int Shared;
    public long Threads;
    public nint Stream;
    public int ThreadsY, ThreadsZ;
    public double SplitMs;
}

[StructLayout(LayoutKind.Sequential)]
internal struct LoadRecord : IDisposable
{
    public int StructSize, Flags, Optimization, MaxRegisters;
    public nint Name, CompilerOptions, Instances, TypesFrom;

    public readonly void Dispose()
    {
        Marshal.FreeCoTaskMem(Name);
        Marshal.FreeCoTaskMem(CompilerOptions);
        Marshal.FreeCoTaskMem(Instances);
        Marshal.FreeCoTaskMem(TypesFrom);
    }
}

[StructLayout(LayoutKind.Sequential)]
internal struct RegionRecord
{
    public int StructSize, Flags;
    public nint Buffer, Texture, Host;
    public long X, Y, Z, Pitch, Rows;
}

[StructLayout(LayoutKind.Sequential)]
internal struct TextureRecord
{
    public int StructSize;
    public TextureFlags Flags;
    public ElementType Type;
    public int Channels, Width, Height, Depth;
    public AddressMode AddressX, AddressY, AddressZ;
    public nint Buffer;
    public long Pitch;
}

[StructLayout(LayoutKind.Sequential)]
internal unsafe struct TensorRecord
{
    public const int MaxRank = 5;

    public int StructSize, Rank;
    public long Offset;
    public fixed long Shape[MaxRank];
    public fixed long Strides[MaxRank - 1];
    public fixed int Box[MaxRank];
    public int Swizzle;
}

/// <summary>A call into C that takes arguments. A struct, so that using it allocates nothing.</summary>
internal unsafe interface IArgumentCall
{
    /// <summary>Whether it waits for its kernel even with no host arrays.</summary>
    bool Blocks { get; }

    Status Invoke(ArgRecord* records, int count, nint* error);

    /// <summary>Keeps the handles that it uses, beside the arguments, open.</summary>
    void Hold(Borrowed borrowed);

    /// <summary>Follows a call that blocks, or has host arrays.</summary>
    void Waited();
}

internal static unsafe partial class Native
{
    /// <summary>
    /// Throws if a call failed. <paramref name="error"/> is the variable that the call filled:
    /// arguments are evaluated from left to right.
    /// </summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    internal static void Check(Status status, nint error)
    {
        if (status != Status.Ok)
            throw TakeError(status, error);
    }

    /// <summary>Like <see cref="Check"/>, but one status gives false.</summary>
    internal static bool CheckUnless(Status expected, Status status, nint error)
    {
        if (status == expected)
            ptxrt_release(error);
        else
            Check(status, error);
        return status == Status.Ok;
    }

    private static PtxrtException TakeError(Status status, nint error)
    {
        var exception = new PtxrtException(status, Advice.Reword(status, Text(ptxrt_error_message(error))),
            Text(ptxrt_error_log(error)), ptxrt_error_driver_code(error));
        ptxrt_release(error);
        return exception;
    }

    internal static string Text(nint text) => TextOrNull(text) ?? "";

    internal static string? TextOrNull(nint text)
    {
        if (text == 0)
            return null;
        int length = 0;
        while (((byte*)text)[length] != 0)
            length++;
        return Encoding.UTF8.GetString((byte*)text, length);
    }

    /// <summary>A C string, for <see cref="Marshal.FreeCoTaskMem"/> to free.</summary>
    internal static nint CopyText(string? text)
    {
        if (text is null)
            return 0;
        byte[] bytes = Encoding.UTF8.GetBytes(text + '\0');
        nint copy = Marshal.AllocCoTaskMem(bytes.Length);
        Marshal.Copy(bytes, 0, copy, bytes.Length);
        return copy;
    }

    internal static byte[] TakeBytes(nint blob)
    {
        try
        {
            byte[] bytes = new byte[checked((int)ptxrt_blob_size(blob))];
            fixed (byte* to = bytes)
                Buffer.MemoryCopy(ptxrt_blob_data(blob), to, bytes.Length, bytes.Length);
            return bytes;
        }
        finally
        {
            ptxrt_release(blob);
        }
    }

    internal static string TakeText(nint blob) => Encoding.UTF8.GetString(TakeBytes(blob));

    internal static string? LayoutText(nint layout)
    {
        if (layout == 0)
            return null;
        Check(ptxrt_layout_text(layout, out nint text, out nint error), error);
        return TakeText(text);
    }

    /// <summary>Refuses a string that C would see only the start of.</summary>
    internal static string Whole(
        string text, [CallerArgumentExpression(nameof(text))] string? name = null)
    {
        ArgumentNullException.ThrowIfNull(text, name);
        return text.Contains('\0')
            ? throw new ArgumentException("The string holds a NUL character.", name)
            : text;
    }

    internal static T[] ReadList<T>(nint* items, int count, Func<nint, T> read) =>
        Enumerable.Range(0, count).Select(index => read(items[index])).ToArray();
}
