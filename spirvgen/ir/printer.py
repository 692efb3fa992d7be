"""The IR as text, for dumps. It reads like LLVM's, but every instruction has the same shape."""

from __future__ import annotations

from spirvgen.ir import values
from spirvgen.ir.constants import float_value
from spirvgen.ir.ops import Atomic, Payload
from spirvgen.ir.types import I1, VOID, WIDE_FLOATS, ArrayType, FloatType, StructType
from spirvgen.ir.values import Function, Instruction, Module, Value, Variable


def print_module(module: Module) -> str:
    printer = Printer()
    lines = [printer.variable(variable) for variable in module.variables]
    lines += [f"@{alias.name} = alias {printer.typed(alias.aliasee)}" for alias in module.aliases]
    lines += [Printer().function(function) for function in module.functions]
    return "\n".join(lines) + "\n"


class Printer:
    """Numbers the unnamed values as it meets them."""

    def __init__(self) -> None:
        self._names: dict[Value, str] = {}
        self._taken: set[str] = set()

    def variable(self, variable: Variable) -> str:
        kind = "constant" if variable.is_constant else "global"
        content = self.typed(variable.initializer) if variable.initializer else variable.value_type.text
        return f"@{variable.name} = {variable.linkage} {variable.type} {kind} {content}{_notes(variable)}"

    def function(self, function: Function) -> str:
        arguments = [f"{argument.annotation} {self.name(argument)}" for argument in function.arguments]
        keyword = "define" if function.blocks else "declare"
        head = " ".join(filter(None, [keyword, function.linkage, function.convention, function.result.text]))
        lines = [f"{head} @{function.name}({', '.join(arguments + ['...'] * function.variadic)})"]
        if not function.blocks:
            return lines[0]
        lines[0] = f"\n{lines[0]} {{"
        if function.constants:
            lines.append("  ; constants: " + ", ".join(map(self.typed, function.constants)))
        for block in function.blocks:
            lines.append(f"{self.name(block)[1:]}:")
            lines += [f"  {self.instruction(instruction)}" for instruction in block.instructions]
        return "\n".join([*lines, "}"])

    def instruction(self, instruction: Instruction) -> str:
        has_result = instruction.type is not VOID
        words = [f"{self.name(instruction)} = {instruction.op}" if has_result else instruction.op]
        words += [name for name, flag in values.FLAG_NAMES.items() if instruction.flags & flag]
        words.append(_payload(instruction.payload))
        operands = [*map(self.typed, instruction.operands), *map(self.name, instruction.blocks)]
        words.append(", ".join(operands + [f"align {instruction.align}"] * bool(instruction.align)))
        words.append(f"-> {instruction.type}" * has_result)
        return " ".join(filter(None, words)) + _notes(instruction)

    def typed(self, value: Value) -> str:
        return f"{value.type} {self.name(value)}"

    def name(self, value: Value) -> str:
        if isinstance(value, values.Global):
            return f"@{value.name}"
        if isinstance(value, values.Scalar):
            return _scalar(value)
        if isinstance(value, values.Composite):
            brackets = {StructType: "{}", ArrayType: "[]"}.get(value.type.__class__, "<>")
            return brackets[0] + ", ".join(map(self.typed, value.operands)) + brackets[1]
        if isinstance(value, values.Expression):
            parts = [_payload(value.payload), *map(self.typed, value.operands)]
            return f"{value.op} ({', '.join(filter(None, parts))})"
        if isinstance(value, (values.Null, values.Undef)):
            return "null" if isinstance(value, values.Null) else "undef"
        if isinstance(value, (values.Bytes, values.Foreign)):
            return repr(value.data) if isinstance(value, values.Bytes) else value.text
        if value not in self._names:
            name = value.name
            while not name or name in self._taken:
                name += str(len(self._names))
            self._names[value] = f"%{name}"
            self._taken.add(name)
        return self._names[value]


def _scalar(value: values.Scalar) -> str:
    if isinstance(value.type, FloatType):
        return hex(value.bits) if value.type in WIDE_FLOATS else repr(float_value(value.bits, value.type))
    return str(bool(value.bits)).lower() if value.type is I1 else str(value.signed)


def _payload(payload: Payload) -> str:
    if isinstance(payload, Atomic):
        return " ".join(filter(None, payload))
    shown = list(payload) if isinstance(payload, tuple) else payload
    return "" if payload is None or isinstance(payload, list) else str(shown)


def _notes(value: Value) -> str:
    notes = [value.annotation.text] * (value.annotation is not value.type)
    notes += [" ".join(map(str, decoration)) for decoration in value.decorations]
    return "  ; " + ", ".join(notes) if notes else ""
