// Times launches and uploads from C# beside the same from C, in alternating rounds.
using System.Diagnostics;
using System.Runtime.InteropServices;
using Ptxrt;

if (Installation.GpuCount == 0)
{
    Console.WriteLine("skipped: needs a GPU");
    return 77;
}

const int Launches = 500, UploadBytes = 256 << 20;
using var device = Device.Open("gpu");
using var module = device.LoadModule("add.ptx");
using DeviceBuffer<int> a = device.Allocate<int>(1), b = device.Allocate<int>(1), c = device.Allocate<int>(1);
using var large = device.Allocate<float>(UploadBytes / sizeof(float));
using var baselineBuffer = device.Allocate<int>(1);
Kernel add = module["add"];
(ulong context, ulong function, ulong address) = (device.GetDriverHandle(), add.GetDriverHandle(), baselineBuffer.GetAddress());
float[] array = new float[large.Length];
Array.Fill(array, 1);

long allocated = 0;
void LaunchMany()
{
    long before = GC.GetAllocatedBytesForCurrentThread();
    for (int i = 0; i < Launches; i++)
        add.Launch(new LaunchOptions(1, 1), c, a, b, 0);
    allocated = GC.GetAllocatedBytesForCurrentThread() - before;
}

var launch = Compare(301, false, () => Check(baseline_launch(context, function, address, Launches)), LaunchMany);
var upload = Compare(21, true, () => Check(baseline_upload(UploadBytes)), () => large.Upload(array));
Console.WriteLine($"{device.Name}, .NET {Environment.Version}");
Console.WriteLine($"{"",-28}{"C",10}{"C#",10}{"time ratio",12}{"target",8}");
Console.WriteLine($"{"launch, 4 arguments (us)",-28}{launch.C * 1e6 / Launches,10:F3}"
    + $"{launch.Managed * 1e6 / Launches,10:F3}{launch.Ratio,12:F3}{1.05,8:F2}");
Console.WriteLine($"{"upload, 256 MiB (GB/s)",-28}{UploadBytes / 1e9 / upload.C,10:F1}"
    + $"{UploadBytes / 1e9 / upload.Managed,10:F1}{upload.Ratio,12:F3}{1.10,8:F2}");
Console.WriteLine($"managed bytes allocated by {Launches} launches: {allocated}");
return 0;

// Medians of each side's seconds, and of the ratio within each round. The first half warms up.
(double C, double Managed, double Ratio) Compare(int rounds, bool timeTheWait, Action inC, Action managed)
{
    double Time(Action action)
    {
        device.Wait();
        long start = Stopwatch.GetTimestamp();
        action();
        if (timeTheWait)
            device.Wait();
        return Stopwatch.GetElapsedTime(start).TotalSeconds;
    }
    var times = Enumerable.Range(0, 2 * rounds).Select(_ => (C: Time(inC), Managed: Time(managed))).ToArray()[rounds..];
    double Median(IEnumerable<double> values) => values.Order().ElementAt(rounds / 2);
    return (Median(times.Select(t => t.C)), Median(times.Select(t => t.Managed)), Median(times.Select(t => t.Managed / t.C)));
}

static void Check(int status)
{
    if (status != 0)
        throw new InvalidOperationException("the C baseline failed");
}

[DllImport("c_baseline")]
static extern int baseline_launch(ulong context, ulong function, ulong address, int count);

[DllImport("c_baseline")]
static extern int baseline_upload(ulong size);
