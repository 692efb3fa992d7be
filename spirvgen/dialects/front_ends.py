"""Giving the IR of CUDA, HIP, Numba and host compilers the kernels, address spaces and data layout of SPIR."""

from __future__ import annotations

import re
from typing import Final

from spirvgen.context import Context
from spirvgen.diagnostics import CompileError, unsupported
from spirvgen.ir.addresses import byte_offset
from spirvgen.ir.builder import Builder
from spirvgen.ir.cfg import postorder
from spirvgen.ir.layout import DataLayout
from spirvgen.ir.retype import map_address_spaces
from spirvgen.ir.rewrite import globals_used_by
from spirvgen.ir.types import (
    CONSTANT,
    GENERIC,
    GLOBAL,
    LOCAL,
    ArrayType,
    PointerType,
    StructType,
    Type,
    VectorType,
    space_of,
)
from spirvgen.ir.values import Foreign, Function, Instruction, Module, Null, Scalar, Undef, Value
from spirvgen.tablegen_data import front_ends
from spirvgen.tablegen_data.amdgpu_packets import PACKETS
from spirvgen.tablegen_data.front_ends import FrontEnd

_SPACES: Final = {"global": GLOBAL, "constant": CONSTANT, "local": LOCAL, "generic": GENERIC}


def adopt_front_end(context: Context) -> None:
    module = context.module
    front_end = _detect(module)
    if front_end is None:
        return
    context.has_flat_pointers = True
    for function in module.functions:
        if function.convention in front_end.conventions:
            _adopt_kernel(function)
    _settle_variables(context)
    if front_end is front_ends.NVVM:
        _read_annotations(module)
        _name_inline_assembly(module)
    if front_end is front_ends.HOST and not any(function.is_kernel for function in module.functions):
        context.warn("no-kernel", "host IR marks no kernel, so the module is a library", "name one with --entry")
    if any(function.name in PACKETS for function in module.functions):
        context.for_each_function(lambda function: _check_packet_reads(module.layout, function))
    if front_end.spaces:
        _widen_pointers(context)
        unknown = map_address_spaces(module, {own: _SPACES[name] for own, name in front_end.spaces.items()})
        if unknown:
            raise unsupported(f"address space {min(unknown)} of {front_end.name} IR")


def _detect(module: Module) -> FrontEnd | None:
    conventions = {function.convention for function in module.functions}
    for front_end in front_ends.FRONT_ENDS:
        if re.match(front_end.triple, module.triple) or not conventions.isdisjoint(front_end.conventions):
            return front_end
    if "nvvm.annotations" in module.metadata.texts:
        return front_ends.NVVM
    is_hip = any(variable.name.startswith(front_ends.HIP_MARKER) for variable in module.variables)
    return front_ends.HIP_SPIRV if is_hip else None


def _adopt_kernel(kernel: Function) -> None:
    kernel.convention = "spir_kernel"
    for argument in kernel.arguments:  # the host passes the bytes, and AMDGPU's kernel reads them where they lie
        argument.attributes = {"byval" if key == "byref" else key: x for key, x in argument.attributes.items()}
    if "nvvm.reqntid" in kernel.attributes:
        sizes = map(int, re.findall(r"\d+", kernel.attributes["nvvm.reqntid"]))
        kernel.modes.append(("LocalSize", *[*sizes, 1, 1, 1][:3]))


def _read_annotations(module: Module) -> None:
    """The older way to mark a kernel. LLVM's parser upgrades it only under an NVVM triple."""
    for node in module.metadata.named("nvvm.annotations"):
        subject, *properties = module.metadata.items(node) or [None]
        if isinstance(subject, Function) and "kernel" in properties:
            subject.convention = "spir_kernel"


def _settle_variables(context: Context) -> None:
    module = context.module
    users = (*module.functions, *(variable for variable in module.variables if not variable.name.startswith("llvm.")))
    used = {one for user in users for one in globals_used_by(user)}
    module.variables = [
        variable
        for variable in module.variables
        if variable in used or not variable.name.startswith((*front_ends.BOOKKEEPING, "llvm.used", "llvm.compiler."))
    ]
    for variable in module.variables:
        if variable.name in front_ends.LIBRARY_CONSTANTS and variable.value_type.bits:
            variable.initializer = Scalar(variable.value_type, front_ends.LIBRARY_CONSTANTS[variable.name])
            variable.linkage, variable.is_constant = "internal", True
        is_blank = isinstance(variable.initializer, Null | Undef) or (
            isinstance(variable.initializer, Scalar) and not variable.initializer.bits
        )
        if variable in used and is_blank and re.search(r"addrspace\(4\) externally_initialized", variable.source):
            message = f"@{variable.name} is for the host to fill, which OpenCL can't do, so it holds zeros"
            context.warn("host-initialized", message, "pass it as a kernel argument")


def _name_inline_assembly(module: Module) -> None:
    intrinsics: dict[str, Function] = {}
    for function in module.definitions():
        for call in function.instructions():
            if call.op == "call" and isinstance(call.operands[0], Foreign) and call.source.count('"()') == 1:
                name = _intrinsic_for(call.source.split('"')[-4].strip(" ;"))
                if name:
                    call.operands = [intrinsics.setdefault(name, Function(name, call.type, [], "external"))]
    module.functions += intrinsics.values()


def _intrinsic_for(ptx: str) -> str | None:
    matches = ((re.fullmatch(pattern, ptx), name) for pattern, name in front_ends.PTX_INTRINSICS.items())
    return next((found.expand(name) for found, name in matches if found), None)


def _check_packet_reads(layout: DataLayout, function: Function) -> None:
    """Past the fields that we fill, AMDGPU's packets hold addresses in its runtime."""
    places: dict[Value, tuple[str, int]] = {}
    for one in function.instructions():
        if one.op == "call" and one.operands[0].name in PACKETS:
            places[one] = one.operands[0].name, 0
        elif one.op == "getelementptr" and one.operands[0] in places and isinstance(one.type, PointerType):
            name, offset = places[one.operands[0]]
            step = byte_offset(Builder(function), layout, one.detail, one.operands[1:])
            places[one] = name, offset + (step.signed if isinstance(step, Scalar) else 0)
        elif one.op == "load" and one.operands[0] in places:
            name, offset = places[one.operands[0]]
            if offset >= sum(bits for bits, *_ in PACKETS[name]) // 8:
                failure = unsupported(f"reading byte {offset} of AMDGPU's {name.split('.')[2]} block")
                failure.locate(instruction=one.source.strip())
                raise failure


def _widen_pointers(context: Context) -> None:
    """SPIR-V's pointers all have one width. Code can tell only if it keeps a narrow one in memory or in an integer."""
    module, layout = context.module, context.module.layout
    narrow = _NarrowPointers(layout)
    if any(layout.pointer_bits(space) != layout.pointer_bits() for space in range(1, 6)):
        for variable in module.variables:
            narrow.refuse_inside(variable.value_type)
        context.for_each_function(narrow.check)
    module.layout = DataLayout("-".join(one for one in layout.text.split("-") if not re.match(r"p[1-9]", one)))


def _members(type: Type) -> tuple[Type, ...]:
    if isinstance(type, StructType):
        return type.fields
    return (type.element,) if isinstance(type, ArrayType | VectorType) else ()


class _NarrowPointers:
    def __init__(self, layout: DataLayout) -> None:
        self.layout = layout
        self.harmless: set[Type] = set()

    def is_narrow(self, type: Type) -> bool:
        return isinstance(type, PointerType) and self.layout.pointer_bits(type.space) != self.layout.pointer_bits()

    def refuse_inside(self, type: Type) -> None:
        if type not in self.harmless:
            for pointer in filter(self.is_narrow, postorder([type], _members)):
                raise self._refusal(pointer, "in memory")
            self.harmless.add(type)

    def check(self, function: Function) -> None:
        for instruction in function.instructions():
            try:
                self._check(instruction)
            except CompileError as failure:
                failure.locate(instruction=instruction.source.strip())
                raise

    def _check(self, instruction: Instruction) -> None:
        op, operands = instruction.op, instruction.operands
        if op == "inttoptr" and self.is_narrow(instruction.type.scalar):
            raise self._refusal(instruction.type, "made from an integer")
        if op == "getelementptr":
            self.refuse_inside(instruction.detail)
        elif op in ("load", "store", "atomicrmw", "cmpxchg"):
            value, pointer = operands if op == "store" else (instruction, operands[0])
            if not (self.is_narrow(value.type) and _is_variable_of(pointer, value.type)):
                self.refuse_inside(value.type)

    def _refusal(self, pointer: Type, where: str) -> CompileError:
        bits = self.layout.pointer_bits(space_of(pointer))
        return unsupported(f"a {bits}-bit `{pointer}` {where}", "use a flat pointer there")


def _is_variable_of(pointer: Value, type: Type) -> bool:
    """Whether it is the address of a local variable of just that type, as unoptimized code has for each pointer."""
    while isinstance(pointer, Instruction) and pointer.op == "addrspacecast":
        pointer = pointer.operands[0]
    return (
        isinstance(pointer, Instruction) and pointer.op == "alloca" and pointer.detail is type and not pointer.operands
    )
