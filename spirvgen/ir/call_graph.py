"""Which functions call which, directly."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping

from spirvgen.ir.cfg import cyclic_components, postorder
from spirvgen.ir.values import Function, Instruction, Module


def callee_of(instruction: Instruction) -> Function | None:
    """None unless it is a direct call."""
    callee = instruction.operands[0] if instruction.op == "call" else None
    return callee if isinstance(callee, Function) else None


def callees_of(function: Function) -> list[Function]:
    """Each once, in the order of their first calls."""
    called = [one.operands[0] for block in function.blocks for one in block.instructions if one.op == "call"]
    return [callee for callee in dict.fromkeys(called) if isinstance(callee, Function)]


def callers_in(module: Module) -> dict[Function, list[Function]]:
    """Every function of the module has an entry."""
    callers: dict[Function, list[Function]] = {function: [] for function in module.functions}
    for function in module.functions:
        for callee in callees_of(function):
            callers[callee].append(function)
    return callers


def reaching(callers: Mapping[Function, list[Function]], is_sought: Callable[[Instruction], object]) -> set[Function]:
    """The functions that have such an instruction, and all that lead to a call of those."""
    found = [function for function in callers if any(map(is_sought, function.instructions()))]
    return set(postorder(found, callers.__getitem__))


def call_cycles(calls: Mapping[Function, Collection[Function]]) -> list[list[Function]]:
    """The sets of functions that can each reach the others, or itself. `calls` gives the callees of every function."""
    if not any(calls[callee] for callees in calls.values() for callee in callees):  # most modules call only leaves
        return []
    callers: dict[Function, list[Function]] = {function: [] for function in calls}
    for function, callees in calls.items():
        for callee in callees:
            callers[callee].append(function)
    return list(cyclic_components(postorder(calls, calls.__getitem__)[::-1], callers))
