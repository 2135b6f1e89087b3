// A program written against 1.0.0. Never edit it, its kernels or its generated wrappers: if it stops
// compiling or passing, the binding has broken its promise. Give it the path of pricer.ptx.
using System.Runtime.CompilerServices;
using Ptxrt;

string path = args[0];
var device = Device.Open(which: null);
await PriceOptions();
CopyMemory();
await Launch();
DescribeAndLoad();
DescribeTheMachine();
if (device.IsGpu)
    UseTheDriver();
var last = device.Allocate<byte>(1);
device.FreeAll();
Expect(last.IsClosed && !device.IsClosed);
device.DisposeAll();
Expect(device.IsClosed);
Console.WriteLine("the frozen client passed");

async Task PriceOptions()
{
    const int Count = 1000;
    using var kernels = PricerKernels.Load(device: device, path: path, options: null);
    kernels.Module.GetVariable<float>(name: "coefficients")
        .Upload([0.31938153f, -0.356563782f, 1.781477937f, -1.821255978f, 1.330274429f]);
    using var spots = device.Upload(data: Enumerable.Range(0, Count).Select(i => 50 + i / 10f).ToArray());

    async Task<float> AtTheMoney(bool put)
    {
        using var stream = device.CreateStream(priority: 0);
        using var prices = device.Allocate<float>(length: Count);
        using var pinned = device.Allocate<float>(length: Count, memory: MemoryKind.Pinned);
        var options = new LaunchOptions { Threads = Count, Stream = stream };
        kernels.Price(options, prices, spots, 100, new Market(0.05f, 0.2f), put, Count);
        prices.CopyTo(to: pinned, stream: stream);
        await stream.WaitAsync(cancellationToken: CancellationToken.None);
        return pinned.AsSpan()[500];
    }

    float[] both = await Task.WhenAll(AtTheMoney(put: false), AtTheMoney(put: true));
    Expect(Math.Abs(both[0] - 10.4506) < 1e-3 && Math.Abs(both[1] - 5.5735) < 1e-3);
    Expect(kernels.Module.GetVariable<ulong>("priced").ToArray() is [2 * Count]);
}

void CopyMemory()
{
    using var matrix = device.Upload(new[,] { { 1, 2, 3 }, { 4, 5, 6 } });
    Expect(matrix is { Length: 6, LongLength: 6, SizeInBytes: 24 } && matrix.Device == device);
    using var other = device.Upload(new int[1, 2, 3]);
    other.Fill(value: 9);
    other.Fill(value: 8, start: 5, length: 1);
    other.Upload(data: [7], start: 0);
    matrix.CopyTo(start: 1, to: other, toStart: 2, length: 2);
    int[] host = new int[6];
    other.Download(data: host);
    Expect(host is [7, 9, 2, 3, 9, 8]);
    matrix.Download(data: host.AsSpan(0, 2), start: 4);
    Expect(host is [5, 6, ..]);
    var deep = new int[1, 1, 2, 3];
    matrix.Download(Arrays.Flatten<int>(array: deep));
    Expect(deep[0, 0, 1, 2] == 6);
    Expect(Thrown<ArgumentException>(() => matrix.Download(new int[5])) is not null);

    other.Clear();
    Box.Upload<int>(from: [1, 2], to: other, extent: (1, 2), toAt: new Placement(X: 2, Pitch: 3));
    Box.Copy<int>(from: other, to: matrix, extent: 3);
    Box.Download<int>(from: matrix, to: host, extent: new Dim3(x: 3, y: 2, z: 1));
    Expect(host is [0, 0, 1, 4, 5, 6]);
    using var view = device.Wrap<int>(address: other.GetAddress() + 20, length: 1);
    Expect(view.ToArray() is [2]);
}

async Task Launch()
{
    using var module = device.LoadModule(path: path);
    using var embedded = EmbeddedKernels.Load(device);
    using Kernel addTo = module.GetKernel(name: "add_to");
    using var values = device.Upload([0, 0, 0, 0]);
    var one = new LaunchOptions(grid: 1, block: 1);
    addTo.Launch(new LaunchOptions(1, (2, 2)) { SharedBytes = 16, Flags = LaunchFlags.None }, values, 1);
    addTo.Launch(options: one, args: [values.At(index: 1), Arg.Of(value: 10)]);
    addTo.Launch(one, Arg.Address(address: values.GetAddress() + 8), Arg.Of(DayOfWeek.Tuesday));
    addTo.Launch(one, Arg.Null, 5u);
    embedded.AddTo(options: one, arg0: values.At(3), arg1: 3);
    await device.WaitAsync();
    Expect(values.ToArray() is [1, 11, 3, 4]);
    using var price = device.Upload([100f]);
    module["price"].Launch(1, price, price, 1f, Arg.Struct(bytes: new byte[8]), false, 0L);
    Expect(Thrown<PtxrtException>(() => addTo.Launch(one, values, 1.0)) is { Status: Status.Invalid, DriverCode: 0, Log: "" });

    using DeviceStream first = device.CreateStream(), second = device.CreateStream();
    using Graph graph = first.Capture(work: () => addTo.Launch(one with { Stream = first }, values, 100));
    using DeviceEvent start = first.Record(), end = device.CreateEvent();
    graph.Launch(stream: first);
    graph.SetArguments(launch: 0, args: [values, 1000]);
    graph.Launch(first);
    end.Record(stream: first);
    second.WaitFor(mark: end);
    await second;
    await end;
    Expect(first.Wait(timeout: TimeSpan.FromMinutes(1)) && end.Since(start: start) >= TimeSpan.Zero);
    Expect(values.ToArray(stream: second) is [1101, ..]);
    Expect(addTo[KernelProperty.ParameterCount] == 2 && addTo.Occupancy(blockThreads: 64, sharedBytes: 0) > 0);
    addTo.Dispose();
    Expect(Thrown<ObjectDisposedException>(() => addTo.Launch(one, values, 1)) is not null);
}

void DescribeAndLoad()
{
    using Code code = Code.Open(path: path), copy = Code.FromBytes(data: File.ReadAllBytes(path), name: "copy");
    CodeImage image = copy.ReadImages().Single();
    Expect(image is { Kind: ImageKind.Ptx, Arch: "sm_75", Kernels.Count: 2 } && code.FindHeaders().Count == 0);
    Signature price = image.Kernels.Single(kernel => kernel.Name == "price");
    Expect(price.Symbol.StartsWith("_Z5price") && price.Declaration.StartsWith("price(float*"));
    Expect(price[KernelProperty.ParameterCount] == 6 && price.Parameters[1] is
    {
        Size: 8, Alignment: 8, Kinds: ParameterKinds.Pointer, Element: ElementType.F32, IsConst: true, TypeName: "float const*",
    });
    Expect(image.Variables.Any(variable => variable is { Name: "coefficients", Space: VariableSpace.Constant, Size: 20 }));

    var options = new LoadOptions { Flags = LoadFlags.Eager | LoadFlags.NoCache, Optimization = 3, MaxRegisters = 64, Name = "mine" };
    KernelModule[] modules =
    [
        device.LoadModule(data: File.ReadAllBytes(path), options: options),
        device.LoadModuleText(text: File.ReadAllText(path)),
        device.LoadModuleResource(assembly: typeof(Market).Assembly, name: "pricer.ptx"),
        device.LinkModule(inputs: [code]),
        device.LoadModule(path),
    ];
    modules[^1].Reload();
    Expect(modules.All(module => module is { Kernels.Count: 2, Variables.Count: 2, Log: not null }));
    Expect(Thrown<PtxrtException>(() => modules[0].GetKernel("absent"))?.Status == Status.NotFound);
    using var wrapper = new PricerKernels(module: modules[0]);
    Expect(wrapper.Module["add_to"].Signature.Name == "add_to");
}

void DescribeTheMachine()
{
    Expect(Installation.Version.StartsWith("1.") && Installation.GpuCount >= 0);
    Expect(Installation.GetCacheInfo() is { Path.Length: > 0, Entries: >= 0, Size: >= 0, Limit: >= 0 });
    Expect(device.Name.Length > 0 && device[DeviceProperty.MaxThreads] >= 1024);
    device.Trim();
    if (Thrown<PtxrtException>(() => Installation.Probe(component: CudaComponent.NvJitLink)) is { Status: Status.Unavailable })
        return;
    using var code = Code.Open(path);
    Expect(Code.Compile(inputs: [code], archs: "sm_90", output: CompileOutput.Cubin) is [0x7f, (byte)'E', ..]);
}

void UseTheDriver()
{
    using var stream = device.CreateStream();
    using var wrapped = device.WrapStream(driverHandle: stream.GetDriverHandle());
    using Texture texture = device.CreateTexture<float>(
        options: new TextureOptions(Width: 2, Height: 1) { Flags = TextureFlags.Surface, AddressX = AddressMode.Border });
    float[] texels = [1, 2];
    Box.Upload<float>([3, 4], texture, 2, stream: wrapped);
    Box.Download<float>(texture, texels, 2, stream: wrapped);
    Expect(texels is [3, 4]);
    if (device[DeviceProperty.Arch] < 90)
        return;
    using var tensor = device.Allocate<float>(64 * 64);
    TensorMap map = tensor.CreateTensorMap(shape: [64, 64], box: [16, 16], strideBytes: [256], swizzle: 0, start: 0);
    Expect(map[0] == tensor.GetAddress());
}

static void Expect(bool condition, [CallerArgumentExpression(nameof(condition))] string text = "")
{
    if (!condition)
        throw new InvalidOperationException($"not true: {text}");
}

static T? Thrown<T>(Action action) where T : Exception
{
    try
    {
        action();
        return null;
    }
    catch (T exception)
    {
        return exception;
    }
}

record struct Market(float Rate, float Volatility);
