"""Function bodies."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Final

from spirvgen.diagnostics import CompileError
from spirvgen.frontend.operands import FLAGS, OperandParser, Parsed
from spirvgen.frontend.syntax import END, name_of, space_out, string_of
from spirvgen.ir.opcodes import CASTS, DEBUG_RECORDS, EXCEPTION_HANDLING, FLOAT_BINARY, INTEGER_BINARY
from spirvgen.ir.types import I1, TOKEN, VOID, Type, member_type, pointer_type, struct_type
from spirvgen.ir.values import NONTEMPORAL, Atomic, Attributes, Block, Function, Instruction, Scalar, Value

# LLVM breaks a switch, an invoke and a landingpad over several lines.
_CONTINUATION: Final = re.compile(r"\n(?:    +(?![# ])|  (?=\]))")
_LABEL: Final = re.compile(r'"[^"]*"|[^:]*')
_TAIL_MARKS: Final = frozenset({"tail", "musttail", "notail"})


class BodyParser(OperandParser):
    def __init__(self) -> None:
        super().__init__()
        self.blocks: dict[str, Block] = {}

    def body(self, function: Function, argument_names: list[str], text: str) -> None:
        if not text:
            return
        self.locals = dict(zip(argument_names, function.arguments, strict=True))
        self.blocks = {}
        text = _CONTINUATION.sub(" ", text)
        if text[0] == " ":  # an unnamed entry block takes the number after the unnamed arguments
            text = f"{sum(name[1].isdigit() for name in argument_names)}:\n{text}"
        instructions: list[Instruction] = []
        for line, spaced in zip(text.split("\n"), space_out(text).split("\n"), strict=True):
            if line[:1] == " ":
                try:
                    instructions.append(self._instruction(line, spaced))
                except CompileError as failure:
                    failure.locate(function=function.name, instruction=line.strip())
                    raise
            elif line and line[0] != ";":
                function.blocks.append(self._block("%" + _LABEL.findall(line)[0]))
                instructions = function.blocks[-1].instructions

    def _instruction(self, line: str, spaced: str) -> Instruction:
        if '"' in line:
            self.start(line)
        else:
            self.tokens = spaced.split()
            self.tokens.append(END)
            self.tokens.reverse()
        tokens = self.tokens
        op, name = tokens.pop(), ""
        if op[0] == "%":
            tokens.pop()
            op, name = tokens.pop(), op
        if op in _TAIL_MARKS:
            op = tokens.pop()
        used_already = self.locals.get(name)
        instruction = used_already if isinstance(used_already, Instruction) else Instruction(op, VOID, [])
        instruction.op = op
        instruction.source = line
        if name:
            self.locals[name] = instruction
            if not name[1].isdigit():
                instruction.name = name_of(name)
        if tokens[-1] in FLAGS:
            instruction.flags = self.flags()
        instruction.type, instruction.operands, instruction.detail = _FORMS[op](self, instruction)
        instruction.annotation = instruction.type
        return instruction

    def _block(self, token: str) -> Block:
        known = self.blocks.get(token)
        return known or self.blocks.setdefault(token, Block("" if token[1].isdigit() else name_of(token)))

    def _label(self) -> Block:
        self.tokens.pop()
        return self._block(self.tokens.pop())

    def _binary(self, instruction: Instruction) -> Parsed:
        type = self.type()
        return type, [self.value(type), self.value(type)], None

    def _compare(self, instruction: Instruction) -> Parsed:
        predicate, type = self.tokens.pop(), self.type()
        return type.with_scalar(I1), [self.value(type), self.value(type)], predicate

    def _select(self, instruction: Instruction) -> Parsed:
        operands = self.operand_list()
        return operands[1].type, operands, None

    def _ptrtoaddr(self, instruction: Instruction) -> Parsed:
        instruction.op = "ptrtoint"
        return self.conversion()

    def _phi(self, instruction: Instruction) -> Parsed:
        tokens, type = self.tokens, self.type()
        values, parents = [], []
        while tokens.pop() == "[":
            values.append(self.value(type))
            parents.append(self._block(tokens.pop()))
            tokens.pop()
        instruction.blocks = parents
        return type, values, None

    def _indices(self) -> tuple[int, ...]:
        indices = []
        while self.tokens[-1][0] != "!":
            indices.append(int(self.tokens.pop()))
        return tuple(indices)

    def _extractvalue(self, instruction: Instruction) -> Parsed:
        aggregate, indices = self.typed_value(), self._indices()
        type = aggregate.type
        for index in indices:
            type = member_type(type, index)
        return type, [aggregate], indices

    def _insertvalue(self, instruction: Instruction) -> Parsed:
        operands = [self.typed_value(), self.typed_value()]
        return operands[0].type, operands, self._indices()

    def _alloca(self, instruction: Instruction) -> Parsed:
        allocated = self.type()
        count = [] if self.tokens[-1] == "align" else [self.typed_value()]
        self._access(instruction)
        return pointer_type(int(self.bracketed()[0]) if self.accept("addrspace") else 0), count, allocated

    def _access(self, instruction: Instruction, operation: str = "") -> Atomic | None:
        """What follows the operands of a memory operation: the scope, the orderings and the alignment."""
        tokens, atomic = self.tokens, None
        if tokens[-1] != "align":
            scope = string_of(self.bracketed()[0]) if self.accept("syncscope") else ""
            atomic = Atomic(tokens.pop(), scope, operation, tokens.pop() if instruction.op == "cmpxchg" else "")
        if tokens.pop() == "align":
            instruction.align = int(tokens.pop())
        if "!nontemporal" in tokens:
            instruction.flags |= NONTEMPORAL
        return atomic

    def _load(self, instruction: Instruction) -> Parsed:
        if self.accept("atomic"):
            instruction.flags = self.flags()
        return self.type(), [self.value(self.type())], self._access(instruction)

    def _store(self, instruction: Instruction) -> Parsed:
        if self.accept("atomic"):
            instruction.flags = self.flags()
        return VOID, [self.value(self.type()), self.value(self.type())], self._access(instruction)

    def _fence(self, instruction: Instruction) -> Parsed:
        return VOID, [], self._access(instruction)

    def _cmpxchg(self, instruction: Instruction) -> Parsed:
        operands = [self.typed_value(), self.typed_value(), self.typed_value()]
        return struct_type([operands[1].type, I1]), operands, self._access(instruction)

    def _atomicrmw(self, instruction: Instruction) -> Parsed:
        operation, operands = self.tokens.pop(), [self.typed_value(), self.typed_value()]
        return operands[1].type, operands, self._access(instruction, operation)

    def _call(self, instruction: Instruction) -> Parsed:
        tokens = self.tokens
        space = self.attributes().get("addrspace", 0)
        result = self.type()
        if tokens[-1] == "(":  # the parameters of a variadic function
            self.bracketed()
        operands = [self.globals[tokens.pop()] if tokens[-1][0] == "@" else self.value(pointer_type(int(space)))]
        attributes: list[Attributes] = []
        tokens.pop()
        while tokens[-1] not in (")", "..."):
            type = self.type()
            attributes.append(self.attributes())
            operands.append(self.value(type))
        return result, operands, attributes

    def _ret(self, instruction: Instruction) -> Parsed:
        return VOID, [] if self.tokens[-1] == "void" else [self.typed_value()], None

    def _br(self, instruction: Instruction) -> Parsed:
        condition = [] if self.tokens[-1] == "label" else [self.typed_value()]
        instruction.blocks = [self._label(), self._label()] if condition else [self._label()]
        return VOID, condition, None

    def _switch(self, instruction: Instruction) -> Parsed:
        selector, targets, cases = self.typed_value(), [self._label()], []
        self.tokens.pop()
        while not self.accept("]"):
            case = self.typed_value()
            assert isinstance(case, Scalar)
            cases.append(case.bits)
            targets.append(self._label())
        instruction.blocks = targets
        return VOID, [selector], tuple(cases)

    def _indirectbr(self, instruction: Instruction) -> Parsed:
        address = self.typed_value()
        self._labels_only(instruction)
        return VOID, [address], None

    def _labels_only(self, instruction: Instruction) -> Parsed:
        """Of an instruction that no target has, we need only what keeps the function whole until it is refused."""
        words = self.tokens[::-1]
        instruction.blocks = [self._block(words[at + 1]) for at, word in enumerate(words) if word == "label"]
        return TOKEN, [], None

    def _call_with_labels(self, instruction: Instruction) -> Parsed:
        self._labels_only(instruction)
        return self._call(instruction)

    def _landingpad(self, instruction: Instruction) -> Parsed:
        return self.type(), [], None

    def _va_arg(self, instruction: Instruction) -> Parsed:
        arguments = self.typed_value()
        return self.type(), [arguments], None

    def _debug_record(self, instruction: Instruction) -> Parsed:
        instruction.op = "dbg." + instruction.op.removeprefix("#dbg_")
        self.tokens.pop()
        described: list[Value] = [] if self.tokens[-1][0] == "!" else [self.typed_value()]
        return VOID, described, " ".join(self.tokens[:1:-1])


_Form = Callable[[BodyParser, Instruction], tuple[Type, list[Value], object]]
_FORMS: Final[dict[str, _Form]] = {
    **dict.fromkeys([*INTEGER_BINARY, *FLOAT_BINARY], BodyParser._binary),
    **dict.fromkeys(CASTS, lambda parser, _: parser.conversion()),
    **dict.fromkeys(["fneg", "freeze", "insertelement"], lambda parser, _: parser.like_first()),
    **dict.fromkeys(["icmp", "fcmp"], BodyParser._compare),
    **dict.fromkeys(EXCEPTION_HANDLING, BodyParser._labels_only),
    **dict.fromkeys(["invoke", "callbr"], BodyParser._call_with_labels),
    **{op.replace("dbg.", "#dbg_"): BodyParser._debug_record for op in DEBUG_RECORDS},
    "getelementptr": lambda parser, _: parser.getelementptr(),
    "extractelement": lambda parser, _: parser.extractelement(),
    "shufflevector": lambda parser, _: parser.shufflevector(),
    "unreachable": lambda parser, _: (VOID, [], None),
    "select": BodyParser._select,
    "ptrtoaddr": BodyParser._ptrtoaddr,
    "phi": BodyParser._phi,
    "extractvalue": BodyParser._extractvalue,
    "insertvalue": BodyParser._insertvalue,
    "alloca": BodyParser._alloca,
    "load": BodyParser._load,
    "store": BodyParser._store,
    "fence": BodyParser._fence,
    "cmpxchg": BodyParser._cmpxchg,
    "atomicrmw": BodyParser._atomicrmw,
    "call": BodyParser._call,
    "ret": BodyParser._ret,
    "br": BodyParser._br,
    "switch": BodyParser._switch,
    "indirectbr": BodyParser._indirectbr,
    "landingpad": BodyParser._landingpad,
    "va_arg": BodyParser._va_arg,
}
OPCODES: Final = frozenset(_FORMS)
