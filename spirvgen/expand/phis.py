"""Phis of small aggregates become one for each member: Intel's vectorizer crashes on them whole."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from spirvgen.driver.quirks import Quirk
from spirvgen.expand.legality import Legality
from spirvgen.ir.builder import Builder
from spirvgen.ir.types import Type, is_aggregate, member_types
from spirvgen.ir.values import Block, Function, Instruction, Undef, Value, phis_in

_MOST_BYTES: Final = 256


def is_small_aggregate(legality: Legality, type: Type) -> bool:
    is_at_risk = Quirk.AGGREGATE_PHIS in legality.quirks and is_aggregate(type)
    return is_at_risk and legality.is_legal(type) and legality.layout.size(type) <= _MOST_BYTES


def split_aggregate_phis(legality: Legality, function: Function) -> None:
    at_risk = {type for type in {phi.type for phi in phis_in(function.blocks)} if is_small_aggregate(legality, type)}
    for block in function.blocks if at_risk else ():
        phis = block.phis()
        if wholes := {phi: None for phi in phis if phi.type in at_risk}:
            merging, rebuilding = Builder(function), Builder(function)
            for phi in wholes:
                _split(merging, rebuilding, phi)
            new = [*merging.block.instructions, *rebuilding.block.instructions]
            block.instructions[: len(phis)] = [phi for phi in phis if phi not in wholes] + new


def _split(merging: Builder, rebuilding: Builder, phi: Instruction) -> None:
    """The phi itself becomes the last insertion, so that its users can stay as they are."""
    merging.model = rebuilding.model = phi
    whole: Value = Undef(phi.type)
    for path, type in _leaves(phi.type):
        member = merging.phi(type)
        edges = dict(zip(phi.blocks, phi.operands, strict=True))
        taken = {parent: _extract_at_end(parent, value, path, type) for parent, value in edges.items()}
        for parent in phi.blocks:
            merging.add_incoming(member, taken[parent], parent)
        whole = rebuilding.op("insertvalue", phi.type, whole, member, payload=path)
    last = rebuilding.block.instructions[-1]
    phi.op, phi.operands, phi.payload, phi.blocks = last.op, last.operands, last.payload, last.blocks
    rebuilding.block.instructions[-1] = phi


def _leaves(type: Type) -> Iterator[tuple[tuple[int, ...], Type]]:
    if not is_aggregate(type):
        yield (), type
        return
    for index, member in enumerate(member_types(type)):
        yield from (((index, *path), leaf) for path, leaf in _leaves(member))


def _extract_at_end(block: Block, aggregate: Value, path: tuple[int, ...], type: Type) -> Value:
    extract = Instruction("extractvalue", type, [aggregate], path)
    block.instructions.insert(-1, extract)
    return extract
