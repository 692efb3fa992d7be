"""Random matrix programs, each as LLVM IR and as numpy code that rounds after every operation, as the IR does.

A kernel has one buffer, so its loads and stores overlap at random. Values are flat vectors, and any use may take one
in another shape than it was made in.
"""

import random
from dataclasses import dataclass

import numpy as np

HEADER = 'target triple = "spirv64-unknown-unknown"\n'
DTYPES = {"float": "f4", "double": "f8", "i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8"}
OTHER_TYPE = {"float": "double", "double": "float", "i8": "i32", "i16": "i8", "i32": "i16", "i64": "i32"}
SUFFIXES = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}
POINTER = "ptr addrspace(1)"
TURNS = 3  # of each loop; the kernel's second argument, so that strides too can be unknown to the compiler


def ordered_product(left, right):
    total = left[:, :1] * right[:1]
    for k in range(1, len(right)):
        total = total + left[:, k : k + 1] * right[k : k + 1]
    return total


def suffix(element, size):
    return f"v{size}{SUFFIXES.get(element, element)}"


@dataclass(frozen=True)
class Value:
    name: str
    size: int


class Program:
    def __init__(self, seed, layout, most=(17, 13)):
        self.random = random.Random(seed)
        self.name = f"seed{seed}"
        self.order = "C" if layout == "row-major" else "F"
        self.element = self.random.choice(["float", "float", "float", *DTYPES])
        self.dtype = np.dtype(DTYPES[self.element])
        self.f = "f" * (self.dtype.kind == "f")
        self.sides = [self.random.randint(1, limit) for limit in (*most, most[1])]  # few, so that shapes meet again
        self.room = 2 * (max(self.sides) + TURNS) ** 2
        self.lines, self.steps, self.values, self.declarations = [], [], [], {}
        self.block, self.names, self.results = "entry", 0, 0
        self.statements(may_loop=True)

    @property
    def text(self):
        body = "\n".join(self.lines)
        return f"define spir_kernel void @{self.name}({POINTER} %memory, i64 %turns) {{\nentry:\n{body}\nret void\n}}\n"

    def memory(self):
        """What the kernel starts with: `room` elements for operands, then the place of each result."""
        numbers = np.random.default_rng(0).normal(size=self.room + self.results)
        return (numbers if self.f else (numbers * 2**40).astype(np.int64)).astype(self.dtype)

    def expected(self):
        state = {"memory": self.memory()}
        with np.errstate(all="ignore"):
            run(self.steps, state)
        return state["memory"]

    # Writing

    def fresh(self):
        self.names += 1
        return f"v{self.names}"

    def line(self, text):
        name = f"%{self.fresh()}"
        self.lines.append(f"{name} = {text}")
        return name

    def type(self, size, element=None):
        return f"<{size} x {element or self.element}>"

    def typed(self, value):
        return f"{self.type(value.size)} {value.name}"

    def define(self, size, text, compute, *operands):
        value = Value(self.line(text), size)
        self.steps.append(lambda state: state.update({value: compute(*(state[one] for one in operands))}))
        self.values.append(value)
        return value

    def call(self, result, name, *arguments):
        types = ", ".join(argument.rsplit(" ", 1)[0] for argument in arguments)
        self.declarations[name] = f"declare {result} @llvm.matrix.{name}({types})\n"
        return f"call {result} @llvm.matrix.{name}({', '.join(arguments)})"

    def place(self, rows, columns, start=None):
        """Somewhere in memory: the operands that address it, and the index of each element in flat order."""
        padding = self.random.choice([0, 2, TURNS])
        stride = self.line(f"add i64 %turns, {rows}") if padding == TURNS else rows + padding
        start = self.random.randrange(self.room // 2) if start is None else start
        indices = start + np.add.outer(np.arange(rows), (rows + padding) * np.arange(columns))
        volatile = "true" if self.random.random() < 0.1 else "false"
        operands = f"{POINTER} {self.address(start)}", f"i64 {stride}", f"i1 {volatile}"
        return (*operands, f"i32 {rows}", f"i32 {columns}"), indices.ravel(self.order)

    def address(self, start):
        return self.line(f"getelementptr {self.element}, {POINTER} %memory, i64 {start}")

    # Statements

    def shape(self):
        return self.random.choice(self.sides), self.random.choice(self.sides)

    def statements(self, may_loop):
        for _ in range(self.random.randint(1, 2)):
            shape = self.shape()
            if may_loop and self.random.random() < 0.35:
                value = self.loop(*shape)
            else:
                value = self.expression(*shape, self.random.randint(1, 3 if may_loop else 1))
            if self.random.random() < 0.6:
                self.store(value, *shape)
            else:
                self.store(value, *shape, start=self.room + self.results)
                self.results += self.room // 2

    def store(self, value, rows, columns, start=None):
        if self.random.random() < 0.3:
            start = self.random.randrange(self.room // 2) if start is None else start
            indices, address = start + np.arange(value.size), self.address(start)
            self.lines.append(f"store {self.typed(value)}, {POINTER} {address}, align {self.dtype.itemsize}")
        else:
            operands, indices = self.place(rows, columns, start)
            name = f"column.major.store.{suffix(self.element, value.size)}.i64"
            self.lines.append(self.call("void", name, self.typed(value), *operands))
        self.steps.append(lambda state: state["memory"].put(indices, state[value]))

    def loop(self, rows, columns):
        """Two matrices go round: one is computed anew, and the other takes what the first was."""
        size, firsts = rows * columns, [self.expression(rows, columns, 0) for _ in range(2)]
        before, self.block, after = self.block, self.fresh(), self.fresh()
        phis, turn = [Value(f"%{self.fresh()}", size) for _ in firsts], f"%{self.fresh()}"
        self.lines += [f"br label %{self.block}", f"{self.block}:"]
        top, outer, self.steps = len(self.lines), self.steps, []
        self.values += phis
        if self.random.random() < 0.5:
            self.statements(may_loop=False)
        step = self.multiply(rows, columns, 0, phis[0]) if self.random.random() < 0.5 else phis[0]
        laters = [self.arithmetic(rows, columns, 0, step), phis[0]]
        following = self.line(f"add i64 {turn}, 1")
        again = self.line(f"icmp ult i64 {following}, %turns")
        self.lines += [f"br i1 {again}, label %{self.block}, label %{after}", f"{after}:"]
        self.lines[top:top] = [f"{turn} = phi i64 [0, %{before}], [{following}, %{self.block}]"] + [
            f"{phi.name} = phi {self.type(size)} [{first.name}, %{before}], [{later.name}, %{self.block}]"
            for phi, first, later in zip(phis, firsts, laters, strict=True)
        ]
        body, self.steps, self.block = self.steps, outer, after

        def repeat(state):
            for incoming in [firsts] + [laters] * (TURNS - 1):
                state.update(zip(phis, [state[one] for one in incoming], strict=True))
                run(body, state)

        self.steps.append(repeat)
        return self.arithmetic(rows, columns, 0, self.random.choice(laters), phis[1])

    # Expressions

    def expression(self, rows, columns, depth):
        known = [value for value in self.values if value.size == rows * columns]
        if known and self.random.random() < 0.25:
            return self.random.choice(known)
        if depth <= 0:
            return self.load(rows, columns)
        kinds = [self.multiply] * 4 + [self.transpose] * 3 + [self.arithmetic] * 2
        kinds += [self.scale, self.select, self.convert, self.reverse, self.poke]
        return self.random.choice(kinds)(rows, columns, depth - 1)

    def load(self, rows, columns):
        size = rows * columns
        if self.random.random() < 0.3:
            start = self.random.randrange(self.room // 2)
            indices = start + np.arange(size)
            text = f"load {self.type(size)}, {POINTER} {self.address(start)}, align {self.dtype.itemsize}"
        else:
            operands, indices = self.place(rows, columns)
            text = self.call(self.type(size), f"column.major.load.{suffix(self.element, size)}.i64", *operands)
        return self.define(size, text, lambda memory: memory[indices], "memory")

    def multiply(self, rows, columns, depth, left=None):
        inner = columns if left else self.random.choice(self.sides)
        left, right = left or self.expression(rows, inner, depth), self.expression(inner, columns, depth)
        name = "multiply." + ".".join(suffix(self.element, size) for size in (rows * columns, left.size, right.size))
        dimensions = (f"i32 {side}" for side in (rows, inner, columns))
        text = self.call(self.type(rows * columns), name, self.typed(left), self.typed(right), *dimensions)

        def compute(one, other):
            one, other = one.reshape(rows, inner, order=self.order), other.reshape(inner, columns, order=self.order)
            return ordered_product(one, other).ravel(self.order)

        return self.define(rows * columns, text, compute, left, right)

    def transpose(self, rows, columns, depth):
        value, order = self.expression(columns, rows, depth), self.order
        name = f"transpose.{suffix(self.element, value.size)}"
        text = self.call(self.type(value.size), name, self.typed(value), f"i32 {columns}", f"i32 {rows}")
        return self.define(value.size, text, lambda x: x.reshape(columns, rows, order=order).T.ravel(order), value)

    def arithmetic(self, rows, columns, depth, left=None, right=None):
        left, right = left or self.expression(rows, columns, depth), right or self.expression(rows, columns, depth)
        op, compute = self.random.choice([("add", np.add), ("sub", np.subtract), ("mul", np.multiply)])
        return self.define(left.size, f"{self.f}{op} {self.typed(left)}, {right.name}", compute, left, right)

    def scale(self, rows, columns, depth):
        """By one of its own elements, as a splat."""
        value = self.expression(rows, columns, depth)
        size, type, index = value.size, self.type(value.size), self.random.randrange(value.size)
        scalar = self.line(f"extractelement {self.typed(value)}, i32 {index}")
        first = self.line(f"insertelement {type} poison, {self.element} {scalar}, i32 0")
        text = f"shufflevector {type} {first}, {type} poison, <{size} x i32> zeroinitializer"
        return self.arithmetic(rows, columns, 0, value, self.define(size, text, lambda x: x[[index] * size], value))

    def select(self, rows, columns, depth):
        one, other = self.expression(rows, columns, depth), self.expression(rows, columns, 0)
        arms = f"{self.typed(one)}, {self.typed(other)}"
        if self.random.random() < 0.3:
            condition = self.line(f"icmp ne i64 %turns, {TURNS}")
            return self.define(one.size, f"select i1 {condition}, {arms}", lambda x: x, other)
        mask = self.line(f"{'fcmp olt' if self.f else 'icmp slt'} {self.typed(one)}, {other.name}")
        text = f"select {self.type(one.size, 'i1')} {mask}, {arms}"
        return self.define(one.size, text, lambda x, y: np.where(x < y, x, y), one, other)

    def convert(self, rows, columns, depth):
        """To another element type and back."""
        value, other = self.expression(rows, columns, depth), OTHER_TYPE[self.element]
        casts = ["fpext", "fptrunc"] if self.f else ["sext", "trunc"]
        there, back = casts if np.dtype(DTYPES[other]).itemsize > self.dtype.itemsize else casts[::-1]
        middle = self.line(f"{there} {self.typed(value)} to {self.type(value.size, other)}")
        text = f"{back} {self.type(value.size, other)} {middle} to {self.type(value.size)}"
        return self.define(value.size, text, lambda x: x.astype(DTYPES[other]).astype(self.dtype), value)

    def reverse(self, rows, columns, depth):
        """A user that has no shape."""
        value = self.expression(rows, columns, depth)
        mask = ", ".join(f"i32 {lane}" for lane in reversed(range(value.size)))
        text = f"shufflevector {self.typed(value)}, {self.type(value.size)} poison, <{value.size} x i32> <{mask}>"
        return self.define(value.size, text, lambda x: x[::-1], value)

    def poke(self, rows, columns, depth):
        """Write to memory between a value and its use."""
        value, shape = self.expression(rows, columns, depth), self.shape()
        self.store(self.load(*shape), *shape)
        return value


def run(steps, state):
    for step in steps:
        step(state)


def module_of(programs):
    declarations = {name: text for program in programs for name, text in program.declarations.items()}
    return HEADER + "".join(program.text for program in programs) + "".join(declarations.values())
