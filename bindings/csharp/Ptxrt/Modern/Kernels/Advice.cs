using System.Text.RegularExpressions;

namespace Ptxrt;

internal static partial class Advice
{
    static partial void RewordFault(ref string report)
    {
        if (CompiledAssembly.SubjectOf(report) is not { } kernel)
            return;
        (string Pattern, string Words)[] changes =
        [
            // A For has no barriers.
            kernel.Dimensions > 0 ? ("with an atomic, .*", "with Gpu.AtomicAdd or Interlocked, or give each index its own element.")
                : ("with an atomic, ", "with Gpu.AtomicAdd or Interlocked, "),
            (@"__threadfence\(\) and an atomic flag", "a flag that Interlocked sets and reads"),
            ("__syncthreads", "Gpu.SyncThreads"),
            ("__syncwarp", "Gpu.SyncWarp"),
            (@"the shared variable .*?(?= \(\d+ bytes\))", "an array from Gpu.Shared"),
            ("an extern __shared__ array", "Gpu.DynamicShared"),
            ($@"(?<=:\d+), PTX line \d+ of {Regex.Escape(kernel.Assembly.Name ?? "")}", ""),
        ];
        foreach ((string pattern, string words) in changes)
            report = Regex.Replace(report, pattern, words);
    }
}
