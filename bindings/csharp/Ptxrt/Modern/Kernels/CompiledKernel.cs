using System.Collections.Concurrent;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text.Json;

namespace Ptxrt;

/// <summary>One kernel that was written in C#: gathers what it captured, and launches it.</summary>
internal sealed class CompiledKernel
{
    // Delegate.Method takes a tenth of a launch for each new delegate, so they are known by their code's addresses.
    private static readonly ConcurrentDictionary<Code, CompiledKernel> ByCode = new();
    private static int count;

    private readonly PassedValue[] passed;
    private readonly string[] sources;
    private readonly int mostArguments, structBytes;

    public CompiledKernel(CompiledAssembly assembly, JsonElement description)
    {
        Assembly = assembly;
        Symbol = description.GetProperty("symbol").GetString()!;
        Name = description.GetProperty("name").GetString()!;
        Dimensions = description.GetProperty("dimensions").GetInt32();
        NeedsStack = description.GetProperty("needsStack").GetBoolean();
        sources = [.. description.GetProperty("sources").EnumerateArray().Select(each => each.GetString()!)];
        foreach (JsonElement layout in description.GetProperty("layouts").EnumerateArray())
            HostFields.CheckLayout(assembly.Type(layout.GetProperty("type")), layout);
        passed = [.. description.GetProperty("passed").EnumerateArray().Select(each => new PassedValue(assembly, each))];
        mostArguments = Dimensions + passed.Sum(each => 1 + each.Rank) + 3;
        structBytes = passed.Sum(each => each.Bytes);
        Number = Interlocked.Increment(ref count);
    }

    public CompiledAssembly Assembly { get; }
    public string Symbol { get; }
    public string Name { get; }

    /// <summary>1 to 3 for the body of a For, and 0 for a [Kernel] method.</summary>
    public int Dimensions { get; }
    public bool NeedsStack { get; }

    /// <summary>From 1, in the process.</summary>
    public int Number { get; }

    public static CompiledKernel Of(Delegate body)
    {
        ArgumentNullException.ThrowIfNull(body);
        var code = new Code(MethodPointer(body), StaticPointer(body), body.Target?.GetType());
        return ByCode.TryGetValue(code, out CompiledKernel? known) ? known : ByCode[code] = Find(body);
    }

    /// <param name="device">Where it runs.</param>
    /// <param name="options">The shape and the stream.</param>
    /// <param name="counts">A For's extents.</param>
    /// <param name="target">The object that a For's delegate is bound to.</param>
    /// <param name="given">A [Kernel] method's arguments.</param>
    [SkipLocalsInit]
    public unsafe void Launch(Device device, in LaunchOptions options, ReadOnlySpan<int> counts, object? target, ReadOnlySpan<Arg> given)
    {
        if (CompiledAssembly.Edited.Length > 0)
            RefuseIfEdited();
        Kernel kernel = device.Kernels.Get(this);
        ArgRecord* records = stackalloc ArgRecord[mostArguments];
        byte* bytes = stackalloc byte[structBytes];
        FewObjects few = default;
        Span<object?> objects = passed.Length < FewObjects.Length ? few[..(passed.Length + 1)] : new object?[passed.Length + 1];
        var list = new ArgumentList(records, bytes, objects, target);
        foreach (int extent in counts)
            list.Add(extent);
        for (int i = 0; i < passed.Length; i++)
        {
            if (i < given.Length)
                passed[i].AddGiven(ref list, i, given[i]);
            else
                passed[i].AddCaptured(ref list, i);
        }

        list.AddLog(device.Kernels.Faults!.Memory);
        bool isAwaited = list.HasResults || !list.HasBuffers || options.Split > TimeSpan.Zero;
        list.Add(ArgKind.Scalar, ElementType.U64, FaultLog.Owner(this, options.Stream, isAwaited));
        if (NeedsStack)
            list.Add((int)Math.Max(device[DeviceProperty.StackSize] - kernel[KernelProperty.Local], 0));
        list.Launch(kernel, options);
        // Its only outcome can be an exception, and no download would ever come to fetch that.
        if (!list.HasResults && !list.HasBuffers)
            Waiting.Block(options.Stream is null ? Native.ptxrt_device_wait : Native.ptxrt_stream_wait,
                options.Stream as NativeObject ?? device, Timeout.InfiniteTimeSpan, new Waiter(device, options.Stream?.Number ?? 0));
    }

    private void RefuseIfEdited()
    {
        if (sources.Intersect(CompiledAssembly.Edited).FirstOrDefault() is { } edited)
            throw new PtxrtException(Status.Invalid, $"Hot reload has changed {edited}, but cannot compile {Name} again. Restart the program.");
    }

    private static CompiledKernel Find(Delegate body)
    {
        if (body.GetInvocationList().Length > 1)
            throw new ArgumentException("The body is several delegates. Pass one.", nameof(body));
        MethodInfo method = body.Method;
        string arguments = string.Concat(method.GetGenericArguments().Select(each => $"[{each}]"));
        string key = $"{method.DeclaringType}::{method.Name}{arguments}/{method.GetParameters().Length}";
        return CompiledAssembly.Find(key, [method.DeclaringType ?? typeof(object), .. method.GetGenericArguments()]);
    }

    [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "_methodPtr")]
    private static extern ref nint MethodPointer(Delegate body);

    [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "_methodPtrAux")]
    private static extern ref nint StaticPointer(Delegate body);

    private readonly record struct Code(nint Method, nint Static, Type? Target)
    {
        public bool Equals(Code other) => Method == other.Method && Static == other.Static && ReferenceEquals(Target, other.Target);

        public override int GetHashCode() => (int)(Method ^ Static);
    }

    [InlineArray(Length)]
    private struct FewObjects
    {
        public const int Length = 16;

        private object? first;
    }
}
