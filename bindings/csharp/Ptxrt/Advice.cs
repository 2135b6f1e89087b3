namespace Ptxrt;

/// <summary>The native library's advice is for C and CUDA C++. This puts C#'s in its place.</summary>
internal static partial class Advice
{
    public static string Reword(Status status, string message)
    {
        if (status == Status.Fault)
            RewordFault(ref message);
        int remedy = message.LastIndexOf('\n');
        return status == Status.Unavailable && message.Contains("NVRTC was not found") && remedy > 0
            ? message.Substring(0, remedy) + "\n  The Ptxrt.Nvrtc packages serve only the build. Make the source a CudaKernels item, "
                + "or install the CUDA toolkit where the program runs."
            : message;
    }

    static partial void RewordFault(ref string report);
}
