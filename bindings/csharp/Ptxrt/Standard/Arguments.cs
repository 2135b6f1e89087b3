using System.Collections;
using System.Runtime.CompilerServices;

namespace Ptxrt;

/// <summary>In place of a span of arguments: an array, or up to eight that need none.</summary>
internal struct ArgList : IEnumerable<Arg>
{
    private readonly Arg[]? array;
    private Arg a, b, c, d, e, f, g, h;

    public ArgList(Arg[]? args) => (array, Length) = (args, args?.Length ?? 0);

    public static ArgList Empty => default;

    public int Length { readonly get; private set; }

    public readonly Arg this[int index] =>
        array?[index] ?? index switch { 0 => a, 1 => b, 2 => c, 3 => d, 4 => e, 5 => f, 6 => g, _ => h };

    // This and the enumerator make it a target of collection expressions.
    public void Add(Arg arg)
    {
        switch (Length++)
        {
            case 0: a = arg; break;
            case 1: b = arg; break;
            case 2: c = arg; break;
            case 3: d = arg; break;
            case 4: e = arg; break;
            case 5: f = arg; break;
            case 6: g = arg; break;
            case 7: h = arg; break;
            default: throw new InvalidOperationException("More arguments need an array.");
        }
    }

    public readonly IEnumerator<Arg> GetEnumerator()
    {
        for (int i = 0; i < Length; i++)
            yield return this[i];
    }

    readonly IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
}

internal static unsafe class Arguments
{
    /// <summary>Lays the arguments out on the stack, and makes the call with their handles kept open.</summary>
    public static void Pass<TCall>(in ArgList args, TCall call) where TCall : struct, IArgumentCall
    {
        ArgumentOutOfRangeException.ThrowIfGreaterThan(args.Length, ArgRecord.MaxCount);
        byte* scratch = stackalloc byte[args.Length * (sizeof(ArgRecord) + sizeof(SmallStruct))];
        nint error = 0;
        Status status = PinFrom(0, call.Blocks, args, ref call, (ArgRecord*)scratch, &error);
        for (int i = 0; i < args.Length; i++)
            args[i].KeepAlive();
        Native.Check(status, error);
    }

    // A pin lasts only as long as its statement, so each one takes a frame.
    private static Status PinFrom<TCall>(int first, bool waits, in ArgList args, ref TCall call, ArgRecord* records, nint* error)
        where TCall : struct, IArgumentCall
    {
        for (int i = first; i < args.Length; i++)
        {
            Arg arg = args[i];
            if (arg.ToPin(out long offset) is not Array array)
                continue;
            RuntimeHelpers.EnsureSufficientExecutionStack();
            fixed (byte* pin = &Raw.FirstByte(array))
            {
                records[i].Pointer = Raw.ElementsOfPinned(array) + (nint)offset;
                return PinFrom(i + 1, waits || arg.IsHostArray, args, ref call, records, error);
            }
        }
        // An abort of the thread waits for a finally block. So it leaves no guard entered and no handle held.
        Status status;
        try { }
        finally
        {
            status = waits ? CallHolding(args, ref call, records, error) : CallGuarded(args, ref call, records, error);
        }
        return status;
    }

    private static Status CallGuarded<TCall>(in ArgList args, ref TCall call, ArgRecord* records, nint* error)
        where TCall : struct, IArgumentCall
    {
        var guard = LaunchGuard.Enter();
        try
        {
            return Call(args, ref call, records, error);
        }
        finally
        {
            guard.Leave();
        }
    }

    // This call waits for its kernel. Inside a guard, it would hold up every release in the process.
    private static Status CallHolding<TCall>(in ArgList args, ref TCall call, ArgRecord* records, nint* error)
        where TCall : struct, IArgumentCall
    {
        using var borrowed = new Borrowed();
        call.Hold(borrowed);
        for (int i = 0; i < args.Length; i++)
            borrowed.Add(args[i].Handle);
        return Call(args, ref call, records, error);
    }

    private static Status Call<TCall>(in ArgList args, ref TCall call, ArgRecord* records, nint* error)
        where TCall : struct, IArgumentCall
    {
        var storage = (SmallStruct*)(records + args.Length);
        for (int i = 0; i < args.Length; i++)
            args[i].Write(records + i, storage + i);
        return call.Invoke(records, args.Length, error);
    }
}
