"""Atomic operations, each on one cell among neighbours that it must leave alone."""

from __future__ import annotations

from ..builder import Builder
from ..ir_types import (
    GENERIC,
    GLOBAL,
    I1,
    I8,
    I16,
    I32,
    I64,
    LOCAL,
    PRIVATE,
    Scalar,
    Struct,
    Type,
    element,
    float_element,
    image,
)
from ..samples import random_finite
from ..writer import Value, constant
from .places import Region

INTEGER_OPERATIONS = "xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat"
FLOAT_OPERATIONS = "xchg fadd fadd fsub fmax fmin fmaximum fminimum"
ORDERINGS = "monotonic acquire release acq_rel seq_cst"


def _cell(b: Builder, type: Scalar, bits: int) -> tuple[Region, Value, str]:
    """A region, the address of a cell in it that holds `bits`, and the cell's alignment."""
    size, content = type.bits // 8, bytearray(b.rng.randbytes(8))
    offset = b.rng.randrange(0, 8, size)
    content[offset : offset + size] = image(type, [bits])
    region = Region.holding(b, bytes(content), [GLOBAL, GLOBAL, GLOBAL, LOCAL, LOCAL, PRIVATE], generic=False)
    if region.pointer.type != PRIVATE and b.chance(0.15):
        region = Region(b.cast("addrspacecast", region.pointer, GENERIC), region.size)
    # PoCL can crash on an atomic access to a constant address in local memory.
    distance = b.loaded(I32, [offset]) if region.pointer.type in (LOCAL, GENERIC) else b.exactly(I32, [offset])
    return region, b.advance(region.pointer, distance), f"align {size}"


def _scope(b: Builder) -> str:
    return b.rng.choice(["", ' syncscope("device")', ' syncscope("workgroup")'])


def _integer(b: Builder) -> Scalar:
    return b.rng.choice([I8, I16, I32, I64])


def integer_update(b: Builder, _: Type) -> None:
    type = _integer(b)
    (old,) = b.sample(type)
    region, cell, align = _cell(b, type, old)
    operand = b.value(type) if b.chance(0.7) else b.exactly(type, [old + b.rng.randint(-1, 1)])
    operation = b.one_of(INTEGER_OPERATIONS)
    b.observe(b.emit(type, f"atomicrmw {operation} {cell}, {operand}{_scope(b)} {b.one_of(ORDERINGS)}, {align}"))
    region.observe(b)


def float_update(b: Builder, type: Type) -> None:
    format = float_element(type)
    region, cell, align = _cell(b, format, format.encode(random_finite(b.rng, format)))  # never two zeros
    operand, operation = b.value(format), b.one_of(FLOAT_OPERATIONS)
    b.observe(b.emit(format, f"atomicrmw {operation} {cell}, {operand}{_scope(b)} {b.one_of(ORDERINGS)}, {align}"))
    b.observe(b.emit(format, f"load {format}, {cell}, {align}"))
    b.do(f"store {constant(format, format.encode(1))}, {cell}, {align}")  # the bits of a NaN are open
    region.observe(b)


def compare_exchange(b: Builder, _: Type) -> None:
    type = _integer(b)
    (old,) = b.sample(type)
    region, cell, align = _cell(b, type, old)
    expected = b.exactly(type, [old ^ b.chance(0.4) << b.rng.randrange(type.bits)])
    orderings = f"{b.one_of(ORDERINGS)} {b.one_of('monotonic acquire seq_cst')}"
    # A weak one may fail for no reason, but neither the host's nor ours does.
    b.observe(
        b.emit(
            Struct((type, I1)),
            f"cmpxchg{b.maybe('weak')} {cell}, {expected}, {b.value(type)}{_scope(b)} {orderings}, {align}",
        )
    )
    region.observe(b)


def load_store(b: Builder, type: Type) -> None:
    scalar = element(type) if element(type).bits in (8, 16, 32, 64) else _integer(b)
    region, cell, align = _cell(b, scalar, *b.sample(scalar))
    ordering = b.one_of("unordered monotonic acquire seq_cst")
    b.observe(b.emit(scalar, f"load atomic {scalar}, {cell}{_scope(b)} {ordering}, {align}"))
    if b.chance(0.3):
        b.do(f"fence{_scope(b)} {b.one_of('acquire release acq_rel seq_cst')}")
    ordering = b.one_of("unordered monotonic release seq_cst")
    b.do(f"store atomic {b.leaf(scalar, nan=False)}, {cell}{_scope(b)} {ordering}, {align}")
    region.observe(b)
