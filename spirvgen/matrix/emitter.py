"""The builder that the whole stage uses: it knows the options, makes counted loops and keeps count of the work."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from spirvgen.driver.job import Job
from spirvgen.ir.cleanup import replace_values
from spirvgen.ir.rewrite import Rewriter
from spirvgen.ir.types import VOID, PointerType
from spirvgen.ir.values import Argument, Block, Constant, Function, Instruction, Scalar, Value

# From where a step starts, how far it goes and the state before it, to the state after it.
Step = Callable[[Value, int, Sequence[Value]], Sequence[Value]]


class Emitter(Rewriter):
    def __init__(self, job: Job, function: Function) -> None:
        super().__init__(function)
        self.options = job.options
        self.module = job.module
        self.layout = job.module.layout
        self.size_type = job.module.size_type
        self.prefers_rows = job.options.matrix_default_layout == "row-major"
        # How many "loads", "stores" and "compute ops" are executed for each instruction of the input.
        self.costs: defaultdict[Instruction | None, Counter[str]] = defaultdict(Counter)
        self._payer: Instruction | None = None
        self._times = 1

    def index(self, number: int) -> Value:
        return Scalar(self.size_type, number)

    def count(self, kind: str) -> None:
        self.costs[self._payer][kind] += self._times

    @contextmanager
    def working_for(self, producer: Instruction | None) -> Iterator[None]:
        """Fusion builds code away from the instruction that it is for, which still gives the line and pays for it."""
        outer = self._payer, self.model
        if producer:
            self._payer = self.model = producer
        yield
        self._payer, self.model = outer

    @contextmanager
    def executed(self, times: int) -> Iterator[None]:
        outer, self._times = self._times, self._times * times
        yield
        self._times = outer

    def out_of_line(self, purpose: str, work: Callable[[], None]) -> None:
        """Build `work` in a function of its own, and call that. Nothing that it computes can be used afterwards."""
        caller, block = self.function, self.block
        callee = self.function = Function(f"{caller.name}.{purpose}.{len(self.module.functions)}", VOID, [])
        callee.attributes["noinline"] = ""
        self.module.functions.append(callee)
        self.enter(Block())
        work()
        self.terminate("ret", [])
        own = set(callee.instructions())
        outer = (one for one in callee.operands() if one not in own)
        captured = [one for one in outer if not isinstance(one, Constant) or isinstance(one.type, PointerType)]
        callee.arguments = [Argument(one.type) for one in captured]
        replace_values(callee, dict(zip(captured, callee.arguments, strict=True)))
        self.function, self.block = caller, block
        self.call(callee, captured)

    def in_steps(self, total: int, stride: int, step: Step, state: Sequence[Value] = ()) -> Sequence[Value]:
        """Cover `total` by a loop of whole strides, then the rest. The code of `step` is built at most twice."""
        strides, rest = divmod(total, stride)

        def iteration(phis: list[Value]) -> tuple[list[Value], Value]:
            after = step(phis[0], stride, phis[1:])
            following = self.add(phis[0], stride)
            return [following, *after], self.icmp("ult", following, strides * stride)

        if strides > 1:
            with self.executed(strides):
                state = self.repeat([self.index(0), *state], iteration)[1:]
        elif strides:
            state = step(self.index(0), stride, state)
        return step(self.index(strides * stride), rest, state) if rest else state
