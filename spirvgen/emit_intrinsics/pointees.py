"""Deducing what opaque pointers point at.

Pointers that flow into each other, through phis, selects, casts, calls, returns and memory, are put in one class, and
the first definition or use that names a type gives it to the class. This is only ever a guess: the pre-legalizer
casts wherever types disagree, so a poor guess costs a cast and nothing more.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.ir import values
from spirvgen.ir.types import I8, PointerType, StructType, TargetType, Type, function_type, member_type, pointer_type
from spirvgen.ir.values import Argument, Constant, Function, Instruction, Null, Scalar, Undef, Value, Variable
from spirvgen.tablegen_data.selected_opcodes import RESULT

_DEEPEST_CHAIN: Final = 6  # of pointers to pointers; it also cuts a pointer that points at itself
_STATED_POINTEES: Final = ("byval", "sret", "elementtype")


class _Pointee:
    """A class of pointers. If they point at pointers, `inner` is the class of those."""

    __slots__ = ("inner", "parent", "type")

    def __init__(self, type: Type | None = None) -> None:
        self.parent: _Pointee | None = None
        self.type = type
        self.inner: _Pointee | None = None

    def root(self) -> _Pointee:
        node = self
        while node.parent is not None:
            node.parent, node = node.parent.parent or node.parent, node.parent
        return node


def _unify(one: _Pointee | None, other: _Pointee | None) -> None:
    while one is not None and other is not None:
        one, other = one.root(), other.root()
        if one is other or (one.type and other.type and one.type is not other.type):
            return
        other.parent, one.type, one.inner = one, one.type or other.type, one.inner or other.inner
        one, other = one.inner, other.inner


def indexed_type(instruction: Instruction) -> Type:
    """What a getelementptr arrives at."""
    type: Type = instruction.value_type
    if isinstance(type, TargetType) and len(instruction.operands) > 2:  # an array whose length is specialized
        return type.types[0]
    for index in instruction.operands[2:]:
        type = member_type(type, index.bits if isinstance(index, Scalar) and isinstance(type, StructType) else 0)
    return type


@module_pass("deduce-pointees")
def deduce_pointees(job: Job) -> None:
    deduction = _Deduction()
    for variable in job.module.variables:
        deduction.variable(variable)
    for function in job.module.functions:
        deduction.signature(function)
    job.for_each_function(deduction.body)
    deduction.annotate()


class _Deduction:
    def __init__(self) -> None:
        self.classes: dict[Value, _Pointee] = {}
        self.results: dict[Function, Value] = {}
        self.fixed: dict[Value, Type] = {}  # the pointers whose pointee no guess may change
        self.result: Value | None = None  # of the function in hand

    def class_of(self, pointer: Value) -> _Pointee:
        known = self.classes.get(pointer)
        if known is None:
            known = _Pointee()
            if not isinstance(pointer, Constant):  # a null pointer ties nothing together
                self.classes[pointer] = known
        return known if known.parent is None else known.root()

    def suggest(self, pointer: Value, type: Type) -> _Pointee:
        pointee = self.class_of(pointer)
        if pointee.type is None:
            pointee.type = type
        return pointee

    def fix(self, pointer: Value, type: Type) -> None:
        self.fixed[pointer] = type
        pointee = self.suggest(pointer, type)
        if pointee.inner is None and isinstance(type, PointerType):
            pointee.inner = _Pointee(I8)

    def holds(self, pointer: Value, content: Value) -> None:
        pointee = self.suggest(pointer, content.type)
        if pointee.type is content.type and isinstance(content.type, PointerType):
            pointee.inner = pointee.inner or _Pointee()
            _unify(pointee.inner, self.class_of(content))

    def variable(self, variable: Variable) -> None:
        self.classes[variable] = _Pointee(variable.value_type)
        if not variable.is_internal or not isinstance(variable.initializer, (Null, Undef)):
            self.fix(variable, variable.value_type)

    def signature(self, function: Function) -> None:
        """What another module or a pointer may call has pointees that its declaration alone gives."""
        result = self.results[function] = Argument(function.result)
        is_shared = values.ADDRESS_TAKEN in function.attributes or not (function.is_internal or function.is_kernel)
        for value in (result, *function.arguments):
            if isinstance(value.type, PointerType):
                stated = next((value.attributes[key] for key in _STATED_POINTEES if key in value.attributes), None)
                if stated or is_shared:
                    self.fix(value, stated or I8)

    def body(self, function: Function) -> None:
        self.result = self.results[function]
        for block in function.blocks:
            for instruction in block.instructions:
                rule = _RULES.get(instruction.op)
                if rule is not None:
                    rule(self, instruction)
                elif isinstance(instruction.payload, dict):
                    self._builtin(instruction)

    def annotate(self) -> None:
        pointers: dict[tuple[int, Type], Type] = {}

        def pointing(type: Type, pointee: Type) -> Type:
            assert isinstance(type, PointerType)
            key = type.space, pointee
            return pointers.get(key) or pointers.setdefault(key, pointer_type(*key))

        for value, pointee in self.classes.items():
            value.annotation = pointing(value.type, self.fixed.get(value) or _resolve(pointee.root(), pointing))
        for function, result in self.results.items():
            function.annotation = function_type(result.annotation, [one.annotation for one in function.arguments])

    def _alloca(self, instruction: Instruction) -> None:
        allocated = instruction.value_type
        if self.suggest(instruction, allocated).type is not allocated:  # a phi got there first
            self.fixed[instruction] = allocated

    def _getelementptr(self, instruction: Instruction) -> None:
        if instruction.value_type is not I8:  # an offset in bytes says nothing of what is there
            self.suggest(instruction.operands[0], instruction.value_type)
        self.fix(instruction, indexed_type(instruction))

    def _flow(self, instruction: Instruction) -> None:
        if isinstance(instruction.type, PointerType):
            for operand in instruction.operands:
                if isinstance(operand.type, PointerType):
                    _unify(self.class_of(instruction), self.class_of(operand))

    def _call(self, instruction: Instruction) -> None:
        callee, *arguments = instruction.operands
        if not isinstance(callee, Function):
            return
        parameters = (self.results[callee], *callee.arguments)
        for parameter, argument in zip(parameters, (instruction, *arguments), strict=True):
            if isinstance(parameter.type, PointerType):
                _unify(self.class_of(parameter), self.class_of(argument))

    def _ret(self, instruction: Instruction) -> None:
        if self.result and isinstance(self.result.type, PointerType):
            _unify(self.class_of(self.result), self.class_of(instruction.operands[0]))

    def _builtin(self, instruction: Instruction) -> None:
        for index, pointee in instruction.pointees.items():
            if index == RESULT:
                self.fix(instruction, pointee)
            else:
                self.suggest(instruction.operands[index], pointee)


def _resolve(pointee: _Pointee, pointing: Callable[[Type, Type], Type]) -> Type:
    chain: list[Type] = []
    while pointee.type is not None and pointee.inner is not None and len(chain) < _DEEPEST_CHAIN:
        chain.append(pointee.type)
        pointee = pointee.inner.root()
    type = pointee.type or I8
    for pointer in reversed(chain):
        type = pointing(pointer, type)
    return type


_RULES: Final[dict[str, Callable[[_Deduction, Instruction], None]]] = {
    "alloca": _Deduction._alloca,
    "load": lambda deduction, load: deduction.holds(load.operands[0], load),
    "store": lambda deduction, store: deduction.holds(store.operands[1], store.operands[0]),
    "getelementptr": _Deduction._getelementptr,
    "phi": _Deduction._flow,
    "select": _Deduction._flow,
    "addrspacecast": _Deduction._flow,
    "call": _Deduction._call,
    "ret": _Deduction._ret,
}
