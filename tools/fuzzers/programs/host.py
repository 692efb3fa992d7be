"""The child process behind `oracle`: runs one module through llvmlite's JIT. LLVM may abort it."""

from __future__ import annotations

import ctypes
import pickle
import re
import resource
import sys
from typing import Any

import llvmlite.binding as llvm

# Older builds of libgcc have no conversions to bfloat. Rounding to odd first makes two roundings act as one.
BFLOAT_ROUTINES = """
define bfloat @__truncsfbf2(float %x) {
  %bits = bitcast float %x to i32
  %high = lshr i32 %bits, 16
  %odd = and i32 %high, 1
  %bias = add i32 %odd, 32767
  %sum = add i32 %bits, %bias
  %nearest = lshr i32 %sum, 16
  %quiet = or i32 %high, 64
  %nan = fcmp uno float %x, %x
  %wide = select i1 %nan, i32 %quiet, i32 %nearest
  %narrow = trunc i32 %wide to i16
  %result = bitcast i16 %narrow to bfloat
  ret bfloat %result
}
define bfloat @__truncdfbf2(double %x) {
  %bits = bitcast double %x to i64
  %low = and i64 %bits, u0xFFFFFFFF
  %sum = add i64 %low, u0xFFFFFFFF
  %sticky = or i64 %bits, %sum
  %odd = and i64 %sticky, u0xFFFFFFFF00000000
  %short = bitcast i64 %odd to double
  %exact = fptrunc double %short to float
  %result = call bfloat @__truncsfbf2(float %exact)
  ret bfloat %result
}
"""
LIBRARIES = ("libgcc_s.so.1", "libm.so.6")
ALIGNMENT = 128  # of an OpenCL buffer


def _optimize(module: Any) -> None:
    """As spirvgen does it: under the module's own layout, and with no target in mind."""
    builder = llvm.create_pass_builder(None, llvm.create_pipeline_tuning_options(speed_level=2))
    builder.getModulePassManager().run(module, builder)


def _buffer(content: bytes) -> ctypes.Array[ctypes.c_char]:
    room = ctypes.create_string_buffer(len(content) + ALIGNMENT)
    buffer = (ctypes.c_char * len(content)).from_buffer(room, -ctypes.addressof(room) % ALIGNMENT)
    buffer.raw = content
    return buffer


def run(text: str, kernel: str, given: bytes, output_size: int, optimize: bool) -> bytes:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    for library in LIBRARIES:
        llvm.load_library_permanently(library)
    # The baseline CPU, so that every machine runs the same code.
    machine = llvm.Target.from_default_triple().create_target_machine(opt=0)
    module = llvm.parse_assembly(re.sub(r"\bspir_(func|kernel) ", "", text))
    module.verify()
    if optimize:
        _optimize(module)
    module.link_in(llvm.parse_assembly(f'target datalayout = "{module.data_layout}"\n{BFLOAT_ROUTINES}'))
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    output = _buffer(bytes(output_size))
    ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)(engine.get_function_address(kernel))(
        output, _buffer(given)
    )
    return output.raw


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sys.stdout.buffer.write(run(*pickle.load(sys.stdin.buffer)))
