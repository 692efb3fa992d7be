import os
import subprocess
import sys
from pathlib import Path

import pytest

from tools import toolchain
from tools.drivers import DRIVERS

ROOT = Path(__file__).parents[2]


@pytest.fixture(params=DRIVERS)
def python_with_driver(request, tmp_path):
    """Run Python where it sees just one driver, and return what it printed. A process loads its drivers only once."""
    environment = {
        **os.environ,
        **toolchain.driver_environment(request.param),
        **{"POCL_CACHE_DIR": str(tmp_path), "PYOPENCL_NO_CACHE": "1", "PYTHONPATH": str(ROOT)},
    }

    def run(*arguments):
        command = [sys.executable, *map(str, arguments)]
        finished = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=600)
        assert finished.returncode == 0, finished.stdout + finished.stderr
        return finished.stdout

    return run
