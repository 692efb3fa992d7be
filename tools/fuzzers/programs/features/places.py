"""Memory in each address space, and the accesses that depend on the data layout. Not a feature, but their ground."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..builder import Builder
from ..ir_types import GENERIC, GLOBAL, I8, I32, I64, LOCAL, PRIVATE, Array, Path, Pointer, Type, leaves
from ..writer import Side, Value, constant, poison
from .packing import packed, safe_type, unpacked

ALIGN = 8  # of every place
WRITABLE = (PRIVATE, PRIVATE, GLOBAL, GLOBAL, LOCAL)


def in_space(space: Pointer) -> str:
    return f" addrspace({space.space})" if space.space else ""


def alloca(b: Builder, type: Type, count: int = 1, at_entry: bool = True) -> Value:
    name, several = b.fresh("%v"), f", i32 {count}" * (count != 1)
    with b.only(Side.DEVICE):
        b.do(f"{name} = alloca {type}{several}, align {ALIGN}", at_entry)
    with b.only(Side.HOST):
        b.do(f"{name} = alloca {Array(b.layout.size(type) * count, I8)}, align {ALIGN}", at_entry)
    return Value(PRIVATE, name)


def variable(b: Builder, space: Pointer, kind: str, initializer: Value, on_host: Value) -> Value:
    """A global, whose `kind` is "global" or "constant". `on_host` is the initializer in a form free of the layout."""
    name = b.symbol("data")
    for side, value in (Side.DEVICE, initializer), (Side.HOST, on_host):
        with b.only(side):
            b.define(f"{name} = internal{in_space(space)} {kind} {value}, align {ALIGN}")
    return Value(space, name)


def allocate(b: Builder, type: Type, spaces: Sequence[Pointer] = WRITABLE, generic: bool = True) -> Value:
    """A pointer, which may be `generic`, to room for a `type`."""
    space, room = b.rng.choice(spaces), Array(b.layout.size(type), I8)
    if space == PRIVATE:
        pointer = alloca(b, type)
    elif space == LOCAL and room.count:
        pointer = variable(b, LOCAL, "global", Value(type, "undef"), Value(room, "undef"))
    else:
        pointer = b.data(bytes(room.count), ALIGN)
    return b.cast("addrspacecast", pointer, GENERIC) if generic and b.chance(0.15) else pointer


@dataclass(frozen=True)
class Region:
    """Bytes that all have known values, and so can all be observed."""

    pointer: Value
    size: int

    @staticmethod
    def holding(b: Builder, content: bytes, spaces: Sequence[Pointer] = WRITABLE, generic: bool = True) -> Region:
        pointer, space = b.data(content, ALIGN), b.rng.choice(spaces)
        if space != GLOBAL:
            source, pointer = pointer, allocate(b, Array(len(content), I8), [space], generic)
            _copy(b, pointer, source, len(content))
        return Region(pointer, len(content))

    def observe(self, b: Builder) -> None:
        _copy(b, b.output(self.size, ALIGN), self.pointer, self.size)


def _copy(b: Builder, target: Value, source: Value, size: int) -> None:
    b.effect("memcpy", aligned(target, ALIGN), aligned(source, ALIGN), constant(I64, size), "i1 false")


def aligned(pointer: Value, align: int) -> str:
    return f"{pointer.type} align {align} {pointer.name}"


def alignment(*offsets: int) -> int:
    """The alignment of an address that is any sum of multiples of `offsets` past the start of a place."""
    return min(offset & -offset for offset in (ALIGN, *offsets) if offset)


def address(b: Builder, type: Type, pointer: Value, index: Value, path: Path = ()) -> Value:
    """The address of the member at `path` in element `index` of an array of `type`."""
    indices = "".join(f", {constant(I32, step)}" for step in path)
    text = f"getelementptr{b.maybe('inbounds')} {type}, {pointer}, {index}{indices}"

    def in_bytes() -> Value:
        start = b.binary("mul", b.resize(index, I64, signed=True), b.layout.size(type))
        return b.advance(pointer, b.binary("add", start, b.layout.offset(type, path)))

    return b.either(lambda: b.emit(pointer.type, text), in_bytes)


def load(b: Builder, type: Type, pointer: Value, align: int) -> Value:
    def leaf_by_leaf() -> Value:
        whole = poison(type)
        for path, leaf in leaves(type):
            bits = b.load(safe_type(leaf), b.advance(pointer, b.layout.offset(type, path)))
            whole = b.insert(whole, unpacked(b, bits, leaf), path)
        return whole

    return b.either(lambda: b.load(type, pointer, align), leaf_by_leaf)


def store(b: Builder, value: Value, pointer: Value, align: int) -> None:
    with b.only(Side.DEVICE):
        b.do(f"store{b.maybe('volatile', 0.03)} {value}, {pointer}, align {align}")
    with b.only(Side.HOST):
        for path, _ in leaves(value.type):
            b.store(packed(b, b.extract(value, path)), b.advance(pointer, b.layout.offset(value.type, path)))
