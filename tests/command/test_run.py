"""The options of `run`."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

ADD = "wa --threads 3 inout:i32=1,2,3 in:i32=110,220,330 3 "
SUM = "arg0: 111 222 333\n"


def test_results_go_to_stdout_and_nothing_else_is_said(ptxrt):
    result = ptxrt.result("run kernels.ptx " + ADD)
    assert (result.returncode, result.stdout, result.stderr) == (0, SUM, "")


def test_an_output_for_a_pointer_to_const_gets_a_note(ptxrt):
    result = ptxrt.result("run kernels.ptx copy_bytes --threads 1 in:u8=7 out:u8:1 1")
    assert "argument 1 points to const" in result.stderr
    assert not ptxrt.result("run kernels.ptx copy_bytes --threads 1 out:u8:1 in:u8=7 1").stderr


@pytest.mark.parametrize("flags", ["--whole", "--eager", "--no-cache -O0", "--strict --line-info"])
def test_load_options_do_not_change_the_result(ptxrt, flags):
    assert ptxrt.run(ADD + flags) == SUM


def test_empty_buffers(ptxrt):
    assert ptxrt.run("wa --threads 1 out:i32:0 in:i32:0=1 0") == "arg0:\n"


def test_host_object(ptxrt):
    assert ptxrt("run kernels.obj " + ADD) == SUM


def test_non_ascii_paths(ptxrt):
    os.mkdir("данные 数据")
    shutil.copy("kernels.ptx", "данные 数据/é.ptx")
    np.save("данные 数据/ä=1.npy", np.int32([1, 2]))
    ptxrt("run 'данные 数据/é.ptx' keep --threads 1 --save 0=😀.npy 'in=данные 数据/ä=1.npy'")
    assert np.load("😀.npy").tolist() == [1, 2]
    ptxrt.fails(1, "run нет.ptx k --threads 1", "нет.ptx")


def test_kernel_names(ptxrt):
    assert ptxrt.run("'f(int*)' --threads 1 out:i32:1") == "arg0: 1\n"
    assert ptxrt.run("_Z1fPf --threads 1 out:f32:1") == "arg0: 2\n"
    ptxrt.fails(1, "run kernels.ptx f --threads 1 null", "f(int*)", "f(float*)")
    ptxrt.fails(1, "run kernels.ptx revrse", "kernels.ptx", "reverse")


def test_auto_says_when_it_chose_the_cpu(ptxrt, installation, monkeypatch):
    monkeypatch.delenv("PTXRT_DEVICE")
    result = ptxrt.result("run kernels.ptx " + ADD)
    assert result.stdout == SUM
    assert ("CPU device" in result.stderr) == (len(installation["devices"]) == 1)


def test_device_option_overrides_the_variable(ptxrt, monkeypatch):
    monkeypatch.setenv("PTXRT_DEVICE", "999")
    ptxrt.fails(1, "run kernels.ptx " + ADD)
    assert ptxrt.run(ADD + "--device cpu") == SUM


def test_shapes(ptxrt):
    assert ptxrt.run("shape --grid 2,3,4 --block 5,6 out:i32:6") == "arg0: 2 3 4 5 6 1\n"
    assert ptxrt.run("shape --block=7 out:i32:6") == "arg0: 1 1 1 7 1 1\n"
    assert ptxrt.run("shape --threads 100 --block 32 out:i32:6") == "arg0: 4 1 1 32 1 1\n"
    ptxrt.fails(1, "run kernels.ptx reverse --block 65 null", "65", "64")


@pytest.mark.parametrize("block", ["16,16", "16,1,2"])
def test_a_thread_count_is_not_multiplied_by_the_block(ptxrt, block):
    ptxrt.fails(1, f"run kernels.ptx shape --threads 512 --block {block} out:i32:6", "--grid")
    assert ptxrt.run("shape --threads 512 --block 16,1,1 out:i32:6") == "arg0: 32 1 1 16 1 1\n"


def test_a_failure_names_the_option_that_was_forgotten(ptxrt):
    for option, line in [
        ("--shared", "reverse --block 3 inout:i32=1,2,3"),
        ("--cooperative", "rotate_blocks --grid 2 --block 32 in:i32:2=0 out:i32:2"),
    ]:
        message = ptxrt.fails(1, "run kernels.ptx --device cpu " + line, option)
        assert "launch options" not in message


def test_a_template_without_its_arguments_is_explained_in_the_commands_terms(ptxrt, nvrtc):
    Path("k.cu").write_text("template <class T> __global__ void one(T *out) { *out = 1; }")
    assert "load options" not in ptxrt.fails(1, "run k.cu one --block 1 out:i32:1", "--instance")


def test_an_overloaded_template_is_picked_by_its_parameters(ptxrt, nvrtc):
    Path("k.cu").write_text(
        "template <class T> __global__ void f(T *out) { *out = 1; }\n"
        "template <class T> __global__ void f(T *out, int n) { *out = n; }\n"
    )
    assert ptxrt("run k.cu 'f<float>(float*)' --block 1 out:f32:1") == "arg0: 1\n"
    assert ptxrt("run k.cu 'f<float>(float*, int)' --block 1 out:f32:1 7") == "arg0: 7\n"


def test_shared_memory_and_carveout(ptxrt):
    line = "reverse --block 3 --shared 60000 --carveout 100 --info inout:i32=1,2,3"
    printed = ptxrt.run(line)
    assert "most threads per block: 64\n" in printed
    assert re.search(r"resident blocks per processor: [1-9]", printed)
    assert printed.endswith("arg0: 3 2 1\n")


def test_cooperative_launch(ptxrt):
    line = "rotate_blocks --cooperative --grid 2 --block 32 in:i32:2=0 out:i32:2"
    assert ptxrt.run(line) == "arg1: 2 1\n"


def test_modes_of_sm_90(ptxrt, installation):
    if os.environ["PTXRT_DEVICE"] != "cpu" and int(installation["devices"][0]["arch"][3:]) < 90:
        pytest.skip("needs sm_90")
    line = "run modes.ptx cluster_rank --grid 4 --block 1 --cluster 2 --dependent out:u32:4"
    assert ptxrt(line) == "arg0: 0 1 0 1\n"
    line = "run modes.ptx load_tile --block 1 --tensor-map 1=2x4 out:i32:8 in:i32:4x8=iota"
    assert ptxrt(line) == "arg0: 12 13 14 15 20 21 22 23\n"


def test_set(ptxrt):
    np.save("coef.npy", np.float32([1, 2, 3, 4]))
    line = "'ns::scale<float>' --block 4 inout:f32:4=10 --set ns::calls:i32=1 --set "
    assert ptxrt.run(line + "coef=coef.npy") == "arg0: 20 30 40 50\n"
    assert ptxrt.run(line + "coef:f32=4,3,2,1") == "arg0: 50 40 30 20\n"
    result = ptxrt.result("run kernels.ptx " + line + "coef:f32=4")
    assert result.stdout == "arg0: 50 10 10 10\n"
    assert "4 of the 16 bytes" in result.stderr
    ptxrt.fails(1, "run kernels.ptx " + line + "coef:f64=1,2,3,4", "coef holds 16 bytes", "32")
    ptxrt.fails(1, "run kernels.ptx " + line + "coeff:f32=1", "kernels.ptx", "coeff")


def test_get(ptxrt):
    line = "keep --threads 1 null --get ns::calls:i32 --set ns::calls:i32=-1 --get coef:c64"
    assert ptxrt.run(line) == "ns::calls: -1\ncoef: 0+0j 0+0j\n"
    ptxrt.fails(1, "run kernels.ptx keep --threads 1 null --get calls:f64", "4 bytes", "f64")


def test_inputs_are_overwritten_only_by_save(ptxrt):
    np.save("a.npy", np.int32([1, 2, 3]))
    line = "wa --threads 3 inout=a.npy in=a.npy 3 "
    assert ptxrt.run(line) == "arg0: 2 4 6\n"
    assert np.load("a.npy").tolist() == [1, 2, 3]
    assert ptxrt.run(line + "--save 0=a.npy") == ""
    assert np.load("a.npy").tolist() == [2, 4, 6]


@pytest.mark.parametrize(
    "rest",
    ["--save 1=missing/b.npy 1", "--save 1=. 1", "--device cpu 1000"],
    ids=["no folder", "a folder", "a fault"],
)
def test_failed_run_changes_no_file(ptxrt, rest):
    Path("a.npy").write_text("precious")
    before = sorted(os.listdir())
    ptxrt.fails(1, "run kernels.ptx wa --threads 1000 --save 0=a.npy out:i32:1 out:i32:1 " + rest)
    assert sorted(os.listdir()) == before
    assert Path("a.npy").read_text() == "precious"


def test_failed_write_changes_no_file(ptxrt, posix):
    Path("a.npy").write_text("precious")
    before = sorted(os.listdir())
    ptxrt.fails(1, "run kernels.ptx " + ADD + "--save 0=a.npy --save 1=/dev/full", "/dev/full")
    assert sorted(os.listdir()) == before
    assert Path("a.npy").read_text() == "precious"


def test_save_follows_a_link_and_keeps_permissions(ptxrt, posix):
    Path("private.npy").touch(0o600)
    os.symlink("private.npy", "link.npy")
    ptxrt.run(ADD + "--save 0=link.npy")
    assert np.load("private.npy").tolist() == [111, 222, 333]
    assert os.stat("private.npy").st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("got", "expected", "flags", "matches"),
    [
        ("i32=1,2", np.int64([1, 2]), "", True),
        ("i64=9007199254740993", np.int64([9007199254740992]), "", False),
        ("u8=255", np.int8([-1]), "", False),
        ("f32=nan,inf,-0", np.float32([np.nan, np.inf, 0]), "", True),
        ("f32=nan", np.float32([1]), "--atol 9", False),
        ("f32=1", np.float32([np.inf]), "--rtol 9", False),
        ("f32=0.1", np.float64([0.1]), "", False),
        ("f32=0.1", np.float64([0.1]), "--rtol 1e-7", True),
        ("f32=1.5", np.float32([1]), "--atol 0.25 --rtol 0.25", True),
        ("f32=1.5", np.float32([1]), "--atol 0.25 --rtol 0.2", False),
        ("c64=1+2j", np.complex64([1 + 3j]), "--atol 0.5", False),
        ("i32:6=iota", np.arange(6).reshape(2, 3), "", True),
        ("i32:3x2=iota", np.arange(6).reshape(2, 3), "", False),
        ("i32:5=iota", np.arange(6), "", False),
    ],
)
def test_expect(ptxrt, on_cpu, got, expected, flags, matches):
    np.save("e.npy", expected)
    result = ptxrt.result(f"run kernels.ptx keep --threads 1 --expect 0=e.npy {flags} inout:{got}")
    assert (result.returncode, result.stdout) == (0 if matches else 1, "")
    assert ("e.npy" in result.stderr) != matches


def test_mismatch_shows_the_first_differences(ptxrt):
    np.save("e.npy", np.where(np.arange(20) < 7, np.arange(20), -1).reshape(4, 5))
    line = "run kernels.ptx keep --threads 1 --expect 0=e.npy inout:i32:4x5=iota"
    ptxrt.fails(1, line, "13 of 20", "[1, 2] got 7, expected -1", "and 3 more")


def test_repeat_times_three_phases_and_gives_one_runs_result(ptxrt):
    printed = ptxrt.run(ADD + "--repeat 5")
    assert printed.startswith(SUM)
    rows = re.findall(r"(\w+): +min (\S+) ms, median (\S+) ms, max (\S+) ms \(5 runs\)", printed)
    assert [row[0] for row in rows] == ["upload", "kernel", "download"]
    for _, least, median, most in rows:
        assert 0 <= float(least) <= float(median) <= float(most)


def test_repeat_keeps_the_first_runs_variables(ptxrt):
    line = "keep --threads 1 null --set coef:f32=1,2 --get coef:f32"
    assert ptxrt.run(line + " --repeat 2").startswith(ptxrt.run(line))


def test_timeout(ptxrt):
    line = "run kernels.ptx spin --device cpu --threads 1 --timeout 0.2 --save 0=a.npy inout:i32="
    ptxrt.fails(1, line + "0", "kernels.ptx", "spin", "0.2 s")
    assert not Path("a.npy").exists()
    assert ptxrt.run(ADD + "--timeout 60") == SUM


def test_split_gives_the_same_results_and_no_progress_in_a_pipe(ptxrt):
    for option in ["--split", "--split=0.01", "--split --no-guard", "--split --repeat 2"]:
        result = ptxrt.result("run kernels.ptx " + ADD + option)
        assert (result.returncode, result.stdout[: len(SUM)], result.stderr) == (0, SUM, "")


def test_split_explains_its_misuse(ptxrt):
    ptxrt.fails(2, "run kernels.ptx " + ADD + "--split 50", "--split=50")
    ptxrt.fails(2, "run kernels.ptx " + ADD + "--split=0", "more than 0")
    ptxrt.fails(2, "run kernels.ptx " + ADD + "--split --cooperative", "--cooperative")


def test_timeout_keeps_what_a_check_has_found(ptxrt, on_cpu, tmp_path):
    (tmp_path / "hang.ptx").write_text(
        ".version 7.0\n.target sm_80\n.address_size 64\n"
        ".visible .entry k() { bar.warp.sync 1; again: bra again; }"
    )
    line = f"run {tmp_path.as_posix()}/hang.ptx k --block 2 --check --timeout 0.5"
    ptxrt.fails(1, line, "k timed out", "lane 1 is not in the mask")


def test_timeout_stops_a_split_launch(ptxrt, on_cpu):
    line = "run kernels.ptx spin --grid 9999 --block 1 --split --timeout 0.1 out:i32:1"
    ptxrt.fails(1, line, "spin timed out")


def test_a_terminal_shows_progress_until_ctrl_c(ptxrt, on_cpu, posix):
    ours, theirs = os.openpty()
    line = "run kernels.ptx spin --threads 1 --split --timeout 60 out:i32:1"
    with subprocess.Popen([*ptxrt.command, *line.split()], stderr=theirs) as process:
        os.close(theirs)
        assert b"0% of the grid" in os.read(ours, 100)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == -signal.SIGINT
    assert os.read(ours, 100).isspace()
    os.close(ours)


def test_a_gpu_is_guarded_unless_asked(ptxrt, gpu, monkeypatch):
    line = "run kernels.ptx wa --threads 4 out:i32:3 out:i32:4 4"
    ptxrt.fails(1, line, "kernels.cu:", "thread (3,0,0)")
    for value in ("1", "yes"):
        monkeypatch.setenv("PTXRT_GUARD", value)
        ptxrt(line + " --no-guard")


def test_fault_names_the_source_line(ptxrt):
    line = "run kernels.ptx wa --device cpu --threads 4 out:i32:3 out:i32:4 4"
    ptxrt.fails(1, line, "kernels.ptx", "wa", "kernels.cu:7")


def test_check_finds_a_race(ptxrt):
    line = "run kernels.ptx race --device cpu --block 64 out:i32:64"
    assert ptxrt(line).startswith("arg0: ")
    ptxrt.fails(1, line + " --check", "kernels.ptx", "shared")
