"""What all tests share: the toolchain, the OpenCL drivers, and what happens when one of them is missing."""

import contextlib
import os

import pytest

from tools import toolchain
from tools.drivers import DRIVERS, Driver


def pytest_configure():
    # spirvgen looks for spirv-val on PATH, as it does for a user.
    with contextlib.suppress(toolchain.MissingTool):
        os.environ["PATH"] = os.pathsep.join([str(toolchain.find("spirv-val").parent), *os.get_exec_path()])


def _skip_if_a_tool_is_missing():
    try:
        return (yield)
    except toolchain.MissingTool as missing:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(missing))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    return (yield from _skip_if_a_tool_is_missing())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    return (yield from _skip_if_a_tool_is_missing())


@pytest.fixture(scope="session", params=DRIVERS)
def driver(request):
    """Each OpenCL driver in turn."""
    with Driver(request.param) as started:
        yield started
