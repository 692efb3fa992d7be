"""Asynchronous copies, prefetching, and questions about a pointer's address space."""

from __future__ import annotations

from collections.abc import Callable

from spirvgen.diagnostics import unsupported
from spirvgen.dialects.call import Call, enumerant
from spirvgen.dialects.opencl.signatures import HANDLES
from spirvgen.ir.addresses import traced_back
from spirvgen.ir.constants import constant, i32
from spirvgen.ir.types import GENERIC, GLOBAL, I8, I32, LOCAL, VOID, Type, pointer_type, space_of
from spirvgen.ir.values import Undef, Value
from spirvgen.tablegen_data.spirv_types import STORAGE_CLASSES


def as_generic(call: Call, pointer: Value) -> Value:
    return call.builder.cast("addrspacecast", pointer, pointer_type(GENERIC))


def _copy(call: Call, element: Type, target: Value, source: Value, count: Value, stride: Value, event: Value) -> Value:
    if {space_of(target.type), space_of(source.type)} != {GLOBAL, LOCAL}:
        raise unsupported("an asynchronous copy that is not between global and local memory")
    operands = [enumerant("Scope", "Workgroup"), target, source, call.size(count), call.size(stride), event]
    return call.emit("spirv.GroupAsyncCopy", operands, pointees={1: element, 2: element})


def async_copy(call: Call) -> Value:
    target, source, count, *stride, event = call.arguments
    return _copy(call, call.pointee(0) or I8, target, source, count, stride[0] if stride else i32(1), event)


def _chain(call: Call, count: Value, event: Value, copy: Callable[[Value, Value], Value]) -> Value:
    """`copy` for each index below `count`. Each is given the event of the one before, so they all share one."""
    b = call.builder

    def iteration(state: list[Value]) -> tuple[list[Value], Value]:
        following = b.add(state[0], 1)
        return [following, copy(*state)], b.icmp("ult", following, count)

    return b.when(b.icmp("ne", count, 0), lambda: b.repeat([constant(count.type, 0), event], iteration)[1], event)


def _copy_box(call: Call, lines: Value, planes: Value, source: list[Value], target: list[Value]) -> Value:
    """`source` and `target` each hold a pointer, and then in elements an offset, a line's length and a plane's area."""
    b, (element_size, width), event = call.builder, call.arguments[4:6], call.arguments[-1]

    def start(side: list[Value], line: Value, plane: Value) -> Value:
        pointer, offset, length, area = side
        return b.advance(pointer, b.mul(b.add(offset, b.add(b.mul(line, length), b.mul(plane, area))), element_size))

    def copy_line(index: Value, event: Value) -> Value:
        place = b.binary("urem", index, lines), b.binary("udiv", index, lines)
        return _copy(call, I8, start(target, *place), start(source, *place), b.mul(width, element_size), i32(1), event)

    return _chain(call, b.mul(lines, planes), event, copy_line)


def async_copy_lines(call: Call) -> Value:
    *_, lines, source_length, target_length, _ = call.arguments
    one = constant(lines.type, 1)
    source, target = [*call.arguments[2:4], source_length, one], [*call.arguments[:2], target_length, one]
    return _copy_box(call, lines, one, source, target)


def async_copy_planes(call: Call) -> Value:
    given = call.arguments
    return _copy_box(call, given[6], given[7], [*given[2:4], *given[8:10]], [*given[:2], *given[10:12]])


def wait_for_copies(call: Call) -> Value:
    """Clang passes a generic pointer even in OpenCL C 1.2, whose devices have none."""
    count, events = call.arguments
    operands = [enumerant("Scope", "Workgroup"), call.builder.resize(count, I32), traced_back(events, "addrspacecast")]
    return call.emit("spirv.GroupWaitEvents", operands, pointees={2: HANDLES["event"]})


def prefetch(call: Call) -> Value:
    pointer, count = call.arguments
    if space_of(pointer.type) != GLOBAL:
        return Undef(VOID)
    return call.emit("ocl.prefetch", [pointer, call.size(count)], pointees={0: call.pointee(0) or I8})


def to_space(call: Call) -> Value:
    storage = enumerant("StorageClass", STORAGE_CLASSES.get(space_of(call.type), "Generic"))
    return call.emit("spirv.GenericCastToPtrExplicit", [as_generic(call, call.arguments[0]), storage])


def fence_of(call: Call) -> Value:
    """The bits for local and global memory are those of cl_mem_fence_flags, eight places up."""
    semantics = call.emit("spirv.GenericPtrMemSemantics", [as_generic(call, call.arguments[0])])
    return call.builder.and_(call.builder.lshr(semantics, 8), 3)


FORMS = (async_copy, async_copy_lines, async_copy_planes, wait_for_copies, prefetch, to_space, fence_of)
