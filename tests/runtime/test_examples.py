import os
import subprocess
import sys
from pathlib import Path

from spirvgen import Reflection
from tests.support import compile_ir
from tools import clang, toolchain

ROOT = Path(__file__).parents[2]


def test_saxpy(python_with_driver):
    assert python_with_driver("examples/saxpy.py") == "[ 1.  3.  5.  7.  9. 11. 13. 15.]\n"


def test_kernel_compiler(python_with_driver):
    assert python_with_driver("examples/kernel_compiler.py") == "float32: matches numpy\nfloat64: matches numpy\n"


def test_cuda_on_opencl(python_with_driver):
    printed = python_with_driver("examples/cuda_on_opencl.py", toolchain.find(clang.CLANG))
    assert printed == "transposed: matches numpy\n"


def test_ci_recipe_fails_on_a_bad_kernel_and_builds_the_rest(tmp_path):
    saxpy, typo, output = ROOT / "examples/saxpy.ll", tmp_path / "typo.ll", tmp_path / "built"
    expected = compile_ir(saxpy)
    typo.write_text(saxpy.read_text().replace("global_id", "globel_id"))
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(ROOT)}
    command = [ROOT / "examples/ci.sh", output, typo, saxpy]
    finished = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert finished.returncode == 1 and "get_globel_id" in finished.stderr
    assert sorted(file.name for file in output.iterdir()) == ["saxpy.json", "saxpy.spv"]
    assert (output / "saxpy.spv").read_bytes() == expected.binary
    assert Reflection.from_json((output / "saxpy.json").read_text()) == expected.reflection
