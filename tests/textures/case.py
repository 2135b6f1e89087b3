"""One statement, run on one texture for many inputs."""

import dataclasses
import functools

import numpy as np

KERNEL = """.version 8.1
.target {target}
.address_size 64
{declarations}
.entry k(.param .u64 handle, .param .u64 inputs, .param .u64 outputs, .param .u32 count) {{
  .reg .b64 t, in, out, at, q<2>; .reg .b32 i<8>, d<4>, n, j, step; .reg .b16 h<4>; .reg .pred p;
  ld.param.u64 t, [handle]; ld.param.u64 in, [inputs]; ld.param.u64 out, [outputs];
  ld.param.u32 n, [count]; mov.u32 j, %tid.x; mov.u32 step, %ntid.x;
next: setp.ge.u32 p, j, n; @p ret;
  mad.wide.u32 at, j, 32, in;
  ld.global.v4.b32 {{i0, i1, i2, i3}}, [at]; ld.global.v4.b32 {{i4, i5, i6, i7}}, [at+16];
  mov.b32 d0, 0; mov.b32 d1, 0; mov.b32 d2, 0; mov.b32 d3, 0;
  {statement};
  mad.wide.u32 at, j, 16, out; st.global.v4.b32 [at], {{d0, d1, d2, d3}};
  add.u32 j, j, step; bra next;
}}"""
STATEMENT_LINE = 13


@dataclasses.dataclass
class Case:
    """The statement reads the handle `t` or the reference `ref`, and i0 to i7. It writes d0 to d3,
    or the surface."""

    statement: str
    texels: np.ndarray  # channels come last
    inputs: list  # of columns: floats, or integers
    options: dict = dataclasses.field(default_factory=dict)
    pitch: int | None = None  # of a texture over a buffer; 0 for one of 1D
    declarations: str = ""
    target: str = "sm_75"

    @property
    def writes(self):
        return "sust" in self.statement or "sured" in self.statement

    @property
    def uses_surface(self):
        return self.writes or "suld" in self.statement or "suq" in self.statement

    @property
    def text(self):
        return KERNEL.format(**vars(self))

    def words(self):
        words = np.zeros((len(self.inputs[0]), 8), np.uint32)
        for i, column in enumerate(map(np.asarray, self.inputs)):
            words[:, i] = column.astype("f4").view("u4") if column.dtype.kind == "f" else column
        return words

    def texture(self, device):
        *shape, channels = self.texels.shape
        options = {"channels": channels, "surface": self.uses_surface, **self.options}
        if self.pitch is None:
            texture = device.texture(tuple(shape), self.texels.dtype, **options)
            texture.upload(self.texels if channels > 1 else self.texels.reshape(shape))
            return texture
        rows = self.texels.reshape(shape[0] if self.pitch else 1, -1).view("u1")
        padded = np.full((len(rows) + 1, self.pitch or rows.shape[1]), 0x44, "u1")
        padded[:-1, : rows.shape[1]] = rows
        options |= {"buffer": device.upload(padded), "pitch": self.pitch}
        return device.texture(tuple(shape), self.texels.dtype, **options)

    def run(self, device, handle=None):
        """The registers, or what the surface holds. One thread makes all writes, in order."""
        module, texture, words = load(device, self.text), self.texture(device), self.words()
        if " ref" in self.declarations:
            module.set_texture("ref", texture)
        if handle is None:
            handle = texture.surface if self.uses_surface else texture
        outputs = np.zeros((len(words), 4), np.uint32)
        module["k"](handle, words, outputs, len(words), grid=1, block=1 if self.writes else 64)
        return texture.download() if self.writes else outputs


@functools.cache
def load(device, text):
    return device.load(text.encode())
