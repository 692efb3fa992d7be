"""Lending the host's arrays to a device for one launch."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Final

import numpy as np

from spirvgen.reflection import Argument
from spirvgen.runtime.arrays import bytes_of, checked_dtype, host_array
from spirvgen.runtime.backend import Dispatch, Series, Span, Work, bytes_at
from spirvgen.runtime.memory import Buffer, Image, Memory, new_buffer
from spirvgen.runtime.queue import Queue
from spirvgen.runtime.resources import Array, LaunchError
from spirvgen.runtime.values import describe

_ALIGNMENT: Final = 128  # of a buffer


class Strided:
    """An array that a kernel gets as the host has it: a pointer to its first element, with the same strides."""

    def __init__(self, array: object) -> None:
        found = host_array(array)
        if found is None:
            raise LaunchError(f"Strided takes an array on the host, not {describe(array)}")
        self.array = found
        self.dtype = found.dtype


class _Loan:
    """`laid_out` has the array's elements where the kernel will find them, in the host's bytes from `low` to `high`."""

    def __init__(self, index: int, argument: Argument, array: Array, laid_out: Array, is_written: bool) -> None:
        self.index, self.argument, self.array, self.laid_out = index, argument, array, laid_out
        self.is_written = is_written
        self.is_doubtful = not is_written and (argument.may_cast_away_const or argument.access != "read_only")
        self.may_change = is_written or self.is_doubtful
        self.is_direct = laid_out is array and array.flags.c_contiguous  # the device's bytes are all its own
        self.first: int = laid_out.__array_interface__["data"][0]
        reaches = [stride * (length - 1) for stride, length in zip(laid_out.strides, laid_out.shape, strict=True)]
        self.low = self.high = self.first
        if laid_out.size:
            self.low += sum(reach for reach in reaches if reach < 0)
            self.high += sum(reach for reach in reaches if reach > 0) + laid_out.itemsize

    def within(self, data: Array, low: int) -> Array:
        """Its elements in a copy of the host's bytes from `low` on."""
        return np.ndarray(self.array.shape, self.array.dtype, data, self.first - low, self.laid_out.strides)


@dataclass
class _Piece:
    """Loans that overlap, and so share their memory on the device."""

    low: int
    high: int
    loans: list[_Loan] = field(default_factory=list)
    memory: Memory = field(init=False)
    sent: Array = field(init=False)
    mapped: Array | None = None  # the same memory as the device's, where there is such
    received: Array | None = None


class Loans:
    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self._loans: list[_Loan] = []
        self._pieces: list[_Piece] = []
        self.targets: list[Array] = []  # the arrays that may change

    def add(self, index: int, argument: Argument, value: Array | Strided) -> None:
        array = value.array if isinstance(value, Strided) else np.asarray(value)
        checked_dtype(array.dtype)
        is_written = argument.access != "read_only"
        if is_written and not array.flags.writeable and not isinstance(value, Strided):
            raise LaunchError("may be written, and the array is read-only; give a copy")
        self._queue.finish_writes_to(array)
        if argument.kind == "buffer" and (isinstance(value, Strided) or array.flags.c_contiguous):
            laid_out = array
        else:
            twins = [one for one in self._loans if argument.kind == "buffer" and _is_copy_of(one, array)]
            laid_out = twins[0].laid_out if twins else array.copy()
        loan = _Loan(index, argument, array, laid_out, is_written and array.flags.writeable)
        for other in self._loans:
            is_apart = laid_out is not other.laid_out and (laid_out is not array or other.laid_out is not other.array)
            if is_apart and (loan.is_written or other.is_written) and np.shares_memory(array, other.array):
                advice = "give a copy, or wrap both in Strided"
                raise LaunchError(f"overlaps an earlier argument in another layout, and one may be written; {advice}")
        self._loans.append(loan)
        if loan.may_change and array.flags.writeable:
            self.targets.append(array)

    def send(self, bound: list[Any], is_queued: bool) -> None:
        """Copy the arrays to the device, and put what the kernel gets for each array among its arguments."""
        pieces = self._pieces
        for loan in sorted(self._loans, key=lambda one: one.low):
            if not pieces or loan.low >= pieces[-1].high:
                pieces.append(_Piece(loan.low, loan.high))
            pieces[-1].high = max(pieces[-1].high, loan.high)
            pieces[-1].loans.append(loan)
        for piece in pieces:
            on_host = bytes_at(piece.low, piece.high - piece.low, [loan.laid_out for loan in piece.loans])
            is_read_later = not self._queue.driver.stages_at_once or any(loan.is_doubtful for loan in piece.loans)
            piece.sent = on_host.copy() if is_queued and is_read_later else on_host
            memory = piece.memory = self._place(piece, bound)
            if (mapping := memory._storage.mapping) is not None:
                piece.mapped = mapping[memory.offset : memory.offset + piece.sent.size]
                piece.mapped[:] = piece.sent
            elif piece.sent.size:
                self._queue.submit("a copy to the device", memory._storage.write, (memory.offset, piece.sent))

    @property
    def size(self) -> int:
        return sum(piece.high - piece.low for piece in self._pieces)

    def _place(self, piece: _Piece, bound: list[Any]) -> Memory:
        first = piece.loans[0]
        if first.argument.kind == "image":
            image = bound[first.index] = Image(self._queue, first.laid_out, str(first.argument.image_type), False)
            return image
        # Pointers that can't all be at the start are as aligned as on the host.
        skipped = piece.low % _ALIGNMENT if any(loan.first != piece.low for loan in piece.loans) else 0
        allocation = new_buffer(self._queue, skipped + piece.sent.size, np.uint8)._span.allocation
        for loan in piece.loans:
            places = (skipped + place - piece.low for place in (loan.low, loan.high, loan.first))
            bound[loan.index] = Span(allocation, *places)
        return Buffer(self._queue, allocation, skipped, piece.sent.shape, piece.sent.dtype)

    def run(self, dispatch: Dispatch, is_timed: bool, bound: list[Any]) -> Work:
        """Start the launch, and the copies from the device after it."""
        launch, reads = dispatch(is_timed, bound), []
        for piece in self._pieces:
            if not piece.sent.size or not any(loan.may_change for loan in piece.loans):
                continue
            first = piece.loans[0]
            if piece.mapped is not None:
                piece.received = piece.mapped
                continue
            if len(piece.loans) == 1 and first.is_written and first.is_direct:
                destination = bytes_of(first.array)
            else:
                destination = piece.received = np.empty_like(piece.sent)
            reads.append(piece.memory._storage.read(piece.memory.offset, destination))
        return Series([launch], reads)

    def give_back(self) -> None:
        """Update the arrays. One that should have been only read is touched only if it has changed."""
        is_lost = False
        for piece in self._pieces:
            if piece.received is None:
                continue
            for loan in piece.loans:
                if not loan.array.size or not loan.may_change:
                    continue
                contents = loan.within(piece.received, piece.low)
                if loan.is_written or contents.tobytes() != loan.within(piece.sent, piece.low).tobytes():
                    if loan.array.flags.writeable:
                        loan.array[...] = contents
                    else:
                        is_lost |= not any(one.is_written for one in piece.loans)
        if is_lost:
            raise LaunchError("wrote through a const pointer or to a read-only array, which can't change; give a copy")


def _is_copy_of(loan: _Loan, array: Array) -> bool:
    is_same = loan.array.__array_interface__ == array.__array_interface__
    return is_same and loan.argument.kind == "buffer" and loan.laid_out is not loan.array
