"""One line of a function, apart from what its names stand for."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from functools import reduce
from typing import Final

from spirvgen.frontend.llvm.operands import Local, OperandParser, Parsed
from spirvgen.frontend.llvm.syntax import alignment, attachments_in, string_of
from spirvgen.ir import ops
from spirvgen.ir.metadata import Reference
from spirvgen.ir.ops import Atomic, Attributes, DebugRecord, Payload
from spirvgen.ir.types import I1, TOKEN, VOID, member_type, pointer_type, struct_type
from spirvgen.ir.values import NO_ATTACHMENTS, NONTEMPORAL, Scalar, Value

# A record's variable, expression and location. In a `dbg.assign`, an address lies between the last two.
_RECORD: Final = re.compile(r"!(\d+) !DIExpression \(([^)]*)\).* !(\d+)$")
_RECORD_OPS: Final = {f"#dbg_{ops.OPS[op].name}": op for op in ops.DEBUG_RECORDS}
_TAIL_MARKS: Final = frozenset({"tail", "musttail", "notail"})


class Shape:
    """An `Instruction` with holes. `names` are those in the line that it was parsed from, the result's first."""

    def __init__(self, op: str, names: list[str], flags: int) -> None:
        self.op = op
        self.names = names
        self.flags = flags
        self.has_result = bool(names)
        self.type = VOID
        self.operands: list[Value] = []
        self.payload: Payload = None
        self.align = 0
        self.attachments = NO_ATTACHMENTS
        self.holes: list[tuple[int, int]] = []  # which operand is which of the names
        self.labels: list[int] = []  # which of the names are its blocks


class InstructionParser(OperandParser):
    def shape_of(self, line: str) -> Shape:
        self.start(line)
        tokens = self.tokens
        self.names = []
        if tokens[-1][0] == "%":
            self.names.append(tokens.pop())
            tokens.pop()
        if tokens[-1] in _TAIL_MARKS:
            tokens.pop()
        shape = Shape(sys.intern(tokens.pop()), self.names, self.flags())
        shape.type, shape.operands, shape.payload = _FORMS[shape.op](self, shape)
        shape.attachments = attachments_in(line)[1]
        for index, operand in enumerate(shape.operands):
            if isinstance(operand, Local):
                shape.holes.append((index, operand.position))
        return shape

    def _block(self, shape: Shape, name: str) -> None:
        shape.labels.append(len(self.names))
        self.names.append(name)

    def _label(self, shape: Shape) -> None:
        self.tokens.pop()
        self._block(shape, self.tokens.pop())

    def _binary(self, shape: Shape) -> Parsed:
        type = self.type()
        return type, [self.value(type), self.value(type)], None

    def _compare(self, shape: Shape) -> Parsed:
        predicate, type = self.tokens.pop(), self.type()
        return type.with_scalar(I1), [self.value(type), self.value(type)], predicate

    def _select(self, shape: Shape) -> Parsed:
        operands = self.operand_list()
        return operands[1].type, operands, None

    def _ptrtoaddr(self, shape: Shape) -> Parsed:
        shape.op = "ptrtoint"
        return self.conversion()

    def _phi(self, shape: Shape) -> Parsed:
        tokens, type = self.tokens, self.type()
        values = []
        while tokens.pop() == "[":
            values.append(self.value(type))
            self._block(shape, tokens.pop())
            tokens.pop()
        return type, values, None

    def _indices(self) -> tuple[int, ...]:
        indices = []
        while self.tokens[-1][0] != "!":
            indices.append(int(self.tokens.pop()))
        return tuple(indices)

    def _extractvalue(self, shape: Shape) -> Parsed:
        aggregate, indices = self.typed_value(), self._indices()
        return reduce(member_type, indices, aggregate.type), [aggregate], indices

    def _insertvalue(self, shape: Shape) -> Parsed:
        operands = [self.typed_value(), self.typed_value()]
        return operands[0].type, operands, self._indices()

    def _alloca(self, shape: Shape) -> Parsed:
        allocated = self.type()
        count = [] if self.tokens[-1] == "align" else [self.typed_value()]
        self._access(shape)
        return pointer_type(int(self.bracketed()[0]) if self.accept("addrspace") else 0), count, allocated

    def _access(self, shape: Shape, operation: str = "") -> Atomic | None:
        """What follows the operands of a memory operation: the scope, the orderings and the alignment."""
        tokens, atomic = self.tokens, None
        if tokens[-1] != "align":
            scope = string_of(self.bracketed()[0]) if self.accept("syncscope") else ""
            atomic = Atomic(tokens.pop(), scope, operation, tokens.pop() if shape.op == "cmpxchg" else "")
        if tokens.pop() == "align":
            shape.align = alignment(tokens.pop(), shape.op == "alloca")
        if "!nontemporal" in tokens:
            shape.flags |= NONTEMPORAL
        return atomic

    def _load(self, shape: Shape) -> Parsed:
        if self.accept("atomic"):
            shape.flags = self.flags()
        return self.type(), [self.value(self.type())], self._access(shape)

    def _store(self, shape: Shape) -> Parsed:
        if self.accept("atomic"):
            shape.flags = self.flags()
        return VOID, [self.value(self.type()), self.value(self.type())], self._access(shape)

    def _fence(self, shape: Shape) -> Parsed:
        return VOID, [], self._access(shape)

    def _cmpxchg(self, shape: Shape) -> Parsed:
        operands = [self.typed_value(), self.typed_value(), self.typed_value()]
        return struct_type([operands[1].type, I1]), operands, self._access(shape)

    def _atomicrmw(self, shape: Shape) -> Parsed:
        operation, operands = self.tokens.pop(), [self.typed_value(), self.typed_value()]
        return operands[1].type, operands, self._access(shape, operation)

    def _call(self, shape: Shape) -> Parsed:
        tokens = self.tokens
        space = self.attributes().get("addrspace", 0)
        result = self.type()
        fixed = self._count_parameters() if tokens[-1] == "(" else None
        operands = [self.globals[tokens.pop()] if tokens[-1][0] == "@" else self.value(pointer_type(int(space)))]
        attributes: list[Attributes] = []
        tokens.pop()
        while tokens[-1] not in (")", "..."):
            type = self.type()
            attributes.append(self.parameter_attributes())
            operands.append(self.value(type))
        if operands[0].name.startswith("llvm.fpbuiltin."):  # the call's own attributes follow the arguments'
            tokens.pop()
            attributes.append(self.attributes())
        if fixed is not None and isinstance(operands[0], Local):  # no function that we compile can read the others
            del operands[1 + fixed :], attributes[fixed:]
        return result, operands, attributes

    def _count_parameters(self) -> int:
        """Take the parameters of a variadic function's type, and count the fixed ones."""
        self.tokens.pop()
        count = 0
        while not self.accept("...") and self.tokens[-1] != ")":
            self.type()
            count += 1
        self.tokens.pop()
        return count

    def _ret(self, shape: Shape) -> Parsed:
        return VOID, [] if self.tokens[-1] == "void" else [self.typed_value()], None

    def _br(self, shape: Shape) -> Parsed:
        condition = [] if self.tokens[-1] == "label" else [self.typed_value()]
        for _ in range(1 + len(condition)):
            self._label(shape)
        return VOID, condition, None

    def _switch(self, shape: Shape) -> Parsed:
        selector, cases = self.typed_value(), []
        self._label(shape)
        self.tokens.pop()
        while not self.accept("]"):
            case = self.typed_value()
            assert isinstance(case, Scalar)
            cases.append(case.bits)
            self._label(shape)
        return VOID, [selector], tuple(cases)

    def _indirectbr(self, shape: Shape) -> Parsed:
        address = self.typed_value()
        self._labels_only(shape)
        return VOID, [address], None

    def _labels_only(self, shape: Shape) -> Parsed:
        """Of an instruction that no target has, we need only what keeps the function whole until it is refused."""
        words = self.tokens[::-1]
        for at, word in enumerate(words):
            if word == "label":
                self._block(shape, words[at + 1])
        return TOKEN, [], None

    def _call_with_labels(self, shape: Shape) -> Parsed:
        self._labels_only(shape)
        return self._call(shape)

    def _landingpad(self, shape: Shape) -> Parsed:
        return self.type(), [], None

    def _va_arg(self, shape: Shape) -> Parsed:
        arguments = self.typed_value()
        return self.type(), [arguments], None

    def _debug_record(self, shape: Shape) -> Parsed:
        shape.op = _RECORD_OPS[shape.op]
        self.tokens.pop()
        described: list[Value] = [] if self.tokens[-1][0] == "!" else [self.typed_value()]
        found = _RECORD.search(" ".join(self.tokens[:1:-1]))
        type = described[0].type if described else None
        return VOID, described, found and DebugRecord(Reference(found[1]), found[2].split(), Reference(found[3]), type)


_Form = Callable[[InstructionParser, Shape], Parsed]
_FORMS: Final[dict[str, _Form]] = {
    **dict.fromkeys([*ops.INTEGER_BINARY, *ops.FLOAT_BINARY], InstructionParser._binary),
    **dict.fromkeys(ops.CASTS, lambda parser, _: parser.conversion()),
    **dict.fromkeys(["fneg", "freeze", "insertelement"], lambda parser, _: parser.like_first()),
    **dict.fromkeys(["icmp", "fcmp"], InstructionParser._compare),
    **dict.fromkeys(ops.EXCEPTION_HANDLING, InstructionParser._labels_only),
    **dict.fromkeys(["invoke", "callbr"], InstructionParser._call_with_labels),
    **dict.fromkeys(_RECORD_OPS, InstructionParser._debug_record),
    "getelementptr": lambda parser, _: parser.getelementptr(),
    "extractelement": lambda parser, _: parser.extractelement(),
    "shufflevector": lambda parser, _: parser.shufflevector(),
    "unreachable": lambda parser, _: (VOID, [], None),
    "select": InstructionParser._select,
    "ptrtoaddr": InstructionParser._ptrtoaddr,
    "phi": InstructionParser._phi,
    "extractvalue": InstructionParser._extractvalue,
    "insertvalue": InstructionParser._insertvalue,
    "alloca": InstructionParser._alloca,
    "load": InstructionParser._load,
    "store": InstructionParser._store,
    "fence": InstructionParser._fence,
    "cmpxchg": InstructionParser._cmpxchg,
    "atomicrmw": InstructionParser._atomicrmw,
    "call": InstructionParser._call,
    "ret": InstructionParser._ret,
    "br": InstructionParser._br,
    "switch": InstructionParser._switch,
    "indirectbr": InstructionParser._indirectbr,
    "landingpad": InstructionParser._landingpad,
    "va_arg": InstructionParser._va_arg,
}
OPCODES: Final = frozenset(_FORMS)
