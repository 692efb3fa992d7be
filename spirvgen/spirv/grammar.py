"""Look-ups in the generated grammar. Opcodes, extended instructions and enumerants are all `Entry`s of some table.

A table is named "Op", after an instruction set ("OpenCL.std"), or after an operand kind ("Capability").
"""

from __future__ import annotations

import json
import os
from functools import cache
from typing import Any, Final, NamedTuple

import spirvgen.tablegen_data
from spirvgen.tablegen_data.extensions import EFFECTS, ONLY_ACCEPTED

with open(os.path.join(os.path.dirname(spirvgen.tablegen_data.__file__), "grammar.json"), "rb") as _file:
    _TABLES: Final[dict[str, dict[str, Any]]] = json.load(_file)

MAGIC: Final[int] = _TABLES["about"]["magic"]
# For each operand kind: "Id", "Literal", "ValueEnum", "BitEnum", or the two kinds of a pair.
CATEGORIES: Final[dict[str, str]] = _TABLES["categories"]
NEVER: Final = 0  # the version of what only an extension has


class Entry(NamedTuple):
    table: str
    name: str
    number: int
    operands: tuple[str, ...]  # kinds; "?" or "*" follows one that is optional or repeated
    version: int  # 1.4 is 14
    last_version: int
    capabilities: tuple[str, ...]  # any one will do; of a capability, those that it implies
    extensions: tuple[str, ...]  # any one will do
    aliases: tuple[str, ...]


class Kind:
    """One of `Entry.operands`, taken apart. Of a pair, this is the first half."""

    def __init__(self, text: str) -> None:
        self.is_repeated = text[-1] == "*"
        self.is_needed = text[-1] not in "?*"
        name = text.rstrip("?*")
        self.name, _, self.second = CATEGORIES[name].partition(" ") if " " in CATEGORIES[name] else (name, "", "")
        self.category = CATEGORIES[self.name]


_kinds: Final[dict[str, Kind]] = {}


def kind(text: str) -> Kind:
    return _kinds.get(text) or _kinds.setdefault(text, Kind(text))


def version_text(version: int) -> str:
    return f"{version // 10}.{version % 10}"


def _entry(table: str, name: str) -> Entry:
    row = _TABLES[table][name]
    number, operands, version, last, *lists = row + [0, "", "", ""][len(row) - 3 :]
    return Entry(table, name, number, tuple(operands.split()), version, last, *(tuple(text.split()) for text in lists))


@cache
def _names(table: str) -> dict[str | int, str]:
    """The name of each alias and number."""
    names: dict[str | int, str] = {}
    for name, row in _TABLES[table].items():
        names.setdefault(row[0], name)
        names.update(dict.fromkeys(row[6].split() if len(row) > 6 else (), name))
    return names


_found: Final[dict[tuple[str, str | int], Entry]] = {}


def find(table: str, key: str | int) -> Entry | None:
    """By name, alias or number."""
    entry = _found.get((table, key))
    if entry is None:
        name = key if key in _TABLES[table] else _names(table).get(key)
        if isinstance(name, str):
            entry = _found[table, key] = _entry(table, name)
    return entry


def get(table: str, key: str | int) -> Entry:
    entry = find(table, key)
    if entry is None:
        raise KeyError(f"the grammar has no {table} {key}")
    return entry


def opcode(name: str) -> int:
    return get("Op", name).number


def has_table(table: str) -> bool:
    return table in _TABLES


def names(table: str) -> list[str]:
    """With their aliases."""
    return [*_TABLES[table], *(alias for alias in _names(table) if isinstance(alias, str))]


def entries(table: str) -> list[Entry]:
    return [get(table, name) for name in _TABLES[table]]


def bits_of(table: str, mask: int) -> list[Entry]:
    """The enumerants in a mask, lowest first, which is the order of their parameters."""
    return [get(table, 1 << bit) for bit in range(mask.bit_length()) if mask >> bit & 1]


@cache
def mask_of(table: str, *names: str) -> int:
    return sum(get(table, name).number for name in set(names))


@cache
def extension_names() -> list[str]:
    rows = (row for table, rows in _TABLES.items() if table not in ("about", "categories") for row in rows.values())
    return sorted({*EFFECTS, *ONLY_ACCEPTED, *(name for row in rows if len(row) > 5 for name in row[5].split())})


def enabling_extensions(entry: Entry) -> list[str]:
    """Those that have the entry itself, or else a capability that it comes with."""
    return list(entry.extensions or (name for one in entry.capabilities for name in get("Capability", one).extensions))


def capabilities_enabled_by(extension: str) -> list[str]:
    return [entry.name for entry in entries("Capability") if extension in entry.extensions]


def vendor(extension: str) -> str:
    return extension.split("_")[1]


def spellings(extension: str) -> list[str]:
    """The extension under each vendor prefix that it has had."""
    feature = extension.split("_", 2)[2]
    together = (entry.extensions for entry in entries("Capability") if extension in entry.extensions)
    return sorted({extension, *(name for names in together for name in names if name.split("_", 2)[2] == feature)})


@cache
def implied_capabilities(name: str) -> tuple[str, ...]:
    """The capability, by its main name, and all those that declaring it declares too."""
    implied = [get("Capability", name).name]
    for capability in implied:
        implied += [get("Capability", other).name for other in get("Capability", capability).capabilities]
    return tuple(implied)
