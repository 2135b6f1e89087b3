// Writes and reads every field through the wrapper of tests/bind/shapes.cu, in C# 7.3 and on any framework.
using System;
using System.Linq;
using System.Runtime.InteropServices;
using Ptxrt;
using Sim.Gpu;
using static Sim.Gpu.ShapesKernels;

/// <summary>A program, or a library for one.</summary>
public static class UseShapes
{
    /// <summary>Prints what tests/bind/shapes.txt has.</summary>
    public static void Main()
    {
        using (var device = Device.Open())
        using (var kernels = ShapesKernels.Load(device))
        using (var names = NamesKernels.Load(device))
        {
            Fields(kernels);
            Variables(device, kernels);
            Overloads(device, kernels);
            int[] count = { 0 };
            kernels.Cells(LaunchOptions.ForThreads(40, 30).With(block: (8, 4)), count, 40, 30);
            Print(count[0]);
            names.Types(1, default, default, default, null, default, null, default, default, null, default, (HalfBits)1, null, null, default, 0UL, null);
            Action<Texture> compiles = texture => names.Sample(1, texture, 1);
        }
    }

    static void Fields(ShapesKernels kernels)
    {
        var all = new All[2];
        ref All a = ref all[1];
        (a.Mass, a.Tag, a.Inner, a.Flag, a.Half, a.Mode, a.Wide) = (1, 2, 3, true, (HalfBits)4, Mode.slow, Wide.minus);
        a.P = new P { Pos = new Float3(0, 0, 5), Vel = new Float4(6, 0, 0, 7) };
        if (a.P.Pos.ToString() != "(0, 0, 5)")
            throw new InvalidOperationException($"A Float3 prints as {a.P.Pos}.");
#if !NETSTANDARD2_0
        a.P.Vel = (Float4)System.Numerics.Vector4.Abs(a.P.Vel);
#endif
#if NET8_0_OR_GREATER
        a.Rows[1].Cells[2] = 9;
#else
        var row = a.Rows[1];
        row.Cells[2] = 9;
        a.Rows[1] = row;
#endif
        (a.Grid[1, 0], a.Low, a.High) = (8, 1, 10);
        (a.Packed.First, a.Packed.Second[1]) = (11, 12);
        a.Flags = new Flags { Delta = -13, Count = 1000000, On = false, Mode = Mode.slow };
        (a.Nested.Depth, a.Node.Leaf) = (14, 16);
        kernels.Step(new LaunchOptions(1, 2), all, by: new All { Mass = 10, P = new P { Vel = new Float4(0, 0, 0, 20) } });
        Print(a.Mass, a.Tag, a.Inner, a.Flag, (float)a.Half == 5, a.Mode, a.Wide == Wide.lowest,
            a.P.Pos.Z, a.P.Vel.X, a.P.Vel.W, a.Grid[1][0], a.Rows[1].Cells[2], a.Bits,
            a.Packed.First, a.Packed.Second[1], a.Flags.Delta, a.Flags.Count, a.Flags.On, a.Flags.Mode,
            a.Nested.Depth, a.Node.Leaf, Marshal.SizeOf<Leaf>());
        Refusal<IndexOutOfRangeException>(() => all[0].Grid[0, 3] = 1);
        Refusal<IndexOutOfRangeException>(() => all[0].Packed.Second[all.Length] = 1);
    }

    static void Variables(Device device, ShapesKernels kernels)
    {
        kernels.Gain = 3;
        kernels.Table.Dispose();
        kernels.Table.Upload(new short[] { 0, 0, 0, 300, 0, 0 });
        kernels.Origin = new P { Vel = new Float4(0, 4000, 0, 0) };
        var bodies = device.Allocate<P>(1);
        bodies.Clear();
        kernels.Drift(1, bodies, new[] { 2f }, Mode.fast, new Float4(0, 0, 0, 20), count: 1);
        Print(bodies.ToArray()[0].Vel.X, kernels.Origin.Pos.X, kernels.Done);
    }

    // Each of these must find one overload, and pass the launch's check.
    static void Overloads(Device device, ShapesKernels kernels)
    {
        var bodies = device.Allocate<P>(1);
        var padded = device.Allocate<Padded>(1);
        var speed = device.Upload(new[] { 2f });
#if NETSTANDARD2_0
        var wind = default(Four);
#else
        var wind = System.Numerics.Vector4.One;
#endif
        kernels.Drift(1, bodies, speed, Mode.off, wind, 0);
        kernels.Drift(1, bodies.At(0), speed.At(0), Mode.off, default(Float4), 0);
        kernels.Drift(1, null, null, Mode.off, default(Float4), 0);
        kernels.Drift(1, padded, speed, 1, wind, 0);
        kernels.Drift(1, padded.At(0), speed, (sbyte)0, wind, 0);
        kernels.Drift(1, Arrays.InOut(new Padded[1]), Arrays.InOut(new float[1]), Mode.off, wind, 0);
        kernels.Drift(1, new Padded[1], new float[1, 1], Mode.off, default(Float4), 0);
        kernels.Drift(1, new P[1], speed, Mode.off, wind, 0);
        kernels.Drift(1, new Again.P[1], speed, Mode.off, default(Again.Float4), 0);
        Console.WriteLine(Refusal<PtxrtException>(() => kernels.Drift(1, new Natural[1], speed, Mode.off, wind, 0)));
    }

    static string Refusal<T>(Action action) where T : Exception
    {
        try
        {
            action();
        }
        catch (T refusal)
        {
            return refusal.Message.Split('\n')[0];
        }
        throw new Exception($"no {typeof(T)} was thrown");
    }

    static void Print(params object[] values) => Console.WriteLine(string.Join(" ", values.Select(Convert.ToInt64)));

    [StructLayout(LayoutKind.Sequential)]
    struct Four { float x, y, z, w; }

    [StructLayout(LayoutKind.Sequential)]
    struct Natural { Float3 pos; Four vel; }

    [StructLayout(LayoutKind.Sequential)]
    struct Padded { Float3 pos; float pad; Four vel; }
}
