"""Run the file tests, `tests/files/**/*.ll`. `tools/file_tests.py` describes their format."""

from pathlib import Path

import pytest
from filecheck.matcher import Matcher
from filecheck.options import Options

from spirvgen import Reflection
from tests.support import run_cli
from tools import module_checks
from tools.drivers import ALL_DRIVERS
from tools.file_tests import LAUNCH, flaws, read_runs

FILES = Path(__file__).parent / "files"
HEADER_BYTES = 20


def compile_run(run, output, *options):
    return run_cli(*run.options, *options, "-o", output, run.path)


def cases(wanted):
    """A pytest parameter for each run that `wanted` accepts, named `folder/file` or `folder/file:number`."""
    return [
        pytest.param(run, id=name if len(runs) == 1 else f"{name}:{number}")
        for name, runs in RUNS.items()
        for number, run in enumerate(runs, 1)
        if wanted(run)
    ]


RUNS = {path.relative_to(FILES).with_suffix("").as_posix(): read_runs(path) for path in sorted(FILES.rglob("*.ll"))}


def test_every_file_checks_what_it_seems_to():
    assert RUNS
    assert [f"{name}.ll: {flaw}" for name, runs in RUNS.items() for flaw in flaws(runs)] == []


@pytest.mark.parametrize("run", cases(lambda run: not run.errors))
def test_output(run, tmp_path):
    module, listing = tmp_path / "out.spv", tmp_path / "out.spvasm"
    assert compile_run(run, module) == 0
    assert compile_run(run, listing, "-S") == 0
    binary, assembly = module.read_bytes(), listing.read_text("utf-8")
    print(assembly)  # shown on failure

    if run.checks:
        # Without the colons, filecheck drops any line with such as COMMON or TRUNC before a prefix.
        options = Options(str(run.path), str(listing), run.prefixes, comment_prefixes=["COM:", "RUN:"])
        assert Matcher.from_opts(options).run() == 0, "FileCheck failed: see the captured stderr"

    read_back = module_checks.reassemble(assembly, like=binary)
    assert module_checks.disassemble(read_back) == module_checks.disassemble(binary)
    assert read_back[HEADER_BYTES:] == binary[HEADER_BYTES:]


@pytest.mark.parametrize("run", cases(lambda run: run.errors))
def test_error(run, tmp_path, capsys):
    status = compile_run(run, tmp_path / "out.spv")
    stdout, stderr = capsys.readouterr()
    assert status == 1, stderr
    for text in run.errors:
        assert text in stderr
    assert not stdout
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("run", "name"),
    [
        pytest.param(*case.values, name, id=f"{name}-{case.id}")
        for name in ALL_DRIVERS
        for case in cases(lambda run, name=name: run.is_executed_on(name))
    ],
)
def test_execution(run, name, driver_named, tmp_path):
    driver = driver_named(name)
    if (reason := run.reason_to_skip(name)) is not None:
        pytest.skip(reason)
    module, reflection = tmp_path / "out.spv", tmp_path / "out.json"
    target = [] if run.options else [f"--target-env={driver.target.environment}"]
    assert compile_run(run, module, *target, "--reflect", reflection) == 0

    [[out, _]] = driver.run(module.read_bytes(), [LAUNCH], reflection=Reflection.from_json(reflection.read_text()))
    assert [f"{word:08x}" for word in out] == [f"{word:08x}" for word in run.expected]


@pytest.mark.parametrize(
    ("text", "flaw"),
    [
        ("; A comment.", "run 1 checks nothing"),
        ("; CHECK-ERROR:", "run 1 checks nothing"),
        ("; RUN:\n; RUN: -O2 | OPT\n; CHECK: OpIAdd", "run 2 checks nothing"),
        ("; expect: 1\n; CHEKC: OpIAdd", "no run uses CHEKC"),
        ("; CHECK: OpIAdd\n; CHECK-NXT: OpISub", "no run uses CHECK-NXT"),
        ("; CHECK: OpIAdd\n; CHECK-ERROR: no", "run 1 must fail, so it has no output for its FileCheck lines"),
    ],
)
def test_a_flawed_file_is_noticed(text, flaw, tmp_path):
    path = tmp_path / "flawed.ll"
    path.write_text(text)
    assert flaws(read_runs(path)) == [flaw]
