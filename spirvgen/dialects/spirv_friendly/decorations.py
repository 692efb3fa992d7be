"""Reading decorations, from `spirv.*` metadata and from annotations."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any, Final

from spirvgen.diagnostics import CompileError, error
from spirvgen.dialects.spirv_friendly.attaching import attach
from spirvgen.driver.job import Job
from spirvgen.ir.addresses import traced_back
from spirvgen.ir.blame import blame
from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import i32, leaves
from spirvgen.ir.rewrite import ABOUT_THE_RESULT, rewrite
from spirvgen.ir.types import I8, FloatType, PointerType, Type
from spirvgen.ir.values import Bytes, Composite, Decoration, Function, Global, Instruction, Scalar, Value, Variable

_ANNOTATIONS: Final = ("llvm.var.annotation", "llvm.ptr.annotation")
# SYCL writes decorations into an annotation's text: {6442:"0,1"}{5836}
_ENCODED: Final = re.compile(r"\{([0-9]{1,9})(?::([^}]*))?\}")


def read_decorations(job: Job) -> None:
    reader = _Reader(job)
    for symbol in job.module.symbols():
        try:
            reader.symbol(symbol)
        except CompileError as failure:
            job.refuse(blame(symbol, failure))
    job.for_each_function(reader.body)


class _Reader:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.metadata = job.module.metadata
        self.has_max_error = job.requirements.allows("Decoration", "FPMaxErrorDecorationINTEL")

    def literals(self, node: Any) -> Decoration:
        items = [item.bits if isinstance(item, Scalar) else item for item in self.metadata.items(node)]
        if not items or not isinstance(items[0], int) or not all(isinstance(item, (int, str)) for item in items):
            raise error("operands", "a decoration in metadata must be its number, then numbers and strings")
        return tuple(items)

    def listed(self, holder: Instruction | Global, kind: str) -> list[Decoration]:
        return list(map(self.literals, self.metadata.items(holder.attachments.get(kind))))

    def annotated(self, text_pointer: Value) -> list[Decoration]:
        string = leaves([text_pointer])[0]
        if not (isinstance(string, Variable) and isinstance(string.initializer, Bytes)):
            return []
        text = string.initializer.data.partition(b"\0")[0].decode(errors="replace")
        if text and not _ENCODED.sub("", text):
            return [(int(number), *_operands(operands)) for number, operands in _ENCODED.findall(text)]
        is_free = self.job.requirements.allows("Decoration", "UserSemantic")
        return [("UserSemantic", text)] * (is_free and self.job.requirements.allows("Op", "OpDecorateString"))

    def attach(self, value: Value, decorations: Sequence[Decoration], is_annotation: bool = False) -> None:
        for decoration in decorations:
            attach(self.job, value, decoration, is_annotation)

    def symbol(self, symbol: Global) -> None:
        if "__spirv_" in symbol.name[:16] and not (isinstance(symbol, Function) and symbol.blocks):
            return  # a builtin, whose uses are replaced already
        self.attach(symbol, self.listed(symbol, "spirv.Decorations"))
        if isinstance(symbol, Function):
            lists = self.metadata.items(symbol.attachments.get("spirv.ParameterDecorations"))
            for argument, nodes in zip(symbol.arguments, lists, strict=False):
                self.attach(argument, list(map(self.literals, self.metadata.items(nodes))))
        elif isinstance(symbol, Variable) and symbol.name == "llvm.global.annotations":
            for entry in symbol.initializer.operands if isinstance(symbol.initializer, Composite) else ():
                if isinstance(entry, Composite) and len(entry.operands) > 1:
                    self.attach(leaves(entry.operands)[0], self.annotated(entry.operands[1]), True)

    def body(self, function: Function) -> None:
        if any(map(self._is_decorated, function.instructions())):
            rewrite(function, lambda b, one: self._instruction(b, one) if self._is_decorated(one) else None)

    def _is_decorated(self, instruction: Instruction) -> bool:
        return instruction.op in _ANNOTATIONS or not ABOUT_THE_RESULT.isdisjoint(instruction.attachments)

    def _instruction(self, b: Builder, instruction: Instruction) -> Value | None:
        if instruction.op in _ANNOTATIONS:
            pointer, decorations = instruction.operands[0], self.annotated(instruction.operands[1])
            if instruction.op == "llvm.ptr.annotation":
                return self._decorated(b, pointer, I8, decorations)
            self.attach(traced_back(pointer, "addrspacecast"), decorations, True)
            return instruction
        self.attach(instruction, self.listed(instruction, "spirv.Decorations"))
        for bound in self.metadata.items(instruction.attachments.get("fpmath"))[: self.has_max_error]:
            if isinstance(instruction.type.scalar, FloatType):
                self.attach(instruction, [("FPMaxErrorDecorationINTEL", bound.bits)])
        self._cache_controls(b, instruction)
        return None

    def _cache_controls(self, b: Builder, access: Instruction) -> None:
        """Each of these ends in the index of the pointer operand that it is for."""
        controls = self.listed(access, "spirv.DecorationCacheControlINTEL")
        accessed = access.type if access.op == "load" else access.operands[0].type if access.op == "store" else I8
        for index, operand in enumerate(access.operands):
            wanted = [control[:-1] for control in controls if control[-1] == index - (access.op == "call")]
            if wanted and isinstance(operand.type, PointerType):
                access.operands[index] = self._decorated(b, operand, accessed, wanted)

    def _decorated(self, b: Builder, pointer: Value, pointee: Type, decorations: Sequence[Decoration]) -> Value:
        """The same address as a value of its own, so that the pointer's other uses aren't decorated."""
        copy = Instruction("getelementptr", pointer.type, [pointer, i32(0)], pointee)
        self.attach(copy, decorations, True)
        return b.emit(copy) if copy.decorations else pointer


def _operands(text: str) -> Iterator[int | str]:
    for word in filter(None, text.replace('"', "").split(",")):
        yield int(word) if re.fullmatch("[0-9]{1,10}", word) else word
