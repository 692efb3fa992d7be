"""How a host launches a kernel on Vulkan. The Vulkan stage fills this in, and reflection reports it."""

from __future__ import annotations

from typing import Final

from spirvgen.ir.types import Type
from spirvgen.ir.values import Argument, Decoration, Function, Value, Variable

PUSH_CONSTANT_BYTES: Final = 128  # what every device has
FIRST_LOCAL_SIZE_ID: Final = 3  # the specialization constants before it are the workgroup size
FIRST_HIDDEN_ID: Final = 0x7FFF_FF00  # of those for hidden addresses that the push constants have no room for
HAS_GLOBALS: Final = "has_globals"  # a hidden argument that is always such a constant
# The words of the buffer `reports`, by index: the number of a trap, two counts of words, and what `printf` appends.
REPORT_TRAP: Final = 0
REPORT_ROOM: Final = 1
REPORT_USED: Final = 2
REPORT_RECORDS: Final = 4


class KernelInterface:
    def __init__(self, arguments: list[Argument], modes: list[Decoration]) -> None:
        self.arguments = arguments  # as they are on OpenCL: a shader has none
        self.modes = modes  # likewise
        self.offsets: dict[Argument, int] = {}  # in the block
        self.hidden: dict[str, int] = {}  # the offsets of "global_offset", "work_dim", "globals" and "reports"
        self.hidden_constants: dict[str, int] = {}  # or the first of the two specialization constants of an address
        self.hidden_parameters: dict[Argument, str] = {}  # by which the kernel's own code takes such an address
        self.block_size = 0
        self.size_ids: dict[Argument, int] = {}  # for each `local` argument, the id of its byte size
        self.bindings: dict[Argument, int] = {}  # of images and samplers, in set 0
        # The binding of each constant sampler, and the operands of OpConstantSampler: addressing, normalized, filter.
        self.samplers: dict[int, tuple[int, int, int]] = {}
        self.local_memory = 0  # in bytes, without the `local` arguments

    def place_of(self, argument: Argument) -> tuple[int | None, int | None, int | None]:
        """Its offset, the id of its size and its binding. It has one of them."""
        return self.offsets.get(argument), self.size_ids.get(argument), self.bindings.get(argument)

    @property
    def is_indirect(self) -> bool:
        """Whether the push constants hold just the address of the block."""
        return self.block_size > PUSH_CONSTANT_BYTES


class ShaderInterface:
    def __init__(self) -> None:
        self.kernels: dict[Function, KernelInterface] = {}
        # The buffer for mutable globals: how it starts, and where in it the host adds the buffer's address to 64 bits.
        self.globals = bytearray()
        self.relocations: list[int] = []
        self.in_globals: dict[Value, int] = {}  # the offset of each variable there
        self.renumbered: dict[int, int] = {}  # the user's specialization ids that had to move
        self.scratch: dict[Type, Variable] = {}  # the local memory of work-group functions
