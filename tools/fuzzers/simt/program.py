"""A random program and its C++ text. Expressions are strings that mean the same in C++ and in Python."""

from __future__ import annotations

import math
import re
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tools import clang, toolchain

HEADER = Path(__file__).with_name("builtins.h")
DATA = tuple(((index + 1) * 2654435761 ^ index**3 * 40503) % 2**32 for index in range(256))  # every kernel's input
UNWRITTEN = 0xDEAD  # each word of the output before the launch
SPARE_WORDS = 64  # at the end of the output, where no thread may write


@dataclass(frozen=True)
class Flavour:
    width: int
    options: str

    @property
    def is_cuda(self) -> bool:
        return self.options.startswith("-x cuda")


FLAVOURS = {
    "cuda": Flavour(32, "-x cuda --cuda-gpu-arch=sm_80 --cuda-feature=+ptx80"),
    "wave32": Flavour(32, "-x hip --offload-arch=gfx1030"),
    "wave64": Flavour(64, "-x hip --offload-arch=gfx90a"),
}


@dataclass(frozen=True)
class Do:
    """An assignment, `break`, `continue` or `return`."""

    text: str


@dataclass(frozen=True)
class Call:
    """A call that may wait for other threads: of a helper, a warp operation or a barrier."""

    name: str
    arguments: tuple[str, ...] = ()
    result: str = ""


@dataclass(frozen=True)
class Nest:
    """An `if` with two bodies, a `switch` whose last body is the default, or a `for` of `counter` up to `value`."""

    kind: str
    value: str
    bodies: tuple[Body, ...]
    counter: str = ""


Statement = Do | Call | Nest
Body = tuple[Statement, ...]


@dataclass(frozen=True)
class Function:
    """A kernel takes (out, data). A helper also takes a value v0 and a mask m0, and returns a value."""

    name: str
    body: Body
    qualifier: str = "KERNEL"

    def variables(self) -> list[str]:
        """The first letter gives the type. All start at zero, so that any statement can be taken away."""
        parameters = set() if self.qualifier == "KERNEL" else {"v0", "m0"}
        return sorted({"v0", "v1", "v2", *re.findall(r"\b[vtimq]\d+\b", repr(self.body))} - parameters)


@dataclass(frozen=True)
class Program:
    kernel: Function
    helpers: tuple[Function, ...] = ()
    block: tuple[int, int, int] = (32, 1, 1)
    blocks: int = 2
    flavour: str = "cuda"
    level: str = "O2"
    uniformity: str = "any"

    @property
    def name(self) -> str:
        return self.kernel.name

    @property
    def threads(self) -> int:
        return math.prod(self.block)

    @property
    def words(self) -> int:
        return self.blocks * self.threads + SPARE_WORDS

    def text(self) -> str:
        shape = " by ".join(map(str, self.block))
        lines = [f"// {self.flavour} -{self.level}, uniformity {self.uniformity}: {self.blocks} blocks of {shape}"]
        for function in (*self.helpers, self.kernel):
            lines += _function_lines(function)
        return "\n".join(lines) + "\n"


RESULT = "mix(mix(v0, v1), v2)"
_TYPES = {"v": "unsigned", "t": "unsigned", "i": "unsigned", "m": "lanes", "q": "u64"}


def _function_lines(function: Function) -> Iterator[str]:
    is_kernel = function.qualifier == "KERNEL"
    returned, more = ("void", "") if is_kernel else ("unsigned", ", unsigned v0, lanes m0")
    yield f"{function.qualifier} {returned} {function.name}(unsigned *out, const unsigned *data{more}) {{"
    yield "  " + " ".join(f"{_TYPES[name[0]]} {name} = 0;" for name in function.variables())
    if "own[" in repr(function.body):
        yield "  unsigned own[4] = {T, 1, 2, 3};"  # Intel's CPU driver miscompiles a private array of zeros
    yield from _lines(function.body, "  ")
    yield f"  out[I] = mix(out[I], {RESULT});" if is_kernel else f"  return {RESULT};"
    yield "}"


def _lines(body: Body, indent: str) -> Iterator[str]:
    inner = indent + "  "
    for statement in body:
        match statement:
            case Do(text):
                yield f"{indent}{text};"
            case Call(name, arguments, result):
                yield f"{indent}{result and result + ' = '}{name}({', '.join(arguments)});"
            case Nest("if", condition, (then, otherwise)):
                yield f"{indent}if ({condition}) {{"
                yield from _lines(then, inner)
                if otherwise:
                    yield f"{indent}}} else {{"
                    yield from _lines(otherwise, inner)
            case Nest("for", count, (repeated,), counter):
                yield f"{indent}for ({counter} = 0; {counter} < {count}; {counter}++) {{"
                yield from _lines(repeated, inner)
            case Nest("switch", value, cases):
                yield f"{indent}switch ({value}) {{"
                for number, case in enumerate(cases):
                    yield f"{indent}case {number}:" if number < len(cases) - 1 else f"{indent}default:"
                    yield from _lines((*case, Do("break")), inner)
        if isinstance(statement, Nest):
            yield indent + "}"


def clang_options(flavour: str, level: str) -> list[str]:
    common = f"--cuda-device-only -nogpuinc -nogpulib -w -{level} -DW={FLAVOURS[flavour].width} -S -emit-llvm"
    return f"{FLAVOURS[flavour].options} {common}".split()


def source_of(programs: Sequence[Program]) -> str:
    """One file for programs of one flavour and level."""
    command = " ".join([clang.CLANG, *clang_options(programs[0].flavour, programs[0].level)])
    return "\n".join([f"// {command}", HEADER.read_text(), *(program.text() for program in programs)])


def emit_llvm(source: str, flavour: str, level: str) -> str:
    command = [str(toolchain.find(clang.CLANG)), *clang_options(flavour, level), "-o", "-", "-"]
    finished = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        raise clang.ClangError(finished.stderr)
    return finished.stdout
