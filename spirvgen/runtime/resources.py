"""What a kernel can be given besides numbers and arrays, and what a driver must do for them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Final, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from spirvgen.reflection import ADDRESSING_MODES, FILTERS, Kernel, Reflection, Trap, Variable

Array = NDArray[Any]

# The axes of each type of image in numpy's order. One for the channels may follow.
_IMAGE_AXES: Final = {
    "1d": ("width",),
    "1d_buffer": ("width",),
    "1d_array": ("layers", "width"),
    "2d": ("height", "width"),
    "2d_depth": ("height", "width"),
    "2d_array": ("layers", "height", "width"),
    "2d_array_depth": ("layers", "height", "width"),
    "3d": ("depth", "height", "width"),
}
_CHANNEL_COUNTS: Final = (1, 2, 4)
_PIXEL_TYPES: Final = ("float32", "float16", "int8", "int16", "int32", "uint8", "uint16", "uint32")
_NORMALIZED_PIXEL_TYPES: Final = ("int8", "int16", "uint8", "uint16")


class LaunchError(Exception):
    """A device can't be opened, or a module or a launch doesn't suit it, or a kernel or its driver failed."""


@dataclass(frozen=True)
class Local:
    """For a `local` argument: this many bytes for each workgroup."""

    size: int

    def __post_init__(self) -> None:
        if not isinstance(self.size, Integral) or self.size < 0:
            raise LaunchError(f"the size of local memory is a number of bytes, not {self.size!r}")


@dataclass(frozen=True, kw_only=True)
class Sampler:
    """How a kernel reads an image. `normalized` coordinates run from 0 to 1."""

    normalized: bool = False
    addressing: str = "clamp_to_edge"
    filter: str = "nearest"

    def __post_init__(self) -> None:
        _check_choice("addressing mode", self.addressing, ADDRESSING_MODES)
        _check_choice("filter", self.filter, FILTERS)
        if self.addressing.endswith("repeat") and not self.normalized:
            raise LaunchError(f"the addressing mode {self.addressing!r} needs normalized=True")


class ImageFormat(NamedTuple):
    type: str
    extent: tuple[int, ...]  # width first
    channels: int
    dtype: np.dtype[Any]
    normalized: bool


class Grid(NamedTuple):
    global_size: tuple[int, ...]
    workgroup_size: tuple[int, ...] | None
    offset: tuple[int, ...] | None


class Driver(Protocol):
    """One device of one API. Everything that reaches it has been checked, and it fails with a `LaunchError`."""

    name: str
    device: Any
    local_memory: int
    largest_workgroup: int  # in work-items
    longest_workgroup: Sequence[int]  # in each dimension
    most_workgroups: Sequence[int]  # likewise

    def create_buffer(self, size: int) -> Any: ...
    def create_image(self, format: ImageFormat) -> Any: ...
    def write(self, memory: Any, format: ImageFormat | None, contents: Array) -> None: ...
    def read(self, memory: Any, format: ImageFormat | None, contents: Array) -> None: ...
    def lacks(self, module: Reflection) -> list[str]: ...
    def build(self, binary: bytes, reflection: Reflection) -> Any: ...
    def launch(self, program: Any, kernel: Kernel, arguments: Sequence[Bound], grid: Grid) -> Trap | None: ...
    def copy_variable(self, program: Any, variable: Variable, start: int, data: Array, is_write: bool) -> None: ...


class Offer(NamedTuple):
    """A device that an API has found."""

    label: str
    takes_spirv: bool
    rank: int  # 0 for a discrete GPU, 1 for another GPU, 2 for the rest
    open: Callable[[], Driver]


class Memory:
    """An array on a device. It is freed with its last reference. `native` is the driver's own object."""

    def __init__(self, driver: Driver, contents: Array, format: ImageFormat | None = None) -> None:
        if contents.dtype.hasobject or not contents.dtype.isnative:
            raise LaunchError(f"a device can't hold an array of {contents.dtype}")
        self.shape, self.dtype = contents.shape, contents.dtype
        self._driver, self._format = driver, format
        self.native = driver.create_image(format) if format else driver.create_buffer(contents.nbytes)
        self.write(contents)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(shape={self.shape}, dtype={self.dtype})"

    def read(self) -> Array:
        """A new array of what it holds now."""
        contents = np.empty(self.shape, self.dtype)
        self._driver.read(self.native, self._format, contents)
        return contents

    def write(self, contents: Array) -> None:
        """Replace what it holds with an array of the same shape and dtype."""
        contents = np.asarray(contents)
        if (contents.shape, contents.dtype) != (self.shape, self.dtype):
            raise LaunchError(f"an array of {contents.dtype} with the shape {contents.shape} doesn't fit {self!r}")
        self._driver.write(self.native, self._format, np.ascontiguousarray(contents))


class Buffer(Memory):
    """Global memory that stays on the device between launches. `Device.buffer` makes one."""


class Image(Memory):
    """An image that stays on the device between launches. `Device.image` makes one."""

    def __init__(self, driver: Driver, pixels: Array, type: str, normalized: bool) -> None:
        super().__init__(driver, pixels, _image_format(pixels, type, normalized))
        self.type = type
        self.holds_integers = pixels.dtype.kind != "f" and not normalized  # as a kernel sees it


# An argument as a driver gets it. None is a null pointer.
Bound = bytes | Memory | Local | Sampler | None


def numbered_trap(traps: Sequence[Trap], number: int) -> Trap | None:
    """What a kernel means by a number. Of a module that was linked in, we know only that it trapped."""
    return None if not number else traps[number - 1] if number <= len(traps) else Trap("trap")


def _image_format(pixels: Array, type: str, normalized: bool) -> ImageFormat:
    _check_choice("type of an image", type, tuple(_IMAGE_AXES))
    axes = _IMAGE_AXES[type]
    channels = pixels.shape[-1] if pixels.ndim > len(axes) else 1
    if pixels.ndim - len(axes) not in (0, 1) or channels not in _CHANNEL_COUNTS or not pixels.size:
        shape = f"({', '.join(axes)}), and may have a last axis of 1, 2 or 4 channels"
        raise LaunchError(f"a {type} image has the shape {shape}; this one has {pixels.shape}")
    _check_choice("dtype of this image", pixels.dtype.name, _NORMALIZED_PIXEL_TYPES if normalized else _PIXEL_TYPES)
    return ImageFormat(type, pixels.shape[: len(axes)][::-1], channels, pixels.dtype, normalized)


def _check_choice(what: str, choice: str, choices: Sequence[str]) -> None:
    if choice not in choices:
        raise LaunchError(f"the {what} is one of {', '.join(choices)}; not {choice!r}")
