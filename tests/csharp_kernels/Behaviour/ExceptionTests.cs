using System.Diagnostics;

static class ExceptionTests
{
    public static void each_kind_has_its_type_and_line()
    {
        int[] x = [0, 1, int.MaxValue, int.MinValue];
        int[]? absent = null;
        int[,] grid = new int[2, 3];
        Holder? nobody = null;
        Throws<IndexOutOfRangeException>("The index 4 is out of range for a length of 4. (on the device, at index 4 of", () => Shared.For(5, i => x[i] = x[i]));
        Throws<IndexOutOfRangeException>("The index -1 ", () => Shared.For(1, i => x[i - 1] = 0));
        Throws<IndexOutOfRangeException>("for a length of 3. (on the device, at (3, 0) of", () => Shared.For(4, 1, (i, j) => grid[j, i] = 0));
        Throws<DivideByZeroException>("zero", () => Shared.For(1, i => x[1] /= x[0]));
        Throws<OverflowException>("overflow", () => Shared.For(1, i => x[0] = checked(x[1] + x[2])));
        Throws<OverflowException>("overflow", () => Shared.For(1, i => x[0] = x[3] / -x[1]));
        Throws<OverflowException>("", () => Shared.For(1, i => x[0] = Math.Abs(x[3])));
        Throws<NullReferenceException>("", () => Shared.For(1, i => x[0] = absent![0]));
        Throws<NullReferenceException>("", () => Shared.For(1, i => x[0] = nobody!.Number));
        Throws<ArgumentOutOfRangeException>("", () => Shared.For(1, i => x.AsSpan(3, 2)[0] = 1));
        Same([0, 1, int.MaxValue, int.MinValue], x);
    }

    public static void a_throw_keeps_its_type_and_what_is_constant_of_its_message()
    {
        Throws<ArgumentException>(": Too {large}. (on", () => Shared.For(1, i => throw new ArgumentException("Too {large}.", nameof(i))));
        Throws<NotSupportedException>(": It is ... of ... (on", () => Shared.For(1, i => throw new NotSupportedException($"It is {i} of {i + 1}")));
        Throws<NotSupportedException>(": Cell ... (on", () => Shared.For(1, i => throw new NotSupportedException("Cell " + i)));
        Throws<Plain>(": 한글 \"x\" (on", () => Shared.For(1, i => throw new Plain("한글 \"x\"")));
        Throws<ArithmeticException>("Coded was thrown", () => Shared.For(1, i => throw new Coded(i)));
        var ready = new FormatException();
        Throws<FormatException>("", () => Shared.For(1, i => throw ready));
    }

    public static void a_failed_assertion_throws_in_a_debug_build()
    {
        int[] x = [0];
        void Run() => Shared.For(1, i => { Debug.Assert(x[i] == 0, "It is not 0."); Debug.Assert(x[i] > 0, $"{x[i]} is not positive."); });
#if DEBUG
        Throws<InvalidOperationException>("An assertion failed", Run, -2);
#else
        Run();
#endif
    }

    public static void a_million_failures_leave_the_device_usable()
    {
        using var small = Shared.Upload<int>([1, 2]);
        Shared.For(1 << 20, i => small[i + (1 << 30)] = 0);
        Throws<IndexOutOfRangeException>("", Shared.Wait, -1);
        Shared.For(2, i => small[i] *= 2);
        Same([2, 4], small.ToArray());
    }

    public static async Task queued_work_tells_the_next_wait_once()
    {
        using var stream = Shared.CreateStream();
        using var x = Shared.Allocate<int>(1);
        int[] y = [0];
        ForBody bad = i => x[i + 1] = 0;
        Action[] waits = [stream.Wait, Shared.Wait, () => stream.Record().Wait(), () => x.ToArray(stream), () => Shared.For(1, i => y[i]++, stream)];
        foreach (Action wait in waits)
        {
            for (int i = 0; i < 1000; i++)
                Shared.For(1, bad, stream);
            Shared.For(1, i => x[i] = 1 / i, stream); // most likely it only follows from the first
            Throws<IndexOutOfRangeException>("", wait, -7);
            wait();
        }
        Shared.For(1, bad, stream);
        Task waiting = stream.WaitAsync();
        await Task.WhenAny(waiting);
        Equal(typeof(IndexOutOfRangeException), waiting.Exception?.InnerException?.GetType());
    }

    public static void a_split_loop_covers_its_range_and_throws_at_once()
    {
        var split = TimeSpan.FromMilliseconds(1);
        var image = new int[300, 500];
        Shared.For(500, 300, (x, y) => image[y, x] += y * 500 + x, split: split);
        Equal(true, image.Cast<int>().SequenceEqual(Enumerable.Range(0, image.Length)));
        using var few = Shared.Allocate<int>(1);
        Throws<IndexOutOfRangeException>("", () => Shared.For(2, i => few[i] = 0, split: split), null);
        Shared.Wait();
    }

    public static void a_thread_hears_of_its_own_work_and_of_its_streams()
    {
        using DeviceStream mine = Shared.CreateStream(), other = Shared.CreateStream();
        using var x = Shared.Allocate<int>(1);
        Shared.For(1, i => x[i + 1] = 0, mine);
        Equal(null, OnAnotherThread(() => Catch(other.Wait)));
        Equal(typeof(IndexOutOfRangeException), OnAnotherThread(() => Catch(mine.Wait))?.GetType());
        Equal(null, OnAnotherThread(() => Catch(mine.Wait)));
        Throws<IndexOutOfRangeException>("", mine.Wait, -4);
    }

    public static void threads_that_share_a_device_keep_their_own_exceptions()
    {
        Parallel.For(0, 400, turn =>
        {
            int[] x = [turn % 2];
            Equal(turn % 2 == 0, Catch(() => Shared.For(1, i => x[i] = 8 / x[i])) is DivideByZeroException);
        });
    }

    public static void the_rest_of_a_block_does_not_wait_for_a_thread_that_threw()
    {
        int[] x = new int[63];
        Throws<IndexOutOfRangeException>("at thread (63, 0, 0) of ExceptionTests.Meet", () => Shared.Meet(new LaunchOptions(1, 64), x), null);
        Equal(2, x[62]);
    }

    [Kernel]
    private static void Meet(Span<int> x)
    {
        x[Gpu.ThreadIdx.X]++;
        Gpu.SyncThreads();
        x[Gpu.ThreadIdx.X]++;
    }

    // The count of turns only makes sure that the kernel ends.
    public static void a_thread_does_not_spin_for_one_that_threw()
    {
        int[] flags = [0, 0];
        Throws<DivideByZeroException>("", () => Shared.For(64, i =>
        {
            if (i == 32)
                Volatile.Write(ref flags[0], 1 / flags[0]);
            for (int turn = 0; Volatile.Read(ref flags[0]) == 0 && flags[1] == 0; turn++)
                if (turn == 3_000_000)
                    flags[1] = 1;
        }), 3);
        Equal(0, flags[1]);
    }

    public static void deep_recursion_throws()
    {
        long[] x = [40];
        Shared.For(1, i => x[0] = Depth((int)x[0]));
        Equal(Depth(40), x[0]);
        Throws<InsufficientExecutionStackException>("StackSize", () => Shared.For(1, i => x[0] = Depth(1 << 20)), 7);
        Throws<InsufficientExecutionStackException>("StackSize", () => Shared.For(1, i => x[0] = Scratch(1 << 20)), 10);
        Shared.For(1, i => x[0] = Enumerate(20_000));
        Equal(Enumerate(20_000), x[0]);
    }

    private static long Depth(int n) =>
        n == 0 ? 1 : Mix(stackalloc long[] { n, 2, 3, 4 }, n) ^ Depth(n - 1) * 3 / n;

    private static long Mix(Span<long> x, int n) => x[n & 3]++ + x[n & 1];

    private static long Scratch(int n) => Mix(stackalloc long[n], n);

    // Each call gives its memory back.
    private static long Enumerate(int count)
    {
        long sum = 0;
        for (int i = 0; i < count; i++)
            sum += Scratch(4 + i % 50);
        return sum;
    }

    private sealed class Holder
    {
        public int Number { get; set; }
    }

    private sealed class Plain(string message) : Exception(message);

    private sealed class Coded(int code) : ArithmeticException($"code {code}");
}
