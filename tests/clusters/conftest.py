import pytest

import ptxrt


@pytest.fixture(scope="session")
def cpu():
    return ptxrt.Device("cpu")
