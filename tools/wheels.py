"""Make the wheels of a release: a compiled one for each supported Python, and the plain one for all other systems.

pip prefers a compiled wheel where one fits. Each is installed beside the plain one and must give the same bytes, before
any is put in the output folder. A Python other than the running one comes from conda-forge.
"""

from __future__ import annotations

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Sequence
from pathlib import Path

from tools import builds, toolchain

_RUNNING = f"{sys.version_info.major}.{sys.version_info.minor}"


def supported_pythons() -> list[str]:
    classifiers = tomllib.loads((builds.ROOT / "pyproject.toml").read_text())["project"]["classifiers"]
    return re.findall(r"Python :: (3\.\d+)", "\n".join(classifiers))


def _interpreter(version: str) -> Path:
    if version == _RUNNING:
        return Path(sys.executable)
    prefix = toolchain.Prefix(f"python-{version}", {"python": f"{version}.*"})
    return toolchain.provide(prefix) / "bin/python"


def _run(*command: str | Path) -> str:
    finished = subprocess.run(command, env=builds.clean_environment(), capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        raise builds.BuildError(f"`{' '.join(map(str, command))}` failed\n{finished.stdout}{finished.stderr}")
    return finished.stdout


def _for_any_linux(wheel: Path) -> Path:
    """An index takes only a wheel whose tag says which C library it needs."""
    if sys.platform != "linux":
        return wheel
    _run(sys.executable, "-m", "auditwheel", "repair", "--wheel-dir", wheel.parent / "tagged", wheel)
    [tagged] = (wheel.parent / "tagged").iterdir()
    return tagged


def _compiled_wheel(version: str, plain: Path, samples: Sequence[Path], scratch: Path) -> Path:
    python = scratch / "environment/bin/python"
    _run(_interpreter(version), "-m", "venv", python.parent.parent)
    wheel = _for_any_linux(builds.make_wheel(builds.COMPILED, scratch, python=python))

    fingerprints = (python, "-P", builds.ROOT / "tools/fingerprints.py", *samples)
    builds.pip("install", plain, python=python)
    expected = _run(*fingerprints)
    choice = ("--no-index", "--find-links", plain.parent, "--find-links", wheel.parent)
    builds.pip("install", "--force-reinstall", "--no-deps", *choice, "spirvgen", python=python)
    if not builds.Build(builds.COMPILED, python.parent.parent).extension_modules():
        raise builds.BuildError(f"pip takes the plain wheel, not {wheel.name}")
    if not expected or _run(*fingerprints) != expected:
        raise builds.BuildError(f"{wheel.name} and the plain wheel give different results")
    return wheel


def main(argv: Sequence[str] | None = None) -> int:
    supported = supported_pythons()
    parser = argparse.ArgumentParser(prog="python -m tools.wheels", description=__doc__)
    add = parser.add_argument
    add("--python", nargs="+", choices=supported, default=supported, help="default: all")
    add("--output", type=Path, default=Path("dist"), help="default: %(default)s")
    add("--samples", nargs="+", type=Path, default=[builds.ROOT / "examples"], help="the IR to compare the wheels on")
    options = parser.parse_args(argv)
    with tempfile.TemporaryDirectory(prefix="spirvgen-wheels-") as scratch:
        plain = builds.make_wheel(builds.PURE, Path(scratch, "plain"))
        compiled = [_compiled_wheel(one, plain, options.samples, Path(scratch, one)) for one in options.python]
        options.output.mkdir(parents=True, exist_ok=True)
        for wheel in (plain, *compiled):
            print(shutil.copy(wheel, options.output))
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (builds.BuildError, toolchain.MissingTool) as error:
        sys.exit(str(error))
