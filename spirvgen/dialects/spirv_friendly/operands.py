"""A call's arguments as the operands of an instruction, and the rules that go by an operand's kind in the grammar."""

from __future__ import annotations

import re
from typing import Final

from spirvgen.diagnostics import error
from spirvgen.dialects.call import Call
from spirvgen.driver.quirks import Api
from spirvgen.ir.barriers import semantics_mask
from spirvgen.ir.types import I32, IntType, Type
from spirvgen.ir.values import Expression, Scalar, Value
from spirvgen.spirv import grammar

# These are for a module under Vulkan's memory model, which is ours to apply, or take ids that no call can give.
_NOT_FOR_CALLS: Final = re.compile(
    "Make(Pointer|Texel)?(Available|Visible)|NonPrivateTexel|VolatileTexel|OutputMemory|(AliasScope|NoAlias)INTELMask"
)
_VULKAN_ONLY: Final = {("Scope", "QueueFamily"), ("MemorySemantics", "Volatile"), ("MemoryAccess", "NonPrivatePointer")}
ORDERINGS: Final = semantics_mask("Acquire", "Release", "AcquireRelease", "SequentiallyConsistent")
_GROUPS: Final = ("Workgroup", "Subgroup")


def is_constant(value: Value) -> bool:
    return isinstance(value, Scalar) or (isinstance(value, Expression) and value.op == "spirv.SpecConstant")


class Operands:
    def __init__(self, call: Call, entry: grammar.Entry, values: list[Value]) -> None:
        self.call = call
        self.name = entry.name.removeprefix("Op")
        self.title = entry.name if entry.table == "Op" else f"OpenCL's `{entry.name}`"
        self.type: Type = call.type
        self.values = values
        self.places: list[int] = []  # of the `IdRef`s among the values
        self.literals: list[int] = []
        self.enumerants: dict[str, list[Value]] = {}  # by name, with their parameters
        self._next = 0
        for text in entry.operands:
            kind = grammar.kind(text)
            if not kind.name.startswith("IdResult"):
                self.demand(self._next < len(values) or not kind.is_needed, "has too few operands")
                while self._next < len(values):
                    self._read(kind.name)
                    if not kind.is_repeated:
                        break
        self.demand(self._next == len(values), "has too many operands")

    @property
    def ids(self) -> list[Value]:
        return [self.values[place] for place in self.places]

    def demand(self, condition: object, otherwise: str) -> None:
        if not condition:
            raise error("operands", f"{self.title} {otherwise}")

    def _take(self) -> Value:
        self.demand(self._next < len(self.values), "has too few operands")
        self._next += 1
        return self.values[self._next - 1]

    def _literal(self) -> int:
        value = self._take()
        is_number = isinstance(value, Scalar) and isinstance(value.type, IntType) and -1 << 31 <= value.signed < 1 << 32
        self.demand(is_number, f"needs a constant integer of 32 bits as its operand {self._next}")
        assert isinstance(value, Scalar)
        return value.bits & 0xFFFFFFFF

    def _read(self, kind: str) -> None:
        if kind == "IdRef":
            self.places.append(self._next)
            self._take()
        elif kind in ("IdScope", "IdMemorySemantics"):
            self._read_computable(kind.removeprefix("Id"))
        elif kind == "LiteralInteger":
            self.literals.append(self._literal())
        else:
            for enumerant in self._named(kind, self._literal()):
                if enumerant.name == "Aligned":
                    self.demand(self._literal().bit_count() == 1, "needs an alignment that is a power of two")
                self.enumerants[enumerant.name] = [self._take() for one in enumerant.operands if one == "IdRef"]

    def _named(self, kind: str, number: int) -> list[grammar.Entry]:
        is_mask, job = grammar.CATEGORIES[kind] == "BitEnum", self.call.job
        keys = [1 << bit for bit in range(32) if number >> bit & 1] if is_mask else [number]
        entries = [entry for key in keys if (entry := grammar.find(kind, key))]
        self.demand(len(entries) == len(keys), f"has {number} as its operand {self._next}, which is no {kind}")
        is_id = kind in ("Scope", "MemorySemantics")  # of which selection sees nothing
        is_translated = job.profile.api is Api.VULKAN and is_id
        for entry in entries:
            is_foreign = (kind, entry.name) in _VULKAN_ONLY and job.profile.api is Api.OPENCL
            is_allowed = not is_foreign and (is_translated or not _NOT_FOR_CALLS.fullmatch(entry.name))
            self.demand(is_allowed, f"can't have the {kind} {entry.name} on this target")
            if is_id and not is_translated:
                job.requirements.require(kind, entry.name)
        return entries

    def _read_computable(self, kind: str) -> None:
        """A scope or a memory semantics is an `i32`, and in a kernel it may be computed."""
        place, value = self._next, self._take()
        self.demand(isinstance(value.type, IntType), f"needs an integer as its operand {place + 1}, not {value.type}")
        value = self.values[place] = self.call.builder.resize(value, I32)
        names = {entry.name for entry in self._named(kind, value.bits)} if isinstance(value, Scalar) else set()
        if kind == "MemorySemantics":
            has_several = isinstance(value, Scalar) and (value.bits & ORDERINGS).bit_count() > 1
            self.demand(not has_several or self.call.job.profile.api is Api.VULKAN, "can have only one memory order")
        elif place == 0 and self.name != "MemoryBarrier":
            self._check_group(names)

    def _check_group(self, scope: set[str]) -> None:
        """The scope of execution, or of a clock."""
        is_shader = self.call.job.profile.api is Api.VULKAN
        allowed: tuple[str, ...] = (*_GROUPS, "Device") if self.name == "ReadClockKHR" else _GROUPS
        if self.name.startswith("GroupNonUniform") and (is_shader or "Rotate" not in self.name):
            allowed = ("Subgroup",)
        elif not is_shader and not self.name.startswith(("GroupNonUniform", "ReadClock", "GroupAsync", "GroupWait")):
            return
        self.demand(scope or not is_shader, "needs a constant as its scope on Vulkan")
        self.demand(scope <= set(allowed), f"needs the scope {' or '.join(allowed)} on this target")
