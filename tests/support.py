"""Tests compile through these, so that the IR is verified after each pass and every module meets spirv-val."""

import spirvgen
import spirvgen.cli
from tools import clang, toolchain


def compile_ir(source, target=None, **options):
    """`spirvgen.compile` with all checks on."""
    toolchain.find("spirv-val")
    return spirvgen.compile(
        source, target=target or spirvgen.Target("opencl"), verify_each=True, validate=True, **options
    )


def compile_opencl(source, target=None, *, level="O2", triple="spirv64", clang_options=(), **options):
    """Compile OpenCL C with clang at `level`, and its IR with `compile_ir`."""
    return compile_ir(clang.emit_llvm(source, target=triple, level=level, options=clang_options), target, **options)


def run_cli(*arguments):
    """Run the command line in this process with all checks on, and return its exit status."""
    toolchain.find("spirv-val")
    return spirvgen.cli.main(["--verify-each", "--validate", *map(str, arguments)])
