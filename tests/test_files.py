"""Run the file tests: each `tests/files/**/*.ll` says in its comments how to compile it and what must come of it.

; RUN: options [| PREFIX,...]   one run of spirvgen; the default is no options, and the prefix CHECK
; PREFIX: pattern               FileCheck lines (also -NEXT, -DAG, -NOT and so on) for that run's -S output
; PREFIX-ERROR: text            that run exits with 1, has this text on stderr and writes nothing
; expect: hex words             what main_kernel leaves in `out` on each driver, for each run that compiles; a run
                                with no options is for all three drivers, and any other for its own API's
; PREFIX-SKIP: pocl,intel: why  these drivers can't execute that run

`main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in)` runs in one work-item. Both buffers hold 64 words of 32 bits:
`in[i]` is `i * 2654435761 + 12345`, and `out` starts at zero. The expect lines may leave off trailing zeros.
"""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from filecheck.matcher import Matcher
from filecheck.options import Options

from spirvgen import Reflection
from tests.support import run_cli
from tools import module_checks
from tools.drivers import ALL_DRIVERS, VULKAN, Launch

FILES = Path(__file__).parent / "files"
BUFFER_WORDS = 64
HEADER_BYTES = 20

DIRECTIVE = re.compile(r"^[^;\n]*;+[ \t]*([A-Z][A-Z0-9_-]*|expect)(?:\{LITERAL\})?:(.*)", re.MULTILINE)
FILECHECK_SUFFIX = r"(-(NEXT|SAME|EMPTY|NOT|DAG|LABEL|COUNT-\d+))?"


@dataclass
class Run:
    """One RUN line, and the directives of its file as (name, text)."""

    path: Path
    options: list[str]
    prefixes: list[str]
    directives: list[tuple[str, str]]

    def texts(self, suffix):
        """The texts of the directives whose name is one of this run's prefixes and then the pattern `suffix`."""
        pattern = f"({'|'.join(map(re.escape, self.prefixes))}){suffix}"
        return [text for name, text in self.directives if re.fullmatch(pattern, name)]

    @property
    def checks(self):
        return self.texts(FILECHECK_SUFFIX)

    @property
    def errors(self):
        return self.texts("-ERROR")

    @property
    def expected(self):
        """The words of the expect lines, or None if this run isn't executed."""
        lines = [text for name, text in self.directives if name == "expect"]
        return " ".join(lines).split() if lines and not self.errors else None

    def is_executed_on(self, driver):
        is_for_vulkan = any("vulkan" in option for option in self.options)
        return self.expected is not None and (not self.options or is_for_vulkan == (driver == VULKAN))

    def compile(self, output, *options):
        return run_cli(*self.options, *options, "-o", output, self.path)


def read_runs(path):
    directives = [(name, text.strip()) for name, text in DIRECTIVE.findall(path.read_text("utf-8", "replace"))]
    runs = []
    for line in [text for name, text in directives if name == "RUN"] or [""]:
        options, _, prefixes = line.partition("|")
        runs.append(Run(path, shlex.split(options), prefixes.replace(",", " ").split() or ["CHECK"], directives))
    return runs


def flaws(runs):
    """The ways in which a file checks less than it seems to."""
    prefixes = "|".join(re.escape(prefix) for run in runs for prefix in run.prefixes)
    known = re.compile(f"RUN|COM|expect|({prefixes})({FILECHECK_SUFFIX}|-ERROR|-SKIP)")
    found = [f"no run uses {name}" for name, _ in runs[0].directives if not known.fullmatch(name)]
    for number, run in enumerate(runs, 1):
        if not (run.checks or any(run.errors) or run.expected is not None):
            found.append(f"run {number} checks nothing")
        if run.checks and run.errors:
            found.append(f"run {number} must fail, so it has no output for its FileCheck lines")
    return found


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
    assert run.compile(module) == 0
    assert run.compile(listing, "-S") == 0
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
    status = run.compile(tmp_path / "out.spv")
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
    for line in run.texts("-SKIP"):
        drivers, _, reason = line.partition(":")
        if driver.name in drivers.replace(",", " ").split():
            pytest.skip(reason.strip())
    module, reflection = tmp_path / "out.spv", tmp_path / "out.json"
    target = [] if run.options else [f"--target-env={driver.target.environment}"]
    assert run.compile(module, *target, "--reflect", reflection) == 0

    given = (np.arange(BUFFER_WORDS, dtype=np.uint64) * 2654435761 + 12345).astype(np.uint32)
    launch = Launch("main_kernel", [np.zeros_like(given), given])
    [[out, _]] = driver.run(module.read_bytes(), [launch], reflection=Reflection.from_json(reflection.read_text()))
    expected = [int(word, 16) for word in run.expected] + [0] * (BUFFER_WORDS - len(run.expected))
    assert [f"{word:08x}" for word in out] == [f"{word:08x}" for word in expected]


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
