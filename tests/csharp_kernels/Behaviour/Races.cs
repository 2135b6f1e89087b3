// Prints the report of each race. The program must be run with PTXRT_CHECK=1.
static class Races
{
    public static int Print()
    {
        int[] counts = [0];
        Console.WriteLine(Catch(() => Shared.For(64, i => counts[0] += i))?.Message);
        Console.WriteLine(Catch(() => Shared.Reverse(new LaunchOptions(1, 64), new int[64]))?.Message);
        return 0;
    }

    [Kernel]
    static void Reverse(Span<int> values)
    {
        Span<int> tile = Gpu.Shared<int>(64);
        tile[Gpu.ThreadIdx.X] = values[Gpu.ThreadIdx.X];
        values[Gpu.ThreadIdx.X] = tile[63 - Gpu.ThreadIdx.X];
    }
}
