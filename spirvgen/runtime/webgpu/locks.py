"""Doing without the result of `OpAtomicCompareExchange`, on which wgpu 29 aborts the process if it runs on Vulkan.

In memory that has such an instruction, each atomic write becomes a call of a function that makes it under a lock. A
load under the same lock then tells what a compare-exchange finds. The locks are one more buffer, which starts as zeros.
"""

from __future__ import annotations

from functools import cache
from typing import Final

from spirvgen.ir.barriers import Scope, semantics_mask
from spirvgen.spirv import grammar
from spirvgen.spirv.editable import Editable

LOCKS: Final = 1024  # words. The index of a word chooses among them.
_CHAIN: Final = grammar.opcode("OpAccessChain")
_STORE, _COMPARE_EXCHANGE = map(grammar.opcode, ("OpAtomicStore", "OpAtomicCompareExchange"))
_WRITES: Final = range(_STORE, grammar.opcode("OpAtomicXor") + 1)
_FENCE: Final = semantics_mask("AcquireRelease", "UniformMemory", "WorkgroupMemory")


def with_locks(binary: bytes, kernel: str, binding: int) -> bytes | None:
    """The module with the locks at this binding, or None if the kernel needs none. It must be the only kernel."""
    module = Editable(binary)
    function = module.entry_point(kernel)
    if not (exchanges := module.uses_in(function, "OpAtomicCompareExchange")):
        return None
    instructions = {at: module.code[at : at + (module.code[at] >> 16)] for at in module.starts()}
    chains = {one[2]: one for one in instructions.values() if one[0] & 0xFFFF == _CHAIN}
    contested = {chains[instructions[at][3]][3] for at in exchanges}
    locks, code = _Locks(module, binding), list[int]()
    locked = cache(locks.function)
    for words in instructions.values():
        opcode = words[0] & 0xFFFF
        if opcode in _WRITES:
            result, pointer, *values = (module.new_id(), words[1], words[4]) if opcode == _STORE else _parts(words)
            _, type, _, *path, index = chains[pointer]
            if path[0] in contested:
                words = _words("OpFunctionCall", locks.word, result, locked(opcode, type, *path), index, *values)
        code += words
    module.code = code + locks.code
    return module.encode()


def _parts(atomic: list[int]) -> tuple[int, ...]:
    """Its id, its pointer and its values."""
    return *atomic[2:4], *atomic[6 + (atomic[0] & 0xFFFF == _COMPARE_EXCHANGE) :]


def _words(name: str, *operands: int) -> list[int]:
    return [(1 + len(operands)) << 16 | grammar.opcode(name), *operands]


class _Locks:
    def __init__(self, module: Editable, binding: int) -> None:
        self.module, self.code = module, list[int]()
        self.word = word = module.type("OpTypeInt", 32, 0)
        self.number = cache(lambda bits: module.value("OpConstant", word, bits))
        self.scope = self.number(Scope.DEVICE)
        space = grammar.mask_of("StorageClass", "StorageBuffer")
        array = module.type("OpTypeArray", word, self.number(LOCKS))
        block = module.type("OpTypeStruct", array)
        self.buffer = module.value("OpVariable", module.type("OpTypePointer", space, block), space)
        self.pointer = module.type("OpTypePointer", space, word)
        module.decorate(array, "ArrayStride", 4)
        module.decorate(block, "Block")
        module.decorate(block, "Offset", 0, member=0)
        module.decorate(self.buffer, "DescriptorSet", 0)
        module.decorate(self.buffer, "Binding", binding)

    def _emit(self, name: str, *operands: int) -> None:
        self.code += _words(name, *operands)

    def _value(self, name: str, type: int, *operands: int) -> int:
        self._emit(name, type, id := self.module.new_id(), *operands)
        return id

    def _is(self, value: int, bits: int) -> int:
        return self._value("OpIEqual", self.module.type("OpTypeBool"), value, self.number(bits))

    def _exchange_lock(self, index: int, bits: int) -> int:
        which = self._value("OpBitwiseAnd", self.word, index, self.number(LOCKS - 1))
        lock = self._value("OpAccessChain", self.pointer, self.buffer, self.number(0), which)
        return self._value("OpAtomicExchange", self.word, lock, self.scope, self.number(0), self.number(bits))

    def function(self, opcode: int, type: int, *path: int) -> int:
        """It takes the last index of an access chain, and the atomic's values.

        Work-items in lockstep would deadlock if the write came after the loop. So the loop ends on what the unlocking
        returns, which no compiler can foresee.
        """
        word, zero, name = self.word, self.number(0), grammar.get("Op", opcode).name
        count = {"OpAtomicCompareExchange": 3, "OpAtomicIIncrement": 1, "OpAtomicIDecrement": 1}.get(name, 2)
        function = self._value("OpFunction", word, 0, self.module.type("OpTypeFunction", *[word] * (1 + count)))
        index, *values = (self._value("OpFunctionParameter", word) for _ in range(count))
        entry, header, attempt, owned, join, latch, end = (self.module.new_id() for _ in range(7))
        self._emit("OpLabel", entry)
        self._emit("OpBranch", header)
        self._emit("OpLabel", header)
        self._emit("OpLoopMerge", end, latch, 0)
        self._emit("OpBranch", attempt)
        self._emit("OpLabel", attempt)
        is_ours = self._is(self._exchange_lock(index, 1), 0)
        self._emit("OpSelectionMerge", join, 0)
        self._emit("OpBranchConditional", is_ours, owned, join)
        self._emit("OpLabel", owned)
        self._emit("OpMemoryBarrier", self.scope, self.number(_FENCE))
        place = self._value("OpAccessChain", type, *path, index), self.scope, zero
        found = self._value("OpAtomicLoad", word, *place)
        if opcode == _STORE:
            self._emit(name, *place, *values)
        else:
            self._value(name, word, *place, *[zero] * (opcode == _COMPARE_EXCHANGE), *values)
        self._emit("OpMemoryBarrier", self.scope, self.number(_FENCE))
        released = self._exchange_lock(index, 0)
        self._emit("OpBranch", join)
        self._emit("OpLabel", join)
        result, was_held = (self._value("OpPhi", word, one, owned, zero, attempt) for one in (found, released))
        self._emit("OpBranchConditional", self._is(was_held, 0), latch, end)
        self._emit("OpLabel", latch)
        self._emit("OpBranch", header)
        self._emit("OpLabel", end)
        self._emit("OpReturnValue", result)
        self._emit("OpFunctionEnd")
        return function
