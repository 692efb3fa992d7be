"""A second symbol for a function."""

from __future__ import annotations

from spirvgen.ir.builder import Builder
from spirvgen.ir.types import VOID
from spirvgen.ir.values import Argument, Block, Function


def forwarder(name: str, linkage: str, target: Function) -> Function:
    """A function that only calls `target`."""
    arguments = [Argument(one.type, one.name, one.attributes) for one in target.arguments]
    for argument, original in zip(arguments, target.arguments, strict=True):
        argument.decorations = original.decorations
    function = Function(name, target.result, arguments, linkage)
    function.convention, function.modes = target.convention, list(target.modes)
    function.result_attributes = target.result_attributes
    builder = Builder(function)
    builder.enter(Block())
    result = builder.call(target, arguments)
    builder.terminate("ret", [] if target.result is VOID else [result])
    return function
