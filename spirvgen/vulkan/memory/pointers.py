"""Turning every pointer into a number, and every access into one of the memory that the pointer is into."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.driver.interfaces import KernelInterface
from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.driver.quirks import Quirk
from spirvgen.expand.expander import Expander
from spirvgen.expand.legality import Legality
from spirvgen.ir.addresses import byte_offset
from spirvgen.ir.barriers import semantics_mask
from spirvgen.ir.constants import i32, known_bits
from spirvgen.ir.kernels import builtin_name
from spirvgen.ir.ops import DERIVES_POINTER, OPS, SPIRV_ATOMICS, SPIRV_LOADS
from spirvgen.ir.types import (
    DESCRIPTOR,
    DEVICE,
    I32,
    LOCAL,
    PRIVATE,
    VOID,
    PointerType,
    Type,
    int_type,
    pointer_type,
    space_of,
)
from spirvgen.ir.values import (
    VOLATILE,
    Argument,
    Block,
    Constant,
    Function,
    Instruction,
    Null,
    Scalar,
    Undef,
    Value,
    Variable,
)
from spirvgen.vulkan.inputs import HIDDEN_ARGUMENT_OF, Inputs
from spirvgen.vulkan.interface import is_buffer, workgroup_size
from spirvgen.vulkan.memory.addresses import AddressedBuffers
from spirvgen.vulkan.memory.atomics import lower_atomic
from spirvgen.vulkan.memory.buffers import Buffers
from spirvgen.vulkan.memory.descriptors import BoundBuffers
from spirvgen.vulkan.memory.device import DeviceMemory, Place, indexed_groups
from spirvgen.vulkan.memory.grains import Steps
from spirvgen.vulkan.memory.numbering import FIRST_CLOSED_TAG, numbering_for
from spirvgen.vulkan.memory.objects import Objects
from spirvgen.vulkan.memory.origins import refuse_foreign_pointers
from spirvgen.vulkan.memory.placement import Placement
from spirvgen.vulkan.memory.provenance import (
    Group,
    accessed_operand,
    find_groups,
    is_invariant,
    is_memory_pointer,
    pointer_users,
)
from spirvgen.vulkan.memory.storage import ArrayMemory, Memory
from spirvgen.vulkan.rules import RULES


@module_pass("lower-pointers")
def lower_pointers(job: Job) -> None:
    module, numbering = job.module, numbering_for(job)
    groups: dict[Function, dict[Value, Group]] = {}
    job.for_each_function(lambda function: groups.update({function: find_groups(function, numbering.type)}))
    if job.profile.binds_buffers:
        refuse_foreign_pointers(job, groups)
    placement = Placement(job, numbering, dict.fromkeys(group for found in groups.values() for group in found.values()))
    module.variables = [variable for variable in module.variables if space_of(variable.type) == DESCRIPTOR]
    inputs: dict[str, Variable] = {}
    legality = Legality(job)

    def lower(function: Function) -> None:
        if job.profile.binds_buffers:  # Dawn lets no two kernels share one
            module.variables += inputs.values()
            inputs.clear()
        _Lowering(job, legality, function, groups.pop(function), placement, inputs).run()

    job.for_each_function(lower)
    module.variables += [*inputs.values(), *placement.tables()]
    job.shader.in_globals = placement.in_buffer


class _Lowering(Expander):
    """What it builds goes through the rules, as it may be of any type. What it leaves alone is legal already."""

    __deletable__ = ("buffers", "inputs", "objects")  # for mypyc

    def __init__(
        self,
        job: Job,
        legality: Legality,
        function: Function,
        groups: dict[Value, Group],
        placement: Placement,
        inputs: dict[str, Variable],
    ) -> None:
        users = pointer_users(function.instructions())
        super().__init__(job, legality, RULES, function, {one.op for one in users})
        self.groups = groups
        self.numbering = placement.numbering
        self.interface = job.shader.kernels.get(function) or KernelInterface([], [])
        model = BoundBuffers if job.profile.binds_buffers else AddressedBuffers
        self.buffers: Buffers = model(self, self.interface, placement)
        self.inputs = Inputs(self, inputs, workgroup_size(self.interface), self.buffers.hidden)
        self.constants = list({one: None for user in users for one in user.operands if isinstance(one, Constant)})
        # The sweep replaces operands before we see them, so here is what the pointers were.
        self.pointers: dict[Instruction, list[Value]] = {}
        self.spaces: dict[Value, int] = {}
        for instruction in users:
            for operand in instruction.operands:
                if is_memory_pointer(operand):
                    if instruction not in self.pointers:
                        self.pointers[instruction] = instruction.operands.copy()
                    self.spaces[operand] = space_of(operand.type)
        self.steps = Steps(job, function, self.pointers, groups)
        self.numbers = {group: number for number, group in enumerate(dict.fromkeys(groups.values()))}
        in_buffers = [
            group for group in self.numbers if any(is_buffer(x) or x in placement.in_buffer for x in group.roots)
        ]
        self.indexed = indexed_groups(job, in_buffers, self.steps)
        self.invariant = {group for group in self.numbers if is_invariant(group, job.host.constants)}
        # The object that a pointer is plainly into, though its group may have others.
        mixed = [group for group in self.numbers if not (group.is_closed or group.may_be_null)]
        self.roots = {root: root for group in mixed for root in group.roots}
        for instruction in self.pointers if self.roots else ():
            if instruction.op in DERIVES_POINTER and instruction.operands[0] in self.roots:
                self.roots[instruction] = self.roots[instruction.operands[0]]

    def run(self) -> None:
        super().run()
        self.buffers.close()
        del self.objects, self.inputs, self.buffers  # they refer back to us, which would make a cycle

    def begin(self) -> None:
        self.objects = Objects(self, self.buffers, list(self.numbers))
        self.job.module.variables += self.objects.variables
        self.replaced.update(self.objects.starts)
        nulls = [one for one in self.constants if isinstance(one, (Null, Undef)) and is_memory_pointer(one)]
        self.replaced.update({one: Scalar(self.numbering.type, 0) for one in nulls})
        if self.function.is_kernel:
            self.interface.local_memory = self.objects.local_memory
            self._receive_arguments()

    # Arguments

    def _receive_arguments(self) -> None:
        interface, buffers = self.interface, self.buffers
        in_buffer = [one for one in self.constants if one in buffers.placement.in_buffer]
        builtins = [builtin_name(one) for one in self.constants if isinstance(one, Variable)]
        buffers.open({HIDDEN_ARGUMENT_OF.get(name or "", "") for name in builtins}, in_buffer)
        self.function.arguments = []
        for argument in [*interface.arguments, *interface.hidden_parameters]:
            if "byval" in argument.attributes:
                self._copy_in(argument)
            elif is_buffer(argument):
                self._receive_buffer(argument)
                self._note_pointee(argument)
            elif argument in interface.offsets and argument not in interface.bindings:
                self.replaced[argument] = buffers.argument(interface.offsets[argument], argument.type)
            elif argument in interface.hidden_parameters:
                self.replaced[argument] = buffers.hidden(interface.hidden_parameters[argument], argument.type)
        for variable in in_buffer:
            self._receive_buffer(variable)

    def _receive_buffer(self, root: Value) -> None:
        if root not in self.replaced:
            address, group = self.buffers.address(root), self.groups[root]
            self.replaced[root] = Place(address, group.grain, i32(0)) if group in self.indexed else address

    def _copy_in(self, argument: Argument) -> None:
        size, offset = argument.extent(self.job.module.native_layout)[0], self.interface.offsets[argument]
        memory = self.objects.own.get(self.groups[argument]) or self.objects.pools[PRIVATE]
        for at in range(0, size, 4):
            part = self.buffers.argument(offset + at, int_type(8 * min(4, size - at)))
            place = memory.after(self.numbering.offset(self, self.replaced[argument]), at)
            memory.store(place, self.resize(part, I32), 4)

    def _note_pointee(self, argument: Value) -> None:
        """For reflection, so that a launcher can refuse an array of the wrong floats."""
        accessed = {access.type.scalar for access in self.groups[argument].accesses} if argument in self.groups else ()
        if len(accessed) == 1:
            argument.annotation = pointer_type(space_of(argument.type), *accessed)

    # Instructions

    def visit(self, instruction: Instruction) -> Value:
        op, operands = instruction.op, instruction.operands
        if op == "alloca":
            return self.replaced[instruction]
        if op == "load" and (name := builtin_name(operands[0])):
            return self.inputs.read(name, instruction.type)
        if instruction not in self.pointers and not is_memory_pointer(instruction):
            self.block.instructions.append(instruction)  # past all rules
            return instruction
        accessed = accessed_operand(instruction)
        if accessed is not None:
            return self._access(instruction, self.pointers[instruction][accessed], operands[accessed])
        if op not in _RULES:
            raise unsupported(f"`{OPS[op].name}` with a pointer")
        return _RULES[op](self, instruction)

    def _flow(self, instruction: Instruction) -> Value:
        group = self.groups[instruction]
        is_offset = group in self.objects.own or group in self.indexed
        instruction.type = instruction.annotation = I32 if is_offset else self.numbering.type
        if group not in self.indexed:
            return self.keep(instruction)
        if instruction.op == "select":
            instruction.operands = [self._index(one) for one in instruction.operands]
        start, is_ahead = self.replaced[group.roots[0]], group not in self.steps.turning_back
        assert isinstance(start, Place)
        return Place(start.base, start.grain, self.keep(instruction), 0, is_ahead, is_ahead)

    def _index(self, value: Value) -> Value:
        return value.whole_index(self) if isinstance(value, Place) else value

    def finish_phi(self, phi: Instruction) -> None:
        super().finish_phi(phi)
        if self.groups.get(phi) in self.indexed:
            self.convert_incoming(phi, self._index)

    def _offset(self, instruction: Instruction) -> Value:
        base, *indices = instruction.operands
        if isinstance(base, Place):
            return base.moved(self, self.steps.of[instruction])
        if memory := self.objects.own.get(self.groups[instruction]):
            step = self.steps.of[instruction]  # its constant comes last, so that a driver can fold it into the access
            return self.add(step.add_terms(self, base, memory.grain), i32(step.fixed // memory.grain))
        return self.add(base, byte_offset(self, self.layout, instruction.value_type, indices, base.type))

    def _to_number(self, cast: Instruction) -> Value:
        (number,), group = cast.operands, self.groups.get(self.pointers[cast][0])
        if group in self.objects.own and group is not None:
            number = self.add(self.resize(number, self.numbering.type, signed=True), self._base(group))
        return self.resize(number, cast.type)

    def _base(self, group: Group) -> Value:
        """The address that the offsets of a closed group count from."""
        if self.objects.home(group.roots[0]) == DEVICE:
            return self.buffers.base(group.roots[0])
        return self.numbering.tagged(self, i32(FIRST_CLOSED_TAG + self.numbers[group]))

    def _is_in(self, address: Value, home: int) -> Value:
        return self.icmp("eq", self.numbering.tag(self, address), self.numbering.tags[home])

    def _checked_cast(self, cast: Instruction) -> Value:
        address, space = cast.operands[0], space_of(cast.type)
        if space in (PRIVATE, LOCAL):
            return self.select(self._is_in(address, space), address, 0)
        is_elsewhere = self.or_(self._is_in(address, PRIVATE), self._is_in(address, LOCAL))
        return self.select(is_elsewhere, Scalar(address.type, 0), address)

    def _memory_kind(self, query: Instruction) -> Value:
        local = i32(semantics_mask("WorkgroupMemory"))
        device = i32(semantics_mask("CrossWorkgroupMemory"))
        return self.select(self._is_in(query.operands[0], LOCAL), local, device)

    def _held(self, type: Type) -> Type:
        return self.numbering.type if isinstance(type, PointerType) else type

    def _access(self, access: Instruction, pointer: Value, address: Value) -> Value:
        group = self.groups.get(pointer)
        if group in self.objects.own and group is not None:
            return self._access_in(self.objects.own[group], access, address)
        if pointer in self.roots and (memory := self.objects.memory_of(self.roots[pointer])):
            return self._access_at(memory, access, address)
        candidates = self.objects.candidates(group, self.spaces[pointer], _writes(access))
        if not candidates or (access.op == "load" and known_bits(address) == 0):  # it can't run; a driver may hoist it
            return Undef(self._held(access.type))
        *tagged, (_, last) = candidates
        join, arrivals = Block(), []
        for tag, memory in tagged:
            here, elsewhere = Block(), Block()
            self.branch(self.icmp("eq", self.numbering.tag(self, address), tag), here, elsewhere)
            self.enter(here)
            arrivals.append((self._access_at(memory, access, address), self.jump(join)))
            self.enter(elsewhere)
        may_be_no_address = bool(tagged) or (group is not None and group.may_be_null)
        is_guarded = may_be_no_address and isinstance(last, DeviceMemory) and access.op == "load"
        if is_guarded and self.job.avoids(Quirk.SPECULATED_LOADS):
            result = self._guarded_load(last, access, address)
        else:
            result = self._access_at(last, access, address)
        if not tagged:
            return result
        arrivals.append((result, self.jump(join)))
        return self.merge(join, [(Undef(VOID), self.block)] if access.type is VOID else arrivals)

    def _guarded_load(self, memory: Memory, load: Instruction, address: Value) -> Value:
        """Lavapipe runs a short branch even if no work-item takes it, and would load from a tag or from null. It
        skips one that holds a loop, so here is a loop that runs once."""

        def iteration(_: list[Value]) -> tuple[list[Value], Value]:
            return [self._access_in(memory, load, address)], self.icmp("eq", address, -1)

        return self.repeat([Undef(self._held(load.type))], iteration)[0]

    def _is_invariant(self, load: Instruction) -> bool:
        """A driver may move such a load ahead of a test for null."""
        group = self.groups.get(self.pointers[load][0])
        is_promised = group in self.invariant or "invariant.load" in load.attachments
        return is_promised and group is not None and not (group.may_be_null or load.flags & VOLATILE)

    def _access_at(self, memory: Memory, access: Instruction, address: Value) -> Value:
        is_array = isinstance(memory, ArrayMemory)
        return self._access_in(memory, access, self.numbering.offset(self, address) if is_array else address)

    def _access_in(self, memory: Memory, access: Instruction, place: Value) -> Value:
        if isinstance(memory, ArrayMemory):  # WebGPU has no atomic, not even a load, in read-only memory
            memory.is_written |= _writes(access) or access.op in SPIRV_ATOMICS or bool(access.flags & VOLATILE)
        if access.op == "load":
            memory = memory.invariant() if self._is_invariant(access) else memory
            return memory.load(place, self._held(access.type), access.align, access.flags)
        if access.op == "store":
            return memory.store(place, access.operands[0], access.align, access.flags)
        if access.op in SPIRV_ATOMICS:
            return lower_atomic(self, access, memory, place)
        return self._access_matrix(memory, access, place)

    def _access_matrix(self, memory: Memory, access: Instruction, place: Value) -> Value:
        """Its stride counts what the pointer points at, which in an array is that array's element."""
        element, operands, at = access.pointees[0], access.operands.copy(), 2 + _writes(access)
        if isinstance(memory, ArrayMemory):
            memory = memory.viewed_as(element)
            if not memory.is_shared:
                raise unsupported("a cooperative matrix in private memory, or in a table of constants,")
            if (size := self.layout.size(element)) != memory.element_size:
                operands[at] = self.binary("udiv", self.mul(operands[at], size), memory.element_size)
            element = memory.element
        lowered = access.copy(access.type, [memory.pointer_into_array(place, element), *operands[1:]])
        lowered.payload = {0: element}
        return self.keep(lowered)


def _writes(access: Instruction) -> bool:
    return access.op != "load" and access.op not in SPIRV_LOADS


_RULES: Final[dict[str, Callable[[_Lowering, Instruction], Value]]] = {
    "phi": _Lowering._flow,
    "select": _Lowering._flow,
    "getelementptr": _Lowering._offset,
    "ptrtoint": _Lowering._to_number,
    "inttoptr": lambda lowering, cast: lowering.resize(cast.operands[0], lowering.numbering.type),
    **dict.fromkeys(
        ["addrspacecast", "spirv.GenericCastToPtr", "spirv.PtrCastToGeneric"], lambda _, cast: cast.operands[0]
    ),
    "spirv.GenericCastToPtrExplicit": _Lowering._checked_cast,
    "spirv.GenericPtrMemSemantics": _Lowering._memory_kind,
}
