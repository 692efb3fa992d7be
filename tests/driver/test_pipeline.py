"""The stages, and what the loop skips."""

import gc
from pathlib import Path

import pytest

import spirvgen
from spirvgen.driver import pipeline
from spirvgen.driver.profiles import profile_for
from spirvgen.ir.values import Instruction
from tools import fingerprints

TESTS = Path(__file__).parents[1]
# These make no sense without what they wait for, or on every target.
ON_REQUEST = ("choose-entries", "detach-debug-records", "describe-source", "connect-host", "bind-textures")
WITH_POINTERS = ("expose-pointers", "infer-address-spaces", "legalize-space-casts", "place-loop-hints")
# The condition of each is about the target or the front end, so only its operations are a shortcut.
CONDITIONAL = ("weaken-atomics", "spell-out-printf", "answer-space-queries", "join-returns")
CONDITIONAL += ("move-variables", "fit-numbers", "declare-coherent", "drop-unused-bindings", "narrow-doubles")
CONDITIONAL += ("soften-doubles", "validate-webgpu")


def change_passes(monkeypatch, change):
    def changed(target):
        profile = profile_for(target)
        stages = [one._replace(passes=[change(profile, step) for step in one.passes]) for one in profile.stages]
        return profile._replace(stages=stages)

    monkeypatch.setattr(pipeline, "profile_for", changed)


@pytest.mark.parametrize("target", fingerprints.TARGETS)
@pytest.mark.slow
def test_running_every_pass_gives_the_same_as_skipping(target, monkeypatch):
    def outcomes():
        files = fingerprints.files([TESTS / "files", TESTS / "dialects"])
        return {path: fingerprints.fingerprint(path.read_bytes(), fingerprints.TARGETS[target]) for path in files}

    skipping = outcomes()
    assert len(skipping) > 100

    def always(profile, step):
        is_kept = step.name in ON_REQUEST or (step.name in WITH_POINTERS and not profile.has_pointers)
        return step if is_kept else step._replace(ops=(), when=step.when if step.name in CONDITIONAL else None)

    change_passes(monkeypatch, always)
    assert outcomes() == skipping


def test_a_plain_kernel_runs_no_pass_that_waits_for_something(monkeypatch):
    def without_work(_, step):
        return step._replace(work=None) if (step.ops or step.when) and step.name != "place-loop-hints" else step

    change_passes(monkeypatch, without_work)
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
