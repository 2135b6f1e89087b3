"""What was released stays: the recorded surface, and a program written against each release."""

import inspect
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import surface

import ptxrt

HERE = Path(__file__).resolve().parent
RECORDED = set((HERE / "surface.txt").read_text().splitlines())
RELEASES = sorted(path.parent.name for path in HERE.glob("frozen/*/client.py"))


def test_nothing_has_gone_or_changed():
    assert not RECORDED - set(surface.facts())


def test_what_is_new_is_recorded():
    assert not set(surface.facts()) - RECORDED, "add these lines to tests/python/surface.txt"


def test_nothing_is_public_by_accident():
    public = {name for name in vars(ptxrt) if not name.startswith("_")}
    assert public == {*ptxrt.__all__, "typing"} - {"__version__"}


@pytest.mark.parametrize("release", RELEASES)
def test_the_frozen_client_runs(release):
    done = subprocess.run(
        [sys.executable, "-X", "dev", "-B", HERE / "frozen" / release / "client.py"],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr, done.stdout) == (0, "", "ok\n")


@pytest.mark.parametrize("release", RELEASES)
def test_the_frozen_client_passes_a_type_checker(release, build, tmp_path):
    pytest.importorskip("mypy")
    shutil.copytree(HERE / "frozen" / release, tmp_path, dirs_exist_ok=True)
    mypy = [
        sys.executable,
        "-m",
        "mypy",
        "--strict",
        f"--cache-dir={build}/mypy-cache",
        "client.py",
    ]
    done = subprocess.run(mypy, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_extension_takes_what_its_signatures_say(build, device, module):
    """The signatures come from the stubs, but the extension parses its arguments by hand."""
    stream, buffer, x = device.stream(), device.zeros(4, "int32"), np.zeros(4, "int32")
    with stream.capture() as graph:
        module["is_null"](buffer, None, threads=1, stream=stream)
    code, event = ptxrt.Code(build / "ptx/add.ptx"), device.event().record()
    objects = [ptxrt, code, device, module, module["add"], buffer, stream, event, graph]
    objects.append(device.texture(4, "int32"))
    values = {"shape": 4, "dtype": "int32", "source": x, "array": x, "to": buffer, "width": 4}
    values |= {"address": buffer.address, "stream": stream, "event": event, "start": event}
    values |= {"name": "weights", "symbol": "weights", "layout": "", "text": "", "component": "ptx"}
    values |= {"block": 1, "box": 4, "value": 0, "launch": 0, "texture": None, "param": 0}
    for owner in objects:
        for name, function in inspect.getmembers(owner, inspect.isbuiltin):
            if name.startswith("_") or name in ("load", "cache_clear"):
                continue
            for args, keywords, valid in calls(function, values):
                try:
                    function(*args, **keywords)
                except ptxrt.Error:
                    pass
                except TypeError:
                    assert not valid, (function, args, keywords)
                    continue
                assert valid, (function, args, keywords)


def calls(function, values):
    """Each parameter by position and by name, and then one too many by position."""
    parameters = inspect.signature(function).parameters.values()
    given = {
        p: values[p.name] if p.default is p.empty else p.default
        for p in parameters
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    }
    for by_position in (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD):
        args = [value for p, value in given.items() if p.kind <= by_position]
        keywords = {p.name: value for p, value in given.items() if p.kind > by_position}
        yield args, keywords, True
    if keywords:
        yield [*args, next(iter(keywords.values()))], {}, False


def test_help_knows_what_the_stubs_say():
    assert "Allocate a buffer" in ptxrt.Device.zeros.__doc__
    assert ptxrt.Device.arch.__doc__ == "90 for sm_90."
