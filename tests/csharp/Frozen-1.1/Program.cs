// A program written against what 1.1.0 added. Never edit it, or anything in its folder: if it stops
// compiling or passing, the binding has broken its promise.
using System.Numerics;
using System.Runtime.CompilerServices;
using Ptxrt;
using Released;
using static Stored.SimKernels;

using var device = Device.Open();
RunReleasedKernels();
HearReleasedExceptions();
RunOwnKernels();
UseWrappers();
UseArrays();
Console.WriteLine("the frozen client passed");

void RunReleasedKernels()
{
    Scaler.Bias = 1L << 40;
    using var values = device.Allocate<double>(2);
    new Scaler(2, [1, 2]) { Next = new Scaler(3, []) }.Scale(device, values, new Line(10, 0.5), 200, -100);
    Expect(values.ToArray() is [(1L << 40) + 160.5, (1L << 40) + 220.5]);

    int[,] image = new int[2, 3];
    int[,,] volume = new int[2, 1, 2];
    Kernels.Number(device, image, volume);
    Expect(image[1, 2] == 12 && volume[1, 0, 1] == 3 * 89);

    using var total = device.Upload([0f]);
    device.Sum(options: new LaunchOptions(1, 4), values: new[] { 1, 2, 3, 4 }, image, total, new Line(2, 0), Sign.Minus);
    Expect(total.ToArray() is [-200]);

    // The first is stored in the library. This build compiles the others from the library's IL.
    int[] numbers = [1, 2];
    Kernels.NegateAll(device, numbers);
    Kernels.Map(device, numbers, new Triple());
    device.First<Triple>(new LaunchOptions(1, 1), numbers);
    Expect(numbers is [-9, -6]);
}

void HearReleasedExceptions()
{
    Exception? Fail(int how) => Thrown(() => device.Fail(new LaunchOptions(1, 1), how, new int[1], null));
    Expect(Fail(0) is IndexOutOfRangeException { Message: var text } && text.Contains("Released.cs"));
    Expect(Fail(1) is NullReferenceException && Fail(2) is DivideByZeroException && Fail(3) is OverflowException);
    Expect(Fail(4) is InsufficientExecutionStackException or PtxrtException);
    Expect(Fail(5) is NotSupportedException thrown && thrown.Message.Contains("no such way"));
}

void RunOwnKernels()
{
    using var squares = device.Allocate<int>(4);
    using var stream = device.CreateStream();
    ForBody body = [KernelOptions(IndexChecks = false, FastMath = true)] (index) => squares[index] = index * index;
    device.For(count: squares.Length, body: body, stream: stream, split: TimeSpan.FromMilliseconds(50));
    Expect(squares.ToArray(stream) is [0, 1, 4, 9]);

    int[] found = [0, 99, 0];
    device.Vote(new LaunchOptions(grid: 1, block: Gpu.WarpSize) { SharedBytes = 4 * Gpu.WarpSize }, found);
    Expect(found is [32, 5, 36]);
}

void UseWrappers()
{
    using var stored = Stored.SimKernels.Load(device);
    using var today = Today.Sim.Load(device);
    // The stored wrapper must not find today's compilation of its source stale.
    using var mixed = new Stored.SimKernels(today.Module);
    foreach (Stored.SimKernels kernels in new[] { stored, mixed })
    {
        Body[] bodies = [new Body { Pos = new Float3(1, 0, 0), Charge = -3 }];
        bodies[0].Hits[1, 0] = 5;
        kernels.Gain = 10;
        kernels.Drift(new LaunchOptions(1, 1), bodies: bodies, speed: new[] { 2f }, wind: new Vector4(100), mode: Mode.fast);
        Expect(bodies[0] is { Pos.X: 121, Charge: -4 } && bodies[0].Hits[1][0] == 7 && kernels.Counts.ToArray() is [0, 1]);
        Expect(Thrown(() => kernels.Drift(1, new Vector4[4], null, default(Float4), Mode.slow)) is PtxrtException { Status: Status.Invalid });
    }

    var cells = new short[2, 3];
    today.FillShort(LaunchOptions.ForThreads(width: 3, height: 2), Arrays.Out(array: cells), width: 3, height: 2);
    Expect(cells[1, 2] == 12);

    Kernel drift = stored.Module["drift"];
    Expect(drift.Signature is { Layout: not null, Parameters: [{ Name: "bodies", TypeName: "Body*" }, ..] });
    Expect(stored.Module.Variables.Any(each => each is { Name: "gain", Element: ElementType.F32, TypeName: "float", Layout: not null }));
    Expect(device.GuardsModules && drift[KernelProperty.Guarded] == 1);
}

void UseArrays()
{
    device.GuardsModules = false;
    using var kernels = Stored.SimKernels.Load(device, new LoadOptions().With(flags: LoadFlags.Guard, name: "guarded"));
    Kernel fill = kernels.Module["fill<short>"];
    short[] cells = [9, 9, 9, 9, 9, 9];
    fill.Launch(2, cells, 2, 1);
    fill.Launch(new LaunchOptions(1, 2).With(split: TimeSpan.FromMilliseconds(50)), Arrays.InOut(part: cells.AsMemory(3..)), 2, 1);
    Expect(cells is [0, 1, 9, 0, 1, 9] && fill[KernelProperty.Progress] == 1000);
    Expect(Thrown(() => fill.Launch(8, cells, 8, 1)) is PtxrtException);

    using var pinned = device.Allocate<short>(2, MemoryKind.Pinned);
    DeviceBufferExtensions.Upload(pinned, data: new ArraySegment<short>(cells, 1, 2));
    Expect(System.Runtime.InteropServices.Marshal.ReadInt16(pinned.GetHostAddress(), 2) == 9);
    Expect((HalfBits)1.5 is { Bits: 0x3e00 } half && (float)half == 1.5f && (Half)half == (Half)1.5);
}

static void Expect(bool condition, [CallerArgumentExpression(nameof(condition))] string text = "")
{
    if (!condition)
        throw new InvalidOperationException($"not true: {text}");
}

static Exception? Thrown(Action action)
{
    try
    {
        action();
        return null;
    }
    catch (Exception exception)
    {
        return exception;
    }
}

struct Triple : IStep
{
    public readonly int Apply(int x) => 3 * x;
}

static class Warps
{
    [Kernel]
    static void Vote(Span<int> found)
    {
        Span<int> shared = Gpu.DynamicShared<int>();
        Index3 place = Gpu.GlobalIdx;
        shared[place.X] = Gpu.Lane + 5;
        int count = Gpu.SyncThreadsCount(condition: Gpu.ThreadIdx.X < Gpu.BlockDim.X);
        int other = Gpu.ShuffleXor(value: shared[place.X], bits: 1, lanes: Gpu.AllLanes);
        if (Gpu.All(count > 0) && Gpu.Ballot(place.X == 1) == 2)
            found[0] = count;
        Gpu.AtomicMin(target: ref found[1], value: other);
        Gpu.AtomicMax(ref found[2], other);
    }
}
