using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;

namespace Ptxrt;

internal static unsafe class Arguments
{
    /// <summary>Lays the arguments out on the stack, and makes the call inside a guard.</summary>
    [SkipLocalsInit]
    public static void Pass<TCall>(ReadOnlySpan<Arg> args, in TCall call) where TCall : struct, IArgumentCall
    {
        ArgumentOutOfRangeException.ThrowIfGreaterThan(args.Length, ArgRecord.MaxCount);
        byte* scratch = stackalloc byte[args.Length * (sizeof(ArgRecord) + sizeof(SmallStruct))];
        var records = (ArgRecord*)scratch;
        var storage = (SmallStruct*)(records + args.Length);
        Status status = Status.Ok;
        bool waits = call.Blocks;
        nint error = 0;
        var guard = LaunchGuard.Enter();
        try
        {
            for (int i = 0; i < args.Length; i++)
                waits |= !args[i].Write(records + i, storage + i);
            ClearVectorState(args.Length);
            if (!waits)
                status = call.Invoke(records, args.Length, &error);
        }
        finally
        {
            guard.Leave();
        }
        if (waits)
            status = PassAndWait(args, call, records, &error);
        foreach (ref readonly Arg arg in args)
            arg.KeepAlive();
        Native.Check(status, error);
    }

    // This call waits for its kernel. Inside a guard, it would hold up every release in the process.
    [MethodImpl(MethodImplOptions.NoInlining)]
    private static Status PassAndWait<TCall>(ReadOnlySpan<Arg> args, TCall call, ArgRecord* records, nint* error)
        where TCall : struct, IArgumentCall
    {
        using var borrowed = new Borrowed();
        call.Hold(borrowed);
        for (int i = 0; i < args.Length; i++)
            if (args[i].Hold(borrowed) is var address && (address != 0 || records[i].Kind >= ArgKind.Array))
                records[i].Pointer = address;
        Status status = call.Invoke(records, args.Length, error);
        if (status == Status.Ok)
            call.Waited();
        return status;
    }

    // .NET 8 enters native code with the AVX registers still dirty, and the driver's SSE instructions
    // then stall for a tenth of a launch. The JIT clears them when a method that uses them returns.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static uint ClearVectorState(int any) =>
        Vector256.IsHardwareAccelerated ? Vector256.Create(any).ExtractMostSignificantBits() : 0;
}
