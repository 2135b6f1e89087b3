import device
import pytest


@pytest.fixture(scope="module")
def cpu():
    with device.open_device("cpu") as opened:
        yield opened
