"""Indirect calls. Unless the target has function pointers, an address becomes a number, and a call switches on it."""

from __future__ import annotations

from typing import Final

from spirvgen.context import Context
from spirvgen.diagnostics import error, unsupported
from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import leaves, substitute
from spirvgen.ir.rewrite import rewrite
from spirvgen.ir.summary import is_plain_call
from spirvgen.ir.types import VOID, FunctionType, function_type
from spirvgen.ir.values import (
    ADDRESS_TAKEN,
    Argument,
    Assembly,
    Block,
    Constant,
    Expression,
    Function,
    Instruction,
    Scalar,
    Value,
)
from spirvgen.simplify.callees import Callees, FunctionSets, is_indirect

_SPACING: Final = 16  # of the numbers, since an optimizer may count on a function being aligned


def has_function_pointers(context: Context) -> bool:
    return context.requirements.allows("Capability", "FunctionPointersINTEL")


def dispatch_calls(context: Context) -> None:
    dispatch = _Dispatch(context)
    irregular = {function for function in context.module.definitions() if dispatch.number_addresses(function)}
    for variable in context.module.variables:
        if variable.initializer:
            variable.initializer = dispatch.numbered(variable.initializer)
    context.for_each_function(lambda function: rewrite(function, dispatch.lower) if function in irregular else None)


def _signature(call: Instruction) -> FunctionType:
    return function_type(call.type, [argument.type for argument in call.operands[1:]])


def _first_value(instruction: Instruction) -> int:
    """The index of the first operand that is used as a value: not a direct callee, nor a kernel to enqueue."""
    if instruction.op.startswith("spirv."):
        return len(instruction.operands)
    return int(instruction.op == "call" and isinstance(instruction.operands[0], Function))


class _Dispatch:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.numbers: dict[Function, int] = {}
        self.candidates: dict[FunctionType, list[Function]] = {}
        self.traced = FunctionSets()
        self.callees: dict[Instruction, int] = {}
        self.dispatchers: dict[tuple[Function, ...], Function] = {}
        self.chosen: dict[tuple[FunctionType, int], Function] = {}  # the same, by what is known of a call

    def numbered(self, constant: Value) -> Value:
        return substitute(constant, self._address)

    def _address(self, value: Value) -> Value:
        if not isinstance(value, Function):
            return value
        if has_function_pointers(self.context):
            value.attributes = value.attributes | {ADDRESS_TAKEN: ""}
            return Expression("spirv.ConstantFunctionPointerINTEL", value.type, [value])
        if value not in self.numbers:
            self.numbers[value] = (len(self.numbers) + 1) * _SPACING
            self.candidates.setdefault(value.signature, []).append(value)
        return Expression("inttoptr", value.type, [Scalar(self.context.size_type, self.numbers[value])])

    def number_addresses(self, function: Function) -> bool:
        """Replace each function that is used as a value. Returns whether some call is not a plain direct one."""
        is_irregular, values = False, set()
        instructions = function.instructions()
        for instruction in instructions:
            if instruction.op == "call":
                is_irregular |= not is_plain_call(instruction)
                values.update(instruction.operands[_first_value(instruction) :])
            elif not instruction.op.startswith("spirv."):
                values.update(instruction.operands)
        if is_irregular:
            callees = Callees(function, self.traced)
            self.callees |= {one: callees.of(one.operands[0]) for one in instructions if is_indirect(one)}
        if any(isinstance(leaf, Function) for leaf in leaves(one for one in values if isinstance(one, Constant))):
            for instruction in instructions:
                first = _first_value(instruction)
                instruction.operands[first:] = map(self.numbered, instruction.operands[first:])
        return is_irregular

    def lower(self, b: Builder, call: Instruction) -> Value | None:
        if call.op != "call" or is_plain_call(call):
            return None
        callee, *arguments = call.operands
        if isinstance(callee, Assembly):
            typed = Assembly(_signature(call), callee.text, callee.constraints, callee.has_side_effects)
            return b.op("spirv.AsmCallINTEL", call.type, typed, *arguments)
        if not isinstance(callee, Function):
            if has_function_pointers(self.context):
                return None
            number = b.cast("ptrtoint", callee, self.context.size_type)
            known = _signature(call), self.callees[call]
            if known not in self.chosen:
                self.chosen[known] = self._dispatcher(*known)
            return b.call(self.chosen[known], [number, *arguments])
        if callee.variadic and not callee.blocks:
            raise unsupported(f"a call of the variadic function @{callee.name}")
        arguments = arguments[: len(callee.arguments)]  # the callee has no way to read any others
        if (
            call.type not in (VOID, callee.result)
            or tuple(one.type for one in arguments) != callee.signature.parameters
        ):
            if has_function_pointers(self.context):
                return b.emit(call.copy(call.type, [self._address(callee), *call.operands[1:]]))
            raise error(
                "call-type", f"@{callee.name} has the type {callee.signature}, but is called as {_signature(call)}"
            )
        return b.call(callee, arguments)

    def _dispatcher(self, signature: FunctionType, callees: int) -> Function:
        if signature not in self.candidates:
            fix = "define the callee here, or add --spirv-extensions=SPV_INTEL_function_pointers"
            raise unsupported(f"an indirect call, when no function of type {signature} has its address taken,", fix)
        known = [one for one in self.traced.members(callees) if one.signature is signature]
        targets = tuple(sorted(known, key=self.numbers.__getitem__) or self.candidates[signature])
        if targets in self.dispatchers:
            return self.dispatchers[targets]
        number, *arguments = (Argument(type) for type in (self.context.size_type, *signature.parameters))
        dispatcher = Function(f"dispatch.{len(self.dispatchers)}", signature.result, [number, *arguments])
        b, arms = Builder(dispatcher), [Block() for _ in targets]
        b.enter(Block())
        # Any other number is undefined behaviour, so the first candidate may serve as the default.
        b.terminate("switch", [number], arms, tuple(self.numbers[target] for target in targets[1:]))
        for arm, target in zip(arms, targets, strict=True):
            b.enter(arm)
            result = b.call(target, arguments)
            b.terminate("ret", [] if signature.result is VOID else [result])
        self.context.module.functions.append(dispatcher)
        return self.dispatchers.setdefault(targets, dispatcher)
