"""`ldexp` as multiplications."""

from __future__ import annotations

from typing import Final

from spirvgen.driver.quirks import Quirk
from spirvgen.expand.expander import Expander, Rule
from spirvgen.ir.constants import constant
from spirvgen.ir.types import FLOAT, bits_type, float_format
from spirvgen.ir.values import Instruction, Value

_WIDE_SUBGROUP: Final = 32


def scale_by_steps(x: Expander, ldexp: Instruction) -> Value | None:
    """By three powers of two. A step down leaves room for all the precision, so only the last one rounds."""
    if not (x.job.avoids(Quirk.WIDE_LDEXP) and x.is_legal(ldexp.type) and _may_be_in_wide_subgroups(x)):
        return None
    value, exponent = ldexp.operands
    type = ldexp.type.with_scalar(FLOAT) if ldexp.type.bits < 32 else ldexp.type
    format, value, exponent = float_format(type), x.resize_float(value, type), x.splat(exponent, type)
    most, least = format.bias, 1 - format.bias

    def scaled(value: Value, step: Value) -> Value:
        power = x.shl(x.resize(x.add(step, format.bias), bits_type(type)), format.fraction_bits)
        return x.binary("fmul", value, x.bitcast(power, type))

    for _ in range(2):
        down = x.select(x.icmp("slt", exponent, least), constant(exponent.type, least + format.fraction_bits + 1), 0)
        step = x.select(x.icmp("sgt", exponent, most), constant(exponent.type, most), down)
        value, exponent = scaled(value, step), x.sub(exponent, step)
    last = x.apply("llvm.smax", x.apply("llvm.smin", exponent, most), least)
    return x.resize_float(scaled(value, last), ldexp.type)


def _may_be_in_wide_subgroups(x: Expander) -> bool:
    """Any kernel may call a function, even one of another module."""
    sizes = (mode[1] for mode in x.function.modes if mode[0] == "SubgroupSize")
    return not x.function.is_kernel or max(sizes, default=0) >= _WIDE_SUBGROUP


RULES: Final[dict[str, Rule]] = {"ocl.ldexp": scale_by_steps}
