"""What passes between a host and a module, besides arguments. Passes fill this in, and reflection reports it."""

from __future__ import annotations

from dataclasses import replace
from typing import Final

from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import i32
from spirvgen.ir.metadata import Location
from spirvgen.ir.types import VOID, Type
from spirvgen.ir.values import Value, Variable
from spirvgen.reflection import Print, Trap

HIDDEN: Final = "hidden"  # the attribute of a kernel or of an argument that we add for the host; its value is a name


class HostInterface:
    def __init__(self) -> None:
        self.variables: dict[Variable, Type] = {}  # that the host may read and write, with their declared types
        self.constants: set[Variable] = set()  # those of them that the IR calls constant
        self.dispensable: set[Value] = set()  # those in Vulkan's buffer for globals that kernels can do without
        self.constructors: list[str] = []  # the names of kernels
        self.destructors: list[str] = []
        self.causes: list[Trap] = []  # an `llvm.trap` that knows its cause has the index of that as an operand
        # The numbers by which a kernel reports these, from 1 up.
        self.traps: dict[Trap, int] = {}
        self.prints: dict[Print, int] = {}

    def trap(self, b: Builder, cause: Trap) -> Value:
        """An `llvm.trap` with something to say."""
        self.causes.append(cause)
        return b.op("llvm.trap", VOID, i32(len(self.causes) - 1), payload=[{}])


def located(cause: Trap, place: Location | None) -> Trap:
    """With its debug location, unless it has a place of its own."""
    while place and not place.line and place.inlined_at:  # an artificial scope
        place = place.inlined_at
    if cause.file or not (place and place.file):
        return cause
    function = None if place.inlined_at else cause.function
    return replace(cause, file=place.file, line=place.line or None, function=function)
