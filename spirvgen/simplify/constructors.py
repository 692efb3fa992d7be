"""Global constructors and destructors. A constructor that can be run now becomes the initializers that it leaves.

The rest become one kernel in `Initializer` mode, and the destructors one in `Finalizer` mode, for the host to launch.
"""

from __future__ import annotations

from itertools import dropwhile
from typing import Final

from spirvgen.driver.job import Job
from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import known_bits
from spirvgen.ir.types import VOID
from spirvgen.ir.values import Block, Composite, Function, Null, Value
from spirvgen.simplify.interpreter import Interpreter

_MODES: Final = {"llvm.global_ctors": "Initializer", "llvm.global_dtors": "Finalizer"}


def resolve_constructors(job: Job) -> None:
    module = job.module
    for table in module.variables:
        if table.name in _MODES and isinstance(table.initializer, Composite):
            # Each entry holds a priority and a function. Constructors run in rising order, destructors in falling.
            entries = [entry.operands for entry in table.initializer.operands if isinstance(entry, Composite)]
            entries.sort(key=lambda entry: known_bits(entry[0]) or 0)
            functions = [entry[1] for entry in entries if not isinstance(entry[1], Null)]
            if _MODES[table.name] == "Initializer":
                functions = list(dropwhile(Interpreter(module.layout).fold, functions))
            else:
                functions.reverse()
            if functions:
                module.functions.append(_kernel_calling(functions, table.name))


def _kernel_calling(functions: list[Value], table: str) -> Function:
    kernel = Function(f"__{table.removeprefix('llvm.')}", VOID, [], "external")
    kernel.convention, kernel.modes = "spir_kernel", [(_MODES[table],)]
    b = Builder(kernel)
    b.enter(Block())
    for function in functions:
        b.op("call", VOID, function, payload=[])
    b.terminate("ret", [])
    return kernel
