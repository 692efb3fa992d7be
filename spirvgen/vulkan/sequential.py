"""Sequential consistency, which the Vulkan memory model lacks.

Read-modify-writes of one word are in one order, and with acquire and release each happens before the next. That makes
a sequentially consistent fence, and such a fence in front of an acquire or a release makes a sequentially consistent
access. The word is in the buffer for globals, or in local memory where the scope is no wider than a workgroup.
"""

from __future__ import annotations

from typing import Final

from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.ir.barriers import Scope, semantics_mask
from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import i32, known_bits
from spirvgen.ir.ops import SPIRV_ATOMICS
from spirvgen.ir.rewrite import rewrite
from spirvgen.ir.types import GLOBAL, I32, I64, LOCAL, VOID
from spirvgen.ir.values import Instruction, Undef, Value, Variable
from spirvgen.vulkan.synchronization import fence_semantics, scope

ORDERED: Final = SPIRV_ATOMICS | {"spirv.MemoryBarrier"}
_SEQUENTIAL: Final = semantics_mask("SequentiallyConsistent")
_ALL_MEMORY: Final = semantics_mask("AcquireRelease", "WorkgroupMemory", "CrossWorkgroupMemory")


@module_pass("order-sequentially", ops=ORDERED)
def order_sequentially(job: Job) -> None:
    """It also gives every fence Vulkan's scope and semantics."""
    functions = job.module.functions
    spaces = {_word_space(one) for function in functions for one in function.instructions() if one.op in ORDERED}
    words = {space: Variable("sequence", I32, space) for space in (GLOBAL, LOCAL) if space in spaces}
    job.host.dispensable.update(words.values())
    for space, word in words.items():
        word.initializer, word.align = Undef(I32) if space == LOCAL else i32(0), 4
        job.module.variables.insert(0, word)

    def rule(b: Builder, instruction: Instruction) -> Value | None:
        space = _word_space(instruction)
        if space is not None and LOCAL in words:  # a wide fence is in one order with the narrow ones too
            _take_turn(b, words[LOCAL], Scope.WORKGROUP)
        if space == GLOBAL:  # the word is the buffer's first, and a host may leave out a buffer of nothing else
            word = words[GLOBAL]
            b.when(b.icmp("ne", b.cast("ptrtoint", word, I64), 0), lambda: _take_turn(b, word, Scope.QUEUE_FAMILY))
        if instruction.op != "spirv.MemoryBarrier":
            return None
        instruction.operands = [scope(instruction.operands[0]), fence_semantics(instruction.operands[1])]
        return None if known_bits(instruction.operands[1]) else instruction

    job.for_each_function(lambda function: rewrite(function, rule, ORDERED))


def _word_space(instruction: Instruction) -> int | None:
    """None unless the fence or the atomic may be sequentially consistent with another work-item."""
    stated, order = instruction.operands[instruction.op != "spirv.MemoryBarrier" :][:2]
    bits = known_bits(order)
    if known_bits(stated) == Scope.INVOCATION or not (bits is None or bits & _SEQUENTIAL):
        return None
    return GLOBAL if known_bits(scope(stated)) == Scope.QUEUE_FAMILY else LOCAL


def _take_turn(b: Builder, word: Variable, within: int) -> Value:
    b.op("spirv.AtomicIAdd", I32, word, i32(within), i32(_ALL_MEMORY), i32(1), payload={0: I32})
    return Undef(VOID)
