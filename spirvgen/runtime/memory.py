"""Memory that stays on a device: buffers, their views, and images."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from numbers import Integral, Number
from typing import Any, Final

import numpy as np

from spirvgen.runtime.arrays import UNTYPED, bytes_of, checked_dtype, host_array
from spirvgen.runtime.backend import Allocation, Series, Span, Storage, Work
from spirvgen.runtime.queue import Event, Queue, poll_all
from spirvgen.runtime.resources import Array, LaunchError, image_format
from spirvgen.runtime.values import describe

_FILL_SEED: Final = 1 << 18  # bytes; the host sends about so many, and the device doubles them


class Memory:
    """An array on a device. It is freed with its last reference, once the work that uses it has ended."""

    def __init__(self, queue: Queue, storage: Storage, offset: int, shape: tuple[int, ...], dtype: Any) -> None:
        self._queue, self._storage = queue, storage
        self.native = storage.native  # the driver's own object
        self.offset = offset  # in bytes, from the start of that
        self.shape, self.ndim, self.size = shape, len(shape), math.prod(shape)
        self.dtype: np.dtype[Any] = dtype
        self.itemsize = self.dtype.itemsize
        self.nbytes = self.size * self.itemsize

    def __repr__(self) -> str:
        return f"{type(self).__name__}(shape={self.shape}, dtype={self.dtype})"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError(f"{self!r} is on a device, so an array of it is always a copy")
        return self.read() if dtype is None else self.read().astype(dtype, copy=False)

    def read(self) -> Array:
        """A new array of what it holds, once all queued work has ended."""
        contents = np.empty(self.shape, self.dtype)
        if (mapped := self._mapped()) is None:
            self._download(contents).wait()
        else:
            bytes_of(contents)[:] = mapped
        return contents

    def write(self, contents: object) -> None:
        """Replace what it holds with an array of the same shape and dtype, and wait."""
        array = _retyped(as_array(self._queue, contents), self)
        self._check_fit(array)
        if (mapped := self._mapped()) is None:
            self._upload(array, is_queued=False).wait()
        else:
            np.copyto(mapped.view(self.dtype).reshape(self.shape), array)

    def _mapped(self) -> Array | None:
        """Its bytes once all queued work has ended, if they need no copy to reach the host."""
        if self._storage.mapping is None:
            return None
        self._queue.wait()
        return self._storage.mapping[self.offset : self.offset + self.nbytes]

    def _check_fit(self, other: Array | Memory) -> None:
        if (other.shape, other.dtype) != (self.shape, self.dtype):
            raise LaunchError(f"an array of {other.dtype} with the shape {other.shape} doesn't fit {self!r}")

    def _upload(self, array: Array, is_queued: bool) -> Event:
        self._check_fit(array)
        self._queue.finish_writes_to(array)
        is_copied = is_queued and not self._queue.driver.stages_at_once
        data = bytes_of(array.copy() if is_copied else np.ascontiguousarray(array))
        event = self._submit("a copy to the device", self._storage.write, self.offset, data)
        self._queue.limit_held(event, data.size)
        return event

    def _download(self, array: Array) -> Event:
        self._check_fit(array)
        if not array.flags.writeable:
            raise LaunchError("the array to copy to is read-only")
        self._queue.finish_writes_to(array)
        compact = array if array.flags.c_contiguous else np.empty(array.shape, array.dtype)
        then = None if compact is array else lambda: np.copyto(array, compact)
        data = bytes_of(compact)
        read = self._storage.read
        event = self._submit("a copy from the device", read, self.offset, data, then=then, targets=[array])
        self._queue.limit_held(event, data.size)  # a driver may stage as much
        return event

    def _submit(self, subject: str, start: Any, *arguments: object, **afterwards: Any) -> Event:
        if not self.nbytes:
            return self._queue.submit(subject, self._queue.driver.mark)
        return self._queue.submit(subject, start, arguments, **afterwards)


class Buffer(Memory):
    """Global memory in C order. `Device.buffer`, `empty` and `zeros` make one, and a view shares its memory."""

    def __init__(self, queue: Queue, allocation: Allocation, offset: int, shape: tuple[int, ...], dtype: Any) -> None:
        super().__init__(queue, allocation, offset, shape, dtype)
        self._span = Span(allocation, offset, offset + self.nbytes)
        self.address = None if allocation.address is None else allocation.address + offset  # as a kernel sees it

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError(f"{self!r} has no length")
        return self.shape[0]

    def __getitem__(self, key: Any) -> Buffer:
        """A view of the elements that integers and slices choose. They must be side by side."""
        keys = list(key) if isinstance(key, tuple) else [key]
        if not all(one is ... or isinstance(one, slice | Integral) for one in keys):
            raise LaunchError(f"a Buffer is indexed by integers and slices, not by {describe(key)}")
        gap = keys.index(...) if ... in keys else len(keys)
        keys[gap : gap + 1] = [slice(None)] * (len(self.shape) - len(keys) + (... in keys))
        if len(keys) > len(self.shape) or ... in keys:
            raise IndexError(f"{key!r} has too many indices for {self!r}")
        first, shape, steps = 0, [], []
        for axis, (length, one) in enumerate(zip(self.shape, keys, strict=True)):
            try:
                chosen = range(length)[one]
            except IndexError:
                raise IndexError(f"the index {one} is outside axis {axis} of {self!r}") from None
            stride = math.prod(self.shape[axis + 1 :])
            first += stride * (chosen.start if isinstance(chosen, range) else chosen)
            if isinstance(chosen, range):
                shape.append(len(chosen))
                steps.append(chosen.step * stride)
        if not all(shape):
            return self._view(min(max(first, 0), self.size), tuple(shape), self.dtype)
        if any(shape[axis] > 1 and step != math.prod(shape[axis + 1 :]) for axis, step in enumerate(steps)):
            raise LaunchError(f"the elements at {key!r} of {self!r} are not side by side; pass `at` and their strides")
        return self._view(first, tuple(shape), self.dtype)

    def __setitem__(self, key: Any, value: Any) -> None:
        """Queue a fill with one element, or a copy from an array or a buffer of the same shape and dtype."""
        if isinstance(value, Number | np.generic | tuple):
            self[key].fill(value)
        else:
            copy(self._queue, self[key], value)

    def view(self, dtype: Any) -> Buffer:
        """The same bytes as another dtype. If its size differs, so does the last axis."""
        dtype = checked_dtype(dtype)
        if self.offset % dtype.alignment and self.size:
            raise LaunchError(f"{self!r} begins at the byte {self.offset}, which is not aligned for {dtype}")
        if dtype.itemsize == self.dtype.itemsize:
            return self._view(0, self.shape, dtype)
        *outer, last = self.shape or (1,)
        if last * self.dtype.itemsize % dtype.itemsize:
            raise LaunchError(f"the last axis of {self!r} holds no whole number of {dtype}")
        return self._view(0, (*outer, last * self.dtype.itemsize // dtype.itemsize), dtype)

    def reshape(self, *shape: Any) -> Buffer:
        """The same elements in another shape, in which one length may be -1."""
        try:
            return self._view(0, np.broadcast_to(False, self.shape).reshape(*shape).shape, self.dtype)
        except (TypeError, ValueError) as failure:
            raise LaunchError(f"{self!r} can't be reshaped: {failure}") from None

    def at(self, offset: int) -> Pointer:
        """A pointer to one of its bytes, by which a kernel may reach all of them."""
        if not isinstance(offset, Integral) or not 0 <= int(offset) <= self.nbytes:
            raise LaunchError(f"{self!r} has {self.nbytes} bytes, and none at the offset {offset!r}")
        return Pointer(self, int(offset))

    def fill(self, value: object) -> Event:
        """Queue the setting of every element to a value."""
        item = np.zeros((), self.dtype)
        try:
            item[()] = value
        except (TypeError, ValueError, OverflowError):
            raise LaunchError(f"{self!r} can't be filled with {describe(value)}") from None
        count = min(self.size, 4 * max(_FILL_SEED // 4 // item.nbytes, 1))  # whole words, which WebGPU copies faster
        return self._submit("a fill", self._repeat, bytes_of(np.full(count, item)))

    def _repeat(self, seed: Array) -> Work:
        allocation, start, filled = self._span.allocation, self.offset, seed.size
        works = [allocation.write(start, seed)]
        while filled < self.nbytes:
            works.append(allocation.copy(start + filled, allocation, start, min(filled, self.nbytes - filled)))
            filled *= 2
        return Series(works)

    def _view(self, first: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Buffer:
        return Buffer(self._queue, self._span.allocation, self.offset + first * self.dtype.itemsize, shape, dtype)

    def _copy(self, source: Buffer) -> Event:
        self._check_fit(source)
        stops = [source, self]
        if self._span.overlaps(source._span):
            stops.insert(1, new_buffer(self._queue, self.shape, self.dtype))
        return self._submit("a copy on the device", _relay, stops)


def _relay(stops: list[Buffer]) -> Work:
    pairs = zip(stops[1:], stops, strict=False)
    return Series([to._span.allocation.copy(to.offset, of._span.allocation, of.offset, to.nbytes) for to, of in pairs])


class Pointer:
    """The address of a byte of a `Buffer`, with no type. `Buffer.at` makes one."""

    dtype = UNTYPED

    def __init__(self, buffer: Buffer, offset: int) -> None:
        self.buffer, self.offset, self._queue = buffer, offset, buffer._queue
        whole = buffer._span
        self._span = Span(whole.allocation, whole.start, whole.end, whole.start + offset)

    def __repr__(self) -> str:
        return f"{self.buffer!r}.at({self.offset})"


class Image(Memory):
    """An image that stays on the device between launches. `Device.image` makes one."""

    def __init__(self, queue: Queue, pixels: Array, type: str, normalized: bool) -> None:
        self.format = format = image_format(pixels, type, normalized)
        super().__init__(queue, queue.driver.create_image(format), 0, pixels.shape, checked_dtype(pixels.dtype))
        self.type = type
        self.holds_integers = pixels.dtype.kind != "f" and not normalized  # as a kernel sees it


def new_buffer(queue: Queue, shape: Any, dtype: Any) -> Buffer:
    dtype, most = checked_dtype(dtype), queue.driver.limits.buffer_size
    try:
        lengths = tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))
    except TypeError:
        lengths = (-1,)
    if min(lengths, default=0) < 0:
        raise LaunchError(f"a shape is one or more integers, of 0 or more; not {describe(shape)}")
    if (size := math.prod(lengths) * dtype.itemsize) > most:
        raise LaunchError(f"{size} bytes can't be allocated: a buffer of this device holds at most {most}")
    poll_all()
    try:
        allocation = queue.driver.allocate(size)
    except LaunchError:
        queue.finish()  # unfinished work may be all that holds the memory
        queue.finish(queue.submit("a mark", queue.driver.mark))  # and a driver may queue its freeing
        allocation = queue.driver.allocate(size)
    return Buffer(queue, allocation, 0, lengths, dtype)


def adopted(queue: Queue, value: object) -> Buffer | None:
    """Another library's memory on the device, as a `Buffer`."""
    if not (found := queue.driver.adopt(value)):
        return None
    span, shape, dtype = found
    return Buffer(queue, span.allocation, span.start, shape, UNTYPED if dtype is None else dtype)


def as_array(queue: Queue, contents: object) -> Array:
    """On the host, the elements of any library's array, or of what numpy can make one of."""
    found = adopted(queue, contents) or host_array(contents)
    try:
        return np.asarray(contents if found is None else found)
    except (TypeError, ValueError) as failure:
        raise LaunchError(f"numpy makes no array of {describe(contents)}: {failure}") from None


def copy(queue: Queue, destination: object, source: object) -> Event:
    to, of = _copied(queue, destination), _copied(queue, source)
    if isinstance(to, Buffer) and isinstance(of, Buffer):
        return to._copy(of)
    if isinstance(to, Memory) and not isinstance(of, Memory):
        return to._upload(_retyped(of, to), is_queued=True)
    if isinstance(of, Memory) and not isinstance(to, Memory):
        return of._download(_retyped(to, of))
    raise LaunchError("a copy is between two Buffers, or between an array and a Buffer or an Image")


def _copied(queue: Queue, value: object) -> Memory | Array:
    found = value if isinstance(value, Memory) else adopted(queue, value) or host_array(value)
    if found is None:
        raise LaunchError(f"a copy takes an array, a Buffer or an Image, not {describe(value)}")
    if isinstance(found, Memory) and found._queue is not queue:
        raise LaunchError(f"{found!r} belongs to another Device")
    return found


def _retyped(array: Array, like: Memory) -> Array:
    is_raw = array.dtype == UNTYPED and array.nbytes == like.nbytes and array.flags.c_contiguous
    return array.reshape(-1).view(like.dtype).reshape(like.shape) if is_raw else array
