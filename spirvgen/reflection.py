"""What a host needs to know to launch a module's kernels, as objects and as JSON.

Stored JSON must open in every later release. So a field is never renamed or given another meaning, and a new one has a
default that is true of the files from before it. `FORMAT` rises only when a reader that skips the new fields would
launch a kernel wrongly.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Final, TypeVar

from spirvgen.diagnostics import usage_error
from spirvgen.ir.symbol_names import beside, demangled

FORMAT: Final = 3
NULL_VIEW: Final = 0xFFFF_FFFF  # the second constant of `Argument.view_id`, for a null pointer
ADDRESSING_MODES: Final = ("none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat")  # in SPIR-V's order
FILTERS: Final = ("nearest", "linear")  # likewise
TRAP_KERNEL_PREFIX: Final = "__spirvgen_take_trap_"

_Record = TypeVar(
    "_Record", "Argument", "Binding", "ConstantSampler", "Kernel", "Globals", "Variable", "Trap", "Print", "Reflection"
)


@dataclass(frozen=True)
class Argument:
    """One argument of a kernel. A field is None where it doesn't apply, or where the IR doesn't say."""

    name: str  # empty if the IR gives none
    kind: str  # "value", "buffer", "local", "image", "sampler", or another handle such as "pipe"
    type: str  # as the IR spells it; of a `byval` pointer, what it points at
    size: int  # in bytes, of the value, or of the pointer or handle
    alignment: int
    address_space: str | None = None  # of a pointer: "global", "constant" or "local"
    access: str | None = None  # of memory, an image or a pipe: "read_only", "write_only" or "read_write"
    source_type: str | None = None  # as the kernel's metadata spells it: "float4*"
    scalar_type: str | None = None  # of the numbers in a value or behind a pointer: "i32", "float"
    lanes: int | None = None  # how many of those make a vector, or 1
    signed: bool | None = None
    image_type: str | None = None  # "2d", "2d_array_depth": the middle of its name in OpenCL C
    # On Vulkan, each argument has one of these.
    offset: int | None = None  # in the kernel's block
    size_id: int | None = None  # the specialization constant for the bytes of a `local` argument
    binding: int | None = None  # of an image, a sampler or a bound buffer, in set 0
    may_cast_away_const: bool = False  # whether only the source's `const` makes it "read_only"
    # Of a bound buffer, the first of two specialization constants: where the pointer is in it, and what it aliases.
    view_id: int | None = None
    capacity: int | None = None  # on WebGPU, the bytes that a `local` argument has in the module as it is
    # On Vulkan and WebGPU, of an image that is only asked its size: whether the module takes it to hold "float", "sint"
    # or "uint". Any image of that kind and size may be bound in its place.
    measured_as: str | None = None
    # Of an image or a sampler that is added for one of CUDA's texture or surface objects.
    texture: int | None = None  # the index of the argument that is the object
    must_normalize: bool = False  # whether the sampler must have normalized coordinates, whatever the texture has
    is_dynamic_shared: bool = False  # whether it is added for `extern __shared__`: that memory, or its size in bytes


@dataclass(frozen=True)
class Binding:
    """An entry in the layout of set 0, where buffers are bound."""

    number: int
    kind: str  # "storage", "read-only-storage", "uniform", "texture", "storage-texture" or "sampler"
    content: str  # "argument", "values", "globals", "reports", or "sampler" for a constant one
    texel: str | None = None  # of an image: "float", "sint" or "uint"


@dataclass(frozen=True)
class ConstantSampler:
    """A sampler that a kernel defines. On Vulkan the host makes it."""

    binding: int
    addressing: str
    normalized: bool
    filter: str


@dataclass(frozen=True)
class Kernel:
    """An entry point, and how to launch it."""

    name: str
    arguments: tuple[Argument, ...]
    workgroup_size: tuple[int, ...] | None = None  # if the kernel fixes it
    subgroup_size: int | None = None  # likewise
    local_memory: int = 0  # bytes of the local variables that it reaches; `local` arguments add to them
    # For Vulkan.
    block_size: int = 0
    is_indirect: bool = False  # whether the push constants hold the address of the block, and not the block
    hidden_arguments: Mapping[str, int] = field(default_factory=dict, hash=False)  # their offsets in the block
    constant_samplers: tuple[ConstantSampler, ...] = ()
    sampled_images: tuple[tuple[int, int], ...] = ()  # the bindings of each image and sampler that are used together
    # Hidden arguments that are specialization constants instead, one for each word: the id of the first.
    hidden_constants: Mapping[str, int] = field(default_factory=dict, hash=False)
    # Launch bounds, on either API.
    workgroup_items: tuple[int, int] | None = None  # the least and the most work-items that a workgroup may have
    max_workgroup_size: tuple[int, ...] | None = None  # in each dimension
    # On Vulkan, whether a pipeline must ask for full subgroups if `subgroup_size` divides its first dimension.
    full_subgroups: bool = False
    # Where buffers are bound.
    bindings: tuple[Binding, ...] = ()  # those that the kernel uses
    max_buffer_size: int | None = None  # in bytes, if a pointer's tag leaves less room than a device may have
    is_resizable: bool = False  # whether `workgroup_size` is the compiler's choice, and any other would do
    # On OpenCL, a faster entry point with the same arguments, for when `subgroup_size` divides the first dimension.
    whole_warps_kernel: str | None = None

    @property
    def source_name(self) -> str:
        """Its demangled name, with its parameters; the same as `name` if that is not mangled."""
        return demangled(self.name) or self.name


@dataclass(frozen=True)
class Variable:
    """A variable of the module that the host can read and write."""

    name: str
    source_name: str  # of a C++ variable, with its namespaces: `a::b`; else the same as `name`
    type: str  # as the IR spells it
    size: int  # in bytes
    scalar_type: str | None = None  # if it is made of numbers of one type
    shape: tuple[int, ...] | None = None  # of the array of those numbers
    offset: int | None = None  # on Vulkan, in the buffer for globals


@dataclass(frozen=True)
class Trap:
    """A place where a kernel can fail. A field is None where the IR doesn't say."""

    kind: str  # "assertion" or "trap"
    message: str | None = None  # what was asserted, or why it traps
    file: str | None = None
    line: int | None = None
    function: str | None = None

    def __str__(self) -> str:
        what = "reached a trap" if self.kind == "trap" else "failed an assertion"
        place = f" at {self.file}" + f":{self.line}" * bool(self.line) if self.file else ""
        within = f" in {self.function}{beside(self.function)}" if self.function else ""
        return what + place + within + f": {self.message}" * bool(self.message)


@dataclass(frozen=True)
class Print:
    """A call of `printf` in a Vulkan module, which the host carries out."""

    format: str  # for C's `printf`
    arguments: tuple[str, ...]  # each is "i32", "i64", "float", "double" or "string"


@dataclass(frozen=True)
class Globals:
    """How the buffer for a Vulkan module's mutable variables starts."""

    size: int
    pieces: tuple[tuple[int, str], ...]  # an offset, and the bytes there in hexadecimal; all others are zero
    relocations: tuple[int, ...]  # the offsets of the 64-bit numbers that the buffer's own address is added to

    def contents(self, address: int) -> bytearray:
        """What a buffer at this device address must hold before the first launch."""
        image = bytearray(self.size)
        for offset, digits in self.pieces:
            image[offset : offset + len(digits) // 2] = bytes.fromhex(digits)
        for offset in self.relocations:
            pointer = address + int.from_bytes(image[offset : offset + 8], "little")
            image[offset : offset + 8] = (pointer % 2**64).to_bytes(8, "little")
        return image


@dataclass(frozen=True)
class Reflection:
    """What a module needs of a device, and its kernels."""

    environment: str
    spirv_version: str
    pointer_bits: int
    capabilities: tuple[str, ...]
    extensions: tuple[str, ...]
    imports: tuple[str, ...]  # the functions and variables that another module must define
    kernels: Mapping[str, Kernel] = field(hash=False)
    # For Vulkan, with Vulkan's names.
    features: tuple[str, ...] = ()  # to enable on the device
    properties: tuple[str, ...] = ()  # that the device must report
    device_extensions: tuple[str, ...] = ()
    globals: Globals | None = None
    renumbered_ids: tuple[tuple[int, int], ...] = ()  # a specialization id in the input, and in the module
    prints: tuple[Print, ...] = ()  # a kernel reports each by its number, from 1 up
    # On either API.
    traps: tuple[Trap, ...] = ()  # likewise
    variables: tuple[Variable, ...] = ()
    constructors: tuple[str, ...] = ()  # the kernels to run, in one work-item, before any other
    destructors: tuple[str, ...] = ()  # and after the last
    constant_types: tuple[tuple[int, str], ...] = ()  # the id and the type of a specialization constant held as bits
    # On OpenCL, the hidden kernels through which the host learns of a trap, and reaches the variables.
    trap_kernel: str | None = None
    variable_kernel: str | None = None
    binds_buffers: bool = False  # whether buffers are descriptors, and not addresses
    # For WebGPU: the limits that must be above their defaults, and the specialization constants that became literals.
    limits: Mapping[str, int] = field(default_factory=dict, hash=False)
    literals: tuple[tuple[int, ...], ...] = ()  # see `spirv/specialization.py`

    def to_json(self) -> str:
        kernels = [{"name": one.name, "source_name": one.source_name, **vars(one)} for one in self.kernels.values()]
        stored = {"format": FORMAT, **vars(self), "kernels": kernels}
        return json.dumps(stored, indent=2, default=asdict) + "\n"

    @staticmethod
    def from_json(text: str | bytes) -> Reflection:
        """Read what `to_json` wrote, in this release or an earlier one."""
        try:
            stored = json.loads(text)
            if stored["format"] > FORMAT:
                message = f"the reflection has format {stored['format']}, and this spirvgen reads up to {FORMAT}"
                raise usage_error(message, "upgrade spirvgen")
            kernels = {kernel.name: kernel for kernel in map(_restore_kernel, stored["kernels"])}
            globals = _restore(Globals, stored["globals"]) if stored.get("globals") else None
            lists = {key: tuple(_restore(record, one) for one in stored.get(key, ())) for key, record in _LISTS.items()}
            return _restore(Reflection, stored, kernels=kernels, globals=globals, **lists)
        except (ValueError, TypeError, KeyError, RecursionError) as cause:
            reason = f"{cause} is missing" if isinstance(cause, KeyError) else cause
            raise usage_error(f"this is not the JSON of a reflection: {reason}") from None


_LISTS: Final[dict[str, Any]] = {"prints": Print, "traps": Trap, "variables": Variable}


def _restore_kernel(stored: dict[str, Any]) -> Kernel:
    arguments = tuple(_restore(Argument, one) for one in stored["arguments"])
    samplers = tuple(_restore(ConstantSampler, one) for one in stored.get("constant_samplers", ()))
    bindings = tuple(_restore(Binding, one) for one in stored.get("bindings", ()))
    return _restore(Kernel, stored, arguments=arguments, constant_samplers=samplers, bindings=bindings)


def _restore(record: type[_Record], stored: dict[str, Any], **restored: Any) -> _Record:
    """Keys that only a later release knows are skipped."""
    known = {one.name: _frozen(stored[one.name]) for one in fields(record) if one.name in stored}
    return record(**known | restored)


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
