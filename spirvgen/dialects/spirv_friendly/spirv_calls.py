"""`__spirv_<Op>` and `__spirv_ocl_<name>`: the arguments are the operands, but for a few conventions."""

from __future__ import annotations

from collections.abc import Sequence

from spirvgen.diagnostics import error
from spirvgen.dialects.call import Call, decorate, enumerant
from spirvgen.dialects.opencl.printing import printf
from spirvgen.dialects.spirv_friendly.emulation import FORMS
from spirvgen.dialects.spirv_friendly.notation import is_matrix
from spirvgen.dialects.spirv_friendly.operands import Operands
from spirvgen.dialects.spirv_friendly.signatures import check, require_row, rows_for
from spirvgen.driver.quirks import Api
from spirvgen.ir.constants import i32
from spirvgen.ir.values import Decoration, Value
from spirvgen.spirv import grammar
from spirvgen.spirv.validator import refuse_unvalidated
from spirvgen.tablegen_data.spirv_friendly import ROUNDED, ROUNDING_SUFFIXES, SATURATED, SUCCESSORS


def core(call: Call, entry: grammar.Entry, suffixes: Sequence[str]) -> Value:
    refuse_unvalidated(entry)
    entry = grammar.get("Op", SUCCESSORS.get(entry.name, entry.name))
    require_row(entry)
    use = Operands(call, entry, list(call.arguments))
    pointees = check(use, rows_for(entry))
    decorations = _asked_by(use, suffixes)
    result = FORMS[use.name](use, pointees) if use.name in FORMS else None
    if result is None:
        result = call.emit(f"spirv.{use.name}", use.values, use.type, pointees or None)
        for decoration in decorations:
            decorate(result, *decoration)
    return result if use.type is call.type else call.truth(result)


def _asked_by(use: Operands, suffixes: Sequence[str]) -> list[Decoration]:
    """As in OpenCL C, a conversion between integers may have a rounding mode, which changes nothing."""
    modes = {suffix.upper() for suffix in suffixes if suffix in ROUNDING_SUFFIXES}
    is_saturating = use.name.startswith("SatConvert")
    use.demand("sat" not in suffixes or use.name in SATURATED or is_saturating, "can't saturate")
    use.demand(len(modes) <= (use.name in ROUNDED | SATURATED or is_saturating), "can't have this rounding mode")
    is_plain = not modes and "sat" not in suffixes
    is_vulkan_matrix = use.call.job.profile.api is Api.VULKAN and is_matrix(use.type)
    use.demand(is_plain or not is_vulkan_matrix, "takes no suffix for matrices on Vulkan")
    saturation: list[Decoration] = [("SaturatedConversion",)] * ("sat" in suffixes and not is_saturating)
    return [*saturation, *(("FPRoundingMode", mode) for mode in modes if use.name in ROUNDED)]


def extended(call: Call, entry: grammar.Entry, suffixes: Sequence[str]) -> Value:
    operands = list(call.arguments)
    for suffix in suffixes:
        rounded = grammar.find("OpenCL.std", f"{entry.name}_r") if entry.name.startswith("vstore") else None
        if rounded is None or suffix not in ROUNDING_SUFFIXES:
            raise error("operands", f"OpenCL's `{entry.name}` can't have the suffix _{suffix}")
        entry, operands = rounded, [*operands, enumerant("FPRoundingMode", suffix.upper())]
    if entry.operands[-1] == "LiteralInteger" and len(operands) == 2:  # the length of what is loaded may be left out
        operands.append(i32(call.type.lanes))
    elif not entry.name.startswith(("vload", "vstore", "printf")):
        operands = [call.builder.splat(one, call.type) if one.type.bits else one for one in operands]
    use = Operands(call, entry, operands)
    pointees = check(use, rows_for(entry))
    op = f"ocl.{entry.name}"
    return printf(call) if op == "ocl.printf" else call.emit(op, use.values, None, pointees or None)
