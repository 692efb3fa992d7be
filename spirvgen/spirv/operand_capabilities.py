"""The capabilities that an instruction needs because of the types of its operands, which the grammar doesn't say."""

from __future__ import annotations

from collections.abc import Sequence

from spirvgen.ir.types import BFLOAT, DOUBLE, FLOAT, HALF, I8, I64, Type, VectorType
from spirvgen.spirv.requirements import Requirements


def operand_capability(name: str, result: Type, operands: Sequence[Type]) -> str | None:
    """`name` is the instruction's, without "Op"."""
    if name.startswith("AtomicF") and name.endswith("EXT"):
        return _float_atomic_capability(name, result)
    if name.startswith("Atomic"):
        return "Int64Atomics" if (operands[-1] if name == "AtomicStore" else result) is I64 else None
    if name.startswith(("SDot", "UDot", "SUDot")):
        if not isinstance(operands[0], VectorType):
            return "DotProductInput4x8BitPacked"
        return "DotProductInput4x8Bit" if (operands[0].count, operands[0].element) == (4, I8) else "DotProductInputAll"
    if name.startswith("FDot2Mix") and operands[0].scalar is BFLOAT:
        return "DotProductBFloat16AccVALVE"
    return "BFloat16DotProductKHR" if name == "Dot" and result is BFLOAT else None


def _float_atomic_capability(name: str, type: Type) -> str | None:
    if type in (HALF, FLOAT, DOUBLE):
        return f"AtomicFloat{type.bits}{'Add' if 'Add' in name else 'MinMax'}EXT"
    return "AtomicFloat16VectorNV" if type.scalar is HALF and type.lanes in (2, 4) else None


def has_float_atomic(requirements: Requirements, name: str | None, type: Type) -> bool:
    capability = name and _float_atomic_capability(name, type)
    return bool(capability and requirements.allows("Capability", capability) and requirements.allows("Op", f"Op{name}"))
