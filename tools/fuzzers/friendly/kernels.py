"""The types that cases draw on, and the kernel that makes a value of each."""

from __future__ import annotations

import random
from typing import NamedTuple

from spirvgen.ir import types
from spirvgen.ir.types import (
    BFLOAT,
    DOUBLE,
    FLOAT,
    HALF,
    I1,
    I8,
    I16,
    I32,
    I64,
    VOID,
    FloatType,
    IntType,
    PointerType,
    TargetType,
    Type,
    array_type,
    int_type,
    struct_type,
    target_type,
    vector_type,
)

_COMMON = (I1, I8, I16, I32, I32, I64, HALF, FLOAT, FLOAT, DOUBLE)
_SHAPES = ((0, 0, 0), (1, 0, 0), (1, 0, 0), (2, 0, 0), (5, 0, 0), (0, 1, 0), (1, 1, 0), (1, 0, 1), (1, 1, 1))
_IMAGES = [
    ([texel], [dimension, 0, arrayed, multisampled, sampled, 0, access])
    for dimension, arrayed, multisampled in _SHAPES
    for texel, sampled, access in [(VOID, 0, 0), (VOID, 0, 1), (VOID, 0, 2), (FLOAT, 1, 0), (I32, 2, 2)]
]
_PLAIN_HANDLES = "Sampler Event DeviceEvent Queue ReserveId PipeStorage NamedBarrier TaskSequenceINTEL"
FAMILIES: list[list[Type]] = [
    [*_COMMON],
    [vector_type(lane, count) for lane in _COMMON for count in (2, 2, 3, 4, 4, 8, 16)],
    [BFLOAT, int_type(4), int_type(33), int_type(128), vector_type(I32, 1), vector_type(FLOAT, 5)]
    + [vector_type(lane, count) for lane in (BFLOAT, int_type(4), int_type(33)) for count in (2, 4)],
    [types.pointer_type(space) for space in (0, 1, 1, 2, 3, 4, 5)],
    [struct_type([one, one]) for one in (I32, I64, vector_type(I32, 2), FLOAT)]
    + [array_type(I32, 2), array_type(I64, 2), array_type(I64, 3), struct_type([I32, *[array_type(I64, 3)] * 3])]
    + [struct_type([I32, I32], packed=True), struct_type([I1, types.pointer_type(1)]), struct_type([])],
    [target_type(f"spirv.{name}") for name in _PLAIN_HANDLES.split()]
    + [target_type("spirv.Pipe", [], [access]) for access in range(2)],
    [target_type(f"spirv.{name}", *image) for name in ("Image", "SampledImage", "VmeImageINTEL") for image in _IMAGES],
    [
        target_type("spirv.CooperativeMatrixKHR", [lane], [scope, 8, columns, use])
        for lane in (I8, I32, HALF, FLOAT, BFLOAT)
        for scope, columns in ((3, 8), (3, 8), (3, 8), (3, 16), (2, 8))
        for use in range(3)
    ],
]
TYPES = [type for family in FAMILIES for type in family]
NUMBERS = (0, 0, 1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 16, 32, 64, 0x102, 0x208, 0x310, 0x1000, 0x4000, 0x10000, -1)


def any_type(chance: random.Random) -> Type:
    return chance.choice(chance.choice(FAMILIES))


def is_number(type: Type) -> bool:
    return isinstance(type.scalar, (IntType, FloatType))


def _opaque(type: Type) -> Type:
    """A private or generic pointer may have a pointee, which says what to allocate."""
    return types.pointer_type(type.space) if isinstance(type, PointerType) else type


class Operand(NamedTuple):
    type: Type
    constant: int | str | None = None  # a number for each lane, or "undef" or "zeroinitializer"


class Kernel:
    """Numbers come from a buffer and go back there, so that nothing is folded away."""

    def __init__(self) -> None:
        self.parameters = ["ptr addrspace(1) %io"]
        self.lines: list[str] = []
        self.attachments = ""
        self.around: list[str] = []  # the rest of the module

    def define(self, text: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def call(self, name: str, result: Type, operands: list[Operand], attachment: str = "") -> str:
        arguments = ", ".join(f"{_opaque(one.type)} {self.value(one)}" for one in operands)
        self.around.append(f"declare {result} @{name}({', '.join(str(_opaque(one.type)) for one in operands)})")
        text = f"call {result} @{name}({arguments}){attachment}"
        if result is VOID:
            self.lines.append(text)
            return ""
        return self.define(text)

    def value(self, operand: Operand) -> str:
        type, constant = operand
        if isinstance(constant, str):
            return constant
        if constant is not None and is_number(type):
            bits = constant & (1 << type.bits) - 1
            lane = str(bits) if isinstance(type.scalar, IntType) else f"{constant % 9}.0"
            return lane if type.scalar is type else f"splat ({type.scalar} {lane})"
        if isinstance(type, PointerType) and type.space in (types.PRIVATE, types.GENERIC):
            own = self.define(f"alloca {type.pointee or '[4 x { i32, <4 x float> }]'}, align 128")
            return self.define(f"addrspacecast ptr {own} to {_opaque(type)}") if type.space else own
        if isinstance(type, TargetType) and type.name.endswith("MatrixKHR") and type.types:
            return self.call(f"__spirv_CompositeConstruct.{len(self.lines)}", type, [Operand(type.types[0], 1)])
        if isinstance(type, TargetType) and type.name == "spirv.SampledImage":
            parts = [target_type("spirv.Image", type.types, type.numbers), target_type("spirv.Sampler")]
            return self.call(f"__spirv_SampledImage.{len(self.lines)}", type, list(map(Operand, parts)))
        if isinstance(type, (PointerType, TargetType)):
            self.parameters.append(f"{type} %a{len(self.parameters)}")
            return f"%a{len(self.parameters) - 1}"
        return self.define(f"load {type}, ptr addrspace(1) %io")

    def keep(self, type: Type, value: str) -> None:
        if isinstance(type, PointerType):
            type, value = I8, self.define(f"load i8, {type} {value}")
        if type is not VOID and not isinstance(type, TargetType):
            self.lines.append(f"store {type} {value}, ptr addrspace(1) %io")

    def __str__(self) -> str:
        head = f"define spir_kernel void @k({', '.join(self.parameters)}){self.attachments} {{"
        return "\n".join([head, *(f"  {line}" for line in self.lines), "  ret void", "}", *self.around, ""])
