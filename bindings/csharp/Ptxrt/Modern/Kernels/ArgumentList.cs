using System.Runtime.CompilerServices;

namespace Ptxrt;

/// <summary>
/// The arguments of one launch of a C# kernel, written straight into C's records. By way of <see cref="Arg"/>, so many
/// would cost a twentieth of the launch.
/// </summary>
/// <param name="records">Room for them, on the stack.</param>
/// <param name="bytes">Room for the structs among them, likewise.</param>
/// <param name="objects">Room for the buffer, array or object of each passed value.</param>
/// <param name="target">The object that a For's delegate is bound to.</param>
internal unsafe ref struct ArgumentList(ArgRecord* records, byte* bytes, Span<object?> objects, object? target)
{
    private int count;
    private bool hasArrays;

    /// <summary>By the place of each passed value.</summary>
    public Span<object?> Objects { get; } = objects;
    public readonly object? Target => target;

    /// <summary>Whether an array is copied back, so that the launch waits.</summary>
    public bool HasResults { get; private set; }
    public bool HasBuffers { get; private set; }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Add(ArgKind kind, ElementType type, ulong value, nint pointer = 0)
    {
        ArgRecord* record = records + count++;
        (record->Kind, record->Type, record->Value, record->Pointer) = (kind, type, value, pointer);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Add(int value) => Add(ArgKind.Scalar, ElementType.I32, (uint)value);

    public void AddStruct(ref byte first, int size)
    {
        Unsafe.CopyBlockUnaligned(ref *bytes, ref first, (uint)size);
        Add(ArgKind.Struct, ElementType.Bytes, (ulong)size, (nint)bytes);
        bytes += size;
    }

    /// <summary>A number or a struct.</summary>
    public void Add(in Arg value)
    {
        SmallStruct small;
        ArgRecord record;
        value.Write(&record, &small);
        if (record.Kind == ArgKind.Struct)
            AddStruct(ref *(byte*)record.Pointer, (int)record.Value);
        else
            records[count++] = record;
        value.KeepAlive();
    }

    // Until the launch, the record of a buffer or an array holds its place in Objects.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void AddBuffer(int place, DeviceBuffer buffer, long offset)
    {
        (Objects[place], HasBuffers) = (buffer, true);
        Add(ArgKind.Buffer, buffer.Elements, (ulong)offset, place);
    }

    public void AddArray(int place, object array, ArgKind kind, ulong size, bool isWritten)
    {
        (Objects[place], hasArrays) = (array, true);
        HasResults |= isWritten;
        Add(kind, ElementType.Bytes, size, place);
    }

    /// <summary>Adds the buffer for exceptions, which is the last of <see cref="Objects"/>.</summary>
    public void AddLog(DeviceBuffer log)
    {
        Objects[^1] = log;
        Add(ArgKind.Buffer, log.Elements, 0, Objects.Length - 1);
    }

    public readonly void Launch(Kernel kernel, in LaunchOptions options)
    {
        LaunchRecord shape;
        Kernel.Describe(options, &shape);
        var call = new Kernel.LaunchCall(kernel, options.Stream, &shape);
        nint error = 0;
        Status status = hasArrays || call.Blocks ? LaunchAndWait(call, &error) : LaunchInGuard(call, &error);
        Native.Check(status, error);
    }

    private readonly Status LaunchInGuard(Kernel.LaunchCall call, nint* error)
    {
        var guard = LaunchGuard.Enter();
        try
        {
            for (ArgRecord* record = records; record < records + count; record++)
                if (record->Kind == ArgKind.Buffer)
                    record->Pointer = Unsafe.As<NativeObject>(Objects[(int)record->Pointer]!).GuardedPointer();
            Arguments.ClearVectorState(count);
            return call.Invoke(records, count, error);
        }
        finally
        {
            guard.Leave();
        }
    }

    private readonly Status LaunchAndWait(Kernel.LaunchCall call, nint* error)
    {
        using var borrowed = new Borrowed();
        call.Hold(borrowed);
        for (ArgRecord* record = records; record < records + count; record++)
            if (record->Kind is ArgKind.Buffer or >= ArgKind.Array && Objects[(int)record->Pointer] is { } source)
                record->Pointer = source is NativeObject buffer ? borrowed.Add(buffer) : borrowed.Pin(source);
        Status status = call.Invoke(records, count, error);
        if (status == Status.Ok)
            call.Waited();
        return status;
    }
}
