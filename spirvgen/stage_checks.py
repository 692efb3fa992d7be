"""What is legal after each stage. `--verify-each` runs these on top of the IR's own verifier."""

from __future__ import annotations

from typing import Final

from spirvgen.context import Context
from spirvgen.expand.legality import Legality
from spirvgen.ir.ops import CORE, MATRIX, OPS, SPIRV
from spirvgen.ir.types import CONSTANT, GENERIC, I8, PRIVATE, PointerType, StructType, Type, space_of
from spirvgen.ir.values import Constant, Expression, Function, Global, Instruction
from spirvgen.ir.verifier import module_globals, require, verify_function
from spirvgen.selection.shaders import RULES
from spirvgen.simplify.indirect_calls import has_function_pointers


def verify(context: Context, stages: list[str]) -> None:
    """`stages` are those that have ended."""
    known_globals = module_globals(context.module)

    def verify_one(function: Function) -> None:
        verify_function(function, known_globals)
        for stage in stages:
            _AFTER[stage](context, function)

    context.for_each_function(verify_one)


def after_dialects(context: Context, function: Function) -> None:
    """No intrinsic is still a call."""
    for call in function.instructions():
        require(
            call.op != "call" or not call.operands[0].name.startswith("llvm."), "an intrinsic is still a call", call
        )


def after_matrices(context: Context, function: Function) -> None:
    """No matrix intrinsic is left."""
    for instruction in function.instructions():
        require(instruction.op not in MATRIX, "a matrix intrinsic is left", instruction)


def after_simplify(context: Context, function: Function) -> None:
    """Calls are direct, no constant is an LLVM expression, and address spaces are ones that SPIR-V can have."""
    for instruction in function.instructions():
        values = instruction.operands[instruction.op == "call" :]
        if instruction.op == "call":
            callee = instruction.operands[0]
            is_callable = not callee.is_kernel if isinstance(callee, Function) else has_function_pointers(context)
            require(is_callable, "a call is indirect, or of a kernel", instruction)
        for value in values:
            is_expression = isinstance(value, Expression) and value.op not in SPIRV
            require(not is_expression, "a constant expression is left", instruction)
            is_named = isinstance(value, Function) and instruction.op not in CORE
            is_misplaced = isinstance(value, Global) and space_of(value.type) in (PRIVATE, GENERIC) and not is_named
            require(not is_misplaced, "a global is private or generic, or a function is a value", instruction)
        if instruction.op == "addrspacecast":
            ends = {space_of(instruction.type), space_of(values[0].type)}
            require(GENERIC in ends and CONSTANT not in ends, "SPIR-V has no such cast", instruction)


def after_expand(context: Context, function: Function) -> None:
    """Every operation has a selection rule, every type is legal, and memory holds only native types."""
    legality = Legality(context)

    def is_legal(type: Type) -> bool:
        """A struct that is only passed about may have any layout."""
        return all(map(is_legal, type.fields)) if isinstance(type, StructType) else legality.is_legal(type)

    for instruction in function.instructions():
        op = instruction.op
        require(op in RULES or (op not in CORE and OPS[op].family != "llvm"), "the operation is illegal", instruction)
        require(
            all(is_legal(one.type) for one in (instruction, *instruction.operands)), "a type is illegal", instruction
        )
        in_memory = None if context.is_shader else _type_in_memory(instruction)
        is_allowed = (
            in_memory is None or legality.is_native(in_memory) or (op in ("load", "store") and in_memory.bits > 1)
        )
        require(is_allowed, "the type can't be in memory", instruction)


def _type_in_memory(instruction: Instruction) -> Type | None:
    if instruction.op in ("alloca", "getelementptr"):
        indexed: Type = instruction.value_type
        return indexed
    return (
        instruction.type
        if instruction.op == "load"
        else instruction.operands[0].type
        if instruction.op == "store"
        else None
    )


def after_vulkan(context: Context, function: Function) -> None:
    """A kernel has no arguments, and a pointer is a variable, or is made of one or of an address for one access."""
    require(not (function.is_kernel and function.arguments), "a kernel has arguments")
    for instruction in function.instructions():
        is_pointer = isinstance(instruction.type, PointerType)
        require(
            not is_pointer or instruction.op in ("alloca", "getelementptr", "inttoptr", "bitcast"),
            "a pointer flows",
            instruction,
        )
        require(OPS[instruction.op].family != "ocl", "OpenCL's library is called", instruction)


def after_prelegalize(context: Context, function: Function) -> None:
    """Every value is bound, variables open the function, phis have one entry for each parent, and pointees agree."""
    instructions = function.instructions()
    allocas = [instruction for instruction in instructions if instruction.op == "alloca"]
    require(instructions[: len(allocas)] == allocas, "an alloca is not at the top")
    for instruction in instructions:
        require(
            (instruction.id and instruction.type_id) or instruction.op == "words", "a value is not bound", instruction
        )
        operands = instruction.operands
        if instruction.op in CORE and instruction.op not in ("extractelement", "insertelement"):
            require(
                all(one.id for one in operands if isinstance(one, Constant)), "a constant is not bound", instruction
            )
        if instruction.op == "phi":
            require(len(set(instruction.blocks)) == len(operands), "a parent has two entries", instruction)
            require(all(one.annotation is instruction.annotation for one in operands), "the types differ", instruction)
        elif instruction.op in ("load", "store"):
            pointer, value = operands[-1].annotation, operands[0] if instruction.op == "store" else instruction
            is_agreed = isinstance(pointer, PointerType) and (pointer.pointee or I8) is value.annotation
            require(is_agreed, "the pointer is to another type", instruction)


_AFTER: Final = {
    "dialects": after_dialects,
    "matrices": after_matrices,
    "simplify": after_simplify,
    "expand": after_expand,
    "vulkan": after_vulkan,
    "prelegalize": after_prelegalize,
}
