import contextlib
import functools

import pytest

from tools.fuzzers.simt.devices import RemoteDevice


@pytest.fixture(scope="session")
def device_named():
    with contextlib.ExitStack() as stack:
        yield functools.cache(lambda name: stack.enter_context(RemoteDevice(name)))
