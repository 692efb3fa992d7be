"""The sweep that hands each shaped instruction, with its shape, to its visitor."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Final

from spirvgen.driver.job import Job
from spirvgen.ir.constants import known_bits
from spirvgen.ir.ops import TERMINATORS
from spirvgen.ir.types import Type, VectorType
from spirvgen.ir.values import VOLATILE, Function, Instruction, Value
from spirvgen.matrix import products
from spirvgen.matrix.emitter import Emitter
from spirvgen.matrix.fusion import in_buffer, in_registers, write
from spirvgen.matrix.lanes import lanes_of, read_lane
from spirvgen.matrix.phis import Join
from spirvgen.matrix.plan import Plan, element_read_by, splat_scalar
from spirvgen.matrix.remarks import describe_expressions
from spirvgen.matrix.shapes import LOAD, MULTIPLY, STORE, TRANSPOSE, Shape, is_unpacked, operand_shapes
from spirvgen.matrix.values import Lanewise, Matrix, Source, Splat, Window, is_large
from spirvgen.matrix.variables import promote_matrices
from spirvgen.matrix.views import View

_MOST_FUSED: Final = 16  # sources in one loop nest; it also bounds their recursion


def lower_function(job: Job, function: Function) -> None:
    if not function.observed:  # a debugger looks for variables in memory
        promote_matrices(function, job.module.layout)
    plan = Plan(function, job.module.layout)
    lowering = _Lowering(job, function, plan)
    lowering.run()
    if "matrix" in job.options.remarks:
        job.diagnostics.remarks += describe_expressions(function, plan, lowering.costs, job.module.metadata)


class _Lowering(Emitter):
    """A shaped instruction is never replaced: it stays the key to its source, and to its flat vector if it has one."""

    def __init__(self, job: Job, function: Function, plan: Plan) -> None:
        super().__init__(job, function)
        self.plan = plan
        self.sources: dict[Value, Source] = {}
        self.flat: dict[Value, Value] = {}
        self.joins: dict[Instruction, Join] = {}
        self.open_phis: list[Instruction] = []  # what is still to be done for them can't stand among the phis
        self.resplit: dict[tuple[Value, Shape], Source] = {}  # in this block, which is as far as they surely dominate

    def visit(self, instruction: Instruction) -> Value:
        if self.open_phis and instruction.op != "phi":
            self._close_phis()
        if instruction.op in TERMINATORS:
            self._leave_block(instruction)
        shape = self.plan.shapes.get(instruction)
        if shape is None:
            return self._shapeless(instruction)
        with self.working_for(instruction):
            result = _VISITORS.get(instruction.op, _Lowering._lanewise)(self, instruction, shape)
            if result:
                self._define(instruction, result)
        return instruction

    # Between flat vectors and sources

    def _shapeless(self, instruction: Instruction) -> Value:
        index = element_read_by(instruction)
        if index is not None and instruction.operands[0] in self.sources:
            return self._element(self.sources[instruction.operands[0]], index)
        if splat_scalar(instruction) and all(user in self.plan.shapes for user in self.plan.users[instruction]):
            return instruction  # its users make do with the scalar
        if instruction.op != "phi":
            instruction.operands = [self.flat.get(operand, operand) for operand in instruction.operands]
        return self.emit(instruction)

    def _element(self, source: Source, index: int) -> Value:
        line, position = divmod(index, source.shape.lines(self.prefers_rows)[1])
        row, column = (line, position) if self.prefers_rows else (position, line)
        if isinstance(source, Matrix):
            line, position = (row, column) if source.by_rows else (column, row)
            return read_lane(self, lanes_of(source.lines[line])[position])
        return source.tile(self, Window(self.index(row), self.index(column), Shape(1, 1))).pieces[0]

    def _define(self, instruction: Instruction, source: Source) -> None:
        if not self._can_wait(instruction, source):
            source = in_buffer(self, source, source.by_rows) if is_large(source.shape) else in_registers(self, source)
        self.sources[instruction] = source
        if self.plan.needs_flat(instruction):
            self.flat[instruction] = self._flatten(source, instruction.type)

    def _can_wait(self, instruction: Instruction, source: Source) -> bool:
        """Whether to leave the work to the users, which has to give the same result and must not repeat much."""
        if isinstance(source, (Matrix, Splat)) or (isinstance(source, View) and source.producer is None):
            return True
        has_one_user = len(self.plan.users[instruction]) <= 1
        if isinstance(source, View):
            is_cheap = not source.flags & VOLATILE and (has_one_user or source.needs_loops)
        else:
            is_cheap = has_one_user and source.needs_loops and len(source.parts()) <= _MOST_FUSED
        return is_cheap and instruction not in self.plan.outlives_memory

    def _flat_order(self, shape: Shape) -> bool:
        """Whether a flat vector is cut into rows. A single row or column is best kept in one line."""
        return shape.rows == 1 if 1 in shape else self.prefers_rows

    def _goes_by_memory(self, element: Type, shape: Shape) -> bool:
        return is_large(shape) and is_unpacked(element, self.layout)

    def _dense_view(self, element: Type, shape: Shape, pointer: Value, align: int) -> View:
        by_rows = self._flat_order(shape)
        return View(element, shape, by_rows, pointer, self.index(shape.lines(by_rows)[1]), align)

    def _in_flat_order(self, source: Source) -> View:
        if isinstance(source, View) and source.is_dense(self.prefers_rows):
            return source
        return in_buffer(self, source, self._flat_order(source.shape))

    def _flatten(self, source: Source, type: Type) -> Value:
        if not self._goes_by_memory(source.element, source.shape):
            return in_registers(self, source).flatten(self, self.prefers_rows)
        view = self._in_flat_order(source)
        return self.load(type, view.pointer, view.align)

    def _split(self, vector: Value, shape: Shape) -> Source:
        element, by_rows, scalar = vector.type.scalar, self._flat_order(shape), splat_scalar(vector)
        if scalar:
            return Splat(element, shape, by_rows, scalar)
        if not self._goes_by_memory(element, shape):
            return Matrix.of_lanes(self, shape, by_rows, lanes_of([vector]))
        buffer = View.buffer(self, element, shape, by_rows)
        self.store(vector, buffer.pointer, buffer.align)
        return buffer

    def _reshape(self, source: Source, shape: Shape) -> Source:
        if not self._goes_by_memory(source.element, shape):
            lanes = in_registers(self, source).lanes(self.prefers_rows)
            return Matrix.of_lanes(self, shape, self._flat_order(shape), lanes)
        view = self._in_flat_order(source)
        return replace(self._dense_view(source.element, shape, view.pointer, view.align), producer=view.producer)

    def _operand(self, value: Value, shape: Shape) -> Source:
        source = self.sources.get(value)
        if source and source.shape == shape:
            return source
        if (value, shape) not in self.resplit:
            self.resplit[value, shape] = self._reshape(source, shape) if source else self._split(value, shape)
        return self.resplit[value, shape]

    def _operands(self, instruction: Instruction, shape: Shape) -> list[Source]:
        return [self._operand(*needed) for needed in operand_shapes(instruction, shape)]

    # Memory

    def _view(self, access: Instruction, element: Type, shape: Shape, place: int) -> View:
        """What a load or a store accesses. `place` is that of the pointer among its operands."""
        pointer = access.operands[place]
        if access.op in ("load", "store"):
            return replace(self._dense_view(element, shape, pointer, access.align), flags=access.flags, producer=access)
        stride, volatile = access.operands[place + 1 : place + 3]
        align = int(access.argument_attributes[place].get("align", self.layout.align(element)))
        flags, stride = VOLATILE if known_bits(volatile) else 0, self.resize(stride, self.size_type)
        view = View(element, shape, False, pointer, stride, align, flags, access)
        is_one_line = shape.rows == 1 and view.is_dense(True) and is_unpacked(element, self.layout)
        return replace(view, by_rows=True, stride=self.index(shape.columns)) if is_one_line else view

    def _load(self, load: Instruction, shape: Shape) -> Source:
        view = self._view(load, load.type.scalar, shape, 0)
        return view if is_unpacked(view.element, self.layout) else in_registers(self, view)

    def _store(self, store: Instruction, shape: Shape) -> None:
        (source,) = self._operands(store, shape)
        if not is_unpacked(source.element, self.layout):
            source = in_registers(self, source)
        write(self, source, self._view(store, source.element, shape, 1))

    # Computing

    def _transpose(self, transpose: Instruction, shape: Shape) -> Source:
        return self._operands(transpose, shape)[0].transposed()

    def _multiply(self, multiply: Instruction, shape: Shape) -> Source:
        left, right = self._operands(multiply, shape)
        by_rows = products.is_best_by_rows(self, left, right)
        if not products.is_worth_loops(self, left, right, by_rows):
            loaded = {source: in_registers(self, source) for source in dict.fromkeys((left, right))}
            return products.multiply(self, multiply, loaded[left], loaded[right], by_rows)
        # An operand is read many times, so it is computed, and the one whose lines are summed is turned, only once.
        is_dot = products.is_dot_product(multiply, left, right)
        first = self._in_memory(left, left.by_rows if by_rows or is_dot else False)
        right = first if right is left else right
        second = self._in_memory(right, right.by_rows if not by_rows or is_dot else True)
        return products.Product(left.element, shape, by_rows, multiply, first, second)

    def _in_memory(self, source: Source, by_rows: bool) -> Source:
        is_ready = isinstance(source, (View, Splat)) and source.by_rows == by_rows
        return source if is_ready else in_buffer(self, source, by_rows)

    def _lanewise(self, instruction: Instruction, shape: Shape) -> Source:
        sources = {value: self._operand(value, needed) for value, needed in operand_shapes(instruction, shape)}
        if any(source.needs_loops for source in sources.values()):
            for value, source in sources.items():
                sources[value] = in_buffer(self, source, source.by_rows) if isinstance(source, Matrix) else source
        # The operand that is the most work to turn stays as it is.
        order = self._flat_order(shape)
        leader = max(sources.values(), key=lambda x: (not isinstance(x, Splat), len(x.parts()), x.by_rows == order))
        operands = [sources[value] if isinstance(value.type, VectorType) else value for value in instruction.operands]
        return Lanewise(instruction.type.scalar, shape, leader.by_rows, instruction, operands)

    # Phis

    def _leave_block(self, terminator: Instruction) -> None:
        for phi, value in self.plan.edges[terminator].items():
            with self.working_for(phi):
                source = self._operand(value, self.plan.shapes[phi])
                if phi not in self.joins:
                    self.joins[phi] = Join(self, source)
                self.joins[phi].send(self, source, terminator)
        self.resplit.clear()

    def _phi(self, phi: Instruction, shape: Shape) -> None:
        self.joins[phi].make_phis(self)
        self.open_phis.append(phi)

    def _close_phis(self) -> None:
        for phi in self.open_phis:
            with self.working_for(phi):
                self._define(phi, self.joins[phi].receive(self))
        self.open_phis.clear()

    def finish_phi(self, phi: Instruction) -> None:
        if phi not in self.joins:
            super().finish_phi(phi)
            return
        for parent in dict.fromkeys(phi.blocks):
            self.joins[phi].connect(self, self.plan.terminators[parent], self.exits.get(parent, parent))


_VISITORS: Final[Mapping[str, Callable[[_Lowering, Instruction, Shape], Source | None]]] = {
    MULTIPLY: _Lowering._multiply,
    TRANSPOSE: _Lowering._transpose,
    **dict.fromkeys([LOAD, "load"], _Lowering._load),
    **dict.fromkeys([STORE, "store"], _Lowering._store),
    "phi": _Lowering._phi,
}
