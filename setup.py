"""With SPIRVGEN_MYPYC=1 in the environment, the wheel gets the hot modules compiled. All else is in pyproject.toml."""

import os
from importlib.util import find_spec
from pathlib import Path

from setuptools import Extension, setup

MYPY = "mypy>=2.5,<2.6"
# A class that inherits from a compiled one has to be compiled too. The public classes are not, so that they behave
# alike in both builds.
COMPILED = {
    "driver": "interfaces job passes pipeline",
    "ir": "addresses barriers builder call_graph census cfg cleanup constants folding kernels layout metadata "
    "promotion retype rewrite types values variables",
    "frontend": "stage",
    "frontend/llvm": "bodies inputs instruction_parser metadata operands reader source syntax",
    "dialects": "assertions call calls front_ends handles kernels narrow_pointers precision "
    "spirv_friendly/spaces stage",
    "dialects/opencl": "arithmetic atomics conversions images signatures synchronization work_items",
    "dialects/cuda_hip": "formulas fragments orderings",
    "dialects/ptx": "coercion operands registers rows translation use",
    "matrix": "emitter lowering",
    "simplify": "calls/[a-z]* constants inlining loop_allocas refusals spaces/inference spaces/relocation splitting "
    "spaces/dynamic_shared symbols textures/binding",
    "simt": "[a-z]* wmma/tiles",
    "expand": "addressing atomics bits booleans calls constructor_kernels core_operations expander "
    "initializers intrinsics/floats legality library/strictness phis poison regrouping rules traps",
    "doubles": "software",
    "opencl": "flow orders",
    "vulkan": "barriers coherence host image_choices images inputs interface memory/[a-z]* narrowing prepare ranges "
    "reports sequential structure/[a-z]* contraction float_modes numbers/fitting webgpu/constants webgpu/sampling",
    "emit_intrinsics": "[a-z]*",
    "prelegalize": "[a-z]*",
    "selection": "[a-z]* debug_info/bodies debug_info/writer",
    "spirv": "availability encoder grammar handle_rules registry requirements sections",
    "describe": "arguments reflect variables vulkan_needs",
}


def hot_modules() -> list[str]:
    patterns = [f"{folder}/{name}.py" for folder, names in COMPILED.items() for name in names.split()]
    return sorted(path.as_posix() for pattern in patterns for path in Path("spirvgen").glob(pattern))


def extensions() -> list[Extension]:
    if find_spec("mypyc") is None:
        setup(setup_requires=[MYPY])  # pip stops here, installs it, and runs this file again
    from mypyc.build import mypycify

    level = os.environ.get("MYPYC_OPT_LEVEL", "2")
    return mypycify(hot_modules(), opt_level=level, debug_level="0", group_name="spirvgen.hot")


setup(ext_modules=extensions() if os.environ.get("SPIRVGEN_MYPYC") == "1" else [])
