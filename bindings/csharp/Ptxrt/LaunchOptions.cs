using System.Runtime.InteropServices;

namespace Ptxrt;

/// <summary>A size in up to three dimensions. An int or a tuple converts to one.</summary>
[StructLayout(LayoutKind.Sequential)]
public readonly record struct Dim3
{
    /// <summary>Makes a size. Each extent must be positive.</summary>
    public Dim3(int x, int y = 1, int z = 1)
    {
        // The library would take a zero for "not given".
        if (x < 1 || y < 1 || z < 1)
            Refuse(x, y, z);
        (X, Y, Z) = (x, y, z);
    }

    /// <summary>The extent along x.</summary>
    public int X { get; }

    /// <summary>The extent along y.</summary>
    public int Y { get; }

    /// <summary>The extent along z.</summary>
    public int Z { get; }

    /// <summary>A size along x.</summary>
    public static implicit operator Dim3(int x) => new(x);

    /// <summary>A size along x and y.</summary>
    public static implicit operator Dim3((int X, int Y) size) => new(size.X, size.Y);

    /// <summary>A size along x, y and z.</summary>
    public static implicit operator Dim3((int X, int Y, int Z) size) => new(size.X, size.Y, size.Z);

    // It names no parameter, since most sizes come by a conversion, from a caller who passed a grid or a block.
    private static void Refuse(int x, int y, int z) => throw new System.ArgumentOutOfRangeException(null,
        $"A grid, a block or another size cannot be ({x}, {y}, {z}): each extent must be at least 1. With nothing to do, skip the call.");
}

/// <summary>Special kinds of launch.</summary>
[Flags]
public enum LaunchFlags
{
    /// <summary>An ordinary launch.</summary>
    None = 0,
    /// <summary>All blocks are resident at once, so that the grid can synchronize.</summary>
    Cooperative = 1,
    /// <summary>It may start once the previous kernel signals that it can.</summary>
    Dependent = 2,
}

/// <summary>
/// The shape and stream of a launch. Give either a grid or a number of threads; a plain number
/// converts to the latter, and <see cref="ForThreads"/> takes two or three dimensions.
/// </summary>
public readonly record struct LaunchOptions
{
    /// <summary>A launch of <paramref name="grid"/> blocks of <paramref name="block"/> threads.</summary>
    public LaunchOptions(Dim3 grid, Dim3 block) => (Grid, Block) = (grid, block);

    /// <summary>The grid, in blocks.</summary>
    public Dim3 Grid { get; init; }

    /// <summary>The block. The default is what the kernel requires or what suits <see cref="Threads"/>.</summary>
    public Dim3 Block { get; init; }

    /// <summary>The cluster, in blocks.</summary>
    public Dim3 Cluster { get; init; }

    /// <summary>At least this many threads, along x. The kernel must check its index.</summary>
    public long Threads { get; init; }

    // Zero, unless ForThreads set them.
    internal int ThreadsY { get; private init; }
    internal int ThreadsZ { get; private init; }

    /// <summary>Dynamic shared memory for each block, in bytes.</summary>
    public int SharedBytes { get; init; }

    /// <summary>Special kinds of launch.</summary>
    public LaunchFlags Flags { get; init; }

    /// <summary>Where to queue it. Null is the default stream.</summary>
    public DeviceStream? Stream { get; init; }

    /// <summary>
    /// Unless it is zero, the grid runs as several launches of up to about this long, so that a display's watchdog kills
    /// none. The call then waits for them.
    /// </summary>
    public TimeSpan Split { get; init; }

    /// <summary>
    /// A launch of at least a thread for each cell of an image or a volume. Each extent must be
    /// positive, and the kernel must check its indices.
    /// </summary>
    // No tuple converts to this: (4, 256) would be too easily written for new(4, 256), a grid and a block.
    public static LaunchOptions ForThreads(int width, int height, int depth = 1)
    {
        ArgumentOutOfRangeException.ThrowIfNegativeOrZero(width);
        ArgumentOutOfRangeException.ThrowIfNegativeOrZero(height);
        ArgumentOutOfRangeException.ThrowIfNegativeOrZero(depth);
        return new() { Threads = width, ThreadsY = height, ThreadsZ = depth };
    }

    /// <summary>A copy with those of these that are not null: <c>with</c>, for C# before version 9.</summary>
    public LaunchOptions With(
        Dim3? grid = null, Dim3? block = null, Dim3? cluster = null, long? threads = null, int? sharedBytes = null,
        LaunchFlags? flags = null, DeviceStream? stream = null, TimeSpan? split = null) => this with
        {
            Grid = grid ?? Grid,
            Block = block ?? Block,
            Cluster = cluster ?? Cluster,
            Threads = threads ?? Threads,
            SharedBytes = sharedBytes ?? SharedBytes,
            Flags = flags ?? Flags,
            Stream = stream ?? Stream,
            Split = split ?? Split,
        };

    /// <summary>A launch of at least this many threads.</summary>
    public static implicit operator LaunchOptions(long threads) => new() { Threads = threads };
}
