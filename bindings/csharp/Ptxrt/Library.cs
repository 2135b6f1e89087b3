namespace Ptxrt;

/// <summary>
/// Refuses a native library that this binding cannot call. Nothing links the two, so the loader
/// takes whichever it finds first. Every call that needs no object starts here.
/// </summary>
internal static class Library
{
    // The oldest release that has every function in Native. A later minor release only adds to it.
    private const int Major = 1, Minor = 1;

    private static bool fits;

    public static void Require()
    {
        if (fits)
            return;
        string found = Installation.Version;
        if (!Version.TryParse(found, out Version? version) || version.Major != Major || version.Minor < Minor)
            throw new PtxrtException(Status.Unavailable,
                $"This binding needs the native ptxrt library {Major}.{Minor} or a later {Major}.x, but version "
                + $"{found} was loaded. Take that one off the library path, or use the binding that came with it.");
        fits = true;
    }
}
