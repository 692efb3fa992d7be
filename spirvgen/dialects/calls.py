"""Finding what each declared function is, and replacing its calls."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Final, NamedTuple

from spirvgen.context import Context
from spirvgen.dialects import opencl, spirv_friendly, vendor
from spirvgen.dialects.call import Call, class_of
from spirvgen.dialects.itanium import CType, demangle
from spirvgen.ir.builder import Builder
from spirvgen.ir.rewrite import rewrite
from spirvgen.ir.values import Function, Instruction, Value, Variable

# An overloaded intrinsic's name ends in its types: .i32, .v4f32, .p1, .sl_i32i1s
_TYPE_SUFFIXES: Final = re.compile(r"\.(?:[ipf]\d+|bf16|(?:nx)?v\d+\w+|a\d+\w+|sl?_.*|tspirv.*|ppcf128)(?:\..*)?$")

Lowering = Callable[[Call], Value | None]  # None leaves the call as it is
# Each takes a demangled name, whether it was mangled, and the classes of the arguments (see `class_of`).
_DIALECTS: Final[Sequence[Callable[[str, bool, str], Lowering | None]]] = (
    spirv_friendly.find_lowering,
    opencl.find_lowering,
    vendor.find_lowering,
)


class _Builtin(NamedTuple):
    name: str
    parameters: Sequence[CType]
    lower: Lowering


@lru_cache(maxsize=4096)
def _find_builtin(symbol: str, classes: str) -> _Builtin | None:
    signature = demangle(symbol)
    name, parameters = signature or (symbol, ())
    for find_lowering in _DIALECTS:
        lowering = find_lowering(name, signature is not None, classes)
        if lowering:
            return _Builtin(name, parameters, lowering)
    return None


def _is_common_intrinsic(symbol: str) -> bool:
    return symbol.startswith("llvm.") and not symbol.startswith(vendor.INTRINSIC_PREFIXES)


def map_calls(context: Context) -> None:
    """A function that the module defines is no builtin, whatever its name."""
    declared = {function for function in context.module.functions if not function.blocks}
    intrinsics = {one: _TYPE_SUFFIXES.sub("", one.name) for one in declared if _is_common_intrinsic(one.name)}
    inputs: dict[str, Variable] = {}

    def map_call(builder: Builder, instruction: Instruction) -> Value | None:
        if instruction.op != "call":
            return None
        callee, *arguments = instruction.operands
        if not isinstance(callee, Function) or callee not in declared:
            return None
        if callee in intrinsics:
            instruction.op, instruction.operands = intrinsics[callee], arguments
            return None
        builtin = _find_builtin(callee.name, "".join([class_of(argument.type) for argument in arguments]))
        if builtin is None:
            return None
        name, parameters, lower = builtin
        return lower(Call(context, builder, name, parameters, arguments, instruction.type, instruction.flags, inputs))

    context.for_each_function(lambda function: rewrite(function, map_call))
