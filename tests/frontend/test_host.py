"""`compile` leaves no trace on its host, and works in hosts of every kind. Each host here is a process of its own."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import spirvgen
from tests.samples import BAD, GOOD
from tools import toolchain
from tools.fuzzers import soak

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="these use signals, fork and /proc")]

ROOT = Path(spirvgen.__file__).parent.parent
PRELUDE = f"""
import gc, os, pathlib, signal, sys, threading, time
GOOD, BAD, CRASHER = {GOOD!r}, {BAD!r}, {soak.KILLERS["wrong intrinsic"]!r}
LONG = GOOD + "; more than a pipe holds\\n" * 100_000

def outcome(source=GOOD, **options):
    import spirvgen
    try:
        return " ".join(spirvgen.compile(source, **options).kernels)
    except spirvgen.CompileError as failure:
        return "{{0.code}}: {{0.message}}; {{0.fix}}".format(failure.diagnostics[0])

def children():
    files = pathlib.Path("/proc/self/task").glob("*/children")
    return [int(child) for file in files for child in file.read_text().split()]
"""


def printed_by(program, start_up=None):
    """The lines that a host prints. `start_up` is a folder with a sitecustomize.py."""
    command = [sys.executable, "-W", "error", "-c", PRELUDE + textwrap.dedent(program)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, filter(None, [start_up, ROOT])))}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    assert start_up or not done.stderr
    return done.stdout.splitlines()


def in_each_worker(folder, statement):
    (folder / "sitecustomize.py").write_text(f"import os, sys\nif 'SPIRVGEN_WORKER' in os.environ:\n    {statement}\n")
    return folder


def test_the_state_of_the_process_is_as_it_was():
    toolchain.find("spirv-val")
    assert printed_by("""
        import decimal, locale, logging, random, resource, warnings

        def state():
            return {
                "collector": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count(), [*gc.callbacks]),
                "signals": ([*map(signal.getsignal, signal.valid_signals())], signal.pthread_sigmask(0, [])),
                "environment": (dict(os.environ), os.getcwd(), locale.setlocale(locale.LC_ALL)),
                "interpreter": (sys.getrecursionlimit(), sys.getswitchinterval(), sys.get_int_max_str_digits()),
                "hooks": (sys.excepthook, sys.stdin, sys.stdout, sys.stderr, [*sys.path], [*sys.meta_path]),
                "libraries": ([*warnings.filters], [*logging.root.handlers], random.getstate()),
                "decimals": repr(decimal.getcontext()),
                "limits": [resource.getrlimit(kind) for kind in range(16)],
                "scheduling": (os.sched_getscheduler(0), os.sched_getaffinity(0), os.nice(0)),
                "threads": os.listdir("/proc/self/task"),
                "LLVM": "llvmlite" in sys.modules,
            }

        before, descriptors = state(), len(os.listdir("/proc/self/fd"))
        outcome(CRASHER), outcome(BAD), outcome("@g = global float 1.414000e+00")
        outcome(target="vulkan1.3", opt_level=2, validate=True)
        print([name for name, value in state().items() if value != before[name]])
        print(len(children()), "child,", len(os.listdir("/proc/self/fd")) - descriptors, "descriptors")
    """) == ["[]", "1 child, 3 descriptors"]


def test_the_collector_is_the_hosts_even_during_a_compile():
    """The reader of a path runs the host's code, as another thread might."""
    assert printed_by("""
        class Meddler(os.PathLike):
            def __fspath__(self):
                seen.append(gc.isenabled())
                gc.disable()
                return os.devnull

        seen = []
        outcome(Meddler())
        print(seen[0], gc.isenabled())
    """) == ["True False"]


@pytest.mark.parametrize(
    "statement",
    [
        "print('hello', flush=True)",
        "print('MemoryError, in a buffer', end='')",
        "print('out of memory', file=sys.stderr)",
        "os.write(1, bytes(1 << 21))",
        "import spirvgen; spirvgen.compile('; at start-up')",
    ],
)
def test_what_python_does_at_start_up_is_harmless(statement, tmp_path):
    good, crash = printed_by("print(outcome(), outcome(CRASHER), sep='\\n')", in_each_worker(tmp_path, statement))
    assert good == "k"
    assert crash.startswith("llvm-crash: LLVM crashed on this input: Segmentation fault;")


@pytest.fixture
def program(tmp_path):
    """Stands for the host's own executable, which must never be started."""
    path = tmp_path / "program"
    path.write_text(f"#!/bin/sh\ntouch {path}.started\n")
    path.chmod(0o755)
    yield str(path)
    assert not path.with_suffix(".started").exists()


@pytest.mark.parametrize("executable", ["{!r}", "''", "None"])
def test_an_embedded_python_finds_its_interpreter(executable, program):
    assert printed_by(f"sys.executable = {executable.format(program)}; print(outcome())") == ["k"]


@pytest.mark.parametrize(
    ("setting", "cause"),
    [("sys.frozen = True", "is frozen"), ("sys.exec_prefix = sys.base_prefix = os.devnull", "is no Python")],
)
def test_a_program_with_no_python_is_told_the_way_out(setting, cause, program):
    refusal, way_out = printed_by(f"""
        sys.executable = {program!r}
        {setting}
        print(outcome(), outcome(isolate=False), sep="\\n")
    """)
    assert refusal.startswith("missing-tool") and cause in refusal and "isolate=False" in refusal
    assert way_out == "k"


@pytest.mark.parametrize("source", ["GOOD", "LONG"], ids=["while we read", "while we write"])
@pytest.mark.parametrize("handler", ["signal.SIG_DFL", "print"])
def test_a_worker_that_is_killed_in_a_call_goes_unnoticed(source, handler):
    assert printed_by(f"""
        signal.signal(signal.SIGPIPE, {handler})
        outcome()
        [worker] = children()
        os.kill(worker, signal.SIGSTOP)
        threading.Timer(0.2, os.kill, (worker, signal.SIGKILL)).start()
        print(outcome({source}), signal.getsignal(signal.SIGPIPE) is {handler}, *signal.pthread_sigmask(0, []))
    """) == ["k True"]


@pytest.mark.parametrize("moment", ["", "import marshal; marshal.loads = lambda data: "], ids=["starting", "working"])
def test_workers_that_are_all_killed_are_not_blamed_on_the_input(moment, tmp_path):
    [refusal] = printed_by("print(outcome())", in_each_worker(tmp_path, f"{moment}os.kill(os.getpid(), 9)"))
    assert refusal.startswith("limit: the process that runs LLVM was killed from outside")


def test_a_host_that_ignores_sigchld_gets_the_same_errors(tmp_path):
    hang = "import re; re.search = lambda *_, search=re.search: search(*_) or os.system('sleep 1')"
    crash, late, good = printed_by(
        """
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        print(outcome(CRASHER))
        from spirvgen.frontend import limits
        limits.LLVM_SECONDS = 0
        print(outcome(GOOD + "; llvm.matrix.column.major."))
        limits.LLVM_SECONDS = 60
        print(outcome())
        """,
        in_each_worker(tmp_path, hang),
    )
    assert crash.startswith("llvm-crash") and late.startswith("limit: the time") and good == "k"


def test_a_failing_validator_neither_kills_the_host_nor_goes_unheard(tmp_path):
    (validator := tmp_path / "spirv-val").write_text("#!/bin/sh\necho 'error: no such environment' >&2; exit 1\n")
    validator.chmod(0o755)
    [refusal] = printed_by(f"""
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        os.environ["PATH"] = {str(tmp_path)!r}
        print(outcome(GOOD.replace("@k", "@" + "k" * 70_000), validate=True))  # more than a pipe holds
    """)
    assert refusal.startswith("invalid-module") and "no such environment" in refusal


def test_a_host_that_has_closed_its_standard_streams():
    assert printed_by("""
        kept = os.dup(1)
        os.closerange(0, 3)
        first = outcome()
        reopened = [os.open(os.devnull, os.O_RDWR) for _ in range(3)]
        os.write(kept, f"{first} {reopened} {outcome()}".encode())
    """) == ["k [0, 1, 2] k"]
