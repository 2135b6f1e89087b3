"""What the record cannot hold: reports, the order of work, and forms that CUDA does not load."""

import numpy as np
import pytest
from case import STATEMENT_LINE, Case, load
from catalog import OUT, tex

import ptxrt

IMAGE = np.arange(1, 13, dtype="f4").reshape(3, 4, 1)
LINE, VOLUME = IMAGE.reshape(12, 1), IMAGE.reshape(2, 2, 3, 1)
LOAD = "suld.b.2d.b32.trap {d0}, [t, {i0, i1}]"


def first(case, device):
    return case.run(device).view("f4")[:, 0].tolist()


def assert_reported(device, case, words, handle=None):
    with pytest.raises(ptxrt.FaultError) as raised:
        case.run(device, handle)
    assert words in str(raised.value)
    assert f"PTX line {STATEMENT_LINE} " in str(raised.value)


@pytest.mark.parametrize("statement", [tex(2), LOAD, "txq.width.b32 d0, [t]"])
def test_a_bad_handle_is_reported(cpu, statement):
    case = Case(statement, IMAGE, [[0]], {"surface": True})
    texture = case.texture(cpu)
    for number in 0, 1, 2**64 - 1, texture.native + 2**32:
        assert_reported(cpu, case, f"{number:#x} is not the handle of a", number)
    assert_reported(cpu, case, "is used as a", texture if case.uses_surface else texture.surface)
    assert_reported(cpu, case, "has been released", case.texture(cpu).native)


@pytest.mark.parametrize(
    ("case", "words"),
    [
        (Case(tex(3), IMAGE, [[0]]), "3D access to a 2D texture"),
        (Case(tex(2), VOLUME, [[0]]), "2D access to a 3D texture"),
        (Case(tex(2), VOLUME, [[0]]), "3 wide, 2 high and 2 deep\n"),
        (Case(tex(2), IMAGE.reshape(1, 3, 4, 1), [[0]]), "if that width counts channels"),
        (Case(LOAD, IMAGE, [[1]]), "x counts bytes"),
        (Case(tex(1), LINE, [[0]], pitch=0), "(tex1D) access to a 1D texture over a buffer"),
        (Case(tex(1, "f32.s32"), LINE, [[0]]), "(tex1Dfetch) access to a 1D texture over an array"),
        (Case(tex(3).replace("3d", "cube"), IMAGE, [[0]]), "cube map access"),
        (Case(tex(2).replace("2d", "a1d"), LINE, [[0]]), "layered 1D access"),
        (Case(LOAD, LINE, [[0]]), "2D access to a 1D surface"),
        (Case(LOAD, IMAGE, [[12, 16], [2, 2]]), "out-of-bounds surface read of 4 bytes at byte 16"),
        (Case(LOAD, IMAGE, [[0], [-1]]), "of row -1, slice 0; the surface is 16 bytes by 3 by 1"),
        (Case(LOAD.replace("trap", "zero"), IMAGE, [[2]]), "misaligned surface read"),
        (Case("sust.p.2d.b32.trap [t, {i0, i1}], {i0}", IMAGE, [[4]]), "surface write"),
        (Case("sured.b.add.2d.u32.trap [t, {i0, i1}], i0", IMAGE, [[-4]]), "surface update"),
    ],
)
def test_an_access_that_does_not_fit_is_reported(cpu, case, words):
    assert_reported(cpu, case, words)


@pytest.mark.parametrize(
    "statement",
    [
        f"tex.v4.f32.f32 {OUT}, [t, {{i0}}]",
        f"tex.2d.v4.f32.f32 {OUT}, [t]",
        f"tex.3d.v4.f32.f32 {OUT}, [t, {{i0, i1}}]",
        f"tex.1d.v4.f64.f32 {OUT}, [t, {{i0}}]",
        f"tex.level.1d.v4.f32.f32 {OUT}, [t, {{i0}}]",
        "tex.1d.v4.f32.f32 {d0}, [t, {i0}]",
        f"tld4.2d.v4.f32.f32 {OUT}, [t, {{i0, i1}}]",
        "suld.b.1d.trap {d0}, [t, {i0}]",
        "sured.b.1d.u32.trap [t, {i0}], i0",
        "sust.p.1d.b64.trap [t, {i0}], q0",
        "txq.b32 d0, [t]",
        "suq.width.b32 d0, t",
        "istypep p, t",
    ],
)
def test_a_malformed_instruction_is_refused(cpu, statement):
    with pytest.raises(ptxrt.Error, match=f"line {STATEMENT_LINE}|:{STATEMENT_LINE}:"):
        load(cpu, Case(statement, IMAGE, []).text)["k"]


def test_what_a_gpu_could_not_make_is_refused(cpu):
    with pytest.raises(ptxrt.InvalidError, match="16385 texels along z"):
        cpu.texture((16385, 1, 1), "uint8")
    with pytest.raises(ptxrt.InvalidError, match="multiple of 32"):
        cpu.texture((2, 4), "float32", buffer=cpu.zeros(8, "float32"))


def test_a_2d_texture_is_its_own_only_layer(cpu):
    case = Case(
        f"tex.a2d.v4.f32.f32 {OUT}, [t, {{i0, i1, i2, i3}}]", IMAGE, [[0, 5], [1.5] * 2, [2.5] * 2]
    )
    assert first(case, cpu) == [10, 10]


def test_each_thread_may_name_its_own_texture(cpu):
    textures = [Case("", IMAGE * n, []).texture(cpu) for n in (1, 2, 3)]
    case = Case("cvt.u64.u32 t, i4; " + tex(2), IMAGE, [[0] * 6] * 4)
    case.inputs.append([textures[i].native for i in (0, 0, 2, 1, 1, 0)])
    assert first(case, cpu) == [1, 1, 3, 2, 2, 1]


def test_queued_work_keeps_the_textures_that_it_was_given(cpu):
    wait = "again: ld.volatile.u32 d0, [t]; setp.eq.u32 p, d0, 0; @p bra again; "
    case = Case(wait + tex(2, handle="ref"), IMAGE, [[0]], declarations=".global .texref ref;")
    module, inputs = cpu.load(case.text.encode()), cpu.upload(case.words())
    flag = cpu.zeros(1, "uint32", memory="pinned")
    gate = memoryview(flag)
    outputs = [cpu.zeros(4, "uint32") for _ in range(3)]
    textures = [Case("", IMAGE * n, []).texture(cpu) for n in (1, 2, 3)]
    try:
        for output in outputs:
            module.set_texture("ref", textures.pop())
            module["k"](flag.address, inputs, output, 1, grid=1, block=1)
        module.set_texture("ref", None)
    finally:
        gate[0] = 1
    assert [output.download().view("f4")[0] for output in outputs] == [3, 2, 1]


def test_reductions_of_many_blocks_lose_nothing(cpu):
    case = Case("sured.b.add.1d.u32.trap [t, {i0}], 1", np.zeros((1, 1), "u4"), [[0] * 1000])
    texture, outputs = case.texture(cpu), np.zeros((1000, 4), "u4")
    load(cpu, case.text)["k"](texture.surface, case.words(), outputs, 1000, grid=64, block=32)
    assert texture.download().tolist() == [64000]


def test_a_reduction_reaches_a_row_that_starts_at_an_odd_byte(cpu):
    statement = "sured.b.add.2d.u32.trap [t, {i0, i1}], 0x01000001"
    case = Case(statement, np.zeros((2, 63, 1), "u1"), [[0] * 200, [1] * 200])
    texture, outputs = case.texture(cpu), np.zeros((200, 4), "u4")
    load(cpu, case.text)["k"](texture.surface, case.words(), outputs, 200, grid=1, block=200)
    assert texture.download().ravel()[62:68].tolist() == [0, 200, 0, 0, 200, 0]


def test_a_box_of_an_array_is_copied(cpu):
    texture, part = Case("", VOLUME, []).texture(cpu), np.zeros((2, 1, 2), "f4")
    cpu.copy_box(part, ptxrt.Region(texture, x=4, y=1), 8, 1, 2)
    assert part.tolist() == VOLUME[:, 1:, 1:, 0].tolist()


def test_early_ptx_has_a_space_for_textures(cpu):
    statement = f"tex.2d.v4.f32.f32 {OUT}, [ref, {{i0, i1, i2, i3}}]"
    assert first(Case(statement, IMAGE, [[1.5], [2.5]], declarations=".tex .u64 ref;"), cpu) == [10]


def with_sampler(statement, fields, inputs, **options):
    declarations = f".global .texref ref; .global .samplerref own = {{{fields}}};"
    target = "sm_75, texmode_independent"
    return Case(statement, IMAGE, inputs, options, declarations=declarations, target=target)


def test_a_sampler_overrides_the_texture(cpu):
    statement, points = tex(2, handle="ref, own"), [[1.0, 9.0], [0.5, 0.5]]
    fields = "filter_mode = linear, addr_mode_0 = clamp_to_border"
    assert first(with_sampler(statement, fields, points), cpu) == [1.5, 0]
    for fields, expected in ("addr_mode_0 = wrap", [5, 5]), ("force_unnormalized_coords=1", [2, 4]):
        case = with_sampler(statement, fields, points, normalized_coordinates=True)
        assert first(case, cpu) == expected
    query = "txq.filter_mode.b32 d0, [own]; txq.addr_mode_1.b32 d1, [own]"
    case = with_sampler(query, "filter_mode = linear, addr_mode_1 = mirror", [[0]])
    assert case.run(cpu).tolist() == [[1, 1, 0, 0]]
    with pytest.raises(ptxrt.CompileError, match="sampler own"):
        with_sampler(statement, "filter_mode = cubic", points).run(cpu)


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("suq.width", 4),
        ("suq.height", 3),
        ("suq.array_size", 0),
        ("txq.channel_data_type", 0x10D3),  # CL_UNORM_INT16
        ("txq.channel_order", 0x10B2),  # CL_RG
        ("txq.normalized_coords", 1),
        ("txq.num_mipmap_levels", 1),
        ("txq.filter_mode", 0),
    ],
)
def test_queries_follow_the_manual(cpu, query, answer):
    options = {"normalized_values": True, "normalized_coordinates": True}
    case = Case(f"{query}.b32 d0, [t]", np.zeros((3, 4, 2), "u2"), [[0]], options)
    assert case.run(cpu)[0, 0] == answer
