"""Decorations, from `spirv.*` metadata and from annotations. One that the target lacks is a hint, and is left out."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any, Final

from spirvgen.context import Context
from spirvgen.diagnostics import error
from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import i32, leaves
from spirvgen.ir.rewrite import rewrite
from spirvgen.ir.types import I8, PointerType, Type
from spirvgen.ir.values import NSW, NUW, Bytes, Composite, Decoration, Function, Instruction, Scalar, Value, Variable
from spirvgen.spirv import grammar
from spirvgen.spirv.validator import UNVALIDATED

_AS_FLAGS: Final = {"NoSignedWrap": NSW, "NoUnsignedWrap": NUW}  # which wait for the final version
_BY_LITERAL: Final = {"AlignmentId": "Alignment", "MaxByteOffsetId": "MaxByteOffset"}  # metadata holds just a number
_REPEATABLE: Final = ("FuncParamAttr", "UserSemantic")
_ANNOTATIONS: Final = ("llvm.var.annotation", "llvm.ptr.annotation")
# SYCL writes decorations into an annotation's text: {6442:"0,1"}{5836}
_ENCODED: Final = re.compile(r"\{([0-9]{1,9})(?::([^}]*))?\}")


def read_decorations(context: Context) -> None:
    module, reader = context.module, _Reader(context)
    for variable in module.variables:
        reader.attach(variable, reader.listed(variable.source, "spirv.Decorations"))
        if variable.name == "llvm.global.annotations" and isinstance(variable.initializer, Composite):
            for entry in variable.initializer.operands:
                if isinstance(entry, Composite):
                    reader.attach(leaves(entry.operands)[0], reader.annotated(entry.operands[1]))
    for function in module.functions:
        if " !spirv." in function.source:
            reader.attach(function, reader.listed(function.source, "spirv.Decorations"))
            lists = module.metadata.items(module.metadata.attached(function.source, "spirv.ParameterDecorations"))
            for argument, nodes in zip(function.arguments, lists, strict=False):
                reader.attach(argument, list(map(reader.literals, module.metadata.items(nodes))))
    context.for_each_function(reader.body)


def is_available(context: Context, kind: str, key: int | str) -> bool:
    """Whether to pass on a decoration or an execution mode. One that the target lacks is left out with a warning."""
    entry = grammar.find(kind, key)
    if entry is not None and UNVALIDATED.fullmatch(entry.name):
        context.warn("hint-dropped", f"the {kind} {entry.name} is left out: it has no form that spirv-val accepts")
        return False
    is_binding = kind == "ExecutionMode" and entry is not None and entry.version != grammar.NEVER
    if entry is not None and (is_binding or context.requirements.is_available(entry)):
        return True
    extensions = grammar.enabling_extensions(entry) if entry else []
    fix = f"add --spirv-extensions={extensions[0]}" if extensions else None
    context.warn("hint-dropped", f"the {kind} {entry.name if entry else key} is left out: the target lacks it", fix)
    return False


class _Reader:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.metadata = context.module.metadata
        self.has_max_error = context.requirements.allows("Decoration", "FPMaxErrorDecorationINTEL")

    def literals(self, node: Any) -> Decoration:
        items = [item.bits if isinstance(item, Scalar) else item for item in self.metadata.items(node)]
        if not items or not isinstance(items[0], int) or not all(isinstance(item, (int, str)) for item in items):
            raise error("operands", "a decoration in metadata must be its number, then numbers and strings")
        return tuple(items)

    def listed(self, source: str, kind: str) -> list[Decoration]:
        return list(map(self.literals, self.metadata.items(self.metadata.attached(source, kind))))

    def annotated(self, text_pointer: Value) -> list[Decoration]:
        string = leaves([text_pointer])[0]
        if not (isinstance(string, Variable) and isinstance(string.initializer, Bytes)):
            return []
        text = string.initializer.data.partition(b"\0")[0].decode(errors="replace")
        if text and not _ENCODED.sub("", text):
            return [(int(number), *_operands(operands)) for number, operands in _ENCODED.findall(text)]
        is_free = self.context.requirements.allows("Decoration", "UserSemantic")
        return [("UserSemantic", text)] * (is_free and self.context.requirements.allows("Op", "OpDecorateString"))

    def attach(self, value: Value, decorations: Sequence[Decoration]) -> None:
        for key, *operands in decorations:
            if not is_available(self.context, "Decoration", key):
                continue
            entry = grammar.get("Decoration", key)
            name = _BY_LITERAL.get(entry.name, entry.name)
            if name == entry.name and any(kind.startswith("Id") for kind in entry.operands):
                raise error("operands", f"the decoration {name} takes an id, which metadata can't give")
            if name in _AS_FLAGS and isinstance(value, Instruction):
                value.flags |= _AS_FLAGS[name]
            elif (name, *operands) in value.decorations:
                continue
            elif name not in _REPEATABLE and any(name == earlier[0] for earlier in value.decorations):
                self.context.warn("hint-dropped", f"a second {name} on one value is left out: spirv-val allows one")
            else:
                value.decorations += ((name, *operands),)

    def body(self, function: Function) -> None:
        # A builtin may have become several instructions, of which the last stands for the call.
        marked = {
            id(one.source): one
            for block in function.blocks
            for one in block.instructions
            if " !spirv." in one.source or one.op in _ANNOTATIONS or (self.has_max_error and " !fpmath" in one.source)
        }
        if marked:
            rewrite(function, lambda b, one: self._instruction(b, one) if marked.get(id(one.source)) is one else None)

    def _instruction(self, b: Builder, instruction: Instruction) -> Value | None:
        if instruction.op in _ANNOTATIONS:
            pointer, decorations = instruction.operands[0], self.annotated(instruction.operands[1])
            if instruction.op == "llvm.ptr.annotation":
                return self._decorated(b, pointer, I8, decorations)
            self.attach(pointer, decorations)
            return instruction
        if instruction.type.text != "void":
            self.attach(instruction, self.listed(instruction.source, "spirv.Decorations"))
        for bound in self.metadata.items(self.metadata.attached(instruction.source, "fpmath"))[: self.has_max_error]:
            self.attach(instruction, [("FPMaxErrorDecorationINTEL", bound.bits)])
        self._cache_controls(b, instruction)
        return None

    def _cache_controls(self, b: Builder, access: Instruction) -> None:
        """Each of these ends in the index of the pointer operand that it is for."""
        controls = self.listed(access.source, "spirv.DecorationCacheControlINTEL")
        accessed = access.type if access.op == "load" else access.operands[0].type if access.op == "store" else I8
        for index, operand in enumerate(access.operands):
            wanted = [control[:-1] for control in controls if control[-1] == index - (access.op == "call")]
            if wanted and isinstance(operand.type, PointerType):
                access.operands[index] = self._decorated(b, operand, accessed, wanted)

    def _decorated(self, b: Builder, pointer: Value, pointee: Type, decorations: Sequence[Decoration]) -> Value:
        """The same address as a value of its own, so that the pointer's other uses aren't decorated."""
        copy = Instruction("getelementptr", pointer.type, [pointer, i32(0)], pointee)
        self.attach(copy, decorations)
        return b.emit(copy) if copy.decorations else pointer


def _operands(text: str) -> Iterator[int | str]:
    for word in filter(None, text.replace('"', "").split(",")):
        yield int(word) if re.fullmatch("[0-9]{1,10}", word) else word
