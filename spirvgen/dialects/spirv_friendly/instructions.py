"""`__spirv_<Op>` and `__spirv_ocl_<name>`: the arguments are the operands, but for a few conventions."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Final, TypeVar

from spirvgen.diagnostics import error, unsupported
from spirvgen.dialects.call import Call, decorate
from spirvgen.dialects.opencl.printing import printf
from spirvgen.ir.constants import i32, known_bits
from spirvgen.ir.types import HALF, I1, I8, I32, VOID, IntType, PointerType, TargetType, Type, target_type
from spirvgen.ir.values import Scalar, Value
from spirvgen.spirv import grammar
from spirvgen.spirv.validator import refuse_unvalidated
from spirvgen.tablegen_data.spirv_friendly import BOOLEAN_OPERANDS, BOOLEAN_RESULTS, POINTEES, SUCCESSORS

_Row = TypeVar("_Row")
_FIXED_POINTEES: Final = {"i8": I8, "i32": I32, "half": HALF, "event": target_type("spirv.Event")}
# What makes sense only among a module's own declarations, or as its control flow.
_NOT_CALLABLE: Final = re.compile(
    "Op(Type.*|(Spec)?Constant.*|Variable|Function|Function(Parameter|End|Call)|Label|Phi|Branch.*|Switch|Return.*"
    "|Unreachable|Kill|(Loop|Selection)Merge|(Member|Group|GroupMember)?Decorat.*|(Member)?Name|Source.*|String|Line"
    "|Extension|ExtInst.*|MemoryModel|EntryPoint|ExecutionMode.*|Capability)"
)


def _row_for(rows: Mapping[str, _Row], name: str) -> _Row | None:
    return next((row for pattern, row in rows.items() if re.fullmatch(pattern, name)), None)


def _operand_kinds(entry: grammar.Entry) -> list[str]:
    return [kind for kind in entry.operands if not kind.startswith("IdResult")]


def _check_count(entry: grammar.Entry, operands: Sequence[Value]) -> None:
    """The selector checks too, but a rule of `expand` may take the operands apart before that."""
    if len(operands) < sum(grammar.kind(kind).is_needed for kind in _operand_kinds(entry)):
        raise error("operands", f"{entry.name} has too few operands")


def core(call: Call, entry: grammar.Entry, suffixes: Sequence[str]) -> Value:
    if _NOT_CALLABLE.fullmatch(entry.name):
        raise unsupported(f"{entry.name} as a call")
    refuse_unvalidated(entry)
    name = entry.name.removeprefix("Op")
    name, operands = SUCCESSORS.get(name, name), list(call.arguments)
    if call.type is VOID and "IdResult" in entry.operands:
        raise error("operands", f"{entry.name} has a result, but the call returns none")
    _check_count(entry, operands)
    if name in ("UConvert", "SConvert", "FConvert") and operands[0].type is call.type:
        return operands[0]
    kinds = _operand_kinds(entry)
    operands[: len(kinds)] = [_checked(call, *pair) for pair in zip(kinds, operands, strict=False)]
    if kinds.count("MemoryAccess?") == 2:
        operands[len(kinds) - 2 :] = _as_one_mask(operands[len(kinds) - 2 :])
    boolean = _row_for(BOOLEAN_OPERANDS, name)
    if boolean is not None and boolean < len(operands):
        operands[boolean] = call.condition(operands[boolean])
    if re.fullmatch(BOOLEAN_RESULTS, name):
        return call.truth(call.emit(f"spirv.{name}", operands, call.type.with_scalar(I1), _pointees(call, name)))
    result = call.emit(f"spirv.{name}", operands, pointees=_pointees(call, name))
    for suffix in suffixes:
        if suffix == "sat" and not name.startswith("Sat"):
            decorate(result, "SaturatedConversion")
        elif suffix in ("rte", "rtz", "rtp", "rtn"):
            decorate(result, "FPRoundingMode", suffix.upper())
    return result


def _checked(call: Call, kind: str, operand: Value) -> Value:
    """A scope or a memory semantics is an `i32`, and a constant one must mean something for the target."""
    if kind not in ("IdScope", "IdMemorySemantics"):
        return operand
    if not isinstance(operand.type, IntType):
        raise error("operands", f"an operand of {call.name} must be an integer, not a {operand.type}")
    number = call.builder.resize(operand, I32)
    if isinstance(number, Scalar) and not call.context.is_shader:  # a shader's are translated later
        call.context.sections.enumerants(kind.removeprefix("Id"), number.bits)
    return number


def _as_one_mask(access: list[Value]) -> list[Value]:
    """From SPIR-V 1.4 on, each end of a copy may have a mask and an alignment. Any version takes one for both."""
    aligned, either, aligns = grammar.mask_of("MemoryAccess", "Aligned"), 0, []
    numbers = iter([known_bits(operand) or 0 for operand in access])
    for mask in numbers:
        either |= mask
        aligns.append(max(next(numbers, 1), 1) if mask & aligned else 1)
    return [i32(either | aligned), i32(min(aligns))] if len(aligns) == 2 else access


def extended(call: Call, entry: grammar.Entry) -> Value:
    if entry.name == "printf" and call.arguments:
        return printf(call)
    operands = list(call.arguments)
    if entry.operands[-1] == "LiteralInteger" and len(operands) == 2:  # the length of what is loaded may be left out
        operands.append(Scalar(I32, call.type.lanes))
    elif not entry.name.startswith(("vload", "vstore")):
        operands = [
            one if isinstance(one.type, PointerType) else call.builder.splat(one, call.type) for one in operands
        ]
    _check_count(entry, operands)
    return call.emit(f"ocl.{entry.name}", operands, pointees=_pointees(call, entry.name))


def _pointees(call: Call, name: str) -> dict[int, Type] | None:
    pointers = [index for index, one in enumerate(call.arguments) if isinstance(one.type, PointerType)]
    rule = _row_for(POINTEES, name) if pointers else None
    is_stated = name.startswith("CooperativeMatrix")  # there the pointee is the unit of the stride
    found = {index: call.pointee(index) for index in pointers}
    if rule:
        found = {index: (stated if is_stated else None) or _pointee_by(call, rule) for index, stated in found.items()}
    return {index: pointee for index, pointee in found.items() if pointee} or None


def _pointee_by(call: Call, rule: str) -> Type | None:
    if rule in _FIXED_POINTEES:
        return _FIXED_POINTEES[rule]
    if rule == "integers":
        return call.type.with_scalar(I32)
    *narrow, source = rule.split()
    if source != "result" and int(source) >= len(call.arguments):
        return None  # the selector says what is missing
    type = call.type if source == "result" else call.arguments[int(source)].type
    if not narrow:
        return type
    return type.types[0] if isinstance(type, TargetType) and type.types else type.scalar
