"""A slice of piglit, and the runner's own reading of a test."""

import numpy as np
import pytest

from spirvgen import Target
from tools.conformance.piglit import header, verdicts
from tools.conformance.piglit.programs import programs

HEADER = r"""/*!
[config]
kernel_name: k  # for every test
dimensions: 1
global_size: 2 0 0

[test]
arg_out: 0 buffer float3[2] repeat 0x1p-1 nan \
         4 tolerance 1 ulp
arg_in: 1 buffer int[4] NULL
arg_in: 2 char2 -1 010
!*/"""


def test_reading_and_judging_a_test():
    _, [test] = header.parse(HEADER)
    launch, expected = test.launch(local_arguments=[1]), test.data("arg_out")[0]
    out, scratch, pair = launch.arguments
    assert (launch.kernel, launch.global_size, scratch.size, pair) == ("k", (2,), 16, b"\xff\x08")
    assert expected.mismatch(out)
    out[:2, :3] = 0.5, np.nan, 4 + 2**-21
    assert expected.mismatch(out) is None
    out[1, 2] = 4 + 2**-20
    assert expected.mismatch(out).startswith("[5] is")


@pytest.mark.slow
def test_modules_are_valid_and_whole():
    problems = {program.name: verdicts.module(program, "O0", Target("opencl"))[1] for program in programs(every=29)}
    assert not any(problems.values()), problems


def test_what_passes_elsewhere_passes_through_us(any_driver, driver_named):
    for program in programs(every={"intel": 61, "pocl": 211, "vulkan": 151}[any_driver.name]):
        result, problems = verdicts.module(program, "O2", any_driver.target)
        assert problems == []
        if any(ours := verdicts.run(any_driver, program, result)):
            theirs = verdicts.baseline(any_driver, program, "O2", driver_named("intel"))
            assert verdicts.regressions(program, ours, theirs) == [], program.name
