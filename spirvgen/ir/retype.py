"""Changing address spaces, or a type of number, throughout a module."""

from __future__ import annotations

from collections.abc import Mapping

from spirvgen.ir import types
from spirvgen.ir.types import ArrayType, PointerType, StructType, Type, VectorType
from spirvgen.ir.values import Compound, Expression, Global, Instruction, Module, Value


def map_address_spaces(module: Module, spaces: Mapping[int, int]) -> set[int]:
    """Every pointer type changes, those of allocas and globals too: the caller puts those where they can live.

    Returns the address spaces that the module has and `spaces` lacks, which stay as they are.
    """
    mapping = _Mapping(spaces, {})
    mapping.module(module)
    return {type.space for type in mapping.types if isinstance(type, PointerType)} - spaces.keys()


def replace_scalar_type(module: Module, old: Type, new: Type) -> None:
    """Inside vectors and aggregates too. Constants keep their bits."""
    _Mapping({}, {old: new}).module(module)


class _Mapping:
    def __init__(self, spaces: Mapping[int, int], types: dict[Type, Type]) -> None:
        self.spaces = spaces
        self.types = types
        self.done: set[Value] = set()

    def module(self, module: Module) -> None:
        for variable in module.variables:
            variable.value_type = self.type(variable.value_type)
            self.value(variable)
            if variable.initializer:
                self.value(variable.initializer)
        for alias in module.aliases:
            self.value(alias)
            self.value(alias.aliasee)
        for function in module.functions:
            function.result = self.type(function.result)
            for value in [function, *function.arguments, *function.instructions(), *function.constant_operands()]:
                self.value(value)
            for argument in function.arguments:
                attributes = argument.attributes.items()
                argument.attributes = {key: self.type(x) if isinstance(x, Type) else x for key, x in attributes}

    def value(self, value: Value) -> None:
        if value in self.done:
            return
        self.done.add(value)
        value.type = value.annotation = self.type(value.type)
        if isinstance(value, (Instruction, Expression)) and isinstance(value.payload, Type):
            value.payload = self.type(value.payload)
        elif isinstance(value, Instruction) and isinstance(value.payload, dict):
            value.payload = {index: self.type(pointee) for index, pointee in value.payload.items()}
        for operand in value.operands if isinstance(value, Compound) else ():
            if not isinstance(operand, Global):
                self.value(operand)

    def type(self, type: Type) -> Type:
        if type not in self.types:
            self.types[type] = self._mapped(type)
        return self.types[type]

    def _mapped(self, type: Type) -> Type:
        if isinstance(type, PointerType):
            return types.pointer_type(self.spaces.get(type.space, type.space))
        if isinstance(type, VectorType):
            return type.with_scalar(self.type(type.element))
        if isinstance(type, ArrayType):
            return types.array_type(self.type(type.element), type.count)
        if isinstance(type, StructType):
            return types.struct_type([self.type(field) for field in type.fields], type.packed, type.name)
        return type
