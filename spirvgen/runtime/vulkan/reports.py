"""The hidden buffer in which kernels leave the number of a trap, and what they give to `printf`."""

from __future__ import annotations

import ctypes
import struct
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, Final

from spirvgen.driver.interfaces import REPORT_RECORDS, REPORT_ROOM, REPORT_TRAP, REPORT_USED
from spirvgen.reflection import Print, Reflection, Trap
from spirvgen.runtime.resources import LaunchError, numbered_trap
from spirvgen.runtime.vulkan.logical import LogicalDevice
from spirvgen.runtime.vulkan.memory import MappedBuffer

PRINTF_WORDS = 4 << 20  # the room for the records of one launch
_STANDARD_OUTPUT: Final = 1

# C's own formatting, on every system. The arguments after these three are variadic.
_snprintf: Final = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_char_p, ctypes.c_size_t, ctypes.c_char_p)(
    ("PyOS_snprintf", ctypes.pythonapi)
)
# For each type of a record's argument: how to take it from the words, as C's `printf` wants it.
_READERS: Final[dict[str, Callable[[Iterator[int]], Any]]] = {
    "i32": lambda words: ctypes.c_uint32(next(words)),
    "i64": lambda words: ctypes.c_uint64(next(words) | next(words) << 32),
    "float": lambda words: ctypes.c_double(*struct.unpack("<f", struct.pack("<I", next(words)))),
    "double": lambda words: ctypes.c_double(*struct.unpack("<d", struct.pack("<2I", next(words), next(words)))),
    "string": lambda words: bytes(islice(words, next(words))),
}


class Reports:
    def __init__(self, device: LogicalDevice, module: Reflection) -> None:
        self._module = module
        self._room = PRINTF_WORDS if module.prints else 0
        self._buffer = MappedBuffer(device, 4 * (REPORT_RECORDS + self._room))
        self._words = self._buffer.contents.cast("I")
        self.address = self._buffer.address

    def clear(self) -> None:
        self._words[REPORT_TRAP], self._words[REPORT_ROOM], self._words[REPORT_USED] = 0, self._room, 0

    def collect(self, kernel: str) -> Trap | None:
        """Print what the launch printed, and return its first trap."""
        words = self._words
        if words[REPORT_USED]:
            _write(_text(self._module.prints, words[REPORT_RECORDS : REPORT_RECORDS + words[REPORT_USED]]))
        if words[REPORT_ROOM] >> 31:
            message = f"kernel {kernel!r}: printf filled its buffer of {4 * self._room} bytes, and the rest is lost"
            warnings.warn(message, RuntimeWarning, stacklevel=5)
        return numbered_trap(self._module.traps, words[REPORT_TRAP])


def _text(prints: Sequence[Print], records: memoryview) -> bytearray:
    formats = {number: (one.format.encode("utf-8", "surrogateescape"), one) for number, one in enumerate(prints, 1)}
    text, line, words = bytearray(), ctypes.create_string_buffer(256), iter(records)
    for number in words:
        try:
            format, call = formats[number]
            arguments = [_READERS[type](words) for type in call.arguments]
        except (KeyError, ValueError, StopIteration):
            raise LaunchError("printf's buffer is damaged, as by a store out of bounds") from None
        while (length := _snprintf(line, len(line), format, *arguments)) >= len(line):
            line = ctypes.create_string_buffer(length + 1)
        text += line[: max(length, 0)]  # type: ignore[arg-type]
    return text


def _write(text: bytearray) -> None:
    """To the process's own output, as an OpenCL driver does, and after what Python has printed."""
    with suppress(OSError, ValueError, AttributeError):  # it may be closed, or missing
        sys.stdout.flush()
    with suppress(OSError), open(_STANDARD_OUTPUT, "wb", closefd=False) as output:
        output.write(text)
