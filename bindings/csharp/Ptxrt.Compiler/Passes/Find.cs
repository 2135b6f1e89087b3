using System.Reflection.Metadata;

namespace Ptxrt.Compiler;

/// <summary>A kernel to compile.</summary>
/// <param name="Key">What the library knows it by.</param>
/// <param name="Types">Those that the key names, since two assemblies may have types of one name.</param>
/// <param name="Method">Its code.</param>
/// <param name="Dimensions">1 to 3 for the body of a For; 0 for a [Kernel] method.</param>
/// <param name="Host">The method that names it.</param>
/// <param name="Line">Where that does.</param>
/// <param name="Failure">Why it cannot be one.</param>
internal sealed record Entry(string Key, ClrType[] Types, ClrMethod Method, int Dimensions, ClrMethod Host, SourceLine? Line, KernelError? Failure = null);

/// <summary>
/// The first pass: finds the kernels. A For's body has a delegate type of its own, so every method that such a delegate is
/// made of is one, wherever it goes next. A [Kernel] method is found through its launcher. A library's generic kernel
/// is compiled into the assembly that gives it its arguments.
/// </summary>
internal sealed class Find(ClrAssembly assembly)
{
    // Ends an expansion such as F<T> calling F<List<T>>.
    private const int LongestName = 2000;

    private static readonly string[] Bodies = ["Ptxrt.ForBody", "Ptxrt.ForBody2D", "Ptxrt.ForBody3D"];

    private readonly Dictionary<string, Entry> found = [];
    private readonly Dictionary<ClrAssembly, bool> reachesPtxrt = [];
    private readonly HashSet<ClrMethod> seen = [];
    private readonly HashSet<ClrType> seenTypes = [];
    private readonly Queue<ClrMethod> waiting = [];

    public IReadOnlyCollection<Entry> Kernels()
    {
        ClrMethod[] all = [.. assembly.Types.SelectMany(type => type.Methods()).Where(method => method.Body is not null)];
        bool hasGenericKernels = all.Any(method => method.IsOpen && method.Body!.Instructions.Any(each => Names(method, each) is not null))
            || Libraries(assembly).Any(MayHaveKernels);
        foreach (ClrMethod method in all.Where(method => !method.IsOpen))
            Visit(method);
        while (waiting.TryDequeue(out ClrMethod? method))
        {
            List<Instruction> code = method.Body!.Instructions;
            for (int i = 0; i < code.Count; i++)
            {
                if (Names(method, code[i]) is int dimensions && (dimensions > 0 ? Body(method, code[i - 1], dimensions) : Launched(method, code[i])) is { } entry)
                    found.TryAdd(entry.Key, entry);
                if (hasGenericKernels)
                    FollowInstances(method, code[i]);
            }
        }
        return found.Values;
    }

    /// <summary>The dimensions of the kernel that an instruction names, if it names one.</summary>
    private static int? Names(ClrMethod method, Instruction each)
    {
        if (each.Name == "newobj" && each.Token.Kind == HandleKind.MemberReference)
            return Array.IndexOf(Bodies, method.Assembly.OwnerOf(each.Token, method.Generics).FullName) is >= 0 and var index ? index + 1 : null;
        return each.Name == "call" && each.Token.Kind == HandleKind.MethodSpecification && method.Assembly.NameOf(each.Token) == "Launch"
            && method.Assembly.OwnerOf(each.Token, method.Generics).FullName == "Ptxrt.KernelLauncher" ? 0 : null;
    }

    private static Entry? Body(ClrMethod host, Instruction pointer, int dimensions)
    {
        if (pointer.Name is not ("ldftn" or "ldvirtftn"))
            return null;
        ClrMethod method = host.Assembly.Method(pointer.Token, host.Generics);
        string arguments = string.Concat(method.Arguments.Select(each => $"[{each.RuntimeName}]"));
        KernelError? failure = method.Owner.Inherits("System.Delegate") ? Refusals.BodyFromDelegate()
            : pointer.Name == "ldvirtftn" && !method.IsFinal ? Refusals.Virtual(method)
            : method.Signature.ParameterTypes.Length != dimensions || (!method.IsStatic && method.Owner.IsValueType) ? Refusals.Target(method)
            : null;
        return new Entry($"{method.Owner.RuntimeName}::{method.Name}{arguments}/{dimensions}",
            [method.Owner, .. method.Arguments], method, dimensions, host, pointer.Line, failure);
    }

    // The launcher's generic argument is a struct that names the kernel, and holds its generic arguments.
    private static Entry? Launched(ClrMethod launcher, Instruction call)
    {
        ClrType marker = launcher.Assembly.Method(call.Token, launcher.Generics).Arguments[0];
        if (marker.Assembly?.AttributeValue(marker.Handle, "LaunchesAttribute")?.FixedArguments is not [{ Value: string owner }, { Value: string name }])
            return null;
        ClrMethod? method = marker.Assembly.Types.Where(type => type.FullName == owner).SelectMany(type => type.Methods())
            .FirstOrDefault(each => each.SourceName == name && each.Assembly.Attribute(each.Handle, "KernelAttribute") is not null);
        return method is null ? null : new Entry(marker.RuntimeName, [marker], method.With(marker.Arguments), 0, launcher, method.Body?.FirstLine);
    }

    private static IEnumerable<ClrAssembly> Libraries(ClrAssembly user) =>
        user.References.Where(Assemblies.IsOffered).Select(Assemblies.Find).OfType<ClrAssembly>();

    private bool MayHaveKernels(ClrType type) => type.Assembly is { } home && MayHaveKernels(home);

    // A library may hand its generic arguments on to another's kernel, and use nothing of Ptxrt itself.
    private bool MayHaveKernels(ClrAssembly library)
    {
        if (reachesPtxrt.TryAdd(library, false)) // references may form a cycle
            reachesPtxrt[library] = library.References.Contains("Ptxrt.Net") || Libraries(library).Any(MayHaveKernels);
        return reachesPtxrt[library];
    }

    private void Visit(ClrMethod method)
    {
        if (method.Body is not null && seen.Add(method))
            waiting.Enqueue(method);
    }

    // Any method of a generic type may be reached, by an interface or as the steps of an async method.
    private void FollowInstances(ClrMethod method, Instruction each)
    {
        if (each.Name is not ("call" or "callvirt" or "newobj" or "ldftn" or "ldvirtftn" or "stfld" or "initobj"))
            return;
        ClrType owner = method.Assembly.OwnerOf(each.Token, method.Generics);
        if (!MayHaveKernels(owner) || owner.RuntimeName.Length > LongestName)
            return;
        foreach (ClrType type in owner.AndBases().Where(type => MayHaveKernels(type) && !type.Arguments.IsEmpty && seenTypes.Add(type)))
            foreach (ClrMethod member in type.Methods().Where(member => !member.IsOpen))
                Visit(member);
        if (each.Token.Kind == HandleKind.MethodSpecification && method.Assembly.Method(each.Token, method.Generics) is var instance
            && instance.Arguments.Sum(type => type.RuntimeName.Length) <= LongestName)
            Visit(instance);
    }
}
