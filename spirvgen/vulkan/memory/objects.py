"""Where the objects of one function live, and what a pointer to the start of each is."""

from __future__ import annotations

from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.driver.quirks import Quirk
from spirvgen.expand.expander import Expander
from spirvgen.ir import types
from spirvgen.ir.constants import i32
from spirvgen.ir.layout import round_up
from spirvgen.ir.types import TargetType, Type, array_type, pointer_type, space_of, target_type
from spirvgen.ir.values import Argument, Expression, Instruction, Undef, Value, Variable
from spirvgen.tablegen_data.spirv_types import LOCAL_ARGUMENT_ALIGN, LOCAL_ARRAY, SPECIALIZED_ARRAY
from spirvgen.vulkan.memory.buffers import Buffers, Candidate
from spirvgen.vulkan.memory.provenance import Access, Group
from spirvgen.vulkan.memory.storage import ArrayMemory, Memory, choose_element
from spirvgen.vulkan.numbers.support import has_number

_MOST_NARROW_NUMBERS: Final = 4096  # in a table
_WEBGPU_LOCAL_UNIT: Final = 16  # bytes, in which it counts each array
# The homes that a pointer of each address space can be into. An exposed object lies in the pool of its home.
_HOMES: Final = {
    types.PRIVATE: (types.PRIVATE,),
    types.LOCAL: (types.LOCAL,),
    types.GLOBAL: (types.CONSTANT, types.DEVICE),
    types.CONSTANT: (types.CONSTANT, types.DEVICE),
    types.GENERIC: (types.PRIVATE, types.LOCAL, types.CONSTANT, types.DEVICE),
}


class Objects:
    def __init__(self, x: Expander, buffers: Buffers, groups: list[Group]) -> None:
        self.x = x
        self.buffers = buffers
        self.placement = placement = buffers.placement
        self.numbering = buffers.numbering
        self.size_ids = buffers.interface.size_ids
        self.own: dict[Group, Memory] = {}  # the pointers of these groups are offsets
        self.pools: dict[int, ArrayMemory] = {}
        self.starts: dict[Value, Value] = {}  # but for the addresses of those in buffers
        self.variables: list[Variable] = []
        self.local_memory = 0
        self._exposed: list[Value] = []  # the roots in buffers that any pointer of unknown origin may be into
        self._homes_of: dict[Group, set[int]] = {}
        pooled: dict[int, list[Value]] = {types.PRIVATE: [], types.LOCAL: []}
        for group in groups:
            self._homes_of[group] = {self.home(root) for root in group.roots}
            if group.is_closed and self._set_apart(group):
                continue
            if group.is_exposed:
                self._exposed += self._in_buffers(group.roots)
            for root in group.roots:
                if self.home(root) in pooled:
                    pooled[self.home(root)].append(root)
                if root in placement.in_pool:
                    self.starts[root] = self._address(types.CONSTANT, i32(placement.in_pool[root]))
        self._make_pools(pooled, [group for group in groups if group not in self.own])

    def home(self, root: Value) -> int:
        space = space_of(root.type)
        if space in (types.PRIVATE, types.LOCAL):
            return space
        return types.DEVICE if isinstance(root, Argument) or root in self.placement.in_buffer else types.CONSTANT

    def candidates(self, group: Group | None, space: int, writes: bool) -> list[Candidate]:
        """The memories that an address may be in. The tag of the last needs no test, and may not be known."""
        is_unknown = group is None or group.is_unknown
        homes = [home for home in _HOMES[space] if group is None or is_unknown or home in self._homes_of[group]]
        pools = [home for home in homes if home in self.pools and not (writes and home == types.CONSTANT)]
        found = [Candidate(i32(self.numbering.tags[home]), self.pools[home]) for home in pools]
        if types.DEVICE in homes or not found:
            roots = self._in_buffers(group.roots) if group else []
            found += self.buffers.candidates([*roots, *self._exposed] if is_unknown else roots, writes)
        return found

    def memory_of(self, root: Value) -> Memory | None:
        """Of one that has an address."""
        return self.buffers.memory(root) if self.home(root) == types.DEVICE else self.pools.get(self.home(root))

    def _address(self, home: int, offset: Value) -> Value:
        return self.x.or_(self.x.resize(offset, self.numbering.type), self.numbering.start_of(home))

    def _in_buffers(self, roots: list[Value]) -> list[Value]:
        return [root for root in roots if self.home(root) == types.DEVICE]

    def _set_apart(self, group: Group) -> bool:
        """Whether the pointers of a closed group can be offsets."""
        (root,) = group.roots
        if self.home(root) == types.DEVICE:
            start = self.buffers.offset(root)
            if start is None:
                return False
            memory = self.buffers.memory(root)
        elif root in self.placement.in_pool:
            return False
        else:
            memory, start = self._allocate(group.roots, group.accesses), i32(0)
        if isinstance(memory, ArrayMemory) and root not in self.placement.in_buffer:  # which variables share
            memory.grain = min(group.grain, memory.element_size)
        self.own[group], self.starts[root] = memory, self.x.lshr(start, memory.grain.bit_length() - 1)
        return True

    def _make_pools(self, pooled: dict[int, list[Value]], groups: list[Group]) -> None:
        def accesses_in(home: int) -> list[Access]:
            reaching = [group for group in groups if group.is_unknown or home in self._homes_of[group]]
            return [access for group in reaching for access in group.accesses]

        for home, roots in pooled.items():
            if roots:
                self.pools[home] = self._allocate(roots, accesses_in(home))
                for root in roots:
                    self.starts[root] = self._address(home, self.starts[root])
        if self.placement.pool and (accesses := accesses_in(types.CONSTANT)):
            self.pools[types.CONSTANT] = self._table(None, accesses)

    def _table(self, variable: Variable | None, accesses: list[Access]) -> ArrayMemory:
        layout = self.x.job.module.native_layout
        element = choose_element(self.x.job, accesses)
        size = layout.size(variable.value_type) if variable else len(self.placement.pool)
        is_long = 0 < element.bits < 64 and size > _MOST_NARROW_NUMBERS * element.bits // 8
        if is_long and self.x.job.avoids(Quirk.SLOW_TABLES):
            element = types.I64 if has_number(self.x.job, types.I64) else types.I32
        if element.bits == 32 and self.x.job.profile.binds_buffers:  # WebGPU has no infinite constants
            element = types.I32
        table = self.placement.table(variable, element)
        return ArrayMemory(self.x, table, table.value_type, element)

    def _allocate(self, roots: list[Value], accesses: list[Access]) -> ArrayMemory:
        """One array for `roots`, which have one home. Those of a size that the launch gives come last."""
        x, first = self.x, roots[0]
        if self.home(first) == types.CONSTANT:
            assert isinstance(first, Variable)
            return self._table(first, accesses)
        sized = [root for root in roots if root not in self.size_ids]
        if any(isinstance(root, Argument) for root in sized):  # which is filled word by word
            accesses = [*accesses, Access(types.I32, 4, writes=True, is_atomic=False)]
        element, end = choose_element(x.job, accesses), 0
        for root in sized:
            size, align = self.extent(root)
            self.starts[root] = i32(end := round_up(end, align))
            end += size
        step = x.job.module.native_layout.size(element)
        array: Type = array_type(element, max(1, -(-end // step)))
        if self.home(first) == types.PRIVATE:
            return ArrayMemory(x, x.keep(Instruction("alloca", pointer_type(types.PRIVATE), [], array)), array, element)
        unit = max(step, _WEBGPU_LOCAL_UNIT) if x.job.profile.binds_buffers else step
        self.local_memory = round_up(self.local_memory, unit) + round_up(end, unit)
        ids = self._place_arguments([root for root in roots if isinstance(root, Argument)], end)
        if ids:
            array = target_type(LOCAL_ARRAY, [element], [step, round_up(end, LOCAL_ARGUMENT_ALIGN), *ids])
        variable = Variable(first.name if len(roots) == 1 else "shared", array, types.LOCAL)
        variable.initializer = Undef(array)
        self.variables.append(variable)
        return ArrayMemory(x, variable, array, element)

    def _place_arguments(self, arguments: list[Argument], end: int) -> list[int]:
        x, start = self.x, i32(round_up(end, LOCAL_ARGUMENT_ALIGN))
        for argument in arguments:
            self.starts[argument] = start
            if argument is not arguments[-1]:
                id, default = i32(self.size_ids[argument]), i32(LOCAL_ARGUMENT_ALIGN)
                size = Expression("spirv.SpecConstant", types.I32, [id, default])
                start = x.add(start, x.and_(x.add(size, LOCAL_ARGUMENT_ALIGN - 1), -LOCAL_ARGUMENT_ALIGN))
        return [self.size_ids[argument] for argument in arguments]

    def extent(self, root: Value) -> tuple[int, int]:
        """The size and alignment of an object."""
        if isinstance(root, Argument):
            type, align = root.attributes["byval"], max(4, int(root.attributes.get("align", 1)))
        else:
            assert isinstance(root, (Variable, Instruction))
            type, align = root.value_type, root.align
        if isinstance(type, TargetType) and type.name == SPECIALIZED_ARRAY:
            raise unsupported("an alloca whose size is a specialization constant")
        size = self.x.layout.size(type)
        return round_up(size, 4) if isinstance(root, Argument) else size, max(align, self.x.layout.align(type))
