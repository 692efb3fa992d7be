"""What the passes need to know of a target. `profiles.py` makes one for each API."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from spirvgen.driver.quirks import Api, Quirk
from spirvgen.target import Target

if TYPE_CHECKING:
    from spirvgen.driver.passes import Stage
    from spirvgen.expand.expander import Rules
    from spirvgen.ir.values import Instruction
    from spirvgen.selection.selector import Selector


class Profile(NamedTuple):
    target: Target
    api: Api
    stages: Sequence[Stage]
    expansions: Rules
    selections: dict[str, Callable[[Selector, Instruction], None]]
    capabilities: Sequence[str]  # that every module declares
    addressing_model: str  # with `{bits}` for the width of a pointer
    memory_model: str
    longest_vector: int
    has_pointers: bool  # they are values, with storage classes, and memory holds aggregates
    has_linkage: bool  # a module may import and export
    has_opencl_library: bool  # the driver has OpenCL.std, and OpenCL's group functions and roundings
    has_kernel_attributes: bool  # it takes those of parameters, their source types, and the mode ContractionOff
    quirks: frozenset[Quirk]  # to avoid
    # SPIR-V has these everywhere but on WebGPU, where a module is read into what WGSL can say.
    breaks_far: bool = True  # a case of a switch may jump straight out of the loop round it
    has_unformatted_images: bool = True  # an image's type needs no format, and each kind of image exists
    specializes_sizes: bool = True  # a launch can set the size of a workgroup, so the module needs none
    heeds_no_contraction: bool = True  # an operation with `NoContraction` is computed as it stands

    @property
    def binds_buffers(self) -> bool:
        """Whether a buffer is a descriptor, so that no pointer is an address."""
        return self.addressing_model == "Logical"
