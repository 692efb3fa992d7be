"""A small kernel compiler: it traces a Python function into `llvmlite.ir`, and runs it on each element of arrays.

Run it with `python examples/kernel_compiler.py`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partialmethod

import numpy as np
from llvmlite import ir

import spirvgen
from spirvgen.runtime import Device, Program

FLOAT_TYPES = {np.dtype(np.float32): ir.FloatType(), np.dtype(np.float64): ir.DoubleType()}
GLOBAL_MEMORY = 1  # the address space


@dataclass
class Traced:
    """A number in the kernel. Each operator on it adds an instruction."""

    builder: ir.IRBuilder
    value: ir.Value

    def apply(self, operation: str, other: Traced | float, reflected: bool = False) -> Traced:
        operands = [self.value, other.value if isinstance(other, Traced) else self.value.type(float(other))]
        return Traced(self.builder, getattr(self.builder, operation)(*(operands[::-1] if reflected else operands)))

    def call(self, intrinsic: str) -> Traced:
        type = self.value.type
        function = self.builder.module.declare_intrinsic(intrinsic, [type], ir.FunctionType(type, [type]))
        return Traced(self.builder, self.builder.call(function, [self.value]))

    __add__ = __radd__ = partialmethod(apply, "fadd")
    __mul__ = __rmul__ = partialmethod(apply, "fmul")
    __sub__, __rsub__ = partialmethod(apply, "fsub"), partialmethod(apply, "fsub", reflected=True)
    __truediv__, __rtruediv__ = partialmethod(apply, "fdiv"), partialmethod(apply, "fdiv", reflected=True)
    sqrt, exp = partialmethod(call, "llvm.sqrt"), partialmethod(call, "llvm.exp")


def trace(formula: Callable[..., Traced], type: ir.Type) -> ir.Module:
    """A kernel `(out, *inputs)`, in which work-item i sets `out[i] = formula(*(x[i] for x in inputs))`."""
    module = ir.Module()
    module.triple = "spirv64-unknown-unknown"
    get_global_id = ir.Function(module, ir.FunctionType(ir.IntType(64), [ir.IntType(32)]), "_Z13get_global_idj")

    parameters = [type.as_pointer(GLOBAL_MEMORY)] * (1 + formula.__code__.co_argcount)
    kernel = ir.Function(module, ir.FunctionType(ir.VoidType(), parameters), formula.__name__)
    kernel.calling_convention = "spir_kernel"

    builder = ir.IRBuilder(kernel.append_basic_block())
    i = builder.call(get_global_id, [ir.IntType(32)(0)])
    out, *inputs = (builder.gep(array, [i]) for array in kernel.args)
    builder.store(formula(*(Traced(builder, builder.load(address)) for address in inputs)).value, out)
    builder.ret_void()
    return module


def elementwise(device: Device, formula: Callable[..., Traced]) -> Callable[..., np.ndarray]:
    """`formula` as a function of arrays. It is compiled once for each dtype that it meets."""

    @cache
    def program_for(dtype: np.dtype) -> Program:
        return device.load(spirvgen.compile(trace(formula, FLOAT_TYPES[dtype]), device.target))

    def run(*arrays: np.ndarray) -> np.ndarray:
        inputs = [np.array(array) for array in np.broadcast_arrays(*arrays)]
        out = np.empty_like(inputs[0])
        program_for(out.dtype).launch(formula.__name__, out, *inputs, global_size=out.size)
        return out

    return run


def damped_distance(x: Traced, y: Traced) -> Traced:
    return (x * x + y * y).sqrt() / (1 + (0 - x).exp())


if __name__ == "__main__":
    on_device = elementwise(Device(), damped_distance)
    for dtype in FLOAT_TYPES:
        x, y = np.random.default_rng(0).normal(size=(2, 1000)).astype(dtype)
        np.testing.assert_allclose(on_device(x, y), np.hypot(x, y) / (1 + np.exp(-x)), rtol=16 * np.finfo(dtype).eps)
        print(f"{dtype}: matches numpy")
