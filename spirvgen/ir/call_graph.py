"""Which functions call which, directly."""

from __future__ import annotations

from spirvgen.ir.values import Function, Instruction, Module


def callee_of(instruction: Instruction) -> Function | None:
    """None unless it is a direct call."""
    callee = instruction.operands[0] if instruction.op == "call" else None
    return callee if isinstance(callee, Function) else None


def callees_of(function: Function) -> list[Function]:
    """Each once, in the order of their first calls."""
    return list(dict.fromkeys(filter(None, map(callee_of, function.instructions()))))


def callers_in(module: Module) -> dict[Function, list[Function]]:
    """Every function of the module has an entry."""
    callers: dict[Function, list[Function]] = {function: [] for function in module.functions}
    for function in module.functions:
        for callee in callees_of(function):
            callers[callee].append(function)
    return callers
