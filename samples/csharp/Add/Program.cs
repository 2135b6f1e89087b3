// Adds two arrays. Run it in the folder that holds add.ptx.
using Ptxrt;

int[] a = [1, 2, 3, 4, 5], b = [110, 220, 330, 440, 550], c = new int[5];

using var device = Device.Open();
using var module = device.LoadModule("add.ptx");
module["add"].Launch(c.Length, c, a, b, c.Length);
Console.WriteLine(string.Join(' ', c));
