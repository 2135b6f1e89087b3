"""The cases whose answers an H100 has given."""

import math

from case import CLUSTER_SYNC, Case, expect, wait

BYTES = "mbarrier::complete_tx::bytes"
DRAIN = "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
PAIR = {"grid": 2, "cluster": 2}
FOUR = {"grid": 4, "cluster": 4}

# %r9 is the next block's rank, and %r8 and %r7 are its tile and its mbarrier.
NEXT = """mov.u32 %r0, %cluster_nctarank; add.u32 %r9, %rank, 1; rem.u32 %r9, %r9, %r0;
    mapa.shared::cluster.u32 %r8, %tile, %r9; mapa.shared::cluster.u32 %r7, %bar, %r9;"""
GENERIC = "cvt.u64.u32 %d0, %tile; cvta.shared.u64 %d0, %d0;"


def registers():
    def packed(i, name):
        return f"""mov.u32 %r0, {name}.x; mov.u32 %r1, {name}.y; mov.u32 %r2, {name}.z;
            mad.lo.u32 %r0, %r1, 256, %r0; mad.lo.u32 %o{i}, %r2, 65536, %r0;"""

    names = ["%clusterid", "%nclusterid", "%cluster_ctaid", "%cluster_nctaid", "%nctaid"]
    body = "".join(packed(i, name) for i, name in enumerate(names))
    body += """mov.u32 %o5, %rank; mov.u32 %o6, %cluster_nctarank;
        mov.pred %p0, %is_explicit_cluster; selp.u32 %o7, 1, 0, %p0;
        mov.u32 %r0, %aggr_smem_size; mov.u32 %r1, %total_smem_size; sub.u32 %o8, %r0, %r1;"""
    yield Case("no cluster", body, {"grid": (2, 2)})
    yield Case("cluster of 1", body, {"grid": 2, "cluster": 1})
    yield Case("cluster of 16", body, {"grid": 32, "cluster": 16, "block": 1})
    yield Case("cluster in 3D", body, {"grid": (4, 4, 4), "cluster": (2, 2, 2), "block": 1})
    yield Case("cluster of 1x3", body, {"grid": (2, 6), "cluster": (1, 3), "block": 1})
    yield Case("required", body, {"grid": (4, 2)}, ".explicitcluster .reqnctapercluster 2, 2, 1")
    yield Case("bounded", body, PAIR, ".maxclusterrank 2")


def remote_memory():
    yield Case(
        "remote loads and stores",
        f"""{NEXT} mad.lo.u32 %r8, %t, 16, %r8;
        ld.shared::cluster.v2.u32 {{%o0, %o1}}, [%r8]; st.shared::cluster.u32 [%r8 + 8], %b;
        {GENERIC} mad.wide.u32 %d0, %t, 16, %d0; mapa.u64 %d1, %d0, %r9;
        ld.relaxed.cluster.u16 %o2, [%d1 + 2]; st.release.cluster.u8 [%d1 + 13], %t;
        fence.acq_rel.cluster; fence.sc.cluster;
        ld.shared::cluster.u32 %o3, [%tile]; ld.shared::cluster.u32 %o4, [dynamic + 4];""",
        {"grid": 6, "cluster": 3, "block": 48},
    )
    yield Case(
        "addresses",
        f"""{GENERIC} mov.u32 %r0, %cluster_nctarank; rem.u32 %r0, %t, %r0;
        mapa.u64 %d1, %d0, %r0; getctarank.u64 %o0, %d1; getctarank.u64 %o1, %d0;
        isspacep.shared %p0, %d1; selp.u32 %o2, 1, 0, %p0;
        isspacep.shared::cluster %p0, %d1; selp.u32 %o3, 1, 0, %p0;
        isspacep.global %p0, %d1; selp.u32 %o4, 1, 0, %p0;
        setp.eq.u64 %p0, %d0, %d1; selp.u32 %o5, 1, 0, %p0;
        cvta.to.shared::cluster.u64 %d2, %d1; getctarank.shared::cluster.u64 %o6, %d2;
        ld.shared::cluster.u32 %o7, [%d2 + 4];
        mapa.shared::cluster.u64 %d3, %d2, 1; cvta.shared::cluster.u64 %d3, %d3; ld.u32 %o8, [%d3];
        mapa.shared::cluster.u32 %r1, dynamic + 8, %r0; getctarank.shared::cluster.u32 %o9, %r1;
        ld.shared::cluster.u32 %o10, [%r1];""",
        FOUR | {"block": 8},
    )
    yield Case(
        "remote atomics",
        f"""{NEXT} mapa.shared::cluster.u32 %r0, %tile, 0;
        red.shared::cluster.add.u32 [%r0], %t; red.cluster.shared::cluster.xor.b32 [%r0 + 4], %b;
        mad.lo.u32 %r8, %t, 32, %r8; atom.shared::cluster.max.s32 %o0, [%r8 + 8], %t;
        atom.acq_rel.cluster.shared::cluster.exch.b64 %d0, [%r8 + 16], 7;
        mov.b64 {{%o1, %o2}}, %d0;""",
        FOUR,
    )
    yield Case(
        "remote float atomics",
        f"""{NEXT} mad.lo.u32 %r8, %t, 16, %r8; mad.wide.u32 %d1, %t, 16, %data;
        ld.global.v2.b32 {{%r0, %r1}}, [%d1];
        atom.shared::cluster.add.f32 %o0, [%r8], %r0;
        {GENERIC} mad.wide.u32 %d0, %t, 16, %d0; mapa.u64 %d0, %d0, %r9;
        atom.add.f32 %o1, [%d0 + 4], %r1;""",
        PAIR | {"block": 128},
        element="f32",
    )
    yield Case(
        "work between arrival and wait",
        f"""{NEXT} mad.lo.u32 %r8, %t, 4, %r8; mad.lo.u32 %r1, %t, 4, %tile; mov.u32 %r2, 0;
        round: ld.shared::cluster.u32 %r0, [%r8]; barrier.cluster.arrive.release.aligned;
        mad.lo.u32 %r0, %r0, 3, %rank; barrier.cluster.wait.acquire.aligned;
        st.shared.u32 [%r1], %r0; {CLUSTER_SYNC}
        add.u32 %r2, %r2, 1; setp.lt.u32 %p0, %r2, 5; @%p0 bra round;""",
        {"grid": 8, "cluster": 4, "block": 64},
    )
    yield Case(
        "threads and blocks that exit",
        f"""setp.ge.u32 %p0, %t, 40; setp.eq.or.u32 %p0, %rank, 2, %p0;
        @%p0 exit; {CLUSTER_SYNC} mov.u32 %o0, 1;""",
        FOUR | {"block": 96},
    )


def mbarriers():
    def phase(i):
        return f"""mbarrier.test_wait.parity.shared.b64 %p0, [%bar], 0;
            selp.u32 %o{i}, 1, 0, %p0;"""

    steps = {
        "bytes after the arrival": ["arrive.expect_tx@_, [%bar], 48", "C16", "C32"],
        "bytes before the arrival": ["C32", "expect_tx@[%bar], 16", "arrive@_, [%bar]", "E16"],
        "bytes that balance": ["E64", "C64", "arrive@_, [%bar]"],
        "a drop with bytes": ["init@[%bar], 2", "arrive_drop.expect_tx@_, [%bar], 16", "C16"]
        + ["arrive@_, [%bar]"] * 2,
    }
    for name, sequence in steps.items():
        body = ""
        for i, step in enumerate(sequence):
            short = {"C": "complete_tx", "E": "expect_tx"}.get(step[0])
            step = f"{short}@[%bar], {step[1:]}" if short else step
            body += f"mbarrier.{step.replace('@', '.shared::cta.b64 ')}; {phase(i)}"
        yield Case(name, body, {"block": 1})
    yield Case(
        "try_wait",
        """mbarrier.arrive.expect_tx.release.cluster.shared.b64 %d0, [%bar], 8;
        mbarrier.try_wait.shared.b64 %p0, [%bar], %d0, 100; selp.u32 %o0, 1, 0, %p0;
        mbarrier.complete_tx.relaxed.cluster.shared::cluster.b64 [%bar], 8;
        mbarrier.try_wait.relaxed.cta.shared.b64 %p0, [%bar], %d0; selp.u32 %o1, 1, 0, %p0;""",
        {"block": 1},
    )
    yield Case(
        "remote arrivals",
        f"""{NEXT} @%first mbarrier.init.shared.b64 [%bar + 8], 64; {CLUSTER_SYNC}
        mad.lo.u32 %r8, %t, 4, %r8; st.shared::cluster.u32 [%r8], %b;
        mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%r7 + 8], 2;
        {wait("%bar + 8")} ld.shared.u32 %o1, [%tile + 12];""",
        FOUR,
    )
    stores = {"b32": (4, "%t"), "b64": (8, "%d0"), "v2.b32": (8, "{%t, %b}")}
    stores |= {"v4.b32": (16, "{%t, %b, %n, %t}"), "v2.b64": (16, "{%d0, %d0}")}
    forms = [(f"st.async.weak.shared::cluster.{BYTES}.{k}", *v) for k, v in stores.items()]
    red = f"red.async.relaxed.cluster.shared::cluster.{BYTES}"
    for operation in ["inc.u32", "dec.u32", "min.s32", "max.u32", "add.s32", "xor.b32"]:
        forms.append((f"{red}.{operation}", 4, "%t"))
    for form, size, value in [*forms, (f"{red}.add.u64", 8, "%d0")]:
        yield Case(
            form,
            f"""{NEXT} {expect(32 * size)} mad.lo.u32 %r8, %t, {size}, %r8;
            mul.wide.u32 %d0, %t, 0x87654321; {form} [%r8], {value}, [%r7];
            {wait()} ld.shared.u32 %o1, [%tile + 12];""",
            PAIR,
        )


def warps():
    yield Case(
        "elect",
        """elect.sync %o0|%p0, -1; selp.u32 %o1, 1, 0, %p0;
        mov.u32 %r0, %laneid; setp.lt.u32 %p1, %r0, 5; @%p1 bra low;
        elect.sync %o2|%p0, 0xffffffe0; bra both;
        low: elect.sync _|%p0, 0x1f;
        both: selp.u32 %o3, 1, 0, %p0;""",
        {"block": 64},
    )
    yield Case(
        "setmaxnreg",
        "setmaxnreg.dec.sync.aligned.u32 56; setmaxnreg.inc.sync.aligned.u32 56; mov.u32 %o0, %t;",
        {"block": 128},
        ".maxnreg 64",
    )


def atomics():
    for element, counts in [("f32", "24"), ("f16", "248"), ("bf16", "248")]:
        shapes = [(element, count) for count in counts]
        shapes += [(element + "x2", count) for count in "24" if element != "f32"]
        for kind, count in shapes:
            bits = 16 if kind in ("f16", "bf16") else 32
            names = [f"%h{i}" if bits == 16 else f"%r{i}" for i in range(int(count))]
            vector = "{" + ", ".join(names) + "}"
            places = [(name, f"[%r9 + {i * bits // 8}]") for i, name in enumerate(names)]
            load = "".join(f"ld.shared.b{bits} {name}, {at};" for name, at in places)
            store = "".join(f"st.shared.b{bits} {at}, {name};" for name, at in places)
            for operation in ["add"] if kind == "f32" else ["add.noftz", "min.noftz", "max.noftz"]:
                form = f"{operation}.v{count}.{kind}"
                yield Case(
                    f"atom and red.{form}",
                    f"""mad.wide.u32 %d0, %t, 16, %data; mad.lo.u32 %r9, %t, 16, %tile;
                    {load} red.{form} [%d0 + 512], {vector};
                    atom.global.{form} {vector}, [%d0], {vector}; {store}""",
                    element=element,
                )
    for space, base in [(".global", "mov.u64 %d0, %data;"), ("", GENERIC)]:
        yield Case(
            f"atom{space}.b128",
            f"""{base} mad.wide.u32 %d0, %t, 32, %d0; ld{space}.v2.u64 {{%d1, %d2}}, [%d0];
            and.b32 %r0, %t, 1; mad.wide.u32 %d1, %r0, 1, %d1;
            and.b32 %r0, %t, 2; mad.wide.u32 %d2, %r0, 1, %d2;
            mov.b128 %q0, {{%d1, %d2}}; mov.b128 %q1, {{%d2, %d1}};
            atom{space}.cas.b128 %q2, [%d0], %q0, %q1; atom{space}.exch.b128 %q2, [%d0 + 16], %q2;
            mov.b128 {{%d1, %d2}}, %q2; mov.b64 {{%o0, %o1}}, %d1; mov.b64 {{%o2, %o3}}, %d2;""",
        )


def element_of(kind):
    return kind if "f" in kind else "uint32"


# The first thread of each block fetches half of every tile for both. The other warps sum the tiles,
# and one lane of each tells both blocks when it has read one.
PIPELINE = f"""@%first mbarrier.init.shared.b64 [%bar + 8], 4; {CLUSTER_SYNC}
    mov.u32 %r0, 0; mov.b16 %h0, 3; mad.lo.u32 %r1, %rank, 256, %tile; mad.lo.u32 %r2, %t, 4, %tile;
    mad.wide.u32 %d0, %rank, 256, %data; setp.lt.u32 %p2, %t, 32; @%p2 bra producer;
    and.b32 %r4, %t, 31; setp.lt.u32 %p2, %r4, 2; and.b32 %r4, %r4, 1;
    mapa.shared::cluster.u32 %r4, %bar, %r4;
consumer:
    and.b32 %r3, %r0, 1; {wait("%bar", "%r3")} ld.shared.u32 %r5, [%r2]; add.u32 %o1, %o1, %r5;
    bar.warp.sync -1; @%p2 mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%r4 + 8];
    add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 7; @%p0 bra consumer;
    bra done;
producer:
    elect.sync _|%p2, -1; @!%p2 bra done;
fetch:
    mbarrier.arrive.expect_tx.shared.b64 _, [%bar], 512;
    cp.async.bulk.shared::cluster.global.{BYTES}.multicast::cluster [%r1], [%d0], 256, [%bar], %h0;
    and.b32 %r3, %r0, 1; {wait("%bar + 8", "%r3")} add.u64 %d0, %d0, 512;
    add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 7; @%p0 bra fetch;
done:"""


def bulk_copies():
    load = f"cp.async.bulk.shared::cluster.global.{BYTES}"
    policy = "createpolicy.fractional.L2::evict_first.b64 %d0, 1.0;"
    yield Case(
        "load",
        f"""cp.async.bulk.prefetch.L2.global [%data], 64; {expect(272)} {policy}
        @%first {load} [%tile + 16], [%data + 32], 240, [%bar];
        @%first cp.async.bulk.shared::cta.global.{BYTES}.L2::cache_hint
            [%tile + 512], [%data], 32, [%bar], %d0;
        {wait()} ld.shared.u32 %o1, [%tile + 20];""",
    )
    yield Case(
        "multicast",
        f"""setp.ne.and.u32 %p2, %rank, 2, %first; setp.eq.and.u32 %p1, %rank, 2, %first;
        @%p2 mbarrier.arrive.expect_tx.shared.b64 _, [%bar], 64;
        @%p1 mbarrier.arrive.shared.b64 _, [%bar]; mov.b16 %h0, 11;
        @%p1 {load}.multicast::cluster [%tile + 64], [%data], 64, [%bar], %h0; {wait()}""",
        FOUR,
    )
    yield Case(
        "block to block",
        f"""{NEXT} {expect(128)} @%first cp.async.bulk.shared::cluster.shared::cta.{BYTES}
            [%r8 + 1024], [%tile], 128, [%r7]; {wait()}""",
        PAIR,
    )
    yield Case(
        "store",
        f"""mad.wide.u32 %d0, %t, 64, %data; mad.lo.u32 %r0, %t, 32, %tile;
        cp.async.bulk.global.shared::cta.bulk_group [%d0], [%r0], 32;
        cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;
        st.shared.u32 [%r0], %t; {DRAIN}""",
        {"block": 4},
    )
    yield Case("pipeline", PIPELINE, {"grid": 4, "cluster": 2, "block": 96})
    for form, operands in [
        (f"cp.async.bulk.shared::cluster.shared::cta.{BYTES}", "[%tile + 64], 16"),
        (f"st.async.weak.shared::cluster.{BYTES}.v4.b32", "{%t, %t, %n, %n}"),
    ]:
        for name, to, barrier in [("sender", "%r8", "%bar"), ("other block", "%tile", "%r7")]:
            yield Case(
                f"{form} with the {name}'s mbarrier",
                f"""{NEXT} {expect(16)} setp.eq.and.u32 %p2, %rank, 0, %first;
                @%p2 {form} [{to}], {operands}, [{barrier}]; {wait()}""",
                PAIR,
            )
    integers = ["add.u32", "add.s32", "add.u64", "min.s32", "max.u32", "inc.u32", "dec.u32"]
    integers += ["and.b32", "or.b32", "xor.b32"]
    floats = ["add.f32", "add.f64", "add.noftz.f16", "add.noftz.bf16", "min.f16", "max.bf16"]
    for form in [*integers, "min.u64", "max.s64", "xor.b64", *floats]:
        yield Case(
            f"reduce.{form}",
            f"""@%first cp.reduce.async.bulk.global.shared::cta.bulk_group.{form}
                [%data], [%tile], {2048 if form in floats else 64}; {DRAIN}""",
            element=element_of(form.split(".")[-1]),
        )
    for form in integers:
        yield Case(
            f"reduce.{form} to a block",
            f"""{NEXT} {expect(64)}
            @%first cp.reduce.async.bulk.shared::cluster.shared::cta.{BYTES}.{form}
                [%r8 + 1024], [%tile], 64, [%r7]; {wait()}""",
            PAIR,
        )


def coordinates(corner):
    moves = "".join(f"mov.s32 %r{i}, {x};" for i, x in enumerate(corner))
    return moves, "[%map, {" + ", ".join(f"%r{i}" for i in range(len(corner))) + "}]"


def load_tile(corner, size, offset=0):
    moves, place = coordinates(corner)
    return f"""{moves} {expect(size)}
        @%first cp.async.bulk.tensor.{len(corner)}d.shared::cluster.global.tile.{BYTES}
            [%tile + {offset}], {place}, [%bar]; {wait()}"""


def store_tile(corner, operation=None, offset=0):
    moves, place = coordinates(corner)
    kind, operation = ("cp.reduce", f".{operation}") if operation else ("cp", "")
    return f"""{moves} @%first {kind}.async.bulk.tensor.{len(corner)}d.global.shared::cta\
{operation}.tile.bulk_group {place}, [%tile + {offset}]; {DRAIN}"""


def host_maps():
    """Corners are as PTX has them, fastest dimension first."""
    tensors = [
        (("uint8", (100,), (32,), 0), [(16,), (80,), (-16,), (128,)]),
        (("float32", (9, 20), (4, 8), 0), [(4, 2), (16, 7), (-4, -1), (0, 9), (1, 0), (0, -1)]),
        (("uint16", (3, 5, 24), (2, 2, 16), 0), [(8, 1, 1), (16, 4, 2)]),
        (("float64", (3, 2, 3, 4), (2, 2, 2, 2), 0), [(2, 1, 0, 1), (2, 2, -1, 2)]),
        (("int32", (2, 3, 2, 3, 8), (2, 2, 1, 2, 4), 0), [(4, 1, 1, 1, 0), (4, 2, 0, 2, 1)]),
    ]
    for swizzle in (32, 64, 128):
        tensors.append((("float16", (20, 80), (10, swizzle // 2), swizzle), [(8, 1), (72, 12)]))
        tensors.append((("uint8", (20, 160), (10, swizzle // 2), swizzle), [(16, 1)]))
    for tensor, corners in tensors:
        size = math.prod(tensor[2]) * int("".join(filter(str.isdigit, tensor[0]))) // 8
        for corner in corners:
            yield Case(f"load {tensor} at {corner}", load_tile(corner, size), tensor=tensor)
            yield Case(f"store {tensor} at {corner}", store_tile(corner), tensor=tensor)

    tensor = ("uint8", (16, 128), (4, 128), 128)
    for offset in (16, 384):
        yield Case(f"load to offset {offset}", load_tile((0, 1), 512, offset), tensor=tensor)
        yield Case(f"store from offset {offset}", store_tile((0, 1), None, offset), tensor=tensor)
    moves, place = coordinates((0, 3))
    yield Case(
        "multicast tile",
        f"""{moves} prefetch.tensormap [%map]; cp.async.bulk.prefetch.tensor.2d.L2.global {place};
        {expect(1024)} mad.lo.u32 %r5, %rank, 512, %tile; mad.lo.u32 %r1, %rank, 4, %r1;
        mov.b16 %h0, 3; @%first cp.async.bulk.tensor.2d.shared::cluster.global.{BYTES}\
.multicast::cluster [%r5], {place}, [%bar], %h0; {wait()} ld.shared.u32 %o1, [%tile + 600];""",
        PAIR,
        tensor=tensor,
    )


TYPES = ["u8", "u16", "u32", "s32", "u64", "s64", "f16", "f32", "f32 ftz", "f64", "bf16"]
TYPES += ["f32 as tf32", "f32 as tf32 ftz"]


def size_of(kind):
    return int(kind.split()[0].lstrip("usbf")) // 8


def build_map(kind, shape, strides, box, steps=None, **fields):
    """As Triton does. Dimensions are fastest first."""
    settings = [("global_address", "%data"), ("rank", len(shape) - 1)]
    lists = {"box_dim": box, "global_dim": shape, "global_stride": strides}
    for field, items in (lists | {"element_stride": steps or [1] * len(shape)}).items():
        settings += [(field, f"{i}, {x}") for i, x in enumerate(items)]
    modes = {"elemtype": TYPES.index(kind), "interleave_layout": 0, "swizzle_mode": 0}
    settings += (modes | {"fill_mode": 0} | fields).items()
    body = "mov.u32 %r1, draft; mad.lo.u32 %r0, %t, 4, %r1; st.shared.u32 [%r0], 0;"
    body += "bar.warp.sync -1;"
    for field, value in settings:
        bits = 64 if field in ("global_address", "global_stride") else 32
        body += f"@%first tensormap.replace.tile.{field}.shared::cta.b1024.b{bits} [%r1], {value};"
    return f"""{body} tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu\
.sync.aligned [%scratch], [%r1], 128;
        fence.proxy.tensormap::generic.acquire.gpu [%scratch], 128; mov.u64 %map, %scratch;"""


def built_maps():
    for kind in TYPES:
        element, count = element_of(kind.split()[0]), 64 // size_of(kind)
        is_float = element != "uint32"
        edge = build_map(kind, [count - 1, 7], [64], [count, 8], fill_mode=int(is_float))
        yield Case(f"load of {kind}", edge + load_tile((0, 0), 512), element=element)
        yield Case(f"store of {kind}", edge + store_tile((0, 0)), element=element)
        rows = 32 if is_float else 2
        if size_of(kind) == 4 and is_float:
            plain = build_map(kind, [count, 32], [64], [count, 32]) + load_tile((0, 0), 2048)
            yield Case(f"load of any bits as {kind}", plain)
        whole = build_map(kind, [count, rows], [64], [count, rows])
        operations = {
            "u32": "add min max inc dec and or xor",
            "s32": "add min max and inc",
            "u64": "add min xor",
            "s64": "max add",
            "f16": "add min",
            "bf16": "add max",
            "f32": "add min",
        }
        for operation in operations.get(kind, "add" if is_float or kind == "u8" else "").split():
            body = whole + store_tile((0, 0), operation)
            yield Case(f"{operation} to {kind}", body, element=element)

    for steps, size in [((1, 2, 1), 192), ((1, 3, 2), 64), ((2, 1, 1), 160), ((3, 1, 1), 160)]:
        strided = build_map("u32", [16, 9, 4], [64, 576], [8, 5, 2], steps)
        body = strided + load_tile((4, 5, 1), size)
        # The first step is ignored, so more bytes come than are expected.
        yield Case(f"load in steps of {steps}", body, waits_in_vain=steps[0] > 1)
        yield Case(f"store in steps of {steps}", strided + store_tile((4, 5, 1)))
    swizzled = build_map("u16", [64, 20], [256], [32, 8], swizzle_mode=2)
    yield Case("swizzle in a built map", swizzled + load_tile((8, 3), 512))
    yield Case(
        "a map changed in global memory",
        f"""{swizzled} @%first tensormap.replace.tile.global_dim.global.b1024.b32 [%map], 1, 5;
        fence.proxy.tensormap::generic.release.gpu;
        fence.proxy.tensormap::generic.acquire.gpu [%map], 128; {load_tile((8, 3), 512)}""",
    )


FAMILIES = {
    family.__name__: list(family())
    for family in (
        registers,
        remote_memory,
        mbarriers,
        warps,
        atomics,
        bulk_copies,
        host_maps,
        built_maps,
    )
}
