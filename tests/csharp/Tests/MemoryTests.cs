using System.Runtime.InteropServices;

static class MemoryTests
{
    public static void ArraysOfAnyRankRoundTrip()
    {
        using var matrix = Shared.Upload(new[,] { { 1, 2, 3 }, { 4, 5, 6 } });
        Same([1, 2, 3, 4, 5, 6], matrix.ToArray());
        var cube = new int[1, 3, 2];
        matrix.Download(cube);
        Equal(5, cube[0, 2, 0]);
#if NET
        var fourth = new int[1, 2, 1, 3];
        matrix.Download(Arrays.Flatten<int>(fourth));
        Equal(4, fourth[0, 1, 0, 0]++);
        matrix.Upload(Arrays.Flatten<int>(fourth));
        Same([1, 2, 3, 5, 5, 6], matrix.ToArray());
        Throws<ArgumentException>(() => Arrays.Flatten<long>(fourth));
#endif
    }

    public static void RangesCountElements()
    {
        using var buffer = Shared.Allocate<long>(5);
        using var other = Shared.Allocate<long>(5);
        buffer.Fill(-1);
        buffer.Upload(new long[] { 6, 7, 8 }.AsSpan(1), start: 1);
        buffer.Fill(9, 4, 1);
        other.Clear();
        buffer.CopyTo(1, other, 0, 4);
        Same([7, 8, -1, 9, 0], other.ToArray());
        long[] part = new long[3];
        other.Download(part.AsSpan(1), start: 2);
        Same([0, -1, 9], part);
    }

    public static void BadRangesAreRefused()
    {
        using var buffer = Shared.Allocate<long>(2);
        Holds(Throws<ArgumentOutOfRangeException>(() => buffer.Upload([1, 2], 1)).Message, "buffer of 2");
        Throws<ArgumentOutOfRangeException>(() => buffer.Fill(0, 1, long.MaxValue));
        Throws<ArgumentOutOfRangeException>(() => buffer.CopyTo(0, buffer, 2, 1));
        Throws<ArgumentOutOfRangeException>(() => buffer.Upload([1], -1));
        Throws<ArgumentOutOfRangeException>(() => buffer.Upload([1], 1L << 61));
        Throws<InvalidOperationException>(() => buffer.AsSpan());
        Fails(Status.NoMemory, "", () => Shared.Allocate<byte>(1L << 50));
    }

    public static void WholeCopiesNeedEqualLengths()
    {
        using var buffer = Shared.Upload([1, 2, 3, 4]);
        foreach (int length in new[] { 0, 3, 5 })
        {
            using var other = Shared.Allocate<int>(length);
            Action[] copies =
            [
                () => buffer.Upload(new int[length]), () => buffer.Download(new int[length]),
                () => buffer.Upload(new int[1, length]), () => buffer.Download(new int[1, length]),
                () => buffer.Upload(new int[1, 1, length]), () => buffer.Download(new int[1, 1, length]),
                () => buffer.Upload(new int[length].AsSpan(0)), () => buffer.Download(new int[length].AsSpan(0)),
                () => buffer.CopyTo(other),
            ];
            foreach (Action copy in copies)
                Holds(Throws<ArgumentException>(copy).Message, $"{length} elements, but the buffer has 4");
        }
        Same([1, 2, 3, 4], buffer.ToArray());
    }

    public static void TrimGivesBackThePool()
    {
        Shared.Allocate<byte>(4 << 20).Dispose();
        Shared.Wait();
        long kept = Shared[DeviceProperty.PoolSize];
        Equal(true, kept >= 4 << 20 || !Shared.IsGpu);
        Shared.Trim();
        Equal(true, Shared[DeviceProperty.PoolSize] <= Math.Max(0, kept - (4 << 20)));
    }

    public static void EmptyBuffersWork()
    {
        using var buffer = Shared.Upload(Array.Empty<float>());
        Same([], buffer.ToArray());
    }

    public static void BoolsAreOneByteAndCharsTwo()
    {
        using var flags = Shared.Upload([true, false, true]);
        using var text = Shared.Upload("añ€".ToCharArray());
        Equal((3L, 6L), (flags.SizeInBytes, text.SizeInBytes));
        Equal("añ€", new string(text.ToArray()));
    }

    public static void PinnedAndManagedMemoryIsReachedInPlace()
    {
        foreach (var memory in new[] { MemoryKind.Pinned, MemoryKind.Managed })
        {
            using var buffer = Shared.Allocate<int>(2, memory);
            buffer.AsSpan()[0] = buffer.AsSpan()[1] = 21;
            Add.Launch(2, buffer, buffer, buffer, 2);
            Shared.Wait();
            Equal((42, 42), (buffer.AsSpan()[0], buffer.AsSpan()[1]));
        }
    }

    public static unsafe void ForeignMemoryIsWrapped()
    {
        using var owner = Shared.Upload([1, 2, 3]);
        using (var view = Shared.Wrap<int>(owner.GetAddress() + 4, 2))
            Same([2, 3], view.ToArray());

        nint pages = Marshal.AllocHGlobal(8192);
        int* host = (int*)((pages + 4095) & ~4095);
        using (var pinned = Shared.Wrap<int>((ulong)host, 3, MemoryKind.Pinned))
            owner.CopyTo(pinned);
        Shared.Wait();
        Equal(3, host[2]);
        Marshal.FreeHGlobal(pages);
    }

    public static void BoxesAreCopied()
    {
        using var tile = Shared.Allocate<int>(4);
        using var wide = Shared.Upload(new int[2, 3]);
        int[] host = [1, 2, 3, 4, 5, 6, 7, 8, 9];
        Box.Upload<int>(host, tile, (2, 2), fromAt: new(X: 1, Y: 1, Pitch: 3, Rows: 3));
        Box.Copy<int>(tile, wide, (2, 2), toAt: new(X: 1, Pitch: 3));
        Same([0, 5, 6, 0, 8, 9], wide.ToArray());
        Box.Download<int>(tile, host, (2, 2), toAt: new(Pitch: 3));
        Same([5, 6, 3, 8, 9, 6, 7, 8, 9], host);
        Throws<ArgumentException>(() => Box.Download<int>(tile, host, (2, 2), toAt: new(Pitch: 8)));
    }

    public static void TexturesAndSurfacesAreRead()
    {
        using var texture = Shared.CreateTexture<float>(
            new(2, 2) { Flags = TextureFlags.Surface, AddressX = AddressMode.Border });
        Box.Upload<float>([1, 2, 3, 4], texture, (2, 2));
        Kernels["stamp"].Launch(One, texture.AsSurface());
        using var output = Shared.Allocate<float>(3);
        Kernels["fetch"].Launch(new LaunchOptions(1, 3), output, texture);
        Same([-1, 4, 0], output.ToArray());
    }

    public static unsafe void TensorMapsHoldTheAddress()
    {
        SkipUnless(Shared[DeviceProperty.Arch] >= 90, "needs sm_90");
        using var buffer = Shared.Allocate<float>(64 * 64);
        TensorMap map = buffer.CreateTensorMap([64, 32], [16, 16], [256], start: 64);
        Equal(buffer.GetAddress() + 256, *(ulong*)&map);
        TensorMap same = DeviceBufferExtensions.CreateTensorMap(buffer, [64, 32], [16, 16], [256], start: 64);
        Equal(*(ulong*)&map, *(ulong*)&same);
    }
}
