"""No command loses data through where its output goes."""

import io
import os
import shlex
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.usefixtures("on_cpu")

ADD = "run kernels.ptx wa --threads 2 inout:i32=1,2 inout:i32=10,20 2 "


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        ADD + "--save 0=a --save 1=./a",
        ADD + "--save 0=a --save 1=sub/../a",
        ADD + "--save 0=- --save 1=-",
        "embed kernels.ptx -o a --header ./a",
        "embed kernels.ptx -o a --depfile a",
        "embed kernels.ptx -o a --header b --depfile ./b",
        "compile kernels.ptx --arch sm_90 -o a --depfile ./a",
    ],
)
def test_two_outputs_cannot_be_one_file(ptxrt, line):
    os.mkdir("sub")
    before = files()
    ptxrt.fails(2, line)
    assert files() == before


def test_a_link_to_a_file_that_does_not_exist_yet_is_followed(ptxrt, posix):
    os.mkdir("sub")
    os.symlink("../real.npy", "sub/link.npy")
    ptxrt.fails(2, ADD + "--save 0=sub/link.npy --save 1=real.npy", "twice")
    ptxrt(ADD + "--save 0=sub/link.npy")
    assert Path("sub/link.npy").is_symlink()
    assert np.load("real.npy").tolist() == [11, 22]


def test_a_loop_of_links_is_left_alone(ptxrt, posix):
    os.symlink("a.npy", "a.npy")
    ptxrt.fails(1, "embed kernels.ptx -o a.npy", "a.npy", "symbolic links")
    assert Path("a.npy").is_symlink()


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/1"])
def test_output_to_stdout_keeps_what_it_appends_to(ptxrt, posix, name):
    Path("log").write_text("precious\n")
    with open("log", "a") as log:
        assert ptxrt.result(f"embed kernels.ptx -o {name}", stdout=log).returncode == 0
    assert Path("log").read_text() == "precious\n" + ptxrt("embed kernels.ptx -o -")


def test_a_closed_descriptor_is_not_taken_for_another_output(ptxrt, posix):
    ptxrt.fails(1, "embed kernels.ptx -o /dev/fd/3 --header a.h", "/dev/fd/3")
    result = ptxrt.result("embed kernels.ptx -o - --header a.h", preexec_fn=lambda: os.close(1))
    assert result.returncode == 1
    assert not Path("a.h").exists()


def test_an_array_on_stdout_has_no_text_mixed_in(ptxrt):
    words = shlex.split(ADD + "--save 0=- --info --repeat 1")
    result = subprocess.run([*ptxrt.command, *words], capture_output=True, check=True)
    expected = io.BytesIO()
    np.save(expected, np.int32([11, 22]))
    assert result.stdout == expected.getvalue()
    assert b"arg1: 10 20\n" in result.stderr


@pytest.mark.parametrize(
    "line",
    [
        "embed kernels.ptx -o a --header b --depfile /dev/full",
        "embed kernels.ptx -o a --header /dev/full --depfile b",
        "embed kernels.ptx -o /dev/full --header a --depfile b",
        "compile kernels.ptx --arch compute_75 -o /dev/full --depfile a",
        "compile kernels.ptx --arch compute_75 -o a --depfile /dev/full",
        "bind kernels.ptx --lang c -o /dev/full",
    ],
)
def test_a_full_disk_changes_no_file(ptxrt, posix, line):
    Path("a").write_text("precious")
    before = files()
    ptxrt.fails(1, line, "/dev/full", "No space left")
    assert files() == before


def with_closed_pipe(ptxrt, line):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        return ptxrt.result(line, stdout=pipe)


def test_a_closed_pipe_leaves_no_temporary_file(ptxrt, posix):
    before = files()
    result = with_closed_pipe(ptxrt, ADD + "--save 0=a.npy --save 1=-")
    assert (result.returncode, files()) == (-signal.SIGPIPE, before)


def test_a_closed_pipe_does_not_cost_the_saved_result(ptxrt, posix):
    with_closed_pipe(ptxrt, ADD + "--save 0=a.npy" + " --get coef:f32" * 1000)
    assert np.load("a.npy").tolist() == [11, 22]


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_temporary_file(ptxrt, posix, name):
    number, before = getattr(signal, name), files()
    words = shlex.split("run kernels.ptx wa --threads 1 out:i32:1 out:i32:999999 0")
    with subprocess.Popen(
        [*ptxrt.command, *words, "--save=0=a.npy", "--save=1=-"],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        # The pipe now fills up, which holds the command with its temporary file open.
        process.stdout.read(1)
        assert files() != before
        process.send_signal(number)
        assert process.wait() == -number
    assert files() == before


def start_saving(ptxrt, name):
    """A run that stays in the middle of saving until its stdout is read."""
    words = shlex.split("run kernels.ptx wa --threads 1 out:i32:1 out:i32:999999 0")
    process = subprocess.Popen(
        [*ptxrt.command, *words, f"--save=0={name}", "--save=1=-"], stdout=subprocess.PIPE
    )
    process.stdout.read(1)
    return process


def temporaries():
    return list(Path().glob(".ptxrt-*"))


def test_what_a_killed_run_leaves_is_removed_by_the_next(ptxrt):
    for _ in range(3):
        with start_saving(ptxrt, "a.npy") as process:
            process.kill()
        assert len(temporaries()) == 1
    ptxrt("embed kernels.ptx -o b.c")
    assert not temporaries()


def test_the_temporary_file_of_a_live_run_is_left_alone(ptxrt):
    Path(".ptxrt-notes.tmp").write_text("precious")
    os.utime(".ptxrt-notes.tmp", (0, 0))
    with start_saving(ptxrt, "a.npy") as process:
        ptxrt(ADD + "--save 0=b.npy")
        process.stdout.read()
    assert process.returncode == 0
    assert np.load("a.npy").tolist() == [0]
    assert temporaries() == [Path(".ptxrt-notes.tmp")]


def test_the_temporary_file_of_another_machine_stays_until_it_is_old(ptxrt, posix):
    for name in [".ptxrt-00000000-1-0.tmp", ".ptxrt-00000000-2-0.tmp"]:
        Path(name).touch()
    os.utime(".ptxrt-00000000-2-0.tmp", (0, 0))
    ptxrt(ADD + "--save 0=a.npy")
    assert temporaries() == [Path(".ptxrt-00000000-1-0.tmp")]


@pytest.mark.parametrize(
    "name", ["e.npy", "sub/../e.npy", "hard.npy", "soft.npy", "a.npy", "c.npy"]
)
def test_a_mismatch_overwrites_nothing_that_the_run_read(ptxrt, name):
    os.mkdir("sub")
    np.save("a.npy", np.int32([1, 2]))
    np.save("e.npy", np.int32([5, 5]))
    np.save("c.npy", np.float32([1, 2, 3, 4]))
    os.link("e.npy", "hard.npy")
    if name == "soft.npy":
        if ptxrt.windows:
            pytest.skip("needs POSIX")
        os.symlink("e.npy", name)
    before = files()
    line = "run kernels.ptx wa --threads 2 inout=a.npy inout:i32=1,1 2 --set coef=c.npy "
    line += f"--expect 0=e.npy --save 0=got.npy --save 1={name}"
    ptxrt.fails(1, line, "differs from e.npy", f"{name} is left as it was")
    assert np.load("got.npy").tolist() == [2, 3]
    os.remove("got.npy")
    assert files() == before
    ptxrt(line + " --atol 9")
    assert np.load(name).tolist() == [1, 1]


def test_a_mismatch_does_not_overwrite_a_header(ptxrt, nvrtc):
    Path("k.cu").write_text('__global__ void k(int *out) { *out =\n#include "seed.txt"\n; }')
    Path("seed.txt").write_text("1 + 1\n")
    Path("e.txt").write_text("3\n")
    before = files()
    ptxrt.fails(1, "run k.cu k --block 1 out:i32:1 --expect 0=e.txt --save 0=seed.txt", "got 2")
    assert files() == before


def test_save_does_not_overwrite_the_code(ptxrt):
    before = files()
    ptxrt.fails(1, ADD + "--save 0=./kernels.ptx", "would overwrite")
    assert files() == before
