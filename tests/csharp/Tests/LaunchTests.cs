using System.Numerics;

record struct Padded(bool Flag, double Weight, short Count);

unsafe struct Large
{
    fixed int items[20];

    public int this[int index] { set => items[index] = value; }
}

static class LaunchTests
{
    enum Colour { Blue = 7 }

    public static void EveryScalarArrives()
    {
        using var output = Shared.Allocate<double>(8);
        Kernels["scalars"].Launch(One, output, (sbyte)-1, (short)-2, -3, -(1L << 40), 0.5f, 0.1, true, uint.MaxValue);
        Same([-1, -2, -3, -(1L << 40), 0.5, 0.1, 1, uint.MaxValue], output.ToArray());
    }

    public static void ASplitLaunchSeesItsGridAndWaits()
    {
        using var output = Shared.Allocate<int>(6);
        using Kernel shape = Kernels.GetKernel("shape");
        var options = new LaunchOptions((300, 2), 1).With(split: TimeSpan.FromMilliseconds(1));
        shape.Launch(options, output);
        Equal(1000, shape[KernelProperty.Progress]);
        Same([300, 2, 1, 1, 1, 1], output.ToArray());
        Fails(Status.Invalid, "split_ms is -2", () => shape.Launch(options with { Split = TimeSpan.FromMilliseconds(-2) }, output));
    }

    public static void AReleaseBuildIsGuardedOnlyIfItAsks()
    {
        using var device = Device.Open();
        Equal(false, device.GuardsModules);
        using var flagged = device.LoadModule("add.ptx", new LoadOptions { Flags = LoadFlags.Guard });
        Equal(1, flagged["add"][KernelProperty.Guarded]);
        device.GuardsModules = true;
        using var plain = device.LoadModule("add.ptx");
        Equal(1, plain["add"][KernelProperty.Guarded]);
    }

    public static void HalvesEnumsAndComplexNumbersArrive()
    {
        using var single = Shared.Allocate<float>(1);
        Kernels["widen"].Launch(One, single, (Half)1.5);
        Same([1.5f], single.ToArray());
        using var number = Shared.Allocate<int>(1);
        Kernels["plain"].Launch(One, number, Arg.Of(Colour.Blue));
        Same([7], number.ToArray());
        using var parts = Shared.Allocate<double>(2);
        Kernels["split"].Launch(One, parts, Arg.Of(new Complex(3, 4)));
        Same([3, 4], parts.ToArray());
    }

#if NET
    public static void HalfBitsConvertAsHalvesDo()
    {
        for (int bits = 0; bits <= ushort.MaxValue; bits++)
        {
            var mine = new HalfBits((ushort)bits);
            double exact = (double)(Half)mine, middle = (exact + (double)(Half)new HalfBits((ushort)(bits + 1))) / 2;
            Equal((float)exact, (float)mine);
            foreach (double value in new[] { exact, middle, Math.BitDecrement(middle), Math.BitIncrement(middle), exact * 1.0003, exact * 1e9, exact / 1e9 })
                Equal(true, double.IsNaN(value) ? Half.IsNaN((HalfBits)value) : ((HalfBits)(Half)value).Bits == ((HalfBits)value).Bits);
        }
    }
#endif

    public static void WithSetsWhatIsGivenAndKeepsTheRest()
    {
        using var stream = Shared.CreateStream();
        using var buffer = Shared.Allocate<int>(1);
        var launch = new LaunchOptions(2, 3) { Cluster = 4, Threads = 5, SharedBytes = 6, Flags = LaunchFlags.Dependent, Stream = stream };
        Equal((launch, launch), (launch.With(), One.With(2, 3, 4, 5, 6, LaunchFlags.Dependent, stream)));
        string[] a = ["a"], b = ["b"], c = ["c"];
        var load = new LoadOptions { Flags = LoadFlags.Eager, Optimization = 0, MaxRegisters = 2, Name = "n", CompilerOptions = a, Instances = b, TypesFrom = c };
        Equal((load, load), (load.With(), new LoadOptions().With(LoadFlags.Eager, 0, 2, "n", a, b, c)));
        var texture = new TextureOptions(8)
        {
            Channels = 2, Flags = TextureFlags.Surface, AddressX = AddressMode.Wrap, AddressY = AddressMode.Mirror,
            AddressZ = AddressMode.Border, Buffer = buffer, PitchBytes = 3,
        };
        Equal((texture, texture), (texture.With(),
            new TextureOptions(8).With(2, TextureFlags.Surface, AddressMode.Wrap, AddressMode.Mirror, AddressMode.Border, buffer, 3)));
        Equal(AddressMode.Border, new TextureOptions(8).With(channels: 2).With(buffer: buffer).AddressX);
    }

    public static void StructsKeepTheirPaddingAndSurviveACollection()
    {
        var large = new Large();
        large[19] = 42;
        Arg padded = Arg.Of(new Padded(true, 2.5, -3)), copied = Arg.Of(large);
        Collect();
        using var output = Shared.Allocate<double>(4);
        Kernels["structs"].Launch(One, output, padded, copied);
        Same([1, 2.5, -3, 42], output.ToArray());
    }

    public static void WrongArgumentsAreRefused()
    {
        using var floats = Shared.Allocate<float>(1);
        using var doubles = Shared.Allocate<double>(4);
        Kernel scale = Kernels["scale<float>"];
        Fails(Status.Invalid, "argument 1", () => scale.Launch(1, floats, 2.0, 1));
        Fails(Status.Invalid, "argument 0", () => scale.Launch(1, doubles, 2f, 1));
        Fails(Status.Invalid, "scale<float>", () => scale.Launch(1, floats));
        Fails(Status.Invalid, "argument 1", () => Kernels["structs"].Launch(One, doubles, Arg.Of(new Large()), Arg.Of(new Large())));
        Throws<NotSupportedException>(() => Arg.Of((true, 2.5, (short)3)));
    }

    public static void WrongShapesAreRefused()
    {
        using var output = Shared.Allocate<int>(6);
        Fails(Status.Invalid, "2048", () => Kernels["shape"].Launch(new LaunchOptions(1, 2048), output));
        Throws<ArgumentOutOfRangeException>(() => Kernels["shape"].Launch(-1, output));
        Throws<ArgumentOutOfRangeException>(() => _ = new Dim3(4, 0));
        var empty = Throws<ArgumentOutOfRangeException>(() => _ = new LaunchOptions(0, 256));
        Holds(empty.Message, "A grid, a block or another size cannot be (0, 1, 1)");
        Equal(null, empty.ParamName);
        Fails(Status.Invalid, "the grid is empty", () => Kernels["shape"].Launch(0, output));
    }

    public static void ShapeAndSharedMemoryArrive()
    {
        using var output = Shared.Allocate<int>(6);
        Kernels["shape"].Launch(new LaunchOptions((2, 3, 4), (5, 6, 7)), output);
        Same([2, 3, 4, 5, 6, 7], output.ToArray());
        Kernels["reverse"].Launch(new LaunchOptions(1, 6) { SharedBytes = 24 }, output);
        Same([7, 6, 5, 4, 3, 2], output.ToArray());
    }

    public static void ThreadsCoverAnImageOrAVolume()
    {
        using var output = Shared.Allocate<int>(6);
        Kernels["shape"].Launch(LaunchOptions.ForThreads(70, 33, 5), output);
        int[] shape = output.ToArray(), wanted = [70, 33, 5];
        Same(shape.Take(3).ToArray(), wanted.Select((extent, axis) => (extent - 1) / shape[3 + axis] + 1));
        Kernels["shape"].Launch(LaunchOptions.ForThreads(9, 5) with { Block = (4, 2) }, output);
        Same([3, 3, 1, 4, 2, 1], output.ToArray());
        foreach (var (x, y, z) in new[] { (0, 1, 1), (1, 0, 1), (1, 1, 0), (1, -1, 1) })
            Throws<ArgumentOutOfRangeException>(() => LaunchOptions.ForThreads(x, y, z));
        Fails(Status.Invalid, "grid", () => Kernels["shape"].Launch(LaunchOptions.ForThreads(2, 2) with { Grid = 1 }, output));
    }

    public static void ClustersArrive()
    {
        SkipUnless(Shared[DeviceProperty.Arch] >= 90, "needs sm_90");
        using var module = Shared.LoadModuleText("""
            .version 7.8
            .target sm_90
            .address_size 64
            .entry count(.param .u64 to) {
                .reg .u64 %p;
                .reg .u32 %n;
                ld.param.u64 %p, [to];
                mov.u32 %n, %cluster_nctarank;
                st.u32 [%p], %n;
                ret;
            }
            """);
        using var output = Shared.Allocate<int>(1);
        module["count"].Launch(new LaunchOptions((4, 2), 1) { Cluster = (2, 2) }, output);
        Same([4], output.ToArray());
    }

    public static void CooperativeLaunchesMustFitAtOnce()
    {
        using var output = Shared.Allocate<int>(6);
        var options = new LaunchOptions(2, 32) { Flags = LaunchFlags.Cooperative };
        Kernels["shape"].Launch(options, output);
        Same([2, 1, 1, 32, 1, 1], output.ToArray());
        Fails(Status.Invalid, "cooperative", () => Kernels["shape"].Launch(options with { Grid = 1 << 20 }, output));
    }

    public static void PointersMayBeNullOffsetOrRaw()
    {
        using var output = Shared.Upload([9, 9, 9]);
        Kernels["is_null"].Launch(One, output, Arg.Null);
        Kernels["is_null"].Launch(One, output.At(1), output);
        Kernels["plain"].Launch(One, Arg.Address(output.GetAddress() + 8), 5);
        Same([1, 0, 5], output.ToArray());
    }

    public static void LaunchAllocatesNothing()
    {
        using var data = Shared.Allocate<double>(4);
        Arg large = Arg.Of(new Large());
        using var numbers = Shared.Upload([0]);
        using var stream = Shared.CreateStream();
        AllocatesNothing(() =>
        {
            Add.Launch(One with { Stream = stream }, numbers, numbers, numbers, 1);
            Kernels["split"].Launch(One, data, Arg.Of(new Complex(1, 2)));
            Kernels["structs"].Launch(One.With(stream: stream), data, Arg.Of(new Padded()), large);
        });
    }

    public static void KernelsDescribeThemselves()
    {
        Equal("add(int*, int const*, int const*, int)", Add.Signature.Declaration);
        Parameter a = Add.Signature.Parameters[1];
        Equal((8, 8, ParameterKinds.Pointer, ElementType.I32, true, "int const*"),
            (a.Size, a.Alignment, a.Kinds, a.Element, a.IsConst, a.TypeName));
        Equal(null, Add.Signature[KernelProperty.Registers]);
        Equal(4, Add[KernelProperty.ParameterCount]);
        Equal(true, Add.Occupancy(128) > 0);
        Equal(Shared.IsGpu, Add.GetDriverHandle() != 0);
        Fails(Status.Invalid, "", () => Add[KernelProperty.Registers] = 1);
    }

    public static async Task FaultsAreThrownByAwait()
    {
        SkipUnless(!Shared.IsGpu, "a fault would end the GPU's context");
        using var small = Shared.Allocate<int>(1);
        using var stream = Shared.CreateStream();
        Add.Launch(new LaunchOptions(1, 64) { Stream = stream }, small, small, small, 64);
        Task wait = stream.WaitAsync();
        await Task.WhenAny(wait);
        Fails(Status.Fault, "add", wait.GetAwaiter().GetResult);
    }
}
