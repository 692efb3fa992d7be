"""The capabilities, extensions and version that a module needs.

Each thing is required where it is used, so a refusal names that place. What is declared is settled at the end: a later
requirement may raise the version past the need for an extension, or bring a capability that serves for an earlier one.
"""

from __future__ import annotations

from typing import Final, NamedTuple

from spirvgen.diagnostics import CompileError, error
from spirvgen.spirv import grammar
from spirvgen.spirv.grammar import NEVER, Entry

_KERNEL_MODEL: Final = frozenset({"Kernel", "Addresses", "Linkage", "Groups"})
_SHADER_MODEL: Final = frozenset({"Shader"})


class Limits(NamedTuple):
    """What the target allows."""

    environment: str
    lowest_version: int
    highest_version: int
    version_reason: str  # the option that set the highest version
    extensions: frozenset[str]
    capabilities: frozenset[str] | None  # the core ones, or None for any
    device_capabilities: tuple[str, ...] | None = None  # likewise, with those of extensions
    is_shader: bool = False


class Declarations(NamedTuple):
    version: int
    capabilities: list[Entry]
    extensions: list[str]


class Requirements:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.version = limits.lowest_version
        self.declared = Declarations(self.version, [], [])  # once it is settled
        self._required: dict[tuple[str, str | int], Entry] = {}
        self._allowed: dict[tuple[str, str | int, int], bool] = {}

    def require(self, table: str, key: str | int, use: str | None = None) -> Entry:
        """Note that the module holds this opcode or enumerant. `use` is what an error calls it."""
        entry = self._required.get((table, key)) or grammar.get(table, key)
        if (table, entry.name) not in self._required:
            if not self.is_available(entry):
                raise self._refusal(entry, use or (entry.name if table == "Op" else f"{table} {entry.name}"))
            self._required[table, entry.name] = entry
            choices = self._choices(entry)
            if len(choices) == 1:
                self.require("Capability", choices[0].name, use)
            self.version = max(self.version, self._version_needed(entry))
        return entry

    def capability(self, name: str | None, use: str | None = None) -> None:
        if name:
            self.require("Capability", name, use)

    def extension(self, name: str, use: str) -> None:
        """For an extension that only lifts a rule, so that no opcode or enumerant brings it."""
        entry = Entry("Extension", name, 0, (), NEVER, NEVER, (), (name,), ())
        if not self.is_available(entry):
            raise self._refusal(entry, use)
        self._required[entry.table, name] = entry

    def allows(self, table: str, key: str | int) -> bool:
        """Whether it can be had without raising the version. Expansions and hints ask this."""
        question = table, key, self.version
        if question not in self._allowed:
            entry = grammar.get(table, key)
            self._allowed[question] = self.is_available(entry) and self._version_needed(entry) <= self.version
        return self._allowed[question]

    def settle(self) -> Declarations:
        for entry in list(self._required.values()):
            choices = self._choices(entry) if len(entry.capabilities) > 1 else []
            if len(choices) > 1 and self._capabilities().isdisjoint(choice.name for choice in choices):
                self.capability(min(choices, key=self._version_needed).name)
        extensions: list[str] = []
        for entry in self._required.values():
            if entry.last_version and self.version > entry.last_version:
                last, needed = grammar.version_text(entry.last_version), grammar.version_text(self.version)
                raise error("version", f"{entry.name} ends with SPIR-V {last}, but the module needs {needed}")
            enabled = self._extensions(entry)
            if enabled and not NEVER < entry.version <= self.version and set(enabled).isdisjoint(extensions):
                extensions.append(enabled[-1])  # the oldest spelling, which more drivers know
        capabilities = [entry for entry in self._required.values() if entry.table == "Capability"]
        capabilities.sort(key=lambda entry: entry.number)
        self.declared = Declarations(self.version, capabilities, sorted(extensions))
        return self.declared

    def _capabilities(self) -> set[str]:
        declared = (entry.name for entry in self._required.values() if entry.table == "Capability")
        return {implied for name in declared for implied in grammar.implied_capabilities(name)}

    def _extensions(self, entry: Entry) -> list[str]:
        return [name for name in entry.extensions if name in self.limits.extensions]

    def _choices(self, entry: Entry) -> list[Entry]:
        """The capabilities that the target has, of which `entry` needs one."""
        return list(filter(self.is_available, _enabling_capabilities(entry))) if entry.capabilities else []

    def _version_needed(self, entry: Entry) -> int:
        own = NEVER if self._extensions(entry) else entry.version
        return max(own, min(map(self._version_needed, self._choices(entry)), default=NEVER))

    def is_available(self, entry: Entry) -> bool:
        """Whether it can be had at all."""
        return self._is_reachable(entry) and bool(self._choices(entry) or not _enabling_capabilities(entry))

    def _is_reachable(self, entry: Entry) -> bool:
        """Whether the target has `entry`, capabilities that it needs aside."""
        if self._is_of_other_model(entry):
            return False
        if self._device_lacks(entry):
            return False
        if self._extensions(entry):
            return True
        if entry.version == NEVER:
            return not entry.extensions  # then it comes with a capability, and that has the extension
        core = self.limits.capabilities
        is_in_environment = entry.table != "Capability" or core is None or entry.name in core
        return entry.version <= self.limits.highest_version and is_in_environment

    def _is_of_other_model(self, entry: Entry) -> bool:
        others = _KERNEL_MODEL if self.limits.is_shader else _SHADER_MODEL
        return entry.table == "Capability" and not others.isdisjoint(grammar.implied_capabilities(entry.name))

    def _device_lacks(self, entry: Entry) -> bool:
        listed = self.limits.device_capabilities
        return listed is not None and entry.table == "Capability" and entry.name not in listed

    def _refusal(self, entry: Entry, use: str) -> CompileError:
        if self._is_reachable(entry):
            needed = _enabling_capabilities(entry)
            return self._refusal(next((one for one in needed if one.extensions), needed[0]), use)
        if self._is_of_other_model(entry):
            owner = "OpenCL has" if self.limits.is_shader else "shaders have"
            return error("capability", f"{use} needs the {entry.name} capability, which only {owner}")
        if self._device_lacks(entry):
            message = f"{use} needs the {entry.name} capability, which the target's device lacks"
            return error("capability", message, "do without it, or compile for a device that has it")
        flag = f"add --spirv-extensions={entry.extensions[0]}" if entry.extensions else None
        if entry.version == NEVER:
            return error("extension", f"{use} needs the extension {' or '.join(entry.extensions)}", flag)
        if entry.version > self.limits.highest_version:
            version, reason = grammar.version_text(entry.version), self.limits.version_reason
            is_environment = reason.startswith("--target-env")
            fix = "use --target-env=opencl" if is_environment else f"use --spirv-version={version}"
            return error("version", f"{use} needs SPIR-V {version}, which {reason} rules out", flag or fix)
        message = f"{use} needs the {entry.name} capability, which {self.limits.environment} lacks"
        return error("capability", message, "use --target-env=opencl")


def _enabling_capabilities(entry: Entry) -> list[Entry]:
    return [] if entry.table == "Capability" else [grammar.get("Capability", name) for name in entry.capabilities]
