"""A slice of piglit, and the runner's own reading of a test."""

import numpy as np

from tools.piglit import header, verdicts
from tools.piglit.programs import programs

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


def test_modules_are_valid_and_whole():
    problems = {program.name: verdicts.module(program, "O0")[1] for program in programs(every=29)}
    assert not any(problems.values()), problems


def test_what_passes_from_source_passes_through_us(driver):
    for program in programs(every={"intel": 61, "pocl": 211}[driver.name]):
        binary, problems = verdicts.module(program, "O2")
        assert problems == []
        assert verdicts.regressions(driver, program, verdicts.run(driver, program, binary)) == [], program.name
