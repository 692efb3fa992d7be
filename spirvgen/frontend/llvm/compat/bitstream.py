"""LLVM's bitstream container, as far as it takes to edit the records of a module's tables.

A block stays a slice of bytes until it is opened, so function bodies are copied and never decoded.
"""

from __future__ import annotations

from typing import Final, NamedTuple

_END_BLOCK, _ENTER_BLOCK, _DEFINE_ABBREVIATION, _UNABBREVIATED, _FIRST_ABBREVIATION = range(5)
_LITERAL, _FIXED, _VBR, _ARRAY, _CHAR6, _BLOB = range(6)
_CHARACTERS: Final = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
_WRITTEN_WIDTH: Final = 4

_Abbreviation = list[tuple[int, int]]  # each operand's encoding, and its width or value


class Malformed(Exception):
    pass


class Record(NamedTuple):
    code: int
    operands: list[int]
    blob: bytes | None = None


class Block(NamedTuple):
    id: int
    width: int  # of an abbreviation's id
    body: bytes

    def entries(self) -> list[Record | Block]:
        """Not for a block that has abbreviations in the BLOCKINFO block, as constants and functions do."""
        return _Reader(self.body).entries(self.width)

    def holding(self, entries: list[Record | Block]) -> Block:
        writer = _Writer()
        writer.entries(entries, _WRITTEN_WIDTH)
        writer.fixed(_END_BLOCK, _WRITTEN_WIDTH)
        return Block(self.id, _WRITTEN_WIDTH, writer.finish())


def read_blocks(stream: bytes) -> list[Block]:
    """The top-level blocks of what follows the magic number."""
    return [entry for entry in Block(0, 2, stream + bytes(4)).entries() if isinstance(entry, Block)]


def write_blocks(blocks: list[Block]) -> bytes:
    writer = _Writer()
    writer.entries([*blocks], 2)
    return writer.finish()


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.at = 0  # in bits

    def entries(self, width: int) -> list[Record | Block]:
        entries: list[Record | Block] = []
        abbreviations: list[_Abbreviation] = []
        try:
            while (kind := self.fixed(width)) != _END_BLOCK:
                if kind == _ENTER_BLOCK:
                    id, inner_width, _ = self.vbr(8), self.vbr(4), self.take(0)
                    entries.append(Block(id, inner_width, self.take(4 * self.fixed(32))))
                elif kind == _DEFINE_ABBREVIATION:
                    abbreviations.append([self.encoding() for _ in range(self.vbr(5))])
                elif kind == _UNABBREVIATED:
                    entries.append(Record(self.vbr(6), [self.vbr(6) for _ in range(self.vbr(6))]))
                else:
                    entries.append(self.record(abbreviations[kind - _FIRST_ABBREVIATION]))
        except (IndexError, ValueError):
            raise Malformed from None
        return entries

    def encoding(self) -> tuple[int, int]:
        if self.fixed(1):
            return _LITERAL, self.vbr(8)
        kind = self.fixed(3)
        return kind, self.vbr(5) if kind in (_FIXED, _VBR) else 0

    def record(self, abbreviation: _Abbreviation) -> Record:
        values, blob = [], None
        for kind, argument in abbreviation:
            if kind == _ARRAY:
                count = self.vbr(6)
                if count > 8 * len(self.data) - self.at:
                    raise Malformed
                values += [self.scalar(*abbreviation[-1]) for _ in range(count)]
                break
            if kind == _BLOB:
                blob = self.take(self.vbr(6))
            else:
                values.append(self.scalar(kind, argument))
        return Record(values[0], values[1:], blob)

    def scalar(self, kind: int, argument: int) -> int:
        if kind == _CHAR6:
            return _CHARACTERS[self.fixed(6)]
        return argument if kind == _LITERAL else self.fixed(argument) if kind == _FIXED else self.vbr(argument)

    def fixed(self, width: int) -> int:
        start, shift = divmod(self.at, 8)
        self.at += width
        if width > 64 or self.at > 8 * len(self.data):
            raise Malformed
        return int.from_bytes(self.data[start : start + 9], "little") >> shift & (1 << width) - 1

    def vbr(self, width: int) -> int:
        value, more = 0, 1 << (width - 1)
        for shift in range(0, 64, width - 1):
            chunk = self.fixed(width)
            value |= (chunk & more - 1) << shift
            if chunk < more:
                return value
        raise Malformed

    def take(self, size: int) -> bytes:
        """Bytes, with padding to 32 bits on both sides."""
        start = -(-self.at // 32) * 4
        self.at = -(-(start + size) // 4) * 32
        if start + size > len(self.data):
            raise Malformed
        return self.data[start : start + size]


class _Writer:
    def __init__(self) -> None:
        self.data = bytearray()
        self.pending = self.pending_bits = 0

    def entries(self, entries: list[Record | Block], width: int) -> None:
        next_abbreviation = _FIRST_ABBREVIATION
        for entry in entries:
            if isinstance(entry, Block):
                self.fixed(_ENTER_BLOCK, width)
                self.vbr(entry.id, 8)
                self.vbr(entry.width, 4)
                self.put((len(entry.body) // 4).to_bytes(4, "little") + entry.body)
            elif entry.blob is None:
                self.fixed(_UNABBREVIATED, width)
                for value in (entry.code, len(entry.operands), *entry.operands):
                    self.vbr(value, 6)
            else:  # only an abbreviation can hold a blob
                self.fixed(_DEFINE_ABBREVIATION, width)
                self.vbr(len(entry.operands) + 2, 5)
                for value in (entry.code, *entry.operands):
                    self.fixed(1, 1)
                    self.vbr(value, 8)
                self.fixed(_BLOB << 1, 4)
                self.fixed(next_abbreviation, width)
                self.vbr(len(entry.blob), 6)
                self.put(entry.blob)
                next_abbreviation += 1

    def fixed(self, value: int, width: int) -> None:
        self.pending |= (value & (1 << width) - 1) << self.pending_bits
        self.pending_bits += width
        if self.pending_bits >= 32:
            self.data += (self.pending & 0xFFFFFFFF).to_bytes(4, "little")
            self.pending, self.pending_bits = self.pending >> 32, self.pending_bits - 32

    def vbr(self, value: int, width: int) -> None:
        more = 1 << (width - 1)
        while value >= more:
            self.fixed(value | more, width)
            value >>= width - 1
        self.fixed(value, width)

    def put(self, data: bytes) -> None:
        self.fixed(0, -self.pending_bits % 32)
        self.data += data + bytes(-len(data) % 4)

    def finish(self) -> bytes:
        self.put(b"")
        return bytes(self.data)
