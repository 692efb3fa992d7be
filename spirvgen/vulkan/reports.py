"""Traps and `printf`, which tell the host through the hidden buffer `reports`. docs/reflection.md gives its layout.

Its address may be zero. Nothing here loads from it, since lavapipe may make a load in a branch that is not taken.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Final, NamedTuple

from spirvgen.diagnostics import unsupported
from spirvgen.driver.interfaces import REPORT_RECORDS, REPORT_ROOM, REPORT_USED
from spirvgen.driver.job import Job
from spirvgen.expand.traps import report_trap
from spirvgen.ir.cleanup import remove_dead_code
from spirvgen.ir.constants import i32
from spirvgen.ir.literals import for_the_literal_at, literal_at
from spirvgen.ir.ops import TRAPS, Atomic
from spirvgen.ir.rewrite import Rewriter
from spirvgen.ir.types import DOUBLE, FLOAT, I8, I16, I32, I64, FloatType, PointerType, Type, bits_type
from spirvgen.ir.values import Function, Instruction, Null, Value
from spirvgen.reflection import Print
from spirvgen.vulkan.builtins.printing import DEBUG_EXTENSION

REPORTING: Final = frozenset({*TRAPS, "ocl.printf"})
_CONVERSION: Final = re.compile(
    r"%(?:(?P<flags>[-+ #0]*)(?P<width>\*|[0-9]{0,6})(?P<precision>\.(?:\*|[0-9]{0,6}))?"
    r"(?:v[0-9]+)?(?P<length>hh|hl|ll|[hlzjt]|)(?P<letter>[a-zA-Z])|%)?"
)
_NARROW: Final[dict[str, Type]] = {"hh": I8, "h": I16}
_LONG: Final = ("l", "ll", "z", "j", "t")


def report(job: Job, kernel: Function, buffer: Value) -> None:
    _Reporting(job, kernel, buffer).run()
    remove_dead_code(kernel)


class _String(NamedTuple):
    start: Value
    length: Value


class _Reporting(Rewriter):
    def __init__(self, job: Job, kernel: Function, buffer: Value) -> None:
        super().__init__(kernel)
        self.job = job
        self.buffer = buffer

    def visit(self, instruction: Instruction) -> Value:
        if instruction.op in TRAPS:
            self.when(self._has_buffer(), partial(self._report_trap, instruction))
        elif instruction.op == "ocl.printf":
            format, *values = instruction.operands
            status = for_the_literal_at(self, format, lambda string: self._printf(string, values), i32(0))
            if status is None:
                raise unsupported("a printf format that is no string literal")
            return self.resize(status, instruction.type, signed=True) if instruction.type.bits else status
        return self.emit(instruction)

    def _has_buffer(self) -> Value:
        return self.icmp("ne", self.buffer, Null(self.buffer.type))

    def _report_trap(self, trap: Instruction) -> Value:
        report_trap(self.job, self, trap, self.buffer)
        return i32(0)

    def _printf(self, format: Value, values: list[Value]) -> Value:
        """0, or -1 if there is no room."""
        if DEBUG_EXTENSION in self.job.requirements.limits.extensions:
            self.when(self.not_(self._has_buffer()), lambda: self.op("ocl.printf", I32, format, *values))
        return self.when(self._has_buffer(), partial(self._record, literal_at(format) or "", values), i32(0))

    # A record

    def _record(self, format: str, values: list[Value]) -> Value:
        fields: list[Value | _String] = []
        format = _CONVERSION.sub(partial(self._convert, iter(values), fields), format)
        prints = self.job.host.prints
        kinds = tuple("string" if isinstance(one, _String) else one.type.text for one in fields)
        number = prints.setdefault(Print(format, kinds), len(prints) + 1)
        parts = [i32(number), *(part for field in fields for part in self._parts(field))]
        size = i32(sum(isinstance(part, Value) for part in parts))
        for part in parts:
            size = self.add(size, part.length) if isinstance(part, _String) else size
        fits = self.icmp("sge", self._update("sub", REPORT_ROOM, size), size)
        # Without this, enough calls would make the count wrap round.
        self.when(self.not_(fits), partial(self._update, "xchg", REPORT_ROOM, i32(-1)))
        return self.when(fits, partial(self._append, parts, size), i32(-1))

    def _parts(self, field: Value | _String) -> list[Value | _String]:
        """Words, and the characters of a string."""
        if isinstance(field, _String):
            return [field.length, field]
        bits = self.bitcast(field, bits_type(field.type))
        return [self.resize(self.lshr(bits, shift), I32) for shift in range(0, bits.type.bits, 32)]

    def _update(self, operation: str, word: int, value: Value) -> Value:
        relaxed = Atomic("monotonic", "device", operation)
        return self.op("atomicrmw", I32, self.advance(self.buffer, word, I32), value, payload=relaxed, align=4)

    def _append(self, parts: list[Value | _String], size: Value) -> Value:
        at = self.add(self._update("add", REPORT_USED, size), REPORT_RECORDS)
        for part in parts:
            if isinstance(part, _String):
                self.for_each(part.length, partial(self._copy_character, part.start, at))
            else:
                self.store(part, self.advance(self.buffer, at, I32), 4)
            at = self.add(at, part.length if isinstance(part, _String) else 1)
        return i32(0)

    def _copy_character(self, string: Value, at: Value, index: Value) -> None:
        character = self.load(I8, self.advance(string, index), 1)
        self.store(self.resize(character, I32), self.advance(self.buffer, self.add(at, index), I32), 4)

    # The format

    def _convert(self, values: Iterator[Value], fields: list[Value | _String], found: re.Match[str]) -> str:
        """C's spelling of a conversion, whose values go into `fields`. One without values prints as it stands."""
        letter, modifiers = found["letter"], f"{found['flags']}{found['width']}{found['precision'] or ''}"
        if letter is None:
            return "%%"
        taken = list(islice(values, modifiers.count("*") + 1))
        if len(taken) <= modifiers.count("*"):
            return f"%{found[0]}"
        if letter not in "diouxXcaAeEfFgGsp" or not all(one.type.bits or _is_pointer(one) for one in taken):
            raise unsupported(f"`{found[0]}` in a printf format, with {taken[-1].type},")
        stars, value = [self._integer(one, I32, is_signed=True) for one in taken[:-1]], taken[-1]
        if letter == "s":
            if not modifiers and (literal := literal_at(value)) is not None:
                return literal.replace("%", "%%")
            precision = found["precision"] or ".-1"
            fields += [*stars, self._string(value, stars[-1] if precision == ".*" else i32(int(precision[1:] or 0)))]
            return f"%{modifiers}s"
        for lane in self.lanes(value):
            fields += [*stars, self._number(lane, found["length"], letter)]
        if letter == "p":
            return f"%#{modifiers}llx"
        last = fields[-1]
        length = "ll" if isinstance(last, Value) and last.type is I64 else ""
        return ",".join([f"%{modifiers}{length}{letter}"] * value.type.lanes)

    def _number(self, value: Value, length: str, letter: str) -> Value:
        if letter not in "aAeEfFgG":
            type = I64 if letter == "p" or (length in _LONG and letter != "c") else _NARROW.get(length, I32)
            is_signed = letter in "di"
            return self.resize(self._integer(value, type, is_signed), I64 if type is I64 else I32, is_signed)
        if isinstance(value, Instruction) and value.op == "fpext":  # so that printing a float needs no Float64
            value = value.operands[0]
        if not isinstance(value.type, FloatType):
            return self.bitcast(self._integer(value, I64, is_signed=False), DOUBLE)
        return value if value.type is DOUBLE else self.resize_float(value, FLOAT)

    def _integer(self, value: Value, type: Type, is_signed: bool) -> Value:
        bits = self.cast("ptrtoint", value, I64) if _is_pointer(value) else self.bitcast(value, bits_type(value.type))
        return self.resize(bits, type, is_signed and bits.type.bits > 1)

    def _string(self, start: Value, most: Value) -> _String:
        """It ends at a NUL or after `most` characters. A null pointer is an empty string."""
        if not _is_pointer(start):
            raise unsupported(f"`%s` in a printf format, with {start.type},")

        def step(state: list[Value]) -> tuple[list[Value], Value]:
            goes_on = self.icmp("ne", self.load(I8, self.advance(start, state[0]), 1), 0)
            length = self.add(state[0], self.resize(goes_on, I32))
            return [length], self.and_(goes_on, self.icmp("ult", length, most))

        has_any = self.and_(self.icmp("ne", start, Null(start.type)), self.icmp("ne", most, 0))
        return _String(start, self.when(has_any, lambda: self.repeat([i32(0)], step)[0], i32(0)))


def _is_pointer(value: Value) -> bool:
    return isinstance(value.type, PointerType)
