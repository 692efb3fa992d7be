"""What passes between a host and a module. Passes fill these in, and reflection reports them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Final

from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import i32
from spirvgen.ir.metadata import Location
from spirvgen.ir.types import VOID, Type
from spirvgen.ir.values import Argument, Decoration, Function, Value, Variable
from spirvgen.reflection import Binding, Print, Trap

HIDDEN: Final = "hidden"  # the attribute of a kernel or of an argument that we add for the host; its value is a name
WHOLE_WARPS: Final = "whole warps"  # with a kernel's name, such a name for its twin that needs rows of whole warps
DYNAMIC_SHARED: Final = "dynamic-shared"  # the attribute of an argument that we add for `extern __shared__`
FULL_SUBGROUPS: Final = "full-subgroups"  # the attribute of a kernel whose warps are subgroups
PUSH_CONSTANT_BYTES: Final = 128  # what every device has
FIRST_LOCAL_SIZE_ID: Final = 3  # the specialization constants before it are the workgroup size
# The ids from here on are ours too. All must fit in the 16 bits that Metal and WGSL have for one.
FIRST_LAUNCH_ID: Final = 60_000  # of those that describe a launch with bound buffers
FIRST_HIDDEN_ID: Final = 0xFF00  # of those for hidden addresses that the push constants have no room for
UPPER_HALF: Final = 1 << 31  # added to the id of a constant of 64 bits that becomes two, before any is renumbered
HIDDEN_BINDINGS: Final = ("values", "globals", "reports", "samplers")  # in their order, after those of the arguments
HAS_GLOBALS: Final = "has_globals"  # a hidden argument that is always such a constant
# The words of the buffer `reports`, by index: the number of a trap, two counts of words, and what `printf` appends.
REPORT_TRAP: Final = 0
REPORT_ROOM: Final = 1
REPORT_USED: Final = 2
REPORT_RECORDS: Final = 4


def view_id(binding: int) -> int:
    """The first of two constants for an argument. Four for the global offset and the dimensions come before them."""
    return FIRST_LAUNCH_ID + 4 + 2 * binding


class KernelInterface:
    def __init__(self, arguments: list[Argument], modes: list[Decoration]) -> None:
        self.arguments = arguments  # as they are on OpenCL: a shader has none
        self.modes = modes  # likewise
        self.offsets: dict[Argument, int] = {}  # in the block
        self.hidden: dict[str, int] = {}  # the offsets of "global_offset", "work_dim", "globals" and "reports"
        self.hidden_constants: dict[str, int] = {}  # or the first of their specialization constants
        self.hidden_parameters: dict[Argument, str] = {}  # by which the kernel's own code takes such an address
        self.block_size = 0
        self.is_indirect = False  # whether the push constants hold just the address of the block
        self.size_ids: dict[Argument, int] = {}  # for each `local` argument, the id of its byte size
        self.bindings: dict[Argument, int] = {}  # of images, samplers and bound buffers, in set 0
        # The binding of each constant sampler, and the operands of OpConstantSampler: addressing, normalized, filter.
        self.samplers: dict[int, tuple[int, int, int]] = {}
        self.local_memory = 0  # in bytes, without the `local` arguments
        # Where buffers are bound.
        self.layout: dict[int, Binding] = {}  # the bindings that the kernel uses
        self.view_ids: dict[Value, int] = {}
        self.max_buffer_size: int | None = None
        self.chosen_size: tuple[int, ...] | None = None  # of a workgroup, where the module must have one
        self.capacities: dict[Argument, int] = {}  # likewise, the bytes of each `local` argument

    def place_of(self, argument: Argument) -> tuple[tuple[str, int], ...]:
        """Those fields of its reflection that say how the host passes it."""
        fields: dict[str, Mapping[Any, int]] = {
            "offset": self.offsets,
            "size_id": self.size_ids,
            "binding": self.bindings,
            "view_id": self.view_ids,
            "capacity": self.capacities,
        }
        return tuple([(name, places[argument]) for name, places in fields.items() if argument in places])

    def binding_of(self, hidden: str) -> int:
        return len(self.bindings) + HIDDEN_BINDINGS.index(hidden)


class ShaderInterface:
    def __init__(self) -> None:
        self.kernels: dict[Function, KernelInterface] = {}
        # The buffer for mutable globals: how it starts, and where in it the host adds the buffer's address to 64 bits.
        self.globals = bytearray()
        self.relocations: list[int] = []
        self.in_globals: dict[Value, int] = {}  # the offset of each variable there
        self.renumbered: dict[int, int] = {}  # the user's specialization ids that had to move
        self.own_ids: set[int] = set()  # and all of them, as they are now
        self.scratch: dict[Type, Variable] = {}  # the local memory of work-group functions
        self.limits: dict[str, int] = {}  # these two are for WebGPU's reflection
        self.literals: tuple[tuple[int, ...], ...] = ()


class HostInterface:
    def __init__(self) -> None:
        self.variables: dict[Variable, Type] = {}  # that the host may read and write, with their declared types
        self.constants: set[Variable] = set()  # those of them that the IR calls constant
        self.dispensable: set[Value] = set()  # those in Vulkan's buffer for globals that kernels can do without
        self.constructors: list[str] = []  # the names of kernels
        self.destructors: list[str] = []
        self.constant_types: dict[int, str] = {}  # of the specialization constants that became integers, by id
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
