"""A few lines of PTX in a fixed frame, and running them."""

import dataclasses
import math
from pathlib import Path

import numpy as np

import ptxrt

RECORD = Path(__file__).with_name("h100.npz")
TILE, DATA, RESULTS = 4096, 16384, 12
FAULT = np.zeros(0, np.uint8)

CLUSTER_SYNC = "barrier.cluster.arrive; barrier.cluster.wait;"

# A body finds the thread's number in %t, the block's rank in %rank, and whether it is the block's
# first thread in %first. %tile is filled shared memory, and %bar an mbarrier for one arrival.
FRAME = """.version 8.8
.target {target}
.address_size 64
.extern .shared .align 1024 .b8 dynamic[];
.entry k(.param .align 64 .b8 map[128], .param .u64 data, .param .u64 tiles, .param .u64 out,
         .param .u64 scratch) {directives} {{
    .shared .align 8 .b64 barriers[2];
    .shared .align 128 .b8 draft[128];
    .reg .b32 %t, %n, %b, %rank, %tile, %bar, %i, %r<10>, %o<{results}>;
    .reg .b64 %map, %data, %tiles, %out, %scratch, %d<8>;
    .reg .b16 %h<16>;
    .reg .b128 %q<3>;
    .reg .pred %first, %p<3>;
    mov.u64 %map, map; cvta.param.u64 %map, %map;
    ld.param.u64 %data, [data]; ld.param.u64 %tiles, [tiles];
    ld.param.u64 %out, [out]; ld.param.u64 %scratch, [scratch];
    mov.u32 %t, %tid.x; mov.u32 %n, %ntid.x; mov.u32 %rank, %cluster_ctarank;
    mov.u32 %b, %ctaid.z; mov.u32 %r0, %nctaid.y; mov.u32 %r1, %ctaid.y;
    mad.lo.u32 %b, %b, %r0, %r1; mov.u32 %r0, %nctaid.x; mov.u32 %r1, %ctaid.x;
    mad.lo.u32 %b, %b, %r0, %r1;
    mov.u32 %tile, dynamic; mov.u32 %bar, barriers; setp.eq.u32 %first, %t, 0;
    mad.wide.u32 %tiles, %b, {tile}, %tiles;
    mad.lo.u32 %r0, %b, %n, %t; mad.wide.u32 %out, %r0, 4 * {results}, %out;
    {clear}
    mul.lo.u32 %i, %t, 8;
fill:
    cvt.u64.u32 %d0, %i; add.u64 %d0, %d0, %tiles; ld.global.u64 %d1, [%d0];
    add.u32 %r0, %tile, %i; st.shared.u64 [%r0], %d1;
    mad.lo.u32 %i, %n, 8, %i; setp.lt.u32 %p0, %i, {tile}; @%p0 bra fill;
    @%first mbarrier.init.shared.b64 [%bar], 1;
    fence.mbarrier_init.release.cluster; fence.proxy.async;
    {sync}
    {body}
    {sync}
    mul.lo.u32 %i, %t, 8;
dump:
    add.u32 %r0, %tile, %i; ld.shared.u64 %d1, [%r0];
    cvt.u64.u32 %d0, %i; add.u64 %d0, %d0, %tiles; st.global.u64 [%d0], %d1;
    mad.lo.u32 %i, %n, 8, %i; setp.lt.u32 %p0, %i, {tile}; @%p0 bra dump;
    {store}
    ret;
}}
"""


def wait(barrier="%bar", parity=0, result="%o0"):
    """Gives up in the end, so that a wrong count of bytes does not hang a GPU."""
    return f"""{{ mov.u32 %i, 0;
        again: mbarrier.test_wait.parity.acquire.cluster.shared.b64 %p0, [{barrier}], {parity};
        add.u32 %i, %i, 1; setp.lt.and.u32 %p1, %i, 20000, !%p0; @%p1 bra again;
        selp.u32 {result}, 1, 0, %p0; }}"""


def expect(size):
    return f"@%first mbarrier.arrive.expect_tx.shared.b64 _, [%bar], {size};"


@dataclasses.dataclass
class Case:
    name: str
    body: str
    launch: dict = dataclasses.field(default_factory=dict)
    directives: str = ""
    target: str = "sm_90a"
    element: str = "uint32"  # floats get the values that are hard to add and compare
    tensor: tuple | None = None  # a dtype, shape, box and swizzle, slowest dimension first
    waits_in_vain: bool = False  # which the check for races reports


@dataclasses.dataclass
class Memory:
    data: np.ndarray
    tiles: np.ndarray
    out: np.ndarray


def values(random, element, size):
    if element == "uint32":
        return random.randint(0, 256, size).astype(np.uint8)
    bits, fraction = {"f16": (16, 10), "bf16": (16, 7), "f32": (32, 23), "f64": (64, 52)}[element]
    sign, least = 1 << bits - 1, 1 << fraction
    infinity = sign - least
    one = infinity >> 1 & infinity
    hard = [0, 1, least - 1, least, least + 1, one, one + 1, one + 0x1000, one + 0x3000]
    hard += [one + least // 3, infinity - 1, infinity, infinity + 1, infinity + least // 2]
    choices = np.array([x % sign | s for x in hard for s in (0, sign)], f"u{bits // 8}")
    return random.choice(choices, size * 8 // bits).view(np.uint8)


def shape_of(case):
    return {"grid": 1, "block": 32, "shared": TILE} | case.launch


def inputs(case):
    shape = shape_of(case)
    blocks = math.prod(np.atleast_1d(shape["grid"]))
    random = np.random.RandomState(1)
    return Memory(
        values(random, case.element, DATA),
        values(random, case.element, blocks * TILE).reshape(blocks, TILE),
        np.zeros((blocks, shape["block"], RESULTS), np.uint32),
    )


def text(case):
    return FRAME.format(
        target=case.target,
        directives=case.directives,
        results=RESULTS,
        tile=TILE,
        sync=CLUSTER_SYNC,
        body=case.body,
        clear=" ".join(f"mov.u32 %o{i}, 0;" for i in range(RESULTS)),
        store=" ".join(f"st.global.u32 [%out + {4 * i}], %o{i};" for i in range(RESULTS)),
    )


def run(device, case, **options):
    given = inputs(case)
    kernel = device.load(ptxrt.Code.from_text(text(case), name="k.ptx"), **options)["k"]
    dtype, shape, box, swizzle = case.tensor or ("uint8", (DATA,), (16,), 0)
    data = device.upload(given.data.view(dtype))
    tensor_map = data[: math.prod(shape)].reshape(shape).tensor_map(box, swizzle=swizzle)
    tiles, out = device.upload(given.tiles), device.upload(given.out)
    kernel(tensor_map, data, tiles, out, device.zeros(128, "uint8"), **shape_of(case))
    return Memory(data.download().view(np.uint8), tiles.download(), out.download())


def answer(device, case, **options):
    """What the kernel changed, which is mostly zeros and so packs well; or FAULT."""
    try:
        before, after = inputs(case), run(device, case, **options)
    except ptxrt.FaultError:
        return FAULT
    changes = [before.data ^ after.data, before.tiles ^ after.tiles, after.out.view(np.uint8)]
    return np.concatenate([change.ravel() for change in changes])
