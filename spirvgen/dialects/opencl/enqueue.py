"""Pipes and device-side enqueue.

A range and the sizes of local memory are passed by address. The specification has values there, but other producers
pass addresses, and drivers read nothing else.
"""

from __future__ import annotations

from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.dialects.call import Call
from spirvgen.dialects.opencl.data_movement import as_generic
from spirvgen.dialects.opencl.groups import collective
from spirvgen.dialects.opencl.signatures import HANDLES
from spirvgen.ir.addresses import traced_back
from spirvgen.ir.constants import i32, known_bits, zero
from spirvgen.ir.types import GENERIC, I8, I32, VOID, IntType, PointerType, Type, array_type, pointer_type, struct_type
from spirvgen.ir.values import Function, Null, Value

_EVENT: Final = HANDLES["clk_event"]


def pipe(call: Call, instruction: str) -> Value:
    def operand(argument: Value) -> Value:
        if isinstance(argument.type, PointerType):
            return as_generic(call, argument)
        return call.builder.resize(argument, I32) if isinstance(argument.type, IntType) else argument

    operands = [operand(argument) for argument in call.arguments]
    if "_group_" in call.name:
        return collective(call, f"Group{instruction}", operands)
    return call.emit(f"spirv.{instruction}", operands)


def _range_type(call: Call) -> Type:
    """The number of dimensions, then the offsets, the global sizes and the local sizes."""
    return struct_type([I32, *[array_type(call.job.module.size_type, 3)] * 3], name="struct.ndrange_t")


def build_range(call: Call, dimensions: int) -> Value:
    """It takes the global sizes; or those and the local sizes; or offsets and then both."""
    b, (result, *given), size_type = call.builder, call.arguments, call.job.module.size_type
    align = size_type.bits // 8
    array = array_type(size_type, dimensions)
    sizes = [b.load(array, one, align) if dimensions > 1 else call.size(one) for one in given]
    operands = [*sizes[1:], sizes[0]] if len(sizes) == 3 else [*sizes, *[zero(sizes[0].type)] * 2][:3]
    return b.store(call.emit("spirv.BuildNDRange", operands, _range_type(call)), result, align)


def _block(call: Call, kernel: Value, literal: Value) -> list[Value]:
    """The function, the literal that it takes, and the size and alignment with which every literal starts."""
    b, function = call.builder, traced_back(kernel, "addrspacecast")
    if not isinstance(function, Function) or function.result is not VOID or not function.arguments:
        raise unsupported(f"{call.name} of a block whose function is not known")
    function.convention = "spir_kernel"  # even if --entry has left it out: a driver enqueues nothing else
    for argument in function.arguments:
        argument.attributes = argument.attributes | {"elementtype": I8}
    return [function, as_generic(call, literal), b.load(I32, literal, 4), b.load(I32, b.advance(literal, 4), 4)]


def _events(call: Call, count: Value, awaited: Value, returned: Value) -> list[Value]:
    return [call.builder.resize(count, I32), as_generic(call, awaited), as_generic(call, returned)]


def _local_sizes(call: Call, count: Value, sizes: Value) -> list[Value]:
    known = known_bits(count)
    if known is None:
        raise unsupported("enqueuing a block with a number of local arguments that is not a constant")
    return [call.builder.advance(sizes, index, call.job.module.size_type) for index in range(known)]


def enqueue(call: Call) -> Value:
    queue, flags, ndrange, count, awaited, returned, kernel, literal, *sizes = call.arguments
    operands = [queue, flags, ndrange, *_events(call, count, awaited, returned)]
    operands += [*_block(call, kernel, literal), *(_local_sizes(call, *sizes) if len(sizes) == 2 else ())]
    size_pointees: dict[int, Type] = dict.fromkeys(range(10, len(operands)), call.job.module.size_type)
    pointees = {2: _range_type(call), 4: _EVENT, 5: _EVENT, **size_pointees}
    return call.emit("spirv.EnqueueKernel", operands, pointees=pointees)


def enqueue_without_events(call: Call) -> Value:
    call.arguments[3:3] = [i32(0), Null(pointer_type(GENERIC)), Null(pointer_type(GENERIC))]
    return enqueue(call)


def marker(call: Call) -> Value:
    queue, *events = call.arguments
    return call.emit("spirv.EnqueueMarker", [queue, *_events(call, *events)], pointees={2: _EVENT, 3: _EVENT})


def ask_of_block(call: Call, question: str) -> Value:
    *ranges, kernel, literal = call.arguments
    pointees = {0: _range_type(call)} if ranges else None
    return call.emit(f"spirv.GetKernel{question}", [*ranges, *_block(call, kernel, literal)], pointees=pointees)


FORMS = (pipe, build_range, enqueue, enqueue_without_events, marker, ask_of_block)
