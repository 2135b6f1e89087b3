using System.ComponentModel;

namespace Ptxrt;

/// <summary>What the generated launcher of a [Kernel] method calls.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public static class KernelLauncher
{
    /// <summary>Launches the kernel that <typeparamref name="TMarker"/> stands for, with an argument for each parameter.</summary>
    public static void Launch<TMarker>(Device device, in LaunchOptions options, ReadOnlySpan<Arg> args) where TMarker : struct
    {
        ArgumentNullException.ThrowIfNull(device);
        CompiledKernel kernel = Found<TMarker>.Kernel ??= CompiledAssembly.Find(typeof(TMarker).ToString(), typeof(TMarker));
        kernel.Launch(device, options, [], null, args);
    }

    /// <summary>A number, or the bytes of a struct.</summary>
    public static unsafe Arg Value<T>(T value) where T : unmanaged =>
        typeof(T).IsPrimitive || typeof(T).IsEnum ? Arg.Of(value) : Arg.Struct(new ReadOnlySpan<byte>(&value, sizeof(T)));

    /// <summary>Makes a struct stand for a kernel. Its generic arguments are the kernel's.</summary>
    [AttributeUsage(AttributeTargets.Struct)]
    [EditorBrowsable(EditorBrowsableState.Never)]
    public sealed class LaunchesAttribute : Attribute
    {
        /// <summary>Only the build reads these, from the assembly's metadata.</summary>
        /// <param name="type">The full name of the kernel's type.</param>
        /// <param name="method">The kernel's name.</param>
        public LaunchesAttribute(string type, string method) { }
    }

    private static class Found<TMarker>
    {
        public static CompiledKernel? Kernel;
    }
}
