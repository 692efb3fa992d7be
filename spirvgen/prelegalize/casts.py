"""Casting each pointer to the type that its use needs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.driver.job import Job
from spirvgen.driver.passes import function_pass
from spirvgen.ir.blame import blame
from spirvgen.ir.types import I8, FunctionType, PointerType, TargetType, Type, function_type, pointer_type
from spirvgen.ir.values import Function, Instruction, Null, Undef, Value
from spirvgen.prelegalize.handles import place_sampled_images
from spirvgen.tablegen_data.selected_opcodes import RESULT


@function_pass("insert-casts")
def insert_casts(job: Job, function: Function) -> None:
    caster = _Caster(job, function)
    for block in function.blocks:
        instructions, block.instructions = block.instructions, []
        caster.start(block.instructions)
        for instruction in instructions:
            rule = _RULES.get(instruction.op, _Caster.other)
            if rule is None:
                block.instructions.append(instruction)
            else:
                rule(caster, instruction)
    for phi in caster.pointer_phis:
        for index, parent in enumerate(phi.blocks):
            terminator = parent.instructions.pop()
            caster.start(parent.instructions)
            caster.need(phi, index, phi.annotation)
            parent.instructions.append(terminator)
    if caster.sampled_images:
        place_sampled_images(function, caster.sampled_images)


def _pointee(pointer: Value) -> Type:
    assert isinstance(pointer.annotation, PointerType)
    return pointer.annotation.pointee or I8


class _Caster:
    def __init__(self, job: Job, function: Function) -> None:
        self.registry = job.emission.registry
        self.function = function
        self.pointer_phis: list[Instruction] = []
        self.sampled_images: set[Value] = set()
        self.out: list[Instruction] = []
        self.casts: dict[tuple[Value, Type], Value] = {}  # those made earlier in the block

    def start(self, out: list[Instruction]) -> None:
        self.out, self.casts = out, {}

    def need(self, user: Instruction, index: int, wanted: Type) -> None:
        value = user.operands[index]
        if isinstance(value, (Null, Undef)) and isinstance(wanted, PointerType):
            typed = user.operands[index] = value.__class__(value.type)
            typed.annotation = wanted
            self.registry.constant(typed)
        elif value.annotation is not wanted:
            if (value, wanted) not in self.casts:
                cast = self.casts[value, wanted] = Instruction("bitcast", value.type, [value])
                cast.annotation = wanted
                self.out.append(cast.standing_for(user))
            user.operands[index] = self.casts[value, wanted]

    def need_pointee(self, user: Instruction, index: int, pointee: Type) -> None:
        type = user.operands[index].annotation
        assert isinstance(type, PointerType)
        if type.pointee is not pointee or isinstance(user.operands[index], (Null, Undef)):
            self.need(user, index, pointer_type(type.space, pointee))

    def give(self, instruction: Instruction, actual: Type) -> None:
        """Emit an instruction that has to have the type `actual`. If its uses expect another, it becomes the cast."""
        if instruction.annotation is not actual:
            inner = instruction.copy(instruction.type, instruction.operands)
            inner.annotation = actual
            self.out.append(inner)
            instruction.op, instruction.operands, instruction.payload = "bitcast", [inner], None
            instruction.decorations = ()
        self.out.append(instruction)

    def load(self, load: Instruction) -> None:
        self.need_pointee(load, 0, load.annotation)
        self.out.append(load)

    def store(self, store: Instruction) -> None:
        value, pointer = store.operands
        if isinstance(value.type, PointerType):
            slot = _pointee(pointer)
            fits = isinstance(slot, PointerType) and slot.space == value.type.space
            self.need(store, 0, slot if fits else value.annotation)
        self.need_pointee(store, 1, store.operands[0].annotation)
        self.out.append(store)

    def getelementptr(self, instruction: Instruction) -> None:
        self.need_pointee(instruction, 0, instruction.value_type)
        self.out.append(instruction)

    def phi(self, phi: Instruction) -> None:
        if isinstance(phi.type, PointerType):
            self.pointer_phis.append(phi)
        elif isinstance(phi.type, TargetType) and phi.type.name == "spirv.SampledImage":
            raise blame(phi, unsupported("a choice between sampled images", "choose the image and the sampler"))
        self.out.append(phi)

    def sampled_image(self, instruction: Instruction) -> None:
        self.sampled_images.add(instruction)
        self.out.append(instruction)

    def select(self, select: Instruction) -> None:
        if isinstance(select.type, PointerType):
            self.need(select, 1, select.annotation)
            self.need(select, 2, select.annotation)
        self.out.append(select)

    def addrspacecast(self, cast: Instruction) -> None:
        self.need_pointee(cast, 0, _pointee(cast))
        self.out.append(cast)

    def ptrtoint(self, cast: Instruction) -> None:
        self.need(cast, 0, cast.operands[0].annotation)
        self.out.append(cast)

    def call(self, call: Instruction) -> None:
        signature = call.operands[0].annotation
        if not isinstance(signature, FunctionType):  # through a pointer
            signature = function_type(call.type, [argument.type for argument in call.operands[1:]])
            self.need_pointee(call, 0, signature)
        for index, parameter in enumerate(signature.parameters, 1):
            self.need(call, index, parameter)
        self.give(call, signature.result)

    def ret(self, ret: Instruction) -> None:
        assert isinstance(self.function.annotation, FunctionType)
        if ret.operands:
            self.need(ret, 0, self.function.annotation.result)
        self.out.append(ret)

    def other(self, instruction: Instruction) -> None:
        """Pointers are to bytes unless a builtin says otherwise. Inside aggregates, that keeps recursive types out."""
        stated = instruction.pointees
        for index, operand in enumerate(instruction.operands):
            if isinstance(operand.annotation, PointerType):  # which a function's is not
                self.need_pointee(instruction, index, stated.get(index, I8))
        self.give(instruction, instruction.annotation if RESULT in stated else instruction.type)


_WITHOUT_POINTERS: Final = (
    "add sub mul and or xor shl lshr ashr fadd fsub fmul fdiv icmp fcmp trunc zext sext br alloca inttoptr "
    "extractelement insertelement shufflevector ocl.fma fneg sitofp uitofp fptosi fptoui fpext fptrunc"
)
_RULES: Final[dict[str, Callable[[_Caster, Instruction], None] | None]] = {
    **dict.fromkeys(_WITHOUT_POINTERS.split()),  # or whose result may have any pointee
    "load": _Caster.load,
    "store": _Caster.store,
    "getelementptr": _Caster.getelementptr,
    "phi": _Caster.phi,
    "select": _Caster.select,
    "addrspacecast": _Caster.addrspacecast,
    "ptrtoint": _Caster.ptrtoint,
    "call": _Caster.call,
    "ret": _Caster.ret,
    "spirv.SampledImage": _Caster.sampled_image,
}
