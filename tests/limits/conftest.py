import json

import pytest

pytest.register_assert_rewrite("capped")

from capped import succeeds  # noqa: E402


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PTXRT_DEVICE", "cpu")
    monkeypatch.setenv("PTXRT_CPU_THREADS", "2")
    monkeypatch.setenv("PTXRT_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture
def compilers(folder):
    found = json.loads(succeeds("devices", "--json", memory=-1))
    if not (found["nvrtc"]["found"] and found["nvjitlink"]["found"]):
        pytest.skip("needs NVRTC and nvJitLink")
