// Runs every public static method of each class named *Tests.
global using Ptxrt;
global using static Test;
using System.Reflection;
using System.Runtime.CompilerServices;

if (args is ["races"])
    return Races.Print();

int failed = 0;
foreach (MethodInfo test in typeof(Test).Assembly.GetTypes().Where(type => type.Name.EndsWith("Tests", StringComparison.Ordinal))
    .SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static)))
{
    try
    {
        if (test.Invoke(null, BindingFlags.DoNotWrapExceptions, null, null, null) is Task task)
            await task;
        Console.WriteLine($"ok {test.Name}");
    }
    catch (Exception exception)
    {
        failed++;
        Console.WriteLine($"FAILED {test.Name}: {exception}");
    }
}

int[] doubled = [1, 2, 3];
Shared.TopLevel(3, doubled);
Same([2, 4, 6], doubled);

// What hot reload does after an edit. It lasts, so it comes last.
typeof(Device).Assembly.GetCustomAttribute<System.Reflection.Metadata.MetadataUpdateHandlerAttribute>()!.HandlerType
    .GetMethod("ClearCache", BindingFlags.NonPublic | BindingFlags.Static)!.Invoke(null, [new[] { typeof(Program) }]);
Throws<PtxrtException>("Restart the program", () => Shared.TopLevel(3, doubled), null);
CaptureTests.arrays_values_and_buffers_are_captured();
return failed == 0 ? 0 : 1;

[Kernel]
static void TopLevel(int[] x) => x[Gpu.GlobalIdx.X] *= 2;

static class Test
{
    public static readonly Device Shared = Device.Open();

    public static void Equal<T>(T expected, T actual)
    {
        if (!EqualityComparer<T>.Default.Equals(expected, actual))
            throw new InvalidOperationException($"expected {expected}, got {actual}");
    }

    public static void Same<T>(IEnumerable<T> expected, IEnumerable<T> actual) => Equal(string.Join(' ', expected), string.Join(' ', actual));

    /// <summary>The exception must be of that very type, hold the text, and name the caller's line, or one so far from it.</summary>
    public static void Throws<T>(string part, Action action, int? distance = 0, [CallerFilePath] string file = "", [CallerLineNumber] int line = 0)
    {
        Exception? thrown = Catch(action);
        Equal(typeof(T), thrown?.GetType());
        foreach (string wanted in (string[])[part, distance is null ? "" : $"{Path.GetFileName(file)}:{line + distance}: "])
            Equal(wanted, thrown!.Message.Contains(wanted, StringComparison.Ordinal) ? wanted : thrown.Message);
    }

    public static Exception? Catch(Action action)
    {
        try
        {
            action();
            return null;
        }
        catch (Exception exception)
        {
            return exception;
        }
    }

    public static T OnAnotherThread<T>(Func<T> work) => Task.Factory.StartNew(work, TaskCreationOptions.LongRunning).Result;
}
