import os

import pytest

import ptxrt


@pytest.fixture(scope="session")
def cpu():
    return ptxrt.Device("cpu")


@pytest.fixture(scope="session")
def gpu():
    which = os.environ.get("PTXRT_DEVICE", "cpu")
    if which == "cpu":
        pytest.skip("needs a GPU: set PTXRT_DEVICE=gpu")
    device = ptxrt.Device(which)
    if device.arch != 90:
        pytest.skip("needs an sm_90 GPU: others may filter differently")
    return device
