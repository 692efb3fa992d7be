"""Loads, stores, pointers, and the intrinsics that touch memory."""

from __future__ import annotations

from ..builder import Builder
from ..ir_types import (
    GENERIC,
    GLOBAL,
    I1,
    I8,
    I16,
    I32,
    I64,
    PRIVATE,
    Array,
    Float,
    Int,
    Type,
    Vector,
    element,
    image,
    lanes,
    leaves,
    like,
    members,
    width,
)
from ..samples import INTS, Kind
from ..writer import IN, Side, Value, constant
from . import places
from .places import ALIGN, Region, aligned, alignment
from .values import surround


def _index(b: Builder, number: int) -> Value:
    return b.exactly(b.rng.choice([I32, I64, I64, I8, Int(7) if "odd-int" in b.families else I16]), [number])


def round_trip(b: Builder, type: Type) -> Value:
    """Store into an array, with a neighbour that a store of the wrong size would spoil."""
    count, align = b.rng.randint(2, 3), alignment(b.layout.size(type))
    array = places.allocate(b, Array(count, type))
    first, second = b.rng.sample(range(count), 2)
    places.store(b, b.value(type), places.address(b, type, array, _index(b, first)), align)
    places.store(b, b.leaf(type), places.address(b, type, array, _index(b, second)), align)
    return places.load(b, type, b.advance(array, first * b.layout.size(type)), align)


def member_access(b: Builder, type: Type) -> Value:
    """Store a whole aggregate and find a member by its offset in bytes, or the other way round."""
    outer = surround(b, type)
    pointer, parts = places.allocate(b, outer), leaves(outer)
    path = b.rng.choice([path for path, member in members(outer) if member == type])
    offset = b.layout.offset(outer, path)
    if b.chance(0.5):
        places.store(b, b.value(outer), pointer, ALIGN)
        return places.load(b, type, b.advance(pointer, offset), alignment(offset))
    for leaf_path, leaf in parts:
        at = b.layout.offset(outer, leaf_path)
        places.store(b, b.value(leaf), b.advance(pointer, at), alignment(at))
    if b.chance(0.5):
        b.observe(places.load(b, outer, pointer, ALIGN))
    return places.load(b, type, places.address(b, outer, pointer, constant(I32, 0), path), alignment(offset))


def offset_of(b: Builder, type: Type) -> None:
    outer = surround(b, type)
    path, _ = b.rng.choice(list(members(outer)))
    room = b.data(bytes(2 * b.layout.size(outer)), ALIGN) if b.layout.size(outer) else IN
    end = b.advance(room, b.layout.size(outer))
    b.observe(places.address(b, outer, end, _index(b, b.rng.choice([-1, 0])), path))


def pun(b: Builder, type: Type) -> None:
    """Store at any offset among known bytes, then look at all of them."""
    size, offset = (lanes(type) * width(type) + 7) // 8, b.rng.choice([0, 1, 2, 4, 8])
    region = Region.holding(b, b.rng.randbytes(offset + size + b.rng.randint(1, 4)))
    pointer, whole_bytes = b.advance(region.pointer, offset), lanes(type) * width(type) % 8 == 0
    is_float = isinstance(element(type), Float)
    if whole_bytes and not is_float:
        b.observe(places.load(b, type, pointer, alignment(offset)))
    value = b.leaf(type, nan=False) if is_float else b.value(type)
    places.store(b, value, pointer, alignment(offset))
    if not whole_bytes:  # the last byte has padding bits
        b.observe(places.load(b, type, pointer, alignment(offset)))
        b.store(constant(I8, 0), b.advance(pointer, size - 1))
    region.observe(b)


def stack_slot(b: Builder, type: Type) -> Value:
    """An alloca outside the entry block, perhaps with a count, between lifetime markers."""
    b.jump(late := b.fresh("late"))
    b.start(late)
    count, align = b.rng.choice([1, 2, 3]), alignment(b.layout.size(type))
    mark = b.intrinsic(PRIVATE, "stacksave") if b.chance(0.3) else None
    slot, marked = places.alloca(b, type, count, at_entry=b.chance(0.2)), b.chance(0.5)
    if marked:
        b.effect("lifetime.start", slot)
    index = b.rng.randrange(count)
    places.store(b, b.value(type), places.address(b, type, slot, _index(b, index)), align)
    result = places.load(b, type, places.address(b, type, slot, _index(b, index)), align)
    if marked:
        b.effect("lifetime.end", slot)
    if mark:
        b.effect("stackrestore", mark)
    return result


def _span(b: Builder) -> tuple[int, int, Value]:
    """An alignment, a length, and the length as an operand."""
    align = b.rng.choice([1, 1, 2, 4, 8])
    length = b.rng.choice([0, b.rng.randint(1, 9), b.rng.randint(1, 40), b.rng.randint(1, 40), 4 * align])
    type = b.rng.choice([I32, I64])
    return align, length, constant(type, length) if b.chance(0.5) else b.loaded(type, [length])


def _variant(b: Builder, name: str, length: Value) -> str:
    return f"{name}.inline" if length.name.isdigit() and b.chance(0.2) else name


def memcpy(b: Builder, _: Type) -> None:
    align, length, operand = _span(b)
    source, target = (Region.holding(b, b.rng.randbytes(length + 2 * align)) for _ in range(2))
    ends = [aligned(b.advance(region.pointer, align * b.rng.randrange(2)), align) for region in (target, source)]
    b.effect(_variant(b, "memcpy", operand), *ends, operand, constant(I1, b.chance(0.1)))
    target.observe(b)


def memmove(b: Builder, _: Type) -> None:
    align, length, operand = _span(b)
    region = Region.holding(b, b.rng.randbytes(length + 3 * align))
    ends = [b.advance(region.pointer, _index(b, align * step)) for step in b.rng.choices(range(4), k=2)]
    if ends[0].type != GENERIC and b.chance(0.15):  # overlap between two address spaces
        ends[0] = b.cast("addrspacecast", ends[0], GENERIC)
    b.effect("memmove", *(aligned(end, align) for end in ends), operand, "i1 false")
    region.observe(b)


def memset(b: Builder, _: Type) -> None:
    align, length, operand = _span(b)
    region = Region.holding(b, b.rng.randbytes(length + 2 * align))
    start = aligned(b.advance(region.pointer, align * b.rng.randrange(2)), align)
    b.effect(_variant(b, "memset", operand), start, b.value(I8), operand, constant(I1, b.chance(0.1)))
    region.observe(b)


def memset_pattern(b: Builder, _: Type) -> None:
    pattern, count = b.value(b.rng.choice([I8, I16, I32, I64, Int(128)])), b.rng.choice([0, 1, 2, 3, 17])
    stride = b.layout.size(pattern.type)
    if 8 * stride != width(pattern.type):  # LLVM doesn't say what becomes of padding
        pattern, stride = b.resize(pattern, I8), 1
    region, times = Region.holding(b, b.rng.randbytes(stride * count + 1)), b.exactly(I64, [count])
    with b.only(Side.DEVICE):
        b.effect("experimental.memset.pattern", region.pointer, pattern, times, "i1 false")
    with b.only(Side.HOST):
        for index in range(count):
            b.store(pattern, b.advance(region.pointer, index * stride))
    region.observe(b)


def masked(b: Builder, type: Type) -> None:
    """Lanes are whole bytes: LLVM's own expansions disagree about where the others lie."""
    scalar = element(type) if width(type) in (8, 16, 32, 64) else b.rng.choice([I8, I16, I32, I64])
    vector, size = Vector(min(lanes(type), 64), scalar), scalar.bits // 8
    reads, writes = b.rng.choice([("load", "store"), ("gather", "scatter"), ("expandload", "compressstore")])
    spaces = [PRIVATE] if reads == "expandload" else places.WRITABLE  # LLVM declares that pair for no other space
    region = Region.holding(b, image(vector, b.sample(vector, nan=False)), spaces, generic=reads != "expandload")
    mask, pointer = b.value(like(vector, I1)), region.pointer
    if reads == "gather":  # lanes may collide: the highest wins
        offsets = b.given(like(vector, I32), lambda: size * b.rng.randrange(vector.count))
        pointer = b.advance(pointer, offsets)
    if b.chance(0.5):
        b.observe(b.intrinsic(vector, f"masked.{reads}", aligned(pointer, size), mask, b.value(vector)))
        return
    value = b.leaf(vector, nan=False) if isinstance(scalar, Float) else b.value(vector)
    b.effect(f"masked.{writes}", value, aligned(pointer, size), mask)
    region.observe(b)


def pointer_arithmetic(b: Builder, type: Type) -> Value:
    """Pointers that are never dereferenced, so they may go anywhere."""
    offsets = b.value(like(type, b.scalar(Kind.INT, 32)))
    base, stride = b.value(type if b.chance(0.6) else GLOBAL), b.type(INTS)
    text = f"getelementptr {stride}, {base}, {offsets}"

    def in_bytes() -> Value:
        return b.advance(base, b.binary("mul", b.resize(offsets, like(type, I64), True), b.layout.size(stride)))

    return b.either(lambda: b.emit(type, text), in_bytes)


def pointer_cast(b: Builder, type: Type) -> Value:
    pointer = b.value(type)
    if b.chance(0.4):
        return b.cast("addrspacecast", b.cast("addrspacecast", pointer, like(type, GENERIC)), type)
    narrow = like(type, Int(b.rng.randint(1, 4)))  # the input is aligned, so its lowest bits are known
    b.observe(b.cast("ptrtoint", pointer, narrow if "odd-int" in b.families else like(type, I1)))
    integers = like(type, Int(b.rng.choice([64, 64, 65, 128])) if "wide-int" in b.families else I64)
    return b.cast("inttoptr", b.binary("add", b.cast("ptrtoint", pointer, integers), b.below(integers, 100)), type)


def pointer_compare(b: Builder, type: Type) -> Value:
    """Both stay inside the input, or one past its end."""
    base, offsets = b.data(bytes(3), 1), like(type, I8)
    left, right = (b.advance(base, b.below(offsets, 4)) for _ in range(2))
    right = Value(right.type, "zeroinitializer") if b.chance(0.15) else right
    return b.compare(f"icmp {b.one_of('eq ne ult ule ugt uge')}", left, right)


def pointer_mask(b: Builder, _: Type) -> None:
    region = Region.holding(b, b.rng.randbytes(16))
    inside = b.advance(region.pointer, b.below(I32, 16))
    mask = b.given(I64, lambda: -b.rng.choice([1, 2, 4, ALIGN]))
    b.observe(b.load(I8, b.intrinsic(inside.type, "ptrmask", inside, mask)))


def pointer_choice(b: Builder, type: Type) -> Value:
    """Load through a pointer that may lead to either of two places, in two address spaces if it is generic."""
    pointers = [places.allocate(b, type) for _ in range(2)]
    for pointer in pointers:
        places.store(b, b.value(type), pointer, ALIGN)
    if pointers[0].type != pointers[1].type:
        pointers = [p if p.type == GENERIC else b.cast("addrspacecast", p, GENERIC) for p in pointers]
    chosen = b.select(b.condition(), *pointers)
    if b.chance(0.3):  # a pointer that has been through memory
        b.store(chosen, slot := places.alloca(b, chosen.type), ALIGN)
        chosen = b.load(chosen.type, slot, ALIGN)
    return places.load(b, type, chosen, ALIGN)
