"""What `list` shows of a source's types, and how `run` uses names, numbers and dimensions."""

import re
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.usefixtures("typed")
RUN = "run typed.ptx --block 1 "


def test_list_shows_declarations_and_each_type_once(ptxrt):
    text = ptxrt("list typed.cu")
    for line in [
        "drift(Body* bodies, float const* speed, int count)",
        "twice(float* a)",
        "walk(Node* first, float (*rows) [3], unsigned long long count)",
        "float gain[4]  __constant__, 16 bytes",
        "Body  struct, 32 bytes\n       0  float3 pos\n      16  float4 vel",
        "Mode  enum, 2 bytes\n          Slow = -1\n          Fast = 7",
        "Node  struct, 16 bytes\n       0  Node* next\n       8  int value",
    ]:
        assert text.count(f"  {line}\n") == 1, text
    assert "unsigned int high : 9, from bit 3" in text
    assert re.search(r"\n +20 +float part\n", text)


def test_the_filter_selects_types_too(ptxrt):
    assert re.findall(r"(\w+)  struct", ptxrt("list typed.ptx --filter flow")) == ["Flow", "Params"]


def test_several_images_show_a_type_once(ptxrt, nvjitlink):
    ptxrt("compile typed.ptx --arch sm_80,compute_75 -o typed.fatbin")
    assert ptxrt("list typed.fatbin").count("Body  struct") == 1


def test_json_refers_to_layouts_by_position(ptxrt):
    (image,) = ptxrt.json("list typed.ptx")["images"]
    layouts = image["layouts"]
    (walk,) = (kernel for kernel in image["kernels"] if kernel["name"] == "walk")
    assert [param["name"] for param in walk["params"]] == ["first", "rows", "count"]
    position = layouts[walk["params"][0]["layout"]]["element"]
    link, value = layouts[position]["fields"]
    assert layouts[link["layout"]]["element"] == position
    assert (value["name"], value["type"], value["offset"]) == ("value", "int", 8)
    assert layouts[value["layout"]] == {"kind": "number", "size": 4, "dtype": "i32"}
    assert [layout.get("name") for layout in layouts].count("Params") == 1
    (mode,) = (variable for variable in image["globals"] if variable["name"] == "mode")
    assert layouts[mode["layout"]]["enumerators"][0] == {"name": "Slow", "value": -1}


def test_json_without_types(ptxrt):
    (image,) = ptxrt.json("list kernels.ptx --filter unpack")["images"]
    assert {(p["name"], p["layout"]) for p in image["kernels"][0]["params"]} == {(None, None)}
    assert image["layouts"] == []


def test_a_name_from_the_source_stays_text(ptxrt):
    Path("k.cu").write_text("struct S { int zzzzzzz; };\n__global__ void k(S *s) { *s = {2}; }\n")
    code = ptxrt("compile k.cu --nvrtc=-G --arch compute_75 --format ptx -o -")
    code = code.split("// ptxrt types")[0]
    Path("k.ptx").write_text(code.replace(",".join(["122"] * 7), "100,27,34,39,92,10,116"))
    name, shown = "d\x1b\"'\\ t", "d\\x1b\"'\\ t"
    assert f"int {shown}\n" in ptxrt("list k.ptx")
    layouts = ptxrt.json("list k.ptx")["images"][0]["layouts"]
    assert name in [field["name"] for layout in layouts for field in layout.get("fields", [])]
    line = "run k.ptx k --block 1 out:1"
    assert ptxrt(line) == f"arg0: {{{shown}=2}}\n"
    ptxrt(line + " --save 0=a.npy")
    assert np.load("a.npy").dtype.names == (shown,)


def test_each_listed_declaration_names_its_kernel(ptxrt):
    declarations = re.findall(r"^  (\S+\(.*\))$", ptxrt("list typed.ptx"), re.M)
    assert len(declarations) == len(ptxrt("list typed.ptx --names").splitlines())
    for declaration in declarations:
        result = ptxrt.result(RUN, declaration, *["null"] * 4)
        assert "4 arguments were given" in result.stderr, declaration
    ptxrt.fails(1, RUN + "'twice(double* a)' null", "no kernel named")
    assert ptxrt("run typed.cu --block 1 'put<Mode>(Mode* out, Mode value)' out:1 7") == "arg0: 7\n"


@pytest.mark.parametrize("code", ["typed.cu", "typed.ptx"])
def test_doubles_are_refused_for_an_extern_c_kernel_of_floats(ptxrt, code):
    line = f"run {code} twice --threads 2 "
    ptxrt.fails(1, line + "inout:f64=1,2", "argument 0 (a)", "f64", "float*")
    assert ptxrt(line + "inout=1,2") == "arg0: 2 4\n"


@pytest.mark.parametrize(
    ("values", "printed"),
    [
        ("1.5 2", "3"),
        ("1 -0", "-0"),
        ("1 1.00000005960464477539062500001", "1.0000001"),
        ("1 100000000000000000000", "1e+20"),
    ],
)
def test_a_body_tells_the_type_where_nothing_else_does(ptxrt, values, printed):
    Path("bare.ptx").write_text(
        ".version 7.0\n.target sm_75\n.address_size 64\n"
        ".entry by(.param .u64 a, .param .b32 k) {\n.reg .b64 p;\n.reg .f32 x, y;\n"
        "ld.param.u64 p, [a];\nld.param.b32 y, [k];\nld.f32 x, [p];\nmul.f32 x, x, y;\n"
        "st.f32 [p], x;\nret;\n}\n"
    )
    result = ptxrt.result("run bare.ptx by --block 1 inout=" + values)
    assert (result.stdout, result.stderr) == (f"arg0: {printed}\n", "")


@pytest.mark.parametrize(
    ("words", "printed"),
    [
        ("twice out:2", "0 0"),
        ("twice inout:3=iota", "0 1 2"),
        ("twice inout:2=1.5", "3 1.5"),
        ("twice inout=a.csv", "3 2"),
        ("'put<float4>' out:2 struct:1,2,3,4", "1 2 3 4 0 0 0 0"),
        ("'put<Mode>' out:1 Slow", "-1"),
        ("'put<Mode>' inout=Slow,Slow,3 Mode::Fast", "7 -1 3"),
    ],
)
def test_data_takes_the_kernels_type(ptxrt, words, printed):
    Path("a.csv").write_text("1.5,2\n")
    assert ptxrt(RUN + words) == f"arg0: {printed}\n"


def test_data_needs_a_type_where_the_code_has_none(ptxrt):
    ptxrt.fails(2, "run kernels.ptx keep --block 1 out:4", "out:f32:4")
    assert ptxrt.run("wa --threads 2 inout=1,2 in:2=5 2") == "arg0: 6 7\n"
    ptxrt.fails(1, RUN + "twice in=absent", "absent: cannot read it")


def test_a_numpy_file_may_have_any_name(ptxrt):
    for name in ["plain", "n=1,m=2"]:
        with open(name, "wb") as file:
            np.save(file, np.float32([4]))
        assert ptxrt(RUN + f"twice inout={name} --set gain={name}") == "arg0: 8\n"


def test_messages_name_the_parameter(ptxrt):
    ptxrt.fails(1, RUN + "scale struct:null,0 1e99", "argument 1 (by) is 1e99")
    ptxrt.fails(1, RUN + "'put<Mode>' out:1 Quick", "argument 1 (value)", "it has Slow, Fast")
    ptxrt.fails(1, RUN + "'put<Mode>' out:1 Other::Fast", "no enumerator")


def test_threads_in_two_and_three_dimensions(ptxrt):
    result = ptxrt.result("run typed.ptx image --threads 70,50 --save 0=a.npy out:50x70 70 50")
    assert (result.returncode, result.stderr) == (0, "")
    assert (np.load("a.npy") == 10 * np.arange(50)[:, None] + np.arange(70)).all()
    assert ptxrt("run typed.ptx volume --threads 1,2,3 out:6") == "arg0: 0 1 10 11 20 21\n"
    ptxrt.fails(2, "run typed.ptx volume --threads 1,0 out:6", "X[,Y[,Z]]")
    ptxrt.fails(2, "run typed.ptx volume --threads 3x2 out:6", "X[,Y[,Z]]")


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("image --threads 4 out:4 2 2", "--threads WIDTH,HEIGHT,"),
        ("volume --threads 1,2 out:6", "--threads WIDTH,HEIGHT,DEPTH"),
        ("image --threads 4,1 out:4 4 1", ""),
        ("twice --threads 2 out:2", ""),
    ],
)
def test_too_few_thread_counts_get_a_note(ptxrt, words, advice):
    result = ptxrt.result("run typed.ptx " + words)
    assert result.returncode == 0
    assert advice in result.stderr if advice else not result.stderr
