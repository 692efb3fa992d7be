"""Nothing that LLVM does reaches the caller, and nothing that the caller does confuses the worker."""

import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

import spirvgen
from spirvgen.frontend import limits
from spirvgen.frontend.llvm import isolation, launch
from spirvgen.frontend.llvm.isolation import WORKER
from tests.samples import BAD, GOOD
from tools.fuzzers import soak

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these use signals, fork and /proc")


@pytest.fixture(scope="module")
def expected():
    return spirvgen.compile(GOOD).binary


@pytest.fixture
def endless(monkeypatch, tmp_path):
    """A worker that never comes back from a request, like one whose LLVM hangs."""
    script = tmp_path / "endless.py"
    hang = "def canonicalize(*arguments):\n    __import__('ctypes').CDLL(None).sleep(60)\n\n"
    script.write_text(Path(launch.SCRIPT).read_text().replace("def serve", f"{hang}def serve"))
    WORKER.stop()
    with monkeypatch.context() as patch:
        patch.setattr(launch, "SCRIPT", str(script))
        WORKER.start()
    yield script
    WORKER.stop()


def run_python(program):
    root = Path(spirvgen.__file__).parent.parent
    prelude = "import os, sys, spirvgen\nfrom tests.samples import GOOD\n"
    return subprocess.run(
        [sys.executable, "-c", prelude + program], capture_output=True, text=True, cwd=root, timeout=60
    )


@pytest.mark.parametrize("name", soak.KILLERS)
def test_a_killer_is_an_error_and_the_next_call_works(name, expected):
    with pytest.raises(spirvgen.CompileError) as raised:
        spirvgen.compile(soak.KILLERS[name])
    assert raised.value.diagnostics[0].code in ("limit", "invalid-ir", "llvm-crash")
    assert spirvgen.compile(GOOD).binary == expected


def test_a_worker_that_was_killed_is_replaced(expected):
    spirvgen.compile(GOOD)
    process = WORKER._process._process
    process.kill()
    process.wait()
    assert spirvgen.compile(GOOD).binary == expected


def test_a_hung_parse_runs_out_of_time(expected, endless, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(spirvgen.CompileError, match="limit of 0 seconds"):
        patch.setattr(limits, "LLVM_SECONDS", 0)
        spirvgen.compile(GOOD)
    assert spirvgen.compile(GOOD).binary == expected


def test_ctrl_c_leaves_no_answer_for_the_next_call(expected, endless):
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.3)
    try:
        with pytest.raises(KeyboardInterrupt):
            spirvgen.compile(BAD)
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert spirvgen.compile(GOOD).binary == expected


def test_a_busy_worker_ends_with_its_parent(endless):
    done = run_python(
        f"from spirvgen.frontend.llvm import isolation, launch, worker\nlaunch.SCRIPT = {str(endless)!r}\n"
        "isolation.WORKER.start()\nprocess = isolation.WORKER._process\nprocess._await_greeting()\n"
        "worker.send(process._requests, (60, 1 << 32, [b''], 0, ''))\n"
        "print(process._process.pid, flush=True)\nos.kill(os.getpid(), 9)"
    )
    deadline = time.monotonic() + 10
    with suppress(FileNotFoundError, ProcessLookupError):
        while ") Z " not in Path(f"/proc/{int(done.stdout)}/stat").read_text():
            assert time.monotonic() < deadline
            time.sleep(0.05)


def test_forks_and_pools_while_another_thread_compiles():
    done = run_python(
        "import multiprocessing, threading\nexpected = spirvgen.compile(GOOD)\n"
        "def busy():\n    while spirvgen.compile(GOOD) == expected: pass\n    os._exit(3)\n"
        "threading.Thread(target=busy, daemon=True).start()\n"
        "with multiprocessing.get_context('fork').Pool(2) as pool:\n"
        "    assert pool.map(spirvgen.compile, [GOOD] * 6) == [expected] * 6\n"
        "assert spirvgen.compile(GOOD) == expected and 'llvmlite' not in sys.modules"
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_a_fork_inherits_no_lock_from_a_thread_that_is_asking_the_worker():
    done = run_python(
        "import threading\nspirvgen.compile(GOOD)\nsys.setswitchinterval(1e-4)\n"
        "def busy():\n    while True: spirvgen.compile(GOOD)\n"
        "threading.Thread(target=busy, daemon=True).start()\n"
        "for _ in range(400):\n    os.waitpid(os.fork() or os._exit(0), 0)\n"
        "os._exit(0)"
    )
    assert done.returncode == 0, done.stderr


def test_a_worker_that_cannot_start_is_a_missing_tool(monkeypatch, tmp_path):
    (tmp_path / "llvmlite.py").write_text("raise ImportError('no LLVM here')")
    monkeypatch.syspath_prepend(tmp_path)
    WORKER.stop()
    with pytest.raises(spirvgen.UsageError, match="no LLVM here"):
        spirvgen.compile(GOOD)


def test_the_worker_is_replaced_before_the_optimizers_leak_shows(monkeypatch):
    monkeypatch.setattr(isolation, "_OPTIMIZER_RUNS", 1)
    first = spirvgen.compile(GOOD, opt_level=1), WORKER._process
    second = spirvgen.compile(GOOD, opt_level=1), WORKER._process
    assert first[0] == second[0]
    assert first[1] is not second[1]


def test_without_isolation_there_is_no_worker(expected):
    WORKER.stop()
    assert spirvgen.compile(GOOD, isolate=False).binary == expected
    with pytest.raises(spirvgen.CompileError, match="expected"):
        spirvgen.compile("define", isolate=False)
    assert WORKER._process is None


def test_beside_numba(expected):
    numba = pytest.importorskip("numba")
    for isolate in (True, False):
        assert spirvgen.compile(GOOD, isolate=isolate).binary == expected
        assert numba.njit(lambda count: sum(range(count)))(10) == 45
        assert spirvgen.compile(GOOD, isolate=isolate, opt_level=2).kernels.keys() == {"k"}


@pytest.mark.slow
def test_a_slice_of_the_soak():
    releases = sorted(Path(__file__).parent.glob("releases/clang-*"))
    assert soak.soak(calls=100, threads=4, paths=releases).faults == []
