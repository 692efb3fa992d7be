"""Constants that WGSL can't write. It has no infinity and no NaN, and it is an error there if a constant expression
overflows, divides by zero or indexes past an array, even in code that never runs. So such a constant goes through a
variable, which only the driver sees through."""

from __future__ import annotations

from typing import Final

from spirvgen.driver.job import Job
from spirvgen.driver.passes import function_pass
from spirvgen.expand.library.strictness import is_special
from spirvgen.ir.constants import known_bits, substitute, zero
from spirvgen.ir.ops import FLOAT_BINARY, NUMERIC_CASTS, OPS, PURE
from spirvgen.ir.rewrite import Rewriter
from spirvgen.ir.types import LOCAL, MODULE_PRIVATE, PRIVATE, ArrayType, bits_type, space_of
from spirvgen.ir.values import Composite, Expression, Function, Instruction, Null, Scalar, Undef, Value

_DIVISIONS: Final = ("udiv", "sdiv", "urem", "srem")
_SHIFTS: Final = ("shl", "lshr", "ashr")
_MAY_OVERFLOW: Final = {*FLOAT_BINARY, *NUMERIC_CASTS, "bitcast", "shl", "sdiv"}
_WITH_RANGES: Final = ("Clamp", "BitField", "Ldexp")  # parts of the names of those whose later operands are checked
_PLAIN: Final = (Scalar, Composite, Null, Undef)


@function_pass("hide-constants")
def hide_constants(job: Job, function: Function) -> None:
    _Hiding(function).run()


class _Hiding(Rewriter):
    def __init__(self, function: Function) -> None:
        super().__init__(function)
        self.evaluated: set[Value] = set()  # the instructions that are constant expressions in WGSL

    def visit(self, instruction: Instruction) -> Value:
        operands = instruction.operands
        for at, operand in enumerate(operands):
            if isinstance(operand, Composite):  # Dawn takes no undefined lane
                operands[at] = substitute(operand, lambda lane: zero(lane.type) if isinstance(lane, Undef) else lane)
            if self._is_constant(operand) and self._may_fail(instruction, at):
                operands[at] = self._hidden(operands[at])
        if instruction.op in PURE and operands and all(map(self._is_constant, operands)):
            self.evaluated.add(instruction)
        return self.emit(instruction)

    def _is_constant(self, value: Value) -> bool:
        return isinstance(value, (*_PLAIN, Expression)) or value in self.evaluated

    def _may_fail(self, instruction: Instruction, at: int) -> bool:
        """Whether WGSL might find fault with the constant that is this operand."""
        op, operand = instruction.op, instruction.operands[at]
        if isinstance(operand, _PLAIN) and is_special(operand):
            return True
        if op == "getelementptr":
            return at > 1 and _may_be_outside(instruction, at)
        if at == 1 and (op in _DIVISIONS or op in _SHIFTS):
            lanes = [known_bits(one) for one in self.lanes(operand)] if isinstance(operand, _PLAIN) else [None]
            return any(one is None or (one >= operand.type.bits if op in _SHIFTS else one == 0) for one in lanes)
        if at and any(name in op for name in _WITH_RANGES):
            return not isinstance(operand, _PLAIN)
        is_evaluated = op in _MAY_OVERFLOW or OPS[op].family == "glsl"
        return at == 0 and is_evaluated and all(map(self._is_constant, instruction.operands))

    def _hidden(self, constant: Value) -> Value:
        type, stored = constant.type, constant
        if isinstance(constant, _PLAIN) and is_special(constant):
            words: list[Value] = [Scalar(bits_type(type.scalar), known_bits(one) or 0) for one in self.lanes(constant)]
            stored = Composite(bits_type(type), words) if words[1:] else words[0]
        variable = self.alloca(stored.type, 0)
        self.store(stored, variable, 0)
        return self.bitcast(self.load(stored.type, variable, 0), type)


def _may_be_outside(access: Instruction, at: int) -> bool:
    """The launch may set the length of a local array."""
    array, index = access.value_type, known_bits(access.operands[at])
    for _ in range(at - 2):
        array = array.element if isinstance(array, ArrayType) else array
    is_inside = isinstance(array, ArrayType) and index is not None and index < array.count
    return space_of(access.type) in (PRIVATE, MODULE_PRIVATE, LOCAL) and not is_inside
