"""The calls that an `assert` compiles to. Each becomes a trap that remembers what failed, and where."""

from __future__ import annotations

from spirvgen.context import Context
from spirvgen.ir.call_graph import callee_of, callees_of
from spirvgen.ir.cleanup import remove_dead_code, remove_dead_symbols
from spirvgen.ir.constants import known_bits
from spirvgen.ir.literals import literal_at
from spirvgen.ir.rewrite import Rewriter
from spirvgen.ir.types import VOID
from spirvgen.ir.values import Function, Instruction, Value
from spirvgen.reflection import Trap
from spirvgen.tablegen_data.assertions import ASSERTIONS, STANDARD_ERROR


def read_assertions(context: Context) -> None:
    handlers = {function for function in context.module.functions if _is_handler(function)}

    def read(function: Function) -> None:
        if any(callee in handlers or callee.name == STANDARD_ERROR for callee in callees_of(function)):
            _Reading(context, function, handlers).run()
            remove_dead_code(function)

    context.for_each_function(read)
    for handler in handlers:
        if handler.blocks:
            handler.linkage = "internal"
    remove_dead_symbols(context.module)


def _is_handler(function: Function) -> bool:
    """HIP's headers and SYCL's library define theirs by the vendor's means. Any other definition is the user's."""
    if function.name not in ASSERTIONS or function.result is not VOID:
        return False
    return not function.blocks or any(one.name in (*ASSERTIONS, STANDARD_ERROR) for one in callees_of(function))


class _Reading(Rewriter):
    def __init__(self, context: Context, function: Function, handlers: set[Function]) -> None:
        super().__init__(function)
        self.host = context.host
        self.handlers = handlers
        self.complaints: dict[Value, str] = {}  # what each block has written to AMDGPU's standard error

    def visit(self, instruction: Instruction) -> Value:
        callee, arguments = callee_of(instruction), instruction.operands[1:]
        if callee is None:
            return self.emit(instruction)
        if callee in self.handlers and instruction.type is VOID:
            given = dict(zip(ASSERTIONS[callee.name], arguments, strict=False))
            texts = {name: literal_at(value) for name, value in given.items() if name != "line"}
            line = known_bits(given["line"]) if "line" in given else None
            return self.host.trap(self, Trap("assertion", line=line or None, **texts))
        if callee.name == STANDARD_ERROR:
            self.complaints[self.block] = ""
        elif self.block in self.complaints and callee.name == "llvm.trap":  # Triton's assertion for AMDGPU
            return self.host.trap(self, Trap("assertion", self.complaints[self.block].strip() or None))
        elif self.block in self.complaints:
            self.complaints[self.block] += "".join(literal_at(one) or "" for one in arguments)
        return self.emit(instruction)
