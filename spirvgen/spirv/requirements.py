"""The capabilities, extensions and version that a module needs.

Each thing is required where it is used, so a refusal names that place. What is declared is settled at the end: a later
requirement may raise the version past the need for an extension, or bring a capability that serves for an earlier one.
"""

from __future__ import annotations

from typing import NamedTuple

from spirvgen.diagnostics import error
from spirvgen.spirv import grammar
from spirvgen.spirv.availability import Availability, Limits, Terms, availability_within
from spirvgen.spirv.grammar import NEVER, Entry


class Declarations(NamedTuple):
    version: int
    capabilities: list[Entry]
    extensions: list[str]


class Requirements:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.version = limits.lowest_version
        self.declared = Declarations(self.version, [], [])  # once it is settled
        self._availability: Availability = availability_within(limits)
        self._required: dict[Terms, None] = {}

    def require(self, table: str, key: str | int, use: str | None = None) -> Entry:
        """Note that the module holds this opcode or enumerant. `use` is what an error calls it."""
        terms = self._availability.terms(table, key)
        if terms not in self._required:
            self._add(terms, use)
        return terms.entry

    def _add(self, terms: Terms, use: str | None) -> None:
        entry = terms.entry
        if not terms.is_available:
            name = entry.name if entry.table == "Op" else f"{entry.table} {entry.name}"
            raise self._availability.refusal(entry, use or name)
        self._required[terms] = None
        if len(terms.choices) == 1:
            self._add(terms.choices[0], use)
        self.version = max(self.version, terms.version)

    def capability(self, name: str | None, use: str | None = None) -> None:
        if name:
            self.require("Capability", name, use)

    def extension(self, name: str, use: str) -> None:
        """For an extension that only lifts a rule, so that no opcode or enumerant brings it."""
        self._add(self._availability.terms_of(Entry("Extension", name, 0, (), NEVER, NEVER, (), (name,), ())), use)

    def is_available(self, entry: Entry) -> bool:
        """Whether it can be had at all."""
        return self._availability.terms(entry.table, entry.name).is_available

    def allows(self, table: str, key: str | int) -> bool:
        """Whether it can be had without raising the version. Expansions and hints ask this."""
        terms = self._availability.terms(table, key)
        return terms.is_available and terms.version <= self.version

    def settle(self) -> Declarations:
        for terms in [one for one in self._required if len(one.choices) > 1]:
            implied = {name for one in self._capabilities() for name in grammar.implied_capabilities(one.name)}
            if implied.isdisjoint([choice.entry.name for choice in terms.choices]):
                self._add(min(terms.choices, key=lambda choice: choice.version), None)
        extensions: list[str] = []
        for terms in self._required:
            entry, enabled = terms.entry, terms.extensions
            if entry.last_version and self.version > entry.last_version:
                last, needed = grammar.version_text(entry.last_version), grammar.version_text(self.version)
                raise error("version", f"{entry.name} ends with SPIR-V {last}, but the module needs {needed}")
            if enabled and not NEVER < entry.version <= self.version and set(enabled).isdisjoint(extensions):
                extensions.append(enabled[-1])  # the oldest spelling, which more drivers know
        capabilities = sorted(self._capabilities(), key=lambda entry: entry.number)
        self.declared = Declarations(self.version, capabilities, sorted(extensions))
        return self.declared

    def _capabilities(self) -> list[Entry]:
        return [terms.entry for terms in self._required if terms.entry.table == "Capability"]
