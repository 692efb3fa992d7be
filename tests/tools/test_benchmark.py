"""The benchmark's parts measure what they say. Nothing here judges a time."""

import os
import sys

import pytest

import spirvgen
from tools import builds, module_checks
from tools.benchmark import compile_jobs, report, scaling, size
from tools.benchmark.children import Child
from tools.benchmark.shapes import SHAPES
from tools.benchmark.turns import best_times
from tools.children import ChildFailed

SAXPY = builds.ROOT / "examples/saxpy.ll"


@pytest.fixture
def child():
    with Child(sys.executable, os.environ | {"PYTHONPATH": str(builds.ROOT)}) as child:
        yield child


@pytest.mark.parametrize("environment", ["opencl", "vulkan1.3"])
@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_compiles_to_a_valid_module(shape, environment):
    text = SHAPES[shape].text(9)
    binary = spirvgen.compile(text, environment).binary
    module_checks.validate(binary, environment)
    assert module_checks.omissions(text, binary) == []


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_ten_times_the_units_are_ten_times_the_instructions(shape):
    small, large = (scaling.count_instructions(shape.text(units)) for units in (200, 2000))
    assert large / small == pytest.approx(10, rel=0.02)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_cost_holds_the_memory_of_both_processes(child):
    shape = SHAPES["instructions"]
    child.call(compile_jobs.time_spirvgen, shape.text(1), "opencl")
    cost = scaling.cost_in(child, shape.text(1000), "opencl")
    assert min(cost.memory, cost.worker_memory) > len(shape.text(1000))
    assert cost.memory <= cost.all_memory <= 1.1 * (cost.memory + cost.worker_memory)
    assert {"llvm", "read"} <= cost.passes.keys()


def test_a_child_reports_an_error_and_outlives_a_crash(child):
    with pytest.raises(ChildFailed, match="CompileError"):
        child.call(compile_jobs.time_spirvgen, "no IR", "opencl")
    with pytest.raises(ChildFailed, match="exited with status 3"):
        child.call(exit_with, 3)
    assert isinstance(child.call(compile_jobs.time_llvm_floor, SAXPY.read_text()), float)


def exit_with(status):
    os._exit(status)


def test_the_best_time_counts_and_one_failure_drops_a_contender():
    contenders = {"steady": iter([3.0, 1.0, 2.0]).__next__, "failing": iter([0.5, None]).__next__}
    assert best_times(contenders, 3) == {"steady": 1.0}


def test_only_what_both_sides_have_is_compared():
    both = report.compare({"a": 1, "b": 16, "ours": 99}, {"a": 2, "b": 2, "theirs": 99})
    assert (both.files, both.total_ratio, both.mean) == (2, 17 / 4, pytest.approx(2))
    assert report.compare({"a": 1}, {}).mean is None


@pytest.mark.parametrize("measured, verdict", [(0.9, "met"), (0.901, "MISSED"), (None, "not measured")])
def test_the_table_gives_a_verdict(measured, verdict, capsys):
    report.print_targets([report.Row("work", "peer", measured, 0.9)])
    assert capsys.readouterr().out.endswith(f" {verdict}\n")


def test_taking_names_out_of_a_module_leaves_what_strip_does():
    named, stripped = (spirvgen.compile(SAXPY, strip=strip).binary for strip in (False, True))
    assert size.bytes_by_opcode(named).total() == len(named) > len(stripped)
    assert size.without_names(size.bytes_by_opcode(named)) == size.without_names(size.bytes_by_opcode(stripped))
