"""Masked memory operations: a branch round each lane, since a lane that is off may have no memory at all."""

from __future__ import annotations

from functools import partial
from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.expand.expander import Expander, Rule
from spirvgen.expand.intrinsics.transfers import stated_align
from spirvgen.ir.constants import i32
from spirvgen.ir.layout import align_at
from spirvgen.ir.types import Type, VectorType
from spirvgen.ir.values import Instruction, Value


def _addresses(x: Expander, access: Instruction, at: int, element: Type, mask: list[Value]) -> list[tuple[Value, int]]:
    """The address of each lane, and its alignment. Operand `at` is the pointer."""
    pointer, size = access.operands[at], x.layout.store_size(element)
    if isinstance(pointer.type, VectorType):
        return [(lane, stated_align(access, at, x.layout.align(element))) for lane in x.lanes(pointer)]
    if access.op in ("llvm.masked.load", "llvm.masked.store"):
        if element.bits % 8:
            raise unsupported(f"a masked access of {element} lanes, which share bytes,")
        align = stated_align(access, at)
        return [(x.advance(pointer, lane * size), align_at(align, lane * size)) for lane in range(len(mask))]
    addresses, offset = [], i32(0)  # the lanes that are on lie side by side
    for is_on in mask:
        addresses.append((x.advance(pointer, offset), align_at(stated_align(access, at), size)))
        offset = x.add(offset, x.select(is_on, i32(size), 0))
    return addresses


def masked_load(x: Expander, load: Instruction) -> Value:
    element, mask, others = load.type.scalar, x.lanes(load.operands[1]), x.lanes(load.operands[2])
    lanes = zip(mask, _addresses(x, load, 0, element, mask), others, strict=True)
    return x.compose(load.type, [x.when(on, partial(x.load, element, *place), other) for on, place, other in lanes])


def masked_store(x: Expander, store: Instruction) -> Value:
    values, mask = x.lanes(store.operands[0]), x.lanes(store.operands[2])
    for is_on, value, place in zip(mask, values, _addresses(x, store, 1, values[0].type, mask), strict=True):
        x.when(is_on, partial(x.store, value, *place))
    return store


def histogram(name: str, x: Expander, instruction: Instruction) -> Value:
    pointers, step, mask = instruction.operands

    def update(bucket: Value) -> Value:
        old = x.load(step.type, bucket, x.layout.align(step.type))
        return x.store(x.apply(name if name == "add" else f"llvm.{name}", old, step), bucket, x.layout.align(step.type))

    for is_on, bucket in zip(x.lanes(mask), x.lanes(pointers), strict=True):
        x.when(is_on, partial(update, bucket))
    return instruction


RULES: Final[dict[str, Rule]] = {
    **dict.fromkeys(["masked.load", "masked.gather", "masked.expandload"], masked_load),
    **dict.fromkeys(["masked.store", "masked.scatter", "masked.compressstore"], masked_store),
    **{
        f"experimental.vector.histogram.{name}": partial(histogram, name)
        for name in ("add", "uadd.sat", "umin", "umax")
    },
}
