"""How a host launches a kernel on Vulkan. The Vulkan stage fills this in, and reflection reports it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Final

from spirvgen.ir.types import Type
from spirvgen.ir.values import Argument, Decoration, Function, Variable

PUSH_CONSTANT_BYTES: Final = 128  # what every device has
FIRST_LOCAL_SIZE_ID: Final = 3  # the specialization constants before it are the workgroup size


@dataclass
class KernelInterface:
    arguments: list[Argument]  # as they are on OpenCL: a shader has none
    modes: list[Decoration]  # likewise
    offsets: dict[Argument, int] = field(default_factory=dict)  # in the block
    hidden: dict[str, int] = field(default_factory=dict)  # the offsets of "global_offset", "work_dim" and "globals"
    block_size: int = 0
    size_ids: dict[Argument, int] = field(default_factory=dict)  # for each `local` argument, the id of its byte size
    bindings: dict[Argument, int] = field(default_factory=dict)  # of images and samplers, in set 0
    # The binding of each constant sampler, and the operands of OpConstantSampler: addressing, normalized, filter.
    samplers: dict[int, tuple[int, int, int]] = field(default_factory=dict)
    local_memory: int = 0  # in bytes, without the `local` arguments

    @property
    def is_indirect(self) -> bool:
        """Whether the push constants hold just the address of the block."""
        return self.block_size > PUSH_CONSTANT_BYTES


@dataclass
class ShaderInterface:
    kernels: dict[Function, KernelInterface] = field(default_factory=dict)
    # The buffer for mutable globals: how it starts, and where in it the host adds the buffer's address to 64 bits.
    globals: bytearray = field(default_factory=bytearray)
    relocations: list[int] = field(default_factory=list)
    renumbered: dict[int, int] = field(default_factory=dict)  # the user's specialization ids that had to move
    scratch: dict[Type, Variable] = field(default_factory=dict)  # the local memory of work-group functions
