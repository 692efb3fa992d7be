import os
import subprocess
import sys
from pathlib import Path

import pytest

from tools import toolchain
from tools.drivers import ALL_DRIVERS, LAYERS_ON, VULKAN

ROOT = Path(__file__).parents[2]


@pytest.fixture(params=ALL_DRIVERS)
def python_with_driver(request, tmp_path):
    """Run Python where it sees just one driver, and return what it printed. A process loads its drivers only once."""
    log = tmp_path / "validation.log"
    environment = {
        **os.environ,
        **{"OCL_ICD_VENDORS": str(tmp_path), "VK_DRIVER_FILES": str(tmp_path), "MESA_SHADER_CACHE_DISABLE": "true"},
        **(LAYERS_ON | {"VK_KHRONOS_VALIDATION_LOG_FILENAME": str(log)} if request.param == VULKAN else {}),
        **toolchain.driver_environment(request.param),
        **{"POCL_CACHE_DIR": str(tmp_path), "PYOPENCL_NO_CACHE": "1", "PYTHONPATH": str(ROOT)},
    }

    def run(*arguments):
        command = [sys.executable, *map(str, arguments)]
        finished = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=600)
        assert finished.returncode == 0, finished.stdout + finished.stderr
        assert request.param != VULKAN or log.read_text() == ""
        return finished.stdout.replace(f"Validation Layer Info - Logging validation error to {log}\n", "")

    return run
