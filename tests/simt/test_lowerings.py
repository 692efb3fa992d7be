"""A seeded few random programs agree with the oracle on each driver, with each lowering where it is legal."""

import functools

import pytest

from tools.drivers import ALL_DRIVERS
from tools.fuzzers.simt import runner
from tools.fuzzers.simt.generator import UNIFORMITIES, Choices, generate
from tools.fuzzers.simt.subject import LOWERINGS, Subject


@functools.cache
def batches():
    def batch(first, flavour, level, uniformities):
        seeds = enumerate(uniformities, first)
        return runner.prepare([generate(seed, Choices(flavour, level, each)) for seed, each in seeds])

    return batch(0, "cuda", "O2", [*UNIFORMITIES, "any"]), batch(5, "wave64", "O0", ["exits", "any"])


@pytest.mark.parametrize("lowering", LOWERINGS)
@pytest.mark.parametrize("driver_name", ALL_DRIVERS)
def test_random_programs(device_named, driver_name, lowering):
    device = device_named(driver_name)
    verdicts = [verdict for batch in batches() for verdict in runner.judge(batch, Subject(lowering), device)]
    assert not [(each.program.name, each.kind, each.detail) for each in verdicts if each.is_failure]
    if lowering == "local-memory":
        uniform = [each for each in verdicts if each.program.uniformity in ("block", "exits")]
        assert {each.kind for each in uniform} == {runner.AGREE}
