"""The cases on which the CPU device is compared with the GPU, by family."""

from itertools import product

import numpy as np
from case import Case
from inputs import Inputs

NARROW = ["uint8", "int8", "uint16", "int16"]
TYPES = [*NARROW, "uint32", "int32", "float16", "float32"]
FORMATS = [(t, False) for t in TYPES] + [(t, True) for t in NARROW]
SHAPES = [(19,), (6, 11), (5, 6, 7)]
MODES = [(False, "clamp"), (False, "border")]
MODES += [(True, mode) for mode in ("clamp", "border", "wrap", "mirror")]
SAMPLERS = [
    {"normalized_coordinates": normalized, "address": mode, "linear_filter": linear}
    for (normalized, mode), linear in product(MODES, (False, True))
]
OUT = "{d0, d1, d2, d3}"
AT = {1: "{i0}", 2: "{i0, i1}", 3: "{i0, i1, i2, i3}"}
MORE = {1: "{i4}", 2: "{i4, i5}", 3: "{i4, i5, i6, i7}"}


def tex(rank, types="f32.f32", mipmap="", more="", handle="t"):
    return f"tex{mipmap}.{rank}d.v4.{types} {OUT}, [{handle}, {AT[rank]}]{more}"


def tld4(channel="r", more=""):
    return f"tld4.{channel}.2d.v4.f32.f32 {OUT}, [t, {AT[2]}]{more}"


def filters(r):
    formats = list(product(["float32", "float16"], ["plain", "wide", "tiny", "odd"]))
    formats += product(NARROW, ["plain", "odd"])
    for (dtype, kind), shape in product(formats, [(200,), (14, 15), (5, 6, 7)]):
        options = {"linear_filter": True, "normalized_values": dtype in NARROW}
        texels = r.texels(dtype, (*shape, 4), kind)
        yield Case(tex(len(shape)), texels, r.points(shape, each=400), options)


def addresses(r):
    shapes = [(1,), (1000,), (1, 3), (37, 100), (1, 2, 1), (9, 33, 10)]
    for shape, options, kind in product(shapes, SAMPLERS, ["plain", "odd"]):
        points = r.points(shape, options["normalized_coordinates"])
        yield Case(tex(len(shape)), r.texels("float32", (*shape, 1), kind), points, options)
    for options in SAMPLERS:
        points = r.points((6, 11), options["normalized_coordinates"])
        yield Case(tex(2), r.texels("float32", (6, 11, 2)), points, options, pitch=96)
    options = {"normalized_coordinates": True, "linear_filter": True}
    options["address"] = ("mirror", "border", "wrap")
    yield Case(tex(3), r.texels("float32", (5, 6, 7, 1)), r.points((5, 6, 7), True), options)


def large_sizes(r):
    """Normalized coordinates have more bits in larger textures."""
    sizes = [2048, 2049, 4097, 8192, 8193, 16384, 16385, 32768, 32769, 65536, 65537, 131071]
    shapes = [(n,) for n in sizes[3:]] + [(n, 3) for n in sizes[3:10]]
    shapes += [(3, n) for n in sizes[3:]]
    for n in sizes[:6]:
        # A GPU's filter departs from ours in 3D textures that are wider or higher.
        shapes += [(n, 3, 3)] + [(3, n, 3), (3, 3, n)] * (n <= 8192)
    options = {"normalized_coordinates": True, "linear_filter": True, "normalized_values": True}
    for shape in shapes:
        texels = r.texels("uint8", (*shape, 1))
        yield Case(tex(len(shape)), texels, r.points(shape, True, 200), options)


def formats(r):
    halves = "tex.2d.v4.f16.f32 {h0, h1, h2, h3}, [t, {i0, i1}]; mov.b32 d0, {h0, h1}; "
    statements = [tex(2), tex(2, "s32.f32"), tex(2, "u32.s32"), *map(tld4, "rgba")]
    statements += [halves + "mov.b32 d1, {h2, h3}", "tex.2d.v2.f16x2.f32 {d0, d1}, [t, {i0, i1}]"]
    for (dtype, normalized), channels in product(FORMATS, (1, 2, 4)):
        options = {"normalized_values": normalized, "address": "border"}
        texels = r.texels(dtype, (6, 11, channels), "odd")
        for statement in statements:
            points = r.indices((6, 11)) if ".s32 " in statement else r.points((6, 11), each=20)
            yield Case(statement, texels, points, options)
        line = texels.reshape(66, channels)
        yield Case(tex(1, "u32.s32"), line, r.indices((66,)), options, pitch=0)


def operands(r):
    """Offsets, levels, gradients, depths and the residency predicate."""
    for shape, options in product(SHAPES, SAMPLERS):
        rank, texels = len(shape), r.texels("float32", (*shape, 1))
        points = r.points(shape, options["normalized_coordinates"], 40)
        offsets = list(r.randint(-40, 40, (4, len(points[0]))))
        levels = list(r.choice([0, 0.3, 1, -1, 100, np.nan], (4, len(points[0]))))
        more = f", {MORE[rank]}"
        resident = tex(rank, mipmap=".base").replace(OUT, OUT + "|p") + "; selp.b32 d3, 1, 0, p"
        yield Case(resident, texels, points, options)
        yield Case(tex(rank, more=more), texels, points + offsets, options)
        yield Case(tex(rank, mipmap=".level", more=", i4"), texels, points + levels, options)
        yield Case(tex(rank, mipmap=".grad", more=more * 2), texels, points + levels, options)
        if rank == 2:
            yield Case(tld4(more=more), texels, points + offsets, options)
            yield Case(tex(2, more=", 0f3F000000"), texels, points, options)


def whole_coordinates(r):
    for shape, options in product(SHAPES[1:], SAMPLERS[::5]):
        rank, texels = len(shape), r.texels("float32", (*shape, 1))
        inputs, more = r.indices(shape) + list(r.randint(-1, 2, (4, 100))), f", {MORE[rank]}"
        for mipmap, rest in ("", more), (".base", ""), (".level", ", i4"), (".level", ", 0" + more):
            yield Case(tex(rank, "f32.s32", mipmap, rest), texels, inputs, options)
    inputs = r.indices((19,)) + list(r.randint(-1, 2, (4, 100)))
    for mipmap, rest in ("", ", {i4}"), (".level", ", i4"):
        yield Case(tex(1, "f32.s32", mipmap, rest), r.texels("float32", (19, 1)), inputs, pitch=0)


def other_geometries(r):
    """Those that a GPU reads, though they are not the texture's."""
    layered = f".a2d.v4.f32.f32 {OUT}, [t, {{i4, i0, i1, i1}}]"
    statements = [tex(1), tex(2), tld4(), "tex" + layered, "tld4.r" + layered]
    for shape, options, statement in product(SHAPES[:2], SAMPLERS[1::2], statements):
        points = r.points((6, 11), options["normalized_coordinates"], 20)
        layers = r.randint(0, 3, len(points[0]))
        yield Case(statement, r.texels("float32", (*shape, 1)), [*points, layers], options)
    yield Case(tex(2, "f32.s32"), r.texels("float32", (19, 1)), r.indices((1, 19)))


def references(r):
    texture, surface = ".global .texref ref;", ".global .surfref ref;"
    for shape, options in product(SHAPES, SAMPLERS[::3]):
        points = r.points(shape, options["normalized_coordinates"], 20)
        texels = r.texels("float32", (*shape, 2))
        yield Case(tex(len(shape), handle="ref"), texels, points, options, declarations=texture)
    line, image = r.texels("int16", (19, 2)), r.texels("int32", (6, 11, 1))
    yield Case(tex(1, "s32.s32", handle="ref"), line, r.indices((19,)), {}, 0, texture)
    yield Case("mov.u64 t, ref; " + tex(2, "s32.f32"), image, r.points((6, 11)), {}, 64, texture)
    store = "shl.b32 i0, i0, 2; sust.b.2d.b32.zero [ref, {i0, i1}], {i1}"
    yield Case(store, image, r.indices((6, 11)), declarations=surface)
    kinds = enumerate(["texref", "samplerref", "surfref"])
    test = "; ".join(f"istypep.{kind} p, t; selp.b32 d{i}, 1, 0, p" for i, kind in kinds)
    yield Case(test, image, [[0]])
    for declaration in texture, surface:
        yield Case("mov.u64 t, ref; " + test, image, [[0]], {"surface": True}, None, declaration)


def queries(r):
    layouts = [(shape, None) for shape in [*SHAPES, (1, 4), (1, 1, 4)]]
    for shape, pitch in [*layouts, ((19,), 0), ((6, 11), 64)]:
        texels = r.texels("float32", (*shape, 1))
        for name in "width", "height", "depth":
            yield Case(f"txq.{name}.b32 d0, [t]", texels, [[0]], pitch=pitch)
            yield Case(f"txq.level.{name}.b32 d0, [t], i0", texels, [[-1, 0, 1]], pitch=pitch)
            if pitch is None:
                yield Case(f"suq.{name}.b32 d0, [t]", texels, [[0]])


def in_bytes(r, shape, texel, size, count):
    x, *rest = r.indices((*shape[:-1], shape[-1] * texel // size), count)
    return [x * size, *rest, *r.words((4, count))]


def surfaces(r):
    small = "cvt.u16.u32 h0, i4; cvt.u16.u32 h1, i5; cvt.u16.u32 h2, i6; cvt.u16.u32 h3, i7"
    packed = "mov.b32 d0, {h0, h1}; mov.b32 d1, {h2, h3}"
    large = "mov.b64 q0, {i4, i5}; mov.b64 q1, {i6, i7}"
    unpacked = "mov.b64 {d0, d1}, q0; mov.b64 {d2, d3}, q1"
    words = "mov.b32 d0, i4; mov.b32 d1, i5; mov.b32 d2, i6; mov.b32 d3, i7"
    kinds = {8: ("h", small, packed), 16: ("h", small, packed), 64: ("q", large, unpacked)}
    vectors = [(bits, n) for bits, n in product((8, 16, 32, 64), (1, 2, 4)) if bits * n <= 128]
    for (bits, count), shape, mode in product(vectors, [(3,), *SHAPES], ("clamp", "zero")):
        name, before, after = kinds.get(bits, ("d", words, "mov.b32 d0, d0"))
        values = "{" + ", ".join(f"{name}{i}" for i in range(count)) + "}"
        form = f"b.{len(shape)}d{f'.v{count}' if count > 1 else ''}.b{bits}.{mode}"
        at = f"[t, {AT[len(shape)]}]"
        for dtype, channels in ("uint8", 1), ("float32", 2):
            texels = r.texels(dtype, (*shape, channels))
            inputs = in_bytes(r, shape, texels.itemsize * channels, bits * count // 8, 40)
            yield Case(f"{before}; suld.{form} {values}, {at}; {after}", texels, inputs)
            yield Case(f"{before}; sust.{form} {at}, {values}", texels, inputs)


def formatted_stores(r):
    vectors = [("", "{i4}"), (".v2", MORE[2]), (".v4", MORE[3])]
    for (dtype, normalized), channels, (vector, values) in product(FORMATS, (1, 2, 4), vectors):
        floats = [r.texels("float32", (4, 60), kind).view("u4") for kind in ("odd", "wide")]
        words = np.choose(r.randint(0, 3, (4, 60)), [*floats, r.randint(-300, 300, (4, 60))])
        statement = f"sust.p.2d{vector}.b32.{'clamp' if channels == 2 else 'zero'} [t, {AT[2]}]"
        texels, inputs = r.texels(dtype, (6, 11, channels)), r.indices((6, 11), 60) + list(words)
        yield Case(f"{statement}, {values}", texels, inputs, {"normalized_values": normalized})


def reductions(r):
    forms = [f"b.{op}.2d.{t}" for op in ("add", "min", "max") for t in ("u32", "s32", "u64")]
    forms += ["b.min.2d.s64", "b.max.2d.s64", "b.and.2d.b32", "b.or.2d.b32"]
    forms += [f"p.{op}.2d.b32" for op in ("add", "min", "max", "and", "or")]
    forms += ["p.min.2d.b64", "p.max.2d.b64"]
    for form, dtype, mode in product(forms, ("uint32", "int32"), ("clamp", "zero")):
        size, value = (8, "q0") if form.endswith("64") else (4, "i4")
        inputs = in_bytes(r, (3, 5), *((size, size) if form[0] == "b" else (1, 1)), 60)
        statement = f"mov.b64 q0, {{i4, i5}}; sured.{form}.{mode} [t, {AT[2]}], {value}"
        yield Case(statement, r.texels(dtype, (3, 5, size // 4)), inputs)


FAMILIES = {
    family.__name__: family
    for family in (
        *(filters, addresses, large_sizes, formats, operands, whole_coordinates, other_geometries),
        *(references, queries, surfaces, formatted_stores, reductions),
    )
}


def cases(family, seed):
    return list(FAMILIES[family](Inputs(seed)))
