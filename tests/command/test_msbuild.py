"""The command's half of the .NET build targets. tests/packages runs them whole, under MSBuild."""

import os
import re
import shutil
from pathlib import Path

import pytest

SETTINGS = [
    "command",
    "folder",
    "design_time",
    "all_fatal",
    "fatal",
    "not_fatal",
    "no_nvrtc",
    "part",
]
KERNEL = "__global__ void k(int *p) { *p = VALUE; }\n"


class Project:
    def __init__(self, ptxrt, folder):
        self.ptxrt, self.folder = ptxrt, folder
        self.status = None
        (folder / "obj").mkdir()

    def write(self, name, text):
        """A file is always as old as any that it replaces, and as long wherever a test can be."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        os.utime(path, (1e9, 1e9))

    def build(self, *items, **settings):
        """Each item is a file and its options. Gives the lines printed, without the folder."""
        settings = {"command": "kernels.obj", "folder": f"{self.folder}/obj/"} | settings
        lines = [f"{name}\x1f{settings.get(name, '')}" for name in SETTINGS]
        for file, *words in items:
            key = [file, *(word for word in words if word.startswith("--name"))]
            lines += [f"{key}\x1f{word}" for word in [f"{self.folder}/{file}", *words]]
        Path("plan").write_text("\r\n".join(lines), encoding="utf-8")
        result = self.ptxrt.result("msbuild plan")
        self.status = result.returncode
        return result.stdout.replace(f"{self.folder}/", "").splitlines()

    def listed(self, name):
        return [Path(line) for line in Path("obj", name).read_text("utf-8").splitlines()]

    def wrappers(self):
        """Each with what tells whether it was written again."""
        paths = filter(Path.exists, self.listed("wrappers"))
        return {path.name.split(".")[0]: (path.stat().st_ino, path.read_text()) for path in paths}


@pytest.fixture
def project(ptxrt, folder):
    return Project(ptxrt, folder)


def test_wrappers_follow_content_and_not_times(project, nvrtc):
    item = ["k.cu", "-Ifirst", "-Ilast"]

    def code():
        assert (project.build(item), project.status) == ([], 0)
        return project.wrappers()["KKernels"][1]

    project.write("k.cu", '#include "sub/v.h"\n' + KERNEL)
    project.write("last/sub/v.h", "#define VALUE 1\n")
    one = code()
    os.utime("k.cu")
    project.write("first/unrelated.h", "")
    assert code() == one
    written = project.wrappers()
    project.write("first/another.h", "")
    code()
    assert project.wrappers() == written
    assert [path.name for path in project.listed("inputs")] == ["k.cu", "v.h"]

    project.write("last/sub/v.h", "#define VALUE 2\n")
    two = code()
    assert two != one
    for hiding in ["first/sub/v.h", "sub/v.h"]:
        project.write(hiding, "#define VALUE 1\n")
        assert code() == one
        os.remove(hiding)
        assert code() == two

    os.remove("last/sub/v.h")
    for _ in range(2):
        assert project.build(item)[0] == 'k.cu(1): error PTX0000: cannot open source file "sub/v.h"'
        assert project.wrappers()["KKernels"][1] == two
    project.write("last/sub/v.h", "#define VALUE 1\n")
    assert code() == one


def test_a_header_that_only_nvcc_reads_counts(project, posix):
    hidden = "#ifndef __CUDACC_RTC__\n#define NAME(x) #x\n#include NAME(v.h)\n#endif\n"
    project.write("k.cu", hidden + KERNEL)
    wrappers = set()
    for value in "12":
        project.write("v.h", f"#define VALUE {value}\n")
        printed = project.build(["k.cu", "--compiler=nvcc"])
        if "nvcc was not found" in "".join(printed):
            pytest.skip("needs nvcc")
        assert (printed, project.status) == ([], 0)
        wrappers.add(project.wrappers()["KKernels"][1])
    assert len(wrappers) == 2


def test_options_the_command_and_a_damaged_output_count_too(project):
    def is_written_after(change, *options):
        before = project.wrappers()
        change()
        assert project.build(["kernels.ptx", *options], ["modes.ptx"]) == []
        return [name for name, state in project.wrappers().items() if state != before[name]]

    project.build(["kernels.ptx"], ["modes.ptx"])
    kernels, modes = project.listed("wrappers")
    assert is_written_after(lambda: os.utime("kernels.ptx")) == []
    assert is_written_after(lambda: kernels.write_text("edited")) == ["Kernels"]
    assert is_written_after(lambda: Path(f"{modes}.record").write_text("0")) == ["ModesKernels"]
    assert is_written_after(lambda: None, "--line-info") == ["Kernels"]
    assert is_written_after(lambda: None) == ["Kernels"]
    assert len(is_written_after(lambda: shutil.copy("kernels.ptx", "kernels.obj"))) == 2


def test_each_message_comes_once_with_its_file_and_line(project, nvrtc):
    project.write("한 (1)/h.h", "__device__ inline void f() {\n    int idle;\n}\n")
    for name in "ab":
        project.write(f"{name}.cu", '#include "한 (1)/h.h"\n' + KERNEL)
    items = ["a.cu", "-DVALUE=1"], ["b.cu", "-DVALUE=2"]
    idle = '한 (1)/h.h(2): {} PTX0177: variable "idle" was declared but never referenced'
    for settings, printed, status in [
        ({"design_time": "true"}, [], 0),
        ({}, [idle.format("warning")], 0),
        ({"all_fatal": "true"}, [idle.format("error")], 2),
        ({"fatal": "CS1,PTX0177"}, [idle.format("error")], 2),
        ({"all_fatal": "true", "not_fatal": "PTX0177,1"}, [idle.format("warning")], 0),
    ]:
        assert (project.build(*items, **settings), project.status) == (printed, status)

    # So many that the library cuts its message, and the command adds the whole log.
    lines = "".join(f'printf("x.cu(1): error: text", no{i});\n' for i in range(12))
    project.write("a.cu", "__global__ void k() {\n" + lines + "}\n")
    errors = [line for line in project.build(items[0]) if "error" in line]
    assert errors == [
        f'a.cu({i + 2}): error PTX0000: identifier "no{i}" is undefined' for i in range(12)
    ]


def test_a_failure_is_an_error_whatever_the_compiler_s_words(project, nvrtc):
    project.write("k.cu", "#warning w\n#error 1 detected in the compilation of x\n" + KERNEL)
    assert project.build(["k.cu", "-DVALUE=1"])[-1].startswith("k.cu: error PTX0000: ")
    assert project.status == 2


def test_a_missing_brace_has_the_line_of_its_partner(project, nvrtc):
    project.write("k.cu", "\n__global__ void k() {\n")
    (error,) = project.build(["k.cu"])
    assert re.match(r'k\.cu\(2\): error PTX0000: .*expected a "}"', error)


def test_an_error_in_a_template_says_which_instance(project, nvrtc):
    project.write("k.cu", "template <class T> __global__ void k(T p) {\n    p.x = 1;\n}\n")
    error = project.build(["k.cu", "--instance=k<int>"])[0]
    assert re.match(r"k\.cu\(2\): error PTX0000: expression must .* \[with T=int\]", error)
    (error,) = project.build(["k.cu"])
    assert re.match(r"k\.cu: error PTX0000: .*no kernels. Name .* the item's Instances", error)
    assert "--instance" not in error
    assert "LTO-IR" not in error


@pytest.mark.parametrize(
    ("items", "phrase"),
    [
        ([["kernels.ptx"], ["kernels.cubin"]], "kernels.ptx would both be the class Kernels"),
        ([["kernels.ptx"], ["kernels.ptx"]], "Use Update instead of Include"),
        ([["gone.ptx"]], "gone.ptx: error"),
        ([["kernels.ptx", "--namespace=a b"]], "--namespace takes"),
        ([["kernels.ptx", "--wrong"]], "unknown option --wrong"),
        ([["kernels.ptx", "--help"]], "--help is not for a build"),
        ([["kernels.ptx", "-DA\n  B"]], "a line break comes before 'B'"),
    ],
)
def test_a_wrong_item_is_one_error(project, items, phrase):
    (error,) = project.build(*items)
    assert ": error PTX0000: " in error
    assert phrase in error
    assert project.status == 2


def test_a_failed_item_holds_up_no_other(project):
    project.build(["gone.ptx"], ["kernels.ptx", "--name=A"], ["kernels.ptx", "--name=B"])
    assert list(project.wrappers()) == ["A", "B"]


def test_another_nvrtc_counts_and_a_missing_one_has_a_remedy(project, nvrtc, stand_in, monkeypatch):
    project.write("k.cu", KERNEL)
    items = ["k.cu", "-DVALUE=1"], ["modes.ptx"]
    assert project.build(*items) == []
    project.ptxrt = stand_in
    monkeypatch.setenv("STAND_IN", "no toolkit")
    (error,) = project.build(*items, no_nvrtc="Run this.")
    assert error.startswith("k.cu: error")
    assert error.endswith("NVRTC was not found. Run this.")


def test_a_file_with_no_kernels_can_be_excluded(project, nvrtc):
    texts = ["", "// to do\n", "int host();\n", "__device__ int f() { return 1; }\n"]
    for number, text in enumerate(texts):
        project.write(f"k{number}.cu", text)
    said = project.build(*([f"k{number}.cu"] for number in range(len(texts))))
    errors = [line for line in said if ": error " in line]
    assert [line.endswith("the item's Exclude.") for line in errors] == [True] * len(texts), said
    assert "empty, but for comments" in errors[1]


def test_another_nvcc_counts(project, folder, monkeypatch):
    monkeypatch.setenv("CUDA_HOME", str(folder / "cuda"))
    records = []
    for text in ["old", "old", "newer"]:
        if text != "old" or not records:
            project.write("cuda/bin/nvcc", text)
        assert project.build(["kernels.ptx"]) == []
        records += [path.read_text() for path in Path("obj").glob("*.record")]
    assert records[0] == records[1] != records[2]


@pytest.mark.parametrize(("compiler", "code"), [(["--compiler=nvrtc"], 9002), ([], 9001)])
def test_what_another_machine_may_not_build_is_a_warning(project, nvrtc, posix, compiler, code):
    text = "#include <vector>\ntemplate <class T> __global__ void twice(T *p) {}\n"
    text += "int main() { std::vector<int> v; twice<<<1, 1>>>(v.data()); }\n"
    project.write("k.cu", text + KERNEL)
    item = ["k.cu", "-DVALUE=1", *compiler]
    (warning,) = project.build(item)
    if code == 9001 and "PTX9002" in warning:
        pytest.skip("needs nvcc")
    assert warning.startswith(f"k.cu: warning PTX{code}: ")
    assert warning.endswith("Name them in the item's Instances.")
    assert (project.build(item), project.status) == ([warning], 0)


def test_a_missing_header_names_the_metadata(project, nvrtc):
    project.write("k.cu", '#include "gone.h"\n' + KERNEL)
    said = "".join(project.build(["k.cu", "--compiler=nvrtc"]))
    assert "the item's IncludeDirectories" in said
    assert " -I" not in said
