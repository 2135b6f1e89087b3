using System.Diagnostics.CodeAnalysis;
using System.Globalization;
using static Ptxrt.Native;

namespace Ptxrt;

/// <summary>
/// Brings the exceptions of C# kernels to the host. A kernel writes a record into pinned memory, which each wait reads.
/// The thread that launched it always hears of it, and so does the first other thread that waits for its stream.
/// </summary>
internal sealed unsafe class FaultLog : IDisposable
{
    private const int Capacity = 256, FirstThrown = 32, ThreadMask = (1 << 20) - 1;

    // In the order of the numbers in prelude.cuh. Users' assemblies hold those, and the layout of Header and Record.
    private static readonly (Type Type, string? Message)[] BuiltIn =
    [
        (typeof(IndexOutOfRangeException), "The index {0} is out of range for a length of {1}."),
        (typeof(NullReferenceException), null),
        (typeof(DivideByZeroException), null),
        (typeof(OverflowException), null),
        (typeof(InvalidCastException), null),
        (typeof(InvalidOperationException), "An assertion failed."),
        (typeof(InsufficientExecutionStackException), "The thread's stack of {1} bytes is full. Raise device[DeviceProperty.StackSize]."),
    ];

    private readonly DeviceBuffer<byte> memory;
    private readonly Header* header;
    private readonly List<Pending> pending = []; // also the lock

    public FaultLog(Device device)
    {
        int size = sizeof(Header) + Capacity * sizeof(Record);
        memory = device.Allocate<byte>(size, MemoryKind.Pinned);
        device.Children.Remove(memory); // FreeAll must leave it
        Check(ptxrt_buffer_view(memory, out void* host, out nint error), error);
        new Span<byte>(host, size).Clear();
        header = (Header*)host;
        header->Count = Capacity;
    }

    public DeviceBuffer Memory => memory;

    /// <summary>What a launch writes in its record. Nobody else hears of one that its own thread awaits.</summary>
    public static ulong Owner(CompiledKernel kernel, DeviceStream? stream, bool isAwaited) =>
        (uint)kernel.Number | (ulong)(Waiter.CurrentThread & ThreadMask) << 20
        | (ulong)((stream?.Number ?? 0) & ThreadMask) << 40 | (isAwaited ? 1UL << 60 : 0);

    public void Throw(Waiter waiter)
    {
        Pending? first;
        lock (pending)
        {
            if (memory.IsClosed || (Volatile.Read(ref header->HasNews) == 0 && pending.Count == 0))
                return;
            Collect();
            bool IsOwn(Pending each) => each.Thread == (waiter.Thread & ThreadMask) && (each.IsAwaited || IsWaitedFor(each));
            bool IsWaitedFor(Pending each) => waiter.Stream == 0 || each.Stream == 0 || each.Stream == (waiter.Stream & ThreadMask);
            first = pending.Find(each => each.Thread == (waiter.Thread & ThreadMask))
                ?? pending.Find(each => !each.IsAwaited && !each.IsTold && IsWaitedFor(each));
            // Later failures of the same thread's work most likely follow from the first.
            pending.RemoveAll(each => each == first ? each.Thread == (waiter.Thread & ThreadMask) : IsOwn(each));
            foreach (Pending each in pending.Where(each => first is not null && each.Thread == first.Thread && IsWaitedFor(each)))
                each.IsTold = true;
        }
        if (first is not null)
            throw Describe(first.Record);
    }

    public void Dispose()
    {
        lock (pending)
            memory.Dispose();
    }

    private void Collect()
    {
        if (Interlocked.Exchange(ref header->HasNews, 0) == 0)
            return;
        foreach (ref Record record in new Span<Record>(header + 1, Capacity))
        {
            if (Volatile.Read(ref record.IsComplete) == 0)
                continue;
            ulong owner = record.Owner;
            if (pending.Find(each => each.Record.Owner == owner) is { } same)
                same.IsTold = false;
            else
                pending.Add(new Pending(record));
            record.IsComplete = 0;
            Volatile.Write(ref record.Owner, 0);
        }
    }

    private Exception Describe(Record record)
    {
        CompiledKernel kernel = memory.Device.Kernels.Numbered((int)(record.Owner & ThreadMask));
        (Type type, string? format) = record.Exception < FirstThrown ? BuiltIn[record.Exception] : kernel.Assembly.Exception(record.Exception - FirstThrown);
        string place = kernel.Dimensions switch
        {
            1 => $"index {record.X}",
            2 => $"({record.X}, {record.Y})",
            3 => $"({record.X}, {record.Y}, {record.Z})",
            _ => $"thread ({record.X}, {record.Y}, {record.Z})",
        };
        string? text = format is null ? null : string.Format(CultureInfo.InvariantCulture, format, record.Value, record.Limit);
        return Create(type, text, message => $"{kernel.Assembly.Line(record.Line)}: {message} (on the device, at {place} of {kernel.Name})");
    }

    // A class with no constructor that takes a message is thrown as its nearest base that has one.
    [UnconditionalSuppressMessage("Trimming", "IL2070", Justification = "A constructor that is trimmed counts as absent.")]
    private static Exception Create(Type type, string? text, Func<string, string> complete)
    {
        text ??= type.Assembly == typeof(object).Assembly && type.GetConstructor([]) is { } plain ? ((Exception)plain.Invoke(null)).Message : $"{type.Name} was thrown.";
        if (type.GetConstructor([typeof(string), typeof(Exception)]) is { } whole)
            return (Exception)whole.Invoke([complete(text), null]);
        if (type.GetConstructor([typeof(string)]) is { } brief && brief.Invoke([complete(text)]) is Exception made && made.Message.Contains(complete(text), StringComparison.Ordinal))
            return made;
        return Create(type.BaseType!, text.Contains(type.Name, StringComparison.Ordinal) ? text : $"{type.Name}: {text}", complete);
    }

#pragma warning disable CS0649 // kernels write them
    private struct Header
    {
        public int HasNews, Count;
    }

    private struct Record
    {
        public ulong Owner;
        public long Value, Limit;
        public int Line, Exception, X, Y, Z, IsComplete;
    }
#pragma warning restore CS0649

    private sealed class Pending(Record record)
    {
        public Record Record => record;
        public int Thread => (int)(record.Owner >> 20) & ThreadMask;
        public int Stream => (int)(record.Owner >> 40) & ThreadMask;
        public bool IsAwaited => record.Owner >> 60 != 0;

        /// <summary>Whether a thread other than its own has heard of it.</summary>
        public bool IsTold { get; set; }
    }
}
