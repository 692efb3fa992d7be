"""LLVM's largest alignment, 4 GiB, is one more than a word of SPIR-V holds."""

from __future__ import annotations

from typing import Final

from spirvgen.context import Context
from spirvgen.diagnostics import CompileError, error
from spirvgen.ir.blame import blame
from spirvgen.ir.values import Attributes

_LARGEST: Final = 1 << 31


def cap_alignments(context: Context) -> None:
    """An access or a parameter only promises an alignment, so half of it is true too. An object asks for one."""
    for variable in context.module.variables:
        if variable.align > _LARGEST and variable.initializer:
            raise blame(variable, _too_large())
        variable.align = min(variable.align, _LARGEST)
    for function in context.module.functions:
        context.function = function
        for argument in function.arguments:
            if "byval" in argument.attributes and _capped(argument.attributes) is not argument.attributes:
                raise blame(function, _too_large())
            argument.attributes = _capped(argument.attributes)
        for instruction in function.instructions():
            if instruction.op == "alloca" and instruction.align > _LARGEST:
                raise blame(instruction, _too_large())
            instruction.align = min(instruction.align, _LARGEST)
            if instruction.op == "call" and instruction.detail:
                instruction.detail = list(map(_capped, instruction.detail))
    context.function = None


def _capped(attributes: Attributes) -> Attributes:
    return attributes | {"align": str(_LARGEST)} if int(attributes.get("align", 0)) > _LARGEST else attributes


def _too_large() -> CompileError:
    return error("limit", f"an object is aligned to {2 * _LARGEST} bytes, and SPIR-V allows {_LARGEST}")
