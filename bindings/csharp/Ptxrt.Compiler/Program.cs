using System.Globalization;
using System.Text;

namespace Ptxrt.Compiler;

/// <summary>
/// The build's two steps for kernels in C#. The argument is a file of lines NAME=VALUE, so that no path meets a shell.
/// Errors go to the standard output, in MSBuild's form.
/// </summary>
internal static class Program
{
    // Lowering descends into each callee, and Throws along each method.
    private const int StackBytes = 256 << 20;

    private static int Main(string[] args)
    {
        CultureInfo.DefaultThreadCurrentCulture = CultureInfo.InvariantCulture;
        Console.OutputEncoding = new UTF8Encoding(encoderShouldEmitUTF8Identifier: false);
        ILookup<string, string> options = File.ReadLines(args[1]).Select(line => line.Split('=', 2)).ToLookup(pair => pair[0], pair => pair[1]);
        List<string> errors = [];
        var thread = new Thread(() => errors.AddRange(args[0] == "launchers" ? Launchers.Run(options) : Translate(options)), StackBytes);
        thread.Start();
        thread.Join();
        errors.Distinct().ToList().ForEach(Console.WriteLine);
        return errors.Count == 0 ? 0 : 2;
    }

    /// <summary>Runs the passes, in their order. Writes nothing if any kernel fails.</summary>
    private static List<string> Translate(ILookup<string, string> options)
    {
        string project = options["project"].Single(), output = options["output"].Single();
        foreach (string reference in options["reference"])
            Assemblies.Offer(reference);
        ClrAssembly assembly;
        IReadOnlyCollection<Entry> entries;
        try
        {
            assembly = Assemblies.Open(options["assembly"].Single());
            entries = new Find(assembly).Kernels();
        }
        catch (Exception error) when (error is not OutOfMemoryException)
        {
            return [Explain(error, "the search for kernels").Format(project, null)];
        }
        var unit = new Unit(Version.Parse(options["framework"].Single()).Major);
        var source = new Emit(unit);
        var description = new Describe(unit, Path.GetDirectoryName(project)!);

        List<string> errors = [];
        foreach (Entry entry in entries)
        {
            try
            {
                var trace = new Trace(entry, entry.Failure is null ? Lowering.Lower(unit, entry.Method) : throw entry.Failure);
                description.Add(trace, source.Add(trace));
            }
            catch (Exception error) when (error is not OutOfMemoryException)
            {
                errors.Add(Explain(error, entry.Key).Format(project, entry.Line));
            }
        }
        if (errors.Count == 0 && entries.Count > 0)
        {
            File.WriteAllText(output + ".cu", source.ToString());
            File.WriteAllText(output + ".json", description.ToString());
        }
        File.WriteAllLines(output + ".read", Assemblies.Used.Where(path => path != assembly.Path));
        return errors;
    }

    // Nothing checks IL before it is read, so damage shows as any exception.
    private static KernelError Explain(Exception error, string work) => error as KernelError ?? new KernelError(
        $"ptxrt failed in {work}: {error.GetType().Name}: {error.Message} {error.StackTrace?.Split('\n')[0].Trim()}",
        "If an assembly that the project refers to is damaged, restore or rebuild it. Otherwise, please report this.");
}
