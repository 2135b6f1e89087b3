"""Structs that are given field by field, as arguments and to --set, and the buffers in them."""

from pathlib import Path

import numpy as np
import pytest
from typed import describe

pytestmark = pytest.mark.usefixtures("typed")
RUN = "run typed.ptx --block 1 "
BODY = "{pos=[1, 2, 3], vel=[4, 5, 6, 7]}"
MIXED = (
    "{tag=1, at=[2, 3], mode=Slow, low=-4, high=511, whole=0, part=0, "
    "steps=[{n=5, dt=6}, {n=7, dt=8}]}"
)


@pytest.mark.parametrize(
    ("kind", "fields", "printed"),
    [
        ("Params", "4,0.5", "{n=4, dt=0.5}"),
        ("Params", "dt=2,n=4", "{n=4, dt=2}"),
        ("Params", "i32:4,f32:0.5", "{n=4, dt=0.5}"),
        ("Params", "u32:4,bytes:0000803f", "{n=4, dt=1}"),
        ("Body", "1,2,3,4,5,6,7", BODY),
        ("Body", "[1,2,3],{4,5,6,7}", BODY),
        ("Body", "vel=4,5,6,7,pos.x=1,pos.z=3,pos.y=2", BODY),
        ("Body", "f32:1,f32:2,f32:3,f32:4,f32:5,f32:6,f32:7", BODY),
        ("Body", "f32:1,f32:2,f32:3,u32:0,f32:4,f32:5,f32:6,f32:7", BODY),
        ("Body", BODY, BODY),
        ("Mixed", "1,2,3,Slow,-4,511,0,5,6,7,8", MIXED),
        ("Mixed", MIXED, MIXED),
    ],
)
def test_fields_take_the_kernels_offsets_and_types(ptxrt, kind, fields, printed):
    result = ptxrt.result(RUN + f"'put<{kind}>' out:1", "struct:" + fields)
    assert (result.stdout, result.stderr) == (f"arg0: {printed}\n", "")


@pytest.mark.parametrize(
    ("kind", "fields", "phrase"),
    [
        ("Params", "f32:0.5,i32:4", "wanted: Params { i32 n at 0, f32 dt at 4 }"),
        ("Params", "f64:1.5", "at byte 0"),
        ("Params", "0.5,4", "the field n is i32, and '0.5' is not"),
        ("Params", "4", "the field dt is given no value"),
        ("Params", "4,5,6", "1 value too many"),
        ("Params", "n=4,5", "name every field"),
        ("Params", "4,dt=5", "name every field"),
        ("Params", "n=4,n=5", "n twice"),
        ("Params", "count=4", "no field 'count'; it has n, dt"),
        ("Params", "n=f32:4", "the field n is i32, but is given f32:4"),
        ("Params", "n=out:1", "is given a buffer"),
        ("Mixed", "low=4", "3 bits"),
        ("Mixed", "high=512", "9 bits"),
        ("Mixed", "mode=Quick", "it has Slow, Fast"),
        ("Mixed", "steps=1,2,3,1e99", "steps[1].dt"),
    ],
)
def test_wrong_fields_are_refused(ptxrt, kind, fields, phrase):
    ptxrt.fails(1, RUN + f"'put<{kind}>' out:1 'struct:{fields}'", "argument 1 (value)", phrase)


@pytest.mark.parametrize(
    "fields", ["1,,2", "[1,2", "[1,2}", "1]", "n=", "bytes:1", "[" * 100, "out:f32"]
)
def test_malformed_fields(ptxrt, fields):
    ptxrt.fails(2, RUN + f"'put<Params>' out:1 'struct:{fields}'")


def test_a_field_that_is_left_out_is_zero_with_a_note(ptxrt):
    result = ptxrt.result(RUN + "'put<Params>' out:1 struct:dt=2")
    assert result.stdout == "arg0: {n=0, dt=2}\n"
    assert "the field n is not given" in result.stderr
    result = ptxrt.result(RUN + "'put<Body>' out:1 struct:vel=1,2,3,4,pos.x=1,pos.z=3")
    assert "the field pos.y is not given" in result.stderr


def test_without_a_layout_names_are_not_guessed(ptxrt):
    line = "run kernels.ptx unpack --block 1 out:f32:3 struct:part=f32:1,whole=i32:2 null"
    ptxrt.fails(2, line, "TYPE:VALUE", "--types-from")


@pytest.mark.parametrize(
    ("words", "printed"),
    [
        ("--get params", "params: {n=5, dt=0.25}"),
        ("--set params=4,2 --get params", "params: {n=4, dt=2}"),
        ("--set params=dt=2 --get params", "params: {n=5, dt=2}"),
        ("--set params=n=4 --set params=dt=2 --get params", "params: {n=4, dt=2}"),
        ("--set params:u8=9 --set params=dt=2 --get params", "params: {n=9, dt=2}"),
        ("--set params=struct:i32:4,f32:2 --get params", "params: {n=4, dt=2}"),
        ("--set stages=1,2,3,4 --get stages", "stages: {n=1, dt=2} {n=3, dt=4}"),
        ("--set 'stages=[n=1,dt=2]' --get stages", "stages: {n=1, dt=2} {n=0, dt=0}"),
        ("--set 'stages=[1,2]' --get stages", "stages: {n=1, dt=2} {n=0, dt=0}"),
        ("--set gain=1,2 --get gain", "gain: 1 2 0 0"),
        ("--set gain=a.csv --get gain", "gain: 1.5 2 0 0"),
        ("--set gain:4=iota --get gain", "gain: 0 1 2 3"),
        ("--get level", "level: -3"),
        ("--set mode=Fast --get mode", "mode: 7"),
        ("--get params:u8", "params: 5 0 0 0 0 0 128 62"),
    ],
)
def test_variables(ptxrt, words, printed):
    Path("a.csv").write_text("1.5,2\n")
    assert ptxrt(RUN + "idle " + words) == printed + "\n"


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        ("params=0.5,4", "the field n is i32"),
        ("params=struct:f32:0.5,i32:4", "the field n is i32"),
        ("params=4", "the field dt is given no value"),
        ("stages=1,2,3,4,5", "too many"),
        ("table=in:f64=1", "a pointer to f32"),
        ("table=5", "a buffer or null"),
    ],
)
def test_wrong_values_for_a_variable(ptxrt, words, phrase):
    ptxrt.fails(1, RUN + "idle --set " + words, phrase)


@pytest.mark.parametrize(
    "fields",
    [
        "inout:f32=1,2,3,i32:3",
        "data=inout=1,2,3,n=3",
        "n=3,data=inout=1,2,3",
        "[inout=1,2,3],3",
        "inout=a.npy,3",
        "inout=a.csv,3",
    ],
)
def test_a_field_holds_a_buffer(ptxrt, fields):
    np.save("a.npy", np.float32([1, 2, 3]))
    Path("a.csv").write_text("1,2,3\n")
    line = f"run typed.ptx scale --threads 3 'struct:{fields}' 2"
    assert ptxrt(line) == "arg0.data: 2 4 6\n"


def test_a_held_buffer_is_saved_compared_and_reset(ptxrt):
    line = "run typed.ptx scale --threads 3 struct:inout:3=iota,3 2 "
    assert ptxrt(line + "--save 0.data=a.npy") == ""
    assert np.load("a.npy").tolist() == [0, 2, 4]
    ptxrt(line + "--expect 0.0=a.npy --repeat 3")
    np.save("a.npy", np.float32([0, 2, 5]))
    ptxrt.fails(1, line + "--expect 0.data=a.npy", "arg0.data differs", "[2] got 4, expected 5")
    ptxrt.fails(2, line + "--save 0.date=b.npy", "these do: 0.data")
    ptxrt.fails(2, line + "--save 0=b.npy", "0.data")


def test_each_repeat_starts_from_a_held_buffers_input(ptxrt):
    Path("once.cu").write_text(
        "struct V { int *p; };\n__global__ void once(V v) { if (v.p[0]++ != 7) __trap(); }\n"
    )
    assert ptxrt("run once.cu once --block 1 --repeat 3 struct:inout=7").startswith("arg0.p: 8\n")


def test_a_held_buffer_must_fit_its_pointer(ptxrt):
    line = RUN + "scale struct:{} 2"
    phrase = (
        "argument 0 (v): the field data is a buffer of f64, but the kernel takes a pointer to f32"
    )
    ptxrt.fails(1, line.format("in:f64=1,i32:1"), phrase)
    ptxrt.fails(1, line.format("in:f64=1,i32:1,u32:0"), "a pointer to f32")
    ptxrt.fails(1, line.format("in=1,2,2"), "in brackets")
    np.save("a.npy", np.zeros(1, [("dt", "f4"), ("n", "i4")]))
    ptxrt.fails(1, RUN + "flow struct:in=a.npy,out:1", "the field in", "given:", "wanted:")


def test_fields_may_be_called_in_and_out(ptxrt):
    assert ptxrt(RUN + "flow struct:out=out:1,in=in=3,0.5") == "arg0.out: 1.5\n"


def test_a_dot_tells_a_number_called_in_from_a_buffer(ptxrt):
    Path("layer.cu").write_text(
        "struct Layer { int in, out; };\n__global__ void put(Layer *to, Layer l) { *to = l; }\n"
    )
    line = "run layer.cu put --block 1 "
    assert ptxrt(line + "inout:2=.in=5,.out=6 struct:out=2,.in=1") == (
        "arg0: {in=1, out=2} {in=5, out=6}\n"
    )
    for fields in "in=1,out=2", "out=2,in=1", "in=1,i32:2,3":
        ptxrt.fails(1, line + "out:1 struct:" + fields, "write .in=")


def test_a_variable_holds_a_buffer(ptxrt):
    assert ptxrt(RUN + "bump --set view=out:2,2") == "view.data: 1 1\n"
    assert ptxrt(RUN + "bump --set view=data=out:2 --set view=n=2") == "view.data: 1 1\n"
    line = RUN + "bump --set view=n=2,data=inout=1,2 --set table=in=10,20"
    assert ptxrt(line) == "view.data: 11 22\n"
    ptxrt(line + " --save view.data=a.csv")
    assert ptxrt(RUN + "bump --set view=n=2,data=inout=a.csv") == "view.data: 12 23\n"


def test_buffers_are_held_without_a_layout_too(ptxrt):
    Path("bare.ptx").write_text(
        ".version 7.0\n.target sm_75\n.address_size 64\n.global .align 8 .b8 other[16];\n"
        ".entry k(.param .align 8 .b8 v[24]) {\n.reg .b64 p, q;\n.reg .b32 x, y;\n"
        "ld.param.u64 p, [v+16];\nld.param.u32 x, [v+8];\nld.global.u64 q, [other+8];\n"
        "ld.u32 y, [q];\nadd.u32 x, x, y;\nst.u32 [p], x;\nret;\n}\n"
    )
    line = "run bare.ptx k --block 1 'struct:u8:1,[i32:5,out:i32:1]' "
    assert ptxrt(line + "--set other=struct:i32:0,in:i32=2") == "arg0.2: 7\n"


def test_a_name_is_sought_once_in_a_shared_union(ptxrt):
    unions = "".join(f"#{i + 1}=union{{#{i},#{i},#{i}}};" for i in range(40))
    describe(f"#0={{x:u8}};{unions}(k:(p:*{{#40,y:u8}}))")
    assert ptxrt("run k.ptx k --block 1 inout=x=2,y=1").endswith("y=1}\n")
    ptxrt.fails(2, "run k.ptx k --block 1 inout=z=1", "no field 'z'")


@pytest.mark.parametrize("argument", ["in=z=1", "in=[]", "in=Fast,1", "struct:z=1"])
def test_a_name_cannot_start_a_line_of_a_message(ptxrt, argument):
    name = '"a%0Aforged"'
    describe(f"#0={name}enum i32{{{name}=1}};#1={name}{{{name}:#0,b:i32}};(k:({name}:*#1))")
    result = ptxrt.result(f"run k.ptx k --block 1 '{argument}'")
    assert "a forged" in result.stderr
    assert "\nforged" not in result.stderr
