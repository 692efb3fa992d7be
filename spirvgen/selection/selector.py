"""The instruction selector: one rule for each operation, writing words straight into the function's section."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from spirvgen.diagnostics import CompileError, error, unsupported
from spirvgen.driver.job import Job
from spirvgen.ir import values
from spirvgen.ir.blame import blame
from spirvgen.ir.types import CONSTANT, GENERIC, INPUT, space_of
from spirvgen.ir.values import Function, Instruction, Scalar, Value
from spirvgen.selection.aliasing import Aliasing
from spirvgen.selection.builtins import Builtins
from spirvgen.spirv import grammar
from spirvgen.spirv.sections import first_word, number_words
from spirvgen.tablegen_data.selected_opcodes import COMPARISONS, OPERATIONS

ALIGNED: Final[int] = grammar.mask_of("MemoryAccess", "Aligned")
_VOLATILE: Final[int] = grammar.mask_of("MemoryAccess", "Volatile")
_NONTEMPORAL: Final[int] = grammar.mask_of("MemoryAccess", "Nontemporal")
_FUNCTION_STORAGE: Final = grammar.get("StorageClass", "Function").number
_UNDEFINED_LANE: Final = 0xFFFFFFFF
_MAY_WRAP: Final = frozenset({"add", "sub", "mul", "shl"})
_FLOAT_ARITHMETIC: Final = frozenset({"fadd", "fsub", "fmul", "fdiv"})
_FAST_MATH_MODES: Final = {
    flags: grammar.mask_of("FPFastMathMode", name)
    for flags, name in (
        (values.NNAN, "NotNaN"),
        (values.NINF, "NotInf"),
        (values.NSZ, "NSZ"),
        (values.ARCP, "AllowRecip"),
        (values.FAST, "Fast"),
        (values.CONTRACT, "AllowContract"),
        (values.REASSOC, "AllowReassoc"),
    )
}
_FLOAT_CONTROLS_2_VERSION: Final = 12  # the extension's own minimum, which the grammar doesn't give
_MOST_CASES: Final = 16383
_BATCH: Final = 1 << 12  # instructions or words, which bounds the memory for those that wait


class Selector:
    def __init__(self, job: Job, rules: dict[str, Callable[[Selector, Instruction], None]]) -> None:
        self.job = job
        self.rules = rules
        self.sections = job.emission.sections
        self.words: list[int] = []  # that are yet to go into the section, which takes many faster than a few
        self.opcodes: dict[str, int] = {}  # those that are required already
        self.builtins = Builtins(job, self.words)
        self.no_signed_wrap = self.sections.hints.setdefault("NoSignedWrap", [])
        self.no_unsigned_wrap = self.sections.hints.setdefault("NoUnsignedWrap", [])
        requirements = job.requirements
        self.has_vulkan_model = job.profile.memory_model == "Vulkan"
        self.aliasing = Aliasing(job) if requirements.allows("Capability", "MemoryAccessAliasingINTEL") else None
        self.has_defaults = any(mode[0] == "FPFastMathDefault" for one in job.module.functions for mode in one.modes)
        has_fine_flags = self.has_defaults or requirements.version >= _FLOAT_CONTROLS_2_VERSION
        has_fine_flags = has_fine_flags and requirements.allows("Capability", "FloatControls2")
        unusable = (values.FAST,) if has_fine_flags else (values.CONTRACT, values.REASSOC)
        self.fast_math_modes = {flags: bit for flags, bit in _FAST_MATH_MODES.items() if flags not in unusable}

    def body(self, function: Function) -> None:
        for block in function.blocks:
            self.statement("OpLabel", [block])
            self.sections.name(block.id, block.name)
            for start in range(0, len(block.instructions), _BATCH):
                self._select(block.instructions[start : start + _BATCH])
                if len(self.words) > _BATCH:
                    self._flush()
        self._flush()

    def _flush(self) -> None:
        self.sections.definitions.fromlist(self.words)
        self.words.clear()

    def _select(self, instructions: list[Instruction]) -> None:
        sections, rules = self.sections, self.rules
        for instruction in instructions:
            try:
                rule = rules.get(instruction.op)
                if rule is None:
                    self.builtins.select(instruction)
                else:
                    rule(self, instruction)
                if instruction.decorations:
                    for decoration in instruction.decorations:
                        sections.decorate(instruction.id, *decoration)
            except CompileError as failure:
                self.job.refuse(blame(instruction, failure))
            if instruction.name:
                sections.name(instruction.id, instruction.name)

    def result(
        self, name: str, instruction: Instruction, operands: list[Value], literals: tuple[int, ...] = ()
    ) -> None:
        words = self.words
        words.append(first_word(self.opcodes.get(name) or self._require(name), 2 + len(operands) + len(literals)))
        words.append(instruction.type_id)
        words.append(instruction.id)
        for operand in operands:
            words.append(operand.id)
        if literals:
            words += literals

    def statement(self, name: str, operands: list[Value], literals: tuple[int, ...] = ()) -> None:
        words = self.words
        words.append(first_word(self.opcodes.get(name) or self._require(name), len(operands) + len(literals)))
        for operand in operands:
            words.append(operand.id)
        if literals:
            words += literals

    def _require(self, name: str) -> int:
        return self.opcodes.setdefault(name, self.job.requirements.require("Op", name).number)

    def operation(self, instruction: Instruction) -> None:
        names = OPERATIONS[instruction.op]
        name = names[-1] if instruction.type.bits == 1 else names[0]
        self.result(name, instruction, instruction.operands)
        if instruction.flags:
            self._pass_on_flags(instruction)

    def _pass_on_flags(self, instruction: Instruction) -> None:
        flags = instruction.flags
        if instruction.op in _MAY_WRAP:
            if flags & values.NSW:
                self.no_signed_wrap.append(instruction.id)
            if flags & values.NUW:
                self.no_unsigned_wrap.append(instruction.id)
        elif instruction.op in _FLOAT_ARITHMETIC:
            mode = sum([bit for needed, bit in self.fast_math_modes.items() if flags & needed == needed])
            if mode and not any(decoration[0] == "FPFastMathMode" for decoration in instruction.decorations):
                self.sections.decorate(instruction.id, "FPFastMathMode", mode)

    def compare(self, instruction: Instruction) -> None:
        self.result(COMPARISONS[instruction.op][instruction.predicate], instruction, instruction.operands)

    def call(self, call: Instruction) -> None:
        name = "OpFunctionCall" if isinstance(call.operands[0], Function) else "OpFunctionPointerCallINTEL"
        self.result(name, call, call.operands)

    def variable(self, alloca: Instruction) -> None:
        self.result("OpVariable", alloca, [], (_FUNCTION_STORAGE,))

    def alloca(self, instruction: Instruction) -> None:
        self.variable(instruction)
        if all(decoration[0] != "Alignment" for decoration in instruction.decorations):
            self.sections.decorate(instruction.id, "Alignment", instruction.align)

    def load(self, instruction: Instruction) -> None:
        self.result("OpLoad", instruction, instruction.operands, self._memory_operands(instruction))

    def store(self, instruction: Instruction) -> None:
        value, pointer = instruction.operands
        if space_of(pointer.type) in (CONSTANT, INPUT):
            raise unsupported("a write to constant memory")
        self.statement("OpStore", [pointer, value], self._memory_operands(instruction))

    def getelementptr(self, instruction: Instruction) -> None:
        name = "OpInBoundsPtrAccessChain" if instruction.flags & values.INBOUNDS else "OpPtrAccessChain"
        self.result(name, instruction, instruction.operands)

    def addrspacecast(self, instruction: Instruction) -> None:
        name = "OpPtrCastToGeneric" if space_of(instruction.type) == GENERIC else "OpGenericCastToPtr"
        self.result(name, instruction, instruction.operands)

    def extractelement(self, instruction: Instruction) -> None:
        vector, lane = instruction.operands
        if isinstance(lane, Scalar):
            self.result("OpCompositeExtract", instruction, [vector], (lane.bits,))
        else:
            self.result("OpVectorExtractDynamic", instruction, instruction.operands)

    def insertelement(self, instruction: Instruction) -> None:
        vector, value, lane = instruction.operands
        if isinstance(lane, Scalar):
            self.result("OpCompositeInsert", instruction, [value, vector], (lane.bits,))
        else:
            self.result("OpVectorInsertDynamic", instruction, instruction.operands)

    def shufflevector(self, instruction: Instruction) -> None:
        lanes = tuple([lane & _UNDEFINED_LANE for lane in instruction.literals])
        self.result("OpVectorShuffle", instruction, instruction.operands, lanes)

    def extractvalue(self, instruction: Instruction) -> None:
        self.result("OpCompositeExtract", instruction, instruction.operands, instruction.literals)

    def insertvalue(self, instruction: Instruction) -> None:
        self.result("OpCompositeInsert", instruction, instruction.operands[::-1], instruction.literals)

    def phi(self, phi: Instruction) -> None:
        entries: list[Value] = []
        for index, value in enumerate(phi.operands):
            entries += (value, phi.blocks[index])
        self.result("OpPhi", phi, entries)

    def br(self, instruction: Instruction) -> None:
        name = "OpBranchConditional" if instruction.operands else "OpBranch"
        self.statement(name, [*instruction.operands, *instruction.blocks])

    def switch(self, instruction: Instruction) -> None:
        if len(instruction.literals) > _MOST_CASES:
            raise error("limit", f"a switch has {len(instruction.literals)} cases, and SPIR-V allows {_MOST_CASES}")
        (selector,), (default, *targets) = instruction.operands, instruction.blocks
        cases: list[int] = []
        for case, target in zip(instruction.literals, targets, strict=True):
            cases += (*number_words(case, selector.type.bits), target.id)
        self.statement("OpSwitch", [selector, default], tuple(cases))

    def loop(self, hint: Instruction) -> None:
        for control in grammar.bits_of("LoopControl", hint.literals[0]):
            self.job.requirements.require("LoopControl", control.name)
        self.statement("OpLoopMerge" if hint.blocks else "OpLoopControlINTEL", list(hint.blocks), hint.literals)

    def ret(self, instruction: Instruction) -> None:
        self.statement("OpReturnValue" if instruction.operands else "OpReturn", instruction.operands)

    def _memory_operands(self, access: Instruction) -> tuple[int, ...]:
        mask = access_mask(access) if access.flags else 0
        operands: tuple[int, ...] = (access.align,) if access.align else ()
        if self.aliasing:
            scope_mask, scopes = self.aliasing.memory_operands(access)
            mask, operands = mask | scope_mask, (*operands, *scopes)
        mask |= ALIGNED if access.align else 0
        return (mask, *operands) if mask else ()


def access_mask(access: Instruction) -> int:
    volatile = _VOLATILE if access.flags & values.VOLATILE else 0
    return volatile | _NONTEMPORAL if access.flags & values.NONTEMPORAL else volatile


RULES: Final[dict[str, Callable[[Selector, Instruction], None]]] = {
    **dict.fromkeys(OPERATIONS, Selector.operation),
    **dict.fromkeys(COMPARISONS, Selector.compare),
    "call": Selector.call,
    "alloca": Selector.alloca,
    "load": Selector.load,
    "store": Selector.store,
    "getelementptr": Selector.getelementptr,
    "addrspacecast": Selector.addrspacecast,
    "extractelement": Selector.extractelement,
    "insertelement": Selector.insertelement,
    "shufflevector": Selector.shufflevector,
    "extractvalue": Selector.extractvalue,
    "insertvalue": Selector.insertvalue,
    "phi": Selector.phi,
    "br": Selector.br,
    "switch": Selector.switch,
    "loop": Selector.loop,
    "ret": Selector.ret,
    "words": lambda selector, instruction: selector.words.extend(instruction.literals),
    "unreachable": lambda selector, _: selector.statement("OpUnreachable", []),
}
