"""A call of a builtin, and the helpers that the forms which lower one share."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from spirvgen.dialects.itanium import CType, demangle
from spirvgen.driver.job import Job
from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import i32
from spirvgen.ir.kernels import BuiltinVariables
from spirvgen.ir.types import I1, FloatType, IntType, PointerType, TargetType, Type, VectorType
from spirvgen.ir.values import Block, Instruction, Module, Value
from spirvgen.spirv import grammar

T = TypeVar("T")


class Callee:
    """A declared function, and the types with which it is called."""

    def __init__(self, symbol: str, result: Type, arguments: Sequence[Type]) -> None:
        signature = demangle(symbol)
        self.is_mangled = signature is not None
        self.name = signature.name if signature else symbol
        self.parameters: Sequence[CType] = signature.parameters if signature else ()
        self.result = result
        self.arguments = arguments
        self.checked_for: set[object] = set()  # the settings for which its form has found these types to be right
        stated = [(index, one.pointee.ir_type) for index, one in enumerate(self.parameters) if one.pointee]
        self.pointees = {index: type for index, type in stated if type}  # by argument, as the mangled name has them


class Inputs:
    """The module's builtin variables. They never change, so the first load in a block serves for the rest."""

    def __init__(self, module: Module) -> None:
        self.built: dict[Hashable, Any] = {}  # by `Call.once_in_block`
        self._variables = BuiltinVariables(module)
        self._loads: dict[tuple[Block, str, Type], Value] = {}

    def read(self, builder: Builder, name: str, type: Type) -> Value:
        key = builder.block, name, type
        if key not in self._loads:
            self._loads[key] = builder.load(type, self._variables.get(name, type), 0)
        return self._loads[key]


class Call:
    def __init__(
        self,
        job: Job,
        builder: Builder,
        callee: Callee,
        arguments: list[Value],
        flags: int,
        inputs: Inputs,
    ) -> None:
        self.job = job
        self.builder = builder
        self.callee = callee
        self.name = callee.name
        self.type = callee.result
        self.arguments = arguments
        self.flags = flags
        self.inputs = inputs

    def is_unsigned(self, index: int = 0) -> bool:
        return index < len(self.callee.parameters) and self.callee.parameters[index].is_unsigned

    def pointee(self, index: int) -> Type | None:
        """What the mangled name says that an argument points at."""
        return self.callee.pointees.get(index)

    def spell(self, operation: str) -> str:
        """Fill in a row's operation: `{name}`, and `{s}` or `{S}` for the signedness of the first argument."""
        return _spelled(operation, self.name, self.is_unsigned()) if "{" in operation else operation

    def emit(
        self,
        operation: str,
        operands: Sequence[Value],
        type: Type | None = None,
        pointees: dict[int, Type] | None = None,
    ) -> Value:
        """The canonical operation, by default with the call's type. Pointers without a pointee are to bytes."""
        return self.builder.op(self.spell(operation), type or self.type, *operands, payload=pointees, flags=self.flags)

    def has(self, instruction: str) -> bool:
        """Whether the target has `Op<instruction>` at no cost. If not, a form expands it."""
        return self.job.requirements.allows("Op", f"Op{instruction}")

    def require(self, capability: str) -> None:
        """A capability that the grammar doesn't tie to the instruction."""
        self.job.requirements.capability(capability, self.name)

    def size(self, value: Value) -> Value:
        return self.builder.resize(value, self.job.module.size_type)

    def truth(self, condition: Value) -> Value:
        """A condition as the call's result: in OpenCL C true is 1, but in a vector it is -1."""
        return self.builder.resize(condition, self.type, signed=isinstance(self.type, VectorType))

    def condition(self, value: Value) -> Value:
        return value if value.type.scalar is I1 else self.builder.icmp("ne", value, 0)

    def read_input(self, name: str, type: Type) -> Value:
        return self.inputs.read(self.builder, name, type)

    def once_in_block(self, build: Callable[[], T], *key: Hashable) -> T:
        """What an earlier call in this block has built for the same key serves again."""
        key = self.builder.block, *key
        if key not in self.inputs.built:
            self.inputs.built[key] = build()
        found: T = self.inputs.built[key]
        return found


Lowering = Callable[[Call], Value | None]  # None leaves the call as it is


@lru_cache(maxsize=4096)
def _spelled(operation: str, name: str, is_unsigned: bool) -> str:
    return operation.format(name=name, s="u" if is_unsigned else "s", S="U" if is_unsigned else "S")


def enumerant(kind: str, *names: str) -> Value:
    """An enumerant, or a mask of several, as an operand."""
    return i32(grammar.mask_of(kind, *names))


def decorate(value: Value, *decoration: object) -> Value:
    assert isinstance(value, Instruction), "only an instruction's own result may be decorated"
    value.decorations += (decoration,)
    return value


def class_of(type: Type) -> str:
    """The letter that stands for a type in a row's pattern."""
    if isinstance(type, TargetType):
        return {"spirv.Image": "I", "spirv.SignedImage": "I", "spirv.Sampler": "S"}.get(type.name, "H")
    return {IntType: "i", FloatType: "f", PointerType: "p"}.get(type.scalar.__class__, "x")
