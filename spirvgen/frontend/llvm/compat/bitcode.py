"""Edits of bitcode, for what LLVM would refuse or forget as it loads it. The numbers are from its LLVMBitCodes.h."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Final

from spirvgen.frontend.llvm.compat.bitstream import Block, Malformed, Record, read_blocks, write_blocks
from spirvgen.frontend.llvm.compat.typed_handles import HandleSpaces
from spirvgen.frontend.llvm.worker import BITCODE_MAGIC, HIDDEN_MATRIX_ACCESS, MATRIX_ACCESS

# Blocks
_MODULE, _ATTRIBUTE_GROUPS, _IDENTIFICATION, _FUNCTION_OFFSETS, _METADATA, _TYPES, _STRINGS = 8, 10, 13, 14, 15, 17, 23
# Records of the module, of metadata and of types
_FUNCTION, _OFFSET_OF_OFFSETS = 8, 13
_BASIC_TYPE, _COMPILE_UNIT = 15, 20
_TYPE_COUNT, _POINTER, _STRUCT_NAME, _FUNCTION_TYPE = 1, 8, 19, 21
# An attribute's forms, and two attributes
_FLAG, _NUMBER, _STRING, _STRING_PAIR, _NO_TYPE, _TYPE, _RANGE, _RANGES = 0, 1, 3, 4, 5, 6, 7, 8
_DEAD_ON_RETURN, _LAST_ATTRIBUTE = 103, 105

_RELEASES_WITH_TYPED_POINTERS: Final = range(5, 17)  # earlier ones keep names among the offsets, which an edit drops
_NEXT_RELEASE: Final = 23
_METADATA_LENGTHS: Final = {_BASIC_TYPE: 9, _COMPILE_UNIT: 23}  # the next release has added fields

_Entries = list[Record | Block]
_Edit = Callable[[list[Record]], list[Record]]


def adapt(bitcode: bytes, handles: HandleSpaces) -> bytes:
    """Bitcode from an older or a newer release, as ours must see it. If it is damaged, LLVM is to say so."""
    try:
        blocks = read_blocks(_stream(bitcode))
        producer = bytes(_records(_find(blocks, _IDENTIFICATION))[0].operands)
        release = int(found[1]) if (found := re.match(rb"LLVM(\d{1,3})\.", producer)) else 0
        if release == _NEXT_RELEASE:
            return _edited(blocks, {_METADATA: _without_new_fields, _ATTRIBUTE_GROUPS: _without_new_attributes})
        if release in _RELEASES_WITH_TYPED_POINTERS:
            return _edited(blocks, {_TYPES: lambda types: _with_handles_moved(types, handles)})
    except (Malformed, IndexError, ValueError):
        pass
    return bitcode


def loosen_matrix_accesses(bitcode: bytes) -> bytes:
    """Clang passes these intrinsics any pointer, against their type: LLVM reads that only if they are variadic."""
    try:
        blocks = read_blocks(_stream(bitcode))
        names = _records(_find(blocks, _STRINGS))[0].blob or b""
        functions = [one.operands for one in _records(_find(blocks, _MODULE)) if one.code == _FUNCTION]
        loose = {type for at, size, type, *_ in functions if names[at : at + size].startswith(MATRIX_ACCESS.encode())}

        def loosened(types: list[Record]) -> list[Record]:
            return [
                Record(_FUNCTION_TYPE, [True, record.operands[1]]) if id in loose else record
                for id, record in _numbered(types)
            ]

        edited = _edited(blocks, {_TYPES: loosened}) if loose else bitcode
        return edited.replace(MATRIX_ACCESS.encode(), HIDDEN_MATRIX_ACCESS.encode())
    except (Malformed, IndexError, ValueError):
        return bitcode


def _stream(bitcode: bytes) -> bytes:
    if not bitcode.startswith(BITCODE_MAGIC[0]):  # Darwin's wrapper
        start, size = (int.from_bytes(bitcode[at : at + 4], "little") for at in (8, 12))
        bitcode = bitcode[start : start + size]
    return bitcode[4:]


def _find(blocks: list[Block], id: int) -> Block:
    return blocks[[block.id for block in blocks].index(id)]


def _records(block: Block) -> list[Record]:
    return [entry for entry in block.entries() if isinstance(entry, Record)]


def _edited(blocks: list[Block], edits: dict[int, _Edit]) -> bytes:
    """The module with some of its tables edited. The offsets of functions no longer hold, and LLVM needs none."""
    module = _find(blocks, _MODULE)
    entries: _Entries = []
    for entry in module.entries():
        if isinstance(entry, Record):
            entries += [entry] * (entry.code != _OFFSET_OF_OFFSETS)
        elif entry.id in edits:
            entries.append(entry.holding([*edits[entry.id](_records(entry))]))
        elif entry.id != _FUNCTION_OFFSETS:
            entries.append(entry)
    return BITCODE_MAGIC[0] + write_blocks([one.holding(entries) if one is module else one for one in blocks])


def _numbered(types: list[Record]) -> Iterator[tuple[int | None, Record]]:
    ids = iter(range(len(types)))
    return ((None if record.code in (_TYPE_COUNT, _STRUCT_NAME) else next(ids), record) for record in types)


def _with_handles_moved(types: list[Record], handles: HandleSpaces) -> list[Record]:
    edited, spaces, name = [], {}, ""
    for id, record in _numbered(types):
        if record.code == _STRUCT_NAME:
            name = bytes(record.operands).decode(errors="replace")
        elif name:
            spaces[id], name = handles.space_for(name), ""
        elif record.code == _POINTER and (space := spaces.get(record.operands[0])):
            record = Record(_POINTER, [record.operands[0], space])
        edited.append(record)
    return edited


def _without_new_fields(nodes: list[Record]) -> list[Record]:
    return [node._replace(operands=node.operands[: _METADATA_LENGTHS.get(node.code)]) for node in nodes]


def _without_new_attributes(groups: list[Record]) -> list[Record]:
    edited = []
    for group in groups:
        kept, at = group.operands[:2], 2
        while at < len(group.operands):
            end = _end_of_attribute(group.operands, at)
            form, key = group.operands[at : at + 2]
            is_new = form not in (_STRING, _STRING_PAIR) and (key > _LAST_ATTRIBUTE or key == _DEAD_ON_RETURN)
            kept += [_STRING, *b"unknown", 0] if is_new else group.operands[at:end]  # a group can't be empty
            at = end
        edited.append(Record(group.code, kept))
    return edited


def _end_of_attribute(words: list[int], at: int) -> int:
    form = words[at]
    if form in (_STRING, _STRING_PAIR):
        end = words.index(0, at + 1) + 1
        return end if form == _STRING else words.index(0, end) + 1
    if form == _RANGE and words[at + 2] > 64:  # the lengths of both bounds are in one word
        return at + 4 + (words[at + 3] & 0xFFFFFFFF) + (words[at + 3] >> 32)
    if form == _RANGES:
        return at + 4 + 2 * words[at + 2]
    lengths = {_FLAG: 2, _NUMBER: 3, _NO_TYPE: 2, _TYPE: 3, _RANGE: 5}
    if form not in lengths:
        raise Malformed
    return at + lengths[form]
