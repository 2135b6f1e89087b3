namespace Ptxrt;

/// <summary>
/// Collects when allocated buffers pile up. A buffer is a tiny object to the collector, so a loop
/// that drops them would otherwise fill the host or the device first. GC.AddMemoryPressure would
/// also collect in a loop that disposes of each one.
/// </summary>
internal static class Garbage
{
    private const long Floor = 1L << 30;

    private static long live;
    private static long limit = Floor; // a race on it costs only a collection too many or too few

    // The limit doubles, so memory that really is in use causes few collections.
    public static void Allocated(long bytes)
    {
        long now = Interlocked.Add(ref live, bytes);
        if (now <= limit)
            return;
        limit = 2 * now;
        GC.Collect();
    }

    public static void Freed(long bytes, bool wasGarbage)
    {
        long now = Interlocked.Add(ref live, -bytes);
        if (wasGarbage)
            limit = Math.Min(limit, Math.Max(Floor, 2 * now));
    }
}
