static class StreamTests
{
    public static async Task AwaitDoesNotBlockAndCanBeCancelled()
    {
        using var flag = Shared.Allocate<int>(1, MemoryKind.Pinned);
        flag.AsSpan()[0] = 0;
        var stream = Shared.CreateStream();
        Kernels["hold"].Launch(One with { Stream = stream }, flag);
        Equal(false, stream.Wait(TimeSpan.Zero));

        using var cancellation = new CancellationTokenSource();
        Task cancelled = stream.WaitAsync(cancellation.Token), waiting = stream.WaitAsync();
        cancellation.Cancel();
        await Task.WhenAny(cancelled);
        Equal((true, false), (cancelled.IsCanceled, waiting.IsCompleted));

        stream.Dispose();
        flag.AsSpan()[0] = 1;
        await waiting;
        Equal(true, Shared.Wait(TimeSpan.FromSeconds(60)));
    }

    public static async Task EventsOrderAndTimeStreams()
    {
        using DeviceStream first = Shared.CreateStream(), second = Shared.CreateStream(priority: 1);
        using var values = Shared.Upload([1]);
        using DeviceEvent start = first.Record(), end = Shared.CreateEvent();
        Add.Launch(One with { Stream = first }, values, values, values, 1);
        end.Record(first);
        second.WaitFor(end);
        Same([2], values.ToArray(second));
        await end;
        Equal(true, end.Since(start) > TimeSpan.Zero);
    }

    public static void GraphsReplayAndTakeNewArguments()
    {
        using var stream = Shared.CreateStream();
        using DeviceBuffer<int> total = Shared.Upload([0]), ten = Shared.Upload([10]);
        var one = Shared.Upload([1]);
        using var graph = stream.Capture(() => Add.Launch(One with { Stream = stream }, total, total, one, 1));
        one.Dispose();
        Collect();
        graph.Launch();
        graph.Launch(stream);
        graph.SetArguments(0, [total, total, ten, 1]);
        graph.Launch();
        Same([12], total.ToArray());
    }

    public static void AFailedCaptureLeavesTheStreamUsable()
    {
        using var stream = Shared.CreateStream();
        using var values = Shared.Upload([0]);
        Throws<FormatException>(() => stream.Capture(() => throw new FormatException()));
        values.Fill(3, stream);
        Same([3], values.ToArray(stream));
    }

    public static async Task WrappedStreamsShareTheirOwnersQueue()
    {
        SkipUnless(Shared.IsGpu, "needs a GPU");
        using var flag = Shared.Allocate<int>(1, MemoryKind.Pinned);
        flag.AsSpan()[0] = 0;
        using var owner = Shared.CreateStream();
        var wrapped = Shared.WrapStream(owner.GetDriverHandle());
        Kernels["hold"].Launch(One with { Stream = wrapped }, flag);
        Equal(false, owner.Wait(TimeSpan.Zero));
        flag.AsSpan()[0] = 1;
        await wrapped;
        wrapped.Dispose();
        flag.Fill(5, owner);
        Same([5], flag.ToArray(owner));
    }

    public static void CancelStopsAKernelOnTheCpuDeviceAndHarmsNoIdleGpu()
    {
        if (Shared.IsGpu)
        {
            Shared.Wait();
            Shared.Cancel();
            Equal(true, Shared.Wait(TimeSpan.Zero));
            return;
        }
        using var values = Shared.Upload([0]);
        Kernels["hold"].Launch(One, values);
        Kernels["plain"].Launch(One, values, 7);
        Shared.Cancel();
        Equal(true, Shared.Wait(TimeSpan.MaxValue));
        Same([0], values.ToArray());
    }

    public static void WaitingOnACapturingStreamIsRefused()
    {
        using var stream = Shared.CreateStream();
        Fails(Status.Invalid, "", () => stream.Capture(() => stream.WaitAsync()));
        stream.Wait();
    }
}
