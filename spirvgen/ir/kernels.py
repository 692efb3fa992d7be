"""What a kernel says of its launches, and the builtin variables through which it learns the rest."""

from __future__ import annotations

from collections.abc import Iterable
from math import prod
from typing import Final

from spirvgen.ir.types import INPUT, Type, space_of
from spirvgen.ir.values import Decoration, Function, Instruction, Module, Value, Variable

WORKGROUP_ITEMS: Final = "workgroup-items"  # the attribute that has the least and the most that a workgroup may have
LARGEST_BLOCK: Final = 1024  # threads, in CUDA and in HIP


def fixed_size(modes: Iterable[Decoration]) -> tuple[int, ...] | None:
    return next((mode[1:] for mode in modes if mode[0] == "LocalSize"), None)


def most_threads(kernel: Function) -> int:
    size = fixed_size(kernel.modes)
    return prod(size) if size else int(kernel.attributes.get(WORKGROUP_ITEMS, (1, LARGEST_BLOCK))[1])


def builtin_name(variable: Value) -> str | None:
    for decoration in variable.decorations:
        if decoration[0] == "BuiltIn":
            return str(decoration[1])
    return None


def builtin_read(value: Value) -> str | None:
    if not (isinstance(value, Instruction) and value.op == "load" and space_of(value.operands[0].type) == INPUT):
        return None
    return builtin_name(value.operands[0])


def new_builtin(name: str, type: Type, symbol: str = "") -> Variable:
    variable = Variable(symbol or name, type, INPUT)
    variable.decorations = (("BuiltIn", name),)
    return variable


class BuiltinVariables:
    """Those of a module. Each is declared when it is first asked for."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._variables = {builtin_name(one): one for one in module.variables if one.decorations}

    def get(self, name: str, type: Type) -> Variable:
        if name not in self._variables:
            variable = self._variables[name] = new_builtin(name, type, f"__spirv_BuiltIn{name}")
            variable.linkage, variable.is_constant = "external", True
            self._module.variables.append(variable)
        return self._variables[name]
