// The source of Released.dll, for reading. It has each kind of value that a description can pass.
using Ptxrt;

namespace Released;

public enum Sign : sbyte { Minus = -1, Plus = 1 }

public record struct Line(float Slope, double Offset);

public interface IStep { int Apply(int x); }

public struct Negate : IStep { public int Apply(int x) => -x; }

public sealed class Scaler(float gain, int[] table)
{
    public static long Bias { get; set; }

    public Scaler? Next { get; init; }

    private float Gain => gain;

    public void Scale(Device device, DeviceBuffer<double> values, Line line, byte small, short medium) =>
        device.For(values.Length, i =>
            values[i] = Gain * (Next == this ? 0 : Next!.Gain) * table[i] * line.Slope + line.Offset + small + medium + Bias);
}

public static class Kernels
{
    public static void Number(Device device, int[,] image, int[,,] volume)
    {
        device.For(image.GetLength(1), image.GetLength(0), (x, y) => image[y, x] = 10 * y + x);
        foreach (int times in new[] { 1, 2 }) // a closure inside another
            device.For(2, 1, 2, (x, y, z) => volume[z, y, x] += times * Fibonacci(image[z, x]));
    }

    public static void Map<T>(Device device, int[] values, T step) where T : struct, IStep =>
        device.For(values.Length, i => values[i] = step.Apply(values[i]));

    public static void NegateAll(Device device, int[] values) => Map(device, values, new Negate());

    [Kernel]
    public static void First<T>(Span<int> values) where T : struct, IStep => values[0] = new T().Apply(values[0]);

    [Kernel]
    public static void Sum(ReadOnlySpan<int> values, int[,] weights, DeviceBuffer<float> total, Line line, Sign sign)
    {
        Span<int> shared = Gpu.Shared<int>(4);
        int i = Gpu.ThreadIdx.X;
        shared[i] = values[i] * weights[1, 0];
        Gpu.SyncThreads();
        Gpu.AtomicAdd(ref total[0], (int)sign * shared[3 - i] * line.Slope);
    }

    [Kernel]
    public static void Fail(int how, int[] values, int[] absent) => values[0] = how switch
    {
        0 => values[7],
        1 => absent[0],
        2 => 1 / values[0],
        3 => checked(int.MaxValue + how),
        4 => Fibonacci(how << 20),
        _ => throw new NotSupportedException("no such way"),
    };

    private static int Fibonacci(int n) => n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2);
}
