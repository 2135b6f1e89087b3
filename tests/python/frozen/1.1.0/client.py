"""A program that uses what ptxrt 1.1.0 added. Nothing in this folder is ever edited or generated
again: if it fails, the package has broken its promise. cloth_kernels.py came from `ptxrt bind`."""

from pathlib import Path
from typing import Any

import numpy as np
from cloth_kernels import Body, ClothKernels, Mode, Step, float3, float4

import ptxrt

HERE = Path(__file__).resolve().parent
PTX = HERE / "cloth.ptx"
IMAGE = np.arange(12, dtype=np.float32).reshape(3, 4)
REFERENCE = """.version 7.8
.target sm_75
.address_size 64
.global .texref line;
.visible .entry fetch(.param .u64 out) {
    .reg .b64 at;
    .reg .b32 i;
    .reg .f32 x, y, z, w;
    mov.u32 i, 1;
    tex.1d.v4.f32.s32 {x, y, z, w}, [line, {i}];
    ld.param.u64 at, [out];
    st.f32 [at], x;
    ret;
}
"""


def raises(kind: type[Exception], function: Any, *args: Any, **options: Any) -> bool:
    try:
        function(*args, **options)
    except kind:
        return True
    return False


def use_the_wrapper(device: ptxrt.Device) -> None:
    kernels = ClothKernels(device)
    kernels.gain = 2
    kernels.weights.upload([1, 2, 3])
    kernels.set_usual(Step(dt=0.25, mode=Mode.fall, sticky=1))
    assert (kernels.gain, kernels.get_usual().sticky, kernels.get_usual().mode) == (2, 1, Mode.fall)

    step = Step(0.5, Mode.fall, rounds=3)
    bodies = (Body * 2)(Body(float3(1, 1, 1), vel=float4(x=2)), Body(vel=float4(4, 0, 0, 0)))
    kernels.drift(bodies, step, count=2, threads=2)
    assert [(body.pos.x, body.pos.y) for body in bodies] == [(7, 1.25), (12, 0.25)]
    on_device = device.zeros(3, Body)
    kernels.drift(bodies=on_device, step=step, count=3, threads=3)
    assert kernels.moved == 5

    out = np.empty_like(IMAGE)
    kernels.shade(ptxrt.Output(out), in_=IMAGE, mode=Mode.fall, width=4, height=3, threads=(4, 3))
    assert out.tolist() == (IMAGE * [[1], [2], [3]]).tolist()


def use_stored_types(device: ptxrt.Device) -> None:
    module = device.load(PTX)
    drift = module["drift"]
    assert [param.name for param in drift.signature.params] == ["bodies", "step", "count"]
    assert {v.name: v.dtype for v in module.variables()}["weights"] == "float32"
    weights = module.variable("weights", "auto")
    assert (weights.dtype, weights.shape) == ("float32", (3,))
    module.variable("gain", dtype="auto").fill(1)

    bodies, step = np.zeros(1, drift.dtype("bodies")), np.zeros(1, drift.dtype(1))
    bodies["vel"], step["dt"], step["mode"], step["sticky|rounds"] = 3, 2, 1, 1 << 1
    drift(bodies, step[0], 1, threads=1)
    assert (bodies.itemsize, bodies["pos"].tolist()) == (32, [[6, 0, 0]])

    unpadded = np.zeros(1, [("pos", "f4", 3), ("vel", "f4", 4)])
    assert raises(ptxrt.InvalidError, drift, unpadded, step[0], 1, threads=1)
    assert raises(ptxrt.InvalidError, module["shade"], np.zeros(1), None, 0, 0, 0, threads=1)
    assert raises(ptxrt.InvalidError, module.variable, "gain", "int32")


def take_types_from_source(device: ptxrt.Device) -> None:
    built_by_nvcc = HERE.parent / "1.0.0/kmeans.ptx"
    module = device.load(built_by_nvcc, types_from=[built_by_nvcc.with_suffix(".cu")])
    assert module["assign"].dtype("c").names == ("n", "k", "scale")
    said: list[str] = []
    source = ptxrt.Code.from_text("#warning noted\n__global__ void idle() {}")
    assert b"idle" in ptxrt.compile(source, arch="sm_90", output="ptx", log=said.append)
    assert "noted" in "".join(said)


def bind_a_reference(device: ptxrt.Device) -> None:
    module = device.load(ptxrt.Code.from_text(REFERENCE))
    assert [variable.space for variable in module.variables()] == ["texture"]
    texels, out = device.upload([1, 2], "float32"), np.zeros(1, np.float32)
    module.set_texture("line", device.texture(2, "float32", buffer=texels, address=None))
    module["fetch"](out, threads=1)
    assert out.tolist() == [2]
    module.set_texture("line", None)


def split_and_guard(device: ptxrt.Device) -> None:
    assert device.concurrent_managed in (True, False) and device.stack_size > 0
    device.stack_size = device.stack_size
    shade = device.load(PTX, guard=True)["shade"]
    image, out = device.upload(IMAGE), device.zeros((3, 4), np.float32)
    shade(out, image, 0, 4, 3, grid=(4, 3), block=1, split_ms=50)
    assert shade.guarded and shade.progress == 1

    def overrun() -> None:
        shade(out, image, 0, 4, 4, threads=(4, 4))
        device.wait()

    assert raises(ptxrt.FaultError, overrun)
    out.fill(0)
    shade(out, image, 0, 4, 3, threads=(4, 3, 1))
    assert out.download().tolist() == IMAGE.tolist()


for part in (
    use_the_wrapper,
    use_stored_types,
    take_types_from_source,
    bind_a_reference,
    split_and_guard,
):
    part(ptxrt.Device())
print("ok")
