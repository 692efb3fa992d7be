"""Globals with initializers, and the constant expressions that reach them."""

from __future__ import annotations

from ..builder import Builder
from ..ir_types import (
    CONSTANT,
    GENERIC,
    GLOBAL,
    I8,
    I32,
    I64,
    PRIVATE,
    Array,
    Struct,
    Type,
    holds_pointers,
    image,
    lanes,
    leaves,
)
from ..writer import Value, constant
from . import places
from .places import alignment

READABLE = (PRIVATE, GLOBAL, CONSTANT)


def _table(b: Builder, type: Type, count: int, writable: bool = False) -> Value:
    """A global array of random values. The host gets its bytes."""
    array = Array(count, type)
    values, content, taken = b.sample(array), bytearray(b.layout.size(array)), 0
    for path, leaf in leaves(array):
        offset, piece = b.layout.offset(array, path), image(leaf, values[taken : taken + lanes(leaf)])
        content[offset : offset + len(piece)] = piece
        taken += lanes(leaf)
    on_host = Value(Array(len(content), I8), 'c"' + "".join(f"\\{byte:02X}" for byte in content) + '"')
    space, kind = (GLOBAL, "global") if writable else (b.rng.choice(READABLE), "constant")
    return places.variable(b, space, kind, constant(array, *values), on_host)


def _past(pointer: Value, offset: int) -> Value:
    return Value(pointer.type, f"getelementptr inbounds (i8, {pointer}, i64 {offset})") if offset else pointer


def _without_pointers(type: Type) -> Type:
    """A pointer that a step returns is an offset from the input, which no initializer can be."""
    return I32 if holds_pointers(type) else type


def table(b: Builder, type: Type) -> Value:
    if holds_pointers(type):
        return b.value(type)
    count = b.rng.randint(1, 3)
    pointer = places.address(b, type, _table(b, type, count), b.below(I32, count))
    return places.load(b, type, pointer, alignment(b.layout.size(type)))


def mutable(b: Builder, type: Type) -> None:
    type = _without_pointers(type)
    array, align = _table(b, type, 2, writable=True), alignment(b.layout.size(type))
    places.store(b, b.value(type), places.address(b, type, array, b.below(I32, 2)), align)
    b.observe(places.load(b, type, places.address(b, type, array, b.below(I32, 2)), align))


def expression(b: Builder, type: Type) -> None:
    type = _without_pointers(type)
    array, size = _table(b, type, 3), b.layout.size(type)
    index = b.rng.randrange(3)
    pointer = _past(array, index * size)
    form = b.one_of("typed integer distance generic")
    if form == "typed":
        typed = f"getelementptr ({Array(3, type)}, {array}, i32 0, i32 {index})"
        pointer = b.either(
            lambda: b.emit(array.type, f"getelementptr i8, {array.type} {typed}, i32 0"), lambda: pointer
        )
    elif form == "integer" and index * size:  # PoCL can crash on a cast to an integer and straight back
        pointer = Value(array.type, f"inttoptr (i64 add (i64 {_address(array)}, i64 {index * size}) to {array.type})")
    elif form == "distance":
        distance = Value(I64, f"sub (i64 {_address(pointer)}, i64 {_address(array)})")
        b.observe(b.binary("xor", b.value(I64), distance))
    elif array.type == GLOBAL:
        pointer = Value(GENERIC, f"addrspacecast ({pointer} to {GENERIC})")
    b.observe(places.load(b, type, pointer, alignment(size)))


def _address(pointer: Value) -> str:
    return f"ptrtoint ({pointer} to i64)"


def alias(b: Builder, type: Type) -> None:
    type = _without_pointers(type)
    pointer, size = _table(b, type, 3), b.layout.size(type)
    for _ in range(b.rng.randint(1, 2)):
        name, target = b.symbol("alias"), _past(pointer, size * b.rng.randrange(2))
        b.define(f"{name} = internal alias i8, {target if target == pointer else target.name}")
        pointer = Value(pointer.type, name)
    b.observe(places.load(b, type, pointer, alignment(size)))


def linked(b: Builder, type: Type) -> None:
    """Follow a chain of globals, each of which holds two pointers into the one before it."""
    type = _without_pointers(type)
    array, size = _table(b, type, 3), b.layout.size(type)
    targets, chain = [_past(array, size * index) for index in b.rng.sample(range(3), 2)], []
    for is_head in b.rng.choice([[True], [False, True]]):
        pair = Array(2, targets[0].type)
        node, space = Struct((I8, pair), packed=b.chance(0.2)), b.rng.choice(READABLE)
        links, gap = f"{pair} [{targets[0]}, {targets[1]}]", Array(b.layout.offset(node, (1,)), I8)
        on_host = Value(Struct((gap, pair), packed=True), f"<{{ {gap} zeroinitializer, {links} }}>")
        # PoCL crashes if an initializer points at a mutable variable.
        kind = b.one_of("global constant") if space == GLOBAL and is_head else "constant"
        head = places.variable(b, space, kind, Value(node, node.enclose(f"i8 7, {links}")), on_host)
        chain.append((pair.element, gap.count))
        targets = [head, head]
    pointer = targets[0]
    for link, offset in reversed(chain):
        slot = places.address(b, link, b.advance(pointer, offset), b.below(I32, 2))
        pointer = b.load(link, slot, alignment(offset))
    b.observe(places.load(b, type, pointer, alignment(size)))
