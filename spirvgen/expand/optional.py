"""SPIR-V instructions that only an extension or a later version has. Where that is not free, they are expanded."""

from __future__ import annotations

from functools import reduce
from typing import Final

from spirvgen.driver.quirks import Api
from spirvgen.expand.bfloat import through_float
from spirvgen.expand.expander import Expander, Rule
from spirvgen.ir.constants import constant
from spirvgen.ir.ops import OPS
from spirvgen.ir.types import HALF, I8, VectorType, vector_type
from spirvgen.ir.values import Instruction, Value
from spirvgen.spirv.operand_capabilities import operand_capability

_INTRINSICS: Final = {
    "spirv.BitReverse": "llvm.bitreverse",
    "spirv.FmaKHR": "llvm.fma",
    "spirv.AssumeTrueKHR": "llvm.assume",
    "spirv.ExpectKHR": "llvm.expect",
    "spirv.ArithmeticFenceEXT": "llvm.arithmetic.fence",
}


def _is_there(x: Expander, instruction: Instruction) -> bool:
    has_types = all(x.is_legal(value.type) for value in (instruction, *instruction.operands))
    return has_types and x.job.requirements.allows("Op", instruction.op.replace("spirv.", "Op"))


def as_intrinsic(x: Expander, instruction: Instruction) -> Value | None:
    op = _INTRINSICS[instruction.op]
    return None if _is_there(x, instruction) else x.op(op, instruction.type, *instruction.operands)


def bit_field(x: Expander, instruction: Instruction) -> Value | None:
    type = instruction.type
    if _is_there(x, instruction) and (type.bits == 32 or x.job.profile.api is Api.OPENCL):  # Vulkan has only that width
        return None
    base, *inserted, offset, count = instruction.operands

    def amount(bits: Value) -> Value:
        """The whole width counts as none, where a shift would give poison."""
        return x.splat(x.resize(x.and_(bits, type.bits - 1), type.scalar), type)

    is_field, spare = x.icmp("ne", count, 0), amount(x.negate(count))
    if inserted:
        mask = x.shl(x.lshr(constant(type, -1), spare), amount(offset))
        kept = x.and_(base, x.not_(mask))
        return x.select(is_field, x.or_(kept, x.and_(x.shl(inserted[0], amount(offset)), mask)), base)
    at_top = x.shl(base, amount(x.negate(x.add(offset, x.resize(count, offset.type)))))
    shift = "ashr" if instruction.op == "spirv.BitFieldSExtract" else "lshr"
    return x.select(is_field, x.binary(shift, at_top, spare), 0)


def integer_dot(x: Expander, instruction: Instruction) -> Value | None:
    """An operand that is no vector packs four bytes. Only the addition of the accumulator saturates."""
    name, given = OPS[instruction.op].name, instruction.operands[:2]
    of_factors = operand_capability(name, instruction.type, [given[0].type])
    if _is_there(x, instruction) and of_factors and x.job.requirements.allows("Capability", of_factors):
        return None
    signs, _, accumulates = name.partition("Dot")
    factors = [one if isinstance(one.type, VectorType) else x.bitcast(one, vector_type(I8, 4)) for one in given]
    left, right = (
        x.resize(factor, factor.type.with_scalar(instruction.type), signed=sign == "S")
        for factor, sign in zip(factors, (signs[0], signs[-1]), strict=True)
    )
    total = reduce(x.add, x.lanes(x.mul(left, right)))
    return x.apply(f"llvm.{signs[0].lower()}add.sat", total, instruction.operands[2]) if accumulates else total


def half_texel(x: Expander, access: Instruction) -> Value | None:
    texel = access.operands[2] if access.op == "spirv.ImageWrite" else access
    return through_float(x, access) if texel.type.scalar is HALF and not x.is_legal(HALF) else None


RULES: Final[dict[str, Rule]] = {
    **dict.fromkeys(["spirv.ImageRead", "spirv.ImageSampleExplicitLod", "spirv.ImageWrite"], half_texel),
    **dict.fromkeys(_INTRINSICS, as_intrinsic),
    **{f"spirv.BitField{name}": bit_field for name in ("Insert", "SExtract", "UExtract")},
    **{f"spirv.{signs}Dot{suffix}": integer_dot for signs in ("S", "U", "SU") for suffix in ("", "AccSat")},
}
