"""`tools/dev package` runs these tests on what it has just put in dist/."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
WITH_WINDOWS = os.environ.get("PTXRT_WITH_WINDOWS") != "false"
# Run under `unshare -rm`, this hides the toolkit from that process alone.
HIDE_TOOLKIT = (
    "for kit in /usr/local/cuda /opt/cuda; do [ ! -d $kit ] || mount -t tmpfs none $kit; done"
)


def pytest_runtest_setup(item):
    if "win-x64" in item.name and not WITH_WINDOWS:
        pytest.skip("only the packages for Linux were built")


@pytest.fixture(scope="session")
def run():
    def run(*command, cwd=None, **variables):
        environment = os.environ | {name: str(value) for name, value in variables.items()}
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
        return done.stdout.strip()

    return run


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def dist():
    return ROOT / "dist"


@pytest.fixture(scope="session")
def version():
    return os.environ["PTXRT_VERSION"]


@pytest.fixture
def add_ptx(tmp_path):
    return shutil.copy(os.environ["PTXRT_ADD_PTX"], tmp_path)


@pytest.fixture
def consumer(tmp_path):
    return shutil.copytree(ROOT / "tests/packages/consumer", tmp_path / "consumer")


@pytest.fixture
def feed(away_from_the_checkout, tmp_path, tmp_path_factory, dist, monkeypatch):
    """Makes dist/ the only source of NuGet packages, and gives the folder that they unpack to."""
    if not shutil.which("dotnet"):
        pytest.skip("needs dotnet")
    packages = tmp_path_factory.getbasetemp() / "꾸러미 & $PATH"
    monkeypatch.setenv("NUGET_PACKAGES", str(packages))
    monkeypatch.setenv("HOME", str(tmp_path_factory.getbasetemp()))
    monkeypatch.setenv("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1")
    monkeypatch.setenv("DOTNET_GENERATE_ASPNET_CERTIFICATE", "false")
    monkeypatch.setenv("NuGetAudit", "false")
    monkeypatch.setenv("PTXRT_DEVICE", "cpu")
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    (tmp_path / "nuget.config").write_text(
        f'<configuration><packageSources><clear /><add key="local" value="{dist}" />'
        "</packageSources></configuration>"
    )
    return packages


@pytest.fixture(autouse=True)
def away_from_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PTXRT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("PTXRT_DEVICE", raising=False)
