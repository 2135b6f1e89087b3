using System.Numerics;

namespace Deep.Inside;

static class KernelTests
{
    public static void a_launcher_takes_arrays_buffers_and_parts()
    {
        float[] y = [1, 1, 1];
        using var x = Shared.Upload<float>([1, 2, 3, 4]);
        Shared.Saxpy(3, y, x.At(1), 2);
        Shared.Saxpy(256, x, y, 1);
        Shared.Saxpy(2, Arrays.InOut(y.AsMemory(1..)), x, -1);
        Shared.Saxpy(1, null, null, 0);
        Same([5, 1, 0], y);
        Same([6, 9, 12, 4], x.ToArray());
    }

    [Kernel]
    private static void Saxpy(Span<float> y, ReadOnlySpan<float> x, float device)
    {
        int i = Gpu.GlobalIdx.X;
        if (i < Math.Min(x.Length, y.Length))
            y[i] += device * x[i];
    }

    public static void only_a_debug_build_is_guarded()
    {
#if DEBUG
        Equal(true, Shared.GuardsModules && AppContext.TryGetSwitch("Ptxrt.Guard", out _));
#else
        Equal(false, Shared.GuardsModules);
#endif
    }

    public static void threads_know_their_place()
    {
        var seen = new Place[6, 8];
        using var stream = Shared.CreateStream();
        Shared.Locate(new LaunchOptions((2, 3), (4, 2)) { Stream = stream }, seen);
        Equal(new Place(new(3, 1, 0), new(1, 2, 0), new(4, 2, 1), new(2, 3, 1), 7), seen[5, 7]);
    }

    [Kernel]
    private static void Locate(Place[,] seen) =>
        seen[Gpu.GlobalIdx.Y, Gpu.GlobalIdx.X] = new(Gpu.ThreadIdx, Gpu.BlockIdx, Gpu.BlockDim, Gpu.GridDim, Gpu.Lane);

    public static void a_block_sums_through_shuffles_and_shared_memory()
    {
        double[] x = [.. Enumerable.Range(1, 1000).Select(i => i / 2.0)], total = [0];
        Shared.Sum(new LaunchOptions(4, 256), x, total);
        Equal(250250, total[0]);
    }

    [Kernel]
    private static void Sum(ReadOnlySpan<double> x, Span<double> total)
    {
        Span<double> partial = Gpu.Shared<double>(8);
        double sum = Gpu.GlobalIdx.X < x.Length ? x[Gpu.GlobalIdx.X] : 0;
        for (int distance = Gpu.WarpSize / 2; distance > 0; distance /= 2)
            sum += Gpu.ShuffleDown(sum, distance);
        if (Gpu.Lane == 0)
            partial[Gpu.ThreadIdx.X / Gpu.WarpSize] = sum;
        Gpu.SyncThreads();
        if (Gpu.ThreadIdx.X < partial.Length)
            Gpu.AtomicAdd(ref total[0], partial[Gpu.ThreadIdx.X]);
    }

    // Only some threads could leave out the check of x, and all must meet at the same barriers.
    public static void a_loop_with_barriers_stays_whole()
    {
        int[] x = [.. Enumerable.Range(0, 100)], sums = new int[64];
        Shared.Rotate(new LaunchOptions(1, 64), x, sums);
        Same(Enumerable.Range(0, 64).Select(i => (i + 1) % 64).Select(i => i < 36 ? 2 * i + 64 : i), sums);
    }

    [Kernel]
    private static void Rotate(int[] x, int[] sums)
    {
        Span<int> row = Gpu.Shared<int>(64);
        int i = Gpu.ThreadIdx.X;
        for (int k = 0; k < 2; k++)
        {
            row[i] = k * 64 + i < x.Length ? x[k * 64 + i] : 0;
            Gpu.SyncThreads();
            sums[i] += row[(i + 1) % 64];
            Gpu.SyncThreads();
        }
    }

    public static void a_warp_votes_and_exchanges()
    {
        using var results = Shared.Allocate<long>(11);
        Shared.Vote(new LaunchOptions(1, 32) { SharedBytes = 100 }, results, new Vector3(1, 2, 3));
        Same([0x49249249, 0, 1, 16, 8, 3, 5 ^ 6, 25, -31, 31, 3], results.ToArray());
    }

    [Kernel]
    private static void Vote(DeviceBuffer<long> results, Vector3 step)
    {
        int lane = Gpu.Lane;
        Span<int> scratch = Gpu.DynamicShared<int>();
        if (lane == 0)
            scratch.Clear();
        Gpu.SyncWarp();
        Gpu.AtomicMin(ref scratch[0], -lane);
        Gpu.AtomicMax(ref scratch[1], lane);
        ReadOnlySpan<long> all =
        [
            Gpu.Ballot(lane % 3 == 0), Gpu.All(lane > 0) ? 1 : 0, Gpu.Any(lane == 9) ? 1 : 0, Gpu.SyncThreadsCount(lane % 2 == 0),
            (long)Gpu.Shuffle(step * lane, 4).Y, Gpu.ShuffleUp((byte)lane, 2), Gpu.ShuffleXor(lane, 6), scratch.Length, scratch[0], scratch[1],
            lane is 4 or 5 ? Gpu.Ballot(true, 0x30) >> 4 : 0,
        ];
        if (lane == 5)
            all.CopyTo(results.AsSpan());
    }

    public static void interlocked_counts_and_locks()
    {
        int[] counts = new int[4], slots = new int[1000];
        long[] guarded = [0];
        float[] sum = [0];
        Shared.For(1000, i =>
        {
            slots[Interlocked.Increment(ref counts[0]) - 1] = i;
            Interlocked.Or(ref counts[1], 1 << (i % 10));
            for (float seen = sum[0]; Interlocked.CompareExchange(ref sum[0], seen + 1, seen) is var found && found != seen;)
                seen = found;
            if (i % 10 != 0)
                return;
            while (Interlocked.Exchange(ref counts[2], 1) == 1)
            {
            }
            guarded[0] += i;
            Volatile.Write(ref counts[2], 0);
        });
        Same([1000, 1023, 0, 0, 49500, 1000], [.. counts, guarded[0], sum[0]]);
        Same(Enumerable.Range(0, 1000), slots.Order());
    }

    public static void atomics_give_the_same_on_the_host()
    {
        (float[] x, double[] y) = ([0, 0, 0], [0, 0]);
        ForBody body = i =>
        {
            Gpu.AtomicAdd(ref x[0], i);
            Gpu.AtomicMin(ref x[1], i == 7 ? float.NaN : 3 - i);
            Gpu.AtomicMax(ref x[2], i % 70);
            Gpu.AtomicMin(ref y[0], -0.5 * i);
            Gpu.AtomicMax(ref y[1], 0.5 * i);
        };
        Shared.For(100, body);
        Same([4950, -96, 69, -49.5, 49.5], [.. x, .. y]);
        (x, y) = ([0, 0, 0], [0, 0]);
        Parallel.For(0, 100, body.Invoke);
        Same([4950, -96, 69, -49.5, 49.5], [.. x, .. y]);
    }

    public static void a_launcher_has_the_default_values()
    {
        double[] sum = [0];
        Shared.Defaults(1, sum);
        Equal(-5 + 0.1f + 'x' + 1 + 5.0, sum[0]);
    }

    [Kernel]
    private static void Defaults(double[] sum, int a = -5, float b = 0.1f, char c = 'x', bool d = true, DayOfWeek e = DayOfWeek.Friday,
        double f = double.NaN, Vector2 g = default, int[]? h = null) =>
        sum[0] = a + b + c + (d && double.IsNaN(f) && h is null ? 1 : 0) + (double)e + g.X;

    public static void a_generic_kernel_is_compiled_for_each_use()
    {
        (int[] a, Half[] b) = ([1, 2], [(Half)1.5]);
        Shared.Scale<int>(2, a, 3);
        Shared.Scale<Half>(1, b, (Half)4);
        Same([3, 6, 6], [.. a, (int)b[0]]);
    }

    [Kernel]
    private static void Scale<T>(T[] x, T factor) where T : unmanaged, INumber<T> => x[Gpu.GlobalIdx.X] *= factor;

    public static void values_of_each_kind_arrive()
    {
        double[] sum = [0];
        Shared.Take(1, sum, true, 'a', -2, DayOfWeek.Friday, (1, 0.5), new Complex(7, 8), 9);
        Equal(1 + 97 - 2 + 5 + 1.5 + 8 + 9, sum[0]);
    }

    [Kernel]
    private static void Take(Span<double> sum, bool @in, char letter, sbyte small, DayOfWeek day, (byte, double) pair, Complex z, nuint size) =>
        sum[0] = (@in ? 1 : 0) + letter + small + (int)day + pair.Item1 + pair.Item2 + z.Imaginary + size;

    // 1 + 2^-12 squared is 1 + 2^-11 + 2^-24, whose last term only a fused operation keeps.
    public static void nothing_is_fused_unless_it_is_asked_for()
    {
        float[] x = [1 + MathF.Pow(2, -12), -1 - MathF.Pow(2, -11)], y = new float[2];
        Shared.For(1, _ => y[0] = x[0] * x[0] + x[1]);
        Shared.For(1, [KernelOptions(FastMath = true)] (_) => y[1] = x[0] * x[0] + x[1]);
        Same([0, MathF.Pow(2, -24)], y);
    }

    [KernelOptions(IndexChecks = false)]
    public static void index_checks_can_be_turned_off()
    {
        int[] x = [1, 2, 3];
        Shared.For(1, i => x[0] = x.AsSpan(0, 1)[2]);
        Equal(3, x[0]);
        Throws<IndexOutOfRangeException>("", () => Shared.For(1, [KernelOptions(IndexChecks = true)] (i) => x[0] = x.AsSpan(0, 1)[2]));
    }

    public static void a_kernel_does_not_run_on_the_host() => Throws<InvalidOperationException>("only on a device", () => Saxpy([], [], 0), null);

    internal readonly record struct Place(Index3 Thread, Index3 Block, Index3 BlockSize, Index3 GridSize, int Lane);
}
