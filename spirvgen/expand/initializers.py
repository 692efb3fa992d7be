"""Global variables: their types and initializers, and an order in which each can be declared."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from spirvgen.diagnostics import CompileError, unsupported
from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.driver.quirks import Quirk
from spirvgen.expand.legality import Legality
from spirvgen.ir import types
from spirvgen.ir.addresses import byte_offset
from spirvgen.ir.blame import blame
from spirvgen.ir.builder import Builder
from spirvgen.ir.cfg import postorder
from spirvgen.ir.constants import known_bits
from spirvgen.ir.ops import SPIRV
from spirvgen.ir.rewrite import globals_used_by
from spirvgen.ir.types import TargetType, Type, VectorType, array_type, space_of, struct_type
from spirvgen.ir.values import Bytes, Composite, Compound, Expression, Function, Null, Scalar, Undef, Value, Variable

_MOST_CONSTITUENTS: Final = 65_000  # a little under what one instruction holds
_MOST_FIELDS: Final = 16_000  # and under what one struct has
_SHORTEST_GAP: Final = 64  # in bytes: fewer zeros are spelled out
_OPERATIONS: Final = {
    "add": "spirv.IAdd",
    "sub": "spirv.ISub",
    "xor": "spirv.BitwiseXor",
    "trunc": "spirv.UConvert",
    "bitcast": "spirv.Bitcast",
    "ptrtoint": "spirv.ConvertPtrToU",
    "inttoptr": "spirv.ConvertUToPtr",
}


@module_pass("legalize-variables")
def legalize_variables(job: Job) -> None:
    module = job.module
    if module.layout.big_endian:
        raise unsupported("a big-endian data layout")
    initializers = _Initializers(job)
    ordered: list[Value] = postorder(module.variables, _variables_used_by)
    module.variables = [one for one in ordered if isinstance(one, Variable)]
    declared: set[Value] = set()
    for variable in module.variables:
        try:
            if not declared.issuperset(_variables_used_by(variable)):
                raise unsupported(f"a cycle of initializers, through @{variable.name},", "set the pointer in a kernel")
            declared.add(variable)
            if space_of(variable.type) != types.INPUT:
                initializers.legalize(variable)
            elif variable.initializer and not isinstance(variable.initializer, Undef):
                raise unsupported(f"an initializer in address space {types.INPUT}, which holds a kernel's inputs,")
        except CompileError as failure:
            job.refuse(blame(variable, failure))


def _variables_used_by(variable: Value) -> list[Value]:
    return [symbol for symbol in globals_used_by(variable) if isinstance(symbol, Variable)]


def _is_too_long(value: Value) -> bool:
    if isinstance(value, Composite):
        return len(value.operands) > _MOST_CONSTITUENTS or any(map(_is_too_long, value.operands))
    return isinstance(value, Bytes) and len(value.data) > _MOST_CONSTITUENTS


def _pointer_number(value: Value) -> int | None:
    """That of a pointer that is made of a number, as a function's is."""
    return known_bits(value.operands[0]) if isinstance(value, Expression) and value.op == "inttoptr" else None


def _has_numbered_pointer(value: Value) -> bool:
    if isinstance(value, Composite):
        return any(map(_has_numbered_pointer, value.operands))
    return _pointer_number(value) is not None


class _Initializers:
    def __init__(self, job: Job) -> None:
        self.legality = Legality(job)
        self.layout = job.module.layout
        self.avoids_numbered_pointers = job.avoids(Quirk.NUMBERED_POINTERS)

    def legalize(self, variable: Variable) -> None:
        type, initializer = variable.value_type, variable.initializer
        variable.align = variable.align or self.layout.align(type)
        is_data = space_of(variable.type) == types.CONSTANT and not isinstance(type, TargetType)
        if is_data and isinstance(initializer, Undef) and Quirk.UNDEFINED_CONSTANTS in self.legality.quirks:
            initializer = Null(type)
        if initializer is None or isinstance(initializer, (Null, Undef)):
            variable.value_type = self.legality.in_memory(type)
            variable.initializer = initializer and initializer.__class__(variable.value_type)
        else:
            is_at_risk = self.avoids_numbered_pointers and _has_numbered_pointer(initializer)
            fits = self.legality.is_native(type) and not (is_at_risk or _is_too_long(initializer))
            variable.initializer = self._constant(initializer) if fits else self._as_bytes(initializer)
            variable.value_type = variable.initializer.type
        is_mutable = initializer and space_of(variable.type) == types.GLOBAL and not variable.is_constant
        if is_mutable and Quirk.INITIALIZER_ALIGNMENT in self.legality.quirks:
            variable.align = max(variable.align, self.legality.native_layout.align(variable.value_type))

    def _constant(self, value: Value) -> Value:
        """The same constant, with SPIR-V's operations for LLVM's, and with every pointer pointing at bytes."""
        if isinstance(value, Variable):
            return Expression("spirv.Bitcast", value.type, [value])
        if not isinstance(value, Compound) or (isinstance(value, Expression) and value.op in SPIRV):
            return value
        if not isinstance(value, Expression):
            return Composite(value.type, [self._constant(operand) for operand in value.operands])
        if value.op == "getelementptr" and not isinstance(value.type, VectorType):
            offset = self._offset(value.value_type, value.operands[1:])
            return Expression("spirv.PtrAccessChain", value.type, [self._constant(value.operands[0]), offset])
        op = _OPERATIONS.get(value.op)
        if value.op == "addrspacecast":
            op = "spirv.PtrCastToGeneric" if space_of(value.type) == types.GENERIC else "spirv.GenericCastToPtr"
        if op is None or not all(self.legality.is_native(one.type) for one in (value, *value.operands)):
            raise unsupported(f"a `{value.op}` of type {value.type} in an initializer")
        return Expression(op, value.type, [self._constant(operand) for operand in value.operands])

    def _offset(self, indexed: Type, indices: list[Value]) -> Value:
        if not all(isinstance(index, Scalar) for index in indices):
            raise unsupported("an index that depends on an address, in an initializer,")
        return byte_offset(Builder(Function("", types.VOID, [])), self.layout, indexed, indices)

    def _as_bytes(self, initializer: Value) -> Value:
        """A packed struct of runs of bytes, of long gaps, and of the addresses, which only a driver knows."""
        fields: list[Value] = []
        run, done = bytearray(), 0
        for offset, piece in [*self._pieces(initializer, 0), (max(1, self.layout.size(initializer.type)), None)]:
            gap = offset - done if offset - done >= _SHORTEST_GAP else 0
            run += bytes(offset - done - gap)
            if gap or not isinstance(piece, bytes):
                fields += [*_byte_arrays(run), *[Null(array_type(types.I8, gap))] * bool(gap)]
                run.clear()
            if isinstance(piece, bytes):
                run += piece
                done = offset + len(piece)
            elif piece:
                fields.append(self._constant(piece))
                done = offset + self.layout.store_size(piece.type)
        return _side_by_side(fields)

    def _pieces(self, value: Value, offset: int) -> Iterator[tuple[int, bytes | Value]]:
        """The parts of `value` that need not be zero, with their offsets: as bytes, where those are known."""
        type, lanes = value.type, value.operands if isinstance(value, Composite) else [value]
        if isinstance(value, (Null, Undef)):
            return
        if isinstance(value, Bytes):
            yield offset, value.data
        elif type.bits and all(isinstance(lane, (Scalar, Undef)) for lane in lanes):  # which may be packed as bits
            bits = sum(lane.bits << index * type.bits for index, lane in enumerate(lanes) if isinstance(lane, Scalar))
            if bits:
                yield offset, bits.to_bytes(self.layout.store_size(type), "little")
        elif self.avoids_numbered_pointers and type.lanes == 1 and (number := _pointer_number(value)) is not None:
            size = self.layout.store_size(type)
            yield offset, (number % (1 << 8 * size)).to_bytes(size, "little")
        elif isinstance(value, Composite):
            for index, member in enumerate(value.operands):
                yield from self._pieces(member, offset + self.layout.offset(type, index))
        else:
            yield offset, value


def _byte_arrays(run: bytearray) -> Iterator[Value]:
    for start in range(0, len(run), _MOST_CONSTITUENTS):
        data = bytes(run[start : start + _MOST_CONSTITUENTS])
        yield Bytes(array_type(types.I8, len(data)), data)


def _side_by_side(fields: list[Value]) -> Value:
    """As a packed struct, nested if there are more fields than one can have."""
    while len(fields) > 1:
        groups = (fields[start : start + _MOST_FIELDS] for start in range(0, len(fields), _MOST_FIELDS))
        fields = [Composite(struct_type([one.type for one in group], True), group) for group in groups]
    return fields[0]
