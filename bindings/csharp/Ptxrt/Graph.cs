using static Ptxrt.Native;

namespace Ptxrt;

/// <summary>Work recorded by <see cref="DeviceStream.Capture"/>. It keeps alive all that it uses.</summary>
public sealed unsafe partial class Graph : DeviceObject
{
    internal Graph(Device device, nint pointer) : base(device, pointer) { }

    /// <summary>Queues the recorded work, in order.</summary>
    public void Launch(DeviceStream? stream = null)
    {
        using var queue = new Held(stream);
        Check(ptxrt_graph_launch(this, queue, out nint error), error);
    }

    /// <summary>Replaces the arguments of a recorded launch. Launches count from 0.</summary>
    public void SetArguments(int launch, params Arg[] args) => Arguments.Pass(new ArgList(args), new SetCall(this, launch));

    private readonly struct SetCall(Graph graph, int launch) : IArgumentCall
    {
        public bool Blocks => false;

        public Status Invoke(ArgRecord* records, int count, nint* error) =>
            ptxrt_graph_set_args(graph.GuardedPointer(), launch, records, count, error);

        public void Waited() { } // a graph takes no arrays

        public void Hold(Borrowed borrowed) => borrowed.Add(graph);
    }
}
