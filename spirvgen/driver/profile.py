"""What the passes need to know of a target. `profiles.py` makes one for each API."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

from spirvgen.target import Target

if TYPE_CHECKING:
    from spirvgen.driver.passes import Stage
    from spirvgen.expand.expander import Rules
    from spirvgen.ir.values import Instruction
    from spirvgen.selection.selector import Selector


class Api(Enum):
    """Whose environment specification says which of SPIR-V's instructions and operands a module may have."""

    OPENCL = "OpenCL"
    VULKAN = "Vulkan"  # WebGPU takes a part of Vulkan's


class Quirk(Enum):
    """A driver's fault on valid modules, and what is emitted to avoid it."""

    AGGREGATE_PHIS = "Intel's vectorizer crashes on a phi of an aggregate", "a phi or a select for each member"
    SMALL_BYVAL_HALVES = "Intel loses a `half` from a `byval` struct of up to 16 bytes", "an array of as many bytes"
    BYVAL_NUMBERS = "Intel takes a `byval` kernel argument that is no struct for a pointer", "a struct that wraps it"
    LINEAR_IDS = "Intel links the linear ids only for OpenCL C 2.0 and later", "arithmetic on the other ids"
    GENERIC_ATOMICS = "Intel links atomics on generic pointers only under -cl-std", "a branch for each address space"
    CHECKED_CASTS = (
        "Intel and PoCL find a generic pointer in every address space",
        "inference, or a test of its address",
    )
    INITIALIZER_MODE = "the `Initializer` mode crashes Intel, and makes PoCL fail every launch", "an ordinary kernel"
    UNDEFINED_CONSTANTS = "constant data without an initializer is taken for an import", "zeros"
    SHARED_NAMES = "private functions of one name are taken for one after linking", "a second name with a mark"
    INITIALIZER_ALIGNMENT = "PoCL initializes a variable as if it had its type's alignment", "at least that alignment"
    EXITS_BEFORE_BARRIERS = "PoCL goes wrong where a trap may skip a barrier", "a workgroup that stops together"
    SEVERAL_RETURNS = "Intel's -cl-opt-disable skips work-items of a kernel with several returns", "one return"
    SWITCHES_BY_BARRIERS = "PoCL miscompiles a switch beside barriers that are in no loop", "a loop that runs once"
    BARRIERS_IN_BRANCHES = "PoCL crashes on some barriers in uniform branches", "emulation that never skips one"
    SUNK_LOADS = "PoCL moves a load from local memory past a barrier", "a volatile load for a shuffle"
    THREADED_SCHEDULER = "Intel's vectorizer miscompiles a scheduler whose next step it sees", "a volatile variable"
    PARTED_SUBGROUP_BARRIERS = "Intel loses stores round a barrier that only some subgroups reach", "emulated warps"
    SUBGROUPS_BY_SCHEDULER = "Intel aborts on a kernel with both subgroups and the scheduler", "emulated warps"
    UNREACHED_BARRIERS = "a barrier slows a kernel on Intel's CPU driver though nothing reaches it", "a twin without it"
    SLOW_SHUFFLES = "Intel's CPU driver shuffles five times slower than it uses local memory", "emulated warps"
    SUBGROUPS_AS_BARRIERS = "PoCL's subgroup operations are barriers of the workgroup", "one only where all reach it"
    IRREDUCIBLE_FLOW = "rusticl hangs on a loop with several entries", "a header that switches to the entry"
    NUMBERED_POINTERS = "rusticl can't build a table of functions' numbers as pointers", "a table of their bytes"
    CASES_INTO_PHIS = "Intel's GPU compiler 22.43 aborts when two cases reach one phi", "a block that forwards them"
    UNINLINED_CALLS = "Intel's CPU driver gives wrong numbers from some calls that it may not inline", "no `DontInline`"
    WIDE_LDEXP = "Intel's CPU driver can't link `ldexp` in subgroups of 32 or more", "multiplications"
    SPECULATED_LOADS = "lavapipe makes a load in a short branch that nothing takes", "a loop that runs once round it"
    SLOW_CARRIES = "Turnip adds a signed index to an address in eight steps", "an access chain from 4 GiB before"
    SLOW_TABLES = "lavapipe's time to compile a table grows with the square of its length", "64-bit elements"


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
