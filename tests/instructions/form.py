"""An instruction form, and the kernel that runs it once in each thread."""

import itertools
import re
import zlib
from dataclasses import dataclass

THREADS = 1024
BLOCK = 128


def header(target):
    return f".version 8.7\n.target {target}\n.address_size 64\n"


CURRENT = header("sm_89")


@dataclass(frozen=True)
class Form:
    """`body` writes d0, d1... from a0, a1..., whose kinds of value (operands.py) are given.

    An approximate form has a `bound`: its result may differ from the GPU's by that many units in
    the last place, or by that absolute amount.
    """

    body: str
    outputs: tuple[str, ...]
    inputs: tuple[str, ...]
    bound: tuple[int, float] | None = None
    header: str = CURRENT

    @property
    def name(self):
        target = "" if self.header == CURRENT else " " + " ".join(self.header.split()[1:4:2])
        return f"{self.body} ({self.outputs[0]} <- {self.inputs[0]}{target})"


def expand(pattern):
    """Every choice of the <a|b|> groups in the pattern."""
    parts = [
        part.split("|") if i % 2 else [part] for i, part in enumerate(re.split("[<>]", pattern))
    ]
    return ["".join(choice).replace("!!", "|") for choice in itertools.product(*parts)]


def forms(pattern, outputs, inputs, sample=None, **options):
    """The forms of a pattern, or a fixed sample of them. Operands may be left out, if plain."""
    outputs, inputs = tuple(outputs.split()), tuple(inputs.split())
    plain = ", ".join(["d0"] + [f"a{i}" for i in range(len(inputs))])
    bodies = [body if " " in body else f"{body} {plain}" for body in expand(pattern)]
    if sample:
        bodies = sorted(bodies, key=lambda body: zlib.crc32(body.encode()))[:sample]
    return [Form(body, outputs, inputs, **options) for body in bodies]


def bits(kind):
    """The width of the register that holds a kind of value."""
    if kind == "pred":
        return 1
    size, count = re.search(r"(\d+)(?:x(\d+))?$", kind).groups()
    return max(16, int(size) * int(count or 1))


def kernel(form, name):
    """Both buffers hold a row of THREADS 64-bit words for each operand."""
    declare, load, store = [], [], []
    for prefix, kinds in (("a", form.inputs), ("d", form.outputs)):
        for i, kind in enumerate(kinds):
            register, width, offset = f"{prefix}{i}", bits(kind), i * THREADS * 8
            declare.append(f".reg .{'pred' if width == 1 else f'b{width}'} {register};")
            if prefix == "a" and width == 1:
                load.append(f"ld.global.b32 t, [from+{offset}]; setp.ne.b32 {register}, t, 0;")
            elif prefix == "a":
                load.append(f"ld.global.b{width} {register}, [from+{offset}];")
            elif width == 1:
                store.append(f"selp.b32 t, 1, 0, {register}; st.global.b32 [to+{offset}], t;")
            else:
                store.append(f"st.global.b{width} [to+{offset}], {register};")
    body = form.body + ";"
    if "tile" in body:
        declare.append(".reg .b64 tile;")
        body = TILE.format(base="to" if "store" in body else "from") + body
    if "rows" in body:
        declare.append(f".reg .b32 rows; .shared .align 16 .b8 staged[{BLOCK * 16}];")
        body = ROWS + body
    if "wgmma" in body:
        declare.append(".reg .b64 left, right; .reg .b32 pass, to_fill; .reg .pred more;")
        declare.append(f".shared .align 1024 .b8 lefts[{AREA}], rights[{AREA}];")
        body = FILL.format("left", "a0, a1, a2, a3") + FILL.format("right", "a4, a5, a6, a7") + body
    if "store" in body:
        store = []
    return KERNEL.format(
        name=name, declare=" ".join(declare), load=" ".join(load), body=body, store=" ".join(store)
    )


KERNEL = f""".entry {{name}}(.param .u64 inputs, .param .u64 outputs) {{{{
.reg .b32 t, thread; .reg .b64 at, from, to; {{declare}}
mov.u32 t, %ctaid.x; mov.u32 thread, %tid.x; mad.lo.u32 thread, t, {BLOCK}, thread;
mul.wide.u32 at, thread, 8; ld.param.u64 from, [inputs]; ld.param.u64 to, [outputs];
add.u64 from, from, at; add.u64 to, to, at; {{load}}
{{body}}
{{store}}
}}}}
"""

# `tile` is 2 KiB of a buffer for each warp, so a form that uses it needs eight rows there.
TILE = "sub.u64 tile, {base}, at; shr.u32 t, thread, 5; mad.wide.u32 tile, t, 2048, tile; "

# `rows` is the shared address of the 16 bytes that another thread of the block put there.
ROWS = (
    "mov.u32 rows, staged; mov.u32 t, %tid.x; mad.lo.u32 t, t, 16, rows; "
    "st.shared.v4.b32 [t], {a0, a1, a2, a3}; bar.sync 0; mov.u32 t, %tid.x; "
    f"mul.lo.u32 t, t, 37; and.b32 t, t, {BLOCK - 1}; mad.lo.u32 rows, t, 16, rows; "
)

# `left` and `right` are descriptors that hold only the start of an area, which is filled with
# shuffled copies of four operands.
AREA = 16384
FILL = (
    "mov.u32 pass, 1; fill_{0}: mov.u32 t, %tid.x; mad.lo.u32 t, t, pass, pass; "
    f"and.b32 t, t, {BLOCK - 1}; shr.u32 to_fill, pass, 1; mad.lo.u32 t, to_fill, {BLOCK}, t; "
    "mov.u32 to_fill, {0}s; mad.lo.u32 t, t, 16, to_fill; st.shared.v4.b32 [t], {{{1}}}; "
    f"add.u32 pass, pass, 2; setp.lt.u32 more, pass, {AREA // BLOCK // 8}; "
    "@more bra fill_{0}; bfe.u32 t, to_fill, 4, 14; cvt.u64.u32 {0}, t; "
    "fence.proxy.async; bar.sync 0; "
)


def module(group):
    """Kernels k0, k1... for forms that share a header."""
    return group[0].header + "".join(kernel(form, f"k{i}") for i, form in enumerate(group))
