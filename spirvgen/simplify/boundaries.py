"""A function's number means nothing to another module, so it must have no way to get to one, or to come from one."""

from __future__ import annotations

from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.ir.blame import blame
from spirvgen.ir.types import INPUT, LOCAL, IntType, PointerType, Type, space_of, types_within
from spirvgen.ir.values import Function, Global, Instruction, Module, Variable

_FIX: Final = "join the modules' IR with --link, or add --spirv-extensions=SPV_INTEL_function_pointers"
# These never look into the memory that they are given. Every virtual destructor names one.
_ALLOCATORS: Final = ("_Znw", "_Zna", "_Zdl", "_Zda")


def refuse_shared_function_pointers(module: Module, open_call: Instruction | None) -> None:
    """For a module that takes a function's address, which `open_call` may take from anywhere."""
    for symbol in module.symbols():
        if _may_carry_an_address(module, symbol):
            construct = f"a function pointer, in a module that may exchange it with the import @{symbol.name},"
            raise blame(symbol, unsupported(construct, _FIX))
    if open_call and not any(function.is_kernel for function in module.functions):
        raise blame(open_call, unsupported("a call through a pointer that may come from another module", _FIX))


def _may_carry_an_address(module: Module, symbol: Global) -> bool:
    passed: list[Type] = []
    if isinstance(symbol, Function) and not symbol.blocks:
        if not symbol.name.startswith(_ALLOCATORS) and symbol.name not in ("malloc", "free"):
            passed = [symbol.result, *symbol.signature.parameters]
    elif isinstance(symbol, Variable) and not symbol.initializer and space_of(symbol.type) not in (INPUT, LOCAL):
        passed = [symbol.value_type]
    return any(
        isinstance(type.scalar, PointerType)
        or (isinstance(type.scalar, IntType) and type.bits >= module.layout.pointer_bits())
        for type in types_within(passed)
    )
