"""The table of passes, and what the loop skips."""

import gc
from pathlib import Path

import pytest

import spirvgen
from spirvgen.driver import pipeline, triggers
from spirvgen.ir.values import Instruction
from tools import fingerprints

TESTS = Path(__file__).parent
ON_REQUEST = (triggers.chosen_entries, triggers.debug_info)  # these passes make no sense without what they wait for


@pytest.mark.parametrize("target", fingerprints.TARGETS)
def test_running_every_pass_gives_the_same_as_skipping(target, monkeypatch):
    def outcomes():
        files = fingerprints.files([TESTS / "files", TESTS / "dialects"])
        return {path: fingerprints.fingerprint(path.read_bytes(), fingerprints.TARGETS[target]) for path in files}

    skipping = outcomes()
    assert len(skipping) > 100
    for step in pipeline.PASSES:
        if step.when not in ON_REQUEST:
            monkeypatch.setattr(step, "when", None)
    assert outcomes() == skipping


def test_a_plain_kernel_runs_no_pass_that_has_a_trigger(monkeypatch):
    for step in pipeline.PASSES:
        if step.when:
            monkeypatch.setattr(step, "work", "no.such.pass")
    assert spirvgen.compile(TESTS.parent / "examples/saxpy.ll").kernels.keys() == {"saxpy"}


@pytest.mark.parametrize("environment", ["opencl", "vulkan1.3"])
def test_the_ir_is_freed_without_the_collector(environment):
    def instructions():
        # `isinstance` asks each object for its class, which raises for a weak proxy that another test left dead.
        return sum(issubclass(type(one), Instruction) for one in gc.get_objects())

    gc.collect()
    gc.disable()
    try:
        before = instructions()
        spirvgen.compile(TESTS.parent / "examples/saxpy.ll", environment)
        assert instructions() == before
    finally:
        gc.enable()
