"""Putting variables and kernel arguments in address spaces where OpenCL can have them.

A module-level variable can't be private or generic, and neither can a buffer that a kernel is given. Such a one moves,
and its users get a generic pointer to it. If it was private, then any private pointer may now be one of those, so all
become generic; `inference` wins back what it can.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.ir.barriers import barrier
from spirvgen.ir.blame import blame
from spirvgen.ir.builder import Builder, copy_bytes
from spirvgen.ir.call_graph import callee_of
from spirvgen.ir.cfg import postorder
from spirvgen.ir.retype import map_address_spaces
from spirvgen.ir.rewrite import Rewriter, globals_used_by, replace_constants
from spirvgen.ir.types import CONSTANT, GENERIC, GLOBAL, LOCAL, PRIVATE, PointerType, pointer_type, space_of
from spirvgen.ir.values import Argument, Expression, Function, Instruction, Module, Undef, Value, Variable

# Where one of these gives a generic pointer, it gave a private one before all of those became generic.
_GIVING_PRIVATE: Final = ("alloca", "spirv.GenericCastToPtr", "spirv.GenericCastToPtrExplicit")
_TAKING_ANY_SPACE: Final = ("load", "getelementptr", "addrspacecast", "llvm.memcpy", "llvm.memmove", "llvm.memset")


def _may_have_misplaced_memory(job: Job) -> bool:
    module, homeless = job.module, (pointer_type(PRIVATE), pointer_type(GENERIC))
    arguments = [one for kernel in module.kernels() for one in kernel.arguments]
    return (
        module.has_flat_pointers
        or "addrspacecast" in job.census().ops
        or any(one.type in homeless for one in (*module.variables, *arguments))
        or any("byval" in one.attributes and space_of(one.type) != PRIVATE for one in arguments)
        or any(space_of(one.type) == LOCAL and not isinstance(one.initializer, Undef) for one in module.variables)
    )


@module_pass("relocate", when=_may_have_misplaced_memory)
def relocate(job: Job) -> None:
    module = job.module
    kernels = module.kernels()
    job.for_each_function(_make_copies_private)
    spaces = {space_of(argument.type) for kernel in kernels for argument in kernel.arguments if _is_buffer(argument)}
    module.has_flat_pointers |= PRIVATE in spaces or GENERIC in spaces
    spaces |= {space_of(variable.type) for variable in module.variables}
    if "addrspacecast" in job.census().ops and _casts_shared_memory_to_private(job):
        spaces.add(PRIVATE)
    if PRIVATE in spaces:
        map_address_spaces(module, {PRIVATE: GENERIC})
    if module.has_flat_pointers or PRIVATE in spaces or GENERIC in spaces:
        casts: dict[Value, Value] = {}
        for variable in module.variables:
            if space_of(variable.type) == GENERIC:
                casts[variable] = Expression("addrspacecast", variable.type, [variable])
                _move(variable, CONSTANT if variable.is_constant and variable.initializer else GLOBAL)
        replace_constants(module, casts)
        for argument in (one for function in module.functions for one in function.arguments if not function.blocks):
            if "byval" in argument.attributes:
                _move(argument, PRIVATE)
        job.for_each_function(lambda function: _Anchoring(job, function).run())
    if initialized := list(filter(_is_initialized_local, module.variables)):
        _initialize_in_kernels(module, kernels, initialized)


def _casts_shared_memory_to_private(job: Job) -> bool:
    """That makes sense only in code for which address space 0 is flat, as in a library that was made for NVPTX."""
    values = chain(job.census().constants, *(function.instructions() for function in job.module.functions))
    casts = (one for one in values if isinstance(one, (Instruction, Expression)) and one.op == "addrspacecast")
    sources = {space_of(cast.operands[0].type) for cast in casts if space_of(cast.type) == PRIVATE}
    return not sources.isdisjoint((GLOBAL, CONSTANT, LOCAL))


def _make_copies_private(function: Function) -> None:
    """A kernel's `byval` argument is private memory, whatever address space the IR gives its pointer."""
    copies = [one for one in function.arguments if function.is_kernel and "byval" in one.attributes]
    moved: set[Value] = {one for one in copies if space_of(one.type) not in (PRIVATE, GENERIC)}
    instructions = function.instructions() if moved else []
    for instruction in instructions:
        if instruction.op == "getelementptr" and instruction.operands[0] in moved:
            moved.add(instruction)
    for user in instructions:
        passed_on = user.operands[: 1 if user.op == "store" else None]
        if user.op not in _TAKING_ANY_SPACE and not moved.isdisjoint(passed_on):
            construct = "passing on the address of a `byval` kernel argument that is outside address space 0"
            raise blame(user, unsupported(construct, "declare the argument as `ptr byval`"))
    for pointer in moved:
        pointer.type = pointer.annotation = pointer.type.with_scalar(pointer_type(PRIVATE))


def _is_initialized_local(variable: Variable) -> bool:
    initializer = variable.initializer
    return space_of(variable.type) == LOCAL and initializer is not None and not isinstance(initializer, Undef)


def _is_buffer(argument: Argument) -> bool:
    return isinstance(argument.type, PointerType) and "byval" not in argument.attributes


def _move(pointer: Value, space: int) -> None:
    pointer.type = pointer.annotation = pointer_type(space)


class _Anchoring(Rewriter):
    """Gives allocas and arguments their own address spaces back, with a cast for their users."""

    def __init__(self, job: Job, function: Function) -> None:
        super().__init__(function, (*_GIVING_PRIVATE, "spirv.PtrCastToGeneric", "call"))
        self.layout = job.module.layout

    def begin(self) -> None:
        for argument in self.function.arguments:
            is_copy = "byval" in argument.attributes
            if argument.type is pointer_type(GENERIC) and (is_copy or self.function.is_kernel):
                _move(argument, PRIVATE if is_copy else GLOBAL)
                self.replaced[argument] = self.cast("addrspacecast", argument, pointer_type(GENERIC))

    def visit(self, instruction: Instruction) -> Value:
        if instruction.op in _GIVING_PRIVATE and instruction.type is pointer_type(GENERIC):
            _move(instruction, PRIVATE)
            return self.cast("addrspacecast", self.emit(instruction), pointer_type(GENERIC))
        if instruction.op == "spirv.PtrCastToGeneric" and space_of(instruction.operands[0].type) == GENERIC:
            return instruction.operands[0]
        callee = callee_of(instruction)
        for index, parameter in enumerate(callee.arguments if callee else (), 1):
            if "byval" in parameter.attributes and instruction.operands[index].type is pointer_type(GENERIC):
                type = parameter.attributes["byval"]
                copy = self.alloca(type, int(parameter.attributes.get("align", self.layout.align(type))))
                align = int(parameter.attributes.get("align", 1))
                copy_bytes(self, copy, instruction.operands[index], self.layout.size(type), (align, align))
                instruction.operands[index] = copy
        return self.emit(instruction)


def _initialize_in_kernels(module: Module, kernels: Sequence[Function], variables: Sequence[Variable]) -> None:
    """Local memory starts undefined, so each kernel that may see an initialized variable fills it from a constant."""
    reached: dict[Value, list[Value]] = {kernel: postorder([kernel], globals_used_by) for kernel in kernels}
    images: dict[Value, Variable] = {}
    for variable in variables:
        image = images[variable] = Variable(f"{variable.name}.initial", variable.value_type, CONSTANT)
        image.initializer, image.is_constant = variable.initializer, True
        variable.initializer, variable.is_constant = Undef(variable.value_type), False
        module.variables.append(image)
    for kernel in kernels:
        b = Builder(kernel)
        for symbol in filter(images.__contains__, reached[kernel]):  # every work-item writes the same bytes
            copy_bytes(b, symbol, images[symbol], module.layout.size(images[symbol].value_type))
        if b.block.instructions:
            barrier(b, is_local=True)
            kernel.blocks[0].instructions[:0] = b.block.instructions
