"""A builder that knows a thread's place in its block."""

from __future__ import annotations

from functools import reduce
from operator import mul

from spirvgen.driver.job import Job
from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import i32
from spirvgen.ir.kernels import BuiltinVariables, fixed_size
from spirvgen.ir.ops import Lanes
from spirvgen.ir.terms import Term
from spirvgen.ir.types import I32, Type, int_type, vector_type
from spirvgen.ir.values import Instruction, Value


def lanes_of(instruction: Instruction) -> Lanes:
    return instruction.payload if isinstance(instruction.payload, Lanes) else Lanes(0)


class Threads:
    def __init__(self, job: Job) -> None:
        self._module = job.module
        self._inputs = BuiltinVariables(job.module)

    def read(self, b: Builder, name: str, type: Type = I32) -> Value:
        variable = self._inputs.get(name, type)
        return b.load(variable.value_type, variable, 0)

    def triple(self, b: Builder, name: str) -> list[Term]:
        vector = self.read(b, name, vector_type(self._module.size_type, 3))
        return [Term(b, b.resize(one, I32)) for one in b.lanes(vector)]

    def sizes(self, b: Builder) -> list[Term]:
        fixed = fixed_size(b.function.modes)
        return [Term(b, i32(one)) for one in fixed] if fixed else self.triple(b, "WorkgroupSize")

    def count(self, b: Builder) -> Term:
        return reduce(mul, self.sizes(b))

    def index(self, b: Builder) -> Term:
        """In CUDA's order, by which threads form warps."""
        ids = self.read(b, "LocalInvocationId", vector_type(self._module.size_type, 3))
        if (fixed_size(b.function.modes) or ())[1:] == (1, 1):
            return Term(b, b.resize(b.member(ids, 0), I32))
        (x, y, z), (width, height, _) = [Term(b, b.resize(one, I32)) for one in b.lanes(ids)], self.sizes(b)
        return (z * height + y) * width + x

    def lanes_present(self, b: Builder, width: int) -> Term:
        """The last warp may have fewer."""
        return (self.count(b) - (self.index(b) & -width)).apply("llvm.umin", width)

    def present_mask(self, b: Builder, width: int) -> Term:
        missing = (width - self.lanes_present(b, width)).resized(int_type(width))
        return missing.like(-1).shifted_down(missing)

    def lower_id(self, b: Builder, instruction: Instruction) -> Value | None:
        if instruction.op not in ("warp.lane", "warp.index"):
            return None
        index, width = self.index(b), lanes_of(instruction).width
        return (
            index & width - 1 if instruction.op == "warp.lane" else index.shifted_down(width.bit_length() - 1)
        ).value
