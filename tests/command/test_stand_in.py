"""What the command says about GPUs, with the stand-in driver in the real one's place."""

import pytest

RUN = "run kernels.ptx keep --device 1 --threads 1 null "


@pytest.fixture
def ptxrt(stand_in):
    return stand_in


def test_devices_shows_the_driver_and_the_watchdog(ptxrt):
    facts = ptxrt.json("devices")
    watchdogs = [(device["device"], device["watchdog"]) for device in facts["devices"]]
    assert watchdogs == [("0", True), ("1", True), ("cpu", False)]
    assert (facts["driver"]["version"], facts["driver"]["newest_ptx"]) == ("12.0", "8.0")
    text = ptxrt("devices")
    assert "CUDA 12.0, takes PTX up to 8.0" in text
    assert text.count("watchdog: on") == 2


def test_devices_says_why_a_driver_has_no_gpu(ptxrt, monkeypatch):
    monkeypatch.setenv("STAND_IN", "no GPU")
    assert "CUDA_VISIBLE_DEVICES" in ptxrt("devices")


def test_auto_takes_a_gpu_silently(ptxrt, monkeypatch):
    monkeypatch.delenv("PTXRT_DEVICE")
    result = ptxrt.result("run kernels.ptx keep --threads 1 null")
    assert (result.returncode, result.stderr) == (0, "")


def test_check_is_not_silently_skipped_on_a_gpu(ptxrt):
    ptxrt.fails(2, RUN + "--check", "--device cpu")


def test_timeout_ends_the_process(ptxrt, monkeypatch):
    monkeypatch.setenv("STAND_IN", "busy")
    ptxrt.fails(1, RUN + "--timeout 0.05", "kernels.ptx", "keep", "0.05 s")


def test_a_kernel_killed_by_the_watchdog_is_explained(ptxrt, monkeypatch):
    monkeypatch.setenv("STAND_IN", "killed")
    ptxrt.fails(1, RUN, "keep", "display", "--split")
