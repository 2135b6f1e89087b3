"""The forms of sm_100 and sm_120, which no H100 runs: against older instructions that do the same
work, or against the PTX manual's description in NumPy."""

import device
import numpy as np
import operands
import pytest
from catalog import ROUND, vector
from form import THREADS, Form, expand, header, module

U = np.uint64
FORMATS = {"e2m1": (2, 1), "e2m3": (2, 3), "e3m2": (3, 2), "e4m3": (4, 3), "e5m2": (5, 2)}


def run(cpu, body, outputs, inputs, given=None, target="sm_120a"):
    """The operands and the results. `given` replaces the usual operands."""
    form = Form(body, tuple(outputs.split()), tuple(inputs.split()), header=header(target))
    values = operands.inputs(form, 0) if given is None else np.array(given, U)
    with device.load(cpu, module([form])) as loaded:
        return values, device.launch(cpu, loaded, "k0", values, len(form.outputs))


def require_same(cpu, new, old, output, inputs):
    old = f"{{ .reg .b32 x<3>, y<3>; {old}; }} mov.b32 t, t"
    _, results = run(cpu, f"{new}; {old}", f"{output} {output}", inputs)
    assert (results[0] == results[1]).all(), new


def test_f32x2_is_f32_on_each_half(cpu):
    for op in expand(f"<add|sub|mul><|{ROUND}><|.ftz>") + expand(f"fma<{ROUND}><|.ftz>"):
        count = 3 if "fma" in op else 2
        a, x, y = (vector(name, 0, count)[1:-1] for name in "axy")
        old = "".join(f"mov.b64 {{x{i}, y{i}}}, a{i}; " for i in range(count))
        old += f"{op}.f32 x0, {x}; {op}.f32 y0, {y}; mov.b64 d1, {{x0, y0}}"
        require_same(cpu, f"{op}.f32x2 d0, {a}", old, "b64", "f32x2 " * count)


def test_extreme_of_three_is_two_extremes(cpu):
    for op in expand("<min|max><|.ftz><|.NaN>"):
        for flag, read in (("", "mov.b32"), (".abs", "abs.f32")):
            old = "".join(f"{read} x{i}, a{i}; " for i in range(3))
            old += f"{op}.f32 x0, x0, x1; {op}.f32 d1, x0, x2"
            require_same(cpu, f"{op}{flag}.f32 d0, a0, a1, a2", old, "b32", "f32 f32 f32")


def test_mixed_precision_widens_all_but_the_last_source(cpu):
    for half in ("f16", "bf16"):
        for op in expand(f"<add|sub><|{ROUND}><|.sat>.f32"):
            old = f"cvt.f32.{half} x0, a0; {op} d1, x0, a1"
            require_same(cpu, f"{op}.{half} d0, a0, a1", old, "b32", f"{half} f32")
        for op in expand(f"fma<{ROUND}><|.sat>.f32"):
            old = f"cvt.f32.{half} x0, a0; cvt.f32.{half} x1, a1; {op} d1, x0, x1, a2"
            require_same(cpu, f"{op}.{half} d0, a0, a1, a2", old, "b32", f"{half} {half} f32")


@pytest.mark.parametrize("form", expand("<|.relu>.<f16|bf16><|x2>") + expand(".sat.f16<|x2>"))
def test_fma_oob_is_zero_where_a_factor_is_the_nan_fill(cpu, form):
    fill, count = 0x7FF7, 2 if "x2" in form else 1
    choices = [fill, 0x7FFF, 0x3C00, 0x3F80, 0xC100, 1]
    halves = np.random.RandomState(1).choice(choices, (3, THREADS, count)).astype("u2")
    body = f"fma.rn.oob{form} d0, a0, a1, a2; fma.rn{form} d1, a0, a1, a2"
    bits, word = f"b{16 * count} ", f"u{2 * count}"
    _, results = run(cpu, body, bits * 2, bits * 3, halves.view(word)[..., 0], "sm_90")
    guarded, plain = (row.astype(word).view("u2").reshape(-1, count) for row in results)
    assert (guarded == np.where((halves[:2] == fill).any(0), 0, plain)).all()


def magnitudes(name):
    """The value of each finite positive code."""
    e, m = FORMATS[name]
    field, fraction = np.divmod(np.arange({"e4m3": 127, "e5m2": 124}.get(name, 1 << e + m)), 1 << m)
    return ((field > 0) + fraction / 2**m) * 2.0 ** (np.maximum(field, 1) - (1 << e - 1) + 1)


def value_of(name, codes):
    sign = 1 << sum(FORMATS[name])
    codes = codes.astype(int)
    return magnitudes(name)[codes % sign] * np.where(codes & sign, -1, 1)


def floats(bits):
    with np.errstate(invalid="ignore"):
        return bits.astype("u4").view("f4").astype(float)


def nearest_code(name, x, relu):
    table = magnitudes(name)
    distances = abs(np.minimum(abs(x), table[-1])[:, None] - table)
    ties = distances == distances.min(1, keepdims=True)
    code = (ties * (2 - np.arange(len(table)) % 2)).argmax(1)
    code = np.where(np.signbit(x), 0 if relu else code + len(table), code)
    return np.where(np.isnan(x), len(table) - 1, code)


@pytest.mark.parametrize("relu", ["", ".relu"])
@pytest.mark.parametrize(("name", "width"), [("e2m1", 4), ("e2m3", 8), ("e3m2", 8)])
def test_narrow_conversions_round_to_nearest_and_saturate(cpu, name, width, relu):
    body = (
        f"{{ .reg .b{2 * width} x; cvt.rn.satfinite{relu}.{name}x2.f32 x, a0, a1; "
        f"cvt.u32.u{2 * width} d0, x; cvt.u{2 * width}.u32 x, a2; "
        f"cvt.rn{relu}.f16x2.{name}x2 d1, x; }} mov.b32 t, t"
    )
    table, codes = magnitudes(name), np.arange(THREADS) % (2 << sum(FORMATS[name]))
    ties = ((table[1:] + table[:-1]) / 2).astype("f4").view("u4").astype(int)
    near = np.resize([ties + step + sign for step in (-1, 0, 1) for sign in (0, 1 << 31)], THREADS)
    given = [near, operands.values("f32", 0, True, 0), codes << width | codes[::-1]]
    a, d = run(cpu, body, "b32 b32", "f32 f32 b32", given)
    high, low = (nearest_code(name, floats(row), relu) for row in a[:2])
    assert (d[0] == high << width | low).all()
    halves = np.stack([value_of(name, codes[::-1]), value_of(name, codes)], 1)
    halves = np.where(np.signbit(halves) & bool(relu), 0, halves)
    assert (d[1] == halves.astype("f2").view("u4")[:, 0]).all()


@pytest.mark.parametrize("flags", expand("<.rz|.rp><|.satfinite>"))
def test_ue8m0_is_a_power_of_two(cpu, flags):
    body = (
        f"cvt{flags}.ue8m0x2.f32 d0, a0, a1; cvt{flags}.ue8m0x2.bf16x2 d1, a2; "
        "cvt.rn.bf16x2.ue8m0x2 d2, d0"
    )
    a, d = run(cpu, body, "b16 b16 b32", "f32 f32 bf16x2")
    powers = 2.0 ** np.arange(-127, 128)

    def code(bits):
        x = abs(floats(bits))
        below = np.searchsorted(powers, x, "right").clip(1) - 1 + np.isinf(x)
        field = np.searchsorted(powers, x) if "rp" in flags else below
        return np.where(np.isnan(x), 255, field.clip(0, 254 if "sat" in flags else 255))

    assert (d[0] == code(a[0]) << 8 | code(a[1])).all()
    assert (d[1] == code(a[2] >> U(16) << U(16)) << 8 | code(a[2] << U(16))).all()
    as_bf16 = np.append(powers.astype("f4").view("u4") >> 16, 0x7FFF)
    assert (d[2] == as_bf16[code(a[0])] << 16 | as_bf16[code(a[1])]).all()


@pytest.mark.parametrize(("half", "mask"), [("f16", 0x1FFF), ("bf16", 0xFFFF)])
def test_stochastic_rounding_adds_random_bits_and_truncates(cpu, half, mask):
    body = (
        f"and.b32 a2, a2, {mask * 0x10001}; cvt.rs.{half}x2.f32 d0, a0, a1, a2; "
        "shr.u32 t, a2, 16; add.u32 a0, a0, t; and.b32 t, a2, 0xffff; add.u32 a1, a1, t; "
        f"cvt.rz.{half}x2.f32 d1, a0, a1"
    )
    _, d = run(cpu, body, "b32 b32", "tame_f32 tame_f32 b32", target="sm_100a")
    assert (d[0] == d[1])[: THREADS - 256].all()  # the rest are subnormal or not finite


@pytest.mark.parametrize("name", FORMATS)
def test_stochastic_rounding_of_four_is_unbiased(cpu, name):
    width, table, x = 4 if name == "e2m1" else 8, magnitudes(name), [1.1, -2.9, 0.3, 1e9]
    given = [np.full(THREADS, np.float32(each).view("u4")) for each in x]
    body = f"cvt.rs.satfinite.{name}x4.f32 d0, {{a0, a1, a2, a3}}, a4"
    given.append(operands.noise("bits"))
    _, d = run(cpu, body, f"b{4 * width}", "f32 " * 4 + "b32", given, "sm_100a")
    for i, wanted in enumerate(np.minimum(x, table[-1])):
        got = value_of(name, d[0] >> U((3 - i) * width) & U((1 << width) - 1))
        neighbours = {table[table <= abs(wanted)][-1], table[table >= abs(wanted)][0]}
        assert set(abs(got)) == neighbours
        assert abs(got.mean() - wanted) <= (max(neighbours) - min(neighbours)) / 16


def spread(words, width, halves):
    """Each warp's matrix, from registers that go down `halves` bands of 8 rows and then across."""
    parts = words[..., None] >> np.arange(0, 32, width, dtype=U) & U((1 << width) - 1)
    tiles = parts.reshape(-1, halves, THREADS // 32, 8, 128 // width)
    return tiles.transpose(2, 1, 3, 0, 4).reshape(THREADS // 32, 8 * halves, -1)


def factor(words, name, width, halves):
    return value_of(name, spread(words, width, halves) >> U(2 * (name == "e2m1" and width == 8)))


def scales(words, lanes, first, count, kind, k):
    codes = words.reshape(-1, 32)[:, lanes, None] >> U(8) * np.arange(first, first + count, dtype=U)
    codes = (codes & U(255)).astype(int)
    return (2.0 ** (codes - 127) if kind == "ue8m0" else value_of("e4m3", codes)).repeat(
        k // count, 2
    )


def densify(stored, metadata, unit):
    """A lane has the metadata for half of one row."""
    words = metadata.reshape(-1, 8, 2, 2).transpose(0, 3, 1, 2).reshape(-1, 16, 2, 1)
    places = (words >> np.arange(0, 32, 2, dtype=U) & U(3)).reshape(-1, 16, 32, 1).astype(int)
    dense = np.zeros((len(stored), 16, 64, unit))
    places += np.arange(32)[:, None] // 2 * 4
    np.put_along_axis(dense, places, stored.reshape(-1, 16, 32, unit), 2)
    return dense.reshape(len(stored), 16, -1)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(
    ("kind", "left", "right", "scale", "count", "byte"),
    [
        ("f8f6f4", "e2m1", "e3m2", "", 0, 0),
        ("f8f6f4", "e4m3", "e2m3", "", 0, 0),
        ("mxf8f6f4.block_scale", "e2m3", "e2m1", "ue8m0", 1, 3),
        ("mxf8f6f4.block_scale.scale_vec::1X", "e5m2", "e4m3", "ue8m0", 1, 1),
        ("mxf4.block_scale", "e2m1", "e2m1", "ue8m0", 2, 2),
        ("mxf4nvf4.block_scale.scale_vec::4X", "e2m1", "e2m1", "ue4m3", 4, 0),
    ],
)
def test_narrow_products_scale_their_blocks(cpu, sparse, kind, left, right, scale, count, byte):
    width = 4 if "mxf4" in kind else 8
    k, held = 256 // width << sparse, 2 << sparse
    body = f"mma{'.sp::ordered_metadata' * sparse}.sync.aligned.m16n8k{k}.row.col.kind::{kind}"
    body += f".f32.{left}.{right}.f32{scale and '.' + scale} {vector('d', 0, 4)}, "
    body += f"{vector('a', 0, 4)}, {vector('a', 4, held)}, {vector('a', 8, 4)}"
    body += ", a12, 0" * sparse + f", a13, {{{byte}, 1}}, a14, {{0, 2}}" * bool(scale)
    finite = {"e4m3": 0xFEFEFEFE, "e5m2": 0xFBFBFBFB}
    given = [
        operands.noise(i) & U(finite.get(t, 2**32 - 1))
        for t, i in zip([left] * 4 + [right] * 4, range(8), strict=True)
    ]
    given += [(operands.noise(i) % U(99)).astype("f4").view("u4") for i in range(8, 12)]
    given += [operands.values("ordered32", 0, False, 0)]
    least = U(0x78787878 if scale == "ue8m0" else 0x30303030)
    given += [(operands.noise(i) & U(0x0F0F0F0F)) + least for i in (13, 14)]
    a, d = run(cpu, body, "f32 " * 4, "b32 " * 15, given)

    x, y = factor(a[:4], left, width, 2), factor(a[4 : 4 + held], right, width, 1)
    x = densify(x, a[12], 8 // width) if sparse else x
    if scale:
        rows = np.arange(16)
        x = x * scales(a[13], rows % 8 * 4 + 2 + rows // 8, byte, count, scale, k)
        y = y * scales(a[14], rows[:8] * 4 + 2, 0, count, scale, k)
    c, got = (
        floats(r).reshape(2, 2, -1, 8, 4).transpose(2, 0, 3, 4, 1).reshape(-1, 16, 8)
        for r in (a[8:12], d)
    )
    y = y.transpose(0, 2, 1)
    assert (abs(got - (x @ y + c)) <= (abs(x) @ abs(y) + c) * 2**-19).all()


def staged_rows(a):
    """The 16 bytes at each lane's `rows`, for each warp."""
    thread = np.arange(THREADS)
    rows = a[:4].T.astype("u4", order="C").view("u1")
    return rows[thread // 128 * 128 + thread * 37 % 128].reshape(-1, 32, 16)


def as_bytes(registers):
    """By warp, lane, register and byte."""
    return registers.T.astype("u4", order="C").view("u1").reshape(THREADS // 32, 32, -1, 4)


@pytest.mark.parametrize(
    "form",
    expand("m8n16.x<1|4>.b8x16.b<4x16_p64|6x16_p32>")
    + expand("m16n16.x<1|2>.trans.b8<|x16.b4x16_p64|x16.b6x16_p32>"),
)
def test_ldmatrix_unpacks_and_transposes_bytes(cpu, form):
    count = int(form.split(".")[1][1]) << ("trans" in form)
    body = (
        f"ldmatrix.sync.aligned.{form.replace('.b8', '.shared.b8')} {vector('d', 0, count)}, [rows]"
    )
    a, d = run(cpu, body, "b32 " * count, "b32 " * 4, [operands.noise(i) for i in range(4)])
    rows, width = staged_rows(a), 4 if "b4" in form else 6 if "b6" in form else 8
    bits = np.unpackbits(rows, 2, 16 * width, "little").reshape(-1, 32, 16, width)
    rows = np.packbits(bits, 3, "little")[..., 0]
    lane, register, byte = np.ogrid[:32, :count, :4]
    along = lane % 4 * 4 + byte
    if "trans" in form:
        assert (
            as_bytes(d) == rows[:, register // 2 * 16 + along, register % 2 * 8 + lane // 4]
        ).all()
    else:
        assert (as_bytes(d) == rows[:, register * 8 + lane // 4, along]).all()


def test_stmatrix_transposes_bytes(cpu):
    body = f"stmatrix.sync.aligned.m16n8.x4.trans.shared.b8 [rows], {vector('a', 4, 4)}; "
    body += f"bar.sync 0; ld.shared.v4.b32 {vector('d', 0, 4)}, [rows]"
    a, d = run(cpu, body, "b32 " * 4, "b32 " * 8, [operands.noise(i) for i in range(8)])
    lane, register, byte = np.ogrid[:32, :4, :4]
    rows = as_bytes(d).reshape(-1, 32, 16)
    stored = rows[:, register * 8 + lane % 4 * 2 + byte % 2, byte // 2 * 8 + lane // 4]
    assert (stored == as_bytes(a[4:])).all()
