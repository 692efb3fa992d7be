"""With SPIRVGEN_MYPYC=1 in the environment, the wheel gets the hot modules compiled. All else is in pyproject.toml."""

import os
from importlib.util import find_spec
from pathlib import Path

from setuptools import Extension, setup

MYPY = "mypy>=2.5,<2.6"
# A class that inherits from a compiled one has to be compiled too. The public classes are not, so that they behave
# alike in both builds.
COMPILED = """
    context.py triggers.py ir/*.py emit_intrinsics/*.py prelegalize/*.py selection/*.py
    describe/arguments.py describe/reflect.py describe/vulkan_needs.py frontend/stage.py
    frontend/bodies.py frontend/instructions.py frontend/metadata.py frontend/operands.py frontend/reader.py
    frontend/syntax.py dialects/call.py dialects/calls.py dialects/handles.py dialects/kernels.py
    dialects/opencl/arithmetic.py dialects/opencl/images.py dialects/opencl/work_items.py
    matrix/emitter.py matrix/lowering.py simplify/constants.py simplify/inlining.py simplify/relocation.py
    simplify/splitting.py expand/booleans.py expand/calls.py expand/expander.py expand/instructions.py
    expand/legality.py expand/memory.py expand/phis.py expand/stage.py expand/traps.py
    vulkan/image*.py vulkan/interface.py vulkan/pointers.py vulkan/prepare.py vulkan/provenance.py vulkan/storage.py
    vulkan/structure/*.py spirv/availability.py spirv/grammar.py spirv/registry.py spirv/requirements.py
    spirv/sections.py
"""
INTERPRETED = "**/__init__.py ir/interning.py ir/printer.py ir/retype.py ir/rounding.py ir/verifier.py"


def modules(patterns: str) -> set[str]:
    return {path.as_posix() for pattern in patterns.split() for path in Path("spirvgen").glob(pattern)}


def extensions() -> list[Extension]:
    if find_spec("mypyc") is None:
        setup(setup_requires=[MYPY])  # pip stops here, installs it, and runs this file again
    from mypyc.build import mypycify

    hot = sorted(modules(COMPILED) - modules(INTERPRETED))
    return mypycify(hot, opt_level=os.environ.get("MYPYC_OPT_LEVEL", "2"), debug_level="0", group_name="spirvgen.hot")


setup(ext_modules=extensions() if os.environ.get("SPIRVGEN_MYPYC") == "1" else [])
