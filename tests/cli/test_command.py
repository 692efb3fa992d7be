"""The command line as a whole."""

import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import spirvgen
from spirvgen.cli import main, reporting
from spirvgen.driver import pipeline
from spirvgen.driver.profiles import profile_for
from spirvgen.expand.stage import EXPAND
from tests.samples import BAD, GOOD, TYPO, kernel

ROOT = Path(__file__).parent.parent.parent


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"good.ll": GOOD, "bad.ll": BAD, "typo.ll": TYPO}.items():
        Path(name).write_text(text)


@pytest.fixture(scope="module")
def module():
    return spirvgen.compile(GOOD).binary


def run(command):
    return main(command.split())


def written():
    return sorted(str(path) for path in Path().rglob("*") if path.is_file() and path.suffix != ".ll")


def feed(monkeypatch, text):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))


def run_process(*words, **settings):
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | settings.pop("env", {})
    settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | settings
    return subprocess.run([sys.executable, "-m", "spirvgen", *words], env=environment, timeout=60, **settings)


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("good.ll", ["good.spv"]),
        ("-S good.ll", ["good.spvasm"]),
        ("good.ll -o new/folder/name.bin", ["new/folder/name.bin"]),
        ("good.ll -o out/ typo.ll", ["out/good.spv", "out/typo.spv"]),
        ("good.ll -o .", ["good.spv"]),
        (f"good.ll -o {os.devnull}", []),
        ("--check good.ll typo.ll", []),
        ("--check --reflect r.json good.ll", ["r.json"]),
        ("--reflect r/ good.ll typo.ll", ["good.spv", "r/good.json", "r/typo.json", "typo.spv"]),
    ],
)
def test_where_output_goes(command, files):
    assert run(command) == 0
    assert written() == files


def test_the_files_hold_what_the_library_gives(module):
    assert run("good.ll --reflect r.json") == run("good.ll -S") == 0
    result = spirvgen.compile(GOOD)
    assert Path("good.spv").read_bytes() == module
    assert Path("good.spvasm").read_text() == result.disassemble()
    assert spirvgen.Reflection.from_json(Path("r.json").read_text()) == result.reflection


@pytest.mark.parametrize("command", ["-", "", "- -o -", "good.ll -o -"])
def test_standard_streams(command, module, monkeypatch, capsysbinary):
    feed(monkeypatch, GOOD)
    assert run(command) == 0
    assert capsysbinary.readouterr() == (module, b"")


def test_a_name_that_looks_like_an_option():
    Path("good.ll").rename("-r")
    assert run("-S -- -r") == 0
    assert written() == ["-r", "-r.spvasm"]


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("bad.ll", 1, "bad.ll:3: error: in function 'k': inline assembly"),
        ("missing.ll", 1, "missing.ll: error: can't read"),
        ("-", 1, "<stdin>: error: the input is empty"),
        ("--no-imports typo.ll", 1, "did you mean get_global_id?"),
        ("good.ll --link missing.bc", 1, "missing.bc: error: can't read"),
        ("good.ll -o bad.ll/x.spv", 1, "can't write bad.ll/x.spv"),
        ("good.ll --reflect bad.ll/x.json", 1, "can't write bad.ll/x.json"),
        ("", 2, "there is no input"),
        ("good.ll --validat", 2, "did you mean --validate?"),
        ("good.ll -O7", 2, "invalid choice"),
        ("good.ll -j0", 2, "no positive number"),
        ("good.ll --print-after=selekt", 2, "did you mean select?"),
        ("good.ll --spirv-extensions=SPV_KHR_bit_instruction", 2, "did you mean"),
        ("good.ll typo.ll -o one.spv", 2, "names one file"),
        ("good.ll -o good.ll", 2, "would overwrite the input"),
        ("good.ll --link typo.ll -o typo.ll", 2, "would overwrite the input"),
        ("good.ll good.bc", 2, "would overwrite an output"),
        ("good.ll -o - --reflect -", 2, "would overwrite an output"),
        ("- -", 2, "named twice"),
        ("-r good.spv", 2, "back to LLVM IR"),
        ("good.ll -spirv-text", 2, "-S writes assembly"),
    ],
)
def test_a_failure_has_its_status_and_writes_nothing(command, status, words, capsys, monkeypatch):
    feed(monkeypatch, "")
    assert run(command) == status
    assert words in capsys.readouterr().err
    assert written() == []


def test_a_bug_of_ours_has_status_70(monkeypatch):
    too_early = profile_for(spirvgen.Target())._replace(stages=[EXPAND])
    monkeypatch.setattr(pipeline, "profile_for", lambda target: too_early)
    assert run("good.ll") == 70


def test_a_missing_validator_is_said_once(monkeypatch, capsys):
    monkeypatch.setenv("PATH", "")
    assert run("--validate good.ll typo.ll") == 2
    assert capsys.readouterr().err.count("needs spirv-val") == 1
    assert written() == []


def test_a_failure_leaves_an_old_output_and_a_success_keeps_its_mode_and_link(module):
    Path("old").write_text("old")
    Path("old").chmod(0o640)
    Path("link").symlink_to("old")
    assert run("bad.ll -o link") == 1
    assert Path("old").read_text() == "old"
    assert run("good.ll -o link") == 0
    assert (Path("old").read_bytes(), Path("old").stat().st_mode & 0o777) == (module, 0o640)
    assert written() == ["link", "old"]


def test_a_binary_is_not_for_a_terminal(monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert run("good.ll -o -") == 2


def test_a_batch_goes_on_and_says_the_same_with_jobs(module):
    alone, together = (run_process("bad.ll", "good.ll", "typo.ll", f"-j{jobs}", f"-o{jobs}/") for jobs in (1, 2))
    assert alone.returncode == together.returncode == 1
    assert alone.stderr == together.stderr
    assert written() == ["1/good.spv", "1/typo.spv", "2/good.spv", "2/typo.spv"]
    assert Path("2/good.spv").read_bytes() == module


def test_json_diagnostics(capsys):
    assert run("--diagnostics=json --check --time-passes bad.ll typo.ll") == 1
    error, warning, timings = map(json.loads, capsys.readouterr().err.splitlines())
    assert list(error) == [
        *("input", "code", "message", "fix", "severity", "file", "line", "function", "instruction", "column")
    ]
    assert (error["input"], error["line"], warning["severity"]) == ("bad.ll", 3, "warning")
    assert "select" in timings["timings"]
    assert run("--diagnostics json --wrong") == 2
    assert json.loads(capsys.readouterr().err)["code"] == "usage"


@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress_is_for_terminals_and_is_wiped(is_terminal, monkeypatch, capsys):
    monkeypatch.setattr(reporting, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    run("--check bad.ll good.ll")
    assert bool(re.search(r"1 of 2 done, 1 failed\r +\r$", capsys.readouterr().err)) == is_terminal


def test_dumps_and_timings_name_every_pass(capsys):
    names = [step.name for stage in profile_for(spirvgen.Target()).stages for step in stage.passes]
    assert run("good.ll --print-after=all --time-passes") == 0
    said = capsys.readouterr().err
    assert re.findall(r"(?m)^; after (\S+)", said) == re.findall(r"(?m)\d ms  (\S+)", said) == names
    assert run("bad.ll --print-after=read,llvm") == 1
    assert re.findall(r"(?m)^; after (\S+)", capsys.readouterr().err) == ["llvm", "read"]


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("-O0 -mtriple=spirv32-unknown-unknown -filetype=obj -verify-machineinstrs", "-mtriple=spirv32"),
        ("-O=2 -march spirv32 -filetype asm --spirv-ext=+SPV_KHR_bit_instructions", "-O2 -mtriple=spirv32 -S"),
        ("-spirv-max-version=1.1 --spirv-target-env=CL2.0 --spirv-tools-dis -spirv-ext +all", "-S"),
    ],
)
def test_the_spellings_of_llc_and_llvm_spirv(theirs, ours):
    assert run(f"good.ll {theirs} -o=theirs") == run(f"good.ll {ours} -o ours") == 0
    assert Path("theirs").read_bytes() == Path("ours").read_bytes()


def test_link():
    Path("user.ll").write_text(kernel("call void @f()", "declare void @f()"))
    Path("library.ll").write_text("define void @f() { ret void }")
    assert (run("--no-imports user.ll"), run("--no-imports user.ll --link library.ll")) == (1, 0)


@pytest.mark.parametrize(
    ("option", "words"),
    [("--list-extensions", "SPV_KHR_fma"), ("-version", spirvgen.__version__), ("--help", "--link")],
)
def test_options_that_need_no_input(option, words, capsys):
    assert run(option) == 0
    assert words in capsys.readouterr().out


def test_the_hash_seed_changes_nothing():
    inputs = [*sorted((ROOT / "tests/frontend/releases").glob("*.ll")), "bad.ll"]
    runs = [run_process(*inputs, f"-o{seed}/", f"--reflect={seed}/", env={"PYTHONHASHSEED": seed}) for seed in "12"]
    first, second = ({path.name: path.read_bytes() for path in Path(seed).iterdir()} for seed in "12")
    assert (first, runs[0].stderr) == (second, runs[1].stderr)
    assert len(first) == 6


def test_a_closed_pipe_gives_no_traceback():
    reader, writer = os.pipe()
    os.close(reader)
    done = run_process("good.ll", "-o", "-", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"good.ll: error: can't write standard output: Broken pipe [io]\n")
