"""Holding a call against its instruction's row, which also says what the instruction's pointers point at."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import Final

from spirvgen.diagnostics import CompileError, error, unsupported
from spirvgen.dialects.call import Call
from spirvgen.dialects.spirv_friendly import constraints, image_constraints
from spirvgen.dialects.spirv_friendly.addresses import known_pointee
from spirvgen.dialects.spirv_friendly.notation import Bound, Word, exactly, fits, in_prose, words_of
from spirvgen.dialects.spirv_friendly.operands import Operands, is_constant
from spirvgen.ir.types import I1, I8, IntType, PointerType, Type
from spirvgen.ir.values import Value
from spirvgen.spirv import grammar
from spirvgen.tablegen_data.spirv_signatures import CORE, OPENCL_STD

CONSTRAINTS: Final = {one.__name__: one for one in (*constraints.ALL, *image_constraints.ALL)}


@cache
def rows_for(entry: grammar.Entry) -> list[tuple[str, ...]]:
    """Each signature that the instruction has, with its constraints."""
    name, rows = entry.name.removeprefix("Op"), CORE if entry.table == "Op" else OPENCL_STD
    found = [row for row in rows if re.fullmatch(row[0].replace(" ", "|"), name)]
    return [(signature, *row[2:]) for row in found for signature in row[1].split(" / ")]


def require_row(entry: grammar.Entry) -> None:
    if not rows_for(entry):
        raise unsupported(f"{entry.name} as a call in a compute kernel")


def check_instruction(call: Call, name: str, operands: list[Value], type: Type) -> None:
    """For another dialect, which is about to emit `Op<name>`."""
    entry = grammar.get("Op", f"Op{name}")
    use = Operands(call, entry, operands)
    use.type, use.title = type, f"{entry.name}, for {call.name},"
    check(use, rows_for(entry))


def check(use: Operands, rows: Sequence[tuple[str, ...]]) -> dict[int, Type]:
    """Convert the operands that stand for others, and return the pointees by operand."""
    failures, given = [], use.type
    for signature, *names in rows:
        result, *listed = words_of(signature)
        words = [*listed, *listed[-1:] * len(use.places)][: len(use.places)]
        use.type = _as_boolean(result, given)
        types = [_as_boolean(word, value.type) for word, value in zip(words, use.ids, strict=True)]
        pairs = list(zip([result, *words], [use.type, *types], strict=True))
        bound = {word.variable: type for word, type in pairs if word.variable}
        if failure := _misfit(use, pairs, bound):
            failures.append(failure)
            continue
        for word, place in zip(words, use.places, strict=True):
            use.values[place] = _converted(use, word, use.values[place])
        for name in names:
            CONSTRAINTS[name](use)
        found = {place: _pointee(use, word, place, bound) for word, place in zip(words, use.places, strict=True)}
        return {place: pointee for place, pointee in found.items() if pointee}
    raise failures[0]


def _misfit(use: Operands, pairs: list[tuple[Word, Type]], bound: Bound) -> CompileError | None:
    """The words that bind come first, since the others take their types for right."""
    for index, (word, type) in sorted(enumerate(pairs), key=lambda pair: not pair[1][0].variable):
        what = f"operand {use.places[index - 1] + 1} of {use.title}" if index else f"the result of {use.title}"
        if not any(fits(choice, type, bound) for choice in word.choices):
            wanted = ", or ".join(in_prose(choice, bound) for choice in word.choices)
            return error("operands", f"{what} is {type}, but must be {wanted}")
        if word.is_constant and type.lanes == 1 and not is_constant(use.ids[index - 1]):
            return error("operands", f"{what} must be a constant")
    return None


def _as_boolean(word: Word, type: Type) -> Type:
    """An integer may stand for a boolean, as in OpenCL C."""
    return type.with_scalar(I1) if "bool" in word.choices[0] and isinstance(type.scalar, IntType) else type


def _converted(use: Operands, word: Word, value: Value) -> Value:
    if _as_boolean(word, value.type) is not value.type:
        return use.call.condition(value)
    return use.call.size(value) if word.choices == ["size"] else value


def _pointee(use: Operands, word: Word, place: int, bound: Bound) -> Type | None:
    """`stated` is what the mangled name says. `known` has to be the same for all pointers, and so has `element`, which
    is a byte if the name states no types."""
    call = use.call
    if not isinstance(use.values[place].type, PointerType):
        return None
    for choice in filter(None, word.pointees):
        if choice in ("known", "element"):
            return _common_pointee(use, choice)
        if pointee := call.pointee(place) if choice == "stated" else exactly(choice, bound):
            return pointee
    return None


def _common_pointee(use: Operands, choice: str) -> Type:
    call = use.call
    places = [place for place in use.places if isinstance(use.values[place].type, PointerType)]
    stated = [one.pointee.name for one in call.callee.parameters if one.pointee]
    if choice == "element" and set(stated) <= {"void"}:
        return I8
    pointees = {known_pointee(call, place) for place in places} - {None}
    use.demand(pointees, "needs the type that its pointer points at, which neither its name nor the pointer gives")
    use.demand(len(pointees) == 1, "needs pointers to one type")
    return pointees.pop() or I8
