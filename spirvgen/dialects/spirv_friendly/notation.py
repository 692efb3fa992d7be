"""The notation of `tablegen_data/spirv_signatures.py`: a result, then the operands, as in `T.lane(T:floatv T)`.

| int, f32, bool | such a scalar; `s` after it allows a vector too, `v` only a vector, `x4` only one of four lanes, |
|                | and `m` only a cooperative matrix                                                                |
| ptr, global    | a pointer into such memory; `ptr>a` is cast to point at `a`, and any other at bytes              |
| Image, Event   | that handle                                                                                      |
| T:a, T         | `a`, which is called T elsewhere; that same type                                                 |
| T.lane, T.int  | one lane of T; the shape of T with such lanes, where `T.bits` has integers of T's width          |
| a|b, #a, a...  | either; a constant, if it is a scalar; any number of them                                        |
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Final, NamedTuple

from spirvgen.ir import types
from spirvgen.ir.types import FloatType, IntType, PointerType, TargetType, Type, VectorType
from spirvgen.spirv.handle_rules import handle_kind
from spirvgen.tablegen_data.spirv_friendly import EXTRA_SPACES

_FLOATS: Final = (types.HALF, types.FLOAT, types.DOUBLE)
_EXACT: Final[dict[str, Type]] = {
    **{f"i{bits}": types.int_type(bits) for bits in (1, 8, 16, 32, 64)},
    **{f"f{type.bits}": type for type in _FLOATS},
    **{"bool": types.I1, "bf16": types.BFLOAT},
}


_NUMBERS: Final = frozenset(_EXACT.values()) - {types.I1, types.BFLOAT}


def _is_integer(type: Type) -> bool:
    return isinstance(type, IntType) and type.bits > 1


_LANES: Final[dict[str, tuple[str, Callable[[Type], bool]]]] = {
    "int": ("integer", _is_integer),
    "size": ("integer", _is_integer),
    "float": ("half, float or double", lambda type: type in _FLOATS),
    "real": ("floating-point", lambda type: isinstance(type, FloatType)),
    "number": ("i8, i16, i32, i64, half, float or double", lambda type: type in _NUMBERS),
    "plain": ("boolean or numeric", lambda type: type.bits > 0),
}
_SHAPES: Final = {"": "scalar", "s": "scalar or vector", "v": "vector", "m": "cooperative matrix"}
_SHAPED: Final = re.compile(f"({'|'.join([*_LANES, *_EXACT])})(|s|v|m|x[0-9]+)")
_GLOBAL: Final = (types.GLOBAL, *EXTRA_SPACES[:2])
_WRITABLE: Final = (types.PRIVATE, *_GLOBAL, types.LOCAL, types.GENERIC)
_SPACES: Final = {
    **{"private": (types.PRIVATE,), "global": _GLOBAL, "local": (types.LOCAL,), "generic": (types.GENERIC,)},
    **{"shared": _WRITABLE[1:], "writable": _WRITABLE, "ptr": (*_WRITABLE, types.CONSTANT)},
}
_WORD: Final = re.compile(r"(#?)(?:([A-Z]):)?([^>]*)>?(.*)")

Bound = Mapping[str, Type]


class Word(NamedTuple):
    is_constant: bool
    variable: str  # that it binds
    choices: list[str]
    pointees: list[str]


@cache
def words_of(signature: str) -> list[Word]:
    """The result's word, then the operands'. The last serves for all that follow."""
    texts = signature.replace("...", "").replace("(", " ").rstrip(")").split()
    found = [match.groups() for text in texts if (match := _WORD.fullmatch(text))]
    return [Word(bool(hash), name or "", choices.split("|"), to.split("|")) for hash, name, choices, to in found]


def lane_of(type: Type) -> Type:
    return type.types[0] if isinstance(type, TargetType) and is_matrix(type) else type.scalar


def is_matrix(type: Type) -> bool:
    return handle_kind(type) == "CooperativeMatrixKHR"


def _shape(type: Type) -> object:
    return type.numbers if isinstance(type, TargetType) else type.count if isinstance(type, VectorType) else None


def _is_lane(word: str, type: Type) -> bool:
    return type is _EXACT[word] if word in _EXACT else _LANES[word][1](type)


def exactly(choice: str, bound: Bound) -> Type | None:
    """The one type that `choice` stands for, if there is just one."""
    name, _, part = choice.partition(".")
    if name not in bound:
        return _EXACT.get(choice) or (types.target_type(f"spirv.{choice}") if choice.endswith("Event") else None)
    if part in _EXACT:
        return bound[name].with_scalar(_EXACT[part])
    return bound[name] if not part else lane_of(bound[name]) if part == "lane" else None


def fits(choice: str, type: Type, bound: Bound) -> bool:
    name, _, part = choice.partition(".")
    if exact := exactly(choice, bound):
        return type is exact
    if name in bound:
        lane, model = lane_of(type), bound[name]
        has_lane = _is_integer(lane) and lane.bits == model.bits if part == "bits" else _is_lane(part, lane)
        return has_lane and _shape(type) == _shape(model)
    if choice in _SPACES:
        return isinstance(type, PointerType) and type.space in _SPACES[choice]
    if choice in ("any", "void"):
        return (type is types.VOID) == (choice == "void") and type not in (types.LABEL, types.METADATA, types.TOKEN)
    shaped = _SHAPED.fullmatch(choice)
    if shaped is None:
        return handle_kind(type) == choice
    vector_shapes = ("s", "v", f"x{type.lanes}") if type.lanes > 1 else ("s",)
    shapes = ("m",) if is_matrix(type) else vector_shapes if isinstance(type, VectorType) else ("", "s")
    return shaped[2] in shapes and _is_lane(shaped[1], lane_of(type))


def in_prose(choice: str, bound: Bound) -> str:
    name, _, part = choice.partition(".")
    if exact := exactly(choice, bound):
        return exact.text
    if name in bound:
        lanes = f"i{bound[name].bits}" if part == "bits" else _LANES[part][0]
        return f"of {lanes} type, with the shape of {bound[name]}"
    if choice in _SPACES:
        return f"a pointer into address space {' or '.join(map(str, sorted(_SPACES[choice])))}"
    if shaped := _SHAPED.fullmatch(choice):
        lanes = _EXACT[shaped[1]].text if shaped[1] in _EXACT else _LANES[shaped[1]][0]
        return f"a {_SHAPES.get(shaped[2]) or f'vector of {shaped[2][1:]} lanes'} of {lanes} type"
    return {"any": "a value", "void": "void"}.get(choice, f'a target("spirv.{choice}")')
