// Calls what `ptxrt bind` generates. test_csharp.py compiles it, and checks the output.
using System.Numerics;
using Ptxrt;

using var device = Device.Open();
var one = new LaunchOptions(1, 1);

using var add = AddKernels.Load(device, "add.ptx");
using var numbers = device.Upload([1, 2, 3]);
add.Add(1, numbers.At(1), numbers.At(1), numbers.At(2), 1);
int[] five = [5], ten = [0];
add.Add(1, Arrays.Out(ten), Arrays.InOut(five), Arrays.InOut(five), 1);
Console.WriteLine($"{string.Join(' ', numbers.ToArray()[1..])} {ten[0]}");

using var embedded = BindingsKernels.Load(device);
using var output = device.Allocate<double>(8);
embedded.Scalars(one, output, -1, -2, -3, -4, 0.5f, 0.25, true, 4000000000);
embedded.ScaleDouble(8, output, 2, 8);
Console.WriteLine(string.Join(' ', output.ToArray()));
embedded.Split(one, output, new Complex(3, 4));
embedded.IsNull(one, numbers, null);
embedded.Plain(one, numbers.At(1), 7);
Console.WriteLine($"{output.ToArray()[1]} {string.Join(' ', numbers.ToArray())}");

using var other = BindingsKernels.Load(device);
using var slots = device.Allocate<int>(8);
Parallel.For(0, 8, i => other.Plain(one, slots.At(i), i));
Console.WriteLine(string.Join(' ', slots.ToArray()));

ClashesKernels.Load(device).Dispose();

try
{
    AddKernels.Load(device, "wa.ptx");
}
catch (PtxrtException stale)
{
    Console.WriteLine(stale.Message);
}
