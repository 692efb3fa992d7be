"""Writing matrix intrinsics without spelling out their names and declarations."""

import re
from collections import Counter

from tests.matrix.programs import HEADER, POINTER, suffix


class Kernel:
    """A kernel of three pointers, %c, %a and %b. A value is a pair of its IR and its shape."""

    def __init__(self, element="float", name="kernel", pointer=POINTER, qualifier=""):
        self.element, self.name, self.pointer = element, name, pointer
        self.parameters = ", ".join(f"{POINTER} {qualifier} %{name}" for name in "cab")
        self.lines, self.declarations = [], {}

    def type(self, shape):
        return f"<{shape[0] * shape[1]} x {self.element}>"

    def typed(self, value):
        return f"{self.type(value[1])} {value[0]}"

    def define(self, text, shape):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}", shape

    def _call(self, result, name, shapes, arguments, tail=""):
        name = ".".join(["@llvm.matrix", name, *(suffix(self.element, rows * columns) for rows, columns in shapes)])
        types = ", ".join(re.sub(r"( align \d+)? \S+$", "", argument) for argument in arguments)
        self.declarations[name] = f"declare {result} {name}{tail}({types})\n"
        return f"{result} {name}{tail}({', '.join(arguments)})"

    def _access(self, pointer, shape, stride=None, volatile=False):
        how = f"i64 {stride or shape[0]}", f"i1 {str(volatile).lower()}"
        return [f"{self.pointer} {pointer}", *how, f"i32 {shape[0]}", f"i32 {shape[1]}"]

    def load(self, pointer, shape, **how):
        call = self._call(self.type(shape), "column.major.load", [shape], self._access(pointer, shape, **how), ".i64")
        return self.define(f"call {call}", shape)

    def store(self, value, pointer="%c", **how):
        arguments = [self.typed(value), *self._access(pointer, value[1], **how)]
        self.lines.append(f"call {self._call('void', 'column.major.store', [value[1]], arguments, '.i64')}")
        return self

    def transpose(self, value):
        shape = value[1]
        arguments = [self.typed(value), f"i32 {shape[0]}", f"i32 {shape[1]}"]
        return self.define(f"call {self._call(self.type(shape), 'transpose', [shape], arguments)}", shape[::-1])

    def multiply(self, left, right, flags=""):
        (rows, inner), (_, columns) = left[1], right[1]
        arguments = [self.typed(left), self.typed(right), *(f"i32 {side}" for side in (rows, inner, columns))]
        call = self._call(self.type((rows, columns)), "multiply", [(rows, columns), left[1], right[1]], arguments)
        return self.define(f"call {flags} {call}", (rows, columns))

    def binary(self, op, left, right):
        return self.define(f"{op} {self.typed(left)}, {right[0]}", left[1])

    def product(self, rows, inner, columns, flags=""):
        """c = a * b"""
        return self.store(self.multiply(self.load("%a", (rows, inner)), self.load("%b", (inner, columns)), flags))

    @property
    def text(self):
        return (
            f"define spir_kernel void @{self.name}({self.parameters}) {{\n" + "\n".join(self.lines) + "\nret void\n}\n"
        )

    def __str__(self):
        return HEADER + self.text + "".join(self.declarations.values())


def operations(result):
    """How often each instruction is in the module. One of OpenCL.std goes by its own name."""
    return Counter(map("".join, re.findall(r"OpExtInst %\w+ %\w+ (\w+)|\b(Op\w+)", result.disassemble())))
