"""What programs should write, according to the host."""

from __future__ import annotations

import pickle
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from .program import KERNEL, Module, Program
from .verdicts import Fault, Verdict, narrowed
from .writer import Side

HOST = Path(__file__).with_name("host.py")
TIMEOUT_S = 120


def run_text(text: str, given: bytes, output_size: int, optimize: bool = False) -> bytes:
    """Run a module whose meaning doesn't depend on its data layout, or whose layout is like the host's."""
    request = pickle.dumps((text, KERNEL, given, output_size, optimize))
    try:
        done = subprocess.run([sys.executable, "-P", HOST], input=request, capture_output=True, timeout=TIMEOUT_S)
    except subprocess.TimeoutExpired:
        raise Fault(Verdict.HOST, "timed out") from None
    if done.returncode:
        raise Fault(Verdict.HOST, f"status {done.returncode}: {done.stderr.decode(errors='replace')[-350:]}")
    return done.stdout


def outputs(programs: Sequence[Program], optimize: bool = False, side: Side = Side.HOST) -> list[bytes | Fault]:
    def run(module: Module) -> bytes:
        return run_text(module.text(side), module.input, module.output_size, optimize)

    return narrowed(programs, run)
