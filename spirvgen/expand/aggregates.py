"""Aggregates that can't be values as they are, and what all illegal types do alike: part by part."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import accumulate
from typing import Final

from spirvgen.expand.calls import split_call, split_ret
from spirvgen.expand.expander import Expander, Parts, Rule
from spirvgen.expand.patched import with_part
from spirvgen.ir.layout import align_at
from spirvgen.ir.types import Type, VectorType
from spirvgen.ir.values import Instruction, Value


def select_parts(x: Expander, select: Instruction) -> Value:
    condition, *arms = select.operands
    return Parts(select.type, [x.select(condition, *pair) for pair in zip(*map(x.parts, arms), strict=True)])


def split_phi(x: Expander, phi: Instruction) -> Value:
    return x.split_phi(phi)


def compose_members(x: Expander, compose: Instruction) -> Value:
    return Parts(compose.type, compose.operands)


def extract_member(x: Expander, extract: Instruction) -> Value:
    first, *rest = extract.literals
    member = x.parts(extract.operands[0])[first]
    return x.op("extractvalue", extract.type, member, payload=tuple(rest)) if rest else member


def insert_member(x: Expander, insert: Instruction) -> Value:
    (aggregate, value), (first, *rest) = insert.operands, insert.literals
    parts = x.parts(aggregate)
    member = x.op("insertvalue", parts[first].type, parts[first], value, payload=tuple(rest)) if rest else value
    return Parts(insert.type, with_part(parts, first, member))


def _offsets(x: Expander, type: Type) -> Iterable[int]:
    """Where each part lies in memory. A vector's pieces have no padding between them."""
    parts = x.legality.part_types(type)
    if isinstance(type, VectorType):
        return accumulate(map(x.layout.store_size, parts[:-1]), initial=0)
    return [x.layout.offset(type, index) for index in range(len(parts))]


def load_parts(x: Expander, load: Instruction) -> Value:
    loaded = [
        x.load(type, x.advance(load.operands[0], offset), align_at(load.align, offset), load.flags)
        for type, offset in zip(x.legality.part_types(load.type), _offsets(x, load.type), strict=True)
    ]
    return Parts(load.type, loaded)


def store_parts(x: Expander, store: Instruction) -> Value:
    value, pointer = store.operands
    for part, offset in zip(x.parts(value), _offsets(x, value.type), strict=True):
        x.store(part, x.advance(pointer, offset), align_at(store.align, offset), store.flags)
    return store


ANY_KIND: Final[dict[str, Rule]] = {"phi": split_phi, "select": select_parts, "call": split_call, "ret": split_ret}
RULES: Final[dict[str, Rule]] = {
    **ANY_KIND,
    "compose": compose_members,
    "extractvalue": extract_member,
    "insertvalue": insert_member,
    "load": load_parts,
    "store": store_parts,
}
