"""Every instruction form that is tested, by family. In a pattern, !! stands for a plain |."""

from form import Form, expand, forms, header

INTEGERS = expand("<u|s><16|32|64>")
ROUND = ".rn|.rz|.rm|.rp"
ROUND_TO_INTEGER = ".rni|.rzi|.rmi|.rpi"
FLOAT_TESTS = "eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan"


def same(pattern, kind, count, **options):
    """Forms whose result and `count` operands are all of the kind that ends the opcode."""
    return forms(f"{pattern}.{kind}", kind, f"{kind} " * count, **options)


def integer():
    for t in INTEGERS:
        yield from same("<add|sub|mul.lo|mul.hi|div|rem|min|max>", t, 2)
        yield from same("<mad.lo|mad.hi|sad>", t, 3)
        yield from forms(f"<div|rem|mul.hi>.{t} d0, a0, <7|-3|16>", t, t)
        if t[0] == "s":
            yield from same("<abs|neg>", t, 1)
        if t[1:] != "64":
            wide = f"{t[0]}{2 * int(t[1:])}"
            yield from forms(f"mul.wide.{t}", wide, f"{t} {t}")
            yield from forms(f"mad.wide.{t}", wide, f"{t} {t} {wide}")
    for t in ("u32", "s32"):
        yield from same("mul24<.lo|.hi>", t, 2)
        yield from same("mad24<.lo|.hi>", t, 3)
    yield from same("<add|sub>.sat", "s32", 2)
    yield from same("<mad|mad24>.hi.sat", "s32", 3)
    yield from forms("<dp4a|dp2a.lo|dp2a.hi>.<u32|s32>.<u32|s32>", "b32", "b32 b32 b32")


def carry():
    """Each form runs between an instruction that sets the flag and one that reads it."""
    for t in expand("<u|s><32|64>"):
        before, after = f"<add|sub>.cc.{t} d1, a3, a4", f"<addc|subc>.{t} d1, 0, 0"
        for middle in (
            f"<add.cc|addc|addc.cc|sub.cc|subc|subc.cc>.{t} d0, a0, a1",
            f"<mad.lo.cc|mad.hi.cc|madc.lo|madc.hi|madc.lo.cc|madc.hi.cc>.{t} d0, a0, a1, a2",
        ):
            yield from forms(f"{before}; {middle}; {after}", f"{t} {t}", f"{t} " * 5)


def bit():
    yield from same("<and|or|xor>", "pred", 2)
    yield from same("not", "pred", 1)
    yield from forms("<and|or|xor>.pred d0, <!|>a0, <!a1|1|0>", "pred", "pred pred")
    for t in ("b16", "b32", "b64"):
        yield from same("<and|or|xor>", t, 2)
        yield from same("<not|cnot>", t, 1)
        for shift in expand(f"<shl.b|shr.b|shr.u|shr.s>{t[1:]}"):
            yield from forms(shift, t, f"{t} count32")
            yield from forms(f"{shift} d0, a0, <0|5|15|31|32|63|64|300>", t, t)
    for t in ("b32", "b64"):
        yield from forms(f"<popc|clz>.{t}", "u32", t)
        yield from forms(f"bfind<|.shiftamt>.<u|s>{t[1:]}", "u32", t)
        yield from same("brev", t, 1)
        yield from forms(f"bfe.<u|s>{t[1:]} d0, a2, a0, a1", t, f"count32 count32 {t}")
        yield from forms(f"bfi.{t} d0, a2, a3, a0, a1", t, f"count32 count32 {t} {t}")
    yield from forms("shf<.l|.r><.clamp|.wrap>.b32", "b32", "b32 b32 count32")
    yield from forms("prmt.b32<|.f4e|.b4e|.rc8|.ecl|.ecr|.rc16>", "b32", "b32 b32 b32")
    yield from forms(
        "lop3.b32 d0, a0, a1, a2, <0|1|0x1a|0x80|0x96|0xca|0xe8|255>", "b32", "b32 " * 3
    )
    yield from forms(
        "lop3<.or|.and>.b32 d0!!d1, a0, a1, a2, <0x80|0x40>, a3", "b32 pred", "b32 b32 b32 pred"
    )
    yield from forms("szext<.clamp|.wrap>.<u32|s32>", "b32", "b32 count32")
    yield from forms("bmsk<.clamp|.wrap>.b32", "b32", "count32 count32")
    yield from forms(
        "and.b32 t, a1, 31; rem.s32 d0, a2, 9; fns.b32 d0, a0, t, d0", "b32", "b32 count32 s32"
    )


def floating():
    for t, flags in (("f32", "<|.ftz><|.sat>"), ("f64", "")):
        ftz = flags[:7]
        yield from same(f"<add|sub|mul><|{ROUND}>{flags}", t, 2)
        yield from same(f"<fma|mad><{ROUND}>{flags}", t, 3)
        yield from same(f"div<{ROUND}>{ftz}", t, 2)
        yield from same(f"<rcp|sqrt><{ROUND}>{ftz}", t, 1)
        yield from same(f"<abs|neg>{ftz}", t, 1)
        yield from same("copysign", t, 2)
        yield from forms(
            f"testp.<finite|infinite|number|notanumber|normal|subnormal>.{t}", "pred", t
        )
        yield from forms(f"add.{t} d0, a0, <0.1|-2.5e3|0f3DCCCCCD|0d3FB999999999999A>", t, t)
        # The addend cancels the product, and leaves only its rounding error.
        cancel = f"mul.rz.{t} d0, a0, a1; neg.{t} d0, d0; fma<{ROUND}>.{t} d0, a0, a1, d0"
        yield from forms(cancel, t, f"{t} {t}")
    yield from same("<min|max><|.ftz><|.NaN><|.xorsign.abs>", "f32", 2)
    yield from same("<min|max>", "f64", 2)
    yield from same(f"rcp<{ROUND}>.ftz", "f64", 1)


def half():
    for t in ("f16", "f16x2"):
        yield from same("<add|sub|mul><|.rn><|.ftz><|.sat>", t, 2)
        yield from same("fma.rn<|.ftz><|.sat|.relu>", t, 3)
        yield from same("<abs|neg><|.ftz>", t, 1)
        yield from same("<min|max><|.ftz><|.NaN><|.xorsign.abs>", t, 2)
    for t in ("bf16", "bf16x2"):
        yield from same("fma.rn<|.relu>", t, 3)
        yield from same("<abs|neg>", t, 1)
        yield from same("<min|max><|.NaN><|.xorsign.abs>", t, 2)


def approximate():
    yield from same("<rcp|sqrt|rsqrt|ex2>.approx<|.ftz>", "f32", 1, bound=(2, 0))
    yield from same("div<.approx|.full><|.ftz>", "f32", 2, bound=(2, 0))
    yield from same("lg2.approx<|.ftz>", "f32", 1, bound=(4, 2**-22))
    yield from forms("<sin|cos>.approx<|.ftz>.f32", "f32", "angle32", bound=(0, 2**-20.5))
    yield from same("tanh.approx", "f32", 1, bound=(2**13, 0))
    yield from same("rsqrt.approx", "f64", 1, bound=(2, 0))
    yield from same("<rcp|rsqrt>.approx.ftz", "f64", 1, bound=(2**33, 0))
    for t in ("f16", "f16x2"):
        yield from same("<ex2|tanh>.approx", t, 1, bound=(1, 0))


def comparisons(t):
    if "f" in t:
        return FLOAT_TESTS
    return {"b": "eq|ne", "s": "eq|ne|lt|le|gt|ge", "u": "eq|ne|lt|le|gt|ge|lo|ls|hi|hs"}[t[0]]


def compare():
    for t in [*INTEGERS, "b16", "b32", "b64", "f32", "f64", "f16", "f16x2"]:
        tests, two = f"<{comparisons(t)}>", f"{t} {t}"
        ftz = "<|.ftz>" if t in ("f32", "f16", "f16x2") else ""
        joined, last = f"{tests}<.and|.or|.xor>{ftz}", "a0, a1, <|!>a2"
        both, preds = ("d0", "pred") if t == "f16" else ("d0!!d1", "pred pred")
        if t != "f16x2":
            yield from forms(f"setp.{tests}{ftz}.{t}", "pred", two)
        yield from forms(
            f"setp.{tests}{ftz}.{t} {both}, a0, a1", preds, two, 28 * (t == "f16x2") or 3
        )
        yield from forms(f"setp.{joined}.{t} {both}, {last}", preds, f"{two} pred", 8)
        results = {"f16": "u16 s16 u32 s32 f16", "f16x2": "u32 s32 f16x2"}.get(t, "u32 s32 f32 f16")
        for d in results.split():
            yield from forms(f"set.{tests}{ftz}.{d}.{t}", d, two, 4)
            yield from forms(f"set.{joined}.{d}.{t} d0, {last}", d, f"{two} pred", 3)
        if "f16" not in t:
            yield from forms(
                f"selp.{t} d0, a0, <a1|0>, a2".replace("|0>", "|0.0>" if "f" in t else "|0>"),
                t,
                f"{two} pred",
            )
            yield from forms(f"slct.{t}.s32", t, f"{two} s32")
            yield from forms(f"slct<|.ftz>.{t}.f32", t, f"{two} f32")


def holds(d, a):
    """Whether every integer of type a is one of type d."""
    return int(d[1:]) >= int(a[1:]) if d[0] == a[0] else d[0] == "s" and int(d[1:]) > int(a[1:])


def convert():
    integers, floats = ["u8", "s8", *INTEGERS], ["f16", "f32", "f64"]
    for d in integers:
        for a in integers:
            yield from forms(f"cvt{'' if holds(d, a) else '<|.sat>'}.{d}.{a}", d, a)
            # A register may be wider than the type.
            yield from forms(f"cvt.{d}.{a}", "b64", "b64")
        for f in floats:
            ftz = "<|.ftz>" if f == "f32" else ""
            yield from forms(f"cvt<{ROUND_TO_INTEGER}>{ftz}.{d}.{f}", d, f)
            yield from forms(f"cvt.rzi.sat.{d}.{f}", "b64", f)
            yield from forms(f"cvt<{ROUND}>.{f}.{d}", f, d)
            yield from forms(f"cvt<.rn|.rm>{ftz}.sat.{f}.{d}", f, d)
    for d in floats:
        for a in floats:
            rounding = f"<|{ROUND_TO_INTEGER}>" if d == a else f"<{ROUND}>" if d < a else ""
            ftz = "<|.ftz>" if "f32" in (d, a) else ""
            yield from forms(f"cvt{rounding}{ftz}<|.sat>.{d}.{a}", d, a)
    for d in ("f16", "bf16"):
        yield from forms(f"cvt<.rn|.rz><.relu|.satfinite|.relu.satfinite>.{d}.f32", d, "f32")
        yield from forms(f"cvt<.rn|.rz><|.relu><|.satfinite>.{d}x2.f32", f"{d}x2", "f32 f32")
    yield from forms(f"cvt<{ROUND}>.bf16.f32", "bf16", "f32")
    yield from forms("cvt.f32.bf16", "f32", "bf16")
    yield from forms("cvt.rna<|.satfinite>.tf32.f32", "b32", "f32")
    for f8 in ("e4m3", "e5m2"):
        yield from forms(f"cvt.rn.satfinite<|.relu>.{f8}x2.f32", "b16", "f32 f32")
        yield from forms(f"cvt.rn.satfinite<|.relu>.{f8}x2.f16x2", "b16", "f16x2")
        yield from forms(f"cvt.rn<|.relu>.f16x2.{f8}x2", "f16x2", "b16")
    yield from forms("cvt.pack.sat.<u16|s16>.s32", "b32", "s32 s32")
    yield from forms("cvt.pack.sat.<u|s><2|4|8>.s32.b32", "b32", "s32 s32 b32")


def video():
    """These have some hundred thousand forms, so each pattern is sampled."""
    sign, part = "<.u32|.s32>", "<|.b0|.b1|.b2|.b3|.h0|.h1>"
    tests = "<.eq|.ne|.lt|.le|.gt|.ge>"
    scalar = [f"{op}{sign * 3}<|.sat>" for op in ("vadd", "vsub", "vabsdiff", "vmin", "vmax")]
    scalar += [f"{op}{sign * 2}.u32<|.sat><.clamp|.wrap>" for op in ("vshl", "vshr")]
    for op in [*scalar, f"vset{sign * 2}{tests}"]:
        yield from forms(f"{op} d0, a0, a1", "b32", "b32 b32", 8)
        yield from forms(f"{op} d0, a0{part}, a1{part}", "b32", "b32 b32", 8)
        yield from forms(f"{op}<.add|.min|.max> d0, a0{part}, a1{part}, a2", "b32", "b32 " * 3, 12)
        yield from forms(f"{op} d0<{part[2:]}, a0{part}, a1{part}, a2", "b32", "b32 " * 3, 12)
    vmad, some = f"vmad{sign * 3}", "<|.b1|.h1>"
    for signs in (
        "{} d0, <|->a0{}, <|->a1{}, a2",
        "{} d0, a0{}, a1{}, -a2",
        ".po{} d0, a0{}, a1{}, a2",
    ):
        yield from forms(
            vmad + signs.format("<|.sat><|.shr7|.shr15>", some, some), "b32", "b32 " * 3, 30
        )
    for n, mask, lanes in (
        (2, "<|.h0|.h1|.h10>", "<|.h01|.h23|.h30|.h22>"),
        (4, "<|.b0|.b31|.b210|.b3210>", "<|.b0123|.b7654|.b5140|.b2266>"),
    ):
        names = ("vadd", "vsub", "vavrg", "vabsdiff", "vmin", "vmax")
        for op in [f"{name}{n}{sign * 3}<|.sat|.add>" for name in names] + [
            f"vset{n}{sign * 2}{tests}<|.add>"
        ]:
            yield from forms(op, "b32", "b32 " * 3, 8)
            yield from forms(f"{op} d0{mask}, a0{lanes}, a1{lanes}, a2", "b32", "b32 " * 3, 10)


def legacy():
    """Before sm_20, f32 flushes subnormals unasked, and mad needs no rounding mode."""
    old = {"header": ".version 1.4\n.target sm_13\n"}
    yield from same("<add|sub|mul|add.rz|mul.sat|min|max>", "f32", 2, **old)
    yield from same("<abs|neg|cvt.f32|cvt.rpi.f32|cvt.sat.f32>", "f32", 1, **old)
    yield from same("mad<|.sat>", "f32", 3, **old)
    yield from forms("setp.<eq|lt>.f32", "pred", "f32 f32", **old)
    yield from forms("set.gt.u32.f32", "u32", "f32 f32", **old)
    yield from forms("slct.b32.f32", "b32", "b32 b32 f32", **old)
    for line in expand("<.rpi s32 f32|.rpi s64 f32|.rn f32 f64|.rp f16 f32>"):
        rounding, d, a = line.split()
        yield from forms(f"cvt{rounding}.{d}.{a}", d, a, **old)
    yield from forms("cvt.f64.f32", "f64", "f32", **old)
    yield from same("<rcp|sqrt|rsqrt|ex2>.approx", "f32", 1, bound=(2, 0), **old)
    yield from same("lg2.approx", "f32", 1, bound=(4, 2**-22), **old)
    yield from same("div<.approx|.full>", "f32", 2, bound=(2, 0), **old)
    yield from same("<rcp|sqrt>.rn", "f64", 1, **old)
    yield from same("div.rn", "f64", 2, **old)
    yield from same("mad.rn", "f64", 3, **old)


def hopper():
    """The forms that sm_90 adds to older instructions."""
    new = {"header": header("sm_90")}
    yield from forms("<add|min|max>.<u|s>16x2", "b32", "s16x2 s16x2", **new)
    yield from forms("<min|max>.relu.s16x2", "b32", "s16x2 s16x2", **new)
    yield from same("<min|max>.relu", "s32", 2, **new)
    for t in ("bf16", "bf16x2"):
        yield from same("<add|sub|mul><|.rn>", t, 2, **new)
        yield from same("<ex2.approx.ftz|tanh.approx>", t, 1, bound=(1, 0), **new)
        yield from forms(
            f"set.<lt|neu>.<u32|{t}>.{t}", "b32" if "x" in t else t, f"{t} {t}", **new
        )[1::2]
    yield from forms("setp.<eq|gtu>.bf16", "pred", "bf16 bf16", **new)
    yield from forms("setp.<eq|gtu>.bf16x2 d0!!d1, a0, a1", "pred pred", "bf16x2 bf16x2", **new)
    for t in ("s16", "u32", "s64", "f16", "f64"):
        yield from forms(f"cvt<{ROUND}>.bf16.{t}", "bf16", t, **new)
        rounding = {"f16": ".rn", "f64": ""}.get(t, "<.rni|.rzi>")
        yield from forms(f"cvt{rounding}.{t}.bf16", t, "bf16", **new)
    yield from forms(f"cvt<{ROUND_TO_INTEGER}>.bf16.bf16", "bf16", "bf16", **new)
    yield from forms("cvt<.rn|.rz><|.relu>.tf32.f32", "b32", "f32", **new)
    yield from forms("cvt<.rn|.rp>.ftz.bf16.f32", "bf16", "f32", **new)
    yield from forms("cvt.ftz.f32.bf16", "f32", "bf16", **new)
    yield from forms("set.<eq|lt>.bf16.<s32|f32|f16>", "bf16", "f32 f32", **new)[1::3]


def overlap():
    """Destinations that are also sources or the guard, and lanes that the guard leaves alone."""
    start = "mov.b32 d0, a0; mov.b32 d1, a1; mov.pred d2, a2; @<|!>d2"
    for statement in (
        "mad.hi.s32 d0, d0, d1, d0",
        "bfi.b32 d0, d1, d0, 3, 9",
        "sub.rz.f32 d1, d0, d1",
        "cvt.rmi.s32.f32 d0, d0",
        "cvt.s8.s32 d0, d0",
        "fma.rn.f16x2 d0, d1, d0, d0",
        "slct.b32.s32 d0, d1, d0, d0",
        "vsub4.u32.u32.u32.sat d0, d1, d0, d0",
        "set.lt.xor.u32.s32 d0, d0, d1, d2",
        "setp.lt.s32 d2, d0, d1",
        "setp.lt.xor.s32 d2!!d3, d0, d1, d2",
        "setp.lt.xor.s32 d3!!d2, d0, d1, !d2",
        "setp.ltu.or.f32 d2!!d3, d0, d1, a3",
        "lop3.and.b32 d0!!d2, d0, d1, d0, 0x40, d2",
        "add.cc.u32 d0, d0, d1; addc.u32 d1, d1, d0",
    ):
        body = f"mov.pred d3, a3; sub.cc.u32 t, a0, a1; {start} {statement}"
        yield from forms(body, "b32 b32 pred pred", "f32 f32 pred pred")
    copy = "; ".join(f"mov.b32 d{i}, a{i}" for i in range(2))
    square = "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {d1, d0}, {d0, d1}, {d0}, {d0, d1}"
    yield from forms(f"{copy}; {square}", "b32 b32", "tame_f16x2 tame_f16x2")
    zero = "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {d0, d1}, {a0}, {a1}, {0, 5}"
    yield from forms(zero, "b32 b32", "b32 b32")
    # The unused high bits of a 16-bit result must not show.
    for reader in (
        "mov.b32 d0, {d1, d1}",
        "cvt.u32.u16 d0, d1",
        "mul.wide.u16 d0, d1, d1",
        "cvt.rn.f32.s16 d0, d1",
    ):
        yield from forms(f"<mul.lo.s16|sub.u16> d1, a0, a1; {reader}", "b32 b16", "s16 s16")


def vector(prefix, first, count):
    return "{" + ", ".join(f"{prefix}{first + i}" for i in range(count)) + "}"


# The kind of value in a register of each matrix element type, and the elements that it holds.
ELEMENTS = {
    "f16": ("tame_f16x2", 2),
    "bf16": ("tame_bf16x2", 2),
    "tf32": ("tame_f32", 1),
    "f32": ("tame_f32", 1),
    "f64": ("tame_f64", 1),
    "e4m3": ("tame_e4m3_8x4", 4),
    "e5m2": ("tame_e5m2_8x4", 4),
    "s32": ("s32", 1),
    **{t: ("b32", 32 // int(t[1])) for t in ("s8", "u8", "s4", "u4", "b1")},
}


def product(opcode, types, counts, metadata="", selector="", **options):
    """The forms of d = a * b + c, given the types and the numbers of registers in that order."""
    d, a, b, c = counts
    operands = [vector("d", 0, d), vector("a", 0, a), vector("a", a, b), vector("a", a + b, c)]
    kinds = [f"{ELEMENTS[t][0]} " * count for t, count in zip(types, counts, strict=True)]
    if metadata:
        operands += [f"a{a + b + c}", selector]
    inputs = "".join(kinds[1:]) + metadata
    return forms(f"{opcode} {', '.join(operands)}", kinds[0], inputs, **options)


def registers(shape, types):
    """For d, a, b and c, where no element is held twice."""
    m, n, k = map(int, shape.replace("n", "k")[1:].split("k"))
    sizes = (m * n, m * k, k * n, m * n)
    return [size // 32 // ELEMENTS[t][1] for size, t in zip(sizes, types, strict=True)]


def mma():
    for line in expand("m8n8k4 <f16 f16 f16 f16|f32 f16 f16 f16|f32 f16 f16 f32>"):
        shape, *types = line.split()
        opcode = f"mma.sync.aligned.{shape}<.row|.col><.row|.col>.{'.'.join(types)}"
        yield from product(
            opcode, types, [8 // ELEMENTS[types[0]][1], 2, 2, 8 // ELEMENTS[types[3]][1]]
        )
    for pattern, extra in (
        ("m16n8k<8|16> <f16 f16 f16 f16|f32 f16 f16 f32|f32 bf16 bf16 f32>", ""),
        ("m16n8k<4|8> f32 tf32 tf32 f32", ""),
        ("m16n8k<16|32> f32 <e4m3|e5m2> <e4m3|e5m2> f32", ""),
        ("m16n8k<16|32> f16 <e4m3|e5m2> <e4m3|e5m2> f16", ""),
        ("m8n8k4 f64 f64 f64 f64", f"<|{ROUND}>"),
        ("<m8n8k16|m16n8k16|m16n8k32> s32 <s8|u8> <s8|u8> s32", "<|.satfinite>"),
        ("<m8n8k32|m16n8k32|m16n8k64> s32 <s4|u4> <s4|u4> s32", "<|.satfinite>"),
        ("<m8n8k128|m16n8k128|m16n8k256> s32 b1 b1 s32", ""),
    ):
        for line in expand(pattern):
            shape, *types = line.split()
            popc = "<.xor|.and>.popc" if "b1" in types else ""
            opcode = f"mma.sync.aligned.{shape}.row.col{extra}.{'.'.join(types)}{popc}"
            yield from product(opcode, types, registers(shape, types))
    for n in (1, 2, 4):
        load = f"ldmatrix.sync.aligned.m8n8.x{n}<|.trans>.shared.b16 {vector('d', 0, n)}, [rows]"
        yield from forms(load, "b32 " * n, "b32 " * 4)
    yield from forms("movmatrix.sync.aligned.m8n8.trans.b16", "b32", "b32")


def wmma_transfers(shape, matrix, t, count):
    layouts = {"a": ".row", "b": ".col"}.get(matrix) if t in ("s4", "u4", "b1") else None
    kind = "b64" if t == "f64" else "b32"
    opcode = f"sync.aligned{layouts or '<.row|.col>'}.{shape}.global.{t}"
    # A wider stride has to fit the 2 KiB that a warp has.
    stride = {"f16": "<|, 32>", "s8": "<|, 48>", "s4": "<|, 64>", "b1": "<|, 256>"}.get(t, "")
    load = f"wmma.load.{matrix}.{opcode} {vector('d', 0, count)}, [tile]{stride}"
    yield from forms(load, f"{kind} " * count, "noise64 " * 8)
    if matrix == "c":
        store = f"wmma.store.d.{opcode} [tile], {vector('a', 0, count)}{stride}"
        yield from forms(store, "b64 " * 8, f"{kind} " * count)


def wmma():
    large = "<m16n16k16|m8n32k16|m32n8k16>"
    for pattern, extra in (
        (f"{large} <f16|f32> f16 <f16|f32>", ""),
        (f"{large} f32 bf16 f32", ""),
        (f"{large} s32 <s8|u8> s32", "<|.satfinite>"),
        ("m16n16k8 f32 tf32 f32", ""),
        ("m8n8k4 f64 f64 f64", f"<|{ROUND}>"),
        ("m8n8k32 s32 <s4|u4> s32", "<|.satfinite>"),
        ("m8n8k128 s32 b1 s32", ""),
    ):
        for line in expand(pattern):
            shape, d, a, c = line.split()
            counts = registers(shape, (d, a, a, c))
            if a == "f16":
                counts[1:3] = 8, 8
            layouts = ".row.col" if a in ("s4", "u4", "b1") else "<.row.col|.col.row>"
            popc = "<.xor|.and>.popc" if a == "b1" else ""
            types = f".{d}.{c}" if a == "f16" else f".{d}.{a}.{a}.{c}"
            types = extra + types if a == "f64" else types + extra
            opcode = f"wmma.mma{popc}.sync.aligned{layouts}.{shape}{types}"
            yield from product(opcode, (d, a, a, c), counts)
            for matrix, t, count in zip("abc", (a, a, c), counts[1:], strict=True):
                yield from wmma_transfers(shape, matrix, t, count)


def sparse():
    floats = "<f16 f16 f16 f16|f32 f16 f16 f32|f32 bf16 bf16 f32>"
    for pattern, selector in (
        (f"m16n8k16 {floats}", "<0|1|2|3>"),
        (f"m16n8k32 {floats}", "<0|1>"),
        ("m16n8k8 f32 tf32 tf32 f32", "<0|1|2|3>"),
        ("m16n8k16 f32 tf32 tf32 f32", "<0|1>"),
        ("m16n8k64 f32 <e4m3|e5m2> <e4m3|e5m2> f32", "0"),
        ("m16n8k32 s32 <s8 u8|u8 s8> s32", "<0|1>"),
        ("m16n8k64 s32 <s8 s8|u8 u8> s32", "0"),
        ("m16n8k64 s32 <s4 u4|u4 s4> s32", "<0|1>"),
        ("m16n8k128 s32 <s4 s4|u4 u4> s32", "0"),
    ):
        for line in expand(pattern):
            shape, *types = line.split()
            counts = registers(shape, types)
            counts[1] //= 2
            for variant, metadata in (("sp", "unordered32"), ("sp::ordered_metadata", "ordered32")):
                extra = "<|.satfinite>" if "s32" in types and variant == "sp" else ""
                opcode = f"mma.{variant}.sync.aligned.{shape}.row.col{extra}.{'.'.join(types)}"
                yield from product(
                    opcode, types, counts, "wide32" if "tf32" in types else metadata, selector
                )


def hopper_matrix():
    new = {"header": header("sm_90")}
    for shape in expand("m16n8k<4|8|16>"):
        opcode = f"mma.sync.aligned.{shape}.row.col<|{ROUND}>.f64.f64.f64.f64"
        yield from product(opcode, ["f64"] * 4, registers(shape, ["f64"] * 4), **new)
    for n in (1, 2, 4):
        store = f"stmatrix.sync.aligned.m8n8.x{n}<|.trans>.shared.b16 [rows], {vector('a', 4, n)}"
        body = f"{store}; bar.sync 0; ld.shared.v4.b32 {vector('d', 0, 4)}, [rows]"
        yield from forms(body, "b32 " * 4, "b32 " * 8, **new)


def descriptor(swizzle=0, leading=128, stride=512, start=0, base=0):
    """What is added to the start of an area. All but `base` are in bytes."""
    mode = {0: 0, 128: 1, 64: 2, 32: 3}[swizzle]
    return hex(start >> 4 | leading >> 4 << 16 | stride >> 4 << 32 | base << 49 | mode << 62)


def group_product(n, types, a=None, b=None, *, selector=None, keep="1", scales="1, 1", flips="00"):
    """A wgmma. A is in registers unless it has a descriptor, and sparse if it has a selector."""
    d, left, right, *modifiers = types.split()
    k, count = 8 * ELEMENTS[left][1] * (2 if selector else 1), n // 2 // ELEMENTS[d][1]
    operands = [vector("d", 0, count), "left" if a else vector("a", 0, 4), "right"]
    operands += ["a12", selector, keep] if selector else [keep]
    operands += [scales] if d != "s32" else []
    operands += flips[not a :] if "16" in left else []
    opcode = f"wgmma.mma_async{'.sp' if selector else ''}.sync.aligned.m64n{n}k{k}"
    body = [f"mov.b32 d{i}, a{8 + i % 4}" for i in range(count)]
    body += [f"add.u64 left, left, {a or 0}", f"add.u64 right, right, {b or descriptor()}"]
    body += ["setp.lt.u32 more, thread, 512", "wgmma.fence.sync.aligned"]
    body += [f"{'.'.join([opcode, d, left, right, *modifiers])} {', '.join(operands)}"]
    body += ["wgmma.commit_group.sync.aligned", "wgmma.wait_group.sync.aligned 0"]
    inputs = "".join(f"{ELEMENTS[t][0]} " * 4 for t in (left, right, d))
    inputs += "wide32" if left == "tf32" else "ordered32"
    return forms("; ".join(body), "b32 " * count, inputs, header=header("sm_90a"))


def wgmma():
    plain = descriptor()
    for types in [
        *expand("<f16|f32> <f16 f16|e4m3 e4m3|e4m3 e5m2|e5m2 e4m3|e5m2 e5m2>"),
        *expand("f32 <bf16 bf16|tf32 tf32>"),
        *expand("s32 <s8 s8|s8 u8|u8 s8|u8 u8 satfinite|s8 s8 satfinite|b1 b1 and popc>"),
    ]:
        yield from group_product(16, types)
        yield from group_product(8, types, plain, keep="more", scales="-1, 1")
        if "b1" not in types:
            selector = "<0|1>" if "16 " in types[4:] or "tf32" in types else "0"
            yield from group_product(16, types, selector=selector)
            yield from group_product(8, types, plain, selector="0", keep="more", scales="1, -1")
    half = "f32 f16 f16"
    yield from group_product(8, half, keep="<0|1>", scales="<1, -1|-1, -1|-1, 1>")
    for n, types in ((24, "f16 f16 f16"), (256, half), (224, "s32 s8 s8")):
        yield from group_product(n, types, plain)
    for swizzle in (0, 32, 64, 128):
        for layout in (
            descriptor(swizzle, 2048, 1024),
            descriptor(swizzle, 384, 1152, start=32),
            descriptor(swizzle, 1024, 1040, start=384 + 112, base=3),
        ):
            for selector in (None, "1"):
                for n, flips in ((72, "01"), (16, "10")):
                    yield from group_product(
                        n, half, layout, layout, selector=selector, flips=flips
                    )
        layout = descriptor(swizzle, 256, 1024, start=64)
        for types in ("f32 tf32 tf32", "s32 s8 u8"):
            yield from group_product(16, types, layout, layout)


FAMILIES: dict[str, list[Form]] = {
    family.__name__: list(dict.fromkeys(family()))
    for family in (
        integer,
        carry,
        bit,
        floating,
        half,
        approximate,
        compare,
        convert,
        video,
        legacy,
        hopper,
        overlap,
        mma,
        wmma,
        sparse,
        hopper_matrix,
        wgmma,
    )
}
