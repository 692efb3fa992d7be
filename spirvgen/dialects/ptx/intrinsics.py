"""NVVM's intrinsics that are another spelling of an instruction."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Any

from spirvgen.diagnostics import error
from spirvgen.dialects.call import Call
from spirvgen.dialects.cuda_hip.formulas import Row
from spirvgen.dialects.ptx.coercion import as_result, coerced, pointer_to, result_types, width
from spirvgen.dialects.ptx.rows import TYPES, PtxRow, Shape
from spirvgen.dialects.ptx.use import Use
from spirvgen.ir.constants import known_bits
from spirvgen.ir.terms import Term
from spirvgen.ir.types import VOID, PointerType
from spirvgen.ir.values import Value


def spelled(rows: Sequence[PtxRow], names: str, instruction: str, signature: str = ".*") -> Row:
    """`llvm.nvvm.` and each of `names` means `instruction`, such as `mul.hi.s32`, which is a form of one of `rows`.

    The arguments are its sources in order, with each vector spread out. A struct holds several destinations.
    """
    return Row(names, signature, partial(lower_as, rows, instruction))


def by_flag(rows: Sequence[PtxRow], names: str, index: int, *instructions: str) -> Row:
    """The argument at `index` is a constant truth value, which chooses between two instructions."""

    def lower(call: Call, *arguments: Term) -> Value:
        flag = known_bits(arguments[index].value) if index < len(arguments) else None
        if flag not in (0, 1):
            raise error("call-type", f"argument {index + 1} of @{call.name} must be `true` or `false`")
        return lower_as(rows, instructions[flag], call, *arguments[:index], *arguments[index + 1 :])

    return Row(names, ".*", lower)


def adapted(row: Row, signature: str, sources: Callable[..., Sequence[Term]]) -> Row:
    """For an intrinsic whose arguments are not the instruction's sources. `sources` makes those from them."""
    formula = row.formula
    assert callable(formula)
    return Row(row.names, signature, lambda call, *arguments: formula(call, *sources(*arguments)))


def lower_as(rows: Sequence[PtxRow], instruction: str, call: Call, *arguments: Term) -> Value:
    opcode, *words = instruction.split(".")
    form = next(form for row in rows if row.opcode == opcode and (form := row.match(words)))
    written, shapes = form.shapes()
    use = Use(call, instruction, TYPES[written.type] if written else VOID, form.modifiers)
    types = result_types(call)
    use.count, pending = len(types), iter(arguments)
    mismatch = error("call-type", f"@{call.name} is called with types that `{instruction}` doesn't have")

    def source(shape: Shape) -> Any:
        if shape.kind == "texture":
            return tuple(map(source, shape.parts))
        taken = [term.value for term in islice(pending, shape.length or None)]
        if not taken and shape.is_optional:
            return None
        if len(taken) < shape.length or not all(_fits(call, value, shape) for value in taken):
            raise mismatch
        if shape.kind == "literal":
            return known_bits(taken[0])
        if shape.kind == "address":
            return use.term(pointer_to(use, taken[0], shape.type))
        terms = [use.term(coerced(use, value, TYPES[shape.type])) for value in taken]
        return terms if shape.kind == "vector" else terms[0]

    sources = [source(shape) for shape in shapes]
    results = form.evaluate(use, sources)
    if next(pending, None) or len(results) < len(types) or not all(width(call, type) for type in types):
        raise mismatch
    return as_result(call, results)


def _fits(call: Call, value: Value, shape: Shape) -> bool:
    if shape.kind == "literal":
        return known_bits(value) is not None
    if shape.kind == "address":
        return isinstance(value.type, PointerType)
    have, wanted = width(call, value.type), width(call, TYPES[shape.type])
    return have == wanted or (have > wanted and shape.may_be_wider)
