"""Writes one program as IR text, in two spellings at once.

The device spelling is what gets tested. The host spelling is the same except where the host can't follow: its JIT
knows one data layout, so offsets are written out in bytes, and it gets a few operations wrong, so they are written in
simpler ones. Intrinsics go undeclared and unmangled, as LLVM's parser allows.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum
from random import Random

from .ir_types import GLOBAL, I1, I8, I32, Path, Type, Vector, element, like, members, spell, width

PREFIX = "@program"  # starts every global name; a module replaces it to keep its programs apart
HOST_INTEGER_BITS = 128  # past this, the host has no library routines, and aborts on some operations


class Side(Enum):
    DEVICE, HOST = "device", "host"


@dataclass(frozen=True)
class Value:
    type: Type
    name: str

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


@dataclass
class Line:
    text: str
    only: Side | None


@dataclass
class Phi:
    value: Value
    line: Line

    def add(self, value: Value, block: str) -> None:
        self.line.text += f"{',' * self.line.text.endswith(' ]')} [ {value.name}, %{block} ]"


@dataclass
class Function:
    header: str
    blocks: dict[str, list[Line]] = field(default_factory=lambda: {"entry": []})
    current: str = "entry"


OUT, IN = Value(GLOBAL, "%out"), Value(GLOBAL, "%in")


def constant(type: Type, *values: int) -> Value:
    """A constant from the bits of each scalar in it, or from one value for them all."""
    return Value(type, spell(type, itertools.cycle(values)))


def poison(type: Type) -> Value:
    return Value(type, "poison")


def listed(items: Sequence[object]) -> str:
    return ", ".join(map(str, items))


class Writer:
    def __init__(self) -> None:
        self.globals: list[Line] = []
        self.functions = [Function(f"define internal spir_func void {PREFIX}({OUT}, {IN}) noinline")]
        self.function = self.functions[0]
        self.size = 0
        self._only: Side | None = None
        self._numbers = itertools.count()

    def text(self, side: Side, rng: Random) -> str:
        """The whole program, with each function's blocks in an order drawn from `rng`."""
        lines = [line.text for line in self.globals if line.only in (None, side)]
        for function in self.functions:
            lines.append(f"{function.header} {{")
            entry, *rest = function.blocks
            for label in [entry, *rng.sample(rest, len(rest))]:
                lines.append(f"{label}:")
                lines += [f"  {line.text}" for line in function.blocks[label] if line.only in (None, side)]
            lines.append("}")
        return "\n".join(lines) + "\n"

    # Names, blocks and functions

    def fresh(self, stem: str) -> str:
        return f"{stem}{next(self._numbers)}"

    def symbol(self, stem: str) -> str:
        return self.fresh(f"{PREFIX}.{stem}")

    def define(self, text: str) -> None:
        self.globals.append(Line(text, self._only))

    @property
    def block(self) -> str:
        return self.function.current

    def start(self, label: str) -> None:
        self.function.blocks.setdefault(label, [])
        self.function.current = label

    @contextmanager
    def inside(self, header: str) -> Iterator[None]:
        """Write a new function, then go on with the current one."""
        outer, self.function = self.function, Function(header)
        self.functions.append(self.function)
        yield
        self.function = outer

    # The two spellings

    @contextmanager
    def only(self, side: Side) -> Iterator[None]:
        self._only = side
        yield
        self._only = None

    def either(self, device: Callable[[], Value], host: Callable[[], Value]) -> Value:
        """One value, computed in a different way on each side."""
        with self.only(Side.DEVICE):
            result = device()
        with self.only(Side.HOST):
            same = host()
            self.do(f"{result.name} = select i1 true, {same}, {same}")
        return result

    # Instructions

    def do(self, text: str, at_entry: bool = False) -> Line:
        line = Line(text, self._only)
        if at_entry:
            self.function.blocks["entry"].insert(0, line)
        else:
            self.function.blocks[self.block].append(line)
        self.size += self._only != Side.HOST
        return line

    def emit(self, type: Type, text: str) -> Value:
        value = Value(type, self.fresh("%v"))
        self.do(f"{value.name} = {text}")
        return value

    def phi(self, type: Type, *incoming: tuple[Value, str]) -> Phi:
        value = Value(type, self.fresh("%v"))
        phi = Phi(value, self.do(f"{value.name} = phi {type}"))
        for edge in incoming:
            phi.add(*edge)
        return phi

    def jump(self, label: str) -> str:
        """End the current block, and return its label."""
        self.do(f"br label %{label}")
        return self.block

    def branch(self, condition: Value, then: str, otherwise: str) -> str:
        self.do(f"br {condition}, label %{then}, label %{otherwise}")
        return self.block

    def binary(self, opcode: str, left: Value, right: Value | int) -> Value:
        right = constant(left.type, right) if isinstance(right, int) else right
        return self.emit(left.type, f"{opcode} {left}, {right.name}")

    def compare(self, opcode: str, left: Value, right: Value | int) -> Value:
        right = constant(left.type, right) if isinstance(right, int) else right
        return self.emit(like(left.type, I1), f"{opcode} {left}, {right.name}")

    def select(self, condition: Value, then: Value, otherwise: Value) -> Value:
        return self.emit(then.type, f"select {condition}, {then}, {otherwise}")

    def cast(self, opcode: str, value: Value, type: Type) -> Value:
        return self.emit(type, f"{opcode} {value} to {type}")

    def resize(self, value: Value, type: Type, signed: bool = False) -> Value:
        if value.type == type:
            return value
        return self.cast("trunc" if width(type) < width(value.type) else "sext" if signed else "zext", value, type)

    def intrinsic(self, type: Type, name: str, *arguments: object) -> Value:
        return self.emit(type, f"call {type} @llvm.{name}({listed(arguments)})")

    def effect(self, name: str, *arguments: object) -> None:
        self.do(f"call void @llvm.{name}({listed(arguments)})")

    def extract(self, whole: Value, path: Path) -> Value:
        return self.emit(dict(members(whole.type))[path], f"extractvalue {whole}, {listed(path)}") if path else whole

    def insert(self, whole: Value, part: Value, path: Path) -> Value:
        return self.emit(whole.type, f"insertvalue {whole}, {part}, {listed(path)}") if path else part

    def lane(self, vector: Value, index: Value | int) -> Value:
        index = constant(I32, index) if isinstance(index, int) else index
        return self.emit(element(vector.type), f"extractelement {vector}, {index}")

    def by_lane(self, vector: Value, compute: Callable[[Value], Value]) -> Value:
        """Apply a scalar computation to each lane of `vector`, which may be a scalar."""
        if not isinstance(vector.type, Vector):
            return compute(vector)
        results = [compute(self.lane(vector, index)) for index in range(vector.type.count)]
        whole = poison(like(vector.type, element(results[0].type)))
        for index, result in enumerate(results):
            whole = self.emit(whole.type, f"insertelement {whole}, {result}, i32 {index}")
        return whole

    def advance(self, pointer: Value, offset: Value | int) -> Value:
        """`pointer` plus a number of bytes, or plus a vector of them."""
        if offset == 0:
            return pointer
        offset = constant(I32, offset) if isinstance(offset, int) else offset
        type = pointer.type if offset.type == element(offset.type) else like(offset.type, element(pointer.type))
        return self.emit(type, f"getelementptr {I8}, {pointer}, {offset}")

    def load(self, type: Type, pointer: Value, align: int = 1) -> Value:
        return self.emit(type, f"load {type}, {pointer}, align {align}")

    def store(self, value: Value, pointer: Value, align: int = 1) -> None:
        self.do(f"store {value}, {pointer}, align {align}")
