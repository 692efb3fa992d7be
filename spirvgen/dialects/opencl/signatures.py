"""The signatures in the table of builtins, which tell a builtin from a function that only shares its name.

`F(F *ints)` is `frexp`: a result, then the arguments. A word is one of those below, `a|b` is either, `*a` is a pointer
to `a` that may be written and `&a` one that is only read. `a?` may be left out, and `...` is any further arguments.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final

from spirvgen.dialects.itanium import CType
from spirvgen.ir import types
from spirvgen.ir.types import IntType, PointerType, TargetType, Type, VectorType, target_type, vector_type

SAMPLER: Final = target_type("spirv.Sampler")
HANDLES: Final = {
    "sampler": SAMPLER,
    "event": target_type("spirv.Event"),
    "clk_event": target_type("spirv.DeviceEvent"),
    "queue": target_type("spirv.Queue"),
    "reserve_id": target_type("spirv.ReserveId"),
    "read_pipe": target_type("spirv.Pipe", numbers=[0]),
    "write_pipe": target_type("spirv.Pipe", numbers=[1]),
}
_EXACT: Final = {
    **HANDLES,
    **{"void": types.VOID, "int": types.I32, "long": types.I64, "half": types.HALF, "int2": vector_type(types.I32, 2)},
    **{"char4": vector_type(types.I8, 4), "short2": vector_type(types.I16, 2), "int4": vector_type(types.I32, 4)},
}

_INTEGERS: Final = (types.I8, types.I16, types.I32, types.I64)
_FLOATS: Final = (types.HALF, types.FLOAT, types.DOUBLE)
_NUMBERS: Final = (*_INTEGERS, *_FLOATS)
_EVEN: Final = (2, 4, 8, 16)
_ANY: Final = (1, 3, *_EVEN)
# The words for OpenCL's `gentype`, which is one type throughout a signature: what its lanes may be, and how many.
_GENERIC: Final[dict[str, tuple[Sequence[Type], Sequence[int]]]] = {
    **{"T": (_NUMBERS, _ANY), "N": (_INTEGERS, _ANY), "F": (_FLOATS, _ANY)},
    **{"t": (_NUMBERS, [1]), "n": (_INTEGERS, [1])},
    **{"N32": ([types.I32], _ANY), "F32": ([types.FLOAT], _ANY), "Wide": ([types.FLOAT, types.DOUBLE], _ANY)},
    **{"Vector": (_NUMBERS, _ANY[1:]), "Even": (_NUMBERS, _EVEN), "Bfloats": ([types.BFLOAT], _ANY[1:])},
    **{"Point": (_FLOATS, [1, 2, 3, 4]), "Point3": (_FLOATS, [3, 4])},
}


def _is_among(type: Type, scalars: Sequence[Type], counts: Sequence[int] = _ANY) -> bool:
    return type.scalar in scalars and type.lanes in counts and isinstance(type, VectorType) == (type.lanes > 1)


# The other words. Each tests a type, given the generic one.
_TESTS: Final[dict[str, Callable[[Type, Type], bool]]] = {
    "any": lambda type, _: True,
    "ptr": lambda type, _: isinstance(type, PointerType),
    "image": lambda type, _: isinstance(type, TargetType) and type.name in ("spirv.Image", "spirv.SignedImage"),
    "size": lambda type, _: isinstance(type, IntType),
    "number": lambda type, _: _is_among(type, _NUMBERS),
    "texel": lambda type, _: _is_among(type, _NUMBERS, [1, 4]),
    "integers": lambda type, _: _is_among(type, _INTEGERS),
    "floats": lambda type, _: _is_among(type, _FLOATS),
    "lane": lambda type, generic: type is generic.scalar,
    "lanes": lambda type, generic: _is_among(type, [generic.scalar], _EVEN),
    # These have as many lanes as the generic type.
    "numbers": lambda type, generic: _is_among(type, _NUMBERS, [generic.lanes]),
    "ints": lambda type, generic: type is generic.with_scalar(types.I32),
    "truth": lambda type, generic: isinstance(type.scalar, IntType) and type.lanes == generic.lanes,
    "bits": lambda type, generic: _is_among(type, _INTEGERS, [generic.lanes]) and type.bits == generic.bits,
    "halves": lambda type, generic: _is_among(type, _INTEGERS, [generic.lanes]) and 2 * type.bits == generic.bits,
}
_OTHER_NAMES: Final = ("void", "...", "memory_order", "memory_scope", "clk_profiling_info", "ocl_", "__spirv_")


def words_of(signature: str, count: int) -> list[str] | None:
    """The words for the result and for each of `count` arguments, or None if the builtin takes more or fewer."""
    result, _, arguments = signature[:-1].partition("(")
    words = arguments.replace("...", "any? " * count).split()
    if not sum(not word.endswith("?") for word in words) <= count <= len(words):
        return None
    return [result, *(word.rstrip("?") for word in words[:count])]


def fits(signature: str, given: Sequence[Type], parameters: Sequence[CType]) -> bool:
    """`given` are the result's and the arguments'. `parameters` are what the mangled name says, if there is one."""
    words = words_of(signature, len(given) - 1)
    if words is None or words[0] == "any":
        return words is not None
    generic = next((type for word, type in zip(words, given, strict=True) if word in _GENERIC), types.VOID)
    pointees = {index: one.pointee.ir_type for index, one in enumerate(parameters, 1) if one.pointee}
    return all(map(_is_opencl_type, parameters)) and all(
        any(_is(choice, type, generic, pointees.get(index)) for choice in word.split("|"))
        for index, (word, type) in enumerate(zip(words, given, strict=True))
    )


def _is_opencl_type(type: CType) -> bool:
    """No builtin takes a struct, which in IR is a pointer like any other."""
    type = type.pointee or type
    return type.ir_type is not None or type.name.startswith(_OTHER_NAMES)


def _is(word: str, type: Type, generic: Type, pointee: Type | None = None) -> bool:
    if word[0] in "*&":
        may_access = isinstance(type, PointerType) and (word[0] == "&" or type.space != types.CONSTANT)
        return may_access and (_is(word[1:], pointee, generic) if pointee else word[1:] in HANDLES)
    if word in _GENERIC:
        return type is generic and _is_among(type, *_GENERIC[word])
    return type is _EXACT[word] if word in _EXACT else _TESTS[word](type, generic)
