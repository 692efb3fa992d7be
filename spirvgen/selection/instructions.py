"""The instruction selector: one rule for each operation, writing words straight into the function's section."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Final

from spirvgen.context import Context
from spirvgen.diagnostics import CompileError, error, unsupported
from spirvgen.ir import values
from spirvgen.ir.types import CONSTANT, GENERIC, INPUT, space_of
from spirvgen.ir.values import Block, Function, Instruction, Scalar
from spirvgen.selection.aliasing import Aliasing
from spirvgen.spirv import grammar
from spirvgen.spirv.operand_capabilities import operand_capability
from spirvgen.spirv.sections import append, number_words
from spirvgen.tablegen_data.instructions import COMPARISONS, INSTRUCTION_SETS, OPERATIONS, TAKING_A_TYPE

_VOLATILE, _ALIGNED, _NONTEMPORAL = (grammar.mask_of("MemoryAccess", n) for n in ("Volatile", "Aligned", "Nontemporal"))
_FUNCTION_STORAGE: Final = grammar.get("StorageClass", "Function").number
_SURELY_SHORT: Final = 1000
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


class _Opcodes(dict[str, int]):
    """Opcodes by name. The first look-up of each requires it, so later ones cost one dictionary access."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.requirements = context.requirements

    def __missing__(self, name: str) -> int:
        return self.setdefault(name, self.requirements.require("Op", name).number)


class Selector:
    def __init__(self, context: Context, rules: Mapping[str, Callable[[Selector, Instruction], None]]) -> None:
        self.context = context
        self.rules = rules
        self.sections = context.sections
        self.words = context.sections.definitions
        self.opcodes = _Opcodes(context)
        self.no_signed_wrap = self.sections.hints.setdefault("NoSignedWrap", [])
        self.no_unsigned_wrap = self.sections.hints.setdefault("NoUnsignedWrap", [])
        requirements = context.requirements
        self.aliasing = Aliasing(context) if requirements.allows("Capability", "MemoryAccessAliasingINTEL") else None
        has_defaults = any(mode[0] == "FPFastMathDefault" for one in context.module.functions for mode in one.modes)
        has_fine_flags = has_defaults or requirements.version >= _FLOAT_CONTROLS_2_VERSION
        has_fine_flags = has_fine_flags and requirements.allows("Capability", "FloatControls2")
        unusable = (values.FAST,) if has_fine_flags else (values.CONTRACT, values.REASSOC)
        self.fast_math_modes = {flags: bit for flags, bit in _FAST_MATH_MODES.items() if flags not in unusable}

    def block(self, block: Block) -> None:
        sections = self.sections
        self.words += (2 << 16 | self.opcodes["OpLabel"], block.id)
        sections.name(block.id, block.name)
        for instruction in block.instructions:
            try:
                self.rules.get(instruction.op, Selector.builtin)(self, instruction)
                for decoration in instruction.decorations:
                    sections.decorate(instruction.id, *decoration)
            except CompileError as failure:
                failure.locate(instruction=instruction.source.strip())
                raise
            if instruction.name:
                sections.name(instruction.id, instruction.name)

    def result(self, name: str, instruction: Instruction, *operands: int) -> None:
        if len(operands) > _SURELY_SHORT:
            append(self.words, self.opcodes[name], (instruction.type_id, instruction.id, *operands))
        else:  # the same without the check of its length, for this is the hottest path
            self.words += (len(operands) + 3 << 16 | self.opcodes[name], instruction.type_id, instruction.id, *operands)

    def statement(self, name: str, *operands: int) -> None:
        append(self.words, self.opcodes[name], operands)

    def operation(self, instruction: Instruction) -> None:
        names = OPERATIONS[instruction.op]
        name = names[-1] if instruction.type.bits == 1 else names[0]
        self.result(name, instruction, *[operand.id for operand in instruction.operands])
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
            mode = sum(bit for needed, bit in self.fast_math_modes.items() if flags & needed == needed)
            if mode and not any(decoration[0] == "FPFastMathMode" for decoration in instruction.decorations):
                self.sections.decorate(instruction.id, "FPFastMathMode", mode)

    def compare(self, instruction: Instruction) -> None:
        left, right = instruction.operands
        self.result(COMPARISONS[instruction.op][instruction.detail], instruction, left.id, right.id)

    def builtin(self, instruction: Instruction) -> None:
        """`spirv.*` and the extended instructions, which need no rule of their own: the grammar describes them."""
        prefix, _, name = instruction.op.partition(".")
        head = [instruction.type_id, instruction.id]
        if prefix == "spirv":
            types = [operand.type for operand in instruction.operands]
            self.context.requirements.capability(operand_capability(name, instruction.type, types), f"this Op{name}")
            entry = self.context.requirements.require("Op", f"Op{name}")
            head = [
                word for word, kind in zip(head, ("IdResultType", "IdResult"), strict=True) if kind in entry.operands
            ]
            opcode, skip = entry.number, len(head)
        else:
            entry = self.context.requirements.require(INSTRUCTION_SETS[prefix], name)
            head += (self.sections.instruction_set(entry.table), entry.number)
            opcode, skip = self.opcodes["OpExtInst"], 0
        if not head and instruction.type.text != "void":
            raise error("operands", f"{entry.name} has no result, but the call has the type {instruction.type}")
        if name == "printf" and space_of(instruction.operands[0].type) != CONSTANT:
            use = "a printf format that is neither in the constant address space nor a string literal"
            self.context.requirements.extension("SPV_EXT_relaxed_printf_string_address_space", use)
        registry = self.context.registry
        id_of = (lambda value: registry.type(value.type)) if name in TAKING_A_TYPE else registry.constant
        operands = self.sections.operand_words(entry, instruction.operands, skip, id_of)
        append(self.words, opcode, head + operands)

    def call(self, call: Instruction) -> None:
        name = "OpFunctionCall" if isinstance(call.operands[0], Function) else "OpFunctionPointerCallINTEL"
        self.result(name, call, *[operand.id for operand in call.operands])

    def alloca(self, instruction: Instruction) -> None:
        self.result("OpVariable", instruction, _FUNCTION_STORAGE)
        if not instruction.decorations or all(name != "Alignment" for name, *_ in instruction.decorations):
            self.sections.decorate(instruction.id, "Alignment", instruction.align)

    def load(self, instruction: Instruction) -> None:
        self.result("OpLoad", instruction, instruction.operands[0].id, *self._memory_operands(instruction))

    def store(self, instruction: Instruction) -> None:
        value, pointer = instruction.operands
        if space_of(pointer.type) in (CONSTANT, INPUT):
            raise unsupported("a write to constant memory")
        self.statement("OpStore", pointer.id, value.id, *self._memory_operands(instruction))

    def getelementptr(self, instruction: Instruction) -> None:
        name = "OpInBoundsPtrAccessChain" if instruction.flags & values.INBOUNDS else "OpPtrAccessChain"
        self.result(name, instruction, *[operand.id for operand in instruction.operands])

    def addrspacecast(self, instruction: Instruction) -> None:
        name = "OpPtrCastToGeneric" if space_of(instruction.type) == GENERIC else "OpGenericCastToPtr"
        self.result(name, instruction, instruction.operands[0].id)

    def extractelement(self, instruction: Instruction) -> None:
        vector, lane = instruction.operands
        if isinstance(lane, Scalar):
            self.result("OpCompositeExtract", instruction, vector.id, lane.bits)
        else:
            self.result("OpVectorExtractDynamic", instruction, vector.id, lane.id)

    def insertelement(self, instruction: Instruction) -> None:
        vector, value, lane = instruction.operands
        if isinstance(lane, Scalar):
            self.result("OpCompositeInsert", instruction, value.id, vector.id, lane.bits)
        else:
            self.result("OpVectorInsertDynamic", instruction, vector.id, value.id, lane.id)

    def shufflevector(self, instruction: Instruction) -> None:
        first, second = instruction.operands
        self.result(
            "OpVectorShuffle", instruction, first.id, second.id, *[n & _UNDEFINED_LANE for n in instruction.detail]
        )

    def extractvalue(self, instruction: Instruction) -> None:
        self.result("OpCompositeExtract", instruction, instruction.operands[0].id, *instruction.detail)

    def insertvalue(self, instruction: Instruction) -> None:
        aggregate, value = instruction.operands
        self.result("OpCompositeInsert", instruction, value.id, aggregate.id, *instruction.detail)

    def phi(self, phi: Instruction) -> None:
        self.result("OpPhi", phi, *[one.id for entry in zip(phi.operands, phi.blocks, strict=True) for one in entry])

    def br(self, instruction: Instruction) -> None:
        name = "OpBranchConditional" if instruction.operands else "OpBranch"
        self.statement(name, *[value.id for value in (*instruction.operands, *instruction.blocks)])

    def switch(self, instruction: Instruction) -> None:
        if len(instruction.detail) > _MOST_CASES:
            raise error("limit", f"a switch has {len(instruction.detail)} cases, and SPIR-V allows {_MOST_CASES}")
        (selector,), (default, *targets) = instruction.operands, instruction.blocks
        words = [selector.id, default.id]
        for case, target in zip(instruction.detail, targets, strict=True):
            words += (*number_words(case, selector.type.bits), target.id)
        self.statement("OpSwitch", *words)

    def loop(self, hint: Instruction) -> None:
        name = "OpLoopMerge" if hint.blocks else "OpLoopControlINTEL"
        for control in grammar.bits_of("LoopControl", hint.detail[0]):
            self.context.requirements.require("LoopControl", control.name)
        self.statement(name, *[block.id for block in hint.blocks], *hint.detail)

    def ret(self, instruction: Instruction) -> None:
        self.statement(
            "OpReturnValue" if instruction.operands else "OpReturn", *[one.id for one in instruction.operands]
        )

    def _memory_operands(self, access: Instruction) -> tuple[int, ...]:
        flags = access.flags
        if access.align and not flags and not self.aliasing:
            return _ALIGNED, access.align
        mask = bool(flags & values.VOLATILE) * _VOLATILE | bool(flags & values.NONTEMPORAL) * _NONTEMPORAL
        scope_mask, scopes = self.aliasing.memory_operands(access.source) if self.aliasing else (0, ())
        if access.align:
            return mask | scope_mask | _ALIGNED, access.align, *scopes
        return (mask | scope_mask, *scopes) if mask | scope_mask else ()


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
    "words": lambda selector, instruction: selector.words.extend(instruction.detail),
    "unreachable": lambda selector, _: selector.statement("OpUnreachable"),
}
